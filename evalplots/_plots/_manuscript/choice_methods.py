"""What the Methods say of where, and to what end, thresholds were chosen."""

from collections.abc import Iterator

from evalplots._canvas.state import title_of
from evalplots._plots._manuscript.measures import metrics_shown
from evalplots._plots._manuscript.sources import Source
from evalplots._plots._manuscript.thresholds import NamedPoint, aim_of, is_only_applied, points_in
from evalplots._plots._shared.layer import Statement, Topic
from evalplots._plots._shared.prose import (
    cohort_in_prose,
    cohorts_in_prose,
    continued,
    is_cohort,
    models_in_prose,
)
from evalplots._plots._shared.translations import Translator

_AND_APPLIED = "{} chosen in {} to {}, and applied unchanged to {}."


def choice_statements(tr: Translator, sources: list[Source]) -> Iterator[Statement]:
    """Yield a sentence for each way in which thresholds were chosen, with where it holds."""
    points = points_in(tr, [source.layer for source in sources])
    given = [named for named in points if not aim_of(tr, named.point)]
    chosen = [named for named in points if aim_of(tr, named.point)]
    of_cohorts = {named.point.threshold for named in chosen if named.point.chosen_on is not None}

    by_sentence: dict[str, list[NamedPoint]] = {}
    for named in chosen:
        is_said_by_cohort = named.point.chosen_on is None and named.point.threshold in of_cohorts
        if not is_said_by_cohort:
            by_sentence.setdefault(_choice_sentence(tr, named, chosen, sources), []).append(named)

    users_names = {name for source in sources for name, _ in source.layer.points()} - {""}
    for sentence, alike in by_sentence.items():
        others = [named for text, each in by_sentence.items() if text != sentence for named in each]
        models = [named.model for named in alike]
        other_models = {named.model for named in (*given, *others)}
        text = sentence
        # A label's code, or a name that was made up to tell subgroups apart, would puzzle.
        are_named = all(model in users_names and not model.isdecimal() for model in models)
        if other_models and are_named and other_models.isdisjoint(models):
            text = tr("{}, {}", tr("For {}", models_in_prose(tr, models)), continued(sentence))
        elif given:
            text = tr("{}, {}", tr("Where indicated"), continued(sentence))
        yield Statement(Topic.THRESHOLDS, text)


def _choice_sentence(
    tr: Translator, named: NamedPoint, chosen: list[NamedPoint], sources: list[Source]
) -> str:
    """Say how one threshold was chosen. `chosen` are all those that a rule gave."""
    point = named.point
    labels = {metric.label for source in sources for metric in metrics_shown(source)}
    aim = aim_of(tr, point, has_sensitivity="Sensitivity" in labels)
    subject = _subject(tr, chosen)
    if point.chosen_on is not None:
        others = _other_cohorts(tr, sources, point.chosen_on)
        return tr(_AND_APPLIED, subject, cohort_in_prose(tr, point.chosen_on), aim, others)

    equal = [each for each in chosen if each.point.threshold == point.threshold]
    if any(each.point.chosen for each in equal) and any(map(is_only_applied, equal)):
        origin, others = _chooser_and_others(tr, sources, point.threshold)
        return tr(_AND_APPLIED, subject, origin, aim, others)
    if is_only_applied(named):
        return tr("{} chosen in {} to {}.", subject, tr("a previous analysis"), aim)
    if _is_chosen_anew_in_cohorts(tr, named, sources):
        return tr("Thresholds were chosen separately in each data set to {}.", aim)
    return tr("{} chosen in {} to {}.", subject, tr("the evaluation data"), aim)


def _subject(tr: Translator, chosen: list[NamedPoint]) -> str:
    """Return the words that open a sentence on these thresholds."""
    is_single = len({named.point.threshold for named in chosen}) == 1
    if all(named.is_of_detections for named in chosen):  # which have an IoU threshold too
        return tr("The confidence threshold was" if is_single else "Confidence thresholds were")
    return tr("The threshold was" if is_single else "Thresholds were")


def _is_chosen_anew_in_cohorts(tr: Translator, named: NamedPoint, sources: list[Source]) -> bool:
    """Whether panels of several cohorts each chose this model's threshold by this rule."""
    by_cohort = {}
    for source in sources:
        title = "" if source.state is None else title_of(source.state)
        if not is_cohort(title) or source.layer.by is not None:
            continue
        for model, point in source.layer.points():
            is_alike = model == named.model and aim_of(tr, point) == aim_of(tr, named.point)
            if is_alike and point.chosen:
                by_cohort[title] = point.threshold
    thresholds = set(by_cohort.values())
    return len(thresholds) > 1 and named.point.threshold in thresholds


def _other_cohorts(tr: Translator, sources: list[Source], chooser: str) -> str:
    """Return words for the cohorts to which a threshold was applied, from the one that chose it."""
    levels: list[str] = []
    for source in sources:
        layer = source.layer
        if layer.by is not None and any(point.chosen_on == chooser for _, point in layer.points()):
            levels += [series.part for series in layer.series if series.part not in ("", chooser)]
    if not levels:
        return tr("the other data")
    return cohorts_in_prose(tr, levels)


def _chooser_and_others(tr: Translator, sources: list[Source], threshold: float) -> tuple[str, str]:
    """Return words for the data that chose a threshold, and for those to which it was applied."""
    choosers: list[str] = []
    others: list[str] = []
    panels = [source for source in sources if source.state is not None]
    drawn = {id(result) for source in panels for result in source.layer.results}
    # A table of those same panels knows only its models' names, and not their cohorts'.
    tables = [each for each in sources if not drawn.issuperset(map(id, each.layer.results))]
    for source in (*panels, *tables):
        for _, point in source.layer.points():
            if point.threshold == threshold:
                (choosers if point.chosen else others).extend(source.names or [""])
    if not all(map(is_cohort, choosers)):
        return tr("one data set"), tr("the other data")
    if not all(map(is_cohort, others)):
        return cohorts_in_prose(tr, choosers), tr("the other data")
    return cohorts_in_prose(tr, choosers), cohorts_in_prose(tr, others)
