"""Ratios as a forest plot."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from evalplots._canvas.artists import ArtistProps, add_guide, set_axis
from evalplots._canvas.elements.direction_labels import DirectionLabels
from evalplots._canvas.elements.footnote import Footnote
from evalplots._canvas.elements.legend import Entry
from evalplots._canvas.spec import AxesSpec
from evalplots._canvas.state import AxesState
from evalplots._canvas.text import escape_mathtext
from evalplots._number_format import NumberFormat
from evalplots._plots._shared import numbers
from evalplots._plots._shared.curves import add_entries
from evalplots._plots._shared.rows import Row, draw_rows, rows_spec
from evalplots._plots._shared.translations import Translator, translator
from evalplots.metrics import Effect, Effects, Estimate

_SCALER_UNITS = ("SD", "IQR", "scaled unit", "transformed unit")
_REACH = 30  # a limit this many times past every estimate is cut off


def forest_spec(result: Effects) -> AxesSpec:
    return rows_spec("forest", len(forest_rows(Translator(NumberFormat(), "en"), result, {})[1]))


def forest_rows(
    tr: Translator, result: Effects, columns: Mapping[str, Sequence[Any]]
) -> tuple[list[str], list[Row]]:
    """The headers of the ratio and, if there is any, of P; and the rows."""
    level = next((row.ratio.level for row in result.rows if row.ratio.level), None)
    headers = [tr.header(tr.measure(result.measure, short=True), level)]
    if any(_p(tr, row) != numbers.DASH for row in (*result.rows, *result.headings)):
        headers.append(tr("P"))
    texts = {header: [_cell(tr, cell) for cell in column] for header, column in columns.items()}
    return headers, list(_rows(tr, result, headers, texts))


def _cell(tr: Translator, cell: Any) -> str:
    is_number = isinstance(cell, Real) and not isinstance(cell, bool)
    return tr.plain(f"{cell:,.10g}") if is_number else escape_mathtext(cell)


def draw_forest(
    state: AxesState,
    result: Effects,
    series_props: Sequence[ArtistProps],
    columns: Mapping[str, Sequence[Any]],
    shade: bool,
    favours: Sequence[str] | None,
) -> None:
    """`columns` holds the user's own, with an entry for each row that was given."""
    tr, ratios = translator(state), [row.ratio for row in result.rows]
    headers, rows = forest_rows(tr, result, columns)
    state.terms["columns"] = columns
    state.estimates += [(result.measure, ratio) for ratio in ratios]
    label = tr.measure(result.measure)
    if result.event is not None:
        label = tr("{} (outcome: {})", label, escape_mathtext(result.event))
    set_axis(state, "x", label, _range(ratios), log=True)
    drawn = draw_rows(state, rows, headers, series_props, left=list(columns), shade=shade)
    add_guide(state, [1, 1], [-0.6, len(rows) - 0.4])
    if favours is not None:
        state.add(DirectionLabels(1, escape_mathtext(favours[0]), escape_mathtext(favours[1])))
    if len(result.models) > 1:
        names = zip(drawn, map(escape_mathtext, map(str, result.models)), strict=True)
        add_entries(state, [Entry(error_bars.dots, name) for error_bars, name in names], None)
    if notes := list(_notes(tr, result)):
        state.element(Footnote).add(*notes)


def _rows(
    tr: Translator, result: Effects, headers: list[str], columns: Mapping[str, Sequence[str]]
) -> Iterator[Row]:
    models, previous = result.models, None
    for row in result.rows:
        depth = int(row.section is not None)
        if depth and (previous is None or previous.section != row.section):
            heading = escape_mathtext(row.section)
            if result.baseline is not None:
                heading = tr("{} vs {}", heading, escape_mathtext(result.baseline))
            yield Row(heading, heading=True)
        same_block = previous is not None and _block(previous) == _block(row)
        if row.group is not None and not same_block:
            texts = {}
            for own in (h for h in result.headings if _block(h) == _block(row)):
                texts = dict(zip(headers[1:], [_p(tr, own).strip(numbers.DASH)], strict=False))
                texts |= {header: column[own.position] for header, column in columns.items()}
            yield Row(escape_mathtext(row.group), None, texts, heading=not depth, indent=depth)
        depth += row.group is not None
        if row.reference is not None and not same_block:
            texts = {headers[0]: tr("Reference")}
            yield Row(escape_mathtext(row.reference), None, texts, indent=depth, quiet=True)

        texts = dict(zip(headers, _numbers(tr, row), strict=False))
        texts |= {header: column[row.position] for header, column in columns.items()}
        series = models.index(row.model)
        continues = (
            previous is not None
            and same_block
            and (previous.parts, previous.per) == (row.parts, row.per)
            and models.index(previous.model) < series
        )
        name, ratio = "" if continues else _name(tr, row), None if row.is_baseline else row.ratio
        yield Row(
            name,
            ratio,
            texts,
            series,
            indent=depth,
            continues=continues,
            quiet=row.is_baseline,
            sample=row.sample,
        )
        previous = row


def _block(row: Effect) -> tuple[str | None, ...]:
    return row.section, row.group, row.reference


def _name(tr: Translator, row: Effect) -> str:
    name = escape_mathtext(row.name) if row.name else tr("All cases")
    if row.per is None:
        return name
    return tr(
        "{}, per {}", name, tr(row.per) if row.per in _SCALER_UNITS else escape_mathtext(row.per)
    )


def _numbers(tr: Translator, row: Effect) -> tuple[str, str]:
    if row.is_baseline:
        return tr("Reference"), ""
    if row.nonlinear:
        return tr("nonlinear"), _p(tr, row)
    if math.isnan(row.ratio.value):
        return tr("not estimable"), _p(tr, row)
    mark = "*" * row.corrected + "†" * row.penalized
    # A variable in small units would read 1.00 (1.00–1.00).
    low, high, decimals = row.ratio.low, row.ratio.high, 2
    if round(low, 2) == round(high, 2):
        apart = (
            d for d in range(3, 8) if round(low, d) < round(row.ratio.value, d) < round(high, d)
        )
        decimals = next(apart, 2)
    if (
        any(limit != 1 and round(limit, decimals) == 1 for limit in (low, high))
        and not low <= 1 <= high
    ):
        decimals = min(
            numbers.decimals_apart(1, low, high), decimals + 2
        )  # it must show that it misses 1
    form = partial(tr.ratio, decimals=decimals)
    return tr.estimate(row.ratio, form) + mark, _p(tr, row)


def _p(tr: Translator, row: Effect) -> str:
    return tr.p_text(row.p_bound) if row.p_bound else tr.p_value(row.p_value)


def _notes(tr: Translator, result: Effects) -> Iterator[str]:
    if any(row.corrected for row in result.rows):
        yield "* " + tr("{} added to each cell", tr.plain(0.5))
    if any(row.penalized and not row.nonlinear for row in result.rows):
        yield "† " + tr("Penalised estimate, no interval")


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
