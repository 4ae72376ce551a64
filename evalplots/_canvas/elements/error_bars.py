"""Intervals along the x axis, with an arrow wherever the axis cuts one off."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba

from evalplots._canvas.artists import add_dots, dot_size, line_width
from evalplots._canvas.layout.context import LayoutContext, LayoutElement
from evalplots._canvas.state import AxesState


class ErrorBars(LayoutElement):
    """A dot and an interval on each of some rows, in one colour."""

    order = 5

    def __init__(self, state: AxesState, rows: Any, numbers: Any, color: Any, **props: Any) -> None:
        """`numbers` holds each row's value, lower limit and upper limit."""
        self.rows = np.asarray(rows, float)
        self.values, self.low, self.high = np.reshape(numbers, (-1, 3)).T
        self.largest, self.pitch = 0.85 * dot_size(), 1.0  # the latter in rows, between two dots
        self.dots = add_dots(state, self.values, self.rows, color, **{"markeredgewidth": 0} | props)
        self.lines = LineCollection(
            [], colors=[color], linewidths=0.7 * line_width(), zorder=2.5, gid="evalplots:intervals"
        )
        state.ax.add_collection(self.lines, autolim=False)
        state.overrides.pin(
            self.lines, {k: props[k] for k in props.keys() & {"linewidth", "alpha"}}
        )
        state.overrides.pin(self.dots, {k: props[k] for k in props.keys() & {"markersize"}})
        self.squares: Any = None
        tip = {
            "markeredgewidth": 0,
            "clip_on": False,
            "in_layout": False,
            "gid": "evalplots:arrows",
        }
        self.arrows = [add_dots(state, [], [], color, marker=caret, **tip) for caret in (4, 5)]

    def weigh(self, weights: Sequence[float]) -> None:
        """Put a square behind each dot, whose area is its weight."""
        ax: Any = self.dots.axes
        color = to_rgba(self.dots.get_color(), 0.45)
        look = {"linewidth": 0, "zorder": 2.4, "gid": "evalplots:squares"}
        self.squares = ax.scatter(self.values, self.rows, marker="s", color=color, **look)
        self.areas, self.largest = np.asarray(weights) / max(weights), 0.35 * self.largest

    def finish(self, ctx: LayoutContext) -> None:
        left, right = sorted(ctx.ax.get_xlim())
        low, high = np.clip(self.low, left, right), np.clip(self.high, left, right)
        shown = low < high
        ends = np.column_stack([low, self.rows, high, self.rows])[shown]
        pitch = self.pitch * ctx.height / np.ptp(ctx.ax.get_ylim())
        size = min(self.largest * ctx.weight, max(0.7 * pitch, 1.5))
        self.lines.set_segments(list(ends.reshape(-1, 2, 2)))
        ctx.overrides.offer(self.dots, "markersize", size)
        if self.squares is not None:
            self.squares.set_sizes(self.areas * min(0.85 * pitch, 1.6 * ctx.text_size) ** 2)
        beyond = (np.fmin(self.low, self.values) < left, np.fmax(self.high, self.values) > right)
        bottom, top = sorted(ctx.ax.get_ylim())
        in_view = (self.rows >= bottom) & (self.rows <= top)
        for arrows, cut, edge in zip(self.arrows, beyond & in_view, (left, right), strict=True):
            arrows.set_data(np.full(cut.sum(), edge), self.rows[cut])
            ctx.overrides.offer(arrows, "markersize", self.dots.get_markersize())
