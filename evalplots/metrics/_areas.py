"""AUC and average precision: their values, variances and intervals."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from evalplots._common import Array
from evalplots._inputs.options import Confidence
from evalplots._inputs.scored import ScoredCases
from evalplots.metrics._intervals import bootstrap_estimate, score_limits
from evalplots.metrics._ranking import Ranking, running_totals
from evalplots.metrics._result import Estimate, divide, estimate
from evalplots.metrics._sorting import sorted_rows
from evalplots.metrics._tally import CAUTION, distinct_rows, tally, variance_of_sum

AUC_METHODS = ("score", "delong", "logit", "bootstrap")
AP_METHODS = ("score", "logit", "bootstrap")
_MOST_RESAMPLED = 1500  # distinct rows; past that, the bootstrap's large-sample limit is used
# The score interval's constants, chosen for their coverage in benchmarks/intervals.py.
_PRIOR_CASES, _PRIOR_RATIO = 0.1, 0.6

Influence = Callable[[Array], Array]  # how much a unit of mass at each score moves the area


@dataclass(frozen=True)
class Area:
    """One kind of area under a curve."""

    name: str
    compute: Callable[[Ranking], float]
    influence: Callable[[Ranking, float], tuple[Influence, Influence]]  # positives', negatives'
    of_totals: Callable[[Array, Array], Array]  # from running true and false positives
    typical_variance: Callable[[float, float, float], float]  # at a value, by the class sizes

    def of(self, ranking: Ranking) -> float:
        if self.name not in ranking.areas:
            ranking.areas[self.name] = self.compute(ranking)
        return ranking.areas[self.name]


def _auc(ranking: Ranking) -> float:
    few, many = sorted(ranking.sides, key=lambda side: len(side.scores))
    wins = sum((many.midrank(scores) * mass).sum() for scores, mass, _ in few.chunks())
    share = float(np.clip(wins / few.total / many.total, 0, 1))
    return share if few is ranking.positives else 1 - share


def _auc_influence(ranking: Ranking, auc: float) -> tuple[Influence, Influence]:
    positives, negatives = ranking.sides
    return (
        lambda scores: (negatives.midrank(scores) / negatives.total - auc) / positives.total,
        lambda scores: (1 - positives.midrank(scores) / positives.total - auc) / negatives.total,
    )


def _auc_of_totals(true: Array, false: Array) -> Array:
    heights = true - np.diff(true, prepend=0) / 2
    return divide((heights * np.diff(false, prepend=0)).sum(-1), true[..., -1] * false[..., -1])


def _auc_variance(auc: float, positives: float, negatives: float) -> float:
    """Hanley and McNeil's model, made symmetric in the classes as Newcombe (2006) proposed."""
    shape = (1 - auc) / (2 - auc) + auc / (1 + auc)
    pairs = positives * negatives
    return auc * (1 - auc) * (1 + ((positives + negatives) / 2 - 1) * shape) / pairs


def _average_precision(ranking: Ranking) -> float:
    positives, negatives = ranking.sides
    area = 0.0
    for scores, mass, _ in positives.chunks():
        true = positives.at_least(scores)
        area += np.nansum(mass * divide(true, true + negatives.at_least(scores)))
    return min(float(area / positives.total), 1.0)


def _precision_influence(ranking: Ranking, area: float) -> tuple[Influence, Influence]:
    # A case adds to the precision's numerator or denominator at every positive scored below it.
    positives = ranking.positives
    true, false = (
        np.concatenate([side.at_least(scores) for scores, _, _ in positives.chunks()])
        for side in ranking.sides
    )
    called = true + false
    mass = 1.0 if positives.running is None else np.diff(positives.running)
    precision = np.nan_to_num(divide(true, called))
    leverage = np.nan_to_num(divide(mass, called), posinf=0)
    gain = np.cumsum(leverage * (1 - precision))
    loss = np.concatenate([[0], np.cumsum(leverage * precision)])

    def of_positive(scores: Array) -> Array:
        last = positives.positions(scores, "right") - 1
        return np.asarray((precision[last] - area + gain[last]) / positives.total)

    def of_negative(scores: Array) -> Array:
        below = positives.positions(scores, "right")
        return np.asarray(-loss[below] / positives.total)

    return of_positive, of_negative


def _precision_of_totals(true: Array, false: Array) -> Array:
    steps = np.diff(true, prepend=0) * divide(true, true + false)
    return divide(np.nansum(steps, axis=-1), true[..., -1])


def _precision_variance(area: float, positives: float, negatives: float) -> float:
    return area * (1 - area) / positives


AUC = Area("auc", _auc, _auc_influence, _auc_of_totals, _auc_variance)
AVERAGE_PRECISION = Area(
    "average_precision",
    _average_precision,
    _precision_influence,
    _precision_of_totals,
    _precision_variance,
)
AREAS = {area.name: area for area in (AUC, AVERAGE_PRECISION)}


@dataclass(frozen=True)
class Term:
    """One curve's part in a mean or a difference of areas."""

    cases: ScoredCases
    ranking: Ranking
    factor: float = 1.0


def _unbiased(cases: float) -> float:
    return cases / (cases - 1) if cases > 1.5 else 1.0


def variance_of_area(area: Area, ranking: Ranking, value: float, confidence: Confidence) -> float:
    """For AUC on plain rows, this is DeLong's variance."""
    if ranking.grouped is not None:
        return resampled_variance(area, [Term(ranking.grouped, ranking)], confidence)[0]
    variance = 0.0
    for side, influence in zip(ranking.sides, area.influence(ranking, value), strict=True):
        squares = sum(
            (square * influence(scores) ** 2).sum() for scores, _, square in side.chunks()
        )
        variance += squares * _unbiased(side.cases)
    return float(variance)


def linear_variance(area: Area, terms: Sequence[Term]) -> float:
    """The variance of a sum of areas on the same rows, from each row's influence on it."""
    influence = np.zeros(len(terms[0].cases.score))
    parts = {r: area.influence(r, area.of(r)) for r in {term.ranking for term in terms}}
    for term in terms:
        cases, sides = term.cases, zip(term.ranking.sides, parts[term.ranking], strict=True)
        for rows, (side, part) in zip((cases.positive, ~cases.positive), sides, strict=True):
            # Sorted look-ups are many times faster.
            own = side.rows is not None
            scores, index = (side.scores, side.rows) if own else sorted_rows(cases.score, rows)
            factor = term.factor * _unbiased(side.cases) ** 0.5
            runs = np.array_split(scores, len(scores) // 8192 + 1)
            influence[index] += factor * np.concatenate([part(run) for run in runs])
    return variance_of_sum(influence, terms[0].cases.weights)


def resampled_variance(
    area: Area, terms: Sequence[Term], confidence: Confidence
) -> tuple[float, str]:
    """The bootstrap variance of a sum of areas on the same rows, and the method's name."""
    first = terms[0].cases
    if max(len(term.ranking.thresholds) for term in terms) * len(terms) > 2 * _MOST_RESAMPLED:
        return linear_variance(area, terms), "bootstrap (large-sample limit)"
    from scipy.sparse import csr_array

    kind, examples = distinct_rows(
        column for term in terms for column in (term.cases.positive, term.cases.score)
    )
    counted = tally(kind, len(examples), first.weights, first.positive)

    def into_gaps(cases: ScoredCases) -> Array:
        levels, gap = np.unique(-cases.score[examples], return_inverse=True)
        cell = gap + len(levels) * ~cases.positive[examples]
        entries = (np.ones(len(cell)), (np.arange(len(cell)), cell))
        return csr_array(entries, shape=(len(cell), 2 * len(levels)))  # type: ignore[no-any-return]

    parts = [(term.factor, into_gaps(term.cases)) for term in terms]

    def total(cells: Array) -> Array:
        return np.asarray(
            np.sum([k * area.of_totals(*running_totals(cells @ gaps)) for k, gaps in parts], 0)
        )

    return float(counted.variance(total, confidence)), "bootstrap" + counted.note


def area_estimate(area: Area, ranking: Ranking, confidence: Confidence) -> Estimate:
    value = area.of(ranking)
    if confidence.level is None:
        return Estimate(value)
    if confidence.method == "bootstrap":
        counted = ranking.tally(ranking.outline(step=0.02))
        values = counted.bootstrap(lambda c: area.of_totals(*running_totals(c)), confidence)
        shift = value - area.of_totals(*running_totals(counted.total))  # what binning moved
        if np.ptp(values[np.isfinite(values)]) > 1e-12:
            return bootstrap_estimate(value, np.clip(values + shift, 0, 1), counted, confidence)
    variance = variance_of_area(area, ranking, value, confidence)
    return area_interval(area, [ranking], value, variance, confidence)


def mean_area_estimate(area: Area, terms: Sequence[Term], confidence: Confidence) -> Estimate:
    """The macro or weighted average of one-against-rest areas."""
    value = min(sum(term.factor * area.of(term.ranking) for term in terms), 1.0)
    if confidence.level is None:
        return Estimate(value)
    if confidence.method == "bootstrap":
        return resampled_estimate(area, terms, value, confidence)
    if terms[0].cases.weights.groups is None:
        variance = linear_variance(area, terms)
    else:
        variance, _ = resampled_variance(area, terms, confidence)
    return area_interval(area, [term.ranking for term in terms], value, variance, confidence)


def resampled_estimate(
    area: Area, terms: Sequence[Term], value: float, confidence: Confidence
) -> Estimate:
    variance, method = resampled_variance(area, terms, confidence)
    logit = replace(confidence, method="logit")
    found = area_interval(area, [term.ranking for term in terms], value, variance, logit)
    return replace(found, method=method) if str(found.method).startswith("logit") else found


def area_interval(
    area: Area, rankings: Sequence[Ranking], value: float, variance: float, confidence: Confidence
) -> Estimate:
    grouped = rankings[0].grouped
    note, critical = ", weighted" * rankings[0].weighted, confidence.critical()
    if grouped is not None and grouped.weights.groups is not None:
        note, critical = ", subjects resampled", confidence.critical(grouped.weights.groups.max())
    half = critical * math.sqrt(variance)
    if confidence.method == "delong" and area == AUC:
        limits = (max(value - half, 0), min(value + half, 1))
        return estimate(value, limits, "DeLong" + note, confidence.level)
    if confidence.method == "logit" and 0 < value < 1 and variance > 1e-20:
        odds = (
            value
            / (1 - value)
            * np.exp(np.clip(np.array([-half, half]) / (value * (1 - value)), -99, 99))
        )
        return estimate(value, odds / (1 + odds), "logit" + note, confidence.level)

    sizes = [(ranking.positives.cases, ranking.negatives.cases) for ranking in rankings]

    def typical(true_value: float) -> float:
        return sum(area.typical_variance(true_value, *size) for size in sizes) / len(sizes) ** 2

    # The measured variance rests on the few misranked cases. Where there are next to none, the
    # model's variance stands in; with many, the interval becomes DeLong's.
    fewer = sum(min(size) for size in sizes)
    evidence = fewer * value * (1 - value)
    ratio = variance * (1 + CAUTION / fewer) / typical(value) if evidence > 0 else 0.0
    scale = (evidence * ratio + _PRIOR_CASES * _PRIOR_RATIO) / (evidence + _PRIOR_CASES)
    limits = score_limits(value, lambda true_value: scale * typical(true_value), critical)
    return estimate(value, limits, "score" + note, confidence.level)
