"""A user's metric on resamples of the cases. It is called once for each model and resample."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from evalplots._inputs.options import Confidence
from evalplots._inputs.samples import Weights
from evalplots._stats.counts import (
    WeightedCounts,
    distinct_rows,
    jackknife_spread,
    variance_of_resamples,
    weighted_counts,
)
from evalplots._typing import Array
from evalplots.metrics._comparison.evaluation import ModelEvaluation
from evalplots.metrics._comparison.scorers import BoundMetric


@dataclass(frozen=True)
class CountedMetric:
    """A user's metric of one model, with the rows that it cannot tell apart counted into cells."""

    bound: BoundMetric
    cell_of_row: Array
    examples: Array  # a row of each cell
    counted: WeightedCounts
    takes_weights: bool

    def observed(self) -> float:
        """Return the metric of the cases as they are."""
        return self._of_cells(self.counted.total)

    def of_resample(self, weight_sum: Array) -> float:
        """Return the metric for these weights of the cells, or NaN if it fails on them."""
        try:
            with warnings.catch_warnings(action="ignore"):
                return self._of_cells(weight_sum)
        except (ValueError, ZeroDivisionError):  # as when a resample lacks a class
            return math.nan

    def _of_cells(self, weight_sum: Array) -> float:
        """Call the metric with weights if it takes them, and else with repeated rows."""
        if not self.takes_weights:
            return self.bound(np.repeat(self.examples, np.rint(weight_sum).astype(int)))
        is_drawn = weight_sum > 0
        return self.bound(self.examples[is_drawn], weight_sum[is_drawn] * self.counted.unit)


class Resampled(NamedTuple):
    """A metric's value, with its bootstrap values or, under groups, those without each group."""

    value: float
    values: Array
    counted: WeightedCounts
    reads_labels: bool

    @property
    def variance(self) -> float:
        """The bootstrap's variance, or under groups the jackknife's."""
        if self.counted.subjects is None:
            return float(variance_of_resamples(self.values))
        with np.errstate(invalid="ignore"):
            changes = self.values - self.value
        return float(jackknife_spread(changes, np.zeros(len(changes))).variance)

    def minus(self, other: "Resampled") -> "Resampled":
        """Return the difference from another model, which must have had the same resamples."""
        with np.errstate(invalid="ignore"):
            return self._replace(value=self.value - other.value, values=self.values - other.values)


def count_for(bound: BoundMetric, model: ModelEvaluation) -> CountedMetric:
    """Count the model's rows into cells, by their truth and the answers that the metric reads."""
    columns = [model.data.true]
    for method, answer in bound.estimator.asked.items():
        if method == "predict":
            columns.append(model.predicted)
        else:
            columns.extend(answer.reshape(len(answer), -1).T)
    cell_of_row, examples = distinct_rows(columns)
    counted = weighted_counts(cell_of_row, len(examples), model.data.weights)
    takes_weights = _heeds_weights(bound, examples)
    if counted.weighted and not takes_weights:
        raise ValueError(
            f"The metric {bound.metric.name} does not use sample_weight: it cannot be weighted."
        )
    return CountedMetric(bound, cell_of_row, examples, counted, takes_weights)


def _heeds_weights(metric: BoundMetric, rows: Array) -> bool:
    """Return whether the metric counts a weight of 2 as two rows.

    This is tried out, since a function may take weights and not use them.
    """
    times = 1 + np.arange(len(rows)) ** 2 % 7  # small uneven weights
    try:
        weighted = metric(rows, times.astype(float))
    except (TypeError, ValueError):
        return False
    return bool(np.isclose(weighted, metric(np.repeat(rows, times)), rtol=1e-7, equal_nan=True))


def resample_together(
    metrics: Sequence[CountedMetric], weights: Weights, confidence: Confidence
) -> list[Resampled]:
    """Compute several models' metrics on the same resamples of their rows, which have `weights`.

    Each model's interval and all paired tests can then come from one set of values.
    """
    observed = [metric.observed() for metric in metrics]
    # Rows are drawn as one cell if they share a cell for every model.
    cell_of_row, examples = distinct_rows(metric.cell_of_row for metric in metrics)
    joint = weighted_counts(cell_of_row, len(examples), weights)
    model_cells = [metric.cell_of_row[examples] for metric in metrics]

    def of_each_model(weight_sum: Array) -> list[float]:
        return [
            metric.of_resample(np.bincount(cells, weight_sum))
            for metric, cells in zip(metrics, model_cells, strict=True)
        ]

    def statistic(resamples: Array) -> Array:
        return np.array([of_each_model(resample) for resample in resamples])

    if joint.subjects is None:
        table = joint.bootstrap(statistic, confidence, slow=True)
    else:
        table = joint.left_out(statistic)
    return [
        Resampled(value, values, metric.counted, metric.bound.reads_labels)
        for metric, value, values in zip(metrics, observed, table.T, strict=True)
    ]
