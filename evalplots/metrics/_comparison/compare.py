"""Several models on the same cases."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple, NoReturn

import numpy as np

from evalplots._inputs.classes import check_distinct
from evalplots._inputs.continuous import Continuous, without_rounding_error
from evalplots._inputs.frames import takes_data
from evalplots._inputs.levels import fold_rows
from evalplots._inputs.options import Confidence, IntervalOptions, for_each_model, read_confidence
from evalplots._inputs.row_options import RowOptions
from evalplots._inputs.samples import Sample
from evalplots._inputs.scored import one_class_fold
from evalplots._inputs.survival import Censored
from evalplots._stats.areas import AUC, AVERAGE_PRECISION, Area
from evalplots._stats.counts import for_groups
from evalplots._stats.intervals import PROPORTION_METHODS
from evalplots._typing import (
    AreaMethod,
    Array,
    ClassNames,
    Data,
    Direction,
    Label,
    NanPolicy,
    Predictions,
    ProportionMethod,
    Seed,
)
from evalplots._validation import check_choice, listing
from evalplots.metrics._classification.class_curves import ClassCurves
from evalplots.metrics._classification.confusion import Confusion
from evalplots.metrics._classification.curves import PrecisionRecall, Roc
from evalplots.metrics._classification.rules import Cost
from evalplots.metrics._classification.thresholds import OperatingPoint, Rule
from evalplots.metrics._comparison.declarations import (
    MULTILABEL_METRICS,
    main_name,
)
from evalplots.metrics._comparison.differences import Difference, difference_of, no_difference
from evalplots.metrics._comparison.evaluation import ModelEvaluation, PartEvaluation, parts_of
from evalplots.metrics._comparison.folds import fold_means, fold_scores
from evalplots.metrics._comparison.horizons import (
    HorizonData,
    about_horizon,
    check_all_priced,
    check_thresholds_are_numbers,
    has_several_horizons,
    read_horizons,
)
from evalplots.metrics._comparison.inputs import ComparisonData, for_classes_only, read_comparison
from evalplots.metrics._comparison.kinds.base import Metric, ModelMetric
from evalplots.metrics._comparison.kinds.custom import CustomMetric
from evalplots.metrics._comparison.kinds.derived import Rescaled
from evalplots.metrics._comparison.kinds.of_labels import LabelMetric
from evalplots.metrics._comparison.kinds.of_scores import AreaMetric
from evalplots.metrics._comparison.matrices import NO_PAIRED_TEST, read_matrices
from evalplots.metrics._comparison.measures import (
    check_method_is_used,
    declared_for,
    for_classes,
    for_continuous,
    for_multilabel,
    read_metrics,
)
from evalplots.metrics._comparison.paired import PairedScores, find_metric, merged, tests_without
from evalplots.metrics._estimates.areas import AUC_METHODS
from evalplots.metrics._estimates.survival import check_are_risks
from evalplots.metrics._result import Estimate

_OF_LABELS = ["accuracy", "precision", "recall", "f1"]  # the default metrics
_OF_NUMBERS = ["rmse", "mae", "r2"]  # and those of a continuous outcome
METHODS = dict.fromkeys([*PROPORTION_METHODS, *AUC_METHODS])


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Comparison(PairedScores):
    """Each model's metrics, and the paired differences between them.

    Attributes
    ----------
    scores : dict
        ``scores[model][metric]`` is an `Estimate`; under ``folds=``, of the folds' mean.
        A continuous outcome has "rmse", "mae" and "r2", which are its default, and "bias", "slope"
        and "ccc" (Lin's concordance).
    reference : str or None
        The model that the others are tested against.
    lower_is_better : tuple of str
        The metrics that are losses.
    adjust : {"holm", None}
        How `Difference.p_adjusted` allows for a metric's several comparisons.
    splits : dict or None
        Under ``folds=``, ``splits[model][metric]`` has each fold's value.
    test_ratio : float or None
        Under ``folds=``, the mean ratio of a fold's cases to the others.
    by_horizon : dict of float to Comparison
        For a censored outcome, the comparison at each horizon alone, in ascending order.
    """

    _definitions: Mapping[str, ModelMetric]
    _evaluations: dict[str, ModelEvaluation]
    _folds: dict[str, dict[str, PartEvaluation]] = field(default_factory=dict)
    _has_risks: bool = True  # False where one score serves several horizons

    @property
    def _is_multilabel(self) -> bool:
        return any(model.data.indicators is not None for model in self._evaluations.values())

    def _with_metrics(self, names: Collection[str]) -> Comparison:
        """Return the comparison with those of these built-in metrics that it can add unaided."""
        added = {name: metric for name in names if (metric := self._to_add(name)) is not None}
        if not added:
            return self
        extra = _scored(self._evaluations, added, self._confidence)
        if self._folds:
            extra = _over_folds(extra)
        losses = [key for key in self.lower_is_better if key not in added]
        return replace(
            self,
            scores=merged(self.scores, extra.scores),
            splits=self.splits and merged(self.splits, extra.splits or {}),
            lower_is_better=(*losses, *extra.lower_is_better),
            _definitions={**self._definitions, **added},
            _class_terms=merged(self._class_terms, extra._class_terms),
            _tested=tests_without(self._tested, added),
        )

    def _to_add(self, name: str) -> ModelMetric | None:
        """Return a built-in metric, unless the result has it or it needs more of the user."""
        metric = declared_for(name, self._data)
        if metric is None or metric.needs_stakes:
            return None
        if metric.name in self._metric_names.values() or self._data.indicators is not None:
            return None
        models = list(self._evaluations.values())
        if self._data.is_continuous:
            return metric.for_models(models)
        # Scores are not cut at 0.5 unasked.
        has_labels = self._of_labels or all(
            model.rule is not None or model.outputs.predicted is not None for model in models
        )
        has_scores = any(model.outputs.scores for model in models)
        if not (has_labels if metric.needs == "labels" else has_scores):
            return None
        if metric.is_of_risks and not self._has_risks:
            return None
        _check_outputs_suffice({name: metric}, models)
        return metric.for_models(models)

    @property
    def _data(self) -> ComparisonData:
        """The truth and all models' outputs."""
        return next(iter(self._evaluations.values())).data

    @property
    def _sample(self) -> Sample:
        """The cases that a caption states."""
        return self._data.sample

    @property
    def by_horizon(self) -> dict[float, Comparison]:
        """The comparison at each horizon alone. It is empty if the outcome has no horizon."""
        followup = self._data.weights.followup
        if followup is None or followup.horizon is None:
            return {}
        return {followup.horizon: self}

    def _part(self, key: str) -> tuple[Comparison, str]:
        """Return the comparison at one horizon that is behind `key`, and its own key for it."""
        return self, key

    @property
    def dropped(self) -> int:
        """The number of rows left out for a missing value."""
        return self._data.weights.dropped

    @property
    def softmax(self) -> tuple[str, ...]:
        """The models whose scores were logits, which got a softmax."""
        return tuple(name for name, outputs in self._data.models.items() if outputs.softmax)

    @property
    def _label_thresholds(self) -> dict[str, float]:
        """Where each multilabel model's scores were cut, for those that were."""
        if not self._of_labels:
            return {}
        cuts = {name: model.label_threshold for name, model in self._evaluations.items()}
        return {name: cut for name, cut in cuts.items() if cut is not None}

    @property
    def _cost(self) -> Cost | None:
        """The amounts of the metric "cost"."""
        return self._data.cost

    @property
    def _risk(self) -> float | None:
        """The threshold probability of the net benefit."""
        return self._data.risk

    @property
    def macro(self) -> list[str]:
        """The metrics that are macro averages over the classes."""
        return [
            key for key, metric in self._definitions.items() if metric.is_macro_average(self._data)
        ]

    @property
    def _of_labels(self) -> list[str]:
        """The metrics that read labels, and not scores."""
        return [key for key, metric in self._definitions.items() if metric.needs == "labels"]

    @property
    def points(self) -> dict[str, OperatingPoint]:
        """Where each model's scores were cut into labels, for those that were."""
        if not self._of_labels:
            return {}
        return {name: model.point for name, model in self._evaluations.items() if model.point}

    def _score(self, model: str, metric: str) -> Estimate:
        """Return a model's estimate of a metric, which may be a built-in one not asked for."""
        key = self._metric(metric)
        if key in self._definitions:
            return self.scores[model][key]
        return self._of_all_rows(model, key)

    def _of_all_rows(self, model: str, metric: str) -> Estimate:
        """Estimate a built-in metric on all rows together, whatever the folds."""
        definition = declared_for(metric, self._data)
        assert definition is not None
        return definition.estimate(self._evaluations[model])

    def _metric(self, metric: str) -> str:
        """Return the key that `metric` means in this result.

        A built-in metric that was not asked for is accepted too, unless it needs costs or a
        threshold probability, or the result is over folds.
        """
        name = main_name(metric)
        was_asked_for = metric in self._definitions or name in self._metric_names.values()
        definition = declared_for(name, self._data)
        can_be_computed = definition is not None and not definition.needs_stakes
        is_plain = not self._folds and self._data.indicators is None
        if can_be_computed and not was_asked_for and is_plain:
            return name
        return super()._metric(metric)

    def _definition(self, key: str) -> ModelMetric:
        """Return this result's metric under `key`, or else the built-in one of that name."""
        metric = self._definitions.get(key) or declared_for(key, self._data)
        assert metric is not None
        return metric

    def _run_test(self, a: str, b: str, metric: str) -> Difference:
        if self._folds:
            test = super()._run_test(a, b, metric)
        else:
            value = difference_of(self._score(a, metric).value, self._score(b, metric).value)
            models = self._evaluations[a], self._evaluations[b]
            test = self._definition(metric).difference(*models, value)
        if test.method and self._predict_alike(a, b):
            return no_difference(test.method, self._confidence.level)
        return test

    def _predict_alike(self, a: str, b: str) -> bool:
        """Return whether two models' predicted numbers differ only by rounding."""
        if not self._data.is_continuous:
            return False
        first, second = self._evaluations[a].predicted, self._evaluations[b].predicted
        return np.array_equal(without_rounding_error(first, second), second)

    def confusion(self, model: str) -> Confusion:
        """Return one model's confusion matrix."""
        if self._data.is_continuous:
            raise ValueError(for_classes_only("A confusion matrix"))
        if self._data.indicators is not None:
            raise ValueError(
                "With several labels a case, each label has a matrix of its own. Draw one model's "
                "with plot_confusion_matrix, or compute them with ep.metrics.confusion."
            )
        return self._evaluations[self._name(model)].confusion

    def roc(self, model: str) -> Roc | ClassCurves:
        """Return one model's ROC curve; with more than two classes, one for each."""
        return self._curve(self._name(model), AUC)  # type: ignore[no-any-return]

    def precision_recall(self, model: str) -> PrecisionRecall | ClassCurves:
        """Return one model's precision–recall curve; with more than two classes, one for each."""
        return self._curve(self._name(model), AVERAGE_PRECISION)  # type: ignore[no-any-return]

    def _curve(self, model: str, area: Area) -> Any:
        """Return a model's curve that has this area, with its folds' curves if there are folds."""
        if self._data.is_continuous:
            raise ValueError(for_classes_only("A ROC or precision–recall curve"))
        curve: Any = self._evaluations[model].curve(area)
        if not self._folds:
            return curve
        if isinstance(curve, ClassCurves):
            raise ValueError("folds= needs one curve. Choose a class with pos_label=.")
        fold_curves = {name: fold[model].curve(area) for name, fold in self._folds.items()}
        return replace(curve, folds=fold_curves)

    def _exported(self) -> list[str]:
        exported = super()._exported()
        return [*exported, "softmax"] if self.softmax else exported

    def _summary(self) -> str:
        if not self.softmax:
            return super()._summary()
        return f"{super()._summary()}, after a softmax of {listing(self.softmax)}"

    def _table(self) -> Any:
        rows = super()._table()
        points = self.points
        for row in rows:
            if row["model"] in points and row["metric"] in self._of_labels:
                row["threshold"] = points[row["model"]].threshold
        return rows


class MatrixComparison(Comparison):
    """A comparison of ready matrices. They do not say which cases both models got right."""

    @property
    def pairs(self) -> list[tuple[str, str]]:
        """No pairs are tested."""
        return []

    def _run_test(self, a: str, b: str, metric: str) -> Difference:
        raise ValueError(NO_PAIRED_TEST)


class MetricAtHorizon(NamedTuple):
    """What a key of a comparison at several horizons stands for."""

    horizon: float  # the last, for a metric over all follow-up
    key: str  # in the comparison at that horizon


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class HorizonsComparison(Comparison):
    """A comparison at several horizons, whose metrics have keys such as "auc at 3".

    A metric over all follow-up keeps its plain key. That metric, `points` and the cases that a
    caption states are those of the last horizon.
    """

    _by_horizon: dict[float, Comparison]
    _sources: dict[str, MetricAtHorizon]

    @property
    def by_horizon(self) -> dict[float, Comparison]:
        """The comparison at each horizon alone, in ascending order."""
        return dict(self._by_horizon)

    def _with_metrics(self, names: Collection[str]) -> Comparison:
        parts = self._by_horizon.items()
        return _joined({horizon: part._with_metrics(names) for horizon, part in parts})

    def _part(self, key: str) -> tuple[Comparison, str]:
        source = self._sources[self._metric(key)]
        return self._by_horizon[source.horizon], source.key

    def _metric(self, metric: str) -> str:
        """Return the key that `metric` means. A bare "auc" means none, as it names no horizon."""
        names = self._metric_names
        for key, definition in self._definitions.items():
            if definition.is_at_horizon:
                names[key] = key
        return find_metric(metric, names)

    def _as_named(self, key: str) -> Metric:
        part, part_key = self._part(key)
        return part._as_named(part_key)

    def _run_test(self, a: str, b: str, metric: str) -> Difference:
        part, part_key = self._part(metric)
        return part._test(a, b, part_key)

    def confusion(self, model: str) -> Confusion:
        """Refuse, since each horizon has a matrix of its own: see `by_horizon`."""
        self._refuse("confusion", model)

    def roc(self, model: str) -> Roc | ClassCurves:
        """Refuse, since each horizon has a curve of its own: see `by_horizon`."""
        self._refuse("roc", model)

    def precision_recall(self, model: str) -> PrecisionRecall | ClassCurves:
        """Refuse, since each horizon has a curve of its own: see `by_horizon`."""
        self._refuse("precision_recall", model)

    def _refuse(self, method: str, model: str) -> NoReturn:
        """Raise the error for a method that describes one horizon."""
        first = next(iter(self._by_horizon))
        raise ValueError(
            f"This comparison has {len(self._by_horizon)} horizons, and a curve or a matrix is of "
            f"one. Choose it, as in result.by_horizon[{first:g}].{method}({model!r}). To draw the "
            "ROC curves of all horizons, use plot_roc."
        )

    def _exported(self) -> list[str]:
        of_all_horizons = [name for name in super()._exported() if name != "points"]
        return [*of_all_horizons, "by_horizon"]

    def _table(self) -> Any:
        rows = []
        for row in super()._table():
            key = row["metric"]
            is_at_horizon = self._definitions[key].is_at_horizon
            horizon = self._sources[key].horizon if is_at_horizon else math.nan
            rows.append({"model": row["model"], "metric": key, "horizon": horizon} | row)
        return rows


@takes_data
def compare(
    y_true: Data | Censored | Continuous,
    models: Mapping[Any, Predictions] | Data | None = None,
    *,
    metrics: str | Cost | Callable[..., Any] | Iterable[Any] | None = None,
    reference: str | None = None,
    adjust: Literal["holm"] | None = "holm",
    threshold: Rule | Mapping[str, Rule] | None = None,
    folds: Data | None = None,
    direction: Direction | Mapping[str, Direction] = "high",
    pos_label: Label = None,
    classes: ClassNames | None = None,
    data: Any = None,
    X: Any = None,
    sample_weight: Data | None = None,
    counts: Data | None = None,
    groups: Data | None = None,
    nan_policy: NanPolicy = "raise",
    ignore_index: Label = None,
    ci: float | None = 0.95,
    ci_method: AreaMethod | ProportionMethod | Literal["delong"] | None = None,
    n_boot: int = 2000,
    random_state: Seed = 0,
) -> Comparison:
    """Score several models on the same cases, and test their differences.

    Parameters
    ----------
    y_true : array-like, Censored or Continuous
        The true labels; a column of 0 and 1 for each label, if a case may have several. Or,
        alone, a mapping of names to confusion matrices, which get no paired tests. With
        several horizons, the result has keys such as "auc at 3", and `by_horizon`.
    models : mapping or data frame
        Each model's name, and its labels, its scores or the fitted estimator. Values that all
        belong to the truth's classes are labels. For several horizons, each is a survival model, a
        column for each horizon, or one marker if no metric needs risks.
    metrics : list or mapping, optional
        Any of "accuracy", "balanced_accuracy", "precision", "recall", "specificity", "npv", "f1",
        "mcc", "kappa", "quadratic_kappa", "lr_positive", "lr_negative", "auc", "average_precision",
        "brier", "scaled_brier", "log_loss", "c_index" (Harrell's), "uno_c" (up to the horizon),
        "youden", "fpr", "flagged" (the share called positive),
        "slope" (of calibration), "observed_expected", "top_5_accuracy" (with any number),
        "net_benefit" (at `threshold`) and "cost" (a :class:`~evalplots.Cost`, here or as
        `threshold`); scikit-learn's metric functions, scorers or scorers' names; your own functions
        of ``(y_true, y_pred)``, which get labels (where a model has scores, say so with `threshold`
        or ``make_scorer``); or a mapping of your own names to these. The default is accuracy,
        precision, recall, F1 and, given scores, AUC; for a censored outcome, AUC, Harrell's C and
        the Brier score. With more than two classes, metrics of one class are macro averages.
    reference : str, optional
        The model that the others are tested against. Without one, all pairs are tested.
    threshold : float, rule or mapping, optional
        Where scores are cut into labels: one rule, or one for each model by name. By
        default, probabilities are cut at 0.5 and estimators use ``predict``.
    pos_label : optional
        The positive class. It is inferred only for 0/1, −1/1 and booleans.
    classes : list or mapping, optional
        The classes in order, names for the codes 0, 1, …, or a mapping of value to
        name. Score columns follow this order unless they are named.
    ci : float or None, default 0.95
        The level of the intervals; None for no interval.

    Returns
    -------
    Comparison

    Other Parameters
    ----------------
    adjust : {"holm", None}, default "holm"
        Whether P values are adjusted for each metric's several comparisons.
    folds : array-like, optional
        Each row's cross-validation fold. Each metric is then the folds' mean, with Nadeau and
        Bengio's corrected interval and test.
    direction : {"high", "low"} or mapping, default "high"
        Which scores mean a positive case, for all models or for each by name. With "low", it is
        positive when ``score <= threshold``.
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
    ci_method : str, optional
        Any method of `confusion` or `roc`. It applies to the metrics that have it.
    n_boot : int, default 2000
        The number of resamples, where a bootstrap is used.
    random_state : int or Generator, default 0
        The seed of those resamples.

    See Also
    --------
    evalplots.compare_models : The figure of these numbers.

    References
    ----------
    DeLong, DeLong and Clarke-Pearson (1988). Biometrics 44, 837–845.

    Fay and Lumbard (2021). Statistics in Medicine 40, 1147–1159.

    Holm (1979). Scandinavian Journal of Statistics 6, 65–70.

    Examples
    --------
    >>> result = ep.metrics.compare([0, 0, 1, 1], {"A": [0, 0, 1, 1], "B": [0, 1, 1, 1]})
    >>> result.scores["B"]["accuracy"].value
    0.75
    >>> result.difference("A", "B", "accuracy").p_value
    1.0
    """
    if folds is not None and not (groups is None and ci_method is None):
        raise ValueError(
            "With folds=, intervals come from the spread between the folds, so groups= and "
            "ci_method= have no effect. Keep each group within one fold, and leave them out."
        )
    confidence = read_confidence(ci, ci_method, n_boot, random_state, METHODS)
    check_choice("adjust", adjust, ("holm", None))
    rows = RowOptions(
        pos_label=pos_label,
        classes=classes,
        direction=direction,
        X=X,
        sample_weight=sample_weight,
        counts=counts,
        groups=groups,
        nan_policy=nan_policy,
        ignore_index=ignore_index,
        folds=folds,
    )
    if models is None:
        if isinstance(y_true, Mapping) and reference is not None:
            raise ValueError(NO_PAIRED_TEST)
        if isinstance(y_true, Mapping) and threshold is not None:
            raise ValueError("threshold= cuts scores, and ready matrices have none.")
        return _of_matrices(y_true, rows, metrics, confidence)
    reference = None if reference is None else str(reference)

    def finished(result: Comparison) -> Comparison:
        """Give a comparison at one horizon, or at none, its reference and its folds."""
        check_choice("reference", reference, [None, *result.scores])
        result = replace(result, reference=reference, adjust=adjust)
        return result if folds is None else _over_folds(result)

    if has_several_horizons(y_true):
        parts = _evaluate_horizons(y_true, models, rows, metrics, threshold, confidence)
        return _joined({horizon: finished(part) for horizon, part in parts.items()})
    return finished(evaluate(y_true, models, rows, metrics, _usual_metrics, threshold, confidence))


def _of_matrices(
    matrices: Any, rows: RowOptions, metrics: Any, confidence: Confidence
) -> MatrixComparison:
    """Compute each model's metrics from its ready confusion matrix."""
    evaluations = read_matrices(matrices, rows, confidence)
    chosen, _ = read_metrics(_OF_LABELS if metrics is None else metrics)
    for key, metric in chosen.items():
        if not isinstance(metric, LabelMetric | Rescaled):
            raise ValueError(
                f"{key} cannot be computed from a confusion matrix. Pass y_true and the models' "
                "predictions, or choose among our metrics of labels, such as 'accuracy' and 'f1'."
            )
    comparison = _scored(evaluations, chosen, confidence)
    return MatrixComparison(**vars(comparison))


def compare_rows(
    y_true: Any,
    models: Any,
    rows: RowOptions,
    intervals: IntervalOptions,
    metrics: Any = None,
    threshold: Any = None,
) -> Comparison:
    """Do what `compare` does with no reference, for options that have been gathered already."""
    confidence = intervals.read(METHODS)
    if has_several_horizons(y_true):
        parts = _evaluate_horizons(y_true, models, rows, metrics, threshold, confidence)
        return _joined({horizon: replace(part, adjust="holm") for horizon, part in parts.items()})
    result = evaluate(y_true, models, rows, metrics, _usual_metrics, threshold, confidence)
    return replace(result, adjust="holm")


def _usual_metrics(data: ComparisonData) -> list[str]:
    """Return the names of the default metrics for this kind of outcome and of outputs."""
    followup = data.weights.followup
    scores: list[Array] = []
    for outputs in data.models.values():
        scores.extend(outputs.scores.values())
    if followup is None:
        return [*_OF_LABELS, "auc"] if scores else _OF_LABELS
    if followup.horizon is None:
        return ["c_index"]
    are_risks = all(0 <= column.min() <= column.max() <= 1 for column in scores)
    return ["auc", "c_index", "brier"] if are_risks else ["auc", "c_index"]


def _usual_metrics_at_horizons(horizons: HorizonData) -> list[str]:
    """Return the names of the default metrics that suit the outputs at every horizon."""
    have_risks = all("brier" in _usual_metrics(data) for data in horizons.at.values())
    if have_risks and not horizons.markers:
        return ["auc", "c_index", "brier"]
    return ["auc", "c_index"]


def _usual_multilabel_metrics(data: ComparisonData) -> dict[str, ModelMetric]:
    """Return the default metrics where a case may have several labels."""
    metrics = {name: MULTILABEL_METRICS[name] for name in ("f1_micro", "f1_macro")}
    has_scores = any(outputs.scores for outputs in data.models.values())
    others, _ = read_metrics(["accuracy", "auc"] if has_scores else ["accuracy"])
    return metrics | {key: for_multilabel(key, metric) for key, metric in others.items()}


def evaluate(
    y_true: Any,
    models: Any,
    rows: RowOptions,
    metrics: Any,
    usual_metrics: Callable[[ComparisonData], list[str]],
    threshold: Any,
    confidence: Confidence,
) -> Comparison:
    """Compute each model's metrics on all rows. `usual_metrics` stands in for metrics=None."""
    chosen: dict[str, ModelMetric] = {}
    cost = None
    if metrics is not None:
        chosen, cost = read_metrics(metrics)
    has_scorers = any(isinstance(metric, CustomMetric) for metric in chosen.values())
    needs_numbers = any(metric.known_name in ("rmse", "mae", "r2") for metric in chosen.values())
    if needs_numbers and not (rows.classes or isinstance(y_true, Continuous | Censored)):
        y_true = Continuous(y_true)  # which is all that these metrics can mean
    data = read_comparison(y_true, models, rows, has_scorers=has_scorers)
    rules = for_each_model(threshold, list(data.models))
    data = data.without_unpriced([cost, *rules.values()])
    if data.is_continuous:
        if threshold is not None:
            raise ValueError(for_classes_only("threshold="))
        chosen = chosen or read_metrics(_OF_NUMBERS)[0]
        chosen = {key: for_continuous(key, metric) for key, metric in chosen.items()}
    elif data.indicators is not None:
        chosen = {key: for_multilabel(key, metric) for key, metric in chosen.items()}
        chosen = chosen or _usual_multilabel_metrics(data)
    elif not chosen:
        chosen, _ = read_metrics(usual_metrics(data))
    else:
        chosen = {key: for_classes(key, metric) for key, metric in chosen.items()}
    return _evaluate_data(data, chosen, cost, threshold, confidence)


def _evaluate_horizons(
    outcome: Any,
    models: Any,
    rows: RowOptions,
    metrics: Any,
    threshold: Any,
    confidence: Confidence,
) -> dict[float, Comparison]:
    """Compute the same metrics on the same rows at each horizon, in ascending order."""
    horizons = read_horizons(outcome, models, rows)
    if metrics is None:
        metrics = _usual_metrics_at_horizons(horizons)
    chosen, cost = read_metrics(metrics)
    chosen = {key: for_classes(key, metric) for key, metric in chosen.items()}
    of_risks = next((key for key, metric in chosen.items() if metric.is_of_risks), None)
    if of_risks is not None:
        horizons.check_are_risks(of_risks)
    check_thresholds_are_numbers(for_each_model(threshold, horizons.names))

    parts = {}
    for horizon, data in horizons.at.items():
        with about_horizon(horizon):
            check_all_priced(data, cost)
            part = _evaluate_data(data, chosen, cost, threshold, confidence)
            parts[horizon] = replace(part, _has_risks=not horizons.markers)
    return parts


def _joined(parts: dict[float, Comparison]) -> HorizonsComparison:
    """Gather the comparisons at ascending horizons into one, metric by metric."""
    last = parts[max(parts)]
    sources = _sources_of_keys(last._definitions, list(parts))
    scores: dict[str, dict[str, Estimate]] = {model: {} for model in last.scores}
    splits: dict[str, dict[str, Array]] = {model: {} for model in last.scores}
    for key, source in sources.items():
        part = parts[source.horizon]
        for model in last.scores:
            scores[model][key] = part.scores[model][source.key]
            if part.splits is not None:
                splits[model][key] = part.splits[model][source.key]
    losses = [key for key, source in sources.items() if source.key in last.lower_is_better]
    return HorizonsComparison(
        scores=scores,
        reference=last.reference,
        lower_is_better=tuple(losses),
        adjust=last.adjust,
        splits=None if last.splits is None else splits,
        test_ratio=last.test_ratio,
        _definitions={key: last._definitions[source.key] for key, source in sources.items()},
        _confidence=last._confidence,
        _evaluations=last._evaluations,
        _folds=last._folds,
        _fold_count=last._fold_count,
        _by_horizon=parts,
        _sources=sources,
    )


def _sources_of_keys(
    metrics: Mapping[str, ModelMetric], horizons: list[float]
) -> dict[str, MetricAtHorizon]:
    """Give each metric a key at each ascending horizon, or one key if it is over all follow-up."""
    keys = []
    sources = []
    for key, metric in metrics.items():
        if metric.is_at_horizon:
            keys += [f"{key} at {horizon:g}" for horizon in horizons]
            sources += [MetricAtHorizon(horizon, key) for horizon in horizons]
        else:
            keys.append(key)
            sources.append(MetricAtHorizon(horizons[-1], key))
    check_distinct(keys, "The list of metrics at each horizon")
    return dict(zip(keys, sources, strict=True))


def _evaluate_data(
    data: ComparisonData,
    chosen: dict[str, ModelMetric],
    cost: Cost | None,
    threshold: Any,
    confidence: Confidence,
) -> Comparison:
    """Compute the chosen metrics of each model. The data have been read already."""
    rules = for_each_model(threshold, list(data.models))
    confidence = for_groups(confidence, data.tested_weights, tests=True)
    check_method_is_used(confidence.method, chosen.values())
    for metric in chosen.values():
        metric.check_outcome(data.weights)
        data = metric.with_stakes(data, cost, threshold)
    _check_threshold_is_used(threshold, rules, data)

    evaluations = {
        name: ModelEvaluation(name, data, rules.get(name), confidence) for name in data.models
    }
    evaluated = list(evaluations.values())
    chosen = {key: metric.for_models(evaluated) for key, metric in chosen.items()}
    _check_outputs_suffice(chosen, evaluated)
    return _scored(evaluations, chosen, confidence)


def _scored(
    evaluations: dict[str, ModelEvaluation], chosen: dict[str, ModelMetric], confidence: Confidence
) -> Comparison:
    """Estimate the chosen metrics of each model, and gather them with no reference yet."""
    scores = {
        name: {key: metric.estimate(model) for key, metric in chosen.items()}
        for name, model in evaluations.items()
    }
    return Comparison(
        scores=scores,
        reference=None,
        lower_is_better=tuple(key for key, metric in chosen.items() if metric.better == "lower"),
        adjust=None,
        _definitions=chosen,
        _confidence=confidence,
        _evaluations=evaluations,
    )


def _check_threshold_is_used(threshold: Any, rules: dict[str, Any], data: ComparisonData) -> None:
    """Refuse a threshold that has no scores to cut, unless the net benefit or the cost uses it."""
    with_labels_only = [name for name, outputs in data.models.items() if not outputs.scores]
    gives_stakes = data.risk is not None or data.cost is threshold
    if threshold is not None and not gives_stakes and len(with_labels_only) == len(data.models):
        raise ValueError("threshold= cuts scores, but every model gave labels.")
    if isinstance(threshold, Mapping):
        for name in with_labels_only:
            if rules.get(name) is not None:
                raise ValueError(f"threshold= cuts scores, but {name!r} gave labels.")


def _check_outputs_suffice(metrics: dict[str, ModelMetric], models: list[ModelEvaluation]) -> None:
    """Refuse a metric that needs scores if no model has any, or risks if the scores are not."""
    with_scores = [model for model in models if model.outputs.scores]
    of_risks = next((metric for metric in metrics.values() if metric.is_of_risks), None)
    if of_risks is not None:
        for model in with_scores:
            check_are_risks(model.probabilities(of_risks.name)[0], repr(model.name))

    data = models[0].data
    has_responses = any(model.outputs.responses for model in models)
    for key, metric in metrics.items():
        if metric.needs != "scores" or with_scores:
            continue
        if isinstance(metric, CustomMetric) and has_responses:
            continue
        if len(data.classes) == 2:
            data.positive_class()  # an estimator's scores may lack only pos_label=
        raise ValueError(f"{key} needs scores, but every model gave labels.")


def _over_folds(pooled: Comparison) -> Comparison:
    """Replace each estimate on all rows with the mean of the folds' estimates."""
    data = pooled._data
    assert data.folds is not None
    needs_curves = any(isinstance(metric, AreaMetric) for metric in pooled._definitions.values())
    folds = {}
    sizes = []
    for name, rows in fold_rows(data.folds).items():
        folds[name] = parts_of(pooled._evaluations, rows, Confidence(None))
        part = next(iter(folds[name].values()))
        if needs_curves and part.is_part_with_one_class:
            raise one_class_fold(name, data.weights)
        sizes.append(part.data.sample.cases or 0)
    test_ratio = float(np.mean([size / (sum(sizes) - size) for size in sizes]))

    in_folds = {}
    for model in pooled.scores:
        parts = [fold[model] for fold in folds.values()]
        in_folds[model] = fold_scores(parts, pooled._definitions, pooled._confidence)

    scores: dict[str, dict[str, Estimate]] = {model: {} for model in in_folds}
    splits: dict[str, dict[str, Array]] = {model: {} for model in in_folds}
    class_terms: dict[str, dict[str, Array]] = {model: {} for model in in_folds}
    for key, metric in pooled._definitions.items():
        by_model = {model: in_folds[model][key] for model in in_folds}
        on_all_rows = {model: pooled.scores[model][key] for model in in_folds}
        means = fold_means(by_model, metric, on_all_rows, test_ratio, pooled._confidence)
        for model, (values, terms) in by_model.items():
            scores[model][key] = means[model]
            splits[model][key] = values
            if terms is not None:
                class_terms[model][key] = terms
    return replace(
        pooled,
        scores=scores,
        splits=splits,
        test_ratio=test_ratio,
        _folds=folds,
        _fold_count=len(folds),
        _class_terms=class_terms,
    )
