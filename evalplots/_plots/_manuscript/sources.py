"""What the Methods are written from: each series of a figure or a table, and its estimates."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import FigureBase

from evalplots._canvas.state import AxesState, title_of
from evalplots._plots._manuscript.choices import NamedPoint, points_in
from evalplots._plots._manuscript.inference import Estimates, is_test
from evalplots._plots._manuscript.panels import named_layers, panels_of
from evalplots._plots._shared.layer import Layer
from evalplots._plots._shared.translations import Translator


class Source(NamedTuple):
    """One layer of a figure or a table."""

    layer: Layer[Any]
    tr: Translator  # in the language of that figure or table
    names: tuple[str, ...]  # of its models or cohorts, by which a sentence can point to it
    estimates: Estimates  # that are shown
    shows_intervals: bool = True
    state: AxesState | None = None  # if it is drawn
    place: str = ""  # the name of its panel, or else its `key`
    key: str = ""  # in the user's mapping, for a table

    def points(self, tr: Translator, unnamed: str = "") -> list[NamedPoint]:
        """Return its thresholds. `unnamed` is what to call a model that has no name."""
        return points_in(tr, [self.layer], unnamed, self.place)

    @property
    def has_splits(self) -> bool:
        """Whether its numbers are means over folds or runs."""
        return any(
            getattr(result, "splits", None) or getattr(result, "folds", None)
            for result in self.layer.results
        )

    @property
    def has_tests(self) -> bool:
        """Whether it shows the P value of any difference."""
        return any(is_test(estimate) for _, estimate in self.with_inference)

    @property
    def with_inference(self) -> Estimates:
        """The estimates whose intervals or P values can be seen, as numbers or as a band."""
        printed = self.estimates if self.shows_intervals else []
        banded = [] if self.state is None else self.layer.banded_estimates(self.state)
        return [*printed, *banded]


class Note(str):
    """A table's note, which also keeps what the table was made from.

    pandas copies a frame's `attrs` at every step, and writes them into files as JSON. As text, this
    survives both. Only a copy in memory keeps its sources.
    """

    sources: list[Source]
    # Its text in a manuscript whose figures chose these thresholds.
    written_beside: Callable[[Sequence[NamedPoint]], str]

    def __deepcopy__(self, memo: Any) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return str, (str(self),)


def sources_in(value: Any) -> Iterator[Source]:
    """Yield the layers of a figure, an Axes or a table of ours, or of a list or mapping of them."""
    if isinstance(value, Axes | FigureBase):
        for state in panels_of(value):
            yield from _of_panel(state)
    elif isinstance(value, dict):
        yield from sources_in(list(value.values()))
    elif isinstance(value, list | tuple | np.ndarray) and getattr(value, "dtype", "O") == "O":
        for item in value:
            yield from sources_in(item)
    elif isinstance(note := getattr(value, "attrs", {}).get("note"), Note):
        yield from note.sources
    else:
        raise TypeError(
            "Each source must be a figure, an Axes or a table from ep.table; got "
            f"{type(value).__name__}. For a result, pass ep.table(result)."
        )


def _of_panel(state: AxesState) -> Iterator[Source]:
    """Yield each layer of an Axes. A panel's title names it better than its models do."""
    tr = Translator(state.number_format, state.lang)
    layers = named_layers(state)
    for layer in layers:
        names = tuple(cases.model for cases in layer.cases())
        if title_of(state) and len(layers) == 1:
            names = (title_of(state),)
        shows_intervals = layer.shows_intervals(state)
        yield Source(layer, tr, names, layer.estimates, shows_intervals, state, title_of(state))
