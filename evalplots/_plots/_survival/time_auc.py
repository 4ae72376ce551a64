"""The AUC, or the Brier score, against the horizon."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np
from matplotlib.axes import Axes

from evalplots._canvas.artists import (
    UNIT,
    ArtistProps,
    add_guide,
    first_time,
    set_axis,
)
from evalplots._canvas.axes import Options
from evalplots._canvas.elements.legend import Entry
from evalplots._canvas.spec import AxesSpec
from evalplots._canvas.state import AxesState
from evalplots._canvas.text import escape_mathtext
from evalplots._inputs.options import IntervalOptions
from evalplots._inputs.row_options import RowOptions
from evalplots._inputs.survival import Censored
from evalplots._plots._shared.arguments import plots_data
from evalplots._plots._shared.curves import (
    SeriesProps,
    add_entries,
    with_level_and_horizon,
    with_settings,
)
from evalplots._plots._shared.estimates import printed
from evalplots._plots._shared.footnotes import close
from evalplots._plots._shared.layer import Series, Topic, begin, tabulates
from evalplots._plots._shared.records import Cells, Record, TableWriter
from evalplots._plots._shared.translations import as_metric, translator
from evalplots._plots._survival.time_brier import TimeBrierLayer, draw_brier_curves
from evalplots._plots._survival.time_curves import (
    TimeCurveLayer,
    band_of,
    draw_time_curve,
    horizon_cells,
)
from evalplots._typing import (
    Data,
    Direction,
    Font,
    Lang,
    LegendPlace,
    NanPolicy,
    Palette,
    Predictions,
    Styles,
)
from evalplots.metrics import TimeAuc, TimeBrier
from evalplots.metrics._result import Result
from evalplots.metrics._survival.time_auc import TimeAucRequest

_MOST_TABULATED = 3  # horizons whose AUCs the legend prints
_ROLES = ["curve", "band", "guide", "legend", "note"]


@plots_data
def plot_time_auc(
    y_true: Censored | Result | Mapping[str, Result],
    y_score: Predictions | None = None,
    *,
    metric: Literal["auc", "brier"] = "auc",
    horizons: Data | None = None,
    label: str | None = None,
    direction: Direction | Mapping[str, Direction] = "high",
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
    """Draw a censored outcome's AUC or Brier score against the horizon, with a pointwise band.

    Parameters
    ----------
    y_true : Censored or result
        The times and events; or, alone, a ready result, or a mapping of names to results.
    y_score : array-like, estimator or mapping, optional
        A risk score for each case; a column for each horizon; a survival model, with `X`; or a
        mapping of models' names to any of these.
    metric : {"auc", "brier"}, default "auc"
        The Brier score comes with its integral over the horizons, and with the null model's
        score. It needs a risk for each horizon.
    horizons : array-like, optional
        The default is those of `y_true` if it has several, and else round times, from the tenth
        event (or a tenth of them) to the time at which a tenth of the cases are still followed.
    label : str, optional
        The model's name in the legend.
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
    palette : str, list or mapping, optional
        A seaborn palette, colours in order, or a colour for each name. The default is the
        Axes' own cycle.
    legend : bool, str or pair of float, default True
        False for none; "below"; or a matplotlib location, such as "upper left".
    decimals : int, optional
        The digits after the mark, in place of those of :class:`~evalplots.NumberFormat`.
    styles : mapping, optional
        Properties for each role, as in ``{"note": {"color": "red"}}``; False hides a role. The
        roles are "curve", "band", "guide", "legend" and "note".
    font : str or path, optional
        A family name, or a .ttf, .otf or .ttc file. CJK text needs none.
    **style
        Properties of the curves, such as ``color`` or ``linewidth``.

    See Also
    --------
    evalplots.plot_roc : How well scores rank the cases.
    evalplots.Censored : A time-to-event outcome.
    evalplots.metrics.time_auc : The numbers, with no figure.

    References
    ----------
    Blanche, Dartigues and Jacqmin-Gadda (2013). Statistics in Medicine 32, 5381–5397.

    Graf, Schmoor, Sauerbrei and Schumacher (1999). Statistics in Medicine 18, 2529–2545.

    Examples
    --------
    >>> outcome = ep.Censored([1, 2, 3, 6, 7, 8], [1, 0, 1, 0, 1, 0], unit="years")
    >>> ax = ep.plot_time_auc(outcome, [0.9, 0.5, 0.35, 0.3, 0.4, 0.1], horizons=[2, 5, 7])
    """
    options = Options(ax, title, lang, font, legend, decimals, styles, _ROLES)
    rows = RowOptions(
        direction=direction,
        X=X,
        sample_weight=sample_weight,
        counts=counts,
        groups=groups,
        nan_policy=nan_policy,
    )
    request = TimeAucRequest(rows, IntervalOptions(ci=ci), horizons, metric)
    curves = request.curves(y_true, y_score, label=label)
    are_briers = {isinstance(curve.result, TimeBrier) for curve in curves.curves}
    if len(are_briers) > 1:
        raise ValueError("These results mix AUCs and Brier scores. Draw each kind on its own Axes.")
    layer: TimeAucLayer | TimeBrierLayer
    if any(are_briers):
        layer = TimeBrierLayer.of_curves(curves, lang)
    else:
        layer = TimeAucLayer.of_curves(curves, lang)
    series_props = SeriesProps(layer.names, palette, style)

    state = begin(layer, _spec_of(layer), options)
    if isinstance(layer, TimeBrierLayer):
        draw_brier_curves(state, layer.series, series_props.on(state))
    else:
        _draw_auc_curves(state, layer.series, series_props.on(state))
    return close(state)


def _spec_of(layer: TimeCurveLayer[Any]) -> AxesSpec:
    """Describe the Axes, which only curves of the same metric and unit of time can share."""
    units = {curve._unit for curve in layer.results}
    if len(units) > 1:
        raise ValueError("These results differ in the unit of their times.")
    kind = "time brier" if isinstance(layer, TimeBrierLayer) else "time auc"
    spec = with_level_and_horizon(AxesSpec(kind, aspect=1.15, overlays=True), layer.results)
    return with_settings(spec, unit=units.pop())


@tabulates(TimeAuc)
@dataclass
class TimeAucLayer(TimeCurveLayer[TimeAuc]):
    """The layer of curves of the AUC against the horizon."""

    subject = "Time-dependent AUC"
    marks: ClassVar[Mapping[str, str]] = {"guide": "The horizontal line indicates chance."}
    topic = Topic.DISCRIMINATION
    metric = as_metric("auc")

    def records(self, table: TableWriter, series: Series[TimeAuc]) -> Iterator[Record]:
        curve = series.result
        yield Record(series.name, curve._sample, horizon_cells(table, "auc", curve))


def _draw_auc_curves(
    state: AxesState, all_series: list[Series[TimeAuc]], all_props: Iterable[ArtistProps]
) -> None:
    """Draw the line of chance, and each model's curve with its row of the legend."""
    if first_time(state, "chance"):
        add_guide(state, [0, 1], [0.5, 0.5], transform=state.ax.get_yaxis_transform())
    entries = []
    for series, props in zip(all_series, all_props, strict=True):
        curve = series.result
        line = draw_time_curve(state, series, props)
        # Chance is always in view.
        lowest = np.nanmin([*curve.auc.values(), *band_of(curve).low, 0.5])
        set_axis(state, "y", translator(state)("AUC"), (lowest - 0.02, UNIT[1]), unit="score")
        cells = _legend_cells(state, curve)
        if series.name or cells:
            entries.append(Entry(line, escape_mathtext(series.name), cells))
    if entries:
        add_entries(state, entries, (1, 1))


def _legend_cells(state: AxesState, curve: TimeAuc) -> Cells:
    """Return the AUC at each horizon by its header; nothing if there are too many horizons."""
    tr = translator(state)
    cells = Cells()
    if len(curve.horizons) <= _MOST_TABULATED:
        for horizon, auc in curve.auc.items():
            header = tr.header(tr.time(horizon, curve._unit), auc.level)
            cells[header] = printed(state, "auc", auc)
    return cells
