"""Choosing a cut-off by a rule, and what it achieves."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from evalplots._inputs.frames import takes_data
from evalplots._inputs.options import Confidence, read_confidence, read_cut_off
from evalplots._inputs.row_options import RowOptions
from evalplots._inputs.samples import Sample
from evalplots._inputs.scored import ScoredCases, read_scored
from evalplots._inputs.survival import Censored
from evalplots._stats.arithmetic import as_counts
from evalplots._stats.counts import WeightedCounts, for_groups
from evalplots._stats.intervals import PROPORTION_METHODS
from evalplots._stats.label_metrics import SparseConfusion
from evalplots._stats.ranking import Ranking, of_all_rows, rank
from evalplots._stats.simultaneous import ThresholdSearch, search_of
from evalplots._typing import (
    Array,
    ClassNames,
    Data,
    Direction,
    Label,
    NanPolicy,
    Predictions,
    ProportionMethod,
    Seed,
)
from evalplots.metrics._classification.rules import (
    AtLeast,
    Choose,
    Cost,
    Top,
    bare_rule,
    check_names_no_level,
    choose,
    cost_at,
    cuts_alike,
    like,
    priced,
    rounded,
)
from evalplots.metrics._estimates.labels import label_estimate
from evalplots.metrics._result import Estimate, Result

_OF_BOXES = ("precision", "recall", "f1")  # the metrics that need no true negatives


@dataclass(frozen=True, repr=False)
class OperatingPoint(Result):
    """A threshold and what it achieves on the rows that were given.

    A threshold that a rule chose on these same rows looks better here than it is. The values are
    still those of the table, but the intervals are widened to allow for the choice, unless
    the rule is a `Choose` with ``widen=False``.

    Attributes
    ----------
    threshold : float
        Cases with ``score >= threshold`` are positive; for the direction "low", those with
        ``score <= threshold``.
    direction : {"high", "low"}
    printed : str
        The threshold, rounded as far as it can be while it cuts these rows the same way.
    precision, recall, specificity, npv, f1 : Estimate
    youden : Estimate
        Youden's index: sensitivity + specificity − 1.
    sensitivity, ppv : Estimate
        Other names of recall and precision.
    flagged : Estimate
        The proportion of cases that are called positive.
    tp, fp, fn, tn : int or float
    cost : float or None
        The mean cost of a case, under a `Cost` rule that has these rows' amounts.
    rule
        What chose the threshold.
    chosen : bool
        Whether the outcomes of these rows helped to choose it. `Top` looks at no outcome.
    chosen_on : str or None
        The name of the one level of ``by=`` that chose it, on the points of all levels.
    softmax : bool
        Whether the scores were logits, so that the threshold applies to their softmax.
    """

    threshold: float
    printed: str
    precision: Estimate
    recall: Estimate
    specificity: Estimate
    f1: Estimate
    flagged: Estimate
    tp: float
    fp: float
    fn: float
    tn: float
    rule: Any = field(compare=False)
    _search: ThresholdSearch | None  # which the intervals are widened for
    _confidence: Confidence = field(compare=False)
    direction: str = "high"
    cost: float | None = None
    softmax: bool = False
    chosen_on: str | None = None
    _is_chosen: bool = False
    _score_sum: float = field(default=math.nan, compare=False)  # to tell rows with equal counts
    _cells: SparseConfusion | None = field(default=None, compare=False)  # None for a detector's
    _sample: Sample | None = field(default=None, compare=False)  # None for a detector's
    _positive: int = field(default=1, compare=False)  # the code of the positive class in `_cells`

    @property
    def chosen(self) -> bool:
        """Whether the outcomes of these rows helped to choose the threshold."""
        return self._is_chosen

    @property
    def costs(self) -> Cost | None:
        """The costs that chose the threshold, here or on other rows."""
        rule = self._first_rule
        return rule if isinstance(rule, Cost) else None

    @property
    def _first_rule(self) -> Any:
        """What chose the threshold, here or on other rows. It is never a `Choose`."""
        return bare_rule(self._first_point.rule)

    @property
    def _first_point(self) -> OperatingPoint:
        """The point on the rows where the threshold was chosen or first given."""
        *_, first = self._history()
        return first

    def _history(self) -> Iterator[OperatingPoint]:
        """Yield this point, then the one that it took its threshold from, and so on."""
        point = self
        while isinstance(point, OperatingPoint):
            yield point
            point = point.rule

    def _has_counts(self, counts: Array) -> bool:
        """Return whether its TP, FN, FP and TN are these. By them its rows are recognised."""
        return bool(np.allclose(counts, [self.tp, self.fn, self.fp, self.tn], rtol=1e-12, atol=0))

    @property
    def _target_metric(self) -> str | None:
        """The metric that the rule is about."""
        rule = self._first_rule
        if isinstance(rule, AtLeast):
            return rule.metric
        if isinstance(rule, Cost):
            return "cost"
        if isinstance(rule, Top):
            return "flagged"
        metric_of_rule = {"f1": "f1", "youden": "specificity", "eer": "specificity"}
        return metric_of_rule.get(rule)

    def __float__(self) -> float:
        return self.threshold

    @property
    def sensitivity(self) -> Estimate:
        """Another name of the recall."""
        return self.recall

    @property
    def ppv(self) -> Estimate:
        """Another name of the precision."""
        return self.precision

    @cached_property
    def npv(self) -> Estimate:
        """The negative predictive value."""
        return self._estimate("npv")

    @cached_property
    def youden(self) -> Estimate:
        """Youden's index, which is the balanced accuracy on a scale from −1 to 1."""
        balanced = self._estimate("balanced_accuracy")
        return replace(
            balanced,
            value=2 * balanced.value - 1,
            low=2 * balanced.low - 1,
            high=2 * balanced.high - 1,
        )

    def _estimate(self, metric: str) -> Estimate:
        """Estimate a metric of the 2×2 table, with the interval that a confusion matrix gives it.

        For a detector, a metric that needs true negatives is NaN.
        """
        if self._cells is None:
            return getattr(self, metric) if metric in _OF_BOXES else Estimate(math.nan)
        confidence = replace(self._confidence, search=self._search)
        return label_estimate(self._cells, metric, self._positive, confidence)

    def _exported(self) -> list[str]:
        names = [name for name in super()._exported() if name not in ("rule", "chosen_on")]
        names.append("chosen")
        if self.chosen_on is not None:
            names.append("chosen_on")
        return names

    def _table(self) -> Any:
        return [
            {"threshold": self.threshold, "metric": name, **getattr(self, name).to_dict()}
            for name in ("precision", "recall", "specificity", "f1")
        ]

    def _summary(self) -> str:
        cut = self.printed
        if self.direction == "low":
            cut += ", direction=low"
        if self.softmax:
            cut += " after a softmax"
        return f"threshold={cut}, precision={self.precision:.4g}, recall={self.recall:.4g}"


Rule: TypeAlias = float | str | AtLeast | Cost | Top | Choose | OperatingPoint


@dataclass(frozen=True)
class SettledPoint:
    """A point to apply to rows whose part in choosing its threshold is already known."""

    point: OperatingPoint
    is_chosen_here: bool  # whether those rows include any on which it was chosen
    chosen_on: str | None = None


@takes_data
def choose_threshold(
    y_true: Data | Censored,
    y_score: Predictions,
    rule: Rule,
    *,
    direction: Direction = "high",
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
    ci_method: ProportionMethod | None = None,
    n_boot: int = 2000,
    random_state: Seed = 0,
) -> OperatingPoint:
    """Choose a threshold by a rule, or evaluate a given one.

    Parameters
    ----------
    y_true : array-like or Censored
        The true labels.
    y_score : array-like or estimator
        A score for each case, higher for the positive class; one column for each
        class; or a fitted estimator, with `X`.
    rule : float, str, AtLeast, Cost, Top, Choose or OperatingPoint
        A number; ``"f1"`` or any F-beta, such as ``"f2"`` or ``"f0.5"``; ``"youden"``;
        ``"eer"``, for equal error rates; a target; costs; a number of cases to flag; or a point
        chosen on other rows. Of equally good thresholds, the one that flags fewest is taken.
        :class:`~evalplots.Choose` wraps a rule, to leave its intervals plain.
    pos_label : optional
        The positive class. It is inferred only for 0/1, −1/1 and booleans.
    classes : list or mapping, optional
        The classes in order, names for the codes 0, 1, …, or a mapping of value to
        name. Score columns follow this order unless they are named.
    ci : float or None, default 0.95
        The level of the intervals; None for no interval.

    Returns
    -------
    OperatingPoint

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
    groups : array-like, optional
        Each row's subject or site. Intervals and tests then follow the spread between groups.
    nan_policy : {"raise", "omit"}, default "raise"
        Whether rows with a missing value are refused or dropped.
    ignore_index : optional
        The true label of rows that do not count, such as -100 for padding.
    ci_method : {"wilson", "clopper-pearson", "bootstrap"}, optional
        The interval for proportions and F1; Wilson's by default.
    n_boot : int, default 2000
        The number of resamples, where a bootstrap is used.
    random_state : int or Generator, default 0
        The seed of those resamples.

    See Also
    --------
    evalplots.plot_pr_tradeoff : The figure of these numbers.

    References
    ----------
    Brown, Cai and DasGupta (2001). Statistical Science 16, 101–133.

    Nair (1984). Technometrics 26, 265–275.

    Youden (1950). Cancer 3, 32–35.

    Examples
    --------
    >>> ep.metrics.choose_threshold([0, 1, 0, 1], [0.2, 0.4, 0.6, 0.9], "f1")
    OperatingPoint(threshold=0.4, precision=0.6667, recall=1)
    """
    confidence = read_confidence(ci, ci_method, n_boot, random_state, PROPORTION_METHODS)
    rows = RowOptions(
        pos_label=pos_label,
        classes=classes,
        direction=direction,
        X=X,
        sample_weight=sample_weight,
        counts=counts,
        groups=groups,
        nan_policy=nan_policy,
        ignore_index=ignore_index,
    )
    cases = read_scored(y_true, y_score, rows, allows_censoring=True)
    cases = priced(cases, rule)
    confidence = for_groups(confidence, cases.weights)
    return operating_point(rank(cases), rule, confidence, positive_code(cases))


def positive_code(cases: ScoredCases) -> int:
    """Return the code, 0 or 1, that the positive class has in the cases' 2×2 matrix."""
    names = cases.classes.names
    is_first_of_two = len(names) == 2 and names[0] == cases.name
    return 0 if is_first_of_two else 1


def flagged(scores: Array, point: OperatingPoint) -> Array:
    """Return a mask of the scores that the point's threshold calls positive.

    `scores` are on a ranking's scale: for the direction "low", they are the user's, negated.
    """
    sign = 1 if point.direction == "high" else -1
    return np.asarray(scores >= like(scores, sign * point.threshold))


def operating_point(
    ranking: Ranking, rule: Rule | SettledPoint, confidence: Confidence, positive: int = 1
) -> OperatingPoint:
    """Find the threshold that `rule` gives or chooses, and estimate what it achieves.

    `positive` is the code that the positive class has in a confusion matrix of these rows.
    """
    check_names_no_level(rule)
    source = rule.point if isinstance(rule, SettledPoint) else rule
    direction = "high" if ranking.sign == 1 else "low"
    least_score = _least_score(ranking, bare_rule(source), direction)
    cut = like(ranking.positives.scores, least_score)
    counted = ranking.counted(cut)  # TP, FN, FP, TN
    cells = SparseConfusion(np.array([1, 1, 0, 0]), np.array([1, 0, 1, 0]), 2, counted)

    printed = rounded(ranking, least_score)
    if isinstance(source, OperatingPoint) and cuts_alike(ranking, least_score, source.printed):
        printed = source.printed  # one spelling across figures
    is_chosen, search = _choice_behind(ranking, rule, counted.as_given)
    point = OperatingPoint(
        ranking.as_given(least_score),
        printed,
        rule=source,
        _search=search,
        _confidence=confidence,
        direction=direction,
        softmax=ranking.sample.softmax,
        chosen_on=rule.chosen_on if isinstance(rule, SettledPoint) else None,
        _is_chosen=is_chosen,
        _score_sum=score_sum(ranking),
        _cells=_in_matrix_order(counted, positive),
        _sample=ranking.sample,
        _positive=positive,
        **_achieved(cells, 1, replace(confidence, search=search)),
    )

    if ranking.censored is not None:
        # Cases that are lost before the horizon have no weight in the ranking, but are flagged too.
        as_given = SettledPoint(point, is_chosen_here=False)
        on_all_rows = operating_point(of_all_rows(ranking), as_given, confidence)
        point = replace(point, flagged=on_all_rows.flagged, printed=on_all_rows.printed)
    if point.costs is not None:
        cost = cost_at(ranking, point.costs, cut)
        if cost is not None:
            point = replace(point, cost=float(cost[0]))
    return point


def score_sum(ranking: Ranking) -> float:
    """Return the sum of the scores, which tells apart sets of rows that have the same counts."""
    with np.errstate(over="ignore", invalid="ignore"):
        return float(sum(side.scores.sum(dtype=float) for side in ranking.sides))


def _in_matrix_order(counted: WeightedCounts, positive: int) -> SparseConfusion:
    """Put the counts TP, FN, FP and TN in the order of a matrix whose positive class has this code.

    Cells are resampled in their order, so only then are the intervals exactly the matrix's.
    """
    if positive == 1:
        counted = replace(counted, total=counted.total[::-1], square=counted.square[::-1])
        if counted.subjects is not None:
            counted = replace(counted, subjects=counted.subjects[:, ::-1])
        if counted.censored is not None:
            rows = counted.censored._replace(cells=3 - counted.censored.cells)
            counted = replace(counted, censored=rows)
    return SparseConfusion(np.array([0, 0, 1, 1]), np.array([0, 1, 0, 1]), 2, counted)


def _choice_behind(
    ranking: Ranking, rule: Rule | SettledPoint, counts: Array
) -> tuple[bool, ThresholdSearch | None]:
    """Return whether these rows helped choose the threshold, and any search to widen for.

    `counts` are TP, FN, FP and TN at the threshold.
    """
    if isinstance(rule, SettledPoint) and rule.is_chosen_here:
        return rule.point.chosen, rule.point._search
    if isinstance(rule, OperatingPoint):
        for earlier in rule._history():
            if earlier.chosen and earlier._has_counts(counts):
                return True, earlier._search
    if not isinstance(bare_rule(rule), str | AtLeast | Cost):
        return False, None  # a number, another cohort's point, or Top, which looks at no outcome
    if isinstance(rule, Choose) and not rule.widen:
        return True, None
    return True, search_of(ranking)


def _least_score(ranking: Ranking, rule: Rule, direction: str) -> float:
    """Return the least score that the rule flags, on the ranking's scale."""
    if isinstance(rule, str | AtLeast | Cost | Top):
        return choose(ranking, rule)
    if isinstance(rule, OperatingPoint):
        if rule.direction != direction:
            raise ValueError(
                f'This threshold was chosen with direction="{rule.direction}". Pass that.'
            )
        return float(ranking.as_given(rule.threshold))

    extremes = []
    for side in ranking.sides:
        if len(side.scores):
            extremes += [ranking.as_given(side.scores[0]), ranking.as_given(side.scores[-1])]
    threshold = read_cut_off(rule, min(extremes), max(extremes))
    return float(ranking.as_given(threshold))


def point_of(
    cells: SparseConfusion, positive: int, other: OperatingPoint, confidence: Confidence
) -> OperatingPoint:
    """Return a point with the threshold of `other`, and the numbers of the 2×2 matrix `cells`."""
    achieved = _achieved(cells, positive, confidence)
    cost = None
    if other.costs is not None and not other.costs.varies:
        cases = float(cells.counted.as_given.sum())
        cost = other.costs.per_case(achieved["fp"], achieved["fn"], cases)
    return replace(
        other,
        cost=cost,
        _cells=cells,
        _positive=positive,
        _search=confidence.search,
        _confidence=replace(confidence, search=None),
        **achieved,
    )


def _achieved(cells: SparseConfusion, positive: int, confidence: Confidence) -> dict[str, Any]:
    """Return the estimates and the four counts of a 2×2 matrix, as fields of an OperatingPoint."""
    outcome = 2 * (cells.true == positive) + (cells.predicted == positive)
    tn, fp, fn, tp = as_counts(np.bincount(outcome, cells.counted.as_given, 4)).tolist()
    proportions = ("precision", "recall", "specificity", "f1", "flagged")
    estimates = {name: label_estimate(cells, name, positive, confidence) for name in proportions}
    return estimates | {"tn": tn, "fp": fp, "fn": fn, "tp": tp}
