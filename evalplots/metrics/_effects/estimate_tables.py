"""A data frame of ratios and their limits, under any of the usual column names."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple

import numpy as np

from evalplots._inputs.arrays import (
    headers_of,
    is_missing,
    is_pandas,
    parse_number,
    to_array,
    to_numbers,
)
from evalplots._inputs.classes import check_distinct
from evalplots._inputs.headers import bare
from evalplots._inputs.labels import key_of, name_of
from evalplots._inputs.predictions import is_estimator
from evalplots._typing import Array
from evalplots._validation import listing

# Headers are matched in lower case, without spaces or punctuation.
_MEASURES = {
    "odds": "a?or|oddsratio",
    "hazard": "a?hr|hazardratio",
    "risk": "a?rr|riskratio|relativerisk",
    "rate": "irr|rateratio",
    "mean": "meanratio",
}
_LIMIT = r"(or|hr|rr|expcoef|conf|\d*ci\d*)?({})(bound|limit)?\d*(ci|cl)?"
_ROLES = {
    "ratio": "|".join(["ratio|estimate|value|expcoef", *_MEASURES.values()]),
    "low": _LIMIT.format("low|lower|lo") + "|lcl|lci|25|0025",
    "high": _LIMIT.format("high|upper|hi") + "|ucl|uci|975|0975",
    "p_value": "p|pval|pvalues?|pr?[zt]|p值",
    "name": "name|variable|label|covariate|subgroup|study",
    "term": "term",
    "group": "group",
    "level": "level|category",
    "model": "model",
}
_INVERSE = "exp(-coef)"  # which only R's coxph prints beside its ratio
_INTERCEPT = r"(?i)\(?intercept\)?|const(ant)?|_cons|常量|截距"
_REFERENCE = r"(?i)(1(\.0*)?)?\s*\(?(ref\.?|referen(ce|t)|参照|参考)\)?"
_DASHES = ("-", "–", "—")


@dataclass(frozen=True)
class ExportedCells:
    """A row's cells in the columns that `Effects.to_frame` adds, each named as its header.

    They are read only from such a frame. In others, these headers may mean anything.
    """

    # The row's own:
    term: str | None = None
    reference: str | None = None
    section: str | None = None
    per: str | None = None
    ci_method: str | None = None
    corrected: bool = False
    penalized: bool = False
    nonlinear: bool = False
    events: float | None = None
    n: float | None = None
    reference_events: float | None = None
    reference_n: float | None = None
    weight: float | None = None
    p_overall: float | None = None
    p_interaction: float | None = None
    # The whole result's, the same in each row:
    event: str | None = None
    baseline: str | None = None
    arms: str | None = None  # "exposed | unexposed"
    weighted: bool = False
    # Only in the pooled row:
    pool: str | None = None
    i2: float = np.nan
    tau2: float = np.nan
    p_heterogeneity: float = np.nan
    one_stage: bool = False


@dataclass(frozen=True)
class EstimateRow:
    """One row of a frame of estimates. A blank number is NaN."""

    position: int  # in the frame
    name: str
    ratio: float
    low: float
    high: float
    p_value: float
    p_bound: str | None  # such as "<0.001", in place of P
    group: str | None
    section: str | None
    model: str | None
    exported: ExportedCells
    is_heading: bool = False

    @property
    def has_p(self) -> bool:
        """Whether the row gives a P value, or a bound on it."""
        return self.p_bound is not None or not np.isnan(self.p_value)


@dataclass(frozen=True)
class EstimateTable:
    """A frame of estimates as it was read: its rows, and what its headers say of them."""

    rows: list[EstimateRow]
    measure: str
    level: float | None  # if the frame says
    had_intercept: bool


class _Roles(NamedTuple):
    """A frame's headers that fit each of `_ROLES`, in the frame's order."""

    ratio: list[Any]
    low: list[Any]
    high: list[Any]
    p_value: list[Any]
    name: list[Any]
    term: list[Any]
    group: list[Any]
    level: list[Any]
    model: list[Any]


def _roles(frame: Any) -> _Roles:
    """Sort a frame's headers by what their columns seem to hold."""
    headers = [header for header in headers_of(frame) or () if header != _INVERSE]
    matches = {}
    for role, pattern in _ROLES.items():
        matches[role] = [header for header in headers if re.fullmatch(pattern, bare(header))]
    return _Roles(**matches)


def is_fitted_model(value: Any) -> bool:
    """Tell whether this is an estimator, or an object of statsmodels or lifelines."""
    if headers_of(value) is not None or is_pandas(value):
        return False
    return is_estimator(value) or type(value).__module__.startswith(("statsmodels", "lifelines"))


def is_fit_list(value: Any) -> bool:
    """Tell whether this is a list or tuple of one or more fitted models."""
    return isinstance(value, list | tuple) and bool(value) and all(map(is_fitted_model, value))


def is_estimate_table(value: Any) -> bool:
    """Tell a frame of estimates from a table of counts, by its headers or else its fractions."""
    roles = _roles(value)
    if roles.ratio:
        return True
    # Two rows under "low" and "high" alone may well be a table of counts.
    if roles.low and roles.high and len(value) != 2:
        return True
    if len(headers_of(value) or ()) <= 2:
        return False
    return any(map(_has_fraction, to_array(value, "The table").ravel()))


def _has_fraction(cell: Any) -> bool:
    """Tell whether a cell is a finite number that is not whole."""
    return isinstance(cell, float) and bool(np.isfinite(cell)) and cell % 1 != 0


def holds_effects(value: Any) -> bool:
    """Tell whether this is input for `effects`, and not a single 2×2 table."""
    return (
        isinstance(value, Mapping)
        or is_fit_list(value)
        or is_fitted_model(value)
        or is_estimate_table(value)
    )


def read_estimates(frame: Any, measure: str | None) -> EstimateTable:
    """Read a frame's rows, under their headings and without any intercept.

    `measure` is what the user says they are ratios of, such as "odds".
    """
    roles = _roles(frame)
    _check_columns(frame, roles)
    headers = headers_of(frame) or ()
    ratio_header = roles.ratio[0]
    is_exported = {"name", "term"} <= set(headers) and str(ratio_header).endswith(" ratio")

    typed_names = _names(frame, roles)
    all_rows = _read_rows(frame, roles, typed_names, is_exported)
    rows = all_rows if is_exported else _without_intercept(all_rows)
    had_intercept = len(rows) < len(all_rows)

    level = _level_in_headers(roles.low[0], roles.high[0])
    if is_exported and "ci_level" in headers:
        levels = to_numbers(to_array(frame["ci_level"], "ci_level"), "ci_level")
        level = float(np.nanmax(levels))

    is_cox = not had_intercept and not _has_param_labels(frame)
    return EstimateTable(
        rows=_under_headings(rows, typed_names),
        measure=_measure(ratio_header, measure, is_cox),
        level=level,
        had_intercept=had_intercept,
    )


def _without_intercept(rows: list[EstimateRow]) -> list[EstimateRow]:
    """Leave out the rows that are named as an intercept, which is no ratio."""
    return [row for row in rows if not re.fullmatch(_INTERCEPT, row.name)]


def _has_param_labels(frame: Any) -> bool:
    """Tell whether rows are labelled by "param", as lifelines does for every model but Cox's."""
    index = getattr(frame, "index", None)
    index_names = getattr(index, "names", ())
    return "param" in (headers_of(frame) or ()) or "param" in index_names


def _check_columns(frame: Any, roles: _Roles) -> None:
    """Refuse a frame that is empty, or has not exactly one column of ratios and of each limit."""
    headers = headers_of(frame) or ()
    check_distinct(headers, "The frame's header")
    for role, matches in (("ratio", roles.ratio), ("low", roles.low), ("high", roles.high)):
        if len(matches) != 1:
            raise ValueError(
                f"A frame of estimates needs one {role!r} column, but its headers are "
                f"{listing(headers, 12)}. Name its columns "
                '"name", "ratio", "low", "high" and, if you like, "p_value".'
            )
    if not len(frame):
        raise ValueError("The frame of estimates is empty.")


def _read_rows(
    frame: Any, roles: _Roles, typed_names: list[Any], is_exported: bool
) -> list[EstimateRow]:
    """Read and check every row but a sheet's empty lines.

    `typed_names` are the cells of the name column. `is_exported` says that `Effects.to_frame`
    wrote the frame.
    """
    ratios = _numbers(frame, roles.ratio[0], reference=1)
    lows = _numbers(frame, roles.low[0], reference=None)
    highs = _numbers(frame, roles.high[0], reference=None)
    p_values, p_bounds = zip(*map(_read_p, _cells(frame, roles.p_value)), strict=True)
    numbers = np.column_stack([ratios, lows, highs, p_values])
    names = ["" if is_missing(name) else name_of(name) for name in typed_names]
    _check_ratios(numbers, names)

    groups = _texts(frame, roles.group)
    models = _texts(frame, roles.model)
    if groups == names and not is_exported:  # "group" was the name column
        groups = [None] * len(frame)
    if roles.level and (roles.name or roles.term) and not any(groups):
        groups, names = _under_variables(names, _texts(frame, roles.level))
    exported_columns = _exported_columns(frame) if is_exported else {}

    rows = []
    for i, name in enumerate(names):
        is_empty_line = not name and np.isnan(numbers[i]).all()
        if is_empty_line and not is_exported:
            continue
        ratio, low, high, p_value = numbers[i]
        exported = ExportedCells(**{header: cells[i] for header, cells in exported_columns.items()})
        row = EstimateRow(
            position=i,
            name=name,
            ratio=ratio,
            low=low,
            high=high,
            p_value=p_value,
            p_bound=p_bounds[i],
            group=groups[i],
            section=exported.section,
            model=models[i],
            exported=exported,
        )
        rows.append(row)
    return rows


def _under_variables(
    names: list[str], levels: list[str | None]
) -> tuple[list[str | None], list[str]]:
    """Return each row's group and name, from a column of variables and one of levels.

    A variable is typed only beside the first of its levels, and becomes the group of them all.
    """
    groups: list[str | None] = []
    row_names = []
    variable = ""
    for name, level in zip(names, levels, strict=True):
        variable = name or variable
        groups.append(variable if level else None)
        row_names.append(level or name)
    return groups, row_names


def _exported_columns(frame: Any) -> dict[str, list[Any]]:
    """Read the frame's columns that are fields of `ExportedCells`, each as that field's type."""
    types = {field.name: field.type for field in fields(ExportedCells)}
    columns: dict[str, list[Any]] = {}
    for header in map(str, headers_of(frame) or ()):
        if header not in types:
            continue
        if types[header] == str | None:
            columns[header] = _texts(frame, [header])
        elif types[header] is bool:
            columns[header] = [cell == "True" for cell in _texts(frame, [header])]
        else:
            numbers = _numbers(frame, header, reference=None).tolist()
            columns[header] = [None if np.isnan(number) else number for number in numbers]
    return columns


def _cells(frame: Any, headers: list[Any]) -> list[Any]:
    """Return the cells under the first of `headers`, or all None if there is no header."""
    if not headers or headers[0] is None:
        return [None] * len(frame)
    return list(to_array(frame[headers[0]], "A column"))


def _texts(frame: Any, headers: list[Any]) -> list[str | None]:
    """Return the cells under the first of `headers` as text, with None for a blank."""
    return [None if is_missing(cell) else name_of(cell) for cell in _cells(frame, headers)]


def _numbers(frame: Any, header: Any, reference: float | None) -> Array:
    """Read a column as floats, with `reference` in place of a reference level's "Ref."."""
    cells = to_array(frame[header], "A column")
    is_reference = [_says_reference(cell) for cell in cells]
    if any(is_reference):
        # That word has made the whole column text.
        parsed = np.array([_parsed_if_number(cell) for cell in cells], object)
        cells = np.where(is_reference, np.array(reference), parsed)
    return to_numbers(cells, f"The column {header!r}").astype(float)


def _says_reference(cell: Any) -> bool:
    """Tell whether a cell marks a reference level, as "Ref." and "1.00 (reference)" do."""
    return isinstance(cell, str) and bool(re.fullmatch(_REFERENCE, cell.strip()))


def _parsed_if_number(cell: Any) -> Any:
    """Return the number that a cell's text spells, or else the cell as it is."""
    if not isinstance(cell, str):
        return cell
    return next(iter(parse_number(cell)), cell)


def _read_p(cell: Any) -> tuple[float, str | None]:
    """Read a cell as a P value and None, or as NaN and a bound such as "<0.001" or "NS"."""
    if is_missing(cell) or key_of(cell) in _DASHES:
        return np.nan, None
    if not isinstance(cell, str):
        return float(cell), None
    if bare(cell) == "ns":
        return np.nan, name_of(cell)
    match = re.fullmatch(r"([<>≤≥]?)\s*(.+)", key_of(cell))
    if not (match and parse_number(match[2])):
        raise ValueError(f'The P value {cell!r} is neither a number nor a bound like "<0.001".')
    sign, number = match.groups()
    if sign:
        return np.nan, sign + number
    return parse_number(number)[0], None


def _measure(header: Any, stated: str | None, is_cox: bool) -> str:
    """Decide what the ratios are of, from their header and the user's `stated` measure.

    `is_cox` says that the frame could be a Cox model's, whose "exp(coef)" are hazard ratios.
    """
    key = bare(header)
    if key == "expcoef":
        if stated is None and not is_cox:
            raise ValueError(
                f"The column {header!r} stands beside an intercept, so it is no Cox model's. An "
                "accelerated failure time model has time ratios there, which cannot be drawn. For "
                "another model, say what they are with measure=."
            )
        return stated or "hazard"
    named = next((name for name, pattern in _MEASURES.items() if re.fullmatch(pattern, key)), None)
    # "RR" stands for either a risk ratio or a rate ratio.
    if named and stated and named != stated and {named, stated} != {"risk", "rate"}:
        raise ValueError(f"measure={stated!r}, but the column {header!r} holds {named} ratios.")
    if stated:
        return stated
    if named:
        return named
    if key == "ratio":
        return "odds"
    raise ValueError(
        f"The column {header!r} may hold ratios or their logarithms, such as log odds. If these "
        'are ratios, say of what with measure="odds", "risk", "rate" or "hazard". To logarithms '
        "and their limits, apply numpy.exp first."
    )


def _level_in_headers(low_header: object, high_header: object) -> float | None:
    """Return the confidence level that the limits' headers state, if they state one.

    It is 0.9 for "upper 90%"; and 0.95 for "2.5 %" and "97.5 %", which are quantiles.
    """
    low = _proportion_in(low_header)
    high = _proportion_in(high_header)
    if high is None or high <= 0.5:
        return None
    is_quantile = high == 0.975 if low is None else low < 0.5
    if is_quantile:
        return round(2 * high - 1, 6)
    if low is not None and low != high:
        headers = listing([low_header, high_header])
        raise ValueError(f"The limits {headers} are of different levels.")
    return round(high, 6)


def _proportion_in(header: object) -> float | None:
    """Read a header's first number as a proportion: "0.975", "97.5" and "975" all give 0.975."""
    match = re.search(r"\d*\.?\d+", str(header))
    if match is None:
        return None
    number = float(match[0])
    if number < 1:
        return number
    if number < 100:
        return number / 100
    return number / 1000


def _names(frame: Any, roles: _Roles) -> list[Any]:
    """Return the rows' names as typed: from a name column, the index, or a column of text."""
    name_headers = roles.name + roles.term
    if not name_headers and is_pandas(frame) and frame.index.dtype.kind not in "iu":
        return [
            ", ".join(map(str, label)) if isinstance(label, tuple) else label
            for label in frame.index
        ]
    text_headers = []
    for header in headers_of(frame) or ():
        if header in roles.model + roles.p_value:
            continue
        if any(isinstance(cell, str) for cell in _cells(frame, [header])):
            text_headers.append(header)
    text_headers.sort(key=lambda header: header in roles.group)  # "group" is the last resort
    if not name_headers and not text_headers:
        raise ValueError('The frame of estimates has no names for its rows: add a "name" column.')
    return _cells(frame, name_headers + text_headers)


class _Heading(NamedTuple):
    """A row that heads those after it that are indented further."""

    indent: int
    name: str


def _under_headings(rows: list[EstimateRow], typed_names: list[Any]) -> list[EstimateRow]:
    """Give the rows the groups and sections that the indents of their names show.

    A row with no ratio heads the rows after it that are indented further. The nearest heading
    becomes a row's group, and any headings outside that become its section.
    """
    names = [str(typed_names[row.position]) for row in rows]
    indents = [len(name) - len(name.lstrip()) for name in names]
    next_indents = [*indents[1:], 0]
    placed = []
    headings: list[_Heading] = []
    for row, indent, next_indent in zip(rows, indents, next_indents, strict=False):
        headings = [heading for heading in headings if heading.indent < indent]
        is_heading = next_indent > indent and bool(np.isnan(row.ratio))
        if is_heading:
            headings.append(_Heading(indent, row.name))
        if headings:
            path = [row.group, *(heading.name for heading in headings)]
            *outer, group = filter(None, path)
            section = ": ".join(outer) or None
            row = replace(row, group=group, section=section, is_heading=is_heading)
        placed.append(row)
    return placed


def _check_ratios(table: Array, names: list[str]) -> None:
    """Refuse impossible numbers. The columns of `table` are the ratio, its limits and P."""
    ratio, low, high, p_value = table.T
    for wrong, problem in (
        ((table[:, :3] < 0).any(axis=1), "is negative. Are these log ratios? Apply numpy.exp"),
        ((low > ratio) | (high < ratio), "lies outside its own limits"),
        (np.isnan(low) != np.isnan(high), "has only one limit. For an open end, use 0 or inf"),
        (np.isnan(ratio) & ~np.isnan(low), "has limits but a blank ratio. Fill it in"),
        ((p_value < 0) | (p_value > 1), "has a P value outside 0 to 1"),
    ):
        if wrong.any():
            row = int(wrong.argmax())
            raise ValueError(
                f"Row {row} ({names[row]!r}), {ratio[row]:g} ({low[row]:g} to {high[row]:g}), "
                f"{problem}."
            )
