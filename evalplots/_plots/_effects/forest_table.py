"""The rows and columns of a forest plot."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple

from evalplots._canvas.text import escape_mathtext
from evalplots._inputs.classes import check_distinct
from evalplots._plots._shared.names import split_unit
from evalplots._plots._shared.numbers import DASH, decimals_apart
from evalplots._plots._shared.rows import Row
from evalplots._plots._shared.translations import Translator
from evalplots._validation import listing
from evalplots.metrics import Effect, Effects, Estimate
from evalplots.metrics._effects.rows import confidence_level_of

_SCALER_UNITS = ("SD", "IQR", "scaled unit", "transformed unit")
_MOST_SIDE_BY_SIDE = 3
_UNEXPOSED, _EXPOSED = 0, 1  # the arms' numbers, as in `Effects._arms`
_USUAL_DECIMALS, _MOST_DECIMALS = 2, 7  # of a ratio
_COEFFICIENT_DECIMALS = 3
_LARGE_TOTAL = 100  # from here on, a sum of weights is printed without a decimal

# The user's columns, with a text for each row that was given.
UsersCells = Mapping[str, Sequence[str]]


class ColumnId(NamedTuple):
    """What identifies a column of a forest, whatever its header."""

    key: str  # as `show=` names it, such as "ratio" or "p_overall"; or the user's header
    part: str | int | None = None  # a model's name, or an arm's number
    is_users: bool = False

    def is_built_in(self, key: str) -> bool:
        """Tell whether this is the library's column of this key, for any model or arm."""
        return self.key == key and not self.is_users


class _Line(NamedTuple):
    """A row of a forest, with its text in every column that could be shown."""

    row: Row
    cells: dict[ColumnId, str]


class ForestTable(NamedTuple):
    """The rows and headers of a forest, ready to be drawn or written as a table."""

    rows: list[Row]
    left: list[str]  # the headers on each side of the plot
    right: list[str]
    is_side_by_side: bool  # whether each model has columns of its own, and the models share a line
    is_counted: bool  # whether it has events or cases
    column_keys: dict[str, str]  # by header
    column_models: dict[str, str]  # by header, for the columns of one model


def forest_table(
    tr: Translator,
    result: Effects,
    columns: UsersCells,
    show: Any = None,
    also: Collection[str] = (),
    is_stacked: bool = False,
) -> ForestTable:
    """Lay out a result as text, in the columns that `show` names or else the usual ones.

    The columns whose keys are in `also` are added, as far as the result has them. If
    `is_stacked`, each model will have a line of its own, so their estimates share their headers.
    """
    is_side_by_side = 1 < len(result.models) <= _MOST_SIDE_BY_SIDE
    lines = list(_LineWriter(tr, result, columns, is_side_by_side).lines())
    if is_side_by_side:
        lines = _merge_shared_columns(lines)

    available = _available_columns(lines, columns)
    if show is None:
        shown = dict.fromkeys(_usual_columns(result, available), "")
    else:
        shown = _chosen_columns(show, available, result, is_stacked)
    for column in available:
        if column.key in also:
            shown.setdefault(column, "")
    headers = {}
    distinct = {}  # each header, by the column that it stands for
    for column, header in shown.items():
        shared = _stacked(column) if is_stacked else column
        headers[column] = header or _header(tr, result, shared)
        distinct[shared, headers[column]] = headers[column]
    header_texts = list(distinct.values())
    check_distinct(header_texts, "The forest's header")

    rows = []
    for row, cells in lines:
        texts = {
            headers[column]: text for column, text in cells.items() if column in headers and text
        }
        rows.append(replace(row, texts=texts))
    first_ratio = next(
        (i for i, (column, _) in enumerate(distinct) if column.is_built_in("ratio")), 0
    )
    return ForestTable(
        rows,
        left=header_texts[:first_ratio],
        right=header_texts[first_ratio:],
        is_side_by_side=is_side_by_side and not is_stacked,
        is_counted=any(column.is_built_in("events") for column in headers),
        column_keys={header: column.key for column, header in headers.items()},
        column_models={
            header: column.part
            for column, header in headers.items()
            if isinstance(column.part, str)
        },
    )


def _stacked(column: ColumnId) -> ColumnId:
    """Return the column that a model's estimates go into, where each model has its own line."""
    is_of_estimates = not column.is_users and column.key in ("ratio", "p", "beta", "se", "wald")
    return column._replace(part=None) if is_of_estimates else column


def _available_columns(lines: list[_Line], users_columns: UsersCells) -> list[ColumnId]:
    """List the columns that have any text, and then those of the user's that have none."""
    filled = dict.fromkeys(column for line in lines for column, text in line.cells.items() if text)
    filled_headers = {column.key for column in filled if column.is_users}
    blank_headers = [header for header in users_columns if header not in filled_headers]
    return [*filled, *(ColumnId(header, is_users=True) for header in blank_headers)]


def _merge_shared_columns(lines: list[_Line]) -> list[_Line]:
    """Give models side by side one column of counts, or of the user's, if they all agree on it."""
    texts: dict[tuple[int, ColumnId], set[str]] = {}
    line_number = 0
    for row, cells in lines:
        if not row.continues:
            line_number += 1
        for column, text in cells.items():
            if text:
                texts.setdefault((line_number, column._replace(part=None)), set()).add(text)
    differing = {column for (_, column), distinct in texts.items() if len(distinct) > 1}

    def merged(column: ColumnId) -> ColumnId:
        shared = column._replace(part=None)
        may_be_shared = column.is_users or column.key == "events"
        return shared if may_be_shared and shared not in differing else column

    return [
        _Line(row, {merged(column): text for column, text in cells.items() if text})
        for row, cells in lines
    ]


def usual_last_column(result: Effects) -> str:
    """Return the key of the column that follows the ratios when the user has no `show`."""
    if result._pooling:
        return "weight"
    if result.interactions:
        return "p_interaction"
    return "p"


def _usual_columns(result: Effects, available: list[ColumnId]) -> list[ColumnId]:
    """Choose the default columns: counts, the user's, then each model's ratio and P or weight."""
    are_levels_counted = all(row.n is not None for row in result.rows if row.reference is not None)
    # Bare tables with no other sign of being a trial's may be a classifier's, which has no arms.
    is_bare = result._arms == ("", "") and not (result._pooling or result.interactions)
    counts = []
    if are_levels_counted and not is_bare:
        counts = [column for column in available if column.is_built_in("events")]
    users = [column for column in available if column.is_users]

    keys = ["ratio", usual_last_column(result)]
    models = result.models

    def by_model_and_key(column: ColumnId) -> tuple[int, int]:
        model_number = models.index(column.part) if column.part in models else 0
        return model_number, keys.index(column.key)

    estimates = [column for column in available if column.key in keys and not column.is_users]
    return [*counts, *users, *sorted(estimates, key=by_model_and_key)]


def _chosen_columns(
    show: Any, available: list[ColumnId], result: Effects, is_stacked: bool
) -> dict[ColumnId, str]:
    """Map each column that `show` names to the user's header for it, or else to ""."""
    if isinstance(show, str):
        show = [show]
    headers = show if isinstance(show, Mapping) else dict.fromkeys(show)
    chosen = {}
    for entry, header in headers.items():
        columns = _columns_named(entry, available)
        for column in columns:
            if header is None:
                words = []
            elif len(columns) > 1 and not (is_stacked and _stacked(column).part is None):
                words = [_part_name(result, column), header]
            else:
                words = [header]
            chosen[column] = escape_mathtext(" ".join(str(word) for word in words if word))
    if not chosen:
        raise ValueError("show is empty.")
    return chosen


def _columns_named(entry: Any, available: list[ColumnId]) -> list[ColumnId]:
    """Find the columns that an entry of `show` means: a key, or a pair of a model and a key.

    A column of the user's takes precedence over the library's of the same name.
    """
    *model, key = map(str, entry if isinstance(entry, tuple) else [entry])
    header = escape_mathtext(key)
    columns = [column for column in available if column.is_users and column.key == header]
    if not columns:
        columns = [column for column in available if column.is_built_in(key)]
    if model:
        columns = [column for column in columns if model == [column.part]]
    if not columns:
        keys = listing(dict.fromkeys(column.key for column in available), 12)
        hint = " A lifelines model needs data= for it." if key == "events" else ""
        raise ValueError(f"show has {entry!r}, but this forest's columns are {keys}.{hint}")
    return columns


def _part_name(result: Effects, column: ColumnId) -> str | int | None:
    """Return the name of the arm or the model that a column belongs to."""
    if isinstance(column.part, int) and result._arms:
        return result._arms[column.part]
    return column.part


def _header(tr: Translator, result: Effects, column: ColumnId) -> str:
    """Write a column's default header, with the name of its arm or model if it has one."""
    name = column.key if column.is_users else _built_in_header(tr, result, column.key)
    if column.part is None:
        return name
    if isinstance(column.part, int) and result._arms:
        arm = escape_mathtext(result._arms[column.part])
        if not arm:
            arm = tr("Exposed") if column.part == _EXPOSED else tr("Unexposed")
        return tr("{} ({})", arm, name)
    return f"{escape_mathtext(column.part)} {name}"


def _built_in_header(tr: Translator, result: Effects, key: str) -> str:
    """Write the header of the library's column of this key."""
    if key == "events":
        return _counts_header(tr, result)
    if key == "ratio":
        return tr.header(tr.measure(result.measure, short=True), confidence_level_of(result.rows))
    headers = {
        "p": tr("P"),
        "p_overall": tr("Overall P"),
        "p_interaction": tr("P for interaction"),
        "weight": tr("Weight"),
        "beta": "β",
        "se": tr("SE"),
        "wald": "Wald χ²",
    }
    return headers[key]


def _counts_header(tr: Translator, result: Effects) -> str:
    """Write the header of the counts, which may be of events, of cases or of both."""
    if _is_rate(result):
        header = tr("Events")
    elif any(row.events is not None for row in result.rows):
        header = tr("Events/N")
    else:
        header = "n"
    return tr("{}, weighted", header) if result._weighted else header


def _is_rate(result: Effects) -> bool:
    """Whether events are counted over time, and so are no part of N."""
    return result.measure == "rate ratio" and result._arms is None


class _LineWriter:
    """Writes a result's headings, reference levels, estimates and pooled ratio as lines.

    With `is_side_by_side`, each model has columns of its own; otherwise the models share them.
    """

    def __init__(
        self, tr: Translator, result: Effects, users_columns: UsersCells, is_side_by_side: bool
    ) -> None:
        self.tr = tr
        self.result = result
        self.users_columns = users_columns
        self.is_side_by_side = is_side_by_side
        self.models = result.models
        ratios = [row.ratio for row in result.rows if not math.isnan(row.ratio.value)]
        self.decimals = column_decimals([*ratios, *filter(None, [result.pooled])])

    def lines(self) -> Iterator[_Line]:
        """Yield all lines of the forest, from top to bottom."""
        current_section = None
        for block, members in groupby(self.result.rows, _block_of):
            rows = list(members)
            one_per_model = list({row.model: row for row in rows}.values())
            indent = 0
            if block.section is not None:
                if block.section != current_section:
                    current_section = block.section
                    yield self._section_line(block.section)
                indent += 1
            if block.group is not None:
                yield self._group_line(block.group, one_per_model, indent)
                indent += 1
            if block.reference is not None:
                yield self._reference_line(block.reference, one_per_model, indent)
            for previous, row in zip([None, *rows], rows, strict=False):
                yield self._estimate_line(row, indent, self._continues(previous, row))
        if self.result._pooling is not None:
            yield self._pooled_line()

    def _section_line(self, section: str) -> _Line:
        """Write a section's heading, which in a multinomial model also names the baseline."""
        heading = escape_mathtext(section)
        if self.result.baseline is not None:
            heading = self.tr("{} vs {}", heading, escape_mathtext(self.result.baseline))
        return _Line(Row(heading, heading=True), {})

    def _group_line(self, group: str, one_per_model: list[Effect], indent: int) -> _Line:
        """Write the line above a variable's levels or subgroups, with the tests of them all."""
        tr = self.tr
        cells = {}
        if self.is_side_by_side or len(one_per_model) == 1:
            for row in one_per_model:
                cells[self._column("p_overall", row)] = _p_or_nothing(tr, row.p_overall)
        cells[ColumnId("p_interaction")] = _p_or_nothing(tr, self.result.interactions.get(group))
        block = _block_of(one_per_model[0])
        for heading in self.result._headings:
            if _block_of(heading) == block:
                cells[self._column("p", heading)] = _p(tr, heading).strip(DASH)
                cells.update(self._users_cells(heading))
        return _Line(Row(escape_mathtext(group), heading=indent == 0, indent=indent), cells)

    def _reference_line(self, reference: str, one_per_model: list[Effect], indent: int) -> _Line:
        """Write a reference level, with its counts unless models that share a column differ."""
        cells = {self._column("ratio", row): self.tr("Reference") for row in one_per_model}
        distinct_counts = {(row.reference_events, row.reference_n) for row in one_per_model}
        if self.is_side_by_side or len(distinct_counts) == 1:
            for row in one_per_model:
                counts = self._counts_text(row.reference_events, row.reference_n)
                cells[self._column("events", row)] = counts
        return _Line(Row(escape_mathtext(reference), indent=indent, quiet=True), cells)

    def _continues(self, previous: Effect | None, row: Effect) -> bool:
        """Tell whether `row` is a later model's estimate of the same term as `previous`."""
        if previous is None:
            return False
        is_same_term = previous._parts == row._parts and previous.per == row.per
        return is_same_term and self.models.index(previous.model) < self.models.index(row.model)

    def _estimate_line(self, effect: Effect, indent: int, continues: bool) -> _Line:
        """Write the line of one ratio. It has no name if it `continues` the line above."""
        tr = self.tr
        if self.result._arms:
            cells = _arm_cells(tr, [effect])
        else:
            cells = {self._column("events", effect): self._counts_text(effect.events, effect.n)}
        cells[self._column("ratio", effect)] = _ratio(tr, effect, self.decimals)
        cells[self._column("p", effect)] = _p(tr, effect) if _shows_p(self.result, effect) else ""
        cells[ColumnId("weight")] = _weight(tr, effect.weight)
        for key, number in {"beta": effect.coefficient, "se": effect.standard_error}.items():
            is_estimated = math.isfinite(number) and not effect._is_baseline
            cells[self._column(key, effect)] = _coefficient(tr, number) if is_estimated else ""
        cells[self._column("wald", effect)] = _wald_statistic(tr, effect)
        cells.update(self._users_cells(effect))
        row = Row(
            name="" if continues else _name(tr, effect),
            estimate=None if effect._is_baseline else effect.ratio,
            series=self.models.index(effect.model),
            indent=indent,
            continues=continues,
            sample=effect._sample,
            quiet=effect._is_baseline,
            weight=effect.weight,
        )
        return _Line(row, cells)

    def _pooled_line(self) -> _Line:
        """Write the last line of a meta-analysis, with the totals of the studies that count."""
        tr = self.tr
        pooling = self.result._pooling
        assert pooling is not None
        cells = _arm_cells(tr, self.result._pooled_rows) if self.result._arms else {}
        cells[ColumnId("ratio")] = ratio_text(tr, pooling.ratio, self.decimals)
        cells[ColumnId("weight")] = _weight(tr, 1)
        cells[ColumnId("p")] = tr.p_value(pooling.p_value)
        name = tr("Common effect") if pooling.model == "common" else tr("Random effects")
        return _Line(Row(name, is_total=True), cells)

    def _column(self, key: str, row: Effect, is_users: bool = False) -> ColumnId:
        """Return the column of this key that holds the row's text."""
        return ColumnId(key, row.model if self.is_side_by_side else None, is_users)

    def _users_cells(self, row: Effect) -> dict[ColumnId, str]:
        """Return the row's text in each of the user's columns."""
        return {
            self._column(header, row, is_users=True): texts[row._position]
            for header, texts in self.users_columns.items()
        }

    def _counts_text(self, events: float | None, n: float | None) -> str:
        """Write "events/n", or for a rate the events alone."""
        if _is_rate(self.result):
            return _counts(self.tr, None, events)
        return _counts(self.tr, events, n)


def _coefficient(tr: Translator, number: float) -> str:
    """Write a log ratio or its standard error to three decimals, or to two digits if it is tiny."""
    leading_zeros = -math.floor(math.log10(abs(number))) - 1 if number else 0
    return tr.fixed(number, min(max(_COEFFICIENT_DECIMALS, leading_zeros + 2), _MOST_DECIMALS))


def _wald_statistic(tr: Translator, effect: Effect) -> str:
    """Write (β / SE)², if the row's interval is Wald's and so belongs with it; otherwise ""."""
    is_walds = str(effect.ratio.method).startswith(("Wald", "Woolf", "Katz"))
    if effect._is_baseline or not (is_walds and 0 < effect.standard_error < math.inf):
        return ""
    return tr.fixed((effect.coefficient / effect.standard_error) ** 2, _COEFFICIENT_DECIMALS)


def _shows_p(result: Effects, row: Effect) -> bool:
    """Tell whether a row's P cell is filled, be it only with a dash.

    A row with no P has a dash if others of its model have one, unless it is a reference level.
    """
    if row._is_baseline:
        return _has_p(row)
    return any(
        _has_p(other) for other in (*result.rows, *result._headings) if other.model == row.model
    )


def _has_p(row: Effect) -> bool:
    """Tell whether a row has a P value, or a bound on it."""
    return bool(row.p_bound) or not math.isnan(row.p_value)


def _counts(tr: Translator, events: float | None, n: float | None) -> str:
    """Write "events/n", or `n` alone. A small sum of weights that is not whole has a decimal."""
    if n is None:
        return ""
    decimals = 1 if n % 1 and n < _LARGE_TOTAL else 0
    if events is None:
        return tr.count(n, decimals)
    return f"{tr.count(events, decimals)}/{tr.count(n, decimals)}"


def _arm_cells(tr: Translator, rows: Sequence[Effect]) -> dict[ColumnId, str]:
    """Write the rows' total "events/n" in each arm; nothing if any count is unknown."""
    counts: Any = [(row.events, row.n, row.reference_events, row.reference_n) for row in rows]
    if any(None in row_counts for row_counts in counts):
        return {}
    events, n, unexposed_events, unexposed = map(sum, zip(*counts, strict=True))
    return {
        ColumnId("events", _EXPOSED): _counts(tr, events - unexposed_events, n - unexposed),
        ColumnId("events", _UNEXPOSED): _counts(tr, unexposed_events, unexposed),
    }


def _weight(tr: Translator, weight: float | None) -> str:
    """Write a study's weight as a percentage, or nothing if it has none."""
    return "" if weight is None else tr.count(100 * weight, 1) + "%"


def _p_or_nothing(tr: Translator, p_value: float | None) -> str:
    """Write a P value, or nothing if there was no test."""
    return "" if p_value is None else tr.p_value(p_value)


class _Block(NamedTuple):
    """The headings and the reference level that a run of rows shares."""

    section: str | None
    group: str | None
    reference: str | None


def _block_of(row: Effect) -> _Block:
    """Return the block that a row belongs to."""
    return _Block(row.section, row.group, row.reference)


def _name(tr: Translator, row: Effect) -> str:
    """Write a row's name, with the step that its ratio is for, as in "age, per 10 years"."""
    name = escape_mathtext(row.name) if row.name else tr("Overall")
    if row.per is None:
        return name
    step = tr(row.per) if row.per in _SCALER_UNITS else escape_mathtext(row.per)
    bare_name, unit = split_unit(name)
    if unit and tr.lang != "en" and step.replace(".", "").isdecimal():  # lest two brackets meet
        return tr("{}, per {}", bare_name, f"{step} {unit}")
    return tr("{}, per {}", name, step)


def _ratio(tr: Translator, row: Effect, decimals: int) -> str:
    """Write a row's ratio with the marks of its footnotes, or the reason that it has none."""
    if row._is_baseline:
        return tr("Reference")
    if row.nonlinear:
        return tr("nonlinear")
    if math.isnan(row.ratio.value):
        return tr("not estimable")
    text = ratio_text(tr, row.ratio, decimals)
    if row.corrected:
        text += "*"
    if row.penalized:
        text += "†"
    return text


def ratio_text(tr: Translator, ratio: Estimate, decimals: int) -> str:
    """Write a ratio and its interval, with the column's `decimals` or as many as it needs."""
    decimals = max(decimals, _decimals_needed(ratio))
    return tr.estimate(ratio, partial(tr.ratio, decimals=decimals))


def column_decimals(ratios: Iterable[Estimate]) -> int:
    """Return the decimals of a column of ratios: two, or three if two would mislead in any row.

    A row that needs still more keeps them to itself, as they would be false precision in the rest.
    """
    one_more = _USUAL_DECIMALS + 1
    return one_more if one_more in map(_decimals_needed, ratios) else _USUAL_DECIMALS


def _decimals_needed(ratio: Estimate) -> int:
    """Return the decimals that tell a ratio from its limits, and a limit near 1 from 1."""
    low, high = ratio.low, ratio.high
    decimals = _decimals_to_separate(ratio)
    excludes_one = not low <= 1 <= high
    seems_to_touch_one = any(end != 1 and round(end, decimals) == 1 for end in (low, high))
    if excludes_one and seems_to_touch_one:
        return min(decimals_apart(1, low, high), decimals + 2)
    return decimals


def _decimals_to_separate(ratio: Estimate) -> int:
    """Return the decimals that keep a variable in small units from reading 1.00 (1.00–1.00)."""
    if round(ratio.low, _USUAL_DECIMALS) != round(ratio.high, _USUAL_DECIMALS):
        return _USUAL_DECIMALS
    for decimals in range(_USUAL_DECIMALS + 1, _MOST_DECIMALS + 1):
        if round(ratio.low, decimals) < round(ratio.value, decimals) < round(ratio.high, decimals):
            return decimals
    return _USUAL_DECIMALS


def _p(tr: Translator, row: Effect) -> str:
    """Write a row's P value, or the bound that a frame gave in its place."""
    return tr.p_text(row.p_bound) if row.p_bound else tr.p_value(row.p_value)
