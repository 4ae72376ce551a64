"""Overlap and surface distance for each case and class, as medical papers report them."""

from __future__ import annotations

import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, get_args

import numpy as np

from evalplots._inputs.mistakes.explain import explains_mistakes
from evalplots._inputs.options import Confidence, read_confidence
from evalplots._stats.arithmetic import mean_of_defined
from evalplots._stats.counts import progress
from evalplots._typing import Array, ClassNames, Data, File
from evalplots._validation import check_choice
from evalplots.metrics._comparison.differences import ROUNDING_ERROR, Difference
from evalplots.metrics._result import Estimate, Result
from evalplots.metrics._vision.case_scores import (
    CaseScores,
    ClassScorer,
    RegionScorer,
    in_memory_order,
)
from evalplots.metrics._vision.case_summaries import (
    MEAN_METHODS,
    mean,
    mean_difference,
    median,
    sign_test,
)
from evalplots.metrics._vision.cases import Case, read_cases
from evalplots.metrics._vision.masks import read_class_options
from evalplots.metrics._vision.regions import read_regions

CaseMetric = Literal["dice", "iou", "hd95", "assd", "surface_dice"]
Statistic = Literal["mean", "median"]
METRICS = get_args(CaseMetric)
DISTANCES = ("hd95", "assd")


@dataclass(frozen=True, repr=False, eq=False)
class Segmentation(Result):
    """Each case's scores for each class. `to_frame` has a row for each pair of them.

    A class is summed up over the cases whose truth has it. So every model's mean, and the
    difference between two models, rest on the same cases. `invented` counts the false alarms
    in the other cases, and ``score_absent=True`` scores those cases too.

    Attributes
    ----------
    cases : list
        The cases' names, or else their positions.
    classes : list
        By name if `classes` named them, and otherwise by value; or the regions' names.
    dice, iou, hd95, assd : ndarray
        Cases × classes. A structure that is missed or invented has an overlap of 0 and infinite
        distances. One that is in neither map has NaN.
    surface_dice : ndarray or None
        Likewise, an overlap. None if no `tolerance` was given.
    in_truth : ndarray
        Cases × classes: whether the true map has the structure.
    """

    cases: list[Any]
    classes: list[Any]
    dice: Array
    iou: Array
    hd95: Array
    assd: Array
    surface_dice: Array | None
    in_truth: Array
    _tolerances: dict[Any, float | None]  # by class
    _regions: dict[Any, list[int]]  # the labels of each, if regions were made of labels
    _confidence: Confidence
    _score_absent: bool
    _has_spacing: bool
    _unit: str | None  # of the distances, if every header names it
    _checksums: Array  # by which two results know that they share their truth and its spacing

    @property
    def _metrics(self) -> list[CaseMetric]:
        """The metrics that were computed."""
        return [metric for metric in METRICS if getattr(self, metric) is not None]

    def values(self, metric: CaseMetric = "dice", *, of: Any = None) -> Array:
        """Return each case's score for the class `of`, or else its mean over the classes.

        These are the scores that are summed up. A case that does not count has NaN.
        """
        check_choice("metric", metric, METRICS)
        scores = getattr(self, metric)
        if scores is None:
            raise ValueError(
                "The surface Dice needs a tolerance. Pass one to ep.metrics.segmentation, as in "
                "tolerance=2, in the spacing's unit."
            )
        is_counted: Any = self.in_truth
        if self._score_absent:
            perfect = 0.0 if metric in DISTANCES else 1.0
            scores = np.where(np.isnan(scores), perfect, scores)
            is_counted = self.in_truth.any(axis=0)
        return mean_of_defined(self._columns(np.where(is_counted, scores, np.nan), of))

    def missed(self, of: Any = None) -> int:
        """Return the number of cases where a class, or any class, is only in the truth."""
        return self._count_cases(np.isinf(self.hd95) & self.in_truth, of)

    def invented(self, of: Any = None) -> int:
        """Return the number of cases where a class, or any class, is only in the prediction."""
        return self._count_cases(np.isinf(self.hd95) & ~self.in_truth, of)

    def failures(self, of: Any = None) -> int:
        """Return the number of cases where a class, or any class, was missed or invented."""
        return self._count_cases(np.isinf(self.hd95), of)

    def _count_cases(self, marks: Array, of: Any) -> int:
        """Count the cases that are marked for the class `of`, or for any class if it is None."""
        return int(self._columns(marks, of).any(axis=1).sum())

    def _columns(self, table: Array, of: Any) -> Array:
        """A table of cases × classes, narrowed to the class `of` if one is named."""
        if of is None:
            return table
        names = [str(name) for name in self.classes]
        check_choice("of", str(of), names)
        return table[:, [names.index(str(of))]]

    def estimate(
        self, metric: CaseMetric = "dice", *, of: Any = None, statistic: Statistic | None = None
    ) -> Estimate:
        """Return the mean of `values` with its interval; for distances, the median."""
        values = self.values(metric, of=of)
        statistic = statistic_for(metric, statistic)
        summarise = mean if statistic == "mean" else median
        return summarise(values[~np.isnan(values)], self._confidence)

    def difference(
        self,
        other: Segmentation,
        metric: CaseMetric = "dice",
        *,
        of: Any = None,
        statistic: Statistic | None = None,
    ) -> Difference:
        """Return the mean or median of this model's `values` minus another's, case by case."""
        rows = self._paired_rows(other)
        statistic = statistic_for(metric, statistic)
        scores = self.values(metric, of=of)
        others = other.values(metric, of=of)[rows]
        if metric == "surface_dice":
            self._check_same_tolerances(other)
        # Two infinite distances are a tie, as are two that differ only by rounding.
        is_tie = np.isclose(scores, others, rtol=ROUNDING_ERROR, atol=0)
        gaps = np.subtract(scores, others, out=np.zeros(len(scores)), where=~is_tie)
        gaps = gaps[~np.isnan(gaps)]
        if statistic == "mean":
            test = mean_difference(gaps, self._confidence)
        else:
            test = sign_test(gaps, self._confidence)
        return replace(test, p_adjusted=test.p_value)

    def _including(self, classes: list[Any]) -> Segmentation:
        """Return a copy with an empty column for each of `classes` that this result lacks."""
        added = [name for name in classes if name not in self.classes]
        wider: dict[str, Any] = {}
        for name in (*self._metrics, "in_truth"):
            columns = np.full((len(self.cases), len(added)), getattr(CaseScores(), name))
            wider[name] = np.hstack([getattr(self, name), columns])
        return replace(self, classes=[*self.classes, *added], **wider)

    def _paired_rows(self, other: Segmentation) -> list[int]:
        """Return the other model's row for each of these cases, or raise if the two do not pair."""
        place = {case: row for row, case in enumerate(other.cases)}
        rows = [place.get(case, -1) for case in self.cases]
        if set(place) != set(self.cases) or (self._checksums != other._checksums[rows]).any():
            raise ValueError(
                "These models differ in their cases, true maps or spacing, so they do not pair."
            )
        if (
            self._score_absent != other._score_absent
            or self._true_classes() != other._true_classes()
            or self._regions != other._regions
        ):
            raise ValueError(
                "These models differ in classes= or score_absent=, or in regions=, so their means "
                "would not rest on the same structures. Score both in the same way."
            )
        if self._confidence.method != other._confidence.method:
            raise ValueError("These models differ in ci_method=, so their difference has none.")
        return rows

    def _check_same_tolerances(self, other: Segmentation) -> None:
        """Refuse to set one surface Dice beside another that has a different tolerance."""
        if any(self._tolerances[name] != other._tolerances[name] for name in self._true_classes()):
            raise ValueError("These models differ in tolerance=. Score both in the same way.")

    def _true_classes(self) -> set[Any]:
        """Return the classes that are in the truth of at least one case."""
        return {self.classes[column] for column in np.flatnonzero(self.in_truth.sum(axis=0))}

    def _exported(self) -> list[str]:
        return ["cases", "classes", *self._metrics, "in_truth"]

    def _table(self) -> Any:
        rows = []
        for row, case in enumerate(self.cases):
            for column, name in enumerate(self.classes):
                scores: dict[str, float] = {
                    metric: getattr(self, metric)[row, column] for metric in self._metrics
                }
                rows.append({"case": case, "class": name, **scores})
        return rows

    def _scalars(self) -> dict[str, float]:
        return {
            f"{metric}/{name}": self.estimate(metric, of=name)
            for metric in self._metrics
            for name in self.classes
        }

    def _summary(self) -> str:
        return f"dice={self.estimate()}, cases={len(self.cases)}, classes={len(self.classes)}"


def statistic_for(metric: str, statistic: Statistic | None) -> Statistic:
    """Return the checked statistic: by default the median of a distance, or else the mean."""
    check_choice("metric", metric, METRICS)
    check_choice("statistic", statistic, (None, *get_args(Statistic)))
    if metric in DISTANCES and statistic == "mean":
        raise ValueError("A missed structure is infinitely far, so distances have only a median.")
    default: Statistic = "median" if metric in DISTANCES else "mean"
    return statistic or default


@explains_mistakes
def segmentation(
    true: Data | File | Mapping[Any, Data | File],
    pred: Data | File | Mapping[Any, Data | File],
    *,
    spacing: float | Data | Mapping[Any, Data] | None = None,
    classes: ClassNames | None = None,
    regions: Mapping[str, Any] | Iterable[str] | File | None = None,
    tolerance: float | Iterable[float] | Mapping[Any, float] | None = None,
    ignore_index: int | None = None,
    score_absent: bool = False,
    ci: float | None = 0.95,
    ci_method: Literal["gaffke", "t"] | None = None,
) -> Segmentation:
    """Score each case and class by Dice, IoU, surface distances and the surface Dice.

    Parameters
    ----------
    true, pred : array-like, iterable, mapping or path
        Masks or label maps in 2-D or 3-D: one case, a stack or an iterable of cases, which are
        read a pair at a time, or a mapping of names to cases. A case may be a SimpleITK or
        nibabel image, or a PNG or NIfTI file. Folders and lists of files are paired by name.
    spacing : float, array-like or mapping, optional
        The size of a cell along each axis, in the order of the array's axes: for all cases, or
        for each, as rows or by name. Distances are in its unit, and otherwise in pixels. Images
        need none, since their headers are read.
    classes : list or mapping, optional
        Names for the codes 0, 1, …, a mapping of value to name, or the values to score. The
        value 0 is the background, and is not scored.
    regions : mapping, path or list of str, optional
        What to score in place of classes: each region's labels, as in ``{"Whole": [1, 2, 3]}``;
        nnU-Net's dataset.json; or, for cases with a mask for each region, the channels' names.
    tolerance : float, list or mapping, optional
        Adds the surface Dice: the share of the two surfaces that is within this distance of the
        other one. It is in the spacing's unit, for all classes or for each.
    ignore_index : int, optional
        The true value of pixels that do not count.
    score_absent : bool, default False
        Whether a class's summaries also count the cases whose truth lacks it: as perfect if the
        prediction lacks it too, and otherwise as failures.
    ci : float or None, default 0.95
        The level of the intervals; None for no interval.
    ci_method : {"gaffke", "t"}, optional
        For mean overlaps and their differences. Gaffke's, the default, allows for misses
        that the sample does not show. Student's t is narrower, and too narrow if misses are rare.

    Returns
    -------
    Segmentation

    See Also
    --------
    evalplots.plot_case_scores : The figure of these numbers.

    References
    ----------
    Gaffke (2005). Mathematical Methods of Statistics 14, 451–467.

    Nikolov et al. (2021). Journal of Medical Internet Research 23, e26151.

    Examples
    --------
    >>> result = ep.metrics.segmentation([[1, 1, 0]], [[0, 1, 0]], spacing=(1, 2))
    >>> result.to_frame().round(2).to_dict("records")
    [{'case': 0, 'class': 1, 'dice': 0.67, 'iou': 0.5, 'hd95': 1.8, 'assd': 0.67}]
    """
    confidence = read_confidence(ci, ci_method, methods=MEAN_METHODS)
    confidence = replace(confidence, method=ci_method or "gaffke")
    if regions is not None and classes is not None:
        raise ValueError(
            "Pass classes= or regions=, not both. A class can be a region of one label, as in "
            'regions={"Whole": [1, 2], "Core": 2}.'
        )
    classes, ignore_index = read_class_options(classes, ignore_index)
    scorer: ClassScorer | RegionScorer
    if regions is None:
        scorer = ClassScorer(classes, ignore_index, tolerance)
        cases = read_cases(true, pred, spacing, len(classes or ()))
    else:
        scorer = RegionScorer(read_regions(regions, ignore_index), tolerance)
        cases = read_cases(true, pred, spacing, 0, scorer.regions)

    names = []
    checksums = []
    units = set()
    for case in progress(cases, "Cases"):
        scorer.add(in_memory_order(case))
        names.append(case.name)
        checksums.append(_checksum(case))
        units.add(case.unit)

    table, tolerances = scorer.finish()
    dice, iou, hd95, assd, surface_dice, in_truth = np.moveaxis(np.array(table), 2, 0)
    return Segmentation(
        cases=names,
        classes=list(tolerances),
        dice=dice,
        iou=iou,
        hd95=hd95,
        assd=assd,
        surface_dice=None if tolerance is None else surface_dice,
        in_truth=in_truth.astype(bool),
        _tolerances=tolerances,
        _regions=scorer.labels_by_region,
        _confidence=confidence,
        _score_absent=bool(score_absent),
        _has_spacing=case.has_spacing,  # in which all cases agree
        _unit=units.pop() if len(units) == 1 else None,
        _checksums=np.array(checksums),
    )


def _checksum(case: Case) -> int:
    """Return a checksum of a case's spacing and of the size of its true foreground."""
    spacing = case.spacing.astype(np.float32)  # as headers hold it
    return zlib.crc32(np.append(spacing, np.count_nonzero(case.true)).data)
