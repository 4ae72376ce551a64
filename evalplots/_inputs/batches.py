"""Lists of batches, as a training loop gathers them, joined into one array for each argument."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from evalplots._inputs.arrays import JOIN_BATCHES, is_pandas, to_array
from evalplots._inputs.labels import PADDING

# A list of shorter lists may be each case's own labels, or a table that was typed out.
_SMALLEST_TYPED_BATCH = 8
_BATCHES_TO_PEEK_AT = 50
_MULTILABEL_VALUES = {0, 1, -1, PADDING}  # that a case's row of the truth may hold

Sizes = tuple[int, ...]


def joined_batches(columns: Mapping[str, Any]) -> dict[str, Any]:
    """Return a call's columns, by argument, with each list of batches joined.

    A list of vectors may as well have a row for each case. So it is joined only if its batches
    together are as long as a plain column of the call, or if the truth cannot be anything else.
    """
    every_column = [column for value in columns.values() for column in _columns_in(value)]
    lists = [column for column in every_column if _sizes(column)]
    if not lists:
        return dict(columns)
    plain_lengths = {_length(column) for column in every_column if not _sizes(column)} - {None}
    truth = columns.get("y_true")
    are_all_batches = not plain_lengths and _must_be_batches(truth, lists)

    if not plain_lengths and not are_all_batches:
        _check_not_one_hot_by_chance(truth, lists)

    def joined(value: Any, argument: str) -> Any:
        if isinstance(value, Mapping):
            if not any(map(_sizes, value.values())):
                return value
            return {model: joined(column, argument) for model, column in value.items()}
        sizes = _sizes(value)
        fills_a_column = sum(sizes) in plain_lengths and len(sizes) not in plain_lengths
        if sizes and (are_all_batches or fills_a_column):
            return _concatenated(value, argument)
        return value

    return {argument: joined(value, argument) for argument, value in columns.items()}


def _columns_in(value: Any) -> list[Any]:
    """Return each model's column of a mapping, or else the one column."""
    return list(value.values()) if isinstance(value, Mapping) else [value]


def _concatenated(batches: Any, argument: str) -> Any:
    """Join batches. Those of different widths stay a list, whose reader says what is wrong."""
    if all(map(is_pandas, batches)):
        from pandas import concat

        return concat(batches)  # which keeps the index, and matches the columns by name
    arrays = [np.atleast_1d(to_array(batch, argument)) for batch in batches]
    if len({array.shape[1:] for array in arrays}) > 1:
        return batches
    return np.concatenate(arrays)


def _sizes(value: Any) -> Sizes:
    """Return the length of each item of a list that may hold batches; nothing for anything else."""
    if not isinstance(value, list | tuple) or not value or _length(value[0]) is None:
        return ()
    if isinstance(value[0], list | tuple) and len(value[0]) < _SMALLEST_TYPED_BATCH:
        return ()
    return tuple(_length(item) or 1 for item in value)  # a last batch of one may be squeezed


def _length(value: Any) -> int | None:
    """Return the number of rows of a list, array, tensor or frame; None for anything else."""
    if isinstance(value, list | tuple):
        return len(value)
    shape: tuple[int, ...] = getattr(value, "shape", ())
    return int(shape[0]) if len(shape) else None


def _must_be_batches(truth: Any, lists: list[Any]) -> bool:
    """Whether the truth and the other `lists` of a call cannot have one case in each item."""
    sizes = _sizes(truth)
    if len(lists) < 2 or any(_sizes(column) != sizes for column in lists):
        return False
    if len(sizes) == 1 or is_pandas(truth[0]):
        return True
    is_ragged = len(set(sizes)) > 1
    batches = [np.atleast_1d(to_array(batch, "y_true")) for batch in truth[:_BATCHES_TO_PEEK_AT]]
    if batches[0].ndim > 1:
        are_square_masks = not is_ragged and batches[0].shape == (sizes[0], sizes[0])
        return not are_square_masks
    if any(to_array(column[0], "The predictions").ndim > 1 for column in lists):
        return True

    # One case's own set of labels has none twice, and its row of indicators has few values.
    label_sets = [set(batch.tolist()) for batch in batches]
    repeats_a_label = any(
        len(labels) < size for labels, size in zip(label_sets, sizes, strict=False)
    )
    are_indicators = not is_ragged and set().union(*label_sets) <= _MULTILABEL_VALUES
    return repeats_a_label and not are_indicators


def _check_not_one_hot_by_chance(truth: Any, lists: list[Any]) -> None:
    """Refuse batches that each have one positive, which would pass for one-hot rows.

    They are one-hot rows if each item of the predictions adds up to 1 too.
    """
    sizes = _sizes(truth)
    if len(set(sizes)) != 1 or isinstance(truth[0], list | tuple):
        return
    tables = [to_array(column[:_BATCHES_TO_PEEK_AT], "The batches") for column in lists]
    if any(table.ndim != 2 or table.dtype.kind not in "biuf" for table in tables):
        return
    is_one_hot, *add_up = (np.allclose(table.sum(axis=1), 1, atol=0.05) for table in tables)
    if is_one_hot and not all(add_up):
        raise ValueError(
            f"y_true is a list of {len(sizes)} runs of {sizes[0]} labels. {JOIN_BATCHES} If each "
            "is one case's row, join them with numpy.stack."
        )
