"""Legends say who was studied and what was drawn, once."""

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

ROC = "Receiver operating characteristic curve"


@pytest.mark.parametrize(
    "draw",
    [
        lambda: ep.report(*samples.binary(), threshold="youden", classes=["Well", "Diabetes"]),
        lambda: ep.report(*samples.models(), threshold="youden"),
        lambda: ep.report(*samples.risks_at_a_horizon(), threshold="youden"),
    ],
    ids=["one model", "several", "censored"],
)
def test_a_whole_report_takes_at_most_170_words_and_cites_nothing(draw):
    legend = ep.caption(draw(), subjects="women")
    assert len(re.findall(r"\S*\w\S*", legend)) <= 170
    assert not reading.citations(legend)


def test_subjects_and_a_title_are_the_users_words():
    y, score = samples.binary()
    ax = ep.plot_roc(y, score, classes=["Well", "Diabetes"])
    counts = f"300 women, including {y.sum()} ({y.mean():.0%}) with diabetes."
    assert ep.caption(ax, title="Screening", subjects="women").startswith(
        f"Screening. {ROC} in {counts}"
    )
    with pytest.raises(TypeError, match="subjects must be text"):
        ep.caption(ax, subjects=300)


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
        f"In (A) and (B), n = 296; {y[4:].sum()} (",
        "with missing values (n = 4) were excluded.",
        "P values compare the AUC with that of Bayes (DeLong's test), with Holm's adjustment.",
        "AUC, area under the curve",
    ):
        assert text.count(fact) == 1


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ("youden", "chosen in these data to maximise Youden's index."),
        ("f0.5", "to maximise F0.5."),
        (ep.AtLeast(sensitivity=0.9, confidence=0.8), "sensitivity of at least 90% with 80% conf"),
        (ep.Cost(fp=1, fn=20), "(1 for a false positive and 20 for a false negative"),
        (
            ep.metrics.choose_threshold(*samples.binary(seed=1), "f1"),
            "a separate analysis of 300 observations to maximise F1",
        ),
    ],
)
def test_a_threshold_is_said_with_how_it_was_chosen(rule, words):
    ax = ep.plot_confusion_matrix(*samples.binary(), threshold=rule, summary=True)
    text, point = ep.caption(ax), ep.results(ax)[0].point
    assert f"Scores of at least {point.printed} were classified as positive. This threshold" in text
    assert words in text
    assert ("widened" in text) == point.chosen
    assert ("Nair, 1984" in ep.methods(ax)) == point.chosen


def test_plain_intervals_still_say_that_these_data_chose_the_threshold():
    rule = ep.Choose("youden", widen=False)
    ax = ep.plot_confusion_matrix(*samples.binary(), threshold=rule, summary=True)
    assert "chosen in these data" in ep.caption(ax)
    assert "widened" not in ep.caption(ax)
    assert "not corrected for the choice of threshold" in ep.methods(ax)


def test_a_threshold_from_one_cohort_names_it():
    y, score = samples.binary()
    cohort = np.where(np.arange(300) < 200, "Development", "Validation")
    ax = ep.plot_roc(y, score, by=cohort, threshold=ep.Choose("youden", on="Development"))
    assert "This threshold was chosen in the development cohort" in ep.caption(ax)
    assert "other data" not in ep.caption(ax)


def test_it_describes_only_what_can_be_seen():
    y, score = samples.binary()
    plain = ep.caption(ep.plot_roc(y, score, band=True, groups=np.arange(300) % 30, n_boot=50))
    assert all(words in plain for words in ("diagonal", "Shading", "30 clusters"))
    bare = ep.plot_roc(y, score, legend=False, styles={"guide": False}, ax=plt.figure().subplots())
    assert not re.search("diagonal|Shading|interval|AUC", ep.caption(bare))
    with pytest.raises(ValueError, match="holds no plot"):
        ep.caption(plt.subplots()[0])


def test_what_holds_for_one_curve_names_it():
    y, scores = samples.models()
    ax = ep.plot_roc(y, scores["Forest"], label="Train")
    design = {"groups": np.arange(300) % 30, "sample_weight": 1 + y, "n_boot": 50}
    text = ep.caption(ep.plot_roc(y, scores["Bayes"], label="Test", band=True, ax=ax, **design))
    for fact in ("observations are grouped in 30", "estimates are weighted", "shading shows"):
        assert f"For the test set, {fact}" in text
    ax = ep.plot_calibration(y, scores["Forest"], label="Smooth")
    text = ep.caption(ep.plot_calibration(y, scores["Bayes"], label="Bins", bins=5, ax=ax))
    assert "For Smooth, shading shows" in text
    assert "For Bins, points are observed proportions in quintiles of predicted probability" in text


def test_a_class_keeps_its_name_only_for_the_same_outcome():
    y, score = np.arange(300) % 2, samples.binary()[1]
    figure, (one, two, three) = plt.subplots(1, 3, figsize=(14, 5))
    ep.plot_roc(y, score, classes=["Alive", "Dead"], title="Training", ax=one)
    ep.plot_pr_curve(y, score**2, ax=two)
    ep.plot_pr_curve(1 - y, score, ax=three)
    text = ep.caption(figure)
    assert "(a) Training: " in text
    assert "In (a) and (b), n = 300; 150 (50%) died." in text
    assert "In (c), n = 300, including 150 (50%) with the outcome." in text


def test_equal_counts_of_different_cases_are_not_taken_for_the_total():
    y, score = np.arange(300) % 2, samples.binary()[1]
    counts = "n = 150, including 75 (50%) with the outcome."
    ax = ep.plot_roc(y, score, by=np.repeat(["North", "South"], 150))
    assert f"In each of North and South, {counts}" in ep.caption(ax)

    figure, (left, right) = plt.subplots(1, 2, figsize=(10, 5))
    ep.plot_roc(y[:150], score[:150], ax=left)
    ep.plot_roc(1 - y[150:], score[150:], ax=right)
    assert f"In each of (a) and (b), {counts}" in ep.caption(figure)


def test_cohorts_go_by_their_panels_titles():
    y, score = samples.binary()
    figure, (left, right) = plt.subplots(1, 2, figsize=(10, 5))
    ep.plot_roc(y[:200], score[:200], title="Development", ax=left)
    ep.plot_roc(y[200:], score[200:], title="Validation", ax=right)
    ep.label_panels(figure)
    assert f"Development: n = 200, including {y[:200].sum()} (" in ep.caption(figure)
    assert f"Validation: n = 100, including {y[200:].sum()} (" in ep.caption(figure)


def test_readers_are_not_called_models_and_have_no_p_values_among_curves():
    y, score = samples.binary()
    reader = (samples.models()[1]["Forest"] > 0.4).astype(int)
    ax = ep.compare_models(y, {"Net": score, "Dr A": reader}, kind="roc", reference="Net")
    text = ep.caption(ax)
    assert text.startswith(f"{ROC} for Net.")
    assert "marks the performance of Dr A" in text
    assert "P values" not in text
    assert "P" not in reading.strings(ax)


def test_intervals_beside_adjusted_p_values_are_called_unadjusted():
    ax = ep.compare_models(*samples.models(), kind="difference", metrics="auc")
    assert "with Holm's adjustment; CIs are not adjusted." in ep.caption(ax)
    assert "Difference in AUC (95% CI)" in ep.table(ax)


def test_a_forest_says_what_its_model_holds():
    rows = load_rossi().assign(age=lambda rows: rows.age.mask(rows.index < 10), n=2)
    fit = smf.glm("arrest ~ fin + age + prio", rows, family=Binomial(), freq_weights=rows.n).fit()
    text = ep.caption(ep.plot_odds_ratio(fit, terms=["age"], names={"age": "Age"}))
    assert "one model that includes fin, age and prio" in text
    assert f"n = 844 ({2 * rows.arrest[10:].sum()} events)." in text
    assert "missing values (n = 10) were excluded" in text

    cox = CoxPHFitter().fit(load_rossi(), "week", "arrest", formula="age", strata="fin")
    text = ep.caption(ep.plot_odds_ratio(cox))
    assert "a model that includes only age. The model is stratified by fin." in text
    rows = load_rossi()
    fit = smf.phreg("week ~ age + prio", rows, status=rows.arrest, strata=rows.fin).fit()
    assert "The model is stratified" in ep.caption(ep.plot_odds_ratio(fit))


def test_an_assumed_prevalence_is_stated_everywhere():
    ax = ep.plot_decision_curve(*samples.binary(), prevalence=0.05)
    assert "Prevalence set to 5%" in [text.get_text() for text in ax.texts]
    assert "a prevalence of 5%" in ep.caption(ax)
    assert ep.table(ax)["Assumed prevalence"].item() == "5%"


def test_a_second_call_leaves_what_the_first_said():
    y, scores = samples.models()
    site = pd.Series(samples.sites(["North", "South"]), name="site")
    sex = pd.Series(np.arange(300) % 2, name="sex")

    def check(opening, header, **second):
        ax = plt.subplots(figsize=(8, 8))[1]
        ep.plot_roc(y, scores["Logistic"], label="A", by=site, ax=ax)
        ep.plot_roc(y, scores["Forest"], label="B", ax=ax, **second)
        assert ep.caption(ax).startswith(opening)
        assert header in reading.strings(ax)

    check(f"{ROC}s for A and B according to site.", "Site", by=site)
    check(f"{ROC}s for A according to site. {ROC}s for B according to sex.", "Site, sex", by=sex)
    check(f"{ROC}s for A according to site. {ROC} for B.", "Site")


def test_a_threshold_is_called_chosen_only_for_the_curve_that_chose_it():
    y, score = samples.binary(400)
    ax = ep.plot_roc(y[:200], {"Train": score[:200]}, threshold="youden")
    cut = ep.results(ax)[0].point.printed
    ep.plot_roc(y[200:], {"Test": score[200:]}, threshold=float(cut), ax=ax)
    assert "For the training set, the threshold was chosen in the same data" in ep.caption(ax)


def test_calls_that_share_a_name_are_told_apart():
    y, score = samples.binary(400)
    ax = ep.plot_roc(y[:150], {"A": score[:150]})
    ep.plot_roc(y[150:], {"A": score[150:]}, ax=ax)
    assert ep.table(ax)["n"].to_dict() == {"A (1)": "150", "A (2)": "250"}
    assert "A (2): n = 250" in ep.caption(ax)


def test_a_model_has_one_threshold_overall_and_another_by_subgroup():
    y, score = samples.binary(400)
    ax = ep.plot_roc(y, {"A": score}, threshold=0.5)
    ep.plot_roc(y, {"A": score}, by=np.arange(400) % 2, threshold=0.2, ax=ax)
    assert "≥ 0.5 for “A” and ≥ 0.2 for “A, by subgroup”" in ep.caption(ax)


def test_p_values_that_allow_for_a_chosen_threshold_say_so():
    ax = ep.compare_models(
        *samples.models(), metrics="recall", threshold="youden", reference="Bayes"
    )
    assert "P values at the threshold are corrected upwards for its choice" in ep.caption(ax)


def test_the_c_index_is_not_said_to_be_at_the_horizon():
    outcome, risks = samples.risks_at_a_horizon()
    text = ep.caption(ep.compare_models(outcome, risks, metrics=["auc", "c_index"]))
    assert re.match(r"AUC at t = [\d.]+ and Harrell's C index over all follow-up", text)


def test_a_meta_analysis_counts_the_people_of_all_its_studies():
    tables = {"A": [[70, 10], [5, 15]], "B": [[40, 20], [30, 10]]}
    assert "n = 200 (55 events)." in ep.caption(ep.plot_odds_ratio(tables, pool="common"))


@pytest.mark.parametrize(
    ("subjects", "count"),
    [("患者", "共 300 例患者"), ("结节", "共 300 个结节"), ("图像", "共 300 幅图像")],
)
def test_chinese_counts_with_the_subjects_measure_word(subjects, count):
    assert count in ep.caption(ep.plot_roc(*samples.binary()), subjects=subjects, lang="zh")


def test_a_forest_of_subgroups_says_what_each_row_compares():
    rows = load_rossi()
    fits = {
        variable: {
            str(level): CoxPHFitter().fit(part, "week", "arrest", formula="fin + age")
            for level, part in rows.groupby(variable)
        }
        for variable in ("wexp", "paro")
    }
    text = ep.caption(ep.plot_odds_ratio(fits, terms=["fin"], names={"fin": "financial aid"}))
    assert "n = 432 (114 events)." in text
    assert "is for financial aid versus no financial aid." in text
    assert "A model was fitted in each subgroup, adjusted for age." in text


def test_the_legend_calls_subjects_and_clusters_by_their_names():
    y = np.tile([0, 1, 1, 0], 30)
    score = y + np.random.default_rng(0).normal(size=120)
    score[0] = np.nan
    ax = ep.plot_roc(y, {"New model": score}, groups=np.arange(120) // 2, nan_policy="omit")
    legend = ep.caption(ax, subjects=("eyes", "patients"))
    assert "for the new model in 119 eyes (60 patients)," in legend
    assert "Eyes with missing values (n = 1) were excluded." in legend
    with pytest.raises(TypeError, match="or a pair"):
        ep.caption(ax, subjects=("eyes", "patients", "clinics"))


def test_a_forest_of_subgroup_fits_counts_the_cases_that_the_fits_know():
    from lifelines import CoxPHFitter
    from lifelines.datasets import load_rossi

    rossi = load_rossi()
    rossi["fin"] = rossi.fin.map({0: "no", 1: "yes"})
    fits = {}
    for variable in ("race", "wexp"):
        fits[variable] = {
            str(level): CoxPHFitter().fit(rows, "week", "arrest", formula="fin")
            for level, rows in rossi.groupby(variable)
        }
    assert "in 432 men (114 events)." in ep.caption(ep.plot_odds_ratio(fits), subjects="men")


def test_a_panel_with_another_panels_threshold_points_to_it():
    y, scores = samples.models()
    figure, (left, right) = plt.subplots(1, 2)
    ep.plot_roc(y, scores, threshold="youden", ax=left)
    ep.plot_confusion_matrix(y, scores["Forest"], threshold="youden", ax=right)
    assert "the threshold is the same as in (a)." in ep.caption(figure)
    right.clear()
    ep.plot_confusion_matrix(y, scores["Forest"], threshold="f2", ax=right)
    assert "the same as in" not in ep.caption(figure)


def test_a_threshold_that_other_cases_chose_anew_is_not_called_the_same():
    y, points = [0, 0, 0, 1, 1, 1] * 10, [1, 2, 2, 3, 3, 4] * 10
    figure, (left, right) = plt.subplots(1, 2)
    ep.plot_roc(y, {"Score": points, "Other": np.arange(60) % 6}, threshold="youden", ax=left)
    ep.plot_roc(y[:30], points[:30], label="Score", threshold="youden", ax=right)
    assert "the same as in" not in ep.caption(figure)


def test_one_panels_quantity_does_not_head_another_outcomes_panel():
    weights = np.random.default_rng(0).normal(size=(2, 40))
    figure, (left, right) = plt.subplots(1, 2)
    ep.plot_regression(*weights, quantity="birth weight", ax=left)
    ep.plot_roc(*samples.binary(), ax=right)
    assert "in predicting birth weight" not in ep.caption(figure)


@pytest.mark.parametrize(
    ("classes", "is_named"),
    [
        (["Cirrhosis", "Cancer"], True),
        (["No cancer", "Cancer"], False),
        (["Well", "Cancer"], False),
    ],
)
def test_the_other_class_is_named_if_it_is_a_disease_too(classes, is_named):
    y, score = samples.binary()
    legend = ep.caption(ep.report(y, score, classes=classes), subjects="patients")
    assert ("distinguishing cancer from cirrhosis" in legend) == is_named
    assert (f"with cancer and {(y == 0).sum()} with" in legend) == is_named


def test_cohorts_have_their_own_histograms_and_lines_of_treating_all():
    y, score = samples.binary()
    sets = np.where(np.arange(300) < 180, "Training set", "Test set")
    _, (left, right) = plt.subplots(1, 2)
    ep.plot_calibration(y, score, by=sets, ax=left)
    ep.plot_decision_curve(y, score, by=sets, ax=right)
    assert sum(len(reading.artists(strip, "histogram")) for strip in left.child_axes) == 4
    assert "in each data set" in ep.caption(left)
    assert "Dashed lines show the treat-all strategies" in ep.caption(right)


def test_a_score_that_never_varies_is_said_to_have_no_interval():
    scores = {"Tree": [0.8, 0.7, 0.9, 0.8, 0.75], "Dummy": [0.5] * 5}
    ax = ep.plot_cv_scores(scores, cv=5)
    assert "No CI is given where a score was the same in every split." in ep.caption(ax)
    assert "Mean of 5 folds (95% CI)" in reading.strings(ax)
