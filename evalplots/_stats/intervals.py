"""Intervals for numbers between 0 and 1."""

import math
from collections.abc import Callable
from typing import Any, get_args

import numpy as np

from evalplots._inputs.options import Confidence
from evalplots._stats.arithmetic import divide
from evalplots._stats.counts import Statistic, WeightedCounts
from evalplots._typing import Array, ProportionMethod

PROPORTION_METHODS = get_args(ProportionMethod)
Limits = tuple[Array, Array]
THIN = 5  # the usual bound on n·p·(1 − p) for a normal approximation
THIN_AUC = 2  # on the logit scale, an AUC's interval holds its level with fewer errors
_ROUNDING = 1e-12


def is_thin(value: Any, cases: Any, bound: float = THIN) -> Any:
    """Whether a measured variance rests on too few errors to be trusted alone."""
    return cases * value * (1 - value) < bound


def are_classes_thin(sizes: Any) -> bool:
    """Whether the median class has too few cases for an interval of a mean over classes."""
    return bool(np.median(sizes) < THIN)


def widened(limits: Any, others: Any) -> Limits:
    """The narrowest limits that hold both pairs of limits. A limit that is NaN is ignored."""
    return np.fmin(limits[0], others[0]), np.fmax(limits[1], others[1])


def logit_limits(value: float, half: float) -> Limits:
    """Wald's limits on the logit scale, given half their width on the value's own."""
    if not 0 < value < 1:
        return np.asarray(value), np.asarray(value)
    logit_offsets = np.array([-half, half]) / (value * (1 - value))  # by the delta method
    odds = value / (1 - value) * np.exp(np.clip(logit_offsets, -99, 99))
    low, high = odds / (1 + odds)
    return low, high


def wilson(proportion: Any, cases: Any, critical: Any) -> Limits:
    """Wilson's (1927) score limits for a proportion of `cases`, at a normal `critical` value."""
    spread = divide(critical**2, cases)
    with np.errstate(invalid="ignore"):
        centre = (proportion + spread / 2) / (1 + spread)
        half = np.sqrt(spread * proportion * (1 - proportion) + spread**2 / 4) / (1 + spread)
    low = np.where(proportion == 0, 0, centre - half)
    high = np.where(proportion == 1, 1, centre + half)
    return low, high


def exact_lower_limit(proportion: Any, cases: Any, tail: float) -> Array:
    """Clopper and Pearson's limit, with probability `tail` below it."""
    from scipy.special import betaincinv

    successes = proportion * cases
    failures = (1 - proportion) * cases
    return np.where(proportion == 0, 0, betaincinv(successes, failures + 1, tail))


def exact_limits(proportion: Any, cases: Any, tail: float) -> Limits:
    """Clopper and Pearson's limits for a proportion, with probability `tail` beyond each."""
    low = exact_lower_limit(proportion, cases, tail)
    high = 1 - exact_lower_limit(1 - proportion, cases, tail)
    return low, high


def effective_cases(proportion: Any, variance: Any, kish: Any) -> Array:
    """How many plain cases would estimate this proportion as precisely (Korn and Graubard).

    On thin data it is at most what the weights alone imply, which is Kish's number.
    """
    cases = divide(proportion * (1 - proportion), variance)
    # At 0 and 1 there is no variance, but for what rounding leaves.
    cases = np.where(proportion * (1 - proportion) == 0, np.nan, cases)
    is_unreliable = is_thin(proportion, kish) | ~np.isfinite(cases)
    return np.where(is_unreliable, np.fmin(cases, kish), cases)


def proportion_cases(
    counted: WeightedCounts, hits: Statistic, base: Statistic, confidence: Confidence
) -> tuple[Array, Array]:
    """The proportion hits / base, and its effective number of cases under weights and groups.

    `hits` and `base` each sum some of the cells.
    """

    def ratio(cells: Array) -> Array:
        return np.minimum(divide(hits(cells), base(cells)), 1)

    proportion = ratio(counted.observed)
    if counted.weighted:  # whose sums are differences of other sums
        proportion = np.where(proportion > 1 - _ROUNDING, 1.0, proportion)
    cases = divide(base(counted.observed) ** 2, base(counted.observed_square))  # Kish's number
    if counted.weighted:
        variance = _weighted_variance(counted, hits, base, proportion)
        cases = effective_cases(proportion, variance, cases)
    if counted.subjects is not None and confidence.level is not None:
        group_sizes = counted.by_group(base)
        variance = counted.jackknife(ratio).variance
        cases = np.minimum(cases, _grouped_cases(proportion, variance, group_sizes, confidence))
    return proportion, cases


def _weighted_variance(
    counted: WeightedCounts, hits: Statistic, base: Statistic, proportion: Array
) -> Array:
    """The linearised variance of the weighted proportion hits / base, ignoring any groups."""
    total = base(counted.observed)
    if counted.censored is not None and counted.subjects is None:
        unit_cells = counted.summed(np.eye(len(counted.total)))
        slopes = divide(hits(unit_cells) - proportion * base(unit_cells), total)
        return counted.linear_variance(slopes)
    hit_squares = hits(counted.observed_square)
    miss_squares = base(counted.observed_square) - hit_squares
    return divide(hit_squares * (1 - proportion) ** 2 + miss_squares * proportion**2, total**2)


def _grouped_cases(
    proportion: Array, variance: Array, group_sizes: Array, confidence: Confidence
) -> Array:
    """The effective number of cases of a proportion whose `variance` was measured over groups.

    It is shrunk for the groups' few degrees of freedom, as Korn and Graubard (1998) proposed.
    """
    df = (group_sizes > 0).sum(axis=0) - 1
    shrinkage = (confidence.critical() / confidence.critical(df)) ** 2
    measured = shrinkage * divide(proportion * (1 - proportion), variance)
    # With no errors, or one group, there is no spread to measure: each group is one case.
    has_no_spread = np.isnan(measured) | (proportion == 0) | (proportion == 1)
    effective_groups = divide(group_sizes.sum(axis=0) ** 2, (group_sizes**2).sum(axis=0))
    return np.where(has_no_spread, effective_groups, measured)


def proportion_limits(
    counted: WeightedCounts, hits: Statistic, base: Statistic, confidence: Confidence
) -> tuple[Array, Limits, str]:
    """The proportion hits / base, its limits, and the name of their method.

    `hits` and `base` each sum some of the cells. With no level, the limits are NaN.
    """
    proportion, cases = proportion_cases(counted, hits, base, confidence)
    if confidence.level is None:
        return proportion, (proportion * np.nan, proportion * np.nan), ""
    note = counted.note + confidence.note
    if confidence.method == "clopper-pearson":
        limits = exact_limits(proportion, cases, confidence.tail)
        return proportion, limits, "Clopper–Pearson" + note
    return proportion, wilson(proportion, cases, confidence.critical()), "Wilson" + note


def percentile_limits(values: Array, counted: WeightedCounts, confidence: Confidence) -> Limits:
    """The percentile limits of resampled values, which run along the first axis."""
    tail = confidence.tail
    if counted.subjects is not None:
        from scipy.special import ndtr

        # Percentiles are too narrow for few groups, so they are expanded (Hesterberg 2015).
        count = counted.subjects.shape[0]
        tail = ndtr(-confidence.critical(df=count - 1) * np.sqrt(count / (count - 1)))
    ordered = np.sort(np.ascontiguousarray(values.T), axis=-1)  # NaN last
    last = np.maximum(np.isfinite(ordered).sum(axis=-1, keepdims=True) - 1, 0)
    ranks = np.round(np.array([tail, 1 - tail]) * last).astype(int)
    low, high = np.take_along_axis(ordered, ranks, axis=-1).T
    return low, high


def score_limits(value: float, variance_at: Callable[[float], float], critical: float) -> Any:
    """All true values from which the estimate is within `critical` standard errors.

    This is Wilson's idea for any number whose variance depends on its true value: the limits
    stay inside 0 to 1, and are apart even at a perfect score.
    """
    from scipy.optimize import brentq

    def excess(true: float) -> float:
        return abs(value - true) - critical * math.sqrt(variance_at(true))

    inside = np.clip(value, 1e-12, 1 - 1e-12)  # at 0 and 1 the estimate itself is a root
    return [brentq(excess, inside, end) if excess(inside) < 0 else value for end in (0.0, 1.0)]


def difference_score(a: tuple[float, float], b: tuple[float, float], difference: float) -> float:
    """Miettinen and Nurminen's (1985) z for the hypothesis that a − b is truly `difference`.

    `a` and `b` are each a proportion and its number of cases.
    """
    p1, n1 = a
    p2, n2 = b
    # Under the hypothesis, the likeliest second proportion is the middle root of a cubic.
    cubic = [
        n1 + n2,
        (n1 + 2 * n2) * difference - n1 - n2 - p1 * n1 - p2 * n2,
        (n2 * difference - n1 - n2 - 2 * p2 * n2) * difference + p1 * n1 + p2 * n2,
        p2 * n2 * difference * (1 - difference),
    ]
    middle_root = np.sort(np.roots(cubic).real)[1]
    fitted = float(np.clip(middle_root, max(0, -difference), min(1, 1 - difference)))
    variance = (fitted + difference) * (1 - fitted - difference) / n1 + fitted * (1 - fitted) / n2
    unbiased_variance = variance * (n1 + n2) / max(n1 + n2 - 1, 1)
    return (p1 - p2 - difference) / math.sqrt(max(unbiased_variance, 1e-300))
