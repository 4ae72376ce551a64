"""Several models' outputs on the same rows, each told apart as labels or scores."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from evalplots._inputs.arrays import Column, Raw, read_column, reusable
from evalplots._inputs.classes import Classes, resolve_classes
from evalplots._inputs.continuous import (
    Continuous,
    PairedValues,
    check_parts_have_errors,
    is_regression,
    read_observed,
    read_predictions,
    without_rounding_error,
)
from evalplots._inputs.labels import IF_CONTINUOUS, Labels, as_labels, key_of, settle_one_hot
from evalplots._inputs.levels import fold_rows
from evalplots._inputs.multilabel import (
    Indicators,
    are_separate_probabilities,
    as_indicators,
    by_label,
    read_truth,
)
from evalplots._inputs.options import for_each_model
from evalplots._inputs.predictions import (
    Scores,
    as_float_scores,
    check_x_is_used,
    has_scores,
    holds_fractions,
    is_estimator,
    named_models,
    read_predicted,
    read_scores,
    scores_pairs,
    warn_if_labels,
)
from evalplots._inputs.row_options import RowOptions
from evalplots._inputs.samples import Sample, Weights
from evalplots._inputs.score_columns import column_keys, positive_score
from evalplots._inputs.scored import check_sign, read_direction, sample_of
from evalplots._inputs.statsmodels_fit import as_estimator
from evalplots._inputs.survival import (
    Censored,
    at_horizon,
    followed,
    one_horizon,
    read_outcome,
    refuse_class_options,
    with_risks,
)
from evalplots._inputs.tables import MAX_CLASSES
from evalplots._inputs.unlabelled import check_all_labelled, including_ignored, mark_ignored
from evalplots._stats.counts import degrees_of_freedom
from evalplots._typing import Array
from evalplots._validation import listing, warn
from evalplots.metrics._classification.rules import Cost, unpriced_rows
from evalplots.metrics._estimates.losses import effective_size

# Proportions of a column's rows whose whole number is no known class.
_STRAYS_OF_SCORES = 0.5
_STRAYS_IN_DOUBT = 0.05


@dataclass(frozen=True)
class Outputs:
    """What one model says: numbers, class codes, scores, or (an estimator) codes and scores."""

    predicted: Array | None  # for multilabel truth, a column of booleans for each label
    scores: dict[int, Array]  # by class code: the positive class alone, or every class
    # For scorers: what predict_proba and decision_function would give, by class code.
    responses: dict[str, dict[int, Array]]
    sign: int = 1  # −1 if the scores are the user's, negated
    softmax: bool = False  # whether the scores are a softmax of the user's logits

    def take(self, rows: Array) -> "Outputs":
        """Return the outputs for these rows only."""

        def take_rows(columns: dict[int, Array]) -> dict[int, Array]:
            return {code: column[rows] for code, column in columns.items()}

        predicted = None if self.predicted is None else self.predicted[rows]
        responses = {method: take_rows(columns) for method, columns in self.responses.items()}
        return Outputs(predicted, take_rows(self.scores), responses, self.sign, self.softmax)


@dataclass(frozen=True, eq=False)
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
    # Where a case may have several labels: a column for each. `true` is then the most balanced of
    # those columns, which gives tests their degrees of freedom.
    indicators: Array | None = None
    risk: float | None = None  # for the metric "net_benefit": the threshold probability
    # For a continuous outcome, `true` and each model's `predicted` are numbers, with no classes.
    is_continuous: bool = False
    unit: str | None = None

    def take(self, rows: Array) -> "ComparisonData":
        """Return the data of these rows only, without their folds."""
        return replace(
            self,
            true=self.true[rows],
            weights=self.weights.take(rows),
            models={name: outputs.take(rows) for name, outputs in self.models.items()},
            folds=None,
            indicators=None if self.indicators is None else self.indicators[rows],
            amounts=None if self.amounts is None else self.amounts[rows],
        )

    def without_unpriced(self, rules: list[Any]) -> "ComparisonData":
        """Drop, for all models alike, the rows whose cost is missing under any of the rules."""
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
        """The cases that a caption states."""
        if self.is_continuous:
            return PairedValues(self.true, self.true, self.weights).sample._replace(checksum=None)
        return sample_of(self.true, self.classes, self.positive, self.weights)

    @property
    def whole_follow_up(self) -> Sample:
        """The cases of a censored outcome, with their events over all follow-up."""
        followup = self.weights.followup
        assert followup is not None
        weights = self.weights.under(replace(followup, horizon=None))
        return weights.sample(len(followup.codes), followup.event)

    def tested_rows(self, rows: Array) -> Array:
        """Return those `rows` that a test counts: for a continuous outcome, those with weight."""
        weight = self.weights.weight
        if weight is None or not self.is_continuous:
            return rows
        return np.asarray(rows[weight[rows] > 0])

    @cached_property
    def tested_weights(self) -> Weights:
        """The weights of all the rows that a test counts."""
        weight = self.weights.weight
        if weight is None or not self.is_continuous:
            return self.weights
        return self.weights.take(weight > 0)

    def degrees_of_freedom(self, rows: Array | None = None) -> float:
        """Return Student's degrees of freedom for a test on these rows; by default, on all."""
        true, weights = self.true, self.tested_weights
        if rows is not None:
            rows = self.tested_rows(rows)
            true, weights = true[rows], self.weights.take(rows)
        if not self.is_continuous:
            return degrees_of_freedom(true, weights)
        if weights.groups is not None:
            return max(int(weights.groups.max()), 1)
        return max(effective_size(weights, len(true)) - 1, 1)

    def positive_class(self) -> int:
        """Return the positive class's code, or ask the user for pos_label=."""
        return self.classes.positive(None) if self.positive is None else self.positive

    def check_graded(self) -> None:
        """Raise unless the classes have a meaningful order, as quadratic kappa needs."""
        if not self.is_graded:
            raise ValueError(
                f"quadratic_kappa needs the order of the classes {listing(self.classes.keys)}. "
                "List them all in classes=, or pass an ordered categorical."
            )


def read_comparison(
    y_true: Any, models: Any, rows: RowOptions, *, has_scorers: bool
) -> ComparisonData:
    """Read the truth and every model's outputs, on the rows that all of them have.

    `has_scorers` says that some metric may ask for a kind of score that the others do not use.
    """
    models = named_models(models, "models")
    y_true = reusable(y_true)
    if is_regression(y_true, models.values(), rows):
        return _read_continuous(y_true, models, rows)
    X = rows.X
    given_truth: Column
    if isinstance(y_true, Censored):
        horizon = one_horizon(y_true, is_needed=False)
        refuse_class_options(rows.pos_label, rows.classes)
        models, X = with_risks(y_true, models, X, "models")
        given_truth = mark_ignored(read_outcome(y_true), rows.ignore_index, rows.classes)
        possible = {0, 1}
    else:
        labels = read_truth(y_true, "y_true")
        if isinstance(labels, Indicators) or _has_multilabel_scores(labels, models, rows):
            return _read_multilabel(as_indicators(labels), models, rows)
        _check_not_ids(labels, rows.classes)
        given_truth = labels = mark_ignored(labels, rows.ignore_index, rows.classes)
        possible = _possible_classes(labels, rows.classes)

    check_x_is_used(X, models.values())
    directions = for_each_model(rows.direction, list(models), "direction")
    signs = {name: read_direction(directions.get(name, "high")) for name in models}
    owners = []  # the model of each answer, as an estimator has several
    given_answers = []
    for name, model in models.items():
        where = f"models[{name!r}]"
        if is_estimator(model) or isinstance(model, Scores):
            answers = _ask_estimator(model, where, X, has_scorers)
        else:
            ignored = key_of(rows.ignore_index)
            answers = [_labels_or_scores(model, where, possible, rows.pos_label, ignored)]
        for answer in answers:
            check_sign(signs[name], answer)
            owners.append(name)
            given_answers.append(answer)

    (truth, *answers), folds, weights = rows.pair([given_truth, *given_answers])
    if isinstance(y_true, Censored):
        followup = followed(y_true, truth, weights)
        truth, weights = at_horizon(followup, horizon, weights)
    truth, answers = _with_one_hot_settled(truth, answers, rows.pos_label)
    classes = _classes_of(truth, answers, rows.classes)
    if rows.classes is None:
        _warn_if_continuous(classes, truth, answers[0])

    is_ordered = rows.classes is not None
    outputs = {}
    for name in models:
        its_answers = [
            answer for owner, answer in zip(owners, answers, strict=True) if owner == name
        ]
        outputs[name] = _outputs(
            its_answers, signs[name], truth, classes, rows.pos_label, is_ordered, has_scorers
        )
    # A result keeps these, so they must not be views of the user's arrays.
    return ComparisonData(
        true=classes.encode(truth).copy(),
        classes=classes,
        positive=classes.find(rows.pos_label),
        weights=weights.copy(),
        models=outputs,
        is_graded=_has_meaningful_order(classes, truth, is_ordered),
        folds=None if folds is None else replace(folds, data=folds.data.copy()),
    )


def _read_continuous(y_true: Any, models: dict[str, Any], rows: RowOptions) -> ComparisonData:
    """Read a continuous outcome, and each model's predictions of it."""
    for option in ("pos_label", "classes", "ignore_index"):
        if getattr(rows, option) is not None:
            raise ValueError(for_classes_only(f"{option}="))
    if rows.direction != "high":
        raise ValueError(for_classes_only("direction="))
    check_x_is_used(rows.X, models.values())
    columns = [read_observed(y_true)]
    for name, model in models.items():
        X = rows.X if is_estimator(model) else None
        columns.append(read_predictions(model, f"models[{name!r}]", X))
    (observed, *predictions), folds, weights = rows.pair(columns)
    if folds is not None:
        check_parts_have_errors(weights, fold_rows(folds).values(), "folds")
    truth = observed.data.astype(float)
    outputs = {}
    for name, column in zip(models, predictions, strict=True):
        predicted = without_rounding_error(column.data.astype(float), truth)
        outputs[name] = Outputs(predicted, scores={}, responses={})
    return ComparisonData(
        true=truth,
        classes=Classes((), (), 0),
        positive=None,
        weights=weights.copy(),
        models=outputs,
        is_graded=False,
        folds=None if folds is None else replace(folds, data=folds.data.copy()),
        is_continuous=True,
        unit=y_true.unit if isinstance(y_true, Continuous) else None,
    )


def _warn_if_continuous(classes: Classes, truth: Labels, answer: Labels | Scores) -> None:
    """Warn of many whole numbers whose predictions are seldom equal to them, but mostly near."""
    if not (classes.look_continuous and isinstance(answer, Labels)):
        return
    values = np.array(classes.keys, float)
    true = values[classes.encode(truth)]
    gaps = np.abs(values[classes.encode(answer)] - true)
    if np.mean(gaps > 0) > 0.5 and np.median(gaps[gaps > 0]) < 0.6 * true.std():
        warn(f"{len(classes):,} whole numbers were read as classes. {IF_CONTINUOUS}")


def for_classes_only(what: str) -> str:
    """Return the error message for an option or a method that a continuous outcome cannot have."""
    return f"{what} is for classes, and y_true is a continuous outcome."


def _has_multilabel_scores(truth: Labels, models: dict[str, Any], rows: RowOptions) -> bool:
    """Whether the models' scores show one-hot truth to be multilabel, with one label a row."""
    if not truth.one_hot or rows.pos_label is not None:
        return False
    given = [
        read_scores(model, "models").data for model in models.values() if holds_fractions(model)
    ]
    return any(table.ndim == 2 and are_separate_probabilities(table) for table in given)


def _read_multilabel(given_truth: Any, models: dict[str, Any], rows: RowOptions) -> ComparisonData:
    """Read truth with several labels a case, and each model's labels or scores for all of them."""
    if rows.pos_label is not None or rows.direction != "high":
        raise ValueError(
            "With several labels a case, models are compared on all labels, so pos_label= and "
            "direction= have no effect. For one label, pass its column of y_true and of each model."
        )
    check_x_is_used(rows.X, models.values())
    owners = []
    given_answers = []
    for name, model in models.items():
        for answer in _multilabel_answers(model, f"models[{name!r}]", rows.X):
            owners.append(name)
            given_answers.append(answer)
    marked = mark_ignored(given_truth, rows.ignore_index, rows.classes)
    (truth, *answers), folds, weights = rows.pair([marked, *given_answers])

    outputs = dict.fromkeys(models, Outputs(None, scores={}, responses={}))
    for name, answer in zip(owners, answers, strict=True):
        columns = [column for _, column in by_label(truth, answer, rows.classes).values()]
        if isinstance(answer, Scores):
            scores = [as_float_scores(column, answer.name).copy() for column in columns]
            outputs[name] = replace(outputs[name], scores=dict(enumerate(scores)))
        else:
            outputs[name] = replace(outputs[name], predicted=np.column_stack(columns))

    labels = by_label(truth, answers[0], rows.classes)
    indicators = np.column_stack([column for column, _ in labels.values()])
    most_balanced = np.abs(indicators.mean(axis=0) - 0.5).argmin()
    return ComparisonData(
        true=indicators[:, most_balanced].astype(np.intp),
        classes=Classes(tuple(labels), tuple(labels), len(labels)),
        positive=None,
        weights=weights.copy(),
        models=outputs,
        is_graded=False,
        folds=None if folds is None else replace(folds, data=folds.data.copy()),
        indicators=indicators,
    )


def _multilabel_answers(model: Any, name: str, X: Any) -> list[Column]:
    """Return a multilabel model's labels or its scores; of an estimator, both."""
    if isinstance(model, Scores):  # a report has asked for these already
        return [model.predicted(), model] if model.predicted else [model]
    if is_estimator(model):
        answers: list[Column] = [read_predicted(model, name, X, read_truth)]
        return [*answers, read_scores(model, name, X)] if has_scores(model) else answers
    scores = read_scores(model, name)
    are_labels = ((scores.data == 0) | (scores.data == 1) | np.isnan(scores.data)).all()
    if are_labels and not scores.is_raw:
        return [Indicators(name, scores.data == 1, scores.missing, scores.index, scores.headers)]
    return [scores]


def _with_one_hot_settled(
    truth: Labels, answers: list[Labels | Scores], pos_label: Any
) -> tuple[Labels, list[Labels | Scores]]:
    """Give one-hot columns the labels that the other side, or else `pos_label`, uses."""
    levels = [level for answer in answers if isinstance(answer, Labels) for level in answer.levels]
    if not levels and pos_label is not None:
        levels = [pos_label]
    truth = settle_one_hot(truth, levels)
    settled = [
        settle_one_hot(answer, truth.levels) if isinstance(answer, Labels) else answer
        for answer in answers
    ]
    return truth, settled


def _classes_of(truth: Labels, answers: list[Labels | Scores], listed: Any) -> Classes:
    """Return every class that the truth has, or that some model predicts or has a column for.

    `listed` is the user's `classes=`.
    """
    predicted = [answer for answer in answers if isinstance(answer, Labels)]
    for labels in predicted:
        _check_not_ids(labels, listed)
    check_all_labelled(truth, answers, listed)
    classes = resolve_classes([truth, *predicted], listed)
    for answer in answers:
        if isinstance(answer, Scores) and answer.data.ndim == 2:
            classes = including_ignored(classes, truth, answer)
            classes = classes.including(column_keys(answer, truth, classes, listed is not None))
    return classes


def _has_meaningful_order(classes: Classes, truth: Labels, is_listed: bool) -> bool:
    """Return whether the classes are two, or numbers, or in an order that the user gave."""
    if len(classes) == 2:
        return True
    are_numbers = not any(isinstance(key, str) for key in classes.keys)
    are_ordered_categories = set(classes.keys) <= set(map(key_of, truth.order))
    return not classes.unlisted and (is_listed or are_numbers or are_ordered_categories)


def _outputs(
    answers: list[Labels | Scores],
    sign: int,
    truth: Labels,
    classes: Classes,
    pos_label: Any,
    ordered: bool,
    scorers: bool,
) -> Outputs:
    """Gather one model's answers by class code. They are copied, since a result keeps them.

    `sign` is −1 for the direction "low". `ordered` says that `classes=` gave the order of score
    columns, and `scorers` that some metric is a scorer, which needs `Outputs.responses`.
    """
    predicted = None
    softmax = False
    scores: dict[int, Array] | None = None
    responses: dict[str, dict[int, Array]] = {}
    for answer in answers:
        if isinstance(answer, Labels):
            predicted = classes.encode(answer).copy()
            continue
        column = replace(answer, data=np.array(answer.data, order="F"))
        if sign == -1:  # the user has said which way they point, so their name need not
            negated = -as_float_scores(column.data, column.name)
            column = replace(column, data=negated, header=None)
        if scores is None:  # an estimator's further kind of score is only for scorers
            scores = scores_by_class(column, truth, classes, pos_label, ordered)
            softmax = column.needs_softmax
        if scorers:
            responses |= _response(column, truth, classes, pos_label, ordered)
    return Outputs(predicted, scores or {}, responses, sign, softmax)


def _check_not_ids(labels: Labels, classes: Any) -> None:
    """Refuse labels with so many distinct values that they look like IDs, unless listed."""
    if len(labels.levels) > MAX_CLASSES and classes is None:
        raise ValueError(
            f"{labels.name} has {len(labels.levels):,} distinct values, so they look like IDs. If "
            f"they are classes, list them in classes=. {IF_CONTINUOUS}"
        )


def _ask_estimator(estimator: Any, name: str, X: Any, scorers: bool) -> list[Labels | Scores]:
    """Return an estimator's labels and scores for X, as far as it has them.

    With `scorers`, an estimator that has both kinds of score gives its decision function too.
    """
    if isinstance(estimator, Scores):  # a report has asked for these already
        return [estimator.predicted(), estimator] if estimator.predicted else [estimator]
    columns: list[Labels | Scores] = []
    estimator = as_estimator(estimator, name)
    if hasattr(estimator, "predict"):
        columns.append(read_predicted(estimator, name, X))
    if has_scores(estimator):
        columns.append(read_scores(estimator, name, X))
    has_both = hasattr(estimator, "predict_proba") and hasattr(estimator, "decision_function")
    if scorers and has_both and not scores_pairs(estimator):
        columns.append(read_scores(estimator, name, X, "decision_function"))
    return columns


def _possible_classes(truth: Labels, classes: Any) -> set[Any]:
    """Return the values that a model's labels may have: the truth's, and those of `classes=`."""
    left_out = [rows for rows in (truth.missing, truth.ignored_rows) if rows is not None]
    present = truth.take(~np.logical_or.reduce(left_out)) if left_out else truth
    known = {*present.keys, *map(key_of, truth.order)}
    if classes is not None and known:
        known |= set(resolve_classes([present], classes).keys)
    return {0, 1} if known <= {0, 1} else known


def _labels_or_scores(
    value: Any, name: str, known: set[Any], pos_label: Any, ignored: Any
) -> Labels | Scores:
    """Read a model's output as labels or as scores, whichever its values show it to be.

    Values that all belong to the `known` classes, or are the `ignored` label, are labels.
    """
    if isinstance(value, Raw):
        return read_scores(value, name)
    column = read_column(value, name)
    if column.data.ndim == 2:
        return as_labels(column, value) if _is_one_hot(column.data) else read_scores(value, name)
    if holds_fractions(column.data):
        return read_scores(value, name)
    labels = as_labels(column, value)
    if _strays_are_scores(labels, name, known, pos_label, ignored):
        return read_scores(value, name)
    return labels


def _is_one_hot(table: Array) -> bool:
    """Return whether a table of integers or booleans has one 1 in each row, and else zeros."""
    if table.dtype.kind not in "biu":
        return False
    return bool(np.isin(table, (0, 1)).all() and (table.sum(axis=1) == 1).all())


def _strays_are_scores(
    labels: Labels, name: str, known: set[Any], pos_label: Any, ignored: Any
) -> bool:
    """Return whether a column's values outside the `known` classes show that it holds scores.

    Raise if it could as well be either.
    """
    allowed = {*known, ignored, None}
    stray_codes = [code for code, key in enumerate(labels.keys_or_none) if key not in allowed]
    keys = labels.keys
    strays = [keys[code] for code in stray_codes]
    if not strays or any(isinstance(key, str) for key in strays):
        return False
    if len(known) <= 2 or not all(isinstance(key, int) for key in strays):
        return True

    # Among several classes, a whole number may be a class that the truth happens to lack.
    proportion = np.isin(labels.data, stray_codes).mean()
    if proportion > _STRAYS_OF_SCORES and len(strays) > len(known):
        return True
    if proportion > _STRAYS_IN_DOUBT and pos_label is not None:
        raise ValueError(
            f"{name} has {listing(strays)}, which y_true has not, so it may hold "
            "labels or scores. For labels, list every class in classes=. For scores, pass "
            f"y_true == {pos_label!r} as the truth."
        )
    return False


def _response(
    scores: Scores, truth: Labels, classes: Classes, pos_label: Any, ordered: bool
) -> dict[str, dict[int, Array]]:
    """Return the scores as a scorer would get them: ``{method: {class code: column}}``.

    The method is "predict_proba" or "decision_function". Of two classes, both get a column.
    """
    data = as_float_scores(scores.by_class, scores.name)
    method = scores.method
    if not method:
        are_probabilities = data.min() >= 0 and data.max() <= 1
        method = "predict_proba" if are_probabilities else "decision_function"
    if data.ndim == 2:
        codes = classes.places(column_keys(scores, truth, classes, ordered)).tolist()
        return {method: dict(zip(codes, data.T, strict=True))}

    code = classes.keys.index(scores.classes[-1]) if scores.classes else classes.positive(pos_label)
    columns = {code: data}
    if len(classes) == 2:
        columns[1 - code] = 1 - data if method == "predict_proba" else -data
    return {method: columns}


def scores_by_class(
    scores: Scores, truth: Labels, classes: Classes, pos_label: Any, ordered: bool
) -> dict[int, Array]:
    """Return a model's scores by class code: of every class, or of the positive class alone.

    `ordered` says that `classes=` gave the order of the columns. The result is empty for a
    two-class estimator where no class is known to be the positive one.
    """
    if scores.data.ndim == 2 and (len(classes) > 2 or classes.find(pos_label) is None):
        keys = column_keys(scores, truth, classes, ordered)
        columns = zip(keys, as_float_scores(scores.by_class, scores.name).T, strict=True)
        return {classes.keys.index(key): column for key, column in columns}
    if len(classes) > 2 and pos_label is None:
        classes.check_not_continuous()
        hint = f" {IF_CONTINUOUS}" if classes.are_whole_numbers else ""
        raise ValueError(
            f"{scores.name} has one score a case, but there are {len(classes)} classes "
            f"({listing(classes.keys)}). Pass one column for each class, or pos_label=.{hint}"
        )
    if scores.method and classes.find(pos_label) is None:
        return {}  # the estimator's labels can be compared without a positive class
    positive = classes.positive(pos_label)
    score = as_float_scores(positive_score(scores, truth, classes, positive, ordered), scores.name)
    if scores.classes is None and not scores.needs_softmax:
        warn_if_labels(score, classes, scores.name)
    return {positive: score}
