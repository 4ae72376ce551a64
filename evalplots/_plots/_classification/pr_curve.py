"""The precision–recall curve."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from evalplots._canvas.artists import (
    UNIT,
    UNIT_SQUARE,
    ArtistProps,
    add_guide,
    first_time,
    set_axis,
)
from evalplots._canvas.axes import Options
from evalplots._canvas.elements.legend import Entry
from evalplots._canvas.spec import AxesSpec
from evalplots._canvas.state import AxesState
from evalplots._canvas.text import escape_mathtext
from evalplots._inputs.options import IntervalOptions
from evalplots._inputs.row_options import RowOptions
from evalplots._plots._shared.arguments import plots_data, refuse_options
from evalplots._plots._shared.case_layer import BAYESIAN_BOOTSTRAP, CaseLayer
from evalplots._plots._shared.class_curves import (
    AverageCurve,
    CurvesByClass,
    are_by_class,
    class_curve_sentences,
    class_props,
    class_records,
    curves_by_class,
    draw_by_class,
    draw_classifiers,
    faint_class_sentences,
)
from evalplots._plots._shared.curves import (
    CURVE_MARKS,
    SeriesProps,
    add_entries,
    add_fold_keys,
    area_cell,
    bands_of,
    check_no_band_of_folds,
    draw_curve,
    folds_cell,
    for_detectors,
    label_line,
    with_level_and_horizon,
)
from evalplots._plots._shared.detectors import (
    ap_label,
    class_ap_records,
    detector_series,
    holds_detections,
    images_of,
    matching_sentences,
    matching_statements,
    mean_ap_statement,
    scope_of_boxes,
    scope_sentences,
)
from evalplots._plots._shared.footnotes import close
from evalplots._plots._shared.layer import (
    Layer,
    ModelCases,
    Series,
    Statement,
    Topic,
    begin,
    can_be_seen,
    tabulates,
)
from evalplots._plots._shared.operating_points import Mark, draw_marks, draw_reader
from evalplots._plots._shared.records import PR_RATES, Record, TableWriter
from evalplots._plots._shared.translations import Translator, translator
from evalplots._typing import (
    AreaMethod,
    Average,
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
from evalplots.metrics import (
    ClassCurves,
    Detection,
    OperatingPoint,
    PrecisionRecall,
)
from evalplots.metrics._classification.roc_and_pr import PrOrReaderRequest, PrRequest
from evalplots.metrics._classification.thresholds import Rule
from evalplots.metrics._detection.average_precision import steps
from evalplots.metrics._estimates.bands import Band
from evalplots.metrics._result import Result

PR = AxesSpec("pr", square=True, overlays=True, view=UNIT_SQUARE)
_ROLES = [
    "curve",
    "band",
    "guide",
    "threshold",
    "callout",
    "leader",
    "fold",
    "classes",
    "legend",
    "note",
]


@plots_data
def plot_pr_curve(
    y_true: Data | Result,
    y_score: Predictions | None = None,
    *,
    label: str | None = None,
    threshold: Rule | Mapping[str, Rule] | None = None,
    band: bool = False,
    iso_f1: bool = False,
    by: Data | None = None,
    direction: Direction | Mapping[str, Direction] = "high",
    pos_label: Label = None,
    classes: ClassNames | None = None,
    average: Average | Sequence[Average] = "macro",
    folds: Data | None = None,
    data: Any = None,
    X: Any = None,
    sample_weight: Data | None = None,
    counts: Data | None = None,
    groups: Data | None = None,
    nan_policy: NanPolicy = "raise",
    ignore_index: Label = None,
    ci: float | None = 0.95,
    ci_method: AreaMethod | None = None,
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
    """Draw precision against recall, with the average precision and the prevalence.

    The curve is drawn in steps, so the area under it is the average precision. Several classes
    are drawn as by `plot_roc`, and so is the result of :func:`~evalplots.metrics.detection`.
    In a mapping, a model that gives labels is a point with error bars.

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
    band : bool, default False
        Shade a pointwise confidence band around each curve.
    iso_f1 : bool, default False
        Add lines of equal F1.
    by : array-like, optional
        Each row's subgroup or cohort, for a curve each. A threshold is chosen once, on all rows.
    pos_label : optional
        The positive class. It is inferred only for 0/1, −1/1 and booleans.
    classes : list or mapping, optional
        The classes in order, names for the codes 0, 1, …, or a mapping of value to
        name. Score columns follow this order unless they are named.
    average : {"macro", "weighted", "micro"} or list of these, default "macro"
        How the curves of several classes, each against the rest, are averaged.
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
    direction : {"high", "low"} or mapping, default "high"
        Which scores mean a positive case, for all models or for each by name. With "low", it is
        positive when ``score <= threshold``.
    folds : array-like, optional
        Each row's cross-validation fold, for the folds' curves, their mean and their spread.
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
    ci_method : {"score", "logit", "bootstrap"}, optional
        The average precision's interval. The default is the jackknife's variance on the logit
        scale ("logit"), widened to Boyd's limits for thin data. "score" is Wilson's.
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
        roles are "curve", "band", "guide", "threshold", "callout", "leader", "fold", "classes",
        "legend" and "note".
    font : str or path, optional
        A family name, or a .ttf, .otf or .ttc file. CJK text needs none.
    **style
        Properties of the curves, such as ``color`` or ``linewidth``.

    See Also
    --------
    evalplots.plot_roc : How well scores rank the cases.
    evalplots.plot_pr_tradeoff : Precision and recall at each threshold.
    evalplots.metrics.precision_recall : The numbers, with no figure.

    References
    ----------
    Boyd, Eng and Page (2013). ECML PKDD, 451–466.

    Efron and Tibshirani (1993). An Introduction to the Bootstrap, chapter 11.

    Examples
    --------
    >>> y = [0, 0, 0, 1, 0, 1, 1, 1]
    >>> ax = ep.plot_pr_curve(y, [0.1, 0.2, 0.3, 0.4, 0.6, 0.7, 0.8, 0.9], iso_f1=True)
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
        folds=folds,
    )
    intervals = IntervalOptions(
        ci=ci, ci_method=ci_method, n_boot=n_boot, random_state=random_state
    )
    request_class = PrOrReaderRequest if by is None else PrRequest  # subgroups have only curves
    request = request_class(rows, intervals, average)
    if holds_detections(y_true):
        refuse_options("to one curve, and not to a detector's", threshold=threshold, band=band)
        detectors = DetectorPrLayer(detector_series(request, y_true, y_score, label, by))
        return _plot_detectors(detectors, iso_f1, palette, style, options)

    curves = request.curves(y_true, y_score, label=label, by=by, threshold=threshold)
    layer = PrLayer.of_curves(curves, lang).with_readers_marked()
    spec = with_level_and_horizon(PR, layer.results)
    if are_by_class(layer.results, "average_precision", band=band):
        models = curves_by_class(layer)
        series_props = class_props(models, palette, style)
        state = begin(layer, spec, options)
        draw_pr_axes(state, iso_f1)
        draw_classifiers(state, models, series_props, "average_precision", (0, 0))
        return close(state)

    check_no_band_of_folds(band, layer.results)
    bands = bands_of(layer, band)
    series_props = SeriesProps(layer.names, palette, style)
    state = begin(layer, spec, options)
    draw_pr_axes(state, iso_f1)
    _draw_curves(state, layer, series_props, bands)
    return close(state)


@tabulates(PrecisionRecall)
@dataclass
class PrLayer(CaseLayer[Any]):
    """The layer of precision–recall curves. A result is one curve, or has one for every class."""

    subject = "Precision–recall curve"
    marks = CURVE_MARKS
    topic = Topic.DISCRIMINATION
    band_source = BAYESIAN_BOOTSTRAP

    def title(self, tr: Translator, is_several: bool) -> str:
        return super().title(tr, is_several or isinstance(self.results[0], ClassCurves))

    def panel_sentences(self, tr: Translator, state: AxesState) -> Iterator[str]:
        yield from class_curve_sentences(tr, self.results, state)
        yield from guide_sentences(tr, state)

    def records(self, table: TableWriter, series: Series[Any]) -> Iterator[Record]:
        if isinstance(series.result, ClassCurves):
            yield from class_records(table, series)
        elif series.is_reader:
            cells = table.cells(series.result.point, PR_RATES)
            yield Record(series.name, series.result._sample, cells)
        else:
            yield pr_record(table, series, PR_RATES)


@dataclass
class DetectorPrLayer(Layer[Detection]):
    """The layer of a detector's interpolated curve for each class, and their mean."""

    topic = Topic.DETECTION
    subject = PrLayer.subject

    def title(self, tr: Translator, is_several: bool) -> str:
        return super().title(tr, is_several=True)

    def footnotes(self, tr: Translator, series: Series[Detection]) -> dict[str, str]:
        return scope_of_boxes(tr, series.result)

    def panel_sentences(self, tr: Translator, state: AxesState) -> Iterator[str]:
        has_many_ious = self.results[0].iou_threshold == "coco"
        if len(self.series) > 1:
            over = tr("the classes and IoU thresholds" if has_many_ious else "the classes")
            yield tr("Each curve is a detector's mean over {}.", over)
        else:
            yield tr("The thick curve is the mean over {}.", tr("the classes"))
            if has_many_ious:
                yield tr("All curves are averaged over the IoU thresholds.")
            yield from faint_class_sentences(tr, state)
        yield from guide_sentences(tr, state)

    def cases(self) -> list[ModelCases]:
        return images_of(self.series)

    def sentences(self, tr: Translator, series: Series[Any], state: AxesState) -> Iterator[str]:
        yield from matching_sentences(tr, series.result, is_of_ap=True)

    def methods(self, tr: Translator, series: Series[Any]) -> Iterator[Statement]:
        yield from matching_statements(tr, series.result)
        if len(series.result.per_class) > 1:
            yield mean_ap_statement(tr)

    def records(self, table: TableWriter, series: Series[Detection]) -> Iterator[Record]:
        return class_ap_records(table, series)

    def table_notes(self, tr: Translator, series: Series[Detection]) -> Iterator[str]:
        return scope_sentences(tr, series.result)


def guide_sentences(tr: Translator, state: AxesState) -> Iterator[str]:
    """Yield a sentence for each kind of reference line that can be seen."""
    if not can_be_seen(state, "guide"):
        return
    guides = {key[0] for key in state.drawn}
    if "prevalence" in guides:
        yield tr("The horizontal line is the prevalence.")
    if "iso_f1" in guides:
        yield tr("Faint curves join points of equal F1.")


def pr_record(table: TableWriter, series: Series[PrecisionRecall], rates: Iterable[str]) -> Record:
    """Return a table row of the average precision, and of `rates` at any threshold."""
    tr = table.tr
    curve = series.result
    if curve.folds:
        cells = folds_cell(tr, "average_precision", curve)
    else:
        cells = table.cell("average_precision", curve.average_precision, tr("AP"))
    cells |= table.threshold_cells(curve.point, rates)
    if curve.point is not None and curve.point.cost is not None:
        cells[tr.metric("cost")] = tr.significant(curve.point.cost)
    return Record(series.name, curve._sample, cells)


def _plot_detectors(
    layer: DetectorPrLayer, iso_f1: bool, palette: Any, style: ArtistProps, options: Options
) -> Axes:
    """Draw a lone detector's classes and their mean, or several detectors' means."""
    models = []
    for series in layer.series:
        result = series.result
        paths = {}
        areas = {}
        if len(layer.series) == 1:  # of several detectors, only the means are drawn
            paths = {name: steps(values) for name, values in result._defined_precision.items()}
            areas = {name: result.estimate(of=name) for name in result.per_class}
        mean = AverageCurve("Mean", steps(result._mean_precision), result.estimate())
        models.append(CurvesByClass(series.name, paths, areas, [mean]))
    series_props = class_props(models, palette, style)

    state = begin(layer, for_detectors(PR, layer.results), options)
    tr = translator(state)
    first = layer.results[0]
    draw_pr_axes(state, iso_f1)
    header = tr.header(ap_label(tr, first), first._confidence.level)
    draw_by_class(state, models, series_props, header, "average_precision", (0, 0))
    return close(state)


def _draw_curves(
    state: AxesState, layer: PrLayer, series_props: SeriesProps, bands: Mapping[str, Band]
) -> None:
    """Draw each series' curve with its band and threshold, the prevalence, and the legend."""
    tr = translator(state)
    entries = []
    marks = {}
    for series, props in zip(layer.series, series_props.on(state), strict=True):
        curve = series.result
        if series.is_reader:
            rates = {"recall": curve.point.recall, "precision": curve.point.precision}
            dot = draw_reader(state, rates, props["color"])
            entries.append(Entry(dot, escape_mathtext(series.name)))
            continue
        line = draw_curve(state, series, props, bands.get(series.name))
        cells = area_cell(state, "average_precision", curve)
        entries.append(Entry(line, escape_mathtext(series.name), cells))
        if curve.point is not None:
            marks[series.name] = pr_mark(tr, curve.point, line)
    # Each subgroup's prevalence is in the legend, and a line for each would bury the curves.
    if layer.by is None:
        for curve in layer.results:
            draw_prevalence(state, curve.prevalence)
    add_entries(state, entries, (0, 0))
    add_fold_keys(state)
    draw_marks(state, marks, (1, 1))


def draw_pr_axes(state: AxesState, iso_f1: bool = False) -> None:
    """Set up the axes of recall and precision, with lines of equal F1 if `iso_f1`."""
    tr = translator(state)
    set_axis(state, "x", tr("Recall"), UNIT, unit="proportion")
    set_axis(state, "y", tr("Precision"), UNIT, unit="proportion")
    if iso_f1 and first_time(state, "iso_f1"):
        _draw_iso_f1(state)


def draw_prevalence(state: AxesState, prevalence: float) -> None:
    """Draw and label a horizontal line at the prevalence, unless it is there already."""
    printed = translator(state).proportion(prevalence)
    if first_time(state, "prevalence", printed):
        line = add_guide(state, [0, 1], [prevalence] * 2)
        text = translator(state)("Prevalence {}", printed)
        anchors = [(x, prevalence) for x in np.linspace(0.02, 0.9, 12)]
        label_line(state, text, anchors, (0, 0), line=line)


def _draw_iso_f1(state: AxesState) -> None:
    """Draw and label four faint curves, along each of which F1 is constant."""
    for f1 in (0.2, 0.4, 0.6, 0.8):
        recall = np.geomspace(f1 / (2 - f1), 1, 80)
        precision = f1 * recall / (2 * recall - f1)
        line = add_guide(state, recall, precision, color=state.style.blend(0.2))
        anchors = np.column_stack([recall, precision])[::-5]
        label_line(state, f"F1 {translator(state).plain(f1)}", anchors, (1, 1), note="", line=line)


def pr_mark(tr: Translator, point: OperatingPoint, curve: Line2D) -> Mark:
    """Return the mark of a threshold at its recall and precision."""
    recall, precision = point.recall.value, point.precision.value
    values = {tr("Precision"): tr.proportion(precision), tr("Recall"): tr.proportion(recall)}
    if np.isnan(precision):  # nothing is flagged, so there is a label at the start but no dot
        return Mark(point, (recall, 1), curve, values, has_dot=False)
    return Mark(point, (recall, precision), curve, values)
