"""Where a box's tag goes: against its box, and clear of the edges of all boxes.

A box is its left, bottom, right and top, in points from the Axes' lower left corner.
"""

from typing import NamedTuple

import numpy as np

from evalplots._typing import Array

_MOST_TRIED = 120  # places, the best for its own box, that are checked against all others
_MOST_NEIGHBOURS = 4  # boxes with whose edges a tag may line up
_REACH = 1.0  # ems from its box, within which a tag may stand beyond another's edge
_CLEARANCE = 0.3  # ems from another object's box
_TOUCH = 0.01  # points; a gap or an overlap below this is a rounding error

# What each fault of a place costs.
_HIDING = 5.0  # any edge, and 1 more for each em of it
_DETACHED = 2.2  # and 1 more for each em of the gap
_BESIDE = 1.4  # and not above or below
_BY_ANOTHER = 0.9  # object's box, which it could seem to name
_WITHIN = 0.8  # its own box, where it hides the object
_LOW = 0.3
_OFF_CORNER = 0.3  # for each em, up to three
_RIGHT = 0.15


class Outlines(NamedTuple):
    """The boxes that are drawn on an Axes."""

    boxes: Array
    half_width: float  # of their lines


def tag_places(
    own_boxes: Array, extent: Array, outlines: Outlines, axes_size: Array, em: float
) -> tuple[Array, Array]:
    """The places that a tag of size `extent` could take by its own boxes, and their costs."""
    outlines = _within(outlines, own_boxes, extent + (_REACH + _CLEARANCE) * em)
    # A box that is much like its own is most likely of the same object.
    is_same_object = _shares_of_union(outlines.boxes, own_boxes[0]) > 0.5
    guides = np.vstack([own_boxes, _nearest(outlines.boxes, own_boxes[0])])
    tags = _lined_up(guides, extent, outlines.half_width, axes_size)
    costs = np.min([_cost_by(box, tags, outlines.half_width, em) for box in own_boxes], axis=0)
    best = np.argsort(costs, kind="stable")[: min(np.isfinite(costs).sum(), _MOST_TRIED)]
    tags, costs = tags[best], costs[best]

    others = _grown(outlines.boxes[~is_same_object], _CLEARANCE * em)
    costs += _BY_ANOTHER * _shared_areas(tags, others).any(axis=1)
    costs += _WITHIN * _encloses(own_boxes, tags).any(axis=1)
    return tags, costs + hiding_cost(tags, outlines, em)


def hiding_cost(tags: Array, outlines: Outlines, em: float) -> Array:
    """For each tag, the cost of the edges that it hides; 0 if it hides none."""
    half_width = outlines.half_width - _TOUCH
    outer = _shared_areas(tags, _grown(outlines.boxes, half_width))
    inner = _shared_areas(tags, _grown(outlines.boxes, -half_width))
    hidden_ems = (outer - inner).sum(axis=1) / (2 * outlines.half_width * em)
    return np.where(hidden_ems > 1e-6, _HIDING + hidden_ems, 0)


def _within(outlines: Outlines, own_boxes: Array, reach: Array) -> Outlines:
    """Only those outlines that come within `reach`, across and up, of the `own_boxes` boxes."""
    margin = reach + outlines.half_width
    area = np.hstack([own_boxes[:, :2].min(axis=0) - margin, own_boxes[:, 2:].max(axis=0) + margin])
    is_near = _shared_areas(area[None], _grown(outlines.boxes, outlines.half_width))[0] > 0
    return Outlines(outlines.boxes[is_near], outlines.half_width)


def _nearest(boxes: Array, box: Array) -> Array:
    """The few boxes whose edges are nearest to those of `box`."""
    distances = np.abs(boxes - box).sum(axis=1)
    return boxes[np.argsort(distances, kind="stable")[:_MOST_NEIGHBOURS]]


def _lined_up(boxes: Array, extent: Array, half_width: float, axes_size: Array) -> Array:
    """Every tag of size `extent`, within the Axes, whose sides line up with edges of the boxes."""
    edges = boxes.reshape(-1, 2)
    line_sides = np.vstack([edges - half_width, edges + half_width])
    starts = np.vstack([line_sides, line_sides - extent]).clip(0, axes_size - extent)
    lefts, bottoms = np.meshgrid(np.unique(starts[:, 0]), np.unique(starts[:, 1]))
    lower_lefts = np.column_stack([lefts.ravel(), bottoms.ravel()])
    return np.hstack([lower_lefts, lower_lefts + extent])


def _cost_by(box: Array, tags: Array, half_width: float, em: float) -> Array:
    """How poorly each tag names this box; infinite if it stands along none of its edges.

    A tag is best above the box's left corner, where readers look first.
    """
    left, bottom, right, top = box
    overlaps = _overlaps(tags, box)
    shorter_sides = np.minimum(tags[:, 2:] - tags[:, :2], box[2:] - box[:2])
    is_along_x, is_along_y = (overlaps >= 0.7 * shorter_sides - half_width - _TOUCH).T
    gap_y = np.abs(tags[:, [1, 1, 3, 3]] - [bottom, top, bottom, top]).min(axis=1)
    gap = (np.where(is_along_x, gap_y, -overlaps[:, 0]) - half_width).clip(0)

    from_left = np.abs(tags[:, 0] - left + half_width)
    from_right = np.abs(tags[:, 2] - right - half_width)
    from_top = np.abs(tags[:, 3] - top - half_width)
    from_corner = np.where(is_along_x, np.minimum(from_left, from_right), from_top)

    costs = _OFF_CORNER * np.minimum(from_corner / em, 3)
    costs += np.where(gap > _TOUCH, _DETACHED + gap / em, 0)
    costs += _BESIDE * ~is_along_x
    costs += _LOW * (tags[:, 1] + tags[:, 3] < bottom + top)
    costs += _RIGHT * (from_right < from_left)
    return np.where((is_along_x | is_along_y) & (gap <= _REACH * em), costs, np.inf)


def _overlaps(first: Array, second: Array) -> Array:
    """The width and height that boxes share. Each is negative by the size of a gap."""
    lower_left = np.maximum(first[..., :2], second[..., :2])
    upper_right = np.minimum(first[..., 2:], second[..., 2:])
    return np.asarray(upper_right - lower_left)


def _shared_areas(first: Array, second: Array) -> Array:
    """The area that each of the `first` boxes (rows) shares with each of the `second` (columns)."""
    left, bottom, right, top = first.T[:, :, None]
    width = np.minimum(right, second[:, 2]) - np.maximum(left, second[:, 0])
    height = np.minimum(top, second[:, 3]) - np.maximum(bottom, second[:, 1])
    return np.asarray(np.maximum(width, 0) * np.maximum(height, 0))


def _shares_of_union(boxes: Array, box: Array) -> Array:
    """Each box's intersection over union with `box`."""
    shared = _shared_areas(box[None], boxes)[0]
    areas = (boxes[:, 2:] - boxes[:, :2]).prod(axis=1) + (box[2:] - box[:2]).prod()
    return np.asarray(shared / np.maximum(areas - shared, _TOUCH))


def _grown(boxes: Array, margin: float) -> Array:
    """The boxes with a margin on every side."""
    return np.asarray(boxes + margin * np.array([-1, -1, 1, 1]))


def _encloses(outer: Array, inner: Array) -> Array:
    """Whether the centre of each `inner` box (rows) lies within each `outer` box (columns)."""
    centres = (inner[:, None, :2] + inner[:, None, 2:]) / 2
    is_between = (centres > outer[:, :2]) & (centres < outer[:, 2:])
    return np.asarray(is_between.all(axis=2))
