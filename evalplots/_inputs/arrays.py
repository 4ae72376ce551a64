"""One argument, in any container, as a NumPy array that remembers where it came from."""

import sys
from collections.abc import Hashable, Iterator, Mapping, Set, ValuesView
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from evalplots._typing import Array

JOIN_BATCHES = "If these are batches, join them first with numpy.concatenate."


@dataclass(frozen=True)
class Column:
    """An argument with one entry for each row of the data."""

    name: str
    data: Array
    missing: Array | None = None  # a mask over the rows
    index: Any = None  # pandas row labels
    headers: tuple[Hashable, ...] | None = None  # a data frame's column names

    def take(self, keep: Array) -> Self:
        """Return the rows that `keep` selects, which must have no missing value."""
        return replace(self, data=self.data[keep], missing=None, index=None)


@dataclass(frozen=True, eq=False)
class Raw:
    """One model's score columns, to be used as they are.

    Without it, columns of exclusive classes that are not probabilities are taken for logits, and
    get a softmax. Use it for scores that stand alone, such as one-against-rest margins.

    Parameters
    ----------
    scores : array-like
        A column for each class; or, with ``data=``, the columns' names.

    Examples
    --------
    >>> y, margins = [0, 1, 2], [[2, -1, 0], [-1, 3, 0], [0, -2, 1]]
    >>> ep.metrics.roc(y, margins).softmax
    True
    >>> ep.metrics.roc(y, ep.Raw(margins)).softmax
    False
    """

    scores: Any

    def __post_init__(self) -> None:
        if isinstance(self.scores, Mapping):
            raise TypeError("Raw holds one model's scores. Wrap each value of the mapping in it.")
        object.__setattr__(self, "scores", reusable(self.scores))


def is_pandas(value: object) -> bool:
    """Return whether the value is a pandas series or frame, without importing pandas."""
    pandas = sys.modules.get("pandas")  # if it was never imported, this is none of its objects
    return pandas is not None and isinstance(value, pandas.Series | pandas.DataFrame)


def as_frame_or_series(value: Any) -> Any:
    """The narwhals view of a polars, Arrow or like frame or column; None for anything else.

    pandas is read directly, for its index and because its headers may repeat.
    """
    if isinstance(value, np.ndarray | list | tuple | Mapping | None) or is_pandas(value):
        return None
    import narwhals.stable.v2 as narwhals

    arrow = sys.modules.get("pyarrow")
    if arrow is not None and isinstance(value, arrow.Array):
        value = arrow.chunked_array([value])
    wrapped = narwhals.from_native(value, pass_through=True, eager_only=True, allow_series=True)
    return wrapped if isinstance(wrapped, narwhals.DataFrame | narwhals.Series) else None


def _with_nulls(series: Any) -> Array:
    """Return the values of a narwhals series, with None for each null."""
    values: Array = series.to_numpy()
    if series.null_count():  # Arrow fills a categorical's nulls with one of its categories
        return np.where(series.is_null().to_numpy(), np.array(None), values)
    return values


def reusable(value: Any) -> Any:
    """Return an iterator's items as a list, to be read more than once; else the value."""
    return list(value) if isinstance(value, Iterator | ValuesView) else value


def to_array(value: Any, name: str) -> Array:
    """Return any container's values as an array, never turning numbers into text.

    `name` is the argument's name, for error messages.
    """
    if value is None or isinstance(value, str | bytes | Mapping | Set):
        hint = " To name a column, pass its frame as data=." if isinstance(value, str) else ""
        raise TypeError(
            f"{name} must be a list, array or column; got {type(value).__name__}.{hint}"
        )
    value = _unwrapped(reusable(value), name)
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise ValueError(f"{name} has rows of different lengths. {JOIN_BATCHES}") from error
    if array.dtype.kind in "US" and not isinstance(value, np.ndarray):
        array = np.asarray(value, dtype=object)
    if array.dtype == object and array.ndim == 1 and len(array) and np.ndim(array[0]) == 1:
        return to_array(list(array), name)  # a column whose cells hold lists
    if array.dtype == bool and array.view(np.uint8).max(initial=0) > 1:
        return np.asarray(array.view(np.uint8) != 0)  # Pillow stores True as 255
    return array


def _unwrapped(value: Any, name: str) -> Any:
    """Convert a container that NumPy would misread or refuse into one that it reads.

    These are tensors, sparse matrices, masked arrays, and polars or Arrow data.
    """
    if is_pandas(value):
        return value
    if isinstance(value, list | tuple) and value and hasattr(value[0], "detach"):
        return [to_array(item, name) for item in value]
    if hasattr(value, "detach"):
        value = value.detach().cpu()
        is_bfloat = "bfloat16" in str(getattr(value, "dtype", ""))  # NumPy has no such type
        return (value.float() if is_bfloat else value).numpy()
    if hasattr(value, "toarray"):
        return value.toarray()
    if np.ma.is_masked(value):
        return np.where(value.mask, np.array(None), value.data)
    wrapped = as_frame_or_series(value)
    if wrapped is None:
        return value
    if not hasattr(wrapped, "columns"):
        return _with_nulls(wrapped)
    columns = [_with_nulls(column) for column in wrapped.iter_columns()]
    return np.column_stack(columns) if columns else []


def read_column(value: Any, name: str) -> Column:
    """Read an argument with one or several values in each row. Shape (n, 1) becomes (n,)."""
    if isinstance(value, Raw):
        value = value.scores
    data = to_array(value, name)
    if data.ndim not in (1, 2):
        hint = f" {JOIN_BATCHES}" if data.ndim > 2 else ""
        raise ValueError(f"{name} must have one row for each case; got shape {data.shape}.{hint}")
    if data.size == 0:
        raise ValueError(f"{name} is empty.")
    index = value.index if is_pandas(value) else None
    if data.ndim == 1 or data.shape[1] == 1:
        return Column(name, data.reshape(-1), index=index)
    return Column(name, data, index=index, headers=headers_of(value))


def headers_of(value: Any) -> tuple[Hashable, ...] | None:
    """The column names of a pandas, polars or Arrow frame."""
    frame = value if is_pandas(value) else as_frame_or_series(value)
    return tuple(frame.columns) if hasattr(frame, "columns") else None


def is_missing(value: Any) -> bool:
    """Return whether one value is None, NaN, NaT, pandas' NA, or blank text."""
    if isinstance(value, str):
        return not value.strip()
    return value is None or type(value).__name__ == "NAType" or bool(value != value)


def to_numbers(data: Array, name: str) -> Array:
    """Return the array as numbers, with NaN for what is missing. Text is refused."""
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


def _not_numbers(data: Array, name: str, first_failure: int) -> str:
    """Return the error message for an array that does not hold numbers.

    `first_failure` is the flat position of the first cell that could not be converted.
    """
    # One stray cell makes a CSV reader keep the whole column as text, so point at that cell.
    items = data.ravel().tolist()
    strays = (i for i, item in enumerate(items) if isinstance(item, str) and not parse_number(item))
    position = next(strays, first_failure)
    row = np.unravel_index(position, data.shape)[0]
    return (
        f"{name} must hold numbers, but has {items[position]!r} at position {row}. "
        "Convert it first, for example with pandas.to_numeric."
    )


def parse_number(text: str) -> list[float]:
    """The number that a text spells, as a list of one or none."""
    words = {"true": "1", "false": "0"}
    try:
        return [float(words.get(text.strip().lower(), text))]
    except ValueError:
        return []


def read_numbers(value: Any, name: str) -> Column:
    """Read a numeric argument, and mark the rows that have a missing value."""
    column = read_column(value, name)
    data = to_numbers(column.data, name)
    missing = None
    if data.dtype.kind == "f" and np.isnan(data.min()):  # one pass, and no mask, for clean data
        missing = np.asarray(np.isnan(data).reshape(len(data), -1).any(axis=1))
    return replace(column, data=data, missing=missing)
