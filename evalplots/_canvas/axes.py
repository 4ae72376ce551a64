"""Finding or making the Axes for a plot, and handing it back."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes

from evalplots._canvas.elements.callouts import Callouts
from evalplots._canvas.elements.footnote import Footnote
from evalplots._canvas.elements.headings import Headings
from evalplots._canvas.elements.legend import AutoLegend
from evalplots._canvas.elements.legend_looks import read_legend
from evalplots._canvas.elements.opaque import Opaque
from evalplots._canvas.elements.roles import RoleStyles, read_styles
from evalplots._canvas.elements.series_colors import SeriesColors
from evalplots._canvas.elements.weights import LineWeights
from evalplots._canvas.figure import OwnFigure, OwnLayout
from evalplots._canvas.fonts.fallback import read_font
from evalplots._canvas.fonts.files import restore_files
from evalplots._canvas.layout.locator import FittingLocator, install_locator
from evalplots._canvas.layout.plan import plan_of
from evalplots._canvas.layout.sizing import LARGEST, MM_PER_INCH, Draft, draft, make_room
from evalplots._canvas.spec import AxesSpec
from evalplots._canvas.state import AxesState, state_of
from evalplots._canvas.theme import current_style
from evalplots._config import LANGUAGES, settings
from evalplots._typing import Font, LegendPlace, Styles
from evalplots._validation import check_choice


class Options(NamedTuple):
    """What every plot is told about its looks, and the roles that its artists can have."""

    ax: Axes | None
    title: str | None
    lang: str | None
    font: Font
    legend: LegendPlace
    decimals: int | None
    styles: Styles | None
    roles: Sequence[str]


def prepare_axes(spec: AxesSpec, options: Options) -> AxesState:
    """Find or make the Axes for a plot, apply the user's options, and return the Axes' state.

    All options are checked first, so that a mistake leaves the figure untouched.
    """
    styles = read_styles(options.styles, options.roles)
    legend_place = read_legend(options.legend)
    number_format = replace(settings()["number_format"], decimals=options.decimals)
    check_choice("lang", options.lang, (None, *LANGUAGES))
    user_font = read_font(options.font)
    if not isinstance(options.title, str | None):
        raise TypeError(f"title must be a string; got {type(options.title).__name__}.")

    if options.ax is None:
        ax, is_new_figure = _current_axes(spec)
    else:
        _check_users_axes(options.ax, spec)
        ax = options.ax
        is_new_figure = False
    _check_shared_axes(ax, spec)

    restore_files()
    state = state_of(ax) or _new_state(ax, spec)
    state.shared_settings |= spec.shared_settings
    if is_new_figure:
        state.own_size = tuple(ax.figure.figure.get_size_inches())
    state.lang = options.lang or state.lang
    state.font = user_font or state.font
    if options.decimals is not None:
        state.number_format = number_format

    role_styles = state.element(RoleStyles)
    role_styles.begin(ax, styles)
    state.element(Callouts).hidden = role_styles.hides("callout")
    if styles.get("legend") == {"visible": False}:
        legend_place = False
    state.element(AutoLegend).choose(legend_place)
    if options.title is not None:
        ax.set_title(options.title)
    return state


def _check_users_axes(ax: object, spec: AxesSpec) -> None:
    """Raise unless what the user passed as `ax` is an Axes that can take this plot."""
    if not isinstance(ax, Axes):
        raise TypeError(f"ax must be one matplotlib Axes; got {type(ax).__name__}.")
    if _is_taken(ax, spec):
        raise ValueError(
            "ax already holds a plot that this one cannot join. Pass another Axes, or call "
            "ax.clear() first."
        )
    if clash := _clash(ax, spec):
        raise ValueError(f"ax already holds a plot with {clash}, and one legend cannot name both.")


def _is_taken(ax: Axes, spec: AxesSpec) -> bool:
    """Whether the Axes holds a plot of ours that this one cannot be drawn over."""
    state = state_of(ax)
    if state is None:
        return False
    return not (spec.overlays and state.spec.kind == spec.kind)


def _clash(ax: Axes, spec: AxesSpec) -> str | None:
    """A setting of the earlier plots that differs from this one's, as "name=value"."""
    state = state_of(ax)
    earlier = {} if state is None else state.shared_settings
    for name, value in spec.shared_settings.items():
        if earlier.get(name, value) != value:
            return f"{name}={earlier[name]}"
    return None


def _may_join(ax: Axes, spec: AxesSpec) -> bool:
    """Whether a plot that was called with no `ax` should be drawn on this, the current Axes."""
    state = state_of(ax)
    if state is not None:
        return not (_is_taken(ax, spec) or _clash(ax, spec) or state.finished)
    if ax.images:
        return spec.annotates
    if ax.name != "rectilinear":
        return False
    if not ax.has_data():
        return True
    if spec.view is None:
        return False
    # The user's data belong with our curve if they lie in about the same range.
    low, high = np.reshape(spec.view, (2, 2))
    slack = 0.05 * (high - low)
    is_outside = (ax.dataLim.p0 < low - slack).any() or (ax.dataLim.p1 > high + slack).any()
    return not is_outside


def _check_shared_axes(ax: Axes, spec: AxesSpec) -> None:
    """Raise if `ax` shares an axis with a plot that has other categories along it."""
    for i, (name, group) in enumerate(
        [("x", ax.get_shared_x_axes()), ("y", ax.get_shared_y_axes())]
    ):
        for sibling in group.get_siblings(ax):
            state = state_of(sibling)
            if state is not None and state.spec.places[i] != spec.places[i]:
                raise ValueError(
                    f"ax shares its {name} axis with a plot that has other classes or rows along "
                    f"it, so one would get the other's names. Leave out share{name}=True."
                )


def _current_axes(spec: AxesSpec) -> tuple[Axes, bool]:
    """The current Axes if the plot may join it, or else a new figure's; and whether it is new."""
    import matplotlib.pyplot as plt

    if plt.get_fignums() and _may_join(plt.gca(), spec):
        return plt.gca(), False
    size = np.minimum(spec.figsize(), LARGEST)
    figure = plt.figure(figsize=tuple(size), layout=OwnLayout(), FigureClass=OwnFigure)
    return figure.add_subplot(), True


def _new_state(ax: Axes, spec: AxesSpec) -> AxesState:
    """Set up an Axes for our first plot on it: its state, its usual elements and its layout."""
    if isinstance(ax.get_axes_locator(), FittingLocator):
        _restore_frame(ax)
    if not spec.backdrop:
        ax.patch.set_visible(False)
        ax.grid(False)
    state = AxesState(ax, current_style(ax), spec)
    state.lang = settings()["lang"]
    state.font = settings()["font"]
    state.number_format = settings()["number_format"]
    ax.add_artist(state)
    for element in (
        SeriesColors(state),
        LineWeights(ax),
        Headings(),
        AutoLegend(state),
        Footnote(),
        Callouts(),
        Opaque(),
    ):
        state.add(element)
    install_locator(ax)
    plan_of(ax.figure)
    return state


def _restore_frame(ax: Axes) -> None:
    """Undo what an earlier plot of ours changed and ax.clear() does not reset."""
    rc: Any = mpl.rcParams
    for side, spine in ax.spines.items():
        spine.set(visible=rc[f"axes.spines.{side}"], edgecolor=rc["axes.edgecolor"])
    ax.set_aspect("auto")
    ax.xaxis.set_label_position("bottom")
    ax.xaxis.labelpad = ax.yaxis.labelpad = rc["axes.labelpad"]
    ax.xaxis.set_tick_params(length=rc["xtick.major.size"])
    ax.yaxis.set_tick_params(length=rc["ytick.major.size"])


def finalize_axes(state: AxesState) -> Axes:
    """Finish a plot and return its Axes: apply `styles=`, size a figure of ours, fit the text."""
    figure = state.ax.figure.figure
    state.element(SeriesColors).agree()  # notes the colours as they were drawn
    role_styles = state.element(RoleStyles)
    if role_styles.styles:  # the texts must be there, and styled, to be measured
        role_styles.apply(state.ax, state.overrides)
        draft([state])
    if getattr(figure, "is_being_filled", False):  # and then laid out as a whole
        return state.ax
    has_our_size = state.own_size == tuple(figure.get_size_inches())
    if has_our_size and figure.axes == [state.ax]:
        tried = make_room([state])
        state.own_size = tuple(figure.get_size_inches())
        _lay_out_alone(state, tried)
    else:
        draft([state])
    return state.ax


def _lay_out_alone(state: AxesState, tried: Draft | None) -> None:
    """Lay out the only plot of a figure of ours; for good, unless the user changes something."""
    figure = state.ax.figure.figure
    engine = figure.get_layout_engine()
    if tried is not None and isinstance(engine, OwnLayout) and engine.lone_plot(figure):
        engine.execute(figure)
        (ctx,) = draft([state], tried)
        plan_of(figure).keep(state, ctx)
    else:
        draft([state], tried)


def figsize(mm: float = 89, *, aspect: float = 0.75) -> tuple[float, float]:
    """Return a figure size in inches from a width in millimetres.

    Parameters
    ----------
    mm : float, default 89
        The width. Most journals take about 89 for one column and 183 for two.
    aspect : float, default 0.75
        The height over the width, as in matplotlib's ``figaspect``.

    Returns
    -------
    tuple of float

    Examples
    --------
    >>> ep.figsize(mm=127, aspect=0.5)
    (5.0, 2.5)
    """
    for name, value in (("mm", mm), ("aspect", aspect)):
        if not 0 < value < math.inf:
            raise ValueError(f"{name} must be above zero; got {value!r}.")
    width = mm / MM_PER_INCH
    return width, width * aspect
