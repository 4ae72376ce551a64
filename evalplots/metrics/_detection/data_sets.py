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
from evalplots._validation import listing, warn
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
    def truth(self) -> list[Array]:
        """What two detectors must share to be compared."""
        true = self.true
        return [true.image, true.corners, true.ignored, np.array(self.names)[true.labels]]

    @property
    def in_pixels(self) -> bool:
        return bool(self.true.corners.max(initial=0) > _NORMALISED)


def read_data_set(true: Any, pred: Any, box_format: str, classes: Any, sizes: Any) -> DataSet:
    true = _read(true, "true", may_be_results=False)
    pred = _read(pred, "pred", may_be_results=isinstance(true, Source) or _repeats_images(pred))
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


def _repeats_images(pred: Any) -> bool:
    """COCO's results do, while a dict of one image's only box looks just like one of them."""
    is_listed = coco_files.is_results(pred) and all("image_id" in row for row in pred)
    return is_listed and len({str(row["image_id"]) for row in pred}) < len(pred)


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
    by_stem |= {PureWindowsPath(file).name: one for one, file in true.files.items()}
    if pred.kind == "YOLO" and len(dict(stems)) < len(stems):
        raise ValueError("Some of true's files share a stem, so YOLO files cannot pair with them.")
    # One way must fit all: ids 1, 2, … and files 2.jpg, 1.jpg, … must not be mixed.
    ways = [by_stem or by_id] if pred.kind == "YOLO" else [by_id, by_stem]
    tries = [[way.get(one, way.get(_as_number(one))) for one in wanted] for way in ways]
    if pred.kind == "COCO" and len(dict(stems)) == len(stems):  # whose ids may be its own
        tries.insert(0, [by_stem.get(_stem(pred.files.get(one, ""))) for one in wanted])
    found = min(tries, key=lambda own: own.count(None))
    unknown = [one for one, own in zip(wanted, found, strict=True) if own is None]
    if unknown and (true.kind != "YOLO" or len(unknown) == len(wanted)):
        boxes = np.flatnonzero(pred.boxes.image == wanted.index(unknown[0]))
        where = pred.place(int(boxes[0])) if len(boxes) else "pred"
        raise ValueError(
            f"{where} has the image {unknown[0]!r}, which true ({listing(known, 3)}) lacks. "
            f"So do {len(unknown)} of pred's {len(wanted)} images in all."
        )
    if len(unknown) > len(known):
        warn(f"{len(unknown)} images have predictions but no label file, so no objects.")
    found = [one if own is None else own for one, own in zip(wanted, found, strict=True)]
    ids = sort_keys({*known, *found})
    place = {one: number for number, one in enumerate(ids)}
    return ids, [np.array([place[one] for one in side], np.intp) for side in (known, found)]


def _classes(true: Source, pred: Source, classes: Any) -> tuple[Any, tuple[str, ...]]:
    declared = true.names or (pred.names if true.kind == pred.kind else None)
    labels = true.boxes.labels, pred.boxes.labels
    if classes is not None and (declared or true.kind == "YOLO"):
        if not isinstance(classes, Mapping):
            classes = dict(enumerate(read_names(classes, "classes")))
        given = {key_of(one): name for one, name in classes.items()}
        if not all(isinstance(name, str) for name in given.values()):
            raise ValueError("With these files, classes= takes names. It does not pick classes.")
        declared, pred = _with_names(declared, pred, given) if declared else (given, pred)
    if declared:
        classes = {one: declared[one] for one in sort_keys(declared)}
        labels = (
            _among(true, {one: one for one in declared}, declared),
            _among(pred, _meanings(pred, declared), declared),
        )
    codes, names = encode_labels(*labels, classes)
    if not names:
        raise ValueError("No image has a true or a predicted box.")
    return codes, names


def _with_names(
    declared: dict[Any, str], pred: Source, given: dict[Any, str]
) -> tuple[dict[Any, str], Source]:
    """`classes=` has new names for the truth's classes, or else the model's own numbering."""
    ids = _by_name(declared)
    if any(ids.get(name.casefold(), one) != one for one, name in given.items()):
        return declared, replace(pred, names=given)
    if not given.keys() <= declared.keys():
        raise ValueError(
            f"classes= names {listing(given)}, but the truth's classes are {listing(declared)}."
        )
    return declared | given, replace(pred, names=None) if pred.names == declared else pred


def _by_name(names: dict[Any, str]) -> dict[str, Any]:
    return {name.casefold(): one for one, name in names.items()}


def _meanings(pred: Source, declared: dict[Any, str]) -> dict[Any, Any]:
    """Which of the truth's classes each label of the predictions stands for."""
    if pred.names and pred.names != declared:
        ids = _by_name(declared)
        return {one: ids.get(name.casefold()) for one, name in pred.names.items()}
    if pred.kind == "YOLO":  # whose classes count from 0, while COCO's ids have gaps
        return dict(enumerate(sort_keys(declared)))
    return {key_of(name): one for one, name in declared.items()} | {one: one for one in declared}


def _among(side: Source, meanings: dict[Any, Any], declared: dict[Any, str]) -> Array:
    labels, known = side.boxes.labels.tolist(), {}
    for label in dict.fromkeys(labels):
        known[label] = meanings.get(key := key_of(label), meanings.get(_as_number(key)))
        if known[label] is None:
            name = f" ({side.names[key]!r})" if side.names and key in side.names else ""
            raise ValueError(
                f"{side.place(labels.index(label))} has the class {label!r}{name}, which is not "
                f"among the truth's {len(declared)}: {listing(declared.items(), 4)}."
            )
    return as_labels(list(map(known.__getitem__, labels)))


def _in_one_unit(
    sides: list[Boxes], true: Source, pred: Source, ids: list[Any], given: Any
) -> list[Boxes]:
    """YOLO's boxes in pixels, if the pictures' sizes are known."""
    are_yolo = [side.kind == "YOLO" for side in (true, pred)]
    has_sizes = bool(true.sizes) and all(None not in size for size in true.sizes.values())
    if given is not None and (has_sizes or not any(are_yolo)):
        raise ValueError("image_sizes= is only for YOLO files whose truth gives no sizes.")
    if not any(are_yolo):
        least, most = sorted(side.corners.max(initial=0) for side in sides)
        if 0 < least <= 1.1 and most > 30:
            raise ValueError("One side's boxes are in pixels, and the other's between 0 and 1.")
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
