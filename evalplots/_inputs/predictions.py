"""What a model says about each case: labels or scores, given or asked of an estimator."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evalplots._common import Array, listing, warn
from evalplots._inputs.classes import Classes, check_distinct
from evalplots._inputs.columns import Column, headers_of, is_pandas, read_numbers
from evalplots._inputs.labels import Labels, key_of, read_labels, sort_keys


@dataclass(frozen=True)
class Scores(Column):
    """One score for each row, or one for each class."""

    classes: tuple[Any, ...] | None = None  # an estimator's `classes_`
    is_margin: bool = False  # from `decision_function`, so it points at the second class


def is_estimator(value: object) -> bool:
    methods = ("predict", "predict_proba", "decision_function")
    return not is_pandas(value) and any(callable(getattr(value, m, None)) for m in methods)


def has_scores(estimator: object) -> bool:
    return hasattr(estimator, "predict_proba") or hasattr(estimator, "decision_function")


def _ask(estimator: Any, method: str, X: Any, name: str) -> Any:
    if X is None:
        raise ValueError(f"{name} is an estimator, so pass the rows to predict as X=.")
    return getattr(estimator, method)(X)


def read_predicted(value: Any, name: str, X: Any = None, read: Any = read_labels) -> Labels:
    if not is_estimator(value):
        return read(value, name)  # type: ignore[no-any-return]
    labels: Labels = read(_ask(value, "predict", X, name), name)
    return replace(labels, name=f"{name} (on X)", index=X.index if is_pandas(X) else None)


def read_scores(value: Any, name: str, X: Any = None) -> Scores:
    if not is_estimator(value):
        return Scores(**vars(read_numbers(value, name)))
    if not has_scores(value):
        raise TypeError(f"{name} has neither predict_proba nor decision_function to give scores.")
    is_margin = not hasattr(value, "predict_proba")
    method = "decision_function" if is_margin else "predict_proba"
    settings = value.get_params() if hasattr(value, "get_params") else {}
    by_pairs = any(
        k.endswith("decision_function_shape") and v == "ovo" for k, v in settings.items()
    )
    if is_margin and by_pairs and len(getattr(value, "classes_", ())) > 2:
        raise ValueError(f'{name} scores pairs of classes. Set decision_function_shape="ovr".')
    answer = _ask(value, method, X, name)
    known = getattr(value, "classes_", None)
    if isinstance(answer, list):  # a multilabel model's, one array for each label
        answer, known = np.column_stack([label[:, -1] for label in answer]), None
    column = read_numbers(answer, name)
    known = None if known is None else tuple(map(key_of, known))
    index = X.index if is_pandas(X) else None
    return Scores(f"{name} (on X)", column.data, column.missing, index, None, known, is_margin)


def named_models(models: Any, name: str) -> dict[str, Any]:
    """A mapping, or a data frame with a column for each model, by name."""
    if not isinstance(models, Mapping):
        headers = headers_of(models)
        if headers is None:
            raise TypeError(
                f"{name} must map each model's name to its predictions, as in "
                f"{{'Forest': y_pred}}; got {type(models).__name__}."
            )
        models = {header: models[header] for header in headers}
    if not models:
        raise ValueError(f"{name} is empty.")
    check_distinct([str(key) for key in models], name)
    return {str(key): value for key, value in models.items()}


def column_keys(scores: Scores, truth: Labels, classes: Classes, ordered: bool) -> list[Any]:
    """The class of each score column. `ordered` says that the user gave `classes=`."""
    width = scores.data.shape[1]
    present = set(truth.keys)
    numbered = list(scores.headers or ()) == list(range(width))
    if numbered and set(classes.keys) == set(range(width)):
        return list(range(width))  # by name and in sorted order alike
    if scores.headers is not None and not numbered:
        by_name = dict(zip(map(key_of, classes.names), classes.keys, strict=True))
        named = [
            key if key in present else by_name.get(key, key) for key in map(key_of, scores.headers)
        ]
        if present <= set(named):
            check_distinct(named, f"The header of {scores.name}")
            return named
        _check_not_models(scores)
    if scores.classes is not None:
        _check_known(scores, present)
        return list(scores.classes)
    ordered = ordered and classes.listed == len(classes)  # a choice of some classes orders none
    keys = list(classes.keys) if ordered or truth.one_hot else sort_keys(classes.keys)
    if width != len(keys):
        raise ValueError(
            f"{scores.name} has {width} columns, but there are {len(keys)} classes "
            f"({listing(keys)}). Pass one column, or one for each class, and list their classes "
            "in classes= if some do not occur."
        )
    if ordered and keys != sort_keys(keys):
        _check_not_sorted(scores, truth, keys)
    return keys


def _check_not_sorted(scores: Scores, truth: Labels, keys: list[Any]) -> None:
    """People reorder `classes=` for the figure's sake, beside columns from predict_proba."""
    as_listed, as_sorted = (
        scores.data[np.arange(len(truth.data)), truth.recode([*map(order.index, truth.keys)])]
        for order in (keys, sort_keys(keys))
    )
    better = np.sign(as_sorted.astype(float) - as_listed)
    if better.sum() > 3 * np.sqrt(np.count_nonzero(better)):
        raise ValueError(
            f"classes= puts the columns of {scores.name} in the order {listing(keys)}, but they "
            f"fit y_true far better in sorted order, {listing(sort_keys(keys))}. Say which column "
            "is which by name, as in pandas.DataFrame(proba, columns=model.classes_)."
        )


def _check_not_models(scores: Scores) -> None:
    """Two classes' scores move against each other; two models' move together."""
    first, second, *more = (scores.data - scores.data.mean(axis=0)).T
    if not more and first @ second > 0:
        raise ValueError(
            f"The columns of {scores.name} ({listing(scores.headers or ())}) rise together, so "
            "they look like two models and not two classes. For models, pass a mapping such as "
            "dict(frame); for classes, pass the positive class's column."
        )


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
    if scores.is_margin and scores.classes is not None:
        _check_known(scores, set(truth.keys))
        return scores.data if key == scores.classes[1] else -scores.data
    return scores.data


def positive_rows(truth: Labels, classes: Classes, positive: int) -> Array:
    is_positive = [key == classes.keys[positive] for key in truth.keys]
    if sum(is_positive) == 1:
        return np.asarray(truth.data == is_positive.index(True))
    return np.asarray(np.array(is_positive)[truth.data])


def as_ranks(score: Array, name: str) -> Array:
    """Scores as floats that keep their order and ties."""
    if score.dtype.kind == "f":
        if np.isinf(score.min()) or np.isinf(score.max()):
            raise ValueError(
                f"{name} has an infinite score at position {np.isinf(score).argmax()}. Only the "
                "order of scores matters, so clip them to finite values."
            )
        return score
    if max(abs(int(score.min())), int(score.max())) > 2**53:
        raise ValueError(
            f"{name} has integers past 2**53, which floats cannot tell apart. Subtract the "
            "smallest, or pass their ranks."
        )
    return score.astype(float)


def warn_if_labels(score: Array, classes: Classes, name: str) -> None:
    labels = {0, 1} | set(classes.keys)
    if set(score[:100].tolist()) <= labels and set(np.unique(score).tolist()) <= labels:
        warn(
            f"The values of {name} look like hard labels, which give a curve of one point. Pass "
            "probabilities or decision values, such as model.predict_proba(X)."
        )
