"""Counting a confusion matrix from labels or scores, or reading a ready one."""

from dataclasses import replace
from typing import Any

from evalplots._inputs.classes import resolve_classes
from evalplots._inputs.frames import takes_data
from evalplots._inputs.labels import settle_one_hot
from evalplots._inputs.multilabel import Indicators, by_label, read_truth
from evalplots._inputs.options import Confidence, read_confidence
from evalplots._inputs.predictions import read_predicted
from evalplots._inputs.row_options import RowOptions
from evalplots._inputs.samples import Weights, refuse_row_options
from evalplots._inputs.scored import (
    YES_NO,
    ScoredCases,
    ScoredClasses,
    read_direction,
    read_scored_classes,
    sample_of,
)
from evalplots._inputs.tables import check_not_swapped, read_matrix
from evalplots._inputs.unlabelled import check_all_labelled, mark_ignored
from evalplots._stats.counts import for_groups
from evalplots._stats.intervals import PROPORTION_METHODS
from evalplots._stats.label_metrics import count_cells
from evalplots._stats.ranking import rank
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
from evalplots.metrics._classification.confusion import ClassMatrices, Confusion, check_two_classes
from evalplots.metrics._classification.rules import priced
from evalplots.metrics._classification.thresholds import Rule, flagged, operating_point


@takes_data
def confusion(
    y_true: Data,
    y_pred: Predictions | None = None,
    *,
    classes: ClassNames | None = None,
    direction: Direction = "high",
    pos_label: Label = None,
    threshold: Rule | None = None,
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
) -> Confusion | ClassMatrices:
    """Count a confusion matrix, or read a ready one.

    Parameters
    ----------
    y_true : array-like
        The true labels; or, alone, a matrix whose rows are the true classes.
    y_pred : array-like or estimator, optional
        The predicted labels, or scores if `threshold` is given.
    classes : list or mapping, optional
        The classes in order, names for the codes 0, 1, …, or a mapping of value to
        name. Score columns follow this order unless they are named.
    direction : {"high", "low"}, default "high"
        Which scores mean a positive case. With "low", it is positive when ``score <= threshold``.
    pos_label : optional
        The positive class. It is inferred only for 0/1, −1/1 and booleans.
    threshold : float, str, AtLeast, Cost or Top, optional
        A cut-off, or the rule that picks one: see
        :func:`~evalplots.metrics.choose_threshold`. A case is positive when
        ``score >= threshold``.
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
    Confusion or ClassMatrices
        The latter where a case may have several labels, given as a column of 0 and 1 for each.

    Examples
    --------
    >>> result = ep.metrics.confusion([0, 0, 1, 1, 1], [0, 1, 1, 1, 0])
    >>> result.counts.tolist()
    [[1, 1], [1, 2]]
    >>> result.accuracy.value
    0.6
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
    if threshold is None and read_direction(direction) == -1:
        raise ValueError('direction="low" says which side of a cut is positive. Pass threshold=.')
    if y_pred is None:
        refuse_row_options(
            "a matrix",
            threshold=threshold,
            X=X,
            nan_policy=nan_policy,
            ignore_index=ignore_index,
            sample_weight=sample_weight,
            counts=counts,
            groups=groups,
        )
        return _of_matrix(y_true, rows, confidence)
    if threshold is None:
        return confusion_of_labels(y_true, y_pred, rows, confidence)
    cases = read_scored_classes(y_true, y_pred, rows)
    return confusion_of_scores(cases, threshold, pos_label, confidence)


def _of_matrix(matrix: Any, rows: RowOptions, confidence: Confidence) -> Confusion:
    """Build a result from a ready matrix, whose rows are the true classes."""
    true, predicted, counts, classes = read_matrix(matrix, rows.classes)
    if (counts % 1).any():  # proportions and sums of weights do not say how many cases
        confidence = replace(confidence, level=None)
    cells = count_cells(true, predicted, len(classes), Weights(counts=counts))
    return Confusion(cells, classes, classes.find(rows.pos_label), confidence)


def confusion_of_labels(
    y_true: Any, y_pred: Any, rows: RowOptions, confidence: Confidence
) -> Confusion | ClassMatrices:
    """Count true against predicted labels. With several labels a case, each gets a matrix."""
    check_not_swapped(y_true, y_pred)
    truth = mark_ignored(read_truth(y_true, "y_true"), rows.ignore_index, rows.classes)
    labels = read_predicted(y_pred, "y_pred", rows.X, read_truth)
    (truth, labels), _, weights = rows.pair([truth, labels])
    confidence = for_groups(confidence, weights)

    if isinstance(truth, Indicators) or isinstance(labels, Indicators):
        if rows.pos_label is not None:
            raise ValueError("pos_label= has no effect here: each label gets its own matrix.")
        matrices = {
            name: _yes_or_no(true, predicted, weights, confidence)
            for name, (true, predicted) in by_label(truth, labels, rows.classes).items()
        }
        return ClassMatrices(matrices)

    true_levels = truth.levels
    truth = settle_one_hot(truth, labels.levels)
    labels = settle_one_hot(labels, true_levels)
    check_all_labelled(truth, [labels], rows.classes)
    classes = resolve_classes([truth, labels], rows.classes)
    true = classes.encode(truth)
    cells = count_cells(true, classes.encode(labels), len(classes), weights)
    positive = classes.find(rows.pos_label)
    # Without weights, the result reads the numbers of cases from its cells.
    sample = None if weights.weight is None else sample_of(true, classes, positive, weights)
    return Confusion(cells, classes, positive, confidence, _known_sample=sample)


def confusion_of_scores(
    cases: ScoredCases | ScoredClasses, rule: Rule, pos_label: Any, confidence: Confidence
) -> Confusion | ClassMatrices:
    """Cut scores at a threshold, or where a rule chooses, and count the labels that result."""
    confidence = for_groups(confidence, cases.weights)
    if isinstance(cases, ScoredCases):
        positive = 1 if cases.classes == YES_NO else cases.classes.positive(pos_label)
        return _cut(cases, positive, rule, confidence)
    if not cases.multilabel:
        raise ValueError(
            "threshold= cuts scores into two classes. With one class a case out of more, pass "
            "the predicted labels, such as y_score.argmax(axis=1)."
        )
    return ClassMatrices(
        {name: _cut(label, 1, rule, confidence) for name, label in cases.by_name.items()}
    )


def _yes_or_no(
    true: Array, predicted: Array, weights: Weights, confidence: Confidence
) -> Confusion:
    """Count the 2×2 matrix of one label, from masks of the rows that have it and are given it."""
    cells = count_cells(true, predicted, 2, weights)
    sample = weights.sample(len(true), true)
    return Confusion(cells, YES_NO, 1, confidence, _known_sample=sample)


def _cut(cases: ScoredCases, positive: int, rule: Rule, confidence: Confidence) -> Confusion:
    """Cut the scores where `rule` says, and count the 2×2 matrix.

    `positive` is the code of the positive class in that matrix, 0 or 1.
    """
    check_two_classes(cases.classes)
    cases = priced(cases, rule)
    point = operating_point(rank(cases), rule, confidence)
    true = cases.positive
    predicted = flagged(cases.score, point)
    if positive == 0:  # the masks serve as class codes
        true = ~true
        predicted = ~predicted
    cells = count_cells(true, predicted, 2, cases.weights)
    return Confusion(
        cells,
        cases.classes,
        positive,
        replace(confidence, search=point._search),
        point,
        cases.sample,
    )
