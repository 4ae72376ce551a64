"""Tests of an AUC against 0.5."""

import math

import numpy as np

from evalplots._inputs.options import Confidence
from evalplots._stats.area_variance import AreaTerm, independent_variance, spread_of
from evalplots._stats.areas import AUC
from evalplots._stats.counts import for_groups
from evalplots._stats.ranking import Ranking
from evalplots.metrics._estimates.areas import groups_of_each_class

MANN_WHITNEY = "Mann–Whitney"
WALD = "Wald"
_NO_VARIANCE = 1e-20  # a smaller one is a rounding error


def method_against_chance(ranking: Ranking) -> str:
    """Return the name of the test that suits the rows. Ranks need independent, equal cases."""
    if ranking.weighted or ranking.grouped is not None or ranking.censored is not None:
        return WALD
    return MANN_WHITNEY


def mann_whitney_p(ranking: Ranking) -> float:
    """Return the two-sided P value of Mann and Whitney's test, by the normal approximation.

    The variance comes from the spread of the midranks, which is the usual correction for ties.
    There is no correction for continuity. The result is NaN if all scores are equal.
    """
    positives, negatives = ranking.sides
    cases = positives.total + negatives.total
    sum_of_squares = 0.0
    for side in ranking.sides:
        for chunk in side.chunks():
            midranks = positives.midrank(chunk.scores) + negatives.midrank(chunk.scores)
            sum_of_squares += float(np.sum(chunk.weight_sum * (midranks - cases / 2) ** 2))
    if sum_of_squares == 0:
        return math.nan
    pairs = positives.total * negatives.total
    variance = sum_of_squares / (pairs * cases * (cases - 1))  # of the AUC, under chance
    return _normal_p((AUC.of(ranking) - 0.5) / math.sqrt(variance))


def auc_variance(ranking: Ranking) -> float:
    """Return the variance behind the AUC's interval; NaN if the groups are too few."""
    cases = ranking.grouped or ranking.censored
    if cases is None:
        return independent_variance(AUC, ranking)
    if for_groups(Confidence(), cases.weights, quiet=True).few_groups:
        return math.nan
    return float(spread_of(AUC, [AreaTerm(cases, ranking)]).variance)


def wald_p(ranking: Ranking) -> float:
    """Return the two-sided P value of Wald's test on the logit scale.

    The variance is that of the AUC's interval, and so are Student's degrees of freedom under
    groups. The result is NaN where the AUC has no measured spread, or the groups are too few.
    """
    from scipy.special import stdtr

    variance = auc_variance(ranking)
    auc = AUC.of(ranking)
    if not (0 < auc < 1 and variance > _NO_VARIANCE):
        return math.nan

    logit_error = math.sqrt(variance) / (auc * (1 - auc))  # by the delta method
    statistic = math.log(auc / (1 - auc)) / logit_error
    if ranking.grouped is None:
        return _normal_p(statistic)
    df = max(min(groups_of_each_class(ranking)) - 1, 1)
    return float(2 * stdtr(df, -abs(statistic)))


def _normal_p(z: float) -> float:
    """Return the two-sided P value of a standard normal statistic, precise also in the far tail."""
    return math.erfc(abs(z) / math.sqrt(2))
