"""A comparison's metrics, and its differences, as rows of dots."""

import math
from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from evalplots._canvas.artists import ArtistProps, add_guide, set_axis
from evalplots._canvas.elements.category_labels import name_axis
from evalplots._canvas.elements.footnote import Footnote
from evalplots._canvas.elements.legend import AutoLegend
from evalplots._canvas.elements.legend_shape import Entry
from evalplots._canvas.elements.table import TextTable
from evalplots._canvas.state import AxesState
from evalplots._canvas.text import escape_mathtext
from evalplots._plots._shared import numbers
from evalplots._plots._shared.footnotes import note_withheld
from evalplots._plots._shared.rows import Row, draw_estimates, draw_rows, text_columns
from evalplots._plots._shared.translations import AREA_DECIMALS, Translator
from evalplots._stats.label_metrics import LIKELIHOOD_RATIOS
from evalplots.metrics import Comparison, Estimate

_GAP = 0.6  # rows between two metrics


def metric_name(tr: Translator, result: Comparison, metric: str) -> str:
    name = tr.metric(metric)
    if metric in result.lower_is_better:
        return tr("{} (lower is better)", name)
    return tr("{} (macro)", name) if metric in result.macro else name


def p_header(tr: Translator, result: Comparison) -> str:
    return tr("P (Holm)") if len(result.pairs) > 1 and result.adjust else tr("P")


def p_against_reference(result: Comparison, model: str, metric: str) -> float:
    assert result.reference is not None
    return result.difference(model, result.reference, metric).p_adjusted


def draw_metrics(state: AxesState, result: Comparison, series_props: Sequence[ArtistProps]) -> None:
    tr, models = Translator(state.lang), list(result.scores)
    scores = [result.scores[model][metric] for metric in result.metrics for model in models]
    header = tr.header(tr("Value"), next((s.level for s in scores if s.level), None))
    headers = [header] if result.reference is None else [header, p_header(tr, result)]
    rows = []
    for metric in result.metrics:
        for series, model in enumerate(models):
            score = result.scores[model][metric]
            form = numbers.ratio if result.definitions[metric] in LIKELIHOOD_RATIOS else None
            texts = {header: tr.estimate(score, form or AREA_DECIMALS)}
            if model == result.reference:
                texts[headers[1]] = tr("Ref.")
            elif result.reference is not None:
                texts[headers[1]] = numbers.p_value(p_against_reference(result, model, metric))
            rows.append(Row(escape_mathtext(model), score, texts, series))

    names = [metric_name(tr, result, metric) for metric in result.metrics]
    ends = np.array(_ends(scores))
    # A ratio in the hundreds would leave no room for the metrics between 0 and 1.
    log = "lr_positive" in result.definitions.values() and bool(ends.min() > 0)
    limits = (ends.min() / 1.3, ends.max() * 1.3) if log else _range(scores, 1)
    set_axis(state, "x", names[0] if len(names) == 1 else tr("Value"), limits, log=log)
    _add_grid(state)
    if len(names) == 1:
        draw_rows(state, rows, headers, series_props)
        return
    starts = np.arange(len(names)) * (len(models) + _GAP)
    places = np.add.outer(starts, np.arange(len(models))).ravel().tolist()
    stripes = [(y - 0.5 - _GAP / 2, y + len(models) - 0.5 + _GAP / 2) for y in starts[1::2]]
    state.add(TextTable(text_columns(rows, places, headers), places[-1], 0.42, stripes))
    name_axis(state, state.ax.yaxis, starts + (len(models) - 1) / 2, names)
    drawn = draw_estimates(state, rows, places, series_props)
    key = state.element(AutoLegend)
    key.inside = False
    key.add(
        state.ax, [Entry(w.dots, escape_mathtext(m)) for w, m in zip(drawn, models, strict=True)]
    )


def draw_differences(
    state: AxesState, result: Comparison, series_props: Sequence[ArtistProps]
) -> None:
    tr, models = Translator(state.lang), list(result.scores)
    tests = {m: [result.difference(*pair, m) for pair in result.pairs] for m in result.metrics}
    every = [test for family in tests.values() for test in family]
    level = next((test.level for test in every if test.level), None)
    headers = [tr.header(tr("Difference"), level), p_header(tr, result)]
    form = partial(numbers.signed, decimals=AREA_DECIMALS)
    rows = []
    for metric, family in tests.items():
        rows.append(Row(metric_name(tr, result, metric), heading=True))
        for (a, b), test in zip(result.pairs, family, strict=True):
            strings = (tr.estimate(test, form, signed=True), numbers.p_value(test.p_adjusted))
            name = (
                escape_mathtext(a)
                if result.reference
                else f"{escape_mathtext(a)} − {escape_mathtext(b)}"
            )
            texts = dict(zip(headers, strings, strict=True))
            rows.append(Row(name, test, texts, models.index(a), indent=1))

    label = tr("Difference")
    if result.reference is not None:
        label = tr("Difference from {}", escape_mathtext(result.reference))
    set_axis(state, "x", label, _range([*every, Estimate(0)], math.inf))
    draw_rows(state, rows, headers, series_props)
    add_guide(state, [0, 0], [-0.6, len(rows) - 0.4])
    methods = {m: test.method for m, family in tests.items() for test in family if test.method}
    note_withheld(state, every)
    if methods:
        state.element(Footnote).add(_tests_used(tr, methods))


def _tests_used(tr: Translator, methods: Mapping[str, str]) -> str:
    names = {
        "DeLong": tr("DeLong's test"),
        "exact McNemar": tr("exact McNemar test"),
        "paired t": tr("paired t test"),
        "paired bootstrap": tr("paired bootstrap"),
        "paired jackknife": tr("paired jackknife"),
    }
    used: dict[str, list[str]] = {}
    for metric, method in methods.items():
        used.setdefault(names[method.partition(",")[0]], []).append(tr.metric(metric))
    parts = [test + f" ({', '.join(metrics)})" * (len(used) > 1) for test, metrics in used.items()]
    return f"{tr('P')}: {'; '.join(parts)}"


def _ends(estimates: Sequence[Estimate]) -> list[float]:
    return [x for e in estimates for x in (e.value, e.low, e.high) if math.isfinite(x)] or [0, 1]


def _range(estimates: Sequence[Estimate], ceiling: float) -> tuple[float, float]:
    """All limits and a little air, but not far past `ceiling` unless the numbers are."""
    low, high = min(ends := _ends(estimates)), max(ends)
    air = 0.05 * (high - low) or 0.05
    return low - air, min(high + air, ceiling + air / 2) if high <= ceiling else high + air


def _add_grid(state: AxesState) -> None:
    state.ax.set_axisbelow(True)
    state.ax.xaxis.grid(True, color=state.style.blend(0.12), linewidth=0.5, linestyle="-")
