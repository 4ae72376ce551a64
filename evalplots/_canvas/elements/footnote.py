"""Notes under the Axes, such as where scores were cut."""

from matplotlib.text import Annotation

from evalplots._canvas.layout.context import Frame, Part
from evalplots._canvas.text import LINE, Ruler, sizes_from

_APART = "    "


class Caption(Part):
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

    def state(self) -> int:
        return len(self.groups)

    def arrange(self, frame: Frame) -> None:
        if self.text is None:
            self.text = frame.annotate("", (0, 0), "axes fraction", role="caption", va="top")
            self.text.set(in_layout=True, multialignment="center")
        ruler, width = frame.ruler(), frame.stretch().width / frame.pt * 0.97
        for size in sizes_from(frame.size(0.9 * frame.style.tick_size)):
            lines = self._lines(frame, size, width)
            if (lines.count("\n") + 1) * LINE * size <= 0.14 * frame.room_height and ruler.width(
                lines, size
            ) <= width:
                break
        self.text.set_text(lines)
        frame.resize(self.text, size)

    def _lines(self, frame: Frame, size: float, width: float) -> str:
        """Each group on the line before if it fits there, and else in even rows of its own."""
        ruler, lines = frame.ruler(), [""]
        for notes in self.groups:
            longer = _APART.join(filter(None, [lines[-1], *notes]))
            if (
                notes not in self.apart
                and "\n" not in longer
                and ruler.width(longer, size) <= width
            ):
                lines[-1] = longer
            else:
                lines.append(_in_rows(ruler, notes, size, width))
        return "\n".join(filter(None, lines))

    def stack(self, frame: Frame) -> None:
        if self.text is not None and self.text.get_visible() and self.text.axes is not None:
            width, height = self.text.get_window_extent(frame.renderer).size
            top = frame.floor - 0.45 * float(self.text.get_fontsize()) * frame.pt
            x0, y0 = frame.ax.bbox.p0
            self.text.xyann = ((frame.centred(width) - x0) / frame.pt, (top - y0) / frame.pt)
            frame.floor = top - height


def _in_rows(ruler: Ruler, notes: tuple[str, ...], size: float, width: float) -> str:
    for rows in range(1, len(notes)):
        across = -(-len(notes) // rows)
        text = "\n".join(_APART.join(notes[i : i + across]) for i in range(0, len(notes), across))
        if ruler.width(text, size) <= width:
            return text
    return "\n".join(ruler.squeeze(note, size, width, 3) for note in notes)
