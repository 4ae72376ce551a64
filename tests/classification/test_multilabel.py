"""Cases with several labels, in reports and comparisons."""

import numpy as np
import pandas as pd
import pytest
import reading
from sklearn import metrics as sk
from statsmodels.stats.contingency_tables import mcnemar

import evalplots as ep

RNG = np.random.default_rng(0)
Y = RNG.random((300, 4)) < [0.5, 0.3, 0.2, 0.1]
SCORES = {
    name: 1 / (1 + np.exp(-(strength * (Y - 0.5) + RNG.normal(size=Y.shape))))
    for name, strength in {"a": 2.5, "b": 2.0}.items()
}
LABELS = {name: scores >= 0.5 for name, scores in SCORES.items()}
WEIGHTS = RNG.uniform(0.5, 2, len(Y))
RATES = {"precision": sk.precision_score, "recall": sk.recall_score, "f1": sk.f1_score}
AVERAGES = ["micro", "macro", "weighted"]


@pytest.mark.parametrize("weights", [None, WEIGHTS])
@pytest.mark.parametrize("average", AVERAGES)
@pytest.mark.parametrize("rate", RATES)
def test_averages_are_scikit_learns(rate, average, weights):
    expected = RATES[rate](Y, LABELS["a"], average=average, sample_weight=weights)
    name = f"{rate}_{average}"
    for outputs in (SCORES["a"], LABELS["a"]):
        result = ep.metrics.confusion(Y, outputs, sample_weight=weights)
        assert result.average(rate, average) == pytest.approx(expected)
        assert result.scalars()[name] == pytest.approx(expected)
        comparison = ep.metrics.compare(Y, {"a": outputs}, metrics=name, sample_weight=weights)
        assert comparison.scores["a"][name] == pytest.approx(expected)


def test_a_label_that_never_occurs_counts_as_zero_and_the_figure_says_so():
    true, predicted = (np.column_stack([side, np.zeros(300)]) for side in (Y, LABELS["a"]))
    ax = ep.plot_classification_report(true, predicted)
    expected = sk.f1_score(true, predicted, average="macro", zero_division=0)
    assert ep.table(ax).loc["Macro average", "F1"] == f"{expected:.3f}"
    assert "undefined value as 0" in reading.text(ax)


@pytest.mark.parametrize("average", AVERAGES)
def test_a_difference_has_the_jackknifes_standard_error(average):
    def gap(rows):
        a, b = (labels[rows] for labels in LABELS.values())
        return f1(Y[rows], a) - f1(Y[rows], b)

    def f1(true, predicted):
        tp, sizes = (true & predicted).sum(axis=0), true.sum(axis=0) + predicted.sum(axis=0)
        weights = {"micro": sizes, "macro": None, "weighted": true.sum(axis=0)}[average]
        return np.average(2 * tp / sizes, weights=weights)

    left_out = np.array([gap(np.arange(300) != row) for row in range(300)])
    error = np.sqrt(299 * left_out.var())
    name = f"f1_{average}"
    test = ep.metrics.compare(Y, LABELS, metrics=name).difference("a", "b", name)
    assert (test.high - test.low) / 2 == pytest.approx(1.968 * error, rel=0.03)


def test_the_default_comparison():
    ax = ep.compare_models(Y, SCORES, reference="a")
    (result,) = ep.results(ax)
    scores = result.scores["b"]
    assert scores["accuracy"] == pytest.approx(sk.accuracy_score(Y, LABELS["b"]))
    assert scores["auc"] == pytest.approx(sk.roc_auc_score(Y, SCORES["b"]))
    is_right = [(labels == Y).all(axis=1) for labels in LABELS.values()]
    expected = mcnemar(pd.crosstab(*is_right)).pvalue
    assert result.difference("a", "b", "accuracy").p_value == pytest.approx(expected)
    assert {"Micro F1 (95% CI)", "Subset accuracy (95% CI)"} <= set(ep.table(ax))
    assert "Threshold for every label: 0.5" in reading.text(ax)


def test_columns_are_matched_by_name_and_a_threshold_cuts_them_all():
    truth = pd.DataFrame(Y, columns=list("wxyz"))
    scores = pd.DataFrame(SCORES["a"], columns=list("wxyz"))[list("zyxw")]
    result = ep.metrics.compare(truth, {"a": scores}, metrics="f1", threshold=0.7)
    expected = sk.f1_score(Y, SCORES["a"] >= 0.7, average="macro")
    assert result.scores["a"]["f1"] == pytest.approx(expected)


def test_subgroups_and_folds():
    half = np.arange(300) % 2
    expected = [sk.f1_score(Y[half == h], LABELS["a"][half == h], average="micro") for h in (0, 1)]
    parts = ep.metrics.subgroups(Y, {"a": SCORES["a"]}, by=half, reference_level=0)
    assert parts.scores[1]["a"]["f1_micro"] == pytest.approx(expected[1])
    assert parts.to_frame()["p_value"].dropna().between(0, 1).all()
    folds = ep.metrics.compare(Y, SCORES, folds=half)
    assert folds.scores["a"]["f1_micro"] == pytest.approx(np.mean(expected))


def test_batches_add_up_with_their_intervals():
    parts = [ep.metrics.confusion(Y[i::2], LABELS["a"][i::2]) for i in (0, 1)]
    whole = ep.metrics.confusion(Y, LABELS["a"]).average("f1")
    assert sum(parts).average("f1").low == pytest.approx(whole.low)


@pytest.mark.parametrize("models", [SCORES, SCORES["a"], LABELS, LABELS["a"]])
def test_a_report_has_the_micro_f1(models):
    expected = f"{sk.f1_score(Y, LABELS['a'], average='micro'):.3f}"
    assert expected in ep.table(ep.report(Y, models)).to_string()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"metrics": "mcc"}, "is not available"),
        ({"threshold": "f1"}, "at one number"),
        ({"kind": "confusion"}, "a matrix of its own"),
        ({"pos_label": 1}, "all labels"),
    ],
)
def test_what_does_not_apply(options, cause):
    with pytest.raises(ValueError, match=cause):
        ep.compare_models(Y, SCORES, **options)


def test_a_report_of_several_models_logits_has_their_curves():
    assert len(ep.report(Y, {name: 8 * scores - 4 for name, scores in SCORES.items()}).axes) == 2
