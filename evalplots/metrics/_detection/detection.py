"""A detector over a whole data set: COCO's numbers, their uncertainty, and where it fails."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Real
from typing import Any, Literal

import numpy as np

from evalplots import _typing as hints
from evalplots._inputs.classes import BACKGROUND, Classes
from evalplots._inputs.labels import key_of
from evalplots._inputs.options import Confidence, read_confidence, read_count, read_fraction
from evalplots._inputs.samples import Weights
from evalplots._stats.arithmetic import mean_of_defined
from evalplots._stats.label_metrics import count_cells
from evalplots._stats.ranking import Ranking
from evalplots._typing import Array
from evalplots._validation import check_choice, listing
from evalplots.metrics._classification.confusion import Confusion
from evalplots.metrics._classification.thresholds import OperatingPoint, Rule
from evalplots.metrics._comparison.differences import Difference
from evalplots.metrics._detection import cut_offs
from evalplots.metrics._detection.average_precision import RECALLS
from evalplots.metrics._detection.data_sets import read_data_set
from evalplots.metrics._detection.errors import (
    DetectionErrors,
    check_sides_meet,
    errors_of,
    outcomes,
)
from evalplots.metrics._detection.evaluation import COCO_THRESHOLDS, Evaluation
from evalplots.metrics._detection.intervals import ap_difference, ap_estimate
from evalplots.metrics._result import Estimate, Result
from evalplots.metrics._vision.annotations import check_cut_off
from evalplots.metrics._vision.matching import BoxMatch, assign, box_overlaps, matched


@dataclass(frozen=True, repr=False, eq=False)
class Detection(Result):
    """A detector's results on a data set.

    Under "coco", `per_class`, `mean_ap` and `precision` are means over the ten thresholds. What
    needs a single one, as errors, matrices and score thresholds do, takes IoU 0.5.

    Attributes
    ----------
    per_class : dict of str to float
        Each class's average precision; NaN for a class with no true box.
    mean_ap : float
        Over the classes that have a true box.
    summary : dict of str to float
        Under "coco", the twelve standard numbers, with NaN for one that is undefined.
        Otherwise only "AP".
    support : dict of str to int
        Each class's true boxes, less the ignored ones.
    precision : dict of str to ndarray
        Each class's interpolated precision at `recall`, whose mean is its average precision.
    recall : ndarray
        0, 0.01, …, 1.
    iou_threshold : float or "coco"
    max_detections : int or None
        The cap on one class's boxes in an image, if it left any out.
    images : list
        The images' ids, or else their positions.
    file_names : dict
        By image, where the truth gives them.
    point : OperatingPoint or None
        The score threshold that a plot marked.
    """

    precision: dict[str, Array]
    summary: dict[str, float]
    iou_threshold: float | Literal["coco"]
    max_detections: int | None
    _evaluation: Evaluation
    confidence: Confidence = field(repr=False)
    point: OperatingPoint | None = None
    direction: str = field(default="high", repr=False)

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
        return self.summary["AP"]

    @property
    def support(self) -> dict[str, int]:
        """Each class's true boxes."""
        return dict(zip(self.precision, self._evaluation.judged[1].tolist(), strict=True))

    @property
    def images(self) -> list[Any]:
        """The images' ids."""
        return list(self._evaluation.data.ids)

    @property
    def file_names(self) -> dict[Any, str]:
        """Each image's file."""
        return dict(self._evaluation.data.files)

    @property
    def hit_iou(self) -> float:
        """For drawing: the IoU of a hit, where a single one is needed."""
        return float(self._evaluation.thresholds[0])

    @property
    def defined_precision(self) -> dict[str, Array]:
        """For drawing: the precision at COCO's recalls, for each class that has true boxes."""
        return {name: values for name, values in self.precision.items() if not np.isnan(values[0])}

    @property
    def mean_precision(self) -> Array:
        """For drawing: the mean over the classes of the precision at COCO's recalls."""
        return mean_of_defined(np.column_stack(list(self.precision.values())))

    def estimate(self, metric: str = "AP", *, of: Any = None) -> Estimate:
        """Return "AP", "AP50" or "AP75", with an interval under ``ci=``.

        It is the mean over the classes, unless `of` names one.
        """
        place, value, owners = self._located(metric, of)
        if self.confidence.level is None:
            return Estimate(value)
        return ap_estimate(value, self._evaluation.resampled[place], owners, self.confidence)

    def difference(self, other: "Detection", metric: str = "AP", *, of: Any = None) -> Difference:
        """Return this detector's `estimate` minus another's, from the same resamples of images."""
        self.check_pairs_with(other)
        ours, theirs = self._evaluation, other._evaluation
        if replace(theirs.confidence, level=None) != replace(ours.confidence, level=None):
            theirs = replace(theirs, confidence=ours.confidence)
        (a, first, owners), (b, second, _) = (own._located(metric, of) for own in (self, other))
        confidence = self.confidence if self.confidence.level else Confidence()
        gaps = ours.resampled[a] - theirs.resampled[b]
        test = ap_difference(first - second, gaps, owners, confidence)
        return replace(test, p_adjusted=test.p_value)

    def check_pairs_with(self, other: "Detection") -> None:
        """For drawing: refuse a detector that was judged on other images, or in another way."""
        a, b = self._evaluation, other._evaluation
        if (self.iou_threshold, a.most) != (other.iou_threshold, b.most):
            raise ValueError("These results differ in iou_threshold= or max_detections=.")
        if a.data.ids != b.data.ids or not all(map(np.array_equal, a.data.truth, b.data.truth)):
            raise ValueError(
                "These detectors were judged on different images or true boxes, so they do not "
                "pair. With YOLO files, give each image with no objects an empty label file."
            )

    def _located(self, metric: str, of: Any) -> tuple[Any, float, Array]:
        """Where a number stands among the resamples, its value, and its true boxes' images."""
        own, names = self._evaluation, list(self.precision)
        check_choice("metric", metric, own.levels)
        check_choice("of", of if of is None else str(of), [None, *names])
        level, code = list(own.levels).index(metric), -1 if of is None else names.index(str(of))
        true = own.data.true
        owners = true.image[~true.ignored & ((true.labels == code) | (of is None))]
        return np.s_[:, level, code], float(own.ap[level, code]), owners

    def errors(self, threshold: Rule | None = None) -> DetectionErrors:
        """Return the errors by reason, among the boxes scored at least `threshold`."""
        return errors_of(self._evaluation, self._least(threshold))

    def _least(self, threshold: Rule | None) -> float | None:
        if threshold is not None and not isinstance(threshold, Real):
            return self.at(threshold).threshold
        check_cut_off(threshold, [self._evaluation.pred.scores])  # type: ignore[arg-type]
        return None if threshold is None else float(threshold)

    def image(self, image: Any, threshold: Rule | None = None) -> BoxMatch:
        """Return one image's boxes, matched, for :func:`~evalplots.draw_iou`."""
        own, ids = self._evaluation, [key_of(one) for one in self.images]
        if key_of(image) not in ids:
            raise ValueError(f"{image!r} is not one of the images, {listing(self.images)}.")
        return matched(own.image(ids.index(key_of(image)), self._least(threshold)), self.hit_iou)

    def worst_images(self, count: int = 6, threshold: Rule | None = None) -> dict[Any, BoxMatch]:
        """Return the images with the most false alarms and misses, worst first, as from `image`."""
        own, ids = self._evaluation, self.images
        _, is_false, is_unfound = outcomes(own, threshold := self._least(threshold))
        wrong = np.bincount(np.append(own.pred.image[is_false], own.data.true.image[is_unfound]))
        worst = np.argsort(-wrong, kind="stable")[: read_count(count, "count")]
        return {ids[i]: self.image(ids[i], threshold) for i in worst if wrong[i]}

    @cached_property
    def _ranked(self) -> Ranking:
        return cut_offs.ranked(self._evaluation)

    def at(self, threshold: Rule) -> OperatingPoint:
        """Return precision, recall and F1 over all classes, at a score or a rule's choice."""
        return cut_offs.point_at(self._ranked, threshold)

    def marked(self, threshold: Rule | None) -> "Detection":
        """For drawing: the same result, with the point of a threshold or a rule."""
        return self if threshold is None else replace(self, point=self.at(threshold))

    def outline(self, metric: str) -> tuple[Array, Array]:
        """For drawing: ascending scores, and one of precision, recall and F1 at each."""
        check_choice("For boxes, each of metrics", metric, cut_offs.RATES)
        scores = self._ranked.thresholds[::-1]
        places = np.geomspace(1, len(scores), 2000), np.linspace(1, len(scores), 2000)
        scores = scores[len(scores) - np.unique(np.rint(places)).astype(int)[::-1]]
        return scores, cut_offs.rates_at(self._ranked, scores)[metric]

    def confusion(self, threshold: Rule | None = None) -> Confusion:
        """Return the matrix of the boxes scored at least `threshold`, with a background class.

        Boxes of one class are matched first; those left over may then match across classes.
        """
        names, threshold = tuple(self.precision), self._least(threshold)
        none, true, predicted = len(names), [], []
        for number in range(len(self.images)):
            own = self._evaluation.image(number, threshold)
            matches = assign(own, box_overlaps(own), self.hit_iou, True)
            counted = own.kept & ~np.append(own.ignored, False)[matches]
            missed = np.setdiff1d(np.flatnonzero(~own.ignored), matches)
            true += [np.append(own.true_labels, none)[matches[counted]], own.true_labels[missed]]
            predicted += [own.pred_labels[counted], np.full(len(missed), none)]
        cells = count_cells(np.concatenate(true), np.concatenate(predicted), none + 1, Weights())
        classes = Classes((*names, BACKGROUND), (*names, "background"), none + 1)
        # Boxes of one picture are not independent cases, so no interval is claimed.
        return Confusion(cells, classes, None, Confidence(None))

    def _exported(self) -> list[str]:
        settings = ["iou_threshold", "max_detections"]
        return ["mean_ap", "per_class", "summary", *settings, "recall", "precision"]

    def _table(self) -> Any:
        table = {"class": list(self.precision), "average_precision": list(self.per_class.values())}
        if self.confidence.level is None:
            return table
        each = [self.estimate(of=name) for name in self.precision]
        return table | {"low": [own.low for own in each], "high": [own.high for own in each]}

    def _summary(self) -> str:
        counts = f"classes={len(self.precision)}, images={len(self.images)}"
        counts += "" if self.max_detections is None else f", max_detections={self.max_detections}"
        return f"mean_ap={self.mean_ap:.4g}, iou_threshold={self.iou_threshold}, {counts}"


def detection(
    true: hints.Data | hints.File,
    pred: hints.Data | hints.File,
    *,
    box_format: hints.BoxFormat = "xyxy",
    classes: hints.ClassNames | None = None,
    iou_threshold: float | Literal["coco"] = 0.5,
    max_detections: int | None = None,
    image_sizes: hints.Data | None = None,
    ci: float | None = None,
    n_boot: int = 2000,
    random_state: hints.Seed = 0,
) -> Detection:
    """Score a detector on a whole data set, as COCO does.

    Parameters
    ----------
    true : path, dict or iterable of dict
        COCO's JSON, as a path or loaded; a folder of YOLO text files; or for each image its
        ``boxes``, ``labels`` and perhaps ``area`` and the flags ``iscrowd`` and ``ignore``. A
        flagged box need not be found, and finding it counts neither way.
    pred : path, list or iterable of dict
        COCO's results, as a path or loaded; a folder of YOLO text files; or for each image its
        ``boxes``, ``labels`` and ``scores``, as torchvision returns them. Images pair by id or
        by the file's stem, and dicts with neither by position.
    box_format : {"xyxy", "xywh", "cxcywh"}, default "xyxy"
        That of dicts. COCO and YOLO have their own.
    classes : list or mapping, optional
        Names for the codes 0, 1, …, or a mapping of value to name.
    iou_threshold : float or "coco", default 0.5
        The least IoU of a hit; or "coco" for 0.5, 0.55, …, 0.95 and the twelve standard numbers.
    max_detections : int, optional
        How many boxes of one class count in one image, highest scores first. The default is 100
        under "coco", and otherwise all.
    image_sizes : pair or mapping, optional
        The width and height in pixels of YOLO's images: of all, or of each by its file's stem.
    ci : float, optional
        The level of intervals for AP, which come from resampling the images.
    n_boot : int, default 2000
        The number of resamples, where a bootstrap is used.
    random_state : int or Generator, default 0
        The seed of those resamples.

    Returns
    -------
    Detection

    Examples
    --------
    >>> true = [{"boxes": [[0, 0, 10, 10]], "labels": ["cat"]}]
    >>> pred = [{"boxes": [[0, 0, 10, 9]], "labels": ["cat"], "scores": [0.8]}]
    >>> ep.metrics.detection(true, pred).per_class
    {'cat': 1.0}
    >>> round(ep.metrics.detection(true, pred, iou_threshold="coco").summary["AP"], 2)
    0.9
    """
    if is_coco := isinstance(iou_threshold, str):
        check_choice("iou_threshold, if no number,", iou_threshold, ["coco"])
        thresholds, most = COCO_THRESHOLDS, 100.0
    else:
        iou_threshold = read_fraction(iou_threshold, "iou_threshold", one=True)
        thresholds, most = np.array([iou_threshold]), np.inf
    if max_detections is not None:  # AR10 needs more than ten
        most = read_count(max_detections, "max_detections", least=11 if is_coco else 1)
    confidence = read_confidence(ci, None, n_boot, random_state)
    data = read_data_set(true, pred, box_format, classes, image_sizes)
    check_sides_meet(own := Evaluation(data, thresholds, most, confidence))
    return Detection(
        dict(zip(data.names, own.precision.mean(axis=0), strict=True)),
        own.summary() if is_coco else {"AP": float(own.ap[0, -1])},
        iou_threshold,
        int(most) if len(own.pred) < len(data.pred) else None,
        own,
        confidence,
    )
