"""The panels that a caption or a table is about, and the models in them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from string import ascii_lowercase
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import FigureBase

from evalplots._canvas.layout.letters import in_reading_order
from evalplots._canvas.layout.plan import plan_of
from evalplots._canvas.state import AxesState, state_of, states_in, title_of, with_insets
from evalplots._plots._shared.layer import Layer, ModelCases, Series, layers_of
from evalplots._plots._shared.prose import is_cohort, listed
from evalplots._plots._shared.translations import Translator, translator
from evalplots.metrics import ClassCurves, Confusion, Estimate
from evalplots.metrics._comparison.kinds.base import Metric
from evalplots.metrics._comparison.paired import PairedScores


def panels_of(source: Axes | FigureBase) -> list[AxesState]:
    """Return the states of the Axes that hold a plot, in reading order, each before its insets."""
    if isinstance(source, Axes):
        axes = [source]
    else:
        axes = [ax for parent in in_reading_order(source) for ax in with_insets(parent)]
    states = [state for ax in axes if (state := state_of(ax)) and state.is_shown]
    if not states:
        raise ValueError(f"This {type(source).__name__} holds no plot of evalplots.")
    return states


def letters_of(source: Axes | FigureBase, states: Sequence[AxesState]) -> dict[AxesState, str]:
    """Return what each panel is called, or "" if it is alone.

    That is its drawn letter; else its title, if all titles differ; else a, b, … in reading order.
    """
    if isinstance(source, Axes):
        return dict.fromkeys(states, "")
    order = in_reading_order(source)
    if len(order) == 1:
        return dict.fromkeys(states, "")
    drawn = plan_of(source).letters.strings()
    titles = [title_of(state) for state in states]
    if not drawn and all(titles) and len(set(titles)) == len(titles):
        return dict(zip(states, titles, strict=True))
    letters = {}
    letter = ""
    for state in states:
        if state.ax in drawn:
            letter = drawn[state.ax].strip("()[]（）.")
        elif state.ax in order:  # an inset keeps its parent's
            turn, place = divmod(order.index(state.ax), 26)
            letter = ascii_lowercase[place] * (turn + 1)
        letters[state] = letter
    return letters


def label_of(letters: Mapping[AxesState, str], group: Iterable[AxesState]) -> str:
    """Return the label of a group of panels, such as "(a, c)" or "(a–d)"; "" if they have none."""
    distinct = list(dict.fromkeys(letters[state] for state in group if letters[state]))
    if not distinct:
        return ""
    runs: list[list[str]] = []  # of letters that follow one another in the alphabet
    for letter in distinct:
        follows = runs and len(letter) == 1 and (runs[-1][-1] + letter).lower() in ascii_lowercase
        if follows:
            runs[-1].append(letter)
        else:
            runs.append([letter])
    texts = [f"{run[0]}–{run[-1]}" if len(run) > 2 else ", ".join(run) for run in runs]
    return f"({', '.join(texts)})"


def label_in_prose(
    tr: Translator, letters: Mapping[AxesState, str], group: Iterable[AxesState]
) -> str:
    """Return the label of a group of panels within a sentence, as in "(a) and (b)" or 图 a、b."""
    group = list(group)
    label = label_of(letters, group)
    if any(len(letters[state]) != 1 for state in group):
        return label
    if tr.lang == "en" and "–" not in label:
        return listed(tr, (label_of(letters, [state]) for state in group))
    if not tr.lang.startswith("zh"):
        return label
    return tr("panel {}", label.strip("()").replace(", ", "、"))


def names_by_checksum(states: Sequence[AxesState]) -> dict[int | None, str]:
    """Return the models' names in the whole figure, by the checksum of their scores.

    With these, scores that have a name in one panel have it in all.
    """
    names: dict[int | None, str] = {}
    for state in states_in(states[0].ax.figure):
        for layer in named_layers(state):
            for name, sample, *_ in layer.cases():
                model = layer.model_of(name)
                if model and sample is not None and sample.checksum is not None:
                    names[sample.checksum] = model
    return _names_by_cells(states_in(states[0].ax.figure)) | names


def _names_by_cells(states: Iterable[AxesState]) -> dict[int | None, str]:
    """Return the name that a matrix shares with the curves whose highest scores give its cells.

    The keys are the checksums of the cells, and of the curves' scores.
    """
    # Equal cells do not prove equal scores, so a title that may name a model stands.
    every_series = [
        series
        for state in states
        for layer in state.layers
        for series in layer.series
        if series.name or not title_of(state) or is_cohort(title_of(state))
    ]
    matrices = [series for series in every_series if isinstance(series.result, Confusion)]
    curves = [series for series in every_series if isinstance(series.result, ClassCurves)]
    if not (matrices and curves):
        return {}
    curves_by_cells: dict[frozenset[Any], list[Series[Any]]] = {}
    for series in curves:
        curves_by_cells.setdefault(series.result._cells_of_highest_scores(), []).append(series)

    names: dict[int | None, str] = {}
    for matrix in matrices:
        cells = matrix.result._named_cells
        alike = curves_by_cells.get(cells, [])
        checksums = {series.result._sample.checksum for series in alike}
        if len(checksums) == 1:
            name = next((series.name for series in alike if series.name), matrix.name)
            names[checksums.pop()] = name
            if not matrix.name:
                names[hash(cells)] = name
    return names


def named_layers(state: AxesState) -> list[Layer[Any]]:
    """Return an Axes' layers, in which a name that several calls share has the call's number."""
    layers = layers_of(state)
    calls_with_name = Counter(name for layer in layers for name in _names_of_models(layer))
    repeated = {name for name, calls in calls_with_name.items() if calls > 1}
    if not repeated:
        return layers
    tr = translator(state)
    return [
        _numbered(tr, layer, repeated & _names_of_models(layer), number)
        for number, layer in enumerate(layers, 1)
    ]


def _names_of_models(layer: Layer[Any]) -> set[str]:
    """Return the names of a layer's series, but for a comparison, which names its own models."""
    return {series.name for series in layer.series if not isinstance(series.result, PairedScores)}


def _numbered(tr: Translator, layer: Layer[Any], names: set[str], number: int) -> Layer[Any]:
    """Return a copy of a layer in which each of these names is followed by `number`."""
    new_names = {name: f"{name} ({number})" for name in names}
    if "" in names:
        new_names[""] = f"{tr('Model')} {number}"
    all_series = []
    for series in layer.series:
        if series.name in names:
            model = f"{series.model or tr('Model')} {number}"
            series = replace(series, name=new_names[series.name], model=model)
        all_series.append(series)
    shaded = [new_names.get(name, name) for name in layer.shaded]
    return replace(layer, series=all_series, shaded=shaded)


def cases_in(state: AxesState) -> list[ModelCases]:
    """Each model's cases, for all the calls that drew on an Axes."""
    return [cases for layer in named_layers(state) for cases in layer.cases()]


def as_typed(text: str) -> str:
    """Return a figure's text for a manuscript, with no escaped dollar signs or line breaks."""
    return text.replace(r"\$", "$").replace("\n", " ")


def estimates_shown(state: AxesState) -> Iterator[tuple[Metric, Estimate]]:
    """Yield the estimates of a panel whose intervals can be seen."""
    for layer in named_layers(state):
        if layer.shows_intervals(state):
            yield from layer.estimates
