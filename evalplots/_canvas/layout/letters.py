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


class _Headroom(Artist):
    """Makes a layout engine leave room for a letter above one of the user's Axes."""

    def __init__(self, height: float) -> None:
        super().__init__()
        self.height = height
        self.set(clip_on=False)

    def get_tightbbox(self, renderer: RendererBase | None = None) -> Bbox:
        ax: Any = self.axes
        return Bbox([ax.bbox.p0, ax.bbox.p1 + np.array([0, self.height * ax.figure.dpi / 72])])


class PanelLetters:
    def __init__(self) -> None:
        self.texts: dict[Axes, Text] = {}
        self._overrides = Overrides()

    def strings(self) -> dict[Axes, str]:
        shown = {ax: text for ax, text in self.texts.items() if text.figure is not None}
        return {ax: text.get_text() for ax, text in shown.items() if ax in text.figure.axes}

    def write(self, figure: Any, style: str) -> list[Text]:
        match = re.fullmatch(r"([(\[（]?)([a-zA-Z])([)\]）.]?)", str(style))
        if match is None:
            raise ValueError(
                f'style must be a first label such as "a", "A" or "(a)"; got {style!r}.'
            )
        opening, first, closing = match.groups()
        alphabet = string.ascii_uppercase if first.isupper() else string.ascii_lowercase
        names = [*alphabet[alphabet.index(first) :], *map("".join, product(alphabet, repeat=2))]
        panels, styles = in_reading_order(figure), [state.style for state in states_in(figure)]
        size = styles[0].title_size if styles else points(mpl.rcParams["axes.titlesize"])
        props: dict[str, Any] = {"size": size, "weight": "bold", "va": "top", "in_layout": False}
        for style_ in styles[:1]:
            props |= {"family": style_.font.get_family(), "color": style_.text_color}
        for ax, name in zip(panels, names, strict=False):
            if ax in self.strings():
                self.texts[ax].remove()
            text = figure.figure.text(
                0, 0, opening + name + closing, gid="evalplots:letter", **props
            )
            self.texts[ax] = text
            self._overrides.set(text, "fontsize", size)
            if state := state_of(ax):
                state.is_lettered = True
            else:
                ax.add_artist(_Headroom(1.6 * size))
        return [self.texts[ax] for ax in panels]

    def place(self, layout: Sequence[LayoutContext], renderer: RendererBase) -> None:
        axes = list(self.strings())
        if not axes:
            return
        page = page_size(axes[0].figure)
        extents = np.array([_extent(ax, renderer) for ax in axes])
        cells = np.array([cell_of(ax) for ax in axes])
        # With no engine, what lies beyond a panel's room is its neighbour's.
        own = {ctx.ax: ctx.panel.room for ctx in layout if not is_managed(ctx.ax)}
        rooms = np.array([own.get(ax, np.array([0, 0, *page])) for ax in axes])
        for ax, cell in zip(axes, cells, strict=True):
            column, row = (np.abs(cells - cell) < 0.02 * np.tile(page, 2))[:, [LEFT, TOP]].T
            left = max(extents[column, LEFT].min(), rooms[column, LEFT].max())
            corner = np.array([left, min(extents[row, TOP].max(), rooms[row, TOP].min())])
            text = self.texts[ax]
            self._overrides.offer(text, "position", tuple((corner / page).clip(0, 1).tolist()))
            text.set_in_layout(False)
            for ctx in layout[:1]:
                self._overrides.offer(text, "fontsize", ctx.size(ctx.style.title_size))


def _extent(ax: Axes, renderer: RendererBase) -> Any:
    if (state := state_of(ax)) and state.extent is not None:
        return state.extent
    return from_pixels(ax.figure, (ax.get_tightbbox(renderer) or ax.bbox).extents)


def in_reading_order(figure: Any) -> list[Axes]:
    """The panels. Of twins, the first stands for both."""
    corners: dict[tuple[float, float], Axes] = {}
    page = page_size(figure)
    for ax in figure.axes:
        is_drawn = state_of(ax) or ax.has_data() or ax.texts or ax.tables
        if ax.get_visible() and is_drawn and ax.get_label() != "<colorbar>" and not is_docked(ax):
            left, top = (cell_of(ax)[[LEFT, TOP]] / page).tolist()
            top = next((-row for row, _ in corners if abs(row + top) < 0.02), top)
            corners.setdefault((-top, round(left, 3)), ax)
    return [corners[corner] for corner in sorted(corners)]
