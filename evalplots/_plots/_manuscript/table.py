"""The manuscript's table."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal

from matplotlib.figure import FigureBase

from evalplots._config import LANGUAGES
from evalplots._plots._manuscript.leads import models_of
from evalplots._plots._manuscript.table_columns import (
    Columns,
    add_fractions,
    choose_columns,
    metrics_behind,
    read_columns,
)
from evalplots._plots._manuscript.table_layouts import (
    Content,
    Grid,
    best_cells,
    grid_of,
    usual_headers,
)
from evalplots._plots._manuscript.table_note import table_note
from evalplots._plots._manuscript.table_of_report import table_of_report
from evalplots._plots._manuscript.table_rows import (
    Cell,
    Part,
    Row,
    align_thresholds,
    merged_rows,
    parts_in,
    with_columns,
)
from evalplots._plots._manuscript.thresholds import are_cuts_of_probabilities
from evalplots._plots._shared.prose import Prose
from evalplots._plots._shared.records import TableWriter
from evalplots._plots._shared.translations import Translator
from evalplots._typing import Lang
from evalplots._validation import check_choice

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
        "threshold", "tp", "fp", "fn", "tn", "difference", "p", "p_auc" (against an AUC of 0.5) or
        "se" (the AUC's); for a model's ratios, "beta", "se", "wald" and "ratio"; or a header as
        the table has it.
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
        panels_tr = Translator(part.tr.style, tr.lang, tr.is_clinical)
        part.writer = TableWriter(panels_tr, tuple(wanted), has_sd=sd, has_intercept=intercept)
    lines = merged_rows(parts)
    _check_options_are_used(tr, lines, sd=sd, intercept=intercept)

    if is_report and rows != "models":
        content = table_of_report(tr, lines)
    else:
        content = Content(lines, usual_headers(tr, lines))
    if rows == "metrics":
        content = content._replace(has_row_for_each_metric=True)
    if wanted:
        content = _with_users_columns(tr, content, wanted)
    align_thresholds(tr, content.rows)
    if fractions:
        add_fractions(content.rows)
    grid = grid_of(tr, content)

    frame = _as_frame(grid)
    frame.index.name = content.names_header or grid.corner
    note = table_note(tr, parts, content, grid, fractions=fractions, best=best)
    frame.attrs.update(note=note, lang=tr.lang)
    if best:
        frame.attrs["bold"] = _places_of(best_cells(content.rows), grid)
    return frame


def _translator(parts: list[Part], wanted: Iterable[str]) -> Translator:
    """Return the table's translator. Beside a specificity, some languages say "cut-off"."""
    is_clinical = "specificity" in wanted or any(part.layer.has_clinical_table for part in parts)
    models = tuple(name for part in parts for name in models_of(part.layer, part.names))
    tr = Prose(parts[0].tr.style, parts[0].tr.lang, is_clinical, models=models)
    return replace(tr, cuts_probabilities=are_cuts_of_probabilities([part.layer for part in parts]))


def _check_options_are_used(tr: Translator, lines: list[Row], *, sd: bool, intercept: bool) -> None:
    """Refuse `sd` or `intercept` for a table that has no place for them."""
    if sd and not any("±" in header for row in lines for header in row.cells):
        raise ValueError("sd=True is for means over folds or runs, and this table has none.")
    if intercept and not any(tr("Intercept") in row.record.name for row in lines):
        raise ValueError("intercept=True is for the ratios of a fitted model.")


def _with_users_columns(tr: Translator, content: Content, wanted: Columns) -> Content:
    """Return the content with just the `wanted` columns."""
    wanted = dict(wanted)
    has_model_column = any(tr("Model") in row.cells for row in content.rows)
    are_rows_models = not (has_model_column or content.has_row_for_each_metric)
    if "model" in wanted and len(wanted) > 1 and are_rows_models:
        content = content._replace(names_header=wanted.pop("model"))
    headers = choose_columns(tr, content.rows, _with_row_names(tr, wanted, content))
    return content._replace(rows=_without_idle_rows(content.rows), headers=headers)


def _without_idle_rows(rows: list[Row]) -> list[Row]:
    """Leave out the classes that have no cell, and the horizons that have none of the metrics."""
    with_metrics = [row for row in rows if any(cell.metric for cell in row.cells.values())]
    if any(row.horizon for row in with_metrics):
        rows = [row for row in rows if row in with_metrics or not row.horizon]
    return [row for row in rows if row.cells or row.record.subject != "Class"]


def _with_row_names(tr: Translator, wanted: Columns, content: Content) -> Columns:
    """Return the columns with those of the horizon and the model, if they tell rows apart.

    With a row for each metric, headings say both.
    """
    keys = {"horizon": tr("Horizon"), "model": tr("Model")}
    if content.has_row_for_each_metric:
        return {key: header for key, header in wanted.items() if key not in keys}
    needed: Columns = {}
    for key, header in keys.items():
        texts = {row.cells[header].text for row in content.rows if header in row.cells}
        if len(texts) > 1 and key not in wanted and header not in wanted:
            needed[key] = None
    return needed | wanted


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
