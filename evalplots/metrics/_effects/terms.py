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
    is_centered: bool = False  # by a pipeline's step that keeps its unit, so that no row says so

    @property
    def variables(self) -> list[str]:
        """The variable of each part."""
        return [variable for variable, _ in self.parts]

    @property
    def variable(self) -> str:
        """The variable of the first part, which is the only one outside an interaction."""
        return self.parts[0][0]

    @property
    def level(self) -> str | None:
        """The level of the first part, or None if that is a number."""
        return self.parts[0][1]

    @property
    def is_interaction(self) -> bool:
        """Whether the term is a product of several parts."""
        return len(self.parts) > 1


def plain_term(name: object) -> Term:
    """Make the term of a numeric column that enters the model as it is."""
    return Term(str(name), ((str(name), None),), inputs=(str(name),), sources=(str(name),))


def read_terms(
    names: Sequence[object],
    levels: Mapping[str, Sequence[object]] | None,
    columns: Collection[object] = (),
) -> list[Term]:
    """Parse a model's coefficient names into terms, each level with its reference.

    `levels` holds each categorical factor's levels, and is None without a formula. `columns` are
    the data's, which tell a formula's variables from its constants.
    """
    parsed = {}
    for name in map(str, names):
        is_from_formula = levels is not None or "[T." in name or _TRANSFORM.match(name)
        if is_from_formula:
            parsed[name] = [_factor_and_level(part, levels or {}) for part in _split(name)]

    coded_levels: dict[str, list[str]] = {}  # those that have a coefficient of their own
    for (factor, level), *other_parts in parsed.values():
        if not other_parts and level is not None:
            coded_levels.setdefault(factor, []).append(level)

    terms = []
    for name in map(str, names):
        if name not in parsed:
            terms.append(plain_term(name))
            continue
        term = _formula_term(name, parsed[name], columns)
        factor, _ = parsed[name][0]
        if not term.is_interaction and levels and factor in levels and factor in coded_levels:
            term = replace(term, reference=_reference(factor, levels[factor], coded_levels[factor]))
        terms.append(term)
    return terms


def _formula_term(
    name: str, factors: list[tuple[str, str | None]], columns: Collection[object]
) -> Term:
    """Make a term from its factors as the formula writes them, each with its level or None."""
    inputs = []
    sources = []
    for factor, level in factors:
        sources += _sources(factor, columns)
        if level is None:
            inputs += _inputs(factor, columns)
    return Term(
        name,
        parts=tuple((variable_of(factor), level) for factor, level in factors),
        inputs=tuple(dict.fromkeys(inputs)),
        sources=tuple(dict.fromkeys(sources)),
    )


def nonlinear_terms(terms: Sequence[Term]) -> dict[Term, list[int]]:
    """Each variable that has several coefficients, as in a spline, with their positions.

    None of those is a ratio, since the variable cannot move one column and hold the others.
    """
    blocks: dict[object, list[int]] = {}
    for i, term in enumerate(terms):
        blocks.setdefault((frozenset(term.inputs), _factors_of(term)), []).append(i)
    nonlinear = {}
    for places in blocks.values():
        first = terms[places[0]]
        # A linear term has one coefficient for each combination of levels.
        combinations = {_levels_of(terms[i]) for i in places}
        if first.inputs and len(combinations) < len(places):
            names = [*first.inputs, *_factors_of(first)]
            whole = Term(":".join(names), tuple((name, None) for name in names))
            nonlinear[whole] = places
    return nonlinear


def _factors_of(term: Term) -> tuple[str, ...]:
    """Return the categorical variables among a term's parts."""
    return tuple(name for name, level in term.parts if level is not None)


def _levels_of(term: Term) -> tuple[str, ...]:
    """Return the levels of a term's categorical parts."""
    return tuple(level for _, level in term.parts if level is not None)


def _reference(factor: str, levels: Sequence[object], seen: list[str]) -> str | None:
    """Return a factor's one level that is not `seen` among the coefficients, if there is one."""
    unseen = [str(level) for level in levels if str(level) not in seen]
    if not unseen:
        raise ValueError(
            f"Every level of {factor} has a coefficient, so they are not ratios to a reference "
            "level. Fit the model with an intercept."
        )
    return unseen[0] if len(unseen) == 1 else None  # other contrasts have no reference level


def _split(name: str) -> list[str]:
    """Split an interaction's name into its parts, at the colons outside all brackets."""
    parts = [""]
    depth = 0
    for character in name:
        if character in "([":
            depth += 1
        elif character in ")]":
            depth -= 1
        if character == ":" and depth == 0:
            parts.append("")
        else:
            parts[-1] += character
    return parts


def _factor_and_level(part: str, levels: Mapping[str, Sequence[object]]) -> tuple[str, str | None]:
    """Split "sex[T.F]" into "sex" and "F". A numeric part has the level None."""
    for factor, known in levels.items():
        match = re.fullmatch(rf"(?s){re.escape(factor)}\[(?:T\.)?(.*)\]", part)
        if match:
            # patsy writes a level that is no string by its repr.
            names = {repr(level): str(level) for level in known if not isinstance(level, str)}
            return factor, names.get(match[1], match[1])
    match = re.fullmatch(r"(?s)(.+?)\[T\.(.*)\]", part)
    if match:
        return match[1], match[2]
    return part, None


def _quoted(factor: str) -> str:
    """Rewrite patsy's Q("blood type") with backticks, as formulaic quotes a name."""
    return re.sub(r"""Q\((["'])(.*?)\1\)""", r"`\2`", factor)


def variable_of(factor: str) -> str:
    """Strip a factor of C() and of quoting: C(race, Treatment("b")) gives race."""
    factor = _quoted(factor)
    categorical = re.fullmatch(r"C\((`[^`]*`|[^,()]+)(,.*)?\)", factor)
    if categorical:
        factor = categorical[1]
    return factor.replace("`", "")


def _inputs(factor: str, columns: Collection[object]) -> list[str]:
    """List the numeric variables in a factor: age, for bs(age, df=4)[2] or I(age ** 2)."""
    return [] if factor.startswith("C(") else _sources(factor, columns)


def _sources(factor: str, columns: Collection[object]) -> list[str]:
    """List the columns that a factor is computed from. `columns` is empty if unknown."""
    if "(" not in factor or factor in columns:
        return [variable_of(factor)]
    # Quoted names, and the bare ones that are neither called nor a keyword.
    pattern = r"""[`'"]([^`'"]+)[`'"]|\b([^\W\d]\w*)\b(?!\s*(?:\(|=[^=]))"""
    names = ["".join(groups) for groups in re.findall(pattern, _quoted(factor))]
    if len(columns):
        return [name for name in names if name in columns]
    return [name for name in names if name != "np"]


def factor_levels(spec: Any) -> dict[str, Any] | None:
    """Each categorical factor's levels, from patsy's or formulaic's account of a formula."""
    if hasattr(spec, "factor_infos"):
        infos = spec.factor_infos.items()
        return {factor.name(): info.categories for factor, info in infos if info.categories}
    if hasattr(spec, "encoder_state"):
        states = {factor: state for factor, (_, state) in spec.encoder_state.items()}
        return {f: state["categories"] for f, state in states.items() if "categories" in state}
    return None
