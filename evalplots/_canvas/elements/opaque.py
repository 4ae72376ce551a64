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
    """Makes our translucent artists opaque for PostScript, and restores them at the next layout."""

    order = 100

    def __init__(self) -> None:
        self._to_restore: list[tuple[Artist, dict[str, Any]]] = []

    def arrange(self, ctx: LayoutContext) -> None:
        while self._to_restore:
            artist, properties = self._to_restore.pop()
            artist.set(**properties)

    def finish(self, ctx: LayoutContext) -> None:
        ax = ctx.ax
        if ax.figure.canvas.get_default_filetype() != "ps":  # savefig swaps in the format's canvas
            return
        ours = [
            child for child in ax.get_children() if str(child.get_gid()).startswith("evalplots")
        ]
        text_backgrounds = [text.get_bbox_patch() for text in ours if isinstance(text, Text)]
        legend = ax.get_legend()
        swatches = [] if legend is None else legend.legend_handles
        for artist in (*ours, *text_backgrounds, *swatches):
            if not isinstance(artist, Line2D | Patch | Collection):
                continue
            if artist.get_alpha() not in (None, 1):
                self._make_opaque(ctx, artist)

    def _make_opaque(self, ctx: LayoutContext, artist: Any) -> None:
        """Replace an artist's translucent colour with the one that it shows over the background."""
        if isinstance(artist, Line2D):
            name = "color"
        elif len(artist.get_facecolor()) > 0:
            name = "facecolor"
        else:
            name = "edgecolor"
        color = getattr(artist, f"get_{name}")()
        alpha = artist.get_alpha()
        self._to_restore.append((artist, {name: color, "alpha": alpha}))

        artist.set_alpha(None)
        if name == "facecolor" and isinstance(artist, Collection) and ctx.ax.images:
            artist.set_facecolor("none")  # a solid fill would hide the picture
        else:
            mixed = over([to_rgba(color, alpha)], ctx.style.facecolor)[0]
            artist.set(**{name: tuple(mixed)})
