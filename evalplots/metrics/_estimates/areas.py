"""Intervals of AUC and average precision, and of their means over classes."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from evalplots._inputs.options import Confidence
from evalplots._stats.area_variance import (
    AreaTerm,
    bootstrap_variance,
    independent_variance,
    spread_of,
)
from evalplots._stats.areas import AUC, Area
from evalplots._stats.counts import Spread
from evalplots._stats.intervals import (
    Limits,
    are_classes_thin,
    exact_limits,
    is_thin,
    logit_limits,
    score_limits,
    widened,
)
from evalplots._stats.ranking import Ranking, running_totals
from evalplots.metrics._estimates.bootstrap import bootstrap_estimate
from evalplots.metrics._result import Estimate, estimate, withheld

AUC_METHODS = ("score", "delong", "logit", "bootstrap")
AP_METHODS = ("score", "logit", "bootstrap")
_NO_VARIANCE = 1e-20


def area_estimate(area: Area, ranking: Ranking, confidence: Confidence) -> Estimate:
    value = area.of(ranking)
    if confidence.level is None:
        return Estimate(value)
    if confidence.method == "bootstrap":
        counted = ranking.counted(ranking.outline(step=0.02))
        values = counted.bootstrap(lambda c: area.of_totals(*running_totals(c)), confidence)
        shift = value - area.of_totals(*running_totals(counted.total))  # what binning moved
        if np.ptp(values[np.isfinite(values)]) > 1e-12:
            return bootstrap_estimate(value, np.clip(values + shift, 0, 1), counted, confidence)
    if (rows := ranking.grouped or ranking.censored) is None:
        variance = independent_variance(area, ranking)
    else:
        variance = spread_of(area, [AreaTerm(rows, ranking)]).variance
    independent = variance if ranking.grouped is None else independent_variance(area, ranking)
    return _interval(area, {ranking: 1.0}, value, Spread(variance), independent, confidence)


def pooled_area_estimate(area: Area, terms: Sequence[AreaTerm], confidence: Confidence) -> Estimate:
    """The micro average. A row is in the pool once for each class, and those entries covary."""
    pool = terms[0].ranking
    if confidence.level is None or pool.grouped is not None:
        return area_estimate(area, pool, confidence)
    variance = spread_of(area, terms).variance
    return _interval(area, {pool: 1.0}, area.of(pool), Spread(variance), variance, confidence)


def mean_area_estimate(area: Area, terms: Sequence[AreaTerm], confidence: Confidence) -> Estimate:
    """The macro or weighted average of one-against-rest areas."""
    value = min(sum(term.factor * area.of(term.ranking) for term in terms), 1.0)
    if confidence.level is None:
        return Estimate(value)
    if are_classes_thin([term.ranking.positives.cases for term in terms]):
        return withheld(value)
    factors = {term.ranking: term.factor for term in terms}
    spread = independent = spread_of(area, terms)
    if terms[0].ranking.grouped is not None:
        independent = spread_of(area, terms, by_group=False)
    if area == AUC:  # which has no bias
        spread = Spread(spread.variance)
    if confidence.method != "bootstrap":
        return _interval(area, factors, value, spread, independent.variance, confidence)
    variance, method = bootstrap_variance(area, terms, confidence)
    logit = replace(confidence, method="logit")
    found = _interval(
        area, factors, value, Spread(variance, spread.bias), independent.variance, logit
    )
    return replace(found, method=method) if str(found.method).startswith("logit") else found


def _interval(
    area: Area,
    factors: dict[Ranking, float],
    value: float,
    spread: Spread,
    independent: float,
    confidence: Confidence,
) -> Estimate:
    """`independent` is the variance that the rows would have with no groups."""
    first, method = next(iter(factors)), confidence.method
    note = first.note
    sizes = np.array([[side.cases for side in ranking.sides] for ranking in factors])
    critical = confidence.critical()
    if first.grouped is not None:
        groups = np.array([groups_of_each_class(ranking) for ranking in factors])
        # Rows that resemble each other are worth fewer; with no errors, a group is worth one.
        is_measured = independent > _NO_VARIANCE and groups.min(axis=1).max() > 1
        sizes = sizes / max(spread.variance / independent, 1) if is_measured else groups
        count = groups.min() if len(factors) == 1 else first.grouped.weights.groups.max() + 1  # type: ignore[union-attr]
        critical = confidence.critical(count - 1)
    proportions, half = np.array(list(factors.values())), critical * math.sqrt(spread.variance)

    if method == "delong" and area == AUC:
        limits: Any = (max(value - half, 0), min(value + half, 1))
        return estimate(value, limits, "DeLong" + note, confidence.level)
    has_spread = 0 < value < 1 and spread.variance > _NO_VARIANCE
    if method == "score" or (method in ("logit", "bootstrap") and not has_spread):
        limits = _score_limits(area, value, proportions, sizes, confidence)
        name = "Newcombe's score" if area == AUC else "Wilson"
        return estimate(value, limits, name + note, confidence.level)

    limits = _jackknife_limits(value, spread.bias, half)
    name = "logit DeLong" if area == AUC and first.grouped is None else "logit jackknife"
    if method != "logit" and (
        is_thin(value, 1 / (proportions**2 @ (1 / sizes.min(axis=1)))) or not has_spread
    ):
        if area == AUC:
            others = _score_limits(area, value, proportions, sizes, confidence)
        else:
            others = _boyd_limits(value, 1 / (proportions**2 @ (1 / sizes[:, 0])), confidence)
        limits = widened(limits, others)
        name += ", widened to " + ("Newcombe's" if area == AUC else "Boyd's")
    return estimate(value, limits, name + note, confidence.level)


def _jackknife_limits(value: float, bias: float, half: float) -> Limits:
    """Limits on the logit scale that span the estimate with and without its correction for bias.

    The correction is about right where the classes' sizes are fixed by design. Where they are
    random it is about twice too large, and the rows do not show which is so.
    """
    corrected = float(np.clip(value - bias, 0, 1))
    return widened(logit_limits(value, half), logit_limits(corrected, half))


def groups_of_each_class(ranking: Ranking) -> list[int]:
    cases: Any = ranking.grouped
    each = (cases.weights.groups[rows] for rows in (cases.positive, ~cases.positive))
    return [int(np.count_nonzero(np.bincount(groups))) for groups in each]


def _score_limits(
    area: Area, value: float, proportions: Any, sizes: Any, confidence: Confidence
) -> Any:
    def variance_at(true: float) -> float:
        return float(proportions**2 @ area.typical_variance(true, *sizes.T))

    return score_limits(value, variance_at, confidence.critical())


def _boyd_limits(value: float, positives: float, confidence: Confidence) -> Limits:
    """Within one case of 0 or 1 the logit has no bound, so the exact binomial limits stand in."""
    if min(value, 1 - value) * positives < 1:
        return exact_limits(value, positives, confidence.tail)
    return logit_limits(value, confidence.critical() * math.sqrt(value * (1 - value) / positives))
