"""The smooth calibration curve: a penalised logistic spline in the scores' logit.

This is Eilers and Marx's (1996) P-spline, with the penalty chosen by REML (Wood 2011). Its knots
are evenly spaced, not placed at quantiles, so a small group far from the rest gets its own height.
"""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from evalplots._inputs.options import Confidence
from evalplots._inputs.scored import ScoredCases
from evalplots._stats.arithmetic import divide
from evalplots._stats.counts import WeightedCounts, weighted_counts
from evalplots._stats.glm import logistic, newton
from evalplots._stats.intervals import proportion_limits
from evalplots._typing import Array
from evalplots.metrics._estimates.losses import total_weight, typical_weight
from evalplots.metrics._estimates.recalibration import logit
from evalplots.metrics._result import Result

_SEGMENTS = 20
_POINTS = 101  # of the curve, evenly spaced in the probability; and as many in its logit
_BINS = 400  # of the logit, within which scores count as equal, so that rows cost nothing more
_MOST_LEVELS = 20  # distinct scores, up to which they are the steps of a scale
FEWEST_AT_LEVEL = 10  # cases, from which a level's own proportion is worth showing
_PENALTIES = 10.0 ** np.arange(6, -3.1, -0.5)


@dataclass(frozen=True, repr=False, eq=False)
class SmoothCurve(Result):
    """The observed proportion as a smooth function of the predicted probability.

    Attributes
    ----------
    predicted : ndarray
        Ascending, from the lowest score to the highest.
    observed, low, high : ndarray
        The curve and its pointwise limits.
    """

    predicted: Array
    observed: Array
    low: Array
    high: Array
    _is_widened: bool = False  # to Wilson's limits at a scale's levels

    def _table(self) -> Any:
        return {name: getattr(self, name) for name in self._exported()}

    def _summary(self) -> str:
        return f"from {self.predicted[0]:.4g} to {self.predicted[-1]:.4g}"


class _Basis(NamedTuple):
    """Cubic B-splines on evenly spaced knots, over a range of the logit."""

    start: float
    width: float

    def at(self, logits: Array) -> Array:
        """The design matrix: each B-spline's value, in a column, at each of the logits."""
        from scipy.interpolate import BSpline

        position = np.clip((logits - self.start) / self.width, 0, 1) * _SEGMENTS
        knots = np.arange(-3.0, _SEGMENTS + 4)
        return np.asarray(BSpline.design_matrix(position, knots, 3).toarray())


class _Bins(NamedTuple):
    """The cases, counted in narrow bins of their scores' logit."""

    counted: WeightedCounts  # each bin's negatives and then its positives
    unit: float  # the weight of one typical case
    sizes: Array  # bins × 2: the negatives and the positives, in typical cases
    design: Array  # the basis at each bin's mean logit
    filled: int  # how many bins hold a row


class _SplineFit(NamedTuple):
    """A penalised logistic spline."""

    coefficients: Array
    information: Array  # of the data alone
    penalty: Array


def smooth_curve(cases: ScoredCases, confidence: Confidence) -> tuple[SmoothCurve, float]:
    """The curve, and the integrated calibration index: its mean distance from the scores."""
    from scipy.special import expit

    score = cases.score
    weights = cases.weights
    prevalence = np.average(cases.positive, weights=weights.weight_sum)
    unit = typical_weight((cases.positive - prevalence) ** 2, weights)
    # These rows cannot tell probabilities apart that are under half a case.
    least = min(0.5 * unit / total_weight(weights, len(score)), 0.25)
    logits = logit(np.clip(score, least, 1 - least))

    basis = _Basis(start=logits.min(), width=max(np.ptp(logits), 1e-6))
    bins = _count_in_bins(cases, logits, basis, unit)
    fit = _fit(bins.design, _unseparated(bins.sizes))

    levels = _levels(score, bins.filled)
    grid = _grid(score, basis, levels)
    grid_design = basis.at(logit(np.clip(grid, least, 1 - least)))
    fitted = grid_design @ fit.coefficients
    half = confidence.critical() * np.sqrt(_logit_variance(fit, bins, grid_design, confidence))
    curve = SmoothCurve(grid, expit(fitted), expit(fitted - half), expit(fitted + half))
    if len(levels) and confidence.level is not None:
        curve = _widened_at_levels(curve, levels, cases, confidence)

    gaps = np.abs(np.interp(score, grid, curve.observed) - score)
    return curve, float(np.average(gaps, weights=weights.as_given.weight_sum))


def _count_in_bins(cases: ScoredCases, logits: Array, basis: _Basis, unit: float) -> _Bins:
    """Count the cases in equal bins of their `logits`. `unit` is a typical case's weight."""
    position = (logits - basis.start) * (_BINS / basis.width)
    bin_of_row = np.minimum(position, _BINS - 1).astype(np.intp)
    counted = weighted_counts(2 * bin_of_row + cases.positive, 2 * _BINS, cases.weights)
    sizes = counted.total.reshape(-1, 2) / unit

    weight_sum = cases.weights.weight_sum
    weighted_logits = logits if weight_sum is None else logits * weight_sum
    logit_sums = np.bincount(bin_of_row, weighted_logits, _BINS) / unit
    mean_logits = np.nan_to_num(divide(logit_sums, sizes.sum(axis=1)))
    filled = int(np.count_nonzero(np.bincount(bin_of_row)))
    return _Bins(counted, unit, sizes, basis.at(mean_logits), filled)


def _grid(score: Array, basis: _Basis, levels: Array) -> Array:
    """The probabilities at which the curve is given, ascending. They include the `levels`."""
    from scipy.special import expit

    lowest, highest = score.min(), score.max()
    even = np.linspace(lowest, highest, _POINTS)
    even_in_logit = expit(np.linspace(basis.start, basis.start + basis.width, _POINTS))
    return np.unique(np.clip([*even, *even_in_logit, *levels], lowest, highest))


def _logit_variance(
    fit: _SplineFit, bins: _Bins, grid_design: Array, confidence: Confidence
) -> Array:
    """The variance of the fitted logit at each row of `grid_design`.

    This is Wahba's Bayesian variance: that of the data, and an allowance for what smoothing hides.
    """
    from scipy.special import expit

    solved = np.linalg.solve(fit.information + fit.penalty, grid_design.T)
    of_data = ((fit.information @ solved) * solved).sum(axis=0)
    if not bins.counted.simple:
        # Taking the weights as known errs on the wide side.
        counted = replace(bins.counted, censored=None)
        leverage = bins.design @ solved / bins.unit
        mean = expit(bins.design @ fit.coefficients)
        of_data = _design_variance(counted, leverage, mean, confidence, of_data)
    of_smoothing = ((fit.penalty @ solved) * solved).sum(axis=0).clip(min=0)
    return np.asarray(of_data + of_smoothing)


def _levels(score: Array, filled_bins: int) -> Array:
    """The distinct scores if they are few, as on a rating scale; otherwise none."""
    if filled_bins <= _MOST_LEVELS:  # which spares continuous scores the sort
        levels = np.unique(score)
        if len(levels) <= _MOST_LEVELS:
            return levels
    return np.empty(0)


def _widened_at_levels(
    curve: SmoothCurve, levels: Array, cases: ScoredCases, confidence: Confidence
) -> SmoothCurve:
    """The curve with a band that also holds Wilson's limits for each level's own proportion.

    The risks at a scale's levels need not lie on any smooth curve. The spline then misses them
    by more than its band allows, even in a large sample.
    """
    cells = 2 * np.searchsorted(levels, cases.score) + cases.positive
    counted = weighted_counts(cells, 2 * len(levels), cases.weights)

    def positives(cells: Array) -> Array:
        return cells[..., 1::2]

    def size(cells: Array) -> Array:
        return np.asarray(cells[..., ::2] + cells[..., 1::2])

    _, (low, high), _ = proportion_limits(counted, positives, size, confidence)
    effective_cases = divide(size(counted.total) ** 2, size(counted.square))
    is_filled = effective_cases.round(6) >= FEWEST_AT_LEVEL
    at_levels = np.searchsorted(curve.predicted, levels)

    def margin(excess: Array) -> Array:
        """What the band gains at each level, and in proportion between the levels."""
        return np.asarray(np.interp(curve.predicted, levels, np.fmax(excess, 0) * is_filled))

    return replace(
        curve,
        low=np.maximum(curve.low - margin(curve.low[at_levels] - low), 0),
        high=np.minimum(curve.high + margin(high - curve.high[at_levels]), 1),
        _is_widened=bool(is_filled.any()),
    )


def _design_variance(
    counted: WeightedCounts, leverage: Array, mean: Array, confidence: Confidence, modelled: Array
) -> Array:
    """The sandwich variance of the fitted logits under weights or groups.

    `mean` is each bin's fitted probability, and `leverage` how much its residual moves each logit.
    Few events in a tail cannot bring the result under `modelled`, the model's own variance.
    """
    residuals = np.column_stack([-mean, 1 - mean])
    slopes = (residuals[..., None] * leverage[:, None]).reshape(len(counted.total), -1)
    inflation = (confidence.critical(counted.df) / confidence.critical()) ** 2
    return np.asarray(np.maximum(counted.linear_variance(slopes) * inflation, modelled))


def _unseparated(sizes: Array) -> Array:
    """Each bin's negatives and positives, changed if need be so that a logistic fit is finite.

    Where a threshold separates the outcomes, both end bins get half a case of each outcome.
    """
    negative_bins = np.flatnonzero(sizes[:, 0])
    positive_bins = np.flatnonzero(sizes[:, 1])
    if len(negative_bins) and len(positive_bins):
        overlap = positive_bins[0] < negative_bins[-1] and negative_bins[0] < positive_bins[-1]
        if overlap:
            return sizes
    end_bins = np.flatnonzero(sizes.sum(axis=1))[[0, -1]]
    sizes = sizes.copy()
    sizes[end_bins] += 0.5
    return sizes


def _fit(design: Array, sizes: Array) -> _SplineFit:
    """Fit the spline at each strength of penalty, and return the fit that REML prefers.

    `sizes` holds the negatives and the positives at each row of `design`.
    """
    is_filled = sizes.any(axis=1)
    design = design[is_filled]
    sizes = sizes[is_filled]
    non_events, events = sizes.T
    trials = sizes.sum(axis=1)
    splines = design.shape[1]
    second_differences = np.diff(np.eye(splines), 2, axis=0)
    ridge = 1e-8 * np.eye(splines)  # for a single score, which leaves the slope open

    coefficients = np.full(splines, np.log(events.sum() / non_events.sum()))
    candidates = []
    for strength in _PENALTIES:  # each fit starts from the stiffer one before it
        penalty = strength * second_differences.T @ second_differences + ridge
        likelihood = logistic(design, events, trials, 0, penalty)
        coefficients, penalized, _ = newton(likelihood, coefficients, 100, design, decrement=1e-8)
        linear = design @ coefficients
        deviance = 2 * (trials @ np.logaddexp(0, linear) - events @ linear)
        _, log_determinant = np.linalg.slogdet(penalized)
        complexity = log_determinant - len(second_differences) * np.log(strength)
        criterion = deviance + coefficients @ penalty @ coefficients + complexity
        candidates.append((criterion, _SplineFit(coefficients, penalized - penalty, penalty)))
    _, best = min(candidates, key=lambda candidate: candidate[0])
    return best
