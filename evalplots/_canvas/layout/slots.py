"""How much of the figure belongs to an Axes and its text.

Lengths are in points. A box is an array of left, bottom, right and top, from the page's corner.
"""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.gridspec import GridSpecFromSubplotSpec
from matplotlib.layout_engine import ConstrainedLayoutEngine, TightLayoutEngine
from matplotlib.text import Text
from matplotlib.transforms import Bbox

from evalplots._canvas.theme import Style
from evalplots._typing import Array

EDGE = 3.0  # kept clear at the figure's edge, as constrained layout does
GUTTER = 0.8  # ems between one panel's text and the next one's, beyond an engine's padding
OUTWARD = np.array([-1, -1, 1, 1])
LEFT, BOTTOM, RIGHT, TOP = range(4)
_WHOLE = np.array([0.0, 0, 1, 1])


class Slot(NamedTuple):
    position: Array  # where the Axes should stay, if its text lets it
    room: Array  # what it may fill, with all its text
    cell: Array  # its part of the grid

    def scaled(self, factors: Array) -> "Slot":
        return Slot(*(box * np.tile(factors, 2) for box in self))


def size_of(box: Array) -> Array:
    return np.asarray(box[..., 2:] - box[..., :2])


def page_size(figure: Any) -> Array:
    """From the transform, since saving with a tight box swaps the figure's own size."""
    root = figure.figure
    return size_of(root.transFigure.transform([(0, 0), (1, 1)]).ravel()) * 72 / root.dpi  # type: ignore[no-any-return]


def from_pixels(figure: Any, pixels: Any) -> Array:
    root = figure.figure
    corners = np.reshape(pixels, (2, 2)) - root.transFigure.transform((0, 0))
    return np.asarray(corners.ravel() * 72 / root.dpi)


def to_pixels(figure: Any, box: Array) -> Bbox:
    root = figure.figure
    return Bbox(box.reshape(2, 2) * root.dpi / 72 + root.transFigure.transform((0, 0)))


def from_fractions(figure: Any, fractions: Any) -> Array:
    return from_pixels(figure, figure.transSubfigure.transform(np.reshape(fractions, (2, 2))))


def to_fractions(figure: Any, box: Array) -> Bbox:
    return to_pixels(figure, box).transformed(figure.transSubfigure.inverted())


def cell_of(ax: Axes) -> Array:
    """The Axes' part of its grid, with no space between the parts. No layout engine changes it."""
    spec: Any = ax.get_subplotspec()
    if spec is None:
        box = from_fractions(ax.figure, ax.get_position(original=True).extents)
        return np.asarray(box + OUTWARD * np.tile(size_of(box), 2) / 8)
    outer = spec.get_topmost_subplotspec()
    grid = outer.get_gridspec()
    x, y = (
        np.cumsum([0, *ratios]) / sum(ratios)
        for ratios in (grid.get_width_ratios(), grid.get_height_ratios())
    )
    columns, rows = outer.colspan, outer.rowspan
    cell = np.array([x[columns.start], 1 - y[rows.stop], x[columns.stop], 1 - y[rows.start]])
    if isinstance(spec.get_gridspec(), GridSpecFromSubplotSpec):
        # A nested grid does not say which cell holds it, only where it lies.
        whole, part = (each.get_position(ax.figure.figure) for each in (outer, spec))
        within = (part.expanded(1.1, 1.1).get_points() - whole.p0) / whole.size
        cell = (cell[:2] + within.clip(0, 1) * size_of(cell)).ravel()
    return from_fractions(ax.figure, cell)


def cell_size(ax: Axes) -> Array:
    return size_of(cell_of(ax))


def text_scale(cell: Array, style: Style) -> float:
    """How far the style's text must shrink to leave a small panel room for its data."""
    return min(1.0, round(math.sqrt(cell.prod()) / 16 / style.label_size * 20) / 20 or 0.05)


def titles_of(ax: Axes) -> list[Text]:
    """The centre, left and right titles: the only texts that are not listed in `ax.texts`."""
    listed = set(ax.texts)
    return [child for child in ax.get_children() if isinstance(child, Text) and child not in listed]


def is_docked(ax: Axes) -> bool:
    """Whether it is part of another Axes' panel."""
    return hasattr(ax.get_axes_locator(), "docked_to")


def twins_of(ax: Axes) -> list[Axes]:
    shared = {*ax.get_shared_x_axes().get_siblings(ax), *ax.get_shared_y_axes().get_siblings(ax)}
    place = ax.get_position(original=True).bounds
    others = [
        o
        for o in ax.figure.axes
        if o in shared and o is not ax and o.figure is ax.figure and not is_docked(o)
    ]
    return [other for other in others if other.get_position(original=True).bounds == place]


def usual_margins(ax: Axes, style: Style, lettered: bool, shrinks: bool = True) -> Array:
    """What ticks, labels and a title mostly take, which is all that we ask of a layout engine.

    It does not depend on any fit, so that each draw ends where the one before did. Longer text
    is taken out of the Axes itself, where it cannot squeeze the neighbours.
    """
    cell = cell_size(ax)
    em = max(style.label_size * (text_scale(cell, style) if shrinks else 1), 5)
    margins = np.full(4, 0.5 * em)
    for owner in (ax, *twins_of(ax)):
        for side, axis, depth in ((BOTTOM, owner.xaxis, 1.8), (LEFT, owner.yaxis, 2.6)):
            if not (owner.axison and axis.get_visible()):
                continue
            tick = axis.get_major_ticks(1)[0]
            # Names on top count as below, so that all panels of a row get the same room.
            side = RIGHT if str(axis.get_label_position()) == "right" else side
            if len(getattr(axis.get_major_locator(), "locs", [0])):
                shown = tick.label1.get_visible() or tick.label2.get_visible()
                margins[side] = max(margins[side], shown * depth * em)
            margins[side] += 1.4 * em * bool(axis.get_label_text())
    if lettered or any(ax.get_title(loc) for loc in ("left", "center", "right")):
        margins[TOP] += 1.3 * style.title_size
    return np.asarray(np.minimum(margins, 0.3 * np.tile(cell, 2)))


def is_managed(ax: Axes) -> bool:
    """Whether a layout engine will make room for what overhangs this Axes."""
    engine = ax.figure.figure.get_layout_engine()
    active = isinstance(engine, ConstrainedLayoutEngine | TightLayoutEngine)
    return active and ax.get_in_layout() and ax.get_subplotspec() is not None


def room_of(
    ax: Axes, positions: Mapping[Axes, Array], margins: Mapping[Axes, Array], users: list[Axes]
) -> Array:
    """`positions` and `margins` are of all the figure's Axes. Those in `users` cannot give way."""
    position, others = positions[ax], [other for other in positions if other.figure is ax.figure]
    reach = OUTWARD * (from_fractions(ax.figure, _WHOLE) - position)
    if is_managed(ax):
        # An engine gives a whole row or column the widest margin that any of it asks for.
        in_line = np.array([np.abs(positions[other] - position) < 0.01 for other in others])
        given = (in_line * [margins[other] for other in others]).max(axis=0)
        # It sees titles, though, and would answer one that rose higher.
        return np.asarray(position + OUTWARD * np.minimum([*given[:TOP], margins[ax][TOP]], reach))
    reach = reach - EDGE
    for other in others:
        if other is not ax:
            gaps, theirs = _gaps(position, positions[other]), np.roll(margins[other], 2)
            ours = gaps - theirs if other in users else gaps * margins[ax] / (margins[ax] + theirs)
            reach = np.minimum(reach, ours - EDGE / 2)
    figures = {ax.figure, ax.figure.figure}
    for artist in (artist for figure in figures for artist in (*figure.texts, *figure.legends)):
        if artist.get_visible() and artist.get_in_layout() and artist.get_window_extent().width:
            box = from_pixels(ax.figure, artist.get_window_extent().extents)
            reach = np.minimum(reach, _gaps(position - 2 * EDGE * OUTWARD, box) - 3 * EDGE)
    return np.asarray(position + OUTWARD * reach)


def _gaps(box: Array, other: Array) -> Array:
    """The distance to `other` on the side where it faces the box; infinity on the rest."""
    gaps = OUTWARD * (np.roll(other, 2) - box)
    level, plumb = gaps[1::2].max() < 0, gaps[::2].max() < 0
    return np.where(np.array([level, plumb, level, plumb]) & (gaps > -0.01), gaps, np.inf)
