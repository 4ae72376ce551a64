"""Stratified folds hide the sampling error of the class proportions."""

import numpy as np
import pytest
import reading
from scipy import stats
from scipy.special import expit, logit
from sklearn import metrics as sk
from sklearn import model_selection as selection
from statsmodels.stats.proportion import proportion_confint

import evalplots as ep

RNG, N = np.random.default_rng(0), 1000
Y = np.arange(N) < 150
RISK = expit(1.5 * (RNG.normal(size=N) + 1.5 * Y) - 2.9)
FOLDS = np.arange(N) % 5
SPLITS = [(np.flatnonzero(k != FOLDS), np.flatnonzero(k == FOLDS)) for k in range(5)]


def by_fold(function, *columns, folds=FOLDS):
    return np.array([function(*(c[folds == k] for c in columns)) for k in range(5)])


def limits(estimate):
    return pytest.approx((estimate.low, estimate.high), abs=0.02 * (estimate.high - estimate.low))


def t_limits(values, added=0):
    """Nadeau and Bengio's for five folds, with an added variance."""
    between = (1 / 5 + 1 / 4) * values.var(ddof=1)
    return stats.t(4, values.mean(), np.sqrt(between + added)).interval(0.95)


def between_classes(case_values, classes):
    """The variance of a mean that comes from the classes' sizes, by the law of total variance."""
    means = np.bincount(classes, case_values) / np.bincount(classes)
    return means[classes].var() / len(classes)


def errors(y, said):
    return np.mean(y != said)


@pytest.mark.parametrize(
    ("metric", "model", "losses"),
    [
        ("brier", RISK, (RISK - Y) ** 2),
        ("log_loss", RISK, -np.log(np.where(Y, RISK, 1 - RISK))),
        (errors, RISK > 0.5, (RISK > 0.5) != Y),
    ],
)
def test_folds_add_the_variance_of_the_class_proportions(metric, model, losses):
    result = ep.metrics.compare(Y, {"m": model}, folds=FOLDS, metrics={"loss": metric}, n_boot=20)
    added = between_classes(losses, Y.astype(int))
    assert t_limits(by_fold(np.mean, losses), added) == limits(result.scores["m"]["loss"])
    assert t_limits(by_fold(np.mean, losses)) != limits(result.scores["m"]["loss"])


def test_a_total_gets_the_same_allowance_as_a_mean():
    metrics = {"mean": errors, "total": lambda y, said: np.sum(y != said)}
    result = ep.metrics.compare(Y, {"m": RISK > 0.5}, folds=FOLDS, metrics=metrics, n_boot=20)
    mean, total = result.scores["m"].values()
    assert total.high - total.low == pytest.approx(200 * (mean.high - mean.low), rel=0.06)


def test_a_difference_has_that_variance_too():
    models = {"strict": RISK > 0.5, "lenient": RISK > 0.1}
    gains = (models["strict"] == Y) * 1.0 - (models["lenient"] == Y)
    test = ep.metrics.compare(Y, models, folds=FOLDS).difference("strict", "lenient", "accuracy")
    assert t_limits(by_fold(np.mean, gains), between_classes(gains, Y.astype(int))) == limits(test)


@pytest.mark.parametrize("classes", [4, 40])
def test_several_classes(classes):
    y = np.arange(N) * classes // N
    said = np.where(np.random.default_rng(1).random(N) < y / classes, 0, y)
    result = ep.metrics.compare(y, {"m": said}, folds=FOLDS, metrics=errors, n_boot=20)
    expected = t_limits(by_fold(errors, y, said), between_classes(y != said, y))
    assert expected == limits(result.scores["m"]["errors"])


def test_a_censored_outcome_is_stratified_by_its_events():
    time = np.where(Y, 1, np.where(np.arange(N) % 7, 5, 0.5))
    outcome = ep.Censored(time, Y, horizon=2)
    brier = ep.metrics.compare(outcome, {"m": RISK}, folds=FOLDS).scores["m"]["brier"]
    known = time != 0.5
    losses = (RISK - Y)[known] ** 2
    values = by_fold(np.mean, losses, folds=FOLDS[known])
    assert t_limits(values, between_classes(losses, Y[known].astype(int))) == limits(brier)


def test_auc_and_unstratified_folds_need_nothing_added():
    result = ep.metrics.compare(Y, {"m": RISK}, folds=FOLDS, metrics="auc")
    assert t_limits(by_fold(sk.roc_auc_score, Y, RISK)) == limits(result.scores["m"]["auc"])
    random = np.random.default_rng(1).permutation(FOLDS)
    result = ep.metrics.compare(Y, {"m": RISK}, folds=random, metrics="brier")
    values = by_fold(sk.brier_score_loss, Y, RISK, folds=random)
    assert t_limits(values) == limits(result.scores["m"]["brier"])


def test_a_proportion_of_known_size_is_never_narrower_than_wilsons():
    said = (np.arange(N) >= 50) & (np.arange(N) < 175)  # the same in every fold
    metrics = ["accuracy", "recall", "precision"]
    scores = ep.metrics.compare(Y, {"m": said}, folds=FOLDS, metrics=metrics).scores["m"]
    accuracies = {"test_accuracy": by_fold(sk.accuracy_score, Y, said)}
    indices = dict(zip(("train", "test"), zip(*SPLITS, strict=True), strict=True))
    repeated = {"test_accuracy": np.tile(accuracies["test_accuracy"], 2)}
    for estimate, hits, cases in [
        (scores["accuracy"], 925, N),
        (scores["recall"], 100, 150),
        (scores["precision"], 100, 125),
        (
            ep.metrics.cv_scores(accuracies | {"indices": indices}).scores["model"]["accuracy"],
            925,
            N,
        ),
        (ep.metrics.cv_scores(repeated, cv=SPLITS * 2).scores["model"]["accuracy"], 925, N),
    ]:
        expected = proportion_confint(hits, cases, method="wilson")
        assert (estimate.low, estimate.high) == pytest.approx(expected)


def test_repeats_of_a_few_errors_get_the_logit_interval_of_one_repeat():
    aucs = np.tile([0.99, 0.97, 0.93, 0.98, 0.995], 10)
    cv = selection.RepeatedStratifiedKFold(n_splits=5, n_repeats=10)
    ax = ep.plot_cv_scores({"test_roc_auc": aucs}, cv=cv)
    mean, error = aucs.mean(), np.sqrt((1 / 5 + 1 / 4) * aucs.var(ddof=1))
    low, _ = expit(stats.t(4, logit(mean), error / mean / (1 - mean)).interval(0.95))
    assert ep.results(ax)[0].scores["model"]["roc_auc"].low == pytest.approx(low)
    assert (
        "CIs for the AUC were widened to include a logit-scale interval calculated as for a single "
        "5-fold cross-validation."
    ) in ep.methods(ax)


@pytest.mark.parametrize("name", ["roc_auc", "f1_macro"])
def test_all_models_of_a_metric_get_one_method(name):
    ordinary = np.tile([0.80, 0.82, 0.79, 0.83, 0.81], 10)
    nearly_perfect = np.tile([0.99, 0.97, 0.93, 0.98, 0.995], 10)
    cv = selection.RepeatedKFold(n_splits=5, n_repeats=10, random_state=0)
    runs = {"A": {name: ordinary}, "B": {name: nearly_perfect}}
    scores = ep.metrics.cv_scores(runs, cv=cv).scores
    assert scores["A"][name].method == scores["B"][name].method

    mean, error = ordinary.mean(), np.sqrt((1 / 5 + 1 / 4) * ordinary.var(ddof=1))
    expected = expit(stats.t(4, logit(mean), error / mean / (1 - mean)).interval(0.95))
    assert (scores["A"][name].low, scores["A"][name].high) == pytest.approx(tuple(expected))
    alone = ep.metrics.cv_scores({"A": runs["A"]}, cv=cv).scores["A"][name]
    assert alone.method == "corrected resampled t"


def test_all_models_with_folds_get_one_method():
    nearly_perfect = expit(4 * (np.random.default_rng(1).normal(size=N) + 4 * Y) - 8)
    result = ep.metrics.compare(Y, {"A": RISK, "B": nearly_perfect}, folds=FOLDS, metrics="auc")
    methods = {result.scores[model]["auc"].method for model in "AB"}
    assert methods == {"corrected resampled t, widened to logit t"}


@pytest.mark.parametrize("metric", ["neg_log_loss", "neg_brier_score"])
def test_for_a_loss_it_is_on_the_log_scale(metric):
    losses = np.tile([0.01, 0.03, 0.07, 0.02, 0.005], 10)
    cv = selection.RepeatedStratifiedKFold(n_splits=5, n_repeats=10)
    score = ep.metrics.cv_scores({f"test_{metric}": -losses}, cv=cv).scores["model"][metric]
    mean, error = losses.mean(), np.sqrt((1 / 5 + 1 / 4) * losses.var(ddof=1))
    _, high = np.exp(stats.t(4, np.log(mean), error / mean).interval(0.95))
    assert -score.low == pytest.approx(high)


@pytest.mark.parametrize(
    ("metric", "level", "splitter", "splits"),
    [
        ("accuracy", 0.7, selection.RepeatedStratifiedKFold, 5),
        ("recall", 0.02, selection.RepeatedKFold, 5),
        ("accuracy", 0.7, selection.RepeatedKFold, 15),
        ("roc_auc", 0.7, selection.RepeatedStratifiedKFold, 15),
    ],
)
def test_where_a_test_gives_no_credit_for_repeats(metric, level, splitter, splits):
    a, b = level + np.random.default_rng(0).uniform(-0.02, 0.04, (2, 15))
    runs = {"a": {f"test_{metric}": a}, "b": {f"test_{metric}": b}}
    result = ep.metrics.cv_scores(runs, cv=splitter(n_splits=5, n_repeats=3, random_state=0))
    t = np.mean(a - b) / np.sqrt((1 / splits + 1 / 4) * np.var(a - b, ddof=1))
    p_value = 2 * stats.t.sf(abs(t), splits - 1)
    assert result.difference("a", "b", metric).p_value == pytest.approx(p_value)


def test_a_precision_that_was_never_measured_is_not_tested():
    runs = {"a": {"test_precision": np.zeros(3)}, "b": {"test_precision": [0.2, 0.3, 0.25]}}
    test = ep.metrics.cv_scores(runs, cv=3).difference("b", "a", "precision")
    assert test.value == pytest.approx(0.25)
    assert np.isnan(test.p_value)


@pytest.mark.parametrize(
    ("metric", "cv", "start"),
    [
        ("accuracy", 5, "Stratified splits: "),
        ("neg_brier_score", selection.StratifiedShuffleSplit(5), "Stratified splits: "),
        ("score", 5, "If the splits are stratified, "),
        ("f1", SPLITS, "If the splits are stratified, "),
        ("accuracy", SPLITS, None),  # Wilson's interval lets them vary
        ("roc_auc", 5, None),
        ("accuracy", selection.KFold(5), None),
        ("r2", 5, None),
    ],
)
def test_the_figure_says_when_the_class_proportions_are_held_fixed(metric, cv, start):
    scores = np.array([0.80, 0.82, 0.78, 0.84, 0.81]) - metric.startswith("neg_")
    ax = ep.plot_cv_scores({f"test_{metric}": scores}, cv=cv)
    if start is None:
        assert "proportions" not in reading.text(ax) + ep.caption(ax)
    else:
        assert f"{start}class proportions are held fixed" in reading.text(ax)
        assert "is conditional on the class proportions" in ep.methods(ax)


def brier_interval(y, risk, folds, **options):
    result = ep.metrics.compare(y, {"m": risk}, folds=folds, metrics="brier", **options)
    return result.scores["m"]["brier"]


def test_folds_that_are_nearly_stratified_count_as_stratified():
    folds = FOLDS.copy()
    folds[[0, 5]] = 1  # two events more than their share, as stratified groups may leave
    losses = (RISK - Y) ** 2
    expected = t_limits(by_fold(np.mean, losses, folds=folds), between_classes(losses, Y * 1))
    assert expected == limits(brier_interval(Y, RISK, folds))


def test_counts_give_the_allowance_of_their_rows():
    twice = brier_interval(*(np.repeat(column, 2) for column in (Y, RISK, FOLDS)))
    assert (twice.low, twice.high) == limits(brier_interval(Y, RISK, FOLDS, counts=np.full(N, 2)))


def test_a_difference_in_a_loss_takes_the_ratio_of_five_folds():
    a, b = -0.2 + np.random.default_rng(0).uniform(-0.02, 0.02, (2, 10))
    runs = {"a": {"test_neg_brier_score": a}, "b": {"test_neg_brier_score": b}}
    for splitter, ratio in ((selection.StratifiedKFold, 1 / 4), (selection.KFold, 1 / 9)):
        test = ep.metrics.cv_scores(runs, cv=splitter(10)).difference("a", "b", "neg_brier_score")
        t = np.mean(a - b) / np.sqrt((1 / 10 + ratio) * np.var(a - b, ddof=1))
        assert test.p_value == pytest.approx(2 * stats.t.sf(abs(t), 9))


@pytest.mark.parametrize(("metric", "is_said"), [("recall_macro", False), ("recall_micro", True)])
def test_an_average_that_weighs_the_classes_depends_on_their_proportions(metric, is_said):
    scores = {f"test_{metric}": [0.70, 0.72, 0.69, 0.71, 0.73]}
    ax = ep.plot_cv_scores(scores, cv=selection.StratifiedKFold(5))
    assert any("held fixed" in text for text in reading.strings(ax)) == is_said


def test_repeats_are_widened_sooner_than_one_repeat():
    scores = 0.9 + 0.04 * np.resize([-1, 1], 10)  # a logit variance between the two limits
    for cv, is_widened in (
        (selection.RepeatedKFold(n_splits=5, n_repeats=2, random_state=0), True),
        (selection.KFold(10), False),
    ):
        spread = scores if is_widened else 0.9 + 1.3 * (scores - 0.9)
        mean = ep.metrics.cv_scores({"test_recall": spread}, cv=cv).scores["model"]["recall"]
        assert ("logit" in mean.method) == is_widened


@pytest.mark.parametrize("third", [[0.99, 0.97, 0.93, 0.98, 0.995], [0.01, -0.01, 0.02, 0, 0.03]])
@pytest.mark.parametrize("first", [[0.84, 0.82, 0.80, 0.86, 0.83], [0.99, 0.97, 0.93, 0.98, 0.995]])
def test_a_third_model_changes_no_test_and_narrows_no_interval(first, third):
    cv = selection.RepeatedKFold(n_splits=5, n_repeats=10, random_state=0)
    pair = {"A": np.tile(first, 10), "B": np.tile([0.80, 0.82, 0.79, 0.83, 0.81], 10)}
    alone = ep.metrics.cv_scores(pair, cv=cv)
    together = ep.metrics.cv_scores(pair | {"C": np.tile(third, 10)}, cv=cv)
    p_values = [result.difference("A", "B", "score").p_value for result in (alone, together)]
    assert p_values[0] == p_values[1]
    assert together.scores["A"]["score"].low <= alone.scores["A"]["score"].low


def test_an_area_under_repeats_is_widened_later_than_a_rate():
    values = np.tile([0.78, 0.92, 0.85, 0.77, 0.93], 10)
    error = np.sqrt((1 / 50 + 1 / 4) * values.var(ddof=1)) / (0.85 * 0.15)
    assert 0.22 < error < 0.32
    cv = selection.RepeatedKFold(n_splits=5, n_repeats=10)
    scores = ep.metrics.cv_scores({"test_roc_auc": values, "test_recall": values}, cv=cv).scores
    assert ["logit" in score.method for score in scores["model"].values()] == [False, True]
