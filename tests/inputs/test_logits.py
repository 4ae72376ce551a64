"""Logits get a softmax, and other columns stay as they are."""

import numpy as np
import pandas as pd
import pytest
import reading
from scipy.special import log_softmax, softmax
from sklearn import metrics as sk
from sklearn.svm import LinearSVC

import evalplots as ep
from evalplots import metrics

NOTE = "Softmax applied to the scores"


def logits_of(classes, offset=0):
    """Each row has its own offset, which says nothing about its class."""
    rng, y = np.random.default_rng(0), np.arange(300) % classes
    noise = rng.normal(size=(300, classes)) + offset * rng.normal(size=(300, 1))
    return y, noise + 1.5 * np.eye(classes)[y]


Y2, TWO = logits_of(2)
Y5, FIVE = logits_of(5, offset=2)


def macro_ap(scores):
    return pytest.approx(sk.average_precision_score(np.eye(5)[Y5], scores))


@pytest.mark.parametrize("offset", [0, 2])
@pytest.mark.parametrize("scale", [1, 30, 1000])
def test_two_logits_rank_as_their_difference(offset, scale):
    y, logits = logits_of(2, offset)
    logits = (scale * logits).astype(np.float32)
    difference = logits[:, 1].astype(float) - logits[:, 0]
    expected = pytest.approx(sk.roc_auc_score(y, difference), abs=1e-12)
    assert metrics.roc(y, logits).auc.value == expected
    assert metrics.roc(y, logits, pos_label=0).auc.value == expected
    assert metrics.compare(y, {"A": logits}).scores["A"]["auc"].value == expected


def test_two_logits_are_cut_and_calibrated_as_probabilities():
    matrix = metrics.confusion(Y2, TWO, threshold=0.5)
    assert matrix.counts.tolist() == sk.confusion_matrix(Y2, TWO.argmax(axis=1)).tolist()
    brier = sk.brier_score_loss(Y2, softmax(TWO, axis=1)[:, 1])
    assert metrics.calibration(Y2, TWO).brier.value == pytest.approx(brier)


def test_two_models_margins_are_not_two_logits():
    margins = np.column_stack([TWO[:, 1], TWO[:, 1] - TWO[:, 0]])
    with pytest.raises(ValueError, match="look like two models"):
        metrics.roc(Y2, margins)


@pytest.mark.parametrize(
    "scores",
    [FIVE, FIVE + 50, log_softmax(FIVE, axis=1), pd.DataFrame(FIVE).add_prefix("logit_")],
    ids=["logits", "all positive", "log probabilities", "frame"],
)
def test_five_logits_get_a_softmax(scores):
    result = metrics.precision_recall(Y5, scores)
    assert result.average_precision.value == macro_ap(softmax(FIVE, axis=1))
    assert result.softmax
    assert result.to_dict()["softmax"]
    assert "softmax" in repr(result)


def test_one_class_losses_and_scorers_get_the_softmax_too():
    probabilities = softmax(FIVE, axis=1)
    auc = sk.roc_auc_score(Y5 == 3, probabilities[:, 3])
    assert metrics.roc(Y5, FIVE, pos_label=3).auc.value == pytest.approx(auc)
    scores = metrics.compare(Y5, {"A": FIVE}, metrics=["log_loss", "roc_auc_ovo"], ci=None).scores
    expected = (
        sk.log_loss(Y5, probabilities),
        sk.roc_auc_score(Y5, probabilities, multi_class="ovo"),
    )
    assert [score.value for score in scores["A"].values()] == pytest.approx(expected)


def test_a_masked_logit_is_a_probability_of_zero():
    masked = np.where(FIVE < -3, -np.inf, FIVE)
    masked[:, 0] = FIVE[:, 0]
    result = metrics.precision_recall(Y5, masked)
    assert result.average_precision.value == macro_ap(softmax(masked, axis=1))
    with pytest.raises(ValueError, match="infinite score"):
        metrics.roc(Y5, -masked)


def test_other_columns_stay_as_they_are():
    model = LinearSVC().fit(FIVE, Y5)
    percentages = np.round(100 * softmax(FIVE, axis=1))
    votes = np.random.default_rng(0).multinomial(7, softmax(FIVE, axis=1))
    frame = pd.DataFrame(FIVE, columns=list("abcde"))
    for scores, options, used in [
        (model, {"X": FIVE}, model.decision_function(FIVE)),
        (percentages, {}, percentages),
        (votes, {}, votes),
        (ep.Raw(FIVE), {}, FIVE),
        (ep.Raw(list("abcde")), {"data": frame}, FIVE),
    ]:
        result = metrics.precision_recall(Y5, scores, **options)
        assert result.average_precision.value == macro_ap(used)
        assert not result.softmax
    multilabel = np.eye(5)[Y5] + np.eye(5)[Y5 // 2] > 0
    expected = sk.average_precision_score(multilabel, FIVE)
    assert metrics.precision_recall(multilabel, FIVE).average_precision.value == pytest.approx(
        expected
    )


@pytest.mark.parametrize(
    ("plot", "options"),
    [
        (ep.plot_roc, {"by": np.arange(300) < 150}),
        (ep.plot_calibration, {}),
        (ep.plot_decision_curve, {}),
        (ep.plot_gain, {}),
        (ep.plot_score_distribution, {}),
        (ep.plot_confusion_matrix, {"threshold": 0.5}),
        (ep.plot_subgroups, {"by": np.arange(300) < 150}),
    ],
)
def test_the_figure_and_its_methods_say_so(plot, options):
    ax = plot(Y2, TWO, **options)
    assert NOTE in reading.text(ax.figure)
    assert "by the softmax function" in ep.methods(ax)


def test_only_the_model_that_got_a_softmax_is_named():
    models = {"Net": FIVE, "Margins": ep.Raw(FIVE)}
    ax = ep.compare_models(Y5, models, metrics="average_precision")
    (result,) = ep.results(ax)
    assert result.softmax == ("Net",)
    assert result.scores["Margins"]["average_precision"].value == macro_ap(FIVE)
    for figure in (ax.figure, ep.plot_roc(Y5, models).figure):
        assert f"Net: {NOTE}" in reading.text(figure)
        assert reading.text(figure).count(NOTE) == 1
