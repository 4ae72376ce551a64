"""Every interval and test against something that shares no code with it."""

from functools import cache

import numpy as np
import pytest
import samples
import statsmodels.api as sm
from scipy import optimize, special, stats
from sklearn import metrics as sk
from sklearn.datasets import load_breast_cancer

from evalplots import Raw, metrics

Z = stats.norm.ppf(0.975)
Y, MODELS = samples.models(("a", "b"), n=1500)
MODELS["b"] = MODELS["a"] ** 0.9 * np.random.default_rng(1).uniform(0.5, 1, len(Y))
CUT, WEIGHT = 0.4, np.random.default_rng(2).lognormal(0, 0.5, len(Y))


def limits(estimate):
    return [estimate.low, estimate.high]


def on_logit_scale(value, half):
    return special.expit(special.logit(value) + np.array([-half, half]) / (value * (1 - value)))


def newcombe(auc, m, n):
    def excess(t):
        shape = (1 - t) / (2 - t) + t / (1 + t)
        return (auc - t) ** 2 - Z**2 * t * (1 - t) * (1 + ((m + n) / 2 - 1) * shape) / (m * n)

    return [
        optimize.brentq(excess, *ends) if ends[0] < ends[1] else 1
        for ends in ((0, auc - 1e-9), (auc + 1e-9, 1))
    ]


def test_auc_is_delongs_on_the_logit_scale():
    data = load_breast_cancer(as_frame=True)
    auc, variance = 0.775824480736, 0.000389443113298  # R's pROC 1.18, for "mean texture"
    found = metrics.roc(data.target == 0, data.data["mean texture"]).auc
    assert limits(found) == pytest.approx(on_logit_scale(auc, Z * variance**0.5), abs=1e-9)
    score = metrics.roc(data.target == 0, data.data["mean texture"], ci_method="score").auc
    assert limits(score) == pytest.approx(newcombe(auc, 212, 357), abs=1e-8)


@pytest.mark.parametrize(("outranked", "is_widened"), [(1, True), (3, False)])
def test_auc_is_widened_only_with_under_two_errors_worth(outranked, is_widened):
    truth = np.arange(200) >= 100
    scores = np.arange(200.0)
    scores[100 : 100 + outranked] = -1  # so that m·A·(1 − A) is 0.99 or 2.91
    assert ("Newcombe" in metrics.roc(truth, scores).auc.method) == is_widened


def test_auc_on_thin_data_is_widened_to_newcombes():
    auc, variance = 0.96875, 0.000240724933378  # R's pROC 1.18
    both = np.array([on_logit_scale(auc, Z * variance**0.5), newcombe(auc, 20, 80)])
    found = metrics.roc(samples.TRUTH, samples.SCORES).auc
    assert limits(found) == pytest.approx([both[:, 0].min(), both[:, 1].max()], abs=1e-8)
    assert found.method == "logit DeLong, widened to Newcombe's"
    assert limits(metrics.roc([0] * 9 + [1] * 6, range(15)).auc) == pytest.approx(newcombe(1, 6, 9))


@pytest.mark.parametrize(("n", "decimals"), [(150, 9), (150, 1), (40, 9)])
def test_average_precision_has_the_jackknifes_variance_and_boyds_limits(n, decimals):
    y, score = samples.binary(n, separation=1.3)
    score = score.round(decimals)
    value = sk.average_precision_score(y, score)
    left = np.array(
        [sk.average_precision_score(np.delete(y, i), np.delete(score, i)) for i in range(n)]
    )
    variance = np.sum((left - value) ** 2 * np.where(y, 1 - 1 / y.sum(), 1))
    expected = on_logit_scale(value, Z * variance**0.5)
    if n == 40:
        boyd = on_logit_scale(value, Z * (value * (1 - value) / y.sum()) ** 0.5)
        expected = min(expected[0], boyd[0]), max(expected[1], boyd[1])
    found = metrics.precision_recall(y, score).average_precision
    assert limits(found) == pytest.approx(expected, abs=0.002)


def plain_metrics(y, p, w):
    """Each from its definition."""
    called, order = p >= CUT, np.argsort(-p)
    tn, fp, fn, tp = np.bincount(2 * y + called, w, 4)
    n, true, false = w.sum(), np.cumsum((w * y)[order]), np.cumsum((w * (1 - y))[order])
    tpr, steps = true / true[-1], np.diff(false / false[-1], prepend=0)
    chance = ((tp + fp) * (tp + fn) + (tn + fn) * (tn + fp)) / n**2
    return {
        "auc": tpr @ steps,
        "average_precision": np.diff(tpr, prepend=0) @ (true / (true + false)),
        "brier": w @ (y - p) ** 2 / n,
        "log_loss": -w @ np.log(np.where(y, p, 1 - p)) / n,
        "accuracy": (tp + tn) / n,
        "precision": tp / (tp + fp),
        "recall": tp / (tp + fn),
        "specificity": tn / (tn + fp),
        "npv": tn / (tn + fn),
        "f1": 2 * tp / (2 * tp + fp + fn),
        "balanced_accuracy": (tp / (tp + fn) + tn / (tn + fp)) / 2,
        "mcc": (tp * tn - fp * fn) / np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)),
        "kappa": ((tp + tn) / n - chance) / (1 - chance),
        "lr_positive": tp / (tp + fn) * (fp + tn) / fp,
        "lr_negative": fn / (tp + fn) * (fp + tn) / tn,
        "own": (tp + tn) / n,
        "partial": tpr @ np.diff(np.minimum(false / false[-1], 0.3), prepend=0),
        "net benefit": (tp - fp * CUT / (1 - CUT)) / n,
        "net benefit at 0.1": 0.1 * tp / (tp + fn) - 0.9 * fp / (fp + tn) * CUT / (1 - CUT),
        "observed_expected": w @ y / (w @ p),
        "odds": tp * tn / (fp * fn),
    }


NAMES = list(plain_metrics(Y, MODELS["a"], WEIGHT))
COMPARED = NAMES[: NAMES.index("own") + 1]


def own(y, said, sample_weight=None):
    return np.average(y == said, weights=sample_weight)


@cache
def resampled(design):
    """Our comparison, its options, and both models' metrics in a plain bootstrap of the units."""
    rng, weight = np.random.default_rng(0), WEIGHT if design == "weights" else np.ones(len(Y))
    units = np.arange(len(Y))
    if design == "groups":  # of alike rows
        units[np.lexsort([MODELS["a"] + rng.normal(0, 0.1, len(Y)), Y])] = units // 3
    options = {"plain": {}, "weights": {"sample_weight": weight}, "groups": {"groups": units}}[
        design
    ]
    draws, count = [], units.max() + 1
    for _ in range(2000):
        times = np.bincount(rng.integers(count, size=count), minlength=count)[units]
        rows = times > 0
        each = (plain_metrics(Y[rows], p[rows], (weight * times)[rows]) for p in MODELS.values())
        draws.append([list(values.values()) for values in each])
    chosen = {name: own if name == "own" else name for name in COMPARED}
    result = metrics.compare(Y, MODELS, metrics=chosen, threshold=CUT, **options)
    return result, options, dict(zip(NAMES, np.transpose(draws), strict=True))


def our_limits(name, result, options):
    data = Y, MODELS["a"]
    if name.startswith("net benefit"):
        prevalence = 0.1 if name.endswith("0.1") else None
        band = metrics.decision_curve(
            *data, thresholds=[CUT], prevalence=prevalence, **options
        ).band()
        return [band.low[0], band.high[0]]
    others = {
        "partial": lambda: metrics.roc(*data, max_fpr=0.3, **options).partial_auc,
        "observed_expected": lambda: metrics.calibration(*data, **options).observed_expected,
        "odds": lambda: metrics.odds_ratio(Y, data[1] >= CUT, **options).ratio,
    }
    return limits(others[name]() if name in others else result.scores["a"][name])


DESIGNS = pytest.mark.parametrize("design", ["plain", "weights", "groups"])


@DESIGNS
def test_intervals_agree_with_a_bootstrap_of_the_rows(design):
    result, options, draws = resampled(design)
    for name in NAMES:
        expected = np.quantile(draws[name][0], [0.025, 0.975])
        found = our_limits(name, result, options)
        assert found == pytest.approx(expected, abs=0.15 * np.ptp(expected)), name
        assert np.ptp(found) == pytest.approx(np.ptp(expected), rel=0.15), name


@DESIGNS
def test_differences_agree_with_a_bootstrap_of_the_rows(design):
    result, _, draws = resampled(design)
    for name in COMPARED:
        test, error = result.difference("a", "b", name), np.subtract(*draws[name]).std()
        assert test.high - test.low == pytest.approx(2 * Z * error, rel=0.15), name
        value = test.value
        if name.startswith("lr_"):  # tested on the log scale
            value = np.log(result.scores["a"][name].value / result.scores["b"][name].value)
            error = np.subtract(*np.log(draws[name])).std()
        if "McNemar" not in test.method:
            df = Y.sum() / (3 if design == "groups" else 1)
            z = stats.t.isf(test.p_value / 2, df) if test.p_value > 1e-6 else abs(value) / error
            assert z == pytest.approx(abs(value) / error, rel=0.1), name


@pytest.mark.parametrize("metric", ["f1", own])
def test_a_p_value_is_the_level_at_which_its_interval_touches_zero(metric):
    y, models = samples.models(n=200)

    def test(ci):
        result = metrics.compare(y, models, metrics={"m": metric}, threshold=0.5, ci=ci, n_boot=200)
        return result.difference("Logistic", "Forest", "m")

    assert 0.001 < (p_value := test(0.95).p_value) < 0.5
    assert np.abs(limits(test(1 - p_value))).min() == pytest.approx(0, abs=1e-9)


def discordant(only_a, only_b, n, **options):
    a = np.repeat([1, 0, 1], [only_a, only_b, n - only_a - only_b])
    b = np.repeat([0, 1, 1], [only_a, only_b, n - only_a - only_b])
    y = np.arange(n) % 2
    models = {"a": np.where(a, y, 1 - y), "b": np.where(b, y, 1 - y)}
    return metrics.compare(y, models, metrics="accuracy", **options).difference(
        "a", "b", "accuracy"
    )


def test_mcnemars_interval_equals_rs():
    # exact2x2::mcnemarExactDP(x = 1, m = 14, n = 30)
    assert limits(discordant(1, 13, 30)) == pytest.approx([-0.608030, -0.131291], abs=5e-5)


@pytest.mark.parametrize("pairs", [(4, 0), (9, 2), (6, 0), (10, 2), (0, 0), (2, 9), (40, 0)])
def test_mcnemars_test_and_its_interval_agree_also_under_equal_weights(pairs):
    test = discordant(*pairs, 40)
    assert test.p_value == pytest.approx(
        stats.binomtest(pairs[0], sum(pairs)).pvalue if any(pairs) else 1
    )
    assert (test.p_value < 0.05) == (test.low > 0 or test.high < 0)
    assert repr(discordant(*pairs, 40, sample_weight=np.ones(40))) == repr(test)


def test_losses_have_the_paired_t_test():
    y, models = samples.models(n=400)
    result = metrics.compare(y, models, metrics=["brier", "log_loss"], adjust=None)
    for name, peer in (("brier", sk.brier_score_loss), ("log_loss", sk.log_loss)):
        assert result.scores["Forest"][name].value == pytest.approx(peer(y, models["Forest"]))
    test = result.difference("Forest", "Bayes", "brier")
    t = stats.ttest_rel(*((y - models[name]) ** 2 for name in ("Forest", "Bayes"))).statistic
    assert test.p_value == test.p_adjusted == pytest.approx(2 * stats.t.sf(abs(t), y.sum() - 1))
    assert result.lower_is_better == ("brier", "log_loss")


def test_likelihood_ratios_have_the_log_interval():
    said = MODELS["a"] >= CUT
    scores = metrics.compare(Y, {"m": said}, metrics=["lr_positive", "lr_negative"]).scores["m"]
    table = sk.confusion_matrix(Y, said)[::-1]
    for found, counts in zip(scores.values(), (table[:, ::-1], table), strict=True):
        peer = sm.stats.Table2x2(counts)
        assert [found.value, *limits(found)] == pytest.approx(
            [peer.riskratio, *peer.riskratio_confint()]
        )


def test_a_likelihood_ratio_with_an_empty_cell_keeps_a_limit():
    y, said = np.repeat([1, 0], 30), np.repeat([1, 0], [24, 36])
    found = metrics.compare(y, {"m": said}, metrics="lr_positive").scores["m"]["lr_positive"]
    _, most = sm.stats.proportion_confint(0, 30, method="wilson")
    assert (found.value, found.high) == (np.inf, np.inf)
    assert found.low == pytest.approx(0.8 / most, rel=0.05)


def test_metrics_of_several_classes_agree_with_a_bootstrap_of_the_rows():
    y, scores = samples.multiclass(4, n=1200)
    scores[:, 0] *= np.random.default_rng(1).lognormal(0, 3, len(y))  # one class is much harder
    y, scores = (column[(y != 1) | (np.arange(len(y)) < 400)] for column in (y, scores))
    said, each, rng = scores.argmax(axis=1), np.eye(4)[y], np.random.default_rng(0)

    def peers(rows):
        counts = np.bincount(4 * y[rows] + said[rows], minlength=16).reshape(4, 4)
        right, true, called = np.diag(counts), counts.sum(axis=1), counts.sum(axis=0)
        ranks = stats.rankdata(scores[rows], axis=0)
        aucs = ((ranks * each[rows]).sum(axis=0) / true - (true + 1) / 2) / (len(y) - true)
        ordered = np.take_along_axis(each[rows], np.argsort(-scores[rows], axis=0), axis=0)
        aps = (ordered * ordered.cumsum(axis=0) / np.arange(1, len(y) + 1)[:, None]).sum(0) / true
        chance, apart = np.outer(true, called) / len(y), np.subtract.outer(range(4), range(4)) ** 2
        kappas = [1 - (counts * k).sum() / (chance * k).sum() for k in (apart > 0, apart)]
        f1 = 2 * right / (true + called)
        return [
            *map(np.mean, (right / called, right / true, f1, aucs, aps)),
            f1 @ true / len(y),
            aucs @ true / len(y),
            *kappas,
        ]

    draws = np.array([peers(rng.integers(len(y), size=len(y))) for _ in range(1000)])
    names = ["precision", "recall", "f1", "auc", "average_precision", "kappa", "quadratic_kappa"]
    ours = list(metrics.compare(y, {"m": Raw(scores)}, metrics=names).scores["m"].values())
    ours[5:5] = (
        metrics.confusion(y, said).average("f1", "weighted"),
        metrics.roc(y, Raw(scores), average="weighted").auc,
    )
    assert ours[-1].value == pytest.approx(sk.cohen_kappa_score(y, said, weights="quadratic"))
    for found, values in zip(ours, draws.T, strict=True):
        assert found.high - found.low == pytest.approx(2 * Z * values.std(), rel=0.1)


def test_the_trade_off_band_is_wilsons():
    band = metrics.precision_recall(samples.TRUTH, samples.SCORES).band("recall")
    expected = sm.stats.proportion_confint(np.array([20, 20, 15, 15]), 20, method="wilson")
    np.testing.assert_allclose([band.low, band.high], expected)


def test_a_two_by_two_tables_other_metrics_have_jeffreys_interval():
    tn, fp, fn, tp = np.random.default_rng(0).dirichlet([70.5, 10.5, 0.5, 15.5], 200_000).T
    expected = np.quantile((tp / (tp + fn) + tn / (tn + fp)) / 2, [0.025, 0.975])
    found = metrics.confusion([[70, 10], [0, 15]], n_boot=50_000).balanced_accuracy
    assert limits(found) == pytest.approx(expected, abs=0.002)


def test_net_benefit_where_nobody_is_flagged():
    y, score = samples.binary(100)
    band = metrics.decision_curve(y, score / 2, thresholds=[0.75]).band()
    _, most = sm.stats.proportion_confint(0, 100, method="wilson")
    assert [band.low[0], band.high[0]] == pytest.approx([-3 * most, most])


@pytest.mark.parametrize("false_positives", [1, 3, 30])
def test_likelihood_ratios_are_compared_on_the_log_scale(false_positives):
    y = np.repeat([1, 0], [200, 400])
    rng = np.random.default_rng(0)
    cells = {"a": (190, false_positives), "b": (130, 80)}
    models = {
        name: np.r_[rng.permutation(200) < tp, rng.permutation(400) < fp].astype(int)
        for name, (tp, fp) in cells.items()
    }
    test = metrics.compare(y, models, metrics="lr_positive").difference("a", "b", "lr_positive")
    assert test.p_value < 0.001
    assert 0 < test.low < test.value < test.high
    if false_positives == 30:  # Simel's variances, of independent models
        error = np.sqrt(sum(1 / tp - 1 / 200 + 1 / fp - 1 / 400 for tp, fp in cells.values()))
        z = np.log(190 / 30 / (130 / 80)) / error
        assert stats.t.isf(test.p_value / 2, 199) == pytest.approx(z, rel=0.1)


def test_log_loss_needs_rows_that_sum_to_one():
    with pytest.raises(ValueError, match="must sum to 1"):
        metrics.compare(np.arange(50) % 3, {"a": np.full((50, 3), 0.99)}, metrics="log_loss")


@pytest.mark.parametrize("area", [0, 1])
def test_a_perfect_area_of_very_many_cases_has_limits_at_itself(area):
    found = metrics.roc([0, 1], [1 - area, area + 0.5], counts=[10**14] * 2).auc
    assert limits(found) == pytest.approx([area, area], abs=1e-9)
