"""The Brier score and log loss: means of a loss for each case."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evalplots._inputs.options import Confidence
from evalplots._inputs.samples import Weights
from evalplots._inputs.scored import ScoredCases
from evalplots._stats.counts import degrees_of_freedom, squared_weight_sum, variance_of_sum
from evalplots._stats.intervals import THIN
from evalplots._typing import Array
from evalplots.metrics._result import Estimate, estimate

LOSSES = ("brier", "log_loss")


def case_losses(metric: str, classes: Sequence[ScoredCases]) -> Array:
    """From the positive class's probabilities alone, or from every class's."""
    if metric == "brier":
        return np.asarray(sum((c.score.astype(float) - c.positive) ** 2 for c in classes))
    first = classes[0]
    if len(classes) == 1:
        right = np.where(first.positive, first.score, 1 - first.score)
    else:
        right = np.asarray(sum(c.score * c.positive for c in classes))
    least = np.finfo(first.score.dtype).eps  # as scikit-learn clips
    return np.asarray(-np.log(np.clip(right.astype(float), least, 1 - least)))


def mean_and_variance(values: Array, weights: Weights) -> tuple[float, float]:
    weight_sum = weights.weight_sum
    mean = float(np.average(values, weights=weight_sum))
    total = len(values) if weight_sum is None else weight_sum.sum()
    cases = effective_size(weights, len(values))
    variance = variance_of_sum((values - mean) / total, weights)
    return mean, variance if weights.groups is not None else variance * cases / max(cases - 1, 1)


def are_errors_thin(squared_errors: Array, weights: Weights) -> bool:
    """The rule for thin data, for probabilities: their squared errors sum to about n·p·(1 − p)."""
    total = (
        squared_errors.sum() if weights.weight_sum is None else squared_errors @ weights.weight_sum
    )
    return bool(total < THIN * typical_weight(squared_errors, weights) or not total)


def typical_weight(squared_errors: Array, weights: Weights) -> float:
    """The weight of one case, among those that make the errors: Rao and Scott's design effect."""
    if weights.weight is None or not (parts := squared_errors * weights.weight_sum).any():
        return 1.0
    return float(np.average(weights.weight, weights=parts))


def effective_size(weights: Weights, rows: int) -> float:
    """Kish's number."""
    total = rows if weights.weight_sum is None else weights.weight_sum.sum()
    square = squared_weight_sum(weights)
    return float(total if square is None else total**2 / square.sum())


def mean_loss(
    metric: str, classes: Sequence[ScoredCases], truth: Array, confidence: Confidence
) -> Estimate:
    """The upper limit allows for one more mistake as bad as the worst that was seen; on thin
    data, for one that was made with all the confidence that so many cases could bear out.
    """
    weights, losses = classes[0].weights, case_losses(metric, classes)
    if not losses.any():
        return Estimate(0.0)
    worst, most = (
        largest_part(losses, weights),
        min(len(classes), 2) if metric == "brier" else math.inf,
    )
    is_thin = are_errors_thin(case_losses("brier", classes), weights)
    worst *= is_thin or not weights.censoring
    if is_thin:
        cases = effective_size(weights, len(losses))
        worst = max(worst, (most if metric == "brier" else math.log(cases)) / cases)
    found = gamma_mean(losses, worst, truth, weights, confidence)
    return replace(found, high=most) if found.high > most else found


def largest_part(values: Array, weights: Weights) -> float:
    """The most that one case adds to the mean."""
    total = len(values) if weights.weight_sum is None else weights.weight_sum.sum()
    return float((values if weights.weight is None else values * weights.weight).max() / total)


def gamma_mean(
    losses: Array, worst: float, truth: Array, weights: Weights, confidence: Confidence
) -> Estimate:
    """Fay and Feuer's (1997) interval, made for sums that a few large terms rule.

    Its upper limit allows for one more case, which adds `worst` to the mean.
    """
    from scipy.special import gammaincinv

    value, variance = mean_and_variance(losses, weights)
    if confidence.level is None:
        return Estimate(value)
    if weights.groups is not None:
        df = degrees_of_freedom(truth, weights)
        variance *= (confidence.critical(df) / confidence.critical()) ** 2

    def limit(mean: float, variance: float, tail: float) -> float:
        return mean and float(gammaincinv(mean**2 / variance, tail) * variance / mean)

    limits = (
        limit(value, max(variance, 1e-24 * value**2), confidence.tail),
        limit(value + worst, variance + worst**2, 1 - confidence.tail),
    )
    note = weights.note
    return estimate(value, limits, "gamma" + note + confidence.note, confidence.level)
