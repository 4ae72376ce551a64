"""A comparison's metrics, and its differences, as rows of dots."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from evalplots._canvas.artists import ArtistProps, add_dots, add_guide, dot_size
from evalplots._canvas.axes import Options
from evalplots._canvas.elements.footnote import Footnote
from evalplots._canvas.layout.context import Words
from evalplots._canvas.state import AxesState
from evalplots._canvas.text import escape_mathtext
from evalplots._canvas.tickers import Unit
from evalplots._plots._comparison.layers import (
    against_reference,
    are_whole_folds,
    metric_name,
    name_in,
    p_header,
    sd_text,
    shows_sd,
)
from evalplots._plots._shared.curves import SeriesProps
from evalplots._plots._shared.estimates import (
    Printed,
    need_decimals,
    printed,
    record_estimate,
    shared_level,
)
from evalplots._plots._shared.footnotes import note_withheld
from evalplots._plots._shared.layer import Layer, begin
from evalplots._plots._shared.rows import (
    DrawnPane,
    Pane,
    Row,
    RowAxis,
    draw_rows,
    marker_props,
    rows_spec,
)
from evalplots._plots._shared.thresholds import cut_text, with_cuts
from evalplots._plots._shared.translations import Translator, translator
from evalplots._typing import Array
from evalplots.metrics import Comparison, Estimate
from evalplots.metrics._comparison.kinds.base import Metric
from evalplots.metrics._comparison.paired import PairedScores

_SIGNIFICANCE = 0.05
_DOTS_WITH_SPLITS = 3  # how many dots high a row is, where it shows the splits too
_MOST_ALONE = 4  # of unlike metrics that each get an axis; past that, like ones share theirs
_MOST_PAIRED = 15  # models, of which all pairs are drawn
_IDEALS = {"slope": 1, "observed_expected": 1, "bias": 0}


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
            words = Printed(translator(state), result._as_measured(metric), Estimate(value))
            for form in words.forms:
                need_decimals(state, form.key, form.decimals_apart_from(values[reference]))


def draw_scores(
    layer: Layer[Any], result: PairedScores, kind: str, series_props: SeriesProps, options: Options
) -> AxesState:
    """Run the tests, begin the layer, and draw the scores or, by `kind`, their differences."""
    if kind == "difference" and not result.pairs:
        raise ValueError('kind="difference" needs at least two models.')
    if kind == "difference" and result.reference is None and len(result.scores) > _MOST_PAIRED:
        raise ValueError(
            f"All pairs of {len(result.scores)} models make {len(result.pairs):,} rows, which "
            f"nobody can read; the most is {_MOST_PAIRED} models. Compare each with one of them, "
            f"as in reference={next(iter(result.scores))!r}."
        )
    if kind == "difference" or result.reference is not None:
        result._test_all(result.metrics)
    groups = _on_one_axis(result)
    lines = len(result.pairs) if kind == "difference" else len(result.scores)
    rows_per_pane = (lines + 0.4) * len(result.metrics) / len(groups)
    if result.splits:
        rows_per_pane *= 1.4
    has_tests = kind == "difference" or result.reference is not None
    spec = rows_spec(kind, rows_per_pane, 1.3 if has_tests else 1, len(groups))
    spec = replace(spec, places=(None, (kind, lines, result.metrics)))

    state = begin(layer, spec, options)
    dot_props = marker_props(list(series_props.on(state)), series_props.style)
    if kind == "difference":
        _draw_differences(state, result, groups, dot_props)
    else:
        _draw_metrics(state, result, groups, dot_props)
    return state


def _on_one_axis(result: PairedScores) -> list[list[str]]:
    """Return the keys of the metrics on each axis. Only those of one scale can share it."""
    by_scale: dict[str, list[str]] = {}
    for key in result.metrics:
        by_scale.setdefault(_scale_of(result, key), []).append(key)
    if len(by_scale) > 1 and len(result.metrics) <= _MOST_ALONE:
        return [[key] for key in result.metrics]
    return list(by_scale.values())


def _scale_of(result: PairedScores, key: str) -> str:
    """Return a word that is the same for the metrics of one scale, such as accuracy and AUC."""
    metric = result._as_measured(key)
    if not metric.known_name or metric.name == "score":  # of which we know nothing
        return key
    if metric.name == "scaled_brier":  # whose values lie far below those of an AUC or a C
        return metric.name
    is_best_at_one = metric.better == "higher" and metric.bounds[1] == 1
    return "best at 1" if is_best_at_one else metric.name


def model_names_and_label(
    tr: Translator, result: PairedScores, keys: Sequence[str], subject: str
) -> tuple[list[str], str]:
    """Return the models' names, and the label of an axis of these metrics.

    A threshold that the models share goes into the label, and otherwise each into its model's name.
    """
    points = dict.fromkeys(result.scores) | result.points
    label, names = with_cuts(tr, subject, points, mixed=len(keys) > 1)
    of_labels = result._of_labels if isinstance(result, Comparison) else []
    return names, subject if set(keys).isdisjoint(of_labels) else label


def pane_heading(tr: Translator, result: PairedScores, key: str) -> str:
    """Return the name of a metric that has a plot of its own, with the threshold that it is at."""
    name = metric_name(tr, result, key)
    _, label = model_names_and_label(tr, result, [key], name)
    if label == name or getattr(result._as_measured(key), "needs_stakes", False):
        return name
    point = next(iter(result.points.values()))
    return tr("{1} at {0}", cut_text(tr, point), name)


def _draw_metrics(
    state: AxesState,
    result: PairedScores,
    groups: list[list[str]],
    series_props: Sequence[ArtistProps],
) -> None:
    """Draw a dot and an interval for each model's metrics, with their numbers beside them."""
    tr = translator(state)
    names_metrics = any(len(keys) > 1 for keys in groups)
    panes = [
        _pane_of_scores(state, result, keys, names_metrics, len(groups) > 1) for keys in groups
    ]
    dots = _DOTS_WITH_SPLITS if result.splits else 1
    is_shaded = names_metrics and len(result.scores) > 1
    drawn = draw_rows(state, panes, series_props, shade=is_shaded, dots=dots)

    for keys, pane in zip(groups, drawn, strict=True):
        add_ideal_line(state, pane, result._as_measured(keys[0]))
        for y, (key, model) in zip(pane.places, product(keys, result.scores), strict=True):
            if result.splits and len(result.splits[model][key]) > 1:
                color = series_props[list(result.scores).index(model)]["color"]
                _draw_splits(state, pane, result.splits[model][key], y, color)
    note_withheld(state, [score for scores in result.scores.values() for score in scores.values()])
    splits = _splits_of(result, result.metrics)
    if any(np.isnan(values).any() and not np.isnan(values).all() for values in splits):
        state.element(Footnote).add(tr("No mean where a split has no score"))


def _splits_of(result: PairedScores, keys: Iterable[str]) -> list[Array]:
    """Return every model's scores on the splits, for these metrics; none if there are no splits."""
    return [by_key[key] for key in keys for by_key in (result.splits or {}).values()]


def _pane_of_scores(
    state: AxesState, result: PairedScores, keys: list[str], names_metrics: bool, has_peers: bool
) -> Pane:
    """Return the pane of these metrics.

    With `names_metrics`, the rows name them. Otherwise the axis does or, among peers, the heading.
    """
    tr = translator(state)
    subject = tr("Estimate") if names_metrics else metric_name(tr, result, keys[0])
    model_names, label = model_names_and_label(tr, result, keys, subject)
    scores = [result.scores[model][key] for key, model in product(keys, result.scores)]
    splits = _splits_of(result, keys)
    quantity = _quantity(tr, result, splits)
    has_heading = has_peers and not names_metrics
    level = shared_level(scores)
    headers = [tr.header(quantity, level)]
    if shows_sd(result):
        headers.append(tr("SD"))
    if result.reference is not None:
        headers.append(p_header(tr, result))

    rows = []
    for key in keys:
        of_models = _rows_of_models(state, result, key, model_names, headers[0])
        rows += (
            _under_metric(of_models, metric_name(tr, result, key)) if names_metrics else of_models
        )
    shown = scores + [Estimate(value) for values in splits for value in values]
    axis = score_axis(result, keys, shown, "" if has_heading else label)
    if has_peers and label == tr("Estimate"):  # which the header has said
        axis = axis._replace(label="")
    return Pane(rows, headers, axis, pane_heading(tr, result, keys[0]) if has_heading else "")


def _quantity(tr: Translator, result: PairedScores, splits: list[Array]) -> str:
    """Return the header of the estimates. `splits` has the scores behind each mean, if any."""
    counts = {len(values) for values in splits}
    if counts <= {1}:
        return tr("Estimate")
    if len(counts) > 1:
        return tr("Mean")
    if are_whole_folds(result):
        return tr("Mean of {} folds", *counts)
    return tr("Mean of {} runs" if result._are_runs else "Mean of {} splits", *counts)


def _rows_of_models(
    state: AxesState, result: PairedScores, key: str, model_names: list[str], header: str
) -> list[Row]:
    """Return a row of one metric for each model, with its estimate under `header`."""
    tr = translator(state)
    values = {model: scores[key].value for model, scores in result.scores.items()}
    tell_apart(state, result, key, values)
    rows = []
    for series, model in enumerate(result.scores):
        score = result.scores[model][key]
        texts: dict[str, Words] = {header: printed(state, result._as_measured(key), score)}
        if shows_sd(result):
            texts[tr("SD")] = sd_text(tr, result, model, key)
        texts |= p_cell(state, result, model, key)
        rows.append(
            Row(model_names[series] if name_in(result, model) else "", score, texts, series)
        )
    return rows


def _under_metric(rows: list[Row], metric: str) -> list[Row]:
    """Return the rows as one entry of this name, with their own names in a second column."""
    return [
        replace(row, name=metric, model=row.name, continues=index > 0)
        for index, row in enumerate(rows)
    ]


def score_axis(
    result: PairedScores, keys: Sequence[str], scores: Sequence[Estimate], label: str
) -> RowAxis:
    """Return an axis of these metrics that holds all the scores, their limits and any ideal."""
    metric = result._as_measured(keys[0])
    if metric.known_name in _IDEALS:
        scores = [*scores, Estimate(_IDEALS[metric.known_name])]
    elif len(scores) == 1 and metric.known_name:
        # A lone interval would fill its axis, and show nothing.
        is_of_ranks = metric.known_name in ("auc", "c_index", "uno_c")
        scale = (0.5, 1) if is_of_ranks else (0, metric.bounds[1])
        scores = [*scores, *map(Estimate, scale)]
    ends = np.array(_ends(scores))
    if metric.known_name == "lr_positive" and ends.min() > 0:  # which may run into the hundreds
        return RowAxis(label, (ends.min() / 1.3, ends.max() * 1.3), log=True)
    ceiling = math.inf if metric.printed_as == "amount" else 1
    return RowAxis(label, axis_range(scores, ceiling), unit=_axis_unit(result, keys))


def add_ideal_line(state: AxesState, pane: DrawnPane, metric: Metric) -> None:
    """Draw a line at a metric's ideal value, if that lies within its range, as a slope's does."""
    if metric.known_name in _IDEALS:
        ideal = _IDEALS[metric.known_name]
        add_guide(state, [ideal, ideal], pane.y_span, on=pane.ax)


def _draw_splits(state: AxesState, pane: DrawnPane, values: Array, y: float, color: Any) -> None:
    """Draw a small dot for each split's score, just under the mean's dot at `y`."""
    heights = np.full(len(values), y + 0.27)
    if len(values) > 10:  # stagger them over three lines, so that they overlap less
        heights += 0.06 * (np.arange(len(values)) % 3 - 1)
    faint = {"markersize": 0.45 * dot_size(), "markeredgewidth": 0, "alpha": 0.45}
    add_dots(state, values, heights, color, on=pane.ax, gid="evalplots:fold", **faint)


def _draw_differences(
    state: AxesState,
    result: PairedScores,
    groups: list[list[str]],
    series_props: Sequence[ArtistProps],
) -> None:
    """Draw each pair's difference with its P value, under the name of each metric."""
    tests = [result.difference(a, b, key) for key in result.metrics for a, b in result.pairs]
    level = shared_level(tests)
    panes = [_pane_of_differences(state, result, keys, level) for keys in groups]
    # Each metric's name can head its own plot. One with a unit is too long for a row's label.
    has_unit = any(result._as_measured(key).unit for key in result.metrics)
    if len(groups) == len(result.metrics) and (len(groups) > 1 or has_unit):
        panes = [_with_heading(pane) for pane in panes]
    for pane in draw_rows(state, panes, series_props):
        add_guide(state, [0, 0], pane.y_span, on=pane.ax)
    note_withheld(state, tests)


def _with_heading(pane: Pane) -> Pane:
    """Return a pane with its first row, which names its metric, as its heading."""
    heading, *rows = pane.rows
    return pane._replace(rows=[replace(row, indent=0) for row in rows], heading=heading.name)


def _pane_of_differences(
    state: AxesState, result: PairedScores, keys: list[str], level: float | None
) -> Pane:
    """Return the pane of the differences in these metrics."""
    tr = translator(state)
    models = list(result.scores)
    headers = [tr.header(tr("Difference"), level), p_header(tr, result)]
    label, name_of = _difference_labels(tr, result, keys)
    rows = []
    tests = []
    for key in keys:
        rows.append(Row(metric_name(tr, result, key), heading=True))
        for a, b in result.pairs:
            test = result.difference(a, b, key)
            texts: list[Words] = [
                printed(state, result._as_measured(key), test),
                tr.p_value(test.p_adjusted),
            ]
            name = name_of[a] if result.reference else f"{name_of[a]} − {name_of[b]}"
            cells = dict(zip(headers, texts, strict=True))
            rows.append(Row(name, test, cells, series=models.index(a), indent=1))
            tests.append(test)
    limits = axis_range([*tests, Estimate(0)], ceiling=math.inf)
    return Pane(rows, headers, RowAxis(label, limits, unit=_axis_unit(result, keys)))


def _difference_labels(
    tr: Translator, result: PairedScores, keys: list[str]
) -> tuple[str, dict[str, str]]:
    """Return the label of an axis of differences, and each model's name as it is shown."""
    reference = result.reference
    if reference is None:
        label = tr("Difference")
    else:
        label = tr("Difference from {}", escape_mathtext(reference))
    model_names, label = model_names_and_label(tr, result, keys, label)
    name_of = dict(zip(result.scores, model_names, strict=True))
    is_at_threshold = isinstance(result, Comparison) and not set(keys).isdisjoint(result._of_labels)
    if reference is not None and is_at_threshold:  # with no row, its threshold goes into the label
        label = label.replace(escape_mathtext(reference), name_of[reference], 1)
    return label, name_of


def _axis_unit(result: PairedScores, keys: Iterable[str]) -> Unit:
    """Return "proportion" or "amount" if all these metrics are that, and otherwise None."""
    kinds = {result._as_measured(key).printed_as for key in keys}
    if kinds == {"amount"}:
        return "amount"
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
