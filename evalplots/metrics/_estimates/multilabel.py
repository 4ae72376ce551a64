"""Metrics of cases that may have several labels, with intervals that treat a case as one unit.

A case's labels are not independent, so the variance comes from each whole case's influence.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from evalplots._inputs.options import Confidence
from evalplots._inputs.samples import Weights
from evalplots._stats.arithmetic import divide
from evalplots._stats.counts import variance_of_sum
from evalplots._stats.intervals import are_classes_thin, is_thin, logit_limits, widened, wilson
from evalplots._typing import Array
from evalplots.metrics._result import Estimate, estimate, withheld

# Each rate is TP / (TP + a FP + b FN). These are its a and b.
_ERROR_WEIGHTS = {"precision": (1, 0), "recall": (0, 1), "f1": (0.5, 0.5)}
RATES = tuple(_ERROR_WEIGHTS)
AVERAGES = ("micro", "macro", "weighted")


class LabelCounts(NamedTuple):
    """True positives, false positives and false negatives, with an entry for each label."""

    tp: Array
    fp: Array
    fn: Array

    def base(self, rate: str) -> Array:
        """Return each label's denominator of a rate."""
        of_fp, of_fn = _ERROR_WEIGHTS[rate]
        return np.asarray(self.tp + of_fp * self.fp + of_fn * self.fn)

    def label_weights(self, rate: str, kind: str) -> Array:
        """Return each label's weight in an average. Weighing by the base pools the counts."""
        if kind == "macro":
            return np.ones(len(self.tp))
        return self.base(rate) if kind == "micro" else self.tp + self.fn

    def rates(self, rate: str) -> Array:
        """Return each label's rate. As in scikit-learn, one that is undefined counts as 0."""
        return np.nan_to_num(divide(self.tp, self.base(rate)))

    def average(self, rate: str, kind: str) -> float:
        """Return the "micro", "macro" or "weighted" average of a rate over the labels."""
        weights = self.label_weights(rate, kind)
        return float(divide(self.rates(rate) @ weights, weights.sum()))

    def gradient(self, rate: str, kind: str) -> "LabelCounts":
        """Return how far one more count in each cell moves that average."""
        of_fp, of_fn = _ERROR_WEIGHTS[rate]
        weights = self.label_weights(rate, kind)
        rates = self.rates(rate)
        if kind == "micro":  # one rate of the pooled counts
            rates = np.full(len(rates), self.average(rate, kind))
            scale = np.full(len(rates), 1 / weights.sum())
        else:
            scale = np.nan_to_num(divide(weights / weights.sum(), self.base(rate)))
        # A positive case also adds to its label's weight in the weighted average.
        shift = np.zeros(len(rates))
        if kind == "weighted":
            shift = (rates - self.average(rate, kind)) / weights.sum()
        return LabelCounts(
            tp=scale * (1 - rates) + shift,
            fp=-scale * rates * of_fp,
            fn=-scale * rates * of_fn + shift,
        )


@dataclass(frozen=True, eq=False)
class LabelledCases:
    """The true and the predicted labels, as booleans with a row for each case."""

    true: Array
    predicted: Array
    weights: Weights

    def _cells(self) -> LabelCounts:
        """Return masks, of cases by labels, of the three cells that a rate rests on."""
        true, predicted = self.true, self.predicted
        return LabelCounts(true & predicted, ~true & predicted, true & ~predicted)

    @cached_property
    def counts(self) -> LabelCounts:
        """Each label's counts, under the weights."""
        sizes = self.weights.weight_sum
        if sizes is None:
            return LabelCounts(*(cell.sum(axis=0) for cell in self._cells()))
        return LabelCounts(*(np.einsum("i,ij->j", sizes, cell) for cell in self._cells()))

    @property
    def is_right(self) -> Array:
        """A mask of the cases whose labels are all right."""
        return np.asarray((self.true == self.predicted).all(axis=1))

    def influence(self, rate: str, kind: str) -> Array:
        """Return how much one unit of each case's weight moves an average of a rate."""
        # Leaving a case out shrinks its rate's base too, which makes this the jackknife's value.
        sizes = self.label_sizes(rate)
        if kind == "micro":
            sizes = sizes.sum()
        correction = sizes / np.maximum(sizes - 1, 1)
        pairs = zip(self._cells(), self.counts.gradient(rate, kind), strict=True)
        parts = [np.einsum("ij,j->i", cell, slope * correction) for cell, slope in pairs]
        return np.asarray(sum(parts))

    def label_sizes(self, rate: str) -> Array:
        """Return how many cases each label's rate rests on, whatever their weights."""
        unweighted = LabelledCases(self.true, self.predicted, Weights(counts=self.weights.counts))
        return (self if self.weights.weight is None else unweighted).counts.base(rate)

    def is_too_thin(self, rate: str, kind: str) -> bool:
        """Whether the labels' own rates are so biased that their average gets no interval."""
        return kind != "micro" and are_classes_thin(self.label_sizes(rate))

    def average(self, rate: str, kind: str, confidence: Confidence) -> Estimate:
        """Estimate an average of a rate, with limits on the logit scale."""
        value = self.counts.average(rate, kind)
        if confidence.level is None or math.isnan(value):
            return Estimate(value)
        if self.is_too_thin(rate, kind):
            return withheld(value)

        groups = self.weights.groups
        df = None if groups is None else int(groups.max())  # one fewer than the groups
        error = math.sqrt(variance_of_sum(self.influence(rate, kind), self.weights))
        limits = logit_limits(value, confidence.critical(df) * error)
        method = "logit jackknife"
        # With few errors the variance is unreliable. A case's labels may all be right together.
        all_cases = self.weights.sample(len(self.true)).cases or 0
        cases = min(self.label_sizes(rate).sum(), all_cases)
        if is_thin(value, cases):
            limits = widened(limits, wilson(value, cases, confidence.critical()))
            method += ", widened to Wilson's"
        return estimate(value, limits, method + self.weights.note, confidence.level)
