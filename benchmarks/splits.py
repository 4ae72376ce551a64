"""Cross-validations whose true scores are known."""

import itertools
from collections import defaultdict
from functools import cache, partial

import numpy as np
from outcomes import record
from scipy.special import expit, ndtr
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


# Stratified folds, with a rare class.

METRICS = ("accuracy", "brier", "log_loss", "precision", "recall", "f1", "average_precision", "auc")
# Each model's features, and whether it takes the classes as equally common.
MODELS = {"a": (slice(5), False), "twin": (slice(5, 10), False), "balanced": (slice(5, 10), True)}
STRATIFIED_SETTINGS = [
    (rows, prevalence, separation, *folds_and_repeats)
    for rows, prevalence, separation in itertools.product((200, 1000), (0.05, 0.15), (1, 2, 3))
    for folds_and_repeats in ((5, 1), (10, 1), (5, 10), (10, 5))
]


def cross_validate(setting, is_fixed, rng):
    """A new data set's truth, its test masks, and each model's probabilities in each split.

    If `is_fixed`, the number of events is the expected one. Otherwise it is drawn, and drawn
    again if some fold would have none.
    """
    rows, prevalence, separation, folds, repeats = setting
    events = round(rows * prevalence) if is_fixed else 0
    while events < folds:
        events = rng.binomial(rows, prevalence)
    y = np.arange(rows) < events
    X = rng.normal(size=(rows, 10)) + separation / 5**0.5 * y[:, None]
    cv = selection.RepeatedStratifiedKFold(
        n_splits=folds, n_repeats=repeats, random_state=int(rng.integers(2**31))
    )
    is_test = np.zeros((folds * repeats, rows), bool)
    for split, (_, test) in enumerate(cv.split(X, y)):
        is_test[split, test] = True
    probabilities = {
        name: discriminant(X[:, features], y, ~is_test, is_balanced)
        for name, (features, is_balanced) in MODELS.items()
    }
    return y, is_test, probabilities


def discriminant(X, y, is_train, is_balanced):
    """Each split's probabilities for all rows, from the class means of its training rows."""
    members = [is_train & ~y, is_train & y]
    sizes = [rows.sum(axis=1, keepdims=True) for rows in members]
    negative, positive = (rows @ X / size for rows, size in zip(members, sizes, strict=True))
    offset = ((negative**2 - positive**2) / 2).sum(axis=1, keepdims=True)
    prior = 0 if is_balanced else np.log(sizes[1] / sizes[0])
    return expit((positive - negative) @ X.T + offset + prior)


def split_scores(y, is_test, p):
    """Each metric in each split. Precision is NaN where nothing is flagged."""
    # Each split's test rows come first, by falling score.
    order = np.argsort(np.where(is_test, -p, 1), axis=1)[:, : is_test.sum(axis=1).max()]
    is_test, p = (np.take_along_axis(values, order, axis=1) for values in (is_test, p))
    y, flagged = y[order] & is_test, (p >= 0.5) & is_test
    events, calls, hits = (rows.sum(axis=1) for rows in (y, flagged, y & flagged))
    events_above = y.cumsum(axis=1)
    mean = partial(np.mean, axis=1, where=is_test)
    return {
        "accuracy": mean(flagged == y),
        "brier": mean((p - y) ** 2),
        "log_loss": mean(-np.log(np.where(y, p, 1 - p).clip(1e-16))),
        "precision": np.where(calls > 0, hits / calls.clip(1), np.nan),
        "recall": hits / events,
        "f1": 2 * hits / (calls + events),
        "average_precision": mean(events_above / np.arange(1, y.shape[1] + 1), where=y),
        "auc": mean(events_above, where=is_test & ~y) / events,
    }


@cache
def true_scores(rows, prevalence, separation, folds, is_fixed):
    """The expected score of a split, over 1,000 data sets, by model, metric and route.

    Where nothing is flagged, scikit-learn's precision is 0, and that of folds= is undefined.
    """
    rng, scores = np.random.default_rng(0), defaultdict(list)
    for _ in range(1000):
        y, is_test, models = cross_validate((rows, prevalence, separation, folds, 1), is_fixed, rng)
        for model in ("a", "balanced"):
            for metric, values in split_scores(y, is_test, models[model]).items():
                scores[model, metric].append(values)
    true = {}
    for (model, metric), values in scores.items():
        true[model, metric, "folds="] = np.nanmean(values)
        true[model, metric, "indices"] = np.nan_to_num(values).mean()
        true[model, metric, "scores"] = true[model, metric, "indices"]
    return true


def results_by_route(setting, y, is_test, probabilities, with_folds):
    """The result from scores alone, from results with indices, and from folds=."""
    *_, folds, repeats = setting
    runs = {}
    for model, p in probabilities.items():
        scores = split_scores(y, is_test, p)
        runs[model] = {f"test_{metric}": np.nan_to_num(scores[metric]) for metric in METRICS}
    indices = {"train": list(~is_test), "test": list(is_test)}
    cv = selection.RepeatedStratifiedKFold(n_splits=folds, n_repeats=repeats, random_state=0)
    results = {
        "scores": metrics.cv_scores(runs, cv=cv),
        "indices": metrics.cv_scores({m: run | {"indices": indices} for m, run in runs.items()}),
    }
    if with_folds and repeats == 1:  # folds= gives each row one fold, so it has no repeats
        out_of_fold = {model: (p * is_test).sum(axis=0) for model, p in probabilities.items()}
        fold = is_test.argmax(axis=0)
        results["folds="] = metrics.compare(y, out_of_fold, folds=fold, metrics=METRICS)
    return results


def names_fixed_proportions(route, metric, is_difference):
    """Whether a figure of this metric says that the class proportions are held fixed."""
    if route == "folds=" or metric in ("auc", "recall"):
        return False
    return is_difference or (route, metric) != ("indices", "accuracy")


def simulate_stratified(setting, runs, only):
    """Each interval against the quantity that it names: the expected score of a split, over data
    sets with the same class proportions if the figure says so, and else over all data sets.
    """
    rng, outcomes = np.random.default_rng([setting[0], runs]), defaultdict(list)
    wants_folds = not only or any("folds=" in name for name in only)
    for _, is_fixed in itertools.product(range(runs), (False, True)):
        true = true_scores(*setting[:4], is_fixed)
        data = cross_validate(setting, is_fixed, rng)
        results = results_by_route(setting, *data, with_folds=wants_folds and not is_fixed)
        checks = {}
        for (route, result), metric in itertools.product(results.items(), METRICS):
            name = f"{metric}, {route}" + ", fixed proportions" * is_fixed
            if names_fixed_proportions(route, metric, is_difference=False) == is_fixed:
                mean = result.scores["a"][metric]
                checks[name] = (mean.low, mean.high, true["a", metric, route])
            if names_fixed_proportions(route, metric, is_difference=True) == is_fixed:
                gap = result.difference("a", "balanced", metric)
                true_gap = true["a", metric, route] - true["balanced", metric, route]
                checks[f"difference: {name}"] = (gap.low, gap.high, true_gap)
                checks[f"test: {name}"] = result.difference("a", "twin", metric).p_value
        record(outcomes, {name: partial(np.array, check) for name, check in checks.items()}, only)
    return outcomes
