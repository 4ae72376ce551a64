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
_GAP = 1.0  # between two columns
_INDENT = 1.0  # for each level of a cell's indent
_KEY_WIDTH = 1.0  # of the dot before a header
_LEAST_PITCH = 1.05  # from one row to the next
_LEAST_NAME = 7  # the width that names keep before numbers are left out
_LEAST_PLOT = 7  # the width that the Axes keeps
_NARROWEST_WRAP = 5.5  # a tower of shorter lines is hard to read

# In rows.
_END_MARGIN = 0.6  # before the first row's middle, and after the last's
_HEADER_Y = -_END_MARGIN

_LINE_CLEARANCE = 0.15  # lines of a row's height that stay empty
_TWO_LINES = 2 + _LINE_CLEARANCE  # the height, in lines, of a row in which cells can wrap

# A text's key is its column and its row. A header's row is one past the last.
_TextKey = tuple[int, int]
_FOOTER_KEY = (-1, -1)  # of the line that counts the rows left out


@dataclass(frozen=True)
class Cell:
    """The words of one column at the height `y`, in data units."""

    y: float
    words: Words
    bold: bool = False
    indent: int = 0
    quiet: bool = False  # in the style's fainter colour
    rows: int = 1  # that it may spread over


@dataclass(frozen=True, eq=False)
class TableColumn:
    """A header and the cells under it."""

    header: str
    cells: Sequence[Cell]
    left: bool = False  # of the Axes
    names: bool = False  # holds names, which may wrap and be shortened
    optional: bool = False  # left out where the names would otherwise be lost
    key: Line2D | None = None  # the dots of its numbers, one of which stands before its header


@dataclass(frozen=True)
class _FittedColumn:
    """A column as it will be drawn: its strings wrapped or shortened, and its width in points."""

    column: TableColumn
    header: str
    strings: list[str]
    width: float


@dataclass(eq=False)
class TextTable(LayoutElement):
    """Fits columns of text on both sides of the Axes, and sets the y limits to match their rows.

    Rows run downward from y = 0. Headers stand inside the y range, clear of any title.
    """

    order = -8

    columns: list[TableColumn]
    ends: Sequence[float]  # the y of each row that the table may end on
    stripes: Sequence[tuple[float, float]] = ()  # ranges of y to shade
    dots: int = 1  # above one another, in each row
    _keys: dict[int, Line2D] = field(default_factory=dict)
    _texts: dict[_TextKey, Annotation] = field(default_factory=dict)
    _shading: dict[str, PolyCollection] = field(default_factory=dict)
    # From the last attempt at a layout.
    _size: float = 0
    _fitted: list[_FittedColumn] = field(default_factory=list)
    _last_y: float = 0  # of the last row that has room

    @property
    def _row_count(self) -> float:
        """The height of all rows with the margins at both ends, in rows."""
        return self.ends[-1] + 2 * _END_MARGIN

    def arrange(self, ctx: LayoutContext) -> None:
        axis = ctx.ax.yaxis
        self._take_users_names(axis)
        self._take_edits(ctx)
        size = ctx.size_of(self._texts.values())
        if "labelsize" in axis.get_tick_params():
            size = float(axis.get_major_ticks(1)[0].label1.get_fontsize())
        self._size = size

        pitch = (ctx.height - 2 * size) / self._row_count
        self._fitted = self._fit_columns(ctx, size, row_lines=pitch / (LINE * size))
        header_height = _header_height(self._fitted, size)
        self._last_y = self._fit_rows(ctx, header_height)
        self._ask_for_height(ctx, header_height)

        ctx.reserve(LEFT, _total_width(self._on_side(LEFT), size))
        ctx.reserve(RIGHT, _total_width(self._on_side(RIGHT), size))
        axis.labelpad = ctx.margins[LEFT] + size / 2
        ctx.indent = -ctx.margins[LEFT]

    def _on_side(self, side: int) -> list[_FittedColumn]:
        """The fitted columns on the LEFT or the RIGHT of the Axes, from left to right."""
        is_left = side == LEFT
        return [fitted for fitted in self._fitted if fitted.column.left == is_left]

    def _fit_rows(self, ctx: LayoutContext, header_height: float) -> float:
        """Set the y limits to the headers and the rows that fit, and return the last row's y.

        Limits that the user set are left as they are.
        """
        last_y = self.ends[-1]
        if ctx.overrides.is_users(ctx.ax, "ylim", ctx.ax.get_ylim()):
            return last_y
        size = self._size
        body_height = max(ctx.height - header_height, 0.3 * ctx.height)
        pitch = body_height / self._row_count
        comfortable_pitch = size * np.interp(size, [MIN_SIZE, 8], [_LEAST_PITCH, 1.35])
        if pitch < comfortable_pitch:
            ctx.crowd(DOWN)
        if pitch < _LEAST_PITCH * size:
            ctx.lose("rows", DOWN)
            most_y = body_height / (_LEAST_PITCH * size) - 2 * _END_MARGIN
            last_y = max((y for y in self.ends if y <= most_y), default=max(int(most_y), 0))
        header_in_rows = (last_y + 2 * _END_MARGIN) * header_height / body_height
        ctx.overrides.set(ctx.ax, "ylim", (last_y + _END_MARGIN, _HEADER_Y - header_in_rows))
        return last_y

    def _ask_for_height(self, ctx: LayoutContext, header_height: float) -> None:
        """Report the height that suits the table and, among other panels, the most it can use."""
        lines_per_row = max(
            _count_lines(string) / cell.rows
            for fitted in self._fitted
            for cell, string in zip(fitted.column.cells, fitted.strings, strict=True)
        )
        ems_per_row = max(lines_per_row * LINE + 0.4, 0.75 * self.dots)
        ctx.preferred = header_height + self._row_count * self._size * ems_per_row
        if not ctx.panel.is_alone:
            ctx.tallest = ctx.preferred + self._row_count * self._size

    def _take_users_names(self, axis: Axis) -> None:
        """If the user set tick labels on the y axis, put them in the first column."""
        formatter = axis.get_major_formatter()
        if isinstance(formatter, FuncFormatter | FixedFormatter):
            places = list(axis.get_majorticklocs())
            names = dict(zip(places, formatter.format_ticks(places), strict=True))
            first = self.columns[0]
            cells = [replace(cell, words=names.get(cell.y, cell.words)) for cell in first.cells]
            self.columns[0] = replace(first, cells=cells)

    def _take_edits(self, ctx: LayoutContext) -> None:
        """Copy the user's edits of the texts into the columns, so that they are measured."""
        for key, text in self._texts.items():
            edit = ctx.overrides.edited(text, "text")
            if edit is None or key == _FOOTER_KEY:
                continue
            index, row = key
            column = self.columns[index]
            cells = list(column.cells)
            header = column.header
            if row < len(cells):
                cells[row] = replace(cells[row], words=edit)
            elif row == len(cells):
                header = edit
            self.columns[index] = replace(column, header=header, cells=cells)

    def _fit_columns(
        self, ctx: LayoutContext, size: float, row_lines: float
    ) -> list[_FittedColumn]:
        """The columns, wrapped and if need be cut, so that they leave enough width for the plot.

        `row_lines` is the height of a row, in lines of text.
        """
        plot_width = max(_LEAST_PLOT * size, 0.22 * ctx.room_width)
        budget = ctx.room_width - min(plot_width, 0.4 * ctx.room_width)
        for columns in self._wrappings(ctx, size, row_lines):
            if _total_width(columns, size) <= budget:
                return columns
        if row_lines < _TWO_LINES:  # taller rows would let the names wrap
            ctx.crowd(ACROSS, DOWN)
        else:
            ctx.crowd(ACROSS)
        return _cut_to_budget(ctx, columns, size, row_lines, budget)

    def _wrappings(
        self, ctx: LayoutContext, size: float, row_lines: float
    ) -> Iterator[list[_FittedColumn]]:
        """Yield the columns ever narrower: headers wrap first, then names, then numbers."""
        yield [_wrap(ctx, column, size, row_lines=0) for column in self.columns]
        for name_lines in (1, 2, 3):
            yield [
                _wrap(ctx, column, size, row_lines if column.names else 1, name_lines)
                for column in self.columns
            ]
        if row_lines >= _TWO_LINES and size < 7:
            yield [
                _wrap(ctx, column, size, row_lines, most_lines=3 if column.names else 2)
                for column in self.columns
            ]

    def finish(self, ctx: LayoutContext) -> None:
        gap = _GAP * self._size
        shown: set[_TextKey] = set()
        left_reach = 0.0
        for fitted in reversed(self._on_side(LEFT)):
            left_reach += gap + fitted.width
            shown |= self._write_column(ctx, fitted, start=-left_reach)
        right_reach = 0.0
        for fitted in self._on_side(RIGHT):
            right_reach += gap + fitted.width
            shown |= self._write_column(ctx, fitted, start=right_reach - fitted.width)

        rows_left_out = {cell.y for cell in self.columns[-1].cells if cell.y > self._last_y}
        if rows_left_out:
            self._write_footer(ctx, len(rows_left_out), start=-left_reach)
            shown.add(_FOOTER_KEY)
        for key, text in self._texts.items():
            ctx.show(text, key in shown)
        self._shade(ctx, -left_reach / ctx.width, 1 + right_reach / ctx.width)

    def _write_column(
        self, ctx: LayoutContext, fitted: _FittedColumn, start: float
    ) -> set[_TextKey]:
        """Write a column's cells and header, and return the keys of the texts that are in view.

        `start` is its left edge, in points from the nearer side of the Axes.
        """
        size = self._size
        column = fitted.column
        index = self.columns.index(column)
        x = start if column.names else start + fitted.width  # numbers are aligned on the right
        low, high = sorted(ctx.ax.get_ylim())
        cells = [*column.cells, Cell(_HEADER_Y, "", quiet=True)]
        strings = [*fitted.strings, fitted.header]

        written = set()
        for row, (cell, string) in enumerate(zip(cells, strings, strict=True)):
            if not (string and low <= cell.y <= high):
                continue
            key = (index, row)
            is_header = row == len(column.cells)
            if key not in self._texts:
                self._texts[key] = _make_text(ctx, column, cell, is_header)
            lift = 0.2 * size if is_header else 0
            ctx.write(self._texts[key], string, size)
            ctx.move(self._texts[key], (x + _INDENT * size * cell.indent, lift))
            written.add(key)
        if column.key is not None:
            self._show_key(ctx, index, fitted, header_end=x)
        return written

    def _write_footer(self, ctx: LayoutContext, count: int, start: float) -> None:
        """Write how many rows are left out, under the table and `start` points from the Axes."""
        if _FOOTER_KEY not in self._texts:
            self._texts[_FOOTER_KEY] = ctx.annotate(
                (0, 0), "axes fraction", role="table", va="top", color=ctx.style.quiet
            )
        footer = self._texts[_FOOTER_KEY]
        ctx.write(footer, ctx.panel.tr("and {} more", count), self._size)
        ctx.move(footer, (start, 0))

    def _show_key(
        self, ctx: LayoutContext, index: int, fitted: _FittedColumn, header_end: float
    ) -> None:
        """Draw a dot like those of the column at `index`, before the first line of its header.

        `header_end` is the header's right edge, in points past the Axes.
        """
        if index not in self._keys:
            self._keys[index] = Line2D([1], [_HEADER_Y])
            ctx.ax.add_artist(self._keys[index])
        dot = self._keys[index]
        assert fitted.column.key is not None
        dot.update_from(fitted.column.key)

        size = self._size
        lines = fitted.header.split("\n")
        x = header_end - ctx.measurer().width(lines[0], size) - 0.6 * _KEY_WIDTH * size
        y = ((len(lines) - 1) * LINE + 0.75) * size
        shift = ScaledTranslation(x / 72, y / 72, ctx.ax.figure.dpi_scale_trans)
        transform = ctx.ax.get_yaxis_transform() + shift
        dot.set(transform=transform, clip_on=False, in_layout=False, label="_nolegend_")

    def _shade(self, ctx: LayoutContext, left: float, right: float) -> None:
        """Shade the stripes and rule off the headers, from `left` to `right` in axes fractions."""
        if self.stripes:
            self._draw_spans(ctx, "stripes", self.stripes, (left, right), tint=0.05, linewidth=0.0)
        if any(column.header for column in self.columns):
            rule = [(_HEADER_Y, _HEADER_Y)]  # a span with no height, of which the outline shows
            linewidth = ctx.text_size / 15
            self._draw_spans(ctx, "rule", rule, (left, right), tint=0.35, linewidth=linewidth)

    def _draw_spans(
        self,
        ctx: LayoutContext,
        role: str,
        y_spans: Sequence[tuple[float, float]],
        x_span: tuple[float, float],
        tint: float,
        linewidth: float,
    ) -> None:
        """Draw a rectangle for each range of y, in the collection that is kept for this role.

        `x_span` is in axes fractions, and `tint` is the strength of the grey, from 0 to 1.
        """
        ax = ctx.ax
        if role not in self._shading:
            shading = PolyCollection([], color=ctx.style.blend(tint))
            shading.set(clip_on=False, in_layout=False, zorder=0.1, gid=f"evalplots:{role}")
            ax.add_collection(shading, autolim=False)
            shading.set_transform(ax.get_yaxis_transform())
            self._shading[role] = shading
        left, right = x_span
        low, high = sorted(ax.get_ylim())
        rectangles = [
            [(left, top), (right, top), (right, bottom), (left, bottom)]
            for top, bottom in np.clip(y_spans, low, high)
        ]
        self._shading[role].set_verts(rectangles)
        ctx.overrides.offer(self._shading[role], "linewidth", linewidth)


def _make_text(ctx: LayoutContext, column: TableColumn, cell: Cell, is_header: bool) -> Annotation:
    """Add an empty text for a cell, tied to its row on the column's side of the Axes."""
    look = {
        "ha": "left" if column.names else "right",
        "va": "bottom" if is_header else "center_baseline",
        "color": ctx.style.quiet if cell.quiet else ctx.style.text_color,
    }
    if cell.bold:
        look["fontweight"] = "bold"
    x = 0 if column.left else 1
    return ctx.annotate((x, cell.y), ("axes fraction", "data"), role="table", **look)


def _count_lines(string: str) -> int:
    """The number of lines in a string."""
    return string.count("\n") + 1


def _header_height(columns: list[_FittedColumn], size: float) -> float:
    """The height in points of the tallest header, with its padding; 0 if there are none."""
    line_counts = [_count_lines(fitted.header) for fitted in columns if fitted.header]
    if not line_counts:
        return 0
    return (max(line_counts) * LINE + 0.4) * size


def _total_width(columns: list[_FittedColumn], size: float) -> float:
    """The width in points of these columns, each with its gap."""
    return sum(fitted.width + _GAP * size for fitted in columns)


def _cell_width(ctx: LayoutContext, cell: Cell, string: str, size: float) -> float:
    """The width in points of a string, with this cell's weight and indent."""
    width = ctx.measurer("bold" if cell.bold else None).width(string, size)
    return width + _INDENT * size * cell.indent


def _lines_for(cell: Cell, row_lines: float, most_lines: int = 3) -> int:
    """The number of lines that a cell has room for, where a row is `row_lines` lines high."""
    return int(np.clip(cell.rows * row_lines - _LINE_CLEARANCE, 1, most_lines))


def _on_one_line(ctx: LayoutContext, cell: Cell) -> str:
    """A cell's words, with no line breaks."""
    return ctx.say(cell.words).replace("\n", " ")


def _wrap(
    ctx: LayoutContext,
    column: TableColumn,
    size: float,
    row_lines: float,
    most_lines: int = 1,
    drop_intervals: bool = False,
) -> _FittedColumn:
    """The column as narrow as wrapping makes it, with at most `most_lines` lines in a cell.

    `row_lines` is the height of a row in lines. If it is 0, not even the header wraps.
    """
    measurer = ctx.measurer()
    header = column.header
    unwrapped = [_on_one_line(ctx, cell) for cell in column.cells]
    if drop_intervals:
        brief = [without_interval(string) for string in unwrapped]
        if brief != unwrapped:
            unwrapped = brief
            header = without_interval(header)

    strings = []
    cell_widths = []
    for cell, string in zip(column.cells, unwrapped, strict=True):
        lines = _lines_for(cell, row_lines, most_lines)
        wrapped = measurer.fit(string, size, _NARROWEST_WRAP * size, lines)
        if not wrapped:
            wrapped = measurer.narrowest(string, size, lines)
        strings.append(wrapped)
        cell_widths.append(_cell_width(ctx, cell, wrapped, size))

    is_one_word = header.isascii() and " " not in header  # such as Events/N
    header_lines = 2 if row_lines and not is_one_word else 1
    wrapped_header = measurer.narrowest(header, size, header_lines)
    key_width = 0 if column.key is None else _KEY_WIDTH * size
    width = max([measurer.width(wrapped_header, size) + key_width, *cell_widths])

    # Only what must wrap does; but numbers wrap alike, to stay aligned.
    if measurer.width(header, size) + key_width > width:
        header = wrapped_header
    if column.names:
        for row, cell in enumerate(column.cells):
            if _cell_width(ctx, cell, unwrapped[row], size) <= width:
                strings[row] = unwrapped[row]
    return _FittedColumn(column, header, strings, width)


def _cut_to_budget(
    ctx: LayoutContext, columns: list[_FittedColumn], size: float, row_lines: float, budget: float
) -> list[_FittedColumn]:
    """The columns with their names shortened, to fit within `budget` points.

    If too little of the names would be left, optional columns go first, and then intervals.
    """
    name_widths = [fitted.width for fitted in columns if fitted.column.names]
    names_width = sum(name_widths)
    least_names_width = sum(min(width, _LEAST_NAME * size) for width in name_widths)

    def room_for_names(kept: list[_FittedColumn]) -> float:
        """What the numbers and gaps of these columns leave of the budget."""
        return budget - _total_width(kept, size) + names_width

    optional_columns = [fitted for fitted in columns if fitted.column.optional]
    for optional in reversed(optional_columns):
        if room_for_names(columns) < least_names_width:
            ctx.lose(f"the column {optional.column.header!r}", ACROSS)
            columns = [fitted for fitted in columns if fitted is not optional]
    if room_for_names(columns) < least_names_width:
        columns = [_without_intervals(ctx, fitted, size) for fitted in columns]

    room = max(room_for_names(columns), least_names_width / 2)
    share = min(room / max(names_width, 1), 1)
    return [_shortened(ctx, fitted, size, share * fitted.width, row_lines) for fitted in columns]


def _without_intervals(ctx: LayoutContext, fitted: _FittedColumn, size: float) -> _FittedColumn:
    """A column of numbers with no intervals, which are reported as lost. Names stay as they are."""
    if fitted.column.names:
        return fitted
    brief = _wrap(ctx, fitted.column, size, row_lines=1, drop_intervals=True)
    if brief.strings != fitted.strings:
        ctx.lose("intervals", ACROSS)
    return brief


def _shortened(
    ctx: LayoutContext, fitted: _FittedColumn, size: float, width: float, row_lines: float
) -> _FittedColumn:
    """A column of names, shortened to `width` points. Numbers stay as they are.

    Cells of one kind are shortened together, so that they can still be told apart.
    """
    if not fitted.column.names:
        return fitted
    cells = fitted.column.cells
    rows_by_kind: dict[tuple[bool, int, int], list[int]] = {}
    for row, cell in enumerate(cells):
        rows_by_kind.setdefault((cell.bold, cell.indent, cell.rows), []).append(row)

    strings = list(fitted.strings)
    for rows in rows_by_kind.values():
        first = cells[rows[0]]
        names = [_on_one_line(ctx, cells[row]) for row in rows]
        room = width - _INDENT * size * first.indent
        weight = "bold" if first.bold else None
        short_names = ctx.shorten(names, size, room, _lines_for(first, row_lines), weight)
        for row, name in zip(rows, short_names, strict=True):
            strings[row] = name
    return replace(fitted, strings=strings, width=width)
