"""The metrics of hard labels, from a sparse confusion matrix or a stack of resampled ones."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from evalplots._inputs.samples import Weights
from evalplots._stats.arithmetic import divide
from evalplots._stats.cell_sums import CellSums
from evalplots._stats.counts import WeightedCounts, count_pairs, weighted_counts
from evalplots._typing import Array

OVERALL = ("accuracy", "balanced_accuracy", "mcc", "kappa")
BY_CLASS = ("precision", "recall", "specificity", "npv", "f1")
AGREEMENTS = ("mcc", "kappa", "quadratic_kappa")
LIKELIHOOD_RATIOS = ("lr_positive", "lr_negative")
_DENSE = 1 << 22  # cells that are counted directly, with no sort


class Fraction(NamedTuple):
    """The numerator and the denominator of a proportion."""

    hits: Array
    base: Array


class Margins(NamedTuple):
    """Each class's right, true and predicted totals, along the last axis."""

    right: Array
    true: Array
    predicted: Array
    distance: Array  # each true class's sum of squared distances to the predicted one

    @classmethod
    def of(cls, sums: Array) -> "Margins":
        """Name the four parts of what `margin_sums` gives."""
        size = sums.shape[-1] // 4
        return cls(*(sums[..., part * size : (part + 1) * size] for part in range(4)))

    @property
    def n(self) -> Array:
        """The total of all classes, with a last axis of length 1."""
        return np.asarray(self.true.sum(axis=-1, keepdims=True))

    def fraction(self, metric: str) -> Fraction:
        """The hits and the base of each class's proportion; for F1, of its Jaccard index."""
        if metric == "precision":
            return Fraction(self.right, self.predicted)
        if metric == "recall":
            return Fraction(self.right, self.true)
        if metric == "flagged":
            return Fraction(self.predicted, self.n)
        if metric == "accuracy":
            return Fraction(self.right.sum(axis=-1, keepdims=True), self.n)
        union = self.true + self.predicted - self.right
        if metric == "f1":
            return Fraction(self.right, union)
        positives = {"specificity": self.true, "npv": self.predicted}[metric]
        # From their own total, so that no rounding error is left if one class has every case.
        negatives = positives.sum(axis=-1, keepdims=True) - positives
        return Fraction(np.clip(self.n - union, 0, negatives), negatives)

    def value(self, metric: str, of: int | str = "macro", listed: Any = True) -> Array:
        """The metric of class number `of`, or its "macro" or "weighted" average.

        `listed` marks the user's own classes, as in `weights`.
        """
        if metric in AGREEMENTS:
            return divide(*self.agreement(metric))
        if metric in LIKELIHOOD_RATIOS:
            among_positives, among_negatives = self.likelihoods(metric, int(of))
            return divide(divide(*among_positives), divide(*among_negatives))
        if metric == "accuracy":
            return divide(*self.fraction(metric))[..., 0]
        if metric == "balanced_accuracy":
            return self.value("recall", "macro", listed)
        values = from_proportion(metric, divide(*self.fraction(metric)))
        if isinstance(of, str):
            weights = self.weights(metric, of, listed)
            defined = np.fmax(values, 0)  # which puts 0 for NaN
            return divide((defined * weights).sum(axis=-1), weights.sum(axis=-1))
        return values[..., of]

    def weights(self, metric: str, kind: str, listed: Any) -> Array:
        """Each class's weight in an average of this `kind`, "macro" or "weighted".

        A class that is predicted but never true takes part only if it is `listed`.
        """
        takes_part = (self.true > 0) | ((self.predicted > 0) & listed)
        if metric != "precision":  # a class that is never predicted has a precision of 0
            takes_part &= self.fraction(metric).base > 0
        weight = self.true if kind == "weighted" else 1.0
        return np.asarray(takes_part * weight)

    def likelihoods(self, metric: str, of: int) -> tuple[Fraction, Fraction]:
        """The two fractions of class `of`'s likelihood ratio: among positives, and among negatives.

        The hits are the cases predicted positive for "lr_positive", and otherwise the rest.
        """
        positives = self.true[..., of]
        negatives = self.n[..., 0] - positives
        tp = self.right[..., of]
        fp = np.maximum(self.predicted[..., of] - tp, 0)
        if metric == "lr_positive":
            return Fraction(tp, positives), Fraction(fp, negatives)
        fn = np.maximum(positives - tp, 0)
        tn = np.maximum(negatives - fp, 0)
        return Fraction(fn, positives), Fraction(tn, negatives)

    def agreement(self, metric: str) -> tuple[Array, Array]:
        """The numerator and the denominator of MCC or a kappa.

        The numerator is the agreement beyond chance. The denominator is NaN where it vanishes.
        """
        n = self.n
        right, true, distance = (divide(sums, n) for sums in (self.right, self.true, self.distance))
        # By their own total, so that a class that is always predicted has exactly 1.
        predicted = divide(self.predicted, self.predicted.sum(axis=-1, keepdims=True))
        chance = (true * predicted).sum(axis=-1)
        excess = right.sum(axis=-1) - chance
        scale = 1 - chance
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
    """The metric's value from its proportion, which differ only for F1."""
    return 2 * proportion / (1 + proportion) if metric == "f1" else proportion


def margin_sums(true: Array, predicted: Array, size: int) -> CellSums:
    """The sums of cells that are the `Margins` of `size` classes, given each cell's two classes."""
    places = np.array([true, true, predicted, true], np.intp) + size * np.arange(4)[:, None]
    whole = np.ones(len(true))
    squared_distance = (true * 1.0 - predicted) ** 2
    factors = np.array([true == predicted, whole, whole, squared_distance])
    return CellSums(places, factors, 4 * size)


@dataclass(frozen=True)
class SparseConfusion:
    """A confusion matrix as a list of cells, so that 100,000 classes need no 10**10 numbers."""

    true: Array
    predicted: Array
    size: int
    counted: WeightedCounts

    @cached_property
    def by_class(self) -> WeightedCounts:
        """The same counts, for statistics that take the margins and not the cells."""
        return replace(self.counted, sums=margin_sums(self.true, self.predicted, self.size))

    def margins(self) -> Margins:
        """Each class's totals."""
        return Margins.of(self.by_class.observed)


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
    cell_of_row = np.searchsorted(listed, pairs)
    return _cells(listed, size, weighted_counts(cell_of_row, len(listed), weights))


def merge_cells(
    parts: Sequence[tuple[SparseConfusion, Array, Array]], size: int
) -> SparseConfusion:
    """Add up some confusion matrices into one of `size` classes.

    Each part is a matrix, with the new true class and the new predicted class of each of its cells.
    """
    pairs = np.concatenate(
        [true.astype(np.intp) * size + predicted for _, true, predicted in parts]
    )
    listed = np.union1d(pairs, _always_listed(size))
    new_cell = np.searchsorted(listed, pairs)

    # Each part has scaled its weights by its own unit, so they are brought to a common one.
    tallies = [confusion.counted for confusion, _, _ in parts]
    unit = max(tally.unit for tally in tallies)
    totals = np.concatenate([tally.total * (tally.unit / unit) for tally in tallies])
    squares = np.concatenate([tally.square * (tally.unit / unit) ** 2 for tally in tallies])

    subjects = tallies[0].subjects
    if subjects is not None:
        from scipy.sparse import csr_array

        old_cell = np.arange(len(new_cell))
        shape = (len(new_cell), len(listed))
        subjects = subjects @ csr_array((np.ones(len(new_cell)), (old_cell, new_cell)), shape=shape)
    counted = WeightedCounts(
        total=np.bincount(new_cell, totals, len(listed)),
        square=np.bincount(new_cell, squares, len(listed)),
        subjects=subjects,
        weighted=any(tally.weighted or tally.unit != unit for tally in tallies),
        unit=unit,
        dropped=sum(tally.dropped for tally in tallies),
    )
    return _cells(listed, size, counted)


def _always_listed(size: int) -> Array:
    """The flat indices of the diagonal and of the cell after each, where a prior puts its cases."""
    classes = np.arange(size)
    diagonal = classes * size + classes
    beside = classes * size + (classes + 1) % size
    return np.concatenate([diagonal, beside])


def _cells(listed: Array, size: int, counted: WeightedCounts) -> SparseConfusion:
    """The confusion matrix of `size` classes whose cells have the flat indices `listed`."""
    return SparseConfusion(listed // size, listed % size, size, counted)
