"""The names that formulas give to coefficients, taken apart into variables and levels."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

# Outside a formula, "Na(mmol)" is a name and no call.
_TRANSFORM = re.compile(r"(I|bs|cr|cc|te|poly|center|standardize|scale|np\.\w+)\(")


@dataclass(frozen=True)
class Term:
    """What one coefficient is the effect of."""

    raw: str  # as the model calls it
    parts: tuple[tuple[str, str | None], ...]  # variable and level; several for an interaction
    reference: str | None = None  # the level that this one is compared with
    per: str | None = None  # the unit, after a scaler
    inputs: tuple[str, ...] = ()  # the numeric variables that it is computed from
    levels: tuple[str, ...] = ()  # all levels of its variable, where a pipeline encodes it
    sources: tuple[str, ...] = ()  # all columns that it is computed from, also through a level


def plain_term(name: object) -> Term:
    return Term(str(name), ((str(name), None),), inputs=(str(name),), sources=(str(name),))


def read_terms(
    names: Sequence[object],
    levels: Mapping[str, Sequence[object]] | None,
    columns: Collection[object] = (),
) -> list[Term]:
    """`levels` holds each categorical factor's levels, and is None without a formula.

    `columns` are the data's, which tell a formula's variables from its constants.
    """
    parsed = {
        name: [_factor_and_level(part, levels or {}) for part in _split(name)]
        for name in map(str, names)
        if levels is not None or "[T." in name or _TRANSFORM.match(name)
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
        numeric = [factor for factor, level in parsed[name] if level is None]
        inputs = dict.fromkeys(v for factor in numeric for v in _inputs(factor, columns))
        parts = tuple((variable_of(factor), level) for factor, level in parsed[name])
        sources = dict.fromkeys(v for factor, _ in parsed[name] for v in _sources(factor, columns))
        term, factor = (
            Term(name, parts, inputs=tuple(inputs), sources=tuple(sources)),
            parsed[name][0][0],
        )
        if len(term.parts) == 1 and levels and factor in levels and factor in seen:
            term = replace(term, reference=_reference(factor, levels[factor], seen[factor]))
        terms.append(term)
    return terms


def nonlinear_terms(terms: Sequence[Term]) -> dict[Term, list[int]]:
    """Each variable that has several coefficients, as in a spline, with their positions.

    None of those is a ratio, since the variable cannot move one column and hold the others.
    """
    blocks: dict[object, list[int]] = {}
    for i, term in enumerate(terms):
        factors = tuple(name for name, level in term.parts if level is not None)
        blocks.setdefault((frozenset(term.inputs), factors), []).append(i)
    found = {}
    for places in blocks.values():
        first = terms[places[0]]
        cells = {tuple(level for _, level in terms[i].parts if level is not None) for i in places}
        if first.inputs and len(cells) < len(places):
            names = [*first.inputs, *(name for name, level in first.parts if level is not None)]
            found[Term(":".join(names), tuple((name, None) for name in names))] = places
    return found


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


def _factor_and_level(part: str, levels: Mapping[str, Sequence[object]]) -> tuple[str, str | None]:
    for factor, known in levels.items():
        if found := re.fullmatch(rf"(?s){re.escape(factor)}\[(?:T\.)?(.*)\]", part):
            # patsy writes a level that is no string by its repr.
            names = {repr(level): str(level) for level in known if not isinstance(level, str)}
            return factor, names.get(found[1], found[1])
    found = re.fullmatch(r"(?s)(.+?)\[T\.(.*)\]", part)
    return (found[1], found[2]) if found else (part, None)


def _quoted(factor: str) -> str:
    return re.sub(r"""Q\((["'])(.*?)\1\)""", r"`\2`", factor)


def variable_of(factor: str) -> str:
    """race, from C(race, Treatment("b")); blood type, from Q("blood type")."""
    factor = _quoted(factor)
    if found := re.fullmatch(r"C\((`[^`]*`|[^,()]+)(,.*)?\)", factor):
        factor = found[1]
    return factor.replace("`", "")


def _inputs(factor: str, columns: Collection[object]) -> list[str]:
    """age, from bs(age, df=4)[2] or from I(age ** 2)."""
    return [] if factor.startswith("C(") else _sources(factor, columns)


def _sources(factor: str, columns: Collection[object]) -> list[str]:
    if "(" not in factor or factor in columns:
        return [variable_of(factor)]
    # Quoted names, and the bare ones that are neither called nor a keyword.
    pattern = r"""[`'"]([^`'"]+)[`'"]|\b([^\W\d]\w*)\b(?!\s*(?:\(|=[^=]))"""
    names = ["".join(groups) for groups in re.findall(pattern, _quoted(factor))]
    return [name for name in names if (name in columns if len(columns) else name != "np")]


def factor_levels(spec: Any) -> dict[str, Any] | None:
    """Each categorical factor's levels, from patsy's or formulaic's account of a formula."""
    if hasattr(spec, "factor_infos"):
        return {f.name(): i.categories for f, i in spec.factor_infos.items() if i.categories}
    if hasattr(spec, "encoder_state"):
        states = {factor: state for factor, (_, state) in spec.encoder_state.items()}
        return {f: state["categories"] for f, state in states.items() if "categories" in state}
    return None
