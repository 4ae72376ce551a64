"""An estimate with the percentile interval of its resamples."""

from typing import Any

import numpy as np

from evalplots._inputs.options import Confidence
from evalplots._stats.counts import WeightedCounts
from evalplots._stats.intervals import percentile_limits
from evalplots._typing import Array
from evalplots.metrics._result import Estimate, estimate


def bootstrap_estimate(
    value: Any,
    values: Array,
    counted: WeightedCounts,
    confidence: Confidence,
    method: str = "bootstrap",
) -> Estimate:
    """The estimate `value`, with the percentile limits of its resampled `values`."""
    low, high = percentile_limits(values, counted, confidence)
    limits = (np.minimum(low, value), np.maximum(high, value))  # as a perfect score needs
    return estimate(value, limits, method + counted.plain_note + confidence.note, confidence.level)
