"""Users' own metrics and scikit-learn's scorers, which can only be called on resamples."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from evalplots._inputs.samples import Weights
from evalplots._typing import Array
from evalplots.metrics._comparison.differences import Difference
from evalplots.metrics._comparison.evaluation import ModelEvaluation, PartEvaluation
from evalplots.metrics._comparison.inputs import ComparisonData
from evalplots.metrics._comparison.kinds.base import (
    ModelMetric,
    confidence_for_labels,
    paired_t_test,
)
from evalplots.metrics._comparison.resampling import Resampled, count_for, resample_together
from evalplots.metrics._comparison.scorers import Scorer, bind
from evalplots.metrics._estimates.bootstrap import bootstrap_estimate
from evalplots.metrics._result import Estimate, estimate


@dataclass(frozen=True, kw_only=True)
class CustomMetric(ModelMetric):
    """A function or a scorer. Its interval and tests come from resampling the cases."""

    scorer: Scorer
    better: Literal["higher", "lower"] | None = None
    is_users: bool = True
    models: Sequence[ModelEvaluation] = field(default=(), compare=False)  # resampled together
    # What has been resampled so far, by the rows and the model's name.
    _known: dict[tuple[ComparisonData, str], Resampled | None] = field(
        default_factory=dict, init=False, compare=False
    )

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
                bound.check_ignores_order()
                needs: Literal["labels", "scores", "numbers"] = "scores"
                if model.data.is_continuous:
                    needs = "numbers"
                elif bound.reads_labels:
                    needs = "labels"
                better: Literal["lower"] | None = "lower" if bound.is_loss() else None
                return replace(self, needs=needs, better=better, models=models)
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
        # With folds, the interval comes from the spread between them.
        if model.confidence.level is None or model.data.folds is not None:
            bound = bind(self.scorer, model)
            return Estimate(math.nan if bound is None else count_for(bound, model).observed())
        resampled = self._resampled(model)
        if resampled is None:
            return Estimate(math.nan)

        value, counted = resampled.value, resampled.counted
        confidence = model.label_confidence if resampled.reads_labels else model.confidence
        if counted.subjects is None and confidence.search is None:
            result = bootstrap_estimate(value, resampled.values, counted, confidence)
        else:  # percentiles would need more groups, or far more resamples
            error = math.sqrt(resampled.variance)
            half = confidence.critical(counted.df) * error
            method = "bootstrap variance" if counted.df is None else "jackknife"
            method += counted.plain_note + confidence.note
            result = estimate(value, (value - half, value + half), method, confidence.level)

        # Resampling a perfect score measures nothing.
        has_width = result.high - result.low > 1e-12 * abs(value)
        return result if has_width else Estimate(value)

    def _resampled(self, model: ModelEvaluation) -> Resampled | None:
        """Return the model's resampled values, or None if it lacks the scores that are needed.

        They are computed once, and serve every level of confidence and every test.
        """
        if (model.data, model.name) not in self._known:
            # Models are compared on all rows, and never within a subgroup.
            self._resample([model] if isinstance(model, PartEvaluation) else self.models)
        return self._known[model.data, model.name]

    def _resample(self, models: Sequence[ModelEvaluation]) -> None:
        """Score models of the same rows on the same resamples, and keep the values."""
        metrics = {}
        for model in models:
            bound = bind(self.scorer, model)
            if bound is None:
                self._known[model.data, model.name] = None
            else:
                metrics[model.name] = count_for(bound, model)
        if not metrics:
            return
        names = sorted(metrics)  # so that the order of the models changes no draw
        data, confidence = models[0].data, models[0].confidence
        results = resample_together([metrics[name] for name in names], data.weights, confidence)
        for name, resampled in zip(names, results, strict=True):
            self._known[data, name] = resampled

    def _paired_test(self, a: ModelEvaluation, b: ModelEvaluation, value: float) -> Difference:
        first, second = self._resampled(a), self._resampled(b)
        assert first is not None  # as both models have an estimate
        assert second is not None
        confidence = confidence_for_labels(a, b) if first.reads_labels else a.confidence
        method = "paired bootstrap" if a.data.weights.groups is None else "paired jackknife"
        scale = self.scale_of(first.value, second.value)
        return paired_t_test(a, value, first.minus(second).variance, method, confidence, scale)

    def group_influence(self, part: PartEvaluation, groups: Array, count: int) -> Array:
        present, codes = np.unique(groups, return_inverse=True)
        own_codes = part.data.weights.groups
        assert own_codes is not None
        if not np.array_equal(codes, own_codes):  # very many groups have been pooled
            part = part.with_groups(codes)
        resampled = self._resampled(part)
        assert resampled is not None  # as the subgroup has an estimate
        influence = np.zeros(count)
        influence[present] = resampled.value - resampled.values
        return np.nan_to_num(influence, posinf=0, neginf=0)
