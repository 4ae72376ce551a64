"""One model's cross-validation, read from scikit-learn's results or from a fitted search."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import numpy as np

from evalplots._inputs.arrays import headers_of, read_numbers
from evalplots._typing import Array
from evalplots.metrics._comparison.scorer_names import Scoring, scoring_of
from evalplots.metrics._comparison.splitters import Splits, of_indices, of_splitter
from evalplots.metrics._comparison.subgroups import UNNAMED

_DEFAULT_FOLDS = 5  # scikit-learn's, for cv=None


@dataclass(frozen=True)
class Run:
    """One model's score on each split, by the metric's key; and what else its results say."""

    scores: dict[str, Array]
    splits: Splits | None = None
    scorings: dict[str, Scoring] = field(default_factory=dict)
    is_classifier: bool | None = None
    is_of_splits: bool = False  # whether its keys are those of `cross_validate`
    is_tuned: bool = False  # whether it was chosen among several candidates, on these splits


def is_one_model(results: Mapping[Any, Any]) -> bool:
    """Whether a mapping holds one model's results, and not several models'."""
    if "params" in results or "fit_time" in results:
        return True
    return any(str(key).startswith("test_") and np.ndim(results[key]) == 1 for key in results)


def read_run(results: Any, name: str) -> Run:
    """Read what cross_validate or cross_val_score returns, or a fitted search's best candidate.

    `name` is what error messages call the results.
    """
    if hasattr(results, "fit"):
        _, best_run = next(candidates(results, best_only=True))
        return best_run
    keys = list(results) if isinstance(results, Mapping) else list(headers_of(results) or ())
    if "params" in keys:
        raise TypeError(f"{name} looks like a search's cv_results_. Pass the fitted search itself.")

    scores = {}
    for key, column in _test_columns(results, keys, name).items():
        values = [column] if isinstance(column, Real) else column
        scores[key] = read_numbers(values, name).data.astype(float)
        if scores[key].ndim != 1:
            raise ValueError(f"{name} must have one score for each split; got {scores[key].shape}.")
    if "indices" not in keys:
        return Run(scores, is_of_splits="fit_time" in keys)
    indices = results["indices"]
    return Run(scores, of_indices(zip(indices["train"], indices["test"], strict=True)))


def _test_columns(results: Any, keys: list[Any], name: str) -> dict[str, Any]:
    """Return the columns whose `keys` start with "test_", without that.

    A mapping with no such keys has a column for each metric, and an array is "score".
    """
    if not keys and not isinstance(results, Mapping):
        return {"score": results}
    test_keys = [key for key in keys if str(key).startswith("test_")]
    if not test_keys and keys and isinstance(results, Mapping) and "fit_time" not in keys:
        return {str(metric): results[metric] for metric in keys}
    if not test_keys:
        raise ValueError(
            f'{name} has no key that starts with "test_", as those of cross_validate do. For a '
            "frame with a column for each model, pass dict(frame)."
        )
    return {str(key).removeprefix("test_"): results[key] for key in test_keys}


def candidates(search: Any, best_only: bool = False) -> Iterator[tuple[str, Run]]:
    """Yield the name and the scores of each candidate of a fitted search, best first.

    `best_only` says that only the first will be read, so the search must have a best one.
    """
    if not hasattr(search, "cv_results_"):
        raise TypeError(
            f"A {type(search).__name__} is not a fitted search. Pass cross_validate's results."
        )
    table = search.cv_results_
    split_count = search.n_splits_
    if "iter" in table:
        raise ValueError(
            "A halving search scores its candidates on different rows. Run cross_validate on "
            "those that you want to compare."
        )
    keys = [key.removeprefix("mean_test_") for key in table if key.startswith("mean_test_")]
    order = _best_first(search, keys, best_only)

    names = _candidate_names(table["params"])
    scorings = _scorings(search, keys)
    is_classifier = _has_one_class_a_case(search)
    cv = _DEFAULT_FOLDS if search.cv is None else search.cv
    splits = of_splitter(cv, split_count, is_classifier)
    for index in order:
        scores = {}
        for key in keys:
            columns = [table[f"split{split}_test_{key}"] for split in range(split_count)]
            scores[key] = np.array([column[index] for column in columns])
        yield names[index], Run(scores, splits, scorings, is_classifier, is_tuned=len(names) > 1)


def _best_first(search: Any, keys: list[str], needs_best: bool) -> list[int]:
    """Return the indices of a search's candidates by rank. `keys` name the search's metrics."""
    ranked_by = search.refit if search.refit in keys else keys[0]
    ranks = search.cv_results_[f"rank_test_{ranked_by}"]
    order: list[int] = np.argsort(ranks, kind="stable").tolist()
    if hasattr(search, "best_index_"):  # a function given as refit= may choose any candidate
        order.remove(search.best_index_)
        order.insert(0, search.best_index_)
    elif needs_best and len(order) > 1:
        raise ValueError(
            "This search has several metrics and no refit=, so it has no best candidate. Name the "
            "metric that chooses as its refit=, or pass the search alone to see all candidates."
        )
    return order


def _last_step(estimator: Any) -> Any:
    """Return the final estimator of a pipeline, however nested, or else the estimator itself."""
    while hasattr(estimator, "steps"):
        _, estimator = estimator.steps[-1]
    return estimator


def _has_one_class_a_case(search: Any) -> bool:
    """Return whether scikit-learn stratifies a search: of a classifier that is not multilabel."""
    from sklearn.base import is_classifier

    fitted = _last_step(getattr(search, "best_estimator_", None))
    has_several_outputs = isinstance(getattr(fitted, "classes_", None), list)
    is_multilabel = has_several_outputs or getattr(fitted, "multilabel_", False)
    return bool(is_classifier(search) and not is_multilabel)


def _scorings(search: Any, keys: list[str]) -> dict[str, Scoring]:
    """Return what a search measured under each of its keys, as far as that is known."""
    if search.scoring is None:
        return {"score": _default_scoring(_last_step(search.estimator))}
    if isinstance(search.scorer_, Mapping):
        return {key: scoring_of(scorer) for key, scorer in search.scorer_.items()}
    if keys == ["score"]:
        return {"score": scoring_of(search.scorer_)}
    return {}  # one function gave several scores


def _default_scoring(estimator: Any) -> Scoring:
    """Return what an estimator's own `score` method measures."""
    from sklearn.base import is_classifier

    method = estimator.score.__qualname__
    if is_classifier(estimator):
        return scoring_of(getattr(estimator, "scoring", None) or "accuracy")
    if method in ("RegressorMixin.score", "DummyRegressor.score"):
        return scoring_of("r2")
    return Scoring("score", options=frozenset([method]))


def _candidate_names(params: list[dict[str, Any]]) -> list[str]:
    """Name each candidate by the parameters that differ between them, as in "C=1, gamma=0.1"."""
    labels = _parameter_labels(params)
    names = []
    for candidate in params:
        settings = [
            f"{label}={_as_text(candidate[key])}"
            for key, label in labels.items()
            if key in candidate
        ]
        names.append(", ".join(settings))

    distinct_names = []
    for index, name in enumerate(names):
        if names.count(name) > 1:
            distinct_names.append(f"{name} #{index}")
        else:
            distinct_names.append(name or UNNAMED)
    return distinct_names


def _parameter_labels(params: list[dict[str, Any]]) -> dict[str, str]:
    """Return a label for each parameter that varies between candidates, or for all if none does.

    A label drops a pipeline's prefix, as in "svc__C", unless two would then be the same.
    """
    keys = list(dict.fromkeys(key for candidate in params for key in candidate))
    varying = []
    for key in keys:
        values = {repr(candidate.get(key)) for candidate in params}
        if len(values) > 1:
            varying.append(key)
    labels = {key: key.rpartition("__")[2] for key in varying or keys}
    if len(set(labels.values())) < len(labels):
        return {key: key for key in labels}
    return labels


def _as_text(value: Any) -> str:
    """Format a parameter's value on one line, and a float to four significant digits."""
    return f"{value:.4g}" if isinstance(value, float) else " ".join(str(value).split())
