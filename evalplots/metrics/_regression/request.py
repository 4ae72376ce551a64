"""Computing the errors of each model and subgroup of a call."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from evalplots._inputs.arrays import Column, headers_of, reusable
from evalplots._inputs.continuous import (
    Continuous,
    PairedValues,
    check_parts_have_errors,
    read_observed,
    read_predictions,
    without_rounding_error,
)
from evalplots._inputs.headers import are_unnamed
from evalplots._inputs.labels import Labels
from evalplots._inputs.levels import Variable, fold_rows, read_variables
from evalplots._inputs.options import IntervalOptions, read_confidence
from evalplots._inputs.predictions import check_x_is_used, is_estimator, named_models
from evalplots._inputs.row_options import RowOptions
from evalplots._inputs.scored_models import lone_name
from evalplots._stats.counts import for_groups
from evalplots._typing import Array
from evalplots.metrics._classification.curve_request import CurveOfModel, CurveRequest, CurveSet
from evalplots.metrics._ready import check_has_no_effect
from evalplots.metrics._regression.regression import Regression
from evalplots.metrics._result import Result


@dataclass(frozen=True)
class RegressionSet(CurveSet[Regression]):
    """All the results of one call, with what else the call gave for their rows."""

    against: dict[Regression, Array] = field(default_factory=dict)  # the user's own column
    folds: dict[Regression, list[Regression]] = field(default_factory=dict)


class _ReadyRegressions(CurveRequest[Regression]):
    """The options of a call, none of which can change a result that is computed."""

    function_name = "regression"


def regressions(
    y_true: Any,
    y_pred: Any,
    rows: RowOptions,
    ci: float | None,
    *,
    label: str | None = None,
    by: Any = None,
    against: Any = None,
) -> RegressionSet:
    """Return a result for each model in each level of `by`, all on the same rows.

    With no `y_pred`, `y_true` is a result, or a mapping of names to results.
    """
    if isinstance(y_true, Result):
        check_has_no_effect(y_true, "y_pred", y_pred, default=None)
    further = [] if against is None else [read_observed(against, "against")]
    if y_pred is None:
        return _of_results(
            y_true, _ReadyRegressions(rows, IntervalOptions(ci=ci)), label, by, further
        )

    models = read_models(y_true, y_pred, rows.X, label, is_split=by is not None)
    columns, folds, weights = rows.pair([read_observed(y_true), *models.values(), *further])
    observed, *others = (column.data.astype(float) for column in columns)
    variable = None
    if by is not None:
        variable, *more_variables = read_variables(reusable(by), weights)
        if more_variables:
            raise ValueError("by= takes one variable here. For several, use plot_subgroups.")
        check_parts_have_errors(weights, _levels(variable).values(), "by")
    if folds is not None:
        check_parts_have_errors(weights, fold_rows(folds).values(), "folds")

    weights = weights.copy()
    confidence = read_confidence(ci)
    unit = y_true.unit if isinstance(y_true, Continuous) else None
    computed = RegressionSet([], variable)
    for name, predicted in zip(models, others, strict=False):
        predictions = without_rounding_error(predicted, observed)
        for level, level_rows in _levels(variable).items():
            cases = PairedValues(observed, predictions, weights)
            if level is not None:
                cases = cases.take(level_rows)
            result = Regression(cases, for_groups(confidence, cases.weights), unit)
            computed.curves.append(CurveOfModel(result, name, level))
            if further:
                computed.against[result] = others[-1][level_rows]
            if folds is not None:
                computed.folds[result] = _of_folds(result, folds.take(level_rows))
    return computed


def read_models(
    y_true: Any, y_pred: Any, X: Any, label: str | None = None, *, is_split: bool = False
) -> dict[str, Column]:
    """Return each model's predictions by its name. A frame's named columns are several models."""
    y_pred = reusable(y_pred)
    headers = headers_of(y_pred)
    if headers is not None and len(headers) > 1 and not are_unnamed(headers):
        y_pred = named_models(y_pred, "y_pred")
    name = lone_name(y_true, y_pred, label, is_split=is_split)
    if not isinstance(y_pred, Mapping):
        return {name: read_predictions(y_pred, "y_pred", X)}
    models = named_models(y_pred, "y_pred")
    check_x_is_used(X, models.values())
    return {
        name: read_predictions(model, f"y_pred[{name!r}]", X if is_estimator(model) else None)
        for name, model in models.items()
    }


def _levels(variable: Variable | None) -> dict[str | None, Any]:
    """Return each level's rows by its name; with no variable, all rows under None."""
    if variable is None:
        return {None: slice(None)}
    return {name: rows for _, name, rows in variable.rows()}


def _of_folds(result: Regression, folds: Labels) -> list[Regression]:
    """Return the result of each fold that has some of a result's rows, with no intervals."""
    no_intervals = replace(result._confidence, level=None)
    return [
        Regression(result._cases.take(rows), no_intervals, result._unit)
        for rows in fold_rows(folds).values()
        if len(rows)
    ]


def _of_results(
    given: Any, request: _ReadyRegressions, label: str | None, by: Any, further: list[Column]
) -> RegressionSet:
    """Return computed results under their names. `further` has the column of `against=`, if any."""
    if not isinstance(given, Result | Mapping):
        raise TypeError("y_pred is missing.")
    results = request.ready_results(given, Regression, label, by)
    computed = RegressionSet([CurveOfModel(result, name) for name, result in results.items()])
    for column in further:
        for result in results.values():
            computed.against[result] = _on_rows_of(result, column)
    return computed


def _on_rows_of(result: Regression, column: Column) -> Array:
    """Return a column's values in the rows that a computed result kept."""
    values: Array = result._cases.weights.aligned(column).data.astype(float)
    if len(values) != len(result._cases.observed) or np.isnan(values).any():
        raise ValueError(
            "against needs a value for each row of the result. To leave rows out, pass the data "
            'in place of the result, with nan_policy="omit".'
        )
    return values
