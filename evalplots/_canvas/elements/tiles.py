"""Equal squares in rows and columns within one Axes, each under its own name."""

import math
from dataclasses import dataclass, field

import numpy as np
from matplotlib.text import Annotation

from evalplots._canvas.layout.available_box import cell_size
from evalplots._canvas.layout.context import LayoutContext, LayoutElement
from evalplots._canvas.state import AxesState
from evalplots._canvas.text import LINE, MIN_SIZE, sizes_from

_BETWEEN = 0.1  # of a tile's side, between two columns


@dataclass(eq=False)
class Tiles(LayoutElement):
    """Lengths are in cells. A tile's first cell has its centre at the tile's origin."""

    names: list[str]
    side: float
    columns: int
    headroom: float
    _texts: list[Annotation] = field(default_factory=list)

    @property
    def lefts(self) -> list[float]:
        return [i * self.side * (1 + _BETWEEN) for i in range(self.columns)]

    @property
    def tops(self) -> list[float]:
        rows = math.ceil(len(self.names) / self.columns)
        return [i * (self.side + self.headroom) for i in range(rows)]

    @property
    def origins(self) -> list[tuple[float, float]]:
        return [(x, y) for y in self.tops for x in self.lefts][: len(self.names)]

    def finish(self, ctx: LayoutContext) -> None:
        if not self.headroom:
            return
        if not self._texts:
            tops = [(x + self.side / 2 - 0.5, y - 0.5) for x, y in self.origins]
            self._texts = [ctx.annotate("", xy, "data", role="tile", ha="center") for xy in tops]
        cell = ctx.width / np.ptp(ctx.ax.get_xlim())
        width, height, measurer = cell * self.side, cell * self.headroom, ctx.measurer()
        for size in sizes_from(ctx.size(ctx.style.label_size)):
            lines = int(height / (LINE * size) - (0.35 if size > MIN_SIZE else 0))
            if lines and all(measurer.fit(name, size, width, lines) for name in self.names):
                break
        lift = min(0.35 * size, max(height - lines * LINE * size, 0) + 0.1 * size)
        for text, name in zip(self._texts, self.names, strict=True):
            text.set(text=measurer.squeeze(name, size, width, lines), va="bottom")
            text.xyann = (0, lift)
            ctx.resize(text, size)
            in_view = ctx.ax.bbox.contains(*ctx.ax.transData.transform(text.xy))
            ctx.show(text, lines > 0 and in_view)


def add_tiles(state: AxesState, names: list[str], side: float) -> Tiles:
    """Choose the number of columns that makes the tiles largest. One bare tile has no name."""
    if names == [""]:
        return state.add(Tiles(names, side, 1, 0))
    size = max(state.style.label_size * state.scale, MIN_SIZE)
    width, height = (max(length - 7 * size, 0.5 * length) for length in cell_size(state.ax))

    def tile(columns: int) -> float:
        rows = math.ceil(len(names) / columns)
        return min(width / columns / (1 + _BETWEEN), height / rows - 1.8 * size)

    # Fewer rows read better, so they win unless more rows give much larger tiles.
    best = max(map(tile, range(1, len(names) + 1)))
    fewest = next(n for n in range(len(names), 0, -1) if tile(n) >= best - 0.15 * abs(best))
    columns = math.ceil(len(names) / math.ceil(len(names) / fewest))
    points = max(tile(columns), size)
    lines = 2 if max(map(len, names)) * 0.55 * 0.8 * size > points > 6 * size else 1
    headroom = side * min((lines * LINE + 1.1) * size / points, 0.7)
    return state.add(Tiles(names, side, columns, headroom))
