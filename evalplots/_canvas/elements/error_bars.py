"""Intervals along the x axis, with an arrow wherever the axis cuts one off."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.colors import same_color, to_rgba
from matplotlib.lines import Line2D
from matplotlib.markers import CARETLEFT, CARETLEFTBASE, CARETRIGHT, CARETRIGHTBASE

from evalplots._canvas.artists import add_dots, dot_size, line_width
from evalplots._canvas.layout.context import LayoutContext, LayoutElement
from evalplots._canvas.state import AxesState

TINT = 0.45  # the strength of a series' colour in its guides


class Arrows:
    """Arrowheads at the ends of the x axis, for the intervals that run past them."""

    def __init__(
        self,
        state: AxesState,
        ax: Axes,
        rows: Any,
        low: Any,
        high: Any,
        color: Any,
        outside: bool = False,
    ) -> None:
        """Their points touch the ends of the axis or, with `outside`, their bases do."""
        self.ax = ax
        self.rows = np.asarray(rows)
        self.low = np.asarray(low)
        self.high = np.asarray(high)
        look = {
            "markeredgewidth": 0,
            "clip_on": False,
            "in_layout": False,
            "gid": "evalplots:arrows",
        }
        carets = (CARETLEFTBASE, CARETRIGHTBASE) if outside else (CARETLEFT, CARETRIGHT)
        self.tips = [
            add_dots(state, [], [], color, on=ax, marker=caret, **look) for caret in carets
        ]

    def place(self, ctx: LayoutContext, size: float) -> None:
        """Show an arrowhead of this size wherever the present x limits cut an interval off."""
        left, right = sorted(self.ax.get_xlim())
        bottom, top = sorted(self.ax.get_ylim())
        in_view = (self.rows >= bottom) & (self.rows <= top)
        are_cut = (in_view & (self.low < left), in_view & (self.high > right))
        for tips, is_cut, edge in zip(self.tips, are_cut, (left, right), strict=True):
            tips.set_data(np.full(is_cut.sum(), edge), self.rows[is_cut])
            ctx.overrides.offer(tips, "markersize", size)


class DiamondArrows(LayoutElement):
    """The arrows of a pooled interval, which is drawn as a diamond."""

    order = 5

    def __init__(self, state: AxesState, row: float, low: float, high: float, color: Any) -> None:
        # Inside the axis, the diamond would hide them.
        self.arrows = Arrows(state, state.ax, [row], [low], [high], color, outside=True)

    def finish(self, ctx: LayoutContext) -> None:
        self.arrows.place(ctx, min(0.7 * _row_height(ctx.ax), 0.9 * ctx.text_size))


def _row_height(ax: Axes) -> float:
    """The height of one unit of y, in points."""
    return float(ax.bbox.height * 72 / ax.figure.dpi / np.ptp(ax.get_ylim()))


class ErrorBars(LayoutElement):
    """A dot and an interval on each of some rows, in one colour."""

    order = 5

    def __init__(
        self, state: AxesState, ax: Axes, rows: Any, numbers: Any, color: Any, **props: Any
    ) -> None:
        """`numbers` holds each row's value, lower limit and upper limit."""
        self.ax = ax
        self.rows = np.asarray(rows, float)
        self.values, self.low, self.high = np.reshape(numbers, (-1, 3)).T
        self.largest = 0.85 * dot_size()

        dot_props = {"markeredgewidth": 0} | props
        self.dots = add_dots(state, self.values, self.rows, color, on=ax, **dot_props)
        # What the user asked for must outlast the fitting.
        size_props = {"markersize": props["markersize"]} if "markersize" in props else {}
        state.overrides.pin(self.dots, size_props)
        self._line_props = {name: props[name] for name in props.keys() & {"linewidth", "alpha"}}
        self._color = to_rgba(color)  # of the dots, as last seen
        self.followers: list[ErrorBars] = []  # of the same series, on the panel's other axes
        self.guides: list[Line2D] = []  # in a tint of its colour
        self.squares: PathCollection | None = None

    def add_intervals(self, state: AxesState) -> None:
        """Draw the intervals. All series' dots come first, as `ax.legend(names)` goes by order."""
        color = self.dots.get_color()
        self.lines = LineCollection(
            [], colors=[color], linewidths=0.7 * line_width(), zorder=2.5, gid="evalplots:intervals"
        )
        self.ax.add_collection(self.lines, autolim=False)
        state.overrides.pin(self.lines, self._line_props)
        # A dot out of view gets an arrow too, even if it has no interval.
        leftmost = np.fmin(self.low, self.values)
        rightmost = np.fmax(self.high, self.values)
        self.arrows = Arrows(state, self.ax, self.rows, leftmost, rightmost, color)

    def weigh(self, weights: Sequence[float]) -> None:
        """Put a square behind each dot, whose area is its weight."""
        color = to_rgba(self.dots.get_color(), 0.45)
        look: Any = {"linewidth": 0, "zorder": 2.4, "gid": "evalplots:squares"}
        self.squares = self.ax.scatter(self.values, self.rows, marker="s", color=color, **look)
        self.areas = np.asarray(weights) / max(weights)

    def fingerprint(self) -> Any:
        return to_rgba(self.dots.get_color())

    def finish(self, ctx: LayoutContext) -> None:
        if self.ax is not ctx.ax and self.ax not in ctx.ax.child_axes:  # the user removed it
            return
        self._follow_color(ctx)
        self._clip_intervals()
        self._size_markers(ctx)

    def _follow_color(self, ctx: LayoutContext) -> None:
        """If the user recoloured the dots, recolour what still has their old colour."""
        old, self._color = self._color, to_rgba(self.dots.get_color())
        if old == self._color:
            return
        if same_color(self.lines.get_edgecolor(), old):  # type: ignore[arg-type]
            self.lines.set_color([self._color])
        if same_color(self.dots.get_markeredgecolor(), old):
            self.dots.set_markeredgecolor(self._color)
        for guide in self.guides:
            if same_color(guide.get_color(), ctx.style.blend(TINT, old)):
                guide.set_color(ctx.style.blend(TINT, self._color))
        for marks in (*self.arrows.tips, *(follower.dots for follower in self.followers)):
            if same_color(marks.get_color(), old):
                marks.set_color(self._color)

    def _clip_intervals(self) -> None:
        """Draw the part of each interval that is within the x limits."""
        left, right = sorted(self.ax.get_xlim())
        low = np.clip(self.low, left, right)
        high = np.clip(self.high, left, right)
        ends = np.column_stack([low, self.rows, high, self.rows])[low < high]
        self.lines.set_segments(list(ends.reshape(-1, 2, 2)))

    def _size_markers(self, ctx: LayoutContext) -> None:
        """Size the dots, squares and arrows so that those of neighbouring rows stay apart."""
        pitch = _row_height(self.ax)
        room = max(0.7 * pitch, 1.5)
        usual_size = self.largest * ctx.weight
        fitted_size = min(usual_size, room)
        if self.squares is None:
            ctx.overrides.offer(self.dots, "markersize", fitted_size)
        else:  # a dot only marks the middle of its square
            ctx.overrides.offer(self.dots, "markersize", min(0.35 * usual_size, room))
            largest_side = min(0.85 * pitch, 1.6 * ctx.text_size)
            self.squares.set_sizes(self.areas * largest_side**2)
        # Arrows grow with the dots, but never shrink with them, or a cut interval would look whole.
        self.arrows.place(ctx, max(self.dots.get_markersize(), fitted_size))
