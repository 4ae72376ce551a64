"""The jackknife of label metrics works on a matrix's margins, and agrees with a plain loop."""

import numpy as np
import pytest
from scipy import special, stats
from sklearn import metrics as sk

from evalplots import metrics


def labelled(classes, rows):
    random = np.random.default_rng(0)
    true = np.arange(rows) % classes
    predicted = np.where(random.random(rows) < 0.6, true, random.integers(classes, size=rows))
    return true, predicted, random.uniform(0.5, 2, rows), random.integers(12, size=rows)


@pytest.mark.parametrize("classes", [3, 30])
def test_kappa_leaves_out_each_group(classes):
    true, predicted, weight, groups = labelled(classes, 600)
    kappa = metrics.confusion(true, predicted, sample_weight=weight, groups=groups).kappa
    left_out = [
        sk.cohen_kappa_score(true, predicted, sample_weight=weight * (groups != group))
        for group in range(12)
    ]
    half = stats.t.ppf(0.975, 11) * np.sqrt(11 * np.var(left_out)) / (1 - kappa**2)
    expected = np.tanh(np.arctanh(kappa.value) + np.array([-half, half]))
    assert [kappa.low, kappa.high] == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("classes", [3, 30])
def test_macro_recall_leaves_out_each_case(classes):
    true, predicted, _, _ = labelled(classes, 1800)
    recall = metrics.confusion(true, predicted).average("recall")
    left_out = []
    for row in range(len(true)):
        kept_true, kept_predicted = np.delete(true, row), np.delete(predicted, row)
        hits = np.bincount(kept_true, kept_true == kept_predicted)
        left_out.append(np.mean(hits / np.bincount(kept_true)))
    half = stats.norm.ppf(0.975) * np.sqrt(1799 * np.var(left_out)) / (recall * (1 - recall))
    expected = special.expit(special.logit(recall.value) + np.array([-half, half]))
    assert [recall.low, recall.high] == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("classes", [2, 25, 40])
def test_weights_leave_no_rounding_error_in_a_constant_prediction(classes):
    true, _, weight, groups = labelled(classes, 900)
    result = metrics.confusion(true, 0 * true, sample_weight=weight, groups=groups)
    assert np.isnan(result.mcc.value)
    assert np.isnan(result.per_class("npv")["0"].value)
    assert result.kappa.low < -0.001 < 0.001 < result.kappa.high
