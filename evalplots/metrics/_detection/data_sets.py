"""The truth and the predictions of a data set, brought to one list of images and of classes."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from evalplots._inputs.arrays import to_array, to_numbers
from evalplots._inputs.classes import read_names
from evalplots._inputs.labels import key_of, sort_keys
from evalplots._typing import Array
from evalplots._validation import listing
from evalplots.metrics._detection import coco_files
from evalplots.metrics._detection.sources import Boxes, Source, as_labels, from_dicts
from evalplots.metrics._detection.yolo_files import from_yolo
from evalplots.metrics._vision.annotation_dicts import pair_images, read_dict
from evalplots.metrics._vision.annotations import encode_labels

_NORMALISED = 2  # boxes that all end before this are in proportions of their picture


@dataclass(frozen=True)
class DataSet:
    """Both sides' boxes are in order of image, and their labels are codes into `names`."""

    true: Boxes
    pred: Boxes
    ids: list[Any]
    names: tuple[str, ...]
    files: dict[Any, str]

    @property
    def in_pixels(self) -> bool:
        return bool(self.true.corners.max(initial=0) > _NORMALISED)


def read_data_set(true: Any, pred: Any, box_format: str, classes: Any, sizes: Any) -> DataSet:
    true = _read(true, "true", may_be_results=False)
    pred = _read(pred, "pred", may_be_results=isinstance(true, Source))
    pairs = (
        None if isinstance(true, Source) or isinstance(pred, Source) else pair_images(true, pred)
    )
    true, pred = (
        side if isinstance(side, Source) else from_dicts(side, name, box_format)
        for name, side in (("true", true), ("pred", pred))
    )
    if not true.ids:
        raise ValueError("true has no images.")
    ids, places = _by_key(true, pred) if pairs is None else _by_pairs(true, pred, pairs)
    codes, names = _classes(true, pred, classes)
    sides = [
        replace(side.boxes, image=place[side.boxes.image], labels=labels)
        for side, place, labels in zip((true, pred), places, codes, strict=True)
    ]
    sides = _in_one_unit(sides, true, pred, ids, sizes)
    a, b = (side.take(np.argsort(side.image, kind="stable")) for side in sides)
    return DataSet(a, b, ids, names, true.files)


def _read(value: Any, name: str, *, may_be_results: bool) -> Any:
    """A Source, or else each image's dict."""
    is_truth = name == "true"
    if isinstance(value, str | os.PathLike):
        if (path := Path(value).expanduser()).is_dir():
            return from_yolo(path, is_truth=is_truth)
        return coco_files.from_coco(coco_files.load(path), str(path), is_truth=is_truth)
    if coco_files.is_coco_set(getattr(value, "dataset", None)):  # one of pycocotools' objects
        value = value.dataset
    if coco_files.is_coco_set(value) or (may_be_results and coco_files.is_results(value)):
        return coco_files.from_coco(value, name, is_truth=is_truth)
    images = [value] if isinstance(value, Mapping) else value
    return [read_dict(image, f"{name}[{number}]") for number, image in enumerate(images)]


def _by_pairs(true: Source, pred: Source, pairs: Any) -> tuple[list[Any], list[Array]]:
    places = [np.zeros(len(side.ids), np.intp) for side in (true, pred)]
    for number, pair in enumerate(pairs):
        for place, own in zip(places, pair, strict=True):
            place[[] if own is None else own] = number
    ids = [true.ids[i] for i, _ in pairs]
    return ids if len(set(ids) - {None}) == len(ids) else list(range(len(ids))), places


def _stem(file: str) -> str:
    return PureWindowsPath(file).stem  # which splits at either kind of slash


def _as_number(key: Any) -> Any:
    return int(key) if isinstance(key, str) and key.isdecimal() else key


def _keys(side: Source, name: str) -> list[Any]:
    keys = [
        _stem(side.files[number]) if one is None and number in side.files else one
        for number, one in enumerate(side.ids)
    ]
    if None in keys or len(set(keys)) < len(keys):
        raise ValueError(f"To pair with files, each dict of {name} needs an 'image_id' of its own.")
    return keys


def _by_key(true: Source, pred: Source) -> tuple[list[Any], list[Array]]:
    """By id, or else by the file's stem. A YOLO image with no objects may have no file."""
    known, wanted = _keys(true, "true"), _keys(pred, "pred")
    stems = [(_stem(file), one) for one, file in true.files.items()]
    by_id = {_as_number(one): one for one in known} | {one: one for one in known}
    by_stem = {_as_number(stem): one for stem, one in stems} | dict(stems)
    if pred.kind == "YOLO" and len(dict(stems)) < len(stems):
        raise ValueError("Some of true's files share a stem, so YOLO files cannot pair with them.")
    # One way must fit all: ids 1, 2, … and files 2.jpg, 1.jpg, … must not be mixed.
    ways = [by_stem or by_id] if pred.kind == "YOLO" else [by_id, by_stem]
    tries = [[way.get(one, way.get(_as_number(one))) for one in wanted] for way in ways]
    found = min(tries, key=lambda own: own.count(None))
    unknown = [one for one, own in zip(wanted, found, strict=True) if own is None]
    if unknown and (true.kind != "YOLO" or len(unknown) == len(wanted)):
        boxes = np.flatnonzero(pred.boxes.image == wanted.index(unknown[0]))
        where = pred.place(int(boxes[0])) if len(boxes) else "pred"
        raise ValueError(
            f"{where} has the image {unknown[0]!r}, which true ({listing(known, 3)}) lacks. "
            f"So do {len(unknown)} of pred's {len(wanted)} images in all."
        )
    found = [one if own is None else own for one, own in zip(wanted, found, strict=True)]
    ids = sort_keys({*known, *found})
    place = {one: number for number, one in enumerate(ids)}
    return ids, [np.array([place[one] for one in side], np.intp) for side in (known, found)]


def _classes(true: Source, pred: Source, classes: Any) -> tuple[Any, tuple[str, ...]]:
    declared = true.names or (pred.names if true.kind == pred.kind else None)
    if true.kind == "YOLO" and classes is not None and not isinstance(classes, Mapping):
        classes = read_names(classes, "classes")
        if all(isinstance(name, str) for name in classes):
            declared, classes = dict(enumerate(classes)), None
    labels = [true.boxes.labels, pred.boxes.labels]
    if declared:
        labels[0] = _among(true, {one: one for one in declared})
        labels[1] = _among(pred, _meanings(true, pred, declared))
    is_mixed = true.kind == "YOLO" != pred.kind and labels[1].dtype.kind == "i" and len(labels[1])
    if is_mixed and set(np.unique(labels[1]) - 1) == set(np.unique(labels[0])):
        raise ValueError("pred's classes are each 1 more than true's. Subtract 1 from them.")
    order = declared and {one: declared[one] for one in sort_keys(declared)}
    codes, names = encode_labels(labels[0], labels[1], order if classes is None else classes)
    if not names:
        raise ValueError("No image has a true or a predicted box.")
    return codes, names


def _meanings(true: Source, pred: Source, declared: dict[Any, str]) -> dict[Any, Any]:
    """Which of the truth's classes each label of the predictions stands for."""
    by_name = {key_of(name): one for one, name in declared.items()}
    if pred.names and pred.names != declared:
        return {one: by_name[key_of(n)] for one, n in pred.names.items() if key_of(n) in by_name}
    if pred.kind == "YOLO":  # whose classes count from 0, while COCO's ids have gaps
        return dict(enumerate(sort_keys(declared)))
    return by_name | {one: one for one in declared}


def _among(side: Source, meanings: dict[Any, Any]) -> Array:
    labels = side.boxes.labels.tolist()
    known = {
        label: meanings.get(_as_number(key_of(label)), meanings.get(key_of(label)))
        for label in dict.fromkeys(labels)
    }
    for label, meaning in known.items():
        if meaning is None:
            raise ValueError(
                f"{side.place(labels.index(label))} has the class {label!r}, which is not among "
                f"the {len(set(meanings.values()))} that the truth declares ({listing(meanings)})."
            )
    return as_labels(list(map(known.__getitem__, labels)))


def _in_one_unit(
    sides: list[Boxes], true: Source, pred: Source, ids: list[Any], given: Any
) -> list[Boxes]:
    """YOLO's boxes in pixels, if the pictures' sizes are known."""
    are_yolo = [side.kind == "YOLO" for side in (true, pred)]
    if not any(are_yolo):
        if given is not None:
            raise ValueError("image_sizes= is for YOLO files, whose boxes are not in pixels.")
        return sides
    if given is None and all(side.corners.max(initial=0) <= _NORMALISED for side in sides):
        return sides
    sizes = _read_sizes(true.sizes if given is None else given, ids)
    for number in np.flatnonzero(are_yolo):
        side = sides[number]
        own = sizes[side.image]
        size = side.size * own.prod(axis=1)
        sides[number] = replace(side, corners=side.corners * np.tile(own, 2), size=size, area=size)
    return sides


def _read_sizes(given: Any, ids: list[Any]) -> Array:
    if isinstance(given, Mapping):
        known = {_as_number(_stem(str(one))): size for one, size in given.items()}
        known |= {_as_number(one): size for one, size in given.items()}
        given = [known.get(_as_number(one), [None]) for one in ids]
        if lacking := [one for one, size in zip(ids, given, strict=True) if None in tuple(size)]:
            raise ValueError(
                f"YOLO's boxes are normalised, and the size of the image {lacking[0]!r} is not "
                "known. Pass image_sizes=: (width, height), or that for each file's stem."
            )
    elif np.shape(given) == (2,):
        given = [given] * len(ids)
    else:
        given = []
    sizes = to_numbers(to_array(given, "image_sizes"), "image_sizes").astype(float)
    if sizes.shape != (len(ids), 2) or not (sizes > 0).all():
        raise ValueError("image_sizes must be (width, height), or a mapping of images to that.")
    return sizes
