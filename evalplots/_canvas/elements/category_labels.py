"""Names along an axis: they wrap, then rotate, then thin out."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axis import Axis
from matplotlib.ticker import NullLocator

from evalplots._canvas.elements.headings import size_ticks, users_tick_size
from evalplots._canvas.layout.context import LayoutContext, LayoutElement
from evalplots._canvas.state import AxesState
from evalplots._canvas.text import LINE, MIN_SIZE, TextMeasurer, sizes_from
from evalplots._canvas.tickers import NameFormatter, NameLocator
from evalplots._typing import Array

_SINGLE = 1.08  # the least distance between two one-line names, in ems
_MOST_THINNED = 30  # when names are left out anyway, a dense comb of the rest helps nobody


@dataclass(frozen=True)
class _Plan:
    size: float
    angle: float
    shown: Array
    fitted: dict[str, str]


@dataclass(frozen=True)
class _Shelf:
    """The names of one axis, and the room for them."""

    axis: Axis
    names: list[str]
    locator: NameLocator
    pitch: float  # from one name to the next
    depth: float  # the whole room, away from the axis
    largest: float
    fixed_size: bool
    fixed_angle: float | None

    @property
    def upright(self) -> bool:
        return self.axis is self.axis.axes.yaxis

    def plan(self, measurer: TextMeasurer, largest: float) -> _Plan:
        largest = self.largest if self.fixed_size else largest
        smallest = largest if self.fixed_size else min(MIN_SIZE, largest)
        level = [(size, 0.0) for size in sizes_from(largest, max(smallest, 0.72 * largest))]
        turned = [(size, angle) for size in sizes_from(largest, smallest) for angle in (45.0, 90.0)]
        trials = [*level, *turned]
        if self.upright or self.fixed_angle is not None:
            trials = [(size, self.fixed_angle or 0.0) for size in sizes_from(largest, smallest)]
        every = self._every(1)
        for size, angle in trials:
            if (fitted := self._fit(measurer, every, size, angle, self.pitch)) is not None:
                return _Plan(size, angle, every, fitted)

        angle = trials[-1][1]
        if self._box(smallest, angle, self.pitch)[1] >= 1 and (self.upright or angle):
            return self._squeezed(measurer, every, smallest, angle, self.pitch)
        return self._thinned(measurer, trials, smallest)

    def _thinned(
        self, measurer: TextMeasurer, trials: list[tuple[float, float]], smallest: float
    ) -> _Plan:
        size, angle = smallest, trials[-1][1]
        step = math.ceil(_SINGLE * size / self.pitch / (math.sin(math.radians(angle)) or 1))
        if not (self.upright or angle):  # the user wants them level
            widest = max(measurer.width(name, size) for name in self.names)
            step = math.ceil((min(widest, 8 * size) + size / 2) / self.pitch)
        if step > 3:
            step = max(step, math.ceil(len(self._every(1)) / _MOST_THINNED))
            step = next(n for k in range(9) for m in (1, 2, 5) if (n := m * 10**k) >= step)
        shown = self._every(step)
        for size, angle in trials:
            if (fitted := self._fit(measurer, shown, size, angle, step * self.pitch)) is not None:
                return _Plan(size, angle, shown, fitted)
        return self._squeezed(measurer, shown, smallest, angle, step * self.pitch)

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

    def _box(self, size: float, angle: float, pitch: float) -> tuple[float, int]:
        """The length and the number of lines that a name may have."""
        # Smaller type may reach further, so that length is given up only as a last resort.
        reach = self.depth * float(np.interp(size, [MIN_SIZE, 9], [0.4, 0.3]))
        slant = math.sin(math.radians(90 - angle if self.upright else angle))
        if abs(slant) < 0.1:
            return pitch - 0.5 * size, min(4, int(reach / (LINE * size)))
        across = pitch * abs(slant)
        lines = max(
            int((across - 0.3 * size) / (LINE * size)),
            int(across >= _SINGLE * size * (1.1 if angle == 45 else 1)),
        )
        return reach / max(abs(slant), 0.85), min(lines, 2 if angle == 45 else 4)

    def _fit(
        self, measurer: TextMeasurer, shown: Array, size: float, angle: float, pitch: float
    ) -> dict[str, str] | None:
        fitted, places = {}, self.locator.places[shown]
        gaps = np.diff(places, prepend=-np.inf, append=np.inf)
        own = np.minimum(gaps[1:], gaps[:-1])  # places need not be evenly spread
        wider = own / own.min() if len(shown) > 1 and not (angle or self.upright) else own**0
        for name, share in sorted(
            zip((self.names[i] for i in shown), wider, strict=True), reverse=True
        ):
            length, lines = self._box(size, angle, pitch * share)
            if lines < 1 or (text := measurer.fit(name, size, length, lines)) is None:
                return None
            if text.count("\n") >= 2 and measurer.width(text, size) < 3.5 * size:
                return None  # a tower of two-character lines is harder to read than a slant
            fitted[name] = text
        return fitted

    def _squeezed(
        self, measurer: TextMeasurer, shown: Array, size: float, angle: float, pitch: float
    ) -> _Plan:
        length, lines = self._box(size, angle, pitch)
        names = {self.names[i] for i in shown}
        return _Plan(
            size, angle, shown, {n: measurer.squeeze(n, size, length, lines) for n in names}
        )


class CategoryLabels(LayoutElement):
    """Fits the named axes of an Axes, in one size."""

    order = -5

    def arrange(self, ctx: LayoutContext) -> None:
        axes = (ctx.ax.xaxis, ctx.ax.yaxis)
        shelves = [shelf for axis in axes if (shelf := _shelf(ctx, axis))]
        plans = [shelf.plan(ctx.measurer(), shelf.largest) for shelf in shelves]
        size = min(
            (p.size for p, s in zip(plans, shelves, strict=True) if not s.fixed_size), default=0
        )
        for shelf, plan in zip(shelves, plans, strict=True):
            _apply(ctx, shelf, plan if plan.size == size else shelf.plan(ctx.measurer(), size))

    def is_cramped(self, ctx: LayoutContext) -> bool:
        shelves = filter(None, (_shelf(ctx, axis) for axis in (ctx.ax.xaxis, ctx.ax.yaxis)))
        return any(0.75 < shelf.pitch / (_SINGLE * MIN_SIZE) < 1 for shelf in shelves)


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
    largest = size or ctx.size(ctx.style.tick_size)
    depth, is_fixed = depth * ctx.reach, size is not None
    return _Shelf(axis, formatter.names, locator, pitch, depth, largest, is_fixed, angle)


def _apply(ctx: LayoutContext, shelf: _Shelf, plan: _Plan) -> None:
    axis, formatter = shelf.axis, shelf.axis.get_major_formatter()
    assert isinstance(formatter, NameFormatter)
    shelf.locator.shown, formatter.fitted = plan.shown, plan.fitted
    size_ticks(ctx, axis, plan.size)
    if shelf.upright:
        return
    if shelf.fixed_angle is None:
        ctx.overrides.set(axis.get_major_ticks(1)[0].label1, "rotation", plan.angle)
    slanted = 0 < plan.angle < 90
    first = axis.majorTicks[0].label1
    if shelf.fixed_angle is None or not ctx.overrides.is_users(first, "ha", "center"):
        ctx.overrides.set(first, "ha", "right" if slanted else "center")
        for tick in axis.majorTicks:
            tick.label1.set(rotation=plan.angle, ha="right" if slanted else "center")
            tick.label1.set_rotation_mode("anchor" if slanted else "default")
            tick.label1.set_multialignment("right" if plan.angle else "center")
            tick.label2.set(rotation=plan.angle, ha="left" if slanted else "center")
            tick.label2.set_rotation_mode("anchor" if slanted else "default")
