"""Which class each column of scores belongs to."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from evalplots._inputs.arrays import parse_number
from evalplots._inputs.classes import Classes, check_distinct
from evalplots._inputs.headers import are_counted, are_unnamed, class_in_header, match_headers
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
    named = match_headers(headers, _spellings(classes))
    is_named = present <= set(named)
    ordered = ordered and classes.listed == len(classes)  # a choice of some classes orders none
    # With two classes, classes= is mostly there to name them, and vouches for no columns.
    vouched = is_named or are_counted(headers) or (ordered and len(headers) > 2)
    if not scores.is_raw:
        _check_one_model(scores, truth, strict=not vouched)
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


def _spellings(classes: Classes) -> dict[Any, Any]:
    """Each class's key, under its name and under itself."""
    by_name = dict(zip(classes.names, classes.keys, strict=True))
    return by_name | {key: key for key in classes.keys}


def _check_header(scores: Scores, truth: Labels, classes: Classes, positive: int) -> None:
    """Refuse a lone column that is named after another class, and is higher in that class.

    The name alone proves nothing: "prob_0" may be the first of several models.
    """
    named, wanted = class_in_header(scores.header, _spellings(classes)), classes.keys[positive]
    if named in (None, wanted) or not {named, wanted} <= set(truth.keys):
        return
    codes = classes.encode(truth)
    of_named, of_wanted = (scores.data[codes == code] for code in classes.places([named, wanted]))
    if of_named.mean() > of_wanted.mean():
        raise ValueError(
            f"{scores.name} is named {scores.header!r}, like the score of the class {named!r}, but "
            f"the positive class is {wanted!r}. Pass the score of {wanted!r}, or "
            f"pos_label={named!r}. If the name means something else, pass .to_numpy()."
        )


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


def _check_one_model(scores: Scores, truth: Labels, *, strict: bool) -> None:
    """One model's classes share out the probability, or at least move against each other.

    `strict` is for columns whose headers may name features or models.
    """
    rows = slice(None, None, len(scores.data) // _SAMPLE + 1)
    sample = scores.data[rows].astype(float)
    with np.errstate(all="ignore"):
        if _share_a_total(sample):
            return
        cause = None
        if strict:
            cause = "neither name the classes nor add up to 1"
        if sample.shape[1] == 2:
            first, second = (sample - sample.mean(axis=0)).T
            # Logits rise together too if each row has an offset, which a softmax removes.
            are_opposed = scores.needs_softmax and _point_apart(first, second, truth.data[rows])
            if first @ second > 0 and not are_opposed:
                cause = "rise together, so they look like two models and not two classes"
            elif not (strict or 0.25 < (first @ first) / (second @ second) < 4):
                cause = "are not on one scale"
    if cause is not None:
        which = f" ({listing(scores.headers)})" if scores.headers else ""
        raise ValueError(
            f"The columns of {scores.name}{which} {cause}. {_FOR_MODELS} For one model, pass the "
            "positive class's column, or a probability for each class, such as the softmax of its "
            "logits. To use its columns as they are, wrap them in ep.Raw."
        )


def _share_a_total(sample: Array) -> bool:
    """Whether all rows have one sum, or are probabilities or their logarithms."""
    totals = sample.sum(axis=1)
    if np.ptp(totals) <= 1e-6 * np.abs(sample).max():
        return True
    return any(
        abs(sums.mean() - 1) < 0.02 and np.ptp(sums) <= 0.41  # even if rounded to 0.1
        for sums in (totals, np.exp(sample).sum(axis=1))
    )


def _point_apart(first: Array, second: Array, codes: Array) -> bool:
    """Whether two centred columns go with different classes beyond chance."""
    outcome = codes - codes.mean()
    z_scores = [c @ outcome / (c.std() * np.linalg.norm(outcome)) for c in (first, second)]
    return bool(min(z_scores) < -2 and max(z_scores) > 2)


def _better_order(
    scores: Scores, truth: Labels, keys: list[Any], rival: list[Any]
) -> list[Any] | None:
    """An order of the columns that fits the truth better than `keys`, far beyond chance."""
    place = {key: i for i, key in enumerate(keys)}
    codes, data = truth.recode([place[key] for key in truth.keys]), scores.by_class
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
        return scores.by_class[:, keys.index(key)]
    if scores.method is None:
        _check_header(scores, truth, classes, positive)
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
