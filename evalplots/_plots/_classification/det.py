"""The detection error trade-off: both error rates on normal-deviate axes."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from evalplots import _typing as hints
from evalplots._canvas.artists import UNIT_SQUARE, add_guide, add_line, first_time, set_axis
from evalplots._canvas.axes import Options, prepare_axes
from evalplots._canvas.elements.legend import Entry
from evalplots._canvas.probit import probit_axis
from evalplots._canvas.spec import AxesSpec
from evalplots._canvas.text import escape_mathtext
from evalplots._inputs.survival import REFUSAL, Censored
from evalplots._plots._shared.arguments import NamedResults, plots_data, results_by_name
from evalplots._plots._shared.curves import (
    Mark,
    SeriesProps,
    add_entries,
    draw_marks,
    has_band,
    mark,
    shade,
    with_terms,
)
from evalplots._plots._shared.footnotes import close
from evalplots._plots._shared.translations import translator
from evalplots._typing import Array, Font, Intervals, LabelledRows
from evalplots.metrics import Roc, roc
from evalplots.metrics._classification.thresholds import Rule
from evalplots.metrics._result import Result

_ROLES = ["curve", "band", "guide", "threshold", "callout", "leader", "legend", "note"]


@plots_data
def plot_det(
    y_true: hints.Data | Result,
    y_score: hints.Predictions | None = None,
    *,
    label: str | None = None,
    threshold: Rule | Mapping[str, Rule] | None = None,
    band: bool = False,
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
    threshold : float, str, AtLeast, Cost or Top, optional
        A cut-off, or the rule that picks one: see
        :func:`~evalplots.metrics.choose_threshold`. A case is positive when
        ``score >= threshold``.
    band : bool, default False
        Shade a pointwise confidence band around each curve.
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
        roles are "curve", "band", "guide", "threshold", "callout", "leader", "legend" and "note".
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
    >>> ax = ep.plot_det(y, score)
    """
    if isinstance(y_true, Censored):
        raise TypeError(REFUSAL)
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
    curves: NamedResults[Any] = results_by_name(
        Roc,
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
    bands = {name: curve.band() for name, curve in curves.items() if has_band(band, curve)}
    series_props = SeriesProps(curves, palette, style)

    spec = with_terms(
        AxesSpec("det", square=True, overlays=True, view=UNIT_SQUARE),
        curves.values() if band else [],
    )
    state = prepare_axes(spec, options)
    tr, entries, limits = translator(state), [], _error_range(curves.values())
    marks = {}
    if first_time(state, "axes"):
        probit_axis(state, "x")
        probit_axis(state, "y")
        add_guide(state, [0, 1], [0, 1])  # where the errors are equal
    set_axis(state, "x", tr("False positive rate"), limits)
    set_axis(state, "y", tr("False negative rate"), limits)
    for (name, curve), props in zip(curves.items(), series_props.on(state), strict=True):
        if name in bands:
            own = bands[name]
            shade(state, name, own._replace(low=1 - own.high, high=1 - own.low), props["color"])
        line = add_line(state, *_errors(curve), **props)
        rate = tr.proportion(curve.equal_error_rate, percent=True)
        entries.append(Entry(line, escape_mathtext(name), {tr("EER"): rate}))
        if (point := curve.point) is not None:
            errors = (1 - point.specificity.value, 1 - point.recall.value)
            values = dict(zip((tr("FPR"), tr("FNR")), map(tr.proportion, errors), strict=True))
            marks[name] = Mark(point, tuple(np.clip(errors, *limits)), props["color"], values)
    draw_marks(state, marks, (0, 0), curves.models)
    add_entries(state, entries, (1, 1), curves)
    return close(state, curves)


def _errors(curve: Roc) -> tuple[Array, Array]:
    """Equal scores make a straight piece of the ROC, which is curved here."""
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
