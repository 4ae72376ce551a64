"""Coverage of the averages over labels, where a case may have several."""

import itertools
from collections import defaultdict
from functools import cache, partial

import numpy as np
from outcomes import record
from scipy.special import ndtri
from sklearn.metrics import f1_score, precision_score, recall_score

from evalplots import metrics

NAMES = ("f1_micro", "f1_macro", "f1_weighted", "precision_macro", "recall_macro")
SETTINGS = list(itertools.product((100, 500), (4, 20), (1.5, 3.5)))


def draw(rows, labels, separation, rng):
    """Correlated labels of unequal frequency, two equally good models, and a worse one."""
    prevalence = np.geomspace(0.4, 0.05, labels)
    tendency = 0.6 * rng.normal(size=(rows, 1)) + 0.8 * rng.normal(size=(rows, labels))
    y = tendency < ndtri(prevalence)
    difficulty = 0.6 * rng.normal(size=(rows, 1))
    models = {}
    for name, strength in {"a": 1, "twin": 1, "worse": 0.7}.items():
        noise = difficulty + 0.8 * rng.normal(size=y.shape)
        models[name] = strength * separation * (y - 0.5) + noise > 0
    return y, models


def values_of(y, predicted):
    functions = {"f1": f1_score, "precision": precision_score, "recall": recall_score}
    values = {}
    for name in NAMES:
        rate, average = name.split("_")
        values[name] = functions[rate](y, predicted, average=average)
    return values


@cache
def true_values(labels, separation):
    y, models = draw(200_000, labels, separation, np.random.default_rng(0))
    return values_of(y, models["a"]), values_of(y, models["worse"])


def simulate_multilabel(setting, runs, only):
    rows, labels, separation = setting
    true, true_of_worse = true_values(labels, separation)
    rng, outcomes = np.random.default_rng([rows, runs]), defaultdict(list)
    for _ in range(runs):
        result = metrics.compare(*draw(rows, labels, separation, rng), metrics=NAMES)
        checks = {}
        for name in NAMES:
            score, gap = result.scores["a"][name], result.difference("a", "worse", name)
            checks[name] = (score.low, score.high, true[name])
            checks[f"difference: {name}"] = (gap.low, gap.high, true[name] - true_of_worse[name])
            checks[f"test: {name}"] = result.difference("a", "twin", name).p_value
        record(outcomes, {name: partial(np.array, check) for name, check in checks.items()}, only)
    return outcomes
