"""Outcomes that are numbers, and each row's prediction of one."""

import zlib
from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np

from evalplots._inputs.arrays import (
    Column,
    is_missing,
    is_pandas,
    read_column,
    read_numbers,
    reusable,
)
from evalplots._inputs.frames import NamesColumns
from evalplots._inputs.labels import FOR_CONTINUOUS
from evalplots._inputs.predictions import ask, check_x_is_used, is_estimator
from evalplots._inputs.row_options import RowOptions
from evalplots._inputs.samples import Sample, Weights
from evalplots._inputs.statsmodels_fit import as_estimator
from evalplots._typing import Array, Data


@dataclass(frozen=True, eq=False)
class Continuous(NamesColumns):
    """An outcome that is a number, which stands for `y_true`.

    It is needed only where the values are whole numbers, which could also be classes.

    Parameters
    ----------
    values : array-like or str
        Each case's observed value; or a column of ``data=``.
    unit : str, optional
        That of the values, such as "mmHg", for figures and tables.

    Examples
    --------
    >>> ep.metrics.regression(ep.Continuous([120, 135, 150]), [122, 131, 153]).mae.value
    3.0
    """

    values: Data | str
    _: KW_ONLY
    unit: str | None = None
    _columns = ("values",)

    def __post_init__(self) -> None:
        object.__setattr__(self, "values", reusable(self.values))
        if not isinstance(self.unit, str | None):
            raise TypeError(f'unit must be text, such as "mmHg"; got {self.unit!r}.')

    def __array__(self, dtype: Any = None, copy: Any = None) -> Array:
        """Whatever reads it as plain labels would take each value for a class."""
        raise TypeError(REFUSAL)


_NEARLY_ALL = 0.9
_MOST_CLASSES = 20
_FEWEST = 5  # rows in a fold
_ROUNDING_OF_A_FIT = 1e-13  # relative to the largest value
_ROUNDING_OF_ONE_VALUE = 4 * float(np.finfo(float).eps)  # relative to that value
_LEAST_OF_RANGE = 1e-6  # an error of this share of the range is real, however large an offset is
REFUSAL = f"This is for classes, and y_true is a continuous outcome. Use {FOR_CONTINUOUS}."


def is_continuous(y_true: Any) -> bool:
    """Return whether the truth is a `Continuous`, or one column of numbers that are not all whole.

    An iterator is used up: see `reusable`.
    """
    if isinstance(y_true, Continuous):
        return True
    try:
        values = read_numbers(y_true, "y_true").data
    except (TypeError, ValueError):  # such as text, or a censored outcome
        return False
    if values.ndim != 1 or values.dtype.kind != "f":
        return False
    fractions, _ = np.modf(values)
    return bool((np.abs(fractions) > 0).any())


def is_regression(y_true: Any, predictions: Iterable[Any], rows: RowOptions) -> bool:
    """Return whether a call that takes either kind of outcome is about a continuous one.

    Without `Continuous`, it is not if `classes=` lists the values, or if the predictions look like
    true labels, as they do when a classifier's scores and the truth have changed places.
    """
    if isinstance(y_true, Continuous):
        return True
    if rows.classes is not None or not is_continuous(y_true):
        return False
    observed = read_numbers(y_true, "y_true").data
    are_probabilities = 0 <= np.nanmin(observed) <= np.nanmax(observed) <= 1
    if are_probabilities and np.isin(observed, (0, 1)).mean() > _NEARLY_ALL:
        return False  # labels, with a few slips
    most_labels = _MOST_CLASSES if are_probabilities else 2
    return not all(_looks_like_labels(prediction, most_labels) for prediction in predictions)


def _looks_like_labels(prediction: Any, most: int) -> bool:
    """Return whether a model is a classifier, or gives text, or from 2 to `most` whole numbers."""
    if is_estimator(prediction):
        return hasattr(prediction, "classes_")
    if is_continuous(prediction):
        return False
    values = set(read_column(prediction, "The predictions").data.ravel().tolist())
    known = [value for value in values if not is_missing(value)]
    return 2 <= len(known) <= most or all(isinstance(value, str) for value in known)


def check_parts_have_errors(weights: Weights, parts: Iterable[Array], option: str) -> None:
    """Refuse levels or folds, given by their rows, on which no error can be measured."""
    parts = list(parts)
    if weights.weight is not None and not all(weights.weight[rows].any() for rows in parts):
        raise ValueError(
            f"sample_weight is zero in every row of a part of {option}=. Drop its rows."
        )
    if option == "folds" and weights.counts is None and np.median(list(map(len, parts))) < _FEWEST:
        raise ValueError(
            f"Most folds have under {_FEWEST} rows, and there a fold's RMSE is too low and its R² "
            "means little. Leave out folds=, and the out-of-fold predictions are pooled."
        )


def rounding_error_of(observed: Array) -> float:
    """Return the largest error in a prediction of these values that is put down to rounding."""
    low, high = float(observed.min()), float(observed.max())
    error = _ROUNDING_OF_A_FIT * max(abs(low), abs(high))
    if high == low:
        return error
    return min(error, _LEAST_OF_RANGE * (high - low))


def without_rounding_error(predicted: Array, observed: Array) -> Array:
    """Return the predictions, with the observed value for each that misses it only by rounding.

    Unless all rows are that close, each is judged by its own size, so that small values keep
    their errors beside large ones.
    """
    errors = np.abs(predicted - observed)
    is_exact = errors <= rounding_error_of(observed)
    if not is_exact.any():
        return predicted
    if not is_exact.all():
        is_exact &= errors <= _ROUNDING_OF_ONE_VALUE * np.abs(observed)
    return np.where(is_exact, observed, predicted)


@dataclass(frozen=True, eq=False)
class PairedValues:
    """Each row's observed value and one model's prediction, as finite floats."""

    observed: Array
    predicted: Array
    weights: Weights

    @property
    def errors(self) -> Array:
        """Each row's prediction less its observed value."""
        return np.asarray(self.predicted - self.observed)

    def take(self, rows: Array) -> "PairedValues":
        """Return these rows alone."""
        return PairedValues(self.observed[rows], self.predicted[rows], self.weights.take(rows))

    def with_weight(self) -> "PairedValues":
        """Return the rows that have any weight, so that no other counts as a case or a group."""
        weight = self.weights.weight
        if weight is None or weight.all():
            return self
        return self.take(weight > 0)

    @property
    def sample(self) -> Sample:
        """The cases as a caption states them, with checksums of the truth and the predictions."""
        truth = zlib.crc32(np.ascontiguousarray(self.observed).data)
        checksum = zlib.crc32(np.ascontiguousarray(self.predicted).data, truth)
        return self.weights.sample(len(self.observed))._replace(truth=truth, checksum=checksum)


def read_observed(y_true: Any, name: str = "y_true") -> Column:
    """Read the observed values, with or without `Continuous` around them."""
    values = y_true.values if isinstance(y_true, Continuous) else y_true
    return _one_finite_column(read_numbers(values, name))


def read_predictions(y_pred: Any, name: str, X: Any) -> Column:
    """Read predicted values, or ask an estimator for those of X."""
    if isinstance(y_pred, Column):  # which a report has read for all its panels
        return y_pred
    if not is_estimator(y_pred):
        check_x_is_used(X, [y_pred])
        return read_observed(y_pred, name)
    if type(y_pred).__module__.startswith("statsmodels"):
        raise TypeError(
            f"{name} is a statsmodels fit, whose predict() may leave out an exposure or random "
            "effects, or be on a transformed scale. Pass its predictions, such as fit.fittedvalues "
            "or fit.predict(X)."
        )
    predicted = ask(as_estimator(y_pred, name), "predict", X, name)
    column = _one_finite_column(read_numbers(predicted, f"{name} (on X)"))
    return replace(column, index=X.index if is_pandas(X) else None)


def read_paired_values(y_true: Any, y_pred: Any, rows: RowOptions) -> PairedValues:
    """Read the truth and one model's predictions, as copies that a result may keep."""
    columns = [read_observed(y_true), read_predictions(y_pred, "y_pred", rows.X)]
    (observed, predicted), _, weights = rows.pair(columns)
    truth = observed.data.astype(float)
    predictions = without_rounding_error(predicted.data.astype(float), truth)
    return PairedValues(truth, predictions, weights.copy())


def _one_finite_column(column: Column) -> Column:
    """Return the column, and refuse several outputs and infinite values."""
    if column.data.ndim != 1:
        raise ValueError(
            f"{column.name} has {column.data.shape[1]} columns. For a model with several outputs, "
            "pass one output at a time."
        )
    is_infinite = np.isinf(column.data)
    if is_infinite.any():
        raise ValueError(f"{column.name} is infinite at position {is_infinite.argmax()}.")
    return column
