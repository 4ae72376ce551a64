"""The axes locators, which put each Axes where the figure's plan says.

matplotlib calls an Axes' locator before it draws or measures that Axes, under every layout.
"""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.gridspec import SubplotSpec
from matplotlib.transforms import Bbox

from evalplots._canvas.layout.context import ACROSS, DOWN
from evalplots._canvas.layout.slots import OUTWARD, from_fractions, size_of, to_fractions
from evalplots._canvas.state import serve_fonts, state_of
from evalplots._typing import Array


class FittingLocator:
    """Puts an Axes of ours in the box that the figure's plan fitted for it."""

    def __init__(self, ax: Axes) -> None:
        self.ax = ax
        self.inner: Any = ax.get_axes_locator()  # as of an inset

    def get_subplotspec(self) -> SubplotSpec | None:
        """The Axes' place in its grid, for tight_layout, which asks the locator for it."""
        owner = self.ax if self.inner is None else self.inner
        return owner.get_subplotspec() if hasattr(owner, "get_subplotspec") else None

    def position(self, renderer: RendererBase | None) -> Array:
        """The box, in points, where the Axes would be without this locator."""
        ax = self.ax
        place = self.inner(ax, renderer) if self.inner else ax.get_position(original=True)
        return from_fractions(ax.figure, place.extents)

    def __call__(self, ax: Any, renderer: RendererBase | None = None) -> Bbox:
        """The Axes' box in figure fractions. Its text gets fonts here, before it is measured."""
        ax = self.ax  # a parent passes itself when it asks for its inset's place
        position = self.position(renderer)
        state = state_of(ax)
        # The plan makes room for these, so a layout engine must not do so too.
        for artist in (ax.xaxis, ax.yaxis, ax.get_legend(), *ax.spines.values()):
            if artist is not None:
                artist.set_in_layout(state is None)
        if state is None or not ax.get_visible():
            return to_fractions(ax.figure, position)

        serve_fonts(state)
        box = state.box_fitted_for(position)
        if box is None:  # a layout engine is at work, and the plan will follow
            excess = np.maximum(state.margins - state.usual_margins(), 0)
            most = 0.4 * np.tile(size_of(position), 2)
            box = position - OUTWARD * np.minimum(excess, most)
        return to_fractions(ax.figure, box)


class Follower:
    """Keeps one of the user's Axes in line with those of ours whose scale it shares."""

    def __init__(self, ax: Axes) -> None:
        self.ax = ax

    def get_subplotspec(self) -> SubplotSpec | None:
        """The Axes' place in its grid, for tight_layout, which asks the locator for it."""
        return self.ax.get_subplotspec()

    def __call__(self, ax: Any, renderer: RendererBase | None = None) -> Bbox:
        """The Axes' box in figure fractions, with the edges of the Axes that it follows."""
        points = self.ax.get_position(original=True).get_points().copy()
        for direction, leader in leaders_of(self.ax).items():
            points[:, direction] = leader.get_position().get_points()[:, direction]
        return Bbox(points)


def leaders_of(ax: Axes) -> dict[int, Axes]:
    """The Axes of ours whose edges one of the user's should follow, ACROSS and DOWN.

    It follows one in its column that shares its x axis, and one in its row that shares its y axis.
    A twin follows in both directions.
    """
    corners = ax.get_position(original=True).get_points()
    leaders: dict[int, Axes] = {}
    for direction, shared in ((ACROSS, ax.get_shared_x_axes()), (DOWN, ax.get_shared_y_axes())):
        for other in shared.get_siblings(ax):
            if not (state_of(other) and other.figure is ax.figure and other.get_visible()):
                continue
            other_corners = other.get_position(original=True).get_points()
            in_line = np.isclose(other_corners, corners).all(axis=0)
            if in_line.all():
                leaders[ACROSS] = leaders[DOWN] = other
            elif in_line[direction]:
                leaders[direction] = other
    return leaders


def install_locator(ax: Axes) -> FittingLocator:
    """Give an Axes a FittingLocator unless it has one, and return that."""
    current = ax.get_axes_locator()
    if isinstance(current, FittingLocator):
        return current
    if isinstance(current, Follower):  # which the new locator would otherwise wrap
        ax.set_axes_locator(None)  # type: ignore[arg-type]
    locator = FittingLocator(ax)
    ax.set_axes_locator(locator)
    return locator
