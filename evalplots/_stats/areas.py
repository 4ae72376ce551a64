"""AUC and average precision: their values, and how much each case moves them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from evalplots._stats.arithmetic import divide
from evalplots._stats.ranking import ClassScores, Ranking
from evalplots._typing import Array

Influence = Callable[[Array], Array]  # how much a unit of weight at each score moves the area


@dataclass(frozen=True)
class Area:
    """One kind of area under a curve."""

    name: str
    compute: Callable[[Ranking], float]
    influence: Callable[[Ranking, float], tuple[Influence, Influence]]  # positives', negatives'
    of_totals: Callable[[Array, Array], Array]  # from running true and false positives
    typical_variance: Callable[[float, Any, Any], Any]  # at a value, by the class sizes

    def of(self, ranking: Ranking) -> float:
        if self.name not in ranking.areas:
            ranking.areas[self.name] = self.compute(ranking)
        return ranking.areas[self.name]


def _auc(ranking: Ranking) -> float:
    few, many = sorted(ranking.sides, key=lambda side: len(side.scores))
    wins = sum((many.midrank(scores) * weight_sum).sum() for scores, weight_sum, _ in few.chunks())
    proportion = float(np.clip(wins / few.total / many.total, 0, 1))
    return proportion if few is ranking.positives else 1 - proportion


def _auc_influence(ranking: Ranking, auc: float) -> tuple[Influence, Influence]:
    positives, negatives = ranking.sides
    return (
        lambda scores: (negatives.midrank(scores) / negatives.total - auc) / positives.total,
        lambda scores: (1 - positives.midrank(scores) / positives.total - auc) / negatives.total,
    )


def _auc_of_totals(true: Array, false: Array) -> Array:
    heights = true - np.diff(true, prepend=0) / 2
    return divide((heights * np.diff(false, prepend=0)).sum(-1), true[..., -1] * false[..., -1])


def _auc_variance(auc: float, positives: Any, negatives: Any) -> Any:
    """Hanley and McNeil's model, made symmetric in the classes as Newcombe (2006) proposed."""
    shape = (1 - auc) / (2 - auc) + auc / (1 + auc)
    pairs = positives * negatives
    return auc * (1 - auc) * (1 + ((positives + negatives) / 2 - 1) * shape) / pairs


def _average_precision(ranking: Ranking) -> float:
    positives, negatives = ranking.sides
    area = 0.0
    for scores, weight_sum, _ in positives.chunks():
        true = positives.at_least(scores)
        area += np.nansum(weight_sum * divide(true, true + negatives.at_least(scores)))
    return min(float(area / positives.total), 1.0)


def _precision_influence(ranking: Ranking, area: float) -> tuple[Influence, Influence]:
    """What leaving out a case does, as in the jackknife: near the top, one case matters much."""
    # A case adds to the precision's numerator or denominator at every positive scored below it.
    positives, negatives = ranking.sides
    true, false = (
        np.concatenate([side.at_least(scores) for scores, _, _ in positives.chunks()])
        for side in ranking.sides
    )
    called = true + false
    weight_sum = 1.0 if positives.running is None else np.diff(positives.running)
    precision = np.nan_to_num(divide(true, called))

    def without_one(side: ClassScores) -> Array:
        return np.nan_to_num(divide(1, np.maximum(called - side.case_weight, called / 2)), posinf=0)

    lift = (1 - precision) * without_one(positives)
    gain = precision - area + np.cumsum(weight_sum * lift)
    # A case that is left out no longer lifts its own precision.
    gain -= np.minimum(positives.case_weight_at_each_score(), positives.case_weight) * lift
    loss = np.concatenate([[0], np.cumsum(weight_sum * precision * without_one(negatives))])

    def of_positive(scores: Array) -> Array:
        return np.asarray(gain[positives.positions(scores, "right") - 1] / positives.total)

    def of_negative(scores: Array) -> Array:
        below = positives.positions(scores, "right")
        return np.asarray(-loss[below] / positives.total)

    return of_positive, of_negative


def _precision_of_totals(true: Array, false: Array) -> Array:
    steps = np.diff(true, prepend=0) * divide(true, true + false)
    return divide(np.nansum(steps, axis=-1), true[..., -1])


def _precision_variance(area: float, positives: Any, _negatives: Any) -> Any:
    return area * (1 - area) / positives


AUC = Area("auc", _auc, _auc_influence, _auc_of_totals, _auc_variance)
AVERAGE_PRECISION = Area(
    "average_precision",
    _average_precision,
    _precision_influence,
    _precision_of_totals,
    _precision_variance,
)
AREAS = {area.name: area for area in (AUC, AVERAGE_PRECISION)}


def is_under_chance(ranking: Ranking) -> bool:
    """By 2.5 standard errors, which a useless score reaches once in 160 times, and by 0.02."""
    error = AUC.typical_variance(0.5, *(side.cases for side in ranking.sides)) ** 0.5
    return bool(AUC.of(ranking) < 0.5 - max(2.5 * error, 0.02))
