"""Lists of batches, as a training loop gathers them, joined into one array for each argument."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from evalplots._inputs.arrays import is_pandas, to_array

# A list of shorter lists may be each case's own labels, or a table that was typed out.
_SMALLEST_TYPED_BATCH = 8


def joined_batches(columns: Mapping[str, Any]) -> dict[str, Any]:
    """Return those of a call's columns, by argument, that are lists of batches, each joined.

    A list of equally long vectors may as well have a row for each case. It is joined only if
    another argument, or its own values, show that it cannot.
    """
    values = _by_place(columns)
    sizes = {
        place: batch_sizes for place, value in values.items() if (batch_sizes := _sizes(value))
    }
    if not sizes:
        return {}
    whole_lengths = {_length(value) for place, value in values.items() if place not in sizes}
    whole_lengths.discard(None)
    if whole_lengths:
        places = [
            place
            for place, batches in sizes.items()
            if sum(batches) in whole_lengths and len(batches) not in whole_lengths
        ]
    else:
        are_alike = len(sizes) > 1 and len(set(sizes.values())) == 1
        is_sure = are_alike and any(_must_be_batches(values[place], place[0]) for place in sizes)
        places = list(sizes) if is_sure else []

    joined: dict[str, Any] = {}
    for argument, model in places:
        batches = [to_array(batch, argument) for batch in values[argument, model]]
        if len({batch.shape[1:] for batch in batches}) > 1:
            continue  # the reader of the argument says what is wrong
        if model is None:
            joined[argument] = np.concatenate(batches)
        else:
            joined.setdefault(argument, dict(columns[argument]))[model] = np.concatenate(batches)
    return joined


def _by_place(columns: Mapping[str, Any]) -> dict[tuple[str, Any], Any]:
    """Return each column under its argument and, in a mapping of models, its model; else None."""
    values: dict[tuple[str, Any], Any] = {}
    for argument, value in columns.items():
        if isinstance(value, Mapping):
            values |= {(argument, model): column for model, column in value.items()}
        else:
            values[argument, None] = value
    return values


def _sizes(value: Any) -> tuple[int, ...] | None:
    """Return the length of each item of a list that may hold batches; None for anything else."""
    if not isinstance(value, list | tuple) or not value or _length(value[0]) is None:
        return None
    if isinstance(value[0], list | tuple) and len(value[0]) < _SMALLEST_TYPED_BATCH:
        return None
    sizes = [_length(item) for item in value]
    return tuple(size for size in sizes if size is not None) if None not in sizes else None


def _length(value: Any) -> int | None:
    """Return the number of rows of a list, array, tensor or frame; None for anything else."""
    if isinstance(value, list | tuple):
        return len(value)
    shape: tuple[int, ...] = getattr(value, "shape", ())
    return int(shape[0]) if len(shape) else None


def _must_be_batches(items: Any, argument: str) -> bool:
    """Whether a list of arrays cannot have one case in each."""
    if len(items) == 1 or len(set(map(len, items))) > 1 or is_pandas(items[0]):
        return True
    first = to_array(items[0], argument)
    if first.ndim > 1:
        return True
    # A case's row of the truth holds nothing but 0 and 1.
    return argument == "y_true" and any(_has_other_labels(item) for item in items)


def _has_other_labels(batch: Any) -> bool:
    """Whether true labels include a word, or a whole number other than 0 and 1."""
    labels = to_array(batch, "y_true")
    if labels.dtype.kind == "f":
        return bool((labels % 1 == 0).all() and (labels > 1).any())
    return bool(labels.dtype.kind != "b" and not np.isin(labels, (0, 1)).all())
