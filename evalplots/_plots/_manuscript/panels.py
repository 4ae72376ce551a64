"""The panels that a caption or a table is about, and the models in them."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import FigureBase

from evalplots._canvas.layout.letters import in_reading_order
from evalplots._canvas.state import AxesState, state_of, states_in
from evalplots._inputs.samples import Sample
from evalplots.metrics import Comparison, OddsRatio


def panels_of(source: Axes | FigureBase) -> list[AxesState]:
    """In reading order, with each inset after its parent."""

    def family(ax: Any) -> list[Axes]:
        return [ax, *(each for child in ax.child_axes for each in family(child))]

    if isinstance(source, Axes):
        axes = [source]
    else:
        axes = [each for ax in in_reading_order(source) for each in family(ax)]
    states = [state for ax in axes if (state := state_of(ax)) and state.is_shown]
    if not states:
        raise ValueError(f"This {type(source).__name__} holds no plot of evalplots.")
    return states


def samples_of(name: str, result: Any) -> Iterator[tuple[str, Sample]]:
    """Each model's name and cases."""
    if isinstance(result, Comparison):
        yield from ((model, own.sample) for model, own in result.evaluations.items())
    elif isinstance(result, OddsRatio) and result.groups is None:  # its "event" may be a prediction
        yield name, result.sample._replace(events=None)
    elif hasattr(type(result), "sample") or "sample" in vars(result):
        yield name, result.sample


def names_by_checksum(states: Sequence[AxesState]) -> dict[int | None, str]:
    """So that scores which have a name in one panel have it in all."""
    pairs: Iterable[tuple[str, Sample]] = (
        pair
        for state in states_in(states[0].ax.figure)
        for name, result in zip(state.names, state.results, strict=True)
        for pair in samples_of(name, result)
    )
    return {s.checksum: name for name, s in pairs if name and s.checksum is not None}


def as_typed(text: str) -> str:
    """Undo what a figure needs and a manuscript does not."""
    return text.replace(r"\$", "$").replace("\n", " ")
