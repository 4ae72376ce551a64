"""Harrell's C, and how much each case moves it, in n log n time."""

import numpy as np

from evalplots._inputs.censoring import Followup, later
from evalplots._typing import Array


def concordance(followup: Followup, score: Array) -> tuple[float, Array]:
    """A pair counts if one had the event while the other was followed. Equal scores count half."""
    stage = 2 * followup.codes + ~followup.event  # at equal times, events come first
    score_codes = np.unique(score, return_inverse=True)[1]
    # Ties are broken so that they add no concordant pair: by score in time, and by time in score.
    in_time = np.argsort(stage * (score_codes.max() + 1) + score_codes)
    stage, score_codes, event, sizes = (
        a[in_time] for a in (stage, score_codes, followup.event, followup.sizes)
    )
    in_score = np.argsort(score_codes * len(stage) + np.arange(len(stage)))
    pairs = _partners(np.zeros_like(stage), stage, sizes, event)
    agreeing = _concordant(in_score, sizes, event)
    if score_codes.max() + 1 < len(stage):
        agreeing[in_score] += (
            _partners(*(a[in_score] for a in (score_codes, stage, sizes, event))) / 2
        )
    if not (total := sizes @ pairs):
        return np.nan, np.zeros(len(stage))
    value, influence = float(sizes @ agreeing / total), np.empty(len(stage))
    influence[in_time] = 2 * (agreeing - value * pairs) / total
    return min(value, 1.0), influence


def _partners(block: Array, stage: Array, sizes: Array, event: Array) -> Array:
    """The weight that each row can be compared with in its block. Both ascend."""
    is_new_block = np.append(True, np.diff(block) != 0)
    run = np.cumsum(is_new_block | np.append(True, np.diff(stage) != 0)) - 1
    starts = np.flatnonzero(np.diff(run, prepend=-1))
    own = np.cumsum(is_new_block[starts]) - 1  # each run's block
    first = np.flatnonzero(is_new_block[starts])
    after, events = later(np.bincount(run, sizes)), np.bincount(run, sizes * event)
    before = np.cumsum(events) - events
    after -= after[np.append(first[1:], len(starts)) - 1][own]
    return np.asarray(event * after[run] + (before - before[first][own])[run])


def _concordant(in_score: Array, sizes: Array, event: Array) -> Array:
    """For rows in order of time: the weight later and lower if it is an event, and that of the
    events that are earlier and higher.

    Each pair is counted at the highest bit in which their ranks differ. The rows that agree in the
    bits above stand in one line of a matrix, so that a running sum counts all of its pairs.
    """
    count = len(sizes)
    width = 1 << (count - 1).bit_length()
    ranks = np.arange(width, dtype=np.int32)
    ranks[in_score] = np.arange(count)
    # Each row's weight, its weight as an event, and what it has been paired with so far.
    weight, as_event, found = (
        np.pad(a, (0, width - count)) for a in (sizes, sizes * event, 0 * sizes)
    )
    while width > 1:
        is_high = ranks & (width >> 1) > 0
        low, high = np.flatnonzero(~is_high), np.flatnonzero(is_high)
        lower, higher = weight[low].reshape(-1, width >> 1), as_event[high].reshape(-1, width >> 1)
        # Of the rows before one in its line, so many are of the other half.
        places, lines = np.arange(len(low)), np.arange(len(low)) // (width >> 1)
        below = np.pad(lower[:, ::-1].cumsum(axis=1)[:, ::-1], ((0, 0), (0, 1))).ravel()
        above = np.pad(higher.cumsum(axis=1), ((0, 0), (1, 0))).ravel()
        found = np.append(
            found[low] + above[low - places + lines],
            found[high] + (higher.ravel() > 0) * below[high - places + lines],
        )
        order = np.append(low, high)
        ranks, weight, as_event, width = ranks[order], weight[order], as_event[order], width >> 1
    by_rank = np.empty(len(ranks))
    by_rank[ranks] = found
    counted = np.empty(count)
    counted[in_score] = by_rank[:count]
    return counted
