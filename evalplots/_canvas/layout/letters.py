"""The panels' letters: which Axes get one, and where it stands."""

import re
import string
from collections.abc import Sequence
from itertools import product
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.text import Text
from matplotlib.transforms import Bbox

from evalplots._canvas.layout.context import LayoutContext, Overrides
from evalplots._canvas.layout.slots import (
    LEFT,
    TOP,
    cell_of,
    from_pixels,
    is_docked,
    is_managed,
    page_size,
)
from evalplots._canvas.state import state_of, states_in
from evalplots._canvas.theme import points
from evalplots._typing import Array

_IN_LINE = 0.02  # edges closer than this share of the page are in one row or column


class _Headroom(Artist):
    """Makes a layout engine leave room for a letter above one of the user's Axes."""

    def __init__(self, height: float) -> None:
        super().__init__()
        self.height = height
        self.set(clip_on=False)

    def get_tightbbox(self, renderer: RendererBase | None = None) -> Bbox:
        ax: Any = self.axes
        pixels = self.height * ax.figure.dpi / 72
        return Bbox([ax.bbox.p0, ax.bbox.p1 + np.array([0, pixels])])


class PanelLetters:
    """The letters of one figure's panels."""

    def __init__(self) -> None:
        self.texts: dict[Axes, Text] = {}
        self._overrides = Overrides()

    def strings(self) -> dict[Axes, str]:
        """The letter of each Axes, leaving out letters and Axes that have been removed."""
        return {
            ax: text.get_text()
            for ax, text in self.texts.items()
            if text.figure is not None and ax in text.figure.axes
        }

    def write(self, figure: Any, style: str) -> list[Text]:
        """Letter the panels in reading order, starting from `style`, such as "a" or "(A)".

        The letters get their places when the figure is drawn.
        """
        labels = _labels_from(style)
        panels = in_reading_order(figure)
        props = _letter_props(figure)
        for ax, label in zip(panels, labels, strict=False):
            if ax in self.strings():
                self.texts[ax].remove()
            text = figure.figure.text(0, 0, label, gid="evalplots:letter", **props)
            self.texts[ax] = text
            self._overrides.set(text, "fontsize", props["size"])
            if state := state_of(ax):
                state.is_lettered = True
            else:
                ax.add_artist(_Headroom(1.6 * props["size"]))
        return [self.texts[ax] for ax in panels]

    def place(self, layout: Sequence[LayoutContext], renderer: RendererBase) -> None:
        """Put each letter at its panel's top left, in line with those of its row and column."""
        axes = list(self.strings())
        if not axes:
            return
        page = page_size(axes[0].figure)
        extents = np.array([_extent(ax, renderer) for ax in axes])
        cells = np.array([cell_of(ax) for ax in axes])
        # With no engine, what lies beyond a panel's room is its neighbour's.
        unmanaged_rooms = {ctx.ax: ctx.panel.room for ctx in layout if not is_managed(ctx.ax)}
        whole_page = np.array([0, 0, *page])
        rooms = np.array([unmanaged_rooms.get(ax, whole_page) for ax in axes])

        for ax, cell in zip(axes, cells, strict=True):
            is_same_edge = np.abs(cells - cell) < _IN_LINE * np.tile(page, 2)
            in_column = is_same_edge[:, LEFT]
            in_row = is_same_edge[:, TOP]
            left = max(extents[in_column, LEFT].min(), rooms[in_column, LEFT].max())
            top = min(extents[in_row, TOP].max(), rooms[in_row, TOP].min())
            fractions = (np.array([left, top]) / page).clip(0, 1)

            text = self.texts[ax]
            self._overrides.offer(text, "position", tuple(fractions.tolist()))
            text.set_in_layout(False)
            if layout:
                size = layout[0].size(layout[0].style.title_size)
                self._overrides.offer(text, "fontsize", size)


def _labels_from(style: str) -> list[str]:
    """The labels that start with this one: for "(y)", "(y)", "(z)", "(aa)", "(ab)" and so on."""
    match = re.fullmatch(r"([(\[（]?)([a-zA-Z])([)\]）.]?)", str(style))
    if match is None:
        raise ValueError(f'style must be a first label such as "a", "A" or "(a)"; got {style!r}.')
    opening, first, closing = match.groups()
    alphabet = string.ascii_uppercase if first.isupper() else string.ascii_lowercase
    singles = list(alphabet[alphabet.index(first) :])
    pairs = ["".join(pair) for pair in product(alphabet, repeat=2)]
    return [opening + letters + closing for letters in singles + pairs]


def _letter_props(figure: Any) -> dict[str, Any]:
    """The letters' text properties: bold, and otherwise like the title of our first plot."""
    props = {"weight": "bold", "va": "top", "in_layout": False}
    states = states_in(figure)
    if not states:
        return {"size": points(mpl.rcParams["axes.titlesize"]), **props}
    style = states[0].style
    family = style.font.get_family()
    return {"size": style.title_size, **props, "family": family, "color": style.text_color}


def _extent(ax: Axes, renderer: RendererBase) -> Array:
    """The box around an Axes and all its text, in points."""
    state = state_of(ax)
    if state is not None and state.extent is not None:
        return state.extent
    box = ax.get_tightbbox(renderer) or ax.bbox
    return from_pixels(ax.figure, box.extents)


def _is_panel(ax: Axes) -> bool:
    """Whether an Axes is visible, has something on it, and is no colour bar or part of another."""
    if not ax.get_visible() or ax.get_label() == "<colorbar>" or is_docked(ax):
        return False
    return bool(state_of(ax) or ax.has_data() or ax.texts or ax.tables)


def in_reading_order(figure: Any) -> list[Axes]:
    """The figure's panels, row by row from the top left. Of twins, the first stands for both."""
    page = page_size(figure)
    rows: dict[float, dict[float, Axes]] = {}  # by their top, and then by each panel's left
    for ax in filter(_is_panel, figure.axes):
        left, top = (cell_of(ax)[[LEFT, TOP]] / page).tolist()
        row_top = next((other for other in rows if abs(other - top) < _IN_LINE), top)
        rows.setdefault(row_top, {}).setdefault(round(left, 3), ax)

    panels = []
    for row_top in sorted(rows, reverse=True):
        row = rows[row_top]
        panels += [row[left] for left in sorted(row)]
    return panels
