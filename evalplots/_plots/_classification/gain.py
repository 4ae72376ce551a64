"""Cumulative gain, lift and the Kolmogorov–Smirnov chart."""

from collections.abc import Mapping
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
from evalplots._plots._shared.arguments import plots_data, results_by_name
from evalplots._plots._shared.curves import SeriesProps, add_entries, label_line
from evalplots._plots._shared.estimates import printed
from evalplots._plots._shared.footnotes import close
from evalplots._plots._shared.translations import translator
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
    Styles,
)
from evalplots._validation import check_choice
from evalplots.metrics import Gain, gain
from evalplots.metrics._result import Result

TOP = 0.1  # the proportion of cases that the legend reports on
_ROLES = ["curve", "guide", "dots", "callout", "legend", "note"]


@plots_data
def plot_gain(
    y_true: Data | Result,
    y_score: Predictions | None = None,
    *,
    label: str | None = None,
    kind: Literal["gain", "lift", "ks"] = "gain",
    by: hints.Data | None = None,
    direction: hints.Direction | Mapping[str, hints.Direction] = "high",
    pos_label: Label = None,
    classes: ClassNames | None = None,
    data: Any = None,
    X: Any = None,
    sample_weight: Data | None = None,
    counts: Data | None = None,
    nan_policy: NanPolicy = "raise",
    ignore_index: Label = None,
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
    """Draw how many of the positive cases the highest scores find.

    Parameters
    ----------
    y_true : array-like or result
        The true labels; or, alone, a ready result, or a mapping of names to results.
    y_score : array-like, estimator or mapping, optional
        A score for each case, higher for the positive class; one column for each class; a
        fitted estimator, with `X`; or a mapping of models' names to any of these.
    label : str, optional
        The model's name in the legend.
    kind : {"gain", "lift", "ks"}, default "gain"
        The proportion of the positives found; its ratio to chance; or both classes' proportions,
        with the largest gap between them.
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
    nan_policy : {"raise", "omit"}, default "raise"
        Whether rows with a missing value are refused or dropped.
    ignore_index : optional
        The true label of rows that do not count, such as -100 for padding.
    palette : str, list or mapping, optional
        A seaborn palette, colours in order, or a colour for each name. The default is the
        Axes' own cycle.
    legend : bool, str or pair of float, default True
        False for none; "below"; or a matplotlib location, such as "upper left".
    decimals : int, optional
        The digits after the mark, in place of those of :class:`~evalplots.NumberFormat`.
    styles : mapping, optional
        Properties for each role, as in ``{"note": {"color": "red"}}``; False hides a role. The
        roles are "curve", "guide", "dots", "callout", "legend" and "note".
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
    >>> ax = ep.plot_gain(y, score, kind="ks")
    """
    options = Options(ax, title, lang, font, legend, decimals, styles, _ROLES)
    compute = partial(gain, pos_label=pos_label, classes=classes, X=X, ignore_index=ignore_index)
    compute = partial(compute, sample_weight=sample_weight, counts=counts, nan_policy=nan_policy)
    curves = results_by_name(
        Gain, compute, y_true, y_score, label, by=by, direction=direction, lang=lang
    )
    check_choice("kind", kind, ("gain", "lift", "ks"))
    series_props = SeriesProps(curves, palette, style)

    top = max(1 / curve.prevalence for curve in curves.values()) if kind == "lift" else 1
    spec = AxesSpec(kind, square=kind != "lift", overlays=True, view=(0, 0, 1, top))
    state = prepare_axes(spec, options)
    artists.set_axis(
        state, "x", translator(state)("Proportion flagged"), artists.UNIT, unit="proportion"
    )
    draw = {"gain": _draw_gain, "lift": _draw_lift, "ks": _draw_ks}[kind]
    drawn = zip(curves.items(), series_props.on(state), strict=True)
    entries = [entry for (name, curve), props in drawn for entry in draw(state, name, curve, props)]
    add_entries(state, entries, (1, 1) if kind == "lift" else (1, 0), curves)
    return close(state, curves)


def _draw_gain(state: AxesState, name: str, curve: Gain, props: artists.ArtistProps) -> list[Entry]:
    tr = translator(state)
    artists.set_axis(
        state, "y", tr("Proportion of positives found"), artists.UNIT, unit="proportion"
    )
    if artists.first_time(state, "chance"):
        artists.add_guide(state, [0, 1], [0, 1])
    if artists.first_time(state, "perfect", round(curve.prevalence, 9)):
        artists.add_guide(state, [0, curve.prevalence, 1], [0, 1, 1])
    flagged, found, _ = curve.outline()
    value = tr.proportion(curve.at(TOP), percent=True)
    line = artists.add_line(state, flagged, found, **props)
    return [Entry(line, escape_mathtext(name), {tr("Found in top {}", tr.percentage(TOP)): value})]


def _draw_lift(state: AxesState, name: str, curve: Gain, props: artists.ArtistProps) -> list[Entry]:
    tr = translator(state)
    flagged, found, _ = curve.outline()
    # Across equal scores the gain is straight, so the lift is curved.
    x = np.union1d(flagged[1:], np.linspace(0, 1, 501)[1:])
    lift = np.interp(x, flagged, found) / x
    artists.set_axis(state, "y", tr("Lift"), (0, 1.06 * lift[x >= 0.002].max()))
    if artists.first_time(state, "chance"):
        artists.add_guide(state, [0, 1], [1, 1])
    value = tr.ratio(curve.at(TOP) / TOP)
    line = artists.add_line(state, x, lift, **props)
    return [Entry(line, escape_mathtext(name), {tr("Lift in top {}", tr.percentage(TOP)): value})]


def _draw_ks(state: AxesState, name: str, curve: Gain, props: artists.ArtistProps) -> list[Entry]:
    tr = translator(state)
    artists.set_axis(
        state, "y", tr("Proportion of each class flagged"), artists.UNIT, unit="proportion"
    )
    flagged, found, raised = curve.outline()
    line = artists.add_line(state, flagged, found, **props)
    artists.add_line(
        state, flagged, raised, **props | {"color": state.style.blend(0.5, props["color"])}
    )
    x, *ends = curve.ks_proportions
    artists.add_dots(
        state, [x, x], ends, props["color"], linestyle=":", linewidth=0.7 * props["linewidth"]
    )
    if artists.first_time(state, "classes"):
        along = np.linspace(0.1, 0.9, 17)[np.argsort(np.abs(np.arange(17) - 7))]
        for words, y, align in (
            (tr("Positives"), found, (0, 1)),
            (tr("Negatives"), raised, (0, 1)),
        ):
            label_line(
                state, words, np.column_stack([along, np.interp(along, flagged, y)]), align, note=""
            )
    return [Entry(line, escape_mathtext(name), {"KS": printed(state, "ks", curve.ks)})]
