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
    """`texts` holds its entry in each column; the first is the estimate in words."""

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
    """`columns` counts those of estimates with their intervals."""
    width = (30 + 11 * columns) * (columns > 1)
    return AxesSpec(kind, width, 1.6 * rows + 7, aspect=None, places=(None, rows), backdrop=False)


def marker_props(series_props: Sequence[ArtistProps], style: ArtistProps) -> list[ArtistProps]:
    """Dots differ in shape as well as in colour."""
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
    """One set of dots and intervals for each series."""
    drawn = []
    for series, props in enumerate(series_props):
        own = [
            (y, row.estimate)
            for y, row in zip(places, rows, strict=True)
            if row.series == series and row.estimate is not None
        ]
        numbers = [(e.value, e.low, e.high) for _, e in own]
        drawn.append(state.add(ErrorBars(state, [y for y, _ in own], numbers, **props)))
        if weights := [row.weight for row in rows if row.weight is not None]:
            drawn[-1].weigh(weights)
    state.ax.spines[["left", "right", "top"]].set_visible(False)
    return drawn


def text_columns(
    rows: Sequence[Row],
    places: Sequence[float],
    headers: Sequence[str],
    left: Sequence[str] = (),
    keys: Sequence[str] = (),
) -> list[TableColumn]:
    """The first header's column is the last to be given up in a narrow panel."""

    def cells(header: str) -> list[Cell]:
        return [
            Cell(
                y,
                row.texts.get(header, ""),
                quiet=row.quiet and header in (*headers[:1], *keys),
                bold=row.is_total,
            )
            for y, row in zip(places, rows, strict=True)
        ]

    return [
        TableColumn(
            header, cells(header), left=header in left, optional=header not in (*headers[:1], *keys)
        )
        for header in [*left, *headers]
    ]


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
    """`headers` name the columns to the right of the Axes, and `left` those before it.

    `keys` has each series' own header. Rows that continue then share the line above.
    `dots` says how many stand above one another in a row.
    """
    given, levels = rows, list(map(float, range(len(rows))))
    if keys:
        rows, levels = side_by_side(given, len(keys))
    places, has_headings = range(len(rows)), any(row.heading for row in rows)
    names = [
        Cell(y, r.name, r.is_total or (has_headings and not r.indent), r.indent)
        for y, r in enumerate(rows)
    ]
    columns = [TableColumn("", names, left=True, names=True)]
    starts = [y for y, row in enumerate(rows) if not (row.indent or row.continues)]
    spans = list(zip(starts, [*starts[1:], len(rows)], strict=True))
    stripes = [(start - 0.5, end - 0.5) for start, end in spans[::2]] if shade else []
    ends = [
        y for y, (row, after) in enumerate(pairwise(rows)) if not (row.heading or after.continues)
    ]
    columns += text_columns(rows, places, headers, left, keys)
    drawn = draw_estimates(state, given, levels, series_props)
    for bars in drawn if keys else ():
        bars.pitch = 1.3 / len(keys)
    marks = {header: bars.dots for header, bars in zip(keys, drawn, strict=False) if header}
    columns = [replace(c, key=marks[c.header]) if c.header in marks else c for c in columns]
    add_table(state, TextTable(columns, [*ends, len(rows) - 1], stripes, max(len(keys), 1) * dots))
    return drawn


def side_by_side(rows: Sequence[Row], series: int) -> tuple[list[Row], list[float]]:
    """The table's lines, and the y of each row's dot within its line."""
    lines, levels = list[Row](), []
    for row in rows:
        if row.continues:
            lines[-1] = replace(lines[-1], texts={**row.texts, **lines[-1].texts})
        else:
            lines.append(row)
        levels.append(len(lines) - 1 + (row.series - (series - 1) / 2) * 0.8 / series)
    return lines, levels


def add_table(state: AxesState, table: TextTable) -> None:
    """With unseen ticks, through which set_yticklabels and tick_params reach the first column."""
    state.add(table)
    named = {cell.y: str(cell.words) for cell in table.columns[0].cells if cell.words}
    state.ax.yaxis.set_major_locator(FixedLocator(list(named)))
    state.ax.yaxis.set_major_formatter(NameFormatter(list(named), list(named.values())))
    for tick in state.ax.yaxis.get_major_ticks():  # tick_params would outlast ax.clear()
        tick.label1.set_visible(False)
        tick.tick1line.set_visible(False)
