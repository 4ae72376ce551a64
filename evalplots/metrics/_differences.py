"""Paired differences between two models, with their tests."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evalplots._common import Array
from evalplots._inputs.options import Confidence
from evalplots.metrics._areas import AREAS, AUC, linear_variance, resampled_variance
from evalplots.metrics._contender import Contender
from evalplots.metrics._custom import Custom, bind, resampled
from evalplots.metrics._label_metrics import margins
from evalplots.metrics._result import Estimate
from evalplots.metrics._tally import CAUTION, Tally, distinct_rows, fewest_cases, tally


@dataclass(frozen=True, repr=False)
class Difference(Estimate):
    """One model's metric minus another's, on the same cases.

    Attributes
    ----------
    value, low, high : float
        The difference and its interval, not adjusted for other comparisons.
    method : str
        The test.
    p_value : float
        Two-sided, and not adjusted.
    p_adjusted : float
        Holm's adjustment, over this metric's comparisons.
    """

    p_value: float = math.nan
    p_adjusted: float = math.nan

    def _summary(self) -> str:
        return f"{super()._summary()}, p_value={self.p_value:.3g}, p_adjusted={self.p_adjusted:.3g}"

    def _reversed(self) -> "Difference":
        return replace(self, value=-self.value, low=-self.high, high=-self.low)


def holm(p_values: Array) -> Array:
    """Holm's step-down adjustment. NaN stays NaN, and is no comparison."""
    order = np.argsort(p_values)  # NaN last
    remaining = np.isfinite(p_values).sum() - np.arange(len(order))
    adjusted = np.empty(len(order))
    adjusted[order] = np.minimum(np.maximum.accumulate(p_values[order] * remaining), 1)
    return adjusted


def paired_difference(a: Contender, b: Contender, metric: str | Custom, value: float) -> Difference:
    """Test `value`, which is a's metric minus b's."""
    weights, confidence = a.contest.weights, a.confidence
    variance: Any
    if math.isnan(value):
        return Difference(value)
    if metric == "accuracy" and weights.simple:
        return _mcnemar(a, b, value)
    if isinstance(metric, Custom):
        bound: Any = [bind(metric, model) for model in (a, b)]
        counted, both = resampled(bound, [a, b])
        variance = counted.variance(
            lambda cells: np.subtract(*both(cells).T), confidence, slow=True
        )
        method = "paired bootstrap" + counted.note
    elif metric in AREAS:
        terms = [*a.terms, *(replace(term, factor=-term.factor) for term in b.terms)]
        if metric == "auc" and weights.simple:
            variance, method = linear_variance(AUC, terms), "DeLong"
        else:
            variance, method = resampled_variance(AREAS[metric], terms, confidence)
            method = "paired " + method
    else:
        counted, variance = _label_variance(a, b, metric)
        method = "paired bootstrap" + counted.note
    contest = a.contest
    df = None if method == "DeLong" else fewest_cases(contest.true, weights) - 1
    return _from_variance(value, float(variance), method, df, confidence)


def _label_variance(a: Contender, b: Contender, metric: str) -> tuple[Tally, Array]:
    contest = a.contest
    kind, examples = distinct_rows([contest.true, a.predicted, b.predicted])
    counted = tally(kind, len(examples), contest.weights, contest.true)

    def value(model: Contender, cells: Array) -> Array:
        sums = margins(
            contest.true[examples], model.predicted[examples], len(contest.classes), cells
        )
        return sums.value(metric, model.of(metric))

    return counted, counted.variance(lambda cells: value(a, cells) - value(b, cells), a.confidence)


def _from_variance(
    value: float, variance: float, method: str, df: float | None, confidence: Confidence
) -> Difference:
    from scipy.special import ndtr, stdtr

    if variance < 1e-24:  # the models never part, or always by the same amount
        if abs(value) < 1e-12:
            return Difference(value, value, value, method, confidence.level, p_value=1.0)
        return Difference(value, method=method)
    error = math.sqrt(variance if df is None else variance * (1 + CAUTION / (df + 1)))
    half = float(confidence.critical(df)) * error
    tail = ndtr(-abs(value) / error) if df is None else stdtr(max(df, 1), -abs(value) / error)
    return Difference(value, value - half, value + half, method, confidence.level, 2 * float(tail))


def _mcnemar(a: Contender, b: Contender, value: float) -> Difference:
    """The exact test, with Bonett and Price's (2012) interval."""
    from scipy.special import betainc

    true = a.contest.true
    outcome = 2 * (a.predicted == true) + (b.predicted == true)
    cases = np.bincount(outcome, a.contest.weights.counts, minlength=4)
    only_b, only_a, n = float(cases[1]), float(cases[2]), float(cases.sum())
    fewer, more = sorted([only_a, only_b])
    p_value = min(2 * float(betainc(more, fewer + 1, 0.5)), 1.0) if more else 1.0

    centre = (only_a - only_b) / (n + 2)
    half = a.confidence.critical() * math.sqrt(
        ((only_a + only_b + 2) / (n + 2) - centre**2) / (n + 2)
    )
    low, high = np.clip([centre - half, centre + half], -1, 1).tolist()
    return Difference(value, low, high, "exact McNemar", a.confidence.level, p_value)
