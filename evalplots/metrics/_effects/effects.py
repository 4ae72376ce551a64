"""The ratios of fitted models, of frames of estimates and of several 2×2 tables."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from evalplots._inputs.arrays import headers_of
from evalplots._inputs.options import Confidence, read_confidence
from evalplots._inputs.predictions import named_models
from evalplots._typing import Data, Label
from evalplots._validation import check_choice, listing, noted
from evalplots.metrics._effects.adapters.lifelines import read_lifelines
from evalplots.metrics._effects.adapters.sklearn import read_sklearn
from evalplots.metrics._effects.adapters.statsmodels import read_statsmodels
from evalplots.metrics._effects.estimate_tables import (
    is_estimate_table,
    is_fitted_model,
    read_estimates,
)
from evalplots.metrics._effects.fit import Design, Fit
from evalplots.metrics._effects.odds_ratio import OddsRatio, odds_ratio
from evalplots.metrics._effects.rows import (
    Effect,
    by_size,
    chosen,
    effect_of,
    in_sections,
    joined,
    renamed,
    rescaled,
)
from evalplots.metrics._effects.terms import nonlinear_terms, plain_term
from evalplots.metrics._result import Estimate, Result, estimate


@dataclass(frozen=True, repr=False, eq=False)
class Effects(Result):
    """Ratios with their intervals, as a forest plot shows them.

    Attributes
    ----------
    measure : str
        "odds ratio", "risk ratio", "rate ratio", "hazard ratio" or "mean ratio".
    rows : list of Effect
        One for each coefficient or table. Reference levels are no rows: see `Effect.reference`.
    event : str or None
        The outcome whose odds are compared, where there could be doubt.
    baseline : str or None
        The outcome that a multinomial model compares the others with.
    """

    measure: str
    rows: list[Effect]
    event: str | None = None
    baseline: str | None = None
    given_rows: int = field(default=1, repr=False)  # the number of rows before any were left out
    # a frame's own, which may have a P value
    headings: tuple[Effect, ...] = field(default=(), repr=False)
    designs: dict[str | None, Design] = field(default_factory=dict, repr=False)  # of fitted models

    @property
    def models(self) -> list[str | None]:
        """The models' names, in order; ``[None]`` for a single one."""
        rows = sorted(self.rows, key=lambda row: row.position)
        return list(dict.fromkeys(row.model for row in rows))

    def _table(self) -> Any:
        rows = []
        for row in self.rows:
            ratio, rest = row.ratio, row.to_dict()
            numbers = {self.measure: ratio.value, "low": ratio.low, "high": ratio.high}
            del rest["ratio"]
            rest["p_value"] = rest.pop("p_bound") or row.p_value
            rest |= {"ci_level": ratio.level, "ci_method": ratio.method}
            rest |= {"event": self.event, "baseline": self.baseline}
            rows.append({"name": row.name} | numbers | rest)
        used = {k for row in rows for k, v in row.items() if v is not None and v is not False}
        return [{key: value for key, value in row.items() if key in used} for row in rows]

    def _summary(self) -> str:
        return f"{self.measure}, rows=[{listing(row.term for row in self.rows)}]"


def effects(
    model: Any,
    *,
    X: Any = None,
    y: Data | None = None,
    measure: Literal["odds", "risk", "rate", "hazard"] | None = None,
    exposed: Label | Mapping[str, Label] = None,
    pos_label: Label = None,
    terms: Sequence[str] | None = None,
    names: Mapping[str, str] | None = None,
    sections: Mapping[str, Sequence[str]] | None = None,
    sort: bool = False,
    per: Mapping[str, Any] | None = None,
    ci: float | None = 0.95,
    ci_method: Literal["woolf", "exact"] | None = None,
) -> Effects:
    """Read the odds, risk, rate or hazard ratios of a fitted model.

    Parameters
    ----------
    model : fitted model, data frame or mapping
        A statsmodels result; a lifelines ``CoxPHFitter``; scikit-learn's ``LogisticRegression``
        or ``PoissonRegressor``, also at the end of a pipeline; a frame with the columns name,
        ratio, low, high and perhaps p_value, group and model; a mapping of names to any of
        these, whose rows are joined by term; or a mapping of subgroups to 2×2 tables, which may
        itself stand under headings.
    X, y : array-like, optional
        The rows that an unpenalised scikit-learn model was fitted on, for its intervals.
    measure : {"odds", "risk", "rate", "hazard"}, optional
        For tables, "odds" (the default) or "risk", which needs both `exposed` and
        `pos_label`. For a frame of estimates, what they are ratios of. A model's link
        decides for it, but a Poisson model of a yes/no outcome may be called "risk".
    exposed : optional
        A table's exposed group, or ``{variable: label}`` where both sides have that label.
    pos_label : optional
        The event.
    terms : list of str, optional
        The variables or terms to show, in this order.
    names : mapping, optional
        New names for variables, levels and terms.
    sections : mapping, optional
        Each heading, and the terms under it.
    sort : bool, default False
        Put the largest ratios first. A variable's levels stay together.
    per : mapping, optional
        The step for a term's ratio: ``{"age": 10}``, or ``{"age": (10, "years")}``.
    ci : float or None, default 0.95
        The level of the intervals; for a frame, that of its limits, unless its headers say.
    ci_method : {"woolf", "exact"}, optional
        A table's interval. Woolf's, the default, adds 0.5 to all cells if one is zero.
        "exact" gives the conditional estimate and limits. A risk ratio uses Katz's.

    Returns
    -------
    Effects

    Examples
    --------
    >>> tables = {"Women": [[70, 10], [5, 15]], "Men": [[50, 20], [12, 18]]}
    >>> [round(row.ratio.value, 2) for row in ep.metrics.effects(tables).rows]
    [21.0, 3.75]
    """
    check_choice("measure", measure, (None, "odds", "risk", "rate", "hazard"))
    sources = named_models(model, "model") if isinstance(model, Mapping) else {None: model}
    if (X is not None or y is not None) and "sklearn" not in map(_library, sources.values()):
        raise ValueError("X= and y= apply only to scikit-learn's models, which keep no rows.")
    is_frame = headers_of(model) is not None
    if not (is_frame or any(is_fitted_model(s) or is_estimate_table(s) for s in sources.values())):
        if None in sources:
            raise TypeError(
                "model must be a fitted model, a frame of estimates, or a mapping of names to "
                f"these or to 2×2 tables; got {type(model).__name__}."
            )
        options = {"measure": measure, "exposed": exposed, "pos_label": pos_label}
        parts = _of_tables(sources, None, options | {"ci": ci, "ci_method": ci_method})
    else:
        if exposed is not None or ci_method is not None:
            raise ValueError("exposed= and ci_method= apply only to 2×2 tables.")
        confidence = read_confidence(ci)
        parts = [
            _of_source(source, name, X, y, pos_label, measure, confidence)
            for name, source in sources.items()
        ]
    result = _together(parts)

    for option, value in {"per": per, "sections": sections, "names": names}.items():
        if not isinstance(value, Mapping | None):
            raise TypeError(f"{option} must be a mapping; got {type(value).__name__}.")
    rows = joined(result.rows)
    rows = rows if terms is None else chosen(rows, terms)
    rows = rescaled(rows, per) if per else rows
    rows = in_sections(rows, sections) if sections else rows
    rows = by_size(rows) if sort else rows
    if not names:
        return replace(result, rows=rows)
    named = renamed([*rows, *result.headings], names)
    designs = {
        name: replace(own, variables=tuple(str(names.get(v, v)) for v in own.variables))
        for name, own in result.designs.items()
    }
    return replace(
        result, rows=named[: len(rows)], headings=tuple(named[len(rows) :]), designs=designs
    )


def _library(source: Any) -> str | None:
    if not is_fitted_model(source):
        return None
    library = type(source).__module__.partition(".")[0]
    return library if library in ("statsmodels", "lifelines") else "sklearn"


def _together(parts: list[Effects]) -> Effects:
    for what in ("measure", "baseline"):
        if len(kinds := dict.fromkeys(getattr(part, what) for part in parts)) > 1:
            raise ValueError(
                f"The models differ in their {what} ({listing(kinds)}). Draw them apart."
            )
    rows, headings, given = [], [], 0
    for part in parts:
        rows += [replace(row, position=given + row.position) for row in part.rows]
        headings += [replace(row, position=given + row.position) for row in part.headings]
        given += part.given_rows
    if len(levels := {row.ratio.level for row in rows} - {None}) > 1:
        raise ValueError(f"The intervals have different levels ({listing(levels)}).")
    if not rows:
        raise ValueError("The model has no term but its intercept.")
    events = "; ".join(dict.fromkeys(part.event for part in parts if part.event))
    return replace(
        parts[0],
        rows=rows,
        event=events or None,
        given_rows=given,
        headings=tuple(headings),
        designs={name: own for part in parts for name, own in part.designs.items()},
    )


def of_table(table: OddsRatio, name: str | None = None, group: str | None = None) -> Effects:
    if name is None:
        name = "" if table.groups is None else table.groups[1]
    row = effect_of(
        plain_term(name),
        table.ratio,
        table.p_value,
        group=group,
        corrected=table.corrected,
        sample=table.sample,
    )
    return Effects(table.measure, [row], table.event)


def _of_tables(tables: Mapping[Any, Any], group: str | None, options: Any) -> list[Effects]:
    parts = []
    for name, table in tables.items():
        if isinstance(table, Mapping) and group is None:
            parts += _of_tables(table, str(name), options)
            continue
        with noted(f"This happened for the table {name!r}."):
            ratio = table if isinstance(table, OddsRatio) else odds_ratio(table, **options)
        parts.append(of_table(ratio, str(name), group))
    return parts


def _of_source(
    source: Any,
    name: str | None,
    X: Any,
    y: Any,
    pos_label: Any,
    measure: str | None,
    confidence: Confidence,
) -> Effects:
    if (library := _library(source)) is None:
        if pos_label is not None:
            raise ValueError("pos_label= cannot turn a frame of estimates round.")
        return _of_frame(source, name, measure, confidence)
    if library != "sklearn":
        read = read_statsmodels if library == "statsmodels" else read_lifelines
        fit = read(source, pos_label, confidence)
    else:
        fit = read_sklearn(source, X, y, pos_label, confidence)
    if measure not in (None, fit.measure) and (fit.measure, measure) != ("rate", "risk"):
        raise ValueError(f"measure={measure!r}, but this model's link gives {fit.measure} ratios.")
    return _of_fit(replace(fit, measure=measure or fit.measure), name, confidence)


def _of_fit(fit: Fit, model: str | None, confidence: Confidence) -> Effects:
    rows: list[Effect] = []
    curves = {places[0]: (term, places) for term, places in nonlinear_terms(fit.terms).items()}
    bases = {i for _, places in curves.values() for i in places}
    terms = [term for i, term in enumerate(fit.terms) if i not in bases] + [
        term for term, _ in curves.values()
    ]
    variables = dict.fromkeys(name for term in terms for name, _ in term.parts)
    for number, outcome in enumerate(fit.outcomes[1:] or [None]):
        for i, (*logs, p_value) in enumerate(fit.numbers[number]):
            more = {
                "section": outcome,
                "model": model,
                "penalized": fit.penalized,
                "position": len(rows),
            }
            if i in curves:
                p_value = fit.joint_p(number, curves[i][1])
                rows.append(
                    effect_of(curves[i][0], Estimate(math.nan), p_value, nonlinear=True, **more)
                )
            elif i not in bases:
                with np.errstate(over="ignore"):
                    value, *limits = np.exp(logs)
                ratio = estimate(value, limits, fit.method, confidence.level)
                rows.append(effect_of(fit.terms[i], ratio, p_value, **more))
    return Effects(
        f"{fit.measure} ratio",
        rows,
        fit.event,
        next(iter(fit.outcomes), None),
        len(rows),
        designs={model: replace(fit.design, variables=tuple(variables))},
    )


def _of_frame(frame: Any, name: str | None, measure: str | None, confidence: Confidence) -> Effects:
    if headers_of(frame) is None:
        raise TypeError(f"{name!r} is no model or frame of estimates. Draw 2×2 tables apart.")
    table = read_estimates(frame, measure)
    level = confidence.level and (table.level or confidence.level)
    if confidence.level not in (level, Confidence().level):
        raise ValueError(
            f"ci={confidence.level}, but the frame's headers give its level as {level}."
        )
    rows: list[Effect] = []
    headings: list[Effect] = []
    of_all: dict[str, Any] = {}
    for row in table.rows:
        (value, low, high, p_value), more = row.numbers, dict(row.more)
        of_all = {key: more.pop(key, None) for key in ("event", "baseline")}
        term = plain_term(row.name)
        term = replace(
            term, raw=more.pop("term", None) or row.name, reference=more.pop("reference", None)
        )
        ratio = estimate(value, (low, high), more.pop("ci_method", None) or "as given", level)
        is_baseline = value == 1 and (math.isnan(low) or low == high) and not more.get("penalized")
        more |= {"group": row.group, "model": row.model or name, "p_bound": row.p_bound}
        effect = effect_of(
            term, ratio, p_value, is_baseline=bool(is_baseline), position=row.position, **more
        )
        (headings if row.is_heading else rows).append(effect)
    return Effects(
        f"{table.measure} ratio", rows, **of_all, given_rows=len(frame), headings=tuple(headings)
    )
