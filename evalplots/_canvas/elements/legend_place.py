"""Where a legend's table goes: in a free corner of its Axes, or below it. Lengths are in points."""

from typing import NamedTuple

import numpy as np
from matplotlib.legend import Legend

from evalplots._canvas.elements.legend_table import Table
from evalplots._canvas.layout.context import LayoutContext
from evalplots._canvas.layout.occupancy import OccupancyGrid
from evalplots._canvas.layout.slots import BOTTOM, LEFT, RIGHT
from evalplots._canvas.text import LINE
from evalplots._typing import Array

# In axes fractions, best first. The middles of the sides count as corners too.
CORNERS = [(1, 0), (0, 0), (1, 1), (0, 1), (0.5, 0), (1, 0.5), (0, 0.5), (0.5, 1)]
# In ems.
_PADDING = 0.25  # within the frame
_MARGIN = 0.3  # around the frame
_GAP_ABOVE = 0.5  # over a legend that is below the Axes

_MOST_STRETCH = 3  # times its own width; a wider table would be torn apart


class Placement(NamedTuple):
    """A legend's table in the form that fits, and where it goes."""

    table: Table
    lower_left: Array  # from the Axes' lower left corner
    width: float  # to which the table is stretched
    padding: float  # within the frame, in ems


def place_in_corner(
    ctx: LayoutContext,
    legend: Legend,
    table: Table,
    occupancy: OccupancyGrid,
    preferred_corner: tuple[float, float],
) -> Placement | None:
    """Place the table in a corner of the Axes where it covers nothing; None if there is none."""
    axes_size = np.array([ctx.width, ctx.height])
    title_width, title_height = fit_title(ctx, legend, table.size)
    padding = _frame_padding(legend, if_unseen=_PADDING)
    border = (padding + _MARGIN) * table.size
    for form in table.unwrapped_forms():
        extent = np.array([max(form.width, title_width), form.height + title_height]) + 2 * border
        corner = occupancy.corner(extent / axes_size, [preferred_corner, *CORNERS])
        if corner is not None:
            lower_left = corner * axes_size + _MARGIN * form.size
            return Placement(form, lower_left, form.width, padding)
    return None


def place_below(
    ctx: LayoutContext, legend: Legend, table: Table, *, centre_excess: bool
) -> Placement:
    """Fit the table below the Axes, and add its height to the bottom margin.

    With `centre_excess`, a table that is wider than the Axes reaches past both sides equally.
    """
    padding = _frame_padding(legend, if_unseen=0)
    pad = padding * table.size
    most_height = (0.5 if ctx.is_least else 0.4) * ctx.room_height
    # On a long page, a table may have all that a square plot leaves.
    most_height = max(most_height, ctx.room_height - 1.25 * ctx.room_width)
    table = table.fitted(ctx, ctx.room_width - 2 * pad, most_height, spread=True)

    # A table is as wide as its Axes, unless that would tear it apart or it needs more.
    wanted_overhang = max(ctx.legend_overhang, overhang(ctx, table))
    left = -min(wanted_overhang, ctx.margins[LEFT])
    full_width = _right_end(ctx) - left - 2 * pad
    width = table.width
    if table.is_ruled and table.width < full_width < _MOST_STRETCH * table.width:
        width = full_width
    if centre_excess:
        left += min(full_width - width, 0) / 2
    left = ctx.hang(width + 2 * pad, left)
    ctx.indent = left

    _, title_height = fit_title(ctx, legend, table.size)
    gap_above = _GAP_ABOVE * table.size
    if table.is_ruled and ctx.ax.images:
        gap_above *= 2
    ctx.margins[BOTTOM] += gap_above
    ctx.margins[BOTTOM] += table.height + title_height + 2 * pad
    return Placement(table, np.array([left, -ctx.margins[BOTTOM]]), width, padding)


def fit_title(ctx: LayoutContext, legend: Legend, size: float) -> tuple[float, float]:
    """Give the title this font size unless it has the user's, and return its width and height."""
    title = legend.get_title()
    if ctx.overrides.original(title, "fontsize") == ctx.style.legend_size:
        ctx.overrides.set(title, "fontsize", size)
    if not title.get_text():
        return 0.0, 0.0
    width, height = ctx.measurer().extent(title.get_text(), float(title.get_fontsize()))
    return width, height + (LINE - 1) * size


def overhang(ctx: LayoutContext, table: Table) -> float:
    """How far left of the Axes a table below it would like to start.

    One that is a little too wide hangs its handles out. A wider one takes all the margin there is.
    """
    excess = table.width - _right_end(ctx)
    if excess <= 0:
        return 0
    if excess <= table.indent:
        return table.indent
    return np.inf


def _right_end(ctx: LayoutContext) -> float:
    """Where a table below the Axes ends: at its right edge, or past the margins of a matrix."""
    if ctx.ax.images:
        return ctx.width + float(ctx.margins[RIGHT])
    return ctx.width


def _frame_padding(legend: Legend, if_unseen: float) -> float:
    """The padding within the legend's frame, in ems; `if_unseen` where the frame has no outline."""
    has_outline = legend.get_frame_on() and np.ravel(legend.get_frame().get_edgecolor())[3] > 0
    return float(legend.borderpad) if has_outline else if_unseen
