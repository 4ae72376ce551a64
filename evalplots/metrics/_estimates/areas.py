"""Intervals of AUC and average precision, and of their means over classes."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from evalplots._inputs.options import Confidence
from evalplots._inputs.scored import ScoredCases
from evalplots._stats.area_variance import (
    AreaTerm,
    bootstrap_variance,
    grouped_and_independent,
    independent_variance,
    is_recomputed_by_group,
    spread_of,
)
from evalplots._stats.areas import AUC, Area
from evalplots._stats.counts import Spread
from evalplots._stats.horizon_auc import HorizonSample, Ranks
from evalplots._stats.intervals import (
    THIN,
    THIN_AUC,
    Limits,
    are_classes_thin,
    exact_limits,
    is_thin,
    logit_limits,
    score_limits,
    widened,
)
from evalplots._stats.ranking import Ranking, rank, running_totals
from evalplots._typing import Array
from evalplots.metrics._estimates.bootstrap import bootstrap_estimate
from evalplots.metrics._result import Estimate, estimate, withheld

AUC_METHODS = ("score", "delong", "logit", "bootstrap")
AP_METHODS = ("score", "logit", "bootstrap")
_NO_VARIANCE = 1e-20


class _Design(NamedTuple):
    """How much information lies behind an area, or behind a mean of areas."""

    factors: Array  # each curve's weight in the mean
    sizes: Array  # curves × 2: each curve's effective numbers of positives and of negatives
    critical: float  # the normal critical value, or under groups Student's

    def pooled(self, cases: Array) -> float:
        """The effective number of cases of the mean, given that of each curve."""
        return float(1 / (self.factors**2 @ (1 / cases)))


class _Sizes(NamedTuple):
    """How many cases and groups lie behind the curves of an area, or of a mean of areas."""

    factors: Array  # each curve's weight in the mean
    cases: Array  # curves × 2: Kish's numbers of positives and of negatives
    groups: Array | None  # curves × 2: how many groups have a positive, and how many a negative
    group_count: int  # that which sets the degrees of freedom
    note: str  # what a method's name adds for this design


def area_estimate(area: Area, ranking: Ranking, confidence: Confidence) -> Estimate:
    """The area under one curve, with its interval."""
    value = area.of(ranking)
    if confidence.level is None:
        return Estimate(value)
    if confidence.method == "bootstrap":
        resampled = _percentile_estimate(area, ranking, confidence)
        if resampled is not None:
            return resampled

    cases = ranking.grouped or ranking.censored
    if cases is None:
        variance = independent_variance(area, ranking)
    else:
        variance = spread_of(area, [AreaTerm(cases, ranking)]).variance
    independent = variance if ranking.grouped is None else independent_variance(area, ranking)
    sizes = _sizes({ranking: 1.0})
    return _interval(area, sizes, value, Spread(variance), independent, confidence)


def horizon_auc_estimates(
    sample: HorizonSample, models: Sequence[Ranks], confidence: Confidence
) -> list[Estimate]:
    """The AUC of each model's ranks at one horizon, with its interval."""
    weights = sample.weights
    assert weights.followup is not None
    is_case = weights.followup.is_case
    if is_recomputed_by_group(weights):  # nobody is lost yet, so this is a plain ROC curve
        scored = [ScoredCases(is_case, ranks.of_row.astype(float), weights) for ranks in models]
        return [area_estimate(AUC, rank(cases, paired=True), confidence) for cases in scored]

    if confidence.level is None:
        return [Estimate(sample.placements(ranks).auc) for ranks in models]
    cases = np.array([[sample.cases.cases, sample.controls.cases]])
    sizes = _Sizes(np.ones(1), cases, None, 0, weights.note)
    if weights.groups is not None:
        groups = _groups_in_classes(is_case, weights.groups)
        sizes = sizes._replace(groups=np.array([groups]), group_count=min(groups))

    def estimate_of(ranks: Ranks) -> Estimate:
        placements = sample.placements(ranks)
        variance, independent = sample.variances(placements)
        return _interval(AUC, sizes, placements.auc, Spread(variance), independent, confidence)

    return [estimate_of(ranks) for ranks in models]


def _percentile_estimate(area: Area, ranking: Ranking, confidence: Confidence) -> Estimate | None:
    """The area with its bootstrap percentile limits, or None if all resamples agree."""

    def area_of(cells: Array) -> Array:
        return area.of_totals(*running_totals(cells))

    value = area.of(ranking)
    counted = ranking.counted(ranking.tracing_thresholds(step=0.02))
    values = counted.bootstrap(area_of, confidence)
    binning_error = value - area_of(counted.total)
    if np.ptp(values[np.isfinite(values)]) > 1e-12:
        return bootstrap_estimate(value, np.clip(values + binning_error, 0, 1), counted, confidence)
    return None


def pooled_area_estimate(area: Area, terms: Sequence[AreaTerm], confidence: Confidence) -> Estimate:
    """The micro average: the area of all classes' pooled scores, with its interval.

    A row is in the pool once for each class, and the variance allows for those entries covarying.
    """
    pool = terms[0].ranking
    if confidence.level is None or pool.grouped is not None:
        return area_estimate(area, pool, confidence)
    variance = spread_of(area, terms).variance
    sizes = _sizes({pool: 1.0})
    return _interval(area, sizes, area.of(pool), Spread(variance), variance, confidence)


def mean_area_estimate(area: Area, terms: Sequence[AreaTerm], confidence: Confidence) -> Estimate:
    """The macro or weighted average of one-against-rest areas."""
    value = min(sum(term.factor * area.of(term.ranking) for term in terms), 1.0)
    if confidence.level is None:
        return Estimate(value)
    if are_classes_thin([term.ranking.positives.cases for term in terms]):
        return withheld(value)
    sizes = _sizes({term.ranking: term.factor for term in terms})
    if terms[0].ranking.grouped is None:
        spread = spread_of(area, terms)
        independent = spread.variance
    else:
        spread, independent = grouped_and_independent(area, terms)
    if area == AUC:  # which has no bias
        spread = Spread(spread.variance)
    if confidence.method != "bootstrap":
        return _interval(area, sizes, value, spread, independent, confidence)

    # The bootstrap gives only the variance, and the limits are those of the logit scale.
    variance, method = bootstrap_variance(area, terms, confidence)
    on_logit = replace(confidence, method="logit")
    result = _interval(area, sizes, value, Spread(variance, spread.bias), independent, on_logit)
    if str(result.method).startswith("logit"):
        return replace(result, method=method)
    return result


def _interval(
    area: Area,
    sizes: _Sizes,
    value: float,
    spread: Spread,
    independent: float,
    confidence: Confidence,
) -> Estimate:
    """An area, or a mean of areas, with the interval of the method that `confidence` names.

    `independent` is the variance that the rows would have with no groups. By default, the limits
    are on the logit scale, and widened on thin data.
    """
    method = confidence.method
    design = _design(sizes, spread.variance, independent, confidence)
    half = design.critical * math.sqrt(spread.variance)
    has_spread = 0 < value < 1 and spread.variance > _NO_VARIANCE

    limits: Any
    if method == "delong" and area == AUC:
        limits = (max(value - half, 0), min(value + half, 1))
        name = "DeLong"
    elif method == "score" or (method in ("logit", "bootstrap") and not has_spread):
        limits = _score_limits(area, value, design, confidence)
        name = "Newcombe's score" if area == AUC else "Wilson"
    else:
        limits = _jackknife_limits(value, spread.bias, half)
        name = "logit DeLong" if area == AUC and sizes.groups is None else "logit jackknife"
        smaller_class = design.pooled(design.sizes.min(axis=1))
        has_few_errors = is_thin(value, smaller_class, THIN_AUC if area == AUC else THIN)
        if method != "logit" and (has_few_errors or not has_spread):
            model_limits, author = _thin_data_limits(area, value, design, confidence)
            limits = widened(limits, model_limits)
            name += f", widened to {author}'s"
    return estimate(value, limits, name + sizes.note, confidence.level)


def _sizes(factors: dict[Ranking, float]) -> _Sizes:
    """The sizes of these curves, each of which is given with its weight in the mean."""
    first = next(iter(factors))
    weights = np.array(list(factors.values()))
    cases = np.array([[ranking.positives.cases, ranking.negatives.cases] for ranking in factors])
    if first.grouped is None:
        return _Sizes(weights, cases, None, 0, first.note)
    groups = np.array([groups_of_each_class(ranking) for ranking in factors])
    assert first.grouped.weights.groups is not None
    count = groups.min() if len(factors) == 1 else first.grouped.weights.groups.max() + 1
    return _Sizes(weights, cases, groups, count, first.note)


def _design(sizes: _Sizes, variance: float, independent: float, confidence: Confidence) -> _Design:
    """The curves' effective class sizes and the critical value, allowing for any groups.

    `variance` is the estimate's, and `independent` is what it would be with no groups.
    """
    if sizes.groups is None:
        return _Design(sizes.factors, sizes.cases, confidence.critical())

    # Rows that resemble each other are worth fewer; with no errors, a group is worth one.
    if independent > _NO_VARIANCE and sizes.groups.min(axis=1).max() > 1:
        design_effect = max(variance / independent, 1)
        effective = sizes.cases / design_effect
    else:
        effective = sizes.groups
    return _Design(sizes.factors, effective, confidence.critical(sizes.group_count - 1))


def _thin_data_limits(
    area: Area, value: float, design: _Design, confidence: Confidence
) -> tuple[Any, str]:
    """Limits that need only the class sizes and no measured variance, and their author's name."""
    if area == AUC:
        return _score_limits(area, value, design, confidence), "Newcombe"
    positives = design.pooled(design.sizes[:, 0])
    return _boyd_limits(value, positives, confidence), "Boyd"


def _jackknife_limits(value: float, bias: float, half: float) -> Limits:
    """Limits on the logit scale that span the estimate with and without its correction for bias.

    The correction is about right where the classes' sizes are fixed by design. Where they are
    random it is about twice too large, and the rows do not show which is so.
    """
    corrected = float(np.clip(value - bias, 0, 1))
    return widened(logit_limits(value, half), logit_limits(corrected, half))


def groups_of_each_class(ranking: Ranking) -> list[int]:
    """How many groups have a positive case, and how many a negative one."""
    cases = ranking.grouped
    assert cases is not None
    assert cases.weights.groups is not None
    return _groups_in_classes(cases.positive, cases.weights.groups)


def _groups_in_classes(positive: Array, groups: Array) -> list[int]:
    """How many groups have a row in the mask `positive`, and how many a row outside it."""
    rows_per_group = np.bincount(groups)
    positives_per_group = np.bincount(groups.compress(positive), minlength=len(rows_per_group))
    negatives_per_group = rows_per_group - positives_per_group
    return [int(np.count_nonzero(rows)) for rows in (positives_per_group, negatives_per_group)]


def _score_limits(area: Area, value: float, design: _Design, confidence: Confidence) -> Any:
    """Score limits, from the variance that the area typically has at each true value."""
    positives, negatives = design.sizes.T

    def variance_at(true: float) -> float:
        return float(design.factors**2 @ area.typical_variance(true, positives, negatives))

    return score_limits(value, variance_at, confidence.critical())


def _boyd_limits(value: float, positives: float, confidence: Confidence) -> Limits:
    """Boyd et al.'s (2013) logit limits of an average precision, from the number of positives.

    Within one case of 0 or 1 the logit has no bound, so the exact binomial limits stand in.
    """
    if min(value, 1 - value) * positives < 1:
        return exact_limits(value, positives, confidence.tail)
    return logit_limits(value, confidence.critical() * math.sqrt(value * (1 - value) / positives))
