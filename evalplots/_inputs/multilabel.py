"""Truth in which a case may have several labels, or none: a column of 0 and 1 for each."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from evalplots._inputs.arrays import JOIN_BATCHES, Column, read_column, reusable, to_numbers
from evalplots._inputs.classes import check_distinct, read_names
from evalplots._inputs.headers import are_unnamed, match_headers, stems
from evalplots._inputs.labels import Labels, as_labels, key_of, name_of
from evalplots._typing import Array
from evalplots._validation import listing

_SMALLEST_BATCH = 8
_ROUNDING_OF_A_TOTAL = 0.05  # of probabilities that were saved with few digits


@dataclass(frozen=True)
class Indicators(Column):
    """Multilabel data, in which `data` holds a column of booleans for each label."""


def read_truth(value: Any, name: str) -> Labels | Indicators:
    """Read labels, or multilabel indicators if rows of 0 and 1 are not all one-hot."""
    if isinstance(value, Labels | Indicators):
        return value
    value = reusable(value)
    column = read_column(value, name)
    if getattr(getattr(value, "dtype", None), "names", None):
        raise TypeError(f"{name} has fields. For survival data, pass ep.Censored(time, event).")
    if column.data.ndim == 2:
        data = to_numbers(column.data, name)
        missing = np.isnan(data).any(axis=1)
        complete_rows = data[~missing]
        is_binary = ((complete_rows == 0) | (complete_rows == 1)).all()
        if is_binary and (complete_rows.sum(axis=1) != 1).any():
            _check_not_batches(value, data.shape, name)
            mask: Any = missing if missing.any() else None
            return Indicators(name, data == 1, mask, column.index, column.headers)
    return as_labels(column, value)


def _check_not_batches(value: Any, shape: tuple[int, ...], name: str) -> None:
    """Refuse a list that seems to hold batches of labels, and not multilabel rows.

    A loop that appends each batch's labels to a list makes the same shape.
    """
    if not isinstance(value, list | tuple):
        return
    height, width = shape
    is_batch_size = width >= _SMALLEST_BATCH and width.bit_count() == 1  # 8, 16, 32, …
    is_narrow = width <= height or width < _SMALLEST_BATCH
    is_typed_out = isinstance(value[0], list | tuple) and is_narrow
    if is_batch_size or not is_typed_out:
        raise ValueError(
            f"{name} is a list of {height} runs of {width} labels. {JOIN_BATCHES} If "
            "each is one case's labels, join them with numpy.stack."
        )


def _column_order(truth: Column, other: Column) -> list[int]:
    """Return the column of `other` for each of the truth's: by name, if both have names."""
    positions = range(truth.data.shape[1])
    true_headers = truth.headers or positions
    other_headers = other.headers or positions
    only_one_is_named = are_unnamed(true_headers) != are_unnamed(other_headers)
    if only_one_is_named and set(true_headers) != set(other_headers):
        return list(positions)

    readings = (
        match_headers(other_headers, dict(zip(true_stems, positions, strict=True)))
        for true_stems in stems(true_headers)
    )
    places = min(readings, key=lambda reading: reading.count(None))
    if set(places) == set(positions):
        return list(np.argsort(places))
    if set(places) != {None}:
        raise ValueError(
            f"The columns of {truth.name} ({listing(true_headers)}) and of {other.name} "
            f"({listing(other_headers)}) agree only in part. Name them alike, or pass .to_numpy()."
        )
    return list(positions)


def as_indicators(column: Column) -> Column:
    """Turn labels that came as one-hot rows back into columns; leave others as they are."""
    if isinstance(column, Labels) and column.one_hot:
        data = np.array(column.levels)[column.data, None] == np.array(column.order)
        return Indicators(column.name, data, headers=column.headers)
    return column


def are_separate_probabilities(table: Array) -> bool:
    """Whether columns lie from 0 to 1 but do not share out one probability, as sigmoids do not."""
    are_probabilities = np.nanmin(table) >= 0 and np.nanmax(table) <= 1
    excess = np.abs(table.sum(axis=1) - 1)
    return bool(are_probabilities and np.nanmax(excess) > _ROUNDING_OF_A_TOTAL)


def by_label(truth: Column, other: Column, classes: Any) -> dict[str, tuple[Array, Array]]:
    """Each label's column of the truth and of the predictions, matched by name if both have one."""
    truth, other = as_indicators(truth), as_indicators(other)
    if truth.data.shape != other.data.shape:
        raise ValueError(
            f"With several labels a case, {truth.name} and {other.name} each need a column for "
            f"every label; got shapes {truth.data.shape} and {other.data.shape}."
        )
    width = truth.data.shape[1]
    true_keys = [key_of(header) for header in truth.headers or range(width)]
    order = _column_order(truth, other)
    true_data = truth.data
    other_data = other.data[:, order]

    if truth.headers:
        labels = list(truth.headers)
    else:
        other_headers = other.headers or range(width)
        labels = [other_headers[column] for column in order]
    if isinstance(classes, Mapping):
        labels = _renamed(labels, true_keys, classes)
    elif classes is not None:
        labels = read_names(classes, "classes", width)
        if set(map(key_of, labels)) == set(true_keys):  # the columns' own names, in another order
            order = [true_keys.index(key_of(label)) for label in labels]
            true_data = true_data[:, order]
            other_data = other_data[:, order]

    names = [name_of(label) for label in labels]
    check_distinct(names, "The list of labels")
    return {name: (true_data[:, i], other_data[:, i]) for i, name in enumerate(names)}


def _renamed(labels: list[Any], true_keys: list[Any], classes: Mapping[Any, Any]) -> list[Any]:
    """Rename the labels that `classes` has, either as themselves or by their column's key."""
    new_names = {key_of(label): name for label, name in classes.items()}
    unknown = new_names.keys() - {*map(key_of, labels), *true_keys}
    if unknown:
        raise ValueError(f"classes= has {listing(unknown)}; the labels are {listing(labels)}.")
    renamed = []
    for label, true_key in zip(labels, true_keys, strict=True):
        key = key_of(label) if key_of(label) in new_names else true_key
        renamed.append(new_names.get(key, label))
    return renamed
