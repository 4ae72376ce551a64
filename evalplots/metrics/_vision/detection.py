"""A detector over a whole data set: average precision by COCO's rule, and a confusion matrix."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evalplots._inputs.classes import BACKGROUND, Classes
from evalplots._inputs.options import Confidence, read_count, read_fraction
from evalplots._inputs.samples import Weights
from evalplots._stats.arithmetic import mean_of_defined
from evalplots._stats.counts import progress
from evalplots._stats.label_metrics import count_cells
from evalplots._typing import Array, BoxFormat, ClassNames, Data
from evalplots.metrics._classification.confusion import Confusion
from evalplots.metrics._result import Result
from evalplots.metrics._vision.annotations import (
    ImageAnnotations,
    above_cut_off,
    check_cut_off,
    read_data_set,
)
from evalplots.metrics._vision.matching import assign, box_overlaps

RECALLS = np.linspace(0, 1, 101)


@dataclass(frozen=True, repr=False, eq=False)
class Detection(Result):
    """A detector's results, for `plot_pr_curve` and `plot_confusion_matrix`.

    Attributes
    ----------
    per_class : dict of str to float
        Each class's average precision; NaN for a class with no true box.
    mean_ap : float
        Over the classes that have a true box.
    precision : dict of str to ndarray
        Each class's interpolated precision at `recall`, whose mean is its average precision.
    recall : ndarray
        0, 0.01, …, 1.
    iou_threshold : float
    max_detections : int or None
        The cap on one class's boxes in an image, if it left any out.
    """

    precision: dict[str, Array]
    iou_threshold: float
    max_detections: int | None
    _images: list[ImageAnnotations]

    def __post_init__(self) -> None:
        for values in self.precision.values():
            values.flags.writeable = False

    @property
    def recall(self) -> Array:
        """The 101 recalls at which precision is read."""
        return RECALLS.copy()

    @property
    def per_class(self) -> dict[str, float]:
        """Each class's average precision."""
        return {name: float(precision.mean()) for name, precision in self.precision.items()}

    @property
    def mean_ap(self) -> float:
        """The mean of the average precisions that are defined."""
        return float(mean_of_defined(np.array(list(self.per_class.values()))))

    @property
    def defined_precision(self) -> dict[str, Array]:
        """For drawing: the precision at COCO's recalls, for each class that has true boxes."""
        return {name: values for name, values in self.precision.items() if not np.isnan(values[0])}

    @property
    def mean_precision(self) -> Array:
        """For drawing: the mean over the classes of the precision at COCO's recalls."""
        return mean_of_defined(np.column_stack(list(self.precision.values())))

    def confusion(self, threshold: float | None = None) -> Confusion:
        """Return the matrix of the boxes scored at least `threshold`, with a background class.

        Boxes of one class are matched first; those left over may then match across classes.
        """
        check_cut_off(threshold, [annotations.scores for annotations in self._images])
        names = tuple(self.precision)
        none, true, predicted = len(names), [], []
        for annotations in self._images:
            kept = annotations.kept & above_cut_off(
                annotations.scores, threshold, len(annotations.pred)
            )
            matches = assign(
                replace(annotations, kept=kept), box_overlaps(annotations), self.iou_threshold, True
            )
            counted = kept & ~np.append(annotations.ignored, False)[matches]
            missed = np.setdiff1d(np.flatnonzero(~annotations.ignored), matches)
            true += [
                np.append(annotations.true_labels, none)[matches[counted]],
                annotations.true_labels[missed],
            ]
            predicted += [annotations.pred_labels[counted], np.full(len(missed), none)]
        cells = count_cells(np.concatenate(true), np.concatenate(predicted), none + 1, Weights())
        classes = Classes((*names, BACKGROUND), (*names, "background"), none + 1)
        # Boxes of one picture are not independent cases, so no interval is claimed.
        return Confusion(cells, classes, None, Confidence(None))

    def _exported(self) -> list[str]:
        return ["mean_ap", "per_class", "iou_threshold", "max_detections", "recall", "precision"]

    def _table(self) -> Any:
        return {"class": list(self.precision), "average_precision": list(self.per_class.values())}

    def _summary(self) -> str:
        counts = f"classes={len(self.precision)}, images={len(self._images)}"
        counts += "" if self.max_detections is None else f", max_detections={self.max_detections}"
        return f"mean_ap={self.mean_ap:.4g}, iou_threshold={self.iou_threshold:g}, {counts}"


def detection(
    true: Data,
    pred: Data,
    *,
    box_format: BoxFormat = "xyxy",
    classes: ClassNames | None = None,
    iou_threshold: float = 0.5,
    max_detections: int | None = None,
) -> Detection:
    """Score a detector on a whole data set, as COCO does at one IoU threshold.

    Parameters
    ----------
    true : iterable of dict
        For each image, its ``boxes``, ``labels`` and perhaps the flags ``iscrowd`` and
        ``ignore``. A flagged box need not be found, and finding it counts neither way.
    pred : iterable of dict
        For each image, its ``boxes``, ``labels`` and ``scores``, as torchvision returns them.
        Images pair by ``image_id`` if both sides have one, and otherwise by position.
    box_format : {"xyxy", "xywh", "cxcywh"}, default "xyxy"
    classes : list or mapping, optional
        Names for the codes 0, 1, …, or a mapping of value to name.
    iou_threshold : float, default 0.5
        The least IoU of a hit.
    max_detections : int, optional
        How many boxes of one class count in one image, highest scores first. COCO's is 100.

    Returns
    -------
    Detection

    Examples
    --------
    >>> true = [{"boxes": [[0, 0, 10, 10]], "labels": ["cat"]}]
    >>> pred = [{"boxes": [[0, 0, 10, 9]], "labels": ["cat"], "scores": [0.8]}]
    >>> ep.metrics.detection(true, pred).per_class
    {'cat': 1.0}
    """
    iou_threshold = read_fraction(iou_threshold, "iou_threshold", one=True)
    most = np.inf if max_detections is None else read_count(max_detections, "max_detections")
    images = [
        _best_scored(annotations, most)
        for annotations in read_data_set(true, pred, box_format, classes)
    ]
    found = []
    for annotations in progress(images, "Images"):
        matches = assign(annotations, box_overlaps(annotations), iou_threshold)
        counted = annotations.kept & ~np.append(annotations.ignored, False)[matches]
        columns: list[Any] = [annotations.pred_labels, annotations.scores, matches >= 0]
        found.append(np.column_stack(columns)[counted])
    labels, scores, hits = np.concatenate(found).T
    names = images[0].names
    wanted = np.concatenate(
        [annotations.true_labels[~annotations.ignored] for annotations in images]
    )
    totals = np.bincount(wanted, minlength=len(names))
    order = np.lexsort([-scores, labels])  # stable, so equal scores keep their images' order
    by_class = np.split(hits[order], np.searchsorted(labels[order], np.arange(1, len(names))))
    precision = dict(zip(names, map(_interpolated, by_class, totals), strict=True))
    capped = not all(annotations.kept.all() for annotations in images)
    return Detection(precision, iou_threshold, int(most) if capped else None, images)


def _best_scored(annotations: ImageAnnotations, most: float) -> ImageAnnotations:
    if len(annotations.pred) <= most or annotations.scores is None:
        return annotations
    order = np.lexsort([-annotations.scores, annotations.pred_labels])
    labels = annotations.pred_labels[order]
    kept = np.empty(len(order), bool)
    kept[order] = np.arange(len(order)) - np.searchsorted(labels, labels) < most
    return replace(annotations, kept=kept)


def _interpolated(hits: Array, total: int) -> Array:
    """The best precision at each recall or beyond, from hits and misses in order of score."""
    if not total:
        return np.full(len(RECALLS), np.nan)
    found = np.cumsum(hits)
    best = np.maximum.accumulate((found / np.arange(1, len(hits) + 1))[::-1])[::-1]
    return np.asarray(np.append(best, 0)[np.searchsorted(found / total, RECALLS)])


def steps(precision: Array) -> tuple[Array, Array]:
    """The corners of an interpolated curve."""
    return np.repeat(RECALLS, 2)[:-1], np.repeat(precision, 2)[1:]
