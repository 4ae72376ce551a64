"""Estimates as the cells of a table, with a metric's decimals the same in the whole figure."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial

from evalplots._canvas.state import AxesState
from evalplots._number_format import exponent_of, is_extreme, power_of_ten
from evalplots._plots._shared.numbers import (
    DECIMALS,
    decimals_apart,
    decimals_for_amount,
    size_of_amount,
)
from evalplots._plots._shared.translations import Translator, as_metric, translator
from evalplots.metrics import Difference, Estimate
from evalplots.metrics._comparison.differences import ROUNDING_ERROR
from evalplots.metrics._comparison.kinds.base import Metric


def as_estimate(value: Estimate | float) -> Estimate:
    """Return an estimate as it is, and a bare number as an estimate with no interval."""
    return value if isinstance(value, Estimate) else Estimate(value)


def decimals_key(metric: Metric) -> str:
    """The key under which a figure keeps a metric's decimals."""
    return f"the user's {metric.label}" if metric.is_users else metric.name


@dataclass(frozen=True)
class Printed:
    """An estimate, with digits enough to tell it from its limits, and from 0 and 1."""

    tr: Translator
    metric: Metric
    estimate: Estimate
    percent: bool = False  # even where the format does not ask for it
    spread: float | None = None  # a standard deviation, which follows after ±
    follows_power: bool = False  # whether it has a power of ten because others of its metric do
    is_signed: bool = False  # whether its column has negative limits, beside which a dash misleads

    @property
    def is_difference(self) -> bool:
        return isinstance(self.estimate, Difference)

    @property
    def key(self) -> str:
        """The key under which the figure keeps these decimals.

        Differences have their own, and so have numbers with a power of ten.
        """
        return f"mantissa of {self._column}" if self.exponent else self._column

    @property
    def power_key(self) -> str:
        """The key under which the figure keeps 1 if these numbers have powers of ten, or else 0."""
        is_limit = self._column in ("lower_limit", "upper_limit")
        return f"power of {'limits' if is_limit else self._column}"

    @property
    def _column(self) -> str:
        """A name for the numbers that are printed alike: a metric's, or its differences."""
        key = decimals_key(self.metric)
        return f"difference in {key}" if self.is_difference else key

    @property
    def needs(self) -> dict[str, int]:
        """What it asks of the figure, by key. Another amount may yet give it a power of ten."""
        needs = {form.key: form.decimals for form in self.forms}
        if self.metric.printed_as == "amount":
            needs[self.power_key] = int(self.exponent != 0)
        return needs

    @property
    def forms(self) -> list["Printed"]:
        """The ways in which it may be printed: as by itself, and beside powers of ten."""
        return [self, self._beside_powers] if self.metric.printed_as == "amount" else [self]

    @cached_property
    def _beside_powers(self) -> "Printed":
        """The same amount, in a figure where another of its metric has a power of ten."""
        return replace(self, follows_power=True)

    def _form_in(self, figure: Mapping[str, int]) -> "Printed":
        """Return the form that all numbers of its metric have in the figure."""
        return self._beside_powers if figure.get(self.power_key) else self

    @cached_property
    def exponent(self) -> int:
        """That of the power of ten which a very small or large amount is given; otherwise 0."""
        if self.metric.printed_as != "amount":
            return 0
        if not (self.follows_power or is_extreme(self._size)):
            return 0
        if self._size > 1 and self.tr.style.decimals == 0:  # the user asks for whole numbers
            return 0
        return exponent_of(self._size)

    @property
    def _size(self) -> float:
        """The size of an amount."""
        return size_of_amount(self.estimate.value, *self._limits)

    @property
    def _limits(self) -> tuple[float, ...]:
        """The interval's limits; or the spread, for a mean that is near zero beside it."""
        if self.spread is not None and self.spread > 2 * abs(self.estimate.value):
            return (self.spread,)
        return self.estimate.low, self.estimate.high

    def _mantissa(self, amount: float) -> float:
        """Return the value, or a number that is printed beside it, without the power of ten."""
        return amount / 10.0**self.exponent

    def decimals_apart_from(self, other: float) -> int:
        """Return the decimals at which the value does not look like another of its metric."""
        if self.metric.printed_as == "amount":
            return decimals_for_amount(self._mantissa(self.estimate.value), self._mantissa(other))
        return decimals_apart(self.estimate.value, other)

    @cached_property
    def decimals(self) -> int:
        """The fewest decimals that this estimate needs."""
        value = self.estimate.value
        limits = (self.estimate.low, self.estimate.high)
        size = abs(value)
        if self.metric.printed_as == "gain":  # in AP, of which a ten-thousandth does not matter
            return DECIMALS
        if self.metric.printed_as == "amount":
            return decimals_for_amount(*map(self._mantissa, (value, *self._limits)))
        if self.metric.printed_as == "distance":
            return _decimals_for_digits(size, 2) if 0 < size < 0.01 else 2
        if 10 <= size < math.inf:  # an amount
            return max(_decimals_for_digits(size, 4), 0)
        if self.is_difference:
            return decimals_apart(0, value, *limits)
        decimals = max(decimals_apart(value, other) for other in (0, 1, *limits))
        if ROUNDING_ERROR < value < 0.01:  # as a rare outcome's numbers are
            decimals = max(decimals, min(_decimals_for_digits(value, 2), 6))
        return decimals

    def __call__(self, decimals: Mapping[str, int]) -> str:
        """Return the text, given the decimals that the figure needs for each metric."""
        form = self._form_in(decimals)
        places = form._decimals_in(decimals)
        if places not in form._texts:
            form._texts[places] = form._with_interval(places)
        return form._texts[places]

    @cached_property
    def _texts(self) -> dict[int, str]:
        """The texts so far, by their decimals. A layout asks for them in each of its passes."""
        return {}

    def _with_interval(self, decimals: int) -> str:
        """Return the value with its interval, or with its spread."""
        number = partial(self._number, decimals=decimals)
        if self.spread is None:
            return self._with_power(
                self.tr.estimate(self.estimate, number, signed=self.is_difference or self.is_signed)
            )
        text = f"{number(self.estimate.value)} ± {number(self.spread)}"
        return self._with_power(f"({text})") if self.exponent else text

    def _with_power(self, mantissas: str) -> str:
        """Return the text with the power of ten that its numbers share, if they have one."""
        return f"{mantissas} × {power_of_ten(self.exponent)}" if self.exponent else mantissas

    def value(self, decimals: Mapping[str, int]) -> str:
        """Return the text of the value alone, for a table whose intervals have a column."""
        form = self._form_in(decimals)
        return form._with_power(form._number(self.estimate.value, form._decimals_in(decimals)))

    def limits(self, decimals: Mapping[str, int], *, signed: bool) -> str:
        """Return the text of the interval alone. `signed` is for a column with negative limits."""
        if not self.estimate.has_interval:
            return ""
        form = self._form_in(decimals)
        number = partial(form._number, decimals=form._decimals_in(decimals))
        span = self.tr.span(number(self.estimate.low), number(self.estimate.high), signed=signed)
        return form._with_power(span)

    def _decimals_in(self, figure: Mapping[str, int]) -> int:
        """The decimals to print, given those that the figure needs for each metric."""
        return max(self.decimals, figure.get(self.key, 0))

    def _number(self, value: float, decimals: int) -> str:
        """Return the value or a limit as text, in the form that suits the metric."""
        tr = self.tr
        kind = self.metric.printed_as
        if kind == "proportion" and (self.percent or tr.style.percent):
            return tr.proportion(value, decimals, percent=True)
        if kind == "amount":
            return tr.amount(self._mantissa(value), decimals)
        if self.is_difference or kind == "distance":
            return tr.fixed(value, decimals)
        if kind == "ratio":
            return tr.ratio(value)
        if kind == "coefficient":
            return tr.coefficient(value)
        return tr.score(value, decimals)


def _decimals_for_digits(size: float, digits: int) -> int:
    """The decimals that give a positive number so many significant digits."""
    return digits - 1 - math.floor(math.log10(size))


def printed(
    state: AxesState,
    metric: Metric | str,
    value: Estimate | float,
    *,
    percent: bool = False,
    spread: float | None = None,
) -> Printed:
    """Return the words for a number that the figure shows, and record it for the caption."""
    words = Printed(translator(state), as_metric(metric), as_estimate(value), percent, spread)
    for key, needed in words.needs.items():
        need_decimals(state, key, needed)
    record_estimate(state, words.metric, words.estimate)
    return words


def record_estimate(state: AxesState, metric: Metric | str, estimate: Estimate) -> None:
    """Note that the figure shows this estimate, so that its caption names the method."""
    state.layers[-1].estimates.append((as_metric(metric), estimate))


def need_decimals(state: AxesState, key: str, decimals: int) -> None:
    """Ask the figure for at least these decimals."""
    state.decimals[key] = max(state.decimals.get(key, 0), decimals)


def shared_level(estimates: Iterable[Estimate]) -> float | None:
    """The confidence level of those estimates that have an interval, for their header."""
    return next((estimate.level for estimate in estimates if estimate.level), None)


@dataclass(frozen=True)
class Worded:
    """A table's cell that has its own wording, with the estimate or the test behind it."""

    text: str
    metric: Metric
    estimate: Estimate

    def __call__(self, decimals: Mapping[str, int]) -> str:
        return self.text


class PValue(Worded):
    """A table's cell that holds the P value of a difference."""
