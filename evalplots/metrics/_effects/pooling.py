"""One ratio from several studies', and how far they disagree."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import median
from typing import NamedTuple

import numpy as np

from evalplots._inputs.options import Confidence
from evalplots._typing import Array
from evalplots.metrics._effects.one_stage import fit_one_stage
from evalplots.metrics._effects.rows import Effect
from evalplots.metrics._effects.studies import Counts, counts_of, has_estimate, is_plain_table
from evalplots.metrics._result import Estimate, estimate

_ONE_STAGE = {"odds ratio": "hypergeometric-normal", "risk ratio": "binomial-normal"}
# The limits below were set by simulation: see benchmarks/pooled.py.
_FEWEST_EXPECTED = 5  # in a typical table's smallest cell, for two-stage pooling
_LARGEST_TOTAL_VARIANCE = 5  # a typical estimate's, times the number of studies up to 20
_LEAST_BALANCE = 0.2  # where equal weights have 1, and one study with all the weight has 0
_LEAST_BALANCE_OF_TWO = 0.03  # Student's t on one degree of freedom allows far less


@dataclass(frozen=True)
class Pooling:
    """The pooled ratio of several studies, and their heterogeneity."""

    model: str  # "common" or "random"
    ratio: Estimate
    p_value: float
    i2: float
    tau2: float
    p_heterogeneity: float
    is_one_stage: bool = False


class _Average(NamedTuple):
    """What a method makes of the studies' log ratios."""

    method: str
    studies: Sequence[Effect]  # those that count
    weights: Array
    mean: float
    variance: float  # of the mean
    df: int | None = None  # where the interval uses Student's t
    tau2: float | None = None  # where the method estimates it


class CochranQ(NamedTuple):
    """Cochran's (1954) test that several ratios are equal."""

    statistic: float
    df: int
    p_value: float


def cochran_q(rows: Sequence[Effect]) -> CochranQ:
    """Test for heterogeneity among the rows that have an estimate; NaN for fewer than two."""
    from scipy.special import chdtrc

    values, errors = _logs([row for row in rows if has_estimate(row)])
    if len(values) < 2:
        return CochranQ(math.nan, 0, math.nan)
    mean = np.average(values, weights=errors**-2)
    q = float((((values - mean) / errors) ** 2).sum())
    df = len(values) - 1
    return CochranQ(q, df, float(chdtrc(df, q)))


def _logs(rows: Sequence[Effect]) -> Array:
    """Return an array of two rows: the log ratios, and their standard errors."""
    return np.reshape([row._logs for row in rows], (-1, 2)).T


def pooled(
    rows: Sequence[Effect], model: str, measure: str, confidence: Confidence
) -> tuple[list[Effect], Pooling]:
    """Pool the rows under the "common" or "random" model, and give each its weight."""
    studies = _with_estimates(rows)
    average = _average(rows, model, measure)
    if model == "random":
        _check_balance(average)

    ratio, p_value = _ratio_and_p(average, confidence)
    q, df, p_heterogeneity = cochran_q(studies)
    values, errors = _logs(studies)
    tau2 = _reml(values, errors**2) if average.tau2 is None else average.tau2
    is_one_stage = average.method in _ONE_STAGE.values()
    # With few events Q sees little, and its I² could be 0 beside a large τ².
    i2 = tau2 / (tau2 + _typical_variance(errors)) if is_one_stage else 1 - df / max(q, df)
    pooling = Pooling(model, ratio, p_value, i2, tau2, p_heterogeneity, is_one_stage)

    shares = (average.weights / average.weights.sum()).tolist()
    share_of = dict(zip(map(id, average.studies), shares, strict=True))
    return [replace(row, weight=share_of.get(id(row), 0.0)) for row in rows], pooling


def _typical_variance(errors: Array) -> float:
    """Return the typical variance within a study, as in Higgins and Thompson (2002)."""
    weights = errors**-2
    return float((len(weights) - 1) * weights.sum() / (weights.sum() ** 2 - weights @ weights))


def _with_estimates(rows: Sequence[Effect]) -> list[Effect]:
    """Return the rows that have a ratio and a standard error; there must be at least two."""
    for row in rows:
        if not (has_estimate(row) or math.isnan(row.ratio.value)):
            raise ValueError(
                f"{row.name!r} has no finite interval, so it has no weight to pool by."
            )
    studies = [row for row in rows if has_estimate(row)]
    if len(studies) < 2:
        raise ValueError("pool= needs at least two studies that have an estimate.")
    return studies


def _average(rows: Sequence[Effect], model: str, measure: str) -> _Average:
    """Pool by the method that suits the model and the kind of study."""
    studies = [row for row in rows if has_estimate(row)]
    if not all(map(is_plain_table, studies)):
        _check_estimates_not_sparse(rows, measure)
        return _inverse_variance(studies) if model == "common" else _hartung_knapp(studies)
    if model == "random" and not _are_sparse(studies, measure):
        return _hartung_knapp(studies)
    if measure == "risk ratio":  # a study of only events has no variance, but a ratio of 1
        studies = [row for row in rows if row.events and 0 < (row.reference_n or 0) < (row.n or 0)]
    return _mantel_haenszel(studies, measure) if model == "common" else _one_stage(studies, measure)


def _tables(studies: Sequence[Effect]) -> list[Counts]:
    """Return the 2×2 counts of those studies that have them."""
    return [counts for counts in map(counts_of, studies) if counts is not None]


def _are_sparse(studies: Sequence[Effect], measure: str) -> bool:
    """Whether the tables' own log ratios and variances are too biased to pool.

    Each one's bias falls with its smallest cell. It does not average out, so the more studies
    there are, and the narrower the interval, the larger those cells must be.
    """
    typical = median(table.fewest_expected(measure) for table in _tables(studies))
    return typical < max(_FEWEST_EXPECTED, len(studies))


def _check_estimates_not_sparse(rows: Sequence[Effect], measure: str) -> None:
    """Refuse estimates that rest on few events, since only plain tables have another method."""
    tables = [table for table in _tables(rows) if table.events]
    errors = [row._logs.error for row in rows if has_estimate(row)]
    is_counted = len(tables) >= len(errors) and not np.mod(tables, 1).any()
    if is_counted and all(row._sample is None for row in rows):  # fits, and no weighted tables
        is_sparse = median(table.fewest_expected(measure) for table in tables) < len(tables)
    elif any(row.per for row in rows):  # the size of the step then sets that of the errors
        is_sparse = False
    else:
        is_sparse = median(errors) ** 2 * min(len(errors), 20) > _LARGEST_TOTAL_VARIANCE
    if is_sparse:
        raise ValueError(
            f"These {len(errors)} estimates, whose median standard error is {median(errors):.2g} "
            "on the log scale, rest on so few events that pooling them would be biased. Pass each "
            "study's 2×2 table of plain counts, or fit one model to the rows of all the studies."
        )


def _check_balance(average: _Average) -> None:
    """Refuse random effects that rest on one or two of many studies.

    The others are then too small to reveal heterogeneity, and the interval is far too narrow if
    there is any.
    """
    shares = average.weights / average.weights.sum()
    count = len(average.studies)
    effective_count = 1 / (shares @ shares)
    balance = (effective_count - 1) / (count - 1)
    if balance < (_LEAST_BALANCE_OF_TWO if count == 2 else _LEAST_BALANCE):
        raise ValueError(
            f"{average.studies[shares.argmax()].name!r} has {shares.max():.0%} of the weight, and "
            "the small studies cannot show how far the true ratios differ, so a random-effects "
            'interval could be far too narrow. Use pool="common", or pool large and small apart.'
        )


def _ratio_and_p(average: _Average, confidence: Confidence) -> tuple[Estimate, float]:
    """Turn a mean log ratio into a ratio with its interval, and its two-sided P value."""
    from scipy.special import ndtr, stdtr

    error = math.sqrt(average.variance)
    half = confidence.critical(average.df) * error
    with np.errstate(over="ignore"):
        limits = np.exp([average.mean - half, average.mean + half])
    ratio = estimate(math.exp(average.mean), limits, average.method, confidence.level)
    statistic = -abs(average.mean) / error
    tail = ndtr(statistic) if average.df is None else stdtr(average.df, statistic)
    return ratio, 2 * float(tail)


def _inverse_variance(studies: Sequence[Effect]) -> _Average:
    """Pool under a common effect, weighting each log ratio by its inverse variance."""
    values, errors = _logs(studies)
    weights = errors**-2
    mean = float(np.average(values, weights=weights))
    return _Average("inverse variance", studies, weights, mean, 1 / weights.sum())


def _hartung_knapp(studies: Sequence[Effect]) -> _Average:
    """Pool with random effects by REML, with Knapp and Hartung's (2003) modified variance."""
    values, errors = _logs(studies)
    tau2 = _reml(values, errors**2)
    df = len(studies) - 1
    weights = 1 / (errors**2 + tau2)
    mean = float(np.average(values, weights=weights))
    # Without the floor, studies that agree by chance would seem more precise than they are.
    factor = max(weights @ (values - mean) ** 2 / df, 1)
    return _Average("Hartung–Knapp", studies, weights, mean, factor / weights.sum(), df, tau2)


def _one_stage(studies: Sequence[Effect], measure: str) -> _Average:
    """Pool with random effects from the tables' exact likelihood, which suits few events."""
    if all(_has_zero_cell(table, measure) for table in _tables(studies)):
        raise ValueError(
            "Every study has a zero cell, so the variance between the studies cannot be "
            'estimated. Use pool="common".'
        )
    fit = fit_one_stage(_tables(studies), measure)
    df = len(studies) - 1
    return _Average(_ONE_STAGE[measure], studies, fit.weights, fit.mean, fit.variance, df, fit.tau2)


def _has_zero_cell(table: Counts, measure: str) -> bool:
    """Tell whether a zero makes this table's odds ratio or risk ratio 0 or infinite."""
    cells = [table.exposed_events, table.unexposed_events]
    if measure == "odds ratio":
        cells += [table.exposed - table.exposed_events, table.unexposed - table.unexposed_events]
    return 0 in cells


def _reml(values: Array, variances: Array) -> float:
    """Estimate τ², the variance between studies, by restricted maximum likelihood.

    `values` are the log ratios. The likelihood can have two peaks, so a grid brackets each root of
    its score.
    """
    from scipy.optimize import brentq

    def weights_and_squares(tau2: Array | float) -> tuple[Array, Array]:
        """A row for each τ²: the studies' weights, and their squared distances from the mean."""
        weights = 1 / np.add.outer(tau2, variances)
        mean = weights @ values / weights.sum(axis=-1)
        return weights, np.subtract.outer(mean, values) ** 2

    def deviance(tau2: float) -> float:
        weights, squares = weights_and_squares(tau2)
        return float(weights @ squares - np.log(weights).sum() + np.log(weights.sum()))

    def score(tau2: Array | float) -> Array:
        weights, squares = weights_and_squares(tau2)
        total = weights.sum(axis=-1)
        return np.asarray((weights**2 * (squares + 1 / total[..., None])).sum(axis=-1) - total)

    largest = np.ptp(values) ** 2 + variances.max()
    grid = np.append(0, np.geomspace(1e-6 * variances.min(), largest, 200))
    is_rising = score(grid) > 0
    starts = np.flatnonzero(is_rising[:-1] & ~is_rising[1:])
    peaks = [brentq(score, grid[i], grid[i + 1], xtol=1e-14) for i in starts]
    return float(min([0, *peaks], key=deviance))


def _mantel_haenszel(studies: Sequence[Effect], measure: str) -> _Average:
    """Pool tables under a common effect by Mantel and Haenszel's method, with no correction.

    The variance is that of Robins, Breslow and Greenland, in their letters: a and b are the exposed
    with and without the event, and c and d the unexposed.
    """
    a, exposed, c, unexposed = np.array(_tables(studies), float).T
    b, d, n = exposed - a, unexposed - c, exposed + unexposed
    if measure == "odds ratio":
        r, s = a * d / n, b * c / n
    else:
        r, s = a * unexposed / n, c * exposed / n
    if not (r.sum() and s.sum()):
        raise ValueError(
            "Every study has a zero in the same arm, so the pooled ratio is 0 or infinite. Leave "
            'out pool=. For odds ratios, ci_method="exact" then gives each study its one limit.'
        )
    if measure == "odds ratio":
        p, q = (a + d) / n, (b + c) / n
        terms = p @ r / r.sum() ** 2, (p @ s + q @ r) / r.sum() / s.sum(), q @ s / s.sum() ** 2
        variance = sum(terms) / 2
    else:
        variance = ((exposed * unexposed * (a + c) - a * c * n) / n**2).sum() / r.sum() / s.sum()
    return _Average("Mantel–Haenszel", studies, s, math.log(r.sum() / s.sum()), float(variance))
