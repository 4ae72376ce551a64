"""The mean or median of a few cases' scores, and of their paired differences."""

import math

import numpy as np

from evalplots._inputs.options import Confidence
from evalplots._stats.intervals import logit_limits
from evalplots._typing import Array
from evalplots.metrics._comparison.differences import Difference, from_variance
from evalplots.metrics._result import Estimate, estimate

_FEWEST = 5  # cases, under which a spread says too little


def mean(values: Array, confidence: Confidence) -> Estimate:
    """Of scores between 0 and 1, whose long tail points away from the nearer end."""
    if len(values) < _FEWEST or not np.ptp(values):
        return Estimate(float(values.mean()) if len(values) else math.nan)
    half = confidence.critical(len(values) - 1) * values.std(ddof=1) / math.sqrt(len(values))
    limits = logit_limits(values.mean(), half)
    return estimate(values.mean(), limits, "logit t", confidence.level)


def median(values: Array, confidence: Confidence) -> Estimate:
    """Two order statistics enclose it whatever the distribution, infinite values included."""
    from scipy.special import bdtr

    if not (count := len(values)):
        return Estimate(math.nan)
    ordered = np.sort(values)
    outside = np.count_nonzero(bdtr(np.arange(count), count, 0.5) <= confidence.tail)
    limits = (ordered[outside - 1], ordered[-outside]) if outside else (math.nan, math.nan)
    middle = (float(ordered[(count - 1) // 2]) + float(ordered[count // 2])) / 2
    return estimate(middle, limits, "order statistics", confidence.level)


def paired_t(gaps: Array, confidence: Confidence) -> Difference:
    if len(gaps) < _FEWEST:
        return Difference(mean(gaps, confidence).value)
    variance = gaps.var(ddof=1) / len(gaps)
    return from_variance(float(gaps.mean()), variance, "paired t", len(gaps) - 1, confidence)


def sign_test(gaps: Array, confidence: Confidence) -> Difference:
    """Ties count against a difference, so that the test agrees with the median's interval."""
    from scipy.special import bdtr

    middle = median(gaps, confidence)
    if len(gaps) < _FEWEST:
        return Difference(middle.value)
    others = len(gaps) - max(np.count_nonzero(gaps > 0), np.count_nonzero(gaps < 0))
    p_value = min(2 * float(bdtr(others, len(gaps), 0.5)), 1.0)
    return Difference(middle.value, middle.low, middle.high, "sign test", middle.level, p_value)
