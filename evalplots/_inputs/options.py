"""Checks of the small arguments: levels, fractions and interval settings."""

import math
import numbers
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np

from evalplots._inputs.arrays import to_array, to_numbers
from evalplots._typing import Array
from evalplots._validation import check_choice

_MOST_BINS = 1000


@dataclass(frozen=True)
class Confidence:
    """How intervals are made."""

    level: float | None = 0.95
    method: str | None = None
    n_boot: int = 2000
    seed: int = 0
    few_groups: int | None = None  # the number of groups, if it is too small for any interval
    search: Any = None  # the thresholds that a rule chose among on these rows: a ThresholdSearch

    @property
    def note(self) -> str:
        """The words to add to an interval method's name if a rule searched the thresholds."""
        return "" if self.search is None else ", simultaneous over thresholds"

    @property
    def tail(self) -> float:
        """The probability beyond each limit."""
        if self.level is None:
            return math.nan
        alpha = 1 - self.level
        if self.search is not None:
            alpha = self.search.pointwise(alpha)
        return float(alpha) / 2

    def critical(self, df: Any = None) -> Any:
        """The normal quantile of the limits or, given degrees of freedom, Student's."""
        if self.level is None:
            return math.nan
        if df is None:
            return NormalDist().inv_cdf(1 - self.tail)
        from scipy.special import stdtrit

        return stdtrit(np.maximum(df, 1), 1 - self.tail)


def read_confidence(
    ci: Any,
    ci_method: str | None = None,
    n_boot: Any = 2000,
    random_state: Any = 0,
    methods: Collection[str] = (),
) -> Confidence:
    """Check the options for intervals. `methods` are the values `ci_method` may have."""
    check_choice("ci_method", ci_method, (None, *methods))
    if isinstance(ci, bool):
        ci = 0.95 if ci else None
    level = None if ci is None else read_fraction(ci, "ci")
    if level is None and ci_method not in (None, "exact"):  # which changes the estimate too
        raise ValueError(f"ci_method={ci_method!r} has no effect with ci=None. Pass ci=0.95.")
    seed = int(np.random.default_rng(random_state).integers(2**63))
    resamples = read_count(n_boot, "n_boot", least=20, most=1_000_000)
    return Confidence(level, ci_method, resamples, seed)


@dataclass(frozen=True, kw_only=True)
class IntervalOptions:
    """The options for intervals, as the user gave them, with the public functions' defaults."""

    ci: Any = 0.95
    ci_method: str | None = None
    n_boot: Any = 2000
    random_state: Any = 0

    def read(self, methods: Collection[str] = ()) -> Confidence:
        """Check them. `methods` are the values that `ci_method` may have."""
        return read_confidence(self.ci, self.ci_method, self.n_boot, self.random_state, methods)


def read_number(value: Any, name: str) -> float:
    """Return a finite real number as a float, and refuse anything else, booleans too."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a number; got {value!r}.")
    if not math.isfinite(value):
        raise ValueError(f"{name} must be finite; got {value!r}.")
    return float(value)


def read_positive(value: Any, name: str) -> float:
    """Return a finite number above zero as a float, and refuse anything else."""
    number = read_number(value, name)
    if number <= 0:
        raise ValueError(f"{name} must be above zero; got {value!r}.")
    return number


def read_fraction(value: Any, name: str, *, zero: bool = False, one: bool = False) -> float:
    """A number between 0 and 1; `zero` and `one` admit the ends."""
    number = read_number(value, name)
    is_admitted_end = (zero and number == 0) or (one and number == 1)
    if not (0 < number < 1 or is_admitted_end):
        hint = f" For {number:g}%, pass {number / 100:g}." if 1 < number < 100 else ""
        raise ValueError(f"{name} must lie between 0 and 1; got {value!r}.{hint}")
    return number


def read_cut_off(value: Any, lowest: float, highest: float) -> float:
    """Read a threshold for scores that run from `lowest` to `highest`.

    A percentage is refused for probabilities, and a probability for percentages.
    """
    number = read_number(value, "threshold")
    are_probabilities = lowest >= 0 and highest <= 1
    are_percentages = lowest >= 1 and 10 < highest <= 100
    if are_probabilities and not 0 <= number <= 1:
        hint = f" For {number:g}%, pass {number / 100:g}." if 2 <= number <= 100 else ""
        raise ValueError(f"threshold={value!r}, but the scores lie between 0 and 1.{hint}")
    if are_percentages and 0 < number < 1:
        raise ValueError(
            f"threshold={value!r} flags every case: the scores run from {lowest:g} to "
            f"{highest:g}. If they are percentages, pass {100 * number:g}."
        )
    return number


def read_count(value: Any, name: str, least: int = 1, most: float = math.inf) -> int:
    """Return a whole number from `least` to `most`, and refuse anything else."""
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise TypeError(f"{name} must be a whole number; got {value!r}.")
    if int(value) < least:
        raise ValueError(f"{name} must be at least {least}; got {value!r}.")
    if int(value) > most:
        raise ValueError(f"{name} must be at most {most:,}; got {value!r}.")
    return int(value)


def read_bins(value: Any) -> int | Array:
    """Read `bins=`, which is a number of bins or their edges."""
    if np.isscalar(value):
        return read_count(value, "bins", most=_MOST_BINS)
    edges = to_numbers(to_array(value, "bins"), "bins").astype(float)
    has_valid_shape = edges.ndim == 1 and 2 <= len(edges) <= _MOST_BINS + 1
    if has_valid_shape and np.isfinite(edges).all() and (np.diff(edges) > 0).all():
        return edges
    raise ValueError("bins must be a number, or from 2 to 1,001 edges in rising order.")


def for_each_model(option: Any, names: list[str], keyword: str = "threshold") -> dict[str, Any]:
    """Return an option's value for each model, by the model's name.

    The user gives, as `keyword`, one value for all models, a list in their order, or a mapping for
    some of them. Models that a mapping omits are omitted from the result.
    """
    if isinstance(option, list | tuple):
        if len(option) != len(names):
            raise ValueError(f"{keyword} has {len(option)} values for {len(names)} models.")
        return dict(zip(names, option, strict=True))
    if not isinstance(option, Mapping):
        return dict.fromkeys(names, option)
    for name in option:
        check_choice(f"Each key of {keyword}", str(name), names)
    return {str(name): value for name, value in option.items()}
