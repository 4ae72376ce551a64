"""Names along an axis: they wrap, then rotate, then shorten, then thin out."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from matplotlib.axis import Axis
from matplotlib.ticker import NullLocator

from evalplots._canvas.elements.headings import users_tick_size
from evalplots._canvas.layout.context import LayoutContext, LayoutElement
from evalplots._canvas.state import AxesState
from evalplots._canvas.text import LINE, MIN_SIZE, TextMeasurer
from evalplots._canvas.tickers import NameFormatter, NameLocator
from evalplots._typing import Array

_SINGLE = 1.08  # the least distance between two one-line names, in ems
_MOST_OWED = 100  # names, past which some may be left out with no warning
_MOST_THINNED = 30  # when names are left out anyway, a dense comb of the rest helps nobody


@dataclass(frozen=True)
class _Plan:
    angle: float
    shown: Array
    fitted: dict[str, str]


@dataclass(frozen=True)
class _Shelf:
    """The names of one axis, and the room for them."""

    axis: Axis
    names: list[str]
    locator: NameLocator
    measurer: TextMeasurer
    pitch: float  # from one name to the next
    depth: float  # the whole room, away from the axis
    size: float
    fixed_angle: float | None

    @property
    def upright(self) -> bool:
        return self.axis is self.axis.axes.yaxis

    def plan(self, ctx: LayoutContext) -> _Plan:
        is_free = not self.upright and self.fixed_angle is None
        angles = (0.0, 45.0, 90.0) if is_free else (self.fixed_angle or 0.0,)
        every = self._every(1)
        is_owed = len(set(self.names)) <= _MOST_OWED + self.locator.pinned
        ways = [int(self.upright)] if ctx.ax.get_aspect() == "auto" else []
        for angle in angles:
            if (fitted := self._fit(every, angle, self.pitch)) is not None:
                smaller = replace(self, size=max(0.75 * self.size, MIN_SIZE))
                if is_free and angle and smaller._fit(every, 0, self.pitch):
                    ctx.crowd(*ways)  # a little smaller reads better than slanted
                return _Plan(angle, every, fitted)
        if self._box(angle, self.pitch)[1] >= 1 and (self.upright or angle):
            if is_owed:
                ctx.crowd()
            return self._shortened(ctx, every, angle, self.pitch)
        plan = self._thinned(ctx, angles)
        if any("…" in name for name in plan.fitted.values()):
            ctx.crowd()
        if is_owed and len(plan.shown) < len(every):
            ctx.lose("class names", *ways)
        return plan

    def _thinned(self, ctx: LayoutContext, angles: Sequence[float]) -> _Plan:
        size, angle = self.size, angles[-1]
        step = math.ceil(_SINGLE * size / self.pitch / (math.sin(math.radians(angle)) or 1))
        if not (self.upright or angle):  # the user wants them level
            widest = max(self.measurer.width(name, size) for name in self.names)
            step = math.ceil((min(widest, 8 * size) + size / 2) / self.pitch)
        if step > 3:
            step = max(step, math.ceil(len(self._every(1)) / _MOST_THINNED))
            step = next(n for k in range(9) for m in (1, 2, 5) if (n := m * 10**k) >= step)
        shown = self._every(step)
        for angle in angles:
            if (fitted := self._fit(shown, angle, step * self.pitch)) is not None:
                return _Plan(angle, shown, fitted)
        return self._shortened(ctx, shown, angle, step * self.pitch)

    def _every(self, step: int) -> Array:
        """Every step-th name in view, the same ones in each tile."""
        places = self.locator.places
        low, high = sorted(self.axis.get_view_interval())
        index = np.arange(len(places))
        in_view, free = (places >= low) & (places <= high), len(places) - self.locator.pinned
        kept = index[in_view & (index % self.locator.period % step == 0) & (index < free)]
        if self.locator.pinned and step > 1:
            kept = kept[places[free] - places[kept] >= step * 0.7]
        while (
            step > 1 and (close := np.flatnonzero(np.abs(np.diff(places[kept])) < step - 1e-9)).size
        ):
            first_of_tile = kept[close] % self.locator.period == 0
            kept = np.delete(kept, close[0] + 1 if first_of_tile[0] else close)
        return np.append(kept, index[in_view & (index >= free)])

    def _box(self, angle: float, pitch: float) -> tuple[float, int]:
        """The length and the number of lines that a name may have."""
        # Smaller type may reach further, so that length is given up only as a last resort.
        size = self.size
        reach = self.depth * float(np.interp(size, [MIN_SIZE, 9], [0.4, 0.32]))
        slant = math.sin(math.radians(90 - angle if self.upright else angle))
        if abs(slant) < 0.1:
            return pitch - 0.4 * size, min(4, max(int(reach / (LINE * size)), 1))
        across = pitch * abs(slant)
        lines = max(
            int((across - 0.3 * size) / (LINE * size)),
            int(across >= _SINGLE * size * (1.1 if angle == 45 else 1)),
        )
        return reach / max(abs(slant), 0.85), min(lines, 2 if angle == 45 else 4)

    def _fit(self, shown: Array, angle: float, pitch: float) -> dict[str, str] | None:
        fitted, places = {}, self.locator.places[shown]
        gaps = np.diff(places, prepend=-np.inf, append=np.inf)
        own = np.minimum(gaps[1:], gaps[:-1])  # places need not be evenly spread
        wider = own / own.min() if len(shown) > 1 and not (angle or self.upright) else own**0
        boxes = {share: self._box(angle, pitch * share) for share in set(wider)}
        names = (self.names[i] for i in shown)
        for name, share in sorted(zip(names, wider, strict=True), reverse=True):
            length, lines = boxes[share]
            if lines < 1 or (text := self.measurer.fit(name, self.size, length, lines)) is None:
                return None
            if text.count("\n") >= 2 and self.measurer.width(text, 1) < 3.5:
                return None  # a tower of two-character lines is harder to read than a slant
            fitted[name] = text
        return fitted

    def _shortened(self, ctx: LayoutContext, shown: Array, angle: float, pitch: float) -> _Plan:
        names = [self.names[i] for i in shown]
        short = ctx.shorten(names, self.size, *self._box(angle, pitch))
        return _Plan(angle, shown, dict(zip(names, short, strict=True)))


class CategoryLabels(LayoutElement):
    order = -5

    def arrange(self, ctx: LayoutContext) -> None:
        for axis in (ctx.ax.xaxis, ctx.ax.yaxis):
            if shelf := _shelf(ctx, axis):
                _apply(ctx, shelf, shelf.plan(ctx))


def name_axis(
    state: AxesState,
    axis: Axis,
    places: Any,
    names: Sequence[str],
    period: int | None = None,
    pinned: int = 0,
) -> None:
    """Put names on an axis, at places that are about 1 apart. See NameLocator for the rest."""
    axis.set_major_locator(NameLocator(places, period or len(names), pinned))
    axis.set_major_formatter(NameFormatter(places, names))
    axis.set_minor_locator(NullLocator())
    axis.set_tick_params(length=0)
    axis.grid(False)
    state.element(CategoryLabels)


def _shelf(ctx: LayoutContext, axis: Axis) -> _Shelf | None:
    locator, formatter = axis.get_major_locator(), axis.get_major_formatter()
    if not isinstance(locator, NameLocator):
        return None
    if not isinstance(formatter, NameFormatter):  # the user's own labels, which we fit likewise
        formatter = NameFormatter(locator.places, formatter.format_ticks(list(locator.places)))
        axis.set_major_formatter(formatter)
    upright = axis is ctx.ax.yaxis
    length, depth = (ctx.height, ctx.room_width) if upright else (ctx.width, ctx.room_height)
    step = np.abs(np.diff(locator.places)).min() if len(locator.places) > 1 else 1
    pitch = length * min(step / np.ptp(axis.get_view_interval()), 1)

    size, label = users_tick_size(ctx, axis), axis.get_major_ticks(1)[0].label1
    turned = {"rotation", "labelrotation"} & set(axis.get_tick_params())
    angle = label.get_rotation() if turned or ctx.overrides.is_users(label, "rotation", 0) else None
    room = pitch, depth, size or ctx.tick_size
    return _Shelf(axis, formatter.names, locator, ctx.measurer(), *room, angle)


def _apply(ctx: LayoutContext, shelf: _Shelf, plan: _Plan) -> None:
    axis, formatter = shelf.axis, shelf.axis.get_major_formatter()
    assert isinstance(formatter, NameFormatter)
    shelf.locator.shown, formatter.fitted = plan.shown, plan.fitted
    if shelf.upright:
        return
    if shelf.fixed_angle is None:
        ctx.overrides.set(axis.get_major_ticks(1)[0].label1, "rotation", plan.angle)
    slanted = 0 < plan.angle < 90
    first = axis.majorTicks[0].label1
    if shelf.fixed_angle is None or not ctx.overrides.is_users(first, "ha", "center"):
        ctx.overrides.set(first, "ha", "right" if slanted else "center")
        mode: Any = "anchor" if slanted else "default"
        ticks: list[Any] = axis.majorTicks
        for tick in ticks:
            for label, end in ((tick.label1, "right"), (tick.label2, "left")):
                label.set_rotation(plan.angle)
                label.set_rotation_mode(mode)
                label.set_horizontalalignment(end if slanted else "center")
                label.set_multialignment(end if plan.angle else "center")
