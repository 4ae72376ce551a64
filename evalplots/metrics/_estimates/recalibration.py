"""How far probabilities are off as a whole: the slope, the intercept and the O/E ratio."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from evalplots._inputs.options import Confidence
from evalplots._inputs.scored import ScoredCases
from evalplots._stats.counts import degrees_of_freedom, squared_weight_sum, variance_of_sum
from evalplots._stats.glm import logistic, newton
from evalplots._typing import Array
from evalplots.metrics._estimates.losses import are_errors_thin
from evalplots.metrics._result import Estimate, estimate


def logit(score: Array) -> Array:
    """The log odds of probabilities."""
    return np.asarray(np.log(score) - np.log1p(-score))


class _Coefficient(NamedTuple):
    """The first coefficient of a logistic fit, and what its variance is made from."""

    value: float
    influence: Array  # of each row, with the leverage correction of HC3
    squared_residuals: Array
    model_variance: float  # if the scores followed the model


def calibration_slope(cases: ScoredCases, confidence: Confidence) -> Estimate:
    """The slope of a logistic fit of the outcome on the scores' logit."""
    cases = _taking(cases, _has_logit(cases))
    return _with_interval(_fit_slope(cases), cases, confidence)


def calibration_intercept(cases: ScoredCases, confidence: Confidence) -> Estimate:
    """The intercept of a logistic fit of the outcome on the scores' logit, at a slope of 1."""
    cases = _taking(cases, _has_logit(cases))
    fit = _fit(cases, np.ones((1, len(cases.score))), offset=logit(cases.score))
    return _with_interval(fit, cases, confidence)


def slope_influence(cases: ScoredCases) -> Array:
    """How much one unit of each row's own weight moves the slope, which must be defined."""
    rows = _has_logit(cases)
    fitted = _taking(cases, rows)
    fit = _fit_slope(fitted)
    assert fit is not None
    censoring = fitted.weights.censoring
    influence = np.zeros(len(rows))
    influence[rows] = censoring.allowing_for_weights(fit.influence) if censoring else fit.influence
    return influence


def observed_expected(cases: ScoredCases, confidence: Confidence) -> Estimate:
    """The number of events over the sum of the probabilities, with Wald's limits on its log."""
    observed, expected = _observed_and_expected(cases)
    if not (observed and expected):
        return Estimate(0.0 if expected else math.inf)
    weights = cases.weights
    influence = _log_ratio_influence(cases, observed, expected)
    half = _half_width(influence, replace(cases, weights=weights.as_given), confidence)

    if are_errors_thin((cases.positive - cases.score) ** 2, weights):
        squared_weights = squared_weight_sum(weights)
        if squared_weights is None:
            squared_weights = weights.as_given.weight_sum
        variance_if_calibrated = _total(cases.score * (1 - cases.score), squared_weights)
        half = max(half, confidence.critical() * math.sqrt(variance_if_calibrated) / expected)

    ratio = observed / expected
    limits = ratio * np.exp([-half, half])
    return estimate(ratio, limits, "Wald, log scale" + weights.note, confidence.level)


def observed_expected_influence(cases: ScoredCases) -> Array:
    """How much one unit of each row's own weight moves the O/E ratio."""
    observed, expected = _observed_and_expected(cases)
    if not observed:
        return np.full(len(cases.score), np.nan)
    return observed / expected * _log_ratio_influence(cases, observed, expected)


def _observed_and_expected(cases: ScoredCases) -> tuple[float, float]:
    """The weighted number of events, and the number that the probabilities predict."""
    observed = _total(cases.positive, cases.weights.weight_sum)
    # Every case has a risk, also one who was lost to follow-up.
    expected = _total(cases.score, cases.weights.as_given.weight_sum)
    return observed, expected


def _total(values: Array, weight_sum: Array | None) -> float:
    """The sum of the values, weighted if there are weights."""
    return float(values.sum() if weight_sum is None else values @ weight_sum)


def _log_ratio_influence(cases: ScoredCases, observed: float, expected: float) -> Array:
    """How much one unit of each row's own weight moves the log of the O/E ratio."""
    censoring = cases.weights.censoring
    events = cases.positive if censoring is None else censoring.allowing_for_weights(cases.positive)
    return np.asarray(events / observed - cases.score / expected)


def _half_width(influence: Array, cases: ScoredCases, confidence: Confidence) -> float:
    """Half an interval's width, from how much each row moves the estimate."""
    weights = cases.weights
    df = None if weights.simple else degrees_of_freedom(cases.positive, weights)
    return float(confidence.critical(df) * math.sqrt(variance_of_sum(influence, weights)))


def count_without_logit(cases: ScoredCases) -> int:
    """The number of cases whose score is exactly 0 or 1, which the slope and intercept omit."""
    is_left_out = ~_has_logit(cases)
    counts = cases.weights.counts
    return int(is_left_out.sum() if counts is None else counts @ is_left_out)


def _has_logit(cases: ScoredCases) -> Array:
    """The rows whose score is not exactly 0 or 1. The others are left out of the fits."""
    return (cases.score > 0) & (cases.score < 1)


def _taking(cases: ScoredCases, rows: Array) -> ScoredCases:
    """The cases that the mask `rows` selects, with no copy if that is all of them."""
    return cases if rows.all() else cases.take(rows)


def _fit_slope(cases: ScoredCases) -> _Coefficient | None:
    """Fit the outcome on the scores' logit and return the slope, or None if no fit exists."""
    design = np.array([logit(cases.score), np.ones(len(cases.score))])
    return _fit(cases, design, offset=0)


def _fit(cases: ScoredCases, design: Array, offset: Any) -> _Coefficient | None:
    """Fit a logistic model whose `design` has a row for each coefficient; None if none exists."""
    from scipy.special import expit

    if cases.positive.all() or not cases.positive.any():
        return None
    weight_sum = 1.0 if cases.weights.weight_sum is None else cases.weights.weight_sum
    no_penalty = np.zeros((len(design), len(design)))
    likelihood = logistic(design.T, weight_sum * cases.positive, weight_sum, offset, no_penalty)
    coefficients, information, converged = newton(likelihood, np.zeros(len(design)), 60)
    if not (converged and np.linalg.det(information) > 1e-12 * np.prod(np.diag(information))):
        return None

    fitted = expit(coefficients @ design + offset)
    residuals = cases.positive - fitted
    case_weight = 1.0 if cases.weights.weight is None else cases.weights.weight
    case_variance = case_weight * fitted * (1 - fitted)
    sensitivity = np.linalg.inv(information) @ design  # of each coefficient to each residual
    leverage = np.minimum(case_variance * (sensitivity * design).sum(axis=0), 0.99)
    return _Coefficient(
        value=coefficients[0],
        influence=sensitivity[0] * residuals / (1 - leverage),
        squared_residuals=residuals**2,
        model_variance=np.sum(weight_sum * case_variance * sensitivity[0] ** 2),
    )


def _with_interval(
    fit: _Coefficient | None, cases: ScoredCases, confidence: Confidence
) -> Estimate:
    """A coefficient with its Wald interval, or NaN if there is no fit.

    Scores need not follow the model, so the variance is the sandwich, in its form HC3.
    """
    if fit is None:
        return Estimate(math.nan)
    half = _half_width(fit.influence, cases, confidence)
    if are_errors_thin(fit.squared_residuals, cases.weights):
        half = max(half, confidence.critical() * math.sqrt(fit.model_variance))
    limits = fit.value - half, fit.value + half
    return estimate(fit.value, limits, "Wald, robust" + cases.weights.note, confidence.level)
