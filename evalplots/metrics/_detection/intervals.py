"""The uncertainty of AP, from random halves of the images."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from evalplots._inputs.labels import read_labels
from evalplots._inputs.options import Confidence
from evalplots._stats.intervals import is_thin, widened, wilson
from evalplots._typing import Array
from evalplots.metrics._comparison.differences import Difference, from_variance
from evalplots.metrics._detection.reading.sources import plain_id
from evalplots.metrics._result import Estimate, estimate

FEWEST_IMAGES = 5  # that must hold a class for resampling to show its spread


def read_groups(groups: Any, ids: list[Any]) -> Array:
    """Each image's group, as a code from 0."""
    if groups is None:
        return np.arange(len(ids))
    if isinstance(groups, Mapping):
        group_of = {plain_id(image): group for image, group in groups.items()}
        groups = [group_of.get(plain_id(image)) for image in ids]
    labels = read_labels(groups, "groups")
    if len(labels.data) != len(ids):
        raise ValueError(f"groups has {len(labels.data)} values for {len(ids)} images.")
    if labels.missing is not None:
        raise ValueError(f"groups lacks the image {ids[labels.missing.argmax()]!r}.")
    return labels.data.astype(np.intp)


def ap_estimate(value: float, resamples: Array, owners: Array, confidence: Confidence) -> Estimate:
    """Return an AP with Wilson's limits, at the sample size that would vary as `resamples` do.

    `resamples` holds the AP in random halves of the images. `owners` has the image of each true
    box, or that image's group.
    """
    if math.isnan(value):
        return Estimate(value)
    resamples = resamples[~np.isnan(resamples)]
    images = len(np.unique(owners))
    if images < FEWEST_IMAGES or len(resamples) < 2:
        return Estimate(value, _withheld="too few images")
    effective_size = value * (1 - value) / max(resamples.var(ddof=1), 1e-24)
    if effective_size == 0:  # an AP of 0 or 1
        effective_size = images
    if is_thin(value, len(owners)):
        effective_size = min(effective_size, len(owners))
    critical = confidence.critical(images - 1)
    # Interpolation flatters a small sample, and half of it about √2 times as much.
    bias = (resamples.mean() - value) / (math.sqrt(2) - 1)
    unbiased = np.clip(value - bias, 0, 1)
    limits = widened(
        wilson(value, effective_size, critical), wilson(unbiased, effective_size, critical)
    )
    return estimate(value, limits, "half-samples of images", confidence.level)


def ap_difference(
    value: float, resamples: Array, owners: Array, confidence: Confidence
) -> Difference:
    """Test a difference in AP by Student's t, with the variance of its paired `resamples`.

    `owners` has the image of each true box, or that image's group.
    """
    resamples = resamples[~np.isnan(resamples)]
    images = len(np.unique(owners))
    if math.isnan(value) or images < FEWEST_IMAGES or len(resamples) < 2:
        return Difference(value)
    variance = resamples.var(ddof=1) * images / (images - 1)
    return from_variance(value, variance, "paired half-samples of images", images - 1, confidence)
