"""What is known of every metric, and what one needs in order to score models."""

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, ClassVar, Literal

import numpy as np

from evalplots._inputs.options import Confidence
from evalplots._inputs.samples import Weights
from evalplots._stats.counts import degrees_of_freedom, variance_of_sum
from evalplots._typing import Array
from evalplots.metrics._classification.rules import Cost
from evalplots.metrics._comparison.differences import Difference, from_variance
from evalplots.metrics._comparison.evaluation import ModelEvaluation, PartEvaluation
from evalplots.metrics._comparison.inputs import ComparisonData
from evalplots.metrics._comparison.unpaired import SubgroupPair, mover_test, shared_groups_test
from evalplots.metrics._result import Estimate

NumberKind = Literal["score", "proportion", "ratio", "coefficient", "distance", "gain", "amount"]


@dataclass(frozen=True)
class Metric:
    """A number that a figure or a table can show."""

    name: str
    label: str  # in English, as a header has it
    _: KW_ONLY
    label_fields: tuple[str, ...] = ()  # for the label's braces
    synonyms: tuple[tuple[str, str], ...] = ()  # other names, each with its label
    better: Literal["higher", "lower"] | None = "higher"
    bounds: tuple[float, float] = (0.0, 1.0)
    printed_as: NumberKind = "score"
    keeps_capital: bool = False  # within a sentence, as a person's name does
    is_users: bool = False  # so that its label is printed as given, in every language
    unit: str | None = None  # of an amount, such as "mmHg"

    # Whether a censored outcome is judged at its horizon, and not over all follow-up.
    is_at_horizon: ClassVar[bool] = True

    @property
    def known_name(self) -> str:
        """The name, if it says what is measured. That of a user's function does not."""
        return self.name

    def scale_of(self, *values: Array | float) -> float:
        """Return the size by which rounding error in these values is judged: 1 without a unit."""
        if self.printed_as != "amount":
            return 1.0
        return float(np.abs(np.hstack(values)).max()) or 1.0


@dataclass(frozen=True, kw_only=True)
class ModelMetric(Metric):
    """A metric that `compare` and `subgroups` can compute for a model."""

    # Ranks come from labels or scores. Numbers are the predictions of a continuous outcome.
    needs: Literal["labels", "scores", "ranks", "numbers"] = "labels"
    is_of_risks: bool = False  # whether a model's scores must be probabilities of the event
    needs_both_classes: bool = False
    depends_on_prevalence: bool = True
    ci_methods: tuple[str, ...] = ()

    # Whether it can be computed only with more from the user, such as the errors' costs.
    needs_stakes: ClassVar[bool] = False

    def with_stakes(
        self, data: ComparisonData, cost: Cost | None, threshold: Any
    ) -> ComparisonData:
        """Return the data with whatever else this metric needs from the user's options."""
        return data

    def for_models(self, models: Sequence[ModelEvaluation]) -> "ModelMetric":
        """Return the metric with the facts that only these models can show."""
        return self

    def is_macro_average(self, data: ComparisonData) -> bool:
        """Whether, on these data, it is the mean of each class's own value."""
        return False

    def cases_left_out(self, model: ModelEvaluation) -> int:
        """Return how many cases it cannot use, because their score is exactly 0 or 1."""
        return 0

    def check_outcome(self, weights: Weights) -> None:
        """Refuse an outcome that this metric cannot judge."""
        if weights.followup and weights.followup.horizon is None:
            raise ValueError(
                f"{self.name} needs the time at which to judge: pass horizon= to Censored."
            )

    def estimate(self, model: ModelEvaluation) -> Estimate:
        """Return the model's value with its interval; NaN where its rows leave that undefined."""
        self.check_outcome(model.data.weights)
        if self.is_at_horizon and model.is_lost_before_horizon:
            return Estimate(math.nan)
        if self.needs_both_classes and model.is_part_with_one_class:
            return Estimate(math.nan)
        if self.needs == "scores" and not model.outputs.scores:
            return Estimate(math.nan)
        return self._estimate(model)

    def difference(self, a: ModelEvaluation, b: ModelEvaluation, value: float) -> Difference:
        """Test `value`, which is model a's metric minus model b's on the same cases."""
        if not math.isfinite(value) or a.confidence.few_groups:
            return Difference(value)
        return self._paired_test(a, b, value)

    def subgroup_difference(self, pair: SubgroupPair) -> Difference:
        """Test the difference in one model's metric between two subgroups."""
        has_few_groups = any(part.confidence.few_groups for part in pair.parts)
        if not math.isfinite(pair.difference) or has_few_groups:
            return Difference(pair.difference)
        if pair.shares_groups:
            return self._shared_groups_test(pair)
        return self._unpaired_test(pair)

    def influence(self, model: ModelEvaluation) -> Array:
        """Return how much one unit of each row's own weight moves the estimate."""
        raise NotImplementedError

    def group_influence(self, part: PartEvaluation, groups: Array, count: int) -> Array:
        """Return how far each of `count` groups moves the estimate, as the jackknife has it."""
        sizes = part.data.weights.as_given.weight_sum
        if sizes is None:
            sizes = np.ones(len(groups))
        sums = np.bincount(groups, self.influence(part) * sizes, count)
        share_left = 1 - np.bincount(groups, sizes, count) / sizes.sum()
        return np.asarray(sums / share_left)

    def as_proportion(self, model: ModelEvaluation) -> tuple[float, float] | None:
        """Return its value and its effective number of cases, if it is a proportion."""
        return None

    def _estimate(self, model: ModelEvaluation) -> Estimate:
        raise NotImplementedError

    def _paired_test(self, a: ModelEvaluation, b: ModelEvaluation, value: float) -> Difference:
        """By default, the variance comes from the two models' influence functions."""
        weights = a.data.weights.as_given
        variance = variance_of_sum(self.influence(a) - self.influence(b), weights)
        df = None if weights.groups is None else degrees_of_freedom(a.data.true, weights)
        method = "paired infinitesimal jackknife" + weights.note
        return from_variance(value, variance, method, df, a.confidence)

    def _shared_groups_test(self, pair: SubgroupPair) -> Difference:
        return shared_groups_test(self, pair)

    def _unpaired_test(self, pair: SubgroupPair) -> Difference:
        return mover_test(self, pair)


def paired_t_test(
    model: ModelEvaluation,
    value: float,
    variance: Any,
    method: str,
    confidence: Confidence,
    scale: float = 1.0,
) -> Difference:
    """Test a difference between two models, of which `model` is either, given its variance."""
    weights = model.data.weights
    df = model.data.degrees_of_freedom()
    method += weights.note + confidence.note
    return from_variance(value, float(variance), method, df, confidence, scale)


def confidence_for_labels(a: ModelEvaluation, b: ModelEvaluation) -> Confidence:
    """Allow for the wider search, if either model's threshold was chosen on these rows."""
    searches = [model.label_confidence.search for model in (a, b)]
    widest = max(filter(None, searches), key=lambda search: search.adjusted(0.001), default=None)
    return replace(a.confidence, search=widest)


def influence_of_mean(case_values: Array, weights: Weights) -> Array:
    """How much one unit of each row's own weight moves the mean of these values."""
    sizes = weights.weight_sum
    total = len(case_values) if sizes is None else sizes.sum()
    influence = (case_values - np.average(case_values, weights=sizes)) / total
    return with_censoring(influence, weights)


def with_censoring(influence: Array, weights: Weights) -> Array:
    """Add what each row does to an estimate by moving the censoring weights of the others."""
    if weights.censoring is None:
        return influence
    return weights.censoring.allowing_for_weights(influence)
