"""How the scores of each outcome are spread."""

from __future__ import annotations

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
from evalplots.metrics._classification.thresholds import (
    OperatingPoint,
    Rule,
    operating_point,
    positive_code,
)
from evalplots.metrics._result import ScoredResult

_FEWEST_BINS = 10
_MOST_BINS = 60
_LOG_AXIS_QUANTILE = 0.002  # of the scores above zero, where a log axis starts
_LOG_AXIS_RATIO = 1e-12  # the least ratio of its start to its end
_STEP_TOLERANCE = 1e-9  # so that a rounding error adds no bin
_UNINFORMATIVE_NAMES = {"-1", "0", "1", "False", "True", "no", "yes"}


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
    """Count the positive and the negative cases in each bin."""
    side: Any = "right" if cases.sign == 1 else "left"  # a score on a threshold is flagged
    with np.errstate(over="ignore"):  # in the scores' own precision, as a threshold cuts them
        inner_edges = edges[1:-1].astype(cases.score.dtype)
    bin_of_row = np.searchsorted(inner_edges, cases.score, side)
    bin_count = len(edges) - 1
    cells = np.bincount(2 * bin_of_row + cases.positive, cases.weights.weight_sum, 2 * bin_count)
    negatives, positives = as_counts(cells * cases.weights.unit).reshape(-1, 2).T
    return positives, negatives


def check_edges(edges: Array, score: Array) -> None:
    """Raise if any score lies outside the bins' edges."""
    if score.min() < edges[0] or score.max() > edges[-1]:
        raise ValueError(
            f"bins run from {edges[0]:g} to {edges[-1]:g}, but the scores from {score.min():g} "
            f"to {score.max():g}. Add edges that hold them all."
        )


def even_edges(score: Array, bins: int, log: bool, through: float | None = None) -> Array:
    """Return the edges of about `bins` bins that span the scores, even on a linear or a log axis.

    One of the edges is `through`, if that lies among the scores.
    """
    low, high = float(score.min()), float(score.max())
    if log:
        if low < 0 or high <= 0:
            raise ValueError("log=True needs scores above zero.")
        # A few tiny scores would take up most of the axis.
        low = max(float(np.quantile(score[score > 0], _LOG_AXIS_QUANTILE)), high * _LOG_AXIS_RATIO)
    elif high - low <= bins and not (score % 1).any():
        return np.arange(low - 0.5, high + 1)  # one bin for each whole number

    if through is not None and not low < through < high:
        through = None
    edges = _spaced_edges(low, high, bins, log, through)
    are_probabilities = 0 <= low < high <= 1
    return edges.clip(0, 1) if are_probabilities else edges


def _spaced_edges(low: float, high: float, bins: int, log: bool, through: float | None) -> Array:
    """Return evenly spaced edges that cover `low` to `high`, counted from `through` or `low`."""
    to_axis = np.log if log else np.asarray
    from_axis = np.exp if log else np.asarray
    start, end = to_axis([low, high])
    step = end / bins - start / bins  # divided first, as the difference may overflow
    if step == 0:  # all scores are equal
        step = abs(end) / 10 or 0.1

    origin = start if through is None else float(to_axis(through))
    first_step = np.floor((start - origin) / step + _STEP_TOLERANCE)
    last_step = max(np.ceil((end - origin) / step - _STEP_TOLERANCE), 1)
    steps = np.arange(first_step, last_step + 1)
    edges: Array = from_axis(origin + step * steps)
    if through is not None:
        # Exactly, which exp(log(x)) is not. Adding 0.0 turns -0.0 into 0.0.
        edges[steps == 0] = through + 0.0
    return edges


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
    threshold : float, str, AtLeast, Cost, Top or Choose, optional
        A cut-off, or the rule that picks one: see
        :func:`~evalplots.metrics.choose_threshold`. A case is positive when
        ``score >= threshold``.
    pos_label : optional
        The positive class. It is inferred only for 0/1, −1/1 and booleans.
    classes : list or mapping, optional
        The classes in order, names for the codes 0, 1, …, or a mapping of value to
        name. Score columns follow this order unless they are named.
    ci : float or None, default 0.95
        The level of the intervals; None for no interval.

    Returns
    -------
    ScoreDistribution

    Other Parameters
    ----------------
    log : bool, default False
        Use bins that are even on a log axis, as suits rare events. Zeros count in the first.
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

    See Also
    --------
    evalplots.plot_score_distribution : The figure of these numbers.

    Examples
    --------
    >>> y, score = [0, 1, 0, 1], [0.2, 0.6, 0.4, 0.9]
    >>> ep.metrics.score_distribution(y, score, bins=[0, 0.5, 1]).positives.tolist()
    [0, 2]
    """
    confidence = read_confidence(ci)
    checked_bins = None if bins is None else read_bins(bins)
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
        point = operating_point(rank(cases), threshold, confidence, positive_code(cases))
    sample = cases.sample
    if cases.sign == -1:  # bin the scores as the user gave them; 0 - x never gives -0.0
        cases = replace(cases, score=0 - cases.score)
    edges = _edges_for(cases, checked_bins, log, point)
    positives, negatives = histograms(cases, edges)
    return ScoreDistribution(
        edges=edges,
        positives=positives,
        negatives=negatives,
        log=log,
        point=point,
        classes=_class_names(cases, pos_label),
        dropped=cases.weights.dropped,
        _sample=sample,
        _confidence=confidence,
    )


def _edges_for(
    cases: ScoredCases, bins: int | Array | None, log: bool, point: OperatingPoint | None
) -> Array:
    """Check the user's edges, or else make even ones, of which one is the point's threshold."""
    if isinstance(bins, np.ndarray):
        if log and bins[0] <= 0:
            raise ValueError("log=True needs edges above zero.")
        is_zero_on_log_axis = log & (cases.score == 0)  # these count in the first bin
        check_edges(bins, np.where(is_zero_on_log_axis, bins[0], cases.score))
        return bins
    if bins is None:  # the square-root rule, on the smaller class
        smaller_class = np.bincount(cases.positive, cases.weights.counts).min()
        bins = int(np.clip(2 * np.sqrt(smaller_class), _FEWEST_BINS, _MOST_BINS))
    threshold = None if point is None else point.threshold
    return even_edges(cases.score, bins, log, through=threshold)


def _class_names(cases: ScoredCases, pos_label: Label) -> tuple[str, str] | None:
    """Return the positive and the negative class's names, if they say more than 1 and 0 do."""
    classes = cases.classes
    if len(classes) != 2 or set(classes.names) <= _UNINFORMATIVE_NAMES:
        return None
    positive = classes.positive(pos_label)
    return classes.names[positive], classes.names[1 - positive]
