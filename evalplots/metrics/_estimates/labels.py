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
    share_cases,
    share_limits,
    widened,
    wilson,
)
from evalplots._stats.label_metrics import (
    AGREEMENTS,
    BY_CLASS,
    LIKELIHOOD_RATIOS,
    Cells,
    from_share,
)
from evalplots._typing import Array
from evalplots.metrics._estimates.bootstrap import bootstrap_estimate
from evalplots.metrics._result import Estimate, estimate, withheld


def _fraction(cells: Cells, metric: str) -> tuple[Statistic, Statistic]:
    return (
        lambda mass: cells.margins(mass).fraction(metric)[0],
        lambda mass: cells.margins(mass).fraction(metric)[1],
    )


def class_estimates(cells: Cells, metric: str, confidence: Confidence) -> list[Estimate]:
    """A proportion, or F1, for each class."""
    share, limits, method = share_limits(cells.tally, *_fraction(cells, metric), confidence)
    numbers = from_share(metric, np.array([share, *limits])).T
    return [estimate(value, rest, method, confidence.level) for value, *rest in numbers]


def label_estimate(
    cells: Cells, metric: str, of: int | str, confidence: Confidence, listed: Any = True
) -> Estimate:
    """`of` is a class's number, "macro" or "weighted". `listed` marks the user's own classes."""

    def statistic(mass: Array) -> Array:
        return cells.margins(mass).value(metric, of, listed)

    is_share = metric in ("accuracy", "flagged") or (metric in BY_CLASS and not isinstance(of, str))
    if is_share and confidence.method != "bootstrap":
        return class_estimates(cells, metric, confidence)[0 if metric == "accuracy" else int(of)]
    value = float(statistic(cells.tally.total))
    if confidence.level is None or math.isnan(value):
        return Estimate(value)
    if is_share or (
        cells.size == 2 and cells.tally.subjects is None and metric not in LIKELIHOOD_RATIOS
    ):
        values = cells.tally.bootstrap(statistic, confidence, _prior(cells))
        return bootstrap_estimate(
            value, values, cells.tally, confidence, "bootstrap" if is_share else "Jeffreys"
        )
    if metric in LIKELIHOOD_RATIOS:
        limits, method = _ratio_limits(cells, metric, int(of), statistic, confidence)
    elif metric in AGREEMENTS:
        limits, method = _agreement_limits(cells, metric, statistic, confidence)
    else:
        metric, of = ("recall", "macro") if metric == "balanced_accuracy" else (metric, of)
        sizes = divide(cells.margins().true ** 2, cells.margins(cells.tally.square).true)
        if metric in ("precision", "f1") and are_classes_thin(sizes[sizes > 0]):
            return withheld(value)
        limits, method = _average_limits(cells, metric, str(of), listed, statistic, confidence)
        if not limits[0] <= value + 1e-12 <= limits[1] + 2e-12:
            return withheld(value)
    return estimate(value, limits, method + cells.tally.note + confidence.note, confidence.level)


def _prior(cells: Cells) -> tuple[Array, Array]:
    """One right case and one wrong, spread over the classes: for a 2×2 table, Jeffreys' prior."""
    seen = (cells.margins().true > 0) | (cells.size == 2)
    beside = (cells.predicted - cells.true) % cells.size <= 1
    return (beside & seen[cells.true] & seen[cells.predicted]) / seen.sum(), cells.true


def _average_limits(
    cells: Cells, metric: str, kind: str, listed: Any, statistic: Statistic, confidence: Confidence
) -> tuple[Limits, str]:
    """Tukey's jackknife interval, which also removes the bias that many small classes add up to."""
    value, spread = float(statistic(cells.tally.total)), cells.tally.jackknife(statistic)
    half = confidence.critical(cells.tally.df) * math.sqrt(spread.variance)
    biases = np.zeros(2)
    if metric in ("precision", "f1"):  # recall has none
        # The classes' sizes may be random or, as in most benchmarks, fixed. Allow for either.
        biases = np.nan_to_num(spread.bias) - np.array([0, _bias_of_sizes(cells, statistic)])
    limits = widened(*(logit_limits(centre, half) for centre in np.clip(value - biases, 0, 1)))

    weights = cells.margins().weights(metric, kind, listed)
    share, cases = share_cases(cells.tally, *_fraction(cells, metric), confidence)
    if not is_thin(np.nan_to_num(share), np.nan_to_num(cases))[weights > 0].any():
        return limits, "logit jackknife"
    values, low, high = from_share(
        metric, np.array([share, *wilson(share, cases, confidence.critical())])
    )
    below, above = np.nan_to_num(values - low), np.nan_to_num(high - values, nan=1)
    reach = [math.hypot(*(weights / weights.sum() * side)) for side in (below, above)]
    return widened(
        limits, (value - reach[0], value + reach[1])
    ), "logit jackknife, widened to MOVER"


def _bias_of_sizes(cells: Cells, statistic: Statistic) -> float:
    """The part of the bias that comes from the classes' sizes varying: half their curvature."""
    total, step = cells.tally.total, 0.01
    sizes = divide(cells.margins().true ** 2, cells.margins(cells.tally.square).true)
    classes = np.flatnonzero(sizes > 0)
    sample = classes[:: len(classes) // 200 + 1]
    bends = [
        statistic(total * (1 + np.outer([-step, 0, step], cells.true == k))) @ [1, -2, 1]
        for k in sample
    ]
    return float(np.mean(bends / sizes[sample]) * len(classes) / step**2 / 2)


def _agreement_limits(
    cells: Cells, metric: str, statistic: Statistic, confidence: Confidence
) -> tuple[Limits, str]:
    """On Fisher's scale, which is the logit of (1 + value) / 2."""
    value, margins = float(statistic(cells.tally.total)), cells.margins()
    half = confidence.critical(cells.tally.df) * math.sqrt(
        cells.tally.jackknife(statistic).variance
    )
    low, high = logit_limits((1 + value) / 2, half / 2)
    limits = 2 * low - 1, 2 * high - 1
    (accuracy,), (cases,) = share_cases(cells.tally, *_fraction(cells, "accuracy"), confidence)
    if not (is_thin(accuracy, cases) or not half > 0):
        return limits, "Fisher's z, jackknife"
    scale = margins.agreement("mcc" if metric == "mcc" else "kappa")[1]
    moved = np.array(wilson(accuracy, cases, confidence.critical())) - accuracy
    others = np.clip(value + moved / scale, -1, 1)
    return widened(limits, others), "Fisher's z, jackknife, widened to Wilson's"


def _ratio_limits(
    cells: Cells, metric: str, of: int, statistic: Statistic, confidence: Confidence
) -> tuple[Limits, str]:
    def part(mass: Array, which: int) -> Array:
        return np.stack([pair[which] for pair in cells.margins(mass).likelihoods(metric, of)], -1)

    shares, cases = share_cases(cells.tally, lambda m: part(m, 0), lambda m: part(m, 1), confidence)
    with np.errstate(all="ignore"):
        value, variance = shares[0] / shares[1], ((1 - shares) / (shares * cases)).sum()
        if cells.tally.subjects is not None:
            variance = cells.tally.jackknife(lambda mass: np.log(statistic(mass))).variance
        low, high = value * np.exp(
            np.array([-1, 1]) * confidence.critical(cells.tally.df) * np.sqrt(variance)
        )
        if not is_thin(shares, cases).any() and variance > 0:
            return (low, high), "log (Simel)"
        (l1, l2), (u1, u2) = wilson(shares, cases, confidence.critical())
        others = (
            _mover_ratio(shares[0], l1, shares[1], u2),
            1 / _mover_ratio(shares[1], l2, shares[0], u1),
        )
    return widened((low, high), others), "log (Simel), widened to MOVER"


def _mover_ratio(top: Any, top_low: Any, bottom: Any, bottom_high: Any) -> Any:
    """Donner and Zou's (2012) lower limit of a ratio, in a form that has no pole."""
    product, spare = top * bottom, top_low * (2 * top - top_low)
    root = np.sqrt(max(product**2 - spare * bottom_high * (2 * bottom - bottom_high), 0))
    return np.nan_to_num(divide(spare, product + root))[()]
