"""Survival curves or cumulative incidences by group, with the test of their difference."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evalplots._inputs.arrays import Column
from evalplots._inputs.censoring import Followup
from evalplots._inputs.classes import check_distinct, read_names
from evalplots._inputs.frames import takes_data
from evalplots._inputs.levels import Variable, read_variables
from evalplots._inputs.options import Confidence, read_confidence
from evalplots._inputs.predictions import as_float_scores, read_scores
from evalplots._inputs.row_options import RowOptions
from evalplots._inputs.samples import Sample, Weights
from evalplots._inputs.scored import ScoredCases, check_sign, read_direction
from evalplots._inputs.survival import Censored, followed, read_outcome, with_risks
from evalplots._inputs.survival_models import is_survival_model
from evalplots._stats.curve_tests import ChiSquared, gray, log_rank
from evalplots._stats.life_table import LifeTable
from evalplots._typing import Array, Data, Direction, NanPolicy, Predictions
from evalplots._validation import listing
from evalplots.metrics._result import Estimate, Result
from evalplots.metrics._survival.curve import SurvivalCurve
from evalplots.metrics._survival.risk_groups import MOST_GROUPS, NoRiskGroups, risk_groups

_CLEARLY = 0.01  # the P value under which reversed groups are a mistake, and not chance
ALL = "All"  # the level of a curve of all cases


@dataclass(frozen=True, repr=False, eq=False)
class Survival(Result):
    """Each group's survival; under `cause=`, its cumulative incidence.

    A level is its value in `by`, or a name such as "Low risk". With neither, it is "All".

    Attributes
    ----------
    curves : dict of level to SurvivalCurve
    median : dict of level to Estimate
        The time by which half have had the event. It, or a limit, is infinite if not reached.
    test : {"log-rank", "Gray"} or None
        The test of whether the curves differ. Rows with no value of `by` have no part in it.
    statistic, df, p_value : float
    cut_offs : tuple of float
        Those between the risk groups. Pass them as `bins=` to cut another cohort in the same way.
    dropped : int
        The number of rows left out for a missing value.
    """

    curves: dict[Any, SurvivalCurve]
    median: dict[Any, Estimate]
    test: str | None
    statistic: float
    df: int
    p_value: float
    cut_offs: tuple[float, ...]
    dropped: int
    _names: dict[Any, str]  # of the levels; empty for the missing one
    _by: str | None  # the variable's name, if the levels are those of `by`
    _are_quantiles: bool
    _is_low_risky: bool  # whether low scores mean a high risk
    _is_of_model: bool  # whether the scores are a model's risks at the last horizon
    _horizons: list[float]
    _printed_cut_offs: tuple[float, ...]
    _sample: Sample  # of all groups, over all follow-up
    _confidence: Confidence

    def at(self, time: float) -> dict[Any, Estimate]:
        """Return each level's estimate at a time. It is NaN if its follow-up ends before that."""
        return {level: curve.at(time) for level, curve in self.curves.items()}

    def at_risk(self, time: float) -> dict[Any, int]:
        """Return each level's number who are followed, with no event, up to this time."""
        return {level: curve.number_at_risk(time) for level, curve in self.curves.items()}

    @property
    def _is_incidence(self) -> bool:
        """Whether the curves rise, as those of one cause among several do."""
        return next(iter(self.curves.values()))._is_incidence

    def _table(self) -> Any:
        from pandas import concat

        frames = [curve.to_frame() for curve in self.curves.values()]
        for frame, level in zip(frames, self.curves, strict=True):
            frame.insert(0, "level", level)
        return concat(frames, ignore_index=True)

    def _scalars(self) -> dict[str, float]:
        medians = {f"median/{level}": median for level, median in self.median.items()}
        return {**medians, "p_value": self.p_value}

    def _summary(self) -> str:
        test = f", {self.test} P = {self.p_value:.3g}" if self.test else ""
        return f"{listing(self.curves)}{test}"


@takes_data
def survival(
    outcome: Censored,
    risk: Predictions | None = None,
    *,
    by: Data | str | None = None,
    bins: int | Data | None = None,
    names: Sequence[str] | Mapping[Any, str] | None = None,
    direction: Direction = "high",
    data: Any = None,
    X: Any = None,
    counts: Data | None = None,
    nan_policy: NanPolicy = "raise",
    ci: float | None = 0.95,
) -> Survival:
    """Estimate Kaplan–Meier curves by group, and test whether they differ.

    Under `cause=` of the outcome, the curves are cumulative incidences, and the test is Gray's.

    Parameters
    ----------
    outcome : Censored
        The times and events.
    risk : array-like or estimator, optional
        A risk score for each case, or a survival model with `X`, to be cut into groups.
    by : array-like, optional
        Each case's group, such as its stage or its treatment. It goes in place of `risk`.
    bins : int or list of float, optional
        The number of risk groups, which are cut at quantiles; the default is 3. Or the cut-offs
        between them, where a score at a cut-off is in the group of higher risk.
    names : list or mapping, optional
        The risk groups' names, from the lowest risk; or a mapping of the levels of `by` to theirs.
    ci : float or None, default 0.95
        The level of the intervals; None for no interval.

    Returns
    -------
    Survival

    Other Parameters
    ----------------
    direction : {"high", "low"}, default "high"
        Which values of `risk` mean an early event.
    data : data frame, optional
        A pandas, polars or Arrow frame, whose columns the other arguments may name.
    X : array-like, optional
        The rows to predict, when an estimator stands for its predictions.
    counts : array-like, optional
        How many cases each row stands for.
    nan_policy : {"raise", "omit"}, default "raise"
        Whether rows with a missing value are refused or dropped.

    See Also
    --------
    evalplots.plot_survival : The figure of these numbers.

    References
    ----------
    Kaplan and Meier (1958). Journal of the American Statistical Association 53, 457–481.

    Gray (1988). The Annals of Statistics 16, 1141–1154.

    Examples
    --------
    >>> outcome = ep.Censored([1, 2, 3, 6, 7, 8], [1, 0, 1, 0, 1, 0])
    >>> result = ep.metrics.survival(outcome, by=["II", "II", "II", "I", "I", "I"])
    >>> round(result.at(2)["II"], 3), result.median["II"].value
    (0.667, 3.0)
    """
    _check_arguments(outcome, risk, by, bins, direction, X)
    confidence = read_confidence(ci)
    sign = read_direction(direction)
    columns = [read_outcome(outcome)]
    if risk is not None:
        columns.append(_read_risk(outcome, risk, X, sign))
    (rows, *scores), _, weights = RowOptions(counts=counts, nan_policy=nan_policy).pair(columns)
    followup = followed(outcome, rows, weights)

    groups = None
    checksum = None
    variable = Variable("", np.zeros(len(followup.codes), np.uint8), (ALL,), (ALL,))
    if risk is not None:
        score = as_float_scores(scores[0].data, "risk")
        groups = risk_groups(score, bins, sign, weights.counts)
        variable = groups.variable
        checksum = _checksum_of(sign * score, followup, weights, outcome.horizons)
    elif by is not None:
        variable = _read_by(by, weights)
    variable = _renamed(variable, names, keeps_keys=by is not None)

    followups = {}
    curves = {}
    for level, _, level_rows in variable.rows():
        followups[level] = followup.take(level_rows)
        sample = _sample_of(followups[level], weights.take(level_rows))
        curves[level] = SurvivalCurve.of(
            followups[level], sample, confidence, is_incidence=outcome.cause is not None
        )
    test_name, test = _test(followup, [followups[key] for key in followups if key is not None])
    if groups is not None:
        _check_direction(test)
    return Survival(
        curves=curves,
        median={level: curve.median for level, curve in curves.items()},
        test=test_name,
        statistic=test.statistic,
        df=test.df,
        p_value=test.p_value,
        cut_offs=() if groups is None else groups.cut_offs,
        dropped=weights.dropped,
        _names=dict(zip(variable.keys, variable.names, strict=True)),
        _by=None if by is None else variable.name,
        _are_quantiles=groups is not None and groups.are_quantiles,
        _is_low_risky=sign < 0,
        _is_of_model=is_survival_model(risk),
        _horizons=outcome.horizons,
        _printed_cut_offs=() if groups is None else groups.printed,
        _sample=_sample_of(followup, weights)._replace(checksum=checksum),
        _confidence=confidence,
    )


def _check_arguments(outcome: Any, risk: Any, by: Any, bins: Any, direction: Any, X: Any) -> None:
    """Refuse arguments that contradict each other, or that would have no effect."""
    if not isinstance(outcome, Censored):
        raise TypeError(f"outcome must be ep.Censored(time, event); got {type(outcome).__name__}.")
    if risk is not None and by is not None:
        raise ValueError(
            "Pass risk or by=, not both. For risk groups in several cohorts, draw a panel for "
            "each, and pass the first result's cut_offs to the others as bins=."
        )
    if risk is None and (bins is not None or X is not None or direction != "high"):
        raise ValueError(
            "bins=, X= and direction= are for a score. To cut a column into groups, pass it as the "
            "second argument, and not as by=."
        )


def _read_risk(outcome: Censored, risk: Any, X: Any, sign: int) -> Column:
    """Read one column of scores. A survival model gives its risks at the outcome's horizon."""
    if is_survival_model(risk):
        if not outcome.horizons:
            raise ValueError(
                "risk is a model, which gives its risk at a horizon. Pass horizon= to Censored, or "
                "the model's linear predictor as risk."
            )
        outcome = replace(outcome, horizon=max(outcome.horizons))
    risk, X = with_risks(outcome, risk, X, "risk")
    if isinstance(risk, Mapping):
        raise TypeError("risk must be one model's scores. For several, draw a panel for each.")
    try:
        scores = read_scores(risk, "risk", X)
    except (TypeError, ValueError) as error:
        error.add_note("For a curve for each level of a variable, pass it as by=.")
        raise
    check_sign(sign, scores)
    if scores.data.ndim == 2 and scores.classes is not None and len(scores.classes) == 2:
        return replace(scores, data=scores.data[:, 1], classes=None)  # a classifier's
    if scores.data.ndim == 2:
        raise ValueError(f"risk must be one column, but has {scores.data.shape[1]}.")
    return scores


def _read_by(by: Any, weights: Weights) -> Variable:
    """Read the one variable whose levels each get a curve."""
    variable, *others = read_variables(by, weights)
    if others:
        raise ValueError("by= takes one variable here. Join several into one column first.")
    if len(variable.keys) > MOST_GROUPS:
        raise ValueError(
            f"by has {len(variable.keys)} levels, and at most {MOST_GROUPS} curves can be read. To "
            "cut a score into groups, pass it as the second argument."
        )
    return variable


def _renamed(variable: Variable, names: Any, *, keeps_keys: bool) -> Variable:
    """Give the levels the user's names. Unless `keeps_keys`, those are also the result's keys."""
    if names is None:
        return variable
    levels = [key for key in variable.keys if key is not None]
    if keeps_keys and not isinstance(names, Mapping):  # whose order the user cannot know
        raise TypeError(f"With by=, names must map its levels ({listing(levels)}) to their names.")
    if not isinstance(names, Mapping):
        names = dict(zip(levels, read_names(names, "names", len(levels)), strict=True))
    if unknown := [key for key in names if key not in levels]:
        raise ValueError(f"names has {listing(unknown)}, but the groups are {listing(levels)}.")
    pairs = zip(variable.keys, variable.names, strict=True)
    new_names = tuple(str(names.get(key, name)) for key, name in pairs)
    check_distinct(new_names, "names")
    return replace(variable, names=new_names, keys=variable.keys if keeps_keys else new_names)


def _checksum_of(
    score: Array, followup: Followup, weights: Weights, horizons: Sequence[float]
) -> int | None:
    """Return the checksum that other plots give these scores, by which they share a name."""
    if not horizons:
        return None
    at_horizon = replace(followup, horizon=max(horizons))
    return ScoredCases(at_horizon.is_case, score, weights.under(at_horizon)).sample.checksum


def _sample_of(followup: Followup, weights: Weights) -> Sample:
    """Describe these rows over all follow-up."""
    return weights.under(followup).sample(len(followup.codes), followup.event)


def _test(everybody: Followup, groups: list[Followup]) -> tuple[str | None, ChiSquared]:
    """Test whether the groups' curves differ. Return the test's name, or None if there is none."""
    no_test = None, ChiSquared(math.nan, 0)
    if len(groups) < 2:
        return no_test
    has_ending = np.zeros(len(everybody.times), bool)
    has_ending[everybody.codes[~everybody.is_censored]] = True
    endings_reached = np.cumsum(has_ending)
    tables = [_life_table(group, endings_reached) for group in groups]
    if everybody.competing is None:
        name, test = "log-rank", log_rank(tables)
    else:
        name, test = "Gray", gray(tables)
    return (name, test) if test.df else no_test


def _life_table(group: Followup, endings_reached: Array) -> LifeTable:
    """Make a group's table at the times of anybody's events.

    `endings_reached` says, for each distinct time, how many of those times are not later.
    """
    steps = endings_reached[group.codes]
    length = endings_reached[-1] + 1
    return LifeTable.of(
        events=np.bincount(steps, group.sizes * group.event, length),
        ended=np.bincount(steps, group.sizes * ~group.is_censored, length),
        leaving=np.bincount(steps, group.sizes, length),
    )


def _check_direction(test: ChiSquared) -> None:
    """Refuse scores whose group of lowest risk clearly has more events than expected."""
    if test.p_value < _CLEARLY and test.excess[0] > 0 > test.excess[-1]:
        raise NoRiskGroups(
            "risk runs the wrong way: the group that would be called low risk has the event first. "
            'For survival probabilities or a protective marker, pass direction="low".'
        )
