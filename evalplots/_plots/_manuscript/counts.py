"""How many cases a cohort has, and how many of them have the outcome, in words."""

import math
import re
from collections.abc import Mapping, Sequence
from statistics import multimode
from typing import NamedTuple

from evalplots._inputs.censoring import Horizon
from evalplots._inputs.samples import Sample
from evalplots._plots._shared.names import (
    BARE_LABELS,
    are_people,
    are_two_diseases,
    classes_in_prose,
    is_any_death,
    is_disease,
    is_endpoint,
    is_noun_phrase,
    is_procedure,
    is_tumour,
    kind_of_label,
    name_in_prose,
    variable_in_prose,
    variables_in_prose,
)
from evalplots._plots._shared.prose import Prose, either, in_turn, listed
from evalplots._plots._shared.translations import Translator

_STATES_OF_DISEASE = ("benign", "malignant", "metastatic")  # which a person has, and is not
_NO_TASKS = (*_STATES_OF_DISEASE, "positive", "negative", "censored")  # to follow "identifying"
_MALIGNANT_AND_BENIGN = {("malignant", "benign"), ("恶性", "良性"), ("惡性", "良性")}
_LESIONS = re.compile("(?:nodules|lesions|tumou?rs|masses|结节|結節|瘤|肿块|腫塊|病[变變灶])$")
_DEATH_FROM = re.compile("[Dd]eath (?:from|due to) (?P<cause>(?:(?! or ).)+)")
_MOST_CLASSES = 8  # whose sizes a legend lists
_WITH_OUTCOME = {  # by how the outcome's name fits a sentence
    "noun": "{}, including {} ({}) with {}",
    "act": "{}, including {} ({}) cases of {}",
    "adjective": "{}; {} ({}) were {}",
    "died": "{}; {} ({}) died",
    "kind of death": "{}, including {} ({}) {}s",
    "unknown": "{}, including {} ({}) labelled “{}”",
}


def with_events(
    tr: Prose, size: str, samples: Sequence[Sample], event_name: str, unit: str | None
) -> str:
    """Return a cohort's `size` with its events. `samples` are its models' views of it.

    `event_name` is that of a fitted model. `unit` says what the events count, if that is unclear.
    """
    with_counts = [sample for sample in samples if sample.events is not None]
    if not with_counts:
        return size
    if censored := [sample for sample in with_counts if sample.horizon]:
        return _with_all_events(tr, _with_follow_up(tr, size, censored), with_counts)
    return _with_binary_outcome(tr, size, with_counts, event_name, unit)


def with_event_count(tr: Translator, size: str, sample: Sample, event_name: str) -> str:
    """Return `size` with events that came over time, so that a percentage would mislead."""
    if sample.events is None:
        return size
    events = tr.count(sample.events)
    if tr.lang == "en":  # where the panel's opening has just named the event
        is_plural = sample.events != 1
        noun = "deaths" if is_any_death(event_name) and is_plural else "events"
        return f"{size} ({events} {noun})"
    return tr("{0}, including {2} ({1} events)", size, events, event_name)


def _with_all_events(tr: Translator, text: str, samples: Sequence[Sample]) -> str:
    """Add the events of a Cox model, which rests on those after the horizon too."""
    of_fits = {sample.events for sample in samples if not sample.horizon}
    of_fits -= {sample.events for sample in samples if sample.horizon}
    if len(of_fits) != 1:
        return text
    return tr("{}; there were {} events in all", text, tr.count(of_fits.pop() or 0))


def _with_binary_outcome(
    tr: Prose, size: str, samples: Sequence[Sample], event_name: str, unit: str | None
) -> str:
    """Return `size` with the number and the share of those who have the outcome."""
    sample = samples[0]
    events = tr.count(sample.events or 0)
    names = [each.positive for each in samples if each.positive not in {None, *BARE_LABELS}]
    if event_name and tr.lang != "en":  # in English, the panel's opening has just named it
        names.append(event_name)
    if sample.positive is None and not names:
        return tr("{} ({})", size, tr("{} events", events))
    if unit and tr.lang == "en":
        events = f"{events} {unit}"
    share = _rounded_percentage(tr, (sample.events or 0) / (sample.cases or 1))
    if not names:
        return tr("{}, including {} ({}) with the outcome", size, events, share)
    sentence, name = _outcome_in_words(tr, str(names[0]))
    if sample.events == 1 and sentence == _WITH_OUTCOME["adjective"]:
        sentence = "{}; {} ({}) was {}"
    text = tr(sentence, size, events, share, name)
    if other := other_disease(tr, samples):
        others = tr.count((sample.cases or 0) - (sample.events or 0))
        return tr("{} and {} with {}", text, others, other)
    return text


def _two_classes(samples: Sequence[Sample]) -> tuple[str, str]:
    """Return the names of the positive class and of the other; empty unless all samples agree."""
    named = [sample for sample in samples if sample.positive not in {None, *BARE_LABELS}]
    positives = {sample.positive for sample in named}
    negatives = {sample.negative for sample in named} - {None}
    match [*positives], [*negatives]:
        case [str() as positive], [str() as negative]:
            return positive, negative
    return "", ""


def other_disease(tr: Translator, samples: Sequence[Sample]) -> str:
    """Return the disease of those who lack the outcome, as in a differential diagnosis; or ""."""
    positive, negative = _two_classes(samples)
    return name_in_prose(tr, negative) if are_two_diseases(tr, positive, negative) else ""


def positive_in_words(tr: Translator, samples: Sequence[Sample]) -> str:
    """Return the name of the positive class, for the middle of a sentence."""
    return name_in_prose(tr, _two_classes(samples)[0])


def contrast_in_words(tr: Translator, samples: Sequence[Sample]) -> str:
    """Return words such as "distinguishing cancer from cirrhosis"; "" for any other outcome."""
    positive, negative = _two_classes(samples)
    if other := other_disease(tr, samples):
        return tr("distinguishing {} from {}", name_in_prose(tr, positive), other)
    if (positive.lower(), negative.lower()) not in _MALIGNANT_AND_BENIGN:
        return ""
    subjects = tr.subjects if isinstance(tr, Prose) else None
    things = subjects if subjects and _LESIONS.search(subjects) else tr("disease")
    return tr("distinguishing malignant from benign {}", things)


def task_in_words(tr: Translator, samples: Sequence[Sample]) -> str:
    """Return `contrast_in_words`, or else words such as "identifying frail patients"; or ""."""
    if contrast := contrast_in_words(tr, samples):
        return contrast
    state = _two_classes(samples)[0].lower()
    subjects = tr.subjects if isinstance(tr, Prose) else None
    is_telling = kind_of_label(state) == "adjective" and state not in _NO_TASKS
    return f"identifying {state} {subjects}" if tr.lang == "en" and subjects and is_telling else ""


def with_classes(tr: Translator, size: str, classes: Mapping[str, float]) -> str:
    """Return a cohort's `size` with that of each class, unless there are too many to list."""
    if len(classes) > _MOST_CLASSES:
        return tr("{}, in {} classes", size, tr.count(len(classes)))
    names = classes_in_prose(tr, map(tr.of_class, classes))
    counts = [
        tr("{} (n = {})", name, tr.count(count))
        for name, count in zip(names, classes.values(), strict=True)
    ]
    return tr("{0}: {1}", size, listed(tr, counts))


def _outcome_in_words(tr: Prose, name: str) -> tuple[str, str]:
    """Return the form of clause that suits an outcome's name, and the name as it stands there."""
    ends_in_a_digit = name[-1:].isnumeric()  # so that it could run into the count
    kind = kind_of_label(name) if tr.lang == "en" else "noun"
    if ends_in_a_digit and (kind == "unknown" or tr.lang != "en"):
        return "{}, including {} ({}) of class “{}”", name
    if tr.lang == "en" and name.lower() in _STATES_OF_DISEASE and are_people(tr.subjects or ""):
        return _WITH_OUTCOME["noun"], f"{name.lower()} disease"
    are_lesions = _LESIONS.search(tr.subjects or "") and " with" not in (tr.subjects or "")
    if tr.lang == "en" and is_tumour(name) and are_lesions:
        return _WITH_OUTCOME["adjective"], name_in_prose(tr, name)  # a lesion does not have one
    if kind == "unknown":
        return _WITH_OUTCOME[kind], name
    return _WITH_OUTCOME[kind], name.lower() if kind == "adjective" else name_in_prose(tr, name)


def _rounded_percentage(tr: Translator, proportion: float) -> str:
    """Return a whole percentage, or one of two significant digits if it is near 0 or 100%."""
    if 0.1 <= proportion <= 0.99:
        # In floating point, 112 of 640 is just under 17.5%.
        return tr.percentage(math.floor(round(100 * proportion, 9) + 0.5) / 100)
    if proportion > 0.99:
        return tr.percentage(1 - float(f"{1 - proportion:.1g}"))
    return tr.percentage(float(f"{proportion:.2g}"))


class _EventsBy(NamedTuple):
    """The number of events by a horizon."""

    events: int
    horizon: Horizon


def _with_follow_up(tr: Translator, size: str, samples: Sequence[Sample]) -> str:
    """Return `size` with the events by each horizon; with none, over all follow-up."""
    counted = [
        _EventsBy(sample.events or 0, sample.horizon) for sample in samples if sample.horizon
    ]
    causes = {horizon.event_name: events for events, horizon in counted}
    if len(causes) > 1 and are_causes_of_one_cohort(samples):
        return _with_causes(tr, size, causes, counted[0])

    by_time = {each.horizon.time: each for each in counted}
    times = sorted(time for time in by_time if time is not None)
    if None in by_time:  # the totals, which a key of survival curves has too
        events, horizon = by_time[None]
        main = multimode(each.horizon.time for each in counted if each.horizon.time is not None)
        early = by_time[main[0]] if len(main) == 1 else None  # the horizon of most panels
        return tr("{0}; {1}", size, outcomes_in_words(tr, events, horizon, early))
    if len(times) > 1:
        return _with_several_horizons(tr, size, [by_time[time] for time in times])
    events, horizon = by_time[times[0]]
    return tr("{0}; {1}", size, outcomes_in_words(tr, events, horizon))


def _with_several_horizons(tr: Translator, size: str, counted: Sequence[_EventsBy]) -> str:
    """Return `size` with the events by each horizon, and the censorings by the last."""
    counts = [tr.count(events) for events, _ in counted]
    spans = [tr.time(horizon.time or 0, horizon.unit) for _, horizon in counted]
    last = counted[-1].horizon
    others = tr("{} had been censored", tr.count(last.censored))
    if last.has_competing:
        others = tr("{0} and {1}", _competing(tr, last), others)

    if tr.lang == "en":  # which reads best pair by pair, with the verb in the first
        counts[0] = _had_event(tr, counted[0].events, last.event_name, auxiliary=" had")
        pairs = [f"{count} by {span}" for count, span in zip(counts, spans, strict=True)]
        return f"{size}; {', '.join(pairs[:-1])} and {pairs[-1]}. By {spans[-1]}, {others}"
    numbers = tr("{0} by {1}", in_turn(tr, counts), in_turn(tr, spans))
    kind = tr("events ({})", last.event_name) if last.event_name else tr("events")
    return tr("{0}. The number of {1} was {2}; by {3}, {4}", size, kind, numbers, spans[-1], others)


def _had_event(tr: Translator, events: int, name: str | None, auxiliary: str = "") -> str:
    """Return words such as "12 died" or "12 had an event"; with an `auxiliary`, "12 had died"."""
    count = tr.count(events)
    if not name or (tr.lang != "en" and is_endpoint(name)):  # 总生存 128 例 would count survivors
        return tr("{} had an event", count)
    if tr.lang == "en" and is_any_death(name):
        return f"{count}{auxiliary} died"
    if tr.lang == "en" and (death := _DEATH_FROM.fullmatch(name)):
        return f"{count}{auxiliary} died of {death['cause']}"
    if tr.lang == "en" and is_noun_phrase(name) and not is_endpoint(name):
        verb = "experienced"
        if is_procedure(name):
            verb = "undergone" if auxiliary else "underwent"
        elif is_disease(name):
            verb = "developed"
        return f"{count}{auxiliary} {verb} {variable_in_prose(tr, name)}"
    return tr("{0} had an event ({1})", count, variable_in_prose(tr, name))


def outcomes_in_words(
    tr: Translator, events: int, horizon: Horizon, early: _EventsBy | None = None
) -> str:
    """Return the numbers with an event, with a competing one, and of the censored.

    `early` has those of the events that came by an earlier time.
    """
    had_event = _had_event(tr, events, horizon.event_name)
    if early:
        time = tr.time(early.horizon.time or 0, early.horizon.unit)
        had_event = tr("{0} ({1} by {2})", had_event, tr.count(early.events), time)
        had_event = had_event.replace(") (", "; ")  # after an event's name in brackets
    if horizon.has_competing:
        had_event = tr("{}, {}", had_event, _competing(tr, horizon))
    censored = _censored(tr, horizon)
    if early and horizon.censored:
        censored = tr("{0} ({1} by {2})", censored, tr.count(early.horizon.censored), time)
    if horizon.time is None:
        return tr("{0} and {1}", had_event, censored)
    return tr("by {0}, {1} and {2}", tr.time(horizon.time, horizon.unit), had_event, censored)


def events_by_panel(tr: Prose, samples: Mapping[str, Sample]) -> str:
    """Return words such as "12 died (a) and 30 experienced relapse (b)", from each panel's sample.

    It is "" unless the text is English and of people, over all follow-up with no competing event.
    """
    clauses = []
    for label, sample in samples.items():
        horizon = sample.horizon
        if horizon is None or horizon.time is not None or horizon.has_competing:
            return ""
        had_event = _had_event(tr, sample.events or 0, horizon.event_name)
        if "(" in had_event or not label:
            return ""
        clauses.append(f"{had_event} {label}")
    return listed(tr, clauses) if tr.lang == "en" and are_people(tr.subjects or "") else ""


def _censored(tr: Translator, horizon: Horizon) -> str:
    """Return the number of the censored, as a clause."""
    if horizon.censored == 1:
        return tr("{} was censored", tr.count(1))
    return tr("{} were censored", tr.count(horizon.censored))


def _competing(tr: Translator, horizon: Horizon) -> str:
    """Return the number with a competing event, with the names of those events."""
    words = tr("{} had a competing event", tr.count(horizon.competing or 0))
    names = variables_in_prose(tr, horizon.competing_names)
    return tr("{} ({})", words, either(tr, names)) if names else words


def are_causes_of_one_cohort(samples: Sequence[Sample]) -> bool:
    """Whether these samples differ only in which named cause is the event."""
    shared = set()
    for sample in samples:
        horizon = sample.horizon
        if horizon is None or horizon.competing is None or not horizon.event_name:
            return False
        ended = (sample.events or 0) + horizon.competing
        shared.add((sample.cases, ended, horizon.censored, horizon.time))
    return len(shared) == 1


def _with_causes(tr: Translator, size: str, causes: dict[str | None, int], first: _EventsBy) -> str:
    """Return `size` with the events of each cause, where each is the event of some panel."""
    events, horizon = first
    counts = [
        tr("{} (n = {})", variable_in_prose(tr, str(name)), tr.count(count))
        for name, count in causes.items()
    ]
    if others := events + (horizon.competing or 0) - sum(causes.values()):
        counts.append(tr("{} (n = {})", tr("other events"), tr.count(others)))
    censored = _censored(tr, horizon)
    if tr.lang == "en" and horizon.censored != 1:  # with no noun, they would seem to be events
        censored = tr("{} observations were censored", tr.count(horizon.censored))
    if horizon.time is None:
        sentence = "{}. The events, analysed as competing risks, were {}; {}"
        return tr(sentence, size, listed(tr, counts), censored)
    sentence = "{}. The events by {}, analysed as competing risks, were {}; {}"
    return tr(sentence, size, tr.time(horizon.time, horizon.unit), listed(tr, counts), censored)
