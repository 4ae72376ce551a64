"""Odds ratios and risk ratios of 2×2 tables."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from evalplots._inputs.frames import takes_data
from evalplots._inputs.options import Confidence, read_confidence
from evalplots._inputs.samples import Sample, refuse_row_options
from evalplots._stats.arithmetic import as_counts, divide
from evalplots._stats.counts import WeightedCounts, for_groups, weighted_counts
from evalplots._typing import Array, Data, Label, NanPolicy, Predictions, Seed
from evalplots._validation import check_choice
from evalplots.metrics._effects.rows import NO_LOG_RATIO, LogRatio
from evalplots.metrics._effects.two_by_two import TwoByTwo, from_rows, from_table
from evalplots.metrics._result import Estimate, Result, estimate

_CORRECTION = 0.5  # Haldane and Anscombe's, in cases added to each cell
_LEAST_VARIANCE = 1e-20  # anything smaller is rounding error


@dataclass(frozen=True, repr=False, eq=False)
class OddsRatio(Result):
    """The ratio of a 2×2 table.

    Attributes
    ----------
    ratio : Estimate
        NaN when a row or a column of the table is empty.
    measure : {"odds ratio", "risk ratio"}
    p_value : float
        Wald's, or Fisher's exact one with ``ci_method="exact"``.
    counts : ndarray
        ``[[TN, FP], [FN, TP]]``: rows are the unexposed and the exposed group, and the second
        column is the event.
    odds, risks : tuple of float
        Of the event in each row, with the correction if there is one.
    corrected : bool
        Whether 0.5 was added to each cell, because one was zero.
    groups : tuple of str or None
        The rows' names, for a labelled table.
    event : str or None
    dropped : int
        The number of rows left out for a missing value.
    """

    ratio: Estimate
    measure: str
    p_value: float
    counts: Array
    odds: tuple[float, float]
    risks: tuple[float, float]
    corrected: bool
    groups: tuple[str, str] | None
    event: str | None
    dropped: int
    _sample: Sample
    _confidence: Confidence
    _logs: LogRatio  # Wald's, whatever the interval's method

    def _table(self) -> Any:
        test = {"p_value": self.p_value, "corrected": self.corrected}
        return [{"measure": self.measure} | self.ratio.to_dict() | test]

    def _summary(self) -> str:
        summary = f"{self.measure}={self.ratio}"
        return f"{summary}, corrected" if self.corrected else summary


@takes_data
def odds_ratio(
    y_true: Data | None = None,
    y_pred: Predictions | None = None,
    *,
    tp: int | None = None,
    fn: int | None = None,
    fp: int | None = None,
    tn: int | None = None,
    measure: Literal["odds", "risk", "rate", "hazard"] | None = None,
    exposed: Label | Mapping[str, Label] = None,
    pos_label: Label = None,
    data: Any = None,
    X: Any = None,
    sample_weight: Data | None = None,
    counts: Data | None = None,
    groups: Data | None = None,
    nan_policy: NanPolicy = "raise",
    ignore_index: Label = None,
    ci: float | None = 0.95,
    ci_method: Literal["woolf", "exact"] | None = None,
    n_boot: int = 2000,
    random_state: Seed = 0,
) -> OddsRatio:
    """Compute the odds ratio, or the risk ratio, of a 2×2 table.

    Parameters
    ----------
    y_true : array-like, optional
        A bare table, ``[[TN, FP], [FN, TP]]``; a labelled one, such as a crosstab; or, with
        `y_pred`, each case's true label or outcome.
    y_pred : array-like or estimator, optional
        Each case's predicted label or, with `exposed`, its group.
    tp, fn, fp, tn : int, optional
        The four cells, in place of data.
    measure : {"odds", "risk"}, default "odds"
        A risk ratio needs both `exposed` and `pos_label`.
    exposed : optional
        A table's exposed group, or ``{variable: label}`` where both sides have that label.
    pos_label : optional
        The event.
    ci : float or None, default 0.95
        The level of the intervals; None for no interval.

    Returns
    -------
    OddsRatio

    Other Parameters
    ----------------
    data : data frame, optional
        A pandas, polars or Arrow frame, whose columns the other arguments may name.
    X : array-like, optional
        The rows to predict, when an estimator stands for its predictions.
    sample_weight : array-like, optional
        Each row's weight, as in scikit-learn. Only their ratios affect intervals.
    counts : array-like, optional
        How many cases each row stands for.
    groups : array-like, optional
        Each row's subject or site. Intervals and tests then follow the spread between groups.
    nan_policy : {"raise", "omit"}, default "raise"
        Whether rows with a missing value are refused or dropped.
    ignore_index : optional
        The true label of rows that do not count, such as -100 for padding.
    ci_method : {"woolf", "exact"}, optional
        A table's interval. Woolf's, the default, adds 0.5 to all cells if one is zero.
        "exact" gives the conditional estimate and limits. A risk ratio uses Katz's.
    n_boot : int, default 2000
        The number of resamples, where a bootstrap is used.
    random_state : int or Generator, default 0
        The seed of those resamples.

    See Also
    --------
    evalplots.plot_odds_ratio : The figure of these numbers.

    References
    ----------
    Woolf (1955). Annals of Human Genetics 19, 251–253.

    Mantel and Haenszel (1959). Journal of the National Cancer Institute 22, 719–748.

    Knapp and Hartung (2003). Statistics in Medicine 22, 2693–2710.

    Examples
    --------
    >>> ep.metrics.odds_ratio(tp=15, fn=5, fp=10, tn=70).ratio
    Estimate(21, 95% CI 6.264 to 70.4, Woolf)
    """
    check_choice("measure", measure, (None, "odds", "risk"))
    measure = measure or "odds"
    methods = ("woolf", "exact") if measure == "odds" else ("katz",)
    confidence = read_confidence(ci, ci_method, n_boot, random_state, methods)

    cells = {"tn": tn, "fp": fp, "fn": fn, "tp": tp}
    if y_true is None:
        absent = [name for name, count in cells.items() if count is None]
        if absent:
            raise TypeError(
                f"Pass a table, y_true and y_pred, or all four cells: {absent[0]}= is missing."
            )
        y_true = [[tn, fp], [fn, tp]]
    elif any(count is not None for count in cells.values()):
        raise TypeError("Pass either data or tp=, fn=, fp= and tn=, not both.")
    if y_pred is None:
        refuse_row_options(
            "a table",
            X=X,
            nan_policy=nan_policy,
            ignore_index=ignore_index,
            sample_weight=sample_weight,
            counts=counts,
            groups=groups,
        )
        table = from_table(y_true, pos_label, exposed)
    else:
        table = from_rows(
            y_true,
            y_pred,
            pos_label,
            exposed,
            X=X,
            ignore_index=ignore_index,
            sample_weight=sample_weight,
            counts=counts,
            groups=groups,
            nan_policy=nan_policy,
        )
    if measure == "risk" and not table.directed:
        raise ValueError(
            "A risk ratio depends on the table's direction. Pass a labelled table (or outcomes "
            "and exposures), and name the exposed group with exposed= and the event with "
            'pos_label=. If both sides have those labels, say which: exposed={"smoker": 1}.'
        )
    return _ratio_of(table, measure, for_groups(confidence, table.weights, tests=True))


class _Inference(NamedTuple):
    """A table's ratio with its interval, its P value, and its logarithm for pooling."""

    ratio: Estimate
    p_value: float
    logs: LogRatio


def _ratio_of(table: TwoByTwo, measure: str, confidence: Confidence) -> OddsRatio:
    """Count a table's cells and compute its ratio of "odds" or of "risk"."""
    counted = weighted_counts(table.cells, 4, table.weights)
    observed = counted.total.reshape(2, 2)
    is_defined = bool(observed.sum(axis=0).all() and observed.sum(axis=1).all())
    has_zero_cell = not observed.all()
    is_exact = confidence.method == "exact"
    is_corrected = is_defined and has_zero_cell and not is_exact

    half_case = 0.0
    if is_corrected:
        case_weight = counted.square.sum() / counted.total.sum() if counted.weighted else 1
        half_case = _CORRECTION * case_weight

    if not is_defined:
        inference = _Inference(Estimate(math.nan), math.nan, NO_LOG_RATIO)
    elif is_exact:
        # Pooling still needs a finite log ratio and its standard error.
        wald = _wald(counted, _CORRECTION if has_zero_cell else 0.0, measure, confidence)
        ratio, p_value = _conditional(counted, confidence)
        inference = _Inference(ratio, p_value, wald.logs)
    else:
        inference = _wald(counted, half_case, measure, confidence)

    cells = observed + half_case
    odds = divide(cells[:, 1], cells[:, 0])
    risks = divide(cells[:, 1], cells.sum(axis=1))
    has_event = table.cells % 2 == 1
    return OddsRatio(
        ratio=inference.ratio,
        measure=f"{measure} ratio",
        p_value=inference.p_value,
        counts=as_counts(counted.as_given.reshape(2, 2)),
        odds=tuple(odds.tolist()),
        risks=tuple(risks.tolist()),
        corrected=is_corrected,
        groups=table.groups,
        event=table.event,
        dropped=counted.dropped,
        _sample=table.weights.sample(len(table.cells), has_event, table.event),
        _confidence=confidence,
        _logs=inference.logs,
    )


def _wald(
    counted: WeightedCounts, half_case: float, measure: str, confidence: Confidence
) -> _Inference:
    """Compute the ratio with Wald's interval and test on the log scale, by the delta method.

    This is Woolf's method for odds and Katz's for risks. `half_case` is added to each cell.
    """
    from scipy.special import ndtr, stdtr

    cells = (counted.total + half_case).reshape(2, 2)
    events = cells[:, 1]
    if measure == "odds":
        method = "Woolf"
        denominators = cells[:, 0]
        slope_in_events = 1 / events
    else:
        method = "Katz"
        denominators = cells.sum(axis=1)
        slope_in_events = 1 / events - 1 / denominators
    ratio = float(events[1] * denominators[0] / (events[0] * denominators[1]))

    # The log ratio's slope in each cell, in which the unexposed row counts negatively.
    slope = np.column_stack([-1 / denominators, slope_in_events])
    slope = (slope * [[-1], [1]]).ravel()
    variance = float(counted.linear_variance(slope))
    if not variance > _LEAST_VARIANCE:  # the groups happen to be exactly alike
        variance = float(slope**2 @ counted.square)
    if confidence.few_groups:
        error = math.nan
    else:
        error = math.sqrt(variance + 2 * half_case**2 * slope @ slope)

    with np.errstate(over="ignore"):
        limits = ratio * np.exp(np.array([-1, 1]) * confidence.critical(counted.df) * error)
    statistic = -abs(divide(math.log(ratio), error))
    tail = ndtr(statistic) if counted.df is None else stdtr(counted.df, statistic)
    return _Inference(
        ratio=estimate(ratio, limits, method + counted.note, confidence.level),
        p_value=2 * float(tail),
        logs=LogRatio(math.log(ratio), error),
    )


def _conditional(counted: WeightedCounts, confidence: Confidence) -> tuple[Estimate, float]:
    """Return the conditional maximum-likelihood ratio and Fisher's P, as R's fisher.test."""
    from scipy.stats import contingency, fisher_exact

    if not counted.simple:
        raise ValueError('ci_method="exact" needs plain counts, without sample_weight= or groups=.')
    table = counted.total.reshape(2, 2).astype(np.int64)
    fit = contingency.odds_ratio(table)
    limits = fit.confidence_interval(confidence.level) if confidence.level else (math.nan,) * 2
    ratio = estimate(fit.statistic, limits, "exact (conditional)", confidence.level)
    return ratio, float(fisher_exact(table).pvalue)
