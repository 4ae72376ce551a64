"""One ratio from several studies', and how far they disagree."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from evalplots._inputs.options import Confidence
from evalplots._typing import Array
from evalplots.metrics._effects.rows import Effect
from evalplots.metrics._result import Estimate, estimate


@dataclass(frozen=True)
class Pooling:
    model: str  # "common" or "random"
    ratio: Estimate
    p_value: float
    i2: float
    tau2: float
    p_heterogeneity: float


def cochran_q(rows: Sequence[Effect]) -> tuple[float, int, float]:
    """Q, its degrees of freedom and its P value, over the rows that have an estimate."""
    from scipy.special import chdtrc

    values, errors = _logs([row for row in rows if _is_usable(row)])
    if len(values) < 2:
        return math.nan, 0, math.nan
    q = float((((values - np.average(values, weights=errors**-2)) / errors) ** 2).sum())
    return q, len(values) - 1, float(chdtrc(len(values) - 1, q))


def _is_usable(row: Effect) -> bool:
    return math.isfinite(row.logs[0]) and 0 < row.logs[1] < math.inf


def _logs(rows: Sequence[Effect]) -> Array:
    return np.reshape([row.logs for row in rows], (-1, 2)).T


def pooled(
    rows: Sequence[Effect], model: str, measure: str, confidence: Confidence
) -> tuple[list[Effect], Pooling]:
    """The rows with their weights, and what they come to."""
    from scipy.special import ndtr, stdtr

    for row in rows:
        if not (_is_usable(row) or math.isnan(row.ratio.value)):
            raise ValueError(
                f"{row.name!r} has no finite interval, so it has no weight to pool by."
            )
    used = [row for row in rows if _is_usable(row)]
    if len(used) < 2:
        raise ValueError("pool= needs at least two studies that have an estimate.")
    (values, errors), (q, df, p_heterogeneity) = _logs(used), cochran_q(used)
    tau2, student = _reml(values, errors**2), None
    weights = 1 / (errors**2 + tau2 * (model == "random"))
    mean, variance = float(np.average(values, weights=weights)), 1 / weights.sum()
    method = "inverse variance"
    if model == "random":
        spread = weights @ (values - mean) ** 2 / df  # 0 for equal estimates, which measure nothing
        variance, student, method = (
            variance * (spread if spread > 1e-12 else 1),
            df,
            "Hartung–Knapp",
        )
    elif all(row.sample and not (row.sample.weighted or row.sample.groups) for row in used):
        if measure == "risk ratio":  # a study of only events has no variance, but a ratio of 1
            used = [row for row in rows if row.events and 0 < (row.reference_n or 0) < (row.n or 0)]
        weights, mean, variance = _mantel_haenszel(used, measure)
        method = "Mantel–Haenszel"
    half, z = confidence.critical(student) * math.sqrt(variance), -abs(mean) / math.sqrt(variance)
    ratio = estimate(math.exp(mean), np.exp([mean - half, mean + half]), method, confidence.level)
    p_value = 2 * float(ndtr(z) if student is None else stdtr(student, z))
    shares = dict(zip(map(id, used), (weights / weights.sum()).tolist(), strict=True))
    weighed = [replace(row, weight=shares.get(id(row), 0.0)) for row in rows]
    return weighed, Pooling(model, ratio, p_value, 1 - df / max(q, df), tau2, p_heterogeneity)


def _reml(values: Array, variances: Array) -> float:
    """The variance between studies. Its likelihood can have two peaks, which a grid finds."""
    from scipy.optimize import brentq

    def parts(tau2: float) -> tuple[Array, Array]:
        weights = 1 / (variances + tau2)
        return weights, (values - np.average(values, weights=weights)) ** 2

    def deviance(tau2: float) -> float:
        weights, squares = parts(tau2)
        return float(weights @ squares - np.log(weights).sum() + np.log(weights.sum()))

    def score(tau2: float) -> float:
        weights, squares = parts(tau2)
        return float(weights**2 @ (squares + 1 / weights.sum()) - weights.sum())

    grid = [0, *np.geomspace(1e-6 * variances.min(), np.ptp(values) ** 2 + variances.max(), 200)]
    roots = [brentq(score, a, b, xtol=1e-14) for a, b in pairwise(grid) if score(a) > 0 >= score(b)]
    return float(min([0, *roots], key=deviance))


def _mantel_haenszel(rows: Sequence[Effect], measure: str) -> tuple[Array, float, float]:
    """Weights, log ratio and Robins, Breslow and Greenland's variance, with no correction."""
    counts = [(row.events, row.n, row.reference_events, row.reference_n) for row in rows]
    events, n, c, unexposed = np.array(counts, float).T
    a, exposed = events - c, n - unexposed
    b, d = exposed - a, unexposed - c
    r, s = (
        (a * d / n, b * c / n) if measure == "odds ratio" else (a * unexposed / n, c * exposed / n)
    )
    if not (r.sum() and s.sum()):
        raise ValueError(
            "Every study has a zero in one arm, so the Mantel–Haenszel ratio is 0 or infinite. "
            'pool="random" adds 0.5 to their cells.'
        )
    if measure == "odds ratio":
        p, q = (a + d) / n, (b + c) / n
        terms = p @ r / r.sum() ** 2, (p @ s + q @ r) / r.sum() / s.sum(), q @ s / s.sum() ** 2
        variance = sum(terms) / 2
    else:
        variance = ((exposed * unexposed * events - a * c * n) / n**2).sum() / r.sum() / s.sum()
    return s, math.log(r.sum() / s.sum()), float(variance)
