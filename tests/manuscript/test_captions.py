"""Captions say what was drawn, once."""

import re

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import reading
import samples
import statsmodels.formula.api as smf
from lifelines import CoxPHFitter
from lifelines.datasets import load_rossi
from statsmodels.genmod.families import Binomial

import evalplots as ep
from evalplots._plots._shared import method_names


def test_each_citation_is_in_the_references():
    for _, source in method_names.METHODS.values():
        assert not reading.unlisted_citations(f"({source.replace('; ', ') (')})")


def test_shared_facts_are_said_once_under_their_letters():
    y, scores = samples.models()
    scores = scores | {"Bayes": np.where(np.arange(300) < 4, np.nan, scores["Bayes"])}
    rows = {"classes": ["Well", "Ill"], "nan_policy": "omit"}
    figure, axes = plt.subplots(2, 2, figsize=(10, 9))
    ep.compare_models(y, scores, kind="roc", reference="Bayes", ax=axes[0, 0], **rows)
    ep.plot_pr_curve(y, scores, ax=axes[0, 1], **rows)
    axes[1, 0].plot([0, 1])
    ep.plot_odds_ratio([[70, 10], [5, 15]], ci_method="exact", ax=axes[1, 1])
    ep.label_panels(figure, "A")
    text = ep.caption(figure)
    assert re.findall(r"\(([A-D])\) [A-Z]", text) == ["A", "B", "D"]
    for fact in (
        f"In (A, B), there are 296 cases, of which {y[4:].sum()} are positive (“Ill”).",
        "Rows dropped for missing values: 4.",
        "P values are against Bayes.",
        "Holm's method (Holm, 1979) over each metric's comparisons",
        "for the odds ratio use the exact conditional method",
        "AUC, area under the ROC curve",
    ):
        assert text.count(fact) == 1


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ("youden", "chosen on these data to maximise Youden's index"),
        ("f0.5", "to maximise F0.5."),
        (
            ep.AtLeast(sensitivity=0.9, confidence=0.8),
            "a sensitivity of at least 90% with 80% conf",
        ),
        (ep.Cost(fp=1, fn=20), "at 1 for a false positive and 20 for a false negative"),
        (
            ep.metrics.choose_threshold(*samples.binary(seed=1), "f1"),
            "on other data to maximise F1",
        ),
    ],
)
def test_a_threshold_is_said_with_how_it_was_chosen(rule, words):
    ax = ep.plot_confusion_matrix(*samples.binary(), threshold=rule, summary=True)
    text, point = ep.caption(ax), ep.results(ax)[0].point
    assert f"A score of {point.printed} or more" in text
    assert words in text
    assert ("Nair, 1984" in text) == point.chosen


def test_it_describes_only_what_can_be_seen():
    y, score = samples.binary()
    plain = ep.caption(ep.plot_roc(y, score, band=True, groups=np.arange(300) % 30, n_boot=50))
    assert all(s in plain for s in ("diagonal", "Shading", "30 groups", "allowing for the groups"))
    bare = ep.plot_roc(y, score, legend=False, styles={"guide": False}, ax=plt.figure().subplots())
    assert not re.search("diagonal|Shading|interval|AUC", ep.caption(bare))
    with pytest.raises(ValueError, match="holds no plot"):
        ep.caption(plt.subplots()[0])


def test_what_holds_for_one_curve_names_it():
    y, scores = samples.models()
    ax = ep.plot_roc(y, scores["Forest"], label="Train")
    design = {"groups": np.arange(300) % 30, "sample_weight": 1 + y, "n_boot": 50}
    text = ep.caption(ep.plot_roc(y, scores["Bayes"], label="Test", band=True, ax=ax, **design))
    for fact in ("the cases come from 30", "estimates use the cases' weights", "shading is"):
        assert f"For Test, {fact}" in text
    assert "the AUC of Train use DeLong" in text
    ax = ep.plot_calibration(y, scores["Forest"], label="Smooth")
    text = ep.caption(ep.plot_calibration(y, scores["Bayes"], label="Bins", bins=5, ax=ax))
    assert "For Smooth, observed proportions are smoothed" in text
    assert "For Bins, each dot is one of 5 bins" in text


def test_a_class_keeps_its_name_only_for_the_same_outcome():
    y, score = np.arange(300) % 2, samples.binary()[1]
    figure, (one, two, three) = plt.subplots(1, 3, figsize=(14, 5))
    ep.plot_roc(y, score, classes=["Alive", "Dead"], title="Training", ax=one)
    ep.plot_pr_curve(y, score**2, ax=two)
    ep.plot_pr_curve(1 - y, score, ax=three)
    text = ep.caption(figure)
    assert "(a) Training: " in text
    assert "In (a, b), there are 300 cases, of which 150 are positive (“Dead”)." in text
    assert "(c) There are 300 cases, of which 150 are positive (“1”)." in text


def test_a_forest_says_what_its_model_holds():
    rows = load_rossi().assign(age=lambda rows: rows.age.mask(rows.index < 10), n=2)
    fit = smf.glm("arrest ~ fin + age + prio", rows, family=Binomial(), freq_weights=rows.n).fit()
    text = ep.caption(ep.plot_odds_ratio(fit, terms=["age"], names={"age": "Age"}))
    assert "includes fin, Age and prio, each adjusted" in text
    assert (
        f"844 cases and {2 * rows.arrest[10:].sum()} events. Rows dropped for missing values: 10"
        in text
    )
    cox = CoxPHFitter().fit(load_rossi(), "week", "arrest", formula="age", strata="fin")
    assert "only variable is age. The model is stratified by fin" in ep.caption(
        ep.plot_odds_ratio(cox)
    )


def test_an_assumed_prevalence_is_stated_everywhere():
    ax = ep.plot_decision_curve(*samples.binary(), prevalence=0.05)
    assert "Prevalence set to 5%" in [text.get_text() for text in ax.texts]
    assert "a prevalence of 5%" in ep.caption(ax)
    assert ep.table(ax)["Assumed prevalence"].item() == "5%"


def test_a_second_call_leaves_what_the_first_said():
    y, scores = samples.models()
    site = samples.sites(["North", "South"])
    by = {"site": pd.Series(site, name="site"), "sex": pd.Series(np.arange(300) % 2, name="sex")}
    subject = "Receiver operating characteristic curves"

    def opening(**second):
        ax = plt.subplots(figsize=(8, 8))[1]
        ep.plot_roc(y, scores["Logistic"], label="A", by=by["site"], ax=ax)
        ep.plot_roc(y, scores["Forest"], label="B", ax=ax, **second)
        return ep.caption(ax).partition(" The diagonal")[0], ax.get_legend().get_title().get_text()

    assert opening(by=by["site"]) == (f"{subject} of A and B, by site.", "site")
    assert opening(by=by["sex"]) == (
        f"{subject} of A, by site. {subject} of B, by sex.",
        "site, sex",
    )
    assert opening() == (f"{subject} of A, by site. {subject[:-1]} for B.", "site")


def test_a_threshold_is_called_chosen_only_for_the_curve_that_chose_it():
    y, score = samples.binary(400)
    ax = ep.plot_roc(y[:200], {"Train": score[:200]}, threshold="youden")
    cut = ep.results(ax)[0].point.printed
    ep.plot_roc(y[200:], {"Test": score[200:]}, threshold=float(cut), ax=ax)
    assert f"The threshold of {cut} for Train was chosen on these data" in ep.caption(ax)


def test_calls_that_share_a_name_are_told_apart():
    y, score = samples.binary(400)
    ax = ep.plot_roc(y[:150], {"A": score[:150]})
    ep.plot_roc(y[150:], {"A": score[150:]}, ax=ax)
    assert ep.table(ax)["n"].to_dict() == {"A (1)": "150", "A (2)": "250"}
    assert "For A (2), there are 250 cases" in ep.caption(ax)


def test_a_model_has_one_threshold_overall_and_another_by_subgroup():
    y, score = samples.binary(400)
    ax = ep.plot_roc(y, {"A": score}, threshold=0.5)
    ep.plot_roc(y, {"A": score}, by=np.arange(400) % 2, threshold=0.2, ax=ax)
    assert "0.5 for A and 0.2 for A, by subgroup" in ep.caption(ax)
