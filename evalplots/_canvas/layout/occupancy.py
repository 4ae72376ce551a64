"""A coarse map of what is drawn inside an Axes, for finding a free place."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.lines import Line2D
from matplotlib.patches import StepPatch
from matplotlib.transforms import Bbox

from evalplots._typing import Array

# What covering one cell costs. Each level outweighs any amount of the one before.
GUIDE, DATA, TEXT = 1.0, 1e5, 1e10
GUIDE_GID = "evalplots:guide"
_CELLS = 160  # along the longer side
_INWARD = 2 * np.array(list(np.ndindex(4, 4)))  # cells


class OccupancyGrid:
    """All lengths here are in pixels."""

    def __init__(self, ax: Axes) -> None:
        self.box = ax.bbox.frozen()
        self.cell = max(self.box.size) / _CELLS
        width, height = np.maximum(self.box.size / self.cell + 1e-6, 1).astype(int)
        self.cost = np.zeros((width, height))
        self._sums: Array | None = None  # of all cells to the lower left, once they are asked for
        self._pt = ax.figure.dpi / 72
        for line in ax.lines:
            if line.get_visible():
                self._add_line(line)
        for collection in ax.collections:
            if collection.get_visible():
                self._add_collection(collection)
        for patch in ax.patches:
            if isinstance(patch, StepPatch) and patch.get_visible():
                self._add_steps(patch)
        for bars in ax.containers:
            for bar in getattr(bars, "patches", ()):
                self.fill(bar.get_window_extent(), DATA)

    def _add_line(self, line: Line2D) -> None:
        points = line.get_transform().transform(line.get_path().vertices)
        cost = GUIDE if line.get_gid() == GUIDE_GID else DATA
        if line.get_linestyle() != "None":
            self._trace(points, cost)
        if line.get_marker() not in ("None", "none", "", " ", None):
            self._mark(points, line.get_markersize() * self._pt / 2)

    def _add_steps(self, patch: StepPatch) -> None:
        heights, edges, baseline = patch.get_data()
        for height, left, right in zip(heights, edges, edges[1:], strict=False):
            self.fill(
                Bbox([[left, baseline], [right, height]]).transformed(patch.get_transform()), DATA
            )

    def _add_collection(self, collection: Any) -> None:
        if isinstance(collection, PathCollection):
            points = collection.get_offset_transform().transform(collection.get_offsets())
            self._mark(points, 3 * self._pt)
        elif paths := collection.get_paths():
            # NaN between the paths keeps them apart.
            joined = np.concatenate([part for p in paths for part in (p.vertices, [[np.nan] * 2])])
            is_data = isinstance(collection, LineCollection) and collection.get_gid() != GUIDE_GID
            self._trace(collection.get_transform().transform(joined), DATA if is_data else GUIDE)

    def _mark(self, points: Array, radius: float) -> None:
        for x, y in points[np.isfinite(points).all(axis=1)][:500]:
            self.fill(Bbox.from_bounds(x, y, 0, 0).padded(radius), DATA * 50)

    def _trace(self, points: Array, cost: float) -> None:
        cells = np.clip((points - self.box.p0) / self.cell, -10 * _CELLS, 10 * _CELLS)
        if len(cells) > 1000:  # most points of a long curve are in the cell of the one before
            whole = np.floor(cells)
            moved = (whole[1:, 0] != whole[:-1, 0]) | (whole[1:, 1] != whole[:-1, 1])
            cells = cells[np.append(True, moved) | np.append(moved, True)]
        start, move = cells[:-1], np.diff(cells, axis=0)
        drawn = np.isfinite(move).all(axis=1)
        start, move = start[drawn], move[drawn]
        steps = np.ceil(2 * np.abs(move).max(axis=1, initial=0)).astype(int) + 1
        segment = np.repeat(np.arange(len(steps)), steps)
        along = (np.arange(len(segment)) - (np.cumsum(steps) - steps)[segment]) / np.maximum(
            steps - 1, 1
        )[segment]
        x, y = np.floor(start[segment] + along[:, None] * move[segment]).astype(int).T
        inside = (x >= 0) & (y >= 0) & (x < self.cost.shape[0]) & (y < self.cost.shape[1])
        x, y = x[inside], y[inside]
        self.cost[x, y] = np.maximum(self.cost[x, y], cost)

    def fill(self, box: Bbox, cost: float) -> None:
        low = np.maximum(np.floor((box.min - self.box.p0) / self.cell + 1e-6), 0).astype(int)
        high = np.maximum(np.ceil((box.max - self.box.p0) / self.cell - 1e-6), 0).astype(int)
        covered = self.cost[low[0] : high[0], low[1] : high[1]]
        np.maximum(covered, cost, out=covered)
        self._sums = None

    def places(self, width: float, height: float) -> tuple[Array, Array, Array]:
        """Every place for a box of this size: its left edges, its bottom edges, and their costs."""
        across, up = math.ceil(width / self.cell), math.ceil(height / self.cell)
        if self._sums is None:
            self._sums = np.pad(self.cost.cumsum(axis=0).cumsum(axis=1), (1, 0))
        sums = self._sums
        costs = (
            sums[across:, up:] - sums[:-across, up:] - sums[across:, :-up] + sums[:-across, :-up]
        )
        left = (
            self.box.x0 + np.arange(costs.shape[0]) * self.cell + (across * self.cell - width) / 2
        )
        bottom = self.box.y0 + np.arange(costs.shape[1]) * self.cell + (up * self.cell - height) / 2
        return left[:, None], bottom[None, :], costs

    def corner(self, size: Array, corners: Any, limit: float) -> Array | None:
        """The lower left of a box in the first corner where it covers less than `limit`."""
        left, bottom, costs = self.places(*size)
        last = np.subtract(costs.shape, 1)
        for corner in np.array(corners) if costs.size else ():
            # Curves often run along the very edge, so a place a little way in may do.
            places = np.clip(corner * last + np.sign(0.5 - corner) * _INWARD, 0, last).astype(int)
            for i, j in places[costs[places[:, 0], places[:, 1]] < limit]:
                return np.array([left[i, 0], bottom[0, j]])
        return None
