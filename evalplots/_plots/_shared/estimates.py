"""Estimates as the cells of a table, with a metric's decimals the same in the whole figure."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial

from evalplots._canvas.state import AxesState
from evalplots._plots._shared import numbers
from evalplots._plots._shared.translations import Translator, translator
from evalplots.metrics import Difference, Estimate
from evalplots.metrics._comparison.measures import SYNONYMS

_SYNONYMS = SYNONYMS | {"standardized_auc": "auc"}
# Those of cases, which may be printed as percentages.
PROPORTIONS = {
    "accuracy",
    "balanced_accuracy",
    "flagged",
    "npv",
    "precision",
    "recall",
    "specificity",
}
_RATIOS = {"lr_positive", "lr_negative", "observed_expected"}
_COEFFICIENTS = {"slope", "intercept"}
_DISTANCES = {"hd95", "assd"}


def canonical(metric: str) -> str:
    return _SYNONYMS.get(metric, metric)


@dataclass(frozen=True)
class Printed:
    """An estimate, with digits enough to tell it from its limits, and from 0 and 1."""

    tr: Translator
    metric: str
    estimate: Estimate
    percent: bool = False  # even where the format does not ask for it

    @property
    def key(self) -> str:
        """Under which the figure keeps its decimals."""
        return "difference in " * isinstance(self.estimate, Difference) + canonical(self.metric)

    @cached_property
    def decimals(self) -> int:
        value, limits = self.estimate.value, (self.estimate.low, self.estimate.high)
        if self.metric == "gain":  # in AP, of which a ten-thousandth does not matter
            return numbers.DECIMALS
        if self.metric in _DISTANCES:
            return 2 if not 0 < abs(value) < 0.01 else 1 - math.floor(math.log10(abs(value)))
        if (size := abs(value)) >= 10 and math.isfinite(size):  # an amount: four digits will do
            return max(3 - math.floor(math.log10(size)), 0)
        if isinstance(self.estimate, Difference):
            return numbers.decimals_apart(0, value, *limits)
        decimals = max(numbers.decimals_apart(value, other) for other in (0, 1, *limits))
        if 0 < value < 0.01:  # a rare outcome's numbers keep two digits
            decimals = max(decimals, min(1 - math.floor(math.log10(value)), 6))
        return decimals

    def __call__(self, decimals: Mapping[str, int]) -> str:
        form = partial(self._number, decimals=max(self.decimals, decimals.get(self.key, 0)))
        return self.tr.estimate(self.estimate, form, signed=isinstance(self.estimate, Difference))

    def _number(self, value: float, decimals: int) -> str:
        tr, metric = self.tr, canonical(self.metric)
        if metric in PROPORTIONS and (self.percent or tr.style.percent):
            return tr.proportion(value, decimals, percent=True)
        if isinstance(self.estimate, Difference) or metric in _DISTANCES:
            return tr.fixed(value, decimals)
        if metric in _RATIOS:
            return tr.ratio(value)
        if metric in _COEFFICIENTS:
            return tr.coefficient(value)
        return tr.score(value, decimals)


def printed(
    state: AxesState, metric: str, estimate: Estimate | float, *, percent: bool = False
) -> Printed:
    """For a number that the figure shows, and whose method its caption will name."""
    estimate = estimate if isinstance(estimate, Estimate) else Estimate(estimate)
    words = Printed(translator(state), metric, estimate, percent)
    need(state, words.key, words.decimals)
    state.estimates.append((metric, estimate))
    return words


def need(state: AxesState, metric: str, decimals: int) -> None:
    """Ask the figure for at least these decimals."""
    key = canonical(metric)
    state.decimals[key] = max(state.decimals.get(key, 0), decimals)
