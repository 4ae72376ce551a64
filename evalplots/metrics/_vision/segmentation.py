"""Overlap and surface distance for each case and class, as medical papers report them."""

import math
import re
import zlib
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, get_args

import numpy as np

from evalplots import _typing as hints
from evalplots._inputs.options import Confidence, read_confidence
from evalplots._stats.arithmetic import mean_of_defined
from evalplots._stats.counts import progress
from evalplots._typing import Array
from evalplots._validation import check_choice
from evalplots.metrics._comparison.differences import Difference
from evalplots.metrics._result import Estimate, Result
from evalplots.metrics._vision import case_summaries
from evalplots.metrics._vision.cases import read_cases
from evalplots.metrics._vision.masks import MaskIou, count_pixels, pooled, read_class_options
from evalplots.metrics._vision.surfaces import surface_distances

CaseMetric = Literal["dice", "iou", "hd95", "assd"]
Statistic = Literal["mean", "median"]
METRICS, DISTANCES = get_args(CaseMetric), ("hd95", "assd")
_BACKGROUND = "0|back.?ground|bg|unlabell?ed|void|none|clear label|背景|배경"


@dataclass(frozen=True, repr=False, eq=False)
class Segmentation(Result):
    """Each case's scores for each class. `to_frame` has a row for each pair of them.

    Attributes
    ----------
    cases : list
        The cases' names, or else their positions.
    classes : list
        By name if `classes` named them, and otherwise by value.
    dice, iou, hd95, assd : ndarray
        Cases × classes. A structure that is missed or invented has an overlap of 0 and infinite
        distances. One that is in neither map has NaN.
    """

    cases: list[Any]
    classes: list[Any]
    dice: Array
    iou: Array
    hd95: Array
    assd: Array
    confidence: Confidence = field(repr=False)
    has_spacing: bool = field(repr=False)
    _checksums: Array  # by which two results know that they share their truth and its spacing

    def values(self, metric: CaseMetric = "dice", *, of: Any = None) -> Array:
        """Return each case's score for the class `of`, or else its mean over the classes."""
        check_choice("metric", metric, METRICS)
        if of is None:
            return mean_of_defined(getattr(self, metric))
        check_choice("of", str(of), names := list(map(str, self.classes)))
        return getattr(self, metric)[:, names.index(str(of))]  # type: ignore[no-any-return]

    def failures(self, of: Any = None) -> int:
        """Return the number of cases where a class, or any class, was missed or invented."""
        return int(np.isinf(self.values("hd95", of=of)).sum())

    def estimate(
        self, metric: CaseMetric = "dice", *, of: Any = None, statistic: Statistic | None = None
    ) -> Estimate:
        """Return the mean of `values` with its interval; for distances, the median."""
        values, statistic = self.values(metric, of=of), statistic_for(metric, statistic)
        summarise = case_summaries.mean if statistic == "mean" else case_summaries.median
        return summarise(values[~np.isnan(values)], self.confidence)

    def difference(
        self,
        other: "Segmentation",
        metric: CaseMetric = "dice",
        *,
        of: Any = None,
        statistic: Statistic | None = None,
    ) -> Difference:
        """Return the mean or median of this model's `values` minus another's, case by case."""
        rows, statistic = self.paired_rows(other), statistic_for(metric, statistic)
        a, b = self.values(metric, of=of), other.values(metric, of=of)[rows]
        both = np.compress(~(np.isnan(a) & np.isnan(b)), [a, b], axis=1)
        # Where one model invents a structure, the other is perfect in leaving it out.
        a, b = np.where(np.isnan(both), metric not in DISTANCES, both)
        gaps = np.subtract(a, b, out=np.zeros(len(a)), where=a != b)  # two failures are a tie
        run = case_summaries.paired_t if statistic == "mean" else case_summaries.sign_test
        test = run(gaps, self.confidence)
        return replace(test, p_adjusted=test.p_value)

    def including(self, classes: list[Any]) -> "Segmentation":
        """For drawing: with the classes that only another model has."""
        more = [name for name in classes if name not in self.classes]
        gaps = np.full((len(self.cases), len(more)), np.nan)
        wider: Any = {metric: np.hstack([getattr(self, metric), gaps]) for metric in METRICS}
        return replace(self, classes=[*self.classes, *more], **wider)

    def paired_rows(self, other: "Segmentation") -> list[int]:
        """For drawing: where another model has each of these cases, if it has the same."""
        place = {case: row for row, case in enumerate(other.cases)}
        rows = [place.get(case, -1) for case in self.cases]
        if set(place) != set(self.cases) or (self._checksums != other._checksums[rows]).any():
            raise ValueError(
                "These models differ in their cases, true maps or spacing, so they do not pair."
            )
        return rows

    def _exported(self) -> list[str]:
        return ["cases", "classes", *METRICS]

    def _table(self) -> Any:
        return [
            {"case": case, "class": name, **{m: getattr(self, m)[i, j] for m in METRICS}}
            for i, case in enumerate(self.cases)
            for j, name in enumerate(self.classes)
        ]

    def _summary(self) -> str:
        return f"dice={self.estimate()}, cases={len(self.cases)}, classes={len(self.classes)}"


def statistic_for(metric: str, statistic: Statistic | None) -> Statistic:
    check_choice("metric", metric, METRICS)
    check_choice("statistic", statistic, (None, *get_args(Statistic)))
    if metric in DISTANCES and statistic == "mean":
        raise ValueError("A missed structure is infinitely far, so distances have only a median.")
    return statistic or ("median" if metric in DISTANCES else "mean")


def segmentation(
    true: hints.Data | Mapping[Any, hints.Data],
    pred: hints.Data | Mapping[Any, hints.Data],
    *,
    spacing: float | hints.Data | Mapping[Any, hints.Data] | None = None,
    classes: hints.ClassNames | None = None,
    ignore_index: int | None = None,
    ci: float | None = 0.95,
) -> Segmentation:
    """Score each case and class by Dice, IoU, HD95 and the average symmetric surface distance.

    Parameters
    ----------
    true, pred : array-like, iterable or mapping
        Masks or label maps in 2-D or 3-D: one case, a stack or an iterable of cases, which are
        read a pair at a time, or a mapping of names to cases.
    spacing : float, array-like or mapping, optional
        The size of a cell along each axis, in the order of the array's axes: for all cases, or
        for each, as rows or by name. Distances are in its unit, and otherwise in pixels.
    classes : list or mapping, optional
        Names for the codes 0, 1, …, a mapping of value to name, or the values to score. The
        value 0 is the background, and is not scored.
    ignore_index : int, optional
        The true value of pixels that do not count.
    ci : float or None, default 0.95
        The level of the intervals; None for no interval.

    Returns
    -------
    Segmentation

    Examples
    --------
    >>> result = ep.metrics.segmentation([[1, 1, 0]], [[0, 1, 0]], spacing=(1, 2))
    >>> result.to_frame().round(2).to_dict("records")
    [{'case': 0, 'class': 1, 'dice': 0.67, 'iou': 0.5, 'hd95': 1.8, 'assd': 0.67}]
    """
    confidence = read_confidence(ci)
    classes, ignore_index = read_class_options(classes, ignore_index)
    _check_zero_is_background(classes)
    pixels, names, scores, checksums = Counter[tuple[int, int]](), [], [], []
    for name, a, b, steps in progress(read_cases(true, pred, spacing, len(classes or ())), "Cases"):
        pixels.update(counts := Counter(count_pixels(a.ravel(), b.ravel())))
        values = {value for pair in counts for value in pair} - {0, ignore_index}
        if ignore_index is not None:  # which then belongs to no structure, on either side
            b = np.where(a == ignore_index, a, b)
            counts = Counter({pair: n for pair, n in counts.items() if pair[0] != ignore_index})
        if len(values) == 2 and MaskIou(counts, classes, ignore_index, 1).binary:  # 1 and 255
            a, b = (((side != 0) & (a != ignore_index)).view(np.uint8) for side in (a, b))
            counts = Counter(count_pixels(a.ravel(), b.ravel()))
        scores.append(_scores(a, b, counts, ignore_index, steps))
        names.append(name)
        checksums.append(zlib.crc32(np.append(steps * np.ones(a.ndim), np.count_nonzero(a)).data))
    listed = pooled(pixels, classes, ignore_index, len(names)).pixel_values
    if not (listed := {name: own for name, own in listed.items() if own != [0]}):
        raise ValueError("The maps hold nothing but background, so there is no class to score.")
    table = [
        [next((case[v] for v in own if v in case), [math.nan] * 4) for own in listed.values()]
        for case in scores
    ]
    dice, iou, hd95, assd = np.moveaxis(np.array(table), 2, 0)
    return Segmentation(
        names,
        list(listed),
        dice,
        iou,
        hd95,
        assd,
        confidence,
        spacing is not None,
        np.array(checksums),
    )


def _check_zero_is_background(classes: Any) -> None:
    is_named = classes and not isinstance(classes, Mapping) and isinstance(classes[0], str)
    names = (
        dict(enumerate(classes)) if is_named else classes if isinstance(classes, Mapping) else {}
    )
    if not re.fullmatch(_BACKGROUND, str(names.get(0, 0)).strip("_ ").casefold()):
        raise ValueError(
            f"classes= calls the value 0 {names[0]!r}, but 0 is the background. Count from 1, as "
            f"in classes={{1: {names[0]!r}}}. If 0 is a class, add 1 to the maps."
        )


def _scores(
    true: Array, pred: Array, counts: Counter[tuple[int, int]], ignored: int | None, spacing: Array
) -> dict[int, list[float]]:
    """One case's four metrics, for each value."""
    in_true, in_pred = Counter[int](), Counter[int]()
    for (a, b), count in counts.items():
        in_true[a] += count
        in_pred[b] += count
    values = (in_true.keys() | in_pred.keys()) - {0, ignored}
    shared = [value for value in values if in_true[value] and in_pred[value]]
    distances = dict(zip(shared, surface_distances(true, pred, shared, spacing), strict=True))
    scores = {}
    for value in values:
        both, total = counts[value, value], in_true[value] + in_pred[value]
        apart = distances.get(value, (math.inf, math.inf))
        scores[value] = [2 * both / total, both / (total - both), *apart]
    return scores
