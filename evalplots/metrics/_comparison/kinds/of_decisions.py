"""Metrics of what a model's decisions are worth: their cost, and their net benefit."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evalplots._inputs.options import read_fraction
from evalplots._inputs.scored import ScoredCases
from evalplots._typing import Array
from evalplots.metrics._classification.confusion import check_two_classes
from evalplots.metrics._classification.decision import net_benefit
from evalplots.metrics._classification.rules import Cost, amounts_of, bare_rule
from evalplots.metrics._comparison.differences import Difference
from evalplots.metrics._comparison.evaluation import ModelEvaluation
from evalplots.metrics._comparison.inputs import ComparisonData
from evalplots.metrics._comparison.kinds.base import (
    ModelMetric,
    confidence_for_labels,
    influence_of_mean,
    paired_t_test,
)
from evalplots.metrics._estimates.losses import gamma_mean, largest_part, mean_and_variance
from evalplots.metrics._estimates.survival import benefit_influence
from evalplots.metrics._result import Estimate


@dataclass(frozen=True, kw_only=True)
class MeanCost(ModelMetric):
    """The mean over the cases of what a model's errors cost."""

    needs_stakes = True

    def with_stakes(
        self, data: ComparisonData, cost: Cost | None, threshold: Any
    ) -> ComparisonData:
        check_two_classes(data.classes)
        is_positive = data.true == data.positive_class()
        amounts = cost or bare_rule(threshold)
        if not isinstance(amounts, Cost):
            raise ValueError(
                'The metric "cost" needs amounts. Pass ep.Cost(fp=..., fn=...) in its place, or as '
                "threshold= to cut each model where it costs least."
            )
        return replace(data, cost=amounts, amounts=amounts_of(amounts, is_positive, data.weights))

    def _costs(self, model: ModelEvaluation) -> Array:
        is_wrong = model.data.true != model.predicted
        return np.asarray(model.data.amounts * is_wrong)

    def _estimate(self, model: ModelEvaluation) -> Estimate:
        data = model.data
        assert data.amounts is not None
        dearest = largest_part(data.amounts, data.weights)
        costs = self._costs(model)
        return gamma_mean(costs, dearest, data.true, data.weights, model.label_confidence)

    def influence(self, model: ModelEvaluation) -> Array:
        return influence_of_mean(self._costs(model), model.data.weights)

    def _paired_test(self, a: ModelEvaluation, b: ModelEvaluation, value: float) -> Difference:
        _, variance = mean_and_variance(self._costs(a) - self._costs(b), a.data.weights)
        return paired_t_test(a, value, variance, "paired t", confidence_for_labels(a, b))


@dataclass(frozen=True, kw_only=True)
class NetBenefit(ModelMetric):
    """True positives, less false ones weighed by the odds of the threshold, for each case."""

    needs_stakes = True

    def with_stakes(
        self, data: ComparisonData, cost: Cost | None, threshold: Any
    ) -> ComparisonData:
        check_two_classes(data.classes)
        positive = data.positive_class()
        if not isinstance(threshold, float | np.floating):
            raise ValueError(
                "net_benefit weighs errors by one threshold probability, the same for all models. "
                "Pass it, as in threshold=0.2."
            )
        return replace(data, positive=positive, risk=read_fraction(threshold, "threshold"))

    def _benefits(self, model: ModelEvaluation) -> Array:
        data = model.data
        assert data.risk is not None
        if_treated = np.where(data.true == model.positive, 1, data.risk / (data.risk - 1))
        return np.where(model.predicted == model.positive, if_treated, 0)

    def _estimate(self, model: ModelEvaluation) -> Estimate:
        data = model.data
        assert data.risk is not None
        treated = (model.predicted == model.positive).astype(float)
        cases = ScoredCases(data.true == model.positive, treated, data.weights)
        return net_benefit(cases, data.risk, replace(model.confidence, method=None))

    def influence(self, model: ModelEvaluation) -> Array:
        data = model.data
        assert data.risk is not None
        if data.weights.censoring:
            return benefit_influence(data.weights.censoring, model.predicted == 1, data.risk)
        return influence_of_mean(self._benefits(model), data.weights)

    def _paired_test(self, a: ModelEvaluation, b: ModelEvaluation, value: float) -> Difference:
        if a.data.weights.censoring:
            return super()._paired_test(a, b, value)
        _, variance = mean_and_variance(self._benefits(a) - self._benefits(b), a.data.weights)
        return paired_t_test(a, value, variance, "paired t", a.confidence)
