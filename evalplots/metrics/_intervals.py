"""Intervals for numbers between 0 and 1."""

from collections.abc import Callable
from typing import Any

import numpy as np

from evalplots._common import Array
from evalplots._inputs.options import Confidence
from evalplots.metrics._result import Estimate, divide, estimate
from evalplots.metrics._tally import Statistic, Tally

PROPORTION_METHODS = ("wilson", "clopper-pearson", "bootstrap")
Limits = tuple[Array, Array]


def wilson(share: Any, cases: Any, critical: Any) -> Limits:
    spread = divide(critical**2, cases)
    with np.errstate(invalid="ignore"):
        centre = (share + spread / 2) / (1 + spread)
        half = np.sqrt(spread * share * (1 - share) + spread**2 / 4) / (1 + spread)
    return np.where(share == 0, 0, centre - half), np.where(share == 1, 1, centre + half)


def exact_lower_limit(share: Any, cases: Any, tail: float) -> Array:
    """Clopper and Pearson's limit, with probability `tail` below it."""
    from scipy.special import betaincinv

    return np.where(share == 0, 0, betaincinv(share * cases, (1 - share) * cases + 1, tail))


def effective_cases(share: Any, variance: Any, kish: Any) -> Array:
    """The number of plain cases that would estimate this share as precisely.

    Where hits or misses are few, their variance says little, so it is blended with what the
    weights alone imply (Kish's number). Without weights or groups this is just n.
    """
    return divide(kish * share * (1 - share) + 1, kish * variance + divide(1, kish))


def share_limits(
    tally: Tally, hits: Statistic, base: Statistic, confidence: Confidence
) -> tuple[Array, Limits, str]:
    """The share hits / base with its limits, where both are sums of cells."""

    def ratio(cells: Array) -> Array:
        return np.minimum(divide(hits(cells), base(cells)), 1)

    share = ratio(tally.total)
    if confidence.level is None:
        return share, (share * np.nan, share * np.nan), ""
    cases = kish = divide(base(tally.total) ** 2, base(tally.square))
    critical = confidence.critical()
    if tally.subjects is not None:
        cases = effective_cases(share, tally.variance(ratio, confidence), kish)
        critical = confidence.critical(df=tally.subjects.shape[0] - 1)
    elif tally.weighted:
        on, off = hits(tally.square), base(tally.square) - hits(tally.square)
        variance = divide(on * (1 - share) ** 2 + off * share**2, base(tally.total) ** 2)
        cases = effective_cases(share, variance, kish)
    if confidence.method == "clopper-pearson":
        low = exact_lower_limit(share, cases, confidence.tail)
        high = 1 - exact_lower_limit(1 - share, cases, confidence.tail)
        return share, (low, high), "Clopper–Pearson" + tally.note
    return share, wilson(share, cases, critical), "Wilson" + tally.note


def percentile_limits(values: Array, tally: Tally, confidence: Confidence) -> Limits:
    """Limits from resampled values, along the first axis."""
    tail = confidence.tail
    if tally.subjects is not None:
        from scipy.special import ndtr

        # Percentiles are too narrow for few subjects, by the ratio of Student's t to the normal.
        count = tally.subjects.shape[0]
        tail = ndtr(-confidence.critical(df=count - 1) * np.sqrt(count / (count - 1)))
    ordered = np.sort(np.ascontiguousarray(values.T), axis=-1)  # NaN last
    last = np.maximum(np.isfinite(ordered).sum(axis=-1, keepdims=True) - 1, 0)
    ranks = np.round(np.array([tail, 1 - tail]) * last).astype(int)
    low, high = np.take_along_axis(ordered, ranks, axis=-1).T
    return low, high


def bootstrap_estimate(value: Any, values: Array, tally: Tally, confidence: Confidence) -> Estimate:
    low, high = percentile_limits(values, tally, confidence)
    limits = (np.minimum(low, value), np.maximum(high, value))
    return estimate(value, limits, "bootstrap" + tally.note, confidence.level)


def score_limits(value: float, variance_at: Callable[[float], float], critical: float) -> Any:
    """All true values from which the estimate is within `critical` standard errors.

    This is Wilson's idea for any number whose variance depends on its true value: the limits
    stay inside 0 to 1, and are apart even at a perfect score.
    """

    def limit(outside: float) -> float:
        inside = value
        for _ in range(50):
            middle = (inside + outside) / 2
            if (value - middle) ** 2 <= critical**2 * variance_at(middle):
                inside = middle
            else:
                outside = middle
        return inside

    return limit(0.0), limit(1.0)
