"""Precision, recall and their like against the threshold."""

import operator
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import product
from typing import Any

from matplotlib.axes import Axes

from evalplots import _typing as hints
from evalplots._canvas import artists
from evalplots._canvas.axes import Options, prepare_axes
from evalplots._canvas.elements.legend import Entry
from evalplots._canvas.elements.side_axes import SideAxis
from evalplots._canvas.elements.weights import LineWeights
from evalplots._canvas.layout.context import Words
from evalplots._canvas.spec import AxesSpec
from evalplots._canvas.state import AxesState
from evalplots._canvas.text import escape_mathtext
from evalplots._canvas.tickers import PlainFormatter, number_axis
from evalplots._inputs.classes import check_distinct
from evalplots._plots._shared.arguments import (
    NamedResults,
    plots_data,
    refuse_options,
    results_by_name,
)
from evalplots._plots._shared.curves import (
    SeriesProps,
    add_entries,
    has_band,
    label_threshold,
    mark,
    shade,
    with_terms,
)
from evalplots._plots._shared.estimates import printed
from evalplots._plots._shared.footnotes import close
from evalplots._plots._shared.translations import Translator, translator
from evalplots._typing import Font, Intervals, LabelledRows
from evalplots._validation import check_choice
from evalplots.metrics import Detection, PrecisionRecall, precision_recall
from evalplots.metrics._classification.thresholds import Rule
from evalplots.metrics._detection.cut_offs import RATES
from evalplots.metrics._result import Result

_METRICS = ("precision", "recall", "f1", "specificity", "flagged", "cost")
_ROLES = ["curve", "band", "guide", "threshold", "callout", "legend", "note"]


@plots_data
def plot_pr_tradeoff(
    y_true: hints.Data | Result,
    y_score: hints.Predictions | None = None,
    *,
    label: str | None = None,
    threshold: Rule | Mapping[str, Rule] | None = None,
    metrics: Sequence[str] | None = None,
    band: bool = False,
    log: bool = False,
    by: hints.Data | None = None,
    direction: hints.Direction | Mapping[str, hints.Direction] = "high",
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
    """Draw precision and recall against the threshold.

    One model's metrics differ in colour. With several models, or a `label`, colour stands for
    the model and dashes for the metric.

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
    metrics : list of str, optional
        Any of "precision", "recall", "f1", "specificity", "flagged" (the proportion of cases called
        positive) and "cost", which takes its costs from ``threshold=ep.Cost(...)``. The default
        is precision, recall, and whatever else the threshold's rule is about. A detection result
        has only the first three, with its classes pooled.
    band : bool, default False
        Shade a pointwise confidence band around each curve.
    log : bool, default False
        Use a log axis for the threshold, as suits rare events.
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
        roles are "curve", "band", "guide", "threshold", "callout", "legend" and "note".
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
    >>> ax = ep.plot_pr_tradeoff(y, score, threshold=0.5, metrics=["precision", "recall", "f1"])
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
    compute = partial(
        precision_recall,
        pos_label=pos_label,
        classes=classes,
        X=X,
        **rows,
        **intervals,
    )
    curves: NamedResults[Any] = results_by_name(
        PrecisionRecall | Detection,
        compute,
        y_true,
        y_score,
        label,
        by=by,
        direction=direction,
        threshold=threshold,
        lang=lang,
    )
    mark(curves)
    boxes = [curve for curve in curves.values() if isinstance(curve, Detection)]
    if boxes:
        refuse_options("to scored cases, and not to boxes", band=band)
    chosen = _read_metrics(RATES if boxes and metrics is None else metrics, list(curves.values()))
    for curve, metric in product(boxes, chosen):
        curve.outline(metric)  # which refuses what boxes lack, before anything is drawn
    limits = _threshold_range(curves.values(), log)
    bands = {
        (name, metric): curve.band(metric)
        for name, curve in curves.items()
        for metric in chosen
        if has_band(band, curve) and metric != "cost"
    }
    by_model = label is not None or len(curves) > 1 or curves.by is not None
    series_props = SeriesProps(curves if by_model else chosen, palette, style)

    spec = AxesSpec(
        "trade-off", aspect=4 / 3, overlays="cost" not in chosen, view=(limits[0], 0, limits[1], 1)
    )
    state = prepare_axes(with_terms(spec, curves.values()), options)
    tr, entries, given = translator(state), [], list(series_props.on(state))
    label = tr("Threshold")
    if boxes:
        label = tr("Confidence threshold, at IoU {}", tr.plain(f"{boxes[0].hit_iou:g}"))
    artists.set_axis(state, "x", label, limits, log=log)
    artists.set_axis(
        state,
        "y",
        _y_label(tr, chosen),
        artists.UNIT,
        unit="score" if "f1" in chosen else "proportion",
    )
    full_cost = _add_cost_axis(state, curves.values()) if "cost" in chosen else 1.0
    is_pooled = curves.by is not None
    for i, (name, curve) in enumerate(curves.items()):
        for j, metric in enumerate(chosen):
            props = (
                given[i] | {"linestyle": artists.DASHES[j]} | series_props.style
                if by_model
                else given[j]
            )
            if (name, metric) in bands:
                shade(state, name, bands[name, metric], props["color"], step="pre")
            unit = full_cost if metric == "cost" else 1.0
            entries.append(_draw_metric(state, name * by_model, curve, metric, unit, props))
        if curve.point is not None:
            label_threshold(
                state,
                curve.point,
                1,
                given[i]["color"] if by_model and not is_pooled else None,
                name * (not is_pooled),
            )
    add_entries(state, entries, (0.5, 0), curves)
    return close(state, curves)


def _read_metrics(metrics: Any, curves: list[PrecisionRecall]) -> list[str]:
    points = [curve.point for curve in curves]
    costed = all(point is not None and point.cost is not None for point in points)
    if metrics is None:
        subjects = [
            point.target_metric for point in points if point is not None and point.target_metric
        ]
        wanted = ["precision", "recall", *(s for s in subjects if costed or s != "cost")]
        return list(dict.fromkeys(wanted))
    chosen = [metrics] if isinstance(metrics, str) else list(metrics)
    if not chosen:
        raise ValueError("metrics is empty.")
    for metric in chosen:
        check_choice("Each of metrics", metric, _METRICS)
    check_distinct(chosen, "metrics")
    if "cost" in chosen and not costed:
        raise ValueError('The metric "cost" needs costs: pass threshold=ep.Cost(fp=..., fn=...).')
    return chosen


def _y_label(tr: Translator, metrics: list[str]) -> str:
    rates = [metric for metric in metrics if metric != "cost"]
    if set(rates) == {"precision", "recall"}:
        return tr("Precision and recall")
    return tr.metric(rates[0]) if len(rates) == 1 else tr("Proportion")


def _threshold_range(curves: Iterable[PrecisionRecall], log: bool) -> tuple[float, float]:
    lows, highs = [], []
    for curve in curves:
        thresholds, recall = (
            own[:: 1 if curve.direction == "high" else -1] for own in curve.outline("recall")
        )
        marks = [] if curve.point is None else [curve.point.threshold]
        if log:
            if min([thresholds[0], *marks]) < 0 or min([thresholds[-1], *marks]) == 0:
                raise ValueError("log=True needs scores and thresholds above zero.")
            # Far below the lowest positive case, nothing is left to trade.
            least = thresholds[recall >= 1].max(initial=0) / 10 * (curve.direction == "high")
            useful = (thresholds > 0) & (thresholds >= least)
            thresholds = thresholds[useful]
        lows.append(min([thresholds[0], *marks]))
        highs.append(max([thresholds[-1], *marks]))
    low, high = float(min(lows)), float(max(highs))
    if log:
        return low / 1.1, high * 1.1
    if 0 <= low <= 0.15 and 0.85 <= high <= 1:
        return artists.UNIT
    margin = 0.012 * (high - low) or 0.1 * abs(high) or 0.1
    return low - margin, high + margin


def _add_cost_axis(state: AxesState, curves: Iterable[PrecisionRecall]) -> float:
    """Add an axis for costs on the right, and return the cost at its top."""
    top = max(float(curve.outline("cost")[1].max()) for curve in curves) or 1.0
    there, back = partial(operator.mul, top), partial(operator.mul, 1 / top)
    side: Any = state.ax.secondary_yaxis("right", functions=(there, back))
    side.set_ylabel(translator(state)("Cost per case"))
    number_axis(side.yaxis, PlainFormatter(True, state.number_format))
    state.add(LineWeights(side))
    state.add(SideAxis(side))
    return top


def _draw_metric(
    state: AxesState,
    model: str,
    curve: PrecisionRecall,
    metric: str,
    unit: float,
    props: artists.ArtistProps,
) -> Entry:
    tr, point = translator(state), curve.point
    thresholds, values = curve.outline(metric)
    line = artists.add_line(state, thresholds, values / unit, **{"drawstyle": "steps-pre"} | props)
    name = ", ".join(filter(None, [escape_mathtext(model), tr.metric(metric)]))
    if point is None:
        return Entry(line, name)
    words: Words
    if metric == "cost":
        assert point.cost is not None
        value, words = point.cost, tr.significant(point.cost)
    else:
        value, words = getattr(point, metric).value, printed(state, metric, getattr(point, metric))
    artists.add_dots(
        state, [point.threshold], [value / unit], props["color"], gid="evalplots:threshold"
    )
    return Entry(line, name, {tr.header(tr("Estimate"), point.recall.level): words})
