"""The measures of predicted numbers, each with how much a unit of a row's weight moves it."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from evalplots._inputs.continuous import PairedValues, rounding_error_of
from evalplots._inputs.options import Confidence
from evalplots._stats.spread import NORMAL_95, centred, is_constant, variance_of_one_case
from evalplots._typing import Array
from evalplots.metrics._estimates.losses import total_weight
from evalplots.metrics._estimates.regression_intervals import INTERVALS
from evalplots.metrics._result import Estimate, estimate

_FEWEST_CASES = 3  # for an interval
# The columns that each measure's interval needs to vary.
_MUST_VARY = {
    "r2": ("observed",),
    "slope": ("predicted", "observed"),
    "ccc": ("observed", "predicted"),
}
_ROUNDING_OF_A_BIAS = 1e-11
_LEAST_OF_AN_ERROR = 1e-6  # a bias of this share of the largest error is always real


class Linearised(NamedTuple):
    """A measure's value, and each row's influence on it. Both are NaN if it is undefined."""

    value: float
    influence: Array


def _mean(values: Array, cases: PairedValues) -> Linearised:
    """The weighted mean of a value for each row."""
    mean = float(np.average(values, weights=cases.weights.weight_sum))
    influence = values - mean
    influence /= total_weight(cases.weights, len(values))
    return Linearised(mean, influence)


def _covariance(first: Array, second: Array, cases: PairedValues) -> Linearised:
    """The weighted covariance of two centred columns, with the divisor n."""
    return _mean(first * second, cases)


def _undefined(rows: int) -> Linearised:
    """A measure that has no value."""
    return Linearised(math.nan, np.full(rows, np.nan))


def _ratio(top: Linearised, bottom: Linearised) -> Linearised:
    """One measure over another."""
    if not bottom.value:
        return _undefined(len(top.influence))
    ratio = top.value / bottom.value
    return Linearised(ratio, (top.influence - ratio * bottom.influence) / bottom.value)


def _root(square: Linearised) -> Linearised:
    """The square root of a measure."""
    root = math.sqrt(square.value)
    return Linearised(root, square.influence / (2 * root or 1))


def rmse(cases: PairedValues) -> Linearised:
    """The root of the mean squared error."""
    return _root(_mean(cases.errors**2, cases))


def mae(cases: PairedValues) -> Linearised:
    """The mean absolute error."""
    return _mean(np.abs(cases.errors), cases)


def r2(cases: PairedValues) -> Linearised:
    """One less the mean squared error over the variance of the truth."""
    observed = centred(cases.observed, cases.weights)
    variance = _covariance(observed, observed, cases)
    unexplained = _ratio(_mean(cases.errors**2, cases), variance)
    return Linearised(1 - unexplained.value, -unexplained.influence)


def bias(cases: PairedValues) -> Linearised:
    """The mean of the predicted less the observed value."""
    return _mean(cases.errors, cases)


def slope(cases: PairedValues) -> Linearised:
    """The slope of the least-squares line of the observed on the predicted values."""
    observed = centred(cases.observed, cases.weights)
    predicted = centred(cases.predicted, cases.weights)
    return _ratio(_covariance(observed, predicted, cases), _covariance(predicted, predicted, cases))


def ccc(cases: PairedValues) -> Linearised:
    """Lin's concordance correlation."""
    observed = centred(cases.observed, cases.weights)
    predicted = centred(cases.predicted, cases.weights)
    if not (observed.any() or predicted.any()):
        return _undefined(len(observed))
    covariance = _covariance(observed, predicted, cases)
    twice = Linearised(2 * covariance.value, 2 * covariance.influence)
    squared_error = _mean(cases.errors**2, cases)
    total = Linearised(twice.value + squared_error.value, twice.influence + squared_error.influence)
    return _ratio(twice, total)


def _limit(cases: PairedValues, side: int) -> Linearised:
    """A limit of agreement: the lower for a `side` of −1, and the upper for 1."""
    errors = centred(cases.errors, cases.weights)
    variance = variance_of_one_case(errors, cases.weights)
    if math.isnan(variance):
        return _undefined(len(errors))
    mean = bias(cases)
    if variance == 0:
        return mean
    # The allowance for the sample's size and for its groups is taken as a fixed factor.
    plain_sd = _root(_covariance(errors, errors, cases))
    reach = side * NORMAL_95 * math.sqrt(variance)
    influence = mean.influence + plain_sd.influence * (reach / plain_sd.value)
    return Linearised(mean.value + reach, influence)


MEASURES: dict[str, Callable[[PairedValues], Linearised]] = {
    "rmse": rmse,
    "mae": mae,
    "r2": r2,
    "bias": bias,
    "slope": slope,
    "ccc": ccc,
    "lower_limit": lambda cases: _limit(cases, -1),
    "upper_limit": lambda cases: _limit(cases, 1),
}


def regression_estimate(name: str, cases: PairedValues, confidence: Confidence) -> Estimate:
    """The measure of this name, with its interval; or with the reason why it lacks either."""
    cases = cases.with_weight()
    value = MEASURES[name](cases).value
    if math.isnan(value):
        return Estimate(value, _withheld=_why_no_interval(name, cases))
    if name == "bias" and _is_rounding_error(value, cases):
        value = 0.0  # as a least-squares fit has on its own rows
    if confidence.level is None:
        return Estimate(value)
    if _has_too_few(cases):
        return Estimate(value, _withheld=_why_no_interval(name, cases))
    with np.errstate(divide="ignore", invalid="ignore"):  # degenerate data give NaN limits
        low, high, method = INTERVALS[name](value, cases, confidence)
    if math.isnan(low) or math.isnan(high):
        return Estimate(value, _withheld=_why_no_interval(name, cases))
    return estimate(value, (low, high), method + cases.weights.note, confidence.level)


def _is_rounding_error(mean_error: float, cases: PairedValues) -> bool:
    """Whether the errors cancel but for rounding, in themselves or in the outcome."""
    largest = float(np.abs(cases.errors).max())
    of_outcome = min(rounding_error_of(cases.observed), _LEAST_OF_AN_ERROR * largest)
    return abs(mean_error) < max(_ROUNDING_OF_A_BIAS * largest, of_outcome)


def _has_too_few(cases: PairedValues) -> bool:
    """Whether the cases, or their groups, are too few for any interval."""
    groups = cases.weights.groups
    if groups is None:
        return _count(cases) < _FEWEST_CASES
    return int(groups.max()) + 1 < _FEWEST_CASES


def _count(cases: PairedValues) -> float:
    """The number of cases that the rows stand for."""
    counts = cases.weights.counts
    return len(cases.observed) if counts is None else float(counts.sum())


def _why_no_interval(name: str, cases: PairedValues) -> str:
    """The reason why a measure has no interval, or no value."""
    if _count(cases) < _FEWEST_CASES:
        return "too few cases"
    for column in _MUST_VARY.get(name, ()):
        if is_constant(getattr(cases, column)):
            return f"the {column} values are constant"
    if not cases.errors.any():
        return "the predictions are perfect"
    if is_constant(cases.errors):
        return "the errors are all equal"
    if _has_too_few(cases):
        return "too few groups"
    if name in _MUST_VARY and _lie_on_a_line(cases):
        return "the points lie on a line"
    return "too few cases differ from the rest"


def _lie_on_a_line(cases: PairedValues) -> bool:
    """Whether the observed values are a linear function of predictions that vary."""
    predicted = centred(cases.predicted, cases.weights)
    fitted = slope(cases).value * predicted
    observed = centred(cases.observed, cases.weights)
    return bool(np.abs(observed - fitted).max() <= 1e-12 * np.abs(observed).max())
