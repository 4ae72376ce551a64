"""The scores of one or several models, checked against the truth at each horizon."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from evalplots._inputs.arrays import headers_of, reusable
from evalplots._inputs.headers import are_unnamed
from evalplots._inputs.labels import Labels
from evalplots._inputs.multilabel import read_truth
from evalplots._inputs.options import for_each_model
from evalplots._inputs.predictions import (
    is_estimator,
    named_models,
    read_on_shared_rows,
    read_scores,
    scores_of_readers,
)
from evalplots._inputs.row_options import RowOptions
from evalplots._inputs.samples import read_groups
from evalplots._inputs.score_columns import are_models
from evalplots._inputs.scored import ScoredCases, ScoredClasses, read_scored_classes
from evalplots._inputs.survival import REFUSAL, Censored, by_horizon, is_by_horizon, with_risks
from evalplots._validation import noted

LABEL_FOR_MAPPING = "label= names one model; a mapping's keys already name each."


class GivenModel(NamedTuple):
    """One model's scores before they are paired with the truth."""

    name: str
    scores: Any
    rows: RowOptions  # with this model's direction
    is_reader: bool = False  # whether it gave labels, which now stand as scores of 0 and 1


@dataclass(frozen=True)
class ScoredModel:
    """One model's checked rows, at one horizon if the outcome is censored."""

    name: str  # empty for a lone model that has none
    cases: ScoredCases | ScoredClasses
    is_reader: bool = False


@dataclass(frozen=True)
class ScoredModels:
    """Every model of a call, at every horizon. A report reads it once for all its panels."""

    each: list[ScoredModel]
    is_mapping: bool  # whether the user gave the models by name

    def __iter__(self) -> Iterator[ScoredModel]:
        return iter(self.each)

    @property
    def names(self) -> list[str]:
        """The models' names in order, each once however many horizons there are."""
        return list(dict.fromkeys(model.name for model in self))


def about_model(name: str, is_mapping: bool) -> AbstractContextManager[None]:
    """Add to an error which model it is about, where there may be several."""
    return noted(f"This happened for the model {name!r}." if is_mapping else "")


def given_models(
    y_true: Any, y_score: Any, rows: RowOptions, name: str, *, finds_readers: bool = False
) -> list[GivenModel]:
    """Return each model of a mapping, or else the one model under `name`.

    A row that one model must leave out is left out of all. With `finds_readers`, a mapping may hold
    readers, who give the truth's two labels in place of scores.
    """
    if isinstance(y_true, Censored):
        y_score, X = with_risks(y_true, y_score, rows.X)
        rows = replace(rows, X=X)
        finds_readers = False

    models = {name: y_score}
    readers = {}
    if isinstance(y_score, Mapping):
        models = named_models(y_score, "y_score")
        if finds_readers:
            readers = scores_of_readers(y_true, models, rows.ignore_index)
        models = read_on_shared_rows(models | readers, rows.X, rows.nan_policy)
        rows = replace(rows, X=None)
    if rows.groups is not None:  # thousands of subjects are slow to number for each model anew
        rows = replace(rows, groups=read_groups(rows.groups))

    directions = for_each_model(rows.direction, list(models), "direction")
    unpaired = []
    for model_name, scores in models.items():
        model_rows = replace(rows, direction=directions.get(model_name, "high"))
        unpaired.append(GivenModel(model_name, scores, model_rows, is_reader=model_name in readers))
    return unpaired


def read_scored_models(
    y_true: Any,
    y_score: Any,
    rows: RowOptions,
    name: str = "",
    *,
    allows_censoring: bool = False,
    are_risks: bool = False,
    finds_readers: bool = False,
    takes_labels: bool = False,
) -> ScoredModels:
    """Read every model at every horizon. `name` is for a model that comes alone.

    `are_risks` says that one column of scores cannot serve several horizons. `finds_readers` admits
    readers' labels in a mapping, and `takes_labels` says that a yes/no answer serves the caller as
    well as a score does.
    """
    y_true = reusable(y_true)
    y_score = reusable(y_score)
    if not name:  # a name says that the columns are one model's
        y_score = as_several_models(y_true, y_score, rows.classes)
    is_censored = isinstance(y_true, Censored)
    if is_censored and not allows_censoring:
        raise TypeError(REFUSAL)
    unpaired = given_models(y_true, y_score, rows, name, finds_readers=finds_readers)
    is_mapping = _maps_names_to_models(y_true, y_score)

    scores = {model.name: model.scores for model in unpaired}
    outcomes: Iterable[tuple[Any, Any]] = [(y_true, scores)]
    if is_censored and len(y_true.horizons) > 1:
        outcomes = by_horizon(y_true, scores, are_risks=are_risks)

    scored = []
    for outcome, columns in outcomes:
        for model in unpaired:
            with about_model(model.name, is_mapping):
                cases = read_scored_classes(
                    outcome,
                    columns[model.name],
                    model.rows,
                    allows_censoring=True,
                    takes_labels=takes_labels,
                )
            scored.append(ScoredModel(model.name, cases, model.is_reader))
    return ScoredModels(scored, is_mapping)


def as_several_models(y_true: Any, y_score: Any, classes: Any) -> Any:
    """Return a frame as a mapping of its columns if they can only be models; else `y_score`.

    That is so where the truth has two classes, and the columns are not those classes' scores.
    """
    headers = headers_of(y_score)
    if headers is None or len(headers) < 2 or are_unnamed(headers) or isinstance(y_true, Censored):
        return y_score
    truth = read_truth(y_true, "y_true")
    if not isinstance(truth, Labels) or len(truth.counted_keys) != 2 or truth.one_hot:
        return y_score
    scores = read_scores(y_score, "y_score")
    is_one_model = classes is not None and len(classes) > 2
    if is_one_model or len(scores.data) != len(truth.data) or not are_models(scores, truth):
        return y_score
    return named_models(y_score, "y_score")


def _maps_names_to_models(y_true: Any, y_score: Any) -> bool:
    """Whether `y_score` is a mapping of models, and not one model or its columns by horizon."""
    if isinstance(y_true, Censored) and is_by_horizon(y_true, y_score):
        return False
    return isinstance(y_score, Mapping)


def lone_name(y_true: Any, y_score: Any, label: str | None, *, is_split: bool) -> str:
    """Return the name of a model that comes alone: `label`, or else an estimator's class.

    The class is left out for subgroups (`is_split`) and for a censored outcome, whose horizons may
    name the curves of one panel and not those of the next.
    """
    if label is not None:
        if _maps_names_to_models(y_true, y_score):
            raise ValueError(LABEL_FOR_MAPPING)
        return str(label)
    return "" if isinstance(y_true, Censored) or is_split else _estimator_name(y_score)


def _estimator_name(model: Any) -> str:
    """Return the class name of an estimator or a pipeline's last step; else "" for data."""
    if not is_estimator(model):
        return ""
    if hasattr(model, "steps"):
        return _estimator_name(model.steps[-1][1])
    if type(model).__module__.startswith("statsmodels"):
        return type(getattr(model, "model", model)).__name__
    return type(model).__name__


def under_label(model: Any, label: str | None) -> Any:
    """Return one model in a mapping under its `label`; with none, as it is."""
    if label is None or model is None:
        return model
    if isinstance(model, Mapping):
        raise ValueError(LABEL_FOR_MAPPING)
    return {str(label): model}
