"""One image's dict of boxes, under the names that detection libraries give to its keys."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from evalplots._inputs.arrays import to_array
from evalplots._inputs.headers import bare
from evalplots._inputs.labels import key_of
from evalplots._validation import listing

_KEYS = {
    "boxes": "b?box(es)?",
    "labels": "labels?|class(es|ids?|labels?)?|cls|categor(y|ies|yids?)",
    "scores": "scores?|conf|confs|confidences?",
    "iscrowd": "(is)?crowd",
    "ignore": "(is|gt)?(ignored?|difficult)(flags?)?",
    "area": "areas?",
    "masks": "masks?|segmentations?",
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
        elif len(keys) > 1 and role not in (*keys, "file_name", "masks"):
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
