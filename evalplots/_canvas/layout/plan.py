"""The one draw-time hook: an invisible artist that plans the layout of a whole figure.

It is drawn first, which is after any layout engine has run and before any Axes is drawn.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure, FigureBase
from matplotlib.text import Text

from evalplots._canvas.elements.legend import AutoLegend
from evalplots._canvas.elements.side_axes import DockedAxes
from evalplots._canvas.fonts.fallback import keeps_text
from evalplots._canvas.fonts.files import keep_all_for
from evalplots._canvas.layout.context import LayoutContext
from evalplots._canvas.layout.letters import PanelLetters
from evalplots._canvas.layout.locator import FittingLocator, Follower, install_locator, leaders_of
from evalplots._canvas.layout.sizing import MM_PER_INCH, size_to_hold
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
from evalplots._canvas.state import AxesState, Placement, serve_fonts, state_of, states_in
from evalplots._typing import Array
from evalplots._validation import warn


class FigurePlan(Artist):
    """Lays out all our panels of a figure whenever it is drawn after a change."""

    def __init__(self) -> None:
        super().__init__()
        self.letters = PanelLetters()
        self._fitted: Any = None  # all that the last fit depended on
        self._kept: Axes | None = None  # whose draft is the fit, until the first draw
        self._warned = ""  # the last fit's warning, which is not repeated
        self.set(gid="evalplots:plan", in_layout=False, zorder=-1e9)

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_fitted": None}  # type: ignore[operator]

    def get_animated(self) -> bool:
        """Put back any locator of ours that was replaced, and then answer as any artist does.

        A figure calls this before its layout engine runs, which needs our locators in place.
        """
        if self._kept is not None and self._kept.stale:  # the user has changed it since
            self._fitted = None
        self._kept = None
        if self.figure:
            for state in states_in(self.figure):
                if not isinstance(state.ax.get_axes_locator(), FittingLocator):
                    _dock(state)
                    serve_fonts(state)
        return super().get_animated()

    def draw(self, renderer: RendererBase) -> None:
        """Draw nothing, but fit the layout if anything has changed, and warn of what is lost."""
        figure: Any = self.figure
        with _lending(renderer, figure.canvas):
            self._update(figure, renderer)

    def _update(self, figure: Figure, renderer: RendererBase) -> None:
        """Bring the fonts and the layout up to date for this renderer."""
        states = [state for state in states_in(figure) if state.is_shown]
        for state in states:
            serve_fonts(state)
        complaint = self._warned
        if self._fitted != self._fingerprint(figure, states):
            complaint = self._fit(figure, states, renderer)
            for state in states:
                state.served = None  # the fit may show other names
                serve_fonts(state)
            self._fitted = self._fingerprint(figure, states)
        if document := getattr(renderer, "file", None):  # a PDF reads its fonts when it is closed
            keep_all_for(document)
        is_new = complaint != self._warned
        self._warned = complaint
        if complaint and is_new:
            warn(complaint)

    def keep(self, state: AxesState, ctx: LayoutContext) -> None:
        """Take the draft of a figure's only panel as its fit, if a renderer could add nothing."""
        legend = state.ax.get_legend()
        has_free_legend = legend is None or state.element(AutoLegend).is_free
        if ctx.lost or ctx.panel.spilled or not has_free_legend:
            return
        state.placed = Placement(install_locator(state.ax).position(None), ctx.box)
        state.extent = _extent(ctx)
        self._fitted = self._fingerprint(state.ax.figure.figure, [state])
        self._kept = state.ax
        state.ax.stale = False

    def _fingerprint(self, figure: Figure, states: list[AxesState]) -> Any:
        """A value that changes whenever the figure needs a new layout."""
        places = [ax.get_position(original=True).extents for ax in figure.axes if ax.get_visible()]
        geometry = np.concatenate([page_size(figure), *places]).round(5).tolist()
        others = [text.get_text() for text in figure.texts], len(figure.legends)
        output = type(figure.canvas), keeps_text(figure)
        return geometry, others, output, [state.fingerprint() for state in states]

    def _fit(self, figure: Figure, states: list[AxesState], renderer: RendererBase) -> str:
        """Lay out all panels. Return a warning about what had to be left out, or "" if nothing."""
        letters = self.letters.strings()
        contexts = []
        complaint = ""
        for group in _layout_groups(figure, states):
            slots, positions = _slots(figure, group, renderer)
            layout = _settle(Solver(slots, letters))
            lost = _all_lost(layout)
            if lost:
                if not complaint:
                    complaint = _complaint(lost, size_to_hold(slots, letters))
                # Trying larger pages has changed the elements, so fit them to this one again.
                layout = _settle(Solver(slots, letters))
            for state, ctx in zip(group, layout, strict=True):
                state.placed = Placement(positions[state.ax], ctx.box)
                state.extent = _extent(ctx)
            contexts += layout

        for ax in figure.axes:
            if not state_of(ax) and ax.get_axes_locator() is None and leaders_of(ax):
                ax.set_axes_locator(Follower(ax))
        self.letters.place(contexts, renderer)
        return complaint


@contextmanager
def _lending(renderer: RendererBase, canvas: Any) -> Iterator[None]:
    """Have artists that are measured with no renderer use this one.

    A vector format's canvas keeps none, so matplotlib would start to save the figure again to get
    one. In PostScript, that discards all that the first save goes on to draw.
    """
    if hasattr(canvas, "get_renderer"):
        yield
        return
    canvas.get_renderer = lambda: renderer
    try:
        yield
    finally:
        del canvas.get_renderer


def _layout_groups(figure: Figure, states: list[AxesState]) -> list[list[AxesState]]:
    """The groups that are laid out together: all the panels, and then each inset by itself.

    An inset follows its parent, and has a type scale of its own.
    """
    panels = [state for state in states if state.ax in figure.axes]
    insets = [[state] for state in states if state not in panels]
    return [panels, *insets] if panels else insets


def _extent(ctx: LayoutContext) -> Array:
    """The box around a fitted Axes and all its text."""
    extent: Array = ctx.box + OUTWARD * ctx.margins
    reach_left, reach_right = ctx.reach
    extent[LEFT] = min(extent[LEFT], ctx.box[LEFT] + reach_left)
    extent[RIGHT] = max(extent[RIGHT], ctx.box[LEFT] + reach_right)
    return extent


def _dock(state: AxesState) -> None:
    """Take the Axes back from ``make_axes_locatable``, with those that it has appended."""
    ax: Any = state.ax
    divider_locator = ax.get_axes_locator()
    if divider_locator:
        for other in ax.figure.axes:
            is_users = other is not ax and not state_of(other)
            if is_users and other.get_axes_locator() and not is_docked(other):
                _dock_if_appended(state, divider_locator, other)
    install_locator(ax)


def _dock_if_appended(state: AxesState, divider_locator: Any, other: Any) -> None:
    """Make the Axes `other` part of this panel, if it lies beside ours and within our position.

    `divider_locator` is the locator that ``make_axes_locatable`` gave to our Axes.
    """
    ax: Any = state.ax
    our_box = from_fractions(ax.figure, divider_locator(ax, None).extents)
    other_place = other.get_axes_locator()(other, None)
    other_box = from_fractions(ax.figure, other_place.extents)
    gaps = OUTWARD * (np.roll(other_box, 2) - our_box)

    undivided = ax.get_position(original=True).padded(1e-6)
    other_centre = other_place.get_points().mean(axis=0)
    if undivided.contains(*other_centre) and gaps.max() > -1e-6:
        side = int(gaps.argmax())
        share = (size_of(other_box) / size_of(our_box))[side % 2]
        state.add(DockedAxes(ax, other, side, float(gaps[side]), float(share)))
        ax.set_axes_locator(None)


def _settle(solver: Solver) -> Layout:
    """Solve and finish the layout, again and again until no more labels become notes.

    A label that finds no place becomes a note, which needs room of its own.
    """
    while True:
        n_spilled = sum(len(panel.spilled) for panel in solver.panels)
        layout = solver.best()
        solver.finish(layout)
        if n_spilled == sum(len(panel.spilled) for panel in solver.panels):
            return layout


def _slots(
    figure: Figure, states: Sequence[AxesState], renderer: RendererBase
) -> tuple[dict[AxesState, Slot], Mapping[Axes, Array]]:
    """Each panel's slot, and the position that matplotlib gave each Axes."""
    users_axes = [
        ax for ax in figure.axes if ax.get_visible() and not (state_of(ax) or is_docked(ax))
    ]
    positions = {}
    margins = {}
    for ax in users_axes:
        positions[ax] = from_fractions(ax.figure, ax.get_position(original=True).extents)
        margins[ax] = usual_margins(ax, states[0].style, lettered=False, shrinks=False)
    for state in states:
        positions[state.ax] = install_locator(state.ax).position(renderer)
        margins[state.ax] = state.usual_margins()

    slots = {}
    for state in states:
        position = positions[state.ax]
        if state.ax not in figure.axes:
            slots[state] = _inset_slot(figure, position)
            continue
        room = room_of(state.ax, positions, margins, users_axes)
        if is_managed(state.ax):
            room = _without_gutters(room, state)
            # The engine's position matters only for lining up with the user's own Axes.
            if not users_axes:
                position = room
        slots[state] = Slot(position, room, cell_of(state.ax))
    return slots, positions


def _inset_slot(figure: Figure, position: Array) -> Slot:
    """The slot of an inset: a little more than its position, but within the Axes that holds it."""
    host = np.array([0, 0, *page_size(figure)])
    for ax in figure.axes:
        box = from_pixels(figure, ax.bbox.extents)
        if (OUTWARD * (box - position) >= 0).all():
            host = box
            break
    outward = OUTWARD * np.tile(size_of(position), 2)
    room = np.clip(position + outward * 0.3, np.tile(host[:2], 2), np.tile(host[2:], 2))
    return Slot(position, room, cell=position + outward / 8)


def _without_gutters(room: Array, state: AxesState) -> Array:
    """A panel's room, less a gutter on its right and below it where another panel could be."""
    cell = cell_size(state.ax)
    cell_width, cell_height = cell
    page_width, _ = page_size(state.ax.figure)
    gutter = min(GUTTER * state.style.label_size, 0.03 * cell.min())
    room = room.copy()
    if page_width - room[RIGHT] > 0.4 * cell_width:
        room[RIGHT] -= gutter
    if room[BOTTOM] > 0.4 * cell_height:
        room[BOTTOM] += gutter
    return room


def _all_lost(layout: Layout) -> list[str]:
    """Name each thing that a layout leaves out, with its panel's letter or title if it helps."""
    lost = []
    for ctx in layout:
        panel_name = ctx.panel.letter
        if not panel_name and not ctx.panel.is_alone:
            panel_name = ctx.ax.get_title()
        where = f" in panel {panel_name!r}" if panel_name else ""
        lost += [what + where for what in ctx.lost]
    return list(dict.fromkeys(lost))


def _complaint(lost: list[str], size: Array | None) -> str:
    """The warning that these things are left out. A page of `size`, in points, would hold them."""
    what = lost[-1]
    if len(lost) > 1:
        what = f"{', '.join(lost[:-1])} and {what}"
    if size is None:
        remedy = "No size of page would hold all of it, so plot fewer."
    else:
        millimetres = np.ceil(size / 72 * MM_PER_INCH)
        inches = millimetres / MM_PER_INCH + 0.05  # so that printing rounds them up
        remedy = (
            f"About {millimetres[0]:.0f} × {millimetres[1]:.0f} mm would hold all of it: "
            f"figsize=({inches[0]:.1f}, {inches[1]:.1f})."
        )
    return f"The figure is too small, and leaves out {what}. {remedy}"


def plan_of(figure: Any) -> FigurePlan:
    """The plan of the root figure, which is added if there is none yet."""
    root = figure.figure
    for artist in root.artists:
        if isinstance(artist, FigurePlan):
            return artist
    plan = FigurePlan()
    root.add_artist(plan)
    return plan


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
