"""`by=` and `folds=`: the parts of the rows, in their own order."""

import datetime
import math
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from evalplots._inputs.arrays import headers_of, read_column
from evalplots._inputs.classes import check_distinct
from evalplots._inputs.labels import Labels, as_labels, key_of, name_of, sort_keys
from evalplots._inputs.samples import Weights
from evalplots._typing import Array

MOST_LEVELS = 100
_MOST_NAMES = 20  # a shorter list of texts may have been meant as names of columns
# Words that have an order of their own.
_SERIES = [
    "january february march april may june july august september october november december",
    "monday tuesday wednesday thursday friday saturday sunday",
    "一月 二月 三月 四月 五月 六月 七月 八月 九月 十月 十一月 十二月",
    "none low mild medium moderate high severe",
    "无 低 轻度 中 中度 高 重度",
]


@dataclass(frozen=True)
class Variable:
    """One column of `by=`, which splits the rows into levels.

    `codes` index `keys`, the levels in order. A missing value is the last, with the key None.
    """

    name: str
    codes: Array
    keys: tuple[Any, ...]
    names: tuple[str, ...]  # empty for the missing one, which a figure translates

    def rows(self) -> Iterator[tuple[Any, str, Array]]:
        """Each level's key and name, and its rows' numbers."""
        return zip(self.keys, self.names, _split(self.codes), strict=True)


def read_variables(by: Any, weights: Weights) -> list[Variable]:
    """Read `by=`: one column, or several in a frame, a mapping or a list.

    `weights` knows which of the user's rows are in use.
    """
    if isinstance(by, list | tuple) and by and all(np.ndim(item) == 1 for item in by[:2]):
        named = [(_name_of(column) or f"by[{i}]", column) for i, column in enumerate(by)]
    elif isinstance(by, Mapping):
        named = [(str(name), by[name]) for name in by]
    elif headers := headers_of(by):
        named = [(str(name), by[name]) for name in headers]
    else:
        named = [(_name_of(by), by)]
    if not named:
        raise ValueError("by is empty.")
    check_distinct([name for name, _ in named], "by")
    return [_read_variable(name, column, weights) for name, column in named]


def _name_of(column: Any) -> str:
    """Return a series' name, or an empty string if it has none."""
    name = getattr(column, "name", None)
    return "" if name is None else str(name)


def _read_variable(name: str, value: Any, weights: Weights) -> Variable:
    """Read one column of `by=` for the rows in use, and put its levels in order."""
    argument = f"by[{name!r}]" if name else "by"
    labels = _read_levels(value, argument, weights)
    keys = labels.keys_or_none
    levels = {key: level for key, level in zip(keys, labels.levels, strict=True) if key is not None}
    if len(levels) > MOST_LEVELS:
        raise ValueError(
            f"{argument} has {len(levels):,} levels, and at most {MOST_LEVELS} can be shown. Cut "
            "it into bins first, as with pandas.cut or pandas.qcut. If it names subjects, whose "
            "rows belong together, pass it as groups=."
        )

    declared = labels.order or _categories(value)
    order = [key for key in dict.fromkeys(map(key_of, declared)) if key in levels]
    if not order:
        order = _sorted(levels)
    names = _names([levels[key] for key in order])
    _check_spellings(order, names, argument)
    if None in keys:
        order.append(None)
        names.append("")
    codes = np.array([order.index(key) for key in keys], np.uint8)[labels.data]
    return Variable(name, codes, tuple(order), tuple(names))


def _read_levels(value: Any, argument: str, weights: Weights) -> Labels:
    """Read a column with one level for each row, and keep the rows that `weights` kept."""
    try:
        column = weights.aligned(read_column(value, argument))
    except ValueError as error:
        is_short_list = isinstance(value, list) and len(value) < _MOST_NAMES
        if is_short_list and all(isinstance(item, str) for item in value):
            error.add_note("To name columns, pass their frame as data=.")
        raise
    if column.data.ndim != 1:
        raise ValueError(f"{argument} must have one level for each row. For several, pass a frame.")
    return as_labels(column, value)


def _categories(value: Any) -> list[Any]:
    """Return the categories of a pandas column, unless their order is just alphabetical."""
    categories = list(getattr(getattr(value, "dtype", None), "categories", ()))
    return [] if categories == sorted(categories, key=str) else categories


def _sorted(keys: Collection[Any]) -> list[Any]:
    """Sort levels as a person would: by year, by month or grade, and then in natural order."""
    if not any(isinstance(key, str) for key in keys):
        return sorted(keys)
    texts = {key: str(key).casefold() for key in keys}
    years = _years(texts)
    places = _places_in_series(texts)

    def sort_key(key: Any) -> tuple[Any, ...]:
        year = years.get(key, "last")  # as text, this sorts after every year
        return year, places.get(key, 0), _natural(texts[key])

    return sorted(keys, key=sort_key)


def _years(texts: dict[Any, str]) -> dict[Any, str]:
    """Return the year that ends each text, by key; or none, if a text with digits has no year."""
    years = {}
    for key, text in texts.items():
        if match := re.search(r"[ /]((19|20)\d\d)$", text):
            years[key] = match[1]
        elif re.search(r"\d", text):
            return {}
    return years


def _places_in_series(texts: dict[Any, str]) -> dict[Any, float]:
    """Return each text's place, by key, in the series of words that fits best, such as the months.

    The result is empty unless most texts start with a word of it. A few may be "unknown".
    """
    first_words = [re.split(r"[ ./]", text)[0] for text in texts.values()]
    candidates = []
    for series in _SERIES:
        candidates.append([_place_in(series, word) for word in first_words])
    best = min(candidates, key=lambda places: places.count(math.inf))
    if best.count(math.inf) < len(texts) / 2:
        return dict(zip(texts, best, strict=True))
    return {}


def _place_in(series: str, word: str) -> float:
    """Return the position of a word, cut to three letters or more, in a series; else infinity."""
    length = max(len(word), 3)
    for position, full_word in enumerate(series.split()):
        if word == full_word[:length]:
            return position
    return math.inf


def _natural(text: str) -> tuple[Any, ...]:
    """Return a sort key that puts "site 9" before "site 10", and "<40" before "40–59" and ">40"."""
    bare = text.lstrip("<≤>≥=([ ").replace("−", "-")
    bare = re.sub(r"(?<=\d),(?=\d{3}\b)", "", bare)  # thousands separators
    parts = re.split(r"((?:^-)?\d+(?:\.\d+)?)", bare)  # text and numbers by turns
    part_keys = [(float(part), "") if i % 2 else (0, part) for i, part in enumerate(parts)]
    is_upper_bound = text[0] in "<≤"  # which decides just after the first number
    return part_keys[:2], not is_upper_bound, part_keys[2:], text


def _names(levels: list[Any]) -> list[str]:
    """Return the levels' names. Dates drop a time of midnight or a day of 1 that all share."""
    if not all(isinstance(level, datetime.date) for level in levels):
        return [name_of(level) for level in levels]
    names = [str(level) for level in levels]
    for suffix in (" 00:00:00", "-01"):
        if all(name.endswith(suffix) for name in names):
            names = [name.removesuffix(suffix) for name in names]
    return names


def _check_spellings(keys: list[Any], names: list[str], argument: str) -> None:
    """Refuse two levels whose names are the same, letter case aside."""
    seen: dict[str, Any] = {}
    for key, name in zip(keys, names, strict=True):
        twin = seen.setdefault(name.casefold(), key)
        if twin != key:
            raise ValueError(
                f"{argument} has the levels {twin!r} and {key!r}, which may be one. Write them "
                "alike, or give them names that differ."
            )


def fold_rows(folds: Labels) -> dict[str, Array]:
    """Each cross-validation fold's rows, by its name."""
    keys = sort_keys(set(folds.keys))
    if len(keys) < 2:
        raise ValueError("folds names only one fold. Give each row the fold it was tested in.")
    code_of = {key: code for code, key in enumerate(keys)}
    codes = folds.recode([code_of[key] for key in folds.keys])
    return dict(zip(map(name_of, keys), _split(codes), strict=True))


def _split(codes: Array) -> list[Array]:
    """Return the numbers of the rows that have each code, from code 0 upwards."""
    rows_by_code = np.argsort(codes, kind="stable")
    ends = np.bincount(codes).cumsum()
    return np.split(rows_by_code, ends[:-1])
