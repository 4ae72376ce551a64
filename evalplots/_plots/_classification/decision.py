"""The decision curve."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from evalplots._canvas.artists import add_guide, add_line, first_time, set_axis
from evalplots._canvas.axes import Options
from evalplots._canvas.elements.legend import Entry
from evalplots._canvas.elements.roles import artists_of
from evalplots._canvas.spec import AxesSpec
from evalplots._canvas.state import AxesState
from evalplots._canvas.text import escape_mathtext
from evalplots._inputs.options import IntervalOptions
from evalplots._inputs.row_options import RowOptions
from evalplots._inputs.survival import Censored
from evalplots._plots._shared.arguments import plots_data
from evalplots._plots._shared.case_layer import (
    CaseLayer,
    net_benefit_statements,
)
from evalplots._plots._shared.curves import (
    SeriesProps,
    add_entries,
    at_horizon,
    has_band,
    label_line,
    shade,
    with_horizon,
    with_level_and_horizon,
)
from evalplots._plots._shared.estimates import Worded
from evalplots._plots._shared.footnotes import close
from evalplots._plots._shared.layer import Series, Statement, Topic, begin, can_be_seen, tabulates
from evalplots._plots._shared.numbers import DECIMALS
from evalplots._plots._shared.prevalence_lines import PrevalenceLines
from evalplots._plots._shared.records import Cells, Record, TableWriter
from evalplots._plots._shared.translations import Translator, translator
from evalplots._typing import (
    ClassNames,
    Data,
    Font,
    Label,
    Lang,
    LegendPlace,
    NanPolicy,
    Palette,
    Predictions,
    Seed,
    Styles,
)
from evalplots.metrics import DecisionCurve, Estimate
from evalplots.metrics._classification.decision import DecisionRequest
from evalplots.metrics._comparison.declarations import built_in
from evalplots.metrics._result import Result

_ROLES = ["curve", "band", "strategy", "callout", "legend", "note"]


@plots_data
def plot_decision_curve(
    y_true: Data | Censored | Result,
    y_score: Predictions | None = None,
    *,
    label: str | None = None,
    thresholds: ArrayLike | None = None,
    prevalence: float | None = None,
    band: bool = False,
    by: Data | None = None,
    pos_label: Label = None,
    classes: ClassNames | None = None,
    data: Any = None,
    X: Any = None,
    sample_weight: Data | None = None,
    counts: Data | None = None,
    groups: Data | None = None,
    nan_policy: NanPolicy = "raise",
    ignore_index: Label = None,
    ci: float | None = 0.95,
    n_boot: int = 2000,
    random_state: Seed = 0,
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
    """Draw the net benefit of acting on a model, against treating all and treating none.

    A yes/no test, given as labels or as 0 and 1, may stand in place of probabilities.

    Parameters
    ----------
    y_true : array-like, Censored or result
        The true labels; or, alone, a ready result, or a mapping of names to results.
    y_score : array-like, estimator or mapping, optional
        A score for each case, higher for the positive class; one column for each class; a
        fitted estimator, with `X`; or a mapping of models' names to any of these.
    label : str, optional
        The model's name in the legend.
    thresholds : array-like, optional
        The threshold probabilities: by default 0, 0.01, …, 0.99, and finer ones for an
        outcome rarer than 5%. A plot draws the whole curve from the lowest to the highest.
    prevalence : float, optional
        The population's, for case–control data.
    band : bool, default False
        Shade a pointwise confidence band around each curve.
    by : array-like, optional
        Each row's subgroup or cohort, for a curve each. A threshold is chosen once, on all rows.
    pos_label : optional
        The positive class. It is inferred only for 0/1, −1/1 and booleans.
    classes : list or mapping, optional
        The classes in order, names for the codes 0, 1, …, or a mapping of value to
        name. Score columns follow this order unless they are named.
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
        roles are "curve", "band", "strategy", "callout", "legend" and "note".
    font : str or path, optional
        A family name, or a .ttf, .otf or .ttc file. CJK text needs none.
    **style
        Properties of the curves, such as ``color`` or ``linewidth``.

    See Also
    --------
    evalplots.plot_calibration : Whether the probabilities can be trusted.
    evalplots.plot_pr_tradeoff : Precision and recall at each threshold.
    evalplots.metrics.decision_curve : The numbers, with no figure.

    References
    ----------
    Vickers and Elkin (2006). Medical Decision Making 26, 565–574.

    Examples
    --------
    >>> y, score = [0, 0, 0, 1, 0, 1, 1, 1], [0.1, 0.2, 0.3, 0.4, 0.6, 0.7, 0.8, 0.9]
    >>> ax = ep.plot_decision_curve(y, score, label="Model")
    """
    options = Options(ax, title, lang, font, legend, decimals, styles, _ROLES)
    rows = RowOptions(
        pos_label=pos_label,
        classes=classes,
        X=X,
        sample_weight=sample_weight,
        counts=counts,
        groups=groups,
        nan_policy=nan_policy,
        ignore_index=ignore_index,
    )
    intervals = IntervalOptions(ci=ci, n_boot=n_boot, random_state=random_state)
    request = DecisionRequest(rows, intervals, thresholds, prevalence)
    layer = DecisionLayer.of_curves(request.curves(y_true, y_score, label=label, by=by), lang)
    lines = {series.name: series.result._traced(small_jumps=True) for series in layer.series}
    bands = {
        series.name: series.result._traced(small_jumps=False).band()
        for series in layer.series
        if has_band(band, series.result)
    }
    series_props = SeriesProps(layer.names, palette, style)
    top = max(curve.prevalence for curve in layer.results)
    spec = AxesSpec("decision", aspect=1.1, overlays=True, view=(0, -top, 1, top))
    spec = (
        with_level_and_horizon(spec, layer.results) if band else with_horizon(spec, layer.results)
    )

    state = begin(layer, spec, options)
    tr = translator(state)
    start, end = useful_range(layer.results, whole=thresholds is not None)
    set_axis(state, "x", tr("Threshold probability"), (start, end), unit="proportion")
    set_axis(state, "y", at_horizon(state, tr("Net benefit")), (-0.09 * top, 1.08 * top))
    layer.with_gaps = [name for name, line in lines.items() if _has_gaps(line, end)]
    # The first call on an Axes sets the legend's columns.
    layer.columns = state.layers[0].columns or _legend_columns(layer.results, end)

    entries = []
    for series, props in zip(layer.series, series_props.on(state), strict=True):
        name, curve = series.name, series.result
        if name in bands:
            shade(state, name, bands[name], props["color"])
        line = add_line(state, lines[name].thresholds, lines[name].net_benefit, **props)
        cells = {tr("At {}", at): text for at, text in _benefits(tr, curve, layer.columns).items()}
        rows_if_alone = [] if name else [Entry(line, tr("Net benefit"), cells)]
        entries.append(Entry(line, escape_mathtext(name), cells, rows_if_alone))
        _draw_default_strategies(state, curve.prevalence, props["color"], end)
    add_entries(state, entries, (1, 1))
    state.element(PrevalenceLines).add_key(state)
    return close(state)


class _Columns(NamedTuple):
    """The thresholds at which the net benefit is printed, and its decimals."""

    thresholds: list[float]
    decimals: int


@tabulates(DecisionCurve)
@dataclass
class DecisionLayer(CaseLayer[DecisionCurve]):
    """The layer of decision curves."""

    columns: _Columns | None = None
    with_gaps: Collection[str] = ()  # the curves that censoring leaves undefined in places

    subject = "Decision curve"
    topic = Topic.USEFULNESS
    band_source = "MOVER"

    def footnotes(self, tr: Translator, series: Series[DecisionCurve]) -> dict[str, str]:
        curve = series.result
        notes = {"prevalence": ""}
        if curve._fixed_prevalence:
            notes["prevalence"] = tr("Prevalence set to {}", tr.percentage(curve.prevalence))
        if series.name in self.with_gaps:
            notes["gaps"] = tr("No estimate where nobody is followed to the horizon")
        return notes | super().footnotes(tr, series)

    def methods(self, tr: Translator, series: Series[DecisionCurve]) -> Iterator[Statement]:
        return net_benefit_statements(tr, series.result._sample, is_curve=True)

    def panel_sentences(self, tr: Translator, state: AxesState) -> Iterator[str]:
        if can_be_seen(state, "strategy"):
            yield _strategy_sentence(tr, state)
        # The key of a lone, unnamed curve has a row that says so itself.
        if self.shows_intervals(state) and any(self.names):
            yield tr("The key gives net benefit at selected thresholds.")

    def sentences(
        self, tr: Translator, series: Series[DecisionCurve], state: AxesState
    ) -> Iterator[str]:
        curve = series.result
        if series.name in self.with_gaps:
            yield tr("Net benefit is not drawn at thresholds where censoring leaves it undefined.")
        if curve._fixed_prevalence:
            yield tr("Net benefit is for a prevalence of {}.", tr.percentage(curve.prevalence))
        yield from self.band_sentences(tr, series.name, curve, state)

    def records(self, table: TableWriter, series: Series[DecisionCurve]) -> Iterator[Record]:
        tr = table.tr
        curve = series.result
        columns = self.columns or _legend_columns([curve], useful_range([curve], whole=False)[1])
        cells = Cells()
        values = curve._at(columns.thresholds).net_benefit.tolist()
        for (threshold, text), value in zip(
            _benefits(tr, curve, columns).items(), values, strict=True
        ):
            benefit = Worded(text, built_in("net_benefit"), Estimate(value))
            cells[tr("Net benefit at {}", threshold)] = benefit
        if curve._fixed_prevalence:
            cells[tr("Assumed prevalence")] = tr.percentage(curve.prevalence)
        yield Record(series.name, curve._sample, cells)


def _strategy_sentence(tr: Translator, state: AxesState) -> str:
    """Say which lines treat all or none. Each prevalence has its own line of treating all."""
    lines = [artist for artist in artists_of(state.ax, "strategy") if isinstance(artist, Line2D)]
    styles = [line.get_linestyle() for line in lines]
    if styles.count("--") < 2 or styles.count("-") != 1:
        return tr("Thin lines show the treat-all and treat-none strategies.")
    return tr(
        "Dashed lines show the treat-all strategies, and the horizontal line the treat-none "
        "strategy."
    )


def _has_gaps(curve: DecisionCurve, end: float) -> bool:
    """Whether censoring leaves a net benefit undefined at some threshold up to `end`."""
    return bool(np.isnan(curve.net_benefit[curve.thresholds <= end]).any())


def useful_range(curves: Collection[DecisionCurve], whole: bool) -> tuple[float, float]:
    """Return the first and the last threshold to show.

    The range ends a little past where any strategy still has a benefit; if `whole`, it has all the
    curves' thresholds.
    """
    starts, ends = [], []
    for curve in curves:
        grid = curve.thresholds
        useful = grid[curve.net_benefit > 0.03 * curve.prevalence].max(initial=curve.prevalence)
        starts.append(grid[0])
        ends.append(grid[-1] if whole else 1.15 * useful)
    start, end = float(min(starts)), float(max(ends))
    # Near 1 the odds, and with them the curves, swing wildly.
    if end > 0.85 and not whole:
        highest_prevalence = max(curve.prevalence for curve in curves)
        return start, 0.9 if highest_prevalence < 0.7 else 1.0
    return start, max(end, start + 1e-6)


def _legend_columns(curves: Sequence[DecisionCurve], end: float) -> _Columns:
    """Return the thresholds, up to `end`, at which the net benefit is printed, and its decimals.

    A rare outcome's benefit needs more decimals.
    """
    prevalence = max(curve.prevalence for curve in curves)
    decimals = max(DECIMALS, 2 - math.floor(math.log10(prevalence)))
    return _Columns(reported_thresholds(curves[0], end), decimals)


def _benefits(tr: Translator, curve: DecisionCurve, columns: _Columns) -> dict[str, str]:
    """The net benefit by threshold, both as text."""
    benefits = curve._at(columns.thresholds).net_benefit.tolist()
    texts = {}
    for threshold, benefit in zip(columns.thresholds, benefits, strict=True):
        name = tr.percentage(threshold) if tr.style.percent else tr.plain(f"{threshold:g}")
        texts[name] = tr.fixed(benefit, columns.decimals)
    return texts


def reported_thresholds(curve: DecisionCurve, end: float) -> list[float]:
    """Three round thresholds, ascending, well within the range that is shown."""
    grid = curve.thresholds
    start = grid[0]
    scales = (step * 10.0**-power for power in range(8) for step in (1, 0.5, 0.2))
    largest_in_view = next((scale for scale in scales if 0.5 * scale <= 0.9 * end), 1)
    wanted = np.array([0.1, 0.3, 0.5]) * largest_in_view
    if wanted[0] < start:
        wanted = np.linspace(start, end, 3)
    if len(grid) == 2:  # the ends of a range, and not a choice of thresholds
        reported = np.round(wanted, 12)
    else:
        reported = grid[np.abs(grid - wanted[:, None]).argmin(axis=1)]
    return [float(threshold) for threshold in np.unique(reported)]


def _draw_default_strategies(state: AxesState, prevalence: float, color: Any, end: float) -> None:
    """Draw and label the lines of treating all and treating none, unless they are there.

    `color` is the model's, and `end` is the last threshold that is shown.
    """
    tr = translator(state)
    props = {"color": state.style.quiet, "gid": "evalplots:strategy"}
    if first_time(state, "treat all", round(prevalence, 9)):
        x = np.linspace(0, min(2 * prevalence, (1 + prevalence) / 2), 100)
        # The net benefit of treating all (Vickers & Elkin, 2006).
        benefit = prevalence - (1 - prevalence) * x / (1 - x)
        line = add_guide(state, x, benefit, **props)
        anchors = np.column_stack([x, benefit])[benefit > 0.1 * prevalence][::-3]
        anchors = np.roll(anchors, -len(anchors) // 4, axis=0)
        label = {"anchors": anchors, "align": (1, 1), "note": tr("Sloping line: treat all")}
        state.element(PrevalenceLines).add(state, line, color, text=tr("Treat all"), **label)
    if first_time(state, "treat none"):
        line = add_guide(state, [0, 1], [0, 0], **props)
        anchors = np.column_stack([np.linspace(0.02, 0.98, 20) * end, np.zeros(20)])
        note = tr("Horizontal line: treat none")
        label_line(state, tr("Treat none"), anchors, (0, 0), note=note, line=line)
