"""Numbers as a figure prints them."""

import math
from collections.abc import Iterable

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


def fixed(value: float, decimals: int) -> str:
    if math.isnan(value):
        return DASH
    text = "∞" if math.isinf(value) else f"{abs(value):,.{decimals}f}"
    return "−" + text if value < 0 and (text == "∞" or round(value, decimals)) else text


def proportion(value: float, decimals: int, *, percent: bool = False) -> str:
    """A number that is mostly between 0 and 1, never rounded to either unless it is that."""
    step, sign = 10.0**-decimals, ""
    if 1e-12 < value < step and float(f"{value:.{decimals}f}") == 0:
        value, sign = step, "<"
    elif 1e-12 < 1 - value < step and float(f"{value:.{decimals}f}") == 1:
        value, sign = 1 - step, ">"
    if percent and not math.isnan(value):
        return f"{sign}{fixed(100 * value, decimals - 2)}%"
    return sign + fixed(value, decimals)


def decimals_apart(*values: float) -> int:
    """The decimals at which no two values that differ look alike, up to six."""
    distinct = {round(value, 9) for value in values if math.isfinite(value)}
    enough = (
        d for d in range(DECIMALS, 6) if len({round(v, d) for v in distinct}) == len(distinct)
    )
    return next(enough, 6)


def significant(value: float, digits: int = 3) -> str:
    whole_digits = math.floor(math.log10(abs(value))) + 1 if value else 1
    return fixed(value, max(digits - whole_digits, 0))


def ratio(value: float, decimals: int = 2) -> str:
    """A ratio, which keeps a digit however small and stays short however large."""
    if 0 < value < 1e-4 or 1e6 <= value < math.inf:
        mantissa, _, exponent = f"{value:.1e}".partition("e")
        return f"{mantissa}e{int(exponent)}".replace("-", "−")
    if 0 < value < 10.0**-decimals:
        decimals = -math.floor(math.log10(value))
    return fixed(value, decimals)


def p_value(value: float, *, named: bool = False) -> str:
    if math.isnan(value):
        return f"P {DASH}" if named else DASH
    sign, text = "=", f"{value:.3f}"
    if value < 0.001:
        sign, text = "<", "0.001"
    elif 0.0495 <= value < 0.05:  # would round onto the line that readers look for
        text = f"{math.floor(value * 1e4) / 1e4:.4f}"
    return f"P {sign} {text}" if named else (sign + text).lstrip("=")


def level(value: float) -> str:
    return f"{value * 100:g}%"
