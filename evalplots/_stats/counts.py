"""Cases counted into cells. A bootstrap redraws the cells, so its cost does not grow with n."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from evalplots._inputs.options import Confidence
from evalplots._inputs.samples import Weights, design_note
from evalplots._stats.arithmetic import divide, dot
from evalplots._stats.cell_sums import CellSums, SparseRows
from evalplots._typing import Array
from evalplots._validation import warn

Item = TypeVar("Item")
Statistic = Callable[[Array], Array]  # from (..., cells) masses to (...) or (..., values)

_BLOCK = 1 << 16  # numbers drawn at a time, so that temporaries stay in the cache
_FEWEST_GROUPS = 5
_MOST_DELETIONS = 3000  # cells; past that, a jackknife deletes a thousandth of the cases at a time
_RANDOM_DELETIONS = 1000
_MOST_SUBJECTS = 2000  # more are pooled at random, which leaves the variance the same
_SLOW_BATCH = 20  # resamples between updates of the progress bar, for a user's function
_USUAL_TAIL = 0.025
_MOST_DRAWS_FACTOR = 50  # times n_boot, however small the tail is


class Spread(NamedTuple):
    """An estimate's sampling error."""

    variance: Any
    bias: Any = 0.0


class Prior(NamedTuple):
    """Pseudo-counts that a bootstrap adds to the cells."""

    counts: Array  # of each cell
    classes: Array  # each cell's true class; a pseudo-case weighs as much as a case of that class


class CensoredRows(NamedTuple):
    """The rows behind counts whose weights were estimated from the censoring."""

    cells: Array  # of each row
    weights: Weights


class _Deletions(NamedTuple):
    """A batch of a jackknife's deletions."""

    removed: SparseRows  # what each one takes out of the numbers that a statistic gets
    weight: Array  # of the cases that each one takes out
    repeats: Array  # how many cases or groups each one stands for


@dataclass(frozen=True)
class WeightedCounts:
    """The weight in each cell, and what its sampling error depends on.

    A statistic is a function of the cells' weights or, if there are `sums`, of those sums.
    """

    total: Array
    square: Array  # the sum of squared weights: total² / square cases would be as informative
    subjects: Any = None  # under groups, a sparse matrix of each subject's weight in each cell
    weighted: bool = False
    unit: float = 1.0  # what a weight of 1 is in the user's own weights
    dropped: int = 0  # rows left out for a missing value
    censored: CensoredRows | None = None
    sums: CellSums | None = None

    @property
    def as_given(self) -> Array:
        """The totals in the user's own weights."""
        return self.total * self.unit

    @property
    def simple(self) -> bool:
        """Whether the cells hold plain counts, with no weights and no groups."""
        return self.subjects is None and not self.weighted

    @property
    def note(self) -> str:
        """What a method's name adds for this design."""
        if self.censored is not None and self.subjects is None:
            return self.censored.weights.note
        return self.plain_note

    @property
    def plain_note(self) -> str:
        """What a method's name adds for this design, if it takes censoring weights as known."""
        if self.censored is not None:
            return self.censored.weights.note.replace("censoring", "fixed censoring")
        return design_note(self.weighted, self.subjects is not None)

    @property
    def df(self) -> int | None:
        """Student's degrees of freedom, under groups."""
        return None if self.subjects is None else int(self.subjects.shape[0]) - 1

    def summed(self, cells: Array) -> Array:
        """What a statistic gets for these weights of the cells."""
        return cells if self.sums is None else self.sums.of(cells)

    @cached_property
    def observed(self) -> Array:
        """What a statistic gets for the observed weights."""
        return self.summed(self.total)

    @cached_property
    def observed_square(self) -> Array:
        """What a statistic gets for the squared weights."""
        return self.summed(self.square)

    def by_group(self, statistic: Statistic) -> Array:
        """The statistic in each group alone, along the first axis."""
        return np.concatenate([statistic(batch.removed.dense()) for batch in self._deletions])

    @property
    def _case_weight(self) -> Array:
        """The weight of a typical case in each cell, or 1 in an empty cell."""
        return np.nan_to_num(divide(self.square, self.total), nan=1)

    def left_out(self, statistic: Statistic) -> Array:
        """The statistic without each group, or else each case, along the first axis."""
        values = []
        for batch in self._deletions:
            remaining = self.observed - batch.removed.dense()
            remaining *= remaining > 1e-12 * self.observed  # less is only rounding error
            values.append(statistic(remaining))
        return np.concatenate(values)

    def jackknife(self, statistic: Statistic) -> Spread:
        """The statistic's variance and bias, from leaving out each group, or else each case."""
        values = self.left_out(statistic)
        with np.errstate(invalid="ignore"):
            changes = values - statistic(self.observed)
        proportions = np.concatenate([batch.weight for batch in self._deletions]) / self.total.sum()
        repeats = np.concatenate([batch.repeats for batch in self._deletions])
        spread = jackknife_spread(changes, proportions, repeats)
        if self.censored is None or self.subjects is not None:
            return spread

        # Estimated weights need the variance row by row, from the change per unit of weight.
        is_filled = self.total > 0
        slopes = np.zeros((len(self.total), *changes.shape[1:]))
        slopes[is_filled] = (changes.T * self.total[is_filled] / self.square[is_filled]).T
        return Spread(self.linear_variance(slopes), spread.bias)

    @cached_property
    def _deletions(self) -> list[_Deletions]:
        """What every jackknife leaves out: groups, single cases, or random sets of cases."""
        if self.subjects is not None:
            return list(self._group_deletions())
        if np.count_nonzero(self.total) <= _MOST_DELETIONS:
            return list(self._case_deletions())
        return list(self._random_deletions())

    def _group_deletions(self) -> Iterator[_Deletions]:
        """Yield the deletion of each group."""
        for batch in _batches(self.subjects.shape[0], len(self.observed)):
            groups = self.subjects[batch]
            count = groups.shape[0]
            group = np.repeat(np.arange(count), np.diff(groups.indptr))
            removed = SparseRows(group, groups.indices, groups.data, groups.shape)
            weight = np.bincount(group, groups.data, count)
            yield _Deletions(self.summed_rows(removed), weight, np.ones(count))

    def _case_deletions(self) -> Iterator[_Deletions]:
        """Yield the deletion of one case from each filled cell, standing for all its cases."""
        case_weight = self._case_weight
        available = np.minimum(case_weight, self.total)  # less where half a case was supposed
        filled = np.flatnonzero(self.total)
        for batch in _batches(len(filled), len(self.observed)):
            cells = filled[batch]
            shape = (len(cells), len(self.total))
            removed = SparseRows(np.arange(len(cells)), cells, available[cells], shape)
            cases = self.total[cells] / case_weight[cells]
            yield _Deletions(self.summed_rows(removed), case_weight[cells], cases)

    def _random_deletions(self) -> Iterator[_Deletions]:
        """Deal the cases at random into a thousand sets, and yield the deletion of each set."""
        rng = np.random.default_rng(0)
        cases_left = np.rint(self.total / self._case_weight).astype(np.int64)
        case_weight = np.nan_to_num(divide(self.total, cases_left))
        countdown = range(_RANDOM_DELETIONS, 0, -1)
        for batch in _batches(_RANDOM_DELETIONS, max(len(self.total), len(self.observed))):
            sets = np.empty((len(countdown[batch]), len(self.total)))
            for weights, sets_left in zip(sets, countdown[batch], strict=True):
                taken = rng.binomial(cases_left, 1 / sets_left)
                cases_left -= taken
                np.multiply(taken, case_weight, out=weights)
            removed = self.summed_rows(SparseRows.of(sets))
            yield _Deletions(removed, sets.sum(axis=1), np.ones(len(sets)))

    def summed_rows(self, rows: SparseRows) -> SparseRows:
        """What a statistic gets for each of these rows of the cells' weights."""
        return rows if self.sums is None else SparseRows.of(self.sums.of_rows(rows))

    def linear_variance(self, slopes: Array) -> Array:
        """The variance of cells @ slopes, for slopes (cells, ...) that sum to 0 over the cases."""
        if self.subjects is None and self.censored is not None:
            cells, weights = self.censored
            return np.apply_along_axis(
                lambda cell_slopes: variance_of_sum(cell_slopes[cells], weights), 0, slopes
            )
        if self.subjects is None:
            return np.asarray(self.square @ slopes**2)
        proportions = self.subjects.sum(axis=1) / self.total.sum()
        return np.asarray(jackknife_of_sums(self.subjects @ slopes, proportions).variance)

    def bootstrap(
        self,
        statistic: Statistic,
        confidence: Confidence,
        prior: Prior | None = None,
        *,
        slow: bool = False,
    ) -> Array:
        """The statistic in each resample, along the first axis.

        Cells are redrawn as in Rubin's Bayesian bootstrap, which never loses a class. A `slow`
        statistic is a user's function: it gets whole cases, and a few resamples at a time.

        Without a `prior`, a cell that happens to be empty stays so, and a perfect score gets an
        interval of no width.
        """
        rng = np.random.default_rng(confidence.seed)
        draws = confidence.n_boot
        if confidence.search is not None and not slow:  # as many beyond each limit as usual
            draws = round(draws * min(_USUAL_TAIL / confidence.tail, _MOST_DRAWS_FACTOR))
        if prior is not None:
            prior_cells = np.flatnonzero(prior.counts)
            prior_counts = prior.counts[prior_cells]
            prior_weight = self._case_weight_by_class(prior.classes)[prior_cells]

        values = []
        for size in progress(self._resample_batches(draws, slow), "Bootstrap"):
            cells = self._draw(rng, size, whole=slow)
            if prior is not None:
                pseudo_cases = rng.gamma(prior_counts, size=(size, len(prior_cells)))
                cells[:, prior_cells] += prior_weight * pseudo_cases
            values.append(statistic(self.summed(cells)))
        return np.concatenate(values)

    def _case_weight_by_class(self, classes: Array) -> Array:
        """For each cell, the weight of a typical case of its class, given each cell's class."""
        by_class = divide(np.bincount(classes, self.square), np.bincount(classes, self.total))
        return np.asarray(np.nan_to_num(by_class, nan=1)[classes])

    def _resample_batches(self, draws: int, slow: bool) -> list[int]:
        """Split `draws` resamples into batches that fit in the cache, and return their sizes."""
        numbers_per_draw = len(self.total)
        if self.subjects is not None:
            numbers_per_draw += self.subjects.shape[0]
        size = max(1, _BLOCK // numbers_per_draw)
        if slow:
            size = min(size, _SLOW_BATCH)
        return [min(size, draws - start) for start in range(0, draws, size)]

    def _draw(self, rng: np.random.Generator, size: int, whole: bool) -> Array:
        """Draw `size` resamples of the cells' weights, one to a row.

        Groups are drawn with replacement, and so are cases if they must be `whole`. Otherwise
        each cell gets the gamma weight of the Bayesian bootstrap.
        """
        if self.subjects is not None:
            groups = self.subjects.shape[0]
            picks = rng.integers(groups, size=(size, groups))
            picks += groups * np.arange(size)[:, None]  # so that one call counts all resamples
            times = np.bincount(picks.ravel(), minlength=size * groups).reshape(size, groups)
            return np.asarray(times @ self.subjects)
        case_weight = self._case_weight
        # Rounded, so that the scale of the weights cannot change a draw.
        cases = np.round(np.nan_to_num(divide(self.total, case_weight)), 6)
        if whole:
            counts = rng.multinomial(round(cases.sum()), cases / cases.sum(), size)
            return np.asarray(counts * case_weight)
        return np.asarray(rng.standard_gamma(cases, (size, len(cases))) * case_weight)

    def variance(self, statistic: Statistic, confidence: Confidence) -> Array:
        """The statistic's variance: by the jackknife under groups, and else by the bootstrap."""
        if self.subjects is not None:
            return np.asarray(self.jackknife(statistic).variance)
        return variance_of_resamples(self.bootstrap(statistic, confidence))


def variance_of_resamples(values: Array) -> Array:
    """The variance along the first axis, leaving out the values that are undefined."""
    defined = np.isfinite(values)
    values = np.where(defined, values, np.nan)
    centred = values - divide(np.nansum(values, axis=0), defined.sum(axis=0))
    return divide(np.nansum(centred**2, axis=0), defined.sum(axis=0))


def _batches(count: int, width: int) -> list[slice]:
    """Split `count` rows of `width` numbers into batches that are small enough to hold densely."""
    size = max(1, 4 * _BLOCK // width)
    return [slice(start, start + size) for start in range(0, count, size)]


def jackknife_spread(moved: Array, proportions: Array, times: Any = 1.0) -> Spread:
    """The jackknife's variance and bias, from how far each deletion `moved` an estimate.

    Each deletion removes its entry of `proportions` of the cases, and is counted `times` times.
    """
    times = np.broadcast_to(times, proportions.shape)
    count = times.sum()
    with np.errstate(invalid="ignore"):
        centred = moved - times @ moved / count
        variance = (1 - 1 / count) * (times @ centred**2)
        # Weighing the bias by size leaves none for a mean of unequal groups (Busing et al. 1999).
        bias = np.einsum("i,i...", times * (1 - proportions), moved)
    return Spread(variance, bias)


def jackknife_of_sums(sums: Array, proportions: Array) -> Spread:
    """Approximate the jackknife from each group's summed influence and proportion of the cases.

    For a mean, this is the jackknife itself.
    """
    return jackknife_spread(-divide(sums.T, 1 - proportions).T, proportions)


def for_groups(
    confidence: Confidence, weights: Weights, *, tests: bool = False, quiet: bool = False
) -> Confidence:
    """Turn intervals off if there are too few groups to measure the spread between them.

    That warns, unless `quiet`. `tests` says that P values are wanted, even with no interval.
    """
    needs_spread = confidence.level is not None or tests
    if weights.groups is None or not needs_spread:
        return confidence
    count = int(weights.groups.max()) + 1
    if count >= _FEWEST_GROUPS:
        return confidence
    if not quiet:
        warn(
            f"groups= names only {count} groups, and an interval needs {_FEWEST_GROUPS}. It is for "
            "rows that belong together, such as one patient's. For each group's own result, pass "
            "the column as by=, to a curve or to plot_subgroups."
        )
    return replace(confidence, level=None, few_groups=count)


def weighted_counts(cells: Array, size: int, weights: Weights) -> WeightedCounts:
    """Count rows into `size` cells, given each row's cell."""
    total = np.bincount(cells, weights.weight_sum, minlength=size).astype(float)
    square: Array = total
    if weights.weight is not None:
        square = np.bincount(cells, squared_weight_sum(weights), minlength=size)

    if weights.groups is None:
        subjects = None
        weighted = not weights.simple
    else:
        subjects = _weight_by_group(cells, size, weights.groups, weights.weight_sum)
        weighted = weights.weight is not None
    censored = CensoredRows(cells, weights) if weights.censoring else None
    return WeightedCounts(
        total, square, subjects, weighted, weights.unit, weights.dropped, censored
    )


def _weight_by_group(cells: Array, size: int, groups: Array, weight_sum: Array | None) -> Any:
    """A sparse matrix of each group's weight in each of `size` cells."""
    from scipy.sparse import csr_array

    groups = pooled_groups(groups)
    entries = np.ones(len(cells)) if weight_sum is None else weight_sum
    return csr_array((entries, (groups, cells)), shape=(groups.max() + 1, size))


def count_pairs(
    rows: Array, columns: Array, shape: tuple[int, int], weight_sum: Array | None = None
) -> Array:
    """Cross-tabulate two arrays of codes, and return the table of this `shape`, flattened."""
    size = shape[0] * shape[1]
    # Short runs of narrow integers, updated in place, stay in the cache.
    step = max(_BLOCK, 4 * size)
    dtype: Any = np.uint16 if size <= 1 << 16 else np.intp
    row_length = min(shape[1], np.iinfo(dtype).max)  # too long only if every row code is 0
    total: Any = 0
    for start in range(0, len(rows), step):
        run = slice(start, start + step)
        cells = rows[run].astype(dtype)
        cells *= row_length
        np.add(cells, columns[run], out=cells, casting="unsafe")
        run_weights = None if weight_sum is None else weight_sum[run]
        total = total + np.bincount(cells, run_weights, minlength=size)
    return np.asarray(np.zeros(size, np.int64) + total)


def pooled_groups(subjects: Array) -> Array:
    """Each row's group, after merging groups at random if there are more than 2,000."""
    count = int(subjects.max()) + 1
    if count <= _MOST_SUBJECTS:
        return subjects
    return np.asarray(np.random.default_rng(0).permutation(count)[subjects] % _MOST_SUBJECTS)


def squared_weight_sum(weights: Weights) -> Array | None:
    """Each row's part of the sum of squared weights; None if that is just its weight."""
    return None if weights.weight is None else np.asarray(weights.weight_sum * weights.weight)


def degrees_of_freedom(truth: Array, weights: Weights) -> float:
    """Student's degrees of freedom: the cases, or groups, outside the largest class, less one.

    The rarer classes are what limits the precision of a variance. `truth` is each row's class.
    """
    counted = weighted_counts(truth, int(truth.max()) + 1, replace(weights, groups=None))
    cases = np.nan_to_num(divide(counted.total**2, counted.square))
    if weights.groups is None:
        return max(float(cases.sum() - cases.max()) - 1, 1)
    is_outside_largest = truth != cases.argmax()
    groups = int(np.count_nonzero(np.bincount(weights.groups[is_outside_largest])))
    return max(groups - 1, 1)


def variance_of_sum(influence: Array, weights: Weights) -> float:
    """The variance of an estimate, from how much one unit of each row's weight moves it."""
    if weights.censoring:
        influence = weights.censoring.allowing_for_weights(influence)
        weights = weights.as_given
    weight_sum = weights.weight_sum
    of_row = influence if weight_sum is None else weight_sum * influence
    if weights.groups is not None:
        of_group = np.bincount(weights.groups, of_row)
        return float(jackknife_of_sums(of_group, weights.group_proportions).variance)
    # A row may stand for several cases, and the variance sums the square of each case's part.
    of_case = influence if weights.weight is None else weights.weight * influence
    return dot(of_row, of_case)


def distinct_rows(columns: Iterable[Array]) -> tuple[Array, Array]:
    """Number the distinct rows. Return each row's number, and the first row with each number."""
    row_codes: Any = 0
    for column in columns:
        values, column_codes = np.unique(column, return_inverse=True)
        combined = row_codes * len(values) + column_codes
        _, examples, row_codes = np.unique(combined, return_index=True, return_inverse=True)
    return row_codes, examples


def progress(items: Iterable[Item], label: str) -> Iterator[Item]:
    """Yield the items, with a progress bar after two seconds if the output is a terminal."""
    from tqdm import tqdm

    yield from tqdm(items, desc=label, delay=2, leave=False, disable=None)
