"""Observed against predicted values."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from matplotlib.axes import Axes

from evalplots._canvas.artists import (
    add_guide,
    first_time,
    set_axis,
)
from evalplots._canvas.axes import Options
from evalplots._canvas.elements.roles import artists_of
from evalplots._canvas.state import AxesState
from evalplots._inputs.continuous import Continuous
from evalplots._inputs.row_options import RowOptions
from evalplots._plots._regression.cloud import Cloud, range_of
from evalplots._plots._regression.layer import (
    PointsLayer,
    add_legend,
    check_words,
    draw_clouds,
    draw_smooth_curves,
    predicted_label,
    read_measures,
    spec_of,
    with_unit,
)
from evalplots._plots._shared.arguments import plots_data
from evalplots._plots._shared.curves import SeriesProps
from evalplots._plots._shared.footnotes import close
from evalplots._plots._shared.layer import begin, tabulates
from evalplots._plots._shared.names import variable_in_prose
from evalplots._plots._shared.translations import Translator, translator
from evalplots._typing import (
    Data,
    Font,
    Lang,
    LegendPlace,
    NanPolicy,
    Palette,
    Predictions,
    Styles,
)
from evalplots.metrics import Regression
from evalplots.metrics._regression.request import regressions
from evalplots.metrics._result import Result

_USUAL_MEASURES = ("rmse", "mae", "r2", "slope")
_ROLES = ["curve", "dots", "density", "guide", "legend", "note"]


@plots_data
def plot_regression(
    y_true: Data | Continuous | Result,
    y_pred: Predictions | None = None,
    *,
    label: str | None = None,
    unit: str | None = None,
    quantity: str | None = None,
    smooth: bool = True,
    metrics: Sequence[str] | None = None,
    log: bool = False,
    by: Data | None = None,
    folds: Data | None = None,
    data: Any = None,
    X: Any = None,
    sample_weight: Data | None = None,
    counts: Data | None = None,
    groups: Data | None = None,
    nan_policy: NanPolicy = "raise",
    ci: float | None = 0.95,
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
    """Draw observed against predicted values, with the line of identity and the errors' measures.

    Past 5,000 points, shades of density stand for the dots, and only the outlying ones are drawn.

    Parameters
    ----------
    y_true : array-like, Continuous or result
        The observed values; or, alone, a ready result, or a mapping of names to results.
    y_pred : array-like, estimator or mapping, optional
        The predicted values; a fitted model, with `X`; or a mapping of models' names to these.
    label : str, optional
        The model's name in the legend.
    unit : str, optional
        That of the values, such as "MPa". The default is that of :class:`~evalplots.Continuous`.
    quantity : str, optional
        What is predicted, for labels such as "Predicted strength".
    smooth : bool, default True
        Draw a LOWESS curve through the points, if there are at least ten.
    metrics : list of str, optional
        What the legend prints: any of "rmse", "mae", "r2", "slope", "bias", "upper_limit",
        "lower_limit" and "ccc". The default is the first four.
    log : bool, default False
        Use log axes. The measures stay those of the values themselves.
    by : array-like, optional
        Each row's subgroup or cohort, for a colour and a row of measures each.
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
    folds : array-like, optional
        The fold in which each row was predicted. The measures are then the folds' mean ± SD.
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
    palette : str, list or mapping, optional
        A seaborn palette, colours in order, or a colour for each name. The default is the
        Axes' own cycle.
    legend : bool, str or pair of float, default True
        False for none; "below"; or a matplotlib location, such as "upper left".
    decimals : int, optional
        The digits after the mark, in place of those of :class:`~evalplots.NumberFormat`.
    styles : mapping, optional
        Properties for each role, as in ``{"note": {"color": "red"}}``; False hides a role. The
        roles are "curve", "dots", "density", "guide", "legend" and "note".
    font : str or path, optional
        A family name, or a .ttf, .otf or .ttc file. CJK text needs none.
    **style
        Properties of the curves, such as ``color`` or ``linewidth``.

    See Also
    --------
    evalplots.plot_residuals : Where the errors are large, or lean to one side.
    evalplots.plot_agreement : The limits within which most differences lie.
    evalplots.metrics.regression : The numbers, with no figure.

    References
    ----------
    Cleveland (1979). Journal of the American Statistical Association 74, 829–836.

    Examples
    --------
    >>> ax = ep.plot_regression([1.5, 2.5, 4.0, 5.5], [1.0, 3.0, 4.5, 5.0], unit="MPa")
    """
    options = Options(ax, title, lang, font, legend, decimals, styles, _ROLES)
    rows = RowOptions(
        X=X,
        sample_weight=sample_weight,
        counts=counts,
        groups=groups,
        nan_policy=nan_policy,
        folds=folds,
    )
    check_words(unit=unit, quantity=quantity)
    measures = read_measures(metrics, _USUAL_MEASURES)
    computed = regressions(y_true, y_pred, rows, ci, label=label, by=by)
    layer = RegressionLayer.of_curves(
        computed, lang, measures=measures, unit=unit, quantity=quantity, folds=computed.folds
    )
    series_props = SeriesProps(layer.names, palette, style)
    every_model = [result._cases for result in layer.results]
    clouds = [
        Cloud(cases.predicted, cases.observed, cases.weights, log, log) for cases in every_model
    ]
    limits = range_of((values for cloud in clouds for values in (cloud.x, cloud.y)), log)

    state = begin(layer, spec_of("regression", layer, log=log), options)
    tr = translator(state)
    observed = tr("Observed {}", quantity) if quantity else tr("Observed value")
    set_axis(state, "x", predicted_label(state, quantity), limits, log=log, unit="amount")
    set_axis(state, "y", with_unit(state, observed), limits, log=log, unit="amount")
    _draw_identity(state)

    looks = draw_clouds(state, layer, clouds, series_props)
    add_legend(state, layer, draw_smooth_curves(state, layer, clouds, looks, smooth))
    return close(state)


@tabulates(Regression)
@dataclass
class RegressionLayer(PointsLayer):
    """The layer of observed against predicted values."""

    measures: Sequence[str] = _USUAL_MEASURES

    subject = "Observed against predicted values"
    marks: ClassVar[Mapping[str, str]] = {"guide": "The diagonal indicates perfect prediction."}

    def title(self, tr: Translator, is_several: bool) -> str:
        if self.quantity:
            return tr("Observed against predicted {}", variable_in_prose(tr, self.quantity))
        return tr(self.subject)

    def closing_sentences(self, tr: Translator, state: AxesState) -> Iterator[str]:
        if "bias" in self.measures:
            yield self.difference_sentence(tr)


def _draw_identity(state: AxesState) -> None:
    """Draw the line of identity across the view, or lengthen that of an earlier call."""
    view = [*state.ax.get_xlim(), *state.ax.get_ylim()]
    ends = [min(view), max(view)]
    if first_time(state, "identity"):
        add_guide(state, ends, ends)
    for line in artists_of(state.ax, "guide"):
        line.set(data=(ends, ends))
