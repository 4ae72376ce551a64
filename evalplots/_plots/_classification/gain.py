"""Cumulative gain, lift and the Kolmogorov–Smirnov chart."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from evalplots._canvas.artists import (
    UNIT,
    Look,
    add_dots,
    add_guide,
    add_line,
    first_time,
    set_axis,
)
from evalplots._canvas.axes import Content, open_stage
from evalplots._canvas.elements.legend_shape import Entry
from evalplots._canvas.state import Stage
from evalplots._canvas.text import plain
from evalplots._config import Font
from evalplots._docs import shared_docs
from evalplots._plots._shared import numbers
from evalplots._plots._shared.arguments import results_by_name
from evalplots._plots._shared.curves import Looks, add_entries
from evalplots._plots._shared.footnotes import close
from evalplots._plots._shared.translations import AREA_DECIMALS, Words
from evalplots._validation import check_choice
from evalplots.metrics import Gain, gain

_TOP = 0.1  # the share of cases that the legend reports on


@shared_docs
def plot_gain(
    y_true: Any,
    y_score: Any = None,
    *,
    label: str | None = None,
    kind: str = "gain",
    pos_label: Any = None,
    classes: Any = None,
    X: Any = None,
    sample_weight: Any = None,
    counts: Any = None,
    nan_policy: str = "raise",
    palette: Any = None,
    ax: Axes | None = None,
    title: str | None = None,
    lang: str | None = None,
    font: Font = None,
    **style: Any,
) -> Axes:
    """Draw how many of the positive cases the highest scores find.

    Parameters
    ----------
    {curve_data}
    kind : {"gain", "lift", "ks"}, default "gain"
        The share of the positives found; its ratio to chance; or both classes' shares, with the
        largest gap between them.
    {pos_label}
    {classes}
    {rows_without_groups}
    {palette}
    {figure}
    {line_style}

    {returns_ax}

    Examples
    --------
    >>> y, score = [0, 0, 0, 1, 0, 1, 1, 1], [0.1, 0.2, 0.3, 0.4, 0.6, 0.7, 0.8, 0.9]
    >>> ax = ep.plot_gain(y, score, kind="ks")
    """
    curves = results_by_name(gain, Gain, locals())
    check_choice("kind", kind, ("gain", "lift", "ks"))
    looks = Looks(curves, palette, style)

    top = max(1 / curve.prevalence for curve in curves.values()) if kind == "lift" else 1
    stage = open_stage(Content(kind, overlays=True, view=(0, 0, 1, top)), ax, title, lang, font)
    set_axis(stage, "x", Words(stage.lang)("Share flagged"), UNIT)
    draw = {"gain": _draw_gain, "lift": _draw_lift, "ks": _draw_ks}[kind]
    drawn = zip(curves.items(), looks.on(stage), strict=True)
    entries = [entry for (name, curve), look in drawn for entry in draw(stage, name, curve, look)]
    add_entries(stage, entries, (1, 1) if kind == "lift" else (1, 0))
    return close(stage, curves)


def _draw_gain(stage: Stage, name: str, curve: Gain, look: Look) -> list[Entry]:
    say = Words(stage.lang)
    set_axis(stage, "y", say("Share of positives found"), UNIT)
    if first_time(stage, "chance"):
        add_guide(stage, [0, 1], [0, 1])
    if first_time(stage, "perfect", round(curve.prevalence, 9)):
        add_guide(stage, [0, curve.prevalence, 1], [0, 1, 1], linestyle=":")
    flagged, found, _ = curve.outline()
    value = numbers.share(curve.at(_TOP), 3, percent=True)
    line = add_line(stage, flagged, found, **look)
    return [Entry(line, plain(name), say("Top {} finds {}", numbers.level(_TOP), value))]


def _draw_lift(stage: Stage, name: str, curve: Gain, look: Look) -> list[Entry]:
    say = Words(stage.lang)
    flagged, found, _ = curve.outline()
    # Across equal scores the gain is straight, so the lift is curved.
    x = np.union1d(flagged[1:], np.linspace(0, 1, 501)[1:])
    lift = np.interp(x, flagged, found) / x
    set_axis(stage, "y", say("Lift"), (0, 1.06 * lift[x >= 0.002].max()))
    if first_time(stage, "chance"):
        add_guide(stage, [0, 1], [1, 1])
    value = numbers.ratio(curve.at(_TOP) / _TOP)
    line = add_line(stage, x, lift, **look)
    return [Entry(line, plain(name), say("Lift {} in the top {}", value, numbers.level(_TOP)))]


def _draw_ks(stage: Stage, name: str, curve: Gain, look: Look) -> list[Entry]:
    say = Words(stage.lang)
    set_axis(stage, "y", say("Share of each class flagged"), UNIT)
    flagged, found, raised = curve.outline()
    line = add_line(stage, flagged, found, **look | {"linestyle": "-"})
    add_line(stage, flagged, raised, **look | {"linestyle": "--"})
    x, *ends = (share[1] for share in curve._shares(np.array([curve.ks_threshold])))
    add_dots(stage, [x, x], ends, look["color"], linestyle=":", linewidth=0.7 * look["linewidth"])
    entries = [Entry(line, plain(name), f"KS {numbers.share(curve.ks, AREA_DECIMALS)}")]
    if first_time(stage, "classes"):
        key = {"color": stage.style.blend(0.6), "linewidth": look["linewidth"]}
        for words, dashes in ((say("Positives"), "-"), (say("Negatives"), "--")):
            entries.append(
                Entry(add_line(stage, [], [], linestyle=dashes, **key), words, last=True)
            )
    return entries
