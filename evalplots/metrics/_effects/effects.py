"""The ratios of fitted models, of frames of estimates and of several 2×2 tables."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

from evalplots._inputs.arrays import headers_of
from evalplots._inputs.options import Confidence, read_confidence
from evalplots._inputs.predictions import named_models
from evalplots._typing import Data, Label
from evalplots._validation import check_choice, listing, noted
from evalplots.metrics._effects.estimate_tables import (
    is_estimate_table,
    is_fit_list,
)
from evalplots.metrics._effects.fit import Design
from evalplots.metrics._effects.odds_ratio import OddsRatio, odds_ratio
from evalplots.metrics._effects.pooling import cochran_q, pooled
from evalplots.metrics._effects.result import Effects
from evalplots.metrics._effects.rows import (
    Effect,
    by_size,
    check_names,
    chosen,
    effect_of,
    in_sections,
    joined,
    renamed,
    rescaled,
)
from evalplots.metrics._effects.sources import (
    ModelOptions,
    library_of,
    of_source,
    of_table,
    together,
)
from evalplots.metrics._effects.studies import check_no_summary, total_of
from evalplots.metrics._effects.terms import plain_term


def effects(
    model: Any,
    *,
    X: Any = None,
    y: Data | None = None,
    data: Any = None,
    measure: Literal["odds", "risk", "rate", "hazard"] | None = None,
    exposed: Label | Mapping[str, Label] = None,
    pos_label: Label = None,
    terms: Sequence[str] | None = None,
    names: Mapping[str, str] | None = None,
    sections: Mapping[str, Sequence[str]] | None = None,
    sort: bool = False,
    per: Mapping[str, Any] | None = None,
    pool: Literal["common", "random"] | None = None,
    ci: float | None = 0.95,
    ci_method: Literal["woolf", "exact"] | None = None,
) -> Effects:
    """Read the odds, risk, rate or hazard ratios of a fitted model.

    Parameters
    ----------
    model : fitted model, data frame or mapping
        A statsmodels result; a lifelines ``CoxPHFitter``; scikit-learn's ``LogisticRegression``
        or ``PoissonRegressor``, also at the end of a pipeline; a frame with the columns name,
        ratio, low, high and perhaps p_value, group and model; a list of one-variable fits, which
        counts as one model; a mapping of names to any of these, whose rows are joined by term; a
        mapping of studies or subgroups to 2×2 tables; or a mapping of headings to such mappings,
        which may hold a fit for each subgroup.
    X, y : array-like, optional
        The rows that an unpenalised scikit-learn model was fitted on, for its intervals.
    data : data frame, optional
        The frame that a lifelines model was fitted on, since it keeps no covariates.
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
    pool : {"common", "random"}, optional
        Pool the rows as studies: by Mantel and Haenszel's method for tables and by inverse variance
        for estimates, or with random effects (REML with the modified Hartung–Knapp interval, or
        for tables with few events a one-stage model).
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
    check_choice("pool", pool, (None, "common", "random"))
    for option, value in {"per": per, "sections": sections, "names": names}.items():
        if not isinstance(value, Mapping | None):
            raise TypeError(f"{option} must be a mapping; got {type(value).__name__}.")
    sources = list(_flattened(model))
    given = [fit for *_, own in sources for fit in (own if is_fit_list(own) else [own])]
    libraries, is_nested = set(map(library_of, given)), any(heading for heading, *_ in sources)
    if (X is not None or y is not None) and "sklearn" not in libraries:
        raise ValueError(
            "X= and y= apply only to scikit-learn's models. For lifelines, pass data=."
        )
    if data is not None and "lifelines" not in libraries:
        raise ValueError("data= is for lifelines' models, which keep no rows. Leave it out.")
    confidence, is_frame = read_confidence(ci), headers_of(model) is not None
    are_tables = not (is_frame or any(libraries) or any(map(is_estimate_table, given)))
    if are_tables and not isinstance(model, Mapping):
        raise TypeError(
            "model must be a fitted model, a frame of estimates, or a mapping of names to these "
            f"or to 2×2 tables; got {type(model).__name__}."
        )
    if not are_tables and (exposed is not None or ci_method is not None):
        raise ValueError("exposed= and ci_method= apply only to 2×2 tables.")
    options = ModelOptions(confidence, pos_label, measure, X, y, data)
    is_by_row = are_tables or is_nested or (pool is not None and isinstance(model, Mapping))
    parts = []
    for heading, name, source in sources:
        with noted(f"This happened for {name!r}." * (name is not None)):
            if not are_tables:
                part = of_source(source, None if is_by_row else name, options)
                parts.append(_as_row(part, str(name), heading, terms, per) if is_by_row else part)
                continue
            of_tables: Any = {"measure": measure, "exposed": exposed, "pos_label": pos_label}
            if not isinstance(source, OddsRatio):
                source = odds_ratio(source, **of_tables, ci=ci, ci_method=ci_method)
            parts.append(of_table(source, name, heading))
    result = replace(together(parts), _arms=_shared_arms(parts))
    if is_by_row and not are_tables:
        result = replace(result, _designs=_shared_design(parts))
        terms = per = None  # they chose each fit's one term
    if is_nested:
        result = replace(result, interactions=_interactions(result.rows))

    rows = joined(result.rows)
    rows = rows if terms is None else chosen(rows, terms)
    rows = rescaled(rows, per) if per else rows
    if pool is not None:
        _check_are_studies(result, is_model=any(libraries) and not is_by_row)
        check_no_summary(rows, are_chosen=terms is not None)
        rows, pooling = pooled(rows, pool, result.measure, _level_of(rows, confidence))
        result = replace(result, _pooling=pooling)
    rows = in_sections(rows, sections) if sections else rows
    result = replace(result, rows=by_size(rows) if sort else rows)
    return _renamed(result, names) if names else result


def _flattened(model: Any) -> Iterator[tuple[str | None, str | None, Any]]:
    """Each source, after its heading and its name."""
    if not isinstance(model, Mapping):
        yield None, None, model
        return
    for name, source in named_models(model, "model").items():
        if isinstance(source, Mapping):
            yield from ((name, level, own) for level, own in named_models(source, name).items())
        else:
            yield None, name, source


def _as_row(part: Effects, name: str, heading: str | None, terms: Any, per: Any) -> Effects:
    """A subgroup's or a study's fit, as the one row of the term that they share."""
    rows = part.rows if terms is None else chosen(part.rows, terms)
    if len(rows) != 1 or rows[0].nonlinear:
        raise ValueError(
            "A subgroup or a study needs one ratio, and this fit has "
            f"{listing(row.term for row in rows)}. Choose the treatment's with terms=."
        )
    (row,) = rescaled(rows, per) if per else rows
    (variable, level), *others = row._parts
    if not others and any(
        len(own._parts) > 1 and variable in dict(own._parts) for own in part.rows
    ):
        raise ValueError(
            f"{variable!r} is in an interaction, so its coefficient holds only where the other "
            "variable is 0 or at its reference. Fit each row without the interaction."
        )
    more = {key: getattr(row, key) for key in ("events", "n", "reference_events", "reference_n")}
    if level is not None and row.n is not None and row.reference_n is not None:
        more["n"] += row.reference_n
        more["events"] = None if row.events is None else row.events + more["reference_events"]
    more |= {"_logs": row._logs, "penalized": row.penalized, "group": heading}
    own = effect_of(plain_term(name), row.ratio, row.p_value, **more)
    arms = (f"{variable} = {row.reference or 0}", f"{variable} = {level or 1}")
    if (
        row.reference
        and level
        and level.casefold() not in ("yes", "true", "是")
        and not level[0].isdigit()
    ):
        arms = (row.reference, level)
    term = row.name if level is None else arms[1], row.per
    designs = {
        key: replace(own, sample=None, dropped=0, term=term) for key, own in part._designs.items()
    }
    return replace(
        part,
        rows=[own],
        _given_rows=1,
        _arms=None if row.reference_n is None and level is None else arms,
        _designs=designs,
    )


def _shared_arms(parts: list[Effects]) -> tuple[str, str] | None:
    arms = list(dict.fromkeys(part._arms for part in parts))
    if any(own and own[::-1] in arms and own[0] != own[1] for own in arms):
        raise ValueError(f"The rows compare their arms both ways round: {listing(arms)}.")
    return arms[0] if len(arms) == 1 else None if None in arms else ("", "")


def _shared_design(parts: list[Effects]) -> dict[str | None, Design]:
    """What all subgroups' or studies' fits have in common."""
    designs = [design for part in parts for design in part._designs.values()]
    if len(terms := dict.fromkeys(design.term for design in designs)) > 1:
        raise ValueError(
            f"The fits' ratios are of different terms: {listing(t and t[0] for t in terms)}."
        )
    if not designs:
        return {}
    return {None: designs[0] if len(set(designs)) == 1 else Design(term=designs[0].term)}


def _interactions(rows: list[Effect]) -> dict[str, float]:
    """For each heading, the P value between its subgroups. A row of them all is no subgroup."""
    p_values = {}
    for heading in dict.fromkeys(row.group for row in rows if row.group):
        subgroups = [row for row in rows if row.group == heading]
        total = total_of(subgroups)
        p_values[heading] = cochran_q([row for row in subgroups if row is not total])[2]
    return p_values


def _are_terms_of_a_model(result: Effects) -> bool:
    """Whether a frame shows that its rows are a model's: they share their cases or a baseline."""
    if result._had_intercept or any(row._is_baseline for row in result.rows):
        return True
    counts = {(row.events, row.n) for row in result.rows}
    is_exported_fit = not result._designs and result._arms is None and result.rows[0].n is not None
    return is_exported_fit and len(counts) == 1


def _check_are_studies(result: Effects, is_model: bool) -> None:
    if is_model or len(result.models) > 1 or _are_terms_of_a_model(result):
        raise ValueError(
            "pool= is for independent studies, with a row each, and not a model's terms."
        )
    if any(row.group for row in result.rows):
        raise ValueError(
            "Rows under different headings may be the same patients, whom pool= would count twice. "
            "Pool one heading at a time; or, for separate studies, group them with sections=."
        )


def _level_of(rows: list[Effect], confidence: Confidence) -> Confidence:
    """A frame's headers may give another."""
    return Confidence(next((row.ratio.level for row in rows if row.ratio.level), confidence.level))


def _renamed(result: Effects, names: Mapping[Any, Any]) -> Effects:
    new = {str(old): str(name) for old, name in names.items()}
    arms = [arm for arm in result._arms or () if arm in new]
    variables = [v for design in result._designs.values() if design.term for v in design.variables]
    of_rows = {old: name for old, name in new.items() if old not in (*arms, *variables)}
    check_names(of_rows, [*result.rows, *result._headings], "names")
    named, count = renamed([*result.rows, *result._headings], new), len(result.rows)
    return replace(
        result,
        rows=named[:count],
        _headings=tuple(named[count:]),
        _designs={
            model: replace(
                own,
                variables=tuple(new.get(v, v) for v in own.variables),
                term=own.term and (new.get(own.term[0], own.term[0]), own.term[1]),
            )
            for model, own in result._designs.items()
        },
        interactions={new.get(heading, heading): p for heading, p in result.interactions.items()},
        _arms=result._arms
        and (new.get(result._arms[0], result._arms[0]), new.get(result._arms[1], result._arms[1])),
    )
