"""Intervals in the settings where a plainer method covers under 90% of the time."""

import numpy as np
import pytest
from scipy import integrate, stats
from scipy.special import softmax
from sklearn.metrics import average_precision_score

import evalplots as ep
from evalplots import metrics


def test_partial_auc_allows_for_high_negatives_that_the_sample_lacks():
    rng, positives = np.random.default_rng(0), stats.norm(0.71, 1 / 3)
    true = integrate.quad(lambda fpr: positives.sf(stats.norm.isf(fpr)), 0, 0.2)[0]
    y, covered = np.arange(60) < 30, []
    for _ in range(300):
        score = np.where(y, positives.rvs(60, rng), rng.normal(size=60))
        area = metrics.roc(y, score, max_fpr=0.2, n_boot=200).partial_auc
        covered.append(area.low <= true <= area.high)
    assert np.mean(covered) > 0.93


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("cases", [23, 30, 37])
def test_a_partial_auc_at_either_end_has_an_interval(sign, cases):
    score = sign * np.arange(2 * cases)
    y = np.arange(2 * cases) >= cases
    area = metrics.roc(y, score, max_fpr=0.2).partial_auc
    assert area.low <= area.value <= area.high
    assert area.high - area.low > 0.01


def test_the_calibration_band_holds_each_level_of_a_scale():
    score = np.repeat([0.2, 0.4, 0.5, 0.6, 0.8], 200)
    events = [38, 89, 91, 127, 157]
    y = np.concatenate([np.arange(200) < count for count in events])
    ax = ep.plot_calibration(y, score)
    curve = ep.results(ax)[0].smooth
    at_levels = [np.abs(curve.predicted - level).argmin() for level in np.unique(score)]
    wilson = np.array([stats.binomtest(k, 200).proportion_ci(method="wilson") for k in events])
    assert (curve.low[at_levels] <= wilson[:, 0] + 1e-9).all()
    assert (curve.high[at_levels] >= wilson[:, 1] - 1e-9).all()
    assert (curve.high - curve.low)[at_levels].max() < 1.5 * np.ptp(wilson, axis=1).max()
    assert "widened to include Wilson's interval" in ep.methods(ax)


def test_macro_ap_of_many_small_classes_of_random_size():
    rng, classes = np.random.default_rng(0), 60

    def sample(rows):
        y = rng.integers(classes, size=rows)
        return y, softmax(3 * np.eye(classes)[y] + rng.normal(size=(rows, classes)), axis=1)

    true, covered = average_precision_score(*sample(60_000)), []
    for _ in range(50):
        curves = metrics.precision_recall(*sample(420), average="macro", classes=range(classes))
        macro = curves.averages["macro"]
        covered.append(macro.low <= true <= macro.high)
    assert np.mean(covered) > 0.93
