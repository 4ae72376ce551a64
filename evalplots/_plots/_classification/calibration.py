"""The calibration curve."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, ClassVar, Literal

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from numpy.typing import ArrayLike

from evalplots._canvas.artists import (
    UNIT_SQUARE,
    ArtistProps,
    add_band,
    add_dots,
    add_guide,
    add_line,
    dot_size,
    first_time,
    set_axis,
)
from evalplots._canvas.axes import Options
from evalplots._canvas.elements.footnote import Footnote
from evalplots._canvas.elements.legend import Entry
from evalplots._canvas.spec import AxesSpec
from evalplots._canvas.state import AxesState
from evalplots._canvas.text import escape_mathtext
from evalplots._inputs.options import IntervalOptions
from evalplots._inputs.row_options import RowOptions
from evalplots._inputs.survival import Censored
from evalplots._plots._classification.calibration_legend import bins_sentence, histogram_sentence
from evalplots._plots._classification.calibration_methods import (
    GROUPINGS,
    groups_in_words,
    groups_sentence,
    predicted_in_words,
    smoothing_sentence,
)
from evalplots._plots._classification.optimism import draw_optimism, holds_optimism
from evalplots._plots._shared.arguments import plots_data, refuse_options
from evalplots._plots._shared.case_layer import (
    SPLINE_POSTERIOR,
    CaseLayer,
    calibration_statements,
    gap_note,
    observed_risk_statement,
)
from evalplots._plots._shared.citations import cited
from evalplots._plots._shared.curves import (
    SeriesProps,
    add_entries,
    at_horizon,
    draw_strip,
    number_row,
    round_end,
    strip_of,
    with_level_and_horizon,
    with_margin,
    with_settings,
)
from evalplots._plots._shared.estimates import Printed, printed, shared_level
from evalplots._plots._shared.footnotes import close, named_note
from evalplots._plots._shared.layer import (
    Series,
    Statement,
    Topic,
    begin,
    can_be_seen,
    layers_of,
    tabulates,
)
from evalplots._plots._shared.prose import models_in_prose, plural
from evalplots._plots._shared.records import Cells, Record, TableWriter
from evalplots._plots._shared.translations import Translator, translator
from evalplots._typing import (
    Array,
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
from evalplots._validation import check_choice
from evalplots.metrics import Calibration, Estimate
from evalplots.metrics._classification.calibration import (
    CalibrationRequest,
)
from evalplots.metrics._estimates.smoothing import FEWEST_AT_LEVEL
from evalplots.metrics._ready import check_all_at_defaults
from evalplots.metrics._result import Result

_MOST_STRETCH = 2.5  # of the x axis: from one round end to the next, as from 0.2 to 0.5
_MOST_DETAILED = 3  # curves on an Axes, past which their bands and histograms cannot be read
_MEASURES = ("slope", "intercept", "observed_expected", "brier", "ici", "ece")
_DIGIT_SPACE = "\N{FIGURE SPACE}"
USUAL_MEASURES = ("slope", "intercept", "observed_expected", "brier")
_ROLES = ["curve", "band", "guide", "dots", "intervals", "histogram", "legend", "note"]


@plots_data
def plot_calibration(
    y_true: Data | Censored | Result,
    y_score: Predictions | None = None,
    *,
    label: str | None = None,
    bins: int | ArrayLike | None = None,
    strategy: Literal["smooth", "quantile", "uniform", "isotonic"] | None = None,
    metrics: Sequence[str] | None = None,
    band: bool = False,
    histogram: bool = True,
    log: bool = False,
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
    """Draw observed proportions against predicted probabilities, with the measures of calibration.

    With a column for each of more than two classes, each case's highest probability is compared
    with whether that class is right.

    A result of :func:`~evalplots.metrics.optimism` gives the apparent and the corrected curve, with
    no band or histogram. Its `metrics` are any of the result's own, such as "auc" or "c_index".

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
        Shade every smooth curve's pointwise band, however many there are. By default the bands
        are shaded while the Axes has at most three curves.
    histogram : bool, default True
        Show each model's scores in a strip along the top: positives upward in its colour, and
        negatives downward. More than three curves have none.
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
    log : bool, default False
        Use log axes, as suits rare events.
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
        roles are "curve", "band", "guide", "dots", "intervals", "histogram", "legend" and "note".
    font : str or path, optional
        A family name, or a .ttf, .otf or .ttc file. CJK text needs none.
    **style
        Properties of the curves, such as ``color`` or ``linewidth``.

    See Also
    --------
    evalplots.plot_decision_curve : The net benefit of acting on the probabilities.
    evalplots.plot_roc : How well scores rank the cases.
    evalplots.metrics.calibration : The numbers, with no figure.

    References
    ----------
    Eilers and Marx (1996). Statistical Science 11, 89–121.

    Austin and Steyerberg (2019). Statistics in Medicine 38, 4051–4065.

    Examples
    --------
    >>> y, score = [0, 0, 0, 1, 0, 1, 1, 1], [0.1, 0.2, 0.3, 0.4, 0.6, 0.7, 0.8, 0.9]
    >>> ax = ep.plot_calibration(y, score)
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
    request = CalibrationRequest(rows, intervals, bins, strategy)
    if holds_optimism(y_true):
        where = "to predictions, and not to a result of ep.metrics.optimism"
        refuse_options(where, y_score=y_score, by=by, band=band, log=log)
        first = next(iter(y_true.values())) if isinstance(y_true, Mapping) else y_true
        check_all_at_defaults(first, request)
        return draw_optimism(y_true, label, metrics, palette, style, options)

    measures = _read_measures(metrics)
    curves = request.curves(y_true, y_score, label=label, by=by)
    layer = CalibrationLayer.of_curves(curves, lang, measures=measures)
    series_props = SeriesProps(layer.names, palette, style)
    low, right, high = _range(layer.results, log)
    kind = "top-label calibration" if layer.is_top_label else "calibration"
    spec = AxesSpec(kind, square=True, overlays=True, view=UNIT_SQUARE)
    spec = with_settings(with_level_and_horizon(spec, layer.results), metrics=measures, log=log)

    state = begin(layer, spec, options)
    x_label, y_label = _axis_labels(state, layer)
    set_axis(state, "x", x_label, with_margin(low, right, log), log=log, unit="proportion")
    set_axis(state, "y", y_label, with_margin(low, high, log), log=log, unit="proportion")
    if first_time(state, "ideal", low):
        add_guide(state, [low, 1], [low, 1])

    _draw_curves(state, layer, series_props, low, band=band, histogram=histogram, log=log)
    return close(state)


@tabulates(Calibration)
@dataclass
class CalibrationLayer(CaseLayer[Calibration]):
    """The layer of calibration curves."""

    measures: Sequence[str] = USUAL_MEASURES  # that the legend has
    # These two are filled in as the layer is drawn.
    with_histogram: list[str] = field(default_factory=list)  # the series that have one
    default_bands: list[Artist] = field(default_factory=list)  # which `band=` did not ask for

    marks: ClassVar[Mapping[str, str]] = {"guide": "The diagonal indicates perfect calibration."}
    topic = Topic.CALIBRATION
    band_source = SPLINE_POSTERIOR

    @property
    def is_top_label(self) -> bool:
        """Whether the curves are of each case's highest probability among several classes."""
        return any(curve.top_label for curve in self.results)

    def footnotes(self, tr: Translator, series: Series[Calibration]) -> dict[str, str]:
        notes = super().footnotes(tr, series)
        gaps = gap_note(tr, series.result._sample, series.result.observed)
        return {"gaps": gaps, **notes} if gaps else notes

    def title(self, tr: Translator, is_several: bool) -> str:
        subject = "Calibration curve"
        if self.is_top_label:
            subject = "Top-label calibration curve"
        elif all(curve.strategy == "smooth" for curve in self.results):
            subject = "Smoothed calibration curve"
        return plural(tr, subject) if is_several else tr(subject)

    def closing_sentences(self, tr: Translator, state: AxesState) -> Iterator[str]:
        if not can_be_seen(state, "histogram"):
            return
        layers = [layer for layer in layers_of(state) if isinstance(layer, CalibrationLayer)]
        shown = [name for layer in layers for name in layer.with_histogram]
        models = shown if len(shown) < len(_names_on(state)) and all(shown) else []
        curves = [curve for layer in layers for curve in layer.results]
        yield histogram_sentence(tr, curves, models)
        highest = max(curve._strips[False].edges[-1] for curve in curves)
        if highest > max(state.ax.get_xlim()):
            sentence = (
                "The horizontal axis is truncated, and the histograms omit higher predictions."
            )
            yield tr(sentence)

    def sentences(
        self, tr: Translator, series: Series[Calibration], state: AxesState
    ) -> Iterator[str]:
        curve = series.result
        if gap_note(tr, curve._sample, curve.observed):
            yield tr("A group has no point where censoring leaves its risk undefined.")
        if curve.strategy == "isotonic":
            yield tr("The curve is an isotonic regression.")
        elif curve.strategy != "smooth":
            yield bins_sentence(tr, curve, self.results, has_bars=can_be_seen(state, "intervals"))
        yield from self.table_notes(tr, series)
        yield from self.band_sentences(tr, series.name, curve, state)

    def methods(self, tr: Translator, series: Series[Calibration]) -> Iterator[Statement]:
        yield from super().methods(tr, series)
        yield from calibration_statements(tr, series.result._sample.horizon, self.metric_names)
        if series.result.top_label:
            sentence = (
                "With several classes, calibration was assessed for the class with the highest "
                "probability."
            )
            yield Statement(Topic.CALIBRATION, tr(sentence))

    def methods_of_table(self, tr: Translator, series: Series[Calibration]) -> Iterator[Statement]:
        if "ece" in self.metric_names and series.result.strategy in GROUPINGS:
            predicted = predicted_in_words(tr, series.result._sample.horizon)
            groups = tr(GROUPINGS[series.result.strategy], predicted)
            yield Statement(Topic.CALIBRATION, tr("The ECE was computed over {}.", groups))

    def methods_of_marks(
        self, tr: Translator, series: Series[Calibration], state: AxesState
    ) -> Iterator[Statement]:
        curve = series.result
        groups = groups_in_words(tr, self.results)
        text = _curve_method(tr, curve, groups, has_bars=can_be_seen(state, "intervals"))
        yield Statement(Topic.CALIBRATION, text)
        horizon = curve._sample.horizon
        if curve.strategy in GROUPINGS and horizon and horizon.censored:
            yield observed_risk_statement(tr, horizon, purpose=tr("the calibration groups"))
        if self.has_band(series.name, curve, state):
            yield from super().methods_of_marks(tr, series, state)
            if curve.smooth._is_widened:
                yield Statement(Topic.CALIBRATION, _discrete_band_sentence(tr, series.model))

    def left_out_note(self, tr: Translator, curve: Calibration) -> str:
        """Return the note that counts the scores which the slope and intercept omit, or ""."""
        if curve.certain and {"slope", "intercept"} & set(self.measures):
            note = "Scores of 0 or 1 left out of the slope and intercept: {}"
            return tr(note, tr.count(curve.certain))
        return ""

    def table_notes(self, tr: Translator, series: Series[Calibration]) -> Iterator[str]:
        if series.result.top_label:
            yield tr(
                "Calibration is of the most probable class; the Brier score is of all classes."
            )
        if self.left_out_note(tr, series.result):
            sentence = (
                "Predictions of exactly 0 or 1 (n = {}) were excluded from the calibration slope "
                "and intercept."
            )
            yield tr(sentence, tr.count(series.result.certain))

    def shows_intervals(self, state: AxesState) -> bool:
        # A legend of several models and several measures has no room for intervals.
        is_crowded = len(_names_on(state)) > 1 and len(self.measures) > 1
        return super().shows_intervals(state) and not is_crowded

    def records(self, table: TableWriter, series: Series[Calibration]) -> Iterator[Record]:
        curve = series.result
        cells = Cells()
        for metric in self.measures:
            cells |= table.cell(metric, getattr(curve, metric))
        yield Record(series.name, curve._sample, cells)


def _draw_curves(
    state: AxesState,
    layer: CalibrationLayer,
    series_props: SeriesProps,
    floor: float,
    *,
    band: bool,
    histogram: bool,
    log: bool,
) -> None:
    """Draw each curve, its band and its histogram, and the legend. The axes start at `floor`."""
    tr = translator(state)
    are_few = len(_names_on(state)) <= _MOST_DETAILED
    if not are_few:
        _remove_details(state)
    entries = []
    for series, props in zip(layer.series, series_props.on(state), strict=True):
        curve = series.result
        line, shading = _draw_curve(state, curve, props, floor, shaded=band or are_few)
        if shading is not None:
            layer.shaded.append(series.name)
            if not band:
                layer.default_bands.append(shading)
        if histogram and are_few:
            layer.with_histogram.append(series.name)
            edges, *histograms = curve._strips[log]
            colors = [props["color"], state.style.blend(0.3)]
            draw_strip(state, edges, histograms, colors, _strip_heading(tr, curve))

        entry = _entry(state, line, escape_mathtext(series.name), curve, layer.measures)
        if entry.name or entry.cells:
            entries.append(entry)
        if note := layer.left_out_note(tr, curve):
            state.element(Footnote).add(named_note(series.name, note))
    if entries:
        add_entries(state, entries, (0, 1))


def _strip_heading(tr: Translator, curve: Calibration) -> str:
    """Return the words that say which cases the upward and the downward bars count."""
    if curve.top_label:
        return tr("↑ Correct   ↓ Incorrect")
    return tr("↑ Events   ↓ Non-events")


def _remove_details(state: AxesState) -> None:
    """Remove earlier calls' histograms and default bands, which would pass for every curve's."""
    if strip := strip_of(state):
        strip.ax.remove()
    for layer in layers_of(state):
        if isinstance(layer, CalibrationLayer) and layer.default_bands:
            for shading in layer.default_bands:
                if shading.axes is not None:  # else the user has removed it
                    shading.remove()
            layer.default_bands = []
            layer.shaded = []


def _names_on(state: AxesState) -> list[str]:
    """Return the names of all the series on an Axes."""
    return [name for layer in layers_of(state) for name in layer.names]


def _discrete_band_sentence(tr: Translator, model: str) -> str:
    """Return what the Methods say of the band of a model that gives few distinct predictions."""
    interval = cited(tr("Wilson's interval"), "Wilson, 1927")
    wilson = tr("{} at each value shared by at least {} observations", interval, FEWEST_AT_LEVEL)
    if not model:
        sentence = "As predictions took few distinct values, the band was widened to include {}."
        return tr(sentence, wilson)
    sentence = "For {}, which takes few distinct values, the band was widened to include {}."
    return tr(sentence, models_in_prose(tr, [model]), wilson)


def _curve_method(tr: Translator, curve: Calibration, groups: str, has_bars: bool) -> str:
    """Return what the Methods say of how a curve was smoothed, or of its groups."""
    if curve.strategy == "smooth":
        is_trimmed = np.ptp(_drawn(curve)[0]) < np.ptp(curve.smooth.predicted)
        return smoothing_sentence(tr, curve._sample.horizon, is_trimmed)
    if curve.strategy == "isotonic":
        return tr("Calibration curves were fitted by isotonic regression.")
    return groups_sentence(tr, curve, groups, has_bars)


def _read_measures(metrics: Sequence[str] | None) -> list[str]:
    """Return the checked names of the measures that the legend prints."""
    if metrics is None:
        return list(USUAL_MEASURES)
    measures = [metrics] if isinstance(metrics, str) else list(metrics)
    for metric in measures:
        check_choice("Each of metrics", metric, _MEASURES)
    return measures


def _axis_labels(state: AxesState, layer: CalibrationLayer) -> tuple[str, str]:
    """Return the x and y labels, which speak of risks if the outcome is censored."""
    tr = translator(state)
    if layer.is_top_label:
        return tr("Top-label probability"), tr("Accuracy")
    if "horizon" in state.shared_settings:
        return at_horizon(state, tr("Predicted risk")), at_horizon(state, tr("Observed risk"))
    return tr("Predicted probability"), tr("Observed proportion")


def _range(curves: list[Calibration], log: bool) -> tuple[float, float, float]:
    """Return where both axes start, where the x axis ends, and where the y axis ends."""
    drawn = [_drawn(curve) for curve in curves]
    highest_score = max(np.nanmax(x, initial=0) for x, *_ in drawn)
    highest_observed = max(map(_highest_mark, curves))
    right = round_end(highest_score)
    top = round_end(max(highest_score, highest_observed))
    if top <= _MOST_STRETCH * right:  # so that the diagonal is at 45°, where that costs little
        right = top
    if not log:
        return 0, right, top
    if not all(True in curve._strips for curve in curves):
        raise ValueError("log=True needs scores above zero.")
    lowest = min(curve._strips[True][0][0] for curve in curves)
    for curve in curves:
        if curve.strategy in ("quantile", "uniform"):  # a bin's dot may lie below every score
            lowest = curve.observed[curve.observed > 0].min(initial=lowest)
    return min(max(lowest, 1e-6 * right), right / 10), right, top


def _highest_mark(curve: Calibration) -> float:
    """Return the height that an axis must hold: of a curve, or of its bins' error bars."""
    _, observed, _, upper_limits = _drawn(curve)
    has_bars = curve.strategy in GROUPINGS
    return float(np.nanmax([observed, upper_limits] if has_bars else observed, initial=0))


def _drawn(curve: Calibration) -> list[Array]:
    """Return the x, the y, and the lower and upper limits that are drawn of a curve.

    A smooth curve is cut to the bulk of the scores, beyond which a case or two would swing it.
    """
    source = curve.smooth if curve.strategy == "smooth" else curve
    x, *heights = source.predicted, source.observed, source.low, source.high
    if curve.strategy != "smooth" or not np.ptp(curve._bulk):
        return [x, *heights]
    within = np.unique(x.clip(*curve._bulk))
    return [within, *(np.interp(within, x, values) for values in heights)]


def _draw_curve(
    state: AxesState, curve: Calibration, props: ArtistProps, floor: float, *, shaded: bool
) -> tuple[Artist, Artist | None]:
    """Draw a curve as a line, or its bins as dots with error bars. Return that, and any band.

    Nothing is drawn under `floor`, where a log axis ends. `shaded` adds a smooth curve's band.
    """
    x, *heights = _drawn(curve)
    y, low, high = np.maximum(heights, floor)
    shading = None
    if curve.strategy == "smooth":
        if floor:  # scores too small to tell apart share one height, which a log axis would stretch
            start = max(int(np.argmax(y != y[0])) - 1, 0)
            x, y, low, high = (values[start:] for values in (x, y, low, high))
        if shaded:
            shading = add_band(state, x, low, high, props["color"])
    if curve.strategy in ("smooth", "isotonic") and len(x) > 1:
        return add_line(state, x, y, **props), shading
    segments = np.column_stack([x, low, x, high]).reshape(-1, 2, 2)
    bars = LineCollection(list(segments[np.isfinite(low)]), gid="evalplots:intervals")
    bars.set(color=props["color"], linewidth=0.6 * props["linewidth"], alpha=0.7)
    state.ax.add_collection(bars, autolim=False)
    y = np.where(heights[0] < floor, np.nan, y)  # a log axis has no place for 0
    return add_dots(state, x, y, **{"markersize": 0.8 * dot_size()} | props), shading


def _entry(
    state: AxesState, line: Any, name: str, curve: Calibration, metrics: Sequence[str]
) -> Entry:
    """Return a model's legend entry: one row of its measures, without intervals.

    If the model is alone in the legend, each measure has a row of its own, with its interval.
    """
    tr = translator(state)
    measures = {
        measure_name(tr, metric): printed(state, metric, getattr(curve, metric))
        for metric in metrics
    }
    cells = {
        label: replace(words, estimate=Estimate(words.estimate.value))
        for label, words in measures.items()
    }
    if len(measures) == 1:
        ((label, words),) = measures.items()
        rows_if_alone = [Entry(line, name, {tr.header(label, words.estimate.level): words})]
    else:
        rows_if_alone = [Entry(line, name)] if name else []
        rows_if_alone += _measure_rows(state, measures)
    return Entry(line, name, cells, rows_if_alone)


def _at_the_mark(words: Printed, column: list[Printed], decimals: Mapping[str, int]) -> str:
    """Return a value, padded so that its decimal mark is in line with those of its `column`."""

    def places(other: Printed) -> int:
        return len(re.findall(r"\d*$", other.value(decimals))[0])

    return words.value(decimals) + _DIGIT_SPACE * (max(map(places, column)) - places(words))


def _measure_rows(state: AxesState, measures: Mapping[str, Printed]) -> list[Entry]:
    """Return a row for each measure, with columns of estimates and intervals whose digits align."""
    tr = translator(state)
    estimates = [words.estimate for words in measures.values()]
    level = shared_level(estimates)
    is_signed = any(estimate.low < 0 for estimate in estimates)
    rows = []
    for label, words in measures.items():
        row = number_row(
            state, label, tr("Estimate"), partial(_at_the_mark, words, list(measures.values()))
        )
        if level is not None:
            interval = {tr.level(level): partial(words.limits, signed=is_signed)}
            row = replace(row, cells={**row.cells, **interval})
        rows.append(row)
    return rows


def measure_name(tr: Translator, metric: str) -> str:
    """Return a measure's name, short enough to head a column."""
    return tr("Brier") if metric == "brier" else tr.metric(metric)
