"""Each column of scores goes to its own class, or the input is refused."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import samples
from scipy.special import logit, softmax
from sklearn import metrics as sk
from sklearn.ensemble import IsolationForest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import OneClassSVM

import evalplots as ep
from evalplots.metrics import calibration, compare, roc

CODES, PROBA = samples.multiclass(3)
GRADES = ["low", "medium", "high"]
TRUTH = np.array(GRADES)[CODES]
AUC = sk.roc_auc_score(CODES, PROBA, multi_class="ovr")
Y, P = samples.binary()


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize("form", ["{}", "prob_{}", "P({})", ".pred_{}", "{} score", " {} "])
@pytest.mark.parametrize("case", [str.title, str.lower, str.upper])
def test_headers_name_their_classes(frame, form, case):
    scores = frame({form.format(case(name)): PROBA[:, i] for i, name in enumerate(GRADES)})
    assert roc(TRUTH, scores).auc.value == pytest.approx(AUC)
    assert compare(TRUTH, {"m": scores}, metrics="auc").scores["m"]["auc"].value == pytest.approx(
        AUC
    )


@pytest.mark.parametrize(
    ("truth", "headers", "positive"),
    [
        (Y, ["p1", "p0"], None),
        (Y == 1, ["prob_True", "prob_False"], None),
        (np.where(Y, "borderline", "benign"), ["p_borderline", "p_benign"], "borderline"),
        (np.where(Y, "has cancer", "no cancer"), ["has_cancer", "no_cancer"], "has cancer"),
        (2 * Y - 1, ["p_1", "p_-1"], None),
    ],
)
def test_two_named_columns(truth, headers, positive):
    scores = pd.DataFrame(np.column_stack([P, 1 - P]), columns=headers)
    assert roc(truth, scores, pos_label=positive).auc.value == pytest.approx(sk.roc_auc_score(Y, P))


@pytest.mark.parametrize(
    ("truth", "scores"),
    [
        (TRUTH, pd.DataFrame(PROBA, columns=["low", "med", "high"])),
        (pd.Categorical(TRUTH, GRADES, ordered=True), PROBA),
        (TRUTH, pd.DataFrame(PROBA)),
        (TRUTH, np.log(PROBA)),
    ],
)
def test_columns_that_fit_another_order_are_refused_with_it(truth, scores):
    for compute in (roc, lambda y, s: compare(y, {"m": s}), ep.report):
        with pytest.raises(ValueError, match=r"classes=\['low', 'medium', 'high'\]"):
            compute(truth, scores)
    assert roc(truth, scores, classes=GRADES).auc.value == pytest.approx(AUC, abs=1e-12)


def test_sorted_classes_confirm_a_bad_model():
    expected = sk.roc_auc_score(TRUTH, PROBA, multi_class="ovr")
    assert roc(TRUTH, PROBA, classes=sorted(GRADES)).auc.value == pytest.approx(expected)
    backward = np.column_stack([P, 1 - P])
    with pytest.raises(ValueError, match=r"really that bad, pass classes=\[0, 1\]"):
        calibration(Y, backward)
    assert roc(Y, backward, classes=[0, 1]).auc.value == pytest.approx(sk.roc_auc_score(Y, -P))


def test_numbers_as_text_sort_in_two_ways():
    codes, proba = samples.multiclass(12)
    truth, expected = codes.astype(str), sk.roc_auc_score(codes, proba, multi_class="ovr")
    with pytest.raises(ValueError, match=r"classes=\['0', '1', '2', '3'"):
        roc(truth, proba)
    as_text = proba[:, np.argsort(np.arange(12).astype(str))]
    for scores in (as_text, pl.DataFrame(as_text), pd.DataFrame(proba).add_prefix("p_")):
        assert roc(truth, scores).auc.value == pytest.approx(expected)
    with pytest.raises(ValueError, match="seem to count the columns"):
        roc(truth, pd.DataFrame(as_text).add_prefix("p_"))


def test_a_header_is_believed_where_the_scores_say_nothing():
    noise = pd.DataFrame(np.roll(PROBA, 1, axis=0), columns=["low", "med", "high"])
    with pytest.raises(ValueError, match="'low' of y_score would be read as the class 'high'"):
        roc(TRUTH, noise)


@pytest.mark.parametrize("classes", [2, 3, 10, 40])
def test_chance_alone_is_not_taken_for_another_order(classes):
    rng, y = np.random.default_rng(0), np.arange(200) % classes
    for _ in range(25):
        proba = rng.dirichlet(np.ones(classes), len(y))
        assert abs(roc(y, proba, ci=None).auc.value - 0.5) < 0.2


def test_features_are_not_taken_for_classes():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"age": 60 + 9 * logit(P), "albumin": 4 - P + rng.normal(size=len(P))})
    for truth, scores in [
        (Y, frame),
        (Y, pl.from_pandas(frame)),
        (Y, frame.to_numpy()),
        (CODES, frame.assign(bilirubin=P)),
        (Y, frame.assign(bilirubin=P)),
        (Y, pd.DataFrame({"model_0": P, "model_1": P**2})),
        (Y, np.column_stack([P, P**2])),
    ]:
        with pytest.raises(ValueError, match="pass a mapping"):
            ep.plot_roc(truth, scores)


@pytest.mark.parametrize(
    "detector", [IsolationForest(random_state=0), make_pipeline(StandardScaler(), OneClassSVM())]
)
def test_an_outlier_detectors_scores_point_at_the_inliers(detector):
    truth = np.where(np.arange(200) < 20, -1, 1)
    X = np.random.default_rng(0).normal(size=(200, 3)) * np.where(truth < 0, 6, 1)[:, None]
    expected = sk.roc_auc_score(truth, detector.fit(X).decision_function(X))
    assert expected > 0.9
    for positive in (-1, 1):
        assert roc(truth, detector, X=X, pos_label=positive).auc.value == pytest.approx(expected)
    with pytest.raises(ValueError, match="its classes are -1, 1"):
        roc(truth < 0, detector, X=X)


def test_an_estimator_with_no_classes_is_not_turned_round():
    class Margin:
        def decision_function(self, X):
            return X

    assert roc(Y, Margin(), X=P).auc.value == pytest.approx(sk.roc_auc_score(Y, P))
    with pytest.raises(ValueError, match="no classes_"):
        roc(Y, Margin(), X=P, pos_label=0)


def test_multilabel_columns_pair_by_name():
    truth = pd.DataFrame(PROBA > 0.2, columns=["is_cat", "is_dog", "is_owl"])
    scores = pd.DataFrame(PROBA[:, ::-1], columns=["p_Owl", "p_Dog", "p_Cat"])
    assert roc(truth, scores).auc.value == 1
    with pytest.raises(ValueError, match="classes= has 'cow'"):
        roc(truth, scores, classes={"cow": "Cow"})


def test_whole_numbers_are_scores_where_they_cannot_be_labels():
    percent = np.rint(100 * PROBA[:, 2]).astype(int)
    for scores in (percent, percent.astype(float)):
        result = compare(CODES, {"m": scores}, pos_label=2, metrics="auc")
        assert result.scores["m"]["auc"].value == pytest.approx(
            sk.roc_auc_score(CODES == 2, percent)
        )
    with pytest.raises(ValueError, match="one score a case"):
        compare(CODES, {"m": percent})
    with pytest.raises(ValueError, match="may hold labels or scores"):
        compare(CODES, {"m": 1 + percent // 25}, pos_label=2)
    stray = np.where(np.arange(len(CODES)) == 0, 3, CODES)
    assert compare(CODES, {"m": stray}, pos_label=2).scores["m"]["accuracy"].value == 299 / 300


def test_other_headers_on_a_models_own_columns():
    for truth, headers in [(CODES + 1, ["p0", "p1", "p2"]), (CODES, ["V1", "V2", "V3"])]:
        assert roc(truth, pd.DataFrame(PROBA, columns=headers)).auc.value == pytest.approx(AUC)
    for scores, probabilities, classes in [
        (PROBA.round(1), PROBA.round(1), None),
        (logit(PROBA), softmax(logit(PROBA), axis=1), [0, 1, 2]),
    ]:
        expected = np.mean([sk.roc_auc_score(i == CODES, probabilities[:, i]) for i in range(3)])
        result = roc(CODES, pd.DataFrame(scores, columns=list("abc")), classes=classes)
        assert result.auc.value == pytest.approx(expected)


@pytest.mark.parametrize(
    ("truth", "column", "positive"),
    [
        (Y, pd.Series(1 - P, name="prob_0"), None),
        (Y == 1, pl.DataFrame({"P(False)": 1 - P}), None),
        (np.where(Y, "ill", "perfect"), pd.Series(1 - P, name=".pred_perfect"), "ill"),
        (CODES, pd.Series(PROBA[:, 1], name="class 1 score"), 2),
    ],
)
def test_a_lone_column_of_another_class_is_refused(truth, column, positive):
    with pytest.raises(ValueError, match="like the score of the class"):
        roc(truth, column, pos_label=positive)
    with pytest.raises(ValueError, match="like the score of the class"):
        compare(truth, {"m": column}, pos_label=positive, metrics="auc")


def test_a_number_in_a_lone_header_may_be_a_models():
    expected = pytest.approx(sk.roc_auc_score(Y, P))
    assert roc(Y, pd.Series(P, name="prob_0")).auc.value == expected
    assert roc(Y, pd.Series(1 - P, name="prob_0"), pos_label=0).auc.value == expected
    assert roc(Y, pd.Series(-P, name="score_0"), direction="low").auc.value == expected


def test_many_small_batches_are_not_multilabel_rows():
    truth, scores = (column[:288].reshape(-1, 16).tolist() for column in (Y, P))
    with pytest.raises(ValueError, match="If these are batches"):
        roc(truth, scores)
