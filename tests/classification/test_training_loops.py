"""What a training script does with results: it logs them, compares them and feeds in batches."""

import copy
import json
import pickle
import statistics

import numpy as np
import pandas as pd
import pytest
import samples
from scipy import stats
from sklearn import metrics as sk

import evalplots as ep
from evalplots._stats.counts import progress

Y, SCORES = samples.multiclass(4)
PREDICTED = SCORES.argmax(axis=1)


def test_an_estimate_works_as_a_float():
    recall = ep.metrics.confusion([[70, 10], [5, 15]]).sensitivity
    assert 0.7 < recall < 0.8
    assert (recall + 1, -recall, round(recall, 1), sum([recall] * 2)) == (1.75, -0.75, 0.8, 1.5)
    assert json.dumps({"recall": recall}) == '{"recall": 0.75}'
    assert statistics.mean([recall, recall]) == 0.75
    assert np.array([recall]).dtype == float
    assert {0.75: "found"}[recall] == "found"
    for twin in (pickle.loads(pickle.dumps(recall)), copy.deepcopy(recall)):
        assert vars(twin) == vars(recall)
    assert recall == ep.metrics.confusion([[7, 1], [1, 3]]).recall  # the same value, wider limits


def test_a_subgroup_whose_metric_is_zero_is_still_drawn():
    ax = ep.plot_subgroups([0, 1] * 20, [0, 1] * 10 + [1, 0] * 10, by=[0] * 20 + [1] * 20)
    assert ax.get_xlim()[0] <= 0


def test_a_matrix_logs_scikit_learns_numbers():
    numbers = ep.metrics.confusion(Y, SCORES).scalars(prefix="val/")
    assert numbers["val/accuracy"] == pytest.approx(sk.accuracy_score(Y, PREDICTED))
    for average in ("macro", "weighted"):
        expected = sk.precision_recall_fscore_support(Y, PREDICTED, average=average)[:3]
        logged = [numbers[f"val/{rate}_{average}"] for rate in ("precision", "recall", "f1")]
        assert logged == pytest.approx(expected)


def test_per_class_is_indexed_by_class_and_called_by_metric():
    matrix = ep.metrics.confusion(Y, PREDICTED)
    recall = sk.recall_score(Y, PREDICTED, average=None)[2]
    assert matrix.per_class["2"]["recall"] == pytest.approx(recall)
    assert matrix.per_class("sensitivity")["2"] == pytest.approx(recall)
    curves = ep.metrics.roc(Y, SCORES)
    assert curves.per_class("auc") == curves.per_class


@pytest.mark.parametrize("size", [64, 50, len(Y)])
@pytest.mark.parametrize("wrap", [np.array, np.ndarray.tolist])
@pytest.mark.parametrize("outputs", [SCORES, PREDICTED], ids=["scores", "labels"])
def test_batches_are_joined(size, wrap, outputs):
    def batches(column):
        return [wrap(column[start : start + size]) for start in range(0, len(Y), size)]

    expected = sk.confusion_matrix(Y, PREDICTED)
    for truth in (batches(Y), Y):
        assert (ep.metrics.confusion(truth, batches(outputs)).counts == expected).all()
    result = ep.metrics.compare(batches(Y), {"A": batches(outputs)}, metrics="accuracy")
    assert result.scalars() == {"A/accuracy": pytest.approx(sk.accuracy_score(Y, PREDICTED))}


def test_a_list_of_each_cases_scores_is_not_batches():
    expected = sk.roc_auc_score(Y, SCORES, multi_class="ovr")
    assert ep.metrics.roc(list(Y), list(SCORES)).auc == pytest.approx(expected)


@pytest.mark.parametrize("wrap", [list, np.array])
def test_each_cases_own_set_of_labels_is_not_batches(wrap):
    true, predicted = ([wrap(labels) for labels in side] for side in ([[0, 2], [1]], [[2, 0], [1]]))
    with pytest.raises(ValueError, match="different lengths"):
        ep.metrics.confusion(true, predicted)


def test_multilabel_rows_of_minus_one_and_one_are_not_batches():
    with pytest.raises(ValueError, match="not one-hot"):
        ep.metrics.roc(list(np.where(SCORES > 0.2, 1, -1)), list(SCORES))


def test_pandas_batches_keep_their_index_and_their_columns_names():
    frame = pd.DataFrame(SCORES, columns=list("abcd"))
    truth = pd.Series(np.array(list("abcd"))[Y])
    result = ep.metrics.confusion(truth, [frame[:200], frame[200:][list("dcba")]])
    assert (result.counts == sk.confusion_matrix(Y, PREDICTED)).all()
    with pytest.raises(ValueError, match="another order"):
        ep.metrics.confusion(truth, [frame[200:], frame[:200]])


def test_a_multilabel_batch_may_have_one_label_in_each_row():
    result = ep.metrics.confusion(np.eye(3), [[0.9, 0.8, 0.1], [0.1, 0.9, 0.7], [0.1, 0.2, 0.9]])
    assert result.average("precision", "micro") == pytest.approx(3 / 5)


def test_results_are_found_by_name_and_in_a_figure():
    y, models = samples.models(("a", "b"))
    figure = ep.report(y, models)
    assert ep.results(figure.axes[0])["b"].auc == pytest.approx(sk.roc_auc_score(y, models["b"]))
    assert ep.results(figure)[:2] == ep.results(figure.axes[0])
    with pytest.raises(KeyError, match="results are named 'a'"):
        ep.results(figure)["a"]
    with pytest.raises(KeyError, match="The names are 'a', 'b'"):
        ep.results(figure.axes[0])["c"]


def test_no_progress_bar_goes_into_a_log(capsys, monkeypatch):
    clock = iter(range(0, 10_000, 5))
    monkeypatch.setattr("tqdm.std.time", lambda: next(clock))
    assert list(progress(range(3), "Work")) == [0, 1, 2]
    assert not capsys.readouterr().err


RUNS = {"A": [0.91, 0.93, 0.92, 0.95], "B": [0.90, 0.91, 0.84]}


def test_independent_runs_get_students_interval_and_welchs_test():
    ax = ep.plot_cv_scores(RUNS, cv="seeds", reference="B")
    (result,) = ep.results(ax)
    mean = result.scores["A"]["score"]
    limits = stats.ttest_1samp(RUNS["A"], 0).confidence_interval()
    assert (mean.low, mean.high) == pytest.approx(limits)
    assert result.sd["B"]["score"] == pytest.approx(stats.tstd(RUNS["B"]))
    welch = stats.ttest_ind(*RUNS.values(), equal_var=False)
    gap = result.difference("A", "B", "score")
    expected = (welch.pvalue, *welch.confidence_interval())
    assert (gap.p_value, gap.low, gap.high) == pytest.approx(expected)
    assert ep.table(ax).loc["B", "Score, SD"] == "0.038"
    assert "split" not in ep.caption(ax)


def test_with_no_interval_plain_scores_need_no_cv():
    ax = ep.plot_cv_scores({"A": {"accuracy": RUNS["A"], "f1": 0.8}}, ci=None)
    assert ep.results(ax)[0].scalars() == pytest.approx({"A/accuracy": 0.9275, "A/f1": 0.8})
    with pytest.raises(ValueError, match="where the scores come from"):
        ep.plot_cv_scores(RUNS, ci=None, reference="A")


def test_folds_are_not_independent_runs():
    with pytest.raises(ValueError, match="not independent runs"):
        ep.metrics.cv_scores({"fit_time": [1, 1], "test_score": [0.8, 0.9]}, cv="seeds")


@pytest.mark.parametrize("options", [{}, {"threshold": 0.5}])
@pytest.mark.parametrize("columns", [1, 3])
def test_tiny_batches_add_up_whatever_classes_they_have(options, columns):
    truth = (np.eye(4)[Y] + np.eye(4)[Y // 2] > 0)[:40, :columns].squeeze()
    scores = np.random.default_rng(0).random(truth.shape)
    parts = [
        ep.metrics.confusion(truth[i : i + 2], scores[i : i + 2], **options)
        for i in range(0, 40, 2)
    ]
    count = sk.confusion_matrix if columns == 1 else sk.multilabel_confusion_matrix
    assert (sum(parts).counts == count(truth, scores >= 0.5)).all()


def test_batches_with_one_positive_each_are_not_one_hot_rows():
    true = [np.array([0, 1]), np.array([1, 0]), np.array([0, 1])]
    scores = [np.array([0.2, 0.9]), np.array([0.3, 0.6]), np.array([0.6, 0.7])]
    with pytest.raises(ValueError, match=r"concatenate.*stack"):
        ep.metrics.confusion(true, scores)


def test_an_untrained_networks_two_logits():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=64)
    logits = rng.normal(size=(64, 1)) * [3, 2] + rng.normal(size=(64, 2))
    expected = sk.confusion_matrix(truth, logits.argmax(axis=1))
    assert (ep.metrics.confusion(truth, logits).counts == expected).all()
