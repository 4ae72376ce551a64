"""Titles, axis labels and the size of tick labels."""

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.text import Text
from matplotlib.transforms import Bbox

from evalplots._canvas.layout.context import Frame, Part
from evalplots._canvas.text import MIN_SIZE, sizes_from
from evalplots._canvas.tickers import NameLocator


class Headings(Part):
    order = -10

    def arrange(self, frame: Frame) -> None:
        ax, style = frame.ax, frame.style
        for title in _titles(ax):
            fit_heading(frame, title, style.title_size, along=0)
        for along, axis in enumerate((ax.xaxis, ax.yaxis)):
            fit_heading(frame, axis.label, style.label_size, along)
            if not isinstance(axis.get_major_locator(), NameLocator):
                size_ticks(frame, axis, frame.size(style.tick_size))


def _titles(ax: Axes) -> list[Text]:
    """The centre, left and right titles: the only texts that are not listed in `ax.texts`."""
    listed = set(ax.texts)
    return [child for child in ax.get_children() if isinstance(child, Text) and child not in listed]


def users_tick_size(frame: Frame, axis: Axis) -> float | None:
    label = axis.get_major_ticks(1)[0].label1
    explicit = "labelsize" in axis.get_tick_params()
    if explicit or frame.memory.is_users(label, "fontsize", frame.style.tick_size):
        return float(label.get_fontsize())
    return None


def size_ticks(frame: Frame, axis: Axis, size: float) -> None:
    if users_tick_size(frame, axis) is None:
        frame.memory.set(axis.get_major_ticks(1)[0].label1, "fontsize", size)
        axis.get_offset_text().set_fontsize(size)
        for tick in axis.majorTicks:  # ticks made later copy the first
            tick.label1.set_fontsize(size)
            tick.label2.set_fontsize(size)


def fit_heading(frame: Frame, text: Text, base: float, along: int) -> None:
    """Shrink, wrap and slide a title or axis label, so that it stays within the span."""
    memory, box = frame.memory, frame.ax.bbox
    string = memory.original(text, "text")
    if not string:
        return
    # set_title() puts the style's size back, which is no choice of the user's.
    explicit = text.get_fontsize() != base and memory.is_users(text, "fontsize", base)
    largest = float(text.get_fontsize()) if explicit else frame.size(base)
    smallest = largest if explicit else min(largest, MIN_SIZE)
    ruler = frame.ruler(text.get_fontweight())
    bounds = box if ruler.width(string, largest) * frame.pt <= box.size[along] else frame.stretch()
    length = bounds.size[along] / frame.pt * 0.97

    lines = string.count("\n")
    trials = [(size, 1) for size in sizes_from(largest, max(smallest, 0.8 * largest))]
    trials += [(size, 2) for size in sizes_from(largest, smallest)]
    size, fitted = next(
        ((s, fit) for s, more in trials if (fit := ruler.fit(string, s, length, lines + more))),
        (smallest, ruler.wrap(string, smallest, length, split_words=True)),
    )
    if not explicit:
        memory.set(text, "fontsize", size)
    if fitted != text.get_text():
        memory.set(text, "text", fitted)
    _slide(frame, text, ruler.width(fitted, size) * frame.pt / 0.97, bounds, along)


def _slide(frame: Frame, text: Text, length: float, bounds: Bbox, along: int) -> None:
    box, memory = frame.ax.bbox, frame.memory
    share = {"left": 0.0, "center": 0.5, "right": 1.0}[text.get_horizontalalignment()]
    position = list(text.get_position())
    if position[along] not in (share, memory.slid.get(text)):
        return  # the user placed it
    start = box.p0[along] + share * (box.size[along] - length)
    start = min(max(start, bounds.p0[along]), bounds.p1[along] - length)
    place = round((start + share * length - box.p0[along]) / box.size[along], 6)
    position[along] = memory.slid[text] = place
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
