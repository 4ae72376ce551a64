"""Pointwise bands around curves, and the partial AUC, from resampled counts."""

from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from evalplots._inputs.options import Confidence
from evalplots._stats.arithmetic import divide
from evalplots._stats.counts import Statistic, WeightedCounts
from evalplots._stats.intervals import (
    effective_cases,
    is_thin,
    percentile_limits,
    proportion_cases,
    proportion_limits,
    widened,
    wilson,
)
from evalplots._stats.label_metrics import from_proportion
from evalplots._stats.ranking import ClassScores, Ranking, jeffreys_prior, running_totals
from evalplots._typing import Array
from evalplots._validation import check_choice
from evalplots.metrics._result import Estimate, estimate

_GRID = 40  # thresholds from each class, between which a resample treats scores as equal
_ROUNDING = 12  # decimals, past which a difference is only rounding error


class Band(NamedTuple):
    """Lower and upper limits along x."""

    x: Array
    low: Array
    high: Array
    level: float


def rate(side: ClassScores, thresholds: Array) -> Array:
    """The proportion of a class at or above each descending threshold, after a first zero."""
    return np.concatenate([[0], side.at_least(thresholds) / side.total])


def fraction(metric: str, tp: Any, fp: Any, positives: Any, negatives: Any) -> tuple[Any, Any]:
    """The hits and the base of a proportion at each threshold; for F1, of its Jaccard index."""
    check_choice("metric", metric, ("precision", "recall", "f1", "specificity", "flagged"))
    if metric == "precision":
        return tp, tp + fp
    if metric == "recall":
        return tp, positives
    if metric == "f1":
        return tp, positives + fp
    return (
        (negatives - fp, negatives) if metric == "specificity" else (tp + fp, positives + negatives)
    )


def _heights(where: Array, x: Array, y: Array) -> Array:
    """Interpolate curves, which run along the last axis from x = 0 or more to x = 1."""
    x, y = np.atleast_2d(x, y)
    defined = np.isfinite(x[:, -1:] + y[:, -1:])  # a resample of subjects may lack a class
    # Laid end to end, all curves take a single call.
    starts = 2 * np.arange(len(x))[:, None]
    x = np.where(defined, x, 0)
    heights = np.interp(
        np.clip(where, x[:, :1], x[:, -1:]) + starts, (x + starts).ravel(), y.ravel()
    )
    return np.where(defined, heights, np.nan)


def level_of(confidence: Confidence) -> float:
    if confidence.few_groups:
        raise ValueError(f"A band cannot be measured from {confidence.few_groups} groups.")
    if confidence.level is None:
        raise ValueError("A band needs a level, but ci=None. Pass ci=0.95, or leave out band=.")
    return confidence.level


def _resampled_band(
    ranking: Ranking, confidence: Confidence, x: Array, curve: Any, then: Any = np.asarray
) -> Band:
    """`curve` turns running totals into two coordinates, and `then` the second into a height."""
    level = level_of(confidence)
    grid = ranking.grid(_GRID)
    counted = ranking.counted(np.concatenate([np.array([np.inf], grid.dtype), grid]))

    def heights(cells: Array) -> Array:
        return np.asarray(then(_heights(x, *curve(*running_totals(cells)))))

    values = counted.bootstrap(heights, confidence, jeffreys_prior(counted))
    low, high = percentile_limits(values, counted, confidence)
    # The grid cuts corners, which would show beside the narrow band of millions of rows.
    thresholds = np.append([np.inf], ranking.outline(step=0.01))
    exact = _heights(
        x, *curve(*(np.append(s.at_least(thresholds), s.total) for s in ranking.sides))
    )[0]
    exact = then(exact)
    shift = (exact - heights(counted.total)[0]) * (high - low < 0.03)
    return Band(
        x, np.fmin(low + shift, exact).clip(0), np.fmax(high + shift, exact).clip(max=1), level
    )


def _rates(true: Array, false: Array) -> tuple[Array, Array]:
    return divide(false, false[..., -1:]), divide(true, true[..., -1:])


def roc_band(ranking: Ranking, confidence: Confidence) -> Band:
    least = min(1 / ranking.negatives.cases, 0.005)
    fpr = np.concatenate(
        [[0], np.geomspace(least, 0.1, 24, endpoint=False), np.linspace(0.1, 1, 37)]
    )
    band = _resampled_band(ranking, confidence, fpr, _rates)
    band.low[0], band.low[-1] = 0, 1  # every curve joins the corners
    return band


def precision_band(ranking: Ranking, confidence: Confidence) -> Band:
    def curve(true: Array, false: Array) -> tuple[Array, Array]:
        """False positives, unlike precision, rise evenly with recall across equal scores."""
        true, false = (np.insert(side, 0, 0, axis=-1) for side in (true, false))
        return divide(true, true[..., -1:]), divide(false, true[..., -1:])

    recall = np.linspace(0, 1, 101)[1:]
    recall = recall[recall >= min(3 / ranking.positives.cases, 0.5)]  # before that, anything goes
    recall[-1] -= 1e-9  # where the last positive is reached, not the last negative
    return _resampled_band(
        ranking, confidence, recall, curve, lambda false: recall / (recall + false)
    )


def _by_threshold(metric: str) -> tuple[Statistic, Statistic]:
    """The hits and the base of a proportion at each threshold, from a ranking's counts."""

    def part(cells: Array, which: int) -> Array:
        true, false = running_totals(cells)
        parts = fraction(metric, true[..., :-1], false[..., :-1], true[..., -1:], false[..., -1:])
        return np.broadcast_to(parts[which], true[..., :-1].shape)

    return partial(part, which=0), partial(part, which=1)


def design_factors(ranking: Ranking, metric: str, level: float) -> tuple[Array, Array]:
    """Some thresholds, ascending, and what groups leave of a proportion's effective size."""
    grid = ranking.grid(_GRID)
    counted = ranking.counted(grid)
    grouped, independent = (
        proportion_cases(one, *_by_threshold(metric), Confidence(level))[1]
        for one in (counted, replace(counted, subjects=None))
    )
    return grid[::-1], np.nan_to_num(divide(grouped, independent), nan=1)[::-1]


def threshold_band(ranking: Ranking, metric: str, confidence: Confidence) -> Band:
    level = level_of(confidence)
    thresholds = ranking.outline(step=0.05 if ranking.grouped else 0.005)

    counted, pointwise = ranking.counted(thresholds), replace(confidence, method=None)
    _, limits, _ = proportion_limits(counted, *_by_threshold(metric), pointwise)
    low, high = (from_proportion(metric, limit)[::-1] for limit in limits)
    return Band(thresholds[::-1].astype(float), low, high, level)


def _area_up_to(limit: float, fpr: Array, tpr: Array) -> Array:
    """The area under curves that start from the origin, along the last axis."""
    run, rise = np.diff(fpr, prepend=0), np.diff(tpr, prepend=0)
    kept = np.clip(limit - (fpr - run), 0, run)
    return np.asarray((kept * (tpr - rise + rise * np.nan_to_num(divide(kept, run)) / 2)).sum(-1))


def partial_auc_estimate(ranking: Ranking, max_fpr: float, confidence: Confidence) -> Estimate:
    """The area up to `max_fpr`. Divided by that width, it is a mean sensitivity."""
    positives, negatives = ranking.sides
    last = negatives.at_depth(np.array([negatives.total * (1 - max_fpr) * (1 - 1e-9)]))
    thresholds = ranking.thresholds[ranking.thresholds >= last]
    area = float(_area_up_to(max_fpr, rate(negatives, thresholds), rate(positives, thresholds)))
    if confidence.level is None:
        return Estimate(area)

    def mean_sensitivity(cells: Array) -> Array:
        return _area_up_to(max_fpr, *_rates(*running_totals(cells))) / max_fpr

    grid = np.union1d(ranking.grid(_GRID), last)[::-1]
    counted = ranking.counted(grid)
    proportion = min(round(area / max_fpr, _ROUNDING), 1)
    size = _effective_size(counted, mean_sensitivity, proportion, positives.cases, confidence)
    limits = wilson(proportion, size, confidence.critical())
    method = (
        "Wilson, bootstrap variance" if counted.subjects is None else "Wilson, jackknife variance"
    )

    # Only the highest negatives take part, and a sample of few may lack the rare ones that
    # outscore most positives. Jeffreys' prior allows for them, as in the curve's band.
    if is_thin(proportion, min(positives.cases, max_fpr * negatives.cases)):
        counted = ranking.counted(np.concatenate([np.array([np.inf], grid.dtype), grid]))
        draws = counted.bootstrap(mean_sensitivity, confidence, jeffreys_prior(counted))
        limits = widened(limits, percentile_limits(draws, counted, confidence))
        method += ", widened to Jeffreys"
    low, high = np.clip(limits, 0, 1) * max_fpr
    limits_of_area = min(low, area), max(high, area)
    return estimate(area, limits_of_area, method + counted.plain_note, confidence.level)


def _effective_size(
    counted: WeightedCounts,
    statistic: Statistic,
    proportion: float,
    positives: float,
    confidence: Confidence,
) -> Array:
    """How many plain cases would estimate a mean sensitivity as precisely as these counts do."""
    variance = counted.variance(statistic, confidence)
    has_spread = 0 < proportion < 1 and np.sqrt(variance).round(_ROUNDING) > 0
    if counted.subjects is None:
        if not has_spread:
            return np.asarray(positives)
        return effective_cases(proportion, variance, positives)
    if not has_spread:  # each group that has a positive is one case
        in_each_group = counted.by_group(lambda cells: running_totals(cells)[0][:, -1])
        return np.asarray(np.count_nonzero(in_each_group))
    variance = variance * (confidence.critical(counted.df) / confidence.critical()) ** 2
    return effective_cases(proportion, variance, positives)
