"""A data set's predictions, ranked and matched: what every number of a detector rests on."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from evalplots._inputs.options import Confidence
from evalplots._stats.arithmetic import mean_of_defined
from evalplots._stats.counts import progress
from evalplots._typing import Array
from evalplots.metrics._detection.assignment import (
    Pairs,
    assign_all,
    in_rounds,
    overlapping,
    place_in_run,
)
from evalplots.metrics._detection.average_precision import Hits
from evalplots.metrics._detection.boxes import Boxes
from evalplots.metrics._detection.data_sets import DataSet
from evalplots.metrics._vision.annotations import ImageAnnotations, above_cut_off

COCO_THRESHOLDS = np.linspace(0.5, 0.95, 10)
# The thresholds that each of COCO's APs averages over.
LEVELS = {"AP": slice(None), "AP50": slice(0, 1), "AP75": slice(5, 6)}
_SIZES = {"small": (0, 32**2), "medium": (32**2, 96**2), "large": (96**2, 1e10)}


@dataclass(frozen=True, eq=False)
class Evaluation:
    data: DataSet
    thresholds: Array
    most: float  # boxes of one class that count in one image
    confidence: Confidence
    groups: Array  # of each image, as codes; by default each is a group of its own

    @cached_property
    def _turns(self) -> tuple[Array, Array]:
        """The predictions by class and falling score; and each one's turn in its image."""
        pred = self.data.pred
        order = np.lexsort([-pred.scores, pred.labels])  # stable, so ties keep the images' order
        keys = self._key(pred)
        grouped = order[np.argsort(keys[order], kind="stable")]
        turn = np.empty(len(pred), np.intp)
        turn[grouped] = place_in_run(keys[grouped])
        return order[turn[order] < self.most], turn

    def _key(self, boxes: Boxes) -> Array:
        return np.asarray(boxes.labels * len(self.data.ids) + boxes.image)

    @cached_property
    def pred(self) -> Boxes:
        """Those that count, in order of class and then of falling score."""
        return self.data.pred.take(self._turns[0])

    @property
    def cap(self) -> int | None:
        """`most`, if it left any box out."""
        return int(self.most) if len(self.pred) < len(self.data.pred) else None

    @cached_property
    def turn(self) -> Array:
        return np.asarray(self._turns[1][self._turns[0]])

    @cached_property
    def starts(self) -> Array:
        return self.pred.labels.searchsorted(np.arange(len(self.data.names) + 1))

    @cached_property
    def least(self) -> Array:
        """An overlap of 1 may come out a little lower."""
        return np.minimum(self.thresholds, 1 - 1e-10)

    @cached_property
    def _rounds(self) -> list[Pairs]:
        true, pred = self.data.true, self.pred
        pairs = overlapping(true, pred, (self._key(true), self._key(pred)), self.least[0])
        return in_rounds(pairs, self.turn)

    def _assign(self, ignored: Array) -> Array:
        return assign_all(self._rounds, len(self.pred), self.data.true.crowd, ignored, self.least)

    @cached_property
    def matches(self) -> Array:
        """Each prediction's true box at the lowest threshold, or −1."""
        true = self.data.true
        return assign_all(self._rounds, len(self.pred), true.crowd, true.ignored, self.least[:1])[0]  # type: ignore[no-any-return]

    def _judged(self, sizes: tuple[float, float]) -> tuple[list[Hits], Array]:
        """The hits at each threshold and each class's true boxes, for objects of these sizes."""
        true, (low, high) = self.data.true, sizes
        ignored = true.ignored | (true.area < low) | (true.area > high)
        is_excused = self.pred.ignored | (self.pred.area < low) | (self.pred.area > high)
        is_wanted, hits = np.append(~ignored, False), []
        for matches in self._assign(ignored):
            is_hit = is_wanted[matches]
            hits.append(Hits.of(self.starts, is_hit, ~is_hit & (is_excused | (matches >= 0))))
        return hits, np.bincount(true.labels[~ignored], minlength=len(self.data.names))

    @cached_property
    def judged(self) -> tuple[list[Hits], Array]:
        return self._judged((0, np.inf))

    @cached_property
    def precision(self) -> Array:
        """Thresholds × classes × recalls."""
        hits, totals = self.judged
        return np.array([own.precision(totals) for own in hits])

    @property
    def levels(self) -> dict[str, slice]:
        return LEVELS if len(self.thresholds) > 1 else {"AP": LEVELS["AP"]}

    def by_level(self, ap: Array) -> Array:
        """From thresholds × classes to levels × classes, with the classes' mean last."""
        each = np.array([ap[level].mean(axis=0) for level in self.levels.values()])
        return np.column_stack([each, mean_of_defined(each)])

    @cached_property
    def ap(self) -> Array:
        return self.by_level(self.precision.mean(axis=2))

    def summary(self) -> dict[str, float]:
        def mean(values: Any) -> float:
            return float(mean_of_defined(np.ravel(values)))

        def recall(hits: list[Hits], totals: Array, most: float) -> float:
            among = self.turn < most
            return mean([own.recall(totals, among) for own in hits])

        ap = dict(zip(LEVELS, self.ap[:, -1].tolist(), strict=True))
        ar = {f"AR{most:g}": recall(*self.judged, most) for most in (1, 10, self.most)}
        for name, sizes in _SIZES.items():
            ap[f"AP_{name}"] = ar[f"AR_{name}"] = np.nan
            if self.data.in_pixels:
                hits, totals = self._judged(sizes)
                ap[f"AP_{name}"] = mean([own.precision(totals) for own in hits])
                ar[f"AR_{name}"] = recall(hits, totals, self.most)
        return ap | ar

    @cached_property
    def resampled(self) -> Array:
        """`by_level` in random halves of the groups. One seed draws the same halves for all.

        Halves vary about the whole as the whole does about the truth. A bootstrap sees only a
        third of the bias that interpolation gives AP, and too little of its spread.
        """
        rng = np.random.default_rng(self.confidence.seed)
        wanted = self.data.true.take(~self.data.true.ignored)
        running, values = np.zeros(len(self.pred) + 1, np.int64), []
        for _ in progress(range(self.confidence.n_boot), "Resamples"):
            times = (rng.permutation(self.groups.max() + 1) % 2)[self.groups]
            np.cumsum(times[self.pred.image], out=running[1:])
            totals = np.bincount(wanted.labels, times[wanted.image], len(self.data.names))
            ap = [own.precision(totals, running).mean(axis=1) for own in self.judged[0]]
            values.append(self.by_level(np.array(ap)))
        return np.array(values)

    def image(self, number: int, threshold: float | None) -> ImageAnnotations:
        a, b = (
            slice(*side.image.searchsorted([number, number + 1]))
            for side in (self.data.true, self.data.pred)
        )
        true, pred = self.data.true.take(a), self.data.pred.take(b)
        kept = (self._turns[1][b] < self.most) & above_cut_off(pred.scores, threshold, len(pred))
        return ImageAnnotations(
            true.corners,
            pred.corners,
            true.labels,
            pred.labels,
            self.data.names,
            pred.scores,
            kept,
            true.crowd,
            true.ignored,
            normalized=not self.data.in_pixels,
            threshold=threshold,
            excused=pred.ignored,
        )
