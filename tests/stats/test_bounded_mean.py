"""Gaffke's limits, against their definition and against Clopper and Pearson's."""

import numpy as np
import pytest
from scipy import stats

from evalplots._inputs.options import Confidence
from evalplots._stats.bounded_mean import gaffke_limits, gaffke_p_value
from evalplots.metrics._vision.case_summaries import mean, mean_difference


@pytest.mark.parametrize(("hits", "cases"), [(0, 10), (7, 10), (399, 400), (599, 600), (900, 3000)])
def test_scores_of_0_or_1_get_the_exact_binomial_limits(hits, cases):
    limits = gaffke_limits((np.arange(cases) < hits) * 1.0, (0, 1), 0.025)
    assert limits == pytest.approx(stats.binomtest(hits, cases).proportion_ci(), abs=2e-5)


@pytest.mark.parametrize("cases", [8, 60, 600])
def test_the_limits_are_quantiles_of_a_dirichlet_mean(cases):
    rng = np.random.default_rng(0)
    gaps = np.append(rng.normal(0.02, 0.04, cases - 1), 0.9)
    weights = rng.dirichlet(np.ones(cases + 1), 10_000)
    low, high = gaffke_limits(gaps, (-1, 1), 0.05)
    assert np.mean(weights @ np.append(gaps, -1) < low) == pytest.approx(0.05, abs=0.01)
    assert np.mean(weights @ np.append(gaps, 1) > high) == pytest.approx(0.05, abs=0.01)


@pytest.mark.parametrize(("wins", "cases"), [(9, 10), (2, 12), (5, 10)])
def test_outright_wins_and_losses_get_the_sign_tests_p_value(wins, cases):
    gaps = np.where(np.arange(cases) < wins, 1.0, -1.0)
    assert gaffke_p_value(gaps, (-1, 1)) == pytest.approx(stats.binomtest(wins, cases).pvalue)


def test_the_test_agrees_with_the_interval():
    gaps = np.random.default_rng(0).normal(0.1, 0.1, 30)
    p_value = gaffke_p_value(gaps, (-1, 1))
    assert gaffke_limits(gaps, (-1, 1), p_value / 2)[0] == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("cases", [10, 30])
def test_rare_misses_are_covered(cases):
    rng, covered = np.random.default_rng(0), []
    for _ in range(200):
        model, rival = rng.beta(46, 4, (2, cases))
        model *= rng.random(cases) > 0.05
        dice, gap = mean(model, Confidence()), mean_difference(rival - model, Confidence())
        covered.append([dice.low <= 0.92 * 0.95 <= dice.high, gap.low <= 0.92 * 0.05 <= gap.high])
    assert np.mean(covered, axis=0).min() > 0.95
