"""What the plots of predicted numbers share: their record, their axes' words and their legend."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from matplotlib.artist import Artist

from evalplots._canvas.artists import ArtistProps, add_dots, add_line
from evalplots._canvas.elements.legend import Entry
from evalplots._canvas.spec import AxesSpec
from evalplots._canvas.state import AxesState
from evalplots._canvas.text import escape_mathtext
from evalplots._plots._regression.cloud import Cloud, draw_points, line_props
from evalplots._plots._shared.case_layer import CaseLayer
from evalplots._plots._shared.citations import cited
from evalplots._plots._shared.curves import (
    SeriesProps,
    add_entries,
    number_row,
    with_one_value,
    with_settings,
)
from evalplots._plots._shared.estimates import Printed, need_decimals, printed, shared_level
from evalplots._plots._shared.layer import (
    Series,
    Statement,
    Topic,
    can_be_seen,
    count_series,
)
from evalplots._plots._shared.prose import listed, without_stop
from evalplots._plots._shared.records import Cells, Record, TableWriter
from evalplots._plots._shared.regression_definitions import regression_statements
from evalplots._plots._shared.translations import Translator, as_metric, translator
from evalplots._stats.lowess import BINS, MOST_EXACT
from evalplots._validation import check_choice, listing
from evalplots.metrics import Estimate, Regression
from evalplots.metrics._comparison.declarations import REGRESSION_METRICS
from evalplots.metrics._comparison.kinds.base import Metric

MEASURES = ("rmse", "mae", "r2", "slope", "bias", "upper_limit", "lower_limit", "ccc")
_IN_UNITS = ("rmse", "mae", "bias", "upper_limit", "lower_limit")
_LIMITS = {"upper_limit": "Upper limit", "lower_limit": "Lower limit"}


@dataclass
class PointsLayer(CaseLayer[Regression]):
    """A layer that has a point for each case, and some measures of each model's errors."""

    measures: Sequence[str] = ()  # that the legend has
    unit: str | None = None
    quantity: str | None = None  # what the values are of
    folds: dict[Regression, list[Regression]] = field(default_factory=dict)
    # These are filled in as the layer is drawn.
    shares: dict[str, tuple[float, ...]] = field(default_factory=dict)  # within a series' shades
    colors: dict[str, Any] = field(default_factory=dict)  # of each series' dots
    smoothed: list[str] = field(default_factory=list)  # the series that have a curve

    def predicted_quantity(self) -> str:
        return self.quantity or ""

    def unit_of(self, result: Regression) -> str | None:
        """Return the unit of a result's values, if it is known."""
        return self.unit or result._unit

    def unit_of_measure(self, result: Regression, measure: str) -> str:
        """Return a measure's unit for a label; "" if it has none, or that is not known."""
        return escape_mathtext(self.unit_of(result) or "") if measure in _IN_UNITS else ""

    @property
    def defined_measures(self) -> Sequence[str]:
        """The measures whose usual definitions the Methods can give."""
        return self.measures

    @property
    def tabulated_measures(self) -> Sequence[str]:
        """The measures that its table has."""
        return self.measures

    def difference_sentence(self, tr: Translator) -> str:
        """Say which way the differences are taken."""
        return tr("Bias is the mean of the predicted minus the observed value.")

    def summary(self, result: Regression, measure: str) -> tuple[Estimate, float | None]:
        """Return a measure's estimate; with folds, their mean and their standard deviation."""
        if result not in self.folds:
            return getattr(result, measure), None
        values = [getattr(fold, measure).value for fold in self.folds[result]]
        return Estimate(float(np.mean(values))), float(np.std(values, ddof=1))

    def header(self, tr: Translator, name: str, result: Regression, level: float | None) -> str:
        """Return the header of a column of estimates, which says what follows each value."""
        if result in self.folds:
            return f"{name} ({tr('mean ± SD, {} folds', len(self.folds[result]))})"
        return tr.header(name, level)

    def with_columns(self, keys: Collection[str]) -> Self:
        usual = self.tabulated_measures
        further = [key for key in MEASURES if key in keys and key not in usual]
        return replace(self, measures=[*usual, *further])

    def footnotes(self, tr: Translator, series: Series[Regression]) -> dict[str, str]:
        return {**super().footnotes(tr, series), "undefined": self._undefined_note(tr, series)}

    def _undefined_note(self, tr: Translator, series: Series[Regression]) -> str:
        """Return the note that says why some measures are a dash, or ""."""
        undefined = [
            short_name(tr, measure)
            for measure in self.measures
            if math.isnan(self.summary(series.result, measure)[0].value)
        ]
        if not undefined:
            return ""
        return tr("Undefined, as the values are too few or do not vary: {}", listed(tr, undefined))

    def shows_intervals(self, state: AxesState) -> bool:
        # A legend of several models and several measures has no room for intervals.
        is_crowded = count_series(state) > 1 and len(self.measures) > 1
        return super().shows_intervals(state) and not is_crowded

    def sentences(
        self, tr: Translator, series: Series[Regression], state: AxesState
    ) -> Iterator[str]:
        if series.name in self.smoothed and can_be_seen(state, "curve"):
            if count_series(state) > 1:
                yield tr("Thick lines are LOWESS curves.")
            else:
                yield tr("The thick line is a LOWESS curve.")
        if self.shares.get(series.name) and can_be_seen(state, "density"):
            shares = listed(tr, map(tr.percentage, self.shares[series.name]))
            sentence = "Shades, from dark to light, enclose about {} of the observations"
            if can_be_seen(state, "dots"):
                yield tr("{}; dots show the rest.", tr(sentence, shares))
            else:
                yield tr("{}.", tr(sentence, shares))
        if series.result._cases.weights.counts is not None and can_be_seen(state, "dots"):
            yield tr("A dot can stand for several observations.")
        if series.result in self.folds:
            yield tr("Each observation is shown with its out-of-fold prediction.")

    def methods(self, tr: Translator, series: Series[Regression]) -> Iterator[Statement]:
        yield from regression_statements(tr, self.defined_measures)
        if series.result in self.folds:
            sentence = (
                "The measures were computed in each of {} cross-validation folds, and are reported "
                "as mean ± standard deviation."
            )
            yield Statement(Topic.AVERAGES, tr(sentence, len(self.folds[series.result])))
        if _LIMITS.keys() & set(self.defined_measures):
            text = tr("The limits were the mean ± 1.96 standard deviations of the differences.")
            if series.result._sample.groups:
                variances = tr("the within- and between-subject variances")
                sentence = "{}, combining {}."
                text = tr(
                    sentence, without_stop(tr, text), cited(variances, "Bland & Altman, 2007")
                )
            yield Statement(Topic.AGREEMENT, text)

    def methods_of_marks(
        self, tr: Translator, series: Series[Regression], state: AxesState
    ) -> Iterator[Statement]:
        if series.name not in self.smoothed or not can_be_seen(state, "curve"):
            return
        smoother = cited(tr("locally weighted linear regression"), "Cleveland, 1979")
        sentence = (
            "Smooth curves were fitted by {}, with a span of two thirds and no robustness "
            "iterations."
        )
        yield Statement(Topic.CALIBRATION, tr(sentence, smoother))
        if state.ax.get_xscale() == "log":
            sentence = "On logarithmic axes, the curves were fitted to the logarithms."
            yield Statement(Topic.CALIBRATION, tr(sentence))
        if len(series.result._cases.observed) > MOST_EXACT:
            sentence = (
                "Samples of more than {} observations were averaged within {} equal intervals "
                "before smoothing."
            )
            yield Statement(Topic.CALIBRATION, tr(sentence, tr.count(MOST_EXACT), tr.count(BINS)))

    def records(self, table: TableWriter, series: Series[Regression]) -> Iterator[Record]:
        tr = table.tr
        cells = Cells()
        keys = {}
        for measure in self.tabulated_measures:
            metric = metric_of(measure)
            estimate, spread = self.summary(series.result, measure)
            name = tr.metric(metric)
            if unit := self.unit_of_measure(series.result, measure):
                name = tr("{} ({})", name, unit)
            header = self.header(tr, name, series.result, estimate.level)
            cells[header] = Printed(tr, metric, estimate, spread=spread)
            keys[header] = measure
        if cells:
            yield Record(series.name, series.result._sample, cells, keys=keys)

    def table_notes(self, tr: Translator, series: Series[Regression]) -> Iterator[str]:
        if "bias" in self.tabulated_measures:
            yield self.difference_sentence(tr)
        if note := self._undefined_note(tr, series):
            yield tr("{}.", note)


def metric_of(measure: str) -> Metric:
    """Return a measure's metric. The bare name "slope" would mean that of probabilities."""
    return REGRESSION_METRICS.get(measure) or as_metric(measure)


def short_name(tr: Translator, measure: str) -> str:
    """Return a measure's name, short enough for a legend."""
    return tr(_LIMITS[measure]) if measure in _LIMITS else tr.metric(measure)


def read_measures(metrics: Sequence[str] | None, usual: Sequence[str]) -> list[str]:
    """Return the checked names of the measures that the legend prints."""
    if metrics is None:
        return list(usual)
    measures = [metrics] if isinstance(metrics, str) else list(metrics)
    for measure in measures:
        check_choice("Each of metrics", measure, MEASURES)
    return measures


def check_words(**words: Any) -> None:
    """Refuse anything but text for options that go into an axis's label."""
    for option, value in words.items():
        if not isinstance(value, str | None):
            raise TypeError(f"{option} must be text; got {value!r}.")


def spec_of(kind: str, layer: PointsLayer, **settings: Any) -> AxesSpec:
    """Return what a plot asks of its Axes, and refuse values in more than one unit."""
    units = {layer.unit, *(result._unit for result in layer.results)} - {None}
    if len(units) > 1:
        raise ValueError(f"One axis cannot have the units {listing(sorted(map(str, units)))}.")
    spec = AxesSpec(kind, square=True, overlays=True)
    spec = with_one_value(spec, "ci", (result._confidence.level for result in layer.results))
    return with_settings(spec, unit=next(iter(units), None), metrics=layer.measures, **settings)


def with_unit(state: AxesState, label: str) -> str:
    """Return an axis's label with the unit of the plot's values, if they have one."""
    unit = state.shared_settings["unit"]
    return translator(state)("{} ({})", label, escape_mathtext(unit)) if unit else label


def predicted_label(state: AxesState, quantity: str | None) -> str:
    """Return the label of an axis of predictions."""
    tr = translator(state)
    return with_unit(state, tr("Predicted {}", quantity) if quantity else tr("Predicted value"))


def draw_clouds(
    state: AxesState, layer: PointsLayer, clouds: Sequence[Cloud], series_props: SeriesProps
) -> list[ArtistProps]:
    """Draw each series' points, and return the look of the lines that go over them."""
    all_rows = sum(len(cloud.x) for cloud in clouds)
    is_alone = count_series(state) == 1
    looks = []
    for name, cloud, props in zip(layer.names, clouds, series_props.on(state), strict=True):
        layer.shares[name] = draw_points(state, cloud, props["color"], all_rows, is_alone)
        layer.colors[name] = props["color"]
        looks.append(line_props(state, props, is_alone))
    return looks


def draw_smooth_curves(
    state: AxesState,
    layer: PointsLayer,
    clouds: Sequence[Cloud],
    looks: Sequence[ArtistProps],
    is_wanted: bool,
) -> list[Artist]:
    """Draw each series' curve, and return what stands for the series in the legend.

    That is its line, or else a dot. A lone model gets a dot too, as its name beside a line would
    make the smooth curve seem to be the model's own.
    """
    handles: list[Artist] = []
    for name, cloud, look in zip(layer.names, clouds, looks, strict=True):
        x, y = cloud.smooth() if is_wanted else ((), ())
        handle: Artist | None = None
        if len(x):
            layer.smoothed.append(name)
            handle = add_line(state, x, y, **look)
        if handle is None or (name and count_series(state) == 1):
            handle = add_dots(state, [], [], layer.colors[name], gid="evalplots:swatch")
        handles.append(handle)
    return handles


def add_legend(state: AxesState, layer: PointsLayer, handles: Sequence[Artist]) -> None:
    """List each series with its measures below the Axes, where the table can hide no point."""
    pairs = zip(layer.series, handles, strict=True)
    entries = [_entry(state, layer, series, handle) for series, handle in pairs]
    entries = [entry for entry in entries if entry.name or entry.cells]
    if entries:
        add_entries(state, entries, corner=None)


def _entry(
    state: AxesState, layer: PointsLayer, series: Series[Regression], handle: Artist
) -> Entry:
    """Return a model's legend entry: one row of its measures, with an interval if there is one.

    If the model is alone in the legend, each measure has a row of its own, with its interval.
    """
    tr = translator(state)
    name = escape_mathtext(series.name)
    measures = {}
    for measure in layer.measures:
        estimate, spread = layer.summary(series.result, measure)
        words = printed(state, metric_of(measure), estimate, spread=spread)
        _share_decimals(state, words)
        label = short_name(tr, measure)
        if unit := layer.unit_of_measure(series.result, measure):
            label = tr("{}, {}", label, unit)
        measures[label] = words
    level = shared_level(words.estimate for words in measures.values())
    if len(measures) < 2:
        headers = [layer.header(tr, label, series.result, level) for label in measures]
        return Entry(handle, name, dict(zip(headers, measures.values(), strict=True)))

    header = layer.header(tr, tr("Estimate"), series.result, level)
    rows_if_alone = [Entry(handle, name)] if name else []
    is_signed = any(words.estimate.low < 0 for words in measures.values())
    for label, words in measures.items():
        rows_if_alone.append(number_row(state, label, header, replace(words, is_signed=is_signed)))
    values = {
        label: replace(words, estimate=Estimate(words.estimate.value))
        for label, words in measures.items()
    }
    if count_series(state) > 1:  # without its limits, a value may have more decimals
        for words in values.values():
            _share_decimals(state, words)
    return Entry(handle, name, values, rows_if_alone)


def _share_decimals(state: AxesState, words: Printed) -> None:
    """Give a number's decimals to its whole column, and those of one limit to the other too."""
    keys = list(_LIMITS) if words.key in _LIMITS else [words.key]
    for key in keys:
        need_decimals(state, key, words.decimals)
