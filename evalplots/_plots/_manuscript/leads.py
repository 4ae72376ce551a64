"""What a panel shows and what its marks stand for, joined from the layers of its Axes."""

from collections.abc import Iterator, Mapping
from typing import Any

from evalplots._canvas.elements.roles import artists_of
from evalplots._canvas.state import AxesState
from evalplots._plots._manuscript.inference import Estimates, p_value_sentences
from evalplots._plots._manuscript.panels import estimates_shown, named_layers
from evalplots._plots._shared.estimates import shared_level
from evalplots._plots._shared.layer import Layer, can_be_seen
from evalplots._plots._shared.method_names import CLUSTERED
from evalplots._plots._shared.prose import (
    Prose,
    by_level,
    by_model,
    joined,
    models_in_prose,
    times_in_words,
)
from evalplots._plots._shared.translations import Translator

KnownNames = Mapping[int | None, str]  # the names that the figure gives to scores, by checksum


def model_names(state: AxesState, known: KnownNames) -> list[str]:
    """Return the distinct names of the models in a panel."""
    return [name for layer in named_layers(state) for name in models_of(layer, known)]


def models_of(layer: Layer[Any], known: KnownNames) -> list[str]:
    """Return the names of a layer's models, without their subgroups or horizons."""
    names = layer.model_names(known)
    if not names and not layer.cases():
        names = layer.names
    models = list(map(layer.model_of, names))
    if any(names) and not any(models):  # the series are named by their subgroups or horizons alone
        models = [known.get(sample.checksum, "") for sample in layer.samples()]
    return list(dict.fromkeys(filter(None, models)))


def lead(
    tr: Translator,
    state: AxesState,
    known: KnownNames,
    *,
    names_models: bool,
    is_plural: bool = False,
) -> str:
    """Return a panel's opening: a sentence for each set of calls with one `by` and one theme."""
    alike: dict[tuple[str | None, str], list[Layer[Any]]] = {}
    for layer in named_layers(state):
        alike.setdefault((layer.by, layer.theme(tr)), []).append(layer)
    names_models = names_models or len(alike) > 1
    openings = (_opening(tr, layers, known, names_models, is_plural) for layers in alike.values())
    return joined(tr, openings)


def _opening(
    tr: Translator, layers: list[Layer[Any]], known: KnownNames, names_models: bool, is_plural: bool
) -> str:
    """Return the sentence that says what these layers show, of which models, and by what."""
    first = layers[0]
    drawn = [series for layer in layers for series in layer.series if not series.is_reader]
    models = [name for layer in layers for name in models_of(layer, known)]
    subject = first.title(tr, is_several=is_plural or len(drawn) > 1 or len(set(models)) > 1)
    if with_names := first.title_naming(tr, models):
        subject = with_names
    horizons = [horizon for layer in layers for horizon in layer.horizons()]
    if horizons and not first.names_horizon:
        subject = tr("{0} at {1}", subject, times_in_words(tr, horizons))
    if models and names_models and not with_names:
        has_tail = first.ends_with_names or bool(first.names_horizon and horizons)
        subject = _for_models(tr, subject, models, has_tail)
    if first.by is not None:
        subject = by_level(tr, subject, first.by, [series.part for series in drawn])
    return tr("{}.", first.with_scope(tr, subject))


def _for_models(tr: Translator, subject: str, models: list[str], has_tail: bool) -> str:
    """Add the models to a subject; after a comma, if it ends with a time or with other names."""
    if subject.startswith("各"):  # "the model's each group's" takes only one 的
        return tr("{0}{1}{2}", models_in_prose(tr, models), subject, "")
    form = "{0}, for {1}" if has_tail and len(subject.split()) > 2 else "{0} for {1}"
    return tr(form, subject, models_in_prose(tr, models))


def details(tr: Translator, state: AxesState, every_estimate: Estimates) -> Iterator[str]:
    """Yield the sentences after a panel's opening. The caller removes those that repeat.

    `every_estimate` has those that all the panels show.
    """
    layers = named_layers(state)
    for layer in layers:
        for role, text in layer.marks.items():
            if can_be_seen(state, role):
                yield tr(text)
    for layer in layers:
        yield from _reader_sentences(tr, layer, state)
        yield from layer.panel_sentences(tr, state)
    if not any(layer.names_scale for layer in layers):
        yield from _scale_sentences(tr, state)
    of_models = [pair for layer in layers for pair in layer.sentences_by_model(tr, state)]
    readers = {name for layer in layers for name in layer.reader_names}
    yield from by_model(tr, [pair for pair in of_models if pair[0] not in readers])
    for layer in layers:
        if layer.shows_intervals(state):
            exception = layer.adjustment_exception(tr, state)
            of_tests = p_value_sentences(tr, layer, layer.estimates, every_estimate, exception)
            for sentence in of_tests:
                yield sentence if len(layers) == 1 else _for_tested_models(tr, layer, sentence)
        yield from layer.closing_sentences(tr, state)
    if _allows_for_clusters(layers, state):
        clusters = tr.names.clusters if isinstance(tr, Prose) else None
        clustering = tr("clustering within {}", clusters) if clusters else tr("clustering")
        yield tr("The intervals allow for {}.", clustering)


def _allows_for_clusters(layers: list[Layer[Any]], state: AxesState) -> bool:
    """Whether a panel shows intervals, and all of them allow for clusters."""
    shown = [*estimates_shown(state)]
    shown += [pair for layer in layers for pair in layer.banded_estimates(state)]
    methods = [str(estimate.method) for _, estimate in shown if estimate.has_interval]
    return bool(methods) and all(CLUSTERED in method for method in methods)


def count_circles(state: AxesState) -> int:
    """Return the number of marks of thresholds that can be seen on a panel's curves."""
    return sum(artist.get_visible() for artist in artists_of(state.ax, "threshold"))


def _reader_sentences(tr: Translator, layer: Layer[Any], state: AxesState) -> Iterator[str]:
    """Say what the single points among curves are, if there are any."""
    if not (layer.reader_names and can_be_seen(state, "dots")):
        return
    readers = models_in_prose(tr, layer.reader_names)
    if len(layer.reader_names) > 1:
        sentence = tr("Single points mark the performance of {}", readers)
    else:
        sentence = tr("The single point marks the performance of {}", readers)
    level = shared_level(estimate for _, estimate in layer.estimates)
    if level and can_be_seen(state, "intervals"):
        yield tr("{}, with {} CIs.", sentence, tr.percentage(level))
    else:
        yield tr("{}.", sentence)


def _scale_sentences(tr: Translator, state: AxesState) -> Iterator[str]:
    """Say which axes are logarithmic, if any is."""
    if state.ax.get_xscale() == state.ax.get_yscale() == "log":
        yield tr("Both axes are logarithmic.")
    elif state.ax.get_xscale() == "log":
        yield tr("The horizontal axis is logarithmic.")
    elif state.ax.get_yscale() == "log":
        yield tr("The vertical axis is logarithmic.")


def _for_tested_models(tr: Translator, layer: Layer[Any], sentence: str) -> str:
    """Put a layer's tested models before its sentence on P values, to tell it from others'."""
    reference = layer.tests(tr).reference
    models = [name for name in layer.model_names({}) if name and name != reference]
    return tr("{}, {}", tr("For {}", models_in_prose(tr, models)), sentence) if models else sentence
