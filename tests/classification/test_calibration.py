"""The smooth calibration curve, its bins and measures, and the scores' distribution."""

import numpy as np
import pytest
import reading
import samples
import statsmodels.api as sm
from scipy.special import expit, logit
from sklearn import metrics as sk

import evalplots as ep
from evalplots.metrics import calibration, score_distribution

Y, SCORE = samples.binary(503)


def at(risk, curve):
    return [
        np.interp(risk, curve.predicted, side) for side in (curve.observed, curve.low, curve.high)
    ]


@pytest.mark.parametrize("groups", [{0.95: 0.3}, {0.4: 0.4, 0.95: 0.3}, {0.6: 0.05}])
def test_the_curve_shows_a_small_and_confidently_wrong_group(groups):
    rng = np.random.default_rng(0)
    score = true = rng.uniform(0, 0.012, 200_000)
    for risk, observed in groups.items():
        score = np.append(score, risk + rng.uniform(-0.02, 0.02, 400))
        true = np.append(true, np.full(400, observed))
    ax = ep.plot_calibration(rng.random(len(true)) < true, score)
    x, y = reading.artists(ax, "curve")[0].get_data()
    assert (x[0], x[-1]) == tuple(np.sort(score)[[9, -11]])
    assert np.interp(list(groups), x, y) == pytest.approx(list(groups.values()), abs=0.06)
    assert np.interp(0.006, x, y) == pytest.approx(0.006, rel=0.1)


def test_where_the_logits_are_linear_the_curve_is_the_logistic_fit():
    fit = sm.GLM(Y, sm.add_constant(logit(SCORE)), sm.families.Binomial()).fit()
    result, risks = calibration(Y, SCORE), np.array([0.1, 0.4, 0.8])
    peer = fit.get_prediction(sm.add_constant(logit(risks)))
    np.testing.assert_allclose(
        at(risks, result.smooth), [peer.predicted_mean, *peer.conf_int().T], atol=0.01
    )
    assert result.ici.value == pytest.approx(np.abs(fit.fittedvalues - SCORE).mean(), abs=0.002)
    assert result.observed_expected.value == pytest.approx(Y.sum() / SCORE.sum())


@pytest.mark.parametrize("copies", [1, 4])
def test_the_band_covers_a_bent_curve(copies):
    rng, risks, covered = np.random.default_rng(0), np.linspace(0.1, 0.9, 9), []

    def true(risk):
        return expit(logit(risk) + 0.3 * logit(risk) ** 2 - 0.5)

    for _ in range(60):
        score = rng.uniform(0.05, 0.95, 600)
        rows = np.repeat(np.arange(600), copies)
        y = rng.random(600) < true(score)
        curve = calibration(y[rows], score[rows], groups=rows if copies > 1 else None).smooth
        _, low, high = at(risks, curve)
        covered.append((low <= true(risks)) & (true(risks) <= high))
    assert 0.89 < np.mean(covered) < 0.99


@pytest.mark.parametrize("above", [0, 4])
def test_a_common_score_does_not_swallow_the_bin_below(above):
    y = np.repeat([0, 1, 1], [4, 96 - above, above])
    score = np.repeat([0.5, 0.98, 0.99], [4, 96 - above, above])
    expected = np.abs(y - score).mean()  # 0.0392, with none above
    for result in (calibration(y, score), calibration(1 - y, 1 - score)):
        assert (len(result.cases), result.ece.value) == (2 + bool(above), pytest.approx(expected))


def test_scores_of_exactly_zero_or_one_are_left_out_of_the_slope():
    score = np.repeat([0, 0.1, 0.3, 0.5, 0.7, 0.9, 1], 100)
    y = np.concatenate([np.arange(100) < events for events in (2, 10, 30, 50, 70, 90, 98)])
    ax = ep.plot_calibration(y, score)
    (result,) = ep.results(ax)
    assert (result.slope.value, result.intercept.value) == pytest.approx((1, 0), abs=1e-7)
    assert "0 or 1 left out of the slope and intercept: 200" in reading.text(ax)
    assert "exactly 0 or 1 (n = 200) were excluded" in ep.caption(ax)


def test_the_intercept_covers_when_the_slope_is_far_from_one():
    rng, covered = np.random.default_rng(0), []
    for _ in range(150):
        x = rng.normal(0, 4, 300)  # by symmetry, the true intercept is 0
        intercept = calibration(rng.random(300) < expit(x / 4), expit(x)).intercept
        covered.append(intercept.low <= 0 <= intercept.high)
    assert 0.9 < np.mean(covered) < 0.99


def test_ece_is_printed_only_on_request():
    assert "ECE" not in reading.text(ep.plot_calibration(Y, SCORE))
    ax = ep.plot_calibration(Y, SCORE, metrics=["ici", "ece"])
    (result,) = ep.results(ax)
    assert reading.legend(ax) == [f"ICI: {result.ici:.3f}", f"ECE: {result.ece:.3f}"]


def test_bins_with_the_users_edges_on_a_log_axis():
    edges = [0, 0.1, 0.3, 1]
    ax = ep.plot_calibration(Y, SCORE, bins=edges, log=True)
    expected = np.histogram(SCORE[Y == 1], edges)[0] / np.histogram(SCORE, edges)[0]
    np.testing.assert_allclose(ep.results(ax)[0].observed, expected)
    assert (ax.get_xscale(), len(reading.artists(ax, "dots")[0].get_xdata())) == ("log", 3)
    with pytest.raises(ValueError, match="Add edges that hold them all"):
        calibration(Y, SCORE, bins=[0, 0.5])


def test_the_range_suits_rare_events():
    y, score = samples.binary(5000, prevalence=0.01)
    assert ep.plot_calibration(y, score / 50).get_xlim()[1] < 0.11


@pytest.mark.parametrize("log", [False, True])
def test_the_scores_of_each_outcome(log):
    ax = ep.plot_score_distribution(Y, SCORE, threshold=0.4, log=log, classes=["well", "ill"])
    (result,) = ep.results(ax)
    edges = [-np.inf, *result.edges[1:-1], np.inf]
    for counts, outcome in ((result.positives, 1), (result.negatives, 0)):
        assert counts.tolist() == np.histogram(SCORE[outcome == Y], edges)[0].tolist()
    assert 0.4 in result.edges
    recall = sk.recall_score(Y, SCORE >= 0.4)
    assert reading.legend(ax)[0] == f"ill (n = {Y.sum()})"
    assert reading.legend(ax)[2].startswith(f"Sensitivity: {recall:.3f}")


def test_whole_numbers_get_a_bin_each():
    result = score_distribution([0, 0, 1, 1], [1, 2, 2, 4], counts=[5, 2, 1, 3])
    assert result.edges.tolist() == [0.5, 1.5, 2.5, 3.5, 4.5]
    assert (result.positives.tolist(), result.negatives.tolist()) == ([0, 1, 0, 3], [5, 2, 0, 0])


@pytest.mark.parametrize("compute", [ep.metrics.calibration, ep.metrics.score_distribution])
def test_edges_must_hold_every_score(compute):
    with pytest.raises(ValueError, match="Add edges that hold them all"):
        compute([0, 1, 0, 1], [0.1, 0.5, 0.3, 0.7], bins=[0.2, 0.4, 0.8])


def test_on_a_log_axis_the_curve_starts_where_the_rows_tell_scores_apart():
    rng = np.random.default_rng(0)
    score = 10 ** rng.uniform(-8, 0, 500)
    ax = ep.plot_calibration(rng.random(500) < score, score, log=True)
    (curve,) = [line for line in ax.lines if line.get_gid() == "evalplots:curve"]
    assert curve.get_xdata()[0] == pytest.approx(1 / 1000)
