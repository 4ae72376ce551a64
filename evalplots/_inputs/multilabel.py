"""Truth in which a case may have several labels, or none: a column of 0 and 1 for each."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evalplots._inputs.arrays import JOIN_BATCHES, Column, read_column, reusable, to_numbers
from evalplots._inputs.classes import check_distinct, read_names
from evalplots._inputs.headers import are_unnamed, match_headers, stems
from evalplots._inputs.labels import Labels, as_labels, key_of, name_of
from evalplots._typing import Array
from evalplots._validation import listing


@dataclass(frozen=True)
class Indicators(Column):
    """`data` holds booleans, a column for each label."""


def read_truth(value: Any, name: str) -> Labels | Indicators:
    """One-hot rows are plain labels."""
    if isinstance(value, Labels | Indicators):
        return value
    value = reusable(value)
    column = read_column(value, name)
    if getattr(getattr(value, "dtype", None), "names", None):
        raise TypeError(f"{name} has fields. For survival data, pass ep.Censored(time, event).")
    if column.data.ndim == 2:
        data = to_numbers(column.data, name)
        missing = np.isnan(data).any(axis=1)
        rows = data[~missing]
        if ((rows == 0) | (rows == 1)).all() and (rows.sum(axis=1) != 1).any():
            _check_not_batches(value, data.shape, name)
            mask: Any = missing if missing.any() else None
            return Indicators(name, data == 1, mask, column.index, column.headers)
    return as_labels(column, value)


def _check_not_batches(value: Any, shape: tuple[int, ...], name: str) -> None:
    """A loop that appends each batch's labels to a list makes the same shape as multilabel rows."""
    if isinstance(value, list | tuple):
        is_batch_size = shape[1] >= 8 and shape[1].bit_count() == 1  # 8, 16, 32, …
        typed_out = isinstance(value[0], list | tuple) and shape[1] <= max(shape[0], 7)
        if is_batch_size or not typed_out:
            raise ValueError(
                f"{name} is a list of {shape[0]} runs of {shape[1]} labels. {JOIN_BATCHES} If "
                "each is one case's labels, join them with numpy.stack."
            )


def _column_order(truth: Column, other: Column) -> list[int]:
    """The column of `other` for each of the truth's: by name, if both have names."""
    width = truth.data.shape[1]
    own, theirs = (c.headers or range(width) for c in (truth, other))
    named = are_unnamed(own) == are_unnamed(theirs) or set(own) == set(theirs)
    readings = (match_headers(theirs, dict(zip(s, range(width), strict=True))) for s in stems(own))
    places: list[Any] = (
        min(readings, key=lambda found: found.count(None)) if named else [None] * width
    )
    if set(places) == set(range(width)):
        return list(np.argsort(places))
    if set(places) != {None}:
        raise ValueError(
            f"The columns of {truth.name} ({listing(own)}) and of {other.name} "
            f"({listing(theirs)}) agree only in part. Name them alike, or pass .to_numpy()."
        )
    return list(range(width))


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
    own = list(map(key_of, truth.headers or range(width)))
    other = replace(other, data=other.data[:, (order := _column_order(truth, other))])
    names: Any = truth.headers or [(other.headers or range(width))[i] for i in order]
    if isinstance(classes, Mapping):
        renamed = {key_of(value): name for value, name in classes.items()}
        if unknown := renamed.keys() - {*map(key_of, names), *own}:
            raise ValueError(f"classes= has {listing(unknown)}; the labels are {listing(names)}.")
        names = [renamed.get(key_of(n), renamed.get(k, n)) for n, k in zip(names, own, strict=True)]
    elif classes is not None:
        given = read_names(classes, "classes", width)
        if set(map(key_of, given)) == set(own):  # the columns' own names, in another order
            order = [own.index(key_of(name)) for name in given]
            truth, other = (replace(c, data=c.data[:, order]) for c in (truth, other))
        names = given
    names = list(map(name_of, names))
    check_distinct(names, "The list of labels")
    return dict(zip(names, zip(truth.data.T, other.data.T, strict=True), strict=True))
