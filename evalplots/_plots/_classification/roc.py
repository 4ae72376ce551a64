"""The ROC curve."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes

from evalplots import _typing as hints
from evalplots._canvas import artists
from evalplots._canvas.axes import Options, prepare_axes
from evalplots._canvas.elements.legend import Entry
from evalplots._canvas.spec import AxesSpec
from evalplots._canvas.state import AxesState
from evalplots._canvas.text import escape_mathtext
from evalplots._inputs.arrays import reusable
from evalplots._inputs.options import read_fraction
from evalplots._inputs.predictions import named_models, scores_of_readers
from evalplots._inputs.survival import Censored
from evalplots._plots._classification.class_curves import (
    ClassProps,
    Path,
    are_by_class,
    draw_by_class,
    paths_of,
)
from evalplots._plots._shared.arguments import NamedResults, plots_data, results_by_name
from evalplots._plots._shared.curves import (
    Mark,
    SeriesProps,
    add_entries,
    area_entry,
    at_horizon,
    draw_folds,
    draw_marks,
    draw_reader,
    folds_cell,
    has_band,
    mark,
    number_row,
    shade,
    with_terms,
)
from evalplots._plots._shared.estimates import printed
from evalplots._plots._shared.footnotes import close
from evalplots._plots._shared.translations import Translator, translator
from evalplots._typing import Font, Intervals, LabelledRows
from evalplots._validation import check_choice
from evalplots.metrics import ClassCurves, OperatingPoint, Roc, roc
from evalplots.metrics._classification.thresholds import Rule
from evalplots.metrics._result import Result

ROC = AxesSpec("roc", square=True, overlays=True, view=artists.UNIT_SQUARE)
WORDINGS = ("rates", "sensitivity")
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
    y_true: hints.Data | Censored | Result,
    y_score: hints.Predictions | None = None,
    *,
    label: str | None = None,
    threshold: Rule | Mapping[str, Rule] | None = None,
    band: bool = False,
    wording: Literal["rates", "sensitivity"] = "rates",
    zoom: bool | float = False,
    log: bool = False,
    max_fpr: float | None = None,
    folds: hints.Data | None = None,
    by: hints.Data | None = None,
    direction: hints.Direction | Mapping[str, hints.Direction] = "high",
    pos_label: hints.Label = None,
    classes: hints.ClassNames | None = None,
    average: hints.Average | Sequence[hints.Average] = "macro",
    data: Any = None,
    X: Any = None,
    sample_weight: hints.Data | None = None,
    counts: hints.Data | None = None,
    groups: hints.Data | None = None,
    nan_policy: hints.NanPolicy = "raise",
    ignore_index: hints.Label = None,
    ci: float | None = 0.95,
    ci_method: hints.AreaMethod | Literal["delong"] | None = None,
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
    """Draw a ROC curve, with its AUC and that AUC's interval.

    A score column for each of more than two classes, or of several labels, gives each one's
    curve against the rest and their average. Past seven classes, only the worst three are named.
    In a mapping, a model that gives labels, such as a human reader, is a point with error bars.

    Parameters
    ----------
    y_true : array-like, Censored or result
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
    wording : {"rates", "sensitivity"}, default "rates"
        Whether a ROC's axes say true and false positive rate, or sensitivity and
        1 − specificity.
    zoom : bool or float, default False
        Show only the top left corner, this wide. True picks a width that suits the curves.
    log : bool, default False
        Use a log axis for the false positive rate.
    max_fpr : float, optional
        Also give the partial AUC up to this false positive rate.
    folds : array-like, optional
        Each row's cross-validation fold, for the folds' curves, their mean and their spread.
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
    >>> ax = ep.plot_roc(y, [0.1, 0.2, 0.3, 0.4, 0.6, 0.7, 0.8, 0.9], threshold=0.5)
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
    compute = partial(roc, pos_label=pos_label, classes=classes, X=X, **rows, **intervals)
    compute = partial(compute, average=average, max_fpr=max_fpr, folds=folds, ci_method=ci_method)
    readers = {}
    if isinstance(y_score, Mapping) and not isinstance(y_true, Censored):
        y_true, y_score = reusable(y_true), named_models(y_score, "y_score")
        y_score |= (readers := scores_of_readers(y_true, y_score, ignore_index))
        if readers and by is not None:
            raise ValueError("by= draws curves, and labels have none. Use plot_subgroups for them.")
    curves: NamedResults[Any] = results_by_name(
        Roc | ClassCurves,
        compute,
        y_true,
        y_score,
        label,
        by=by,
        direction=direction,
        threshold=threshold,
        lang=lang,
    )
    check_choice("wording", wording, WORDINGS)
    by_class = are_by_class(curves, "auc", threshold=threshold, band=band)
    paths = (
        [p for c in curves.values() for p in (paths_of(c).values() if by_class else [c.outline()])]
        if zoom is True or log
        else []
    )
    corner, least = _corner(zoom, paths), _least_rate(paths) if log else None
    if not by_class:
        curves.rules |= dict.fromkeys(readers, 0.5)  # a reader's labels are cut already
        mark(curves)
    bands = {
        name: curve.band()
        for name, curve in curves.items()
        if name not in readers and has_band(band, curve)
    }
    series_props = (ClassProps if by_class else SeriesProps)(curves, palette, style)

    state = prepare_axes(with_terms(ROC, curves.values()), options)
    draw_roc_axes(state, wording, corner, least)
    if by_class:
        draw_by_class(state, curves, series_props, "auc", (1, 0))
        return close(state, curves)
    entries, marks = [], {}
    for (name, curve), props in zip(curves.items(), series_props.on(state), strict=True):
        if name in readers:
            entries.append(_draw_reader(state, name, curve, props["color"]))
            continue
        if name in bands:
            shade(state, name, bands[name], props["color"])
        entries += _draw_curve(state, name, curve, props)
        if curve.point is not None:
            marks[name] = roc_mark(translator(state), curve.point, props["color"], wording)
    draw_marks(state, marks, (0, 1), curves.models)
    add_entries(state, entries, (1, 0), curves)
    return close(state, curves)


def _corner(zoom: bool | float, paths: list[Path]) -> float | None:
    if zoom is not True:
        return None if zoom is False else read_fraction(zoom, "zoom", one=True)
    # Each curve should pass the corner well within view.
    furthest = max(np.maximum(fpr, 1 - tpr).min() for fpr, tpr in paths)
    return next((w for w in (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5) if w >= 3 * furthest), 1.0)


def _least_rate(paths: list[Path]) -> float:
    return float(min(min(fpr[fpr > 0].min() for fpr, _ in paths) / 1.5, 0.01))


def draw_roc_axes(
    state: AxesState, wording: str, corner: float | None = None, log_from: float | None = None
) -> None:
    tr, width = translator(state), corner or 1
    x, y = tr("False positive rate"), tr("True positive rate")
    if wording == "sensitivity":
        x, y = tr("1 − specificity"), tr("Sensitivity")
    y = at_horizon(state, y)
    low, high = (width * limit for limit in artists.UNIT)
    left = low if log_from is None else min(log_from, width / 10)
    artists.set_axis(
        state,
        "x",
        x,
        (left, high),
        log=log_from is not None,
        insist=corner is not None,
        unit="proportion",
    )
    artists.set_axis(
        state, "y", y, (1 - high, 1 - low), insist=corner is not None, unit="proportion"
    )
    if artists.first_time(state, "chance"):
        rates = np.concatenate([[0], np.geomspace(1e-9, 1, 200)])  # a curve, on a log axis
        artists.add_guide(state, rates, rates)


def _draw_curve(state: AxesState, name: str, curve: Roc, props: artists.ArtistProps) -> list[Entry]:
    tr = translator(state)
    if curve.folds:
        entry = Entry(
            draw_folds(state, curve, props), escape_mathtext(name), folds_cell(tr, "auc", curve)
        )
    else:
        line = artists.add_line(state, *curve.outline(), **props)
        header = tr.header(tr("AUC"), curve.auc.level)
        entry = area_entry(state, line, name, header, "auc", curve.auc)
    if curve.max_fpr is None:
        return [entry]
    return [
        replace(entry, name=entry.name or tr("Whole curve")),
        *_draw_partial(state, curve, props),
    ]


def _draw_reader(state: AxesState, name: str, curve: Roc, color: Any) -> Entry:
    assert curve.point is not None
    tr, point = translator(state), curve.point
    state.terms.setdefault("readers", set()).add(name)
    dot = draw_reader(
        state, ("specificity", point.specificity), ("sensitivity", point.recall), color
    )
    return Entry(
        dot,
        escape_mathtext(name),
        {tr.header(tr("AUC"), curve.confidence.level): tr("labels only")},
    )


def _draw_partial(state: AxesState, curve: Roc, props: artists.ArtistProps) -> list[Entry]:
    tr, limit = translator(state), curve.max_fpr
    raw, standardized = curve.partial_auc, curve.partial_auc_standardized
    assert limit is not None
    assert raw is not None
    assert standardized is not None
    fpr, tpr = curve.outline()
    x = np.append(fpr[fpr <= limit], limit)
    y = np.append(tpr[fpr <= limit], np.interp(limit, fpr, tpr))
    fill = artists.add_band(state, x, 0, y, props["color"], alpha=0.25, gid="evalplots:partial")
    area = artists.add_swatch(state, fill, facecolor=props["color"], alpha=0.25)
    if artists.first_time(state, "max_fpr", limit):
        artists.add_guide(state, [limit, limit], [0, 1])
    header = tr.header(tr("AUC"), raw.level)
    return [
        area_entry(state, area, tr("Partial"), header, "partial_auc", raw),
        number_row(
            state, tr("Standardised"), header, printed(state, "standardized_auc", standardized)
        ),
    ]


def roc_mark(tr: Translator, point: OperatingPoint, color: Any, wording: str) -> Mark:
    recall, specificity = point.recall.value, point.specificity.value
    values = {tr("TPR"): recall, tr("FPR"): 1 - specificity}
    if wording == "sensitivity":
        values = {tr("Sensitivity"): recall, tr("Specificity"): specificity}
    return Mark(
        point, (1 - specificity, recall), color, {k: tr.proportion(v) for k, v in values.items()}
    )
