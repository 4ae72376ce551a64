"""Reading the results of statsmodels and of lifelines, neither of which is imported."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from evalplots._common import Array
from evalplots._inputs.columns import headers_of, spells
from evalplots._inputs.labels import name_of
from evalplots._inputs.options import Confidence
from evalplots._inputs.terms import read_terms
from evalplots.metrics._fit import (
    Fit,
    is_estimable,
    level_number,
    refuse_pos_label,
    reversed_outcome,
    wald_numbers,
)
from evalplots.metrics._result import divide

_BY_MODEL = {
    "Logit": "odds",
    "MNLogit": "odds",
    "ConditionalLogit": "odds",
    "Poisson": "rate",
    "ConditionalPoisson": "rate",
    "GeneralizedPoisson": "rate",
    "NegativeBinomial": "rate",
    "NegativeBinomialP": "rate",
    "PHReg": "hazard",
}
_BY_FAMILY_AND_LINK = {
    ("binomial", "logit"): "odds",
    ("binomial", "log"): "risk",
    ("binomial", "cloglog"): "hazard",
    ("poisson", "log"): "rate",
    ("negativebinomial", "log"): "rate",
}


def read_statsmodels(result: Any, pos_label: Any, confidence: Confidence) -> Fit:
    if not (hasattr(result, "params") and hasattr(result, "model")):
        raise TypeError(f"This {type(result).__name__} is not fitted. Pass what .fit() returns.")
    model, measure = result.model, _measure(result.model)
    design = np.asarray(model.exog, float)
    width = design.shape[1]  # dispersion parameters come after these
    values = _by_outcome(result.params)
    penalized = bool(re.match("L1|Regularized", type(result).__name__)) or hasattr(
        result, "regularized"
    )
    numbers = np.stack([values, *[values * np.nan] * 3], axis=-1)[:, :width]
    if not penalized:
        limits = np.asarray(result.conf_int(alpha=1 - (confidence.level or 0.95)), float)
        numbers[..., 1:3] = limits.reshape(*values.shape, 2)[:, :width]
        numbers[..., 3] = _by_outcome(result.pvalues)[:, :width]
        numbers[~is_estimable(design, _plain_errors(result).reshape(values.shape)[:, :width])] = (
            np.nan
        )

    intercept = (np.ptp(design, axis=0) == 0) & (design[0] != 0)
    names = [name for name, drop in zip(model.exog_names, intercept, strict=False) if not drop]
    spec = getattr(model.data, "model_spec", getattr(model.data, "design_info", None))
    terms = read_terms(names, _levels(spec))
    robust = getattr(result, "cov_type", "nonrobust") not in ("nonrobust", "naive")
    robust |= measure == "hazard" and getattr(model, "groups", None) is not None
    method = "Wald, robust" if robust else "Wald"
    fit = Fit(measure, terms, numbers[:, ~intercept], penalized=penalized, method=method)
    if type(model).__name__ == "MNLogit":
        refuse_pos_label(pos_label)
        return replace(fit, outcomes=_outcomes(model))
    return _facing_the_event(fit, model.endog_names, pos_label)


def _by_outcome(values: Any) -> Array:
    return np.atleast_2d(np.asarray(values, float).T)


def _measure(model: Any) -> str:
    kind = type(model).__name__
    if kind in ("GLM", "GEE"):
        # Links inherit from one another (Probit is a Logit), so only the name will do.
        family, link = (type(part).__name__.lower() for part in (model.family, model.family.link))
        if (family, link) in _BY_FAMILY_AND_LINK or link == "log":
            return _BY_FAMILY_AND_LINK.get((family, link), "mean")
        raise ValueError(
            f"The coefficients of a {family} model with the {link} link are not log ratios. Fit "
            "it with a logit or a log link."
        )
    if kind not in _BY_MODEL:
        raise ValueError(
            f"The coefficients of a {kind} model are not log ratios that can be read here. Fit "
            f"one of GLM, GEE, {', '.join(_BY_MODEL)}; or pass a frame of estimates."
        )
    return _BY_MODEL[kind]


def _plain_errors(result: Any) -> Array:
    """Standard errors that trust the model, whatever covariance it was fitted with."""
    kind = type(result.model).__name__
    if kind == "PHReg":
        covariance = np.linalg.pinv(-result.model.hessian(np.asarray(result.params)), rcond=1e-30)
    elif kind == "GEE":
        covariance = result.cov_naive
    else:
        covariance = result.normalized_cov_params
    # A GLM leaves the dispersion out of its normalised covariance.
    scale = result.scale if kind == "GLM" else 1
    return np.asarray(np.sqrt(np.abs(np.diag(np.asarray(covariance, float)) * scale)))


def _levels(spec: Any) -> dict[str, Any] | None:
    """Each categorical factor's levels, from patsy's or formulaic's account of a formula."""
    if hasattr(spec, "factor_infos"):
        return {f.name(): i.categories for f, i in spec.factor_infos.items() if i.categories}
    if hasattr(spec, "encoder_state"):
        states = {factor: state for factor, (_, state) in spec.encoder_state.items()}
        return {f: state["categories"] for f, state in states.items() if "categories" in state}
    return None


def _outcomes(model: Any) -> tuple[str, ...]:
    given = np.asarray(model.data.orig_endog).reshape(len(model.endog), -1)
    if given.shape[1] > 1:
        return tuple(map(name_of, headers_of(model.data.orig_endog) or range(given.shape[1])))
    return tuple(name_of(given[row, 0]) for row in np.unique(model.endog, return_index=True)[1])


def _facing_the_event(fit: Fit, names: Any, pos_label: Any) -> Fit:
    """Of two outcome columns, statsmodels models the first: with no and yes, the wrong one."""
    if isinstance(names, str):
        variable, levels = names, ["1", "0"]
    else:
        parts = [re.fullmatch(r"(.+?)\[(.*)\]", name) for name in names]
        variable = parts[0][1] if parts[0] and all(parts) else ""
        levels = [part[2] for part in parts if part] if variable else list(names)
    if len(levels) != 2:
        raise ValueError(
            f"The outcome {variable} has {len(levels)} levels, of which statsmodels used only the "
            "first two columns. Recode it as 0 and 1, or fit MNLogit."
        )
    meanings = [spells(level) or level.casefold() for level in levels]
    backward = meanings in ([[0], [1]], ["no", "yes"], ["否", "是"]) and fit.measure == "odds"
    event = int(backward) if pos_label is None else level_number(levels, pos_label)
    if event and fit.measure != "odds":
        refuse_pos_label(pos_label)
    if isinstance(names, str) and not event:
        return fit
    numbers = reversed_outcome(fit.numbers) if event else fit.numbers
    name = f"{variable} = {levels[event]}" if variable else levels[event]
    return replace(fit, numbers=numbers, event=name)


def read_lifelines(fitter: Any, pos_label: Any, confidence: Confidence) -> Fit:
    kind = type(fitter).__name__
    if kind not in ("CoxPHFitter", "CoxTimeVaryingFitter"):
        raise ValueError(
            f"The coefficients of a {kind} are not log hazard ratios. Use CoxPHFitter."
        )
    if not hasattr(fitter, "params_"):
        raise TypeError(f"This {kind} is not fitted. Call .fit() first.")
    refuse_pos_label(pos_label)
    values, errors = np.asarray(fitter.params_), np.asarray(fitter.standard_errors_)
    names = list(fitter.params_.index)
    if fitter.params_.index.nlevels == 2:  # a parametric baseline has parameters of its own
        names = [name if part == "beta_" else "Intercept" for part, name in names]
    penalized = bool(np.any(fitter.penalizer))
    numbers = wald_numbers(values, np.nan if penalized else errors, confidence)
    if not penalized:
        # The rows are not kept, so separation shows only as a huge coefficient with no precision.
        z = divide(values, np.sqrt(np.abs(np.diag(fitter.variance_matrix_))))
        numbers[(np.abs(values) > 5) & (np.abs(z) < 0.2)] = np.nan
    kept = [name != "Intercept" for name in names]
    names = [name for name in names if name != "Intercept"]
    terms = read_terms(names, _levels(fitter.regressors.mappings["beta_"]))
    robust = getattr(fitter, "robust", False) or getattr(fitter, "cluster_col", None)
    method = "Wald, robust" if robust else "Wald"
    return Fit("hazard", terms, numbers[None, kept], penalized=penalized, method=method)
