"""One model in a comparison: its labels, matrix and curves, each made when first needed."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Self

import numpy as np

from evalplots._inputs.continuous import PairedValues
from evalplots._inputs.levels import read_variables
from evalplots._inputs.options import Confidence
from evalplots._inputs.samples import Sample
from evalplots._inputs.scored import YES_NO, ScoredCases, ScoredClasses, check_probabilities
from evalplots._stats.area_variance import AreaTerm
from evalplots._stats.areas import Area
from evalplots._stats.concordance import concordance, uno_concordance
from evalplots._stats.counts import for_groups
from evalplots._stats.label_metrics import count_cells
from evalplots._stats.ranking import rank
from evalplots._typing import Array
from evalplots._validation import noted
from evalplots.metrics._classification.class_curves import ClassCurves, class_curves
from evalplots.metrics._classification.confusion import Confusion, check_two_classes
from evalplots.metrics._classification.curves import PrecisionRecall, Roc, curve_of
from evalplots.metrics._classification.level_rows import levels_of
from evalplots.metrics._classification.rules import RuleWithSubgroups, check_names_no_level, priced
from evalplots.metrics._classification.shared_threshold import SharedThreshold, share_threshold
from evalplots.metrics._classification.thresholds import OperatingPoint, Rule, flagged
from evalplots.metrics._comparison.inputs import ComparisonData, Outputs
from evalplots.metrics._estimates.multilabel import LabelledCases


@dataclass(frozen=True, eq=False)
class ModelEvaluation:
    """One model on the rows of `data`. `rule` says where its scores are cut into labels."""

    name: str
    data: ComparisonData
    rule: Rule | RuleWithSubgroups | None
    confidence: Confidence

    def __post_init__(self) -> None:
        check_names_no_level(self.rule)

    @property
    def outputs(self) -> Outputs:
        """This model's labels and scores."""
        return self.data.models[self.name]

    @property
    def positive(self) -> int:
        """The code of the positive class, which must be known."""
        return self.data.positive_class()

    @property
    def positive_or_macro(self) -> int | str:
        """The positive class's code, or "macro" where metrics are averaged over the classes."""
        if self.data.indicators is not None:
            return "macro"
        if self.data.positive is None and len(self.data.classes) != 2:
            return "macro"
        return self.positive

    @property
    def is_part_with_one_class(self) -> bool:
        """Whether it is a subgroup or a fold that lacks positive or negative cases."""
        return False

    @property
    def is_lost_before_horizon(self) -> bool:
        """Whether none of its cases is followed to the horizon."""
        censoring = self.data.weights.censoring
        return censoring is not None and not censoring.is_reached

    @property
    def _cases(self) -> dict[str, ScoredCases]:
        """The scored cases by class name: of the positive class, or of each against the rest."""
        data = self.data
        outputs = self.outputs
        is_binary = data.indicators is None and len(data.classes) == 2
        cases = {}
        for code, score in outputs.scores.items():
            if self.positive_or_macro not in ("macro", code):
                continue
            name = data.classes.names[code]
            cases[name] = ScoredCases(
                data.true == code if data.indicators is None else data.indicators[:, code],
                score,
                data.weights,
                data.classes if is_binary else YES_NO,
                name=name,
                sign=outputs.sign,
                softmax=outputs.softmax,
            )
        return cases

    @property
    def sample(self) -> Sample:
        """The cases that a caption states, with the scores' checksum if they are one column."""
        if self.data.is_continuous:
            return self.values.sample
        if self.data.positive is not None and self.outputs.scores:
            return next(iter(self._cases.values())).sample
        return self.data.sample._replace(softmax=self.outputs.softmax)

    @cached_property
    def values(self) -> PairedValues:
        """The observed and the predicted values of a continuous outcome."""
        return PairedValues(self.data.true, self.predicted, self.data.weights)

    @cached_property
    def terms(self) -> list[AreaTerm]:
        """The ranked cases of the positive class, or of each class; empty without scores."""
        if self.outputs.scores and not self._defined_terms:
            raise ValueError(
                "Only one class is present in y_true. A curve needs positive and negative cases."
            )
        return self._defined_terms

    @cached_property
    def _defined_terms(self) -> list[AreaTerm]:
        """The equally weighted terms of those classes that have positive and negative cases."""
        classes = [self._priced(cases) for cases in self._cases.values() if cases.has_both_classes]
        return [AreaTerm(cases, rank(cases, paired=True), 1 / len(classes)) for cases in classes]

    def computed_once(self, name: str, compute: Callable[[], Array]) -> Array:
        """Return what `compute` gives, which is kept by `name` for every pair of models."""
        if name not in self._computed:
            self._computed[name] = compute()
        return self._computed[name]

    @cached_property
    def _computed(self) -> dict[str, Array]:
        """What `computed_once` has kept."""
        return {}

    def _priced(self, cases: ScoredCases) -> ScoredCases:
        """Attach the per-row costs of this model's rule to the cases, if it has any."""
        return priced(cases, self.rule)

    @cached_property
    def point(self) -> OperatingPoint | None:
        """Where the scores are cut, if the labels come from a cut."""
        return None if self.cut is None else self.cut.point

    @cached_property
    def cut(self) -> SharedThreshold | None:
        """The point where the scores are cut, if they are, with the subgroup that chose it."""
        scores = self.outputs.scores
        if not scores or self.data.indicators is not None:
            return None
        has_labels_without_a_cut = self.outputs.predicted is not None or len(scores) > 1
        if self.rule is None and has_labels_without_a_cut:
            return None

        check_two_classes(self.data.classes)
        rule = self.rule
        if rule is None:
            self._check_cut_at_half(*scores.values())
            rule = 0.5
        levels = {}
        if isinstance(rule, RuleWithSubgroups):
            levels = levels_of(read_variables(rule.by, self.data.weights))
            rule = rule.rule
        with noted(f"This happened for the model {self.name!r}."):
            term = self.terms[0]
            return share_threshold(
                term.cases, term.ranking, rule, levels, self.confidence, self._positive_of_two
            )

    @property
    def _positive_of_two(self) -> int:
        """The code of the positive class in a 2×2 matrix."""
        return 0 if self.data.positive == 0 else 1

    def _check_cut_at_half(self, score: Array) -> None:
        """Raise unless the scores are probabilities, for which the default cut at 0.5 is meant."""
        low, high = sorted(self.outputs.sign * float(end) for end in (score.min(), score.max()))
        if low < 0 or high > 1 or self.outputs.sign == -1:
            raise ValueError(
                f"The scores of {self.name!r} run from {low:g} to {high:g}, and are not "
                "probabilities of the positive class to cut at 0.5. Pass threshold= (one, or a "
                'mapping by model), or only metrics that need no labels, such as metrics=["auc"].'
            )

    @cached_property
    def predicted(self) -> Array:
        """Each row's predicted class, as a code; for multilabel truth, a mask of its labels."""
        scores = self.outputs.scores
        if self.label_threshold is not None:
            return np.column_stack([score >= self.label_threshold for score in scores.values()])
        positive = self.data.positive
        if self.point is not None and positive is not None:
            is_flagged = flagged(scores[positive], self.point)
            is_class_one = is_flagged if positive == 1 else ~is_flagged
            return is_class_one.astype(np.intp)
        if self.outputs.predicted is not None:
            return self.outputs.predicted
        codes = np.array(list(scores))
        top_column = np.argmax(list(scores.values()), axis=0)
        return np.asarray(codes[top_column])

    @cached_property
    def label_threshold(self) -> float | None:
        """Where the scores of all labels are cut, if the truth is multilabel and they are cut."""
        outputs = self.outputs
        if self.data.indicators is None or not outputs.scores:
            return None
        if self.rule is None and outputs.predicted is not None:
            return None
        if self.rule is None:
            self._check_cut_at_half(np.array(list(outputs.scores.values())))
            return 0.5
        if not isinstance(self.rule, Real) or math.isnan(self.rule):
            raise ValueError(
                "With several labels a case, a comparison cuts all labels at one number. Pass "
                "threshold=0.5 or the like, or the labels that your own thresholds give."
            )
        return float(self.rule)

    @cached_property
    def labelled(self) -> LabelledCases:
        """The true and the predicted labels, where a case may have several."""
        assert self.data.indicators is not None
        return LabelledCases(self.data.indicators, self.predicted, self.data.weights)

    @cached_property
    def confusion(self) -> Confusion:
        """The confusion matrix of the predicted classes."""
        data = self.data
        cells = count_cells(data.true, self.predicted, len(data.classes), data.weights)
        return Confusion(
            cells,
            data.classes,
            data.positive,
            self.label_confidence,
            self.point,
            data.sample,
            self.predicts_highest_score,
        )

    @property
    def predicts_highest_score(self) -> bool:
        """Whether each case's predicted class is that of its highest score."""
        has_only_scores = self.outputs.predicted is None and len(self.outputs.scores) > 1
        return has_only_scores and self.rule is None and self.data.indicators is None

    @property
    def label_confidence(self) -> Confidence:
        """How intervals are made for metrics of labels, which allow for a chosen threshold."""
        search = None if self.point is None else self.point._search
        return replace(self.confidence, search=search)

    def probabilities(self, metric: str) -> list[ScoredCases]:
        """Return the positive class's cases, or else every class's, checked to be probabilities.

        `metric` is the name of what needs them, for the error message.
        """
        cases = list(self._cases.values())
        if self.outputs.sign == -1:
            raise ValueError(
                f'{metric} needs probabilities, and {self.name!r} has direction="low".'
            )
        for class_cases in cases:
            check_probabilities(class_cases.score, f"For {metric}, {self.name!r}")
        return cases

    def curve(self, area: Area) -> Roc | PrecisionRecall | ClassCurves:
        """Return the curve that has this area; with no positive class, one for each class."""
        if not self.terms:
            raise ValueError(f"{self.name!r} has labels but no scores, so it has no curve.")
        if self.positive_or_macro != "macro":
            curve = curve_of(area, self.terms[0].ranking, self.confidence)
            return replace(curve, _positive=self._positive_of_two)
        classes = ScoredClasses(self._cases, multilabel=self.data.indicators is not None)
        return class_curves(area, classes, ("macro",), self.confidence)

    @cached_property
    def concordance(self) -> tuple[float, Array]:
        """Harrell's C, and how much one unit of each row's weight moves it."""
        assert self.data.weights.followup is not None
        return concordance(self.data.weights.followup, self._risk_order)

    @cached_property
    def uno_concordance(self) -> tuple[float, Array]:
        """Uno's C, and how much one unit of each row's weight moves it."""
        assert self.data.weights.followup is not None
        return uno_concordance(self.data.weights.followup, self._risk_order)

    @property
    def _risk_order(self) -> Array:
        """What ranks the cases of a censored outcome: the scores, or else the labels."""
        return self.outputs.scores[1] if self.outputs.scores else self.predicted

    @cached_property
    def classes_ahead_of_truth(self) -> Array:
        """For each row, how many classes the model ranks before the true one.

        Of classes with equal scores, the later comes first, as in scikit-learn. A true class that
        has no score comes last.
        """
        true = self.data.true
        true_score = np.full(len(true), -np.inf)
        for code, score in self.outputs.scores.items():
            np.copyto(true_score, score, where=true == code)
        ahead = np.zeros(len(true), np.intp)
        for code, score in self.outputs.scores.items():
            ahead += (score > true_score) | ((score == true_score) & (code > true))
        return ahead

    def relabelled(self, labels_of: Callable[["ModelEvaluation"], Array]) -> Self:
        """Return a model of the same rows that gives only labels: those from `labels_of`."""
        outputs = Outputs(labels_of(self), scores={}, responses={})
        return replace(self, data=replace(self.data, models={self.name: outputs}), rule=None)

    def without_censoring(self) -> "ModelEvaluation":
        """Return the model with the same labels, on rows that have only the user's own weights."""
        if self.data.weights.censoring is None:
            return self
        data = replace(self.data, weights=self.data.weights.as_given)
        every_row = np.arange(len(data.true))
        return PartEvaluation(self.name, data, self.rule, self.confidence, self, every_row)


@dataclass(frozen=True, eq=False)
class PartEvaluation(ModelEvaluation):
    """A model on a subgroup or a fold, with the labels that it gave those rows among all."""

    whole: ModelEvaluation
    rows: Array
    is_pointwise: bool = False  # whether its intervals ignore that a threshold was chosen

    @property
    def tested_rows(self) -> Array:
        """Those of its `rows` that a test counts."""
        return self.whole.data.tested_rows(self.rows)

    def _priced(self, cases: ScoredCases) -> ScoredCases:
        return cases

    @cached_property
    def point(self) -> None:
        return None

    @cached_property
    def predicted(self) -> Array:
        return np.asarray(self.whole.predicted[self.rows])

    @cached_property
    def has_choosing_rows(self) -> bool:
        """Whether its rows include any that may have chosen the threshold."""
        return self.whole.cut is None or self.whole.cut.is_chosen_among(self.rows)

    @property
    def label_confidence(self) -> Confidence:
        if self.is_pointwise or not self.has_choosing_rows:
            return replace(self.confidence, search=None)
        return replace(self.confidence, search=self.whole.label_confidence.search)

    @cached_property
    def is_part_with_one_class(self) -> bool:
        if self.data.indicators is not None:  # a label with one class is left out on its own
            return not any(cases.has_both_classes for cases in self._cases.values())
        true, positive = self.data.true, self.data.positive
        is_of_one_class = true == (true[0] if positive is None else positive)
        return not ScoredCases(is_of_one_class, true, self.data.weights).has_both_classes

    def relabelled(self, labels_of: Callable[[ModelEvaluation], Array]) -> Self:
        return replace(self, whole=self.whole.relabelled(labels_of))

    def without_censoring(self) -> Self:
        return replace(self, data=replace(self.data, weights=self.data.weights.as_given))

    def with_groups(self, groups: Array) -> Self:
        """Return the same rows, with these codes as their groups."""
        weights = replace(self.data.weights, groups=groups)
        return replace(self, data=replace(self.data, weights=weights))


def parts_of(
    models: Mapping[str, ModelEvaluation], rows: Array, confidence: Confidence
) -> dict[str, PartEvaluation]:
    """Restrict each model's evaluation to the `rows` of one subgroup or fold."""
    data = next(iter(models.values())).data.take(rows)
    weight = data.weights.as_given.weight
    if weight is not None and not weight.any():
        raise ValueError("sample_weight is zero in every row of a subgroup or fold. Drop its rows.")
    confidence = for_groups(confidence, data.tested_weights, tests=True, quiet=True)
    return {
        name: PartEvaluation(name, data, model.rule, confidence, whole=model, rows=rows)
        for name, model in models.items()
    }
