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

from evalplots._number_format import NumberFormat, exponent_of, is_extreme, localized, power_of_ten
from evalplots._typing import Array

# What an axis' numbers are: of cases, always in percent, other numbers that cannot exceed 1, or
# measurements of any size.
Unit = Literal["proportion", "percent", "score", "amount"] | None

# Estimates for spacing tick labels, in ems.
_DIGIT_WIDTH = 0.6
_PERCENT_EXTRA = 0.4  # how much wider "%" is than a digit
_LABEL_GAP = 0.7
_END_LABEL_GAP = 0.5  # enough where only the two end ticks are left

_ENOUGH_TICKS = 5  # on a log axis of measurements
# The multiples of each power of ten that get a tick there, the sparsest first.
_MULTIPLES = (
    (1,),
    (1, 3),
    (1, 2, 5),
    (1, 2, 3, 5),
    (1, 1.5, 2, 3, 5, 7),
    (1, 1.5, 2, 2.5, 3, 4, 5, 6, 8),
)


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
    """Labels each place on an axis with its name, or the form of it that was fitted to the room.

    Being a ScalarFormatter, it lets ``ax.ticklabel_format`` reach the other axis.
    """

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
        self.aligned = aligned
        self.style = style
        self.unit = unit
        self.is_plain = True

    def set_scientific(self, b: bool) -> None:
        super().set_scientific(b)
        self.is_plain = False

    def set_powerlimits(self, lims: tuple[int, int]) -> None:
        super().set_powerlimits(lims)
        self.is_plain = False

    def set_useOffset(self, val: bool | float) -> None:
        super().set_useOffset(val)
        if val is not False:
            self.is_plain = False

    def set_useLocale(self, val: bool | None) -> None:
        super().set_useLocale(val)
        if val:
            self.is_plain = False

    def set_locs(self, locs: Any) -> None:
        if not self.is_plain:
            super().set_locs(locs)

    def __call__(self, x: float, pos: int | None = None) -> str:
        return self.plain([x])[0] if self.is_plain else super().__call__(x, pos)

    def format_ticks(self, values: Any) -> list[str]:
        return self.plain(values) if self.is_plain else super().format_ticks(values)

    def plain(self, values: Any) -> list[str]:
        """The labels for these ticks, in the number format and with no offset or common factor."""
        is_percent = self.unit == "percent" or (self.unit == "proportion" and self.style.percent)
        whole = 100 if is_percent else 1
        values = np.multiply(values, whole)
        if self.aligned and len(values):  # zero, as a sum of steps, is often not quite zero
            values = np.where(np.abs(values) < 1e-10 * np.abs(values).max(), 0, values)
        labels = [_shortest(value) for value in values]
        if self.aligned and not any("e" in label for label in labels):
            decimals = max((len(label.partition(".")[2]) for label in labels), default=0)
            labels = self._with_equal_decimals(values, decimals, whole)

        if self.unit == "amount":
            labels = self._with_powers_if_shorter(values, labels)

        has_leading_zero = self.style.leading_zero or is_percent or self.unit in (None, "amount")
        suffix = "%" if is_percent else ""
        return [
            self.fix_minus(localized(label, self.style, zero=has_leading_zero)) + suffix
            for label in labels
        ]

    def _with_powers_if_shorter(self, values: Array, labels: list[str]) -> list[str]:
        """Return labels such as "2×10⁻⁷" for very small or large amounts, and otherwise `labels`.

        Close values, such as 1,000,001 and 1,000,002, are shorter as they are.
        """
        sizes = np.abs(values[values != 0])
        if not len(sizes):
            return labels
        if self.aligned:
            powers = _with_shared_power(values)
            needs_power = is_extreme(sizes.max())
        else:
            powers = [_with_own_power(value) for value in values]
            needs_power = is_extreme(sizes.max()) or is_extreme(sizes.min())
        is_longer = max(map(len, powers)) > max(map(len, labels))
        has_exponent = any("e" in label for label in labels)
        return powers if has_exponent or (needs_power and not is_longer) else labels

    def _with_equal_decimals(self, values: Array, decimals: int, whole: int) -> list[str]:
        """Print the values with these decimals, but 0 and `whole` (1, or 100%) with none."""
        # In the middle of an axis, 1 is a number like any other.
        goes_past_one = self.axis is not None and max(self.axis.get_view_interval()) > 1.15
        ends = (0,) if goes_past_one else (0, whole)
        labels = []
        for value in np.round(values, 12):
            digits = 0 if value in ends else decimals
            labels.append(f"{value + 0:,.{digits}f}")  # adding 0 turns -0.0 into 0.0
        return labels


def _shortest(x: float) -> str:
    """A finite number with commas and no trailing zeros, or with an exponent if extreme."""
    if x == 0:
        return "0"
    if not 0.99e-5 <= abs(x) < 1e10:  # 0.99 lets in a 1e-5 that was rounded down
        mantissa, _, exponent = f"{x:.6e}".partition("e")
        return f"{float(mantissa):g}e{int(exponent)}"
    if abs(x) < 1e-4:  # where the format "g" would use an exponent
        return f"{x:.9f}".rstrip("0")
    return f"{x:,.10g}"


def _with_shared_power(values: Array) -> list[str]:
    """Label a linear axis' ticks with the power of ten of the largest, and with equal decimals."""
    exponent = exponent_of(np.abs(values).max())
    mantissas = values / 10.0**exponent
    decimals = max(len(f"{mantissa:.10g}".partition(".")[2]) for mantissa in mantissas)
    power = power_of_ten(exponent)
    return [f"{mantissa:.{decimals}f}×{power}" if mantissa else "0" for mantissa in mantissas]


def _with_own_power(value: float) -> str:
    """Label a log axis' tick, as in "10⁶" or "2×10⁶"; but from 1 to under 100, as it is."""
    exponent = exponent_of(value)
    if exponent in (0, 1):
        return _shortest(value)
    mantissa = f"{value / 10.0**exponent:.10g}"
    power = power_of_ten(exponent)
    return power if mantissa == "1" else f"{mantissa}×{power}"


class RoomyLocator(Locator):
    """Chooses the first of several sets of ticks whose labels keep apart."""

    wanted: MaxNLocator | None = None  # what ax.locator_params asked for
    _key: Any = None  # all that the cached ticks depend on

    def set_params(self, **params: Any) -> None:
        steps = params.pop("steps", [1, 2, 2.5, 5, 10])
        self.wanted = MaxNLocator(steps=steps, **params)
        self._key = None

    def candidates(self, low: float, high: float) -> Iterator[Array]:
        """Yield sets of ticks for this range, the densest first. They may reach beyond it."""
        raise NotImplementedError

    def __call__(self) -> Any:
        assert isinstance(self.axis, Axis)
        return self.tick_values(*self.axis.get_view_interval())

    def tick_values(self, vmin: float, vmax: float) -> Any:
        axis = self.axis
        assert isinstance(axis, Axis)
        pixels = axis.axes.bbox.size[1 if _is_vertical(axis) else 0]
        length = pixels * 72 / axis.axes.figure.dpi
        font_size = float(axis.get_major_ticks(1)[0].label1.get_fontsize())
        key = (vmin, vmax, round(length, 2), font_size)
        if self._key != key:  # matplotlib asks many times in each draw
            low, high = sorted((vmin, vmax))
            self._ticks = self._choose(axis, low, high, length / font_size)
            self._key = key
        return self._ticks

    def _choose(self, axis: Axis, low: float, high: float, ems: float) -> Array:
        """The ticks for an axis that shows `low` to `high` and is `ems` long."""
        candidates = self.candidates(low, high)
        if self.wanted is not None:
            padding = 0.012 / 1.024 * (high - low)  # which a unit axis has beyond its ends
            unpadded = np.round([low + padding, high - padding], 14)
            requested = np.asarray(self.wanted.tick_values(*unpadded))
            if axis.get_scale() == "linear":
                return requested
            candidates = (
                values
                for values in candidates
                if np.sum((values >= low) & (values <= high)) <= len(requested)
            )

        scale = axis.get_transform()
        extent = np.ptp(scale.transform(np.array([low, high])))
        slack = 1e-9 * (high - low if low <= 0 else low)
        ticks = np.array([low])
        for values in candidates:
            inside = values[(values >= low - slack) & (values <= high + slack)]
            if not len(inside):
                continue
            ticks = inside
            lengths = _label_lengths(axis, ticks)
            distances = np.diff(scale.transform(ticks)) / extent * ems
            if (distances >= (lengths[1:] + lengths[:-1]) / 2 + _LABEL_GAP).all():
                return ticks

        # No set fits, but the two ends of the last still give the axis a scale.
        if len(ticks) > 1:
            ends = ticks[[0, -1]]
            distance = np.ptp(scale.transform(ends)) / extent * ems
            if distance > lengths.max() + _END_LABEL_GAP:
                return ends
        return ticks[:1]


def _is_vertical(axis: Axis) -> bool:
    """Whether this is its Axes' y axis."""
    return axis is axis.axes.yaxis


def _label_lengths(axis: Axis, ticks: Array) -> Array:
    """About how much of the axis the label of each tick takes, in ems."""
    if _is_vertical(axis):
        return np.ones(len(ticks))
    formatter = axis.get_major_formatter()
    if not isinstance(formatter, PlainFormatter):  # the user's, of unknown habits
        formatter = PlainFormatter(aligned=True, style=NumberFormat())
    labels = formatter.plain(ticks)
    return np.array(
        [_DIGIT_WIDTH * len(label) + _PERCENT_EXTRA * label.count("%") for label in labels]
    )


class NumberLocator(RoomyLocator):
    """For a linear axis: steps of 1, 2 or 5 times a power of ten, whole ones if `integer`."""

    def __init__(self, integer: bool = False) -> None:
        self.integer = integer

    def candidates(self, low: float, high: float) -> Iterator[Array]:
        for bins in (7, 5, 4, 3, 2, 1):
            locator = MaxNLocator(bins, steps=[1, 2, 5, 10], integer=self.integer, min_n_ticks=2)
            yield np.asarray(locator.tick_values(low, high))


class MonthLocator(NumberLocator):
    """For an axis of months: steps that divide a year, or that are whole years."""

    def candidates(self, low: float, high: float) -> Iterator[Array]:
        steps = [step for step in (1, 2, 3, 6, 12, 24, 60, 120) if 2 <= (high - low) / step <= 8]
        for step in steps:
            yield step * np.arange(np.floor(low / step), np.ceil(high / step) + 1)
        yield from super().candidates(low, high)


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


class AmountLocator(RatioLocator):
    """For a log axis of measurements, off which values are read: five ticks or more if they fit."""

    def candidates(self, low: float, high: float) -> Iterator[Array]:
        sparse_to_dense = []
        for ticks in self._ever_denser(low, high):
            sparse_to_dense.append(ticks)
            if np.count_nonzero((ticks >= low) & (ticks <= high)) >= _ENOUGH_TICKS:
                break
        yield from reversed(sparse_to_dense)
        yield from super().candidates(low, high)

    def _ever_denser(self, low: float, high: float) -> Iterator[Array]:
        """Yield sets of round numbers for this range, the sparsest first."""
        if high / low < 3.5:  # where the axis is nearly linear
            for bins in (5, 7, 10, 15):
                yield np.asarray(MaxNLocator(bins, steps=[1, 2, 5, 10]).tick_values(low, high))
            return
        powers = np.arange(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
        for multiples in _MULTIPLES:
            yield np.outer(10.0**powers, multiples).ravel()


def number_axis(
    axis: Axis, formatter: PlainFormatter, *, log: bool = False, integer: bool = False
) -> None:
    """Give an axis this formatter and the locator for its scale, which `log` makes logarithmic."""
    if log and axis.get_scale() != "log":
        if _is_vertical(axis):
            axis.axes.set_yscale("log")
        else:
            axis.axes.set_xscale("log")
    is_log = axis.get_scale() == "log"
    log_locator = AmountLocator if formatter.unit == "amount" else RatioLocator
    axis.set_major_locator(log_locator() if is_log else NumberLocator(integer))
    formatter.aligned = not is_log
    axis.set_major_formatter(formatter)
    if is_log:
        axis.set_minor_locator(NullLocator())
        axis.set_minor_formatter(NullFormatter())
