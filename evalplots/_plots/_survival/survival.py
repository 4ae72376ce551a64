"""Survival curves or cumulative incidences by group, over the numbers at risk."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.lines import Line2D

from evalplots._canvas.artists import (
    UNIT,
    ArtistProps,
    add_band,
    add_line,
    dot_size,
    first_time,
    next_colors,
    set_axis,
    show_at_least,
)
from evalplots._canvas.axes import Options
from evalplots._canvas.elements.legend import BLANK_GID, AutoLegend, Entry
from evalplots._canvas.elements.tick_table import TickRow, TickTable
from evalplots._canvas.spec import AxesSpec
from evalplots._canvas.state import AxesState, states_in
from evalplots._canvas.text import escape_mathtext
from evalplots._canvas.tickers import MonthLocator
from evalplots._config import LANGUAGES, settings
from evalplots._inputs.survival import Censored
from evalplots._plots._shared.arguments import plots_data
from evalplots._plots._shared.curves import (
    SeriesProps,
    add_entries,
    header_of,
    size_cell,
    with_settings,
)
from evalplots._plots._shared.estimates import Printed, need_decimals, record_estimate
from evalplots._plots._shared.footnotes import close, named_note
from evalplots._plots._shared.layer import Series, begin, is_first_layer, layers_of
from evalplots._plots._shared.names import split_unit
from evalplots._plots._shared.records import joined_names
from evalplots._plots._shared.translations import Translator, translator
from evalplots._plots._survival.survival_layer import SurvivalLayer
from evalplots._typing import (
    Array,
    Data,
    Direction,
    Font,
    Lang,
    LegendPlace,
    NanPolicy,
    Palette,
    Predictions,
    Styles,
)
from evalplots._validation import check_choice
from evalplots.metrics import Survival, SurvivalCurve, survival
from evalplots.metrics._ready import computed_or_ready

_ROLES = ["curve", "band", "censored", "table", "guide", "legend", "note"]
_LONGEST_BARE_LEVEL = 5  # in characters, of names such as "0" or "False" that need their variable
# Panels share a range if they need about the same one. These are the largest ratios.
_MOST_HEIGHT_RATIO = 3
_MOST_TIME_RATIO = 1.5
_MOST_WITH_BANDS = 4  # curves, past which their bands would hide each other
_RESOLUTION = 2000  # the steps across and down that a printed curve can show
_MONTHS = ("months", "month", "mo", "月", "个月", "個月", "か月", "개월")


@plots_data
def plot_survival(
    outcome: Censored | Survival,
    risk: Predictions | None = None,
    *,
    by: Data | str | None = None,
    bins: int | Data | None = None,
    names: Sequence[str] | Mapping[Any, str] | None = None,
    band: bool | None = None,
    at_risk: bool = True,
    censor_marks: bool = False,
    cumulative: bool = False,
    label: str | None = None,
    direction: Direction = "high",
    data: Any = None,
    X: Any = None,
    counts: Data | None = None,
    nan_policy: NanPolicy = "raise",
    ci: float | None = 0.95,
    palette: Palette | None = None,
    legend: LegendPlace = True,
    decimals: int | None = None,
    styles: Styles | None = None,
    ax: Axes | None = None,
    title: str | None = None,
    lang: Lang | None = None,
    font: Font = None,
    **style: Any,
) -> Axes:
    """Draw Kaplan–Meier curves by group, with the numbers at risk and the log-rank test.

    The legend gives each group's value at the outcome's horizon, or else its median. Under
    `cause=` of the outcome, the curves are cumulative incidences, and the test is Gray's.

    Parameters
    ----------
    outcome : Censored or Survival
        The times and events; or, alone, a ready result.
    risk : array-like or estimator, optional
        A risk score for each case, or a survival model with `X`, to be cut into groups.
    by : array-like, optional
        Each case's group, such as its stage or its treatment. It goes in place of `risk`.
    bins : int or list of float, optional
        The number of risk groups, which are cut at quantiles; the default is 3. Or the cut-offs
        between them, where a score at a cut-off is in the group of higher risk.
    names : list or mapping, optional
        The risk groups' names, from the lowest risk; or a mapping of the levels of `by` to theirs.
    band : bool, optional
        Whether to shade pointwise confidence bands. By default, up to four curves have them.
    at_risk : bool, default True
        Whether to print the numbers at risk under the ticks.
    censor_marks : bool, default False
        Whether to mark each time at which somebody is censored.
    cumulative : bool, default False
        Whether to draw 1 − S(t), which rises from 0.
    label : str, optional
        The name of this call's curves, such as a score's, a cohort's or a cause's. It heads the
        legend; once another call draws on the Axes, it stands in each row.
    ci : float or None, default 0.95
        The level of the intervals; None for no interval.
    ax : Axes, optional
        Where to draw. The default is the current Axes if the plot can join what is there,
        and otherwise a new figure.
    title : str, optional
        The title; mathtext works.
    lang : {"en", "zh", "zh-TW", "ja", "ko"}, optional
        The language of the library's own words, and the region of CJK glyph forms.

    Returns
    -------
    Axes
        The Axes drawn on. :func:`~evalplots.results` gives the numbers behind it.

    Other Parameters
    ----------------
    direction : {"high", "low"}, default "high"
        Which values of `risk` mean an early event.
    data : data frame, optional
        A pandas, polars or Arrow frame, whose columns the other arguments may name.
    X : array-like, optional
        The rows to predict, when an estimator stands for its predictions.
    counts : array-like, optional
        How many cases each row stands for.
    nan_policy : {"raise", "omit"}, default "raise"
        Whether rows with a missing value are refused or dropped.
    palette : str, list or mapping, optional
        A seaborn palette, colours in order, or a colour for each name. The default is the
        Axes' own cycle.
    legend : bool, str or pair of float, default True
        False for none; "below"; or a matplotlib location, such as "upper left".
    decimals : int, optional
        The digits after the mark, in place of those of :class:`~evalplots.NumberFormat`.
    styles : mapping, optional
        Properties for each role, as in ``{"note": {"color": "red"}}``; False hides a role. The
        roles are "curve", "band", "censored", "table", "guide" (its rule), "legend" and "note".
    font : str or path, optional
        A family name, or a .ttf, .otf or .ttc file. CJK text needs none.
    **style
        Properties of the curves, such as ``color`` or ``linewidth``.

    See Also
    --------
    evalplots.Censored : A time-to-event outcome.
    evalplots.metrics.survival : The numbers, with no figure.

    References
    ----------
    Kaplan and Meier (1958). Journal of the American Statistical Association 53, 457–481.

    Gray (1988). The Annals of Statistics 16, 1141–1154.

    Examples
    --------
    >>> outcome = ep.Censored([1, 2, 3, 6, 7, 8], [1, 0, 1, 0, 1, 0], unit="years")
    >>> ax = ep.plot_survival(outcome, by=["II", "II", "II", "I", "I", "I"])
    """
    options = Options(ax, title, lang, font, legend, decimals, styles, _ROLES)
    result = computed_or_ready(
        survival,
        Survival,
        outcome,
        risk,
        by=by,
        bins=bins,
        names=names,
        direction=direction,
        X=X,
        counts=counts,
        nan_policy=nan_policy,
        ci=ci,
    )
    if band and result._confidence.level is None:
        raise ValueError("band=True needs a confidence level. Leave out ci=None.")
    if band is None:
        band = result._confidence.level is not None and len(result.curves) <= _MOST_WITH_BANDS
    layer = SurvivalLayer([Series(label or "", result)], is_turned=cumulative)
    check_choice("lang", lang, (None, *LANGUAGES))
    tr = Translator(settings()["number_format"], lang or settings()["lang"])
    curve_names = [joined_names(label, name) for name in layer.level_names(tr).values()]
    series_props = SeriesProps(curve_names, palette, style)
    spec = with_settings(
        AxesSpec("survival", aspect=1.3, overlays=True),
        unit=layer.unit,
        cumulative=layer.rises,
        ci=result._confidence.level,
    )

    state = begin(layer, spec, options)
    layer.ax = state.ax
    _set_axes(state, layer)
    entries = []
    if result.cut_offs and palette is None:
        series_props.names = _in_order_of_colors(state, curve_names)
    props_by_name = dict(zip(series_props.names, series_props.on(state), strict=True))
    level_names = layer.level_names(tr).values()
    for name, level, curve in zip(curve_names, level_names, result.curves.values(), strict=True):
        props = props_by_name[name]
        line = _draw_curve(state, layer, curve, props, has_band=band)
        if censor_marks:
            _mark_censored(state, layer, curve, props)
        shown_name, short_name = escape_mathtext(name), escape_mathtext(level)
        if at_risk:
            count_at = partial(_number_at_risk, translator(state), curve)
            state.element(TickTable).rows.append(TickRow(shown_name, line, count_at, short_name))
        cells = _legend_cells(state, layer, curve)
        entries.append(Entry(line, shown_name or tr("Overall"), cells, short_name=short_name))
    if result.test is not None:
        entries.append(_test_entry(state, layer, label))
    add_entries(state, entries, (0, 1) if layer.rises else (0, 0))
    _set_headers(state, layer, has_table=at_risk)
    return close(state)


def _in_order_of_colors(state: AxesState, risk_groups: list[str]) -> list[str]:
    """Order the groups so that, of the colours that come next, a higher risk gets a redder one."""
    redness = [_redness(color) for color in next_colors(state, len(risk_groups))]
    ranks = np.argsort(np.argsort(redness, kind="stable"))
    return [risk_groups[rank] for rank in ranks]


def _redness(color: Any) -> float:
    """Return how far a colour's red exceeds its green and its blue."""
    red, green, blue = to_rgb(color)
    return red - (green + blue) / 2


def _set_axes(state: AxesState, layer: SurvivalLayer) -> None:
    """Label the axes, and give them a range that suits the curves."""
    tr = translator(state)
    curves = layer.result.curves.values()
    unit = layer.unit
    x_label = tr("Time")
    if unit:
        x_label = tr("{} ({})", x_label, tr.time_unit(unit))
    last_time = max(curve.time[-1] for curve in curves) or 1
    set_axis(state, "x", x_label, (0, 1.01 * last_time))
    if unit in _MONTHS and first_time(state, "months"):
        state.ax.xaxis.set_major_locator(MonthLocator())

    top = UNIT[1]
    if layer.rises:  # a rare event's curves would lie flat on the floor
        highest = max(np.fmax(*layer.path_of(curve)[::2]).max() for curve in curves)
        top = min(1.4 * highest or top, top)
    set_axis(
        state, "y", escape_mathtext(layer.axis_label(tr)), (UNIT[0] * top, top), unit="proportion"
    )
    _widen_y_label(state)
    _match_other_panels(state, layer)


def _widen_y_label(state: AxesState) -> None:
    """Replace a y label of ours that names one event, where the Axes now has curves of several."""
    tr = translator(state)
    layers = [layer for layer in layers_of(state) if isinstance(layer, SurvivalLayer)]
    labels = {escape_mathtext(layer.axis_label(tr)) for layer in layers}
    if len(labels) == 1 or state.overrides.original(state.ax.yaxis.label, "text") not in labels:
        return
    if layers[0].rises:
        state.ax.set_ylabel(tr("Cumulative incidence"))
    elif tr("Event-free probability") in labels:
        state.ax.set_ylabel(tr("Event-free probability"))
    else:
        state.ax.set_ylabel(tr("Survival probability"))


def _match_other_panels(state: AxesState, layer: SurvivalLayer) -> None:
    """Give the figure's survival panels one range where theirs are close, so that they compare."""
    for other in states_in(state.ax.figure):
        other_layer = next(iter(layers_of(other)), None)
        if other is state or not isinstance(other_layer, SurvivalLayer):
            continue
        if other_layer.unit == layer.unit:
            _share_range([state, other], "x", _MOST_TIME_RATIO)
        if other_layer.rises and layer.rises:
            _share_range([state, other], "y", _MOST_HEIGHT_RATIO)


def _share_range(panels: list[AxesState], axis: str, most_ratio: float) -> None:
    """Widen the "x" or "y" axis of these panels to the widest, unless that is far wider."""
    ranges = [getattr(panel.ax, f"get_{axis}lim")() for panel in panels]
    narrowest, widest = sorted(ranges, key=max)
    if max(widest) <= most_ratio * max(narrowest):
        for panel in panels:
            show_at_least(panel, axis, widest)


def _draw_curve(
    state: AxesState,
    layer: SurvivalLayer,
    curve: SurvivalCurve,
    props: ArtistProps,
    *,
    has_band: bool,
) -> Line2D:
    """Draw one group's steps, and its band."""
    value, low, high = layer.path_of(curve)
    kept = _visible_steps(value)
    time = curve.time[kept]
    if has_band:
        layer.shaded.append(layer.names[0])
        # At 0 or 1 there are no limits, and the band closes onto the curve.
        limits = np.fmin(low, value)[kept], np.fmax(high, value)[kept]
        add_band(state, time, *limits, props["color"], step="post")
    return add_line(state, time, value[kept], **({"drawstyle": "steps-post"} | props))


def _visible_steps(value: Array) -> Array:
    """Return the places of a curve's two ends, and of those steps that can be told apart."""
    heights = np.round(value * _RESOLUTION / (np.ptp(value) or 1))
    is_kept = np.append(True, np.diff(heights) != 0)
    is_kept[-1] = True
    return np.flatnonzero(is_kept)


def _mark_censored(
    state: AxesState, layer: SurvivalLayer, curve: SurvivalCurve, props: ArtistProps
) -> None:
    """Draw a short upright stroke on the curve wherever somebody is censored."""
    value, *_ = layer.path_of(curve)
    places = np.flatnonzero(curve.censored)
    columns = np.round(curve.time[places] * _RESOLUTION / (curve.time[-1] or 1))
    _, first_in_column = np.unique(columns, return_index=True)
    places = places[first_in_column]
    add_line(
        state,
        curve.time[places],
        value[places],
        color=props["color"],
        linestyle="none",
        marker="|",
        markersize=1.1 * dot_size(),
        markeredgewidth=0.6 * props["linewidth"],
        gid="evalplots:censored",
    )


def _set_headers(state: AxesState, layer: SurvivalLayer, *, has_table: bool) -> None:
    """Head the rows of the legend and the numbers at risk by what they are levels of.

    A lone call's `label` stands in the legend's header, and not in every row.
    """
    tr = translator(state)
    levels = layer.level_names(tr).values()
    is_alone = is_first_layer(state)
    label = escape_mathtext(layer.names[0]) if is_alone and all(levels) else ""
    variable = header_of(layer.grouping())
    legend = state.element(AutoLegend)
    if label and variable:
        legend.names_header = tr("{}: {}", label, variable)
    elif label or variable or layers_of(state)[0].names[0]:
        legend.names_header = label or variable

    table = state.element(TickTable)
    table.is_of_one_call = is_alone
    if has_table:
        table.header = tr("At risk")
    if has_table and is_alone and variable and max(map(len, levels)) <= _LONGEST_BARE_LEVEL:
        table.header = tr("{} ({})", table.header, escape_mathtext(split_unit(layer.grouping())[0]))


def _number_at_risk(tr: Translator, curve: SurvivalCurve, time: float) -> str:
    """Return the number at risk at a time, as text."""
    return tr.count(curve.number_at_risk(time))


def _legend_cells(state: AxesState, layer: SurvivalLayer, curve: SurvivalCurve) -> dict[str, Any]:
    """Return a group's events and cases, and its values at the horizons or else its median."""
    tr = translator(state)
    if layer.result._horizons:
        cells = layer.horizon_cells(tr, curve)
    elif layer.has_median:
        cells = layer.median_cell(tr, curve, names_unit=True)
    else:
        cells = {}
    for words in cells.values():
        record_estimate(state, words.metric, words.estimate)
        if isinstance(words, Printed):
            need_decimals(state, words.key, words.decimals)
    return size_cell(tr, curve._sample) | cells


def _test_entry(state: AxesState, layer: SurvivalLayer, label: str | None) -> Entry:
    """Return the legend's row with the P value."""
    tr = translator(state)
    p_value = tr.p_value(layer.result.p_value)
    relation = f"{p_value[0]} {p_value[1:]}" if p_value[0] in "<>" else f"= {p_value}"
    text = tr("Log-rank P {}" if layer.result.test == "log-rank" else "Gray's test, P {}", relation)
    handle = add_line(state, [], [], linestyle="none", marker="none", gid=BLANK_GID)
    return Entry(handle, named_note(label or "", text), short_name=text, is_key=True)
