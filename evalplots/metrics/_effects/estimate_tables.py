"""A data frame of ratios and their limits, under any of the usual column names."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any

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
# What `Effects.to_frame` adds. In other frames, such headers may mean anything.
_EXPORTED = (
    "term",
    "reference",
    "section",
    "per",
    "event",
    "baseline",
    "ci_method",
    "arms",
    "pool",
)
_EXPORTED_FLAGS = ("corrected", "penalized", "nonlinear", "weighted", "one_stage")
_EXPORTED_NUMBERS = ("events", "n", "reference_events", "reference_n", "weight", "i2", "tau2")
_EXPORTED_P = ("p_overall", "p_interaction", "p_heterogeneity")


@dataclass(frozen=True)
class EstimateRow:
    position: int  # in the frame
    name: str
    numbers: tuple[float, ...]  # the ratio, its two limits and P
    p_bound: str | None  # such as "<0.001", in place of P
    group: str | None
    model: str | None
    more: Mapping[str, Any]  # the exported columns, and the section
    is_heading: bool = False

    @property
    def has_p(self) -> bool:
        return self.p_bound is not None or not np.isnan(self.numbers[3])


@dataclass(frozen=True)
class EstimateTable:
    rows: list[EstimateRow]
    measure: str
    level: float | None  # if the frame says
    had_intercept: bool


def _roles(frame: Any) -> dict[str, list[Any]]:
    headers = headers_of(frame) or ()
    headers = tuple(header for header in headers if header != _INVERSE)
    return {
        role: [header for header in headers if re.fullmatch(pattern, bare(header))]
        for role, pattern in _ROLES.items()
    }


def is_fitted_model(value: Any) -> bool:
    if headers_of(value) is not None or is_pandas(value):
        return False
    return is_estimator(value) or type(value).__module__.startswith(("statsmodels", "lifelines"))


def is_fit_list(value: Any) -> bool:
    return isinstance(value, list | tuple) and bool(value) and all(map(is_fitted_model, value))


def is_estimate_table(value: Any) -> bool:
    """Two rows under "low" and "high" alone may well be a table of counts."""
    roles = _roles(value)
    if roles["ratio"] or (roles["low"] and roles["high"] and len(value) != 2):
        return True
    cells = to_array(value, "The table").ravel() if len(headers_of(value) or ()) > 2 else ()
    return any(isinstance(cell, float) and 0 < abs(cell) < np.inf and cell % 1 for cell in cells)


def holds_effects(value: Any) -> bool:
    """Whether this is anything but a single 2×2 table."""
    return (
        isinstance(value, Mapping)
        or is_fit_list(value)
        or is_fitted_model(value)
        or is_estimate_table(value)
    )


def read_estimates(frame: Any, measure: str | None) -> EstimateTable:
    """A frame's rows, under their headings and without any intercept."""
    roles, headers = _roles(frame), headers_of(frame) or ()
    _check_columns(frame, roles)
    (ratio,), (low,), (high,) = roles["ratio"], roles["low"], roles["high"]
    is_exported = {"name", "term"} <= set(headers) and str(ratio).endswith(" ratio")
    typed_names = _names(frame, roles)
    rows = _read_rows(frame, roles, typed_names, is_exported)
    ratios = [row for row in rows if is_exported or not re.fullmatch(_INTERCEPT, row.name)]
    level = _level(low, high)
    if is_exported and "ci_level" in headers:
        level = float(np.nanmax(to_numbers(to_array(frame["ci_level"], "ci_level"), "ci_level")))
    had_intercept = len(ratios) < len(rows)
    # lifelines sorts the rows of every model but Cox's by their "param".
    index_names = getattr(getattr(frame, "index", None), "names", ())
    is_cox = not had_intercept and "param" not in (*headers, *index_names)
    return EstimateTable(
        _under_headings(ratios, typed_names),
        _measure(ratio, measure, is_cox),
        level,
        had_intercept=had_intercept,
    )


def _check_columns(frame: Any, roles: dict[str, list[Any]]) -> None:
    headers = headers_of(frame) or ()
    check_distinct(headers, "The frame's header")
    for role in ("ratio", "low", "high"):
        if len(roles[role]) != 1:
            raise ValueError(
                f"A frame of estimates needs one {role!r} column, but its headers are "
                f"{listing(headers, 12)}. Name its columns "
                '"name", "ratio", "low", "high" and, if you like, "p_value".'
            )
    if not len(frame):
        raise ValueError("The frame of estimates is empty.")


def _read_rows(
    frame: Any, roles: dict[str, list[Any]], typed_names: list[Any], is_exported: bool
) -> list[EstimateRow]:
    """Every row but a sheet's empty lines."""
    ratios = _numbers(frame, roles["ratio"][0], reference=1)
    limits = [_numbers(frame, roles[side][0], reference=None) for side in ("low", "high")]
    p_values, bounds = zip(*map(_read_p, _cells(frame, *roles["p_value"])), strict=True)
    table = np.column_stack([ratios, *limits, p_values])
    names = ["" if is_missing(name) else name_of(name) for name in typed_names]
    _check_ratios(table, names)

    groups, models = _texts(frame, *roles["group"]), _texts(frame, *roles["model"])
    if groups == names and not is_exported:  # "group" was the name column
        groups = _texts(frame)
    if roles["level"] and roles["name"] + roles["term"] and not any(groups):
        groups, names = _under_variables(names, _texts(frame, *roles["level"]))
    exported = _exported_columns(frame) if is_exported else {}

    rows = []
    for i, name in enumerate(names):
        if is_exported or name or not np.isnan(table[i]).all():
            cells = {header: column[i] for header, column in exported.items()}
            rows.append(
                EstimateRow(i, name, tuple(table[i]), bounds[i], groups[i], models[i], cells)
            )
    return rows


def _under_variables(
    names: list[str], levels: list[str | None]
) -> tuple[list[str | None], list[str]]:
    """Each row's group and name, where a variable is typed once beside the first of its levels."""
    variables = accumulate(names, _or_above)
    groups = [name if level else None for name, level in zip(variables, levels, strict=True)]
    return groups, [level or name for level, name in zip(levels, names, strict=True)]


def _exported_columns(frame: Any) -> dict[str, list[Any]]:
    columns: dict[str, list[Any]] = {}
    for header in map(str, headers_of(frame) or ()):
        if header in _EXPORTED:
            columns[header] = _texts(frame, header)
        elif header in _EXPORTED_FLAGS:
            columns[header] = [cell == "True" for cell in _texts(frame, header)]
        elif header in (*_EXPORTED_NUMBERS, *_EXPORTED_P):
            numbers = _numbers(frame, header, None).tolist()
            columns[header] = [None if np.isnan(number) else number for number in numbers]
    return columns


def _or_above(above: str, name: str) -> str:
    return name or above


def _cells(frame: Any, header: Any = None, *_: Any) -> list[Any]:
    return [None] * len(frame) if header is None else list(to_array(frame[header], "A column"))


def _texts(frame: Any, *headers: Any) -> list[str | None]:
    return [None if is_missing(cell) else name_of(cell) for cell in _cells(frame, *headers)]


def _numbers(frame: Any, header: Any, reference: float | None) -> Array:
    """A reference level's "Ref." makes the whole column text, so its plain numbers are read."""
    cells, name = to_array(frame[header], "A column"), f"The column {header!r}"
    is_reference = [isinstance(c, str) and bool(re.fullmatch(_REFERENCE, c.strip())) for c in cells]
    if any(is_reference):
        spelt = [
            next(iter(parse_number(cell)), cell) if isinstance(cell, str) else cell
            for cell in cells
        ]
        cells = np.where(is_reference, np.array(reference), np.array(spelt, object))
    return to_numbers(cells, name).astype(float)


def _read_p(cell: Any) -> tuple[float, str | None]:
    """A P value, or the bound that a table prints in its place."""
    if is_missing(cell) or key_of(cell) in ("-", "–", "—"):
        return np.nan, None
    if not isinstance(cell, str):
        return float(cell), None
    if bare(cell) == "ns":
        return np.nan, name_of(cell)
    found = re.fullmatch(r"([<>≤≥]?)\s*(.+)", key_of(cell))
    if not (found and parse_number(found[2])):
        raise ValueError(f'The P value {cell!r} is neither a number nor a bound like "<0.001".')
    return (np.nan, found[1] + found[2]) if found[1] else (parse_number(found[2])[0], None)


def _measure(header: Any, given: str | None, is_cox: bool) -> str:
    """What the ratios are of, by their header or else by the user's word."""
    key = bare(header)
    if key == "expcoef":
        if given is None and not is_cox:
            raise ValueError(
                f"The column {header!r} stands beside an intercept, so it is no Cox model's. An "
                "accelerated failure time model has time ratios there, which cannot be drawn. For "
                "another model, say what they are with measure=."
            )
        return given or "hazard"
    named = next((name for name, pattern in _MEASURES.items() if re.fullmatch(pattern, key)), None)
    if named and given and named != given and {named, given} != {"risk", "rate"}:
        raise ValueError(f"measure={given!r}, but the column {header!r} holds {named} ratios.")
    if measure := given or named:
        return measure
    if key == "ratio":
        return "odds"
    raise ValueError(
        f"The column {header!r} may hold ratios or their logarithms, such as log odds. If these "
        'are ratios, say of what with measure="odds", "risk", "rate" or "hazard". To logarithms '
        "and their limits, apply numpy.exp first."
    )


def _level(*headers: object) -> float | None:
    """0.9 from "upper 90%"; and 0.95 from "2.5 %" and "97.5 %", which are quantiles."""
    found = [re.search(r"\d*\.?\d+", str(header)) for header in headers]
    low, high = (None if f is None else float(f[0]) for f in found)
    low, high = (n if n is None or n < 1 else n / (100 if n < 100 else 1000) for n in (low, high))
    if high is None or high <= 0.5:
        return None
    is_quantile = high == 0.975 if low is None else low < 0.5
    if low is not None and not is_quantile and low != high:
        raise ValueError(f"The limits {listing(headers)} are of different levels.")
    return round(2 * high - 1 if is_quantile else high, 6)


def _names(frame: Any, roles: dict[str, list[Any]]) -> list[Any]:
    named = roles["name"] + roles["term"]
    if not named and is_pandas(frame) and frame.index.dtype.kind not in "iu":
        return [", ".join(map(str, n)) if isinstance(n, tuple) else n for n in frame.index]
    headers = [h for h in headers_of(frame) or () if h not in roles["model"] + roles["p_value"]]
    worded = [h for h in headers if any(isinstance(cell, str) for cell in _cells(frame, h))]
    worded.sort(key=lambda header: header in roles["group"])
    if not named + worded:
        raise ValueError('The frame of estimates has no names for its rows: add a "name" column.')
    return _cells(frame, *named, *worded)


def _under_headings(rows: list[EstimateRow], typed: list[Any]) -> list[EstimateRow]:
    """A row with no ratio heads the rows after it that are indented further."""
    indents = [len(text) - len(text.lstrip()) for text in (str(typed[r.position]) for r in rows)]
    placed: list[EstimateRow] = []
    above: list[tuple[int, str]] = []
    for row, indent, following in zip(rows, indents, [*indents[1:], 0], strict=False):
        above = [heading for heading in above if heading[0] < indent]
        is_heading = following > indent and bool(np.isnan(row.numbers[0]))
        above += [(indent, row.name)] * is_heading
        if above:
            *outer, group = filter(None, [row.group, *(name for _, name in above)])
            more = {**row.more, "section": ": ".join(outer) or None}
            row = replace(row, group=group, more=more, is_heading=is_heading)
        placed.append(row)
    return placed


def _check_ratios(table: Array, names: list[str]) -> None:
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
