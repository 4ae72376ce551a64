"""Finding or making the Axes for a plot, and handing it back."""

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
from evalplots._canvas.fonts.fallback import read_font
from evalplots._canvas.fonts.files import restore_files
from evalplots._canvas.layout.locator import FittingLocator, install_locator
from evalplots._canvas.layout.plan import plan_of
from evalplots._canvas.layout.sizing import LARGEST, draft, make_room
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
    """Check the figure's options, and only then touch the figure."""
    ax, title, lang, font, legend, decimals, *_ = options
    styles, place = read_styles(options.styles, options.roles), read_legend(legend)
    number_format = replace(settings()["number_format"], decimals=decimals)
    check_choice("lang", lang, (None, *LANGUAGES))
    user_font = read_font(font)
    if not isinstance(title, str | None):
        raise TypeError(f"title must be a string; got {type(title).__name__}.")
    is_own = False
    if ax is None:
        ax, is_own = _current_axes(spec)
    elif not isinstance(ax, Axes):
        raise TypeError(f"ax must be one matplotlib Axes; got {type(ax).__name__}.")
    elif _is_taken(ax, spec):
        raise ValueError(
            "ax already holds a plot that this one cannot join. Pass another Axes, or call "
            "ax.clear() first."
        )
    elif clash := _clash(ax, spec):
        raise ValueError(f"ax already holds a plot with {clash}, and one legend cannot name both.")
    _check_shared_axes(ax, spec)

    restore_files()
    state = state_of(ax) or _new_state(ax, spec)
    state.shared_settings |= spec.shared_settings
    if is_own:
        state.own_size = tuple(ax.figure.figure.get_size_inches())
    state.lang, state.font = lang or state.lang, user_font or state.font
    if decimals is not None:
        state.number_format = number_format
    state.element(RoleStyles).begin(ax, styles)
    state.element(Callouts).hidden = state.element(RoleStyles).hides("callout")
    state.element(AutoLegend).choose(False if styles.get("legend") == {"visible": False} else place)
    if title is not None:
        ax.set_title(title)
    return state


def _is_taken(ax: Axes, spec: AxesSpec) -> bool:
    state = state_of(ax)
    return state is not None and not (spec.overlays and state.spec.kind == spec.kind)


def _clash(ax: Axes, spec: AxesSpec) -> str | None:
    """A setting of the earlier plots that differs from this one's, as "name=value"."""
    state = state_of(ax)
    earlier = {} if state is None else state.shared_settings
    for name, value in spec.shared_settings.items():
        if earlier.get(name, value) != value:
            return f"{name}={earlier[name]}"
    return None


def _may_join(ax: Axes, spec: AxesSpec) -> bool:
    """Whether the user can have meant this Axes, without naming it."""
    if (state := state_of(ax)) is not None:
        return not (_is_taken(ax, spec) or _clash(ax, spec) or state.finished)
    if ax.name != "rectilinear" or ax.images:
        return spec.annotates and bool(ax.images)
    if not ax.has_data():
        return True
    if spec.view is None:
        return False
    low, high = np.reshape(spec.view, (2, 2))
    air = 0.05 * (high - low)
    return not ((ax.dataLim.p0 < low - air).any() or (ax.dataLim.p1 > high + air).any())


def _check_shared_axes(ax: Axes, spec: AxesSpec) -> None:
    for i, group in enumerate((ax.get_shared_x_axes(), ax.get_shared_y_axes())):
        states = filter(None, map(state_of, group.get_siblings(ax)))
        if any(state.spec.places[i] != spec.places[i] for state in states):
            raise ValueError(
                f"ax shares its {'xy'[i]} axis with a plot that has other classes or rows along "
                f"it, so one would get the other's names. Leave out share{'xy'[i]}=True."
            )


def _current_axes(spec: AxesSpec) -> tuple[Axes, bool]:
    """An Axes, and whether its figure is of our making."""
    import matplotlib.pyplot as plt

    if plt.get_fignums() and _may_join(plt.gca(), spec):
        return plt.gca(), False
    size = np.minimum(spec.figsize(), LARGEST)
    return plt.figure(figsize=tuple(size), layout="constrained").add_subplot(), True


def _new_state(ax: Axes, spec: AxesSpec) -> AxesState:
    if isinstance(ax.get_axes_locator(), FittingLocator):
        _restore_frame(ax)
    if not spec.backdrop:
        ax.patch.set_visible(False)
        ax.grid(False)
    state = AxesState(ax, current_style(ax), spec)
    state.lang, state.font = settings()["lang"], settings()["font"]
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
    figure, roles = state.ax.figure.figure, state.element(RoleStyles)
    state.element(SeriesColors).agree()  # notes the colours as they were drawn
    if roles.styles:  # the texts must be there, and styled, to be measured
        roles.apply(state.ax, state.overrides)
        draft(state)
    if state.own_size == tuple(figure.get_size_inches()) and figure.axes == [state.ax]:
        make_room([state])
        state.own_size = tuple(figure.get_size_inches())
    draft(state)
    return state.ax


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
    return mm / 25.4, mm / 25.4 * aspect
