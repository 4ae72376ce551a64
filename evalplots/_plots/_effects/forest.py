"""Ratios as a forest plot."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.collections import PolyCollection

from evalplots._canvas.artists import ArtistProps, add_guide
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
from evalplots._plots._shared.rows import Pane, RowAxis, draw_rows, rows_spec, without_constant
from evalplots._plots._shared.translations import Translator, translator
from evalplots._typing import LegendPlace
from evalplots.metrics import EffectCurve, Effects, Estimate
from evalplots.metrics._comparison.kinds.base import Metric

_POOLED = Metric("pooled", "the pooled ratio")  # as a caption names it
_REACH = 30  # a limit this many times past every estimate is cut off
_OVERHANG = 0.6  # of a guide, in lines beyond the first and the last
_DIAMOND_HALF_HEIGHT = 0.35  # in lines
_LARGEST_LOG = 600  # of an axis limit, so that it stays finite
Columns = Mapping[str, Sequence[Any]]  # the user's, with an entry for each row that was given


def forest_spec(result: Effects, columns: Columns, show: Any) -> AxesSpec:
    """Size the Axes for a forest, and refuse a `show` that this result cannot meet."""
    tr = Translator(NumberFormat(), "en")
    table = forest_table(tr, result, column_texts(tr, columns), show, is_stacked=True)
    other_columns = len(table.left) + len(table.right) - 1  # each under half as wide as the ratios
    return rows_spec("forest", len(table.rows), columns=0.8 + 0.4 * other_columns)


def draw_forest(
    state: AxesState,
    result: Effects,
    series_props: Sequence[ArtistProps],
    columns: Columns,
    show: Any,
    shade: bool,
    favours: Sequence[str] | None,
    legend: LegendPlace,
) -> None:
    """Draw each ratio as a dot with its interval on a log axis, between columns of text.

    `series_props` styles each model's dots. The other options are those of `plot_odds_ratio`.
    """
    tr = translator(state)
    table = forest_table(tr, result, column_texts(tr, columns), show, is_stacked=True)
    ratios = []
    for metric, ratio in estimates_in(result):
        record_estimate(state, metric, ratio)
        ratios.append(ratio)
    names = [escape_mathtext(str(model)) for model in result.models]
    has_key = len(names) > 1 and legend is True
    left = table.left
    if show is None and not columns:  # what the user asks for stays
        left = without_constant(state, table.rows, left)
    axis = RowAxis(measure_label(tr, result), _range(ratios), log=True)
    (pane,) = draw_rows(
        state,
        [Pane(table.rows, table.right, axis)],
        series_props,
        left=left,
        shade=shade,
        key=names if has_key else [],
    )
    add_guide(state, [1, 1], pane.y_span)
    if result.pooled is not None:
        _draw_diamond(state, result.pooled, pane.places[-1], series_props[0]["color"])
    if favours is not None:
        state.add(DirectionLabels(1, escape_mathtext(favours[0]), escape_mathtext(favours[1])))

    if len(names) > 1 and not has_key:
        entries = [Entry(bars.dots, name) for bars, name in zip(pane.bars, names, strict=True)]
        add_entries(state, entries, None)
    notes = list(_notes(tr, result))
    if notes:
        state.element(Footnote).add(*notes)


def estimates_in(result: Effects) -> list[tuple[Metric, Estimate]]:
    """List each row's ratio and any pooled one, with the metric that a caption calls it."""
    metric = ratio_metric(result.measure)
    estimates = [(metric, row.ratio) for row in result.rows]
    if result.pooled is not None:
        estimates.append((_POOLED, result.pooled))
    return estimates


def measure_label(tr: Translator, result: Effects | EffectCurve) -> str:
    """Write the label of an axis of ratios, such as "Odds ratio (outcome: death)"."""
    label = tr.measure(result.measure)
    if result.event is None:
        return label
    return tr("{} (outcome: {})", label, escape_mathtext(result.event))


def _draw_diamond(state: AxesState, pooled: Estimate, y: float, color: Any) -> None:
    """Draw the pooled ratio on line `y` as a diamond as wide as its interval."""
    value = pooled.value
    low, high = (pooled.low, pooled.high) if pooled.has_interval else (value, value)
    corners = [
        (low, y),
        (value, y - _DIAMOND_HALF_HEIGHT),
        (high, y),
        (value, y + _DIAMOND_HALF_HEIGHT),
    ]
    diamond = PolyCollection(
        [corners], color=color, linewidth=0.5, zorder=3, gid="evalplots:diamond"
    )
    state.ax.add_collection(diamond, autolim=False)
    state.add(DiamondArrows(state, y, low, high, color))
    add_guide(state, [value] * 2, [-_OVERHANG, y], linestyle=":")


def heterogeneity(tr: Translator, result: Effects) -> str:
    """Write a pooled result's I², τ² and the P value of Cochran's Q in one line."""
    pooling = result._pooling
    assert pooling is not None
    i2 = tr.count(100 * pooling.i2, 1)
    if pooling.tau2 >= 1e-4:
        tau2 = tr.significant(pooling.tau2)
    else:
        tau2 = tr.count(pooling.tau2, 4 if pooling.tau2 else 0)
    p_value = tr.p_value(pooling.p_heterogeneity)
    is_bound = p_value[0] in "<>"
    test = f"P {p_value[0]} {p_value[1:]}" if is_bound else f"P = {p_value}"
    return tr("Heterogeneity: {}", f"I² = {i2}%; τ² = {tau2}; {test}")


def _notes(tr: Translator, result: Effects) -> Iterator[str]:
    """Yield a forest's footnotes: its heterogeneity, and what its marks mean."""
    if result._pooling is not None:
        yield heterogeneity(tr, result)
    if any(row.corrected for row in result.rows):
        yield "* " + tr("{} added to each cell", tr.plain(0.5))
    if any(row.penalized and not row.nonlinear for row in result.rows):
        yield "† " + tr("Penalised estimate, no interval")
    if any(row.nonlinear for row in result.rows):
        yield tr("{}: {}", tr("Nonlinear"), tr("no single ratio; see its effect curve"))


def _range(ratios: Sequence[Estimate]) -> tuple[float, float]:
    """Choose a log axis' limits, to hold 1, every ratio, and all limits within `_REACH`."""
    with np.errstate(divide="ignore"):
        values = np.log([1, *(ratio.value for ratio in ratios)])
        limits = np.log([limit for ratio in ratios for limit in (ratio.low, ratio.high)])
    values = values[np.isfinite(values)]
    lowest_shown = values.min() - math.log(_REACH)
    highest_shown = values.max() + math.log(_REACH)
    shown = [*values, *limits[(limits >= lowest_shown) & (limits <= highest_shown)]]
    low, high = min(shown), max(shown)

    margin = max(0.06 * (high - low), 0.02)
    arrow_margin = max(4 * margin, 0.4)  # a cut interval needs some length before its arrow
    low -= arrow_margin if (limits < lowest_shown).any() else margin
    high += arrow_margin if (limits > highest_shown).any() else margin

    # A round tick just out of reach is worth a little more range.
    ticks = np.log(np.outer(10.0 ** np.arange(-6, 7), (1, 2, 5)))
    spare = 0.15 * (high - low)
    near = ticks[(ticks >= low - spare) & (ticks <= high + spare)]
    low = min(low, near.min() - margin / 3)
    high = max(high, near.max() + margin / 3)
    return math.exp(max(low, -_LARGEST_LOG)), math.exp(min(high, _LARGEST_LOG))
