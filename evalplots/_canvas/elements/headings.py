"""Titles, axis labels and the size of tick labels."""

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.text import Text
from matplotlib.transforms import Bbox

from evalplots._canvas.layout.context import LayoutContext, LayoutElement
from evalplots._canvas.text import MIN_SIZE, sizes_from
from evalplots._canvas.tickers import NameLocator


class Headings(LayoutElement):
    order = -10

    def arrange(self, ctx: LayoutContext) -> None:
        ax, style = ctx.ax, ctx.style
        for title in _titles(ax):
            fit_heading(ctx, title, style.title_size, along=0)
        for along, axis in enumerate((ax.xaxis, ax.yaxis)):
            fit_heading(ctx, axis.label, style.label_size, along)
            if not isinstance(axis.get_major_locator(), NameLocator):
                size_ticks(ctx, axis, ctx.size(style.tick_size))


def _titles(ax: Axes) -> list[Text]:
    """The centre, left and right titles: the only texts that are not listed in `ax.texts`."""
    listed = set(ax.texts)
    return [child for child in ax.get_children() if isinstance(child, Text) and child not in listed]


def users_tick_size(ctx: LayoutContext, axis: Axis) -> float | None:
    label = axis.get_major_ticks(1)[0].label1
    explicit = "labelsize" in axis.get_tick_params()
    if explicit or ctx.overrides.is_users(label, "fontsize", ctx.style.tick_size):
        return float(label.get_fontsize())
    return None


def size_ticks(ctx: LayoutContext, axis: Axis, size: float) -> None:
    if users_tick_size(ctx, axis) is None:
        ctx.overrides.set(axis.get_major_ticks(1)[0].label1, "fontsize", size)
        axis.get_offset_text().set_fontsize(size)
        for tick in axis.majorTicks:  # ticks made later copy the first
            tick.label1.set_fontsize(size)
            tick.label2.set_fontsize(size)


def fit_heading(ctx: LayoutContext, text: Text, base: float, along: int) -> None:
    """Shrink, wrap and slide a title or axis label, so that it stays within the span."""
    overrides, box = ctx.overrides, ctx.ax.bbox
    string = overrides.original(text, "text")
    if not string:
        return
    # set_title() puts the style's size back, which is no choice of the user's.
    explicit = text.get_fontsize() != base and overrides.is_users(text, "fontsize", base)
    largest = float(text.get_fontsize()) if explicit else ctx.size(base)
    smallest = largest if explicit else min(largest, MIN_SIZE)
    measurer = ctx.measurer(text.get_fontweight())
    bounds = box if measurer.width(string, largest) * ctx.pt <= box.size[along] else ctx.stretch()
    length = bounds.size[along] / ctx.pt * 0.97

    lines = string.count("\n")
    trials = [(size, 1) for size in sizes_from(largest, max(smallest, 0.8 * largest))]
    trials += [(size, 2) for size in sizes_from(largest, smallest)]
    size, fitted = next(
        ((s, fit) for s, more in trials if (fit := measurer.fit(string, s, length, lines + more))),
        (smallest, measurer.wrap(string, smallest, length, split_words=True)),
    )
    if not explicit:
        overrides.set(text, "fontsize", size)
    if fitted != text.get_text():
        overrides.set(text, "text", fitted)
    _slide(ctx, text, measurer.width(fitted, size) * ctx.pt / 0.97, bounds, along)


def _slide(ctx: LayoutContext, text: Text, length: float, bounds: Bbox, along: int) -> None:
    box, overrides = ctx.ax.bbox, ctx.overrides
    share = {"left": 0.0, "center": 0.5, "right": 1.0}[text.get_horizontalalignment()]
    position = list(text.get_position())
    if position[along] not in (share, overrides.slid.get(text)):
        return  # the user placed it
    start = box.p0[along] + share * (box.size[along] - length)
    start = min(max(start, bounds.p0[along]), bounds.p1[along] - length)
    place = round((start + share * length - box.p0[along]) / box.size[along], 6)
    position[along] = overrides.slid[text] = place
    text.set_position((position[0], position[1]))


def lighten_frame(ax: Axes, scale: float) -> None:
    """Scale the style's spines, ticks and paddings with the text of a small panel."""
    if scale == 1:
        return
    for spine in ax.spines.values():
        if spine.get_linewidth() == mpl.rcParams["axes.linewidth"]:
            spine.set_linewidth(max(spine.get_linewidth() * scale, 0.5))
    for name, axis in (("x", ax.xaxis), ("y", ax.yaxis)):
        for key, setting in (("length", "size"), ("pad", "pad"), ("width", "width")):
            if key not in axis.get_tick_params():
                axis.set_tick_params(**{key: mpl.rcParams[f"{name}tick.major.{setting}"] * scale})  # type: ignore[index]
        if axis.labelpad == mpl.rcParams["axes.labelpad"]:
            axis.labelpad *= scale
