"""A ratio as a function of a variable that enters through a spline, a polynomial or a log."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.polynomial import Polynomial

from evalplots._inputs.labels import key_of
from evalplots._inputs.options import Confidence, read_confidence, read_number
from evalplots._typing import Array, Label
from evalplots._validation import check_choice, listing
from evalplots.metrics._effects.adapters.formulas import CHANGED, Formula, formula_of
from evalplots.metrics._effects.derived import is_function_of, polynomial_in
from evalplots.metrics._effects.fit import Design, Fit, wald_p
from evalplots.metrics._effects.sources import ModelOptions, library_of, read_fit
from evalplots.metrics._effects.terms import factor_levels, variable_of
from evalplots.metrics._result import Estimate, Result, estimate

_POINTS, _BINS = 201, 50


@dataclass(frozen=True, repr=False, eq=False)
class EffectCurve(Result):
    """A model's ratio at each value of one variable, against a reference value.

    Attributes
    ----------
    x : ndarray
        Ascending, over the data's whole range. It holds the reference.
    ratio, low, high : ndarray
        The ratio and its pointwise limits, which are NaN where the fit has no usable covariance.
    p_overall, p_nonlinear : float
        Wald's tests that the curve is flat, and that it is a straight line on the log scale. The
        latter is NaN unless a straight line is one of several shapes that the terms allow.
    variable, measure : str
    reference : float
    at : dict
        The values of the variables that it interacts with.
    event : str or None
        The outcome whose odds are compared, where there could be doubt.
    """

    x: Array
    ratio: Array
    low: Array
    high: Array
    p_overall: float
    p_nonlinear: float
    variable: str
    measure: str
    reference: float
    at: dict[str, Any]
    event: str | None
    _terms: tuple[str, ...]  # as the formula writes them
    _bulk: tuple[float, float]  # the range that is drawn
    _histogram: tuple[Array, Array] | None  # its edges and counts
    _design: Design
    _method: str
    _confidence: Confidence

    @property
    def _tabulated(self) -> dict[float, Estimate]:
        """The ratio at the reference and at a few round values."""
        places = np.flatnonzero(np.isin(self.x, [self.reference, *_round_values(*self._bulk)]))
        limits, level = np.column_stack([self.low, self.high]), self._confidence.level
        return {
            float(self.x[i]): estimate(self.ratio[i], limits[i], self._method, level)
            for i in places
        }

    def _table(self) -> Any:
        return {"x": self.x, "ratio": self.ratio, "low": self.low, "high": self.high}

    def _summary(self) -> str:
        tests = f"p_overall={self.p_overall:.3g}, p_nonlinear={self.p_nonlinear:.3g}"
        return f"{self.measure} by {self.variable!r}, reference={self.reference:g}, {tests}"


def effect_curve(
    fit: Any,
    variable: str,
    *,
    reference: float | None = None,
    at: Mapping[str, Any] | None = None,
    data: Any = None,
    measure: Literal["odds", "risk", "rate", "hazard"] | None = None,
    pos_label: Label = None,
    ci: float | None = 0.95,
) -> EffectCurve:
    """Compute a model's odds, rate or hazard ratio along a variable, against a reference value.

    Parameters
    ----------
    fit : fitted model
        A statsmodels fit made from a formula, or a lifelines ``CoxPHFitter``.
    variable : str
        A numeric column, however the formula transforms it: "age" for ``bs(age, df=4)``.
    reference : float, optional
        The value at which the ratio is 1. The default is the median.
    at : mapping, optional
        The value of each variable that this one interacts with, as in ``{"sex": "F"}``.
    data : data frame, optional
        The frame that a lifelines model was fitted on, since it keeps no covariates.
    measure : {"odds", "risk", "rate", "hazard"}, optional
        The model's link decides, but a Poisson model of a yes/no outcome may be called "risk".
    pos_label : optional
        The event.
    ci : float or None, default 0.95
        The level of the intervals; None for no interval.

    Returns
    -------
    EffectCurve

    Examples
    --------
    >>> import statsmodels.api as sm
    >>> votes = sm.datasets.anes96.load_pandas().data
    >>> fit = sm.Logit.from_formula("vote ~ bs(age, df=4) + income", votes).fit(disp=False)
    >>> ep.metrics.effect_curve(fit, "age").reference
    44.0
    """
    check_choice("measure", measure, (None, "odds", "risk", "rate", "hazard"))
    confidence, library = read_confidence(ci), library_of(fit)
    if library not in ("statsmodels", "lifelines"):
        raise TypeError(f"fit must be a statsmodels or lifelines fit; got {type(fit).__name__}.")
    model = read_fit(fit, ModelOptions(confidence, pos_label, measure, data=data))
    if model.outcomes:
        raise ValueError("A multinomial model has a curve for each outcome. Fit them one by one.")
    formula = formula_of(fit, library, data)
    if variable not in (numeric := dict.fromkeys(v for term in model.terms for v in term.inputs)):
        raise ValueError(
            f"variable must be one of the numeric {listing(numeric)}; got {variable!r}."
        )

    variables = dict.fromkeys(name for term in model.terms for name in term.sources)
    powers = _powers_of(variable, list(variables), formula.rows)
    moving = {variable, *powers}
    part = model.take([i for i, term in enumerate(model.terms) if moving & {*term.sources}])
    fixed = _read_at(at, variable, moving, part, formula)
    if formula.rows is not None:
        fitted_columns = part.cases and part.cases.design
        _check_rebuilds(formula, part, formula.rows[[*moving, *fixed]], fitted_columns)
    x, centre, bulk, histogram = _values(formula, variable, part, reference)
    if formula.rows is None:
        _check_without_rows(formula, model, part, variable, x, fixed)

    values = {variable: x} | {name: power(x) for name, power in powers.items()} | fixed
    columns = formula.columns([term.raw for term in part.terms], values)
    contrasts = columns - columns[np.searchsorted(x, centre)]
    _check_estimable(part, contrasts, variable)
    ratio, low, high = _ratios(part, contrasts, confidence)
    p_overall, p_nonlinear = _tests(part, contrasts, x - centre)
    written = (re.sub(r"\[\d+\]$", "", term.raw) for term in part.terms if len(term.parts) == 1)
    return EffectCurve(
        x,
        ratio,
        low,
        high,
        p_overall,
        p_nonlinear,
        variable,
        f"{part.measure} ratio",
        reference=centre,
        at=fixed,
        event=part.event,
        _terms=tuple(dict.fromkeys(written)),
        _bulk=bulk,
        _histogram=histogram,
        _design=replace(part.design, variables=tuple(v for v in variables if v not in powers)),
        _method=part.method,
        _confidence=confidence,
    )


def _ratios(part: Fit, contrasts: Array, confidence: Confidence) -> Array:
    """The ratio for each contrast, and its lower and upper limits."""
    assert part.coefficients is not None
    logs, half = contrasts @ part.coefficients[0], np.nan
    if part.covariance is not None:
        errors = np.sqrt(((contrasts @ part.covariance[0]) * contrasts).sum(axis=1).clip(0))
        half = confidence.critical(None if np.isinf(part.df) else part.df) * errors
    with np.errstate(over="ignore"):
        return np.exp([logs, logs - half, logs + half])


def _powers_of(variable: str, variables: list[str], rows: Any) -> dict[str, Polynomial]:
    """The model's variables that are polynomials in this one, and so must move with it.

    Any other that was computed from it is refused, since the curve could not hold it fixed.
    """
    if rows is None:
        return {}
    rows = rows.sort_values(variable)  # so that the codes of its bands rise with it
    columns = {name: _as_numbers(rows[name]) for name in variables if name in rows}
    x, powers = columns.pop(variable), {}
    for name, column in columns.items():
        if (polynomial := polynomial_in(x, column)) is not None:
            powers[name] = polynomial
        elif is_function_of(x, column) or _is_product(x, column, columns):
            raise ValueError(
                f"{name!r} was computed from {variable!r}, so it cannot be held fixed while that "
                f"varies. Write it in the formula instead, as in np.log({variable}), "
                f"bs({variable}, df=4), I({variable} > 65) or {variable}:sex."
            )
    return powers


def _as_numbers(column: Any) -> Array:
    """A column's values or, if they are no numbers, their codes."""
    if column.dtype.kind in "biuf":
        return np.asarray(column.to_numpy(float, na_value=np.nan))
    return np.asarray(column.factorize()[0], float)


def _is_product(x: Array, column: Array, columns: Mapping[str, Array]) -> bool:
    """Whether `column` is x times an indicator, or times another of `columns`."""
    if np.isin(column, (0, 1)).all():
        return False
    factors = [column != 0, *columns.values()]
    return any(np.allclose(column, x * factor, rtol=1e-6, atol=0) for factor in factors)


def _check_without_rows(
    formula: Formula, model: Fit, part: Fit, variable: str, x: Array, fixed: dict[str, Any]
) -> None:
    """What can be checked of a lifelines fit with no `data`."""
    for term in model.terms:
        if variable in term.inputs and variable not in term.sources:
            raise ValueError(
                f"{term.raw!r} was computed from {variable!r}. Pass the frame that the model was "
                "fitted on as data=, so that it can move with it."
            )
    levels = set(map(variable_of, factor_levels(formula.spec) or ()))
    varied = {k: v if k in levels else v + np.linspace(0, 1e-3, 9) for k, v in fixed.items()}
    _check_rebuilds(formula, part, {variable: np.linspace(x[0], x[-1], 9)} | varied, None)


def _read_at(
    at: Any, variable: str, moving: set[str], part: Fit, formula: Formula
) -> dict[str, Any]:
    """The value of each variable that those in `moving` interact with."""
    given = {str(name): value for name, value in (at or {}).items()}
    others = dict.fromkeys(v for term in part.terms for v in term.sources if v not in moving)
    if lacking := [name for name in others if name not in given]:
        raise ValueError(
            f"{variable!r} interacts with {listing(lacking)}, so it has a curve for each value of "
            f"that. Choose one, as in at={{{lacking[0]!r}: ...}}."
        )
    if spare := [name for name in given if name not in others]:
        raise ValueError(f"at= has {listing(spare)}, which changes no ratio of {variable!r}.")
    levels = {variable_of(f): known for f, known in (factor_levels(formula.spec) or {}).items()}
    for name in given if formula.rows is not None else ():
        if formula.rows[name].dtype.kind not in "iuf":
            levels.setdefault(name, list(formula.rows[name].unique()))
    for name, value in given.items():
        if name not in levels:
            read_number(value, f"at[{name!r}]")
        elif matches := [level for level in levels[name] if key_of(level) == key_of(value)]:
            given[name] = matches[0].item() if isinstance(matches[0], np.generic) else matches[0]
        else:
            raise ValueError(f"at[{name!r}] must be one of {listing(levels[name])}; got {value!r}.")
    return given


def _values(
    formula: Formula, variable: str, part: Fit, reference: float | None
) -> tuple[Array, float, tuple[float, float], tuple[Array, Array] | None]:
    """The values to compute the ratio at, the reference, the range to draw, and a histogram."""
    values = weights = median = None
    if formula.rows is not None:
        values = np.asarray(formula.rows[variable], float)
        weights = part.cases.sizes if part.cases and len(part.cases.sizes) == len(values) else None
        ends: Any = values.min(), values.max()
        bulk: Any = np.quantile(values, [0.01, 0.99], weights=weights, method="inverted_cdf")
        # From both sides, so that an even number of rows has the usual median.
        sides = (
            way * np.quantile(way * values, 0.5, weights=weights, method="inverted_cdf")
            for way in (1, -1)
        )
        median = sum(sides) / 2
    else:
        ends = bulk = formula.knots_range(variable)
        median = None if formula.medians is None else formula.medians[variable].iloc[0]
    if ends is None or (reference is None and median is None):
        raise ValueError(
            f"lifelines keeps no record of the values of {variable!r}. Pass the frame that the "
            "model was fitted on as data=."
        )
    centre = float(median or 0) if reference is None else read_number(reference, "reference")
    if not ends[0] <= centre <= ends[1]:
        raise ValueError(
            f"reference={centre:g} lies outside the data, from {ends[0]:g} to {ends[1]:g}."
        )
    bulk = bulk if bulk[0] < bulk[1] else ends
    drawn = float(min(bulk[0], centre)), float(max(bulk[1], centre))
    x = np.unique(
        [
            *np.linspace(ends[0], ends[1], _POINTS),
            *np.linspace(*drawn, _POINTS),
            centre,
            *_round_values(*drawn),
        ]
    )
    if values is None:
        return x, centre, drawn, None
    edges, step = np.linspace(*drawn, _BINS + 1), math.ceil((drawn[1] - drawn[0]) / _BINS)
    if not (values % 1).any():  # else some bins would hold one more whole number than others
        edges = np.arange(math.floor(drawn[0]) - 0.5, drawn[1] + step, step)
    return x, centre, drawn, (edges, np.histogram(values, edges, weights=weights)[0])


def _round_values(low: float, high: float) -> Array:
    power = 10.0 ** math.floor(math.log10((high - low) / 7))
    step = next(s * power for s in (1, 2, 5, 10) if (high - low) / (s * power) <= 7)
    return (
        (np.arange(math.ceil(low / step), math.floor(high / step) + 1) * step)
        .round(12)
        .clip(low, high)
    )


def _check_rebuilds(formula: Formula, part: Fit, rows: Any, fitted: Array | None) -> None:
    """The formula must give the columns that were fitted, and give a row's from that row alone."""
    from pandas import DataFrame

    names, rows = [term.raw for term in part.terms], DataFrame(rows)
    built = None if rows.isna().any(axis=None) else formula.columns(names, rows)
    if built is None or not (fitted is None or np.allclose(built, fitted)):
        raise ValueError(CHANGED)
    for row in {*built.argmin(axis=0), *built.argmax(axis=0)}:
        with np.errstate(all="ignore"):
            alone = formula.columns(names, rows.iloc[[row]])
        if not np.allclose(alone, built[row]):
            raise ValueError(
                "The formula computes something from a whole column, such as its mean, and would "
                "compute it anew for the curve. Write that as a number, or use center()."
            )


def _check_estimable(part: Fit, contrasts: Array, variable: str) -> None:
    """A basis that duplicates the intercept leaves each coefficient open, but not a contrast."""
    if not np.isnan(part.numbers[0, :, 0]).any():
        return
    if (
        part.cases is not None
        and part.covariance is not None
        and np.isfinite(part.cases.design).all()
    ):
        centred = part.cases.design - part.cases.design.mean(axis=0)
        is_spanned = np.allclose(contrasts @ np.linalg.pinv(centred, 1e-9) @ centred, contrasts)
        variance = np.abs(((contrasts @ part.covariance[0]) * contrasts).sum(axis=1)).max()
        if is_spanned and variance < 100 and np.abs(part.covariance).max() < 1e6 * variance:
            return
    raise ValueError(
        f"The terms of {variable!r} are not estimable: they duplicate others, or separate the "
        'outcomes. Use fewer; and for cr(), add constraints="center".'
    )


def _tests(part: Fit, contrasts: Array, line: Array) -> tuple[float, float]:
    """That all contrasts are zero, and that all are once the straight line is taken out."""
    assert part.coefficients is not None
    if part.covariance is None:
        return math.nan, math.nan
    scale = np.linalg.norm(contrasts, axis=0)
    scale[scale == 0] = 1
    bends = contrasts - np.outer(line, line @ contrasts / (line @ line))
    bases, p_values = [], []
    for matrix in (contrasts, bends):
        _, strengths, directions = np.linalg.svd(matrix / scale, full_matrices=False)
        bases.append(basis := directions[strengths > 1e-9] * scale)
        values, covariance = basis @ part.coefficients[0], basis @ part.covariance[0] @ basis.T
        p_values.append(wald_p(values, covariance, part.df) if len(basis) else math.nan)
    return p_values[0], p_values[1] if len(bases[1]) == len(bases[0]) - 1 else math.nan
