"""The user's style as it was when the plot was made, and colours that suit it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Colormap, to_rgb, to_rgba, to_rgba_array
from matplotlib.font_manager import FontProperties, findfont, font_family_aliases, get_font

from evalplots._typing import Array

Rgb = tuple[float, float, float]


def points(size: Any) -> float:
    """A size such as "large", in points."""
    return FontProperties(size=size).get_size_in_points()


@dataclass(frozen=True)
class Style:
    """The fonts, colours and text sizes (in points) that held when a plot was made.

    Artists made at draw time use this, since a style context may have ended by then.
    """

    font: FontProperties
    family: list[str]  # the font's, with any generic name as the style resolved it
    text_color: Rgb
    facecolor: Rgb  # the colour behind the data
    title_size: float
    label_size: float
    tick_size: float
    legend_size: float

    @property
    def is_current(self) -> bool:
        """Whether a generic family, such as "serif", still stands for the same face."""
        return _resolved(self.font) == self.family

    @cached_property
    def quiet(self) -> Rgb:
        """The colour of headers and notes."""
        return self.readable(self.blend(0.6), 5)

    def readable(self, color: Any, ratio: float) -> Rgb:
        """A colour, made just dark or light enough to have this contrast with the background."""
        opaque = over([color], self.facecolor)[0]
        black_or_white = to_rgb(str(readable_on(self.facecolor)))
        mixes = np.linspace(opaque, black_or_white, 41)
        is_readable = contrast(mixes, self.facecolor) >= ratio
        is_readable[-1] = True  # nothing has more contrast
        return to_rgb(tuple(mixes[is_readable][0]))

    def blend(self, strength: float, color: Any = None) -> Rgb:
        """A tint between the background (0) and a colour (1), by default the text's."""
        full = to_rgb(self.text_color if color is None else color)
        return to_rgb(tuple(strength * np.array(full) + (1 - strength) * np.array(self.facecolor)))


def _resolved(font: FontProperties) -> list[str]:
    """The font's families, with a generic first one such as "serif" replaced by its face."""
    first, *rest = font.get_family()
    if first in font_family_aliases:
        first = get_font(findfont(font)).family_name
    return [first, *rest]


def current_style(ax: Axes) -> Style:
    """Record the style from the current rcParams and the colour that shows behind the Axes."""
    rc = mpl.rcParams
    facecolor: Any = (1, 1, 1)
    for patch in (ax.figure.figure.patch, ax.figure.patch, ax.patch):
        if patch.get_visible():
            facecolor = over([patch.get_facecolor()], facecolor)[0]
    return Style(
        font=FontProperties(),
        family=_resolved(FontProperties()),
        text_color=to_rgb(rc["text.color"]),
        facecolor=to_rgb(facecolor),
        title_size=points(rc["axes.titlesize"]),
        label_size=points(rc["axes.labelsize"]),
        tick_size=points(rc["xtick.labelsize"]),
        legend_size=points(rc["legend.fontsize"]),
    )


def over(colors: Any, background: Rgb) -> Array:
    """What colours look like on a background, as RGB."""
    rgba = to_rgba_array(colors)
    return np.asarray(rgba[:, :3] * rgba[:, 3:] + np.array(background) * (1 - rgba[:, 3:]))


def luminance(rgb: Any) -> Array:
    """Relative luminance, as WCAG 2 defines it."""
    rgb = np.asarray(rgb, float)
    linear = np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
    return np.asarray(linear @ (0.2126, 0.7152, 0.0722))


def contrast(one: Any, other: Any) -> Array:
    """The contrast ratio of two RGB colours, from 1 to 21, as WCAG 2 defines it."""
    ratio = (luminance(one) + 0.05) / (luminance(other) + 0.05)
    return np.asarray(np.maximum(ratio, 1 / ratio))


def readable_on(rgb: Any) -> Array:
    """Black or white, whichever has more contrast. That is never under 4.5 to 1."""
    return np.where((luminance(rgb) + 0.05) ** 2 > 1.05 * 0.05, "black", "white")


def read_cmap(cmap: Any) -> Colormap:
    """The colour map for `cmap=`, which may be a name of matplotlib's or a palette of seaborn's."""
    if isinstance(cmap, Colormap):
        return cmap
    if not isinstance(cmap, str):
        raise TypeError(f"cmap must be a colour map or its name; got {type(cmap).__name__}.")
    if cmap in mpl.colormaps:
        return mpl.colormaps[cmap]
    import seaborn

    try:
        palette = seaborn.color_palette(cmap, as_cmap=True)
    except (ValueError, KeyError):
        raise ValueError(f"cmap={cmap!r} is no colour map of matplotlib or seaborn.") from None
    if isinstance(palette, Colormap):
        return palette
    return mpl.colors.ListedColormap(palette)


def read_palette(palette: Any, names: list[str]) -> list[Any]:
    """A colour for each name; None where the Axes' own cycle decides."""
    if palette is None:
        return [None] * len(names)
    if isinstance(palette, dict):
        colors = {str(name): to_rgba(color) for name, color in palette.items()}
        if absent := [name for name in names if name not in colors]:
            raise ValueError(f"palette has no colour for {absent[0]!r}.")
        return [colors[name] for name in names]
    import seaborn

    return list(seaborn.color_palette(palette, len(names)))
