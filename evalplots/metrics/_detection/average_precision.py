"""COCO's interpolated precision, for all classes at once."""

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

    @classmethod
    def of(cls, starts: Array, is_hit: Array, is_skipped: Array) -> "Hits":
        """Build it from masks over the ranked predictions, and the row where each class starts."""
        return cls(starts, np.flatnonzero(is_hit), np.flatnonzero(is_skipped))

    def precision(self, totals: Array, recalls: Array = RECALLS) -> Array:
        """Return the best precision at each recall or beyond, as classes × recalls.

        `totals` counts each class's true boxes; a class with none has NaN.
        """
        bounds = self.hits.searchsorted(self.starts)  # where each class starts among the hits
        hits_per_class = np.diff(bounds)

        # Boxes are counted over all classes, so each class subtracts the count at its own start.
        true_positives = np.arange(1, len(self.hits) + 1) - np.repeat(bounds[:-1], hits_per_class)
        counted_at_start = np.repeat(self._counted_before(self.starts[:-1]), hits_per_class)
        predicted = self._counted_before(self.hits + 1) - counted_at_start

        first_hits = bounds[:-1, None] + hits_needed(totals, recalls) - 1
        interpolated = _best_from(true_positives / predicted, first_hits, class_ends=bounds[1:])
        return np.where(totals[:, None] > 0, interpolated, np.nan)

    def _counted_before(self, rows: Array) -> Array:
        """Return how many predictions that are not skipped come before each of `rows`."""
        return np.asarray(rows - self.skipped.searchsorted(rows))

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


def hits_needed(totals: Array, recalls: Array) -> Array:
    """Return the fewest hits, and at least 1, that reach each recall, as classes × recalls.

    Rounding must fall as in `hits / total >= recall`, which is COCO's test.
    """
    totals = np.maximum(totals, 1)[:, None]
    nearest = np.rint(recalls * totals)
    return np.asarray(np.maximum(nearest + (nearest / totals < recalls), 1), np.int64)


def steps(precision: Array) -> tuple[Array, Array]:
    """Return the recall and precision at the corners of an interpolated curve."""
    return np.repeat(RECALLS, 2)[:-1], np.repeat(precision, 2)[1:]
