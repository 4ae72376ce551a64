"""A ratio as a function of a variable that enters through a spline, a polynomial or a log."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.polynomial import Polynomial

from evalplots._inputs.labels import key_of
from evalplots._inputs.mistakes.explain import explains_mistakes
from evalplots._inputs.options import Confidence, read_confidence, read_number
from evalplots._typing import Array, Label
from evalplots._validation import check_choice, listing
from evalplots.metrics._effects.adapters.formulas import CHANGED, Formula, formula_of
from evalplots.metrics._effects.derived import is_function_of, polynomial_in
from evalplots.metrics._effects.fit import Design, Fit, wald_p
from evalplots.metrics._effects.sources import ModelOptions, library_of, read_fit
from evalplots.metrics._effects.terms import factor_levels, variable_of
from evalplots.metrics._result import Estimate, Result, estimate

_POINTS = 201  # over the data's range, and again over the range that is drawn
_BINS = 50
_MOST_ROUND_STEPS = 7
_TRIAL_ROWS = 9  # made up to check a formula whose data are not at hand


class Histogram(NamedTuple):
    """The distribution of the curve's variable among the fitted cases."""

    edges: Array
    counts: Array


class _Grid(NamedTuple):
    """The values of a variable at which its curve is computed."""

    x: Array
    reference: float
    drawn: tuple[float, float]  # the range that is drawn
    histogram: Histogram | None


class _Spread(NamedTuple):
    """What is known of the values that a variable had in the fit."""

    ends: tuple[float, float]
    bulk: tuple[float, float]  # the 1st and 99th percentiles
    median: float | None
    values: Array | None = None
    weights: Array | None = None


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
    _is_against_median: bool  # whether the reference is the default one
    _column: str  # the variable's name in the formula
    _terms: tuple[str, ...]  # as the formula writes them
    _bulk: tuple[float, float]  # the range that is drawn
    _histogram: Histogram | None
    _design: Design
    _method: str
    _confidence: Confidence

    @property
    def _tabulated(self) -> dict[float, Estimate]:
        """The ratio at the reference and at a few round values."""
        places = np.flatnonzero(np.isin(self.x, [self.reference, *_round_values(*self._bulk)]))
        limits = np.column_stack([self.low, self.high])
        level = self._confidence.level
        return {
            float(self.x[i]): estimate(self.ratio[i], limits[i], self._method, level)
            for i in places
        }

    def _table(self) -> Any:
        return {"x": self.x, "ratio": self.ratio, "low": self.low, "high": self.high}

    def _summary(self) -> str:
        tests = f"p_overall={self.p_overall:.3g}, p_nonlinear={self.p_nonlinear:.3g}"
        return f"{self.measure} by {self.variable!r}, reference={self.reference:g}, {tests}"


@explains_mistakes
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

    See Also
    --------
    evalplots.plot_effect_curve : The figure of these numbers.

    References
    ----------
    Wald (1943). Transactions of the American Mathematical Society 54, 426–482.

    Examples
    --------
    >>> import statsmodels.api as sm
    >>> votes = sm.datasets.anes96.load_pandas().data
    >>> fit = sm.Logit.from_formula("vote ~ bs(age, df=4) + income", votes).fit(disp=False)
    >>> ep.metrics.effect_curve(fit, "age").reference
    44.0
    """
    check_choice("measure", measure, (None, "odds", "risk", "rate", "hazard"))
    confidence = read_confidence(ci)
    library = library_of(fit)
    if library not in ("statsmodels", "lifelines"):
        raise TypeError(f"fit must be a statsmodels or lifelines fit; got {type(fit).__name__}.")
    model = read_fit(fit, ModelOptions(confidence, pos_label, measure, data=data))
    if model.outcomes:
        raise ValueError("A multinomial model has a curve for each outcome. Fit them one by one.")
    formula = formula_of(fit, library, data)
    _check_is_numeric(variable, model)

    variables = dict.fromkeys(name for term in model.terms for name in term.sources)
    powers = _powers_of(variable, list(variables), formula.rows)
    moving = {variable, *powers}
    # The part of the model that changes along the curve. All other terms cancel in a ratio.
    submodel = model.take([i for i, term in enumerate(model.terms) if moving & set(term.sources)])
    fixed = _read_at(at, variable, moving, submodel, formula)
    if formula.rows is not None:
        fitted_columns = None if submodel.cases is None else submodel.cases.design
        check_rebuilds(formula, submodel, formula.rows[[*moving, *fixed]], fitted_columns)
    grid = _grid(formula, variable, submodel, reference)
    x = grid.x
    if formula.rows is None:
        _check_without_rows(formula, model, submodel, variable, x, fixed)

    values = {variable: x} | {name: power(x) for name, power in powers.items()} | fixed
    columns = formula.columns([term.raw for term in submodel.terms], values)
    contrasts = columns - columns[np.searchsorted(x, grid.reference)]
    check_estimable(submodel, contrasts, variable)
    ratio, low, high = _ratios(submodel, contrasts, confidence)
    p_overall, p_nonlinear = _flat_and_linear_tests(submodel, contrasts, x - grid.reference)
    underived = tuple(name for name in variables if name not in powers)
    partners = [tuple(name for name in term.sources if name in fixed) for term in submodel.terms]
    products = tuple((variable, *names) for names in dict.fromkeys(partners) if names)
    return EffectCurve(
        x,
        ratio,
        low,
        high,
        p_overall,
        p_nonlinear,
        variable,
        f"{submodel.measure} ratio",
        reference=grid.reference,
        _is_against_median=reference is None,
        at=fixed,
        event=submodel.event,
        _column=variable,
        _terms=_as_written(submodel),
        _bulk=grid.drawn,
        _histogram=grid.histogram,
        _design=replace(submodel.design, variables=underived, products=products),
        _method=submodel.method,
        _confidence=confidence,
    )


def _check_is_numeric(variable: str, model: Fit) -> None:
    """Refuse a variable that is not among the model's numeric ones."""
    numeric = dict.fromkeys(name for term in model.terms for name in term.inputs)
    if variable not in numeric:
        raise ValueError(
            f"variable must be one of the numeric {listing(numeric)}; got {variable!r}."
        )


def _as_written(submodel: Fit) -> tuple[str, ...]:
    """Return the main effects as the formula writes them, without a basis column's "[2]"."""
    main_effects = [term.raw for term in submodel.terms if len(term.parts) == 1]
    return tuple(dict.fromkeys(re.sub(r"\[\d+\]$", "", name) for name in main_effects))


def _variances(contrasts: Array, covariance: Array) -> Array:
    """Return the variance of each row of `contrasts` times the coefficients."""
    return np.asarray(((contrasts @ covariance) * contrasts).sum(axis=1))


def _ratios(submodel: Fit, contrasts: Array, confidence: Confidence) -> Array:
    """The ratio for each contrast, and its lower and upper limits."""
    assert submodel.coefficients is not None
    logs = contrasts @ submodel.coefficients[0]
    half = np.nan
    if submodel.covariance is not None:
        errors = np.sqrt(_variances(contrasts, submodel.covariance[0]).clip(0))
        half = confidence.critical(None if np.isinf(submodel.df) else submodel.df) * errors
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
    x = columns.pop(variable)
    powers = {}
    for name, column in columns.items():
        polynomial = polynomial_in(x, column)
        if polynomial is not None:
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
    formula: Formula, model: Fit, submodel: Fit, variable: str, x: Array, fixed: dict[str, Any]
) -> None:
    """Check, on made-up rows, that a lifelines fit with no `data` can give a curve over `x`."""
    for term in model.terms:
        if variable in term.inputs and variable not in term.sources:
            raise ValueError(
                f"{term.raw!r} was computed from {variable!r}. Pass the frame that the model was "
                "fitted on as data=, so that it can move with it."
            )
    factors = set(map(variable_of, factor_levels(formula.spec) or ()))
    rows = {variable: np.linspace(x[0], x[-1], _TRIAL_ROWS)}
    for name, value in fixed.items():
        # A number must vary a little to reveal a formula that uses its whole column.
        rows[name] = value if name in factors else value + np.linspace(0, 1e-3, _TRIAL_ROWS)
    check_rebuilds(formula, submodel, rows, None)


def _read_at(
    at: Any, variable: str, moving: set[str], submodel: Fit, formula: Formula
) -> dict[str, Any]:
    """Read `at`, which must fix exactly the variables that those in `moving` interact with."""
    fixed = {str(name): value for name, value in (at or {}).items()}
    sources = dict.fromkeys(name for term in submodel.terms for name in term.sources)
    interacting = [name for name in sources if name not in moving]
    lacking = [name for name in interacting if name not in fixed]
    if lacking:
        raise ValueError(
            f"{variable!r} interacts with {listing(lacking)}, so it has a curve for each value of "
            f"that. Choose one, as in at={{{lacking[0]!r}: ...}}."
        )
    spare = [name for name in fixed if name not in interacting]
    if spare:
        raise ValueError(f"at= has {listing(spare)}, which changes no ratio of {variable!r}.")

    for name, value in fixed.items():
        levels = _levels_of(name, formula)
        if levels is None:
            read_number(value, f"at[{name!r}]")
        else:
            fixed[name] = _matching_level(name, value, levels)
    return fixed


def _levels_of(variable: str, formula: Formula) -> Any:
    """Return a variable's levels, from the formula or else the data; None if it is numeric."""
    factors = factor_levels(formula.spec) or {}
    levels_by_variable = {variable_of(factor): levels for factor, levels in factors.items()}
    if variable in levels_by_variable:
        return levels_by_variable[variable]
    if formula.rows is not None and formula.rows[variable].dtype.kind not in "iuf":
        return list(formula.rows[variable].unique())
    return None


def _matching_level(variable: str, value: Any, levels: Any) -> Any:
    """Return the level that the user's value in `at` stands for, as a plain Python object."""
    for level in levels:
        if key_of(level) == key_of(value):
            return level.item() if isinstance(level, np.generic) else level
    raise ValueError(f"at[{variable!r}] must be one of {listing(levels)}; got {value!r}.")


def _grid(formula: Formula, variable: str, submodel: Fit, reference: float | None) -> _Grid:
    """Choose the values to compute the curve at. They include `reference`, or else the median."""
    spread = _spread_of(formula, variable, submodel)
    if spread is None or (reference is None and spread.median is None):
        raise ValueError(
            f"lifelines keeps no record of the values of {variable!r}. Pass the frame that the "
            "model was fitted on as data=."
        )
    centre = float(spread.median or 0) if reference is None else read_number(reference, "reference")
    smallest, largest = spread.ends
    if not smallest <= centre <= largest:
        raise ValueError(
            f"reference={centre:g} lies outside the data, from {smallest:g} to {largest:g}."
        )

    low, high = spread.bulk
    if not low < high:  # nearly all rows have one value
        low, high = spread.ends
    low = float(min(low, centre))
    high = float(max(high, centre))
    x = np.unique(
        [
            *np.linspace(smallest, largest, _POINTS),
            *np.linspace(low, high, _POINTS),
            centre,
            *_round_values(low, high),
        ]
    )
    histogram = None
    if spread.values is not None:
        histogram = _histogram(spread.values, spread.weights, low, high)
    return _Grid(x, centre, (low, high), histogram)


def _spread_of(formula: Formula, variable: str, submodel: Fit) -> _Spread | None:
    """Summarise a variable from the fitted rows, or else from what lifelines keeps, if any."""
    if formula.rows is None:
        ends = formula.knots_range(variable)
        median = None if formula.medians is None else formula.medians[variable].iloc[0]
        return None if ends is None else _Spread(ends, bulk=ends, median=median)

    values = np.asarray(formula.rows[variable], float)
    weights = None
    if submodel.cases is not None and len(submodel.cases.sizes) == len(values):
        weights = submodel.cases.sizes
    low, high = np.quantile(values, [0.01, 0.99], weights=weights, method="inverted_cdf")
    # From both sides, so that an even number of rows has the usual median.
    lower_median = np.quantile(values, 0.5, weights=weights, method="inverted_cdf")
    upper_median = -np.quantile(-values, 0.5, weights=weights, method="inverted_cdf")
    median = (lower_median + upper_median) / 2
    return _Spread((values.min(), values.max()), (low, high), median, values, weights)


def _histogram(values: Array, weights: Array | None, low: float, high: float) -> Histogram:
    """Count the values in about `_BINS` equal bins from `low` to `high`."""
    edges: Array = np.linspace(low, high, _BINS + 1)
    if step := _rounding_step(values):  # each bin must hold equally many of the possible values
        width = step * math.ceil(round((high - low) / _BINS / step, 6))
        first = step * (math.floor(round(low / step, 6)) - 0.5)
        edges = np.arange(first, high + width, width)
    counts, _ = np.histogram(values, edges, weights=weights)
    return Histogram(edges, counts)


def _rounding_step(values: Array) -> float | None:
    """Return 1, 0.1 or 0.01, if the values are all rounded to that."""
    for decimals in range(3):
        if np.allclose(values, values.round(decimals), rtol=1e-7, atol=0):
            return 10.0**-decimals
    return None


def _round_values(low: float, high: float) -> Array:
    """Return a few evenly spaced values in a range, at a step of 1, 2 or 5 times a power of 10."""
    span = high - low
    power = 10.0 ** math.floor(math.log10(span / _MOST_ROUND_STEPS))
    steps = [factor * power for factor in (1, 2, 5, 10)]
    step = next(step for step in steps if span / step <= _MOST_ROUND_STEPS)
    multiples = np.arange(math.ceil(low / step), math.floor(high / step) + 1)
    return (multiples * step).round(12).clip(low, high)


def check_rebuilds(formula: Formula, submodel: Fit, rows: Any, fitted: Array | None) -> None:
    """Refuse a formula that cannot be trusted to give its columns at new values.

    From `rows` it must give the `fitted` columns, if those are known; and it must give a row's
    columns from that row alone.
    """
    from pandas import DataFrame

    names = [term.raw for term in submodel.terms]
    rows = DataFrame(rows)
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


def check_estimable(submodel: Fit, contrasts: Array, variable: str) -> None:
    """Refuse a curve unless either its coefficients or at least its contrasts are estimable."""
    has_all_coefficients = not np.isnan(submodel.numbers[0, :, 0]).any()
    if not (has_all_coefficients or _are_contrasts_estimable(submodel, contrasts)):
        raise ValueError(
            f"The terms of {variable!r} are not estimable: they duplicate others, or separate the "
            'outcomes. Use fewer; and for cr(), add constraints="center".'
        )


def _are_contrasts_estimable(submodel: Fit, contrasts: Array) -> bool:
    """Tell whether the contrasts lie in the design's row space and have a usable variance.

    A basis that duplicates the intercept leaves each coefficient open, but not a contrast.
    """
    if (
        submodel.cases is None
        or submodel.covariance is None
        or not np.isfinite(submodel.cases.design).all()
    ):
        return False
    centred = submodel.cases.design - submodel.cases.design.mean(axis=0)
    is_spanned = np.allclose(contrasts @ np.linalg.pinv(centred, 1e-9) @ centred, contrasts)
    variance = np.abs(_variances(contrasts, submodel.covariance[0])).max()
    is_bounded = variance < 100  # else the terms separate the outcomes
    is_above_rounding = np.abs(submodel.covariance).max() < 1e6 * variance
    return bool(is_spanned and is_bounded and is_above_rounding)


def _flat_and_linear_tests(fit: Fit, contrasts: Array, offsets: Array) -> tuple[float, float]:
    """Return the P values of Wald's tests that the curve is flat, and that it is straight.

    `contrasts` has a row for each point of the curve: its design columns less those of the
    reference value. `offsets` is each point's x less the reference value. Both P values are NaN if
    the fit has no covariance, and the second is if the terms cannot form a straight line, or can
    form nothing else.
    """
    if fit.covariance is None:
        return math.nan, math.nan
    # What is left of each column after its best straight line through the reference.
    slopes = offsets @ contrasts / (offsets @ offsets)
    departures = contrasts - np.outer(offsets, slopes)

    # On the contrasts' own scale, a departure that is only rounding error counts as none.
    scale = np.linalg.norm(contrasts, axis=0)
    scale[scale == 0] = 1
    overall_basis = _row_basis(contrasts, scale)
    nonlinear_basis = _row_basis(departures, scale)

    p_overall = _p_all_zero(fit, overall_basis)
    # Taking the line away removes one dimension only if the terms can form that line.
    allows_straight_line = len(nonlinear_basis) == len(overall_basis) - 1
    p_nonlinear = _p_all_zero(fit, nonlinear_basis) if allows_straight_line else math.nan
    return p_overall, p_nonlinear


def _row_basis(matrix: Array, scale: Array) -> Array:
    """Return a basis of a matrix's row space, judging its rank with columns divided by `scale`."""
    _, singular_values, directions = np.linalg.svd(matrix / scale, full_matrices=False)
    return np.asarray(directions[singular_values > 1e-9] * scale)


def _p_all_zero(submodel: Fit, contrasts: Array) -> float:
    """Test that independent contrasts of the coefficients are all 0; NaN if there are none."""
    assert submodel.coefficients is not None
    assert submodel.covariance is not None
    if not len(contrasts):
        return math.nan
    values = contrasts @ submodel.coefficients[0]
    covariance = contrasts @ submodel.covariance[0] @ contrasts.T
    return wald_p(values, covariance, submodel.df)
