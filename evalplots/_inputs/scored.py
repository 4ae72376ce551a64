"""Truth and scores, as one two-class problem or as one for each class."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from evalplots._inputs.arrays import Column, reusable
from evalplots._inputs.classes import Classes, resolve_classes
from evalplots._inputs.labels import Labels, settle_one_hot
from evalplots._inputs.multilabel import Indicators, by_label, read_truth
from evalplots._inputs.predictions import (
    Scores,
    as_float_scores,
    positive_rows,
    read_scores,
    reader_scores,
    warn_if_labels,
)
from evalplots._inputs.row_options import RowOptions
from evalplots._inputs.samples import Sample, Weights
from evalplots._inputs.score_columns import column_keys, positive_score
from evalplots._inputs.survival import (
    REFUSAL,
    Censored,
    at_horizon,
    followed,
    one_horizon,
    read_outcome,
    refuse_class_options,
    with_risks,
)
from evalplots._inputs.unlabelled import check_all_labelled, including_ignored, mark_ignored
from evalplots._typing import Array
from evalplots._validation import check_choice, listing

YES_NO = Classes((0, 1), ("no", "yes"), 2)
_BLOCK_ROWS = 512


@dataclass(frozen=True)
class ScoredCases:
    """Checked rows of a two-class problem: each row's outcome, score and weight."""

    positive: Array
    score: Array
    weights: Weights
    classes: Classes = YES_NO
    folds: Labels | None = None
    name: str | None = None  # of the positive class
    sign: int = 1  # −1 where low values are positive: `score` is then the user's, negated
    amounts: tuple[Any, Array] | None = None  # a Cost rule, and what an error costs in each row
    softmax: bool = False  # whether `score` is a softmax of the user's logits

    @cached_property
    def sample(self) -> Sample:
        """The cases as a caption states them, with a checksum of their scores and weights."""
        sample = self.weights.sample(len(self.score), self.positive, self.name)
        arrays = (self.score, self.weights.weight_sum, self.weights.groups)
        checksums = [_checksum(array, self.positive) for array in arrays if array is not None]
        return sample._replace(
            checksum=hash((sample.truth, *checksums)),
            softmax=self.softmax,
            negative=self.classes.other_than(self.name),
            are_proportions=bool(self.score.min(initial=0) >= 0 and self.score.max(initial=0) <= 1),
        )

    def take(self, rows: Array) -> "ScoredCases":
        """Return these rows alone."""
        amounts = None
        if self.amounts is not None:
            rule, costs = self.amounts
            amounts = (rule, costs[rows])
        return replace(
            self,
            positive=self.positive[rows],
            score=self.score[rows],
            weights=self.weights.take(rows),
            folds=None if self.folds is None else self.folds.take(rows),
            amounts=amounts,
        )

    @property
    def has_both_classes(self) -> bool:
        """Whether the rows of some weight include a positive and a negative one."""
        weight = self.weights.weight
        counted = self.positive if weight is None else self.positive[weight > 0]
        return bool(counted.any() and not counted.all())

    def copy(self) -> "ScoredCases":
        """Return a copy for a result to keep, since the rows may be views of user arrays."""
        return replace(
            self,
            positive=self.positive.copy(),
            score=self.score.copy(),
            weights=self.weights.copy(),
        )


def _checksum(values: Array, positive: Array) -> tuple[int, int]:
    """Sum the bit patterns of all rows and of the positives, which is faster than a CRC."""
    if values.itemsize > 8:  # no integer is as wide as a long double
        values = values.astype(float)
    bits = values.view(f"u{values.itemsize}")
    positive_sum = np.einsum("i,i", bits, positive, dtype=np.uint64, casting="unsafe")
    return int(bits.sum()), int(positive_sum)


@dataclass(frozen=True)
class ScoredClasses:
    """Each class against the rest, on the same rows.

    Its arrays are no views of the user's, so that results can keep them and share them.
    """

    by_name: dict[str, ScoredCases]
    multilabel: bool
    rankings: dict[str, Any] = field(default_factory=dict, init=False)  # those made so far

    @property
    def weights(self) -> Weights:
        """The weights of the rows, which all classes share."""
        return next(iter(self.by_name.values())).weights

    @property
    def has_both_classes(self) -> bool:
        """Whether any class has both positive and negative cases."""
        return any(cases.has_both_classes for cases in self.by_name.values())

    def take(self, rows: Array) -> "ScoredClasses":
        """Return these rows alone, for every class."""
        by_name = {name: cases.take(rows) for name, cases in self.by_name.items()}
        return replace(self, by_name=by_name)


def read_scored(
    y_true: Any, y_score: Any, rows: RowOptions, *, allows_censoring: bool = False
) -> ScoredCases:
    """Read the positive class against the rest."""
    return one_class(read_scored_classes(y_true, y_score, rows, allows_censoring=allows_censoring))


def one_class(cases: ScoredCases | ScoredClasses) -> ScoredCases:
    """Refuse scores of several classes, where one positive class is needed."""
    if isinstance(cases, ScoredClasses):
        raise ValueError(
            f"This needs one positive class, and there are scores for {listing(cases.by_name)}. "
            f"Choose one with pos_label=, for example pos_label={[*cases.by_name][-1]!r}."
        )
    return cases


def read_scored_classes(
    y_true: Any,
    y_score: Any,
    rows: RowOptions,
    *,
    allows_censoring: bool = False,
    takes_labels: bool = False,
) -> ScoredCases | ScoredClasses:
    """Read one model's scores: for every class, if there are over two and none is the positive one.

    `takes_labels` says that a yes/no answer serves the caller as well as a score does.
    """
    sign = read_direction(rows.direction)
    X = rows.X
    if isinstance(y_true, Censored):
        if not allows_censoring:
            raise TypeError(REFUSAL)
        one_horizon(y_true)
        refuse_class_options(rows.pos_label, rows.classes)
        y_score, X = with_risks(y_true, y_score, X)
    elif takes_labels:
        y_true = reusable(y_true)
        y_score = reusable(y_score)
        answers = reader_scores(y_true, y_score, "y_score", rows.ignore_index)
        if answers is not None:
            y_score = answers

    scores = read_scores(y_score, "y_score", X)
    check_sign(sign, scores)
    if sign == -1:  # the user has said which way they point, so their name need not
        scores = replace(scores, header=None)
    cases = _read_rows(y_true, scores, rows, takes_labels)
    if sign == 1 or isinstance(cases, ScoredClasses):
        return cases
    return replace(cases, score=-cases.score, sign=sign)


def read_direction(direction: Any) -> int:
    """Return 1 for `direction="high"`, where high scores are positive, and −1 for "low"."""
    check_choice("direction", direction, ("high", "low"))
    return 1 if direction == "high" else -1


def check_sign(sign: int, predictions: Column) -> None:
    """Refuse a sign of −1, from `direction="low"`, for anything but one column of plain values."""
    is_marker = (
        isinstance(predictions, Scores) and predictions.data.ndim == 1 and not predictions.method
    )
    if sign == -1 and not is_marker:
        raise ValueError(
            f'direction="low" is for a column of a marker\'s values, and {predictions.name} is not '
            "that. Labels, estimators and the classes' own columns say which way they point."
        )


def _read_rows(
    y_true: Any, scores: Scores, rows: RowOptions, takes_labels: bool
) -> ScoredCases | ScoredClasses:
    """Pair the truth with the scores, and form the two-class problem or problems that they pose.

    Unless `takes_labels`, warn of scores that look like hard labels.
    """
    is_censored = isinstance(y_true, Censored)
    outcome = read_outcome(y_true) if is_censored else read_truth(y_true, "y_true")
    outcome = mark_ignored(outcome, rows.ignore_index, rows.classes)
    (truth, scores), folds, weights = rows.pair([outcome, scores])
    if is_censored:
        _check_one_risk(scores)
        followup = followed(y_true, truth, weights)
        truth, weights = at_horizon(followup, y_true.horizons[0], weights)
    if isinstance(truth, Indicators):
        labels = _each_label(truth, scores, weights, rows.classes, folds)
        return labels if rows.pos_label is None else _one_label(labels, rows.pos_label)

    truth = settle_one_hot(truth, [] if rows.pos_label is None else [rows.pos_label])
    check_all_labelled(truth, [scores], rows.classes)
    classes = including_ignored(resolve_classes([truth], rows.classes), truth, scores)
    if len(set(truth.keys)) == 1:
        _check_both_classes(np.ones(len(truth.data), bool), weights, f"({listing(truth.levels)})")
    ordered = rows.classes is not None
    is_multiclass = scores.data.ndim == 2 and scores.data.shape[1] > 2
    if is_multiclass and rows.pos_label is None:
        return _each_class(truth, scores, weights, classes, ordered)

    position = classes.positive(rows.pos_label)
    positive = positive_rows(truth, classes, position)
    _check_both_classes(positive, weights, f"when {classes.keys[position]!r} is the positive one")
    score = positive_score(scores, truth, classes, position, ordered)
    score = as_float_scores(score, "y_score")
    if scores.classes is None and not (takes_labels or scores.needs_softmax):
        warn_if_labels(score, classes, "y_score")
    name = classes.names[position]
    return ScoredCases(positive, score, weights, classes, folds, name, softmax=scores.needs_softmax)


def _check_one_risk(scores: Scores) -> None:
    """Refuse several columns of scores for one horizon, unless they are a classifier's."""
    if scores.data.ndim == 2 and scores.classes is None:
        raise ValueError(
            f"y_score has {scores.data.shape[1]} columns for one horizon. Pass the risk of "
            "the event, or for several models a mapping."
        )


def _each_label(
    truth: Indicators,
    scores: Scores,
    weights: Weights,
    classes: Any,
    folds: Labels | None,
) -> ScoredClasses:
    """Return a two-class problem for each label of multilabel truth.

    Labels do not exclude each other, so their scores get no softmax.
    """
    weights = weights.copy()
    by_name = {}
    for name, (positive, column) in by_label(truth, scores, classes).items():
        score = as_float_scores(column, "y_score").copy()
        by_name[name] = ScoredCases(positive.copy(), score, weights, YES_NO, folds, name)
    return ScoredClasses(by_name, multilabel=True)


def _one_label(labels: ScoredClasses, pos_label: Any) -> ScoredCases:
    """Return the problem of the one label that `pos_label` gives by name or position."""
    names = tuple(labels.by_name)
    numbered = Classes(tuple(range(len(names))), names, len(names))
    cases = labels.by_name[names[numbered.positive(pos_label)]]
    _check_both_classes(cases.positive, cases.weights, f"for the label {pos_label!r}")
    return cases


def _each_class(
    truth: Labels, scores: Scores, weights: Weights, classes: Classes, ordered: bool
) -> ScoredClasses:
    """Return each class that has a column of scores against the rest.

    `ordered` says that the user gave `classes=`.
    """
    keys = column_keys(scores, truth, classes, ordered)
    classes = classes.including(keys)
    columns = _transposed(as_float_scores(scores.by_class, "y_score"))
    column_of_key = dict(zip(keys, columns, strict=True))
    codes = classes.encode(truth)
    weights = weights.copy()
    by_name = {}
    for code, (key, name) in enumerate(zip(classes.keys, classes.names, strict=True)):
        if key in column_of_key:
            score = column_of_key[key]
            by_name[name] = ScoredCases(
                codes == code, score, weights, name=name, softmax=scores.needs_softmax
            )
    return ScoredClasses(by_name, multilabel=False)


def _transposed(table: Array) -> Array:
    """Return a copy with a row for each column. Copying in blocks keeps the reads in the cache."""
    columns = np.empty(table.shape[::-1], table.dtype)
    for start in range(0, len(table), _BLOCK_ROWS):
        rows = slice(start, start + _BLOCK_ROWS)
        columns[:, rows] = table[rows].T
    return columns


def _check_both_classes(positive: Array, weights: Weights, detail: str) -> None:
    """Refuse truth with only positive or only negative cases. `detail` goes into the message."""
    if ScoredCases(positive, positive, weights).has_both_classes:
        return
    if positive.any() and not positive.all():
        detail = "with a weight"
    raise ValueError(
        f"Only one class is present in y_true {detail}. A curve needs positive and negative cases."
    )


def one_class_fold(name: str, weights: Weights) -> ValueError:
    """Return the error for a fold that lacks positive or negative cases."""
    lack = "no event, or no follow-up to the horizon" if weights.followup else "only one class"
    return ValueError(f"Fold {name!r} has {lack}, so no curve. Stratify the folds.")


def check_probabilities(score: Array, name: str = "y_score") -> None:
    """Refuse scores outside 0 to 1."""
    if score.min() < 0 or score.max() > 1:
        raise ValueError(
            f"{name} must hold probabilities, from 0 to 1, but runs from {score.min():g} to "
            f"{score.max():g}. Use predict_proba, or apply a sigmoid or softmax."
        )


def sample_of(true: Array, classes: Classes, positive: int | None, weights: Weights) -> Sample:
    """Describe the cases for a caption, with the number of events if a class is positive.

    `true` holds each row's position among the classes, and `positive` the positive class's.
    """
    if positive is None:
        return weights.sample(len(true))
    name = classes.names[positive]
    sample = weights.sample(len(true), true == positive, name)
    return sample._replace(negative=classes.other_than(name))
