"""The true and predicted boxes of one picture, with their classes and scores."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from evalplots._common import Array
from evalplots._inputs.boxes import is_bare_box, read_boxes
from evalplots._inputs.classes import resolve_classes
from evalplots._inputs.columns import to_array, to_numbers
from evalplots._inputs.labels import read_labels
from evalplots._inputs.options import read_number


@dataclass(frozen=True)
class Scene:
    true: Array
    pred: Array
    true_labels: Array  # codes into `names`; all zero when there are no classes
    pred_labels: Array
    names: tuple[str, ...]
    scores: Array | None
    kept: Array  # the predictions at or above the score cut-off
    crowd: Array
    paired: bool = False


def read_scene(
    true: Any,
    pred: Any,
    box_format: str,
    scores: Any,
    true_labels: Any,
    pred_labels: Any,
    classes: Any,
    crowd: Any,
    threshold: float | None,
    paired: bool,
) -> Scene:
    if isinstance(true, Mapping):
        true_labels = true.get("labels") if true_labels is None else true_labels
        crowd = true.get("iscrowd") if crowd is None else crowd
        true = entry(true, "boxes", "true")
    if isinstance(pred, Mapping):
        pred_labels = pred.get("labels") if pred_labels is None else pred_labels
        scores = pred.get("scores") if scores is None else scores
        pred = entry(pred, "boxes", "pred")
    paired = paired or (is_bare_box(true) and is_bare_box(pred))
    true, pred = read_boxes(true, "true", box_format), read_boxes(pred, "pred", box_format)
    if paired and len(true) != len(pred):
        raise ValueError(
            f"paired=True needs as many true boxes ({len(true)}) as predicted ({len(pred)})."
        )
    if paired and (threshold is not None or crowd is not None):
        raise ValueError("Paired boxes are all compared, so threshold= and crowd= do not apply.")

    scores = None if scores is None else numbers_per_box(scores, "scores", len(pred))
    crowd = np.zeros(len(true)) if crowd is None else numbers_per_box(crowd, "crowd", len(true))
    if (true_labels is None) != (pred_labels is None):
        if len(true if true_labels is None else pred):
            raise ValueError("Pass both true_labels= and pred_labels=, or neither.")
        true_labels, pred_labels = ([] if v is None else v for v in (true_labels, pred_labels))
    names: tuple[str, ...]
    if true_labels is None:
        if classes is not None:
            raise ValueError(
                "classes= names the labels, so pass true_labels= and pred_labels= too."
            )
        codes, names = (np.zeros(len(true), int), np.zeros(len(pred), int)), ()
    else:
        true_labels = per_box(true_labels, "true_labels", len(true))
        codes, names = encode_labels(
            true_labels, per_box(pred_labels, "pred_labels", len(pred)), classes
        )
    kept = above_cut_off(scores, threshold, len(pred))
    return Scene(true, pred, *codes, names, scores, kept, crowd != 0, paired)


def entry(annotation: Any, key: str, name: str) -> Any:
    if not isinstance(annotation, Mapping) or key not in annotation:
        raise ValueError(f"{name} must be a dict with {key!r}, as torchvision's detectors use.")
    return annotation[key]


def per_box(value: Any, name: str, boxes: int) -> Array:
    values = to_array([value] if np.isscalar(value) else value, name).reshape(-1)
    if len(values) != boxes:
        raise ValueError(f"{name} has {len(values)} values for {boxes} boxes.")
    return values


def numbers_per_box(value: Any, name: str, boxes: int) -> Array:
    numbers = to_numbers(per_box(value, name, boxes), name)
    if not np.isfinite(numbers).all():
        raise ValueError(f"{name} is missing or infinite for box {np.isfinite(numbers).argmin()}.")
    return numbers if numbers.dtype.kind == "f" else numbers.astype(float)


def above_cut_off(scores: Array | None, threshold: float | None, boxes: int) -> Array:
    if threshold is None:
        return np.ones(boxes, bool)
    if scores is None:
        raise ValueError("threshold= is a cut-off on scores, so pass scores= too.")
    return np.asarray(scores >= read_number(threshold, "threshold"))


def encode_labels(true: Array, pred: Array, classes: Any) -> tuple[Any, tuple[str, ...]]:
    """Both sides' codes, and the names that they stand for. Either side may be empty."""
    sides = {"true_labels": true, "pred_labels": pred}
    columns = {name: read_labels(labels, name) for name, labels in sides.items() if len(labels)}
    for column in columns.values():
        if column.missing is not None:
            raise ValueError(f"{column.name} is missing for box {column.missing.argmax()}.")
    if not columns:
        return (np.zeros(0, int), np.zeros(0, int)), ()
    known = resolve_classes(list(columns.values()), classes, complete=False)
    codes = [
        known.encode(columns[name]).astype(np.intp) if name in columns else np.zeros(0, int)
        for name in sides
    ]
    return tuple(codes), known.names


def read_scenes(true: Any, pred: Any, box_format: str, classes: Any) -> list[Scene]:
    """A data set's pictures, with one numbering of the classes for all."""
    true, pred = ([side] if isinstance(side, Mapping) else list(side) for side in (true, pred))
    if len(true) != len(pred) or not true:
        raise ValueError(f"true has {len(true)} images and pred {len(pred)}. Pass both for each.")
    scenes, labels = [], []
    for number, pair in enumerate(zip(true, pred, strict=True)):
        names = f"true[{number}]", f"pred[{number}]"
        boxes = [
            read_boxes(entry(side, "boxes", name), name, box_format)
            for side, name in zip(pair, names, strict=True)
        ]
        for side, name, rows in zip(pair, names, map(len, boxes), strict=True):
            given = entry(side, "labels", name) if rows else []
            labels.append(per_box(given, f"{name}['labels']", rows).tolist())
        scores = entry(pair[1], "scores", names[1]) if len(boxes[1]) else []
        scores = numbers_per_box(scores, f"{names[1]}['scores']", len(boxes[1]))
        crowd = pair[0].get("iscrowd", np.zeros(len(boxes[0])))
        crowd = numbers_per_box(crowd, f"{names[0]}['iscrowd']", len(boxes[0])) != 0
        scenes.append((boxes, scores, crowd))

    sides = [labels[0::2], labels[1::2]]
    flat = [np.array([label for image in side for label in image], object) for side in sides]
    codes, class_names = encode_labels(flat[0], flat[1], classes)
    if not class_names:
        raise ValueError("No image has a true or a predicted box.")
    split = [
        np.split(side_codes, np.cumsum([len(image) for image in side])[:-1])
        for side_codes, side in zip(codes, sides, strict=True)
    ]
    return [
        Scene(a, b, a_codes, b_codes, class_names, scores, np.ones(len(b), bool), crowd)
        for ((a, b), scores, crowd), a_codes, b_codes in zip(scenes, *split, strict=True)
    ]
