"""Whether probabilities mean what they say."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from evalplots._inputs.frames import takes_data
from evalplots._inputs.options import Confidence, IntervalOptions, read_bins
from evalplots._inputs.row_options import RowOptions
from evalplots._inputs.samples import Sample, Weights
from evalplots._inputs.scored import (
    ScoredCases,
    ScoredClasses,
    check_probabilities,
)
from evalplots._inputs.survival import Censored
from evalplots._stats.arithmetic import as_counts
from evalplots._stats.counts import for_groups, weighted_counts
from evalplots._stats.intervals import proportion_limits
from evalplots._typing import Array, ClassNames, Data, Label, NanPolicy, Predictions, Seed
from evalplots._validation import check_choice
from evalplots.metrics._classification.curve_request import CurveRequest
from evalplots.metrics._classification.distribution import check_edges, even_edges, histograms
from evalplots.metrics._estimates.losses import mean_loss
from evalplots.metrics._estimates.recalibration import (
    calibration_intercept,
    calibration_slope,
    observed_expected,
)
from evalplots.metrics._estimates.smoothing import SmoothCurve, smooth_curve
from evalplots.metrics._estimates.survival import check_are_risks, risk_limits
from evalplots.metrics._result import Estimate, ScoredResult

_HISTOGRAM_BINS = 50
_TAIL_CASES = 10
_USUAL_BINS = 10


@dataclass(frozen=True, repr=False, eq=False)
class Calibration(ScoredResult):
    """Observed proportions against predicted probabilities.

    Attributes
    ----------
    smooth : SmoothCurve
        A penalised spline, with its band.
    predicted, observed : ndarray
        Each filled bin's mean score and proportion of positives; or the corners of the isotonic
        fit.
    low, high, cases : ndarray
        Each bin's limits and size. NaN for an isotonic fit.
    brier : Estimate
        With more than two classes, summed over the classes.
    slope, intercept : Estimate
        Of a logistic fit on the scores' logit; 1 and 0 are ideal. The intercept is fitted with
        the slope held at 1 (calibration in the large).
    certain : int
        The number of scores of exactly 0 or 1, which the slope and the intercept leave out.
    observed_expected : Estimate
        The number of positives over the sum of the probabilities; 1 is ideal.
    ici, ece : Estimate
        The mean distance of the scores from the smooth curve (the integrated calibration index),
        and from their bins' proportions (the expected calibration error). They have no interval,
        and chance alone keeps them above 0.
    histogram : ndarray
        The proportion of the scores in each of 50 equal bins from 0 to 1.
    strategy : str
        What a plot draws.
    top_label : bool
        Whether the scores are each case's highest, and the outcome whether that class is right.
    dropped : int
        The number of rows left out for a missing value.
    """

    smooth: SmoothCurve
    predicted: Array
    observed: Array
    low: Array
    high: Array
    cases: Array
    brier: Estimate
    slope: Estimate
    intercept: Estimate
    certain: int
    observed_expected: Estimate
    ici: Estimate
    ece: Estimate
    histogram: Array
    strategy: str
    top_label: bool
    dropped: int
    _strips: dict[bool, tuple[Array, Array, Array]]  # under True, on a log axis
    _bulk: Array  # the scores' range, less the last few cases at each end
    _sample: Sample
    _confidence: Confidence

    def _table(self) -> Any:
        return {n: getattr(self, n) for n in ("predicted", "observed", "low", "high", "cases")}

    def _summary(self) -> str:
        names = ("brier", "slope", "intercept", "observed_expected", "ici", "ece")
        return ", ".join(f"{name}={getattr(self, name):.4g}" for name in names)


@takes_data
def calibration(
    y_true: Data | Censored,
    y_score: Predictions,
    *,
    bins: int | ArrayLike | None = None,
    strategy: Literal["smooth", "quantile", "uniform", "isotonic"] | None = None,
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
) -> Calibration:
    """Compare predicted probabilities with what happened.

    With a column for each of more than two classes, each case's highest probability is compared
    with whether that class is right.

    Parameters
    ----------
    y_true : array-like or Censored
        The true labels.
    y_score : array-like or estimator
        A score for each case, higher for the positive class; one column for each
        class; or a fitted estimator, with `X`.
    bins : int or array-like, optional
        How many bins, or their edges; a bin holds its upper edge. The default is 10.
    strategy : {"smooth", "quantile", "uniform", "isotonic"}, optional
        What is drawn: a smooth curve, bins of equally many cases, bins of equal width, or an
        isotonic fit. The default is the smooth curve or, if you pass `bins`, the bins.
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
    n_boot : int, default 2000
        The number of resamples, where a bootstrap is used.
    random_state : int or Generator, default 0
        The seed of those resamples.

    Returns
    -------
    Calibration

    Examples
    --------
    >>> round(ep.metrics.calibration([0, 1, 0, 1], [0.2, 0.4, 0.6, 0.9], bins=2).brier.value, 4)
    0.1925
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
    return CalibrationRequest(rows, intervals, bins, strategy).compute(y_true, y_score)


@dataclass(frozen=True)
class CalibrationRequest(CurveRequest[Calibration]):
    """The options of `calibration`."""

    bins: Any = None
    strategy: str | None = None

    function_name = "calibration"
    result_types = Calibration
    allows_censoring = True
    needs_risks = True

    def of_cases(self, cases: ScoredCases | ScoredClasses) -> Calibration:
        bins, strategy = self._read_binning()
        confidence = for_groups(self.intervals.read(), cases.weights)
        return _calibration_of(cases, bins, strategy, confidence)

    def _read_binning(self) -> tuple[int | Array, str]:
        """Return the number of bins or their edges, and the strategy that they imply."""
        strategy = self.strategy
        check_choice("strategy", strategy, (None, "smooth", "quantile", "uniform", "isotonic"))
        if self.bins is None:
            return _USUAL_BINS, strategy or "smooth"
        bins = read_bins(self.bins)
        if not isinstance(bins, np.ndarray):
            return bins, strategy or "quantile"
        if strategy in ("quantile", "uniform"):
            raise ValueError(f"bins= gives the edges, so strategy={strategy!r} cannot place them.")
        return bins, strategy or "edges"


def _calibration_of(
    given: ScoredCases | ScoredClasses, bins: int | Array, strategy: str, confidence: Confidence
) -> Calibration:
    cases, classes = _outcomes(given)
    check_are_risks(cases)
    score, weights = cases.score, cases.weights
    weight_sum = weights.as_given.weight_sum

    predicted, observed, low, high, sizes = _binned(cases, bins, strategy, confidence)
    ece = np.average(np.abs(observed - predicted), weights=sizes / sizes.max())
    if strategy == "isotonic":
        predicted, observed = _isotonic_fit(cases)
        low = high = sizes = np.full(len(predicted), np.nan)
    smooth, ici = smooth_curve(cases, confidence)
    histogram, _ = np.histogram(score, _HISTOGRAM_BINS, (0, 1), weights=weight_sum)

    is_top_label = isinstance(given, ScoredClasses)
    if is_top_label:
        sample = weights.sample(len(score))._replace(softmax=classes[0].softmax)
    else:
        sample = classes[0].sample
    is_certain = score % 1 == 0
    certain = is_certain.sum() if weights.counts is None else weights.counts @ is_certain
    return Calibration(
        smooth=smooth,
        predicted=predicted,
        observed=observed,
        low=low,
        high=high,
        cases=sizes,
        brier=mean_loss("brier", classes, cases.positive, confidence),
        slope=calibration_slope(cases, confidence),
        intercept=calibration_intercept(cases, confidence),
        certain=int(certain),
        observed_expected=observed_expected(cases, confidence),
        ici=Estimate(ici),
        ece=Estimate(float(ece)),
        histogram=histogram / histogram.sum(),
        strategy=strategy,
        top_label=is_top_label,
        dropped=weights.dropped,
        _strips=_strips(cases),
        _bulk=_bulk(cases),
        _sample=sample,
        _confidence=confidence,
    )


def _isotonic_fit(cases: ScoredCases) -> tuple[Array, Array]:
    """The scores at the corners of the isotonic regression, and its values there."""
    from sklearn.isotonic import IsotonicRegression

    fit = IsotonicRegression()
    fit.fit(cases.score, cases.positive, sample_weight=cases.weights.weight_sum)
    return fit.X_thresholds_, fit.y_thresholds_


def _strips(cases: ScoredCases) -> dict[bool, tuple[Array, Array, Array]]:
    """The edges and the two outcomes' histograms, by whether the axis is logarithmic."""
    edges_by_log = {False: np.linspace(0, cases.score.max() or 1, _HISTOGRAM_BINS + 1)}
    if cases.score.any():
        edges_by_log[True] = even_edges(cases.score, _HISTOGRAM_BINS, log=True)
    return {log: (edges, *histograms(cases, edges)) for log, edges in edges_by_log.items()}


def _bulk(cases: ScoredCases) -> Array:
    """The range of the scores, less the last few cases at each end."""
    weights = cases.weights.as_given
    total = len(cases.score) if weights.counts is None else weights.counts.sum()
    tail = min(_TAIL_CASES / total, 0.025)
    ends = [tail, 1 - tail]
    return np.quantile(cases.score, ends, method="inverted_cdf", weights=weights.weight_sum)


def _outcomes(given: ScoredCases | ScoredClasses) -> tuple[ScoredCases, list[ScoredCases]]:
    """The cases to check, and those of each class."""
    if isinstance(given, ScoredCases):
        check_probabilities(score := given.score.astype(float, copy=False))
        return ScoredCases(given.positive, score, given.weights), [given]
    if given.multilabel:
        raise ValueError("With several labels a case, choose one to check with pos_label=.")
    each = list(given.by_name.values())
    truth, scores = np.array([c.positive for c in each]), np.array([c.score for c in each], float)
    check_probabilities(scores)
    top = scores.argmax(axis=0), np.arange(scores.shape[1])
    return ScoredCases(truth[top], scores[top], given.weights), each


def _binned(
    cases: ScoredCases, bins: int | Array, strategy: str, confidence: Confidence
) -> list[Array]:
    """Each filled bin's mean score, proportion of positives, two limits and size."""
    score, weights = cases.score, cases.weights.as_given
    weight_sum = weights.weight_sum
    if isinstance(bins, np.ndarray):
        check_edges(bins, score)
        edges = bins[1:-1]
    elif strategy == "uniform":
        edges = np.linspace(0, 1, bins + 1)[1:-1]
    else:
        edges = _quantiles(score, weights, bins)
    place = np.searchsorted(edges, score)
    counted = weighted_counts(2 * place + cases.positive, 2 * len(edges) + 2, weights)

    def size(cells: Array) -> Array:
        return np.asarray(cells[..., ::2] + cells[..., 1::2])

    observed, limits, _ = proportion_limits(
        counted, lambda cells: cells[..., 1::2], size, confidence
    )
    sizes = size(counted.total)
    sums = np.bincount(place, score if weight_sum is None else score * weight_sum, len(sizes))
    filled = sizes > 0
    for own in np.flatnonzero(filled) if cases.weights.censoring else ():
        risk = risk_limits(cases.weights.take(place == own), confidence)
        observed[own], limits[0][own], limits[1][own] = risk
    return [
        sums[filled] / sizes[filled],
        *(column[filled] for column in (observed, *limits)),
        as_counts(sizes[filled] * counted.unit),
    ]


def _quantiles(score: Array, weights: Weights, bins: int) -> Array:
    """The highest score of each bin but the last. Equal scores share a bin."""
    cases = len(score) if weights.counts is None else int(weights.counts.sum())
    ranks = np.arange(1, bins + 1) * (cases - 1) // bins
    if weights.weight_sum is None:
        tops = np.sort(score)[ranks]
    else:
        order = np.argsort(score)
        running = np.cumsum(weights.weight_sum[order])
        tops = score[order[np.searchsorted(running * (cases / running[-1]), ranks + 0.5)]]
    # A score that fills two bins, or the last, gets its own and does not swallow those below it.
    blocks = tops[:-1][tops[:-1] == np.append(tops[2:], tops[-1])[: bins - 1]]
    return np.union1d(tops[:-1], np.nextafter(blocks, -1))
