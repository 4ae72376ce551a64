"""What a model says about each case: labels or scores, given or asked of an estimator."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from numbers import Real
from typing import Any

import numpy as np

from evalplots._inputs.arrays import (
    Column,
    Raw,
    headers_of,
    is_pandas,
    read_column,
    read_numbers,
    reusable,
)
from evalplots._inputs.classes import Classes, check_distinct
from evalplots._inputs.labels import Labels, as_labels, key_of, read_labels, sort_keys
from evalplots._inputs.logits import are_logits, softmax
from evalplots._inputs.multilabel import read_truth
from evalplots._inputs.samples import check_rows_pair
from evalplots._inputs.statsmodels_fit import as_estimator
from evalplots._typing import Array
from evalplots._validation import warn


@dataclass(frozen=True)
class Scores(Column):
    """One score for each row, or one for each class."""

    classes: tuple[Any, ...] | None = None  # an estimator's `classes_`
    method: str | None = None  # the estimator's that gave them; one column is its last class's
    predicted: Callable[[], Labels] | None = None  # asks the same estimator for its labels, once
    threshold: float | None = None  # where that estimator says that it cuts its scores
    header: Any = None  # the name of a single column
    is_raw: bool = False  # whether the user wrapped them in `Raw`

    @cached_property
    def needs_softmax(self) -> bool:
        """Whether they are logits, given that the columns are those of exclusive classes."""
        if self.data.ndim == 1 or self.is_raw or self.method is not None:
            return False
        return are_logits(self.data)

    @cached_property
    def by_class(self) -> Array:
        """The columns of exclusive classes, after a softmax if they need one."""
        return softmax(self.data, self.name) if self.needs_softmax else self.data


def is_estimator(value: object) -> bool:
    methods = ("predict", "predict_proba", "decision_function", "predict_survival_function")
    return not is_pandas(value) and any(callable(getattr(value, m, None)) for m in methods)


def has_scores(estimator: object) -> bool:
    return hasattr(estimator, "predict_proba") or hasattr(estimator, "decision_function")


def check_x_is_used(X: Any, models: Iterable[Any]) -> None:
    if X is not None and not any(map(is_estimator, models)):
        raise ValueError("X= is what an estimator predicts from, but none was given. Leave it out.")


def _ask(estimator: Any, method: str, X: Any, name: str) -> Any:
    if X is None:
        raise ValueError(f"{name} is an estimator, so pass the rows to predict as X=.")
    return getattr(estimator, method)(X)


def read_predicted(value: Any, name: str, X: Any = None, read: Any = read_labels) -> Labels:
    if not is_estimator(value):
        check_x_is_used(X, [value])
        return read(value, name)  # type: ignore[no-any-return]
    if not hasattr(value := as_estimator(value, name), "predict"):
        raise ValueError(
            f"{name} gives probabilities, not labels. Say where to cut with threshold=."
        )
    labels: Labels = read(_ask(value, "predict", X, name), name)
    return replace(labels, name=f"{name} (on X)", index=X.index if is_pandas(X) else None)


def read_scores(value: Any, name: str, X: Any = None, method: str | None = None) -> Scores:
    """An estimator is asked by `method`; by default for probabilities, if it has them."""
    if not is_estimator(value):
        check_x_is_used(X, [value])
        return _given_scores(value, name)
    if not has_scores(value := as_estimator(value, name)):
        hint = " A survival model needs ep.Censored as y_true." * hasattr(
            value, "predict_survival_function"
        )
        raise TypeError(
            f"{name} has neither predict_proba nor decision_function to give scores.{hint}"
        )
    method = method or ("predict_proba" if hasattr(value, "predict_proba") else "decision_function")
    if method == "decision_function" and scores_pairs(value):
        raise ValueError(f'{name} scores pairs of classes. Set decision_function_shape="ovr".')
    answer, known = _ask(value, method, X, name), _classes_of(value)
    if isinstance(answer, list):  # a multilabel model's, one array for each label
        answer, known = np.column_stack([label[:, -1] for label in answer]), None
    column = read_numbers(answer, name)
    known = None if known is None else tuple(map(key_of, known))
    index = X.index if is_pandas(X) else None
    scores = Scores(f"{name} (on X)", column.data, column.missing, index, column.headers, known)
    predicted = None
    if hasattr(value, "predict"):
        predicted = cache(lambda: read_predicted(value, name, X, read_truth))
    return replace(scores, method=method, predicted=predicted, threshold=_threshold_of(value))


def _given_scores(value: Any, name: str) -> Scores:
    if isinstance(value, Scores):
        return value
    column = read_numbers(value, name)
    header = None
    if column.data.ndim == 1:
        headers = headers_of(value)
        header = headers[0] if headers else getattr(value, "name", None)
    return Scores(**vars(column), header=header, is_raw=isinstance(value, Raw))


def _threshold_of(estimator: Any) -> float | None:
    """The threshold of scikit-learn's threshold classifiers, also within a pipeline or a search."""
    if hasattr(estimator, "best_estimator_"):
        return _threshold_of(estimator.best_estimator_)
    if isinstance(getattr(estimator, "steps", None), list):
        return _threshold_of(estimator.steps[-1][1])
    for attribute in ("best_threshold_", "threshold"):
        threshold = getattr(estimator, attribute, None)
        if isinstance(threshold, Real):
            return float(threshold)
    return None


def scores_of_readers(
    y_true: Any, models: Mapping[str, Any], ignore_index: Any
) -> dict[str, Scores]:
    """Of the models that give the truth's own two labels, each label as a certain score."""
    readers = {}
    for name, value in models.items():
        scores = reader_scores(y_true, value, f"y_score[{name!r}]", ignore_index)
        if scores is not None:
            readers[name] = scores
    return readers


def reader_scores(y_true: Any, value: Any, name: str, ignore_index: Any) -> Scores | None:
    """A column of 0 and 1 for each of two classes; None if `value` does not hold their labels."""
    if is_estimator(value) or isinstance(value, Scores | Raw):
        return None
    column = read_column(value, name)
    if column.data.ndim != 1 or len(set(map(str, column.data[:1000].tolist()))) > 6:
        return None  # more than two labels and the ways to write a gap
    ignored = key_of(ignore_index)
    truth = replace(read_labels(y_true, "y_true"), ignored=ignored)
    labels = replace(as_labels(column, value), ignored=ignored)
    if len(truth.counted_keys) != 2 or not labels.counted_keys <= truth.counted_keys:
        return None
    classes = tuple(sort_keys(truth.counted_keys))
    certain = np.array([[key == known for known in classes] for key in labels.keys_or_none], float)
    # The ignored label is no answer, which matters only in the rows that count.
    is_blank = certain.sum(axis=1) == 0
    missing = is_blank[labels.data] if is_blank.any() else None
    return Scores(labels.name, certain[labels.data], missing, labels.index, None, classes)


def scores_pairs(estimator: Any) -> bool:
    """Whether its decision function has a column for each pair of classes."""
    settings = estimator.get_params() if hasattr(estimator, "get_params") else {}
    shapes = [value for key, value in settings.items() if key.endswith("decision_function_shape")]
    return "ovo" in shapes and len(getattr(estimator, "classes_", ())) > 2


def _classes_of(estimator: Any) -> Any:
    if hasattr(estimator, "__sklearn_tags__") and not hasattr(estimator, "classes_"):
        from sklearn.base import is_outlier_detector

        if is_outlier_detector(estimator):
            return (-1, 1)  # its scores rise with the inliers, which it calls 1
    return getattr(estimator, "classes_", None)


def read_on_shared_rows(models: Mapping[str, Any], X: Any, nan_policy: str) -> dict[str, Scores]:
    """Several models' scores. A row that one model must leave out is left out of all."""
    check_x_is_used(X, models.values())
    read = {
        name: read_scores(value, f"y_score[{name!r}]", X if is_estimator(value) else None)
        for name, value in models.items()
    }
    check_rows_pair(list(read.values()))
    gaps = [scores.missing for scores in read.values() if scores.missing is not None]
    if nan_policy != "omit" or not gaps:
        return read
    return {n: replace(scores, missing=np.logical_or.reduce(gaps)) for n, scores in read.items()}


def named_models(models: Any, name: str) -> dict[str, Any]:
    """A mapping, or a data frame with a column for each model, by name."""
    if not isinstance(models, Mapping):
        headers = headers_of(models)
        if headers is None:
            raise TypeError(
                f"{name} must map each model's name to its predictions, as in "
                f"{{'Forest': y_pred}}; got {type(models).__name__}."
            )
        check_distinct(headers, name)
        models = {header: models[header] for header in headers}
    if not models:
        raise ValueError(f"{name} is empty.")
    check_distinct([str(key) for key in models], name)
    return {str(key): reusable(value) for key, value in models.items()}


def positive_rows(truth: Labels, classes: Classes, positive: int) -> Array:
    is_positive = [key == classes.keys[positive] for key in truth.keys]
    if sum(is_positive) == 1:
        return np.asarray(truth.data == is_positive.index(True))
    return np.asarray(np.array(is_positive)[truth.data])


def as_float_scores(score: Array, name: str) -> Array:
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
            "probabilities or decision values, such as model.predict_proba(X). "
            "For a reader's point on a ROC, pass {'Reader': labels}."
        )
