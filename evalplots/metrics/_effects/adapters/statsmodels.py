"""Reading statsmodels' results, without importing it."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from evalplots._inputs.arrays import headers_of, parse_number
from evalplots._inputs.labels import name_of
from evalplots._inputs.options import Confidence
from evalplots._inputs.samples import Sample
from evalplots._stats.arithmetic import divide
from evalplots._stats.glm import inverse
from evalplots._typing import Array
from evalplots._validation import listing
from evalplots.metrics._effects.fit import (
    NO_BASELINE,
    Cases,
    Design,
    Fit,
    by_outcome,
    check_converged,
    check_has_baseline,
    is_estimable,
    is_intercept,
    level_number,
    refuse_pos_label,
    smallest_case,
)
from evalplots.metrics._effects.terms import factor_levels, read_terms

_BY_MODEL = {
    "Logit": "odds",
    "MNLogit": "odds",
    "ConditionalLogit": "odds",
    "OrderedModel": "odds",
    "Poisson": "rate",
    "ConditionalPoisson": "rate",
    "GeneralizedPoisson": "rate",
    "NegativeBinomial": "rate",
    "NegativeBinomialP": "rate",
    "PHReg": "hazard",
}
_KINDS = {  # by a model's class, or by a GLM's family and link
    "Logit": "logistic regression",
    "MNLogit": "multinomial logistic regression",
    "ConditionalLogit": "conditional logistic regression",
    "OrderedModel": "ordinal logistic regression",
    "Poisson": "Poisson regression",
    "NegativeBinomial": "negative binomial regression",
    "NegativeBinomialP": "negative binomial regression",
    "PHReg": "Cox regression",
    "binomial logit": "logistic regression",
    "binomial log": "log-binomial regression",
    "poisson log": "Poisson regression",
    "negativebinomial log": "negative binomial regression",
}
_BY_FAMILY_AND_LINK = {
    ("binomial", "logit"): "odds",
    ("binomial", "log"): "risk",
    ("binomial", "cloglog"): "hazard",
    ("poisson", "log"): "rate",
    ("negativebinomial", "log"): "rate",
}


def read_statsmodels(result: Any, pos_label: Any, confidence: Confidence) -> Fit:
    """Read the ratios of a statsmodels result, with its own intervals and P values."""
    if not (hasattr(result, "params") and hasattr(result, "model")):
        raise TypeError(f"This {type(result).__name__} is not fitted. Pass what .fit() returns.")
    model = result.model
    measure = _measure(model)
    if model.exog is None:
        raise ValueError(
            "This result has lost its rows to remove_data(), so its coefficients cannot be "
            "checked. Pass it before that, or pass a frame of estimates."
        )
    design = np.asarray(model.exog, float)
    width = design.shape[1]  # dispersion parameters come after these
    intercept = is_intercept(design)
    columns = headers_of(getattr(model.data, "frame", None)) or ()
    terms = read_terms(model.exog_names[:width], factor_levels(formula_spec(model)), columns)
    if not _is_conditional(model):
        if model.k_constant and not intercept.any():  # some columns add up to a constant
            raise ValueError(NO_BASELINE)
        if getattr(model, "offset", None) is None:
            check_has_baseline(design)
    values = _by_outcome(result.params)
    unknown = np.full_like(values, np.nan)
    fit = Fit(
        measure,
        terms,
        numbers=np.stack([values, unknown, unknown, unknown], axis=-1),
        penalized=_is_penalized(result),
        design=_design(result, measure),
        cases=_cases(model, design, measure),
        coefficients=values,
    )
    if not fit.penalized:
        fit = _with_intervals(fit, result, design, confidence)
    fit = replace(fit, intercept=_intercept(fit, model, design))
    fit = fit.take(np.flatnonzero(~intercept))
    if type(model).__name__ == "MNLogit":
        refuse_pos_label(pos_label)
        return replace(fit, outcomes=_outcomes(model))
    if type(model).__name__ == "OrderedModel":
        refuse_pos_label(pos_label)
        order = " < ".join(map(name_of, model.labels))
        return replace(fit, event=order, design=replace(fit.design, is_ordinal=True))
    return _facing_the_event(fit, model.endog_names, pos_label)


def _intercept(fit: Fit, model: Any, design: Array) -> Array | None:
    """Return the four numbers of the model's intercept, if it has just one, of a column of ones."""
    if _is_conditional(model) or type(model).__name__ == "MNLogit":
        return None
    constants = np.flatnonzero(is_intercept(design))
    if len(constants) != 1 or design[0, constants[0]] != 1:
        return None
    return np.asarray(fit.numbers[0, constants[0]])


def formula_spec(model: Any) -> Any:
    """Return formulaic's or patsy's account of the model's formula, or None without one."""
    return getattr(model.data, "model_spec", getattr(model.data, "design_info", None))


def _frequencies(model: Any) -> Array:
    """Return the number of cases that each row stands for.

    Other models than GLM keep frequency weights, but ignore them.
    """
    ones = np.ones(len(model.endog))
    if type(model).__name__ == "GLM":
        return np.asarray(ones * model.freq_weights * model.n_trials)
    return ones


def _weights(model: Any) -> Any:
    """Return the model's weights that are not frequencies, or None if it uses none."""
    kind = type(model).__name__
    if kind == "GLM":  # whose `weights` are those of its last iteration
        return model.var_weights
    return model.weights if kind == "GEE" else None


def _cases(model: Any, design: Array, measure: str) -> Cases | None:
    """Return the fitted rows with their events and sizes; None for a conditional model."""
    kind = type(model).__name__
    weights = _weights(model)
    sizes = _frequencies(model)
    if kind.startswith("Conditional"):
        return None
    if weights is not None:
        sizes = sizes * weights
    if kind == "OrderedModel" or measure == "mean":
        return Cases(design, None, sizes)
    outcomes = model.wendog.T[1:] if kind == "MNLogit" else [_events(model)]
    return Cases(design, sizes * np.asarray(outcomes, float), sizes)


def _events(model: Any) -> Array:
    """Return each row's outcome: an event indicator, a count or a proportion."""
    if type(model).__name__ != "PHReg":
        return np.asarray(model.endog, float)
    if not np.isin(model.status, (0, 1)).all():
        raise ValueError(
            f"This Cox model's status has the codes {listing(np.unique(model.status).tolist())}, "
            "and statsmodels takes only 1 for an event. Fit it again on status == the event's code."
        )
    return np.asarray(model.status, float)


def _design(result: Any, measure: str) -> Design:
    """Describe the model's sample and outcome for a caption."""
    model = result.model
    kind = type(model).__name__
    dropped = _count_dropped(model)
    if kind.startswith("Conditional"):  # which leaves out the groups that have one outcome
        return Design(dropped=dropped, kind=_kind(model))
    weights = _weights(model)
    cases = _frequencies(model)
    events = None
    if kind not in ("MNLogit", "OrderedModel") and measure != "mean":
        events = _whole_total((cases * _events(model)).round(6))
    sample = Sample(
        _whole_total(cases),
        events,
        groups=_count_clusters(result),
        weighted=bool((cases % 1).any() or (weights is not None and np.any(weights != 1))),
    )
    # PHReg turns its strata into a bare array, so their variable's name is lost.
    is_stratified = kind == "PHReg" and model.strata is not None
    variable, levels = _outcome_levels(model.endog_names)
    return Design(
        sample,
        dropped,
        outcome=variable or levels[0],
        event_column=_status_column(model) if kind == "PHReg" else "",
        is_stratified=is_stratified,
        kind=_kind(model),
        ties=model.ties.capitalize() if kind == "PHReg" else "",
    )


def _status_column(model: Any) -> str:
    """Return the column of a Cox model's frame that equals its status, whose name PHReg drops."""
    frame = getattr(model.data, "frame", None)
    dropped = getattr(model.data, "missing_row_idx", [])
    for column in headers_of(frame) or ():
        values = np.delete(np.asarray(model.data.frame[column]), dropped)
        if values.dtype.kind in "biuf" and np.array_equal(values, model.status):
            return str(column)
    return ""


def _kind(model: Any) -> str:
    """Return the usual name of a model's kind of regression, or "" if it has none."""
    name = type(model).__name__
    if name == "GEE":
        return "generalised estimating equations"
    if name == "GLM":
        name = f"{type(model.family).__name__} {type(model.family.link).__name__}".lower()
    return _KINDS.get(name, "")


def _whole_total(counts: Array) -> int | None:
    """Return the sum of the counts, or None if any is not whole."""
    return None if (counts % 1).any() else int(counts.sum())


def _count_dropped(model: Any) -> int:
    """The rows left out for a missing value, of which a GEE keeps no list."""
    frame = getattr(model.data, "frame", None)
    if type(model).__name__ == "GEE" and headers_of(frame) is not None:
        return max(len(model.data.frame) - len(model.endog), 0)
    return len(getattr(model.data, "missing_row_idx", ()))


def _count_clusters(result: Any) -> int | None:
    """Return the number of clusters that the errors allow for, if there is one such set."""
    clusters: Any = getattr(result, "cov_kwds", {}).get("groups")
    if type(result.model).__name__ in ("GEE", "PHReg"):  # others ignore a `groups` of their own
        clusters = result.model.groups
    return len(set(np.asarray(clusters).tolist())) if np.ndim(clusters) == 1 else None


def _by_outcome(values: Any) -> Array:
    """Arrange statsmodels' values for the coefficients with a row for each outcome."""
    return np.atleast_2d(np.asarray(values, float).T)


def _measure(model: Any) -> str:
    """Return what the model's coefficients are log ratios of, or refuse the model."""
    kind = type(model).__name__
    if kind in ("GLM", "GEE"):
        # Links inherit from one another (Probit is a Logit), so only the name will do.
        family = type(model.family).__name__.lower()
        link = type(model.family.link).__name__.lower()
        if (family, link) in _BY_FAMILY_AND_LINK:
            return _BY_FAMILY_AND_LINK[family, link]
        if link == "log":
            return "mean"
        raise ValueError(
            f"The coefficients of a {family} model with the {link} link are not log ratios. Fit "
            "it with a logit or a log link."
        )
    if kind == "OrderedModel" and model.distr.name != "logistic":
        raise ValueError('This OrderedModel has no odds ratios. Fit it with distr="logit".')
    if kind not in _BY_MODEL:
        raise ValueError(
            f"The coefficients of a {kind} model are not log ratios that can be read here. Fit "
            f"one of GLM, GEE, {', '.join(_BY_MODEL)}; or pass a frame of estimates."
        )
    return _BY_MODEL[kind]


def _is_conditional(model: Any) -> bool:
    """Tell whether the model needs no intercept, as strata or thresholds take its place."""
    return type(model).__name__.startswith(("Conditional", "PHReg", "OrderedModel"))


def _is_penalized(result: Any) -> bool:
    """Tell whether the result comes from `fit_regularized`."""
    if type(result.model).__name__ == "GEE":
        return not hasattr(result, "cov_naive")  # fit_regularized leaves no other trace
    return bool(re.match("L1|Regularized", type(result).__name__)) or hasattr(result, "regularized")


def _with_intervals(fit: Fit, result: Any, design: Array, confidence: Confidence) -> Fit:
    """Add the result's limits, P values and covariance. What is not estimable becomes NaN."""
    numbers = fit.numbers.copy()
    outcome_count, parameter_count, _ = numbers.shape
    limits = np.asarray(result.conf_int(alpha=1 - (confidence.level or 0.95)), float)
    numbers[..., 1:3] = limits.reshape(outcome_count, parameter_count, 2)
    numbers[..., 3] = _by_outcome(result.pvalues)
    if not hasattr(result, "constraints"):  # which hold a fit away from the maximum
        estimable = _estimable_at_maximum(fit, result, design)
        numbers[:, : design.shape[1]][~estimable] = np.nan

    robust = getattr(result, "cov_type", "nonrobust") not in ("nonrobust", "naive")
    robust |= fit.measure == "hazard" and getattr(result.model, "groups", None) is not None
    df = getattr(result, "df_resid_inference", result.df_resid) if result.use_t else np.inf
    covariances = by_outcome(np.asarray(result.cov_params(), float), outcome_count)
    method = "Wald, robust" if robust else "Wald"
    return replace(fit, numbers=numbers, covariance=covariances, df=df, method=method)


def _estimable_at_maximum(fit: Fit, result: Any, design: Array) -> Array:
    """Mark the estimable coefficients, and refuse the fit if one of those has not converged."""
    shape = fit.numbers.shape[:2]
    width = design.shape[1]  # dispersion parameters come after these
    covariance, score = _likelihood(result)
    errors = np.sqrt(np.abs(np.diag(covariance))).reshape(shape)[:, :width]
    estimable = is_estimable(design, errors * _case_weight(result.model) ** 0.5)
    newton_step = (np.nan_to_num(covariance) @ score).reshape(shape)[:, :width]
    distances = np.where(estimable, divide(newton_step, errors), 0)
    check_converged(fit.terms, distances, 'Fit it with method="newton", or a higher maxiter.')
    return estimable


def _likelihood(result: Any) -> tuple[Array, Array]:
    """Return the model-based covariance, even for a robust fit, and the score."""
    model = result.model
    params = np.ravel(np.asarray(result.params), order="F")
    kind = type(model).__name__
    if kind == "GEE":
        if not result.converged:
            raise ValueError("The model has not converged. Fit it with a higher maxiter.")
        return np.asarray(result.cov_naive), np.zeros(len(params))
    if kind == "PHReg":
        return inverse(-model.hessian(params)), model.score(params)
    if result.normalized_cov_params is None:
        raise ValueError("The model has not converged to a covariance. Drop or merge some terms.")
    covariance = np.asarray(result.normalized_cov_params, float)
    with np.errstate(all="ignore"):
        if kind == "GLM":  # which leaves the dispersion out of its normalised covariance
            return covariance * result.scale, model.score(params, scale=result.scale)
        return covariance, model.score(params)


def _case_weight(model: Any) -> float:
    """Return the weight of one case, on which a likelihood with no dispersion depends."""
    family = type(getattr(model, "family", model)).__name__
    weights = np.ones(len(model.endog)) * getattr(model, "iweights", 1)
    if re.search("Poisson|NegativeBinomial", family):
        return smallest_case(weights * model.endog)
    return smallest_case(weights) if family == "Binomial" else 1.0


def _outcomes(model: Any) -> tuple[str, ...]:
    """Name a multinomial model's outcomes in the order of their codes, the baseline first."""
    labels = np.asarray(model.data.orig_endog)
    if len(labels) > len(model.endog):
        labels = np.delete(labels, model.data.missing_row_idx, axis=0)
    labels = labels.reshape(len(labels), -1)
    if labels.shape[1] > 1:  # one column for each outcome
        return tuple(map(name_of, headers_of(model.data.orig_endog) or range(labels.shape[1])))
    _, first_rows = np.unique(model.endog, return_index=True)
    return tuple(name_of(labels[row, 0]) for row in first_rows)


def _outcome_levels(names: Any) -> tuple[str, list[str]]:
    """Return the outcome's variable and its levels, the modelled one first, from `endog_names`.

    The variable is empty unless all columns are named like "died[yes]".
    """
    if isinstance(names, str):
        return names, ["1", "0"]
    column_names = list(map(name_of, names))
    matches = [re.fullmatch(r"(.+?)\[(.*)\]", name) for name in column_names]
    parsed = [match for match in matches if match]
    if len(parsed) < len(column_names):
        return "", column_names
    return parsed[0][1], [match[2] for match in parsed]


def _facing_the_event(fit: Fit, names: Any, pos_label: Any) -> Fit:
    """Name the fit's event, and reverse the fit if statsmodels modelled the other level.

    `names` are the outcome's columns. Of two, statsmodels models the first, which for "no" and
    "yes" is the wrong one.
    """
    variable, levels = _outcome_levels(names)
    if len(levels) != 2:
        raise ValueError(
            f"The outcome {variable} has {len(levels)} levels, of which statsmodels used only the "
            "first two columns. Recode it as 0 and 1, or fit MNLogit."
        )
    meanings = [parse_number(level) or level.casefold() for level in levels]
    backward = meanings in ([[0], [1]], ["no", "yes"], ["否", "是"]) and fit.measure == "odds"
    event = int(backward) if pos_label is None else level_number(levels, pos_label)
    if event and fit.measure != "odds":
        refuse_pos_label(pos_label)
    if isinstance(names, str) and not event:
        return fit
    name = f"{variable} = {levels[event]}" if variable else levels[event]
    return replace(fit.reversed() if event else fit, event=name)
