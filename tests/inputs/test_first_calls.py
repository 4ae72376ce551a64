"""Calls as a new user types them: those that are plain work, and the others say what does."""

import inspect
import logging
import re

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pandas
import pytest
import reading
from sklearn import metrics as sk
from sklearn.datasets import load_iris, make_classification
from sklearn.linear_model import LogisticRegression
from statsmodels.stats.proportion import proportion_confint

import evalplots as ep

X, Y = make_classification(200, random_state=0)
MODEL = LogisticRegression().fit(X, Y)
SCORE = MODEL.predict_proba(X)[:, 1]
OTHER = LogisticRegression().fit(X[:, 5:], Y).predict_proba(X[:, 5:])[:, 1]
LABELS = MODEL.predict(X)
IRIS_X, IRIS_Y = load_iris(return_X_y=True)
IRIS = LogisticRegression(max_iter=999).fit(IRIS_X, IRIS_Y)
CM, CM_B = [[70, 10], [5, 15]], [[75, 5], [4, 16]]
BOX, BOX_B = (50, 50, 200, 200), (100, 100, 250, 250)
PIXELS = np.zeros((300, 300, 3), np.uint8)
FRAME = pandas.DataFrame({"y": Y, "a": SCORE, "b": OTHER})
FPR, TPR, _ = sk.roc_curve(Y, SCORE)


@pytest.mark.parametrize("names", [["No", "Yes"], np.array(["No", "Yes"]), {0: "No", 1: "Yes"}])
def test_a_matrix_may_be_followed_by_its_names(names):
    (result,) = ep.results(ep.plot_confusion_matrix(CM, names))
    assert (result.classes, result.counts.tolist()) == (["No", "Yes"], CM)


def test_one_hot_rows_are_not_taken_for_a_matrix():
    assert ep.metrics.confusion(np.eye(3), [0, 1, 1]).accuracy == pytest.approx(2 / 3)


@pytest.mark.parametrize("method", ["predict_proba", "decision_function"])
def test_the_highest_score_is_the_prediction(method):
    truth = np.append(IRIS_Y[:-1], -100)
    result = ep.metrics.confusion(truth, getattr(IRIS, method)(IRIS_X), ignore_index=-100)
    assert (result.counts == sk.confusion_matrix(IRIS_Y[:-1], IRIS.predict(IRIS_X[:-1]))).all()


def test_a_batch_may_lack_classes():
    logits = IRIS.decision_function(IRIS_X)
    expected = sk.confusion_matrix(IRIS_Y[50:], IRIS.predict(IRIS_X[50:]), labels=range(3))
    assert (ep.metrics.confusion(IRIS_Y[50:], logits[50:]).counts == expected).all()
    from_one = (IRIS_Y[48:52] + 1, logits[48:52])
    for truth, table in (from_one, (Y, X[:, :3])):
        with pytest.raises(ValueError, match="3 columns, but there are 2 classes"):
            ep.metrics.confusion(truth, table)


def test_a_crosstabs_totals_are_left_out():
    result = ep.metrics.confusion(pandas.crosstab(Y, LABELS, margins=True))
    assert (result.counts == sk.confusion_matrix(Y, LABELS)).all()


def test_a_colour_does_not_fill_the_boxes():
    ax = ep.draw_iou(BOX, BOX_B, color="red")
    faces = [face for boxes in ax.collections for face in boxes.get_facecolor().tolist()]
    assert [1, 0, 0, 1] not in faces


def test_listed_fractions_are_classes():
    assert len(ep.metrics.confusion([0, 1, 1], [0, 0.5, 1], classes=[0, 0.5, 1]).classes) == 3


def test_the_example_of_a_positive_class_is_no_plain_negative():
    with pytest.raises(ValueError, match="pos_label='ill'"):
        ep.plot_roc(np.where(Y, "ill", "well"), SCORE)


def test_score_columns_are_matched_by_name():
    names = np.array(["c", "a", "b"])
    scores = pandas.DataFrame(IRIS.predict_proba(IRIS_X), columns=names)
    expected = sk.confusion_matrix(names[IRIS_Y], names[IRIS.predict(IRIS_X)])
    assert (ep.metrics.confusion(names[IRIS_Y], scores).counts == expected).all()


def test_one_probability_is_cut_at_a_half_and_the_figure_says_so():
    ax = ep.plot_confusion_matrix(Y, SCORE)
    assert (ep.results(ax)[0].counts == sk.confusion_matrix(Y, LABELS)).all()
    assert "0.5" in reading.text(ax)


@pytest.mark.parametrize("wrap", [np.array, ep.metrics.confusion])
def test_ready_matrices_are_compared_with_no_test(wrap):
    matrices = {"A": wrap(CM), "B": wrap(CM_B)}
    ax = ep.compare_models(matrices)
    recall = ep.results(ax)["B"].recall
    limits = proportion_confint(16, 20, method="wilson")
    assert (recall.value, recall.low, recall.high) == pytest.approx((0.8, *limits))
    assert ep.table(ax)["n"].tolist() == ["100", "100"]
    assert "TP" in ep.table(ep.compare_models(matrices, kind="confusion"))
    for options in ({"kind": "difference"}, {"reference": "A"}):
        with pytest.raises(ValueError, match="each case's predictions"):
            ep.compare_models(matrices, **options)
    with pytest.raises(ValueError, match="cannot be computed from a confusion matrix"):
        ep.compare_models(matrices, metrics="auc")
    with pytest.raises(ValueError, match="same classes"):
        ep.compare_models({"A": CM, "B": 9 * np.eye(3)})


def test_columns_of_two_models_are_two_curves():
    curves = ep.results(ep.plot_roc("y", ["a", "b"], data=FRAME))
    assert curves["b"].auc == pytest.approx(sk.roc_auc_score(Y, OTHER))
    assert ep.results(ep.report(Y, FRAME[["a", "b"]]).axes[0]).names == ["a", "b"]


def test_a_model_that_gives_labels_is_a_point_among_pr_curves():
    ax = ep.plot_pr_curve(Y, {"Model": SCORE, "Reader": LABELS})
    (dot,) = (line for line in ax.lines if line.get_gid() == "evalplots:dots")
    expected = [sk.recall_score(Y, LABELS), sk.precision_score(Y, LABELS)]
    assert dot.get_xydata()[0] == pytest.approx(expected)


def test_a_report_of_labels_has_no_curves():
    matrix, table = ep.results(ep.report(IRIS_Y, IRIS.predict(IRIS_X)))
    assert matrix.accuracy == table.accuracy == pytest.approx(IRIS.score(IRIS_X, IRIS_Y))
    assert len(ep.report(Y, {"A": LABELS, "B": OTHER > 0.5}).axes) == 2


# The names that the calls in the messages use.
NAMES = {
    **dict.fromkeys(["y_true", "y_test"], Y),
    **dict.fromkeys(["y_pred", "y_pred_a", "y_pred_b"], LABELS),
    **dict.fromkeys(["y_score", "score_a", "score_b"], SCORE),
    **dict.fromkeys(["model", "model_a", "model_b"], MODEL),
    **dict.fromkeys(["matrix", "cm_a", "cm_b", "table", "table_a", "table_b"], CM),
    **dict.fromkeys(["scores_a", "scores_b"], SCORE[:5]),
    "site": np.arange(200) % 2,
    "X_test": X,
    "frame": FRAME,
    "true_box": BOX,
    "predicted_box": BOX_B,
    "pixels": PIXELS,
    "fold": np.arange(200) % 5,
    "pandas": pandas,
    "ep": ep,
}
MISTAKES = {
    "ep.plot_confusion_matrix(CM, cbar=False, annot=True, fmt='d')": "colorbar.*values.*percent",
    "ep.plot_confusion_matrix(Y, LABELS, display_labels=['a', 'b'])": "pass classes=",
    "ep.plot_confusion_matrix(Y, LABELS, ['a', 'b'])": "classes=",
    "ep.plot_confusion_matrix(CM, figsize=(4, 4))": "plt.subplots",
    "ep.plot_confusion_matrix(CM, normalise=True)": "pass normalize=",
    "ep.plot_confusion_matrix(CM, lang='zh-cn')": "lang='zh'",
    "ep.plot_confusion_matrix(Y, {'a': LABELS})": "compare_models",
    "ep.plot_classification_report(Y, LABELS, target_names=['a', 'b'])": "pass classes=",
    "ep.plot_roc(FPR, TPR)": "points of a curve",
    "ep.plot_roc(MODEL, X, Y)": "X=X_test",
    "ep.plot_roc(Y, MODEL)": "X=X_test",
    "ep.plot_roc(SCORE, Y)": "true labels come first",
    "ep.plot_roc(Y, [SCORE, OTHER])": "mapping",
    "ep.plot_roc(Y, SCORE, name='a')": "pass label=",
    "ep.plot_roc(Y, y_probas=SCORE)": "data come first",
    "ep.plot_roc(FRAME, 'y', 'a')": "data=frame",
    "ep.plot_roc(Y, SCORE, plot_chance_level=True)": "always drawn",
    "ep.plot_pr_tradeoff(*sk.precision_recall_curve(Y, SCORE))": "points of a curve",
    "ep.plot_calibration(Y, SCORE, n_bins=5)": "pass bins=",
    "ep.compare_models({'a': MODEL}, X, Y)": "X=X_test",
    "ep.compare_models([CM, CM_B], ['a', 'b'])": "mapping",
    "ep.compare_models({'a': {'acc': 0.9}, 'b': {'acc': 0.8}})": "plot_cv_scores",
    "ep.compare_models(Y, {'a': SCORE}, folds=5)": "each row's fold",
    "ep.compare_models(Y, {'a': SCORE}, metric='auc')": "pass metrics=",
    "ep.plot_cv_scores({'a': [0.8, 0.9]})": "seeds",
    "ep.metrics.odds_ratio(Y, SCORE)": "Cut the scores",
    "ep.plot_subgroups(Y, SCORE, Y)": "by=",
    "ep.plot_confusion_matrix(MODEL, X, Y, display_labels=['a', 'b'])": "X=.*classes=",
    "ep.compare_models({'a': SCORE[:5]})": "plot_cv_scores",
    "ep.plot_odds_ratio(CM, alpha=0.01)": "ci=0.99",
    "ep.draw_iou(BOX, BOX_B, labels=['a', 'b'])": "true_labels=",
    "ep.draw_iou(BOX, BOX_B, color=('green', 'red'))": "one colour",
    "ep.plot_odds_ratio(15, 5, 10, 70)": "tp=15",
    "ep.plot_odds_ratio([CM, CM_B])": "mapping",
    "ep.plot_odds_ratio(CM, measure='risk')": "direction",
    "ep.plot_odds_ratio([1.2, 2.0], [1.0, 1.5], [1.5, 2.8])": "data frame",
    "ep.draw_iou(PIXELS, BOX, BOX_B)": "image=",
    "ep.draw_iou(BOX, BOX_B, format='xywh')": "pass box_format=",
    "ep.draw_iou((50, 50, 20, 20), BOX_B)": 'box_format="xywh"',
    "ep.metrics.confusion(Y, LABELS, labels=[0, 1])": "pass classes=",
}


@pytest.mark.parametrize("call", MISTAKES)
def test_a_mistake_is_named_and_the_suggested_call_runs(call):
    with pytest.raises((TypeError, ValueError)) as caught:
        eval(call)
    assert not plt.get_fignums()
    assert re.search(MISTAKES[call], " ".join([str(caught.value), *caught.value.__notes__]))
    lead, _, suggestion = caught.value.__notes__[-1].partition(": ")
    assert lead == "A call that works"
    ax = plt.gca() if "ax=ax" in suggestion else None
    assert eval(suggestion, NAMES | {"ax": ax}) is not None


def test_a_style_property_is_not_blamed_for_another_mistake():
    with pytest.raises(ValueError, match="negative width"):
        ep.draw_iou((50, 50, 20, 20), BOX_B, linewidths=2)
    with pytest.raises(ValueError, match="missing"):
        ep.draw_iou((50, 50, np.nan, 20), BOX_B, linewidths=2)


def test_a_missing_font_is_logged_once(caplog):
    mpl.rcParams["font.sans-serif"] = ["No Such Hei"]
    with caplog.at_level(logging.WARNING):
        ep.plot_confusion_matrix(CM, ["阴性", "阳性"]).figure.draw_without_rendering()
    assert len(caplog.records) <= 1


def test_a_signature_fits_one_screen():
    assert len(str(inspect.signature(ep.plot_roc))) < 24 * 80
