"""Intervals under groups, of averages over classes, and at a threshold that was chosen."""

import numpy as np
import pandas as pd
import pytest
import reading
import samples
from matplotlib.figure import Figure
from scipy import special, stats
from sklearn import metrics as sk

import evalplots as ep
from evalplots import metrics


def test_five_large_hospitals():
    hits = np.array([7710, 7730, 7750, 7770, 7790])
    counts = np.column_stack([hits, 10_000 - hits, [9000] * 5, [1000] * 5]).ravel()
    cells = {"counts": counts, "groups": np.repeat(list("ABCDE"), 4)}
    recall = metrics.confusion([1, 1, 0, 0] * 5, [1, 0, 0, 1] * 5, **cells).recall
    expected = stats.ttest_1samp(hits / 10_000, 0).confidence_interval()
    assert [recall.low, recall.high] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("sites", [5, 150])
@pytest.mark.parametrize("name", ["auc", "average_precision"])
def test_an_area_follows_the_jackknife_over_groups(sites, name):
    rng, peer = np.random.default_rng(0), getattr(sk, {"auc": "roc_auc"}.get(name, name) + "_score")
    site, y = rng.integers(sites, size=2000), rng.random(2000) < 0.4
    score = y * rng.normal(1.2, 0.3, sites)[site] + rng.normal(size=len(y))
    value, left = peer(y, score), [peer(y[site != s], score[site != s]) for s in range(sites)]
    half = stats.t.ppf(0.975, sites - 1) * np.sqrt((sites - 1) * np.var(left))
    expected = special.expit(special.logit(value) + np.array([-half, half]) / (value * (1 - value)))
    found = metrics.compare(y, {"m": score}, metrics=name, groups=site).scores["m"][name]
    assert [found.low, found.high] == pytest.approx(expected, abs=0.01 * half)


def test_many_subjects_of_one_row_are_independent_cases():
    y, score = samples.binary(50_000)
    plain, grouped = (
        metrics.confusion(y, score > 0.5, groups=g).recall for g in (None, np.arange(len(y)))
    )
    assert grouped.high - grouped.low == pytest.approx(plain.high - plain.low, rel=0.05)


@pytest.mark.parametrize("count", [30, 2500])
def test_the_order_of_grouped_rows_changes_nothing(count):
    y, score = samples.binary(2 * count + 200)
    groups, rows = (
        np.char.mod("p%d", np.arange(len(y)) % count),
        np.random.default_rng(0).permutation(len(y)),
    )

    def numbers(y, score, groups):
        matrix, curve = (
            metrics.confusion(y, score > 0.5, groups=groups),
            metrics.roc(y, score, groups=groups, n_boot=50),
        )
        return [matrix.mcc.low, matrix.recall.low, curve.auc.low, *curve.band().low]

    assert numbers(y[rows], score[rows], groups[rows]) == pytest.approx(numbers(y, score, groups))


@pytest.mark.parametrize(
    "draw",
    [
        lambda y, p, **rows: ep.plot_roc(y, p, band=True, max_fpr=0.2, **rows),
        lambda y, p, **rows: ep.plot_pr_tradeoff(y, p, band=True, threshold=0.5, **rows),
        lambda y, p, **rows: ep.plot_confusion_matrix(y, p > 0.5, summary=True, **rows),
        lambda y, p, **rows: ep.plot_odds_ratio(y, p > 0.5, kind="forest", **rows),
        lambda y, p, **rows: ep.compare_models(y, {"a": p, "b": p**2}, kind="difference", **rows),
        lambda y, p, **rows: ep.plot_decision_curve(y, p, band=True, **rows),
        ep.plot_calibration,
    ],
)
def test_under_five_groups_there_is_no_interval_and_the_figure_says_why(draw):
    y, score = samples.binary()
    with pytest.warns(ep.EvalplotsWarning, match="only 2 groups.*by="):
        ax = draw(y, score, groups=np.arange(len(y)) % 2)
    assert "No intervals: only 2 groups" in reading.strings(ax)
    assert "CI" not in reading.text(ax)


def test_a_class_that_is_never_predicted_counts_as_zero():
    y = np.repeat(range(5), [180, 5, 5, 5, 5])
    ax = ep.plot_classification_report(y, 0 * y)
    (matrix,) = ep.results(ax)
    for kind in ("macro", "weighted"):
        expected = sk.precision_score(y, 0 * y, average=kind, zero_division=0)
        assert matrix.average("precision", kind).value == pytest.approx(expected)
    assert reading.cells(ax)[4] == "–"
    assert "Precision counts as 0 for 4 of the classes, never predicted" in reading.strings(ax)
    ax = ep.compare_models(y, {"lazy": 0 * y, "good": y}, metrics="precision")
    assert "lazy: Precision counts as 0 for 4 of" in reading.text(ax)


def test_an_unlisted_class_that_is_never_true_is_not_averaged():
    listed, y = ["A", "B", "Tie"], np.repeat(["A", "B", "Tie"], 100).astype(object)
    said = np.where(np.arange(300) == 0, "garbage", y)
    expected = sk.f1_score(y, said, labels=listed, average="macro")
    matrix = metrics.confusion(y, said, classes=listed)
    assert (matrix.average("f1").value, matrix.accuracy.value) == pytest.approx(
        (expected, 299 / 300)
    )
    shown = ep.results(ep.plot_confusion_matrix(matrix, top=1))[0]
    compared = metrics.compare(y, {"m": said}, classes=listed).scores["m"]["f1"]
    assert [shown.average("f1").value, compared.value] == pytest.approx([expected] * 2)


def test_averages_of_tiny_classes_have_no_interval_and_say_why():
    y, scores = samples.multiclass(100)
    rows = np.argsort(y).reshape(100, -1)[:, :3].ravel()
    y, scores = y[rows], scores[rows]
    ax = ep.plot_pr_curve(y, scores)
    precision = metrics.confusion(y, scores.argmax(axis=1)).average("precision")
    for average in (ep.results(ax)[0].average_precision, precision):
        assert repr(average).endswith("no interval: too few cases in each class)")
    assert "Averages with no interval: classes too small" in reading.strings(ax)
    rivals = metrics.compare(y, {"a": scores, "b": scores[::-1]}, metrics="auc")
    assert np.isnan(rivals.difference("a", "b", "auc").p_value)


@pytest.mark.parametrize(
    ("cases", "metric"), [(1, "recall"), (3, "recall"), (8, "precision"), (8, "f1")]
)
def test_averages_of_a_hundred_classes_cover(cases, metric):
    rng, y, covered = np.random.default_rng(0), np.arange(100 * cases) % 100, []
    for _ in range(100):  # by symmetry, each class's precision and recall are both 0.7
        said = np.where(rng.random(len(y)) < 0.7, y, (y + rng.integers(1, 100, len(y))) % 100)
        average = metrics.confusion(y, said).average(metric)
        covered.append(average.low <= 0.7 <= average.high)
        assert average.high - average.low < 6 * np.sqrt(0.21 / len(y))
    assert np.mean(covered) >= 0.9


def test_a_threshold_chosen_on_noise_finds_nothing():
    rng, y = np.random.default_rng(0), np.arange(113) < 41
    found = {"chosen": [], "as if fixed": []}
    for _ in range(300):
        score = rng.random(len(y))
        chosen = metrics.confusion(y, score, threshold="youden", n_boot=200)
        fixed = metrics.confusion(y, score, threshold=chosen.point.threshold, n_boot=200)
        assert chosen.balanced_accuracy.value == fixed.balanced_accuracy.value
        for outcomes, matrix in zip(found.values(), (chosen, fixed), strict=True):
            outcomes.append(matrix.balanced_accuracy.low > 0.5)
    assert np.mean(found["chosen"]) < 0.04 < 0.15 < np.mean(found["as if fixed"])


def test_a_chosen_threshold_has_the_level_of_miller_and_siegmund():
    y, score = samples.binary(100, prevalence=0.4)
    point = metrics.choose_threshold(y, score, "youden")
    # Their formula gives 0.05 at z = 3.054, between the 10th and the 90th percentile.
    wilson = stats.binomtest(point.tp, point.tp + point.fn).proportion_ci(
        1 - 2 * stats.norm.sf(3.054), "wilson"
    )
    assert [point.recall.low, point.recall.high] == pytest.approx(wilson, abs=5e-4)


@pytest.mark.parametrize(
    "plot",
    [
        *(
            ep.plot_roc,
            ep.plot_pr_curve,
            ep.plot_pr_tradeoff,
            ep.plot_det,
            ep.plot_confusion_matrix,
        ),
        *(ep.plot_classification_report, ep.plot_score_distribution),
        lambda y, p, **options: ep.compare_models(y, {"m": p}, **options),
        lambda y, p, **options: ep.compare_models(y, {"m": p}, kind="roc", **options),
    ],
)
def test_the_figure_says_where_a_threshold_was_chosen(plot):
    y, score = samples.binary()
    here, elsewhere = (metrics.choose_threshold(*samples.binary(seed=s), "f1") for s in (0, 1))
    for rule, is_chosen in (("f1", True), (here, True), (elsewhere, False), (0.4, False)):
        ax = plot(y, score, threshold=rule, ax=Figure().subplots())
        assert ("Threshold chosen on these data" in reading.strings(ax)) == is_chosen


def test_quadratic_kappa_needs_an_order():
    codes, said = samples.labels(3)
    grades = np.array(["low", "medium", "high"])
    with pytest.raises(ValueError, match="needs the order"):
        metrics.compare(grades[codes], {"m": grades[said]}, metrics="quadratic_kappa")
    truth = pd.Categorical(grades[codes], grades, ordered=True)
    result = metrics.compare(truth, {"m": grades[said]}, metrics="quadratic_kappa")
    expected = sk.cohen_kappa_score(codes, said, weights="quadratic")
    assert result.scores["m"]["quadratic_kappa"].value == pytest.approx(expected)


def test_calibration_under_case_control_weights_is_as_wide_as_its_spread():
    rng, values, widths = np.random.default_rng(0), [], []
    for _ in range(40):
        score = 1 / (1 + np.exp(-rng.normal(-5.5, 1.5, 100_000)))
        y = rng.random(len(score)) < score
        kept = y | (rng.random(len(y)) < 0.005)
        found = metrics.calibration(y[kept], score[kept], sample_weight=np.where(y, 1, 200)[kept])
        curve = found.smooth
        rows = [(e.value, e.low, e.high) for e in (found.slope, found.observed_expected)]
        sides = (curve.observed, curve.low, curve.high)
        value, low, high = np.transpose(
            [*rows, [np.interp(0.01, curve.predicted, side) for side in sides]]
        )
        values.append(value)
        widths.append(high - low)
    assert np.mean(widths, axis=0) == pytest.approx(3.92 * np.std(values, axis=0), rel=0.4)


def test_areas_are_not_tested_when_one_group_has_all_the_positives():
    rng, site = np.random.default_rng(0), np.arange(450) % 9
    y = (site == 0) & (rng.random(450) < 0.8)
    result = metrics.compare(y, dict(enumerate(rng.random((2, 450)))), metrics="auc", groups=site)
    assert np.isnan(result.difference("0", "1", "auc").p_value)
