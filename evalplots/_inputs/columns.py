"""One argument, in any container, as a NumPy array that remembers where it came from."""

import sys
from collections.abc import Hashable, Iterator, Mapping, Set, ValuesView
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from evalplots._common import Array


@dataclass(frozen=True)
class Column:
    """An argument with one entry for each row of the data."""

    name: str
    data: Array
    missing: Array | None = None  # a mask over the rows
    index: Any = None  # pandas row labels
    headers: tuple[Hashable, ...] | None = None  # a data frame's column names

    def take(self, keep: Array) -> Self:
        return replace(self, data=self.data[keep], missing=None, index=None)


def is_pandas(value: object) -> bool:
    pandas = sys.modules.get("pandas")  # if it was never imported, this is none of its objects
    return pandas is not None and isinstance(value, pandas.Series | pandas.DataFrame)


def to_array(value: Any, name: str) -> Array:
    """The values of any container. Numbers are never turned into text."""
    if value is None or isinstance(value, str | bytes | Mapping | Set):
        raise TypeError(f"{name} must be a list, array or column; got {type(value).__name__}.")
    if isinstance(value, Iterator | ValuesView):
        value = list(value)
    if isinstance(value, list | tuple) and value and hasattr(value[0], "detach"):
        value = [to_array(item, name) for item in value]
    elif hasattr(value, "detach") and not is_pandas(value):
        value = value.detach().cpu()
        if "bfloat16" in str(getattr(value, "dtype", "")):  # NumPy has no such type
            value = value.float()
        value = value.numpy()
    elif hasattr(value, "toarray") and not is_pandas(value):
        value = value.toarray()
    elif np.ma.is_masked(value):
        return np.where(value.mask, np.array(None), value.data)
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise ValueError(f"{name} has rows of different lengths.") from error
    if array.dtype.kind in "US" and not isinstance(value, np.ndarray):
        array = np.asarray(value, dtype=object)
    if array.dtype == object and array.ndim == 1 and len(array) and np.ndim(array[0]) == 1:
        return to_array(list(array), name)  # a column whose cells hold lists
    return array


def read_column(value: Any, name: str) -> Column:
    """Rows of one value or several; an (n, 1) column counts as one."""
    data = to_array(value, name)
    if data.ndim not in (1, 2):
        raise ValueError(f"{name} must have one row for each case; got shape {data.shape}.")
    if data.size == 0:
        raise ValueError(f"{name} is empty.")
    index = value.index if is_pandas(value) else None
    if data.ndim == 1 or data.shape[1] == 1:
        return Column(name, data.reshape(-1), index=index)
    return Column(name, data, index=index, headers=headers_of(value))


def headers_of(value: Any) -> tuple[Hashable, ...] | None:
    """The column names of a pandas, polars or Arrow frame."""
    names = getattr(value, "columns" if is_pandas(value) else "column_names", None)
    names = getattr(value, "columns", None) if names is None else names
    return None if names is None else tuple(names)


def is_missing(value: Any) -> bool:
    """None, NaN, NaT, pandas' NA, or a blank cell."""
    if isinstance(value, str):
        return not value.strip()
    return value is None or type(value).__name__ == "NAType" or bool(value != value)


def to_numbers(data: Array, name: str) -> Array:
    """A numeric array, with NaN for what is missing."""
    if data.dtype.kind in "biuf":
        return data
    if data.dtype.kind not in "OUST":
        raise TypeError(f"{name} must hold real numbers; got {data.dtype}.")
    numbers = np.empty(data.size)
    for position, item in enumerate(data.ravel().tolist()):
        try:
            if isinstance(item, str | bytes) and item.strip():
                raise TypeError  # "1,234" and "1.234" mean different things in different places
            numbers[position] = np.nan if is_missing(item) else float(item)
        except (TypeError, ValueError):
            raise TypeError(_not_numbers(data, name, position)) from None
    return numbers.reshape(data.shape)


def _not_numbers(data: Array, name: str, first: int) -> str:
    # One stray cell makes a CSV reader keep the whole column as text, so point at that cell.
    items = data.ravel().tolist()
    strays = (i for i, item in enumerate(items) if isinstance(item, str) and not spells(item))
    position = next(strays, first)
    row = np.unravel_index(position, data.shape)[0]
    return (
        f"{name} must hold numbers, but has {items[position]!r} at position {row}. "
        "Convert it first, for example with pandas.to_numeric."
    )


def spells(text: str) -> list[float]:
    """The number that a text spells, as a list of one or none."""
    words = {"true": "1", "false": "0"}
    try:
        return [float(words.get(text.strip().lower(), text))]
    except ValueError:
        return []


def read_numbers(value: Any, name: str) -> Column:
    column = read_column(value, name)
    data = to_numbers(column.data, name)
    missing: Any = None
    if data.dtype.kind == "f" and np.isnan(data.min()):  # one pass, and no mask, for clean data
        missing = np.isnan(data).reshape(len(data), -1).any(axis=1)
    return replace(column, data=data, missing=missing)
