"""COCO's matching for all images and IoU thresholds at once."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from evalplots._stats.arithmetic import divide
from evalplots._typing import Array
from evalplots.metrics._detection.boxes import Boxes
from evalplots.metrics._vision.iou import intersection

_BLOCK = 1 << 18  # pairs at a time


class Pairs(NamedTuple):
    pred: Array
    true: Array
    iou: Array

    def take(self, rows: Array) -> "Pairs":
        return Pairs(*(column[rows] for column in self))


def place_in_run(keys: Array) -> Array:
    """0, 1, 2, … along each run of equal keys."""
    starts = np.flatnonzero(np.diff(keys, prepend=-1))
    return np.arange(len(keys)) - np.repeat(starts, np.diff(starts, append=len(keys)))


def overlapping(true: Boxes, pred: Boxes, keys: tuple[Array, Array], least: float) -> Pairs:
    """The true and predicted boxes that share a key and overlap enough, by prediction."""
    found = []
    for i, j in _same_key(*keys):
        shared = intersection(pred.corners[i].T, true.corners[j].T)
        # With a crowd, it is the proportion of the prediction that lies inside.
        union = np.where(true.crowd[j], pred.size[i], pred.size[i] + true.size[j] - shared)
        iou = divide(shared, union)
        found.append(Pairs(i, j, iou).take(iou >= least))
    return Pairs(*map(np.concatenate, zip(*found, strict=True)))


def _same_key(true: Array, pred: Array) -> Iterator[tuple[Array, Array]]:
    order = np.argsort(true, kind="stable")
    first, last = (np.searchsorted(true[order], pred, side) for side in ("left", "right"))
    total = np.cumsum(counts := last - first)
    cuts = np.searchsorted(total, np.arange(_BLOCK, total.max(initial=0), _BLOCK))
    for rows in np.split(np.arange(len(pred)), cuts):
        i = np.repeat(rows, counts[rows])
        yield i, order[first[i] + place_in_run(i)]


def in_rounds(pairs: Pairs, turn: Array) -> list[Pairs]:
    """Predictions of one turn never compete. Each one's pairs run from its first choice."""
    # Among equal overlaps COCO takes the last true box.
    pairs = pairs.take(np.lexsort([-pairs.true, -pairs.iou, pairs.pred, turn[pairs.pred]]))
    cuts = np.flatnonzero(np.diff(turn[pairs.pred])) + 1
    rounds = np.split(np.arange(len(pairs.pred)), cuts)
    return [pairs.take(rows) for rows in rounds if len(rows)]


def assign_all(
    rounds: list[Pairs], count: int, crowd: Array, ignored: Array, least: Array
) -> Array:
    """For each threshold and each of `count` predictions, its true box or −1."""
    matches = np.full((len(least), count), -1, np.int32)
    is_free = np.ones((len(least), len(crowd)), bool)
    for pred, true, iou in rounds:
        starts, size = np.flatnonzero(np.diff(pred, prepend=-1)), len(pred)
        # An ignored box comes after all others, and one that cannot be had comes last.
        preference = np.arange(size) + size * ignored[true]
        is_open = (iou >= least[:, None]) & is_free[:, true]
        best = np.minimum.reduceat(np.where(is_open, preference, 2 * size), starts, axis=1)
        level, which = np.nonzero(best < 2 * size)
        taken = true[best[level, which] % size]
        matches[level, pred[starts[which]]] = taken
        is_free[level, taken] = crowd[taken]
    return matches
