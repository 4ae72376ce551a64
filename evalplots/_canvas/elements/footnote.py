"""Notes under the Axes, for what changes the meaning of its numbers."""

from collections.abc import Sequence
from typing import Self

from matplotlib.text import Annotation

from evalplots._canvas.layout.context import ACROSS, LayoutContext, LayoutElement
from evalplots._canvas.layout.slots import BOTTOM

_SEPARATOR = "  ·  "  # between two notes on one line
_FILL = 0.97  # the share of its room that a line may take
# Shares of the room's height, past which the notes ask for smaller type, and are left out.
_CROWDED_HEIGHT = 0.25
_MOST_HEIGHT = 0.4


class Footnote(LayoutElement):
    """Collects an Axes' notes, and writes them as one text below all else."""

    order = 20

    def __init__(self) -> None:
        self.topics: dict[str, list[str]] = {}
        self._panel_notes: list[str] = []  # those that no other panel shows for this one
        self._written: list[str] = []  # the notes in the text as we last wrote it
        self._users_text = ""
        self._replaced: set[str] = set()  # the notes that the user's text stands for
        self._text: Annotation | None = None
        self._string = ""  # as last fitted
        self._offset = (0.0, 0.0)  # in points, from the Axes' lower left corner

    def add(self, *notes: str, topic: str = "") -> None:
        """Add notes, leaving out repeats.

        A figure shows a `topic`'s notes only once, if all panels that have the topic agree on them.
        """
        all_notes = [*self.topics.get(topic, ()), *notes]
        self.topics[topic] = list(dict.fromkeys(all_notes))

    def fingerprint(self) -> int:
        return sum(map(len, self.topics.values()))

    def agree(self, peers: Sequence[Self]) -> None:
        self._panel_notes = []
        for topic, notes in self.topics.items():
            sharers = [peer for peer in peers if topic in peer.topics]
            is_shared = bool(topic) and all(peer.topics[topic] == notes for peer in sharers)
            if not is_shared or sharers[0] is self:
                self._panel_notes += notes

    def stack(self, ctx: LayoutContext) -> None:
        self._take_users_edit(ctx)
        notes = (*self._panel_notes, *ctx.panel.spilled)
        self._written = [note for note in notes if note not in self._replaced]
        shown = [] if ctx.is_hidden(self._text) else [self._users_text, *self._written]

        size = ctx.size_of([self._text])
        string = _join_into_lines(ctx, shown, size)
        width, height = ctx.measurer().extent(string, size)
        if height > _CROWDED_HEIGHT * ctx.room_height:
            ctx.crowd(ACROSS)
        if height > _MOST_HEIGHT * ctx.room_height:
            ctx.lose("notes")
            string = ""

        self._string = string
        self._offset = (0.0, 0.0)
        if string:
            left = ctx.hang(width / _FILL, ctx.indent)
            top = -ctx.margins[BOTTOM] - 0.45 * size
            self._offset = (left, top)
            ctx.margins[BOTTOM] += 0.35 * size + height

    def _take_users_edit(self, ctx: LayoutContext) -> None:
        """If the user rewrote the text, keep their words in place of the notes that it held."""
        edit = ctx.overrides.edited(self._text, "text")
        if edit is not None:
            self._users_text = edit
            self._replaced.update(self._written)
            ctx.overrides.set(self._text, "text", edit)

    def finish(self, ctx: LayoutContext) -> None:
        if self._text is None and self._string:
            self._text = ctx.annotate(
                (0, 0), "axes fraction", role="note", va="top", color=ctx.style.quiet
            )
        if self._text is not None and not ctx.is_hidden(self._text):
            ctx.move(self._text, self._offset)
            ctx.write(self._text, self._string, ctx.text_size)


def _join_into_lines(ctx: LayoutContext, notes: Sequence[str], size: float) -> str:
    """The distinct notes as one string, in which short ones share a line and long ones wrap."""
    measurer = ctx.measurer()
    _, right_end = ctx.span()
    indented_width = _FILL * (right_end - ctx.indent)
    full_width = _FILL * ctx.room_width
    lines = [""]
    for note in dict.fromkeys(filter(None, notes)):
        extended = lines[-1] + _SEPARATOR + note if lines[-1] else note
        if "\n" not in extended and measurer.width(extended, size) <= indented_width:
            lines[-1] = extended
            continue
        # A note gives up its indent only if that saves it from wrapping.
        if measurer.width(note, size) <= full_width:
            width = full_width
        else:
            width = max(indented_width, full_width / 2)
        lines.append(measurer.wrap(note, size, width, split_words=True))
    return "\n".join(filter(None, lines))
