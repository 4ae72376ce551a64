"""Calibration, decision curves, gain, DET and the report."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import reading
import samples
import statsmodels.api as sm
from dcurves import dca
from scipy import special, stats
from sklearn import metrics as sk
from sklearn.calibration import calibration_curve
from sklearn.isotonic import IsotonicRegression
from statsmodels.stats.proportion import proportion_confint

import evalplots as ep
from evalplots.metrics import calibration, decision_curve, gain

Y, SCORE = samples.binary(503)


@pytest.mark.parametrize("strategy", ["quantile", "uniform"])
@pytest.mark.parametrize("score", [SCORE, SCORE.round(1)])
def test_bins_equal_scikit_learns(strategy, score):
    result = calibration(Y, score, bins=8, strategy=strategy)
    observed, predicted = calibration_curve(Y, score, n_bins=8, strategy=strategy)
    np.testing.assert_allclose([result.observed, result.predicted], [observed, predicted])
    limits = proportion_confint(observed * result.cases, result.cases, method="wilson")
    np.testing.assert_allclose([result.low, result.high], limits, atol=1e-12)
    assert result.ece.value == pytest.approx(result.cases @ np.abs(observed - predicted) / len(Y))


def test_the_measures_of_calibration():
    ax = ep.plot_calibration(Y, SCORE)
    (result,), logit = ep.results(ax), special.logit(SCORE)
    slope = sm.Logit(Y, np.column_stack([logit, np.ones(len(Y))])).fit(disp=0, cov_type="HC0")
    intercept = sm.Logit(Y, np.ones(len(Y)), offset=logit).fit(disp=0, cov_type="HC0")
    for ours, fit in ((result.slope, slope), (result.intercept, intercept)):
        assert ours.value == pytest.approx(fit.params[0])
        assert 1 < (ours.high - ours.low) / np.ptp(fit.conf_int()[0]) < 1.015  # HC3 against HC0
    assert result.brier.value == pytest.approx(sk.brier_score_loss(Y, SCORE))
    assert f"Slope: {slope.params[0]:.2f}" in reading.legend(ax)[0]


def test_an_isotonic_curve():
    result = calibration(Y, SCORE, strategy="isotonic")
    expected = IsotonicRegression().fit_transform(SCORE, Y)
    np.testing.assert_allclose(np.interp(SCORE, result.predicted, result.observed), expected)


def test_top_label_calibration():
    y, scores = samples.multiclass(4, n=301)
    result = calibration(y, scores, strategy="uniform")
    observed, _ = calibration_curve(
        scores.argmax(1) == y, scores.max(1), n_bins=10, strategy="uniform"
    )
    np.testing.assert_allclose(result.observed, observed)
    assert result.brier.value == pytest.approx(4 * sk.mean_squared_error(np.eye(4)[y], scores))


def test_separated_scores_have_no_slope():
    ax = ep.plot_calibration([0, 0, 1, 1], [0, 0.2, 0.8, 1])
    assert "Slope: –" in reading.legend(ax)[0]


@pytest.mark.parametrize("plot", [ep.plot_calibration, ep.plot_decision_curve])
def test_scores_must_be_probabilities(plot):
    with pytest.raises(ValueError, match="must hold probabilities"):
        plot(Y, SCORE * 100)


@pytest.mark.parametrize("prevalence", [None, 0.08])
def test_net_benefit_equals_dcurves(prevalence):
    frame = pd.DataFrame({"y": Y, "model": SCORE.round(2).clip(0.01, 0.99)})
    ours = decision_curve(frame.y, frame.model, prevalence=prevalence)
    theirs = dca(frame, "y", ["model"], ours.thresholds.tolist(), prevalence=prevalence).groupby(
        "model"
    )
    np.testing.assert_allclose(ours.net_benefit, theirs.get_group("model").net_benefit, atol=1e-12)
    np.testing.assert_allclose(ours.treat_all, theirs.get_group("all").net_benefit, atol=1e-12)


def test_a_decision_curve_shows_the_useful_range():
    y, score = samples.binary(20_000, prevalence=0.01)
    ax = ep.plot_decision_curve(y, score / 20, label="a", band=True, n_boot=100)
    ep.plot_decision_curve(y, score / 25, label="b", ax=ax)
    assert [row.partition(":")[0] for row in reading.legend(ax)] == ["a", "b"]
    assert {"Treat all", "Treat none"} <= set(reading.strings(ax))
    assert ax.get_xlim()[1] < 0.1
    assert -0.002 < ax.get_ylim()[0] < 0 < y.mean() < ax.get_ylim()[1] < 0.012


def test_gain_under_ties_does_not_depend_on_the_rows_order():
    y, score = np.array([1, 1, 0, 0, 0, 0, 1, 0]), np.array([9, 5, 5, 5, 5, 2, 2, 2])
    for rows in (slice(None), slice(None, None, -1)):
        result = gain(y[rows], score[rows])
        assert result.gain == pytest.approx([0, 1 / 3, 2 / 3, 1])
        assert result.at(3 / 8) == pytest.approx(0.5)  # half of the four equal scores
        assert result.lift[1] == pytest.approx(8 / 3)


@pytest.mark.parametrize("score", [SCORE, SCORE.round(1), -SCORE])
def test_ks_equals_scipys(score):
    expected = stats.ks_2samp(score[Y == 1], score[Y == 0]).statistic
    ax = ep.plot_gain(Y, score, kind="ks")
    assert ep.results(ax)[0].ks == pytest.approx(expected)
    assert reading.legend(ax)[0] == f"KS {expected:.3f}"


def test_the_det_curve_passes_through_scikit_learns_points():
    ax = ep.plot_det(Y, SCORE)
    drawn = reading.artists(ax, "curve")[0].get_xydata()
    fpr, fnr, _ = sk.det_curve(Y, SCORE)
    assert (
        np.abs(drawn[:, None] - np.column_stack([fpr, fnr])).sum(axis=2).min(axis=0).max() < 1e-12
    )
    assert ax.xaxis.get_transform().transform([0.025]) == pytest.approx([-1.96], abs=1e-3)
    assert ep.results(ax)[0].equal_error_rate == pytest.approx(
        np.maximum(fpr, fnr).min(), abs=0.005
    )


def kinds(figure):
    return [type(ep.results(ax)[0]).__name__ for ax in figure.axes]


def test_a_binary_report_is_lettered_and_has_one_threshold():
    figure = ep.report(Y, SCORE, threshold="f1", lang="zh", title="报告")
    assert [text.get_text() for text in figure.texts] == [*"abcdef", "报告"]
    assert kinds(figure)[3:] == ["Confusion", "Calibration", "DecisionCurve"]
    assert {ep.results(ax)[0].point for ax in figure.axes[:4]} == {
        ep.metrics.choose_threshold(Y, SCORE, "f1")
    }
    assert reading.faults(figure) == []


def test_the_report_suits_the_task():
    y, scores = samples.multiclass(4)
    assert kinds(ep.report(Y, special.logit(SCORE)))[4:] == ["Gain", "Roc"]
    assert kinds(ep.report(y, scores)) == ["ClassCurves"] * 2 + ["Calibration"] + ["Confusion"] * 2
    assert kinds(ep.report(*samples.models())).count("Comparison") == 2
    assert kinds(ep.report(y, {"a": scores, "b": scores**2}))[-1] == "Comparison"
    assert kinds(ep.report(scores > 0.2, scores**2))[-1] == "ClassMatrices"


def test_a_failed_report_leaves_no_figure():
    with pytest.raises(ValueError, match="No threshold"):
        ep.report([0, 1, 1, 0], [0.1, 0.4, 0.6, 0.9], threshold=ep.AtLeast(precision=0.9))
    assert plt.get_fignums() == []
