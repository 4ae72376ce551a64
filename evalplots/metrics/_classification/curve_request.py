"""Computing a curve for each model, horizon and subgroup of a call."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Generic, TypeVar

from evalplots._inputs.arrays import reusable
from evalplots._inputs.levels import Variable, read_variables
from evalplots._inputs.options import Confidence, IntervalOptions, for_each_model
from evalplots._inputs.predictions import named_models
from evalplots._inputs.row_options import RowOptions
from evalplots._inputs.samples import Weights
from evalplots._inputs.scored import ScoredCases, ScoredClasses, read_scored_classes
from evalplots._inputs.scored_models import (
    LABEL_FOR_MAPPING,
    ScoredModel,
    ScoredModels,
    about_model,
    lone_name,
    read_scored_models,
)
from evalplots._stats.ranking import rank
from evalplots._validation import noted
from evalplots.metrics._classification.curves import Curve
from evalplots.metrics._classification.level_rows import levels_of
from evalplots.metrics._classification.rules import priced, without_unpriced
from evalplots.metrics._classification.shared_threshold import share_threshold
from evalplots.metrics._ready import check_all_at_defaults, check_has_no_effect, check_kind
from evalplots.metrics._result import Result

SomeCurve = TypeVar("SomeCurve")


@dataclass(frozen=True)
class CurveOfModel(Generic[SomeCurve]):
    """A curve, with the model and the subgroup that it belongs to."""

    result: SomeCurve | None  # None for a subgroup that has only one class
    model: str
    level: str | None = None  # of `by=`; empty for the rows that have no value
    is_reader: bool = False  # whether it gave only labels, as a human reader does


@dataclass(frozen=True)
class CurveSet(Generic[SomeCurve]):
    """All the curves of one call."""

    curves: list[CurveOfModel[SomeCurve]]
    by: Variable | None = None


@dataclass(frozen=True)
class CurveRequest(Generic[SomeCurve]):
    """The options of a function of `ep.metrics` that makes a curve from scores.

    Each such function has a subclass, which adds its own options and `of_cases`. The function
    calls `compute`, and its plots call `curves`.
    """

    rows: RowOptions = field(default_factory=RowOptions)
    intervals: IntervalOptions = field(default_factory=IntervalOptions)

    function_name: ClassVar[str]
    result_types: ClassVar[Any]
    allows_censoring: ClassVar[bool] = False
    needs_risks: ClassVar[bool] = False  # so that one column cannot serve several horizons
    finds_readers: ClassVar[bool] = False  # the models of a mapping that gave only labels
    takes_labels: ClassVar[bool] = False  # also from a model that comes alone

    def of_cases(self, cases: ScoredCases | ScoredClasses) -> SomeCurve:
        """Compute the curve of one model's checked rows."""
        raise NotImplementedError

    def compute(self, y_true: Any, y_score: Any) -> SomeCurve:
        """Read one model's scores, and compute its curve."""
        cases = read_scored_classes(
            y_true,
            y_score,
            self.rows,
            allows_censoring=self.allows_censoring,
            takes_labels=self.takes_labels,
        )
        return self.of_cases(cases)

    def curves(
        self,
        y_true: Any,
        y_score: Any,
        *,
        label: str | None,
        by: Any = None,
        threshold: Any = None,
    ) -> CurveSet[SomeCurve]:
        """Return a plot's curves, each with the point of its threshold.

        With no `y_score`, `y_true` is a result, a mapping of names to results, or the
        `ScoredModels` that a report has read.
        """
        if isinstance(y_true, ScoredModels):
            return self._of_models(y_true, by, threshold)
        if isinstance(y_true, Result):
            check_has_no_effect(y_true, "y_score", y_score, default=None)
        if y_score is None:
            return self._of_results(y_true, label, by, threshold)
        models = read_scored_models(
            y_true,
            y_score,
            self.rows,
            lone_name(y_true, y_score, label, is_split=by is not None),
            allows_censoring=self.allows_censoring,
            are_risks=self.needs_risks,
            finds_readers=self.finds_readers,
            takes_labels=self.takes_labels,
        )
        return self._of_models(models, reusable(by), threshold)

    def ready_results(self, given: Any, kinds: Any, label: str | None, by: Any) -> dict[str, Any]:
        """Check that results of these `kinds` need no more computing, and return them by name."""
        is_mapping = isinstance(given, Mapping)
        if is_mapping and label is not None:
            raise ValueError(LABEL_FOR_MAPPING)
        if is_mapping:
            results = named_models(given, "y_true")
        else:
            name = "" if label is None else str(label)
            results = {name: given}
        for name, result in results.items():
            with about_model(name, is_mapping):
                if not isinstance(result, Result):
                    raise TypeError("y_score is missing.")
                if by is not None:
                    raise ValueError(
                        "by= splits rows, and has no effect on a result that is computed."
                    )
                check_kind(result, kinds, self.function_name)
                check_all_at_defaults(result, self)
        return results

    def _of_results(
        self, computed: Any, label: str | None, by: Any, threshold: Any
    ) -> CurveSet[SomeCurve]:
        """Return the curves of a computed result, or a mapping of them, marked at `threshold`."""
        results = self.ready_results(computed, self.result_types, label, by)
        rules = for_each_model(threshold, list(results))
        curves = []
        for name, result in results.items():
            with about_model(name, is_mapping=len(results) > 1):
                curves.append(CurveOfModel(_marked(result, rules.get(name)), name))
        return CurveSet(curves)

    def _of_models(self, models: ScoredModels, by: Any, threshold: Any) -> CurveSet[SomeCurve]:
        """Compute a curve for each model or, with `by`, for each model in each subgroup."""
        rules = for_each_model(threshold, models.names)
        has_several_horizons = len(models.each) > len(models.names)
        if by is not None and has_several_horizons:
            raise ValueError(
                "by= takes one horizon. Draw each horizon, or each cohort, on an Axes of its own."
                " ep.table of that figure then has both."
            )

        variable = None
        curves = []
        for model in with_costs(models, rules):
            rule = None if model.is_reader else rules.get(model.name)
            with about_model(model.name, models.is_mapping):
                if by is None:
                    curve = _marked(self.of_cases(model.cases), rule)
                    curves.append(CurveOfModel(curve, model.name, is_reader=model.is_reader))
                else:
                    variable = _read_one_variable(by, model.cases.weights)
                    curves += self._of_subgroups(model, variable, rule)
        return CurveSet(curves, variable)

    def _of_subgroups(
        self, model: ScoredModel, variable: Variable, rule: Any
    ) -> list[CurveOfModel[SomeCurve]]:
        """Compute one model's curve at each level of `variable`.

        The `rule` chooses one threshold, on all rows or on one level's. Each curve marks that one.
        """
        levels = levels_of([variable])
        shared = None
        if rule is not None and isinstance(model.cases, ScoredCases):
            shared = share_threshold(model.cases, rank(model.cases), rule, levels, Confidence(None))

        curves: list[CurveOfModel[SomeCurve]] = []
        for _, level, rows in levels.values():
            cases = model.cases.take(rows)
            level_rule = rule if shared is None else shared.for_rows(rows)
            curve = None
            if cases.has_both_classes:
                with noted(f"This happened for the subgroup {level or 'Missing'!r}."):
                    curve = _marked(self.of_cases(cases), level_rule)
            curves.append(CurveOfModel(curve, model.name, level, model.is_reader))
        if all(curve.result is None for curve in curves):
            raise ValueError(
                "No level of by has both positive and negative cases, so none has a curve."
            )
        return curves


def with_costs(models: ScoredModels, rules: Mapping[str, Any]) -> ScoredModels:
    """Attach to each model's cases the per-row costs of its rule, if that has any.

    A row whose cost is missing under any model's rule is left out for all models.
    """
    priced_models = []
    for model in models:
        cases = model.cases
        if isinstance(cases, ScoredCases):
            with about_model(model.name, models.is_mapping):
                cases = without_unpriced(cases, rules.values())
                cases = priced(cases, rules.get(model.name))
        priced_models.append(replace(model, cases=cases))
    return replace(models, each=priced_models)


def _read_one_variable(by: Any, weights: Weights) -> Variable:
    """Read `by=` on the rows that `weights` kept, and refuse more than one variable."""
    variable, *others = read_variables(by, weights)
    if others:
        raise ValueError("by= takes one variable here. For several, use plot_subgroups.")
    return variable


def _marked(result: Any, rule: Any) -> Any:
    """Return the curve with the point of a threshold or a rule, if there is one."""
    if rule is None:
        return result
    if not isinstance(result, Curve):
        raise ValueError("A threshold needs one positive class. Choose it with pos_label=.")
    return result._marked(rule)
