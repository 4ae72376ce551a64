"""How the scores of each outcome are spread."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from evalplots._inputs.frames import takes_data
from evalplots._inputs.options import Confidence, read_bins, read_confidence
from evalplots._inputs.row_options import RowOptions
from evalplots._inputs.samples import Sample
from evalplots._inputs.scored import ScoredCases, read_scored
from evalplots._stats.arithmetic import as_counts
from evalplots._stats.counts import for_groups
from evalplots._stats.ranking import rank
from evalplots._typing import Array, ClassNames, Data, Direction, Label, NanPolicy, Predictions
from evalplots.metrics._classification.rules import priced
from evalplots.metrics._classification.thresholds import OperatingPoint, Rule, operating_point
from evalplots.metrics._result import ScoredResult


@dataclass(frozen=True, repr=False, eq=False)
class ScoreDistribution(ScoredResult):
    """A histogram of the scores for each outcome.

    Attributes
    ----------
    edges : ndarray
        Of the bins, ascending. A bin holds its lower edge, and the last also its upper one; for
        the direction "low", the other way round.
    positives, negatives : ndarray
        The cases in each bin. On a log axis, the first also holds the zeros and tiny scores.
    log : bool
        Whether the bins are meant for a log axis.
    point : OperatingPoint or None
    classes : tuple of str or None
        The positive and the negative class's names, if they are more than 1 and 0.
    dropped : int
        The number of rows left out for a missing value.
    """

    edges: Array
    positives: Array
    negatives: Array
    log: bool
    point: OperatingPoint | None
    classes: tuple[str, str] | None
    dropped: int
    _sample: Sample
    _confidence: Confidence

    def _table(self) -> Any:
        counts = {"positives": self.positives, "negatives": self.negatives}
        return {"low": self.edges[:-1], "high": self.edges[1:]} | counts

    def _summary(self) -> str:
        cases = f"positives={self.positives.sum():g}, negatives={self.negatives.sum():g}"
        return f"{len(self.positives)} bins, {cases}"


def histograms(cases: ScoredCases, edges: Array) -> tuple[Array, Array]:
    """The positives and the negatives in each bin."""
    side: Any = "right" if cases.sign == 1 else "left"  # a score on a threshold is flagged
    with np.errstate(over="ignore"):  # in the scores' own precision, as a threshold cuts them
        place = np.searchsorted(edges[1:-1].astype(cases.score.dtype), cases.score, side)
    cells = np.bincount(2 * place + cases.positive, cases.weights.weight_sum, 2 * len(edges) - 2)
    negatives, positives = as_counts(cells * cases.weights.unit).reshape(-1, 2).T
    return positives, negatives


def check_edges(edges: Array, score: Array) -> None:
    if score.min() < edges[0] or score.max() > edges[-1]:
        raise ValueError(
            f"bins run from {edges[0]:g} to {edges[-1]:g}, but the scores from {score.min():g} "
            f"to {score.max():g}. Add edges that hold them all."
        )


def even_edges(score: Array, bins: int, log: bool, through: float | None = None) -> Array:
    """Edges that span the scores. One of them is `through`, if that lies among the scores."""
    if log and (score.min() < 0 or score.max() <= 0):
        raise ValueError("log=True needs scores above zero.")
    low, high = float(score.min()), float(score.max())
    if not log and high - low <= bins and not (score % 1).any():
        return np.arange(low - 0.5, high + 1)  # one bin for each whole number
    if log:  # a few tiny scores would take up most of the axis
        low = max(float(np.quantile(score[score > 0], 0.002)), high * 1e-12)
    forth, back = (np.log, np.exp) if log else (np.asarray, np.asarray)
    start, end = forth([low, high])
    step = end / bins - start / bins or abs(end) / 10 or 0.1
    is_inside = through is not None and low < through < high
    origin = float(forth(through or 0)) if is_inside else start
    steps = np.arange(
        np.floor((start - origin) / step + 1e-9), max(np.ceil((end - origin) / step - 1e-9), 1) + 1
    )
    edges = np.where(is_inside & (steps == 0), through or 0, back(origin + step * steps))
    return edges.clip(0, 1) if 0 <= low < high <= 1 else edges


@takes_data
def score_distribution(
    y_true: Data,
    y_score: Predictions,
    *,
    bins: int | ArrayLike | None = None,
    log: bool = False,
    threshold: Rule | None = None,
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
) -> ScoreDistribution:
    """Count the scores of the positive and of the negative cases into the same bins.

    Parameters
    ----------
    y_true : array-like
        The true labels.
    y_score : array-like or estimator
        A score for each case, higher for the positive class; one column for each
        class; or a fitted estimator, with `X`.
    bins : int or array-like, optional
        About how many bins, or their edges. By default there are more for more cases.
    log : bool, default False
        Use bins that are even on a log axis, as suits rare events. Zeros count in the first.
    threshold : float, str, AtLeast, Cost or Top, optional
        A cut-off, or the rule that picks one: see
        :func:`~evalplots.metrics.choose_threshold`. A case is positive when
        ``score >= threshold``.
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

    Returns
    -------
    ScoreDistribution

    Examples
    --------
    >>> y, score = [0, 1, 0, 1], [0.2, 0.6, 0.4, 0.9]
    >>> ep.metrics.score_distribution(y, score, bins=[0, 0.5, 1]).positives.tolist()
    [0, 2]
    """
    confidence, given = read_confidence(ci), None if bins is None else read_bins(bins)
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
    cases = read_scored(y_true, y_score, rows)
    point = None
    if threshold is not None:
        cases = priced(cases, threshold)
        confidence = for_groups(confidence, cases.weights)
        point = operating_point(rank(cases), threshold, confidence)
    sample = cases.sample
    cases = cases if cases.sign == 1 else replace(cases, score=0 - cases.score)  # as given
    if isinstance(given, np.ndarray):
        if log and given[0] <= 0:
            raise ValueError("log=True needs edges above zero.")
        check_edges(given, np.where(log & (cases.score == 0), given[0], cases.score))
        edges = given
    else:
        # The square-root rule, on the smaller class.
        fewer = np.bincount(cases.positive, cases.weights.counts).min()
        count = given or int(np.clip(2 * np.sqrt(fewer), 10, 60))
        edges = even_edges(cases.score, count, log, None if point is None else point.threshold)
    known, names = cases.classes, None
    if len(known) == 2 and not set(known.names) <= {"-1", "0", "1", "False", "True", "no", "yes"}:
        positive = known.positive(pos_label)
        names = known.names[positive], known.names[1 - positive]
    counted = histograms(cases, edges)
    return ScoreDistribution(
        edges, *counted, log, point, names, cases.weights.dropped, sample, confidence
    )
