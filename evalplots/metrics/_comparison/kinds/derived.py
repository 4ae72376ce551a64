"""Metrics that take their intervals and tests from another metric."""

import math
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from evalplots._typing import Array
from evalplots.metrics._comparison.differences import Difference
from evalplots.metrics._comparison.evaluation import ModelEvaluation
from evalplots.metrics._comparison.inputs import ComparisonData
from evalplots.metrics._comparison.kinds.base import ModelMetric
from evalplots.metrics._comparison.unpaired import SubgroupPair
from evalplots.metrics._result import Estimate

SomeEstimate = TypeVar("SomeEstimate", bound=Estimate)


@dataclass(frozen=True, kw_only=True)
class Rescaled(ModelMetric):
    """The metric `base`, times `slope`, plus `intercept`."""

    base: ModelMetric
    slope: float
    intercept: float
    needs_two_classes: bool = False

    def is_macro_average(self, data: ComparisonData) -> bool:
        return self.base.is_macro_average(data)

    def estimate(self, model: ModelEvaluation) -> Estimate:
        self.check_outcome(model.data.weights)
        classes = model.data.classes
        if self.needs_two_classes and len(classes) != 2:
            raise ValueError(
                f"{self.name} needs two classes, and there are {len(classes)}. For more, use "
                f"{self.base.name!r}."
            )
        return self.of_base(self.base.estimate(model))

    def of_base(self, estimate: Estimate) -> Estimate:
        """Return this metric, given the estimate of its base."""
        return _moved(estimate, self.slope, self.intercept)

    def difference(self, a: ModelEvaluation, b: ModelEvaluation, value: float) -> Difference:
        return _moved(self.base.difference(a, b, value / self.slope), self.slope)

    def subgroup_difference(self, pair: SubgroupPair) -> Difference:
        inverse = 1 / self.slope, -self.intercept / self.slope
        first, second = (_moved(score, *inverse) for score in pair.scores)
        test = self.base.subgroup_difference(replace(pair, scores=(first, second)))
        return _moved(test, self.slope)


def _moved(estimate: SomeEstimate, slope: float, intercept: float = 0.0) -> SomeEstimate:
    value, low, high = (
        slope * x + intercept for x in (estimate.value, estimate.low, estimate.high)
    )
    if slope < 0:
        low, high = high, low
    return replace(estimate, value=value, low=low, high=high)


@dataclass(frozen=True, kw_only=True)
class TopKAccuracy(ModelMetric):
    """The accuracy of a model that counts as right if the true class is among its `k` first."""

    k: int
    accuracy: ModelMetric

    def estimate(self, model: ModelEvaluation) -> Estimate:
        if not model.outputs.scores:
            return Estimate(math.nan)
        if len(model.outputs.scores) <= max(self.k, 2):
            raise ValueError(
                f"{self.name} needs a score for each of more than {max(self.k, 2)} classes, and "
                f"{model.name!r} has {len(model.outputs.scores)}."
            )
        return self.accuracy.estimate(model.relabelled(self._labels))

    def difference(self, a: ModelEvaluation, b: ModelEvaluation, value: float) -> Difference:
        if not math.isfinite(value):
            return Difference(value)
        a, b = (model.relabelled(self._labels) for model in (a, b))
        return self.accuracy.difference(a, b, value)

    def subgroup_difference(self, pair: SubgroupPair) -> Difference:
        if not math.isfinite(pair.difference):
            return Difference(pair.difference)
        a, b = (part.relabelled(self._labels) for part in pair.parts)
        return self.accuracy.subgroup_difference(replace(pair, a=a, b=b))

    def _labels(self, model: ModelEvaluation) -> Array:
        """The true class where it is among the first, and else some other class."""
        true = model.data.true
        other = (true.astype(np.intp) + 1) % len(model.data.classes)
        return np.where(model.classes_ahead_of_truth < self.k, true, other)
