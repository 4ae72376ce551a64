"""The numbers in a grid of coloured cells."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from matplotlib.image import AxesImage
from matplotlib.text import Text

from evalplots._canvas.frame import Frame, Part
from evalplots._canvas.ruler import LINE, MIN_SIZE, sizes_from
from evalplots._canvas.style import over, readable_on
from evalplots._common import Array

MOST_TEXTS = 40_000


@dataclass
class Grid:
    """Cells one unit apart, from `origin`. Those past the image's edge have no colour."""

    image: AxesImage
    origin: tuple[float, float]
    shape: tuple[int, int]
    # The ways to word cell (row, column), fullest first, and whether it is a zero.
    wordings: Callable[[int, int], tuple[Sequence[str], bool]]
    texts: dict[tuple[int, int], Text] = field(default_factory=dict)

    def in_view(self, frame: Frame) -> list[tuple[int, int]]:
        spans = []
        for limits, start, count in zip(
            (frame.ax.get_ylim(), frame.ax.get_xlim()), self.origin[::-1], self.shape, strict=True
        ):
            low, high = sorted(limits)
            spans.append(
                range(
                    max(int(np.ceil(low + 0.45 - start)), 0),
                    min(int(np.floor(high - 0.45 - start)) + 1, count),
                )
            )
        if len(spans[0]) * len(spans[1]) > MOST_TEXTS:
            return []
        return [(row, column) for row in spans[0] for column in spans[1]]

    def inks(self, frame: Frame) -> Array:
        colors = self.image.to_rgba(self.image.get_array(), alpha=self.image.get_alpha())  # type: ignore[arg-type]
        return readable_on(over(colors.reshape(-1, 4), frame.style.paper)).reshape(colors.shape[:2])


class Cells(Part):
    """All cells share one size, the largest at which the fullest wording fits."""

    def __init__(self, grids: list[Grid], size: float | None = None) -> None:
        self.grids, self.size = grids, size

    def state(self) -> Any:
        return [
            (g.image.get_clim(), g.image.get_cmap().name, g.image.get_alpha(), id(g.image.norm))
            for g in self.grids
        ]

    def finish(self, frame: Frame) -> None:
        width = frame.width / np.ptp(frame.ax.get_xlim())
        height = frame.height / np.ptp(frame.ax.get_ylim())
        legible = self.size is not None or min(width / 0.7, height) >= MIN_SIZE
        worded = [
            {cell: grid.wordings(*cell) for cell in grid.in_view(frame)} if legible else {}
            for grid in self.grids
        ]
        options = {tuple(wordings) for cells in worded for wordings, _ in cells.values()}
        size, choice, fits = self._choose(frame, options, width, height)
        for grid, cells in zip(self.grids, worded, strict=True):
            strings = {
                cell: string
                for cell, (wordings, is_zero) in cells.items()
                if (string := _pick(wordings, choice))
                and (fits is None or (string in fits and not is_zero))
            }
            self._write(frame, grid, strings, size)

    def _choose(
        self, frame: Frame, options: set[tuple[str, ...]], width: float, height: float
    ) -> tuple[float, int, set[str] | None]:
        """The size, which wording, and (if not all do) the strings that fit."""
        if self.size is not None or not options:
            return self.size or MIN_SIZE, 0, None
        ruler = frame.ruler()

        def fits(string: str, size: float) -> bool:
            # Text that could be smaller leaves some air; the smallest may nearly fill its cell.
            fill = float(np.interp(size, [MIN_SIZE, 9], [0.94, 0.8]))
            lines = string.count("\n") * LINE + 0.95
            return lines * size <= fill * height and ruler.width(string, size) <= fill * width

        base = frame.size(frame.style.tick_size)
        largest = float(np.clip(min(width, height) / 5, base, 1.4 * base))
        for choice in range(max(map(len, options))):
            strings = sorted(
                {_pick(wordings, choice) for wordings in options}, key=len, reverse=True
            )
            for size in sizes_from(round(largest * 4) / 4):
                if all(fits(string, size) for string in strings):
                    return size, choice, None
        return MIN_SIZE, choice, {string for string in strings if fits(string, MIN_SIZE)}

    def _write(
        self, frame: Frame, grid: Grid, strings: dict[tuple[int, int], str], size: float
    ) -> None:
        for cell in grid.texts.keys() - strings.keys():
            text = grid.texts.pop(cell)
            frame.memory.forget(text)
            if text.axes is not None:
                text.remove()
        inks = grid.inks(frame) if strings else np.empty((0, 0))
        for (row, column), string in strings.items():
            text = grid.texts.get((row, column))
            if text is None:
                x, y = grid.origin[0] + column, grid.origin[1] + row
                text = grid.texts[row, column] = Text(
                    x,
                    y,
                    string,
                    color=frame.style.ink,
                    va="center",
                    ha="center",
                    fontproperties=frame.style.font,
                )
                text.set_in_layout(False)
                text.set_gid("evalplots:cell")
                frame.ax.add_artist(text)
                frame.memory.set(text, "text", string)
            if not frame.memory.is_users(text, "text", None):
                frame.memory.set(text, "text", string)
            frame.resize(text, size)
            coloured = row < inks.shape[0] and column < inks.shape[1]
            if coloured and not frame.memory.is_users(text, "color", frame.style.ink):
                frame.memory.set(text, "color", str(inks[row, column]))


def _pick(wordings: Sequence[str], choice: int) -> str:
    return wordings[min(choice, len(wordings) - 1)]
