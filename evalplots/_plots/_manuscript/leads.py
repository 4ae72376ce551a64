"""What a panel shows and what its marks stand for, joined from the layers of its Axes."""

from collections.abc import Iterator, Mapping
from typing import Any

from evalplots._canvas.state import AxesState
from evalplots._plots._manuscript.panels import named_layers
from evalplots._plots._shared.layer import Layer, can_be_seen
from evalplots._plots._shared.prose import by_model, joined, listed
from evalplots._plots._shared.translations import Translator


def model_names(state: AxesState, known: Mapping[int | None, str]) -> list[str]:
    """The models of a panel. `known` has the names that other panels give, by checksum."""
    return [name for layer in named_layers(state) for name in layer.model_names(known)]


def lead(tr: Translator, state: AxesState, known: Mapping[int | None, str]) -> str:
    """Return a panel's opening: a sentence for each set of calls that have the same `by`."""
    by_variable: dict[str | None, list[Layer[Any]]] = {}
    for layer in named_layers(state):
        by_variable.setdefault(layer.by, []).append(layer)
    return joined(tr, (_opening(tr, layers, known) for layers in by_variable.values()))


def _opening(tr: Translator, layers: list[Layer[Any]], known: Mapping[int | None, str]) -> str:
    """Return the sentence that says what these layers show, of which models, and by what."""
    first = layers[0]
    all_series = [series for layer in layers for series in layer.series]
    if first.by is not None:
        subject = first.title(tr, is_several=len(all_series) > 1)
        if models := [series.model for series in all_series if series.model]:
            subject = tr("{} of {}", subject, listed(tr, models))
        return tr("{}.", tr("{}, by {}", subject, first.by or tr("Subgroup").lower()))

    names = [name for layer in layers for name in layer.model_names(known)]
    if not names:
        names = [series.name for series in all_series]
    models = [name for name in names if name]
    subject = first.title(tr, is_several=len(all_series) > 1 or len(models) > 1)
    return tr("{} for {}.", subject, listed(tr, models)) if models else tr("{}.", subject)


def details(tr: Translator, state: AxesState) -> Iterator[str]:
    """Yield the sentences after a panel's opening. The caller removes those that repeat."""
    layers = named_layers(state)
    for layer in layers:
        yield from (tr(text) for role, text in layer.marks.items() if can_be_seen(state, role))
    for layer in layers:
        yield from layer.panel_sentences(tr, state)
    if state.ax.get_xscale() == state.ax.get_yscale() == "log":
        yield tr("Both axes are logarithmic.")
    elif state.ax.get_xscale() == "log":
        yield tr("The horizontal axis is logarithmic.")
    yield from by_model(
        tr, [pair for layer in layers for pair in layer.sentences_by_model(tr, state)]
    )
    for layer in layers:
        yield from layer.closing_sentences(tr)
