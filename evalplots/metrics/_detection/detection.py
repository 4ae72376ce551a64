"""A detector over a whole data set: COCO's numbers, their uncertainty, and where it fails."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

import numpy as np

from evalplots._inputs.classes import BACKGROUND, Classes
from evalplots._inputs.labels import key_of
from evalplots._inputs.mistakes.explain import explains_mistakes
from evalplots._inputs.options import Confidence, read_confidence, read_count, read_fraction
from evalplots._inputs.samples import Weights
from evalplots._stats.arithmetic import mean_of_defined
from evalplots._stats.label_metrics import count_cells
from evalplots._stats.ranking import Ranking
from evalplots._typing import Array, BoxFormat, ClassNames, Data, File, Seed
from evalplots._validation import check_choice, listing, warn
from evalplots.metrics._classification.confusion import Confusion
from evalplots.metrics._classification.rules import bare_rule, check_names_no_level
from evalplots.metrics._classification.thresholds import OperatingPoint, Rule
from evalplots.metrics._comparison.differences import Difference
from evalplots.metrics._detection.average_precision import RECALLS
from evalplots.metrics._detection.cut_offs import RATES, point_at, ranked, rates_at
from evalplots.metrics._detection.data_sets import ReadingOptions, read_data_set
from evalplots.metrics._detection.errors import (
    DetectionErrors,
    errors_of,
    outcomes,
)
from evalplots.metrics._detection.evaluation import COCO_THRESHOLDS, Evaluation
from evalplots.metrics._detection.intervals import ap_difference, ap_estimate, read_groups
from evalplots.metrics._detection.reading.iou_types import read_iou_type
from evalplots.metrics._detection.reading.lvis import MOST_IN_AN_IMAGE
from evalplots.metrics._per_class import OneMetricByClass
from evalplots.metrics._result import Estimate, Result
from evalplots.metrics._vision.annotations import ImageAnnotations, check_cut_off
from evalplots.metrics._vision.matching import BoxMatch, assign, box_overlaps, matched

SomeEstimate = TypeVar("SomeEstimate", bound=Estimate)


class _LocatedAp(NamedTuple):
    """One AP, with what its interval needs."""

    place: Any  # the index of its values in `Evaluation.resampled`
    value: float
    owners: Array  # the group of each true box that it rests on


@dataclass(frozen=True, repr=False, eq=False)
class Detection(Result):
    """A detector's results on a data set.

    Under "coco", `per_class`, `mean_ap` and `precision` are means over the ten thresholds. What
    needs a single one, as errors, matrices and score thresholds do, takes IoU 0.5.

    Predictions are often saved down to a score of 0.001, which AP needs and no user of the
    detector would see. So what counts errors leaves out the boxes under the score of the best F1,
    unless it is given a threshold. ``threshold=0`` counts them all.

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
    iou_type : {"box", "mask"}
        What is scored. With "mask", read "mask" for "box" in all that is said here.
    max_detections : int or None
        The cap on one class's boxes in an image, if it left any out.
    images : list
        The images' ids, or else their positions.
    file_names : dict
        By image, where the truth gives them.
    image_paths : dict
        Each image's photograph, where it was found beside the truth.
    point : OperatingPoint or None
        The score threshold that a plot marked.
    """

    precision: dict[str, Array]
    summary: dict[str, float]
    iou_threshold: float | Literal["coco"]
    max_detections: int | None
    _evaluation: Evaluation
    _confidence: Confidence
    point: OperatingPoint | None = None

    def __post_init__(self) -> None:
        for values in self.precision.values():
            values.flags.writeable = False

    @property
    def recall(self) -> Array:
        """The 101 recalls at which precision is read."""
        return RECALLS.copy()

    @property
    def per_class(self) -> OneMetricByClass[float]:
        """Each class's average precision."""
        areas = {name: float(precision.mean()) for name, precision in self.precision.items()}
        return OneMetricByClass(areas, "average_precision")

    @property
    def mean_ap(self) -> float:
        """The mean of the average precisions that are defined."""
        return self.summary["AP"]

    @property
    def support(self) -> dict[str, int]:
        """Each class's true boxes."""
        return dict(zip(self.precision, self._evaluation.judged.totals.tolist(), strict=True))

    @property
    def images(self) -> list[Any]:
        """The images' ids."""
        return list(self._evaluation.data.ids)

    @property
    def file_names(self) -> dict[Any, str]:
        """Each image's file."""
        return dict(self._evaluation.data.files)

    @property
    def image_paths(self) -> dict[Any, Path]:
        """Where each image's photograph lies."""
        return dict(self._evaluation.data.pictures)

    @property
    def iou_type(self) -> str:
        """What is scored."""
        return self._evaluation.data.iou_type

    @property
    def _has_masks(self) -> bool:
        """Whether the predictions have masks, so that an AP must say what it is of."""
        return self._evaluation.data.has_masks

    @property
    def _is_lvis(self) -> bool:
        """Whether only the classes that were verified in an image count there."""
        return self._evaluation.data.is_lvis

    @property
    def _checksum(self) -> int:
        """What tells its predictions from another detector's."""
        return self._evaluation.data.checksum

    @property
    def _is_grouped(self) -> bool:
        """Whether some images belong together."""
        groups = self._evaluation.groups
        return bool(groups.max() + 1 < len(groups))

    @property
    def _hit_iou(self) -> float:
        """The IoU of a hit, where a single one is needed."""
        return float(self._evaluation.thresholds[0])

    @property
    def _defined_precision(self) -> dict[str, Array]:
        """The precision at COCO's recalls, for each class that has true boxes."""
        return {name: values for name, values in self.precision.items() if not np.isnan(values[0])}

    @property
    def _mean_precision(self) -> Array:
        """The mean over the classes of the precision at COCO's recalls."""
        return mean_of_defined(np.column_stack(list(self.precision.values())))

    def estimate(self, metric: str = "AP", *, of: Any = None) -> Estimate:
        """Return "AP", "AP50" or "AP75", with an interval under ``ci=``.

        It is the mean over the classes, unless `of` names one.
        """
        place, value, owners = self._located(metric, of)
        if self._confidence.level is None:
            return Estimate(value)
        estimate = ap_estimate(value, self._evaluation.resampled[place], owners, self._confidence)
        return self._named_by_design(estimate)

    def difference(self, other: Detection, metric: str = "AP", *, of: Any = None) -> Difference:
        """Return this detector's `estimate` minus another's, from the same resamples of images."""
        self._check_pairs_with(other)
        ours, theirs = self._evaluation, other._evaluation
        if replace(theirs.confidence, level=None) != replace(ours.confidence, level=None):
            theirs = replace(theirs, confidence=ours.confidence)
        our_ap = self._located(metric, of)
        their_ap = other._located(metric, of)
        confidence = self._confidence if self._confidence.level else Confidence()
        gaps = ours.resampled[our_ap.place] - theirs.resampled[their_ap.place]
        test = ap_difference(our_ap.value - their_ap.value, gaps, our_ap.owners, confidence)
        return self._named_by_design(replace(test, p_adjusted=test.p_value))

    def _named_by_design(self, estimate: SomeEstimate) -> SomeEstimate:
        """Say in the method's name that whole groups of images were resampled."""
        if estimate.method and self._is_grouped:
            return replace(estimate, method=f"{estimate.method}, by group")
        return estimate

    def _check_pairs_with(self, other: Detection) -> None:
        """Refuse a detector that was judged on other images, or in another way."""
        ours, theirs = self._evaluation, other._evaluation
        if self.iou_type != other.iou_type:
            raise ValueError("These results differ in iou_type=. Draw boxes and masks apart.")
        if (self.iou_threshold, ours.most) != (other.iou_threshold, theirs.most):
            raise ValueError("These results differ in iou_threshold= or max_detections=.")
        if ours.data.ids != theirs.data.ids or not all(
            map(np.array_equal, ours.data.truth, theirs.data.truth)
        ):
            raise ValueError(
                "These detectors were judged on different images or true boxes, so they do not "
                "pair. With YOLO files, give each image with no objects an empty label file."
            )
        if not np.array_equal(ours.groups, theirs.groups):
            raise ValueError("These results differ in groups=.")

    def _located(self, metric: str, of: Any) -> _LocatedAp:
        """Look up `metric` for the class `of`, or for the mean over the classes if it is None."""
        evaluation = self._evaluation
        check_choice("metric", metric, evaluation.levels)
        level = list(evaluation.levels).index(metric)
        if of is None:
            column = -1  # the mean follows the classes
            owners = np.concatenate(evaluation.true_groups)
        else:
            names = list(self.precision)
            check_choice("of", str(of), [None, *names])
            column = names.index(str(of))
            owners = evaluation.true_groups[column]
        return _LocatedAp(np.s_[:, level, column], float(evaluation.ap[level, column]), owners)

    def errors(self, threshold: Rule | None = None) -> DetectionErrors:
        """Return the errors by reason, among the boxes scored at least `threshold`.

        By default, errors are counted at the best F1, and the gains in AP rest on all boxes.
        """
        least = self._least_score(threshold)
        return errors_of(self._evaluation, least, is_cut_by_default=threshold is None)

    def _least_score(self, threshold: Rule | None) -> float | None:
        """The score from which errors are counted; None if no rule can choose one."""
        if isinstance(threshold, Real):
            check_cut_off(threshold, [self._evaluation.pred.scores])
            return float(threshold)
        if threshold is None:
            return self._best_f1_score
        return float(self.at(threshold).printed)

    @cached_property
    def _best_f1_score(self) -> float | None:
        """The score threshold that gives the best F1, or None if no box is a hit."""
        if not outcomes(self._evaluation, None).is_hit.any():
            return None
        return float(self.at("f1").printed)

    def image(self, image: Any, threshold: Rule | None = None) -> BoxMatch:
        """Return one image's boxes, matched, for :func:`~evalplots.draw_iou`.

        The default `threshold` is that of the best F1 over all images.
        """
        ids = self._evaluation.data.ids
        if key_of(image) not in ids:
            raise ValueError(f"{image!r} is not one of the images, {listing(ids)}.")
        boxes = self._evaluation.image(ids.index(key_of(image)), self._least_score(threshold))
        return matched(boxes, self._hit_iou)

    def worst_images(self, count: int = 6, threshold: Rule | None = None) -> dict[Any, BoxMatch]:
        """Return the images with the most false alarms and misses, worst first, as from `image`."""
        evaluation = self._evaluation
        ids = self.images
        least = self._least_score(threshold)
        kept = outcomes(evaluation, least)
        false_alarms = evaluation.pred.image[kept.is_false]
        misses = evaluation.data.true.image[kept.is_unfound]
        errors = np.bincount(np.append(false_alarms, misses))
        worst = np.argsort(-errors, kind="stable")[: read_count(count, "count")]
        return {ids[place]: self.image(ids[place], least) for place in worst if errors[place]}

    @cached_property
    def _ranked(self) -> Ranking:
        """The hits and false alarms of all classes, ranked by score."""
        return ranked(self._evaluation)

    def at(self, threshold: Rule) -> OperatingPoint:
        """Return precision, recall and F1 over all classes, at a score or a rule's choice."""
        check_names_no_level(threshold)
        return point_at(self._ranked, bare_rule(threshold))  # it has no intervals to widen

    def _rate_by_score(self, metric: str) -> tuple[Array, Array]:
        """Ascending scores, and one of precision, recall and F1 at each."""
        check_choice("For boxes, each of metrics", metric, RATES)
        scores = self._ranked.thresholds[::-1]
        # The highest scores keep more of their detail, since each moves the precision most.
        ranks = np.append(np.geomspace(1, len(scores), 2000), np.linspace(1, len(scores), 2000))
        scores = scores[len(scores) - np.unique(np.rint(ranks)).astype(int)[::-1]]
        return scores, rates_at(self._ranked, scores)[metric]

    def confusion(self, threshold: Rule | None = None) -> Confusion:
        """Return the matrix of the boxes scored at least `threshold`, with a background class.

        The default is the threshold of the best F1. Boxes of one class are matched first; those
        left over may then match across classes.
        """
        names = tuple(self.precision)
        least = self._least_score(threshold)
        background = len(names)
        true, pred = [], []
        for number in range(len(self.images)):
            boxes = self._evaluation.image(number, least)
            true_labels, pred_labels = _label_pairs(boxes, self._hit_iou, background)
            true.append(true_labels)
            pred.append(pred_labels)
        cells = count_cells(np.concatenate(true), np.concatenate(pred), background + 1, Weights())
        classes = Classes((*names, BACKGROUND), (*names, "background"), background + 1)
        # Boxes of one picture are not independent cases, so no interval is claimed.
        return Confusion(cells, classes, None, Confidence(None))

    def _exported(self) -> list[str]:
        settings = ["iou_threshold", "iou_type", "max_detections"]
        return ["mean_ap", "per_class", "summary", *settings, "recall", "precision"]

    def _table(self) -> Any:
        table = {"class": list(self.precision), "average_precision": list(self.per_class.values())}
        if self._has_masks:
            table["iou_type"] = [self.iou_type] * len(self.precision)
        if self._confidence.level is None:
            return table
        estimates = [self.estimate(of=name) for name in self.precision]
        table["low"] = [estimate.low for estimate in estimates]
        table["high"] = [estimate.high for estimate in estimates]
        return table

    def _scalars(self) -> dict[str, float]:
        by_class = {f"AP/{name}": area for name, area in self.per_class.items()}
        return {"mean_ap": self.mean_ap, **self.summary, **by_class}

    def _summary(self) -> str:
        counts = f"classes={len(self.precision)}, images={len(self.images)}"
        if self.max_detections is not None:
            counts += f", max_detections={self.max_detections}"
        if self.iou_type == "mask":
            counts += ", mask AP"
        elif self._has_masks:
            counts += ", box AP (masks are not scored)"
        return f"mean_ap={self.mean_ap:.4g}, iou_threshold={self.iou_threshold}, {counts}"


def _label_pairs(
    boxes: ImageAnnotations, iou_threshold: float, background: int
) -> tuple[Array, Array]:
    """Return the true and predicted class of each match, false alarm and miss in one image.

    The side that has no box gets the code `background`.
    """
    matches = assign(boxes, box_overlaps(boxes), iou_threshold, across_classes=True)
    # A match of −1, for no true box, reads the entry that is appended.
    matched_labels = np.append(boxes.true_labels, background)[matches]

    # A prediction is neither right nor wrong if it finds a box that need not be found, such as a
    # crowd, or if it finds nothing in an image where its class was not labelled in full.
    finds_ignored_box = np.append(boxes.true_is_ignored, False)[matches]
    cannot_be_judged = (matches < 0) & boxes.pred_may_be_unlabelled
    is_counted = boxes.pred_is_kept & ~finds_ignored_box & ~cannot_be_judged

    missed = np.setdiff1d(np.flatnonzero(~boxes.true_is_ignored), matches)
    true = np.concatenate([matched_labels[is_counted], boxes.true_labels[missed]])
    pred = np.concatenate([boxes.pred_labels[is_counted], np.full(len(missed), background)])
    return true, pred


@explains_mistakes
def detection(
    true: Data | File,
    pred: Data | File,
    *,
    split: str | None = None,
    box_format: BoxFormat | tuple[str, str] | None = None,
    classes: ClassNames | None = None,
    iou_threshold: float | Literal["coco"] = 0.5,
    iou_type: Literal["box", "bbox", "mask", "segm"] | None = None,
    max_detections: int | None = None,
    image_sizes: Data | None = None,
    pred_classes: str | ClassNames | Mapping[Any, Any] | None = None,
    pair_by: Literal["id", "name", "position"] | Mapping[Any, Any] | None = None,
    score_first: bool | None = None,
    groups: Data | Mapping[Any, Any] | None = None,
    ci: float | None = None,
    n_boot: int = 2000,
    random_state: Seed = 0,
) -> Detection:
    """Score a detector on a whole data set, as COCO does.

    If another order of fields, pairing of images or numbering of classes would fit the confident
    boxes far better, the call is refused, and the message names the option that settles it.

    Parameters
    ----------
    true : path, dict or iterable of dict
        An Ultralytics ``data.yaml``; the folder of such a project, of a Roboflow export or of VOC;
        COCO's JSON, as a path or loaded; a folder of YOLO or VOC files; or for each image its
        ``boxes``, ``labels`` and perhaps ``area`` and the flags ``iscrowd`` and ``ignore``. A
        flagged box need not be found, and finding it counts neither way.
    pred : path, list or iterable of dict
        COCO's results, as a path or loaded; a folder of YOLO text files; or for each image its
        ``boxes``, ``labels`` and ``scores``, as torchvision returns them. Images pair by id or
        by the file's stem, and dicts with neither by position.
    split : str, optional
        Which split of a project is scored, such as "test". The default is "val".
    box_format : {"xyxy", "xywh", "cxcywh", "yxyx"} or pair, optional
        One format is that of boxes in memory: by default "xyxy", or "xywh" for a list of COCO's
        results. A pair is for `true` and `pred`, whatever they are, and for text files it also
        takes "polygon".
    classes : list or mapping, optional
        Names for the codes 0, 1, …, or a mapping of value to name.
    iou_threshold : float or "coco", default 0.5
        The least IoU of a hit; or "coco" for 0.5, 0.55, …, 0.95 and the twelve standard numbers.
    iou_type : {"box", "mask"}, optional
        What is scored; COCO's "bbox" and "segm" mean the same. It is needed if the predictions
        have masks: COCO's polygons or run lengths, YOLO's polygons, or each dict's ``masks``.
        Masks need the extra ``evalplots[masks]``.
    max_detections : int, optional
        How many boxes of one class count in one image, highest scores first. The default is 100
        under "coco", and otherwise all.
    image_sizes : pair or mapping, optional
        The width and height in pixels of YOLO's images: of all, or of each by its file's stem.
        By default they are read from the other side, or from the pictures beside the labels.
    pred_classes : str, list or mapping, optional
        What the predictions' labels stand for: the model's class names in its own order; or a
        mapping of each label to the truth's id or name, or to None to leave it out. Or a rule:
        "same", "plus_one" or "minus_one" (than the truth's id), "from_zero" or "from_one" (the
        truth's classes in order), "coco91" or "coco80" (COCO's two numberings).
    pair_by : {"id", "name", "position"} or mapping, optional
        How images pair; or for each image of `pred`, that of `true`.
    score_first : bool, optional
        Whether a line of a text file has its confidence before its box, and not after it.
    ci : float, optional
        The level of intervals for AP, which come from resampling the images.

    Returns
    -------
    Detection

    Other Parameters
    ----------------
    groups : mapping or array-like, optional
        The video or patient of each image: by its id, or in the order of the result's
        ``images``. Intervals then resample whole groups.
    n_boot : int, default 2000
        The number of resamples, where a bootstrap is used.
    random_state : int or Generator, default 0
        The seed of those resamples.

    See Also
    --------
    evalplots.plot_class_ap : The figure of these numbers.

    References
    ----------
    Lin, Maire, Belongie and others (2014). ECCV, 740–755.

    Examples
    --------
    >>> true = [{"boxes": [[0, 0, 10, 10]], "labels": ["cat"]}]
    >>> pred = [{"boxes": [[0, 0, 10, 9]], "labels": ["cat"], "scores": [0.8]}]
    >>> ep.metrics.detection(true, pred).per_class
    {'cat': 1.0}
    >>> round(ep.metrics.detection(true, pred, iou_threshold="coco").summary["AP"], 2)
    0.9
    """
    is_coco = iou_threshold == "coco"
    if isinstance(iou_threshold, str):
        check_choice("iou_threshold, if no number,", iou_threshold, ["coco"])
        thresholds = COCO_THRESHOLDS
    else:
        iou_threshold = read_fraction(iou_threshold, "iou_threshold", one=True)
        thresholds = np.array([iou_threshold])
    if max_detections is not None:  # AR10 needs more than ten
        max_detections = read_count(max_detections, "max_detections", least=11 if is_coco else 1)
    confidence = read_confidence(ci, None, n_boot, random_state)
    options = ReadingOptions(
        iou_type=read_iou_type(iou_type),
        box_format=box_format,
        score_first=score_first,
        classes=classes,
        pred_classes=pred_classes,
        pair_by=pair_by,
        image_sizes=image_sizes,
        split=split,
    )
    data = read_data_set(true, pred, options, thresholds[0])

    most = max_detections or _usual_cap(is_coco, data.is_lvis)
    evaluation = Evaluation(data, thresholds, most, confidence, read_groups(groups, data.ids))
    _warn_of_few_hits(evaluation)
    return Detection(
        precision=dict(zip(data.names, evaluation.precision.mean(axis=0), strict=True)),
        summary=evaluation.summary() if is_coco else {"AP": float(evaluation.ap[0, -1])},
        iou_threshold=iou_threshold,
        max_detections=evaluation.cap,
        _evaluation=evaluation,
        _confidence=confidence,
    )


def _warn_of_few_hits(evaluation: Evaluation) -> None:
    """Warn if almost no prediction is a hit.

    It is no error: no other reading of the files fits better, so the detector may just be weak.
    """
    possible = min(len(evaluation.data.true), len(evaluation.pred))
    hits = np.count_nonzero(evaluation.matches >= 0)
    if possible >= 30 and hits <= 0.05 * possible and evaluation.thresholds[0] <= 0.5:
        warn(
            f"Only {hits} of {len(evaluation.pred):,} predictions are hits. Check that both "
            "sides are of the same images, at the same size, with the same classes."
        )


def _usual_cap(is_coco: bool, is_lvis: bool) -> float:
    """How many boxes of one class count in one image."""
    if not is_coco:
        return np.inf
    return MOST_IN_AN_IMAGE if is_lvis else 100
