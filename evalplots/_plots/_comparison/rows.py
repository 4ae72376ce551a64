"""A comparison's metrics, and its differences, as rows of dots."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from evalplots._canvas.artists import ArtistProps, add_dots, add_guide, dot_size, set_axis
from evalplots._canvas.axes import Options
from evalplots._canvas.elements.footnote import Footnote
from evalplots._canvas.elements.table import Cell, TableColumn, TextTable
from evalplots._canvas.layout.context import Words
from evalplots._canvas.state import AxesState
from evalplots._canvas.text import escape_mathtext
from evalplots._canvas.tickers import Unit
from evalplots._plots._comparison.layers import (
    against_reference,
    metric_name,
    name_in,
    p_header,
    sd_text,
    shows_sd,
)
from evalplots._plots._shared.curves import SeriesProps
from evalplots._plots._shared.estimates import (
    decimals_key,
    need_decimals,
    printed,
    record_estimate,
    shared_level,
)
from evalplots._plots._shared.footnotes import note_withheld
from evalplots._plots._shared.layer import Layer, begin
from evalplots._plots._shared.numbers import decimals_apart
from evalplots._plots._shared.rows import (
    Row,
    add_table,
    draw_estimates,
    draw_rows,
    marker_props,
    rows_spec,
    text_columns,
)
from evalplots._plots._shared.thresholds import with_cuts
from evalplots._plots._shared.translations import Translator, translator
from evalplots._typing import Array
from evalplots.metrics import Estimate
from evalplots.metrics._comparison.paired import PairedScores

_GAP = 0.4  # rows between two metrics
_SIGNIFICANCE = 0.05
_DOTS_WITH_SPLITS = 3  # how many dots high a row is, where it shows the splits too


def p_cell(state: AxesState, result: PairedScores, model: str, metric: str) -> dict[str, str]:
    """Return the P value against the reference by its header; nothing if there is no reference."""
    if result.reference is None:
        return {}
    tr = translator(state)
    cell = against_reference(tr, result, model, metric)
    if isinstance(cell, str):
        return {p_header(tr, result): cell}
    record_estimate(state, cell.metric, cell.estimate)
    return {p_header(tr, result): cell.text}


def tell_apart(
    state: AxesState, result: PairedScores, metric: str, values: Mapping[str, float]
) -> None:
    """Ask for enough decimals that no model prints as the reference does if they differ.

    Only significant differences count. `values` has each model's value of `metric`.
    """
    reference = result.reference
    if reference is None or reference not in values:
        return
    for model, value in values.items():
        if model == reference:
            continue
        if result.difference(model, reference, metric).p_adjusted < _SIGNIFICANCE:
            decimals = decimals_apart(value, values[reference])
            need_decimals(state, decimals_key(result._as_measured(metric)), decimals)


def draw_scores(
    layer: Layer[Any], result: PairedScores, kind: str, series_props: SeriesProps, options: Options
) -> AxesState:
    """Run the tests, begin the layer, and draw the scores or, by `kind`, their differences."""
    if kind == "difference" and not result.pairs:
        raise ValueError('kind="difference" needs at least two models.')
    if kind == "difference" or result.reference is not None:
        result._test_all(result.metrics)
    # Each metric's differences have a heading, and its scores a gap.
    rows_per_metric = len(result.pairs) + 1 if kind == "difference" else len(result.scores) + _GAP
    row_count = rows_per_metric * len(result.metrics)
    if result.splits:
        spec = rows_spec(kind, row_count * 1.4, columns=2)
    else:
        spec = rows_spec(kind, row_count)
    spec = replace(spec, places=(None, (kind, rows_per_metric, result.metrics)))

    state = begin(layer, spec, options)
    dot_props = marker_props(list(series_props.on(state)), series_props.style)
    if kind == "difference":
        _draw_differences(state, result, dot_props)
    else:
        _draw_metrics(state, result, dot_props)
    return state


def label_and_model_names(
    tr: Translator, result: PairedScores, label: str
) -> tuple[str, list[str]]:
    """Return an axis label and the models' names, with each threshold in the one it qualifies."""
    points = dict.fromkeys(result.scores) | result.points
    return with_cuts(tr, label, points, mixed=len(result.metrics) > 1)


def _draw_metrics(
    state: AxesState, result: PairedScores, series_props: Sequence[ArtistProps]
) -> None:
    """Draw a dot and an interval for each model's metrics, with their numbers beside them."""
    tr = translator(state)
    metric_names = [metric_name(tr, result, metric) for metric in result.metrics]
    subject = metric_names[0] if len(metric_names) == 1 else tr("Estimate")
    x_label, model_names = label_and_model_names(tr, result, subject)

    # These lists have an item for each row: the models, within each metric.
    scores = []
    splits = []
    for metric, model in product(result.metrics, result.scores):
        scores.append(result.scores[model][metric])
        if result.splits:
            splits.append(result.splits[model][metric])
    headers = [tr.header(_quantity(tr, result, splits), shared_level(scores))]
    if shows_sd(result):
        headers.append(tr("SD"))
    if result.reference is not None:
        headers.append(p_header(tr, result))
    rows = _metric_rows(state, result, model_names, headers[0])

    note_withheld(state, scores)
    if any(np.isnan(values).any() and not np.isnan(values).all() for values in splits):
        state.element(Footnote).add(tr("No mean where a split has no score"))
    split_scores = [Estimate(value) for values in splits for value in values]
    _set_score_axis(state, result, x_label, scores + split_scores)

    starts = np.arange(len(metric_names)) * (len(model_names) + _GAP)
    places = np.add.outer(starts, np.arange(len(model_names))).ravel().tolist()
    for y, row, values in zip(places, rows, splits, strict=False):
        if len(values) > 1:
            _draw_splits(state, values, y, series_props[row.series]["color"])
    dots = _DOTS_WITH_SPLITS if splits else 1
    if len(metric_names) == 1:
        draw_rows(state, rows, headers, series_props, dots=dots)
    else:
        add_table(state, _grouped_table(metric_names, rows, places, headers, dots))
        draw_estimates(state, rows, places, series_props)


def _quantity(tr: Translator, result: PairedScores, splits: list[Array]) -> str:
    """Return the header of the estimates. `splits` has the scores behind each mean, if any."""
    counts = {len(values) for values in splits}
    if counts <= {1}:
        return tr("Estimate")
    if len(counts) > 1:
        return tr("Mean")
    return tr("Mean of {} runs" if result._are_runs else "Mean of {} splits", *counts)


def _metric_rows(
    state: AxesState, result: PairedScores, model_names: list[str], header: str
) -> list[Row]:
    """Return a row for each model within each metric, with its estimate under `header`."""
    tr = translator(state)
    rows = []
    for metric in result.metrics:
        values = {model: scores[metric].value for model, scores in result.scores.items()}
        tell_apart(state, result, metric, values)
        for series, model in enumerate(result.scores):
            score = result.scores[model][metric]
            texts: dict[str, Words] = {header: printed(state, result._as_measured(metric), score)}
            if shows_sd(result):
                texts[tr("SD")] = sd_text(tr, result, model, metric)
            texts |= p_cell(state, result, model, metric)
            name = model_names[series] if name_in(result, model) else tr("Model")
            rows.append(Row(name, score, texts, series))
    return rows


def _set_score_axis(
    state: AxesState, result: PairedScores, label: str, scores: Sequence[Estimate]
) -> None:
    """Set the x axis so that it holds all the scores and their limits."""
    ends = np.array(_ends(scores))
    # A ratio in the hundreds would leave no room for the metrics between 0 and 1.
    log = "lr_positive" in result._metric_names.values() and bool(ends.min() > 0)
    limits = (ends.min() / 1.3, ends.max() * 1.3) if log else axis_range(scores, ceiling=1)
    set_axis(state, "x", label, limits, log=log, unit=axis_unit(result))


def _draw_splits(state: AxesState, values: Array, y: float, color: Any) -> None:
    """Draw a small dot for each split's score, just under the mean's dot at `y`."""
    heights = np.full(len(values), y + 0.27)
    if len(values) > 10:  # stagger them over three lines, so that they overlap less
        heights += 0.06 * (np.arange(len(values)) % 3 - 1)
    faint = {"markersize": 0.45 * dot_size(), "markeredgewidth": 0, "alpha": 0.45}
    add_dots(state, values, heights, color, gid="evalplots:fold", **faint)


def _grouped_table(
    metric_names: list[str], rows: list[Row], places: list[float], headers: list[str], dots: int
) -> TextTable:
    """Return a table in which each metric's name stands once, beside the rows of its models.

    `places` has each row's y, and `dots` says how many dots high a row is.
    """
    model_count = len(rows) // len(metric_names)
    starts = places[::model_count]
    ends = places[model_count - 1 :: model_count]
    metric_cells = [
        Cell(y + (model_count - 1) / 2, name, bold=True, rows=model_count)
        for y, name in zip(starts, metric_names, strict=True)
    ]
    model_cells = [Cell(y, row.name) for y, row in zip(places, rows, strict=True)]
    columns = [
        TableColumn("", metric_cells, left=True, names=True),
        TableColumn("", model_cells, left=True, names=True),
        *text_columns(rows, places, headers),
    ]
    stripes = [(y - 0.5 - _GAP / 2, y + model_count - 0.5 + _GAP / 2) for y in starts[1::2]]
    return TextTable(columns, ends, stripes, dots)


def _draw_differences(
    state: AxesState, result: PairedScores, series_props: Sequence[ArtistProps]
) -> None:
    """Draw each pair's difference with its P value, under a heading for each metric."""
    tr = translator(state)
    models = list(result.scores)
    tests_by_metric = {}
    for metric in result.metrics:
        tests_by_metric[metric] = [result.difference(a, b, metric) for a, b in result.pairs]
    all_tests = [test for tests in tests_by_metric.values() for test in tests]
    difference_header = tr.header(tr("Difference"), shared_level(all_tests))
    p_value_header = p_header(tr, result)
    x_label, name_of = _difference_labels(tr, result)

    rows = []
    for metric, tests in tests_by_metric.items():
        rows.append(Row(metric_name(tr, result, metric), heading=True))
        for (a, b), test in zip(result.pairs, tests, strict=True):
            texts: dict[str, Words] = {
                difference_header: printed(state, result._as_measured(metric), test),
                p_value_header: tr.p_value(test.p_adjusted),
            }
            name = name_of[a] if result.reference else f"{name_of[a]} − {name_of[b]}"
            rows.append(Row(name, test, texts, series=models.index(a), indent=1))

    limits = axis_range([*all_tests, Estimate(0)], ceiling=math.inf)
    set_axis(state, "x", x_label, limits, unit=axis_unit(result))
    draw_rows(state, rows, [difference_header, p_value_header], series_props)
    add_guide(state, [0, 0], [-0.6, len(rows) - 0.4])
    note_withheld(state, all_tests)


def _difference_labels(tr: Translator, result: PairedScores) -> tuple[str, dict[str, str]]:
    """Return the label of an axis of differences, and each model's name as it is shown."""
    reference = result.reference
    if reference is None:
        label = tr("Difference")
    else:
        label = tr("Difference from {}", escape_mathtext(reference))
    label, model_names = label_and_model_names(tr, result, label)
    name_of = dict(zip(result.scores, model_names, strict=True))
    if reference is not None:  # it has no row, so its own threshold goes into the label
        label = label.replace(escape_mathtext(reference), name_of[reference], 1)
    return label, name_of


def axis_unit(result: PairedScores) -> Unit:
    """Return "proportion" if all the metrics are proportions, and otherwise None."""
    kinds = {result._as_measured(key).printed_as for key in result.metrics}
    return "proportion" if kinds == {"proportion"} else None


def _ends(estimates: Sequence[Estimate]) -> list[float]:
    """Return the estimates' finite values and limits, or 0 and 1 if there are none."""
    ends: list[float] = []
    for estimate in estimates:
        ends += filter(math.isfinite, (estimate.value, estimate.low, estimate.high))
    return ends or [0, 1]


def axis_range(estimates: Sequence[Estimate], ceiling: float) -> tuple[float, float]:
    """Return axis limits that hold the estimates' intervals, with a margin.

    The margin goes little past `ceiling`, unless the numbers themselves do.
    """
    ends = _ends(estimates)
    low, high = min(ends), max(ends)
    margin = 0.05 * (high - low) or 0.05
    if high > ceiling:
        return low - margin, high + margin
    return low - margin, min(high + margin, ceiling + margin / 2)
