"""Pairing the rows of several arguments, and what each row weighs."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from evalplots._inputs.arrays import Column, read_numbers
from evalplots._inputs.censoring import Followup, Horizon
from evalplots._inputs.labels import Labels, read_labels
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
    are_proportions: bool = False  # whether all the model's scores lie from 0 to 1
    negative: str | None = None  # the name of the other class, where there are just two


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
        """Return these weights with the follow-up's censoring weights multiplied in."""
        weight = followup.weight
        if followup.has_losses:
            user_weight = 1 if weight is None else weight
            weight = followup.inverse_weights * user_weight
        return replace(self, weight=weight, followup=followup)

    @property
    def censoring(self) -> Followup | None:
        """The follow-up, if it changes any weight."""
        return self.followup if self.followup and self.followup.has_losses else None

    @property
    def as_given(self) -> "Weights":
        """The user's own weights, with no allowance for censoring."""
        return self if self.followup is None else self._without_followup

    @cached_property
    def _without_followup(self) -> "Weights":
        """Kept, so that what these weights work out serves every estimate."""
        assert self.followup is not None
        return replace(self, weight=self.followup.weight, followup=None)

    @cached_property
    def group_proportions(self) -> Array:
        """Each group's proportion of the total weight."""
        assert self.groups is not None
        sizes = np.bincount(self.groups, self.weight_sum)
        return np.asarray(sizes / sizes.sum())

    @property
    def note(self) -> str:
        """The words to add to an interval method's name for censoring, groups and weights."""
        note = design_note(self.as_given.weight is not None, self.groups is not None)
        return note if self.censoring is None else f", censoring weights{note}"

    @property
    def weight_sum(self) -> Array | None:
        """What each row adds to a total: its count times its weight. None if that is always 1."""
        if self.counts is None:
            return self.weight
        if self.weight is None:
            return self.counts
        return np.asarray(self.counts * self.weight)

    @property
    def simple(self) -> bool:
        """Whether cases are independent and weigh the same, as exact methods assume."""
        return self.weight is None and self.groups is None

    def sample(self, rows: int, is_event: Array | None = None, name: str | None = None) -> Sample:
        """Describe the cases for a caption.

        `rows` is the number of rows, `is_event` marks the positive ones, and `name` is their class.
        """
        events = None
        truth_checksum = None
        if is_event is not None:
            if self.counts is None:
                events = int(np.count_nonzero(is_event))
            else:
                events = int(self.counts @ is_event)
            truth_checksum = zlib.crc32(np.ascontiguousarray(is_event).data)
        return Sample(
            cases=rows if self.counts is None else int(self.counts.sum()),
            events=events,
            positive=name,
            groups=None if self.groups is None else int(self.groups.max()) + 1,
            weighted=self.as_given.weight is not None,
            truth=truth_checksum,
            horizon=None if self.followup is None else self.followup.summary,
        )

    def aligned(self, column: AnyColumn) -> AnyColumn:
        """Check that a further column pairs with the user's rows, and return those kept."""
        check_rows_pair([*self.sources, column])
        return column if self.kept is None else column.take(self.kept)

    def among_given(self, rows: Array) -> Array:
        """A mask over the rows that were kept, as a mask over all that the user gave."""
        if self.kept is None:
            return rows
        mask = np.zeros(len(self.kept), bool)
        mask[self.kept] = rows
        return mask

    def dropping(self, missing: Array) -> "Weights":
        """Return the weights less the rows in which a further column is `missing`."""
        if missing.all():
            raise ValueError(_NO_ROW)
        dropped = self.dropped + int(missing.sum())
        return replace(self.take(~missing), dropped=dropped, kept=self.among_given(~missing))

    def take(self, rows: Array) -> "Weights":
        """Return the weights of these rows alone.

        Groups are numbered anew, so that the highest code tells how many there are.
        """
        taken = self._map_arrays(lambda array: array[rows])
        if self.followup is not None:
            taken = taken.under(self.followup.take(rows))
        if taken.groups is None:
            return taken
        occurs = np.bincount(taken.groups) > 0
        new_codes = occurs.cumsum() - 1
        return replace(taken, groups=new_codes[taken.groups])

    def copy(self) -> "Weights":
        """Return weights whose counts, weights and groups are no views of the user's arrays."""
        return self._map_arrays(np.copy)

    def _map_arrays(self, change: Callable[[Array], Array]) -> "Weights":
        """Apply a function to those of the counts, weights and groups that are present."""
        return replace(
            self,
            counts=None if self.counts is None else change(self.counts),
            weight=None if self.weight is None else change(self.weight),
            groups=None if self.groups is None else change(self.groups),
        )


def design_note(weighted: bool, grouped: bool) -> str:
    """Return the words to add to an interval method's name for groups or, failing that, weights."""
    if grouped:
        return ", by group"
    return ", weighted" if weighted else ""


def pair_rows(
    columns: Sequence[Column],
    *,
    sample_weight: Any = None,
    counts: Any = None,
    groups: Any = None,
    nan_policy: str = "raise",
) -> tuple[list[Any], Weights]:
    """Check that the columns pair row for row, and return the rows that count, with weights.

    The first column is the truth. A row is left out for the ignored label, for a count of zero, or
    for a missing value if `nan_policy` is "omit".
    """
    check_choice("nan_policy", nan_policy, ("raise", "omit"))
    design: dict[str, Column] = {}
    if counts is not None:
        design["counts"] = _read_amounts(counts, "counts")
    if sample_weight is not None:
        design["weight"] = _read_amounts(sample_weight, "sample_weight")
    if groups is not None:
        design["groups"] = read_groups(groups)
    all_columns = [*columns, *design.values()]
    check_rows_pair(all_columns)

    keep, dropped = _rows_to_keep(all_columns, design.get("counts"), nan_policy)
    if keep is not None:
        columns = [column.take(keep) for column in columns]
        design = {name: column.take(keep) for name, column in design.items()}
    sources = tuple(_without_values(column) for column in all_columns)
    weights = replace(
        _weights(design), dropped=dropped, sources=sources, kept=keep, nan_policy=nan_policy
    )
    return list(columns), weights


def read_groups(groups: Any) -> Labels:
    """Read each row's subject, unless that was done already for several models."""
    return groups if isinstance(groups, Labels) else read_labels(groups, "groups")


def _without_values(column: Column) -> Column:
    """Return a column with only the name, length and index, which are enough to check pairing."""
    return Column(column.name, np.empty((len(column.data), 0)), index=column.index)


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


def refuse_row_options(input_name: str, **options: Any) -> None:
    """Refuse any option that is set, for an input that has no rows, such as "a table"."""
    for name, value in options.items():
        is_default = value is None or (name == "nan_policy" and str(value) == "raise")
        if not is_default:
            raise ValueError(f"{name}= applies to rows of y_true and y_pred, not to {input_name}.")


def _read_amounts(value: Any, name: str) -> Column:
    """Read counts or weights: one finite number for each row, and none negative."""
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


def _weights(design: dict[str, Column]) -> Weights:
    """Build the weights from whichever of the columns "counts", "weight" and "groups" there are."""
    weights = Weights()
    if "counts" in design:
        counts = design["counts"].data.astype(float)
        if (counts % 1).any() or counts.max() > 2**53:
            raise ValueError("counts must be whole numbers up to 2**53. Else use sample_weight=.")
        weights = replace(weights, counts=counts)
    if "weight" in design:
        weight, unit = _rescaled(np.asarray(design["weight"].data, dtype=float))
        weights = replace(weights, weight=weight, unit=unit)
    subjects = design.get("groups")
    if isinstance(subjects, Labels):
        weights = replace(weights, groups=_group_codes(subjects))
    return weights


def _rescaled(weight: Array) -> tuple[Array | None, float]:
    """Return the weights on a safe scale, or None if all are equal; and the divisor used."""
    heaviest = float(weight.max())
    if heaviest == 0:
        raise ValueError("sample_weight is zero in every row.")
    if weight.min() == heaviest:
        return None, heaviest
    if not 1e-20 < heaviest < 1e20:  # their squares and products would leave the floats
        return weight / heaviest, heaviest
    return weight, 1.0


def _group_codes(subjects: Labels) -> Array:
    """Number each row's subject, in sorted order so that the rows' order plays no part."""
    codes = subjects.sorted_codes
    if not codes.any():
        raise ValueError("groups names only one subject; an interval needs several.")
    return codes


def check_rows_pair(columns: Sequence[Column]) -> None:
    """Refuse columns of different lengths, or whose pandas indexes disagree."""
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
    # The default index, 0 to n − 1, may say nothing about which case a row is.
    defaults = [np.array_equal(column.index, np.arange(len(column.index))) for column in indexed]
    labelled = [
        column for column, is_default in zip(indexed, defaults, strict=True) if not is_default
    ]
    if not labelled:
        return
    first = labelled[0]
    for other, is_default in zip(indexed, defaults, strict=True):
        if first.index.equals(other.index):
            continue
        reordered = first.index.isin(other.index).all() and other.index.isin(first.index).all()
        if is_default and not reordered:
            continue
        cause = "the same index labels in another order" if reordered else "different indexes"
        raise ValueError(
            f"{first.name} and {other.name} have {cause}. To pair rows by label, align them first "
            "with .reindex(other.index) or .loc[other.index]; to pair them by position, pass "
            ".to_numpy()."
        )


def missing_values_error(name: str, missing: Array) -> ValueError:
    """Return the error for an argument that lacks a value in the `missing` rows."""
    count = int(missing.sum())
    noun = "values" if count > 1 else "value"
    return ValueError(
        f"{name} has {count:,} missing {noun}, the first at position "
        f'{missing.argmax()}. Fill them in, or drop those rows with nan_policy="omit".'
    )
