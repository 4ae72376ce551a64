"""Rows with no label are left out on request, and never counted as a class by mistake."""

import inspect

import numpy as np
import pandas as pd
import pytest
import samples
from sklearn import metrics as sk

import evalplots as ep
from evalplots import metrics

Y, SCORE = samples.binary()
CODES, PROBA = samples.multiclass(3)
COUNTS = np.arange(len(Y)) % 4 > 0
PADDED = np.where(COUNTS, Y, -100)
PLOTS_OF_LABELS = [
    plot
    for plot in (getattr(ep, name) for name in ep.__all__)
    if inspect.isfunction(plot) and {"y_true", "pos_label"} <= {*inspect.signature(plot).parameters}
]


@pytest.mark.parametrize("marker", [-100, -100.0, -1, 255])
def test_a_marker_is_refused_until_it_is_ignored_or_listed(marker):
    truth, predicted = [0, 1, 2, marker, marker], [0, 1, 2, 1, 0]
    with pytest.raises(ValueError, match=f"Pass ignore_index={marker:g};"):
        metrics.confusion(truth, predicted)
    result = metrics.confusion(truth, predicted, ignore_index=marker, classes=["a", "b", "c"])
    assert (result.accuracy.value, result.classes, result.dropped) == (1, ["a", "b", "c"], 0)
    assert metrics.confusion(truth, predicted, classes=[0, 1, 2, marker]).accuracy.value == 0.6


@pytest.mark.parametrize("plot", PLOTS_OF_LABELS, ids=lambda plot: plot.__name__)
def test_every_plot_asks_for_it_and_then_drops_the_rows(plot):
    parameters = inspect.signature(plot).parameters
    output = (SCORE > 0.5).astype(int) if "y_pred" in parameters else SCORE
    output = {"A": output} if "models" in parameters else output
    options = {"by": np.arange(len(Y)) % 3} if plot is ep.plot_subgroups else {}
    with pytest.raises(ValueError, match="ignore_index=-100"):
        plot(PADDED, output, pos_label=1, **options)
    drawn = plot(PADDED, output, ignore_index=-100, **options)
    for ax in drawn.figure.axes:
        assert ep.results(ax)[0]._sample.cases == COUNTS.sum()


def test_ignored_rows_need_no_predictions():
    models = {
        "Model": np.where(COUNTS, SCORE, np.nan),
        "Reader": np.where(COUNTS, SCORE > 0.5, -100),
    }
    auc = pytest.approx(sk.roc_auc_score(Y[COUNTS], SCORE[COUNTS]))
    recall = pytest.approx(sk.recall_score(Y[COUNTS], SCORE[COUNTS] > 0.5))
    model, reader = ep.results(ep.plot_roc(PADDED, models, ignore_index=-100))
    assert (model.auc.value, reader.point.recall.value, model.dropped) == (auc, recall, 0)
    scores = metrics.compare(PADDED, models, ignore_index=-100).scores
    assert (scores["Model"]["auc"].value, scores["Reader"]["recall"].value) == (auc, recall)


def test_an_ignored_class_may_be_predicted_and_have_a_column():
    rows, predicted = CODES > 0, PROBA.argmax(axis=1)
    f1 = sk.f1_score(CODES[rows], predicted[rows], labels=[1, 2], average="macro")
    matrix = metrics.confusion(CODES, predicted, ignore_index=0)
    assert (matrix + matrix).average("f1").value == pytest.approx(f1)
    auc = np.mean([sk.roc_auc_score(CODES[rows] == k, PROBA[rows, k]) for k in (1, 2)])
    assert metrics.roc(CODES, PROBA, ignore_index=0).auc.value == pytest.approx(auc)
    scores = metrics.compare(CODES, {"A": PROBA}, ignore_index=0).scores["A"]
    assert (scores["auc"].value, scores["f1"].value) == pytest.approx((auc, f1))


def test_a_word_may_be_ignored():
    truth = pd.Categorical(["no", "yes", "unsure"], ["no", "unsure", "yes"], ordered=True)
    assert metrics.confusion(truth, ["no", "yes", "no"], ignore_index="unsure").classes == [
        "no",
        "yes",
    ]


def test_negative_classes_are_ordinary():
    assert metrics.confusion([-1, 1, 1], [1, 1, 1]).accuracy.value == pytest.approx(2 / 3)
    assert metrics.confusion([-1, 0, 1], [-1, 0, 0]).accuracy.value == pytest.approx(2 / 3)
    auc = sk.roc_auc_score(CODES, PROBA, multi_class="ovr")
    assert metrics.roc(CODES - 1, PROBA).auc.value == pytest.approx(auc)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ((Y, PADDED), {"ignore_index": -100}, "Pass the truth first"),
        ((PADDED, PADDED), {}, "ignore_index=-100"),
        ((PADDED.astype(str), Y.astype(str)), {}, "ignore_index='-100'"),
        ((pd.crosstab(PADDED, Y),), {}, "include -100"),
        ((PADDED.reshape(-1, 4), Y.reshape(-1, 4)), {"ignore_index": -100}, "reshape"),
        (([[1, 2], [3, 4]],), {"ignore_index": 0}, "not to a matrix"),
        ((PROBA > 0.2, PROBA > 0.3), {"ignore_index": 0}, "one true label"),
        (([-100], [1]), {"ignore_index": -100}, "No row is left"),
    ],
)
def test_what_cannot_be_ignored_is_refused(data, options, message):
    with pytest.raises(ValueError, match=message):
        metrics.confusion(*data, **options)


def test_minus_one_beside_a_single_score_must_be_settled():
    y, score = [-1, 0, 1, 0, 1], [0.9, 0.1, 0.8, 0.3, 0.6]
    with pytest.raises(ValueError, match="ignore_index=-1"):
        metrics.roc(y, score, pos_label=1)
    assert metrics.roc(y, score, ignore_index=-1).auc.value == 1
    as_class = metrics.roc(y, score, pos_label=1, classes=[-1, 0, 1])
    assert as_class.auc.value == pytest.approx(4 / 6)
