"""A tested difference, and the adjustment of P values for several comparisons."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from evalplots._inputs.options import Confidence
from evalplots._typing import Array
from evalplots.metrics._result import Estimate

ROUNDING_ERROR = 1e-12  # in a number whose scale is 1


@dataclass(frozen=True, repr=False, eq=False)
class Difference(Estimate):
    """One model's metric minus another's, or one subgroup's minus another's.

    Attributes
    ----------
    value, low, high : float
        The difference and its interval, not adjusted for other comparisons.
    method : str
        The test.
    p_value : float
        Two-sided, and not adjusted.
    p_adjusted : float
        Holm's adjustment, over this metric's comparisons; `p_value` again under ``adjust=None``.
    """

    p_value: float = math.nan
    p_adjusted: float = math.nan
    _df: float | None = field(default=None, kw_only=True)  # of a t test

    def _summary(self) -> str:
        return f"{super()._summary()}, p_value={self.p_value:.3g}, p_adjusted={self.p_adjusted:.3g}"

    def _columns(self) -> dict[str, Any]:
        """Return the cells that this test adds to a row of a data frame."""
        limits = {"difference_low": self.low, "difference_high": self.high}
        p_values = {"p_value": self.p_value, "p_adjusted": self.p_adjusted}
        return {"difference": self.value, **limits, **p_values, "test": self.method}

    def _reversed(self) -> "Difference":
        """Return the same test for the opposite difference: b minus a, for a minus b."""
        return replace(self, value=-self.value, low=-self.high, high=-self.low)


def holm(p_values: Array) -> Array:
    """Return P values under Holm's (1979) step-down adjustment. NaN stays, and is not counted."""
    order = np.argsort(p_values)  # NaN last
    remaining = np.isfinite(p_values).sum() - np.arange(len(order))
    adjusted = np.empty(len(order))
    adjusted[order] = np.minimum(np.maximum.accumulate(p_values[order] * remaining), 1)
    return adjusted


def adjusted(
    tests: Mapping[tuple[Any, Any], Difference], a: Any, b: Any, adjust: Any
) -> Difference:
    """Return the test of a minus b, with its P value adjusted over all `tests` if `adjust`.

    `tests` may have the pair in either order.
    """
    pair = (a, b) if (a, b) in tests else (b, a)
    p_values = np.array([test.p_value for test in tests.values()])
    if adjust:
        p_values = holm(p_values)
    position = list(tests).index(pair)
    test = replace(tests[pair], p_adjusted=float(p_values[position]))
    return test if pair == (a, b) else test._reversed()


def searched_p(p_value: float, confidence: Confidence) -> float:
    """Return the P value, adjusted for a threshold that was chosen on the same rows, if any."""
    return p_value if confidence.search is None else float(confidence.search.adjusted(p_value))


def mover_margins(first: Estimate, second: Estimate, correlation: float) -> Array:
    """Return how far the limits of first − second lie below and above that difference.

    This is MOVER, the method of variance estimates recovery (Zou and Donner 2008).
    """
    of_first = np.abs(np.array([first.low, first.high]) - first.value)
    of_second = np.abs(np.array([second.high, second.low]) - second.value)
    with np.errstate(invalid="ignore"):
        squares = (of_first - of_second) ** 2 + 2 * (1 - correlation) * of_first * of_second
        return np.asarray(np.sqrt(squares))


def zero_if_rounding(value: float, scale: float) -> float:
    """Return 0 for what is only the rounding error of numbers of this size, and else the value."""
    return 0.0 if abs(value) < ROUNDING_ERROR * scale else value


def difference_of(first: float, second: float) -> float:
    """Return first − second, which is exactly 0 if they differ only by rounding."""
    return zero_if_rounding(first - second, abs(first))


def has_spread(variance: float, scale: float) -> bool:
    """Return whether a variance is more than the rounding error of numbers of this size."""
    error = ROUNDING_ERROR * scale
    return bool(variance > error * error)


def no_difference(method: str | None, level: float | None) -> Difference:
    """Return the test of two models that never differ."""
    return Difference(0.0, 0.0, 0.0, method, level, p_value=1.0)


def from_variance(
    value: float,
    variance: float,
    method: str,
    df: float | None,
    confidence: Confidence,
    scale: float = 1.0,
) -> Difference:
    """Test a difference of known variance against 0: by t with `df`, or by z if that is None.

    `scale` is the size of the numbers behind it, by which rounding error is judged.
    """
    from scipy.special import ndtr, stdtr

    value = zero_if_rounding(value, scale)
    if not has_spread(variance, scale):
        # The models never differ, or always by the same amount.
        if value == 0:
            return no_difference(method, confidence.level)
        return Difference(value, method=method)
    error = math.sqrt(variance)
    half = float(confidence.critical(df)) * error
    statistic = abs(value) / error
    tail = ndtr(-statistic) if df is None else stdtr(df, -statistic)
    p_value = searched_p(2 * float(tail), confidence)
    low, high = value - half, value + half
    return Difference(value, low, high, method, confidence.level, p_value, _df=df)


def adjusted_by_family(
    tests: Mapping[Any, Difference], family_of: Callable[[Any], Any]
) -> dict[Any, Difference]:
    """Return the tests with Holm's adjustment over those whose keys have the same family."""
    adjusted_tests = dict(tests)
    for family in dict.fromkeys(map(family_of, tests)):
        keys = [key for key in tests if family_of(key) == family]
        p_values = holm(np.array([tests[key].p_value for key in keys]))
        for key, p_value in zip(keys, p_values.tolist(), strict=True):
            adjusted_tests[key] = replace(tests[key], p_adjusted=p_value)
    return adjusted_tests
