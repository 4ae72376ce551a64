"""ROC, precision–recall and trade-off curves."""

import io

import matplotlib.pyplot as plt
import numpy as np
import pytest
import r_values
import reading
import samples
from hypothesis import given
from hypothesis import strategies as st
from samples import SCORES, TRUTH
from sklearn import metrics as sk
from sklearn.datasets import load_breast_cancer

import evalplots as ep
from evalplots.metrics import choose_threshold, precision_recall, roc

CANCER = load_breast_cancer(as_frame=True)
CASES = [(TRUTH, SCORES, r_values.SCREENING)] + [
    (CANCER.target == 0, CANCER.data[name], values)
    for name, values in r_values.BREAST_CANCER.items()
]
TIED_ROWS = st.lists(st.tuples(st.integers(0, 1), st.integers(0, 8), st.integers(0, 5)))


@pytest.mark.parametrize(("y", "score", "r"), CASES)
def test_values_equal_procs(y, score, r):
    result = roc(y, score, ci_method="delong", max_fpr=0.1)
    point = choose_threshold(y, score, "youden")
    assert result.auc.value == pytest.approx(r["auc"], abs=1e-8)
    assert (result.auc.low, result.auc.high) == pytest.approx(r["delong"], abs=1e-8)
    assert result.partial_auc.value == pytest.approx(r["partial"], abs=1e-8)
    assert result.partial_auc_standardized.value == pytest.approx(r["mcclish"], abs=1e-8)
    assert (point.recall.value, point.specificity.value) == pytest.approx(r["youden"], abs=1e-8)


@given(TIED_ROWS, st.booleans())
def test_curves_equal_scikit_learns(rows, weighted):
    y, level, weight = np.array([*rows, (0, 3, 1), (1, 4, 2)]).T
    score, weight = level / 9 + 0.01, weight / 3 if weighted else None
    ours = roc(y, score, sample_weight=weight, max_fpr=0.3, ci=None)
    curve = precision_recall(y, score, sample_weight=weight)
    kept = weight > 0 if weighted else slice(None)
    y, score, options = y[kept], score[kept], {"sample_weight": weight[kept] if weighted else None}
    theirs = sk.roc_curve(y, score, drop_intermediate=False, **options)
    np.testing.assert_allclose([ours.fpr, ours.tpr, ours.thresholds], theirs, atol=1e-12)
    assert ours.auc.value == pytest.approx(sk.roc_auc_score(y, score, **options))
    partial = sk.roc_auc_score(y, score, max_fpr=0.3, **options)
    assert ours.partial_auc_standardized.value == pytest.approx(partial)
    precision, recall, thresholds = sk.precision_recall_curve(y, score, **options)
    expected = [precision[:-1], recall[:-1], thresholds]
    np.testing.assert_allclose([curve.precision, curve.recall, curve.thresholds], expected)
    area = sk.average_precision_score(y, score, **options)
    assert curve.average_precision.value == pytest.approx(area)


def test_the_screening_example():
    ax = ep.plot_roc(TRUTH, SCORES, threshold=0.5, ci_method="delong")
    assert reading.legend(ax) == ["AUC 0.969 (95% CI 0.938–0.999)"]
    assert reading.artists(ax, "threshold")[0].get_xydata().tolist() == [[0.125, 0.75]]
    assert "Threshold 0.5 TPR 0.750 FPR 0.125" in reading.text(ax)


def test_calls_compose_and_equal_a_mapping():
    y, models = samples.models()
    _, (repeated, mapped) = plt.subplots(1, 2, figsize=(12, 5))
    for name, score in models.items():
        ep.plot_roc(y, score, label=name, ax=repeated)
    ep.plot_roc(y, models, ax=mapped)
    for ax in (repeated, mapped):
        assert [entry.partition(":")[0] for entry in reading.legend(ax)] == list(models)
        assert [line.get_color() for line in reading.artists(ax, "curve")] == [
            *plt.rcParams["axes.prop_cycle"].by_key()["color"][:3]
        ]
        assert len(ax.lines) == 4
        assert len(ep.results(ax)) == 3


def test_a_colour_that_comes_again_changes_its_dashes():
    ax = ep.plot_roc(*samples.models(list("abcdefghijkl")))
    looks = [(line.get_color(), line.get_linestyle()) for line in reading.artists(ax, "curve")]
    assert reading.all_differ(looks)


def test_a_palette_by_name():
    ax = ep.plot_roc(*samples.models(["a", "b"]), palette={"b": "red", "a": "blue"})
    colors = [line.get_color() for line in reading.artists(ax, "curve")]
    assert colors == [(0, 0, 1, 1), (1, 0, 0, 1)]


def test_folds():
    y, score = samples.binary()
    folds = np.arange(len(y)) % 5
    areas = [sk.roc_auc_score(y[folds == k], score[folds == k]) for k in range(5)]
    ax = ep.plot_roc(y, score, folds=folds)
    assert reading.legend(ax)[:1] == [
        f"AUC (mean ± SD, 5 folds) {np.mean(areas):.3f} ± {np.std(areas, ddof=1):.3f}"
    ]
    assert len(reading.artists(ax, "fold")) == 5
    assert sk.auc(*reading.artists(ax, "curve")[0].get_data()) == pytest.approx(np.mean(areas))


def test_views_of_the_roc():
    y, score = samples.binary(3000, separation=5)
    zoomed, logged, worded = plt.subplots(3)[1]
    ep.plot_roc(y, score, zoom=0.2, ax=zoomed)
    assert (*zoomed.get_xlim(), *zoomed.get_ylim()) == pytest.approx((0, 0.2, 0.8, 1), abs=0.005)
    ep.plot_roc(y, score, log=True, ax=logged)
    assert (logged.get_xscale(), logged.get_xlim()[0] < 1 / (y == 0).sum()) == ("log", True)
    ep.plot_roc(y, score, wording="sensitivity", ax=worded)
    assert (worded.get_xlabel(), worded.get_ylabel()) == ("1 − specificity", "Sensitivity")


def test_the_shaded_part_is_the_partial_area():
    ax = ep.plot_roc(TRUTH, SCORES, max_fpr=0.1)
    x, y = reading.artists(ax, "partial")[0].get_paths()[0].vertices.T
    assert abs(x[:-1] @ y[1:] - x[1:] @ y[:-1]) / 2 == pytest.approx(0.075)
    assert "Standardised: 0.868" in reading.legend(ax)[2]


def test_the_area_under_the_drawn_steps_is_the_average_precision():
    y, score = samples.binary()
    ax = ep.plot_pr_curve(y, score.round(1))
    area = sk.auc(*reading.artists(ax, "curve")[0].get_data())
    assert area == pytest.approx(sk.average_precision_score(y, score.round(1)))
    assert reading.artists(ax, "guide")[0].get_ydata()[0] == y.mean()


def test_the_trade_off_prints_the_thresholds_numbers():
    ax = ep.plot_pr_tradeoff([0, 1, 0, 1], [0.2, 0.4, 0.6, 0.9], threshold=0.4, ci=None)
    assert reading.legend(ax) == ["Precision: 0.667", "Recall: 1.000"]
    for line in reading.artists(ax, "curve"):
        assert line.get_xdata().tolist() == [0.2, 0.4, 0.6, 0.9]
        assert line.get_drawstyle() == "steps-pre"  # between two scores, the higher one's value


def test_more_lines_on_the_trade_off():
    metrics = ["f1", "specificity", "flagged", "cost"]
    ax = ep.plot_pr_tradeoff(TRUTH, SCORES, metrics=metrics, threshold=ep.Cost(fn=20), ci=None)
    printed = [
        "F1: 0.800",
        "Specificity: 0.875",
        "Proportion flagged: 0.300",
        "Cost per case: 0.100",
    ]
    assert reading.legend(ax) == printed
    # At the top of the cost axis is the dearest threshold, which misses five cases.
    assert reading.artists(ax, "curve")[3].get_ydata() * 1.25 == pytest.approx([0.8, 0.1, 1.1, 1])
    with pytest.raises(ValueError, match="needs costs"):
        ep.plot_pr_tradeoff(TRUTH, SCORES, metrics=["cost"])


@pytest.mark.parametrize("ties", [False, True])
def test_a_thinned_curve_is_within_a_twentieth_of_a_percent(ties):
    y, score = samples.binary(200_000, separation=4, prevalence=0.1)
    score = np.where((score > 0.3) & (score < 0.6) & ties, 0.5, score)
    ax = ep.plot_roc(y, score, ci=None)
    x, height = reading.artists(ax, "curve")[0].get_data()
    fpr, tpr, _ = sk.roc_curve(y, score, drop_intermediate=False)
    assert len(x) < len(fpr) / 2
    # Distance along the curve orders the points, also on a log axis or zoomed in 100 times.
    for scale in (lambda a, b: (a, b), lambda a, b: (np.log10(a + 1e-5) / 5, b)):
        (u, v), (exact_u, exact_v) = scale(x, height), scale(fpr, tpr)
        assert np.abs(np.interp(exact_u + exact_v, u + v, u) - exact_u).max() < 5e-4
    corner = (fpr < 0.05) & (tpr > 0.95)
    assert np.abs(np.interp(fpr + tpr, x + height, x) - fpr)[corner].max(initial=0) < 5e-4 * 0.05
    ax.figure.savefig(file := io.BytesIO(), format="pdf")
    assert len(file.getvalue()) < 100_000


def test_a_thinned_precision_curve_keeps_its_peaks():
    y, score = samples.binary(200_000, prevalence=0.1)
    thresholds, kept = precision_recall(y, score).outline("precision")
    precision, _, every = sk.precision_recall_curve(y, score)
    assert np.abs(kept[np.searchsorted(thresholds, every)] - precision[:-1]).max() < 5e-4


def test_the_multiclass_example():
    rows = [(40, 30, 30), (35, 50, 15), (10, 60, 30), (20, 70, 10), (20, 40, 40), (10, 55, 35)]
    ax = ep.plot_roc([0, 0, 1, 1, 2, 2], np.array(rows) / 100, average=["macro", "micro"], ci=None)
    assert reading.legend(ax)[:2] == ["Macro average: 1.000", "Micro average: 0.847"]


@pytest.mark.parametrize("average", ["macro", "weighted", "micro"])
@pytest.mark.parametrize("multilabel", [False, True])
def test_averages_equal_scikit_learns(average, multilabel):
    y, scores = samples.multiclass(4)
    weight, indicators = np.linspace(0.2, 3, len(y)) * (1 + y), np.eye(4)[y]
    indicators[::5, 0] = 1 if multilabel else indicators[::5, 0]
    options = {"average": average, "sample_weight": weight}
    for compute, name, peer in (
        (roc, "auc", sk.roc_auc_score),
        (precision_recall, "average_precision", sk.average_precision_score),
    ):
        result = compute(indicators if multilabel else y, scores.round(2), **options)
        expected, area = peer(indicators, scores.round(2), **options), getattr(result, name)
        assert area.low < area.value == pytest.approx(expected)
        assert sk.auc(*result.outline(average)) == pytest.approx(expected)


def test_an_absent_class_is_undefined():
    y, scores = samples.multiclass(4)
    ax = ep.plot_roc(y[y < 3], scores[y < 3], classes=list("abcd"), ci=None)
    each = [sk.roc_auc_score(y[y < 3] == k, scores[y < 3, k]) for k in range(3)]
    assert ep.results(ax)[0].auc.value == pytest.approx(np.mean(each))
    assert [row[0] for row in reading.legend(ax)[1:]] == list("abc")
    assert "No cases: d" in reading.strings(ax)


def test_of_many_classes_the_worst_are_named():
    y, scores = samples.multiclass(12)
    worst = np.argsort(sk.roc_auc_score(y, scores, multi_class="ovr", average=None))[:3]
    names = [entry.partition(":")[0] for entry in reading.legend(ep.plot_roc(y, scores, ci=None))]
    assert names == [
        "Macro average",
        *(f"Class {k}" for k in sorted(worst)),
        "9 other classes, range",
    ]


def test_curves_of_several_classes_say_what_they_have_instead():
    curves = ep.metrics.roc([0, 1, 2, 0], np.eye(3)[[0, 1, 2, 1]] * 0.7 + 0.1)
    with pytest.raises(AttributeError, match="have auc, not average_precision"):
        _ = curves.average_precision
    with pytest.raises(AttributeError, match="One class's curve is in"):
        _ = curves.fpr


@pytest.mark.parametrize("plot", [ep.plot_roc, ep.plot_pr_curve])
def test_faint_classes_keep_their_areas_with_only_their_corners(plot):
    random = np.random.default_rng(0)
    true = np.arange(500) % 10
    scores = random.dirichlet(np.ones(10), 500).round(2)
    ax = plot(true, ep.Raw(scores))
    (faint,) = (lines for lines in ax.collections if lines.get_gid() == "evalplots:classes")
    areas = sorted(np.trapezoid(y, x) for x, y in map(np.transpose, faint.get_segments()))
    area_of = sk.roc_auc_score if plot is ep.plot_roc else sk.average_precision_score
    expected = sorted(area_of(true == code, scores[:, code]) for code in range(10))
    assert areas == pytest.approx(expected[3:])
