"""The difference in one model's metric between two subgroups, with its test."""

import math
from dataclasses import replace
from functools import partial
from statistics import NormalDist
from typing import Any

import numpy as np

from evalplots._inputs.options import Confidence
from evalplots._stats import intervals
from evalplots._stats.area_variance import independent_variance
from evalplots._stats.areas import AREAS, AUC
from evalplots._stats.arithmetic import divide
from evalplots._stats.counts import degrees_of_freedom, jackknife_spread, pooled_groups
from evalplots._stats.label_metrics import BY_CLASS
from evalplots._typing import Array
from evalplots.metrics._comparison.differences import Difference, from_variance
from evalplots.metrics._comparison.evaluation import MEANS, PartEvaluation
from evalplots.metrics._comparison.measures import measure_part
from evalplots.metrics._comparison.scorers import Custom, bind, resampled
from evalplots.metrics._estimates.labels import class_cases
from evalplots.metrics._result import Estimate

_TESTED_AT = 0.95  # the level of the limits that MOVER's P value is read from


def subgroup_difference(
    a: PartEvaluation, b: PartEvaluation, metric: str | Custom, scores: tuple[Estimate, Estimate]
) -> Difference:
    """`scores` are the two subgroups' own estimates.

    A threshold chosen on all rows favours neither subgroup, so no allowance is made for it.
    """
    value, weights, confidence = scores[0].value - scores[1].value, a.data.weights, a.confidence
    if not math.isfinite(value) or confidence.few_groups or b.confidence.few_groups:
        return Difference(value)
    groups = a.whole.data.weights.groups
    if groups is not None and np.isin(groups[a.rows], groups[b.rows]).any():
        return _with_shared_groups(a, b, metric, scores)
    if groups is None and (proportions := _proportions(a, b, metric)):
        return _of_proportions(proportions, value, a)
    if not (metric == "auc" and weights.simple and a.of("auc") != "macro"):
        return _mover(a, b, metric, scores)
    test = _delong(a, b, value)
    sizes = [min(side.cases for side in part.terms[0].ranking.sides) for part in (a, b)]
    is_thin = intervals.is_thin(np.array([score.value for score in scores]), np.array(sizes)).any()
    return (
        _widened(test, _mover(a, b, metric, scores))
        if is_thin and confidence.method != "delong"
        else test
    )


def _proportions(a: PartEvaluation, b: PartEvaluation, metric: str | Custom) -> Any:
    """If the metric is a proportion: each subgroup's, and the plain cases that it is worth."""
    if metric == "accuracy":
        return [class_cases(part.confusion._cells, "accuracy", 0) for part in (a, b)]
    if metric in BY_CLASS and metric != "f1" and isinstance(place := a.of(str(metric)), int):
        return [class_cases(part.confusion._cells, str(metric), place) for part in (a, b)]
    return []


def _widened(test: Difference, mover: Difference) -> Difference:
    low, high = map(float, intervals.widened((test.low, test.high), (mover.low, mover.high)))
    p_value = float(np.fmax(test.p_value, mover.p_value))
    return Difference(
        test.value, low, high, f"{test.method}, widened to MOVER", mover.level, p_value
    )


def _delong(a: PartEvaluation, b: PartEvaluation, value: float) -> Difference:
    """With Welch's degrees of freedom, as R's pROC has them."""
    rankings = [part.terms[0].ranking for part in (a, b)]
    variances = np.array([independent_variance(AUC, ranking) for ranking in rankings])
    cases = np.array([sum(side.total for side in ranking.sides) for ranking in rankings])
    df = float(divide(variances.sum() ** 2, (variances**2 / (cases - 1)).sum()))
    return from_variance(value, variances.sum(), "unpaired DeLong", df, a.confidence)


def _of_proportions(proportions: Any, value: float, a: PartEvaluation) -> Difference:
    from scipy.optimize import brentq

    first, second = proportions

    def z(difference: float) -> float:
        return intervals.difference_score(first, second, difference)

    limits, critical = [math.nan] * 2, a.confidence.critical()
    if a.confidence.level is not None:
        limits = [
            end
            if value == end
            else brentq(lambda d: abs(z(d)) - critical, value, end * (1 - 1e-12))
            for end in (-1.0, 1.0)
        ]
    method = "Miettinen–Nurminen" + a.data.weights.note
    p_value = 2 * NormalDist().cdf(-abs(z(0)))
    return Difference(value, limits[0], limits[1], method, a.confidence.level, p_value)


def _mover(
    a: PartEvaluation,
    b: PartEvaluation,
    metric: str | Custom,
    scores: tuple[Estimate, Estimate],
    correlation: float | None = None,
) -> Difference:
    """Zou and Donner's limits from each subgroup's own, and the P value that they imply."""
    value, level = scores[0].value - scores[1].value, a.confidence.level

    def reach(level: float) -> Array:
        """How far the limits lie below and above the difference."""
        x, y = (
            _pointwise(part, metric, own, level) for part, own in zip((a, b), scores, strict=True)
        )
        u, v = np.abs([[x.low, x.high], [y.high, y.low]] - np.array([[x.value], [y.value]]))
        with np.errstate(invalid="ignore"):
            return np.asarray(np.sqrt((u - v) ** 2 + 2 * (1 - (correlation or 0)) * u * v))

    tested = reach(_TESTED_AT)
    if np.isnan(tested).any():
        return Difference(value, withheld=scores[0].withheld or scores[1].withheld)
    below, above = tested if level == _TESTED_AT else reach(level) if level else (math.nan,) * 2
    z = np.nan_to_num(
        divide(abs(value) * Confidence(_TESTED_AT).critical(), tested[int(value < 0)])
    )
    weights = a.data.weights
    method = "unpaired MOVER" if correlation is None else "paired MOVER"
    method += weights.note
    p_value = 2 * NormalDist().cdf(-float(z))
    return Difference(value, float(value - below), float(value + above), method, level, p_value)


def _pointwise(part: PartEvaluation, metric: str | Custom, own: Estimate, level: float) -> Estimate:
    if own.level == level and "simultaneous" not in str(own.method):
        return own
    confidence = replace(part.confidence, level=level)
    return measure_part(replace(part, confidence=confidence, is_pointwise=True), metric)


def _with_shared_groups(
    a: PartEvaluation, b: PartEvaluation, metric: str | Custom, scores: tuple[Estimate, Estimate]
) -> Difference:
    """The paired jackknife where most groups are in both subgroups, and else correlated limits."""
    data, rows = a.whole.data, np.concatenate([a.rows, b.rows])
    weights: Any = data.weights.take(rows)
    in_a, in_b = np.split(weights.groups, [len(a.rows)])
    shared = len(np.intersect1d(in_a, in_b)) / (weights.groups.max() + 1)
    groups = pooled_groups(weights.groups)
    first, second = (
        _moved(part, metric, codes, groups.max() + 1)
        for part, codes in zip((a, b), np.split(groups, [len(a.rows)]), strict=True)
    )
    cosine = divide(first @ second, math.sqrt((first @ first) * (second @ second)))
    mover = partial(_mover, a, b, metric, scores, float(np.nan_to_num(cosine).clip(-1, 1)))
    if shared <= 0.5:
        return mover()
    variance = jackknife_spread(first - second, np.zeros(len(first))).variance
    value, df = scores[0].value - scores[1].value, degrees_of_freedom(data.true[rows], weights)
    test = from_variance(value, variance, "paired jackknife, by group", df, a.confidence)
    is_thin = any(intervals.is_thin(*own) for own in _proportions(a, b, metric))
    return _widened(test, mover()) if is_thin else test


def _moved(part: PartEvaluation, metric: str | Custom, groups: Array, count: int) -> Array:
    """How far each of `count` groups moves the subgroup's estimate, as the jackknife has it."""
    weights = replace(part.data.weights, groups=groups)
    if metric in (*AREAS, *MEANS, "c_index"):
        sizes = weights.as_given.weight_sum
        sizes = np.ones(len(groups)) if sizes is None else sizes
        sums = part.influence(str(metric)) * sizes
        left = 1 - np.bincount(groups, sizes, count) / sizes.sum()
        return np.asarray(np.bincount(groups, sums, count) / left)
    part = replace(part, data=replace(part.data, weights=weights))
    if isinstance(metric, Custom):
        bound: Any = bind(metric, part)
        counted, statistic = resampled([bound], [part])
    else:
        cells, listed = part.confusion._cells, part.data.classes.is_listed
        counted = cells.counted

        def statistic(weight_sum: Array, /) -> Array:
            return cells.margins(weight_sum).value(metric, part.of(metric), listed)

    without = counted.by_group(lambda own: statistic(np.maximum(counted.total - own, 0)))
    moved = np.nan_to_num(statistic(counted.total) - without, posinf=0, neginf=0).ravel()
    return np.pad(moved, (0, count - len(moved)))
