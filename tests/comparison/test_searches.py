"""What fitted searches and metrics' names say about a cross-validation."""

import re
from functools import partial

import numpy as np
import pytest
import reading
import samples
from scipy import stats
from sklearn import metrics as sk
from sklearn import model_selection as selection
from sklearn.linear_model import Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier

import evalplots as ep
from evalplots.metrics import cv_scores

PATIENTS = samples.patients()[:150]
X, Y = PATIENTS[["age", "bmi", "smoker"]].to_numpy(), PATIENTS.y.to_numpy()
SITES = np.repeat([0, 1, 2], [30, 50, 70])


def search(model=None, y=Y, groups=None, cv=3, **options):
    fitted = selection.GridSearchCV(model or GaussianNB(), {}, cv=cv, **options)
    return fitted.fit(X, y, groups=groups)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (sk.make_scorer(sk.f1_score), "roc_auc"),
        (sk.make_scorer(sk.f1_score, pos_label=0), "f1"),
        (sk.make_scorer(sk.roc_auc_score), "roc_auc"),  # of labels, and of scores
        tuple(sk.make_scorer(partial(sk.fbeta_score, beta=beta)) for beta in (0.5, 2)),
        ({"main": "f1"}, {"main": "accuracy"}),
        (lambda model, X, y: 0.5, None),
    ],
)
def test_searches_with_different_metrics_are_refused(first, second):
    searches = {"A": search(scoring=first, refit=False), "B": search(scoring=second, refit=False)}
    with pytest.raises(ValueError, match=r"different metrics: 'A' has .*, and 'B' has"):
        cv_scores(searches)


@pytest.mark.parametrize(
    ("first", "second", "label"),
    [
        (sk.make_scorer(sk.f1_score), "f1", "F1"),
        (sk.make_scorer(sk.f1_score, average="macro"), "f1_macro", "Macro F1"),
        (sk.make_scorer(sk.accuracy_score), None, "Accuracy"),
        (lambda model, X, y: 0.5, lambda model, X, y: 0.5, "Score"),
        (
            sk.make_scorer(
                partial(sk.log_loss, labels=[0, 1]),
                greater_is_better=False,
                response_method="predict_proba",
            ),
            "neg_log_loss",
            "Log loss",
        ),
    ],
)
def test_one_metric_is_known_under_any_spelling(first, second, label):
    searches = {"A": search(scoring=first), "B": search(scoring=second)}
    table = ep.table(cv_scores(searches))
    assert table.columns[0].startswith(label)
    assert table.iloc[0, 0].startswith(f"{abs(searches['A'].best_score_):.3f}")


def test_a_regressors_own_score_is_r2():
    default, named = (search(Ridge(), scoring=name) for name in (None, "neg_mean_squared_error"))
    with pytest.raises(ValueError, match="'A' has r2"):
        cv_scores({"A": default, "B": named})


def test_a_search_joins_results_that_name_its_metric():
    run = selection.cross_validate(GaussianNB(), X, Y, cv=3, scoring=["roc_auc"])
    result = cv_scores({"search": search(scoring="roc_auc"), "plain": run}, cv=3)
    assert result.difference("search", "plain", "auc").value == 0


@pytest.mark.parametrize(
    ("model", "y", "same", "other"),
    [
        (GaussianNB(), Y, selection.StratifiedKFold, selection.KFold),
        (Ridge(), Y, selection.KFold, selection.StratifiedKFold),
        (KNeighborsClassifier(), np.c_[Y, X[:, 2] > 0], selection.KFold, selection.TimeSeriesSplit),
    ],
    ids=["classifier", "regressor", "multilabel"],
)
def test_a_number_of_folds_means_what_scikit_learn_makes_of_it(model, y, same, other):
    by_number = search(model, y, cv=5)
    scores = selection.cross_val_score(model, X, y, cv=same(5))
    for rival, cv in ((search(model, y, cv=same(5)), None), (scores, same(5)), (scores, 5)):
        result = cv_scores({"A": by_number, "B": rival}, cv=cv)
        assert result.difference("A", "B", "score").value == 0
    with pytest.raises(ValueError, match="different splits"):
        cv_scores({"A": by_number, "B": search(model, y, cv=other(5))})


@pytest.mark.parametrize(
    ("splitter", "groups"),
    [
        (selection.LeaveOneGroupOut(), SITES),
        (selection.ShuffleSplit(3, test_size=40, random_state=0), None),
        (selection.TimeSeriesSplit(3, gap=5), None),
    ],
)
def test_the_list_that_the_message_asks_for_is_read(splitter, groups):
    fitted, splits = search(cv=splitter, groups=groups), list(splitter.split(X, Y, groups))
    with pytest.raises(ValueError, match=r"cv=list\(splitter.split"):
        cv_scores(fitted)
    ratio = np.mean([len(test) / len(train) for train, test in splits])
    for results in (fitted, {"A": fitted, "B": fitted}, search(cv=iter(splits))):
        assert cv_scores(results, cv=splits).test_ratio == pytest.approx(ratio)
    with pytest.raises(ValueError, match="2 splits, but there are 3"):
        cv_scores(fitted, cv=splits[:2])


def test_a_list_cannot_make_two_splitters_one():
    one, two = (selection.ShuffleSplit(3, test_size=40, random_state=seed) for seed in (1, 2))
    with pytest.raises(ValueError, match="different splits"):
        cv_scores({"A": search(cv=one), "B": search(cv=two)}, cv=list(one.split(X)))


NEAR_ONE = np.array([0.99, 0.97, 0.80, 0.98, 0.95])


@pytest.mark.parametrize(
    "name",
    [
        "f1_macro",
        "jaccard",
        "r2",
        "roc_auc_ovr_weighted",
        "d2_log_loss_score",
        "AUC",
        "top_k_accuracy",
    ],
)
def test_limits_stop_at_a_metrics_bounds(name):
    assert cv_scores({f"test_{name}": NEAR_ONE}, cv=5).scores["model"][name].high == 1


def test_other_limits_are_left_as_they_are():
    half = stats.t.ppf(0.975, 4) * np.sqrt((1 / 5 + 1 / 4) * NEAR_ONE.var(ddof=1))
    scores = cv_scores({"test_mae": NEAR_ONE, "test_r2": 1 - NEAR_ONE}, cv=5).scores["model"]
    assert scores["mae"].high == pytest.approx(NEAR_ONE.mean() + half)
    assert scores["r2"].low == pytest.approx(1 - NEAR_ONE.mean() - half)


def test_the_scores_sign_settles_whether_a_key_is_a_negated_loss():
    results = {"test_rmse": -NEAR_ONE, "test_neg_predictive_value": NEAR_ONE}
    result = cv_scores(results, cv=5)
    assert [cell[:5] for cell in ep.table(result).iloc[0]] == ["0.938", "0.938"]
    names = reading.text(ep.plot_cv_scores(result))
    assert names.count("lower is better") == 1
    assert re.search(r"(?i)rmse\s\(lower is better", names)


def test_a_tuned_model_among_others_is_pointed_out():
    tuned = selection.GridSearchCV(GaussianNB(), {"var_smoothing": [1e-9, 0.1]}, cv=3).fit(X, Y)
    ax = ep.plot_cv_scores({"Tuned": tuned, "Plain": search()})
    assert "Tuned on these splits, so the score is optimistic: Tuned" in reading.text(ax)
    assert "Scores of Tuned are optimistic" in ep.caption(ax)


def test_unnamed_scores_beside_a_search_with_its_own_scorer_must_be_named():
    by_auc = search(scoring="roc_auc")
    aucs = selection.cross_val_score(GaussianNB(), X, Y, cv=3, scoring="roc_auc")
    with pytest.raises(ValueError, match=r"'test_roc_auc': scores"):
        cv_scores({"search": by_auc, "plain": aucs}, cv=3)
    result = cv_scores({"search": by_auc, "plain": {"test_roc_auc": aucs}}, cv=3)
    assert result.scores["search"]["roc_auc"].value == pytest.approx(aucs.mean())


def test_lambdas_are_told_apart_by_what_they_do():
    first = search(scoring=lambda model, X, y: sk.f1_score(y, model.predict(X)))
    same = search(scoring=lambda model, X, y: sk.f1_score(y, model.predict(X)))
    other = search(scoring=lambda model, X, y: sk.recall_score(y, model.predict(X)))
    assert cv_scores({"a": first, "b": same}).difference("a", "b", "score").value == 0
    with pytest.raises(ValueError, match="different metrics"):
        cv_scores({"a": first, "b": other})


def test_a_list_of_splits_joins_a_search_to_results_with_indices():
    indexed = selection.cross_validate(GaussianNB(), X, Y, cv=3, return_indices=True)
    runs = {"search": search(), "indexed": indexed}
    with pytest.raises(ValueError, match=r"cv=list\(splitter.split"):
        cv_scores(runs)
    result = cv_scores(runs, cv=list(selection.StratifiedKFold(3).split(X, Y)))
    assert result.difference("search", "indexed", "score").value == 0


def test_the_best_candidate_is_the_one_that_the_search_chose():
    grid = {"n_neighbors": [1, 5, 25]}
    for chosen in range(3):
        fitted = selection.GridSearchCV(KNeighborsClassifier(), grid, refit=lambda _, i=chosen: i)
        names = list(cv_scores(fitted.fit(X, Y), top=1).scores)
        assert names == [f"n_neighbors={fitted.best_params_['n_neighbors']}"]
    undecided = selection.GridSearchCV(
        KNeighborsClassifier(), grid, scoring=["recall", "accuracy"], refit=False
    )
    with pytest.raises(ValueError, match="no best candidate"):
        cv_scores({"a": undecided.fit(X, Y)})


def test_a_signed_error_is_no_loss():
    result = cv_scores({"test_mean_error": [-0.1, 0.2, 0.1, 0.3, 0.15]}, cv=5)
    assert ep.table(result).iloc[0, 0].startswith("0.130")
    assert not result.lower_is_better


def test_zeros_of_splits_that_lack_a_class_are_refused():
    scores = {"test_recall": (Y == 1)[:20] * 1.0, "test_accuracy": np.arange(20) % 2}
    with pytest.raises(ValueError, match="cross_val_predict"):
        cv_scores(scores, cv=selection.LeaveOneOut())
    result = cv_scores(scores, cv=selection.LeaveOneOut(), metrics="accuracy")
    assert result.scores["model"]["accuracy"].value == 0.5


@pytest.mark.parametrize("function", [ep.plot_roc, ep.plot_pr_curve, ep.compare_models])
def test_a_fitted_model_has_no_folds(function):
    with pytest.raises(ValueError, match="out-of-fold"):
        function(Y, {"m": GaussianNB().fit(X, Y)}, X=X, folds=np.arange(len(Y)) % 3)
