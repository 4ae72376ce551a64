"""Which panels a report has. The rows are read once, and the panels share them."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from numbers import Real
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes

from evalplots._inputs.arrays import headers_of
from evalplots._inputs.continuous import Continuous
from evalplots._inputs.options import IntervalOptions
from evalplots._inputs.predictions import Scores, read_scores
from evalplots._inputs.row_options import RowOptions
from evalplots._inputs.scored import ScoredClasses
from evalplots._inputs.scored_models import given_models, read_scored_models
from evalplots._inputs.survival import Censored
from evalplots._plots._classification.calibration import plot_calibration
from evalplots._plots._classification.class_report import plot_classification_report
from evalplots._plots._classification.confusion import plot_confusion_matrix
from evalplots._plots._classification.decision import plot_decision_curve
from evalplots._plots._classification.det import plot_det
from evalplots._plots._classification.gain import plot_gain
from evalplots._plots._classification.pr_curve import plot_pr_curve
from evalplots._plots._classification.roc import plot_roc
from evalplots._plots._classification.tradeoff import plot_pr_tradeoff
from evalplots._plots._comparison.compare import compare_models
from evalplots._plots._regression.agreement import plot_agreement
from evalplots._plots._regression.regression import plot_regression
from evalplots._plots._regression.residuals import plot_residuals
from evalplots._plots._shared.arguments import refuse_options
from evalplots._plots._survival.survival import plot_survival
from evalplots._plots._survival.time_auc import plot_time_auc
from evalplots._plots._vision.cases import plot_case_scores
from evalplots._plots._vision.detectors import plot_class_ap, plot_detection_errors
from evalplots._plots._vision.score_rows import read_results
from evalplots.metrics import Comparison, Detection, Segmentation, survival
from evalplots.metrics._classification.counting import confusion_of_labels
from evalplots.metrics._classification.thresholds import Rule
from evalplots.metrics._comparison.classifiers import (
    Classifiers,
    gives_only_labels,
    read_classifiers,
)
from evalplots.metrics._comparison.compare import compare_rows
from evalplots.metrics._ready import check_all_at_defaults
from evalplots.metrics._regression.request import read_models, regressions
from evalplots.metrics._result import Result
from evalplots.metrics._survival.risk_groups import NoRiskGroups
from evalplots.metrics._survival.time_auc import TimeAucRequest

_MOST_IN_HALF_A_ROW = 6  # columns of matrices
_MOST_CLASSES = 11  # which with their mean are as many rows as COCO's numbers


class Panel:
    """A call of a public plot, which waits for its Axes."""

    def __init__(self, plot: Callable[..., Axes], *data: Any, **options: Any) -> None:
        self.plot = plot
        self.data = data
        self.options = options

    @property
    def shape(self) -> Literal["square", "rows", "one row", "matrices"]:
        """What it draws. Rows of estimates, and several models' matrices, need more width."""
        if self.options.get("kind") == "confusion":
            comparison = self.data[0]
            columns = len(comparison._evaluations) * len(comparison._data.classes.names)
            return "matrices" if columns > _MOST_IN_HALF_A_ROW else "rows"
        if self.plot is compare_models and len(self.data[0]._evaluations) == 1:
            return "one row"
        plots_of_rows = (compare_models, plot_case_scores, plot_class_ap, plot_detection_errors)
        return "rows" if self.plot in plots_of_rows else "square"

    def draw(self, ax: Axes, look: dict[str, Any]) -> None:
        """Call the plot on `ax`. `look` has the options that all panels share, such as the font."""
        self.plot(*self.data, ax=ax, **self.options, **look)


def detector_panels(
    source: Any, threshold: Rule | None, palette: Any, rows: RowOptions, intervals: IntervalOptions
) -> list[Panel]:
    """Return the panels for a detection result, or for a mapping of names to several."""
    if not isinstance(source, Result | Mapping):
        raise TypeError("y_score is missing.")
    first, *others = read_results(source, Detection).values()
    check_all_at_defaults(first, rows)
    check_all_at_defaults(first, intervals)

    is_coco = first.iou_threshold == "coco"
    panels = [Panel(plot_class_ap, source, summary=True, palette=palette)] if is_coco else []
    panels += [
        Panel(plot_class_ap, source, top=_MOST_CLASSES, palette=palette),
        Panel(plot_detection_errors, source, threshold=threshold, palette=palette),
        Panel(plot_pr_curve, source, palette=palette if others else None),
    ]
    if not all(result.mean_ap > 0 for result in (first, *others)):  # with no hit, no threshold
        return panels

    cut = "f1" if threshold is None else threshold
    if not others:
        most = _MOST_CLASSES // 2
        top = most if len(first.per_class) > most + 1 else None
        panels.append(Panel(plot_pr_tradeoff, first, threshold=cut))
        panels.append(Panel(plot_confusion_matrix, first, threshold=threshold, top=top))
    elif not is_coco or threshold is not None:
        panels.append(
            Panel(plot_pr_tradeoff, source, threshold=cut, metrics=["f1"], palette=palette)
        )
    return panels


def segmentation_panels(
    source: Any, threshold: Rule | None, palette: Any, rows: RowOptions, intervals: IntervalOptions
) -> list[Panel]:
    """Return two overlaps and two distances, for a segmentation or a mapping of several."""
    results = list(read_results(source, Segmentation).values())
    refuse_options("to scores, and a segmentation has none", threshold=threshold)
    check_all_at_defaults(results[0], rows)
    check_all_at_defaults(results[0], intervals)
    has_tolerance = all(result.surface_dice is not None for result in results)
    metrics = ["dice", "surface_dice" if has_tolerance else "iou", "hd95", "assd"]
    return [Panel(plot_case_scores, source, metric=metric, palette=palette) for metric in metrics]


def survival_panels(
    outcome: Censored,
    y_score: Any,
    threshold: Rule | None,
    palette: Any,
    rows: RowOptions,
    intervals: IntervalOptions,
) -> list[Panel]:
    """Return the panels for a censored outcome.

    Calibration and net benefit need risks.
    """
    inputs = given_models(outcome, y_score, rows, name="")
    scores = {model.name: read_scores(model.scores, "y_score", model.rows.X) for model in inputs}
    is_by_name = list(scores) != [""]
    are_risks = rows.direction == "high" and all(
        _may_be_risks(column, len(outcome.horizons)) for column in scores.values()
    )
    scored_rows = replace(rows, X=None)
    models = read_scored_models(
        outcome,
        scores if is_by_name else scores[""],
        scored_rows,
        allows_censoring=True,
        are_risks=are_risks,
    )

    shared = _curve_options(palette, intervals)
    # This curve has horizons of its own, at which a model is asked again.
    over_time = TimeAucRequest(rows, IntervalOptions(ci=intervals.ci))
    curves = over_time.curves(outcome, y_score, label=None).curves
    panels = [
        Panel(plot_roc, models, threshold=threshold, **shared),
        Panel(plot_time_auc, {curve.model: curve.result for curve in curves}, palette=palette),
    ]
    if are_risks:
        panels.append(Panel(plot_calibration, models, **shared))
        panels.append(Panel(plot_decision_curve, models, **shared))
    if not is_by_name:
        panels += _risk_group_panels(outcome, scores[""], palette, rows, intervals)
    if outcome.horizons:
        # Columns go in as the user gave them, as a comparison tells labels from scores itself.
        given = y_score if is_by_name else {"": y_score}
        comparison = compare_rows(
            outcome, given if rows.X is None else scores, scored_rows, intervals
        )
        panels.append(Panel(compare_models, comparison, palette=palette))
    return panels


def _risk_group_panels(
    outcome: Censored, scores: Any, palette: Any, rows: Any, intervals: IntervalOptions
) -> list[Panel]:
    """Return the panel of a lone model's curves by risk group, if its rows allow one."""
    if rows.sample_weight is not None or rows.groups is not None:
        return []
    if scores.data.ndim == 2 and scores.classes is None:
        scores = replace(scores, data=scores.data[:, np.argmax(outcome.horizons)], headers=None)
    try:
        curves = survival(
            replace(outcome, horizon=max(outcome.horizons, default=None)),
            scores,
            direction=rows.direction,
            counts=rows.counts,
            nan_policy=rows.nan_policy,
            ci=intervals.ci,
        )
    except NoRiskGroups:
        return []
    return [Panel(plot_survival, curves, palette=palette if isinstance(palette, str) else None)]


def _curve_options(palette: Any, intervals: IntervalOptions) -> dict[str, Any]:
    """Return the keywords that a report passes to its plots of curves."""
    return {
        "palette": palette,
        "ci": intervals.ci,
        "n_boot": intervals.n_boot,
        "random_state": intervals.random_state,
    }


def _may_be_risks(scores: Scores, horizons: int) -> bool:
    """Return whether the scores lie between 0 and 1, with a column for each of several horizons."""
    has_one_for_each_horizon = horizons < 2 or (scores.data.ndim == 2 and scores.classes is None)
    return has_one_for_each_horizon and 0 <= np.nanmin(scores.data) <= np.nanmax(scores.data) <= 1


def regression_panels(
    y_true: Any,
    y_pred: Any,
    threshold: Rule | None,
    palette: Any,
    rows: RowOptions,
    intervals: IntervalOptions,
) -> list[Panel]:
    """Return the panels for one or several models of a continuous outcome."""
    refuse_options(
        "to classes, and y_true is a continuous outcome",
        threshold=threshold,
        pos_label=rows.pos_label,
        classes=rows.classes,
        ignore_index=rows.ignore_index,
        direction=rows.direction != "high",
    )
    models = read_models(y_true, y_pred, rows.X)
    predicted_rows = replace(rows, X=None)
    computed = regressions(y_true, models, predicted_rows, intervals.ci)
    results = {model.model: model.result for model in computed.curves}
    if len(models) == 1:
        plots = (plot_regression, plot_residuals, plot_agreement)
        return [Panel(plot, results, palette=palette) for plot in plots]
    outcome = y_true if isinstance(y_true, Continuous) else Continuous(y_true)
    comparison = compare_rows(outcome, models, predicted_rows, intervals)
    return [
        Panel(plot_regression, results, metrics=["slope"], palette=palette),
        Panel(plot_residuals, results, palette=palette),
        Panel(plot_agreement, results, metrics=["bias"], palette=palette),
        Panel(compare_models, comparison, palette=palette),
    ]


def classifier_panels(
    y_true: Any,
    y_score: Any,
    threshold: Rule | None,
    palette: Any,
    rows: RowOptions,
    intervals: IntervalOptions,
) -> list[Panel]:
    """Return the panels for one or several classifiers."""
    if threshold is None and gives_only_labels(y_true, y_score, rows):
        return _panels_of_labels(y_true, y_score, palette, rows, intervals)
    task = read_classifiers(y_true, y_score, threshold, rows, intervals)
    main = _curve_options(palette, intervals)
    # A lone model's palette may name its classes, which only the first two panels colour.
    is_by_class = isinstance(palette, Mapping) and not task.models.is_mapping
    other = main | {"palette": None} if is_by_class else main
    if isinstance(task.first_cases, ScoredClasses):
        return _panels_of_classes(task, main, other)
    return _panels_of_one_class(task, main, other)


def _panels_of_labels(
    y_true: Any, y_pred: Any, palette: Any, rows: RowOptions, intervals: IntervalOptions
) -> list[Panel]:
    """Return the panels for models that give labels, and so have no curves."""
    is_frame_of_models = headers_of(y_pred) is not None and np.ndim(y_true) == 1
    if not (isinstance(y_pred, Mapping) or is_frame_of_models):
        matrix = confusion_of_labels(y_true, y_pred, rows, intervals.read())
        return [Panel(plot_confusion_matrix, matrix), Panel(plot_classification_report, matrix)]
    comparison = compare_rows(y_true, y_pred, rows, intervals)
    if comparison._data.indicators is not None:  # several labels a case have no one matrix
        return [Panel(compare_models, comparison, palette=palette)]
    return _comparison_panels(comparison, palette)


def _panels_of_classes(
    task: Classifiers, main: dict[str, Any], other: dict[str, Any]
) -> list[Panel]:
    """Return the panels for scores of several classes or labels.

    `main` has the options of the ROC and PR curves, and `other` those of the other curves.
    """
    models = task.models
    panels = [Panel(plot_roc, models, **main), Panel(plot_pr_curve, models, **main)]
    if task.is_multilabel:
        if models.is_mapping and _is_chosen_for_each_label(task.threshold):
            return panels  # a comparison needs one number for all labels
        if models.is_mapping:
            return [*panels, Panel(compare_models, task.comparison(), palette=other["palette"])]
        matrices = task.matrix()
        by_label = [
            Panel(plot_confusion_matrix, matrices),
            Panel(plot_classification_report, matrices),
        ]
        return [*panels, *by_label]
    if task.are_probabilities:
        panels.append(Panel(plot_calibration, models, **other))
    if models.is_mapping:
        return [*panels, *_comparison_panels(task.comparison(), other["palette"])]
    matrix = task.matrix()
    return [
        *panels,
        Panel(plot_confusion_matrix, matrix, normalize=True, values="count"),
        Panel(plot_classification_report, matrix),
    ]


def _is_chosen_for_each_label(threshold: Any) -> bool:
    """Whether any model's threshold is a rule, and not a number or the model's own."""
    rules = threshold.values() if isinstance(threshold, Mapping) else [threshold]
    return not all(isinstance(rule, Real | None) for rule in rules)


def _panels_of_one_class(
    task: Classifiers, main: dict[str, Any], other: dict[str, Any]
) -> list[Panel]:
    """Return the panels for scores of one positive class.

    `main` has the options of the ROC and PR curves, and `other` those of the other curves.
    """
    models = task.models
    cut = task.threshold
    # A lone reader has no curves, and the comparison refuses a threshold for it.
    is_compared = task.is_several or models.each[0].is_reader
    if is_compared:
        panels = [Panel(plot_roc, models, **main), Panel(plot_pr_curve, models, **main)]
    else:
        # A trade-off colours its metrics, which a palette of names lacks.
        by_metric = other | {"palette": None} if isinstance(other["palette"], Mapping) else other
        panels = [
            Panel(plot_roc, models, threshold=cut, **main),
            Panel(plot_pr_curve, models, threshold=cut, **main),
            Panel(plot_pr_tradeoff, models, threshold=cut, **by_metric),
        ]
        if task.has_two_classes:
            look = {"summary": True, "normalize": True, "values": "both"}
            panels.append(Panel(plot_confusion_matrix, task.matrix(), **look))

    # A reader's labels have a net benefit, but no curve of the other three kinds.
    with_scores = replace(models, each=[model for model in models if not model.is_reader])
    if task.are_probabilities:
        panels.append(Panel(plot_calibration, with_scores, **other))
        panels.append(Panel(plot_decision_curve, models, **other))
    else:
        panels.append(Panel(plot_gain, with_scores, palette=main["palette"]))
        panels.append(Panel(plot_det, with_scores, threshold=cut, **other))
    if is_compared:
        panels += _comparison_panels(task.comparison(), other["palette"])
    return panels


def _comparison_panels(comparison: Comparison, palette: Any) -> list[Panel]:
    """Return the panels of several models' confusion matrices and of their metrics."""
    return [
        Panel(compare_models, comparison, kind="confusion", palette=palette),
        Panel(compare_models, comparison, palette=palette),
    ]
