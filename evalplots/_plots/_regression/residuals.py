"""Residuals against the predictions, or against a column of the user's."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from matplotlib.axes import Axes

from evalplots._canvas.artists import (
    add_guide,
    first_time,
    line_width,
    set_axis,
)
from evalplots._canvas.axes import Options
from evalplots._canvas.elements.side_histogram import SideHistogram
from evalplots._canvas.state import AxesState
from evalplots._canvas.text import escape_mathtext
from evalplots._inputs.arrays import headers_of
from evalplots._inputs.continuous import Continuous
from evalplots._inputs.row_options import RowOptions
from evalplots._plots._regression.cloud import Cloud, range_around_zero, range_of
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
from evalplots._plots._shared.layer import Series, begin, can_be_seen, count_series
from evalplots._plots._shared.names import split_unit, variable_in_prose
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
from evalplots.metrics._regression.request import regressions
from evalplots.metrics._result import Result

_BARS = 31  # an odd number, so that one is centred on zero
_ROLES = ["curve", "dots", "density", "guide", "histogram", "legend", "note"]


@plots_data
def plot_residuals(
    y_true: Data | Continuous | Result,
    y_pred: Predictions | None = None,
    *,
    label: str | None = None,
    unit: str | None = None,
    against: Data | None = None,
    quantity: str | None = None,
    smooth: bool = True,
    histogram: bool = True,
    metrics: Sequence[str] | None = None,
    log: bool = False,
    by: Data | None = None,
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
    """Draw the observed less the predicted values, with their distribution beside them.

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
    against : array-like, optional
        A number for each row, such as a feature, for the x axis. The default is the prediction.
    quantity : str, optional
        What is predicted, for labels such as "Predicted strength".
    smooth : bool, default True
        Draw a LOWESS curve through the points, if there are at least ten.
    histogram : bool, default True
        Show the residuals' distribution to the right.
    metrics : list of str, optional
        What the legend prints: any of "rmse", "mae", "r2", "slope", "bias", "upper_limit",
        "lower_limit" and "ccc". The default is none.
    log : bool, default False
        Use a log x axis. The measures stay those of the values themselves.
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
        roles are "curve", "dots", "density", "guide", "histogram", "legend" and "note".
    font : str or path, optional
        A family name, or a .ttf, .otf or .ttc file. CJK text needs none.
    **style
        Properties of the curves, such as ``color`` or ``linewidth``.

    See Also
    --------
    evalplots.plot_regression : Observed against predicted values.
    evalplots.plot_agreement : The limits within which most differences lie.
    evalplots.metrics.regression : The numbers, with no figure.

    References
    ----------
    Cleveland (1979). Journal of the American Statistical Association 74, 829–836.

    Examples
    --------
    >>> ax = ep.plot_residuals([1.5, 2.5, 4.0, 5.5], [1.0, 3.0, 4.5, 5.0], unit="MPa")
    """
    options = Options(ax, title, lang, font, legend, decimals, styles, _ROLES)
    rows = RowOptions(
        X=X, sample_weight=sample_weight, counts=counts, groups=groups, nan_policy=nan_policy
    )
    check_words(unit=unit, quantity=quantity)
    if isinstance(against, str) and against in (headers_of(X) or ()):
        against = X[against]
    measures = read_measures(metrics, usual=())
    computed = regressions(y_true, y_pred, rows, ci, label=label, by=by, against=against)
    variable = None if against is None else str(getattr(against, "name", None) or "")
    layer = ResidualLayer.of_curves(
        computed, lang, measures=measures, unit=unit, quantity=quantity, variable=variable
    )
    series_props = SeriesProps(layer.names, palette, style)
    clouds = []
    for result in layer.results:
        cases = result._cases
        x = computed.against.get(result, cases.predicted)
        clouds.append(Cloud(x, cases.observed - cases.predicted, cases.weights, log_x=log))
    y_limits = range_around_zero(cloud.y for cloud in clouds)

    state = begin(layer, spec_of("residuals", layer, log=log, against=variable), options)
    tr = translator(state)
    x_label = predicted_label(state, quantity)
    if variable is not None:
        x_label = escape_mathtext(variable) or tr("Covariate")
    set_axis(
        state, "x", x_label, range_of((cloud.x for cloud in clouds), log), log=log, unit="amount"
    )
    set_axis(state, "y", with_unit(state, tr("Observed − predicted")), y_limits, unit="amount")
    if first_time(state, "zero"):
        add_guide(state, [0, 1], [0, 0], transform=state.ax.get_yaxis_transform())

    looks = draw_clouds(state, layer, clouds, series_props)
    if histogram:
        for cloud, look in zip(clouds, looks, strict=True):
            _draw_histogram(state, cloud, y_limits, look["color"])
    add_legend(state, layer, draw_smooth_curves(state, layer, clouds, looks, smooth))
    return close(state)


@dataclass
class ResidualLayer(PointsLayer):
    """The layer of residuals."""

    variable: str | None = None  # along x: None for the predictions, and "" if it has no name

    marks: ClassVar[Mapping[str, str]] = {"guide": "The horizontal line marks a residual of zero."}

    def title(self, tr: Translator, is_several: bool) -> str:
        quantity = variable_in_prose(tr, self.quantity or "")
        if self.variable is None and not quantity:
            return tr("Residuals (observed minus predicted) against predicted values")
        if self.variable is None:
            return tr(
                "Residuals (observed minus predicted) against {}",
                tr("predicted values of {}", quantity),
            )
        variable = variable_in_prose(tr, split_unit(self.variable)[0]) or tr("a covariate")
        if quantity:
            return tr("Residuals (observed minus predicted {}) against {}", quantity, variable)
        return tr("Residuals (observed minus predicted) against {}", variable)

    def footnotes(self, tr: Translator, series: Series[Any]) -> dict[str, str]:
        # These have the opposite sign to the residuals that are drawn.
        is_signed = not {"bias", "upper_limit", "lower_limit"}.isdisjoint(self.measures)
        note = tr("Bias and limits are of predicted − observed") if is_signed else ""
        return super().footnotes(tr, series) | {"sign": note}

    def panel_sentences(self, tr: Translator, state: AxesState) -> Iterator[str]:
        if can_be_seen(state, "histogram"):
            yield tr("The distribution of the residuals is shown on the right.")
        if "bias" in self.measures:
            yield self.difference_sentence(tr)

    @property
    def tabulated_measures(self) -> Sequence[str]:
        # A plot that prints no number still has a table of the residuals' size.
        return self.measures or ("rmse", "mae")


def _draw_histogram(
    state: AxesState, cloud: Cloud, limits: tuple[float, float], color: Any
) -> None:
    """Draw the density of a series' residuals beside the Axes. Among several, as an outline."""
    density, edges = np.histogram(
        cloud.y, _BARS, limits, density=True, weights=cloud.weights.weight_sum
    )
    side = state.element(SideHistogram)
    if count_series(state) == 1:
        side.add_bars(state.ax, edges, density, facecolor=state.style.blend(0.35))
    else:
        side.add_outline(state.ax, edges, density, edgecolor=color, linewidth=0.5 * line_width())
