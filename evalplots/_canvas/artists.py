"""The lines, bands and dots that all plots share, and the ranges that they are shown in."""

from typing import Any

import matplotlib as mpl
from matplotlib.artist import Artist
from matplotlib.cbook import normalize_kwargs
from matplotlib.collections import Collection
from matplotlib.colors import same_color
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle

from evalplots._canvas.state import AxesState, state_of, states_in
from evalplots._canvas.tickers import PlainFormatter, Unit, number_axis

ArtistProps = dict[str, Any]
DASHES: tuple[Any, ...] = ("-", "--", "-.", ":", (0, (7, 1.5)), (0, (4, 1.2, 1, 1.2, 1, 1.2)))
MARKERS = "osD^vPXh*p"
UNIT_SQUARE = (0, 0, 1, 1)
UNIT = (-0.012, 1.012)  # so that a line along an edge is not half hidden by the frame


def read_style(style: ArtistProps, probe: Artist) -> ArtistProps:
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


def read_line_style(style: ArtistProps) -> ArtistProps:
    return read_style(style, Line2D([], []))


def line_width() -> float:
    return float(mpl.rcParams["lines.linewidth"])


def dot_size() -> float:
    return float(mpl.rcParams["lines.markersize"])


def next_props(state: AxesState, name: str = "", color: Any = None) -> ArtistProps:
    """The colour and dashes of a model or class, which are the same in all panels of a figure."""
    series = [pair for other in states_in(state.ax.figure) for pair in other.series]
    is_repeat = name in dict(state.series)  # as of a second model with no name
    known = None if is_repeat else dict(reversed(series)).get(name)
    taken = list({id(own): own for n, own in series if is_repeat or n != name}.values())
    cycle = mpl.rcParams["axes.prop_cycle"]
    usual = _next_color(state)  # in any case, so that the user's own next line differs
    if known is not None and (color is None or same_color(color, known["color"])):
        props = known
    else:
        spare = (usual, *cycle.by_key().get("color", ()))
        color = min(spare, key=lambda c: _uses(c, taken)) if color is None else color
        # A line cannot be asked for its dash pattern, so that comes from the style.
        dashes = cycle.by_key().get("linestyle")
        turn = len(taken) if dashes else _uses(color, taken) * (known is None)
        props = {"color": color, "linestyle": (dashes or DASHES)[turn % len(dashes or DASHES)]}
    state.series.append((name, props))
    return {**props, "linewidth": line_width()}


def _next_color(state: AxesState) -> Any:
    (probe,) = state.ax.plot([], [], scalex=False, scaley=False)
    probe.remove()
    return probe.get_color()


def _uses(color: Any, series: list[ArtistProps]) -> int:
    return sum(same_color(color, props["color"]) for props in series)


def add_line(state: AxesState, x: Any, y: Any, **props: Any) -> Line2D:
    props.setdefault("gid", "evalplots:curve")
    return state.ax.add_line(Line2D(x, y, **props))


def add_guide(state: AxesState, x: Any, y: Any, **props: Any) -> Line2D:
    """A quiet reference line, behind the curves."""
    quiet = {"color": state.style.blend(0.35), "linewidth": 0.5 * line_width(), "zorder": 1.8}
    return add_line(state, x, y, **quiet | {"linestyle": "-", "gid": "evalplots:guide"} | props)


def add_dots(state: AxesState, x: Any, y: Any, color: Any, **props: Any) -> Line2D:
    dots = {"linestyle": "none", "marker": "o", "markersize": dot_size(), "zorder": 3}
    edge = {"markeredgecolor": state.style.facecolor, "markeredgewidth": 0.1 * dot_size()}
    return add_line(state, x, y, **dots | edge | {"color": color, "gid": "evalplots:dots"} | props)


def add_band(state: AxesState, x: Any, low: Any, high: Any, color: Any, **props: Any) -> Collection:
    faint = {"facecolor": color, "alpha": 0.18, "linewidth": 0, "gid": "evalplots:band"}
    return state.ax.fill_between(x, low, high, **faint | props)


def add_swatch(state: AxesState, source: Collection | None, **props: Any) -> Artist:
    """A legend's sample of lines or (with a facecolor) of a fill, which follows its `source`.

    It is on the Axes so that the user's ax.legend() finds it.
    """
    swatch: Artist = Line2D([], [], linestyle="-")
    if "facecolor" in props:
        swatch = Rectangle((0, 0), 0, 0, linewidth=0, in_layout=False)
    swatch.set(gid="evalplots:swatch", **props)
    if source is not None:
        state.sources[swatch] = source
    return state.ax.add_artist(swatch)


def first_time(state: AxesState, *what: Any) -> bool:
    """Whether this has yet to be drawn, for what repeated calls share."""
    is_new = what not in state.drawn
    state.drawn.add(what)
    return is_new


def set_axis(
    state: AxesState,
    name: str,
    label: str,
    limits: tuple[float, float],
    *,
    log: bool = False,
    insist: bool = False,
    unit: Unit = None,
) -> None:
    """Label the "x" or "y" axis and show at least these limits, unless the user has done so.

    `insist` is for limits that the user asked for in this call.
    """
    ax, key = state.ax, f"{name}lim"
    axis = getattr(ax, f"{name}axis")
    if not axis.get_label_text():
        axis.set_label_text(label)
    states = filter(None, map(state_of, getattr(ax, f"get_shared_{name}_axes")().get_siblings(ax)))
    is_ours = any(not other.overrides.is_users(other.ax, key, None) for other in states)
    rescaled = log and axis.get_scale() != "log"
    if is_ours and not (insist or rescaled):
        low, high = axis.get_view_interval()
        limits = (min(low, limits[0]), max(high, limits[1]))
    fits = limits[0] > 0 or axis.get_scale() != "log"
    if insist or rescaled or (fits and (is_ours or getattr(ax, f"get_autoscale{name}_on")())):
        getattr(ax, f"set_{key}")(limits)
        if not insist:
            state.overrides.set(ax, key, limits)
    if first_time(state, "ticks", name) or rescaled:
        number_axis(axis, PlainFormatter(not log, state.number_format, unit), log=log)
