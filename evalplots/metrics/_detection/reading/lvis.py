"""LVIS's rules, for a truth in which each image was searched for only some of the classes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from evalplots.metrics._detection.assignment import place_in_run
from evalplots.metrics._detection.boxes import Boxes
from evalplots.metrics._detection.reading.sources import Verified

MOST_IN_AN_IMAGE = 300  # of all classes together


def judged_predictions(
    true: Boxes, pred: Boxes, verified: Sequence[Verified], code_of: Mapping[Any, int]
) -> Boxes:
    """Return the predictions of classes that are known to be present in their image, or absent.

    Where a class's objects were not all outlined, a box that finds none is no false alarm.
    `code_of` gives each category's label code.
    """

    def keys(listed: Sequence[Sequence[Any]]) -> list[int]:
        return [
            image * len(code_of) + code_of[category]
            for image, categories in enumerate(listed)
            for category in categories
            if category in code_of
        ]

    order = np.lexsort([-pred.scores, pred.image])
    rank_in_image = place_in_run(pred.image[order])
    pred = pred.take(np.sort(order[rank_in_image < MOST_IN_AN_IMAGE]))

    pred_keys = pred.image * len(code_of) + pred.labels
    is_present = np.isin(pred_keys, true.image * len(code_of) + true.labels)
    is_absent = np.isin(pred_keys, keys([image.absent for image in verified]))
    may_be_unlabelled = np.isin(pred_keys, keys([image.not_exhaustive for image in verified]))
    return replace(pred, ignored=may_be_unlabelled).take(is_present | is_absent)
