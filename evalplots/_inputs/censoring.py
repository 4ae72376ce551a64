"""Follow-up as weights: each case whose outcome is known stands for those lost before it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from evalplots._typing import Array


class Horizon(NamedTuple):
    """What a caption says of a censored outcome. With no time, all follow-up counts."""

    time: float | None
    unit: str | None
    censored: int  # before it
    at_risk: int


class RiskSets(NamedTuple):
    """The censoring process at each distinct time before the horizon."""

    time_index: Array  # of each row; rows that reach the horizon share the last
    censored: Array  # the weight censored at each time
    remaining: Array  # the weight still followed after each time


@dataclass(frozen=True, eq=False)
class Followup:
    """Each row's time is `times[codes]`. At equal times, events come before censorings."""

    times: Array  # distinct, ascending
    codes: Array
    event: Array
    horizon: float | None
    unit: str | None
    weight: Array | None  # the user's
    counts: Array | None

    def take(self, rows: Array) -> "Followup":
        """These rows alone, whose weights are estimated anew."""
        weight, counts = (
            None if part is None else part[rows] for part in (self.weight, self.counts)
        )
        return replace(
            self, codes=self.codes[rows], event=self.event[rows], weight=weight, counts=counts
        )

    def _count_up_to(self, side: str) -> int:
        horizon = np.inf if self.horizon is None else self.horizon
        return int(np.searchsorted(self.times, horizon, side))  # type: ignore[call-overload]

    @cached_property
    def is_case(self) -> Array:
        return np.asarray(self.event & (self.codes < self._count_up_to("right")))

    @cached_property
    def is_lost(self) -> Array:
        """One censored exactly at the horizon is a control, as in a study of fixed length."""
        return np.asarray(~self.event & (self.codes < self._count_up_to("left")))

    @cached_property
    def sizes(self) -> Array:
        sizes = np.ones(len(self.codes)) if self.counts is None else self.counts
        return sizes if self.weight is None else sizes * self.weight

    @cached_property
    def has_losses(self) -> bool:
        return self.horizon is not None and bool(self.is_lost.any())

    @property
    def is_reached(self) -> bool:
        """Whether anybody is known to be free of the event at the horizon."""
        return bool(self.sizes @ ~(self.is_case | self.is_lost))

    @cached_property
    def _risk_sets(self) -> RiskSets:
        last = self._count_up_to("left")
        time_index = np.minimum(self.codes, last)
        censored = np.bincount(time_index, self.sizes * self.is_lost, last + 1)
        remaining = later(np.bincount(time_index, self.sizes, last + 1))
        return RiskSets(time_index, censored[:-1], remaining[:-1])

    @cached_property
    def inverse_weights(self) -> Array:
        """One over the Kaplan–Meier probability of being followed up to an event or the horizon."""
        time_index, censored, remaining = self._risk_sets
        odds = np.divide(censored, remaining, out=np.zeros(len(censored)), where=remaining > 0)
        return np.asarray(np.append(1, np.cumprod(1 + odds))[time_index] * ~self.is_lost)

    def allowing_for_weights(self, influence: Array) -> Array:
        """How much a row moves an estimate, given how much a unit of its inverse weight would.

        A row also moves the weights of all that come after it (Blanche and others, 2013).
        """
        time_index, censored, remaining = self._risk_sets
        direct = np.where(self.is_lost, 0, influence) * self.inverse_weights
        after = later(np.bincount(time_index, direct * self.sizes, len(censored) + 1))[:-1]
        remaining = np.where(remaining > 0, remaining, np.inf)
        if_lost = np.append(after / (remaining + censored), 0)
        if_staying = np.append(0, np.cumsum(if_lost[:-1] * censored / remaining))
        return np.asarray(direct + self.is_lost * if_lost[time_index] - if_staying[time_index])

    @property
    def summary(self) -> Horizon:
        cases = np.ones(len(self.codes)) if self.counts is None else self.counts
        lost = int(cases @ self.is_lost)
        return Horizon(self.horizon, self.unit, lost, int(cases @ ~self.is_case) - lost)


def later(values: Array) -> Array:
    """The sum of the values after each."""
    return np.append(np.cumsum(values[:0:-1])[::-1], 0)
