"""What a legend says of the cases: how many there are, and how they count."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from evalplots._canvas.state import AxesState, title_of
from evalplots._inputs.censoring import Horizon
from evalplots._inputs.samples import Sample
from evalplots._plots._manuscript.counts import (
    are_causes_of_one_cohort,
    events_by_panel,
    other_disease,
    outcomes_in_words,
    positive_in_words,
    with_classes,
    with_event_count,
    with_events,
)
from evalplots._plots._manuscript.panels import cases_in, label_in_prose, label_of, named_layers
from evalplots._plots._shared.layer import Layer, ModelCases
from evalplots._plots._shared.names import BARE_LABELS
from evalplots._plots._shared.prose import (
    Names,
    Prose,
    by_model,
    cohort_in_prose,
    is_cohort,
    listed,
    opening,
    with_outcome_named,
)
from evalplots._plots._shared.translations import Translator

Subjects = str | tuple[str, str] | None
# As in "569 tumours" or "569 例患者", and not in "3D scans".
_WITH_COUNT = re.compile(r"(?P<count>\d[\d,]*)(?: ?[例名个個幅张張只隻] ?| )(?P<noun>\D.*)")
# Never a count, as in "12 lead ECGs" or "65 岁以上患者".
_NO_COUNT = re.compile(
    r"\d+ ?(?:(?:year|month|week|day)s?[ -](?:olds?|and|or)\b|(?:lead|channel|slice|bit) "
    "|岁|歲|[周週月][龄齡])"
)
# No count if it is too small for one, as in "24 hour recordings" and unlike "300 day cases".
_WITH_UNIT = re.compile(
    r"(?i)\d+ ?(?:(?:(?:year|month|week|day|hour|minute)s?|lead|tesla|[mck]?[mg]|[hsT]) "
    "|[周週天日月年型期级級排]|小[时時]|[导導][联聯])"
)
_MOST_COHORTS = 6  # whose sizes are given one by one


class _Counted(NamedTuple):
    """One model's cases in one panel."""

    state: AxesState
    name: str  # of its subgroup, or else of its model
    sample: Sample
    noun: str
    is_subgroup: bool
    cases: ModelCases  # with what else the layer knows of them


def read_subjects(subjects: Subjects, layers: Sequence[Layer[Any]]) -> Names:
    """Return the user's names for what is counted and for its clusters, and any count."""
    match subjects:
        case None:
            return Names()
        case str():
            return _with_count(subjects.strip(), layers)
        case [str() as counted, str() as clusters]:
            return _with_count(counted.strip(), layers)._replace(clusters=clusters.strip() or None)
    raise TypeError(
        f'subjects must be text, or a pair such as ("eyes", "patients"); got {subjects!r}.'
    )


def _with_count(subjects: str, layers: Sequence[Layer[Any]]) -> Names:
    """Split a leading count from the subjects' name, unless it is part of it: "12 lead ECGs"."""
    parts = _WITH_COUNT.fullmatch(subjects)
    if parts is None or _NO_COUNT.match(subjects):
        return Names(subjects or None)
    count = int(parts["count"].replace(",", ""))
    sizes = [sample.groups or sample.cases or 0 for layer in layers for sample in layer.samples()]
    if count < min(sizes, default=0):
        if _WITH_UNIT.match(subjects):
            return Names(subjects)
        raise ValueError(
            f"subjects={subjects!r} counts {count:,}, but the plots have {min(sizes):,} or more. "
            'Name what each row is, with no number, as in subjects="lesions". If the number is '
            'part of the name, join it with a hyphen, as in "5-mm nodules".'
        )
    return Names(parts["noun"], size=count)


def named_cohort(tr: Prose, states: Sequence[AxesState]) -> str:
    """Return words such as "332 women, including …", if all panels are of those; otherwise ""."""
    cohorts = _cohorts_in(tr, states)
    if not cohorts and tr.names.size:
        return _size(tr, tr.count(tr.names.size))
    if len(cohorts) != 1 or _has_several_sets(cohorts[0]):
        return ""
    (cohort,) = cohorts
    is_everywhere = _is_everywhere(cohort, states) or cohort[0].sample.cases == tr.names.size
    has_noun = tr.subjects or cohort[0].noun == "images"
    return _described(tr, cohort, states) if is_everywhere and has_noun else ""


def size_sentences(
    tr: Prose, states: Sequence[AxesState], letters: Mapping[AxesState, str]
) -> Iterator[str]:
    """Yield a sentence for each distinct set of cases, under its name if the figure has several."""
    if text := named_cohort(tr, states):
        yield tr("Data are from {}.", text)
        return
    cohorts = _cohorts_in(tr, states)
    if len(cohorts) > _MOST_COHORTS:
        sizes = [cohort[0].sample.cases or 0 for cohort in cohorts]
        span = tr("{} to {}", tr.count(min(sizes)), tr.count(max(sizes)))
        yield tr(
            "There are {} in each group." if tr.subjects else "{} in each group.", _size(tr, span)
        )
        return
    if len(cohorts) == len(states) and _are_endpoints(cohorts):
        yield from _endpoint_sentences(tr, cohorts, letters)
        return
    for cohort in cohorts:
        others = [counted for other in cohorts if other is not cohort for counted in other]
        yield _cohort_sentence(tr, cohort, others, states, letters)


def _cohort_sentence(
    tr: Prose,
    cohort: list[_Counted],
    others: list[_Counted],
    states: Sequence[AxesState],
    letters: Mapping[AxesState, str],
) -> str:
    """Return the sentence on a cohort's size, with what tells it from the `others`."""
    text = _described(tr, cohort, states)
    if _has_several_sets(cohort):
        is_one_in_each = [counted.state for counted in cohort] == list(states)
        if is_one_in_each and tr.subjects and tr.lang == "en":
            return tr("Each panel is based on {0}.", text)
        sentence = "Each of {} has {}" if tr.subjects else "In each of {}, {}"
        text = tr(sentence, _names_of_sets(tr, cohort, letters), text)
    elif others or not _is_everywhere(cohort, states):
        text = _under_name(tr, text, cohort, others, letters)
    return tr("{}.", text)


def _are_endpoints(cohorts: list[list[_Counted]]) -> bool:
    """Whether each of several panels follows equally many cases, to an event of its own."""
    if len(cohorts) < 2 or any(len(cohort) > 1 for cohort in cohorts):
        return False
    samples = [counted.sample for (counted,) in cohorts]
    events = {sample.horizon.event_name for sample in samples if sample.horizon} - {None}
    panels = {counted.state for (counted,) in cohorts}
    is_one_size = len({(sample.cases, sample.groups) for sample in samples}) == 1
    return is_one_size and len(events) == len(panels) == len(cohorts) and not samples[0].groups


def _endpoint_sentences(
    tr: Prose, cohorts: list[list[_Counted]], letters: Mapping[AxesState, str]
) -> Iterator[str]:
    """Give the size that the panels share, and then each one's events."""
    count = tr.count(cohorts[0][0].sample.cases or 0)
    samples = {label_of(letters, [counted.state]): counted.sample for (counted,) in cohorts}
    if tr.subjects and (events := events_by_panel(tr, samples)):
        size = _size(tr, count)
        yield f"Each panel is based on {size}, of whom {events}."
        return
    if tr.subjects:
        yield tr("Each panel is based on {1} {0}.", tr.subjects, count)
    else:
        yield tr("In each panel, {}.", f"n = {count}")
    for (counted,) in cohorts:
        sample = counted.sample
        assert sample.horizon is not None
        outcomes = outcomes_in_words(tr, sample.events or 0, sample.horizon)
        yield tr("{}.", tr("In {}, {}", label_in_prose(tr, letters, [counted.state]), outcomes))


def _cohorts_in(tr: Prose, states: Sequence[AxesState]) -> list[list[_Counted]]:
    """Return the sets of cases in these panels, each with the models that were judged on it."""
    every_model = [counted for state in states for counted in _counted_in(state)]
    if tr.subjects:  # which stands for each plot's own noun
        every_model = [counted._replace(noun="") for counted in every_model]
    return _cohorts(every_model)


def _is_everywhere(cohort: list[_Counted], states: Sequence[AxesState]) -> bool:
    """Whether each of these panels shows the cohort."""
    return {counted.state for counted in cohort} == set(states)


def _size(tr: Prose, count: str) -> str:
    """Return words such as "332 women"; with no name for them, "n = 332"."""
    return tr("{1} {0}", tr.subjects, count) if tr.subjects else f"n = {count}"


def _described(tr: Prose, cohort: list[_Counted], states: Sequence[AxesState]) -> str:
    """Return a cohort's size with its events, as a clause."""
    first = cohort[0]
    count = tr.count(first.sample.cases or 0)
    size = tr("{} images", count) if first.noun == "images" else _size(tr, count)
    has_clusters = _sizes_name_clusters(tr, states)
    if has_clusters:
        of_clusters = replace(tr, names=Names(tr.names.clusters))  # for their own measure word
        size = of_clusters(
            "{} ({} {})", size, tr.count(first.sample.groups or 0), tr.names.clusters
        )

    known = [counted.cases for counted in cohort]
    objects = {cases.objects for cases in known if cases.objects is not None}
    if len(objects) == 1:
        return tr("{}, containing {} annotated objects", size, tr.count(*objects))
    classes = {frozenset(cases.classes): cases.classes for cases in known if len(cases.classes) > 2}
    if len(classes) == 1:
        return with_classes(tr, size, dict(*classes.values()))
    event_name = next((cases.event_name for cases in known if cases.event_name), "")
    if event_name and all(cases.has_rates for cases in known):
        return with_event_count(tr, size, first.sample, event_name)
    samples = [with_outcome_named(tr, counted.sample) for counted in cohort]
    return with_events(tr, size, samples, event_name, unit=tr.subjects if has_clusters else None)


def _sizes_name_clusters(tr: Prose, states: Sequence[AxesState]) -> bool:
    """Whether the clusters have a name, and one number wherever the cases have one."""
    if not tr.names.clusters:
        return False
    samples = [counted.sample for state in states for counted in _counted_in(state)]
    sizes = {(sample.cases, sample.groups) for sample in samples}
    is_one_to_one = len(sizes) == len({cases for cases, _ in sizes}) <= _MOST_COHORTS
    return is_one_to_one and all(groups for _, groups in sizes)


def _counted_in(state: AxesState) -> Iterator[_Counted]:
    """Yield each model's cases in a panel, if their number is known."""
    for layer in named_layers(state):
        levels = {series.name: series.part for series in layer.series if layer.by is not None}
        for cases in layer.cases():
            if cases.sample is not None and cases.sample.cases is not None:
                name = levels.get(cases.model, layer.model_of(cases.model))
                yield _Counted(state, name, cases.sample, cases.noun, cases.model in levels, cases)


def _cohorts(every_model: list[_Counted]) -> list[list[_Counted]]:
    """Gather the models whose counts agree, and so can share a sentence."""
    cohorts: list[list[_Counted]] = []
    for counted in every_model:
        fitting = (cohort for cohort in cohorts if all(_agree(counted, other) for other in cohort))
        cohort = next(fitting, None)
        if cohort is None:
            cohorts.append([counted])
        else:
            cohort.append(counted)
    return cohorts


def _agree(one: _Counted, other: _Counted) -> bool:
    """Whether two sets of cases have the same size, and the same events where both count them."""
    a, b = one.sample, other.sample
    if (a.cases, one.noun) != (b.cases, other.noun):
        return False
    if a.events is None or b.events is None:
        # A binary outcome has its own count, which the sizes of many classes would hide.
        has_many_classes = any(len(each.cases.classes) > 2 for each in (one, other))
        return not (has_many_classes and (a.positive or b.positive))
    if a.events != b.events and are_causes_of_one_cohort([a, b]):
        return True
    if bool(a.horizon) != bool(b.horizon):  # a Cox fit counts its events over all follow-up
        censored, fitted = (a, b) if a.horizon else (b, a)
        return _is_of_a_fit(fitted) and (fitted.events or 0) >= (censored.events or 0)
    if a.horizon and b.horizon and a.horizon.time != b.horizon.time:
        return True
    are_named_alike = a.positive == b.positive or (
        a.truth == b.truth and bool({a.positive, b.positive} & BARE_LABELS)
    )
    may_be_same = are_named_alike or _is_of_a_fit(a) or _is_of_a_fit(b)
    return (a.events, a.horizon) == (b.events, b.horizon) and may_be_same


def _is_of_a_fit(sample: Sample) -> bool:
    """Whether the cases are known only by the counts that a fitted model keeps."""
    return sample.truth is None and sample.positive is None


def _has_several_sets(cohort: list[_Counted]) -> bool:
    """Whether equal counts are of different cases, as those of a stratified split are."""
    subgroups = {counted.name for counted in cohort if counted.is_subgroup}
    truths_by_horizon: dict[Horizon | None, set[int]] = {}
    for counted in cohort:
        if counted.sample.truth is not None:
            truths_by_horizon.setdefault(counted.sample.horizon, set()).add(counted.sample.truth)
    return len(subgroups) > 1 or any(len(truths) > 1 for truths in truths_by_horizon.values())


def _names_of_sets(tr: Translator, cohort: list[_Counted], letters: Mapping[AxesState, str]) -> str:
    """Return the names of a cohort's sets of cases, or else the panels that they are in."""
    panels = list(dict.fromkeys(counted.state for counted in cohort))
    has_sets_in_one_panel = any(
        _has_several_sets([counted for counted in cohort if counted.state is panel])
        for panel in panels
    )
    if has_sets_in_one_panel:
        return listed(tr, (counted.name or tr("Model") for counted in cohort))
    return label_in_prose(tr, letters, panels)


def _under_name(
    tr: Prose,
    text: str,
    cohort: list[_Counted],
    others: list[_Counted],
    letters: Mapping[AxesState, str],
) -> str:
    """Put before `text` what tells a cohort from the `others`: its panels, its names, or both."""
    panels = list(dict.fromkeys(counted.state for counted in cohort))
    where = label_of(letters, panels)
    if where and not any(counted.state in panels for counted in others):
        titles = [title_of(panel) for panel in panels]
        is_told_apart = not any(title_of(counted.state) in titles for counted in others)
        if all(map(is_cohort, titles)) and is_told_apart:
            # Either all cohorts have their panels' letters, or none has.
            is_any_title_repeated = len(letters) > len({title_of(panel) for panel in letters})
            label = where if is_any_title_repeated else ""
            return _of_named_cohort(tr, listed(tr, titles), text, label)
        sentence = "Data in {} are from {}" if tr.subjects else "In {}, {}"
        return tr(sentence, label_in_prose(tr, letters, panels), text)
    levels = [counted.name for counted in cohort if counted.is_subgroup]
    names = levels or [counted.name or tr("Model") for counted in cohort]
    if where and any(counted.name in names for counted in others):
        return tr("{}: {}", tr("{} in {}", listed(tr, names), where), text)
    return _of_named_cohort(tr, listed(tr, names), text)


def _of_named_cohort(tr: Prose, name: str, text: str, panels: str = "") -> str:
    """Put a cohort's name and any `panels` before its size; as the subject, if it can be one."""
    in_prose = cohort_in_prose(tr, name)
    can_be_subject = in_prose != name if tr.lang == "en" else is_cohort(name)
    if not (can_be_subject and tr.subjects):
        return tr("{}: {}", f"{name} {panels}".strip(), text)
    return tr("{} comprised {}", f"{opening(in_prose)} {panels}".strip(), text)


def design_sentences(tr: Prose, state: AxesState, states: Sequence[AxesState]) -> Iterator[str]:
    """Yield a panel's sentences on weights, clusters, and rows or subgroups that are left out.

    `states` are all the panels of its legend.
    """
    with_clusters = not _sizes_name_clusters(tr, states)
    of_models = [
        (cases.model, _of_one_model(tr, cases, with_clusters)) for cases in cases_in(state)
    ]
    yield from by_model(tr, of_models)
    for layer in named_layers(state):
        yield from layer.case_sentences(tr)
        if layer.points() and other_disease(tr, layer.samples()):  # so either could be positive
            yield tr("The target condition is {}.", positive_in_words(tr, layer.samples()))


def _of_one_model(tr: Prose, cases: ModelCases, with_clusters: bool) -> Iterator[str]:
    """Yield the sentences on one model's weights, clusters and dropped rows."""
    sample = cases.sample or Sample(None)
    if sample.weighted:
        yield tr("Estimates are weighted; the sample sizes given here are not.")
    if sample.groups and tr.names.clusters and with_clusters:
        of_clusters = tr if tr.lang == "en" else replace(tr, names=Names(tr.names.clusters))
        yield of_clusters(
            "Observations came from {} {}.", tr.count(sample.groups), tr.names.clusters
        )
    elif sample.groups and with_clusters:
        yield tr("Observations are grouped in {} clusters.", tr.count(sample.groups))
    if cases.dropped:
        yield dropped_sentence(tr, cases.dropped)


def dropped_sentence(tr: Translator, count: int) -> str:
    """Say how many rows were left out for a missing value."""
    return tr("Observations with missing values (n = {}) were excluded.", tr.count(count))
