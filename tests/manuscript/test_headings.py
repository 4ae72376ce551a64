"""A legend opens with what is true of all its panels, and names outcomes as they were modelled."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import reading
import samples
import statsmodels.formula.api as smf
from scipy.special import softmax

import evalplots as ep

Y, SCORES = samples.models()
FOREST, BAYES = SCORES["Forest"], SCORES["Bayes"]


def first_sentence(source, **options):
    return ep.caption(source, **options).split(". ")[0]


def endpoint(event, seed=0):
    rng = np.random.default_rng(seed)
    return ep.Censored(rng.exponential(3, 200), rng.random(200) < 0.7, event_name=event)


def test_the_outcome_of_one_panel_is_not_said_of_another():
    figure, (left, right) = plt.subplots(1, 2)
    ep.plot_roc(np.where(Y, "Sepsis", "No sepsis"), FOREST, pos_label="Sepsis", ax=left)
    ep.plot_pr_curve(Y[::-1], FOREST, ax=right)
    assert "sepsis" not in first_sentence(figure).lower()


@pytest.mark.parametrize(("second", "is_one_model"), [(FOREST, True), (BAYES, False)])
def test_two_scores_are_not_called_the_model(second, is_one_model):
    figure, (left, right) = plt.subplots(1, 2)
    ep.plot_roc(Y, FOREST, ax=left)
    ep.plot_calibration(Y, second, ax=right)
    assert ("of the model" in first_sentence(figure)) == is_one_model


def test_endpoints_are_not_paired_with_each_others_groups():
    figure, (left, right) = plt.subplots(1, 2)
    sex = pd.Series(np.resize(["Female", "Male"], 200), name="Sex")
    stage = pd.Series(np.resize(["I", "II", "III"], 200), name="Stage")
    ep.plot_survival(endpoint("death"), by=sex, ax=left)
    ep.plot_survival(endpoint("progression or death", seed=1), by=stage, ax=right)
    assert "sex" not in first_sentence(figure)
    assert "overall survival according to sex" in ep.caption(figure)


@pytest.mark.parametrize("order", [1, -1])
def test_two_endpoints_on_one_axes_are_both_named(order):
    ax = plt.figure().gca()
    for seed, event in enumerate(["death", "progression or death"][::order]):
        ep.plot_survival(endpoint(event, seed), label=event.capitalize(), ax=ax)
    legend = ep.caption(ax)
    assert "overall survival" in legend
    assert "progression-free survival" in legend
    assert ax.get_ylabel() == "Survival probability"


@pytest.mark.parametrize(
    ("event", "label"),
    [
        ("implant loosening", "Event-free probability"),
        ("All-cause mortality", "Overall survival"),
        ("Death from any cause", "Overall survival"),
        ("DEATH_EVENT", "Survival probability"),
        ("os_event", "Survival probability"),
        ("Expired", "Survival probability"),
    ],
)
def test_only_freedom_from_death_is_called_survival(event, label):
    assert ep.plot_survival(endpoint(event)).get_ylabel() == label


def test_a_model_of_the_other_level_keeps_that_level_under_a_new_name():
    fit = smf.logit("dm ~ x", pd.DataFrame({"dm": Y, "x": FOREST})).fit(disp=0)
    ax = ep.plot_odds_ratio(fit, pos_label=0, names={"dm": "diabetes"})
    assert "diabetes = 0" in ep.caption(ax)


@pytest.mark.parametrize(
    ("subjects", "words"),
    [
        ("12 lead ECGs", "300 12 lead ECGs"),
        ("300 women", "in 300 women"),
        ("300 day-surgery patients", "in 300 day-surgery patients"),
        ("300 例周围型肺癌患者", "in 300 周围型肺癌患者"),
        (" ", "n = 300"),
    ],
)
def test_a_leading_number_is_a_count_only_if_it_can_be_one(subjects, words):
    assert words in ep.caption(ep.plot_roc(Y, FOREST), subjects=subjects)


def test_a_differential_diagnosis_names_both_sides():
    truth = np.where(Y, "Malignant", "Benign")
    ax = ep.plot_roc(truth, FOREST, pos_label="Malignant")
    assert "distinguishing malignant from benign nodules" in ep.caption(ax, subjects="nodules")


def test_chinese_calls_a_panel_a_figure_within_a_sentence():
    assert "图 a–d 中" in ep.caption(ep.report(Y, FOREST), lang="zh")


def test_a_report_of_one_named_model_has_the_panels_of_one_model():
    named = ep.report(Y, {"Net": FOREST}, threshold={"Net": 0.3}, palette={"Net": "red"})
    unnamed = ep.report(Y, FOREST, threshold=0.3)
    assert first_sentence(named) == "Predictive performance of Net"
    assert [ax.get_xlabel() for ax in named.axes] == [ax.get_xlabel() for ax in unnamed.axes]
    assert ep.table(named)["Net"].equals(ep.table(unnamed)["Model"])


def test_the_axis_of_two_competing_causes_names_neither():
    rng = np.random.default_rng(0)
    times, causes = rng.exponential(3, 200), rng.integers(0, 3, 200)
    ax = plt.figure().gca()
    for cause, name in ((1, "relapse"), (2, "death")):
        ep.plot_survival(
            ep.Censored(times, causes, cause=cause, event_name=name), label=name, ax=ax
        )
    assert ax.get_ylabel() == "Cumulative incidence"


def test_a_comparison_names_both_diseases_as_a_curve_does():
    classes = ["Cirrhosis", "Hepatocellular carcinoma"]
    ax = ep.compare_models(Y, SCORES, kind="roc", classes=classes)
    assert "distinguishing hepatocellular carcinoma from cirrhosis" in first_sentence(ax)


def test_an_outcome_that_is_a_state_is_identified():
    figure = ep.report(Y, {"XGBoost": FOREST}, classes=["Legitimate", "Fraudulent"])
    heading = first_sentence(figure, subjects="transactions")
    assert heading == "Performance of XGBoost in identifying fraudulent transactions"


def test_a_chinese_opening_names_the_outcome():
    ax = ep.plot_roc(Y, FOREST, classes=["无脓毒症", "脓毒症"], label="降钙素原")
    assert ep.caption(ax, lang="zh").startswith("降钙素原预测脓毒症的受试者工作特征曲线。")


def test_a_title_that_names_a_model_is_no_label():
    figure, (left, right) = plt.subplots(1, 2)
    ep.plot_confusion_matrix(Y, FOREST > 0.5, title="XGBoost", ax=left)
    ep.plot_roc(Y, {"XGBoost": FOREST, "SVM": BAYES}, ax=right)
    assert "(a) Confusion matrix for XGBoost" in ep.caption(figure)


def test_events_are_counted_over_all_follow_up_and_by_the_horizon():
    outcome = endpoint("death")
    at_two = ep.Censored(outcome.time, outcome.event, horizon=2, unit="years", event_name="death")
    risk = np.linspace(0.1, 0.9, 200)
    figure, (left, right) = plt.subplots(1, 2)
    ep.plot_roc(at_two, risk, ax=left)
    ep.plot_survival(at_two, risk, ax=right)
    early = np.sum(outcome.event & (outcome.time <= 2))
    assert f"{outcome.event.sum()} died ({early} by 2 years)" in ep.caption(figure)


@pytest.mark.parametrize("name", ["eGFR, mL/min/1.73 m²", "eGFR (mL/min/1.73 m²)"])
def test_a_unit_with_a_space_is_not_listed_as_a_variable(name):
    frame = pd.DataFrame({"y": Y, "egfr": FOREST, "age": BAYES})
    fit = smf.logit("y ~ egfr + age", frame).fit(disp=0)
    assert "included eGFR and age." in ep.methods(ep.plot_nomogram(fit, names={"egfr": name}))


@pytest.mark.parametrize(
    ("event", "words"),
    [
        ("Kidney transplantation", "underwent kidney transplantation"),
        ("Death or transplantation", "experienced death or transplantation"),
        ("Death on dialysis", "experienced death on dialysis"),
        ("Infection following surgery", "experienced infection following surgery"),
        ("Stroke", "experienced stroke"),
    ],
)
def test_a_procedure_is_undergone(event, words):
    assert words in ep.caption(ep.plot_survival(endpoint(event)))


def test_risk_groups_of_a_named_score_open_with_their_curves():
    figure, axes = plt.subplots(1, 2)
    for seed, (ax, title) in enumerate(zip(axes, ["Training set", "Test set"], strict=True)):
        score = np.random.default_rng(seed + 5).normal(size=200)
        ep.plot_survival(endpoint("Death", seed), score, label="Gene score", title=title, ax=ax)
    assert first_sentence(figure).startswith("Kaplan–Meier curves of overall survival by risk")


def test_a_histogram_that_the_axis_cuts_short_says_so():
    rng = np.random.default_rng(0)
    risk = rng.uniform(0.02, 0.4, 1000)
    y = rng.random(1000) < risk
    sentence = "the histograms omit higher predictions."
    assert sentence not in ep.caption(ep.plot_calibration(y, risk, bins=5, ax=plt.figure().gca()))
    risk[0] = 0.9
    assert sentence in ep.caption(ep.plot_calibration(y, risk, bins=5, ax=plt.figure().gca()))


@pytest.mark.parametrize("is_survival_first", [True, False])
def test_the_methods_take_survival_and_performance_in_the_order_given(is_survival_first):
    curves = ep.plot_survival(endpoint("Death"), ax=plt.figure().gca())
    roc = ep.plot_roc(Y, FOREST, ax=plt.figure().gca())
    text = ep.methods(curves, roc) if is_survival_first else ep.methods(roc, curves)
    assert (text.index("Kaplan–Meier") < text.index("Discrimination")) == is_survival_first


def three_classes():
    """Labels and scores, of which only those for melanoma are nearly perfect."""
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=300)
    scores = rng.normal(size=(300, 3)) + np.eye(3)[y] * [4, 0.3, 0.3]
    return y, softmax(scores, axis=1), ["Melanoma", "Naevus", "Keratosis"]


def test_a_matrix_with_a_label_belongs_to_the_model_of_the_other_panels():
    y, scores, classes = three_classes()
    figure, (left, right) = plt.subplots(1, 2)
    ep.plot_confusion_matrix(y, scores.argmax(axis=1), classes=classes, label="ViT", ax=left)
    ep.plot_roc(y, scores, classes=classes, label="ViT", ax=right)
    assert first_sentence(figure) == "Multiclass classification performance of ViT"


def test_the_methods_name_the_class_whose_interval_was_widened():
    y, scores, classes = three_classes()
    ax = ep.plot_roc(y, scores, classes=classes)
    areas = ep.results(ax)[0].per_class
    assert ["widened" in areas[name].method for name in classes] == [True, False, False]
    assert "they were widened for melanoma to include" in ep.methods(ax)


def test_only_the_panel_with_widened_intervals_is_said_to_have_them():
    figure, (left, right) = plt.subplots(1, 2)
    ep.plot_roc(Y, {"Forest": FOREST, "Bayes": BAYES}, threshold="youden", ax=left)
    ep.plot_confusion_matrix(Y, FOREST, threshold="youden", summary=True, ax=right)
    ep.label_panels(figure)
    of_curves, of_matrix = ep.caption(figure).split("(b) ")
    assert "widened" not in of_curves
    assert "CIs at the threshold are widened" in of_matrix


@pytest.mark.parametrize("is_same_model", [True, False])
def test_a_matrix_takes_the_name_of_the_scores_that_give_it(is_same_model):
    y, scores, classes = three_classes()
    predicted = scores.argmax(axis=1)
    if not is_same_model:
        predicted[0] = (predicted[0] + 1) % 3
    figure, (left, right) = plt.subplots(1, 2)
    ep.plot_confusion_matrix(y, predicted, classes=classes, order="recall", ax=left)
    ep.plot_roc(y, scores, classes=classes, label="ViT", ax=right)
    assert ("ViT" in first_sentence(figure)) == is_same_model


def test_curves_of_one_model_along_two_variables_share_their_sentences():
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"age": rng.normal(60, 9, 300), "weight": rng.normal(70, 9, 300)})
    data["stroke"] = rng.binomial(1, 0.3, 300)
    fit = smf.logit("stroke ~ bs(age, df=4) + bs(weight, df=4)", data).fit(disp=0)
    figure, axes = plt.subplots(1, 2)
    for variable, ax in zip(["age", "weight"], axes, strict=True):
        ep.plot_effect_curve(fit, variable, ax=ax)
    ep.label_panels(figure)
    assert first_sentence(figure) == "Odds ratios for stroke according to age (a) and weight (b)"
    assert "The associations with age and weight were estimated with" in ep.methods(figure)


def test_curves_take_the_name_of_the_matrix_that_they_give():
    y, scores, classes = three_classes()
    figure, (left, right) = plt.subplots(1, 2)
    ep.plot_confusion_matrix(y, scores, classes=classes, label="ViT", ax=left)
    ep.plot_roc(y, scores, classes=classes, ax=right)
    assert first_sentence(figure) == "Multiclass classification performance of ViT"


@pytest.mark.parametrize(("shift", "is_named"), [(1, True), (2, False)])
def test_errors_take_the_name_of_the_same_detections(shift, is_named):
    def detected(shift):
        truth = [{"boxes": [[0, 0, 20, 20]], "labels": ["car"]}] * 3
        found = [{"boxes": [[shift, 0, 20, 20]], "labels": ["car"], "scores": [0.9]}] * 3
        return ep.metrics.detection(truth, found)

    figure, (left, right) = plt.subplots(1, 2)
    ep.plot_class_ap({"YOLO": detected(1)}, ax=left)
    ep.plot_detection_errors(detected(shift), ax=right)
    assert ("YOLO" in first_sentence(figure)) == is_named


def test_the_curves_of_a_trial_and_its_subgroups_have_a_heading():
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"time": rng.exponential(size=300), "event": rng.random(300) < 0.7})
    data["arm"] = rng.choice(["Drug", "Placebo"], 300)
    data["sex"] = rng.choice(["Female", "Male"], 300)
    fits = {
        sex: smf.phreg("time ~ arm", rows, status=rows.event).fit()
        for sex, rows in data.groupby("sex")
    }
    figure, (left, right) = plt.subplots(1, 2)
    outcome = ep.Censored(data.time, data.event, event_name="Death")
    ep.plot_survival(outcome, by=data.arm, ax=left)
    ep.plot_odds_ratio({"Sex": fits}, names={"time": "Death"}, ax=right)
    heading = "Overall survival according to arm, in the whole cohort and in subgroups"
    assert first_sentence(figure) == heading
    assert ep.caption(figure, lang="zh").startswith("Drug 与 Placebo 的总生存率比较及亚组分析。")

    figure, (left, right) = plt.subplots(1, 2)
    ep.plot_survival(outcome, by=data.sex, ax=left)
    ep.plot_odds_ratio({"Sex": fits}, names={"time": "Death"}, ax=right)
    assert "whole cohort" not in ep.caption(figure)


@pytest.mark.parametrize("subjects", ["298 patients", "298 CT scans", "298 患者", "298 例患者"])
def test_a_count_of_subjects_below_that_of_the_rows_is_refused(subjects):
    with pytest.raises(ValueError, match="counts 298, but the plots have 300"):
        ep.caption(ep.plot_roc(Y, FOREST), subjects=subjects)


def test_rescaled_scores_with_a_title_do_not_take_the_name_of_a_matrix():
    y, scores, classes = three_classes()
    figure, (left, right) = plt.subplots(1, 2)
    ep.plot_confusion_matrix(y, scores, classes=classes, label="Raw", ax=left)
    rescaled = softmax(np.log(scores) / 3, axis=1)
    ep.plot_roc(y, rescaled, classes=classes, title="After scaling", ax=right)
    assert ep.caption(figure).count("Raw") == 1
    assert "Confusion matrix for Raw" in ep.caption(figure)


def test_the_task_of_one_curve_is_not_said_of_another_outcome():
    ax = ep.plot_roc(Y, FOREST, classes=["Benign", "Malignant"], label="Ultrasound")
    ep.plot_roc(Y[::-1], BAYES, label="Nodal metastasis", ax=ax)
    assert "distinguishing" not in ep.caption(ax)


def test_a_marker_whose_values_are_below_one_keeps_its_unit():
    markers = {"Troponin T (ng/mL)": FOREST / 5, "CRP (mg/L)": BAYES * 80}
    assert "ng/mL for" in ep.caption(ep.plot_roc(Y, markers, threshold="youden"))


def test_a_report_of_one_named_reader_refuses_a_threshold():
    with pytest.raises(ValueError, match="every model gave labels"):
        ep.report(Y, {"Reader": FOREST > 0.5}, threshold=0.5)


@pytest.mark.parametrize("classes", [["否", "是"], ["对照组", "病例组"]])
def test_chinese_does_not_predict_a_label_that_is_no_outcome(classes):
    ax = ep.plot_roc(Y, FOREST, classes=classes, label="CRP", lang="zh")
    assert f"预测{classes[1]}" not in ep.caption(ax)


@pytest.mark.parametrize(
    ("quantities", "heading"),
    [
        (["height", "weight"], "Bland–Altman plots of height (a) and weight (b)"),
        (["height", "height"], "Bland–Altman plot of height"),
    ],
)
def test_two_methods_of_measurement_predict_nothing(quantities, heading):
    rng = np.random.default_rng(0)
    figure, axes = plt.subplots(1, 2)
    for quantity, ax in zip(quantities, axes, strict=True):
        first, second = rng.normal(170, 9, 80) + rng.normal(size=(2, 80))
        ep.plot_agreement(first, second, names=("Tape", "Laser"), quantity=quantity, ax=ax)
    ep.label_panels(figure)
    assert first_sentence(figure) == heading


def test_a_distribution_keeps_the_name_that_the_rule_gives_to_recall():
    ax = ep.plot_score_distribution(Y, FOREST, threshold=ep.AtLeast(recall=0.8))
    texts = [ep.caption(ax), ep.methods(ax), *ep.table(ax).columns]
    assert "sensitivity" not in " ".join(texts).lower()


def test_a_label_in_one_panel_names_the_same_scores_in_each_cohort():
    cohort = np.repeat(["Training", "Test"], 150)
    figure, (left, right) = plt.subplots(1, 2)
    ep.plot_roc(Y, FOREST, by=cohort, label="XGBoost", ax=left)
    ep.plot_calibration(Y, FOREST, by=cohort, ax=right)
    assert first_sentence(figure) == "Predictive performance of XGBoost"


@pytest.mark.parametrize(
    ("name", "words"), [("随机森林", "随机森林的预测概率 ≥"), ("血糖", "以血糖 ≥")]
)
def test_chinese_cuts_the_output_of_a_model_and_the_value_of_a_marker(name, words):
    assert words in ep.caption(ep.plot_roc(Y, FOREST, label=name, threshold=0.3, lang="zh"))


def test_a_marker_whose_low_values_are_positive_is_named():
    truth = [0, 0, 1, 1, 0, 1]
    markers = {"CRP": [1, 2, 5, 6, 4, 3], "Albumin": [6, 5, 2, 1, 3, 4]}
    for plot, kind in ((ep.plot_roc, {}), (ep.compare_models, {"kind": "roc"})):
        ax = plot(truth, markers, direction={"Albumin": "low"}, ax=plt.figure().gca(), **kind)
        assert "For albumin, lower values indicate the outcome." in ep.caption(ax)
    cut = ep.plot_roc(
        truth, markers["Albumin"], direction="low", threshold=3, ax=plt.figure().gca()
    )
    assert "ower values indicate" not in ep.caption(cut)


def test_a_threshold_between_two_diseases_says_which_is_positive():
    truth = ["Tuberculosis", "Lymphoma"] * 3
    rows = {"y_score": [6, 1, 5, 2, 3, 4], "pos_label": "Tuberculosis"}
    cut = ep.plot_roc(truth, threshold=3, ax=plt.figure().gca(), **rows)
    assert "The target condition is tuberculosis." in ep.caption(cut)
    assert "target condition" not in ep.caption(ep.plot_roc(truth, ax=plt.figure().gca(), **rows))


@pytest.mark.parametrize(
    "subjects",
    [
        "2 型糖尿病患者",
        "3 T MRI scans",
        "24 hour recordings",
        "5 mm nodules",
        "64 排 CT",
        "65 years and older patients",
    ],
)
def test_a_small_number_can_begin_the_name_of_the_subjects(subjects):
    legend = ep.caption(ep.plot_roc(Y, FOREST), subjects=subjects)
    assert f"300 {subjects}" in legend


def test_one_panel_of_agreement_does_not_head_a_figure_of_classifiers():
    figure, (left, right) = plt.subplots(1, 2)
    ep.plot_roc(Y, FOREST, ax=left)
    ep.plot_agreement(FOREST, FOREST**2, names=("Tape", "Laser"), ax=right)
    assert not ep.caption(figure).startswith("Agreement")


def test_chinese_keeps_a_marker_and_the_names_of_risk_groups():
    marker = ep.plot_roc(Y, FOREST, label="Netrin-1 (ng/mL)", threshold=0.3, lang="zh")
    assert "以 Netrin-1 ≥ 0.3 ng/mL" in ep.caption(marker)
    outcome = ep.Censored([1, 2, 3, 4, 5, 6], [1, 1, 0, 1, 1, 0])
    for names, is_named in ((None, True), (["年轻", "年长"], False)):
        ax = plt.figure().gca()
        ep.plot_survival(outcome, [6, 5, 4, 3, 2, 1], bins=2, names=names, lang="zh", ax=ax)
        assert ("高危组与低危组" in ep.caption(ax)) == is_named


def test_a_lone_model_heads_its_cohorts_in_the_key_until_another_joins():
    cohort = pd.Series(np.where(np.arange(len(Y)) % 2, "Derivation", "Validation"), name="Cohort")
    ax = ep.plot_roc(Y, FOREST, by=cohort, label="Nomogram")
    assert {"Nomogram", "Derivation", "Validation"} <= set(reading.strings(ax))
    ep.plot_roc(Y, FOREST**2 + Y, label="Other", ax=ax)
    assert {"Cohort", "Nomogram (Derivation)", "Other"} <= set(reading.strings(ax))


def test_a_count_before_a_word_that_could_be_a_unit_is_given_once():
    assert "in 300 T cells" in ep.caption(ep.plot_roc(Y, FOREST), subjects="300 T cells")
