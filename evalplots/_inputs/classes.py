"""Which classes there are, their order and names, and which one is positive."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from evalplots._inputs.arrays import parse_number, to_array
from evalplots._inputs.labels import (
    IF_CONTINUOUS,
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
_HINTED_CLASSES = 6  # the most that an error message's example lists
_MOST_NUMBERED = 20  # whole numbers with one prediction a case; more look like a quantity
# A message's example of a positive class avoids these. Nothing is ever inferred from them.
_USUAL_NEGATIVES = {
    *("no", "false", "neg", "negative", "normal", "healthy", "well", "benign", "control", "alive"),
    *("ham", "否", "阴性", "正常", "健康", "良性"),
}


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
        """A mask of the classes that neither `classes=` nor `ignore_index=` leaves out."""
        return np.array([key not in self.unlisted for key in self.keys])

    def other_than(self, name: str | None) -> str | None:
        """Return the name of the other class, if there are two and `name` is one of them."""
        others = [each for each in self.names if each != name]
        return others[0] if len(self) == 2 and len(others) == 1 else None

    def shown(self, other: str) -> list[str]:
        """The names of a matrix's rows, with `other` last if any classes are gathered."""
        names = list(self.names[: self.listed])
        return names if self.listed == len(self) else [*names, self.unused(other)]

    def unused(self, name: str) -> str:
        """Return a name such as "other", in brackets if one of the user's classes has it too."""
        taken = {
            class_name.casefold()
            for key, class_name in zip(self.keys, self.names, strict=True)
            if key != BACKGROUND
        }
        while name.casefold() in taken:
            name = f"({name})"
        return name

    def including(self, keys: Sequence[Any]) -> "Classes":
        """Return these classes followed by any new `keys`, such as only a score column has."""
        new_keys = tuple(key for key in keys if key not in self.keys)
        new_names = tuple(name_of(key) for key in new_keys)
        listed = self.listed
        if self.listed == len(self):
            listed += len(new_keys)
        return Classes(self.keys + new_keys, self.names + new_names, listed, self.unlisted)

    def union(self, other: "Classes") -> "Classes":
        """Return the classes of two batches, as they would have been for all rows at once."""
        if self == other:
            return self
        batches = (self, other)
        batch_labels = [Labels("a batch", np.empty(0), levels=batch.keys) for batch in batches]
        check_spellings(batch_labels, set(self.keys))
        names = dict(zip(other.keys, other.names, strict=True))
        names.update(zip(self.keys, self.names, strict=True))

        leading: list[Any] = []  # the keys whose order the user chose
        ignored: set[Any] = set()
        for batch in batches:
            listed_keys = batch.keys[: batch.listed]
            is_sorted = list(batch.keys) == sort_keys(batch.keys)
            if batch.listed < len(batch) or not is_sorted:
                leading.extend(listed_keys)
            ignored.update(key for key in listed_keys if key in batch.unlisted)

        keys = tuple(dict.fromkeys([*leading, *sort_keys(names)]))
        gathers_others = any(batch.listed < len(batch) for batch in batches)
        listed = len(set(leading)) if gathers_others else len(keys)
        left_out = frozenset(keys[listed:]) & (self.unlisted | other.unlisted)
        return Classes(keys, tuple(names[key] for key in keys), listed, left_out | ignored)

    def places(self, keys: Sequence[Any]) -> Array:
        """Return the position of each of these keys among the classes."""
        position = {key: i for i, key in enumerate(self.keys)}
        return np.array([position[key] for key in keys])

    def encode(self, labels: Labels) -> Array:
        """Each row's position in `keys`."""
        return labels.recode(self.places(labels.keys).tolist())

    def find(self, pos_label: Any) -> int | None:
        """Return the position of the positive class, which `pos_label` gives by key or name.

        With no `pos_label`, it is the class 1 beside 0 or −1; for other classes, return None.
        """
        if pos_label is None:
            is_evident = set(self.keys) in ({0, 1}, {-1, 1})
            return self.keys.index(1) if is_evident else None
        key = key_of(pos_label)
        if key in self.keys:
            return self.keys.index(key)
        name_keys = [key_of(name) for name in self.names]
        if key in name_keys:
            return name_keys.index(key)
        raise ValueError(f"pos_label={pos_label!r} is not one of the classes {listing(self.keys)}.")

    @property
    def are_whole_numbers(self) -> bool:
        """Whether every class is a whole number, as the values of a quantity may be."""
        return all(isinstance(key, int) for key in self.keys)

    @property
    def look_continuous(self) -> bool:
        """Whether they are so many whole numbers that they may be the values of a quantity."""
        return len(self.keys) > _MOST_NUMBERED and self.are_whole_numbers

    def check_not_continuous(self) -> None:
        """Refuse whole numbers that look continuous. It is for calls that would fail anyway."""
        if self.look_continuous:
            raise ValueError(
                f"y_true has {len(self.keys):,} distinct whole numbers, which were read as "
                f"classes. {IF_CONTINUOUS} If they are classes, pass a column of scores for each, "
                "or name the positive one."
            )

    def positive(self, pos_label: Any) -> int:
        """Return the positive class's position, or raise if it is not given or evident."""
        position = self.find(pos_label)
        if position is None:
            self.check_not_continuous()
            likely = [key for key in self.keys if str(key).casefold() not in _USUAL_NEGATIVES]
            example = (likely or self.keys)[-1]
            hint = ""
            if len(self.keys) > 3 and self.are_whole_numbers:
                hint = f" {IF_CONTINUOUS}"
            if set(self.keys) == {-1, 0, 1}:
                hint = " If -1 marks rows with no label, pass ignore_index=-1."
            raise ValueError(
                f"Which of the classes {listing(self.keys)} is positive? Say so with pos_label=, "
                f"for example pos_label={example!r}.{hint}"
            )
        return position


def resolve_classes(
    columns: Sequence[Labels], classes: Any = None, *, complete: bool = True
) -> Classes:
    """The classes of some label columns (the truth first), under the user's `classes=`.

    `complete` is for a classifier's labels, where truth and predictions are expected to meet.
    """
    observed: dict[Any, str] = {}
    for column in columns:
        for level in (*column.order, *column.levels):
            observed.setdefault(key_of(level), name_of(level))
    chosen = {} if classes is None else _read_classes_option(classes, observed)
    check_spellings(columns, set(chosen))
    for other in columns[1:]:
        check_overlap(columns[0], other, expected=complete)

    if complete and len(observed) == 1 and len(chosen) < 2:
        _complete_binary(observed)
    declared = next((column.order for column in columns if column.order), ())
    order = dict.fromkeys([*chosen, *map(key_of, declared), *sort_keys(observed)])
    names = observed | chosen
    keys = tuple(order)
    listed = len(chosen) if chosen else len(keys)
    # To predict the ignored label is an error, but that label has no part in averages.
    unlisted = frozenset(keys[listed:]) | ({columns[0].ignored} & set(keys))
    return Classes(keys, tuple(names[key] for key in keys), listed, unlisted)


def _complete_binary(observed: dict[Any, str]) -> None:
    """Add the absent class, in place, if the only label is −1, 0 or 1.

    A batch of only zeros or only ones still belongs to a two-class problem.
    """
    ((key, name),) = observed.items()
    if key not in (-1, 0, 1):
        return
    absent = 0 if key == 1 else 1
    is_boolean = name in ("False", "True")
    observed[absent] = str(bool(absent)) if is_boolean else str(absent)


def _read_classes_option(classes: Any, observed: dict[Any, str]) -> dict[Any, str]:
    """Return the name of each class in the user's `classes=`, by key and in their order.

    `observed` has the classes in the data. If those are integers, a list of texts names the
    codes 0, 1, 2 and so on.
    """
    if isinstance(classes, Mapping):
        values = list(classes)
        names = list(classes.values())
    else:
        values = names = read_names(classes, "classes")
        are_texts = all(isinstance(name, str) for name in names)
        if are_texts and all(isinstance(key, int) for key in observed):
            _check_codes(names, observed)
            values = list(range(len(names)))
    keys = [key_of(value) for value in values]
    shown = [name_of(name) for name in names]
    check_distinct(keys, "classes")
    check_distinct(shown, "classes")
    if observed.keys().isdisjoint(keys):
        raise ValueError(
            f"classes= ({listing(values)}) matches none of the labels ({listing(observed)}). "
            f"To name the labels, pass a mapping: {_mapping_hint(observed, names)}."
        )
    _check_near_misses(keys, observed)
    return dict(zip(keys, shown, strict=True))


def _check_near_misses(keys: list[Any], observed: dict[Any, str]) -> None:
    """Refuse a key of `classes=` that differs from a label only in letter case.

    Its row would otherwise be empty, and the label would go to "other".
    """
    unlisted = {key.casefold(): key for key in observed.keys() - keys if isinstance(key, str)}
    for key in keys:
        if isinstance(key, str) and key not in observed and key.casefold() in unlisted:
            raise ValueError(
                f"{key!r} (in classes) and the label {unlisted[key.casefold()]!r} differ only in "
                "letter case. Spell them alike, or list both in classes= to keep them apart."
            )


def _check_codes(names: list[str], observed: dict[Any, str]) -> None:
    """Refuse a list of names that cannot stand for the observed codes 0, 1, 2 and so on."""
    outside = [code for code in observed if not 0 <= code < len(names)]
    if outside:
        raise ValueError(
            f"classes= names the codes 0 to {len(names) - 1}, but the labels include "
            f"{listing(outside)}. Pass a mapping: {_mapping_hint(observed, names)}."
        )
    for code, name in enumerate(names):
        if name.isdecimal() and parse_number(name) != [code] and int(name) in observed:
            raise ValueError(
                f"classes= would give code {code} the name {name!r}, though {name} is a label too. "
                "List the numbers themselves to order them, or pass a mapping to rename them."
            )


def _mapping_hint(observed: dict[Any, str], names: list[Any]) -> str:
    """Return an example of `classes=` that maps the sorted labels to these names."""
    pairs = [f"{key!r}: {name!r}" for key, name in zip(sort_keys(observed), names, strict=False)]
    if len(pairs) > _HINTED_CLASSES:
        pairs = [*pairs[:_HINTED_CLASSES], "…"]
    return "classes={" + ", ".join(pairs) + "}"


def read_names(value: Any, name: str, length: int | None = None) -> list[Any]:
    """Read an argument as a flat list that is not empty, of `length` items if given."""
    if isinstance(value, type({}.keys())):  # unlike other sets, a dict's keys have an order
        value = list(value)
    array = to_array(value, name)
    if array.ndim != 1 or not len(array):
        raise ValueError(f"{name} must be a flat list of names; got shape {array.shape}.")
    if length is not None and len(array) != length:
        raise ValueError(f"{name} has {len(array)} names, but {length} are needed.")
    return list(array.tolist())


def check_distinct(items: Sequence[Any], name: str) -> None:
    """Refuse repeated items. `name` says in the message what holds them."""
    repeated = [item for item, times in Counter(items).items() if times > 1]
    if repeated:
        raise ValueError(f"{name} has {listing(repeated)} more than once.")
