"""Paired differences between two models, with their tests."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evalplots._inputs.options import Confidence
from evalplots._stats.area_variance import spread_of
from evalplots._stats.areas import AREAS
from evalplots._stats.arithmetic import divide
from evalplots._stats.counts import (
    WeightedCounts,
    degrees_of_freedom,
    distinct_rows,
    variance_of_sum,
    weighted_counts,
)
from evalplots._stats.intervals import THIN, are_classes_thin
from evalplots._stats.label_metrics import LIKELIHOOD_RATIOS, margins
from evalplots._typing import Array
from evalplots.metrics._comparison.evaluation import MEANS, ModelEvaluation
from evalplots.metrics._comparison.scorers import Custom, bind, resampled
from evalplots.metrics._estimates.areas import groups_of_each_class
from evalplots.metrics._estimates.losses import mean_and_variance
from evalplots.metrics._result import Estimate, withheld


@dataclass(frozen=True, repr=False)
class Difference(Estimate):
    """One model's metric minus another's, or one subgroup's minus another's.

    Attributes
    ----------
    value, low, high : float
        The difference and its interval, not adjusted for other comparisons.
    method : str
        The test.
    p_value : float
        Two-sided, and not adjusted.
    p_adjusted : float
        Holm's adjustment, over this metric's comparisons; `p_value` again under ``adjust=None``.
    """

    p_value: float = math.nan
    p_adjusted: float = math.nan

    def _summary(self) -> str:
        return f"{super()._summary()}, p_value={self.p_value:.3g}, p_adjusted={self.p_adjusted:.3g}"

    def _columns(self) -> dict[str, Any]:
        """For a data frame's row, after those of the estimate that is tested."""
        limits = {"difference_low": self.low, "difference_high": self.high}
        p_values = {"p_value": self.p_value, "p_adjusted": self.p_adjusted}
        return {"difference": self.value, **limits, **p_values, "test": self.method}

    def _reversed(self) -> "Difference":
        return replace(self, value=-self.value, low=-self.high, high=-self.low)


def holm(p_values: Array) -> Array:
    """Holm's step-down adjustment. NaN stays NaN, and is no comparison."""
    order = np.argsort(p_values)  # NaN last
    remaining = np.isfinite(p_values).sum() - np.arange(len(order))
    adjusted = np.empty(len(order))
    adjusted[order] = np.minimum(np.maximum.accumulate(p_values[order] * remaining), 1)
    return adjusted


def adjusted(
    tests: Mapping[tuple[Any, Any], Difference], a: Any, b: Any, adjust: Any
) -> Difference:
    """a minus b, with its P value adjusted over a family that has them in either order."""
    pair, p_values = (
        (a, b) if (a, b) in tests else (b, a),
        np.array([t.p_value for t in tests.values()]),
    )
    p_value = (holm(p_values) if adjust else p_values)[list(tests).index(pair)]
    test = replace(tests[pair], p_adjusted=float(p_value))
    return test if pair == (a, b) else test._reversed()


def paired_difference(
    a: ModelEvaluation, b: ModelEvaluation, metric: str | Custom, value: float
) -> Difference:
    """Test `value`, which is a's metric minus b's."""
    data, confidence = a.data, a.confidence
    weights = data.weights
    if not math.isfinite(value) or confidence.few_groups:
        return Difference(value)
    variance: Any
    if isinstance(metric, Custom):
        bound: Any = [bind(metric, model) for model in (a, b)]
        confidence = _for_labels(a, b) if bound[0].reads_labels else confidence
        counted, both = resampled(bound, [a, b])
        variance = counted.variance(
            lambda cells: np.subtract(*both(cells).T), confidence, slow=True
        )
        method = "paired bootstrap" if weights.groups is None else "paired jackknife"
    elif metric == "c_index" or (metric == "net_benefit" and weights.censoring):
        own = weights.as_given
        variance = variance_of_sum(a.influence(metric) - b.influence(metric), own)
        df = None if own.groups is None else degrees_of_freedom(data.true, own)
        return from_variance(
            value, variance, "paired infinitesimal jackknife" + own.note, df, confidence
        )
    elif metric in AREAS:
        if len(a.terms) > 1 and are_classes_thin([t.ranking.positives.cases for t in a.terms]):
            return Difference(value, withheld=withheld(value).withheld)
        if weights.groups is not None and all(
            min(groups_of_each_class(term.ranking)) < 2 for term in a.terms
        ):
            return Difference(value)  # one group has no spread
        terms = [*a.terms, *(replace(term, factor=-term.factor) for term in b.terms)]
        variance = spread_of(AREAS[metric], terms).variance
        method = "DeLong" if metric == "auc" and weights.as_given.simple else "paired jackknife"
    elif metric in MEANS:
        confidence = _for_labels(a, b) if metric == "cost" else confidence
        _, variance = mean_and_variance(a.case_values(metric) - b.case_values(metric), weights)
        method = "paired t"
    elif metric in LIKELIHOOD_RATIOS:
        return _of_likelihood_ratios(a, b, metric, value)
    else:
        confidence = _for_labels(a, b)
        if weights.simple and (rows := _proportions_base(a, metric)) is not None:
            return _mcnemar(a, b, rows, metric == "accuracy", value, confidence)
        variance, method = _label_variance(a, b, metric), "paired jackknife"
    df = None if method == "DeLong" else degrees_of_freedom(data.true, weights)
    method += weights.note + confidence.note
    return from_variance(value, float(variance), method, df, confidence)


def _for_labels(a: ModelEvaluation, b: ModelEvaluation) -> Confidence:
    """Allowing for the wider search, if either model's threshold was chosen on these rows."""
    searches = filter(None, (model.label_confidence.search for model in (a, b)))
    return replace(
        a.confidence, search=max(searches, key=lambda s: s.adjusted(0.001), default=None)
    )


def _proportions_base(model: ModelEvaluation, metric: str) -> Array | None:
    """The rows that a metric is a proportion of, if they are the same for every model."""
    true, of = model.data.true, model.of(metric)
    if metric == "accuracy":
        return np.ones(len(true), bool)
    if metric in ("recall", "specificity") and of != "macro":
        return np.asarray((true == of) == (metric == "recall"))
    return None


def _label_variance(a: ModelEvaluation, b: ModelEvaluation, metric: str) -> Any:
    data, listed = a.data, a.data.classes.is_listed
    if len(listed) == 2:
        cells = np.array(list(np.ndindex(2, 2, 2))).T
        kind = 4 * data.true.astype(np.intp) + 2 * a.predicted + b.predicted
    else:
        kind, examples = distinct_rows(columns := [data.true, a.predicted, b.predicted])
        cells = np.array([column[examples] for column in columns])
    counted = weighted_counts(kind, cells.shape[1], data.weights)

    def difference(weight_sum: Array) -> Array:
        first, second = (
            margins(cells[0], said, len(listed), weight_sum).value(metric, a.of(metric), listed)
            for said in cells[1:]
        )
        with np.errstate(invalid="ignore"):
            return np.asarray(first - second)

    variance = counted.jackknife(difference).variance
    if len(listed) > 2:
        return variance
    # Where the models hardly part on a class, that says little about how often they would. So
    # the variance gets what half a case in each discordant cell adds (Agresti and Min 2005).
    total, square = counted.total.reshape(2, 4), counted.square.reshape(2, 4)
    weight = np.nan_to_num(divide(square.sum(axis=1), total.sum(axis=1)))[:, None]
    added = (
        (total[:, 1:3].sum(axis=1, keepdims=True) < THIN * weight)
        * np.array([0, 0.5, 0.5, 0])
        * weight
    )
    plain = WeightedCounts(counted.total, counted.square)
    padded = WeightedCounts((total + added).ravel(), (square + added * weight).ravel())
    slack = (
        padded.jackknife(difference).variance - plain.jackknife(difference).variance
        if added.any()
        else 0
    )
    return variance + max(np.nan_to_num(slack), 0)


def _of_likelihood_ratios(
    a: ModelEvaluation, b: ModelEvaluation, metric: str, value: float
) -> Difference:
    """Ratios are far from normal, so the test is of their logs, and the interval is MOVER's."""
    data, confidence, said = a.data, _for_labels(a, b), int(metric == "lr_positive")
    true, first, second = (c == a.of(metric) for c in (data.true, a.predicted, b.predicted))
    counted = weighted_counts(4 * true + 2 * first + second, 8, data.weights)
    weight = divide(*(c.reshape(2, 4).sum(axis=1) for c in (counted.square, counted.total)))
    added = np.outer(weight, [0, 0.5, 0.5, 0]).ravel()  # which keeps every log finite

    def logs(weight_sum: Array) -> Array:
        cells = (weight_sum + added).reshape(*weight_sum.shape[:-1], 2, 2, 2)
        rates = np.stack([cells[..., said, :].sum(-1), cells[..., said].sum(-1)], axis=-1)
        each = np.log(rates / cells.sum(axis=(-1, -2))[..., None])
        return np.asarray((each[..., 1, :] - each[..., 0, :]) @ [[1, 0, 1], [0, 1, -1]])

    *own, variance = counted.jackknife(logs).variance
    method = "paired jackknife, log scale" + counted.note + confidence.note
    df = degrees_of_freedom(data.true, data.weights)
    test = from_variance(float(logs(counted.total)[2]), variance, method, df, confidence)
    x, y = a.estimate(metric), b.estimate(metric)
    correlation = np.nan_to_num(divide(sum(own) - variance, 2 * np.sqrt(np.prod(own)))).clip(-1, 1)
    u, v = np.abs([[x.low, x.high], [y.high, y.low]] - np.array([[x.value], [y.value]]))
    below, above = np.sqrt((u - v) ** 2 + 2 * (1 - correlation) * u * v).tolist()
    return replace(test, value=value, low=value - below, high=value + above)


def _searched(p_value: float, confidence: Confidence) -> float:
    return p_value if confidence.search is None else float(confidence.search.adjusted(p_value))


def from_variance(
    value: float, variance: float, method: str, df: float | None, confidence: Confidence
) -> Difference:
    from scipy.special import ndtr, stdtr

    if not variance >= 1e-24:  # the models never part, or always by the same amount
        if abs(value) < 1e-12:
            return Difference(value, value, value, method, confidence.level, p_value=1.0)
        return Difference(value, method=method)
    error = math.sqrt(variance)
    half = float(confidence.critical(df)) * error
    tail = ndtr(-abs(value) / error) if df is None else stdtr(df, -abs(value) / error)
    p_value = _searched(2 * float(tail), confidence)
    return Difference(value, value - half, value + half, method, confidence.level, p_value)


def _mcnemar(
    a: ModelEvaluation,
    b: ModelEvaluation,
    rows: Array,
    exact_class: bool,
    value: float,
    confidence: Confidence,
) -> Difference:
    """The exact test, with the interval that always agrees with it (Fay and Lumbard 2021)."""
    from scipy.special import betainc

    true, positive, counts = a.data.true, a.data.positive, a.data.weights.counts
    first, second = (
        model.predicted == true
        if exact_class
        else (model.predicted == positive) == (true == positive)
        for model in (a, b)
    )
    cases = np.bincount((2 * first + second)[rows], None if counts is None else counts[rows], 4)
    only_b, only_a, n = float(cases[1]), float(cases[2]), float(cases.sum())
    fewer, more = sorted([only_a, only_b])
    p_value = min(2 * float(betainc(more, fewer + 1, 0.5)), 1.0) if more else 1.0
    low = high = math.nan
    if confidence.level is not None:
        low = _melded_limit(only_a, only_b, n, confidence.tail)
        high = -_melded_limit(only_b, only_a, n, confidence.tail)
    method = "exact McNemar" + confidence.note
    return Difference(value, low, high, method, confidence.level, _searched(p_value, confidence))


def _melded_limit(wins: float, losses: float, n: float, tail: float) -> float:
    """The lower limit of (wins − losses) / n: a quantile of P(discordant) × (2 P(win) − 1)."""
    from scipy.optimize import brentq
    from scipy.special import betainc, betaincinv, ndtr

    discordant = wins + losses
    if not wins:
        return (
            -float(betaincinv(discordant + 1, n - discordant, 1 - tail)) if discordant < n else -1.0
        )
    is_ahead = bool(betainc(wins, losses + 1, 0.5) < tail)
    shape = (discordant, n - discordant + 1) if is_ahead else (discordant + 1, n - discordant)
    z = np.linspace(-7, 7, 401)
    density = np.exp(-(z**2) / 2)
    proportions = betaincinv(*shape, ndtr(z)) if shape[1] else np.ones(len(z))

    def below(limit: float) -> float:
        chance = betainc(
            wins, losses + 1, np.clip((1 + limit / proportions.clip(1e-300)) / 2, 0, 1)
        )
        return float(np.average(chance, weights=density)) - tail

    return float(brentq(below, -1, 1, xtol=1e-14))
