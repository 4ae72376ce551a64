"""Bland and Altman's plot of differences against means."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from evalplots._canvas.artists import (
    ArtistProps,
    add_band,
    add_line,
    set_axis,
)
from evalplots._canvas.axes import Options
from evalplots._canvas.elements.callouts import Callout, Callouts
from evalplots._canvas.state import AxesState
from evalplots._canvas.text import escape_mathtext
from evalplots._inputs.continuous import Continuous
from evalplots._inputs.row_options import RowOptions
from evalplots._plots._regression.cloud import Cloud, range_around_zero, range_of
from evalplots._plots._regression.layer import (
    PointsLayer,
    add_legend,
    check_words,
    draw_clouds,
    metric_of,
    read_measures,
    spec_of,
    with_unit,
)
from evalplots._plots._shared.arguments import plots_data
from evalplots._plots._shared.curves import SeriesProps, label_line
from evalplots._plots._shared.estimates import record_estimate
from evalplots._plots._shared.footnotes import close
from evalplots._plots._shared.layer import (
    Layer,
    Series,
    begin,
    can_be_seen,
    count_series,
    layers_of,
)
from evalplots._plots._shared.names import names_in_prose, variable_in_prose
from evalplots._plots._shared.prose import are_distinct, with_letters
from evalplots._plots._shared.records import Record, TableWriter
from evalplots._plots._shared.translations import Translator, translator
from evalplots._typing import (
    Array,
    Data,
    Font,
    Lang,
    LegendPlace,
    NanPolicy,
    Palette,
    Predictions,
    Styles,
)
from evalplots.metrics import Estimate, Regression
from evalplots.metrics._comparison.kinds.base import Metric
from evalplots.metrics._regression.request import regressions
from evalplots.metrics._result import Result

# The lines, with their labels.
_LINES = {"bias": "Bias", "upper_limit": "Upper limit", "lower_limit": "Lower limit"}
_USUAL_MEASURES = (*_LINES, "ccc")
_MOST_BANDED = 2  # series on an Axes, past which their bands cannot be told apart
_ROOM_FOR_LABELS = 0.16  # of the range of the means
_ROLES = ["curve", "limits", "band", "dots", "density", "callout", "legend", "note"]


@plots_data
def plot_agreement(
    y_true: Data | Continuous | Result,
    y_pred: Predictions | None = None,
    *,
    label: str | None = None,
    unit: str | None = None,
    quantity: str | None = None,
    names: tuple[str, str] | None = None,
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
    """Draw Bland and Altman's plot, with the bias and the 95% limits of agreement.

    Each difference is the second argument less the first. To compare two methods of measurement,
    pass the reference first. For repeated measurements, pass each row's subject as `groups`.
    The lines' intervals are shaded for up to two series.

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
        What is measured, for :func:`~evalplots.caption` and for labels such as "Mean weight".
    names : pair of str, optional
        What the first and the second values are, in place of "observed" and "predicted".
    metrics : list of str, optional
        What the legend prints: any of "rmse", "mae", "r2", "slope", "bias", "upper_limit",
        "lower_limit" and "ccc". The default is the last four.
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
        roles are "curve", "limits", "band", "dots", "density", "callout", "legend" and "note".
    font : str or path, optional
        A family name, or a .ttf, .otf or .ttc file. CJK text needs none.
    **style
        Properties of the lines, such as ``color`` or ``linewidth``.

    See Also
    --------
    evalplots.plot_regression : Observed against predicted values.
    evalplots.plot_residuals : Where the errors are large, or lean to one side.
    evalplots.metrics.regression : The numbers, with no figure.

    References
    ----------
    Bland and Altman (1986). The Lancet 327, 307–310.

    Lin (1989). Biometrics 45, 255–268.

    Examples
    --------
    >>> ax = ep.plot_agreement([1.5, 2.5, 4.0, 5.5], [1.0, 3.0, 4.5, 5.0], names=("Lab", "Meter"))
    """
    options = Options(ax, title, lang, font, legend, decimals, styles, _ROLES)
    rows = RowOptions(
        X=X, sample_weight=sample_weight, counts=counts, groups=groups, nan_policy=nan_policy
    )
    check_words(unit=unit, quantity=quantity)
    methods = _read_names(names)
    measures = read_measures(metrics, _USUAL_MEASURES)
    computed = regressions(y_true, y_pred, rows, ci, label=label, by=by)
    layer = AgreementLayer.of_curves(
        computed, lang, measures=measures, unit=unit, quantity=quantity, compared=methods
    )
    series_props = SeriesProps(layer.names, palette, style)
    clouds = []
    for result in layer.results:
        cases = result._cases
        means = (cases.observed + cases.predicted) / 2
        clouds.append(Cloud(means, cases.errors, cases.weights, log_x=log))
    room = _ROOM_FOR_LABELS if len(clouds) == 1 else 0
    x_limits = range_of((cloud.x for cloud in clouds), log, room)
    y_limits = range_around_zero([*(cloud.y for cloud in clouds), *map(_heights, layer.results)])

    state = begin(layer, spec_of("agreement", layer, log=log, names=methods), options)
    tr = translator(state)
    difference = tr("Predicted − observed")
    if methods is not None:
        difference = escape_mathtext(f"{methods[1]} − {methods[0]}")
    mean = tr("Mean of both")
    if quantity and not quantity.lower().startswith(("mean ", "平均")):
        mean = tr("Mean {}", variable_in_prose(tr, quantity))
    set_axis(state, "x", with_unit(state, mean), x_limits, log=log, unit="amount")
    set_axis(state, "y", with_unit(state, difference), y_limits, unit="amount")

    looks = draw_clouds(state, layer, clouds, series_props)
    pairs = zip(layer.series, looks, strict=True)
    handles = [_draw_lines(state, layer, series, look) for series, look in pairs]
    _label_lines(state, layer)
    add_legend(state, layer, handles)
    return close(state)


@dataclass
class AgreementLayer(PointsLayer):
    """The layer of differences against means."""

    compared: tuple[str, str] | None = None  # the user's names for the first and the second values
    labels: list[Callout] = field(default_factory=list)  # of its lines, once they are drawn

    subject = "Bland–Altman plot"

    def title(self, tr: Translator, is_several: bool) -> str:
        if self.quantity:
            return tr("{0} of {1}", tr(self.subject), variable_in_prose(tr, self.quantity))
        return tr(self.subject)

    def joint_title(self, tr: Translator, panels: Sequence[tuple[str, Layer[Any]]]) -> str:
        layers = {letter: layer for letter, layer in panels if isinstance(layer, AgreementLayer)}
        quantities = {letter: layer.quantity for letter, layer in layers.items()}
        has_names = any(any(layer.names) for layer in layers.values())
        if len(layers) < len(panels) or has_names or not are_distinct(quantities.values()):
            return ""
        in_prose = {letter: variable_in_prose(tr, str(name)) for letter, name in quantities.items()}
        return tr("{0} of {1}", tr("Bland–Altman plots"), with_letters(tr, in_prose))

    @property
    def compares_methods(self) -> bool:
        return self.compared is not None

    def predicted_quantity(self) -> str:
        return "" if self.compared else super().predicted_quantity()  # two methods predict nothing

    def other_metrics(self) -> list[Metric]:
        return [metric_of(measure) for measure in _LINES]

    @property
    def defined_measures(self) -> Sequence[str]:
        # The definition of the bias speaks of predictions, which two named methods are not.
        shown = dict.fromkeys([*_LINES, *self.measures])
        return [measure for measure in shown if not (self.compared and measure == "bias")]

    def difference_sentence(self, tr: Translator) -> str:
        if self.compared is None:
            return super().difference_sentence(tr)
        first, second = names_in_prose(tr, self.compared)
        return tr("Bias is the mean of {} minus {}.", second, first)

    def records(self, table: TableWriter, series: Series[Regression]) -> Iterator[Record]:
        for record in super().records(table, series):
            if self.compared and not record.name:
                record.name = " − ".join(reversed(self.compared))
                record.subject = "Comparison"
            yield record

    def panel_sentences(self, tr: Translator, state: AxesState) -> Iterator[str]:
        first, second = names_in_prose(tr, self.compared or (tr("observed"), tr("predicted")))
        sentence = "Differences ({} minus {}) are plotted against the mean of each pair."
        yield tr(sentence, second, first)
        if can_be_seen(state, "curve") and can_be_seen(state, "limits"):
            yield tr(
                "Horizontal lines mark the bias (thick) and the 95% limits of agreement (thin)."
            )
        elif can_be_seen(state, "curve"):
            yield tr("Horizontal lines mark the bias.")
        elif can_be_seen(state, "limits"):
            yield tr("Horizontal lines mark the 95% limits of agreement.")

    def sentences(
        self, tr: Translator, series: Series[Regression], state: AxesState
    ) -> Iterator[str]:
        level = series.result._confidence.level
        if level and self.has_band(series.name, series.result, state):
            yield tr("Bands around the lines are {} CIs.", tr.percentage(level))
        yield from super().sentences(tr, series, state)

    def banded_estimates(self, state: AxesState) -> list[tuple[Metric, Estimate]]:
        if not can_be_seen(state, "band"):
            return []
        banded = [series.result for series in self.series if series.name in self.shaded]
        return [(metric_of(line), getattr(result, line)) for result in banded for line in _LINES]


def _read_names(names: Any) -> tuple[str, str] | None:
    """Return the checked names of the two methods that are compared."""
    match names:
        case None:
            return None
        case [str() as first, str() as second]:
            return first, second
    raise TypeError(f'names must be a pair such as ("Laboratory", "Meter"); got {names!r}.')


def _heights(result: Regression) -> Array:
    """Return how far a result's lines and their intervals reach, with 0 for what is undefined."""
    estimates = [getattr(result, measure) for measure in _LINES]
    return np.nan_to_num(
        [(line.value, line.low, line.high) for line in estimates], posinf=0, neginf=0
    )


def _draw_lines(
    state: AxesState, layer: AgreementLayer, series: Series[Regression], look: ArtistProps
) -> Artist:
    """Draw a series' bias and limits across the Axes, with their intervals. Return the bias."""
    result = series.result
    across = {"transform": state.ax.get_yaxis_transform()}
    if count_series(state) <= _MOST_BANDED and result.bias.has_interval:
        layer.shaded.append(series.name)
        for measure in _LINES:
            estimate = getattr(result, measure)
            record_estimate(state, metric_of(measure), estimate)
            low, high = estimate.low, estimate.high
            add_band(state, [0, 1], low, high, look["color"], alpha=0.11, **across)
    thin = look | {"linewidth": 0.5 * look["linewidth"], "gid": "evalplots:limits"}
    for limit in (result.upper_limit, result.lower_limit):
        add_line(state, [0, 1], [limit.value] * 2, **thin, **across)
    return add_line(state, [0, 1], [result.bias.value] * 2, **look, **across)


def _label_lines(state: AxesState, layer: AgreementLayer) -> None:
    """Name the lines of a lone series at their right ends. Those of several would be ambiguous."""
    if count_series(state) > 1:
        for earlier in layers_of(state):
            while isinstance(earlier, AgreementLayer) and earlier.labels:
                state.element(Callouts).withdraw(earlier.labels.pop(), state.overrides)
        return
    tr = translator(state)
    _, right = state.ax.get_xlim()
    for measure, label in _LINES.items():
        estimate = getattr(layer.results[0], measure)
        if np.isfinite(estimate.value):
            anchor = (right, estimate.value)
            layer.labels.append(label_line(state, tr(label), [anchor], (1, 0), note=""))
