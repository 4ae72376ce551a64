"""What the figures of one manuscript tell each other's legends."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from evalplots._canvas.state import AxesState, title_of
from evalplots._inputs.samples import Sample
from evalplots._plots._manuscript.choices import NamedPoint, points_in
from evalplots._plots._manuscript.panels import cases_in, names_by_checksum
from evalplots._plots._shared.names import BARE_LABELS
from evalplots._plots._shared.prose import is_cohort
from evalplots._plots._shared.translations import Translator


class Surroundings(NamedTuple):
    """What a legend can take from the other figures, where its own does not say."""

    choices: Sequence[NamedPoint] = ()  # the thresholds that they choose
    models: Mapping[int | None, str] = {}  # the models' names, by the checksum of their scores
    outcomes: Sequence[Sample] = ()  # the samples whose classes have names


def surroundings_of(tr: Translator, figures: Sequence[Sequence[AxesState]]) -> Surroundings:
    """Gather what these figures say, each given by its panels, in the order of their numbers."""
    points = []
    models: dict[int | None, str] = {}
    for number, states in enumerate(figures, 1):
        for state in states:
            place = title_of(state) if is_cohort(title_of(state)) else tr("Figure {}", number)
            points += points_in(tr, state.layers, place=place)
        if states:
            models = names_by_checksum(states) | models  # the first figure's name stands
    choices = [named for named in points if not named.is_only_applied]
    outcomes = named_outcomes([state for states in figures for state in states])
    return Surroundings(choices, models, outcomes)


def names_in_paper(states: Sequence[AxesState], around: Surroundings) -> dict[int | None, str]:
    """Return the names of a figure's models, by the checksum of their scores.

    Other figures' names count only if they leave no scores unnamed. Otherwise one model in two
    cohorts could read as two.
    """
    figure_names = names_by_checksum(states)
    names = {**around.models, **figure_names}
    samples = [cases.sample for state in states for cases in cases_in(state) if cases.sample]
    checksums = {sample.checksum for sample in samples} - {None}
    return names if checksums <= names.keys() else figure_names


def named_outcomes(states: Sequence[AxesState]) -> list[Sample]:
    """Return the samples in these panels whose positive class has a name that says something."""
    samples = [cases.sample for state in states for cases in cases_in(state) if cases.sample]
    return [sample for sample in samples if sample.positive not in {None, *BARE_LABELS}]
