"""Groups of a risk score, cut at its quantiles or at the user's cut-offs."""

import math
from typing import Any, NamedTuple

import numpy as np

from evalplots._inputs.arrays import to_array, to_numbers
from evalplots._inputs.levels import Variable
from evalplots._inputs.options import read_count
from evalplots._typing import Array

MOST_GROUPS = 20
_USUAL_GROUPS = 3
_NAMES = {2: ("Low risk", "High risk"), 3: ("Low risk", "Medium risk", "High risk")}
_MOST_KEPT_DIGITS = 6  # of a cut-off that is printed as the user gave it
_LEAST_DIGITS = 3  # of a cut-off between two scores


class NoRiskGroups(ValueError):
    """The scores cannot be cut into groups of rising risk."""


class RiskGroups(NamedTuple):
    """The rows' groups, from the lowest risk to the highest."""

    variable: Variable
    cut_offs: tuple[float, ...]  # ascending
    printed: tuple[float, ...]  # those, rounded as far as the groups stay the same
    are_quantiles: bool


def risk_groups(score: Array, bins: Any, sign: int, counts: Array | None) -> RiskGroups:
    """Cut float scores into groups. A score that equals a cut-off is in the group of higher risk.

    `sign` is −1 where low scores mean a high risk.
    """
    risk = sign * score
    are_quantiles = bins is None or np.isscalar(bins)
    if are_quantiles:
        cuts = _quantile_cuts(risk, _read_group_count(bins), counts)
    else:
        cuts = np.sort(sign * _read_cut_offs(bins))
    # In the scores' own precision, so that a float32 0.1 is at a cut-off of 0.1.
    codes = np.searchsorted(cuts.astype(score.dtype), risk, side="right").astype(np.uint8)

    count = len(cuts) + 1
    names = _NAMES.get(count) or tuple(f"Risk group {number + 1}" for number in range(count))
    cut_offs = tuple(np.sort(sign * cuts).tolist())
    for name, size in zip(names, np.bincount(codes, minlength=count), strict=True):
        if not size:
            raise ValueError(
                f"With cut-offs at {', '.join(f'{cut:g}' for cut in cut_offs)}, nobody is in the "
                f"group {name!r}: risk runs from {score.min():g} to {score.max():g}. Give bins= "
                "only the cut-offs between the groups."
            )
    printed = tuple(sorted(sign * _shortened(cut, risk) for cut in cuts))
    return RiskGroups(Variable("", codes, names, names), cut_offs, printed, are_quantiles)


def _shortened(cut: float, risk: Array) -> float:
    """Return a cut-off that has many digits with as few as give the same groups."""
    if float(f"{cut:.{_MOST_KEPT_DIGITS}g}") == cut:
        return float(cut)
    is_above = risk >= risk.dtype.type(cut)
    return _cut_off(cut, risk[~is_above].max(), risk[is_above].min())


def _read_group_count(bins: Any) -> int:
    """Read `bins=` as a number of groups."""
    if bins is None:
        return _USUAL_GROUPS
    if isinstance(bins, float | np.floating):
        raise TypeError(f"bins={bins:g} is no number of groups. For a cut-off, pass [{bins:g}].")
    return read_count(bins, "bins", least=2, most=MOST_GROUPS)


def _read_cut_offs(bins: Any) -> Array:
    """Read `bins=` as cut-offs. Infinite outer edges, as `pandas.cut` takes, change nothing."""
    cuts = to_numbers(to_array(bins, "bins"), "bins").astype(float)
    cuts = cuts[~np.isinf(cuts)] if cuts.ndim == 1 else np.empty(0)
    if not 0 < len(cuts) < MOST_GROUPS or np.isnan(cuts).any() or (np.diff(cuts) <= 0).any():
        raise ValueError(
            f"bins must be a number of groups, or from 1 to {MOST_GROUPS - 1} cut-offs in rising "
            "order, in a list."
        )
    return cuts


def _quantile_cuts(risk: Array, groups: int, counts: Array | None) -> Array:
    """Return the quantiles, rounded so that the groups stay the same."""
    values, codes = np.unique(risk, return_inverse=True)
    cases_up_to = np.cumsum(np.bincount(codes, counts))
    exact_positions: Array = (cases_up_to[-1] - 1) * np.arange(1, groups) / groups
    positions = np.floor(exact_positions)
    last_below = np.searchsorted(cases_up_to, positions, side="right")
    if (np.diff(last_below) == 0).any() or last_below[-1] == len(values) - 1:
        raise NoRiskGroups(
            f"risk has too many equal values for {groups} groups of about the same size. Pass "
            "fewer bins=, or a list of cut-offs; or, for a curve for each value, pass it as by=."
        )
    below, above = values[last_below], values[last_below + 1]
    next_scores = values[np.searchsorted(cases_up_to, positions + 1, side="right")]
    quantiles = below + (next_scores - below) * (exact_positions - positions)
    return np.array([_cut_off(*each) for each in zip(quantiles, below, above, strict=True)])


def _cut_off(quantile: float, below: np.floating, above: np.floating) -> float:
    """Return a short number near `quantile`, which is over `below` and at most `above`.

    It is so in the scores' own precision.
    """
    as_score = type(above)
    # Points and other short scores are cut at one of their own values.
    shortened = float(f"{above:.{_LEAST_DIGITS}g}")
    if quantile == below and as_score(shortened) == above:
        return shortened

    first_place = math.floor(math.log10(abs(quantile or float(above))))
    for digits in range(_LEAST_DIGITS, 16):
        decimals = digits - 1 - first_place
        candidate = round(float(quantile), decimals)
        if quantile == below and as_score(candidate) <= below:
            candidate = round(candidate + 10.0**-decimals, decimals)
        if below < as_score(candidate) <= above:
            return candidate
    return float(above)
