"""Metrics of predicted numbers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from evalplots._inputs.continuous import rounding_error_of
from evalplots._inputs.options import Confidence
from evalplots._stats.leave_out import LeaveOut
from evalplots._typing import Array
from evalplots.metrics._comparison.differences import (
    ROUNDING_ERROR,
    Difference,
    from_variance,
    has_spread,
)
from evalplots.metrics._comparison.evaluation import ModelEvaluation
from evalplots.metrics._comparison.inputs import ComparisonData
from evalplots.metrics._comparison.kinds.base import ModelMetric
from evalplots.metrics._comparison.unpaired import SubgroupPair
from evalplots.metrics._estimates.regression import MEASURES, regression_estimate
from evalplots.metrics._estimates.regression_jackknife import left_out
from evalplots.metrics._result import Estimate


@dataclass(frozen=True, kw_only=True)
class RegressionMetric(ModelMetric):
    """A metric of a continuous outcome. Its name is a key of `MEASURES`."""

    needs: Literal["numbers"] = "numbers"
    depends_on_prevalence: bool = False

    def for_models(self, models: Sequence[ModelEvaluation]) -> ModelMetric:
        """An amount has the unit of the outcome."""
        if self.printed_as != "amount":
            return self
        return replace(self, unit=models[0].data.unit)

    def influence(self, model: ModelEvaluation) -> Array:
        return MEASURES[self.name](model.values).influence

    def _estimate(self, model: ModelEvaluation) -> Estimate:
        return regression_estimate(self.name, model.values, model.confidence)

    def _paired_test(self, a: ModelEvaluation, b: ModelEvaluation, value: float) -> Difference:
        gaps = self._left_out(a) - self._left_out(b)
        return self._jackknife_test(value, gaps, a.data, a.confidence)

    def _shared_groups_test(self, pair: SubgroupPair) -> Difference:
        if not pair.shares_most_groups:
            return super()._shared_groups_test(pair)
        a, b = pair.parts
        data = a.whole.data.take(np.concatenate([a.tested_rows, b.tested_rows]))
        assert data.weights.groups is not None
        count = data.weights.groups.max() + 1
        groups_by_part = np.split(data.weights.groups, [len(a.tested_rows)])
        # Leaving out a group that a subgroup lacks does not move that subgroup's estimate.
        estimates = [np.full(count, score.value) for score in pair.scores]
        for values, groups, part in zip(estimates, groups_by_part, pair.parts, strict=True):
            values[np.unique(groups)] = self._left_out(part)
        gaps = estimates[0] - estimates[1]
        return self._jackknife_test(pair.difference, gaps, data, a.confidence)

    def _left_out(self, model: ModelEvaluation) -> Array:
        """Return the model's metric without each case or, if there are groups, each group."""
        return model.computed_once(
            self.name, lambda: left_out(self.name, model.values.with_weight())
        )

    def _jackknife_test(
        self, value: float, gaps: Array, data: ComparisonData, confidence: Confidence
    ) -> Difference:
        """Test a difference by t, given the `gaps` that it has without each case or group.

        Satterthwaite's degrees of freedom are fewer where a few large errors make the variance.
        """
        observed = data.true[data.tested_rows(np.arange(len(data.true)))]
        scale = 1.0
        if self.printed_as == "amount":  # what is rounding error must not depend on the unit
            scale = rounding_error_of(observed) / ROUNDING_ERROR or 1.0
        jackknife = LeaveOut(data.tested_weights, len(observed))
        deviations = jackknife.deviations(gaps / scale)
        variance = jackknife.covariance(deviations, deviations)
        df = data.degrees_of_freedom()
        if has_spread(variance, scale=1):
            df = float(np.fmin(df, jackknife.satterthwaite_df(deviations)))
        method = "paired jackknife, Satterthwaite" + data.weights.note
        test = from_variance(value / scale, variance, method, df, confidence)
        value = value if test.value else 0.0
        return replace(test, value=value, low=test.low * scale, high=test.high * scale)
