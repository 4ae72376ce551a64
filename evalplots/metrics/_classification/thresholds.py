"""Choosing a cut-off by a rule, and what it achieves."""

from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np

from evalplots._inputs.frames import takes_data
from evalplots._inputs.options import Confidence, read_confidence, read_cut_off
from evalplots._inputs.row_options import RowOptions
from evalplots._inputs.scored import read_scored
from evalplots._inputs.survival import Censored
from evalplots._stats.arithmetic import as_counts
from evalplots._stats.counts import for_groups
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
    Cost,
    Top,
    choose,
    cost_at,
    cuts_alike,
    like,
    priced,
    rounded,
)
from evalplots.metrics._estimates.labels import label_estimate
from evalplots.metrics._result import Estimate, Result


@dataclass(frozen=True, repr=False)
class OperatingPoint(Result):
    """A threshold and what it achieves on the rows that were given.

    A threshold that a rule chose on these same rows looks better here than it is. The values are
    still those of the table, but the intervals are widened to allow for the choice.

    Attributes
    ----------
    threshold : float
        Cases with ``score >= threshold`` are positive; for the direction "low", those with
        ``score <= threshold``.
    direction : {"high", "low"}
    printed : str
        The threshold, rounded as far as it can be while it cuts these rows the same way.
    precision, recall, specificity, f1 : Estimate
    flagged : Estimate
        The proportion of cases that are called positive.
    tp, fp, fn, tn : int or float
    cost : float or None
        The mean cost of a case, under a `Cost` rule that has these rows' amounts.
    rule
        What chose the threshold.
    chosen : bool
        Whether it was chosen on these rows.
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
    _search: ThresholdSearch | None
    _confidence: Confidence = field(compare=False)
    direction: str = "high"
    cost: float | None = None
    softmax: bool = False
    _is_pooled: bool = False  # it is to be marked on parts of its rows

    @property
    def chosen(self) -> bool:
        """Whether a rule chose the threshold on these same rows."""
        return self._search is not None

    @property
    def costs(self) -> Cost | None:
        """The costs that chose the threshold, here or on other rows."""
        rule = self._first_rule
        return rule if isinstance(rule, Cost) else None

    @property
    def _first_rule(self) -> Any:
        """What chose the threshold, here or on other rows."""
        return self.rule._first_rule if isinstance(self.rule, OperatingPoint) else self.rule

    @property
    def _target_metric(self) -> str | None:
        """The metric that the rule is about."""
        rule = self._first_rule
        if isinstance(rule, AtLeast | Cost):
            return rule.metric if isinstance(rule, AtLeast) else "cost"
        subjects = {"f1": "f1", "youden": "specificity", "eer": "specificity"}
        return "flagged" if isinstance(rule, Top) else subjects.get(rule)

    def __float__(self) -> float:
        return self.threshold

    def _exported(self) -> list[str]:
        return [*(name for name in super()._exported() if name != "rule"), "chosen"]

    def _table(self) -> Any:
        return [
            {"threshold": self.threshold, "metric": name, **getattr(self, name).to_dict()}
            for name in ("precision", "recall", "specificity", "f1")
        ]

    def _summary(self) -> str:
        cut = self.printed + ", direction=low" * (self.direction == "low")
        if self.softmax:
            cut += " after a softmax"
        return f"threshold={cut}, precision={self.precision:.4g}, recall={self.recall:.4g}"


Rule: TypeAlias = float | str | AtLeast | Cost | Top | OperatingPoint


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
    rule : float, str, AtLeast, Cost, Top or OperatingPoint
        A number; ``"f1"`` or any F-beta, such as ``"f2"`` or ``"f0.5"``; ``"youden"``;
        ``"eer"``, for equal error rates; a target; costs; a number of cases to flag; or a point
        chosen on other rows. Of equally good thresholds, the one that flags fewest is taken.
    direction : {"high", "low"}, default "high"
        Which scores mean a positive case. With "low", it is positive when ``score <= threshold``.
    pos_label : optional
        The positive class. It is inferred only for 0/1, −1/1 and booleans.
    classes : list or mapping, optional
        The classes in order, names for the codes 0, 1, …, or a mapping of value to
        name. Score columns follow this order unless they are named.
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
    ci : float or None, default 0.95
        The level of the intervals; None for no interval.
    ci_method : {"wilson", "clopper-pearson", "bootstrap"}, optional
        The interval for proportions and F1; Wilson's by default.
    n_boot : int, default 2000
        The number of resamples, where a bootstrap is used.
    random_state : int or Generator, default 0
        The seed of those resamples.

    Returns
    -------
    OperatingPoint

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
    return operating_point(rank(cases), rule, for_groups(confidence, cases.weights))


def flagged(scores: Array, point: OperatingPoint) -> Array:
    """`scores` are a ranking's, which rise with the positive class."""
    sign = 1 if point.direction == "high" else -1
    return np.asarray(scores >= like(scores, sign * point.threshold))


def operating_point(ranking: Ranking, rule: Rule, confidence: Confidence) -> OperatingPoint:
    direction = "high" if ranking.sign == 1 else "low"
    least = _least_score(ranking, rule, direction)
    cut = like(ranking.positives.scores, least)
    counted = ranking.counted(cut)
    cells = SparseConfusion(np.array([1, 1, 0, 0]), np.array([1, 0, 1, 0]), 2, counted)
    printed = rounded(ranking, least)
    # The top scores are picked with no look at the outcomes, which leaves nothing to flatter.
    search = search_of(ranking) if isinstance(rule, str | AtLeast | Cost) else None
    if isinstance(rule, OperatingPoint):  # keep one spelling across figures, where it cuts alike
        printed = rule.printed if cuts_alike(ranking, least, rule.printed) else printed
        is_back = np.allclose(counted.as_given, [rule.tp, rule.fn, rule.fp, rule.tn], 1e-12, 0)
        if is_back or rule._is_pooled:  # these rows had a part in the choice
            search = rule._search
    point = OperatingPoint(
        ranking.as_given(least),
        printed,
        rule=rule,
        _search=search,
        _confidence=confidence,
        direction=direction,
        softmax=ranking.sample.softmax,
        **_achieved(cells, 1, replace(confidence, search=search)),
    )
    if ranking.censored is not None:
        plain = of_all_rows(ranking)
        everyone = operating_point(plain, replace(point, _search=None), confidence)
        point = replace(point, flagged=everyone.flagged, printed=everyone.printed)
    cost = None if point.costs is None else cost_at(ranking, point.costs, cut)
    return point if cost is None else replace(point, cost=float(cost[0]))


def _least_score(ranking: Ranking, rule: Rule, direction: str) -> float:
    if isinstance(rule, str | AtLeast | Cost | Top):
        return choose(ranking, rule)
    if isinstance(rule, OperatingPoint):
        if rule.direction != direction:
            raise ValueError(
                f'This threshold was chosen with direction="{rule.direction}". Pass that.'
            )
        return float(ranking.as_given(rule.threshold))
    ends = [ranking.as_given(s.scores[i]) for s in ranking.sides for i in (0, -1) if len(s.scores)]
    return float(ranking.as_given(read_cut_off(rule, min(ends), max(ends))))


def point_of(
    cells: SparseConfusion, positive: int, other: OperatingPoint, confidence: Confidence
) -> OperatingPoint:
    """The same threshold, with the numbers of another two-class matrix."""
    achieved, costs = _achieved(cells, positive, confidence), other.costs
    cases = float(cells.counted.as_given.sum())
    cost = (
        None if not costs or costs.varies else costs.per_case(achieved["fp"], achieved["fn"], cases)
    )
    return replace(other, cost=cost, **achieved)


def _achieved(cells: SparseConfusion, positive: int, confidence: Confidence) -> dict[str, Any]:
    outcome = 2 * (cells.true == positive) + (cells.predicted == positive)
    counts = as_counts(np.bincount(outcome, cells.counted.as_given, 4)).tolist()
    proportions = ("precision", "recall", "specificity", "f1", "flagged")
    estimates = {name: label_estimate(cells, name, positive, confidence) for name in proportions}
    return estimates | dict(zip(("tn", "fp", "fn", "tp"), counts, strict=True))
