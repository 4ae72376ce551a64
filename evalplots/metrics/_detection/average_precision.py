"""COCO's interpolated precision, for all classes at once and for any weights of the boxes."""

from dataclasses import dataclass

import numpy as np

from evalplots._stats.arithmetic import divide
from evalplots._typing import Array

RECALLS = np.linspace(0, 1, 101)


@dataclass(frozen=True)
class Hits:
    """Where the hits stand among predictions that are in order of class, then of falling score."""

    starts: Array  # of each class, and the end of the last
    hits: Array
    skipped: Array  # the predictions that count neither way
    skipped_before_hit: Array  # how many of those come before each hit
    skipped_before_class: Array  # and before each of `starts`

    @classmethod
    def of(cls, starts: Array, is_hit: Array, is_skipped: Array) -> "Hits":
        """Build it from masks over the ranked predictions, and the row where each class starts."""
        hits = np.flatnonzero(is_hit)
        skipped = np.flatnonzero(is_skipped)
        return cls(starts, hits, skipped, skipped.searchsorted(hits), skipped.searchsorted(starts))

    def precision(
        self, totals: Array, running: Array | None = None, recalls: Array = RECALLS
    ) -> Array:
        """Return the best precision at each recall or beyond, as classes × recalls.

        `totals` counts each class's true boxes; a class with none has NaN. `running` is the total
        weight before each prediction, if they do not all count once.
        """
        if running is None:
            running = np.arange(self.starts[-1] + 1)
        bounds = self.hits.searchsorted(self.starts)  # where each class starts among the hits
        hits_per_class = np.diff(bounds)

        # Weights are summed over all classes, so each class subtracts the sum at its own start.
        weight_through_hit = running[self.hits + 1]
        hit_weight = np.append(0, np.cumsum(weight_through_hit - running[self.hits]))
        hit_weight_at_start = hit_weight[bounds[:-1]]
        true_positives = hit_weight[1:] - np.repeat(hit_weight_at_start, hits_per_class)

        skipped_weight = np.append(0, np.cumsum(running[self.skipped + 1] - running[self.skipped]))
        counted = weight_through_hit - skipped_weight[self.skipped_before_hit]
        counted_at_start = running[self.starts] - skipped_weight[self.skipped_before_class]
        predicted = counted - np.repeat(counted_at_start[:-1], hits_per_class)
        precision = true_positives / np.maximum(predicted, 1)

        needed = hit_weight_at_start[:, None] + _hits_needed(totals, recalls)
        first_hits = hit_weight[1:].searchsorted(needed)
        interpolated = _best_from(precision, first_hits, class_ends=bounds[1:])
        return np.where(totals[:, None] > 0, interpolated, np.nan)

    def recall(self, totals: Array, among: Array) -> Array:
        """Return each class's recall, counting only the predictions that `among` marks."""
        counted_hits = self.hits[among[self.hits]]
        hits_per_class = np.diff(counted_hits.searchsorted(self.starts))
        return divide(hits_per_class, totals)


def _best_from(precision: Array, first_hits: Array, class_ends: Array) -> Array:
    """Return the highest precision from each of `first_hits` to the end of its class, or 0.

    `precision` has an entry for each hit. `first_hits` indexes it, as classes × recalls.
    """
    edges = np.column_stack([np.minimum(first_hits, class_ends[:, None]), class_ends])
    best = np.maximum.reduceat(np.append(precision, 0), edges.ravel()).reshape(edges.shape)
    # Between two equal edges there is no hit, though reduceat gives a value.
    best = np.where(np.diff(edges) > 0, best[:, :-1], 0)
    return np.maximum.accumulate(best[:, ::-1], axis=1)[:, ::-1]


def _hits_needed(totals: Array, recalls: Array) -> Array:
    """Return the fewest hits, and at least 1, that reach each recall, as classes × recalls.

    Rounding must fall as in `hits / total >= recall`, which is COCO's test.
    """
    totals = np.maximum(totals, 1)[:, None]
    nearest = np.rint(recalls * totals)
    return np.asarray(np.maximum(nearest + (nearest / totals < recalls), 1), np.int64)


def steps(precision: Array) -> tuple[Array, Array]:
    """Return the recall and precision at the corners of an interpolated curve."""
    return np.repeat(RECALLS, 2)[:-1], np.repeat(precision, 2)[1:]
