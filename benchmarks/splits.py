"""Cross-validations whose true scores are known."""

import itertools
from collections import defaultdict
from functools import partial

import numpy as np
from outcomes import record
from scipy.special import ndtr
from sklearn import model_selection as selection

from evalplots import metrics

SPLITTERS = {
    "5 folds": partial(selection.KFold, 5, shuffle=True),
    "10 folds": partial(selection.KFold, 10, shuffle=True),
    "10 × 10 folds": partial(selection.RepeatedKFold, n_splits=10, n_repeats=10),
    "15 shuffles": partial(selection.ShuffleSplit, 15, test_size=0.2),
}


def simulate_splits(setting, runs, only):
    """Two discriminants on five features each, which are equally good. The true value is their
    mean accuracy over all training sets of that size.
    """
    n, strength, name = setting
    rng, outcomes = np.random.default_rng([n, runs]), defaultdict(list)

    def draw(rows):
        y = rng.random(rows) < 0.5
        return y, rng.normal(size=(rows, 10)) + strength * (y[:, None] - 0.5)

    def fit(y, X):
        return np.linalg.lstsq(np.column_stack([X, np.ones(len(y))]), 2.0 * y - 1)[0]

    def accuracy(slopes):
        margins = strength * slopes[:-1].sum() / 2 + np.array([-1, 1]) * slopes[-1]
        return ndtr(margins / np.linalg.norm(slopes[:-1])).mean()

    trained = len(next(SPLITTERS[name](random_state=0).split(np.empty(n)))[0])
    true = np.mean([accuracy(fit(y, X[:, :5])) for y, X in map(draw, [trained] * 4000)])
    for run in range(runs):
        (y, X), cv, scores = draw(n), SPLITTERS[name](random_state=run), {"a": [], "b": []}
        for (train, test), (model, own) in itertools.product(
            cv.split(X), zip(scores, np.split(X, 2, axis=1), strict=True)
        ):
            slopes = fit(y[train], own[train])
            scores[model].append(np.mean((own[test] @ slopes[:-1] + slopes[-1] > 0) == y[test]))
        result = metrics.cv_scores(scores, cv=cv)
        mean, test = result.scores["a"]["score"], result.difference("a", "b", "score")
        checks = {"accuracy": (mean.low, mean.high, true), "test: accuracy": test.p_value}
        record(outcomes, {name: partial(np.array, found) for name, found in checks.items()}, only)
    return outcomes


SETTINGS = list(itertools.product((100, 1000), (0.3, 1.0), SPLITTERS))
