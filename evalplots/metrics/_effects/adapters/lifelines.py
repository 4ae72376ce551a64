"""Reading lifelines' Cox models, without importing it."""

from dataclasses import replace
from typing import Any

import numpy as np

from evalplots._inputs.arrays import is_pandas
from evalplots._inputs.options import Confidence
from evalplots._inputs.samples import Sample
from evalplots._stats.glm import inverse
from evalplots._typing import Array
from evalplots.metrics._effects.adapters.cox_score import martingale_residuals
from evalplots.metrics._effects.derived import with_origins
from evalplots.metrics._effects.fit import (
    CONVERGED,
    Cases,
    Design,
    Fit,
    check_converged,
    refuse_pos_label,
    runs_away,
    wald_numbers,
)
from evalplots.metrics._effects.terms import factor_levels, read_terms

_ADVICE = 'Fit it again with a higher "max_steps", or another "step_size", in fit_options.'


def read_lifelines(fitter: Any, pos_label: Any, confidence: Confidence, data: Any = None) -> Fit:
    """Read a fitted Cox model's hazard ratios, refusing one that has not converged.

    A fitter keeps no covariates, so counting each level's cases needs `data`, the frame of the fit.
    """
    kind = type(fitter).__name__
    if kind not in ("CoxPHFitter", "CoxTimeVaryingFitter"):
        raise ValueError(
            f"The coefficients of a {kind} are not log hazard ratios. Use CoxPHFitter."
        )
    if not hasattr(fitter, "params_"):
        raise TypeError(f"This {kind} is not fitted. Call .fit() first.")
    refuse_pos_label(pos_label)
    fit = _coefficients(fitter, confidence)
    rows = None if data is None else fitted_rows(fitter, data)
    # A parametric baseline has no such need: lifelines raises an error if it does not converge.
    if not (fit.penalized or _has_parametric_baseline(fitter) or np.isnan(fit.numbers).any()):
        _check_at_maximum(fitter, fit, rows)
    if rows is None:
        fit = replace(fit, terms=with_origins(fit.terms, _squares(fitter)))
    if _is_time_varying(fitter):  # whose rows are periods, and no cases
        return replace(fit, design=_design(fitter, None))

    has_event = _has_event(fitter)
    is_weighted = bool(np.any(fitter.weights != 1))
    sample = Sample(len(has_event), int(has_event.sum()), weighted=is_weighted)
    return replace(fit, design=_design(fitter, sample), cases=_cases(fitter, fit, rows))


def _is_time_varying(fitter: Any) -> bool:
    """Tell whether the model's rows are periods with their own covariates."""
    return type(fitter).__name__ == "CoxTimeVaryingFitter"


def _has_parametric_baseline(fitter: Any) -> bool:
    """Tell whether the baseline hazard has parameters, which are listed with the coefficients."""
    return bool(fitter.params_.index.nlevels == 2)


def _is_interval_censored(fitter: Any) -> bool:
    """Tell whether the model was fitted to a lower and an upper bound on each time."""
    return hasattr(fitter, "upper_bound_col")


def _coefficients(fitter: Any, confidence: Confidence) -> Fit:
    """The covariates' log hazard ratios, without the parameters of the baseline."""
    values = np.asarray(fitter.params_)
    errors = np.asarray(fitter.standard_errors_)
    names = list(fitter.params_.index)
    if _has_parametric_baseline(fitter):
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
    return fit.take([i for i, name in enumerate(names) if name != "Intercept"])


def _squares(fitter: Any) -> dict[str, str]:
    """Map each column that is the square of another to that other, without the rows.

    Such a column bears the other's name, and its mean is the other's mean square.
    """
    if _has_parametric_baseline(fitter):  # which keeps no means
        return {}
    names = list(map(str, fitter._norm_mean.index))
    means = np.asarray(fitter._norm_mean)
    mean_squares = _mean_squares(fitter)
    is_square = np.isclose(means[:, None], mean_squares, rtol=1e-9, atol=0)
    is_square &= ~is_square.diagonal()  # a column of 0 and 1 is its own square
    pairs = [(names[square], names[root]) for square, root in np.argwhere(is_square)]
    return {square: root for square, root in pairs if root.casefold() in square.casefold()}


def _mean_squares(fitter: Any) -> Array:
    """Return the mean of each column's square, from the means and spreads that lifelines keeps."""
    count = len(fitter.weights)
    return np.asarray(fitter._norm_mean**2 + fitter._norm_std**2 * (count - 1) / count)


def _indicators(fitter: Any) -> tuple[str, ...]:
    """Return the columns of 0 and 1, which equal their squares. A parametric fit does not tell."""
    if _has_parametric_baseline(fitter):
        return ()
    is_indicator = np.isclose(fitter._norm_mean, _mean_squares(fitter), rtol=1e-9, atol=0)
    return tuple(map(str, fitter._norm_mean.index[is_indicator]))


def _design(fitter: Any, sample: Sample | None) -> Design:
    """Describe the model's sample, strata and outcome for a caption."""
    strata = tuple(map(str, np.atleast_1d(fitter.strata or [])))
    outcome = fitter.upper_bound_col if _is_interval_censored(fitter) else fitter.event_col
    return Design(
        sample,
        strata=strata,
        outcome=str(outcome),
        is_stratified=bool(strata),
        indicators=_indicators(fitter),
        kind="Cox regression",
        ties="" if _has_parametric_baseline(fitter) else "Efron",
    )


def _has_event(fitter: Any, rows: Any = None) -> Array:
    """Whether each case had the event, in the order of `rows` or else in the fitter's own.

    lifelines' event column says only whether the time is known exactly.
    """
    if _is_interval_censored(fitter):
        upper_bounds = fitter.upper_bound if rows is None else rows[fitter.upper_bound_col]
        return np.asarray(upper_bounds, float) < np.inf
    is_left_censored = not _is_time_varying(fitter) and fitter._censoring_type.value == "left"
    if is_left_censored or fitter.event_col is None:
        return np.ones(len(fitter.weights), bool)
    return np.asarray(fitter.event_observed if rows is None else rows[fitter.event_col], bool)


def _weights(fitter: Any, rows: Any) -> Array:
    """Return each row's weight, in the order of `rows` or, if that is None, the fitter's."""
    if rows is None or fitter.weights_col is None:
        return np.asarray(fitter.weights, float)
    return np.asarray(rows[fitter.weights_col], float)


def _columns(fitter: Any, rows: Any) -> Any:
    """The covariates as the model saw them, in a frame."""
    return fitter.regressors.transform_df(rows)["beta_"].rename(columns=str)


def _cases(fitter: Any, fit: Fit, rows: Any) -> Cases:
    """Return the fitted cases, with NaN for their covariates if `rows` is None."""
    sizes = _weights(fitter, rows)
    names = [term.raw for term in fit.terms]
    if rows is None:
        design = np.full((len(sizes), len(names)), np.nan)
    else:
        design = _columns(fitter, rows)[names].to_numpy(float)
    return Cases(design, (sizes * _has_event(fitter, rows))[None], sizes)


def _check_at_maximum(fitter: Any, fit: Fit, rows: Any) -> None:
    """Refuse a fit that stopped early. lifelines warns of it, but keeps no record."""
    coefficients = np.asarray(fitter.params_)
    covariance = np.asarray(fitter.variance_matrix_)
    if not len(coefficients):
        return
    if rows is not None:
        design = _columns(fitter, rows).to_numpy(float)
        score = _residuals_of_rows(fitter, rows, design @ coefficients) @ design
        newton_step = covariance @ score
        distances = newton_step / np.sqrt(np.diag(covariance))
        check_converged(fit.terms, distances[None], _ADVICE)
    elif not coefficients.any():
        raise ValueError(
            f"The model has not converged: its coefficients are all still 0. {_ADVICE} If 0 is "
            "the maximum, pass the frame of the fit as data= to show it."
        )
    elif not _is_time_varying(fitter) and fitter.durations.index.is_unique:
        # Without the covariates, the score is known only along the coefficients' own direction,
        # from the partial hazards. lifelines mixes those up if the rows' labels repeat.
        log_hazard, residuals = _residuals_of_fitter(fitter)
        information = coefficients @ inverse(covariance) @ coefficients
        distance = abs(residuals @ log_hazard) / np.sqrt(information)
        if distance > CONVERGED:
            raise ValueError(
                f"The model has not converged: its coefficients are {distance:.1f} standard "
                f"errors from the likelihood's maximum. {_ADVICE}"
            )


def _residuals_of_rows(fitter: Any, rows: Any, log_hazard: Array) -> Array:
    """Return the martingale residual of each of `rows`, given its log partial hazard."""
    if _is_time_varying(fitter):
        entry_col, exit_col = fitter.start_col, fitter.stop_col
    else:
        entry_col, exit_col = fitter.entry_col, fitter.duration_col
    entry = np.full(len(rows), -np.inf) if entry_col is None else rows[entry_col].to_numpy(float)
    stratum = np.zeros(len(rows), int)
    if fitter.strata:
        stratum = rows.groupby(fitter.strata, observed=True).ngroup().to_numpy()
    return martingale_residuals(
        log_hazard,
        entry,
        exit=rows[exit_col].to_numpy(float),
        event=_has_event(fitter, rows),
        weight=_weights(fitter, rows),
        stratum=stratum,
    )


def _residuals_of_fitter(fitter: Any) -> tuple[Array, Array]:
    """Each row's log partial hazard and its residual."""
    hazards = fitter._predicted_partial_hazards_  # private; in the order of `durations`, by stratum
    log_hazard = np.log(hazards["P"].to_numpy(float))
    count = len(hazards)
    entry = np.full(count, -np.inf) if fitter.entries is None else fitter.entries.to_numpy(float)
    stratum = hazards.index.factorize()[0] if fitter.strata else np.zeros(count, int)
    residuals = martingale_residuals(
        log_hazard,
        entry,
        exit=fitter.durations.to_numpy(float),
        event=_has_event(fitter),
        weight=_weights(fitter, None),
        stratum=stratum,
    )
    return log_hazard, residuals


def fitted_rows(fitter: Any, data: Any) -> Any:
    """Return the rows of `data` that the model was fitted on, which may be one subgroup's."""
    if not (is_pandas(data) and data.ndim == 2):
        raise TypeError(f"data must be the pandas frame of the fit; got {type(data).__name__}.")
    index = fitter.weights.index
    rows = data
    is_longer = len(data) > len(index) and data.index.is_unique
    if is_longer and index.nlevels == data.index.nlevels and index.isin(data.index).all():
        rows = data.loc[index]
    if (
        len(rows) == len(index)
        and _has_same_times(fitter, rows)
        and _has_same_columns(fitter, rows)
    ):
        return rows
    raise ValueError(
        "data does not hold the rows that the model was fitted on. Pass that frame, or one that "
        "has them under the same index."
    )


def _has_same_times(fitter: Any, rows: Any) -> bool:
    """Tell whether `rows` have the follow-up times of the fit, in any order."""
    if _is_time_varying(fitter):
        column, times = fitter.stop_col, fitter.start_stop_and_events["stop"]
    elif _is_interval_censored(fitter):
        column, times = fitter.upper_bound_col, fitter.upper_bound
    else:
        column, times = fitter.duration_col, fitter.durations
    return column in rows and np.allclose(np.sort(rows[column]), np.sort(times))


def _has_same_columns(fitter: Any, rows: Any) -> bool:
    """Tell whether the covariates in `rows` have the fit's means or, failing those, spreads.

    lifelines keeps these only in private attributes.
    """
    columns = _columns(fitter, rows)
    if not _has_parametric_baseline(fitter):
        return np.allclose(columns.mean(), fitter._norm_mean)
    spreads = columns.std().to_numpy()
    varies = spreads > 1e-8  # lifelines records 1 for a constant
    return np.allclose(spreads[varies], fitter._norm_std["beta_"].to_numpy()[varies])
