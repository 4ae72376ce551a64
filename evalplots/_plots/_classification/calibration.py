"""The calibration curve."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patches import StepPatch

from evalplots._canvas.artists import (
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
from evalplots._canvas.axes import Content, open_stage
from evalplots._canvas.elements.direction_labels import StripLabels
from evalplots._canvas.elements.footnote import Caption
from evalplots._canvas.elements.legend_shape import Entry
from evalplots._canvas.state import Stage
from evalplots._canvas.text import plain
from evalplots._canvas.tickers import RoomyLocator
from evalplots._config import Font
from evalplots._docs import shared_docs
from evalplots._plots._shared import numbers
from evalplots._plots._shared.arguments import results_by_name
from evalplots._plots._shared.curves import Looks, add_entries, with_terms
from evalplots._plots._shared.footnotes import close
from evalplots._plots._shared.translations import AREA_DECIMALS, Words
from evalplots._typing import Array
from evalplots._validation import check_choice
from evalplots.metrics import Calibration, calibration

_STRIP = 0.17  # the height of the scores' distribution, over that of the curve's own range
_MIDDLE = 0.068  # where it parts the outcomes, in the Axes' height
_ENDS = [step * 10.0**power for power in range(-6, 0) for step in (1, 2, 5)]


def _small(value: float) -> str:
    """A rare outcome's errors are all under 0.01, and keep three digits."""
    return numbers.significant(value) if 0 < value < 0.01 else numbers.share(value, AREA_DECIMALS)


_MEASURES: dict[str, tuple[str, Callable[[float], str]]] = {
    "brier": ("Brier", _small),
    "slope": ("Slope", partial(numbers.fixed, decimals=2)),
    "intercept": ("Intercept", partial(numbers.fixed, decimals=2)),
    "observed_expected": ("O/E", numbers.ratio),
    "ici": ("ICI", _small),
    "ece": ("ECE", _small),
}
_USUAL = ("brier", "slope", "intercept", "observed_expected")


@shared_docs
def plot_calibration(
    y_true: Any,
    y_score: Any = None,
    *,
    label: str | None = None,
    bins: Any = None,
    strategy: str | None = None,
    metrics: Sequence[str] | None = None,
    histogram: bool = True,
    log: bool = False,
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
    """Draw observed proportions against predicted probabilities, with the measures of calibration.

    With a column for each of more than two classes, each case's highest probability is compared
    with whether that class is right.

    Parameters
    ----------
    {curve_data}
    {calibration}
    metrics : list of str, optional
        What the legend prints: any of "brier", "slope", "intercept", "observed_expected", "ici"
        and "ece". The default is the first four; chance alone makes the others look large.
    histogram : bool, default True
        Show the scores' distribution along the bottom: positives upward, negatives downward.
    log : bool, default False
        Use log axes, as suits rare events.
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
    >>> ax = ep.plot_calibration(y, score)
    """
    curves = results_by_name(calibration, Calibration, locals())
    looks = Looks(curves, palette, style)

    shown = (
        list(_USUAL)
        if metrics is None
        else [metrics]
        if isinstance(metrics, str)
        else list(metrics)
    )
    for metric in shown:
        check_choice("Each of metrics", metric, _MEASURES)
    low, right, high = _range(list(curves.values()), log)

    top_label = any(curve.top_label for curve in curves.values())
    kind = "top-label calibration" if top_label else "calibration"
    content = with_terms(Content(kind, overlays=True, view=UNIT_SQUARE), curves.values())
    content = replace(content, terms={**content.terms, "metrics": shown, "log": log})
    stage = open_stage(content, ax, title, lang, font)
    say, entries = Words(stage.lang), []
    x, y = say("Predicted probability"), say("Observed proportion")
    if top_label:
        x, y = say("Top-label probability"), say("Accuracy")
    air, strip = UNIT[1] - 1, _STRIP if histogram else UNIT[1] - 1
    set_axis(stage, "x", x, _extended(low, right, air, air, log), log=log)
    set_axis(stage, "y", y, _extended(low, high, strip, air, log), log=log)
    if isinstance(ticks := stage.ax.yaxis.get_major_locator(), RoomyLocator):
        ticks.floor = low
    if first_time(stage, "ideal", low):
        add_guide(stage, [low, 1], [low, 1])
    alone = len(curves) == 1 and not stage.results and label is None
    for (name, curve), look in zip(curves.items(), looks.on(stage), strict=True):
        line = _draw_curve(stage, curve, look, low)
        if histogram:
            _draw_histograms(stage, *curve._by_outcome[log], look["color"], filled=alone)
        entries.append(Entry(line, plain(name), *_measures(say, curve, shown, alone)))
        if (level := curve._confidence.level) is not None and (
            alone or curve.strategy != "isotonic"
        ):
            stage.part(Caption).add(say("Intervals: {}", say.level(level)))
        if curve.certain and {"slope", "intercept"} & set(shown):
            note = say("Slope and intercept omit {} scores of 0 or 1", f"{curve.certain:,}")
            stage.part(Caption).add(f"{plain(name)}: {note}" if name else note)
    if histogram and first_time(stage, "outcomes"):
        stage.add(StripLabels(_MIDDLE, say("Positives"), say("Negatives")))
    if entries := [entry for entry in entries if entry.label]:
        key = add_entries(stage, entries, (0, 1))
        if not alone:
            key.title = key.title or ", ".join(say(_MEASURES[metric][0]) for metric in shown)
    return close(stage, curves)


def _range(curves: list[Calibration], log: bool) -> tuple[float, float, float]:
    """Where both axes start, and where the scores' and the proportions' end."""
    score = max(curve.smooth.predicted[-1] for curve in curves)
    observed = max((c.smooth if c.strategy == "smooth" else c).observed.max() for c in curves)
    right, top = (
        next((e for e in _ENDS if e >= most), 1.0) for most in (score, max(score, observed))
    )
    if not log:
        return 0, right, top
    if not all(True in curve._by_outcome for curve in curves):
        raise ValueError("log=True needs scores above zero.")
    lowest = min(curve._by_outcome[True][0][0] for curve in curves)
    return min(max(lowest, 1e-6 * right), right / 10), right, top


def _extended(
    low: float, high: float, below: float, above: float, log: bool
) -> tuple[float, float]:
    """A range, with these proportions of its length added at each end."""
    if log:
        return low * (low / high) ** below, high * (high / low) ** above
    return low - below * (high - low), high + above * (high - low)


def _draw_curve(stage: Stage, curve: Calibration, look: Look, floor: float) -> Any:
    """Nothing is drawn under `floor`, where a log axis has the distribution."""
    source = curve.smooth if curve.strategy == "smooth" else curve
    x, (y, low, high) = (
        source.predicted,
        np.maximum([source.observed, source.low, source.high], floor),
    )
    if curve.strategy == "smooth":
        if floor:  # scores too small to tell apart share one height, which a log axis would stretch
            start = max(int(np.argmax(source.observed != source.observed[0])) - 1, 0)
            x, y, low, high = (values[start:] for values in (x, y, low, high))
        add_band(stage, x, low, high, look["color"])
        # As lines, its edges keep the legend off it.
        edges = [np.column_stack([x, side]) for side in (low, high)]
        stage.ax.add_collection(
            LineCollection(edges, linewidths=0, gid="evalplots:intervals"), autolim=False
        )
    if curve.strategy in ("smooth", "isotonic") and len(x) > 1:
        return add_line(stage, x, y, **look)
    segments = np.column_stack([x, low, x, high]).reshape(-1, 2, 2)
    bars = LineCollection(list(segments[np.isfinite(low)]), gid="evalplots:intervals")
    bars.set(color=look["color"], linewidth=0.6 * look["linewidth"], alpha=0.7)
    stage.ax.add_collection(bars, autolim=False)
    y = np.where(source.observed < floor, np.nan, y)  # a log axis has no place for 0
    return add_dots(stage, x, y, **{"markersize": 0.8 * dot_size(stage)} | look)


def _draw_histograms(
    stage: Stage, edges: Array, positives: Array, negatives: Array, color: Any, *, filled: bool
) -> None:
    place = {"transform": stage.ax.get_xaxis_transform(), "gid": "evalplots:histogram"}
    if not filled:  # outlines that cross need wider bins
        starts = np.arange(0, len(positives), 3)
        positives, negatives = (
            np.add.reduceat(counts, starts) for counts in (positives, negatives)
        )
        edges = np.append(edges[starts], edges[-1])
    for counts, way in ((positives, 1), (negatives, -1)):
        # On a root scale, so that a spike at one end leaves the rest visible.
        heights = _MIDDLE + way * 0.85 * _MIDDLE * np.sqrt(counts / (counts.max() or 1))
        bars = StepPatch(heights, edges, baseline=_MIDDLE, fill=filled, **place)
        own = stage.style.blend(0.4) if filled and way < 0 else color
        bars.set(color=own, linewidth=0 if filled else 0.4 * line_width(stage), in_layout=False)
        stage.ax.add_artist(bars)


def _measures(say: Words, curve: Calibration, metrics: list[str], in_full: bool) -> tuple[str, str]:
    """The legend's text and a brief one. Unless `in_full`, its title names the numbers."""
    measures = [(*_MEASURES[metric], getattr(curve, metric)) for metric in metrics]
    if not in_full:
        return ", ".join(form(estimate.value) for _, form, estimate in measures), ""
    full = [f"{say(name)} {say.estimate(estimate, form)}" for name, form, estimate in measures]
    return "\n".join(full), "\n".join(line.partition(" (")[0] for line in full)
