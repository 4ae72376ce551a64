"""The true and predicted boxes of one picture, with their classes and scores."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from evalplots._inputs.arrays import reusable, to_array, to_numbers
from evalplots._inputs.classes import resolve_classes
from evalplots._inputs.labels import read_labels
from evalplots._inputs.options import read_cut_off, read_number
from evalplots._typing import Array
from evalplots._validation import listing
from evalplots.metrics._vision.annotation_dicts import read_dict
from evalplots.metrics._vision.box_formats import is_bare_box, read_boxes


@dataclass(frozen=True)
class ImageAnnotations:
    true: Array
    pred: Array
    true_labels: Array  # codes into `names`; all zero when there are no classes
    pred_labels: Array
    names: tuple[str, ...]
    scores: Array | None
    kept: Array  # the predictions at or above the score cut-off
    crowd: Array
    ignored: Array  # true boxes that need not be found: crowds, and those flagged so
    excused: Array  # predictions that are no false alarms, under LVIS's rules
    paired: bool = False
    normalized: bool = False  # known to be so, as YOLO's are
    threshold: float | None = None  # the score cut-off


def read_annotations(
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
) -> ImageAnnotations:
    crowds, ignores, ids = [] if crowd is None else [crowd], [], set()
    if isinstance(true, Mapping):
        given = read_dict(true, "true")
        true, ignores, crowds = given["boxes"], given["ignore"], crowds or given["iscrowd"]
        true_labels = given["labels"] if true_labels is None else true_labels
        ids.add(given["image_id"])
        if (
            given["scores"] is not None
            and isinstance(pred, Mapping)
            and read_dict(pred, "pred")["scores"] is None
        ):
            raise ValueError("true has scores and pred has none. Pass the true boxes first.")
    if isinstance(pred, Mapping):
        given = read_dict(pred, "pred")
        pred, scores = given["boxes"], given["scores"] if scores is None else scores
        pred_labels = given["labels"] if pred_labels is None else pred_labels
        ids.add(given["image_id"])
    if len(ids - {None}) > 1:
        raise ValueError(f"true and pred are of different images: {listing(ids)}.")
    true, pred = reusable(true), reusable(pred)
    paired = paired or (is_bare_box(true) and is_bare_box(pred))
    true, pred = read_boxes(true, "true", box_format), read_boxes(pred, "pred", box_format)
    if paired and len(true) != len(pred):
        raise ValueError(
            f"paired=True needs as many true boxes ({len(true)}) as predicted ({len(pred)})."
        )
    crowd, ignore = (
        flags_per_box(crowds, "crowd", len(true)),
        flags_per_box(ignores, "ignore", len(true)),
    )
    if paired and (threshold is not None or (crowd | ignore).any()):
        raise ValueError("Paired boxes are all compared, so threshold= and flags do not apply.")

    scores = None if scores is None else numbers_per_box(scores, "scores", len(pred))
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
    check_cut_off(threshold, [scores])
    kept = above_cut_off(scores, threshold, len(pred))
    return ImageAnnotations(
        true=true,
        pred=pred,
        true_labels=codes[0],
        pred_labels=codes[1],
        names=names,
        scores=scores,
        kept=kept,
        crowd=crowd,
        ignored=crowd | ignore,
        excused=np.zeros(len(pred), bool),
        paired=paired,
        threshold=threshold,
    )


def per_box(value: Any, name: str, boxes: int) -> Array:
    values = to_array([value] if np.isscalar(value) else value, name).reshape(-1)
    if len(values) != boxes:
        raise ValueError(f"{name} has {len(values)} values for {boxes} boxes.")
    return values


def numbers_per_box(value: Any, name: str, boxes: int) -> Array:
    numbers = to_numbers(per_box(value, name, boxes), name)
    if not np.isfinite(numbers).all():
        raise ValueError(f"{name} is missing or infinite for box {np.isfinite(numbers).argmin()}.")
    return numbers.astype(numbers.dtype if numbers.dtype.kind == "f" else float)  # a copy


def flags_per_box(columns: list[Any], name: str, boxes: int) -> Array:
    flags = [numbers_per_box(column, name, boxes) != 0 for column in columns]
    return np.logical_or.reduce([np.zeros(boxes, bool), *flags])  # type: ignore[no-any-return]


def above_cut_off(scores: Array | None, threshold: float | None, boxes: int) -> Array:
    if threshold is None:
        return np.ones(boxes, bool)
    if scores is None:
        raise ValueError("threshold= is a cut-off on scores, so pass scores= too.")
    return np.asarray(scores >= read_number(threshold, "threshold"))


def check_cut_off(threshold: float | None, scores: list[Array | None]) -> None:
    every = np.concatenate([[], *(some for some in scores if some is not None)])
    if threshold is not None and len(every):
        read_cut_off(threshold, every.min(), every.max())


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
