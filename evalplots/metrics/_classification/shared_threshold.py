"""One threshold for all the levels of `by=`, chosen on all rows or on one level's."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evalplots._inputs.options import Confidence
from evalplots._inputs.scored import ScoredCases
from evalplots._stats.ranking import Ranking, rank
from evalplots._typing import Array
from evalplots._validation import noted
from evalplots.metrics._classification.level_rows import LevelRows, find_level
from evalplots.metrics._classification.rules import AtLeast, Choose, Cost, Top, like, names_a_level
from evalplots.metrics._classification.thresholds import (
    OperatingPoint,
    SettledPoint,
    operating_point,
    score_sum,
)


@dataclass(frozen=True, eq=False)
class SharedThreshold:
    """A model's point on all rows, and the one level that chose its threshold, if one did."""

    point: OperatingPoint
    chooser: LevelRows | None = None

    def is_chosen_among(self, rows: Array) -> bool:
        """Return whether these rows include any that may have chosen the threshold."""
        return self.chooser is None or bool(np.isin(rows, self.chooser.rows).any())

    def for_rows(self, rows: Array) -> SettledPoint:
        """Return the rule that marks the threshold on one level's rows."""
        return SettledPoint(self.point, self.is_chosen_among(rows), self.point.chosen_on)


def share_threshold(
    cases: ScoredCases,
    ranking: Ranking,
    rule: Any,
    levels: Mapping[Any, LevelRows],
    confidence: Confidence,
    positive: int = 1,
) -> SharedThreshold:
    """Settle the threshold of all `cases`, whose ranking is given, and which level chose it.

    `positive` is the code that the positive class has in a confusion matrix of these rows.
    """
    chooser = None
    if names_a_level(rule):
        chooser = named_level(rule, levels)
        rule = _choose_on(cases.take(chooser.rows), rule, _name_of(chooser, levels))
    elif isinstance(rule, OperatingPoint):
        chooser = _level_that_chose(rule._first_point, cases, levels)
        if chooser is not None:
            rule = rule._first_point

    if chooser is not None:
        rule = SettledPoint(rule, is_chosen_here=True, chosen_on=_name_of(chooser, levels))
    return SharedThreshold(operating_point(ranking, rule, confidence, positive), chooser)


def named_level(rule: Choose, levels: Mapping[Any, LevelRows]) -> LevelRows:
    """Return the level that the rule's `on` names, in any form that `reference_level=` takes."""
    if isinstance(rule.on, Mapping):
        queries = list(rule.on.items())
    elif isinstance(rule.on, list):
        queries = rule.on
    else:
        queries = [rule.on]
    if len(queries) != 1:
        raise ValueError(f"Choose(on=) takes one level of by=; got {rule.on!r}.")
    with noted("It was given as Choose(on=), which takes a level of by=."):
        return levels[find_level(queries[0], levels)]


def _name_of(level: LevelRows, levels: Mapping[Any, LevelRows]) -> str:
    """Return the level's name as an English legend has it."""
    if level.name:
        return level.name
    is_taken = any(other.name.casefold() == "missing" for other in levels.values())
    return "(Missing)" if is_taken else "Missing"


def _choose_on(cases: ScoredCases, rule: Choose, name: str) -> OperatingPoint:
    """Return the point that the rule chooses on the cases of the level with this name."""
    if not cases.has_both_classes:
        raise ValueError(f"The level {name!r} has only one class, so it cannot choose a threshold.")
    with noted(f"This happened for the subgroup {name!r}."):
        return operating_point(rank(cases), replace(rule, on=None), Confidence(None))


def _level_that_chose(
    point: OperatingPoint, cases: ScoredCases, levels: Mapping[Any, LevelRows]
) -> LevelRows | None:
    """Return the level on whose rows a rule chose this ready point, or None if there is none.

    A level is recognised by its counts at the threshold. If several have them, the scores decide.
    """
    if not isinstance(point._first_rule, str | AtLeast | Cost | Top):
        return None
    cut = like(cases.score, cases.sign * point.threshold)
    chooser = None
    for level in levels.values():
        level_cases = cases.take(level.rows)
        is_all_rows = len(level.rows) == len(cases.score)
        if is_all_rows or not level_cases.has_both_classes:
            continue
        ranking = rank(level_cases)
        if not point._has_counts(ranking.counted(cut).as_given):
            continue
        if score_sum(ranking) == point._score_sum:
            return level
        chooser = chooser or level
    return chooser
