"""The sampling error of an area, or of a mean or a difference of areas on the same rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evalplots._inputs.options import Confidence
from evalplots._inputs.samples import Weights
from evalplots._inputs.scored import ScoredCases
from evalplots._stats.areas import Area, Influence
from evalplots._stats.arithmetic import dot
from evalplots._stats.counts import (
    Spread,
    WeightedCounts,
    distinct_rows,
    jackknife_spread,
    variance_of_sum,
    weighted_counts,
)
from evalplots._stats.ranking import Ranking, running_totals
from evalplots._stats.sorting import sorted_rows
from evalplots._typing import Array

_MOST_RESAMPLED = 3000  # distinct scores; past that, the bootstrap's large-sample limit is used
MOST_RECOMPUTED = 100  # groups; with more, each is small enough for its influence to stand in
_CHUNK = 8192  # scores at a time, so that temporaries stay in the cache


@dataclass(frozen=True)
class AreaTerm:
    """One curve's part in a mean or a difference of areas."""

    cases: ScoredCases
    ranking: Ranking
    factor: float = 1.0
    tilt: float = 0.0  # what a positive case adds by raising its class's weight in the mean


def bessel_factor(cases: float) -> float:
    """Bessel's correction of a variance, n / (n − 1), or 1 for about a single case."""
    return cases / (cases - 1) if cases > 1.5 else 1.0


def independent_variance(area: Area, ranking: Ranking) -> float:
    """The area's jackknife variance if cases are independent. For AUC, this is DeLong's."""
    influences = area.influence(ranking, area.of(ranking))
    variance = 0.0
    for side, influence in zip(ranking.sides, influences, strict=True):
        squares = sum(
            (chunk.square * influence(chunk.scores) ** 2).sum() for chunk in side.chunks()
        )
        variance += squares * bessel_factor(side.cases)
    return float(variance)


def spread_of(area: Area, terms: Sequence[AreaTerm]) -> Spread:
    """The jackknife variance and bias of the sum of the terms.

    If the rows have groups, whole groups are left out.
    """
    weights = terms[0].cases.weights
    if is_recomputed_by_group(weights):
        return jackknife_spread(*_leave_one_group_out(area, terms))
    influence, bias = row_influence(area, terms)
    return Spread(variance_of_sum(influence, weights), bias)


def grouped_and_independent(area: Area, terms: Sequence[AreaTerm]) -> tuple[Spread, float]:
    """What `spread_of` gives for grouped rows, and the variance that they would have ungrouped."""
    weights = terms[0].cases.weights
    influence, bias = row_influence(area, terms)
    independent = variance_of_sum(influence, replace(weights, groups=None))
    if is_recomputed_by_group(weights):
        return spread_of(area, terms), independent
    return Spread(variance_of_sum(influence, weights), bias), independent


def is_recomputed_by_group(weights: Weights) -> bool:
    """Whether the jackknife is the exact one, which recomputes an area without each group."""
    has_few_groups = weights.groups is not None and weights.groups.max() < MOST_RECOMPUTED
    return bool(has_few_groups and not weights.censoring)


def jackknife_changes(area: Area, terms: Sequence[AreaTerm]) -> Array:
    """How each row, or each of a few groups, moves the sum of the terms.

    The changes of a difference between two models are the difference of their changes.
    """
    if is_recomputed_by_group(terms[0].cases.weights):
        changes, _ = _leave_one_group_out(area, terms)
    else:
        changes, _ = row_influence(area, terms)
    return changes


def variance_of_changes(changes: Array, weights: Weights) -> float:
    """The jackknife variance of an estimate that has these `jackknife_changes`."""
    if is_recomputed_by_group(weights):
        return float((len(changes) - 1) * np.var(changes))
    return variance_of_sum(changes, weights)


def row_influence(area: Area, terms: Sequence[AreaTerm]) -> tuple[Array, float]:
    """How much a unit of each row's weight moves the sum of the terms, and that sum's bias."""
    weights = terms[0].cases.weights
    rankings = {term.ranking for term in terms}  # the terms of a micro average share one
    functions = {ranking: area.influence(ranking, area.of(ranking)) for ranking in rankings}

    influence = np.zeros(len(terms[0].cases.score))
    bias = 0.0
    for term in terms:
        cases = term.cases
        class_masks = (cases.positive, ~cases.positive)
        for in_class, side, influence_at in zip(
            class_masks, term.ranking.sides, functions[term.ranking], strict=True
        ):
            # Sorted look-ups are many times faster.
            if side.rows is None:
                scores, rows = sorted_rows(cases.score, in_class)
            else:
                scores, rows = side.scores, side.rows
            class_influence = term.factor * _in_chunks(influence_at, scores)

            if weights.weight_sum is None:
                bias -= class_influence.sum()
            else:
                bias -= dot(class_influence, weights.weight_sum[rows])
            # The jackknife over groups has its own allowance for a small sample.
            if weights.groups is None:
                class_influence = class_influence * bessel_factor(side.cases) ** 0.5
            influence[rows] += class_influence
        if term.tilt:
            influence += term.tilt * cases.positive
    return influence, bias


def _in_chunks(influence_at: Influence, scores: Array) -> Array:
    """Evaluate an influence function at sorted scores, a few thousand at a time."""
    chunks = np.array_split(scores, len(scores) // _CHUNK + 1)
    return np.concatenate([influence_at(chunk) for chunk in chunks])


def _leave_one_group_out(area: Area, terms: Sequence[AreaTerm]) -> tuple[Array, Array]:
    """How the sum of the terms changes without each group, and each group's part of the cases."""
    changes: Array = np.zeros(1)
    for term in terms:
        counted = term.ranking.counted(term.ranking.tracing_thresholds(step=0.002))
        changes = changes + term.factor * _change_without_each_group(area, counted)

        positive_cells, negative_cells = np.split(counted.subjects.toarray(), 2, axis=1)
        positives = positive_cells.sum(axis=1)
        negatives = negative_cells.sum(axis=1)
        proportions = (positives + negatives) / counted.total.sum()
        changes -= term.tilt * positives / np.maximum(1 - proportions, 1e-9)
    return changes, proportions


def _change_without_each_group(area: Area, counted: WeightedCounts) -> Array:
    """How much the area of a ranking's counts changes when each group is left out."""

    def area_without(cells: Array) -> Array:
        return area.of_totals(*running_totals(np.maximum(counted.total - cells, 0)))

    changes = counted.by_group(area_without) - area_without(np.zeros_like(counted.total))
    # A class that only one group has is gone without it, and then moves no mean.
    return np.asarray(np.nan_to_num(changes))


def bootstrap_variance(
    area: Area, terms: Sequence[AreaTerm], confidence: Confidence
) -> tuple[float, str]:
    """The bootstrap variance of a mean of areas, and the name of the method that gave it."""
    most_thresholds = max(len(term.ranking.thresholds) for term in terms)
    if most_thresholds * len(terms) > _MOST_RESAMPLED:
        return spread_of(area, terms).variance, "bootstrap (large-sample limit)"

    # Rows that agree in every term are resampled as one cell.
    columns = []
    for term in terms:
        columns += [term.cases.positive, term.cases.score]
    cell_of_row, examples = distinct_rows(columns)
    counted = weighted_counts(cell_of_row, len(examples), terms[0].cases.weights)
    indicators = [_score_indicator(term.cases, examples) for term in terms]

    def mean_area(cells: Array) -> Array:
        contributions = []
        for term, indicator in zip(terms, indicators, strict=True):
            tp, fp = running_totals(cells @ indicator)
            contributions.append(term.factor * area.of_totals(tp, fp) + term.tilt * tp[..., -1])
        return np.asarray(np.sum(contributions, axis=0))

    return float(np.nanvar(counted.bootstrap(mean_area, confidence))), "bootstrap"


def _score_indicator(cases: ScoredCases, rows: Array) -> Any:
    """A sparse matrix with a 1 for each of `rows`, in the column of its class and its score.

    The columns are the positives' distinct scores, descending, and then the negatives'.
    """
    from scipy.sparse import csr_array

    levels, level_of_row = np.unique(-cases.score[rows], return_inverse=True)
    columns = level_of_row + len(levels) * ~cases.positive[rows]
    positions = (np.arange(len(rows)), columns)
    return csr_array((np.ones(len(rows)), positions), shape=(len(rows), 2 * len(levels)))
