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

_LINE_PROPERTIES = ("color", "linewidth", "linestyle", "alpha", "marker", "markerfacecolor")
_OBSTACLE_POINTS = 20_000  # enough to outweigh the data that a legend would cover elsewhere


def read_legend(legend: Any) -> LegendPlace:
    """Check a plot's `legend=`, and return it as a bool, a pair (x, y) or the name of a place."""
    if isinstance(legend, bool | np.bool_):
        return bool(legend)
    is_pair = isinstance(legend, tuple | list) and len(legend) == 2
    if is_pair and all(isinstance(coordinate, Real) for coordinate in legend):
        return legend[0], legend[1]
    check_choice("legend, if not True or False,", legend, ("below", *Legend.codes))
    if legend == "best":
        return True
    return str(legend)


def from_rc(*names: str) -> dict[str, Any]:
    """Those of the named `legend.*` rcParams that differ from matplotlib's defaults, by name."""
    changed = {}
    for name in names:
        key: Any = f"legend.{name}"
        if rcParams[key] != rcParamsDefault[key]:
            changed[name] = rcParams[key]
    return changed


def usual_frame() -> dict[str, Any]:
    """The arguments of `ax.legend` for an invisible frame; none if the rcParams style the frame."""
    if rcParams["legend.frameon"] and from_rc("edgecolor", "facecolor", "framealpha", "shadow"):
        return {}
    return {"frameon": True, "edgecolor": "none", "facecolor": "none", "shadow": False}


def look_of(artist: Any) -> dict[str, Any]:
    """The properties of an artist that its swatch shows, as strings that can be compared."""
    if isinstance(artist, Line2D):
        return {name: str(getattr(artist, f"get_{name}")()) for name in _LINE_PROPERTIES}
    if isinstance(artist, Patch | Collection):
        return {"face": str(artist.get_facecolor()), "edge": str(artist.get_edgecolor())}
    return {}


def follow(swatch: Any, source: Any, overrides: Overrides) -> None:
    """Give a swatch the present looks of what it stands for."""
    if isinstance(swatch, Line2D) and isinstance(source, Line2D):
        for name in _LINE_PROPERTIES:
            overrides.offer(swatch, name, getattr(source, f"get_{name}")())
    elif isinstance(swatch, Line2D) and isinstance(source, Collection):
        edge_colors = to_rgba_array(source.get_edgecolor())
        overrides.offer(swatch, "color", tuple(edge_colors[0].tolist()))
    elif isinstance(swatch, Patch) and isinstance(source, Patch | Collection):
        swatch.set_alpha(source.get_alpha())
        face_colors = np.reshape(source.get_facecolor(), (-1, 4))
        if len(face_colors):
            overrides.offer(swatch, "facecolor", tuple(face_colors[0].tolist()))


def copy_looks(old: Legend, new: Legend, overrides: Overrides) -> None:
    """Give a new legend the frame, and the title's font, of the one that it replaces."""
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
    """Give a new text the colour, weight and style of an old one, and its size if the user's."""
    new.set(color=old.get_color(), weight=old.get_fontweight(), style=old.get_fontstyle())
    if size := overrides.edited(old, "fontsize"):
        overrides.pin(new, {"fontsize": size})


def line_look(handle: Any) -> tuple[Any, ...] | None:
    """The colour, line style and marker that tell a line from others; None if it is no line."""
    if not isinstance(handle, Line2D):
        return None
    return to_rgba(handle.get_color()), handle.get_linestyle(), handle.get_marker()


def is_at_best(legend: Legend) -> bool:
    """Whether the legend has `loc="best"`, so that the user left its place open.

    There is no getter for `loc`. But such a legend avoids data, so we put some under it and see
    whether it moves.
    """
    ax: Any = legend.axes
    before = legend.get_window_extent()
    centre = before.get_points().mean(axis=0)
    x, y = np.tile(centre, (_OBSTACLE_POINTS, 1)).T
    obstacle = ax.add_artist(Line2D(x, y, transform=IdentityTransform()))
    after = legend.get_window_extent()
    obstacle.remove()
    return not np.allclose(before.p0, after.p0)


def place_of(legend: Legend) -> dict[str, Any]:
    """The arguments that put a new legend where this one is, and its font "size".

    There is no getter for `loc`, so we find the edges at which the legend is nearest its anchor.
    """
    anchor = legend.get_bbox_to_anchor()
    lower_left, upper_right = legend.get_window_extent().get_points()
    fractions = np.array([0, 0.5, 1])[:, None]  # the start, middle and end of each direction
    on_legend = lower_left + fractions * (upper_right - lower_left)
    distances = np.abs(on_legend - anchor.p0 - fractions * anchor.size)
    nearest_x, nearest_y = distances.argmin(axis=0)
    horizontal = ("left", "center", "right")[nearest_x]
    vertical = ("lower", "center", "upper")[nearest_y]
    assert legend.axes is not None
    return {
        "loc": f"{vertical} {horizontal}".replace("center center", "center"),
        "bbox_to_anchor": anchor.transformed(legend.axes.transAxes.inverted()).bounds,
        "size": legend.prop.get_size(),
    }
