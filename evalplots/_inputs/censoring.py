"""Follow-up as weights: each case whose outcome is known stands for those lost before it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from evalplots._typing import Array


class Horizon(NamedTuple):
    """What a caption says of a censored outcome. With no time, all follow-up counts."""

    time: float | None
    unit: str | None
    censored: int  # before it
    at_risk: int
    event_name: str | None = None
    competing: int | None = None  # events by it; None if the outcome has no competing risks
    competing_names: tuple[str, ...] = ()  # if the user's codes for them are words

    @property
    def has_competing(self) -> bool:
        """Whether the outcome has competing risks, by this horizon or after it."""
        return self.competing is not None

    @property
    def limits_method(self) -> str:
        """The name of the method that gives an observed risk its limits."""
        return "log–log infinitesimal jackknife" if self.has_competing else "Greenwood"


class RiskSets(NamedTuple):
    """The censoring process at each distinct time of a censoring before the horizon."""

    time_index: Array  # of each row: how many of those times it outlasts
    censored: Array  # the weight censored at each time
    remaining: Array  # the weight still followed after each time


@dataclass(frozen=True, eq=False)
class Followup:
    """The follow-up of each row, and its inverse probability of censoring weights.

    A row's time is `times[codes]`. At equal times, events come before censorings.
    """

    times: Array  # distinct, ascending
    codes: Array
    event: Array  # a mask of the rows with the event of interest
    competing: Array | None  # of those with another event, which rules it out; None if none has
    horizon: float | None
    unit: str | None
    event_name: str | None
    weight: Array | None  # the user's
    counts: Array | None
    competing_names: tuple[str, ...] = ()

    def take(self, rows: Array) -> "Followup":
        """Return the follow-up of these rows alone, whose weights are estimated anew."""
        return replace(
            self,
            codes=self.codes[rows],
            event=self.event[rows],
            competing=None if self.competing is None else self.competing[rows],
            weight=None if self.weight is None else self.weight[rows],
            counts=None if self.counts is None else self.counts[rows],
        )

    def _count_up_to(self, side: Literal["left", "right"]) -> int:
        """Count the distinct times before the horizon ("left"), or up to and at it ("right")."""
        horizon = np.inf if self.horizon is None else self.horizon
        return int(np.searchsorted(self.times, horizon, side))

    @cached_property
    def is_case(self) -> Array:
        """A mask of the rows that have the event by the horizon."""
        return np.asarray(self.event & (self.codes < self._count_up_to("right")))

    @cached_property
    def is_lost(self) -> Array:
        """A mask of the rows that are censored before the horizon.

        One censored exactly at the horizon is a control, as in a study of fixed length.
        """
        return np.asarray(self.is_censored & (self.codes < self._count_up_to("left")))

    @property
    def is_censored(self) -> Array:
        """A mask of the rows that have no event of any cause."""
        return ~(self.event if self.competing is None else self.event | self.competing)

    @cached_property
    def has_ended(self) -> Array:
        """A mask of the rows that have an event of any cause by the horizon."""
        return np.asarray(~self.is_censored & (self.codes < self._count_up_to("right")))

    @property
    def is_followed(self) -> Array:
        """A mask of the rows that are followed to the horizon with no event of any cause."""
        return np.asarray(~(self.has_ended | self.is_lost))

    @cached_property
    def _lost_rows(self) -> Array:
        """The numbers of those rows, by which they are reached faster than by a mask."""
        return np.flatnonzero(self.is_lost)

    @property
    def is_control(self) -> Array:
        """A mask of the rows that are known to be free of the event at the horizon.

        They include those with a competing event (Blanche and others, 2013, definition 2).
        """
        return np.asarray(~(self.is_case | self.is_lost))

    def has_weight(self, rows: Array) -> bool:
        """Whether any row of this mask has a weight above zero."""
        return bool((rows & (self.sizes > 0)).any())

    @cached_property
    def sizes(self) -> Array:
        """Each row's count times the user's weight, with no allowance for censoring."""
        sizes = np.ones(len(self.codes)) if self.counts is None else self.counts
        return sizes if self.weight is None else sizes * self.weight

    @cached_property
    def has_losses(self) -> bool:
        """Whether there is a horizon, and any row is censored before it."""
        return self.horizon is not None and bool(self.is_lost.any())

    @property
    def is_reached(self) -> bool:
        """Whether anybody is followed to the horizon with no event."""
        return self.has_weight(self.is_followed)

    def _times_passed(self, rows: Array, *, inclusive: bool) -> tuple[Array, int]:
        """Count the distinct times of this mask's rows: those before each row's own, and all.

        With `inclusive`, a time that equals a row's own counts as before it.
        """
        is_theirs = np.zeros(len(self.times), bool)
        is_theirs[self.codes.compress(rows)] = True
        passed = np.cumsum(is_theirs)
        if not inclusive:
            passed -= is_theirs
        return passed[self.codes], int(np.count_nonzero(is_theirs))

    def event_times_reached(self) -> tuple[Array, int]:
        """At how many of the event times up to the horizon each row is at risk; and of how many."""
        return self._times_passed(self.has_ended, inclusive=True)

    @cached_property
    def _risk_sets(self) -> RiskSets:
        """The weight censored at each time before the horizon, and that left after it."""
        time_index, last = self._times_passed(self.is_lost, inclusive=False)
        censored = np.bincount(time_index, self.sizes * self.is_lost, last + 1)
        remaining = later(np.bincount(time_index, self.sizes, last + 1))
        return RiskSets(time_index, censored[:-1], remaining[:-1])

    @cached_property
    def inverse_weights(self) -> Array:
        """One over the Kaplan–Meier probability of being followed up to an event or the horizon."""
        time_index, censored, remaining = self._risk_sets
        odds = np.divide(censored, remaining, out=np.zeros(len(censored)), where=remaining > 0)
        weight_by_time = np.append(1, np.cumprod(1 + odds))
        return np.asarray(weight_by_time[time_index] * ~self.is_lost)

    def allowing_for_weights(self, influence: Array) -> Array:
        """Return each row's influence, allowing for the censoring weights being estimated.

        `influence` is how much one unit of a row's inverse weight would move the estimate. A row
        also moves the weights of all that come after it (Blanche and others, 2013).
        """
        time_index, censored, remaining = self._risk_sets
        lost = self._lost_rows
        moved = influence.astype(float)
        moved[lost] = 0
        moved *= self.inverse_weights
        total_by_time = np.bincount(time_index, moved * self.sizes, len(censored) + 1)
        total_after = later(total_by_time)[:-1]
        remaining = np.where(remaining > 0, remaining, np.inf)
        if_lost = total_after / (remaining + censored)
        if_staying = np.append(0, np.cumsum(if_lost * censored / remaining))
        moved[lost] += if_lost[time_index[lost]]
        moved -= if_staying[time_index]
        return moved

    def _count_cases(self, rows: Array) -> int:
        """Count the cases that the rows of this mask stand for."""
        return int(np.count_nonzero(rows) if self.counts is None else self.counts.sum(where=rows))

    @property
    def summary(self) -> Horizon:
        """The horizon, with the numbers of cases censored before it and still at risk at it."""
        censored = self._count_cases(self.is_lost)
        at_risk = self._count_cases(self.is_followed)
        competing = None
        if self.competing is not None:
            competing = self._count_cases(self.has_ended & self.competing)
        return Horizon(
            self.horizon,
            self.unit,
            censored,
            at_risk,
            self.event_name,
            competing,
            self.competing_names,
        )


def later(values: Array) -> Array:
    """Return, for each position, the sum of the values that come after it."""
    return np.append(np.cumsum(values[:0:-1])[::-1], 0)
