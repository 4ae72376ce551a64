"""Reading lifelines' Cox models, without importing it."""

from dataclasses import replace
from typing import Any

import numpy as np

from evalplots._inputs.arrays import is_pandas
from evalplots._inputs.options import Confidence
from evalplots._inputs.samples import Sample
from evalplots.metrics._effects.fit import (
    Cases,
    Design,
    Fit,
    refuse_pos_label,
    runs_away,
    wald_numbers,
)
from evalplots.metrics._effects.terms import factor_levels, read_terms


def read_lifelines(fitter: Any, pos_label: Any, confidence: Confidence, data: Any = None) -> Fit:
    """A fitter keeps no covariates, so counting each level's cases needs `data`."""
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
    robust = getattr(fitter, "robust", False) or getattr(fitter, "cluster_col", None)
    covariance = np.asarray(fitter.variance_matrix_)  # never the robust one
    if not penalized:
        # The rows are not kept. Only this private attribute tells a covariate's scale.
        spread = np.asarray(fitter._norm_std)
        numbers[runs_away(np.sqrt(np.abs(np.diag(covariance))), spread)] = np.nan
    spec = fitter.regressors.mappings["beta_"]
    columns = getattr(spec, "variables_by_source", {}).get("data", ())
    fit = Fit(
        "hazard",
        read_terms(names, factor_levels(spec), columns),
        numbers[None],
        penalized=penalized,
        method="Wald, robust" if robust else "Wald",
        covariance=None if robust or penalized else covariance[None],
        coefficients=values[None],
    )
    strata, events = getattr(fitter, "strata", None), fitter.event_observed
    sample = (
        Sample(len(events), int(events.sum()), weighted=bool(np.any(fitter.weights != 1)))
        if kind == "CoxPHFitter"
        else None
    )
    strata = tuple(map(str, np.atleast_1d(strata or [])))
    fit = replace(fit, design=Design(sample, strata=strata, outcome=str(fitter.event_col)))
    fit = fit.take([i for i, name in enumerate(names) if name != "Intercept"])
    if kind != "CoxPHFitter":
        return fit
    raw = [term.raw for term in fit.terms]
    if data is None:
        design, sizes = np.full((len(events), len(raw)), np.nan), np.asarray(fitter.weights, float)
    else:
        rows = fitted_rows(fitter, data)
        design = fitter.regressors.transform_df(rows)["beta_"].rename(columns=str)[raw].to_numpy()
        events = rows[fitter.event_col] if fitter.event_col else np.ones(len(rows))
        sizes = np.asarray(
            rows[fitter.weights_col] if fitter.weights_col else np.ones(len(rows)), float
        )
    return replace(fit, cases=Cases(design, (sizes * np.asarray(events, bool))[None], sizes))


def fitted_rows(fitter: Any, data: Any) -> Any:
    """Those of a frame that the model was fitted on, which may be one subgroup's."""
    if not (is_pandas(data) and data.ndim == 2):
        raise TypeError(f"data must be the pandas frame of the fit; got {type(data).__name__}.")
    index = fitter.durations.index
    is_part = len(data) != len(index) and data.index.is_unique and index.isin(data.index).all()
    rows = data.loc[index] if is_part else data
    if len(rows) == len(index) and fitter.duration_col in rows:
        # Only this private attribute tells that the covariates are the same.
        means = fitter.regressors.transform_df(rows)["beta_"].mean().to_numpy()
        is_same = np.allclose(np.sort(rows[fitter.duration_col]), np.sort(fitter.durations))
        if is_same and np.allclose(means, np.asarray(fitter._norm_mean)[: len(means)]):
            return rows
    raise ValueError(
        "data does not hold the rows that the model was fitted on. Pass that frame, or one that "
        "has them under the same index."
    )
