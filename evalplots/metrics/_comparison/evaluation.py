"""One model in a comparison: its labels, matrix and curves, each made when first needed."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from evalplots._inputs.options import Confidence
from evalplots._inputs.samples import Sample, Weights
from evalplots._inputs.scored import ScoredCases, check_probabilities
from evalplots._stats.area_variance import AreaTerm, row_influence
from evalplots._stats.areas import AREAS, Area
from evalplots._stats.concordance import concordance
from evalplots._stats.counts import for_groups
from evalplots._stats.label_metrics import AGREEMENTS, BY_CLASS, LIKELIHOOD_RATIOS, count_cells
from evalplots._stats.ranking import rank
from evalplots._typing import Array
from evalplots._validation import noted
from evalplots.metrics._classification import thresholds
from evalplots.metrics._classification.class_curves import ClassCurves, class_curves
from evalplots.metrics._classification.confusion import Confusion, check_two_classes
from evalplots.metrics._classification.curves import PrecisionRecall, Roc, curve_of
from evalplots.metrics._classification.decision import net_benefit
from evalplots.metrics._classification.rules import priced
from evalplots.metrics._comparison.inputs import ComparisonData, Outputs
from evalplots.metrics._estimates.areas import area_estimate, mean_area_estimate
from evalplots.metrics._estimates.losses import (
    LOSSES,
    case_losses,
    gamma_mean,
    largest_part,
    mean_loss,
)
from evalplots.metrics._estimates.survival import benefit_influence, c_index_estimate
from evalplots.metrics._result import Estimate

DECISIONS = ("cost", "net_benefit")
MEANS = (*LOSSES, *DECISIONS)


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
                data.true == code,
                score,
                data.weights,
                name=data.classes.names[code],
                sign=self.outputs.sign,
                softmax=self.outputs.softmax,
            )
            for code, score in self.outputs.scores.items()
            if self.of("auc") in ("macro", code)
        }

    @property
    def sample(self) -> Sample:
        """With the checksum of its scores, if it has one column of them."""
        if self.data.positive is not None and self.outputs.scores:
            return next(iter(self._cases.values())).sample
        return self.data.sample._replace(softmax=self.outputs.softmax)

    @cached_property
    def terms(self) -> list[AreaTerm]:
        """The positive class's curve, or each class's against the rest. None without scores."""
        if self.outputs.scores and not self._defined_terms:
            raise ValueError(
                "Only one class is present in y_true. A curve needs positive and negative cases."
            )
        return self._defined_terms

    @cached_property
    def _defined_terms(self) -> list[AreaTerm]:
        each = [self._priced(cases) for cases in self._cases.values() if cases.has_both_classes]
        return [AreaTerm(cases, rank(cases, paired=True), 1 / len(each)) for cases in each]

    def _priced(self, cases: ScoredCases) -> ScoredCases:
        return priced(cases, self.rule)

    @cached_property
    def point(self) -> thresholds.OperatingPoint | None:
        """Where the scores are cut, if the labels come from a cut."""
        scores, rule = self.outputs.scores, self.rule
        if not scores or (rule is None and (self.outputs.predicted is not None or len(scores) > 1)):
            return None
        check_two_classes(self.data.classes)
        if rule is None:
            self._check_cut_at_half(*scores.values())
        with noted(f"This happened for the model {self.name!r}."):
            ranking = self.terms[0].ranking
            return thresholds.operating_point(
                ranking, 0.5 if rule is None else rule, self.confidence
            )

    def _check_cut_at_half(self, score: Array) -> None:
        low, high = sorted(self.outputs.sign * float(end) for end in (score.min(), score.max()))
        if low < 0 or high > 1 or self.outputs.sign == -1:
            raise ValueError(
                f"The scores of {self.name!r} run from {low:g} to {high:g}, and are not "
                "probabilities of the positive class to cut at 0.5. Pass threshold= (one, or a "
                'mapping by model), or only metrics that need no labels, such as metrics=["auc"].'
            )

    @cached_property
    def predicted(self) -> Array:
        """Each row's predicted class, as a code."""
        scores, positive = self.outputs.scores, self.data.positive
        if self.point is not None and positive is not None:
            called = thresholds.flagged(scores[positive], self.point)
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
        if self.outputs.sign == -1:
            raise ValueError(
                f'{metric} needs probabilities, and {self.name!r} has direction="low".'
            )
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

    def case_values(self, metric: str) -> Array:
        """What each row adds to a metric that is a mean."""
        data = self.data
        if metric in LOSSES:
            return case_losses(metric, self.probabilities(metric))
        is_positive, is_flagged = data.true == data.positive, self.predicted == data.positive
        if metric == "cost":
            return np.asarray(data.amounts * (is_positive != is_flagged))
        assert data.risk is not None
        return np.asarray(is_flagged * np.where(is_positive, 1, data.risk / (data.risk - 1)))

    @cached_property
    def _concordance(self) -> tuple[float, Array]:
        assert self.data.weights.followup is not None
        score = self.outputs.scores[1] if self.outputs.scores else self.predicted
        return concordance(self.data.weights.followup, score)

    def influence(self, metric: str) -> Array:
        """How much a unit of each row's own weight moves an area, a mean or Harrell's C."""
        weights, censoring = self.data.weights, self.data.weights.censoring
        if metric == "c_index":
            return self._concordance[1]
        if metric == "net_benefit" and censoring:
            return benefit_influence(censoring, self.predicted == 1, self.data.risk or 0)
        if metric in AREAS:
            influence = row_influence(AREAS[metric], self.terms)[0]
        else:
            values, sizes = self.case_values(metric), weights.weight_sum
            influence = (values - np.average(values, weights=sizes)) / (
                len(values) if sizes is None else sizes.sum()
            )
        return influence if censoring is None else censoring.allowing_for_weights(influence)

    def estimate(self, metric: str) -> Estimate:
        data = self.data
        check_is_possible(metric, data.weights)
        if metric == "c_index":
            return c_index_estimate(*self._concordance, data.weights, self.confidence)
        if metric == "quadratic_kappa":
            data.check_graded()
        if metric == "cost":
            assert data.amounts is not None
            worst = largest_part(data.amounts, data.weights)
            costs = self.case_values(metric)
            return gamma_mean(costs, worst, data.true, data.weights, self.label_confidence)
        if metric == "net_benefit":
            assert data.risk is not None
            treated = (self.predicted == data.positive).astype(float)
            cases = ScoredCases(data.true == data.positive, treated, data.weights)
            return net_benefit(cases, data.risk, replace(self.confidence, method=None))
        if metric not in (*AREAS, *LOSSES):
            return self.confusion._estimate(metric, self.of(metric))
        if not self.outputs.scores:
            return Estimate(np.nan)
        if metric in LOSSES:
            return mean_loss(metric, self.probabilities(metric), data.true, self.confidence)
        if len(self.terms) == 1:
            return area_estimate(AREAS[metric], self.terms[0].ranking, self.confidence)
        return mean_area_estimate(AREAS[metric], self.terms, self.confidence)


@dataclass(frozen=True, eq=False)
class PartEvaluation(ModelEvaluation):
    """A model on a subgroup or a fold, with the labels that it gave those rows among all."""

    whole: ModelEvaluation
    rows: Array
    is_pointwise: bool = False  # whether its intervals ignore that a threshold was chosen

    def _priced(self, cases: ScoredCases) -> ScoredCases:
        return cases

    @cached_property
    def point(self) -> None:
        return None

    @cached_property
    def predicted(self) -> Array:
        return np.asarray(self.whole.predicted[self.rows])

    @property
    def label_confidence(self) -> Confidence:
        search = None if self.is_pointwise else self.whole.label_confidence.search
        return replace(self.confidence, search=search)

    @cached_property
    def has_one_class(self) -> bool:
        """Or no case of the positive class, or only those."""
        true, positive = self.data.true, self.data.positive
        is_first = true == (true[0] if positive is None else positive)
        return not ScoredCases(is_first, true, self.data.weights).has_both_classes

    def estimate(self, metric: str) -> Estimate:
        censoring = self.data.weights.censoring
        if censoring and not censoring.is_reached and metric != "c_index":
            return Estimate(np.nan)
        needs_both = metric in (*AREAS, *AGREEMENTS, "balanced_accuracy")
        return Estimate(np.nan) if needs_both and self.has_one_class else super().estimate(metric)


def check_is_possible(metric: str, weights: Weights) -> None:
    if weights.followup is None and metric == "c_index":
        raise ValueError(
            "c_index needs ep.Censored(time, event) as y_true. For yes/no, it is the AUC."
        )
    if weights.followup and weights.followup.horizon is None and metric != "c_index":
        raise ValueError(f"{metric} needs the time at which to judge: pass horizon= to Censored.")


def parts_of(
    models: Mapping[str, ModelEvaluation], rows: Array, confidence: Confidence
) -> dict[str, PartEvaluation]:
    data = next(iter(models.values())).data.take(rows)
    if (weight := data.weights.as_given.weight) is not None and not weight.any():
        raise ValueError("sample_weight is zero in every row of a subgroup or fold. Drop its rows.")
    confidence = for_groups(confidence, data.weights, tests=True, quiet=True)
    return {n: PartEvaluation(n, data, m.rule, confidence, m, rows) for n, m in models.items()}
