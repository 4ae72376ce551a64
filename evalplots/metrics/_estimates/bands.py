"""Pointwise bands around curves, and the partial AUC, from resampled counts."""

from collections.abc import Callable
from dataclasses import replace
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
    widened,
    wilson,
)
from evalplots._stats.label_metrics import Fraction, from_proportion
from evalplots._stats.ranking import ClassScores, Ranking, jeffreys_prior, running_totals
from evalplots._typing import Array
from evalplots._validation import check_choice
from evalplots.metrics._result import Estimate, estimate

_GRID = 40  # thresholds from each class, between which a resample treats scores as equal
_ROUNDING = 12  # decimals, past which a difference is only rounding error
_NARROW = 0.03  # the height of a band, under which the grid's error would show
# The most that a rate may change between two points of a band. With groups, each point needs a
# jackknife, so there are fewer.
_BAND_STEP = 0.005
_GROUPED_BAND_STEP = 0.05


class Band(NamedTuple):
    """Lower and upper limits along x."""

    x: Array
    low: Array
    high: Array
    level: float


def rate(side: ClassScores, thresholds: Array) -> Array:
    """The proportion of a class at or above each descending threshold, after a first zero."""
    return np.concatenate([[0], side.at_least(thresholds) / side.total])


def fraction(metric: str, tp: Any, fp: Any, positives: Any, negatives: Any) -> Fraction:
    """The hits and the base of a proportion at each threshold; for F1, of its Jaccard index."""
    check_choice("metric", metric, ("precision", "recall", "f1", "specificity", "flagged"))
    if metric == "precision":
        return Fraction(tp, tp + fp)
    if metric == "recall":
        return Fraction(tp, positives)
    if metric == "f1":
        return Fraction(tp, positives + fp)
    if metric == "specificity":
        return Fraction(negatives - fp, negatives)
    return Fraction(tp + fp, positives + negatives)


def _heights(where: Array, x: Array, y: Array) -> Array:
    """Each curve's y at the x values `where`, with one row for each curve.

    The curves run along the last axis of `x` and `y`, from x = 0 or more to x = 1.
    """
    x, y = np.atleast_2d(x, y)
    defined = np.isfinite(x[:, -1:] + y[:, -1:])  # a resample of subjects may lack a class
    # Laid end to end, all curves take a single call.
    starts = 2 * np.arange(len(x))[:, None]
    x = np.where(defined, x, 0)
    within_curves = np.clip(where, x[:, :1], x[:, -1:])
    heights = np.interp(within_curves + starts, (x + starts).ravel(), y.ravel())
    return np.where(defined, heights, np.nan)


def level_of(confidence: Confidence) -> float:
    """The confidence level of a band. Raise a ValueError that says why if there is none."""
    if confidence.few_groups:
        raise ValueError(f"A band cannot be measured from {confidence.few_groups} groups.")
    if confidence.level is None:
        raise ValueError("A band needs a level, but ci=None. Pass ci=0.95, or leave out band=.")
    return confidence.level


def _counted_with_top_cell(ranking: Ranking, grid: Array) -> WeightedCounts:
    """Count a ranking on a grid, with an empty cell above all scores for Jeffreys' prior."""
    return ranking.counted(np.concatenate([np.array([np.inf], grid.dtype), grid]))


def _resampled_band(
    ranking: Ranking,
    confidence: Confidence,
    x: Array,
    coordinates: Callable[[Array, Array], tuple[Array, Array]],
    to_height: Callable[[Array], Array] = np.asarray,
) -> Band:
    """A curve's pointwise bootstrap band at the values `x`.

    `coordinates` turns running true and false positives into an x and a y that can be interpolated
    linearly, and `to_height` turns the interpolated y into the curve's height.
    """
    level = level_of(confidence)
    counted = _counted_with_top_cell(ranking, ranking.grid(_GRID))

    def heights_of_totals(tp: Array, fp: Array) -> Array:
        return to_height(_heights(x, *coordinates(tp, fp)))

    def heights(cells: Array) -> Array:
        return heights_of_totals(*running_totals(cells))

    values = counted.bootstrap(heights, confidence, jeffreys_prior(counted))
    low, high = percentile_limits(values, counted, confidence)

    # The grid cuts corners, which would show beside the narrow band of millions of rows.
    thresholds = np.append([np.inf], ranking.tracing_thresholds(step=0.01))
    tp, fp = (np.append(side.at_least(thresholds), side.total) for side in ranking.sides)
    exact = heights_of_totals(tp, fp)[0]
    grid_error = exact - heights(counted.total)[0]
    shift = grid_error * (high - low < _NARROW)
    low = np.fmin(low + shift, exact).clip(min=0)
    high = np.fmax(high + shift, exact).clip(max=1)
    return Band(x, low, high, level)


def _rates(tp: Array, fp: Array) -> tuple[Array, Array]:
    """The false and the true positive rates, from running totals that end in the class totals."""
    return divide(fp, fp[..., -1:]), divide(tp, tp[..., -1:])


def roc_band(ranking: Ranking, confidence: Confidence) -> Band:
    """The pointwise band of the ROC curve's true positive rate, at fixed false positive rates."""
    lowest = min(1 / ranking.negatives.cases, 0.005)
    steep_part = np.geomspace(lowest, 0.1, 24, endpoint=False)
    fpr = np.concatenate([[0], steep_part, np.linspace(0.1, 1, 37)])
    band = _resampled_band(ranking, confidence, fpr, _rates)
    # Every curve joins the corners.
    band.low[0] = 0
    band.low[-1] = 1
    return band


def precision_band(ranking: Ranking, confidence: Confidence) -> Band:
    """The pointwise band of the precision, at fixed values of recall."""
    recall = np.linspace(0, 1, 101)[1:]
    lowest = min(3 / ranking.positives.cases, 0.5)  # before three positives, anything is possible
    recall = recall[recall >= lowest]
    recall[-1] -= 1e-9  # where the last positive is reached, not the last negative

    def coordinates(tp: Array, fp: Array) -> tuple[Array, Array]:
        """Recall, and false positives per positive, which unlike precision is linear in ties."""
        tp = np.insert(tp, 0, 0, axis=-1)
        fp = np.insert(fp, 0, 0, axis=-1)
        positives = tp[..., -1:]
        return divide(tp, positives), divide(fp, positives)

    def precision(fp_per_positive: Array) -> Array:
        return np.asarray(recall / (recall + fp_per_positive))

    return _resampled_band(ranking, confidence, recall, coordinates, precision)


def _by_threshold(metric: str) -> tuple[Statistic, Statistic]:
    """Two functions of a ranking's cells: the metric's hits, and its base, at each threshold."""

    def fraction_of(cells: Array) -> Fraction:
        tp, fp = running_totals(cells)
        hits, base = fraction(metric, tp[..., :-1], fp[..., :-1], tp[..., -1:], fp[..., -1:])
        return Fraction(hits, np.broadcast_to(base, hits.shape))

    return (lambda cells: fraction_of(cells).hits), (lambda cells: fraction_of(cells).base)


def design_factors(ranking: Ranking, metric: str, level: float) -> tuple[Array, Array]:
    """Some thresholds, ascending, and the metric's inverse design effect at each.

    That is its effective number of cases with the groups, over the number without them.
    """
    grid = ranking.grid(_GRID)
    counted = ranking.counted(grid)
    hits, base = _by_threshold(metric)
    confidence = Confidence(level)
    _, grouped = proportion_cases(counted, hits, base, confidence)
    _, independent = proportion_cases(replace(counted, subjects=None), hits, base, confidence)
    factors = np.nan_to_num(divide(grouped, independent), nan=1)
    return grid[::-1], factors[::-1]


def threshold_band(ranking: Ranking, metric: str, confidence: Confidence) -> Band:
    """Return Wilson's pointwise band of a metric as a function of the threshold, ascending."""
    level = level_of(confidence)
    step = _GROUPED_BAND_STEP if ranking.grouped else _BAND_STEP
    thresholds = ranking.tracing_thresholds(step)
    counts = ranking.counted(thresholds)
    hits, base = _by_threshold(metric)
    proportion, cases = proportion_cases(counts, hits, base, confidence)
    limits = wilson(proportion, cases, confidence.critical())
    low, high = (from_proportion(metric, limit)[::-1] for limit in limits)
    return Band(thresholds[::-1].astype(float), low, high, level)


def _area_up_to(limit: float, fpr: Array, tpr: Array) -> Array:
    """The area left of `limit` under ROC curves that run from the origin along the last axis."""
    run = np.diff(fpr, prepend=0)
    rise = np.diff(tpr, prepend=0)
    # Each segment is a trapezoid, of which the part past the limit is cut off.
    width = np.clip(limit - (fpr - run), 0, run)
    kept_rise = rise * np.nan_to_num(divide(width, run))
    mean_height = tpr - rise + kept_rise / 2
    return np.asarray((width * mean_height).sum(axis=-1))


def partial_auc_estimate(ranking: Ranking, max_fpr: float, confidence: Confidence) -> Estimate:
    """The area under the ROC curve up to `max_fpr`, with its interval.

    Divided by that width, the area is a mean sensitivity, so it gets a proportion's limits.
    """
    positives, negatives = ranking.sides
    negatives_below = negatives.total * (1 - max_fpr) * (1 - 1e-9)
    lowest_threshold = negatives.at_depth(np.array([negatives_below]))
    thresholds = ranking.thresholds[ranking.thresholds >= lowest_threshold]
    area = float(_area_up_to(max_fpr, rate(negatives, thresholds), rate(positives, thresholds)))
    if confidence.level is None:
        return Estimate(area)

    def mean_sensitivity(cells: Array) -> Array:
        return _area_up_to(max_fpr, *_rates(*running_totals(cells))) / max_fpr

    grid = np.union1d(ranking.grid(_GRID), lowest_threshold)[::-1]
    counted = ranking.counted(grid)
    proportion = min(round(area / max_fpr, _ROUNDING), 1)
    size = _effective_size(counted, mean_sensitivity, proportion, positives.cases, confidence)
    limits = wilson(proportion, size, confidence.critical())
    resampling = "bootstrap" if counted.subjects is None else "jackknife"
    method = f"Wilson, {resampling} variance"

    # Only the highest negatives take part, and a sample of few may lack the rare ones that
    # outscore most positives. Jeffreys' prior allows for them, as in the curve's band.
    if is_thin(proportion, min(positives.cases, max_fpr * negatives.cases)):
        counted = _counted_with_top_cell(ranking, grid)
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
