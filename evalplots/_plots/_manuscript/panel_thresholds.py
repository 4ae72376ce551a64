"""What each panel of a legend says of its thresholds, given what the other panels say."""

from collections.abc import Mapping, Sequence

from evalplots._canvas.state import AxesState, title_of
from evalplots._plots._manuscript.choices import NamedPoint, points_in, with_choosers, with_origins
from evalplots._plots._manuscript.inference import is_widened, widening_sentences
from evalplots._plots._manuscript.leads import KnownNames, count_circles, model_names
from evalplots._plots._manuscript.panels import (
    estimates_shown,
    label_in_prose,
    label_of,
    named_layers,
)
from evalplots._plots._manuscript.thresholds import (
    circles_in_words,
    marked_threshold_sentences,
    threshold_sentences,
)
from evalplots._plots._shared.prose import is_cohort
from evalplots._plots._shared.translations import Translator

PointsByPanel = Mapping[AxesState, list[NamedPoint]]


def thresholds_by_panel(
    tr: Translator,
    letters: Mapping[AxesState, str],
    known: KnownNames,
    elsewhere: Sequence[NamedPoint],
) -> dict[AxesState, list[str]]:
    """Return each panel's sentences on its thresholds, their marks, and how they were chosen.

    `elsewhere` has the thresholds of other figures, which may have chosen those applied here.
    """
    states = list(letters)
    points = _points_by_panel(tr, letters, known, elsewhere)
    models = {state: _models_to_tell_apart(state, points, known) for state in states}
    plain = {state: threshold_sentences(tr, points[state], models[state]) for state in states}
    shown = [pair for state in states for pair in estimates_shown(state)]
    every_point = [named for state in states for named in points[state]]
    widening = list(widening_sentences(tr, shown, every_point))

    sentences = {}
    for state in states:
        alike = [each for each in states if plain[each] == plain[state]]
        is_shared = len(alike) > 1
        circles = sum(map(count_circles, states if is_shared else [state]))
        marks = circles_in_words(tr, points[state], circles) if count_circles(state) else ""
        earlier = None if is_shared else _panel_with_its_threshold(state, points)
        if earlier is not None:
            same = tr("The threshold is the same as in {}.", label_in_prose(tr, letters, [earlier]))
            sentences[state] = [*_as_sentences(tr, marks), same]
        elif marks and plain[state] and all(map(count_circles, alike)):
            sentences[state] = marked_threshold_sentences(tr, points[state], models[state], marks)
        elif _are_many_marked(alike, points):  # so that the circles need no list of their panels
            sentences[state] = [*plain[state], tr("Circles mark this threshold on the curves.")]
        else:
            sentences[state] = [*_as_sentences(tr, marks), *plain[state]]
        if any(named.has_rule for named in points[state]) and any(map(_shows_widened, alike)):
            sentences[state] += widening
    return sentences


def _points_by_panel(
    tr: Translator,
    letters: Mapping[AxesState, str],
    known: KnownNames,
    elsewhere: Sequence[NamedPoint],
) -> PointsByPanel:
    """Return each panel's thresholds, with their origins among all the panels."""
    points = {}
    for state in letters:
        first_model = next(iter(model_names(state, known)), "")
        place = title_of(state) if is_cohort(title_of(state)) else label_of(letters, [state])
        points[state] = points_in(tr, named_layers(state), unnamed=first_model, place=place)
    every_point = [named for of_panel in points.values() for named in of_panel]
    every_point = with_choosers(every_point, elsewhere)
    return {state: with_origins(of_panel, every_point) for state, of_panel in points.items()}


def _as_sentences(tr: Translator, clause: str) -> list[str]:
    """Return a clause as a sentence; nothing if it is empty."""
    return [tr("{}.", clause)] if clause else []


def _are_many_marked(alike: list[AxesState], points: PointsByPanel) -> bool:
    """Whether several of these panels have a circle at one classifier's threshold, and not all."""
    if any(len(points[state]) != 1 or points[state][0].is_of_detections for state in alike):
        return False
    return 1 < sum(bool(count_circles(state)) for state in alike) < len(alike)


def _shows_widened(state: AxesState) -> bool:
    """Whether a panel has an interval or a test that allows for the choice of its threshold."""
    return any(is_widened(estimate) for _, estimate in estimates_shown(state))


def _models_to_tell_apart(state: AxesState, points: PointsByPanel, known: KnownNames) -> set[str]:
    """Return the models of all panels that cut the same ones, and so can share a sentence."""
    cut_models = {panel: {named.model for named in points[panel]} for panel in points}
    alike = [panel for panel in points if cut_models[panel] == cut_models[state]]
    return {name for panel in alike for name in model_names(panel, known)}


def _panel_with_its_threshold(state: AxesState, points: PointsByPanel) -> AxesState | None:
    """Return an earlier panel in whose data a panel's only threshold was chosen, as in its own."""
    if len(points[state]) != 1:
        return None
    (named,) = points[state]
    if not (named.model and named.point.chosen):
        return None
    panels = list(points)
    for panel in panels[: panels.index(state)]:
        chosen = [(each.model, each.choice) for each in points[panel] if each.point.chosen]
        # Other cases with the same counts would have chosen it anew.
        if (named.model, named.choice) in chosen and _truths_in(panel) == _truths_in(state):
            return panel
    return None


def _truths_in(state: AxesState) -> set[int | None]:
    """Return the checksums of a panel's true labels."""
    return {sample.truth for layer in named_layers(state) for sample in layer.samples()}
