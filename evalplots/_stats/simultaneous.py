"""What it costs to have chosen a threshold on the rows that judge it."""

import math
from dataclasses import dataclass
from functools import lru_cache
from statistics import NormalDist

from evalplots._stats.intervals import THIN
from evalplots._stats.ranking import Ranking


@dataclass(frozen=True)
class ThresholdSearch:
    """Limits that hold at every threshold at once also hold at the chosen one.

    Such a band has the pointwise limits of a stricter level (Nair 1984), which follows from
    Miller and Siegmund's (1982) formula, or from Bonferroni's where the scores are few.
    """

    edge: float  # the proportion of the cases at each end that the band need not hold for
    thresholds: int

    def adjusted(self, p_value: float) -> float:
        """The chance of so small a pointwise P value at any threshold."""
        if not 0 < p_value < 0.3:
            return min(p_value * self.thresholds, 1.0) if p_value else 0.0
        z = -NormalDist().inv_cdf(max(p_value / 2, 1e-300))
        span = 2 * math.log(1 / self.edge - 1)
        scanned = NormalDist().pdf(z) * ((z - 1 / z) * span + 4 / z)
        return min(scanned, p_value * self.thresholds, 1.0)

    def pointwise(self, risk: float) -> float:
        """The risk at each threshold that leaves this risk over all of them."""
        return _pointwise(self, risk)


@lru_cache
def _pointwise(search: ThresholdSearch, risk: float) -> float:
    from scipy.optimize import brentq

    return float(brentq(lambda p_value: search.adjusted(p_value) - risk, 0, risk, xtol=1e-16))


def search_of(ranking: Ranking) -> ThresholdSearch:
    fewer = min(side.cases for side in ranking.sides)
    levels = len(ranking.grid(1000))
    return ThresholdSearch(min(THIN / fewer, 0.1), max(levels - 1, 1) if levels < 500 else 10**6)
