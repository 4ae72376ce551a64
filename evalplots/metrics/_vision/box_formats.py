"""Boxes in any of three formats, as checked corner coordinates."""

import re
from itertools import product
from typing import Any, get_args

import numpy as np

from evalplots._inputs.arrays import headers_of, to_array, to_numbers
from evalplots._inputs.headers import bare, stems
from evalplots._typing import Array, BoxFormat
from evalplots._validation import check_choice, listing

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
    check_choice("box_format", box_format, get_args(BoxFormat))
    given = to_numbers(to_array(value, name), name).astype(float)
    if (order := _named_order(headers_of(value) or (), name, box_format)) is not None:
        given = given[:, order]
    if given.shape in ((0,), (4,)):
        given = given.reshape(-1, 4)
    if given.ndim != 2 or given.shape[1] != 4:
        raise ValueError(f"{name} must be four numbers, or rows of four; got shape {given.shape}.")
    broken = ~(np.abs(given) < _FURTHEST).all(axis=1)
    if broken.any():
        raise ValueError(
            f"Box {broken.argmax()} of {name} has a coordinate that is missing or past 1e12."
        )

    start, end = given[:, :2], given[:, 2:]
    if box_format == "cxcywh":
        start, end = start - end / 2, start + end / 2
    elif box_format == "xywh":
        end = start + end
    inverted = (end < start).any(axis=1)
    if inverted.any():
        index = int(inverted.argmax())
        others = " or ".join(repr(other) for other in get_args(BoxFormat) if other != box_format)
        raise ValueError(
            f"Box {index} of {name}, {given[index].tolist()}, has a negative width or height "
            f"when read as box_format={box_format!r}. Is it {others}?"
        )
    return np.hstack([start, end])


def _named_order(headers: tuple[Any, ...], name: str, box_format: str) -> list[int] | None:
    """Where a frame has the four coordinates, if its headers are familiar ones."""
    for names, (patterns, formats) in product(stems(headers), _HEADERS.items()):
        found = [[i for i, h in enumerate(names) if re.fullmatch(p, bare(h))] for p in patterns]
        if len(names) == 4 and all(found):
            if box_format not in formats:
                raise ValueError(
                    f"The columns of {name} ({listing(headers)}) are not box_format="
                    f"{box_format!r}. Pass {' or '.join(map(repr, formats))}."
                )
            return [places[0] for places in found]
    return None
