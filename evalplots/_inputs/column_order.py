"""Whether the columns of scores fit the truth far better in another order of the classes."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from evalplots._inputs.arrays import parse_number
from evalplots._inputs.labels import Labels, sort_keys
from evalplots._inputs.predictions import Scores
from evalplots._typing import Array

_LOG_RARITY = 5.3  # log 200: chance may beat an assumed order less than once in 200 times


class _Candidate(NamedTuple):
    """An order of the classes to try."""

    order: list[Any]
    log_choices: float = 0  # the logarithm of the number of orders that it was picked from


def better_order(
    scores: Scores, truth: Labels, keys: list[Any], rival: list[Any]
) -> list[Any] | None:
    """Return an order of the columns' classes that fits far better than `keys`, or None.

    An order fits as well as the sum of each row's standardised score for its true class. `rival`
    is an order that the caller has a reason to suspect.
    """
    column_of = {key: column for column, key in enumerate(keys)}
    codes = truth.recode([column_of[key] for key in truth.keys])
    data = scores.by_class
    means, deviations = np.empty((2, len(keys)))
    sums = np.empty((len(keys), len(keys)))
    with np.errstate(all="ignore"):
        for place, scattered in enumerate(data.T):
            column = scattered.astype(float)  # gathered once, which is most of the work
            means[place] = column.mean()
            deviations[place] = column.std()
            sums[:, place] = np.bincount(codes, column, len(keys))
        class_sizes = np.bincount(codes, minlength=len(keys))
        fit = np.nan_to_num((sums - np.outer(class_sizes, means)) / deviations)  # class × column
    if (fit.diagonal() >= fit.max(axis=1)).all():
        return None

    def standardised(columns: Array) -> Array:
        """Return each row's z-score in the column that `columns` gives for that row."""
        with np.errstate(all="ignore"):
            picked = data[np.arange(len(data)), columns]
            return np.asarray(np.nan_to_num((picked - means[columns]) / deviations[columns]))

    assumed = standardised(codes)
    for order, log_choices in _candidates(keys, rival, fit):
        new_columns = np.array([order.index(key) for key in keys])
        gain = standardised(new_columns[codes]) - assumed
        # Hoeffding's bound for gains of random sign, with a union bound over the choices.
        chance_bound = math.sqrt(2 * (log_choices + _LOG_RARITY) * (gain @ gain))
        if gain.sum() > chance_bound:
            return order
    return None


def _candidates(keys: list[Any], rival: list[Any], fit: Array) -> Iterator[_Candidate]:
    """Yield the order that fits best, the rival, and the two ways to sort the keys.

    `fit` says how well each class (row) goes with each column of scores.
    """
    from scipy.optimize import linear_sum_assignment

    _, column_of_class = linear_sum_assignment(fit, maximize=True)
    class_of_column = np.argsort(column_of_class)
    moved = np.count_nonzero(class_of_column != np.arange(len(keys)))
    choices = max(math.perm(len(keys), moved) // 2, 1)
    yield _Candidate([keys[i] for i in class_of_column], math.log(choices))
    yield _Candidate(rival)
    yield _Candidate(sort_keys(keys))
    yield _Candidate(sorted(keys, key=lambda key: parse_number(str(key))))  # "10" after "9"
