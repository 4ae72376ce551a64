"""Costs, capacity, net benefit, and markers where low is bad."""

import numpy as np
import pandas as pd
import pytest
import reading
import samples
from dcurves import dca
from scipy import stats
from sklearn import metrics as sk

import evalplots as ep

Y, MODELS = samples.models(["A", "B"])
SCORE = MODELS["A"]
AMOUNT = np.where(Y, np.random.default_rng(0).lognormal(2, 1, 300), np.nan)
ALBUMIN = np.round(5 - 3 * SCORE, 2)


def costs(flagged):
    return np.where(Y, AMOUNT * ~flagged, 3 * flagged)


def test_a_cost_for_each_row_follows_its_row():
    kept = np.arange(300) % 7 > 0
    frame = pd.DataFrame({"y": Y, "p": np.where(kept, SCORE, np.nan), "loss": AMOUNT})
    least = min(costs(cut <= SCORE)[kept].mean() for cut in SCORE)
    options = {"data": frame, "nan_policy": "omit", "threshold": ep.Cost(fp=3, fn="loss")}
    for result in (
        ep.metrics.confusion("y", "p", **options),
        *ep.results(ep.plot_pr_tradeoff("y", "p", **options)),
    ):
        assert result.point.cost == pytest.approx(least)
        assert costs(result.point.threshold <= SCORE)[kept].mean() == pytest.approx(least)
    with pytest.raises(ValueError, match="needs the rows"):
        ep.metrics.roc(Y, SCORE).at(ep.Cost(fn=AMOUNT))
    with pytest.raises(ValueError, match="The cost fp has 224 missing"):
        ep.metrics.choose_threshold(Y, SCORE, ep.Cost(fp=AMOUNT))


def test_cost_and_net_benefit_are_compared():
    result = ep.metrics.compare(
        Y, MODELS, metrics=[ep.Cost(fp=3, fn=AMOUNT), "net_benefit"], threshold=0.3
    )
    a, b = (costs(score >= 0.3) for score in MODELS.values())
    assert result.scores["A"]["cost"].value == pytest.approx(a.mean())
    test = result.difference("A", "B", "cost")
    assert (test.low, test.high) == pytest.approx(
        stats.ttest_rel(a, b).confidence_interval(), rel=0.02
    )
    theirs = (
        dca(pd.DataFrame({"y": Y, **MODELS}), "y", list(MODELS), thresholds=[0.3])
        .set_index("model")
        .net_benefit
    )
    assert result.scores["B"]["net_benefit"].value == pytest.approx(theirs["B"])
    gaps = np.where(Y, 1, -3 / 7) * (1 * (MODELS["A"] >= 0.3) - (MODELS["B"] >= 0.3))
    test = result.difference("A", "B", "net_benefit")
    assert (test.low, test.high) == pytest.approx(
        stats.ttest_1samp(gaps, 0).confidence_interval(), rel=0.02
    )
    with pytest.raises(ValueError, match="threshold probability"):
        ep.metrics.compare(Y, MODELS, metrics="net_benefit", threshold="youden")


def test_top_flags_no_more_than_asked():
    assert ep.metrics.choose_threshold(Y, SCORE, ep.Top(k=20)).threshold == np.sort(SCORE)[-20]
    assert ep.metrics.choose_threshold(Y, SCORE, ep.Top(proportion=0.1)).flagged.value == 0.1
    assert ep.metrics.choose_threshold(samples.TRUTH, samples.SCORES, ep.Top(k=24)).threshold == 0.9
    with pytest.raises(ValueError, match="rows or their weight"):
        ep.metrics.choose_threshold(Y, SCORE, ep.Top(k=20), sample_weight=1 + Y)
    with pytest.raises(ValueError, match="15 have the top score"):
        ep.metrics.choose_threshold(samples.TRUTH, samples.SCORES, ep.Top(k=10))


def test_equal_error_rates():
    fpr, fnr, _ = sk.det_curve(Y, SCORE)
    point = ep.metrics.choose_threshold(Y, SCORE, "eer")
    assert abs(point.recall.value - point.specificity.value) == pytest.approx(
        np.abs(fpr - fnr).min()
    )


@pytest.mark.parametrize(
    "plot",
    [
        ep.plot_roc,
        ep.plot_pr_curve,
        ep.plot_pr_tradeoff,
        ep.plot_det,
        ep.plot_confusion_matrix,
        ep.plot_score_distribution,
    ],
)
def test_a_low_marker_keeps_its_units(plot):
    fpr, tpr, cuts = sk.roc_curve(Y, -ALBUMIN)
    cut, ax = -cuts[np.argmax(tpr - fpr)], plot(Y, ALBUMIN, direction="low", threshold="youden")
    point = ep.results(ax)[0].point
    assert (point.threshold, point.tp) == (cut, Y @ (cut >= ALBUMIN))
    assert f"≤ {cut:g}" in reading.text(ax)
    assert f"values of at most {cut:g} were" in ep.caption(ax).lower()


def test_directions_by_model_and_across_data_sets():
    models = {"Albumin": ALBUMIN, "Risk": SCORE}
    result = ep.metrics.compare(
        Y,
        models,
        direction={"Albumin": "low"},
        threshold=[3.5, 0.5],
        metrics=["auc", "recall", sk.roc_auc_score],
        ci=None,
    )
    auc, recall, theirs = (score.value for score in result.scores["Albumin"].values())
    assert auc == pytest.approx(theirs) == sk.roc_auc_score(Y, -ALBUMIN)
    assert recall == pytest.approx(sk.recall_score(Y, ALBUMIN <= 3.5))
    curve = ep.metrics.roc(Y, ALBUMIN, direction="low")
    assert curve.thresholds[1:].tolist() == sorted(set(ALBUMIN))
    with pytest.raises(ValueError, match='chosen with direction="low"'):
        ep.metrics.confusion(Y, ALBUMIN, threshold=curve.at("youden"))
    assert ep.results(ep.report(Y, ALBUMIN, direction="low").axes[0])[0].auc.value == auc


def test_a_rule_under_chance_is_refused():
    with pytest.raises(ValueError, match='pass direction="low"'):
        ep.plot_roc(Y, ALBUMIN, threshold="youden")
    with pytest.raises(ValueError, match='pass direction="high"'):
        ep.plot_roc(Y, SCORE, threshold="youden", direction="low")
