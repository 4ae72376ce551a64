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
    """The decimals at which no value looks like 0 or 1 unless it is."""
    apart = [min(abs(v), abs(1 - v)) for v in proportions if math.isfinite(v)]
    nearest = min((distance for distance in apart if distance > 1e-12), default=1)
    return next(
        (d for d in range(least, most) if round(nearest, d) and nearest > 0.5 * 10**-d), most
    )


def decimals_apart(*values: float) -> int:
    """The decimals at which no two values that differ look alike, up to six."""
    distinct = {round(value, 9) for value in values if math.isfinite(value)}
    enough = (
        d for d in range(DECIMALS, 6) if len({round(v, d) for v in distinct}) == len(distinct)
    )
    return next(enough, 6)


@dataclass(frozen=True)
class NumberPrinter:
    """A method's `decimals` are the usual ones, which the user's format overrules."""

    style: NumberFormat

    def plain(self, number: object) -> str:
        """A number that is rounded already, such as a threshold."""
        return localized(str(number), self.style).replace("-", "−")

    def count(self, count: float, decimals: int = 0) -> str:
        return localized(_fixed(count, decimals), self.style)

    def fixed(self, value: float, decimals: int) -> str:
        return self.count(value, self._decimals(decimals))

    def score(self, value: float, decimals: int = DECIMALS) -> str:
        """A number that cannot exceed 1, never rounded to 0 or 1 unless it is that."""
        text = _bounded(value, self._decimals(decimals))
        return localized(text, self.style, zero=self.style.leading_zero)

    def proportion(self, value: float, decimals: int = DECIMALS, *, percent: bool = False) -> str:
        """A proportion of cases. `decimals` are those of the fraction."""
        if not (percent or self.style.percent) or math.isnan(value):
            return self.score(value, decimals)
        decimals = decimals if self.style.decimals is None else self.style.decimals + 2
        return localized(_bounded(value, decimals, 2), self.style) + "%"

    def significant(self, value: float, digits: int = 3) -> str:
        whole_digits = math.floor(math.log10(abs(value))) + 1 if value else 1
        return self.count(value, max(digits - whole_digits, 0))

    def ratio(self, value: float, decimals: int = 2) -> str:
        """A ratio, which keeps a digit however small and stays short however large."""
        if 0 < value < 1e-4 or 1e6 <= value < math.inf:
            mantissa, _, exponent = f"{value:.1e}".partition("e")
            return self.plain(f"{mantissa}e{int(exponent)}")
        decimals = self._ratio_decimals(decimals)
        if 0 < value < 10.0**-decimals:
            decimals = -math.floor(math.log10(value))
        return self.count(value, decimals)

    def coefficient(self, value: float) -> str:
        return self.count(value, self._ratio_decimals(2))

    def p_value(self, value: float) -> str:
        style = self.style
        if math.isnan(value):
            return DASH
        floor = np.format_float_positional(style.p_floor)
        if value < style.p_floor:
            return self.p_text(f"<{floor}")
        first = -math.floor(math.log10(value))  # the place of its first digit
        if style.p_significant:
            decimals = max(min(max(first, 1) + style.p_digits - 1, len(floor) - 2), first)
        else:
            decimals = max(style.p_digits, first)
        if (
            value < 0.05 <= round(value, decimals)
        ):  # would round onto the line that readers look for
            decimals += 1
            value = math.floor(value * 10**decimals) / 10**decimals
        text = f"{value:.{decimals}f}"
        return self.p_text(">0.99" if text == "1.00" else text)

    def p_text(self, text: str) -> str:
        return localized(
            text, self.style, zero=self.style.leading_zero and self.style.p_leading_zero
        )

    def percentage(self, value: float) -> str:
        """A setting, such as a level of confidence."""
        return self.plain(f"{value * 100:g}%")

    def _ratio_decimals(self, usual: int) -> int:
        given = self.style.decimals
        return usual if given is None else max(given, 2 * self.style.percent)

    def _decimals(self, usual: int) -> int:
        given = self.style.decimals
        return usual if given is None else given + 2 * self.style.percent


def _fixed(value: float, decimals: int) -> str:
    if math.isnan(value):
        return DASH
    text = "∞" if math.isinf(value) else f"{abs(value):,.{decimals}f}"
    return "−" + text if value < 0 and (text == "∞" or round(value, decimals)) else text


def _bounded(value: float, decimals: int, shift: int = 0) -> str:
    """Times ten to the power `shift`, with a sign where it would round to 0 or 1."""
    step, sign = 10.0**-decimals, ""
    if decimals and 1e-12 < value < step and float(f"{value:.{decimals}f}") == 0:
        value, sign = step, "<"
    elif decimals and 1e-12 < 1 - value < step and float(f"{value:.{decimals}f}") == 1:
        value, sign = 1 - step, ">"
    return sign + _fixed(value * 10**shift, decimals - shift)
