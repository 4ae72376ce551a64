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
    skipped_before: tuple[Array, Array]  # each hit, and each class

    @classmethod
    def of(cls, starts: Array, is_hit: Array, is_skipped: Array) -> "Hits":
        hits, skipped = np.flatnonzero(is_hit), np.flatnonzero(is_skipped)
        return cls(
            starts, hits, skipped, (skipped.searchsorted(hits), skipped.searchsorted(starts))
        )

    def precision(
        self, totals: Array, running: Array | None = None, recalls: Array = RECALLS
    ) -> Array:
        """Classes × recalls: the best precision at each or beyond; NaN with no true box.

        `running` is the weight before each prediction, if they do not all count once.
        """
        hits, bounds = self.hits, self.hits.searchsorted(self.starts)
        if running is None:
            running = np.arange(self.starts[-1] + 1)
        through = running[hits + 1]
        found = np.append(0, np.cumsum(through - running[hits]))
        skipped = np.append(0, np.cumsum(running[self.skipped + 1] - running[self.skipped]))
        at_start = running[self.starts] - skipped[self.skipped_before[1]]
        sizes = np.diff(bounds)
        counted = through - skipped[self.skipped_before[0]] - np.repeat(at_start[:-1], sizes)
        precision = (found[1:] - np.repeat(found[bounds[:-1]], sizes)) / np.maximum(counted, 1)

        first = found[1:].searchsorted(found[bounds[:-1], None] + _hits_needed(totals, recalls))
        edges = np.column_stack([np.minimum(first, bounds[1:, None]), bounds[1:]])
        best = np.maximum.reduceat(np.append(precision, 0), edges.ravel()).reshape(edges.shape)
        best = np.where(np.diff(edges) > 0, best[:, :-1], 0)
        best = np.maximum.accumulate(best[:, ::-1], axis=1)[:, ::-1]
        return np.where(totals[:, None] > 0, best, np.nan)

    def recall(self, totals: Array, among: Array) -> Array:
        """Of each class, counting the predictions that `among` marks."""
        return divide(np.diff(self.hits[among[self.hits]].searchsorted(self.starts)), totals)


def _hits_needed(totals: Array, recalls: Array) -> Array:
    """For each recall. Rounding must fall as in `hits / total >= recall`, which is COCO's test."""
    totals = np.maximum(totals, 1)[:, None]
    nearest = np.rint(recalls * totals)
    return np.asarray(np.maximum(nearest + (nearest / totals < recalls), 1), np.int64)


def steps(precision: Array) -> tuple[Array, Array]:
    """The corners of an interpolated curve."""
    return np.repeat(RECALLS, 2)[:-1], np.repeat(precision, 2)[1:]
