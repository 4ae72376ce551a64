"""Gaffke's (2005) limits and test for the mean of a bounded score, whatever its distribution.

The lower limit is a quantile of the mean under flat Dirichlet weights over the cases and one more,
which is put at the lowest possible score. So it allows for a failure that the sample did not show.
The upper limit mirrors it. For scores of 0 or 1, these are Clopper and Pearson's limits.
"""

import math
from collections.abc import Callable

import numpy as np

from evalplots._typing import Array

_MOST_EXACT = 500  # cases. The exact distribution takes time in proportion to their square


def gaffke_limits(values: Array, bounds: tuple[float, float], tail: float) -> tuple[float, float]:
    """The limits of the mean of values within `bounds`, with probability `tail` beyond each."""
    lowest, highest = bounds
    low = _lower_limit(values, lowest, tail)
    high = 0 - _lower_limit(-values, -highest, tail)  # subtracting leaves no −0
    return low, high


def gaffke_p_value(values: Array, bounds: tuple[float, float]) -> float:
    """The two-sided P value for a true mean of 0, of values that lie within `bounds`.

    It is under 2 × tail where `gaffke_limits` exclude 0.
    """
    lowest, highest = bounds
    if values.mean() > 0:
        probability_below = _distribution(np.append(values, lowest))
    else:
        probability_below = _distribution(np.append(-values, -highest))
    return min(2 * probability_below(0), 1.0)


def _lower_limit(values: Array, lowest: float, tail: float) -> float:
    """Gaffke's lower limit of the mean, where `lowest` is the lowest possible value."""
    from scipy.optimize import brentq

    if values.max() == lowest:
        return float(lowest)
    probability_below = _distribution(np.append(values, lowest))
    return float(brentq(lambda mean: probability_below(mean) - tail, lowest, values.max()))


def _distribution(points: Array) -> Callable[[float], float]:
    """The distribution function of the points' mean under flat Dirichlet weights."""
    points = np.sort(points)
    is_small = len(points) <= _MOST_EXACT + 1
    within_range = _exact(points) if is_small else _from_three_moments(points)

    def probability_below(mean: float) -> float:
        if mean >= points[-1]:
            return 1.0
        if mean <= points[0]:
            return 0.0
        return float(within_range(mean))

    return probability_below


def _exact(points: Array) -> Callable[[float], float]:
    """The exact distribution function of the sorted points' mean under flat Dirichlet weights.

    The density is the B-spline whose knots are the points (Curry and Schoenberg 1966). Its
    integral is the sum of the B-splines of the next degree that start at those points.
    """
    from scipy.interpolate import BSpline

    degree = len(points) - 1
    knots = np.concatenate(
        [np.full(degree, points[0] - 1), points, np.full(degree, points[-1] + 1)]
    )
    return BSpline(knots, np.repeat([0.0, 1.0], degree), degree)  # type: ignore[no-any-return]


def _from_three_moments(points: Array) -> Callable[[float], float]:
    """Approximate the distribution function of the points' mean under flat Dirichlet weights.

    This is Pearson's type III curve: a gamma distribution with the same mean, variance and skew.
    """
    from scipy.special import gammainc, gammaincc, ndtr

    count = len(points)
    centre = points.mean()
    deviation = math.sqrt(points.var() / (count + 1))
    third_moment = 2 * np.mean((points - centre) ** 3) / ((count + 1) * (count + 2))
    skew = third_moment / deviation**3

    def probability_below(mean: float) -> float:
        z = (mean - centre) / deviation
        if abs(skew) < 0.01:
            return float(ndtr(z))
        shape = 4 / skew**2
        gamma_tail = gammainc if skew > 0 else gammaincc
        return float(gamma_tail(shape, max(shape + 2 * z / skew, 0)))

    return probability_below
