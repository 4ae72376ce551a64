"""What a cross-validation's splits say: their sizes, and whether two models had the same."""

import numbers
import zlib
from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

import numpy as np

_ASK = "Pass return_indices=True to cross_validate, or cv=list(splitter.split(X, y, groups))."


class Splits(NamedTuple):
    number: int
    test_ratio: float  # the mean ratio of test to training rows
    identity: Hashable  # the same for the same splits; None if they differ from run to run


def of_indices(pairs: Iterable[tuple[Any, Any]]) -> Splits:
    ratios, checksums = [], []
    for pair in pairs:
        train, test = (np.flatnonzero(r) if r.dtype == bool else r for r in map(np.asarray, pair))
        ratios.append(len(test) / len(train))
        checksums += [zlib.crc32(np.sort(rows).astype(np.int64).data) for rows in (train, test)]
    if not ratios:
        raise ValueError("cv has no splits left, as when a generator was read. Make it a list.")
    return Splits(len(ratios), float(np.mean(ratios)), tuple(checksums))


def of_splitter(cv: Any, count: int) -> Splits:
    """With no rows to split, the sizes come from its settings. It gave `count` scores."""
    from sklearn import model_selection as known

    if isinstance(cv, str | float):
        raise TypeError(
            f"cv must be a number of folds, a splitter or a list of splits; got {cv!r}."
        )
    if isinstance(cv, numbers.Integral):
        cv = known.KFold(int(cv))
    if isinstance(cv, known.PredefinedSplit) or not hasattr(cv, "split"):
        return of_indices(cv.split() if hasattr(cv, "split") else cv)
    if isinstance(cv, known.LeaveOneOut):
        return Splits(count, 1 / (count - 1), repr(cv))
    kinds = (known.ShuffleSplit, known.StratifiedShuffleSplit, known.GroupShuffleSplit)
    if isinstance(cv, kinds):
        ratio, shuffles = _of_shuffle(cv, 0.2 if isinstance(cv, kinds[2]) else 0.1), True
    elif isinstance(cv, known.RepeatedKFold | known.RepeatedStratifiedKFold):
        ratio, shuffles = 1 / (cv.get_n_splits() / cv.n_repeats - 1), True
    elif isinstance(
        cv, known.KFold | known.StratifiedKFold | known.GroupKFold | known.StratifiedGroupKFold
    ):
        ratio, shuffles = 1 / (cv.n_splits - 1), cv.shuffle
    elif isinstance(cv, known.TimeSeriesSplit) and not (
        cv.gap or cv.test_size or cv.max_train_size
    ):
        ratio, shuffles = float(np.mean(1 / np.arange(1, cv.n_splits + 1))), False
    else:
        raise ValueError(f"The sizes of the splits of {cv!r} depend on the data. {_ASK}")
    is_repeatable = not shuffles or isinstance(cv.random_state, numbers.Integral)
    return Splits(cv.get_n_splits(), ratio, repr(cv) if is_repeatable else None)


def _of_shuffle(cv: Any, usual: float) -> float:
    test, train = cv.test_size, cv.train_size
    are_counts = [isinstance(size, numbers.Integral) for size in (test, train)]
    if any(are_counts) and not all(are_counts):
        raise ValueError(
            f"The ratio of test to training rows in {cv!r} depends on the data. {_ASK}"
        )
    test = test or (1 - train if train else usual)
    return float(test / (train or 1 - test))
