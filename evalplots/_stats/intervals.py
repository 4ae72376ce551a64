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


def is_thin(value: Any, cases: Any) -> Any:
    """Whether a measured variance rests on too few errors to be trusted alone."""
    return cases * value * (1 - value) < THIN


def are_classes_thin(sizes: Any) -> bool:
    return bool(np.median(sizes) < THIN)


def widened(limits: Any, others: Any) -> Limits:
    return np.fmin(limits[0], others[0]), np.fmax(limits[1], others[1])


def logit_limits(value: float, half: float) -> Limits:
    """Wald's limits on the logit scale, given half their width on the value's own."""
    if not 0 < value < 1:
        return np.asarray(value), np.asarray(value)
    odds = (
        value
        / (1 - value)
        * np.exp(np.clip(np.array([-half, half]) / (value * (1 - value)), -99, 99))
    )
    low, high = odds / (1 + odds)
    return low, high


def wilson(proportion: Any, cases: Any, critical: Any) -> Limits:
    spread = divide(critical**2, cases)
    with np.errstate(invalid="ignore"):
        centre = (proportion + spread / 2) / (1 + spread)
        half = np.sqrt(spread * proportion * (1 - proportion) + spread**2 / 4) / (1 + spread)
    return np.where(proportion == 0, 0, centre - half), np.where(proportion == 1, 1, centre + half)


def exact_lower_limit(proportion: Any, cases: Any, tail: float) -> Array:
    """Clopper and Pearson's limit, with probability `tail` below it."""
    from scipy.special import betaincinv

    return np.where(
        proportion == 0, 0, betaincinv(proportion * cases, (1 - proportion) * cases + 1, tail)
    )


def exact_limits(proportion: Any, cases: Any, tail: float) -> Limits:
    return exact_lower_limit(proportion, cases, tail), 1 - exact_lower_limit(
        1 - proportion, cases, tail
    )


def effective_cases(proportion: Any, variance: Any, kish: Any) -> Array:
    """How many plain cases would estimate this proportion as precisely (Korn and Graubard).

    On thin data it is at most what the weights alone imply, which is Kish's number.
    """
    cases = divide(proportion * (1 - proportion), variance)
    return np.where(is_thin(proportion, kish) | ~np.isfinite(cases), np.fmin(cases, kish), cases)


def proportion_cases(
    counted: WeightedCounts, hits: Statistic, base: Statistic, confidence: Confidence
) -> tuple[Array, Array]:
    """The proportion hits / base, both sums of cells, and the plain cases that it is worth."""

    def ratio(cells: Array) -> Array:
        return np.minimum(divide(hits(cells), base(cells)), 1)

    proportion = ratio(counted.total)
    cases = divide(base(counted.total) ** 2, base(counted.square))
    if counted.weighted:
        on, off = hits(counted.square), base(counted.square) - hits(counted.square)
        variance = divide(
            on * (1 - proportion) ** 2 + off * proportion**2, base(counted.total) ** 2
        )
        if counted.censored is not None and counted.subjects is None:
            each = np.eye(len(counted.total))
            slopes = divide(hits(each) - proportion * base(each), base(counted.total))
            variance = counted.linear_variance(slopes)
        cases = effective_cases(proportion, variance, cases)
    if counted.subjects is not None and confidence.level is not None:
        sizes = counted.by_group(base)
        shrunk = (confidence.critical() / confidence.critical((sizes > 0).sum(axis=0) - 1)) ** 2
        measured = shrunk * divide(proportion * (1 - proportion), counted.jackknife(ratio).variance)
        # With no errors, or one group, there is no spread to measure: each group is one case.
        as_cases = divide(sizes.sum(axis=0) ** 2, (sizes**2).sum(axis=0))
        cases = np.minimum(
            cases, np.where(np.isnan(measured) | (proportion % 1 == 0), as_cases, measured)
        )
    return proportion, cases


def proportion_limits(
    counted: WeightedCounts, hits: Statistic, base: Statistic, confidence: Confidence
) -> tuple[Array, Limits, str]:
    proportion, cases = proportion_cases(counted, hits, base, confidence)
    if confidence.level is None:
        return proportion, (proportion * np.nan, proportion * np.nan), ""
    note = counted.note + confidence.note
    if confidence.method == "clopper-pearson":
        return (
            proportion,
            exact_limits(proportion, cases, confidence.tail),
            "Clopper–Pearson" + note,
        )
    return proportion, wilson(proportion, cases, confidence.critical()), "Wilson" + note


def percentile_limits(values: Array, counted: WeightedCounts, confidence: Confidence) -> Limits:
    """Limits from resampled values, along the first axis."""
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
    """Miettinen and Nurminen's z for a true difference of two (proportion, cases)."""
    (p, m), (q, n), d = a, b, difference
    # The likeliest q at this difference is the middle root of a cubic.
    cubic = [
        m + n,
        (m + 2 * n) * d - m - n - p * m - q * n,
        (n * d - m - n - 2 * q * n) * d + p * m + q * n,
        q * n * d * (1 - d),
    ]
    second = float(np.clip(np.sort(np.roots(cubic).real)[1], max(0, -d), min(1, 1 - d)))
    variance = (second + d) * (1 - second - d) / m + second * (1 - second) / n
    return (p - q - d) / math.sqrt(max(variance * (m + n) / max(m + n - 1, 1), 1e-300))
