"""Which class each column of scores belongs to."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from evalplots._inputs.classes import Classes, check_distinct
from evalplots._inputs.column_order import better_order
from evalplots._inputs.headers import are_counted, are_unnamed, class_in_header, match_headers
from evalplots._inputs.labels import Labels, key_of, sort_keys
from evalplots._inputs.predictions import Scores
from evalplots._typing import Array
from evalplots._validation import listing

_FOR_MODELS = "For several models, pass a mapping such as dict(frame)."
_LARGEST_BATCH = 256
_ACCURACY_OF_A_MODEL = 0.7  # which the largest of some features would hardly reach
_SAMPLE = 10_000  # rows, which are enough to see what kind of numbers these are
_MOST_VARIANCE_RATIO = 4  # between two columns on one scale
_BEYOND_CHANCE = 2  # standard errors


def column_keys(scores: Scores, truth: Labels, classes: Classes, ordered: bool) -> list[Any]:
    """Return the class of each score column. `ordered` says that the user gave `classes=`.

    An estimator's `classes_` decide; failing that the headers, and failing that the positions.
    """
    present = set(truth.keys)
    if scores.classes is not None:
        _check_known(scores, present)
        return list(scores.classes)

    headers: Sequence[Any] = ()
    if scores.headers and not are_unnamed(scores.headers):
        headers = scores.headers
    header_keys = match_headers(headers, _spellings(classes))
    is_named = present <= set(header_keys)
    ordered = ordered and classes.listed == len(classes)  # a choice of some classes orders none
    # With two classes, classes= is mostly there to name them, and vouches for no columns.
    vouched = is_named or are_counted(headers) or (ordered and len(headers) > 2)
    if not scores.is_raw:
        _check_one_model(scores, truth, strict=not vouched)

    if is_named:
        keys = [
            key_of(header) if key is None else key
            for header, key in zip(headers, header_keys, strict=True)
        ]
        check_distinct(keys, f"The header of {scores.name}")
        is_users_order = ordered and list(classes.keys) == keys
        if not is_users_order:
            _check_not_positions(scores, truth, keys)
        return keys

    keys = _keys_by_position(scores, truth, classes, ordered)
    if not (ordered or are_counted(headers)):
        _check_partial_headers(scores.name, headers, header_keys, keys)
    return keys


def _keys_by_position(scores: Scores, truth: Labels, classes: Classes, ordered: bool) -> list[Any]:
    """Return the classes of unnamed columns, and refuse columns that seem to be in another order.

    They follow `classes` if `ordered`, and otherwise the usual order: sorted, or as one-hot truth.
    """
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
    if ordered and list(scores.headers or ()) == usual:
        # The numbers over pandas' columns may be names or not; either is what the user said.
        return keys if better_order(scores, truth, usual, rival=keys) == keys else usual

    better = better_order(scores, truth, keys, rival=list(classes.keys))
    if better is None:
        return keys
    order_name = "sorted order" if better == usual else "another order"
    message = (
        f"The columns of {scores.name} would be read as {listing(keys)}, but they fit y_true "
        f"far better in {order_name}. If that is theirs, pass classes=[{listing(better, 30)}], or "
        "name each column after its class."
    )
    if not ordered:
        message += f" If the model is really that bad, pass classes=[{listing(keys, 30)}]."
    raise ValueError(message)


def _check_partial_headers(
    name: str, headers: Sequence[Any], header_keys: list[Any], keys: list[Any]
) -> None:
    """Refuse a column whose header names one class, while its position gives it another.

    `header_keys` has the class that each header names, or None; `keys` has those by position.
    """
    for header, header_key, key in zip(headers, header_keys, keys, strict=False):
        if header_key not in (None, key):
            raise ValueError(
                f"The column {header!r} of {name} would be read as the class {key!r}, since "
                "only some headers name a class. List the columns' classes in classes=."
            )


def _spellings(classes: Classes) -> dict[Any, Any]:
    """Each class's key, under its name and under itself."""
    by_name = dict(zip(classes.names, classes.keys, strict=True))
    return by_name | {key: key for key in classes.keys}


def _check_header(scores: Scores, truth: Labels, classes: Classes, positive: int) -> None:
    """Refuse a lone column that is named after another class, and is higher in that class.

    The name alone proves nothing: "prob_0" may be the first of several models.
    """
    named = class_in_header(scores.header, _spellings(classes))
    wanted = classes.keys[positive]
    if named in (None, wanted) or not {named, wanted} <= set(truth.keys):
        return
    codes = classes.encode(truth)
    named_code, wanted_code = classes.places([named, wanted])
    if scores.data[codes == named_code].mean() > scores.data[codes == wanted_code].mean():
        raise ValueError(
            f"{scores.name} is named {scores.header!r}, like the score of the class {named!r}, but "
            f"the positive class is {wanted!r}. Pass the score of {wanted!r}, or "
            f"pos_label={named!r}. If the name means something else, pass .to_numpy()."
        )


def _check_not_positions(scores: Scores, truth: Labels, keys: list[Any]) -> None:
    """Refuse headers whose numbers were read as the classes `keys`, but only count the columns.

    In p_0 to p_11, the numbers may count the columns of classes sorted as text.
    """
    headers = scores.headers or ()
    usual = sort_keys(keys)
    are_exact_names = list(map(key_of, headers)) == keys
    if are_exact_names or keys == usual or not are_counted(headers):
        return
    if better_order(scores, truth, keys, rival=usual) is not None:
        raise ValueError(
            f"The numbers in the headers of {scores.name} ({listing(headers)}) "
            "seem to count the columns, and not to name their classes. Name each after its "
            "class, as in pandas.DataFrame(proba, columns=model.classes_)."
        )


def lacks_some_codes(scores: Scores, truth: Labels) -> bool:
    """Whether the labels number the score columns from 0, and only miss some, as a batch may."""
    rows, width = scores.data.shape
    keys = truth.keys
    if scores.headers or not set(keys) < set(range(width)):
        return False
    true = truth.recode(keys)
    highest = scores.data.argmax(axis=1)
    accuracy = np.mean(highest == true)
    # With no 0 among them, the labels may count from 1.
    if 0 not in keys and np.mean(highest + 1 == true) >= accuracy:
        return False
    # A table of features would be wider than the classes too, so something must show it is none.
    has_most_classes = len(keys) > max(2, width / 2)
    is_fitting_batch = rows <= _LARGEST_BATCH and accuracy > _ACCURACY_OF_A_MODEL
    return bool(has_most_classes or is_fitting_batch or _share_a_total(scores.data[:_SAMPLE]))


def are_models(scores: Scores, truth: Labels) -> bool:
    """Whether named columns are several models' probabilities of the same one of two classes.

    Such columns lie between 0 and 1 and all rise together, which one model's classes never do.
    """
    rows = slice(None, None, len(scores.data) // _SAMPLE + 1)
    sample = scores.data[rows].astype(float)
    sample = sample[np.isfinite(sample).all(axis=1)]
    if len(sample) < 2 or sample.min() < 0 or sample.max() > 1 or _share_a_total(sample):
        return False
    class_names = {key: key for key in truth.counted_keys}
    if truth.counted_keys <= set(match_headers(scores.headers or (), class_names)):
        return False
    return bool((np.cov(sample.T) > 0).all())


def _check_one_model(scores: Scores, truth: Labels, *, strict: bool) -> None:
    """Refuse columns that seem to be several models or features, not one model's classes.

    One model's classes share out the probability, or at least move against each other. `strict`
    demands the first, for columns whose headers may name features or models.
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
            elif not strict and not _are_on_one_scale(first, second):
                cause = "are not on one scale"
    if cause is not None:
        header_list = f" ({listing(scores.headers)})" if scores.headers else ""
        raise ValueError(
            f"The columns of {scores.name}{header_list} {cause}. {_FOR_MODELS} For one model, "
            "pass the positive class's column, or a probability for each class, such as the "
            "softmax of its logits. To use its columns as they are, wrap them in ep.Raw."
        )


def _are_on_one_scale(first: Array, second: Array) -> bool:
    """Whether two centred columns have variances of a like size."""
    variance_ratio = (first @ first) / (second @ second)
    return bool(1 / _MOST_VARIANCE_RATIO < variance_ratio < _MOST_VARIANCE_RATIO)


def _share_a_total(sample: Array) -> bool:
    """Whether all rows have one sum, or are probabilities or their logarithms."""
    totals = sample.sum(axis=1)
    if np.ptp(totals) <= 1e-6 * np.abs(sample).max():
        return True
    return _are_near_one(totals) or _are_near_one(np.exp(sample).sum(axis=1))


def _are_near_one(totals: Array) -> bool:
    """Whether these could be the row sums of probabilities, even ones rounded to 0.1."""
    return bool(abs(totals.mean() - 1) < 0.02 and np.ptp(totals) <= 0.41)


def _point_apart(first: Array, second: Array, codes: Array) -> bool:
    """Whether two centred columns go with different classes beyond chance."""
    outcome = codes - codes.mean()
    z_scores = [
        column @ outcome / (column.std() * np.linalg.norm(outcome)) for column in (first, second)
    ]
    return bool(min(z_scores) < -_BEYOND_CHANCE and max(z_scores) > _BEYOND_CHANCE)


def _check_known(scores: Scores, present: set[Any]) -> None:
    """Refuse true classes, among those `present`, that the estimator was not fitted on."""
    unknown = present - set(scores.classes or ())
    if unknown:
        raise ValueError(
            f"y_true has {listing(sort_keys(unknown))}, which {scores.name} was not fitted on: "
            f"its classes are {listing(scores.classes or ())}."
        )


def positive_score(
    scores: Scores, truth: Labels, classes: Classes, positive: int, ordered: bool
) -> Array:
    """Return one score for each row, which rises with the positive class.

    `positive` is that class's position in `classes`. `ordered` says that the user gave `classes=`.
    """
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
    # An estimator's lone column is the score of its last class.
    fitted_classes = scores.classes or sort_keys(classes.keys)
    if key == fitted_classes[-1]:
        return scores.data
    if scores.classes is None:
        raise ValueError(
            f"{scores.name} has no classes_ to say which class its scores point at. Pass the "
            f"scores themselves, higher for {key!r}."
        )
    return -scores.data if scores.method == "decision_function" else 1 - scores.data
