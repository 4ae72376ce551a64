"""Metrics of out-of-fold predictions: each fold's value, and what stratified folds hide.

Stratified folds all have the data's class proportions. Their spread therefore lacks the sampling
error of those proportions, which is added by the delta method.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from evalplots._inputs.options import Confidence
from evalplots._typing import Array
from evalplots.metrics._comparison.evaluation import PartEvaluation
from evalplots.metrics._comparison.inputs import ComparisonData
from evalplots.metrics._comparison.kinds.base import ModelMetric
from evalplots.metrics._comparison.metric_names import depends_on_prevalence
from evalplots.metrics._comparison.split_means import SplitScores, mean_of_splits, sparse_scale
from evalplots.metrics._result import Estimate

_MOST_CLASSES = 20  # whose effect is computed; of more classes, so many stand for all
_CHANCE_LEVEL = 0.05  # folds count as stratified if random ones are less often as even
_COPIES = 16  # of each case; a class grows by one copy, since not every metric takes weights


def fold_scores(
    folds: list[PartEvaluation], metrics: Mapping[str, ModelMetric], confidence: Confidence
) -> dict[str, SplitScores]:
    """Return one model's values in its folds, by metric."""
    splits = _values(folds, metrics)
    class_terms = {}
    if confidence.level is not None or len(folds[0].data.models) > 1:
        affected = {
            key: metric
            for key, metric in metrics.items()
            if depends_on_prevalence(metric.known_name)
        }
        class_terms = _class_terms(folds, affected, splits)
    return {key: SplitScores(splits[key], class_terms.get(key)) for key in metrics}


def fold_means(
    scores: Mapping[str, SplitScores],
    metric: ModelMetric,
    pooled: Mapping[str, Estimate],
    test_ratio: float,
    confidence: Confidence,
) -> dict[str, Estimate]:
    """Average one metric over the folds, with corrected intervals, for each model of `scores`.

    `pooled` has each model's estimate on all rows together. `test_ratio` is the mean ratio of a
    fold's cases to the others.
    """
    scale = sparse_scale(scores.values(), test_ratio, metric.known_name)
    means = {}
    for model, on_all_rows in pooled.items():
        has_wilsons = str(on_all_rows.method).startswith("Wilson")
        is_proportion = metric.printed_as == "proportion" and has_wilsons
        means[model] = mean_of_splits(
            scores[model],
            test_ratio,
            metric.known_name,
            confidence,
            scale=scale,
            wilson=(on_all_rows.low, on_all_rows.high) if is_proportion else None,
            size=metric.scale_of(scores[model].values),
        )
    return means


def _values(folds: list[PartEvaluation], metrics: Mapping[str, ModelMetric]) -> dict[str, Array]:
    """Return each metric's value in each fold."""
    return {
        key: np.array([metric.estimate(fold).value for fold in folds])
        for key, metric in metrics.items()
    }


def _class_terms(
    folds: list[PartEvaluation], metrics: Mapping[str, ModelMetric], splits: dict[str, Array]
) -> dict[str, Array]:
    """Return how far each metric's mean moves when a class's size grows by its standard error.

    `splits` has each metric's value in each fold. The result is empty unless the folds are
    stratified.
    """
    if folds[0].data.is_continuous:
        return {}
    table = _cases_by_class(folds)
    if not metrics or not _is_stratified(table):
        return {}
    sizes = table.sum(axis=0)
    by_size = np.argsort(sizes, kind="stable")
    present = by_size[sizes[by_size] > 0]
    evenly = np.linspace(0, len(present) - 1, min(len(present), _MOST_CLASSES))
    classes = present[evenly.round().astype(int)]

    before = _values([_grown(fold, None) for fold in folds], metrics)
    after = []
    for code in classes:
        grown_folds = [_grown(fold, code) for fold in folds]
        after.append(_values(grown_folds, metrics))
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
    """Return each row's class; for a censored outcome, whether it ever had the event."""
    followup = data.weights.followup
    return data.true if followup is None else followup.event.astype(np.intp)


def _cases_by_class(folds: list[PartEvaluation]) -> Array:
    """Count the cases into a table with a row for each fold and a column for each class."""
    class_count = max(len(folds[0].data.classes), 2)
    rows = [
        np.bincount(_strata(fold.data), fold.data.weights.counts, class_count) for fold in folds
    ]
    return np.array(rows)


def _is_stratified(table: Array) -> bool:
    """Return whether the folds' class proportions are equal but for rounding, or nearly so.

    "Nearly" is too close for chance, by the lower tail of Pearson's chi-squared test. `table` has
    the cases of each fold (rows) and class (columns).
    """
    from scipy.special import chdtr

    table = table[:, table.any(axis=0)]
    if table.shape[1] < 2:
        return False
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    if np.abs(table - expected).max() < 1:
        return True
    df = (table.shape[0] - 1) * (table.shape[1] - 1)
    chi_squared = ((table - expected) ** 2 / expected).sum()
    return bool(chdtr(df, chi_squared) < _CHANCE_LEVEL)


def _grown(fold: PartEvaluation, code: int | None) -> PartEvaluation:
    """Return the fold with `_COPIES` of each case, and one more of each in the class `code`."""
    weights = fold.data.weights
    counts = np.where(_strata(fold.data) == code, _COPIES + 1.0, _COPIES)
    if weights.counts is not None:
        counts *= weights.counts
    grown = replace(weights, counts=counts)
    if weights.followup is not None:
        grown = grown.under(replace(weights.followup, counts=counts))
    return replace(fold, data=replace(fold.data, weights=grown))
