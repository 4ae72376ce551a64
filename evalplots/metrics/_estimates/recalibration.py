"""How far probabilities are off as a whole: the slope, the intercept and the O/E ratio."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from evalplots._inputs.options import Confidence
from evalplots._inputs.scored import ScoredCases
from evalplots._stats import counts
from evalplots._stats.glm import logistic, newton
from evalplots._typing import Array
from evalplots.metrics._estimates.losses import are_errors_thin
from evalplots.metrics._result import Estimate, estimate


def logit(score: Array) -> Array:
    return np.asarray(np.log(score) - np.log1p(-score))


def slope_and_intercept(cases: ScoredCases, confidence: Confidence) -> tuple[Estimate, Estimate]:
    """Scores of exactly 0 or 1 have no logit, and are left out."""
    if not (finite := (cases.score > 0) & (cases.score < 1)).all():
        cases = cases.take(finite)
    if cases.positive.all() or not cases.positive.any():
        return Estimate(math.nan), Estimate(math.nan)
    x = logit(cases.score)
    slope = _logistic(cases, np.array([x, np.ones(len(x))]), 0, confidence)
    return slope, _logistic(cases, np.ones((1, len(x))), x, confidence)


def observed_expected(cases: ScoredCases, confidence: Confidence) -> Estimate:
    weights, censoring = cases.weights, cases.weights.censoring
    weight_sum = weights.as_given.weight_sum  # every case has a risk, also one who was lost
    observed, expected = (
        float(x.sum() if own is None else x @ own)
        for x, own in ((cases.positive, weights.weight_sum), (cases.score, weight_sum))
    )
    if not (observed and expected):
        return Estimate(0.0 if expected else math.inf)
    events = cases.positive if censoring is None else censoring.allowing_for_weights(cases.positive)
    plain = replace(cases, weights=weights.as_given)
    half = _robust_half(events / observed - cases.score / expected, plain, confidence)[0]
    note = weights.note
    if are_errors_thin((cases.positive - cases.score) ** 2, cases.weights):
        square, spread = counts.squared_weight_sum(cases.weights), cases.score * (1 - cases.score)
        amounts = weight_sum if square is None else square
        modelled = math.sqrt(spread.sum() if amounts is None else spread @ amounts) / expected
        half = max(half, confidence.critical() * modelled)
    ratio = observed / expected
    return estimate(
        ratio, ratio * np.exp([-half, half]), "Wald, log scale" + note, confidence.level
    )


def _robust_half(influence: Array, cases: ScoredCases, confidence: Confidence) -> tuple[float, str]:
    """Half an interval's width, from how much each row moves the estimate."""
    weights = cases.weights
    df = None if weights.simple else counts.degrees_of_freedom(cases.positive, weights)
    half = confidence.critical(df) * math.sqrt(counts.variance_of_sum(influence, weights))
    return float(half), weights.note


def _logistic(cases: ScoredCases, design: Array, offset: Any, confidence: Confidence) -> Estimate:
    """The first coefficient of a logistic fit, or NaN if Newton's method does not converge.

    Scores need not follow such a model, so the variance is the sandwich, in its jackknife form HC3.
    """
    from scipy.special import expit

    weight_sum = 1.0 if cases.weights.weight_sum is None else cases.weights.weight_sum
    events, penalty = weight_sum * cases.positive, np.zeros((len(design), len(design)))
    likelihood = logistic(design.T, events, weight_sum, offset, penalty)
    coefficients, information, converged = newton(likelihood, np.zeros(len(design)), 60)
    if not (converged and np.linalg.det(information) > 1e-12 * np.prod(np.diag(information))):
        return Estimate(math.nan)
    mean, solved = expit(coefficients @ design + offset), np.linalg.inv(information) @ design
    one_case = 1.0 if cases.weights.weight is None else cases.weights.weight
    residual, spread = cases.positive - mean, one_case * mean * (1 - mean)
    leverage = np.minimum(spread * (solved * design).sum(axis=0), 0.99)
    half, note = _robust_half(solved[0] * residual / (1 - leverage), cases, confidence)
    if are_errors_thin(residual**2, cases.weights):
        modelled = math.sqrt(np.sum(weight_sum * spread * solved[0] ** 2))
        half = max(half, confidence.critical() * modelled)
    limits = (coefficients[0] - half, coefficients[0] + half)
    return estimate(coefficients[0], limits, "Wald, robust" + note, confidence.level)
