"""How much of the figure belongs to an Axes and its text."""

import math
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.gridspec import GridSpecFromSubplotSpec
from matplotlib.layout_engine import ConstrainedLayoutEngine, TightLayoutEngine
from matplotlib.transforms import Bbox

from evalplots._canvas.theme import Style
from evalplots._typing import Array

_EDGE = 2.0  # points kept clear at the figure's edge
OUTWARD = np.array([-1, -1, 1, 1])  # the sign of each of left, bottom, right and top


def grown(box: Bbox, margins: Any) -> Bbox:
    return Bbox.from_extents(*(box.extents + OUTWARD * margins))


def cell_size(ax: Axes) -> tuple[float, float]:
    """The Axes' share of the figure, in points. No layout engine changes it."""
    spec = ax.get_subplotspec()
    share = np.ones(2) if spec else np.minimum(ax.get_position(original=True).size * 1.25, 1)
    while spec is not None:
        grid = spec.get_gridspec()
        widths, heights = np.array(grid.get_width_ratios()), np.array(grid.get_height_ratios())
        share *= (
            widths[spec.colspan].sum() / widths.sum(),
            heights[spec.rowspan].sum() / heights.sum(),
        )
        if not isinstance(grid, GridSpecFromSubplotSpec):
            break
        # A nested grid does not say which cell holds it, only where it lies.
        outer = spec.get_topmost_subplotspec()
        whole = outer.get_position(ax.figure.figure).size
        share = np.minimum(spec.get_position(ax.figure.figure).size / whole * 1.1, 1)
        spec = outer
    width, height = share * ax.figure.bbox.size * 72 / ax.figure.dpi
    return float(width), float(height)


def text_scale(ax: Axes, style: Style) -> float:
    """How far the style's text must shrink to leave a small panel room for its data."""
    width, height = cell_size(ax)
    affordable = min(math.sqrt(width * height) / 18, min(width, height) / 10)
    return min(1.0, round(affordable / style.label_size, 2))


class AvailableBox(NamedTuple):
    box: Bbox  # what the Axes may fill, with all its text
    margins: Array | None  # the most to ask of the layout engine, if there is one


def available_box(ax: Axes, position: Bbox, size: float, managed: bool) -> AvailableBox:
    if not managed:
        return AvailableBox(_free_room(ax, position), None)
    margins = _allowance(ax, size)
    to_edge = OUTWARD * (ax.figure.bbox.extents - position.extents)
    return AvailableBox(grown(position, np.minimum(margins, to_edge)), margins)


def is_managed(ax: Axes) -> bool:
    """Whether a layout engine will make room for what overhangs this Axes."""
    engine = ax.figure.figure.get_layout_engine()
    active = isinstance(engine, ConstrainedLayoutEngine | TightLayoutEngine)
    return active and ax.get_in_layout() and ax.get_subplotspec() is not None


def _allowance(ax: Axes, size: float) -> Array:
    """The margins, in pixels, that we ask of a layout engine at most.

    That is enough for ticks, labels and a title, so panels line up as usual. Longer text is
    taken out of the Axes itself, where it can neither squeeze the neighbours nor make the
    engine give up.
    """
    cell = np.array(cell_size(ax))
    margins = np.minimum(np.array([5.5, 4.5, 1.5, 3.5]) * size, 0.3 * np.tile(cell, 2))
    aspect = ax.get_aspect()
    if aspect != "auto":  # a square in a long cell has its own room along that side
        slack = cell[0] / cell[1] * float(aspect) * ax.get_data_ratio()
        margins *= np.tile([slack < 1.5, slack > 1 / 1.5], 2)
    return np.asarray(margins * ax.figure.dpi / 72)


def _free_room(ax: Axes, position: Bbox) -> Bbox:
    """With no layout engine: up to the figure's edge, or part of the way to each neighbour."""
    figure = ax.figure
    pad = _EDGE * figure.dpi / 72
    reach = OUTWARD * (figure.bbox.extents - position.extents) - pad
    for other in figure.axes:
        if other is not ax and other.get_visible():
            box = other.get_position(original=True).transformed(other.figure.transSubfigure)
            titled = any(other.get_title(loc) for loc in ("left", "center", "right"))
            ours = any(ax.get_title(loc) for loc in ("left", "center", "right"))
            # Most text hangs to the left of an Axes and below it.
            shares = np.array([0.82, 0.62 if titled else 0.88, 0.18, 0.38 if ours else 0.12])
            gaps = _gaps(position, box)
            if "auto" not in (ax.get_aspect(), other.get_aspect()):
                gaps = np.minimum(gaps, np.roll(gaps, 2))  # or outer squares would outgrow inner
            reach = np.minimum(reach, gaps * shares - pad * np.tile([1.25, 0.25], 2))
    for artist in (*figure.texts, *figure.legends):
        if artist.get_visible() and artist.get_window_extent().width:
            reach = np.minimum(
                reach, _gaps(position.padded(-3 * pad), artist.get_window_extent()) - 4 * pad
            )
    return grown(position, reach)


def _gaps(box: Bbox, other: Bbox) -> Array:
    """The distance to `other` on the side where it faces the box; infinity on the rest."""
    gaps = OUTWARD * (np.roll(other.extents, 2) - box.extents)
    level, plumb = gaps[1::2].max() < 0, gaps[::2].max() < 0
    return np.where(np.array([level, plumb, level, plumb]) & (gaps > -0.01), gaps, np.inf)
