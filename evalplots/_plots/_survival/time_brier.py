"""The Brier score against the horizon, beside that of the null model."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from evalplots._canvas.artists import ArtistProps, add_guide, first_time, line_width, set_axis
from evalplots._canvas.elements.legend import Entry
from evalplots._canvas.state import AxesState
from evalplots._canvas.text import escape_mathtext
from evalplots._plots._shared.citations import cited
from evalplots._plots._shared.curves import add_entries
from evalplots._plots._shared.estimates import Printed, printed
from evalplots._plots._shared.layer import Series, Statement, Topic, tabulates
from evalplots._plots._shared.records import Cells, Record, TableWriter
from evalplots._plots._shared.translations import Translator, as_metric, translator
from evalplots._plots._survival.time_curves import (
    TimeCurveLayer,
    band_of,
    draw_time_curve,
    horizon_cells,
    span_of,
)
from evalplots.metrics import Estimate, TimeBrier


@tabulates(TimeBrier)
@dataclass
class TimeBrierLayer(TimeCurveLayer[TimeBrier]):
    """The layer of curves of the Brier score against the horizon."""

    subject = "Time-dependent Brier score"
    marks: ClassVar[Mapping[str, str]] = {
        "guide": "The null model predicts the observed risk for everyone; lower scores are better."
    }
    topic = Topic.OVERALL_PERFORMANCE
    metric = as_metric("brier")

    def sentences(self, tr: Translator, series: Series[Any], state: AxesState) -> Iterator[str]:
        yield from super().sentences(tr, series, state)
        if _has_integral(series.result) and self.shows_intervals(state):
            yield _span_sentence(tr, series.result)

    def methods(self, tr: Translator, series: Series[TimeBrier]) -> Iterator[Statement]:
        yield from super().methods(tr, series)
        curve = series.result
        if _has_integral(curve):
            sentence = (
                "The Brier score was integrated from {} to {} by the trapezoidal rule over {} time "
                "points, and divided by the length of that period"
            )
            text = tr(sentence, *span_of(tr, curve), len(curve.horizons))
            yield Statement(Topic.OVERALL_PERFORMANCE, tr("{}.", cited(text, "Graf et al., 1999")))

    def table_notes(self, tr: Translator, series: Series[TimeBrier]) -> Iterator[str]:
        yield from super().table_notes(tr, series)
        if _has_integral(series.result):
            yield _span_sentence(tr, series.result)

    def records(self, table: TableWriter, series: Series[TimeBrier]) -> Iterator[Record]:
        curve = series.result
        cells = horizon_cells(table, "brier", curve)
        if _has_integral(curve):
            cells |= table.cell("integrated_brier", curve.integrated)
        yield Record(series.name, curve._sample, cells)


def draw_brier_curves(
    state: AxesState, all_series: list[Series[TimeBrier]], all_props: Iterable[ArtistProps]
) -> None:
    """Draw each model's curve and each distinct null model's, with their rows of the legend."""
    tr = translator(state)
    has_one_null = len({_null_key(series.result) for series in all_series}) == 1
    entries = []
    null_entries = []
    for series, props in zip(all_series, all_props, strict=True):
        curve = series.result
        line = draw_time_curve(state, series, props)
        _widen_score_axis(state, curve)
        cells = Cells()
        if _has_integral(curve):
            cells[_header(tr, curve)] = printed(state, "integrated_brier", curve.integrated)
        entries.append(Entry(line, escape_mathtext(series.name) or tr("Model"), cells))
        if first_time(state, "null model", _null_key(curve)):
            is_everybodys = has_one_null and first_time(state, "grey null model")
            null_entries.append(
                _draw_null(state, series, None if is_everybodys else props["color"])
            )
    add_entries(state, entries + null_entries, (1, 0))


def _draw_null(state: AxesState, series: Series[TimeBrier], color: Any) -> Entry:
    """Draw a null model, and return its row. With a `color`, it is of this series' rows alone."""
    tr = translator(state)
    curve = series.result
    name = tr("Null model")
    props: ArtistProps = {"color": state.style.quiet, "linewidth": 0.6 * line_width()}
    if color is not None:
        name = tr("{} ({})", name, escape_mathtext(series.name) or tr("Model"))
        props |= {"color": color, "linestyle": "--"}
    if not _has_integral(curve):  # a line through one point cannot be seen
        props["marker"] = "_"
    line = add_guide(state, curve.horizons, list(curve.null_brier.values()), **props)
    cells = Cells()
    if _has_integral(curve):
        score = Estimate(curve.null_integrated)
        cells[_header(tr, curve)] = Printed(tr, as_metric("integrated_brier"), score)
    return Entry(line, name, cells, is_key=True, explains=line)


def _widen_score_axis(state: AxesState, curve: TimeBrier) -> None:
    """Let the y axis run from 0 to above the curve, its band and the null model."""
    scores = [*curve.brier.values(), *band_of(curve).high, *curve.null_brier.values()]
    label = translator(state).metric("brier")
    set_axis(state, "y", label, (0, 1.05 * np.nanmax(scores)), unit="score")


def _null_key(curve: TimeBrier) -> tuple[tuple[float, float], ...]:
    """Return what is equal for curves that have the same null model."""
    return tuple((horizon, round(score, 10)) for horizon, score in curve.null_brier.items())


def _has_integral(curve: TimeBrier) -> bool:
    """Whether a curve spans any time."""
    return len(curve.horizons) > 1


def _header(tr: Translator, curve: TimeBrier) -> str:
    """Return the legend's header of the integrated score."""
    return tr.header(tr.metric("integrated_brier"), curve.integrated.level)


def _span_sentence(tr: Translator, curve: TimeBrier) -> str:
    """Return the sentence on the period that the integrated score is for."""
    return tr("The IBS is the mean score from {} to {}.", *span_of(tr, curve))
