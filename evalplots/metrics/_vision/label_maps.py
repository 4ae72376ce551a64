"""Masks and label maps: one pair, a stack, or a stream that is read a pair at a time."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import zip_longest
from os import PathLike
from typing import Any

import numpy as np
from PIL import Image

from evalplots._inputs.arrays import to_array, to_numbers
from evalplots._typing import Array

_MISSING = object()


def read_map(value: Any, name: str, classes: int = 0, is_volume: bool = False) -> Array:
    """Whole numbers, with no axis of length 1 to spare. A volume's few slices are no colours."""
    if isinstance(value, str | PathLike):
        raise TypeError(f"{name} is a path. Read the file, and pass its array.")
    if isinstance(value, Image.Image) and len(value.getbands()) > 1:
        pixels = _one_channel(
            np.asarray(value if "A" in value.mode else value.convert("RGB")), name
        )
    else:
        pixels = to_numbers(to_array(value, name), name)
        is_picture = not is_volume and pixels.ndim == 3 and min(pixels.shape[:2]) > 4
        if is_picture and (
            pixels.shape[2] in (3, 4) or (pixels.shape[2] == 2 and (pixels[..., 1] == 255).all())
        ):
            pixels = _one_channel(pixels, name)
    if not (is_volume and pixels.ndim == 3):
        check_not_one_hot(pixels, name, classes)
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
    while pixels.ndim > 2 + is_volume and 1 in (pixels.shape[0], pixels.shape[-1]):
        pixels = pixels[0] if len(pixels) == 1 else pixels[..., 0]
    if pixels.ndim > 1 and 64 < pixels.max() <= 255 and pixels.min() == 0:
        _check_has_regions(pixels, name, classes)
    return pixels.view(np.uint8) if pixels.dtype == bool else pixels


def _one_channel(pixels: Array, name: str) -> Array:
    """Grey that was saved as RGB, or with an alpha channel."""
    if pixels.shape[2] > 2 and (pixels[..., 1:3] != pixels[..., :1]).any():
        raise ValueError(
            f"{name} has shape {pixels.shape}, like a picture in colour. Map its colours to "
            "class numbers first; for scores or one-hot maps, take .argmax(axis=-1)."
        )
    if pixels.shape[2] != 3 and not np.ptp(pixels[..., 0] * 1.0) and np.ptp(pixels[..., -1] * 1.0):
        raise ValueError(f'{name} varies only in its alpha channel. Pass image.getchannel("A").')
    return pixels[..., 0]


def check_not_one_hot(stack: Any, name: str, classes: int = 0) -> None:
    """Masks that share out the pixels, or one for each of several names, are one map's classes."""
    shape = tuple(stack.shape)
    last = [len(shape) - 1] * (len(shape) > 2 and shape[-1] < min(shape[-3:-1]))
    for axis in [*range(len(shape) - 2)[:2], *last]:
        if shape[axis] < 2:
            continue
        # A line of pixels settles most stacks, which may be on disk.
        line = tuple(
            slice(None) if i in (axis, len(shape) - 1) else slice(1) for i in range(len(shape))
        )
        for part in (stack[line], stack):
            masks = to_array(part, name)
            if masks.dtype.kind not in "biuf" or not ((masks == 0) | (masks == 1)).all():
                break
            is_named = shape[axis] == classes and (classes > 2 or (axis == 1 and len(shape) > 3))
            if not is_named and (masks.sum(axis=axis) != 1).any():
                break
        else:
            raise ValueError(
                f"{name} has shape {shape}, and looks one-hot: a mask for each class along axis "
                f"{axis}. Pass a class number for each pixel, as from .argmax(axis={axis})."
            )


def _check_has_regions(pixels: Array, name: str, classes: int) -> None:
    """A class covers regions. The shades along a blurred edge change from pixel to pixel."""
    if np.count_nonzero(pixels) >= pixels.size / 2:  # a mask is mostly background
        return
    counts = np.bincount(pixels.ravel().astype(np.intp))
    if np.count_nonzero(counts) > max(32, classes):
        rare = ~np.isin(pixels[..., 1:], np.argsort(counts)[-2:])
        if (pixels[..., 1:] == pixels[..., :-1])[rare].sum() < rare.sum() / 2:
            raise ValueError(_blurred(name, np.count_nonzero(counts), int(pixels.max()) // 2))


def _blurred(name: str, values: Any, middle: int) -> str:
    return (
        f"{name} has {values} values that form no regions, like a mask that was saved as JPEG or "
        f"resized. Cut it first: numpy.asarray({name}) > {middle}. If they are classes, list them "
        "all in classes=."
    )


def check_not_blurred(pixels: Mapping[int, int], name: str) -> None:
    """`pixels` counts each value. JPEG and resizing scatter a mask's 0 and 255 over their like."""
    bright = [value for value in pixels if 127 < value < 255]
    middle, top = (
        sum(n for v, n in pixels.items() if a <= v <= b) for a, b in ((32, 223), (224, 255))
    )
    if max(pixels, default=0) == 255 and (254 in pixels or len(bright) > 2) and middle < top:
        raise ValueError(_blurred(name, len(pixels), 127))


def read_pair(
    true: Any, pred: Any, where: str = "", classes: int = 0, is_volume: bool = False
) -> tuple[Array, Array]:
    true = read_map(true, f"true{where}", classes, is_volume)
    pred = read_map(pred, f"pred{where}", classes, is_volume)
    if true.shape != pred.shape:
        raise ValueError(
            f"true{where} has shape {true.shape} but pred{where} has {pred.shape}. Resize the "
            "prediction to the truth; for class scores, take their argmax."
        )
    return true, pred


def _maps(value: Any, name: str, classes: int) -> Iterable[Any]:
    if isinstance(value, list | tuple):
        return value if not value or np.ndim(to_array(value[:1], "A mask")) > 2 else [value]
    shape = tuple(getattr(value, "shape", ()))
    if len(shape) > 2 and shape[-1] > 4:
        check_not_one_hot(value, name, classes)
        return value  # type: ignore[no-any-return]  # a stack, perhaps one on disk
    is_stream = isinstance(value, Iterable) and not (shape or isinstance(value, str | bytes))
    return value if is_stream else [value]


def in_step(true: Iterable[Any], pred: Iterable[Any]) -> Iterator[tuple[int, Any, Any]]:
    """Numbered pairs from two streams, which must be equally long and not empty."""
    number = -1
    for number, (a, b) in enumerate(zip_longest(true, pred, fillvalue=_MISSING)):
        if a is _MISSING or b is _MISSING:
            name = "true" if a is _MISSING else "pred"
            raise ValueError(f"{name} ends after {number} maps, but the other has more.")
        yield number, a, b
    if number < 0:
        raise ValueError("true and pred hold no maps.")


def pairs_of_maps(true: Any, pred: Any, classes: int) -> Iterator[tuple[Array, Array]]:
    """`classes` is the number of names that the user gave."""
    for number, a, b in in_step(_maps(true, "true", classes), _maps(pred, "pred", classes)):
        yield read_pair(a, b, f"[{number}]" if number else "", classes)
