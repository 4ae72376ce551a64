"""The one draw-time hook: an invisible artist that plans the layout of a whole figure.

It is drawn first, which is after any layout engine has run and before any Axes is drawn.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure, FigureBase
from matplotlib.text import Text

from evalplots._canvas.elements.side_axes import DockedAxes
from evalplots._canvas.fonts.fallback import keeps_text
from evalplots._canvas.fonts.files import keep_all_for
from evalplots._canvas.layout.context import LayoutContext
from evalplots._canvas.layout.letters import PanelLetters
from evalplots._canvas.layout.locator import FittingLocator, Follower, install_locator, leaders_of
from evalplots._canvas.layout.sizing import size_to_hold
from evalplots._canvas.layout.slots import (
    BOTTOM,
    GUTTER,
    LEFT,
    OUTWARD,
    RIGHT,
    Slot,
    cell_of,
    cell_size,
    from_fractions,
    from_pixels,
    is_docked,
    is_managed,
    page_size,
    room_of,
    size_of,
    usual_margins,
)
from evalplots._canvas.layout.solver import Layout, Solver
from evalplots._canvas.state import AxesState, serve_fonts, state_of, states_in
from evalplots._typing import Array
from evalplots._validation import warn


class FigurePlan(Artist):
    def __init__(self) -> None:
        super().__init__()
        self.letters = PanelLetters()
        self._fitted: Any = None  # all that the last fit depended on
        self._warned = ""
        self.set(gid="evalplots:plan", in_layout=False, zorder=-1e9)

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_fitted": None}  # type: ignore[operator]

    def get_animated(self) -> bool:
        """A figure asks this before its layout engine runs, which needs our locators in place."""
        for state in states_in(self.figure) if self.figure else ():
            if not isinstance(state.ax.get_axes_locator(), FittingLocator):
                _dock(state)
                serve_fonts(state)
        return super().get_animated()

    def draw(self, renderer: RendererBase) -> None:
        figure: Any = self.figure
        states = [state for state in states_in(figure) if state.is_shown]
        for state in states:
            serve_fonts(state)
        complaint = self._warned
        if self._fitted != self._fingerprint(figure, states):
            complaint = self._fit(figure, states, renderer)
            for state in states:
                serve_fonts(state)
            self._fitted = self._fingerprint(figure, states)
        if document := getattr(renderer, "file", None):  # a PDF reads its fonts when it is closed
            keep_all_for(document)
        is_new, self._warned = complaint != self._warned, complaint
        if complaint and is_new:
            warn(complaint)

    def _fingerprint(self, figure: Figure, states: list[AxesState]) -> Any:
        places = [ax.get_position(original=True).extents for ax in figure.axes if ax.get_visible()]
        geometry = np.concatenate([page_size(figure), *places]).round(5).tolist()
        others = [text.get_text() for text in figure.texts], len(figure.legends)
        output = type(figure.canvas), keeps_text(figure)
        return geometry, others, output, [state.served for state in states]

    def _fit(self, figure: Figure, states: list[AxesState], renderer: RendererBase) -> str:
        """Lay out all panels, and say what had to be left out."""
        letters, layouts, complaint = self.letters.strings(), [], ""
        panels = [state for state in states if state.ax in figure.axes]
        # An inset follows its parent, and has a type scale of its own.
        for group in filter(None, [panels, *([state] for state in states if state not in panels)]):
            places, positions = _slots(figure, group, renderer)
            solver = Solver(places, letters)
            layout = _settle(solver)
            if lost := [_where(ctx, what) for ctx in layout for what in ctx.lost]:
                complaint = complaint or _complaint(
                    list(dict.fromkeys(lost)), size_to_hold(places, letters)
                )
                layout = _settle(Solver(places, letters))
            for state, ctx in zip(group, layout, strict=True):
                extent = ctx.box + OUTWARD * ctx.margins
                extent[LEFT] = min(extent[LEFT], ctx.box[LEFT] + ctx.reach[0])
                extent[RIGHT] = max(extent[RIGHT], ctx.box[LEFT] + ctx.reach[1])
                state.placed, state.extent = (positions[state.ax], ctx.box), extent
            layouts += layout
        for ax in figure.axes:
            if not state_of(ax) and ax.get_axes_locator() is None and leaders_of(ax):
                ax.set_axes_locator(Follower(ax))
        self.letters.place(layouts, renderer)
        return complaint


def _dock(state: AxesState) -> None:
    """Take the Axes back from ``make_axes_locatable``, with those that it has appended."""
    ax: Any = state.ax
    locator, whole = ax.get_axes_locator(), ax.get_position(original=True).padded(1e-6)
    for other in ax.figure.axes if locator else ():
        if other is ax or state_of(other) or not other.get_axes_locator() or is_docked(other):
            continue
        own, box = locator(ax, None), other.get_axes_locator()(other, None)
        inner, outer = (from_fractions(ax.figure, b.extents) for b in (own, box))
        gaps = OUTWARD * (np.roll(outer, 2) - inner)
        if whole.contains(*box.get_points().mean(axis=0)) and gaps.max() > -1e-6:
            side = int(gaps.argmax())
            share = (size_of(outer) / size_of(inner))[side % 2]
            state.add(DockedAxes(ax, other, side, float(gaps[side]), float(share)))
            ax.set_axes_locator(None)
    install_locator(ax)


def _settle(solver: Solver) -> Layout:
    """A label that finds no place becomes a note, which needs room of its own."""
    while True:
        spilled = sum(len(panel.spilled) for panel in solver.panels)
        solver.finish(layout := solver.best())
        if spilled == sum(len(panel.spilled) for panel in solver.panels):
            return layout


def _slots(
    figure: Figure, states: Sequence[AxesState], renderer: RendererBase
) -> tuple[dict[AxesState, Slot], Mapping[Axes, Array]]:
    """Each panel's slot, and the position that matplotlib gave each Axes."""
    others = [ax for ax in figure.axes if ax.get_visible() and not (state_of(ax) or is_docked(ax))]
    positions = {
        ax: from_fractions(ax.figure, ax.get_position(original=True).extents) for ax in others
    }
    margins = {ax: usual_margins(ax, states[0].style, False, shrinks=False) for ax in others}
    for state in states:
        positions[state.ax] = install_locator(state.ax).position(renderer)
        margins[state.ax] = state.usual_margins()
    places, page = {}, page_size(figure)
    for state in states:
        ax, position = state.ax, positions[state.ax]
        if ax not in figure.axes:
            size = size_of(position)
            hosts = (from_pixels(figure, other.bbox.extents) for other in figure.axes)
            within = (box for box in hosts if (OUTWARD * (box - position) >= 0).all())
            bounds = np.tile(next(within, np.array([0, 0, *page])).reshape(2, 2), 2)
            room = np.clip(position + OUTWARD * np.tile(size, 2) * 0.3, bounds[0], bounds[1])
            places[state] = Slot(position, room, position + OUTWARD * np.tile(size, 2) / 8)
            continue
        room, cell = room_of(ax, positions, margins, others), cell_size(ax)
        if is_managed(ax):
            gutter = min(GUTTER * state.style.label_size, 0.03 * cell.min())
            room[RIGHT] -= gutter * (page[0] - room[RIGHT] > 0.4 * cell[0])
            room[BOTTOM] += gutter * (room[BOTTOM] > 0.4 * cell[1])
            # The engine's position matters only for lining up with the user's own Axes.
            position = position if others else room
        places[state] = Slot(position, room, cell_of(ax))
    return places, positions


def _where(ctx: LayoutContext, what: str) -> str:
    panel = ctx.panel.letter or ctx.ax.get_title() * (not ctx.panel.is_alone)
    return f"{what} in panel {panel!r}" if panel else what


def _complaint(lost: list[str], size: Array | None) -> str:
    what = " and ".join(filter(None, [", ".join(lost[:-1]), lost[-1]]))
    remedy = "No size of page would hold all of it, so plot fewer."
    if size is not None:
        width, height = np.ceil(size / 72 * 25.4)
        remedy = (
            f"About {width:.0f} × {height:.0f} mm would hold all of it: "
            f"figsize=({width / 25.4 + 0.05:.1f}, {height / 25.4 + 0.05:.1f})."
        )
    return f"The figure is too small, and leaves out {what}. {remedy}"


def plan_of(figure: Any) -> FigurePlan:
    root = figure.figure
    found = (artist for artist in root.artists if isinstance(artist, FigurePlan))
    return next(found, None) or root.add_artist(FigurePlan())


def label_panels(fig: Figure, style: str = "a") -> list[Text]:
    """Letter a figure's panels in reading order, at the top left corner of each.

    The letters are bold and of one size, and line up along each row and column. Your own Axes
    get one too; colour bars, insets, twins and empty Axes do not.

    Parameters
    ----------
    fig : Figure
        Call this once all its panels are drawn. A second call replaces the letters.
    style : str, default "a"
        The first label, such as "a", "A" or "(a)".

    Returns
    -------
    list of Text

    Examples
    --------
    >>> import matplotlib.pyplot as plt
    >>> fig, axes = plt.subplots(1, 2, layout="constrained")
    >>> y, score = [0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8]
    >>> _ = ep.plot_roc(y, score, ax=axes[0]), ep.plot_pr_curve(y, score, ax=axes[1])
    >>> [letter.get_text() for letter in ep.label_panels(fig, "(a)")]
    ['(a)', '(b)']
    """
    if not isinstance(fig, FigureBase):
        raise TypeError(f"fig must be a matplotlib Figure; got {type(fig).__name__}.")
    return plan_of(fig).letters.write(fig, style)
