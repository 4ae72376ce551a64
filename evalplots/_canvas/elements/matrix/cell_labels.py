"""The numbers in a grid of coloured cells."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any

import numpy as np
from matplotlib.image import AxesImage
from matplotlib.text import Text

from evalplots._canvas.elements.matrix.cells import TextBatch
from evalplots._canvas.layout.context import ACROSS, DOWN, LayoutContext, LayoutElement
from evalplots._canvas.text import LINE, MIN_SIZE
from evalplots._canvas.theme import contrast, over, readable_on
from evalplots._typing import Array

MOST_TEXTS = 40_000
_MOST_EDITABLE = 420  # cells that are each a Text; more are drawn by one artist, which is faster

Place = tuple[int, int]


@dataclass(frozen=True)
class Lanes:
    """The columns, or the rows, of a grid, in data units."""

    centres: Array
    sizes: Array

    @classmethod
    def of(
        cls, start: float, sizes: Sequence[float], gap_after: int = 0, gap: float = 0
    ) -> "Lanes":
        ends = start + np.cumsum(sizes) + gap * (np.arange(len(sizes)) >= gap_after)
        return cls(ends - np.array(sizes) / 2, np.array(sizes))

    @property
    def end(self) -> float:
        return float(self.centres[-1] + self.sizes[-1] / 2)

    def within(self, limits: tuple[float, float], least: float) -> tuple[int, ...]:
        """Those that are in view and have at least this size."""
        low, high = sorted(limits)
        reach = 0.45 * self.sizes
        shown = (self.centres - reach >= low) & (self.centres + reach <= high)
        return tuple(np.flatnonzero(shown & (self.sizes >= least)).tolist())


@dataclass(frozen=True)
class _Worded:
    """Some cells of a grid. Arrays run over wordings, cells, and width and height."""

    places: list[Place]
    strings: list[list[str]]
    importance: Array
    needs: Array  # ems for each data unit


@dataclass(eq=False)
class Grid:
    """Cells past the image's edge have no colour."""

    image: AxesImage
    columns: Lanes
    rows: Lanes
    # The ways to word cell (row, column), fullest first, and how important it is; a zero has 0.
    wordings: Callable[[int, int], tuple[Sequence[str], int]]
    texts: dict[Place, Text] = field(default_factory=dict)
    batch: TextBatch | None = None
    _worded: tuple[Any, _Worded] | None = None

    def in_view(self, ctx: LayoutContext, least: Any = (0, 0)) -> tuple[tuple[int, ...], ...]:
        rows = self.rows.within(ctx.ax.get_ylim(), least[DOWN])
        return rows, self.columns.within(ctx.ax.get_xlim(), least[ACROSS])

    def worded(self, ctx: LayoutContext, least: Any) -> _Worded:
        rows, columns = self.in_view(ctx, least)
        key = rows, columns, str(ctx.measurer().path)
        if self._worded is None or self._worded[0] != key:
            places = list(product(rows, columns)) if len(rows) * len(columns) <= MOST_TEXTS else []
            cells = [self.wordings(*place) for place in places]
            ways = range(max((len(words) for words, _ in cells), default=1))
            strings = [[words[min(way, len(words) - 1)] for words, _ in cells] for way in ways]
            ems = {
                string: (ctx.measurer().width(string, 1), string.count("\n") * LINE + 0.95)
                for string in set().union(*strings)
            }
            rooms = [(self.columns.sizes[column], self.rows.sizes[row]) for row, column in places]
            needs = np.reshape([[ems[s] for s in way] for way in strings], (len(ways), -1, 2))
            importance = np.array([rank for _, rank in cells], int)
            self._worded = (
                key,
                _Worded(places, strings, importance, needs / np.reshape(rooms, (-1, 2))),
            )
        return self._worded[1]

    def inks(self, ctx: LayoutContext, places: list[Place], is_zero: Array) -> list[Any]:
        image, style = self.image, ctx.style
        colors = image.to_rgba(image.get_array(), alpha=image.get_alpha())  # type: ignore[arg-type]
        rows, columns = np.reshape(places, (-1, 2)).astype(int).T
        coloured = (rows < colors.shape[0]) & (columns < colors.shape[1])
        behind = over(colors[rows * coloured, columns * coloured], style.facecolor)
        quiet = is_zero & (contrast(behind, style.quiet) >= 4.6)
        return [
            style.text_color if not is_coloured else style.quiet if is_quiet else str(ink)
            for ink, is_coloured, is_quiet in zip(readable_on(behind), coloured, quiet, strict=True)
        ]


def largest_size(ctx: LayoutContext, needs: Array) -> Array:
    """The size of type at which each text fits, across and down, given its ems for a data unit."""
    unit = np.array([ctx.width / np.ptp(ctx.ax.get_xlim()), ctx.height / np.ptp(ctx.ax.get_ylim())])
    filling = unit / np.maximum(needs, 1e-9)
    # Large type leaves some air; the smallest may nearly fill its cell.
    return np.asarray(filling * np.interp(filling, [6, 14], [0.92, 0.84]))


class CellLabels(LayoutElement):
    """All cells of a figure share one size, the largest at which their fullest wording fits."""

    def __init__(
        self, grids: list[Grid], size: float | None, *, owed: bool, grows: bool, batched: bool
    ) -> None:
        """Unless the numbers are `owed`, they may go unremarked. `grows` is for large cells.

        If `batched`, a large grid has no Text for each cell.
        """
        self.grids, self.size, self.owed, self.grows = grids, size, owed, grows
        self.batched = batched
        self._way, self._worded = 0, list[_Worded]()

    def fingerprint(self) -> Any:
        images = (grid.image for grid in self.grids)
        return [(i.get_clim(), i.get_cmap().name, i.get_alpha(), id(i.norm)) for i in images]

    def arrange(self, ctx: LayoutContext) -> None:
        unit = largest_size(ctx, np.ones(2))
        least = (0, 0) if self.size else np.array([0.55, 0.9]) * MIN_SIZE / unit
        self._way, self._worded = 0, [grid.worded(ctx, least) for grid in self.grids]
        if self.size is not None:
            return
        first = self._worded[0]
        needs = np.max(
            [w.needs.max(axis=1, initial=0) for w in self._worded if w.places] or [[[0, 0]]], 0
        )
        sizes = largest_size(ctx, needs)
        fitting = sizes.min(axis=1)
        said = [re.sub(r"\s", "", "".join(strings)) for strings in first.strings]
        # A wording that only breaks its lines elsewhere says as much, so it competes on size.
        way = next(iter(np.flatnonzero(fitting >= MIN_SIZE)), len(fitting) - 1)
        alike = [
            i
            for i in range(len(fitting))
            if said[min(i, len(said) - 1)] == said[min(way, len(said) - 1)]
        ]
        self._way = max(alike, key=lambda i: min(fitting[i], ctx.tick_size))
        size, short = fitting[self._way], np.flatnonzero(sizes[self._way] < ctx.tick_size).tolist()
        is_whole = sum(len(w.places) for w in self._worded) == sum(
            np.prod([len(lanes) for lanes in grid.in_view(ctx)]) for grid in self.grids
        )
        ways = short if ctx.ax.get_aspect() == "auto" and is_whole else []
        digits = [re.sub(r"0(?=[.,·])", "", said[min(i, len(said) - 1)]) for i in (0, self._way)]
        if self.owed and (size < MIN_SIZE or not is_whole or digits[0] != digits[1]):
            ctx.lose("numbers in cells", *(ways if size < MIN_SIZE else []))
        elif self.owed and size < (0.8 if self.grows else 1) * ctx.tick_size:
            ctx.crowd(*ways)
        large = ctx.size(ctx.style.title_size)
        usual = large if self.grows and min(size, unit.min() / 4) >= large else ctx.tick_size
        if size >= MIN_SIZE or self.owed:
            ctx.cell_size = min(ctx.cell_size, usual, max(np.floor(4 * size) / 4, MIN_SIZE))

    def finish(self, ctx: LayoutContext) -> None:
        size = self.size or (ctx.cell_size if np.isfinite(ctx.cell_size) else MIN_SIZE)
        ways = [min(self._way, len(worded.strings) - 1) for worded in self._worded]
        fits = [
            largest_size(ctx, worded.needs[way]).min(axis=1) >= (0 if self.size else size)
            for worded, way in zip(self._worded, ways, strict=True)
        ]
        # Once a cell's text has no room, all text of less importance goes too.
        lost = max(
            w.importance[~fit].max(initial=0) for w, fit in zip(self._worded, fits, strict=True)
        )
        for grid, worded, way, fit in zip(self.grids, self._worded, ways, fits, strict=True):
            kept = [
                i
                for i in np.flatnonzero(fit & (worded.importance >= lost))
                if worded.strings[way][i]
            ]
            places = [worded.places[i] for i in kept]
            inks = grid.inks(ctx, places, worded.importance[kept] == 0) if kept else []
            cells = {
                p: (worded.strings[way][i], ink)
                for p, i, ink in zip(places, kept, inks, strict=True)
            }
            is_large = len(grid.rows.sizes) * len(grid.columns.sizes) > _MOST_EDITABLE
            _write(ctx, grid, cells, size, self.batched and is_large)


def _write(
    ctx: LayoutContext, grid: Grid, cells: dict[Place, tuple[str, Any]], size: float, batched: bool
) -> None:
    def centre(row: int, column: int) -> tuple[float, float]:
        return grid.columns.centres[column], grid.rows.centres[row]

    if batched:
        if grid.batch is None:
            ctx.ax.add_artist(batch := TextBatch())
            grid.batch = batch
        grid.batch.set_texts(
            [(centre(*p), *cell) for p, cell in cells.items()], ctx.panel.font, size
        )
        return
    for place in grid.texts.keys() - cells.keys():
        if ctx.overrides.is_edited(grid.texts[place]):  # to come back as the user left it
            ctx.show(grid.texts[place], False)
            continue
        text = grid.texts.pop(place)
        ctx.overrides.forget(text)
        if text.axes is not None:
            text.remove()
    for place, (string, ink) in cells.items():
        if place not in grid.texts:
            text = Text(
                *centre(*place), ha="center", va="center_baseline", fontproperties=ctx.style.font
            )
            text.set_in_layout(False)
            text.set_gid("evalplots:cell")
            grid.texts[place] = ctx.ax.add_artist(text)  # type: ignore[assignment]
        ctx.write(grid.texts[place], string, size)
        ctx.show(grid.texts[place], True)
        ctx.overrides.offer(grid.texts[place], "color", ink)
