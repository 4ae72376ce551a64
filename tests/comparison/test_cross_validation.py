"""Cross-validation, against scikit-learn and Nadeau and Bengio's formula."""

import numpy as np
import pytest
import reading
import samples
from matplotlib.figure import Figure
from scipy import stats
from sklearn import metrics as sk
from sklearn import model_selection as selection
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB

import evalplots as ep

PATIENTS = samples.patients()
X, Y = PATIENTS[["age", "bmi", "smoker"]].to_numpy(), PATIENTS.y.to_numpy()
MODELS = {"Logistic": LogisticRegression(), "Bayes": GaussianNB()}


def validate(cv, **options):
    return {n: selection.cross_validate(m, X, Y, cv=cv, **options) for n, m in MODELS.items()}


def corrected(values, ratio):
    error = np.sqrt((1 / len(values) + ratio) * np.var(values, ddof=1))
    return stats.t(len(values) - 1, np.mean(values), error)


@pytest.mark.parametrize(
    "cv",
    [
        4,
        selection.RepeatedStratifiedKFold(n_splits=4, n_repeats=2, random_state=0),
        selection.ShuffleSplit(5, test_size=0.3, random_state=0),
        selection.TimeSeriesSplit(4),
    ],
)
def test_the_interval_and_the_test_are_corrected(cv):
    runs = validate(cv, scoring=["roc_auc"], return_indices=True)
    indices = runs["Bayes"]["indices"]
    ratio = np.mean(
        [len(a) / len(b) for a, b in zip(indices["test"], indices["train"], strict=True)]
    )
    a, b = (run["test_roc_auc"] for run in runs.values())
    bare = {"Logistic": {"test_roc_auc": a}, "Bayes": {"test_roc_auc": b}}
    for result in (ep.metrics.cv_scores(runs), ep.metrics.cv_scores(bare, cv=cv)):
        mean, test = result.scores["Bayes"]["roc_auc"], result.difference(*MODELS, "auc")
        assert (mean.low, mean.high) == pytest.approx(corrected(b, ratio).interval(0.95))
        below = corrected(a - b, ratio).cdf(0)
        assert test.p_value == pytest.approx(2 * min(below, 1 - below))


def test_splits_that_may_differ_are_refused():
    cv = selection.KFold(3, shuffle=True)
    with pytest.raises(ValueError, match="return_indices"):
        ep.metrics.cv_scores(validate(cv), cv=cv)
    with pytest.raises(ValueError, match="different splits"):
        ep.metrics.cv_scores(runs := validate(cv, return_indices=True), cv=cv)
    assert ep.metrics.cv_scores(runs["Bayes"]).test_ratio == pytest.approx(0.5, abs=0.01)
    for options, message in [
        ({}, "Pass the cv="),
        ({"cv": 5}, "5 splits"),
        ({"cv": selection.LeaveOneGroupOut()}, "depend on"),
    ]:
        with pytest.raises(ValueError, match=message):
            ep.metrics.cv_scores([0.7, 0.8, 0.75], **options)


def test_a_search_is_drawn_best_first_with_its_loss_positive():
    search = selection.GridSearchCV(
        LogisticRegression(), {"tol": [100, 0.2, 1e-4]}, scoring="neg_log_loss", cv=4
    ).fit(X, Y)
    ax = ep.plot_cv_scores(search, top=2)
    (result,) = ep.results(ax)
    assert list(result.scores) == ["tol=0.0001", "tol=0.2"]
    assert result.scores["tol=0.0001"]["score"].value == pytest.approx(search.best_score_)
    assert "Log loss (lower is better)" in reading.text(ax)
    assert ep.table(ax).iloc[0, 0].startswith(f"{-search.best_score_:.3f}")
    dots = reading.artists(ax, "fold")[0].get_xdata()
    assert dots == pytest.approx([-search.cv_results_[f"split{i}_test_score"][2] for i in range(4)])


def test_folds_give_the_folds_mean():
    y, models = samples.models(["A", "B"])
    folds = np.repeat([0, 1, 2], [60, 100, 140])
    each = {
        n: np.array([sk.average_precision_score(y[folds == k], p[folds == k]) for k in range(3)])
        for n, p in models.items()
    }
    curve = ep.plot_pr_curve(y, models["A"], folds=folds)
    assert f"{each['A'].mean():.3f} ± {each['A'].std(ddof=1):.3f}" in reading.text(curve)
    ax = ep.compare_models(y, models, folds=folds, kind="pr", reference="A", ax=Figure().subplots())
    (result,) = ep.results(ax)
    test, theirs = (
        result.difference("A", "B", "average_precision"),
        corrected(each["A"] - each["B"], np.mean([60 / 240, 100 / 200, 140 / 160])),
    )
    assert (test.low, test.high) == pytest.approx(theirs.interval(0.95))
    assert f"{each['B'].mean():.3f} (" in reading.text(ax)
    assert len(reading.artists(ax, "fold")) == 6
    assert "Nadeau" in ep.methods(ax)


def test_a_loss_under_the_users_own_key_is_still_negated():
    losses = np.array([0.1, 0.02, 0.3, 0.01])
    table = ep.table(ep.plot_cv_scores({"test_brier": -losses}, cv=4))
    assert (
        table.iloc[0, 0] == f"{losses.mean():.3f} (0.000–{corrected(losses, 1 / 3).ppf(0.975):.3f})"
    )


def test_what_a_search_knows_outweighs_cv():
    def search(**options):
        return selection.GridSearchCV(GaussianNB(), {}, **options).fit(X, Y)

    one, two = (selection.KFold(3, shuffle=True, random_state=seed) for seed in (1, 2))
    with pytest.raises(ValueError, match="different splits"):
        ep.metrics.cv_scores({"search": search(cv=one), **validate(two)}, cv=two)
    with pytest.raises(ValueError, match="different metrics"):
        ep.metrics.cv_scores({"a": search(cv=one), "b": search(cv=one, scoring="roc_auc")})


def test_every_scorer_of_classes_or_numbers_has_its_own_name_in_words():
    names = [
        name for name in sk.get_scorer_names() if "cluster" not in function_of(name).__module__
    ]
    names = [name for name in names if name != "max_error"]  # the old name of neg_max_error
    values = np.array([0.5, 0.6, 0.55])
    scores = {f"test_{name}": -values if name.startswith("neg_") else values for name in names}
    result = ep.metrics.cv_scores({"A": scores}, cv=3)
    for lang in ("en", "ja"):
        headers = ep.table(result, lang=lang).columns
        assert len(headers) == len(names)
        assert not [header for header in headers if "_" in header or "jaccard" in header]


def function_of(scorer_name):
    return sk.get_scorer(scorer_name)._score_func


def test_a_scorer_is_named_in_words_unless_the_user_named_it():
    scoring = {"f1_macro": "f1_macro", "my_f1": "f1_macro"}
    shown = reading.text(ep.plot_cv_scores(validate(3, scoring=scoring), cv=3).figure)
    assert "Macro F1" in shown
    assert "my_f1" in shown
    search = selection.GridSearchCV(GaussianNB(), {}, scoring="neg_mean_squared_error", cv=3)
    ax = ep.plot_cv_scores(search.fit(X, Y), ax=Figure().subplots())
    assert ax.get_xlabel() == "Mean squared error (lower is better)"
