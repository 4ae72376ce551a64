"""The ROC curve."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from evalplots._canvas.artists import (
    UNIT,
    UNIT_SQUARE,
    ArtistProps,
    add_band,
    add_guide,
    add_swatch,
    first_time,
    set_axis,
)
from evalplots._canvas.axes import Options
from evalplots._canvas.elements.legend import Entry
from evalplots._canvas.spec import AxesSpec
from evalplots._canvas.state import AxesState
from evalplots._canvas.text import escape_mathtext
from evalplots._inputs.options import IntervalOptions, read_fraction
from evalplots._inputs.row_options import RowOptions
from evalplots._inputs.survival import Censored
from evalplots._plots._shared.arguments import plots_data
from evalplots._plots._shared.case_layer import BAYESIAN_BOOTSTRAP, CaseLayer
from evalplots._plots._shared.class_curves import (
    are_by_class,
    class_curve_sentences,
    class_props,
    class_records,
    classes_by_estimate,
    curves_by_class,
    draw_classifiers,
)
from evalplots._plots._shared.curves import (
    CURVE_MARKS,
    SeriesProps,
    add_entries,
    add_fold_keys,
    area_cell,
    area_entry,
    at_horizon,
    bands_of,
    draw_curve,
    folds_cell,
    number_row,
    with_level_and_horizon,
)
from evalplots._plots._shared.estimates import printed
from evalplots._plots._shared.footnotes import close
from evalplots._plots._shared.layer import Series, Topic, begin, tabulates
from evalplots._plots._shared.operating_points import Mark, draw_marks, draw_reader
from evalplots._plots._shared.prose import plural
from evalplots._plots._shared.records import ROC_RATES, Record, TableWriter
from evalplots._plots._shared.translations import Translator, translator
from evalplots._typing import (
    AreaMethod,
    Array,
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
from evalplots._validation import check_choice
from evalplots.metrics import ClassCurves, OperatingPoint, Roc
from evalplots.metrics._classification.roc_and_pr import RocRequest
from evalplots.metrics._classification.thresholds import Rule
from evalplots.metrics._comparison.kinds.base import Metric
from evalplots.metrics._estimates.bands import Band
from evalplots.metrics._result import Result

ROC = AxesSpec("roc", square=True, overlays=True, view=UNIT_SQUARE)
WORDINGS = ("rates", "sensitivity")
_CORNERS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5)
_STANDARDIZED = Metric("auc", "Partial AUC")  # it shares the decimals of the whole area
_ROLES = [
    "curve",
    "band",
    "guide",
    "threshold",
    "callout",
    "leader",
    "dots",
    "intervals",
    "fold",
    "partial",
    "classes",
    "legend",
    "note",
]


@plots_data
def plot_roc(
    y_true: Data | Censored | Result,
    y_score: Predictions | None = None,
    *,
    label: str | None = None,
    threshold: Rule | Mapping[str, Rule] | None = None,
    band: bool = False,
    wording: Literal["rates", "sensitivity"] = "rates",
    zoom: bool | float = False,
    log: bool = False,
    max_fpr: float | None = None,
    folds: Data | None = None,
    by: Data | None = None,
    direction: Direction | Mapping[str, Direction] = "high",
    pos_label: Label = None,
    classes: ClassNames | None = None,
    average: Average | Sequence[Average] = "macro",
    data: Any = None,
    X: Any = None,
    sample_weight: Data | None = None,
    counts: Data | None = None,
    groups: Data | None = None,
    nan_policy: NanPolicy = "raise",
    ignore_index: Label = None,
    ci: float | None = 0.95,
    ci_method: AreaMethod | Literal["delong"] | None = None,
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
    """Draw a ROC curve, with its AUC and that AUC's interval.

    A score column for each of more than two classes, or of several labels, gives each one's
    curve against the rest and their average. Past seven classes, only the worst three are named.
    In a mapping, a model that gives labels, such as a human reader, is a point with error bars,
    and the legend has its sensitivity and specificity.

    Parameters
    ----------
    y_true : array-like, Censored or result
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
    wording : {"rates", "sensitivity"}, default "rates"
        Whether a ROC's axes say true and false positive rate, or sensitivity and
        1 − specificity.
    zoom : bool or float, default False
        Show only the top left corner, this wide. True picks a width that suits the curves.
    max_fpr : float, optional
        Also give the partial AUC up to this false positive rate.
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
    log : bool, default False
        Use a log axis for the false positive rate.
    folds : array-like, optional
        Each row's cross-validation fold, for the folds' curves, their mean and their spread.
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
    ci_method : {"score", "delong", "logit", "bootstrap"}, optional
        The AUC's interval. The default is DeLong's variance on the logit scale ("logit"),
        widened to Newcombe's limits ("score") for thin data. "delong" reproduces R's pROC.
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
        roles are "curve", "band", "guide", "threshold", "callout", "leader", "dots", "intervals",
        "fold", "partial", "classes", "legend" and "note".
    font : str or path, optional
        A family name, or a .ttf, .otf or .ttc file. CJK text needs none.
    **style
        Properties of the curves, such as ``color`` or ``linewidth``.

    See Also
    --------
    evalplots.plot_pr_curve : Precision against recall.
    evalplots.plot_pr_tradeoff : Precision and recall at each threshold.
    evalplots.compare_models : Several models, with paired tests.
    evalplots.metrics.roc : The numbers, with no figure.

    References
    ----------
    DeLong, DeLong and Clarke-Pearson (1988). Biometrics 44, 837–845.

    Newcombe (2006). Statistics in Medicine 25, 559–573.

    Examples
    --------
    >>> y = [0, 0, 0, 1, 0, 1, 1, 1]
    >>> ax = ep.plot_roc(y, [0.1, 0.2, 0.3, 0.4, 0.6, 0.7, 0.8, 0.9], threshold=0.5)
    """
    options = Options(ax, title, lang, font, legend, decimals, styles, _ROLES)
    check_choice("wording", wording, WORDINGS)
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
    request = RocRequest(rows, intervals, average, max_fpr)
    curves = request.curves(y_true, y_score, label=label, by=by, threshold=threshold)
    layer = RocLayer.of_curves(curves, lang, wording=wording).with_readers_marked()
    spec = with_level_and_horizon(ROC, layer.results)

    if are_by_class(layer.results, "auc", band=band):
        models = curves_by_class(layer)
        series_props = class_props(models, palette, style)
        each_class = (path for result in layer.results for path in result._class_paths().values())
        view = _view(each_class, zoom, log)
        state = begin(layer, spec, options)
        draw_roc_axes(state, wording, *view)
        draw_classifiers(state, models, series_props, "auc", (1, 0))
        return close(state)

    view = _view((curve.outline() for curve in layer.results), zoom, log)
    bands = bands_of(layer, band)
    series_props = SeriesProps(layer.names, palette, style)
    state = begin(layer, spec, options)
    draw_roc_axes(state, wording, *view)
    _draw_curves(state, layer, series_props, bands, wording)
    return close(state)


@tabulates(Roc, ClassCurves)
@dataclass
class RocLayer(CaseLayer[Any]):
    """The layer of ROC curves. A result is one curve, or has one for every class."""

    wording: str = "rates"  # of the axes

    subject = "Receiver operating characteristic curve"
    marks: ClassVar[Mapping[str, str]] = {
        "guide": "The diagonal indicates chance.",
        "partial": "Dark shading is the partial area, also given on the standardised scale.",
        **CURVE_MARKS,
    }
    topic = Topic.DISCRIMINATION
    band_source = BAYESIAN_BOOTSTRAP

    def title(self, tr: Translator, is_several: bool) -> str:
        is_several = is_several or isinstance(self.results[0], ClassCurves)
        if self.results[0]._sample.horizon:
            subject = "Time-dependent receiver operating characteristic curve"
            return plural(tr, subject) if is_several else tr(subject)
        return super().title(tr, is_several)

    @property
    def is_clinical(self) -> bool:
        return self.wording == "sensitivity"

    def panel_sentences(self, tr: Translator, state: AxesState) -> Iterator[str]:
        return class_curve_sentences(tr, self.results, state)

    def models_by_estimate(self) -> Mapping[tuple[bool, float], str]:
        return classes_by_estimate(self)

    @property
    def has_clinical_table(self) -> bool:
        return True

    def records(self, table: TableWriter, series: Series[Any]) -> Iterator[Record]:
        tr = table.tr
        curve = series.result
        if isinstance(curve, ClassCurves):
            yield from class_records(table, series)
            return
        if series.is_reader:
            yield Record(series.name, curve._sample, table.cells(curve.point, ROC_RATES))
            return
        cells = folds_cell(tr, "auc", curve) if curve.folds else table.cell("auc", curve.auc)
        if curve.partial_auc is not None:
            cells |= table.cell("partial_auc", curve.partial_auc)
            cells |= table.cell(_STANDARDIZED, curve.partial_auc_standardized, tr("Standardised"))
        cells |= table.threshold_cells(curve.point, ROC_RATES)
        yield Record(series.name, curve._sample, cells)


def _view(
    outlines: Iterable[tuple[Array, Array]], zoom: bool | float, log: bool
) -> tuple[float | None, float | None]:
    """Return the width of the corner that is shown, and where a logarithmic axis starts."""
    paths = list(outlines) if zoom is True or log else []
    corner = log_from = None
    if zoom is True:
        # Each curve should pass the corner well within view.
        furthest = max(np.maximum(fpr, 1 - tpr).min() for fpr, tpr in paths)
        corner = next((width for width in _CORNERS if width >= 3 * furthest), 1.0)
    elif zoom is not False:
        corner = read_fraction(zoom, "zoom", one=True)
    if log:
        # Left of where the curves rise into a corner, the axis would be empty.
        lowest_tpr = 1 - (corner or 1)
        least_rate = min(_first_rate_in_view(fpr, tpr, lowest_tpr) for fpr, tpr in paths)
        log_from = float(min(least_rate / 1.5, 0.01))
    return corner, log_from


def _first_rate_in_view(fpr: Array, tpr: Array, lowest_tpr: float) -> float:
    """Return the false positive rate, above 0, of a curve's last point before `lowest_tpr`."""
    last_below = max(int(np.searchsorted(tpr, lowest_tpr)) - 1, 0)
    rates = fpr[last_below:]
    return float(rates[rates > 0].min())


def draw_roc_axes(
    state: AxesState, wording: str, corner: float | None = None, log_from: float | None = None
) -> None:
    """Set up a ROC's axes, and draw the diagonal of chance.

    `corner` is the width of the top left corner to zoom to, and `log_from` is where a logarithmic x
    axis starts.
    """
    tr = translator(state)
    width = corner or 1
    x, y = tr("False positive rate"), tr("True positive rate")
    if wording == "sensitivity":
        x, y = tr("1 − specificity"), tr("Sensitivity")
    y = at_horizon(state, y)
    low, high = (width * limit for limit in UNIT)
    left = low if log_from is None else min(log_from, width / 10)
    set_axis(
        state,
        "x",
        x,
        (left, high),
        log=log_from is not None,
        insist=corner is not None,
        unit="proportion",
    )
    set_axis(state, "y", y, (1 - high, 1 - low), insist=corner is not None, unit="proportion")
    if first_time(state, "chance"):
        rates = np.concatenate([[0], np.geomspace(1e-9, 1, 200)])  # a curve, on a log axis
        add_guide(state, rates, rates)


def _draw_curves(
    state: AxesState,
    layer: RocLayer,
    series_props: SeriesProps,
    bands: Mapping[str, Band],
    wording: str,
) -> None:
    """Draw each series' curve or reader's point, with its band, threshold and legend entry."""
    tr = translator(state)
    entries = []
    marks = {}
    for series, props in zip(layer.series, series_props.on(state), strict=True):
        name, curve = escape_mathtext(series.name), series.result
        if series.is_reader:
            rates = {"specificity": curve.point.specificity, "sensitivity": curve.point.recall}
            dot = draw_reader(state, rates, props["color"])
            entries.append(Entry(dot, name))
            continue

        line = draw_curve(state, series, props, bands.get(series.name))
        cells = area_cell(state, "auc", curve)
        if curve.max_fpr is None:
            entries.append(Entry(line, name, cells))
        else:
            entries.append(Entry(line, name or tr("Whole curve"), cells))
            entries += _draw_partial(state, curve, props)
        if curve.point is not None:
            marks[series.name] = roc_mark(tr, curve.point, line, wording)
    add_entries(state, entries, (1, 0))
    add_fold_keys(state)
    draw_marks(state, marks, (0, 1), is_clinical=layer.is_clinical)


def _draw_partial(state: AxesState, curve: Roc, props: ArtistProps) -> list[Entry]:
    """Shade the partial area, and return its legend rows: as it is, and standardised."""
    tr = translator(state)
    limit = curve.max_fpr
    raw, standardized = curve.partial_auc, curve.partial_auc_standardized
    assert limit is not None
    assert raw is not None
    assert standardized is not None
    fpr, tpr = curve.outline()
    x = np.append(fpr[fpr <= limit], limit)
    y = np.append(tpr[fpr <= limit], np.interp(limit, fpr, tpr))
    fill = add_band(state, x, 0, y, props["color"], alpha=0.25, gid="evalplots:partial")
    area = add_swatch(state, fill, facecolor=props["color"], alpha=0.25)
    if first_time(state, "max_fpr", limit):
        add_guide(state, [limit, limit], [0, 1])
    header = tr.header(tr("AUC"), raw.level)
    return [
        area_entry(state, area, tr("Partial"), header, "partial_auc", raw),
        number_row(state, tr("Standardised"), header, printed(state, _STANDARDIZED, standardized)),
    ]


def roc_mark(tr: Translator, point: OperatingPoint, curve: Line2D, wording: str) -> Mark:
    """Return the mark of a threshold on a ROC, with its rates in the axes' `wording`."""
    recall, specificity = point.recall.value, point.specificity.value
    values = {tr("TPR"): recall, tr("FPR"): 1 - specificity}
    if wording == "sensitivity":
        values = {tr("Sensitivity"): recall, tr("Specificity"): specificity}
    texts = {name: tr.proportion(value) for name, value in values.items()}
    return Mark(point, (1 - specificity, recall), curve, texts)
