"""Masks and label maps: one pair, a stack, or a stream that is read a pair at a time."""

from collections.abc import Iterable, Iterator
from itertools import zip_longest
from typing import Any

import numpy as np

from evalplots._common import Array
from evalplots._inputs.columns import to_array, to_numbers

_MISSING = object()


def read_map(value: Any, name: str) -> Array:
    """Whole numbers, with no axis of length 1 to spare."""
    pixels = to_numbers(to_array(value, name), name)
    if pixels.ndim == 3 and pixels.shape[2] in (3, 4) and min(pixels.shape[:2]) > 4:
        if (pixels[..., 1:3] != pixels[..., :1]).any():
            raise ValueError(
                f"{name} has shape {pixels.shape}, like a picture in colour. Map its colours to "
                "class numbers first; for scores, take .argmax(axis=-1)."
            )
        pixels = pixels[..., 0]  # grey, saved as RGB
    if not pixels.size or not pixels.ndim:
        raise ValueError(f"{name} must be a map of pixels; got shape {pixels.shape}.")
    if pixels.dtype.kind == "f":
        with np.errstate(invalid="ignore"):
            whole = pixels.astype(np.int64)
        if (whole != pixels).any():
            raise ValueError(
                f"{name} holds {pixels[whole != pixels][0]:g}, which is no class number. Cut "
                "probabilities into a mask first (mask >= 0.5), and mark gaps with ignore_index=."
            )
        pixels = whole
    while pixels.ndim > 2 and 1 in (pixels.shape[0], pixels.shape[-1]):
        pixels = pixels[0] if len(pixels) == 1 else pixels[..., 0]
    return pixels.view(np.uint8) if pixels.dtype == bool else pixels


def read_pair(true: Any, pred: Any, where: str = "") -> tuple[Array, Array]:
    true, pred = read_map(true, f"true{where}"), read_map(pred, f"pred{where}")
    if true.shape != pred.shape:
        raise ValueError(
            f"true{where} has shape {true.shape} but pred{where} has {pred.shape}. Resize the "
            "prediction to the truth; for class scores, take their argmax."
        )
    return true, pred


def _maps(value: Any) -> Iterable[Any]:
    if isinstance(value, list | tuple):
        return value if not value or np.ndim(to_array(value[:1], "A mask")) > 2 else [value]
    shape = tuple(getattr(value, "shape", ()))
    if len(shape) > 2 and shape[-1] > 4:
        return value  # type: ignore[no-any-return]  # a stack, perhaps one on disk
    is_stream = isinstance(value, Iterable) and not (shape or isinstance(value, str | bytes))
    return value if is_stream else [value]


def pairs_of_maps(true: Any, pred: Any) -> Iterator[tuple[Array, Array]]:
    number = -1
    for number, pair in enumerate(zip_longest(_maps(true), _maps(pred), fillvalue=_MISSING)):
        for name, item in zip(("true", "pred"), pair, strict=True):
            if item is _MISSING:
                raise ValueError(f"{name} ends after {number} maps, but the other has more.")
        yield read_pair(*pair, where=f"[{number}]" if number else "")
    if number < 0:
        raise ValueError("true and pred hold no maps.")
