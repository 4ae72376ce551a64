"""Users' own metrics and scikit-learn's scorers, which can only be called on resamples."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from evalplots._inputs.samples import Weights
from evalplots._typing import Array
from evalplots.metrics._comparison.differences import Difference
from evalplots.metrics._comparison.evaluation import ModelEvaluation, PartEvaluation
from evalplots.metrics._comparison.kinds.base import (
    ModelMetric,
    confidence_for_labels,
    jackknife_by_group,
    paired_t_test,
)
from evalplots.metrics._comparison.scorers import BoundMetric, Scorer, bind, resampled
from evalplots.metrics._estimates.bootstrap import bootstrap_estimate
from evalplots.metrics._result import Estimate, estimate


@dataclass(frozen=True, kw_only=True)
class CustomMetric(ModelMetric):
    """A function or a scorer. Its interval and tests come from resampling the cases."""

    scorer: Scorer
    better: Literal["higher", "lower"] | None = None
    is_users: bool = True

    @property
    def known_name(self) -> str:
        return self.scorer.known_name

    def check_outcome(self, weights: Weights) -> None:
        if weights.followup:
            raise ValueError(
                "A scorer or a function knows nothing of censoring. Use built-in metrics."
            )

    def for_models(self, models: Sequence[ModelEvaluation]) -> ModelMetric:
        """Calling it shows whether it reads labels or scores, and whether it is a loss."""
        for model in models:
            bound = bind(self.scorer, model)
            if bound is not None:
                needs: Literal["labels", "scores"] = "labels" if bound.reads_labels else "scores"
                return replace(self, needs=needs, better="lower" if bound.is_loss() else None)
        return replace(self, needs="scores")

    def estimate(self, model: ModelEvaluation) -> Estimate:
        if not isinstance(model, PartEvaluation):
            return self._estimate(model)
        # A function that scores all rows may fail on some of them, as when they have one class.
        try:
            with warnings.catch_warnings(action="ignore"):
                return self._estimate(model)
        except (ValueError, ZeroDivisionError):
            return Estimate(math.nan)

    def _estimate(self, model: ModelEvaluation) -> Estimate:
        bound = bind(self.scorer, model)
        if bound is None:
            return Estimate(math.nan)
        counted, statistic = resampled([bound], [model])
        value = float(statistic(counted.total)[0])
        confidence = model.label_confidence if bound.reads_labels else model.confidence
        if confidence.level is None:
            return Estimate(value)

        if counted.subjects is None and confidence.search is None:
            values = counted.bootstrap(statistic, confidence, slow=True)[:, 0]
            result = bootstrap_estimate(value, values, counted, confidence)
        else:  # percentiles would need more groups, or far more resamples
            error = math.sqrt(counted.variance(statistic, confidence, slow=True)[0])
            half = confidence.critical(counted.df) * error
            method = "bootstrap variance" if counted.df is None else "jackknife"
            method += counted.plain_note + confidence.note
            result = estimate(value, (value - half, value + half), method, confidence.level)

        # Resampling a perfect score measures nothing.
        has_width = result.high - result.low > 1e-12 * abs(value)
        return result if has_width else Estimate(value)

    def _bound(self, model: ModelEvaluation) -> BoundMetric:
        bound = bind(self.scorer, model)
        assert bound is not None  # as the model has an estimate
        return bound

    def _paired_test(self, a: ModelEvaluation, b: ModelEvaluation, value: float) -> Difference:
        bound = [self._bound(a), self._bound(b)]
        confidence = confidence_for_labels(a, b) if bound[0].reads_labels else a.confidence
        counted, both_values = resampled(bound, [a, b])

        def difference(cells: Array) -> Array:
            first, second = both_values(cells).T
            return np.asarray(first - second)

        variance = counted.variance(difference, confidence, slow=True)
        method = "paired bootstrap" if a.data.weights.groups is None else "paired jackknife"
        return paired_t_test(a, value, variance, method, confidence)

    def group_influence(self, part: PartEvaluation, groups: Array, count: int) -> Array:
        part = part.with_groups(groups)
        counted, statistic = resampled([self._bound(part)], [part])
        return jackknife_by_group(counted, statistic, count)
