"""Tick locators that count the room which their labels really take."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.axis import Axis
from matplotlib.ticker import (
    FixedLocator,
    Formatter,
    Locator,
    MaxNLocator,
    NullFormatter,
    NullLocator,
)

from evalplots._typing import Array


class NameLocator(FixedLocator):
    """A place for every name, of which only `shown` get a tick.

    `set_ticklabels` still takes one label for each name.
    """

    def __init__(self, places: Sequence[float], period: int, pinned: int) -> None:
        super().__init__(places)
        self.places = np.asarray(places, float)
        self.period = period  # the names repeat after this many, in tiles
        self.pinned = pinned  # this many, at the end, are never left out
        self.shown = np.arange(0)

    def tick_values(self, vmin: float, vmax: float) -> Any:
        return self.places[self.shown]


class NameFormatter(Formatter):
    def __init__(self, places: Any, names: Sequence[str]) -> None:
        self.names = list(names)
        self.position = {float(place): i for i, place in enumerate(places)}
        self.fitted: dict[str, str] = {}

    def __call__(self, x: float, pos: int | None = None) -> str:
        name = self.names[self.position[x]] if x in self.position else ""
        return self.fitted.get(name, name)


class PlainFormatter(Formatter):
    """Numbers as people write them. With `aligned`, all but 0 and 1 to equal decimals."""

    def __init__(self, aligned: bool) -> None:
        self.aligned = aligned

    def __call__(self, x: float, pos: int | None = None) -> str:
        if x and not 0.99e-5 <= abs(x) < 1e10:
            mantissa, _, exponent = f"{x:.6e}".partition("e")
            return self.fix_minus(f"{float(mantissa):g}e{int(exponent)}")
        return self.fix_minus(
            f"{x + 0:,.10g}" if abs(x) >= 1e-4 or not x else f"{x:.9f}".rstrip("0")
        )

    def format_ticks(self, values: Any) -> list[str]:
        if self.aligned and len(values):  # zero, as a sum of steps, is often not quite zero
            values = np.where(np.abs(values) < 1e-10 * np.abs(values).max(), 0, values)
        labels = [self(value) for value in values]
        if not self.aligned or any("e" in label for label in labels):
            return labels
        decimals = max((len(label.partition(".")[2]) for label in labels), default=0)
        return [
            self.fix_minus(f"{v + 0:,.{decimals * (v not in (0, 1))}f}")
            for v in np.round(values, 12)
        ]


class RoomyLocator(Locator):
    """The first of several sets of ticks whose labels keep apart."""

    def candidates(self, low: float, high: float) -> Iterator[Array]:
        raise NotImplementedError

    def __call__(self) -> Any:
        assert isinstance(self.axis, Axis)
        return self.tick_values(*self.axis.get_view_interval())

    def tick_values(self, vmin: float, vmax: float) -> Any:
        axis = self.axis
        assert isinstance(axis, Axis)
        along = int(axis is axis.axes.yaxis)
        length = axis.axes.bbox.size[along] * 72 / axis.axes.figure.dpi
        size = float(axis.get_major_ticks(1)[0].label1.get_fontsize())
        key = (vmin, vmax, round(length, 2), size)
        if getattr(self, "_key", None) != key:  # matplotlib asks many times in each draw
            low, high = sorted((vmin, vmax))
            self._key, self._ticks = key, self._choose(axis, low, high, length / size, along)
        return self._ticks

    def _choose(self, axis: Axis, low: float, high: float, ems: float, along: int) -> Array:
        scale = axis.get_transform()
        extent = np.ptp(scale.transform(np.array([low, high])))
        ticks = np.array([low])
        for values in self.candidates(low, high):
            slack = 1e-9 * (high - low if low <= 0 else low)
            inside = values[(values >= low - slack) & (values <= high + slack)]
            if not len(inside):
                continue
            ticks = inside
            formatter = axis.get_major_formatter()
            if not isinstance(formatter, PlainFormatter):  # the user's, of unknown habits
                formatter = PlainFormatter(aligned=True)
            labels = formatter.format_ticks(ticks)
            widths = np.array(
                [1.0 if along else 0.6 * len(label) + 0.4 * ("%" in label) for label in labels]
            )
            gaps = np.diff(scale.transform(ticks)) / extent * ems
            if (gaps >= (widths[1:] + widths[:-1]) / 2 + 0.7).all():
                return ticks
        # The two ends still give the axis a scale.
        ends = ticks[[0, -1]]
        is_apart = (
            len(ticks) > 1 and np.ptp(scale.transform(ends)) / extent * ems > widths.max() + 0.5
        )
        return ends if is_apart else ticks[:1]


class NumberLocator(RoomyLocator):
    def __init__(self, integer: bool = False) -> None:
        self.integer = integer

    def candidates(self, low: float, high: float) -> Iterator[Array]:
        for bins in (7, 5, 4, 3, 2, 1):
            locator = MaxNLocator(bins, steps=[1, 2, 5, 10], integer=self.integer, min_n_ticks=2)
            yield np.asarray(locator.tick_values(low, high))


class RatioLocator(RoomyLocator):
    """For a log axis: 0.5, 1, 2, 5, and fewer where that is too many."""

    def nonsingular(self, v0: float, v1: float) -> tuple[float, float]:
        low, high = sorted((v0, v1))
        high = high if 0 < high < np.inf else 10.0
        low = low if low > 0 else high / 1000
        return (low / 2, high * 2) if low == high else (low, high)

    def candidates(self, low: float, high: float) -> Iterator[Array]:
        if high / low < 3.5:
            yield from NumberLocator().candidates(low, high)
            return
        powers = np.arange(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
        if high / low <= 8:
            yield np.outer(10.0**powers, (1, 1.5, 2, 3, 5, 7)).ravel()
        if high / low <= 2500:
            yield np.outer(10.0**powers, (1, 2, 5)).ravel()
        if high / low <= 100:
            yield 2.0 ** np.arange(-2, 6)
            yield np.outer(10.0**powers, (1, 3)).ravel()
            yield np.array([0.2, 1, 5, 20])
        for step in (1, 2, 3, 5, 10, 20, 50, 100):
            yield 10.0 ** powers[powers % step == 0]


def number_axis(axis: Axis, *, log: bool = False, integer: bool = False) -> None:
    if log and axis.get_scale() != "log":
        (axis.axes.set_yscale if axis is axis.axes.yaxis else axis.axes.set_xscale)("log")
    log = axis.get_scale() == "log"
    axis.set_major_locator(RatioLocator() if log else NumberLocator(integer))
    axis.set_major_formatter(PlainFormatter(aligned=not log))
    if log:
        axis.set_minor_locator(NullLocator())
        axis.set_minor_formatter(NullFormatter())
