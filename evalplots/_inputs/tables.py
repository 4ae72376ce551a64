"""Ready tables of counts: confusion matrices and 2×2 tables, bare or labelled."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from evalplots._inputs.arrays import headers_of, is_pandas, parse_number, to_array, to_numbers
from evalplots._inputs.classes import Classes, check_distinct, read_names, resolve_classes
from evalplots._inputs.headers import are_unnamed, prediction_sign
from evalplots._inputs.labels import Labels, key_of, name_of, read_labels
from evalplots._inputs.unlabelled import find_padding
from evalplots._typing import Array

MAX_CLASSES = 5000
_GLANCE = 30_000  # rows, which are enough to tell IDs from labels
_TOTAL_WORDS = {"all", "total", "sum", "合计", "总计", "合計", "總計", "합계"}


@dataclass(frozen=True)
class CountTable:
    """Counts, with the labels and the variable's name along each axis where there are any."""

    counts: Array
    labels: tuple[list[Any] | None, list[Any] | None] = (None, None)
    variables: tuple[Any, Any] = (None, None)


class MatrixCells(NamedTuple):
    """The cells of a confusion matrix that are not zero."""

    true: Array  # each cell's position among the classes
    predicted: Array
    counts: Array
    classes: Classes


def check_class_count(count: int, about: str = "") -> None:
    """Refuse too many classes for a matrix. `about`, such as "at least ", precedes the count."""
    if count > MAX_CLASSES:
        raise ValueError(
            f"A matrix can have at most {MAX_CLASSES:,} classes; this one has {about}{count:,}. "
            "Check that these are labels and not IDs, or choose some with classes=. "
            "plot_confusion_matrix also takes top=."
        )


def check_not_ids(*columns: Any) -> None:
    """Refuse long columns whose first rows already have far too many distinct labels.

    Counting all rows would take seconds, only for them to be refused then.
    """
    for column in columns:
        if not _is_long(column):
            continue
        head = to_array(getattr(column, "iloc", column)[:_GLANCE], "The labels")
        if head.ndim != 1:
            continue
        distinct = len(set(map(str, head.tolist())))
        if distinct > 2 * MAX_CLASSES and not isinstance(head[0], float | np.floating):
            check_class_count(distinct, "at least ")


def _is_long(column: Any) -> bool:
    """Whether a column is longer than a glance, and can be sliced without using it up."""
    if isinstance(column, list | tuple):
        return len(column) > _GLANCE
    shape: tuple[int, ...] = getattr(column, "shape", ())
    return len(shape) == 1 and shape[0] > _GLANCE


def check_not_swapped(y_true: Any, y_pred: Any) -> None:
    """Refuse truth that is named like predictions, beside predictions named like the truth."""
    true_name = getattr(y_true, "name", None)
    predicted_name = getattr(y_pred, "name", None)
    if prediction_sign(true_name) == 1 and prediction_sign(predicted_name) == -1:
        raise ValueError(
            f"y_true is named {true_name!r} and y_pred {predicted_name!r}. Pass the truth first; "
            "or, if this order is meant, pass .to_numpy()."
        )


def are_names_of_matrix(matrix: Any, names: Any) -> bool:
    """Whether two arguments are a square table and the names of its classes, and not two columns.

    A table of only 0 and 1 may be one-hot truth, so it is never taken for a matrix here.
    """
    if not (hasattr(matrix, "__len__") and hasattr(names, "__len__")):
        return False
    if isinstance(matrix, str | Mapping) or isinstance(names, str) or len(names) > MAX_CLASSES:
        return False
    table = to_array(matrix, "y_true")
    if table.shape != (len(names), len(names)) or table.dtype.kind not in "iuf":
        return False
    is_flat = isinstance(names, Mapping) or to_array(names, "y_pred").ndim == 1
    return is_flat and not np.isin(table, (0, 1)).all()


def read_table(value: Any, name: str) -> CountTable:
    """Read a table of counts, with the labels and variable names of a frame's axes."""
    array = to_array(value, name)
    if array.ndim != 2 or not array.size:
        raise ValueError(
            f"{name} must be a table of counts; got shape {array.shape}. For labels, pass both "
            "y_true and y_pred."
        )
    check_class_count(max(array.shape))
    rows = None
    variables: tuple[Any, Any] = (None, None)
    headers = headers_of(value)
    columns = None if headers is None else list(headers)
    if is_pandas(value):
        rows = list(value.index)
        variables = (value.index.name, value.columns.name)
    if columns and array.shape[1] > 1 and _first_column_labels(array, rows):
        rows = array[:, 0].tolist()
        variables = (columns[0], None)
        array = array[:, 1:]
        columns = columns[1:]
    if rows is None and are_unnamed(columns):
        columns = None
    if rows and columns and all(isinstance(label, int | float) for label in rows):
        columns = _as_numbers(columns)

    counts = _read_counts(array, name)
    if rows and columns:
        if _ends_in_total(counts, rows):
            counts, rows = counts[:-1], rows[:-1]
        if _ends_in_total(counts.T, columns):
            counts, columns = counts[:, :-1], columns[:-1]
    return CountTable(counts, (rows, columns), variables)


def _read_counts(array: Array, name: str) -> Array:
    """Return a table's cells as floats, and refuse any that is missing, negative or too large."""
    counts = to_numbers(array, name).astype(float)
    bad = ~((counts >= 0) & (counts <= 2**53))
    if bad.any():
        row, column = np.argwhere(bad)[0]
        raise ValueError(
            f"{name} must hold counts that are finite and not negative, up to 2**53, but has "
            f"{counts[row, column]} in row {row}, column {column}."
        )
    return counts


def _first_column_labels(array: Array, rows: list[Any] | None) -> bool:
    """Whether the first column holds the row labels, as in a CSV file or a pivot.

    It does if it is all text, and `rows`, the frame's index, is absent or only counts the rows.
    """
    unlabelled = rows is None or rows == list(range(len(array)))
    return unlabelled and all(isinstance(cell, str) for cell in array[:, 0])


def _as_numbers(headers: list[Any]) -> list[Any]:
    """Return the numbers that the headers spell, if they all spell one; else the headers.

    A file's headers are always text, even where they repeat the numbers in its index.
    """
    numbers: list[float] = []
    for header in headers:
        if isinstance(header, str):
            numbers.extend(parse_number(header))
    return numbers if len(numbers) == len(headers) else headers


def _ends_in_total(counts: Array, rows: list[Any]) -> bool:
    """Whether a table's last row is named like a total, and is the sum of two or more others."""
    is_named_total = name_of(rows[-1]).casefold() in _TOTAL_WORDS
    return is_named_total and len(rows) > 2 and np.allclose(counts[-1], counts[:-1].sum(axis=0))


def read_matrix(value: Any, classes: Any) -> MatrixCells:
    """Read a ready confusion matrix, under the user's `classes=`.

    Its rows are the truth, unless the names of its axes say otherwise.
    """
    table = read_table(value, "The matrix")
    row_variable, column_variable = table.variables
    if prediction_sign(row_variable) > prediction_sign(column_variable):
        table = CountTable(table.counts.T, table.labels[::-1], table.variables[::-1])
    rows, columns = _matrix_labels(table)
    if rows is None:
        size = len(table.counts)
        rows = columns = list(range(size))
        if classes is not None and not isinstance(classes, Mapping):
            names = read_names(classes, "classes", size)
            if all(isinstance(name, str) for name in names):
                classes = dict(enumerate(names))
            else:
                rows = columns = names

    truth = read_labels(rows, "The row labels")
    predicted = read_labels(columns, "The headers")
    _check_axis_labels(truth, classes)
    _check_axis_labels(predicted, classes)
    if classes is None and len(rows) > 1:  # keep the matrix's own order
        labels = [*rows, *(columns or [])]
        classes = {key_of(label): name_of(label) for label in labels}
    resolved = resolve_classes([truth, predicted], classes)

    cell_rows, cell_columns = np.nonzero(table.counts)
    if len(cell_rows) == 0:
        raise ValueError("The matrix holds only zeros.")
    return MatrixCells(
        true=resolved.encode(truth)[cell_rows],
        predicted=resolved.encode(predicted)[cell_columns],
        counts=table.counts[cell_rows, cell_columns],
        classes=resolved,
    )


def _check_axis_labels(labels: Labels, classes: Any) -> None:
    """Refuse a matrix's axis with a missing or repeated label, or a −100 not in `classes=`."""
    if labels.missing is not None:
        raise ValueError(f"{labels.name} of the matrix include a missing value.")
    padding = find_padding(labels, classes)
    if padding is not None:
        raise ValueError(
            f"{labels.name} of the matrix include {padding}, which probably marks cases with "
            "no label. Drop it; or, if it is a class, list all classes in classes=."
        )
    keys = labels.keys
    check_distinct([keys[code] for code in labels.data], labels.name)


def _matrix_labels(table: CountTable) -> tuple[list[Any] | None, list[Any] | None]:
    """Return the labels of a matrix's rows and columns, or two Nones if it has none.

    Labels that only count from 0 are none. If one axis alone has labels, they serve both.
    """
    rows, columns = table.labels
    height, width = table.counts.shape
    if rows and columns and not set(map(key_of, rows)).isdisjoint(map(key_of, columns)):
        positions = list(range(height))
        are_positions = rows == positions and columns == positions
        return (None, None) if are_positions else (rows, columns)
    if height != width:
        raise ValueError(
            f"The matrix must be square; got shape {table.counts.shape}. For labels, pass both "
            "y_true and y_pred."
        )
    named = [labels for labels in (rows, columns) if labels and labels != list(range(width))]
    if len(named) == 2:
        raise ValueError(
            "The matrix's index and columns share no label, so its cells cannot be matched. Use "
            "the same labels on both, or pass .to_numpy() to match them by position (with "
            "xticklabels= and yticklabels= for different names on each axis)."
        )
    return (named[0], named[0]) if named else (None, None)
