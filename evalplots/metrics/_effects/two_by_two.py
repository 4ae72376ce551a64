"""A 2×2 table turned the right way round: which group is exposed, and what the event is."""

from collections.abc import Mapping
from dataclasses import dataclass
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
    """Rows as cell numbers, 2 × exposed + event, which is the order TN, FP, FN, TP."""

    cells: Array
    weights: Weights
    groups: tuple[str, str] | None = None  # unexposed, exposed; None for a classifier's table
    event: str | None = None
    directed: bool = False  # the user said which variable is the exposure


def infer_positive_level(levels: list[Any]) -> int | None:
    """The position of the level that means "yes", if the pair makes that plain."""
    keys = [key.casefold() if isinstance(key, str) else key for key in map(key_of, levels)]
    return next((keys.index(yes) for no, yes in _TELLING if set(keys) == {no, yes}), None)


def from_counts(counts: Array, **names: Any) -> TwoByTwo:
    if (counts % 1).any():
        raise ValueError(
            f"A 2×2 table must hold whole counts, not proportions; got {counts.tolist()}. For "
            "weighted cases, pass the rows with sample_weight=."
        )
    return TwoByTwo(np.arange(4), Weights(counts=counts.ravel()), **names)


def from_table(value: Any, pos_label: Any, exposed: Any) -> TwoByTwo:
    table = read_table(value, "The table")
    if table.counts.shape != (2, 2):
        found = f", under the headers {listing(table.labels[1], 12)}" if table.labels[1] else ""
        raise ValueError(f"The table must be 2×2; got shape {table.counts.shape}{found}.")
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
    keys = [[key_of(label) for label in axis] for axis in labels]
    directed = exposed is not None and event is not None
    axes = [0, 1]  # those that may hold the groups
    if isinstance(exposed, Mapping):
        if len(exposed) != 1 or not exposed.keys() <= set(table.variables):
            raise ValueError(f"exposed= must map one of {listing(table.variables)} to a label.")
        ((variable, exposed),) = exposed.items()
        axes = [table.variables.index(variable)]
    elif exposed is None and set(keys[0]) == set(keys[1]):
        exposed = event
    elif exposed is None and "exposed" in [str(key).casefold() for key in keys[1]]:
        axes = [1]
    axes = [
        axis
        for axis in axes
        if (exposed is None or key_of(exposed) in keys[axis])
        and (event is None or key_of(event) in keys[1 - axis])
    ]
    if not axes:
        raise ValueError(
            f"exposed={exposed!r} and pos_label={event!r} must be labels on different sides of "
            f"the table, whose rows are {listing(labels[0])} and columns {listing(labels[1])}."
        )
    axis = axes[0]
    group = _pick(labels[axis], exposed, "the exposed group", "exposed")
    outcome = _pick(labels[1 - axis], event, "the event", "pos_label")
    counts = table.counts.T if axis else table.counts
    names = [_level_name(table.variables[axis], labels[axis][i]) for i in (1 - group, group)]
    event_name = _level_name(table.variables[1 - axis], labels[1 - axis][outcome])
    cells, directed = (
        np.ix_([1 - group, group], [1 - outcome, outcome]),
        directed and len(axes) == 1,
    )
    return from_counts(counts[cells], groups=tuple(names), event=event_name, directed=directed)


def _pick(levels: list[Any], wanted: Any, role: str, argument: str) -> int:
    keys = [key_of(level) for level in levels]
    if wanted is not None and key_of(wanted) not in keys:
        raise ValueError(f"{argument}={wanted!r} is not one of {listing(levels)}.")
    position = infer_positive_level(levels) if wanted is None else keys.index(key_of(wanted))
    if position is None:
        raise ValueError(f"Which of {listing(levels)} is {role}? Say so with {argument}=.")
    return position


def _level_name(variable: Any, level: Any) -> str:
    """ "smoker = 1" for a level that means nothing alone."""
    vague = not isinstance(level, str) or key_of(level).casefold() in ("yes", "no", "是", "否")
    named = isinstance(variable, str) and variable not in ("", "row_0", "col_0")
    return f"{variable} = {name_of(level)}" if vague and named else name_of(level)


def from_rows(
    y_true: Any, y_pred: Any, pos_label: Any, exposed: Any, X: Any, ignore_index: Any, **rows: Any
) -> TwoByTwo:
    """Truth and prediction or, with `exposed`, outcome and exposure."""
    marked = mark_ignored(read_labels(y_true, "y_true"), ignore_index, None)
    columns = [marked, read_predicted(y_pred, "y_pred", X)]
    (truth, second), weights = pair_rows(columns, **rows)
    truth = settle_one_hot(truth, second.levels)
    if exposed is None:
        check_all_labelled(truth, [second], None)
        classes = resolve_classes([truth, second])
        positive = classes.positive(pos_label)
        actual, predicted = (positive_rows(c, classes, positive) for c in (truth, second))
        return TwoByTwo(2 * actual + predicted, weights)
    outcomes, groups = resolve_classes([truth]), resolve_classes([second])
    if len(groups) != 2:
        raise ValueError(f"The exposure must have two levels; got {listing(groups.keys)}.")
    event = outcomes.positive(pos_label)
    group = _pick(list(groups.keys), exposed, "the exposed group", "exposed")
    cells = 2 * positive_rows(second, groups, group) + positive_rows(truth, outcomes, event)
    outcome, exposure = getattr(y_true, "name", None), getattr(y_pred, "name", None)
    unexposed_name, exposed_name = (
        _level_name(exposure, groups.keys[i]) for i in (1 - group, group)
    )
    event_name = _level_name(outcome, outcomes.keys[event])
    return TwoByTwo(cells, weights, (unexposed_name, exposed_name), event_name, True)
