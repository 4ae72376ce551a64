"""ROC and precision–recall curves."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from evalplots._common import Array
from evalplots._docs import shared_docs
from evalplots._inputs.labels import name_of, sort_keys
from evalplots._inputs.options import Confidence, read_confidence, read_fraction
from evalplots._inputs.predictions import ScoredCases, read_scored
from evalplots.metrics import _bands
from evalplots.metrics._areas import AP_METHODS, AUC, AUC_METHODS, AVERAGE_PRECISION, area_estimate
from evalplots.metrics._bands import Band
from evalplots.metrics._label_metrics import from_share
from evalplots.metrics._ranking import Ranking, rank
from evalplots.metrics._result import Estimate, Result, divide
from evalplots.metrics._thresholds import OperatingPoint, Rule, operating_point


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Curve(Result):
    """A curve keeps the sorted scores, and works out its long arrays only when they are read."""

    _ranking: Ranking
    _confidence: Confidence
    point: OperatingPoint | None = None

    @property
    def prevalence(self) -> float:
        """The share of cases that are positive."""
        return self._ranking.prevalence

    def at(self, threshold: Rule) -> OperatingPoint:
        """Return the point at a threshold, or the one that a rule chooses."""
        return operating_point(self._ranking, threshold, replace(self._confidence, method=None))

    def _marked(self, threshold: Rule | None) -> Any:
        return self if threshold is None else replace(self, point=self.at(threshold))


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Roc(Curve):
    """A receiver operating characteristic.

    Attributes
    ----------
    fpr, tpr, thresholds : ndarray
        One point for each distinct score, descending, after the origin (whose threshold is
        infinite), as in scikit-learn with ``drop_intermediate=False``.
    auc : Estimate
    partial_auc, partial_auc_standardized : Estimate or None
        The area up to `max_fpr`, raw and on McClish's scale, where 0.5 is chance.
    max_fpr : float or None
    folds : dict of str to Roc
        Each cross-validation fold's curve, under ``folds=``.
    point : OperatingPoint or None
        The threshold that a plot marked.
    """

    auc: Estimate
    max_fpr: float | None = None
    partial_auc: Estimate | None = None
    folds: dict[str, "Roc"] | None = None

    @cached_property
    def thresholds(self) -> Array:
        """Infinity, then every distinct score, descending."""
        return np.concatenate([[np.inf], self._ranking.thresholds])

    @cached_property
    def fpr(self) -> Array:
        """The false positive rate at each threshold."""
        return _bands.rate(self._ranking.negatives, self._ranking.thresholds)

    @cached_property
    def tpr(self) -> Array:
        """The true positive rate at each threshold."""
        return _bands.rate(self._ranking.positives, self._ranking.thresholds)

    @property
    def partial_auc_standardized(self) -> Estimate | None:
        """The partial area on McClish's scale: 0.5 is chance and 1 is perfect."""
        if self.partial_auc is None or self.max_fpr is None:
            return None
        raw, chance = self.partial_auc, self.max_fpr**2 / 2
        value, low, high = (
            (1 + (area - chance) / (self.max_fpr - chance)) / 2
            for area in (raw.value, raw.low, raw.high)
        )
        return replace(raw, value=value, low=low, high=high)

    @property
    def fold_auc(self) -> tuple[float, float] | None:
        """The mean and the standard deviation of the folds' AUCs."""
        if not self.folds:
            return None
        values = [fold.auc.value for fold in self.folds.values()]
        return float(np.mean(values)), float(np.std(values, ddof=1))

    def outline(self) -> tuple[Array, Array]:
        """Return `fpr` and `tpr`, thinned to the points that a figure can show."""
        thresholds = self._ranking.outline()
        positives, negatives = self._ranking.sides
        return _bands.rate(negatives, thresholds), _bands.rate(positives, thresholds)

    def band(self) -> Band:
        """Return pointwise limits of the true positive rate, at fixed false positive rates."""
        return _bands.roc_band(self._ranking, self._confidence)

    def fold_spread(self) -> tuple[Array, Array, Array]:
        """Return false positive rates, and the mean and SD of the folds' curves at them."""
        if not self.folds:
            raise ValueError("This curve has no folds: pass folds= to ep.metrics.roc.")
        curves = [fold.outline() for fold in self.folds.values()]
        corners = np.unique(np.concatenate([fpr for fpr, _ in curves]))
        fpr = np.repeat(corners, 2)  # each from the left, then from the right, to keep the steps
        fpr[::2] = np.nextafter(corners, -1)
        heights = np.array([_bands.height_at(fpr, *curve) for curve in curves])
        return np.maximum(fpr, 0), heights.mean(axis=0), heights.std(axis=0, ddof=1)

    def _exported(self) -> list[str]:
        partial = ["max_fpr", "partial_auc", "partial_auc_standardized"] if self.max_fpr else []
        folds = ["folds", "fold_auc"] if self.folds else []
        return ["auc", "fpr", "tpr", "thresholds", "point", *partial, *folds]

    def _table(self) -> Any:
        return {"threshold": self.thresholds, "fpr": self.fpr, "tpr": self.tpr}

    def _summary(self) -> str:
        return f"auc={self.auc}"


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class PrecisionRecall(Curve):
    """Precision and recall at every threshold.

    Attributes
    ----------
    precision, recall, thresholds : ndarray
        Of equal lengths: one point for each distinct score, ascending.
    average_precision : Estimate
        The area under the steps, never the trapezoid.
    prevalence : float
    point : OperatingPoint or None
        The threshold that a plot marked.
    """

    @cached_property
    def average_precision(self) -> Estimate:
        """The mean of the precision at each positive case."""
        return area_estimate(AVERAGE_PRECISION, self._ranking, self._confidence)

    @property
    def thresholds(self) -> Array:
        """Every distinct score, ascending."""
        return self._ranking.thresholds[::-1]

    @cached_property
    def precision(self) -> Array:
        """The precision at each threshold."""
        return self._trace("precision", self.thresholds)

    @cached_property
    def recall(self) -> Array:
        """The recall at each threshold."""
        return self._trace("recall", self.thresholds)

    def _trace(self, metric: str, thresholds: Array) -> Array:
        positives, negatives = self._ranking.sides
        tp, fp = positives.at_least(thresholds), negatives.at_least(thresholds)
        if metric == "cost" and self.point is not None and self.point.costs is not None:
            cases = positives.total + negatives.total
            return np.asarray(self.point.costs.per_case(fp, positives.total - tp, cases))
        share = divide(*_bands.fraction(metric, tp, fp, positives.total, negatives.total))
        return from_share(metric, share)

    def outline(self, *metrics: str) -> tuple[Array, ...]:
        """Return the thresholds that a figure can show, ascending, and each metric at them.

        The metrics are "precision", "recall", "f1", "specificity" and "flagged", the share of
        cases called positive.
        """
        thresholds = self._ranking.outline()[::-1]
        return thresholds.astype(float), *(self._trace(metric, thresholds) for metric in metrics)

    def band(self, metric: str | None = None) -> Band:
        """Return pointwise limits of precision by recall, or of a metric by threshold."""
        if metric is None:
            return _bands.precision_band(self._ranking, self._confidence)
        return _bands.threshold_band(self._ranking, metric, self._confidence)

    def _exported(self) -> list[str]:
        return ["average_precision", "prevalence", "precision", "recall", "thresholds", "point"]

    def _table(self) -> Any:
        return {"threshold": self.thresholds, "precision": self.precision, "recall": self.recall}

    def _summary(self) -> str:
        return f"average_precision={self.average_precision}, prevalence={self.prevalence:.4g}"


def roc_of(ranking: Ranking, confidence: Confidence, max_fpr: float | None = None) -> Roc:
    return Roc(
        _ranking=ranking,
        _confidence=confidence,
        auc=area_estimate(AUC, ranking, confidence),
        max_fpr=max_fpr,
        partial_auc=None if max_fpr is None else _bands.partial_auc(ranking, max_fpr, confidence),
    )


def _fold_curves(cases: ScoredCases, confidence: Confidence) -> dict[str, Roc]:
    assert cases.folds is not None
    keys = cases.folds.keys
    if len(set(keys)) < 2:
        raise ValueError("folds names only one fold. Give each row the fold it was tested in.")
    curves = {}
    for key in sort_keys(set(keys)):
        rows = np.array([key == other for other in keys])[cases.folds.data]
        ranking = rank(cases.take(rows))
        if not all(side.total for side in ranking.sides):
            raise ValueError(f"Fold {key!r} has only one class, so no curve. Stratify the folds.")
        curves[name_of(key)] = roc_of(ranking, replace(confidence, level=None))
    return curves


@shared_docs
def roc(
    y_true: Any,
    y_score: Any,
    *,
    pos_label: Any = None,
    classes: Any = None,
    max_fpr: float | None = None,
    folds: Any = None,
    X: Any = None,
    sample_weight: Any = None,
    counts: Any = None,
    groups: Any = None,
    nan_policy: str = "raise",
    ci: float | None = 0.95,
    ci_method: str | None = None,
    n_boot: int = 2000,
    random_state: Any = 0,
) -> Roc:
    """Compute a ROC curve and the area under it.

    Parameters
    ----------
    y_true : array-like
        The true labels.
    {y_score}
    {pos_label}
    {classes}
    {roc}
    {rows}
    {ci}
    {auc_method}
    {bootstrap}

    Returns
    -------
    Roc

    Examples
    --------
    >>> ep.metrics.roc([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8]).auc.value
    0.75
    """
    confidence = read_confidence(ci, ci_method, n_boot, random_state, AUC_METHODS)
    if max_fpr is not None:
        max_fpr = read_fraction(max_fpr, "max_fpr", one=True)
    cases = read_scored(
        y_true,
        y_score,
        pos_label=pos_label,
        classes=classes,
        X=X,
        folds=folds,
        sample_weight=sample_weight,
        counts=counts,
        groups=groups,
        nan_policy=nan_policy,
    )
    result = roc_of(rank(cases), confidence, max_fpr)
    return result if folds is None else replace(result, folds=_fold_curves(cases, confidence))


@shared_docs
def precision_recall(
    y_true: Any,
    y_score: Any,
    *,
    pos_label: Any = None,
    classes: Any = None,
    X: Any = None,
    sample_weight: Any = None,
    counts: Any = None,
    groups: Any = None,
    nan_policy: str = "raise",
    ci: float | None = 0.95,
    ci_method: str | None = None,
    n_boot: int = 2000,
    random_state: Any = 0,
) -> PrecisionRecall:
    """Compute precision and recall at every threshold, and the average precision.

    Parameters
    ----------
    y_true : array-like
        The true labels.
    {y_score}
    {pos_label}
    {classes}
    {rows}
    {ci}
    {ap_method}
    {bootstrap}

    Returns
    -------
    PrecisionRecall

    Examples
    --------
    >>> ep.metrics.precision_recall([0, 1, 0, 1], [0.2, 0.4, 0.6, 0.9]).recall.tolist()
    [1.0, 1.0, 0.5, 0.5]
    """
    confidence = read_confidence(ci, ci_method, n_boot, random_state, AP_METHODS)
    cases = read_scored(
        y_true,
        y_score,
        pos_label=pos_label,
        classes=classes,
        X=X,
        sample_weight=sample_weight,
        counts=counts,
        groups=groups,
        nan_policy=nan_policy,
    )
    return PrecisionRecall(_ranking=rank(cases), _confidence=confidence)
