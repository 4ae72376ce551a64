"""One model's cross-validation, read from scikit-learn's results or from a fitted search."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from evalplots._inputs.arrays import headers_of, read_numbers
from evalplots._typing import Array
from evalplots.metrics._comparison.scorer_names import Scoring, scoring_of
from evalplots.metrics._comparison.splitters import Splits, of_indices, of_splitter
from evalplots.metrics._comparison.subgroups import UNNAMED


@dataclass(frozen=True)
class Run:
    """One model's score on each split, by the metric's key; and what else its results say."""

    scores: dict[str, Array]
    splits: Splits | None = None
    scorings: dict[str, Scoring] = field(default_factory=dict)
    is_classifier: bool | None = None
    is_tuned: bool = False  # whether it was chosen among several candidates, on these splits


def is_one_model(results: Mapping[Any, Any]) -> bool:
    """Whether a mapping holds one model's results, and not several models'."""
    if "params" in results or "fit_time" in results:
        return True
    return any(str(key).startswith("test_") and np.ndim(results[key]) == 1 for key in results)


def read_run(given: Any, name: str) -> Run:
    """From cross_validate, from cross_val_score, or from a search's best candidate."""
    if hasattr(given, "fit"):
        return next(candidates(given, best_only=True))[1]
    keys = list(given) if isinstance(given, Mapping) else list(headers_of(given) or ())
    if "params" in keys:
        raise TypeError(f"{name} looks like a search's cv_results_. Pass the fitted search itself.")
    columns = {
        str(key).removeprefix("test_"): given[key] for key in keys if str(key).startswith("test_")
    }
    if not columns and (keys or isinstance(given, Mapping)):
        raise ValueError(
            f'{name} has no key that starts with "test_", as those of cross_validate do. For a '
            "frame with a column for each model, pass dict(frame)."
        )
    scores = {}
    for key, column in (columns or {"score": given}).items():
        scores[key] = read_numbers(column, name).data.astype(float)
        if scores[key].ndim != 1:
            raise ValueError(f"{name} must have one score for each split; got {scores[key].shape}.")
    if "indices" not in keys:
        return Run(scores)
    indices = given["indices"]
    return Run(scores, of_indices(zip(indices["train"], indices["test"], strict=True)))


def candidates(search: Any, best_only: bool = False) -> Iterator[tuple[str, Run]]:
    """A search's candidates, best first, each named by the parameters that differ between them."""
    if not hasattr(search, "cv_results_"):
        raise TypeError(
            f"A {type(search).__name__} is not a fitted search. Pass cross_validate's results."
        )
    table, count = search.cv_results_, search.n_splits_
    if "iter" in table:
        raise ValueError(
            "A halving search scores its candidates on different rows. Run cross_validate on "
            "those that you want to compare."
        )
    keys = [key.removeprefix("mean_test_") for key in table if key.startswith("mean_test_")]
    ranks = table[f"rank_test_{search.refit if search.refit in keys else keys[0]}"]
    order = np.argsort(ranks, kind="stable").tolist()
    if hasattr(search, "best_index_"):  # a function given as refit= may choose any candidate
        order.remove(search.best_index_)
        order.insert(0, search.best_index_)
    elif best_only and len(order) > 1:
        raise ValueError(
            "This search has several metrics and no refit=, so it has no best candidate. Name the "
            "metric that chooses as its refit=, or pass the search alone to see all candidates."
        )

    names, scorings = _candidate_names(table["params"]), _scorings(search, keys)
    is_classifier = _has_one_class_a_case(search)
    splits = of_splitter(5 if search.cv is None else search.cv, count, is_classifier)
    for i in order:
        scores = {k: np.array([table[f"split{j}_test_{k}"][i] for j in range(count)]) for k in keys}
        yield names[i], Run(scores, splits, scorings, is_classifier, is_tuned=len(names) > 1)


def _last_step(estimator: Any) -> Any:
    return _last_step(estimator.steps[-1][1]) if hasattr(estimator, "steps") else estimator


def _has_one_class_a_case(search: Any) -> bool:
    """Whether it is of a classifier that scikit-learn stratifies: not of a multilabel one."""
    from sklearn.base import is_classifier

    fitted = _last_step(getattr(search, "best_estimator_", None))
    has_several_outputs = isinstance(getattr(fitted, "classes_", None), list)
    is_multilabel = has_several_outputs or getattr(fitted, "multilabel_", False)
    return bool(is_classifier(search) and not is_multilabel)


def _scorings(search: Any, keys: list[str]) -> dict[str, Scoring]:
    """What a search measured under each of its keys."""
    if search.scoring is None:
        return {"score": _default_scoring(_last_step(search.estimator))}
    if isinstance(search.scorer_, Mapping):
        return {key: scoring_of(scorer) for key, scorer in search.scorer_.items()}
    if keys == ["score"]:
        return {"score": scoring_of(search.scorer_)}
    return {}  # one function gave several scores


def _default_scoring(estimator: Any) -> Scoring:
    """What an estimator's own `score` measures."""
    from sklearn.base import is_classifier

    method = estimator.score.__qualname__
    if is_classifier(estimator):
        return scoring_of(getattr(estimator, "scoring", None) or "accuracy")
    if method in ("RegressorMixin.score", "DummyRegressor.score"):
        return scoring_of("r2")
    return Scoring("score", options=frozenset([method]))


def _candidate_names(params: list[dict[str, Any]]) -> list[str]:
    keys = list(dict.fromkeys(key for candidate in params for key in candidate))
    varying = [key for key in keys if len({repr(candidate.get(key)) for candidate in params}) > 1]
    short = {key: key.rpartition("__")[2] for key in varying or keys}
    if len(set(short.values())) < len(short):
        short = {key: key for key in short}
    names = [
        ", ".join(f"{short[key]}={_as_text(candidate[key])}" for key in short if key in candidate)
        for candidate in params
    ]
    return [
        f"{name} #{i}" if names.count(name) > 1 else name or UNNAMED for i, name in enumerate(names)
    ]


def _as_text(value: Any) -> str:
    return f"{value:.4g}" if isinstance(value, float) else " ".join(str(value).split())
