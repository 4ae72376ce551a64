"""The ratios of fitted models, of frames of estimates and of several 2×2 tables."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, NamedTuple

from evalplots._inputs.arrays import headers_of
from evalplots._inputs.mistakes.explain import explains_mistakes
from evalplots._inputs.options import Confidence, read_confidence
from evalplots._inputs.predictions import named_models
from evalplots._typing import Data, Label
from evalplots._validation import check_choice, listing, noted
from evalplots.metrics._effects.estimate_tables import (
    is_estimate_table,
    is_fit_list,
)
from evalplots.metrics._effects.fit import (
    Design,
    libraries_of,
    outcome_hint,
    shared_kind,
    shared_ties,
)
from evalplots.metrics._effects.odds_ratio import OddsRatio, odds_ratio
from evalplots.metrics._effects.pooling import cochran_q, pooled
from evalplots.metrics._effects.result import Effects
from evalplots.metrics._effects.rows import (
    Effect,
    by_size,
    check_names,
    chosen,
    confidence_level_of,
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

_YES = ("yes", "true", "是")  # levels that mean nothing without their variable's name

_MOST_STUDIES = 2000


class _Source(NamedTuple):
    """One fit, list of fits, frame or table, with the keys that the user put it under."""

    heading: str | None
    name: str | None
    value: Any


@explains_mistakes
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
        New names for variables, levels and terms; and for the outcome's column, for the legend.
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

    See Also
    --------
    evalplots.plot_odds_ratio : The ratios of a table or a model.
    evalplots.metrics.odds_ratio : The ratio of one 2×2 table.
    evalplots.metrics.effect_curve : A ratio along a continuous variable.

    References
    ----------
    Wald (1943). Transactions of the American Mathematical Society 54, 426–482.

    Knapp and Hartung (2003). Statistics in Medicine 22, 2693–2710.

    Examples
    --------
    >>> tables = {"Women": [[70, 10], [5, 15]], "Men": [[50, 20], [12, 18]]}
    >>> [round(row.ratio.value, 2) for row in ep.metrics.effects(tables).rows]
    [21.0, 3.75]
    """
    check_choice("measure", measure, (None, "odds", "risk", "rate", "hazard"))
    check_choice("pool", pool, (None, "common", "random"))
    _check_mapping("per", per)
    _check_mapping("sections", sections)
    _check_mapping("names", names)
    sources = list(_flattened(model))
    libraries = {library_of(item) for item in _items_of(sources)}
    _check_rows_are_needed(libraries, X, y, data)
    confidence = read_confidence(ci)
    are_tables = _are_tables(model, sources)
    if not are_tables and (exposed is not None or ci_method is not None):
        raise ValueError("exposed= and ci_method= apply only to 2×2 tables.")

    options = ModelOptions(confidence, pos_label, measure, X, y, data)
    has_subgroups = any(source.heading for source in sources)
    has_studies = pool is not None and isinstance(model, Mapping)
    are_model_terms = False
    if are_tables:
        result = _read_tables(sources, measure, exposed, pos_label, ci, ci_method)
    elif has_subgroups or has_studies:
        result = _read_one_row_each(sources, options, terms, per)
        terms = per = None  # they have been applied to each fit
    else:
        result = _read_models(sources, options)
        are_model_terms = any(libraries)
    if has_subgroups:
        result = replace(result, interactions=_interactions(result.rows))

    rows = joined(result.rows)
    if terms is not None:
        rows = chosen(rows, terms)
    if per:
        rows = rescaled(rows, per)
    if pool is not None:
        _check_are_studies(result, is_model=are_model_terms)
        check_no_summary(rows, are_chosen=terms is not None)
        level = confidence_level_of(rows) or confidence.level  # a frame's headers may give it
        rows, pooling = pooled(rows, pool, result.measure, Confidence(level))
        result = replace(result, _pooling=pooling)
    if sections:
        rows = in_sections(rows, sections)
    if sort:
        rows = by_size(rows)
    result = replace(result, rows=rows)
    return _renamed(result, names) if names else result


def _check_mapping(option: str, value: Any) -> None:
    """Refuse a value of this option that is neither a mapping nor None."""
    if not isinstance(value, Mapping | None):
        raise TypeError(f"{option} must be a mapping; got {type(value).__name__}.")


def _flattened(model: Any) -> Iterator[_Source]:
    """Yield the sources in `model`, which is one source, a mapping or a mapping of mappings."""
    if not isinstance(model, Mapping):
        yield _Source(heading=None, name=None, value=model)
        return
    for key, value in named_models(model, "model", _MOST_STUDIES).items():
        if isinstance(value, Mapping):
            for subgroup, subgroup_value in named_models(value, key, _MOST_STUDIES).items():
                yield _Source(heading=key, name=subgroup, value=subgroup_value)
        else:
            yield _Source(heading=None, name=key, value=value)


def _items_of(sources: list[_Source]) -> Iterator[Any]:
    """Yield each single fit, frame or table, taking lists of fits apart."""
    for source in sources:
        if is_fit_list(source.value):
            yield from source.value
        else:
            yield source.value


def _check_rows_are_needed(libraries: set[str | None], X: Any, y: Any, data: Any) -> None:
    """Refuse `X`, `y` or `data` unless a model comes from the library that needs them."""
    if (X is not None or y is not None) and "sklearn" not in libraries:
        raise ValueError(
            "X= and y= apply only to scikit-learn's models. For lifelines, pass data=."
        )
    if data is not None and "lifelines" not in libraries:
        raise ValueError("data= is for lifelines' models, which keep no rows. Leave it out.")


def _are_tables(model: Any, sources: list[_Source]) -> bool:
    """Tell whether `model` holds 2×2 tables, and not fits or frames of estimates.

    Tables must come in a mapping, so any other unknown object is refused.
    """
    items = list(_items_of(sources))
    is_frame = headers_of(model) is not None
    if is_frame or any(map(library_of, items)) or any(map(is_estimate_table, items)):
        return False
    if not isinstance(model, Mapping):
        raise TypeError(
            "model must be a fitted model, a frame of estimates, or a mapping of names to these "
            f"or to 2×2 tables; got {type(model).__name__}."
        )
    return True


def _error_note(source: _Source) -> str:
    """Return the note that tells which source an error is about; empty if it has no name."""
    return "" if source.name is None else f"This happened for {source.name!r}."


def _read_tables(
    sources: list[_Source],
    measure: Literal["odds", "risk", "rate", "hazard"] | None,
    exposed: Label | Mapping[str, Label],
    pos_label: Label,
    ci: float | None,
    ci_method: Literal["woolf", "exact"] | None,
) -> Effects:
    """Make one row of each 2×2 table, or of each ready `OddsRatio`."""
    parts = []
    for source in sources:
        with noted(_error_note(source)):
            if isinstance(source.value, OddsRatio):
                table = source.value
            else:
                table = odds_ratio(
                    source.value,
                    measure=measure,
                    exposed=exposed,
                    pos_label=pos_label,
                    ci=ci,
                    ci_method=ci_method,
                )
            parts.append(of_table(table, source.name, source.heading))
    return replace(together(parts), _arms=_shared_arms(parts))


def _read_models(sources: list[_Source], options: ModelOptions) -> Effects:
    """Read every term of each fit or frame, marking each row with its model's name."""
    parts = []
    for source in sources:
        with noted(_error_note(source)):
            parts.append(of_source(source.value, source.name, options))
    return replace(together(parts), _arms=_shared_arms(parts))


def _read_one_row_each(
    sources: list[_Source], options: ModelOptions, terms: Any, per: Any
) -> Effects:
    """Make one row of each subgroup's or study's fit, from the term that `terms` chooses."""
    parts = []
    for source in sources:
        with noted(_error_note(source)):
            fitted = of_source(source.value, None, options)
            treatment = _treatment_row(fitted, terms, per)
            parts.append(_as_one_row(fitted, treatment, str(source.name), source.heading))
    return replace(together(parts), _arms=_shared_arms(parts), _designs=_shared_design(parts))


def _treatment_row(fitted: Effects, terms: Any, per: Any) -> Effect:
    """Return the one row of a fit that `terms` chooses, rescaled by `per`."""
    rows = fitted.rows if terms is None else chosen(fitted.rows, terms)
    if len(rows) != 1 or rows[0].nonlinear:
        raise ValueError(
            "A subgroup or a study needs one ratio, and this fit has "
            f"{listing(row.term for row in rows)}. Choose the treatment's with terms=."
        )
    if per:
        rows = rescaled(rows, per)
    (treatment,) = rows

    variable, _ = treatment._parts[0]
    is_main_effect = len(treatment._parts) == 1
    interactions = [row for row in fitted.rows if len(row._parts) > 1]
    if is_main_effect and any(variable in dict(row._parts) for row in interactions):
        raise ValueError(
            f"{variable!r} is in an interaction, so its coefficient holds only where the other "
            "variable is 0 or at its reference. Fit each row without the interaction."
        )
    return treatment


def _as_one_row(fitted: Effects, treatment: Effect, name: str, heading: str | None) -> Effects:
    """Reduce a subgroup's or a study's fit to its treatment's row, under the study's name."""
    variable, level = treatment._parts[0]
    events, n = _counts_of_both_arms(fitted, treatment)
    row = replace(
        effect_of(plain_term(name), treatment.ratio, treatment.p_value, group=heading),
        events=events,
        n=n,
        reference_events=treatment.reference_events,
        reference_n=treatment.reference_n,
        penalized=treatment.penalized,
        _logs=treatment._logs,
    )

    unexposed, exposed = _arm_names(treatment)
    has_arms = level is not None or treatment.reference_n is not None
    term_name = treatment.name if level is None else exposed
    designs = {
        model: replace(
            design,
            sample=None,
            dropped=0,
            term=(term_name, treatment.per),
            covariates=tuple(name for name in design.variables if name != variable),
        )
        for model, design in fitted._designs.items()
    }
    arms = (unexposed, exposed) if has_arms else None
    return replace(fitted, rows=[row], _given_rows=1, _arms=arms, _designs=designs, intercepts={})


def _counts_of_both_arms(fitted: Effects, treatment: Effect) -> tuple[Any, Any]:
    """Return the events and the cases that a study's row stands for; None where not known."""
    variable, level = treatment._parts[0]
    events, n = treatment.events, treatment.n
    if n is None:  # the fit keeps no rows, but its totals serve unless there is a third arm
        has_two_arms = sum(row._parts[0][0] == variable for row in fitted.rows) == 1
        samples = [design.sample for design in fitted._designs.values() if design.sample]
        if has_two_arms and samples and not fitted._weighted:
            return samples[0].events, samples[0].cases
    elif level is not None and treatment.reference_n is not None:  # a level's row counts it alone
        n += treatment.reference_n
        if events is not None and treatment.reference_events is not None:
            events += treatment.reference_events
    return events, n


def _arm_names(treatment: Effect) -> tuple[str, str]:
    """Name the unexposed and the exposed arm, as "smoker = 1" where a level alone says little."""
    variable, level = treatment._parts[0]
    if treatment.reference and level:
        is_vague = level.casefold() in _YES or level[0].isdigit()
        if not is_vague:
            return treatment.reference, level
    return f"{variable} = {treatment.reference or 0}", f"{variable} = {level or 1}"


def _shared_arms(parts: list[Effects]) -> tuple[str, str] | None:
    """Return the arms that all parts compare: unnamed if they differ, None if a part has none."""
    distinct = list(dict.fromkeys(part._arms for part in parts))
    for unexposed, exposed in filter(None, distinct):
        if unexposed != exposed and (exposed, unexposed) in distinct:
            raise ValueError(f"The rows compare their arms both ways round: {listing(distinct)}.")
    if len(distinct) == 1:
        return distinct[0]
    if None in distinct:
        return None
    return ("", "")


def _shared_design(parts: list[Effects]) -> dict[str | None, Design]:
    """Describe what all subgroups' or studies' fits have in common, as one unnamed model."""
    designs = [design for part in parts for design in part._designs.values()]
    if not designs:
        return {}
    terms = dict.fromkeys(design.term for design in designs)
    if len(terms) > 1:
        term_names = [term[0] if term else None for term in terms]
        raise ValueError(f"The fits' ratios are of different terms: {listing(term_names)}.")
    # A variable may be 0 or 1 in one subgroup alone.
    indicators = tuple(
        name for name in designs[0].indicators if all(name in each.indicators for each in designs)
    )
    designs = [replace(design, indicators=indicators) for design in designs]
    if len(set(designs)) == 1:
        return {None: designs[0]}
    shared = Design(
        kind=shared_kind(designs), ties=shared_ties(designs), libraries=libraries_of(designs)
    )
    return {None: replace(shared, term=designs[0].term, indicators=indicators)}


def _interactions(rows: list[Effect]) -> dict[str, float]:
    """Test each heading's subgroups against one another, leaving out a row of their total."""
    p_values = {}
    for heading in dict.fromkeys(row.group for row in rows if row.group):
        subgroups = [row for row in rows if row.group == heading]
        total = total_of(subgroups)
        p_values[heading] = cochran_q([row for row in subgroups if row is not total]).p_value
    return p_values


def _are_terms_of_a_model(result: Effects) -> bool:
    """Whether a frame shows that its rows are a model's: they share their cases or a baseline."""
    if result._had_intercept or any(row._is_baseline for row in result.rows):
        return True
    counts = {(row.events, row.n) for row in result.rows}
    is_exported_fit = not result._designs and result._arms is None and result.rows[0].n is not None
    return is_exported_fit and len(counts) == 1


def _check_are_studies(result: Effects, is_model: bool) -> None:
    """Refuse to pool rows that may share patients. `is_model` says they are one fit's terms."""
    if is_model or len(result.models) > 1 or _are_terms_of_a_model(result):
        raise ValueError(
            "pool= is for independent studies, with a row each, and not a model's terms."
        )
    if any(row.group for row in result.rows):
        raise ValueError(
            "Rows under different headings may be the same patients, whom pool= would count twice. "
            "Pool one heading at a time; or, for separate studies, group them with sections=."
        )


def _renamed(result: Effects, names: Mapping[Any, Any]) -> Effects:
    """Apply the user's `names` to the rows, headings, arms and models' variables."""
    new_names = {str(old): str(new) for old, new in names.items()}

    # Arms, outcomes, strata and the variables that are only adjusted for have no rows.
    without_rows = set(result._arms or ())
    for design in result._designs.values():
        without_rows.update(design.outcome_keys, design.variables, design.strata)
    row_names = [old for old in new_names if old not in without_rows]
    with noted(outcome_hint(result._designs.values())):
        check_names(row_names, [*result.rows, *result._headings], "names")

    arms = result._arms
    if arms:
        unexposed, exposed = arms
        arms = (_renamed_arm(unexposed, new_names), _renamed_arm(exposed, new_names))
    designs = {
        model: _renamed_design(design, new_names) for model, design in result._designs.items()
    }
    interactions = {
        new_names.get(heading, heading): p_value for heading, p_value in result.interactions.items()
    }
    return replace(
        result,
        rows=[renamed(row, new_names) for row in result.rows],
        interactions=interactions,
        _headings=tuple(renamed(row, new_names) for row in result._headings),
        _designs=designs,
        _arms=arms,
    )


def _renamed_arm(arm: str, new_names: Mapping[str, str]) -> str:
    """Return an arm's new name. One such as "trt = 1" follows that of its variable."""
    variable, equals, level = arm.partition(" = ")
    return new_names.get(arm, new_names.get(variable, variable) + equals + level)


def _renamed_design(design: Design, new_names: Mapping[str, str]) -> Design:
    """Return a model's description with its outcome, its variables and its shown term renamed."""
    design = design.renamed(new_names)
    if design.term is None:
        return design
    name, step = design.term
    covariates = design.covariates and tuple(
        new_names.get(each, each) for each in design.covariates
    )
    indicators = tuple(new_names.get(each, each) for each in design.indicators)
    term = (new_names.get(name, name), step)
    return replace(design, term=term, covariates=covariates, indicators=indicators)
