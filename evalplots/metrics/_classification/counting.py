"""Counting a confusion matrix from labels or scores, or reading a ready one."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from numbers import Real
from typing import Any, cast

import numpy as np

from evalplots._inputs.arrays import Column, reusable
from evalplots._inputs.classes import Classes, resolve_classes
from evalplots._inputs.frames import takes_data
from evalplots._inputs.labels import IF_CONTINUOUS, Labels, settle_one_hot
from evalplots._inputs.multilabel import (
    Indicators,
    are_separate_probabilities,
    as_indicators,
    by_label,
    read_truth,
)
from evalplots._inputs.options import Confidence, read_confidence
from evalplots._inputs.predictions import (
    Scores,
    as_float_scores,
    holds_fractions,
    read_predicted,
    read_scores,
)
from evalplots._inputs.row_options import RowOptions
from evalplots._inputs.samples import Weights, refuse_row_options
from evalplots._inputs.score_columns import column_keys, lacks_some_codes, positive_score
from evalplots._inputs.scored import (
    YES_NO,
    ScoredCases,
    ScoredClasses,
    read_direction,
    read_scored_classes,
    sample_of,
)
from evalplots._inputs.survival import REFUSAL, Censored
from evalplots._inputs.tables import are_names_of_matrix, check_not_swapped, read_matrix
from evalplots._inputs.unlabelled import check_all_labelled, including_ignored, mark_ignored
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
from evalplots.metrics._classification.thresholds import (
    OperatingPoint,
    Rule,
    flagged,
    operating_point,
)
from evalplots.metrics._estimates.multilabel import LabelledCases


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
        The predicted labels, or scores. With no `threshold`, the class with the highest score is
        predicted, and a lone or multilabel probability is cut at 0.5. After a matrix, the names of
        its classes.
    classes : list or mapping, optional
        The classes in order, names for the codes 0, 1, …, or a mapping of value to
        name. Score columns follow this order unless they are named.
    pos_label : optional
        The positive class. It is inferred only for 0/1, −1/1 and booleans.
    threshold : float, str, AtLeast, Cost, Top or Choose, optional
        A cut-off, or the rule that picks one: see
        :func:`~evalplots.metrics.choose_threshold`. A case is positive when
        ``score >= threshold``.
    ci : float or None, default 0.95
        The level of the intervals; None for no interval.

    Returns
    -------
    Confusion or ClassMatrices
        The latter where a case may have several labels, given as a column of 0 and 1 for each.

    Other Parameters
    ----------------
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
    ci_method : {"wilson", "clopper-pearson", "bootstrap"}, optional
        The interval for proportions and F1; Wilson's by default.
    n_boot : int, default 2000
        The number of resamples, where a bootstrap is used.
    random_state : int or Generator, default 0
        The seed of those resamples.

    See Also
    --------
    evalplots.plot_confusion_matrix : The figure of these numbers.

    References
    ----------
    Brown, Cai and DasGupta (2001). Statistical Science 16, 101–133.

    Examples
    --------
    >>> result = ep.metrics.confusion([0, 0, 1, 1, 1], [0, 1, 1, 1, 0])
    >>> result.counts.tolist()
    [[1, 1], [1, 2]]
    >>> result.accuracy.value
    0.6
    """
    confidence = read_confidence(ci, ci_method, n_boot, random_state, PROPORTION_METHODS)
    y_true, y_pred = reusable(y_true), reusable(y_pred)
    if classes is None and are_names_of_matrix(y_true, y_pred):
        classes = cast(ClassNames, y_pred)
        y_pred = None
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
        return confusion_of_matrix(y_true, rows, confidence)
    if threshold is None:
        are_scores = holds_fractions(y_pred) and not holds_fractions(y_true)
        if not are_scores or (classes is not None and holds_fractions(list(rows.classes))):
            return confusion_of_labels(y_true, y_pred, rows, confidence)
        return _of_scores_with_no_threshold(y_true, y_pred, rows, confidence)
    if isinstance(y_true, Censored):
        raise TypeError(REFUSAL)
    truth: Column = read_truth(y_true, "y_true")
    if isinstance(truth, Labels) and len(truth.order) > 2 and pos_label is None:
        truth = as_indicators(truth)  # a threshold shows one-hot rows to be multilabel ones
    return _of_cut_scores(truth, y_pred, threshold, rows, confidence)


def _of_cut_scores(
    truth: Column, y_score: Any, rule: Rule, rows: RowOptions, confidence: Confidence
) -> Confusion | ClassMatrices:
    """Read scores and cut them. A fixed threshold needs no curve, so a batch may have one class."""
    is_fixed = isinstance(rule, Real | OperatingPoint) and rows.direction == "high"
    if is_fixed and isinstance(truth, Labels) and truth.counted_keys in ({0}, {1}):
        cases = _cases_of_one_class(truth, read_scores(y_score, "y_pred", rows.X), rows)
        return confusion_of_scores(cases, rule, rows.pos_label, confidence)
    scored = read_scored_classes(truth, y_score, rows)
    return confusion_of_scores(scored, rule, rows.pos_label, confidence)


def _cases_of_one_class(truth: Labels, scores: Scores, rows: RowOptions) -> ScoredCases:
    """Pair truth that is all 0 or all 1 with the scores of the positive class."""
    marked = mark_ignored(truth, rows.ignore_index, rows.classes)
    (truth, scores), _, weights = rows.pair([marked, scores])
    classes = resolve_classes([truth], (0, 1) if rows.classes is None else rows.classes)
    positive = classes.positive(rows.pos_label)
    score = positive_score(scores, truth, classes, positive, ordered=True)
    is_positive = classes.encode(truth) == positive
    name = classes.names[positive]
    return ScoredCases(is_positive, as_float_scores(score, "y_pred"), weights, classes, name=name)


def _of_scores_with_no_threshold(
    y_true: Any, y_score: Any, rows: RowOptions, confidence: Confidence
) -> Confusion | ClassMatrices:
    """Predict the class with the highest score; or, of one class or of labels, cut at 0.5."""
    scores = read_scores(y_score, "y_pred", rows.X)
    truth: Column = read_truth(y_true, "y_true")
    if scores.data.ndim == 2 and are_separate_probabilities(scores.data):
        truth = as_indicators(truth)  # multilabel rows may happen to have one label each
    if scores.data.ndim == 2 and isinstance(truth, Labels):
        return _of_highest_scores(truth, scores, rows, confidence)
    if isinstance(truth, Labels) and len(truth.counted_keys) > 2 and rows.pos_label is None:
        raise ValueError(
            "y_pred has one score for each case, and y_true has more than two classes. "
            f"Pass the predicted labels, or a column of scores for each class. {IF_CONTINUOUS}"
        )
    return _of_cut_scores(truth, scores, _usual_threshold(scores), rows, confidence)


def _usual_threshold(scores: Scores) -> float:
    """Return 0.5, at which probabilities are cut, and refuse any other scores."""
    low, high = np.nanmin(scores.data), np.nanmax(scores.data)
    if low < 0 or high > 1:
        raise ValueError(
            f"{scores.name} holds scores from {low:g} to {high:g}, which are neither class labels "
            "nor probabilities. Say where to cut them; for logits, that is threshold=0."
        )
    return 0.5


def _of_highest_scores(
    truth: Labels, scores: Scores, rows: RowOptions, confidence: Confidence
) -> Confusion:
    """Count the true class of each case against the class that has its highest score."""
    marked = mark_ignored(truth, rows.ignore_index, rows.classes)
    (truth, scores), _, weights = rows.pair([marked, scores])
    truth = settle_one_hot(truth, [] if rows.pos_label is None else [rows.pos_label])
    check_all_labelled(truth, [scores], rows.classes)
    classes = including_ignored(resolve_classes([truth], rows.classes), truth, scores)
    if rows.classes is None and lacks_some_codes(scores, truth):
        codes = tuple(range(scores.data.shape[1]))
        classes = resolve_classes([truth], codes)
    if scores.needs_softmax and not scores.headers:
        # An untrained network's two logits may rise together, as two models' scores do.
        scores = replace(scores, is_raw=True)
    keys = column_keys(scores, truth, classes, ordered=rows.classes is not None)
    classes = classes.including(keys)
    predicted = classes.places(keys)[scores.data.argmax(axis=1)]
    confidence = for_groups(confidence, weights)
    true = classes.encode(truth)
    matrix = _of_codes(true, predicted, classes, weights, rows.pos_label, confidence)
    return replace(matrix, _is_of_highest_scores=True)


def confusion_of_matrix(matrix: Any, rows: RowOptions, confidence: Confidence) -> Confusion:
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
        columns = by_label(truth, labels, rows.classes)
        true, predicted = map(np.column_stack, zip(*columns.values(), strict=True))
        return label_matrices(columns, LabelledCases(true, predicted, weights.copy()), confidence)

    true_levels = truth.levels
    truth = settle_one_hot(truth, labels.levels)
    labels = settle_one_hot(labels, true_levels)
    check_all_labelled(truth, [labels], rows.classes)
    classes = resolve_classes([truth, labels], rows.classes)
    true, predicted = classes.encode(truth), classes.encode(labels)
    return _of_codes(true, predicted, classes, weights, rows.pos_label, confidence)


def _of_codes(
    true: Array,
    predicted: Array,
    classes: Classes,
    weights: Weights,
    pos_label: Any,
    confidence: Confidence,
) -> Confusion:
    """Count rows whose true and predicted classes are given as positions in `classes`."""
    cells = count_cells(true, predicted, len(classes), weights)
    positive = classes.find(pos_label)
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
            "threshold= cuts scores into two classes. Leave it out, and of more classes the one "
            "with the highest score is predicted, as by y_score.argmax(axis=1)."
        )
    matrices = {name: _cut(label, 1, rule, confidence) for name, label in cases.by_name.items()}
    true = []
    predicted = []
    for name, label in cases.by_name.items():
        point = matrices[name].point
        assert point is not None
        true.append(label.positive)
        predicted.append(flagged(label.score, point))
    labelled = LabelledCases(
        np.column_stack(true), np.column_stack(predicted), cases.weights.copy()
    )
    return ClassMatrices(matrices, labelled)


def label_matrices(
    names: Iterable[str], cases: LabelledCases, confidence: Confidence
) -> ClassMatrices:
    """Count a 2×2 matrix for each of the labels `names`, which are the cases' columns."""
    matrices = {
        name: _yes_or_no(cases.true[:, i], cases.predicted[:, i], cases.weights, confidence)
        for i, name in enumerate(names)
    }
    return ClassMatrices(matrices, cases)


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
    point = operating_point(rank(cases), rule, confidence, positive)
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
