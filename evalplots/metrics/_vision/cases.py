"""The cases of a segmentation: each one's pair of maps and its spacing, read a case at a time."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import zip_longest
from typing import Any

import numpy as np

from evalplots._inputs.arrays import to_array, to_numbers
from evalplots._typing import Array
from evalplots._validation import listing
from evalplots.metrics._vision.label_maps import read_pair

_MISSING = object()


def read_cases(
    true: Any, pred: Any, spacing: Any, classes: int
) -> Iterator[tuple[Any, Array, Array, Array]]:
    """Each case's name, maps and spacing. `classes` is the number of names that the user gave."""
    spacings = _read_spacing(spacing)
    first = next(iter(spacings.values()), ()) if isinstance(spacings, dict) else spacings
    axes = np.shape(first)[-1] if np.ndim(first) else None
    count = 0
    for name, a, b in _pairs(true, pred, axes):
        maps = read_pair(a, b, f"[{name!r}]", classes, is_volume=axes == 3)
        own = spacings
        if isinstance(own, dict):
            if (key := name if isinstance(spacing, Mapping) else count) not in own:
                raise ValueError(f"spacing has no entry for the case {name!r}.")
            own = own[key]
        if maps[0].ndim not in (2, 3) or own.shape not in ((), (maps[0].ndim,)):
            raise ValueError(
                f"The case {name!r} has shape {maps[0].shape}. A case has two or three axes, and "
                "spacing= a number for each, in their order."
            )
        count += 1
        yield name, *maps, own
    if not count:
        raise ValueError("true and pred hold no cases.")
    if isinstance(spacings, dict) and not isinstance(spacing, Mapping) and len(spacings) > count:
        raise ValueError(f"spacing has {len(spacings)} rows for {count} cases.")


def _read_spacing(spacing: Any) -> Array | dict[Any, Array]:
    def read(value: Any) -> Array:
        numbers = to_numbers(to_array([value], "spacing"), "spacing").astype(float)[0]
        if not (np.isfinite(numbers) & (numbers > 0)).all():
            raise ValueError(f"spacing must be numbers above zero; got {value!r}.")
        return np.asarray(numbers)

    if isinstance(spacing, Mapping):
        return {name: read(value) for name, value in spacing.items()}
    numbers = read(1 if spacing is None else spacing)
    return dict(enumerate(numbers)) if numbers.ndim > 1 else numbers


def _pairs(true: Any, pred: Any, axes: int | None) -> Iterator[tuple[Any, Any, Any]]:
    if isinstance(true, Mapping) or isinstance(pred, Mapping):
        if not (isinstance(true, Mapping) and isinstance(pred, Mapping)):
            raise TypeError("Pass both true and pred as mappings of cases, or neither.")
        if odd := [name for name in (*true, *pred) if name not in true or name not in pred]:
            raise ValueError(f"The cases {listing(odd)} are in only one of true and pred.")
        yield from ((name, true[name], pred[name]) for name in true)
        return
    sides = _cases(true, "true", axes), _cases(pred, "pred", axes)
    for number, pair in enumerate(zip_longest(*sides, fillvalue=_MISSING)):
        for name, item in zip(("true", "pred"), pair, strict=True):
            if item is _MISSING:
                raise ValueError(f"{name} ends after {number} cases, but the other has more.")
        yield number, *pair


def _cases(value: Any, name: str, axes: int | None) -> Iterable[Any]:
    if isinstance(value, list | tuple):
        return value if not value or to_array(value[:1], name).ndim > 2 else [value]
    shape = tuple(getattr(value, "shape", ()))
    if len(shape) == 3 and axes is None:
        raise ValueError(
            f"{name} has shape {shape}, which may be one volume or a stack of pictures. Pass "
            "spacing= with three numbers for a volume, or with two for pictures."
        )
    is_stream = isinstance(value, Iterable) and not (shape or isinstance(value, str | bytes))
    return value if is_stream or len(shape) > (axes or 3) else [value]
