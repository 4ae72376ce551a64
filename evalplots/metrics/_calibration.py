"""Whether probabilities mean what they say."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from evalplots._common import Array, check_choice
from evalplots._docs import shared_docs
from evalplots._inputs.options import Confidence, read_confidence, read_count
from evalplots._inputs.rows import Weights
from evalplots._inputs.scored import (
    ScoredCases,
    ScoredClasses,
    check_probabilities,
    read_scored_classes,
)
from evalplots.metrics._intervals import share_limits
from evalplots.metrics._result import Estimate, Result, as_counts, estimate
from evalplots.metrics._tally import CAUTION, fewest_cases, tally, variance_of_sum

_CERTAIN = 1e-6  # how far from 0 or 1 a score of exactly that is moved, to have a logit
_HISTOGRAM_BINS = 50


@dataclass(frozen=True, repr=False, eq=False)
class Calibration(Result):
    """Observed shares against predicted probabilities.

    Attributes
    ----------
    predicted, observed : ndarray
        Each filled bin's mean score and share of positives; or the corners of the isotonic fit.
    low, high, cases : ndarray
        Each bin's limits and size. NaN for an isotonic fit.
    brier : Estimate
        With more than two classes, summed over the classes.
    slope, intercept : Estimate
        Of a logistic fit on the scores' logit; 1 and 0 are ideal. The intercept is fitted with
        the slope held at 1 (calibration in the large).
    ece : Estimate
        The expected calibration error over the bins. It has no interval.
    histogram : ndarray
        The share of the scores in each of 50 equal bins from 0 to 1.
    strategy : str
    top_label : bool
        Whether the scores are each case's highest, and the outcome whether that class is right.
    dropped : int
        The number of rows left out for a missing value.
    """

    predicted: Array
    observed: Array
    low: Array
    high: Array
    cases: Array
    brier: Estimate
    slope: Estimate
    intercept: Estimate
    ece: Estimate
    histogram: Array
    strategy: str
    top_label: bool
    dropped: int

    @property
    def _level(self) -> float | None:
        return self.brier.level

    def _table(self) -> Any:
        return {n: getattr(self, n) for n in ("predicted", "observed", "low", "high", "cases")}

    def _summary(self) -> str:
        return ", ".join(
            f"{n}={getattr(self, n):.4g}" for n in ("brier", "slope", "intercept", "ece")
        )


@shared_docs
def calibration(
    y_true: Any,
    y_score: Any,
    *,
    bins: int = 10,
    strategy: str = "quantile",
    pos_label: Any = None,
    classes: Any = None,
    X: Any = None,
    sample_weight: Any = None,
    counts: Any = None,
    groups: Any = None,
    nan_policy: str = "raise",
    ci: float | None = 0.95,
    n_boot: int = 2000,
    random_state: Any = 0,
) -> Calibration:
    """Compare predicted probabilities with what happened.

    With a column for each of more than two classes, each case's highest probability is compared
    with whether that class is right.

    Parameters
    ----------
    y_true : array-like
        The true labels.
    {y_score}
    {calibration}
    {pos_label}
    {classes}
    {rows}
    {ci}
    {bootstrap}

    Returns
    -------
    Calibration

    Examples
    --------
    >>> round(ep.metrics.calibration([0, 1, 0, 1], [0.2, 0.4, 0.6, 0.9], bins=2).brier.value, 4)
    0.1925
    """
    check_choice("strategy", strategy, ("quantile", "uniform", "isotonic"))
    bins = read_count(bins, "bins", most=1000)
    confidence = read_confidence(ci, None, n_boot, random_state)
    rows = {"sample_weight": sample_weight, "counts": counts, "groups": groups}
    given = read_scored_classes(
        y_true, y_score, pos_label=pos_label, classes=classes, X=X, nan_policy=nan_policy, **rows
    )
    cases, loss = _outcomes_and_loss(given)
    score, mass = cases.score, cases.weights.mass

    predicted, observed, low, high, sizes = _binned(cases, bins, strategy, confidence)
    ece = Estimate(float(np.average(np.abs(observed - predicted), weights=sizes / sizes.max())))
    if strategy == "isotonic":
        from sklearn.isotonic import IsotonicRegression

        fit = IsotonicRegression().fit(score, cases.positive, sample_weight=mass)
        predicted, observed = fit.X_thresholds_, fit.y_thresholds_
        low = high = sizes = np.full(len(predicted), np.nan)
    histogram, _ = np.histogram(score, _HISTOGRAM_BINS, (0, 1), weights=mass)
    logit = np.where(score == 0, _CERTAIN, np.where(score == 1, 1 - _CERTAIN, score))
    logit = np.log(logit) - np.log1p(-logit)
    return Calibration(
        *(predicted, observed, low, high, sizes),
        brier=_mean_loss(loss, cases, confidence),
        slope=_logistic(cases, np.array([logit, np.ones(len(logit))]), 0, confidence),
        intercept=_logistic(cases, np.ones((1, len(logit))), logit, confidence),
        ece=ece,
        histogram=histogram / histogram.sum(),
        strategy=strategy,
        top_label=isinstance(given, ScoredClasses),
        dropped=cases.weights.dropped,
    )


def _outcomes_and_loss(given: ScoredCases | ScoredClasses) -> tuple[ScoredCases, Array]:
    if isinstance(given, ScoredCases):
        check_probabilities(score := given.score.astype(float, copy=False))
        return ScoredCases(given.positive, score, given.weights), (score - given.positive) ** 2
    if given.multilabel:
        raise ValueError("With several labels a case, choose one to check with pos_label=.")
    each = list(given.by_name.values())
    truth, scores = np.array([c.positive for c in each]), np.array([c.score for c in each], float)
    check_probabilities(scores)
    top = scores.argmax(axis=0), np.arange(scores.shape[1])
    return ScoredCases(truth[top], scores[top], each[0].weights), ((scores - truth) ** 2).sum(
        axis=0
    )


def _binned(cases: ScoredCases, bins: int, strategy: str, confidence: Confidence) -> list[Array]:
    """Each filled bin's mean score, share of positives, two limits and size."""
    score, mass = cases.score, cases.weights.mass
    edges = np.linspace(0, 1, bins + 1)[1:-1]
    if strategy != "uniform":
        edges = _quantiles(score, cases.weights, bins)
    place = np.searchsorted(edges, score)
    counted = tally(2 * place + cases.positive, 2 * bins, cases.weights, cases.positive)

    def size(cells: Array) -> Array:
        return np.asarray(cells[..., ::2] + cells[..., 1::2])

    observed, limits, _ = share_limits(counted, lambda cells: cells[..., 1::2], size, confidence)
    sizes = size(counted.total)
    sums = np.bincount(place, score if mass is None else score * mass, bins)
    filled = sizes > 0
    return [
        sums[filled] / sizes[filled],
        *(column[filled] for column in (observed, *limits)),
        as_counts(sizes[filled] * counted.unit),
    ]


def _quantiles(score: Array, weights: Weights, bins: int) -> Array:
    """The highest score of each bin but the last. Equal scores share a bin."""
    cases = len(score) if weights.counts is None else int(weights.counts.sum())
    ranks = np.arange(1, bins) * (cases - 1) // bins
    if weights.mass is None:
        return np.asarray(np.sort(score)[ranks])
    order = np.argsort(score)
    running = np.cumsum(weights.mass[order])
    return np.asarray(score[order[np.searchsorted(running * (cases / running[-1]), ranks + 0.5)]])


def _robust_margin(influence: Array, cases: ScoredCases, confidence: Confidence) -> float:
    """Half an interval's width, from how much each row moves the estimate."""
    few = fewest_cases(cases.positive, cases.weights)
    variance = variance_of_sum(influence, cases.weights) * (1 + CAUTION / few)
    return float(confidence.critical(few - 1) * math.sqrt(variance))


def _mean_loss(loss: Array, cases: ScoredCases, confidence: Confidence) -> Estimate:
    """On the log scale, since a few confident mistakes make losses very skewed."""
    mass = cases.weights.mass
    value, total = float(np.average(loss, weights=mass)), len(loss) if mass is None else mass.sum()
    if not value:
        return Estimate(value)
    margin = _robust_margin((loss / value - 1) / total, cases, confidence)
    limits = np.minimum(value * np.exp([-margin, margin]), 1 if loss.max() <= 1 else 2)
    return estimate(value, limits, "Wald, log scale", confidence.level)


def _logistic(cases: ScoredCases, design: Array, offset: Any, confidence: Confidence) -> Estimate:
    """The first coefficient of a logistic fit, by Newton's method; NaN if it has no finite one."""
    from scipy.special import expit

    weights = cases.weights
    mass = 1.0 if weights.mass is None else weights.mass
    coefficients = np.zeros(len(design))
    for _ in range(60):
        mean = expit(coefficients @ design + offset)
        residual = cases.positive - mean
        curvature = design * (mass * mean * (1 - mean)) @ design.T
        if not np.linalg.det(curvature) > 1e-12 * np.prod(np.diag(curvature)):
            break
        covariance = np.linalg.inv(curvature)
        step = covariance @ (design @ (mass * residual))
        coefficients += step / max(np.abs(step).max() / 2, 1)  # short steps cannot overshoot
        if np.abs(step).max() < 1e-7:
            half = confidence.critical() * math.sqrt(covariance[0, 0])
            if not weights.simple:
                half = _robust_margin(covariance[0] @ design * residual, cases, confidence)
            limits = (coefficients[0] - half, coefficients[0] + half)
            method = "Wald" if weights.simple else "Wald, robust"
            return estimate(coefficients[0], limits, method, confidence.level)
    return Estimate(math.nan)
