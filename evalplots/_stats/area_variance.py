"""The sampling error of an area, or of a mean or a difference of areas on the same rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from evalplots._inputs.options import Confidence
from evalplots._inputs.scored import ScoredCases
from evalplots._stats.areas import Area
from evalplots._stats.counts import (
    Spread,
    distinct_rows,
    jackknife_spread,
    variance_of_sum,
    weighted_counts,
)
from evalplots._stats.ranking import Ranking, running_totals
from evalplots._stats.sorting import sorted_rows
from evalplots._typing import Array

_MOST_RESAMPLED = 3000  # distinct scores; past that, the bootstrap's large-sample limit is used
_MOST_RECOMPUTED = 100  # groups; with more, each is small enough for its influence to stand in


@dataclass(frozen=True)
class AreaTerm:
    """One curve's part in a mean or a difference of areas."""

    cases: ScoredCases
    ranking: Ranking
    factor: float = 1.0
    tilt: float = 0.0  # what a positive case adds by raising its class's weight in the mean


def _unbiased(cases: float) -> float:
    return cases / (cases - 1) if cases > 1.5 else 1.0


def independent_variance(area: Area, ranking: Ranking) -> float:
    """The jackknife's over independent cases. For AUC, this is DeLong's variance."""
    variance = 0.0
    for side, influence in zip(
        ranking.sides, area.influence(ranking, area.of(ranking)), strict=True
    ):
        squares = sum(
            (square * influence(scores) ** 2).sum() for scores, _, square in side.chunks()
        )
        variance += squares * _unbiased(side.cases)
    return float(variance)


def spread_of(area: Area, terms: Sequence[AreaTerm], *, by_group: bool = True) -> Spread:
    """The jackknife, over groups if there are any."""
    weights = terms[0].cases.weights
    are_few = weights.groups is not None and weights.groups.max() < _MOST_RECOMPUTED
    if by_group and are_few and not weights.censoring:
        return _recomputed(area, terms)
    influence, bias = row_influence(area, terms)
    design = weights if by_group else replace(weights, groups=None)
    return Spread(variance_of_sum(influence, design), bias)


def row_influence(area: Area, terms: Sequence[AreaTerm]) -> tuple[Array, float]:
    """How much a unit of each row's weight moves the sum of the terms, and that sum's bias."""
    weights = terms[0].cases.weights
    influence, bias = np.zeros(len(terms[0].cases.score)), 0.0
    parts = {r: area.influence(r, area.of(r)) for r in {term.ranking for term in terms}}
    for term in terms:
        cases, sides = term.cases, zip(term.ranking.sides, parts[term.ranking], strict=True)
        for rows, (side, part) in zip((cases.positive, ~cases.positive), sides, strict=True):
            # Sorted look-ups are many times faster.
            own = side.rows is not None
            scores, index = (side.scores, side.rows) if own else sorted_rows(cases.score, rows)
            runs = np.array_split(scores, len(scores) // 8192 + 1)
            moved = term.factor * np.concatenate([part(run) for run in runs])
            bias -= moved.sum() if weights.weight_sum is None else moved @ weights.weight_sum[index]
            # The jackknife over groups has its own allowance for a small sample.
            influence[index] += moved * (
                _unbiased(side.cases) ** 0.5 if weights.groups is None else 1
            )
        if term.tilt:
            influence += term.tilt * cases.positive
    return influence, bias


def _recomputed(area: Area, terms: Sequence[AreaTerm]) -> Spread:
    moved: Array = np.zeros(1)
    for term in terms:
        counted = term.ranking.counted(term.ranking.outline(step=0.002))

        def without(cells: Array, total: Array = counted.total) -> Array:
            return area.of_totals(*running_totals(np.maximum(total - cells, 0)))

        # A class that only one group has is gone without it, and then moves no mean.
        moved = moved + term.factor * np.nan_to_num(
            counted.by_group(without) - without(0 * counted.total)
        )
        positives, negatives = (
            part.sum(axis=1) for part in np.split(counted.subjects.toarray(), 2, axis=1)
        )
        proportions = (positives + negatives) / counted.total.sum()
        moved -= term.tilt * positives / np.maximum(1 - proportions, 1e-9)
    return jackknife_spread(moved, proportions)


def bootstrap_variance(
    area: Area, terms: Sequence[AreaTerm], confidence: Confidence
) -> tuple[float, str]:
    """Of a mean of areas, with the method's name."""
    first = terms[0].cases
    if max(len(term.ranking.thresholds) for term in terms) * len(terms) > _MOST_RESAMPLED:
        return spread_of(area, terms).variance, "bootstrap (large-sample limit)"
    from scipy.sparse import csr_array

    kind, examples = distinct_rows(
        column for term in terms for column in (term.cases.positive, term.cases.score)
    )
    counted = weighted_counts(kind, len(examples), first.weights)

    def into_gaps(cases: ScoredCases) -> Array:
        levels, gap = np.unique(-cases.score[examples], return_inverse=True)
        cell = gap + len(levels) * ~cases.positive[examples]
        entries = (np.ones(len(cell)), (np.arange(len(cell)), cell))
        return csr_array(entries, shape=(len(cell), 2 * len(levels)))  # type: ignore[no-any-return]

    parts = [(term, into_gaps(term.cases)) for term in terms]

    def total(cells: Array) -> Array:
        sums = [(term, *running_totals(cells @ gaps)) for term, gaps in parts]
        return np.asarray(
            np.sum(
                [t.factor * area.of_totals(tp, fp) + t.tilt * tp[..., -1] for t, tp, fp in sums], 0
            )
        )

    return float(np.nanvar(counted.bootstrap(total, confidence))), "bootstrap"
