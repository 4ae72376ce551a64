"""Columns of text beside the Axes, in line with its rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from matplotlib.axis import Axis
from matplotlib.collections import PolyCollection
from matplotlib.lines import Line2D
from matplotlib.text import Annotation
from matplotlib.ticker import FixedFormatter, FuncFormatter
from matplotlib.transforms import ScaledTranslation

from evalplots._canvas.layout.context import ACROSS, DOWN, LayoutContext, LayoutElement, Words
from evalplots._canvas.layout.slots import LEFT, RIGHT
from evalplots._canvas.text import LINE, MIN_SIZE, without_interval

# In ems.
_GAP, _INDENT, _KEY = 1.0, 1.0, 1.0
_CLOSEST = 1.05  # from one row to the next
_LEAST_NAME, _LEAST_PLOT, _NARROWEST = 7, 7, 5.5


@dataclass(frozen=True)
class Cell:
    y: float
    words: Words
    bold: bool = False
    indent: int = 0
    quiet: bool = False
    rows: int = 1  # that it may spread over


@dataclass(frozen=True, eq=False)
class TableColumn:
    header: str
    cells: Sequence[Cell]
    left: bool = False  # of the Axes
    names: bool = False  # holds names, which may wrap and be shortened
    optional: bool = False  # left out where the names would otherwise be lost
    key: Line2D | None = None  # the dots of its numbers, one of which stands before its header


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

    order = -8

    columns: list[TableColumn]
    ends: Sequence[float]  # the y of each row that the table may end on
    stripes: Sequence[tuple[float, float]] = ()  # ranges of y to shade
    dots: int = 1  # above one another, in each row
    _keys: dict[int, Line2D] = field(default_factory=dict)
    _texts: dict[tuple[int, int], Annotation] = field(default_factory=dict)
    _shading: dict[str, PolyCollection] = field(default_factory=dict)
    _fitted: tuple[float, list[_Set], float] = (0, [], 0)  # the size, the columns and the last y

    def arrange(self, ctx: LayoutContext) -> None:
        axis, rows = ctx.ax.yaxis, self.ends[-1] + 1.2
        self._take_users_names(axis)
        self._take_edits(ctx)
        size = ctx.size_of(self._texts.values())
        if "labelsize" in axis.get_tick_params():
            size = float(axis.get_major_ticks(1)[0].label1.get_fontsize())
        sets = self._choose(ctx, size, (ctx.height - 2 * size) / rows)
        lines = max((s.header.count("\n") + 1 for s in sets if s.header), default=0)
        header = (lines * LINE + 0.4) * size if lines else 0
        body, last = max(ctx.height - header, 0.3 * ctx.height), self.ends[-1]
        if not ctx.overrides.is_users(ctx.ax, "ylim", ctx.ax.get_ylim()):
            if body / rows < size * np.interp(size, [MIN_SIZE, 8], [_CLOSEST, 1.35]):
                ctx.crowd(DOWN)
            if body / rows < _CLOSEST * size:
                ctx.lose("rows", DOWN)
                most = body / (_CLOSEST * size) - 1.2
                last = max((y for y in self.ends if y <= most), default=max(int(most), 0))
            ctx.overrides.set(ctx.ax, "ylim", (last + 0.6, -0.6 - (last + 1.2) * header / body))
        deepest = max(
            (t.count("\n") + 1) / c.rows
            for s in sets
            for c, t in zip(s.column.cells, s.strings, strict=True)
        )
        ctx.preferred = header + rows * size * max(deepest * LINE + 0.4, 0.75 * self.dots)
        if not ctx.panel.is_alone:
            ctx.tallest = ctx.preferred + rows * size
        for side in (LEFT, RIGHT):
            ctx.reserve(side, _width([s for s in sets if s.column.left == (side == LEFT)], size))
        axis.labelpad = ctx.margins[LEFT] + size / 2
        ctx.indent = -ctx.margins[LEFT]
        self._fitted = size, sets, last

    def _take_users_names(self, axis: Axis) -> None:
        formatter = axis.get_major_formatter()
        if isinstance(formatter, FuncFormatter | FixedFormatter):
            places = list(axis.get_majorticklocs())
            names = dict(zip(places, formatter.format_ticks(places), strict=True))
            first = self.columns[0]
            cells = [replace(cell, words=names.get(cell.y, cell.words)) for cell in first.cells]
            self.columns[0] = replace(first, cells=cells)

    def _take_edits(self, ctx: LayoutContext) -> None:
        """So that the columns are measured as the user worded them."""
        for (index, row), text in self._texts.items():
            if index >= 0 and (edit := ctx.overrides.edited(text, "text")) is not None:
                column = self.columns[index]
                cells = [
                    replace(c, words=edit) if i == row else c for i, c in enumerate(column.cells)
                ]
                header = edit if row == len(cells) else column.header
                self.columns[index] = replace(column, header=header, cells=cells)

    def _choose(self, ctx: LayoutContext, size: float, pitch: float) -> list[_Set]:
        plot = max(_LEAST_PLOT * size, 0.22 * ctx.room_width)
        budget, lines = ctx.room_width - min(plot, 0.4 * ctx.room_width), pitch / (LINE * size)
        for sets in self._ways(ctx, size, lines):
            if _width(sets, size) <= budget:
                return sets
        # Shorten the names; and if too little of them would be left, give up some numbers.
        ctx.crowd(*([ACROSS, DOWN] if lines < 2.15 else [ACROSS]))
        wide = sum(s.width for s in sets if s.column.names)
        least = sum(min(s.width, _LEAST_NAME * size) for s in sets if s.column.names)

        def left_over() -> float:
            return budget - _width(sets, size) + wide

        for optional in reversed([s for s in sets if s.column.optional]):
            if left_over() < least:
                ctx.lose(f"the column {optional.column.header!r}", ACROSS)
                sets = [s for s in sets if s is not optional]
        if left_over() < least:
            before = [s.strings for s in sets]
            sets = [s if s.column.names else _set(ctx, s.column, size, 1, brief=True) for s in sets]
            if before != [s.strings for s in sets]:
                ctx.lose("intervals", ACROSS)
        share = min(max(left_over(), least / 2) / max(wide, 1), 1)
        return [_cut(ctx, s, size, share * s.width, lines) if s.column.names else s for s in sets]

    def _ways(self, ctx: LayoutContext, size: float, lines: float) -> Iterator[list[_Set]]:
        """Ever narrower settings: headers wrap first, then names, then numbers."""
        yield [_set(ctx, column, size, 0) for column in self.columns]
        for most in (1, 2, 3):
            yield [_set(ctx, c, size, lines if c.names else 1, most) for c in self.columns]
        if lines >= 2.15 and size < 7:
            yield [_set(ctx, c, size, lines, 3 if c.names else 2) for c in self.columns]

    def finish(self, ctx: LayoutContext) -> None:
        size, sets, last = self._fitted
        low, high = sorted(ctx.ax.get_ylim())
        shown, reach = set(), []
        for left in (True, False):
            offset, side = 0.0, [s for s in sets if s.column.left == left]
            for placed in reversed(side) if left else side:
                offset += _GAP * size + placed.width
                column, index = placed.column, self.columns.index(placed.column)
                x = (-offset if left else offset - placed.width) + placed.width * (not column.names)
                cells = [*column.cells, Cell(-0.6, "", quiet=True)]
                for row, string in enumerate([*placed.strings, placed.header]):
                    cell, is_header = cells[row], row == len(column.cells)
                    if string and low <= cell.y <= high:
                        text = self._text(ctx, (index, row), column, cell, is_header)
                        ctx.write(text, string, size)
                        ctx.move(text, (x + _INDENT * size * cell.indent, 0.2 * size * is_header))
                        shown.add((index, row))
                if column.key is not None:
                    self._show_key(ctx, index, placed, x, size)
            reach.append(offset)
        if rest := len({c.y for column in self.columns[-1:] for c in column.cells if c.y > last}):
            if (-1, -1) not in self._texts:
                look = {"va": "top", "color": ctx.style.quiet}
                self._texts[-1, -1] = ctx.annotate((0, 0), "axes fraction", role="table", **look)
            ctx.write(self._texts[-1, -1], ctx.panel.tr("and {} more", rest), size)
            ctx.move(self._texts[-1, -1], (-reach[0], 0))
            shown.add((-1, -1))
        for key, text in self._texts.items():
            ctx.show(text, key in shown)
        self._shade(ctx, -reach[0] / ctx.width, 1 + reach[1] / ctx.width)

    def _show_key(
        self, ctx: LayoutContext, index: int, placed: _Set, end: float, size: float
    ) -> None:
        """Before the first line of a header that ends `end` points past the Axes."""
        if index not in self._keys:
            self._keys[index] = ctx.ax.add_artist(Line2D([1], [-0.6]))  # type: ignore[assignment]
        key, lines = self._keys[index], placed.header.split("\n")
        key.update_from(placed.column.key)  # type: ignore[arg-type]
        x = end - ctx.measurer().width(lines[0], size) - 0.6 * _KEY * size
        y = ((len(lines) - 1) * LINE + 0.75) * size
        shift = ScaledTranslation(x / 72, y / 72, ctx.ax.figure.dpi_scale_trans)
        place = ctx.ax.get_yaxis_transform() + shift
        key.set(transform=place, clip_on=False, in_layout=False, label="_nolegend_")

    def _text(
        self,
        ctx: LayoutContext,
        key: tuple[int, int],
        column: TableColumn,
        cell: Cell,
        on_top: bool,
    ) -> Annotation:
        if key not in self._texts:
            self._texts[key] = ctx.annotate(
                (0 if column.left else 1, cell.y),
                ("axes fraction", "data"),
                role="table",
                ha="left" if column.names else "right",
                va="bottom" if on_top else "center_baseline",
                color=ctx.style.quiet if cell.quiet else ctx.style.text_color,
                **({"fontweight": "bold"} if cell.bold else {}),
            )
        return self._texts[key]

    def _shade(self, ctx: LayoutContext, left: float, right: float) -> None:
        """Shade the stripes, and rule off the headers, across the whole table."""
        ax, (low, high) = ctx.ax, sorted(ctx.ax.get_ylim())
        rule = [(-0.6, -0.6)] if any(column.header for column in self.columns) else []
        for role, spans, tint, width in (
            ("stripes", self.stripes, 0.05, 0.0),
            ("rule", rule, 0.35, ctx.text_size / 15),
        ):
            if spans and role not in self._shading:
                shading = self._shading[role] = PolyCollection([], color=ctx.style.blend(tint))
                shading.set(clip_on=False, in_layout=False, zorder=0.1, gid=f"evalplots:{role}")
                ax.add_collection(shading, autolim=False).set_transform(ax.get_yaxis_transform())
            if spans:
                ends = np.clip(spans, low, high)
                self._shading[role].set_verts(
                    [[(left, a), (right, a), (right, b), (left, b)] for a, b in ends]
                )
                ctx.overrides.offer(self._shading[role], "linewidth", width)


def _width(sets: list[_Set], size: float) -> float:
    return sum(s.width + _GAP * size for s in sets)


def _cell_width(ctx: LayoutContext, cell: Cell, string: str, size: float) -> float:
    width = ctx.measurer("bold" if cell.bold else None).width(string, size)
    return width + _INDENT * size * cell.indent


def _lines(cell: Cell, lines: float, most: int = 3) -> int:
    """Those that a cell has room for, where one row has room for `lines`."""
    return int(np.clip(cell.rows * lines - 0.15, 1, most))


def _set(
    ctx: LayoutContext,
    column: TableColumn,
    size: float,
    lines: float,
    most: int = 1,
    brief: bool = False,
) -> _Set:
    """With `lines` of 0, not even the header wraps."""
    measurer, cells = ctx.measurer(), column.cells
    whole, header = [ctx.say(cell.words).replace("\n", " ") for cell in cells], column.header
    if brief and whole != (short := list(map(without_interval, whole))):
        whole, header = short, without_interval(header)
    pairs = list(zip(cells, whole, strict=True))
    narrow = [
        # A tower of short lines is hard to read.
        measurer.fit(s, size, _NARROWEST * size, n := _lines(cell, lines, most))
        or measurer.narrowest(s, size, n)
        for cell, s in pairs
    ]
    is_word = header.isascii() and " " not in header  # such as Events/N
    wrapped = measurer.narrowest(header, size, 2 if lines and not is_word else 1)
    widths = (_cell_width(ctx, c, s, size) for c, s in zip(cells, narrow, strict=True))
    key = _KEY * size * (column.key is not None)
    width = max([measurer.width(wrapped, size) + key, *widths])
    # Only what must wrap does; but numbers wrap alike, to stay aligned.
    strings = [
        one if column.names and _cell_width(ctx, cell, one, size) <= width else several
        for (cell, one), several in zip(pairs, narrow, strict=True)
    ]
    return _Set(
        column, header if measurer.width(header, size) + key <= width else wrapped, strings, width
    )


def _cut(ctx: LayoutContext, placed: _Set, size: float, width: float, lines: float) -> _Set:
    cells, strings = placed.column.cells, list(placed.strings)
    for bold, indent, rows in {(cell.bold, cell.indent, cell.rows) for cell in cells}:
        own = [i for i, c in enumerate(cells) if (c.bold, c.indent, c.rows) == (bold, indent, rows)]
        names = [ctx.say(cells[i].words).replace("\n", " ") for i in own]
        room = width - _INDENT * size * indent, _lines(cells[own[0]], lines)
        short = ctx.shorten(names, size, *room, "bold" if bold else None)
        for i, string in zip(own, short, strict=True):
            strings[i] = string
    return replace(placed, strings=strings, width=width)
