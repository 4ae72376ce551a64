"""How many cases a cohort has, and how many of them have the outcome, in words."""

from collections.abc import Sequence

from evalplots._inputs.censoring import Horizon
from evalplots._inputs.samples import Sample
from evalplots._plots._shared.names import kind_of_label, name_in_prose
from evalplots._plots._shared.prose import in_turn, listed
from evalplots._plots._shared.translations import Translator

BARE_LABELS = {"1", "True", "yes", "Yes"}  # names of a positive class that say nothing
_WITH_OUTCOME = {  # by how the outcome's name fits a sentence
    "noun": "{}, including {} ({}) with {}",
    "adjective": "{}; {} ({}) were {}",
    "death": "{}, including {} ({}) deaths",
    "unknown": "{}, including {} ({}) labelled “{}”",
}


def with_events(tr: Translator, size: str, samples: Sequence[Sample]) -> str:
    """Return a cohort's `size` with its events. `samples` are its models' views of it."""
    with_counts = [sample for sample in samples if sample.events is not None]
    if not with_counts:
        return size
    if censored := [sample for sample in with_counts if sample.horizon]:
        return _with_follow_up(tr, size, censored)

    sample = with_counts[0]
    events = tr.count(sample.events or 0)
    if sample.positive is None:
        return tr("{}, with {}", size, tr("{} events", events))
    share = _rounded_percentage(tr, (sample.events or 0) / (sample.cases or 1))
    names = [
        str(each.positive) for each in with_counts if each.positive not in {None, *BARE_LABELS}
    ]
    if not names:
        return tr("{}, including {} ({}) with the outcome", size, events, share)
    name = names[0]
    if name[-1:].isnumeric() and kind_of_label(name) == "unknown":  # it would run into the count
        return tr("{}, including {} ({}) of class “{}”", size, events, share, name)
    kind = kind_of_label(name) if tr.lang == "en" else "noun"
    if kind == "adjective":
        name = name.lower()
    elif kind == "noun":
        name = name_in_prose(tr, name)
    return tr(_WITH_OUTCOME[kind], size, events, share, name)


def _rounded_percentage(tr: Translator, proportion: float) -> str:
    """Return a whole percentage, or one of two significant digits if it is near 0 or 100%."""
    if 0.1 <= proportion <= 0.99:
        return tr.percentage(round(proportion, 2))
    if proportion > 0.99:
        return tr.percentage(1 - float(f"{1 - proportion:.1g}"))
    return tr.percentage(float(f"{proportion:.2g}"))


def _with_follow_up(tr: Translator, size: str, samples: Sequence[Sample]) -> str:
    """Return `size` with the events by each horizon; with none, over all follow-up."""
    horizons = [(sample.events or 0, sample.horizon) for sample in samples if sample.horizon]
    causes = {horizon.event_name: events for events, horizon in horizons}
    if len(causes) > 1 and are_causes_of_one_cohort(samples):
        return _with_causes(tr, size, causes, horizons[0])

    by_time = {horizon.time: (events, horizon) for events, horizon in horizons}
    times = sorted(time for time in by_time if time is not None)
    *earlier, (events, last) = [by_time[time] for time in times] or [by_time[None]]
    if not earlier:
        outcomes = _outcomes(tr, events, last)
        if last.time is not None:
            outcomes = tr("by {0}, {1}", tr.time(last.time, last.unit), outcomes)
        return tr("{}; {}", size, outcomes)

    counts = [
        tr("{0} by {1}", tr.count(count), tr.time(horizon.time or 0, horizon.unit))
        for count, horizon in (*earlier, (events, last))
    ]
    kind = tr("events")
    if last.event_name:
        kind = tr("events ({})", name_in_prose(tr, last.event_name))
    others = tr("{} were censored", tr.count(last.censored))
    if last.has_competing:
        others = tr("{0} and {1}", _competing(tr, last), others)
    sentence = "{0}. The number of {1} was {2}; by {3}, {4}"
    return tr(sentence, size, kind, in_turn(tr, counts), tr.time(times[-1], last.unit), others)


def _outcomes(tr: Translator, events: int, horizon: Horizon) -> str:
    """Return the numbers with an event, with a competing one, and of the censored."""
    had_event = tr("{} had an event", tr.count(events))
    if horizon.event_name:
        name = name_in_prose(tr, horizon.event_name)
        had_event = tr("{0} had an event ({1})", tr.count(events), name)
    if horizon.has_competing:
        had_event = tr("{}, {}", had_event, _competing(tr, horizon))
    return tr("{0} and {1}", had_event, tr("{} were censored", tr.count(horizon.censored)))


def _competing(tr: Translator, horizon: Horizon) -> str:
    """Return the number with a competing event, with the names of those events."""
    words = tr("{} had a competing event", tr.count(horizon.competing or 0))
    names = [name_in_prose(tr, name) for name in horizon.competing_names]
    return tr("{} ({})", words, tr("{} or {}", "", "").join(names)) if names else words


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


def _with_causes(
    tr: Translator, size: str, causes: dict[str | None, int], first: tuple[int, Horizon]
) -> str:
    """Return `size` with the events of each cause, where each is the event of some panel."""
    events, horizon = first
    counts = [
        tr("{0} in {1}", name_in_prose(tr, str(name)), tr.count(count))
        for name, count in causes.items()
    ]
    if others := events + (horizon.competing or 0) - sum(causes.values()):
        counts.append(tr("{0} in {1}", tr("another event"), tr.count(others)))
    sentence = "the first event was {}, and {} were censored"
    outcomes = tr(sentence, listed(tr, counts), tr.count(horizon.censored))
    if horizon.time is not None:
        outcomes = tr("by {0}, {1}", tr.time(horizon.time, horizon.unit), outcomes)
    return tr("{}; {}", size, outcomes)
