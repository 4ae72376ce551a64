"""The type in a matrix's cells: its sizes, its colours, and how a cell's lines are stacked."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from evalplots._canvas.layout.context import LayoutContext
from evalplots._canvas.text import LINE, MIN_SIZE
from evalplots._canvas.theme import contrast
from evalplots._typing import Array

DIGIT_HEIGHT = 0.95  # the ems that one line of numbers needs

_SMALL_CELL = 2.8  # the side, in ems, of a cell that suits type as large as the ticks'
_MOST_FILLED = 0.72  # grown type has at most this share of the size that would just fit
# Sizes, as multiples of the ticks':
_LEAST_GROWN = 1.2  # any nearer would look like a mistake
_MOST_GROWN_ALONE = 2.5
_MOST_GROWN_AMONG_PANELS = 1.5
# The size of a tag or a percentage, as a share of its number's:
_MINOR_SHARE_OF_GROWN = 0.58
_MINOR_SHARE = 0.85
# On mid-tones white reads better than black, although WCAG's ratio favours black.
_LEAST_WHITE_CONTRAST = 3


class CellWords(NamedTuple):
    """What a cell says: its number, and in smaller type what stands above and below that."""

    number: str
    above: str = ""
    below: str = ""

    def parts(self) -> dict[str, str]:
        """The parts that are not empty, from the top down, by the names of their fields."""
        parts = {"above": self.above, "number": self.number, "below": self.below}
        return {name: string for name, string in parts.items() if string}

    def joined(self) -> str:
        """All the parts, each on its own line."""
        return "\n".join(self.parts().values())


class CellSizes(NamedTuple):
    """The font sizes of a cell's number, and of what stands above and below it."""

    number: float
    minor: float

    def of(self, part: str) -> float:
        """The size of the part of `CellWords` that has this name."""
        return self.number if part == "number" else self.minor


def points_per_unit(ctx: LayoutContext) -> Array:
    """The length of one data unit, across and down."""
    spans = [np.ptp(ctx.ax.get_xlim()), np.ptp(ctx.ax.get_ylim())]
    return np.asarray(np.divide([ctx.width, ctx.height], spans))


def largest_size(ctx: LayoutContext, needs: Array) -> Array:
    """The font size at which each text fits, across and down, given its ems for a data unit."""
    filling = points_per_unit(ctx) / np.maximum(needs, 1e-9)
    # Large type leaves some air; the smallest may nearly fill its cell.
    return np.asarray(filling * np.interp(filling, [6, 14], [0.92, 0.84]))


def rounded_size(size: float) -> float:
    """A font size rounded down to a quarter of a point, but not below the smallest."""
    return float(max(np.floor(4 * size) / 4, MIN_SIZE))


def grown_size(ctx: LayoutContext, fitting_size: float) -> float:
    """The font size that suits unit cells, whose numbers would just fit at `fitting_size`.

    It grows with the square root of a cell's side, so that large cells also gain air.
    """
    tick_size = ctx.tick_size
    side_in_ems = points_per_unit(ctx).min() / tick_size
    growth = math.sqrt(side_in_ems / _SMALL_CELL)
    most_growth = _MOST_GROWN_ALONE if ctx.panel.is_alone else _MOST_GROWN_AMONG_PANELS
    size = min(min(growth, most_growth) * tick_size, _MOST_FILLED * fitting_size)
    if size >= _LEAST_GROWN * tick_size:
        return rounded_size(size)
    return min(tick_size, rounded_size(fitting_size))


def cell_sizes(ctx: LayoutContext, number_size: float) -> CellSizes:
    """The sizes in cells whose numbers have this size.

    Where it can, the smaller type is the ticks', so that the figure has one size fewer.
    """
    if _MINOR_SHARE_OF_GROWN * number_size >= _LEAST_GROWN * ctx.tick_size:
        minor_size = rounded_size(_MINOR_SHARE_OF_GROWN * number_size)
    elif _MINOR_SHARE * number_size >= ctx.tick_size:
        minor_size = ctx.tick_size
    else:
        minor_size = min(number_size, rounded_size(_MINOR_SHARE * number_size))
    return CellSizes(number_size, minor_size)


def rises(words: CellWords, sizes: Mapping[str, float]) -> dict[str, float]:
    """How many points above a cell's centre each part's middle is, given each part's font size."""
    heights = {
        part: (string.count("\n") + 1) * LINE * sizes[part]
        for part, string in words.parts().items()
    }
    top = sum(heights.values()) / 2
    rise_by_part = {}
    for part, height in heights.items():
        rise_by_part[part] = top - height / 2
        top -= height
    return rise_by_part


def ink_on(fills: Array) -> Array:
    """The colour of text on each of these RGB fills: white from mid-tones on, and else black."""
    is_dark = contrast(fills, (1, 1, 1)) >= _LEAST_WHITE_CONTRAST
    return np.where(is_dark, "white", "black")
