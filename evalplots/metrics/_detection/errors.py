"""Why a detector's boxes are wrong, and the AP that mending each kind would gain, after TIDE."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from evalplots._stats.arithmetic import mean_of_defined
from evalplots._typing import Array
from evalplots._validation import warn
from evalplots.metrics._detection.assignment import Pairs, overlapping
from evalplots.metrics._detection.average_precision import Hits
from evalplots.metrics._detection.evaluation import Evaluation
from evalplots.metrics._result import Result
from evalplots.metrics._vision.matching import FALSE_ALARMS, NEAR


@dataclass(frozen=True, repr=False, eq=False)
class DetectionErrors(Result):
    """A detector's errors by reason, from :meth:`Detection.errors`.

    The reasons are "duplicate", "wrong class", "poor localisation" and "background", as in
    `BoxMatch`, and "missed": a true box that no hit, and no box of the other reasons, points to.

    Attributes
    ----------
    counts : dict of str to int
    gains : dict of str to float
        What the mean AP would gain if one reason's errors were mended. They do not add up.
    mean_ap : float
        Before any mending, of the boxes scored at least `threshold`.
    iou_threshold : float
    threshold : float or None
    images : int
    """

    counts: dict[str, int]
    gains: dict[str, float]
    mean_ap: float
    iou_threshold: float
    threshold: float | None
    images: int

    def _table(self) -> Any:
        return [{"reason": r, "count": n, "gain": self.gains[r]} for r, n in self.counts.items()]

    def _summary(self) -> str:
        return ", ".join(f"{reason}: {count}" for reason, count in self.counts.items())


def outcomes(evaluation: Evaluation, threshold: float | None) -> tuple[Array, Array, Array]:
    """Which predictions are hits, which are false alarms, and which true boxes have no hit."""
    true, matches = evaluation.data.true, evaluation.matches
    is_kept = evaluation.pred.scores >= (-np.inf if threshold is None else threshold)
    is_hit, is_unfound = is_kept & np.append(~true.ignored, False)[matches], ~true.ignored
    is_unfound[matches[is_hit]] = False
    return is_hit, is_kept & (matches < 0), is_unfound


def check_sides_meet(evaluation: Evaluation) -> None:
    """Next to no hit is far more often a slip in the files than a detector's doing."""
    true, pred = evaluation.data.true, evaluation.pred
    fewer, hits = min(len(true), len(pred)), np.count_nonzero(evaluation.matches >= 0)
    if fewer < 30 or hits > 0.05 * fewer or evaluation.thresholds[0] > 0.5:
        return
    pairs = overlapping(true, pred, (true.image, pred.image), 0.5)
    shifts = pred.labels[pairs.pred] - true.labels[pairs.true]
    if max(np.count_nonzero(shifts == shift) for shift in (-1, 1)) > max(fewer, len(shifts)) / 2:
        raise ValueError(
            "The boxes overlap well, but each has the class next to the true one. Do the classes "
            "count from 0 on one side, and from 1 on the other?"
        )
    doubt = "the classes' numbers" if len(shifts) > fewer / 2 else "box_format= and the image ids"
    warn(f"Only {hits} of {len(pred):,} predicted boxes are hits. Check {doubt}.")


def errors_of(evaluation: Evaluation, threshold: float | None) -> DetectionErrors:
    true, pred, least = evaluation.data.true, evaluation.pred, evaluation.least[0]
    is_hit, is_false, is_unfound = outcomes(evaluation, threshold)
    pairs = overlapping(true, pred, (true.image, pred.image), min(NEAR, least))
    pairs = pairs.take(is_false[pairs.pred] & ~true.ignored[pairs.true])
    is_same, is_close = pred.labels[pairs.pred] == true.labels[pairs.true], pairs.iou >= least
    duplicate, confused, near, own = (
        _closest(pairs.take(among), len(pred))
        for among in (is_same & is_close, ~is_same & is_close, pairs.iou >= NEAR, is_same)
    )
    reason = np.select([~is_false, duplicate >= 0, confused >= 0, near >= 0], [-1, 0, 1, 2], 3)
    # A box that is both out of place and of another class has nothing to be mended into.
    target = np.select([reason == 1, reason == 2], [confused, own], -1)
    is_missed = is_unfound & ~np.isin(np.arange(len(true)), target)
    totals = evaluation.judged[1]

    def mean_ap(labels: Array, is_hit: Array, is_false: Array, left: Array = totals) -> float:
        order = np.lexsort([pred.image, -pred.scores, labels])
        starts = labels[order].searchsorted(np.arange(len(totals) + 1))
        hits = Hits.of(starts, is_hit[order], ~(is_hit | is_false)[order])
        return float(mean_of_defined(hits.precision(left).mean(axis=1)))

    before, counts, gains = mean_ap(pred.labels, is_hit, is_false), {}, {}
    for number, name in enumerate(FALSE_ALARMS):
        # The best-scored box for each object that has no hit becomes one, and the rest go.
        rows = np.flatnonzero((reason == number) & np.append(is_unfound, False)[target])
        rows = rows[np.argsort(-pred.scores[rows], kind="stable")]
        rows = rows[np.unique(target[rows], return_index=True)[1]]
        labels, hits = pred.labels.copy(), is_hit.copy()
        labels[rows], hits[rows] = true.labels[target[rows]], True
        counts[name] = int(np.count_nonzero(reason == number))
        gains[name] = mean_ap(labels, hits, is_false & (reason != number)) - before
    left = totals - np.bincount(true.labels[is_missed], minlength=len(totals))
    counts["missed"] = int(np.count_nonzero(is_missed))
    gains["missed"] = mean_ap(pred.labels, is_hit, is_false, left) - before
    iou_threshold = float(evaluation.thresholds[0])
    return DetectionErrors(
        counts, gains, before, iou_threshold, threshold, len(evaluation.data.ids)
    )


def _closest(pairs: Pairs, count: int) -> Array:
    """Each prediction's true box among these pairs, or −1."""
    pairs, closest = pairs.take(np.argsort(-pairs.iou, kind="stable")), np.full(count, -1)
    pred, first = np.unique(pairs.pred, return_index=True)
    closest[pred] = pairs.true[first]
    return closest
