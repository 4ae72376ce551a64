"""A 2×2 table turned the right way round: which group is exposed, and what the event is."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evalplots._inputs.classes import resolve_classes
from evalplots._inputs.labels import key_of, name_of, read_labels, settle_one_hot
from evalplots._inputs.predictions import positive_rows, read_predicted
from evalplots._inputs.samples import Weights, pair_rows
from evalplots._inputs.tables import CountTable, read_table
from evalplots._inputs.unlabelled import check_all_labelled, mark_ignored
from evalplots._typing import Array
from evalplots._validation import listing

# Pairs of labels that say by themselves which one is meant: the second.
_TELLING = [
    (0, 1),
    (-1, 1),
    ("no", "yes"),
    ("否", "是"),
    ("negative", "positive"),
    ("阴性", "阳性"),
    ("unexposed", "exposed"),
]


@dataclass(frozen=True)
class TwoByTwo:
    """The cases of a 2×2 table, each as the number of its cell.

    That number is 2 × exposed + event, which gives the order TN, FP, FN, TP.
    """

    cells: Array
    weights: Weights
    groups: tuple[str, str] | None = None  # unexposed, exposed; None for a classifier's table
    event: str | None = None
    directed: bool = False  # the user said which variable is the exposure


def infer_positive_level(levels: list[Any]) -> int | None:
    """Return the position of the level that means "yes", if the pair makes that plain."""
    keys = [key.casefold() if isinstance(key, str) else key for key in map(key_of, levels)]
    for no, yes in _TELLING:
        if set(keys) == {no, yes}:
            return keys.index(yes)
    return None


def from_counts(counts: Array) -> TwoByTwo:
    """Make an unlabelled table from the whole counts ``[[TN, FP], [FN, TP]]``."""
    if (counts % 1).any():
        raise ValueError(
            f"A 2×2 table must hold whole counts, not proportions; got {counts.tolist()}. For "
            "weighted cases, pass the rows with sample_weight=."
        )
    return TwoByTwo(np.arange(4), Weights(counts=counts.ravel()))


def from_table(value: Any, pos_label: Any, exposed: Any) -> TwoByTwo:
    """Read a bare or labelled 2×2 table, turned as `pos_label` and `exposed` say."""
    table = read_table(value, "The table")
    if table.counts.shape != (2, 2):
        headers = f", under the headers {listing(table.labels[1], 12)}" if table.labels[1] else ""
        raise ValueError(f"The table must be 2×2; got shape {table.counts.shape}{headers}.")
    rows, columns = table.labels
    if rows is None and columns is None:
        if pos_label is not None or exposed is not None:
            raise ValueError(
                "pos_label= and exposed= pick labels, and this table has none: it is read as "
                "[[TN, FP], [FN, TP]]. Pass a data frame with labels, such as a crosstab."
            )
        return from_counts(table.counts)
    if rows is None or columns is None:
        raise ValueError(
            "The table has headers but no row labels. Put those in its first column, or pass "
            ".to_numpy() to have it read as [[TN, FP], [FN, TP]]."
        )
    return _from_labelled(table, [rows, columns], pos_label, exposed)


def _from_labelled(
    table: CountTable, labels: list[list[Any]], event: Any, exposed: Any
) -> TwoByTwo:
    """Turn a labelled table so that its second row is exposed and its second column the event.

    `labels` holds those of the rows, then those of the columns.
    """
    are_both_named = exposed is not None and event is not None
    axes, exposed = _group_axes(table, labels, event, exposed)
    group_axis = axes[0]
    outcome_axis = 1 - group_axis
    group = _pick(labels[group_axis], exposed, "the exposed group", "exposed")
    outcome = _pick(labels[outcome_axis], event, "the event", "pos_label")

    def name(axis: int, position: int) -> str:
        return _level_name(table.variables[axis], labels[axis][position])

    counts = table.counts if group_axis == 0 else table.counts.T
    counts = counts[np.ix_([1 - group, group], [1 - outcome, outcome])]
    return replace(
        from_counts(counts),
        groups=(name(group_axis, 1 - group), name(group_axis, group)),
        event=name(outcome_axis, outcome),
        directed=are_both_named and len(axes) == 1,
    )


def _group_axes(
    table: CountTable, labels: list[list[Any]], event: Any, exposed: Any
) -> tuple[list[int], Any]:
    """Return the axes that may hold the groups, and the exposed group's label if it is known."""
    keys = [[key_of(label) for label in axis] for axis in labels]
    axes = [0, 1]
    if isinstance(exposed, Mapping):
        if len(exposed) != 1 or not exposed.keys() <= set(table.variables):
            raise ValueError(f"exposed= must map one of {listing(table.variables)} to a label.")
        ((variable, exposed),) = exposed.items()
        axes = [table.variables.index(variable)]
    elif exposed is None and set(keys[0]) == set(keys[1]):  # as in a confusion matrix
        exposed = event
    elif exposed is None and "exposed" in [str(key).casefold() for key in keys[1]]:
        axes = [1]

    if exposed is not None:
        axes = [axis for axis in axes if key_of(exposed) in keys[axis]]
    if event is not None:
        axes = [axis for axis in axes if key_of(event) in keys[1 - axis]]
    if not axes:
        raise ValueError(
            f"exposed={exposed!r} and pos_label={event!r} must be labels on different sides of "
            f"the table, whose rows are {listing(labels[0])} and columns {listing(labels[1])}."
        )
    return axes, exposed


def _pick(levels: list[Any], wanted: Any, role: str, argument: str) -> int:
    """Return the position of `wanted` among two levels or, if it is None, that of "yes".

    `role` and `argument` say, in an error, what was sought and which option names it.
    """
    keys = [key_of(level) for level in levels]
    if wanted is not None and key_of(wanted) not in keys:
        raise ValueError(f"{argument}={wanted!r} is not one of {listing(levels)}.")
    position = infer_positive_level(levels) if wanted is None else keys.index(key_of(wanted))
    if position is None:
        raise ValueError(f"Which of {listing(levels)} is {role}? Say so with {argument}=.")
    return position


def _level_name(variable: Any, level: Any) -> str:
    """Name a level, with its variable if it means nothing alone, as in "smoker = 1"."""
    vague = not isinstance(level, str) or key_of(level).casefold() in ("yes", "no", "是", "否")
    named = isinstance(variable, str) and variable not in ("", "row_0", "col_0")
    return f"{variable} = {name_of(level)}" if vague and named else name_of(level)


def from_rows(
    y_true: Any,
    y_pred: Any,
    pos_label: Any,
    exposed: Any,
    *,
    X: Any,
    ignore_index: Any,
    sample_weight: Any,
    counts: Any,
    groups: Any,
    nan_policy: str,
) -> TwoByTwo:
    """Cross the cases' truth with their predictions or, with `exposed`, with their groups."""
    marked = mark_ignored(read_labels(y_true, "y_true"), ignore_index, None)
    (truth, predictor), weights = pair_rows(
        [marked, read_predicted(y_pred, "y_pred", X)],
        sample_weight=sample_weight,
        counts=counts,
        groups=groups,
        nan_policy=nan_policy,
    )
    truth = settle_one_hot(truth, predictor.levels)
    if exposed is None:
        check_all_labelled(truth, [predictor], None)
        classes = resolve_classes([truth, predictor])
        positive = classes.positive(pos_label)
        actual = positive_rows(truth, classes, positive)
        predicted = positive_rows(predictor, classes, positive)
        return TwoByTwo(2 * actual + predicted, weights)

    outcomes = resolve_classes([truth])
    arms = resolve_classes([predictor])
    if len(arms) != 2:
        raise ValueError(f"The exposure must have two levels; got {listing(arms.keys)}.")
    event = outcomes.positive(pos_label)
    exposed_arm = _pick(list(arms.keys), exposed, "the exposed group", "exposed")
    is_exposed = positive_rows(predictor, arms, exposed_arm)
    has_event = positive_rows(truth, outcomes, event)

    exposure = getattr(y_pred, "name", None)
    unexposed_name = _level_name(exposure, arms.keys[1 - exposed_arm])
    exposed_name = _level_name(exposure, arms.keys[exposed_arm])
    return TwoByTwo(
        2 * is_exposed + has_event,
        weights,
        groups=(unexposed_name, exposed_name),
        event=_level_name(getattr(y_true, "name", None), outcomes.keys[event]),
        directed=True,
    )
