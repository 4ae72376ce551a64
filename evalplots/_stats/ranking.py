"""The one sort behind every curve: each class's scores in order, with running totals."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from evalplots._inputs.samples import Sample, design_note
from evalplots._inputs.scored import ScoredCases
from evalplots._stats.counts import WeightedCounts, squared_weight_sum, weighted_counts
from evalplots._stats.sorting import gather, sort_in_place, sorted_rows
from evalplots._typing import Array

_CHUNK = 1 << 13  # rows at a time, so that temporaries stay in the cache


@dataclass(frozen=True, eq=False)
class ClassScores:
    """One class's scores, ascending."""

    scores: Array
    running: Array | None = None  # the weight before each position; None if each row counts 1
    running_square: Array | None = None  # likewise for squared weights; None if they are the same
    rows: Array | None = None  # each score's row, kept for pairing with another model's

    @property
    def total(self) -> float:
        return float(self._before(len(self.scores)))

    @property
    def cases(self) -> float:
        """The number of plain cases that hold as much information (Kish's)."""
        square = self.total if self.running_square is None else self.running_square[-1]
        return float(self.total**2 / square)

    @property
    def case_weight(self) -> float:
        """The weight of the case to which a typical unit of weight belongs."""
        return self.total / self.cases

    def case_weight_at_each_score(self) -> Array | float:
        """The same among the rows that share each row's score, whatever their order."""
        if self.running is None or self.running_square is None:
            return 1.0
        is_new = self.scores[1:] != self.scores[:-1]
        edges = np.flatnonzero(np.concatenate([[True], is_new, [True]]))
        squares, weights = np.diff(self.running_square[edges]), np.diff(self.running[edges])
        np.divide(squares, weights, out=weights, where=weights > 0)
        return weights if is_new.all() else np.repeat(weights, np.diff(edges))

    def _before(self, position: Any) -> Any:
        return position if self.running is None else self.running[position]

    def positions(self, values: Array, side: Any = "left") -> Array:
        """A search within the values' own range, which for a sorted run stays in the cache."""
        if len(values) < 1000:
            return np.searchsorted(self.scores, values, side)
        start = np.searchsorted(self.scores, values.min())
        window = self.scores[start : np.searchsorted(self.scores, values.max(), "right")]
        return np.asarray(np.searchsorted(window, values, side) + start)

    def at_least(self, thresholds: Any) -> Array:
        """The weight at or above each threshold."""
        return np.asarray(self.total - self._before(self.positions(thresholds)))

    def square_at_least(self, thresholds: Any) -> Array:
        if self.running_square is None:
            return self.at_least(thresholds)
        position = np.searchsorted(self.scores, thresholds)
        return np.asarray(self.running_square[-1] - self.running_square[position])

    def midrank(self, scores: Array) -> Array:
        """The weight below each score, plus half of that level with it."""
        first = self.positions(scores)
        last = first.copy()
        tied = np.flatnonzero(self.scores.take(first, mode="clip") == scores)
        last[tied] = self.positions(scores[tied], "right")
        return np.asarray((self._before(first) + self._before(last)) / 2)

    def chunks(self) -> Iterator[tuple[Array, Any, Any]]:
        """Runs of scores, with each one's weight and squared weight."""
        for start in range(0, len(self.scores), _CHUNK):
            edges = slice(start, start + _CHUNK + 1)
            weight_sum = 1.0 if self.running is None else np.diff(self.running[edges])
            square = (
                weight_sum if self.running_square is None else np.diff(self.running_square[edges])
            )
            yield self.scores[start : start + _CHUNK], weight_sum, square

    def landmarks(self, from_top: float, from_bottom: float) -> Array:
        """Scores between which the weight above, and that below, changes by these proportions."""
        span = np.log(max(2 * self.total / self._lightest, 2))
        above, below = (
            np.geomspace(self._lightest / 2, self.total, int(span / step) + 2)
            for step in (from_top, from_bottom)
        )
        return self.at_depth(np.concatenate([self.total - above, below]))

    def is_block(self, scores: Array) -> Array:
        """Whether each score holds more than a plain row's weight."""
        ends = (self._before(self.positions(scores, side)) for side in ("right", "left"))
        return np.asarray(np.subtract(*ends) > 1.5 * self.total / len(self.scores))

    @property
    def _lightest(self) -> float:
        return 1.0 if self.running_square is None else self.total / len(self.scores) / 10

    def at_depth(self, weight_sum: Array) -> Array:
        """The scores that have these masses below them."""
        position = (
            weight_sum
            if self.running is None
            else np.searchsorted(self.running, weight_sum, "right") - 1
        )
        return np.unique(self.scores[np.clip(position.astype(int), 0, len(self.scores) - 1)])


@dataclass(frozen=True, eq=False)
class Ranking:
    """The scores of the positive and of the negative cases."""

    positives: ClassScores
    negatives: ClassScores
    weighted: bool
    grouped: ScoredCases | None  # the rows, kept only where subjects must be resampled
    unit: float  # what a weight of 1 is in the user's own weights
    dropped: int  # rows left out for a missing value
    sample: Sample
    sign: int = 1  # −1 if the scores are the user's, negated
    # A Cost rule with an amount for each row, and the two classes weighed by those amounts.
    priced: tuple[Any, ClassScores, ClassScores] | None = None
    censored: ScoredCases | None = None  # the rows, kept where the weights are estimated
    areas: dict[str, float] = field(default_factory=dict)  # those worked out so far

    @property
    def sides(self) -> tuple[ClassScores, ClassScores]:
        return self.positives, self.negatives

    @property
    def prevalence(self) -> float:
        return self.positives.total / (self.positives.total + self.negatives.total)

    @property
    def note(self) -> str:
        """What a method's name adds for this design."""
        if self.censored is not None:
            return self.censored.weights.note
        return design_note(self.weighted, self.grouped is not None)

    def as_given(self, scores: Any) -> Any:
        """Scores in the user's own direction, or the reverse. Subtracting leaves no −0."""
        return scores if self.sign == 1 else 0 - scores

    @cached_property
    def thresholds(self) -> Array:
        """Every distinct score, descending."""
        return np.unique(np.concatenate([side.scores for side in self.sides]))[::-1]

    @cached_property
    def drawn(self) -> Array:
        """The thresholds of a curve that no zoom or log axis can tell from the exact one."""
        return self.outline(step=0.001)

    def outline(self, step: float) -> Array:
        """The thresholds, descending, that trace any curve to within `step` of its own scale."""
        if sum(len(side.scores) for side in self.sides) < 5 / step:
            return self.thresholds
        # No view magnifies the lowest negatives.
        marks = np.union1d(
            self.positives.landmarks(step, step), self.negatives.landmarks(step, 10 * step)
        )
        # The scores next to a block of ties keep the corners on each side of it.
        blocks = marks[self.positives.is_block(marks) | self.negatives.is_block(marks)]
        beside = [
            side.scores.take(side.positions(blocks, way) + shift, mode="clip")
            for side in self.sides
            for way, shift in (("right", 0), ("left", -1))
        ]
        return np.unique(np.concatenate([marks, *beside]))[::-1]

    def grid(self, size: int) -> Array:
        """A few thresholds, descending, dense where either class has its extremes."""
        depth = (1 - np.cos(np.linspace(0, np.pi, size))) / 2
        marks = [
            side.at_depth(np.round(depth, 9) * side.total * (1 + 1e-11)) for side in self.sides
        ]
        return np.unique(np.concatenate(marks))[::-1]

    def counted(self, thresholds: Array) -> WeightedCounts:
        """The positives, then the negatives, in each gap of some descending thresholds.

        Each class has len(thresholds) + 1 cells, of which the last lies below them all.
        """
        size = len(thresholds) + 1
        if (cases := self.grouped or self.censored) is not None:
            gap = size - 1 - np.searchsorted(thresholds[::-1], cases.score, side="right")
            return weighted_counts(gap + size * ~cases.positive, 2 * size, cases.weights)
        edges = np.concatenate([thresholds, np.array([-np.inf], thresholds.dtype)])
        total = [np.diff(side.at_least(edges), prepend=0) for side in self.sides]
        square = [np.diff(side.square_at_least(edges), prepend=0) for side in self.sides]
        weight_sums = np.concatenate(total), np.concatenate(square)
        return WeightedCounts(*weight_sums, None, self.weighted, self.unit, self.dropped)


def running_totals(cells: Array) -> tuple[Array, Array]:
    """True and false positives at each threshold, and last the class totals, from counted cells."""
    true, false = np.split(cells, 2, axis=-1)
    return true.cumsum(axis=-1), false.cumsum(axis=-1)


def jeffreys_prior(counted: WeightedCounts) -> tuple[Array, Array]:
    """Half a case of each class above all thresholds and below them, so in each 2×2 table's cells.

    The first threshold must be infinite.
    """
    prior = np.zeros((2, len(counted.total) // 2))
    prior[:, [0, -1]] = 0.5
    return prior.ravel(), np.repeat([0, 1], prior.shape[1])


def rank(cases: ScoredCases, *, paired: bool = False) -> Ranking:
    """`paired` is for a caller that keeps its own copy of the rows, to pair them with others."""
    if cases.weights.censoring and not paired:
        cases, paired = cases.copy(), True
    weights = cases.weights
    weight_sum, square = weights.weight_sum, squared_weight_sum(weights)

    def side(rows: Array) -> ClassScores:
        if weight_sum is None and square is None and not paired:
            return ClassScores(sort_in_place(cases.score.compress(rows)))
        scores, index = sorted_rows(
            cases.score, rows if weight_sum is None else rows & (weight_sum > 0)
        )
        return ClassScores(
            scores, _running(weight_sum, index), _running(square, index), index if paired else None
        )

    def side_at_cost(rows: Array, amounts: Array) -> ClassScores:
        scores, index = sorted_rows(cases.score, rows)
        return ClassScores(scores, _running(amounts * weighed, index))

    priced, weighed = None, 1 if weight_sum is None else weight_sum
    if cases.amounts is not None:
        rule, amounts = cases.amounts
        priced = rule, side_at_cost(cases.positive, amounts), side_at_cost(~cases.positive, amounts)
    grouped = None if weights.groups is None else cases if paired else cases.copy()
    positives, negatives = side(cases.positive), side(~cases.positive)
    design = weights.weight is not None, grouped, weights.unit, weights.dropped
    return Ranking(
        positives,
        negatives,
        *design,
        cases.sample,
        cases.sign,
        priced,
        cases if weights.censoring else None,
    )


def of_all_rows(ranking: Ranking) -> Ranking:
    """With no allowance for censoring, for what needs no outcome: every case has a score."""
    cases = ranking.censored
    return ranking if cases is None else rank(replace(cases, weights=cases.weights.as_given))


def _running(amounts: Array | None, index: Array) -> Array | None:
    if amounts is None:
        return None
    running = np.zeros(len(index) + 1)
    np.cumsum(gather(amounts, index), out=running[1:])
    return running
