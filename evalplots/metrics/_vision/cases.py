"""The cases of a segmentation: each one's pair of maps and its spacing, read a case at a time."""

from collections.abc import Iterable, Iterator, Mapping
from os import PathLike
from typing import Any

import numpy as np

from evalplots._inputs.arrays import is_pandas, to_array, to_numbers
from evalplots._typing import Array
from evalplots._validation import listing
from evalplots.metrics._vision.label_maps import check_not_one_hot, in_step, read_pair


def read_cases(
    true: Any, pred: Any, spacing: Any, classes: int
) -> Iterator[tuple[Any, Array, Array, Array]]:
    """Each case's name, maps and spacing. `classes` is the number of names that the user gave."""
    if isinstance(true, Mapping) and is_pandas(spacing) and spacing.ndim == 2:
        spacing = dict(zip(spacing.index, spacing.to_numpy(), strict=True))
    spacings = _read_spacing(spacing)
    first = next(iter(spacings.values()), ()) if isinstance(spacings, dict) else spacings
    axes = np.shape(first)[-1] if np.ndim(first) else None
    count = 0
    for name, a, b in _pairs(true, pred, axes, classes):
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


def _pairs(true: Any, pred: Any, axes: int | None, classes: int) -> Iterator[tuple[Any, Any, Any]]:
    if isinstance(true, Mapping) or isinstance(pred, Mapping):
        if not (isinstance(true, Mapping) and isinstance(pred, Mapping)):
            raise TypeError("Pass both true and pred as mappings of cases, or neither.")
        if odd := [name for name in (*true, *pred) if name not in true or name not in pred]:
            raise ValueError(f"The cases {listing(odd)} are in only one of true and pred.")
        yield from ((name, true[name], pred[name]) for name in true)
        return
    yield from in_step(_cases(true, "true", axes, classes), _cases(pred, "pred", axes, classes))


def _cases(value: Any, name: str, axes: int | None, classes: int) -> Iterable[Any]:
    if isinstance(value, list | tuple):
        is_list = (
            not value or isinstance(value[0], str | PathLike) or to_array(value[:1], name).ndim > 2
        )
        return value if is_list else [value]
    shape = tuple(getattr(value, "shape", ()))
    if len(shape) == 3 and axes is None:
        raise ValueError(
            f"{name} has shape {shape}, which may be one volume or a stack of pictures. Pass "
            "spacing= with three numbers for a volume, or with two for pictures."
        )
    is_stream = isinstance(value, Iterable) and not (shape or isinstance(value, str | bytes))
    if is_stack := len(shape) > (axes or 3):
        check_not_one_hot(value, name, classes)
    return value if is_stream or is_stack else [value]
