"""What it costs to have chosen a threshold on the rows that judge it."""

import math
from dataclasses import dataclass
from functools import lru_cache
from statistics import NormalDist

from evalplots._stats.intervals import THIN
from evalplots._stats.ranking import Ranking

_LARGEST_APPROXIMATED = 0.3  # Miller and Siegmund's formula holds only for small P values
_MOST_COUNTED = 500  # distinct scores; with more, they are taken to be continuous
_CONTINUOUS = 10**6  # thresholds: so many that Bonferroni's bound is never the smaller


@dataclass(frozen=True)
class ThresholdSearch:
    """The multiplicity of a search over all thresholds, to correct P values and limits for it.

    Limits that hold at every threshold at once also hold at the chosen one. Such a band has the
    pointwise limits of a stricter level (Nair 1984), which follows from Miller and Siegmund's
    (1982) formula, or from Bonferroni's where the scores are few.
    """

    edge: float  # the proportion of the cases at each end that the band need not hold for
    thresholds: int

    def adjusted(self, p_value: float) -> float:
        """The chance of so small a pointwise P value at any threshold."""
        if p_value == 0:
            return 0.0
        bonferroni = p_value * self.thresholds
        if not 0 < p_value < _LARGEST_APPROXIMATED:
            return min(bonferroni, 1.0)
        z = -NormalDist().inv_cdf(max(p_value / 2, 1e-300))
        span = 2 * math.log(1 / self.edge - 1)
        miller_siegmund = NormalDist().pdf(z) * ((z - 1 / z) * span + 4 / z)
        return min(miller_siegmund, bonferroni, 1.0)

    def pointwise(self, risk: float) -> float:
        """The risk at each threshold that leaves this risk over all of them."""
        return _pointwise(self, risk)


@lru_cache
def _pointwise(search: ThresholdSearch, risk: float) -> float:
    """The pointwise P value whose adjusted value is `risk`. Every limit asks, so it is cached."""
    from scipy.optimize import brentq

    return float(brentq(lambda p_value: search.adjusted(p_value) - risk, 0, risk, xtol=1e-16))


def search_of(ranking: Ranking) -> ThresholdSearch:
    """Describe a search over all of this ranking's thresholds."""
    smaller_class = min(side.cases for side in ranking.sides)
    edge = min(THIN / smaller_class, 0.1)
    levels = len(ranking.grid(2 * _MOST_COUNTED))
    if levels >= _MOST_COUNTED:
        return ThresholdSearch(edge, _CONTINUOUS)
    return ThresholdSearch(edge, max(levels - 1, 1))
