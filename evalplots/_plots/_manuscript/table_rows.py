"""A table's rows, gathered from the layers of figures and results, with one row for each model."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, Literal, NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import FigureBase

from evalplots._canvas.layout.context import Words
from evalplots._canvas.state import shared_decimals, states_in, title_of
from evalplots._canvas.text import without_interval
from evalplots._config import settings
from evalplots._inputs.samples import Sample
from evalplots._plots._manuscript.panels import (
    as_typed,
    label_of,
    letters_of,
    named_layers,
    names_by_checksum,
    panels_of,
)
from evalplots._plots._shared.estimates import Printed, PValue, Worded
from evalplots._plots._shared.layer import Layer, Series, layer_of
from evalplots._plots._shared.records import Cut, Record, TableWriter, joined_names
from evalplots._plots._shared.thresholds import cut_column
from evalplots._plots._shared.translations import Translator
from evalplots.metrics import Estimate, OperatingPoint
from evalplots.metrics._comparison.declarations import declared
from evalplots.metrics._comparison.kinds.base import Metric, ModelMetric


@dataclass(eq=False)
class Part:
    """One series, and where it came from."""

    layer: Layer[Any]
    series: Series[Any]
    writer: TableWriter
    key: str  # in the user's mapping
    place: str = ""  # its panel's title or letter
    decimals: Mapping[str, int] = field(default_factory=dict)  # its figure's, for each metric
    names: Mapping[int | None, str] = field(default_factory=dict)  # its figure's, by checksum
    report: FigureBase | None = None  # its figure, if `report` made it and so has one set of scores
    ax: Axes | None = None  # on which it is drawn
    call: int = 0  # the number of the call that drew it there, from 1

    @property
    def tr(self) -> Translator:
        return self.writer.tr


class Cell(NamedTuple):
    """A cell's text, and the number behind it if that is an estimate or a test."""

    text: str
    part: Part
    metric: Metric | None = None
    estimate: Estimate | None = None
    is_p_value: bool = False  # of a difference
    point: OperatingPoint | None = None  # if it is a threshold


@dataclass(eq=False)
class Row:
    """A record with its cells as text. `parts` has its own part, then those merged into it."""

    record: Record
    parts: list[Part]
    cells: dict[str, Cell]  # by header

    @property
    def part(self) -> Part:
        return self.parts[0]

    @property
    def horizon(self) -> str:
        """The time at which its censored outcome is judged, in words; or ""."""
        tr = self.part.tr
        if self.record.is_over_all_time:
            return tr("All follow-up")
        return _horizon_of(tr, self.record.sample or Sample(None))


def parts_in(source: Any, lang: str | None, key: str = "") -> Iterator[Part]:
    """Yield each series in the `source` of a table. `key` is its name in the user's mapping."""
    if isinstance(source, Mapping):
        check_drawn_apart(source.items())
        for name, item in source.items():
            yield from parts_in(item, lang, str(name))
    elif isinstance(source, list | tuple) or getattr(source, "dtype", None) == "O":
        for item in getattr(source, "flat", source):
            yield from parts_in(item, lang, key)
    elif isinstance(source, Axes | FigureBase):
        yield from _parts_of_figure(source, lang, key)
    else:
        tr = Translator(settings()["number_format"], lang or settings()["lang"])
        layer = layer_of(source)
        (series,) = layer.series
        yield Part(layer, series, TableWriter(tr), key)


def check_drawn_apart(named: Iterable[tuple[Any, Any]]) -> None:
    """Refuse one Axes or figure under two names, as where a second plot joined the first."""
    first_names: dict[Axes | FigureBase, Any] = {}
    for name, item in named:
        if not isinstance(item, Axes | FigureBase):
            continue
        if item in first_names:
            kind = "Axes" if isinstance(item, Axes) else "figure, which is taken whole"
            raise ValueError(
                f"{first_names[item]!r} and {name!r} are the same {kind}. Give it once or, for "
                "separate plots, call plt.figure() before each."
            )
        first_names[item] = name


def _parts_of_figure(source: Axes | FigureBase, lang: str | None, key: str) -> Iterator[Part]:
    """Yield each series that is drawn on a figure or an Axes."""
    states = panels_of(source)
    figure = source.figure.figure
    names = names_by_checksum(states)
    letters = letters_of(figure, panels_of(figure))
    decimals = shared_decimals(states_in(figure))
    for state in states:
        tr = Translator(state.number_format, lang or state.lang)
        place = title_of(state) or label_of(letters, [state] if state in letters else [])
        report = figure if state.finished else None
        for call, layer in enumerate(named_layers(state), 1):
            for series in layer.series:
                writer = TableWriter(tr)
                yield Part(
                    layer, series, writer, key, place, decimals, names, report, state.ax, call
                )


def cell_of(words: Words, part: Part, decimals: Mapping[str, int]) -> Cell:
    """Return a cell whose number has at least these decimals, by metric."""
    text = as_typed(words if isinstance(words, str) else words(decimals))
    if isinstance(words, Printed | Worded):
        return Cell(text, part, words.metric, words.estimate, isinstance(words, PValue))
    return Cell(text, part, point=words.point if isinstance(words, Cut) else None)


def _rows_of(part: Part, records: list[Record], powers: Mapping[str, int]) -> Iterator[Row]:
    """Yield a series' records as text, with the decimals that its figure prints.

    `powers` has the metrics that have powers of ten in the table, unless a figure says otherwise.
    """
    decimals = {**_decimals_needed(records), **powers, **part.decimals}
    for record in records:
        sample = record.sample or Sample(None)
        every_cell = {**_sample_cells(part.tr, sample), **record.cells}
        if record.is_over_all_time:
            every_cell[part.tr("Horizon")] = part.tr("All follow-up")
        cells = {
            as_typed(header): cell_of(words, part, decimals) for header, words in every_cell.items()
        }
        if part.series.part and record.name == part.series.name:
            _split_name(record, part)
        if part.layer.by is not None and record.subject == "Model":
            record.subject = "Subgroup"
        record.name = as_typed(record.name) or part.names.get(sample.checksum, "")
        yield Row(record, [part], cells)


def _split_name(record: Record, part: Part) -> None:
    """Give a row its model and its subgroup. The model may have a name only in another panel."""
    series = part.series
    checksum = record.sample.checksum if record.sample else None
    record.model = series.model or part.names.get(checksum, "")
    record.level = series.part if part.layer.by is not None else ""
    if record.model and not series.model:
        record.name = part.tr("{} ({})", record.model, series.part)


def _decimals_needed(records: list[Record]) -> dict[str, int]:
    """Return the most decimals that any of these rows needs, for each metric."""
    decimals: dict[str, int] = {}
    for words in _estimates_in(records):
        for key, needed in words.needs.items():
            decimals[key] = max(decimals.get(key, 0), needed)
    return decimals


def _estimates_in(records: Iterable[Record]) -> list[Printed]:
    """Return the cells of these rows that hold estimates."""
    cells = (words for record in records for words in record.cells.values())
    return [words for words in cells if isinstance(words, Printed)]


def _sample_cells(tr: Translator, sample: Sample) -> dict[str, str]:
    """Return a sample's numbers of cases and events and its horizon, where it has them."""
    counts = {"n": sample.cases, tr("Events"): sample.events}
    cells = {header: tr.count(count) for header, count in counts.items() if count is not None}
    if horizon := _horizon_of(tr, sample):
        cells[tr("Horizon")] = horizon
    return cells


def _horizon_of(tr: Translator, sample: Sample) -> str:
    """Return a sample's horizon in words, or "" if it has none."""
    horizon = sample.horizon
    return as_typed(tr.time(horizon.time, horizon.unit)) if horizon and horizon.time else ""


def with_columns(parts: list[Part], keys: Collection[str]) -> None:
    """Give each part the layer and the series that have these keys of `columns=`, if any can."""
    for part in parts:
        layer = part.layer.with_columns(keys)
        place = next(i for i, series in enumerate(part.layer.series) if series is part.series)
        part.layer, part.series = layer, layer.series[place]


def align_thresholds(tr: Translator, rows: list[Row]) -> None:
    """Print each panel's thresholds as its key does, and all with signs if one has a sign."""
    cuts = [(row, header, cell) for row in rows for header, cell in row.cells.items() if cell.point]
    is_signed = any(cell.text.startswith("≤") for _, _, cell in cuts)
    for ax in dict.fromkeys(cell.part.ax for _, _, cell in cuts):
        in_panel = [(row, header, cell) for row, header, cell in cuts if cell.part.ax is ax]
        points = [cell.point for _, _, cell in in_panel if cell.point]
        texts = cut_column(tr, points, signed=is_signed)
        for (row, header, cell), text in zip(in_panel, texts, strict=True):
            row.cells[header] = cell._replace(text=text)


def merged_rows(parts: list[Part]) -> list[Row]:
    """Return the table's rows, grouped by subject, with those about one model merged into one."""
    records = {part: list(part.layer.records(part.writer, part.series)) for part in parts}
    estimates = _estimates_in(chain.from_iterable(records.values()))
    powers = {words.power_key: 1 for words in estimates if words.exponent}
    unmerged = [row for part in parts for row in _rows_of(part, records[part], powers)]
    unify_headers(unmerged)
    rows = []
    rows_by_name: dict[str, list[Row]] = {}  # only rows of one name can merge
    for row in unmerged:
        namesakes = rows_by_name.setdefault(_model_and_level(row.record), [])
        earlier = next((other for other in namesakes if _is_same(other, row)), None)
        if earlier is None:
            namesakes.append(row)
            rows.append(row)
            continue
        earlier.parts.append(row.part)
        for header, cell in row.cells.items():  # the fuller text, where both print one number
            if header not in earlier.cells or len(cell.text) > len(earlier.cells[header].text):
                earlier.cells[header] = cell
    for namesakes in rows_by_name.values():
        _number_by_call(namesakes)
    subjects = list(dict.fromkeys(row.record.subject for row in rows))
    return sorted(rows, key=lambda row: subjects.index(row.record.subject))


def _number_by_call(namesakes: list[Row]) -> None:
    """Add the call's number to rows of one name that several calls on one Axes gave."""
    calls: dict[tuple[Axes | None, str], set[int]] = {}
    for row in namesakes:
        calls.setdefault((row.part.ax, row.record.subject), set()).add(row.part.call)
    for row in namesakes:
        record = row.record
        if record.may_join and len(calls[row.part.ax, record.subject]) > 1:
            record.name = f"{record.name} ({row.part.call})"
            if record.model is not None:
                record.model = f"{record.model} ({row.part.call})"


def _model_and_level(record: Record) -> str:
    """Return a row's name without any horizon, which has a column of its own."""
    if record.model is None or record.item:
        return record.name
    return joined_names(record.model, record.level)


def unify_headers(rows: list[Row]) -> None:
    """Move a cell such as "AUC" under "AUC (95% CI)" if any row has that header."""
    header_with_interval = {}
    for row in rows:
        for header in row.cells:
            if "CI)" in header:
                metric, _, _ = header.rpartition(" (")
                header_with_interval[metric] = header
    for row in rows:
        cells = row.cells.items()
        row.cells = {header_with_interval.get(header, header): cell for header, cell in cells}


def _is_same(one: Row, other: Row) -> bool:
    """Whether two rows are about one model's scores, for the same cases and at one threshold."""
    a, b = one.record, other.record
    if (a.subject, one.part.key) != (b.subject, other.part.key):
        return False
    if not (a.may_join and b.may_join) or one.part is other.part:
        return False

    differing = _differing_headers(one, other)
    is_same_source = _is_same_source(a, b)
    if is_same_source is None:
        return not differing and _is_presumed_same(one, other)
    tr = one.part.tr
    if tr.style != other.part.tr.style:  # then equal numbers differ in their digits
        differing &= {tr("Threshold"), tr("Assumed prevalence")}
    return is_same_source and not differing


def _differing_headers(one: Row, other: Row) -> set[str]:
    """Return the headers under which two rows have different values, intervals aside."""
    return {
        header
        for header in one.cells.keys() & other.cells.keys()
        if without_interval(one.cells[header].text) != without_interval(other.cells[header].text)
    }


def _is_same_source(a: Record, b: Record) -> bool | None:
    """Return whether two records have the same checksum, or else origin; None if they lack both."""
    if a.sample and b.sample and None not in (a.sample.checksum, b.sample.checksum):
        return a.sample.checksum == b.sample.checksum
    if a.origin is not None and b.origin is not None:
        return a.origin == b.origin
    return None


def _is_presumed_same(one: Row, other: Row) -> bool:
    """Return whether two rows of one name, with no checksum to compare, are of one model.

    They are if the user gave the model that name or one report drew both, unless only one is
    weighted.
    """
    a, b = one.record, other.record
    if a.sample and b.sample and bool(a.sample.weighted) != bool(b.sample.weighted):
        return False
    if {_kind_of_outcome(one), _kind_of_outcome(other)} == {"numbers", "classes"}:
        return False  # as of a random forest that classifies, and one that predicts a number
    model_name = one.part.series.name if a.subject == "Class" else a.name
    is_one_report = one.part.report is not None and one.part.report is other.part.report
    return bool(model_name) or is_one_report


def _kind_of_outcome(row: Row) -> Literal["numbers", "classes"] | None:
    """Return what a row's model predicts, if its metrics tell."""
    definitions = [declared(cell.metric.known_name) for cell in row.cells.values() if cell.metric]
    known = [
        metric
        for metric in definitions
        if isinstance(metric, ModelMetric) and metric.name != "slope"
    ]
    if not known:
        return None
    return "numbers" if any(metric.needs == "numbers" for metric in known) else "classes"


def row_names(tr: Translator, rows: list[Row]) -> list[str]:
    """Return each row's name, with its key, and with its panel if a row elsewhere has that name."""
    places: dict[tuple[str, str], set[str]] = {}
    for row in rows:
        places.setdefault((row.record.name, row.part.key), set()).add(row.part.place)

    names = []
    for row in rows:
        record, part = row.record, row.part
        is_in_several_panels = len(places[record.name, part.key]) > 1
        where = joined_names(part.key, part.place) if is_in_several_panels else part.key
        name = tr("{}: {}", where, record.name) if where and record.name else where + record.name
        name = as_typed(name) or tr("Model")
        is_weighted = record.sample and record.sample.weighted
        names.append(tr("{}, weighted", name) if is_weighted else name)
    return names
