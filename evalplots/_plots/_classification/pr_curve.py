"""The precision–recall curve."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from evalplots import _typing as hints
from evalplots._canvas.artists import (
    UNIT,
    UNIT_SQUARE,
    ArtistProps,
    add_guide,
    add_line,
    first_time,
    set_axis,
)
from evalplots._canvas.axes import Options, prepare_axes
from evalplots._canvas.elements.legend import Entry
from evalplots._canvas.spec import AxesSpec
from evalplots._canvas.state import AxesState
from evalplots._canvas.text import escape_mathtext
from evalplots._plots._classification.class_curves import ClassProps, are_by_class, draw_by_class
from evalplots._plots._shared.arguments import NamedResults, plots_data, results_by_name
from evalplots._plots._shared.curves import (
    Mark,
    SeriesProps,
    add_entries,
    area_entry,
    check_no_band_of_folds,
    draw_folds,
    draw_marks,
    folds_cell,
    has_band,
    label_line,
    mark,
    shade,
    with_terms,
)
from evalplots._plots._shared.footnotes import close
from evalplots._plots._shared.translations import Translator, translator
from evalplots._typing import Font, Intervals, LabelledRows
from evalplots.metrics import (
    ClassCurves,
    Detection,
    OperatingPoint,
    PrecisionRecall,
    precision_recall,
)
from evalplots.metrics._classification.thresholds import Rule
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
    y_true: hints.Data | Result,
    y_score: hints.Predictions | None = None,
    *,
    label: str | None = None,
    threshold: Rule | Mapping[str, Rule] | None = None,
    band: bool = False,
    iso_f1: bool = False,
    by: hints.Data | None = None,
    direction: hints.Direction | Mapping[str, hints.Direction] = "high",
    pos_label: hints.Label = None,
    classes: hints.ClassNames | None = None,
    average: hints.Average | Sequence[hints.Average] = "macro",
    folds: hints.Data | None = None,
    data: Any = None,
    X: Any = None,
    sample_weight: hints.Data | None = None,
    counts: hints.Data | None = None,
    groups: hints.Data | None = None,
    nan_policy: hints.NanPolicy = "raise",
    ignore_index: hints.Label = None,
    ci: float | None = 0.95,
    ci_method: hints.AreaMethod | None = None,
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
    """Draw precision against recall, with the average precision and the prevalence.

    The curve is drawn in steps, so the area under it is the average precision. Several classes
    are drawn as by `plot_roc`, and so is the result of :func:`~evalplots.metrics.detection`.

    Parameters
    ----------
    y_true : array-like or result
        The true labels; or, alone, a ready result, or a mapping of names to results.
    y_score : array-like, estimator or mapping, optional
        A score for each case, higher for the positive class; one column for each class; a
        fitted estimator, with `X`; or a mapping of models' names to any of these.
    label : str, optional
        The model's name in the legend.
    threshold : float, str, AtLeast, Cost or Top, optional
        A cut-off, or the rule that picks one: see
        :func:`~evalplots.metrics.choose_threshold`. A case is positive when
        ``score >= threshold``.
    band : bool, default False
        Shade a pointwise confidence band around each curve.
    iso_f1 : bool, default False
        Add lines of equal F1.
    by : array-like, optional
        Each row's subgroup or cohort, for a curve each. A threshold is chosen once, on all rows.
    direction : {"high", "low"} or mapping, default "high"
        Which scores mean a positive case, for all models or for each by name. With "low", it is
        positive when ``score <= threshold``.
    pos_label : optional
        The positive class. It is inferred only for 0/1, −1/1 and booleans.
    classes : list or mapping, optional
        The classes in order, names for the codes 0, 1, …, or a mapping of value to
        name. Score columns follow this order unless they are named.
    average : {"macro", "weighted", "micro"} or list of these, default "macro"
        How the curves of several classes, each against the rest, are averaged.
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
    ci : float or None, default 0.95
        The level of the intervals; None for no interval.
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
    >>> y = [0, 0, 0, 1, 0, 1, 1, 1]
    >>> ax = ep.plot_pr_curve(y, [0.1, 0.2, 0.3, 0.4, 0.6, 0.7, 0.8, 0.9], iso_f1=True)
    """
    options = Options(ax, title, lang, font, legend, decimals, styles, _ROLES)
    kinds = PrecisionRecall | ClassCurves | Detection
    rows = LabelledRows(
        sample_weight=sample_weight,
        counts=counts,
        groups=groups,
        nan_policy=nan_policy,
        ignore_index=ignore_index,
    )
    intervals = Intervals(ci=ci, n_boot=n_boot, random_state=random_state)
    compute = partial(
        precision_recall,
        pos_label=pos_label,
        classes=classes,
        X=X,
        **rows,
        **intervals,
    )
    compute = partial(compute, average=average, folds=folds, ci_method=ci_method)
    curves: NamedResults[Any] = results_by_name(
        kinds,
        compute,
        y_true,
        y_score,
        label,
        by=by,
        direction=direction,
        threshold=threshold,
        lang=lang,
    )
    by_class = are_by_class(curves, "average_precision", threshold=threshold, band=band)
    if not by_class:
        mark(curves)
    check_no_band_of_folds(band, curves.values())
    bands = {name: curve.band() for name, curve in curves.items() if has_band(band, curve)}
    series_props = (ClassProps if by_class else SeriesProps)(curves, palette, style)

    state = prepare_axes(with_terms(PR, curves.values()), options)
    tr, entries, marks = translator(state), [], {}
    draw_pr_axes(state)
    if iso_f1 and first_time(state, "iso_f1"):
        _draw_iso_f1(state)
    if by_class:
        draw_by_class(state, curves, series_props, "average_precision", (0, 0))
        return close(state, curves)
    for (name, curve), props in zip(curves.items(), series_props.on(state), strict=True):
        if name in bands:
            shade(state, name, bands[name], props["color"])
        entries.append(_draw_curve(state, name, curve, props))
        if curve.point is not None:
            marks[name] = pr_mark(tr, curve.point, props["color"])
    draw_marks(state, marks, (1, 1), curves.models)
    # Each subgroup's prevalence is in the legend, and a line for each would bury the curves.
    for curve in curves.values() if curves.by is None else ():
        draw_prevalence(state, curve.prevalence)
    add_entries(state, entries, (0, 0), curves)
    return close(state, curves)


def _draw_curve(state: AxesState, name: str, curve: PrecisionRecall, props: ArtistProps) -> Entry:
    tr, metric = translator(state), "average_precision"
    if curve.folds:
        return Entry(
            draw_folds(state, curve, props), escape_mathtext(name), folds_cell(tr, metric, curve)
        )
    line, area = add_line(state, *curve.path(), **props), curve.average_precision
    return area_entry(state, line, name, tr.header(tr("AP"), area.level), metric, area)


def draw_pr_axes(state: AxesState) -> None:
    tr = translator(state)
    set_axis(state, "x", tr("Recall"), UNIT, unit="proportion")
    set_axis(state, "y", tr("Precision"), UNIT, unit="proportion")


def draw_prevalence(state: AxesState, prevalence: float) -> None:
    printed = translator(state).proportion(prevalence)
    if first_time(state, "prevalence", printed):
        add_guide(state, [0, 1], [prevalence] * 2)
        text = translator(state)("Prevalence {}", printed)
        label_line(state, text, [(x, prevalence) for x in np.linspace(0.02, 0.9, 12)], (0, 0))


def _draw_iso_f1(state: AxesState) -> None:
    for f1 in (0.2, 0.4, 0.6, 0.8):
        recall = np.geomspace(f1 / (2 - f1), 1, 80)
        precision = f1 * recall / (2 * recall - f1)
        add_guide(state, recall, precision, color=state.style.blend(0.2))
        anchors = np.column_stack([recall, precision])[::-5]
        label_line(state, f"F1 {translator(state).plain(f1)}", anchors, (1, 1), note="")


def pr_mark(tr: Translator, point: OperatingPoint, color: Any) -> Mark:
    recall, precision = point.recall.value, point.precision.value
    values = {tr("Precision"): tr.proportion(precision), tr("Recall"): tr.proportion(recall)}
    if np.isnan(precision):  # nothing is flagged, so there is a label at the start but no dot
        return Mark(point, (recall, 1), "none", values)
    return Mark(point, (recall, precision), color, values)
