"""A data frame of ratios and their limits, under any of the usual column names."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from evalplots._common import Array, listing
from evalplots._inputs.columns import headers_of, is_missing, is_pandas, to_array, to_numbers
from evalplots._inputs.labels import name_of
from evalplots._inputs.predictions import is_estimator

# Headers are matched in lower case, without spaces or punctuation.
_MEASURES = {
    "odds": "a?or|oddsratio",
    "hazard": "a?hr|hazardratio|expcoef",
    "risk": "a?rr|riskratio|relativerisk",
    "rate": "irr|rateratio",
}
_ROLES = {
    "ratio": "|".join(["ratio|estimate|value", *_MEASURES.values()]),
    "low": r"(or|hr|rr|expcoef|conf|\d*ci\d*)?(low|lower|lo)(\d*|ci|limit)|lcl|lci|25|0025",
    "high": r"(or|hr|rr|expcoef|conf|\d*ci\d*)?(high|upper|hi)(\d*|ci|limit)|ucl|uci|975|0975",
    "p_value": "p|pval|pvalue|pz",
    "name": "name|variable|label|covariate|subgroup|study",
    "term": "term",
    "group": "group",
    "model": "model",
}


@dataclass(frozen=True)
class EstimateTable:
    numbers: Array  # rows of ratio, low, high and P
    names: list[str]
    groups: list[str | None]
    models: list[str | None]
    measure: str | None  # if the ratios' header says
    level: float | None  # if the limits' headers say


def _bare(header: object) -> str:
    return re.sub(r"[\W_]", "", str(header).casefold())


def _roles(frame: Any) -> dict[str, list[Any]]:
    headers = headers_of(frame) or ()
    return {
        role: [header for header in headers if re.fullmatch(pattern, _bare(header))]
        for role, pattern in _ROLES.items()
    }


def is_fitted_model(value: Any) -> bool:
    if headers_of(value) is not None or is_pandas(value):
        return False
    return is_estimator(value) or type(value).__module__.startswith(("statsmodels", "lifelines"))


def is_estimate_table(value: Any) -> bool:
    """Two rows under "low" and "high" alone may well be a table of counts."""
    roles = _roles(value)
    return bool(roles["ratio"] or (roles["low"] and roles["high"] and len(value) != 2))


def holds_effects(value: Any) -> bool:
    """Whether this is anything but a single 2×2 table."""
    return isinstance(value, Mapping) or is_fitted_model(value) or is_estimate_table(value)


def read_estimates(frame: Any) -> EstimateTable:
    roles = _roles(frame)
    for role in ("ratio", "low", "high"):
        if len(roles[role]) != 1:
            found = f"it has {listing(roles[role])}" if roles[role] else "it has none"
            raise ValueError(
                f"A frame of estimates needs one {role!r} column, and {found}. Name its columns "
                '"name", "ratio", "low", "high" and, if you like, "p_value".'
            )
    if not len(frame):
        raise ValueError("The frame of estimates is empty.")

    def numbers(role: str) -> Array:
        if not roles[role]:
            return np.full(len(frame), np.nan)
        name = f"The column {roles[role][0]!r}"
        return to_numbers(to_array(frame[roles[role][0]], name), name).astype(float)

    def texts(header: Any) -> list[str | None]:
        cells = [None] * len(frame) if header is None else to_array(frame[header], "A column")
        return [None if is_missing(cell) else name_of(cell) for cell in cells]

    table = np.column_stack([numbers(role) for role in ("ratio", "low", "high", "p_value")])
    names = [name or "" for name in _names(frame, roles, texts)]
    _check_ratios(table, names)
    header = _bare(roles["ratio"][0])
    measure = next((m for m, pattern in _MEASURES.items() if re.fullmatch(pattern, header)), None)
    groups, models = (texts(next(iter(roles[role]), None)) for role in ("group", "model"))
    if groups == names:  # "group" was the name column
        groups = texts(None)
    return EstimateTable(table, names, groups, models, measure, _level(roles["high"][0]))


def _level(header: object) -> float | None:
    """0.9 from "upper 90%"; and 0.95 from "97.5 %", which is a quantile."""
    if _bare(header) in ("975", "0975"):
        return 0.95
    found = re.search(r"[5-9]\d(\.\d+)?", str(header))
    return round(float(found[0]) / 100, 6) if found else None


def _names(frame: Any, roles: dict[str, list[Any]], texts: Any) -> list[str | None]:
    named = roles["name"] + roles["term"]
    if not named and is_pandas(frame) and frame.index.dtype.kind not in "iu":
        return [name_of(label) for label in frame.index]
    headers = [header for header in headers_of(frame) or () if header not in roles["model"]]
    worded = [h for h in headers if any(isinstance(c, str) for c in to_array(frame[h], "A column"))]
    worded.sort(key=lambda header: header in roles["group"])
    if not named + worded:
        raise ValueError('The frame of estimates has no names for its rows: add a "name" column.')
    return list(texts((named + worded)[0]))


def _check_ratios(table: Array, names: list[str]) -> None:
    ratio, low, high, p_value = table.T
    for wrong, problem in (
        ((table[:, :3] < 0).any(axis=1), "is negative. Are these log ratios? Apply numpy.exp"),
        ((low > ratio) | (high < ratio), "lies outside its own limits"),
        (np.isnan(low) != np.isnan(high), "has only one limit. For an open end, use 0 or inf"),
        ((p_value < 0) | (p_value > 1), "has a P value outside 0 to 1"),
    ):
        if wrong.any():
            row = int(wrong.argmax())
            raise ValueError(
                f"Row {row} ({names[row]!r}), {ratio[row]:g} ({low[row]:g} to {high[row]:g}), "
                f"{problem}."
            )
