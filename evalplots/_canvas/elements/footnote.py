"""Notes under the Axes, for what changes the meaning of its numbers."""

from collections.abc import Sequence
from typing import Self

from matplotlib.text import Annotation

from evalplots._canvas.layout.context import ACROSS, LayoutContext, LayoutElement
from evalplots._canvas.layout.slots import BOTTOM

_APART = "    "


class Footnote(LayoutElement):
    order = 20

    def __init__(self) -> None:
        self.topics: dict[str, list[str]] = {}
        self._own: list[str] = []
        self._said: list[str] = []  # the notes in the text as we last wrote it
        self._edit, self._replaced = "", set[str]()  # the user's text, and the notes it stands for
        self._text: Annotation | None = None
        self._fitted = "", (0.0, 0.0)

    def add(self, *notes: str, topic: str = "") -> None:
        """A figure says a topic's notes once, if all panels that have the topic agree on them."""
        self.topics[topic] = list(dict.fromkeys([*self.topics.get(topic, ()), *notes]))

    def fingerprint(self) -> int:
        return sum(map(len, self.topics.values()))

    def agree(self, peers: Sequence[Self]) -> None:
        self._own = []
        for topic, notes in self.topics.items():
            sharers = [peer for peer in peers if topic in peer.topics]
            is_shared = topic and all(peer.topics[topic] == notes for peer in sharers)
            self._own += [] if is_shared and sharers[0] is not self else notes

    def stack(self, ctx: LayoutContext) -> None:
        if (edit := ctx.overrides.edited(self._text, "text")) is not None:
            self._edit, self._replaced = edit, self._replaced | {*self._said}
            ctx.overrides.set(self._text, "text", edit)
        self._said = [n for n in (*self._own, *ctx.panel.spilled) if n not in self._replaced]
        notes = [] if ctx.is_hidden(self._text) else [self._edit, *self._said]
        measurer, size, lines = ctx.measurer(), ctx.size_of([self._text]), [""]
        widest, usual = 0.97 * ctx.room_width, 0.97 * (ctx.span()[1] - ctx.indent)
        for note in dict.fromkeys(filter(None, notes)):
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
            self._text = ctx.annotate((0, 0), "axes fraction", role="note", **options)
        if self._text is not None and not ctx.is_hidden(self._text):
            ctx.move(self._text, place)
            ctx.write(self._text, string, ctx.text_size)
