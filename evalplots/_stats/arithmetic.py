"""Sums of products; and division and means that are quietly NaN where they are undefined."""

from typing import Any

import numpy as np

from evalplots._typing import Array


def dot(first: Array, second: Array) -> float:
    """The sum of two vectors' products. `@` would wake BLAS's threads, which then spin."""
    return float(np.einsum("i,i", first, second))


def divide(numerator: Any, denominator: Any) -> Array:
    """A ratio that is quietly NaN where it is 0/0."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray(np.true_divide(numerator, denominator))


def mean_of_defined(values: Array, weights: Any = 1.0) -> Array:
    """The mean along the last axis, leaving out NaN."""
    weights = np.where(np.isnan(values), 0, weights)
    return divide(np.nansum(values * weights, axis=-1), weights.sum(axis=-1))


def as_counts(weight_sum: Array) -> Array:
    """The totals as integers if all of them are whole numbers, and otherwise unchanged."""
    is_exact = weight_sum.max(initial=0) < 2**53  # past that, every float looks whole
    if is_exact and not (weight_sum % 1).any():
        return weight_sum.astype(np.int64)
    return weight_sum
