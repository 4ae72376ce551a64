"""The numbers behind a figure."""

from typing import Any

from matplotlib.axes import Axes

from evalplots._canvas.state import state_of
from evalplots._plots._shared.layer import layers_of


def results(ax: Axes) -> list[Any]:
    """Return the numbers behind what was drawn on an Axes.

    Parameters
    ----------
    ax : Axes

    Returns
    -------
    list
        The results of `evalplots.metrics`, in the order drawn: one for each curve, matrix or
        comparison.

    Examples
    --------
    >>> ax = ep.plot_roc([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
    >>> ep.results(ax)[0].auc.value
    0.75
    """
    if not isinstance(ax, Axes):
        raise TypeError(f"ax must be one matplotlib Axes; got {type(ax).__name__}.")
    state = state_of(ax)
    if state is None:
        return []
    return [series.result for layer in layers_of(state) for series in layer.series]
