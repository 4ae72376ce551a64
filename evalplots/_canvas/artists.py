"""The lines, bands and dots that all plots share, and the ranges that they are shown in."""

from typing import Any

import matplotlib as mpl
from matplotlib.artist import Artist
from matplotlib.cbook import normalize_kwargs
from matplotlib.colors import same_color
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle

from evalplots._canvas.layout.occupancy import GUIDE_GID
from evalplots._canvas.state import Stage, stage_of
from evalplots._canvas.tickers import number_axis

Look = dict[str, Any]
DASHES: tuple[Any, ...] = ("-", "--", "-.", ":", (0, (7, 1.5)), (0, (4, 1.2, 1, 1.2, 1, 1.2)))
MARKERS = "osD^vPXh*p"
UNIT_SQUARE = (0, 0, 1, 1)
UNIT = (-0.012, 1.012)  # so that a line along an edge is not half hidden by the frame


def read_style(style: Look, probe: Artist) -> Look:
    """The user's extra keywords under their full names, tried out on an artist of no figure."""
    style = normalize_kwargs(style, type(probe))
    for name, value in style.items():
        if not hasattr(probe, f"set_{name}"):
            raise TypeError(
                f"{name}= is neither an option of this plot nor a property of matplotlib's "
                f"{type(probe).__name__}."
            )
        probe.set(**{name: value})
    return style


def read_line_style(style: Look) -> Look:
    return read_style(style, Line2D([], []))


def line_width(stage: Stage) -> float:
    return float(mpl.rcParams["lines.linewidth"] * max(stage.scale, 0.5))


def dot_size(stage: Stage) -> float:
    return float(mpl.rcParams["lines.markersize"] * max(stage.scale, 0.45))


def next_look(stage: Stage, color: Any = None) -> Look:
    """The next colour and dashes of the Axes' cycle. A colour that comes again changes dashes."""
    (probe,) = stage.ax.plot([], [], scalex=False, scaley=False)
    probe.remove()
    color = probe.get_color() if color is None else color
    look = {"color": color, "linewidth": line_width(stage), "linestyle": "-"}
    if dashes := mpl.rcParams["axes.prop_cycle"].by_key().get("linestyle"):
        # A line cannot be asked for its dash pattern, so that comes from the style.
        look["linestyle"] = dashes[len(stage.colors) % len(dashes)]
    elif repeats := sum(same_color(color, used) for used in stage.colors):
        look["linestyle"] = DASHES[repeats % len(DASHES)]
    stage.colors.append(color)
    return look


def add_line(stage: Stage, x: Any, y: Any, **look: Any) -> Line2D:
    look.setdefault("gid", "evalplots:curve")
    return stage.ax.add_line(Line2D(x, y, **look))


def add_guide(stage: Stage, x: Any, y: Any, **look: Any) -> Line2D:
    """A quiet reference line, which text may cover."""
    quiet = {"color": stage.style.blend(0.5), "linewidth": 0.55 * line_width(stage), "zorder": 1.8}
    return add_line(stage, x, y, **quiet | {"linestyle": (0, (4, 3)), "gid": GUIDE_GID} | look)


def add_dots(stage: Stage, x: Any, y: Any, color: Any, **look: Any) -> Line2D:
    dots = {"linestyle": "none", "marker": "o", "markersize": dot_size(stage), "zorder": 3}
    edge = {"markeredgecolor": stage.style.paper, "markeredgewidth": 0.1 * dot_size(stage)}
    return add_line(stage, x, y, **dots | edge | {"color": color, "gid": "evalplots:dots"} | look)


def add_band(stage: Stage, x: Any, low: Any, high: Any, color: Any, **look: Any) -> Artist:
    faint = {"facecolor": color, "alpha": 0.18, "linewidth": 0, "gid": "evalplots:band"}
    return stage.ax.fill_between(x, low, high, **faint | look)


def add_swatch(stage: Stage, **look: Any) -> Artist:
    """A legend's sample of a fill. It is on the Axes so that the user's ax.legend() finds it."""
    swatch = Rectangle((0, 0), 0, 0, linewidth=0, in_layout=False, gid="evalplots:swatch", **look)
    return stage.ax.add_artist(swatch)


def first_time(stage: Stage, *what: Any) -> bool:
    """Whether this has yet to be drawn, for what repeated calls share."""
    is_new = what not in stage.drawn
    stage.drawn.add(what)
    return is_new


def set_axis(
    stage: Stage,
    name: str,
    label: str,
    limits: tuple[float, float],
    *,
    log: bool = False,
    insist: bool = False,
) -> None:
    """Label the "x" or "y" axis and show at least these limits, unless the user has done so.

    `insist` is for limits that the user asked for in this call.
    """
    ax, key = stage.ax, f"{name}lim"
    axis = getattr(ax, f"{name}axis")
    if not axis.get_label_text():
        axis.set_label_text(label)
    stages = filter(None, map(stage_of, getattr(ax, f"get_shared_{name}_axes")().get_siblings(ax)))
    is_ours = any(not other.memory.is_users(other.ax, key, None) for other in stages)
    rescaled = log and axis.get_scale() != "log"
    if is_ours and not (insist or rescaled):
        low, high = axis.get_view_interval()
        limits = (min(low, limits[0]), max(high, limits[1]))
    fits = limits[0] > 0 or axis.get_scale() != "log"
    if insist or rescaled or (fits and (is_ours or getattr(ax, f"get_autoscale{name}_on")())):
        getattr(ax, f"set_{key}")(limits)
        if not insist:
            stage.memory.set(ax, key, limits)
    if first_time(stage, "ticks", name) or rescaled:
        number_axis(axis, log=log)
