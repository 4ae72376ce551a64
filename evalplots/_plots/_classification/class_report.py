"""Precision, recall, F1 and support for each class."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Colormap, Normalize

from evalplots._canvas.artists import add_guide, line_width
from evalplots._canvas.axes import Options
from evalplots._canvas.elements.category_labels import name_axis
from evalplots._canvas.elements.matrix.cell_labels import CellLabels, Grid, Lanes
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
from evalplots._plots._shared.estimates import record_estimate
from evalplots._plots._shared.footnotes import (
    close,
    note_absent,
    note_never_predicted,
    note_withheld,
)
from evalplots._plots._shared.layer import Series, begin
from evalplots._plots._shared.matrix import (
    MOST_NUMBERED,
    MatrixProps,
    names_on_top,
    read_matrix_props,
    rule_cells,
)
from evalplots._plots._shared.records import Cells, Record, TableWriter, joined_names
from evalplots._plots._shared.thresholds import threshold_text
from evalplots._plots._shared.translations import Translator, translator
from evalplots._stats.arithmetic import as_counts
from evalplots._typing import (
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
from evalplots.metrics import Confusion, Estimate, confusion
from evalplots.metrics._classification.thresholds import Rule
from evalplots.metrics._comparison.declarations import built_in
from evalplots.metrics._comparison.kinds.base import Metric
from evalplots.metrics._ready import computed_or_ready
from evalplots.metrics._result import Result

_METRICS = ("precision", "recall", "f1")
_AVERAGES = Metric("averages", "the averages")  # as a caption names them
_MOST_NUMBERED = 100  # classes, past which rows need no numbers
_Row = list[Estimate | None]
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
        The predicted labels, or scores if `threshold` is given.
    classes : list or mapping, optional
        The classes in order, names for the codes 0, 1, …, or a mapping of value to
        name. Score columns follow this order unless they are named.
    order : {"support", "precision", "recall", "f1"}, optional
        Put the largest classes first, or the worst by a metric.
    cmap : str or Colormap, default "Blues"
        Any colour map of matplotlib or seaborn.
    colorbar : bool, optional
        By default there is one only past 100 classes, where the rows lose their numbers.
    fontsize : float, optional
        The size of the cells' text. By default it is fitted to the cells.
    direction : {"high", "low"}, default "high"
        Which scores mean a positive case. With "low", it is positive when ``score <= threshold``.
    pos_label : optional
        The positive class. It is inferred only for 0/1, −1/1 and booleans.
    threshold : float, str, AtLeast, Cost or Top, optional
        A cut-off, or the rule that picks one: see
        :func:`~evalplots.metrics.choose_threshold`. A case is positive when
        ``score >= threshold``.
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
    ci : float, optional
        A level, such as 0.95, to print an interval with each number.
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
    ax : Axes, optional
        Where to draw. The default is the current Axes if the plot can join what is there,
        and otherwise a new figure.
    title : str, optional
        The title; mathtext works.
    lang : {"en", "zh", "zh-TW", "ja", "ko"}, optional
        The language of the library's own words, and the region of CJK glyph forms.
    font : str or path, optional
        A family name, or a .ttf, .otf or .ttc file. CJK text needs none.
    **style
        Passed to ``imshow``, such as ``vmax`` or ``alpha``.

    Returns
    -------
    Axes
        The Axes drawn on. :func:`~evalplots.results` gives the numbers behind it.

    Examples
    --------
    >>> ax = ep.plot_classification_report([0, 1, 2, 0, 1, 2], [0, 2, 1, 0, 0, 2], order="f1")
    """
    options = Options(ax, title, lang, font, False, decimals, styles, _ROLES)
    # A ready result makes its intervals when they are read, so any level will do.
    level = 0.95 if isinstance(y_true, Confusion) else ci
    if classes is None and threshold is None:
        check_not_ids(y_true, y_pred)
    result = computed_or_ready(
        confusion,
        Confusion,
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
    if not isinstance(result, Confusion):
        raise ValueError(
            "A report needs one class a case. For several labels a case, plot_confusion_matrix "
            "draws a 2×2 for each."
        )
    check_choice("order", order, (None, "support", *_METRICS))
    props = read_matrix_props(cmap=cmap, colorbar=colorbar, fontsize=fontsize, style=style)
    if isinstance(y_true, Confusion):
        result = result._at_level(ci)
    names, each, support, absent = _by_class(result, order)
    overall: list[_Row] = [[None, None, result.accuracy]]
    overall += [[result.average(m, kind) for m in _METRICS] for kind in ("macro", "weighted")]

    height = (len(each) + 3.5) * (1.4 if len(each) > 12 else 1.9) + 4
    spec = AxesSpec(
        "report", 49 if ci else 0, height, None, places=("report", names), backdrop=False
    )
    state = begin(ReportLayer([Series("", result)]), spec, options)
    total = as_counts(result._margins.true).sum()
    tr = translator(state)
    text = _ReportText([*each, *overall], [*support, *[total] * 3], tr)
    _draw(state, names, text, props, result.accuracy.level)
    for metric, estimate in _estimates_in(each, overall):
        record_estimate(state, metric, estimate)
    note_absent(state, absent)
    note_withheld(state, (estimate for row in overall for estimate in row))
    note_never_predicted(state, {"": result})
    if result.point is not None and not state.ax.get_xlabel():
        state.ax.set_xlabel(threshold_text(tr, result.point))
    return close(state)


@dataclass
class ReportLayer(CaseLayer[Confusion]):
    subject = "Precision, recall and F1 by class"
    is_table = True
    has_headers_on_ticks = True

    def records(self, table: TableWriter, series: Series[Confusion]) -> Iterator[Record]:
        return records_by_class(table, series.name, series.result)


def records_by_class(
    table: TableWriter, model: str, matrix: Confusion, total_name: str = "All cases"
) -> Iterator[Record]:
    """A row for each class that occurs, for two averages, and for the accuracy."""
    tr, margins = table.tr, matrix._margins
    totals = (margins.right, margins.true, margins.predicted)
    origin = b"".join(np.sort(total).tobytes() for total in totals)  # whatever the classes' order

    def row(name: str, values: Mapping[str, Estimate], support: float, is_mean: bool) -> Record:
        cells: Cells = {tr("Support"): table.amount(support)}
        for metric, estimate in values.items():
            header = tr.header(tr.metric(metric), matrix._confidence.level)
            cells[header] = report_cell(tr, metric, estimate)
            table.estimates.append((_AVERAGES if is_mean else built_in(metric), estimate))
        return Record(joined_names(model, name), None, cells, "Class", origin)

    columns = {metric: matrix.per_class(metric) for metric in _METRICS}
    for code, name in enumerate(matrix._class_set.names):
        if code != matrix._background and margins.true[code] + margins.predicted[code]:
            values = {metric: column[name] for metric, column in columns.items()}
            yield row(name, values, margins.true[code], is_mean=False)
    if matrix._background is not None:  # a detector has neither averages nor an accuracy
        return
    for kind, name in (("macro", tr("Macro average")), ("weighted", tr("Weighted average"))):
        values = {metric: matrix.average(metric, kind) for metric in _METRICS}
        yield row(name, values, margins.true.sum(), is_mean=True)
    yield row(tr(total_name), {"accuracy": matrix.accuracy}, margins.true.sum(), is_mean=False)


def _estimates_in(classes: list[_Row], overall: list[_Row]) -> Iterator[tuple[Any, Estimate]]:
    """Each estimate of the table with its metric: the classes', the averages', the accuracy."""
    accuracy_row, *average_rows = overall
    for row in classes:
        cells = zip(_METRICS, row, strict=True)
        yield from ((metric, cell) for metric, cell in cells if cell is not None)
    for row in average_rows:
        yield from ((_AVERAGES, cell) for cell in row if cell is not None)
    yield from (("accuracy", cell) for cell in accuracy_row if cell is not None)


def _by_class(
    result: Confusion, order: str | None
) -> tuple[list[str], list[_Row], list[float], list[str]]:
    """The names, estimates and support of the classes that occur, and the others' names."""
    listed = result._class_set.listed - (result._background is not None)
    check_class_count(listed)
    if result._background is not None:
        raise ValueError("A detector has no accuracy. Draw its result with plot_pr_curve.")
    columns = [list(result.per_class(metric).values())[:listed] for metric in _METRICS]
    support = as_counts(result._margins.true[:listed])
    keys: dict[Any, Any] = {
        m: [e.value for e in column] for m, column in zip(_METRICS, columns, strict=True)
    }
    shown = np.argsort({None: np.zeros(listed), "support": -support, **keys}[order], kind="stable")
    occurs = support + result._margins.predicted[:listed] > 0
    absent = [result._class_set.names[i] for i in np.flatnonzero(~occurs)]
    shown = shown[occurs[shown]] if occurs.any() else shown
    rows: list[_Row] = [[column[i] for column in columns] for i in shown]
    names = [escape_mathtext(result._class_set.names[i]) for i in shown]
    return names, rows, support[shown].tolist(), absent


@dataclass
class _ReportText:
    rows: list[_Row]
    support: list[float]
    tr: Translator

    def __post_init__(self) -> None:
        self._whole = all(count % 1 == 0 for count in self.support)

    def __call__(self, row: int, column: int) -> tuple[list[str], int]:
        if column == len(_METRICS):
            count = self.support[row]
            return [self.tr.count(count) if self._whole else self.tr.significant(count)], 1
        if (estimate := self.rows[row][column]) is None:
            return [""], 1
        is_accuracy = row == len(self.rows) - 3
        full = report_cell(self.tr, "accuracy" if is_accuracy else _METRICS[column], estimate)
        return [full, full.replace(" (", "\n(")], 1


def report_cell(tr: Translator, metric: str, estimate: Estimate) -> str:
    return tr.estimate(estimate, tr.score if metric == "f1" else tr.proportion)


def _draw(
    state: AxesState, names: list[str], text: _ReportText, props: MatrixProps, level: float | None
) -> None:
    ax, tr, count = state.ax, translator(state), len(names)
    shades = np.array([[e.value for e in row if e] for row in text.rows[:count]])
    least = max(min(math.floor(np.nanmin(shades, initial=1) * 10 - 0.01), 8) / 10, 0)
    colorbar = count > _MOST_NUMBERED if props.colorbar is None else props.colorbar
    top = 1 if colorbar else 1 + 0.9 * (1 - least)  # pale enough for all numbers to be black
    norm = Normalize(props.style.get("vmin", least), props.style.get("vmax", top))
    image = add_cells(ax, shades, (0, 0), **props.image_options(norm))

    # The last three rows stay legible however thin the classes' rows must be.
    height = cell_size(ax)[1] * 0.7
    tall = max(1.0, min(8 * count / max(height - 28, 1), count / 3))
    rows = Lanes.of(-0.5, [*[1.0] * count, *[tall] * 3], gap_after=count, gap=0.45 * tall)
    columns = Lanes.of(-0.5, [1, 1, 1, 0.8])
    state.add(
        CellLabels(
            [Grid(image, columns, rows, text)],
            props.fontsize,
            owed=count <= _MOST_NUMBERED,
            grows=False,
            batched="cell" not in state.element(RoleStyles).styles,
        )
    )
    averages = [tr("Accuracy"), tr("Macro average"), tr("Weighted average")]
    name_axis(state, ax.yaxis, rows.centres, [*names, *averages], pinned=3)
    name_axis(
        state,
        ax.xaxis,
        columns.centres,
        [*(tr.header(tr.metric(metric), level) for metric in _METRICS), tr("Support")],
    )
    ax.set(xlim=(-0.5, columns.end), ylim=(rows.end, -0.5))
    ax.spines[:].set_visible(False)
    names_on_top(state, color=state.style.quiet)
    rule_cells(state, [(0, 0)], len(_METRICS), count if count <= MOST_NUMBERED else 1)
    line = {"color": state.style.blend(0.35), "linewidth": 0.4 * line_width()}
    add_guide(state, [-0.5, columns.end], [count - 0.5 + 0.3 * tall] * 2, **line)
    if colorbar:
        state.add(
            add_colorbar(
                image,
                (-0.5, count - 0.5),
                "",
                PlainFormatter(True, state.number_format, "score"),
                integer=False,
            )
        )
