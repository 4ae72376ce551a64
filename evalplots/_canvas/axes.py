"""Finding or making the Axes for a plot, and handing it back."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes

from evalplots._canvas.elements.headings import Headings, lighten_frame
from evalplots._canvas.elements.opaque import Opaque
from evalplots._canvas.fonts.fallback import read_font
from evalplots._canvas.fonts.files import restore_files
from evalplots._canvas.layout.locator import Hook, draft, install_hook
from evalplots._canvas.state import Stage, stage_of
from evalplots._canvas.theme import current_style
from evalplots._config import LANGUAGES, Font, settings
from evalplots._validation import check_choice

_LARGEST = 16.0  # inches, for a figure that is sized to its content


@dataclass(frozen=True)
class Content:
    """What a plot asks of its Axes. The sizes, in ems, shape a figure that we make."""

    kind: str
    width: float = 0
    height: float = 0
    aspect: float | None = 1.1  # width over height; None if the rows alone set the height
    stretch: float = 1  # how much taller than the style's figure it may be
    places: tuple[Any, Any] = (None, None)  # what stands along x and y, where that is not numbers
    overlays: bool = False  # whether another plot of this kind may join it
    backdrop: bool = True  # whether the Axes' own background shows
    view: tuple[float, float, float, float] | None = None  # a curve's left, bottom, right and top
    annotates: bool = False  # whether it belongs on a picture that the user has drawn
    # What its legend says once for all entries, such as the intervals' level.
    terms: Mapping[str, Any] = field(default_factory=dict)

    def figsize(self) -> tuple[float, float]:
        em = mpl.rcParams["font.size"] / 72
        width, height = mpl.rcParams["figure.figsize"]
        if self.aspect is None:
            height = 0
        else:
            width = min(width, height * self.stretch * self.aspect)
            height = min(height * self.stretch, width / self.aspect * 1.01)
        return (
            max(width, min(self.width * em, _LARGEST)),
            max(height, min(self.height * em, _LARGEST)),
        )


def open_stage(
    content: Content, ax: Axes | None, title: str | None, lang: str | None, font: Font
) -> Stage:
    """Check the figure's options, and only then touch the figure."""
    check_choice("lang", lang, (None, *LANGUAGES))
    user_font = read_font(font)
    if not isinstance(title, str | None):
        raise TypeError(f"title must be a string; got {type(title).__name__}.")
    if ax is None:
        ax = _current_axes(content)
    elif not isinstance(ax, Axes):
        raise TypeError(f"ax must be one matplotlib Axes; got {type(ax).__name__}.")
    elif _is_taken(ax, content):
        raise ValueError(
            "ax already holds a plot that this one cannot join. Pass another Axes, or call "
            "ax.clear() first."
        )
    elif clash := _clash(ax, content):
        raise ValueError(f"ax already holds a plot with {clash}, and one legend cannot name both.")
    _check_shared_axes(ax, content)

    restore_files()
    stage = stage_of(ax) or _new_stage(ax, content)
    stage.terms |= content.terms
    stage.lang, stage.font = lang or stage.lang, user_font or stage.font
    if title is not None:
        ax.set_title(title)
    return stage


def _is_taken(ax: Axes, content: Content) -> bool:
    stage = stage_of(ax)
    return stage is not None and not (content.overlays and stage.kind == content.kind)


def _clash(ax: Axes, content: Content) -> str | None:
    earlier = stage.terms if (stage := stage_of(ax)) else {}
    return next(
        (f"{k}={earlier[k]}" for k, v in content.terms.items() if earlier.get(k, v) != v), None
    )


def _may_join(ax: Axes, content: Content) -> bool:
    """Whether the user can have meant this Axes, without naming it."""
    if (stage := stage_of(ax)) is not None:
        return not (_is_taken(ax, content) or _clash(ax, content) or stage.finished)
    if ax.name != "rectilinear" or ax.images:
        return content.annotates and bool(ax.images)
    if not ax.has_data():
        return True
    if content.view is None:
        return False
    low, high = np.reshape(content.view, (2, 2))
    air = 0.05 * (high - low)
    return not ((ax.dataLim.p0 < low - air).any() or (ax.dataLim.p1 > high + air).any())


def _check_shared_axes(ax: Axes, content: Content) -> None:
    for i, group in enumerate((ax.get_shared_x_axes(), ax.get_shared_y_axes())):
        stages = filter(None, map(stage_of, group.get_siblings(ax)))
        if any(stage.places[i] != content.places[i] for stage in stages):
            raise ValueError(
                f"ax shares its {'xy'[i]} axis with a plot that has other classes or rows along "
                f"it, so one would get the other's names. Leave out share{'xy'[i]}=True."
            )


def _current_axes(content: Content) -> Axes:
    import matplotlib.pyplot as plt

    if plt.get_fignums() and _may_join(plt.gca(), content):
        return plt.gca()
    return plt.figure(figsize=content.figsize(), layout="constrained").add_subplot()


def _new_stage(ax: Axes, content: Content) -> Stage:
    if isinstance(ax.get_axes_locator(), Hook):
        _restore_frame(ax)
    if not content.backdrop:
        ax.patch.set_visible(False)
        ax.grid(False)
    stage = Stage(ax, current_style(ax), content.kind, in_rows=content.aspect is None)
    stage.places = content.places
    stage.lang, stage.font = settings()["lang"], settings()["font"]
    ax.add_artist(stage)
    stage.add(Headings())
    stage.add(Opaque())
    install_hook(ax)
    lighten_frame(ax, stage.scale)
    return stage


def _restore_frame(ax: Axes) -> None:
    """Undo what an earlier plot of ours changed and ax.clear() does not reset."""
    rc: Any = mpl.rcParams
    for side, spine in ax.spines.items():
        spine.set(visible=rc[f"axes.spines.{side}"], edgecolor=rc["axes.edgecolor"])
    ax.set_aspect("auto")
    ax.xaxis.set_tick_params(length=rc["xtick.major.size"])
    ax.yaxis.set_tick_params(length=rc["ytick.major.size"])


def close_stage(stage: Stage, drawn: Iterable[Any]) -> Axes:
    stage.results += drawn
    draft(stage)
    return stage.ax


def results(ax: Axes) -> list[Any]:
    """Return the numbers behind what was drawn on an Axes.

    Parameters
    ----------
    ax : Axes

    Returns
    -------
    list
        The results of `evalplots.metrics`, in the order drawn: one for each curve, matrix or
        comparison.

    Examples
    --------
    >>> ax = ep.plot_roc([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
    >>> ep.results(ax)[0].auc.value
    0.75
    """
    if not isinstance(ax, Axes):
        raise TypeError(f"ax must be one matplotlib Axes; got {type(ax).__name__}.")
    stage = stage_of(ax)
    return [] if stage is None else list(stage.results)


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
