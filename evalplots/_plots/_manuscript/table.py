"""The manuscript's table."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal

from matplotlib.figure import FigureBase

from evalplots._config import LANGUAGES
from evalplots._plots._manuscript.abbreviations import spelt_out
from evalplots._plots._manuscript.inference import p_value_sentences, widening_sentences
from evalplots._plots._manuscript.panels import as_typed
from evalplots._plots._manuscript.sources import Note, Source
from evalplots._plots._manuscript.table_columns import (
    add_fractions,
    choose_columns,
    metrics_behind,
    read_columns,
)
from evalplots._plots._manuscript.table_layouts import (
    Grid,
    best_cells,
    grid_of_metrics,
    grid_of_models,
    usual_headers,
)
from evalplots._plots._manuscript.table_of_report import table_of_report
from evalplots._plots._manuscript.table_rows import (
    Cell,
    Part,
    Row,
    merged_rows,
    parts_in,
    sign_thresholds,
    with_columns,
)
from evalplots._plots._manuscript.thresholds import (
    choice_sentences,
    cut_sentences,
    origins_of,
    points_in,
)
from evalplots._plots._shared.citations import without_citations
from evalplots._plots._shared.prose import Prose, by_model, clauses, joined
from evalplots._plots._shared.records import TableWriter, joined_names
from evalplots._plots._shared.translations import Translator
from evalplots._typing import Lang
from evalplots._validation import check_choice
from evalplots.metrics import Estimate
from evalplots.metrics._comparison.kinds.base import Metric

if TYPE_CHECKING:
    from pandas import DataFrame


def table(
    source: Any,
    *,
    columns: Iterable[str] | Mapping[str, str | None] | None = None,
    rows: Literal["models", "metrics"] | None = None,
    fractions: bool = False,
    sd: bool = False,
    best: bool = False,
    intercept: bool = False,
    lang: Lang | None = None,
) -> DataFrame:
    """Return a manuscript's table of formatted text, with each number as its figure prints it.

    A model has one row across all the panels that have the same scores, cases and weights.

    Parameters
    ----------
    source : Figure, Axes, result, list or mapping
        A figure, one of its Axes, or a result of `evalplots.metrics`; a list of these; or a
        mapping of names to results.
    columns : list or mapping, optional
        The columns in order, or a mapping of each to your own header. Name any metric, also one
        that the figure does not show, such as "npv" or "youden"; "n", "events", "horizon",
        "threshold", "tp", "fp", "fn", "tn", "difference", "p", or "p_auc" (against an AUC of 0.5);
        for a model's ratios, "beta", "se" and "ratio"; or a header as the table has it.
    rows : {"models", "metrics"}, optional
        With "metrics", each model is a column, and the metrics stand under each cohort and horizon.
        That is the default for a whole `report`, except one of a lone model's classes.
    fractions : bool, default False
        Add n/N to sensitivity, specificity, PPV, NPV and accuracy.
    sd : bool, default False
        Write a mean over folds or runs as mean ± SD, in place of its interval.
    best : bool, default False
        Mark each metric's best model, which `export` sets in bold.
    intercept : bool, default False
        Add a fitted model's intercept.
    lang : {"en", "zh", "zh-TW", "ja", "ko"}, optional
        The language of the text. The default is the plot's own.

    Returns
    -------
    pandas.DataFrame
        Its index names the rows. ``attrs["note"]`` has its footnote.

    See Also
    --------
    evalplots.export : Write it into a Word, LaTeX, HTML or Excel file.
    evalplots.methods : The methods behind its numbers.

    Examples
    --------
    >>> y, score = [0, 0, 0, 1, 0, 1, 1, 1], [0.1, 0.2, 0.3, 0.4, 0.6, 0.7, 0.8, 0.9]
    >>> ax = ep.plot_roc(y, score, label="Forest", threshold=0.5, ci=None)
    >>> ep.table(ax, columns=["n", "auc", "npv"], fractions=True).loc["Forest"].to_dict()
    {'n': '8', 'AUC': '0.938', 'NPV': '0.750 [3/4]'}
    """
    check_choice("lang", lang, (None, *LANGUAGES))
    check_choice("rows", rows, (None, "models", "metrics"))
    wanted = {} if columns is None else read_columns(columns)
    parts = list(parts_in(source, lang))
    if not parts:
        raise ValueError("source has nothing to tabulate.")
    is_report = isinstance(source, FigureBase) and all(part.report is source for part in parts)
    if is_report:
        parts = [part for part in parts if part.layer.is_in_reports_table]

    tr = _translator(parts, wanted)
    if wanted:
        with_columns(parts, metrics_behind(wanted))
    for part in parts:  # the panels may be in several languages
        panels_tr = replace(part.tr, lang=tr.lang, is_clinical=tr.is_clinical)
        part.writer = TableWriter(panels_tr, tuple(wanted), has_sd=sd, has_intercept=intercept)
    lines = merged_rows(parts)
    _check_options_are_used(tr, lines, sd=sd, intercept=intercept)

    sign_thresholds(tr, lines)
    headers = usual_headers(tr, lines)
    overall: dict[str, Cell] = {}
    has_row_for_each_metric = rows == "metrics"
    if is_report and rows != "models":
        lines, headers, is_usual, overall = table_of_report(tr, lines)
        has_row_for_each_metric = has_row_for_each_metric or is_usual
    names_header = None
    has_model_column = any(tr("Model") in row.cells for row in lines)
    if "model" in wanted and len(wanted) > 1 and not (has_model_column or has_row_for_each_metric):
        names_header = wanted.pop("model")  # the rows' own names are the models
    if wanted:
        headers = choose_columns(
            tr, lines, _with_row_names(tr, wanted, lines, has_row_for_each_metric)
        )
        lines = [row for row in lines if row.cells or row.record.subject != "Class"]
    if fractions:
        add_fractions(lines)
    grid = (grid_of_metrics if has_row_for_each_metric else grid_of_models)(tr, lines, headers)

    frame = _as_frame(grid)
    frame.index.name = names_header or grid.corner
    sources = _sources(tr, parts, grid, overall)
    remarks = list(_remarks(tr, overall, fractions=fractions, best=best))
    remarks += _on_follow_up(tr, lines, grid, has_row_for_each_metric)
    frame.attrs.update(note=_note(tr, sources, grid, remarks), lang=tr.lang)
    if best:
        frame.attrs["bold"] = _places_of(best_cells(lines), grid)
    return frame


def _translator(parts: list[Part], wanted: Iterable[str]) -> Translator:
    """Return the table's translator. Beside a specificity, some languages say "cut-off"."""
    is_clinical = "specificity" in wanted or any(part.layer.has_clinical_table for part in parts)
    return Prose(parts[0].tr.style, parts[0].tr.lang, is_clinical)


def _check_options_are_used(tr: Translator, lines: list[Row], *, sd: bool, intercept: bool) -> None:
    """Refuse `sd` or `intercept` for a table that has no place for them."""
    if sd and not any("±" in header for row in lines for header in row.cells):
        raise ValueError("sd=True is for means over folds or runs, and this table has none.")
    if intercept and not any(tr("Intercept") in row.record.name for row in lines):
        raise ValueError("intercept=True is for the ratios of a fitted model.")


def _with_row_names(
    tr: Translator, wanted: dict[str, str | None], lines: list[Row], has_row_for_each_metric: bool
) -> dict[str, str | None]:
    """Return the columns with those of the horizon and the model, if they tell rows apart.

    With a row for each metric, headings say both.
    """
    keys = {"horizon": tr("Horizon"), "model": tr("Model")}
    if has_row_for_each_metric:
        return {key: header for key, header in wanted.items() if key not in keys}
    needed: dict[str, str | None] = {}
    for key, header in keys.items():
        texts = {row.cells[header].text for row in lines if header in row.cells}
        if len(texts) > 1 and key not in wanted and header not in wanted:
            needed[key] = None
    return needed | wanted


def _on_follow_up(
    tr: Translator, lines: list[Row], grid: Grid, has_row_for_each_metric: bool
) -> Iterator[str]:
    """Yield the note's sentences on a horizon that the table does not name, and on its counts."""
    horizons = {row.horizon for row in lines} - {""}
    if not horizons:
        return
    if not has_row_for_each_metric:
        yield from _on_spans_of_metrics(tr, grid, horizons)
    headings = {text.strip() for text in (*grid.headers, *grid.names)}
    if tr("Events") in headings:
        yield tr("Events are those by the time horizon.")
    if headings.intersection(map(tr, ("TP", "FP", "FN", "TN"))):
        yield tr("True and false positives and negatives are weighted for censoring.")


def _on_spans_of_metrics(tr: Translator, grid: Grid, horizons: set[str]) -> Iterator[str]:
    """Say at which time the metrics are, and which of them are over all follow-up."""
    cells = [cell for by_header in grid.cells for cell in by_header.values()]
    metrics = [cell.metric for cell in cells if cell.metric]
    is_named = any(cell.text in horizons for cell in cells)
    if not is_named and any(metric.is_at_horizon for metric in metrics):
        yield tr("The time horizon is {}.", *horizons)
    over_all_time = {metric.name for metric in metrics if not metric.is_at_horizon}
    if over_all_time - {"cox_slope"}:
        yield tr("The C index is over all follow-up.")
    if "cox_slope" in over_all_time:
        yield tr("The Cox slope is over all follow-up.")


def _as_frame(grid: Grid) -> DataFrame:
    """Return a table's text as a data frame."""
    from pandas import DataFrame, Index

    texts = [
        [cells[header].text if header in cells else "" for header in grid.headers]
        for cells in grid.cells
    ]
    return DataFrame(texts, Index(grid.names, name=grid.corner), grid.headers)


def _places_of(marked: list[Cell], grid: Grid) -> list[list[str]]:
    """Return each of these cells' row name, header and text, which find it after any sorting."""
    identities = {id(cell) for cell in marked}
    return [
        [name, header, cell.text]
        for name, cells in zip(grid.names, grid.cells, strict=True)
        for header, cell in cells.items()
        if id(cell) in identities and header in grid.headers
    ]


def _sources(
    tr: Translator, parts: list[Part], grid: Grid, overall: dict[str, Cell]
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
            layer = replace(part.layer, series=[part.series])
            names = (part.key,) if part.key else tuple(cases.model for cases in layer.cases())
            every_estimate = estimates[part] + layer.unlisted_estimates(part.series)
            sources[part] = Source(layer, tr, names, every_estimate)
    return sources


def _remarks(
    tr: Translator, overall: dict[str, Cell], *, fractions: bool, best: bool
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
        notes = list(part.layer.table_notes(tr, part.series))
        by_kind.setdefault(type(part.layer), []).append((name, notes))
    for named_notes in by_kind.values():
        yield from by_model(tr, named_notes)


def _note(tr: Translator, sources: dict[Part, Source], grid: Grid, remarks: list[str]) -> Note:
    """Return the table's footnote: what its numbers are, its thresholds and its abbreviations."""
    sentences = [*remarks, *_layers_notes(tr, sources)]
    points_by_place = []
    for part, source in sources.items():
        sentences += p_value_sentences(tr, part.layer, source.estimates)
        for named in points_in(tr, [source.layer], unnamed=part.key):
            place = part.key or part.place
            points_by_place.append((place or named.model, [named._replace(place=place)]))
    estimates = [pair for source in sources.values() for pair in source.estimates]
    texts = [*grid.headers, *grid.names] if grid.corner == tr("Metric") else grid.headers
    has_rates = any(metric.printed_as == "proportion" for metric, _ in estimates)
    points = [named for _, (named,) in points_by_place]
    is_at_threshold = has_rates or {tr("Threshold"), tr("TP"), tr("FP"), tr("FN"), tr("TN")} & set(
        map(str.strip, texts)
    )
    if is_at_threshold:
        printed = {cell.text.strip("≤≥ ") for cells in grid.cells for cell in cells.values()}
        if not all(tr.plain(named.point.printed) in printed for named in points):
            sentences += cut_sentences(tr, points, {named.model for named in points})
        sentences += choice_sentences(tr, points, origins_of(points_by_place))
    sentences += widening_sentences(tr, estimates, points)

    text = without_citations(joined(tr, dict.fromkeys(sentences)))
    numbers = [cell for cells in grid.cells for cell in cells.values() if cell.metric]
    texts = [*texts, *(cell.text for cell in numbers)]  # which may be "NR"
    note = Note(as_typed(joined(tr, [text, spelt_out(tr, [*texts, text.replace("CIs", "CI")])])))
    note.sources = list(sources.values())
    return note
