"""What a layout element is told when it is asked to fit itself, and what it reports."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.text import Annotation, Text

from evalplots._canvas.layout.occupancy import OccupancyGrid
from evalplots._canvas.layout.slots import LEFT, size_of
from evalplots._canvas.text import MIN_SIZE, TextMeasurer
from evalplots._canvas.theme import Style
from evalplots._typing import Array

ACROSS, DOWN = 0, 1
# A string, or a number that is told how many decimals each metric has in the figure.
Words = str | Callable[[Mapping[str, int]], str]


def _get(artist: Any, name: str) -> Any:
    """Read an artist's property, with an array as a list so that `==` compares it whole."""
    value = getattr(artist, f"get_{name}")()
    return value.tolist() if isinstance(value, np.ndarray) else value


class _Change(NamedTuple):
    """What the layout did to one property of an artist."""

    original: Any  # the value before
    ours: Any  # the value that we left


_PINNED = _Change(original=None, ours="pinned")  # which differs from any real value


class Overrides:
    """A record of the properties that the layout set, to tell its changes from the user's.

    A value that differs from the one we left was set by the user.
    """

    def __init__(self) -> None:
        self._changes: dict[Artist, dict[str, _Change]] = {}
        self.slid: dict[Text, float] = {}  # where we put each heading, along its axis

    def is_users(self, artist: Any, name: str, default: Any) -> bool:
        """Whether a property differs from the value we gave it, or else from `default`."""
        change = self._changes.get(artist, {}).get(name)
        expected = default if change is None else change.ours
        return bool(_get(artist, name) != expected)

    def original(self, artist: Any, name: str) -> Any:
        """A property's value before we changed it; the present one if the user has set it since."""
        current = _get(artist, name)
        change = self._changes.get(artist, {}).get(name)
        if change is not None and current == change.ours:
            return change.original
        return current

    def set(self, artist: Any, name: str, value: Any) -> None:
        """Set a property, and record that the new value is ours."""
        original = self.original(artist, name)
        if _get(artist, name) != value:
            getattr(artist, f"set_{name}")(value)
        self._changes.setdefault(artist, {})[name] = _Change(original, _get(artist, name))

    def offer(self, artist: Any, name: str, value: Any) -> None:
        """Set a property, unless the user has changed it since we first did."""
        if not self.is_users(artist, name, _get(artist, name)):
            self.set(artist, name, value)

    def pin(self, artist: Artist, props: Mapping[str, Any]) -> None:
        """Set properties for the user, which are then theirs even if they equal ours."""
        artist.set(**props)
        self._changes.setdefault(artist, {}).update(dict.fromkeys(props, _PINNED))

    def edited(self, artist: Any, name: str) -> Any:
        """The value that the user gave a property after we had set it; else None."""
        if artist is None or name not in self._changes.get(artist, ()):
            return None
        return _get(artist, name) if self.is_users(artist, name, None) else None

    def is_edited(self, artist: Artist) -> bool:
        """Whether the user has changed any property of this artist that we had set."""
        return any(self.is_users(artist, name, None) for name in self._changes.get(artist, ()))

    def forget(self, artist: Artist) -> None:
        """Drop the record of an artist, as when it is removed."""
        self._changes.pop(artist, None)


@dataclass(eq=False)
class Panel:
    """What holds for an Axes through all attempts at one layout."""

    ax: Axes
    style: Style
    overrides: Overrides
    font: FontProperties
    tr: Callable[..., str]  # translates the words that elements write
    room: Array  # what the Axes may fill, with all its text
    decimals: Mapping[str, int]  # for each metric, throughout the figure
    letter: str  # such as "a"; empty if the panel has none
    is_alone: bool  # whether it is the figure's only panel
    is_draft: bool  # with no renderer, so that the user's own text cannot be measured
    spilled: list[str] = field(default_factory=list)  # labels that found no place, as notes
    occupancy: OccupancyGrid | None = None
    measurers: dict[Any, TextMeasurer] = field(default_factory=dict)


class LayoutContext:
    """One attempt at a panel's layout. Lengths are in points, whatever the dpi."""

    def __init__(self, panel: Panel, box: Array, scale: float) -> None:
        """`box` is where the Axes is in this attempt, and `scale` multiplies the font sizes."""
        self.panel = panel
        self.box = box
        self.scale = scale
        self.ax = panel.ax
        self.style = panel.style
        self.overrides = panel.overrides
        self.width, self.height = map(float, size_of(box))
        self.room_width, self.room_height = map(float, size_of(panel.room))
        self.tick_size = self.size(self.style.tick_size)
        self.text_size = self.size(self.style.legend_size)  # of legends, tables, labels and notes
        self.weight = max(self.text_size / self.style.legend_size, 0.3) ** 0.8  # of lines and dots
        self.is_least = self.text_size <= MIN_SIZE  # whether the type can shrink no further

        # The elements report the rest.
        self.margins = np.zeros(4)  # how far text reaches past each side
        # The left and right ends of titles and of what hangs below, from the Axes' left edge.
        self.reach: tuple[float, float] = (0, self.width)
        self.indent = 0.0  # where notes start
        self.preferred = 0.0  # the height that a table would like
        self.tallest = np.inf  # the most height that a table can use
        self.body_width = self.width  # with any plots beside it, over which a title is centred
        self.headroom = 0.0  # the top of the Axes that holds only names, and no data
        self.children_height = 0.0  # of the plots that are stacked under the Axes
        self.earlier_children_height = 0.0  # the same in the pass before
        self.height_share = 1.0  # of any height that the panel gains, which goes to the Axes itself
        self.cell_size = np.inf  # the font size of the numbers in cells
        self.legend_below = False
        self.legend_overhang = 0.0  # how far left of the Axes the row's tables start
        self.crowded: set[int] = set()  # the directions, ACROSS or DOWN, that need more room
        self.lost: dict[
            str, Sequence[int]
        ] = {}  # what is left out, and which directions would help

    def size(self, base: float) -> float:
        """One of the style's font sizes at this attempt's scale, but not shrunk below MIN_SIZE."""
        if self.scale == 1:
            return base
        scaled = round(base * self.scale * 4) / 4  # to a quarter of a point
        return max(scaled, min(base, MIN_SIZE))

    def measurer(self, weight: Any = None) -> TextMeasurer:
        """The measurer for the panel's font, in this weight or else the font's own."""
        if weight not in self.panel.measurers:
            font = self.panel.font.copy()
            font.set_weight(weight or font.get_weight())
            self.panel.measurers[weight] = TextMeasurer(font)
        return self.panel.measurers[weight]

    def shorten(
        self, names: Sequence[str], size: float, width: float, lines: int, weight: Any = None
    ) -> list[str]:
        """Fit names into `width` and `lines`. If they cannot be kept different, number them."""
        short = self.measurer(weight).shorten(names, size, width, lines)
        if short is not None:
            return short
        self.lose("names")
        numbers = {name: f"#{i + 1}" for i, name in enumerate(dict.fromkeys(names))}
        return [numbers[name] for name in names]

    def say(self, words: Words) -> str:
        """The string for `words`, with any number in the decimals that the whole figure uses."""
        return words if isinstance(words, str) else words(self.panel.decimals)

    def reserve(self, side: int, depth: float) -> None:
        """Make the margin on one side (LEFT, BOTTOM, RIGHT or TOP) at least `depth` points."""
        self.margins[side] = max(self.margins[side], depth)

    def crowd(self, *directions: int) -> None:
        """Ask for smaller type, or for more room ACROSS, DOWN or (by default) both."""
        self.crowded.update(directions or (ACROSS, DOWN))

    def lose(self, what: str, *directions: int) -> None:
        """Report that `what` is left out for lack of room ACROSS, DOWN or (by default) both.

        If smaller type does not help, the user is warned.
        """
        self.crowd(*directions)
        self.lost[what] = directions or (ACROSS, DOWN)

    def span(self) -> tuple[float, float]:
        """The room's left and right ends, from the Axes' left edge."""
        left = self.panel.room[LEFT] - self.box[LEFT]
        return left, left + self.room_width

    def hang(self, width: float, left: float) -> float:
        """Place a strip below the Axes, as near to `left` as the room allows; return its start."""
        low, high = self.span()
        left = max(min(left, high - width), low)
        self.reach = min(self.reach[0], left), max(self.reach[1], left + width)
        return left

    def has_grid(self) -> bool:
        """Whether the Axes shows major grid lines along either axis."""
        axes = (self.ax.xaxis, self.ax.yaxis)
        return any(axis.get_major_ticks(1)[0].gridline.get_visible() for axis in axes)

    def resize(self, text: Text, size: float) -> None:
        """Set the size of a text that we made, unless the user has."""
        self.overrides.offer(text, "fontsize", size)

    def size_of(self, texts: Iterable[Text | None]) -> float:
        """The size that the user gave to all of these texts, or else the usual one."""
        sizes = {self.overrides.edited(text, "fontsize") for text in texts}
        common_size = sizes.pop() if len(sizes) == 1 else None
        return common_size or self.text_size

    def move(self, text: Annotation, offset: Sequence[float]) -> None:
        """Set a text's offset, unless the user has."""
        self.overrides.offer(text, "position", (float(offset[0]), float(offset[1])))

    def is_hidden(self, artist: Artist | None) -> bool:
        """Whether the user hid or removed an artist that we made."""
        if artist is None:
            return False
        if artist.axes is None:
            return True
        return not artist.get_visible() and self.overrides.is_users(artist, "visible", True)

    def show(self, artist: Artist, visible: bool) -> None:
        """Show or hide an artist that we made, unless the user has."""
        if not self.overrides.is_users(artist, "visible", True):
            self.overrides.set(artist, "visible", visible)

    def write(self, text: Text, string: str, size: float) -> None:
        """Set the string and the size of a text that we made, each unless the user has."""
        self.overrides.offer(text, "text", string)
        self.resize(text, size)

    def annotate(
        self, xy: Any, coords: Any, *, role: str, on: Axes | None = None, **options: Any
    ) -> Annotation:
        """Add an empty text whose position is an offset, in points, from `xy` in `coords`.

        `role` is the name by which `styles=` finds it, and `on` is a child Axes to put it on.
        """
        text = (on or self.ax).annotate(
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
        """Settle what the figure shows only once, such as a legend that panels share.

        `peers` are the figure's elements of this class, starting from its bottom left.
        """

    def arrange(self, ctx: LayoutContext) -> None:
        """Choose line breaks, and reserve margins. Runs whenever the Axes' box changes."""

    def stack(self, ctx: LayoutContext) -> None:
        """Take a place below the Axes, where all panels of a row have the same floor."""

    def finish(self, ctx: LayoutContext) -> None:
        """Put the artists in place. The Axes' box is now final."""

    def fingerprint(self) -> Any:
        """Any state of this element that, if it changes, calls for a new layout."""
