"""Intervals of the metrics of hard labels."""

import math
from typing import Any

import numpy as np

from evalplots._inputs.options import Confidence
from evalplots._stats.arithmetic import divide
from evalplots._stats.counts import Statistic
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
    SparseConfusion,
    from_proportion,
)
from evalplots._typing import Array
from evalplots.metrics._estimates.bootstrap import bootstrap_estimate
from evalplots.metrics._result import Estimate, estimate, withheld


def _fraction(cells: SparseConfusion, metric: str) -> tuple[Statistic, Statistic]:
    return (
        lambda weight_sum: cells.margins(weight_sum).fraction(metric)[0],
        lambda weight_sum: cells.margins(weight_sum).fraction(metric)[1],
    )


def class_estimates(cells: SparseConfusion, metric: str, confidence: Confidence) -> list[Estimate]:
    """A proportion, or F1, for each class."""
    proportion, limits, method = proportion_limits(
        cells.counted, *_fraction(cells, metric), confidence
    )
    numbers = from_proportion(metric, np.array([proportion, *limits])).T
    return [estimate(value, rest, method, confidence.level) for value, *rest in numbers]


def class_cases(cells: SparseConfusion, metric: str, place: int) -> tuple[float, float]:
    """One class's proportion, and the plain cases that it is worth."""
    hits, base = _fraction(cells, metric)
    # Where all classes have one base, there is only one number of cases.
    proportions, cases = np.broadcast_arrays(
        *proportion_cases(cells.counted, hits, base, Confidence(None))
    )
    return float(proportions[place]), float(cases[place])


def label_estimate(
    cells: SparseConfusion, metric: str, of: int | str, confidence: Confidence, listed: Any = True
) -> Estimate:
    """`of` is a class's number, "macro" or "weighted". `listed` marks the user's own classes."""

    def statistic(weight_sum: Array) -> Array:
        return cells.margins(weight_sum).value(metric, of, listed)

    is_proportion = metric in ("accuracy", "flagged") or (
        metric in BY_CLASS and not isinstance(of, str)
    )
    if is_proportion and confidence.method != "bootstrap":
        return class_estimates(cells, metric, confidence)[0 if metric == "accuracy" else int(of)]
    value = float(statistic(cells.counted.total))
    if confidence.level is None or math.isnan(value):
        return Estimate(value)
    if is_proportion or (
        cells.size == 2 and cells.counted.subjects is None and metric not in LIKELIHOOD_RATIOS
    ):
        values = cells.counted.bootstrap(statistic, confidence, _prior(cells))
        return bootstrap_estimate(
            value, values, cells.counted, confidence, "bootstrap" if is_proportion else "Jeffreys"
        )
    if metric in LIKELIHOOD_RATIOS:
        limits, method = _ratio_limits(cells, metric, int(of), statistic, confidence)
    elif metric in AGREEMENTS:
        limits, method = _agreement_limits(cells, metric, statistic, confidence)
    else:
        metric, of = ("recall", "macro") if metric == "balanced_accuracy" else (metric, of)
        sizes = divide(cells.margins().true ** 2, cells.margins(cells.counted.square).true)
        if metric in ("precision", "f1") and are_classes_thin(sizes[sizes > 0]):
            return withheld(value)
        limits, method = _average_limits(cells, metric, str(of), listed, statistic, confidence)
        if not limits[0] <= value + 1e-12 <= limits[1] + 2e-12:
            return withheld(value)
    note = cells.counted.note if metric in LIKELIHOOD_RATIOS else cells.counted.plain_note
    return estimate(value, limits, method + note + confidence.note, confidence.level)


def _prior(cells: SparseConfusion) -> tuple[Array, Array]:
    """One right case and one wrong, spread over the classes: for a 2×2 table, Jeffreys' prior."""
    seen = (cells.margins().true > 0) | (cells.size == 2)
    beside = (cells.predicted - cells.true) % cells.size <= 1
    return (beside & seen[cells.true] & seen[cells.predicted]) / seen.sum(), cells.true


def _average_limits(
    cells: SparseConfusion,
    metric: str,
    kind: str,
    listed: Any,
    statistic: Statistic,
    confidence: Confidence,
) -> tuple[Limits, str]:
    """Tukey's jackknife interval, which also removes the bias that many small classes add up to."""
    value, spread = float(statistic(cells.counted.total)), cells.counted.jackknife(statistic)
    half = confidence.critical(cells.counted.df) * math.sqrt(spread.variance)
    biases = np.zeros(2)
    if metric in ("precision", "f1"):  # recall has none
        # The classes' sizes may be random or, as in most benchmarks, fixed. Allow for either.
        biases = np.nan_to_num(spread.bias) - np.array([0, _bias_of_sizes(cells, statistic)])
    limits = widened(*(logit_limits(centre, half) for centre in np.clip(value - biases, 0, 1)))

    weights = cells.margins().weights(metric, kind, listed)
    proportion, cases = proportion_cases(cells.counted, *_fraction(cells, metric), confidence)
    if not is_thin(np.nan_to_num(proportion), np.nan_to_num(cases))[weights > 0].any():
        return limits, "logit jackknife"
    values, low, high = from_proportion(
        metric, np.array([proportion, *wilson(proportion, cases, confidence.critical())])
    )
    below, above = np.nan_to_num(values - low), np.nan_to_num(high - values, nan=1)
    reach = [math.hypot(*(weights / weights.sum() * side)) for side in (below, above)]
    return widened(
        limits, (value - reach[0], value + reach[1])
    ), "logit jackknife, widened to MOVER"


def _bias_of_sizes(cells: SparseConfusion, statistic: Statistic) -> float:
    """The part of the bias that comes from the classes' sizes varying: half their curvature."""
    total, step = cells.counted.total, 0.01
    sizes = divide(cells.margins().true ** 2, cells.margins(cells.counted.square).true)
    classes = np.flatnonzero(sizes > 0)
    sample = classes[:: len(classes) // 200 + 1]
    bends = [
        statistic(total * (1 + np.outer([-step, 0, step], cells.true == k))) @ [1, -2, 1]
        for k in sample
    ]
    return float(np.mean(bends / sizes[sample]) * len(classes) / step**2 / 2)


def _agreement_limits(
    cells: SparseConfusion, metric: str, statistic: Statistic, confidence: Confidence
) -> tuple[Limits, str]:
    """On Fisher's scale, which is the logit of (1 + value) / 2."""
    value, margins = float(statistic(cells.counted.total)), cells.margins()
    half = confidence.critical(cells.counted.df) * math.sqrt(
        cells.counted.jackknife(statistic).variance
    )
    low, high = logit_limits((1 + value) / 2, half / 2)
    limits = 2 * low - 1, 2 * high - 1
    (accuracy,), (cases,) = proportion_cases(
        cells.counted, *_fraction(cells, "accuracy"), confidence
    )
    if not (is_thin(accuracy, cases) or not half > 0):
        return limits, "Fisher's z, jackknife"
    scale = margins.agreement("mcc" if metric == "mcc" else "kappa")[1]
    moved = np.array(wilson(accuracy, cases, confidence.critical())) - accuracy
    others = np.clip(value + moved / scale, -1, 1)
    return widened(limits, others), "Fisher's z, jackknife, widened to Wilson's"


def _ratio_limits(
    cells: SparseConfusion, metric: str, of: int, statistic: Statistic, confidence: Confidence
) -> tuple[Limits, str]:
    def part(weight_sum: Array, which: int) -> Array:
        return np.stack(
            [pair[which] for pair in cells.margins(weight_sum).likelihoods(metric, of)], -1
        )

    proportions, cases = proportion_cases(
        cells.counted, lambda m: part(m, 0), lambda m: part(m, 1), confidence
    )
    with np.errstate(all="ignore"):
        value = proportions[0] / proportions[1]
        variance = ((1 - proportions) / (proportions * cases)).sum()
        if cells.counted.subjects is not None:
            variance = cells.counted.jackknife(
                lambda weight_sum: np.log(statistic(weight_sum))
            ).variance
        low, high = value * np.exp(
            np.array([-1, 1]) * confidence.critical(cells.counted.df) * np.sqrt(variance)
        )
        if not is_thin(proportions, cases).any() and variance > 0:
            return (low, high), "log (Simel)"
        (l1, l2), (u1, u2) = wilson(proportions, cases, confidence.critical())
        others = (
            _mover_ratio(proportions[0], l1, proportions[1], u2),
            1 / _mover_ratio(proportions[1], l2, proportions[0], u1),
        )
    return widened((low, high), others), "log (Simel), widened to MOVER"


def _mover_ratio(top: Any, top_low: Any, bottom: Any, bottom_high: Any) -> Any:
    """Donner and Zou's (2012) lower limit of a ratio, in a form that has no pole."""
    product, spare = top * bottom, top_low * (2 * top - top_low)
    root = np.sqrt(max(product**2 - spare * bottom_high * (2 * bottom - bottom_high), 0))
    return np.nan_to_num(divide(spare, product + root))[()]
