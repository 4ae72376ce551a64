"""The calibration curve."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from numpy.typing import ArrayLike

from evalplots import _typing as hints
from evalplots._canvas import artists
from evalplots._canvas.axes import Options, prepare_axes
from evalplots._canvas.elements.footnote import Footnote
from evalplots._canvas.elements.legend import Entry
from evalplots._canvas.spec import AxesSpec
from evalplots._canvas.state import AxesState
from evalplots._canvas.text import escape_mathtext
from evalplots._inputs.survival import Censored
from evalplots._plots._shared.arguments import plots_data, results_by_name
from evalplots._plots._shared.curves import (
    SeriesProps,
    add_entries,
    at_horizon,
    draw_strip,
    number_row,
    with_terms,
)
from evalplots._plots._shared.estimates import printed
from evalplots._plots._shared.footnotes import close
from evalplots._plots._shared.translations import Translator, translator
from evalplots._typing import Array, Font, Intervals, LabelledRows
from evalplots._validation import check_choice
from evalplots.metrics import Calibration, Estimate, calibration
from evalplots.metrics._result import Result

_ENDS = [step * 10.0**power for power in range(-6, 0) for step in (1, 2, 5)]
_MEASURES = ("slope", "intercept", "observed_expected", "brier", "ici", "ece")
USUAL_MEASURES = ("slope", "intercept", "observed_expected", "brier")
_ROLES = ["curve", "band", "guide", "dots", "intervals", "histogram", "legend", "note"]


@plots_data
def plot_calibration(
    y_true: hints.Data | Censored | Result,
    y_score: hints.Predictions | None = None,
    *,
    label: str | None = None,
    bins: int | ArrayLike | None = None,
    strategy: Literal["smooth", "quantile", "uniform", "isotonic"] | None = None,
    metrics: Sequence[str] | None = None,
    band: bool = False,
    histogram: bool = True,
    log: bool = False,
    by: hints.Data | None = None,
    pos_label: hints.Label = None,
    classes: hints.ClassNames | None = None,
    data: Any = None,
    X: Any = None,
    sample_weight: hints.Data | None = None,
    counts: hints.Data | None = None,
    groups: hints.Data | None = None,
    nan_policy: hints.NanPolicy = "raise",
    ignore_index: hints.Label = None,
    ci: float | None = 0.95,
    n_boot: int = 2000,
    random_state: hints.Seed = 0,
    palette: hints.Palette | None = None,
    legend: hints.LegendPlace = True,
    decimals: int | None = None,
    styles: hints.Styles | None = None,
    ax: Axes | None = None,
    title: str | None = None,
    lang: hints.Lang | None = None,
    font: Font = None,
    **style: Any,
) -> Axes:
    """Draw observed proportions against predicted probabilities, with the measures of calibration.

    With a column for each of more than two classes, each case's highest probability is compared
    with whether that class is right.

    Parameters
    ----------
    y_true : array-like, Censored or result
        The true labels; or, alone, a ready result, or a mapping of names to results.
    y_score : array-like, estimator or mapping, optional
        A score for each case, higher for the positive class; one column for each class; a
        fitted estimator, with `X`; or a mapping of models' names to any of these.
    label : str, optional
        The model's name in the legend.
    bins : int or array-like, optional
        How many bins, or their edges; a bin holds its upper edge. The default is 10.
    strategy : {"smooth", "quantile", "uniform", "isotonic"}, optional
        What is drawn: a smooth curve, bins of equally many cases, bins of equal width, or an
        isotonic fit. The default is the smooth curve or, if you pass `bins`, the bins.
    metrics : list of str, optional
        What the legend prints: any of "slope", "intercept", "observed_expected", "brier", "ici"
        and "ece". The default is the first four; chance alone makes the others look large.
    band : bool, default False
        Shade every smooth curve's pointwise band. By default only the first model's is shaded,
        or those of up to three subgroups.
    histogram : bool, default True
        Show the first model's scores along the top: positives upward, negatives downward.
        Subgroups have none.
    log : bool, default False
        Use log axes, as suits rare events.
    by : array-like, optional
        Each row's subgroup or cohort, for a curve each. A threshold is chosen once, on all rows.
    pos_label : optional
        The positive class. It is inferred only for 0/1, −1/1 and booleans.
    classes : list or mapping, optional
        The classes in order, names for the codes 0, 1, …, or a mapping of value to
        name. Score columns follow this order unless they are named.
    data : data frame, optional
        A pandas, polars or Arrow frame, whose columns the other arguments may name.
    X : array-like, optional
        The rows to predict, when an estimator stands for its predictions.
    sample_weight : array-like, optional
        Each row's weight, as in scikit-learn. Only their ratios affect intervals.
    counts : array-like, optional
        How many cases each row stands for.
    groups : array-like, optional
        Each row's subject or site. Intervals and tests then follow the spread between groups.
    nan_policy : {"raise", "omit"}, default "raise"
        Whether rows with a missing value are refused or dropped.
    ignore_index : optional
        The true label of rows that do not count, such as -100 for padding.
    ci : float or None, default 0.95
        The level of the intervals; None for no interval.
    n_boot : int, default 2000
        The number of resamples, where a bootstrap is used.
    random_state : int or Generator, default 0
        The seed of those resamples.
    palette : str, list or mapping, optional
        A seaborn palette, colours in order, or a colour for each name. The default is the
        Axes' own cycle.
    legend : bool, str or pair of float, default True
        False for none; "below"; or a matplotlib location, such as "upper left".
    decimals : int, optional
        The digits after the mark, in place of those of :class:`~evalplots.NumberFormat`.
    styles : mapping, optional
        Properties for each role, as in ``{"note": {"color": "red"}}``; False hides a role. The
        roles are "curve", "band", "guide", "dots", "intervals", "histogram", "legend" and "note".
    ax : Axes, optional
        Where to draw. The default is the current Axes if the plot can join what is there,
        and otherwise a new figure.
    title : str, optional
        The title; mathtext works.
    lang : {"en", "zh", "zh-TW", "ja", "ko"}, optional
        The language of the library's own words, and the region of CJK glyph forms.
    font : str or path, optional
        A family name, or a .ttf, .otf or .ttc file. CJK text needs none.
    **style
        Properties of the curves, such as ``color`` or ``linewidth``.

    Returns
    -------
    Axes
        The Axes drawn on. :func:`~evalplots.results` gives the numbers behind it.

    Examples
    --------
    >>> y, score = [0, 0, 0, 1, 0, 1, 1, 1], [0.1, 0.2, 0.3, 0.4, 0.6, 0.7, 0.8, 0.9]
    >>> ax = ep.plot_calibration(y, score)
    """
    options = Options(ax, title, lang, font, legend, decimals, styles, _ROLES)
    rows = LabelledRows(
        sample_weight=sample_weight,
        counts=counts,
        groups=groups,
        nan_policy=nan_policy,
        ignore_index=ignore_index,
    )
    intervals = Intervals(ci=ci, n_boot=n_boot, random_state=random_state)
    compute = partial(calibration, pos_label=pos_label, classes=classes, X=X, **rows, **intervals)
    compute = partial(compute, bins=bins, strategy=strategy)
    curves = results_by_name(Calibration, compute, y_true, y_score, label, by=by, lang=lang)
    series_props = SeriesProps(curves, palette, style)

    metrics = [metrics] if isinstance(metrics, str) else metrics
    shown = list(USUAL_MEASURES if metrics is None else metrics)
    for metric in shown:
        check_choice("Each of metrics", metric, _MEASURES)
    low, right, high = _range(list(curves.values()), log)

    top_label = any(curve.top_label for curve in curves.values())
    kind = "top-label calibration" if top_label else "calibration"
    spec = with_terms(
        AxesSpec(kind, square=True, overlays=True, view=artists.UNIT_SQUARE), curves.values()
    )
    spec = replace(spec, terms={**spec.terms, "metrics": shown, "log": log})
    state = prepare_axes(spec, options)
    tr, entries = translator(state), []
    x, y = tr("Predicted probability"), tr("Observed proportion")
    if "horizon" in state.terms:
        x, y = at_horizon(state, tr("Predicted risk")), at_horizon(state, tr("Observed risk"))
    if top_label:
        x, y = tr("Top-label probability"), tr("Accuracy")
    artists.set_axis(state, "x", x, _with_air(low, right, log), log=log, unit="proportion")
    artists.set_axis(state, "y", y, _with_air(low, high, log), log=log, unit="proportion")
    if artists.first_time(state, "ideal", low):
        artists.add_guide(state, [low, 1], [low, 1])
    for (name, curve), props in zip(curves.items(), series_props.on(state), strict=True):
        is_first = artists.first_time(state, "model")
        if (
            curves.by is not None
        ):  # subgroups are peers: a few all have a band, and none comes first
            is_first, band = False, band or len(curves) <= 3
        line = _draw_curve(state, curve, props, low, shaded=band or is_first)
        if curve.strategy == "smooth" and (band or is_first):
            state.shaded.append(name)
        if histogram and is_first:
            edges, *counts = curve.strips[log]
            draw_strip(state, edges, counts, [props["color"], state.style.blend(0.3)])
        entries.append(_entry(state, line, escape_mathtext(name), curve, shown))
        if curve.certain and {"slope", "intercept"} & set(shown):
            note = tr("Slope and intercept omit {} scores of 0 or 1", tr.count(curve.certain))
            state.element(Footnote).add(f"{escape_mathtext(name)}: {note}" if name else note)
    if entries := [entry for entry in entries if entry.name or entry.cells]:
        add_entries(state, entries, (0, 1), curves)
    return close(state, curves)


def _range(curves: list[Calibration], log: bool) -> tuple[float, float, float]:
    """Where both axes start, and where the scores' and the proportions' end."""
    drawn = [_drawn(curve) for curve in curves]
    score, observed = (max(np.nanmax(own[i], initial=0) for own in drawn) for i in (0, 1))
    right, top = (
        next((e for e in _ENDS if e >= most), 1.0) for most in (score, max(score, observed))
    )
    if not log:
        return 0, right, top
    if not all(True in curve.strips for curve in curves):
        raise ValueError("log=True needs scores above zero.")
    lowest = min(curve.strips[True][0][0] for curve in curves)
    return min(max(lowest, 1e-6 * right), right / 10), right, top


def _drawn(curve: Calibration) -> list[Array]:
    """x, y and the limits. Beyond the bulk of the scores, a case or two would swing the curve."""
    source = curve.smooth if curve.strategy == "smooth" else curve
    x, *heights = source.predicted, source.observed, source.low, source.high
    if curve.strategy != "smooth" or not np.ptp(curve.bulk):
        return [x, *heights]
    within = np.unique(x.clip(*curve.bulk))
    return [within, *(np.interp(within, x, values) for values in heights)]


def _with_air(low: float, high: float, log: bool) -> tuple[float, float]:
    air = artists.UNIT[1] - 1
    if log:
        return low * (low / high) ** air, high * (high / low) ** air
    return low - air * (high - low), high + air * (high - low)


def _draw_curve(
    state: AxesState, curve: Calibration, props: artists.ArtistProps, floor: float, *, shaded: bool
) -> Any:
    """Nothing is drawn under `floor`, where a log axis ends."""
    x, *heights = _drawn(curve)
    y, low, high = np.maximum(heights, floor)
    if curve.strategy == "smooth":
        if floor:  # scores too small to tell apart share one height, which a log axis would stretch
            start = max(int(np.argmax(y != y[0])) - 1, 0)
            x, y, low, high = (values[start:] for values in (x, y, low, high))
        if shaded:
            artists.add_band(state, x, low, high, props["color"])
    if curve.strategy in ("smooth", "isotonic") and len(x) > 1:
        return artists.add_line(state, x, y, **props)
    segments = np.column_stack([x, low, x, high]).reshape(-1, 2, 2)
    bars = LineCollection(list(segments[np.isfinite(low)]), gid="evalplots:intervals")
    bars.set(color=props["color"], linewidth=0.6 * props["linewidth"], alpha=0.7)
    state.ax.add_collection(bars, autolim=False)
    y = np.where(heights[0] < floor, np.nan, y)  # a log axis has no place for 0
    return artists.add_dots(state, x, y, **{"markersize": 0.8 * artists.dot_size()} | props)


def _entry(state: AxesState, line: Any, name: str, curve: Calibration, metrics: list[str]) -> Entry:
    """A row of values; but a model that is alone has a row for each, with its interval."""
    tr, cells, rows = translator(state), {}, [Entry(line, name)] * bool(name)
    estimates = {metric: getattr(curve, metric) for metric in metrics}
    header = tr.header(tr("Estimate"), next((e.level for e in estimates.values() if e.level), None))
    for metric, estimate in estimates.items():
        label, whole = measure_name(tr, metric), printed(state, metric, estimate)
        cells[label] = replace(whole, estimate=Estimate(estimate.value))
        if len(metrics) == 1:
            rows = [Entry(line, name, {tr.header(label, estimate.level): whole})]
        else:
            rows.append(number_row(state, label, header, whole))
    return Entry(line, name, cells, rows)


def measure_name(tr: Translator, metric: str) -> str:
    return tr("Brier") if metric == "brier" else tr.metric(metric)
