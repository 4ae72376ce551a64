"""The one draw-time hook: an axes locator that fits the text, then says where the Axes goes.

matplotlib calls an Axes' locator before it draws or measures that Axes, under every layout.
"""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backend_bases import RendererBase
from matplotlib.gridspec import SubplotSpec
from matplotlib.text import Text
from matplotlib.transforms import Bbox

from evalplots._canvas.fonts.fallback import apply_fonts, keeps_text
from evalplots._canvas.fonts.files import keep_all_for, restore_files
from evalplots._canvas.layout.available_box import (
    OUTWARD,
    AvailableBox,
    available_box,
    cell_size,
    grown,
    is_managed,
)
from evalplots._canvas.layout.context import SHRINK_LEVELS, LayoutContext, ShrinkLevel
from evalplots._canvas.state import AxesState, state_of, texts_of
from evalplots._typing import Array

_FREE_PASSES = 3  # after these the box only shrinks, so that the search must end
_PASSES = 8


class FittingLocator:
    def __init__(self, ax: Axes) -> None:
        self.ax = ax
        self.inner: Any = ax.get_axes_locator()  # as of an inset
        self._trial: Bbox | None = None
        self._overhang = np.zeros(4)  # of the text, in the last trial
        self._claimed: tuple[Any, Array] = (None, np.zeros(4))
        self._managed_at: Any = None  # the position that a layout engine last gave
        self._fitted: tuple[Any, Bbox] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_fitted": None}  # another process must register the fonts anew

    @property
    def _page(self) -> tuple[float, ...]:
        return self.ax.figure.dpi, *self.ax.figure.figure.bbox.size

    def get_subplotspec(self) -> SubplotSpec | None:
        """For tight_layout, which asks the locator in place of the Axes."""
        owner = self.ax if self.inner is None else self.inner
        return owner.get_subplotspec() if hasattr(owner, "get_subplotspec") else None

    def __call__(self, ax: Any, renderer: RendererBase | None = None) -> Bbox:
        if self._trial is not None:  # we are measuring
            return self._trial
        ax = self.ax  # a parent passes itself when it asks for its inset's place
        position = self.inner(ax, renderer) if self.inner else ax.get_position(original=True)
        state = state_of(ax)
        if state is None or not ax.get_visible():
            return position
        restore_files()
        pixels = position.transformed(ax.figure.transSubfigure)
        _serve_figure(state)
        if self.inner is None and is_managed(ax):
            self._managed_at = position.bounds
        # savefig turns the engine off for its last draw, which must match the layout it made.
        managed = self._managed_at == position.bounds
        room = available_box(ax, pixels, state.style.label_size * state.scale, managed)
        extents = np.round([*pixels.extents, *room.box.extents], 3).tolist()
        setting = (extents, type(renderer), type(ax.figure.canvas), keeps_text(ax), ax.figure.dpi)

        edited = self._fitted is None or self._fitted[0][1] != _state(state)
        if edited:
            self._claimed = (None, np.zeros(4))
        if self._fitted is None or edited or self._fitted[0][0] != setting:
            try:
                box = self._fit(state, pixels, room, renderer)
            finally:
                self._trial = None
            self._fitted = ((setting, _state(state)), box)
        if document := getattr(renderer, "file", None):  # a PDF reads its fonts when it is closed
            keep_all_for(document)
        return self._fitted[1]

    def _fit(
        self, state: AxesState, position: Bbox, room: AvailableBox, renderer: RendererBase | None
    ) -> Bbox:
        """Press the text harder, until the data has a fair share and nothing is needlessly lost."""
        gentlest = None
        for shrink in SHRINK_LEVELS:
            ctx = self._settle(state, position, room, shrink, renderer)
            if _share_kept(state, room) < shrink.enough:
                continue
            gentlest = gentlest or shrink
            if shrink.reach < 1 or not any(element.is_cramped(ctx) for element in state.elements):
                break
            if shrink.scale < 0.5:  # even the least type does not help, so it is not worth it
                if gentlest is not shrink:
                    ctx = self._settle(state, position, room, gentlest, renderer)
                break
        if room.margins is not None:
            self._claim(state, position, room.margins)
        for element in state.elements:
            element.finish(ctx)
        state.apply_fonts()
        assert self._trial is not None
        return self._trial

    def _settle(
        self,
        state: AxesState,
        position: Bbox,
        room: AvailableBox,
        shrink: ShrinkLevel,
        renderer: RendererBase | None,
    ) -> LayoutContext:
        """Shrink the Axes within its position until its text stays within the room."""
        ax, state.claim = self.ax, None
        spare = OUTWARD * (room.box.extents - position.extents)
        inset = np.maximum(-spare, 0)
        span = room.box if room.margins is None else position
        tolerance = 0.3 * ax.figure.dpi / 72
        for attempt in range(_PASSES):
            self._trial = grown(position, -inset).transformed(ax.figure.transSubfigure.inverted())
            ax.apply_aspect(self._trial)
            ctx = state.context(room.box, span, renderer, shrink)
            overhang = _arrange(state, ctx)
            needed = _within(np.maximum(overhang - spare, 0), position)
            if attempt >= _FREE_PASSES:
                needed = _within(np.maximum(needed, inset), position)
            if room.margins is not None:
                span = grown(position, np.clip(overhang, np.minimum(spare, 0), spare))
            settled = not ctx.used_span or np.allclose(
                span.extents, ctx.span.extents, atol=tolerance
            )
            if settled and np.allclose(needed, inset, atol=tolerance):
                break
            inset = needed
        self._overhang = overhang
        return ctx

    def _claim(self, state: AxesState, position: Bbox, most: Array) -> None:
        """Ask the layout engine for margins, and never for less than in the draw before.

        Smaller margins would give room for larger text, which needs larger margins: each draw
        would end somewhere else.
        """
        page, earlier = self._claimed
        margins = np.clip(self._overhang, 0, most)
        if page == self._page:
            margins = np.maximum(margins, earlier)
        self._claimed = (self._page, margins)
        state.claim = grown(position, margins)


def _share_kept(state: AxesState, room: AvailableBox) -> float:
    width, height = state.ax.bbox.size / room.box.size
    if state.ax.get_aspect() != "auto":
        return float(max(width, height))
    # Columns of text are half of what a table shows, and a few rows need little height.
    return float(min(1.5 * width, 3 * height if state.in_rows else height))


def _arrange(state: AxesState, ctx: LayoutContext) -> Array:
    """Fit the text to the Axes' present box, and return how far it reaches past each side."""
    ax, renderer = state.ax, ctx.renderer
    for element in state.elements:
        element.arrange(ctx)
    state.apply_fonts()
    beside = [
        artist for element in state.elements for artist in element.beside() if artist.get_visible()
    ]
    beside += [
        axis for twin in _twins(ax) for axis in (twin.xaxis, twin.yaxis) if axis.get_visible()
    ]
    reach = ax.get_tightbbox(renderer, bbox_extra_artists=beside, for_layout_only=True)
    assert reach is not None
    ctx.floor = reach.y0
    for element in state.elements:
        element.stack(ctx)
    extents = np.array([reach.x0, ctx.floor, reach.x1, reach.y1])
    return np.asarray(OUTWARD * (extents - ax.bbox.extents))


def _within(inset: Array, position: Bbox) -> Array:
    """The insets, cut back if they would leave the Axes no size at all."""
    total = inset[:2] + inset[2:]
    return np.asarray(
        inset * np.tile(np.minimum(0.88 * position.size / np.maximum(total, 1e-9), 1), 2)
    )


def _state(state: AxesState) -> Any:
    """Everything that a user can change and that a fit depends on."""
    ax = state.ax
    owners = (ax, *_twins(ax))
    texts = [_text_state(text) for owner in owners for text in texts_of(owner, with_ticks=False)]
    texts += [_ticks_state(axis) for owner in owners for axis in (owner.xaxis, owner.yaxis)]
    lines = [line.get_visible() for line in ax.lines]
    view = (ax.get_xlim(), ax.get_ylim(), ax.get_xscale(), ax.get_yscale(), ax.get_aspect())
    elements = [element.fingerprint() for element in state.elements]
    return id(state), state.lang, state.font, texts, lines, len(ax.get_children()), view, elements


def _text_state(text: Text) -> Any:
    return text.get_text(), hash(text.get_fontproperties()), text.get_rotation()


def _ticks_state(axis: Axis) -> Any:
    """Bringing the labels up to date is slow, and they follow from these and from the view."""
    tickers = (axis.major.locator, axis.major.formatter, axis.minor.formatter)
    return tickers, _text_state(axis.get_major_ticks(1)[0].label1)[1:], axis.get_tick_params()


def _twins(ax: Axes) -> list[Axes]:
    shared = {*ax.get_shared_x_axes().get_siblings(ax), *ax.get_shared_y_axes().get_siblings(ax)}
    place = ax.get_position(original=True).bounds
    others = [o for o in ax.figure.axes if o in shared and o is not ax and o.figure is ax.figure]
    return [other for other in others if other.get_position(original=True).bounds == place]


class _Follower:
    """Keeps a twin on its Axes. With no locator, it would put both back to their full size."""

    def __init__(self, leader: Axes) -> None:
        self.leader = leader

    def get_subplotspec(self) -> SubplotSpec | None:
        return self.leader.get_subplotspec()

    def __call__(self, ax: Any, renderer: RendererBase | None = None) -> Bbox:
        return self.leader.get_position()


def _serve_figure(state: AxesState) -> None:
    """Give fonts to what has no locator of its own: figure titles and legends, and other Axes."""
    ax, root = state.ax, state.ax.figure.figure
    for twin in _twins(ax):
        if twin.get_axes_locator() is None:
            twin.set_axes_locator(_Follower(ax))
    first = next((other for other in root.axes if state_of(other) and other.get_visible()), ax)
    if first is ax or ax not in root.axes:
        font = state.font if state.font and state.font.is_cjk else None
        apply_fonts(_unserved_texts(root), state.lang, font, keeps_text(ax))


def _unserved_texts(figure: Any) -> list[Text]:
    texts = []
    for child in figure.get_children():
        if child in figure.subfigs:
            texts += _unserved_texts(child)
        elif not (isinstance(child, Axes) and state_of(child)):
            texts += texts_of(child)
    return texts


def install_locator(ax: Axes) -> None:
    if not isinstance(ax.get_axes_locator(), FittingLocator):
        ax.set_axes_locator(FittingLocator(ax))


def draft(state: AxesState) -> None:
    """A first fit that needs no renderer, so that the artists are there when a plot returns."""
    ax = state.ax
    box = ax.get_position(original=True).transformed(ax.figure.transSubfigure)
    room = grown(
        box, np.tile(np.maximum(np.array(cell_size(ax)) * ax.figure.dpi / 72 - box.size, 0), 2) / 2
    )
    ctx = state.context(room, room, None)
    for element in state.elements:
        element.arrange(ctx)
    for element in state.elements:
        element.finish(ctx)
    state.apply_fonts()
