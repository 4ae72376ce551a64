"""Estimates as the cells of a table, with a metric's decimals the same in the whole figure."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

from evalplots._canvas.state import AxesState
from evalplots._plots._shared import numbers
from evalplots._plots._shared.translations import Translator
from evalplots.metrics import Estimate

_SYNONYMS = {"sensitivity": "recall", "ppv": "precision", "roc_auc": "auc"}


@dataclass(frozen=True)
class Printed:
    tr: Translator
    metric: str
    estimate: Estimate
    decimals: int
    signed: bool

    def __call__(self, decimals: Mapping[str, int]) -> str:
        form = numbers.fixed if self.signed else numbers.proportion
        most = max(self.decimals, decimals.get(self.metric, 0))
        return self.tr.estimate(self.estimate, partial(form, decimals=most), signed=self.signed)


def printed(
    state: AxesState, metric: str, estimate: Estimate | float, *, signed: bool = False
) -> Printed:
    """With digits enough to tell it from its limits, and from 0 and 1. `signed` is a difference."""
    estimate = estimate if isinstance(estimate, Estimate) else Estimate(estimate)
    value, limits = estimate.value, (estimate.low, estimate.high)
    if signed:
        metric, decimals = f"difference in {metric}", numbers.decimals_apart(0, value, *limits)
    else:
        decimals = max(numbers.decimals_apart(value, other) for other in (0, 1, *limits))
        if 0 < value < 0.01:  # a rare outcome's numbers keep two digits
            decimals = max(decimals, min(1 - math.floor(math.log10(value)), 6))
    return Printed(
        Translator(state.lang), need(state, metric, decimals), estimate, decimals, signed
    )


def need(state: AxesState, metric: str, decimals: int) -> str:
    """Ask the figure for at least these decimals, and return the key that they have there."""
    key = _SYNONYMS.get(metric, metric)
    state.decimals[key] = max(state.decimals.get(key, 0), decimals)
    return key
