"""Intervals of what only a censored outcome has: Harrell's C, and Kaplan–Meier's risks."""

import math

import numpy as np

from evalplots._inputs.censoring import Followup, later
from evalplots._inputs.options import Confidence
from evalplots._inputs.samples import Weights
from evalplots._inputs.scored import ScoredCases
from evalplots._stats.areas import AUC, is_under_chance
from evalplots._stats.counts import degrees_of_freedom, variance_of_sum, weighted_counts
from evalplots._stats.intervals import is_thin, logit_limits, proportion_limits, widened, wilson
from evalplots._stats.ranking import rank
from evalplots._typing import Array
from evalplots.metrics._result import Estimate, estimate


def check_are_risks(cases: ScoredCases, name: str = "y_score") -> None:
    """Refuse the survival probabilities of a censored outcome, given in place of its risks."""
    if cases.weights.followup is None or not cases.has_both_classes:
        return
    ranking = rank(cases)
    auc = AUC.of(ranking)
    if is_under_chance(ranking) or (auc < 0.5 and _mean_is_that_of_survival(cases)):
        raise ValueError(
            f"{name} runs the wrong way (AUC {auc:.3f}): those with lower values have "
            "the event first. If it holds survival probabilities, pass 1 − S(t)."
        )


def _mean_is_that_of_survival(cases: ScoredCases) -> bool:
    """Whether the mean score fits the observed survival, and not the observed risk.

    On few cases, this shows the mistake where the AUC alone could be chance.
    """
    mean = np.average(cases.score, weights=cases.weights.as_given.weight_sum)
    _, low, high = risk_limits(cases.weights, Confidence(0.99))
    return bool(low <= 1 - mean <= high and not low <= mean <= high)


def c_index_estimate(
    value: float, influence: Array, weights: Weights, confidence: Confidence
) -> Estimate:
    assert weights.followup is not None
    event, own = weights.followup.event, weights.as_given
    if confidence.level is None or math.isnan(value):
        return Estimate(value)
    df = None if own.groups is None else degrees_of_freedom(event, own)
    half = confidence.critical(df) * math.sqrt(variance_of_sum(influence, own))
    limits, method = logit_limits(value, half), "logit infinitesimal jackknife"
    counted = weighted_counts(event, 2, own)
    events = counted.total[1] ** 2 / counted.square[1]
    if is_thin(value, events) or not half > 0:
        limits = widened(limits, wilson(value, events, confidence.critical()))
        method += ", widened to Wilson's"
    return estimate(value, limits, method + own.note, confidence.level)


def kaplan_meier(followup: Followup) -> tuple[float, Array]:
    """The risk by the horizon, and each row's influence on it. NaN if follow-up ends first."""
    size = int(followup.codes.max()) + 1
    events = np.bincount(followup.codes, followup.sizes * followup.is_case, size)
    leaving = np.bincount(followup.codes, followup.sizes, size)
    at_risk = np.maximum(later(leaving) + leaving, 1e-300)
    survival = float(np.prod(1 - events / at_risk))
    if survival < 1e-12 or not followup.is_reached:
        return 1.0 if survival < 1e-12 else math.nan, np.zeros(len(followup.codes))
    per_event = 1 / np.maximum(at_risk - events, 1e-300)
    expected = np.cumsum(per_event * (events / at_risk))
    return 1 - survival, survival * (
        followup.is_case * per_event[followup.codes] - expected[followup.codes]
    )


def risk_limits(weights: Weights, confidence: Confidence) -> tuple[float, float, float]:
    """Kaplan–Meier's risk, and Greenwood's limits on the log–log scale."""
    assert weights.followup is not None
    followup, own = weights.followup, weights.as_given
    risk, influence = kaplan_meier(followup)
    critical = confidence.critical(None if own.groups is None else own.groups.max())
    if math.isnan(risk) or confidence.level is None:
        return risk, math.nan, math.nan
    if risk in (0, 1):  # no spread to measure: those whose outcome is known are the cases
        known = weighted_counts(followup.is_lost, 2, own)
        low, high = wilson(risk, known.total[0] ** 2 / known.square[0], critical)
        return risk, float(low), float(high)
    hazard = -math.log1p(-risk)
    half = critical * np.sqrt(variance_of_sum(influence, own)) / (1 - risk) / hazard
    low, high = -np.expm1(-hazard * np.exp(np.clip([-half, half], -99, 99)))
    return risk, float(low), float(high)


def benefit_of(weights: Weights, flagged: Array, threshold: float, confidence: Confidence) -> Array:
    """The net benefit and its limits, by MOVER from those of its two independent factors."""
    counted = weighted_counts(flagged, 2, weights.as_given)
    share, share_limits, _ = proportion_limits(
        counted, lambda cells: cells[..., 1], lambda cells: cells.sum(axis=-1), confidence
    )
    if not share:
        return np.array([0, *(share_limits[1] * np.array([-threshold / (1 - threshold), 1]))])
    risk, *limits = risk_limits(weights.take(flagged), confidence)
    by_share = np.abs((risk - threshold) * (np.array(share_limits) - share))
    by_share = by_share if risk >= threshold else by_share[::-1]
    reach = np.hypot(share * (np.array(limits) - risk), by_share) * [-1, 1]
    return np.asarray((share * (risk - threshold) + np.append(0, reach)) / (1 - threshold))


def benefit_influence(followup: Followup, flagged: Array, threshold: float) -> Array:
    total, influence = followup.sizes.sum(), np.zeros(len(flagged))
    if not (share := followup.sizes @ flagged / total):
        return influence
    risk, influence[flagged] = kaplan_meier(followup.take(flagged))
    return np.asarray(
        (share * influence + (risk - threshold) * (flagged - share) / total) / (1 - threshold)
    )
