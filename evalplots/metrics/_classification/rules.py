"""The rules that choose a threshold.

Here a threshold is always the least score that is flagged, on a ranking's scale, where higher
scores are more positive.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import KW_ONLY, dataclass, replace
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context
from typing import Any

import numpy as np

from evalplots._inputs.arrays import Column, read_numbers, reusable
from evalplots._inputs.frames import NamesColumns
from evalplots._inputs.options import read_count, read_fraction, read_positive
from evalplots._inputs.samples import Weights, missing_values_error
from evalplots._inputs.scored import ScoredCases
from evalplots._stats.areas import AUC, is_under_chance
from evalplots._stats.arithmetic import divide
from evalplots._stats.intervals import effective_cases, exact_lower_limit
from evalplots._stats.ranking import Ranking, of_all_rows
from evalplots._typing import Array, Data
from evalplots.metrics._estimates.bands import design_factors

_TIE_TOLERANCE = 1e-13  # relative; merits that differ by less are equal but for rounding
_TARGET_TOLERANCE = 1e-12
_COUNT_TOLERANCE = 1e-9  # relative, for sums of weights
_BATCH_SIZE = 4096  # of the candidates whose exact limits, which are slow, are computed at once
_FLOAT_DIGITS = 17  # which tell any two floats apart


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
        targets = (self.recall, self.sensitivity, self.precision, self.specificity)
        if sum(target is not None for target in targets) != 1:
            raise ValueError(
                "AtLeast takes exactly one of recall=, sensitivity=, precision= and specificity=."
            )
        read_fraction(self.target, self.name, one=True)
        if self.confidence is not None:
            read_fraction(self.confidence, "confidence")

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
        keywords = [f"{name}={value}" for name, value in vars(self).items() if value is not None]
        return f"AtLeast({', '.join(keywords)})"


@dataclass(frozen=True, kw_only=True)
class Cost(NamesColumns):
    """The rule "make the expected cost of errors as low as possible", and a metric to compare.

    Parameters
    ----------
    fp, fn : float, array-like or str
        What a false positive and a false negative cost, in any common unit: one amount, an
        amount for each row, or the name of a column of ``data=``. Only the negatives' `fp` and
        the positives' `fn` are read, and `nan_policy` applies to those.

    Examples
    --------
    >>> y, score = [0, 1, 0, 1], [0.2, 0.4, 0.6, 0.9]
    >>> ep.metrics.choose_threshold(y, score, ep.Cost(fp=1, fn=20)).cost
    0.25
    >>> ep.metrics.choose_threshold(y, score, ep.Cost(fp=10, fn=[0, 2, 0, 900])).threshold
    0.9
    """

    fp: float | Data | str = 1
    fn: float | Data | str = 1
    _columns = ("fp", "fn")

    def __post_init__(self) -> None:
        for name in self._columns:
            amount = reusable(getattr(self, name))
            object.__setattr__(self, name, amount)
            if not hasattr(amount, "__len__"):
                read_positive(amount, name)

    @property
    def varies(self) -> bool:
        """Whether it has an amount for each row."""
        return hasattr(self.fp, "__len__") or hasattr(self.fn, "__len__")

    def per_case(self, false_positives: Any, false_negatives: Any, n: float) -> Any:
        """Return the mean cost of these errors among `n` cases, where the amounts are fixed."""
        if self.varies:
            raise ValueError("With an amount for each row, the cost depends on which rows err.")
        return (self.fp * false_positives + self.fn * false_negatives) / n


@dataclass(frozen=True, kw_only=True)
class Top:
    """The rule "flag this many of the highest scores", as when only so many can be followed up.

    Equal scores are flagged together or not at all, so fewer may be flagged, and never more.

    Parameters
    ----------
    k : int, optional
        The number of cases. Under ``sample_weight=``, use `proportion`, which is of the weight.
    proportion : float, optional
        The proportion of the cases, in place of `k`.

    Examples
    --------
    >>> ep.metrics.choose_threshold([0, 1, 0, 1], [0.2, 0.4, 0.6, 0.9], ep.Top(k=2)).threshold
    0.6
    """

    k: int | None = None
    proportion: float | None = None

    def __post_init__(self) -> None:
        if (self.k is None) == (self.proportion is None):
            raise ValueError("Top takes exactly one of k= and proportion=.")
        if self.k is None:
            read_fraction(self.proportion, "proportion", one=True)
        else:
            read_count(self.k, "k")


@dataclass(frozen=True)
class Choose(NamesColumns):
    """A rule for choosing a threshold, with where to choose and whether to widen the intervals.

    Parameters
    ----------
    rule : str, AtLeast, Cost or Top
        The rule: see :func:`~evalplots.metrics.choose_threshold`.
    on : optional
        A level of ``by=``, such as the development cohort. The threshold is chosen on that level's
        rows and applied to all levels. By default it is chosen on all rows.
    widen : bool, default True
        Whether the intervals and tests of the rows that chose the threshold allow for that choice.
        With False they can be repeated from the counts, but they are too optimistic.

    Examples
    --------
    >>> y, score = [0, 1, 0, 1, 0, 1], [0.2, 0.4, 0.3, 0.9, 0.5, 0.7]
    >>> cohort = ["Development"] * 4 + ["Validation"] * 2
    >>> rule = ep.Choose("youden", on="Development")
    >>> point = ep.metrics.subgroups(y, {"A": score}, by=cohort, threshold=rule).points["A"]
    >>> point.threshold, point.chosen_on
    (0.4, 'Development')
    >>> ep.metrics.choose_threshold(y, score, ep.Choose("f1", widen=False)).recall.method
    'Wilson'
    """

    rule: str | AtLeast | Cost | Top
    _: KW_ONLY
    on: Any = None
    widen: bool = True

    def __post_init__(self) -> None:
        if not isinstance(self.rule, str | AtLeast | Cost | Top):
            raise TypeError(
                'Choose takes a rule that chooses: a name such as "youden", ep.AtLeast(...), '
                f"ep.Cost(...) or ep.Top(...); got {self.rule!r}. Pass a threshold that is already "
                "fixed as it is."
            )
        if isinstance(self.rule, str):
            _check_rule_name(self.rule)
        if not isinstance(self.widen, bool | np.bool_):
            raise TypeError(f"widen must be True or False; got {self.widen!r}.")


@dataclass(frozen=True, eq=False)
class RuleWithSubgroups:
    """A rule with its call's `by=`, of which one level may be what chooses the threshold."""

    rule: Any
    by: Any


def bare_rule(rule: Any) -> Any:
    """Return the rule inside any wrappers. Anything else is returned as it is."""
    while isinstance(rule, Choose | RuleWithSubgroups):
        rule = rule.rule
    return rule


def names_a_level(rule: Any) -> bool:
    """Return whether the rule is to choose on one level of `by=`."""
    return isinstance(rule, Choose) and rule.on is not None


def check_names_no_level(rule: Any) -> None:
    """Refuse a rule that names a level, in a call that has no `by=`."""
    if names_a_level(rule):
        raise ValueError(
            f"Choose(on={rule.on!r}) names a level of by=, and this call has no by=. Pass by= to a "
            "curve or to plot_subgroups. Or choose the threshold on those rows alone, and pass "
            "that point."
        )


def _cost_columns(cost: Cost, positive: Array, weights: Weights) -> Iterator[tuple[Column, Array]]:
    """Yield, for each kind of error, each row's cost and a mask of the rows that can have it."""
    for name, rows in (("fn", positive), ("fp", ~positive)):
        amount = getattr(cost, name)
        if not hasattr(amount, "__len__"):
            yield Column(name, np.full(len(rows), float(amount))), rows
            continue
        column = weights.aligned(read_numbers(amount, f"The cost {name}"))
        if column.data.ndim != 1:
            raise ValueError(f"{column.name} must have one amount for each row.")
        yield column, rows


def amounts_of(cost: Cost, positive: Array, weights: Weights) -> Array:
    """Return each row's cost of an error: `cost.fn` if it is positive, and else `cost.fp`."""
    amounts = np.empty(len(positive))
    for column, rows in _cost_columns(cost, positive, weights):
        is_valid = np.isfinite(column.data) & (column.data >= 0)
        bad = rows & ~is_valid
        if bad.any():
            raise ValueError(
                f"{column.name} must be finite and not negative wherever that error can be "
                f"made, but has {column.data[bad][0]} in {bad.sum():,} such rows."
            )
        amounts[rows] = column.data[rows]
    return amounts


def has_row_costs(rule: Any) -> bool:
    """Return whether the rule is a Cost with an amount for each row."""
    cost = bare_rule(rule)
    return isinstance(cost, Cost) and cost.varies


def unpriced_rows(rules: Iterable[Any], positive: Array, weights: Weights) -> Array:
    """Return a mask of the rows whose cost of an error is missing under any of the rules.

    Under ``nan_policy="raise"``, such a row is refused instead.
    """
    unpriced = np.zeros(len(positive), bool)
    for cost in filter(has_row_costs, map(bare_rule, rules)):
        for column, rows in _cost_columns(cost, positive, weights):
            missing = rows & np.isnan(column.data)
            if missing.any() and weights.nan_policy == "raise":
                raise missing_values_error(column.name, weights.among_given(missing))
            unpriced |= missing
    return unpriced


def without_unpriced(cases: ScoredCases, rules: Iterable[Any]) -> ScoredCases:
    """Drop the cases whose cost of an error is missing under any of the rules."""
    unpriced = unpriced_rows(rules, cases.positive, cases.weights)
    if not unpriced.any():
        return cases
    cases = replace(cases.take(~unpriced), weights=cases.weights.dropping(unpriced))
    if not cases.has_both_classes:
        raise ValueError("Only one class is left once the rows with a missing cost are dropped.")
    return cases


def priced(cases: ScoredCases, rule: Any) -> ScoredCases:
    """Attach a rule's per-row costs to the cases, and drop the rows whose cost is missing.

    The cases stay as they are if the rule has no such costs, or if they have costs already.
    """
    if not has_row_costs(rule) or cases.amounts:
        return cases
    cost = bare_rule(rule)
    cases = without_unpriced(cases, [cost])
    return replace(cases, amounts=(cost, amounts_of(cost, cases.positive, cases.weights)))


def cost_at(ranking: Ranking, rule: Cost, thresholds: Array) -> Array | None:
    """Return the mean cost of a case at each threshold.

    It is None if the rule has per-row costs that the ranking was not made with.
    """
    positives, negatives = ranking.sides
    cases = positives.total + negatives.total
    if rule.varies:
        if ranking.priced is None:
            return None
        priced_rule, positives, negatives = ranking.priced
        if priced_rule is not rule:
            return None
        rule = Cost()  # these two classes are weighted by their costs, so a unit of weight costs 1
    fn = positives.total - positives.at_least(thresholds)
    fp = negatives.at_least(thresholds)
    return np.asarray(rule.per_case(fp, fn, cases))


def choose(ranking: Ranking, rule: str | AtLeast | Cost | Top, *, has_auc: bool = True) -> float:
    """Return the threshold that a rule chooses; of equally good ones, the highest.

    With `has_auc`, scores that rank the cases worse than chance are refused.
    """
    if isinstance(rule, str):
        _check_rule_name(rule)
    if has_auc:
        _check_above_chance(ranking)
    if isinstance(rule, Top):
        return _top(of_all_rows(ranking), rule)

    # Lowering a threshold past negatives alone can help only the equal error rate.
    positives, negatives = ranking.sides
    ascending = ranking.thresholds[::-1] if rule == "eer" else np.unique(positives.scores)
    candidates = ascending[::-1]
    if isinstance(rule, Cost):
        return _cheapest(ranking, rule, candidates)
    tp = positives.at_least(ascending)[::-1]
    fp = negatives.at_least(ascending)[::-1]
    if isinstance(rule, AtLeast):
        return float(candidates[_meet(ranking, rule, candidates, tp, fp)])
    return _first_best(candidates, _merit(ranking, rule, tp, fp))


def _beta_of(rule: str) -> float | None:
    """Return the beta of a rule such as "f1" or "f0.5"; None for any other name."""
    match = re.fullmatch(r"f(\d*\.?\d+)", rule)
    return float(match[1]) if match else None


def _check_rule_name(rule: str) -> None:
    """Raise unless the name is "youden", "eer" or that of an F-beta with a beta above 0."""
    if rule not in ("youden", "eer") and not _beta_of(rule):
        raise ValueError(
            'threshold must be a number, "f1" (or another F-beta, such as "f2"), "youden", "eer", '
            f"ep.AtLeast(...), ep.Cost(...) or ep.Top(...); got {rule!r}."
        )


def _merit(ranking: Ranking, rule: str, tp: Array, fp: Array) -> Array:
    """Return what a named rule maximises, given the true and false positives at each threshold."""
    positives, negatives = ranking.sides
    beta = _beta_of(rule)
    if beta is not None:  # F-beta, less its constant factor of 1 + beta²
        return np.asarray(tp / (tp + fp + beta**2 * positives.total))
    tpr = tp / positives.total
    fpr = fp / negatives.total
    if rule == "youden":
        return np.asarray(tpr - fpr)
    return np.asarray(1 - np.abs(1 - tpr - fpr))  # highest where the two error rates are equal


def _cheapest(ranking: Ranking, rule: Cost, candidates: Array) -> float:
    """Return the cheapest of the descending candidates, or a threshold that flags nobody."""
    costs = cost_at(ranking, rule, np.append(candidates[::-1], [np.inf]))
    if costs is None:
        raise ValueError(
            "A Cost with an amount for each row needs the rows. Pass it along with y_true and "
            "y_score, and not to a result that is already computed."
        )
    cost_of_flagging_nobody = costs[-1]
    savings = cost_of_flagging_nobody - costs[:-1][::-1]
    if savings.max() < -_TIE_TOLERANCE * cost_of_flagging_nobody:
        return _above_all(ranking)
    return _first_best(candidates, savings)


def _first_best(candidates: Array, merit: Array) -> float:
    """Return the first candidate whose merit is the highest, but for rounding errors."""
    is_tied_for_best = merit >= merit.max() - _TIE_TOLERANCE * np.abs(merit).max()
    return float(candidates[is_tied_for_best.argmax()])


def _check_above_chance(ranking: Ranking) -> None:
    """Raise if the scores rank the cases worse than chance, as when they point the wrong way."""
    if not is_under_chance(ranking):
        return
    opposite = "low" if ranking.sign == 1 else "high"
    advice = "pass 1 − S(t), and not S(t)" if ranking.sample.horizon else "check pos_label="
    raise ValueError(
        f"The curve lies under chance (AUC {AUC.of(ranking):.3f}), so a rule would choose a "
        f"useless threshold. If {opposite} values mean a positive case, pass "
        f'direction="{opposite}". Else {advice}.'
    )


def _top(ranking: Ranking, rule: Top) -> float:
    """Return the lowest threshold that flags no more cases than the rule allows."""
    positives, negatives = ranking.sides
    cases = positives.total + negatives.total
    most = rule.k if rule.proportion is None else cases * rule.proportion
    assert most is not None
    if rule.k and ranking.weighted:
        raise ValueError(
            "Under sample_weight=, Top(k=) may count rows or their weight. Pass proportion= for "
            "the weight; for rows, choose the threshold with no weights, and pass that point."
        )
    if most > cases:
        raise ValueError(f"Top(k={rule.k}) asks for more than the {cases:,.0f} cases.")

    candidates = ranking.thresholds
    ascending = candidates[::-1]
    flagged = (positives.at_least(ascending) + negatives.at_least(ascending))[::-1]
    allowed_candidates = np.count_nonzero(flagged <= most * (1 + _COUNT_TOLERANCE))
    if not allowed_candidates:
        raise ValueError(
            f"Top allows {most:g} cases, but {flagged[0]:g} have the top score, and a threshold "
            "cannot part them."
        )
    return float(candidates[allowed_candidates - 1])


def _above_all(ranking: Ranking) -> float:
    """Return a threshold of three significant digits that is above every score."""
    top_score = max(side.scores[-1] for side in ranking.sides)
    just_above = float(np.nextafter(top_score, np.inf))
    return float(Context(prec=3, rounding=ROUND_CEILING).create_decimal(just_above))


def _meet(ranking: Ranking, rule: AtLeast, candidates: Array, tp: Array, fp: Array) -> int:
    """Return the position of the best of the descending candidates that meets the rule's target.

    That is the highest threshold for a target of recall, and the lowest for any other. `tp` and
    `fp` are the true and false positives at each candidate.
    """
    positives, negatives = ranking.sides
    hits, misses = _hits_and_misses(rule.metric, tp, fp, positives.total, negatives.total)
    base = hits + misses
    proportion = hits / base

    def assured(positions: Array) -> Array:
        """Return the metric at these candidates or, with a confidence, its lower limit."""
        if rule.confidence is None:
            return np.asarray(proportion[positions])
        two_sided_level = abs(2 * rule.confidence - 1) or 0.5
        cases = _cases_behind(
            ranking,
            rule.metric,
            candidates[positions],
            proportion[positions],
            base[positions],
            two_sided_level,
        )
        risk = 1 - rule.confidence
        if rule.metric == "precision":
            # Precision need not fall as the threshold does, so chance has many tries to pass it.
            risk /= 2
        return exact_lower_limit(proportion[positions], cases, risk)

    target = rule.target - _TARGET_TOLERANCE
    hopeful = np.flatnonzero(proportion >= target)
    if rule.metric != "recall":
        hopeful = hopeful[::-1]
    for start in range(0, len(hopeful), _BATCH_SIZE):
        positions = hopeful[start : start + _BATCH_SIZE]
        is_met = assured(positions) >= target
        if is_met.any():
            return int(positions[is_met.argmax()])

    reachable = assured(np.arange(len(proportion)))
    best_value = np.floor(reachable.max() * 1e4) / 1e4  # rounded down, so that it can be met
    best_threshold = rounded(ranking, float(candidates[reachable.argmax()]))
    verb = "give" if rule.confidence is None else "assure"
    raise ValueError(
        f"No threshold that finds a positive case meets {rule!r}. The best {rule.metric} that "
        f"these rows can {verb} is {best_value:g}, at the threshold {best_threshold}."
    )


def _hits_and_misses(
    metric: str, tp: Array, fp: Array, positives: float, negatives: float
) -> tuple[Array, Array]:
    """Return the cases that count for recall, precision or specificity, and those against it."""
    if metric == "recall":
        return tp, positives - tp
    if metric == "precision":
        return tp, fp
    return negatives - fp, fp


def _cases_behind(
    ranking: Ranking, metric: str, thresholds: Array, proportion: Array, base: Array, level: float
) -> Array:
    """Return the effective sample size of a proportion at each threshold.

    It allows for weights and for groups. `base` is the proportion's denominator, and `level` is
    that of the interval which the size is for.
    """
    # These are all sums of squared weights.
    tp, fp = (side.square_at_least(thresholds) for side in ranking.sides)
    positives, negatives = (side.total**2 / side.cases for side in ranking.sides)
    hits, misses = _hits_and_misses(metric, tp, fp, positives, negatives)

    variance = (hits * (1 - proportion) ** 2 + misses * proportion**2) / base**2
    kish_size = divide(base**2, hits + misses)
    cases = effective_cases(proportion, variance, kish_size)
    if ranking.grouped is None:
        return cases
    grid, factors = design_factors(ranking, metric, level)
    return np.asarray(cases * np.interp(thresholds, grid, factors))


def like(scores: Array, threshold: float) -> Array:
    """Return the threshold as an array of one value, in the scores' dtype.

    That is the precision in which NumPy evaluates ``scores >= 0.7``.
    """
    with np.errstate(over="ignore"):
        return np.array([threshold]).astype(scores.dtype)


def cuts_alike(ranking: Ranking, threshold: float, text: str) -> bool:
    """Return whether a printed threshold flags the same cases as the exact one.

    `text` is in the user's direction, and `threshold` on the ranking's scale.
    """
    scores = ranking.positives.scores
    printed = ranking.as_given(float(text))
    cuts = np.concatenate([like(scores, threshold), like(scores, printed)])
    for side in ranking.sides:
        below_exact, below_printed = np.searchsorted(side.scores, cuts)
        if below_exact != below_printed:
            return False
    return True


def rounded(ranking: Ranking, threshold: float) -> str:
    """Format a threshold in the user's direction, with the fewest digits that cut the rows alike.

    One that has at most five significant digits is not rounded.
    """
    whole_digits = len(str(int(abs(threshold))))
    is_short = float(f"{threshold:.5g}") == threshold
    if not is_short:
        for digits in range(max(3, whole_digits), _FLOAT_DIGITS):
            for rounding in (ROUND_HALF_EVEN, ROUND_FLOOR):
                near = float(Context(digits, rounding).create_decimal(threshold))
                text = f"{ranking.as_given(near):.{digits}g}"
                if cuts_alike(ranking, threshold, text):
                    return text
    return repr(ranking.as_given(threshold)).removesuffix(".0")
