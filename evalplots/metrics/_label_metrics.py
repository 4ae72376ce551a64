"""The metrics of hard labels, from a sparse confusion matrix or a stack of resampled ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from evalplots._common import Array
from evalplots._inputs.options import Confidence
from evalplots._inputs.rows import Weights
from evalplots.metrics._intervals import bootstrap_estimate, share_limits
from evalplots.metrics._result import Estimate, divide, estimate, mean_of_defined
from evalplots.metrics._tally import Tally, count_pairs, tally

OVERALL = ("accuracy", "balanced_accuracy", "mcc", "kappa")
BY_CLASS = ("precision", "recall", "specificity", "npv", "f1")
_DENSE = 1 << 22  # cells that are counted directly, with no sort


class Margins(NamedTuple):
    """Each class's right, true and predicted totals, along the last axis."""

    right: Array
    true: Array
    predicted: Array

    @property
    def n(self) -> Array:
        return np.asarray(self.true.sum(axis=-1, keepdims=True))

    def fraction(self, metric: str) -> tuple[Array, Array]:
        """The hits and the base of each class's share; for F1, of its Jaccard index."""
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

    def value(self, metric: str, of: int | str = "macro") -> Array:
        """The metric of class number `of`, or its "macro" or "weighted" average."""
        if metric in ("mcc", "kappa"):
            return self._agreement(metric)
        if metric in OVERALL:
            metric, of = ("accuracy", 0) if metric == "accuracy" else ("recall", "macro")
        values = from_share(metric, divide(*self.fraction(metric)))
        if isinstance(of, str):
            return mean_of_defined(values, self.true if of == "weighted" else 1.0)
        return values[..., of]

    def _agreement(self, metric: str) -> Array:
        right, true, predicted = (divide(total, self.n) for total in self)
        chance = (true * predicted).sum(axis=-1)
        spread = (true * (1 - true)).sum(axis=-1) * (predicted * (1 - predicted)).sum(axis=-1)
        scale = 1 - chance if metric == "kappa" else np.sqrt(np.maximum(spread, 0))
        return np.where(scale > 1e-15, divide(right.sum(axis=-1) - chance, scale), np.nan)


def from_share(metric: str, share: Array) -> Array:
    # F1 is no proportion, but it rises with the Jaccard index, which is one.
    return 2 * share / (1 + share) if metric == "f1" else share


def margins(true: Array, predicted: Array, size: int, cells: Array) -> Margins:
    """Sum (..., cells) masses by class, given each cell's two classes."""
    stack = cells.reshape(-1, len(true))
    offsets = size * np.arange(len(stack))[:, None]

    def by(classes: Array, mass: Array) -> Array:
        sums = np.bincount((offsets + classes).ravel(), mass.ravel(), len(stack) * size)
        return sums.reshape(*cells.shape[:-1], size)

    return Margins(by(true, stack * (true == predicted)), by(true, stack), by(predicted, stack))


@dataclass(frozen=True)
class Cells:
    """A confusion matrix as a list of cells, so that 100,000 classes need no 10**10 numbers."""

    true: Array
    predicted: Array
    imaginable: Array  # a right and a wrong cell for each class, listed even if they are empty
    size: int
    tally: Tally

    def margins(self, cells: Array | None = None) -> Margins:
        mass = self.tally.total if cells is None else cells
        return margins(self.true, self.predicted, self.size, mass)

    def shares(self, metric: str, confidence: Confidence) -> list[Estimate]:
        """A proportion, or F1, for each class."""
        share, limits, method = share_limits(
            self.tally,
            lambda cells: self.margins(cells).fraction(metric)[0],
            lambda cells: self.margins(cells).fraction(metric)[1],
            confidence,
        )
        numbers = from_share(metric, np.array([share, *limits])).T
        return [estimate(value, rest, method, confidence.level) for value, *rest in numbers]

    def estimate(self, metric: str, of: int | str, confidence: Confidence) -> Estimate:
        is_share = metric == "accuracy" or (metric not in OVERALL and not isinstance(of, str))
        if is_share and confidence.method != "bootstrap":
            return self.shares(metric, confidence)[0 if metric == "accuracy" else int(of)]
        value = self.margins().value(metric, of)
        if confidence.level is None:
            return Estimate(float(value))
        values = self.tally.bootstrap(
            lambda cells: self.margins(cells).value(metric, of), confidence, self._prior()
        )
        return bootstrap_estimate(value, values, self.tally, confidence)

    def _prior(self) -> Array:
        """One imagined right case and one wrong one, spread over the classes that occur."""
        seen = self.margins().true > 0
        return np.asarray(self.imaginable & seen[self.true] & seen[self.predicted]) / int(
            seen.sum()
        )


def count_cells(true: Array, predicted: Array, size: int, weights: Weights) -> Cells:
    """Tally pairs of class codes. The diagonal and the cells beside it are always listed."""
    if size * size <= _DENSE and weights.simple:
        total = count_pairs(true, predicted, (size, size), weights.counts).astype(float)
        listed = np.union1d(np.flatnonzero(total), _always_listed(size))
        counted = Tally(total[listed], total[listed], unit=weights.unit, dropped=weights.dropped)
        return _cells(listed, size, counted)
    pairs = true.astype(np.intp) * size + predicted.astype(np.intp)
    listed = np.union1d(pairs, _always_listed(size))
    return _cells(listed, size, tally(np.searchsorted(listed, pairs), len(listed), weights, true))


def merge_cells(parts: Sequence[tuple[Cells, Array, Array]], size: int) -> Cells:
    """Some tallies as one, given the new true and predicted class of each of their cells."""
    pairs = np.concatenate(
        [true.astype(np.intp) * size + predicted for _, true, predicted in parts]
    )
    listed = np.union1d(pairs, _always_listed(size))
    place, tallies = np.searchsorted(listed, pairs), [cells.tally for cells, _, _ in parts]
    unit = max(t.unit for t in tallies)
    total = np.concatenate([t.total * (t.unit / unit) for t in tallies])
    square = np.concatenate([t.square * (t.unit / unit) ** 2 for t in tallies])
    total, square = (np.bincount(place, masses, len(listed)) for masses in (total, square))
    weighted = any(t.weighted or t.unit != unit for t in tallies)
    subjects = tallies[0].subjects
    if subjects is not None:
        subjects = subjects @ np.eye(len(listed))[place]
    dropped = sum(t.dropped for t in tallies)
    return _cells(listed, size, Tally(total, square, subjects, weighted, unit, dropped))


def _always_listed(size: int) -> Array:
    every = np.arange(size)
    return np.concatenate([every * size + every, every * size + (every + 1) % size])


def _cells(listed: Array, size: int, counted: Tally) -> Cells:
    return Cells(
        listed // size, listed % size, np.isin(listed, _always_listed(size)), size, counted
    )
