"""Titles, axis labels and tick labels: their sizes, and the margins that they take."""

import math
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.text import Text

from evalplots._canvas.layout.context import ACROSS, DOWN, LayoutContext, LayoutElement
from evalplots._canvas.layout.slots import LEFT, TOP, titles_of, twins_of
from evalplots._canvas.text import LINE
from evalplots._typing import Array

_SHARE = {"left": 0.0, "center": 0.5, "right": 1.0}  # of a text's width that is left of its place


class Headings(LayoutElement):
    """Runs after all else that stands beside the Axes, since a title goes above that."""

    order = 5

    def arrange(self, ctx: LayoutContext) -> None:
        ax, (left, right) = ctx.ax, ctx.span()
        letter = ctx.size(ctx.style.title_size) * bool(ctx.panel.letter)
        beside = ctx.measurer("bold").width(ctx.panel.letter, letter) + 0.6 * letter
        for axis in (ax.xaxis, ax.yaxis):
            fit_axis(ctx, axis)
        for axis in (axis for owner in (ax, *twins_of(ax)) for axis in (owner.xaxis, owner.yaxis)):
            ctx.margins = np.maximum(ctx.margins, margins_of(ctx, axis))
        is_corner_free = ctx.margins[LEFT] > beside and ax.spines["left"].get_visible()
        top = ctx.margins[TOP]
        # A letter stands at the left end of the title's line, or else beside whatever is on top.
        ctx.reserve(TOP, 1.25 * letter + (0.5 * ctx.tick_size if is_corner_free else top))
        left = max(left, -ctx.margins[LEFT]) + beside if letter else left
        for title in titles_of(ax):
            if height := fit_heading(ctx, title, ctx.style.title_size, ACROSS, (left, right)):
                lifted = title.get_transform().transform((0, 1))[1] - ax.bbox.y1
                base = top * (top > 0.6 * ctx.tick_size)
                ctx.reserve(
                    TOP,
                    base
                    + lifted * 72 / ax.figure.dpi
                    + height
                    - 0.25 * float(title.get_fontsize()),
                )


class GridLabels(LayoutElement):
    """seaborn's grids name the axes after the first two arguments, which are not what they show."""

    def __init__(self, ax: Axes, arguments: Sequence[Any]) -> None:
        self.axes = [(axis, axis.get_label_text()) for axis in (ax.xaxis, ax.yaxis)]
        self.arguments = arguments

    def agree(self, peers: Sequence[Self]) -> None:
        for (axis, label), argument in zip(self.axes, self.arguments, strict=False):
            if axis.get_label_text() == argument and label != argument:
                axis.set_label_text(label)


def users_tick_size(ctx: LayoutContext, axis: Axis) -> float | None:
    label = axis.get_major_ticks(1)[0].label1
    explicit = "labelsize" in axis.get_tick_params()
    if explicit or ctx.overrides.is_users(label, "fontsize", ctx.style.tick_size):
        return float(label.get_fontsize())
    return None


def fit_axis(ctx: LayoutContext, axis: Axis) -> None:
    """Give the tick labels and the label the figure's sizes."""
    if users_tick_size(ctx, axis) is None:
        ctx.overrides.set(axis.get_major_ticks(1)[0].label1, "fontsize", ctx.tick_size)
        labels = [label for tick in axis.majorTicks for label in (tick.label1, tick.label2)]
        for label in (axis.get_offset_text(), *labels):  # ticks made later copy the first
            if label.get_fontsize() != ctx.tick_size:
                label.set_fontsize(ctx.tick_size)
    if axis is axis.axes.yaxis:
        fit_heading(ctx, axis.label, ctx.style.label_size, DOWN, (-ctx.tick_size, ctx.height))
    else:
        fit_heading(ctx, axis.label, ctx.style.label_size, ACROSS, ctx.span())


def margins_of(ctx: LayoutContext, axis: Axis) -> Array:
    """How far an axis' ticks and label reach past each side of its Axes."""
    margins, way = np.zeros(4), int(axis is axis.axes.yaxis)
    if not (axis.get_visible() and axis.axes.axison):
        return margins
    tick: Any = axis.get_major_ticks(1)[0]
    locs = np.asarray(axis.get_majorticklocs(), float)
    scale = axis.get_transform()
    start, end = scale.transform(np.array(axis.get_view_interval()))
    places = (scale.transform(locs) - start) / (end - start)
    in_view = np.flatnonzero(np.abs(places - 0.5) <= 0.5 + 1e-9)
    strings = axis.get_major_formatter().format_ticks(list(locs))
    length = (ctx.width, ctx.height)[way]
    for side, label, line in (
        (1 - way, tick.label1, tick.tick1line),
        (3 - way, tick.label2, tick.tick2line),
    ):
        if len(in_view) and label.get_visible():
            size, angle = float(label.get_fontsize()), math.radians(label.get_rotation())
            extents = np.array([ctx.measurer().extent(strings[i], size) for i in in_view])
            cos, sin = abs(math.cos(angle)), abs(math.sin(angle))
            extents = (extents - (0, 0.15 * size)) @ [[cos, sin], [sin, cos]]
            margins[side] = tick.get_tick_padding() + tick.get_pad() + extents[:, 1 - way].max()
            before = 0.5 if way else _SHARE[label.get_horizontalalignment()]
            starts = places[in_view] * length - before * extents[:, way]
            overhang = -starts.min(), (starts + extents[:, way]).max() - length
            margins[way::2] = np.maximum(margins[way::2], overhang)
        elif len(in_view) and line.get_visible():
            margins[side] = tick.get_tick_padding()
    if string := axis.label.get_visible() and axis.get_label_text():
        side = 1 - way + 2 * (axis.get_label_position() in ("top", "right"))
        size = float(axis.label.get_fontsize())
        margins[side] += (
            axis.labelpad + (string.count("\n") * LINE + 1.1 + 0.2 * ("$" in string)) * size
        )
    return margins


def fit_heading(
    ctx: LayoutContext, text: Text, base: float, way: int, span: tuple[float, float]
) -> float:
    """Size, wrap and slide a title or axis label to stay within `span`, and return its depth."""
    overrides = ctx.overrides
    string, size = overrides.original(text, "text"), overrides.original(text, "fontsize")
    if not (string and text.get_visible()):
        return 0
    # set_title() puts the style's size back, and seaborn's grids give titles the labels' size.
    if size in (base, ctx.style.label_size):
        overrides.set(text, "fontsize", size := ctx.size(size))
    measurer, length = ctx.measurer(text.get_fontweight()), 0.97 * (span[1] - span[0])
    fitted = measurer.fit(string, size, length, string.count("\n") + 2)
    if fitted is None:
        ctx.crowd(way)
        fitted = measurer.wrap(string, size, length, split_words=True)
    if fitted != text.get_text():
        overrides.set(text, "text", fitted)
    width, depth = measurer.extent(fitted, size)

    share, side = _SHARE[text.get_horizontalalignment()], (ctx.width, ctx.height)[way]
    position, width = list(text.get_position()), width / 0.97
    if position[way] in (share, overrides.slid.get(text)):  # else the user placed it
        start = min(max(share * (side - width), span[0]), span[1] - width)
        position[way] = overrides.slid[text] = round((start + share * width) / side, 6)
        text.set_position((position[0], position[1]))
        if way == ACROSS:
            ctx.reach = min(ctx.reach[0], start), max(ctx.reach[1], start + width)
    return depth
