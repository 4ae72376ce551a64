"""What a legend says of the cases: how many there are, and how they count."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from evalplots._canvas.state import AxesState
from evalplots._inputs.censoring import Horizon
from evalplots._inputs.samples import Sample
from evalplots._plots._manuscript.counts import BARE_LABELS, are_causes_of_one_cohort, with_events
from evalplots._plots._manuscript.panels import cases_in, label_of, named_layers, title_of
from evalplots._plots._shared.layer import ModelCases
from evalplots._plots._shared.prose import (
    Prose,
    by_model,
    cohort_in_prose,
    listed,
    opening,
)
from evalplots._plots._shared.translations import Translator

Subjects = str | tuple[str, str] | None
_COUNTERS = {  # Chinese measure words, each with the endings of the nouns that take it
    "例": (
        "患者",
        "病人",
        "例",
        "受试者",
        "受試者",
        "儿",
        "兒",
        "童",
        "女",
        "性",
        "妇",
        "婦",
        "对象",
        "對象",
    ),
    "名": ("者", "人", "民", "生", "员", "員", "户", "戶"),
    "只": ("眼",),
    "幅": ("像", "图", "圖"),
    "张": ("片",),
}
_SIZE = "n = "
DATA_ARE_FROM = "Data are from "
_OPENS_WITH_A_COUNT = re.compile(r"^\d[\d,]*(\s|[^\x00-\x7f])")  # "569 tumours", not "3D scans"
_MOST_COHORTS = 6  # whose sizes are given one by one


class _Counted(NamedTuple):
    """One model's cases in one panel."""

    state: AxesState
    name: str  # of its subgroup, or else of its model
    sample: Sample
    noun: str
    is_subgroup: bool
    objects: int | None


def read_subjects(subjects: Subjects) -> tuple[str | None, str | None]:
    """Return the user's names for what is counted, and for its clusters."""
    match subjects:
        case str() | None:
            return subjects, None
        case [str() as counted, str() as clusters]:
            return counted, clusters
    raise TypeError(
        f'subjects must be text, or a pair such as ("eyes", "patients"); got {subjects!r}.'
    )


def size_sentences(
    tr: Prose, states: Sequence[AxesState], letters: Mapping[AxesState, str]
) -> Iterator[str]:
    """Yield a sentence for each distinct set of cases, under its name if the figure has several."""
    every_model = [counted for state in states for counted in _counted_in(state)]
    if tr.subjects:  # which stands for each plot's own noun
        every_model = [counted._replace(noun="") for counted in every_model]
    cohorts = _cohorts(every_model)
    if not cohorts and tr.subjects and _OPENS_WITH_A_COUNT.search(tr.subjects):
        yield tr("Data are from {}.", tr.subjects)
    if len(cohorts) > _MOST_COHORTS:
        sizes = [cohort[0].sample.cases or 0 for cohort in cohorts]
        span = tr("{} to {}", tr.count(min(sizes)), tr.count(max(sizes)))
        yield tr("{} in each group.", _size(tr, span))
        return
    for cohort in cohorts:
        text = _described(tr, cohort, with_clusters=_sizes_name_clusters(tr, states))
        others = [counted for other in cohorts if other is not cohort for counted in other]
        is_everywhere = {counted.state for counted in cohort} == set(states)
        has_noun = bool(tr.subjects) or cohort[0].noun == "images"
        if _has_several_sets(cohort):
            text = tr("In each of {}, {}", _names_of_sets(tr, cohort, letters), text)
        elif others or not is_everywhere:
            text = _under_name(tr, text, cohort, others, letters)
        elif tr.lang == "en" and has_noun:
            text = f"{DATA_ARE_FROM}{text.removeprefix(_SIZE)}"
        yield tr("{}.", text)


def _size(tr: Prose, count: str) -> str:
    """Return words such as "n = 332 women"."""
    return tr("n = {} {}", count, tr.subjects) if tr.subjects else f"{_SIZE}{count}"


def _described(tr: Prose, cohort: list[_Counted], *, with_clusters: bool) -> str:
    """Return a cohort's size with its events, as a clause."""
    first = cohort[0]
    count = tr.count(first.sample.cases or 0)
    size = tr("n = {} images", count) if first.noun == "images" else _size(tr, count)
    objects = {each.objects for each in cohort if each.objects is not None}
    if len(objects) == 1:
        size = _with_counter(tr, size, tr.subjects)
        return tr("{}, containing {} annotated objects", size, tr.count(*objects))
    text = _with_counter(tr, with_events(tr, size, [each.sample for each in cohort]), tr.subjects)
    if not with_clusters:
        return text
    size = _with_counter(tr, size, tr.subjects)
    clusters = tr("{} ({} {})", "", tr.count(first.sample.groups or 0), tr.clusters)
    return text.replace(size, size + _with_counter(tr, clusters, tr.clusters), 1)


def _sizes_name_clusters(tr: Prose, states: Sequence[AxesState]) -> bool:
    """Whether the clusters have a name, and one number wherever the cases have one."""
    samples = [counted.sample for state in states for counted in _counted_in(state)]
    sizes = {(sample.cases, sample.groups) for sample in samples}
    is_one_to_one = len(sizes) == len({cases for cases, _ in sizes}) <= _MOST_COHORTS
    return bool(tr.clusters) and is_one_to_one and all(groups for _, groups in sizes)


def _with_counter(tr: Translator, text: str, subjects: str | None) -> str:
    """Return a Chinese count with the measure word that suits the subjects, in place of 例."""
    if not (subjects and tr.lang.startswith("zh")):
        return text
    word = next((word for word, endings in _COUNTERS.items() if subjects.endswith(endings)), None)
    word = word or "个"
    if tr.lang == "zh-TW":
        word = {"个": "個", "张": "張", "只": "隻"}.get(word, word)
    return re.sub(r"(?<=\d) 例", f" {word}", text)


def _counted_in(state: AxesState) -> Iterator[_Counted]:
    """Yield each model's cases in a panel, if their number is known."""
    for layer in named_layers(state):
        levels = {series.name: series.part for series in layer.series if layer.by is not None}
        for name, sample, _, noun, objects in layer.cases():
            if sample is not None and sample.cases is not None:
                short_name = levels.get(name, layer.model_of(name))
                yield _Counted(state, short_name, sample, noun, name in levels, objects)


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
        return True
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
    return label_of(letters, panels)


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
        if all(titles) and not any(title_of(counted.state) in titles for counted in others):
            return _of_named_cohort(tr, listed(tr, titles), text)
        if tr.lang == "en" and tr.subjects:
            return f"Data in {where} are from {text.removeprefix(_SIZE)}"
        return tr("In {}, {}", where, text)
    names = [counted.name or tr("Model") for counted in cohort]
    if where and any(counted.name in names for counted in others):
        return tr("{}: {}", tr("{} in {}", listed(tr, names), where), text)
    return _of_named_cohort(tr, listed(tr, names), text)


def _of_named_cohort(tr: Prose, name: str, text: str) -> str:
    """Put a cohort's name before its size, as the sentence's subject if it can be one."""
    in_prose = cohort_in_prose(tr, name)
    if in_prose == name or not tr.subjects:
        return tr("{}: {}", name, text)
    return f"{opening(in_prose)} comprised {text.removeprefix(_SIZE)}"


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


def _of_one_model(tr: Prose, cases: ModelCases, with_clusters: bool) -> Iterator[str]:
    """Yield the sentences on one model's weights, clusters and dropped rows."""
    sample = cases.sample or Sample(None)
    if sample.weighted:
        yield tr("Estimates are weighted; the sample sizes given here are not.")
    if sample.groups and tr.clusters and with_clusters:
        sentence = tr("Observations came from {} {}.", tr.count(sample.groups), tr.clusters)
        yield _with_counter(tr, sentence, tr.clusters)
    elif sample.groups and with_clusters:
        yield tr("Observations are grouped in {} clusters.", tr.count(sample.groups))
    if cases.dropped:
        yield tr(
            "Observations with missing values (n = {}) were excluded.", tr.count(cases.dropped)
        )
