"""Titles, axis labels and tick labels: their sizes, and the margins that they take."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.text import Text
from matplotlib.transforms import ScaledTranslation

from evalplots._canvas.layout.context import ACROSS, DOWN, LayoutContext, LayoutElement
from evalplots._canvas.layout.slots import BOTTOM, LEFT, RIGHT, TOP, titles_of, twins_of
from evalplots._canvas.state import state_of
from evalplots._canvas.text import LINE
from evalplots._typing import Array

# For each alignment, the share of a text's width that is left of its position.
_SHARE_BEFORE = {"left": 0.0, "center": 0.5, "right": 1.0}
_FILL = 0.97  # the share of its room that a heading may take


class _TitleSeat(NamedTuple):
    """Where a panel of curves would have its title, if it were alone in its row."""

    axes_top: float  # on the page
    lift: float  # above that, to clear what stands on the Axes, such as a histogram


class Headings(LayoutElement):
    """Fits an Axes' titles, axis labels and tick labels, and reserves their margins.

    It runs after all else that stands beside the Axes, since a title goes above that.
    """

    order = 5

    def __init__(self) -> None:
        self._peers: Sequence[Headings] = ()
        self._seat: _TitleSeat | None = None  # None unless the panel has curves and a title
        self._title_margin = 0.0  # what the titles take, with no lift
        self._lifted: list[Text] = []  # the titles that we raised to the line of their row

    def agree(self, peers: Sequence[Self]) -> None:
        self._peers = peers

    def fingerprint(self) -> Any:
        # set_title() gives the titles a new transform, which undoes their lift.
        return [id(title.get_transform()) for title in self._lifted]

    def arrange(self, ctx: LayoutContext) -> None:
        ax = ctx.ax
        for axis in (ax.xaxis, ax.yaxis):
            fit_axis(ctx, axis)
        for owner in (ax, *twins_of(ax)):
            for axis in (owner.xaxis, owner.yaxis):
                ctx.margins = np.maximum(ctx.margins, margins_of(ctx, axis))

        # A smaller margin is only the overhang of a y tick label, which does not lift the title.
        lift = ctx.margins[TOP] if ctx.margins[TOP] > 0.6 * ctx.tick_size else 0
        letter_width = _reserve_letter(ctx)
        left, right = ctx.span()
        if ctx.panel.letter:
            left = max(left, -ctx.margins[LEFT]) + letter_width
        self._title_margin = max(_fit_title(ctx, title, (left, right)) for title in titles_of(ax))

        self._seat = None
        if self._title_margin:
            ctx.reserve(TOP, lift + self._title_margin)
            state = state_of(ax)
            if state is not None and state.is_framed:
                self._seat = _TitleSeat(ctx.box[TOP], lift)

    def _lift_to_row(self) -> float:
        """How far above the Axes the highest title of its row starts; 0 if that is its own."""
        if self._seat is None:
            return 0
        seats = [peer._seat for peer in self._peers if peer._seat is not None]
        lifts = [seat.lift for seat in seats if abs(seat.axes_top - self._seat.axes_top) < 0.5]
        highest = max(lifts, default=0)
        return highest if highest > self._seat.lift else 0

    def stack(self, ctx: LayoutContext) -> None:
        if lift := self._lift_to_row():
            ctx.reserve(TOP, lift + self._title_margin)

    def finish(self, ctx: LayoutContext) -> None:
        for title in self._lifted:
            ctx.overrides.set(title, "transform", ctx.overrides.original(title, "transform"))
        self._lifted = []
        lift = self._lift_to_row()
        if self._seat is None or not lift:
            return

        # matplotlib sets a title's y at each draw, so the lift goes into its transform.
        shift = ScaledTranslation(0, lift / 72, ctx.ax.figure.dpi_scale_trans)
        for title in titles_of(ctx.ax):
            has_users_y = title.get_position()[1] != 1 and not self._seat.lift
            if title.get_text() and not has_users_y:
                ctx.overrides.set(title, "transform", title.get_transform() + shift)
                self._lifted.append(title)


def _reserve_letter(ctx: LayoutContext) -> float:
    """Reserve the top margin for the panel's letter, and return its width with the gap after it.

    A letter stands in the corner over the left margin, or else above whatever is on top.
    """
    size = ctx.size(ctx.style.title_size) if ctx.panel.letter else 0
    width = ctx.measurer("bold").width(ctx.panel.letter, size) + 0.6 * size
    is_corner_free = ctx.margins[LEFT] > width and ctx.ax.spines["left"].get_visible()
    bottom = 0.5 * ctx.tick_size if is_corner_free else ctx.margins[TOP]
    ctx.reserve(TOP, 1.25 * size + bottom)
    return width


def _fit_title(ctx: LayoutContext, title: Text, span: tuple[float, float]) -> float:
    """Fit a title within `span`, and return the margin that it takes; 0 if there is no title."""
    height = fit_heading(ctx, title, ctx.style.title_size, ACROSS, span)
    if not height:
        return 0
    unlifted = ctx.overrides.original(title, "transform")
    pad_pixels = unlifted.transform((0, 1))[1] - ctx.ax.bbox.y1
    pad = pad_pixels * 72 / ctx.ax.figure.dpi
    descent = 0.25 * float(title.get_fontsize())
    return float(pad + height - descent)


class GridLabels(LayoutElement):
    """Puts our axis labels back after a seaborn grid has replaced them.

    The grid names the axes after the plot's first two `arguments`, which are not what they show.
    """

    def __init__(self, ax: Axes, arguments: Sequence[Any]) -> None:
        self.labels = [(axis, axis.get_label_text()) for axis in (ax.xaxis, ax.yaxis)]
        self.arguments = arguments

    def agree(self, peers: Sequence[Self]) -> None:
        for (axis, label), argument in zip(self.labels, self.arguments, strict=False):
            if axis.get_label_text() == argument and label != argument:
                axis.set_label_text(label)


def users_tick_size(ctx: LayoutContext, axis: Axis) -> float | None:
    """The font size that the user gave to an axis' tick labels, or None."""
    label = axis.get_major_ticks(1)[0].label1
    is_in_tick_params = "labelsize" in axis.get_tick_params()
    if is_in_tick_params or ctx.overrides.is_users(label, "fontsize", ctx.style.tick_size):
        return float(label.get_fontsize())
    return None


def fit_axis(ctx: LayoutContext, axis: Axis) -> None:
    """Give an axis' tick labels and label the figure's font sizes, and fit the label's length."""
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
    """How far an axis' ticks and label reach past each side of its Axes, in points."""
    if not (axis.get_visible() and axis.axes.axison):
        return np.zeros(4)
    margins = _tick_margins(ctx, axis)
    label = axis.get_label_text()
    if label and axis.label.get_visible():
        usual_side, opposite_side = _sides_of(axis)
        side = opposite_side if axis.get_label_position() in ("top", "right") else usual_side
        ems = label.count("\n") * LINE + 1.1
        if "$" in label:  # a formula is taller
            ems += 0.2
        margins[side] += axis.labelpad + ems * float(axis.label.get_fontsize())
    return margins


def _sides_of(axis: Axis) -> tuple[int, int]:
    """The side of the Axes on which this axis usually has its ticks, and the opposite side."""
    return (LEFT, RIGHT) if axis is axis.axes.yaxis else (BOTTOM, TOP)


def _tick_margins(ctx: LayoutContext, axis: Axis) -> Array:
    """How far an axis' ticks and their labels reach past each side of its Axes, in points."""
    margins = np.zeros(4)
    tick: Any = axis.get_major_ticks(1)[0]
    fractions, strings = _ticks_in_view(axis)
    if not strings:
        return margins

    is_y = axis is axis.axes.yaxis
    length = ctx.height if is_y else ctx.width
    ends = [BOTTOM, TOP] if is_y else [LEFT, RIGHT]
    labels = (tick.label1, tick.label2)
    lines = (tick.tick1line, tick.tick2line)
    for side, label, line in zip(_sides_of(axis), labels, lines, strict=True):
        if label.get_visible():
            widths, heights = _rotated_extents(ctx, label, strings).T
            along, outward = (heights, widths) if is_y else (widths, heights)
            margins[side] = tick.get_tick_padding() + tick.get_pad() + outward.max()
            # The first and last labels may also reach past the ends of the axis.
            share_before = 0.5 if is_y else _SHARE_BEFORE[label.get_horizontalalignment()]
            starts = fractions * length - share_before * along
            overhangs = -starts.min(), (starts + along).max() - length
            margins[ends] = np.maximum(margins[ends], overhangs)
        elif line.get_visible():
            margins[side] = tick.get_tick_padding()
    return margins


def _ticks_in_view(axis: Axis) -> tuple[Array, list[str]]:
    """The positions, as fractions of the axis, and the labels of the major ticks in view."""
    locs = np.asarray(axis.get_majorticklocs(), float)
    scale = axis.get_transform()
    start, end = scale.transform(np.array(axis.get_view_interval()))
    fractions = (scale.transform(locs) - start) / (end - start)
    in_view = np.flatnonzero(np.abs(fractions - 0.5) <= 0.5 + 1e-9)
    strings = axis.get_major_formatter().format_ticks(list(locs))
    return fractions[in_view], [strings[i] for i in in_view]


def _rotated_extents(ctx: LayoutContext, label: Text, strings: Sequence[str]) -> Array:
    """The width and height of the box around each string, at this label's size and rotation."""
    size = float(label.get_fontsize())
    extents = np.array([ctx.measurer().extent(string, size) for string in strings])
    leading = 0.15 * size  # measured with each line, but not drawn
    angle = math.radians(label.get_rotation())
    cos, sin = abs(math.cos(angle)), abs(math.sin(angle))
    return np.asarray((extents - (0, leading)) @ [[cos, sin], [sin, cos]])


def fit_heading(
    ctx: LayoutContext, text: Text, style_size: float, direction: int, span: tuple[float, float]
) -> float:
    """Size, wrap and slide a title or axis label to stay within `span`, and return its height.

    `direction` is that in which it reads, ACROSS or DOWN. A font size other than `style_size` is
    the user's, and is kept.
    """
    overrides = ctx.overrides
    string = overrides.original(text, "text")
    if not (string and text.get_visible()):
        return 0
    size = overrides.original(text, "fontsize")
    # set_title() puts the style's size back, and seaborn's grids give titles the labels' size.
    if size in (style_size, ctx.style.label_size):
        size = ctx.size(size)
        overrides.set(text, "fontsize", size)

    measurer = ctx.measurer(text.get_fontweight())
    room = _FILL * (span[1] - span[0])
    lines = string.count("\n") + 1
    fitted = measurer.fit(string, size, room, lines + 1)
    if fitted is None:
        ctx.crowd(direction)
        fitted = measurer.wrap(string, size, room, split_words=True)
    if fitted != text.get_text():
        overrides.set(text, "text", fitted)

    width, height = measurer.extent(fitted, size)
    _slide_into_span(ctx, text, width / _FILL, direction, span)
    return height


def _slide_into_span(
    ctx: LayoutContext, text: Text, width: float, direction: int, span: tuple[float, float]
) -> None:
    """Move a heading of this width along `direction` into `span`, unless the user placed it."""
    share_before = _SHARE_BEFORE[text.get_horizontalalignment()]
    position = list(text.get_position())
    if position[direction] not in (share_before, ctx.overrides.slid.get(text)):
        return

    axes_length = ctx.width if direction == ACROSS else ctx.height
    body_length = ctx.width if direction == ACROSS else ctx.height - ctx.headroom
    shift = _title_shift(ctx, text) if text in titles_of(ctx.ax) else 0
    aligned_start = share_before * (body_length - width) + shift
    start = min(max(aligned_start, span[0]), span[1] - width)
    position[direction] = round((start - shift + share_before * width) / axes_length, 6)
    ctx.overrides.slid[text] = position[direction]
    text.set_position((position[0], position[1]))
    if direction == ACROSS:
        ctx.reach = min(ctx.reach[0], start), max(ctx.reach[1], start + width)


def _title_shift(ctx: LayoutContext, title: Text) -> float:
    """How far right a title moves, in points, to head the plots beside its Axes too."""
    return _SHARE_BEFORE[title.get_horizontalalignment()] * (ctx.body_width - ctx.width)


def shift_titles(ctx: LayoutContext) -> None:
    """Move the titles over all plots of their panel.

    The shift goes into their transform, as a layout engine would make room for an x past 1.
    """
    for title in titles_of(ctx.ax):
        shift = ScaledTranslation(_title_shift(ctx, title) / 72, 0, ctx.ax.figure.dpi_scale_trans)
        ctx.overrides.set(title, "transform", ctx.overrides.original(title, "transform") + shift)
