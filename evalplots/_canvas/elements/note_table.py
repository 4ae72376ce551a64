"""A small table under the Axes: names across, a rule, and a number under each name."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.text import Annotation

from evalplots._canvas.layout.context import ACROSS, LayoutContext, LayoutElement
from evalplots._canvas.layout.slots import BOTTOM

# In ems.
_GAP_ABOVE = 0.7
_COLUMN_GAP = 1.0
_ROW_HEIGHT = 1.45
_BASELINE = 1.05  # below the top of a row
_MOST_HEIGHT = 0.4  # of the room's height, past which the table is left out


class _Key(NamedTuple):
    """Which text of the table is meant."""

    column: int
    row: int  # 0 for the header
    is_label: bool  # of its row, before this column, and so aligned on the left


class _Cell(NamedTuple):
    """A string and its place, in points from the Axes' lower left corner."""

    string: str
    place: tuple[float, float]


class NoteTable(LayoutElement):
    """Writes one row of numbers under their names, in several bands if the room is narrow."""

    order = 15

    def __init__(self, subject: str, label: str, numbers: Mapping[str, str]) -> None:
        """`subject` stands before the names, and `label` before the `numbers`."""
        self.labels = (subject, label)
        self.columns = list(numbers.items())
        self._cells: dict[_Key, _Cell] = {}
        self._texts: dict[_Key, Annotation] = {}
        self._segments: list[list[tuple[float, float]]] = []  # of the rules, in points
        self._rules: LineCollection | None = None

    def stack(self, ctx: LayoutContext) -> None:
        self._cells = {}
        self._segments = []
        if self._texts and all(ctx.is_hidden(text) for text in self._texts.values()):
            return
        size = ctx.size_of(list(self._texts.values()) or [None])
        measurer = ctx.measurer()
        label_width = max(measurer.width(label, size) for label in self.labels)
        columns = self._columns_within(ctx, size, ctx.room_width - label_width - _COLUMN_GAP * size)
        widest = max(measurer.width(string, size) for column in columns for string in column)
        column_width = widest + _COLUMN_GAP * size

        most_across = max(int((ctx.room_width - label_width) / column_width), 1)
        bands = np.array_split(range(len(columns)), np.ceil(len(columns) / most_across))
        if len(bands) * (_GAP_ABOVE + 2 * _ROW_HEIGHT) * size > _MOST_HEIGHT * ctx.room_height:
            ctx.lose("notes")
            return
        width = max(label_width + len(bands[0]) * column_width, ctx.width)
        left = ctx.hang(width, 0)
        column_ends = np.linspace(left + label_width, left + width, len(bands[0]) + 1)[1:]
        for band in bands:
            top = -ctx.margins[BOTTOM] - _GAP_ABOVE * size
            self._put_column(band[0], self.labels, (left, top), size, is_label=True)
            for index, end in zip(band, column_ends, strict=False):
                self._put_column(index, columns[index], (end, top), size, is_label=False)
            rule_y = top - _ROW_HEIGHT * size
            self._segments.append([(left, rule_y), (left + width, rule_y)])
            ctx.margins[BOTTOM] += (_GAP_ABOVE + 2 * _ROW_HEIGHT) * size

    def _columns_within(
        self, ctx: LayoutContext, size: float, room: float
    ) -> list[tuple[str, str]]:
        """The names and numbers, with the names shortened if one is wider than `room`."""
        names, numbers = zip(*self.columns, strict=True)
        if all(ctx.measurer().width(name, size) <= room for name in names):
            return self.columns
        ctx.crowd(ACROSS)
        return list(zip(map(str, ctx.shorten(names, size, room, 1)), numbers, strict=True))

    def _put_column(
        self,
        index: int,
        strings: tuple[str, str],
        corner: tuple[float, float],
        size: float,
        is_label: bool,
    ) -> None:
        """Record the places of a header, which hangs from `corner`, and of what stands under it."""
        x, top = corner
        for row, string in enumerate(strings):
            baseline = top - (row * _ROW_HEIGHT + _BASELINE) * size
            self._cells[_Key(index, row, is_label)] = _Cell(string, (x, baseline))

    def finish(self, ctx: LayoutContext) -> None:
        for key, cell in self._cells.items():
            if key not in self._texts:
                color = ctx.style.quiet if key.row == 0 else ctx.style.text_color
                align = "left" if key.is_label else "right"
                self._texts[key] = ctx.annotate(
                    (0, 0), "axes fraction", role="note", ha=align, va="baseline", color=color
                )
            ctx.move(self._texts[key], cell.place)
            ctx.write(self._texts[key], cell.string, ctx.text_size)
        for key, text in self._texts.items():
            ctx.show(text, key in self._cells)
        self._draw_rules(ctx)

    def _draw_rules(self, ctx: LayoutContext) -> None:
        """Draw a line under the names of each band."""
        if self._rules is None:
            self._rules = LineCollection(
                [], colors=[ctx.style.blend(0.35)], linewidths=ctx.text_size / 15
            )
            self._rules.set(gid="evalplots:rules", clip_on=False, in_layout=False)
            ctx.ax.add_collection(self._rules, autolim=False)
            self._rules.set_transform(ctx.ax.transAxes)
        self._rules.set_segments(
            [np.divide(segment, (ctx.width, ctx.height)) for segment in self._segments]
        )
