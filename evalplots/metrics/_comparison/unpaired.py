"""Tests of the difference in one model's metric between two subgroups.

A threshold that was chosen on all rows favours neither subgroup, so no test allows for it.
"""

import math
from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import TYPE_CHECKING

import numpy as np

from evalplots._inputs.options import Confidence
from evalplots._stats.area_variance import independent_variance
from evalplots._stats.areas import AUC
from evalplots._stats.arithmetic import divide
from evalplots._stats.counts import jackknife_spread, pooled_groups
from evalplots._stats.intervals import difference_score, is_thin, widened
from evalplots._typing import Array
from evalplots.metrics._comparison.differences import (
    Difference,
    difference_of,
    from_variance,
    mover_margins,
)
from evalplots.metrics._comparison.evaluation import PartEvaluation
from evalplots.metrics._result import Estimate

if TYPE_CHECKING:
    from evalplots.metrics._comparison.kinds.base import ModelMetric

_TESTED_AT = 0.95  # the level of the limits that MOVER's P value is read from


@dataclass(frozen=True)
class SubgroupPair:
    """One model on two subgroups, and its estimate in each."""

    a: PartEvaluation
    b: PartEvaluation
    scores: tuple[Estimate, Estimate]

    @property
    def parts(self) -> tuple[PartEvaluation, PartEvaluation]:
        """The model's evaluations on the two subgroups."""
        return self.a, self.b

    @property
    def difference(self) -> float:
        """The estimate in subgroup a minus that in subgroup b."""
        return difference_of(self.scores[0].value, self.scores[1].value)

    @property
    def shares_groups(self) -> bool:
        """Whether some subject has rows in both subgroups."""
        groups = self.a.whole.data.weights.groups
        if groups is None:
            return False
        return bool(np.isin(groups[self.a.tested_rows], groups[self.b.tested_rows]).any())

    @property
    def shares_most_groups(self) -> bool:
        """Whether more than half of the two subgroups' subjects have rows in both."""
        groups = self.a.whole.data.weights.groups
        assert groups is not None
        in_a, in_b = groups[self.a.tested_rows], groups[self.b.tested_rows]
        return len(np.intersect1d(in_a, in_b)) > 0.5 * len(np.union1d(in_a, in_b))


def unpaired_delong_test(pair: SubgroupPair) -> Difference:
    """Test two AUCs, with Welch's degrees of freedom as R's pROC has them."""
    rankings = [part.terms[0].ranking for part in pair.parts]
    variances = np.array([independent_variance(AUC, ranking) for ranking in rankings])
    cases = np.array([sum(side.total for side in ranking.sides) for ranking in rankings])
    df = float(divide(variances.sum() ** 2, (variances**2 / (cases - 1)).sum()))
    return from_variance(pair.difference, variances.sum(), "unpaired DeLong", df, pair.a.confidence)


def two_proportions_test(
    first: tuple[float, float], second: tuple[float, float], pair: SubgroupPair
) -> Difference:
    """Test two independent proportions by Miettinen and Nurminen's (1985) score method.

    `first` and `second` are each a proportion and its number of cases.
    """
    from scipy.optimize import brentq

    value = pair.difference
    confidence = pair.a.confidence

    def excess(difference: float) -> float:
        """How far the score statistic of this difference is past the critical value."""
        return float(abs(difference_score(first, second, difference)) - confidence.critical())

    def limit_towards(end: float) -> float:
        if confidence.level is None:
            return math.nan
        if value == end:
            return end
        return float(brentq(excess, value, end * (1 - 1e-12)))

    method = "Miettinen–Nurminen" + pair.a.data.weights.note
    p_value = 2 * NormalDist().cdf(-abs(difference_score(first, second, 0)))
    low, high = limit_towards(-1.0), limit_towards(1.0)
    return Difference(value, low, high, method, confidence.level, p_value)


def mover_test(
    metric: "ModelMetric", pair: SubgroupPair, correlation: float | None = None
) -> Difference:
    """Combine the two subgroups' own limits by MOVER (Zou and Donner 2008) into a test.

    The P value is the one that the limits imply. `correlation` is that of the two estimates, for
    subgroups that share subjects.
    """
    value = pair.difference
    level = pair.a.confidence.level

    def margins_at(level: float) -> Array:
        first = _pointwise(metric, pair.a, pair.scores[0], level)
        second = _pointwise(metric, pair.b, pair.scores[1], level)
        return mover_margins(first, second, correlation or 0)

    tested = margins_at(_TESTED_AT)
    if np.isnan(tested).any():
        return Difference(value, _withheld=pair.scores[0]._withheld or pair.scores[1]._withheld)
    margin_towards_zero = tested[1] if value < 0 else tested[0]
    z = divide(abs(value) * Confidence(_TESTED_AT).critical(), margin_towards_zero)
    p_value = 2 * NormalDist().cdf(-float(np.nan_to_num(z)))

    below = above = math.nan
    if level is not None:
        below, above = tested if level == _TESTED_AT else margins_at(level)
    method = "unpaired MOVER" if correlation is None else "paired MOVER"
    method += pair.a.data.weights.note
    return Difference(value, float(value - below), float(value + above), method, level, p_value)


def _pointwise(
    metric: "ModelMetric", part: PartEvaluation, known: Estimate, level: float
) -> Estimate:
    """Return a subgroup's estimate at `level`, with no allowance for a chosen threshold.

    `known` is the estimate already computed, which is reused if it is such a one.
    """
    if known.level == level and "simultaneous" not in str(known.method):
        return known
    confidence = replace(part.confidence, level=level)
    return metric.estimate(replace(part, confidence=confidence, is_pointwise=True))


def widened_to_mover(test: Difference, mover: Difference) -> Difference:
    """Return the test with limits that hold both intervals, and with the larger P value."""
    low, high = map(float, widened((test.low, test.high), (mover.low, mover.high)))
    p_value = float(np.fmax(test.p_value, mover.p_value))
    method = f"{test.method}, widened to MOVER"
    return Difference(test.value, low, high, method, mover.level, p_value)


def shared_groups_test(metric: "ModelMetric", pair: SubgroupPair) -> Difference:
    """Test two subgroups that share some groups (subjects or sites).

    The test is the paired jackknife if most groups are in both, and else MOVER with the
    correlation of the groups' influences.
    """
    a, b = pair.parts
    data = a.whole.data
    rows = np.concatenate([a.rows, b.rows])
    weights = data.weights.take(rows)
    assert weights.groups is not None

    groups = pooled_groups(weights.groups)
    count = groups.max() + 1
    influence_a = metric.group_influence(a, groups[: len(a.rows)], count)
    influence_b = metric.group_influence(b, groups[len(a.rows) :], count)
    lengths = math.sqrt((influence_a @ influence_a) * (influence_b @ influence_b))
    correlation = float(np.nan_to_num(divide(influence_a @ influence_b, lengths)).clip(-1, 1))

    if not pair.shares_most_groups:
        return mover_test(metric, pair, correlation)

    variance = jackknife_spread(influence_a - influence_b, np.zeros(count)).variance
    df = data.degrees_of_freedom(rows)
    scale = metric.scale_of(*(score.value for score in pair.scores))
    method = "paired jackknife, by group"
    test = from_variance(pair.difference, variance, method, df, a.confidence, scale)
    proportions = filter(None, map(metric.as_proportion, pair.parts))
    if any(is_thin(value, cases) for value, cases in proportions):
        return widened_to_mover(test, mover_test(metric, pair, correlation))
    return test
