"""PostScript has no transparency, so for EPS our faint colours are mixed with the paper's."""

from typing import Any

from matplotlib.artist import Artist
from matplotlib.collections import Collection
from matplotlib.colors import to_rgba
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.text import Text

from evalplots._canvas.layout.context import LayoutContext, LayoutElement
from evalplots._canvas.theme import over


class Opaque(LayoutElement):
    order = 100

    def __init__(self) -> None:
        self._before: list[tuple[Artist, dict[str, Any]]] = []

    def arrange(self, ctx: LayoutContext) -> None:
        while self._before:
            artist, properties = self._before.pop()
            artist.set(**properties)

    def finish(self, ctx: LayoutContext) -> None:
        ax = ctx.ax
        if ax.figure.canvas.get_default_filetype() != "ps":  # savefig swaps in the format's canvas
            return
        ours = [
            child for child in ax.get_children() if str(child.get_gid()).startswith("evalplots")
        ]
        patches = [text.get_bbox_patch() for text in ours if isinstance(text, Text)]
        handles = legend.legend_handles if (legend := ax.get_legend()) else []
        for artist in (*ours, *patches, *handles):
            if isinstance(artist, Line2D | Patch | Collection) and artist.get_alpha() not in (
                None,
                1,
            ):
                self._mix(ctx, artist)

    def _mix(self, ctx: LayoutContext, artist: Any) -> None:
        filled = not isinstance(artist, Line2D) and len(artist.get_facecolor()) > 0
        key = "color" if isinstance(artist, Line2D) else "facecolor" if filled else "edgecolor"
        color, alpha = getattr(artist, f"get_{key}")(), artist.get_alpha()
        self._before.append((artist, {key: color, "alpha": alpha}))
        artist.set_alpha(None)
        if filled and isinstance(artist, Collection) and ctx.ax.images:
            artist.set_facecolor("none")  # a solid fill would hide the picture
        else:
            artist.set(**{key: tuple(over([to_rgba(color, alpha)], ctx.style.facecolor)[0])})
