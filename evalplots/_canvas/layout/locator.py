"""The axes locators, which put each Axes where the figure's plan says.

matplotlib calls an Axes' locator before it draws or measures that Axes, under every layout.
"""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.gridspec import SubplotSpec
from matplotlib.transforms import Bbox

from evalplots._canvas.layout.slots import OUTWARD, from_fractions, size_of, to_fractions
from evalplots._canvas.state import serve_fonts, state_of
from evalplots._typing import Array


class FittingLocator:
    def __init__(self, ax: Axes) -> None:
        self.ax = ax
        self.inner: Any = ax.get_axes_locator()  # as of an inset

    def get_subplotspec(self) -> SubplotSpec | None:
        """For tight_layout, which asks the locator in place of the Axes."""
        owner = self.ax if self.inner is None else self.inner
        return owner.get_subplotspec() if hasattr(owner, "get_subplotspec") else None

    def position(self, renderer: RendererBase | None) -> Array:
        """Where the Axes would be without us."""
        ax = self.ax
        place = self.inner(ax, renderer) if self.inner else ax.get_position(original=True)
        return from_fractions(ax.figure, place.extents)

    def __call__(self, ax: Any, renderer: RendererBase | None = None) -> Bbox:
        ax = self.ax  # a parent passes itself when it asks for its inset's place
        box, state = self.position(renderer), state_of(ax)
        # The plan makes room for these, so a layout engine must not do so too.
        for artist in filter(None, (ax.xaxis, ax.yaxis, ax.get_legend())):
            artist.set_in_layout(state is None)
        if state is not None and ax.get_visible():
            serve_fonts(state)
            if state.placed is not None and np.allclose(state.placed[0], box, atol=1e-3):
                box = state.placed[1]
            else:  # a layout engine is at work, and the plan will follow
                excess = np.maximum(state.margins - state.usual_margins(), 0)
                box = box - OUTWARD * np.minimum(excess, 0.4 * np.tile(size_of(box), 2))
        return to_fractions(ax.figure, box)


class Follower:
    """Keeps one of the user's Axes in line with those of ours whose scale it shares."""

    def __init__(self, ax: Axes) -> None:
        self.ax = ax

    def get_subplotspec(self) -> SubplotSpec | None:
        return self.ax.get_subplotspec()

    def __call__(self, ax: Any, renderer: RendererBase | None = None) -> Bbox:
        points = self.ax.get_position(original=True).get_points().copy()
        for way, leader in leaders_of(self.ax).items():
            points[:, way] = leader.get_position().get_points()[:, way]
        return Bbox(points)


def leaders_of(ax: Axes) -> dict[int, Axes]:
    """Our Axes in its column (0) and its row (1) that share that scale. A twin follows in both."""
    place, leaders = ax.get_position(original=True).get_points(), dict[int, Axes]()
    for way, shared in enumerate((ax.get_shared_x_axes(), ax.get_shared_y_axes())):
        for other in shared.get_siblings(ax):
            if state_of(other) and other.figure is ax.figure and other.get_visible():
                in_line = np.isclose(other.get_position(original=True).get_points(), place).all(0)
                leaders |= dict.fromkeys(
                    (0, 1) if in_line.all() else [way] * int(in_line[way]), other
                )
    return leaders


def install_locator(ax: Axes) -> FittingLocator:
    locator = ax.get_axes_locator()
    if not isinstance(locator, FittingLocator):
        if isinstance(locator, Follower):
            ax.set_axes_locator(None)  # type: ignore[arg-type]
        ax.set_axes_locator(locator := FittingLocator(ax))
    return locator
