"""One model in a comparison: its labels, matrix and curves, each made when first needed."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from evalplots._inputs.options import Confidence
from evalplots._inputs.samples import Sample
from evalplots._inputs.scored import ScoredCases, check_probabilities
from evalplots._stats.area_variance import AreaTerm
from evalplots._stats.areas import AREAS, Area
from evalplots._stats.label_metrics import BY_CLASS, LIKELIHOOD_RATIOS, count_cells
from evalplots._stats.ranking import rank
from evalplots._typing import Array
from evalplots.metrics._classification import thresholds
from evalplots.metrics._classification.class_curves import ClassCurves, class_curves
from evalplots.metrics._classification.confusion import Confusion, check_two_classes
from evalplots.metrics._classification.curves import PrecisionRecall, Roc, curve_of
from evalplots.metrics._comparison.inputs import ComparisonData, Outputs
from evalplots.metrics._estimates.areas import area_estimate, mean_area_estimate
from evalplots.metrics._estimates.losses import LOSSES, mean_loss
from evalplots.metrics._result import Estimate


@dataclass(frozen=True, eq=False)
class ModelEvaluation:
    name: str
    data: ComparisonData
    rule: thresholds.Rule | None
    confidence: Confidence

    @property
    def outputs(self) -> Outputs:
        return self.data.models[self.name]

    def of(self, metric: str) -> int | str:
        """Whose metric is meant: the positive class's, or the macro average."""
        classes, positive = self.data.classes, self.data.positive
        if positive is None and len(classes) == 2 and (metric in BY_CLASS or metric in AREAS):
            return classes.positive(None)  # asks for pos_label
        if positive is None and metric in LIKELIHOOD_RATIOS:
            return classes.positive(None)
        return "macro" if positive is None else positive

    @property
    def _cases(self) -> dict[str, ScoredCases]:
        data = self.data
        return {
            data.classes.names[code]: ScoredCases(
                data.true == code, score, data.weights, name=data.classes.names[code]
            )
            for code, score in self.outputs.scores.items()
            if self.of("auc") in ("macro", code)
        }

    @property
    def sample(self) -> Sample:
        """With the checksum of its scores, if it has one column of them."""
        is_binary = self.data.positive is not None and self.outputs.scores
        return next(iter(self._cases.values())).sample if is_binary else self.data.sample

    @cached_property
    def terms(self) -> list[AreaTerm]:
        """The positive class's curve, or each class's against the rest. None without scores."""
        terms = [AreaTerm(cases, rank(cases, paired=True)) for cases in self._cases.values()]
        defined = [term for term in terms if all(side.total for side in term.ranking.sides)]
        if terms and not defined:
            raise ValueError(
                "Only one class is present in y_true. A curve needs positive and negative cases."
            )
        return [replace(term, factor=1 / len(defined)) for term in defined]

    @cached_property
    def threshold(self) -> float | None:
        """Where the scores are cut, if the labels come from a cut."""
        scores = self.outputs.scores
        if not scores or (
            self.rule is None and (self.outputs.predicted is not None or len(scores) > 1)
        ):
            return None
        check_two_classes(self.data.classes)
        if self.rule is not None:
            return thresholds.operating_point(
                self.terms[0].ranking, self.rule, Confidence(None)
            ).threshold
        (score,) = scores.values()
        if score.min() < 0 or score.max() > 1:
            raise ValueError(
                f"The scores of {self.name!r} run from {score.min():g} to {score.max():g}, so "
                "they are not probabilities to cut at 0.5. Pass threshold= (one, or a mapping by "
                'model), or only metrics that need no labels, such as metrics=["auc"].'
            )
        return 0.5

    @cached_property
    def point(self) -> thresholds.OperatingPoint | None:
        if self.threshold is None:
            return None
        rule = self.threshold if self.rule is None else self.rule
        return thresholds.operating_point(self.terms[0].ranking, rule, self.confidence)

    @cached_property
    def predicted(self) -> Array:
        """Each row's predicted class, as a code."""
        scores, positive = self.outputs.scores, self.data.positive
        if self.threshold is not None and positive is not None:
            called = thresholds.flagged(scores[positive], self.threshold)
            return (called if positive else ~called).astype(np.intp)
        if self.outputs.predicted is not None:
            return self.outputs.predicted
        return np.array(list(scores))[np.argmax(list(scores.values()), axis=0)]  # type: ignore[no-any-return]

    @cached_property
    def confusion(self) -> Confusion:
        data = self.data
        cells = count_cells(data.true, self.predicted, len(data.classes), data.weights)
        return Confusion(
            cells, data.classes, data.positive, self.label_confidence, self.point, data.sample
        )

    @property
    def label_confidence(self) -> Confidence:
        """For metrics of labels, which must allow for a threshold that was chosen here."""
        return replace(self.confidence, search=self.point and self.point._search)

    def probabilities(self, metric: str) -> list[ScoredCases]:
        """The positive class's against the rest, or else every class's."""
        cases = list(self._cases.values())
        for one in cases:
            check_probabilities(one.score, f"For {metric}, {self.name!r}")
        if metric == "log_loss" and len(cases) > 1:
            sums: Any = sum(one.score for one in cases)
            if np.abs(sums - 1).max() > 0.05:  # rounded probabilities are a little off
                raise ValueError(
                    f"For log_loss, each row of {self.name!r} must sum to 1, but the sums run "
                    f"from {sums.min():g} to {sums.max():g}. Divide each row by its sum."
                )
        return cases

    def curve(self, area: Area) -> Roc | PrecisionRecall | ClassCurves:
        if not self.terms:
            raise ValueError(f"{self.name!r} has labels but no scores, so it has no curve.")
        if self.of("auc") != "macro":
            return curve_of(area, self.terms[0].ranking, self.confidence)
        return class_curves(area, self._cases, ("macro",), self.confidence)

    def estimate(self, metric: str) -> Estimate:
        if metric == "quadratic_kappa":
            self.data.check_graded()
        if metric not in (*AREAS, *LOSSES):
            return self.confusion._estimate(metric, self.of(metric))
        if not self.outputs.scores:
            return Estimate(np.nan)
        if metric in LOSSES:
            return mean_loss(metric, self.probabilities(metric), self.data.true, self.confidence)
        if len(self.terms) == 1:
            return area_estimate(AREAS[metric], self.terms[0].ranking, self.confidence)
        return mean_area_estimate(AREAS[metric], self.terms, self.confidence)
