"""Truth in which a case may have several labels, or none: a column of 0 and 1 for each."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evalplots._common import Array, listing
from evalplots._inputs.classes import check_distinct, read_names
from evalplots._inputs.columns import Column, read_column, to_numbers
from evalplots._inputs.labels import Labels, as_labels, key_of, name_of


@dataclass(frozen=True)
class Indicators(Column):
    """`data` holds booleans, a column for each label."""


def read_truth(value: Any, name: str) -> Labels | Indicators:
    """One-hot rows are plain labels."""
    column = read_column(value, name)
    if column.data.ndim == 2:
        data = to_numbers(column.data, name)
        missing = np.isnan(data).any(axis=1)
        rows = data[~missing]
        if ((rows == 0) | (rows == 1)).all() and (rows.sum(axis=1) != 1).any():
            mask: Any = missing if missing.any() else None
            return Indicators(name, data == 1, mask, column.index, column.headers)
    return as_labels(column, value)


def as_indicators(column: Column) -> Column:
    if isinstance(column, Labels) and column.one_hot:
        data = np.array(column.levels)[column.data, None] == np.array(column.order)
        return Indicators(column.name, data, headers=column.headers)
    return column


def by_label(truth: Column, other: Column, classes: Any) -> dict[str, tuple[Array, Array]]:
    """Each label's column of the truth and of the predictions, matched by name if both have one."""
    truth, other = as_indicators(truth), as_indicators(other)
    if truth.data.shape != other.data.shape:
        raise ValueError(
            f"With several labels a case, {truth.name} and {other.name} each need a column for "
            f"every label; got shapes {truth.data.shape} and {other.data.shape}."
        )
    width = truth.data.shape[1]
    own, theirs = (list(map(key_of, c.headers or range(width))) for c in (truth, other))
    if set(own) == set(theirs) and len(set(own)) == width:
        other = replace(other, data=other.data[:, [theirs.index(key) for key in own]])
    elif truth.headers and other.headers and set(own) & set(theirs):
        raise ValueError(
            f"The columns of {truth.name} ({listing(own)}) and of {other.name} "
            f"({listing(theirs)}) agree only in part. Name them alike, or pass .to_numpy()."
        )
    names: Any = truth.headers or other.headers or range(width)
    if isinstance(classes, Mapping):
        names = [classes.get(name, name) for name in names]
    elif classes is not None:
        given = read_names(classes, "classes", width)
        if set(map(key_of, given)) == set(own):  # the columns' own names, in another order
            order = [own.index(key_of(name)) for name in given]
            truth, other = (replace(c, data=c.data[:, order]) for c in (truth, other))
        names = given
    names = list(map(name_of, names))
    check_distinct(names, "The list of labels")
    return dict(zip(names, zip(truth.data.T, other.data.T, strict=True), strict=True))
