"""What the plots of a metric against the horizon share."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, TypeVar

import numpy as np
from matplotlib.lines import Line2D

from evalplots._canvas.artists import ArtistProps, add_line, dot_size, set_axis
from evalplots._canvas.state import AxesState
from evalplots._plots._shared.case_layer import CaseLayer, band_sentence
from evalplots._plots._shared.curves import shade
from evalplots._plots._shared.layer import ALL_OF, Series, Statement
from evalplots._plots._shared.prose import Prose, metric_in_prose
from evalplots._plots._shared.records import Cells, TableWriter
from evalplots._plots._shared.translations import Translator, translator
from evalplots.metrics import Estimate
from evalplots.metrics._comparison.kinds.base import Metric
from evalplots.metrics._estimates.bands import Band
from evalplots.metrics._survival.over_time import TimeCurve

SomeCurve = TypeVar("SomeCurve", bound=TimeCurve)
_MOST_DOTTED = 12  # horizons that each get a dot


@dataclass
class TimeCurveLayer(CaseLayer[SomeCurve]):
    """A layer of curves of one metric against the horizon."""

    metric: ClassVar[Metric]
    is_over_time = True
    is_in_reports_table = False  # its horizons are not the report's

    def sentences(
        self, tr: Translator, series: Series[SomeCurve], state: AxesState
    ) -> Iterator[str]:
        level = series.result._confidence.level
        if level and self.has_band(series.name, series.result, state):
            yield band_sentence(tr, level)

    def methods_of_marks(
        self, tr: Translator, series: Series[SomeCurve], state: AxesState
    ) -> Iterator[Statement]:
        if len(series.result.horizons) > 1:
            sentence = "The {} was plotted over time, {}."
            if isinstance(tr, Prose) and tr.horizon:  # which the Methods have given for all
                sentence = "The {} was also plotted over time, {}."
            name = metric_in_prose(tr, self.metric)
            span = tr("from {0} to {1}", *span_of(tr, series.result))
            yield Statement(self.topic, tr(sentence, name, ALL_OF), item=span)

    def other_metrics(self) -> list[Metric]:
        return [self.metric]

    def banded_estimates(self, state: AxesState) -> list[tuple[Metric, Estimate]]:
        return [
            (self.metric, estimate)
            for series in self.series
            if self.has_band(series.name, series.result, state)
            for estimate in series.result._estimates.values()
        ]


def horizon_cells(table: TableWriter, metric: str, curve: TimeCurve) -> Cells:
    """Return a curve's metric at each of the horizons that a table gives."""
    tr = table.tr
    cells = Cells()
    for horizon in curve._tabulated:
        label = tr("{} at {}", tr.metric(metric), tr.time(horizon, curve._unit))
        cells |= table.cell(metric, curve._estimates[horizon], label)
    return cells


def band_of(curve: TimeCurve) -> Band:
    """Return a curve's pointwise limits, which are NaN where it has no interval."""
    low, high = np.transpose([(score.low, score.high) for score in curve._estimates.values()])
    return Band(curve.horizons, low, high, curve._confidence.level or 0)


def draw_time_curve(state: AxesState, series: Series[Any], props: ArtistProps) -> Line2D:
    """Draw one model's curve with its band, and widen the axis of time to hold them."""
    tr = translator(state)
    curve: TimeCurve = series.result
    x = curve.horizons
    label = tr("Time")
    if curve._unit:
        label = tr("{} ({})", label, tr.time_unit(curve._unit))
    margin = 0.03 * np.ptp(x) or 0.1 * x[0]
    set_axis(state, "x", label, (x[0] - margin, x[-1] + margin))

    band = band_of(curve)
    if np.isfinite(band.low).any():
        shade(state, series.name, band, props["color"])
    if len(x) <= _MOST_DOTTED:
        props = {"marker": "o", "markersize": 0.7 * dot_size()} | props
    return add_line(state, x, [score.value for score in curve._estimates.values()], **props)


def span_of(tr: Translator, curve: TimeCurve) -> tuple[str, str]:
    """Return the first and the last horizon, with their unit or else "t =" said once."""
    first, last = curve.horizons[[0, -1]]
    if curve._unit is None:
        return tr.time(first, None), tr.plain(f"{last:g}")
    return tr.plain(f"{first:g}"), tr.time(last, curve._unit)
