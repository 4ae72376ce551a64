"""Precision, recall and their like against the threshold."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, MultipleLocator

from evalplots._canvas.artists import (
    DASHES,
    UNIT,
    ArtistProps,
    add_dots,
    add_line,
    add_swatch,
    first_time,
    line_width,
    set_axis,
)
from evalplots._canvas.axes import Options
from evalplots._canvas.elements.legend import AutoLegend, Entry
from evalplots._canvas.elements.side_axes import CurvesAxis, SideAxis
from evalplots._canvas.elements.weights import LineWeights
from evalplots._canvas.layout.context import Words
from evalplots._canvas.spec import AxesSpec
from evalplots._canvas.state import AxesState
from evalplots._canvas.text import escape_mathtext
from evalplots._canvas.tickers import PlainFormatter, Unit, number_axis
from evalplots._inputs.classes import check_distinct
from evalplots._inputs.options import IntervalOptions, for_each_model
from evalplots._inputs.row_options import RowOptions
from evalplots._inputs.scored_models import about_model
from evalplots._plots._classification.pr_curve import pr_record
from evalplots._plots._shared.arguments import plots_data, refuse_options
from evalplots._plots._shared.case_layer import CaseLayer
from evalplots._plots._shared.class_curves import XY
from evalplots._plots._shared.curves import (
    SeriesProps,
    add_entries,
    check_one_curve_each,
    for_detectors,
    has_band,
    shade,
    with_level_and_horizon,
)
from evalplots._plots._shared.detectors import (
    detector_series,
    holds_detections,
    images_of,
    matching_sentences,
    matching_statements,
    scope_of_boxes,
    scope_sentences,
)
from evalplots._plots._shared.estimates import printed
from evalplots._plots._shared.footnotes import close
from evalplots._plots._shared.layer import (
    Layer,
    ModelCases,
    Series,
    SomeResult,
    Statement,
    Topic,
    begin,
    count_series,
    layers_of,
    tabulates,
)
from evalplots._plots._shared.operating_points import (
    OperatingPoints,
    draw_threshold_line,
    rate_cells,
    tabulate_thresholds,
)
from evalplots._plots._shared.prose import continued, listed, metric_in_prose
from evalplots._plots._shared.records import PR_RATES, ROC_RATES, Record, TableWriter, joined_names
from evalplots._plots._shared.translations import Translator, translator
from evalplots._typing import (
    ClassNames,
    Data,
    Direction,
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
from evalplots.metrics import Detection, OperatingPoint, PrecisionRecall
from evalplots.metrics._classification.roc_and_pr import PrRequest
from evalplots.metrics._classification.thresholds import Rule
from evalplots.metrics._detection.cut_offs import RATES
from evalplots.metrics._estimates.bands import Band
from evalplots.metrics._result import Result

_CLINICAL_NAMES = {"sensitivity": "recall", "ppv": "precision"}
_METRICS = ("precision", "recall", "f1", "specificity", "flagged", "cost", *_CLINICAL_NAMES)
_ROLES = ["curve", "band", "guide", "threshold", "callout", "legend", "note"]


@plots_data
def plot_pr_tradeoff(
    y_true: Data | Result,
    y_score: Predictions | None = None,
    *,
    label: str | None = None,
    threshold: Rule | Mapping[str, Rule] | None = None,
    metrics: Sequence[str] | None = None,
    band: bool = False,
    log: bool = False,
    by: Data | None = None,
    direction: Direction | Mapping[str, Direction] = "high",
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
    """Draw precision and recall against the threshold.

    One model's metrics differ in colour. With several models, or a `label`, colour stands for
    the model and dashes for the metric. The legend of several has a row for each model, without
    intervals; :func:`~evalplots.table` has those.

    Parameters
    ----------
    y_true : array-like or result
        The true labels; or, alone, a ready result, or a mapping of names to results.
    y_score : array-like, estimator or mapping, optional
        A score for each case, higher for the positive class; one column for each class; a
        fitted estimator, with `X`; or a mapping of models' names to any of these.
    label : str, optional
        The model's name in the legend.
    threshold : float, str, AtLeast, Cost, Top or Choose, optional
        A cut-off, or the rule that picks one: see
        :func:`~evalplots.metrics.choose_threshold`. A case is positive when
        ``score >= threshold``.
    metrics : list of str, optional
        Any of "precision", "recall", "f1", "specificity", "flagged" (the proportion of cases called
        positive) and "cost", which takes its costs from ``threshold=ep.Cost(...)``. The default
        is precision, recall, and whatever else the threshold's rule is about; of several models,
        only the first two are then drawn, and the legend has all. A detection result has only the
        first three, with its classes pooled. "sensitivity" and "ppv" are recall and precision
        under their clinical names.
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
    log : bool, default False
        Use a log axis for the threshold, as suits rare events.
    direction : {"high", "low"} or mapping, default "high"
        Which scores mean a positive case, for all models or for each by name. With "low", it is
        positive when ``score <= threshold``.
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
        roles are "curve", "band", "guide", "threshold", "callout", "legend" and "note".
    font : str or path, optional
        A family name, or a .ttf, .otf or .ttc file. CJK text needs none.
    **style
        Properties of the curves, such as ``color`` or ``linewidth``.

    See Also
    --------
    evalplots.plot_pr_curve : Precision against recall.
    evalplots.plot_score_distribution : The scores of each class.
    evalplots.metrics.choose_threshold : The numbers, with no figure.

    References
    ----------
    Brown, Cai and DasGupta (2001). Statistical Science 16, 101–133.

    Nair (1984). Technometrics 26, 265–275.

    Youden (1950). Cancer 3, 32–35.

    Examples
    --------
    >>> y, score = [0, 0, 0, 1, 0, 1, 1, 1], [0.1, 0.2, 0.3, 0.4, 0.6, 0.7, 0.8, 0.9]
    >>> ax = ep.plot_pr_tradeoff(y, score, threshold=0.5, metrics=["precision", "recall", "f1"])
    """
    options = Options(ax, title, lang, font, legend, decimals, styles, _ROLES)
    rows = RowOptions(
        pos_label=pos_label,
        classes=classes,
        direction=direction,
        X=X,
        sample_weight=sample_weight,
        counts=counts,
        groups=groups,
        nan_policy=nan_policy,
        ignore_index=ignore_index,
    )
    intervals = IntervalOptions(ci=ci, n_boot=n_boot, random_state=random_state)
    request = PrRequest(rows, intervals)
    layer: TradeoffLayer | DetectorTradeoffLayer
    if holds_detections(y_true):
        refuse_options("to scored cases, and not to boxes", band=band)
        detectors = detector_series(request, y_true, y_score, label, by)
        layer = DetectorTradeoffLayer(_with_points(detectors, threshold))
        layer.metrics = _read_metrics(RATES if metrics is None else metrics, layer.results)
        chosen = layer.drawn = _drawn_metrics(layer, is_default=metrics is None)
        traces = [_of_detector(series, chosen) for series in layer.series]
    else:
        curves = request.curves(y_true, y_score, label=label, by=by, threshold=threshold)
        layer = TradeoffLayer.of_curves(curves, lang)
        check_one_curve_each(layer.results)
        layer.metrics = _read_metrics(metrics, layer.results)
        chosen = layer.drawn = _drawn_metrics(layer, is_default=metrics is None)
        traces = [_of_curve(series, chosen, band) for series in layer.series]

    # Colours tell the models apart if there may be several, and else the metrics.
    is_by_model = label is not None or len(traces) > 1 or layer.by is not None
    series_props = SeriesProps(layer.names if is_by_model else chosen, palette, style)
    low, high = _threshold_range(traces, log)
    spec = AxesSpec(
        "trade-off", aspect=4 / 3, overlays="cost" not in chosen, view=(low, 0, high, 1)
    )

    state = begin(layer, layer.with_settings(spec), options)
    tr = translator(state)
    set_axis(state, "x", layer.threshold_label(tr), (low, high), log=log)
    y_unit: Unit = "score" if "f1" in chosen else "proportion"
    set_axis(state, "y", _y_label(tr, chosen), UNIT, unit=y_unit)
    top_cost = _top_cost(traces) if "cost" in chosen else 1.0
    cost_curve = None
    if is_by_model:
        _draw_by_model(state, traces, layer.metrics, series_props, top_cost)
    else:
        lines = _draw_by_metric(state, traces[0], series_props, top_cost)
        cost_curve = lines.get("cost")
    if "cost" in chosen:
        _add_cost_axis(state, top_cost, cost_curve)
    return close(state)


@dataclass
class _MetricsLayer(Layer[SomeResult]):
    """What the layers of classifiers and of detectors share."""

    metrics: Sequence[str] = ()  # that the legend has
    drawn: Sequence[str] = ()  # those of them that have a line

    def shows_intervals(self, state: AxesState) -> bool:
        # A legend with a row for each model has no room for intervals.
        n_models = count_series(state)
        return super().shows_intervals(state) and n_models == 1

    def title(self, tr: Translator, is_several: bool) -> str:
        names = listed(tr, (metric_in_prose(tr, metric) for metric in self.drawn))
        title = tr("{} by threshold", names)
        return title[0].upper() + title[1:]


@dataclass
class TradeoffLayer(_MetricsLayer[PrecisionRecall], CaseLayer[PrecisionRecall]):
    """The layer of a classifier's metrics against the threshold."""

    subject = "Performance by threshold"
    topic = Topic.CLASSIFICATION
    band_source = "Wilson"

    def banded(self, tr: Translator) -> str:
        return tr("proportions by threshold")

    def with_settings(self, spec: AxesSpec) -> AxesSpec:
        """Return the spec with the settings that all calls on the Axes must share."""
        return with_level_and_horizon(spec, self.results)

    def threshold_label(self, tr: Translator) -> str:
        """Return the label of the x axis."""
        return tr("Threshold")

    def records(self, table: TableWriter, series: Series[PrecisionRecall]) -> Iterator[Record]:
        others = [metric for metric in ("specificity", "flagged") if metric in self.metrics]
        names = {_usual_name(metric): metric for metric in self.metrics}
        rates = [names.get(rate, rate) for rate in PR_RATES]
        yield pr_record(table, series, [*rates, *others])


@dataclass
class DetectorTradeoffLayer(_MetricsLayer[Detection]):
    """The rates of all classes' boxes together, at one IoU."""

    subject = TradeoffLayer.subject
    topic = Topic.DETECTION

    def with_settings(self, spec: AxesSpec) -> AxesSpec:
        """Return the spec with the settings that all calls on the Axes must share."""
        return for_detectors(spec, self.results)

    def threshold_label(self, tr: Translator) -> str:
        """Return the label of the x axis, which names the IoU of a hit."""
        return tr("Confidence threshold, at IoU {}", tr.plain(f"{self.results[0]._hit_iou:g}"))

    def footnotes(self, tr: Translator, series: Series[Detection]) -> dict[str, str]:
        notes = scope_of_boxes(tr, series.result)
        point = series.result.point
        if point is not None:
            notes["chosen"] = tr("Threshold chosen on these data") if point.chosen else ""
        return notes

    def points(self) -> list[tuple[str, OperatingPoint]]:
        return [(series.name, series.result.point) for series in self.series if series.result.point]

    def panel_sentences(self, tr: Translator, state: AxesState) -> Iterator[str]:
        yield tr("The classes are pooled.")

    def cases(self) -> list[ModelCases]:
        return images_of(self.series)

    def sentences(self, tr: Translator, series: Series[Any], state: AxesState) -> Iterator[str]:
        return matching_sentences(tr, series.result, is_of_ap=False)

    def methods(self, tr: Translator, series: Series[Any]) -> Iterator[Statement]:
        sentence = (
            "Precision and recall at each confidence threshold were calculated from counts summed "
            "over the classes, at an IoU threshold of {}."
        )
        return matching_statements(tr, series.result, sentence)

    def records(self, table: TableWriter, series: Series[Detection]) -> Iterator[Record]:
        if series.result.point is not None:
            yield Record(series.name, None, table.threshold_cells(series.result.point, RATES))

    def table_notes(self, tr: Translator, series: Series[Detection]) -> Iterator[str]:
        return scope_sentences(tr, series.result)


@tabulates(OperatingPoint)
class PointLayer(Layer[OperatingPoint]):
    """A threshold on its own has a table, but no plot."""

    def points(self) -> list[tuple[str, OperatingPoint]]:
        return [(series.name, series.result) for series in self.series]

    def records(self, table: TableWriter, series: Series[OperatingPoint]) -> Iterator[Record]:
        cells = table.threshold_cells(series.result, [*ROC_RATES, "ppv", "f1"])
        yield Record(series.name, None, cells)


class _Traces(NamedTuple):
    """One model's metrics against the threshold, be it a classifier or a detector."""

    name: str
    lines: dict[str, XY]  # by metric
    recall: XY  # which tells how much of the axis matters, whether it is drawn or not
    point: OperatingPoint | None
    bands: dict[str, Band]
    direction: str = "high"


def _usual_name(metric: str) -> str:
    """Return the name by which a curve knows a metric, such as "recall" for "sensitivity"."""
    return _CLINICAL_NAMES.get(metric, metric)


def _of_curve(series: Series[PrecisionRecall], metrics: list[str], band: bool) -> _Traces:
    """Return a classifier's line for each metric, with their bands if `band`."""
    curve = series.result
    thresholds, recall, *heights = curve.outline("recall", *map(_usual_name, metrics))
    lines = {metric: (thresholds, y) for metric, y in zip(metrics, heights, strict=True)}
    bands = {}
    if has_band(band, curve):
        bands = {metric: curve.band(_usual_name(metric)) for metric in metrics if metric != "cost"}
    return _Traces(series.name, lines, (thresholds, recall), curve.point, bands, curve.direction)


def _of_detector(series: Series[Detection], metrics: list[str]) -> _Traces:
    """Return a detector's line for each metric."""
    result = series.result
    lines = {metric: result._rate_by_score(_usual_name(metric)) for metric in metrics}
    return _Traces(series.name, lines, result._rate_by_score("recall"), result.point, bands={})


def _with_points(detectors: list[Series[Detection]], threshold: Any) -> list[Series[Detection]]:
    """Give each detector's result the point of its threshold or rule."""
    rules = for_each_model(threshold, [series.name for series in detectors])
    marked = []
    for series in detectors:
        result, rule = series.result, rules.get(series.name)
        if rule is not None:
            with about_model(series.name, is_mapping=len(detectors) > 1):
                result = replace(result, point=result.at(rule))
        marked.append(Series(series.name, result))
    return marked


def _draw_by_metric(
    state: AxesState, model: _Traces, series_props: SeriesProps, top_cost: float
) -> dict[str, Line2D]:
    """Draw and return a lone model's line for each metric, each with its own legend row."""
    lines = {
        metric: _draw_metric(state, model, metric, top_cost, props)
        for metric, props in zip(model.lines, series_props.on(state), strict=True)
    }
    entries = [_metric_entry(state, line, metric, model.point) for metric, line in lines.items()]
    if model.point is not None:
        draw_threshold_line(state, model.point, 1)
    add_entries(state, entries, (0.5, 0))
    return lines


def _draw_by_model(
    state: AxesState,
    models: list[_Traces],
    metrics: Sequence[str],
    series_props: SeriesProps,
    top_cost: float,
) -> None:
    """Draw each model in its colour, with dashes for the metric. The legend prints `metrics`."""
    dashes = _dashes_by_metric(state)
    is_threshold_shared = len(models) > 1 and _share_threshold(models)
    # Lines at several thresholds would tangle with the curves. Dots and the legend show them.
    is_in_legend = len(models) > 1 and state.element(AutoLegend).choice is not False
    on_axes = state.element(OperatingPoints)
    entries = []
    for model, props in zip(models, series_props.on(state), strict=True):
        lines = {}
        for metric in model.lines:
            look = props | {"linestyle": dashes[metric]} | series_props.style
            lines[metric] = _draw_metric(state, model, metric, top_cost, look)
        entry = _model_entry(state, model, lines)
        entries.append(entry)

        if model.point is None:
            continue
        on_axes.thresholds[entry.handle] = model.point
        label = None
        if is_threshold_shared:
            label = draw_threshold_line(state, model.point, 1)
        elif not is_in_legend:
            label = draw_threshold_line(state, model.point, 1, props["color"], model.name)
        if label is not None:
            on_axes.labels.append(label)
    add_entries(state, entries + _key_entries(state, dashes), (0.5, 0))
    tabulate_thresholds(state)
    for model, entry in zip(models, entries, strict=True):
        if model.point is not None:
            cells = _point_cells(state, model.point, metrics)
            state.element(AutoLegend).add_cells(entry.handle, cells)


def _share_threshold(models: Iterable[_Traces]) -> bool:
    """Return whether all these models are cut at one threshold, or none has any."""
    return len({model.point.printed if model.point else None for model in models}) == 1


def _dashes_by_metric(state: AxesState) -> dict[str, Any]:
    """Return the dash pattern of each metric that any call has drawn on the Axes."""
    layers = [layer for layer in layers_of(state) if isinstance(layer, _MetricsLayer)]
    metrics = dict.fromkeys(metric for layer in layers for metric in layer.drawn)
    return dict(zip(metrics, DASHES, strict=False))


def _key_entries(state: AxesState, dashes: Mapping[str, Any]) -> list[Entry]:
    """Return the legend's rows that explain the dashes, but for those that it has already."""
    if len(dashes) == 1:  # the axis names that metric
        return []
    entries = []
    for metric, pattern in dashes.items():
        if first_time(state, "key", metric):
            look = {"color": state.style.quiet, "linewidth": line_width(), "linestyle": pattern}
            swatch = add_swatch(state, None, **look)
            entries.append(Entry(swatch, translator(state).metric(metric), is_key=True))
    return entries


def _model_entry(state: AxesState, model: _Traces, lines: Mapping[str, Line2D]) -> Entry:
    """Return a model's legend entry, which is one row for all its lines.

    If the model is alone in the legend, each line has a row of its own, with its interval.
    """
    name = escape_mathtext(model.name)
    rows_if_alone = []
    for metric, line in lines.items():
        row = _metric_entry(state, line, metric, model.point)
        if name:
            row = replace(row, name=joined_names(name, continued(row.name)))
        rows_if_alone.append(row)

    first_line = next(iter(lines.values()))
    swatch = add_swatch(state, None, color=first_line.get_color())
    state.sources[swatch] = first_line  # so that it follows the user's edits
    return Entry(swatch, name, alone=rows_if_alone)


def _point_cells(
    state: AxesState, point: OperatingPoint, metrics: Sequence[str]
) -> dict[str, Words]:
    """Return the metrics at a threshold by their headers, without intervals."""
    tr = translator(state)
    rates = {metric: getattr(point, metric) for metric in metrics if metric != "cost"}
    cells = rate_cells(state, rates)
    if "cost" in metrics and point.cost is not None:
        cells[tr.metric("cost")] = tr.significant(point.cost)
    return cells


def _drawn_metrics(layer: _MetricsLayer[Any], is_default: bool) -> list[str]:
    """Return the metrics that get a line. More than two for each of several models would tangle."""
    if is_default and len(layer.series) > 1:
        return ["precision", "recall"]
    return list(layer.metrics)


def _read_metrics(metrics: Any, curves: Sequence[PrecisionRecall | Detection]) -> list[str]:
    """Return the checked metrics. The default is precision, recall and those of the rules."""
    points = [curve.point for curve in curves]
    costed = all(point is not None and point.cost is not None for point in points)
    if metrics is None:
        wanted = ["precision", "recall"]
        for point in points:
            target = None if point is None else point._target_metric
            if target and (costed or target != "cost"):
                wanted.append(target)
        return list(dict.fromkeys(wanted))
    chosen = [metrics] if isinstance(metrics, str) else list(metrics)
    if not chosen:
        raise ValueError("metrics is empty.")
    for metric in chosen:
        check_choice("Each of metrics", metric, _METRICS)
    check_distinct([_usual_name(metric) for metric in chosen], "metrics, with its synonyms,")
    if "cost" in chosen and not costed:
        raise ValueError('The metric "cost" needs costs: pass threshold=ep.Cost(fp=..., fn=...).')
    return chosen


def _y_label(tr: Translator, metrics: list[str]) -> str:
    """Return the label of the left axis, which has all the metrics but the cost."""
    rates = [metric for metric in metrics if metric != "cost"]
    if set(rates) == {"precision", "recall"}:
        return tr("Precision and recall")
    return tr.metric(rates[0]) if len(rates) == 1 else tr("Proportion")


def _threshold_range(curves: Iterable[_Traces], log: bool) -> tuple[float, float]:
    """Return x limits that hold the curves' scores and their marked thresholds."""
    lows, highs = [], []
    for curve in curves:
        thresholds, recall = curve.recall
        if curve.direction != "high":  # so that the thresholds ascend
            thresholds, recall = thresholds[::-1], recall[::-1]
        marks = [] if curve.point is None else [curve.point.threshold]
        if log:
            if min([thresholds[0], *marks]) < 0 or min([thresholds[-1], *marks]) == 0:
                raise ValueError("log=True needs scores and thresholds above zero.")
            least = 0
            if curve.direction == "high":
                # Far below the lowest positive case, nothing is left to trade.
                least = thresholds[recall >= 1].max(initial=0) / 10
            useful = (thresholds > 0) & (thresholds >= least)
            thresholds = thresholds[useful]
        lows.append(min([thresholds[0], *marks]))
        highs.append(max([thresholds[-1], *marks]))
    low, high = float(min(lows)), float(max(highs))
    if log:
        return low / 1.1, high * 1.1
    if 0 <= low <= 0.15 and 0.85 <= high <= 1:
        return UNIT
    margin = 0.012 * (high - low) or 0.1 * abs(high) or 0.1
    return low - margin, high + margin


def _top_cost(curves: Iterable[_Traces]) -> float:
    """Return a round cost above all that are drawn, so that both axes' ticks are level."""
    highest = max(float(curve.lines["cost"][1].max()) for curve in curves) or 1.0
    first_tick, second_tick, *_ = MaxNLocator(5, steps=[1, 2, 2.5, 4, 5, 10]).tick_values(
        0, highest
    )
    return float(5 * (second_tick - first_tick))


def _add_cost_axis(state: AxesState, top: float, curve: Line2D | None) -> None:
    """Add an axis for costs up to `top` on the right, in the colour of their lone `curve`."""
    to_cost = partial(operator.mul, top)
    to_height = partial(operator.mul, 1 / top)
    side: Any = state.ax.secondary_yaxis("right", functions=(to_cost, to_height))
    side.set_ylabel(translator(state)("Cost per case"))
    number_axis(side.yaxis, PlainFormatter(True, state.number_format))
    side.yaxis.set_major_locator(MultipleLocator(top / 5))
    state.add(LineWeights(side))
    state.add(SideAxis(side) if curve is None else CurvesAxis(side, curve))


def _draw_metric(
    state: AxesState, model: _Traces, metric: str, top_cost: float, props: ArtistProps
) -> Line2D:
    """Draw one metric's line, with its band and a dot at the threshold, and return the line.

    `top_cost` is the cost that is drawn at a height of 1.
    """
    unit = top_cost if metric == "cost" else 1.0
    if metric in model.bands:
        shade(state, model.name, model.bands[metric], props["color"], step="pre")
    thresholds, values = model.lines[metric]
    line = add_line(state, thresholds, values / unit, **{"drawstyle": "steps-pre"} | props)
    if model.point is not None:
        at_threshold = getattr(model.point, metric)
        height = at_threshold / unit if metric == "cost" else at_threshold.value
        x = model.point.threshold
        add_dots(state, [x], [height], props["color"], gid="evalplots:threshold")
    return line


def _metric_entry(
    state: AxesState, line: Line2D, metric: str, point: OperatingPoint | None
) -> Entry:
    """Return the legend entry of a metric's line, with its estimate at any threshold."""
    tr = translator(state)
    name = tr.metric(metric)
    if point is None:
        return Entry(line, name)
    words: Words
    if metric == "cost":
        assert point.cost is not None
        words = tr.significant(point.cost)
    else:
        words = printed(state, metric, getattr(point, metric))
    return Entry(line, name, {tr.header(tr("Estimate"), point.recall.level): words})
