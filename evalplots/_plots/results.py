"""The numbers behind a figure."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, SupportsIndex, overload

from matplotlib.axes import Axes
from matplotlib.figure import FigureBase

from evalplots._canvas.layout.letters import in_reading_order
from evalplots._canvas.state import state_of, with_insets
from evalplots._plots._shared.layer import Series, layers_of
from evalplots._validation import listing
from evalplots.metrics import Comparison, Confusion, Estimate, OddsRatio, Roc

if TYPE_CHECKING:

    class AnyResult(Roc, Confusion, Comparison, OddsRatio):  # type: ignore[misc]
        """For editors, which then complete the attributes of the core plots' results."""

        average_precision: Estimate

        def __getattr__(self, name: str) -> Any: ...

else:
    AnyResult = Any


class Results(list[AnyResult]):
    """A list of results, which can also be indexed by the names that the legend gives them."""

    def __init__(self, drawn: Iterable[Series[Any]] = ()) -> None:
        drawn = list(drawn)
        super().__init__(series.result for series in drawn)
        self.names = [series.name for series in drawn]

    @overload
    def __getitem__(self, key: SupportsIndex | str) -> AnyResult: ...
    @overload
    def __getitem__(self, key: slice) -> list[AnyResult]: ...
    def __getitem__(self, key: SupportsIndex | str | slice) -> AnyResult | list[AnyResult]:
        if not isinstance(key, str):
            return super().__getitem__(key)
        positions = [position for position, name in enumerate(self.names) if name == key]
        if len(positions) > 1:
            raise KeyError(
                f"{len(positions)} results are named {key!r}. Pass one panel's Axes, or take one "
                f"of the positions {listing(positions)}."
            )
        if positions:
            return self[positions[0]]
        if len(self) == 1 and key in getattr(self[0], "scores", ()):
            return ModelScores(self[0].scores[key])  # type: ignore[return-value]
        raise KeyError(f"No result is named {key!r}. The names are {listing(self.names, 20)}.")

    def _ipython_key_completions_(self) -> list[str]:
        return [name for name in self.names if name]


class ModelScores(dict[str, Estimate]):
    """One model's estimates in a comparison, by the metric's name as a key or as an attribute."""

    def __getattr__(self, metric: str) -> Estimate:
        if metric not in self:
            raise AttributeError(f"The comparison has {listing(self, 20)}, and no {metric!r}.")
        return self[metric]

    def scalars(self, prefix: str = "") -> dict[str, float]:
        """Return the estimates as a flat dict of plain floats, for a logger."""
        return {prefix + metric: float(score) for metric, score in self.items()}


def results(ax: Axes | FigureBase) -> Results:
    """Return the numbers behind what was drawn.

    Parameters
    ----------
    ax : Axes or Figure
        A figure gives the results of all its panels, in reading order.

    Returns
    -------
    list
        The results of `evalplots.metrics`, in the order drawn: one for each curve, matrix or
        comparison. Take one by its position, or by its name in the legend. A comparison is one
        result for all its models, so there a model's name gives that model's estimates.

    Examples
    --------
    >>> ax = ep.plot_roc([0, 0, 1, 1], {"Forest": [0.1, 0.4, 0.35, 0.8]})
    >>> ep.results(ax)["Forest"].auc.value
    0.75
    >>> ep.results(ax)[0].scalars(prefix="val/")
    {'val/auc': 0.75}
    """
    if isinstance(ax, Axes):
        panels = [ax]
    elif isinstance(ax, FigureBase):
        panels = [panel for parent in in_reading_order(ax) for panel in with_insets(parent)]
    else:
        raise TypeError(f"ax must be one matplotlib Axes, or a Figure; got {type(ax).__name__}.")
    states = [state for panel in panels if (state := state_of(panel)) is not None]
    layers = [layer for state in states for layer in layers_of(state)]
    return Results(series for layer in layers for series in layer.series)
