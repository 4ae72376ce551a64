"""The mean of a metric over the splits of a cross-validation, and its interval."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from evalplots._inputs.options import Confidence
from evalplots._stats.intervals import logit_limits, widened
from evalplots._typing import Array
from evalplots.metrics._comparison.declarations import declared
from evalplots.metrics._comparison.differences import (
    Difference,
    from_variance,
    has_spread,
    zero_if_rounding,
)
from evalplots.metrics._comparison.metric_names import bounds_of, is_loss, is_negated
from evalplots.metrics._result import Estimate, estimate

# Past these variances on the logit or log scale, a mean rests on too few errors for symmetric
# limits. They were chosen by simulation: see benchmarks/splits.py.
_SPARSE = 1 / 10
_SPARSE_IF_REPEATED = 1 / 20
_AREAS = ("auc", "average_precision")  # for which `_SPARSE` is enough, also with repeats
_RATIO_OF_FIVE_FOLDS = 1 / 4


class SplitScores(NamedTuple):
    """One model's values of one metric on the splits."""

    values: Array
    class_terms: Array | None = None  # for stratified folds whose rows are known


def _variance(values: Array, splits: int, test_ratio: float, class_terms: Array | None) -> float:
    """Return Nadeau and Bengio's (2003) variance of a mean over this number of `splits`.

    The squares of `class_terms` sum to the variance of the class proportions, which stratified
    splits hide.
    """
    variance = float((1 / splits + test_ratio) * values.var(ddof=1))
    if class_terms is not None:
        variance += float(class_terms @ class_terms)
    return variance


def _method(class_terms: Array | None) -> str:
    """Return the name of the method, which says whether class proportions were allowed for."""
    if class_terms is None:
        return "corrected resampled t"
    return "corrected resampled t, class proportions"


def _splits_in_one_repeat(count: int, test_ratio: float) -> int:
    """Return how many of `count` splits it takes to test each row once.

    Repeats test the same few errors again, so they say nothing of those that were not seen.
    """
    return min(count, max(round(1 + 1 / test_ratio), 2))


def difference_of_splits(
    gaps: Array,
    test_ratio: float,
    confidence: Confidence,
    *,
    class_terms: Array | None = None,
    counts_repeats: bool = True,
    is_stratified_loss: bool = False,
    size: float = 1.0,
) -> Difference:
    """Test the mean of `gaps`, which are one model's scores less another's on each split.

    Without `counts_repeats`, a repeated cross-validation counts as one repeat's splits.

    Over stratified folds, a difference in a loss of probabilities comes mostly from the fitted
    models, which many folds have nearly in common. So it gets the ratio of five folds at least.

    `size` is that of the scores, by which rounding error is judged.
    """
    if not np.isfinite(gaps).all():
        return Difference(np.nan)
    splits = len(gaps)
    method = _method(class_terms)
    one_repeat = _splits_in_one_repeat(splits, test_ratio)
    if not counts_repeats and one_repeat < splits:
        splits = one_repeat
        method += ", one repeat"
    if is_stratified_loss and test_ratio < _RATIO_OF_FIVE_FOLDS - 0.01:
        test_ratio = _RATIO_OF_FIVE_FOLDS
        method += ", ratio of five folds"
    variance = _variance(gaps, splits, test_ratio, class_terms)
    return from_variance(float(gaps.mean()), variance, method, splits - 1, confidence, size)


def mean_of_splits(
    scores: SplitScores,
    test_ratio: float,
    metric: str,
    confidence: Confidence,
    *,
    scale: str | None,
    wilson: Any = None,
    size: float = 1.0,
) -> Estimate:
    """Estimate the splits' mean with the corrected t interval, within the metric's bounds.

    `scale` is that of `sparse_scale`. `wilson` has the limits of a proportion whose number of
    cases is known, and the interval is never narrower. `size` is that of the scores, by which
    rounding error is judged.
    """
    values, class_terms = scores
    if is_negated(metric):
        name = metric.removeprefix("neg_")
        losses = SplitScores(-values, class_terms)
        loss = mean_of_splits(losses, test_ratio, name, confidence, scale=scale, size=size)
        return replace(loss, value=-loss.value, low=-loss.high, high=-loss.low)
    if not np.isfinite(values).all():
        return Estimate(np.nan)

    mean = zero_if_rounding(float(values.mean()), float(np.abs(values).max()))
    count = len(values)
    method = _method(class_terms)

    def half_width(splits: int) -> float:
        error = math.sqrt(_variance(values, splits, test_ratio, class_terms))
        return float(confidence.critical(splits - 1) * error)

    limits: Any = (math.nan, math.nan)  # splits that all agree measure no spread
    if has_spread(_variance(values, count, test_ratio, class_terms), size):
        limits = (mean - half_width(count), mean + half_width(count))
        if scale is not None and _fits(scale, values):
            one_repeat = _splits_in_one_repeat(count, test_ratio)
            limits = widened(limits, _skewed_limits(mean, half_width(one_repeat), scale))
            limits = np.clip(limits, 0, 1 if scale == "logit" else math.inf)
            method += f", widened to {scale} t"
            if one_repeat < count:
                method += " of one repeat"
    if wilson is not None:
        limits = widened(limits, wilson)
        method += ", at least Wilson's"

    least, most = bounds_of(metric)
    if least <= values.min() and values.max() <= most:  # else the name means something else
        limits = np.clip(limits, least, most)
    return estimate(mean, limits, method, confidence.level)


def sparse_scale(models: Iterable[SplitScores], test_ratio: float, metric: str) -> str | None:
    """Return "logit" or "log" if any model's mean is too near a bound for symmetric limits.

    A few cases of the rare class then decide the metric. All the models get that scale, so that
    their intervals can be compared. It is None if no mean is that near.
    """
    measured = [scores for scores in models if np.isfinite(scores.values).all()]
    if not measured:
        return None
    if is_negated(metric):
        metric = metric.removeprefix("neg_")
        measured = [scores._replace(values=-scores.values) for scores in measured]
    count = len(measured[0].values)
    is_repeated = _splits_in_one_repeat(count, test_ratio) < count
    scale = _scale_for(metric, is_repeated)
    if scale is None:
        return None

    most = _SPARSE_IF_REPEATED if is_repeated and metric not in _AREAS else _SPARSE
    for values, class_terms in measured:
        mean = float(values.mean())
        # By the delta method, a standard error on the scale is the plain one over this.
        slope = mean if scale == "log" else mean * (1 - mean)
        variance = _variance(values, count, test_ratio, class_terms)
        if _fits(scale, values) and slope > 0 and variance > most * slope**2:
            return scale
    return None


def _scale_for(metric: str, is_repeated: bool) -> str | None:
    """Return the scale that suits a metric. Accuracy and most losses need none."""
    if metric == "log_loss" or (metric == "brier" and is_repeated):
        return "log"
    is_unknown = metric == "score" or declared(metric) is None
    is_unbounded = bounds_of(metric) == (-math.inf, math.inf)
    may_be_rate = bounds_of(metric) == (0, 1) or (is_unknown and is_unbounded)
    if metric == "accuracy" or is_loss(metric) or not may_be_rate:
        return None
    return "logit"


def _fits(scale: str, values: Array) -> bool:
    """Whether all the values are in the range of the "logit" or the "log" scale."""
    return bool(values.min() >= 0 and (scale == "log" or values.max() <= 1))


def _skewed_limits(mean: float, half: float, scale: str) -> Any:
    """Return limits that are symmetric on the "logit" or "log" scale, by the delta method.

    `half` is half the width of the plain interval around the mean.
    """
    if scale == "logit":
        return logit_limits(mean, half)
    return mean * np.exp(np.array([-half, half]) / mean)
