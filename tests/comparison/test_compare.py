"""Several models on the same cases."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
import r_values
import reading
import samples
from matplotlib.colors import to_hex
from samples import PREDICTED, SCORES, TRUTH
from sklearn import metrics as sk
from sklearn.datasets import load_breast_cancer
from sklearn.svm import LinearSVC
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests

import evalplots as ep
from evalplots.metrics import compare

Y, MODELS = samples.models()


@pytest.mark.parametrize(("a", "b", "p_value", "limits"), r_values.PAIRED_DELONG)
def test_differences_in_auc_equal_procs(a, b, p_value, limits):
    data = load_breast_cancer(as_frame=True)
    result = compare(data.target == 0, data.data[[a, b]], metrics=["auc"])
    test = result.difference(a, b, "auc")
    assert (test.low, test.high) == pytest.approx(limits, abs=1e-8)
    assert test.p_value == pytest.approx(p_value, rel=1e-8)
    assert result.difference(b, a, "auc").high == -test.low


def test_accuracy_has_the_exact_mcnemar_test_and_holms_adjustment():
    result = compare(Y, MODELS)
    right = {name: (score >= 0.5) == Y for name, score in MODELS.items()}
    expected = [mcnemar(sk.confusion_matrix(right[a], right[b])).pvalue for a, b in result.pairs]
    tests = [result.difference(a, b, "accuracy") for a, b in result.pairs]
    assert [test.p_value for test in tests] == pytest.approx(expected)
    assert [t.p_adjusted for t in tests] == pytest.approx(multipletests(expected, method="holm")[1])


def test_with_a_reference_only_its_comparisons_are_adjusted_for():
    table = (
        compare(Y, MODELS, reference="Forest")
        .to_frame()
        .query("metric == 'auc'")
        .dropna(subset="p_value")
    )
    assert table.model.tolist() == ["Logistic", "Bayes"]
    assert table.p_adjusted.tolist() == pytest.approx(
        multipletests(table.p_value, method="holm")[1]
    )


def test_weights_and_groups_change_the_test():
    for rows in ({"groups": np.arange(len(Y)) // 3}, {"sample_weight": 1 + np.arange(len(Y)) % 3}):
        result = compare(Y, MODELS, n_boot=100, **rows)
        for metric in ("auc", "accuracy"):
            assert result.difference("Logistic", "Bayes", metric).method.startswith(
                "paired jackknife"
            )


def test_a_model_does_not_differ_from_its_copy():
    result = compare(Y, {"a": MODELS["Bayes"], "b": MODELS["Bayes"]})
    assert [result.difference("a", "b", metric).p_value for metric in result.metrics] == [1] * 5


def test_labels_scores_and_estimators_mix():
    X = np.array(SCORES)[:, None]
    model = LinearSVC().fit(X, TRUTH)
    ax = ep.compare_models(TRUTH, {"labels": PREDICTED, "scores": SCORES, "model": model}, X=X)
    scores = ep.results(ax)[0].scores
    assert list(scores["labels"]) == ["accuracy", "precision", "recall", "f1", "auc"]
    assert repr(scores["labels"]["f1"]) == repr(scores["scores"]["f1"])
    assert scores["model"]["accuracy"].value == model.score(X, TRUTH)
    assert np.isnan(scores["labels"]["auc"].value)
    assert {"0.750 (0.531–0.888)", "–", "scores (≥ 0.5)"} <= set(reading.strings(ax))


def test_scores_that_are_not_probabilities_need_a_threshold_only_for_labels():
    margins = {"a": np.array(SCORES) * 10 - 3, "b": SCORES}
    with pytest.raises(ValueError, match="threshold="):
        ep.compare_models(TRUTH, margins)
    assert "a: 0.969" in reading.legend(ep.compare_models(TRUTH, margins, kind="roc"))[0]
    ax = ep.compare_models(TRUTH, margins, kind="confusion", threshold={"a": 2, "b": 0.3})
    assert [image.get_array().tolist()[1] for image in ax.images] == [[5, 15], [0, 20]]
    assert "a (≥ 2) b (≥ 0.3)" in " ".join(reading.text(ax).split())
    assert ax.images[0].norm is ax.images[1].norm


def test_a_model_keeps_its_colour_in_every_kind():
    models = {"labels": MODELS["Bayes"] > 0.5} | MODELS
    cycle = plt.rcParams["axes.prop_cycle"].by_key()["color"][:4]
    for kind in ("metrics", "difference", "confusion", "roc", "pr"):
        ax = ep.compare_models(Y, models, kind=kind, n_boot=50)
        roles = ("evalplots:curve", "evalplots:dots", "evalplots:underline")
        marks = [line for line in ax.lines if line.get_gid() in roles]
        assert [to_hex(line.get_color()) for line in marks] == [to_hex(color) for color in cycle]


def test_the_journals_legend():
    data = load_breast_cancer(as_frame=True)
    features = data.data[["mean texture", "mean smoothness"]]
    options = {"kind": "roc", "reference": "mean smoothness", "ci_method": "delong"}
    ax = ep.compare_models(
        data.target == 0, features, **options, ax=plt.subplots(figsize=(9, 7))[1]
    )
    assert reading.legend(ax) == [
        "mean texture: 0.776 (0.737–0.815), 0.087",
        "mean smoothness: 0.722 (0.680–0.764), Ref.",
    ]


def test_differences_are_labelled_as_adjusted():
    drawn = reading.text(ep.compare_models(Y, MODELS, kind="difference", metrics=["auc"]))
    gap = sk.roc_auc_score(Y, MODELS["Logistic"]) - sk.roc_auc_score(Y, MODELS["Bayes"])
    for part in ("(Holm)", "Logistic − Bayes", f"{gap:.3f} (", "<0.001"):
        assert part in drawn


def test_functions_and_scorers():
    metrics = [
        sk.jaccard_score,
        "neg_brier_score",
        sk.make_scorer(sk.fbeta_score, beta=2),
        sk.zero_one_loss,
    ]
    ax = ep.compare_models(Y, {"m": MODELS["Bayes"]}, metrics=metrics, n_boot=20)
    (result,), called = ep.results(ax), MODELS["Bayes"] >= 0.5
    expected = [
        sk.jaccard_score(Y, called),
        sk.brier_score_loss(Y, MODELS["Bayes"]),
        sk.fbeta_score(Y, called, beta=2),
        sk.zero_one_loss(Y, called),
    ]
    assert [score.value for score in result.scores["m"].values()] == pytest.approx(expected)
    assert result.lower_is_better == ("brier_score_loss", "zero_one_loss")
    assert reading.text(ax).count("better)") == 2


def test_multiclass_models():
    y, scores = samples.multiclass(4)
    models = {"a": scores, "b": np.roll(scores, 1, axis=0) * 0.55 + scores * 0.45}
    result = compare(y, models, n_boot=100)
    f1, auc = (
        sk.f1_score(y, scores.argmax(1), average="macro"),
        sk.roc_auc_score(y, scores, multi_class="ovr"),
    )
    assert [result.scores["a"][name].value for name in ("f1", "auc")] == pytest.approx([f1, auc])
    assert result.difference("a", "b", "auc").p_value < 0.001
    ax = ep.compare_models(result, kind="roc")
    assert sk.auc(*reading.artists(ax, "curve")[0].get_data()) == pytest.approx(auc)
    assert reading.legend(ax)[0].startswith(f"a: {auc:.3f}")
    assert "AUC (macro) (95% CI)" in reading.strings(ax)


@pytest.mark.parametrize("kind", ["roc", "pr"])
def test_two_calls_on_one_axes_say_what_each_tests(kind):
    a, b, c = list(MODELS.values())[:3]
    ax = ep.compare_models(Y, {"A": a, "B": b, "C": c}, kind=kind, reference="A", n_boot=20)
    assert " vs " not in reading.text(ax.figure)
    ep.compare_models(Y, {"D": a**2, "E": b**2}, kind=kind, reference="E", n_boot=20, ax=ax)
    assert "P (Holm): B and C vs A" in reading.text(ax.figure)
    assert "P: D vs E" in reading.text(ax.figure)
