"""Several models' outputs on the same rows, each told apart as labels or scores."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from evalplots._common import Array, listing
from evalplots._inputs.classes import Classes, resolve_classes
from evalplots._inputs.columns import read_column
from evalplots._inputs.labels import Labels, key_of, read_labels, settle_one_hot
from evalplots._inputs.predictions import (
    Scores,
    as_ranks,
    column_keys,
    has_scores,
    is_estimator,
    named_models,
    positive_score,
    read_predicted,
    read_scores,
    warn_if_labels,
)
from evalplots._inputs.rows import Weights, pair_rows


@dataclass(frozen=True)
class Outputs:
    """What one model says: class codes, scores, or (an estimator) both."""

    predicted: Array | None
    scores: dict[int, Array]  # by class code: the positive class alone, or every class


@dataclass(frozen=True)
class Contest:
    """The truth, and each model's outputs."""

    true: Array
    classes: Classes
    positive: int | None
    weights: Weights
    models: dict[str, Outputs]


def read_contest(
    y_true: Any, models: Any, *, classes: Any, pos_label: Any, X: Any, **rows: Any
) -> Contest:
    truth = read_labels(y_true, "y_true")
    read = [
        (name, column)
        for name, value in named_models(models, "models").items()
        for column in _read_model(value, f"models[{name!r}]", truth, X)
    ]
    (truth, *columns), weights = pair_rows([truth, *(column for _, column in read)], **rows)
    said = [level for c in columns if isinstance(c, Labels) for level in c.levels]
    truth = settle_one_hot(truth, said or ([] if pos_label is None else [pos_label]))
    columns = [settle_one_hot(c, truth.levels) if isinstance(c, Labels) else c for c in columns]
    known = resolve_classes([truth, *(c for c in columns if isinstance(c, Labels))], classes)

    for column in columns:
        if isinstance(column, Scores) and column.data.ndim == 2:
            known = known.including(column_keys(column, truth, known, classes is not None))

    predicted, scores = {}, {}
    for (name, _), column in zip(read, columns, strict=True):
        if isinstance(column, Labels):
            predicted[name] = known.encode(column)
        else:
            scores[name] = scores_by_class(column, truth, known, pos_label, classes is not None)
    outputs = {name: Outputs(predicted.get(name), scores.get(name, {})) for name, _ in read}
    return Contest(known.encode(truth), known, known.find(pos_label), weights, outputs)


def _read_model(value: Any, name: str, truth: Labels, X: Any) -> list[Labels | Scores]:
    if is_estimator(value):
        scores = [read_scores(value, name, X)] if has_scores(value) else []
        return [read_predicted(value, name, X), *scores]
    return [
        read_labels(value, name) if _are_labels(value, name, truth) else read_scores(value, name)
    ]


def _are_labels(value: Any, name: str, truth: Labels) -> bool:
    data = read_column(value, name).data
    if data.ndim == 2:
        return bool(
            data.dtype.kind in "biu" and np.isin(data, (0, 1)).all() and (data.sum(1) == 1).all()
        )
    if data.dtype.kind == "f" and (np.abs(np.modf(data[:1000])[0]) > 0).any():
        return False
    keys, known = (
        _present(read_labels(value, name)),
        _present(truth) | set(map(key_of, truth.order)),
    )
    if known <= {0, 1} and len(known) == 1:
        known = {0, 1}
    if keys <= known or any(isinstance(key, str) for key in keys):
        return True
    # With more than two classes, a whole number is a class that the truth happens to lack.
    return len(known) > 2 and all(isinstance(key, int) for key in keys)


def _present(labels: Labels) -> set[Any]:
    codes = range(len(labels.levels))
    if labels.missing is not None:
        codes = np.unique(labels.data[~labels.missing])  # type: ignore[assignment]
    return {key_of(labels.levels[code]) for code in codes}


def scores_by_class(
    scores: Scores, truth: Labels, classes: Classes, pos_label: Any, ordered: bool
) -> dict[int, Array]:
    if scores.data.ndim == 2 and (len(classes) > 2 or classes.find(pos_label) is None):
        keys = column_keys(scores, truth, classes, ordered)
        columns = zip(keys, as_ranks(scores.data, scores.name).T, strict=True)
        return {classes.keys.index(key): column for key, column in columns}
    if len(classes) > 2 and pos_label is None:
        raise ValueError(
            f"{scores.name} has one score a case, but there are {len(classes)} classes "
            f"({listing(classes.keys)}). Pass one column for each class, or pos_label=."
        )
    if scores.is_margin and classes.find(pos_label) is None:
        return {}  # the estimator's labels can be compared without a positive class
    positive = classes.positive(pos_label)
    score = as_ranks(positive_score(scores, truth, classes, positive, ordered), scores.name)
    if scores.classes is None:
        warn_if_labels(score, classes, scores.name)
    return {positive: score}
