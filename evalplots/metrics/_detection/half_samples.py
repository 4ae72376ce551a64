"""AP in many random halves of the images at once.

An array of counts has an entry for every half along its last axis, so one pass over a class's
predictions serves all the halves.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from evalplots._inputs.options import Confidence
from evalplots._typing import Array
from evalplots.metrics._detection.average_precision import RECALLS, hits_needed

_BATCH_BYTES = 1 << 27  # about the most that one array of a batch may take
_MOST_IN_A_BYTE = 255


class RankedClass(NamedTuple):
    """One class's boxes, with its predictions in order of falling score."""

    true_groups: Array  # the group of each true box that should be found
    pred_groups: Array
    is_hit: Array  # thresholds × predictions
    is_skipped: Array  # likewise, for those that count neither way


def draw_halves(group_count: int, most_boxes: int, confidence: Confidence) -> Iterator[Array]:
    """Yield batches of random halves, as groups × halves with 1 where a group is drawn.

    `most_boxes` counts the true boxes of the largest class, which limits the size of a batch.
    """
    rng = np.random.default_rng(confidence.seed)
    bytes_per_half = max(group_count, 4 * most_boxes)
    batch_size = max(1, _BATCH_BYTES // bytes_per_half)
    for start in range(0, confidence.n_boot, batch_size):
        halves = np.empty((min(batch_size, confidence.n_boot - start), group_count), np.uint8)
        for half in halves:
            half[:] = rng.permutation(group_count) & 1
        yield np.ascontiguousarray(halves.T)


def ap_in_halves(boxes: RankedClass, halves: Array) -> Array:
    """Return a class's AP as thresholds × halves; NaN where a half has none of its true boxes."""
    totals = _drawn(boxes.true_groups, halves)
    recalls = _RecallTable.of(totals)
    peaks = np.flatnonzero(_is_peak(boxes.is_hit).any(axis=0))
    predicted = _drawn_through(peaks, boxes.pred_groups, halves)
    ap = []
    for is_hit, is_skipped in zip(boxes.is_hit, boxes.is_skipped, strict=True):
        counts = _counts_at_peaks(is_hit, is_skipped, boxes.pred_groups, halves, predicted)
        ap.append(_interpolated_ap(counts, recalls))
    return np.where(totals > 0, ap, np.nan)


class _RecallTable(NamedTuple):
    """How many of COCO's recalls each number of hits reaches, in each half."""

    counts: Array  # flattened, with a row for each distinct number of true boxes
    row_starts: Array  # of each half

    @classmethod
    def of(cls, totals: Array) -> "_RecallTable":
        """Build it from the number of true boxes in each half."""
        distinct_totals, rows = np.unique(totals, return_inverse=True)
        row_length = distinct_totals[-1] + 1
        # A count holds from the hits that one recall needs, up to those that the next needs.
        spans = np.diff(hits_needed(distinct_totals, RECALLS), prepend=0, append=row_length)
        counts = np.tile(np.arange(len(RECALLS) + 1, dtype=np.uint8), len(distinct_totals))
        return cls(counts.repeat(spans.ravel()), (rows * row_length).astype(np.int32))

    def reached(self, hits: Array) -> Array:
        """Return how many recalls each half reaches with its entry of `hits`."""
        return self.counts.take(self.row_starts + hits)


def _is_peak(is_hit: Array) -> Array:
    """Flag the last of each run of hits. Precision rises along a run, so it peaks only there."""
    is_peak = is_hit.copy()
    is_peak[..., :-1] &= ~is_hit[..., 1:]
    return is_peak


def _counts_at_peaks(
    is_hit: Array, is_skipped: Array, groups: Array, halves: Array, predicted: dict[int, Array]
) -> Iterator[tuple[Array, Array]]:
    """Yield each half's hits, and its predictions that count, at each peak from the last.

    `is_hit`, `is_skipped` and `groups` have an entry for each of a class's predictions.
    `predicted` counts all the predictions through each peak, by its row.
    """
    is_peak = _is_peak(is_hit)
    hits = _drawn(groups[is_hit], halves)
    skipped = _drawn(groups[is_skipped], halves)
    for row in np.flatnonzero(is_hit | is_skipped)[::-1].tolist():
        if is_peak[row]:
            yield hits, predicted[row] - skipped
        if is_hit[row]:
            hits -= halves[groups[row]]
        else:
            skipped -= halves[groups[row]]


def _interpolated_ap(peaks: Iterator[tuple[Array, Array]], recalls: _RecallTable) -> Array:
    """Return the mean over COCO's recalls of the best precision at each or beyond, by half.

    `peaks` comes from `_counts_at_peaks`.
    """
    best = np.zeros(len(recalls.row_starts))
    area = np.zeros_like(best)
    reached_later = np.full(len(best), len(RECALLS), np.uint8)
    with np.errstate(invalid="ignore"):  # a half may have no prediction yet, and fmax skips NaN
        for hits, predicted in peaks:
            reached = recalls.reached(hits)
            area += best * (reached_later - reached)
            np.fmax(best, hits / predicted, out=best)
            reached_later = reached
    return np.asarray((area + best * reached_later) / len(RECALLS))


def _drawn(groups: Array, halves: Array) -> Array:
    """Return how many boxes are in each half, given each box's group."""
    narrowest = np.min_scalar_type(len(groups))  # which is the fastest to add in
    return np.asarray(halves[groups].sum(axis=0, dtype=narrowest), np.int32)


def _drawn_through(rows: Array, groups: Array, halves: Array) -> dict[int, Array]:
    """Return, for each of `rows`, how many of the boxes up to it are in each half.

    `groups` has each box's group.
    """
    from scipy.sparse import csr_array

    # Bytes are the fastest to add, so the boxes are summed in stretches that cannot overflow one.
    edges = np.union1d(rows + 1, np.arange(0, rows.max(initial=0) + 1, _MOST_IN_A_BYTE))
    ones = np.ones(edges[-1], np.uint8)
    stretches = csr_array((ones, groups[: edges[-1]], edges), shape=(len(edges) - 1, len(halves)))
    running = np.zeros(halves.shape[1], np.int32)
    drawn_through = {}
    for end, drawn in zip(edges[1:].tolist(), stretches @ halves, strict=True):
        running = running + drawn
        drawn_through[end - 1] = running
    return drawn_through
