"""The one sort behind every curve: each class's scores in order, with running totals."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from evalplots._inputs.samples import Sample, design_note
from evalplots._inputs.scored import ScoredCases
from evalplots._stats.counts import Prior, WeightedCounts, squared_weight_sum, weighted_counts
from evalplots._stats.sorting import gather, sort_in_place, sorted_rows
from evalplots._typing import Array

_CHUNK = 1 << 13  # rows at a time, so that temporaries stay in the cache
_WORTH_NARROWING = 1000  # values to look up, from which a search first narrows its range


class Chunk(NamedTuple):
    """A run of one class's sorted scores. A weight is 1.0 if each row counts 1."""

    scores: Array
    weight_sum: Array | float
    square: Array | float  # the squared weights


@dataclass(frozen=True, eq=False)
class ClassScores:
    """One class's scores, ascending."""

    scores: Array
    running: Array | None = None  # the weight before each position; None if each row counts 1
    running_square: Array | None = None  # likewise for squared weights; None if they are the same
    rows: Array | None = None  # each score's row, kept for pairing with another model's

    @property
    def total(self) -> float:
        """The weight of the whole class."""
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
        """For each row, the typical case's weight among the rows that share its score."""
        if self.running is None or self.running_square is None:
            return 1.0
        is_new = self.scores[1:] != self.scores[:-1]
        edges = np.flatnonzero(np.concatenate([[True], is_new, [True]]))
        squares = np.diff(self.running_square[edges])
        weights = np.diff(self.running[edges])
        np.divide(squares, weights, out=weights, where=weights > 0)
        return weights if is_new.all() else np.repeat(weights, np.diff(edges))

    def _before(self, position: Any) -> Any:
        """The weight of the rows before each position in the sorted scores."""
        return position if self.running is None else self.running[position]

    def positions(self, values: Array, side: Literal["left", "right"] = "left") -> Array:
        """Where the values would go among the scores, as `np.searchsorted` gives it."""
        if len(values) < _WORTH_NARROWING:
            return np.searchsorted(self.scores, values, side)
        # For a sorted run of values, the scores within their range stay in the cache.
        start = np.searchsorted(self.scores, values.min())
        stop = np.searchsorted(self.scores, values.max(), "right")
        return np.asarray(np.searchsorted(self.scores[start:stop], values, side) + start)

    def at_least(self, thresholds: Any) -> Array:
        """The weight at or above each threshold."""
        return np.asarray(self.total - self._before(self.positions(thresholds)))

    def square_at_least(self, thresholds: Any) -> Array:
        """The sum of squared weights at or above each threshold."""
        if self.running_square is None:
            return self.at_least(thresholds)
        position = np.searchsorted(self.scores, thresholds)
        return np.asarray(self.running_square[-1] - self.running_square[position])

    def midrank(self, scores: Array) -> Array:
        """The weight below each score, plus half of the weight that is tied with it."""
        first = self.positions(scores)
        last = first.copy()
        tied = np.flatnonzero(self.scores.take(first, mode="clip") == scores)
        last[tied] = self.positions(scores[tied], "right")
        return np.asarray((self._before(first) + self._before(last)) / 2)

    def chunks(self) -> Iterator[Chunk]:
        """Yield the scores in short runs, with each score's weight and squared weight."""
        for start in range(0, len(self.scores), _CHUNK):
            edges = slice(start, start + _CHUNK + 1)
            weight_sum = 1.0 if self.running is None else np.diff(self.running[edges])
            square = weight_sum
            if self.running_square is not None:
                square = np.diff(self.running_square[edges])
            yield Chunk(self.scores[start : start + _CHUNK], weight_sum, square)

    def landmarks(self, from_top: float, from_bottom: float) -> Array:
        """Scores that are spaced geometrically by weight from both ends of the class.

        From one to the next, the weight above changes by at most the proportion `from_top`, and
        the weight below by at most `from_bottom`.
        """
        log_range = np.log(max(2 * self.total / self._lightest, 2))
        above = np.geomspace(self._lightest / 2, self.total, int(log_range / from_top) + 2)
        below = np.geomspace(self._lightest / 2, self.total, int(log_range / from_bottom) + 2)
        return self.at_depth(np.concatenate([self.total - above, below]))

    def is_block(self, scores: Array) -> Array:
        """Whether each score holds clearly more weight than an average row, as ties do."""
        up_to = self._before(self.positions(scores, "right"))
        below = self._before(self.positions(scores, "left"))
        return np.asarray(up_to - below > 1.5 * self.total / len(self.scores))

    @property
    def _lightest(self) -> float:
        """The least weight worth resolving: one case, or under weights a tenth of the mean."""
        return 1.0 if self.running_square is None else self.total / len(self.scores) / 10

    def at_depth(self, weight_sum: Array) -> Array:
        """The distinct scores that have these amounts of weight below them, ascending."""
        if self.running is None:
            position = weight_sum.astype(int)
        else:
            position = np.searchsorted(self.running, weight_sum, "right") - 1
        return np.unique(self.scores[np.clip(position, 0, len(self.scores) - 1)])


class Priced(NamedTuple):
    """A Cost rule with an amount for each row, and the two classes weighed by those amounts."""

    rule: Any
    positives: ClassScores
    negatives: ClassScores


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
    priced: Priced | None = None
    censored: ScoredCases | None = None  # the rows, kept where the weights are estimated
    areas: dict[str, float] = field(default_factory=dict)  # those worked out so far

    @property
    def sides(self) -> tuple[ClassScores, ClassScores]:
        """The two classes: the positives, and then the negatives."""
        return self.positives, self.negatives

    @property
    def prevalence(self) -> float:
        """The positives' proportion of the total weight."""
        return self.positives.total / (self.positives.total + self.negatives.total)

    @property
    def note(self) -> str:
        """What a method's name adds for this design."""
        if self.censored is not None:
            return self.censored.weights.note
        return design_note(self.weighted, self.grouped is not None)

    def as_given(self, scores: Any) -> Any:
        """Convert scores between the ranking's direction and the user's, in either direction."""
        return scores if self.sign == 1 else 0 - scores  # subtracting leaves no −0

    @cached_property
    def thresholds(self) -> Array:
        """Every distinct score, descending."""
        return np.unique(np.concatenate([side.scores for side in self.sides]))[::-1]

    @cached_property
    def drawn(self) -> Array:
        """The thresholds of a curve that no zoom or log axis can tell from the exact one."""
        return self.tracing_thresholds(step=0.001)

    def tracing_thresholds(self, step: float) -> Array:
        """The thresholds, descending, that trace any curve to within `step` of its own scale."""
        if sum(len(side.scores) for side in self.sides) < 5 / step:
            return self.thresholds
        # No view magnifies the lowest negatives.
        marks = np.union1d(
            self.positives.landmarks(step, step), self.negatives.landmarks(step, 10 * step)
        )
        # The scores next to a block of ties keep the corners on each side of it.
        blocks = marks[self.positives.is_block(marks) | self.negatives.is_block(marks)]
        neighbours = []
        for side in self.sides:
            next_above = side.scores.take(side.positions(blocks, "right"), mode="clip")
            next_below = side.scores.take(side.positions(blocks, "left") - 1, mode="clip")
            neighbours += [next_above, next_below]
        return np.unique(np.concatenate([marks, *neighbours]))[::-1]

    def grid(self, size: int) -> Array:
        """Up to `size` thresholds from each class, descending, and dense at its extremes."""
        quantiles = (1 - np.cos(np.linspace(0, np.pi, size))) / 2
        # Rounded and nudged up, so that rounding error cannot choose between two rows.
        quantiles = np.round(quantiles, 9)
        marks = [side.at_depth(quantiles * side.total * (1 + 1e-11)) for side in self.sides]
        return np.unique(np.concatenate(marks))[::-1]

    def counted(self, thresholds: Array) -> WeightedCounts:
        """Count the positives, then the negatives, in each gap of some descending thresholds.

        Each class has len(thresholds) + 1 cells, of which the last lies below them all.
        """
        size = len(thresholds) + 1
        cases = self.grouped or self.censored
        if cases is not None:
            gap = size - 1 - np.searchsorted(thresholds[::-1], cases.score, side="right")
            return weighted_counts(gap + size * ~cases.positive, 2 * size, cases.weights)
        edges = np.concatenate([thresholds, np.array([-np.inf], thresholds.dtype)])
        totals = [np.diff(side.at_least(edges), prepend=0) for side in self.sides]
        squares = [np.diff(side.square_at_least(edges), prepend=0) for side in self.sides]
        return WeightedCounts(
            np.concatenate(totals),
            np.concatenate(squares),
            weighted=self.weighted,
            unit=self.unit,
            dropped=self.dropped,
        )


def running_totals(cells: Array) -> tuple[Array, Array]:
    """The true and the false positives at each threshold, from the cells of `Ranking.counted`.

    The last entry of each is its class's total.
    """
    positives, negatives = np.split(cells, 2, axis=-1)
    return positives.cumsum(axis=-1), negatives.cumsum(axis=-1)


def jeffreys_prior(counted: WeightedCounts) -> Prior:
    """Jeffreys' prior for a ranking's counts, whose first threshold must be infinite.

    Half a case of each class lies above all thresholds and half below them. That puts half a case
    in each cell of every threshold's 2×2 table.
    """
    cells_per_class = len(counted.total) // 2
    counts = np.zeros((2, cells_per_class))
    counts[:, [0, -1]] = 0.5
    return Prior(counts.ravel(), classes=np.repeat([0, 1], cells_per_class))


def rank(cases: ScoredCases, *, paired: bool = False) -> Ranking:
    """Sort each class's scores.

    `paired` also records each score's row. It is for a caller that keeps its own copy of the rows,
    to pair them with another model's.
    """
    if cases.weights.censoring and not paired:
        cases = cases.copy()
        paired = True
    weights = cases.weights
    grouped = None
    if weights.groups is not None:
        grouped = cases if paired else cases.copy()
    square = squared_weight_sum(weights)
    return Ranking(
        positives=_sort_class(cases, cases.positive, square, keep_rows=paired),
        negatives=_sort_class(cases, ~cases.positive, square, keep_rows=paired),
        weighted=weights.weight is not None,
        grouped=grouped,
        unit=weights.unit,
        dropped=weights.dropped,
        sample=cases.sample,
        sign=cases.sign,
        priced=_priced(cases),
        censored=cases if weights.censoring else None,
    )


def _sort_class(
    cases: ScoredCases, in_class: Array, square: Array | None, *, keep_rows: bool
) -> ClassScores:
    """Sort the scores that the mask `in_class` selects. `square` is each row's squared weight."""
    weight_sum = cases.weights.weight_sum
    if weight_sum is None and square is None and not keep_rows:
        return ClassScores(sort_in_place(cases.score.compress(in_class)))
    if weight_sum is not None:
        in_class = in_class & (weight_sum > 0)
    scores, rows = sorted_rows(cases.score, in_class)
    return ClassScores(
        scores,
        running=_running(weight_sum, rows),
        running_square=_running(square, rows),
        rows=rows if keep_rows else None,
    )


def _priced(cases: ScoredCases) -> Priced | None:
    """Both classes weighed by each row's cost, or None if the rows have no costs of their own."""
    if cases.amounts is None:
        return None
    rule, amounts = cases.amounts
    if cases.weights.weight_sum is not None:
        amounts = amounts * cases.weights.weight_sum

    def sort_class(in_class: Array) -> ClassScores:
        scores, rows = sorted_rows(cases.score, in_class)
        return ClassScores(scores, _running(amounts, rows))

    return Priced(rule, sort_class(cases.positive), sort_class(~cases.positive))


def of_all_rows(ranking: Ranking) -> Ranking:
    """The ranking without its censoring weights, for what needs a score but no outcome."""
    cases = ranking.censored
    if cases is None:
        return ranking
    return rank(replace(cases, weights=cases.weights.as_given))


def _running(amounts: Array | None, index: Array) -> Array | None:
    """The cumulative sum of `amounts[index]` after a first 0, or None if there are no amounts."""
    if amounts is None:
        return None
    running = np.zeros(len(index) + 1)
    np.cumsum(gather(amounts, index), out=running[1:])
    return running
