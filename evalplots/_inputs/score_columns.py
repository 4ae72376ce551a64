"""Which class each column of scores belongs to."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from evalplots._inputs.arrays import parse_number
from evalplots._inputs.classes import Classes, check_distinct
from evalplots._inputs.headers import are_counted, are_unnamed, match_headers
from evalplots._inputs.labels import Labels, key_of, sort_keys
from evalplots._inputs.predictions import Scores
from evalplots._typing import Array
from evalplots._validation import listing

_FOR_MODELS = "For several models, pass a mapping such as dict(frame)."
_SAMPLE = 10_000  # rows, which are enough to see what kind of numbers these are


def column_keys(scores: Scores, truth: Labels, classes: Classes, ordered: bool) -> list[Any]:
    """The class of each score column. `ordered` says that the user gave `classes=`."""
    present = set(truth.keys)
    if scores.classes is not None:
        _check_known(scores, present)
        return list(scores.classes)
    headers = () if are_unnamed(scores.headers) else scores.headers or ()
    spellings = [*zip(classes.names, classes.keys, strict=True), *((k, k) for k in classes.keys)]
    named = match_headers(headers, dict(spellings))
    is_named = present <= set(named)
    ordered = ordered and classes.listed == len(classes)  # a choice of some classes orders none
    # With two classes, classes= is mostly there to name them, and vouches for no columns.
    vouched = is_named or are_counted(headers) or (ordered and len(headers) > 2)
    _check_one_model(scores, strict=not vouched)
    if is_named:
        keys = [key_of(h) if key is None else key for h, key in zip(headers, named, strict=True)]
        check_distinct(keys, f"The header of {scores.name}")
        _check_not_positions(scores, truth, keys, ordered and list(classes.keys) == keys)
        return keys

    usual = sort_keys(classes.keys)
    if truth.one_hot and set(map(key_of, truth.order)) == set(usual):
        usual = list(map(key_of, truth.order))
    keys = list(classes.keys) if ordered else usual
    if scores.data.shape[1] != len(keys):
        raise ValueError(
            f"{scores.name} has {scores.data.shape[1]} columns, but there are {len(keys)} classes "
            f"({listing(keys)}). Pass one column, or one for each class, and list their classes "
            f"in classes= if some do not occur. {_FOR_MODELS}"
        )
    if ordered and keys == usual:
        return keys  # the user vouches for the usual order, however badly it fits
    if list(scores.headers or ()) == usual and ordered:
        # The numbers over pandas' columns may be names or not; either is what the user said.
        return keys if _better_order(scores, truth, usual, keys) == keys else usual
    if (better := _better_order(scores, truth, keys, list(classes.keys))) is not None:
        shown, way = listing(better, 30), "sorted order" if better == usual else "another order"
        raise ValueError(
            f"The columns of {scores.name} would be read as {listing(keys)}, but they fit y_true "
            f"far better in {way}. If that is theirs, pass classes=[{shown}], or name each column "
            "after its class."
            + (not ordered)
            * f" If the model is really that bad, pass classes=[{listing(keys, 30)}]."
        )
    for header, meant, key in zip(headers, named, keys, strict=False):
        if meant not in (None, key) and not (ordered or are_counted(headers)):
            raise ValueError(
                f"The column {header!r} of {scores.name} would be read as the class {key!r}, since "
                "only some headers name a class. List the columns' classes in classes=."
            )
    return keys


def _check_not_positions(scores: Scores, truth: Labels, keys: list[Any], vouched: bool) -> None:
    """In p_0 to p_11, the numbers may count the columns of classes sorted as text."""
    by_stem = list(map(key_of, scores.headers or ())) != keys
    counted = are_counted(scores.headers or ())
    usual = sort_keys(keys)
    if (
        by_stem
        and counted
        and keys != usual
        and not vouched
        and _better_order(scores, truth, keys, usual)
    ):
        raise ValueError(
            f"The numbers in the headers of {scores.name} ({listing(scores.headers or ())}) "
            "seem to count the columns, and not to name their classes. Name each after its "
            "class, as in pandas.DataFrame(proba, columns=model.classes_)."
        )


def _check_one_model(scores: Scores, *, strict: bool) -> None:
    """One model's classes share out the probability, or at least move against each other."""
    sample = scores.data[:: len(scores.data) // _SAMPLE + 1].astype(float)
    with np.errstate(all="ignore"):
        total = sample.sum(axis=1)
        if np.ptp(total) <= 1e-6 * np.abs(sample).max():
            return
        for sums in (total, np.exp(sample).sum(axis=1)):  # probabilities, or their logarithms
            if abs(sums.mean() - 1) < 0.02 and np.ptp(sums) <= 0.41:  # even if rounded to 0.1
                return
        first, second, *more = (sample - sample.mean(axis=0)).T
        together = not more and first @ second > 0
        unlike = not more and not 0.25 < (first @ first) / (second @ second) < 4
    if strict or together or unlike:
        which = f" ({listing(scores.headers)})" if scores.headers else ""
        cause = "neither name the classes nor add up to 1" if strict else "are not on one scale"
        if together:
            cause = "rise together, so they look like two models and not two classes"
        raise ValueError(
            f"The columns of {scores.name}{which} {cause}. {_FOR_MODELS} For one model, pass the "
            "positive class's column, or a probability for each class."
        )


def _better_order(
    scores: Scores, truth: Labels, keys: list[Any], rival: list[Any]
) -> list[Any] | None:
    """An order of the columns that fits the truth better than `keys`, far beyond chance."""
    place = {key: i for i, key in enumerate(keys)}
    codes, data = truth.recode([place[key] for key in truth.keys]), scores.data
    with np.errstate(all="ignore"):
        centre, spread = np.array([(c.mean(dtype=float), c.std(dtype=float)) for c in data.T]).T
        sums = np.column_stack([np.bincount(codes, column, len(keys)) for column in data.T])
        fit = np.nan_to_num(
            (sums - np.outer(np.bincount(codes, minlength=len(keys)), centre)) / spread
        )
    if (fit.diagonal() >= fit.max(axis=1)).all():
        return None

    def standardised(columns: Array) -> Array:
        with np.errstate(all="ignore"):
            picked = data[np.arange(len(data)), columns]
            return np.asarray(np.nan_to_num((picked - centre[columns]) / spread[columns]))

    assumed = standardised(codes)
    for order, tries in _orders(keys, rival, fit):
        gain = standardised(np.array([order.index(key) for key in keys])[codes]) - assumed
        # Chance exceeds this bound, in any of e**tries orders, less than once in 200 times.
        if gain.sum() > math.sqrt(2 * (tries + 5.3) * (gain @ gain)):
            return order
    return None


def _orders(keys: list[Any], rival: list[Any], fit: Array) -> Iterator[tuple[list[Any], float]]:
    """The orders to try, each with the logarithm of the number that it was picked from."""
    from scipy.optimize import linear_sum_assignment

    class_of = np.argsort(linear_sum_assignment(fit, maximize=True)[1])
    moved = np.count_nonzero(class_of != np.arange(len(keys)))
    yield [keys[i] for i in class_of], math.log(max(math.perm(len(keys), moved) // 2, 1))
    yield rival, 0
    yield sort_keys(keys), 0
    yield sorted(keys, key=lambda key: parse_number(str(key))), 0  # "10" after "9"


def _check_known(scores: Scores, present: set[Any]) -> None:
    unknown = present - set(scores.classes or ())
    if unknown:
        raise ValueError(
            f"y_true has {listing(sort_keys(unknown))}, which {scores.name} was not fitted on: "
            f"its classes are {listing(scores.classes or ())}."
        )


def positive_score(
    scores: Scores, truth: Labels, classes: Classes, positive: int, ordered: bool
) -> Array:
    """The score that rises with the positive class."""
    key = classes.keys[positive]
    if scores.data.ndim == 2:
        keys = column_keys(scores, truth, classes, ordered)
        if key not in keys:
            raise ValueError(f"{scores.name} has no column for the positive class {key!r}.")
        return scores.data[:, keys.index(key)]
    if scores.method is None:
        return scores.data
    if scores.classes is not None:
        _check_known(scores, set(truth.keys))
    if key == (scores.classes or sort_keys(classes.keys))[-1]:
        return scores.data
    if scores.classes is None:
        raise ValueError(
            f"{scores.name} has no classes_ to say which class its scores point at. Pass the "
            f"scores themselves, higher for {key!r}."
        )
    return -scores.data if scores.method == "decision_function" else 1 - scores.data
