"""Lines, dots, ticks and paddings, which shrink with the type."""

from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.lines import Line2D

from evalplots._canvas.layout.context import LayoutContext, LayoutElement


class LineWeights(LayoutElement):
    """Scales line widths, marker sizes, ticks and paddings by `ctx.weight`, but not the user's."""

    order = -20

    def __init__(self, ax: Axes) -> None:
        self.ax = ax
        self.given: set[str] = set()  # the properties that the user passed to a plot
        self._usual_ticks = {ax.xaxis: _tick_settings("xtick"), ax.yaxis: _tick_settings("ytick")}
        self._usual_spine_width = rcParams["axes.linewidth"]
        self._usual_labelpad = rcParams["axes.labelpad"]
        self._weight = 1.0  # by which the ticks and paddings are now scaled

    def arrange(self, ctx: LayoutContext) -> None:
        if ctx.weight != self._weight:
            for axis in self._usual_ticks:
                self._rescale_axis(axis, self._weight, ctx.weight)
        self._weight = ctx.weight

    def _rescale_axis(self, axis: Axis, old_weight: float, new_weight: float) -> None:
        """Rescale an axis' ticks and label padding, wherever they are still as we left them."""
        current = axis.get_tick_params()
        rescaled: dict[str, Any] = {}
        for name, usual in self._usual_ticks[axis].items():
            if name not in current or current[name] == old_weight * usual:
                rescaled[name] = new_weight * usual
        axis.set_tick_params(**rescaled)
        if axis.labelpad == old_weight * self._usual_labelpad:
            axis.labelpad = new_weight * self._usual_labelpad

    def finish(self, ctx: LayoutContext) -> None:
        overrides = ctx.overrides
        for spine in self.ax.spines.values():
            if overrides.original(spine, "linewidth") == self._usual_spine_width:
                overrides.offer(spine, "linewidth", self._usual_spine_width * ctx.weight)
        for artist in (*self.ax.lines, *self.ax.collections):
            if not str(artist.get_gid()).startswith("evalplots"):
                continue
            names = {"linewidth", "markersize"} if isinstance(artist, Line2D) else {"linewidth"}
            for name in names - self.given:
                weighted = np.multiply(overrides.original(artist, name), ctx.weight)
                overrides.offer(artist, name, weighted.tolist())


def _tick_settings(group: str) -> dict[str, float]:
    """The major ticks' sizes in the rcParams' `group`, under the names that `tick_params` takes."""
    rc: Any = rcParams
    return {
        "length": rc[f"{group}.major.size"],
        "pad": rc[f"{group}.major.pad"],
        "width": rc[f"{group}.major.width"],
    }
