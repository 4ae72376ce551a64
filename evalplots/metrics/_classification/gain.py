"""How many of the positive cases the highest scores find."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from evalplots._inputs.frames import takes_data
from evalplots._inputs.options import Confidence, read_fraction
from evalplots._inputs.row_options import RowOptions
from evalplots._inputs.samples import Sample
from evalplots._inputs.scored import ScoredCases, ScoredClasses, one_class
from evalplots._stats.arithmetic import divide
from evalplots._stats.ranking import Ranking, rank
from evalplots._typing import Array, ClassNames, Data, Direction, Label, NanPolicy, Predictions
from evalplots.metrics._classification.curve_request import CurveRequest
from evalplots.metrics._estimates.bands import rate
from evalplots.metrics._result import ScoredResult, cached_array

_TIE_TOLERANCE = 1e-13  # gaps that differ by less are equal but for rounding


@dataclass(frozen=True, repr=False, eq=False)
class Gain(ScoredResult):
    """Cumulative gain, lift and the Kolmogorov–Smirnov statistic.

    Equal scores are taken together, so the rows' order plays no part.

    Attributes
    ----------
    thresholds : ndarray
        Infinity, then every distinct score, descending.
    flagged, gain, lift : ndarray
        At each threshold: the proportion of all cases that is flagged, the proportion of the
        positives among those, and their ratio.
    ks : float
        The largest gap between the two classes' cumulative proportions.
    ks_threshold : float
        The highest threshold with that gap.
    prevalence : float
    """

    _ranking: Ranking

    @property
    def prevalence(self) -> float:
        """The proportion of cases that are positive."""
        return self._ranking.prevalence

    @property
    def _sample(self) -> Sample:
        """The cases that a caption states."""
        return self._ranking.sample

    @property
    def _confidence(self) -> Confidence:
        """Gain has no intervals."""
        return Confidence(None)

    @property
    def dropped(self) -> int:
        """The number of rows left out for a missing value."""
        return self._ranking.dropped

    @property
    def thresholds(self) -> Array:
        """Infinity, then every distinct score, descending."""
        return np.asarray(self._ranking.as_given(np.append([np.inf], self._ranking.thresholds)))

    def _proportions_at(self, thresholds: Array) -> tuple[Array, Array, Array]:
        """Return the proportions flagged among all cases, the positives and the negatives.

        Each has a first 0, and then a value for each of the descending thresholds.
        """
        tpr = rate(self._ranking.positives, thresholds)
        fpr = rate(self._ranking.negatives, thresholds)
        flagged = self.prevalence * tpr + (1 - self.prevalence) * fpr
        return flagged, tpr, fpr

    @cached_array
    def flagged(self) -> Array:
        """The proportion of all cases at or above each threshold."""
        return self._proportions_at(self._ranking.thresholds)[0]

    @cached_array
    def gain(self) -> Array:
        """The proportion of the positives at or above each threshold."""
        return rate(self._ranking.positives, self._ranking.thresholds)

    @property
    def lift(self) -> Array:
        """How many times better than chance each threshold does."""
        return divide(self.gain, self.flagged)

    @cached_property
    def ks_threshold(self) -> float:
        """The highest threshold at which the two classes' proportions are furthest apart."""
        _, tpr, fpr = self._proportions_at(self._ranking.thresholds)
        gaps = np.abs(tpr - fpr)[1:]  # without the infinite threshold
        is_largest = gaps >= gaps.max() - _TIE_TOLERANCE
        return float(self.thresholds[1 + is_largest.argmax()])

    @property
    def _ks_proportions(self) -> list[float]:
        """The proportions of all cases, positives and negatives flagged at `ks_threshold`."""
        least = self._ranking.as_given(np.array([self.ks_threshold]))
        return [float(proportion[1]) for proportion in self._proportions_at(least)]

    @property
    def ks(self) -> float:
        """The largest gap between the two classes' cumulative proportions."""
        _, tpr, fpr = self._ks_proportions
        return abs(tpr - fpr)

    def at(self, flagged: float) -> float:
        """Return the gain when this proportion of the cases is flagged; ties are split evenly."""
        proportion = read_fraction(flagged, "flagged", one=True)
        return float(np.interp(proportion, self.flagged, self.gain))

    def outline(self) -> tuple[Array, Array, Array]:
        """Return the flagged proportions of all cases, positives and negatives, for a figure."""
        return self._proportions_at(self._ranking.drawn)

    def _exported(self) -> list[str]:
        return ["ks", "ks_threshold", "prevalence", "thresholds", "flagged", "gain", "lift"]

    def _table(self) -> Any:
        proportions = {name: getattr(self, name) for name in ("flagged", "gain", "lift")}
        return {"threshold": self.thresholds} | proportions

    def _summary(self) -> str:
        return f"ks={self.ks:.4g}, prevalence={self.prevalence:.4g}"


@takes_data
def gain(
    y_true: Data,
    y_score: Predictions,
    *,
    direction: Direction = "high",
    pos_label: Label = None,
    classes: ClassNames | None = None,
    data: Any = None,
    X: Any = None,
    sample_weight: Data | None = None,
    counts: Data | None = None,
    nan_policy: NanPolicy = "raise",
    ignore_index: Label = None,
) -> Gain:
    """Compute cumulative gain, lift and the Kolmogorov–Smirnov statistic.

    Parameters
    ----------
    y_true : array-like
        The true labels.
    y_score : array-like or estimator
        A score for each case, higher for the positive class; one column for each
        class; or a fitted estimator, with `X`.
    pos_label : optional
        The positive class. It is inferred only for 0/1, −1/1 and booleans.
    classes : list or mapping, optional
        The classes in order, names for the codes 0, 1, …, or a mapping of value to
        name. Score columns follow this order unless they are named.

    Returns
    -------
    Gain

    Other Parameters
    ----------------
    direction : {"high", "low"}, default "high"
        Which scores mean a positive case. With "low", it is positive when ``score <= threshold``.
    data : data frame, optional
        A pandas, polars or Arrow frame, whose columns the other arguments may name.
    X : array-like, optional
        The rows to predict, when an estimator stands for its predictions.
    sample_weight : array-like, optional
        Each row's weight, as in scikit-learn. Only their ratios affect intervals.
    counts : array-like, optional
        How many cases each row stands for.
    nan_policy : {"raise", "omit"}, default "raise"
        Whether rows with a missing value are refused or dropped.
    ignore_index : optional
        The true label of rows that do not count, such as -100 for padding.

    See Also
    --------
    evalplots.plot_gain : The figure of these numbers.

    Examples
    --------
    >>> result = ep.metrics.gain([0, 1, 0, 1], [0.2, 0.4, 0.6, 0.9])
    >>> result.at(0.25), result.ks
    (0.5, 0.5)
    """
    rows = RowOptions(
        pos_label=pos_label,
        classes=classes,
        direction=direction,
        X=X,
        sample_weight=sample_weight,
        counts=counts,
        nan_policy=nan_policy,
        ignore_index=ignore_index,
    )
    return GainRequest(rows).compute(y_true, y_score)


@dataclass(frozen=True)
class GainRequest(CurveRequest[Gain]):
    """The options of `gain`."""

    function_name = "gain"
    result_types = Gain

    def of_cases(self, cases: ScoredCases | ScoredClasses) -> Gain:
        return Gain(rank(one_class(cases)))
