"""The names that formulas give to coefficients, taken apart into variables and levels."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Term:
    """What one coefficient is the effect of."""

    raw: str  # as the model calls it
    parts: tuple[tuple[str, str | None], ...]  # variable and level; several for an interaction
    reference: str | None = None  # the level that this one is compared with
    per: str | None = None  # the unit, after a scaler


def plain_term(name: object) -> Term:
    return Term(str(name), ((str(name), None),))


def read_terms(
    names: Sequence[object], levels: Mapping[str, Sequence[object]] | None
) -> list[Term]:
    """`levels` holds each categorical factor's levels, and is None without a formula."""
    parsed = {
        name: [_factor_and_level(part) for part in _split(name)]
        for name in map(str, names)
        if levels is not None or "[T." in name
    }
    seen: dict[str, list[str]] = {}
    for (factor, level), *others in parsed.values():
        if not others and level is not None:
            seen.setdefault(factor, []).append(level)

    terms = []
    for name in map(str, names):
        if name not in parsed:
            terms.append(plain_term(name))
            continue
        term = Term(name, tuple((_variable(factor), level) for factor, level in parsed[name]))
        factor = parsed[name][0][0]
        if len(term.parts) == 1 and levels and factor in levels and factor in seen:
            term = replace(term, reference=_reference(factor, levels[factor], seen[factor]))
        terms.append(term)
    return terms


def _reference(factor: str, levels: Sequence[object], seen: list[str]) -> str | None:
    unseen = [str(level) for level in levels if str(level) not in seen]
    if not unseen:
        raise ValueError(
            f"Every level of {factor} has a coefficient, so they are not ratios to a reference "
            "level. Fit the model with an intercept."
        )
    return unseen[0] if len(unseen) == 1 else None  # other contrasts have no reference level


def _split(name: str) -> list[str]:
    """An interaction's parts, which colons outside all brackets divide."""
    parts, depth = [""], 0
    for character in name:
        depth += (character in "([") - (character in ")]")
        if character == ":" and depth == 0:
            parts.append("")
        else:
            parts[-1] += character
    return parts


def _factor_and_level(part: str) -> tuple[str, str | None]:
    found = re.fullmatch(r"(?s)(.+?)\[T\.(.*)\]", part) or re.fullmatch(r"(.+)\[([^\[]*)\]", part)
    return (found[1], found[2]) if found else (part, None)


def _variable(factor: str) -> str:
    """race, from C(race, Treatment("b")); blood type, from Q("blood type")."""
    factor = re.sub(r"""Q\((["'])(.*?)\1\)""", r"`\2`", factor)
    if found := re.fullmatch(r"C\((`[^`]*`|[^,()]+)(,.*)?\)", factor):
        factor = found[1]
    return factor.replace("`", "")
