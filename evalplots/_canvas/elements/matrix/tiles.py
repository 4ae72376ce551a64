"""Equal squares in rows and columns within one Axes, each under its own name."""

import math
from dataclasses import dataclass, field
from itertools import product

import numpy as np
from matplotlib.text import Annotation

from evalplots._canvas.layout.context import LayoutContext, LayoutElement
from evalplots._canvas.layout.slots import cell_size, text_scale
from evalplots._canvas.state import AxesState
from evalplots._canvas.text import LINE, MIN_SIZE


@dataclass(eq=False)
class Tiles(LayoutElement):
    """Lays out square matrices in rows and columns, and writes each one's name above it.

    Lengths are in cells. A tile's first cell has its centre at the tile's origin.
    """

    names: list[str]
    side: float
    columns: int
    headroom: float  # above each tile, for its name
    between: float = 0.1  # of a tile's side, between two columns
    footroom: float = 0  # below each tile, for its margins
    _fitted_names: list[str] = field(default_factory=list)
    _texts: list[Annotation] = field(default_factory=list)
    _column_names: dict[tuple[float, float], Annotation] = field(default_factory=dict)

    @property
    def lefts(self) -> list[float]:
        """The x of the origins in each column of tiles."""
        return [i * self.side * (1 + self.between) for i in range(self.columns)]

    @property
    def tops(self) -> list[float]:
        """The y of the origins in each row of tiles."""
        rows = math.ceil(len(self.names) / self.columns)
        return [i * (self.side + self.headroom + self.footroom) for i in range(rows)]

    @property
    def origins(self) -> list[tuple[float, float]]:
        """The origin of each tile, row by row."""
        return [(x, y) for y in self.tops for x in self.lefts][: len(self.names)]

    def arrange(self, ctx: LayoutContext) -> None:
        if not self.headroom:
            return
        size = ctx.tick_size
        points_per_cell = ctx.width / np.ptp(ctx.ax.get_xlim())
        ctx.headroom = points_per_cell * self.headroom
        width = points_per_cell * self.side * (1 + self.between / 2)
        lines = int((points_per_cell * self.headroom - 0.2 * size) / (LINE * size))
        if not lines:
            ctx.lose("the names of matrices")
            self._fitted_names = [""] * len(self.names)
            return
        if not all(ctx.measurer().fit(name, size, width, lines) for name in self.names):
            ctx.crowd()
        self._fitted_names = ctx.shorten(self.names, size, width, lines)

    def finish(self, ctx: LayoutContext) -> None:
        if self.headroom and not self._texts:
            top_centres = [(x + self.side / 2 - 0.5, y - 0.5) for x, y in self.origins]
            self._texts = [
                ctx.annotate(xy, "data", role="tile", ha="center", va="bottom")
                for xy in top_centres
            ]
        for text, name in zip(self._texts, self._fitted_names, strict=True):
            ctx.move(text, (0, 0.3 * ctx.tick_size))
            ctx.write(text, str(name), ctx.tick_size)
            is_in_view = ctx.ax.bbox.contains(*ctx.ax.transData.transform(text.xy))
            ctx.show(text, is_in_view)
        if not self.footroom:  # with margins, the names of the columns stand on top
            self._repeat_column_names(ctx)

    def _repeat_column_names(self, ctx: LayoutContext) -> None:
        """Copy the x tick labels under the tiles that have neither a tile nor the axis below."""
        last_x, last_y = self.origins[-1]
        stranded = [x for x in self.lefts if x > last_x]
        if not stranded:
            return
        bottom = last_y - self.headroom - 0.5
        labels = [
            label for label in ctx.ax.get_xticklabels() if label.get_position()[0] < self.side
        ]
        shown = set()
        for x, label in product(stranded, labels):
            xy = (x + label.get_position()[0], bottom)
            if xy not in self._column_names:
                self._column_names[xy] = ctx.annotate(xy, "data", role="tile")
            copy = self._column_names[xy]
            copy.set(
                ha=label.get_horizontalalignment(),
                va=label.get_verticalalignment(),
                rotation=label.get_rotation(),
                rotation_mode=label.get_rotation_mode(),
            )
            ctx.move(copy, (0, -0.4 * ctx.tick_size))
            ctx.write(copy, label.get_text(), float(label.get_fontsize()))
            if ctx.ax.bbox.contains(*ctx.ax.transData.transform(xy)):
                shown.add(xy)
        for xy, copy in self._column_names.items():
            ctx.show(copy, xy in shown)


def add_tiles(state: AxesState, names: list[str], side: float, has_margins: bool) -> Tiles:
    """Add a tile of `side` cells for each name, in the number of columns that makes them largest.

    With `has_margins`, each tile has room for totals beside it. One tile named "" has no heading.
    """
    if names == [""]:
        return state.add(Tiles(names, side, columns=1, headroom=0))
    count = len(names)
    panel_size = cell_size(state.ax)
    em = max(state.style.tick_size * text_scale(panel_size, state.style), MIN_SIZE)
    # What the tick labels and axis labels are likely to leave, in points.
    width, height = (max(length - 7 * em, 0.5 * length) for length in panel_size)
    between = 1.3 if has_margins else 0.1
    ems_between_rows = 5.8 if has_margins else 1.8

    def side_in_points(columns: int) -> float:
        """The side of a tile, when there are this many columns."""
        rows = math.ceil(count / columns)
        most_width = width / columns / (1 + between)
        most_height = height / rows - ems_between_rows * em
        return float(min(most_width, most_height))

    columns = _choose_columns({n: side_in_points(n) for n in range(1, count + 1)})
    tile_width = max(side_in_points(columns), em)
    longest_name_width = max(map(len, names)) * 0.55 * em
    name_lines = 2 if 5 * em < tile_width < longest_name_width else 1
    headroom = side * min((name_lines * LINE + 1.1) * em / tile_width, 0.7)
    footroom = 0.6 * side if has_margins else 0.0
    return state.add(Tiles(names, side, columns, headroom, between, footroom))


def _choose_columns(side_by_columns: dict[int, float]) -> int:
    """The number of columns to use, given a tile's side for each number up to that of the tiles.

    Fewer rows read better, so they win unless more rows give much larger tiles.
    """
    count = len(side_by_columns)
    largest = max(side_by_columns.values())
    large_enough = largest - 0.15 * abs(largest)
    most_columns = max(columns for columns, side in side_by_columns.items() if side >= large_enough)
    rows = math.ceil(count / most_columns)
    return math.ceil(count / rows)  # so that the rows are filled evenly
