"""The invisible artist that holds all we know about an Axes.

Being an artist, it is pickled with the figure and is gone after `ax.clear()`.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, TypeVar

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
    to_pixels,
    twins_of,
    usual_margins,
)
from evalplots._canvas.spec import AxesSpec
from evalplots._canvas.theme import Style
from evalplots._number_format import NumberFormat
from evalplots._typing import Array

SomeElement = TypeVar("SomeElement", bound=LayoutElement)


class AxesState(Artist):
    def __init__(self, ax: Axes, style: Style, spec: AxesSpec) -> None:
        super().__init__()
        self.ax, self.style, self.spec = ax, style, spec
        self.shared_settings: dict[str, Any] = {}  # of all calls that drew on it: see AxesSpec
        self.finished = False  # a report's panel, which no later plot joins unasked
        self.own_size: tuple[float, ...] | None = None  # of the figure, if we chose it
        self.is_lettered = False
        self.lang, self.number_format = "en", NumberFormat()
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
        self.placed: tuple[Array, Array] | None = None  # matplotlib's position, and our box for it
        self.extent: Array | None = None  # of the Axes and all its text
        self.served: Any = None  # its fingerprint when it last got its fonts
        self.set(gid="evalplots:state", clip_on=False, zorder=-1e9)

    def __getstate__(self) -> dict[str, Any]:
        # Another process must register the fonts anew.
        return super().__getstate__() | {"served": None}  # type: ignore[operator]

    def add(self, element: SomeElement) -> SomeElement:
        self.elements = sorted([*self.elements, element], key=lambda element: element.order)
        return element

    def element(self, kind: type[SomeElement]) -> SomeElement:
        """The Axes' one part of this kind, made if there is none yet."""
        found = [element for element in self.elements if isinstance(element, kind)]
        return found[0] if found else self.add(kind())

    @property
    def is_shown(self) -> bool:
        return self.ax.get_visible() and self.ax.figure.get_visible()

    @property
    def is_framed(self) -> bool:
        """Whether it has two axis lines, as curves do, and matrices, tables and pictures do not."""
        return self.spec.backdrop and not self.ax.images

    @property
    def is_square(self) -> bool:
        return self.spec.square and self.ax.get_aspect() == "auto"

    def usual_margins(self) -> Array:
        return usual_margins(self.ax, self.style, self.is_lettered)

    def panel(self, room: Array, decimals: Mapping[str, int], letter: str, is_draft: bool) -> Panel:
        font = self.style.font.copy()
        font.set_family(self.style.family)
        if self.font is not None and not self.font.is_cjk:
            for weight in (700, 400):  # a font file must answer to both
                font.set_family(self.font.family(weight))
        own = self.ax, self.style, self.overrides, font, self.tr
        return Panel(*own, room, decimals, letter, is_alone(self.ax), is_draft)

    def fingerprint(self) -> Any:
        """Everything that a user can change and that a fit depends on."""
        ax = self.ax
        owners = (ax, *twins_of(ax))
        texts = [_text_state(t) for owner in owners for t in texts_of(owner, with_ticks=False)]
        ticks = [_ticks_state(axis) for owner in owners for axis in (owner.xaxis, owner.yaxis)]
        lines = [line.get_visible() for line in ax.lines]
        view = ax.get_xlim(), ax.get_ylim(), ax.get_xscale(), ax.get_yscale()
        shape = ax.get_aspect(), ax.get_box_aspect(), len(ax.get_children())
        elements = [element.fingerprint() for element in self.elements]
        fonts = self.lang, self.font, keeps_text(ax.figure), self.style.is_current
        return id(self), fonts, texts, ticks, lines, view, shape, elements

    def get_tightbbox(self, renderer: RendererBase | None = None) -> Bbox | None:
        """What a layout engine should keep free; or, with none, what a tight save should hold."""
        ax = self.ax
        position = from_fractions(ax.figure, ax.get_position(original=True).extents)
        is_current = self.placed is not None and np.allclose(self.placed[0], position, atol=1e-3)
        is_inset = ax not in ax.figure.figure.axes
        if self.extent is not None and not is_managed(ax) and (is_current or is_inset):
            return to_pixels(ax.figure, self.extent)
        claim = position + OUTWARD * self.usual_margins()
        return None if is_inset else to_pixels(ax.figure, claim)

    def get_window_extent(self, renderer: RendererBase | None = None) -> Bbox:
        return Bbox.null()


def state_of(ax: Axes) -> AxesState | None:
    return next((artist for artist in ax.artists if isinstance(artist, AxesState)), None)


def with_insets(ax: Any) -> Iterator[Axes]:
    yield ax
    for child in ax.child_axes:
        yield from with_insets(child)


def states_in(figure: Any) -> list[AxesState]:
    """Those of the whole figure, with each inset after its parent."""
    return [
        state for ax in figure.figure.axes for each in with_insets(ax) if (state := state_of(each))
    ]


def shared_decimals(states: Iterable[AxesState]) -> dict[str, int]:
    """The most that any of these panels needs, for each metric."""
    decimals: dict[str, int] = {}
    for state in states:
        decimals |= {k: max(n, decimals.get(k, 0)) for k, n in state.decimals.items()}
    return decimals


def is_alone(ax: Axes) -> bool:
    """Whether the figure has no other panel, nor a place for one."""
    root = ax.figure.figure
    others = {other for other in root.axes if not is_docked(other)} - {
        ax,
        *twins_of(ax),
    }
    if any(other.get_visible() and other.get_label() != "<colorbar>" for other in others):
        return False
    return ax.get_subplotspec() is None or (cell_size(ax) > 0.7 * page_size(root)).all().item()


def serve_fonts(state: AxesState) -> None:
    """Give fonts to an Axes' text. The figure's first also serves titles and the user's Axes."""
    ax, root = state.ax, state.ax.figure.figure
    restore_files()
    if state.served != state.fingerprint():
        keep_style(texts := texts_of(ax), state.style)
        apply_fonts(texts, state.lang, state.font, keeps_text(root))
        state.served = state.fingerprint()
    if state is next((other for other in states_in(root) if other.is_shown), None):
        keep_style(root.texts, state.style)
        font = state.font if state.font and state.font.is_cjk else None
        apply_fonts(_unserved_texts(root), state.lang, font, keeps_text(root))


def _unserved_texts(figure: Any) -> list[Text]:
    texts = []
    for child in figure.get_children():
        if child in figure.subfigs:
            texts += _unserved_texts(child)
        elif not (isinstance(child, Axes) and state_of(child)):
            texts += texts_of(child)
    return texts


def texts_of(artist: Artist, *, with_ticks: bool = True) -> list[Text]:
    """Every text that is shown, tick labels brought up to date."""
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


def _text_state(text: Text) -> Any:
    return text.get_text(), hash(text.get_fontproperties()), text.get_rotation()


def _ticks_state(axis: Axis) -> Any:
    """Bringing the labels up to date is slow, and they follow from these and from the view."""
    tickers = (axis.major.locator, axis.major.formatter, axis.minor.formatter)
    label = _text_state(axis.get_major_ticks(1)[0].label1)[1:]
    asked = (
        getattr(axis.major.locator, "wanted", None),
        getattr(axis.major.formatter, "is_plain", None),
    )
    return tickers, asked, label, axis.get_tick_params(), axis.get_label_position()
