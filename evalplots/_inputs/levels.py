"""`by=` and `folds=`: the parts of the rows, in their own order."""

import datetime
import math
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from evalplots._inputs.arrays import headers_of, is_missing, read_column
from evalplots._inputs.classes import check_distinct
from evalplots._inputs.labels import Labels, as_labels, key_of, name_of, sort_keys
from evalplots._inputs.samples import Weights
from evalplots._typing import Array

MOST_LEVELS = 100
_SERIES = [
    "january february march april may june july august september october november december",
    "monday tuesday wednesday thursday friday saturday sunday",
    "一月 二月 三月 四月 五月 六月 七月 八月 九月 十月 十一月 十二月",
    "none low mild medium moderate high severe",
    "无 低 轻度 中 中度 高 重度",
]


@dataclass(frozen=True)
class Variable:
    """`codes` index `keys`, the levels in order. A missing value is the last, with the key None."""

    name: str
    codes: Array
    keys: tuple[Any, ...]
    names: tuple[str, ...]  # empty for the missing one, which a figure translates

    def rows(self) -> Iterator[tuple[Any, str, Array]]:
        """Each level's key and name, and its rows' numbers."""
        return zip(self.keys, self.names, _split(self.codes), strict=True)


def read_variables(by: Any, weights: Weights) -> list[Variable]:
    """One column, or several in a frame, a mapping or a list. `weights` knows the rows in use."""
    if isinstance(by, list | tuple) and by and all(np.ndim(item) == 1 for item in by[:2]):
        named = [(_name_of(column) or f"by[{i}]", column) for i, column in enumerate(by)]
    elif isinstance(by, Mapping) or headers_of(by):
        named = [(str(name), by[name]) for name in headers_of(by) or by]
    else:
        named = [(_name_of(by), by)]
    if not named:
        raise ValueError("by is empty.")
    check_distinct([name for name, _ in named], "by")
    return [_read_variable(name, column, weights) for name, column in named]


def _name_of(column: Any) -> str:
    name = getattr(column, "name", None)
    return "" if name is None else str(name)


def _read_variable(name: str, value: Any, weights: Weights) -> Variable:
    where = f"by[{name!r}]" if name else "by"
    try:
        column = weights.aligned(read_column(value, where))
    except ValueError as error:
        if isinstance(value, list) and len(value) < 20 and all(isinstance(v, str) for v in value):
            error.add_note("To name columns, pass their frame as data=.")
        raise
    if column.data.ndim != 1:
        raise ValueError(f"{where} must have one level for each row. For several, pass a frame.")
    labels = as_labels(column, value)
    keys = [None if is_missing(level) else key_of(level) for level in labels.levels]
    found = {key: level for key, level in zip(keys, labels.levels, strict=True) if key is not None}
    if len(found) > MOST_LEVELS:
        raise ValueError(
            f"{where} has {len(found):,} levels, and at most {MOST_LEVELS} can be shown. Cut it "
            "into bins first, as with pandas.cut or pandas.qcut. If it names subjects, whose rows "
            "belong together, pass it as groups=."
        )
    declared = labels.order or _categories(value)
    order = [key for key in dict.fromkeys(map(key_of, declared)) if key in found] or _sorted(found)
    names = _names([found[key] for key in order])
    _check_spellings(order, names, where)
    order += [None] * (None in keys)
    codes = np.array([order.index(key) for key in keys], np.uint8)[labels.data]
    return Variable(name, codes, tuple(order), (*names, *[""] * (None in keys)))


def _categories(value: Any) -> list[Any]:
    """Those of a pandas categorical that is not ordered, unless pandas itself sorted them."""
    categories = list(getattr(getattr(value, "dtype", None), "categories", ()))
    return [] if categories == sorted(categories, key=str) else categories


def _sorted(keys: Collection[Any]) -> list[Any]:
    if not any(isinstance(key, str) for key in keys):
        return sorted(keys)
    texts = {key: str(key).casefold() for key in keys}
    years = {key: re.search(r"[ /]((19|20)\d\d)$", text) for key, text in texts.items()}
    has_years = all(years[key] for key, text in texts.items() if re.search(r"\d", text))
    words = {key: re.split(r"[ ./]", text)[0] for key, text in texts.items()}
    places = [{key: _place_in(series, word) for key, word in words.items()} for series in _SERIES]
    place = min(places, key=lambda own: [*own.values()].count(math.inf))
    is_series = [*place.values()].count(math.inf) < len(keys) / 2  # a few may be "unknown"

    def order(key: Any) -> Any:
        year = found[1] if has_years and (found := years[key]) else "last"
        return year, place[key] if is_series else 0, _natural(texts[key])

    return sorted(keys, key=order)


def _place_in(series: str, word: str) -> float:
    fits = (i for i, full in enumerate(series.split()) if word == full[: max(len(word), 3)])
    return next(fits, math.inf)


def _natural(text: str) -> Any:
    """So that "site 9" comes before "site 10", and "<40" before "40–59" and ">40"."""
    bare = re.sub(r"(?<=\d),(?=\d{3}\b)", "", text.lstrip("<≤>≥=([ ").replace("−", "-"))
    parts = re.split(r"((?:^-)?\d+(?:\.\d+)?)", bare)
    first, *rest = ((float(p), "") if i % 2 else (0, p) for i, p in enumerate(parts))
    return first, rest[:1], text[0] not in "<≤", rest[1:], text


def _names(levels: list[Any]) -> list[str]:
    """Dates go without the parts that all have at their start."""
    if not all(isinstance(level, datetime.date) for level in levels):
        return [name_of(level) for level in levels]
    names = [str(level) for level in levels]
    for unsaid in (" 00:00:00", "-01"):
        if all(name.endswith(unsaid) for name in names):
            names = [name.removesuffix(unsaid) for name in names]
    return names


def _check_spellings(keys: list[Any], names: list[str], where: str) -> None:
    seen: dict[str, Any] = {}
    for key, name in zip(keys, names, strict=True):
        if (twin := seen.setdefault(name.casefold(), key)) != key:
            raise ValueError(
                f"{where} has the levels {twin!r} and {key!r}, which may be one. Write them alike, "
                "or give them names that differ."
            )


def fold_rows(folds: Labels) -> dict[str, Array]:
    """Each cross-validation fold's rows, by its name."""
    keys = sort_keys(set(folds.keys))
    if len(keys) < 2:
        raise ValueError("folds names only one fold. Give each row the fold it was tested in.")
    codes = folds.recode(list(map({key: i for i, key in enumerate(keys)}.__getitem__, folds.keys)))
    return dict(zip(map(name_of, keys), _split(codes), strict=True))


def _split(codes: Array) -> list[Array]:
    return np.split(np.argsort(codes, kind="stable"), np.bincount(codes).cumsum()[:-1])
