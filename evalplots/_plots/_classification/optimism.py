"""The apparent and the optimism-corrected calibration curve, which `plot_calibration` draws."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
from matplotlib.axes import Axes

from evalplots._canvas.artists import (
    UNIT_SQUARE,
    ArtistProps,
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
from evalplots._inputs.scored_models import LABEL_FOR_MAPPING
from evalplots._plots._classification.calibration_methods import smoothing_sentence
from evalplots._plots._shared.case_layer import CaseLayer, calibration_statements
from evalplots._plots._shared.citations import cited
from evalplots._plots._shared.curves import (
    SeriesProps,
    add_entries,
    at_horizon,
    round_end,
    with_horizon,
    with_margin,
    with_settings,
)
from evalplots._plots._shared.estimates import Worded, printed
from evalplots._plots._shared.footnotes import close
from evalplots._plots._shared.layer import (
    Series,
    Statement,
    Topic,
    begin,
    tabulates,
)
from evalplots._plots._shared.names import can_be_predicted, name_in_prose
from evalplots._plots._shared.numbers import DECIMALS
from evalplots._plots._shared.prose import (
    at_times,
    continued,
    is_in_heading,
    plural,
    times_in_words,
)
from evalplots._plots._shared.records import Cells, Record, TableWriter
from evalplots._plots._shared.translations import Translator, as_metric, translator
from evalplots._validation import check_choice
from evalplots.metrics import Estimate, Optimism


@tabulates(Optimism)
@dataclass
class OptimismLayer(CaseLayer[Optimism]):
    """The layer of calibration curves before and after the correction for optimism."""

    measures: Sequence[str] | None = None  # that the legend has; None for all

    topic = Topic.CALIBRATION
    names_horizon = True
    ends_with_names = True  # so that a comma parts "for optimism" from "for the model"
    marks: ClassVar[Mapping[str, str]] = {
        "curve": "The dashed line is the apparent curve, and the solid line the corrected curve.",
        "guide": "The diagonal indicates perfect calibration.",
    }

    def measures_of(self, result: Optimism) -> Sequence[str]:
        """Return the names of the metrics that are shown for a result."""
        return list(result.apparent) if self.measures is None else self.measures

    def with_columns(self, keys: Collection[str]) -> OptimismLayer:
        return replace(self, measures=None)

    def title(self, tr: Translator, is_several: bool) -> str:
        times = times_in_words(tr, self.horizons()) if self.horizons() else ""
        curves = at_times(tr, plural(tr, "Calibration curve"), times)
        subject = tr("{} before and after correction for optimism", curves)
        outcome = self._outcome(tr)
        if not outcome or any(self.names) or is_in_heading(tr, outcome):
            return subject
        return tr("{}, for the model predicting {}", subject, outcome)

    def _outcome(self, tr: Translator) -> str:
        """Return the name of what is predicted, or "" if it has none that fits a title."""
        sample = self.results[0]._sample
        name = (sample.horizon.event_name if sample.horizon else sample.positive) or ""
        return name_in_prose(tr, name) if can_be_predicted(tr, name) else ""

    def footnotes(self, tr: Translator, series: Series[Optimism]) -> dict[str, str]:
        result = series.result
        refits = tr("{} bootstrap refits", tr.count(result.n_boot))
        if result.failed:
            refits = tr("{}, of which {} failed", refits, tr.count(result.failed))
        return {"refits": refits, **super().footnotes(tr, series)}

    def panel_sentences(self, tr: Translator, state: AxesState) -> Iterator[str]:
        if any(metric.name == "c_index" for metric, _ in self.estimates):
            yield tr("The C index is over all follow-up.")
        if any(metric.name == "cox_slope" for metric, _ in self.estimates):
            yield tr("The Cox slope is over all follow-up.")

    def sentences(
        self, tr: Translator, series: Series[Optimism], state: AxesState
    ) -> Iterator[str]:
        return self._resample_sentences(tr, series.result)

    def table_notes(self, tr: Translator, series: Series[Optimism]) -> Iterator[str]:
        yield tr("Apparent values are from the data in which the model was fitted.")
        yield from self._resample_sentences(tr, series.result)

    def _resample_sentences(self, tr: Translator, result: Optimism) -> Iterator[str]:
        """Say how many resamples there were, and how many of them did not count."""
        sentence = "Optimism was estimated by refitting the model in {} bootstrap resamples."
        yield tr(sentence, tr.count(result.n_boot))
        yield from self._exclusion_sentences(tr, result)

    def _exclusion_sentences(self, tr: Translator, result: Optimism) -> Iterator[str]:
        """Count the resamples that gave no model, and those that gave no slope."""
        if result.failed:
            sentence = "Resamples in which the refit failed ({} of {}) were excluded."
            yield tr(sentence, tr.count(result.failed), tr.count(result.n_boot))
        if result._without_slope and "slope" in self.measures_of(result):
            sentence = "The slope's correction omits the refits in which it was undefined (n = {})."
            yield tr(sentence, tr.count(result._without_slope))

    def methods(self, tr: Translator, series: Series[Optimism]) -> Iterator[Statement]:
        result = series.result
        yield from super().methods(tr, series)
        measures = self.metric_names
        yield from calibration_statements(tr, result._sample.horizon, measures)
        bootstrap = cited(tr("the bootstrap correction for optimism"), "Harrell et al., 1996")
        sentence = (
            "Internal validation used {}: the model was refitted in each of {} resamples, and the "
            "mean difference between its performance in the resample and in the original data was "
            "subtracted from the apparent performance."
        )
        sentences = [tr(sentence, bootstrap, tr.count(result.n_boot))]
        if result._sample.groups:
            sentences.append(tr("Resampling was of whole clusters."))
        sentences += self._exclusion_sentences(tr, result)
        for text in sentences:
            yield Statement(Topic.VALIDATION, text)
        if "cox_slope" in measures:
            sentence = (
                "The Cox slope was the coefficient of log(−log(1 − predicted risk)) in a Cox "
                "regression over all follow-up."
            )
            yield Statement(Topic.CALIBRATION, tr(sentence))

    def methods_of_marks(
        self, tr: Translator, series: Series[Optimism], state: AxesState
    ) -> Iterator[Statement]:
        horizon = series.result._sample.horizon
        yield Statement(Topic.CALIBRATION, smoothing_sentence(tr, horizon, is_trimmed=True))
        correction = "The calibration curve was corrected in the same way at each predicted risk."
        yield Statement(Topic.VALIDATION, tr(correction))

    def records(self, table: TableWriter, series: Series[Optimism]) -> Iterator[Record]:
        result = series.result
        tr = table.tr
        apparent, excess, corrected = Cells(), Cells(), Cells()
        for metric in self.measures_of(result):
            apparent |= table.cell(metric, result.apparent[metric])
            corrected |= table.cell(metric, result.corrected[metric])
            excess[tr.metric(metric)] = _optimism_cell(tr, metric, result.optimism[metric])
        rows = {"Apparent": apparent, "Optimism": excess, "Optimism-corrected": corrected}
        for kind, cells in rows.items():
            name = _row_name(tr, series.name, kind)
            sample = result._sample
            if cells is excess:  # which is a difference, and of no cases
                sample = sample._replace(cases=None, events=None)
            yield Record(name, sample, cells, subject="Estimate", may_join=False)


def _optimism_cell(tr: Translator, name: str, optimism: Estimate) -> Worded:
    """Return a metric's optimism, which may be negative, as a cell of the table."""
    metric = as_metric(name)
    decimals = 2 if metric.printed_as == "coefficient" else DECIMALS
    return Worded(tr.fixed(optimism, decimals), metric, optimism)


def holds_optimism(value: Any) -> bool:
    """Whether a value is a result of `optimism`, or a mapping that has one."""
    if isinstance(value, Mapping):
        return any(isinstance(item, Optimism) for item in value.values())
    return isinstance(value, Optimism)


def draw_optimism(
    results: Any,
    label: str | None,
    metrics: Sequence[str] | None,
    palette: Any,
    style: ArtistProps,
    options: Options,
) -> Axes:
    """Draw both curves of a result, or of each in a mapping, with a legend of their metrics."""
    series = _read_series(results, label)
    layer = OptimismLayer(series, measures=_read_measures(metrics, series))
    series_props = SeriesProps(layer.names, palette, style)
    right = round_end(max(result.predicted[-1] for result in layer.results))
    heights = [(result.apparent_curve, result.corrected_curve) for result in layer.results]
    top = round_end(max(right, np.nanmax(heights)))
    spec = AxesSpec("corrected calibration", square=True, overlays=True, view=UNIT_SQUARE)
    spec = with_settings(with_horizon(spec, layer.results), metrics=layer.measures)

    state = begin(layer, spec, options)
    tr = translator(state)
    x_label, y_label = tr("Predicted probability"), tr("Observed proportion")
    if "horizon" in state.shared_settings:
        x_label = at_horizon(state, tr("Predicted risk"))
        y_label = at_horizon(state, tr("Observed risk"))
    set_axis(state, "x", x_label, with_margin(0, right, log=False), unit="proportion")
    set_axis(state, "y", y_label, with_margin(0, top, log=False), unit="proportion")
    if first_time(state, "ideal", 0):
        add_guide(state, [0, 1], [0, 1])

    entries: list[Entry] = []
    for model, props in zip(series, series_props.on(state), strict=True):
        entries += _draw_model(state, model, layer.measures_of(model.result), props)
    add_entries(state, entries, (0, 1))
    return close(state)


def _read_series(results: Any, label: str | None) -> list[Series[Optimism]]:
    """Return each result under its name, and refuse a mapping that holds anything else."""
    if isinstance(results, Optimism):
        return [Series("" if label is None else str(label), results)]
    if label is not None:
        raise ValueError(LABEL_FOR_MAPPING)
    if not all(isinstance(result, Optimism) for result in results.values()):
        raise TypeError("Results of ep.metrics.optimism need a panel with no other kind of curve.")
    return [Series(str(name), result) for name, result in results.items()]


def _read_measures(metrics: Sequence[str] | None, series: list[Series[Optimism]]) -> list[str]:
    """Return the legend's metrics. By default, a censored outcome has C in place of the AUC."""
    first, *others = (model.result.apparent for model in series)
    shared = [metric for metric in first if all(metric in other for other in others)]
    if metrics is None:
        return [shared[0], "slope", "brier"]
    measures = [metrics] if isinstance(metrics, str) else list(metrics)
    for metric in measures:
        check_choice("Each of metrics", metric, shared)
    return measures


def _draw_model(
    state: AxesState, series: Series[Optimism], measures: Sequence[str], props: ArtistProps
) -> Iterator[Entry]:
    """Draw a model's apparent curve dashed and its corrected one solid, and yield their rows."""
    tr = translator(state)
    result = series.result
    dashed = props | {"linestyle": (0, (3, 2)), "linewidth": 0.75 * props["linewidth"]}
    curves = (
        ("Apparent", result.apparent_curve, result.apparent, dashed),
        (
            "Optimism-corrected",
            result.corrected_curve,
            result.corrected,
            props | {"linestyle": "-"},
        ),
    )
    for kind, observed, values, look in curves:
        line = add_line(state, result.predicted, observed, **look)
        cells = Cells()
        for metric in measures:
            header = tr("Brier") if metric == "brier" else tr.metric(metric)
            cells[header] = printed(state, metric, values[metric])
        yield Entry(line, _row_name(tr, escape_mathtext(series.name), kind), cells)


def _row_name(tr: Translator, model: str, kind: str) -> str:
    """Return a name such as "Apparent" or, if the model has a name, "Full model, apparent"."""
    return tr("{}, {}", model, continued(tr(kind))) if model else tr(kind)
