"""The lines, bands and dots that all plots share, and the ranges that they are shown in."""

import itertools
from typing import Any

import matplotlib as mpl
from matplotlib.artist import Artist
from matplotlib.axes import Axes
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
    """Check the user's extra keywords, and return them under their full names.

    They are tried out on `probe`, an artist of no figure, so that a mistake leaves no trace.
    """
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
    """Check that the user's extra keywords suit a line, and return them under their full names."""
    return read_style(style, Line2D([], []))


def line_width() -> float:
    """The width of a line in the current style, in points."""
    return float(mpl.rcParams["lines.linewidth"])


def dot_size() -> float:
    """The size of a marker in the current style, in points."""
    return float(mpl.rcParams["lines.markersize"])


def next_props(state: AxesState, name: str = "", color: Any = None) -> ArtistProps:
    """Choose and record the colour, dashes and width for the model or class called `name`.

    A name looks the same in all panels of a figure, unless the user asks for another `color`.
    """
    in_figure = [series for panel in states_in(state.ax.figure) for series in panel.series]
    # A name that this Axes has already is a new series, such as a second model with no name.
    is_repeat = name in dict(state.series)
    earlier = None
    taken: dict[int, ArtistProps] = {}  # by identity, as a series in several panels counts once
    for other_name, other_props in in_figure:
        if is_repeat or other_name != name:
            taken[id(other_props)] = other_props
        elif earlier is None:
            earlier = other_props

    # The cycle advances in any case, so that the user's own next line differs.
    next_color = _next_color(state)
    if earlier is not None and (color is None or same_color(color, earlier["color"])):
        props = earlier
    else:
        others = list(taken.values())
        if color is None:
            color = _least_used_color(next_color, others)
        props = {"color": color, "linestyle": _dashes(color, others, is_new=earlier is None)}
    state.series.append((name, props))
    return {**props, "linewidth": line_width()}


def next_colors(state: AxesState, count: int) -> list[Any]:
    """Return the colours that this many new series would get, without taking them."""
    taken = [props for panel in states_in(state.ax.figure) for _, props in panel.series]
    cycle = mpl.rcParams["axes.prop_cycle"].by_key().get("color", ["black"])
    least_used_first = sorted(cycle, key=lambda color: _count_uses(color, taken))
    return list(itertools.islice(itertools.cycle(least_used_first), count))


def _least_used_color(preferred: Any, others: list[ArtistProps]) -> Any:
    """The colour of the style's cycle that the fewest other series have; in a tie, `preferred`."""
    cycle = mpl.rcParams["axes.prop_cycle"].by_key().get("color", ())
    return min((preferred, *cycle), key=lambda color: _count_uses(color, others))


def _dashes(color: Any, others: list[ArtistProps], *, is_new: bool) -> Any:
    """The dash pattern for a series: the style's next, or one that sets it apart in its colour.

    `is_new` is False for a series that another panel shows in another colour.
    """
    # A line cannot be asked for its dash pattern, so that comes from the style.
    cycle = mpl.rcParams["axes.prop_cycle"].by_key().get("linestyle")
    if cycle:
        return cycle[len(others) % len(cycle)]
    if not is_new:
        return DASHES[0]
    return DASHES[_count_uses(color, others) % len(DASHES)]


def _next_color(state: AxesState) -> Any:
    """Advance the Axes' colour cycle, and return the colour that it gave."""
    (probe,) = state.ax.plot([], [], scalex=False, scaley=False)
    probe.remove()
    return probe.get_color()


def _count_uses(color: Any, series: list[ArtistProps]) -> int:
    """How many of the series have this colour."""
    return sum(same_color(color, props["color"]) for props in series)


def add_line(state: AxesState, x: Any, y: Any, **props: Any) -> Line2D:
    """Draw a line without advancing the Axes' colour cycle. With `on=`, on that child Axes."""
    props.setdefault("gid", "evalplots:curve")
    ax: Axes = props.pop("on", state.ax)
    return ax.add_line(Line2D(x, y, **props))


def add_guide(state: AxesState, x: Any, y: Any, **props: Any) -> Line2D:
    """Draw a thin, faint reference line behind the curves."""
    defaults = {
        "color": state.style.blend(0.35),
        "linewidth": 0.5 * line_width(),
        "zorder": 1.8,
        "linestyle": "-",
        "gid": "evalplots:guide",
    }
    return add_line(state, x, y, **(defaults | props))


def add_dots(state: AxesState, x: Any, y: Any, color: Any, **props: Any) -> Line2D:
    """Draw round markers above the curves, each with a thin edge in the background's colour."""
    defaults = {
        "linestyle": "none",
        "marker": "o",
        "markersize": dot_size(),
        "zorder": 3,
        "markeredgecolor": state.style.facecolor,
        "markeredgewidth": 0.1 * dot_size(),
        "color": color,
        "gid": "evalplots:dots",
    }
    return add_line(state, x, y, **(defaults | props))


def add_band(state: AxesState, x: Any, low: Any, high: Any, color: Any, **props: Any) -> Collection:
    """Draw a translucent band between the curves `low` and `high`."""
    defaults = {"facecolor": color, "alpha": 0.18, "linewidth": 0, "gid": "evalplots:band"}
    return state.ax.fill_between(x, low, high, **(defaults | props))


def add_swatch(state: AxesState, source: Collection | Line2D | None, **props: Any) -> Artist:
    """Add an empty artist that stands for `source` in a legend, and follows changes to it.

    It is a patch if `props` has a facecolor, and otherwise a line. It is on the Axes so that the
    user's ax.legend() finds it.
    """
    swatch: Artist = Line2D([], [], linestyle="-")
    if "facecolor" in props:
        swatch = Rectangle((0, 0), 0, 0, linewidth=0, in_layout=False)
    swatch.set(gid="evalplots:swatch", **props)
    if source is not None:
        state.sources[swatch] = source
    return state.ax.add_artist(swatch)


def first_time(state: AxesState, *what: Any) -> bool:
    """Record that `what` is drawn on this Axes, and return whether it was not there before.

    Repeated calls of a plot use this to share things such as the chance line.
    """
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
    """Give the "x" or "y" axis its label, limits and tick format.

    A label or limits that the user has set on the Axes stay, with two exceptions. `insist` marks
    limits that the user asked for in this call. And when `log` changes the scale, the old limits
    may not be positive, so they go. `unit` says how the tick labels are written.
    """
    ax = state.ax
    axis = getattr(ax, f"{name}axis")
    if not axis.get_label_text():
        axis.set_label_text(label)

    becomes_log = log and axis.get_scale() != "log"
    if insist:
        getattr(ax, f"set_{name}lim")(limits)
    elif becomes_log:
        _set_our_limits(state, name, limits)
    else:
        show_at_least(state, name, limits)

    if first_time(state, "ticks", name) or becomes_log:
        formatter = PlainFormatter(aligned=not log, style=state.number_format, unit=unit)
        number_axis(axis, formatter, log=log)


def show_at_least(state: AxesState, name: str, limits: tuple[float, float]) -> None:
    """Make the axis show `limits` and what earlier calls needed, unless the user has set it."""
    ax = state.ax
    axis = getattr(ax, f"{name}axis")
    low, high = limits
    if _has_our_limits(ax, name):
        shown_low, shown_high = axis.get_view_interval()
        low = min(low, shown_low)
        high = max(high, shown_high)
    elif not getattr(ax, f"get_autoscale{name}_on")():
        return
    if low > 0 or axis.get_scale() != "log":
        _set_our_limits(state, name, (low, high))


def _set_our_limits(state: AxesState, name: str, limits: tuple[float, float]) -> None:
    """Set an axis's limits, and record them as ours, so that a later call may widen them."""
    getattr(state.ax, f"set_{name}lim")(limits)
    state.overrides.set(state.ax, f"{name}lim", limits)


def _has_our_limits(ax: Axes, name: str) -> bool:
    """Whether the "x" or "y" limits are as a plot of ours left them, here or on a shared axis."""
    for sibling in getattr(ax, f"get_shared_{name}_axes")().get_siblings(ax):
        state = state_of(sibling)
        if state is not None and not state.overrides.is_users(state.ax, f"{name}lim", None):
            return True
    return False
