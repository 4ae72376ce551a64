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


def ap_estimate(value: float, values: Array, owners: Array, confidence: Confidence) -> Estimate:
    """Wilson's limits, at the number of plain cases that would vary as the resamples do.

    `owners` has the image of each true box, or that image's group.
    """
    values, images = values[~np.isnan(values)], len(np.unique(owners))
    if math.isnan(value) or images < FEWEST_IMAGES or len(values) < 2:
        return Estimate(value, _withheld=None if math.isnan(value) else "too few images")
    cases = value * (1 - value) / max(values.var(ddof=1), 1e-24) or images
    cases = min(cases, len(owners)) if is_thin(value, len(owners)) else cases
    critical = confidence.critical(images - 1)
    # Interpolation flatters a small sample, and half of it about √2 times as much.
    unbiased = np.clip(value - (values.mean() - value) / (math.sqrt(2) - 1), 0, 1)
    limits = widened(wilson(value, cases, critical), wilson(unbiased, cases, critical))
    return estimate(value, limits, "half-samples of images", confidence.level)


def ap_difference(value: float, values: Array, owners: Array, confidence: Confidence) -> Difference:
    values, images = values[~np.isnan(values)], len(np.unique(owners))
    if math.isnan(value) or images < FEWEST_IMAGES or len(values) < 2:
        return Difference(value)
    variance = values.var(ddof=1) * images / (images - 1)
    return from_variance(value, variance, "paired half-samples of images", images - 1, confidence)
