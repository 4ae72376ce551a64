"""The rules that choose a threshold. Here a threshold is always a least score."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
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
        given = (f"{name}={value}" for name, value in vars(self).items() if value is not None)
        return f"AtLeast({', '.join(given)})"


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
            object.__setattr__(self, name, amount := reusable(getattr(self, name)))
            if not hasattr(amount, "__len__"):
                read_positive(amount, name)

    @property
    def varies(self) -> bool:
        """Whether it has an amount for each row."""
        return hasattr(self.fp, "__len__") or hasattr(self.fn, "__len__")

    def per_case(self, fp: Any, fn: Any, n: float) -> Any:
        """Return the mean cost of these errors among `n` cases, where the amounts are fixed."""
        if self.varies:
            raise ValueError("With an amount for each row, the cost depends on which rows err.")
        return (self.fp * fp + self.fn * fn) / n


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


def _cost_columns(cost: Cost, positive: Array, weights: Weights) -> Iterator[tuple[Column, Array]]:
    """The amounts of each kind of error, and a mask of the rows in which it can be made."""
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
    """What an error would cost in each row."""
    amounts = np.empty(len(positive))
    for column, rows in _cost_columns(cost, positive, weights):
        if (bad := rows & ~(np.isfinite(column.data) & (column.data >= 0))).any():
            raise ValueError(
                f"{column.name} must be finite and not negative wherever that error can be "
                f"made, but has {column.data[bad][0]} in {bad.sum():,} such rows."
            )
        amounts[rows] = column.data[rows]
    return amounts


def has_row_costs(rule: Any) -> bool:
    return isinstance(rule, Cost) and rule.varies


def unpriced_rows(rules: Iterable[Any], positive: Array, weights: Weights) -> Array:
    """A mask of the rows to drop, as one of the rules lacks the amount of their possible error."""
    unpriced = np.zeros(len(positive), bool)
    for cost in filter(has_row_costs, rules):
        for column, rows in _cost_columns(cost, positive, weights):
            missing = rows & np.isnan(column.data)
            if missing.any() and weights.nan_policy == "raise":
                raise missing_values_error(column.name, weights.among_given(missing))
            unpriced |= missing
    return unpriced


def without_unpriced(cases: ScoredCases, rules: Iterable[Any]) -> ScoredCases:
    """The cases, less those whose cost is missing under one of the rules."""
    unpriced = unpriced_rows(rules, cases.positive, cases.weights)
    if not unpriced.any():
        return cases
    cases = replace(cases.take(~unpriced), weights=cases.weights.dropping(unpriced))
    if not cases.has_both_classes:
        raise ValueError("Only one class is left once the rows with a missing cost are dropped.")
    return cases


def priced(cases: ScoredCases, rule: Any) -> ScoredCases:
    """With the amounts of a rule that has one for each row, and only the rows that have one."""
    if not has_row_costs(rule) or cases.amounts:
        return cases
    cases = without_unpriced(cases, [rule])
    return replace(cases, amounts=(rule, amounts_of(rule, cases.positive, cases.weights)))


def cost_at(ranking: Ranking, rule: Cost, thresholds: Array) -> Array | None:
    """The mean cost of a case; None if the rule's amounts are those of other rows."""
    (positives, negatives), cases = ranking.sides, sum(side.total for side in ranking.sides)
    if rule.varies:
        if ranking.priced is None or ranking.priced[0] is not rule:
            return None
        rule, positives, negatives = Cost(), *ranking.priced[1:]
    missed = positives.total - positives.at_least(thresholds)
    return np.asarray(rule.per_case(negatives.at_least(thresholds), missed, cases))


def choose(ranking: Ranking, rule: str | AtLeast | Cost | Top, *, has_auc: bool = True) -> float:
    beta = re.fullmatch(r"f(\d*\.?\d+)", rule) if isinstance(rule, str) else None
    if isinstance(rule, str) and rule not in ("youden", "eer") and not (beta and float(beta[1])):
        raise ValueError(
            'threshold must be a number, "f1" (or another F-beta, such as "f2"), "youden", "eer", '
            f"ep.AtLeast(...), ep.Cost(...) or ep.Top(...); got {rule!r}."
        )
    if has_auc:
        _check_above_chance(ranking)
    if isinstance(rule, Top):
        return _top(of_all_rows(ranking), rule)
    # Lowering a threshold past negatives alone helps none but equal errors.
    positives, negatives = ranking.sides
    candidates = ranking.thresholds[::-1] if rule == "eer" else np.unique(positives.scores)
    tp, fp = positives.at_least(candidates)[::-1], negatives.at_least(candidates)[::-1]
    candidates = candidates[::-1]
    if isinstance(rule, AtLeast):
        return float(candidates[_meet(ranking, rule, candidates, tp, fp)])
    if isinstance(rule, Cost):
        costs = cost_at(ranking, rule, np.append(candidates[::-1], [np.inf]))
        if costs is None:
            raise ValueError(
                "A Cost with an amount for each row needs the rows. Pass it along with y_true and "
                "y_score, and not to a result that is already computed."
            )
        merit = costs[-1] - costs[-2::-1]
        if merit.max() < -1e-13 * costs[-1]:
            return _above_all(ranking)
    elif beta:
        merit = tp / (tp + fp + float(beta[1]) ** 2 * positives.total)
    elif rule == "youden":
        merit = tp / positives.total - fp / negatives.total
    else:
        merit = 1 - np.abs(1 - tp / positives.total - fp / negatives.total)
    tied_for_best = merit >= merit.max() - 1e-13 * np.abs(merit).max()
    return float(candidates[tied_for_best.argmax()])


def _check_above_chance(ranking: Ranking) -> None:
    if is_under_chance(ranking):
        ways = ("low", "high")[:: ranking.sign]
        other = "pass 1 − S(t), and not S(t)" if ranking.sample.horizon else "check pos_label="
        raise ValueError(
            f"The curve lies under chance (AUC {AUC.of(ranking):.3f}), so a rule would choose a "
            f"useless threshold. If {ways[0]} values mean a positive case, pass "
            f'direction="{ways[0]}". Else {other}.'
        )


def _top(ranking: Ranking, rule: Top) -> float:
    cases, candidates = sum(side.total for side in ranking.sides), ranking.thresholds
    most = rule.k or cases * (rule.proportion or 0)
    if rule.k and ranking.weighted:
        raise ValueError(
            "Under sample_weight=, Top(k=) may count rows or their weight. Pass proportion= for "
            "the weight; for rows, choose the threshold with no weights, and pass that point."
        )
    if most > cases:
        raise ValueError(f"Top(k={rule.k}) asks for more than the {cases:,.0f} cases.")
    flagged: Any = sum(side.at_least(candidates[::-1])[::-1] for side in ranking.sides)
    if not (within := np.count_nonzero(flagged <= most * (1 + 1e-9))):
        raise ValueError(
            f"Top allows {most:g} cases, but {flagged[0]:g} have the top score, and a threshold "
            "cannot part them."
        )
    return float(candidates[within - 1])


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
        f"{rounded(ranking, float(candidates[reachable.argmax()]))}."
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


def like(scores: Array, threshold: float) -> Array:
    """The threshold in the scores' own precision, where NumPy's `scores >= 0.7` compares."""
    with np.errstate(over="ignore"):
        return np.array([threshold]).astype(scores.dtype)


def cuts_alike(ranking: Ranking, threshold: float, text: str) -> bool:
    scores = ranking.positives.scores
    both = np.concatenate([like(scores, threshold), like(scores, ranking.as_given(float(text)))])
    return all(np.ptp(np.searchsorted(side.scores, both)) == 0 for side in ranking.sides)


def rounded(ranking: Ranking, threshold: float) -> str:
    """In the user's direction, with the fewest digits that cut the rows the same way."""
    whole_digits = len(str(int(abs(threshold))))
    if float(f"{threshold:.5g}") != threshold:
        for digits in range(max(3, whole_digits), 17):
            for rounding in (ROUND_HALF_EVEN, ROUND_FLOOR):
                near = float(Context(digits, rounding).create_decimal(threshold))
                if cuts_alike(ranking, threshold, text := f"{ranking.as_given(near):.{digits}g}"):
                    return text
    return repr(ranking.as_given(threshold)).removesuffix(".0")
