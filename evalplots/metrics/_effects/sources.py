"""Each kind of source as rows: a fitted model, a list of fits, a frame or a 2×2 table."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evalplots._inputs.arrays import headers_of
from evalplots._inputs.options import Confidence
from evalplots._inputs.samples import Sample
from evalplots._typing import Array
from evalplots._validation import listing
from evalplots.metrics._effects.adapters.lifelines import read_lifelines
from evalplots.metrics._effects.adapters.sklearn import read_sklearn
from evalplots.metrics._effects.adapters.statsmodels import read_statsmodels
from evalplots.metrics._effects.derived import derived_variables, with_origins
from evalplots.metrics._effects.estimate_tables import (
    EstimateRow,
    ExportedCells,
    is_fit_list,
    is_fitted_model,
    read_estimates,
)
from evalplots.metrics._effects.fit import Design, Fit, libraries_of, shared_kind, shared_ties
from evalplots.metrics._effects.odds_ratio import OddsRatio
from evalplots.metrics._effects.pooling import Pooling
from evalplots.metrics._effects.result import POOLED, Effects
from evalplots.metrics._effects.rows import Effect, LogRatio, effect_of
from evalplots.metrics._effects.terms import Term, nonlinear_terms, plain_term
from evalplots.metrics._result import Estimate, estimate

_WEIGHT_ROUNDING = 0.01  # how far from 1 the sum of a frame's rounded weights may be


@dataclass(frozen=True)
class ModelOptions:
    """The user's options for reading a model."""

    confidence: Confidence
    pos_label: Any = None
    measure: str | None = None
    X: Any = None
    y: Any = None
    data: Any = None


def library_of(source: Any) -> str | None:
    """Name the library whose adapter reads this model, or return None if it is no model."""
    if not is_fitted_model(source):
        return None
    library = type(source).__module__.partition(".")[0]
    return library if library in ("statsmodels", "lifelines") else "sklearn"


def together(parts: list[Effects]) -> Effects:
    """Concatenate several results, which must agree in measure, baseline and confidence level."""
    for attribute in ("measure", "baseline"):
        values = dict.fromkeys(getattr(part, attribute) for part in parts)
        if len(values) > 1:
            raise ValueError(
                f"The models differ in their {attribute} ({listing(values)}). Draw them apart."
            )
    rows: list[Effect] = []
    headings: list[Effect] = []
    designs: dict[str | None, Design] = {}
    intercepts: dict[str | None, Effect] = {}
    offset = 0
    for part in parts:
        rows += [replace(row, _position=offset + row._position) for row in part.rows]
        headings += [replace(row, _position=offset + row._position) for row in part._headings]
        designs.update(part._designs)
        intercepts.update(part.intercepts)
        offset += part._given_rows

    levels = {row.ratio.level for row in rows} - {None}
    if len(levels) > 1:
        raise ValueError(f"The intervals have different levels ({listing(levels)}).")
    if not rows:
        raise ValueError("The model has no term but its intercept.")
    events = "; ".join(dict.fromkeys(part.event for part in parts if part.event))
    return replace(
        parts[0],
        rows=rows,
        event=events or None,
        _weighted=any(part._weighted for part in parts),
        _given_rows=offset,
        _headings=tuple(headings),
        _designs=designs,
        intercepts=intercepts,
    )


def of_table(table: OddsRatio, name: str | None = None, group: str | None = None) -> Effects:
    """Make a forest of one row from a 2×2 table, named by default after its exposed group."""
    if name is None:
        name = "" if table.groups is None else table.groups[1]
    row = replace(
        effect_of(plain_term(name), table.ratio, table.p_value, group),
        events=table.counts[:, 1].sum().item(),
        n=table.counts.sum().item(),
        reference_events=table.counts[0, 1].item(),
        reference_n=table.counts[0].sum().item(),
        corrected=table.corrected,
        _sample=table._sample,
        _logs=table._logs,
    )
    arms = table.groups or ("", "")
    return Effects(table.measure, [row], table.event, _arms=arms, _weighted=table._sample.weighted)


def of_source(source: Any, name: str | None, options: ModelOptions) -> Effects:
    """Read the rows of a fit, a list of fits or a frame, as those of the model `name`."""
    if is_fit_list(source):
        return _of_list(source, name, options)
    if library_of(source) is None:
        if options.pos_label is not None:
            raise ValueError("pos_label= cannot turn a frame of estimates round.")
        return _of_frame(source, name, options.measure, options.confidence)
    return _of_fit(read_fit(source, options), name, options.confidence)


def read_fit(source: Any, options: ModelOptions) -> Fit:
    """Read a fitted model with its library's adapter, and check it against `measure=`.

    The result has limits even under ci=None, since the standard errors are taken from them.
    """
    confidence = Confidence(options.confidence.level or 0.95)
    measure = options.measure
    library = library_of(source)
    if library == "statsmodels":
        fit = read_statsmodels(source, options.pos_label, confidence)
    elif library == "lifelines":
        fit = read_lifelines(source, options.pos_label, confidence, options.data)
    else:
        fit = read_sklearn(source, options.X, options.y, options.pos_label, confidence)
        library = "scikit-learn"
    if measure not in (None, fit.measure) and (fit.measure, measure) != ("rate", "risk"):
        raise ValueError(f"measure={measure!r}, but this model's link gives {fit.measure} ratios.")
    design = replace(fit.design, libraries=(library,))
    return replace(fit, measure=measure or fit.measure, design=design)


def _with_columns_of(fit: Any, options: ModelOptions) -> ModelOptions:
    """Narrow `options.X` to the columns that one scikit-learn model was fitted on."""
    if hasattr(fit, "feature_names_in_") and headers_of(options.X):
        return replace(options, X=options.X[list(fit.feature_names_in_)])
    return options


def _of_list(fits: Any, name: str | None, options: ModelOptions) -> Effects:
    """Read fits of one outcome on different variables as a single model called `name`."""
    parts = [of_source(fit, name, _with_columns_of(fit, options)) for fit in fits]
    designs = [part._designs[name] for part in parts]
    outcomes = dict.fromkeys(design.outcome for design in designs)
    if len(outcomes) > 1:
        raise ValueError(f"A list of fits is one model, but has the outcomes {listing(outcomes)}.")
    variables = Counter(variable for design in designs for variable in design.variables)
    repeated = [variable for variable, times in variables.items() if times > 1]
    if repeated:
        raise ValueError(
            f"A list of fits counts as one model, but {listing(repeated)} is in several of them. "
            "To compare or pool the fits, pass a mapping of their names to them."
        )
    samples = {
        (design.sample, design.dropped, design.strata, design.is_stratified) for design in designs
    }
    design = designs[0] if len(samples) == 1 else _of_unequal_fits(designs)
    design = replace(design, kind=shared_kind(designs), ties=shared_ties(designs))
    design = replace(design, variables=tuple(variables), fits=len(fits))
    products = tuple(product for each in designs for product in each.products)
    design = replace(design, libraries=libraries_of(designs), products=products)
    design = replace(design, nonlinear=tuple(name for each in designs for name in each.nonlinear))
    return replace(together(parts), _designs={name: design}, intercepts={})


def _of_fit(fit: Fit, model: str | None, confidence: Confidence) -> Effects:
    """Make a row for each outcome and coefficient of a fit, but one for a nonlinear variable."""
    if fit.cases is not None:
        origins = derived_variables(fit.terms, fit.cases.design)
        fit = replace(fit, terms=with_origins(fit.terms, origins))
    curves = nonlinear_terms(fit.terms)
    curve_starting_at = {places[0]: term for term, places in curves.items()}
    curve_places = {place for places in curves.values() for place in places}

    rows: list[Effect] = []
    for outcome, outcome_name in enumerate(fit.outcomes[1:] or [None]):
        for place in range(len(fit.terms)):
            if place in curve_starting_at:
                term = curve_starting_at[place]
                p_value = fit.joint_p(outcome, curves[term])
                row = replace(effect_of(term, Estimate(math.nan), p_value), nonlinear=True)
            elif place in curve_places:
                continue
            else:
                row = _of_coefficient(
                    fit, fit.terms[place], fit.numbers[outcome, place], confidence
                )
            row = replace(
                _with_counts(row, fit, outcome, place),
                p_overall=_p_overall(fit, outcome, place),
                section=outcome_name,
                model=model,
                penalized=fit.penalized,
                _position=len(rows),
            )
            rows.append(row)

    linear_terms = [term for place, term in enumerate(fit.terms) if place not in curve_places]
    design = _with_terms(fit.design, linear_terms, list(curves))
    return Effects(
        f"{fit.measure} ratio",
        rows,
        event=fit.event,
        baseline=fit.outcomes[0] if fit.outcomes else None,
        _given_rows=len(rows),
        _designs={model: design},
        _weighted=bool(fit.design.sample and fit.design.sample.weighted),
        intercepts=_intercepts(fit, model, confidence),
    )


def _with_terms(design: Design, linear_terms: list[Term], curves: list[Term]) -> Design:
    """Return the design with the variables, interactions and splines that these terms have."""
    terms = [*linear_terms, *curves]
    variables = dict.fromkeys(name for term in terms for name in term.variables)
    combinations = dict.fromkeys(tuple(dict.fromkeys(term.variables)) for term in terms)
    return replace(
        design,
        variables=tuple(variables),
        products=tuple(names for names in combinations if len(names) > 1),
        nonlinear=tuple(term.variables[0] for term in curves if len(set(term.variables)) == 1),
    )


def _intercepts(fit: Fit, model: str | None, confidence: Confidence) -> dict[str | None, Effect]:
    """Return the row of a fit's intercept under the model's name, or nothing if it has none."""
    if fit.intercept is None:
        return {}
    row = _of_coefficient(fit, plain_term("Intercept"), fit.intercept, confidence)
    return {model: replace(row, model=model, penalized=fit.penalized)}


def _of_coefficient(fit: Fit, term: Term, numbers: Array, confidence: Confidence) -> Effect:
    """Make the row of one coefficient, from its log ratio, that ratio's limits and its P value."""
    log_ratio, log_low, log_high, p_value = numbers
    with np.errstate(over="ignore"):
        value, *limits = np.exp([log_ratio, log_low, log_high])
    ratio = estimate(value, limits, fit.method, confidence.level)
    df = None if np.isinf(fit.df) else fit.df
    critical = Confidence(confidence.level or 0.95).critical(df)
    error = (log_high - log_low) / 2 / critical
    return replace(effect_of(term, ratio, p_value), _logs=LogRatio(log_ratio, error))


def _level_places(variable: str, terms: Sequence[Term]) -> list[int]:
    """List the positions of the terms that are levels of this variable alone."""
    return [i for i, term in enumerate(terms) if term.variables == [variable] and term.level]


def _p_overall(fit: Fit, outcome: int, place: int) -> float | None:
    """Test all levels of the variable jointly, if the term at `place` is one of its levels."""
    term = fit.terms[place]
    if term.level is None or term.is_interaction:
        return None
    if any(other.is_interaction and term.variable in other.variables for other in fit.terms):
        return None  # the test would hold at only one level of the other variable
    return fit.joint_p(outcome, _level_places(term.variable, fit.terms))


def _with_counts(row: Effect, fit: Fit, outcome: int, place: int) -> Effect:
    """Add the events and cases of the term at `place` and of its reference, where known."""
    term = fit.terms[place]
    cases = fit.cases
    if cases is None or term.is_interaction:
        return row
    column = cases.design[:, place]
    is_indicator = np.isin(column, (0, 1)).all()
    if term.level is None:
        events, n = cases.totals(outcome)
        is_reference = column == 0
    elif is_indicator and term.reference is not None:
        events, n = cases.totals(outcome, column == 1)
        is_reference = ~cases.design[:, _level_places(term.variable, fit.terms)].any(axis=1)
    else:  # other contrasts, or a model that keeps no rows
        return row
    row = replace(row, events=events, n=n)
    if not is_indicator:
        return row
    reference_events, reference_n = cases.totals(outcome, is_reference)
    return replace(row, reference_events=reference_events, reference_n=reference_n)


def _of_frame(frame: Any, name: str | None, measure: str | None, confidence: Confidence) -> Effects:
    """Read a frame of estimates. `name` is the model of the rows that name none themselves."""
    if headers_of(frame) is None:
        raise TypeError(f"{name!r} is no model or frame of estimates. Draw 2×2 tables apart.")
    table = read_estimates(frame, measure)
    level = _frame_level(table.level, confidence.level)
    critical = Confidence(table.level or confidence.level or 0.95).critical()
    has_p_values = any(row.has_p for row in table.rows)

    rows: list[Effect] = []
    headings: list[Effect] = []
    interactions = {}
    pooling = None
    for row in table.rows:
        effect = _of_frame_row(row, level, critical)
        exported = row.exported
        if exported.p_interaction is not None:
            interactions[str(row.group)] = exported.p_interaction
        if effect.term == POOLED and exported.pool:
            pooling = Pooling(
                exported.pool,
                effect.ratio,
                effect.p_value,
                exported.i2,
                exported.tau2,
                exported.p_heterogeneity,
                exported.one_stage,
            )
            continue
        is_baseline = _is_reference_level(row, has_p_values)
        effect = replace(effect, model=row.model or name, _is_baseline=is_baseline)
        if row.is_heading:
            headings.append(effect)
        else:
            rows.append(effect)
    if pooling:
        _check_has_all_studies(rows)

    shared = table.rows[-1].exported if table.rows else ExportedCells()
    return Effects(
        f"{table.measure} ratio",
        rows,
        event=shared.event,
        baseline=shared.baseline,
        interactions=interactions,
        _given_rows=len(frame),
        _headings=tuple(headings),
        _pooling=pooling,
        _had_intercept=table.had_intercept,
        _arms=_read_arms(shared.arms),
        _weighted=shared.weighted,
    )


def _frame_level(in_headers: float | None, ci: float | None) -> float | None:
    """Settle the level of a frame's limits. Its headers may override only the default `ci`."""
    if ci is None:
        return None
    level = in_headers or ci
    if ci not in (level, Confidence().level):
        raise ValueError(f"ci={ci}, but the frame's headers give its level as {level}.")
    return level


def _check_has_all_studies(rows: list[Effect]) -> None:
    """Refuse a frame's pooled row if the weights of its studies no longer add up to 1."""
    total_weight = sum(row.weight or 0 for row in rows)
    if abs(total_weight - 1) > _WEIGHT_ROUNDING:
        raise ValueError(
            f"The frame's row {POOLED!r} is of other studies than it now has. Drop that row and "
            'the column "weight", and pass pool=.'
        )


def _of_frame_row(row: EstimateRow, level: float | None, critical: float) -> Effect:
    """Turn a frame's row into an `Effect` whose interval has this confidence level.

    `critical` is the normal quantile of the limits, which gives the standard error.
    """
    exported = row.exported
    term = replace(
        plain_term(row.name),
        raw=exported.term or row.name,
        reference=exported.reference,
        per=exported.per,
    )
    ratio = estimate(row.ratio, (row.low, row.high), exported.ci_method or "as given", level)
    with np.errstate(all="ignore"):
        log_ratio = float(np.log(row.ratio))
        error = float(np.log(np.float64(row.high) / row.low) / 2 / critical)
    return replace(
        effect_of(term, ratio, row.p_value, row.group),
        section=row.section,
        p_bound=row.p_bound,
        corrected=exported.corrected,
        penalized=exported.penalized,
        nonlinear=exported.nonlinear,
        events=exported.events,
        n=exported.n,
        reference_events=exported.reference_events,
        reference_n=exported.reference_n,
        p_overall=exported.p_overall,
        weight=exported.weight,
        _logs=LogRatio(log_ratio, error),
        _position=row.position,
    )


def _is_reference_level(row: EstimateRow, has_p_values: bool) -> bool:
    """Tell whether a frame's row is a reference level. `has_p_values` is of the whole frame."""
    if row.ratio != 1 or row.exported.penalized:
        return False
    if math.isnan(row.low):
        return True
    if row.low != row.high or row.has_p:
        return False
    # Limits of 1 and 1 may also be a small step's, rounded, so another sign is needed.
    return has_p_values or row.group is not None


def _read_arms(text: str | None) -> tuple[str, str] | None:
    """Read a frame's "exposed | unexposed" as the unexposed and the exposed arm's names."""
    if not text:
        return None
    exposed, _, unexposed = text.partition("|")
    return unexposed.strip(), exposed.strip()


def _of_unequal_fits(designs: Iterable[Design]) -> Design:
    """Describe fits to different rows: by the range of their sizes, and the most rows dropped."""
    sizes = []
    dropped = 0
    for design in designs:
        sample = design.sample or Sample(None)
        sizes.append(sample.cases or 0)
        dropped = max(dropped, design.dropped)
    return Design(dropped=dropped, case_range=(min(sizes), max(sizes)) if all(sizes) else None)
