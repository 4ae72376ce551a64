"""Reading lifelines' Cox models, without importing it."""

from dataclasses import replace
from typing import Any

import numpy as np

from evalplots._inputs.options import Confidence
from evalplots._inputs.samples import Sample
from evalplots.metrics._effects.fit import Design, Fit, refuse_pos_label, runs_away, wald_numbers
from evalplots.metrics._effects.terms import factor_levels, read_terms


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
    )
    strata, events = getattr(fitter, "strata", None), fitter.event_observed
    sample = (
        Sample(len(events), int(events.sum()), weighted=bool(np.any(fitter.weights != 1)))
        if kind == "CoxPHFitter"
        else None
    )
    fit = replace(fit, design=Design(sample, strata=tuple(map(str, np.atleast_1d(strata or [])))))
    return fit.take([i for i, name in enumerate(names) if name != "Intercept"])
