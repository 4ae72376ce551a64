"""Estimates in rows, between a column of names and columns of numbers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from matplotlib.ticker import FixedLocator

from evalplots._canvas.artists import MARKERS, ArtistProps
from evalplots._canvas.elements.error_bars import ErrorBars
from evalplots._canvas.elements.table import Cell, TableColumn, TextTable
from evalplots._canvas.layout.context import Words
from evalplots._canvas.spec import AxesSpec
from evalplots._canvas.state import AxesState
from evalplots._canvas.tickers import NameFormatter
from evalplots._inputs.samples import Sample
from evalplots.metrics import Estimate


@dataclass(frozen=True)
class Row:
    """One row of a plot of estimates: its name, its dot and its text.

    `texts` holds its entry in each column, by header; the first is the estimate in words.
    """

    name: str
    estimate: Estimate | None = None
    texts: Mapping[str, Words] = field(default_factory=dict)
    series: int = 0
    heading: bool = False
    indent: int = 0
    continues: bool = False  # one more model's estimate of the row above
    sample: Sample | None = None  # of this row alone
    quiet: bool = False  # its first text is a word, and no number
    weight: float | None = None  # which the area of its square shows
    is_total: bool = False


def rows_spec(kind: str, rows: float, columns: int = 1) -> AxesSpec:
    """Return the spec of an Axes with room for `rows` lines and `columns` columns of estimates."""
    width = 30 + 11 * columns if columns > 1 else 0
    height = 1.6 * rows + 7
    return AxesSpec(kind, width, height, aspect=None, places=(None, rows), backdrop=False)


def marker_props(series_props: Sequence[ArtistProps], style: ArtistProps) -> list[ArtistProps]:
    """Return the properties of each series' dots: its colour, and a marker of its own."""
    return [
        {"color": props["color"], "marker": MARKERS[i % len(MARKERS)]} | style
        for i, props in enumerate(series_props)
    ]


def draw_estimates(
    state: AxesState,
    rows: Sequence[Row],
    places: Sequence[float],
    series_props: Sequence[ArtistProps],
) -> list[ErrorBars]:
    """Draw and return a set of dots and intervals for each series. `places` has each row's y."""
    drawn = []
    for series, props in enumerate(series_props):
        heights = []
        numbers = []
        for y, row in zip(places, rows, strict=True):
            if row.series == series and row.estimate is not None:
                heights.append(y)
                numbers.append((row.estimate.value, row.estimate.low, row.estimate.high))
        bars = state.add(ErrorBars(state, heights, numbers, **props))
        if weights := [row.weight for row in rows if row.weight is not None]:
            bars.weigh(weights)
        drawn.append(bars)
    state.ax.spines[["left", "right", "top"]].set_visible(False)
    return drawn


def text_columns(
    rows: Sequence[Row],
    places: Sequence[float],
    headers: Sequence[str],
    left: Sequence[str] = (),
    keys: Sequence[str] = (),
) -> list[TableColumn]:
    """Return the columns of text: `left` before the Axes, and `headers` after it.

    The first of `headers` and those in `keys` hold the estimates, so a narrow panel keeps them.
    """
    estimate_headers = {*headers[:1], *keys}
    columns = []
    for header in [*left, *headers]:
        is_estimate = header in estimate_headers
        cells = [
            Cell(y, row.texts.get(header, ""), quiet=row.quiet and is_estimate, bold=row.is_total)
            for y, row in zip(places, rows, strict=True)
        ]
        columns.append(TableColumn(header, cells, left=header in left, optional=not is_estimate))
    return columns


def draw_rows(
    state: AxesState,
    rows: Sequence[Row],
    headers: Sequence[str],
    series_props: Sequence[ArtistProps],
    *,
    left: Sequence[str] = (),
    shade: bool = False,
    keys: Sequence[str] = (),
    dots: int = 1,
) -> list[ErrorBars]:
    """Draw the rows' dots and intervals with a table around them, and return each series' bars.

    `headers` name the columns to the right of the Axes, and `left` those before it. `shade` stripes
    every other group. `keys` has each series' own header; rows that continue then share the line
    above. `dots` says how many stand above one another in a row.
    """
    if keys:
        lines, dot_heights = side_by_side(rows, len(keys))
    else:
        lines = list(rows)
        dot_heights = [float(y) for y in range(len(rows))]
    columns = [_name_column(lines), *text_columns(lines, range(len(lines)), headers, left, keys)]

    drawn = draw_estimates(state, rows, dot_heights, series_props)
    if keys:
        for bars in drawn:
            bars.pitch = 1.3 / len(keys)
    # A series' header shows its marker, in place of a legend.
    markers = {header: bars.dots for header, bars in zip(keys, drawn, strict=False) if header}
    for index, column in enumerate(columns):
        if column.header in markers:
            columns[index] = replace(column, key=markers[column.header])

    stripes = _stripes(lines) if shade else []
    dots_per_line = max(len(keys), 1) * dots
    add_table(state, TextTable(columns, _last_lines(lines), stripes, dots_per_line))
    return drawn


def _name_column(lines: Sequence[Row]) -> TableColumn:
    """Return the column of names. Totals are bold, as are outermost names if there are headings."""
    has_headings = any(line.heading for line in lines)
    cells = []
    for y, line in enumerate(lines):
        is_bold = line.is_total or (has_headings and not line.indent)
        cells.append(Cell(y, line.name, is_bold, line.indent))
    return TableColumn("", cells, left=True, names=True)


def _stripes(lines: Sequence[Row]) -> list[tuple[float, float]]:
    """Return the y span of every other group of lines. A line with no indent starts a group."""
    starts = [y for y, line in enumerate(lines) if not (line.indent or line.continues)]
    spans = list(pairwise([*starts, len(lines)]))
    return [(start - 0.5, end - 0.5) for start, end in spans[::2]]


def _last_lines(lines: Sequence[Row]) -> list[int]:
    """Return the y of each line that ends an entry: it is no heading, and none continues it."""
    ends = []
    for y, (line, next_line) in enumerate(pairwise(lines)):
        if not line.heading and not next_line.continues:
            ends.append(y)
    return [*ends, len(lines) - 1]


def side_by_side(rows: Sequence[Row], series: int) -> tuple[list[Row], list[float]]:
    """Merge each row that continues into the line above.

    Return the lines, and the y of each row's dot. `series` is the number of dots in a line.
    """
    lines: list[Row] = []
    dot_heights = []
    for row in rows:
        if row.continues:
            lines[-1] = replace(lines[-1], texts={**row.texts, **lines[-1].texts})
        else:
            lines.append(row)
        from_middle = row.series - (series - 1) / 2
        dot_heights.append(len(lines) - 1 + from_middle * 0.8 / series)
    return lines, dot_heights


def add_table(state: AxesState, table: TextTable) -> None:
    """Add a table, with an unseen y tick for each name in its first column.

    Through those ticks, `set_yticklabels` and `tick_params` reach the names.
    """
    state.add(table)
    named = {cell.y: str(cell.words) for cell in table.columns[0].cells if cell.words}
    state.ax.yaxis.set_major_locator(FixedLocator(list(named)))
    state.ax.yaxis.set_major_formatter(NameFormatter(list(named), list(named.values())))
    for tick in state.ax.yaxis.get_major_ticks():  # tick_params would outlast ax.clear()
        tick.label1.set_visible(False)
        tick.tick1line.set_visible(False)
