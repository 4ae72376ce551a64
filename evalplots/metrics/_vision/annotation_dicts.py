"""One image's dict of boxes, under the names that detection libraries give to its keys."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from evalplots._inputs.arrays import to_array
from evalplots._inputs.headers import bare
from evalplots._inputs.labels import key_of, sort_keys
from evalplots._validation import listing

_KEYS = {
    "boxes": "b?box(es)?",
    "labels": "labels?|class(es|ids?|labels?)?|cls|categor(y|ies|yids?)",
    "scores": "scores?|conf|confs|confidences?",
    "iscrowd": "(is)?crowd",
    "ignore": "(is|gt)?(ignored?|difficult)(flags?)?",
    "area": "areas?",
    "image_id": "(image|img)id",
    "file_name": "file(name)?|(image|img)(path|name)|id",
}


def read_dict(value: Any, name: str) -> dict[str, Any]:
    """The entries that bear on the numbers, under our names. Each flag keeps all its columns."""
    if not isinstance(value, Mapping):
        raise ValueError(f"{name} must be a dict with 'boxes', as torchvision's detectors use.")
    found, flags = _roles(tuple(value))
    if flags:
        raise ValueError(f"{name} has {flags[0]!r}. Flag such boxes with 'ignore' or 'iscrowd'.")
    entries: dict[str, Any] = {}
    for role, keys in found.items():
        if role in ("iscrowd", "ignore"):
            entries[role] = [value[key] for key in keys if value[key] is not None]
        elif len(keys) > 1 and role not in (*keys, "file_name"):
            raise ValueError(f"{name} has {listing(keys)}. Name the one that is meant {role!r}.")
        else:
            entries[role] = value[role if role in keys else keys[0]] if keys else None
    if entries["boxes"] is None:
        raise ValueError(f"{name} must have 'boxes'; its keys are {listing(value)}.")
    if entries["image_id"] is not None:
        ids = {key_of(one) for one in to_array([entries["image_id"]], name).ravel().tolist()}
        if len(ids) > 1:
            raise ValueError(f"{name} holds boxes of several images. Pass a dict for each.")
        entries["image_id"] = next(iter(ids), None)
    return entries


@lru_cache(maxsize=64)
def _roles(keys: tuple[Any, ...]) -> tuple[dict[str, list[Any]], list[Any]]:
    """Each role's keys, and the others that look like flags. A data set's images share theirs."""
    found = {role: [k for k in keys if re.fullmatch(p, bare(k))] for role, p in _KEYS.items()}
    others = [key for key in keys if not any(key in own for own in found.values())]
    return found, [key for key in others if re.search("ignor|crowd|difficult", bare(key))]


def pair_images(true: Sequence[Any], pred: Sequence[Any]) -> list[tuple[int, int | None]]:
    """Each image's place on both sides: by `image_id` and in its order, if both sides have it."""
    ids = [[image["image_id"] for image in side] for side in (true, pred)]
    names = [[str(image["file_name"]) for image in side] for side in (true, pred)]
    if (
        set(ids[0]) == {None}
        and set(names[0]) == set(names[1])
        and len(set(names[0])) == len(true) == len(pred) > 1
    ):
        position = {name: i for i, name in enumerate(names[1])}
        return [(i, position[name]) for i, name in enumerate(names[0])]
    if any(side and set(side) == {None} for side in ids) or (
        ids[0] == ids[1] and len(set(ids[0])) < len(true)
    ):
        if len(true) != len(pred):
            raise ValueError(
                f"true has {len(true)} images and pred {len(pred)}. Pass both for each, or give "
                "every image an 'image_id'."
            )
        return [(i, i) for i in range(len(true))]
    places = [{image_id: i for i, image_id in enumerate(side)} for side in ids]
    for name, side, place in zip(("true", "pred"), ids, places, strict=True):
        if None in place:
            raise ValueError(f"{name}[{place[None]}] has no 'image_id', though other images do.")
        if len(place) < len(side):
            twice = next(one for i, one in enumerate(side) if place[one] != i)
            raise ValueError(f"{name} has the image_id {twice!r} more than once.")
    if unknown := [one for one in places[1] if one not in places[0]]:
        raise ValueError(
            f"pred has the image_id {listing(unknown)}, which true ({listing(places[0])}) lacks. "
            "For an image with no objects, pass a dict with no boxes."
        )
    return [(places[0][one], places[1].get(one)) for one in sort_keys(places[0])]
