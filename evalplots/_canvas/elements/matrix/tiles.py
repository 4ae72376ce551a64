"""Equal squares in rows and columns within one Axes, each under its own name."""

import math
from dataclasses import dataclass, field
from itertools import zip_longest

import numpy as np
from matplotlib.text import Annotation

from evalplots._canvas.layout.context import LayoutContext, LayoutElement
from evalplots._canvas.layout.slots import cell_size, text_scale
from evalplots._canvas.state import AxesState
from evalplots._canvas.text import LINE, MIN_SIZE


@dataclass(eq=False)
class Tiles(LayoutElement):
    """Lengths are in cells. A tile's first cell has its centre at the tile's origin."""

    names: list[str]
    side: float
    columns: int
    headroom: float
    between: float = 0.1  # of a tile's side, between two columns
    footroom: float = 0
    _fitted: list[str] = field(default_factory=list)
    _texts: list[Annotation] = field(default_factory=list)

    @property
    def lefts(self) -> list[float]:
        return [i * self.side * (1 + self.between) for i in range(self.columns)]

    @property
    def tops(self) -> list[float]:
        rows = math.ceil(len(self.names) / self.columns)
        return [i * (self.side + self.headroom + self.footroom) for i in range(rows)]

    @property
    def origins(self) -> list[tuple[float, float]]:
        return [(x, y) for y in self.tops for x in self.lefts][: len(self.names)]

    def arrange(self, ctx: LayoutContext) -> None:
        if not self.headroom:
            return
        cell, size = ctx.width / np.ptp(ctx.ax.get_xlim()), ctx.tick_size
        width, measurer = cell * self.side * (1 + self.between / 2), ctx.measurer()
        lines = int((cell * self.headroom - 0.2 * size) / (LINE * size))
        if not lines:
            ctx.lose("the names of matrices")
        elif not all(measurer.fit(name, size, width, lines) for name in self.names):
            ctx.crowd()
        self._fitted = ctx.shorten(self.names, size, width, lines) if lines else []

    def finish(self, ctx: LayoutContext) -> None:
        if self.headroom and not self._texts:
            tops = [(x + self.side / 2 - 0.5, y - 0.5) for x, y in self.origins]
            look = {"role": "tile", "ha": "center", "va": "bottom"}
            self._texts = [ctx.annotate(xy, "data", **look) for xy in tops]
        for text, name in zip_longest(self._texts, self._fitted, fillvalue=""):
            assert isinstance(text, Annotation)
            ctx.move(text, (0, 0.3 * ctx.tick_size))
            ctx.write(text, str(name), ctx.tick_size)
            ctx.show(text, ctx.ax.bbox.contains(*ctx.ax.transData.transform(text.xy)))


def add_tiles(state: AxesState, names: list[str], side: float, has_margins: bool) -> Tiles:
    """Choose the number of columns that makes the tiles largest. One bare tile has no name."""
    if names == [""]:
        return state.add(Tiles(names, side, 1, 0))
    cell, between = cell_size(state.ax), 1.3 if has_margins else 0.1
    size = max(state.style.tick_size * text_scale(cell, state.style), MIN_SIZE)
    width, height = (max(length - 7 * size, 0.5 * length) for length in cell)

    def tile(columns: int) -> float:
        rows = math.ceil(len(names) / columns)
        tall = height / rows - (1.8 + 4 * has_margins) * size
        return float(min(width / columns / (1 + between), tall))

    # Fewer rows read better, so they win unless more rows give much larger tiles.
    best = max(map(tile, range(1, len(names) + 1)))
    fewest = next(n for n in range(len(names), 0, -1) if tile(n) >= best - 0.15 * abs(best))
    columns = math.ceil(len(names) / math.ceil(len(names) / fewest))
    points = max(tile(columns), size)
    lines = 2 if max(map(len, names)) * 0.55 * size > points > 5 * size else 1
    headroom = side * min((lines * LINE + 1.1) * size / points, 0.7)
    return state.add(Tiles(names, side, columns, headroom, between, 0.6 * side * has_margins))
