"""How well the confident predictions fit the true boxes, under one reading of the two sides."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from evalplots._inputs.labels import key_of
from evalplots._typing import Array
from evalplots.metrics._detection.assignment import overlapping
from evalplots.metrics._detection.boxes import Boxes
from evalplots.metrics._detection.reading.numbering import Numbering, TrueClasses
from evalplots.metrics._detection.reading.pairing import Pairing
from evalplots.metrics._detection.reading.sources import Layout, Source
from evalplots.metrics._detection.reading.units import ImageSizes
from evalplots.metrics._vision.box_formats import is_inverted

_MOST_CONFIDENT = 20_000  # so many boxes are evidence enough


@dataclass(frozen=True)
class Reading:
    """One reading: the order of each side's fields, the pairing of images, and their sizes."""

    true: Source
    pred: Source
    true_layout: Layout
    pred_layout: Layout
    pairing: Pairing
    possible_pairings: dict[str, Pairing]
    sizes: ImageSizes
    least_iou: float

    @cached_property
    def confident(self) -> Boxes:
        """The best-scored predictions, best first, and no more of them than there are objects.

        Runners-up are left out: with them, a detector offers every class for every object.
        """
        scores = self.pred.fields(self.pred_layout)[1]
        lowest = -np.inf
        if len(scores) and scores.min() >= 0:
            lowest = scores.max() / 4
        if len(scores) > len(self.true) > 0:  # so that few are left to sort
            lowest = max(lowest, np.partition(scores, -len(self.true))[-len(self.true)])
        rows = np.flatnonzero(scores >= lowest)
        rows = rows[np.argsort(-scores[rows], kind="stable")][: len(self.true)]
        step = len(rows) // _MOST_CONFIDENT + 1
        return self.pred.boxes(self.pred_layout, rows[::step])

    @cached_property
    def true_boxes(self) -> Boxes:
        """The true boxes under this reading's order of fields."""
        return self.true.boxes(self.true_layout)

    @property
    def is_possible(self) -> bool:
        """Whether no box has a negative width or height, and no line a confidence over 1."""
        if self.pred.kind == "YOLO" and self.confident.scores.max(initial=0) > 1:
            return False
        return not any(
            is_inverted(side.corners).any() for side in (self.true_boxes, self.confident)
        )

    def overlaps(self, rows: Array, images: Array, least_iou: float) -> tuple[Array, Array]:
        """The pairs of a confident and a true box, if the confident `rows` were in `images`."""
        placed = replace(self.confident.take(rows), image=images)
        true, pred = self.sizes.in_one_unit(self.true_boxes, placed)
        pairs = overlapping(true, pred, (true.image, pred.image), least_iou)
        pairs = pairs.take(~true.ignored[pairs.true])
        return rows[pairs.pred], pairs.true

    @cached_property
    def finders(self) -> Array:
        """For each true box, the best-scored confident box on it, of any class; or −1."""
        partners = self.pairing.partners[self.confident.image]
        rows = np.flatnonzero(partners >= 0)
        pred, true = self.overlaps(rows, partners[rows], self.least_iou)
        found_boxes, first = np.unique(true, return_index=True)
        finders = np.full(len(self.true), -1)
        finders[found_boxes] = pred[first]
        return finders

    @property
    def found(self) -> Array:
        """Which true boxes have a confident box on them."""
        return np.asarray(self.finders >= 0)

    def found_with_class(self, numbering: Numbering, known: TrueClasses) -> Array:
        """Which true boxes have a confident box on them that has their class."""
        code_of = {key_of(known.find(label)): code for code, label in enumerate(known.labels)}
        meanings = np.array([code_of.get(key_of(meaning), -1) for meaning in numbering], int)
        is_found = self.found
        finder_labels = self.confident.labels[self.finders[is_found]]
        is_right = np.zeros(len(is_found), bool)
        is_right[is_found] = meanings[finder_labels] == self.true.labels[is_found]
        return is_right

    def is_far_better(self, theirs: Array, ours: Array) -> bool:
        """Whether another reading's found boxes outdo this one's by more than a detector's luck.

        It must gain several times what it loses. On many boxes, a sign test settles the rest. On
        few, it must find at least half of what was left to find.
        """
        gained, lost = gained_and_lost(theirs, ours)
        if gained < max(2, 4 * lost):
            return False
        left_to_find = len(self.confident) - np.count_nonzero(ours)
        return bool(gained >= left_to_find / 2) or is_beyond_chance(gained, lost)


def gained_and_lost(theirs: Array, ours: Array) -> tuple[int, int]:
    """How many true boxes only their reading finds, and how many only ours does."""
    return int(np.count_nonzero(theirs & ~ours)), int(np.count_nonzero(ours & ~theirs))


def is_beyond_chance(gained: float, lost: float) -> bool:
    """A sign test at about 1 in 4,000, which 13 against 0 passes."""
    return gained - lost > 3.5 * math.sqrt(gained + lost)
