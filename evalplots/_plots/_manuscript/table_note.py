"""The note below a table."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from evalplots._plots._manuscript.abbreviations import abbreviations_in, spelt_out
from evalplots._plots._manuscript.cases import dropped_sentence
from evalplots._plots._manuscript.choices import NamedPoint, with_choosers, with_origins
from evalplots._plots._manuscript.inference import (
    Estimates,
    is_widened,
    p_value_sentences,
    widening_sentences,
)
from evalplots._plots._manuscript.panels import as_typed
from evalplots._plots._manuscript.plurals import in_plural
from evalplots._plots._manuscript.sources import Note, Source
from evalplots._plots._manuscript.table_layouts import Content, Grid
from evalplots._plots._manuscript.table_rows import Cell, Part
from evalplots._plots._manuscript.thresholds import choice_sentences, cut_sentences
from evalplots._plots._shared.citations import without_citations
from evalplots._plots._shared.names import variable_in_prose
from evalplots._plots._shared.prose import by_model, clauses, joined
from evalplots._plots._shared.records import joined_names
from evalplots._plots._shared.translations import Translator
from evalplots.metrics import Estimate
from evalplots.metrics._comparison.kinds.base import Metric

_COUNTS = ("TP", "FP", "FN", "TN")
_EVENTS = {  # by whether the rows have a horizon
    frozenset([True]): "Events are those by the time horizon.",
    frozenset([False]): "Events are counted over all follow-up.",
    frozenset([True, False]): (
        "Events are counted up to the horizon, or over all follow-up where none is given."
    ),
}


def table_note(
    tr: Translator, parts: list[Part], content: Content, grid: Grid, *, fractions: bool, best: bool
) -> Note:
    """Return the table's footnote: what its numbers are, its thresholds and its abbreviations."""
    sources = _sources(tr, parts, grid, content.overall)
    remarks = [
        *_remarks(tr, content.overall, fractions=fractions, best=best),
        *_on_follow_up(tr, content, grid),
        *_layers_notes(tr, sources),
    ]
    write = partial(_text, tr, sources, grid, remarks)
    note = Note(write(()))
    note.sources = list(sources.values())
    note.written_beside = write
    return note


def _text(
    tr: Translator,
    sources: Mapping[Part, Source],
    grid: Grid,
    remarks: list[str],
    elsewhere: Sequence[NamedPoint],
) -> str:
    """Return a note's text. `elsewhere` has the thresholds that a manuscript's figures choose."""
    estimates = [pair for source in sources.values() for pair in source.estimates]
    points = [named for part, source in sources.items() for named in source.points(tr, part.key)]
    points = with_origins(points, among=with_choosers(points, elsewhere))

    sentences = list(remarks)
    are_several = sum(source.has_tests for source in sources.values()) > 1
    for part, source in sources.items():
        on_tests = p_value_sentences(tr, part.layer, source.estimates)
        sentences += map(in_plural, on_tests) if are_several else on_tests
    if _is_at_threshold(tr, grid, estimates):
        sentences += _on_thresholds(tr, grid, points)
    sentences += widening_sentences(tr, estimates, points)
    if _has_only_plain_intervals(estimates, points):
        sentences.append(
            tr("Estimates and intervals were not corrected for the choice of threshold.")
        )
    text = without_citations(joined(tr, dict.fromkeys(sentences)))
    return as_typed(joined(tr, [text, _abbreviations(tr, grid, text, sources)]))


def _has_only_plain_intervals(estimates: Estimates, points: Sequence[NamedPoint]) -> bool:
    """Whether these data chose a threshold, and no interval of a rate allows for that."""
    rates = [estimate for metric, estimate in estimates if metric.printed_as == "proportion"]
    is_chosen = any(named.point.chosen for named in points)
    has_intervals = any(rate.has_interval for rate in rates)
    return is_chosen and has_intervals and not any(map(is_widened, rates))


def _is_at_threshold(tr: Translator, grid: Grid, estimates: Estimates) -> bool:
    """Whether any of the table's numbers depend on a threshold."""
    has_rates = any(metric.printed_as == "proportion" for metric, _ in estimates)
    names = {name.strip() for name in grid.titles_of_numbers}
    return has_rates or not names.isdisjoint(map(tr, ("Threshold", *_COUNTS)))


def _on_thresholds(tr: Translator, grid: Grid, points: list[NamedPoint]) -> Iterator[str]:
    """Give the thresholds unless the table has them, and say how they were chosen."""
    printed = {cell.point.printed for cell in grid.all_cells if cell.point}
    if not all(named.point.printed in printed for named in points):
        yield from cut_sentences(tr, points, {named.model for named in points})
    yield from choice_sentences(tr, points)


def _abbreviations(tr: Translator, grid: Grid, note: str, sources: Mapping[Part, Source]) -> str:
    """Return the sentence that defines the abbreviations of the table, and of its `note`."""
    cells = grid.all_cells
    numbers = [cell.text for cell in cells if cell.metric]  # which may be "NR"
    names = [name for source in sources.values() for name in source.layer.users_names()]
    names += [source.place for source in sources.values()]
    metrics = [cell.metric for cell in cells if cell.metric]
    ours = [tr.metric(metric) for metric in metrics if not metric.is_users]
    ours += [header for header in grid.headers if not grid.are_names_metrics]
    texts = [*grid.titles_of_numbers, *numbers, note]
    only_users = abbreviations_in(names) - abbreviations_in(ours)
    return spelt_out(tr, abbreviations_in(texts) - only_users)


def _on_follow_up(tr: Translator, content: Content, grid: Grid) -> Iterator[str]:
    """Yield the note's sentences on a censored outcome: its name, its horizon and its counts."""
    samples = [row.record.sample for row in content.rows if row.record.sample]
    are_at_horizons = {sample.horizon.time is not None for sample in samples if sample.horizon}
    match list({sample.horizon.event_name for sample in samples if sample.horizon}):
        case [str() as event]:
            yield tr("The outcome is {}.", variable_in_prose(tr, event))
    if True in are_at_horizons and not content.has_row_for_each_metric:
        yield from _on_spans_of_metrics(tr, grid, {row.horizon for row in content.rows} - {""})
    headings = {text.strip() for text in grid.titles_of_numbers}
    if are_at_horizons and tr("Events") in headings:
        yield tr(_EVENTS[frozenset(are_at_horizons)])
    if True in are_at_horizons and headings.intersection(map(tr, _COUNTS)):
        yield tr("True and false positives and negatives are weighted for censoring.")


def _on_spans_of_metrics(tr: Translator, grid: Grid, horizons: set[str]) -> Iterator[str]:
    """Say at which time the metrics are, and which of them are over all follow-up."""
    cells = grid.all_cells
    metrics = [cell.metric for cell in cells if cell.metric]
    is_named = any(cell.text in horizons for cell in cells)
    if not is_named and any(metric.is_at_horizon for metric in metrics):
        yield tr("The time horizon is {}.", *horizons)
    over_all_time = {metric.name for metric in metrics if not metric.is_at_horizon}
    if over_all_time - {"cox_slope"}:
        yield tr("The C index is over all follow-up.")
    if "cox_slope" in over_all_time:
        yield tr("The Cox slope is over all follow-up.")


def _sources(
    tr: Translator, parts: list[Part], grid: Grid, overall: Mapping[str, Cell]
) -> dict[Part, Source]:
    """Return each part that has a cell in the table, with the estimates in those cells."""
    shown = [
        cell for cells in grid.cells for header, cell in cells.items() if header in grid.headers
    ]
    estimates: dict[Part, list[tuple[Metric, Estimate]]]
    estimates = {cell.part: [] for cell in (*shown, *overall.values())}
    for cell in (*shown, *overall.values()):
        if cell.metric is not None and cell.estimate is not None:
            estimates[cell.part].append((cell.metric, cell.estimate))

    sources = {}
    for part in parts:
        if part in estimates:
            layer = replace(part.layer, series=[part.series], estimates=estimates[part])
            names = (part.key,) if part.key else tuple(cases.model for cases in layer.cases())
            every_estimate = estimates[part] + layer.unlisted_estimates(part.series)
            place = part.key or part.place
            sources[part] = Source(layer, tr, names, every_estimate, place=place, key=part.key)
    return sources


def _remarks(
    tr: Translator, overall: Mapping[str, Cell], *, fractions: bool, best: bool
) -> Iterator[str]:
    """Yield the note's sentences on the whole model's numbers, and on the table's own marks."""
    if overall:
        numbers = (tr("{}: {}", header, cell.text) for header, cell in overall.items())
        yield tr("{}.", clauses(tr, numbers))
    if fractions:
        yield tr("Square brackets give n/N.")
    if best:
        yield tr("Bold type marks the best model's value.")


def _layers_notes(tr: Translator, parts: Iterable[Part]) -> Iterator[str]:
    """Yield the layers' own notes. One that holds for only some series of a kind names them."""
    by_kind: dict[type, list[tuple[str, list[str]]]] = {}
    for part in parts:
        name = joined_names(part.key, part.series.name) or part.place
        notes = [*part.layer.table_notes(tr, part.series), *_on_dropped_rows(tr, part)]
        by_kind.setdefault(type(part.layer), []).append((name, notes))
    for named_notes in by_kind.values():
        yield from by_model(tr, named_notes)


def _on_dropped_rows(tr: Translator, part: Part) -> Iterator[str]:
    """Count the rows that a series left out for a missing value, if its models agree on that."""
    layer = replace(part.layer, series=[part.series])
    match list({cases.dropped for cases in layer.cases()}):
        case [dropped] if dropped:
            yield dropped_sentence(tr, dropped)
