"""Intervals for numbers between 0 and 1."""

from collections.abc import Callable
from typing import Any

import numpy as np

from evalplots._inputs.options import Confidence
from evalplots._stats.arithmetic import divide
from evalplots._stats.counts import Statistic, Tally
from evalplots._typing import Array

PROPORTION_METHODS = ("wilson", "clopper-pearson", "bootstrap")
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


def largest(holds: Callable[[float], bool], inside: float, outside: float) -> float:
    """How far from `inside` towards `outside` a condition holds."""
    for _ in range(50):
        middle = (inside + outside) / 2
        inside, outside = (middle, outside) if holds(middle) else (inside, middle)
    return inside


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


def exact_limits(share: Any, cases: Any, tail: float) -> Limits:
    return exact_lower_limit(share, cases, tail), 1 - exact_lower_limit(1 - share, cases, tail)


def effective_cases(share: Any, variance: Any, kish: Any) -> Array:
    """The number of plain cases that would estimate this share as precisely (Korn and Graubard).

    On thin data it is at most what the weights alone imply, which is Kish's number.
    """
    cases = divide(share * (1 - share), variance)
    return np.where(is_thin(share, kish) | ~np.isfinite(cases), np.fmin(cases, kish), cases)


def share_cases(
    tally: Tally, hits: Statistic, base: Statistic, confidence: Confidence
) -> tuple[Array, Array]:
    """The share hits / base, where both are sums of cells, and the plain cases that it is worth."""

    def ratio(cells: Array) -> Array:
        return np.minimum(divide(hits(cells), base(cells)), 1)

    share = ratio(tally.total)
    cases = divide(base(tally.total) ** 2, base(tally.square))
    if tally.weighted:
        on, off = hits(tally.square), base(tally.square) - hits(tally.square)
        variance = divide(on * (1 - share) ** 2 + off * share**2, base(tally.total) ** 2)
        cases = effective_cases(share, variance, cases)
    if tally.subjects is not None and confidence.level is not None:
        sizes = tally.by_group(base)
        shrunk = (confidence.critical() / confidence.critical((sizes > 0).sum(axis=0) - 1)) ** 2
        measured = shrunk * divide(share * (1 - share), tally.jackknife(ratio).variance)
        # With no errors, or one group, there is no spread to measure: each group is one case.
        as_cases = divide(sizes.sum(axis=0) ** 2, (sizes**2).sum(axis=0))
        cases = np.minimum(
            cases, np.where(np.isnan(measured) | (share % 1 == 0), as_cases, measured)
        )
    return share, cases


def share_limits(
    tally: Tally, hits: Statistic, base: Statistic, confidence: Confidence
) -> tuple[Array, Limits, str]:
    share, cases = share_cases(tally, hits, base, confidence)
    if confidence.level is None:
        return share, (share * np.nan, share * np.nan), ""
    note = tally.note + confidence.note
    if confidence.method == "clopper-pearson":
        return share, exact_limits(share, cases, confidence.tail), "Clopper–Pearson" + note
    return share, wilson(share, cases, confidence.critical()), "Wilson" + note


def percentile_limits(values: Array, tally: Tally, confidence: Confidence) -> Limits:
    """Limits from resampled values, along the first axis."""
    tail = confidence.tail
    if tally.subjects is not None:
        from scipy.special import ndtr

        # Percentiles are too narrow for few groups, so they are expanded (Hesterberg 2015).
        count = tally.subjects.shape[0]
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

    def holds(true: float) -> bool:
        return (value - true) ** 2 <= critical**2 * variance_at(true)

    return largest(holds, value, 0.0), largest(holds, value, 1.0)
