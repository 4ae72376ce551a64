"""The AUC of many models at many horizons, where scores keep their order and weights change.

What a horizon gives is worked out once for all models, and a model is sorted once for all
horizons. Each AUC and its influence then take a few passes over the rows, with no search.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from evalplots._inputs.samples import Weights
from evalplots._stats.area_variance import bessel_factor
from evalplots._stats.arithmetic import dot
from evalplots._stats.counts import squared_weight_sum, variance_of_sum
from evalplots._typing import Array


class Ranks(NamedTuple):
    """The order of one model's scores."""

    of_row: Array  # from 0 for the lowest score; equal scores share a rank
    distinct: int

    @classmethod
    def of(cls, score: Array) -> Self:
        """Rank a column of scores."""
        values, of_row = np.unique(score, return_inverse=True)
        return cls(of_row, len(values))


class HorizonClass(NamedTuple):
    """The cases or the controls at one horizon."""

    rows: Array
    shares: Array  # each row's proportion of the class's weight
    squares: Array  # each row's squared weight
    total: float  # the weight of the class
    cases: float  # the number of plain cases that hold as much information (Kish's)

    @classmethod
    def of(cls, in_class: Array, weights: Weights) -> Self:
        """Gather the weights of the rows that the mask `in_class` selects."""
        rows = np.flatnonzero(in_class)
        weight_sum = weights.weight_sum
        sizes = np.ones(len(rows)) if weight_sum is None else weight_sum[rows]
        square = squared_weight_sum(weights)
        squares = sizes if square is None else square[rows]
        total = float(sizes.sum())
        return cls(rows, sizes / total, squares, total, total**2 / float(squares.sum()))

    def share_below(self, ranks: Array, distinct: int) -> Array:
        """The class's proportion below each of `distinct` ranks, given its rows' own `ranks`.

        Ties count half.
        """
        at_rank: Array = np.bincount(ranks, self.shares, distinct)
        below = np.cumsum(at_rank)
        at_rank /= 2
        below -= at_rank
        return below


class Placements(NamedTuple):
    """One model's AUC at one horizon, and each row's proportion of concordant pairs."""

    auc: float
    of_cases: Array
    of_controls: Array


@dataclass(frozen=True)
class HorizonSample:
    """Those with the event by a horizon, and those known to be free of it there."""

    cases: HorizonClass
    controls: HorizonClass
    weights: Weights  # of all rows, with the censoring weights
    row_count: int

    @classmethod
    def of(cls, weights: Weights) -> Self:
        """Find the two classes at the horizon of the weights' follow-up."""
        followup = weights.followup
        assert followup is not None
        cases = HorizonClass.of(followup.is_case, weights)
        controls = HorizonClass.of(followup.is_control, weights)
        return cls(cases, controls, weights, len(followup.codes))

    def placements(self, ranks: Ranks) -> Placements:
        """Place each case among the controls, and each control among the cases."""
        cases, controls = self.cases, self.controls
        case_ranks = ranks.of_row[cases.rows]
        control_ranks = ranks.of_row[controls.rows]
        controls_below = controls.share_below(control_ranks, ranks.distinct)[case_ranks]
        cases_below = cases.share_below(case_ranks, ranks.distinct)[control_ranks]
        # These sum to 1 but for rounding, and their ratio leaves a perfect score at exactly 1.
        concordant = dot(cases.shares, controls_below)
        discordant = dot(controls.shares, cases_below)
        return Placements(concordant / (concordant + discordant), controls_below, 1 - cases_below)

    def variances(self, placements: Placements) -> tuple[float, float]:
        """The AUC's variance, and what it would be with known weights and no groups."""
        auc, of_cases, of_controls = placements
        influence = np.zeros(self.row_count)
        independent = 0.0
        for side, placed in ((self.cases, of_cases), (self.controls, of_controls)):
            class_influence = (placed - auc) / side.total
            bessel = bessel_factor(side.cases)
            independent += bessel * dot(side.squares, class_influence**2)
            # The jackknife over groups has its own allowance for a small sample.
            if self.weights.groups is None:
                class_influence *= bessel**0.5
            influence[side.rows] = class_influence
        return variance_of_sum(influence, self.weights), independent
