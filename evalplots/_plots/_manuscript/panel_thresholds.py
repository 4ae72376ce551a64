"""What each panel of a legend says of its thresholds, given what the other panels say."""

from collections.abc import Mapping

from evalplots._canvas.state import AxesState, title_of
from evalplots._plots._manuscript.inference import is_widened, widening_sentences
from evalplots._plots._manuscript.leads import KnownNames, count_circles, model_names
from evalplots._plots._manuscript.panels import (
    estimates_shown,
    label_in_prose,
    label_of,
    named_layers,
)
from evalplots._plots._manuscript.thresholds import (
    NamedPoint,
    Origins,
    choice_sentences,
    circles_in_words,
    is_only_applied,
    marked_threshold_sentences,
    origins_of,
    points_in,
    threshold_sentences,
)
from evalplots._plots._shared.prose import is_cohort
from evalplots._plots._shared.translations import Translator

PointsByPanel = Mapping[AxesState, list[NamedPoint]]


def thresholds_by_panel(
    tr: Translator, states: list[AxesState], letters: Mapping[AxesState, str], known: KnownNames
) -> dict[AxesState, list[str]]:
    """Return each panel's sentences on its thresholds, their marks, and how they were chosen."""
    points = {}
    for state in states:
        first_model = next(iter(model_names(state, known)), "")
        points[state] = points_in(tr, named_layers(state), unnamed=first_model)
    origins = _origins(points, letters)
    models = {state: _models_to_tell_apart(state, points, known) for state in states}
    plain = {
        state: threshold_sentences(tr, points[state], models[state], origins) for state in states
    }
    shown = [pair for state in states for pair in estimates_shown(state)]
    every_point = [named for state in states for named in points[state]]
    widening = list(widening_sentences(tr, shown, every_point))

    sentences = {}
    for state in states:
        alike = [each for each in states if plain[each] == plain[state]]
        is_shared = len(alike) > 1
        on_widening = widening if any(map(_shows_widened, alike)) else []
        circles = sum(map(count_circles, states if is_shared else [state]))
        marks = circles_in_words(tr, points[state], circles) if count_circles(state) else ""
        on_marks = [tr("{}.", marks)] if marks else []
        source = None if is_shared else _panel_with_its_threshold(state, points)
        if source is not None:
            same = tr("The threshold is the same as in {}.", label_in_prose(tr, letters, [source]))
            sentences[state] = [*on_marks, same, *on_widening]
            continue
        are_all_marked = all(map(count_circles, alike))
        if marks and plain[state] and are_all_marked:
            sentences[state] = marked_threshold_sentences(
                tr, points[state], models[state], origins, marks
            )
        elif _are_many_marked(alike, points):  # so that the circles need no list of their panels
            sentences[state] = [*plain[state], tr("Circles mark this threshold on the curves.")]
        else:
            sentences[state] = [*on_marks, *plain[state]]
        if any(choice_sentences(tr, points[state], origins)):
            sentences[state] += on_widening
    return sentences


def _are_many_marked(alike: list[AxesState], points: PointsByPanel) -> bool:
    """Whether several of these panels have a circle at one classifier's threshold, and not all."""
    if any(len(points[state]) != 1 or points[state][0].is_of_detections for state in alike):
        return False
    return 1 < sum(bool(count_circles(state)) for state in alike) < len(alike)


def _shows_widened(state: AxesState) -> bool:
    """Whether a panel has an interval or a test that allows for the choice of its threshold."""
    return any(is_widened(estimate) for _, estimate in estimates_shown(state))


def _origins(points: PointsByPanel, letters: Mapping[AxesState, str]) -> Origins:
    """Find the cohort, the panel or the curve that chose each threshold which another applies."""
    places = []
    for state, of_panel in points.items():
        panel = title_of(state) if is_cohort(title_of(state)) else label_of(letters, [state])
        for named in of_panel:
            # Where one curve's threshold is applied to another beside it, the curves are the data.
            alike = [each for each in of_panel if each.point.threshold == named.point.threshold]
            is_applied_here = any(map(is_only_applied, alike))
            places.append((named.model if is_applied_here else panel, [named]))
    return origins_of(places)


def _models_to_tell_apart(state: AxesState, points: PointsByPanel, known: KnownNames) -> set[str]:
    """Return the models of all panels that cut the same ones, and so can share a sentence."""
    cut_models = {panel: {named.model for named in points[panel]} for panel in points}
    alike = [panel for panel in points if cut_models[panel] == cut_models[state]]
    return {name for panel in alike for name in model_names(panel, known)}


def _panel_with_its_threshold(state: AxesState, points: PointsByPanel) -> AxesState | None:
    """Return an earlier panel that chose a panel's only threshold alike, for the same model."""
    if len(points[state]) != 1:
        return None
    model, point, *_ = points[state][0]
    if not (model and point.chosen):
        return None
    panels = list(points)
    for panel in panels[: panels.index(state)]:
        if _truths_in(panel) != _truths_in(state):  # other cases chose it anew
            continue
        for other_model, other, *_ in points[panel]:
            is_same_cut = (other.threshold, other._first_rule) == (
                point.threshold,
                point._first_rule,
            )
            if other_model == model and is_same_cut and other.chosen:
                return panel
    return None


def _truths_in(state: AxesState) -> set[int | None]:
    """Return the checksums of a panel's true labels."""
    return {sample.truth for layer in named_layers(state) for sample in layer.samples()}
