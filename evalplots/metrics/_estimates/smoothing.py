"""The smooth calibration curve: a penalised logistic spline in the scores' logit.

This is Eilers and Marx's (1996) P-spline, with the penalty chosen by REML (Wood 2011). Its knots
are evenly spaced, not placed at quantiles, so a small group far from the rest gets its own height.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evalplots._inputs.options import Confidence
from evalplots._inputs.scored import ScoredCases
from evalplots._stats.arithmetic import divide
from evalplots._stats.counts import WeightedCounts, weighted_counts
from evalplots._stats.glm import logistic, newton
from evalplots._stats.intervals import proportion_limits
from evalplots._typing import Array
from evalplots.metrics._estimates.losses import typical_weight
from evalplots.metrics._estimates.recalibration import logit
from evalplots.metrics._result import Result

_SEGMENTS = 20
_BINS = 400  # of the logit, within which scores count as equal, so that rows cost nothing more
_MOST_LEVELS = 20  # distinct scores, up to which they are the steps of a scale
_FEWEST_AT_LEVEL = 10  # cases, from which a level's own proportion is worth showing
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


def smooth_curve(cases: ScoredCases, confidence: Confidence) -> tuple[SmoothCurve, float]:
    """The curve, and the integrated calibration index: its mean distance from the scores."""
    from scipy.interpolate import BSpline
    from scipy.special import expit

    score, weight_sum = cases.score, cases.weights.weight_sum
    total = len(score) if weight_sum is None else weight_sum.sum()
    unit = typical_weight(
        (cases.positive - np.average(cases.positive, weights=weight_sum)) ** 2, cases.weights
    )
    least = min(0.5 * unit / total, 0.25)  # these rows cannot tell smaller probabilities apart
    x = logit(np.clip(score, least, 1 - least))
    start, width = x.min(), max(np.ptp(x), 1e-6)

    def basis(at: Array) -> Array:
        along = np.clip((at - start) / width, 0, 1) * _SEGMENTS
        return np.asarray(BSpline.design_matrix(along, np.arange(-3.0, _SEGMENTS + 4), 3).toarray())

    place = np.minimum((x - start) * (_BINS / width), _BINS - 1).astype(np.intp)
    counted = weighted_counts(2 * place + cases.positive, 2 * _BINS, cases.weights)
    sizes = counted.total.reshape(-1, 2) / unit
    sums = np.bincount(place, x if weight_sum is None else x * weight_sum, _BINS) / unit
    design = basis(np.nan_to_num(divide(sums, sizes.sum(axis=1))))
    coefficients, information, penalty = _fit(design, _unseparated(sizes))

    ends = score.min(), score.max()
    spread = expit(np.linspace(start, start + width, 101))
    levels = _levels(score, filled_bins=int(np.count_nonzero(np.bincount(place))))
    grid = np.unique(np.clip([*np.linspace(*ends, 101), *spread, *levels], *ends))
    at = basis(logit(np.clip(grid, least, 1 - least)))
    solved = np.linalg.solve(information + penalty, at.T)
    # Wahba's Bayesian variance: that of the data, and an allowance for what smoothing hides.
    variance = ((information @ solved) * solved).sum(axis=0)
    if not counted.simple:
        # Taking the weights as known errs on the wide side.
        counted = replace(counted, censored=None)
        variance = _design_variance(
            counted, design @ solved / unit, expit(design @ coefficients), confidence, variance
        )
    half = confidence.critical() * np.sqrt(
        variance + ((penalty @ solved) * solved).sum(axis=0).clip(0)
    )
    fitted = at @ coefficients
    curve = SmoothCurve(grid, expit(fitted), expit(fitted - half), expit(fitted + half))
    if len(levels) and confidence.level is not None:
        curve = _widened_at_levels(curve, levels, cases, confidence)
    gaps = np.abs(np.interp(score, grid, curve.observed) - score)
    return curve, float(np.average(gaps, weights=cases.weights.as_given.weight_sum))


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
    is_filled = divide(size(counted.total) ** 2, size(counted.square)).round(6) >= _FEWEST_AT_LEVEL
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
    """The sandwich variance, which few events in a tail cannot bring under the model's own."""
    residuals = np.column_stack([-mean, 1 - mean])
    slopes = (residuals[..., None] * leverage[:, None]).reshape(len(counted.total), -1)
    inflation = (confidence.critical(counted.df) / confidence.critical()) ** 2
    return np.asarray(np.maximum(counted.linear_variance(slopes) * inflation, modelled))


def _unseparated(sizes: Array) -> Array:
    """Where a cut parts the outcomes wholly, half a case of each at both ends bounds a fit."""
    negatives, positives = (np.flatnonzero(side) for side in sizes.T)
    if (
        len(negatives)
        and len(positives)
        and positives[0] < negatives[-1]
        and negatives[0] < positives[-1]
    ):
        return sizes
    sizes = sizes.copy()
    sizes[np.flatnonzero(sizes.sum(axis=1))[[0, -1]]] += 0.5
    return sizes


def _fit(design: Array, sizes: Array) -> tuple[Array, Array, Array]:
    """The coefficients, their information and their penalty, at the best restricted likelihood."""
    design, sizes = design[sizes.any(axis=1)], sizes[sizes.any(axis=1)]
    events, trials, size = sizes[:, 1], sizes.sum(axis=1), design.shape[1]
    bends = np.diff(np.eye(size), 2, axis=0)
    ridge = 1e-8 * np.eye(size)  # for a single score, which leaves the slope open
    coefficients, fits = np.full(size, np.log(events.sum() / sizes[:, 0].sum())), []
    for strength in _PENALTIES:  # each fit starts from the stiffer one before it
        penalty = strength * bends.T @ bends + ridge
        likelihood = logistic(design, events, trials, 0, penalty)
        coefficients, penalized, _ = newton(likelihood, coefficients, 100, design, decrement=1e-8)
        linear = design @ coefficients
        deviance = 2 * (trials @ np.logaddexp(0, linear) - events @ linear)
        volume = np.linalg.slogdet(penalized)[1] - len(bends) * np.log(strength)
        criterion = deviance + coefficients @ penalty @ coefficients + volume
        fits.append((criterion, coefficients, penalized - penalty, penalty))
    return min(fits, key=lambda fit: fit[0])[1:]
