"""Reference lines that depend on the prevalence, such as treating all or a perfect model."""

from typing import Any

from matplotlib.lines import Line2D

from evalplots._canvas.artists import add_swatch
from evalplots._canvas.elements.callouts import Callout, Callouts
from evalplots._canvas.elements.legend import AutoLegend, Entry
from evalplots._canvas.layout.context import LayoutElement
from evalplots._canvas.state import AxesState
from evalplots._plots._shared.curves import label_line


class PrevalenceLines(LayoutElement):
    """An Axes' reference lines of one kind, which are named once however many there are.

    A lone line is grey, and has a label. Several may run too close for labels, so they are dashed,
    have their curves' colours, and share a key in the legend.
    """

    def __init__(self) -> None:
        self._colors: dict[Line2D, Any] = {}  # of each line's curve
        self._label: Callout | None = None

    def add(self, state: AxesState, line: Line2D, color: Any, **label: Any) -> None:
        """Take in the line of a curve that has this `color`. `label` goes to `label_line`."""
        overrides = state.overrides
        self._colors[line] = color
        # Record its looks as ours, so that a later change shows as the user's edit.
        overrides.set(line, "color", line.get_color())
        overrides.set(line, "linestyle", line.get_linestyle())
        if len(self._colors) == 1:
            self._label = label_line(state, line=line, **label)
            return
        for each_line, curve_color in self._colors.items():
            overrides.offer(each_line, "color", curve_color)
            overrides.offer(each_line, "linestyle", "--")

    def add_key(self, state: AxesState) -> None:
        """If there are several lines and a legend, name them there in place of the label."""
        legend = state.element(AutoLegend)
        if len(self._colors) < 2 or self._label is None or legend.choice is False:
            return
        line = next(iter(self._colors))
        look = {"color": state.style.quiet, "linestyle": "--", "linewidth": line.get_linewidth()}
        swatch = add_swatch(state, None, **look)
        legend.add([Entry(swatch, self._label.wordings[0], is_key=True, explains=line)])
        state.element(Callouts).withdraw(self._label, state.overrides)
        self._label = None
