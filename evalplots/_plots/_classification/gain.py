"""Cumulative gain, lift and the Kolmogorov–Smirnov chart."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np
from matplotlib.axes import Axes

from evalplots._canvas.artists import (
    UNIT,
    ArtistProps,
    add_dots,
    add_guide,
    add_line,
    first_time,
    set_axis,
)
from evalplots._canvas.axes import Options
from evalplots._canvas.elements.legend import Entry
from evalplots._canvas.spec import AxesSpec
from evalplots._canvas.state import AxesState
from evalplots._canvas.text import escape_mathtext
from evalplots._inputs.row_options import RowOptions
from evalplots._plots._shared.arguments import plots_data
from evalplots._plots._shared.case_layer import CaseLayer
from evalplots._plots._shared.curves import SeriesProps, add_entries, label_line
from evalplots._plots._shared.estimates import printed
from evalplots._plots._shared.footnotes import close
from evalplots._plots._shared.layer import Series, Statement, Topic, begin, tabulates
from evalplots._plots._shared.prevalence_lines import PrevalenceLines
from evalplots._plots._shared.records import Cells, Record, TableWriter
from evalplots._plots._shared.translations import Translator, as_metric, translator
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
    Styles,
)
from evalplots._validation import check_choice
from evalplots.metrics import Gain
from evalplots.metrics._classification.gain import GainRequest
from evalplots.metrics._comparison.kinds.base import Metric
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
    by: Data | None = None,
    direction: Direction | Mapping[str, Direction] = "high",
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
    pos_label : optional
        The positive class. It is inferred only for 0/1, −1/1 and booleans.
    classes : list or mapping, optional
        The classes in order, names for the codes 0, 1, …, or a mapping of value to
        name. Score columns follow this order unless they are named.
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
    font : str or path, optional
        A family name, or a .ttf, .otf or .ttc file. CJK text needs none.
    **style
        Properties of the curves, such as ``color`` or ``linewidth``.

    See Also
    --------
    evalplots.plot_roc : How well scores rank the cases.
    evalplots.plot_pr_curve : Precision against recall.
    evalplots.metrics.gain : The numbers, with no figure.

    Examples
    --------
    >>> y, score = [0, 0, 0, 1, 0, 1, 1, 1], [0.1, 0.2, 0.3, 0.4, 0.6, 0.7, 0.8, 0.9]
    >>> ax = ep.plot_gain(y, score, kind="ks")
    """
    options = Options(ax, title, lang, font, legend, decimals, styles, _ROLES)
    check_choice("kind", kind, _KINDS)
    rows = RowOptions(
        pos_label=pos_label,
        classes=classes,
        direction=direction,
        X=X,
        sample_weight=sample_weight,
        counts=counts,
        nan_policy=nan_policy,
        ignore_index=ignore_index,
    )
    layer_class, draw = _KINDS[kind]
    layer = layer_class.of_curves(
        GainRequest(rows).curves(y_true, y_score, label=label, by=by), lang
    )
    series_props = SeriesProps(layer.names, palette, style)
    is_lift = kind == "lift"
    top = max(1 / curve.prevalence for curve in layer.results) if is_lift else 1
    spec = AxesSpec(kind, square=not is_lift, overlays=True, view=(0, 0, 1, top))

    state = begin(layer, spec, options)
    tr = translator(state)
    set_axis(state, "x", tr("Proportion flagged"), UNIT, unit="proportion")
    entries = []
    for series, props in zip(layer.series, series_props.on(state), strict=True):
        entries += draw(state, series.name, series.result, props)
    add_entries(state, entries, (1, 1) if is_lift else (1, 0))
    state.element(PrevalenceLines).add_key(state)
    return close(state)


@tabulates(Gain)
@dataclass
class GainLayer(CaseLayer[Gain]):
    """The layer of cumulative gain curves."""

    subject = "Cumulative gain curve"
    topic = Topic.DISCRIMINATION
    marks: ClassVar[Mapping[str, str]] = {"guide": "Thin lines show a random and a perfect model."}
    measure: ClassVar[Metric] = Metric("cumulative_gain", "cumulative gain")
    definition: ClassVar[str] = (
        "Cumulative gain was the proportion of all positives found by selecting a given fraction "
        "of observations, from the highest score down."
    )

    def other_metrics(self) -> list[Metric]:
        return [self.measure]

    def methods(self, tr: Translator, series: Series[Any]) -> Iterator[Statement]:
        yield from super().methods(tr, series)
        yield Statement(Topic.DISCRIMINATION, tr(self.definition))

    def records(self, table: TableWriter, series: Series[Gain]) -> Iterator[Record]:
        tr = table.tr
        curve = series.result
        cells = _found_cell(tr, curve) | _lift_cell(tr, curve) | table.cell("ks", curve.ks)
        yield Record(series.name, curve._sample, cells)


class LiftLayer(GainLayer):
    """The layer of lift curves."""

    subject = "Lift curve"
    measure = Metric("lift", "lift")
    marks: ClassVar[Mapping[str, str]] = {"guide": "The horizontal line indicates chance."}
    definition = (
        "Lift is the prevalence among a given proportion of the highest-ranked observations,"
        " divided by the overall prevalence."
    )


class KsLayer(GainLayer):
    """The layer of a Kolmogorov–Smirnov chart."""

    subject = "Kolmogorov–Smirnov chart"
    measure = as_metric("ks")
    marks: ClassVar[Mapping[str, str]] = {
        "dots": "The dotted line is the largest gap between the classes."
    }
    definition = (
        "The Kolmogorov–Smirnov statistic is the largest difference between the true and the false"
        " positive rate."
    )


def _found_cell(tr: Translator, curve: Gain) -> Cells:
    """Return the percentage of the positives that the top scores find, by its header."""
    return {tr("Found in top {}", tr.percentage(TOP)): tr.proportion(curve.at(TOP), percent=True)}


def _lift_cell(tr: Translator, curve: Gain) -> Cells:
    """Return the lift among the top scores, by its header."""
    return {tr("Lift in top {}", tr.percentage(TOP)): tr.ratio(curve.at(TOP) / TOP)}


def _draw_gain(state: AxesState, name: str, curve: Gain, props: ArtistProps) -> list[Entry]:
    """Draw a gain curve between a random and a perfect model's, and return its legend entry."""
    tr = translator(state)
    set_axis(state, "y", tr("Proportion of positives found"), UNIT, unit="proportion")
    if first_time(state, "chance"):
        diagonal = add_guide(state, [0, 1], [0, 1])
        anchors = [(x, x) for x in np.linspace(0.55, 0.85, 8)]
        label_line(state, tr("Random"), anchors, (0, 1), note="", line=diagonal)
    if first_time(state, "perfect", round(curve.prevalence, 9)):
        _draw_perfect_model(state, curve.prevalence, props["color"])
    flagged, found, _ = curve.outline()
    line = add_line(state, flagged, found, **props)
    return [Entry(line, escape_mathtext(name), _found_cell(tr, curve))]


def _draw_perfect_model(state: AxesState, prevalence: float, color: Any) -> None:
    """Draw and name the gain of a model that flags all positives first. `color` is its curve's."""
    tr = translator(state)
    line = add_guide(state, [0, prevalence, 1], [0, 1, 1])
    on_rise = [(prevalence * y, y) for y in np.linspace(0.9, 0.5, 8)]
    on_top = [(x, 1) for x in np.linspace(prevalence, 1, 16)]
    note = tr("Upper thin line: perfect model")
    label = {"anchors": on_rise + on_top, "align": (1, 0), "note": note}
    state.element(PrevalenceLines).add(state, line, color, text=tr("Perfect"), **label)


def _draw_lift(state: AxesState, name: str, curve: Gain, props: ArtistProps) -> list[Entry]:
    """Draw a lift curve over the line of chance, and return its legend entry."""
    tr = translator(state)
    flagged, found, _ = curve.outline()
    # Across equal scores the gain is straight, so the lift is curved.
    x = np.union1d(flagged[1:], np.linspace(0, 1, 501)[1:])
    lift = np.interp(x, flagged, found) / x
    set_axis(state, "y", tr("Lift"), (0, 1.06 * lift[x >= 0.002].max()))
    if first_time(state, "chance"):
        add_guide(state, [0, 1], [1, 1])
    line = add_line(state, x, lift, **props)
    return [Entry(line, escape_mathtext(name), _lift_cell(tr, curve))]


def _draw_ks(state: AxesState, name: str, curve: Gain, props: ArtistProps) -> list[Entry]:
    """Draw both classes' curves and the largest gap between them, and return the legend entry."""
    tr = translator(state)
    set_axis(state, "y", tr("Proportion of each class flagged"), UNIT, unit="proportion")
    flagged, found, false_positive_rate = curve.outline()
    line = add_line(state, flagged, found, **props)
    paler = props | {"color": state.style.blend(0.5, props["color"])}
    negatives_line = add_line(state, flagged, false_positive_rate, **paler)
    x, *ends = curve._ks_proportions
    add_dots(state, [x, x], ends, props["color"], linestyle=":", linewidth=0.7 * props["linewidth"])
    if first_time(state, "classes"):
        # The labels try the places near the middle first.
        anchor_x = np.linspace(0.1, 0.9, 17)[np.argsort(np.abs(np.arange(17) - 7))]
        for text, named_line in ((tr("Positives"), line), (tr("Negatives"), negatives_line)):
            anchor_y = np.interp(anchor_x, flagged, np.asarray(named_line.get_ydata()))
            anchors = np.column_stack([anchor_x, anchor_y])
            label_line(state, text, anchors, (0, 1), note="", line=named_line)
    return [Entry(line, escape_mathtext(name), {"KS": printed(state, "ks", curve.ks)})]


_KINDS = {
    "gain": (GainLayer, _draw_gain),
    "lift": (LiftLayer, _draw_lift),
    "ks": (KsLayer, _draw_ks),
}
