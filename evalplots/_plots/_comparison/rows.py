"""A comparison's metrics, and its differences, as rows of dots."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from evalplots._canvas.artists import ArtistProps, add_dots, add_guide, dot_size, set_axis
from evalplots._canvas.axes import Options, prepare_axes
from evalplots._canvas.elements.footnote import Footnote
from evalplots._canvas.elements.table import Cell, TableColumn, TextTable
from evalplots._canvas.layout.context import Words
from evalplots._canvas.state import AxesState
from evalplots._canvas.text import escape_mathtext
from evalplots._canvas.tickers import Unit
from evalplots._plots._shared import numbers
from evalplots._plots._shared.curves import SeriesProps
from evalplots._plots._shared.estimates import PROPORTIONS, need, printed
from evalplots._plots._shared.footnotes import name_in, note_withheld, with_cuts
from evalplots._plots._shared.rows import (
    Row,
    add_table,
    draw_estimates,
    draw_rows,
    marker_props,
    rows_spec,
    text_columns,
)
from evalplots._plots._shared.translations import AS_GIVEN, Translator, translator
from evalplots.metrics import Comparison, CvScores, Estimate
from evalplots.metrics._comparison.measures import BUILT_IN, SYNONYMS
from evalplots.metrics._comparison.paired import PairedScores

_GAP = 0.4  # rows between two metrics


def metric_name(tr: Translator, result: PairedScores, metric: str) -> str:
    name = tr.metric(name_key(result, metric))
    if (
        isinstance(result, Comparison)
        and result.sample.horizon
        and result.definitions.get(metric, metric) != "c_index"
    ):
        if result.definitions.get(metric) == "net_benefit":
            name = tr("{}, at threshold {}", name, tr.plain(result.risk))
        name = tr.at_horizon(name, result.sample)
        return tr("{} (lower is better)", name) if metric in result.lower_is_better else name
    if result.definitions.get(metric) == "net_benefit" and isinstance(result, Comparison):
        return tr("Net benefit at {}", tr.plain(result.risk)) if metric == "net_benefit" else name
    if metric in result.lower_is_better:
        return tr("{} (lower is better)", name)
    return tr("{} (macro)", name) if metric in result.macro else name


def p_header(tr: Translator, result: PairedScores) -> str:
    return tr("P (Holm)") if len(result.pairs) > 1 and result.adjust else tr("P")


def p_cell(state: AxesState, result: PairedScores, model: str, metric: str) -> dict[str, str]:
    """The P value against the reference, under its header; nothing if there is no reference."""
    if result.reference not in (None, model):
        test = result.difference(model, str(result.reference), metric)
        state.estimates.append((name_key(result, metric), test))
    tr = translator(state)
    return (
        {}
        if result.reference is None
        else {p_header(tr, result): p_text(tr, result, model, metric)}
    )


def p_text(tr: Translator, result: PairedScores, model: str, metric: str) -> str:
    if model == result.reference:
        return tr("Ref.")
    return tr.p_value(result.difference(model, str(result.reference), metric).p_adjusted)


def definition(result: PairedScores, metric: str) -> str:
    """The built-in metric behind a name, which sets its format; or else its `name_key`."""
    measured = result.definitions.get(metric, metric)
    if isinstance(measured, str) and measured in BUILT_IN:
        return measured
    return name_key(result, metric)


def name_key(result: PairedScores, metric: str) -> str:
    """What to give `Translator.metric`. A user's name is marked, as it may be one of ours too."""
    measured = result.definitions.get(metric, metric)
    if not isinstance(measured, str):
        measured = measured.known_name
    is_ours = SYNONYMS.get(metric, metric) == measured and measured in BUILT_IN
    is_unnamed = isinstance(result, CvScores) and metric == "score"
    return metric if is_ours or is_unnamed else AS_GIVEN + metric


def tell_apart(
    state: AxesState, result: PairedScores, metric: str, values: Mapping[str, float]
) -> None:
    """A model that differs significantly from the reference must not print as the same number."""
    for model, value in values.items() if result.reference in values else ():
        assert result.reference is not None
        if (
            model != result.reference
            and result.difference(model, result.reference, metric).p_adjusted < 0.05
        ):
            need(
                state,
                definition(result, metric),
                numbers.decimals_apart(value, values[result.reference]),
            )


def draw_scores(
    result: PairedScores, kind: str, series_props: SeriesProps, options: Options
) -> AxesState:
    """The "metrics" or their "difference", on an Axes that is prepared once nothing can fail."""
    if kind == "difference" and not result.pairs:
        raise ValueError('kind="difference" needs at least two models.')
    if kind == "difference" or result.reference is not None:
        result.test_all(result.metrics)
    each = len(result.pairs) + 1 if kind == "difference" else len(result.scores) + 0.4
    spec = rows_spec(
        kind, each * len(result.metrics) * (1.4 if result.splits else 1), 2 if result.splits else 1
    )
    state = prepare_axes(replace(spec, places=(None, (kind, each, result.metrics))), options)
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
            words = printed(state, definition(result, metric), score)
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
    log = "lr_positive" in result.definitions.values() and bool(ends.min() > 0)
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
            cells = printed(state, definition(result, metric), test), tr.p_value(test.p_adjusted)
            name = name_of[a] if result.reference else f"{name_of[a]} − {name_of[b]}"
            rows.append(
                Row(name, test, dict(zip(headers, cells, strict=True)), models.index(a), indent=1)
            )

    set_axis(state, "x", label, axis_range([*every, Estimate(0)], math.inf), unit=axis_unit(result))
    draw_rows(state, rows, headers, series_props)
    add_guide(state, [0, 0], [-0.6, len(rows) - 0.4])
    note_withheld(state, every)


def axis_unit(result: PairedScores) -> Unit:
    return "proportion" if {definition(result, m) for m in result.metrics} <= PROPORTIONS else None


def _ends(estimates: Sequence[Estimate]) -> list[float]:
    return [x for e in estimates for x in (e.value, e.low, e.high) if math.isfinite(x)] or [0, 1]


def axis_range(estimates: Sequence[Estimate], ceiling: float) -> tuple[float, float]:
    """All limits and a little air, but not far past `ceiling` unless the numbers are."""
    low, high = min(ends := _ends(estimates)), max(ends)
    air = 0.05 * (high - low) or 0.05
    return low - air, min(high + air, ceiling + air / 2) if high <= ceiling else high + air
