"""Several models on the same cases."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any, Literal

import numpy as np

from evalplots import _typing as hints
from evalplots._inputs.frames import takes_data
from evalplots._inputs.levels import fold_rows
from evalplots._inputs.options import Confidence, for_each_model, read_confidence
from evalplots._inputs.samples import Sample
from evalplots._inputs.scored import one_class_fold
from evalplots._inputs.survival import Censored
from evalplots._stats.areas import AREAS, AUC, AVERAGE_PRECISION, Area
from evalplots._stats.counts import for_groups
from evalplots._stats.intervals import PROPORTION_METHODS
from evalplots._stats.label_metrics import BY_CLASS
from evalplots._typing import LabelledRows
from evalplots._validation import check_choice, listing
from evalplots.metrics._classification.class_curves import ClassCurves
from evalplots.metrics._classification.confusion import Confusion
from evalplots.metrics._classification.curves import PrecisionRecall, Roc
from evalplots.metrics._classification.rules import Cost
from evalplots.metrics._classification.thresholds import OperatingPoint, Rule
from evalplots.metrics._comparison import measures
from evalplots.metrics._comparison.differences import Difference, paired_difference
from evalplots.metrics._comparison.evaluation import (
    DECISIONS,
    ModelEvaluation,
    PartEvaluation,
    check_is_possible,
    parts_of,
)
from evalplots.metrics._comparison.folds import fold_means
from evalplots.metrics._comparison.inputs import ComparisonData, read_comparison
from evalplots.metrics._comparison.paired import PairedScores
from evalplots.metrics._comparison.scorers import Custom, bind
from evalplots.metrics._estimates.areas import AUC_METHODS
from evalplots.metrics._estimates.losses import LOSSES
from evalplots.metrics._estimates.survival import check_are_risks
from evalplots.metrics._result import Estimate

METHODS = dict.fromkeys([*PROPORTION_METHODS, *AUC_METHODS])


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Comparison(PairedScores):
    """Each model's metrics, and the paired differences between them.

    Attributes
    ----------
    scores : dict
        ``scores[model][metric]`` is an `Estimate`; under ``folds=``, of the folds' mean.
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
    """

    evaluations: dict[str, ModelEvaluation] = field(repr=False)
    _of_labels: frozenset[str]  # the metrics that read labels, not scores
    _folds: dict[str, dict[str, PartEvaluation]] = field(default_factory=dict)

    @property
    def _data(self) -> ComparisonData:
        return next(iter(self.evaluations.values())).data

    @property
    def sample(self) -> Sample:
        """For drawing: the cases that a caption states."""
        return self._data.sample

    @property
    def dropped(self) -> int:
        """The number of rows left out for a missing value."""
        return self._data.weights.dropped

    @property
    def softmax(self) -> tuple[str, ...]:
        """The models whose scores were logits, which got a softmax."""
        return tuple(name for name, outputs in self._data.models.items() if outputs.softmax)

    @property
    def cost(self) -> Cost | None:
        """For drawing: the amounts of the metric "cost"."""
        return self._data.cost

    @property
    def risk(self) -> float | None:
        """For drawing: the threshold probability of the net benefit."""
        return self._data.risk

    @property
    def macro(self) -> list[str]:
        """The metrics that are macro averages over the classes."""
        averaged = (*BY_CLASS, *AREAS) if self._data.positive is None else ()
        return [name for name, metric in self.definitions.items() if metric in averaged]

    @property
    def points(self) -> dict[str, OperatingPoint]:
        """Where each model's scores were cut into labels, for those that were."""
        if not self._of_labels:
            return {}
        return {name: model.point for name, model in self.evaluations.items() if model.point}

    def score(self, model: str, metric: str) -> Estimate:
        """For drawing: a built-in metric, also one that was not asked for."""
        metric = self._metric(metric)
        return self.scores[model].get(metric) or self.evaluations[model].estimate(metric)

    def _metric(self, metric: str, others: tuple[str, ...] = ()) -> str:
        at_hand = tuple(name for name in measures.BUILT_IN if name not in DECISIONS)
        return super()._metric(metric, () if self._folds else at_hand)

    def _run_test(self, a: str, b: str, metric: str) -> Difference:
        if self._folds:
            return super()._run_test(a, b, metric)
        value = self.score(a, metric).value - self.score(b, metric).value
        definition = self.definitions.get(metric, metric)
        return paired_difference(self.evaluations[a], self.evaluations[b], definition, value)

    def confusion(self, model: str) -> Confusion:
        """Return one model's confusion matrix."""
        return self.evaluations[self._name(model)].confusion

    def roc(self, model: str) -> Roc | ClassCurves:
        """Return one model's ROC curve; with more than two classes, one for each."""
        return self._curve(self._name(model), AUC)  # type: ignore[no-any-return]

    def precision_recall(self, model: str) -> PrecisionRecall | ClassCurves:
        """Return one model's precision–recall curve; with more than two classes, one for each."""
        return self._curve(self._name(model), AVERAGE_PRECISION)  # type: ignore[no-any-return]

    def _curve(self, model: str, area: Area) -> Any:
        curve: Any = self.evaluations[model].curve(area)
        if not self._folds:
            return curve
        if isinstance(curve, ClassCurves):
            raise ValueError("folds= needs one curve. Choose a class with pos_label=.")
        return replace(curve, folds={n: own[model].curve(area) for n, own in self._folds.items()})

    def _exported(self) -> list[str]:
        exported = super()._exported()
        return [*exported, "softmax"] if self.softmax else exported

    def _summary(self) -> str:
        if not self.softmax:
            return super()._summary()
        return f"{super()._summary()}, after a softmax of {listing(self.softmax)}"

    def _table(self) -> Any:
        rows, points = super()._table(), self.points
        for row in rows:
            if row["model"] in points and row["metric"] in self._of_labels:
                row["threshold"] = points[row["model"]].threshold
        return rows


@takes_data
def compare(
    y_true: hints.Data | Censored,
    models: Mapping[Any, hints.Predictions] | hints.Data,
    *,
    metrics: str | Cost | Callable[..., Any] | Iterable[Any] | None = None,
    reference: str | None = None,
    adjust: Literal["holm"] | None = "holm",
    threshold: Rule | Mapping[str, Rule] | None = None,
    folds: hints.Data | None = None,
    direction: hints.Direction | Mapping[str, hints.Direction] = "high",
    pos_label: hints.Label = None,
    classes: hints.ClassNames | None = None,
    data: Any = None,
    X: Any = None,
    sample_weight: hints.Data | None = None,
    counts: hints.Data | None = None,
    groups: hints.Data | None = None,
    nan_policy: hints.NanPolicy = "raise",
    ignore_index: hints.Label = None,
    ci: float | None = 0.95,
    ci_method: hints.AreaMethod | hints.ProportionMethod | Literal["delong"] | None = None,
    n_boot: int = 2000,
    random_state: hints.Seed = 0,
) -> Comparison:
    """Score several models on the same cases, and test their differences.

    Parameters
    ----------
    y_true : array-like or Censored
        The true labels.
    models : mapping or data frame
        Each model's name, and its labels, its scores or the fitted estimator. Values that all
        belong to the truth's classes are labels.
    metrics : list or mapping, optional
        Any of "accuracy", "balanced_accuracy", "precision", "recall", "specificity", "npv",
        "f1", "mcc", "kappa", "quadratic_kappa", "lr_positive", "lr_negative", "auc",
        "average_precision", "brier", "log_loss", "c_index", "net_benefit" (at `threshold`) and
        "cost" (a :class:`~evalplots.Cost`, here or as `threshold`); scikit-learn's metric
        functions, scorers or scorers' names; your own functions of ``(y_true, y_pred)``, which
        get labels (where a model has scores, say so with `threshold` or ``make_scorer``); or a
        mapping of your own names to these. The default is accuracy, precision, recall, F1 and,
        given scores, AUC; for a censored outcome, AUC, Harrell's C and the Brier score. With more
        than two classes, metrics of one class are macro averages.
    reference : str, optional
        The model that the others are tested against. Without one, all pairs are tested.
    adjust : {"holm", None}, default "holm"
        Whether P values are adjusted for each metric's several comparisons.
    threshold : float, rule or mapping, optional
        Where scores are cut into labels: one rule, or one for each model by name. By
        default, probabilities are cut at 0.5 and estimators use ``predict``.
    folds : array-like, optional
        Each row's cross-validation fold. Each metric is then the folds' mean, with Nadeau and
        Bengio's corrected interval and test.
    direction : {"high", "low"} or mapping, default "high"
        Which scores mean a positive case, for all models or for each by name. With "low", it is
        positive when ``score <= threshold``.
    pos_label : optional
        The positive class. It is inferred only for 0/1, −1/1 and booleans.
    classes : list or mapping, optional
        The classes in order, names for the codes 0, 1, …, or a mapping of value to
        name. Score columns follow this order unless they are named.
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
    ci : float or None, default 0.95
        The level of the intervals; None for no interval.
    ci_method : str, optional
        Any method of `confusion` or `roc`. It applies to the metrics that have it.
    n_boot : int, default 2000
        The number of resamples, where a bootstrap is used.
    random_state : int or Generator, default 0
        The seed of those resamples.

    Returns
    -------
    Comparison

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
    rows = LabelledRows(
        sample_weight=sample_weight,
        counts=counts,
        groups=groups,
        nan_policy=nan_policy,
        ignore_index=ignore_index,
    )
    reading = {"classes": classes, "pos_label": pos_label, "X": X, "direction": direction, **rows}
    result = evaluate(
        y_true, models, metrics, _usual, threshold, confidence, folds=folds, **reading
    )
    reference = None if reference is None else str(reference)
    check_choice("reference", reference, [None, *result.scores])
    result = replace(result, reference=reference, adjust=adjust)
    return result if folds is None else _over_folds(result)


def _usual(data: ComparisonData) -> list[str]:
    if (followup := data.weights.followup) is not None:
        scores = [own for outputs in data.models.values() for own in outputs.scores.values()]
        are_risks = all(0 <= own.min() <= own.max() <= 1 for own in scores)
        return ["auc", "c_index", *["brier"] * are_risks] if followup.horizon else ["c_index"]
    has_scores = any(outputs.scores for outputs in data.models.values())
    return ["accuracy", "precision", "recall", "f1", *["auc"] * has_scores]


def evaluate(
    y_true: Any,
    models: Any,
    metrics: Any,
    usual: Callable[[ComparisonData], list[str]],
    threshold: Any,
    confidence: Confidence,
    **reading: Any,
) -> Comparison:
    """Each model's metrics on all rows. `usual` gives the metrics if the user names none."""
    chosen, cost = ({}, None) if metrics is None else measures.read_metrics(metrics)
    scorers = any(isinstance(metric, Custom) for metric in chosen.values())
    data = read_comparison(y_true, models, scorers=scorers, **reading)
    rules = for_each_model(threshold, list(data.models))
    data = data.without_unpriced([cost, *rules.values()])
    confidence = for_groups(confidence, data.weights, tests=True)
    chosen = chosen or measures.read_metrics(usual(data))[0]
    measures.check_method_is_used(confidence.method, list(chosen.values()))
    data = measures.with_stakes(data, list(chosen.values()), cost, threshold)
    evaluations = {n: ModelEvaluation(n, data, rules.get(n), confidence) for n in data.models}
    scored = [name for name, outputs in data.models.items() if outputs.scores]
    if (
        threshold is not None
        and not scored
        and data.risk is None
        and (cost or data.amounts is None)
    ):
        raise ValueError("threshold= cuts scores, but every model gave labels.")
    for name in rules.keys() - scored if isinstance(threshold, Mapping) else ():
        if rules[name] is not None:
            raise ValueError(f"threshold= cuts scores, but {name!r} gave labels.")
    if scorers and data.weights.followup:
        raise ValueError("A scorer or a function knows nothing of censoring. Use built-in metrics.")
    of_risks = [metric for metric in (*LOSSES, "net_benefit") if metric in chosen.values()]
    for name, first in product(scored, of_risks[:1]):
        check_is_possible(first, data.weights)
        check_are_risks(evaluations[name].probabilities(first)[0], repr(name))

    scores: dict[str, dict[str, Estimate]] = {name: {} for name in evaluations}
    losses, of_labels = [], set()
    for key, metric in chosen.items():
        if isinstance(metric, Custom):
            bound = {name: bind(metric, model) for name, model in evaluations.items()}
            each = {n: measures.custom_estimate(bound[n], m) for n, m in evaluations.items()}
            example = next(filter(None, bound.values()), None)
            reads_labels, is_met = bool(example and example.reads_labels), example is not None
            losses += [key] if example and example.is_loss() else []
        else:
            each = {name: model.estimate(metric) for name, model in evaluations.items()}
            reads_labels = metric not in measures.OF_SCORES
            is_met = reads_labels or bool(scored) or metric == "c_index"
            losses += [key] if metric in measures.LOWER_IS_BETTER else []
        if not is_met:
            next(iter(evaluations.values())).of("auc")  # a margin waits only for pos_label
            raise ValueError(f"{key} needs scores, but every model gave labels.")
        of_labels |= {key} if reads_labels else set()
        for name, score in each.items():
            scores[name][key] = score
    return Comparison(
        scores=scores,
        reference=None,
        lower_is_better=tuple(losses),
        adjust=None,
        definitions=chosen,
        confidence=confidence,
        evaluations=evaluations,
        _of_labels=frozenset(of_labels),
    )


def _over_folds(pooled: Comparison) -> Comparison:
    data, sizes, folds = pooled._data, [], {}
    assert data.folds is not None
    for name, rows in fold_rows(data.folds).items():
        folds[name] = parts_of(pooled.evaluations, rows, Confidence(None))
        part = next(iter(folds[name].values()))
        if part.has_one_class and any(metric in AREAS for metric in pooled.definitions.values()):
            raise one_class_fold(name, data.weights)
        sizes.append(part.data.sample.cases or 0)
    ratio = float(np.mean([size / (sum(sizes) - size) for size in sizes]))
    scores, splits, class_terms = {}, {}, {}
    for name, estimates in pooled.scores.items():
        parts = [fold[name] for fold in folds.values()]
        means = fold_means(parts, pooled.definitions, estimates, ratio, pooled.confidence)
        scores[name], splits[name], class_terms[name] = means
    return replace(
        pooled,
        scores=scores,
        splits=splits,
        test_ratio=ratio,
        _folds=folds,
        _class_terms=class_terms,
    )
