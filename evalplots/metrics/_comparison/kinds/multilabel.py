"""Metrics of cases that may have several labels."""

from dataclasses import dataclass, replace

import numpy as np

from evalplots._inputs.scored import YES_NO
from evalplots._stats.counts import degrees_of_freedom, variance_of_sum
from evalplots._typing import Array
from evalplots.metrics._comparison.differences import Difference, from_variance
from evalplots.metrics._comparison.evaluation import ModelEvaluation, PartEvaluation
from evalplots.metrics._comparison.inputs import ComparisonData, Outputs
from evalplots.metrics._comparison.kinds.base import ModelMetric
from evalplots.metrics._comparison.unpaired import SubgroupPair
from evalplots.metrics._result import Estimate, withheld


@dataclass(frozen=True, kw_only=True)
class LabelAverage(ModelMetric):
    """The "micro", "macro" or "weighted" average of precision, recall or F1 over the labels."""

    rate: str
    kind: str

    def _estimate(self, model: ModelEvaluation) -> Estimate:
        return model.labelled.average(self.rate, self.kind, model.confidence)

    def influence(self, model: ModelEvaluation) -> Array:
        return model.labelled.influence(self.rate, self.kind)

    def _paired_test(self, a: ModelEvaluation, b: ModelEvaluation, value: float) -> Difference:
        if any(model.labelled.is_too_thin(self.rate, self.kind) for model in (a, b)):
            return Difference(value, _withheld=withheld(value)._withheld)
        weights = a.data.weights
        variance = variance_of_sum(self.influence(a) - self.influence(b), weights)
        df = degrees_of_freedom(a.data.true, weights)
        method = "paired jackknife" + weights.note
        return from_variance(value, variance, method, df, a.confidence)


@dataclass(frozen=True, kw_only=True)
class SubsetAccuracy(ModelMetric):
    """The proportion of cases whose labels are all right, with the methods of `accuracy`."""

    accuracy: ModelMetric

    def estimate(self, model: ModelEvaluation) -> Estimate:
        return self.accuracy.estimate(_right_or_wrong(model))

    def difference(self, a: ModelEvaluation, b: ModelEvaluation, value: float) -> Difference:
        return self.accuracy.difference(_right_or_wrong(a), _right_or_wrong(b), value)

    def subgroup_difference(self, pair: SubgroupPair) -> Difference:
        a, b = map(_right_or_wrong, pair.parts)
        return self.accuracy.subgroup_difference(replace(pair, a=a, b=b))


def _right_or_wrong(model: ModelEvaluation) -> PartEvaluation:
    """Return a two-class model of the same rows, which errs where any of the labels is wrong."""
    true = model.data.true
    predicted = np.where(model.labelled.is_right, true, 1 - true)
    outputs = {model.name: Outputs(predicted, scores={}, responses={})}
    data = ComparisonData(true, YES_NO, 1, model.data.weights, outputs, is_graded=True)
    whole = ModelEvaluation(model.name, data, None, model.confidence)
    return PartEvaluation(model.name, data, None, model.confidence, whole, np.arange(len(true)))
