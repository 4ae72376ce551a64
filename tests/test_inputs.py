"""Data as people have it gives the clean data's result, or a message that names the cause."""

import io
import unicodedata

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from samples import PREDICTED, SCORES, TRUTH
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.svm import SVC, LinearSVC

import evalplots as ep
from evalplots.metrics import confusion, roc

SCREENING = [[70, 10], [5, 15]]


class Tensor:
    """Like torch's: NumPy cannot have it while it carries a gradient."""

    def __init__(self, values, gradient=True):
        self.values, self.gradient = np.asarray(values), gradient

    def detach(self):
        return Tensor(self.values, gradient=False)

    def cpu(self):
        return self

    def numpy(self):
        assert not self.gradient
        return self.values


CONTAINERS = {
    "tuple": tuple,
    "generator": iter,
    "column": lambda v: np.array(v)[:, None],
    "object": lambda v: np.array(v, object),
    "float16": lambda v: np.array(v, np.float16),
    "series": pd.Series,
    "frame": lambda v: pd.DataFrame({"v": v}),
    "nullable": lambda v: pd.Series(v).convert_dtypes(),
    "arrow-backed": lambda v: pd.Series(v).convert_dtypes(dtype_backend="pyarrow"),
    "categorical": lambda v: pd.Series(v, dtype="category"),
    "polars": pl.Series,
    "polars frame": lambda v: pl.DataFrame({"v": v}),
    "arrow": pa.array,
    "chunked": lambda v: pa.chunked_array([v[:7], v[7:]]),
    "tensor": Tensor,
}


@pytest.mark.parametrize("wrap", CONTAINERS.values(), ids=CONTAINERS)
def test_containers(wrap):
    assert confusion(wrap(TRUTH), wrap(PREDICTED)).counts.tolist() == SCREENING
    assert roc(wrap(TRUTH), wrap(SCORES)).auc.value == pytest.approx(0.96875)


def test_one_hot_truth():
    assert confusion(np.eye(2)[TRUTH], PREDICTED).counts.tolist() == SCREENING
    named = pd.get_dummies(pd.Series(["a", "b", "c", "c"]))
    assert confusion(named, ["a", "c", "c", "c"]).counts[1].tolist() == [0, 0, 1]


def test_small_types_do_not_overflow():
    labels = np.tile(np.arange(100, dtype=np.int8), 300)
    assert (confusion(labels, labels).counts == 300 * np.eye(100)).all()
    scores = np.array([-128, 127, 0, 127], np.int8)
    assert roc([0, 1, 0, 0], scores).auc.value == pytest.approx(5 / 6)
    assert confusion([0, 1], [0, 1], counts=np.array([255, 255], np.uint8)).counts.sum() == 510


def test_indexes_pair_or_are_refused():
    truth = pd.Series(TRUTH, index=np.arange(100) * 3 + 500)
    assert confusion(truth, pd.Series(PREDICTED, truth.index)).counts.tolist() == SCREENING
    assert confusion(truth, pd.Series(PREDICTED)).counts.tolist() == SCREENING
    for first, second in [(truth, truth[::-1]), (pd.Series(TRUTH), pd.Series(TRUTH)[::-1])]:
        with pytest.raises(ValueError, match=r"another order.*reindex.*to_numpy"):
            confusion(first, second)
    with pytest.raises(ValueError, match="different indexes"):
        confusion(truth, pd.Series(PREDICTED, truth.index + 1))


@pytest.mark.parametrize("gap", [None, np.nan, pd.NA, " "])
def test_missing_labels(gap):
    truth = ["a", "b", gap, "a", gap]
    with pytest.raises(ValueError, match="y_true has 2 missing values, the first at position 2"):
        confusion(truth, list("abbbb"))
    assert confusion(truth, list("abbbb"), nan_policy="omit").counts.tolist() == [[1, 1], [0, 1]]


def test_missing_scores():
    scores = pd.Series([0.1, None, 0.8, 0.4], dtype="Float64")
    with pytest.raises(ValueError, match="y_score has 1 missing value, the first at position 1"):
        roc([0, 0, 1, 1], scores)
    assert roc([0, 0, 1, 1], scores, nan_policy="omit").auc.value == 1


def test_spellings_of_one_class():
    assert confusion([1, 0, 1.0, True], [True, 0.0, 1, 1]).counts.tolist() == [[1, 0], [0, 3]]
    typed = [unicodedata.normalize("NFD", "café"), " tea\xa0", "\ufefftea", "ｔｅａ"]
    result = confusion(["café", "tea", "tea", "tea"], typed)
    assert (result.classes, result.accuracy.value) == (["café", "tea"], 1)


@pytest.mark.parametrize(
    ("truth", "predicted", "message"),
    [
        (["Spam", "ham"], ["spam", "ham"], "differ only in letter case"),
        ([0, 1], ["0", "1"], "Convert all labels to one type"),
        ([0, 1], [0.2, 0.9], "continuous values"),
        ([0, 1], ["no", "yes"], "no label in common"),
        ([0, 1, 1], [0, 1], "3 rows but y_pred has 2"),
        ([], [], "empty"),
    ],
)
def test_ambiguous_labels_are_refused(truth, predicted, message):
    with pytest.raises(ValueError, match=message):
        confusion(truth, predicted)


def test_labels_that_differ_in_case_may_be_listed():
    assert confusion(["a", "A"], ["a", "a"], classes=["a", "A"]).counts.tolist() == [[1, 0], [1, 0]]


def test_a_stray_cell_in_a_file_is_pointed_at():
    frame = pd.read_csv(io.StringIO("y,score\n0,0.1\n1,85%\n1,0.7\n"))
    with pytest.raises(TypeError, match="'85%' at position 1"):
        roc(frame.y, frame.score)


def test_classes_give_order_and_names():
    spam = ["spam"] * 3 + ["ham"]
    assert confusion(spam, spam, classes=["spam", "ham"]).counts.tolist() == [[3, 0], [0, 1]]
    coded = confusion([0, 2, 2], [0, 2, 2], classes=["a", "b", "c"])
    assert (coded.classes, np.diag(coded.counts).tolist()) == (["a", "b", "c"], [1, 0, 2])
    mapped = confusion([1, 2, 2], [1, 2, 1], classes={2: "high", 1: "low"})
    assert (mapped.classes, mapped.counts.tolist()) == (["high", "low"], [[1, 1], [0, 1]])


@pytest.mark.parametrize("labels", [[1, 2], ["x", "y"]])
def test_names_are_never_laid_over_values_by_position(labels):
    with pytest.raises(
        ValueError, match=rf"classes=\{{{labels[0]!r}: 'low', {labels[1]!r}: 'high'"
    ):
        confusion(labels, labels, classes=["low", "high"])


@pytest.mark.parametrize(
    "wrap",
    [
        lambda v: pd.Categorical(v, ["S", "M", "L"], ordered=True),
        lambda v: pl.Series(v, dtype=pl.Enum(["S", "M", "L"])),
    ],
)
def test_ordered_categories_keep_their_order(wrap):
    assert confusion(wrap(["L", "S", "M"]), ["L", "S", "S"]).classes == ["S", "M", "L"]


def test_the_positive_class_is_asked_for_only_when_needed():
    truth, scores = ["fraud", "fraud", "ok", "ok"], [0.9, 0.7, 0.3, 0.2]
    matrix = ep.results(ep.plot_confusion_matrix(truth, truth))[0]
    with pytest.raises(ValueError, match="pos_label"):
        _ = matrix.precision
    with pytest.raises(ValueError, match="pos_label"):
        roc(truth, scores)
    auc = roc(truth, scores, pos_label="fraud").auc
    assert auc.value == auc.high == 1
    assert auc.low < 0.9


def test_a_curve_is_never_flipped():
    assert roc([0, 0, 1, 1], [0.9, 0.7, 0.3, 0.2]).auc.value == 0


def test_hard_labels_as_scores_get_a_warning():
    with pytest.warns(ep.EvalplotsWarning, match="look like hard labels") as caught:
        assert roc([0, 0, 1, 1], [0, 0, 0, 1]).auc.value == 0.75
    assert caught[0].filename == __file__


def test_one_class_has_no_curve():
    with pytest.raises(ValueError, match="Only one class is present"):
        roc([1, 1, 1], [0.2, 0.5, 0.9])


def test_score_columns():
    proba = np.array([[0.7, 0.3], [0.4, 0.6]])
    assert roc([0, 1], proba).auc.value == 1
    assert roc([1, 2], pd.DataFrame(proba), pos_label=1).auc.value == 1
    assert roc(["b", "a"], pd.DataFrame(proba, columns=["b", "a"]), pos_label="a").auc.value == 1
    assert roc(["b", "a"], proba, classes=["b", "a"], pos_label="a").auc.value == 1
    with pytest.raises(ValueError, match="3 columns, but there are 2 classes"):
        roc([0, 1], np.full((2, 3), 1 / 3))


def test_two_models_columns_are_not_taken_for_classes():
    frame = pd.DataFrame({"Logistic": SCORES, "Forest": np.sqrt(SCORES)})
    with pytest.raises(ValueError, match="look like two models"):
        roc(TRUTH, frame)


@pytest.mark.parametrize("estimator", [LogisticRegression, LinearSVC])
@pytest.mark.parametrize("positive", ["ill", "well"])
def test_an_estimator_stands_for_its_scores(estimator, positive):
    X, y = np.array(SCORES)[:, None], np.where(TRUTH, "ill", "well")
    model = estimator().fit(X, y)
    expected = roc_auc_score(y == "well", model.decision_function(X))
    assert roc(y, model, X=X, pos_label=positive).auc.value == pytest.approx(expected)
    assert confusion(y, model, X=X).accuracy.value == pytest.approx(model.score(X, y))
    with pytest.raises(ValueError, match="X="):
        roc(y, model, pos_label=positive)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sample_weight": [1, -1, 1, 1]}, "not negative"),
        ({"counts": [1, 0.5, 1, 1]}, "whole numbers"),
        ({"groups": [7, 7, 7, 7]}, "only one subject"),
        ({"ci": 95}, "pass 0.95"),
        ({"ci_method": "wald"}, "ci_method must be one of"),
    ],
)
def test_bad_options_name_themselves(options, message):
    with pytest.raises(ValueError, match=message):
        roc([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8], **options)


def test_classes_for_the_figures_sake_never_scramble_score_columns():
    proba = np.column_stack([1 - np.array(SCORES), SCORES])
    expected = roc_auc_score(TRUTH, SCORES)
    assert roc(TRUTH, proba, classes={1: "ill"}).auc.value == pytest.approx(expected)
    reordered = {"classes": {1: "ill", 0: "well"}}
    assert roc(TRUTH, proba[:, ::-1], **reordered).auc.value == pytest.approx(expected)
    assert roc(TRUTH, pd.DataFrame(proba), **reordered).auc.value == pytest.approx(expected)
    with pytest.raises(ValueError, match="far better in sorted order"):
        roc(TRUTH, proba, **reordered)


def test_margins_of_pairs_are_not_taken_for_classes():
    X, y = load_iris(return_X_y=True)
    with pytest.raises(ValueError, match="pairs of classes"):
        roc(y, SVC(decision_function_shape="ovo").fit(X, y), X=X)
