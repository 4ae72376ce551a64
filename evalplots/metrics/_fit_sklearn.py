"""Reading scikit-learn's linear models, and the Wald intervals that it does not give."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from evalplots._common import Array
from evalplots._inputs.columns import Column, is_pandas, read_numbers, to_array
from evalplots._inputs.features import input_terms, transformed
from evalplots._inputs.labels import key_of, name_of, read_labels
from evalplots._inputs.options import Confidence
from evalplots._inputs.rows import pair_rows
from evalplots._inputs.terms import Term
from evalplots.metrics._fit import (
    Fit,
    is_estimable,
    level_number,
    refuse_pos_label,
    reversed_outcome,
    wald_numbers,
)

_MEASURES = {
    "LogisticRegression": "odds",
    "LogisticRegressionCV": "odds",
    "PoissonRegressor": "rate",
}
_NO_PENALTY = 1e-6  # a C of a million or more is how people have long turned the penalty off

# From coefficients (outcomes × columns) to the likelihood's slope and curvature there.
Slopes = Callable[[Array], tuple[Array, Array]]


def read_sklearn(estimator: Any, X: Any, y: Any, pos_label: Any, confidence: Confidence) -> Fit:
    estimator = getattr(estimator, "best_estimator_", estimator)
    model = estimator.steps[-1][1] if hasattr(estimator, "steps") else estimator
    _check_model(model)
    if (X is None) != (y is None):
        raise ValueError("An interval needs both X= and y=: the rows that the model was fitted on.")
    terms = input_terms(estimator, X)
    if model is not estimator:
        terms = transformed(estimator[:-1], terms)
    coefficients = np.column_stack([np.atleast_2d(model.coef_), np.ravel(model.intercept_)])
    if len(coefficients) > 1:
        coefficients = coefficients[1:] - coefficients[0]
    coefficients = coefficients[:, : len(terms) + model.fit_intercept].astype(float)

    penalized, design = _is_penalized(model), None
    if X is not None and not penalized:
        design, outcome = _rows(estimator, model, X, y)
    for first, *others in _levels_without_reference(terms):
        # The same model, with the first level's coefficient as a second intercept.
        coefficients[:, others] -= coefficients[:, [first]]
        if design is not None:
            design[:, first] += design[:, others].sum(axis=1)
        for other in others:
            terms[other] = replace(terms[other], reference=terms[first].parts[0][1])
    numbers = wald_numbers(coefficients, np.nan, confidence)
    if design is not None:
        numbers = _with_intervals(coefficients, design, outcome, model, confidence)
    kept = [i for i, term in enumerate(terms) if not _lacks_reference(term)]
    measure = _MEASURES[type(model).__name__]
    fit = Fit(measure, [terms[i] for i in kept], numbers[:, kept], penalized=penalized)

    classes = list(getattr(model, "classes_", []))
    if len(classes) != 2:
        refuse_pos_label(pos_label)
        return replace(fit, outcomes=tuple(map(name_of, classes)))
    event = 1 if pos_label is None else level_number(classes, pos_label)
    name = None if key_of(classes[event]) == 1 and classes[0] != 1 else name_of(classes[event])
    return replace(fit, numbers=fit.numbers if event else reversed_outcome(fit.numbers), event=name)


def _lacks_reference(term: Term) -> bool:
    return term.parts[0][1] is not None and term.reference is None and term.per is None


def _levels_without_reference(terms: list[Term]) -> list[list[int]]:
    """The columns of each variable that was one-hot encoded with no level dropped."""
    columns: dict[str, list[int]] = {}
    for i, term in enumerate(terms):
        if _lacks_reference(term):
            columns.setdefault(term.parts[0][0], []).append(i)
    return list(columns.values())


def _check_model(model: Any) -> None:
    kind = type(model).__name__
    if kind not in _MEASURES:
        raise ValueError(
            f"The model is a {kind}, which has no log ratios as coefficients. Use "
            "LogisticRegression or PoissonRegressor; or, for the odds ratio of a classifier's "
            "predictions, pass y_true first."
        )
    if not hasattr(model, "coef_"):
        raise TypeError(f"This {kind} is not fitted. Call .fit() first.")
    by_rest = model.solver == "liblinear" or getattr(model, "multi_class", None) == "ovr"
    if len(getattr(model, "classes_", [])) > 2 and by_rest:
        raise ValueError('This model is one against the rest. Fit it with solver="lbfgs".')


def _is_penalized(model: Any) -> bool:
    if type(model).__name__ == "PoissonRegressor":
        return bool(model.alpha > 0)
    if type(model).__name__ == "LogisticRegressionCV":
        return True
    # scikit-learn 1.10 has alpha, and leaves the word "deprecated" in C.
    inverse = getattr(model, "C", "deprecated")
    strength = model.alpha if isinstance(inverse, str) else 1 / inverse
    return getattr(model, "penalty", "l2") is not None and bool(strength > _NO_PENALTY)


def _rows(estimator: Any, model: Any, X: Any, y: Any) -> tuple[Array, Array]:
    """The design matrix, and the outcome as counts or as a column for each class but one."""
    if getattr(model, "class_weight", None) is not None:
        raise ValueError(
            "Wald intervals do not hold for a model with class_weight. Leave out X= and y=, or "
            "fit it without weights."
        )
    features = to_array(X if model is estimator else estimator[:-1].transform(X), "X")
    if model is estimator:
        model.predict(X[:1] if hasattr(X, "__getitem__") else features[:1])  # checks the columns
    rows = Column("X", features, index=X.index if is_pandas(X) else None)
    is_count = not hasattr(model, "classes_")
    (_, outcome), _ = pair_rows([rows, read_numbers(y, "y") if is_count else read_labels(y, "y")])
    design = np.column_stack(
        [features.astype(float), *[np.ones(len(features))] * model.fit_intercept]
    )
    if is_count:
        return design, outcome.data.astype(float)[:, None]
    codes = outcome.recode([level_number(list(model.classes_), key) for key in outcome.keys])
    return design, np.eye(len(model.classes_))[codes, 1:]


def _slopes(design: Array, outcome: Array, is_count: bool) -> Slopes:
    def at(coefficients: Array) -> tuple[Array, Array]:
        linear = design @ coefficients.T
        if not is_count:
            linear -= np.logaddexp(0, np.logaddexp.reduce(linear, axis=1, keepdims=True))
        mean = np.exp(np.minimum(linear, 100))

        def block(j: int, k: int) -> Array:
            weight = mean[:, j] * (1 if is_count else (j == k) - mean[:, k])
            return np.asarray(design.T @ (weight[:, None] * design))

        each = range(mean.shape[1])
        curvature = np.block([[block(j, k) for k in each] for j in each])
        return ((outcome - mean).T @ design).ravel(), curvature

    return at


def _inverse(curvature: Array) -> Array:
    """Scaled first, so that columns in very different units lose no digits."""
    scale = np.outer(*[1 / np.sqrt(np.maximum(np.diag(curvature), 1e-300))] * 2)
    return np.asarray(np.linalg.pinv(curvature * scale, rcond=1e-13, hermitian=True) * scale)


def _with_intervals(
    coefficients: Array, design: Array, outcome: Array, model: Any, confidence: Confidence
) -> Array:
    slopes = _slopes(design, outcome, is_count=not hasattr(model, "classes_"))
    score, curvature = slopes(coefficients)
    covariance = _inverse(curvature)
    # On other rows this distance is about the number of coefficients. On many rows, the solver's
    # own tolerance allows more than the limit here.
    if score @ covariance @ score > 1e-3 and np.abs(score).max() > 1.5e-4 * len(design):
        raise ValueError(
            "The model's score equations do not hold on X and y, so no interval follows from "
            "them. Pass the very rows that it was fitted on, without weights; if these are "
            "those, it has not converged, so raise max_iter or scale the columns."
        )
    numbers = wald_numbers(coefficients, _errors(covariance, coefficients), confidence)

    # The solver stops early on separated data. Going on shows which errors grow without end.
    for _ in range(12):
        step = (covariance @ score).reshape(coefficients.shape)
        if np.abs(design @ step.T).max() < 1e-3:
            break
        coefficients = coefficients + step
        score, curvature = slopes(coefficients)
        covariance = _inverse(curvature)
    numbers[~is_estimable(design, _errors(covariance, coefficients))] = np.nan
    return numbers


def _errors(covariance: Array, coefficients: Array) -> Array:
    return np.asarray(np.sqrt(np.abs(np.diag(covariance))).reshape(coefficients.shape))
