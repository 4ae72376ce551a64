"""Each kind of source as rows: a fitted model, a list of fits, a frame or a 2×2 table."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evalplots._inputs.arrays import headers_of
from evalplots._inputs.options import Confidence
from evalplots._validation import listing
from evalplots.metrics._effects.adapters.lifelines import read_lifelines
from evalplots.metrics._effects.adapters.sklearn import read_sklearn
from evalplots.metrics._effects.adapters.statsmodels import read_statsmodels
from evalplots.metrics._effects.derived import derived_variables, with_origins
from evalplots.metrics._effects.estimate_tables import (
    EstimateRow,
    is_fit_list,
    is_fitted_model,
    read_estimates,
)
from evalplots.metrics._effects.fit import Design, Fit
from evalplots.metrics._effects.odds_ratio import OddsRatio
from evalplots.metrics._effects.pooling import Pooling
from evalplots.metrics._effects.result import POOLED, Effects
from evalplots.metrics._effects.rows import Effect, effect_of
from evalplots.metrics._effects.terms import Term, nonlinear_terms, plain_term
from evalplots.metrics._result import Estimate, estimate

_OF_ALL = ("event", "baseline", "arms", "weighted")  # an exported frame's, the same in each row
_OF_POOLING = ("i2", "tau2", "p_heterogeneity", "one_stage")
_NOT_OF_A_ROW = (*_OF_ALL, *_OF_POOLING, "pool", "p_interaction")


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
    if not is_fitted_model(source):
        return None
    library = type(source).__module__.partition(".")[0]
    return library if library in ("statsmodels", "lifelines") else "sklearn"


def together(parts: list[Effects]) -> Effects:
    for what in ("measure", "baseline"):
        if len(kinds := dict.fromkeys(getattr(part, what) for part in parts)) > 1:
            raise ValueError(
                f"The models differ in their {what} ({listing(kinds)}). Draw them apart."
            )
    rows, headings, given = [], [], 0
    for part in parts:
        rows += [replace(row, _position=given + row._position) for row in part.rows]
        headings += [replace(row, _position=given + row._position) for row in part._headings]
        given += part._given_rows
    if len(levels := {row.ratio.level for row in rows} - {None}) > 1:
        raise ValueError(f"The intervals have different levels ({listing(levels)}).")
    if not rows:
        raise ValueError("The model has no term but its intercept.")
    events = "; ".join(dict.fromkeys(part.event for part in parts if part.event))
    return replace(
        parts[0],
        rows=rows,
        event=events or None,
        _weighted=any(part._weighted for part in parts),
        _given_rows=given,
        _headings=tuple(headings),
        _designs={name: own for part in parts for name, own in part._designs.items()},
    )


def of_table(table: OddsRatio, name: str | None = None, group: str | None = None) -> Effects:
    if name is None:
        name = "" if table.groups is None else table.groups[1]
    cells = table.counts
    counts = cells[:, 1].sum().item(), cells.sum().item(), cells[0, 1].item(), cells[0].sum().item()
    more = dict(zip(("events", "n", "reference_events", "reference_n"), counts, strict=True))
    more |= {"corrected": table.corrected, "_sample": table._sample, "_logs": table._logs}
    row = effect_of(plain_term(name), table.ratio, table.p_value, group=group, **more)
    arms, weighted = table.groups or ("", ""), table._sample.weighted
    return Effects(table.measure, [row], table.event, _arms=arms, _weighted=weighted)


def of_source(source: Any, name: str | None, options: ModelOptions) -> Effects:
    if is_fit_list(source):
        return _of_list(source, name, options)
    if library_of(source) is None:
        if options.pos_label is not None:
            raise ValueError("pos_label= cannot turn a frame of estimates round.")
        return _of_frame(source, name, options.measure, options.confidence)
    return _of_fit(read_fit(source, options), name, options.confidence)


def read_fit(source: Any, options: ModelOptions) -> Fit:
    """It has limits even under ci=None, which tell the standard errors."""
    confidence, measure = Confidence(options.confidence.level or 0.95), options.measure
    if (library := library_of(source)) == "statsmodels":
        fit = read_statsmodels(source, options.pos_label, confidence)
    elif library == "lifelines":
        fit = read_lifelines(source, options.pos_label, confidence, options.data)
    else:
        fit = read_sklearn(source, options.X, options.y, options.pos_label, confidence)
    if measure not in (None, fit.measure) and (fit.measure, measure) != ("rate", "risk"):
        raise ValueError(f"measure={measure!r}, but this model's link gives {fit.measure} ratios.")
    return replace(fit, measure=measure or fit.measure)


def _of_list(fits: Any, name: str | None, options: ModelOptions) -> Effects:
    def own_columns(fit: Any) -> ModelOptions:
        has_names = hasattr(fit, "feature_names_in_") and headers_of(options.X)
        return replace(options, X=options.X[list(fit.feature_names_in_)]) if has_names else options

    parts = [of_source(fit, name, own_columns(fit)) for fit in fits]
    designs = [part._designs[name] for part in parts]
    if len(outcomes := dict.fromkeys(design.outcome for design in designs)) > 1:
        raise ValueError(f"A list of fits is one model, but has the outcomes {listing(outcomes)}.")
    variables = Counter(variable for design in designs for variable in design.variables)
    if repeated := [variable for variable, times in variables.items() if times > 1]:
        raise ValueError(
            f"A list of fits counts as one model, but {listing(repeated)} is in several of them. "
            "To compare or pool the fits, pass a mapping of their names to them."
        )
    shared = {(design.sample, design.dropped, design.strata) for design in designs}
    design = designs[0] if len(shared) == 1 else Design()
    design = replace(design, variables=tuple(variables), fits=len(fits))
    return replace(together(parts), _designs={name: design})


def _of_fit(fit: Fit, model: str | None, confidence: Confidence) -> Effects:
    if fit.cases is not None:
        origins = derived_variables(fit.terms, fit.cases.design)
        fit = replace(fit, terms=with_origins(fit.terms, origins))
    rows: list[Effect] = []
    curves = {places[0]: (term, places) for term, places in nonlinear_terms(fit.terms).items()}
    bases = {i for _, places in curves.values() for i in places}
    terms = [term for i, term in enumerate(fit.terms) if i not in bases] + [
        term for term, _ in curves.values()
    ]
    variables = dict.fromkeys(name for term in terms for name, _ in term.parts)
    critical = Confidence(confidence.level or 0.95).critical(None if np.isinf(fit.df) else fit.df)
    for number, outcome in enumerate(fit.outcomes[1:] or [None]):
        for i, (*logs, p_value) in enumerate(fit.numbers[number]):
            more: dict[str, Any] = {
                "section": outcome,
                "model": model,
                "penalized": fit.penalized,
                "_position": len(rows),
            }
            more |= _of_level(fit, number, i)
            if i in curves:
                p_value = fit.joint_p(number, curves[i][1])
                rows.append(
                    effect_of(curves[i][0], Estimate(math.nan), p_value, nonlinear=True, **more)
                )
            elif i not in bases:
                with np.errstate(over="ignore"):
                    value, *limits = np.exp(logs)
                ratio = estimate(value, limits, fit.method, confidence.level)
                more |= {"_logs": (logs[0], (logs[2] - logs[1]) / 2 / critical)}
                rows.append(effect_of(fit.terms[i], ratio, p_value, **more))
    return Effects(
        f"{fit.measure} ratio",
        rows,
        fit.event,
        next(iter(fit.outcomes), None),
        len(rows),
        _designs={model: replace(fit.design, variables=tuple(variables))},
        _weighted=bool(fit.design.sample and fit.design.sample.weighted),
    )


def _interacts(variable: str, terms: Sequence[Term]) -> bool:
    return any(len(term.parts) > 1 and variable in dict(term.parts) for term in terms)


def _of_level(fit: Fit, outcome: int, place: int) -> dict[str, Any]:
    """A term's counts and, if it is a level, its reference's and its variable's P value."""
    term, cases, found = fit.terms[place], fit.cases, dict[str, Any]()
    (variable, level), *others = term.parts
    if level is not None and not others:
        levels = [
            i
            for i, t in enumerate(fit.terms)
            if t.parts[0][1] and [v for v, _ in t.parts] == [variable]
        ]
        if not _interacts(variable, fit.terms):  # else it would hold at one level of another
            found["p_overall"] = fit.joint_p(outcome, levels)
    if cases is None or others:
        return found
    column = cases.design[:, place]
    is_indicator = np.isin(column, (0, 1)).all()
    if level is None:
        own, reference = slice(None), column == 0
    elif is_indicator and term.reference is not None:
        own, reference = column == 1, ~cases.design[:, levels].any(axis=1)
    else:  # other contrasts, or a model that keeps no rows
        return found
    found["events"], found["n"] = cases.totals(outcome, own)
    if is_indicator:
        found["reference_events"], found["reference_n"] = cases.totals(outcome, reference)
    return found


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
    interactions, pooling = {}, None
    critical = Confidence(table.level or confidence.level or 0.95).critical()
    has_p_values = any(row.has_p for row in table.rows)
    for row in table.rows:
        effect = _of_frame_row(row, level, critical)
        if row.more.get("p_interaction") is not None:
            interactions[str(row.group)] = row.more["p_interaction"]
        if effect.term == POOLED and row.more.get("pool"):
            spread: Any = (row.more.get(key, False) for key in _OF_POOLING)
            pooling = Pooling(row.more["pool"], effect.ratio, effect.p_value, *spread)
            continue
        is_baseline = _is_reference_level(row, has_p_values)
        effect = replace(effect, model=row.model or name, _is_baseline=is_baseline)
        (headings if row.is_heading else rows).append(effect)
    if pooling and abs(sum(row.weight or 0 for row in rows) - 1) > 0.01:
        raise ValueError(
            f"The frame's row {POOLED!r} is of other studies than it now has. Drop that row and "
            'the column "weight", and pass pool=.'
        )
    return Effects(
        f"{table.measure} ratio",
        rows,
        _given_rows=len(frame),
        _headings=tuple(headings),
        interactions=interactions,
        _pooling=pooling,
        _had_intercept=table.had_intercept,
        **_of_all_rows(table.rows[-1].more if table.rows else {}),
    )


def _of_frame_row(row: EstimateRow, level: float | None, critical: float) -> Effect:
    """`critical` is the normal quantile of the limits, which gives the standard error."""
    value, low, high, p_value = row.numbers
    fields = {key: cell for key, cell in row.more.items() if key not in _NOT_OF_A_ROW}
    raw, reference = fields.pop("term", None) or row.name, fields.pop("reference", None)
    term = replace(plain_term(row.name), raw=raw, reference=reference)
    ratio = estimate(value, (low, high), fields.pop("ci_method", None) or "as given", level)
    with np.errstate(all="ignore"):
        logs = float(np.log(value)), float(np.log(np.float64(high) / low) / 2 / critical)
    fields |= {"group": row.group, "p_bound": row.p_bound, "_position": row.position}
    return effect_of(term, ratio, p_value, _logs=logs, **fields)


def _is_reference_level(row: EstimateRow, has_p_values: bool) -> bool:
    """A ratio of 1 with no limits is. Limits of 1 and 1 may be a small step's, rounded."""
    value, low, high, _ = row.numbers
    if value != 1 or row.more.get("penalized"):
        return False
    if math.isnan(low):
        return True
    return bool(low == high) and not row.has_p and (has_p_values or row.group is not None)


def _of_all_rows(exported: Mapping[str, Any]) -> dict[str, Any]:
    """The fields of a result that its frame repeats in each row."""
    arms = exported.get("arms")
    if arms:  # which the frame has as "exposed | unexposed"
        arms = tuple(arm.strip() for arm in reversed(arms.split("|", 1)))
    return {
        "event": exported.get("event"),
        "baseline": exported.get("baseline"),
        "_arms": arms,
        "_weighted": bool(exported.get("weighted")),
    }
