"""What a layout element is told when it is asked to fit itself."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.font_manager import FontProperties
from matplotlib.text import Annotation, Text
from matplotlib.transforms import Bbox

from evalplots._canvas.text import MIN_SIZE, TextMeasurer
from evalplots._canvas.theme import Style


class ShrinkLevel(NamedTuple):
    scale: float
    reach: float
    enough: float  # the share of the room that the data must keep, or the next level is tried


# Type shrinks, down to the least size, well before anything is shortened.
SHRINK_LEVELS = [
    ShrinkLevel(1, 1, 0.45),
    ShrinkLevel(0.8, 1, 0.42),
    ShrinkLevel(0.1, 1, 0.27),
    ShrinkLevel(0.1, 0.75, 0.25),
    ShrinkLevel(0.1, 0.5, 0),
]


class Overrides:
    """What fitting changed. A value that differs from the one we left was set by the user."""

    def __init__(self) -> None:
        self._changes: dict[Artist, dict[str, tuple[Any, Any]]] = {}  # the original, and ours
        self.slid: dict[Text, float] = {}  # where we put each heading, along its axis

    def is_users(self, artist: Any, name: str, default: Any) -> bool:
        """Whether a property has neither the value we gave it nor, untouched, its default."""
        current = getattr(artist, f"get_{name}")()
        _, ours = self._changes.get(artist, {}).get(name, (None, default))
        return bool(current != ours)

    def original(self, artist: Any, name: str) -> Any:
        """A property's value before we changed it."""
        current = getattr(artist, f"get_{name}")()
        original, ours = self._changes.get(artist, {}).get(name, (current, current))
        return original if current == ours else current

    def set(self, artist: Any, name: str, value: Any) -> None:
        original = self.original(artist, name)
        if getattr(artist, f"get_{name}")() != value:
            getattr(artist, f"set_{name}")(value)
        self._changes.setdefault(artist, {})[name] = original, getattr(artist, f"get_{name}")()

    def forget(self, artist: Artist) -> None:
        self._changes.pop(artist, None)


@dataclass
class LayoutContext:
    """One attempt at a layout. Lengths are in points, and boxes in pixels."""

    ax: Axes
    style: Style
    overrides: Overrides
    font: FontProperties
    scale: float  # of the style's font sizes: under 1 in a small panel
    reach: float  # of the room that names and legends usually get: under 1 in a crowded one
    room: Bbox  # what the Axes may fill, with all its text
    span: Bbox  # what a long title or a strip below may stretch across
    renderer: RendererBase | None
    apply_fonts: Callable[[Artist], object]  # for a new artist that must be measured at once
    used_span: bool = False
    floor: float = 0.0  # the lowest pixel used so far, for stacking strips below the Axes
    _measurers: dict[Any, TextMeasurer] = field(default_factory=dict)

    @property
    def pt(self) -> float:
        """Pixels to a point."""
        return float(self.ax.figure.dpi / 72)

    @property
    def width(self) -> float:
        return float(self.ax.bbox.width / self.pt)

    @property
    def height(self) -> float:
        return float(self.ax.bbox.height / self.pt)

    @property
    def room_width(self) -> float:
        return float(self.room.width / self.pt)

    @property
    def room_height(self) -> float:
        return float(self.room.height / self.pt)

    def stretch(self) -> Bbox:
        """The span. It is known only after a first measurement, so asking costs a second one."""
        self.used_span = True
        return self.span

    def size(self, base: float) -> float:
        """One of the style's font sizes, as this panel can afford it."""
        return (
            base if self.scale == 1 else max(round(base * self.scale * 4) / 4, min(base, MIN_SIZE))
        )

    def measurer(self, weight: Any = None) -> TextMeasurer:
        if weight not in self._measurers:
            font = self.font.copy()
            font.set_weight(weight or font.get_weight())
            pixel = 1 / self.pt if isinstance(self.renderer, RendererAgg) else 0
            self._measurers[weight] = TextMeasurer(font, pixel)
        return self._measurers[weight]

    def resize(self, text: Text, size: float) -> None:
        """Set the size of a text that we made, unless the user has."""
        if not self.overrides.is_users(text, "fontsize", self.style.font.get_size_in_points()):
            self.overrides.set(text, "fontsize", size)

    def show(self, text: Text, visible: bool) -> None:
        """Show or hide a text that we made, unless the user has."""
        if not self.overrides.is_users(text, "visible", True):
            self.overrides.set(text, "visible", visible)

    def annotate(
        self, string: str, xy: Any, coords: Any, *, role: str, **options: Any
    ) -> Annotation:
        """A text at an offset, in points, from `xy`."""
        text = self.ax.annotate(
            string,
            xy,
            (0, 0),
            coords,
            "offset points",
            annotation_clip=False,
            fontproperties=self.style.font,
            color=self.style.text_color,
            gid=f"evalplots:{role}",
            in_layout=False,
        )
        text.set(**options)
        return text

    def centred(self, width: float) -> float:
        """The left edge for a strip this many pixels wide: under the Axes, but within the span."""
        left = self.ax.bbox.x0 + (self.ax.bbox.width - width) / 2
        return float(max(min(left, self.span.x1 - width), self.span.x0))


class LayoutElement:
    """Something on an Axes that depends on the Axes' size."""

    order = 0  # lower first

    def arrange(self, ctx: LayoutContext) -> None:
        """Choose sizes and line breaks. Runs whenever the Axes' box changes."""

    def stack(self, ctx: LayoutContext) -> None:
        """Take a place below the Axes, by real measurements."""

    def finish(self, ctx: LayoutContext) -> None:
        """Fill the inside of the Axes, whose box is now final."""

    def is_cramped(self, ctx: LayoutContext) -> bool:
        """Whether it leaves out text that a somewhat larger Axes would have room for."""
        return False

    def beside(self) -> list[Artist]:
        """The artists outside the Axes, for which it must make room."""
        return []

    def fingerprint(self) -> Any:
        """Whatever else, if it changes, calls for a new fit."""
