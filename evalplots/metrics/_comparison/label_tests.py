"""Paired tests of two models' labels."""

import math
from dataclasses import replace

import numpy as np

from evalplots._inputs.options import Confidence
from evalplots._stats.arithmetic import divide
from evalplots._stats.cell_sums import joined_sums
from evalplots._stats.counts import (
    Statistic,
    WeightedCounts,
    degrees_of_freedom,
    distinct_rows,
    weighted_counts,
)
from evalplots._stats.intervals import THIN
from evalplots._stats.label_metrics import margin_sums
from evalplots._typing import Array
from evalplots.metrics._comparison.differences import Difference, from_variance, searched_p
from evalplots.metrics._comparison.evaluation import ModelEvaluation
from evalplots.metrics._estimates.labels import label_statistic

_HALF_IF_DISCORDANT = np.array([0, 0.5, 0.5, 0])  # over the four pairs of two models' labels


def mcnemar_test(
    hits_of_a: Array, hits_of_b: Array, counts: Array | None, value: float, confidence: Confidence
) -> Difference:
    """Run McNemar's exact test on masks of the rows that each of two models gets right.

    `value` is the difference between their proportions. Its interval always agrees with the test
    (Fay and Lumbard 2021).
    """
    from scipy.special import betainc

    cells = np.bincount(2 * hits_of_a + hits_of_b, counts, 4).astype(float)
    _, only_b, only_a, _ = cells.tolist()
    cases = float(cells.sum())

    smaller, larger = sorted([only_a, only_b])
    p_value = min(2 * float(betainc(larger, smaller + 1, 0.5)), 1.0) if larger else 1.0
    low = high = math.nan
    if confidence.level is not None:
        low = _melded_limit(only_a, only_b, cases, confidence.tail)
        high = -_melded_limit(only_b, only_a, cases, confidence.tail)
    method = "exact McNemar" + confidence.note
    return Difference(value, low, high, method, confidence.level, searched_p(p_value, confidence))


def _melded_limit(wins: float, losses: float, n: float, tail: float) -> float:
    """Return the lower limit of (wins − losses) / n, by melding (Fay and Lumbard 2021).

    It is the `tail` quantile of P(discordant) × (2 P(win | discordant) − 1), where each of the two
    probabilities has a beta confidence distribution.
    """
    from scipy.optimize import brentq
    from scipy.special import betainc, betaincinv, ndtr

    discordant = wins + losses
    concordant = n - discordant
    if not wins:
        if concordant <= 0:
            return -1.0
        return -float(betaincinv(discordant + 1, concordant, 1 - tail))

    # A limit above 0 needs the lower distribution of P(discordant), and one below 0 the upper.
    is_ahead = bool(betainc(wins, losses + 1, 0.5) < tail)
    if is_ahead:
        alpha, beta = discordant, concordant + 1
    else:
        alpha, beta = discordant + 1, concordant

    # Integrate over P(discordant), at its quantiles on a grid of normal scores.
    z = np.linspace(-7, 7, 401)
    density = np.exp(-(z**2) / 2)
    p_discordant = betaincinv(alpha, beta, ndtr(z)) if beta else np.ones(len(z))

    def excess_chance_below(limit: float) -> float:
        p_win = np.clip((1 + limit / p_discordant.clip(1e-300)) / 2, 0, 1)
        chance = betainc(wins, losses + 1, p_win)
        return float(np.average(chance, weights=density)) - tail

    return float(brentq(excess_chance_below, -1, 1, xtol=1e-14))


def jackknife_variance(
    a: ModelEvaluation, b: ModelEvaluation, metric: str, target: int | str
) -> tuple[float, str]:
    """Return the jackknife variance of two models' difference in a metric of labels, and its name.

    `target` is the code of the class that the metric is of, or "macro".
    """
    data = a.data
    is_listed = data.classes.is_listed
    size = len(is_listed)

    # A cell is one combination of the true class and the two predicted ones.
    if size == 2:
        true, *predicted = np.array(list(np.ndindex(2, 2, 2))).T
        cell_of_row = 4 * data.true.astype(np.intp) + 2 * a.predicted + b.predicted
    else:
        columns = [data.true, a.predicted, b.predicted]
        cell_of_row, examples = distinct_rows(columns)
        true, *predicted = (column[examples] for column in columns)
    both_margins = joined_sums(*(margin_sums(true, labels, size) for labels in predicted))
    counted = replace(weighted_counts(cell_of_row, len(true), data.weights), sums=both_margins)
    statistic = label_statistic(metric, target, is_listed)

    def difference(sums: Array) -> Array:
        first, second = map(statistic, np.split(sums, 2, axis=-1))
        with np.errstate(invalid="ignore"):
            return np.asarray(first - second)

    variance = float(counted.jackknife(difference).variance)
    added = _variance_for_rare_discord(counted, difference) if size == 2 else 0
    return variance + added, "paired jackknife, half cases added" if added else "paired jackknife"


def _variance_for_rare_discord(counted: WeightedCounts, difference: Statistic) -> float:
    """Return the variance that half a case in each discordant cell adds (Agresti and Min 2005).

    It applies to a class on which the models hardly ever differ, since that says little about how
    often they would.
    """
    total = counted.total.reshape(2, 4)
    square = counted.square.reshape(2, 4)
    case_weight = np.nan_to_num(divide(square.sum(axis=1), total.sum(axis=1)))[:, None]
    discordant = total[:, 1:3].sum(axis=1, keepdims=True)
    is_rare = discordant < THIN * case_weight
    added = np.where(is_rare, _HALF_IF_DISCORDANT * case_weight, 0)
    if not added.any():
        return 0.0
    plain = WeightedCounts(counted.total, counted.square, sums=counted.sums)
    padded = replace(
        plain, total=(total + added).ravel(), square=(square + added * case_weight).ravel()
    )
    gain = padded.jackknife(difference).variance - plain.jackknife(difference).variance
    return float(max(np.nan_to_num(gain), 0))


def log_ratio_test(
    a: ModelEvaluation, b: ModelEvaluation, result: int, confidence: Confidence
) -> tuple[Difference, float]:
    """Test the log likelihood ratios of a positive (1) or a negative (0) `result`.

    Return the test, and the correlation between the two models' log ratios.
    """
    data = a.data
    true, by_a, by_b = (codes == a.positive for codes in (data.true, a.predicted, b.predicted))
    counted = weighted_counts(4 * true + 2 * by_a + by_b, 8, data.weights)
    class_square = counted.square.reshape(2, 4).sum(axis=1)
    class_total = counted.total.reshape(2, 4).sum(axis=1)
    case_weight = divide(class_square, class_total)
    added = np.outer(case_weight, _HALF_IF_DISCORDANT).ravel()  # keeps every log finite

    def log_ratios(weight_sum: Array) -> Array:
        """Return the log likelihood ratios of a and of b, and their difference."""
        cells = (weight_sum + added).reshape(*weight_sum.shape[:-1], 2, 2, 2)  # truth, a, b
        result_from_a = cells[..., result, :].sum(-1)
        result_from_b = cells[..., result].sum(-1)
        with_result = np.stack([result_from_a, result_from_b], axis=-1)
        log_rates = np.log(with_result / cells.sum(axis=(-1, -2))[..., None])
        each_model = log_rates[..., 1, :] - log_rates[..., 0, :]
        return np.asarray(each_model @ [[1, 0, 1], [0, 1, -1]])

    of_a, of_b, of_difference = counted.jackknife(log_ratios).variance
    method = "paired jackknife, log scale" + counted.note + confidence.note
    df = degrees_of_freedom(data.true, data.weights)
    difference = float(log_ratios(counted.total)[2])
    correlation = divide(of_a + of_b - of_difference, 2 * np.sqrt(of_a * of_b))
    test = from_variance(difference, of_difference, method, df, confidence)
    return test, float(np.nan_to_num(correlation).clip(-1, 1))
