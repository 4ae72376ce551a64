"""What the Methods say of where, and to what end, thresholds were chosen."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from evalplots._plots._manuscript.choices import NamedPoint, aim_of, earlier_analysis, with_origins
from evalplots._plots._manuscript.measures import metrics_shown
from evalplots._plots._manuscript.sources import Source
from evalplots._plots._shared.layer import Statement, Topic
from evalplots._plots._shared.prose import (
    cohort_in_prose,
    cohorts_in_prose,
    continued,
    is_cohort,
    models_in_prose,
)
from evalplots._plots._shared.translations import Translator


class _Procedure(NamedTuple):
    """One way in which thresholds were chosen, in words."""

    aim: str
    chosen_in: str = ""  # empty if each cohort chose its own
    applied_to: str = ""


def choice_statements(tr: Translator, sources: list[Source]) -> Iterator[Statement]:
    """Yield a sentence for each way in which thresholds were chosen, with where it holds."""
    points = [named for source in sources for named in source.points(tr)]
    labels = {metric.label for source in sources for metric in metrics_shown(source)}
    keys = {source.key for source in sources} - {""}
    by_procedure: dict[_Procedure | None, list[NamedPoint]] = {}
    for named in with_origins(points, among=points):
        aim = aim_of(tr, named.point, has_sensitivity="Sensitivity" in labels)
        procedure = _procedure_of(tr, named, aim, keys) if aim else None
        by_procedure.setdefault(procedure, []).append(named)

    for procedure, alike in by_procedure.items():
        if procedure is None:  # the user gave these as numbers
            continue
        others = [
            named for other, each in by_procedure.items() if other != procedure for named in each
        ]
        text = _sentence(tr, procedure, alike)
        if others:
            text = tr("{}, {}", _scope(tr, alike, others), continued(text))
        yield Statement(Topic.THRESHOLDS, text)


def _procedure_of(tr: Translator, named: NamedPoint, aim: str, keys: set[str]) -> _Procedure:
    """Return where one threshold was chosen, and where else it was used.

    `keys` are the user's names for tables' results. Unlike a panel's title, they name the data.
    """
    origin = named.origin
    other_data = tr("the other data")
    if not origin.has_other_cases:  # then the keys name models
        keys = set()
    if origin.level is not None:
        others = cohorts_in_prose(tr, origin.applied_to) if origin.applied_to else other_data
        return _Procedure(aim, cohort_in_prose(tr, origin.level), others)
    if origin.is_carried_over:
        if not all(is_cohort(name) or name in keys for name in origin.chosen_in):
            return _Procedure(aim, tr("one data set"), other_data)
        are_cohorts = all(is_cohort(name) or name in keys for name in origin.applied_to)
        others = cohorts_in_prose(tr, origin.applied_to) if are_cohorts else other_data
        return _Procedure(aim, cohorts_in_prose(tr, origin.chosen_in), others)
    if named.is_only_applied:
        return _Procedure(aim, earlier_analysis(tr, named))
    if origin.is_one_of_cohorts:
        return _Procedure(aim)
    return _Procedure(aim, tr("the evaluation data"))


def _sentence(tr: Translator, procedure: _Procedure, points: Sequence[NamedPoint]) -> str:
    """Say how these thresholds were chosen."""
    if not procedure.chosen_in:
        return tr("Thresholds were chosen separately in each data set to {}.", procedure.aim)
    subject = _subject(tr, points)
    if not procedure.applied_to:
        return tr("{} chosen in {} to {}.", subject, procedure.chosen_in, procedure.aim)
    sentence = "{} chosen in {} to {}, and applied unchanged to {}."
    return tr(sentence, subject, procedure.chosen_in, procedure.aim, procedure.applied_to)


def _subject(tr: Translator, points: Sequence[NamedPoint]) -> str:
    """Return the words that open a sentence on these thresholds."""
    is_single = len({named.point.threshold for named in points}) == 1
    if all(named.is_of_detections for named in points):  # which have an IoU threshold too
        return tr("The confidence threshold was" if is_single else "Confidence thresholds were")
    return tr("The threshold was" if is_single else "Thresholds were")


def _scope(tr: Translator, points: Sequence[NamedPoint], others: Sequence[NamedPoint]) -> str:
    """Return the words that open a sentence which holds for these points, and not the `others`."""
    models = [named.model for named in points]
    other_models = {named.model for named in others}
    # A label's code would puzzle. A model with no name may be one that has a name elsewhere.
    are_named = all(model and not model.isdecimal() for model in models)
    if are_named and other_models.isdisjoint(models):
        return tr("For {}", models_in_prose(tr, models))
    return tr("Where indicated")
