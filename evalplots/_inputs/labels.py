"""Class labels as integer codes, with the spellings of one class brought together."""

import numbers
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Any, Self

import numpy as np

from evalplots._inputs.arrays import (
    JOIN_BATCHES,
    Column,
    as_frame_or_series,
    is_missing,
    parse_number,
    read_column,
    to_numbers,
)
from evalplots._typing import Array
from evalplots._validation import listing, warn

_INVISIBLE = "\ufeff\u200b\u2060"  # left at the ends of cells by spreadsheets and web pages
_SMALL_RANGE = 1 << 16
PADDING = -100  # PyTorch's label for what a loss is to skip


@dataclass(frozen=True)
class Labels(Column):
    """`data` holds codes into `levels`, the values as typed; each of them occurs."""

    levels: tuple[Any, ...] = ()
    order: tuple[Any, ...] = ()  # all classes, when the container declares them in order
    one_hot: bool = False
    ignored: Any = None  # the key of the true label whose rows do not count

    def take(self, keep: Array) -> Self:
        codes, used = factorize(self.data[keep])
        levels = tuple(self.levels[code] for code in used)
        return replace(self, data=codes, levels=levels, missing=None, index=None)

    @property
    def keys(self) -> list[Any]:
        return [key_of(level) for level in self.levels]

    @property
    def ignored_rows(self) -> Array | None:
        """A mask of the rows that have the ignored label; None if there are none."""
        if self.ignored is None:
            return None
        is_ignored = np.array([key == self.ignored for key in self.keys_or_none])
        return is_ignored[self.data] if is_ignored.any() else None

    @property
    def counted_keys(self) -> set[Any]:
        """The classes that occur, less missing values and the ignored label."""
        return set(self.keys_or_none) - {None, self.ignored}

    @property
    def keys_or_none(self) -> list[Any]:
        """`keys`, with None for a missing value, which may not be compared."""
        return [None if is_missing(level) else key_of(level) for level in self.levels]

    def recode(self, table: Sequence[int]) -> Array:
        """The rows, with level i replaced by table[i]."""
        return self.data if list(table) == list(range(len(table))) else np.array(table)[self.data]


def key_of(label: Any) -> Any:
    """What two labels share when they are one class."""
    if isinstance(label, np.generic):
        label = label.item()
    if isinstance(label, bytes):
        label = label.decode()
    if isinstance(label, str):
        return name_of(label if label.isascii() else "".join(map(_folded, label)))
    if isinstance(label, numbers.Number) and label % 1 == 0:  # type: ignore[operator]
        return int(label)  # type: ignore[call-overload]
    return label


def _folded(character: str) -> str:
    """Full-width and like forms become plain ones, but 10² must not become 102."""
    raised = ("<super>", "<sub>", "<fraction>", "<circle>")
    if unicodedata.decomposition(character).startswith(raised):
        return character
    return unicodedata.normalize("NFKC", character)


def name_of(label: Any) -> str:
    """A label as a figure shows it."""
    if isinstance(label, str):
        return unicodedata.normalize("NFC", label).strip().strip(_INVISIBLE).strip()
    return str(label if isinstance(label, bool | np.bool_) else key_of(label))


def sort_keys(keys: Any) -> list[Any]:
    return sorted(keys, key=lambda k: (0, k) if isinstance(k, numbers.Real) else (1, str(k)))


def factorize(data: Array) -> tuple[Array, list[Any]]:
    """Codes and the distinct values, with no sort of the rows where that can be avoided."""
    if data.dtype.kind in "OUST":
        code_of: dict[Any, int] = defaultdict(count().__next__)
        return np.fromiter(map(code_of.__getitem__, data.tolist()), np.intp, len(data)), list(
            code_of
        )
    if data.dtype.kind in "biuf":
        low, high = data.min().item(), data.max().item()
        if high - low < _SMALL_RANGE and abs(low) < 2**31:  # false for NaN and infinity too
            whole = data.view(np.uint8) if data.dtype == bool else data
            if data.dtype.kind == "f":
                whole = data.astype(np.int64)
            if data.dtype.kind != "f" or (whole == data).all():
                codes, values = _factorize_range(whole, int(low), int(high))
                return codes, values.astype(data.dtype).tolist()
    values, codes = np.unique(data, return_inverse=True)
    if values.dtype.kind in "Mm":  # in nanoseconds, tolist() would give integers
        values = values.astype(f"{values.dtype.kind}8[us]")
    return codes, values.tolist()


def _factorize_range(data: Array, low: int, high: int) -> tuple[Array, Array]:
    codes = data if low == 0 and data.dtype != np.uint64 else data.astype(np.int64) - low
    span = high - low + 1
    # Most data shows every class within its first rows.
    if span <= 2 or np.bincount(codes[:_SMALL_RANGE], minlength=span).all():
        return codes, np.arange(low, high + 1)
    occurs = np.bincount(codes) > 0
    return (np.cumsum(occurs) - 1)[codes], np.flatnonzero(occurs) + low


def read_labels(value: Any, name: str) -> Labels:
    return as_labels(read_column(value, name), value)


def as_labels(column: Column, container: Any) -> Labels:
    name = column.name
    if column.data.ndim == 2:
        return _from_one_hot(column)
    try:
        codes, levels = factorize(column.data)
    except TypeError as error:
        raise TypeError(f"{name} must hold one label for each case: {error}.") from None
    absent = np.array([is_missing(level) for level in levels])
    missing = absent[codes] if absent.any() else None
    return Labels(
        name, codes, missing, column.index, None, tuple(levels), _declared_order(container)
    )


def _from_one_hot(column: Column) -> Labels:
    data = to_numbers(column.data, column.name)
    missing = np.isnan(data).any(axis=1)
    valid = ((data == 0) | (data == 1)).all(axis=1) & (data.sum(axis=1) == 1) | missing
    if not valid.all() and (data == PADDING).any():
        raise ValueError(
            f"{column.name} has {data.shape[1]} columns, and {PADDING} in some cells. If these are "
            f"padded sequences, flatten them with .reshape(-1) and pass ignore_index={PADDING}. If "
            "each column is a label, pass one column at a time."
        )
    if not valid.all():
        row = int(valid.argmin())
        raise ValueError(
            f"{column.name} has {data.shape[1]} columns but is not one-hot: row {row} is "
            f"[{listing(data[row].tolist())}]. Pass one label for each case; for class "
            f"probabilities, that is .argmax(axis=1). {JOIN_BATCHES}"
        )
    # Predictions beside one-hot truth are column numbers as often as names: see `settle_one_hot`.
    codes, used = factorize(data.argmax(axis=1))
    order = tuple(range(data.shape[1]))
    mask: Any = missing if missing.any() else None
    return Labels(column.name, codes, mask, column.index, column.headers, tuple(used), order, True)


def settle_one_hot(labels: Labels, others: Sequence[Any]) -> Labels:
    """Use a one-hot frame's column names as its classes if the other labels use those names."""
    if labels.headers is None:
        return labels
    names, keys = {key_of(h) for h in labels.headers}, {key_of(other) for other in others}
    if keys and keys <= set(labels.order) and not keys <= names:
        return labels
    levels = tuple(labels.headers[level] for level in labels.levels)
    return replace(labels, levels=levels, order=labels.headers, headers=None)


def _declared_order(value: Any) -> tuple[Any, ...]:
    dtype: Any = getattr(value, "dtype", None)
    if getattr(dtype, "ordered", False):  # pandas
        return tuple(dtype.categories)
    if (series := as_frame_or_series(value)) is None or hasattr(series, "columns"):
        return ()
    from narwhals.stable.v2 import Enum, is_ordered_categorical

    if isinstance(series.dtype, Enum):
        return tuple(series.dtype.categories)
    return tuple(series.cat.get_categories().to_list()) if is_ordered_categorical(series) else ()


def check_spellings(columns: Sequence[Labels], listed: set[Any]) -> None:
    """Refuse labels that may or may not be one class, unless `classes=` lists them."""
    source = {key: column.name for column in reversed(columns) for key in column.keys}
    folded: dict[str, str] = {}
    for key, name in source.items():
        if isinstance(key, str):
            twin = folded.setdefault(key.casefold(), key)
            if twin != key and not {twin, key} <= listed:
                raise ValueError(
                    f"The labels {twin!r} (in {source[twin]}) and {key!r} (in {name}) differ only "
                    "in letter case. Spell them alike, or list both in classes= to keep them apart."
                )
            for number in map(key_of, parse_number(key)):
                if number in source:
                    raise ValueError(
                        f"{name} has the text {key!r} and {source[number]} has the number "
                        f"{number!r}. Convert all labels to one type."
                    )
        elif isinstance(key, numbers.Number) and not isinstance(key, int) and key not in listed:
            raise ValueError(
                f"{name} holds continuous values such as {key!r}, not class labels. Cut scores "
                "into labels first, or pass them with threshold=."
            )


def check_overlap(truth: Labels, other: Labels, *, expected: bool) -> None:
    if expected:
        _check_same_numbering(truth, other)
    if not set(truth.keys).isdisjoint(other.keys):
        return
    message = (
        f"{truth.name} ({listing(truth.keys)}) and {other.name} ({listing(other.keys)}) have no "
        "label in common. Write the classes the same way in both."
    )
    if isinstance(truth.keys[0], str) != isinstance(other.keys[0], str):
        raise ValueError(message)
    if expected and len(truth.levels) > 1:
        warn(message)


def _check_same_numbering(truth: Labels, other: Labels) -> None:
    """An argmax counts from 0, and many data sets count from 1."""
    size = len(truth.levels)
    if size > 1 and (set(truth.keys), set(other.keys)) == ({*range(1, size + 1)}, {*range(size)}):
        true, said = (labels.recode(labels.keys) for labels in (truth, other))
        if len(true) == len(said) > 10 and (true == said + 1).mean() > 0.5:
            raise ValueError(
                f"{truth.name} counts its classes from 1 and {other.name} from 0, as an argmax "
                f"does. Add 1 to {other.name}."
            )
