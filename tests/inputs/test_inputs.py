"""Data as people have it gives the clean data's result, or a message that names the cause."""

import io
import unicodedata

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import reading
import samples
from PIL import Image
from pyarrow import parquet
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
        ([0, 1], [-0.2, 1.9], "neither class labels nor probabilities"),
        ([0.2, 0.9], [0.2, 0.8], "continuous values"),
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


@pytest.mark.parametrize(
    ("predicted", "actual"),
    [
        ("Predicted", "Actual"),
        ("y_pred", "y_test"),
        ("预测", "实际"),
        ("predictedLabel", "label"),
        ("Test", "Disease"),
    ],
)
def test_a_crosstab_is_read_by_its_axis_names(predicted, actual):
    table = pd.crosstab(pd.Series(PREDICTED, name=predicted), pd.Series(TRUTH, name=actual))
    saved = pd.read_csv(io.StringIO(table.to_csv()), index_col=0)
    for form in (table, table.T, *[saved] * (predicted != "Test")):  # a file keeps one name
        assert confusion(form).counts.tolist() == SCREENING


@pytest.mark.parametrize("names", [("species", "label"), ("test", "rf"), ("Output", "knn")])
def test_words_that_either_side_uses_turn_nothing_round(names):
    table = pd.crosstab(np.array(TRUTH), np.array(PREDICTED)).rename_axis(
        index=names[0], columns=names[1]
    )
    assert confusion(table).counts.tolist() == SCREENING


def test_columns_that_say_they_are_swapped_are_refused():
    with pytest.raises(ValueError, match="Pass the truth first"):
        confusion(pd.Series(PREDICTED, name="predicted"), pd.Series(TRUTH, name="actual"))


def test_an_argmax_is_not_compared_with_classes_that_count_from_one():
    codes = np.arange(30) % 3
    for compute in (confusion, lambda y, said: ep.metrics.compare(y, {"m": said})):
        with pytest.raises(ValueError, match="counts its classes from 1"):
            compute(codes + 1, codes)


@pytest.mark.parametrize("batch", [np.array, Tensor, list])
@pytest.mark.parametrize("wrap", [list, iter])
def test_batches_are_not_taken_for_multilabel_rows(batch, wrap):
    true, said = (np.reshape(side * 2, (10, 20)) for side in (TRUTH, PREDICTED))
    for compute in (confusion, roc):
        with pytest.raises(ValueError, match=r"concatenate.*stack"):
            compute(*(wrap([batch(row) for row in side]) for side in (true, said)))
    assert len(confusion(true, said).classes) == 20
    with pytest.raises(ValueError, match=r"different lengths.*concatenate"):
        confusion([true[0], true[1, :5]], [said[0], said[1, :6]])


def test_arrows_nulls_are_missing(tmp_path):
    pd.DataFrame({"y": pd.Categorical([*"abbab", None])}).to_parquet(tmp_path / "y.parquet")
    table = parquet.read_table(tmp_path / "y.parquet")
    for truth in (table["y"], table, table["y"].chunk(0), pl.from_arrow(table)):
        with pytest.raises(ValueError, match="1 missing value, the first at position 5"):
            confusion(truth, list("abbabb"))
    assert confusion(table["y"], list("abbabb"), nan_policy="omit").counts.sum() == 5


def test_pillows_booleans_are_booleans():
    true, said = (
        np.asarray(Image.fromarray(np.reshape(side, (10, 10)) == 1)).ravel()
        for side in (TRUTH, PREDICTED)
    )
    assert true.view(np.uint8).max() == 255
    assert confusion(true, said).counts.tolist() == SCREENING
    assert roc(true, SCORES).auc.value == pytest.approx(roc_auc_score(TRUTH, SCORES))
    assert ep.metrics.odds_ratio(true, said).ratio.value == pytest.approx(21)


@pytest.mark.parametrize("pair", [("10²", "102"), ("H₂O", "H2O"), ("1①", "11")])
def test_raised_and_circled_digits_are_other_labels(pair):
    assert len(confusion(pair, pair).classes) == 2
    assert confusion(["１０２", "Ⅱ期"], ["102", "II期"]).accuracy.value == 1


def test_percentages_and_probabilities_are_not_mixed_up():
    for plot in (ep.plot_roc, ep.plot_confusion_matrix, ep.report):
        with pytest.raises(ValueError, match=r"For 50%, pass 0\.5"):
            plot(TRUTH, SCORES, threshold=50)
    with pytest.raises(ValueError, match=r"For 50%, pass 0\.5"):
        ep.metrics.compare(TRUTH, {"m": SCORES}, threshold=50)
    with pytest.raises(ValueError, match="percentages, pass 50"):
        confusion(TRUTH, np.multiply(SCORES, 100), threshold=0.5)
    with pytest.raises(ValueError, match=r"For 50%, pass 0\.5"):
        ep.draw_iou([[0, 0, 2, 2]], [[0, 0, 2, 2]], scores=[0.9], threshold=50)


def test_generators_are_read_once():
    weight, expected = np.arange(100) % 3 + 1, []
    for wrap in (list, iter):
        models = lambda wrap=wrap: {"a": wrap(SCORES), "b": wrap(SCORES[::-1])}  # noqa: E731
        ax = ep.plot_roc(wrap(TRUTH), models(), sample_weight=wrap(weight))
        page = ep.report(wrap(TRUTH), wrap(SCORES), sample_weight=wrap(weight))
        several = ep.report(wrap(TRUTH), models(), ci=None)
        expected.append([repr(ep.results(one)) for one in (ax, *page.axes, *several.axes)])
    assert expected[0] == expected[1]


@pytest.mark.parametrize("weight", [1e-170, 1e300, 3])
def test_equal_weights_of_any_size_are_no_weights(weight):
    for compute, said, name in [
        (roc, SCORES, "auc"),
        (confusion, PREDICTED, "mcc"),
        (ep.metrics.calibration, SCORES, "brier"),
        (ep.metrics.odds_ratio, PREDICTED, "ratio"),
    ]:
        weighted = compute(TRUTH, said, sample_weight=[weight] * 100)
        assert repr(getattr(weighted, name)) == repr(getattr(compute(TRUTH, said), name))
    matrix = confusion(TRUTH, PREDICTED, sample_weight=[weight] * 100)
    np.testing.assert_allclose(matrix.counts, np.multiply(SCREENING, weight))
    unequal = np.arange(100) % 3 + 1.0
    expected = roc_auc_score(TRUTH, SCORES, sample_weight=unequal)
    assert roc(TRUTH, SCORES, sample_weight=unequal * weight).auc.value == pytest.approx(expected)


def test_batches_of_different_equal_weights_add_up():
    total = confusion([0, 1], [0, 0], sample_weight=[2, 2]) + confusion([1], [1])
    assert total.counts.tolist() == [[2, 0], [2, 1]]


def test_models_with_different_gaps_are_drawn_on_the_same_rows():
    y, models = samples.models()
    for i, score in enumerate(models.values()):
        score[20 * i : 20 * i + 30] = np.nan
    expected = [roc_auc_score(y[70:], score[70:]) for score in models.values()]
    ax = ep.plot_roc(y, models, nan_policy="omit")
    assert [curve.auc.value for curve in ep.results(ax)] == pytest.approx(expected)
    assert reading.strings(ax).count("Rows dropped for missing values: 70") == 1
    page = ep.report(y, models, nan_policy="omit", ci=None)
    assert {result.dropped for panel in page.axes for result in ep.results(panel)} == {70}
    ax = ep.plot_odds_ratio([*TRUTH, None], [*PREDICTED, 1], nan_policy="omit")
    assert "Rows dropped for missing values: 1" in reading.text(ax)


@pytest.mark.parametrize("form", [np.arange(20_000), np.char.mod("id%d", np.arange(20_000))])
def test_ids_are_not_compared_as_labels(form):
    with pytest.raises(ValueError, match="look like IDs"):
        ep.metrics.compare(form, {"m": form})
    with pytest.raises(ValueError, match="look like IDs"):
        ep.metrics.compare(np.where(np.arange(20_000) % 2, "a", "b"), {"m": form.astype(str)})


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ep.compare_models(TRUTH, {"m": SCORES}, cmap="Reds"), "cmap= applies"),
        (lambda: ep.compare_models(TRUTH, {"m": SCORES}, kind="roc", colorbar=False), "colorbar="),
        (lambda: ep.compare_models(TRUTH, {"m": PREDICTED}, ci_method="delong"), "applies to none"),
        (
            lambda: ep.compare_models(TRUTH, {"a": SCORES, "b": PREDICTED}, threshold={"b": 0.3}),
            "'b' gave labels",
        ),
        (lambda: ep.plot_roc(TRUTH, SCORES, X=[[1]] * 100), "X= is what"),
        (lambda: ep.plot_roc(TRUTH, {"m": SCORES}, X=[[1]] * 100), "X= is what"),
        (lambda: ep.plot_roc(TRUTH, SCORES, average="micro"), "average= is for"),
        (lambda: ep.plot_roc(TRUTH, SCORES, ci=None, ci_method="delong"), "no effect"),
        (lambda: ep.plot_confusion_matrix(SCREENING, nan_policy="omit"), "nan_policy= applies"),
        (lambda: confusion([[1, 1], [0, 1]], [[1, 1], [0, 1]], pos_label=0), "no effect"),
        (lambda: ep.draw_mask_iou([[0, 1]], [[0, 1]], pos_label=0), "foreground"),
    ],
)
def test_an_option_that_would_do_nothing_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_macro_auc_is_bootstrapped_on_request():
    y, scores = samples.multiclass(3, n=150)
    rng = np.random.default_rng(0)
    draws = (rng.integers(len(y), size=len(y)) for _ in range(300))
    spread = np.std([roc_auc_score(y[rows], scores[rows], multi_class="ovr") for rows in draws])
    auc = roc(y, scores, ci_method="bootstrap").auc
    assert auc.method == "bootstrap"
    assert auc.high - auc.low == pytest.approx(2 * 1.96 * spread, rel=0.15)


def test_folds_name_both_their_mean_and_the_pooled_auc():
    y, score = samples.binary()
    folds = np.arange(len(y)) % 3
    score = score + folds
    mean = np.mean([roc_auc_score(y[folds == k], score[folds == k]) for k in range(3)])
    result, pooled = roc(y, score, folds=folds), roc_auc_score(y, score)
    assert f"mean fold auc={mean:.4g}" in repr(result)
    assert f"pooled auc={pooled:.4g}" in repr(result)
    assert result.to_frame().loc[0, ["mean_fold_auc", "pooled_auc"]].tolist() == pytest.approx(
        [mean, pooled]
    )


def test_counts_that_floats_cannot_hold_are_refused():
    with pytest.raises(ValueError, match=r"up to 2\*\*53"):
        ep.metrics.confusion([[0, 0], [0, 1e300]])
    with pytest.raises(ValueError, match=r"up to 2\*\*53"):
        ep.metrics.confusion([0, 1], [0, 1], counts=[1, 1e300])
