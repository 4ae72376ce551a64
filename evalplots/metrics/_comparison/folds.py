"""Metrics of out-of-fold predictions: each fold's value, and what stratified folds hide.

Stratified folds all have the data's class proportions. Their spread therefore lacks the sampling
error of those proportions, which is added by the delta method.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from evalplots._inputs.options import Confidence
from evalplots._typing import Array
from evalplots.metrics._comparison.evaluation import PartEvaluation
from evalplots.metrics._comparison.inputs import ComparisonData
from evalplots.metrics._comparison.kinds.base import ModelMetric
from evalplots.metrics._comparison.metric_names import depends_on_prevalence
from evalplots.metrics._comparison.split_means import mean_of_splits
from evalplots.metrics._result import Estimate

_MOST_CLASSES = 20  # of more, so many stand for all
_COPIES = 16  # of each case; a class grows by one copy, since not every metric takes weights


class FoldMeans(NamedTuple):
    """One model's results over the folds, each by the metric's name."""

    scores: dict[str, Estimate]
    splits: dict[str, Array]
    class_terms: dict[str, Array]  # the standard error that each class's size adds


def fold_means(
    folds: list[PartEvaluation],
    metrics: Mapping[str, ModelMetric],
    pooled: Mapping[str, Estimate],
    test_ratio: float,
    confidence: Confidence,
) -> FoldMeans:
    """`folds` are one model's, and `pooled` has its estimates on all rows together."""
    names = {key: metric.known_name for key, metric in metrics.items()}
    splits = _values(folds, metrics)
    class_terms = {}
    if confidence.level is not None or len(folds[0].data.models) > 1:
        affected = {key: metrics[key] for key in metrics if depends_on_prevalence(names[key])}
        class_terms = _class_terms(folds, affected, splits)
    scores = {}
    for key, name in names.items():
        metric, on_all_rows = metrics[key], pooled[key]
        has_wilsons = str(on_all_rows.method).startswith("Wilson")
        is_proportion = metric.printed_as == "proportion" and has_wilsons
        wilson = (on_all_rows.low, on_all_rows.high) if is_proportion else None
        scores[key] = mean_of_splits(
            splits[key],
            test_ratio,
            name,
            confidence,
            class_terms=class_terms.get(key),
            wilson=wilson,
        )
    return FoldMeans(scores, splits, class_terms)


def _values(folds: list[PartEvaluation], metrics: Mapping[str, ModelMetric]) -> dict[str, Array]:
    """Each metric's value in each fold."""
    return {
        key: np.array([metric.estimate(fold).value for fold in folds])
        for key, metric in metrics.items()
    }


def _class_terms(
    folds: list[PartEvaluation], metrics: Mapping[str, ModelMetric], splits: dict[str, Array]
) -> dict[str, Array]:
    """How far each metric's mean moves when each class grows by its size's standard error.

    It is empty unless the folds are stratified.
    """
    table = _cases_by_class(folds)
    if not metrics or not _is_stratified(table):
        return {}
    sizes = table.sum(axis=0)
    present = np.argsort(sizes, kind="stable")[np.count_nonzero(sizes == 0) :]
    evenly = np.linspace(0, len(present) - 1, min(len(present), _MOST_CLASSES))
    classes = present[evenly.round().astype(int)]

    before = _values([_grown(fold, None) for fold in folds], metrics)
    after = [_values([_grown(fold, code) for fold in folds], metrics) for code in classes]
    # A class of n cases has a standard error of 1/√n of its size.
    steps = _COPIES / np.sqrt(sizes[classes]) * np.sqrt(len(present) / len(classes))
    terms = {}
    for key in metrics:
        start = before[key].mean()
        changes = np.array([values[key].mean() - start for values in after])
        if abs(start) > 1e-12:  # a user's metric may be a total, which grows with the copies
            changes *= splits[key].mean() / start
        terms[key] = np.nan_to_num(changes * steps)
    return terms


def _strata(data: ComparisonData) -> Array:
    """Each row's class. For a censored outcome, whether it had the event at any time."""
    followup = data.weights.followup
    return data.true if followup is None else followup.event.astype(np.intp)


def _cases_by_class(folds: list[PartEvaluation]) -> Array:
    """The number of cases, with a row for each fold and a column for each class."""
    classes = max(len(folds[0].data.classes), 2)
    return np.array([np.bincount(_strata(f.data), f.data.weights.counts, classes) for f in folds])


def _is_stratified(table: Array) -> bool:
    """Whether the folds' class proportions are equal but for rounding, or too close for chance."""
    from scipy.special import chdtr

    table = table[:, table.any(axis=0)]
    if table.shape[1] < 2:
        return False
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    if np.abs(table - expected).max() < 1:
        return True
    df = (table.shape[0] - 1) * (table.shape[1] - 1)
    return bool(chdtr(df, ((table - expected) ** 2 / expected).sum()) < 0.05)


def _grown(fold: PartEvaluation, code: int | None) -> PartEvaluation:
    """The fold with many copies of each case, and one more of each case of this class."""
    weights = fold.data.weights
    counts = np.where(_strata(fold.data) == code, _COPIES + 1.0, _COPIES)
    if weights.counts is not None:
        counts *= weights.counts
    grown = replace(weights, counts=counts)
    if weights.followup is not None:
        grown = grown.under(replace(weights.followup, counts=counts))
    return replace(fold, data=replace(fold.data, weights=grown))
