"""A comparison's metrics, and its differences, as rows of dots."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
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
from evalplots._plots._comparison.layers import against_reference, metric_name, name_in, p_header
from evalplots._plots._shared.curves import SeriesProps
from evalplots._plots._shared.estimates import decimals_key, need_decimals, printed
from evalplots._plots._shared.footnotes import note_withheld
from evalplots._plots._shared.layer import Layer, begin, current_layer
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
from evalplots._plots._shared.translations import translator
from evalplots.metrics import Estimate
from evalplots.metrics._comparison.paired import PairedScores

_GAP = 0.4  # rows between two metrics


def p_cell(state: AxesState, result: PairedScores, model: str, metric: str) -> dict[str, str]:
    """The P value against the reference, under its header; nothing if there is no reference."""
    if result.reference is None:
        return {}
    tr, shown = translator(state), current_layer(state).estimates
    return {p_header(tr, result): against_reference(tr, result, model, metric, shown)}


def tell_apart(
    state: AxesState, result: PairedScores, metric: str, values: Mapping[str, float]
) -> None:
    """A model that differs significantly from the reference must not print as the same number."""
    reference = result.reference
    if reference is None or reference not in values:
        return
    for model, value in values.items():
        if model != reference and result.difference(model, reference, metric).p_adjusted < 0.05:
            decimals = decimals_apart(value, values[reference])
            need_decimals(state, decimals_key(result._as_measured(metric)), decimals)


def draw_scores(
    layer: Layer[Any], result: PairedScores, kind: str, series_props: SeriesProps, options: Options
) -> AxesState:
    """The "metrics" or their "difference", on an Axes that is prepared once nothing can fail."""
    if kind == "difference" and not result.pairs:
        raise ValueError('kind="difference" needs at least two models.')
    if kind == "difference" or result.reference is not None:
        result._test_all(result.metrics)
    each = len(result.pairs) + 1 if kind == "difference" else len(result.scores) + 0.4
    spec = rows_spec(
        kind, each * len(result.metrics) * (1.4 if result.splits else 1), 2 if result.splits else 1
    )
    state = begin(layer, replace(spec, places=(None, (kind, each, result.metrics))), options)
    draw = _draw_differences if kind == "difference" else _draw_metrics
    draw(state, result, marker_props(list(series_props.on(state)), series_props.style))
    return state


def _draw_metrics(
    state: AxesState, result: PairedScores, series_props: Sequence[ArtistProps]
) -> None:
    tr, models = translator(state), list(result.scores)
    scores = [result.scores[model][metric] for metric in result.metrics for model in models]
    names = [metric_name(tr, result, metric) for metric in result.metrics]
    what = names[0] if len(names) == 1 else tr("Estimate")
    label, labels = with_cuts(tr, what, dict.fromkeys(models) | result.points, len(names) > 1)
    splits = [result.splits[a][m] for m in result.metrics for a in models] if result.splits else []
    subject = tr("Mean of {} splits", len(splits[0])) if splits else tr("Estimate")
    header = tr.header(subject, next((s.level for s in scores if s.level), None))
    headers = [header] if result.reference is None else [header, p_header(tr, result)]
    rows = []
    for metric in result.metrics:
        tell_apart(state, result, metric, {m: result.scores[m][metric].value for m in models})
        for series, model in enumerate(models):
            score = result.scores[model][metric]
            words = printed(state, result._as_measured(metric), score)
            texts: dict[str, Words] = {header: words, **p_cell(state, result, model, metric)}
            rows.append(
                Row(labels[series] if name_in(result, model) else tr("Model"), score, texts, series)
            )

    note_withheld(state, scores)
    if any(np.isnan(values).any() and not np.isnan(values).all() for values in splits):
        state.element(Footnote).add(tr("No mean where a split has no score"))
    scores += [Estimate(value) for values in splits for value in values]
    ends = np.array(_ends(scores))
    # A ratio in the hundreds would leave no room for the metrics between 0 and 1.
    log = "lr_positive" in result._metric_names.values() and bool(ends.min() > 0)
    limits = (ends.min() / 1.3, ends.max() * 1.3) if log else axis_range(scores, 1)
    set_axis(state, "x", label, limits, log=log, unit=axis_unit(result))
    starts, count = np.arange(len(names)) * (len(models) + _GAP), len(models)
    places = np.add.outer(starts, np.arange(count)).ravel().tolist()
    for y, row, values in zip(places, rows, splits, strict=False):
        faint = {"markersize": 0.45 * dot_size(), "markeredgewidth": 0, "alpha": 0.45}
        heights = y + 0.27 + 0.06 * (np.arange(len(values)) % 3 - 1) * (len(values) > 10)
        add_dots(
            state, values, heights, series_props[row.series]["color"], gid="evalplots:fold", **faint
        )
    if len(names) == 1:
        draw_rows(state, rows, headers, series_props, dots=3 if splits else 1)
        return
    groups = [
        Cell(y + (count - 1) / 2, name, True, rows=count)
        for y, name in zip(starts, names, strict=True)
    ]
    own = [Cell(y, row.name) for y, row in zip(places, rows, strict=True)]
    columns = [TableColumn("", cells, left=True, names=True) for cells in (groups, own)]
    stripes = [(y - 0.5 - _GAP / 2, y + count - 0.5 + _GAP / 2) for y in starts[1::2]]
    columns += text_columns(rows, places, headers)
    add_table(state, TextTable(columns, places[count - 1 :: count], stripes, 3 if splits else 1))
    draw_estimates(state, rows, places, series_props)


def _draw_differences(
    state: AxesState, result: PairedScores, series_props: Sequence[ArtistProps]
) -> None:
    tr, models = translator(state), list(result.scores)
    tests = {m: [result.difference(*pair, m) for pair in result.pairs] for m in result.metrics}
    every = [test for family in tests.values() for test in family]
    level = next((test.level for test in every if test.level), None)
    headers = [tr.header(tr("Difference"), level), p_header(tr, result)]
    label = tr("Difference")
    if result.reference is not None:
        label = tr("Difference from {}", escape_mathtext(result.reference))
    label, labels = with_cuts(tr, label, dict.fromkeys(models) | result.points, len(tests) > 1)
    name_of, rows = dict(zip(models, labels, strict=True)), []
    if result.reference is not None:
        label = label.replace(escape_mathtext(result.reference), name_of[result.reference], 1)
    for metric, family in tests.items():
        rows.append(Row(metric_name(tr, result, metric), heading=True))
        for (a, b), test in zip(result.pairs, family, strict=True):
            cells = printed(state, result._as_measured(metric), test), tr.p_value(test.p_adjusted)
            name = name_of[a] if result.reference else f"{name_of[a]} − {name_of[b]}"
            rows.append(
                Row(name, test, dict(zip(headers, cells, strict=True)), models.index(a), indent=1)
            )

    set_axis(state, "x", label, axis_range([*every, Estimate(0)], math.inf), unit=axis_unit(result))
    draw_rows(state, rows, headers, series_props)
    add_guide(state, [0, 0], [-0.6, len(rows) - 0.4])
    note_withheld(state, every)


def axis_unit(result: PairedScores) -> Unit:
    kinds = {result._as_measured(key).printed_as for key in result.metrics}
    return "proportion" if kinds == {"proportion"} else None


def _ends(estimates: Sequence[Estimate]) -> list[float]:
    return [x for e in estimates for x in (e.value, e.low, e.high) if math.isfinite(x)] or [0, 1]


def axis_range(estimates: Sequence[Estimate], ceiling: float) -> tuple[float, float]:
    """All limits and a little air, but not far past `ceiling` unless the numbers are."""
    low, high = min(ends := _ends(estimates)), max(ends)
    air = 0.05 * (high - low) or 0.05
    return low - air, min(high + air, ceiling + air / 2) if high <= ceiling else high + air
