"""Users' metrics and scikit-learn's scorers get what they ask for."""

from functools import partial

import numpy as np
import pytest
import reading
import samples
from fairlearn import metrics as fair
from sklearn import metrics as sk
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import LinearSVC

import evalplots as ep
from evalplots.metrics import compare

Y, P = samples.binary()
PEOPLE = samples.patients()
X = PEOPLE[["age", "bmi", "smoker"]].to_numpy()


def value(truth, model, metric, **options):
    (score,) = (
        compare(truth, {"m": model}, metrics=[metric], ci=None, **options).scores["m"].values()
    )
    return score.value


def ranks(y, p):
    return sk.roc_auc_score(y, p)


def misnamed(y_true, y_score):
    return sk.f1_score(y_true, y_score)


def test_a_function_must_say_whether_it_wants_scores():
    estimator = LogisticRegression().fit(P[:, None], Y)
    for model, options in ((P, {}), (estimator, {"X": P[:, None]})):
        with pytest.raises(ValueError, match=r"ranks want the labels.*make_scorer.*threshold="):
            value(Y, model, ranks, **options)
    scorer = sk.make_scorer(ranks, response_method="predict_proba")
    assert value(Y, P, scorer) == value(Y, P, sk.roc_auc_score) == pytest.approx(ranks(Y, P))
    assert value(Y, P, ranks, threshold=0.5) == value(Y, P >= 0.5, ranks) == ranks(Y, P >= 0.5)


def test_parameter_names_say_nothing():
    with pytest.raises(ValueError, match="want the labels"):
        value(Y, P, misnamed)
    assert value(Y, P, misnamed, threshold=0.4) == pytest.approx(sk.f1_score(Y, P >= 0.4))
    estimator = LogisticRegression().fit(X, PEOPLE.y)  # this function takes nothing but labels
    assert value(PEOPLE.y, estimator, misnamed, X=X) == misnamed(PEOPLE.y, estimator.predict(X))


@pytest.mark.parametrize("names", [(0, 1), ("ill", "well"), (1, 2), (2, 1)])
@pytest.mark.parametrize(
    ("metric", "expected"),
    [
        (sk.f1_score, sk.f1_score(Y, P > 0.5, pos_label=0)),
        ("jaccard", sk.jaccard_score(Y, P > 0.5, pos_label=0)),
        (partial(sk.fbeta_score, beta=2), sk.fbeta_score(Y, P > 0.5, beta=2, pos_label=0)),
        (sk.average_precision_score, sk.average_precision_score(Y == 0, 1 - P)),
        (sk.roc_auc_score, sk.roc_auc_score(Y, P)),
        ("neg_brier_score", sk.brier_score_loss(Y, P)),
        (sk.log_loss, sk.log_loss(Y, P)),
    ],
)
def test_scikit_learns_metrics_follow_pos_label(names, metric, expected):
    assert value(np.array(names)[Y], 1 - P, metric, pos_label=names[0]) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("outcome", "scorer"),
    [
        (
            PEOPLE.y,
            sk.make_scorer(
                sk.average_precision_score, response_method="predict_proba", pos_label=0
            ),
        ),
        (PEOPLE.y, sk.make_scorer(sk.hinge_loss, response_method="decision_function")),
        (PEOPLE.stage, sk.make_scorer(sk.hinge_loss, response_method="decision_function")),
        (PEOPLE.stage, "roc_auc_ovo"),
        (PEOPLE.stage.map({0: "low", 1: "medium", 2: "high"}), "roc_auc_ovo"),
        (PEOPLE.stage.map({0: "low", 1: "medium", 2: "high"}), "f1_macro"),
        (PEOPLE.y.map({0: "well", 1: "ill"}), sk.make_scorer(sk.recall_score, pos_label="ill")),
        (
            PEOPLE.y.map({0: "well", 1: "ill"}),
            sk.make_scorer(
                sk.average_precision_score, response_method="decision_function", pos_label="ill"
            ),
        ),
    ],
)
def test_a_scorer_gives_what_it_gives_on_the_estimator(outcome, scorer):
    model, classes = LogisticRegression(max_iter=1000).fit(X, outcome), sorted(set(outcome))[::-1]
    expected = (sk.get_scorer(scorer))(model, X, outcome)
    for options in ({}, {"classes": classes}):
        assert value(outcome, model, scorer, X=X, **options) == pytest.approx(expected)


def test_a_negated_loss_is_shown_as_the_loss():
    model = LinearSVC().fit(X, PEOPLE.y)
    scorer = sk.make_scorer(
        sk.hinge_loss, response_method="decision_function", greater_is_better=False
    )
    models = {"estimator": model, "margins": model.decision_function(X), "labels": model.predict(X)}
    result = compare(PEOPLE.y, models, metrics=scorer, X=X, n_boot=20)
    values = [scores["hinge_loss"].value for scores in result.scores.values()]
    assert values == pytest.approx([-scorer(model, X, PEOPLE.y)] * 2 + [np.nan], nan_ok=True)
    assert result.lower_is_better == ("hinge_loss",)


def test_a_scorer_is_never_fed_another_kind_of_score():
    for model, options in ((P, {}), (GaussianNB().fit(P[:, None], Y), {"X": P[:, None]})):
        with pytest.raises(ValueError, match=r"hinge_loss cannot score 'm'.*decision_function"):
            value(Y, model, sk.hinge_loss, **options)
    with pytest.raises(ValueError, match="log_loss cannot score 'm'"):
        value(Y, P * 10 - 5, "neg_log_loss")


def test_a_function_that_takes_weights_and_ignores_them():
    def agreement(y, said, **_):
        return np.mean(y == said)

    assert value(Y, P >= 0.5, agreement) == pytest.approx(sk.accuracy_score(Y, P >= 0.5))
    with pytest.raises(ValueError, match="does not use sample_weight"):
        value(Y, P >= 0.5, agreement, sample_weight=P)


def test_pos_label_picks_one_of_several_classes():
    y, proba = samples.multiclass(3)
    for metric in (sk.average_precision_score, sk.brier_score_loss, sk.roc_auc_score):
        assert value(y, proba, metric, pos_label=2) == pytest.approx(metric(y == 2, proba[:, 2]))
    scores = compare(
        y, {"m": proba}, metrics=["f1_macro", "f1_micro"], pos_label=2, ci=None
    ).scores["m"]
    assert scores["f1_macro"].value == pytest.approx(
        sk.f1_score(y, proba.argmax(1), average="macro")
    )


@pytest.mark.parametrize(
    ("method", "scores"), [("decision_function", P), ("predict_proba", 9 * P - 4)]
)
def test_a_scorer_of_ranks_takes_either_kind_of_score(method, scores):
    scorer = sk.make_scorer(sk.roc_auc_score, response_method=method)
    assert value(Y, scores, scorer) == pytest.approx(sk.roc_auc_score(Y, P))


class Surprise:
    """A loss with no name."""

    def __call__(self, y, p):
        return sk.log_loss(y, p)


@pytest.mark.parametrize(
    ("function", "name", "expected"),
    [
        (partial(sk.log_loss, labels=[0, 1]), "log_loss", sk.log_loss(Y, P)),
        (partial(sk.brier_score_loss, pos_label=1), "brier_score_loss", sk.brier_score_loss(Y, P)),
        (partial(Surprise()), "score", sk.log_loss(Y, P)),
        (Surprise(), "score", sk.log_loss(Y, P)),
    ],
)
def test_any_callable_in_a_negated_scorer_is_a_loss(function, name, expected):
    scorer = sk.make_scorer(function, greater_is_better=False, response_method="predict_proba")
    result = compare(Y, {"m": P}, metrics=scorer, ci=None)
    assert result.scores["m"][name].value == pytest.approx(expected)
    assert result.lower_is_better == (name,)


def test_only_a_function_that_no_error_lowers_is_a_loss():
    def bias(y, said):
        return np.mean(said) - np.mean(y)

    losses = [fair.false_positive_rate, fair.false_negative_rate]
    others = [fair.selection_rate, fair.mean_prediction, bias, fair.true_positive_rate]
    for y in (Y, 1 - Y):
        result = compare(y, {"m": P > 0.5}, metrics=losses + others, ci=None)
        assert result.lower_is_better == ("false_positive_rate", "false_negative_rate")


@pytest.mark.parametrize("name", ["slope", "observed_expected", "hd95", "Gap"])
def test_a_users_name_is_never_taken_for_one_of_ours(name):
    def agreement(y, said):
        return np.mean(y == said)

    models, options = {"A": P > 0.5, "B": P > 0.3}, {"reference": "A", "n_boot": 20}
    ax = ep.compare_models(Y, models, metrics={name: agreement}, **options)
    assert ax.get_xlabel() == name
    assert f"{agreement(Y, P > 0.5):.3f} (" in reading.text(ax)
    assert ep.table(ax).filter(regex=f"^{name} ").shape[1] == 1
    assert f"{name}, with 95% confidence intervals (CIs) based on the bootstrap" in ep.methods(ax)
    assert f"Paired comparisons of {name} used" in ep.methods(ax)


def test_nor_is_a_users_key_in_cross_validation_or_for_a_built_in_metric():
    ax = ep.plot_cv_scores({"test_slope": [0.811, 0.823, 0.787, 0.845, 0.814]}, cv=5)
    assert ax.get_xlabel() == "slope"
    assert "0.816 (" in reading.text(ax)
    table = ep.table(compare(Y, {"m": P}, metrics={"slope": "auc"}))
    assert table["slope (95% CI)"].item().startswith(f"{sk.roc_auc_score(Y, P):.3f}")


RANDOM = np.random.default_rng(0)
TRUTH = np.arange(240) % 2
GUESSES = {name: np.where(RANDOM.random(240) < 0.8, TRUTH, 1 - TRUTH) for name in "ABC"}
SITES, SUBJECTS = RANDOM.integers(2, size=240), RANDOM.permutation(240) // 4
CHECKS = 8  # at most so many calls on each model's rows find out what a function takes


class CountedAccuracy:
    def __init__(self):
        self.calls = 0

    def __call__(self, y_true, y_pred):
        self.calls += 1
        return np.mean(y_true == y_pred)


@pytest.mark.parametrize(
    ("options", "resamples"),
    [
        ({}, 200),
        ({"ci": None}, 200),
        ({"groups": SUBJECTS}, 60),
        ({"folds": np.arange(240) % 3}, 20),
    ],
)
def test_a_function_is_called_once_for_each_model_and_resample(options, resamples):
    metric = CountedAccuracy()
    result = compare(TRUTH, GUESSES, metrics={"own": metric}, n_boot=200, **options)
    assert all(0 < result.difference(a, b, "own").p_value <= 1 for a, b in result.pairs)
    assert metric.calls <= len(GUESSES) * (resamples + CHECKS)


@pytest.mark.parametrize(("options", "resamples"), [({"ci": 0.9}, 200), ({"groups": SUBJECTS}, 60)])
def test_tests_and_tables_of_subgroups_call_a_function_no_more(options, resamples):
    metric = CountedAccuracy()
    result = ep.metrics.subgroups(
        TRUTH, GUESSES["A"], by=SITES, metrics={"own": metric}, n_boot=200, **options
    )
    calls = metric.calls
    assert calls <= 3 * (resamples + CHECKS)  # all rows, and two levels
    assert 0 < result.difference(0, 1, "own").p_value <= 1
    ep.table(ep.plot_subgroups(result), columns=["own", "f1"])
    assert metric.calls == calls


def test_shared_resamples_give_the_paired_variance_in_any_order_of_the_models():
    metrics = {"own": CountedAccuracy()}
    test = compare(TRUTH, GUESSES, metrics=metrics).difference("A", "C", "own")
    gaps = 1.0 * (GUESSES["A"] == TRUTH) - (GUESSES["C"] == TRUTH)
    assert test.high - test.value == pytest.approx(1.98 * gaps.std() / 240**0.5, rel=0.05)
    backwards = compare(TRUTH, dict(reversed(GUESSES.items())), metrics=metrics)
    assert backwards.difference("A", "C", "own").high == test.high


@pytest.mark.parametrize(
    ("scorer", "label"),
    [
        ("explained_variance", "Explained variance"),
        ("jaccard", "Jaccard index"),
        ("top_k_accuracy", "Top-k accuracy"),
        ("matthews_corrcoef", "MCC"),
        ("neg_brier_score", "Brier score"),
        ("positive_likelihood_ratio", "LR+"),
        ("neg_negative_likelihood_ratio", "LR−"),
    ],
)
@pytest.mark.filterwarnings("ignore:'k' .2. greater than")
def test_a_scorer_is_named_in_words_unless_the_user_named_it(scorer, label):
    y, models = [0, 0, 0, 1, 1, 1], {"A": [0.1, 0.2, 0.7, 0.3, 0.8, 0.9]}

    def header(metrics):
        result = ep.metrics.compare(y, models, metrics=metrics, threshold=0.5, ci=None)
        return ep.table(result).columns[-1]

    assert header([scorer]) == label
    assert header({"my_score": scorer}) == "my_score"
