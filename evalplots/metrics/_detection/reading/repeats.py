"""Results that a COCO file lists more than once."""

import numpy as np

from evalplots._typing import Array
from evalplots._validation import warn
from evalplots.metrics._detection.reading.masks import Mask
from evalplots.metrics._detection.reading.sources import Source

# Irrational, so that two results with different fields hardly ever have one weighted sum.
_FACTORS = np.sqrt([2, 3, 5, 7, 11, 13, 17])


def warn_of_repeats(pred: Source) -> None:
    """Warn of results that are copies of earlier ones. pycocotools scores them, and so do we."""
    copies = _copies(pred)
    if len(copies):
        warn(
            f"{pred.place(int(copies.min()))} has the image, class, box and score of an earlier "
            f"one. Such copies make up {len(copies):,} of the {len(pred):,} results. An object is "
            "matched only once, so they count as false alarms, as in pycocotools. They arise when "
            "results are appended twice, or a distributed sampler repeats images. Remove them."
        )


def _copies(pred: Source) -> Array:
    """Return the rows that equal an earlier row in every field that is scored."""
    fields = [pred.image, pred.labels, pred.scores, *pred.numbers.T]
    # Sorting one number for each result is far quicker than sorting by seven fields.
    sums = np.zeros(len(pred))
    for factor, field in zip(_FACTORS, fields, strict=True):
        sums += factor * field
    if np.diff(np.sort(sums)).all():
        return np.empty(0, np.intp)

    order = np.argsort(sums, kind="stable")
    has_equal_sum = np.diff(sums[order]) == 0
    earlier, later = order[:-1][has_equal_sum], order[1:][has_equal_sum]
    is_copy = np.all([field[earlier] == field[later] for field in fields], axis=0)
    if pred.masks is not None:
        masks = pred.masks
        is_copy &= [_are_equal(masks[a], masks[b]) for a, b in zip(earlier, later, strict=True)]
    return np.asarray(later[is_copy])


def _are_equal(first: Mask, second: Mask) -> bool:
    """Whether two masks have the same run lengths, or the same polygons."""
    if isinstance(first, list) and isinstance(second, list):
        return len(first) == len(second) and all(map(np.array_equal, first, second))
    return isinstance(first, dict) and first == second
