"""The rows and columns of a forest plot."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple

from evalplots._canvas.text import escape_mathtext
from evalplots._inputs.classes import check_distinct
from evalplots._plots._shared.numbers import DASH, decimals_apart
from evalplots._plots._shared.rows import Row
from evalplots._plots._shared.translations import Translator
from evalplots._validation import listing
from evalplots.metrics import Effect, Effects, Estimate

_SCALER_UNITS = ("SD", "IQR", "scaled unit", "transformed unit")
_MOST_SIDE_BY_SIDE = 3
_OF_RESULT = ("events", "ratio", "p", "p_overall", "p_interaction", "weight")
UsersCells = Mapping[
    str, Sequence[str]
]  # the user's columns, with a text for each row that was given


class ColumnId(NamedTuple):
    key: str  # one of _OF_RESULT, or the header of a column of the user's
    part: str | int | None = None  # a model's name, or an arm's number
    is_users: bool = False


class ForestTable(NamedTuple):
    rows: list[Row]
    left: list[str]  # the headers on each side of the plot
    right: list[str]
    keys: list[str]  # for models side by side, the header of each one's ratios
    is_counted: bool  # whether it has events or cases


def forest_table(
    tr: Translator, result: Effects, columns: UsersCells, show: Any = None
) -> ForestTable:
    is_beside = 1 < len(result.models) <= _MOST_SIDE_BY_SIDE
    pairs = list(_rows(tr, result, columns, is_beside))
    if is_beside:
        pairs = _shared_once(pairs)
    found = dict.fromkeys(column for _, cells in pairs for column, text in cells.items() if text)
    found |= dict.fromkeys(
        ColumnId(header, None, True)
        for header in columns
        if header not in {c.key for c in found if c.is_users}
    )
    chosen = _usual(result, list(found)) if show is None else _chosen(show, list(found), result)
    headers = {column: name or _header(tr, result, column) for column, name in chosen.items()}
    check_distinct(list(headers.values()), "The forest's header")
    rows = [
        replace(
            row,
            texts={headers[column]: text for column, text in cells.items() if column in headers},
        )
        for row, cells in pairs
    ]
    start = next((i for i, column in enumerate(headers) if column[::2] == ("ratio", False)), 0)
    keys = [headers.get(ColumnId("ratio", model), "") for model in result.models] * is_beside
    is_counted = any(column[::2] == ("events", False) for column in headers)
    return ForestTable(
        rows, [*headers.values()][:start], [*headers.values()][start:], keys, is_counted
    )


def _shared_once(
    pairs: list[tuple[Row, dict[ColumnId, str]]],
) -> list[tuple[Row, dict[ColumnId, str]]]:
    """Counts, and the user's columns, stand once if all models agree on them in every line."""
    texts: dict[tuple[int, ColumnId], set[str]] = {}
    line = 0
    for row, cells in pairs:
        line += not row.continues
        for column, text in cells.items():
            texts.setdefault((line, column._replace(part=None)), set()).update([text] * bool(text))
    differing = {column for (_, column), own in texts.items() if len(own) > 1}

    def merged(column: ColumnId) -> ColumnId:
        one = column._replace(part=None)
        return (
            one if (column.is_users or column.key == "events") and one not in differing else column
        )

    return [(row, {merged(c): text for c, text in cells.items() if text}) for row, cells in pairs]


def _usual(result: Effects, found: list[ColumnId]) -> dict[ColumnId, str]:
    keys = [
        "ratio",
        "weight" if result._pooling else "p_interaction" if result.interactions else "p",
    ]
    has_levels = all(row.n is not None for row in result.rows if row.reference is not None)
    # Bare tables with no other sign of being a trial's may be a classifier's, which has no arms.
    is_bare = result._arms == ("", "") and not (result._pooling or result.interactions)
    counts = [c for c in found if c[::2] == ("events", False) and has_levels and not is_bare]
    right = [c for c in found if c.key in keys and not c.is_users]
    right.sort(
        key=lambda c: (c.part in result.models and result.models.index(c.part), keys.index(c.key))
    )
    return dict.fromkeys([*counts, *(c for c in found if c.is_users), *right], "")


def _chosen(show: Any, found: list[ColumnId], result: Effects) -> dict[ColumnId, str]:
    """Each column that `show` names, with the user's header for it if there is one."""
    named = (
        show
        if isinstance(show, Mapping)
        else dict.fromkeys([show] if isinstance(show, str) else show)
    )
    chosen = {}
    for entry, header in named.items():
        *model, key = map(str, entry if isinstance(entry, tuple) else [entry])
        own = [c for c in found if c.is_users and c.key == escape_mathtext(key)]
        own = own or [c for c in found if c.key == key and not c.is_users]
        own = [c for c in own if model in ([], [c.part])]
        if not own:
            hint = " A lifelines model needs data= for it." * (key == "events")
            raise ValueError(
                f"show has {entry!r}, but this forest's columns are "
                f"{listing(dict.fromkeys(c.key for c in found), 12)}.{hint}"
            )
        for column in own:
            part = (
                result._arms[column.part]
                if isinstance(column.part, int) and result._arms
                else column.part
            )
            words = [part] * (len(own) > 1) + [header] if header is not None else []
            chosen[column] = escape_mathtext(" ".join(map(str, filter(None, words))))
    if not chosen:
        raise ValueError("show is empty.")
    return chosen


def _header(tr: Translator, result: Effects, column: ColumnId) -> str:
    key, part, is_users = column
    has_events = any(row.events is not None for row in result.rows)
    name = (
        key
        if is_users
        else {
            "events": tr("Events") if _is_rate(result) else tr("Events/N") if has_events else "n",
            "ratio": tr.header(tr.measure(result.measure, short=True), _level(result)),
            "p": tr("P"),
            "p_overall": tr("Overall P"),
            "p_interaction": tr("P for interaction"),
            "weight": tr("Weight"),
        }[key]
    )
    if key == "events" and result._weighted and not is_users:
        name = tr("{}, weighted", name)
    if isinstance(part, int) and result._arms:
        return tr(
            "{} ({})",
            escape_mathtext(result._arms[part]) or tr(("Unexposed", "Exposed")[part]),
            name,
        )
    return name if part is None else f"{escape_mathtext(part)} {name}"


def _is_rate(result: Effects) -> bool:
    """Whether events are counted over time, and so are no part of N."""
    return result.measure == "rate ratio" and result._arms is None


def _level(result: Effects) -> float | None:
    return next((row.ratio.level for row in result.rows if row.ratio.level), None)


def _rows(
    tr: Translator, result: Effects, columns: UsersCells, is_beside: bool
) -> Iterator[tuple[Row, dict[ColumnId, str]]]:
    models, section = result.models, None

    def column(key: str, row: Effect, is_users: bool = False) -> ColumnId:
        return ColumnId(key, row.model if is_beside else None, is_users)

    def users(row: Effect) -> dict[ColumnId, str]:
        return {
            column(header, row, True): cells[row._position] for header, cells in columns.items()
        }

    def counted(events: float | None, n: float | None) -> str:
        return _counts(tr, None, events) if _is_rate(result) else _counts(tr, events, n)

    for block, members in groupby(result.rows, _block):
        rows, depth = list(members), int(block[0] is not None)
        first, each = rows[0], list({row.model: row for row in rows}.values())
        if depth and first.section != section:
            heading = escape_mathtext(section := first.section)
            if result.baseline is not None:
                heading = tr("{} vs {}", heading, escape_mathtext(result.baseline))
            yield Row(heading, heading=True), {}
        if first.group is not None:
            cells = {
                column("p_overall", r): _p_or_nothing(tr, r.p_overall)
                for r in each
                if is_beside or len(each) == 1
            }
            cells[ColumnId("p_interaction")] = _p_or_nothing(
                tr, result.interactions.get(first.group)
            )
            for own in (heading for heading in result._headings if _block(heading) == block):
                cells |= {column("p", own): _p(tr, own).strip(DASH)} | users(own)
            yield Row(escape_mathtext(first.group), heading=not depth, indent=depth), cells
            depth += 1
        if first.reference is not None:
            cells = {column("ratio", row): tr("Reference") for row in each}
            counts = {column("events", r): counted(r.reference_events, r.reference_n) for r in each}
            is_told = is_beside or len({(r.reference_events, r.reference_n) for r in each}) == 1
            yield (
                Row(escape_mathtext(first.reference), indent=depth, quiet=True),
                cells | (counts if is_told else {}),
            )
        for previous, row in zip([None, *rows], rows, strict=False):
            series = models.index(row.model)
            continues = (
                previous is not None
                and (previous._parts, previous.per) == (row._parts, row.per)
                and models.index(previous.model) < series
            )
            cells = (
                _arms(tr, [row])
                if result._arms
                else {column("events", row): counted(row.events, row.n)}
            )
            cells[column("ratio", row)] = _ratio(tr, row)
            cells[column("p", row)] = _p(tr, row) if _shows_p(result, row) else ""
            cells[ColumnId("weight")] = _weight(tr, row.weight)
            name, ratio = (
                "" if continues else _name(tr, row),
                None if row._is_baseline else row.ratio,
            )
            look: dict[str, Any] = {
                "indent": depth,
                "continues": continues,
                "quiet": row._is_baseline,
            }
            yield (
                Row(name, ratio, {}, series, sample=row._sample, weight=row.weight, **look),
                cells | users(row),
            )
    if (pooling := result._pooling) is not None:
        cells = _arms(tr, result._pooled_rows) if result._arms else {}
        cells |= {
            ColumnId("ratio"): ratio_text(tr, pooling.ratio),
            ColumnId("weight"): _weight(tr, 1),
        }
        name = tr("Common effect") if pooling.model == "common" else tr("Random effects")
        yield Row(name, is_total=True), cells | {ColumnId("p"): tr.p_value(pooling.p_value)}


def _shows_p(result: Effects, row: Effect) -> bool:
    """A row with no P has a dash if others of its model have one, unless it is a reference."""
    if row._is_baseline:
        return _has_p(row)
    return any(
        _has_p(other) for other in (*result.rows, *result._headings) if other.model == row.model
    )


def _has_p(row: Effect) -> bool:
    return bool(row.p_bound) or not math.isnan(row.p_value)


def _counts(tr: Translator, events: float | None, n: float | None) -> str:
    if n is None:
        return ""
    parts = [n] if events is None else [events, n]
    return "/".join(tr.count(part, int(bool(n % 1) and n < 100)) for part in parts)


def _arms(tr: Translator, rows: Sequence[Effect]) -> dict[ColumnId, str]:
    """The exposed, then the unexposed."""
    counts: Any = [(row.events, row.n, row.reference_events, row.reference_n) for row in rows]
    if any(None in own for own in counts):
        return {}
    events, n, unexposed_events, unexposed = map(sum, zip(*counts, strict=True))
    exposed = _counts(tr, events - unexposed_events, n - unexposed)
    return {
        ColumnId("events", 1): exposed,
        ColumnId("events", 0): _counts(tr, unexposed_events, unexposed),
    }


def _weight(tr: Translator, weight: float | None) -> str:
    return "" if weight is None else tr.count(100 * weight, 1) + "%"


def _p_or_nothing(tr: Translator, p_value: float | None) -> str:
    return "" if p_value is None else tr.p_value(p_value)


def _block(row: Effect) -> tuple[str | None, ...]:
    return row.section, row.group, row.reference


def _name(tr: Translator, row: Effect) -> str:
    name = escape_mathtext(row.name) if row.name else tr("All cases")
    if row.per is None:
        return name
    return tr(
        "{}, per {}", name, tr(row.per) if row.per in _SCALER_UNITS else escape_mathtext(row.per)
    )


def _ratio(tr: Translator, row: Effect) -> str:
    if row._is_baseline:
        return tr("Reference")
    if row.nonlinear:
        return tr("nonlinear")
    if math.isnan(row.ratio.value):
        return tr("not estimable")
    return ratio_text(tr, row.ratio) + "*" * row.corrected + "†" * row.penalized


def ratio_text(tr: Translator, ratio: Estimate) -> str:
    # A variable in small units would read 1.00 (1.00–1.00).
    low, high, decimals = ratio.low, ratio.high, 2
    if round(low, 2) == round(high, 2):
        apart = (d for d in range(3, 8) if round(low, d) < round(ratio.value, d) < round(high, d))
        decimals = next(apart, 2)
    if not low <= 1 <= high and any(end != 1 and round(end, decimals) == 1 for end in (low, high)):
        # It must show that it misses 1.
        decimals = min(decimals_apart(1, low, high), decimals + 2)
    return tr.estimate(ratio, partial(tr.ratio, decimals=decimals))


def _p(tr: Translator, row: Effect) -> str:
    return tr.p_text(row.p_bound) if row.p_bound else tr.p_value(row.p_value)
