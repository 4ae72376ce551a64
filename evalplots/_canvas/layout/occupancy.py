"""A coarse map of what is drawn inside an Axes, for finding a free place."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import FillBetweenPolyCollection, PathCollection
from matplotlib.lines import Line2D
from matplotlib.patches import StepPatch
from matplotlib.transforms import Bbox

from evalplots._typing import Array

# What covering one cell costs. Each level outweighs any amount of the one before.
BAND, LINE, TEXT = 1.0, 1e5, 1e10
_BAND_EDGE = 100 * BAND  # a text reads well on a band or off it, but not half on it
CELLS = 128  # along each side
LEADER_GID = "evalplots:leader"
_MOST_MARKERS = 500  # that are mapped for one artist
_SCATTER_RADIUS = 3  # in points; assumed for all dots of a scatter plot


class Places(NamedTuple):
    """All places for a box on the grid. The three arrays broadcast to (columns, rows)."""

    left: Array
    bottom: Array
    costs: Array  # of what the box would cover there


class OccupancyGrid:
    """A grid over an Axes that holds, for each cell, the cost of covering what is drawn there.

    Lengths are fractions of the Axes, so that one map serves at every size.
    """

    def __init__(self, ax: Axes, with_texts: bool) -> None:
        """`with_texts` also maps the user's texts and insets, which takes a renderer."""
        self._box = ax.bbox.frozen()
        self._pixels_per_point = ax.figure.dpi / 72
        self.cost = np.zeros((CELLS, CELLS))
        self._sums: Array | None = None  # of all cells to the lower left, once they are asked for
        for artist in (*ax.lines, *ax.collections, *ax.patches):
            if artist.get_visible() and artist.get_gid() != LEADER_GID:
                self._add(artist)
        for bars in ax.containers:
            for bar in getattr(bars, "patches", ()):
                self.fill_pixels(bar.get_window_extent(), LINE)
        if with_texts:
            for other in (*ax.texts, *ax.child_axes):
                if other.get_visible() and not str(other.get_gid()).startswith("evalplots"):
                    self.fill_pixels(other.get_window_extent(), TEXT)

    def _add(self, artist: Any) -> None:
        """Map the cells that a line, a scatter plot, a band or another collection covers."""
        transform = artist.get_transform()
        if isinstance(artist, Line2D):
            points = transform.transform(artist.get_path().vertices)
            if artist.get_linestyle() != "None":
                self._trace(points, LINE)
            if artist.get_marker() not in ("None", "none", "", " ", None):
                self._mark(points, artist.get_markersize() / 2)
        elif isinstance(artist, PathCollection):
            centres = artist.get_offset_transform().transform(artist.get_offsets())
            self._mark(centres, _SCATTER_RADIUS)
        elif isinstance(artist, StepPatch | FillBetweenPolyCollection):
            paths = [artist.get_path()] if isinstance(artist, StepPatch) else artist.get_paths()
            for path in paths:
                self._shade(transform.transform(path.vertices))
        elif hasattr(artist, "get_paths"):
            pieces = []
            for path in artist.get_paths():
                pieces += [path.vertices, [[np.nan, np.nan]]]  # NaN keeps the paths apart
            if pieces:
                self._trace(transform.transform(np.concatenate(pieces)), LINE)

    def _mark(self, points: Array, radius: float) -> None:
        """Map markers with their centres at `points`, in pixels, and this radius in points."""
        finite = points[np.isfinite(points).all(axis=1)]
        for x, y in finite[:_MOST_MARKERS]:
            marker = Bbox.from_bounds(x, y, 0, 0).padded(radius * self._pixels_per_point)
            self.fill_pixels(marker, LINE)

    def _along(self, points: Array) -> tuple[Array, Array]:
        """The columns and rows of the cells that a line through `points`, in pixels, passes.

        The columns are all on the map, but the rows may be above or below it.
        """
        cells = np.clip((points - self._box.p0) / self._box.size, -10, 10) * CELLS
        if len(cells) > 1000:  # most points of a long curve are in the cell of the one before
            whole = np.floor(cells)
            moved = (whole[1:, 0] != whole[:-1, 0]) | (whole[1:, 1] != whole[:-1, 1])
            cells = cells[np.append(True, moved) | np.append(moved, True)]
        start = cells[:-1]
        move = np.diff(cells, axis=0)
        drawn = np.isfinite(move).all(axis=1)
        start, move = start[drawn], move[drawn]

        # Sample each segment at least twice for each cell that it crosses.
        steps = np.ceil(2 * np.abs(move).max(axis=1, initial=0)).astype(int) + 1
        segment = np.repeat(np.arange(len(steps)), steps)
        first_sample = np.cumsum(steps) - steps
        step = np.arange(len(segment)) - first_sample[segment]
        along = step / np.maximum(steps - 1, 1)[segment]
        x, y = np.floor(start[segment] + along[:, None] * move[segment]).astype(int).T
        in_view = (x >= 0) & (x < CELLS)
        return x[in_view], y[in_view]

    def _trace(self, points: Array, cost: float) -> None:
        """Raise to `cost` the cells that a line through `points`, in pixels, passes."""
        x, y = self._along(points)
        inside = (y >= 0) & (y < CELLS)
        x, y = x[inside], y[inside]
        self.cost[x, y] = np.maximum(self.cost[x, y], cost)

    def _shade(self, outline: Array) -> None:
        """Map a band: in each column, all from its outline's lowest cell to its highest."""
        x, y = self._along(np.concatenate([outline, outline[:1]]))
        low = np.full(CELLS, CELLS)
        high = np.full(CELLS, -1)
        np.minimum.at(low, x, y)
        np.maximum.at(high, x, y)
        rows = np.arange(CELLS)
        inside = (rows >= low[:, None]) & (rows <= high[:, None])
        np.maximum(self.cost, BAND * inside, out=self.cost)
        self._trace(outline, _BAND_EDGE)

    def fill_pixels(self, box: Bbox, cost: float) -> None:
        """Raise to `cost` the cells under a box that is given in pixels."""
        low, high = (np.array([box.min, box.max]) - self._box.p0) / self._box.size
        self.fill(low, high, cost)

    def fill(self, low: Array, high: Array, cost: float) -> None:
        """Raise to `cost` the cells under a box with these lower left and upper right corners."""
        left, bottom = np.maximum(np.floor(low * CELLS + 1e-6), 0).astype(int)
        right, top = np.maximum(np.ceil(high * CELLS - 1e-6), 0).astype(int)
        covered = self.cost[left:right, bottom:top]
        np.maximum(covered, cost, out=covered)
        self._sums = None

    def places(self, size: Array) -> Places:
        """Every place for a box of this width and height, and the cost of what it covers there."""
        width, height = size
        n_columns = max(math.ceil(width * CELLS), 1)
        n_rows = max(math.ceil(height * CELLS), 1)
        if self._sums is None:
            self._sums = np.pad(self.cost.cumsum(axis=0).cumsum(axis=1), (1, 0))
        # In a summed-area table, the total of any rectangle follows from its four corners.
        sums = self._sums
        costs = sums[n_columns:, n_rows:] - sums[:-n_columns, n_rows:]
        costs += sums[:-n_columns, :-n_rows] - sums[n_columns:, :-n_rows]
        # The box is centred on the cells that it takes.
        left = (np.arange(costs.shape[0]) + n_columns / 2) / CELLS - width / 2
        bottom = (np.arange(costs.shape[1]) + n_rows / 2) / CELLS - height / 2
        return Places(left[:, None], bottom[None, :], costs)

    def corner(self, size: Array, corners: Iterable[tuple[float, float]]) -> Array | None:
        """The lower left of a box in the first corner where it covers nothing; None if in none.

        A corner is (0, 0) for the Axes' lower left, and (1, 1) for its upper right.
        """
        left, bottom, costs = self.places(size)
        free = np.argwhere(costs < BAND / 2)
        if not len(free):
            return None
        last_place = np.subtract(costs.shape, 1)
        for corner in corners:
            # Curves often run along the very edge, so a place a little way in may do.
            distances = np.abs(free - np.multiply(corner, last_place)).sum(axis=1)
            if distances.min() <= 0.1 * CELLS:
                column, row = free[distances.argmin()]
                return np.array([left[column, 0], bottom[0, row]])
        return None
