"""The mean or median of a few cases' scores, and of their paired differences."""

import math

import numpy as np

from evalplots._inputs.options import Confidence
from evalplots._stats.bounded_mean import gaffke_limits, gaffke_p_value
from evalplots._stats.intervals import logit_limits
from evalplots._typing import Array
from evalplots.metrics._comparison.differences import Difference, from_variance
from evalplots.metrics._result import Estimate, estimate

MEAN_METHODS = ("gaffke", "t")
_FEWEST = 5  # cases, under which an interval says too little


def mean(values: Array, confidence: Confidence) -> Estimate:
    """The mean of scores between 0 and 1, with Gaffke's interval or, on request, Student's."""
    count = len(values)
    if not count:
        return Estimate(math.nan)
    value = float(values.mean())
    if count < _FEWEST or confidence.level is None:
        return Estimate(value)
    if confidence.method != "t":
        limits = gaffke_limits(values, (0, 1), confidence.tail)
        return estimate(value, limits, "Gaffke", confidence.level)
    if not np.ptp(values):
        return Estimate(value)
    # On the logit scale, since the scores' long tail points away from the nearer end.
    half = confidence.critical(count - 1) * values.std(ddof=1) / math.sqrt(count)
    return estimate(value, logit_limits(value, half), "logit t", confidence.level)


def median(values: Array, confidence: Confidence) -> Estimate:
    """The median, with an interval between two order statistics.

    The interval holds whatever the distribution, and with infinite values too.
    """
    from scipy.special import bdtr

    count = len(values)
    if not count:
        return Estimate(math.nan)
    ordered = np.sort(values)
    outside = np.count_nonzero(bdtr(np.arange(count), count, 0.5) <= confidence.tail)
    limits = (ordered[outside - 1], ordered[-outside]) if outside else (math.nan, math.nan)
    middle = (float(ordered[(count - 1) // 2]) + float(ordered[count // 2])) / 2
    return estimate(middle, limits, "order statistics", confidence.level)


def mean_difference(gaps: Array, confidence: Confidence) -> Difference:
    """The mean of paired differences between −1 and 1, by Gaffke's test or the paired t test."""
    count = len(gaps)
    if not count:
        return Difference(math.nan)
    value = float(gaps.mean())
    if count < _FEWEST:
        return Difference(value)
    if confidence.method == "t":
        return from_variance(value, gaps.var(ddof=1) / count, "paired t", count - 1, confidence)
    low = high = math.nan
    if confidence.level is not None:
        low, high = gaffke_limits(gaps, (-1, 1), confidence.tail)
    p_value = gaffke_p_value(gaps, (-1, 1))
    return Difference(value, low, high, "Gaffke", confidence.level, p_value)


def sign_test(gaps: Array, confidence: Confidence) -> Difference:
    """The median of paired differences, with the P value of a two-sided sign test.

    As is usual, the test leaves out ties. So where P is small, the interval may still end at 0.
    """
    from scipy.special import bdtr

    middle = median(gaps, confidence)
    if len(gaps) < _FEWEST:
        return Difference(middle.value)
    larger = np.count_nonzero(gaps > 0)
    smaller = np.count_nonzero(gaps < 0)
    p_value = min(2 * float(bdtr(min(larger, smaller), larger + smaller, 0.5)), 1.0)
    return Difference(middle.value, middle.low, middle.high, "sign test", middle.level, p_value)
