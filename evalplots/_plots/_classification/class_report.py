"""Precision, recall, F1 and support for each class."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Colormap, Normalize

from evalplots._canvas.artists import add_guide, line_width
from evalplots._canvas.axes import Options
from evalplots._canvas.elements.category_labels import name_axis
from evalplots._canvas.elements.footnote import Footnote
from evalplots._canvas.elements.matrix.cell_labels import CellLabels, Grid, Lanes
from evalplots._canvas.elements.matrix.cell_type import CellWords
from evalplots._canvas.elements.matrix.cells import add_cells
from evalplots._canvas.elements.roles import RoleStyles
from evalplots._canvas.elements.side_axes import add_colorbar
from evalplots._canvas.layout.slots import cell_size
from evalplots._canvas.spec import AxesSpec
from evalplots._canvas.state import AxesState
from evalplots._canvas.text import escape_mathtext
from evalplots._canvas.tickers import PlainFormatter
from evalplots._inputs.tables import check_class_count, check_not_ids
from evalplots._plots._shared.arguments import plots_data
from evalplots._plots._shared.case_layer import CaseLayer
from evalplots._plots._shared.estimates import Worded, record_estimate
from evalplots._plots._shared.footnotes import (
    close,
    note_absent,
    note_never_predicted,
    note_withheld,
)
from evalplots._plots._shared.layer import Series, Statement, Topic, begin
from evalplots._plots._shared.matrix import (
    MOST_NUMBERED,
    MatrixProps,
    names_on_top,
    read_matrix_props,
    rule_cells,
    start_of,
)
from evalplots._plots._shared.prose import without_stop
from evalplots._plots._shared.records import Cells, Record, TableWriter, joined_names
from evalplots._plots._shared.thresholds import threshold_text
from evalplots._plots._shared.translations import Translator, translator
from evalplots._stats.arithmetic import as_counts
from evalplots._typing import (
    Array,
    ClassNames,
    Data,
    Direction,
    Font,
    Label,
    Lang,
    NanPolicy,
    Predictions,
    ProportionMethod,
    Seed,
    Styles,
)
from evalplots._validation import check_choice
from evalplots.metrics import ClassMatrices, Confusion, Estimate, OperatingPoint, confusion
from evalplots.metrics._classification.thresholds import Rule
from evalplots.metrics._comparison.declarations import built_in
from evalplots.metrics._comparison.kinds.base import Metric
from evalplots.metrics._ready import computed_or_ready
from evalplots.metrics._result import Result

_METRICS = ("precision", "recall", "f1")
_ON_REQUEST = ("specificity", "npv")  # in a table
_AVERAGES = Metric("averages", "averages over classes")  # as the Methods name them
_MOST_NUMBERED = 100  # classes, past which rows need no numbers
_SUMMARY_ROWS = 3  # the accuracy or the micro average, and the macro and weighted averages
_AVERAGE_KINDS = {
    "Micro average": "micro",
    "Macro average": "macro",
    "Weighted average": "weighted",
}
_Row = list[Estimate | None]  # by metric; None for an empty cell
_PALE_DEPTH = 0.55  # of the colour map, so that all the numbers on it can be black
_ROLES = ["cells", "cell", "rules", "guide", "note"]


@plots_data
def plot_classification_report(
    y_true: Data | Result,
    y_pred: Predictions | None = None,
    *,
    classes: ClassNames | None = None,
    order: Literal["support", "precision", "recall", "f1"] | None = None,
    cmap: str | Colormap = "Blues",
    colorbar: bool | None = None,
    fontsize: float | None = None,
    direction: Direction = "high",
    pos_label: Label = None,
    threshold: Rule | None = None,
    data: Any = None,
    X: Any = None,
    sample_weight: Data | None = None,
    counts: Data | None = None,
    groups: Data | None = None,
    nan_policy: NanPolicy = "raise",
    ignore_index: Label = None,
    ci: float | None = None,
    ci_method: ProportionMethod | None = None,
    n_boot: int = 2000,
    random_state: Seed = 0,
    decimals: int | None = None,
    styles: Styles | None = None,
    ax: Axes | None = None,
    title: str | None = None,
    lang: Lang | None = None,
    font: Font = None,
    **style: Any,
) -> Axes:
    """Draw each class's precision, recall, F1 and support, with accuracy and the averages.

    What is undefined is a dash. A class that is never predicted counts as 0 in the average
    precision, as in scikit-learn, and the figure says so.

    Parameters
    ----------
    y_true : array-like or result
        The true labels; or, alone, a matrix whose rows are the true classes, or a result.
    y_pred : array-like or estimator, optional
        The predicted labels, or scores. With no `threshold`, the class with the highest score is
        predicted, and a lone or multilabel probability is cut at 0.5. After a matrix, the names of
        its classes.
    classes : list or mapping, optional
        The classes in order, names for the codes 0, 1, …, or a mapping of value to
        name. Score columns follow this order unless they are named.
    order : {"support", "precision", "recall", "f1"}, optional
        Put the largest classes first, or the worst by a metric.
    pos_label : optional
        The positive class. It is inferred only for 0/1, −1/1 and booleans.
    threshold : float, str, AtLeast, Cost, Top or Choose, optional
        A cut-off, or the rule that picks one: see
        :func:`~evalplots.metrics.choose_threshold`. A case is positive when
        ``score >= threshold``.
    ci : float, optional
        A level, such as 0.95, to print an interval with each number.
    ax : Axes, optional
        Where to draw. The default is the current Axes if the plot can join what is there,
        and otherwise a new figure.
    title : str, optional
        The title; mathtext works.
    lang : {"en", "zh", "zh-TW", "ja", "ko"}, optional
        The language of the library's own words, and the region of CJK glyph forms.

    Returns
    -------
    Axes
        The Axes drawn on. :func:`~evalplots.results` gives the numbers behind it.

    Other Parameters
    ----------------
    cmap : str or Colormap, default "Blues"
        Any colour map of matplotlib or seaborn. Shades run evenly from the tenth below the lowest
        value up to 1. Under numbers, only the map's first half is used, unless you pass ``vmax``.
    colorbar : bool, optional
        By default there is one only past 100 classes, where the rows lose their numbers.
    fontsize : float, optional
        The size of the cells' text. By default it is fitted to the cells.
    direction : {"high", "low"}, default "high"
        Which scores mean a positive case. With "low", it is positive when ``score <= threshold``.
    data : data frame, optional
        A pandas, polars or Arrow frame, whose columns the other arguments may name.
    X : array-like, optional
        The rows to predict, when an estimator stands for its predictions.
    sample_weight : array-like, optional
        Each row's weight, as in scikit-learn. Only their ratios affect intervals.
    counts : array-like, optional
        How many cases each row stands for.
    groups : array-like, optional
        Each row's subject or site. Intervals and tests then follow the spread between groups.
    nan_policy : {"raise", "omit"}, default "raise"
        Whether rows with a missing value are refused or dropped.
    ignore_index : optional
        The true label of rows that do not count, such as -100 for padding.
    ci_method : {"wilson", "clopper-pearson", "bootstrap"}, optional
        The interval for proportions and F1; Wilson's by default.
    n_boot : int, default 2000
        The number of resamples, where a bootstrap is used.
    random_state : int or Generator, default 0
        The seed of those resamples.
    decimals : int, optional
        The digits after the mark, in place of those of :class:`~evalplots.NumberFormat`.
    styles : mapping, optional
        Properties for each role, as in ``{"note": {"color": "red"}}``; False hides a role. The
        roles are "cells", "cell", "rules", "guide" and "note".
    font : str or path, optional
        A family name, or a .ttf, .otf or .ttc file. CJK text needs none.
    **style
        Passed to ``imshow``, such as ``vmax`` or ``alpha``.

    See Also
    --------
    evalplots.plot_confusion_matrix : Which classes are confused.
    evalplots.compare_models : Several models, with paired tests.
    evalplots.metrics.confusion : The numbers, with no figure.

    References
    ----------
    Brown, Cai and DasGupta (2001). Statistical Science 16, 101–133.

    Efron and Tibshirani (1993). An Introduction to the Bootstrap, chapter 11.

    Examples
    --------
    >>> ax = ep.plot_classification_report([0, 1, 2, 0, 1, 2], [0, 2, 1, 0, 0, 2], order="f1")
    """
    options = Options(ax, title, lang, font, False, decimals, styles, _ROLES)
    # A ready result makes its intervals when they are read, so any level will do.
    is_ready = isinstance(y_true, Confusion | ClassMatrices)
    level = 0.95 if is_ready else ci
    if classes is None and threshold is None:
        check_not_ids(y_true, y_pred)
    result = computed_or_ready(
        confusion,
        Confusion | ClassMatrices,
        y_true,
        y_pred,
        classes=classes,
        direction=direction,
        pos_label=pos_label,
        threshold=threshold,
        X=X,
        sample_weight=sample_weight,
        counts=counts,
        groups=groups,
        nan_policy=nan_policy,
        ignore_index=ignore_index,
        ci=level,
        ci_method=ci_method,
        n_boot=n_boot,
        random_state=random_state,
    )
    check_choice("order", order, (None, "support", *_METRICS))
    props = read_matrix_props(cmap=cmap, colorbar=colorbar, fontsize=fontsize, style=style)
    if is_ready:
        result = result._at_level(ci)
    by_class = _by_class(result, order)
    overall = _summary_rows(result)
    spec = _report_spec(by_class.names, has_intervals=bool(ci))

    state = begin(ReportLayer([Series("", result)]), spec, options)
    tr = translator(state)
    support = by_class.support + [_support(result).sum()] * _SUMMARY_ROWS
    summary = list(overall.values())
    text = _ReportText(by_class.rows + summary, support, tr, has_accuracy="Accuracy" in overall)
    _draw(state, by_class.names, list(map(tr, overall)), text, props, result._confidence.level)
    for metric, estimate in _estimates_in(by_class.rows, overall):
        record_estimate(state, metric, estimate)
    note_absent(state, by_class.absent)
    note_withheld(state, (estimate for row in summary for estimate in row))
    if isinstance(result, Confusion):
        note_never_predicted(state, {"": result})
    elif _has_undefined(result):
        state.element(Footnote).add(tr("Averages count an undefined value as 0"))
    points = list(points_of_matrices(result).values())
    if len({point.threshold for point in points}) == 1 and not state.ax.get_xlabel():
        state.ax.set_xlabel(threshold_text(tr, points[0]))
    return close(state)


@dataclass
class ReportLayer(CaseLayer[Confusion | ClassMatrices]):
    """The layer of a classification report."""

    subject = "Precision, recall and F1 by class"
    is_table = True
    has_headers_on_ticks = True

    def points_of(self, result: Confusion | ClassMatrices) -> dict[str, OperatingPoint]:
        return points_of_matrices(result)

    def sentences(self, tr: Translator, series: Series[Any], state: AxesState) -> Iterator[str]:
        yield from super().sentences(tr, series, state)
        if isinstance(series.result, ClassMatrices):
            yield tr("Support is the number truly in each class; beside the averages, their sum.")
        else:
            yield tr("Support is the number of observations that are truly in a class.")

    def methods(self, tr: Translator, series: Series[Any]) -> Iterator[Statement]:
        yield from super().methods(tr, series)
        if isinstance(series.result, ClassMatrices):
            yield Statement(Topic.AVERAGES, tr("Micro averages pooled the counts of all labels."))
        macro = without_stop(tr, tr("Macro averages were unweighted means over the classes."))
        yield Statement(
            Topic.AVERAGES, tr("{}, and weighted averages were weighted by class size.", macro)
        )

    def records(self, table: TableWriter, series: Series[Any]) -> Iterator[Record]:
        if isinstance(series.result, ClassMatrices):
            return _records_by_label(table, series.name, series.result)
        return records_by_class(table, series.name, series.result)

    def table_notes(self, tr: Translator, series: Series[Any]) -> Iterator[str]:
        if isinstance(series.result, ClassMatrices) and _has_undefined(series.result):
            yield tr("{}.", tr("Averages count an undefined value as 0"))


def points_of_matrices(result: Confusion | ClassMatrices) -> dict[str, OperatingPoint]:
    """Return where a matrix's scores were cut, under no name; or each label's, under its name."""
    matrices = result.matrices if isinstance(result, ClassMatrices) else {"": result}
    return {name: matrix.point for name, matrix in matrices.items() if matrix.point}


def _has_undefined(result: ClassMatrices) -> bool:
    """Whether some label is never true or never predicted."""
    counts = result._label_counts
    return not (counts.base("precision").all() and counts.base("recall").all())


def _support(result: Confusion | ClassMatrices) -> Array:
    """Return the number of true cases of each class or label."""
    if isinstance(result, ClassMatrices):
        return result._label_counts.base("recall")
    return as_counts(result._margins.true)


def _report_cells(
    table: TableWriter,
    values: Mapping[str, Estimate],
    support: float,
    level: float | None,
    *,
    is_average: bool,
) -> Cells:
    """Return a table row's support and its metrics, whose intervals are of this `level`."""
    tr = table.tr
    cells: Cells = {tr("Support"): table.amount(support)}
    for metric, estimate in values.items():
        definition = built_in(metric)
        if is_average:
            definition = replace(definition, label=_AVERAGES.label)
        text = report_cell(tr, metric, estimate)
        cells[tr.header(tr.metric(metric), level)] = Worded(text, definition, estimate)
    return cells


def _records_by_label(table: TableWriter, model: str, result: ClassMatrices) -> Iterator[Record]:
    """Yield a table row for each label, and for the three averages."""
    level = result._confidence.level
    supports = _support(result)
    for (name, matrix), support in zip(result.matrices.items(), supports, strict=True):
        values = {metric: matrix._metric(metric) for metric in _METRICS}
        cells = _report_cells(table, values, support, level, is_average=False)
        yield Record(joined_names(model, name), matrix._sample, cells, "Class")
    for name, kind in _AVERAGE_KINDS.items():
        values = {metric: result.average(metric, kind) for metric in _METRICS}
        cells = _report_cells(table, values, supports.sum(), level, is_average=True)
        yield Record(joined_names(model, table.tr(name)), None, cells, "Class")


def records_by_class(
    table: TableWriter, model: str, matrix: Confusion, total_name: str = "Overall"
) -> Iterator[Record]:
    """Yield a table row for each class that occurs, for two averages, and for the accuracy.

    `total_name` is the English name of the accuracy's row.
    """
    tr = table.tr
    margins = matrix._margins
    totals = (margins.right, margins.true, margins.predicted)
    # This tells which rows are of one matrix, whatever the order of its classes.
    origin = b"".join(np.sort(total).tobytes() for total in totals)

    def row(name: str, values: Mapping[str, Estimate], support: float, is_mean: bool) -> Record:
        cells = _report_cells(table, values, support, matrix._confidence.level, is_average=is_mean)
        return Record(joined_names(model, name), None, cells, "Class", origin)

    metrics = list(_METRICS)
    if matrix._background is None:  # a detector has no true negatives
        metrics += [metric for metric in _ON_REQUEST if metric in table.wanted]
    columns = {metric: matrix.per_class(metric) for metric in metrics}
    for code, name in enumerate(matrix._class_set.names):
        occurs = margins.true[code] + margins.predicted[code] > 0
        if occurs and code != matrix._background:
            values = {metric: column[name] for metric, column in columns.items()}
            yield row(name, values, margins.true[code], is_mean=False)
    if matrix._background is not None:  # a detector has neither averages nor an accuracy
        return
    for kind, name in (("macro", tr("Macro average")), ("weighted", tr("Weighted average"))):
        values = {metric: matrix.average(metric, kind) for metric in metrics}
        yield row(name, values, margins.true.sum(), is_mean=True)
    yield row(tr(total_name), {"accuracy": matrix.accuracy}, margins.true.sum(), is_mean=False)


def _estimates_in(classes: list[_Row], overall: dict[str, _Row]) -> Iterator[tuple[Any, Estimate]]:
    """Yield each estimate with its metric: the classes', the averages', and then the accuracy."""
    for row in classes:
        cells = zip(_METRICS, row, strict=True)
        yield from ((metric, cell) for metric, cell in cells if cell is not None)
    for name in _AVERAGE_KINDS:
        yield from ((_AVERAGES, cell) for cell in overall.get(name, []) if cell is not None)
    yield from (("accuracy", cell) for cell in overall.get("Accuracy", []) if cell is not None)


class _ClassRows(NamedTuple):
    """The rows of the classes that occur, in the order in which they are drawn."""

    names: list[str]
    rows: list[_Row]
    support: list[float]
    absent: list[str]  # the classes that are neither true nor predicted of any case


def _by_class(result: Confusion | ClassMatrices, order: str | None) -> _ClassRows:
    """Return each class's row, with the largest first or the worst by the metric `order`."""
    if isinstance(result, ClassMatrices):
        names = result.classes
        occurs = np.ones(len(names), bool)  # every label counts in the macro average
    elif result._background is not None:
        check_class_count(result._class_set.listed - 1)
        raise ValueError("A detector has no accuracy. Draw its result with plot_pr_curve.")
    else:
        names = list(result._class_set.names[: result._class_set.listed])
        occurs = (result._margins.true + result._margins.predicted > 0)[: len(names)]
    class_count = len(names)
    check_class_count(class_count)
    columns = {metric: list(result.per_class(metric).values())[:class_count] for metric in _METRICS}
    support = _support(result)[:class_count]

    if order is None:
        shown = np.arange(class_count)
    elif order == "support":
        shown = np.argsort(-support, kind="stable")
    else:
        shown = np.argsort([estimate.value for estimate in columns[order]], kind="stable")
    if occurs.any():
        shown = shown[occurs[shown]]

    return _ClassRows(
        names=[escape_mathtext(names[code]) for code in shown],
        rows=[[column[code] for column in columns.values()] for code in shown],
        support=support[shown].tolist(),
        absent=[names[code] for code in np.flatnonzero(~occurs)],
    )


def _summary_rows(result: Confusion | ClassMatrices) -> dict[str, _Row]:
    """Return the three last rows, by their English names.

    With one class a case, the micro averages all equal the accuracy, which stands under F1.
    """
    rows: dict[str, _Row] = {}
    for name, kind in _AVERAGE_KINDS.items():
        if kind == "micro" and isinstance(result, Confusion):
            rows["Accuracy"] = [None, None, result.accuracy]
        else:
            rows[name] = [result.average(metric, kind) for metric in _METRICS]
    return rows


def _report_spec(names: list[str], *, has_intervals: bool) -> AxesSpec:
    """Return the spec of an Axes that has room, in ems, for a row for each of these classes."""
    row_height = 1.4 if len(names) > 12 else 1.9
    height = (len(names) + _SUMMARY_ROWS + 0.5) * row_height + 4
    width = 49 if has_intervals else 0
    return AxesSpec("report", width, height, aspect=None, places=("report", names), backdrop=False)


@dataclass
class _ReportText:
    """The text of a report's cells. `support` has a count for each of `rows`."""

    rows: list[_Row]
    support: list[float]
    tr: Translator
    has_accuracy: bool  # as the first of the summary rows

    def __post_init__(self) -> None:
        self._are_counts_whole = all(count % 1 == 0 for count in self.support)

    def __call__(self, row: int, column: int) -> tuple[list[CellWords], int]:
        """Return a cell's wordings, the preferred one first, and its importance."""
        importance = 1  # the same for all cells
        if column == len(_METRICS):
            count = self.support[row]
            text = self.tr.count(count) if self._are_counts_whole else self.tr.significant(count)
            return [CellWords(text)], importance
        estimate = self.rows[row][column]
        if estimate is None:
            return [CellWords("")], importance
        is_accuracy = self.has_accuracy and row == len(self.rows) - _SUMMARY_ROWS
        metric = "accuracy" if is_accuracy else _METRICS[column]
        one_line = report_cell(self.tr, metric, estimate)
        two_lines = one_line.replace(" (", "\n(")
        return [CellWords(one_line), CellWords(two_lines)], importance


def report_cell(tr: Translator, metric: str, estimate: Estimate) -> str:
    """Return an estimate as text. F1 is a score, and so is never a percentage."""
    return tr.estimate(estimate, tr.score if metric == "f1" else tr.proportion)


def _draw(
    state: AxesState,
    names: list[str],
    summary_names: list[str],
    text: _ReportText,
    props: MatrixProps,
    level: float | None,
) -> None:
    """Draw the table of the classes `names`. `level` is that of its intervals, for the headers."""
    ax = state.ax
    class_count = len(names)
    is_numbered = class_count <= _MOST_NUMBERED
    has_colorbar = not is_numbered if props.colorbar is None else props.colorbar
    class_rows = text.rows[:class_count]
    shades = np.array(class_rows, float)
    norm = _color_scale(shades, props)
    if is_numbered and "vmax" not in props.style:
        props = replace(props, cmap=start_of(props.cmap, _PALE_DEPTH))
    image = add_cells(ax, shades, (0, 0), **props.image_options(norm))

    summary_height = _summary_row_height(ax, class_count)
    heights = [1.0] * class_count + [summary_height] * _SUMMARY_ROWS
    rows = Lanes.of(-0.5, heights, gap_after=class_count, gap=0.45 * summary_height)
    columns = Lanes.of(-0.5, [1, 1, 1, 0.8])  # the support's is narrower
    grid = Grid(image, columns, rows, text)
    is_styled = "cell" in state.element(RoleStyles).styles
    state.add(
        CellLabels([grid], props.fontsize, owed=is_numbered, grows=False, batched=not is_styled)
    )
    _name_rows_and_columns(state, [*names, *summary_names], rows, columns, level)

    ruled_rows = class_count if class_count <= MOST_NUMBERED else 1
    rule_cells(state, [(0, 0)], len(_METRICS), ruled_rows)
    divider_y = class_count - 0.5 + 0.3 * summary_height
    divider_props = {"color": state.style.blend(0.35), "linewidth": 0.4 * line_width()}
    add_guide(state, [-0.5, columns.end], [divider_y, divider_y], **divider_props)
    if has_colorbar:
        formatter = PlainFormatter(True, state.number_format, "score")
        state.add(add_colorbar(image, (-0.5, class_count - 0.5), "", formatter, integer=False))


def _color_scale(shades: Array, props: MatrixProps) -> Normalize:
    """Return a scale that starts at the tenth below the lowest value, and at 0.8 at most."""
    tenths = math.floor(np.nanmin(shades, initial=1) * 10 - 0.01)
    bottom = max(min(tenths, 8) / 10, 0)
    return Normalize(props.style.get("vmin", bottom), props.style.get("vmax", 1))


def _summary_row_height(ax: Axes, class_count: int) -> float:
    """Return a summary row's height in class rows, so that it stays legible as those get thin."""
    table_points = cell_size(ax)[1] * 0.7
    points_for_classes = max(table_points - 28, 1)
    legible_height = 8 * class_count / points_for_classes  # 8 points
    return max(1.0, min(legible_height, class_count / _SUMMARY_ROWS))


def _name_rows_and_columns(
    state: AxesState, names: list[str], rows: Lanes, columns: Lanes, level: float | None
) -> None:
    """Put the rows' names down the side and the headers on top, and fit the Axes to the table."""
    ax = state.ax
    tr = translator(state)
    name_axis(state, ax.yaxis, rows.centres, names, pinned=_SUMMARY_ROWS)
    headers = [tr.header(tr.metric(metric), level) for metric in _METRICS]
    name_axis(state, ax.xaxis, columns.centres, [*headers, tr("Support")])
    ax.set(xlim=(-0.5, columns.end), ylim=(rows.end, -0.5))
    ax.spines[:].set_visible(False)
    names_on_top(state, color=state.style.quiet)
