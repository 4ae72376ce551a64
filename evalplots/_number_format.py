"""A journal's house style for numbers."""

import math
import re
from dataclasses import dataclass

from evalplots._inputs.options import read_count, read_fraction
from evalplots._validation import check_choice

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_PLAIN_EXPONENTS = range(-4, 6)  # of the amounts from 0.0001 to under a million


@dataclass(frozen=True, kw_only=True)
class NumberFormat:
    """How numbers are printed in figures, on their ticks, and in captions and tables.

    Parameters
    ----------
    decimals : int, optional
        The digits after the mark. By default an estimate has three and a ratio two, and more
        where they would look like their limits.
    percent : bool, default False
        Print proportions of cases, such as sensitivity, as percentages. `decimals` then counts
        theirs: with 1, sensitivity reads 87.5%, AUC 0.875 and a ratio 1.25.
    separator : str, optional
        What stands between two limits, such as " to " or "-". The default is an en dash, and in
        Chinese ～. A dash gives way to "to" where it could be read as a minus.
    decimal_mark : {".", ",", "·"}, default "."
        With another mark than ".", thousands are set apart by a space.
    leading_zero : bool, default True
        False prints ".73" for a number that cannot exceed 1, as APA style asks.
    p_leading_zero : bool, default True
        False prints ".03" for P values alone, as JAMA does.
    p_digits : int, default 3
        A P value's decimals. It gets more where it would round to 0, or up to 0.05.
    p_significant : bool, default False
        Whether `p_digits` counts significant digits, as in The Lancet.
    p_floor : float, default 0.001
        Smaller P values print as under this.

    Examples
    --------
    >>> lancet = ep.NumberFormat(decimals=2, decimal_mark="·")
    >>> with ep.config_context(number_format=lancet):
    ...     ep.table(ep.metrics.confusion([[70, 10], [5, 15]]))["Sensitivity (95% CI)"].item()
    '0·75 (0·53–0·89)'
    """

    decimals: int | None = None
    percent: bool = False
    separator: str | None = None
    decimal_mark: str = "."
    leading_zero: bool = True
    p_leading_zero: bool = True
    p_digits: int = 3
    p_significant: bool = False
    p_floor: float = 0.001

    def __post_init__(self) -> None:
        if self.decimals is not None:
            read_count(self.decimals, "decimals", 0, 10)
        read_count(self.p_digits, "p_digits", 1, 10)
        read_fraction(self.p_floor, "p_floor")
        check_choice("decimal_mark", self.decimal_mark, (".", ",", "·"))
        for name in ("percent", "leading_zero", "p_leading_zero", "p_significant"):
            value = getattr(self, name)
            if not isinstance(value, bool):
                raise TypeError(f"{name} must be True or False; got {value!r}.")
        if not isinstance(self.separator, str | None):
            raise TypeError(f"separator must be a string; got {self.separator!r}.")
        if self.separator is not None and self.separator.strip() in ("", self.decimal_mark):
            raise ValueError(
                f"separator={self.separator!r} would not tell two limits apart. Use a dash, "
                '"; " or " to ".'
            )


def localized(number: str, style: NumberFormat, *, zero: bool = True) -> str:
    """Rewrite a number that Python printed with the style's decimal and thousands marks.

    With `zero=False`, the zero before the decimal mark is dropped.
    """
    if not zero:
        number = re.sub(r"(?<![\d,])0\.", ".", number)
    if style.decimal_mark == ".":
        return number
    return number.replace(",", "\N{NO-BREAK SPACE}").replace(".", style.decimal_mark)


def exponent_of(size: float) -> int:
    """Return the exponent of a number in scientific notation, once rounded to three digits."""
    if not math.isfinite(size):
        return 0
    return int(f"{size:.2e}".partition("e")[2])


def is_extreme(size: float) -> bool:
    """Whether an amount is so small or so large that a paper gives it a power of ten."""
    return exponent_of(size) not in _PLAIN_EXPONENTS


def power_of_ten(exponent: int) -> str:
    """Return text such as "10⁻⁷". Unlike a formula, it serves in tables as well as figures."""
    return "10" + str(exponent).translate(_SUPERSCRIPTS)
