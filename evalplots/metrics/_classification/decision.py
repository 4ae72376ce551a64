"""Net benefit: what acting on a model is worth at each threshold probability."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from evalplots._inputs.arrays import to_array, to_numbers
from evalplots._inputs.frames import takes_data
from evalplots._inputs.options import Confidence, IntervalOptions, read_fraction
from evalplots._inputs.row_options import RowOptions
from evalplots._inputs.samples import Sample
from evalplots._inputs.scored import (
    ScoredCases,
    ScoredClasses,
    check_probabilities,
    one_class,
)
from evalplots._inputs.survival import Censored
from evalplots._stats.arithmetic import divide
from evalplots._stats.counts import WeightedCounts, for_groups
from evalplots._stats.intervals import Limits, proportion_limits
from evalplots._stats.ranking import Ranking, of_all_rows, rank, running_totals
from evalplots._typing import Array, ClassNames, Data, Label, NanPolicy, Predictions, Seed
from evalplots.metrics._classification.curve_request import CurveRequest
from evalplots.metrics._estimates.bands import Band, level_of
from evalplots.metrics._estimates.survival import benefit_margins, check_are_risks, net_benefits
from evalplots.metrics._result import Estimate, ScoredResult, cached_array, estimate

_LEAST_POINTS = 100  # of a drawn curve
_OUTLINE_STEP = 0.002  # which keeps every score of up to 2,500 rows
_LARGE_JUMP = 0.02  # the proportion of the cases that share a score
_RARE_PREVALENCE = 0.05


@dataclass(frozen=True, repr=False, eq=False)
class DecisionCurve(ScoredResult):
    """The net benefit of treating those whose probability is at least each threshold.

    Attributes
    ----------
    thresholds : ndarray
        Ascending.
    net_benefit, treat_all : ndarray
        Of the model, and of treating everyone. Treating nobody has a net benefit of 0. For a
        censored outcome, NaN where none of those flagged is followed up to the horizon.
    prevalence : float
    """

    thresholds: Array
    prevalence: float
    _ranking: Ranking
    _fixed_prevalence: bool
    _confidence: Confidence

    @property
    def _sample(self) -> Sample:
        """The cases that a caption states."""
        return self._ranking.sample

    @property
    def dropped(self) -> int:
        """The number of rows left out for a missing value."""
        return self._ranking.dropped

    def _counted(self, *, by_group: bool) -> WeightedCounts:
        """Count each class's cases between the thresholds, from the highest threshold down.

        Only an interval needs them `by_group`, which takes a pass over the rows.
        """
        ranking = self._ranking if by_group else replace(self._ranking, grouped=None)
        score_type = ranking.positives.scores.dtype
        return ranking.counted(self.thresholds[::-1].astype(score_type))

    def _benefit(self, cells: Array) -> Array:
        """Return the net benefit at each threshold, from the cells of `_counted`.

        It is TP / n − FP / n × t / (1 − t) at the threshold t (Vickers and Elkin 2006).
        """
        running_tp, running_fp = running_totals(cells)
        positives = running_tp[..., -1:]
        negatives = running_fp[..., -1:]
        if self._fixed_prevalence:
            tp_weight = self.prevalence / positives
            fp_weight = (1 - self.prevalence) / negatives
        else:
            tp_weight = fp_weight = 1 / (positives + negatives)
        tp = _at_ascending_thresholds(running_tp)
        fp = _at_ascending_thresholds(running_fp)
        return np.asarray(tp_weight * tp - fp_weight * fp * self._odds)

    @property
    def _odds(self) -> Array:
        """Each threshold's odds, which is what a false positive costs in true positives."""
        return np.asarray(self.thresholds / (1 - self.thresholds))

    @cached_array
    def net_benefit(self) -> Array:
        """True positives, less false ones weighed by the threshold's odds, for each case."""
        cases = self._ranking.censored
        if cases is None:
            return self._benefit(self._counted(by_group=False).total)
        # The risk of those who are flagged is Kaplan–Meier's, as in the package dcurves.
        assert cases.weights.followup is not None
        return net_benefits(cases.weights.followup, cases.score, self.thresholds)

    @property
    def treat_all(self) -> Array:
        """The net benefit of treating everyone."""
        return np.asarray(self.prevalence - (1 - self.prevalence) * self._odds)

    def band(self) -> Band:
        """Return pointwise limits of the net benefit."""
        level = level_of(self._confidence)
        cases = self._ranking.censored
        below, above = self._mover_margins() if cases is None else self._censored_margins(cases)
        return Band(self.thresholds, self.net_benefit - below, self.net_benefit + above, level)

    def _censored_margins(self, cases: ScoredCases) -> tuple[Array, Array]:
        """Return how far the limits lie below and above the net benefit of a censored outcome."""
        cuts = self.thresholds.astype(cases.score.dtype)
        margins = [
            benefit_margins(cases.weights, cases.score >= cut, threshold, self._confidence)
            for threshold, cut in zip(self.thresholds, cuts, strict=True)
        ]
        below, above = np.transpose(margins)
        return below, above

    def _mover_margins(self) -> tuple[Array, Array]:
        """Return how far the limits lie below and above the net benefit.

        They combine the limits of the proportions of true and of false positives by MOVER (Zou and
        Donner 2008).
        """
        counted = self._counted(by_group=True)
        tp, (tp_low, tp_high) = self._flagged_proportion(counted, of_positives=True)
        fp, (fp_low, fp_high) = self._flagged_proportion(counted, of_positives=False)
        if self._fixed_prevalence:  # the two classes are independent samples
            tp_weight = self.prevalence
            fp_weight = (1 - self.prevalence) * self._odds
            correlation = np.zeros(len(self.thresholds))
        else:  # two proportions of one whole go against each other
            tp_weight = 1.0
            fp_weight = self._odds
            squared_correlation = np.nan_to_num(divide(tp * fp, (1 - tp) * (1 - fp)))
            correlation = (-np.sqrt(squared_correlation)).clip(-1)

        def margin(tp_limit: Array, fp_limit: Array) -> Array:
            from_tp = tp_weight * np.abs(tp - tp_limit)
            from_fp = fp_weight * np.abs(fp - fp_limit)
            return np.asarray(
                np.sqrt(from_tp**2 + from_fp**2 - 2 * correlation * from_tp * from_fp)
            )

        return margin(tp_low, fp_high), margin(tp_high, fp_low)

    def _flagged_proportion(
        self, counted: WeightedCounts, *, of_positives: bool
    ) -> tuple[Array, Limits]:
        """Return the proportion of true (or false) positives at each threshold, and its limits.

        It is of all cases or, where the user fixed the prevalence, of that class alone.
        """

        def running_total(cells: Array) -> Array:
            running_tp, running_fp = running_totals(cells)
            return running_tp if of_positives else running_fp

        def hits(cells: Array) -> Array:
            return _at_ascending_thresholds(running_total(cells))

        def base(cells: Array) -> Array:
            running = running_total(cells)
            total = running[..., -1:] if self._fixed_prevalence else cells.sum(-1, keepdims=True)
            return np.broadcast_to(total, running[..., 1:].shape)

        proportion, limits, _ = proportion_limits(counted, hits, base, self._confidence)
        return proportion, limits

    def _at(self, thresholds: ArrayLike) -> DecisionCurve:
        """Return the same model's curve at other thresholds, which must ascend."""
        if np.array_equal(thresholds, self.thresholds):
            return self  # which may have its net benefit already
        return replace(self, thresholds=np.array(thresholds, float))

    def _traced(self, *, small_jumps: bool) -> DecisionCurve:
        """Return the curve over the same range, at thresholds that straight lines may join.

        The net benefit jumps just past each score. The small jumps are left out under censoring,
        where each threshold needs a Kaplan–Meier estimate of its own.
        """
        start, end = self.thresholds[[0, -1]]
        even = np.round(np.linspace(start, end, _LEAST_POINTS), 12)
        if small_jumps and self._ranking.censored is None:
            jumps = self._ranking.tracing_thresholds(_OUTLINE_STEP)
        else:
            jumps = _common_scores(of_all_rows(self._ranking))
        just_past_jumps = np.nextafter(jumps, 2)
        points = [even, _usual_thresholds(self.prevalence), jumps, just_past_jumps]
        grid = np.unique(np.concatenate([self.thresholds, *points]))
        return self._at(grid[(grid >= start) & (grid <= end)])

    def _exported(self) -> list[str]:
        return ["thresholds", "net_benefit", "treat_all", "prevalence"]

    def _table(self) -> Any:
        benefits = {"net_benefit": self.net_benefit, "treat_all": self.treat_all}
        return {"threshold": self.thresholds} | benefits

    def _scalars(self) -> dict[str, float]:
        pairs = zip(self.thresholds, self.net_benefit, strict=True)
        benefits = {f"net_benefit/{threshold:g}": benefit for threshold, benefit in pairs}
        return {"prevalence": self.prevalence, **benefits}

    def _summary(self) -> str:
        return f"{len(self.thresholds)} thresholds, prevalence={self.prevalence:.4g}"


def _at_ascending_thresholds(running: Array) -> Array:
    """Reverse running totals over descending thresholds, and drop the last, the class's size."""
    return running[..., -2::-1]


@takes_data
def decision_curve(
    y_true: Data | Censored,
    y_score: Predictions,
    *,
    thresholds: ArrayLike | None = None,
    prevalence: float | None = None,
    pos_label: Label = None,
    classes: ClassNames | None = None,
    data: Any = None,
    X: Any = None,
    sample_weight: Data | None = None,
    counts: Data | None = None,
    groups: Data | None = None,
    nan_policy: NanPolicy = "raise",
    ignore_index: Label = None,
    ci: float | None = 0.95,
    n_boot: int = 2000,
    random_state: Seed = 0,
) -> DecisionCurve:
    """Compute a model's net benefit over a range of threshold probabilities.

    Parameters
    ----------
    y_true : array-like or Censored
        The true labels.
    y_score : array-like or estimator
        A score for each case, higher for the positive class; one column for each
        class; or a fitted estimator, with `X`.
    thresholds : array-like, optional
        The threshold probabilities: by default 0, 0.01, …, 0.99, and finer ones for an
        outcome rarer than 5%. A plot draws the whole curve from the lowest to the highest.
    prevalence : float, optional
        The population's, for case–control data.
    pos_label : optional
        The positive class. It is inferred only for 0/1, −1/1 and booleans.
    classes : list or mapping, optional
        The classes in order, names for the codes 0, 1, …, or a mapping of value to
        name. Score columns follow this order unless they are named.
    ci : float or None, default 0.95
        The level of the intervals; None for no interval.

    Returns
    -------
    DecisionCurve

    Other Parameters
    ----------------
    data : data frame, optional
        A pandas, polars or Arrow frame, whose columns the other arguments may name.
    X : array-like, optional
        The rows to predict, when an estimator stands for its predictions.
    sample_weight : array-like, optional
        Each row's weight, as in scikit-learn. Only their ratios affect intervals.
    counts : array-like, optional
        How many cases each row stands for.
    groups : array-like, optional
        Each row's subject or site. Intervals and tests then follow the spread between groups.
    nan_policy : {"raise", "omit"}, default "raise"
        Whether rows with a missing value are refused or dropped.
    ignore_index : optional
        The true label of rows that do not count, such as -100 for padding.
    n_boot : int, default 2000
        The number of resamples, where a bootstrap is used.
    random_state : int or Generator, default 0
        The seed of those resamples.

    See Also
    --------
    evalplots.plot_decision_curve : The figure of these numbers.

    References
    ----------
    Vickers and Elkin (2006). Medical Decision Making 26, 565–574.

    Examples
    --------
    >>> y, risk = [0, 1, 0, 1], [0.2, 0.4, 0.6, 0.9]
    >>> ep.metrics.decision_curve(y, risk, thresholds=[0.2, 0.8]).net_benefit.tolist()
    [0.375, 0.25]
    """
    rows = RowOptions(
        pos_label=pos_label,
        classes=classes,
        X=X,
        sample_weight=sample_weight,
        counts=counts,
        groups=groups,
        nan_policy=nan_policy,
        ignore_index=ignore_index,
    )
    intervals = IntervalOptions(ci=ci, n_boot=n_boot, random_state=random_state)
    return DecisionRequest(rows, intervals, thresholds, prevalence).compute(y_true, y_score)


@dataclass(frozen=True)
class DecisionRequest(CurveRequest[DecisionCurve]):
    """The options of `decision_curve`."""

    thresholds: Any = None
    prevalence: float | None = None

    function_name = "decision_curve"
    result_types = DecisionCurve
    allows_censoring = True
    needs_risks = True
    finds_readers = True
    takes_labels = True

    def of_cases(self, cases: ScoredCases | ScoredClasses) -> DecisionCurve:
        confidence = self.intervals.read()
        cases = one_class(cases)
        check_probabilities(cases.score)
        check_are_risks(cases)
        ranking = rank(cases)

        prevalence = ranking.prevalence
        if self.prevalence is not None:
            if cases.weights.followup:
                raise ValueError(
                    "prevalence= is for case–control data, and not for a Censored outcome."
                )
            prevalence = read_fraction(self.prevalence, "prevalence")
        thresholds = _usual_thresholds(prevalence) if self.thresholds is None else self.thresholds
        return DecisionCurve(
            thresholds=_read_thresholds(thresholds),
            prevalence=prevalence,
            _ranking=ranking,
            _fixed_prevalence=self.prevalence is not None,
            _confidence=for_groups(confidence, cases.weights),
        )


def _read_thresholds(thresholds: Any) -> Array:
    """Return the distinct threshold probabilities, ascending."""
    numbers = to_numbers(to_array(thresholds, "thresholds"), "thresholds")
    grid = np.unique(numbers.astype(float))
    if not (len(grid) and grid[0] >= 0 and grid[-1] < 1):
        raise ValueError("thresholds must be probabilities, from 0 up to but not including 1.")
    return grid


def _usual_thresholds(prevalence: float) -> Array:
    """Return the default thresholds: each whole percent, and finer ones for a rare outcome."""
    thresholds = np.arange(100) / 100
    if prevalence < _RARE_PREVALENCE:  # it is decided far below the first whole percent
        fine_step = 10.0 ** np.floor(np.log10(prevalence) - 1)
        thresholds = np.append(thresholds, np.arange(100) * fine_step)
    return np.round(thresholds, 12)


def _common_scores(ranking: Ranking) -> Array:
    """Return the scores that so many cases share that the net benefit jumps visibly there."""
    scores = ranking.grid(2 * _LEAST_POINTS)[::-1]  # so close that they miss no common score
    above = np.nextafter(scores, 2)
    tied = sum(side.at_least(scores) - side.at_least(above) for side in ranking.sides)
    total = sum(side.total for side in ranking.sides)
    return np.asarray(scores[tied >= _LARGE_JUMP * total])


def net_benefit(cases: ScoredCases, threshold: float, confidence: Confidence) -> Estimate:
    """Estimate the net benefit of treating the cases whose score is 1, and not those with 0."""
    ranking = rank(cases)
    curve = DecisionCurve(
        thresholds=np.array([threshold]),
        prevalence=ranking.prevalence,
        _ranking=ranking,
        _fixed_prevalence=False,
        _confidence=confidence,
    )
    limits = (np.nan, np.nan)
    if confidence.level:
        band = curve.band()
        limits = (band.low[0], band.high[0])
    return estimate(curve.net_benefit[0], limits, "MOVER" + ranking.note, confidence.level)
