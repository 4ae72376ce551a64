"""The detection error trade-off: both error rates on normal-deviate axes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from evalplots._canvas.artists import UNIT_SQUARE, add_guide, add_line, first_time, set_axis
from evalplots._canvas.axes import Options
from evalplots._canvas.elements.legend import Entry
from evalplots._canvas.probit import probit_axis
from evalplots._canvas.spec import AxesSpec
from evalplots._canvas.state import AxesState
from evalplots._canvas.text import escape_mathtext
from evalplots._inputs.options import IntervalOptions
from evalplots._inputs.row_options import RowOptions
from evalplots._plots._shared.arguments import plots_data
from evalplots._plots._shared.case_layer import BAYESIAN_BOOTSTRAP, CaseLayer
from evalplots._plots._shared.curves import (
    SeriesProps,
    add_entries,
    bands_of,
    check_one_curve_each,
    shade,
    with_level_and_horizon,
)
from evalplots._plots._shared.footnotes import close
from evalplots._plots._shared.layer import Series, Statement, Topic, begin
from evalplots._plots._shared.operating_points import Mark, draw_marks
from evalplots._plots._shared.records import ROC_RATES, Cells, Record, TableWriter
from evalplots._plots._shared.translations import Translator, as_metric, translator
from evalplots._typing import (
    Array,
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
from evalplots.metrics import OperatingPoint, Roc
from evalplots.metrics._classification.roc_and_pr import RocRequest
from evalplots.metrics._classification.thresholds import Rule
from evalplots.metrics._comparison.kinds.base import Metric
from evalplots.metrics._result import Result

_ROLES = ["curve", "band", "guide", "threshold", "callout", "leader", "legend", "note"]


@plots_data
def plot_det(
    y_true: Data | Result,
    y_score: Predictions | None = None,
    *,
    label: str | None = None,
    threshold: Rule | Mapping[str, Rule] | None = None,
    band: bool = False,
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
    """Draw the false negative rate against the false positive rate, with the equal error rate.

    On these axes, normally distributed scores give a straight line.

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
        roles are "curve", "band", "guide", "threshold", "callout", "leader", "legend" and "note".
    font : str or path, optional
        A family name, or a .ttf, .otf or .ttc file. CJK text needs none.
    **style
        Properties of the curves, such as ``color`` or ``linewidth``.

    See Also
    --------
    evalplots.plot_roc : How well scores rank the cases.
    evalplots.metrics.roc : The numbers, with no figure.

    Examples
    --------
    >>> y, score = [0, 0, 0, 1, 0, 1, 1, 1], [0.1, 0.2, 0.3, 0.4, 0.6, 0.7, 0.8, 0.9]
    >>> ax = ep.plot_det(y, score)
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
    request = _DetRequest(rows, intervals)
    curves = request.curves(y_true, y_score, label=label, by=by, threshold=threshold)
    layer = DetLayer.of_curves(curves, lang)
    check_one_curve_each(layer.results)
    bands = bands_of(layer, band)
    series_props = SeriesProps(layer.names, palette, style)
    spec = AxesSpec("det", square=True, overlays=True, view=UNIT_SQUARE)
    if band:
        spec = with_level_and_horizon(spec, layer.results)

    state = begin(layer, spec, options)
    tr = translator(state)
    limits = _error_range(layer.results)
    if first_time(state, "axes"):
        probit_axis(state, "x")
        probit_axis(state, "y")
        add_guide(state, [0, 1], [0, 1])  # where the errors are equal
    set_axis(state, "x", tr("False positive rate"), limits)
    set_axis(state, "y", tr("False negative rate"), limits)

    entries = []
    marks = {}
    for series, props in zip(layer.series, series_props.on(state), strict=True):
        name, curve = series.name, series.result
        if roc_band := bands.get(name):
            miss_band = roc_band._replace(low=1 - roc_band.high, high=1 - roc_band.low)
            shade(state, name, miss_band, props["color"])
        line = add_line(state, *_errors(curve), **props)
        entries.append(Entry(line, escape_mathtext(name), _equal_error_cell(tr, curve)))
        if curve.point is not None:
            marks[name] = _mark(tr, curve.point, limits, line)
    add_entries(state, entries, (1, 1))
    draw_marks(state, marks, (0, 0))
    return close(state)


class _DetRequest(RocRequest):
    """A DET curve is a ROC on other axes, but it has no horizon and no point for a reader."""

    result_types = Roc
    allows_censoring = False
    finds_readers = False


@dataclass
class DetLayer(CaseLayer[Roc]):
    """The layer of detection error trade-off curves."""

    subject = "Detection error trade-off curve"
    marks: ClassVar[Mapping[str, str]] = {
        "guide": "On the diagonal, both error rates are equal.",
    }
    topic = Topic.DISCRIMINATION
    band_source = BAYESIAN_BOOTSTRAP

    def panel_sentences(self, tr: Translator, state: AxesState) -> Iterator[str]:
        yield tr("Both axes are on the normal-deviate scale.")
        yield from super().panel_sentences(tr, state)

    def other_metrics(self) -> list[Metric]:
        return [as_metric("eer")]

    def methods(self, tr: Translator, series: Series[Any]) -> Iterator[Statement]:
        yield from super().methods(tr, series)
        sentence = (
            "The EER is the rate at which false positive and false negative rates are equal, and "
            "was found by linear interpolation between thresholds."
        )
        yield Statement(Topic.DISCRIMINATION, tr(sentence))

    def records(self, table: TableWriter, series: Series[Roc]) -> Iterator[Record]:
        curve = series.result
        cells = _equal_error_cell(table.tr, curve) | table.threshold_cells(curve.point, ROC_RATES)
        yield Record(series.name, curve._sample, cells)


def _equal_error_cell(tr: Translator, curve: Roc) -> Cells:
    """Return the equal error rate as a percentage, by its header."""
    return {tr("EER"): tr.proportion(curve.equal_error_rate, percent=True)}


def _mark(
    tr: Translator, point: OperatingPoint, limits: tuple[float, float], curve: Line2D
) -> Mark:
    """Return the mark of a threshold at its two error rates, kept within the axes' `limits`."""
    fpr, fnr = 1 - point.specificity.value, 1 - point.recall.value
    values = {tr("FPR"): tr.proportion(fpr), tr("FNR"): tr.proportion(fnr)}
    x, y = np.clip([fpr, fnr], *limits)  # these axes have no place for 0 or 1
    return Mark(point, (x, y), curve, values)


def _errors(curve: Roc) -> tuple[Array, Array]:
    """Return the false positive and false negative rates along a curve.

    Points are added, as equal scores make a straight piece of the ROC that is curved here.
    """
    fpr, tpr = curve.outline()
    along = fpr + tpr
    denser = np.union1d(along, 1 - np.cos(np.linspace(0, np.pi, 400)))
    return np.interp(denser, along, fpr), 1 - np.interp(denser, along, tpr)


def _error_range(curves: Iterable[Roc]) -> tuple[float, float]:
    """One range for both axes, which holds every point that has errors of both kinds."""
    rates = np.concatenate([np.column_stack(curve.outline()) for curve in curves])
    errors = np.column_stack([rates[:, 0], 1 - rates[:, 1]])
    inner = errors[((errors > 1e-9) & (errors < 1 - 1e-9)).all(axis=1)]
    low, high = inner.min(initial=0.02), inner.max(initial=0.2)
    return float(0.7 * low), float(min(high + 0.25 * min(high, 1 - high), 0.99))
