"""Users' own metrics. Each becomes a scikit-learn scorer, and scores the model's stored outputs."""

import contextlib
import re
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from evalplots._inputs.labels import sort_keys
from evalplots._typing import Array
from evalplots.metrics._comparison.evaluation import ModelEvaluation
from evalplots.metrics._comparison.scorer_names import scoring_of

_OF_ONE_CLASS = (
    r"(neg_|d2_)?(precision|recall|f1|fbeta|jaccard|average_precision|brier|roc_auc"
    r"|\w+_likelihood_ratio)(_score)?(_loss)?"
)
_AVERAGED = "_(m[ai]cro|weighted|ov[or])"
_MOST_SPOILT_CLASSES = 20
_ROUNDING_ERROR = 1e-12
# What a scorer raises when it cannot use a model's answers.
_SCORER_ERRORS = (ValueError, TypeError, AttributeError, IndexError)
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
    "explained_variance_score": "predict",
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
    """A user's metric, together with one model's answers and the truth in the same labels."""

    metric: Scorer
    estimator: Any
    truth: Array
    is_continuous: bool = False

    def __call__(self, rows: Array, weight: Array | None = None) -> float:
        """Return the metric on the rows with these numbers. A loss is not negated."""
        extra = {} if weight is None else {"sample_weight": weight}
        score = float(self.metric.call(self.estimator, rows, self.truth[rows], **extra))
        return -score if self.metric.negated else score

    @property
    def reads_labels(self) -> bool:
        """Whether the metric has asked the model for labels."""
        return "predict" in self.estimator.asked

    def check_ignores_order(self) -> None:
        """Refuse a function whose value depends on where a row stands, as rows are resampled."""
        if self.metric.function is None:
            return
        rows = np.arange(len(self.truth))
        shuffled = np.random.default_rng(0).permutation(rows)
        with warnings.catch_warnings(action="ignore"):
            if np.isclose(self(rows), self(shuffled), equal_nan=True):
                return
        raise ValueError(
            f"The metric {self.metric.name} changes with the order of the rows, so it cannot be "
            "resampled. It may use nothing but the truth and the labels that it is given. For an "
            "amount that differs by row, use ep.Cost or sample_weight=."
        )

    def is_loss(self) -> bool:
        """Whether lower is better. Scorers say so, and a function shows it by trial.

        Errors in some class raise a loss, and errors in no class lower it. A rate of selection,
        which rises with some errors and falls with others, has no better side.
        """
        function = self.metric.function
        if function is None:
            return self.metric.negated or self.metric.known_name.endswith("_loss")
        spoilt = _shifted(self.truth) if self.is_continuous else _spoilt(self.truth)
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            perfect = function(self.truth, self.truth)
            changes = np.array([function(self.truth, y) - perfect for y in spoilt])
        ever_rises = (changes > _ROUNDING_ERROR).any()
        ever_falls = (changes < -_ROUNDING_ERROR).any()
        return bool(ever_rises and not ever_falls)


def _spoilt(truth: Array) -> Iterator[Array]:
    """Yield copies of the truth, in each of which half of one class has the next class's label.

    Of many classes, only some evenly spaced ones are spoilt.
    """
    classes, codes = np.unique(truth, return_inverse=True)
    spoilt_count = min(len(classes), _MOST_SPOILT_CLASSES)
    for code in np.linspace(0, len(classes) - 1, spoilt_count).astype(int):
        every_other_row = np.flatnonzero(codes == code)[::2]
        labels = truth.copy()
        labels[every_other_row] = classes[(code + 1) % len(classes)]
        yield labels


def _shifted(truth: Array) -> Iterator[Array]:
    """Yield a continuous outcome moved halfway to its least value, and then to its greatest."""
    for end in (truth.min(), truth.max()):
        yield (truth + end) / 2


def read_scorer(metric: Any) -> Scorer:
    """Make a Scorer of a scikit-learn scorer, of its name, or of a function of (y_true, y_pred)."""
    from sklearn.metrics import get_scorer

    if isinstance(metric, str):
        scorer = get_scorer(metric)
        # The function's name would not say which average it is.
        name = metric if re.search(_AVERAGED, metric) else scoring_of(scorer).function
        return Scorer(
            scorer,
            name,
            negated=metric.startswith("neg_"),
            follows_pos_label=_is_of_one_class(metric),
        )
    scorer_type = type(get_scorer("accuracy"))  # scikit-learn keeps it private
    if isinstance(metric, scorer_type):
        scoring = scoring_of(metric)
        return Scorer(metric, scoring.function, negated=scoring.is_negated)
    if not callable(metric):
        raise TypeError(f"metrics must hold names, functions or scorers; got {metric!r}.")
    return _scorer_of_function(metric)


def _scorer_of_function(metric: Callable[..., Any]) -> Scorer:
    """Wrap a metric function, or a partial of one. One that is not scikit-learn's gets labels."""
    import sklearn.metrics

    function = metric.func if isinstance(metric, partial) else metric
    name = getattr(function, "__name__", type(metric).__name__)
    is_scikit_learns = name in _RESPONSES and function is getattr(sklearn.metrics, name, None)
    if not is_scikit_learns:
        return Scorer(partial(_of_labels, metric), name, function=metric)

    options = getattr(metric, "keywords", {})
    is_loss = name.endswith("_loss")
    scorer = sklearn.metrics.make_scorer(
        function, response_method=_RESPONSES[name], greater_is_better=not is_loss, **options
    )
    names_classes = "pos_label" in options or "labels" in options
    is_averaged = options.get("average", "binary") != "binary"
    follows_pos_label = _is_of_one_class(name) and not (names_classes or is_averaged)
    return Scorer(scorer, name, negated=is_loss, follows_pos_label=follows_pos_label)


def _is_of_one_class(name: str) -> bool:
    """Return whether scikit-learn's metric or scorer of this name has a positive class."""
    return re.fullmatch(_OF_ONE_CLASS, name) is not None


def _of_labels(function: Any, estimator: Any, rows: Array, truth: Array, **weights: Any) -> Any:
    """Call `function` on the truth and the estimator's labels for these rows.

    This stands in for ``make_scorer``, whose checks take longer than most functions do.
    """
    return function(truth, estimator.predict(rows), **weights)


def bind(metric: Scorer, model: ModelEvaluation) -> BoundMetric | None:
    """Bind a metric to a model's answers, in the first form that the metric accepts.

    Return None if it needs scores, and the model gave only labels.
    """
    if model.data.is_continuous:
        return _bind_to_numbers(metric, model)
    if metric.function is not None:
        _check_wants_labels(metric, model)
    outputs = model.outputs
    codings = _codings_to_try(metric, model)
    errors = []
    for binary in codings:
        bound = BoundMetric(metric, *_precomputed(model, binary))
        try:
            bound(np.arange(len(bound.truth)))
        except _SCORER_ERRORS as error:
            found_no_method = isinstance(error, AttributeError) and not bound.estimator.asked
            if found_no_method and not outputs.responses:
                return None
            errors.append(error)
        else:
            return bound

    if outputs.predicted is None:  # bare scores, whose kind was only a guess
        for binary in codings:
            by_rank = _by_rank(metric, model, binary)
            if by_rank is not None:
                return by_rank
    methods = " and ".join(outputs.responses) or "predict"
    cause = str(errors[0]).replace("PrecomputedClassifier", "The model")
    raise ValueError(
        f"The metric {metric.name} cannot score {model.name!r}, whose answers are like those of "
        f"{methods}. It said: {cause}"
    ) from errors[0]


def _bind_to_numbers(metric: Scorer, model: ModelEvaluation) -> BoundMetric:
    """Bind a metric to a model's predictions of a continuous outcome."""
    from evalplots.metrics._comparison.precomputed import PrecomputedRegressor

    truth = model.data.true
    bound = BoundMetric(metric, PrecomputedRegressor(model.predicted), truth, is_continuous=True)
    try:
        bound(np.arange(len(truth)))
    except _SCORER_ERRORS as error:
        cause = str(error).replace("PrecomputedRegressor", "The model")
        raise ValueError(
            f"The metric {metric.name} cannot score {model.name!r}, which predicts a continuous "
            f"outcome. It said: {cause}"
        ) from error
    return bound


def _codings_to_try(metric: Scorer, model: ModelEvaluation) -> list[bool]:
    """List the codings of the labels to offer a metric, in order.

    False is the labels as given. True is binary: 1 for the positive class and 0 for the rest.
    """
    if model.data.positive is None or metric.function is not None:
        return [False]
    if metric.follows_pos_label:
        return [True]
    return [False, True]


def _by_rank(metric: Scorer, model: ModelEvaluation, binary: bool) -> BoundMetric | None:
    """Bind a metric to probabilities passed off as decision values, or the other way round.

    That is sound only if the metric reads nothing but their order. So return None if halving the
    scores changes its value, or if it fails.
    """
    ((method, columns),) = model.outputs.responses.items()
    other_method = "decision_function" if method == "predict_proba" else "predict_proba"

    def bind_scaled(scale: float) -> BoundMetric:
        scaled = {code: column * scale for code, column in columns.items()}
        return BoundMetric(metric, *_precomputed(model, binary, {other_method: scaled}))

    with contextlib.suppress(*_SCORER_ERRORS):
        unscaled = bind_scaled(1)
        halved = bind_scaled(0.5)
        rows = np.arange(len(unscaled.truth))
        if unscaled(rows) == halved(rows):
            return unscaled
    return None


def _check_wants_labels(metric: Scorer, model: ModelEvaluation) -> None:
    """Raise if it is unclear whether a user's function should get the model's labels or scores.

    Nothing about a function says which it wants, and many take either. It is clear if the model
    has no scores, if a threshold was given, or if the function fails on an estimator's scores.
    """
    assert metric.function is not None
    if not model.outputs.responses or model.rule is not None:
        return
    if model.outputs.predicted is not None:  # an estimator, whose labels are its own
        estimator, truth = _precomputed(model, binary=False)
        scores = next(answer() for name, answer in estimator.answers.items() if name != "predict")
        if scores.shape[1:] == (2,):
            scores = scores[:, 1]
        try:
            with warnings.catch_warnings(action="ignore"):
                metric.function(truth, scores)
        except (ValueError, TypeError, IndexError):
            return
    raise ValueError(
        f"Does the metric {metric.name} want the labels of {model.name!r}, or its scores? Say so "
        f'with sklearn.metrics.make_scorer(function, response_method="predict_proba"), or '
        '"predict" for labels; or pass threshold=, where the scores are cut into labels.'
    )


def _precomputed(model: ModelEvaluation, binary: bool, responses: Any = None) -> tuple[Any, Array]:
    """Return a classifier that answers as the model did, and the truth in the same labels.

    With `binary`, the labels are 1 for the positive class and 0 for the rest. `responses` takes
    the place of the model's own scores.
    """
    from evalplots.metrics._comparison.precomputed import PrecomputedClassifier

    data = model.data
    keys = data.classes.keys
    column_codes: list[Any]
    if binary:
        label_of_code = (np.arange(len(keys)) == data.positive).astype(int)
        column_codes = [data.positive]
        classes = np.arange(2)
    else:
        has_one_type = len({type(key) for key in keys}) == 1
        label_of_code = np.array(keys, dtype=None if has_one_type else object)
        column_codes = data.classes.places(sort_keys(keys)).tolist()  # in scikit-learn's order
        classes = label_of_code[column_codes]

    answers = {"predict": partial(_labels, model, label_of_code)}
    for method, columns in (responses or model.outputs.responses).items():
        if all(code in columns for code in column_codes):
            picked = [columns[code] for code in column_codes]
            if binary and len(keys) == 2:
                negative = 1 - column_codes[0]
                picked.insert(0, columns[negative])
            answers[method] = partial(_scores, method, picked)
    return PrecomputedClassifier(classes, answers), label_of_code[data.true]


def _labels(model: ModelEvaluation, label_of_code: Array) -> Array:
    """Return the model's predicted classes as labels, in place of their codes."""
    return np.asarray(label_of_code[model.predicted])


def _scores(method: str, columns: list[Array]) -> Array:
    """Arrange the classes' columns of scores in the shape that scikit-learn's `method` returns."""
    if len(columns) <= 2 and method == "decision_function":
        return columns[-1]
    if len(columns) == 1:
        return np.column_stack([1 - columns[0], columns[0]])
    return np.column_stack(columns)
