"""Names along an axis: they wrap, then rotate, then shorten, then thin out."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axis import Axis
from matplotlib.ticker import NullLocator

from evalplots._canvas.elements.headings import users_tick_size
from evalplots._canvas.layout.context import ACROSS, DOWN, LayoutContext, LayoutElement
from evalplots._canvas.state import AxesState
from evalplots._canvas.text import LINE, MIN_SIZE, TextMeasurer
from evalplots._canvas.tickers import NameFormatter, NameLocator
from evalplots._typing import Array

_LEAST_PITCH = 1.08  # the least distance between two one-line names, in ems
_MOST_OWED = 100  # names, past which some may be left out with no warning
_MOST_THINNED = 30  # when names are left out anyway, a dense comb of the rest helps nobody


@dataclass(frozen=True)
class _Plan:
    """How the names of one axis are drawn."""

    angle: float  # in degrees
    shown: Array  # the indices of the names that get a tick
    fitted: dict[str, str]  # each name, wrapped or shortened


class _Room(NamedTuple):
    """What one name may take."""

    length: float  # of a line, in points
    lines: int


@dataclass(frozen=True)
class _NamedAxis:
    """The names of one axis, and the room for them, in points."""

    axis: Axis
    names: list[str]
    locator: NameLocator
    measurer: TextMeasurer
    pitch: float  # from one name to the next
    depth: float  # the whole room, away from the axis
    size: float  # of the font
    fixed_angle: float | None  # the user's rotation, in degrees

    @property
    def is_vertical(self) -> bool:
        """Whether it is the y axis."""
        return self.axis is self.axis.axes.yaxis

    @property
    def may_rotate(self) -> bool:
        """Whether we choose the names' angle, as we do on the x axis unless the user has."""
        return not self.is_vertical and self.fixed_angle is None

    def plan(self, ctx: LayoutContext) -> _Plan:
        """Choose how to draw the names: whole if they fit, or else shortened, or else only some.

        Whatever is crowded or left out is reported to `ctx`.
        """
        angles = (0.0, 45.0, 90.0) if self.may_rotate else (self.fixed_angle or 0.0,)
        in_view = self._every(1)
        directions = self._directions_to_grow(ctx)

        plan = self._first_that_fits(in_view, angles, self.pitch)
        if plan is not None:
            if self.may_rotate and plan.angle:
                smaller = replace(self, size=max(0.75 * self.size, MIN_SIZE))
                if smaller._wrapped(in_view, 0, self.pitch):
                    ctx.crowd(*directions)  # a little smaller reads better than slanted
            return plan

        are_all_owed = len(set(self.names)) <= _MOST_OWED + self.locator.pinned
        steepest = angles[-1]
        has_a_line_each = self._room(steepest, self.pitch).lines >= 1
        if has_a_line_each and (self.is_vertical or steepest):
            if are_all_owed:
                ctx.crowd()
            return self._shortened(ctx, in_view, steepest, self.pitch)

        plan = self._thinned(ctx, angles)
        if any("…" in name for name in plan.fitted.values()):
            ctx.crowd()
        if are_all_owed and len(plan.shown) < len(in_view):
            ctx.lose("class names", *directions)
        return plan

    def _directions_to_grow(self, ctx: LayoutContext) -> list[int]:
        """The arguments for `ctx.crowd`: along this axis, or none (both) if the aspect is fixed."""
        if ctx.ax.get_aspect() != "auto":
            return []
        return [DOWN] if self.is_vertical else [ACROSS]

    def _first_that_fits(self, shown: Array, angles: Sequence[float], pitch: float) -> _Plan | None:
        """The plan for the first angle at which the names at `shown` fit whole; None if none."""
        for angle in angles:
            wrapped = self._wrapped(shown, angle, pitch)
            if wrapped is not None:
                return _Plan(angle, shown, wrapped)
        return None

    def _thinned(self, ctx: LayoutContext, angles: Sequence[float]) -> _Plan:
        """A plan that shows only every few names, whole if they then fit at one of the `angles`."""
        step = self._thinning_step(angles[-1])
        shown = self._every(step)
        plan = self._first_that_fits(shown, angles, step * self.pitch)
        if plan is None:
            plan = self._shortened(ctx, shown, angles[-1], step * self.pitch)
        return plan

    def _thinning_step(self, angle: float) -> int:
        """The n for which every n-th name has room at this angle. Past 3, it is a round number."""
        size = self.size
        if self.is_vertical or angle:
            sine = math.sin(math.radians(angle)) if angle else 1
            step = math.ceil(_LEAST_PITCH * size / self.pitch / sine)
        else:  # the user wants them level
            widest = max(self.measurer.width(name, size) for name in self.names)
            step = math.ceil((min(widest, 8 * size) + size / 2) / self.pitch)
        if step <= 3:
            return step
        step = max(step, math.ceil(len(self._every(1)) / _MOST_THINNED))
        round_numbers: list[int] = [digit * 10**power for power in range(9) for digit in (1, 2, 5)]
        return next(number for number in round_numbers if number >= step)

    def _every(self, step: int) -> Array:
        """The indices of every step-th name in view, alike in each tile, and of the pinned ones."""
        places = self.locator.places
        low, high = sorted(self.axis.get_view_interval())
        in_view = (places >= low) & (places <= high)
        index = np.arange(len(places))
        first_pinned = len(places) - self.locator.pinned
        is_pinned = index >= first_pinned
        is_on_step = index % self.locator.period % step == 0

        kept = index[in_view & is_on_step & ~is_pinned]
        if step > 1:
            if self.locator.pinned:
                kept = kept[places[first_pinned] - places[kept] >= step * 0.7]
            kept = self._without_close_names(kept, step)
        return np.append(kept, index[in_view & is_pinned])

    def _without_close_names(self, kept: Array, step: int) -> Array:
        """The indices in `kept`, less those needed to keep names `step` apart where tiles meet."""
        while True:
            gaps = np.abs(np.diff(self.locator.places[kept]))
            too_close_to_next = np.flatnonzero(gaps < step - 1e-9)
            if not too_close_to_next.size:
                return kept
            first = too_close_to_next[0]
            if kept[first] % self.locator.period == 0:  # it starts a tile, so the next name goes
                kept = np.delete(kept, first + 1)
            else:
                kept = np.delete(kept, too_close_to_next)

    def _room(self, angle: float, pitch: float) -> _Room:
        """What a name at this angle may take, when names are `pitch` points apart."""
        size = self.size
        line_height = LINE * size
        # Smaller type may reach further, so that length is given up only as a last resort.
        reach = self.depth * float(np.interp(size, [MIN_SIZE, 9], [0.4, 0.32]))
        angle_to_axis = 90 - angle if self.is_vertical else angle
        slant = abs(math.sin(math.radians(angle_to_axis)))
        if slant < 0.1:  # the names run along the axis
            lines = max(int(reach / line_height), 1)
            return _Room(pitch - 0.4 * size, min(lines, 4))

        is_diagonal = angle == 45
        thickness = pitch * slant
        thickness_of_one_line = _LEAST_PITCH * size * (1.1 if is_diagonal else 1)
        least_lines = 1 if thickness >= thickness_of_one_line else 0
        most_lines = 2 if is_diagonal else 4
        lines = max(int((thickness - 0.3 * size) / line_height), least_lines)
        return _Room(reach / max(slant, 0.85), min(lines, most_lines))

    def _wrapped(self, shown: Array, angle: float, pitch: float) -> dict[str, str] | None:
        """Each name at the indices `shown`, wrapped to its room; None if one does not fit."""
        spacings = self._relative_spacings(shown, angle)
        rooms = {spacing: self._room(angle, pitch * spacing) for spacing in set(spacings)}
        names = [self.names[i] for i in shown]
        wrapped = {}
        # A name that is repeated comes last with its least room, and keeps that wrapping.
        for name, spacing in sorted(zip(names, spacings, strict=True), reverse=True):
            length, lines = rooms[spacing]
            if lines < 1:
                return None
            text = self.measurer.fit(name, self.size, length, lines)
            if text is None:
                return None
            if text.count("\n") >= 2 and self.measurer.width(text, 1) < 3.5:
                return None  # a tower of two-character lines is harder to read than a slant
            wrapped[name] = text
        return wrapped

    def _relative_spacings(self, shown: Array, angle: float) -> Array:
        """Each shown name's distance to its nearest neighbour, over the least such distance.

        Only level names on the x axis can use the extra room, so for others it is 1.
        """
        if len(shown) < 2 or angle or self.is_vertical:
            return np.ones(len(shown))
        gaps = np.diff(self.locator.places[shown], prepend=-np.inf, append=np.inf)
        to_nearest = np.minimum(gaps[1:], gaps[:-1])
        return np.asarray(to_nearest / to_nearest.min())

    def _shortened(self, ctx: LayoutContext, shown: Array, angle: float, pitch: float) -> _Plan:
        """A plan in which the names at the indices `shown` are shortened to their room."""
        names = [self.names[i] for i in shown]
        length, lines = self._room(angle, pitch)
        short = ctx.shorten(names, self.size, length, lines)
        return _Plan(angle, shown, dict(zip(names, short, strict=True)))


class CategoryLabels(LayoutElement):
    """Fits the names on each axis that `name_axis` has set up."""

    order = -5

    def arrange(self, ctx: LayoutContext) -> None:
        for axis in (ctx.ax.xaxis, ctx.ax.yaxis):
            named_axis = _measure_axis(ctx, axis)
            if named_axis is not None:
                _apply(ctx, named_axis, named_axis.plan(ctx))


def name_axis(
    state: AxesState,
    axis: Axis,
    places: Any,
    names: Sequence[str],
    period: int | None = None,
    pinned: int = 0,
) -> None:
    """Put names on an axis, at places that are about 1 apart.

    The names repeat in tiles of `period`, and the last `pinned` of them are never left out.
    """
    axis.set_major_locator(NameLocator(places, period or len(names), pinned))
    axis.set_major_formatter(NameFormatter(places, names))
    axis.set_minor_locator(NullLocator())
    axis.set_tick_params(length=0)
    axis.grid(False)
    state.element(CategoryLabels)


def _measure_axis(ctx: LayoutContext, axis: Axis) -> _NamedAxis | None:
    """An axis' names with the room that they have; None if it is not an axis of names."""
    locator = axis.get_major_locator()
    formatter = axis.get_major_formatter()
    if not isinstance(locator, NameLocator):
        return None
    if not isinstance(formatter, NameFormatter):  # the user's own labels, which we fit likewise
        formatter = NameFormatter(locator.places, formatter.format_ticks(list(locator.places)))
        axis.set_major_formatter(formatter)

    is_vertical = axis is ctx.ax.yaxis
    length = ctx.height if is_vertical else ctx.width
    least_step = np.abs(np.diff(locator.places)).min() if len(locator.places) > 1 else 1
    return _NamedAxis(
        axis=axis,
        names=formatter.names,
        locator=locator,
        measurer=ctx.measurer(),
        pitch=length * min(least_step / np.ptp(axis.get_view_interval()), 1),
        depth=ctx.room_width if is_vertical else ctx.room_height,
        size=users_tick_size(ctx, axis) or ctx.tick_size,
        fixed_angle=_users_angle(ctx, axis),
    )


def _users_angle(ctx: LayoutContext, axis: Axis) -> float | None:
    """The rotation that the user gave to an axis' tick labels, or None."""
    label = axis.get_major_ticks(1)[0].label1
    tick_params = axis.get_tick_params()
    is_in_tick_params = "rotation" in tick_params or "labelrotation" in tick_params
    if is_in_tick_params or ctx.overrides.is_users(label, "rotation", 0):
        return label.get_rotation()
    return None


def _apply(ctx: LayoutContext, named_axis: _NamedAxis, plan: _Plan) -> None:
    """Make the axis show the plan's names and, if it is the x axis, turn them to its angle."""
    axis = named_axis.axis
    formatter = axis.get_major_formatter()
    assert isinstance(formatter, NameFormatter)
    named_axis.locator.shown = plan.shown
    formatter.fitted = plan.fitted
    if named_axis.is_vertical:
        return

    first_label = axis.get_major_ticks(1)[0].label1
    if named_axis.fixed_angle is None:
        ctx.overrides.set(first_label, "rotation", plan.angle)
    elif ctx.overrides.is_users(first_label, "ha", "center"):
        return  # the user has both turned and aligned them

    is_slanted = 0 < plan.angle < 90
    ctx.overrides.set(first_label, "ha", "right" if is_slanted else "center")
    ticks: list[Any] = axis.majorTicks
    for tick in ticks:
        for label, end_at_tick in ((tick.label1, "right"), (tick.label2, "left")):
            label.set_rotation(plan.angle)
            label.set_rotation_mode("anchor" if is_slanted else "default")
            label.set_horizontalalignment(end_at_tick if is_slanted else "center")
            label.set_multialignment(end_at_tick if plan.angle else "center")
