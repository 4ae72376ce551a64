"""`styles=`: the user's properties for each role, which is the end of an artist's gid."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.image import AxesImage
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.text import Text

from evalplots._canvas.artists import ArtistProps, read_style
from evalplots._canvas.layout.context import LayoutContext, LayoutElement, Overrides
from evalplots._validation import check_choice, noted

_TEXTS = ("callout", "cell", "legend", "margin", "note", "side", "table", "tile")
_BOXES = ("true", "pred", "found", "hit", "false alarm", "missed", "crowd")
_FILLS = ("band", "edge", "histogram", "partial", "rule", "shared", "stripes", "squares", "diamond")
# What each role's properties are tried out on. The rest are lines.
_PROBES: dict[str, Any] = {
    **dict.fromkeys(_TEXTS, Text),
    **dict.fromkeys((*_BOXES, *_FILLS), partial(PolyCollection, [])),
    **dict.fromkeys(
        ("classes", "intervals", "leader", "outline", "rules"), partial(LineCollection, [])
    ),
    **dict.fromkeys(("areas", "cells", "picture"), partial(AxesImage, None)),  # type: ignore[arg-type]
    "bars": partial(Rectangle, (0, 0), 1, 1),
}
_SHARED = {*_TEXTS, "guide", "strategy", "leader"}  # by all the plots on one Axes


def read_styles(styles: Any, roles: Sequence[str]) -> dict[str, ArtistProps]:
    if not isinstance(styles, Mapping | None):
        raise TypeError(f"styles must map roles to their properties; got {type(styles).__name__}.")
    read = {}
    for role, props in (styles or {}).items():
        check_choice("Each key of styles", role, roles)
        if props is not False and not isinstance(props, Mapping):
            raise TypeError(
                f"styles[{role!r}] must be False, or properties such as {{'color': 'red'}}; got "
                f"{props!r}."
            )
        probe = _PROBES.get(role, partial(Line2D, [], []))()
        with noted(f"This happened for styles[{role!r}]."):
            read[role] = read_style({"visible": False} if props is False else dict(props), probe)
        if role in _BOXES and "color" in read[role]:  # which would fill them too
            read[role]["edgecolor"] = read[role].pop("color")
    return read


class RoleStyles(LayoutElement):
    """Styles each artist once, also those that a later fit makes. They then count as edits."""

    order = 90

    def __init__(self) -> None:
        self.styles: dict[str, ArtistProps] = {}
        self._styled: dict[str, set[Artist]] = {}

    def begin(self, ax: Axes, styles: dict[str, ArtistProps]) -> None:
        """A further plot styles its own artists, and those that all plots share."""
        self.styles = {k: v for k, v in self.styles.items() if k in _SHARED} | styles
        for role in styles:
            self._styled[role] = set() if role in _SHARED else set(artists_of(ax, role))

    def apply(self, ax: Axes, overrides: Overrides) -> None:
        for role, props in self.styles.items():
            for artist in set(artists_of(ax, role)) - self._styled[role]:
                overrides.pin(artist, props)
                self._styled[role].add(artist)

    def hides(self, role: str) -> bool:
        return not self.styles.get(role, {}).get("visible", True)

    def finish(self, ctx: LayoutContext) -> None:
        self.apply(ctx.ax, ctx.overrides)


def artists_of(ax: Axes, role: str) -> Iterator[Artist]:
    if role == "legend" and (legend := ax.get_legend()):
        yield from (text for text in legend.findobj(Text) if text.get_text())
    for owner in (ax, *ax.child_axes):
        yield from (a for a in owner.get_children() if a.get_gid() == f"evalplots:{role}")
