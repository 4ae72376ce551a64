"""One side of a data set, truth or predictions, as flat columns; and how dicts become that."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from evalplots._typing import Array
from evalplots.metrics._vision.annotations import flags_per_box, numbers_per_box, per_box
from evalplots.metrics._vision.box_formats import read_boxes
from evalplots.metrics._vision.iou import area


@dataclass(frozen=True)
class Boxes:
    """A row for each box. Predictions have no flags set, and true boxes have scores of 0."""

    image: Array  # a place in the list of images
    corners: Array
    size: Array  # width × height, from the numbers as given, so that ties fall as in COCO
    area: Array  # what makes an object small or large, which COCO takes from its outline
    labels: Array
    scores: Array
    crowd: Array
    ignored: Array

    def __len__(self) -> int:
        return len(self.image)

    def take(self, rows: Any) -> "Boxes":
        return Boxes(*(getattr(self, column.name)[rows] for column in fields(self)))


@dataclass(frozen=True)
class Source:
    kind: str  # "dicts", "COCO" or "YOLO"
    boxes: Boxes
    ids: list[Any]  # of its images
    place: Callable[[int], str]  # where a box stands, for a message
    names: dict[Any, str] | None = None  # the classes, if it declares them
    files: dict[Any, str] = field(default_factory=dict)  # by image id
    sizes: dict[Any, tuple[Any, Any]] = field(default_factory=dict)  # width and height, likewise


def from_dicts(images: Sequence[dict[str, Any]], name: str, box_format: str) -> Source:
    """`images` have been through `read_dict`."""
    columns, labels = [], []
    for number, image in enumerate(images):
        where = f"{name}[{number}]"
        corners = read_boxes(image["boxes"], where, box_format)
        count, size = len(corners), area(corners.T)
        labels += _entry(image, "labels", where, count).tolist()
        scores, outline = np.zeros(count), size
        crowd = ignored = np.zeros(count, bool)
        if name == "pred":
            given = _entry(image, "scores", where, count)
            scores = numbers_per_box(given, f"{where}['scores']", count)
        else:
            crowd = flags_per_box(image["iscrowd"], f"{where}['iscrowd']", count)
            ignored = crowd | flags_per_box(image["ignore"], f"{where}['ignore']", count)
            if image["area"] is not None:
                outline = numbers_per_box(image["area"], f"{where}['area']", count)
        if count:
            columns.append((np.full(count, number), corners, size, outline, scores, crowd, ignored))
    if not columns:
        return Source("dicts", no_boxes(), [image["image_id"] for image in images], str)
    place, corners, size, outline, *rest = map(np.concatenate, zip(*columns, strict=True))
    boxes = Boxes(place, corners, size, outline, as_labels(labels), *rest)
    ids = [image["image_id"] for image in images]
    files = {
        number if one is None else one: str(image["file_name"])
        for number, (one, image) in enumerate(zip(ids, images, strict=True))
        if image["file_name"] is not None
    }
    return Source("dicts", boxes, ids, lambda box: f"{name}[{place[box]}]", files=files)


def as_labels(labels: list[Any]) -> Array:
    """NumPy would turn numbers among text into text."""
    return np.array(labels, int if set(map(type, labels)) <= {int} else object)


def no_boxes() -> Boxes:
    codes, numbers, flags = np.zeros(0, int), np.zeros(0), np.zeros(0, bool)
    return Boxes(codes, np.zeros((0, 4)), numbers, numbers, codes, numbers, flags, flags)


def _entry(image: dict[str, Any], key: str, name: str, boxes: int) -> Array:
    if image[key] is None and boxes:
        raise ValueError(f"{name} must have {key!r}, as torchvision's detectors give.")
    return per_box(image[key] if boxes else [], f"{name}[{key!r}]", boxes)
