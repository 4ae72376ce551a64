"""The numbers in a grid of coloured cells."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import groupby, product
from typing import Any

import numpy as np
from matplotlib.image import AxesImage
from matplotlib.text import Text

from evalplots._canvas.layout.context import LayoutContext, LayoutElement
from evalplots._canvas.text import LINE, MIN_SIZE, sizes_from
from evalplots._canvas.theme import over, readable_on
from evalplots._typing import Array

MOST_TEXTS = 40_000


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

    def within(self, limits: tuple[float, float], least: float) -> list[int]:
        """Those that are in view and have at least this size."""
        low, high = sorted(limits)
        reach = 0.45 * self.sizes
        shown = (self.centres - reach >= low) & (self.centres + reach <= high)
        return list(np.flatnonzero(shown & (self.sizes >= least)).tolist())


@dataclass
class Grid:
    """Cells past the image's edge have no colour."""

    image: AxesImage
    columns: Lanes
    rows: Lanes
    # The ways to word cell (row, column), fullest first, and how important it is.
    wordings: Callable[[int, int], tuple[Sequence[str], int]]
    loner: tuple[int, int] | None = None  # a cell so full that it must not set the others' size
    texts: dict[tuple[int, int], Text] = field(default_factory=dict)
    written: Any = None  # what those texts were last given
    _words: dict[tuple[int, int], tuple[Sequence[str], int]] = field(default_factory=dict)

    def in_view(self, ctx: LayoutContext, least: tuple[float, float]) -> list[tuple[int, int]]:
        columns = self.columns.within(ctx.ax.get_xlim(), least[0])
        rows = self.rows.within(ctx.ax.get_ylim(), least[1])
        return list(product(rows, columns)) if len(rows) * len(columns) <= MOST_TEXTS else []

    def words(self, cell: tuple[int, int]) -> tuple[Sequence[str], int]:
        if cell not in self._words:
            self._words[cell] = self.wordings(*cell)
        return self._words[cell]

    def room(self, row: int, column: int) -> tuple[float, float]:
        return self.columns.sizes[column], self.rows.sizes[row]

    def inks(self, ctx: LayoutContext) -> Array:
        colors = self.image.to_rgba(self.image.get_array(), alpha=self.image.get_alpha())  # type: ignore[arg-type]
        return readable_on(over(colors.reshape(-1, 4), ctx.style.facecolor)).reshape(
            colors.shape[:2]
        )


class CellLabels(LayoutElement):
    """All cells share one size, the largest at which the fullest wording fits."""

    def __init__(self, grids: list[Grid], size: float | None = None, growth: float = 1.4) -> None:
        """In large cells, text may be `growth` times the size of the tick labels."""
        self.grids, self.size, self.growth = grids, size, growth

    def fingerprint(self) -> Any:
        return [
            (g.image.get_clim(), g.image.get_cmap().name, g.image.get_alpha(), id(g.image.norm))
            for g in self.grids
        ]

    def _worded(
        self, ctx: LayoutContext, zoom: float = 1
    ) -> tuple[list[dict[Any, Any]], set[Any], float, float]:
        """Each grid's cells that may have room, all their wordings, and the points to a unit."""
        across = zoom * ctx.width / np.ptp(ctx.ax.get_xlim())
        down = zoom * ctx.height / np.ptp(ctx.ax.get_ylim())
        least = (0, 0) if self.size else (0.7 * MIN_SIZE / across, MIN_SIZE / down)
        worded = [
            {cell: grid.words(cell) for cell in grid.in_view(ctx, least)} for grid in self.grids
        ]
        options = {
            (tuple(wordings), grid.room(*cell))
            for grid, cells in zip(self.grids, worded, strict=True)
            for cell, (wordings, _) in cells.items()
            if cell != grid.loner
        }
        return worded, options, across, down

    def is_cramped(self, ctx: LayoutContext) -> bool:
        def shown(zoom: float) -> int:
            worded, options, across, down = self._worded(ctx, zoom)
            all_fit = self._choose(ctx, options, across, down)[2] is None
            return all_fit * sum(map(len, worded))

        every = sum(len(grid.in_view(ctx, (0, 0))) for grid in self.grids)
        return shown(1) < every == shown(1.3)

    def finish(self, ctx: LayoutContext) -> None:
        worded, options, across, down = self._worded(ctx)
        size, choice, fits = self._choose(ctx, options, across, down)
        # Once a cell's text has no room, all text of less importance goes too.
        lost = [
            importance
            for grid, cells in zip(self.grids, worded, strict=True)
            for cell, (wordings, importance) in cells.items()
            if fits is not None
            and cell != grid.loner
            and (_pick(wordings, choice), grid.room(*cell)) not in fits
        ]
        for grid, cells in zip(self.grids, worded, strict=True):
            written = {
                cell: (string, size)
                for cell, (wordings, importance) in cells.items()
                if (string := _pick(wordings, choice))
                and (fits is None or (string, grid.room(*cell)) in fits)
                and importance >= max(lost, default=0)
            }
            if (cell := grid.loner) is not None and cell in cells:
                own = {(tuple(cells[cell][0]), grid.room(*cell))}
                smaller, _, too_full = self._choose(ctx, own, across, down)
                written[cell] = (cells[cell][0][0], min(size, smaller))
                if too_full is not None:
                    del written[cell]
            if grid.written != (written, self.fingerprint()):
                grid.written = (written, self.fingerprint())
                self._write(ctx, grid, written)

    def _choose(
        self, ctx: LayoutContext, options: set[tuple[Any, Any]], across: float, down: float
    ) -> tuple[float, int, set[Any] | None]:
        """The size, which wording, and (if not all do) the strings and rooms that fit."""
        if self.size is not None or not options:
            return self.size or MIN_SIZE, 0, None
        measurer = ctx.measurer()

        def fits(string: str, room: tuple[float, float], size: float) -> bool:
            # Text that could be smaller leaves some air; the smallest may nearly fill its cell.
            fill = float(np.interp(size, [MIN_SIZE, 9], [0.92, 0.8]))
            height = (string.count("\n") * LINE + 0.95) * size
            wide_enough = measurer.width(string, size) <= fill * across * room[0] - 0.2
            return height <= fill * down * room[1] and wide_enough

        base = ctx.size(ctx.style.tick_size)
        largest = float(np.clip(min(across, down) / 5, base, self.growth * base))
        choices = range(max(len(wordings) for wordings, _ in options))
        picked = [
            sorted({(_pick(words, choice), room) for words, room in options}, key=_longest_first)
            for choice in choices
        ]
        # A wording that only breaks its lines elsewhere says as much, so it competes on size.
        said = [{"".join(string.split()) for string, _ in entries} for entries in picked]
        for _, alike in groupby(choices, said.__getitem__):
            for size, choice in product(sizes_from(round(largest * 4) / 4), alike):
                if all(fits(*entry, size) for entry in picked[choice]):
                    return size, choice, None
        return MIN_SIZE, choices[-1], {entry for entry in picked[-1] if fits(*entry, MIN_SIZE)}

    def _write(
        self, ctx: LayoutContext, grid: Grid, strings: dict[tuple[int, int], tuple[str, float]]
    ) -> None:
        for cell in grid.texts.keys() - strings.keys():
            text = grid.texts.pop(cell)
            ctx.overrides.forget(text)
            if text.axes is not None:
                text.remove()
        inks = grid.inks(ctx) if strings else np.empty((0, 0))
        for (row, column), (string, size) in strings.items():
            if (row, column) not in grid.texts:
                x, y = grid.columns.centres[column], grid.rows.centres[row]
                props: dict[str, Any] = {
                    "color": ctx.style.text_color,
                    "fontproperties": ctx.style.font,
                }
                text = grid.texts[row, column] = Text(
                    x, y, string, ha="center", va="center", **props
                )
                text.set_in_layout(False)
                text.set_gid("evalplots:cell")
                ctx.ax.add_artist(text)
                ctx.overrides.set(text, "text", string)
            text = grid.texts[row, column]
            if not ctx.overrides.is_users(text, "text", None):
                ctx.overrides.set(text, "text", string)
            ctx.resize(text, size)
            coloured = row < inks.shape[0] and column < inks.shape[1]
            if coloured and not ctx.overrides.is_users(text, "color", ctx.style.text_color):
                ctx.overrides.set(text, "color", str(inks[row, column]))


def _pick(wordings: Sequence[str], choice: int) -> str:
    return wordings[min(choice, len(wordings) - 1)]


def _longest_first(entry: tuple[str, Any]) -> int:
    return -len(entry[0])
