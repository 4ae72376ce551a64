"""The mean of a metric over independent runs, and the difference between two such means."""

import math

import numpy as np

from evalplots._inputs.options import Confidence
from evalplots._typing import Array
from evalplots.metrics._comparison.differences import (
    Difference,
    difference_of,
    from_variance,
    has_spread,
)
from evalplots.metrics._comparison.metric_names import bounds_of
from evalplots.metrics._result import Estimate, estimate


def mean_of_runs(values: Array, metric: str, confidence: Confidence, size: float) -> Estimate:
    """Estimate the runs' mean with Student's t interval, within the metric's bounds.

    `size` is that of the scores, by which rounding error is judged.
    """
    mean = float(values.mean())
    if len(values) < 2 or not has_spread(_variance_of_mean(values), size):
        return Estimate(mean)
    half = confidence.critical(len(values) - 1) * math.sqrt(_variance_of_mean(values))
    limits = np.array([mean - half, mean + half])
    least, most = bounds_of(metric)
    if least <= values.min() and values.max() <= most:  # else the name means something else
        limits = limits.clip(least, most)
    return estimate(mean, limits, "Student's t", confidence.level)


def welch_test(first: Array, second: Array, confidence: Confidence, size: float) -> Difference:
    """Test the first mean less the second, with Welch's (1947) degrees of freedom.

    `size` is that of the scores, by which rounding error is judged.
    """
    difference = difference_of(float(first.mean()), float(second.mean()))
    if min(len(first), len(second)) < 2 or math.isnan(difference):
        return Difference(difference)
    variances = np.array([_variance_of_mean(first), _variance_of_mean(second)])
    variance = float(variances.sum())
    df = None
    if has_spread(variance, size):
        df = variance**2 / float((variances**2 / [len(first) - 1, len(second) - 1]).sum())
    return from_variance(difference, variance, "unpaired Welch", df, confidence, size)


def _variance_of_mean(values: Array) -> float:
    """Return the squared standard error of the values' mean."""
    return float(values.var(ddof=1) / len(values))
