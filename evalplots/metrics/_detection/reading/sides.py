"""What kind of thing each side of a data set is, and whether its boxes can be."""

from pathlib import Path
from typing import Any

import numpy as np

from evalplots._validation import check_choice, is_path
from evalplots.metrics._detection.reading.coco_files import (
    is_coco_set,
    is_records,
    load_results,
    read_results,
    read_truth,
    truth_of_records,
)
from evalplots.metrics._detection.reading.data_yaml import YAML_SUFFIXES
from evalplots.metrics._detection.reading.dicts import from_dicts
from evalplots.metrics._detection.reading.projects import (
    check_no_split,
    predictions_in,
    truth_on_disk,
)
from evalplots.metrics._detection.reading.sources import Layout, Source
from evalplots.metrics._detection.reading.units import is_in_pixels
from evalplots.metrics._detection.reading.yolo_files import from_yolo
from evalplots.metrics._vision.box_formats import BOX_FORMATS, inversion, is_inverted

_FURTHEST = 1.5  # a normalised box may stick out of its picture, but not this far


def read_sides(
    true: Any, pred: Any, box_format: Any, split: str | None, *, keeps_masks: bool
) -> tuple[Source, Source]:
    """Read the truth and the predictions, each from whichever form it has.

    `box_format` is None, one format for all boxes in memory, or a pair for the two sides. Masks in
    memory are large, so they are read only with `keeps_masks`.
    """
    true, pred = _unwrapped(true), _unwrapped(pred)
    if isinstance(pred, Path):
        pred = predictions_in(pred)
    true_format, pred_format = _formats(true, pred, box_format)
    if is_records(true) and is_records(pred):
        pred_format = pred_format or "xyxy"  # two bare lists are written alike
    true_side = _read_truth(true, true_format, split, keeps_masks)
    pred_side = _read_predictions(pred, pred_format, keeps_masks)
    if not true_side.images:
        raise ValueError("true has no images.")
    if isinstance(box_format, str) and true_format is None and pred_format is None:
        _check_has_effect(box_format, true_side, pred_side)
    return true_side, pred_side


def _unwrapped(value: Any) -> Any:
    """A path as a Path, and one of pycocotools' objects as the data set that it holds."""
    if is_path(value):
        return Path(value).expanduser()
    if is_coco_set(getattr(value, "dataset", None)):
        return value.dataset
    return value


def _formats(true: Any, pred: Any, box_format: Any) -> tuple[str | None, str | None]:
    """The format that the user gave for each side."""
    if isinstance(box_format, tuple | list) and len(box_format) == 2:
        for side, side_format in zip((true, pred), box_format, strict=True):
            is_text = isinstance(side, Path) and (side.is_dir() or side.suffix in YAML_SUFFIXES)
            choices = [*BOX_FORMATS, "polygon"] if is_text else BOX_FORMATS
            check_choice("Each box_format", side_format, choices)
        return box_format[0], box_format[1]
    check_choice("box_format, if no pair,", box_format, [None, *BOX_FORMATS])

    def of_side(side: Any) -> str | None:
        has_its_own = isinstance(side, Path) or is_coco_set(side)
        return None if has_its_own else box_format

    return of_side(true), of_side(pred)


def _check_has_effect(box_format: str, true: Source, pred: Source) -> None:
    """Refuse a single `box_format=` beside two files, unless one of them has that format."""
    formats = true.layout.box_format, pred.layout.box_format
    if box_format not in formats:
        raise ValueError(
            f"One box_format= is for boxes in memory, and these files are read as {formats}. "
            f"Leave it out, or pass one for each side, as in box_format={formats[0], box_format}."
        )


def _read_truth(value: Any, box_format: str | None, split: str | None, keeps_masks: bool) -> Source:
    """Read the truth from disk, from COCO's loaded JSON, a list of annotations, or dicts."""
    if isinstance(value, Path):
        return truth_on_disk(value, split, box_format)
    check_no_split(split, "a truth in memory")
    if is_coco_set(value):
        return read_truth(value, "true", box_format or "xywh")
    if is_records(value):
        content = truth_of_records(value)
        return read_truth(content, "true", box_format or "xyxy")
    return from_dicts(value, box_format or "xyxy", is_truth=True, keeps_masks=keeps_masks)


def _read_predictions(value: Any, box_format: str | None, keeps_masks: bool) -> Source:
    """Read the predictions from a YOLO folder, COCO's results, or dicts."""
    if isinstance(value, Path) and value.suffix in YAML_SUFFIXES:
        raise ValueError(
            f"{value} describes a data set, and not predictions. Pass the truth first."
        )
    if isinstance(value, Path) and value.is_dir():
        return from_yolo(value, box_format, is_truth=False)
    if isinstance(value, Path):
        return read_results(load_results(value), str(value), box_format or "xywh")
    if is_coco_set(value) or is_records(value):
        return read_results(value, "pred", box_format or "xywh")
    return from_dicts(value, box_format or "xyxy", is_truth=False, keeps_masks=keeps_masks)


def check_boxes(source: Source, layout: Layout, *, is_format_given: bool) -> None:
    """Refuse a box that cannot be, if its fields stand in this order."""
    numbers, scores = source.fields(layout)
    boxes = source.boxes(layout)
    if source.kind == "YOLO":
        if (scores > 1).any():
            box = int(np.argmax(scores > 1))
            raise ValueError(
                f"{source.place(box)} has {scores[box]:g} where its confidence should be. If that "
                "is a track id, save the predictions with save_conf=True. If the confidence comes "
                "before the box, pass score_first=True."
            )
        has_pixels = (np.abs(numbers) > _FURTHEST).any(axis=1)
        if has_pixels.any() and not (is_format_given and is_in_pixels(boxes)):
            raise ValueError(
                f"{source.place(int(has_pixels.argmax()))} has pixels, where YOLO has 0 to 1. If "
                "all lines do, give each side's format, as in box_format=('xyxy', 'xyxy')."
            )
    inverted = is_inverted(boxes.corners)
    if inverted.any():
        box = int(inverted.argmax())
        raise ValueError(f"{source.place(box)} {inversion(numbers[box], layout.box_format)}")
