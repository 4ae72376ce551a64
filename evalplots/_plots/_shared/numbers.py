"""Numbers as a figure prints them."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from evalplots._number_format import NumberFormat, localized

DASH = "–"  # for what is undefined
DECIMALS = 3  # the least that an estimate has
_MOST_DECIMALS = 4


def decimals_for(proportions: Iterable[float], least: int = 2, most: int = _MOST_DECIMALS) -> int:
    """Return the fewest decimals at which no value looks like 0 or 1 unless it is."""
    apart = [min(abs(v), abs(1 - v)) for v in proportions if math.isfinite(v)]
    nearest = min((distance for distance in apart if distance > 1e-12), default=1)
    for decimals in range(least, most):
        if round(nearest, decimals) and nearest > 0.5 * 10**-decimals:
            return decimals
    return most


def decimals_apart(*values: float) -> int:
    """Return the fewest decimals, up to six, at which no two values that differ look alike."""
    distinct = {round(value, 9) for value in values if math.isfinite(value)}
    for decimals in range(DECIMALS, 6):
        if len({round(value, decimals) for value in distinct}) == len(distinct):
            return decimals
    return 6


def size_of_amount(value: float, *limits: float) -> float:
    """Return the size that decides an amount's digits. A value near zero takes its limits'."""
    sizes = [abs(value), *(abs(limit) / 2 for limit in limits)]
    return max(filter(math.isfinite, sizes), default=0)


def decimals_for_amount(value: float, *limits: float) -> int:
    """Return the decimals for an amount and for its limits.

    The value gets three significant digits, and up to five if it would look like a limit.
    """
    largest = size_of_amount(value, *limits)
    if largest == 0:
        return 0
    least = 2 - math.floor(math.log10(largest))
    others = [limit for limit in limits if math.isfinite(limit) and limit != value]
    for decimals in (max(least, 0), max(least + 1, 0)):
        if all(round(limit, decimals) != round(value, decimals) for limit in others):
            return decimals
    return max(least + 2, 0)


@dataclass(frozen=True)
class NumberPrinter:
    """Turns numbers into text in one format.

    A method's `decimals` are the usual ones, which the user's format overrules.
    """

    style: NumberFormat

    def plain(self, number: object) -> str:
        """Return a number that is rounded already, such as a threshold, in the format's marks."""
        return localized(str(number), self.style).replace("-", "−")

    def count(self, count: float, decimals: int = 0) -> str:
        """Return a number with thousands separators, to exactly these decimals."""
        return localized(_fixed(count, decimals), self.style)

    def fixed(self, value: float, decimals: int) -> str:
        """Return a number to these decimals, or to those of the user's format."""
        return self.count(value, self._decimals(decimals))

    def score(self, value: float, decimals: int = DECIMALS) -> str:
        """Return a number that cannot exceed 1, never rounded to 0 or 1 unless it is that."""
        text = _bounded(value, self._decimals(decimals))
        return localized(text, self.style, zero=self.style.leading_zero)

    def proportion(self, value: float, decimals: int = DECIMALS, *, percent: bool = False) -> str:
        """Return a proportion of cases, as a percentage if `percent` or the format asks.

        `decimals` are those of the fraction.
        """
        if not (percent or self.style.percent) or math.isnan(value):
            return self.score(value, decimals)
        decimals = decimals if self.style.decimals is None else self.style.decimals + 2
        return localized(_bounded(value, decimals, 2), self.style) + "%"

    def significant(self, value: float, digits: int = 3) -> str:
        """Return a number to `digits` significant digits, but with all its whole digits."""
        whole_digits = math.floor(math.log10(abs(value))) + 1 if value else 1
        return self.count(value, max(digits - whole_digits, 0))

    def ratio(self, value: float, decimals: int = 2) -> str:
        """Return a ratio, which keeps a digit however small and stays short however large."""
        if 0 < value < 1e-4 or 1e6 <= value < math.inf:
            mantissa, _, exponent = f"{value:.1e}".partition("e")
            return self.plain(f"{mantissa}e{int(exponent)}")
        decimals = self._ratio_decimals(decimals)
        if 0 < value < 10.0**-decimals:
            decimals = -math.floor(math.log10(value))
        return self.count(value, decimals)

    def coefficient(self, value: float) -> str:
        """Return a coefficient, such as a calibration slope, to the decimals of a ratio."""
        return self.count(value, self._ratio_decimals(2))

    def amount(self, value: float, decimals: int) -> str:
        """Return a number that has a unit, such as an RMSE, to these decimals or the format's."""
        return self.count(value, self._ratio_decimals(decimals))

    def p_value(self, value: float) -> str:
        """Return a P value to the format's digits, or as "<" its floor or ">0.999"."""
        style = self.style
        if math.isnan(value):
            return DASH
        floor = np.format_float_positional(style.p_floor)
        if value < style.p_floor:
            return self.p_text(f"<{floor}")
        first_place = -math.floor(math.log10(value))  # of its first digit that is not 0
        decimals = style.p_digits
        if style.p_significant:
            floor_decimals = len(floor) - len("0.")
            decimals = min(max(first_place, 1) + style.p_digits - 1, floor_decimals)
        decimals = max(decimals, first_place)
        if value < 0.05 <= round(value, decimals):
            # It would round onto the line that readers look for, so it is cut off instead.
            decimals += 1
            value = math.floor(value * 10**decimals) / 10**decimals
        text = f"{value:.{decimals}f}"
        if decimals >= 2 and float(text) == 1:
            text = ">0." + "9" * decimals
        return self.p_text(text)

    def p_text(self, text: str) -> str:
        """Return a rounded P value with the format's decimal mark and leading zero."""
        return localized(
            text, self.style, zero=self.style.leading_zero and self.style.p_leading_zero
        )

    def percentage(self, value: float) -> str:
        """Return a setting, such as a level of confidence, as a percentage that is not rounded."""
        return self.plain(f"{value * 100:g}%")

    def _ratio_decimals(self, usual: int) -> int:
        """Return a ratio's decimals: the user's, at least 2 beside percentages, or else `usual`."""
        if self.style.decimals is None:
            return usual
        return max(self.style.decimals, 2 if self.style.percent else 0)

    def _decimals(self, usual: int) -> int:
        """Return a fraction's decimals: those of the user's format, or else `usual`."""
        if self.style.decimals is None:
            return usual
        if self.style.percent:  # then the user's decimals are those of a percentage
            return self.style.decimals + 2
        return self.style.decimals


def _fixed(value: float, decimals: int) -> str:
    """Return a number with commas and a true minus, which it lacks if it rounds to 0."""
    if math.isnan(value):
        return DASH
    text = "∞" if math.isinf(value) else f"{abs(value):,.{decimals}f}"
    return "−" + text if value < 0 and (text == "∞" or round(value, decimals)) else text


def _bounded(value: float, decimals: int, shift: int = 0) -> str:
    """Return a fraction as text, with "<" or ">" where it would round to 0 or 1.

    A `shift` of 2 gives a percentage. `decimals` are those of the fraction.
    """
    step = 10.0**-decimals
    sign = ""
    if decimals and 1e-12 < value < step and float(f"{value:.{decimals}f}") == 0:
        value, sign = step, "<"
    elif decimals and 1e-12 < 1 - value < step and float(f"{value:.{decimals}f}") == 1:
        value, sign = 1 - step, ">"
    return sign + _fixed(value * 10**shift, decimals - shift)
