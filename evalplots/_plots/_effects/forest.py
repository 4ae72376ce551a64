"""Ratios as a forest plot."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import numpy as np

from evalplots._canvas.artists import Look, add_guide, set_axis
from evalplots._canvas.axes import Content
from evalplots._canvas.elements.direction_labels import Sides
from evalplots._canvas.elements.error_bars import Whiskers
from evalplots._canvas.elements.footnote import Caption
from evalplots._canvas.elements.legend import Key
from evalplots._canvas.elements.legend_shape import Entry
from evalplots._canvas.state import Stage
from evalplots._canvas.text import plain
from evalplots._plots._shared import numbers
from evalplots._plots._shared.rows import Row, draw_rows, rows_content
from evalplots._plots._shared.translations import Words
from evalplots.metrics import Effect, Effects, Estimate

_SCALER_UNITS = ("SD", "IQR", "scaled unit", "transformed unit")
_REACH = 30  # a limit this many times past every estimate is cut off


def forest_content(result: Effects, has_sides: bool) -> Content:
    say = Words("en")
    below = has_sides + (len(result.models) > 1) + len(list(_notes(say, result))) / 2
    return rows_content("forest", len(list(_rows(say, result, [""], {}))), below + 0.5)


def draw_forest(
    stage: Stage,
    result: Effects,
    looks: Sequence[Look],
    columns: Mapping[str, Sequence[str]],
    shade: bool,
    favours: Sequence[str] | None,
) -> None:
    """`columns` holds the user's own, with an entry for each row that was given."""
    say, ratios = Words(stage.lang), [row.ratio for row in result.rows]
    level = next((ratio.level for ratio in ratios if ratio.level), None)
    headers = [say.header(say.measure(result.measure, short=True), level)]
    if any(_p(row) != numbers.DASH for row in (*result.rows, *result._headings)):
        headers.append(say("P"))
    rows = list(_rows(say, result, headers, columns))
    label = say.measure(result.measure)
    set_axis(stage, "x", label, _range(ratios), log=True)
    drawn = draw_rows(stage, rows, headers, looks, left=list(columns), shade=shade)
    add_guide(stage, [1, 1], [-0.6, len(rows) - 0.4])
    baselines = [
        y for y, row in enumerate(rows) if row.estimate is None and headers[0] in row.texts
    ]
    ring = {"markerfacecolor": stage.style.paper, "markeredgecolor": stage.style.blend(0.6)}
    stage.add(Whiskers(stage, baselines, [(1, 1, 1)] * len(baselines), "none", **ring))
    if favours is not None:
        stage.add(Sides(1, plain(favours[0]), plain(favours[1])))
    if len(result.models) > 1:
        key = stage.part(Key)
        key.inside = False
        names = zip(drawn, result.models, strict=True)
        key.add(stage.ax, [Entry(whiskers.dots, plain(name)) for whiskers, name in names])
    if notes := list(_notes(say, result)):
        stage.part(Caption).add(*notes)


def _rows(
    say: Words, result: Effects, headers: list[str], columns: Mapping[str, Sequence[str]]
) -> Iterator[Row]:
    models, previous = result.models, None
    for row in result.rows:
        depth = int(row.section is not None)
        if depth and (previous is None or previous.section != row.section):
            heading = plain(row.section)
            if result.baseline is not None:
                heading = say("{} vs {}", heading, plain(result.baseline))
            yield Row(heading, heading=True)
        same_block = previous is not None and _block(previous) == _block(row)
        if row.group is not None and not same_block:
            texts = {}
            for own in (h for h in result._headings if _block(h) == _block(row)):
                texts = dict(zip(headers[1:], [_p(own).strip(numbers.DASH)], strict=False))
                texts |= {header: column[own._position] for header, column in columns.items()}
            yield Row(plain(row.group), None, texts, heading=not depth, indent=depth)
        depth += row.group is not None
        if row.reference is not None and not same_block:
            yield Row(plain(row.reference), None, {headers[0]: say("1 (reference)")}, indent=depth)

        texts = dict(zip(headers, _numbers(say, row), strict=False))
        texts |= {header: column[row._position] for header, column in columns.items()}
        series = models.index(row.model)
        continues = (
            previous is not None
            and same_block
            and (previous._parts, previous.per) == (row._parts, row.per)
            and models.index(previous.model) < series
        )
        name, ratio = "" if continues else _name(say, row), None if row._is_baseline else row.ratio
        yield Row(name, ratio, texts, series, indent=depth, continues=continues)
        previous = row


def _block(row: Effect) -> tuple[str | None, ...]:
    return row.section, row.group, row.reference


def _name(say: Words, row: Effect) -> str:
    name = plain(row.name) if row.name else say("All cases")
    if row.per is None:
        return name
    return say("{} (per {})", name, say(row.per) if row.per in _SCALER_UNITS else plain(row.per))


def _numbers(say: Words, row: Effect) -> tuple[str, str]:
    if row._is_baseline:
        return say("1 (reference)"), ""
    if row.nonlinear:
        return say("nonlinear"), _p(row)
    if math.isnan(row.ratio.value):
        return say("not estimable"), _p(row)
    mark = "*" * row.corrected + "†" * row.penalized
    # A variable in small units would read 1.00 (1.00–1.00).
    low, high, decimals = row.ratio.low, row.ratio.high, 2
    if round(low, 2) == round(high, 2):
        apart = (
            d for d in range(3, 8) if round(low, d) < round(row.ratio.value, d) < round(high, d)
        )
        decimals = next(apart, 2)
    form = partial(numbers.ratio, decimals=decimals)
    return say.estimate(row.ratio, form) + mark, _p(row)


def _p(row: Effect) -> str:
    return row.p_bound or numbers.p_value(row.p_value)


def _notes(say: Words, result: Effects) -> Iterator[str]:
    if result.event is not None:
        yield say("Outcome: {}", plain(result.event))
    methods = {str(row.ratio.method).partition(",")[0] for row in result.rows}
    yield from method_notes(say, methods)
    if any(row.corrected for row in result.rows):
        yield "* " + say("0.5 added to each cell")
    if any(row.penalized and not row.nonlinear for row in result.rows):
        yield "† " + say("Penalised estimate, no interval")


def method_notes(say: Words, methods: set[str]) -> list[str]:
    """A table's interval is named, since there is more than one kind."""
    names = {
        "Woolf": say("{} interval", "Woolf"),
        "Katz": say("{} interval", "Katz"),
        "exact (conditional)": say("Exact (conditional) interval"),
    }
    return [note for method, note in names.items() if method in methods]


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
