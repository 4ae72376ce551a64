"""The invisible artist that holds all we know about an Axes.

Being an artist, it is pickled with the figure and is gone after `ax.clear()`.
"""

from typing import Any, TypeVar

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backend_bases import RendererBase
from matplotlib.font_manager import FontProperties
from matplotlib.table import Cell
from matplotlib.text import Text
from matplotlib.ticker import NullLocator
from matplotlib.transforms import Bbox

from evalplots._canvas.fonts.fallback import UserFont, apply_fonts, keeps_text
from evalplots._canvas.layout.available_box import text_scale
from evalplots._canvas.layout.context import (
    SHRINK_LEVELS,
    LayoutContext,
    LayoutElement,
    Overrides,
    ShrinkLevel,
)
from evalplots._canvas.theme import Style

SomeElement = TypeVar("SomeElement", bound=LayoutElement)


class AxesState(Artist):
    def __init__(self, ax: Axes, style: Style, kind: str, in_rows: bool) -> None:
        super().__init__()
        self.ax, self.style, self.kind, self.in_rows = ax, style, kind, in_rows
        self.places: tuple[Any, Any] = (None, None)
        self.terms: dict[str, Any] = {}
        self.finished = False  # a report's panel, which no later plot joins unasked
        self.lang = "en"
        self.font: UserFont | None = None
        self.results: list[Any] = []
        self.elements: list[LayoutElement] = []
        self.colors: list[Any] = []  # those taken from the cycle so far
        self.drawn: set[Any] = set()  # what repeated calls share, such as the chance line
        self.overrides = Overrides()
        self.claim: Bbox | None = None  # what a layout engine should keep free
        self.set(gid="evalplots:state", clip_on=False, zorder=-1e9)

    def add(self, element: SomeElement) -> SomeElement:
        self.elements = sorted([*self.elements, element], key=lambda element: element.order)
        return element

    def element(self, kind: type[SomeElement]) -> SomeElement:
        """The Axes' one part of this kind, made if there is none yet."""
        found = [element for element in self.elements if isinstance(element, kind)]
        return found[0] if found else self.add(kind())

    @property
    def scale(self) -> float:
        return text_scale(self.ax, self.style)

    def context(
        self,
        room: Bbox,
        span: Bbox,
        renderer: RendererBase | None,
        shrink: ShrinkLevel = SHRINK_LEVELS[0],
    ) -> LayoutContext:
        font: FontProperties = self.style.font.copy()
        if self.font and not self.font.is_cjk:
            font.set_family(self.font.family(400))
        return LayoutContext(
            self.ax,
            self.style,
            self.overrides,
            font,
            self.scale * shrink.scale,
            shrink.reach,
            room,
            span,
            renderer,
            self.apply_fonts,
        )

    def apply_fonts(self, artist: Artist | None = None) -> None:
        apply_fonts(texts_of(artist or self.ax), self.lang, self.font, keeps_text(self.ax))

    def get_tightbbox(self, renderer: RendererBase | None = None) -> Bbox | None:
        return self.claim

    def get_window_extent(self, renderer: RendererBase | None = None) -> Bbox:
        return Bbox.null()


def state_of(ax: Axes) -> AxesState | None:
    return next((artist for artist in ax.artists if isinstance(artist, AxesState)), None)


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
