"""Users' own metrics: functions of (y_true, y_pred), and scikit-learn's scorers."""

import inspect
import re
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from evalplots._common import Array
from evalplots.metrics._contender import Contender
from evalplots.metrics._tally import Statistic, Tally, distinct_rows, tally

_SCORE_ARGUMENTS = ("y_score", "y_prob", "y_proba", "pred_decision")


@dataclass(frozen=True)
class Custom:
    """A metric that can only be called, one resample at a time."""

    function: Callable[..., Any]
    name: str
    is_scorer: bool
    reads_scores: bool
    negated: bool  # scorers turn losses negative; results and figures show the loss itself

    def output(self, model: Contender) -> Array | None:
        """What the function is given for this model; None if the model has no such thing."""
        if not self.reads_scores:
            return _label_values(model)[model.predicted]
        scores = model.outputs.scores
        if len(model.contest.classes) == 2 and scores:
            return scores[int(model.of("auc"))]
        return np.column_stack([scores[code] for code in sorted(scores)]) if scores else None

    def truth(self, model: Contender) -> Array:
        contest = model.contest
        if not self.reads_scores:
            return _label_values(model)[contest.true]
        return (
            (contest.true == contest.positive).astype(int)
            if len(contest.classes) == 2
            else contest.true
        )

    def __call__(self, truth: Array, output: Array, weight: Array | None = None) -> float:
        extra = {} if weight is None else {"sample_weight": weight}
        if not self.is_scorer:
            return float(self.function(truth, output, **extra))
        from evalplots.metrics._replay import Replay

        classes = np.unique(truth) if output.ndim == 1 else np.arange(output.shape[1])
        classes = np.arange(2) if self.reads_scores and output.ndim == 1 else classes
        score = float(self.function(Replay(classes), output, truth, **extra))
        return -score if self.negated else score

    def takes_weights(self, truth: Array, output: Array) -> bool:
        try:
            self(truth, output, np.ones(len(truth)))
        except TypeError:
            return False
        return True

    def lower_is_better(self, model: Contender) -> bool:
        """Scorers say so. A function shows it by what it makes of right and wrong answers."""
        if self.is_scorer:
            return self.negated
        truth, size = model.contest.true, len(model.contest.classes)
        right, wrong = truth, (truth + 1) % size
        if not self.reads_scores:
            right, wrong = _label_values(model)[right], _label_values(model)[wrong]
        else:
            right, wrong = (np.eye(size)[codes] * 0.8 + 0.2 / size for codes in (right, wrong))
            if size == 2:
                right, wrong = (side[:, int(model.of("auc"))] for side in (right, wrong))
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            return self(self.truth(model), right) < self(self.truth(model), wrong)


def _label_values(model: Contender) -> Array:
    keys = model.contest.classes.keys
    return np.array(keys, dtype=None if len(set(map(type, keys))) == 1 else object)


def read_custom(metric: Any) -> Custom:
    if isinstance(metric, str):
        from sklearn.metrics import get_scorer

        metric = get_scorer(metric)
    if not callable(metric):
        raise TypeError(f"metrics must hold names, functions or scorers; got {metric!r}.")
    # A scorer's repr is the one public account of its function, its sign and what it asks for.
    scorer = re.match(r"make_scorer\(([^,)]+)", repr(metric))
    if scorer:
        reads_scores = "predict_proba" in repr(metric) or "decision_function" in repr(metric)
        return Custom(
            metric, scorer[1], True, reads_scores, "greater_is_better=False" in repr(metric)
        )
    name = getattr(getattr(metric, "func", metric), "__name__", type(metric).__name__)
    second = [*inspect.signature(metric).parameters, "", ""][1]
    return Custom(metric, name, False, second in _SCORE_ARGUMENTS or name == "log_loss", False)


def resampled(metric: Custom, models: Sequence[Contender]) -> tuple[Tally, Statistic] | None:
    """The distinct rows, and each model's metric as a function of their masses."""
    outputs = [output for model in models if (output := metric.output(model)) is not None]
    if len(outputs) < len(models):
        return None
    contest, truth = models[0].contest, metric.truth(models[0])
    columns = [contest.true]
    for model, output in zip(models, outputs, strict=True):
        columns += (
            list(output.reshape(len(output), -1).T) if metric.reads_scores else [model.predicted]
        )
    kind, examples = distinct_rows(columns)
    counted = tally(kind, len(examples), contest.weights, contest.true)
    truth, outputs = truth[examples], [output[examples] for output in outputs]
    weighable = metric.takes_weights(truth, outputs[0])
    if counted.weighted and not weighable:
        raise ValueError(
            f"The metric {metric.name} takes no sample_weight, so it cannot be weighted."
        )

    def values(mass: Array) -> Array:
        if weighable:
            rows, weight = np.flatnonzero(mass), mass[mass > 0]
        else:
            rows, weight = np.repeat(np.arange(len(mass)), np.rint(mass).astype(int)), None
        return np.array([metric(truth[rows], output[rows], weight) for output in outputs])

    def values_or_nan(mass: Array) -> Array:
        try:
            with warnings.catch_warnings(action="ignore"):
                return values(mass)
        except (ValueError, ZeroDivisionError):  # as when a resample lacks a class
            return np.full(len(outputs), np.nan)

    def statistic(cells: Array) -> Array:
        return values(cells) if cells.ndim == 1 else np.array(list(map(values_or_nan, cells)))

    return counted, statistic
