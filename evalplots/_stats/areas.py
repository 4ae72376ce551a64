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
        """The area under this ranking's curve, which is computed once and kept on the ranking."""
        if self.name not in ranking.areas:
            ranking.areas[self.name] = self.compute(ranking)
        return ranking.areas[self.name]


def _auc(ranking: Ranking) -> float:
    """The chance that a positive outscores a negative, with ties counting half (Mann–Whitney)."""
    # Looking up the smaller class in the larger takes the fewest searches.
    smaller, larger = sorted(ranking.sides, key=lambda side: len(side.scores))
    wins = sum(
        (larger.midrank(chunk.scores) * chunk.weight_sum).sum() for chunk in smaller.chunks()
    )
    proportion = float(np.clip(wins / smaller.total / larger.total, 0, 1))
    return proportion if smaller is ranking.positives else 1 - proportion


def _auc_influence(ranking: Ranking, auc: float) -> tuple[Influence, Influence]:
    """The AUC's influence functions for positives and for negatives (DeLong et al. 1988)."""
    positives, negatives = ranking.sides

    def of_positive(scores: Array) -> Array:
        negatives_below = negatives.midrank(scores) / negatives.total
        return (negatives_below - auc) / positives.total

    def of_negative(scores: Array) -> Array:
        positives_above = 1 - positives.midrank(scores) / positives.total
        return (positives_above - auc) / negatives.total

    return of_positive, of_negative


def _auc_of_totals(tp: Array, fp: Array) -> Array:
    """The AUC by the trapezoid rule, from running true and false positives on the last axis."""
    heights = tp - np.diff(tp, prepend=0) / 2
    widths = np.diff(fp, prepend=0)
    return divide((heights * widths).sum(axis=-1), tp[..., -1] * fp[..., -1])


def _auc_variance(auc: float, positives: Any, negatives: Any) -> Any:
    """The variance that an AUC typically has with so many positives and negatives.

    This is Hanley and McNeil's model, made symmetric in the classes as Newcombe (2006) proposed.
    """
    shape = (1 - auc) / (2 - auc) + auc / (1 + auc)
    pairs = positives * negatives
    return auc * (1 - auc) * (1 + ((positives + negatives) / 2 - 1) * shape) / pairs


def _average_precision(ranking: Ranking) -> float:
    """The mean, over the positives, of the precision at each one's score."""
    positives, negatives = ranking.sides
    precision_sum = 0.0
    for chunk in positives.chunks():
        tp = positives.at_least(chunk.scores)
        fp = negatives.at_least(chunk.scores)
        precision_sum += np.nansum(chunk.weight_sum * divide(tp, tp + fp))
    return min(float(precision_sum / positives.total), 1.0)


def _precision_influence(ranking: Ranking, area: float) -> tuple[Influence, Influence]:
    """The influence functions of average precision, for positives and for negatives.

    They measure what leaving out a whole case does, as in the jackknife. A derivative would not
    do, because near the top of the ranking one case matters much.
    """
    # A case adds to the precision's numerator or denominator at every positive scored below it.
    positives, negatives = ranking.sides
    tp = np.concatenate([positives.at_least(chunk.scores) for chunk in positives.chunks()])
    fp = np.concatenate([negatives.at_least(chunk.scores) for chunk in positives.chunks()])
    flagged = tp + fp
    weight_sum = 1.0 if positives.running is None else np.diff(positives.running)
    precision = np.nan_to_num(divide(tp, flagged))

    def inverse_flagged(left_out: ClassScores) -> Array:
        """One over the precision's denominator, without one case of the class `left_out`."""
        remaining = np.maximum(flagged - left_out.case_weight, flagged / 2)
        return np.nan_to_num(divide(1, remaining), posinf=0)

    lift = (1 - precision) * inverse_flagged(positives)
    gain = precision - area + np.cumsum(weight_sum * lift)
    # A case that is left out no longer lifts its own precision.
    gain -= np.minimum(positives.case_weight_at_each_score(), positives.case_weight) * lift
    loss = np.concatenate([[0], np.cumsum(weight_sum * precision * inverse_flagged(negatives))])

    def of_positive(scores: Array) -> Array:
        return np.asarray(gain[positives.positions(scores, "right") - 1] / positives.total)

    def of_negative(scores: Array) -> Array:
        below = positives.positions(scores, "right")
        return np.asarray(-loss[below] / positives.total)

    return of_positive, of_negative


def _precision_of_totals(tp: Array, fp: Array) -> Array:
    """Average precision from running true and false positives on the last axis."""
    steps = np.diff(tp, prepend=0) * divide(tp, tp + fp)
    return divide(np.nansum(steps, axis=-1), tp[..., -1])


def _precision_variance(area: float, positives: Any, _negatives: Any) -> Any:
    """The binomial variance of an average precision over its positives (Boyd et al. 2013)."""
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
    """Whether the AUC is clearly under 0.5: by at least 0.02, and by 2.5 standard errors.

    A useless score falls that far once in 160 times.
    """
    variance = AUC.typical_variance(0.5, ranking.positives.cases, ranking.negatives.cases)
    margin = max(2.5 * variance**0.5, 0.02)
    return bool(AUC.of(ranking) < 0.5 - margin)
