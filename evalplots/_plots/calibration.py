"""The calibration curve."""

from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from evalplots._canvas import numbers
from evalplots._canvas.caption import Caption
from evalplots._canvas.config import Font
from evalplots._canvas.legend_shape import Entry
from evalplots._canvas.marks import (
    UNIT,
    UNIT_SQUARE,
    Look,
    add_band,
    add_dots,
    add_guide,
    add_line,
    dot_size,
    first_time,
    line_width,
    set_axis,
)
from evalplots._canvas.opening import Content, open_stage
from evalplots._canvas.ruler import plain
from evalplots._canvas.stage import Stage
from evalplots._common import Array
from evalplots._docs import shared_docs
from evalplots._plots.arguments import results_by_name
from evalplots._plots.curves import Looks, add_entries, close, with_terms
from evalplots._plots.words import AREA_DECIMALS, Words
from evalplots.metrics import Calibration, calibration

_STRIP = (-0.17, -0.03)  # where the scores' distribution stands, below the curve
_MEASURES = ("Brier", "Slope", "Intercept", "ECE")


@shared_docs
def plot_calibration(
    y_true: Any,
    y_score: Any = None,
    *,
    label: str | None = None,
    bins: int = 10,
    strategy: str = "quantile",
    histogram: bool = True,
    pos_label: Any = None,
    classes: Any = None,
    X: Any = None,
    sample_weight: Any = None,
    counts: Any = None,
    groups: Any = None,
    nan_policy: str = "raise",
    ci: float | None = 0.95,
    n_boot: int = 2000,
    random_state: Any = 0,
    palette: Any = None,
    ax: Axes | None = None,
    title: str | None = None,
    lang: str | None = None,
    font: Font = None,
    **style: Any,
) -> Axes:
    """Draw observed shares against predicted probabilities, with the measures of calibration.

    With a column for each of more than two classes, each case's highest probability is compared
    with whether that class is right.

    Parameters
    ----------
    {curve_data}
    {calibration}
    histogram : bool, default True
        Show the distribution of the scores along the bottom.
    {pos_label}
    {classes}
    {rows}
    {ci}
    {bootstrap}
    {palette}
    {figure}
    {line_style}

    {returns_ax}

    Examples
    --------
    >>> y, score = [0, 0, 0, 1, 0, 1, 1, 1], [0.1, 0.2, 0.3, 0.4, 0.6, 0.7, 0.8, 0.9]
    >>> ax = ep.plot_calibration(y, score, bins=2)
    """
    curves = results_by_name(calibration, Calibration, locals())
    looks = Looks(curves, palette, style)

    top_label = any(curve.top_label for curve in curves.values())
    kind = "top-label calibration" if top_label else "calibration"
    content = with_terms(Content(kind, overlays=True, view=UNIT_SQUARE), curves.values())
    stage = open_stage(content, ax, title, lang, font)
    say, entries = Words(stage.lang), []
    x, y = say("Predicted probability"), say("Observed share")
    if top_label:
        x, y = say("Top-label probability"), say("Accuracy")
    set_axis(stage, "x", x, UNIT)
    set_axis(stage, "y", y, (_STRIP[0] if histogram else UNIT[0], UNIT[1]))
    if first_time(stage, "ideal"):
        add_guide(stage, [0, 1], [0, 1])
    alone = len(curves) == 1 and not stage.results and label is None
    for (name, curve), look in zip(curves.items(), looks.on(stage), strict=True):
        line = _draw_curve(stage, curve, look)
        if histogram:
            _draw_histogram(stage, curve.histogram, look["color"])
        entries.append(Entry(line, plain(name), *_measures(say, curve, alone)))
        if (level := curve.brier.level) is not None and (alone or curve.strategy != "isotonic"):
            stage.part(Caption).add(say("Intervals: {}", say.level(level)))
    key = add_entries(stage, entries, (0, 1))
    if not alone:
        key.title = key.title or ", ".join(map(say, _MEASURES))
    return close(stage, curves)


def _draw_curve(stage: Stage, curve: Calibration, look: Look) -> Any:
    x, y = curve.predicted, curve.observed
    if curve.strategy == "isotonic":
        return add_line(stage, x, y, **look)
    segments = np.column_stack([x, curve.low, x, curve.high]).reshape(-1, 2, 2)
    bars = LineCollection(list(segments[np.isfinite(curve.low)]), gid="evalplots:intervals")
    bars.set(color=look["color"], linewidth=0.6 * look["linewidth"], alpha=0.7)
    stage.ax.add_collection(bars, autolim=False)
    return add_dots(stage, x, y, **{"markersize": 0.8 * dot_size(stage)} | look)


def _draw_histogram(stage: Stage, shares: Array, color: Any) -> None:
    bottom, top = _STRIP
    # On a root scale, so that a spike at one end leaves the rest visible.
    heights = bottom + (top - bottom) * np.sqrt(shares / shares.max())
    edges = np.linspace(0, 1, len(shares) + 1)
    heights = np.append(heights, heights[-1])
    add_band(stage, edges, bottom, heights, color, step="post", gid="evalplots:histogram")
    outline = {"color": color, "linewidth": 0.4 * line_width(stage), "linestyle": "-"}
    add_line(stage, edges, heights, drawstyle="steps-post", gid="evalplots:histogram", **outline)


def _measures(say: Words, curve: Calibration, in_full: bool) -> tuple[str, str]:
    """The legend's text and a brief one. Unless `in_full`, its title names the numbers."""
    share, signed = (
        partial(numbers.share, decimals=AREA_DECIMALS),
        partial(numbers.fixed, decimals=2),
    )
    estimates = (curve.brier, curve.slope, curve.intercept, curve.ece)
    measures = list(
        zip(map(say, _MEASURES), estimates, (share, signed, signed, share), strict=True)
    )
    if not in_full:
        return ", ".join(form(estimate.value) for _, estimate, form in measures), ""
    full = [f"{name} {say.estimate(estimate, form)}" for name, estimate, form in measures]
    return "\n".join(full), "\n".join(line.partition(" (")[0] for line in full)
