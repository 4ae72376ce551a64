"""A legend's looks and place: from `legend=`, from the style, and from the one that it replaces."""

from numbers import Real
from typing import Any

import numpy as np
from matplotlib import rcParams, rcParamsDefault
from matplotlib.collections import Collection
from matplotlib.colors import to_rgba, to_rgba_array
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.text import Text
from matplotlib.transforms import IdentityTransform

from evalplots._canvas.layout.context import Overrides
from evalplots._typing import LegendPlace
from evalplots._validation import check_choice

_LINE = ("color", "linewidth", "linestyle", "alpha", "marker", "markerfacecolor")


def read_legend(legend: Any) -> LegendPlace:
    if isinstance(legend, bool | np.bool_):
        return bool(legend)
    if isinstance(legend, tuple | list) and [isinstance(x, Real) for x in legend] == [True, True]:
        return legend[0], legend[1]
    check_choice("legend, if not True or False,", legend, ("below", *Legend.codes))
    return legend == "best" or str(legend)


def from_rc(*names: str) -> dict[str, Any]:
    """Those of the legend's settings in which the style departs from matplotlib's defaults."""
    keys: dict[str, Any] = {name: f"legend.{name}" for name in names}
    return {
        name: rcParams[key] for name, key in keys.items() if rcParams[key] != rcParamsDefault[key]
    }


def usual_frame() -> dict[str, Any]:
    """None that can be seen, unless the style asks for one."""
    if rcParams["legend.frameon"] and from_rc("edgecolor", "facecolor", "framealpha", "shadow"):
        return {}
    return {"frameon": True, "edgecolor": "none", "facecolor": "none", "shadow": False}


def look_of(artist: Any) -> dict[str, Any]:
    """What a swatch shows of an artist."""
    if isinstance(artist, Line2D):
        return {name: str(getattr(artist, f"get_{name}")()) for name in _LINE}
    if isinstance(artist, Patch | Collection):
        return {"face": str(artist.get_facecolor()), "edge": str(artist.get_edgecolor())}
    return {}


def follow(swatch: Any, source: Any, overrides: Overrides) -> None:
    """Give a swatch the present looks of what it stands for."""
    if isinstance(swatch, Line2D) and isinstance(source, Line2D):
        for name in _LINE:
            overrides.offer(swatch, name, getattr(source, f"get_{name}")())
    elif isinstance(swatch, Line2D) and isinstance(source, Collection):
        overrides.offer(swatch, "color", tuple(to_rgba_array(source.get_edgecolor())[0].tolist()))
    elif isinstance(swatch, Patch) and isinstance(source, Patch | Collection):
        swatch.set_alpha(source.get_alpha())
        for color in np.reshape(source.get_facecolor(), (-1, 4))[:1]:
            overrides.offer(swatch, "facecolor", tuple(color.tolist()))


def copy_looks(old: Legend, new: Legend, overrides: Overrides) -> None:
    frame = old.get_frame()
    new.set_frame_on(old.get_frame_on())
    new.get_frame().set(
        alpha=frame.get_alpha(),
        facecolor=overrides.original(frame, "facecolor"),
        edgecolor=frame.get_edgecolor(),
        linewidth=frame.get_linewidth(),
    )
    copy_font(old.get_title(), new.get_title(), overrides)


def copy_font(old: Text, new: Text, overrides: Overrides) -> None:
    new.set(color=old.get_color(), weight=old.get_fontweight(), style=old.get_fontstyle())
    if size := overrides.edited(old, "fontsize"):
        overrides.pin(new, {"fontsize": size})


def line_look(handle: Any) -> Any:
    is_line = isinstance(handle, Line2D)
    return is_line and (to_rgba(handle.get_color()), handle.get_linestyle(), handle.get_marker())


def is_at_best(legend: Legend) -> bool:
    """Whether the user left its place open. There is no getter, but such a legend avoids data."""
    ax: Any = legend.axes
    before = legend.get_window_extent()
    x, y = np.tile(before.get_points().mean(axis=0), (20_000, 1)).T
    obstacle = ax.add_artist(Line2D(x, y, transform=IdentityTransform()))
    after = legend.get_window_extent()
    obstacle.remove()
    return not np.allclose(before.p0, after.p0)


def place_of(legend: Legend) -> dict[str, Any]:
    """The arguments that put a new legend where this one is. It has no getter for `loc`."""
    anchor = legend.get_bbox_to_anchor()
    own = legend.get_window_extent().get_points()
    marks = np.array([0, 0.5, 1])[:, None]
    apart = np.abs(own[0] + marks * (own[1] - own[0]) - anchor.p0 - marks * anchor.size)
    x, y = apart.argmin(axis=0)
    loc = f"{('lower', 'center', 'upper')[y]} {('left', 'center', 'right')[x]}"
    assert legend.axes is not None
    return {
        "loc": loc.replace("center center", "center"),
        "bbox_to_anchor": anchor.transformed(legend.axes.transAxes.inverted()).bounds,
        "size": legend.prop.get_size(),
    }
