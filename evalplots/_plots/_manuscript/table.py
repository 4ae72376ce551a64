"""The manuscript's table."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from matplotlib.axes import Axes
from matplotlib.figure import FigureBase

from evalplots._canvas.state import shared_decimals, states_in
from evalplots._canvas.text import without_interval
from evalplots._config import LANGUAGES, settings
from evalplots._inputs.samples import Sample
from evalplots._plots._manuscript.abbreviations import spelt_out
from evalplots._plots._manuscript.methods import Shown, method_sentences, shown_in
from evalplots._plots._manuscript.panels import (
    as_typed,
    label_of,
    letters_of,
    named_layers,
    names_by_checksum,
    panels_of,
    title_of,
)
from evalplots._plots._shared.estimates import Printed
from evalplots._plots._shared.layer import Layer, Series, layer_of
from evalplots._plots._shared.prose import Prose, joined
from evalplots._plots._shared.records import Record, TableWriter, joined_names
from evalplots._plots._shared.translations import Translator
from evalplots._typing import Lang
from evalplots._validation import check_choice

if TYPE_CHECKING:
    from pandas import DataFrame


def table(source: Any, *, lang: Lang | None = None) -> DataFrame:
    """Return a manuscript's table of formatted text, with each number as its figure prints it.

    A model has one row across all the panels that have the same scores, cases and weights.

    Parameters
    ----------
    source : Figure, Axes, result, list or mapping
        A figure, one of its Axes, or a result of `evalplots.metrics`; a list of these; or a
        mapping of names to results.
    lang : {"en", "zh", "zh-TW", "ja", "ko"}, optional
        The language of the text. The default is the plot's own.

    Returns
    -------
    pandas.DataFrame
        A row for each model, class or variable, which the index names. ``to_latex(escape=True)``,
        ``to_markdown()``, ``to_excel()`` and ``to_html()`` take it on.
        ``attrs["note"]`` has its footnote: the methods and the abbreviations.

    Examples
    --------
    >>> y, score = [0, 0, 0, 1, 0, 1, 1, 1], [0.1, 0.2, 0.3, 0.4, 0.6, 0.7, 0.8, 0.9]
    >>> ep.table(ep.plot_roc(y, score, label="Forest", ci=None)).loc["Forest"].to_dict()
    {'n': '8', 'Events': '4', 'AUC': '0.938'}
    """
    from pandas import DataFrame, Index

    check_choice("lang", lang, (None, *LANGUAGES))
    parts = list(_parts(source, lang))
    if not parts:
        raise ValueError("source has nothing to tabulate.")
    tr = Prose(parts[0].tr.style, parts[0].tr.lang)
    for part in parts:  # the panels may be in several languages
        part.writer = TableWriter(replace(part.tr, lang=tr.lang))
    rows = _merged_rows(parts)
    headers = dict.fromkeys(header for row in rows for header in row.cells)
    first = [header for header in (tr("Horizon"), "n", tr("Events")) if header in headers]
    frame = DataFrame(
        [{header: row.cells.get(header, "") for header in (*first, *headers)} for row in rows],
        Index(_row_names(tr, rows)),
    )
    subjects = dict.fromkeys(tr(row.record.subject) for row in rows)
    frame = _without_twins(frame, tr).rename_axis(" / ".join(subjects))
    frame.attrs["note"] = _note(tr, parts, frame.columns)
    return frame


@dataclass
class _Part:
    """One series, and where it came from."""

    layer: Layer[Any]
    series: Series[Any]
    writer: TableWriter
    key: str  # in the user's mapping
    place: str = ""  # its panel's title or letter
    decimals: Mapping[str, int] = field(default_factory=dict)  # its figure's, for each metric
    names: Mapping[int | None, str] = field(default_factory=dict)  # its figure's, by checksum
    report: FigureBase | None = None  # its figure, if `report` made it and so has one set of scores

    @property
    def tr(self) -> Translator:
        return self.writer.tr


@dataclass
class _Row:
    """A record with its cells as text."""

    record: Record
    part: _Part
    cells: dict[str, str]


def _parts(source: Any, lang: str | None, key: str = "") -> Iterator[_Part]:
    """Yield each series in the `source` of a table. `key` is its name in the user's mapping."""
    if isinstance(source, Mapping):
        for name, item in source.items():
            yield from _parts(item, lang, str(name))
    elif isinstance(source, list | tuple) or getattr(source, "dtype", None) == "O":
        for item in getattr(source, "flat", source):
            yield from _parts(item, lang, key)
    elif isinstance(source, Axes | FigureBase):
        yield from _parts_of_figure(source, lang, key)
    else:
        tr = Translator(settings()["number_format"], lang or settings()["lang"])
        layer = layer_of(source)
        yield _Part(layer, layer.series[0], TableWriter(tr), key)


def _parts_of_figure(source: Axes | FigureBase, lang: str | None, key: str) -> Iterator[_Part]:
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
        for layer in named_layers(state):
            for series in layer.series:
                yield _Part(layer, series, TableWriter(tr), key, place, decimals, names, report)


def _rows_of(part: _Part) -> Iterator[_Row]:
    """Yield a series' rows as text, with the decimals that its figure prints."""
    records = list(part.layer.records(part.writer, part.series))
    decimals = {**_decimals_needed(records), **part.decimals}
    for record in records:
        sample = record.sample or Sample(None)
        cells = _sample_cells(part.tr, sample)
        for header, words in record.cells.items():
            cells[as_typed(header)] = as_typed(words if isinstance(words, str) else words(decimals))
        if part.layer.by is not None and record.subject == "Model":
            record.subject = "Subgroup"
        record.name = as_typed(record.name) or part.names.get(sample.checksum, "")
        yield _Row(record, part, cells)


def _decimals_needed(records: list[Record]) -> dict[str, int]:
    """Return the most decimals that any of these rows needs, for each metric."""
    decimals: dict[str, int] = {}
    for record in records:
        for words in record.cells.values():
            if isinstance(words, Printed):
                decimals[words.key] = max(decimals.get(words.key, 0), words.decimals)
    return decimals


def _sample_cells(tr: Translator, sample: Sample) -> dict[str, str]:
    """Return a sample's numbers of cases and events and its horizon, where it has them."""
    counts = {"n": sample.cases, tr("Events"): sample.events}
    cells = {header: tr.count(count) for header, count in counts.items() if count is not None}
    if sample.horizon and sample.horizon.time:
        cells[tr("Horizon")] = as_typed(tr.time(sample.horizon.time, sample.horizon.unit))
    return cells


def _merged_rows(parts: list[_Part]) -> list[_Row]:
    """Return the table's rows, grouped by subject, with those about one model merged into one."""
    unmerged = [row for part in parts for row in _rows_of(part)]
    _unify_headers(unmerged)
    rows = []
    rows_by_name: dict[str, list[_Row]] = {}  # only rows of one name can merge
    for row in unmerged:
        namesakes = rows_by_name.setdefault(row.record.name, [])
        earlier = next((other for other in namesakes if _is_same(other, row)), None)
        if earlier is None:
            namesakes.append(row)
            rows.append(row)
            continue
        for header, text in row.cells.items():  # the fuller text, where both print one number
            earlier.cells[header] = max(earlier.cells.get(header, ""), text, key=len)
    subjects = list(dict.fromkeys(row.record.subject for row in rows))
    return sorted(rows, key=lambda row: subjects.index(row.record.subject))


def _unify_headers(rows: list[_Row]) -> None:
    """Move a cell such as "AUC" under "AUC (95% CI)" if any row has that header."""
    header_with_interval = {}
    for row in rows:
        for header in row.cells:
            if "CI)" in header:
                metric, _, _ = header.rpartition(" (")
                header_with_interval[metric] = header
    for row in rows:
        cells = row.cells.items()
        row.cells = {header_with_interval.get(header, header): text for header, text in cells}


def _is_same(one: _Row, other: _Row) -> bool:
    """Whether two rows are about one model's scores, for the same cases and at one threshold."""
    a, b = one.record, other.record
    if (a.name, a.subject, one.part.key) != (b.name, b.subject, other.part.key):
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


def _differing_headers(one: _Row, other: _Row) -> set[str]:
    """Return the headers under which two rows have different values, intervals aside."""
    return {
        header
        for header in one.cells.keys() & other.cells.keys()
        if without_interval(one.cells[header]) != without_interval(other.cells[header])
    }


def _is_same_source(a: Record, b: Record) -> bool | None:
    """Return whether two records have the same checksum, or else origin; None if they lack both."""
    if a.sample and b.sample and None not in (a.sample.checksum, b.sample.checksum):
        return a.sample.checksum == b.sample.checksum
    if a.origin is not None and b.origin is not None:
        return a.origin == b.origin
    return None


def _is_presumed_same(one: _Row, other: _Row) -> bool:
    """Return whether two rows of one name, with no checksum to compare, are of one model.

    They are if the user gave the model that name or one report drew both, unless only one is
    weighted.
    """
    a, b = one.record, other.record
    if a.sample and b.sample and bool(a.sample.weighted) != bool(b.sample.weighted):
        return False
    model_name = one.part.series.name if a.subject == "Class" else a.name
    is_one_report = one.part.report is not None and one.part.report is other.part.report
    return bool(model_name) or is_one_report


def _row_names(tr: Translator, rows: list[_Row]) -> list[str]:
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


def _note(tr: Translator, parts: list[_Part], headers: Iterable[str]) -> str:
    """Return the table's footnote: the layers' notes, the methods and the abbreviations."""
    sentences: list[str] = []
    shown: list[Shown] = []
    for part in parts:
        sentences += part.layer.table_notes(tr, part.series)
        models = [part.key or part.series.name]
        shown += shown_in(tr, part.writer.estimates, part.layer, models)
    note = [*dict.fromkeys(sentences), *method_sentences(tr, shown), spelt_out(tr, headers)]
    return as_typed(joined(tr, note))


def _without_twins(frame: DataFrame, tr: Translator) -> DataFrame:
    """Drop the columns of recall and precision where they only repeat sensitivity and PPV."""
    for twin, kept in (("recall", "sensitivity"), ("precision", "ppv")):
        for header in [h for h in frame if h.partition(" (")[0] == tr.metric(twin)]:
            other = header.replace(tr.metric(twin), tr.metric(kept))
            if other in frame and ((frame[header] == frame[other]) | (frame[header] == "")).all():
                frame = frame.drop(columns=header)
    return frame
