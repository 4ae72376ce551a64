"""Ratios as a forest plot."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.collections import PolyCollection

from evalplots._canvas.artists import ArtistProps, add_guide, set_axis
from evalplots._canvas.elements.direction_labels import DirectionLabels
from evalplots._canvas.elements.error_bars import DiamondArrows
from evalplots._canvas.elements.footnote import Footnote
from evalplots._canvas.elements.legend import Entry
from evalplots._canvas.spec import AxesSpec
from evalplots._canvas.state import AxesState
from evalplots._canvas.text import escape_mathtext
from evalplots._number_format import NumberFormat
from evalplots._plots._effects.columns import column_texts
from evalplots._plots._effects.designs import ratio_metric
from evalplots._plots._effects.forest_table import forest_table
from evalplots._plots._shared.curves import add_entries
from evalplots._plots._shared.estimates import record_estimate
from evalplots._plots._shared.rows import draw_rows, rows_spec
from evalplots._plots._shared.translations import Translator, translator
from evalplots.metrics import Effects, Estimate
from evalplots.metrics._comparison.kinds.base import Metric

_POOLED = Metric("pooled", "the pooled ratio")  # as a caption names it
_REACH = 30  # a limit this many times past every estimate is cut off
Columns = Mapping[str, Sequence[Any]]  # the user's, with an entry for each row that was given


def forest_spec(result: Effects, columns: Columns, show: Any) -> AxesSpec:
    """It also refuses a `show` that this result cannot meet."""
    tr = Translator(NumberFormat(), "en")
    rows, left, right, keys, _ = forest_table(tr, result, column_texts(tr, columns), show)
    lines = sum(not (keys and row.continues) for row in rows) * max(0.45 * len(keys), 1)
    ratios = max(len(keys), 1)
    return rows_spec("forest", lines, ratios + (len(left) + len(right) - ratios - 1) // 2)


def draw_forest(
    state: AxesState,
    result: Effects,
    series_props: Sequence[ArtistProps],
    columns: Columns,
    show: Any,
    shade: bool,
    favours: Sequence[str] | None,
) -> None:
    tr = translator(state)
    ratios = [*(row.ratio for row in result.rows), *filter(None, [result.pooled])]
    rows, left, right, keys, _ = forest_table(tr, result, column_texts(tr, columns), show)
    for metric, ratio in estimates_in(result):
        record_estimate(state, metric, ratio)
    set_axis(state, "x", measure_label(tr, result), _range(ratios), log=True)
    drawn = draw_rows(state, rows, right, series_props, left=left, shade=shade, keys=keys)
    last = sum(not (keys and row.continues) for row in rows) - 1
    add_guide(state, [1, 1], [-0.6, last + 0.6])
    if result.pooled is not None:
        _draw_diamond(state, result.pooled, last, series_props[0]["color"])
    if favours is not None:
        state.add(DirectionLabels(1, escape_mathtext(favours[0]), escape_mathtext(favours[1])))
    if len(result.models) > 1 and not (keys and all(keys)):
        names = zip(drawn, map(escape_mathtext, map(str, result.models)), strict=True)
        add_entries(state, [Entry(error_bars.dots, name) for error_bars, name in names], None)
    if notes := list(_notes(tr, result)):
        state.element(Footnote).add(*notes)


def estimates_in(result: Effects) -> list[tuple[Metric, Estimate]]:
    metric = ratio_metric(result.measure)
    estimates = [(metric, row.ratio) for row in result.rows]
    if result.pooled is not None:
        estimates.append((_POOLED, result.pooled))
    return estimates


def measure_label(tr: Translator, result: Any) -> str:
    label = tr.measure(result.measure)
    return (
        label
        if result.event is None
        else tr("{} (outcome: {})", label, escape_mathtext(result.event))
    )


def _draw_diamond(state: AxesState, pooled: Estimate, y: float, color: Any) -> None:
    value = pooled.value
    low, high = (pooled.low, pooled.high) if pooled.has_interval else (value, value)
    corners = [(low, y), (value, y - 0.35), (high, y), (value, y + 0.35)]
    diamond = PolyCollection(
        [corners], color=color, linewidth=0.5, zorder=3, gid="evalplots:diamond"
    )
    state.ax.add_collection(diamond, autolim=False)
    state.add(DiamondArrows(state, y, low, high, color))
    add_guide(state, [value] * 2, [-0.6, y], linestyle=":")


def heterogeneity(tr: Translator, result: Effects) -> str:
    assert result._pooling is not None
    i2, tau2 = tr.count(100 * result._pooling.i2, 1), result._pooling.tau2
    p_value = tr.p_value(result._pooling.p_heterogeneity)
    test = f"P {p_value[0]} {p_value[1:]}" if p_value[0] in "<>" else f"P = {p_value}"
    variance = tr.significant(tau2) if tau2 >= 1e-4 else tr.count(tau2, 4 * bool(tau2))
    return tr("Heterogeneity: {}", f"I² = {i2}%; τ² = {variance}; {test}")


def _notes(tr: Translator, result: Effects) -> Iterator[str]:
    if result._pooling is not None:
        yield heterogeneity(tr, result)
    if any(row.corrected for row in result.rows):
        yield "* " + tr("{} added to each cell", tr.plain(0.5))
    if any(row.penalized and not row.nonlinear for row in result.rows):
        yield "† " + tr("Penalised estimate, no interval")
    if any(row.nonlinear for row in result.rows):
        yield tr("{}: {}", tr("Nonlinear"), tr("no single ratio; see its effect curve"))


def _range(ratios: Sequence[Estimate]) -> tuple[float, float]:
    with np.errstate(divide="ignore"):
        values = np.log([1, *(ratio.value for ratio in ratios)])
        limits = np.log([limit for ratio in ratios for limit in (ratio.low, ratio.high)])
    values = values[np.isfinite(values)]
    reach = values.min() - math.log(_REACH), values.max() + math.log(_REACH)
    shown = [*values, *limits[(limits >= reach[0]) & (limits <= reach[1])]]
    low, high = min(shown), max(shown)
    air = max(0.06 * (high - low), 0.02)
    # A cut interval needs some length before its arrow.
    low -= max(4 * air, 0.4) if (limits < reach[0]).any() else air
    high += max(4 * air, 0.4) if (limits > reach[1]).any() else air
    # A round tick just out of reach is worth a little more range.
    ticks, spare = np.log(np.outer(10.0 ** np.arange(-6, 7), (1, 2, 5))), 0.15 * (high - low)
    near = ticks[(ticks >= low - spare) & (ticks <= high + spare)]
    low, high = min(low, near.min() - air / 3), max(high, near.max() + air / 3)
    return math.exp(max(low, -600)), math.exp(min(high, 600))
