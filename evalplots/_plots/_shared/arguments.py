"""What the plots do with their arguments, apart from handing them to `ep.metrics`."""

from functools import wraps
from typing import Any

from evalplots._canvas.elements.headings import GridLabels
from evalplots._canvas.state import state_of
from evalplots._inputs.frames import takes_data
from evalplots._inputs.mistakes.explain import Function


def plots_data(plot: Function) -> Function:
    """Let a plot's arguments name columns of `data`, and let a seaborn grid map the plot."""
    with_columns = takes_data(plot)

    @wraps(plot)
    def on_grid(*args: Any, **keywords: Any) -> Any:
        ax = with_columns(*args, **keywords)
        if "color" in keywords and (state := state_of(ax)):  # a grid always passes one
            names = [arg if isinstance(arg, str) else getattr(arg, "name", None) for arg in args]
            state.add(GridLabels(ax, names))
        return ax

    return on_grid  # type: ignore[return-value]


def refuse_options(where: str, **options: object) -> None:
    """Raise if any of the options is set. `where` ends the message "… applies only"."""
    for option, value in options.items():
        if value is not None and value is not False:
            raise ValueError(f"{option}= applies only {where}.")
