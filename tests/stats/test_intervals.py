"""Counts, weights and groups mean what they say, and intervals cover."""

import numpy as np
import pytest
import samples
import statsmodels.api as sm
from scipy import stats
from sklearn import metrics as sk

from evalplots import metrics

Y, SCORE = samples.binary(150)
SCORE = SCORE.round(2).clip(0.01, 0.99)
RIVAL = np.random.default_rng(1).permuted(SCORE) * 0.5 + SCORE * 0.5


def limits(y, score, rival, **rows):
    """The value and the limits of every kind of estimate."""
    rows["n_boot"] = 300
    matrix = metrics.confusion(y, score >= 0.4, **rows)
    curve = metrics.roc(y, score, max_fpr=0.3, **rows)
    calibration = metrics.calibration(y, score, **rows)
    both = metrics.compare(y, {"a": score, "b": rival}, **rows)
    estimates = [
        *(matrix.accuracy, matrix.recall, matrix.f1, matrix.mcc, matrix.kappa),
        *(curve.auc, curve.partial_auc, calibration.brier, calibration.slope, calibration.ece),
        metrics.precision_recall(y, score, **rows).average_precision,
        metrics.odds_ratio(y, score >= 0.4, **rows).ratio,
        *(both.difference("a", "b", name) for name in ("auc", "accuracy", "f1")),
    ]
    band = curve.band()
    return np.array(
        [*((e.value, e.low, e.high) for e in estimates), (0, band.low[30], band.high[30])]
    )


def test_counts_give_the_result_of_the_expanded_rows():
    counts = np.arange(len(Y)) % 4
    expanded = limits(*(np.repeat(column, counts) for column in (Y, SCORE, RIVAL)))
    np.testing.assert_allclose(limits(Y, SCORE, RIVAL, counts=counts), expanded, atol=1e-9)


def test_the_scale_of_the_weights_changes_nothing():
    weight = np.random.default_rng(2).lognormal(size=len(Y))
    scaled = [limits(Y, SCORE, RIVAL, sample_weight=weight * factor) for factor in (1e-3, 500)]
    np.testing.assert_allclose(*scaled, atol=1e-7)


def test_copies_of_a_subjects_row_add_no_certainty():
    copies = [np.repeat(column, 6) for column in (Y, SCORE, RIVAL)]
    once, grouped = limits(Y, SCORE, RIVAL), limits(*copies, groups=np.repeat(np.arange(len(Y)), 6))
    ratios = np.ptp(grouped[:, 1:], axis=1) / np.ptp(once[:, 1:], axis=1)
    assert 0.8 < np.nanmin(ratios) < np.nanmax(ratios) < 1.25


def test_the_same_call_gives_the_same_limits_and_another_seed_others():
    first, again, other = (metrics.confusion(Y, SCORE > 0.4, random_state=s).mcc for s in (0, 0, 1))
    assert vars(first) == vars(again) != vars(other)


def test_a_grouped_odds_ratio_has_statsmodels_clustered_error():
    people = samples.patients()
    exposure = people.clinic % 2
    fit = sm.Logit(people.y, sm.add_constant(exposure)).fit(
        disp=0, cov_type="cluster", cov_kwds={"groups": people.clinic}, use_t=True
    )
    ratio = metrics.odds_ratio(people.y, exposure, exposed=1, groups=people.clinic).ratio
    assert [ratio.low, ratio.high] == pytest.approx(
        np.exp(fit.conf_int().iloc[1]).tolist(), rel=0.03
    )


@pytest.mark.parametrize(("positives", "auc"), [(10, 0.97), (30, 0.97), (30, 0.7)])
def test_the_auc_interval_covers(positives, auc):
    rng, y = np.random.default_rng(0), np.arange(4 * positives) < positives
    shift = np.sqrt(2) * stats.norm.ppf(auc)
    estimates = [metrics.roc(y, rng.normal(shift * y)).auc for _ in range(600)]
    assert (
        0.92 <= np.mean([e.low <= auc <= e.high for e in estimates]) <= (0.97 if auc < 0.9 else 1)
    )


def test_with_many_cases_the_default_interval_is_delongs():
    y, score = samples.binary(20_000)
    intervals = [
        metrics.roc(y, score, ci_method=m).auc for m in ("delong", None, "logit", "bootstrap")
    ]
    for other in intervals[1:]:
        assert (other.low, other.high) == pytest.approx(
            (intervals[0].low, intervals[0].high), abs=5e-4
        )


def test_bands_agree_with_a_bootstrap_of_the_rows():
    y, score = samples.binary(1500)
    rng, heights = np.random.default_rng(0), []
    for _ in range(400):
        rows = rng.integers(len(y), size=len(y))
        fpr, tpr, _ = sk.roc_curve(y[rows], score[rows], drop_intermediate=False)
        true, false = tpr[1:] * y[rows].sum(), fpr[1:] * (1 - y[rows]).sum()
        heights.append([np.interp(0.1, fpr, tpr), np.interp(0.6, tpr[1:], true / (true + false))])
    bands = metrics.roc(y, score).band(), metrics.precision_recall(y, score).band()
    for band, x, expected in zip(
        bands, (0.1, 0.6), np.quantile(heights, [0.025, 0.975], 0).T, strict=True
    ):
        found = [np.interp(x, band.x, limit) for limit in (band.low, band.high)]
        assert found == pytest.approx(expected, abs=0.012)


def test_the_micro_average_allows_for_each_row_being_there_many_times():
    y, scores = samples.multiclass(4, n=600)
    rng, indicators = np.random.default_rng(0), np.eye(4)[y]
    draws = [rng.integers(len(y), size=len(y)) for _ in range(200)]
    spread = np.std([sk.roc_auc_score(indicators[r].ravel(), scores[r].ravel()) for r in draws])
    auc = metrics.roc(y, scores, average="micro").auc
    assert auc.high - auc.low == pytest.approx(2 * 1.96 * spread, rel=0.15)
