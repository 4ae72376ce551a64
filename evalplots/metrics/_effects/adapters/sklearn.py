"""Reading scikit-learn's linear models, and the Wald intervals that it does not give."""

from dataclasses import replace
from typing import Any

import numpy as np

from evalplots._inputs.arrays import Column, is_pandas, read_numbers, to_array
from evalplots._inputs.labels import key_of, name_of, read_labels
from evalplots._inputs.options import Confidence
from evalplots._inputs.samples import pair_rows
from evalplots._stats.arithmetic import divide
from evalplots._stats.glm import inverse, log_linear, newton
from evalplots._typing import Array
from evalplots.metrics._effects.adapters.sklearn_features import design_terms, steps_of
from evalplots.metrics._effects.fit import (
    Cases,
    Design,
    Fit,
    by_outcome,
    check_converged,
    check_has_baseline,
    is_estimable,
    level_number,
    refuse_pos_label,
    smallest_case,
    wald_numbers,
)
from evalplots.metrics._effects.terms import Term

_MEASURES = {
    "LogisticRegression": "odds",
    "LogisticRegressionCV": "odds",
    "PoissonRegressor": "rate",
}
_NO_PENALTY = 1e-6  # a C of a million or more is how people have long turned the penalty off
_ADVICE = 'Fit it again with solver="newton-cholesky" and tol=1e-8, or with a higher max_iter.'


def read_sklearn(estimator: Any, X: Any, y: Any, pos_label: Any, confidence: Confidence) -> Fit:
    """Read the ratios of a linear model, also at the end of a pipeline.

    They have intervals only if the model is unpenalised and `X` and `y` hold its rows.
    """
    steps = list(steps_of(estimator))
    model = steps[-1] if steps else estimator
    _check_model(model)
    if (X is None) != (y is None):
        raise ValueError("An interval needs both X= and y=: the rows that the model was fitted on.")
    terms = design_terms(steps, X)
    coefficients = _coefficients(model)
    penalized = _is_penalized(model)
    design = None
    if X is not None and not penalized:
        design, outcome = _rows(steps, X, y)
    elif np.min(model.n_iter_) >= model.max_iter:
        raise ValueError(f"The model has not converged in its {model.max_iter} steps. {_ADVICE}")
    _make_first_levels_references(terms, coefficients, design)

    numbers = wald_numbers(coefficients, np.nan, confidence)
    measure = _MEASURES[type(model).__name__]
    kind = "logistic regression" if measure == "odds" else "Poisson regression"
    fit = Fit(measure, terms, numbers, penalized=penalized, design=Design(kind=kind))
    if design is not None:
        check_has_baseline(design)
        fit = _with_intervals(fit, design, outcome, model, confidence)
        fit = replace(fit, cases=Cases(design, outcome.T, np.ones(len(design))))
    shown = [i for i, term in enumerate(terms) if term.parts and not _lacks_reference(term)]
    fit = replace(fit, intercept=_intercept(fit, coefficients, shown, model, confidence))
    fit = fit.take(shown)
    return _facing_the_event(fit, list(getattr(model, "classes_", [])), pos_label)


def _intercept(
    fit: Fit, coefficients: Array, shown: list[int], model: Any, confidence: Confidence
) -> Array | None:
    """Return the four numbers of the intercept that goes with the terms at `shown`, if any does.

    The other columns are constants, which share it: the model's own intercept, a polynomial's
    bias, and the first level of each fully one-hot variable.
    """
    constants = [i for i in range(coefficients.shape[1]) if i not in shown]
    is_multinomial = len(coefficients) > 1
    if is_multinomial or not constants or any(term.is_centered for term in fit.terms):
        return None
    if len(constants) == 1:
        return np.asarray(fit.numbers[0, constants[0]])
    if fit.cases is None or fit.cases.events is None:
        return wald_numbers(coefficients[0, constants].sum(), np.nan, confidence)

    design = fit.cases.design
    if np.ptp(design[:, constants], axis=0).any():  # an encoder gave some rows no level
        return None
    # Only the constants' sum is estimable, so its interval comes from a design with one of them.
    total = coefficients[:, constants] @ design[0, constants]
    merged_coefficients = np.column_stack([coefficients[:, shown], total])
    merged_design = np.column_stack([design[:, shown], np.ones(len(design))])
    merged = replace(fit.take(shown), numbers=wald_numbers(merged_coefficients, np.nan, confidence))
    merged = _with_intervals(merged, merged_design, fit.cases.events.T, model, confidence)
    return np.asarray(merged.numbers[0, -1])


def _make_first_levels_references(
    terms: list[Term], coefficients: Array, design: Array | None
) -> None:
    """Compare the levels of each fully one-hot variable with its first, changing all in place.

    This is the same model, with the first level's coefficient as a second intercept.
    """
    for first, *others in _levels_without_reference(terms):
        coefficients[:, others] -= coefficients[:, [first]]
        if design is not None:
            design[:, first] += design[:, others].sum(axis=1)
        for other in others:
            terms[other] = replace(terms[other], reference=terms[first].level)


def _facing_the_event(fit: Fit, classes: list[Any], pos_label: Any) -> Fit:
    """Name the fit's outcomes or its event, and reverse it if `pos_label` is the first of two."""
    if len(classes) != 2:
        refuse_pos_label(pos_label)
        return replace(fit, outcomes=tuple(map(name_of, classes)))
    event = 1 if pos_label is None else level_number(classes, pos_label)
    if event == 0:
        fit = fit.reversed()
    goes_without_saying = key_of(classes[event]) == 1 and classes[0] != 1
    return replace(fit, event=None if goes_without_saying else name_of(classes[event]))


def _coefficients(model: Any) -> Array:
    """Return the log ratios of each outcome to the first, with any intercept last."""
    coefficients = np.atleast_2d(to_array(model.coef_, "coef_")).astype(float)
    if model.fit_intercept:
        coefficients = np.column_stack([coefficients, np.ravel(model.intercept_)])
    if len(coefficients) > 1:
        return np.asarray(coefficients[1:] - coefficients[0])
    # Before 1.8, two classes could be fitted as a softmax of minus and plus these.
    is_softmax = getattr(model, "multi_class", None) == "multinomial"
    return np.asarray(coefficients * (2 if is_softmax else 1))


def _lacks_reference(term: Term) -> bool:
    """Tell whether a term is an unscaled level that is compared with no other level."""
    return bool(term.levels) and term.reference is None and term.per is None


def _levels_without_reference(terms: list[Term]) -> list[list[int]]:
    """The columns of each variable that was one-hot encoded with no level dropped."""
    columns: dict[str, list[int]] = {}
    for i, term in enumerate(terms):
        if _lacks_reference(term):
            columns.setdefault(term.variable, []).append(i)
    return list(columns.values())


def _check_model(model: Any) -> None:
    """Refuse a model that is not fitted, or whose coefficients are not log ratios."""
    kind = type(model).__name__
    if type(model).__module__.startswith("sksurv."):
        raise ValueError(
            f"A {kind} keeps no standard errors, so its hazard ratios would have no intervals. Fit "
            "the model with lifelines' CoxPHFitter, or with statsmodels' PHReg."
        )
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
    """Tell whether the model was fitted with more than a negligible penalty."""
    if type(model).__name__ == "PoissonRegressor":
        return bool(model.alpha > 0)
    if type(model).__name__ == "LogisticRegressionCV":
        return True
    # scikit-learn 1.10 has alpha, and leaves the word "deprecated" in C.
    inverse_strength = getattr(model, "C", "deprecated")
    strength = model.alpha if isinstance(inverse_strength, str) else 1 / inverse_strength
    return getattr(model, "penalty", "l2") is not None and bool(strength > _NO_PENALTY)


def _rows(steps: list[Any], X: Any, y: Any) -> tuple[Array, Array]:
    """The design matrix, and the outcome as counts or as a column for each class but one."""
    model = steps[-1]
    if getattr(model, "class_weight", None) is not None:
        raise ValueError(
            "Wald intervals do not hold for a model with class_weight. Leave out X= and y=, or "
            "fit it without weights."
        )
    transformed = X
    for step in steps[:-1]:
        transformed = step.transform(transformed)
    model.predict(transformed)  # checks the columns
    features = to_array(transformed, "X")
    rows = Column("X", features, index=X.index if is_pandas(X) else None)
    is_count = not hasattr(model, "classes_")
    target = read_numbers(y, "y") if is_count else read_labels(y, "y")
    (_, outcome), _ = pair_rows([rows, target])
    columns = [features.astype(float)]
    if model.fit_intercept:
        columns.append(np.ones(len(features)))
    design = np.column_stack(columns)
    if is_count:
        return design, outcome.data.astype(float)[:, None]
    codes = outcome.recode([level_number(list(model.classes_), key) for key in outcome.keys])
    return design, np.eye(len(model.classes_))[codes, 1:]


def _with_intervals(
    fit: Fit, design: Array, outcome: Array, model: Any, confidence: Confidence
) -> Fit:
    """Add Wald intervals from the information matrix, after checking that the fit converged.

    `design` and `outcome` are the fitted rows. A coefficient that is not estimable becomes NaN.
    """
    fitted = fit.numbers[..., 0]
    derivatives = log_linear(design, outcome, is_count=not hasattr(model, "classes_"))
    score, information = derivatives(fitted)
    covariance = inverse(information)
    # On other rows this distance is about the number of coefficients. On many rows, the solver's
    # own tolerance allows more than the limit here.
    if score @ covariance @ score > 1e-3 and np.abs(score).max() > 1.5e-4 * len(design):
        raise ValueError(
            "The model's score equations do not hold on X and y, so no interval follows from "
            "them. Pass the very rows that it was fitted on, without weights. If these are "
            f"those, it has not converged. {_ADVICE}"
        )

    # The solver stops early on separated data. Going on shows which errors grow without end.
    refined, refined_information, _ = newton(derivatives, fitted, 25, design, decrement=1e-5)
    errors = _errors(inverse(refined_information), fitted)
    unit = 1.0 if hasattr(model, "classes_") else smallest_case(outcome)
    estimable = is_estimable(design, errors * unit**0.5)
    distances = np.where(estimable, divide(refined - fitted, errors), 0)
    check_converged(fit.terms, distances[:, : len(fit.terms)], _ADVICE)
    numbers = wald_numbers(fitted, _errors(covariance, fitted), confidence)
    numbers[~estimable] = np.nan
    return replace(fit, numbers=numbers, covariance=by_outcome(covariance, len(fitted)))


def _errors(covariance: Array, coefficients: Array) -> Array:
    """Return the standard errors in a covariance matrix, in the shape of `coefficients`."""
    return np.asarray(np.sqrt(np.abs(np.diag(covariance))).reshape(coefficients.shape))
