"""Masks and label maps: one pair, a stack, or a stream that is read a pair at a time."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from evalplots._inputs.arrays import to_array, to_numbers
from evalplots._typing import Array
from evalplots._validation import is_path
from evalplots.metrics._vision.channels import (
    check_no_channels,
    check_not_nested,
    check_not_one_hot,
)
from evalplots.metrics._vision.label_files import read_label_file
from evalplots.metrics._vision.label_folders import (
    is_folder,
    pairs_by_name,
    with_files_named,
)
from evalplots.metrics._vision.scans import Scan, is_scan, on_grid_of, read_scan

_MISSING = object()
_BACKGROUND = "back.?ground|bg|bkg|unlabell?ed|void|none|clear label|背景|배경"


class MapPair(NamedTuple):
    """A true and a predicted map of one shape."""

    true: Array
    pred: Array
    scan: Scan | None  # whose grid both lie on, if either was an image with a header


def is_background(name: Any, value: int = 0) -> bool:
    """Whether a class's name says that it is the background. An unnamed 0 is, too."""
    text = str(name).strip("_ ").casefold()
    return bool(re.fullmatch(_BACKGROUND, text)) or (value == 0 and text == "0")


def read_map(value: Any, name: str, n_classes: int = 0, is_volume: bool = False) -> Array:
    """Return a map as whole numbers, with no spare axis of length 1.

    `n_classes` counts the classes that the user named. With `is_volume`, a short last axis holds
    slices and not colours.
    """
    pixels = _read_pixels(value, name, is_volume)
    if not (is_volume and pixels.ndim == 3):
        check_not_one_hot(pixels, name, n_classes)
    if not pixels.size or not pixels.ndim:
        raise ValueError(f"{name} must be a map of pixels; got shape {pixels.shape}.")
    if pixels.dtype.kind == "f":
        pixels = _whole_numbers(pixels, name)
    axes = 3 if is_volume else 2
    while pixels.ndim > axes and 1 in (pixels.shape[0], pixels.shape[-1]):
        pixels = pixels[0] if len(pixels) == 1 else pixels[..., 0]
    if pixels.ndim > 1 and 64 < pixels.max() <= 255 and pixels.min() == 0:
        _check_has_regions(pixels, name, n_classes)
    return pixels.view(np.uint8) if pixels.dtype == bool else pixels


def _read_pixels(value: Any, name: str, is_volume: bool) -> Array:
    """The numbers in any container, with a picture's colours made one."""
    if isinstance(value, Image.Image) and len(value.getbands()) > 1:
        picture = value if "A" in value.mode else value.convert("RGB")
        return _one_channel(np.asarray(picture), name)
    pixels = to_numbers(to_array(value, name), name)
    if is_volume or pixels.ndim != 3 or min(pixels.shape[:2]) <= 4:
        return pixels
    is_grey_with_alpha = pixels.shape[2] == 2 and (pixels[..., 1] == 255).all()
    if pixels.shape[2] in (3, 4) or is_grey_with_alpha:
        return _one_channel(pixels, name)
    return pixels


def _whole_numbers(pixels: Array, name: str) -> Array:
    """Convert floats to integers, and refuse any that is not whole."""
    with np.errstate(invalid="ignore"):
        whole = pixels.astype(np.int64)
    if (whole != pixels).any():
        raise ValueError(
            f"{name} holds {pixels[whole != pixels][0]!s}, which is no class number. Cut "
            "probabilities into a mask first (mask >= 0.5), and mark gaps with ignore_index=."
        )
    return whole


def _one_channel(pixels: Array, name: str) -> Array:
    """Return the one channel of a grey picture that was saved as RGB or with alpha."""
    if pixels.shape[2] > 2 and (pixels[..., 1:3] != pixels[..., :1]).any():
        raise ValueError(
            f"{name} has shape {pixels.shape}, like a picture in colour. Map its colours to "
            "class numbers first; for scores or one-hot maps, take .argmax(axis=-1)."
        )
    has_alpha = pixels.shape[2] != 3
    if has_alpha and not np.ptp(pixels[..., 0] * 1.0) and np.ptp(pixels[..., -1] * 1.0):
        raise ValueError(f'{name} varies only in its alpha channel. Pass image.getchannel("A").')
    return pixels[..., 0]


def _check_has_regions(pixels: Array, name: str, n_classes: int) -> None:
    """Refuse a mask whose many values change from pixel to pixel, as along a blurred edge."""
    if np.count_nonzero(pixels) >= pixels.size / 2:  # a mask is mostly background
        return
    counts = np.bincount(pixels.ravel().astype(np.intp))
    distinct_values = np.count_nonzero(counts)
    if distinct_values <= max(32, n_classes):
        return
    two_commonest = np.argsort(counts)[-2:]
    is_rare = ~np.isin(pixels[..., 1:], two_commonest)
    is_like_neighbour = pixels[..., 1:] == pixels[..., :-1]
    if is_like_neighbour[is_rare].sum() < is_rare.sum() / 2:
        raise ValueError(_blurred(name, distinct_values, int(pixels.max()) // 2))


def _blurred(name: str, values: Any, middle: int) -> str:
    """Return the message for a blurred mask with so many `values`, to be cut at `middle`."""
    return (
        f"{name} has {values} values that form no regions, like a mask that was saved as JPEG or "
        f"resized. Cut it first: numpy.asarray({name}) > {middle}. If they are classes, list them "
        "all in classes=."
    )


def check_not_blurred(pixels: Mapping[int, int], name: str) -> None:
    """Refuse a mask of 0 and 255 whose values were scattered by JPEG or resizing.

    `pixels` has the count of each value.
    """
    bright = [value for value in pixels if 127 < value < 255]
    is_scattered = max(pixels, default=0) == 255 and (254 in pixels or len(bright) > 2)
    mid_grey = sum(count for value, count in pixels.items() if 32 <= value <= 223)
    near_white = sum(count for value, count in pixels.items() if 224 <= value <= 255)
    if is_scattered and mid_grey < near_white:
        raise ValueError(_blurred(name, len(pixels), 127))


def check_not_intensities(values: Iterable[int], name: str) -> None:
    """Refuse maps with many negative values, as a CT scan has and a label map has not."""
    negative = sum(value < 0 for value in values)
    if negative > 32:
        raise ValueError(
            f"{name} holds {negative} different negative values, like a scan's intensities. Pass "
            "the label maps; or, if these are classes, list them all in classes=."
        )


def read_pair(
    true: Any, pred: Any, where: str = "", n_classes: int = 0, is_volume: bool = False
) -> MapPair:
    """Two maps in any container or file. `where` names the pair in messages, as in "[3]"."""
    are_files = is_path(true) and is_path(pred)
    true, true_name = _opened(true, f"true{where}")
    pred, pred_name = _opened(pred, f"pred{where}")
    if are_files and is_scan(true) != is_scan(pred):
        raise ValueError(
            f"Of {true_name} and {pred_name}, one is NIfTI and the other PNG, which does not say "
            "how its axes lie in space. Save both in one format, or pass arrays."
        )
    scan = None
    if is_scan(true):
        scan = read_scan(true, true_name)
        true = scan.pixels
        if is_scan(pred):
            pred = on_grid_of(scan, read_scan(pred, pred_name), f"{true_name} and {pred_name}")
    elif is_scan(pred):
        scan = read_scan(pred, pred_name)
        pred = scan.pixels
    if scan is not None:
        is_volume = len(scan.shape) == 3

    true = read_map(true, true_name, n_classes, is_volume)
    pred = read_map(pred, pred_name, n_classes, is_volume)
    if true.shape != pred.shape:
        advice = "Resize the prediction to the truth; for class scores, take their argmax."
        if true.shape == pred.shape[::-1]:
            advice = "If their axes are in opposite orders, transpose one. Otherwise, resize it."
        raise ValueError(
            f"{true_name} has shape {true.shape} but {pred_name} has {pred.shape}. {advice}"
        )
    return MapPair(true, pred, scan)


def _opened(value: Any, name: str) -> tuple[Any, str]:
    """Return a map and its name for messages. A file is read, and goes by its path."""
    if is_path(value):
        return read_label_file(value), str(value)
    return value, name


def is_list_of_maps(items: list[Any] | tuple[Any, ...], name: str) -> bool:
    """Whether a list's items are whole maps, and not the rows of one map."""
    if not items or is_scan(items[0]) or is_path(items[0]):
        return True
    return to_array(items[:1], name).ndim > 2


def is_stream(value: Any) -> bool:
    """Whether it yields maps one by one, and is no array."""
    has_shape = bool(tuple(getattr(value, "shape", ())))
    return isinstance(value, Iterable) and not has_shape and not isinstance(value, str | bytes)


def check_is_stack(stack: Any, name: str, n_classes: int) -> None:
    """Refuse an array that holds a mask for each class, where separate maps are expected."""
    check_not_one_hot(stack, name, n_classes)
    if name == "true":  # a model may well predict much the same for every case
        check_not_nested(stack, name)


def _maps(value: Any, name: str, n_classes: int, is_single: bool) -> Iterable[Any]:
    """Return one side as an iterable of maps. With `is_single`, an array is never a stack."""
    if is_scan(value):
        return [value]
    if isinstance(value, list | tuple):
        return value if is_list_of_maps(value, name) else [value]
    shape = tuple(getattr(value, "shape", ()))
    if len(shape) > 2 and shape[-1] > 4 and not is_single:
        check_is_stack(value, name, n_classes)
        return value  # type: ignore[no-any-return]  # a stack, perhaps one on disk
    return value if is_stream(value) else [value]


def in_step(true: Iterable[Any], pred: Iterable[Any]) -> Iterator[tuple[int, Any, Any]]:
    """Numbered pairs from two streams, which must be equally long and not empty."""
    number = -1
    for number, (true_map, pred_map) in enumerate(zip_longest(true, pred, fillvalue=_MISSING)):
        if true_map is _MISSING or pred_map is _MISSING:
            name = "true" if true_map is _MISSING else "pred"
            raise ValueError(f"{name} ends after {number} maps, but the other has more.")
        yield number, true_map, pred_map
    if number < 0:
        raise ValueError("true and pred hold no maps.")


def pairs_of_maps(true: Any, pred: Any, n_classes: int) -> Iterator[tuple[Array, Array]]:
    """Each true map with its prediction. `n_classes` counts the classes that the user named."""
    for name, true_map, pred_map in _given_pairs(true, pred, n_classes):
        where = f"[{name!r}]" if name else ""
        pair = read_pair(true_map, pred_map, where, n_classes)
        if pair.scan is None:
            check_pair_has_no_channels(pair, f"[{name!r}]", "pass each slice as a map of its own")
        yield pair.true, pair.pred


def _given_pairs(true: Any, pred: Any, n_classes: int) -> Iterable[tuple[Any, Any, Any]]:
    """Each pair's name or position, and its two maps as they were given."""
    is_single = is_one_image(true) or is_one_image(pred)  # an array beside it is one map too
    true, pred = with_files_named(true, pred)
    if isinstance(true, Mapping) or isinstance(pred, Mapping):
        return pairs_by_name(true, pred)
    true_maps = _maps(true, "true", n_classes, is_single)
    pred_maps = _maps(pred, "pred", n_classes, is_single)
    return in_step(true_maps, pred_maps)


def is_one_image(value: Any) -> bool:
    """Whether this is one SimpleITK or nibabel image, or one file."""
    return is_scan(value) or (is_path(value) and not is_folder(value))


def check_pair_has_no_channels(pair: MapPair, where: str, if_slices: str) -> None:
    """Refuse a pair if either map may hold channels. `if_slices` says how to pass a volume."""
    check_no_channels(pair.true, f"true{where}", if_slices)
    check_no_channels(pair.pred, f"pred{where}", if_slices)
