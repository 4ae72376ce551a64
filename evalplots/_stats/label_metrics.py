"""The metrics of hard labels, from a sparse confusion matrix or a stack of resampled ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from evalplots._inputs.samples import Weights
from evalplots._stats.arithmetic import divide
from evalplots._stats.counts import WeightedCounts, count_pairs, weighted_counts
from evalplots._typing import Array

OVERALL = ("accuracy", "balanced_accuracy", "mcc", "kappa")
BY_CLASS = ("precision", "recall", "specificity", "npv", "f1")
AGREEMENTS = ("mcc", "kappa", "quadratic_kappa")
LIKELIHOOD_RATIOS = ("lr_positive", "lr_negative")
_FEW = 20  # classes
_DENSE = 1 << 22  # cells that are counted directly, with no sort


class Margins(NamedTuple):
    """Each class's right, true and predicted totals, along the last axis."""

    right: Array
    true: Array
    predicted: Array
    distance: Array  # each true class's sum of squared distances to the predicted one

    @property
    def n(self) -> Array:
        return np.asarray(self.true.sum(axis=-1, keepdims=True))

    def fraction(self, metric: str) -> tuple[Array, Array]:
        """The hits and the base of each class's proportion; for F1, of its Jaccard index."""
        either = self.true + self.predicted - self.right
        rejected = np.maximum(self.n - either, 0)
        return {
            "precision": (self.right, self.predicted),
            "recall": (self.right, self.true),
            "specificity": (rejected, self.n - self.true),
            "npv": (rejected, self.n - self.predicted),
            "f1": (self.right, either),
            "flagged": (self.predicted, self.n),
            "accuracy": (self.right.sum(axis=-1, keepdims=True), self.n),
        }[metric]

    def value(self, metric: str, of: int | str = "macro", listed: Any = True) -> Array:
        """The metric of class number `of`, or its "macro" or "weighted" average."""
        if metric in AGREEMENTS:
            return divide(*self.agreement(metric))
        if metric in LIKELIHOOD_RATIOS:
            return divide(*(divide(*pair) for pair in self.likelihoods(metric, int(of))))
        if metric in OVERALL:
            metric, of = ("accuracy", 0) if metric == "accuracy" else ("recall", "macro")
        values = from_proportion(metric, divide(*self.fraction(metric)))
        if isinstance(of, str):
            weights = self.weights(metric, of, listed)
            return divide((np.nan_to_num(values) * weights).sum(axis=-1), weights.sum(axis=-1))
        return values[..., of]

    def weights(self, metric: str, kind: str, listed: Any) -> Array:
        """Each class's weight in an average. One that is never predicted has a precision of 0."""
        counts = (self.true > 0) | ((self.predicted > 0) & listed)
        if metric != "precision":
            counts &= self.fraction(metric)[1] > 0
        return np.asarray(counts * (self.true if kind == "weighted" else 1.0))

    def likelihoods(self, metric: str, of: int) -> list[tuple[Array, Array]]:
        """How many positives get this result, of how many; and likewise the negatives."""
        tp, positives, called = self.right[..., of], self.true[..., of], self.predicted[..., of]
        pairs = [(tp, positives), (np.maximum(called - tp, 0), self.n[..., 0] - positives)]
        return pairs if metric == "lr_positive" else [(np.maximum(n - k, 0), n) for k, n in pairs]

    def agreement(self, metric: str) -> tuple[Array, Array]:
        """The agreement beyond chance, and what it is measured against."""
        right, true, predicted, distance = (divide(total, self.n) for total in self)
        chance = (true * predicted).sum(axis=-1)
        excess, scale = right.sum(axis=-1) - chance, 1 - chance
        if metric == "mcc":
            spread = (true * (1 - true)).sum(axis=-1) * (predicted * (1 - predicted)).sum(axis=-1)
            scale = np.sqrt(np.maximum(spread, 0))
        elif metric == "quadratic_kappa":
            grade = np.arange(true.shape[-1])
            scale = (true + predicted) @ grade**2 - 2 * (true @ grade) * (predicted @ grade)
            excess = scale - distance.sum(axis=-1)
        return excess, np.where(scale > 1e-15, scale, np.nan)


def from_proportion(metric: str, proportion: Array) -> Array:
    # F1 is no proportion, but it rises with the Jaccard index, which is one.
    return 2 * proportion / (1 + proportion) if metric == "f1" else proportion


def margins(true: Array, predicted: Array, size: int, cells: Array) -> Margins:
    """Sum (..., cells) masses by class, given each cell's two classes."""
    if size <= _FEW:  # one product is then faster than counting
        is_true, is_predicted = (np.arange(size) == side[:, None] for side in (true, predicted))
        apart = (true * 1.0 - predicted)[:, None] ** 2
        columns = np.hstack([is_true & is_predicted, is_true, is_predicted, is_true * apart])
        sums = cells @ columns
        return Margins(*(sums[..., i * size : (i + 1) * size] for i in range(4)))
    stack = cells.reshape(-1, len(true))
    offsets = size * np.arange(len(stack))[:, None]

    def by(classes: Array, weight_sum: Array) -> Array:
        sums = np.bincount((offsets + classes).ravel(), weight_sum.ravel(), len(stack) * size)
        return sums.reshape(*cells.shape[:-1], size)

    right, distance = (
        by(true, stack * k) for k in (true == predicted, (true * 1.0 - predicted) ** 2)
    )
    return Margins(right, by(true, stack), by(predicted, stack), distance)


@dataclass(frozen=True)
class SparseConfusion:
    """A confusion matrix as a list of cells, so that 100,000 classes need no 10**10 numbers."""

    true: Array
    predicted: Array
    size: int
    counted: WeightedCounts

    def margins(self, cells: Array | None = None) -> Margins:
        weight_sum = self.counted.total if cells is None else cells
        return margins(self.true, self.predicted, self.size, weight_sum)


def count_cells(true: Array, predicted: Array, size: int, weights: Weights) -> SparseConfusion:
    """Count pairs of class codes. The diagonal and the cells beside it are always listed."""
    if size * size <= _DENSE and weights.simple:
        total = count_pairs(true, predicted, (size, size), weights.counts).astype(float)
        listed = np.union1d(np.flatnonzero(total), _always_listed(size))
        counted = WeightedCounts(
            total[listed], total[listed], unit=weights.unit, dropped=weights.dropped
        )
        return _cells(listed, size, counted)
    pairs = true.astype(np.intp) * size + predicted.astype(np.intp)
    listed = np.union1d(pairs, _always_listed(size))
    return _cells(
        listed, size, weighted_counts(np.searchsorted(listed, pairs), len(listed), weights)
    )


def merge_cells(
    parts: Sequence[tuple[SparseConfusion, Array, Array]], size: int
) -> SparseConfusion:
    """Some tallies as one, given the new true and predicted class of each of their cells."""
    pairs = np.concatenate(
        [true.astype(np.intp) * size + predicted for _, true, predicted in parts]
    )
    listed = np.union1d(pairs, _always_listed(size))
    place, each_counts = np.searchsorted(listed, pairs), [cells.counted for cells, _, _ in parts]
    unit = max(t.unit for t in each_counts)
    total = np.concatenate([t.total * (t.unit / unit) for t in each_counts])
    square = np.concatenate([t.square * (t.unit / unit) ** 2 for t in each_counts])
    total, square = (
        np.bincount(place, weight_sums, len(listed)) for weight_sums in (total, square)
    )
    weighted = any(t.weighted or t.unit != unit for t in each_counts)
    subjects = each_counts[0].subjects
    if subjects is not None:
        from scipy.sparse import csr_array

        subjects = subjects @ csr_array(np.eye(len(listed))[place])
    dropped = sum(t.dropped for t in each_counts)
    return _cells(listed, size, WeightedCounts(total, square, subjects, weighted, unit, dropped))


def _always_listed(size: int) -> Array:
    every = np.arange(size)
    return np.concatenate([every * size + every, every * size + (every + 1) % size])


def _cells(listed: Array, size: int, counted: WeightedCounts) -> SparseConfusion:
    return SparseConfusion(listed // size, listed % size, size, counted)
