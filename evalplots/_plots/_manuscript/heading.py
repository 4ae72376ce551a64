"""The first sentence of a legend of several panels, where the user gave none."""

from collections.abc import Iterator
from typing import Any

from evalplots._canvas.state import AxesState, title_of
from evalplots._inputs.samples import Sample
from evalplots._plots._manuscript.counts import task_in_words
from evalplots._plots._manuscript.leads import KnownNames, model_names
from evalplots._plots._manuscript.panels import cases_in, named_layers
from evalplots._plots._shared.layer import Layer, Topic
from evalplots._plots._shared.names import (
    BARE_LABELS,
    can_be_predicted,
    is_noun_phrase,
    name_in_prose,
    split_unit,
    variable_in_prose,
    variables_in_prose,
)
from evalplots._plots._shared.prose import according_to, is_cohort, listed, models_in_prose, opening
from evalplots._plots._shared.translations import Translator

_MOST_MODELS = 3  # that a heading names, if they are not those of each panel
_HEADINGS = {  # of a figure whose panels all have this topic
    Topic.DETECTION: "Object detection performance",
    Topic.SEGMENTATION: "Segmentation accuracy",
    Topic.RATIOS: "Associations with the outcome",
    Topic.SURVIVAL: "Time-to-event outcomes",
}


def heading_sentences(
    tr: Translator, states: list[AxesState], known_names: KnownNames, main_models: list[str]
) -> Iterator[str]:
    """Yield a sentence on what the figure as a whole shows, if there is anything to say."""
    layers = [named_layers(state)[0] for state in states]
    themes = {layer.theme(tr) for layer in layers}
    groupings = {layer.grouping() for layer in layers}
    # Where both differ, two lists would pair each theme with each grouping.
    if all(themes) and (len(themes) == 1 or len(groupings) == 1 or not all(groupings)):
        yield tr("{}.", _of_themes(tr, layers))
    elif layers[0].theme(tr) and _are_curves_and_subgroups(layers):
        yield _trial_heading(tr, layers[0])
    elif any(layer.compares_methods for layer in layers) and not _has_classes(states, layers):
        yield tr("Agreement between methods of measurement.")
    elif topic := _topic_in_words(tr, states, layers):
        models = _models_in_words(tr, states, known_names, main_models)
        yield _heading_of_models(tr, states, layers, topic, models)


def _trial_heading(tr: Translator, curves: Layer[Any]) -> str:
    """Return the heading of survival curves beside the same comparison in subgroups."""
    theme = _of_themes(tr, [curves])
    are_named = not any(arm.isdecimal() or arm in BARE_LABELS for arm in curves.arms())
    if tr.lang.startswith("zh") and are_named:  # which names the arms, and not their variable
        arms = tr("{} versus {}", *sorted(curves.arms()))
        theme = tr("{0} for {1}", curves.theme(tr), arms)
    return tr("{}, in the whole cohort and in subgroups.", theme)


def _topic_in_words(tr: Translator, states: list[AxesState], layers: list[Layer[Any]]) -> str:
    """Return words such as "Segmentation accuracy" that cover all panels; "" if none do."""
    topics = {layer.topic for layer in layers}
    if topics == {Topic.RATIOS} and (event := _event_of_fits(tr, states)):
        return tr("Associations with {}", event)
    if len(topics) == 1 and layers[0].topic in _HEADINGS:
        return tr(_HEADINGS[layers[0].topic])
    if not any(layer.is_of_performance for layer in layers):
        return ""
    is_any_binary = any(sample.positive for sample in _samples_in(states))
    if _has_many_classes(layers) and not is_any_binary:
        return tr("Multiclass classification performance")
    return tr("Predictive performance")


def _heading_of_models(
    tr: Translator, states: list[AxesState], layers: list[Layer[Any]], topic: str, models: str
) -> str:
    """Return a heading with the models' task or outcome if that is known, or else their `topic`."""
    outcome = outcome_of(tr, states)
    task = task_in_words(tr, _samples_in(states)) if have_one_outcome(states) else ""
    tools = [layer for layer in layers if layer.is_said_by_subject]  # such as a nomogram
    if len(tools) == 1 and outcome and models in ("", tr("the model")) and _have_one_score(states):
        return tr("{}, and its performance.", tools[0].title(tr, is_several=False))
    if task and models:
        return tr("Performance of {} in {}.", models, task)
    if outcome and models:
        return tr("Performance of {} in predicting {}.", models, outcome)
    if outcome:
        return tr("Performance in predicting {}.", outcome)
    return tr("{}.", tr("{0} of {1}", topic, models) if models else topic)


def _are_curves_and_subgroups(layers: list[Layer[Any]]) -> bool:
    """Whether survival curves are followed by forests of the same comparison in subgroups."""
    first, *others = layers
    events = _event_names(first.samples())
    are_forests = all(layer.topic == Topic.RATIOS and layer.has_subgroups for layer in others)
    forests = [cases for layer in others for cases in layer.cases()]
    names = {cases.event_name.casefold() for cases in forests}
    counts = {cases.sample and (cases.sample.cases, cases.sample.events) for cases in forests}
    has_same_counts = counts == {(sample.cases, sample.events) for sample in first.samples()}
    is_one_event = names == {name.casefold() for name in events} or (
        names == {""} and has_same_counts
    )
    has_same_arms = all(layer.arms() == first.arms() for layer in others)
    return first.topic == Topic.SURVIVAL and are_forests and is_one_event and has_same_arms


def _event_of_fits(tr: Translator, states: list[AxesState]) -> str:
    """Return the outcome of the fitted models, if all have the same, and it fits a sentence."""
    match list({cases.event_name for state in states for cases in cases_in(state)}):
        case [name] if name and (tr.lang != "en" or is_noun_phrase(name)):
            return variable_in_prose(tr, name)
    return ""


def _has_many_classes(layers: list[Layer[Any]]) -> bool:
    """Whether any of these layers is of more than two classes."""
    return any(len(cases.classes) > 2 for layer in layers for cases in layer.cases())


def _has_classes(states: list[AxesState], layers: list[Layer[Any]]) -> bool:
    """Whether any panel is of classes or events, and not of measurements."""
    has_events = any(sample.events is not None for sample in _samples_in(states))
    return has_events or _has_many_classes(layers)


def _of_themes(tr: Translator, layers: list[Layer[Any]]) -> str:
    """Return words such as "Overall survival according to sex and stage"."""
    themes = opening(listed(tr, (layer.theme(tr) for layer in layers)))
    variables = [split_unit(layer.grouping())[0] for layer in layers]
    if not all(variables):
        return themes
    if len(set(variables)) == 1:
        return according_to(tr, themes, variables[0])
    return tr("{} according to {}", themes, listed(tr, variables_in_prose(tr, variables)))


def _models_in_words(
    tr: Translator, states: list[AxesState], known_names: KnownNames, main_models: list[str]
) -> str:
    """Return the models that the figure is about; "the model" if it has no name; or else ""."""
    if main_models:
        return models_in_prose(tr, main_models)
    by_panel = {state: model_names(state, known_names) for state in states}
    models = list(dict.fromkeys(name for names in by_panel.values() for name in names))
    if models:
        has_all = all(names or title_of(state) in models for state, names in by_panel.items())
        return models_in_prose(tr, models) if has_all and len(models) <= _MOST_MODELS else ""

    layers = [named_layers(state)[0] for state in states]
    is_model = _has_many_classes(layers) or any(
        layer.topic.is_of_models or layer.predicted_quantity() for layer in layers
    )
    # A title that is not a cohort's may be that of another model.
    titles = [title_of(state) for state in states]
    may_be_several = any(title and not is_cohort(title) for title in titles)
    return tr("the model") if is_model and not may_be_several and _have_one_score(states) else ""


def _samples_in(states: list[AxesState]) -> list[Sample]:
    """Return the sample of each model in these panels."""
    return [cases.sample for state in states for cases in cases_in(state) if cases.sample]


def _have_one_score(states: list[AxesState]) -> bool:
    """Whether the panels have just one set of scores for each set of cases."""
    samples = [sample for sample in _samples_in(states) if sample.checksum and sample.truth]
    designs = {(sample.truth, sample.weighted, sample.groups) for sample in samples}
    return len({sample.checksum for sample in samples}) <= len(designs)


def have_one_outcome(states: list[AxesState]) -> bool:
    """Whether the outcome that some models name is also that of the others.

    So it is if those have the same true labels, or are in a panel whose title is a cohort's.
    """
    named = [sample for sample in _samples_in(states) if _event_names([sample])]
    truths = {sample.truth for sample in named}
    others = [state for state in states if not is_cohort(title_of(state))]
    unnamed = [sample for sample in _samples_in(others) if not _event_names([sample])]
    return not named or all(sample.truth in {None, *truths} for sample in unnamed)


def outcome_of(tr: Translator, states: list[AxesState]) -> str:
    """Return the name of what the panels' models predict, if it is one, and fits a sentence."""
    judging = [state for state in states if named_layers(state)[0].is_of_performance]
    if quantity := _shared_quantity(judging):
        return variable_in_prose(tr, quantity)
    samples = _samples_in(judging)
    has_many_classes = any(sample.events is None for sample in samples)
    if has_many_classes or not have_one_outcome(judging):
        return ""
    match list(_event_names(samples) or _names_from_fits(states, samples)):
        case [name] if can_be_predicted(tr, name):
            return name_in_prose(tr, name)
    return ""


def _shared_quantity(states: list[AxesState]) -> str:
    """Return the number that all these panels predict, or "". Some may show it by their truth."""
    quantities = [named_layers(state)[0].predicted_quantity() for state in states]
    names = set(quantities) - {""}
    truths = {cases.sample and cases.sample.truth for state in states for cases in cases_in(state)}
    has_one_truth = len(truths) == 1 and None not in truths
    return names.pop() if len(names) == 1 and (all(quantities) or has_one_truth) else ""


def _event_names(samples: list[Sample]) -> set[str]:
    """Return the names of these samples' events, without those that say nothing."""
    names = {sample.horizon.event_name if sample.horizon else sample.positive for sample in samples}
    return {name for name in names if name is not None} - BARE_LABELS


def _names_from_fits(states: list[AxesState], samples: list[Sample]) -> set[str]:
    """Return what fitted models, such as a nomogram's, call the event of the same cases."""
    counts = {(sample.cases, sample.events) for sample in samples}
    fits = [cases for state in states for cases in cases_in(state) if cases.event_name]
    return {
        fit.event_name
        for fit in fits
        if fit.sample and {(fit.sample.cases, fit.sample.events)} == counts
    }
