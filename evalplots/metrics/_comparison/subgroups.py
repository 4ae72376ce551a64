"""Models' metrics in each subgroup, and the differences between subgroups."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any, Literal, NamedTuple

import numpy as np

from evalplots._inputs.arrays import headers_of, is_missing, reusable, to_array
from evalplots._inputs.frames import takes_data
from evalplots._inputs.labels import key_of
from evalplots._inputs.levels import read_variables
from evalplots._inputs.options import Confidence, read_confidence
from evalplots._inputs.row_options import RowOptions
from evalplots._inputs.samples import Sample
from evalplots._inputs.survival import Censored
from evalplots._typing import (
    AreaMethod,
    ClassNames,
    Data,
    Direction,
    Label,
    NanPolicy,
    Predictions,
    ProportionMethod,
    Seed,
)
from evalplots._validation import check_choice, listing
from evalplots.metrics._classification.rules import Cost
from evalplots.metrics._classification.thresholds import OperatingPoint, Rule
from evalplots.metrics._comparison.compare import METHODS, Comparison, evaluate
from evalplots.metrics._comparison.differences import Difference, adjusted
from evalplots.metrics._comparison.evaluation import PartEvaluation, parts_of
from evalplots.metrics._comparison.inputs import ComparisonData
from evalplots.metrics._comparison.paired import find_metric
from evalplots.metrics._comparison.unpaired import SubgroupPair
from evalplots.metrics._result import Estimate, Result

UNNAMED = "model"  # the key of a model that came with no name


class Level(NamedTuple):
    variable: str
    name: str  # empty for the missing one
    sample: Sample
    parts: dict[str, PartEvaluation]

    @property
    def has_few_groups(self) -> bool:
        return any(part.confidence.few_groups for part in self.parts.values())


@dataclass(frozen=True, repr=False, eq=False)
class Subgroups(Result):
    """Each model's metrics in each subgroup.

    A level is its value in ``by``, and None where that is missing. With several variables it is
    ``(variable, value)``. A model that was given no name is "model".

    Attributes
    ----------
    scores : dict
        ``scores[level][model][metric]`` is an `Estimate`, and NaN where it is undefined.
    overall : dict
        ``overall[model][metric]`` is that of all rows.
    n, events : dict
        Each level's cases and positive cases, which weights do not change.
    references : dict
        For each level that is tested, the level that it is tested against.
    points : dict of str to OperatingPoint
        Where each model's scores were cut, once for all rows.
    adjust : {"holm", None}
        How `Difference.p_adjusted` allows for the comparisons of one model's metric.
    """

    scores: dict[Any, dict[str, dict[str, Estimate]]]
    references: dict[Any, Any]
    adjust: str | None
    _whole: Comparison
    _levels: dict[Any, Level]
    _tested: dict[Any, Difference] = field(default_factory=dict)

    @property
    def overall(self) -> dict[str, dict[str, Estimate]]:
        """Each model's metrics on all rows."""
        return self._whole.scores

    @property
    def n(self) -> dict[Any, int | None]:
        """The number of cases in each level."""
        return {key: level.sample.cases for key, level in self._levels.items()}

    @property
    def events(self) -> dict[Any, int | None]:
        """The number of positive cases in each level; None with no positive class."""
        return {key: level.sample.events for key, level in self._levels.items()}

    @property
    def points(self) -> dict[str, OperatingPoint]:
        """Where each model's scores were cut into labels, for those that were."""
        return self._whole.points

    @property
    def dropped(self) -> int:
        """The number of rows left out for a missing value."""
        return self._whole.dropped

    @property
    def softmax(self) -> tuple[str, ...]:
        """The models whose scores were logits, which got a softmax."""
        return self._whole.softmax

    @property
    def _sample(self) -> Sample:
        """The cases that a caption states."""
        return self._whole._sample

    @property
    def _confidence(self) -> Confidence:
        """How the intervals are made."""
        return self._whole._confidence

    def difference(
        self, level_a: Any, level_b: Any, metric: str, model: str | None = None
    ) -> Difference:
        """Return level a's metric minus level b's, with its interval and P values.

        `model` is needed if there are several. P is adjusted over the comparisons with the
        reference levels or, if this is none of them, over all pairs of the variable's levels.
        """
        a, b = (_find_level(level, self._levels) for level in (level_a, level_b))
        variable = self._levels[a].variable
        if a == b or variable != self._levels[b].variable:
            raise ValueError(f"A difference needs two levels of one variable; got {a!r} and {b!r}.")
        model = next(iter(self.overall)) if model is None and len(self.overall) == 1 else model
        check_choice("model", model if model is None else str(model), self.overall)
        family: Iterable[Any] = self.references.items()
        if (a, b) not in family and (b, a) not in family:
            family = combinations(
                [k for k, own in self._levels.items() if own.variable == variable], 2
            )
        metric = find_metric(metric, self._whole._metric_names)
        tests = {pair: self._test(pair, str(model), metric) for pair in family}
        return adjusted(tests, a, b, self.adjust)

    def _test(self, pair: tuple[Any, Any], model: str, metric: str) -> Difference:
        if (pair, model, metric) not in self._tested:
            a, b = (self._levels[level].parts[model] for level in pair)
            x, y = (self.scores[level][model][metric] for level in pair)
            definition = self._whole._definitions[metric]
            self._tested[pair, model, metric] = definition.subgroup_difference(
                SubgroupPair(a, b, (x, y))
            )
        return self._tested[pair, model, metric]

    def to_dict(self) -> dict[str, Any]:
        """Return the numbers as plain dicts, lists and floats, with a record for each estimate."""
        overall = self._whole.to_dict()
        numbers = {"scores": self._table(), "overall": overall["scores"]}
        return numbers | {key: overall[key] for key in ("points", "softmax") if key in overall}

    def _table(self) -> Any:
        rows = []
        for key, level in self._levels.items():
            where = {"variable": level.variable, "subgroup": level.name or None}
            sizes = {"n": level.sample.cases, "events": level.sample.events}
            for model, scores in self.scores[key].items():
                for metric, score in scores.items():
                    rows.append(
                        {**where, **sizes, "model": model, "metric": metric, **score.to_dict()}
                    )
                    if key in self.references:
                        rows[-1] |= self.difference(
                            key, self.references[key], metric, model
                        )._columns()
        return rows

    def _summary(self) -> str:
        return f"levels=[{listing(self._levels)}], {self._whole._summary()}"


@takes_data
def subgroups(
    y_true: Data | Censored,
    models: Predictions | Mapping[Any, Predictions],
    *,
    by: Data | Mapping[str, Data] | None = None,
    metrics: str | Cost | Callable[..., Any] | Iterable[Any] | None = None,
    reference_level: Any = None,
    adjust: Literal["holm"] | None = "holm",
    threshold: Rule | Mapping[str, Rule] | None = None,
    direction: Direction | Mapping[str, Direction] = "high",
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
    ci_method: AreaMethod | ProportionMethod | Literal["delong"] | None = None,
    n_boot: int = 2000,
    random_state: Seed = 0,
) -> Subgroups:
    """Score one or several models in each subgroup, and test the differences between subgroups.

    Parameters
    ----------
    y_true : array-like or Censored
        The true labels.
    models : array-like, estimator, mapping or data frame
        One model's labels, scores or fitted estimator; or several, by name.
    by : array-like, data frame or mapping
        Each row's level of one variable, or of several. A missing value is a level too.
    metrics : list or mapping, optional
        Any of those of :func:`~evalplots.metrics.compare`. The default for scores is AUC and, with
        `threshold`, sensitivity and specificity. For labels it is accuracy and those two.
    reference_level : optional
        The level that the others of its variable are tested against; for several variables, a
        mapping of each one's name to its level.
    adjust : {"holm", None}, default "holm"
        Whether P values are adjusted for each metric's several comparisons.
    threshold : float, rule or mapping, optional
        Where scores are cut into labels: one rule, or one for each model by name. By
        default, probabilities are cut at 0.5 and estimators use ``predict``.
    direction : {"high", "low"} or mapping, default "high"
        Which scores mean a positive case, for all models or for each by name. With "low", it is
        positive when ``score <= threshold``.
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
    ci_method : str, optional
        Any method of `confusion` or `roc`. It applies to the metrics that have it.
    n_boot : int, default 2000
        The number of resamples, where a bootstrap is used.
    random_state : int or Generator, default 0
        The seed of those resamples.

    Returns
    -------
    Subgroups

    Examples
    --------
    >>> y, said = [0, 1, 1, 0, 1, 1], [0, 1, 1, 0, 1, 0]
    >>> result = ep.metrics.subgroups(y, {"A": said}, by=["f", "f", "f", "m", "m", "m"])
    >>> result.scores["m"]["A"]["sensitivity"].value
    0.5
    >>> result.difference("f", "m", "sensitivity").value
    0.5
    """
    if by is None:
        raise TypeError(
            "by is missing: pass each row's subgroup. groups= is for rows that belong together."
        )
    confidence = read_confidence(ci, ci_method, n_boot, random_state, METHODS)
    check_choice("adjust", adjust, ("holm", None))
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
    usual_metrics = _usual_metrics if threshold is None else _usual_metrics_at_threshold
    models = _named(reusable(models))
    whole = evaluate(y_true, models, rows, metrics, usual_metrics, threshold, confidence)
    variables = read_variables(reusable(by), whole._data.weights)
    levels, scores = {}, {}
    for variable in variables:
        for value, name, own in variable.rows():
            key = value if len(variables) == 1 else (variable.name, value)
            parts = parts_of(whole._evaluations, own, whole._confidence)
            levels[key] = Level(variable.name, name, next(iter(parts.values())).data.sample, parts)
            scores[key] = {
                model: {k: metric.estimate(part) for k, metric in whole._definitions.items()}
                for model, part in parts.items()
            }
    return Subgroups(scores, _references(reference_level, levels), adjust, whole, levels)


def _usual_metrics(data: ComparisonData) -> list[str]:
    """The AUC alone, unless some model has only labels."""
    if data.weights.followup and data.weights.followup.horizon is None:
        return ["c_index"]
    if all(outputs.scores for outputs in data.models.values()):
        return ["auc"]
    return ["accuracy", *_rates(data)]


def _usual_metrics_at_threshold(data: ComparisonData) -> list[str]:
    usual = _usual_metrics(data)
    return ["auc", *_rates(data)] if usual == ["auc"] else usual


def _rates(data: ComparisonData) -> list[str]:
    return [] if data.positive is None else ["sensitivity", "specificity"]


def _named(models: Any) -> Any:
    """A frame has a column for each model, unless its rows add up to 1, as classes' do."""
    if isinstance(models, Mapping):
        return models
    if (headers := headers_of(models)) and len(headers) > 1:
        first = to_array(models[:1000], "models")
        is_one = first.dtype.kind == "f" and not (np.abs(first.sum(axis=1) - 1) > 0.05).any()
        return {UNNAMED: models} if is_one else models
    return models if headers else {UNNAMED: models}


def _find_level(level: Any, levels: Mapping[Any, Level]) -> Any:
    """By its key, or by its name as a figure prints it."""
    *variable, value = level if isinstance(level, tuple) else (level,)
    wanted = None if is_missing(value) else key_of(value)
    found = [
        key
        for key, own in levels.items()
        if wanted in (key[1] if isinstance(key, tuple) else key, own.name)
        and list(map(str, variable)) in ([], [own.variable])
    ]
    if not found and str(value).casefold() == "missing":
        return _find_level((*variable, None), levels)
    if len(found) != 1:
        cause = "is a level of several variables, so name one too" if found else "is not a level"
        raise ValueError(f"{level!r} {cause}. The levels are {listing(levels, 12)}.")
    return found[0]


def _references(given: Any, levels: dict[Any, Level]) -> dict[Any, Any]:
    if isinstance(given, Mapping):
        given = list(given.items())
    listed = given if isinstance(given, list) else [] if given is None else [given]
    keys = [_find_level(level, levels) for level in listed]
    references = {levels[key].variable: key for key in keys}
    if len(references) < len(keys):
        raise ValueError("reference_level names two levels of one variable.")
    pairs = ((key, level.variable) for key, level in levels.items() if level.variable in references)
    return {key: references[name] for key, name in pairs if key != references[name]}
