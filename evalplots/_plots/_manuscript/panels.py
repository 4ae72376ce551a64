"""The panels that a caption or a table is about, and the models in them."""

from collections.abc import Iterable, Mapping, Sequence
from string import ascii_lowercase

from matplotlib.axes import Axes
from matplotlib.figure import FigureBase

from evalplots._canvas.layout.letters import in_reading_order
from evalplots._canvas.layout.plan import plan_of
from evalplots._canvas.layout.slots import titles_of
from evalplots._canvas.state import AxesState, state_of, states_in, with_insets
from evalplots._plots._shared.layer import ModelCases, layers_of


def panels_of(source: Axes | FigureBase) -> list[AxesState]:
    """In reading order, with each inset after its parent."""
    if isinstance(source, Axes):
        axes = [source]
    else:
        axes = [each for ax in in_reading_order(source) for each in with_insets(ax)]
    states = [state for ax in axes if (state := state_of(ax)) and state.is_shown]
    if not states:
        raise ValueError(f"This {type(source).__name__} holds no plot of evalplots.")
    return states


def title_of(state: AxesState) -> str:
    """As the user typed it, before any wrapping."""
    return " ".join(
        filter(None, (state.overrides.original(t, "text") for t in titles_of(state.ax)))
    )


def letters_of(source: Axes | FigureBase, states: Sequence[AxesState]) -> dict[AxesState, str]:
    """Those that are drawn; else the titles, if they differ; else a, b, … in reading order."""
    if isinstance(source, Axes) or len(order := in_reading_order(source)) == 1:
        return dict.fromkeys(states, "")
    drawn, titles = plan_of(source).letters.strings(), list(map(title_of, states))
    if not drawn and all(titles) and len(set(titles)) == len(titles):
        return dict(zip(states, titles, strict=True))
    letters, letter = {}, ""
    for state in states:
        if state.ax in drawn:
            letter = drawn[state.ax].strip("()[]（）.")
        elif state.ax in order:  # an inset keeps its parent's
            turn, place = divmod(order.index(state.ax), 26)
            letter = ascii_lowercase[place] * (turn + 1)
        letters[state] = letter
    return letters


def label_of(letters: Mapping[AxesState, str], group: Iterable[AxesState]) -> str:
    """ "(a, c)", or "(a–d)"."""
    own = list(filter(None, dict.fromkeys(letters[state] for state in group)))
    is_run = 2 < len(own) == len("".join(own)) and "".join(own).lower() in ascii_lowercase
    return f"({own[0]}–{own[-1]})" if is_run else f"({', '.join(own)})" if own else ""


def names_by_checksum(states: Sequence[AxesState]) -> dict[int | None, str]:
    """So that scores which have a name in one panel have it in all."""
    names: dict[int | None, str] = {}
    for state in states_in(states[0].ax.figure):
        for name, sample, _ in cases_in(state):
            if name and sample is not None and sample.checksum is not None:
                names[sample.checksum] = name
    return names


def cases_in(state: AxesState) -> list[ModelCases]:
    """Each model's cases, for all the calls that drew on an Axes."""
    return [cases for layer in layers_of(state) for cases in layer.cases()]


def as_typed(text: str) -> str:
    """Undo what a figure needs and a manuscript does not."""
    return text.replace(r"\$", "$").replace("\n", " ")
