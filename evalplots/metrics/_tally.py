"""Cases counted into cells. A bootstrap redraws the cells, so its cost does not grow with n."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from evalplots._common import Array
from evalplots._inputs.options import Confidence
from evalplots._inputs.rows import Weights
from evalplots.metrics._result import divide

Item = TypeVar("Item")
Statistic = Callable[[Array], Array]  # from (..., cells) masses to (...) or (..., values)

_BLOCK = 1 << 16  # numbers drawn at a time, so that temporaries stay in the cache
CAUTION = 3  # a variance that rests on n cases runs low, so it is raised by this many n-ths
_MOST_SUBJECTS = 2000  # more are pooled at random, which leaves the variance the same


@dataclass(frozen=True)
class Tally:
    """The mass in each cell, and what its sampling error depends on."""

    total: Array
    square: Array  # the sum of squared weights: total² / square cases would be as informative
    subjects: Any = None  # under groups, a sparse matrix of each subject's mass in each cell
    weighted: bool = False
    unit: float = 1.0  # what a mass of 1 is in the user's own weights
    dropped: int = 0  # rows left out for a missing value

    @property
    def as_given(self) -> Array:
        """The totals in the user's own weights."""
        return self.total * self.unit

    @property
    def simple(self) -> bool:
        return self.subjects is None and not self.weighted

    @property
    def note(self) -> str:
        """What a method's name adds for this design."""
        if self.subjects is not None:
            return ", subjects resampled"
        return ", weighted" if self.weighted else ""

    def bootstrap(
        self, statistic: Statistic, confidence: Confidence, prior: Any = None, *, slow: bool = False
    ) -> Array:
        """The statistic in each resample, along the first axis.

        Cells are redrawn as in Rubin's Bayesian bootstrap, which never loses a class. A `slow`
        statistic is a user's function: it gets whole cases, and a few resamples at a time.

        `prior` adds that many imagined cases to each cell. Without them, a cell that happens to
        be empty stays so in every resample, and a perfect score gets an interval of no width.
        """
        rng = np.random.default_rng(confidence.seed)
        width = len(self.total) + (0 if self.subjects is None else self.subjects.shape[0])
        step = max(1, min(20 if slow else _BLOCK, _BLOCK // width))
        sizes = np.diff([*range(0, confidence.n_boot, step), confidence.n_boot])
        values = []
        for size in progress(sizes, "Bootstrap"):
            cells = self._draw(rng, size, whole=slow)
            if prior is not None:
                filled = np.flatnonzero(prior)
                unit = self.square.sum() / self.total.sum()
                cells[:, filled] += unit * rng.gamma(prior[filled], size=(size, len(filled)))
            values.append(statistic(cells))
        return np.concatenate(values)

    def _draw(self, rng: np.random.Generator, size: int, whole: bool) -> Array:
        if self.subjects is not None:
            count = self.subjects.shape[0]
            picks = rng.integers(count, size=(size, count)) + count * np.arange(size)[:, None]
            times = np.bincount(picks.ravel(), minlength=size * count).reshape(size, count)
            return np.asarray(times @ self.subjects)
        weight = np.nan_to_num(divide(self.square, self.total), nan=1)
        # Rounded, so that the scale of the weights cannot change a draw.
        cases = np.round(np.nan_to_num(divide(self.total, weight)), 6)
        if whole:
            return np.asarray(
                rng.multinomial(round(cases.sum()), cases / cases.sum(), size) * weight
            )
        return np.asarray(rng.standard_gamma(cases, (size, len(cases))) * weight)

    def variance(
        self, statistic: Statistic, confidence: Confidence, *, slow: bool = False
    ) -> Array:
        """The bootstrap variance, over the resamples in which the statistic is defined."""
        values = self.bootstrap(statistic, confidence, slow=slow)
        defined = np.isfinite(values)
        values = np.where(defined, values, np.nan)
        centred = values - divide(np.nansum(values, axis=0), defined.sum(axis=0))
        variance = divide(np.nansum(centred**2, axis=0), defined.sum(axis=0))
        count = np.inf if self.subjects is None else self.subjects.shape[0]
        return np.asarray(variance / (1 - 1 / count))


def tally(cells: Array, size: int, weights: Weights, truth: Array) -> Tally:
    """Count rows into `size` cells. `truth` holds each row's class, as a code."""
    mass = weights.mass
    total = np.bincount(cells, mass, minlength=size).astype(float)
    origin: dict[str, Any] = {"unit": weights.unit, "dropped": weights.dropped}
    if weights.simple:
        return Tally(total, total, **origin)
    square = np.bincount(cells, squared_mass(weights, truth), minlength=size)
    if weights.groups is None:
        return Tally(total, square, weighted=True, **origin)

    from scipy.sparse import csr_array

    subjects = _pooled(weights.groups)
    entries = np.ones(len(cells)) if mass is None else mass
    matrix = csr_array((entries, (subjects, cells)), shape=(subjects.max() + 1, size))
    return Tally(total, square, matrix, weights.weight is not None, **origin)


def count_pairs(
    rows: Array, columns: Array, shape: tuple[int, int], mass: Array | None = None
) -> Array:
    """A flattened table of two columns of codes."""
    size = shape[0] * shape[1]
    step = max(_BLOCK, 4 * size)
    kind: Any = np.uint16 if size <= 1 << 16 else np.intp
    total: Any = 0
    for start in range(0, len(rows), step):
        run = slice(start, start + step)
        cells = rows[run].astype(kind)
        cells *= min(shape[1], np.iinfo(kind).max)
        np.add(cells, columns[run], out=cells, casting="unsafe")
        total = total + np.bincount(cells, None if mass is None else mass[run], size)
    return np.asarray(np.zeros(size, np.int64) + total)


def _pooled(subjects: Array) -> Array:
    count = int(subjects.max()) + 1
    if count <= _MOST_SUBJECTS:
        return subjects
    return np.asarray(np.random.default_rng(0).permutation(count)[subjects] % _MOST_SUBJECTS)


def squared_mass(weights: Weights, truth: Array) -> Array | None:
    """Each row's part of the sum of squared weights; None if that is just its mass.

    Under groups, one subject's rows of one class count as a single heavy case: the worst that
    their likeness can do.
    """
    if weights.simple:
        return None
    mass = np.ones(len(truth)) if weights.mass is None else weights.mass
    if weights.groups is None:
        assert weights.weight is not None
        return np.asarray(mass * weights.weight)
    pairs = weights.groups.astype(np.int64) * (int(truth.max()) + 1) + truth
    _, unit = np.unique(pairs, return_inverse=True)
    return np.asarray(mass * np.bincount(unit, mass)[unit])


def fewest_cases(truth: Array, weights: Weights) -> float:
    """How many plain cases all classes but the largest are worth: what limits a variance."""
    counted = tally(truth, int(truth.max()) + 1, weights, truth)
    cases = np.nan_to_num(divide(counted.total**2, counted.square))
    return max(float(cases.sum() - cases.max()), 1)


def variance_of_sum(influence: Array, weights: Weights) -> float:
    """The variance of an estimate, from how much one unit of each row's mass moves it."""
    moved = influence if weights.mass is None else weights.mass * influence
    if weights.groups is not None:
        subjects = np.bincount(weights.groups, moved)
        return float(subjects @ subjects * len(subjects) / (len(subjects) - 1))
    return float(moved @ (influence if weights.weight is None else weights.weight * influence))


def distinct_rows(columns: Iterable[Array]) -> tuple[Array, Array]:
    """Each row's number among the distinct rows, and one row of each kind."""
    kind: Any = 0
    for column in columns:
        values, codes = np.unique(column, return_inverse=True)
        _, examples, kind = np.unique(
            kind * len(values) + codes, return_index=True, return_inverse=True
        )
    return kind, examples


def progress(items: Iterable[Item], label: str) -> Iterator[Item]:
    """Show a bar once the work has taken two seconds."""
    from tqdm import tqdm

    yield from tqdm(items, desc=label, delay=2, leave=False)
