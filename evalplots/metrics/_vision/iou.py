"""The overlap of boxes."""

from __future__ import annotations

from collections.abc import Iterable
from typing import get_args

import numpy as np

from evalplots._inputs.mistakes.explain import explains_mistakes
from evalplots._stats.arithmetic import divide
from evalplots._stats.threads import in_threads, threads_for
from evalplots._typing import Array, BoxFormat, Data, Overlap
from evalplots._validation import check_choice
from evalplots.metrics._vision.box_formats import read_boxes

MEASURES = get_args(Overlap)
MAX_PAIRS = 10**8
_BLOCK = 1 << 16  # pairs at a time, so that temporaries stay in the cache


@explains_mistakes
def box_iou(
    true: Data, pred: Data, *, box_format: BoxFormat = "xyxy", measure: Overlap = "iou"
) -> Array:
    """Compute the intersection over union of every true box with every predicted one.

    Parameters
    ----------
    true, pred : array-like
        Four numbers, or rows of four. Coordinates are continuous: no pixel is added.
    box_format : {"xyxy", "xywh", "cxcywh", "yxyx"}, default "xyxy"
        Two corners; the top left corner and the size; the centre and the size; or two corners
        with y first.
    measure : {"iou", "giou", "diou", "ciou"}, default "iou"
        Plain, generalised, distance or complete IoU.

    Returns
    -------
    ndarray
        N × M, with at most 100 million entries. Two boxes of no area give NaN.

    See Also
    --------
    evalplots.draw_iou : The overlap of boxes in one picture.
    evalplots.metrics.match_boxes : Hits, false alarms and misses in one picture.

    Examples
    --------
    >>> ep.metrics.box_iou([0, 0, 2, 2], [[1, 1, 3, 3], [0, 0, 2, 1]]).round(3).tolist()
    [[0.143, 0.5]]
    """
    check_choice("measure", measure, MEASURES)
    true_boxes, pred_boxes = (
        read_boxes(true, "true", box_format),
        read_boxes(pred, "pred", box_format),
    )
    return overlap_matrix(true_boxes, pred_boxes, measure)


def overlap_matrix(true: Array, pred: Array, measure: str = "iou") -> Array:
    """Return the overlap of each true box (rows) with each predicted box (columns)."""
    if len(true) * len(pred) > MAX_PAIRS:
        raise ValueError(
            f"{len(true):,} × {len(pred):,} boxes are more than {MAX_PAIRS:,} pairs. Pass them "
            "image by image."
        )
    matrix = np.empty((len(true), len(pred)))
    columns = np.ascontiguousarray(pred.T)
    step = max(1, _BLOCK // max(len(pred), 1))

    def fill(starts: Iterable[int]) -> None:
        for start in starts:
            rows = slice(start, start + step)
            matrix[rows] = overlap(true[rows].T[..., None], columns, measure)

    starts = range(0, len(true), step)
    parts = threads_for(matrix.size // 4)
    in_threads(fill, [starts[part::parts] for part in range(parts)])
    return matrix


def area(boxes: Array) -> Array:
    """Return the area of boxes whose first axis holds left, top, right and bottom."""
    return np.asarray((boxes[2] - boxes[0]) * (boxes[3] - boxes[1]))


def intersection(a: Array, b: Array) -> Array:
    """Return the area that boxes share. The first axis holds left, top, right and bottom."""
    width, height = np.minimum(a[2], b[2]), np.minimum(a[3], b[3])
    width -= np.maximum(a[0], b[0])
    height -= np.maximum(a[1], b[1])
    np.maximum(width, 0, out=width)
    width *= np.maximum(height, 0, out=height)
    return np.asarray(width)


def overlap(a: Array, b: Array, measure: str = "iou") -> Array:
    """Return the IoU, or a variant, of boxes whose first axis holds left, top, right and bottom.

    GIoU is from Rezatofighi et al. (2019); DIoU and CIoU are from Zheng et al. (2020).
    """
    shared = intersection(a, b)
    union = area(a) + area(b)
    union -= shared
    iou = divide(shared, union)
    if measure == "iou":
        return iou
    hull_width = np.maximum(a[2], b[2]) - np.minimum(a[0], b[0])
    hull_height = np.maximum(a[3], b[3]) - np.minimum(a[1], b[1])
    if measure == "giou":
        return np.asarray(iou - 1 + divide(union, hull_width * hull_height))
    squared_distance = ((a[0] + a[2] - b[0] - b[2]) ** 2 + (a[1] + a[3] - b[1] - b[3]) ** 2) / 4
    diou = np.asarray(iou - divide(squared_distance, hull_width**2 + hull_height**2))
    if measure == "diou":
        return diou
    slant_a, slant_b = (np.arctan2(box[2] - box[0], box[3] - box[1]) for box in (a, b))
    aspect_gap = (2 / np.pi * (slant_a - slant_b)) ** 2
    return np.asarray(
        diou - np.where(aspect_gap > 0, divide(aspect_gap**2, 1 - iou + aspect_gap), 0)
    )
