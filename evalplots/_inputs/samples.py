"""Pairing the rows of several arguments, and what each row weighs."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeVar

import numpy as np

from evalplots._inputs.arrays import Column, read_numbers
from evalplots._inputs.censoring import Followup, Horizon
from evalplots._inputs.labels import Labels, read_labels, sort_keys
from evalplots._typing import Array
from evalplots._validation import check_choice

AnyColumn = TypeVar("AnyColumn", bound=Column)
_NO_ROW = "No row is left: each has a missing value, a count of zero or the ignored label."


class Sample(NamedTuple):
    """The cases behind a result, as a caption states them. Weights change none of the counts."""

    cases: int | None
    events: int | None = None
    positive: str | None = None  # the name of the events' class
    groups: int | None = None
    weighted: bool = False
    # Checksums, by which a caption or a table knows the same cases, and the same model of them.
    truth: int | None = None
    checksum: int | None = None
    horizon: Horizon | None = None  # of a censored outcome
    softmax: bool = False  # whether the model's scores were logits, and got a softmax


@dataclass(frozen=True)
class Weights:
    """How rows count. With all three None, each row is one independent case."""

    counts: Array | None = None  # cases that a row stands for
    weight: Array | None = None  # of each of those cases
    groups: Array | None = None  # codes of subjects
    unit: float = 1.0  # what a weight of 1 here was in the user's own weights
    dropped: int = 0  # rows left out for a missing value
    # So that a further column can be paired with the rows: those given, with no values, and
    # which of their rows were kept.
    sources: tuple[Column, ...] = ()
    kept: Array | None = None
    followup: Followup | None = None  # `weight` then includes its inverse weights
    nan_policy: str = "raise"  # for a further column

    def under(self, followup: Followup) -> "Weights":
        weight = followup.weight
        if followup.has_losses:
            weight = followup.inverse_weights * (1 if weight is None else weight)
        return replace(self, weight=weight, followup=followup)

    @property
    def censoring(self) -> Followup | None:
        """The follow-up, if it changes any weight."""
        return self.followup if self.followup and self.followup.has_losses else None

    @property
    def as_given(self) -> "Weights":
        """The user's own, with no allowance for censoring."""
        return (
            self
            if self.followup is None
            else replace(self, weight=self.followup.weight, followup=None)
        )

    @property
    def note(self) -> str:
        """What a method's name adds for this design."""
        note = design_note(self.as_given.weight is not None, self.groups is not None)
        return ", censoring weights" * bool(self.censoring) + note

    @property
    def weight_sum(self) -> Array | None:
        """What each row adds to a total."""
        if self.counts is None or self.weight is None:
            return self.weight if self.counts is None else self.counts
        return np.asarray(self.counts * self.weight)

    @property
    def simple(self) -> bool:
        """Whether cases are independent and weigh the same, as exact methods assume."""
        return self.weight is None and self.groups is None

    def sample(self, rows: int, is_event: Array | None = None, name: str | None = None) -> Sample:
        counts, events, truth = self.counts, None, None
        if is_event is not None:
            events = int(np.count_nonzero(is_event) if counts is None else counts @ is_event)
            truth = zlib.crc32(np.ascontiguousarray(is_event).data)
        groups = None if self.groups is None else int(self.groups.max()) + 1
        cases = rows if counts is None else int(counts.sum())
        weighted = self.as_given.weight is not None
        horizon = None if self.followup is None else self.followup.summary
        return Sample(cases, events, name, groups, weighted, truth, horizon=horizon)

    def aligned(self, column: AnyColumn) -> AnyColumn:
        check_rows_pair([*self.sources, column])
        return column if self.kept is None else column.take(self.kept)

    def among_given(self, rows: Array) -> Array:
        """A mask over the rows that were kept, as a mask over all that the user gave."""
        if self.kept is None:
            return rows
        given = np.zeros(len(self.kept), bool)
        given[self.kept] = rows
        return given

    def dropping(self, missing: Array) -> "Weights":
        """Without some more rows, in which a further column has a missing value."""
        if missing.all():
            raise ValueError(_NO_ROW)
        dropped = self.dropped + int(missing.sum())
        return replace(self.take(~missing), dropped=dropped, kept=self.among_given(~missing))

    def take(self, rows: Array) -> "Weights":
        """Groups are numbered anew, so that the highest code tells how many there are."""
        taken = self._each(lambda part: part[rows])
        taken = taken if self.followup is None else taken.under(self.followup.take(rows))
        if taken.groups is None:
            return taken
        return replace(taken, groups=(np.bincount(taken.groups) > 0).cumsum()[taken.groups] - 1)

    def copy(self) -> "Weights":
        return self._each(np.copy)

    def _each(self, change: Callable[[Array], Array]) -> "Weights":
        parts = (self.counts, self.weight, self.groups)
        counts, weight, groups = (None if part is None else change(part) for part in parts)
        return replace(self, counts=counts, weight=weight, groups=groups)


def design_note(weighted: bool, grouped: bool) -> str:
    return ", by group" if grouped else ", weighted" * weighted


def pair_rows(
    columns: Sequence[Column],
    *,
    sample_weight: Any = None,
    counts: Any = None,
    groups: Any = None,
    nan_policy: str = "raise",
) -> tuple[list[Any], Weights]:
    """The columns, row for row, less the rows to be left out; and those rows' weights."""
    check_choice("nan_policy", nan_policy, ("raise", "omit"))
    extra: dict[str, Column] = {}
    if counts is not None:
        extra["counts"] = _read_amounts(counts, "counts")
    if sample_weight is not None:
        extra["weight"] = _read_amounts(sample_weight, "sample_weight")
    if groups is not None:
        extra["groups"] = read_labels(groups, "groups")
    every = [*columns, *extra.values()]
    check_rows_pair(every)

    keep, dropped = _rows_to_keep(every, extra.get("counts"), nan_policy)
    if keep is not None:
        columns = [column.take(keep) for column in columns]
        extra = {name: column.take(keep) for name, column in extra.items()}
    sources = tuple(Column(c.name, np.empty((len(c.data), 0)), index=c.index) for c in every)
    weights = replace(
        _weights(extra), dropped=dropped, sources=sources, kept=keep, nan_policy=nan_policy
    )
    return list(columns), weights


def _rows_to_keep(
    columns: Sequence[Column], counts: Column | None, nan_policy: str
) -> tuple[Array | None, int]:
    """A mask of the rows that count, or None for all; and how many go for a missing value.

    The first column is the truth. In the rows that it ignores, any value may be missing.
    """
    ignored = columns[0].ignored_rows if isinstance(columns[0], Labels) else None
    unwanted = []
    for column in columns:
        if column.missing is None:
            continue
        missing = column.missing if ignored is None else column.missing & ~ignored
        if nan_policy == "raise" and missing.any():
            raise missing_values_error(column.name, missing)
        unwanted.append(missing)
    dropped = int(np.count_nonzero(np.logical_or.reduce(unwanted)))
    if ignored is not None:
        unwanted.append(ignored)
    if counts is not None and not counts.data.all():
        unwanted.append(counts.data == 0)
    if not unwanted:
        return None, 0
    keep = ~np.logical_or.reduce(unwanted)
    if not keep.any():
        raise ValueError(_NO_ROW)
    return keep, dropped


def refuse_row_options(given: str, **options: Any) -> None:
    for name, value in options.items():
        if value is not None and (name, str(value)) != ("nan_policy", "raise"):
            raise ValueError(f"{name}= applies to rows of y_true and y_pred, not to {given}.")


def _read_amounts(value: Any, name: str) -> Column:
    column = read_numbers(value, name)
    if column.data.ndim != 1:
        raise ValueError(f"{name} must have one number for each row; got {column.data.shape}.")
    bad = (column.data < 0) | np.isinf(column.data)
    if bad.any():
        raise ValueError(
            f"{name} must be finite and not negative, but has {column.data[bad][0]} at position "
            f"{bad.argmax()}."
        )
    return column


def _weights(extra: dict[str, Column]) -> Weights:
    counts = weight = groups = None
    unit = 1.0
    if "counts" in extra:
        counts = extra["counts"].data.astype(float)
        if (counts % 1).any() or counts.max() > 2**53:
            raise ValueError("counts must be whole numbers up to 2**53. Else use sample_weight=.")
    if "weight" in extra:
        weight = np.asarray(extra["weight"].data, dtype=float)
        if not (heaviest := float(weight.max())):
            raise ValueError("sample_weight is zero in every row.")
        if weight.min() == heaviest:
            weight, unit = None, heaviest
        elif not 1e-20 < heaviest < 1e20:  # their squares and products would leave the floats
            weight, unit = weight / heaviest, heaviest
    if isinstance(subjects := extra.get("groups"), Labels):
        keys = subjects.keys  # numbered in sorted order, so that the rows' order plays no part
        code_of = {key: code for code, key in enumerate(sort_keys(set(keys)))}
        groups = subjects.recode([code_of[key] for key in keys])
        if len(code_of) < 2:
            raise ValueError("groups names only one subject; an interval needs several.")
    return Weights(counts, weight, groups, unit)


def check_rows_pair(columns: Sequence[Column]) -> None:
    first = columns[0]
    for other in columns[1:]:
        if len(other.data) != len(first.data):
            raise ValueError(
                f"{first.name} has {len(first.data):,} rows but {other.name} has "
                f"{len(other.data):,}. They must describe the same cases."
            )
    _check_indexes(columns)


def _check_indexes(columns: Sequence[Column]) -> None:
    """Refuse pandas objects whose row labels contradict pairing by position."""
    indexed = [column for column in columns if column.index is not None]
    fresh = [np.array_equal(c.index, np.arange(len(c.index))) for c in indexed]
    labelled = [column for column, is_fresh in zip(indexed, fresh, strict=True) if not is_fresh]
    if not labelled:
        return
    first = labelled[0]
    for other, is_fresh in zip(indexed, fresh, strict=True):
        if first.index.equals(other.index):
            continue
        reordered = first.index.isin(other.index).all() and other.index.isin(first.index).all()
        if is_fresh and not reordered:
            continue
        cause = "the same index labels in another order" if reordered else "different indexes"
        raise ValueError(
            f"{first.name} and {other.name} have {cause}. To pair rows by label, align them first "
            "with .reindex(other.index) or .loc[other.index]; to pair them by position, pass "
            ".to_numpy()."
        )


def missing_values_error(name: str, missing: Array) -> ValueError:
    count = int(missing.sum())
    return ValueError(
        f"{name} has {count:,} missing value{'s' * (count > 1)}, the first at position "
        f'{missing.argmax()}. Fill them in, or drop those rows with nan_policy="omit".'
    )
