"""Metrics of predicted labels, which all follow from the confusion matrix."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from evalplots._stats.intervals import PROPORTION_METHODS
from evalplots._typing import Array
from evalplots.metrics._comparison.differences import Difference, mover_margins
from evalplots.metrics._comparison.evaluation import ModelEvaluation, PartEvaluation
from evalplots.metrics._comparison.inputs import ComparisonData
from evalplots.metrics._comparison.kinds.base import (
    ModelMetric,
    NumberKind,
    confidence_for_labels,
    paired_t_test,
)
from evalplots.metrics._comparison.label_tests import (
    jackknife_variance,
    log_ratio_test,
    mcnemar_test,
)
from evalplots.metrics._comparison.unpaired import SubgroupPair, two_proportions_test
from evalplots.metrics._estimates.labels import class_cases, label_statistic
from evalplots.metrics._result import Estimate


@dataclass(frozen=True, kw_only=True)
class LabelMetric(ModelMetric):
    """A metric whose formula is that of its name in `_stats.label_metrics`.

    Its `scope` is the whole matrix, or the positive class, or "each class": the positive one if
    there is one, and else the macro average.
    """

    scope: Literal["matrix", "each class", "positive class"] = "matrix"

    def is_macro_average(self, data: ComparisonData) -> bool:
        return self.scope == "each class" and data.positive is None

    def target(self, model: ModelEvaluation) -> int | str:
        """Return the code of the class that is meant, or "macro"."""
        if self.scope == "each class":
            return model.positive_or_macro
        if self.scope == "positive class":
            return model.positive
        return "macro"

    def _estimate(self, model: ModelEvaluation) -> Estimate:
        return model.confusion._estimate(self.name, self.target(model))

    def _paired_test(self, a: ModelEvaluation, b: ModelEvaluation, value: float) -> Difference:
        variance, method = jackknife_variance(a, b, self.name, self.target(a))
        return paired_t_test(a, value, variance, method, confidence_for_labels(a, b))

    def group_influence(self, part: PartEvaluation, groups: Array, count: int) -> Array:
        part = part.with_groups(groups)
        statistic = label_statistic(self.name, self.target(part), part.data.classes.is_listed)
        counted = part.confusion._cells.by_class
        moved = statistic(counted.observed) - counted.left_out(statistic)
        return np.pad(np.nan_to_num(moved, posinf=0, neginf=0), (0, count - len(moved)))


@dataclass(frozen=True, kw_only=True)
class Proportion(LabelMetric):
    """A proportion of cases.

    Where all models have the same denominator, `hits` gives a model's yes or no for each of its
    rows, and a mask of those rows. McNemar's test then applies.
    """

    hits: Callable[[ModelEvaluation], tuple[Array, Array]] | None = None
    printed_as: NumberKind = "proportion"
    ci_methods: tuple[str, ...] = tuple(PROPORTION_METHODS)

    def as_proportion(self, model: ModelEvaluation) -> tuple[float, float] | None:
        if self.is_macro_average(model.data):
            return None
        place = 0 if self.scope == "matrix" else model.positive
        return class_cases(model.confusion._cells, self.name, place)

    def _paired_test(self, a: ModelEvaluation, b: ModelEvaluation, value: float) -> Difference:
        weights = a.data.weights
        if self.hits is None or self.is_macro_average(a.data) or not weights.simple:
            return super()._paired_test(a, b, value)
        hits_of_a, rows = self.hits(a)
        hits_of_b, _ = self.hits(b)
        counts = None if weights.counts is None else weights.counts[rows]
        confidence = confidence_for_labels(a, b)
        return mcnemar_test(hits_of_a[rows], hits_of_b[rows], counts, value, confidence)

    def _unpaired_test(self, pair: SubgroupPair) -> Difference:
        first, second = map(self.as_proportion, pair.parts)
        if first is None or second is None or pair.a.data.weights.groups is not None:
            return super()._unpaired_test(pair)
        return two_proportions_test(first, second, pair)


@dataclass(frozen=True, kw_only=True)
class ProportionFlagged(Proportion):
    """The proportion called positive. It needs no outcome, so a censored case counts in full."""

    def estimate(self, model: ModelEvaluation) -> Estimate:
        self.check_outcome(model.data.weights)
        return super().estimate(model.without_censoring())

    def difference(self, a: ModelEvaluation, b: ModelEvaluation, value: float) -> Difference:
        return super().difference(a.without_censoring(), b.without_censoring(), value)

    def subgroup_difference(self, pair: SubgroupPair) -> Difference:
        a, b = (part.without_censoring() for part in pair.parts)
        return super().subgroup_difference(replace(pair, a=a, b=b))


def right_among_all(model: ModelEvaluation) -> tuple[Array, Array]:
    return model.predicted == model.data.true, np.ones(len(model.predicted), bool)


def flagged_among_all(model: ModelEvaluation) -> tuple[Array, Array]:
    return model.predicted == model.positive, np.ones(len(model.predicted), bool)


def flagged_among_positives(model: ModelEvaluation) -> tuple[Array, Array]:
    return model.predicted == model.positive, model.data.true == model.positive


def cleared_among_negatives(model: ModelEvaluation) -> tuple[Array, Array]:
    return model.predicted != model.positive, model.data.true != model.positive


@dataclass(frozen=True, kw_only=True)
class GradedAgreement(LabelMetric):
    """A metric that weighs an error by how far apart its two classes are."""

    def _estimate(self, model: ModelEvaluation) -> Estimate:
        model.data.check_graded()
        return super()._estimate(model)


@dataclass(frozen=True, kw_only=True)
class LikelihoodRatio(LabelMetric):
    """How much more often the positives get a result than the negatives do."""

    is_of_positive_result: bool
    scope: Literal["matrix", "each class", "positive class"] = "positive class"
    bounds: tuple[float, float] = (0.0, math.inf)
    printed_as: NumberKind = "ratio"
    depends_on_prevalence: bool = False

    def _paired_test(self, a: ModelEvaluation, b: ModelEvaluation, value: float) -> Difference:
        """Ratios are far from normal, so their logs are tested, and the interval is MOVER's."""
        confidence = confidence_for_labels(a, b)
        test, correlation = log_ratio_test(a, b, int(self.is_of_positive_result), confidence)
        below, above = mover_margins(self.estimate(a), self.estimate(b), correlation).tolist()
        return replace(test, value=value, low=value - below, high=value + above)
