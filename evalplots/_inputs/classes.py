"""Which classes there are, their order and names, and which one is positive."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from evalplots._inputs.arrays import parse_number, to_array
from evalplots._inputs.labels import (
    Labels,
    check_overlap,
    check_spellings,
    key_of,
    name_of,
    sort_keys,
)
from evalplots._typing import Array
from evalplots._validation import listing

BACKGROUND = ("background",)  # the key of a detector's "no object" class, unlike any label


@dataclass(frozen=True)
class Classes:
    """All classes, in the order shown. Those after the first `listed` are gathered as "other"."""

    keys: tuple[Any, ...]
    names: tuple[str, ...]
    listed: int
    unlisted: frozenset[Any] = frozenset()  # those that `classes=` or `ignore_index=` leaves out

    def __len__(self) -> int:
        return len(self.keys)

    @property
    def is_listed(self) -> Array:
        return np.array([key not in self.unlisted for key in self.keys])

    def shown(self, other: str) -> list[str]:
        """The names of a matrix's rows, with `other` last if any classes are gathered."""
        names = list(self.names[: self.listed])
        return names if self.listed == len(self) else [*names, self.unused(other)]

    def unused(self, name: str) -> str:
        """A name of ours, in brackets if one of the user's classes has it too."""
        taken = {
            n.casefold() for k, n in zip(self.keys, self.names, strict=True) if k != BACKGROUND
        }
        while name.casefold() in taken:
            name = f"({name})"
        return name

    def including(self, keys: Sequence[Any]) -> "Classes":
        """With classes that only a score column knows of."""
        new = [key for key in keys if key not in self.keys]
        listed = self.listed + len(new) * (self.listed == len(self))
        return Classes((*self.keys, *new), (*self.names, *map(name_of, new)), listed, self.unlisted)

    def union(self, other: "Classes") -> "Classes":
        """The classes of two batches, as they would have been for all rows at once."""
        if self == other:
            return self
        parts = (self, other)
        check_spellings(
            [Labels("a batch", np.empty(0), levels=p.keys) for p in parts], set(self.keys)
        )
        names = {k: n for p in parts[::-1] for k, n in zip(p.keys, p.names, strict=True)}
        ordered = [p for p in parts if p.listed < len(p) or list(p.keys) != sort_keys(p.keys)]
        first = [key for part in ordered for key in part.keys[: part.listed]]
        keys = tuple(dict.fromkeys([*first, *sort_keys(names)]))
        listed = len(set(first)) if any(p.listed < len(p) for p in parts) else len(keys)
        ignored = {key for p in parts for key in p.keys[: p.listed] if key in p.unlisted}
        unlisted = frozenset(keys[listed:]) & (self.unlisted | other.unlisted) | ignored
        return Classes(keys, tuple(names[key] for key in keys), listed, unlisted)

    def places(self, keys: Sequence[Any]) -> Array:
        position = {key: i for i, key in enumerate(self.keys)}
        return np.array([position[key] for key in keys])

    def encode(self, labels: Labels) -> Array:
        """Each row's position in `keys`."""
        return labels.recode(self.places(labels.keys).tolist())

    def find(self, pos_label: Any) -> int | None:
        """The positive class's position; None when it is neither given nor evident."""
        if pos_label is None:
            evident = set(self.keys) in ({0, 1}, {-1, 1})
            return self.keys.index(1) if evident else None
        key = key_of(pos_label)
        for known in (self.keys, [key_of(name) for name in self.names]):
            if key in known:
                return known.index(key)
        raise ValueError(f"pos_label={pos_label!r} is not one of the classes {listing(self.keys)}.")

    def positive(self, pos_label: Any) -> int:
        position = self.find(pos_label)
        if position is None:
            hint = ""
            if set(self.keys) == {-1, 0, 1}:
                hint = " If -1 marks rows with no label, pass ignore_index=-1."
            raise ValueError(
                f"Which of the classes {listing(self.keys)} is positive? Say so with pos_label=, "
                f"for example pos_label={self.keys[-1]!r}.{hint}"
            )
        return position


def resolve_classes(
    columns: Sequence[Labels], classes: Any = None, *, complete: bool = True
) -> Classes:
    """The classes of some label columns (the truth first), under the user's `classes=`.

    `complete` is for a classifier's labels, where truth and predictions are expected to meet.
    """
    found: dict[Any, str] = {}
    for column in columns:
        for level in (*column.order, *column.levels):
            found.setdefault(key_of(level), name_of(level))
    chosen = {} if classes is None else _chosen(classes, found)
    check_spellings(columns, set(chosen))
    for other in columns[1:]:
        check_overlap(columns[0], other, expected=complete)

    if complete and len(found) == 1 and len(chosen) < 2:
        _complete_binary(found)
    declared = next((column.order for column in columns if column.order), ())
    order = dict.fromkeys([*chosen, *map(key_of, declared), *sort_keys(found)])
    names = found | chosen
    keys, listed = tuple(order), len(chosen or order)
    # To predict the ignored label is an error, but that label has no part in averages.
    unlisted = frozenset(keys[listed:]) | ({columns[0].ignored} & set(keys))
    return Classes(keys, tuple(names[key] for key in keys), listed, unlisted)


def _complete_binary(found: dict[Any, str]) -> None:
    """A batch of only zeros or only ones still belongs to a two-class problem."""
    ((key, name),) = found.items()
    if key in (-1, 0, 1):
        other = 0 if key == 1 else 1
        found[other] = str(bool(other) if name in ("False", "True") else other)


def _chosen(classes: Any, found: dict[Any, str]) -> dict[Any, str]:
    if isinstance(classes, Mapping):
        values, names = list(classes), list(classes.values())
    else:
        values = names = read_names(classes, "classes")
        if all(isinstance(v, str) for v in values) and all(isinstance(k, int) for k in found):
            _check_codes(names, found)
            values = list(range(len(names)))
    keys = [key_of(value) for value in values]
    shown = [name_of(name) for name in names]
    check_distinct(keys, "classes")
    check_distinct(shown, "classes")
    if found.keys().isdisjoint(keys):
        raise ValueError(
            f"classes= ({listing(values)}) matches none of the labels ({listing(found)}). "
            f"To name the labels, pass a mapping: {_mapping_hint(found, names)}."
        )
    _check_near_misses(keys, found)
    return dict(zip(keys, shown, strict=True))


def _check_near_misses(keys: list[Any], found: dict[Any, str]) -> None:
    """A label misspelt in `classes=` would otherwise leave an empty row and go to "other"."""
    unlisted = {key.casefold(): key for key in found.keys() - keys if isinstance(key, str)}
    for key in keys:
        if isinstance(key, str) and key not in found and key.casefold() in unlisted:
            raise ValueError(
                f"{key!r} (in classes) and the label {unlisted[key.casefold()]!r} differ only in "
                "letter case. Spell them alike, or list both in classes= to keep them apart."
            )


def _check_codes(names: list[str], found: dict[Any, str]) -> None:
    outside = [code for code in found if not 0 <= code < len(names)]
    if outside:
        raise ValueError(
            f"classes= names the codes 0 to {len(names) - 1}, but the labels include "
            f"{listing(outside)}. Pass a mapping: {_mapping_hint(found, names)}."
        )
    for code, name in enumerate(names):
        if name.isdecimal() and parse_number(name) != [code] and int(name) in found:
            raise ValueError(
                f"classes= would give code {code} the name {name!r}, though {name} is a label too. "
                "List the numbers themselves to order them, or pass a mapping to rename them."
            )


def _mapping_hint(found: dict[Any, str], names: list[Any]) -> str:
    pairs = [f"{key!r}: {name!r}" for key, name in zip(sort_keys(found), names, strict=False)]
    return "classes={" + ", ".join(pairs[:6]) + (", …}" if len(pairs) > 6 else "}")


def read_names(value: Any, name: str, length: int | None = None) -> list[Any]:
    """A flat list of the user's names or values."""
    array = to_array(list(value) if isinstance(value, type({}.keys())) else value, name)
    if array.ndim != 1 or not len(array):
        raise ValueError(f"{name} must be a flat list of names; got shape {array.shape}.")
    if length is not None and len(array) != length:
        raise ValueError(f"{name} has {len(array)} names, but {length} are needed.")
    return list(array.tolist())


def check_distinct(items: Sequence[Any], name: str) -> None:
    repeated = [item for item, times in Counter(items).items() if times > 1]
    if repeated:
        raise ValueError(f"{name} has {listing(repeated)} more than once.")
