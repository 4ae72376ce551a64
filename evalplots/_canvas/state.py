"""The invisible artist that holds all we know about an Axes.

Being an artist, it is pickled with the figure and is gone after `ax.clear()`.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple, TypeVar

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backend_bases import RendererBase
from matplotlib.table import Cell
from matplotlib.text import Text
from matplotlib.ticker import NullLocator
from matplotlib.transforms import Bbox

from evalplots._canvas.fonts.fallback import UserFont, apply_fonts, keep_style, keeps_text
from evalplots._canvas.fonts.files import restore_files
from evalplots._canvas.layout.context import LayoutElement, Overrides, Panel
from evalplots._canvas.layout.slots import (
    OUTWARD,
    cell_size,
    from_fractions,
    is_docked,
    is_managed,
    page_size,
    titles_of,
    to_pixels,
    twins_of,
    usual_margins,
)
from evalplots._canvas.spec import AxesSpec
from evalplots._canvas.theme import Style
from evalplots._number_format import NumberFormat
from evalplots._typing import Array

SomeElement = TypeVar("SomeElement", bound=LayoutElement)


class Placement(NamedTuple):
    """Where the last fit put an Axes. Both boxes are in points."""

    position: Array  # which matplotlib had given it
    box: Array  # which we gave it instead


class AxesState(Artist):
    """What has been drawn on one Axes, with which options, and how it was last laid out."""

    def __init__(self, ax: Axes, style: Style, spec: AxesSpec) -> None:
        super().__init__()
        self.ax = ax
        self.style = style
        self.spec = spec
        self.shared_settings: dict[str, Any] = {}  # of all calls that drew on it: see AxesSpec
        self.finished = False  # a report's panel, which no later plot joins unasked
        self.own_size: tuple[float, ...] | None = None  # of the figure, if we chose it
        self.is_lettered = False
        self.lang = "en"
        self.number_format = NumberFormat()
        self.tr: Callable[..., str] = str.format  # for the few words that elements write
        self.font: UserFont | None = None
        self.layers: list[Any] = []  # what each call drew, which only the plots look into
        self.sources: dict[Any, Any] = {}  # the collection that each swatch stands for
        self.elements: list[LayoutElement] = []
        self.series: list[tuple[str, dict[str, Any]]] = []  # each name, and how it is drawn
        self.decimals: dict[str, int] = {}  # the least that each metric needs
        self.drawn: set[Any] = set()  # what repeated calls share, such as the chance line
        self.overrides = Overrides()
        # What the last fit came to, in points.
        self.margins = np.zeros(4)
        self.placed: Placement | None = None
        self.extent: Array | None = None  # of the Axes and all its text
        self.served: Any = None  # its text fingerprint when it last got its fonts
        self.set(gid="evalplots:state", clip_on=False, zorder=-1e9)

    def __getstate__(self) -> dict[str, Any]:
        # Another process must register the fonts anew.
        return super().__getstate__() | {"served": None}  # type: ignore[operator]

    def add(self, element: SomeElement) -> SomeElement:
        """Add a layout element, keeping all in their `order`, and return it."""
        self.elements = sorted([*self.elements, element], key=lambda element: element.order)
        return element

    def element(self, kind: type[SomeElement]) -> SomeElement:
        """The Axes' layout element of this class, made if there is none yet."""
        for element in self.elements:
            if isinstance(element, kind):
                return element
        return self.add(kind())

    @property
    def is_shown(self) -> bool:
        """Whether both the Axes and its figure are visible."""
        return self.ax.get_visible() and self.ax.figure.get_visible()

    @property
    def is_framed(self) -> bool:
        """Whether it has two axis lines, as curves do, and matrices, tables and pictures do not."""
        return self.spec.backdrop and not self.ax.images

    @property
    def is_square(self) -> bool:
        """Whether the layout should make it square, which it leaves alone if an aspect is set."""
        return self.spec.square and self.ax.get_aspect() == "auto"

    def usual_margins(self) -> Array:
        """The margins, in points, that a layout engine is asked to keep around the Axes."""
        return usual_margins(self.ax, self.style, self.is_lettered)

    def box_fitted_for(self, position: Array) -> Array | None:
        """The box from the last fit, or None if that was not made for this matplotlib position."""
        if self.placed is not None and np.allclose(self.placed.position, position, atol=1e-3):
            return self.placed.box
        return None

    def panel(self, room: Array, decimals: Mapping[str, int], letter: str, is_draft: bool) -> Panel:
        """Gather what the layout needs to know about this Axes. `Panel` explains the arguments."""
        font = self.style.font.copy()
        font.set_family(self.style.family)
        if self.font is not None and not self.font.is_cjk:
            for weight in (700, 400):  # a font file must answer to both
                font.set_family(self.font.family(weight))
        return Panel(
            ax=self.ax,
            style=self.style,
            overrides=self.overrides,
            font=font,
            tr=self.tr,
            room=room,
            decimals=decimals,
            letter=letter,
            is_alone=is_alone(self.ax),
            is_draft=is_draft,
        )

    def text_fingerprint(self) -> Any:
        """A value that changes whenever some text may need other fonts."""
        ax = self.ax
        texts = []
        ticks = []
        for owner in (ax, *twins_of(ax)):
            texts += [_text_state(text) for text in texts_of(owner, with_ticks=False)]
            ticks += [ticks_state(owner.xaxis), ticks_state(owner.yaxis)]
        view = ax.get_xlim(), ax.get_ylim(), ax.get_xscale(), ax.get_yscale()
        fonts = self.lang, self.font, keeps_text(ax.figure), self.style.is_current
        return id(self), fonts, texts, ticks, view

    def fingerprint(self) -> Any:
        """A value that changes with all that the layout depends on, once the fonts are served."""
        ax = self.ax
        lines = [line.get_visible() for line in ax.lines]
        shape = ax.get_aspect(), ax.get_box_aspect(), len(ax.get_children())
        paddings = ax.xaxis.labelpad, ax.yaxis.labelpad
        elements = [element.fingerprint() for element in self.elements]
        return self.served, lines, shape, paddings, elements

    def get_tightbbox(self, renderer: RendererBase | None = None) -> Bbox | None:
        """What a layout engine should keep free; or, with none, what a tight save should hold."""
        ax = self.ax
        position = from_fractions(ax.figure, ax.get_position(original=True).extents)
        is_current = self.box_fitted_for(position) is not None
        is_inset = ax not in ax.figure.figure.axes
        if self.extent is not None and not is_managed(ax) and (is_current or is_inset):
            return to_pixels(ax.figure, self.extent)
        if is_inset:
            return None
        return to_pixels(ax.figure, position + OUTWARD * self.usual_margins())

    def get_window_extent(self, renderer: RendererBase | None = None) -> Bbox:
        return Bbox.null()


def state_of(ax: Axes) -> AxesState | None:
    """The state of an Axes, or None if it holds no plot of ours."""
    return next((artist for artist in ax.artists if isinstance(artist, AxesState)), None)


def with_insets(ax: Any) -> Iterator[Axes]:
    """Yield an Axes and then its insets, at any depth."""
    yield ax
    for child in ax.child_axes:
        yield from with_insets(child)


def states_in(figure: Any) -> list[AxesState]:
    """The states of all our Axes in the root figure, with each inset after its parent."""
    states = []
    for parent in figure.figure.axes:
        for ax in with_insets(parent):
            state = state_of(ax)
            if state is not None:
                states.append(state)
    return states


def shared_decimals(states: Iterable[AxesState]) -> dict[str, int]:
    """For each metric, the largest number of decimals that any of these panels needs."""
    decimals: dict[str, int] = {}
    for state in states:
        for metric, needed in state.decimals.items():
            decimals[metric] = max(needed, decimals.get(metric, 0))
    return decimals


def is_alone(ax: Axes) -> bool:
    """Whether the figure has no other panel, nor a place for one."""
    root = ax.figure.figure
    same_panel = {ax, *twins_of(ax)}
    for other in root.axes:
        if other in same_panel or is_docked(other):
            continue
        if other.get_visible() and other.get_label() != "<colorbar>":
            return False
    if ax.get_subplotspec() is None:
        return True
    fills_page = cell_size(ax) > 0.7 * page_size(root)
    return bool(fills_page.all())


def serve_own_fonts(state: AxesState) -> None:
    """Give each text of an Axes the fonts that it needs, if anything has changed."""
    restore_files()
    if state.served != state.text_fingerprint():
        texts = texts_of(state.ax)
        keep_style(texts, state.style)
        apply_fonts(texts, state.lang, state.font, keeps_text(state.ax.figure))
        state.served = state.text_fingerprint()


def serve_fonts(state: AxesState) -> None:
    """Give an Axes' texts their fonts, as it is about to be measured or drawn.

    The figure's first visible panel also does so for the figure's texts and the user's own Axes.
    """
    root = state.ax.figure.figure
    serve_own_fonts(state)
    first_shown = next((other for other in states_in(root) if other.is_shown), None)
    if state is first_shown:
        keep_style(root.texts, state.style)
        cjk_font = state.font if state.font and state.font.is_cjk else None
        apply_fonts(_unserved_texts(root), state.lang, cjk_font, keeps_text(root))


def _unserved_texts(figure: Any) -> list[Text]:
    """The visible texts of a figure and its sub-figures that are on no Axes of ours."""
    texts = []
    for child in figure.get_children():
        if child in figure.subfigs:
            texts += _unserved_texts(child)
        elif not (isinstance(child, Axes) and state_of(child)):
            texts += texts_of(child)
    return texts


def texts_of(artist: Artist, *, with_ticks: bool = True) -> list[Text]:
    """All visible texts within an artist. `with_ticks` updates and includes the tick labels."""
    if not artist.get_visible():
        return []
    if isinstance(artist, Text):
        return [artist]
    if isinstance(artist, Axis):
        which: Any = "major" if isinstance(artist.get_minor_locator(), NullLocator) else "both"
        ticks = artist.get_ticklabels(which=which) if with_ticks else []
        return [artist.label, artist.get_offset_text(), *ticks]
    children = [artist.get_text()] if isinstance(artist, Cell) else artist.get_children()
    return [text for child in children for text in texts_of(child, with_ticks=with_ticks)]


def _text_state(text: Text) -> tuple[str, int, float]:
    """What the size of a text depends on, for a fingerprint."""
    return text.get_text(), hash(text.get_fontproperties()), text.get_rotation()


def ticks_state(axis: Axis) -> Any:
    """What the tick labels depend on, besides the view, for a fingerprint.

    The labels themselves are not read, because bringing them up to date is slow.
    """
    tickers = (axis.major.locator, axis.major.formatter, axis.minor.formatter)
    _, font, rotation = _text_state(axis.get_major_ticks(1)[0].label1)
    users_requests = (
        getattr(axis.major.locator, "wanted", None),
        getattr(axis.major.formatter, "is_plain", None),
    )
    tick_params = axis.get_tick_params()
    return tickers, users_requests, font, rotation, tick_params, axis.get_label_position()


def title_of(state: AxesState) -> str:
    """Return a panel's title as the user typed it, before any wrapping."""
    titles = [state.overrides.original(title, "text") for title in titles_of(state.ax)]
    return " ".join(filter(None, titles))
