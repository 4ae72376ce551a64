"""Totals and rates along the right and the bottom of a matrix, each beside its header."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from matplotlib.text import Annotation

from evalplots._canvas.elements.matrix.cell_type import DIGIT_HEIGHT, largest_size, rounded_size
from evalplots._canvas.layout.context import LayoutContext, LayoutElement
from evalplots._canvas.layout.slots import BOTTOM, LEFT, RIGHT, TOP
from evalplots._canvas.text import MIN_SIZE

_GAP = 0.9  # ems between the columns
_PITCH = 1.55  # ems from one row to the next


class _Key(NamedTuple):
    """Identifies one text in the margins from one layout to the next."""

    header: str
    side: int  # RIGHT for a column, and BOTTOM for a row
    position: int | None  # along the column or row; None for the header itself


class _MarginText(NamedTuple):
    """A header or a number in the margins, and where it goes."""

    key: _Key
    string: str
    xy: tuple[float, float]  # the point on the matrix's edge that it is tied to, in data
    offset: tuple[float, float]  # from there, in points
    ha: str = "right"
    va: str = "center_baseline"


@dataclass(eq=False)
class MatrixMargins(LayoutElement):
    """Writes `columns` of numbers to the right of a matrix and `rows` below it, by their headers.

    The first row may have one more string than the matrix has classes: the grand total.
    """

    order = 1

    origin: tuple[float, float]  # the centre of the matrix's first cell
    columns: Mapping[str, Sequence[str]]
    rows: Mapping[str, Sequence[str]]
    clearance: float = np.inf  # in cells, to the next matrix
    _texts: dict[_Key, Annotation] = field(default_factory=dict)
    _column_ends: list[float] = field(default_factory=list)  # empty if the margins do not fit

    @property
    def _class_count(self) -> int:
        """The number of rows, and of columns, in the matrix."""
        first_column = next(iter(self.columns.values()))
        return len(first_column)

    def arrange(self, ctx: LayoutContext) -> None:
        size = ctx.tick_size
        row_size = self._largest_row_size(ctx)
        self._column_ends = self._measure_columns(ctx)
        cell_width = ctx.width / np.ptp(ctx.ax.get_xlim())
        reaches_next_matrix = self._column_ends[-1] + size > self.clearance * cell_width
        if row_size < MIN_SIZE or reaches_next_matrix:
            ctx.lose("the margins' numbers")
            self._column_ends = []
            return
        if row_size < 0.8 * size:
            ctx.crowd()
        ctx.cell_size = min(ctx.cell_size, rounded_size(row_size))

        ctx.reserve(RIGHT, self._column_ends[-1])
        ctx.reserve(TOP, 1.5 * size)
        if self.rows:
            widest_header = max(ctx.measurer().width(header, size) for header in self.rows)
            ctx.reserve(LEFT, widest_header + 0.6 * size)
            ctx.reserve(BOTTOM, (len(self.rows) * _PITCH + 0.3) * size)

    def _largest_row_size(self, ctx: LayoutContext) -> float:
        """The largest font size at which each number below the matrix fits under its column."""
        count = self._class_count
        strings = [string for row in self.rows.values() for string in row[:count]]
        widest = max((ctx.measurer().width(string, 1) for string in strings), default=0)
        return float(largest_size(ctx, np.array([widest, DIGIT_HEIGHT])).min())

    def _measure_columns(self, ctx: LayoutContext) -> list[float]:
        """The right end of each column, in points from the matrix's right edge."""
        size = ctx.tick_size
        count = self._class_count
        grand_totals = [string for row in self.rows.values() for string in row[count:]]
        widths = []
        for header, column in self.columns.items():
            strings = (header, *column, *grand_totals)
            widest = max(ctx.measurer().width(string, size) for string in strings)
            widths.append(widest + _GAP * size)
        return list(accumulate(widths))

    def finish(self, ctx: LayoutContext) -> None:
        shown = set()
        if self._column_ends:
            tick: Any = ctx.ax.xaxis.get_major_ticks(1)[0]
            pad = tick.get_pad()
            for text in (*self._column_texts(pad), *self._row_texts(pad, ctx.tick_size)):
                self._write(ctx, text)
                if ctx.ax.bbox.padded(1).contains(*ctx.ax.transData.transform(text.xy)):
                    shown.add(text.key)
        for key, annotation in self._texts.items():
            ctx.show(annotation, key in shown)

    def _column_texts(self, pad: float) -> Iterator[_MarginText]:
        """Yield the texts to the right of the matrix. Headers stand `pad` points above its top."""
        x, y = self.origin
        right = x + self._class_count - 0.5
        for end, (header, column) in zip(self._column_ends, self.columns.items(), strict=True):
            key = _Key(header, RIGHT, None)
            yield _MarginText(key, header, (right, y - 0.5), (end, pad), va="bottom")
            for i, string in enumerate(column):
                yield _MarginText(_Key(header, RIGHT, i), string, (right, y + i), (end, 0))

    def _row_texts(self, pad: float, em: float) -> Iterator[_MarginText]:
        """Yield the texts below the matrix. Headers stand `pad` points left of it."""
        x, y = self.origin
        count = self._class_count
        right = x + count - 0.5
        bottom = y + count - 0.5
        for rank, (header, row) in enumerate(self.rows.items()):
            drop = -(rank + 0.85) * _PITCH * em
            if x == 0:  # of matrices side by side, only the leftmost has room for headers
                key = _Key(header, BOTTOM, None)
                yield _MarginText(key, header, (x - 0.5, bottom), (-pad, drop))
            for i, string in enumerate(row[:count]):
                key = _Key(header, BOTTOM, i)
                yield _MarginText(key, string, (x + i, bottom), (0, drop), ha="center")
            for grand_total in row[count:]:
                key = _Key(header, BOTTOM, count)
                yield _MarginText(key, grand_total, (right, bottom), (self._column_ends[0], drop))

    def _write(self, ctx: LayoutContext, text: _MarginText) -> None:
        """Write a text in its annotation, which is made when first needed. Headers are fainter."""
        is_header = text.key.position is None
        if text.key not in self._texts:
            color = ctx.style.quiet if is_header else ctx.style.text_color
            self._texts[text.key] = ctx.annotate(
                text.xy, "data", role="margin", ha=text.ha, va=text.va, color=color
            )
        size = ctx.tick_size if is_header else min(ctx.cell_size, ctx.tick_size)
        ctx.move(self._texts[text.key], text.offset)
        ctx.write(self._texts[text.key], text.string, size)
