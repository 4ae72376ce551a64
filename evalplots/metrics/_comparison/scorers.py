"""Users' own metrics. Each becomes a scikit-learn scorer, and scores the model's stored outputs."""

import contextlib
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from evalplots._inputs.labels import sort_keys
from evalplots._stats.counts import Statistic, WeightedCounts, distinct_rows, weighted_counts
from evalplots._typing import Array
from evalplots.metrics._comparison.evaluation import ModelEvaluation
from evalplots.metrics._comparison.scorer_names import scoring_of

_OF_ONE_CLASS = (
    r"(neg_|d2_)?(precision|recall|f1|fbeta|jaccard|average_precision|brier|roc_auc"
    r"|\w+_likelihood_ratio)(_score)?(_loss)?"
)
# What scikit-learn's metric functions take. Any other function must be asked.
_EITHER = ("predict_proba", "decision_function")
_RESPONSES: dict[str, Any] = {
    **dict.fromkeys(["roc_auc_score", "average_precision_score", "top_k_accuracy_score"], _EITHER),
    "hinge_loss": "decision_function",
    **dict.fromkeys(["log_loss", "brier_score_loss"], "predict_proba"),
    **dict.fromkeys(["d2_log_loss_score", "d2_brier_score"], "predict_proba"),
    **dict.fromkeys(["accuracy_score", "balanced_accuracy_score", "jaccard_score"], "predict"),
    **dict.fromkeys(["precision_score", "recall_score", "f1_score", "fbeta_score"], "predict"),
    **dict.fromkeys(["matthews_corrcoef", "cohen_kappa_score"], "predict"),
    **dict.fromkeys(["hamming_loss", "zero_one_loss"], "predict"),
}


@dataclass(frozen=True)
class Scorer:
    """A metric that can only be called, one resample at a time."""

    call: Callable[..., Any]  # with (estimator, X, y), as scikit-learn's scorers are
    name: str
    negated: bool = False  # scorers turn losses negative; results and figures show the loss itself
    follows_pos_label: bool = False  # it has a positive class, and has not been told which
    function: Callable[..., Any] | None = None  # the user's, if it may want labels or scores

    @property
    def known_name(self) -> str:
        """The name, if it is one of scikit-learn's. A user's name says nothing, so it is empty."""
        from sklearn.metrics import get_scorer_names

        is_known = self.name in _RESPONSES or self.name in get_scorer_names()
        return self.name if is_known and self.function is None else ""


@dataclass(frozen=True)
class BoundMetric:
    """A metric on one model's answers."""

    metric: Scorer
    estimator: Any
    truth: Array

    def __call__(self, rows: Array, weight: Array | None = None) -> float:
        extra = {} if weight is None else {"sample_weight": weight}
        score = float(self.metric.call(self.estimator, rows, self.truth[rows], **extra))
        return -score if self.metric.negated else score

    @property
    def reads_labels(self) -> bool:
        return "predict" in self.estimator.asked

    def is_loss(self) -> bool:
        """Whether lower is better. Scorers say so, and a function shows it by trial.

        Errors in some class raise a loss, and errors in no class lower it. A rate of selection,
        which rises with some errors and falls with others, has no better side.
        """
        function = self.metric.function
        if function is None:
            return self.metric.negated or self.metric.known_name.endswith("_loss")
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            perfect = function(self.truth, self.truth)
            changes = np.array([function(self.truth, y) - perfect for y in _spoilt(self.truth)])
        return bool((changes > 1e-12).any() and not (changes < -1e-12).any())


def _spoilt(truth: Array) -> Iterator[Array]:
    """The truth with half of one class's labels wrong, for each class or for 20 among them."""
    classes, codes = np.unique(truth, return_inverse=True)
    for code in np.linspace(0, len(classes) - 1, min(len(classes), 20)).astype(int):
        labels = truth.copy()
        labels[np.flatnonzero(codes == code)[::2]] = classes[(code + 1) % len(classes)]
        yield labels


def read_scorer(metric: Any) -> Scorer:
    import sklearn.metrics as known

    if isinstance(metric, str):
        scorer = known.get_scorer(metric)
        name = (
            metric
            if re.search("_(m[ai]cro|weighted|ov[or])", metric)
            else scoring_of(scorer).function
        )
        return Scorer(
            scorer, name, metric.startswith("neg_"), bool(re.fullmatch(_OF_ONE_CLASS, metric))
        )
    if isinstance(metric, type(known.get_scorer("accuracy"))):
        scoring = scoring_of(metric)
        return Scorer(metric, scoring.function, scoring.is_negated)
    if not callable(metric):
        raise TypeError(f"metrics must hold names, functions or scorers; got {metric!r}.")
    function = metric.func if isinstance(metric, partial) else metric
    name = getattr(function, "__name__", type(metric).__name__)
    if name not in _RESPONSES or function is not getattr(known, name, None):
        return Scorer(partial(_of_labels, metric), name, function=metric)
    options, is_loss = getattr(metric, "keywords", {}), name.endswith("_loss")
    scorer = known.make_scorer(
        function, response_method=_RESPONSES[name], greater_is_better=not is_loss, **options
    )
    is_told = {"pos_label", "labels"} & set(options) or options.get("average", "binary") != "binary"
    return Scorer(scorer, name, is_loss, bool(re.fullmatch(_OF_ONE_CLASS, name)) and not is_told)


def _of_labels(function: Any, estimator: Any, rows: Array, truth: Array, **weights: Any) -> Any:
    """A scorer in all but its checks, which would take longer than most functions do."""
    return function(truth, estimator.predict(rows), **weights)


def bind(metric: Scorer, model: ModelEvaluation) -> BoundMetric | None:
    """The metric on this model; None if it needs scores and the model gave only labels."""
    if metric.function is not None:
        _check_wants_labels(metric, model)
    data, outputs = model.data, model.outputs
    # With the labels as given, or as 1 for the positive class and 0 for the rest.
    ways = [False]
    if data.positive is not None and metric.function is None:
        ways = [True] if metric.follows_pos_label else [False, True]
    errors = []
    for binary in ways:
        bound = BoundMetric(metric, *_precomputed(model, binary))
        try:
            bound(np.arange(len(bound.truth)))
        except (ValueError, TypeError, AttributeError, IndexError) as error:
            if (
                not outputs.responses
                and not bound.estimator.asked
                and isinstance(error, AttributeError)
            ):
                return None
            errors.append(error)
        else:
            return bound
    for binary in ways if outputs.predicted is None else ():
        if by_rank := _by_rank(metric, model, binary):
            return by_rank
    gives = " and ".join(outputs.responses) or "predict"
    cause = str(errors[0]).replace("PrecomputedClassifier", "The model")
    raise ValueError(
        f"The metric {metric.name} cannot score {model.name!r}, whose answers are like those of "
        f"{gives}. It said: {cause}"
    ) from errors[0]


def _by_rank(metric: Scorer, model: ModelEvaluation, binary: bool) -> BoundMetric | None:
    """Given scores as the other kind, for a metric that shows it reads only their order."""
    ((method, columns),) = model.outputs.responses.items()
    other = _EITHER[method == _EITHER[0]]
    with contextlib.suppress(ValueError, TypeError, AttributeError, IndexError):
        scaled = ({other: {k: c * scale for k, c in columns.items()}} for scale in (1, 0.5))
        first, second = (BoundMetric(metric, *_precomputed(model, binary, one)) for one in scaled)
        rows = np.arange(len(first.truth))
        return first if first(rows) == second(rows) else None
    return None


def _check_wants_labels(metric: Scorer, model: ModelEvaluation) -> None:
    """Nothing about a function says whether it wants labels or scores, and many take either."""
    assert metric.function is not None
    if not model.outputs.responses or model.rule is not None:
        return
    if model.outputs.predicted is not None:  # an estimator, whose labels are its own
        estimator, truth = _precomputed(model, binary=False)
        scores = next(answer() for name, answer in estimator.answers.items() if name != "predict")
        try:
            with warnings.catch_warnings(action="ignore"):
                metric.function(truth, scores[:, 1] if scores.shape[1:] == (2,) else scores)
        except (ValueError, TypeError, IndexError):
            return
    raise ValueError(
        f"Does the metric {metric.name} want the labels of {model.name!r}, or its scores? Say so "
        f'with sklearn.metrics.make_scorer(function, response_method="predict_proba"), or '
        '"predict" for labels; or pass threshold=, where the scores are cut into labels.'
    )


def _precomputed(model: ModelEvaluation, binary: bool, responses: Any = None) -> tuple[Any, Array]:
    """A classifier that answers as the model did, and the truth in the same labels."""
    from evalplots.metrics._comparison.precomputed import PrecomputedClassifier

    data, keys = model.data, model.data.classes.keys
    values = np.array(keys, dtype=None if len(set(map(type, keys))) == 1 else object)
    order = data.classes.places(sort_keys(keys)).tolist()  # scikit-learn's, for columns
    if binary:
        values = (np.arange(len(keys)) == data.positive).astype(int)
    answers = {"predict": partial(_labels, model, values)}
    for method, columns in (responses or model.outputs.responses).items():
        wanted: list[Any] = [data.positive] if binary else order
        if all(code in columns for code in wanted):
            picked = [columns[code] for code in wanted]
            if binary and len(keys) == 2:
                picked.insert(0, columns[1 - wanted[0]])
            answers[method] = partial(_scores, method, picked)
    return PrecomputedClassifier(np.arange(2) if binary else values[order], answers), values[
        data.true
    ]


def _labels(model: ModelEvaluation, values: Array) -> Array:
    return np.asarray(values[model.predicted])


def _scores(method: str, columns: list[Array]) -> Array:
    if len(columns) <= 2 and method == "decision_function":
        return columns[-1]
    return np.column_stack(columns if len(columns) > 1 else [1 - columns[0], columns[0]])


def _heeds_weights(metric: BoundMetric, rows: Array) -> bool:
    """Whether a weight of 2 counts as two rows. A function may take weights and not use them."""
    times = 1 + np.arange(len(rows)) ** 2 % 7
    try:
        weighted = metric(rows, times.astype(float))
    except (TypeError, ValueError):
        return False
    return bool(np.isclose(weighted, metric(np.repeat(rows, times)), rtol=1e-7, equal_nan=True))


def resampled(
    bound: Sequence[BoundMetric], models: Sequence[ModelEvaluation]
) -> tuple[WeightedCounts, Statistic]:
    """The distinct rows, and each model's metric as a function of their masses."""
    data, columns = models[0].data, [models[0].data.true]
    for metric, model in zip(bound, models, strict=True):
        for method, answer in metric.estimator.asked.items():
            is_label = method == "predict"
            columns += [model.predicted] if is_label else list(answer.reshape(len(answer), -1).T)
    kind, examples = distinct_rows(columns)
    counted = weighted_counts(kind, len(examples), data.weights)
    weighable = _heeds_weights(bound[0], examples)
    if counted.weighted and not weighable:
        raise ValueError(
            f"The metric {bound[0].metric.name} does not use sample_weight: it cannot be weighted."
        )

    def values(weight_sum: Array) -> Array:
        if weighable:
            rows, weight = examples[weight_sum > 0], weight_sum[weight_sum > 0] * counted.unit
        else:
            rows, weight = np.repeat(examples, np.rint(weight_sum).astype(int)), None
        return np.array([metric(rows, weight) for metric in bound])

    def values_or_nan(weight_sum: Array) -> Array:
        try:
            with warnings.catch_warnings(action="ignore"):
                return values(weight_sum)
        except (ValueError, ZeroDivisionError):  # as when a resample lacks a class
            return np.full(len(bound), np.nan)

    def statistic(cells: Array) -> Array:
        return values(cells) if cells.ndim == 1 else np.array(list(map(values_or_nan, cells)))

    return counted, statistic
