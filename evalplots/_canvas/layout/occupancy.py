"""A coarse map of what is drawn inside an Axes, for finding a free place."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import FillBetweenPolyCollection, PathCollection
from matplotlib.lines import Line2D
from matplotlib.patches import StepPatch
from matplotlib.transforms import Bbox

from evalplots._typing import Array

# What covering one cell costs. Each level outweighs any amount of the one before.
BAND, LINE, TEXT = 1.0, 1e5, 1e10
CELLS = 128  # along each side
LEADER_GID = "evalplots:leader"


class OccupancyGrid:
    """Lengths are fractions of the Axes, so that one map serves at every size."""

    def __init__(self, ax: Axes, with_texts: bool) -> None:
        self._box, self._pt = ax.bbox.frozen(), ax.figure.dpi / 72
        self.cost = np.zeros((CELLS, CELLS))
        self._sums: Array | None = None  # of all cells to the lower left, once they are asked for
        for artist in (*ax.lines, *ax.collections, *ax.patches):
            if artist.get_visible() and artist.get_gid() != LEADER_GID:
                self._add(artist)
        for bars in ax.containers:
            for bar in getattr(bars, "patches", ()):
                self.fill_pixels(bar.get_window_extent(), LINE)
        for other in (*ax.texts, *ax.child_axes) if with_texts else ():
            if other.get_visible() and not str(other.get_gid()).startswith("evalplots"):
                self.fill_pixels(other.get_window_extent(), TEXT)

    def _add(self, artist: Any) -> None:
        transform = artist.get_transform()
        if isinstance(artist, Line2D):
            points = transform.transform(artist.get_path().vertices)
            if artist.get_linestyle() != "None":
                self._trace(points, LINE)
            if artist.get_marker() not in ("None", "none", "", " ", None):
                self._mark(points, artist.get_markersize() / 2)
        elif isinstance(artist, PathCollection):
            self._mark(artist.get_offset_transform().transform(artist.get_offsets()), 3)
        elif isinstance(artist, StepPatch | FillBetweenPolyCollection):
            paths = [artist.get_path()] if isinstance(artist, StepPatch) else artist.get_paths()
            for path in paths:
                self._shade(transform.transform(path.vertices))
        elif paths := getattr(artist, "get_paths", list)():
            # NaN between the paths keeps them apart.
            joined = np.concatenate([part for p in paths for part in (p.vertices, [[np.nan] * 2])])
            self._trace(transform.transform(joined), LINE)

    def _mark(self, points: Array, radius: float) -> None:
        for x, y in points[np.isfinite(points).all(axis=1)][:500]:
            self.fill_pixels(Bbox.from_bounds(x, y, 0, 0).padded(radius * self._pt), LINE)

    def _along(self, points: Array) -> tuple[Array, Array]:
        """The columns and rows of the cells that a line passes, some of them outside the map."""
        cells = np.clip((points - self._box.p0) / self._box.size, -10, 10) * CELLS
        if len(cells) > 1000:  # most points of a long curve are in the cell of the one before
            whole = np.floor(cells)
            moved = (whole[1:, 0] != whole[:-1, 0]) | (whole[1:, 1] != whole[:-1, 1])
            cells = cells[np.append(True, moved) | np.append(moved, True)]
        start, move = cells[:-1], np.diff(cells, axis=0)
        drawn = np.isfinite(move).all(axis=1)
        start, move = start[drawn], move[drawn]
        steps = np.ceil(2 * np.abs(move).max(axis=1, initial=0)).astype(int) + 1
        segment = np.repeat(np.arange(len(steps)), steps)
        step = np.arange(len(segment)) - (np.cumsum(steps) - steps)[segment]
        along = step / np.maximum(steps - 1, 1)[segment]
        x, y = np.floor(start[segment] + along[:, None] * move[segment]).astype(int).T
        in_view = (x >= 0) & (x < CELLS)
        return x[in_view], y[in_view]

    def _trace(self, points: Array, cost: float) -> None:
        x, y = self._along(points)
        inside = (y >= 0) & (y < CELLS)
        x, y = x[inside], y[inside]
        self.cost[x, y] = np.maximum(self.cost[x, y], cost)

    def _shade(self, outline: Array) -> None:
        """Fill each column between the outline's lowest and highest cell."""
        x, y = self._along(np.concatenate([outline, outline[:1]]))
        low, high, rows = np.full(CELLS, CELLS), np.full(CELLS, -1), np.arange(CELLS)
        np.minimum.at(low, x, y)
        np.maximum.at(high, x, y)
        inside = (rows >= low[:, None]) & (rows <= high[:, None])
        np.maximum(self.cost, BAND * inside, out=self.cost)

    def fill_pixels(self, box: Bbox, cost: float) -> None:
        low, high = (np.array([box.min, box.max]) - self._box.p0) / self._box.size
        self.fill(low, high, cost)

    def fill(self, low: Array, high: Array, cost: float) -> None:
        left, bottom = np.maximum(np.floor(low * CELLS + 1e-6), 0).astype(int)
        right, top = np.maximum(np.ceil(high * CELLS - 1e-6), 0).astype(int)
        covered = self.cost[left:right, bottom:top]
        np.maximum(covered, cost, out=covered)
        self._sums = None

    def places(self, size: Array) -> tuple[Array, Array, Array]:
        """Every place for a box of this size: its left edges, its bottom edges, and their costs."""
        across, up = (max(math.ceil(length * CELLS), 1) for length in size)
        if self._sums is None:
            self._sums = np.pad(self.cost.cumsum(axis=0).cumsum(axis=1), (1, 0))
        sums = self._sums
        costs = sums[across:, up:] - sums[:-across, up:]
        costs += sums[:-across, :-up] - sums[across:, :-up]
        left, bottom = (
            (np.arange(count) + cells / 2) / CELLS - length / 2
            for count, cells, length in zip(costs.shape, (across, up), size, strict=True)
        )
        return left[:, None], bottom[None, :], costs

    def corner(self, size: Array, corners: Iterable[tuple[float, float]]) -> Array | None:
        """The lower left of a box in the first corner where it covers nothing."""
        left, bottom, costs = self.places(size)
        free = np.argwhere(costs < BAND / 2)
        for corner in corners if len(free) else ():
            # Curves often run along the very edge, so a place a little way in may do.
            away = np.abs(free - np.multiply(corner, np.subtract(costs.shape, 1))).sum(axis=1)
            if away.min() <= 0.1 * CELLS:
                i, j = free[away.argmin()]
                return np.array([left[i, 0], bottom[0, j]])
        return None
