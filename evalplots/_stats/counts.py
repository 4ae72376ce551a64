"""Cases counted into cells. A bootstrap redraws the cells, so its cost does not grow with n."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeVar

import numpy as np

from evalplots._inputs.options import Confidence
from evalplots._inputs.samples import Weights, design_note
from evalplots._stats.arithmetic import divide
from evalplots._typing import Array
from evalplots._validation import warn

Item = TypeVar("Item")
Statistic = Callable[[Array], Array]  # from (..., cells) masses to (...) or (..., values)

_BLOCK = 1 << 16  # numbers drawn at a time, so that temporaries stay in the cache
_FEWEST_GROUPS = 5
_MOST_DELETIONS = 3000  # cells; past that, a jackknife deletes a thousandth of the cases at a time
_MOST_SUBJECTS = 2000  # more are pooled at random, which leaves the variance the same


class Spread(NamedTuple):
    """An estimate's sampling error."""

    variance: Any
    bias: Any = 0.0


@dataclass(frozen=True)
class WeightedCounts:
    """The weight in each cell, and what its sampling error depends on."""

    total: Array
    square: Array  # the sum of squared weights: total² / square cases would be as informative
    subjects: Any = None  # under groups, a sparse matrix of each subject's weight in each cell
    weighted: bool = False
    unit: float = 1.0  # what a weight of 1 is in the user's own weights
    dropped: int = 0  # rows left out for a missing value
    censored: tuple[Array, Weights] | None = None  # each row's cell, and the estimated weights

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
        if self.censored is not None and self.subjects is None:
            return self.censored[1].note
        return self.plain_note

    @property
    def plain_note(self) -> str:
        """The same, for a method that takes the censoring weights as known."""
        if self.censored is not None:
            return self.censored[1].note.replace("censoring", "fixed censoring")
        return design_note(self.weighted, self.subjects is not None)

    @property
    def df(self) -> int | None:
        """Student's degrees of freedom, under groups."""
        return None if self.subjects is None else int(self.subjects.shape[0]) - 1

    def by_group(self, statistic: Statistic) -> Array:
        """The statistic in each group alone, along the first axis."""
        step = max(1, 16 * _BLOCK // len(self.total))
        starts = range(0, self.subjects.shape[0], step)
        return np.concatenate([statistic(self.subjects[i : i + step].toarray()) for i in starts])

    def jackknife(self, statistic: Statistic) -> Spread:
        """From leaving out each group in turn, or else each case."""
        times, proportions, values = [], [], []
        for removed, repeats in self._deletions():
            left = self.total - removed  # under 0 where half a case was only supposed
            values.append(statistic(np.where(left > 1e-12 * self.total, left, 0)))
            times.append(repeats)
            proportions.append(removed.sum(axis=1) / self.total.sum())
        with np.errstate(invalid="ignore"):
            moved = np.concatenate(values) - statistic(self.total)
        spread = jackknife_spread(moved, np.concatenate(proportions), np.concatenate(times))
        if self.censored is None or self.subjects is not None:
            return spread
        slopes, filled = np.zeros((len(self.total), *moved.shape[1:])), self.total > 0
        slopes[filled] = (moved.T * self.total[filled] / self.square[filled]).T
        return spread._replace(variance=self.linear_variance(slopes))

    def _deletions(self) -> Iterator[tuple[Array, Array]]:
        """Rows of masses to leave out, and how many cases or groups have each of them."""
        step, filled = max(1, 16 * _BLOCK // len(self.total)), np.flatnonzero(self.total)
        weight = np.nan_to_num(divide(self.square, self.total), nan=1)
        if self.subjects is not None:
            for start in range(0, self.subjects.shape[0], step):
                removed = self.subjects[start : start + step].toarray()
                yield removed, np.ones(len(removed))
        elif len(filled) <= _MOST_DELETIONS:
            for cells in np.array_split(filled, -(-len(filled) // step)):
                removed = (cells[:, None] == np.arange(len(weight))) * weight
                yield removed, self.total[cells] / weight[cells]
        else:
            rng, cases = np.random.default_rng(0), np.rint(self.total / weight).astype(np.int64)
            each = np.nan_to_num(divide(self.total, cases))
            for parts in range(1000, 0, -1):
                cases -= (taken := rng.binomial(cases, 1 / parts))
                yield (taken * each)[None], np.ones(1)

    def linear_variance(self, slopes: Array) -> Array:
        """The variance of cells @ slopes, for slopes (cells, ...) that sum to 0 over the cases."""
        if self.subjects is None and self.censored is not None:
            cells, weights = self.censored
            return np.apply_along_axis(lambda own: variance_of_sum(own[cells], weights), 0, slopes)
        if self.subjects is None:
            return np.asarray(self.square @ slopes**2)
        proportions = self.subjects.sum(axis=1) / self.total.sum()
        return np.asarray(jackknife_of_sums(self.subjects @ slopes, proportions).variance)

    def bootstrap(
        self,
        statistic: Statistic,
        confidence: Confidence,
        prior: tuple[Array, Array] | None = None,
        *,
        slow: bool = False,
    ) -> Array:
        """The statistic in each resample, along the first axis.

        Cells are redrawn as in Rubin's Bayesian bootstrap, which never loses a class. A `slow`
        statistic is a user's function: it gets whole cases, and a few resamples at a time.

        `prior` holds each cell's pseudo-count and its true class. Without them, a cell that
        happens to be empty stays so, and a perfect score gets an interval of no width.
        """
        rng = np.random.default_rng(confidence.seed)
        width = len(self.total) + (0 if self.subjects is None else self.subjects.shape[0])
        step = max(1, min(20 if slow else _BLOCK, _BLOCK // width))
        draws = confidence.n_boot
        if confidence.search is not None and not slow:  # as many beyond each limit as usual
            draws = round(draws * min(0.025 / confidence.tail, 50))
        if prior is not None:
            filled, classes = np.flatnonzero(prior[0]), prior[1]
            unit = divide(np.bincount(classes, self.square), np.bincount(classes, self.total))
            counts, unit = prior[0][filled], np.nan_to_num(unit, nan=1)[classes[filled]]
        values = []
        for size in progress(np.diff([*range(0, draws, step), draws]), "Bootstrap"):
            cells = self._draw(rng, size, whole=slow)
            if prior is not None:
                cells[:, filled] += unit * rng.gamma(counts, size=(size, len(filled)))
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
        """The jackknife's under groups; else the bootstrap's, where the statistic is defined."""
        if self.subjects is not None:
            return np.asarray(self.jackknife(statistic).variance)
        values = self.bootstrap(statistic, confidence, slow=slow)
        defined = np.isfinite(values)
        values = np.where(defined, values, np.nan)
        centred = values - divide(np.nansum(values, axis=0), defined.sum(axis=0))
        return divide(np.nansum(centred**2, axis=0), defined.sum(axis=0))


def jackknife_spread(moved: Array, proportions: Array, times: Any = 1.0) -> Spread:
    """From how far each deletion moves an estimate, and its proportion of the cases."""
    times = np.broadcast_to(times, proportions.shape)
    count = times.sum()
    with np.errstate(invalid="ignore"):
        centred = moved - times @ moved / count
        # Weighing the bias by size leaves none for a mean of unequal groups (Busing et al. 1999).
        return Spread((1 - 1 / count) * (times @ centred**2), (times * (1 - proportions)) @ moved)


def jackknife_of_sums(sums: Array, proportions: Array) -> Spread:
    """From each group's summed influence. For a mean, this is the jackknife itself."""
    return jackknife_spread(-divide(sums.T, 1 - proportions).T, proportions)


def for_groups(
    confidence: Confidence, weights: Weights, *, tests: bool = False, quiet: bool = False
) -> Confidence:
    """With no level, if there are too few groups to measure the spread between them."""
    count = np.inf if weights.groups is None else int(weights.groups.max()) + 1
    if count >= _FEWEST_GROUPS or (confidence.level is None and not tests):
        return confidence
    if not quiet:
        warn(
            f"groups= names only {count} groups, and an interval needs {_FEWEST_GROUPS}. It is for "
            "rows that belong together, such as one patient's. For each group's own result, pass "
            "the column as by=, to a curve or to plot_subgroups."
        )
    return replace(confidence, level=None, few_groups=int(count))


def weighted_counts(cells: Array, size: int, weights: Weights) -> WeightedCounts:
    """Count rows into `size` cells."""
    weight_sum = weights.weight_sum
    total = np.bincount(cells, weight_sum, minlength=size).astype(float)
    origin: dict[str, Any] = {"unit": weights.unit, "dropped": weights.dropped}
    origin |= {"censored": (cells, weights)} if weights.censoring else {}
    if weights.simple:
        return WeightedCounts(total, total, **origin)
    square = (
        total if weights.weight is None else np.bincount(cells, squared_weight_sum(weights), size)
    )
    if weights.groups is None:
        return WeightedCounts(total, square, weighted=True, **origin)

    from scipy.sparse import csr_array

    subjects = pooled_groups(weights.groups)
    entries = np.ones(len(cells)) if weight_sum is None else weight_sum
    matrix = csr_array((entries, (subjects, cells)), shape=(subjects.max() + 1, size))
    return WeightedCounts(total, square, matrix, weights.weight is not None, **origin)


def count_pairs(
    rows: Array, columns: Array, shape: tuple[int, int], weight_sum: Array | None = None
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
        total = total + np.bincount(cells, None if weight_sum is None else weight_sum[run], size)
    return np.asarray(np.zeros(size, np.int64) + total)


def pooled_groups(subjects: Array) -> Array:
    count = int(subjects.max()) + 1
    if count <= _MOST_SUBJECTS:
        return subjects
    return np.asarray(np.random.default_rng(0).permutation(count)[subjects] % _MOST_SUBJECTS)


def squared_weight_sum(weights: Weights) -> Array | None:
    """Each row's part of the sum of squared weights; None if that is just its weight."""
    return None if weights.weight is None else np.asarray(weights.weight_sum * weights.weight)


def degrees_of_freedom(truth: Array, weights: Weights) -> float:
    """One less than the cases, or groups, outside the largest class: they limit a variance."""
    counted = weighted_counts(truth, int(truth.max()) + 1, replace(weights, groups=None))
    cases = np.nan_to_num(divide(counted.total**2, counted.square))
    if weights.groups is None:
        return max(float(cases.sum() - cases.max()) - 1, 1)
    return max(int(np.count_nonzero(np.bincount(weights.groups[truth != cases.argmax()]))) - 1, 1)


def variance_of_sum(influence: Array, weights: Weights) -> float:
    """The variance of an estimate, from how much one unit of each row's weight moves it."""
    if weights.censoring:
        influence, weights = weights.censoring.allowing_for_weights(influence), weights.as_given
    weight_sum = weights.weight_sum
    moved = influence if weight_sum is None else weight_sum * influence
    if weights.groups is not None:
        sizes = np.bincount(weights.groups, weight_sum)
        return float(jackknife_of_sums(np.bincount(weights.groups, moved), sizes / sizes.sum())[0])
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
