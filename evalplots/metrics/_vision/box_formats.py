"""Boxes in any of four formats, as checked corner coordinates."""

import re
from collections.abc import Iterable
from itertools import product
from typing import Any, get_args

import numpy as np

from evalplots._inputs.arrays import headers_of, to_array, to_numbers
from evalplots._inputs.headers import bare, stems
from evalplots._typing import Array, BoxFormat
from evalplots._validation import check_choice, listing

BOX_FORMATS = get_args(BoxFormat)
_FURTHEST = 1e12
_HEADERS = {
    ("xmin|x0|left", "ymin|y0|top", "xmax|x1|right", "ymax|y1|bottom"): ["xyxy"],
    ("x1", "y1", "x2", "y2"): ["xyxy"],
    ("xmin|x[01]|left", "ymin|y[01]|top", "w|width", "h|height"): ["xywh"],
    ("cx|xc|xcenter|centerx", "cy|yc|ycenter|centery", "w|width", "h|height"): ["cxcywh"],
    ("x", "y", "w|width", "h|height"): ["xywh", "cxcywh"],
}


def is_bare_box(value: Any) -> bool:
    """Whether this is four numbers, and not a list of boxes."""
    return value is not None and to_array(value, "A box").shape == (4,)


def read_boxes(value: Any, name: str, box_format: str) -> Array:
    """An (n, 4) array of left, top, right, bottom."""
    check_choice("box_format", box_format, BOX_FORMATS)
    numbers = read_fields(value, name, box_format)
    corners = to_corners(numbers, box_format)
    inverted = is_inverted(corners)
    if inverted.any():
        index = int(inverted.argmax())
        raise ValueError(f"Box {index} of {name} {inversion(numbers[index], box_format)}")
    return corners


def read_fields(value: Any, name: str, box_format: str) -> Array:
    """An (n, 4) array of the numbers as given; a frame's are put in the order of `box_format`."""
    numbers = to_numbers(to_array(value, name), name).astype(float)
    order = _named_order(headers_of(value) or (), name, box_format)
    if order is not None:
        numbers = numbers[:, order]
    if numbers.shape in ((0,), (4,)):
        numbers = numbers.reshape(-1, 4)
    if numbers.ndim != 2 or numbers.shape[1] != 4:
        raise ValueError(
            f"{name} must be four numbers, or rows of four; got shape {numbers.shape}."
        )
    broken = ~(np.abs(numbers) < _FURTHEST).all(axis=1)
    if broken.any():
        raise ValueError(
            f"Box {broken.argmax()} of {name} has a coordinate that is missing or past 1e12."
        )
    return numbers


def to_corners(numbers: Array, box_format: str) -> Array:
    """Convert rows of four numbers in `box_format` to left, top, right and bottom, unchecked."""
    first, second = numbers[:, :2], numbers[:, 2:]
    if box_format == "cxcywh":
        return np.hstack([first - second / 2, first + second / 2])
    if box_format == "xywh":
        return np.hstack([first, first + second])
    if box_format == "yxyx":
        return numbers[:, [1, 0, 3, 2]]
    return numbers


def is_inverted(corners: Array) -> Array:
    """Which boxes have a negative width or height."""
    return np.asarray((corners[:, 2] < corners[:, 0]) | (corners[:, 3] < corners[:, 1]))


def inversion(numbers: Array, box_format: str) -> str:
    """What is wrong with an inverted box, for a message that starts with its place."""
    others = " or ".join(repr(other) for other in BOX_FORMATS if other != box_format)
    return (
        f"has a negative width or height when {numbers.tolist()} is read as "
        f"box_format={box_format!r}. Is it {others}?"
    )


def _named_order(headers: tuple[Any, ...], name: str, box_format: str) -> list[int] | None:
    """Where a frame has the four coordinates, if its headers are familiar ones."""
    for names, (patterns, formats) in product(stems(headers), _HEADERS.items()):
        columns = [_columns_matching(pattern, names) for pattern in patterns]
        if len(names) == 4 and all(columns):
            if box_format not in formats:
                raise ValueError(
                    f"The columns of {name} ({listing(headers)}) are not box_format="
                    f"{box_format!r}. Pass {' or '.join(map(repr, formats))}."
                )
            return [places[0] for places in columns]
    return None


def _columns_matching(pattern: str, headers: Iterable[Any]) -> list[int]:
    """Return the positions of the headers that match a regular expression."""
    return [i for i, header in enumerate(headers) if re.fullmatch(pattern, bare(header))]
