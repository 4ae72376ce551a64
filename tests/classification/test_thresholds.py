"""Rules for thresholds, against a search over all of them."""

import numpy as np
import pytest
import reading
import samples
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics as sk

import evalplots as ep
from evalplots.metrics import choose_threshold

ROWS = st.lists(st.tuples(st.integers(0, 1), st.integers(1, 9)), max_size=30)
MERITS = {
    "f1": lambda y, called: sk.f1_score(y, called),
    "f2": lambda y, called: sk.fbeta_score(y, called, beta=2),
    "youden": lambda y, called: called[y == 1].mean() - called[y == 0].mean(),
    ep.Cost(fp=2, fn=5): lambda y, called: -2 * called[y == 0].sum() - 5 * (~called[y == 1]).sum(),
    ep.AtLeast(recall=0.7): lambda y, called: (called[y == 1].mean() >= 0.7) / (1 + called.sum()),
}


@pytest.mark.parametrize("rule", MERITS, ids=str)
@given(ROWS)
def test_a_rule_finds_the_best_threshold(rule, rows):
    y, score = np.array([*rows, (0, 3), (1, 6)]).T
    chosen = choose_threshold(y, score / 10, rule, ci=None).threshold
    best = max(MERITS[rule](y, score >= level) for level in set(score))
    assert np.isfinite(chosen)
    assert MERITS[rule](y, score / 10 >= chosen) >= best - 1e-12


@pytest.mark.parametrize("metric", ["precision", "specificity"])
def test_a_target_gives_up_the_least_recall(metric):
    y, score = samples.binary()
    precision, recall, thresholds = sk.precision_recall_curve(y, score)
    specificity = np.array([(score[y == 0] < threshold).mean() for threshold in thresholds])
    met = (precision[:-1] if metric == "precision" else specificity) >= 0.85
    point = choose_threshold(y, score, ep.AtLeast(**{metric: 0.85}))
    assert getattr(point, metric).value >= 0.85
    assert point.recall.value == pytest.approx(recall[:-1][met].max())


def test_an_unreachable_target_gives_the_best_that_can_be_had():
    with pytest.raises(ValueError, match=r"best precision that these rows can give is 0\.6666"):
        choose_threshold([0, 1, 1, 0], [0.1, 0.4, 0.6, 0.9], ep.AtLeast(precision=0.9))


def test_a_target_with_confidence_holds_in_the_population():
    rng, y = np.random.default_rng(0), np.arange(400) < 200
    held = {None: [], 0.95: []}
    for _ in range(300):
        score = rng.normal(y)
        for confidence, outcomes in held.items():
            point = choose_threshold(
                y, score, ep.AtLeast(recall=0.9, confidence=confidence), ci=None
            )
            outcomes.append(stats.norm.sf(point.threshold, loc=1) >= 0.9)
    assert 0.35 < np.mean(held[None]) < 0.6
    assert 0.93 < np.mean(held[0.95]) < 0.995


@pytest.mark.parametrize("kind", [np.float32, np.float64])
@pytest.mark.parametrize("scale", [1e-7, 1, 1e6])
def test_the_printed_threshold_cuts_the_rows_alike(kind, scale):
    y, score = samples.binary(20_000)
    score = (score * scale).astype(kind)
    point = choose_threshold(y, score, "f1")
    assert (score >= float(point.printed)).sum() == point.tp + point.fp
    assert len(point.printed) < 13


@pytest.mark.parametrize("rule", [0.3, "f1", ep.AtLeast(recall=0.9), ep.Cost(fn=20)], ids=str)
def test_every_plot_marks_the_same_point(rule):
    y, score = samples.binary()
    point = choose_threshold(y, score, rule)
    for plot in (ep.plot_roc, ep.plot_pr_curve, ep.plot_pr_tradeoff, ep.plot_confusion_matrix):
        ax = plot(y, score, threshold=rule)
        assert ep.results(ax)[0].point == point
        said = (f"Threshold {point.printed}", f"threshold {point.printed}")
        assert sum(line.endswith(said) for line in reading.strings(ax)) == 1


def test_a_point_carries_over_to_other_rows_with_its_costs():
    point = choose_threshold(*samples.binary(seed=1), ep.Cost(fp=1, fn=20))
    y, score = samples.binary(seed=2)
    _, fp, fn, _ = sk.confusion_matrix(y, score >= point.threshold).ravel()
    assert choose_threshold(y, score, point).cost == pytest.approx((fp + 20 * fn) / len(y))
