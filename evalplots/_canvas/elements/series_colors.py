"""When a curve is recoloured, its band, dot and label follow."""

from collections.abc import Sequence
from typing import Any, Self

from matplotlib.colors import to_hex, to_rgba_array
from matplotlib.lines import Line2D

from evalplots._canvas.elements.callouts import Callouts
from evalplots._canvas.elements.roles import artists_of
from evalplots._canvas.layout.context import LayoutElement
from evalplots._canvas.state import AxesState

# The property that has the curve's colour, for each role that takes it.
_FOLLOWERS = {
    "band": "facecolor",
    "partial": "facecolor",
    "histogram": "facecolor",
    "threshold": "color",
    "fold": "color",
    "intervals": "color",
}


class SeriesColors(LayoutElement):
    """Notices when the user recolours a curve, and recolours whatever had its old colour."""

    def __init__(self, state: AxesState) -> None:
        self.state = state
        self._colors: dict[Line2D, str] = {}

    def fingerprint(self) -> list[str]:
        return [str(line.get_color()) for line in self._colors]

    def agree(self, peers: Sequence[Self] = ()) -> None:
        curves: list[Any] = list(artists_of(self.state.ax, "curve"))
        old_colors = self._colors
        self._colors = {line: to_hex(line.get_color()) for line in curves}
        for line, old in old_colors.items():
            # While some curve has the old colour, what has that colour may belong to it.
            if line in self._colors and old not in self._colors.values():
                self._recolor(old, self._colors[line])

    def _recolor(self, old: str, new: str) -> None:
        """Give the `new` colour to the bands, dots and callouts that have the `old`, in hex."""
        for role, name in _FOLLOWERS.items():
            for artist in artists_of(self.state.ax, role):
                colors = to_rgba_array(getattr(artist, f"get_{name}")())
                if [to_hex(color) for color in colors] == [old]:
                    artist.set(**{name: new})
        for callout in self.state.element(Callouts).items:
            if callout.color is not None and to_hex(callout.color) == old:
                callout.color = new
