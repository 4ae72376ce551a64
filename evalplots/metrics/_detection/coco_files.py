"""COCO's JSON: the truth with its lists of images and categories, and a list of results."""

import json
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np

from evalplots._inputs.labels import key_of
from evalplots._typing import Array
from evalplots._validation import listing
from evalplots.metrics._detection.sources import Boxes, Source, as_labels

Place = Callable[[int], str]


def load(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())  # which allows a byte-order mark
    except json.JSONDecodeError as error:
        raise ValueError(f"{path}, line {error.lineno}, is not valid JSON: {error.msg}.") from None
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not JSON in UTF-8. Save it in that encoding.") from None


def is_coco_set(value: Any) -> bool:
    return isinstance(value, Mapping) and "annotations" in value


def is_results(value: Any) -> bool:
    """Whether this is a list with an entry for each box, and not one for each image."""
    if not isinstance(value, list) or not value:
        return isinstance(value, list)
    return isinstance(value[0], Mapping) and np.shape(value[0].get("bbox", ())) == (4,)


def from_coco(content: Any, name: str, *, is_truth: bool) -> Source:
    if is_truth and not (is_coco_set(content) and "images" in content):
        hint = " Pass the truth first." * isinstance(content, list)
        raise ValueError(f"{name} must have 'images' and 'annotations', as COCO's truth has.{hint}")
    if not (is_coco_set(content) or isinstance(content, list)):
        raise ValueError(f"{name} must be a list of results, each with 'image_id' and 'bbox'.")
    rows = content["annotations"] if is_coco_set(content) else content
    lists = content if is_coco_set(content) else {}

    def place(box: int) -> str:
        return f"{name}, {'annotation' if is_truth else 'result'} {box} (counting from 0),"

    owners = _column(rows, "image_id", place)
    images = _by_id(lists.get("images", []), f"{name}, image")
    keys = {owner: key_of(owner) for owner in dict.fromkeys(owners)}
    ids = list(images if is_truth else dict.fromkeys(keys.values()))
    numbers = {one: number for number, one in enumerate(ids)}
    codes = {owner: numbers.get(key, -1) for owner, key in keys.items()}
    image = np.fromiter(map(codes.__getitem__, owners), np.intp, len(owners))
    if (image < 0).any():
        box = int(image.argmin())
        raise ValueError(f"{place(box)} is of the image {owners[box]!r}, which 'images' lacks.")

    bbox = _numbers(_column(rows, "bbox", place), "bbox", place, (4,))
    if (inverted := (bbox[:, 2:] < 0).any(axis=1)).any():
        raise ValueError(f"{place(int(inverted.argmax()))} has a negative width or height.")
    size = outline = bbox[:, 2] * bbox[:, 3]
    scores, crowd = np.zeros(len(rows)), np.zeros(len(rows), bool)
    ignored = crowd
    if is_truth:
        given = [row.get("area", own) for row, own in zip(rows, size.tolist(), strict=True)]
        outline = _numbers(given, "area", place)
        crowd, ignore = (
            _numbers([row.get(flag) or 0 for row in rows], flag, place) != 0
            for flag in ("iscrowd", "ignore")
        )
        ignored = crowd | ignore
    else:
        scores = _numbers(_column(rows, "score", place), "score", place)
    labels = as_labels(_column(rows, "category_id", place))
    corners = np.hstack([bbox[:, :2], bbox[:, :2] + bbox[:, 2:]])
    categories = _by_id(lists.get("categories", []), f"{name}, category")
    files = {one: own["file_name"] for one, own in images.items() if "file_name" in own}
    if not is_truth and rows and all("file_name" in row for row in rows):
        files = {keys[row["image_id"]]: row["file_name"] for row in rows}
    return Source(
        "COCO",
        Boxes(image, corners, size, outline, labels, scores, crowd, ignored),
        ids,
        place,
        _names(categories, labels) or None,
        files,
        {one: (own.get("width"), own.get("height")) for one, own in images.items()},
    )


def _column(rows: Sequence[Any], key: str, place: Place) -> list[Any]:
    try:
        values = list(map(itemgetter(key), rows))
    except (KeyError, TypeError):
        values = [row.get(key) if isinstance(row, Mapping) else None for row in rows]
    if type(None) in set(map(type, values)):
        box = next(box for box, value in enumerate(values) if value is None)
        raise ValueError(f"{place(box)} has no {key!r}.")
    return values


def _numbers(values: list[Any], key: str, place: Place, shape: tuple[int, ...] = ()) -> Array:
    def read(some: list[Any]) -> Array | None:
        try:
            numbers = np.array(some, float).reshape(len(some), *shape)
        except (ValueError, TypeError):
            return None
        return numbers if np.isfinite(numbers).all() else None

    if (numbers := read(values)) is None:
        box = next((box for box, value in enumerate(values) if read([value]) is None), 0)
        wanted = "four finite numbers" if shape else "a finite number"
        raise ValueError(f"{place(box)} has the {key} {values[box]!r}, which is not {wanted}.")
    return numbers


def _by_id(entries: Sequence[Any], name: str) -> dict[Any, Any]:
    ids = list(map(key_of, _column(entries, "id", lambda number: f"{name} {number},")))
    if twice := [one for one, count in Counter(ids).items() if count > 1]:
        raise ValueError(f"{name} ids must differ, but {listing(twice)} comes more than once.")
    return dict(zip(ids, entries, strict=True))


def _names(categories: Mapping[Any, Any], labels: Array) -> dict[Any, str]:
    """Categories that share a name are told apart by their ids."""
    names = {one: str(own.get("name", one)) for one, own in categories.items()}
    parents = {own.get("supercategory") for one, own in categories.items() if one != 0}
    if 0 in names and names[0] in parents and 0 not in labels:  # Roboflow's heading, and no class
        del names[0]
    uses = Counter(names.values())
    return {one: name if uses[name] == 1 else f"{name} ({one})" for one, name in names.items()}
