"""Metrics that are declared from others, or by their influence functions."""

import numpy as np
import pytest
import reading
import samples
import statsmodels.api as sm
from scipy.special import logit
from sklearn import metrics as sk
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

import evalplots as ep
from evalplots._plots._shared.translations import translations
from evalplots.metrics._comparison.declarations import MODEL_METRICS, built_in

Y, MODELS = samples.models(("a", "b"), n=1200)
FLAGS = {name: score >= 0.5 for name, score in MODELS.items()}
SITE = np.arange(len(Y)) % 3 == 0
NEW = ["youden", "slope", "observed_expected", "fpr", "flagged"]


def slope(y, score):
    return sm.Logit(y, sm.add_constant(logit(score))).fit(disp=False).params[1]


PEERS = {
    "youden": lambda y, score: sk.balanced_accuracy_score(y, score >= 0.5, adjusted=True),
    "slope": slope,
    "observed_expected": lambda y, score: y.sum() / score.sum(),
    "fpr": lambda y, score: 1 - sk.recall_score(y, score >= 0.5, pos_label=0),
    "flagged": lambda y, score: np.mean(score >= 0.5),
}


@pytest.mark.parametrize("metric", NEW)
def test_values_equal_their_peers_overall_and_in_subgroups(metric):
    result = ep.metrics.subgroups(Y, MODELS, by=SITE, metrics=metric)
    peer = PEERS[metric]
    assert result.overall["a"][metric].value == pytest.approx(peer(Y, MODELS["a"]))
    in_each = [peer(Y[rows], MODELS["b"][rows]) for rows in (SITE, ~SITE)]
    assert result.scores[True]["b"][metric].value == pytest.approx(in_each[0])
    test = result.difference(True, False, metric, "b")
    assert test.value == pytest.approx(in_each[0] - in_each[1])
    assert test.low < test.value < test.high


@pytest.mark.parametrize("metric", ["youden", "slope", "observed_expected"])
def test_a_paired_interval_is_as_wide_as_a_bootstraps(metric):
    peer, rng = PEERS[metric], np.random.default_rng(0)
    resamples = rng.integers(len(Y), size=(200, len(Y)))
    gaps = [peer(Y[r], MODELS["a"][r]) - peer(Y[r], MODELS["b"][r]) for r in resamples]
    test = ep.metrics.compare(Y, MODELS, metrics=metric).difference("a", "b", metric)
    assert test.high - test.low == pytest.approx(2 * 1.96 * np.std(gaps), rel=0.15)


@pytest.mark.parametrize(("metric", "rows"), [("fpr", Y == 0), ("flagged", Y >= 0)])
def test_proportions_have_wilsons_interval_and_the_usual_tests(metric, rows):
    a, b = FLAGS["a"][rows], FLAGS["b"][rows]
    result = ep.metrics.compare(Y, MODELS, metrics=metric)
    score = result.scores["a"][metric]
    assert (score.low, score.high) == pytest.approx(
        proportion_confint(a.sum(), len(a), method="wilson")
    )
    test = result.difference("a", "b", metric)
    assert test.p_value == pytest.approx(mcnemar(sk.confusion_matrix(a, b)).pvalue)
    assert test.low < a.mean() - b.mean() < test.high

    here, there = a[SITE[rows]], a[~SITE[rows]]
    theirs = confint_proportions_2indep(here.sum(), len(here), there.sum(), len(there), "score")
    gap = ep.metrics.subgroups(Y, MODELS["a"], by=SITE, metrics=metric).difference(1, 0, metric)
    assert (gap.low, gap.high) == pytest.approx(theirs, abs=1e-3)


@pytest.mark.parametrize("decimals", [1, 8])  # with ties, and with none
def test_top_k_accuracy_equals_scikit_learns(decimals):
    y, scores = samples.multiclass(6)
    models = {"a": scores.round(decimals), "b": np.roll(scores, 1, axis=0).round(decimals)}
    site = np.arange(len(y)) % 2
    result = ep.metrics.subgroups(y, models, by=site, metrics=["top_2_accuracy", "top_5_accuracy"])
    for k in (2, 5):
        for rows, ours in ((site >= 0, result.overall), (site == 1, result.scores[1])):
            theirs = sk.top_k_accuracy_score(y[rows], models["a"][rows], k=k)
            assert ours["a"][f"top_{k}_accuracy"].value == pytest.approx(theirs)


def test_top_k_accuracy_is_tested_as_an_accuracy():
    y, scores = samples.multiclass(6)
    noisy = scores * np.random.default_rng(0).lognormal(0, 0.5, scores.shape)
    models = {"a": scores, "b": noisy / noisy.sum(axis=1, keepdims=True), "labels": y}
    a, b = ((np.argsort(-models[m], axis=1)[:, :2] == y[:, None]).any(axis=1) for m in "ab")
    ax = ep.compare_models(y, models, metrics="top_2_accuracy", reference="b")
    (result,) = ep.results(ax)
    p_value = result.difference("a", "b", "top_2_accuracy").p_value
    assert p_value == pytest.approx(mcnemar(sk.confusion_matrix(a, b)).pvalue)
    assert np.isnan(result.scores["labels"]["top_2_accuracy"].value)
    assert ax.get_xlabel() == "Top-2 accuracy"


@pytest.mark.parametrize(
    ("data", "metric", "cause"),
    [
        (samples.multiclass(3), "youden", "needs two classes"),
        (samples.multiclass(3), "slope", "pos_label"),
        (samples.multiclass(3), "flagged", "pos_label"),
        (samples.multiclass(3), "top_3_accuracy", "more than 3 classes"),
        ((Y, 9 * MODELS["a"]), "observed_expected", "must hold probabilities"),
        ((Y, FLAGS["a"]), "slope", "needs scores"),
    ],
)
def test_where_they_do_not_apply(data, metric, cause):
    y, output = data
    with pytest.raises(ValueError, match=cause):
        ep.metrics.compare(y, {"m": output}, metrics=metric)


def test_only_the_false_positive_rate_is_better_when_lower():
    ax = ep.compare_models(Y, MODELS, metrics=NEW, reference="a", folds=np.arange(len(Y)) % 4)
    assert ep.results(ax)[0].lower_is_better == ("fpr",)
    assert "Youden's index, mean of the folds (95% CI)" in ep.table(ax)


def test_censored_calibration_metrics_equal_those_of_the_curve():
    outcome, risks = samples.survival(["a", "b"])
    outcome = ep.Censored(outcome.time, outcome.event, horizon=2)
    risks = {name: samples.sigmoid(risk - 3) for name, risk in risks.items()}
    result = ep.metrics.compare(outcome, risks, metrics=["slope", "observed_expected"])
    curve = ep.metrics.calibration(outcome, risks["a"])
    assert repr(list(result.scores["a"].values())) == repr([curve.slope, curve.observed_expected])
    assert 0 < result.difference("a", "b", "slope").p_value < 1


def test_every_metric_has_its_label_in_each_language():
    labels = {metric.label for metric in (*MODEL_METRICS, built_in("top_5_accuracy"))}
    assert labels <= set(translations())


def test_the_proportion_flagged_counts_censored_cases_too():
    outcome, risks = samples.survival(["a", "b"])
    outcome = ep.Censored(outcome.time, outcome.event, horizon=2)
    flags = {name: risk >= 0.5 for name, risk in risks.items()}
    result = ep.metrics.compare(outcome, risks, metrics="flagged", threshold=0.5)
    score = result.scores["a"]["flagged"]
    limits = proportion_confint(flags["a"].sum(), len(flags["a"]), method="wilson")
    assert (score.value, score.low, score.high) == pytest.approx((flags["a"].mean(), *limits))
    gap = flags["a"].mean() - flags["b"].mean()
    assert result.difference("a", "b", "flagged").value == pytest.approx(gap)

    site = np.where(np.arange(len(risks["a"])) % 3, "north", "south")
    parts = ep.metrics.subgroups(outcome, risks["a"], by=site, metrics="flagged", threshold=0.5)
    (scores,) = parts.scores["south"].values()
    assert scores["flagged"].value == pytest.approx(flags["a"][site == "south"].mean())


def test_scores_that_the_slope_omits_are_counted():
    rounded = MODELS["a"].round(1)
    note = f"left out of the slope: {np.isin(rounded, [0, 1]).sum()} for rounded"
    ax = ep.compare_models(Y, {"a": MODELS["a"], "rounded": rounded}, metrics="slope")
    assert note in ep.caption(ax)
    assert note in ep.table(ax).attrs["note"]
    assert note in reading.text(ax)
