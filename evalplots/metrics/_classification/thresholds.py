"""Choosing a cut-off by a rule, and what it achieves."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context
from typing import Any, TypeAlias

import numpy as np

from evalplots._inputs import options
from evalplots._inputs.scored import read_scored
from evalplots._stats.arithmetic import as_counts, divide
from evalplots._stats.counts import for_groups
from evalplots._stats.intervals import PROPORTION_METHODS, effective_cases, exact_lower_limit
from evalplots._stats.label_metrics import SparseConfusion
from evalplots._stats.ranking import Ranking, rank
from evalplots._stats.simultaneous import ThresholdSearch, search_of
from evalplots._typing import (
    Array,
    ClassNames,
    Data,
    Label,
    NanPolicy,
    Predictions,
    ProportionMethod,
    Rows,
    Seed,
)
from evalplots._validation import check_choice
from evalplots.metrics._estimates.bands import design_factors
from evalplots.metrics._estimates.labels import label_estimate
from evalplots.metrics._result import Estimate, Result


@dataclass(frozen=True, kw_only=True, repr=False)
class AtLeast:
    """The rule "reach this target, and give up as little else as possible".

    Parameters
    ----------
    recall, sensitivity, precision, specificity : float, optional
        The target; give exactly one. Sensitivity is recall, and takes the highest threshold that
        meets it. The others take the threshold with the most recall.
    confidence : float, optional
        The probability that the target holds in the population, not just in these rows.
        Without it, new data misses the target about half the time.

    Examples
    --------
    >>> rule = ep.AtLeast(recall=0.9)
    >>> ep.metrics.choose_threshold([0, 1, 0, 1], [0.2, 0.4, 0.6, 0.9], rule).threshold
    0.4
    """

    recall: float | None = None
    sensitivity: float | None = None
    precision: float | None = None
    specificity: float | None = None
    confidence: float | None = None

    def __post_init__(self) -> None:
        if (
            sum(
                v is not None
                for v in (self.recall, self.sensitivity, self.precision, self.specificity)
            )
            != 1
        ):
            raise ValueError(
                "AtLeast takes exactly one of recall=, sensitivity=, precision= and specificity=."
            )
        options.read_fraction(self.target, self.name, one=True)
        if self.confidence is not None:
            options.read_fraction(self.confidence, "confidence")

    @property
    def metric(self) -> str:
        """The name of the metric that has the target; "recall" also for sensitivity."""
        return "recall" if self.name == "sensitivity" else self.name

    @property
    def name(self) -> str:
        """The keyword that was given."""
        return next(name for name, value in vars(self).items() if value is not None)

    @property
    def target(self) -> Any:
        """The value to reach."""
        return getattr(self, self.name)

    def __repr__(self) -> str:
        given = (f"{name}={value}" for name, value in vars(self).items() if value is not None)
        return f"AtLeast({', '.join(given)})"


@dataclass(frozen=True, kw_only=True)
class Cost:
    """The rule "make the expected cost of errors as low as possible".

    Parameters
    ----------
    fp, fn : float
        What one false positive and one false negative cost, in any common unit.

    Examples
    --------
    >>> rule = ep.Cost(fp=1, fn=20)
    >>> ep.metrics.choose_threshold([0, 1, 0, 1], [0.2, 0.4, 0.6, 0.9], rule).cost
    0.25
    """

    fp: float = 1
    fn: float = 1

    def __post_init__(self) -> None:
        options.read_positive(self.fp, "fp")
        options.read_positive(self.fn, "fn")

    def per_case(self, fp: Any, fn: Any, n: float) -> Any:
        """Return the mean cost of these errors among `n` cases."""
        return (self.fp * fp + self.fn * fn) / n


@dataclass(frozen=True, repr=False)
class OperatingPoint(Result):
    """A threshold and what it achieves on the rows that were given.

    A threshold that a rule chose on these same rows looks better here than it is. The values are
    still those of the table, but the intervals are widened to allow for the choice.

    Attributes
    ----------
    threshold : float
        Cases with ``score >= threshold`` are positive.
    printed : str
        The threshold, rounded as far as it can be while it cuts these rows the same way.
    precision, recall, specificity, f1 : Estimate
    flagged : Estimate
        The proportion of cases that are called positive.
    tp, fp, fn, tn : int or float
    cost : float or None
        The mean cost of a case, under a `Cost` rule.
    rule
        What chose the threshold.
    chosen : bool
        Whether it was chosen on these rows.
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
    confidence: options.Confidence = field(compare=False, repr=False)

    @property
    def chosen(self) -> bool:
        """Whether a rule chose the threshold on these same rows."""
        return self._search is not None

    @property
    def costs(self) -> Cost | None:
        """The costs that chose the threshold, here or on other rows."""
        rule = self.first_rule
        return rule if isinstance(rule, Cost) else None

    @property
    def cost(self) -> float | None:
        """The mean cost of a case."""
        cases = self.tp + self.fp + self.fn + self.tn
        return None if self.costs is None else self.costs.per_case(self.fp, self.fn, cases)

    @property
    def first_rule(self) -> Any:
        """For drawing: what chose the threshold, here or on other rows."""
        return self.rule.first_rule if isinstance(self.rule, OperatingPoint) else self.rule

    @property
    def target_metric(self) -> str | None:
        """For drawing: the metric that the rule is about."""
        rule = self.first_rule
        if isinstance(rule, AtLeast | Cost):
            return rule.metric if isinstance(rule, AtLeast) else "cost"
        return {"f1": "f1", "youden": "specificity"}.get(rule)

    def __float__(self) -> float:
        return self.threshold

    def _exported(self) -> list[str]:
        return [*(name for name in super()._exported() if name != "rule"), "cost", "chosen"]

    def _table(self) -> Any:
        return [
            {"threshold": self.threshold, "metric": name, **getattr(self, name).to_dict()}
            for name in ("precision", "recall", "specificity", "f1")
        ]

    def _summary(self) -> str:
        return f"threshold={self.printed}, precision={self.precision:.4g}, recall={self.recall:.4g}"


Rule: TypeAlias = float | str | AtLeast | Cost | OperatingPoint


def choose_threshold(
    y_true: Data,
    y_score: Predictions,
    rule: Rule,
    *,
    pos_label: Label = None,
    classes: ClassNames | None = None,
    X: Any = None,
    sample_weight: Data | None = None,
    counts: Data | None = None,
    groups: Data | None = None,
    nan_policy: NanPolicy = "raise",
    ci: float | None = 0.95,
    ci_method: ProportionMethod | None = None,
    n_boot: int = 2000,
    random_state: Seed = 0,
) -> OperatingPoint:
    """Choose a threshold by a rule, or evaluate a given one.

    Parameters
    ----------
    y_true : array-like
        The true labels.
    y_score : array-like or estimator
        A score for each case, higher for the positive class; one column for each
        class; or a fitted estimator, with `X`.
    rule : float, str, AtLeast, Cost or OperatingPoint
        A number; ``"f1"`` or any F-beta, such as ``"f2"`` or ``"f0.5"``; ``"youden"``; a
        target; costs; or a point chosen on other rows. Of equally good thresholds, the
        highest is taken.
    pos_label : optional
        The positive class. It is inferred only for 0/1, −1/1 and booleans.
    classes : list or mapping, optional
        The classes in order, names for the codes 0, 1, …, or a mapping of value to
        name. Score columns follow this order unless they are named.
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
    confidence = options.read_confidence(ci, ci_method, n_boot, random_state, PROPORTION_METHODS)
    rows = Rows(sample_weight=sample_weight, counts=counts, groups=groups, nan_policy=nan_policy)
    cases = read_scored(y_true, y_score, pos_label=pos_label, classes=classes, X=X, **rows)
    return operating_point(rank(cases), rule, for_groups(confidence, cases.weights))


def _like(scores: Array, threshold: float) -> Array:
    """The threshold in the scores' own precision, where NumPy's `scores >= 0.7` compares."""
    with np.errstate(over="ignore"):
        return np.array([threshold]).astype(scores.dtype)


def flagged(scores: Array, threshold: float) -> Array:
    return np.asarray(scores >= _like(scores, threshold))


def operating_point(ranking: Ranking, rule: Rule, confidence: options.Confidence) -> OperatingPoint:
    threshold = _apply(ranking, rule)
    counted = ranking.counted(_like(ranking.positives.scores, threshold))
    cells = SparseConfusion(np.array([1, 1, 0, 0]), np.array([1, 0, 1, 0]), 2, counted)
    printed = _printed(ranking, threshold)
    search = search_of(ranking) if isinstance(rule, str | AtLeast | Cost) else None
    if isinstance(rule, OperatingPoint):  # keep one spelling across figures, where it cuts alike
        printed = rule.printed if _cuts_alike(ranking, threshold, rule.printed) else printed
        if np.allclose(counted.as_given, [rule.tp, rule.fn, rule.fp, rule.tn], 1e-12, 0):
            search = rule._search  # it has come back to the rows that it was chosen on
    achieved = _achieved(cells, 1, replace(confidence, search=search))
    return OperatingPoint(
        threshold, printed, rule=rule, _search=search, confidence=confidence, **achieved
    )


def point_of(
    cells: SparseConfusion, positive: int, like: OperatingPoint, confidence: options.Confidence
) -> OperatingPoint:
    """The same threshold, with the numbers of another two-class matrix."""
    return replace(like, **_achieved(cells, positive, confidence))


def _achieved(
    cells: SparseConfusion, positive: int, confidence: options.Confidence
) -> dict[str, Any]:
    outcome = 2 * (cells.true == positive) + (cells.predicted == positive)
    counts = as_counts(np.bincount(outcome, cells.counted.as_given, 4)).tolist()
    proportions = ("precision", "recall", "specificity", "f1", "flagged")
    estimates = {name: label_estimate(cells, name, positive, confidence) for name in proportions}
    return estimates | dict(zip(("tn", "fp", "fn", "tp"), counts, strict=True))


def _apply(ranking: Ranking, rule: Rule) -> float:
    if isinstance(rule, OperatingPoint):
        return rule.threshold
    if not isinstance(rule, str | AtLeast | Cost):
        ends = [side.scores[i] for side in ranking.sides for i in (0, -1) if len(side.scores)]
        return options.read_cut_off(rule, min(ends), max(ends))
    # Lowering a threshold past negatives alone never helps, so only positives' scores compete.
    positives, negatives = ranking.sides
    candidates = np.unique(positives.scores)
    tp, fp = positives.at_least(candidates)[::-1], negatives.at_least(candidates)[::-1]
    candidates = candidates[::-1]
    if isinstance(rule, AtLeast):
        return float(candidates[_meet(ranking, rule, candidates, tp, fp)])
    if isinstance(rule, Cost):
        merit = rule.fn * tp - rule.fp * fp
        if merit.max() < 0:
            return _above_all(ranking)
    elif rule == "youden":
        merit = tp / positives.total - fp / negatives.total
    elif (beta := re.fullmatch(r"f(\d*\.?\d+)", rule)) and float(beta[1]) > 0:
        merit = tp / (tp + fp + float(beta[1]) ** 2 * positives.total)
    else:
        raise ValueError(
            'threshold must be a number, "f1" (or another F-beta, such as "f2"), "youden", '
            f"ep.AtLeast(...) or ep.Cost(...); got {rule!r}."
        )
    tied_for_best = merit >= merit.max() - 1e-13 * np.abs(merit).max()
    return float(candidates[tied_for_best.argmax()])


def _above_all(ranking: Ranking) -> float:
    """A round threshold that flags nobody."""
    top = max(side.scores[-1] for side in ranking.sides)
    return float(Context(3, ROUND_CEILING).create_decimal(float(np.nextafter(top, np.inf))))


def _meet(ranking: Ranking, rule: AtLeast, candidates: Array, tp: Array, fp: Array) -> int:
    """The position of the best candidate that meets the target."""
    positives, negatives = ranking.sides
    hits, misses = {
        "recall": (tp, positives.total - tp),
        "precision": (tp, fp),
        "specificity": (negatives.total - fp, fp),
    }[rule.metric]
    proportion = hits / (hits + misses)

    def assured(positions: Array) -> Array:
        if rule.confidence is None:
            return np.asarray(proportion[positions])
        level = abs(2 * rule.confidence - 1) or 0.5
        at = candidates[positions], proportion[positions], (hits + misses)[positions]
        cases = _cases_behind(ranking, rule.metric, *at, level)
        # Precision need not fall as the threshold does, so chance has many tries to pass it.
        risk = (1 - rule.confidence) / (2 if rule.metric == "precision" else 1)
        return exact_lower_limit(proportion[positions], cases, risk)

    hopeful = np.flatnonzero(proportion >= rule.target - 1e-12)[
        :: 1 if rule.metric == "recall" else -1
    ]
    for start in range(0, len(hopeful), 4096):
        positions = hopeful[start : start + 4096]
        met = assured(positions) >= rule.target - 1e-12
        if met.any():
            return int(positions[met.argmax()])
    reachable = assured(np.arange(len(proportion)))
    raise ValueError(
        f"No threshold that finds a positive case meets {rule!r}. The best {rule.metric} that "
        f"these rows can {'give' if rule.confidence is None else 'assure'} is "
        f"{np.floor(reachable.max() * 1e4) / 1e4:g}, at the threshold "
        f"{_printed(ranking, float(candidates[reachable.argmax()]))}."
    )


def _cases_behind(
    ranking: Ranking, metric: str, thresholds: Array, proportion: Array, base: Array, level: float
) -> Array:
    """The number of plain cases that each proportion is worth."""
    tp, fp = (side.square_at_least(thresholds) for side in ranking.sides)
    all_positive, all_negative = (side.total**2 / side.cases for side in ranking.sides)
    on, off = {
        "recall": (tp, all_positive - tp),
        "precision": (tp, fp),
        "specificity": (all_negative - fp, fp),
    }[metric]
    variance = (on * (1 - proportion) ** 2 + off * proportion**2) / base**2
    cases = effective_cases(proportion, variance, divide(base**2, on + off))
    if ranking.grouped is None:
        return cases
    return np.asarray(cases * np.interp(thresholds, *design_factors(ranking, metric, level)))


def _cuts_alike(ranking: Ranking, threshold: float, text: str) -> bool:
    scores = ranking.positives.scores
    both = np.concatenate([_like(scores, threshold), _like(scores, float(text))])
    return all(np.ptp(np.searchsorted(side.scores, both)) == 0 for side in ranking.sides)


def _printed(ranking: Ranking, threshold: float) -> str:
    whole_digits = len(str(int(abs(threshold))))
    if float(f"{threshold:.5g}") != threshold:
        for digits in range(max(3, whole_digits), 17):
            for rounding in (ROUND_HALF_EVEN, ROUND_FLOOR):
                text = f"{float(Context(digits, rounding).create_decimal(threshold)):.{digits}g}"
                if _cuts_alike(ranking, threshold, text):
                    return text
    return repr(threshold).removesuffix(".0")


def rules_by_model(threshold: Any, names: list[str]) -> dict[str, Any]:
    if isinstance(threshold, list | tuple):
        if len(threshold) != len(names):
            raise ValueError(f"threshold has {len(threshold)} values for {len(names)} models.")
        return dict(zip(names, threshold, strict=True))
    if not isinstance(threshold, Mapping):
        return dict.fromkeys(names, threshold)
    for name in threshold:
        check_choice("Each key of threshold", str(name), names)
    return {str(name): rule for name, rule in threshold.items()}
