"""The confusion matrix."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Colormap

from evalplots._canvas.axes import Options
from evalplots._canvas.elements.footnote import Footnote
from evalplots._canvas.elements.legend import Entry
from evalplots._canvas.state import AxesState, is_alone
from evalplots._canvas.text import escape_mathtext
from evalplots._inputs.classes import read_names
from evalplots._inputs.scored import YES_NO
from evalplots._inputs.tables import check_not_ids
from evalplots._plots._classification.class_report import points_of_matrices, records_by_class
from evalplots._plots._shared.arguments import plots_data, refuse_options
from evalplots._plots._shared.case_layer import CaseLayer
from evalplots._plots._shared.cell_text import Wording
from evalplots._plots._shared.curves import add_entries, number_row
from evalplots._plots._shared.detectors import (
    counted_boxes_sentence,
    images_of,
    matching_sentences,
    matching_statements,
    scope_of_boxes,
)
from evalplots._plots._shared.estimates import printed, shared_level
from evalplots._plots._shared.footnotes import close, note_absent
from evalplots._plots._shared.layer import ModelCases, Series, Statement, Topic, begin, tabulates
from evalplots._plots._shared.matrix import (
    MatrixProps,
    TickNames,
    base_sentences,
    draw_matrices,
    layout_sentences,
    matrix_spec,
    read_matrix_props,
)
from evalplots._plots._shared.records import Cells, Record, TableWriter, joined_names
from evalplots._plots._shared.translations import Translator, as_metric, translator
from evalplots._typing import (
    ClassNames,
    Data,
    Direction,
    Font,
    Label,
    Lang,
    LegendPlace,
    NanPolicy,
    Predictions,
    ProportionMethod,
    Seed,
    Styles,
)
from evalplots._validation import check_choice, listing
from evalplots.metrics import (
    ClassMatrices,
    Confusion,
    Detection,
    Estimate,
    MaskIou,
    OperatingPoint,
    confusion,
)
from evalplots.metrics._classification.class_order import arranged, without_absent
from evalplots.metrics._classification.thresholds import Rule
from evalplots.metrics._comparison.declarations import main_name
from evalplots.metrics._comparison.kinds.base import Metric
from evalplots.metrics._ready import computed_or_ready
from evalplots.metrics._result import Result

_MOST_TILES = 200
_DEFAULT_SUMMARY = ("sensitivity", "specificity", "ppv", "npv")
DIAGNOSTIC = (*_DEFAULT_SUMMARY, "lr_positive", "lr_negative", "accuracy")
_SUMMARIES = (*DIAGNOSTIC, "balanced_accuracy", "precision", "recall", "f1", "mcc", "kappa")
_OF_ANY_CLASSES = ("accuracy", "balanced_accuracy", "mcc", "kappa")
_ROLES = ["cells", "cell", "rules", "margin", "tile", "legend", "note"]


@plots_data
def plot_confusion_matrix(
    y_true: Data | Result,
    y_pred: Predictions | None = None,
    *,
    classes: ClassNames | None = None,
    label: str | None = None,
    normalize: bool | Literal["true", "pred", "all"] | None = None,
    values: bool | Literal["count", "share", "percent", "both"] = True,
    margins: bool = False,
    tags: bool = False,
    summary: bool | Sequence[str] = False,
    order: Literal["support", "recall", "confusion"] | None = None,
    top: int | None = None,
    per_class: bool = False,
    xticklabels: Sequence[str] | None = None,
    yticklabels: Sequence[str] | None = None,
    cmap: str | Colormap = "Blues",
    log: bool = False,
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
    ci: float | None = 0.95,
    ci_method: ProportionMethod | None = None,
    n_boot: int = 2000,
    random_state: Seed = 0,
    legend: LegendPlace = True,
    decimals: int | None = None,
    styles: Styles | None = None,
    ax: Axes | None = None,
    title: str | None = None,
    lang: Lang | None = None,
    font: Font = None,
    **style: Any,
) -> Axes:
    """Draw a confusion matrix, with true classes down the side.

    The result of :func:`~evalplots.metrics.detection` gives a matrix with a background row and
    column; `threshold` is then the least score of a box, by default that of the best F1.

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
    label : str, optional
        The model's name in :func:`~evalplots.caption` and :func:`~evalplots.table`. To print a
        name over the matrix, use `title`.
    normalize : {"true", "pred", "all"} or bool, optional
        Turn counts into proportions of each row ("true" or True), each column, or the total.
    values : {"count", "share", "percent", "both"} or bool, default True
        What the cells say; "both" is the count and the percentage. True gives proportions under
        `normalize` and counts otherwise. ``normalize=True, values="count"`` colours by row
        proportion and prints counts.
    margins : bool, default False
        Add each class's totals, recall and precision, and the accuracy with its interval.
    tags : bool, default False
        For two classes, mark the cells TP, FP, FN and TN.
    summary : bool or list of str, default False
        For two classes, add the rows' totals, and a table of sensitivity, specificity, PPV and
        NPV with their intervals. Or list any of "sensitivity", "specificity", "ppv", "npv",
        "lr_positive", "lr_negative", "accuracy", "balanced_accuracy", "precision", "recall",
        "f1", "mcc" and "kappa". With more classes, list any of "accuracy", "balanced_accuracy",
        "mcc" and "kappa".
    order : {"support", "recall", "confusion"}, optional
        Put the largest classes first, or the worst recalled, or confused classes together.
    top : int, optional
        Show only this many classes, the most confused, and gather the rest as "other".
    per_class : bool, default False
        Draw a 2×2 for each class against the rest. Multilabel input is always drawn so.
    cmap : str or Colormap, default "Blues"
        Any colour map of matplotlib or seaborn; "Blues" stops short of its darkest navy. A cell's
        shade follows the square root of its count, from 0 to the largest, so that a few errors
        show. Under `normalize` it follows the proportion itself.
    pos_label : optional
        The positive class. It is inferred only for 0/1, −1/1 and booleans.
    threshold : float, str, AtLeast, Cost, Top or Choose, optional
        A cut-off, or the rule that picks one: see
        :func:`~evalplots.metrics.choose_threshold`. A case is positive when
        ``score >= threshold``.
    ci : float or None, default 0.95
        The level of the intervals; None for no interval.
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
    xticklabels, yticklabels : list of str, optional
        Other names for one axis, one for each class, in the order of `classes`.
    log : bool, default False
        Use a log colour scale, so that rare classes show.
    colorbar : bool, optional
        By default there is one only where the colours say more than the cells: past 30 classes,
        with ``values=False``, or on a lone matrix that is coloured by proportion and prints counts.
        It never changes a cell's shade.
    fontsize : float, optional
        The size of the cells' numbers, which by default grow with the cells. A tag, and a
        percentage under its count, are smaller.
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
    legend : bool, str or pair of float, default True
        False for none; "below"; or a matplotlib location, such as "upper left".
    decimals : int, optional
        The digits after the mark, in place of those of :class:`~evalplots.NumberFormat`.
    styles : mapping, optional
        Properties for each role, as in ``{"note": {"color": "red"}}``; False hides a role. The
        roles are "cells", "cell", "rules", "margin", "tile", "legend" and "note".
    font : str or path, optional
        A family name, or a .ttf, .otf or .ttc file. CJK text needs none.
    **style
        Passed to ``imshow``, such as ``vmax`` or ``alpha``.

    See Also
    --------
    evalplots.plot_classification_report : Precision, recall and F1 for each class.
    evalplots.compare_models : Several models, with paired tests.
    evalplots.metrics.confusion : The numbers, with no figure.

    References
    ----------
    Brown, Cai and DasGupta (2001). Statistical Science 16, 101–133.

    Examples
    --------
    >>> ax = ep.plot_confusion_matrix([[70, 10], [5, 15]], classes=["Healthy", "Ill"], tags=True)
    """
    if ax is None:
        ax = _axes_of_grid(label, style)
    options = Options(ax, title, lang, font, legend, decimals, styles, _ROLES)
    summary_metrics = _read_summary(summary)
    if classes is None and top is None and threshold is None:
        check_not_ids(y_true, y_pred)
    # A detector's result has no matrix yet. `threshold` chooses its boxes, further down.
    is_detector = isinstance(y_true, Detection)
    result = computed_or_ready(
        confusion,
        Confusion | ClassMatrices | Detection | MaskIou,
        y_true,
        y_pred,
        classes=classes,
        direction=direction,
        pos_label=pos_label,
        threshold=None if is_detector else threshold,
        X=X,
        sample_weight=sample_weight,
        counts=counts,
        groups=groups,
        nan_policy=nan_policy,
        ignore_index=ignore_index,
        ci=ci,
        ci_method=ci_method,
        n_boot=n_boot,
        random_state=random_state,
    )
    layer, all_classes = _layer_for(result, threshold)
    shown, matrices = _arranged(all_classes, order, top, per_class, summary_metrics, is_detector)
    props = read_matrix_props(
        normalize=normalize,
        values=values,
        margins=margins,
        totals=bool(summary_metrics),
        tags=tags,
        cmap=cmap,
        log=log,
        colorbar=colorbar,
        fontsize=fontsize,
        style=style,
    )
    matrix = next(iter(matrices.values()))  # the only one, unless each class has its own
    # The user's tick names are in the order that the classes had before `order` and `top`.
    is_one_matrix = isinstance(all_classes, Confusion) and not per_class
    given_order = all_classes.classes if is_one_matrix else matrix.classes
    ticks = [
        _tick_names(xticklabels, "xticklabels", given_order, matrix.classes),
        _tick_names(yticklabels, "yticklabels", given_order, matrix.classes),
    ]
    if summary_metrics and matrix._background is not None:
        raise ValueError(
            "summary= needs true negatives, and a detector has none. For its precision and recall, "
            "pass margins=True."
        )
    if tags:
        _check_binary(matrix, "tags=True")
    elif not set(summary_metrics) <= set(_OF_ANY_CLASSES):
        advice = f" With more, list any of {listing(_OF_ANY_CLASSES)}."
        _check_binary(matrix, f"summary={summary!r}", advice)
    estimates = {metric: getattr(matrix, main_name(metric)) for metric in summary_metrics}
    has_accuracy = margins and is_one_matrix and matrix._background is None
    layer = replace(
        layer,
        series=[Series("" if label is None else str(label), shown)],
        wording=props.wording,
        summary=summary_metrics,
        has_accuracy_row=has_accuracy and not summary_metrics,
    )

    state = begin(layer, matrix_spec(matrices, props), options)
    if title is None:
        _add_default_title(state)
    _draw_layer(state, layer, matrices, props, ticks)
    if estimates:
        add_entries(state, _summary_rows(state, estimates), corner=None)
    elif layer.has_accuracy_row:
        accuracy_row = _accuracy_row(state, matrix.accuracy, layer.is_in_percent)
        add_entries(state, [accuracy_row], corner=None)
    return close(state)


@tabulates(Confusion, ClassMatrices)
@dataclass
class MatrixLayer(CaseLayer[Confusion | ClassMatrices]):
    """The layer of a classifier's confusion matrix, or of its 2×2 matrix for each class."""

    wording: Wording | None = None  # of the cells, if they are drawn
    summary: Sequence[str] = ()  # the metrics that stand under the matrix
    has_accuracy_row: bool = False

    subject = "Confusion matrix"
    total_name: ClassVar[str] = "Overall"

    @property
    def is_in_percent(self) -> bool:
        """Whether the accuracy is a percentage, as the margins above it are."""
        return self.has_accuracy_row and self.wording is not None and self.wording.values != "share"

    def draw(
        self, state: AxesState, matrices: dict[str, Confusion], props: MatrixProps, ticks: TickNames
    ) -> None:
        """Draw the matrices, each under its name."""
        draw_matrices(state, matrices, props, ticks)

    def points_of(self, result: Any) -> dict[str, OperatingPoint]:
        return points_of_matrices(result)

    def model_names(self, known: Mapping[int | None, str]) -> list[str]:
        names = super().model_names(known)
        matrix = self.results[0]
        if names != [""] or not (known and isinstance(matrix, Confusion)):
            return names
        # A matrix keeps no scores, so it is known by its cells.
        return [known.get(hash(matrix._named_cells), "")]

    @property
    def is_clinical(self) -> bool:
        return "sensitivity" in self.summary

    def other_metrics(self) -> list[Metric]:
        has_margins = self.wording is not None and self.wording.margins
        return [as_metric("recall"), as_metric("precision")] if has_margins else []

    def title(self, tr: Translator, is_several: bool) -> str:
        return super().title(tr, is_several or isinstance(self.results[0], ClassMatrices))

    def panel_sentences(self, tr: Translator, state: AxesState) -> Iterator[str]:
        yield from layout_sentences(tr, state)
        yield from base_sentences(tr, self.wording)

    def sentences(self, tr: Translator, series: Series[Any], state: AxesState) -> Iterator[str]:
        if isinstance(series.result, ClassMatrices):
            yield tr("Each class is evaluated against all other classes combined.")

    @property
    def has_clinical_table(self) -> bool:
        return True

    def records(self, table: TableWriter, series: Series[Any]) -> Iterator[Record]:
        result = series.result
        if isinstance(result, ClassMatrices):
            for name, matrix in result.matrices.items():
                cells = self._two_by_two_cells(table, matrix)
                yield Record(joined_names(series.name, name), matrix._sample, cells, "Class")
        elif result._positive is not None and len(result._class_set) == 2:
            yield Record(series.name, result._sample, self._two_by_two_cells(table, result))
        else:
            *classes, last = records_by_class(table, series.name, result, self.total_name)
            if self.has_accuracy_row:  # so that the table prints it as the figure does
                last.cells |= table.cell("accuracy", result.accuracy, percent=self.is_in_percent)
            last.cells |= table.cells(result, self.summary)
            yield from (*classes, last)

    def _two_by_two_cells(self, table: TableWriter, matrix: Confusion) -> Cells:
        """Return a 2×2 matrix's threshold, its four counts and its diagnostic metrics."""
        assert matrix._positive is not None
        yes = matrix._positive
        no = 1 - yes
        cells = table.threshold_cells(matrix.point)
        places = {"TP": (yes, yes), "FP": (no, yes), "FN": (yes, no), "TN": (no, no)}
        for tag, place in places.items():
            cells[table.tr(tag)] = table.amount(matrix.counts[place])
        cells |= table.cells(matrix, [*DIAGNOSTIC, *self.summary])
        return cells | table.cell("accuracy", matrix.accuracy, percent=self.is_in_percent)


class PixelMatrixLayer(MatrixLayer):
    """The layer of a segmentation's confusion matrix, whose cells count pixels."""

    total_name = "All pixels"

    def draw(
        self, state: AxesState, matrices: dict[str, Confusion], props: MatrixProps, ticks: TickNames
    ) -> None:
        pixels = translator(state)("pixels")
        draw_matrices(state, matrices, props, ticks, cut=pixels, unit=pixels.capitalize())

    def sentences(self, tr: Translator, series: Series[Any], state: AxesState) -> Iterator[str]:
        yield from super().sentences(tr, series, state)
        yield tr("The cells count pixels.")


@dataclass(kw_only=True)
class DetectorMatrixLayer(MatrixLayer):
    """The layer of a detector's confusion matrix, which has a background row and column."""

    detection: Detection
    least_score: float | None  # of the boxes that count
    is_at_best_f1: bool  # whether that score was chosen for the user

    topic = Topic.DETECTION

    def draw(
        self, state: AxesState, matrices: dict[str, Confusion], props: MatrixProps, ticks: TickNames
    ) -> None:
        tr = translator(state)
        state.element(Footnote).add(*filter(None, scope_of_boxes(tr, self.detection).values()))
        cuts = [f"{tr('IoU')} ≥ " + tr.plain(f"{self.detection._hit_iou:g}")]
        if self.least_score is not None:
            score = tr("score ≥ {}", tr.plain(self.least_score))
            cuts.append(tr("{} (best F1)", score) if self.is_at_best_f1 else score)
        draw_matrices(state, matrices, props, ticks, cut=", ".join(cuts))

    def panel_sentences(self, tr: Translator, state: AxesState) -> Iterator[str]:
        yield from super().panel_sentences(tr, state)
        if self.least_score is not None:
            yield counted_boxes_sentence(tr, tr.plain(self.least_score), self.is_at_best_f1)

    def cases(self) -> list[ModelCases]:
        return images_of([Series(self.names[0], self.detection)])

    def sentences(self, tr: Translator, series: Series[Any], state: AxesState) -> Iterator[str]:
        yield tr(
            "The background row counts unmatched detections, and its column unmatched objects."
        )
        yield from matching_sentences(tr, self.detection, is_of_ap=False)

    def methods(self, tr: Translator, series: Series[Any]) -> Iterator[Statement]:
        sentence = "Detections were counted in the confusion matrix at an IoU threshold of {}."
        return matching_statements(tr, self.detection, sentence)


def _axes_of_grid(label: str | None, style: Mapping[str, Any]) -> Axes | None:
    """Return the current Axes if a seaborn grid with ``hue=`` is calling, and otherwise None.

    Such a grid passes both a colour and a label, and its plots must not open another figure.
    """
    if "color" in style and label is not None:
        import matplotlib.pyplot as plt

        return plt.gca()
    return None


def _add_default_title(state: AxesState) -> None:
    """Title the Axes "Confusion matrix" if it is alone in its figure and has no title yet."""
    is_titled = any(state.ax.get_title(side) for side in ("left", "center", "right"))
    if is_alone(state.ax) and not is_titled:
        tr = translator(state)
        state.ax.set_title(tr("Confusion matrix"))


def _draw_layer(
    state: AxesState,
    layer: MatrixLayer,
    matrices: dict[str, Confusion],
    props: MatrixProps,
    ticks: TickNames,
) -> None:
    """Draw the matrices in the figure's language, with a note on the classes that are left out."""
    tr = translator(state)
    (result,) = layer.results
    first = next(iter(matrices.values()))
    if first._class_set == YES_NO:
        ticks = [names or [tr("No"), tr("Yes")] for names in ticks]

    shown_classes = first.classes if isinstance(result, Confusion) else matrices
    note_absent(state, [name for name in result.classes if name not in shown_classes])
    by_title = {tr.of_class(name): matrix for name, matrix in matrices.items()}
    layer.draw(state, by_title, props, ticks)


def _layer_for(
    source: Any, threshold: Rule | None
) -> tuple[MatrixLayer, Confusion | ClassMatrices]:
    """Return a layer with no series yet, and the source's matrix with all its classes.

    `source` is a ready result. `threshold` is the least score of a detector's boxes.
    """
    if isinstance(source, MaskIou):
        return PixelMatrixLayer([]), source.confusion()
    if isinstance(source, Detection):
        least_score = source._least_score(threshold)
        is_at_best_f1 = threshold is None and least_score is not None
        layer = DetectorMatrixLayer(
            [], detection=source, least_score=least_score, is_at_best_f1=is_at_best_f1
        )
        return layer, source.confusion(threshold)
    return MatrixLayer([]), source


def _arranged(
    all_classes: Confusion | ClassMatrices,
    order: str | None,
    top: int | None,
    per_class: bool,
    summary: list[str],
    is_detector: bool,
) -> tuple[Confusion | ClassMatrices, dict[str, Confusion]]:
    """Return the result with its classes chosen and ordered, and the matrices to draw by name.

    A single matrix has the name "". Classes that never occur are not drawn if each class has its
    own matrix, or if the matrix is a detector's.
    """
    if per_class or isinstance(all_classes, ClassMatrices):
        tiles = _tiles(all_classes, order, top, summary=bool(summary))
        occurring = {
            name: matrix for name, matrix in tiles.matrices.items() if not _is_absent(matrix)
        }
        return tiles, occurring or tiles.matrices
    result = arranged(all_classes, order, top)
    return result, {"": without_absent(result) if is_detector else result}


def _is_absent(one_class: Confusion) -> bool:
    """Return whether every case of a class's 2×2 matrix is a true negative."""
    negative = 1 - (one_class._positive or 0)
    return bool(one_class.counts.sum() == one_class.counts[negative, negative])


def _tiles(
    result: Confusion | ClassMatrices, order: str | None, top: int | None, *, summary: bool
) -> ClassMatrices:
    """Return a 2×2 matrix for each label, or for each class against the rest."""
    if summary:
        raise ValueError("summary= describes one matrix, not one for each class.")
    if isinstance(result, ClassMatrices):
        refuse_options("to one class a case", order=order, top=top)
    else:
        result = arranged(result, order, top)
    if len(result.classes) > _MOST_TILES:
        raise ValueError(
            f"At most {_MOST_TILES} matrices can be tiled; there are {len(result.classes):,}. "
            "Choose some with top=, or pass fewer columns."
        )
    return result if isinstance(result, ClassMatrices) else result.one_against_rest()


def _tick_names(names: Any, option: str, classes: list[str], shown: list[str]) -> list[str] | None:
    """Return the user's tick names for the classes that are `shown`, or None if there are none.

    `names` is in the order of `classes`. `option` is the argument's name, for error messages.
    """
    if names is None:
        return None
    tick_names = read_names(names, option, len(classes))
    name_of = dict(zip(classes, tick_names, strict=True))
    return [escape_mathtext(name_of.get(name, name)) for name in shown]


def _check_binary(result: Confusion, option: str, advice: str = "") -> None:
    """Raise unless the matrix has two classes, one of them positive, as `option` needs."""
    if len(result.classes) != 2 or result.has_other:
        count = len(result._class_set)
        raise ValueError(f"{option} needs two classes; there are {count}.{advice}")
    if result._positive is None:
        result._class_set.positive(None)  # asks for pos_label


def _read_summary(summary: Any) -> list[str]:
    """Return the names of the metrics that the argument `summary` asks for."""
    if isinstance(summary, bool | np.bool_):
        return list(_DEFAULT_SUMMARY) if summary else []
    metrics = read_names([summary] if isinstance(summary, str) else summary, "summary")
    if "quadratic_kappa" in metrics:
        raise ValueError(
            "quadratic_kappa needs the order of the classes. Pass that as classes= to "
            'compare_models, with metrics="quadratic_kappa".'
        )
    for metric in metrics:
        check_choice("Each of summary", metric, _SUMMARIES)
    return [str(metric) for metric in metrics]


def _summary_rows(state: AxesState, estimates: dict[str, Estimate]) -> list[Entry]:
    """Return a legend row for each metric of the summary."""
    tr = translator(state)
    header = tr.header(tr("Estimate"), shared_level(estimates.values()))
    return [
        number_row(state, tr.metric(metric), header, printed(state, metric, estimate))
        for metric, estimate in estimates.items()
    ]


def _accuracy_row(state: AxesState, accuracy: Estimate, percent: bool) -> Entry:
    """Return the legend row of the accuracy, as a percentage if `percent`."""
    tr = translator(state)
    name = tr.header(tr.metric("accuracy"), accuracy.level)
    return number_row(state, name, "", printed(state, "accuracy", accuracy, percent=percent))
