"""Lines, dots, ticks and paddings, which shrink with the type."""

from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from evalplots._canvas.layout.context import LayoutContext, LayoutElement

_TICK_SETTINGS = {"length": "size", "pad": "pad", "width": "width"}


class LineWeights(LayoutElement):
    order = -20

    def __init__(self, ax: Axes) -> None:
        self.ax = ax
        self.given: set[str] = set()  # the properties that the user passed to a plot
        rc: Any = mpl.rcParams
        self._ticks = {
            axis: {
                key: rc[f"{name}tick.major.{setting}"] for key, setting in _TICK_SETTINGS.items()
            }
            for name, axis in (("x", ax.xaxis), ("y", ax.yaxis))
        }
        self._spine, self._labelpad, self._weight = rc["axes.linewidth"], rc["axes.labelpad"], 1.0

    def arrange(self, ctx: LayoutContext) -> None:
        before, self._weight = self._weight, ctx.weight
        for axis, usual in self._ticks.items() if before != ctx.weight else ():
            now = axis.get_tick_params()
            ours = [
                key for key in usual if now.get(key, before * usual[key]) == before * usual[key]
            ]
            axis.set_tick_params(**{key: ctx.weight * usual[key] for key in ours})
            if axis.labelpad == before * self._labelpad:
                axis.labelpad = ctx.weight * self._labelpad

    def finish(self, ctx: LayoutContext) -> None:
        overrides = ctx.overrides
        for spine in self.ax.spines.values():
            if overrides.original(spine, "linewidth") == self._spine:
                overrides.offer(spine, "linewidth", self._spine * ctx.weight)
        for artist in (*self.ax.lines, *self.ax.collections):
            if str(artist.get_gid()).startswith("evalplots"):
                names = {"linewidth", "markersize"} if isinstance(artist, Line2D) else {"linewidth"}
                for name in names - self.given:
                    weighted = np.multiply(overrides.original(artist, name), ctx.weight)
                    overrides.offer(artist, name, weighted.tolist())
