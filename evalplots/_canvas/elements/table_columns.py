"""Columns of text, and how they wrap and shorten to leave room for a plot."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from evalplots._canvas.layout.context import ACROSS, DOWN, LayoutContext, Words
from evalplots._canvas.text import without_interval

# In ems.
GAP = 1.0  # between two columns
BESIDE = 1.6  # between one plot's numbers and the next plot
INDENT = 1.0  # for each level of a cell's indent
_LEAST_NAME = 7  # the width that names keep before numbers are left out
_LEAST_PLOT = 7  # the width that each plot keeps
_WORTH_WRAPPING = 2  # the least width that wrapping must save
_NARROWEST_WRAP = 5.5  # a tower of shorter lines is hard to read

PLOT_SHARE = 0.4  # of a panel's width, which its marks should have
_LEAST_SHARE = 0.22  # which they keep even at the cost of text
# For the marks' share alone, type shrinks no further than to this scale, or to this size in points.
_SHARE_SCALE = 0.85
_SHARE_SIZE = 6.5

_TIGHT = 1.0  # lines; the height of a row that has none to spare
_LINE_CLEARANCE = 0.15  # lines of a row's height that stay empty
_TWO_LINES = 2 + _LINE_CLEARANCE  # the height, in lines, of a row in which cells can wrap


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


@dataclass(frozen=True)
class FittedColumn:
    """A column as it will be drawn: its strings wrapped or shortened, and its width in points."""

    column: TableColumn
    header: str
    strings: list[str]
    width: float


def fit_columns(
    ctx: LayoutContext, columns: Sequence[TableColumn], size: float, row_lines: float, plots: int
) -> list[FittedColumn]:
    """Return the columns, wrapped and if need be cut, so that they leave room for the `plots`.

    `row_lines` is the height of a row, in lines of text.
    """
    room = ctx.room_width - (plots - 1) * BESIDE * size
    least_plots = max(plots * _LEAST_PLOT * size, _LEAST_SHARE * ctx.room_width)
    budget = room - min(least_plots, PLOT_SHARE * ctx.room_width)
    good_budget = room - PLOT_SHARE * ctx.room_width
    if row_lines < _TIGHT:  # the rows cannot spare the height that a wrapped header takes
        good_budget = budget
    tried = []
    for fitted in _wrappings(ctx, columns, size, row_lines):
        if total_width(fitted, size) <= good_budget:
            return fitted
        tried.append(fitted)

    narrowest = tried[-1]
    if total_width(narrowest, size) <= budget:
        if ctx.scale > _SHARE_SCALE and size > _SHARE_SIZE:
            ctx.crowd(ACROSS)
        # The marks cannot have their share, so nothing wraps that gains them little.
        enough = min(total_width(narrowest, size) + _WORTH_WRAPPING * size, budget)
        return next(fitted for fitted in tried if total_width(fitted, size) <= enough)
    if row_lines >= _TWO_LINES and size < 7:  # numbers wrap last of all
        narrowest = [_wrap(ctx, each, size, row_lines, 3 if each.names else 2) for each in columns]
        if total_width(narrowest, size) <= budget:
            return narrowest
    if row_lines < _TWO_LINES:  # taller rows would let the names wrap
        ctx.crowd(ACROSS, DOWN)
    else:
        ctx.crowd(ACROSS)
    return _cut_to_budget(ctx, narrowest, size, row_lines, budget)


def natural_width(ctx: LayoutContext, columns: Sequence[TableColumn], size: float) -> float:
    """Return the width of the columns with only their headers wrapped, in points."""
    return total_width([_wrap(ctx, column, size, row_lines=1) for column in columns], size)


def widened(ctx: LayoutContext, fitted: FittedColumn, width: float, size: float) -> FittedColumn:
    """Return a column at a greater width, with its header on one line if that now fits."""
    header = fitted.column.header
    is_wrapped = fitted.header.replace("\n", " ") == header
    if is_wrapped and ctx.measurer().width(header, size) <= width:
        return replace(fitted, header=header, width=width)
    return replace(fitted, width=width)


def total_width(columns: Sequence[FittedColumn], size: float) -> float:
    """The width in points of these columns, each with its gap."""
    return sum(fitted.width + GAP * size for fitted in columns)


def _wrappings(
    ctx: LayoutContext, columns: Sequence[TableColumn], size: float, row_lines: float
) -> Iterator[list[FittedColumn]]:
    """Yield the columns ever narrower: headers wrap first, and then names."""
    yield [_wrap(ctx, column, size, row_lines=0) for column in columns]
    for name_lines in (1, 2, 3):
        yield [
            _wrap(ctx, column, size, row_lines if column.names else 1, name_lines)
            for column in columns
        ]


def _cell_width(ctx: LayoutContext, cell: Cell, string: str, size: float) -> float:
    """The width in points of a string, with this cell's weight and indent."""
    width = ctx.measurer("bold" if cell.bold else None).width(string, size)
    return width + INDENT * size * cell.indent


def _lines_for(cell: Cell, row_lines: float, most_lines: int = 3) -> int:
    """The number of lines that a cell has room for, where a row is `row_lines` lines high."""
    return int(min(max(cell.rows * row_lines - _LINE_CLEARANCE, 1), most_lines))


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
) -> FittedColumn:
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
        wrapped = (
            string if lines == 1 else measurer.fit(string, size, _NARROWEST_WRAP * size, lines)
        )
        if not wrapped:
            wrapped = measurer.narrowest(string, size, lines)
        strings.append(wrapped)
        cell_widths.append(_cell_width(ctx, cell, wrapped, size))

    is_one_word = header.isascii() and " " not in header  # such as Events/N
    header_lines = 2 if row_lines and not is_one_word else 1
    wrapped_header = measurer.narrowest(header, size, header_lines)
    width = max([measurer.width(wrapped_header, size), *cell_widths])

    # Only what must wrap does; but numbers wrap alike, to stay aligned.
    if measurer.width(header, size) > width:
        header = wrapped_header
    if column.names:
        for row, cell in enumerate(column.cells):
            if _cell_width(ctx, cell, unwrapped[row], size) <= width:
                strings[row] = unwrapped[row]
    return FittedColumn(column, header, strings, width)


def _cut_to_budget(
    ctx: LayoutContext, columns: list[FittedColumn], size: float, row_lines: float, budget: float
) -> list[FittedColumn]:
    """The columns with their names shortened, to fit within `budget` points.

    If too little of the names would be left, optional columns go first, and then intervals.
    """
    name_widths = [fitted.width for fitted in columns if fitted.column.names]
    names_width = sum(name_widths)
    least_names_width = sum(min(width, _LEAST_NAME * size) for width in name_widths)

    def room_for_names(kept: list[FittedColumn]) -> float:
        """What the numbers and gaps of these columns leave of the budget."""
        return budget - total_width(kept, size) + names_width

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


def _without_intervals(ctx: LayoutContext, fitted: FittedColumn, size: float) -> FittedColumn:
    """A column of numbers with no intervals, which are reported as lost. Names stay as they are."""
    if fitted.column.names:
        return fitted
    brief = _wrap(ctx, fitted.column, size, row_lines=1, drop_intervals=True)
    if brief.strings != fitted.strings:
        ctx.lose("intervals", ACROSS)
    return brief


def _shortened(
    ctx: LayoutContext, fitted: FittedColumn, size: float, width: float, row_lines: float
) -> FittedColumn:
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
        room = width - INDENT * size * first.indent
        weight = "bold" if first.bold else None
        short_names = ctx.shorten(names, size, room, _lines_for(first, row_lines), weight)
        for row, name in zip(rows, short_names, strict=True):
            strings[row] = name
    return replace(fitted, strings=strings, width=width)
