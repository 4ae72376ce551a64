"""Confusion matrices and the metrics that follow from them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from evalplots._common import Array, check_choice, listing
from evalplots._docs import shared_docs
from evalplots._inputs.classes import BACKGROUND, Classes, resolve_classes
from evalplots._inputs.labels import read_labels, settle_one_hot
from evalplots._inputs.options import Confidence, read_confidence
from evalplots._inputs.predictions import read_predicted, read_scored
from evalplots._inputs.rows import Weights, pair_rows, refuse_row_options
from evalplots._inputs.tables import check_class_count, read_matrix
from evalplots.metrics._intervals import PROPORTION_METHODS
from evalplots.metrics._label_metrics import BY_CLASS, OVERALL, Cells, count_cells
from evalplots.metrics._ranking import rank
from evalplots.metrics._result import Estimate, Result, as_counts, divide
from evalplots.metrics._thresholds import OperatingPoint, Rule, flagged, operating_point


@dataclass(frozen=True, repr=False, eq=False)
class Confusion(Result):
    """A confusion matrix. Its metrics count every class, also those gathered as "other".

    Attributes
    ----------
    counts : ndarray
        Rows are true classes and columns predicted ones.
    classes : list of str
        The names of the rows and columns.
    accuracy, balanced_accuracy, mcc, kappa : Estimate
    precision, recall, specificity, npv, f1 : Estimate
        Of the positive class. For other classes and averages, see `per_class` and `average`.
    point : OperatingPoint or None
        Where scores were cut, if they were.
    """

    _cells: Cells
    _classes: Classes
    _positive: int | None
    _confidence: Confidence
    point: OperatingPoint | None = None

    @property
    def has_other(self) -> bool:
        """Whether the last row and column gather the classes that are not shown."""
        return self._classes.listed < len(self._classes)

    @property
    def classes(self) -> list[str]:
        """The names of the rows and columns."""
        return self._names("other", "background")

    def _names(self, other: str, background: str) -> list[str]:
        names = self._classes.shown(other)
        if self._background is not None:
            names[self._background] = self._classes.unused(background)
        return names

    @property
    def _background(self) -> int | None:
        """The position of a detector's "no object" class."""
        return self._classes.listed - 1 if BACKGROUND in self._classes.keys else None

    @cached_property
    def counts(self) -> Array:
        """The matrix: rows are true classes and columns predicted ones."""
        last, size = self._classes.listed, len(self.classes)
        check_class_count(size)
        cell = np.minimum(self._cells.true, last) * size + np.minimum(self._cells.predicted, last)
        counts = np.zeros(size * size, as_counts(self._cells.tally.total).dtype)
        np.add.at(counts, cell, as_counts(self._cells.tally.total))
        return counts.reshape(size, size)

    @property
    def other_right(self) -> float:
        """How much of the other/other cell was classified right."""
        return float(self._cells.margins().right[self._classes.listed :].sum())

    def normalized(self, by: str = "true") -> Array:
        """Return shares of each row ("true"), each column ("pred") or the total ("all")."""
        check_choice("normalize", by, ("true", "pred", "all"))
        return divide(self.counts, self._totals(by))

    def _totals(self, by: str) -> Array:
        axis = {"true": 1, "pred": 0, "all": None}[by]
        return np.asarray(self.counts.sum(axis=axis, keepdims=True))

    def per_class(self, metric: str) -> dict[str, Estimate]:
        """Return each class's precision, recall, specificity, npv or f1 against the rest."""
        check_choice("metric", metric, BY_CLASS)
        shares = self._cells.shares(metric, self._confidence)
        return dict(zip(self._classes.names, shares, strict=True))

    def average(self, metric: str, kind: str = "macro") -> Estimate:
        """Return the "macro" or "weighted" mean over the classes where a metric is defined."""
        check_choice("metric", metric, BY_CLASS)
        check_choice("kind", kind, ("macro", "weighted"))
        return self._cells.estimate(metric, kind, self._confidence)

    def _metric(self, metric: str) -> Estimate:
        if metric in OVERALL:
            return self._cells.estimate(metric, "macro", self._confidence)
        if self._positive is None:
            raise ValueError(
                f"{metric} needs a positive class. Name one of {listing(self._classes.keys)} with "
                f"pos_label=, or use .per_class({metric!r}) or .average({metric!r})."
            )
        return self._cells.estimate(metric, self._positive, self._confidence)

    accuracy = property(lambda self: self._metric("accuracy"))
    balanced_accuracy = property(lambda self: self._metric("balanced_accuracy"))
    mcc = property(lambda self: self._metric("mcc"))
    kappa = property(lambda self: self._metric("kappa"))
    precision = property(lambda self: self._metric("precision"))
    recall = property(lambda self: self._metric("recall"))
    specificity = property(lambda self: self._metric("specificity"))
    npv = property(lambda self: self._metric("npv"))
    f1 = property(lambda self: self._metric("f1"))

    def _exported(self) -> list[str]:
        return [
            "classes",
            "counts",
            *OVERALL,
            *(() if self._positive is None else BY_CLASS),
            "point",
        ]

    def _table(self) -> Any:
        from pandas import DataFrame

        frame = DataFrame(self.counts, index=self.classes, columns=self.classes)
        return frame.rename_axis(index="true", columns="predicted")

    def _summary(self) -> str:
        return f"{len(self._classes)} classes, accuracy={self.accuracy}"


@shared_docs
def confusion(
    y_true: Any,
    y_pred: Any = None,
    *,
    classes: Any = None,
    pos_label: Any = None,
    threshold: Rule | None = None,
    X: Any = None,
    sample_weight: Any = None,
    counts: Any = None,
    groups: Any = None,
    nan_policy: str = "raise",
    ci: float | None = 0.95,
    ci_method: str | None = None,
    n_boot: int = 2000,
    random_state: Any = 0,
) -> Confusion:
    """Count a confusion matrix, or read a ready one.

    Parameters
    ----------
    y_true : array-like
        The true labels; or, alone, a matrix whose rows are the true classes.
    y_pred : array-like or estimator, optional
        The predicted labels, or scores if `threshold` is given.
    {classes}
    {pos_label}
    {threshold}
    {rows}
    {ci}
    {share_method}
    {bootstrap}

    Returns
    -------
    Confusion

    Examples
    --------
    >>> result = ep.metrics.confusion([0, 0, 1, 1, 1], [0, 1, 1, 1, 0])
    >>> result.counts.tolist()
    [[1, 1], [1, 2]]
    >>> result.accuracy.value
    0.6
    """
    confidence = read_confidence(ci, ci_method, n_boot, random_state, PROPORTION_METHODS)
    rows: dict[str, Any] = {"sample_weight": sample_weight, "counts": counts, "groups": groups}
    point = None
    if y_pred is None:
        refuse_row_options("a matrix", threshold=threshold, X=X, **rows)
        true, predicted, mass, known = read_matrix(y_true, classes)
        weights = Weights(counts=mass)
        if (mass % 1).any():  # shares or sums of weights do not say how many cases there were
            confidence = replace(confidence, level=None)
    elif threshold is None:
        columns = [read_labels(y_true, "y_true"), read_predicted(y_pred, "y_pred", X)]
        (truth, labels), weights = pair_rows(columns, nan_policy=nan_policy, **rows)
        truth, labels = settle_one_hot(truth, labels.levels), settle_one_hot(labels, truth.levels)
        known = resolve_classes([truth, labels], classes)
        true, predicted = known.encode(truth), known.encode(labels)
    else:
        cases = read_scored(
            y_true, y_pred, pos_label=pos_label, classes=classes, X=X, nan_policy=nan_policy, **rows
        )
        known, weights = cases.classes, cases.weights
        check_two_classes(known)
        point = operating_point(rank(cases), threshold, confidence)
        true, predicted = cases.positive, flagged(cases.score, point.threshold)
        if known.positive(pos_label) == 0:
            true, predicted = ~true, ~predicted
    cells = count_cells(true, predicted, len(known), weights)
    return Confusion(cells, known, known.find(pos_label), confidence, point)


def check_two_classes(classes: Classes) -> None:
    if len(classes) != 2:
        raise ValueError(
            f"A threshold cuts scores into two classes, but there are {len(classes)} "
            f"({listing(classes.keys)}). Pass predicted labels, or a two-class y_true."
        )
