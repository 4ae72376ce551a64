"""How much of the figure belongs to an Axes and its text.

Lengths are in points. A box is an array of left, bottom, right and top, from the page's corner.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.gridspec import GridSpecFromSubplotSpec
from matplotlib.layout_engine import ConstrainedLayoutEngine, TightLayoutEngine
from matplotlib.text import Text
from matplotlib.transforms import Bbox

from evalplots._canvas.text import MIN_SIZE
from evalplots._canvas.theme import Style
from evalplots._typing import Array

EDGE = 3.0  # kept clear at the figure's edge, as constrained layout does
GUTTER = 0.8  # ems between one panel's text and the next one's, beyond an engine's padding
OUTWARD = np.array([-1, -1, 1, 1])  # box + OUTWARD * margins grows a box on every side
LEFT, BOTTOM, RIGHT, TOP = range(4)
_WHOLE = np.array([0.0, 0, 1, 1])  # a figure, in its own fractions
_FULL_SIZE_CELL = 16  # ems; the side of the smallest square cell whose text need not shrink

# What the text around an Axes usually takes, in ems.
_X_TICKS_DEPTH = 1.8
_Y_TICKS_DEPTH = 2.6
_AXIS_LABEL_DEPTH = 1.4
_TITLE_DEPTH = 1.3


class Slot(NamedTuple):
    """The three boxes that say where a panel may be."""

    position: Array  # where the Axes should stay, if its text lets it
    room: Array  # what it may fill, with all its text
    cell: Array  # its part of the grid

    def scaled(self, factors: Array) -> "Slot":
        """The slot on a page whose width and height are multiplied by the two `factors`."""
        return Slot(*(box * np.tile(factors, 2) for box in self))


def size_of(box: Array) -> Array:
    """The width and height of a box, or of each row of an array of boxes."""
    return np.asarray(box[..., 2:] - box[..., :2])


def page_size(figure: Any) -> Array:
    """The width and height of the root figure, in points."""
    root = figure.figure
    # From the transform, since saving with a tight box swaps the figure's own size.
    pixels = root.transFigure.transform([(0, 0), (1, 1)]).ravel()
    return np.asarray(size_of(pixels) * 72 / root.dpi)


def from_pixels(figure: Any, pixels: Any) -> Array:
    """Convert a box from display pixels to points from the page's corner."""
    root = figure.figure
    corners = np.reshape(pixels, (2, 2)) - root.transFigure.transform((0, 0))
    return np.asarray(corners.ravel() * 72 / root.dpi)


def to_pixels(figure: Any, box: Array) -> Bbox:
    """Convert a box from points to display pixels."""
    root = figure.figure
    return Bbox(box.reshape(2, 2) * root.dpi / 72 + root.transFigure.transform((0, 0)))


def from_fractions(figure: Any, fractions: Any) -> Array:
    """Convert a box from fractions of a figure or sub-figure to points."""
    return from_pixels(figure, figure.transSubfigure.transform(np.reshape(fractions, (2, 2))))


def to_fractions(figure: Any, box: Array) -> Bbox:
    """Convert a box from points to fractions of a figure or sub-figure."""
    return to_pixels(figure, box).transformed(figure.transSubfigure.inverted())


def cell_of(ax: Axes) -> Array:
    """The Axes' part of its grid, with no space between the parts. No layout engine changes it."""
    spec: Any = ax.get_subplotspec()
    if spec is None:
        box = from_fractions(ax.figure, ax.get_position(original=True).extents)
        return np.asarray(box + OUTWARD * np.tile(size_of(box), 2) / 8)
    outer = spec.get_topmost_subplotspec()
    grid = outer.get_gridspec()
    x = _grid_lines(grid.get_width_ratios())
    y = _grid_lines(grid.get_height_ratios())  # from the top
    columns, rows = outer.colspan, outer.rowspan
    cell = np.array([x[columns.start], 1 - y[rows.stop], x[columns.stop], 1 - y[rows.start]])
    if isinstance(spec.get_gridspec(), GridSpecFromSubplotSpec):
        # A nested grid does not say which cell holds it, only where it lies.
        whole = outer.get_position(ax.figure.figure)
        part = spec.get_position(ax.figure.figure)
        within = (part.expanded(1.1, 1.1).get_points() - whole.p0) / whole.size
        cell = (cell[:2] + within.clip(0, 1) * size_of(cell)).ravel()
    return from_fractions(ax.figure, cell)


def _grid_lines(ratios: Sequence[float]) -> Array:
    """The edges, from 0 to 1, of a grid's columns or rows with these relative sizes."""
    return np.asarray(np.cumsum([0, *ratios]) / sum(ratios))


def cell_size(ax: Axes) -> Array:
    """The width and height of the Axes' part of its grid, in points."""
    return size_of(cell_of(ax))


def text_scale(cell: Array, style: Style) -> float:
    """The factor, from 0.05 to 1, by which text shrinks in a cell of this width and height."""
    scale = math.sqrt(cell.prod()) / _FULL_SIZE_CELL / style.label_size
    rounded = round(scale * 20) / 20
    return min(1.0, max(rounded, 0.05))


def titles_of(ax: Axes) -> list[Text]:
    """The centre, left and right titles: the only texts that are not listed in `ax.texts`."""
    listed = set(ax.texts)
    return [child for child in ax.get_children() if isinstance(child, Text) and child not in listed]


def is_docked(ax: Axes) -> bool:
    """Whether it is part of another Axes' panel."""
    return hasattr(ax.get_axes_locator(), "docked_to")


def twins_of(ax: Axes) -> list[Axes]:
    """The other Axes that share an axis and their position with this one, as from `twinx`."""
    shared = {*ax.get_shared_x_axes().get_siblings(ax), *ax.get_shared_y_axes().get_siblings(ax)}
    bounds = ax.get_position(original=True).bounds
    twins = []
    for other in ax.figure.axes:
        if other is ax or other not in shared or other.figure is not ax.figure:
            continue
        if not is_docked(other) and other.get_position(original=True).bounds == bounds:
            twins.append(other)
    return twins


def usual_margins(ax: Axes, style: Style, lettered: bool, shrinks: bool = True) -> Array:
    """The margins that ticks, labels and a title mostly take: all that we ask of a layout engine.

    They do not depend on any fit, so that each draw ends where the one before did. Longer text
    is taken out of the Axes itself, where it cannot squeeze the neighbours. `lettered` says that
    the panel has a letter, and `shrinks` that its text gets smaller in a small cell, as ours does.
    """
    cell = cell_size(ax)
    scale = text_scale(cell, style) if shrinks else 1
    em = max(style.label_size * scale, MIN_SIZE)
    margins = np.full(4, 0.5 * em)
    for owner in (ax, *twins_of(ax)):
        if not owner.axison:
            continue
        y_side = RIGHT if str(owner.yaxis.get_label_position()) == "right" else LEFT
        # Names on top count as below, so that all panels of a row get the same room.
        for axis, side, ticks_depth in (
            (owner.xaxis, BOTTOM, _X_TICKS_DEPTH),
            (owner.yaxis, y_side, _Y_TICKS_DEPTH),
        ):
            if not axis.get_visible():
                continue
            if _has_tick_labels(axis):
                margins[side] = max(margins[side], ticks_depth * em)
            if axis.get_label_text():
                margins[side] += _AXIS_LABEL_DEPTH * em
    if lettered or any(ax.get_title(loc) for loc in ("left", "center", "right")):
        margins[TOP] += _TITLE_DEPTH * style.title_size
    return np.asarray(np.minimum(margins, 0.3 * np.tile(cell, 2)))


def _has_tick_labels(axis: Axis) -> bool:
    """Whether an axis shows tick labels, judged without the slow work of updating them."""
    tick = axis.get_major_ticks(1)[0]
    fixed_ticks = getattr(axis.get_major_locator(), "locs", None)
    if fixed_ticks is not None and len(fixed_ticks) == 0:
        return False
    return tick.label1.get_visible() or tick.label2.get_visible()


def is_managed(ax: Axes) -> bool:
    """Whether a layout engine will make room for what overhangs this Axes."""
    figure = ax.figure.figure
    engine = figure.get_layout_engine()
    active = isinstance(engine, ConstrainedLayoutEngine | TightLayoutEngine)
    active |= getattr(figure, "is_laid_out", False)
    return active and ax.get_in_layout() and ax.get_subplotspec() is not None


def room_of(
    ax: Axes, positions: Mapping[Axes, Array], margins: Mapping[Axes, Array], users: list[Axes]
) -> Array:
    """The box that an Axes may fill with all its text, without running into anything else.

    `positions` and the usual `margins` are of all the figure's Axes. Those in `users` are the
    user's own, and cannot give way.
    """
    position = positions[ax]
    in_figure = [other for other in positions if other.figure is ax.figure]
    to_figure_edge = OUTWARD * (from_fractions(ax.figure, _WHOLE) - position)
    if is_managed(ax):
        # An engine gives a whole row or column the widest margin that any of it asks for.
        in_line = np.array([np.abs(positions[other] - position) < 0.01 for other in in_figure])
        all_margins = np.array([margins[other] for other in in_figure])
        granted = np.where(in_line, all_margins, 0).max(axis=0)
        # It sees titles, though, and would answer one that rose higher.
        granted[TOP] = margins[ax][TOP]
        return np.asarray(position + OUTWARD * np.minimum(granted, to_figure_edge))

    reach = to_figure_edge - EDGE
    for other in in_figure:
        if other is ax:
            continue
        gaps = _gaps(position, positions[other])
        facing_margins = np.roll(margins[other], 2)
        if other in users:
            our_share = gaps - facing_margins
        else:
            our_share = gaps * margins[ax] / (margins[ax] + facing_margins)
        reach = np.minimum(reach, our_share - EDGE / 2)
    for box in _figure_text_boxes(ax.figure):
        # From a little inside, so that a text that just overlaps the Axes still faces it.
        gaps = _gaps(position - 2 * EDGE * OUTWARD, box)
        reach = np.minimum(reach, gaps - 3 * EDGE)
    return np.asarray(position + OUTWARD * reach)


def _figure_text_boxes(figure: Any) -> list[Array]:
    """The boxes of the visible texts and legends of a figure or sub-figure, and of its root."""
    boxes = []
    for owner in {figure, figure.figure}:
        for artist in (*owner.texts, *owner.legends):
            if artist.get_visible() and artist.get_in_layout():
                pixels = artist.get_window_extent()
                if pixels.width:
                    boxes.append(from_pixels(figure, pixels.extents))
    return boxes


def _gaps(box: Array, other: Array) -> Array:
    """For each side of a box, the distance to `other` if that side faces it, or else infinity."""
    gaps = OUTWARD * (np.roll(other, 2) - box)
    overlaps_in_y = gaps[[BOTTOM, TOP]].max() < 0
    overlaps_in_x = gaps[[LEFT, RIGHT]].max() < 0
    can_face = np.array([overlaps_in_y, overlaps_in_x, overlaps_in_y, overlaps_in_x])
    return np.where(can_face & (gaps > -0.01), gaps, np.inf)
