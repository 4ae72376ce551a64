"""Intervals of the metrics of hard labels."""

import math
from typing import Any

import numpy as np

from evalplots._inputs.options import Confidence
from evalplots._stats.arithmetic import divide
from evalplots._stats.cell_sums import SparseRows
from evalplots._stats.counts import Prior, Statistic
from evalplots._stats.intervals import (
    Limits,
    are_classes_thin,
    is_thin,
    logit_limits,
    proportion_cases,
    proportion_limits,
    widened,
    wilson,
)
from evalplots._stats.label_metrics import (
    AGREEMENTS,
    BY_CLASS,
    LIKELIHOOD_RATIOS,
    Margins,
    SparseConfusion,
    from_proportion,
)
from evalplots._typing import Array
from evalplots.metrics._estimates.bootstrap import bootstrap_estimate
from evalplots.metrics._result import Estimate, estimate, withheld

_BIASED_AVERAGES = ("precision", "f1")  # their denominators vary with the predictions
_SAMPLED_CLASSES = 200  # at most so many stand for all, in measuring a bias


def _fraction(metric: str) -> tuple[Statistic, Statistic]:
    """Two functions of a matrix's margins: each class's hits for the metric, and its base."""
    return (
        lambda sums: Margins.of(sums).fraction(metric).hits,
        lambda sums: Margins.of(sums).fraction(metric).base,
    )


def label_statistic(metric: str, of: int | str, listed: Any) -> Statistic:
    """The metric as a function of a matrix's margins. `of` and `listed` are `Margins.value`'s."""
    return lambda sums: Margins.of(sums).value(metric, of, listed)


def _class_sizes(cells: SparseConfusion) -> Array:
    """Each true class's effective number of cases (Kish's), or NaN if it has none."""
    return divide(cells.margins().true ** 2, Margins.of(cells.by_class.observed_square).true)


def class_estimates(cells: SparseConfusion, metric: str, confidence: Confidence) -> list[Estimate]:
    """Each class's estimate of a metric that is a proportion, or of F1."""
    hits, base = _fraction(metric)
    proportion, limits, method = proportion_limits(cells.by_class, hits, base, confidence)
    rows = from_proportion(metric, np.array([proportion, *limits])).T
    return [estimate(value, (low, high), method, confidence.level) for value, low, high in rows]


def class_cases(cells: SparseConfusion, metric: str, place: int) -> tuple[float, float]:
    """The proportion of class number `place`, and its effective number of cases."""
    hits, base = _fraction(metric)
    # Where all classes have one base, there is only one number of cases.
    proportions, cases = np.broadcast_arrays(
        *proportion_cases(cells.by_class, hits, base, Confidence(None))
    )
    return float(proportions[place]), float(cases[place])


def label_estimate(
    cells: SparseConfusion, metric: str, of: int | str, confidence: Confidence, listed: Any = True
) -> Estimate:
    """A metric of a confusion matrix, with the interval that suits it.

    `of` is a class's number, "macro" or "weighted". `listed` marks the user's own classes.
    """
    is_of_one_class = metric in BY_CLASS and not isinstance(of, str)
    is_proportion = is_of_one_class or metric in ("accuracy", "flagged")
    if is_proportion and confidence.method != "bootstrap":
        place = 0 if metric == "accuracy" else int(of)
        return class_estimates(cells, metric, confidence)[place]

    counted = cells.by_class
    statistic = label_statistic(metric, of, listed)
    value = float(statistic(counted.observed))
    if confidence.level is None or math.isnan(value):
        return Estimate(value)

    if metric in LIKELIHOOD_RATIOS:
        limits, method = _ratio_limits(cells, metric, int(of), statistic, confidence)
        return estimate(value, limits, method + counted.note + confidence.note, confidence.level)
    is_ungrouped_two_by_two = cells.size == 2 and counted.subjects is None
    if is_proportion or is_ungrouped_two_by_two:
        values = counted.bootstrap(statistic, confidence, _prior(cells))
        method = "bootstrap" if is_proportion else "Jeffreys"
        return bootstrap_estimate(value, values, counted, confidence, method)
    if metric in AGREEMENTS:
        limits, method = _agreement_limits(cells, metric, statistic, confidence)
        method += counted.plain_note + confidence.note
        return estimate(value, limits, method, confidence.level)
    if metric == "balanced_accuracy":
        return _average_estimate(cells, "recall", "macro", listed, value, confidence)
    return _average_estimate(cells, metric, str(of), listed, value, confidence)


def _average_estimate(
    cells: SparseConfusion,
    metric: str,
    kind: str,
    listed: Any,
    value: float,
    confidence: Confidence,
) -> Estimate:
    """The "macro" or "weighted" average `value`, with its interval unless bias would rule it."""
    if metric in _BIASED_AVERAGES:
        sizes = _class_sizes(cells)
        if are_classes_thin(sizes[sizes > 0]):
            return withheld(value)
    (low, high), method = _average_limits(cells, metric, kind, listed, value, confidence)
    if not low <= value + 1e-12 <= high + 2e-12:  # the bias is larger than the margin of error
        return withheld(value)
    method += cells.by_class.plain_note + confidence.note
    return estimate(value, (low, high), method, confidence.level)


def _prior(cells: SparseConfusion) -> Prior:
    """A prior of one right case and one wrong, spread over the classes that occur.

    For a 2×2 table, this is Jeffreys' prior.
    """
    is_seen = (cells.margins().true > 0) | (cells.size == 2)
    is_on_or_beside_diagonal = (cells.predicted - cells.true) % cells.size <= 1
    has_prior = is_on_or_beside_diagonal & is_seen[cells.true] & is_seen[cells.predicted]
    return Prior(counts=has_prior / is_seen.sum(), classes=cells.true)


def _average_limits(
    cells: SparseConfusion,
    metric: str,
    kind: str,
    listed: Any,
    value: float,
    confidence: Confidence,
) -> tuple[Limits, str]:
    """The limits of the "macro" or "weighted" average `value`, and the name of their method.

    They are Tukey's jackknife limits, which remove the bias that many small classes add up to.
    If a class is thin, they are widened to those that MOVER makes of each class's Wilson limits.
    """
    statistic = label_statistic(metric, kind, listed)
    spread = cells.by_class.jackknife(statistic)
    half = confidence.critical(cells.by_class.df) * math.sqrt(spread.variance)
    # The classes' sizes may be random or, as in most benchmarks, fixed. Allow for either.
    bias_if_random = bias_if_fixed = 0.0
    if metric in _BIASED_AVERAGES:
        bias_if_random = np.nan_to_num(spread.bias)
        bias_if_fixed = bias_if_random - _bias_of_sizes(cells, statistic)
    limits = widened(
        logit_limits(np.clip(value - bias_if_random, 0, 1), half),
        logit_limits(np.clip(value - bias_if_fixed, 0, 1), half),
    )

    weights = cells.margins().weights(metric, kind, listed)
    proportion, cases = proportion_cases(cells.by_class, *_fraction(metric), confidence)
    is_class_thin = is_thin(np.nan_to_num(proportion), np.nan_to_num(cases))
    if not is_class_thin[weights > 0].any():
        return limits, "logit jackknife"

    class_limits = wilson(proportion, cases, confidence.critical())
    values, low, high = from_proportion(metric, np.array([proportion, *class_limits]))
    shares = weights / weights.sum()
    below = math.hypot(*(shares * np.nan_to_num(values - low)))
    above = math.hypot(*(shares * np.nan_to_num(high - values, nan=1)))
    return widened(limits, (value - below, value + above)), "logit jackknife, widened to MOVER"


def _bias_of_sizes(cells: SparseConfusion, statistic: Statistic) -> float:
    """The part of a statistic's bias that comes from the classes' sizes being random.

    By the delta method, each class adds half the statistic's curvature in its relative size, times
    the variance of that size, which is one over its cases.
    """
    step = 0.01
    sizes = _class_sizes(cells)
    classes = np.flatnonzero(sizes > 0)
    sample = classes[:: len(classes) // _SAMPLED_CLASSES + 1]
    counted = cells.by_class
    second_differences = []
    for class_number in sample:
        own_cells = np.flatnonzero(cells.true == class_number)
        shape = (1, len(cells.true))
        row = SparseRows(np.zeros_like(own_cells), own_cells, counted.total[own_cells], shape)
        changes = np.outer([-step, 0, step], counted.summed_rows(row).dense())
        second_differences.append(statistic(counted.observed + changes) @ [1, -2, 1])
    return float(np.mean(second_differences / sizes[sample]) * len(classes) / step**2 / 2)


def _agreement_limits(
    cells: SparseConfusion, metric: str, statistic: Statistic, confidence: Confidence
) -> tuple[Limits, str]:
    """The jackknife limits of MCC or a kappa on Fisher's z scale, and the name of their method.

    On thin data, they are widened to what Wilson's limits of the accuracy imply.
    """
    counted = cells.by_class
    value = float(statistic(counted.observed))
    variance = counted.jackknife(statistic).variance
    half = confidence.critical(counted.df) * math.sqrt(variance)
    low, high = logit_limits((1 + value) / 2, half / 2)  # this logit is twice Fisher's z
    limits = 2 * low - 1, 2 * high - 1

    (accuracy,), (cases,) = proportion_cases(counted, *_fraction("accuracy"), confidence)
    if half > 0 and not is_thin(accuracy, cases):
        return limits, "Fisher's z, jackknife"
    _, scale = cells.margins().agreement("mcc" if metric == "mcc" else "kappa")
    accuracy_offsets = np.array(wilson(accuracy, cases, confidence.critical())) - accuracy
    implied_limits = np.clip(value + accuracy_offsets / scale, -1, 1)
    return widened(limits, implied_limits), "Fisher's z, jackknife, widened to Wilson's"


def _ratio_limits(
    cells: SparseConfusion, metric: str, of: int, statistic: Statistic, confidence: Confidence
) -> tuple[Limits, str]:
    """The limits of class `of`'s likelihood ratio, and the name of their method.

    They are on the log scale (Simel et al. 1991), and on thin data widened to MOVER's.
    """
    counted = cells.by_class

    def hits(sums: Array) -> Array:
        top, bottom = Margins.of(sums).likelihoods(metric, of)
        return np.stack([top.hits, bottom.hits], axis=-1)

    def base(sums: Array) -> Array:
        top, bottom = Margins.of(sums).likelihoods(metric, of)
        return np.stack([top.base, bottom.base], axis=-1)

    proportions, cases = proportion_cases(counted, hits, base, confidence)
    top, bottom = proportions
    with np.errstate(all="ignore"):
        if counted.subjects is None:
            log_variance = ((1 - proportions) / (proportions * cases)).sum()
        else:
            spread = counted.jackknife(lambda sums: np.log(statistic(sums)))
            log_variance = spread.variance
        half = confidence.critical(counted.df) * np.sqrt(log_variance)
        low, high = top / bottom * np.exp([-half, half])
        if log_variance > 0 and not is_thin(proportions, cases).any():
            return (low, high), "log (Simel)"

        lows, highs = wilson(proportions, cases, confidence.critical())
        top_low, bottom_low = lows
        top_high, bottom_high = highs
        mover_low = _mover_ratio(top, top_low, bottom, bottom_high)
        mover_high = 1 / _mover_ratio(bottom, bottom_low, top, top_high)
    return widened((low, high), (mover_low, mover_high)), "log (Simel), widened to MOVER"


def _mover_ratio(top: Any, top_low: Any, bottom: Any, bottom_high: Any) -> Any:
    """Donner and Zou's (2012) lower limit of top / bottom, from a limit of each.

    It is the smaller root of a quadratic, written in the form that has no pole.
    """
    product = top * bottom
    constant = top_low * (2 * top - top_low)
    discriminant = product**2 - constant * bottom_high * (2 * bottom - bottom_high)
    limit = divide(constant, product + np.sqrt(max(discriminant, 0)))
    return np.nan_to_num(limit)[()]  # a NumPy scalar, whose reciprocal may be infinite
