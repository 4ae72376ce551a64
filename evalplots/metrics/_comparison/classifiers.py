"""One or several classifiers' outputs, read once for all the panels of a report."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evalplots._inputs.arrays import read_column
from evalplots._inputs.labels import Labels, as_labels, key_of
from evalplots._inputs.multilabel import read_truth
from evalplots._inputs.options import IntervalOptions, for_each_model
from evalplots._inputs.predictions import (
    Scores,
    check_x_is_used,
    has_scores,
    holds_fractions,
    is_estimator,
    named_models,
    read_scores,
)
from evalplots._inputs.row_options import RowOptions
from evalplots._inputs.scored import YES_NO, ScoredCases, ScoredClasses
from evalplots._inputs.scored_models import ScoredModels, as_several_models, read_scored_models
from evalplots._inputs.statsmodels_fit import as_estimator
from evalplots.metrics._classification.confusion import ClassMatrices, Confusion
from evalplots.metrics._classification.counting import confusion_of_labels, confusion_of_scores
from evalplots.metrics._classification.curve_request import with_costs
from evalplots.metrics._classification.estimator_threshold import estimator_threshold
from evalplots.metrics._classification.thresholds import Rule
from evalplots.metrics._comparison.compare import Comparison, compare_rows


@dataclass(frozen=True)
class Classifiers:
    """Classifiers' checked rows, with what is needed for their matrices and their comparison."""

    models: ScoredModels
    threshold: Any  # one rule, or each model's by name; None leaves the labels to `predict`
    y_true: Any
    outputs: dict[str, Any]  # what each model gave; an estimator's have been asked for already
    rows: RowOptions
    intervals: IntervalOptions

    @property
    def is_several(self) -> bool:
        """Whether there are models to compare."""
        return len(self.models.each) > 1

    @property
    def first_cases(self) -> ScoredCases | ScoredClasses:
        """The first model's cases, whose truth and classes all models share."""
        return self.models.each[0].cases

    @property
    def is_multilabel(self) -> bool:
        """Whether a case may have several labels."""
        return isinstance(self.first_cases, ScoredClasses) and self.first_cases.multilabel

    @property
    def has_two_classes(self) -> bool:
        """Whether the truth has exactly two classes."""
        return isinstance(self.first_cases, ScoredCases) and len(self.first_cases.classes) == 2

    @property
    def are_probabilities(self) -> bool:
        """Whether every model's scores can be read as probabilities."""
        return all(_are_probabilities(model.cases) for model in self.models)

    def comparison(self, metrics: Any = None) -> Comparison:
        """Compare the models on these metrics, or on the default ones."""
        is_cut = isinstance(self.first_cases, ScoredCases) or self.is_multilabel
        threshold = self.threshold if is_cut else None
        return compare_rows(
            self.y_true, self.outputs, self.rows, self.intervals, metrics, threshold
        )

    def matrix(self) -> Confusion | ClassMatrices:
        """Return the matrix of the one model."""
        cases = self.first_cases
        if isinstance(cases, ScoredClasses) and not cases.multilabel:
            return self.comparison("accuracy").confusion("")
        confidence = self.intervals.read()
        (name,) = self.models.names
        threshold = for_each_model(self.threshold, [name]).get(name)
        if threshold is None:  # no threshold gives this estimator's labels
            labels = self.outputs[name].predicted()
            return confusion_of_labels(self.y_true, labels, self.rows, confidence)
        return confusion_of_scores(cases, threshold, self.rows.pos_label, confidence)


def gives_only_labels(y_true: Any, y_score: Any, rows: RowOptions) -> bool:
    """Return whether the model, or every model of a mapping, gives labels and no scores."""
    if rows.direction != "high":
        return False
    models = y_score.values() if isinstance(y_score, Mapping) else [y_score]
    return all(_gives_labels(y_true, model, rows) for model in models)


def _gives_labels(y_true: Any, model: Any, rows: RowOptions) -> bool:
    """Return whether one model's outputs are all among the truth's classes."""
    if is_estimator(model):
        return not has_scores(as_estimator(model, "y_score"))
    if isinstance(model, Iterator) or holds_fractions(model):
        return False
    values = read_column(model, "y_score")
    if values.data.ndim == 2:
        return bool(values.data.dtype.kind in "biuf" and np.isin(values.data, (0, 1)).all())
    truth = read_truth(y_true, "y_true")
    predicted = as_labels(values, model).counted_keys - {key_of(rows.ignore_index)}
    return isinstance(truth, Labels) and predicted <= truth.counted_keys


def read_classifiers(
    y_true: Any, y_score: Any, threshold: Any, rows: RowOptions, intervals: IntervalOptions
) -> Classifiers:
    """Ask each estimator for its scores, check them, and settle where they are cut."""
    y_score = as_several_models(y_true, y_score, rows.classes)
    are_named = isinstance(y_score, Mapping)
    by_name = named_models(y_score, "y_score") if are_named else {"": y_score}
    check_x_is_used(rows.X, by_name.values())
    outputs = dict(by_name)
    for name, model in by_name.items():
        if is_estimator(model):
            where = f"y_score[{name!r}]" if are_named else "y_score"
            outputs[name] = read_scores(model, where, rows.X)
    rows = replace(rows, X=None)

    scores = outputs if are_named else outputs[""]
    models = read_scored_models(y_true, scores, rows, finds_readers=True)
    first = models.each[0].cases
    if threshold is None:
        threshold = _usual_thresholds(models, outputs)
    elif isinstance(first, ScoredClasses) and not first.multilabel:
        raise ValueError("threshold= needs two classes; of more, the highest score wins.")
    # A row with no cost is left out of every panel, also of those that have no threshold.
    models = with_costs(models, for_each_model(threshold, models.names))
    return Classifiers(models, threshold, y_true, outputs, rows, intervals)


def _are_probabilities(cases: ScoredCases | ScoredClasses) -> bool:
    """Return whether all scores lie from 0 to 1, and rise with the positive class."""
    if isinstance(cases, ScoredClasses):
        return all(map(_are_probabilities, cases.by_name.values()))
    return bool(cases.sign == 1 and cases.score.min() >= 0 and cases.score.max() <= 1)


def _usual_thresholds(models: ScoredModels, outputs: Mapping[str, Any]) -> Any:
    """Return the default threshold if all models share it, and else each model's by name.

    An estimator's is where its `predict` cuts. Other scores are cut at 0.5 if all are
    probabilities, and else by Youden's index.
    """
    are_probabilities = all(_are_probabilities(model.cases) for model in models)
    usual = 0.5 if are_probabilities else "youden"
    thresholds: dict[str, Rule | None] = {}
    for model in models:
        output = outputs[model.name]
        cases = model.cases
        if model.is_reader:
            continue
        if not isinstance(output, Scores) or output.predicted is None:
            thresholds[model.name] = usual
        elif isinstance(cases, ScoredClasses):
            thresholds[model.name] = None
        elif len(cases.classes) > 2 or cases.classes is YES_NO:  # one class or label of several
            thresholds[model.name] = usual
        else:
            thresholds[model.name] = estimator_threshold(output, cases)
    if len(set(thresholds.values())) > 1:
        return thresholds
    return next(iter(thresholds.values()), None)
