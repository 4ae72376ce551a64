"""What a layout element is told when it is asked to fit itself, and what it reports."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.text import Annotation, Text

from evalplots._canvas.layout.occupancy import OccupancyGrid
from evalplots._canvas.layout.slots import LEFT
from evalplots._canvas.text import MIN_SIZE, TextMeasurer
from evalplots._canvas.theme import Style
from evalplots._typing import Array

ACROSS, DOWN = 0, 1
# A string, or a number that is told how many decimals each metric has in the figure.
Words = str | Callable[[Mapping[str, int]], str]


def _get(artist: Any, name: str) -> Any:
    """A property, in a form that can be compared."""
    value = getattr(artist, f"get_{name}")()
    return value.tolist() if isinstance(value, np.ndarray) else value


class Overrides:
    """What fitting changed. A value that differs from the one we left was set by the user."""

    def __init__(self) -> None:
        self._changes: dict[Artist, dict[str, tuple[Any, Any]]] = {}  # the original, and ours
        self.slid: dict[Text, float] = {}  # where we put each heading, along its axis

    def is_users(self, artist: Any, name: str, default: Any) -> bool:
        """Whether a property has neither the value we gave it nor, untouched, its default."""
        current = _get(artist, name)
        _, ours = self._changes.get(artist, {}).get(name, (None, default))
        return bool(current != ours)

    def original(self, artist: Any, name: str) -> Any:
        """A property's value before we changed it."""
        current = _get(artist, name)
        original, ours = self._changes.get(artist, {}).get(name, (current, current))
        return original if current == ours else current

    def set(self, artist: Any, name: str, value: Any) -> None:
        original = self.original(artist, name)
        if _get(artist, name) != value:
            getattr(artist, f"set_{name}")(value)
        self._changes.setdefault(artist, {})[name] = original, _get(artist, name)

    def offer(self, artist: Any, name: str, value: Any) -> None:
        """Set a property, unless the user has changed it since we first did."""
        if not self.is_users(artist, name, _get(artist, name)):
            self.set(artist, name, value)

    def pin(self, artist: Artist, props: Mapping[str, Any]) -> None:
        """Set properties for the user, which are then theirs even if they equal ours."""
        artist.set(**props)
        self._changes.setdefault(artist, {}).update(dict.fromkeys(props, (None, "pinned")))

    def edited(self, artist: Any, name: str) -> Any:
        """The value that the user gave a property after we had set it; else None."""
        if artist is None or name not in self._changes.get(artist, ()):
            return None
        return _get(artist, name) if self.is_users(artist, name, None) else None

    def is_edited(self, artist: Artist) -> bool:
        return any(self.is_users(artist, name, None) for name in self._changes.get(artist, ()))

    def forget(self, artist: Artist) -> None:
        self._changes.pop(artist, None)


@dataclass(eq=False)
class Panel:
    """What holds for an Axes through all attempts at one layout."""

    ax: Axes
    style: Style
    overrides: Overrides
    font: FontProperties
    tr: Callable[..., str]
    room: Array  # what the Axes may fill, with all its text
    decimals: Mapping[str, int]
    letter: str
    is_alone: bool
    is_draft: bool  # with no renderer, so that the user's own text cannot be measured
    spilled: list[str] = field(default_factory=list)  # labels that found no place, as notes
    occupancy: OccupancyGrid | None = None
    measurers: dict[Any, TextMeasurer] = field(default_factory=dict)


class LayoutContext:
    """One attempt at a panel's layout. Lengths are in points, whatever the dpi."""

    def __init__(self, panel: Panel, box: Array, scale: float) -> None:
        self.panel, self.box, self.scale = panel, box, scale
        self.ax, self.style, self.overrides = panel.ax, panel.style, panel.overrides
        self.width, self.height = map(float, box[2:] - box[:2])
        self.room_width, self.room_height = map(float, panel.room[2:] - panel.room[:2])
        self.tick_size = self.size(self.style.tick_size)
        self.text_size = self.size(self.style.legend_size)  # of legends, tables, labels and notes
        self.weight = max(self.text_size / self.style.legend_size, 0.3) ** 0.8  # of lines and dots
        self.is_least = self.text_size <= MIN_SIZE
        # The elements report the rest.
        self.margins = np.zeros(4)  # how far text reaches past each side
        self.reach: tuple[float, float] = (
            0,
            self.width,
        )  # the ends of titles and of what hangs below
        self.indent = 0.0  # where notes start
        self.preferred, self.tallest = 0.0, np.inf  # a table's height
        self.cell_size = np.inf  # of the numbers in cells
        self.legend_below = False
        self.legend_overhang = 0.0  # how far left of the Axes the row's tables start
        self.crowded: set[int] = set()
        self.lost: dict[str, Sequence[int]] = {}

    def size(self, base: float) -> float:
        """One of the style's font sizes, as this figure can afford it."""
        scaled = max(round(base * self.scale * 4) / 4, min(base, MIN_SIZE))
        return base if self.scale == 1 else scaled

    def measurer(self, weight: Any = None) -> TextMeasurer:
        if weight not in self.panel.measurers:
            font = self.panel.font.copy()
            font.set_weight(weight or font.get_weight())
            self.panel.measurers[weight] = TextMeasurer(font)
        return self.panel.measurers[weight]

    def shorten(
        self, names: Sequence[str], size: float, width: float, lines: int, weight: Any = None
    ) -> list[str]:
        """The names within that room. With none for what tells them apart, they are numbered."""
        if (short := self.measurer(weight).shorten(names, size, width, lines)) is not None:
            return short
        self.lose("names")
        numbers = {name: f"#{i + 1}" for i, name in enumerate(dict.fromkeys(names))}
        return [numbers[name] for name in names]

    def say(self, words: Words) -> str:
        return words if isinstance(words, str) else words(self.panel.decimals)

    def reserve(self, side: int, depth: float) -> None:
        self.margins[side] = max(self.margins[side], depth)

    def crowd(self, *ways: int) -> None:
        """Ask for smaller type, or for a figure that is larger across, down or both."""
        self.crowded.update(ways or (ACROSS, DOWN))

    def lose(self, what: str, *ways: int) -> None:
        """Report that something is left out. If smaller type does not help, the user is warned."""
        self.crowd(*ways)
        self.lost[what] = ways or (ACROSS, DOWN)

    def span(self) -> tuple[float, float]:
        """The room's left and right ends, from the Axes' left edge."""
        left = self.panel.room[LEFT] - self.box[LEFT]
        return left, left + self.room_width

    def hang(self, width: float, left: float) -> float:
        """Where a strip below the Axes starts: as near to `left` as the room allows."""
        low, high = self.span()
        left = max(min(left, high - width), low)
        self.reach = min(self.reach[0], left), max(self.reach[1], left + width)
        return left

    def has_grid(self) -> bool:
        axes = (self.ax.xaxis, self.ax.yaxis)
        return any(axis.get_major_ticks(1)[0].gridline.get_visible() for axis in axes)

    def resize(self, text: Text, size: float) -> None:
        """Set the size of a text that we made, unless the user has."""
        self.overrides.offer(text, "fontsize", size)

    def size_of(self, texts: Iterable[Text | None]) -> float:
        """The size that the user gave to all of these texts, or else the usual one."""
        sizes = {self.overrides.edited(text, "fontsize") for text in texts}
        return (len(sizes) == 1 and sizes.pop()) or self.text_size

    def move(self, text: Annotation, offset: Sequence[float]) -> None:
        """Set a text's offset, unless the user has."""
        self.overrides.offer(text, "position", (float(offset[0]), float(offset[1])))

    def is_hidden(self, artist: Artist | None) -> bool:
        """Whether the user hid or removed it."""
        if artist is None:
            return False
        return artist.axes is None or (
            not artist.get_visible() and self.overrides.is_users(artist, "visible", True)
        )

    def show(self, artist: Artist, visible: bool) -> None:
        """Show or hide an artist that we made, unless the user has."""
        if not self.overrides.is_users(artist, "visible", True):
            self.overrides.set(artist, "visible", visible)

    def write(self, text: Text, string: str, size: float) -> None:
        self.overrides.offer(text, "text", string)
        self.resize(text, size)

    def annotate(self, xy: Any, coords: Any, *, role: str, **options: Any) -> Annotation:
        """An empty text at an offset, in points, from `xy`."""
        text = self.ax.annotate(
            "",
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


class LayoutElement:
    """Something on an Axes that depends on the Axes' size."""

    order = 0  # lower first

    def agree(self, peers: Sequence[Self]) -> None:
        """Settle what the figure says only once. `peers` start at its bottom left."""

    def arrange(self, ctx: LayoutContext) -> None:
        """Choose line breaks, and reserve margins. Runs whenever the Axes' box changes."""

    def stack(self, ctx: LayoutContext) -> None:
        """Take a place below the Axes, where all panels of a row have the same floor."""

    def finish(self, ctx: LayoutContext) -> None:
        """Put the artists in place. The Axes' box is now final."""

    def fingerprint(self) -> Any:
        """Whatever else, if it changes, calls for a new fit."""
