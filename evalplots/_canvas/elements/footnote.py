"""Notes under the Axes, for what changes the meaning of its numbers."""

from collections.abc import Sequence
from typing import Self

from matplotlib.text import Annotation

from evalplots._canvas.layout.context import ACROSS, LayoutContext, LayoutElement
from evalplots._canvas.layout.slots import BOTTOM

_APART = "    "


class Footnote(LayoutElement):
    order = 20

    def __init__(self, kind: str) -> None:
        self.kind = kind  # of plot
        self.notes: dict[str, bool] = {}  # and whether a figure needs each only once
        self._own: list[str] = []
        self._text: Annotation | None = None
        self._fitted = "", (0.0, 0.0)

    def add(self, *notes: str, once: bool = False) -> None:
        self.notes |= dict.fromkeys(notes, once)

    def fingerprint(self) -> int:
        return len(self.notes)

    def agree(self, peers: Sequence[Self]) -> None:
        def is_said(note: str) -> bool:
            has = [peer for peer in peers if note in peer.notes]
            if len(has) == len(peers) or not any(map(str.isdigit, note)):
                return has[0] is not self
            # A number under one panel is taken for that panel's, unless all such plots share it.
            akin = [peer for peer in peers if peer.kind == self.kind]
            return akin[0] is not self and all(peer in has for peer in akin)

        self._own = [note for note, once in self.notes.items() if not (once and is_said(note))]

    def stack(self, ctx: LayoutContext) -> None:
        measurer, size, lines = ctx.measurer(), ctx.text_size, [""]
        widest, usual = 0.97 * ctx.room_width, 0.97 * (ctx.span()[1] - ctx.indent)
        for note in dict.fromkeys([*self._own, *ctx.notes]):
            longer = _APART.join(filter(None, [lines[-1], note]))
            if "\n" not in longer and measurer.width(longer, size) <= usual:
                lines[-1] = longer
            else:
                width = widest if measurer.width(note, size) <= widest else max(usual, widest / 2)
                lines.append(measurer.wrap(note, size, width, split_words=True))
        string = "\n".join(filter(None, lines))
        width, height = measurer.extent(string, size)
        if height > 0.25 * ctx.room_height:
            ctx.crowd(ACROSS)
        if height > 0.4 * ctx.room_height:
            ctx.lose("notes")
            string = ""
        if string:
            place = ctx.hang(width / 0.97, ctx.indent), -ctx.margins[BOTTOM] - 0.45 * size
            ctx.margins[BOTTOM] += 0.35 * size + height
        self._fitted = string, place if string else (0.0, 0.0)

    def finish(self, ctx: LayoutContext) -> None:
        string, place = self._fitted
        if self._text is None and string:
            options = {"va": "top", "color": ctx.style.quiet}
            self._text = ctx.annotate((0, 0), "axes fraction", role="caption", **options)
        if self._text is not None:
            self._text.xyann = place
            ctx.write(self._text, string, ctx.text_size)
