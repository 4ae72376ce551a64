"""Ready tables of counts: confusion matrices and 2×2 tables, bare or labelled."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from evalplots._inputs.arrays import headers_of, is_pandas, parse_number, to_array, to_numbers
from evalplots._inputs.classes import Classes, check_distinct, read_names, resolve_classes
from evalplots._inputs.headers import are_unnamed, prediction_sign
from evalplots._inputs.labels import key_of, name_of, read_labels
from evalplots._inputs.unlabelled import find_padding
from evalplots._typing import Array

MAX_CLASSES = 5000
_GLANCE = 30_000  # rows


@dataclass(frozen=True)
class CountTable:
    """Counts, with the labels and the variable's name along each axis where there are any."""

    counts: Array
    labels: tuple[list[Any] | None, list[Any] | None] = (None, None)
    variables: tuple[Any, Any] = (None, None)


def check_class_count(count: int, about: str = "") -> None:
    if count > MAX_CLASSES:
        raise ValueError(
            f"A matrix can have at most {MAX_CLASSES:,} classes; this one has {about}{count:,}. "
            "Check that these are labels and not IDs, or choose some with classes= or top=."
        )


def check_not_ids(*columns: Any) -> None:
    """Refuse at a glance what would take seconds to count, only to be refused then."""
    for column in columns:
        if _is_long(column):
            head = to_array(getattr(column, "iloc", column)[:_GLANCE], "The labels")
            distinct = len(set(map(str, head.tolist()))) if head.ndim == 1 else 0
            if distinct > 2 * MAX_CLASSES and not isinstance(head[0], float | np.floating):
                check_class_count(distinct, "at least ")


def _is_long(column: Any) -> bool:
    """Only what can be sliced, so that looking uses nothing up."""
    if isinstance(column, list | tuple):
        return len(column) > _GLANCE
    shape: tuple[int, ...] = getattr(column, "shape", ())
    return len(shape) == 1 and shape[0] > _GLANCE


def check_not_swapped(y_true: Any, y_pred: Any) -> None:
    names = [getattr(column, "name", None) for column in (y_true, y_pred)]
    if list(map(prediction_sign, names)) == [1, -1]:
        raise ValueError(
            f"y_true is named {names[0]!r} and y_pred {names[1]!r}. Pass the truth first; or, if "
            "this order is meant, pass .to_numpy()."
        )


def read_table(value: Any, name: str) -> CountTable:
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
        rows, variables = list(value.index), (value.index.name, value.columns.name)
    if columns and array.shape[1] > 1 and _first_column_labels(array, rows):
        rows, variables = array[:, 0].tolist(), (columns[0], None)
        array, columns = array[:, 1:], columns[1:]
    if rows is None and are_unnamed(columns):
        columns = None
    if rows and columns and all(isinstance(label, int | float) for label in rows):
        columns = _as_numbers(columns)

    counts = to_numbers(array, name).astype(float)
    bad = ~((counts >= 0) & (counts <= 2**53))
    if bad.any():
        row, column = np.argwhere(bad)[0]
        raise ValueError(
            f"{name} must hold counts that are finite and not negative, up to 2**53, but has "
            f"{counts[row, column]} in row {row}, column {column}."
        )
    if rows and columns:
        _refuse_totals(counts, rows, columns, name)
    return CountTable(counts, (rows, columns), variables)


def _first_column_labels(array: Array, rows: list[Any] | None) -> bool:
    """A frame with no index of its own, as from a CSV file or a pivot, has its labels there."""
    unlabelled = rows is None or rows == list(range(len(array)))
    return unlabelled and all(isinstance(cell, str) for cell in array[:, 0])


def _as_numbers(headers: list[Any]) -> list[Any]:
    """A file's headers are always text, even where they repeat the numbers in its index."""
    spelt = [parse_number(header) if isinstance(header, str) else [] for header in headers]
    return [number for (number,) in spelt] if all(spelt) else headers


def _refuse_totals(counts: Array, rows: list[Any], columns: list[Any], name: str) -> None:
    words = {"all", "total", "sum", "合计", "总计", "合計", "總計", "합계"}
    for labels, table in ((rows, counts), (columns, counts.T)):
        if name_of(labels[-1]).casefold() in words and np.allclose(table[-1], table[:-1].sum(0)):
            raise ValueError(
                f"{name} includes its totals ({labels[-1]!r}). Pass it without them, for example "
                "from crosstab(..., margins=False)."
            )


def read_matrix(value: Any, classes: Any) -> tuple[Array, Array, Array, Classes]:
    """A confusion matrix as the true class, predicted class and count of each filled cell."""
    table = read_table(value, "The matrix")
    if prediction_sign(table.variables[0]) > prediction_sign(table.variables[1]):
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
    truth, predicted = read_labels(rows, "The row labels"), read_labels(columns, "The headers")
    for labels in (truth, predicted):
        if labels.missing is not None:
            raise ValueError(f"{labels.name} of the matrix include a missing value.")
        if (padding := find_padding(labels, classes)) is not None:
            raise ValueError(
                f"{labels.name} of the matrix include {padding}, which probably marks cases with "
                "no label. Drop it; or, if it is a class, list all classes in classes=."
            )
        keys = labels.keys
        check_distinct([keys[code] for code in labels.data], labels.name)
    if classes is None and len(rows) > 1:
        classes = {key_of(label): name_of(label) for label in [*rows, *(columns or [])]}
    known = resolve_classes([truth, predicted], classes)
    i, j = np.nonzero(table.counts)
    if not len(i):
        raise ValueError("The matrix holds only zeros.")
    return known.encode(truth)[i], known.encode(predicted)[j], table.counts[i, j], known


def _matrix_labels(table: CountTable) -> tuple[list[Any] | None, list[Any] | None]:
    rows, columns = table.labels
    height, width = table.counts.shape
    if rows and columns and not set(map(key_of, rows)).isdisjoint(map(key_of, columns)):
        if rows != list(range(height)) or columns != list(range(width)) or height != width:
            return rows, columns
        return None, None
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
