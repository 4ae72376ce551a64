"""Several models' outputs on the same rows, each told apart as labels or scores."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evalplots._inputs import predictions, survival
from evalplots._inputs.arrays import Raw, read_column
from evalplots._inputs.classes import Classes, resolve_classes
from evalplots._inputs.labels import Labels, as_labels, key_of, read_labels, settle_one_hot
from evalplots._inputs.options import for_each_model
from evalplots._inputs.predictions import Scores
from evalplots._inputs.samples import Sample, Weights, pair_rows
from evalplots._inputs.score_columns import column_keys, positive_score
from evalplots._inputs.scored import check_sign, read_direction, sample_of
from evalplots._inputs.statsmodels_fit import as_estimator
from evalplots._inputs.tables import MAX_CLASSES
from evalplots._inputs.unlabelled import check_all_labelled, including_ignored, mark_ignored
from evalplots._typing import Array
from evalplots._validation import listing
from evalplots.metrics._classification.rules import Cost, unpriced_rows


@dataclass(frozen=True)
class Outputs:
    """What one model says: class codes, scores, or (an estimator) both."""

    predicted: Array | None
    scores: dict[int, Array]  # by class code: the positive class alone, or every class
    # For scorers: what predict_proba and decision_function would give, by class code.
    responses: dict[str, dict[int, Array]]
    sign: int = 1  # −1 if the scores are the user's, negated
    softmax: bool = False  # whether the scores are a softmax of the user's logits

    def take(self, rows: Array) -> "Outputs":
        def each(columns: dict[int, Array]) -> dict[int, Array]:
            return {code: column[rows] for code, column in columns.items()}

        predicted = None if self.predicted is None else self.predicted[rows]
        responses = {method: each(columns) for method, columns in self.responses.items()}
        return Outputs(predicted, each(self.scores), responses, self.sign, self.softmax)


@dataclass(frozen=True)
class ComparisonData:
    """The truth, and each model's outputs."""

    true: Array
    classes: Classes
    positive: int | None
    weights: Weights
    models: dict[str, Outputs]
    is_graded: bool  # whether the classes' order means something
    folds: Labels | None = None
    cost: Cost | None = None  # of the metric "cost"
    amounts: Array | None = None  # and so what an error costs in each row
    risk: float | None = None  # for the metric "net_benefit": the threshold probability

    def take(self, rows: Array) -> "ComparisonData":
        return replace(
            self,
            true=self.true[rows],
            weights=self.weights.take(rows),
            models={name: outputs.take(rows) for name, outputs in self.models.items()},
            folds=None,
            amounts=None if self.amounts is None else self.amounts[rows],
        )

    def without_unpriced(self, rules: list[Any]) -> "ComparisonData":
        """Less the rows whose cost is missing under one of the rules, for all models alike."""
        if self.positive is None:
            return self
        unpriced = unpriced_rows(rules, self.true == self.positive, self.weights)
        if not unpriced.any():
            return self
        weights = self.weights.dropping(unpriced)
        folds = None if self.folds is None else self.folds.take(~unpriced)
        return replace(self.take(~unpriced), weights=weights, folds=folds)

    @property
    def sample(self) -> Sample:
        return sample_of(self.true, self.classes, self.positive, self.weights)

    def check_graded(self) -> None:
        if not self.is_graded:
            raise ValueError(
                f"quadratic_kappa needs the order of the classes {listing(self.classes.keys)}. "
                "List them all in classes=, or pass an ordered categorical."
            )


def read_comparison(
    y_true: Any,
    models: Any,
    *,
    classes: Any,
    pos_label: Any,
    X: Any,
    scorers: bool,
    direction: Any = "high",
    folds: Any = None,
    ignore_index: Any = None,
    **rows: Any,
) -> ComparisonData:
    """`scorers` says that some metric may ask for a kind of score that the others do not use."""
    models = predictions.named_models(models, "models")
    predictions.check_out_of_fold(folds, X)
    truth: Any
    if is_censored := isinstance(y_true, survival.Censored):
        horizon = survival.one_horizon(y_true, is_needed=False)
        survival.refuse_class_options(pos_label, classes)
        models, X = survival.with_risks(y_true, models, X, "models")
        truth = mark_ignored(survival.read_outcome(y_true), ignore_index, classes)
        possible = {0, 1}
    else:
        truth = read_labels(y_true, "y_true")
        _check_not_ids(truth, classes)
        truth = mark_ignored(truth, ignore_index, classes)
        possible = _possible_classes(truth, classes)
    predictions.check_x_is_used(X, models.values())
    read = [
        (name, column)
        for name, value in models.items()
        for column in (
            _ask_estimator(value, f"models[{name!r}]", X, scorers)
            if predictions.is_estimator(value) or isinstance(value, Scores)
            else [
                _labels_or_scores(
                    value, f"models[{name!r}]", possible, pos_label, key_of(ignore_index)
                )
            ]
        )
    ]
    ways = for_each_model(direction, list(models), "direction")
    signs = {name: read_direction(ways.get(name, "high")) for name in models}
    for name, column in read:
        check_sign(signs[name], column)
    split = [] if folds is None else [read_labels(folds, "folds")]
    (truth, *columns), weights = pair_rows([truth, *(column for _, column in read), *split], **rows)
    folds = replace(last := columns.pop(), data=last.data.copy()) if split else None
    if is_censored:
        truth, weights = survival.at_horizon(
            survival.followed(y_true, truth, weights), horizon, weights
        )
    said = [level for c in columns if isinstance(c, Labels) for level in c.levels]
    truth = settle_one_hot(truth, said or ([] if pos_label is None else [pos_label]))
    columns = [settle_one_hot(c, truth.levels) if isinstance(c, Labels) else c for c in columns]
    labelled = [column for column in columns if isinstance(column, Labels)]
    for labels in labelled:
        _check_not_ids(labels, classes)
    check_all_labelled(truth, columns, classes)
    known, ordered = resolve_classes([truth, *labelled], classes), classes is not None
    for column in columns:
        if isinstance(column, Scores) and column.data.ndim == 2:
            known = including_ignored(known, truth, column)
            known = known.including(column_keys(column, truth, known, ordered))

    answers: dict[str, list[Labels | Scores]] = {name: [] for name in models}
    for (name, _), column in zip(read, columns, strict=True):
        answers[name].append(column)
    outputs = {
        name: _outputs(answers[name], signs[name], truth, known, pos_label, ordered, scorers)
        for name in models
    }
    true = known.encode(truth).copy()
    numeric = not any(isinstance(key, str) for key in known.keys)
    declared = set(known.keys) <= set(map(key_of, truth.order))
    is_graded = len(known) == 2 or (not known.unlisted and (ordered or numeric or declared))
    return ComparisonData(
        true, known, known.find(pos_label), weights.copy(), outputs, is_graded, folds
    )


def _outputs(
    answers: list[Labels | Scores],
    sign: int,
    truth: Labels,
    classes: Classes,
    pos_label: Any,
    ordered: bool,
    scorers: bool,
) -> Outputs:
    """One model's answers by class code. They are copied, since a result keeps them."""
    predicted, softmax = None, False
    scores: dict[int, Array] | None = None
    responses: dict[str, dict[int, Array]] = {}
    for answer in answers:
        if isinstance(answer, Labels):
            predicted = classes.encode(answer).copy()
            continue
        column = replace(answer, data=np.array(answer.data, order="F"))
        if sign == -1:  # the user has said which way they point, so their name need not
            negated = -predictions.as_float_scores(column.data, column.name)
            column = replace(column, data=negated, header=None)
        if scores is None:  # an estimator's further kind of score is only for scorers
            scores = scores_by_class(column, truth, classes, pos_label, ordered)
            softmax = column.needs_softmax
        if scorers:
            responses |= _response(column, truth, classes, pos_label, ordered)
    return Outputs(predicted, scores or {}, responses, sign, softmax)


def _check_not_ids(labels: Labels, classes: Any) -> None:
    if len(labels.levels) > MAX_CLASSES and classes is None:
        raise ValueError(
            f"{labels.name} has {len(labels.levels):,} distinct values, so they look like IDs. If "
            "they are classes, list them in classes=."
        )


def _ask_estimator(estimator: Any, name: str, X: Any, scorers: bool) -> list[Labels | Scores]:
    if isinstance(estimator, Scores):  # a report has asked for these already
        return [estimator.predicted(), estimator] if estimator.predicted else [estimator]
    columns: list[Labels | Scores] = []
    estimator = as_estimator(estimator, name)
    if hasattr(estimator, "predict"):
        columns.append(predictions.read_predicted(estimator, name, X))
    if predictions.has_scores(estimator):
        columns.append(predictions.read_scores(estimator, name, X))
    has_both = hasattr(estimator, "predict_proba") and hasattr(estimator, "decision_function")
    if scorers and has_both and not predictions.scores_pairs(estimator):
        columns.append(predictions.read_scores(estimator, name, X, "decision_function"))
    return columns


def _possible_classes(truth: Labels, classes: Any) -> set[Any]:
    left_out = [rows for rows in (truth.missing, truth.ignored_rows) if rows is not None]
    present = truth.take(~np.logical_or.reduce(left_out)) if left_out else truth
    known = {*present.keys, *map(key_of, truth.order)}
    if classes is not None and known:
        known |= set(resolve_classes([present], classes).keys)
    return {0, 1} if known <= {0, 1} else known


def _labels_or_scores(
    value: Any, name: str, known: set[Any], pos_label: Any, ignored: Any
) -> Labels | Scores:
    """Values that all belong to the `known` classes, or are the `ignored` label, are labels."""
    if isinstance(value, Raw):
        return predictions.read_scores(value, name)
    column = read_column(value, name)
    data = column.data
    if data.ndim == 2:
        is_one_hot = (
            data.dtype.kind in "biu" and np.isin(data, (0, 1)).all() and (data.sum(1) == 1).all()
        )
        return as_labels(column, value) if is_one_hot else predictions.read_scores(value, name)
    if data.dtype.kind == "f" and (np.abs(np.modf(data[:1000])[0]) > 0).any():
        return predictions.read_scores(value, name)
    labels = as_labels(column, value)
    keys = labels.keys
    allowed = {*known, ignored, None}
    strays = [i for i, key in enumerate(labels.keys_or_none) if key not in allowed]
    if not strays or any(isinstance(keys[i], str) for i in strays):
        return labels
    if len(known) <= 2 or not all(isinstance(keys[i], int) for i in strays):
        return predictions.read_scores(value, name)
    # Among several classes, a whole number may be a class that the truth happens to lack.
    proportion = np.isin(labels.data, strays).mean()
    if proportion > 0.5 and len(strays) > len(known):
        return predictions.read_scores(value, name)
    if proportion > 0.05 and pos_label is not None:
        raise ValueError(
            f"{name} has {listing(keys[i] for i in strays)}, which y_true has not, so it may hold "
            "labels or scores. For labels, list every class in classes=. For scores, pass "
            f"y_true == {pos_label!r} as the truth."
        )
    return labels


def _response(
    scores: Scores, truth: Labels, classes: Classes, pos_label: Any, ordered: bool
) -> dict[str, dict[int, Array]]:
    """The name of the method that gives such scores, and each class's column of them."""
    data = predictions.as_float_scores(scores.by_class, scores.name)
    are_probabilities = data.min() >= 0 and data.max() <= 1
    method = scores.method or ("predict_proba" if are_probabilities else "decision_function")
    if data.ndim == 2:
        codes = classes.places(column_keys(scores, truth, classes, ordered)).tolist()
        return {method: dict(zip(codes, data.T, strict=True))}
    code = classes.keys.index(scores.classes[-1]) if scores.classes else classes.positive(pos_label)
    rest = {1 - code: 1 - data if method == "predict_proba" else -data} if len(classes) == 2 else {}
    return {method: {code: data} | rest}


def scores_by_class(
    scores: Scores, truth: Labels, classes: Classes, pos_label: Any, ordered: bool
) -> dict[int, Array]:
    if scores.data.ndim == 2 and (len(classes) > 2 or classes.find(pos_label) is None):
        keys = column_keys(scores, truth, classes, ordered)
        columns = zip(
            keys, predictions.as_float_scores(scores.by_class, scores.name).T, strict=True
        )
        return {classes.keys.index(key): column for key, column in columns}
    if len(classes) > 2 and pos_label is None:
        raise ValueError(
            f"{scores.name} has one score a case, but there are {len(classes)} classes "
            f"({listing(classes.keys)}). Pass one column for each class, or pos_label=."
        )
    if scores.method and classes.find(pos_label) is None:
        return {}  # the estimator's labels can be compared without a positive class
    positive = classes.positive(pos_label)
    score = predictions.as_float_scores(
        positive_score(scores, truth, classes, positive, ordered), scores.name
    )
    if scores.classes is None and not scores.needs_softmax:
        predictions.warn_if_labels(score, classes, scores.name)
    return {positive: score}
