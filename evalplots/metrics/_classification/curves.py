"""ROC and precision–recall curves."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from evalplots._inputs.options import Confidence
from evalplots._inputs.samples import Sample
from evalplots._stats.areas import AUC, AVERAGE_PRECISION, Area
from evalplots._stats.arithmetic import divide
from evalplots._stats.label_metrics import from_proportion
from evalplots._stats.ranking import Ranking
from evalplots._typing import Array
from evalplots.metrics._classification.against_chance import (
    MANN_WHITNEY,
    mann_whitney_p,
    method_against_chance,
    wald_p,
)
from evalplots.metrics._classification.rules import cost_at
from evalplots.metrics._classification.thresholds import (
    OperatingPoint,
    Rule,
    SettledPoint,
    operating_point,
)
from evalplots.metrics._estimates.areas import area_estimate
from evalplots.metrics._estimates.bands import (
    Band,
    fraction,
    partial_auc_estimate,
    precision_band,
    rate,
    roc_band,
    threshold_band,
)
from evalplots.metrics._result import Estimate, ScoredResult, cached_array

_MOST_CORNERS = 20_000  # of an average of curves


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Curve(ScoredResult):
    """The base of ROC and precision–recall curves.

    It keeps the sorted scores, and computes its long arrays only when they are read.
    """

    _ranking: Ranking
    _confidence: Confidence
    point: OperatingPoint | None = None
    folds: dict[str, Self] | None = None
    _positive: int = 1  # the code of the positive class in a confusion matrix of these rows

    @property
    def direction(self) -> str:
        """Whether "high" or "low" scores are positive. For "low", thresholds run the other way."""
        return "high" if self._ranking.sign == 1 else "low"

    @property
    def prevalence(self) -> float:
        """The proportion of cases that are positive."""
        return self._ranking.prevalence

    @property
    def _sample(self) -> Sample:
        """The cases that a caption states."""
        return self._ranking.sample

    @property
    def dropped(self) -> int:
        """The number of rows left out for a missing value."""
        return self._ranking.dropped

    def at(self, threshold: Rule) -> OperatingPoint:
        """Return the point at a threshold, or the one that a rule chooses."""
        return self._point_at(threshold)

    def _point_at(self, rule: Rule | SettledPoint) -> OperatingPoint:
        """Return the point of a rule, which may also be a threshold that subgroups share."""
        confidence = replace(self._confidence, method=None)
        return operating_point(self._ranking, rule, confidence, self._positive)

    def _marked(self, threshold: Rule | SettledPoint | None) -> Any:
        """Return the same curve with the point of a threshold or a rule, if there is one."""
        return self if threshold is None else replace(self, point=self._point_at(threshold))

    def _path(self) -> tuple[Array, Array]:
        """Return x and y of the line that is drawn."""
        raise NotImplementedError

    def fold_spread(self) -> tuple[Array, Array, Array]:
        """Return false positive rates or recalls, and the folds' mean and SD at them."""
        if not self.folds:
            raise ValueError("This curve has no folds: pass folds= where it is computed.")
        paths = [fold._path() for fold in self.folds.values()]
        grid = common_grid(paths)
        heights = np.array([np.interp(grid, *path) for path in paths])
        return np.maximum(grid, 0), heights.mean(axis=0), heights.std(axis=0, ddof=1)

    def _of_folds(self, area: str) -> tuple[float, float] | None:
        """Return the mean and the SD of the folds' attribute named `area`; None without folds."""
        if not self.folds:
            return None
        values = [getattr(fold, area).value for fold in self.folds.values()]
        return float(np.mean(values)), float(np.std(values, ddof=1))


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Roc(Curve):
    """A receiver operating characteristic.

    Attributes
    ----------
    fpr, tpr, thresholds : ndarray
        One point for each distinct score, descending, after the origin (whose threshold is
        infinite), as in scikit-learn with ``drop_intermediate=False``.
    auc : Estimate
        Of all rows pooled, also under ``folds=``; the folds' mean is in `fold_auc`.
    p_value : float
        The two-sided P value against an AUC of 0.5. It is Mann and Whitney's, corrected for ties
        and not for continuity. Under weights, groups or censoring it is Wald's, on the logit scale.
    partial_auc, partial_auc_standardized : Estimate or None
        The area up to `max_fpr`, raw and on McClish's scale, where 0.5 is chance.
    max_fpr : float or None
    equal_error_rate : float
    folds : dict of str to Roc
        Each cross-validation fold's curve, under ``folds=``.
    point : OperatingPoint or None
        The threshold that a plot marked.
    """

    auc: Estimate
    max_fpr: float | None = None
    partial_auc: Estimate | None = None

    @cached_array
    def thresholds(self) -> Array:
        """Infinity, then every distinct score, descending."""
        return np.asarray(self._ranking.as_given(np.append([np.inf], self._ranking.thresholds)))

    @cached_array
    def fpr(self) -> Array:
        """The false positive rate at each threshold."""
        return rate(self._ranking.negatives, self._ranking.thresholds)

    @cached_array
    def tpr(self) -> Array:
        """The true positive rate at each threshold."""
        return rate(self._ranking.positives, self._ranking.thresholds)

    @cached_property
    def p_value(self) -> float:
        """The two-sided P value against an AUC of 0.5."""
        if self._p_method == MANN_WHITNEY:
            return mann_whitney_p(self._ranking)
        return wald_p(self._ranking)

    @property
    def _p_method(self) -> str:
        """The name of the test behind `p_value`."""
        return method_against_chance(self._ranking)

    @property
    def partial_auc_standardized(self) -> Estimate | None:
        """The partial area on McClish's scale: 0.5 is chance and 1 is perfect."""
        if self.partial_auc is None or self.max_fpr is None:
            return None
        perfect_area = self.max_fpr
        chance_area = self.max_fpr**2 / 2

        def standardized(area: float) -> float:
            return (1 + (area - chance_area) / (perfect_area - chance_area)) / 2

        raw = self.partial_auc
        return replace(
            raw,
            value=standardized(raw.value),
            low=standardized(raw.low),
            high=standardized(raw.high),
        )

    @property
    def fold_auc(self) -> tuple[float, float] | None:
        """The mean and the standard deviation of the folds' AUCs."""
        return self._of_folds("auc")

    def outline(self) -> tuple[Array, Array]:
        """Return `fpr` and `tpr`, thinned to the points that a figure can show."""
        thresholds = self._ranking.drawn
        positives, negatives = self._ranking.sides
        return rate(negatives, thresholds), rate(positives, thresholds)

    def band(self) -> Band:
        """Return pointwise limits of the true positive rate, at fixed false positive rates."""
        return roc_band(self._ranking, self._confidence)

    @cached_property
    def equal_error_rate(self) -> float:
        """The false positive rate where it equals the false negative rate."""
        return float(np.interp(1, self.fpr + self.tpr, self.fpr))

    def _path(self) -> tuple[Array, Array]:
        return self.outline()

    def _exported(self) -> list[str]:
        names = ["auc", "fpr", "tpr", "thresholds", "point"]
        if self.max_fpr:
            names += ["max_fpr", "partial_auc", "partial_auc_standardized"]
        if self.folds:
            names += ["folds", "fold_auc"]
        return names

    def _table(self) -> Any:
        table = {"threshold": self.thresholds, "fpr": self.fpr, "tpr": self.tpr}
        if self.fold_auc is None:
            return table
        mean, deviation = self.fold_auc
        return table | {
            "mean_fold_auc": mean,
            "sd_fold_auc": deviation,
            "pooled_auc": self.auc.value,
        }

    def _summary(self) -> str:
        if self.fold_auc is None:
            return f"auc={self.auc}"
        mean, deviation = self.fold_auc
        return f"mean fold auc={mean:.4g} ± {deviation:.4g}, pooled auc={self.auc}"


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class PrecisionRecall(Curve):
    """Precision and recall at every threshold.

    Attributes
    ----------
    precision, recall, thresholds : ndarray
        Of equal lengths: one point for each distinct score, ascending.
    average_precision : Estimate
        The area under the steps, never the trapezoid. Under ``folds=`` it is of all rows pooled;
        the folds' mean is in `fold_average_precision`.
    prevalence : float
    folds : dict of str to PrecisionRecall
        Each cross-validation fold's curve, under ``folds=``.
    point : OperatingPoint or None
        The threshold that a plot marked.
    """

    @cached_property
    def average_precision(self) -> Estimate:
        """The mean of the precision at each positive case."""
        return area_estimate(AVERAGE_PRECISION, self._ranking, self._confidence)

    @property
    def fold_average_precision(self) -> tuple[float, float] | None:
        """The mean and the standard deviation of the folds' average precisions."""
        return self._of_folds("average_precision")

    @cached_array
    def thresholds(self) -> Array:
        """Every distinct score, ascending."""
        return np.asarray(self._ranking.as_given(self._ranking.thresholds[::-1]))

    @cached_array
    def precision(self) -> Array:
        """The precision at each threshold."""
        return self._trace("precision", self._ranking.thresholds[::-1])

    @cached_array
    def recall(self) -> Array:
        """The recall at each threshold."""
        return self._trace("recall", self._ranking.thresholds[::-1])

    def _trace(self, metric: str, thresholds: Array) -> Array:
        """Return a metric at each threshold. "cost" needs a point that a Cost rule chose."""
        point = self.point
        if metric == "cost" and point and point.costs and point.cost is not None:
            return np.asarray(cost_at(self._ranking, point.costs, thresholds))
        positives, negatives = self._ranking.sides
        tp = positives.at_least(thresholds)
        fp = negatives.at_least(thresholds)
        hits, base = fraction(metric, tp, fp, positives.total, negatives.total)
        return from_proportion(metric, divide(hits, base))

    def outline(self, *metrics: str) -> tuple[Array, ...]:
        """Return the thresholds that a figure can show, ascending, and each metric at them.

        The metrics are "precision", "recall", "f1", "specificity" and "flagged", the proportion of
        cases called positive.
        """
        thresholds = self._ranking.drawn[::-1]
        heights = (self._trace(metric, thresholds) for metric in metrics)
        return self._ranking.as_given(thresholds.astype(float)), *heights

    def _path(self) -> tuple[Array, Array]:
        """Return steps from recall 0 to 1. Each precision holds over the recall that it gained."""
        _, recall, precision = self.outline("recall", "precision")
        step_ends = recall[::-1]
        step_starts = np.append(0, step_ends[:-1])
        x = np.column_stack([step_starts, step_ends]).ravel()
        return x, np.repeat(precision[::-1], 2)

    def band(self, metric: str | None = None) -> Band:
        """Return pointwise limits of precision by recall, or of a metric by threshold."""
        if metric is None:
            return precision_band(self._ranking, self._confidence)
        band = threshold_band(self._ranking, metric, self._confidence)
        return band._replace(x=self._ranking.as_given(band.x))

    def _exported(self) -> list[str]:
        names = ["average_precision", "prevalence", "precision", "recall", "thresholds", "point"]
        if self.folds:
            names += ["folds", "fold_average_precision"]
        return names

    def _table(self) -> Any:
        return {"threshold": self.thresholds, "precision": self.precision, "recall": self.recall}

    def _summary(self) -> str:
        pooled = f"average_precision={self.average_precision}, prevalence={self.prevalence:.4g}"
        if self.fold_average_precision is None:
            return pooled
        mean, deviation = self.fold_average_precision
        return f"mean fold average_precision={mean:.4g} ± {deviation:.4g}, pooled {pooled}"


def roc_of(ranking: Ranking, confidence: Confidence, max_fpr: float | None = None) -> Roc:
    """Build the ROC curve of a ranking, with its AUC and, given `max_fpr`, its partial AUC."""
    auc = area_estimate(AUC, ranking, confidence)
    partial_auc = None if max_fpr is None else partial_auc_estimate(ranking, max_fpr, confidence)
    return Roc(
        _ranking=ranking, _confidence=confidence, auc=auc, max_fpr=max_fpr, partial_auc=partial_auc
    )


def curve_of(area: Area, ranking: Ranking, confidence: Confidence) -> Roc | PrecisionRecall:
    """Build the curve that has this area: ROC for the AUC, and else precision–recall."""
    if area == AUC:
        return roc_of(ranking, confidence)
    return PrecisionRecall(_ranking=ranking, _confidence=confidence)


def common_grid(curves: Sequence[tuple[Array, Array]]) -> Array:
    """Return the x at which curves of (x, y) are read, so that they can be averaged.

    Each corner is there from the left and from the right, so vertical steps stay vertical. The
    first x is therefore just under 0.
    """
    corners = np.unique(np.concatenate([x for x, _ in curves]))
    if len(corners) > _MOST_CORNERS:
        corners = corners[np.linspace(0, len(corners) - 1, _MOST_CORNERS).astype(int)]
    grid = np.repeat(corners, 2)
    grid[::2] = np.nextafter(corners, -1)
    return grid
