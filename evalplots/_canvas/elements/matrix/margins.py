"""Totals and rates along the right and the bottom of a matrix, each beside its header."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from matplotlib.text import Annotation

from evalplots._canvas.elements.matrix.cell_labels import largest_size
from evalplots._canvas.layout.context import LayoutContext, LayoutElement
from evalplots._canvas.layout.slots import BOTTOM, LEFT, RIGHT, TOP
from evalplots._canvas.text import MIN_SIZE

_GAP, _PITCH = 0.9, 1.55  # ems between the columns, and from one row to the next


@dataclass(eq=False)
class MatrixMargins(LayoutElement):
    """The first row may have one more string than the matrix has classes: the grand total."""

    order = 1

    origin: tuple[float, float]  # the centre of the matrix's first cell
    columns: Mapping[str, Sequence[str]]
    rows: Mapping[str, Sequence[str]]
    clearance: float = np.inf  # in cells, to the next matrix
    _texts: dict[Any, Annotation] = field(default_factory=dict)
    _ends: list[float] = field(default_factory=list)  # of the columns; none if they do not fit

    @property
    def _count(self) -> int:
        return len(next(iter(self.columns.values())))

    def arrange(self, ctx: LayoutContext) -> None:
        measurer, size, count = ctx.measurer(), ctx.tick_size, self._count
        below = [string for row in self.rows.values() for string in row[:count]]
        needs = np.array([max((measurer.width(string, 1) for string in below), default=0), 0.95])
        fitting = float(largest_size(ctx, needs).min())
        grand = [string for row in self.rows.values() for string in row[count:]]
        widths = [
            max(measurer.width(string, size) for string in (header, *column, *grand))
            for header, column in self.columns.items()
        ]
        self._ends = np.cumsum(np.add(widths, _GAP * size)).tolist()
        left = max((measurer.width(header, size) + 0.6 * size for header in self.rows), default=0)
        cell = ctx.width / np.ptp(ctx.ax.get_xlim())
        if fitting < MIN_SIZE or self._ends[-1] + size > self.clearance * cell:
            ctx.lose("the margins' numbers")
            self._ends = []
            return
        if fitting < 0.8 * size:
            ctx.crowd()
        ctx.cell_size = min(ctx.cell_size, max(np.floor(4 * fitting) / 4, MIN_SIZE))
        ctx.reserve(RIGHT, self._ends[-1])
        ctx.reserve(BOTTOM, (len(self.rows) * _PITCH + 0.3) * size * bool(self.rows))
        ctx.reserve(LEFT, left)
        ctx.reserve(TOP, 1.5 * size)

    def finish(self, ctx: LayoutContext) -> None:
        (x, y), count, em = self.origin, self._count, ctx.tick_size
        size, shown = min(ctx.cell_size, em), set()
        right, bottom = x + count - 0.5, y + count - 0.5
        tick: Any = ctx.ax.xaxis.get_major_ticks(1)[0]
        pad = tick.get_pad()

        def put(key: Any, string: str, xy: Any, offset: Any, **look: Any) -> None:
            if key not in self._texts:
                look = {"ha": "right", "va": "center_baseline"} | look
                self._texts[key] = ctx.annotate(xy, "data", role="margin", **look)
            ctx.move(self._texts[key], offset)
            ctx.write(self._texts[key], string, em if key[-1] < 0 else size)
            if ctx.ax.bbox.padded(1).contains(*ctx.ax.transData.transform(xy)):
                shown.add(key)

        quiet = ctx.style.quiet
        for end, (header, column) in zip(self._ends, self.columns.items(), strict=False):
            put((header, 0, -1), header, (right, y - 0.5), (end, pad), color=quiet, va="bottom")
            for i, string in enumerate(column):
                put((header, 0, i), string, (right, y + i), (end, 0))
        for rank, (header, row) in enumerate(self.rows.items() if self._ends else ()):
            depth = -(rank + 0.85) * _PITCH * em
            if x == 0:
                put((header, 1, -1), header, (x - 0.5, bottom), (-pad, depth), color=quiet)
            for i, string in enumerate(row[:count]):
                put((header, 1, i), string, (x + i, bottom), (0, depth), ha="center")
            for string in row[count:]:
                put((header, 1, count), string, (right, bottom), (self._ends[0], depth))
        for key, text in self._texts.items():
            ctx.show(text, key in shown)
