"""Why a detector's boxes are wrong, and the AP that mending each kind would gain, as in TIDE."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from evalplots._typing import Array
from evalplots.metrics._detection.assignment import Pairs, overlapping
from evalplots.metrics._detection.average_precision import RECALLS, Hits
from evalplots.metrics._detection.evaluation import Evaluation
from evalplots.metrics._result import Result
from evalplots.metrics._vision.matching import FALSE_ALARMS, NEAR, reasons_for

# COCO's own recalls differ from these in the last bit, which can move AP by a step.
_TIDE_RECALLS = np.arange(101) / 100


@dataclass(frozen=True, repr=False, eq=False)
class DetectionErrors(Result):
    """A detector's errors by reason, from :meth:`Detection.errors`.

    The reasons are TIDE's: "duplicate", "wrong class", "poor localisation", "both" (of those two)
    and "background", as in `BoxMatch`; and "missed", a true box that has no hit and that mending
    a class or a place would not find.

    Attributes
    ----------
    counts : dict of str to int
        Among the boxes scored at least `threshold`.
    gains : dict of str to float
        What the mean AP would gain if one reason's errors were mended. They do not add up. They
        rest on all boxes, as AP does, unless a threshold was given.
    mean_ap : float
        Before any mending, of the boxes that the gains rest on.
    iou_threshold : float
    threshold : float or None
        The one that was given, or else that of the best F1. None if no box is a hit.
    iou_type : {"box", "mask"}
    images : int
    max_detections : int or None
        As in `Detection`.
    """

    counts: dict[str, int]
    gains: dict[str, float]
    mean_ap: float
    iou_threshold: float
    iou_type: str
    threshold: float | None
    images: int
    _is_cut_by_default: bool  # so that the gains rest on all boxes
    max_detections: int | None
    _has_masks: bool
    _is_lvis: bool
    _checksum: int  # of the predictions
    _has_absent_class: bool  # one that is predicted, and has no true box

    def _table(self) -> Any:
        gain = f"{self.iou_type}_ap_gain" if self._has_masks else "gain"
        return [
            {"reason": reason, "count": count, gain: self.gains[reason]}
            for reason, count in self.counts.items()
        ]

    def _scalars(self) -> dict[str, float]:
        counts = {f"count/{reason}": count for reason, count in self.counts.items()}
        gains = {f"gain/{reason}": gain for reason, gain in self.gains.items()}
        return {"mean_ap": self.mean_ap, **counts, **gains}

    def _summary(self) -> str:
        counts = ", ".join(f"{reason}: {count}" for reason, count in self.counts.items())
        return counts if self.threshold is None else f"{counts}, at score ≥ {self.threshold:g}"


class Outcomes(NamedTuple):
    """What became of the boxes at or above a score. The first three are of the predictions."""

    is_kept: Array
    is_hit: Array
    is_false: Array  # a kept box that is neither a hit nor this counts neither way
    is_unfound: Array  # for each true box that should have been found


class _Diagnosis(NamedTuple):
    """The outcomes at one score threshold, with the reason for each error."""

    outcomes: Outcomes
    reasons: Array  # for each prediction, a place in FALSE_ALARMS; −1 for a hit or a low score
    targets: Array  # the unfound true box that mending it would find, or −1
    is_missed: Array  # for each true box


def outcomes(evaluation: Evaluation, threshold: float | None) -> Outcomes:
    """Find the hits, false alarms and unfound objects among boxes scored at least `threshold`."""
    true, pred = evaluation.data.true, evaluation.pred
    matches = evaluation.matches
    is_kept = pred.scores >= (-np.inf if threshold is None else threshold)
    is_hit = is_kept & np.append(~true.ignored, False)[matches]
    is_false = is_kept & (matches < 0) & ~pred.ignored
    is_unfound = ~true.ignored
    is_unfound[matches[is_hit]] = False
    return Outcomes(is_kept, is_hit, is_false, is_unfound)


def errors_of(
    evaluation: Evaluation, threshold: float | None, *, is_cut_by_default: bool
) -> DetectionErrors:
    """Count the errors by reason from the score `threshold`, and compute their gains in AP.

    With `is_cut_by_default`, the user gave no threshold, and the gains rest on all boxes.
    """
    reasons, targets = _reasons_and_targets(evaluation)
    counted = _diagnose(evaluation, reasons, targets, threshold)
    mended = _diagnose(evaluation, reasons, targets, None) if is_cut_by_default else counted

    is_false = counted.outcomes.is_false
    counts = {
        reason: int(np.count_nonzero(is_false & (counted.reasons == number)))
        for number, reason in enumerate(FALSE_ALARMS)
    }
    counts["missed"] = int(np.count_nonzero(counted.is_missed))

    totals = evaluation.judged.totals
    is_hit, is_false = mended.outcomes.is_hit, mended.outcomes.is_false
    class_ap = _class_aps(evaluation, evaluation.pred.labels, is_hit, is_false, totals, RECALLS)
    return DetectionErrors(
        counts=counts,
        gains=_gains(evaluation, mended),
        mean_ap=float(class_ap[totals > 0].mean()) if totals.any() else np.nan,
        iou_threshold=float(evaluation.thresholds[0]),
        iou_type=evaluation.data.iou_type,
        threshold=threshold,
        images=len(evaluation.data.ids),
        _is_cut_by_default=is_cut_by_default,
        max_detections=evaluation.cap,
        _has_masks=evaluation.data.has_masks,
        _is_lvis=evaluation.data.is_lvis,
        _checksum=evaluation.data.checksum,
        _has_absent_class=not totals[evaluation.pred.labels[is_false]].all(),
    )


def _reasons_and_targets(evaluation: Evaluation) -> tuple[Array, Array]:
    """Each prediction's reason if it is no hit, and the true box that mending it aims at, or −1."""
    true, pred = evaluation.data.true, evaluation.pred
    least = evaluation.least[0]
    pairs = overlapping(true, pred, (true.image, pred.image), min(NEAR, least))
    pairs = pairs.take(~true.ignored[pairs.true])
    is_same = pred.labels[pairs.pred] == true.labels[pairs.true]
    same, same_iou = _closest(pairs.take(is_same), len(pred))
    other, other_iou = _closest(pairs.take(~is_same), len(pred))
    reasons = reasons_for(same_iou, other_iou, least)
    targets = np.full(len(pred), -1)
    for reason, closest in (("poor localisation", same), ("wrong class", other)):
        rows = reasons == FALSE_ALARMS.index(reason)
        targets[rows] = closest[rows]
    return reasons, targets


def _closest(pairs: Pairs, count: int) -> tuple[Array, Array]:
    """Each prediction's true box among these pairs, or −1; and its IoU with that, or 0."""
    pairs = pairs.take(np.argsort(-pairs.iou, kind="stable"))
    pred, first = np.unique(pairs.pred, return_index=True)
    closest = np.full(count, -1)
    iou = np.zeros(count)
    closest[pred] = pairs.true[first]
    iou[pred] = pairs.iou[first]
    return closest, iou


def _diagnose(
    evaluation: Evaluation, reasons: Array, targets: Array, threshold: float | None
) -> _Diagnosis:
    """Apply a score threshold to the predictions' reasons and targets, and find the misses.

    An unfound object is missed only if no wrong box could be mended into a hit on it.
    """
    kept = outcomes(evaluation, threshold)
    # As in TIDE, a box that counts neither way may still be mended into a hit.
    is_wrong = kept.is_kept & ~kept.is_hit
    has_target = is_wrong & np.append(kept.is_unfound, False)[targets]
    is_missed = kept.is_unfound.copy()
    is_missed[targets[has_target]] = False
    return _Diagnosis(
        kept, np.where(is_wrong, reasons, -1), np.where(has_target, targets, -1), is_missed
    )


def _gains(evaluation: Evaluation, diagnosis: _Diagnosis) -> dict[str, float]:
    """Return the rise in mean AP from mending each reason's errors alone (Bolya et al., 2020)."""
    true, pred = evaluation.data.true, evaluation.pred
    totals = evaluation.judged.totals
    is_hit, is_false = diagnosis.outcomes.is_hit, diagnosis.outcomes.is_false

    # Of all the boxes that aim at one object, only the best-scored can become its hit.
    aiming = np.flatnonzero(diagnosis.targets >= 0)
    aiming = aiming[np.argsort(-pred.scores[aiming], kind="stable")]
    _, first_for_target = np.unique(diagnosis.targets[aiming], return_index=True)
    best = aiming[first_for_target]

    after = {}
    for number, reason in enumerate(FALSE_ALARMS):
        mended = best[diagnosis.reasons[best] == number]
        labels, hits = pred.labels.copy(), is_hit.copy()
        labels[mended] = true.labels[diagnosis.targets[mended]]
        hits[mended] = True
        still_false = is_false & (diagnosis.reasons != number)
        after[reason] = _tide_ap(evaluation, labels, hits, still_false, totals)
    missed = np.bincount(true.labels[diagnosis.is_missed], minlength=len(totals))
    after["missed"] = _tide_ap(evaluation, pred.labels, is_hit, is_false, totals - missed)

    before = _tide_ap(evaluation, pred.labels, is_hit, is_false, totals)
    return {reason: float(np.maximum(ap - before, 0)) for reason, ap in after.items()}


def _tide_ap(
    evaluation: Evaluation, labels: Array, is_hit: Array, is_false: Array, totals: Array
) -> float:
    """TIDE's mean AP, in which a class with false alarms and no true box counts as 0."""
    class_ap = _class_aps(evaluation, labels, is_hit, is_false, totals, _TIDE_RECALLS)
    is_counted = (totals > 0) | (np.bincount(labels[is_false], minlength=len(totals)) > 0)
    return float(np.nan_to_num(class_ap[is_counted]).mean()) if is_counted.any() else np.nan


def _class_aps(
    evaluation: Evaluation,
    labels: Array,
    is_hit: Array,
    is_false: Array,
    totals: Array,
    recalls: Array,
) -> Array:
    """Each class's AP if the predictions had these labels and outcomes."""
    pred = evaluation.pred
    order: Any = slice(None)  # the predictions are ranked already, by their own labels
    if not np.array_equal(labels, pred.labels):
        order = np.lexsort([pred.image, -pred.scores, labels])
    starts = labels[order].searchsorted(np.arange(len(totals) + 1))
    hits = Hits.of(starts, is_hit[order], ~(is_hit | is_false)[order])
    return np.asarray(hits.precision(totals, recalls=recalls).mean(axis=1))
