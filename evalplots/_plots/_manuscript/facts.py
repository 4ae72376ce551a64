"""What a caption says of the cases and the thresholds, which several panels may share."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from evalplots._canvas.state import AxesState
from evalplots._inputs.samples import Sample
from evalplots._plots._manuscript.panels import cases_in, named_layers
from evalplots._plots._shared.layer import ModelCases
from evalplots._plots._shared.prose import by_model, cited, continued, listed, metric_in_prose
from evalplots._plots._shared.thresholds import amounts_in_words
from evalplots._plots._shared.translations import Translator
from evalplots.metrics import OperatingPoint
from evalplots.metrics._classification.rules import AtLeast, Cost, Top

_BARE_LABELS = {"1", "True", "yes"}  # names of a positive class that say nothing
# For each direction: the sentence for several thresholds, and that for one.
_CUTS = {
    "high": (
        "The threshold is {}; a score at or above it counts as positive.",
        "A score of {} or more counts as positive.",
    ),
    "low": (
        "The threshold is {}; a score at or below it counts as positive.",
        "A score of {} or less counts as positive.",
    ),
}


def of_cases(tr: Translator, state: AxesState, states: Sequence[AxesState]) -> Iterator[str]:
    """Yield the sentences on the cases of the panel `state`.

    Another of the figure's `states` may have a real name for the positive class of the same cases.
    """
    samples = [cases.sample for other in states for cases in cases_in(other) if cases.sample]
    real_names = {
        sample.truth: sample.positive
        for sample in samples
        if sample.truth and sample.positive not in _BARE_LABELS
    }
    sentences = [(cases.model, _of_one_model(tr, cases, real_names)) for cases in cases_in(state)]
    yield from by_model(tr, sentences)
    for layer in named_layers(state):
        yield from layer.case_sentences(tr)


def _of_one_model(
    tr: Translator, cases: ModelCases, real_names: Mapping[Any, Any]
) -> Iterator[str]:
    """Yield the sentences on one model's cases: their number, weights, groups and dropped rows.

    `real_names` has the name of the positive class, by the checksum of the truth.
    """
    sample = cases.sample or Sample(None)
    if sample.cases is not None:
        positive = sample.positive
        if positive in _BARE_LABELS:
            positive = real_names.get(sample.truth, positive)
        yield _size(tr, sample, positive)
    if sample.weighted:
        yield tr("Estimates use the cases' weights.")
    if sample.softmax:
        yield tr("The scores were converted to probabilities by a softmax.")
    if sample.groups:
        yield tr("The cases come from {} groups.", tr.count(sample.groups))
    if cases.dropped:
        yield tr("{}.", tr("Rows dropped for missing values: {}", tr.count(cases.dropped)))


def _size(tr: Translator, sample: Sample, positive: str | None) -> str:
    """Return the sentence that counts the cases and events. `positive` names the positive class."""
    cases = tr.count(sample.cases or 0)
    if sample.events is None:
        return tr("There are {} cases.", cases)
    if (horizon := sample.horizon) is not None:
        events = tr.count(sample.events)
        censored = tr.count(horizon.censored)
        at_risk = tr.count(horizon.at_risk)
        if horizon.time is None:
            return tr(
                "There are {} cases, of which {} had the event and {} were censored.",
                cases,
                events,
                censored,
            )
        time = tr.time(horizon.time, horizon.unit)
        return tr(
            "Of {} cases, at {}, {} had had the event, {} were censored and {} still at risk.",
            cases,
            time,
            events,
            censored,
            at_risk,
        )
    if positive is None:
        return tr("There are {} cases and {} events.", cases, tr.count(sample.events))
    return tr(
        "There are {} cases, of which {} are positive (“{}”).",
        cases,
        tr.count(sample.events),
        positive,
    )


def of_thresholds(
    tr: Translator, state: AxesState, unnamed: str, is_one_model: bool
) -> Iterator[str]:
    """Yield the sentences on a panel's thresholds.

    `unnamed` is what another panel calls the model that has no name in this one. `is_one_model`
    says that the whole figure has one model.
    """
    layers = named_layers(state)
    whole_models = {
        name or unnamed for layer in layers if layer.by is None for name, _ in layer.points()
    }
    points = []
    models = set()
    for layer in layers:
        if layer.by is None:
            points += [(name or unnamed, point) for name, point in layer.points()]
            models |= {cases.model or unnamed for cases in layer.cases() if cases.sample}
        else:
            # A model that is also shown without subgroups may have another threshold there.
            variable = layer.by or tr("Subgroup").lower()
            for name, point in layer.points():
                is_also_whole = (name or unnamed) in whole_models
                model = tr("{}, by {}", name or tr("Model"), variable) if is_also_whole else name
                points.append((model, point))
                models.add(model)
            if not layer.points():
                models |= {series.model for series in layer.series}

    needs_no_name = is_one_model or any(layer.by is not None for layer in layers)
    for direction, sentences in _CUTS.items():
        of_direction = [(name, point) for name, point in points if point.direction == direction]
        yield from _of_cuts(tr, of_direction, models, needs_no_name, *sentences)
    if any(layer.has_subgroups and layer.points() for layer in layers):
        yield tr("A model's threshold is the same in all subgroups.")


def _of_cuts(
    tr: Translator,
    points: list[tuple[str, OperatingPoint]],
    shown: set[str],
    is_one_model: bool,
    several: str,
    one: str,
) -> Iterator[str]:
    """Yield the sentences that give thresholds of one direction, and how they were chosen.

    `points` has each model's name and threshold, and `shown` all the panel's models. `several` and
    `one` are the English sentences for several thresholds and for one.
    """
    models_by_cut: dict[tuple[str, str], list[str]] = {}  # by the number, and how it was chosen
    for name, point in points:
        models_by_cut.setdefault((tr.plain(point.printed), _choice(tr, point)), []).append(name)

    if len(models_by_cut) > 1 and all(name for name, _ in points):
        phrases = [
            tr("{} for {}", cut, listed(tr, models)) for (cut, _), models in models_by_cut.items()
        ]
        yield tr(several, listed(tr, phrases))
    else:
        has_other_models_elsewhere = len(shown) == 1 and not is_one_model
        for (cut, _), models in models_by_cut.items():
            is_ambiguous = has_other_models_elsewhere or shown != set(models)
            if is_ambiguous and all(models):
                yield tr("For {}, {}", listed(tr, models), continued(tr(one, cut)))
            else:
                yield tr(one, cut)

    cuts_by_choice: dict[str, list[str]] = {}
    origins_of_cut = Counter(cut for cut, _ in models_by_cut)
    for (cut, choice), models in models_by_cut.items():
        # The same number may have been chosen for one model and only applied to another.
        if origins_of_cut[cut] > 1 and all(models):
            cut = tr("{} for {}", cut, listed(tr, models))
        if choice:
            cuts_by_choice.setdefault(choice, []).append(cut)
    for choice, cuts in cuts_by_choice.items():
        if len(cuts) > 1:
            yield tr("The thresholds of {} were chosen {}.", listed(tr, cuts), choice)
        else:
            yield tr("The threshold of {} was chosen {}.", cuts[0], choice)


def _choice(tr: Translator, point: OperatingPoint) -> str:
    """Return on what data and to what end a threshold was chosen; "" for a plain number."""
    rule: Any = point._first_rule
    if isinstance(rule, Top):
        most = tr.count(rule.k) if rule.k else tr.percentage(rule.proportion or 0)
        return tr("to flag at most {} of the cases used for that choice", most)
    if isinstance(rule, AtLeast):
        aim = tr(
            "reach a {} of at least {}", metric_in_prose(tr, rule.name), tr.percentage(rule.target)
        )
        if rule.confidence is not None:
            aim = tr("{} with {} confidence", aim, tr.percentage(rule.confidence))
    elif isinstance(rule, Cost):
        aim = tr("minimise the cost, at {}", amounts_in_words(tr, rule))
    elif rule == "youden":
        aim = tr("maximise {}", cited(tr, tr("Youden's index"), "Youden, 1950"))
    elif rule == "eer":
        aim = tr("make the two error rates equal")
    elif isinstance(rule, str):
        aim = tr("maximise {}", tr.plain(rule.upper()))
    else:
        return ""
    where = tr("these data") if point.chosen else tr("other data")
    return tr("on {} to {}", where, aim)
