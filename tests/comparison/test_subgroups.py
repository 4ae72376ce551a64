"""Metrics by subgroup, against fairlearn, R and statsmodels."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
import reading
import samples
from fairlearn.metrics import MetricFrame
from sklearn import metrics as sk
from sklearn.datasets import load_breast_cancer
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import score_test_proportions_2indep

import evalplots as ep

Y, SCORE = samples.binary(900)
RNG = np.random.default_rng(1)
SITE = RNG.choice(["north", "south", "east"], 900)


@pytest.mark.parametrize("weight", [None, RNG.lognormal(size=900)])
def test_values_equal_fairlearns(weight):
    theirs = {
        "auc": sk.roc_auc_score,
        "brier": sk.brier_score_loss,
        "f1": lambda y, p, sample_weight=None: sk.f1_score(
            y, p >= 0.4, sample_weight=sample_weight
        ),
    }
    weights = None if weight is None else {name: {"sample_weight": weight} for name in theirs}
    frame = MetricFrame(
        metrics=theirs, y_true=Y, y_pred=SCORE, sensitive_features=SITE, sample_params=weights
    )
    result = ep.metrics.subgroups(
        Y, SCORE, by=SITE, metrics=list(theirs), threshold=0.4, sample_weight=weight
    )
    assert list(result.scores) == ["east", "north", "south"]
    for metric in theirs:
        ours = [result.scores[site]["model"][metric].value for site in frame.by_group.index]
        assert ours == pytest.approx(frame.by_group[metric].tolist())
        assert result.overall["model"][metric].value == pytest.approx(frame.overall[metric])
    assert (result.n["east"], result.events["east"]) == (sum(SITE == "east"), Y @ (SITE == "east"))


def test_unpaired_delong_equals_procs():
    cancer = load_breast_cancer(as_frame=True).frame.eval("ill = target == 0")
    cancer["large"] = cancer["mean radius"] >= 14
    result = ep.metrics.subgroups("ill", "mean texture", by="large", data=cancer)
    test = result.difference(True, False, "auc")
    assert test.value == pytest.approx(0.79011752137 - 0.7387807377)
    assert test.p_value == pytest.approx(0.37720869245)


def test_proportions_get_the_score_test_and_holms_adjustment():
    result = ep.metrics.subgroups(Y, SCORE >= 0.4, by=SITE, reference_level="east")
    tests = [result.difference(site, "east", "recall") for site in ("north", "south")]
    counts = {s: (sum(SCORE[(s == SITE) & (Y == 1)] >= 0.4), Y @ (s == SITE)) for s in set(SITE)}
    for site, test in zip(("north", "south"), tests, strict=True):
        theirs = partial(score_test_proportions_2indep, *counts[site], *counts["east"])
        assert test.p_value == pytest.approx(theirs().pvalue)
    assert [t.p_adjusted for t in tests] == pytest.approx(
        multipletests([t.p_value for t in tests], method="holm")[1]
    )


@pytest.mark.parametrize(
    ("counts", "limits"),  # Newcombe (1998), Statistics in Medicine 17, table II, method 6
    [
        ((56, 70, 48, 80), (0.0528, 0.3382)),
        ((5, 56, 0, 29), (-0.0326, 0.1933)),
        ((10, 10, 0, 10), (0.6636, 1)),
    ],
)
def test_the_score_interval_equals_published_limits(counts, limits):
    a, m, b, n = counts
    result = ep.metrics.subgroups(
        [1] * 4, [1, 0, 1, 0], by=list("aabb"), counts=[a, m - a, b, n - b]
    )
    test = result.difference("a", "b", "accuracy")
    assert (test.low, test.high) == pytest.approx(limits, abs=1e-4)


@pytest.mark.parametrize("metric", ["auc", "brier", "f1", "roc_auc_ovr"])
def test_subjects_in_both_levels_are_paired(metric):
    y, first = samples.binary(120)
    second = samples.sigmoid(np.log(first / (1 - first)) + RNG.normal(0, 0.5, 120))
    peer = {"brier": sk.brier_score_loss, "f1": lambda y, p: sk.f1_score(y, p >= 0.5)}.get(
        metric, sk.roc_auc_score
    )
    left = [peer(y[k], first[k]) - peer(y[k], second[k]) for k in ~np.eye(120, dtype=bool)]
    result = ep.metrics.subgroups(
        np.tile(y, 2),
        np.r_[first, second],
        by=np.repeat([1, 2], 120),
        groups=np.tile(np.arange(120), 2),
        metrics=metric,
    )
    test = result.difference(1, 2, metric)
    assert test.method == "paired jackknife, by group"
    assert test.high - test.low == pytest.approx(2 * 1.98 * np.sqrt(119 * np.var(left)), rel=0.05)


@pytest.mark.parametrize(
    ("levels", "order"),
    [
        (["Mar", "Jan", "Feb"], ["Jan", "Feb", "Mar"]),
        (["Feb 2024", "n/a", "Dec 2023", "Jan 2024"], ["Dec 2023", "Jan 2024", "Feb 2024", "n/a"]),
        (["Q1 2024", "Q4 2023"], ["Q4 2023", "Q1 2024"]),
        (["1,000-9,999", "-5", "500-999", "-10"], ["-10", "-5", "500-999", "1,000-9,999"]),
        (["High", "Medium", "Low"], ["Low", "Medium", "High"]),
        (["10月", "2月", "1月"], ["1月", "2月", "10月"]),
        (["≥60", "40–59", "<40"], ["<40", "40–59", "≥60"]),
        (["b", None, " a", "a", ""], ["a", "b", None]),
        (pd.Categorical(["high", "low"], ["low", "mid", "high"]), ["low", "high"]),
        (pd.cut([70, 5], [0, 9, 99]), [pd.Interval(0, 9), pd.Interval(9, 99)]),
        ([2.0, np.nan, 0.5], [0.5, 2, None]),
    ],
)
def test_levels_keep_their_own_order(levels, order):
    by = pd.Series(levels).iloc[np.arange(900) % len(levels)].reset_index(drop=True)
    assert list(ep.metrics.subgroups(Y, SCORE, by=by).scores) == order


def test_one_class_and_missing_levels_keep_their_rows():
    month = pd.Series(
        pd.to_datetime(np.where(SITE == "east", "2024-02-01", "2024-01-01")), name="Month"
    )
    month[SITE == "south"] = pd.NaT
    y = np.where(SITE == "east", 0, Y)
    ax = ep.plot_subgroups(y, SCORE, by=month, threshold=0.5, reference_level="2024-01")
    table = ep.table(ax)
    assert list(table.index) == ["Overall", "Month: 2024-01", "Month: 2024-02", "Month: Missing"]
    assert table.loc["Month: 2024-02", "AUC (95% CI)"] == "–"
    assert table.loc["Month: 2024-02", "Specificity (95% CI)"].startswith(
        f"{np.mean(SCORE[SITE == 'east'] < 0.5):.3f}"
    )
    assert {f"0/{sum(SITE == 'east')}", "Missing", "Ref."} <= set(reading.strings(ax))
    assert "Between-subgroup comparisons used DeLong's unpaired test" in ep.methods(ax)


def test_several_variables_and_dropped_rows():
    frame = pd.DataFrame(
        {
            "y": Y,
            "p": np.where(np.arange(900) < 9, np.nan, SCORE),
            "site": SITE,
            "old": np.arange(900) % 2,
        }
    )
    result = ep.metrics.subgroups(
        "y", "p", by=["site", "old"], data=frame, nan_policy="omit", reference_level={"old": 0}
    )
    own = frame.dropna().query("old == 1")
    assert result.scores["old", 1]["p"]["auc"].value == pytest.approx(
        sk.roc_auc_score(own.y, own.p)
    )
    assert result.references == {("old", 1): ("old", 0)}
    with pytest.raises(ValueError, match="one variable"):
        result.difference(("old", 1), ("site", "east"), "auc")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": SCORE}, "bins"),
        ({"by": SITE[1:]}, "899"),
        ({"by": np.where(Y, "Male", "male")}, "may be one"),
        ({"by": SITE, "reference_level": "west"}, "not a level"),
        ({"groups": SITE}, "by is missing"),
    ],
)
def test_refusals(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        ep.plot_subgroups(Y, SCORE, **options)


def test_curves_by_subgroup_share_one_threshold():
    fpr, tpr, cuts = sk.roc_curve(Y, SCORE)
    cut, ax = cuts[np.argmax(tpr - fpr)], ep.plot_roc(Y, SCORE, by=SITE, threshold="youden")
    for site, curve, row in zip(sorted(set(SITE)), ep.results(ax), reading.legend(ax), strict=True):
        y, score = Y[site == SITE], SCORE[site == SITE]
        assert (curve.point.threshold, curve.point.chosen) == (cut, True)
        assert curve.point.recall.value == pytest.approx(sk.recall_score(y, score >= cut))
        assert row.startswith(f"{site}: {y.sum()}/{len(y)}, {sk.roc_auc_score(y, score):.3f}")


@pytest.mark.parametrize(
    "plot",
    [
        ep.plot_pr_curve,
        ep.plot_pr_tradeoff,
        ep.plot_det,
        ep.plot_gain,
        ep.plot_calibration,
        ep.plot_decision_curve,
    ],
)
def test_every_curve_takes_by(plot):
    ax = plot(np.where(SITE == "east", 0, Y), {"A": SCORE, "B": SCORE**2}, by=SITE)
    assert len(ep.results(ax)) == 4
    assert f"{Y @ (SITE == 'north')}/{sum(SITE == 'north')}" in reading.strings(ax)
    assert "only one class: A (east), B (east)" in reading.text(ax)
