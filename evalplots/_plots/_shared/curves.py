"""What the plots of curves share: a line for each model, its band and its legend entry."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.collections import PolyCollection
from matplotlib.lines import Line2D
from matplotlib.transforms import blended_transform_factory

from evalplots._canvas.artists import (
    UNIT,
    ArtistProps,
    add_band,
    add_line,
    add_swatch,
    first_time,
    next_props,
    read_line_style,
)
from evalplots._canvas.elements.callouts import Callout, Callouts
from evalplots._canvas.elements.footnote import Footnote
from evalplots._canvas.elements.legend import BLANK_GID, AutoLegend, Entry
from evalplots._canvas.elements.roles import artists_of
from evalplots._canvas.elements.side_axes import TopStrip
from evalplots._canvas.elements.weights import LineWeights
from evalplots._canvas.layout.context import Words
from evalplots._canvas.spec import AxesSpec
from evalplots._canvas.state import AxesState, states_in
from evalplots._canvas.text import escape_mathtext
from evalplots._canvas.theme import read_palette
from evalplots._inputs.samples import Sample
from evalplots._plots._shared.case_layer import CaseLayer
from evalplots._plots._shared.estimates import Printed, printed, record_estimate
from evalplots._plots._shared.layer import Layer, Series, current_layer, is_first_layer, layers_of
from evalplots._plots._shared.prose import is_cohort
from evalplots._plots._shared.translations import Translator, translator
from evalplots._typing import Array
from evalplots.metrics import Detection, Estimate
from evalplots.metrics._classification.curves import Curve
from evalplots.metrics._comparison.declarations import built_in
from evalplots.metrics._comparison.kinds.base import Metric
from evalplots.metrics._estimates.bands import Band

_LONGEST_HEADER = 16  # characters; a header is cut short where a row's name would wrap
_ENDS = [step * 10.0**power for power in range(-6, 0) for step in (1, 2, 5)]
# What the roles that ROC and precision–recall curves share stand for.
CURVE_MARKS = {
    "fold": (
        "Thin lines are the cross-validation folds; the thick line and shading are their mean ± SD."
    ),
}


class SeriesProps:
    """The palette and the style keywords, checked before any Axes is touched."""

    def __init__(self, names: Any, palette: Any, style: ArtistProps) -> None:
        self.style = read_line_style(style)
        self.names = list(names)
        self.colors = read_palette(palette, self.names)

    def on(self, state: AxesState) -> Iterator[ArtistProps]:
        """Yield the line properties of each series on this Axes."""
        state.element(LineWeights).given |= self.style.keys()
        for name, color in zip(self.names, self.colors, strict=True):
            known_as = _name_in_figure(state, name)
            yield next_props(state, known_as, self.style.get("color", color)) | self.style


def _name_in_figure(state: AxesState, name: str) -> str:
    """Return the name by which a series gets its look.

    Scores whose model has no name here look as they do in an earlier panel.
    """
    layer = current_layer(state)
    if layer.model_of(name):
        return name
    checksum = _checksums_by_name(layer).get(name)
    if checksum is None:
        return name
    other_panels = [panel for panel in states_in(state.ax.figure) if panel is not state]
    for panel in other_panels:
        for other_layer in layers_of(panel):
            checksums = _checksums_by_name(other_layer)
            for other_name, _ in panel.series:
                if checksums.get(other_name) == checksum:
                    # A lone curve looks like its model, and not like one of that model's horizons.
                    return other_name if name else other_layer.model_of(other_name)
    return name


def _checksums_by_name(layer: Layer[Any]) -> dict[str, int | None]:
    """Return the checksum of each series' scores."""
    return {cases.model: cases.sample.checksum for cases in layer.cases() if cases.sample}


def check_one_curve_each(results: Iterable[Any]) -> None:
    """Raise if any result has a curve for each class, and not a single curve."""
    if not all(isinstance(result, Curve) for result in results):
        raise ValueError("This plot needs one positive class. Choose it with pos_label=.")


def with_settings(spec: AxesSpec, **settings: Any) -> AxesSpec:
    """Add settings that a legend or an axis names once, and so all calls on it must share."""
    return replace(spec, shared_settings={**spec.shared_settings, **settings})


def with_one_value(spec: AxesSpec, option: str, values: Iterable[Any]) -> AxesSpec:
    """Add the one value, if any, that the results have for an option."""
    distinct = set(values) - {None}
    if len(distinct) > 1:
        raise ValueError(f"These results differ in {option}=, and one legend cannot name both.")
    return with_settings(spec, **{option: distinct.pop()}) if distinct else spec


def with_level_and_horizon(spec: AxesSpec, results: Sequence[Any]) -> AxesSpec:
    """Add the results' confidence level and horizon to the settings that calls must share."""
    spec = with_one_value(spec, "ci", (result._confidence.level for result in results))
    return with_horizon(spec, results)


def for_detectors(spec: AxesSpec, results: Sequence[Detection]) -> AxesSpec:
    """Add the detectors' IoU threshold and confidence level to the settings that calls share."""
    spec = with_one_value(spec, "iou_threshold", (result.iou_threshold for result in results))
    spec = with_one_value(spec, "iou_type", (result.iou_type for result in results))
    return with_one_value(spec, "ci", (result._confidence.level for result in results))


def with_horizon(spec: AxesSpec, results: Iterable[Any]) -> AxesSpec:
    """Add the horizon of censored outcomes to the shared settings, or "several" if they differ."""
    horizons = [result._sample.horizon for result in results]
    if not any(horizon and horizon.time for horizon in horizons):
        return spec
    distinct = {(horizon.time, horizon.unit) if horizon else None for horizon in horizons}
    return with_settings(spec, horizon=distinct.pop() if len(distinct) == 1 else "several")


def at_horizon(state: AxesState, label: str) -> str:
    """Return an axis label with its horizon, if all curves on the Axes have the same one."""
    tr = translator(state)
    horizon = state.shared_settings.get("horizon")
    return tr("{} at {}", label, tr.time(*horizon)) if isinstance(horizon, tuple) else label


def round_end(highest: float) -> float:
    """Return the least round number, such as 0.02 or 0.5, that is at least `highest`; or 1."""
    return next((end for end in _ENDS if end >= highest), 1.0)


def with_margin(low: float, high: float, log: bool) -> tuple[float, float]:
    """Return axis limits a little wider than `low` to `high`."""
    margin = UNIT[1] - 1
    if log:
        return low * (low / high) ** margin, high * (high / low) ** margin
    return low - margin * (high - low), high + margin * (high - low)


def has_band(band: bool, result: Any) -> bool:
    """Return whether a result gets the `band` that was asked for; not with too few groups."""
    return band and not result._confidence.few_groups


def bands_of(layer: Layer[Any], band: bool) -> dict[str, Band]:
    """Return the band of each curve that is to have one, by its name."""
    return {
        series.name: series.result.band()
        for series in layer.series
        if has_band(band, series.result) and not series.is_reader
    }


def check_no_band_of_folds(band: bool, curves: Iterable[Any]) -> None:
    """Raise if a band is asked of curves that have folds, whose spread takes the shading."""
    if band and any(curve.folds for curve in curves):
        raise ValueError("With folds=, the shading is the folds' spread. Leave out band=.")


def area_entry(
    state: AxesState, line: Artist, name: str, header: str, metric: Metric | str, area: Estimate
) -> Entry:
    """Return a curve's legend entry, with its area under `header`."""
    return Entry(line, escape_mathtext(name), {header: printed(state, metric, area)})


def number_row(state: AxesState, name: str, header: str, words: Words) -> Entry:
    """Return a legend row that has a number, and stands for no artist."""
    handle = add_line(state, [], [], linestyle="none", marker="none", gid=BLANK_GID)
    return Entry(handle, name, {header: words})


def add_entries(
    state: AxesState, entries: Sequence[Entry], corner: tuple[float, float] | None
) -> None:
    """Add rows to the legend, with the subgroups' sizes if the layer has subgroups.

    `corner` is the place to try first, as fractions of the Axes. With None, the legend goes below.
    """
    layer = current_layer(state)
    state.tr = translator(state)
    auto_legend = state.element(AutoLegend)
    if isinstance(layer, CaseLayer) and layer.by is not None:
        entries = _with_sizes(translator(state), list(entries), layer)
        auto_legend.shared_headers.update(size_cell(translator(state), layer.results[0]._sample))
        auto_legend.names_header = _variables_header(state)
        entries = _with_model_in_header(state, layer, entries)
        if layer.left_out:
            note = layer.no_curve_note(translator(state), ", ".join(layer.left_out))
            state.element(Footnote).add(escape_mathtext(note))
    auto_legend.corner = corner
    auto_legend.add(entries)


def _with_model_in_header(
    state: AxesState, layer: Layer[Any], entries: Sequence[Entry]
) -> Sequence[Entry]:
    """Move a lone model's name from each cohort's row to the header, and return the rows.

    Cohorts need no header of their own, as the levels of another variable may.
    """
    models = {series.model for series in layer.series}
    model = models.pop() if len(models) == 1 else ""
    are_cohorts = all(is_cohort(series.part) for series in layer.series)
    if not (0 < len(model) <= _LONGEST_HEADER and are_cohorts and is_first_layer(state)):
        return entries
    state.element(AutoLegend).short_names_header = escape_mathtext(model)
    parts = {escape_mathtext(each.name): escape_mathtext(each.part) for each in layer.series}
    return [replace(entry, short_name=parts.get(entry.name, "")) for entry in entries]


def _with_sizes(tr: Translator, entries: list[Entry], layer: Layer[Any]) -> list[Entry]:
    """Return the legend entries, with its events and cases added to each subgroup's first row."""
    place = 0
    for series in layer.series:
        # A series' rows are named "name" or "name, metric", and come in the series' order.
        while not f"{entries[place].name}, ".startswith(f"{escape_mathtext(series.name)}, "):
            place += 1
        cells = size_cell(tr, series.result._sample) | dict(entries[place].cells)
        entries[place] = replace(entries[place], cells=cells, alone=())
        place += 1
    return entries


def _variables_header(state: AxesState) -> str:
    """Return the variables of `by=` on an Axes, as the header of their levels' names."""
    variables = dict.fromkeys(layer.by for layer in layers_of(state) if layer.by)
    return header_of(", ".join(variables))


def header_of(variable: str) -> str:
    """Return a variable's name as the header of its levels."""
    header = variable
    # A word such as "cohort" gets a capital, as the other headers have; "eGFR" or "p53" must not.
    if re.match(r"[a-z]+\b", header):
        header = header[0].upper() + header[1:]
    return escape_mathtext(header)


def size_cell(tr: Translator, sample: Sample) -> dict[str, Words]:
    """Return a sample's number of cases, with its events if known, by its header."""
    cases = tr.count(sample.cases or 0)
    if sample.events is None:
        return {"n": cases}
    return {tr("Events/N"): f"{tr.count(sample.events)}/{cases}"}


def draw_folds(state: AxesState, curve: Curve, props: ArtistProps) -> Line2D:
    """Draw each fold's curve behind their mean and standard deviation. Return the mean's line."""
    faint = props | {"linewidth": 0.45 * props["linewidth"], "alpha": 0.4, "gid": "evalplots:fold"}
    for fold in (curve.folds or {}).values():
        add_line(state, *fold._path(), **faint)
    x, mean, spread = curve.fold_spread()
    add_band(state, x, (mean - spread).clip(0), (mean + spread).clip(max=1), props["color"])
    return add_line(state, x, mean, **props)


def add_fold_keys(state: AxesState) -> None:
    """If the current layer has folds, explain their lines and shading at the end of the legend."""
    has_folds = any(curve.folds for curve in current_layer(state).results)
    if not (has_folds and first_time(state, "keys of folds")):
        return
    tr = translator(state)
    fold: Any = next(artists_of(state.ax, "fold"))
    shading: Any = next(artists_of(state.ax, "band"))
    keys = [
        Entry(add_swatch(state, fold), tr("Each fold"), is_key=True, explains=fold),
        Entry(
            add_swatch(state, shading, facecolor="none"),
            tr("± 1 SD"),
            is_key=True,
            explains=shading,
        ),
    ]
    state.element(AutoLegend).add(keys)


def area_label(tr: Translator, metric: str) -> str:
    """Return the short name of "auc" or "average_precision"."""
    return tr("AUC") if metric == "auc" else tr("AP")


def folds_cell(tr: Translator, area: str, curve: Any) -> dict[str, Words]:
    """Return the folds' mean ± SD by its header. `area` is "auc" or "average_precision"."""
    header = f"{area_label(tr, area)} ({tr('mean ± SD, {} folds', len(curve.folds))})"
    mean, spread = getattr(curve, f"fold_{area}")
    return {header: Printed(tr, built_in(area), Estimate(mean), spread=spread)}


def area_cell(state: AxesState, area: str, curve: Any) -> dict[str, Words]:
    """Return a curve's "auc" or "average_precision" by its header; with folds, their mean ± SD."""
    tr = translator(state)
    if curve.folds:
        record_estimate(state, area, Estimate(getattr(curve, f"fold_{area}")[0]))
        return folds_cell(tr, area, curve)
    estimate = getattr(curve, area)
    return {tr.header(area_label(tr, area), estimate.level): printed(state, area, estimate)}


def draw_curve(
    state: AxesState, series: Series[Any], props: ArtistProps, band: Band | None
) -> Line2D:
    """Draw a ROC or a precision–recall curve, with its band or its folds."""
    if band is not None:
        shade(state, series.name, band, props["color"])
    if series.result.folds:
        return draw_folds(state, series.result, props)
    return add_line(state, *series.result._path(), **props)


def shade(state: AxesState, name: str, band: Band, color: Any, **props: Any) -> None:
    """Draw a series' confidence band, and record that it has one for the caption."""
    current_layer(state).shaded.append(name)
    add_band(state, band.x, band.low, band.high, color, **props)


def strip_of(state: AxesState) -> TopStrip | None:
    """Return the strip of histograms above the Axes, if it has one."""
    strips = (element for element in state.elements if isinstance(element, TopStrip))
    return next((strip for strip in strips if strip.is_attached), None)


def draw_strip(
    state: AxesState, edges: Array, counts: Sequence[Array], colors: Sequence[Any], heading: str
) -> None:
    """Draw a row of one or two histograms above the Axes. Of two, the second hangs downward.

    `heading` says what all rows show.
    """
    strip = strip_of(state) or state.add(TopStrip(state.ax, heading))
    bottom = strip.add_row()
    tallest = 1.0 if len(counts) == 1 else 0.4  # which leaves a gap between two rows
    baseline = np.full(len(edges) - 1, bottom + 0.5 * (len(counts) - 1))
    transform = blended_transform_factory(state.ax.transData, strip.ax.transData)
    gap = 0.12 * np.diff(edges)
    left, right = edges[:-1] + gap, edges[1:] - gap
    for histogram, sign, color in zip(counts, (1, -1), colors, strict=False):
        # On a root scale, so that a spike at one end leaves the rest visible.
        heights = np.sqrt(histogram / (histogram.max() or 1))
        tips = baseline + sign * tallest * heights
        corners = np.column_stack([left, baseline, left, tips, right, tips, right, baseline])
        bars = PolyCollection(list(corners[histogram > 0].reshape(-1, 4, 2)), transform=transform)
        bars.set(facecolor=color, linewidth=0, snap=False, gid="evalplots:histogram")
        strip.ax.add_collection(bars, autolim=False)


def label_line(
    state: AxesState, text: str, anchors: Any, align: tuple[float, float], **options: Any
) -> Callout:
    """Label a reference line, as near to the first of `anchors` as there is room.

    `align` is the point of the text that touches the anchor. `options` go to the `Callout`.
    """
    look: dict[str, Any] = {"color": state.style.quiet, "gap": 0.2, "note": text} | options
    callout = Callout([text], anchors, align, **look)
    state.element(Callouts).items.append(callout)
    return callout
