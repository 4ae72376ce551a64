"""Columns of text beside the Axes, in line with its rows."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axis import Axis
from matplotlib.collections import PolyCollection
from matplotlib.text import Annotation
from matplotlib.ticker import FixedFormatter, FuncFormatter

from evalplots._canvas.layout.context import LayoutContext, LayoutElement
from evalplots._canvas.text import LINE, MIN_SIZE, sizes_from

_GAP = 0.9  # ems between columns
_INDENT = 0.8
_SINGLE = 1.05  # the least distance between two rows, in ems


@dataclass(frozen=True)
class Cell:
    y: float
    string: str
    bold: bool = False
    indent: int = 0
    brief: str = ""  # a shorter wording, for a narrow panel


@dataclass(frozen=True, eq=False)
class TableColumn:
    header: str
    cells: Sequence[Cell]
    left: bool = False  # of the Axes
    align: str = "right"
    names: bool = False  # holds names, which may wrap and be shortened
    optional: bool = False  # left out where the names would otherwise be lost


@dataclass(frozen=True)
class _Set:
    """A column as it will be drawn."""

    column: TableColumn
    header: str
    strings: list[str]
    width: float


@dataclass(eq=False)
class TextTable(LayoutElement):
    """Rows run downward from y = 0. Headers stand inside the y range, clear of any title."""

    order = -8  # before any names along the y axis, whose range this sets

    columns: list[TableColumn]
    bottom: float  # the last row's y
    share: float = 0.6  # of the room's width that the text may take
    stripes: Sequence[tuple[float, float]] = ()  # ranges of y to shade
    _texts: dict[tuple[int, int], Annotation] = field(default_factory=dict)
    _shading: PolyCollection | None = None
    _reach: tuple[float, float] = (0, 0)  # points to the left and to the right of the Axes

    def beside(self) -> list[Artist]:
        return [text for text in self._texts.values() if text.axes is not None]

    def arrange(self, ctx: LayoutContext) -> None:
        self._take_users_names(ctx.ax.yaxis)
        size, sets = self._choose(ctx)
        header = self._header_height(sets, size)
        rows = self.bottom + 1.2
        if not ctx.overrides.is_users(ctx.ax, "ylim", ctx.ax.get_ylim()):
            top = -0.6 - rows * header / max(ctx.height - header, 0.3 * ctx.height)
            ctx.overrides.set(ctx.ax, "ylim", (self.bottom + 0.6, top))
        pitch = ctx.height / np.ptp(ctx.ax.get_ylim())

        shown, reach = set(), []
        for left in (True, False):
            offset = 0.0
            side = [s for s in sets if s.column.left == left]
            for placed in reversed(side) if left else side:
                offset += _GAP * size + placed.width
                start = -offset if left else offset - placed.width
                shown |= self._write(ctx, placed, start, size, pitch)
            reach.append(offset * any(self.columns[i].left == left for i, _ in shown))
        self._reach = (reach[0], reach[1])
        if reach[0]:
            ctx.ax.yaxis.labelpad = reach[0] + size / 2
        for key, text in self._texts.items():
            ctx.show(text, key in shown)

    def _take_users_names(self, axis: Axis) -> None:
        formatter, first = axis.get_major_formatter(), self.columns[0]
        if first.names and isinstance(formatter, FuncFormatter | FixedFormatter):
            places = list(axis.get_majorticklocs())
            names = dict(zip(places, formatter.format_ticks(places), strict=True))
            cells = [replace(cell, string=names.get(cell.y, cell.string)) for cell in first.cells]
            self.columns[0] = replace(first, cells=cells)

    def is_cramped(self, ctx: LayoutContext) -> bool:
        return bool(0.6 < ctx.height / np.ptp(ctx.ax.get_ylim()) / (_SINGLE * MIN_SIZE) < 1)

    def finish(self, ctx: LayoutContext) -> None:
        """Shade the stripes, and rule off the headers, across the whole table."""
        ax = ctx.ax
        if self._shading is None:
            self._shading = PolyCollection([], transform=ax.get_yaxis_transform(), linewidth=0)
            self._shading.set(
                snap=False, clip_on=False, in_layout=False, zorder=0.1, gid="evalplots:stripes"
            )
            ax.add_collection(self._shading, autolim=False)
        left, right = -self._reach[0] / ctx.width, 1 + self._reach[1] / ctx.width
        hair = 0.5 * np.ptp(ax.get_ylim()) / ctx.height
        rule = [(-0.6, -0.6 + hair)] if any(column.header for column in self.columns) else []
        low, high = sorted(ax.get_ylim())
        spans = np.clip(np.reshape([*self.stripes, *rule], (-1, 2)), low, high)
        self._shading.set_verts([[(left, a), (right, a), (right, b), (left, b)] for a, b in spans])
        strengths = [0.05] * len(self.stripes) + [0.45] * len(rule)
        self._shading.set_facecolor([ctx.style.blend(strength) for strength in strengths])

    def _header_height(self, sets: list[_Set], size: float) -> float:
        lines = max((s.header.count("\n") + 1 for s in sets if s.header), default=0)
        return (lines * LINE + 0.4) * size if lines else 0

    def _choose(self, ctx: LayoutContext) -> tuple[float, list[_Set]]:
        fixed = ctx.ax.yaxis.get_tick_params().get("labelsize") and self.columns[0].names
        users = [float(ctx.ax.yaxis.get_major_ticks(1)[0].label1.get_fontsize())]
        for size in users if fixed else sizes_from(ctx.size(ctx.style.tick_size)):
            extra = float(np.interp(size, [MIN_SIZE, 6], [0.05, 0])) + 0.1 * (ctx.reach - 1)
            budget = ctx.room_width * (self.share + extra)
            for sets in self._ways(ctx, self.columns, size):
                pitch = (ctx.height - self._header_height(sets, size)) / (self.bottom + 1.2)
                airy = float(np.interp(size, [MIN_SIZE, 8], [_SINGLE, 1.3])) * size
                if _width(sets, size) <= budget and (pitch >= airy or size <= MIN_SIZE or fixed):
                    return size, sets
        return size, self._squeezed(ctx, size, budget)

    def _lines(self, ctx: LayoutContext, size: float) -> int:
        header = 2 * LINE * size * any(column.header for column in self.columns)
        return int(
            np.clip((ctx.height - header) / (self.bottom + 1.2) / (LINE * size) - 0.15, 1, 3)
        )

    def _ways(
        self, ctx: LayoutContext, columns: list[TableColumn], size: float
    ) -> Iterator[list[_Set]]:
        """Ever narrower settings: names wrap first, then numbers."""
        most = self._lines(ctx, size)
        for lines in range(1, most + 1):
            yield [_set(ctx, c, size, lines if c.names else 1) for c in columns]
        if most > 1 and size < 7:
            yield [_set(ctx, c, size, most if c.names else 2) for c in columns]

    def _squeezed(self, ctx: LayoutContext, size: float, budget: float) -> list[_Set]:
        """Shorten the names; and if too little of them would be left, give up some numbers."""
        *_, sets = self._ways(ctx, self.columns, size)
        names = [s for s in sets if s.column.names]
        least = sum(min(s.width, 8 * size) for s in names)

        def left_over() -> float:
            return budget - _width(sets, size) + sum(s.width for s in names)

        for optional in reversed([s for s in sets if s.column.optional]):
            if left_over() < least:
                sets = [s for s in sets if s is not optional]
        if left_over() < least:
            sets = [s if s.column.names else _set(ctx, s.column, size, 1, brief=True) for s in sets]
        each = max(left_over(), least / 2) / max(sum(s.width for s in names), 1)
        lines = self._lines(ctx, size)
        return [
            _cut(ctx, s, size, min(each, 1) * s.width, lines) if s.column.names else s for s in sets
        ]

    def _write(
        self, ctx: LayoutContext, placed: _Set, start: float, size: float, pitch: float
    ) -> set[Any]:
        column, index = placed.column, self.columns.index(placed.column)
        x = start + placed.width * {"left": 0, "center": 0.5, "right": 1}[column.align]
        entries = list(enumerate(zip(column.cells, placed.strings, strict=True)))
        step = math.ceil(_SINGLE * size / pitch - 1e-9)
        if step > 1:  # too many rows: every column keeps the same ones
            entries = [entry for entry in entries if round(entry[1][0].y) % step == 0]
            if not any(c.names for c in self.columns):
                entries = []  # values for some rows only would seem to belong to any
        low, high = sorted(ctx.ax.get_ylim())
        entries = [(i, (cell, s)) for i, (cell, s) in entries if s and low <= cell.y <= high]
        if placed.header and entries:
            entries.append((-1, (Cell(-0.6, placed.header, bold=True), placed.header)))
        for row, (cell, string) in entries:
            if (index, row) not in self._texts:
                self._texts[index, row] = ctx.annotate(
                    string,
                    (0 if column.left else 1, cell.y),
                    ("axes fraction", "data"),
                    role="table",
                    ha=column.align,
                    va="bottom" if row < 0 else "center",
                    in_layout=True,
                    **({"fontweight": "bold"} if cell.bold else {}),
                )
            text = self._texts[index, row]
            text.set_text(string)
            text.xyann = (x + _INDENT * size * cell.indent, 0.2 * size * (row < 0))
            ctx.resize(text, size)
        return {(index, row) for row, _ in entries}


def _width(sets: list[_Set], size: float) -> float:
    return sum(s.width + _GAP * size for s in sets)


def _cell_width(ctx: LayoutContext, cell: Cell, string: str, size: float) -> float:
    return (
        ctx.measurer("bold" if cell.bold else None).width(string, size)
        + _INDENT * size * cell.indent
    )


def _set(
    ctx: LayoutContext, column: TableColumn, size: float, lines: int, brief: bool = False
) -> _Set:
    whole = [(cell.brief or cell.string) if brief else cell.string for cell in column.cells]
    narrow = [ctx.measurer().narrowest(string, size, lines) for string in whole]
    bold = ctx.measurer("bold")
    whole_header = (
        column.header.partition(" (")[0]
        if brief and any(c.brief for c in column.cells)
        else column.header
    )
    header = bold.narrowest(whole_header, size, 2)
    widths = (_cell_width(ctx, c, s, size) for c, s in zip(column.cells, narrow, strict=True))
    width = max([bold.width(header, size), *widths])
    # Only what must wrap does; but numbers wrap alike, to stay aligned.
    strings = [
        one
        if column.names and "\n" not in one and _cell_width(ctx, cell, one, size) <= width
        else wrapped
        for cell, one, wrapped in zip(column.cells, whole, narrow, strict=True)
    ]
    return _Set(
        column, whole_header if bold.width(whole_header, size) <= width else header, strings, width
    )


def _cut(ctx: LayoutContext, placed: _Set, size: float, width: float, lines: int) -> _Set:
    strings = [
        ctx.measurer("bold" if cell.bold else None).squeeze(
            cell.string, size, width - _INDENT * size * cell.indent, lines
        )
        for cell in placed.column.cells
    ]
    header = ctx.measurer("bold").squeeze(placed.column.header, size, width, 2)
    return _Set(placed.column, header, strings, width)
