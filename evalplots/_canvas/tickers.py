"""Tick locators that count the room which their labels really take."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, Literal

import numpy as np
from matplotlib.axis import Axis
from matplotlib.ticker import (
    FixedLocator,
    Locator,
    MaxNLocator,
    NullFormatter,
    NullLocator,
    ScalarFormatter,
)

from evalplots._number_format import NumberFormat, localized
from evalplots._typing import Array

# What an axis' numbers are: of cases, always in percent, or other numbers that cannot exceed 1.
Unit = Literal["proportion", "percent", "score"] | None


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


class NameFormatter(ScalarFormatter):
    """Being a ScalarFormatter, it lets ``ax.ticklabel_format`` reach the other axis."""

    def __init__(self, places: Any, names: Sequence[str]) -> None:
        super().__init__()
        self.names = list(names)
        self.position = {float(place): i for i, place in enumerate(places)}
        self.fitted: dict[str, str] = {}

    def set_locs(self, locs: Any) -> None:
        """Names have no offset and no exponent to work out."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        name = self.names[self.position[x]] if x in self.position else ""
        return self.fitted.get(name, name)


class PlainFormatter(ScalarFormatter):
    """Numbers as people write them, until ``ax.ticklabel_format`` asks for matplotlib's own.

    With `aligned`, all but 0 and 1 have equal decimals.
    """

    def __init__(self, aligned: bool, style: NumberFormat, unit: Unit = None) -> None:
        super().__init__()
        self.aligned, self.style, self.unit = aligned, style, unit
        self.is_plain = True

    def set_scientific(self, b: bool) -> None:
        super().set_scientific(b)
        self.is_plain = False

    def set_powerlimits(self, lims: tuple[int, int]) -> None:
        super().set_powerlimits(lims)
        self.is_plain = False

    def set_useOffset(self, val: bool | float) -> None:
        super().set_useOffset(val)
        self.is_plain = getattr(self, "is_plain", True) and val is False

    def set_useLocale(self, val: bool | None) -> None:
        super().set_useLocale(val)
        self.is_plain = getattr(self, "is_plain", True) and not val

    def set_locs(self, locs: Any) -> None:
        if not self.is_plain:
            super().set_locs(locs)

    def __call__(self, x: float, pos: int | None = None) -> str:
        return self.plain([x])[0] if self.is_plain else super().__call__(x, pos)

    def format_ticks(self, values: Any) -> list[str]:
        return self.plain(values) if self.is_plain else super().format_ticks(values)

    def plain(self, values: Any) -> list[str]:
        is_percent = self.unit == "percent" or (self.unit == "proportion" and self.style.percent)
        values = np.multiply(values, 100 if is_percent else 1)
        if self.aligned and len(values):  # zero, as a sum of steps, is often not quite zero
            values = np.where(np.abs(values) < 1e-10 * np.abs(values).max(), 0, values)
        labels = [_shortest(value) for value in values]
        if self.aligned and not any("e" in label for label in labels):
            decimals = max((len(label.partition(".")[2]) for label in labels), default=0)
            # In the middle of an axis, 1 is a number like any other.
            is_past = self.axis is not None and max(self.axis.get_view_interval()) > 1.4
            ends = (0,) if is_past else (0, 100 if is_percent else 1)
            labels = [f"{v + 0:,.{decimals * (v not in ends)}f}" for v in np.round(values, 12)]
        zero = self.style.leading_zero or is_percent or self.unit is None
        return [
            self.fix_minus(localized(label, self.style, zero=zero)) + "%" * is_percent
            for label in labels
        ]


def _shortest(x: float) -> str:
    if x and not 0.99e-5 <= abs(x) < 1e10:
        mantissa, _, exponent = f"{x:.6e}".partition("e")
        return f"{float(mantissa):g}e{int(exponent)}"
    return f"{x + 0:,.10g}" if abs(x) >= 1e-4 or not x else f"{x:.9f}".rstrip("0")


class RoomyLocator(Locator):
    """The first of several sets of ticks whose labels keep apart."""

    wanted: MaxNLocator | None = None  # what ax.locator_params asked for

    def set_params(self, **params: Any) -> None:
        self.wanted = MaxNLocator(steps=params.pop("steps", [1, 2, 2.5, 5, 10]), **params)
        self._key: Any = None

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
        candidates = self.candidates(low, high)
        if self.wanted is not None:
            air = 0.012 / 1.024 * (high - low)  # which a unit axis has beyond its ends
            even = np.asarray(self.wanted.tick_values(*np.round([low + air, high - air], 14)))
            if axis.get_scale() == "linear":
                return even
            candidates = (c for c in candidates if ((c >= low) & (c <= high)).sum() <= len(even))
        for values in candidates:
            slack = 1e-9 * (high - low if low <= 0 else low)
            inside = values[(values >= low - slack) & (values <= high + slack)]
            if not len(inside):
                continue
            ticks = inside
            formatter = axis.get_major_formatter()
            if not isinstance(formatter, PlainFormatter):  # the user's, of unknown habits
                formatter = PlainFormatter(True, NumberFormat())
            labels = formatter.plain(ticks)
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


def number_axis(
    axis: Axis, formatter: PlainFormatter, *, log: bool = False, integer: bool = False
) -> None:
    if log and axis.get_scale() != "log":
        (axis.axes.set_yscale if axis is axis.axes.yaxis else axis.axes.set_xscale)("log")
    log = axis.get_scale() == "log"
    axis.set_major_locator(RatioLocator() if log else NumberLocator(integer))
    formatter.aligned = not log
    axis.set_major_formatter(formatter)
    if log:
        axis.set_minor_locator(NullLocator())
        axis.set_minor_formatter(NullFormatter())
