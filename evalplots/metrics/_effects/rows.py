"""The rows of a forest plot: joined across models, then chosen, rescaled, ordered and named."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from evalplots._inputs.classes import read_names
from evalplots._inputs.options import read_number
from evalplots._inputs.samples import Sample
from evalplots._validation import listing
from evalplots.metrics._effects.terms import Term
from evalplots.metrics._result import Estimate, Result


class LogRatio(NamedTuple):
    """The logarithm of a ratio, with its standard error."""

    value: float
    error: float


NO_LOG_RATIO = LogRatio(math.nan, math.nan)


@dataclass(frozen=True, repr=False)
class Effect(Result):
    """One ratio.

    Attributes
    ----------
    name : str
        The variable, or the level of `group`.
    ratio : Estimate
        NaN where it cannot be estimated.
    p_value : float
    coefficient, standard_error : float
        The log ratio and its standard error, for the step in `per`; NaN where there is none. For
        a frame of estimates or a table, they are those that pooling uses.
    term : str
        The model's own name for the coefficient.
    group, reference : str or None
        For a level, its variable and the level that it is compared with.
    section : str or None
        The heading above it; in a multinomial model, the outcome.
    model : str or None
        Which of several models it belongs to.
    per : str or None
        The step that the ratio is for, such as "SD" or "10 years".
    corrected, penalized : bool
        Whether 0.5 was added to a table's cells, or the model was penalised.
    nonlinear : bool
        Whether the variable has several coefficients, as in a spline. It then has no one ratio,
        and `p_value` is Wald's joint test of them all: see `effect_curve`.
    p_bound : str or None
        A P value that a frame gave as a bound, such as "<0.001". `p_value` is then NaN.
    events, n : float or None
        In this level; for a number, a table or a subgroup, in all its rows. They are sums of the
        weights, if there are any, and None where the source does not tell.
    reference_events, reference_n : float or None
        In the reference level, or in the unexposed arm.
    p_overall : float or None
        Wald's joint test of all levels of `group`.
    weight : float or None
        Its part in a pooled ratio, as a proportion.
    """

    name: str
    ratio: Estimate
    p_value: float
    term: str
    group: str | None = None
    reference: str | None = None
    section: str | None = None
    model: str | None = None
    per: str | None = None
    corrected: bool = False
    penalized: bool = False
    nonlinear: bool = False
    p_bound: str | None = None
    events: float | None = None
    n: float | None = None
    reference_events: float | None = None
    reference_n: float | None = None
    p_overall: float | None = None
    weight: float | None = None
    # The log ratio and its standard error, for pooling and for tests between rows.
    _logs: LogRatio = field(default=NO_LOG_RATIO, compare=False)
    _parts: tuple[tuple[str, str | None], ...] = ()  # as in `Term.parts`
    # what the user may call it by, the most exact first
    _aliases: tuple[str, ...] = ()
    _position: int = field(default=0, compare=False)  # among the rows as they came
    _sample: Sample | None = field(default=None, compare=False)  # of a table
    _is_baseline: bool = False  # a frame's own reference row

    @property
    def coefficient(self) -> float:
        """The log ratio, or NaN if there is no finite one."""
        value = float(self._logs.value)
        return value if math.isfinite(value) else math.nan

    @property
    def standard_error(self) -> float:
        """The standard error of the log ratio, or NaN if there is no finite, positive one."""
        error = float(self._logs.error)
        return error if 0 < error < math.inf else math.nan

    def _summary(self) -> str:
        if self.nonlinear:
            return f"{self.term!r}, nonlinear (see plot_effect_curve), p_value={self.p_value:.3g}"
        return f"{self.term!r}, ratio={self.ratio}, p_value={self.p_value:.3g}"


def effect_of(term: Term, ratio: Estimate, p_value: float, group: str | None = None) -> Effect:
    """Make the row of a term, named after its variable, its level or its interaction.

    `group` is the heading to put the row under. A level always stands under its variable.
    """
    variable, level = term.parts[0]
    if term.is_interaction:
        name = _interaction_name(term.parts)
    elif level is None:
        name = variable
    else:
        name = level
        group = variable
    return Effect(
        name,
        ratio,
        float(p_value),
        term=term.raw,
        group=group,
        reference=term.reference,
        per=term.per,
        _parts=term.parts,
        _aliases=(term.raw, name, ":".join(term.variables), group or name),
    )


def _interaction_name(parts: Iterable[tuple[str, str | None]]) -> str:
    """Name an interaction by its variables and levels, as in "age × sex: F"."""
    return " × ".join(name if level is None else f"{name}: {level}" for name, level in parts)


def _sections_of(rows: Sequence[Effect]) -> list[str | None]:
    """List the rows' sections in the order in which they first appear."""
    return list(dict.fromkeys(row.section for row in rows))


def confidence_level_of(rows: Sequence[Effect]) -> float | None:
    """Return the level of the rows' intervals, or None if no row has an interval."""
    return next((row.ratio.level for row in rows if row.ratio.level), None)


def check_names(names: Iterable[Any], rows: Sequence[Effect], option: str) -> None:
    """Refuse a name that matches no row. `option` is the argument that the names came in."""
    known = {key for row in rows for key in row._aliases}
    if option == "names":
        known |= {row.reference for row in rows if row.reference}
        known |= {name for row in rows for part in row._parts for name in part if name}
    for name in names:
        if str(name) not in known:
            terms = listing(dict.fromkeys(row.term for row in rows), 12)
            raise ValueError(f"{option} has {name!r}, which is none of the terms {terms}.")


def joined(rows: Sequence[Effect]) -> list[Effect]:
    """Order several models' rows so that those of each term follow one another.

    A variable's levels stay together. If one model has a name twice, its second row is matched
    with the other models' second.
    """
    if len({row.model for row in rows}) == 1:
        return list(rows)
    times_seen: Counter[Any] = Counter()
    blocks: dict[Any, dict[Any, list[Effect]]] = {}
    for row in rows:
        term = (row.section, row._parts, row.reference, row.per)
        times_seen[row.model, term] += 1
        line = (term, times_seen[row.model, term])
        block = line if row.group is None else (row.section, row.group, row.reference)
        rows_by_line = blocks.setdefault(block, {})
        rows_by_line.setdefault(line, []).append(row)

    ordered = []
    for rows_by_line in blocks.values():
        for line_rows in rows_by_line.values():
            ordered += line_rows
    sections = _sections_of(ordered)
    return sorted(ordered, key=lambda row: sections.index(row.section))


def chosen(rows: list[Effect], terms: Any) -> list[Effect]:
    """Keep the rows that `terms` names, in that order within each section."""
    if isinstance(terms, str):
        terms = [terms]
    wanted = [str(term) for term in read_names(terms, "terms")]
    check_names(wanted, rows, "terms")
    sections = _sections_of(rows)
    kept = [row for row in rows if _first_match(row, wanted) is not None]
    return sorted(kept, key=lambda row: (sections.index(row.section), _first_match(row, wanted)))


def _first_match(row: Effect, names: list[str]) -> int | None:
    """Return the position of the first of `names` that refers to the row, if any does."""
    return next((i for i, name in enumerate(names) if name in row._aliases), None)


def rescaled(rows: list[Effect], per: Mapping[str, Any]) -> list[Effect]:
    """Restate the ratios of the terms in `per` for a step of that size instead of one unit."""
    check_names(per, rows, "per")
    steps_by_name = {str(name): step for name, step in per.items()}
    return [_rescaled_row(row, _steps_for(row, steps_by_name)) for row in rows]


def _steps_for(row: Effect, per: Mapping[str, Any]) -> list[Sequence[Any]]:
    """List the entries of `per` that apply to a row, each as a size and perhaps a unit."""
    names = [alias for alias in row._aliases if alias in per][:1]
    if not names:
        # An interaction is per the step of each of its variables.
        names = [name for name, level in row._parts if level is None and name in per]
    steps = [per[name] for name in names]
    return [step if isinstance(step, tuple | list) else [step] for step in steps]


def _rescaled_row(row: Effect, steps: list[Sequence[Any]]) -> Effect:
    """Raise a row's ratio and limits to the power of the product of the steps' sizes."""
    if not steps:
        return row
    sizes = [read_number(step[0], f"per[{row.term!r}]") for step in steps]
    _check_can_rescale(row, sizes)
    power = math.prod(sizes)
    step_names = [" ".join([f"{size:,g}", *unit]) for size, *unit in steps]
    with np.errstate(over="ignore", divide="ignore"):
        value, *limits = np.array([row.ratio.value, row.ratio.low, row.ratio.high]) ** power
    low, high = sorted(map(float, limits))  # a negative step swaps them
    return replace(
        row,
        ratio=replace(row.ratio, value=float(value), low=low, high=high),
        per=" × ".join(step_names),
        _logs=LogRatio(row._logs.value * power, row._logs.error * abs(power)),
    )


def _check_can_rescale(row: Effect, step_sizes: list[float]) -> None:
    """Refuse a step of 0, and any step for a row that is not per unit of a number."""
    if row.nonlinear:
        cause = "is nonlinear: draw it with plot_effect_curve"
    elif row.per is not None:
        cause = f"is already per {row.per}"
    elif all(level for _, level in row._parts):
        cause = "is a level"
    elif not all(step_sizes):
        cause = "has a step of 0"
    else:
        return
    raise ValueError(f"per= is for a number in its own units, but {row.term!r} {cause}.")


def in_sections(rows: list[Effect], sections: Mapping[str, Any]) -> list[Effect]:
    """Put the rows under the headings of `sections`. Rows that none lists come first."""
    if any(row.section is not None for row in rows):
        raise ValueError(
            "sections= cannot regroup a multinomial model, whose outcomes head its rows."
        )
    placed = []
    for heading, terms in sections.items():
        members = chosen(rows, terms)
        rows = [row for row in rows if not any(row is member for member in members)]
        placed += [replace(row, section=str(heading)) for row in members]
    return rows + placed


def by_size(rows: list[Effect]) -> list[Effect]:
    """Sort each section by the first model's ratios, the largest first and undefined ones last.

    A variable's levels stay together, at the place of the largest of them.
    """
    sections = _sections_of(rows)
    term_ranks: dict[Any, float] = {}
    for row in rows:
        rank = math.inf if math.isnan(row.ratio.value) else -row.ratio.value
        term_ranks.setdefault((row.section, row.group, row._parts), rank)
    group_ranks: dict[Any, float] = {}
    for (section, group, _), rank in term_ranks.items():
        group_ranks[section, group] = min(rank, group_ranks.get((section, group), math.inf))

    def sort_key(row: Effect) -> tuple[int, float, str, float, str]:
        rank = term_ranks[row.section, row.group, row._parts]
        group_rank = group_ranks[row.section, row.group] if row.group else rank
        variable, _ = row._parts[0]
        return sections.index(row.section), group_rank, row.group or "", rank, variable

    return sorted(rows, key=sort_key)


def renamed(row: Effect, new_names: Mapping[str, str]) -> Effect:
    """Return the row with its name, its group and its reference level renamed."""
    if row.term in new_names:
        name = new_names[row.term]
    elif row.name in new_names:
        name = new_names[row.name]
    elif len(row._parts) > 1:
        name = _interaction_name(
            (new_names.get(variable, variable), new_names.get(level or "", level))
            for variable, level in row._parts
        )
    else:
        name = row.name
    return replace(
        row,
        name=name,
        group=new_names.get(row.group or "", row.group),
        reference=new_names.get(row.reference or "", row.reference),
    )
