"""The numbers in a grid of coloured cells."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, product
from typing import Any, NamedTuple

import numpy as np
from matplotlib.image import AxesImage
from matplotlib.text import Text
from matplotlib.transforms import ScaledTranslation

from evalplots._canvas.elements.matrix.cell_type import (
    DIGIT_HEIGHT,
    CellSizes,
    CellWords,
    cell_sizes,
    grown_size,
    ink_on,
    largest_size,
    rises,
    rounded_size,
)
from evalplots._canvas.elements.matrix.cells import CellText, TextBatch
from evalplots._canvas.layout.context import ACROSS, DOWN, LayoutContext, LayoutElement
from evalplots._canvas.text import LINE, MIN_SIZE
from evalplots._canvas.theme import contrast, over
from evalplots._typing import Array

MOST_TEXTS = 40_000  # cells in view, past which none gets a number
_ONE_DIGIT = (0.55, 0.9)  # the ems across and down below which a cell can hold nothing
_MOST_EDITABLE = 420  # cells that are each a Text; more are drawn by one artist, which is faster
_QUIET_CONTRAST = 4.6  # the least with its cell at which a zero may have the fainter colour
_LEADING_ZERO = r"0(?=[.,·])"

Place = tuple[int, int]  # a row and a column


@dataclass(frozen=True)
class Lanes:
    """The columns, or the rows, of a grid, in data units."""

    centres: Array
    sizes: Array

    @classmethod
    def of(
        cls, start: float, sizes: Sequence[float], gap_after: int = 0, gap: float = 0
    ) -> "Lanes":
        """Lanes of these sizes, from `start` on, with a `gap` after the first `gap_after`."""
        is_after_gap = np.arange(len(sizes)) >= gap_after
        ends = start + np.cumsum(sizes) + np.where(is_after_gap, gap, 0)
        return cls(ends - np.array(sizes) / 2, np.array(sizes))

    @property
    def end(self) -> float:
        """Where the last lane ends."""
        return float(self.centres[-1] + self.sizes[-1] / 2)

    def within(self, limits: tuple[float, float], least: float) -> tuple[int, ...]:
        """The indices of the lanes within an axis' `limits` whose size is `least` or more."""
        low, high = sorted(limits)
        reach = 0.45 * self.sizes
        shown = (self.centres - reach >= low) & (self.centres + reach <= high)
        return tuple(np.flatnonzero(shown & (self.sizes >= least)).tolist())


class _Visible(NamedTuple):
    """The indices of the rows and columns of a grid that are in view."""

    rows: tuple[int, ...]
    columns: tuple[int, ...]

    @property
    def cell_count(self) -> int:
        """The number of cells in view."""
        return len(self.rows) * len(self.columns)


@dataclass(frozen=True)
class _Worded:
    """Some cells of a grid, in each of their wordings, fullest first."""

    places: list[Place]
    words: list[list[CellWords]]  # by wording and cell
    importance: Array  # by cell
    needs: Array  # ems for each data unit; by wording, cell, and width or height

    def available(self, wording: int) -> int:
        """This index of a wording, or that of the shortest if these cells have fewer."""
        return min(wording, len(self.words) - 1)

    def characters(self, wording: int) -> str:
        """All that the cells say in this wording, with no spaces or line breaks."""
        return self._characters[self.available(wording)]

    @cached_property
    def _characters(self) -> list[str]:
        return ["".join("".join(chain.from_iterable(cells)).split()) for cells in self.words]

    def is_abridged(self, wording: int) -> bool:
        """Whether this wording leaves out more than the zeros before decimal points."""
        fullest = re.sub(_LEADING_ZERO, "", self.characters(0))
        return re.sub(_LEADING_ZERO, "", self.characters(wording)) != fullest


@dataclass(eq=False)
class Grid:
    """The cells of one matrix, and their texts. Cells past the image's edge have no colour."""

    image: AxesImage
    columns: Lanes
    rows: Lanes
    # The ways to word cell (row, column), fullest first, and how important it is; a zero has 0.
    wordings: Callable[[int, int], tuple[Sequence[CellWords], int]]
    texts: dict[tuple[Place, str], Text] = field(default_factory=dict)  # by place and part
    batch: TextBatch | None = None
    _worded: _Worded | None = None
    _worded_for: tuple[_Visible, str] | None = None  # the cells and the font that it was made for

    def in_view(self, ctx: LayoutContext, least: Any = (0, 0)) -> _Visible:
        """The rows and columns in view whose cells have the `least` width and height, in data."""
        rows = self.rows.within(ctx.ax.get_ylim(), least[DOWN])
        columns = self.columns.within(ctx.ax.get_xlim(), least[ACROSS])
        return _Visible(rows, columns)

    def worded(self, ctx: LayoutContext, least: Any) -> _Worded:
        """The wordings of the cells in view that have the `least` width and height, in data."""
        visible = self.in_view(ctx, least)
        key = visible, str(ctx.measurer().path)
        if self._worded is None or self._worded_for != key:
            places = []
            if visible.cell_count <= MOST_TEXTS:
                places = list(product(visible.rows, visible.columns))
            self._worded = self._word_cells(ctx, places)
            self._worded_for = key
        return self._worded

    def _word_cells(self, ctx: LayoutContext, places: list[Place]) -> _Worded:
        """Word and measure the cells at these places. One with few wordings repeats its last."""
        cells = [self.wordings(*place) for place in places]
        importance = np.array([rank for _, rank in cells], int)
        wording_count = max((len(words) for words, _ in cells), default=1)
        by_wording = []
        for wording in range(wording_count):
            by_wording.append([words[min(wording, len(words) - 1)] for words, _ in cells])

        ems_by_words = {words: _ems(ctx, words) for words in set().union(*by_wording)}
        ems = [[ems_by_words[words] for words in wording] for wording in by_wording]
        extents = [(self.columns.sizes[column], self.rows.sizes[row]) for row, column in places]
        needs = np.reshape(ems, (wording_count, -1, 2)) / np.reshape(extents, (-1, 2))
        return _Worded(places, by_wording, importance, needs)

    def text_colors(self, ctx: LayoutContext, places: list[Place], is_zero: Array) -> list[Any]:
        """A colour that can be read on the cell at each place. Zeros are fainter where possible."""
        image = self.image
        style = ctx.style
        rgba = image.to_rgba(image.get_array(), alpha=image.get_alpha())  # type: ignore[arg-type]
        rows, columns = np.reshape(places, (-1, 2)).astype(int).T
        in_image = (rows < rgba.shape[0]) & (columns < rgba.shape[1])
        # Cells past the image read its first colour, which is not used.
        fills = rgba[np.where(in_image, rows, 0), np.where(in_image, columns, 0)]
        backgrounds = over(fills, style.facecolor)
        are_quiet = is_zero & (contrast(backgrounds, style.quiet) >= _QUIET_CONTRAST)

        colors: list[Any] = []
        for ink, has_fill, is_quiet in zip(ink_on(backgrounds), in_image, are_quiet, strict=True):
            if not has_fill:
                colors.append(style.text_color)
            elif is_quiet:
                colors.append(style.quiet)
            else:
                colors.append(str(ink))
        return colors

    def centre(self, place: Place) -> tuple[float, float]:
        """The x and y of a cell's centre, in data."""
        row, column = place
        return self.columns.centres[column], self.rows.centres[row]


def _ems(ctx: LayoutContext, words: CellWords) -> tuple[float, float]:
    """The width and height of a cell's words. In the least type, all parts are of one size."""
    string = words.joined()
    return ctx.measurer().width(string, 1), string.count("\n") * LINE + DIGIT_HEIGHT


class CellLabels(LayoutElement):
    """Writes the numbers in the cells of some grids.

    The cells of a figure share one font size, which suits the smallest of them. Only much larger
    cells depart from it, and they take the titles' size, so that the figure has few sizes.
    """

    def __init__(
        self, grids: list[Grid], size: float | None, *, owed: bool, grows: bool, batched: bool
    ) -> None:
        """`size` is the user's font size, or None to fit one.

        If the numbers are `owed`, it is reported when they are crowded or left out. With `grows`,
        large cells get larger type than the ticks'. If `batched`, a large grid has no Text for each
        cell.
        """
        self.grids = grids
        self.size = size
        self.owed = owed
        self.grows = grows
        self.batched = batched
        self._wording = 0  # the index of the one that was chosen
        self._worded: list[_Worded] = []  # for each grid
        self._suitable_size = MIN_SIZE  # for these cells, whatever the other panels need

    def fingerprint(self) -> Any:
        images = [grid.image for grid in self.grids]
        return [
            (image.get_clim(), image.get_cmap().name, image.get_alpha(), id(image.norm))
            for image in images
        ]

    def arrange(self, ctx: LayoutContext) -> None:
        unit_size = largest_size(ctx, np.ones(2))  # at which one em fills one data unit
        least_cell = (0, 0) if self.size else np.array(_ONE_DIGIT) * MIN_SIZE / unit_size
        self._worded = [grid.worded(ctx, least_cell) for grid in self.grids]
        self._wording = 0
        if self.size is not None:
            return

        sizes = largest_size(ctx, self._greatest_needs())
        self._wording = self._choose_wording(ctx, sizes.min(axis=1))
        if self.owed:
            self._report_shortage(ctx, sizes[self._wording])

        size = sizes[self._wording].min()
        if self.grows:
            self._suitable_size = grown_size(ctx, size)
        else:
            self._suitable_size = min(ctx.tick_size, rounded_size(size))
        # A table whose type is as large as it wants does not hold back a matrix beside it.
        has_a_say = self.grows or size < ctx.tick_size
        if has_a_say and (size >= MIN_SIZE or self.owed):
            ctx.cell_size = min(ctx.cell_size, self._suitable_size)

    def _number_size(self, ctx: LayoutContext) -> float:
        """The font size of the numbers, once all panels have had their say in `ctx.cell_size`."""
        if self.size is not None:
            return self.size
        title_size = ctx.size(ctx.style.title_size)
        if ctx.cell_size < title_size <= self._suitable_size:
            return title_size
        return min(ctx.cell_size, self._suitable_size)

    def _greatest_needs(self) -> Array:
        """For each wording, the most ems for a data unit that any cell needs, across and down."""
        by_grid = [worded.needs.max(axis=1, initial=0) for worded in self._worded if worded.places]
        if not by_grid:
            return np.zeros((1, 2))
        return np.asarray(np.max(by_grid, axis=0))

    def _choose_wording(self, ctx: LayoutContext, sizes: Array) -> int:
        """The index of the fullest wording that is legible, or else of the shortest.

        `sizes` has the largest font size at which each wording fits.
        """
        legible = np.flatnonzero(sizes >= MIN_SIZE)
        fullest = int(legible[0]) if len(legible) else len(sizes) - 1
        # A wording that only breaks its lines elsewhere says as much, so it competes on size.
        contents = [self._worded[0].characters(wording) for wording in range(len(sizes))]
        equivalents = [i for i, content in enumerate(contents) if content == contents[fullest]]
        return max(equivalents, key=lambda wording: min(sizes[wording], ctx.tick_size))

    def _report_shortage(self, ctx: LayoutContext, sizes: Array) -> None:
        """Tell `ctx` if the numbers are left out, abridged or small.

        `sizes` are the largest font sizes at which the chosen wording fits, across and down.
        """
        worded_count = sum(len(worded.places) for worded in self._worded)
        visible_count = sum(grid.in_view(ctx).cell_count for grid in self.grids)
        are_all_worded = worded_count == visible_count
        directions = []  # in which the figure should grow; none stands for both
        if ctx.ax.get_aspect() == "auto" and are_all_worded:
            directions = np.flatnonzero(sizes < ctx.tick_size).tolist()

        size = sizes.min()
        comfortable_size = 0.8 * ctx.tick_size if self.grows else ctx.tick_size
        if size < MIN_SIZE:
            ctx.lose("numbers in cells", *directions)
        elif not are_all_worded or self._worded[0].is_abridged(self._wording):
            ctx.lose("numbers in cells")
        elif size < comfortable_size:
            ctx.crowd(*directions)

    def finish(self, ctx: LayoutContext) -> None:
        size = self._number_size(ctx)
        sizes = cell_sizes(ctx, size)
        fits_by_grid = [self._fits(ctx, worded, size) for worded in self._worded]
        # Once a cell's text has no room, all text of less importance goes too.
        least_importance = max(
            worded.importance[~fits].max(initial=0)
            for worded, fits in zip(self._worded, fits_by_grid, strict=True)
        )
        for grid, worded, fits in zip(self.grids, self._worded, fits_by_grid, strict=True):
            is_kept = fits & (worded.importance >= least_importance)
            cells = self._cell_texts(ctx, grid, worded, is_kept)
            is_large = len(grid.rows.sizes) * len(grid.columns.sizes) > _MOST_EDITABLE
            if self.batched and is_large:
                _write_batch(ctx, grid, cells, sizes)
            else:
                _write_texts(ctx, grid, cells, sizes)

    def _fits(self, ctx: LayoutContext, worded: _Worded, size: float) -> Array:
        """Whether each cell's chosen wording fits at this font size. At the user's, all do."""
        needs = worded.needs[worded.available(self._wording)]
        required_size = 0 if self.size else size
        return np.asarray(largest_size(ctx, needs).min(axis=1) >= required_size)

    def _cell_texts(
        self, ctx: LayoutContext, grid: Grid, worded: _Worded, is_kept: Array
    ) -> dict[Place, CellText]:
        """What to write in each cell that is kept and not empty, in the chosen wording."""
        words = worded.words[worded.available(self._wording)]
        kept = [i for i in np.flatnonzero(is_kept) if any(words[i])]
        if not kept:
            return {}
        places = [worded.places[i] for i in kept]
        colors = grid.text_colors(ctx, places, is_zero=worded.importance[kept] == 0)
        return {
            place: CellText(grid.centre(place), words[i], color)
            for place, i, color in zip(places, kept, colors, strict=True)
        }


def _write_batch(
    ctx: LayoutContext, grid: Grid, cells: dict[Place, CellText], sizes: CellSizes
) -> None:
    """Write a grid's cells with one artist, which is made when first needed."""
    if grid.batch is None:
        grid.batch = TextBatch()
        ctx.ax.add_artist(grid.batch)
    grid.batch.set_texts(list(cells.values()), ctx.panel.font, sizes)


def _write_texts(
    ctx: LayoutContext, grid: Grid, cells: dict[Place, CellText], sizes: CellSizes
) -> None:
    """Write each part of each cell with a Text, and take away the grid's other Texts."""
    wanted = {(place, part) for place, cell in cells.items() for part in cell.words.parts()}
    for key in grid.texts.keys() - wanted:
        text = grid.texts[key]
        if ctx.overrides.is_edited(text):  # to come back as the user left it
            ctx.show(text, False)
            continue
        del grid.texts[key]
        ctx.overrides.forget(text)
        if text.axes is not None:
            text.remove()

    for place, cell in cells.items():
        texts = {}
        for part, string in cell.words.parts().items():
            if (place, part) not in grid.texts:
                grid.texts[place, part] = _add_text(ctx, cell.xy)
            text = texts[part] = grid.texts[place, part]
            ctx.write(text, string, sizes.of(part))
            ctx.show(text, True)
            ctx.overrides.offer(text, "color", cell.color)
        _stack(ctx, cell.words, texts)


def _add_text(ctx: LayoutContext, xy: tuple[float, float]) -> Text:
    """Add an empty Text that is centred on a cell's centre, `xy`."""
    text = Text(*xy, ha="center", va="center_baseline", fontproperties=ctx.style.font)
    text.set_in_layout(False)
    text.set_gid("evalplots:cell")
    ctx.ax.add_artist(text)
    return text


def _stack(ctx: LayoutContext, words: CellWords, texts: dict[str, Text]) -> None:
    """Put the Texts of a cell's parts one above another, at the sizes that the user left them."""
    sizes = {part: float(text.get_fontsize()) for part, text in texts.items()}
    for part, rise in rises(words, sizes).items():
        transform = ctx.ax.transData
        if rise:
            transform += ScaledTranslation(0, rise / 72, ctx.ax.figure.dpi_scale_trans)
        ctx.overrides.offer(texts[part], "transform", transform)
