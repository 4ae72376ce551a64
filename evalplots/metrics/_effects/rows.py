"""The rows of a forest plot: joined across models, then chosen, rescaled, ordered and named."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from evalplots._inputs.classes import read_names
from evalplots._inputs.options import read_number
from evalplots._inputs.samples import Sample
from evalplots._validation import listing
from evalplots.metrics._effects.terms import Term
from evalplots.metrics._result import Estimate, Result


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
    _logs: tuple[float, float] = field(default=(math.nan, math.nan), compare=False)
    _parts: tuple[tuple[str, str | None], ...] = ()
    # what the user may call it by, the most exact first
    _aliases: tuple[str, ...] = ()
    _position: int = field(default=0, compare=False)  # among the rows as they came
    _sample: Sample | None = field(default=None, compare=False)  # of a table
    _is_baseline: bool = False  # a frame's own reference row

    def _summary(self) -> str:
        if self.nonlinear:
            return f"{self.term!r}, nonlinear (see plot_effect_curve), p_value={self.p_value:.3g}"
        return f"{self.term!r}, ratio={self.ratio}, p_value={self.p_value:.3g}"


def effect_of(term: Term, ratio: Estimate, p_value: float, **more: Any) -> Effect:
    (variable, level), *others = term.parts
    name = _joined(term.parts) if others else variable if level is None else level
    group = variable if level is not None and not others else more.pop("group", None)
    keys = (term.raw, name, ":".join(variable for variable, _ in term.parts), group or name)
    fields = (term.raw, group, term.reference)
    more = {"per": term.per, "_parts": term.parts, "_aliases": keys} | more
    return Effect(name, ratio, float(p_value), *fields, **more)


def _joined(parts: Iterable[tuple[str, str | None]]) -> str:
    return " × ".join(name if level is None else f"{name}: {level}" for name, level in parts)


def check_names(names: Iterable[Any], rows: Sequence[Effect], option: str) -> None:
    known = {key for row in rows for key in row._aliases}
    if option == "names":
        known |= {row.reference for row in rows if row.reference}
        known |= {name for row in rows for part in row._parts for name in part if name}
    for name in names:
        if str(name) not in known:
            terms = listing(dict.fromkeys(row.term for row in rows), 12)
            raise ValueError(f"{option} has {name!r}, which is none of the terms {terms}.")


def joined(rows: Sequence[Effect]) -> list[Effect]:
    """Several models' rows, each term's together. A name that repeats in one model stays apart."""
    if len({row.model for row in rows}) == 1:
        return list(rows)
    seen: Counter[Any] = Counter()
    blocks: dict[Any, dict[Any, list[Effect]]] = {}
    for row in rows:
        term = (row.section, row._parts, row.reference, row.per)
        seen[row.model, term] += 1
        place = (term, seen[row.model, term])
        block = place if row.group is None else (row.section, row.group, row.reference)
        blocks.setdefault(block, {}).setdefault(place, []).append(row)
    rows = [row for block in blocks.values() for same in block.values() for row in same]
    sections = list(dict.fromkeys(row.section for row in rows))
    return sorted(rows, key=lambda row: sections.index(row.section))


def chosen(rows: list[Effect], terms: Any) -> list[Effect]:
    wanted = [str(t) for t in read_names([terms] if isinstance(terms, str) else terms, "terms")]
    check_names(wanted, rows, "terms")
    sections = list(dict.fromkeys(row.section for row in rows))
    kept = [row for row in rows if _first(row, wanted) is not None]
    return sorted(kept, key=lambda row: (sections.index(row.section), _first(row, wanted)))


def _first(row: Effect, names: list[str]) -> int | None:
    return next((i for i, name in enumerate(names) if name in row._aliases), None)


def rescaled(rows: list[Effect], per: Mapping[str, Any]) -> list[Effect]:
    check_names(per, rows, "per")
    per = {str(name): step for name, step in per.items()}

    def scale(row: Effect) -> Effect:
        own = [key for key in row._aliases if key in per][:1]
        # An interaction is per the step of each of its variables.
        keys = own or [name for name, level in row._parts if level is None and name in per]
        if not keys:
            return row
        given = [per[key] if isinstance(per[key], tuple | list) else [per[key]] for key in keys]
        steps = [read_number(entry[0], f"per[{row.term!r}]") for entry in given]
        for unfit, cause in (
            (row.nonlinear, "is nonlinear: draw it with plot_effect_curve"),
            (row.per is not None, f"is already per {row.per}"),
            (all(level for _, level in row._parts), "is a level"),
            (not all(steps), "has a step of 0"),
        ):
            if unfit:
                raise ValueError(
                    f"per= is for a number in its own units, but {row.term!r} {cause}."
                )
        step = math.prod(steps)
        units = " × ".join(" ".join([f"{entry[0]:,g}", *entry[1:]]) for entry in given)
        with np.errstate(over="ignore", divide="ignore"):
            value, *limits = np.array([row.ratio.value, row.ratio.low, row.ratio.high]) ** step
        low, high = sorted(map(float, limits))
        ratio = replace(row.ratio, value=float(value), low=low, high=high)
        return replace(
            row, ratio=ratio, per=units, _logs=(row._logs[0] * step, row._logs[1] * abs(step))
        )

    return list(map(scale, rows))


def in_sections(rows: list[Effect], sections: Mapping[str, Any]) -> list[Effect]:
    """Rows that no section lists come first, under no heading."""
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
    """Within each section, by the first model's ratio. Levels stay under their variable."""
    sections = list(dict.fromkeys(row.section for row in rows))
    sizes: dict[Any, float] = {}
    for row in rows:
        size = math.inf if math.isnan(row.ratio.value) else -row.ratio.value
        sizes.setdefault((row.section, row.group, row._parts), size)

    def key(row: Effect) -> Any:
        own = sizes[row.section, row.group, row._parts]
        block = [v for k, v in sizes.items() if row.group and k[:2] == (row.section, row.group)]
        section = sections.index(row.section)
        return section, min([own, *block]), row.group or "", own, row._parts[0][0]

    return sorted(rows, key=key)


def renamed(rows: list[Effect], new: Mapping[str, str]) -> list[Effect]:
    def rename(row: Effect) -> Effect:
        parts = [(new.get(v, v), new.get(level or "", level)) for v, level in row._parts]
        name = new.get(row.name, _joined(parts) if len(parts) > 1 else row.name)
        group, reference = (new.get(old or "", old) for old in (row.group, row.reference))
        return replace(row, name=new.get(row.term, name), group=group, reference=reference)

    return list(map(rename, rows))
