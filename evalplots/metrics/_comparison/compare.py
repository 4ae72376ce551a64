"""Several models on the same cases."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import combinations, product
from typing import Any, Literal

import numpy as np

from evalplots import _typing as hints
from evalplots._inputs.classes import check_distinct
from evalplots._inputs.options import Confidence, read_confidence
from evalplots._inputs.samples import Sample
from evalplots._stats.areas import AREAS, AUC, AVERAGE_PRECISION
from evalplots._stats.counts import for_groups
from evalplots._stats.intervals import PROPORTION_METHODS
from evalplots._stats.label_metrics import BY_CLASS, LIKELIHOOD_RATIOS, OVERALL
from evalplots._typing import Rows
from evalplots._validation import check_choice, listing
from evalplots.metrics._classification.class_curves import ClassCurves
from evalplots.metrics._classification.confusion import Confusion
from evalplots.metrics._classification.curves import PrecisionRecall, Roc
from evalplots.metrics._classification.thresholds import OperatingPoint, Rule, rules_by_model
from evalplots.metrics._comparison.differences import Difference, holm, paired_difference
from evalplots.metrics._comparison.evaluation import ModelEvaluation
from evalplots.metrics._comparison.inputs import read_comparison
from evalplots.metrics._comparison.scorers import BoundMetric, Custom, bind, read_custom, resampled
from evalplots.metrics._estimates.areas import AP_METHODS, AUC_METHODS
from evalplots.metrics._estimates.bootstrap import bootstrap_estimate
from evalplots.metrics._estimates.losses import LOSSES
from evalplots.metrics._result import Estimate, Result, estimate

_OF_SCORES = (*AREAS, *LOSSES)
BUILT_IN = (*OVERALL, *BY_CLASS, *LIKELIHOOD_RATIOS, "quadratic_kappa", *_OF_SCORES)
SYNONYMS = {"sensitivity": "recall", "ppv": "precision", "roc_auc": "auc"}


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Result):
    """Each model's metrics, and the paired differences between them.

    Attributes
    ----------
    scores : dict
        ``scores[model][metric]`` is an `Estimate`.
    reference : str or None
        The model that the others are tested against.
    lower_is_better : tuple of str
        The metrics that are losses.
    adjust : {"holm", None}
        How `Difference.p_adjusted` allows for a metric's several comparisons.
    """

    scores: dict[str, dict[str, Estimate]]
    reference: str | None
    lower_is_better: tuple[str, ...]
    adjust: str | None
    evaluations: dict[str, ModelEvaluation] = field(repr=False)
    definitions: dict[str, str | Custom] = field(repr=False)
    _of_labels: frozenset[str]  # the metrics that read labels, not scores
    _tested: dict[tuple[str, str, str], Difference] = field(default_factory=dict)

    @property
    def metrics(self) -> list[str]:
        """The metrics' names, in order."""
        return list(self.definitions)

    @property
    def confidence(self) -> Confidence:
        """For drawing: how the intervals are made."""
        return next(iter(self.evaluations.values())).confidence

    @property
    def sample(self) -> Sample:
        """For drawing: the cases that a caption states."""
        return next(iter(self.evaluations.values())).data.sample

    @property
    def dropped(self) -> int:
        """The number of rows left out for a missing value."""
        return next(iter(self.evaluations.values())).data.weights.dropped

    @property
    def macro(self) -> list[str]:
        """The metrics that are macro averages over the classes."""
        data = next(iter(self.evaluations.values())).data
        averaged = (*BY_CLASS, *AREAS) if data.positive is None else ()
        return [name for name, metric in self.definitions.items() if metric in averaged]

    @property
    def points(self) -> dict[str, OperatingPoint]:
        """Where each model's scores were cut into labels, for those that were."""
        if not self._of_labels:
            return {}
        return {name: model.point for name, model in self.evaluations.items() if model.point}

    @property
    def pairs(self) -> list[tuple[str, str]]:
        """The comparisons that are made: each model with the reference, or else all pairs."""
        if self.reference is None:
            return list(combinations(self.evaluations, 2))
        return [(name, self.reference) for name in self.evaluations if name != self.reference]

    def difference(self, a: str, b: str, metric: str) -> Difference:
        """Return model a's metric minus model b's, with its interval and P values."""
        a, b = self._model(a).name, self._model(b).name
        if a == b:
            raise ValueError(f"A difference needs two models; got {a!r} twice.")
        if metric not in self.definitions:
            metric = SYNONYMS.get(metric, metric)
            check_choice("metric", metric, dict.fromkeys([*self.definitions, *BUILT_IN]))
        family = self.pairs if self.reference in (a, b) else list(combinations(self.evaluations, 2))
        tests = [self._test(*pair, metric) for pair in family]
        position = family.index((a, b) if (a, b) in family else (b, a))
        p_values = np.array([test.p_value for test in tests])
        adjusted = (holm(p_values) if self.adjust else p_values)[position]
        test = replace(tests[position], p_adjusted=float(adjusted))
        return test if (a, b) in family else test._reversed()

    def test_all(self, metrics: list[str]) -> None:
        """For drawing: run these metrics' tests now, so that none fails on a half-drawn figure."""
        for pair, metric in product(self.pairs, metrics):
            self._test(*pair, metric)

    def _test(self, a: str, b: str, metric: str) -> Difference:
        if (a, b, metric) not in self._tested:
            first, second = (
                self.scores[name].get(metric) or self.evaluations[name].estimate(metric)
                for name in (a, b)
            )
            models, value = (self.evaluations[a], self.evaluations[b]), first.value - second.value
            definition = self.definitions.get(metric, metric)
            self._tested[a, b, metric] = paired_difference(*models, definition, value)
        return self._tested[a, b, metric]

    def confusion(self, model: str) -> Confusion:
        """Return one model's confusion matrix."""
        return self._model(model).confusion

    def roc(self, model: str) -> Roc | ClassCurves:
        """Return one model's ROC curve; with more than two classes, one for each."""
        return self._model(model).curve(AUC)  # type: ignore[return-value]

    def precision_recall(self, model: str) -> PrecisionRecall | ClassCurves:
        """Return one model's precision–recall curve; with more than two classes, one for each."""
        return self._model(model).curve(AVERAGE_PRECISION)  # type: ignore[return-value]

    def _model(self, name: Any) -> ModelEvaluation:
        check_choice("The model", str(name), self.evaluations)
        return self.evaluations[str(name)]

    def _exported(self) -> list[str]:
        return ["scores", "reference", "lower_is_better", "adjust", "points"]

    def _table(self) -> Any:
        rows, points = [], self.points
        for model, scores in self.scores.items():
            for metric, score in scores.items():
                row = {"model": model, "metric": metric, **score.to_dict()}
                if model in points and metric in self._of_labels:
                    row["threshold"] = points[model].threshold
                if self.reference not in (None, model):
                    test = self.difference(model, str(self.reference), metric)
                    row |= {"difference": test.value, "difference_low": test.low}
                    row |= {"difference_high": test.high, "p_value": test.p_value}
                    row |= {"p_adjusted": test.p_adjusted, "test": test.method}
                rows.append(row)
        return rows

    def _summary(self) -> str:
        return f"models=[{listing(self.scores)}], metrics=[{listing(self.definitions)}]"


def compare(
    y_true: hints.Data,
    models: Mapping[Any, hints.Predictions] | hints.Data,
    *,
    metrics: str | Callable[..., Any] | Iterable[Any] | None = None,
    reference: str | None = None,
    adjust: Literal["holm"] | None = "holm",
    threshold: Rule | Mapping[str, Rule] | None = None,
    pos_label: hints.Label = None,
    classes: hints.ClassNames | None = None,
    X: Any = None,
    sample_weight: hints.Data | None = None,
    counts: hints.Data | None = None,
    groups: hints.Data | None = None,
    nan_policy: hints.NanPolicy = "raise",
    ci: float | None = 0.95,
    ci_method: hints.AreaMethod | hints.ProportionMethod | Literal["delong"] | None = None,
    n_boot: int = 2000,
    random_state: hints.Seed = 0,
) -> Comparison:
    """Score several models on the same cases, and test their differences.

    Parameters
    ----------
    y_true : array-like
        The true labels.
    models : mapping or data frame
        Each model's name, and its labels, its scores or the fitted estimator. Values that all
        belong to the truth's classes are labels.
    metrics : list or mapping, optional
        Any of "accuracy", "balanced_accuracy", "precision", "recall", "specificity", "npv",
        "f1", "mcc", "kappa", "quadratic_kappa", "lr_positive", "lr_negative", "auc",
        "average_precision", "brier" and "log_loss"; scikit-learn's metric
        functions, scorers or scorers' names; your own functions of ``(y_true, y_pred)``, which
        get labels (where a model has scores, say so with `threshold` or ``make_scorer``); or a
        mapping of your own names to these.
        The default is accuracy, precision, recall, F1 and, given scores,
        AUC. With more than two classes, metrics of one class are macro averages.
    reference : str, optional
        The model that the others are tested against. Without one, all pairs are tested.
    adjust : {"holm", None}, default "holm"
        Whether P values are adjusted for each metric's several comparisons.
    threshold : float, rule or mapping, optional
        Where scores are cut into labels: one rule, or one for each model by name. By
        default, probabilities are cut at 0.5 and estimators use ``predict``.
    pos_label : optional
        The positive class. It is inferred only for 0/1, −1/1 and booleans.
    classes : list or mapping, optional
        The classes in order, names for the codes 0, 1, …, or a mapping of value to
        name. Score columns follow this order unless they are named.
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
    methods = dict.fromkeys([*PROPORTION_METHODS, *AUC_METHODS])
    confidence = read_confidence(ci, ci_method, n_boot, random_state, methods)
    check_choice("adjust", adjust, ("holm", None))
    chosen = None if metrics is None else _read_metrics(metrics)
    rows = Rows(sample_weight=sample_weight, counts=counts, groups=groups, nan_policy=nan_policy)
    scorers = any(isinstance(metric, Custom) for metric in (chosen or {}).values())
    data = read_comparison(
        y_true, models, classes=classes, pos_label=pos_label, X=X, scorers=scorers, **rows
    )
    confidence = for_groups(confidence, data.weights, tests=True)
    reference = None if reference is None else str(reference)
    check_choice("reference", reference, [None, *data.models])
    rules = rules_by_model(threshold, list(data.models))
    evaluations = {
        name: ModelEvaluation(name, data, rules.get(name), confidence) for name in data.models
    }
    scored = [name for name, outputs in data.models.items() if outputs.scores]
    if threshold is not None and not scored:
        raise ValueError("threshold= cuts scores, but every model gave labels.")
    for name in rules.keys() - scored if isinstance(threshold, Mapping) else ():
        if rules[name] is not None:
            raise ValueError(f"threshold= cuts scores, but {name!r} gave labels.")
    usual = ["accuracy", "precision", "recall", "f1", *(["auc"] if scored else [])]
    chosen = chosen or _read_metrics(usual)
    _check_method_is_used(ci_method, list(chosen.values()))

    scores: dict[str, dict[str, Estimate]] = {name: {} for name in evaluations}
    losses, of_labels = [], set()
    for key, metric in chosen.items():
        if isinstance(metric, Custom):
            bound = {name: bind(metric, model) for name, model in evaluations.items()}
            each = {name: _estimate(bound[name], model) for name, model in evaluations.items()}
            example = next(filter(None, bound.values()), None)
            reads_labels, is_met = bool(example and example.reads_labels), example is not None
            losses += [key] if example and example.is_loss() else []
        else:
            each = {name: model.estimate(metric) for name, model in evaluations.items()}
            reads_labels = metric not in _OF_SCORES
            is_met = reads_labels or bool(scored)
            losses += [key] if metric in (*LOSSES, "lr_negative") else []
        if not is_met:
            next(iter(evaluations.values())).of("auc")  # a margin waits only for pos_label
            raise ValueError(f"{key} needs scores, but every model gave labels.")
        of_labels |= {key} if reads_labels else set()
        for name, score in each.items():
            scores[name][key] = score
    return Comparison(
        scores, reference, tuple(losses), adjust, evaluations, chosen, frozenset(of_labels)
    )


def _check_method_is_used(method: str | None, metrics: list[str | Custom]) -> None:
    offered = {"auc": AUC_METHODS, "average_precision": AP_METHODS}
    offered |= dict.fromkeys(["accuracy", *BY_CLASS], PROPORTION_METHODS)
    known = {name for m in metrics if isinstance(m, str) for name in offered.get(m, ())}
    if method not in (None, "bootstrap", *known):
        raise ValueError(f"ci_method={method!r} applies to none of these metrics.")


def _read_metrics(metrics: Any) -> dict[str, str | Custom]:
    if isinstance(metrics, str) or callable(metrics):
        metrics = [metrics]
    if isinstance(metrics, Mapping):
        chosen = [(str(name), _read_metric(metric)) for name, metric in metrics.items()]
    else:
        read = [(given, _read_metric(given)) for given in metrics]
        chosen = [(m.name if isinstance(m, Custom) else given.lower(), m) for given, m in read]
    if not chosen:
        raise ValueError("metrics is empty.")
    check_distinct([name for name, _ in chosen], "metrics")
    return dict(chosen)


def _read_metric(metric: Any) -> str | Custom:
    if isinstance(metric, str):
        name = SYNONYMS.get(metric.lower(), metric.lower())
        if name in BUILT_IN:
            return name
        from sklearn.metrics import get_scorer_names

        if metric not in get_scorer_names():
            raise ValueError(
                f"Unknown metric {metric!r}. Use one of {listing(BUILT_IN, 20)}, the name of a "
                "scikit-learn scorer, or a function."
            )
    return read_custom(metric)


def _estimate(metric: BoundMetric | None, model: ModelEvaluation) -> Estimate:
    if metric is None:
        return Estimate(np.nan)
    counted, statistic = resampled([metric], [model])
    value = float(statistic(counted.total)[0])
    confidence = model.label_confidence if metric.reads_labels else model.confidence
    if confidence.level is None:
        return Estimate(value)
    if counted.subjects is None and confidence.search is None:
        values = counted.bootstrap(statistic, confidence, slow=True)[:, 0]
        found = bootstrap_estimate(value, values, counted, confidence)
    else:  # percentiles would need more groups, or far more resamples
        error = counted.variance(statistic, confidence, slow=True)[0] ** 0.5
        limits = value + np.array([-1, 1]) * confidence.critical(counted.df) * error
        method = "bootstrap variance" if counted.df is None else "jackknife"
        found = estimate(value, limits, method + counted.note + confidence.note, confidence.level)
    # Resampling a perfect score measures nothing.
    return found if found.high - found.low > 1e-12 * abs(value) else Estimate(value)
