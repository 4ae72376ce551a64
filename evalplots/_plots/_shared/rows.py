"""Estimates in rows, between names and numbers. All the plots of rows are drawn here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.ticker import FixedLocator

from evalplots._canvas.artists import MARKERS, ArtistProps, set_axis
from evalplots._canvas.elements.error_bars import ErrorBars
from evalplots._canvas.elements.footnote import Footnote
from evalplots._canvas.elements.panes import Panes, add_pane
from evalplots._canvas.elements.table import KeyEntry, TextTable
from evalplots._canvas.elements.table_columns import Cell, TableColumn
from evalplots._canvas.layout.context import Words
from evalplots._canvas.spec import AxesSpec, style_width
from evalplots._canvas.state import AxesState
from evalplots._canvas.tickers import NameFormatter, PlainFormatter, Unit, number_axis
from evalplots._inputs.samples import Sample
from evalplots._plots._shared.translations import translator
from evalplots.metrics import Estimate

_GAP = 0.4  # rows between two entries, where each has a line for each model
_MOST_ROWS = 2500
_MOST_ACROSS = 3  # plots that stand side by side in a figure of ours
# In ems, to start a figure's size with.
_NAMES_WIDTH = 20
_COLUMN_WIDTH = 17  # of a column of estimates, with its share of the plot
_ROW_HEIGHT = 1.6
_FRAME_HEIGHT = 7  # of the headers, the axis and the margins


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
    model: str = ""  # a second name, for a column of its own


class RowAxis(NamedTuple):
    """The x axis of a plot of rows."""

    label: str
    limits: tuple[float, float]
    log: bool = False
    unit: Unit = None


class Pane(NamedTuple):
    """Rows on one axis. A plot has several where its metrics differ in their scale."""

    rows: Sequence[Row]
    headers: Sequence[str]  # of the columns to the right, of which the first has the estimates
    axis: RowAxis
    heading: str = ""  # above the plot, in place of the axis' label


class DrawnPane(NamedTuple):
    """What was drawn of a pane, for a plot that adds marks of its own."""

    ax: Axes
    places: list[float]  # the y of each row
    bars: list[ErrorBars]  # of each series

    @property
    def y_span(self) -> list[float]:
        """The ends of a vertical line through all rows."""
        return [self.places[0] - 0.6, self.places[-1] + 0.6]


def rows_spec(kind: str, rows: float, columns: float = 1, panes: int = 1) -> AxesSpec:
    """Return the spec of a panel of `panes`, each with `rows` lines and `columns` of estimates."""
    if rows > _MOST_ROWS:
        raise ValueError(
            f"This plot would have about {rows:,.0f} rows, and the most is "
            f"{_MOST_ROWS:,}. Draw fewer, as with top= or terms=, or pass the result from "
            "ep.metrics to ep.table."
        )
    height = _ROW_HEIGHT * rows + _FRAME_HEIGHT
    width_across = _NAMES_WIDTH + _COLUMN_WIDTH * columns * panes
    if 1 < panes <= _MOST_ACROSS and columns == 1 and _may_be_as_wide(width_across):
        width = width_across
    else:
        width = _NAMES_WIDTH + _COLUMN_WIDTH * columns
        height *= panes
    return AxesSpec(kind, width, height, aspect=None, places=(None, rows), backdrop=False)


def _may_be_as_wide(ems: float) -> bool:
    """Whether a figure of ours can have about this width, which its style may not allow."""
    inches = ems * float(mpl.rcParams["font.size"]) / 72
    return (style_width() or inches) >= 0.9 * inches


def marker_props(series_props: Sequence[ArtistProps], style: ArtistProps) -> list[ArtistProps]:
    """Return the properties of each series' dots: its colour, and a marker of its own."""
    return [
        {"color": props["color"], "marker": MARKERS[i % len(MARKERS)]} | style
        for i, props in enumerate(series_props)
    ]


def draw_rows(
    state: AxesState,
    panes: Sequence[Pane],
    series_props: Sequence[ArtistProps],
    *,
    left: Sequence[str] = (),
    shade: bool = False,
    key: Sequence[str] = (),
    dots: int = 1,
) -> list[DrawnPane]:
    """Draw each pane's dots and intervals, with a table around them.

    `left` names the columns before the Axes. `shade` stripes every other group of rows. `key` has
    the series' names, to show above the first plot. `dots` says how many dots high a row is.
    """
    reference = translator(state)("Ref.")
    if len(panes) > 1:  # the next axis below is another metric's, and no shared one
        state.ax.xaxis.set_tick_params(labelbottom=True)
    drawn: list[DrawnPane] = []
    tables = []
    for pane in panes:
        ax = add_pane(state) if drawn else state.ax
        _set_axis(state, ax, pane.axis)
        places = _places(pane.rows)
        bars = _draw_estimates(state, ax, pane.rows, places, series_props)
        columns = _left_columns(pane.rows, places, left) + _right_columns(pane, places, reference)
        table = TextTable(ax, columns, _ends(pane.rows, places), dots=dots, heading=pane.heading)
        if shade:
            table.stripes = _stripes(pane.rows, places)
        if drawn:
            for leader, follower in zip(drawn[0].bars, bars, strict=True):
                leader.followers.append(follower)
        else:
            table.key = [KeyEntry(each.dots, name) for each, name in zip(bars, key, strict=False)]
        for dots_of_series, name in table.key:
            dots_of_series.set_label(name)  # for the user's own ax.legend()
        _add_name_ticks(ax, columns[0], is_child=bool(drawn))
        drawn.append(DrawnPane(ax, places, bars))
        tables.append(table)
    names = {tuple((row.name, row.model) for row in pane.rows) for pane in panes}
    state.add(Panes(tables, have_same_rows=len(names) == 1))
    return drawn


def without_constant(state: AxesState, rows: Sequence[Row], headers: Sequence[str]) -> list[str]:
    """Return these headers, but for any column that only repeats one text, which becomes a note."""
    kept = []
    for header in headers:
        texts = [row.texts.get(header, "") for row in rows if row.estimate is not None]
        entries = sum(not row.continues for row in rows if row.estimate is not None)
        if entries > 1 and len(set(texts)) == 1 and texts[0]:
            tr = translator(state)
            note = f"n = {texts[0]}" if header == tr("Cases") else tr("{}: {}", header, texts[0])
            state.element(Footnote).add(note, topic=header)
        else:
            kept.append(header)
    return kept


def _set_axis(state: AxesState, ax: Axes, axis: RowAxis) -> None:
    """Set up the x axis of the panel's own Axes or of a child, and hide the rest of its frame."""
    if ax is state.ax:
        set_axis(state, "x", axis.label, axis.limits, log=axis.log, unit=axis.unit)
    else:
        formatter = PlainFormatter(not axis.log, state.number_format, axis.unit)
        number_axis(ax.xaxis, formatter, log=axis.log)
        ax.set(xlabel=axis.label, xlim=axis.limits)
    ax.spines[["left", "right", "top"]].set_visible(False)


def _places(rows: Sequence[Row]) -> list[float]:
    """Return each row's y. Where models have lines of their own, a gap parts the entries."""
    gap = _GAP if any(row.continues for row in rows) else 0
    places = [0.0]
    for above, row in pairwise(rows):
        starts_entry = not row.continues and above.estimate is not None
        places.append(places[-1] + 1 + (gap if starts_entry else 0))
    return places


def _entries(rows: Sequence[Row]) -> list[range]:
    """Return the positions of each row that continues no other, with those that continue it."""
    starts = [index for index, row in enumerate(rows) if not row.continues]
    return [range(start, end) for start, end in pairwise([*starts, len(rows)])]


def _draw_estimates(
    state: AxesState,
    ax: Axes,
    rows: Sequence[Row],
    places: Sequence[float],
    series_props: Sequence[ArtistProps],
) -> list[ErrorBars]:
    """Draw and return a set of dots and intervals for each series."""
    drawn = []
    for series, props in enumerate(series_props):
        heights = []
        numbers = []
        for y, row in zip(places, rows, strict=True):
            if row.series == series and row.estimate is not None:
                heights.append(y)
                numbers.append((row.estimate.value, row.estimate.low, row.estimate.high))
        bars = state.add(ErrorBars(state, ax, heights, numbers, **props))
        if weights := [row.weight for row in rows if row.weight is not None]:
            bars.weigh(weights)
        drawn.append(bars)
    for bars in drawn:
        bars.add_intervals(state)
    return drawn


def _left_columns(
    rows: Sequence[Row], places: Sequence[float], headers: Sequence[str]
) -> list[TableColumn]:
    """Return the names, the columns of these `headers`, and the models' names if there are any.

    What holds for all the lines of an entry stands once, at their middle.
    """
    has_headings = any(row.heading for row in rows)
    names = []
    cells: dict[str, list[Cell]] = {header: [] for header in headers}
    for entry in _entries(rows):
        first = rows[entry[0]]
        middle = (places[entry[0]] + places[entry[-1]]) / 2
        is_bold = first.is_total or bool(first.model) or (has_headings and not first.indent)
        names.append(Cell(middle, first.name, is_bold, first.indent, rows=len(entry)))
        for header in headers:
            texts = [rows[index].texts.get(header, "") for index in entry]
            if all(text in (texts[0], "") for text in texts):
                cells[header].append(Cell(middle, texts[0], bold=first.is_total))
            else:
                cells[header] += [
                    Cell(places[i], text) for i, text in zip(entry, texts, strict=True)
                ]

    columns = [TableColumn("", names, left=True, names=True)]
    columns += [TableColumn(header, cells[header], left=True, optional=True) for header in headers]
    if any(row.model for row in rows):
        models = [Cell(y, row.model) for y, row in zip(places, rows, strict=True)]
        columns.append(TableColumn("", models, left=True, names=True))
    return columns


def _right_columns(pane: Pane, places: Sequence[float], reference: str) -> list[TableColumn]:
    """Return the columns after the Axes, of which a narrow panel keeps at least the first.

    Words that stand in for a number, such as that for the `reference`, are quiet.
    """
    columns = []
    for index, header in enumerate(pane.headers):
        is_estimate = index == 0
        cells = []
        for y, row in zip(places, pane.rows, strict=True):
            words = row.texts.get(header, "")
            is_quiet = words == reference or (row.quiet and is_estimate)
            cells.append(Cell(y, words, bold=row.is_total and not is_quiet, quiet=is_quiet))
        columns.append(TableColumn(header, cells, optional=not is_estimate))
    return columns


def _stripes(rows: Sequence[Row], places: Sequence[float]) -> list[tuple[float, float]]:
    """Return the y span of every other group of rows. A row with no indent starts a group."""
    starts = [index for index, row in enumerate(rows) if not (row.indent or row.continues)]
    borders = [(places[index - 1] + places[index]) / 2 for index in starts[1:]]
    spans = list(pairwise([*borders, places[-1] + 0.6]))
    return spans[::2]


def _ends(rows: Sequence[Row], places: Sequence[float]) -> list[float]:
    """Return the y of each row that a table may end on: the last of an entry that is no heading."""
    ends = [places[entry[-1]] for entry in _entries(rows)[:-1] if not rows[entry[-1]].heading]
    return [*ends, places[-1]]


def _add_name_ticks(ax: Axes, names: TableColumn, is_child: bool) -> None:
    """Add an unseen y tick for each name, by which `set_yticklabels` and `tick_params` reach it."""
    named = {cell.y: str(cell.words) for cell in names.cells if cell.words}
    ax.yaxis.set_major_locator(FixedLocator(list(named)))
    ax.yaxis.set_major_formatter(NameFormatter(list(named), list(named.values())))
    if is_child:  # which has no label either, and so need not make its ticks
        ax.yaxis.set_visible(False)
        return
    for tick in ax.yaxis.get_major_ticks(max(len(named), 1)):  # tick_params would outlast clear()
        tick.label1.set_visible(False)
        tick.tick1line.set_visible(False)
