"""Notes under the Axes, such as where scores were cut."""

from matplotlib.text import Annotation

from evalplots._canvas.layout.context import LayoutContext, LayoutElement
from evalplots._canvas.text import LINE, TextMeasurer, sizes_from

_APART = "    "


class Footnote(LayoutElement):
    order = 20

    def __init__(self) -> None:
        self.groups: list[tuple[str, ...]] = []
        self.apart: set[tuple[str, ...]] = set()
        self.text: Annotation | None = None

    def add(self, *notes: str, apart: bool = False) -> None:
        """Notes that are added together stay together; those `apart` start a line."""
        self.apart |= {notes} if apart else set()
        if notes not in self.groups:
            self.groups.append(notes)

    def fingerprint(self) -> int:
        return len(self.groups)

    def arrange(self, ctx: LayoutContext) -> None:
        if self.text is None:
            self.text = ctx.annotate("", (0, 0), "axes fraction", role="caption", va="top")
            self.text.set(in_layout=True, multialignment="center")
        measurer, width = ctx.measurer(), ctx.stretch().width / ctx.pt * 0.97
        for size in sizes_from(ctx.size(0.9 * ctx.style.tick_size)):
            lines = self._lines(ctx, size, width)
            if (lines.count("\n") + 1) * LINE * size <= 0.14 * ctx.room_height and measurer.width(
                lines, size
            ) <= width:
                break
        self.text.set_text(lines)
        ctx.resize(self.text, size)

    def _lines(self, ctx: LayoutContext, size: float, width: float) -> str:
        """Each group on the line before if it fits there, and else in even rows of its own."""
        measurer, lines = ctx.measurer(), [""]
        for notes in self.groups:
            longer = _APART.join(filter(None, [lines[-1], *notes]))
            if (
                notes not in self.apart
                and "\n" not in longer
                and measurer.width(longer, size) <= width
            ):
                lines[-1] = longer
            else:
                lines.append(_in_rows(measurer, notes, size, width))
        return "\n".join(filter(None, lines))

    def stack(self, ctx: LayoutContext) -> None:
        if self.text is not None and self.text.get_visible() and self.text.axes is not None:
            width, height = self.text.get_window_extent(ctx.renderer).size
            top = ctx.floor - 0.45 * float(self.text.get_fontsize()) * ctx.pt
            x0, y0 = ctx.ax.bbox.p0
            self.text.xyann = ((ctx.centred(width) - x0) / ctx.pt, (top - y0) / ctx.pt)
            ctx.floor = top - height


def _in_rows(measurer: TextMeasurer, notes: tuple[str, ...], size: float, width: float) -> str:
    for rows in range(1, len(notes)):
        across = -(-len(notes) // rows)
        text = "\n".join(_APART.join(notes[i : i + across]) for i in range(0, len(notes), across))
        if measurer.width(text, size) <= width:
            return text
    return "\n".join(measurer.squeeze(note, size, width, 3) for note in notes)
