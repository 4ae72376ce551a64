"""What a cross-validation's splits say: their sizes, and whether two models had the same."""

import numbers
import zlib
from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from evalplots._typing import Array
from evalplots._validation import listing

_DIFFERENT = (
    "The models were scored on different splits, so their scores cannot be paired. Run "
    "them again with one splitter, whose random_state is a whole number."
)


class Splits(NamedTuple):
    """What is known of a cross-validation's splits. None stands for what is not."""

    number: int
    test_ratio: float | None  # the mean ratio of test to training rows
    identity: Hashable  # the same for the same splits; None if they differ from run to run
    is_stratified: bool | None = None
    tested_rows: int | None = None  # the number of rows that are in any test set
    folds: int | None = None  # of a k-fold cross-validation, which may have been repeated


def of_indices(pairs: Iterable[tuple[Any, Any]]) -> Splits:
    """Describe splits from the training and the test rows of each, as positions or as masks."""
    ratios = []
    checksums = []
    tested = []
    for pair in pairs:
        train, test = map(_positions, pair)
        ratios.append(len(test) / len(train))
        checksums += [zlib.crc32(train.data), zlib.crc32(test.data)]
        tested.append(test)
    if not ratios:
        raise ValueError("cv has no splits left, as when a generator was read. Make it a list.")
    rows = int(np.count_nonzero(np.bincount(np.concatenate(tested))))
    return Splits(len(ratios), float(np.mean(ratios)), tuple(checksums), tested_rows=rows)


def _positions(rows: Any) -> Array:
    """Return the ascending positions of rows that are given as positions or as a mask."""
    rows = np.asarray(rows)
    return np.flatnonzero(rows) if rows.dtype == bool else np.sort(rows).astype(np.int64)


def of_splitter(cv: Any, count: int, is_classifier: bool | None) -> Splits:
    """Describe the splits of anything that scikit-learn takes as cv=, which gave `count` scores.

    A number of folds means stratified ones if the model is a classifier, and plain ones if not.
    """
    from sklearn import model_selection as selection

    if isinstance(cv, str | float):
        raise TypeError(
            f'cv must be a number of folds, a splitter, a list of splits or "seeds"; got {cv!r}.'
        )
    if isinstance(cv, numbers.Integral):
        kind = selection.StratifiedKFold if is_classifier else selection.KFold
        splits = of_splitter(kind(int(cv)), count, is_classifier)
        return splits._replace(is_stratified=is_classifier)
    if isinstance(cv, Iterator):  # a search has used it up
        return Splits(count, None, "a generator")
    if isinstance(cv, selection.PredefinedSplit):
        return of_indices(cv.split())
    if not hasattr(cv, "split"):
        return of_indices(cv)
    if isinstance(cv, selection.LeaveOneOut):
        return Splits(count, 1 / (count - 1), repr(cv), is_stratified=False, tested_rows=count)

    ratio = _ratio_from_settings(cv)
    shuffles = getattr(cv, "shuffle", hasattr(cv, "random_state"))
    is_repeatable = not shuffles or isinstance(getattr(cv, "random_state", None), numbers.Integral)
    return Splits(
        count if ratio is None else cv.get_n_splits(),
        ratio,
        repr(cv) if is_repeatable else None,
        is_stratified=_is_stratified(cv),
        folds=round(1 / ratio) + 1 if ratio and "KFold" in type(cv).__name__ else None,
    )


def _is_stratified(splitter: Any) -> bool | None:
    """Return whether a splitter stratifies, by its name; None for an unknown user's splitter."""
    if "Stratified" in type(splitter).__name__:
        return True
    return False if type(splitter).__module__.startswith("sklearn.") else None


def _ratio_from_settings(cv: Any) -> float | None:
    """Return a splitter's ratio of test to training rows; None if that depends on the data."""
    from sklearn import model_selection as selection

    k_folds = (
        selection.KFold,
        selection.StratifiedKFold,
        selection.GroupKFold,
        selection.StratifiedGroupKFold,
    )
    if isinstance(cv, k_folds):
        return float(1 / (cv.n_splits - 1))
    if isinstance(cv, selection.RepeatedKFold | selection.RepeatedStratifiedKFold):
        return float(1 / (cv.get_n_splits() / cv.n_repeats - 1))
    if isinstance(cv, selection.GroupShuffleSplit):
        return _ratio_of_shuffle(cv, default_test_size=0.2)
    if isinstance(cv, selection.ShuffleSplit | selection.StratifiedShuffleSplit):
        return _ratio_of_shuffle(cv, default_test_size=0.1)
    if isinstance(cv, selection.TimeSeriesSplit):
        if cv.gap or cv.test_size or cv.max_train_size:
            return None
        return float(np.mean(1 / np.arange(1, cv.n_splits + 1)))
    return None


def _ratio_of_shuffle(cv: Any, default_test_size: float) -> float | None:
    """Return a shuffle splitter's ratio of test to training rows; None if it needs the total."""
    test, train = cv.test_size, cv.train_size
    if isinstance(test, numbers.Integral) != isinstance(train, numbers.Integral):
        return None  # one is a number of rows, out of an unknown total
    if test is None:
        test = default_test_size if train is None else 1 - train
    if train is None:
        train = 1 - test
    return float(test / train)


def shared_splits(
    recorded: Mapping[str, Splits | None], given: Splits | None, count: int, *, are_same: bool
) -> Splits:
    """Return the splits that all models share, and raise if they may have had different ones.

    Each model has `count` scores. `recorded` has what each model's results say, and that outweighs
    `given`, which is from cv=. `are_same` skips the check, as for the candidates of one search.
    """
    of_models = _splits_with_ratios(recorded, given)
    for splits in of_models:
        if splits.number != count:
            raise ValueError(f"cv makes {splits.number} splits, but there are {count} scores.")

    known = [splits for splits in recorded.values() if splits is not None]
    if len(of_models) > 1 and not are_same:
        _check_same(of_models)
        # cv= gives a splitter's sizes, but cannot make two splitters one.
        _check_same([splits for splits in known if isinstance(splits.identity, str | None)])

    if given is not None:
        known.append(given)
    return _completed(of_models[0], [splits for splits in known if splits.number == count])


def _splits_with_ratios(
    recorded: Mapping[str, Splits | None], from_cv: Splits | None
) -> list[Splits]:
    """Return the best account of each model's splits, and raise if one has no test ratio."""
    of_models = []
    lacking = []
    for name, recorded_splits in recorded.items():
        splits = _better_account(recorded_splits, from_cv)
        if splits is not None and splits.test_ratio:
            of_models.append(splits)
        else:
            lacking.append(name)
    if lacking:
        has_splitter = from_cv is not None or any(recorded[name] for name in lacking)
        raise _no_ratio(lacking, has_splitter=has_splitter)
    return of_models


def _better_account(recorded: Splits | None, from_cv: Splits | None) -> Splits | None:
    """Return what a model's results record of its splits, unless cv= says more."""
    if recorded is None or not recorded.test_ratio:
        return from_cv
    # A list of splits says more than a search's splitter, which it must have come from.
    cv_has_indices = from_cv is not None and isinstance(from_cv.identity, tuple)
    if cv_has_indices and isinstance(recorded.identity, str):
        return from_cv
    return recorded


def _completed(splits: Splits, accounts: list[Splits]) -> Splits:
    """Return `splits` with its stratification, rows and folds from the first account of each."""
    is_stratified = None
    tested_rows = None
    for account in accounts:
        if is_stratified is None:
            is_stratified = account.is_stratified
        if tested_rows is None and account.tested_rows:
            tested_rows = account.tested_rows
    folds = next((account.folds for account in (splits, *accounts) if account.folds), None)
    return splits._replace(is_stratified=is_stratified, tested_rows=tested_rows, folds=folds)


def _no_ratio(models: list[str], *, has_splitter: bool) -> ValueError:
    """Return the error for models whose ratio of test to training rows is unknown."""
    if has_splitter:
        return ValueError(
            f"The sizes of the splits of {listing(models)} depend on the data. Pass "
            "cv=list(splitter.split(X, y, groups)) here, or return_indices=True to cross_validate."
        )
    return ValueError(
        f"The interval needs the ratio of test to training rows of {listing(models)}. Pass "
        "the cv= that you used, such as cv=5, or return_indices=True to cross_validate. For "
        'independent runs, pass cv="seeds".'
    )


def _check_same(of_models: list[Splits]) -> None:
    """Raise unless the models' splits are known to be the same."""
    identities = {splits.identity for splits in of_models}
    if None in identities:
        raise ValueError(
            "cv shuffles with no whole number as its random_state, so each model may have had "
            "other splits. Seed it and run them again; or pass return_indices=True to check them."
        )
    if len(set(map(type, identities))) > 1:
        raise ValueError(
            "Some models have their splits' indices and some only a splitter, so they may have had "
            "different splits. If they had the same, pass cv=list(splitter.split(X, y)) here."
        )
    if len(identities) > 1:
        if {splits.is_stratified for splits in of_models} == {True, False}:
            hint = "For a classifier, a number of folds means StratifiedKFold, and not KFold."
            raise ValueError(f"{_DIFFERENT} {hint}")
        raise ValueError(_DIFFERENT)
