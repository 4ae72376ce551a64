"""Users' names read as prose where that is safe, and stay as typed where it is not."""

import re

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import samples
import statsmodels.formula.api as smf
from lifelines import CoxPHFitter
from lifelines.datasets import load_rossi

import evalplots as ep
from evalplots._plots._manuscript.plurals import _PLURAL_OPENINGS
from evalplots._plots._shared.translations import translations

Y, SCORES = samples.models()


@pytest.mark.parametrize(
    ("names", "in_prose"),
    [
        (["Logistic regression", "Random Forest"], "logistic regression and random forest"),
        (["Cox model", "Tumour size"], "the Cox model and tumour size"),
        (["Gleason score", "Naive Bayes"], "the Gleason score and naive Bayes"),
        (["U-Net", "C-reactive protein"], "U-Net and C-reactive protein"),
        (["Model 1", "Age"], "Model 1 and age"),
        (["Padua score", "Age"], "the Padua score and age"),
        (["Hormonal therapy", "Age"], "hormonal therapy and age"),
        (["Hispanic ethnicity", "Age"], "Hispanic ethnicity and age"),
        (["Oklahoma", "Age"], "Oklahoma and Age"),
        (["Temporal", "Spatial"], "Temporal and Spatial"),
        (["Clinical", "Combined"], "the clinical model and the combined model"),
        (["Logistic regression", "Catboost"], "logistic regression and Catboost"),
        (["Clinical", "Clinical model"], "Clinical and the clinical model"),
        (["Age and sex", "Age and BMI"], "the “Age and sex” model and the “Age and BMI” model"),
        (["Train", "Test"], "the training set and the test set"),
        (["Internal carotid stenosis", "Age"], "internal carotid stenosis and age"),
    ],
)
def test_only_common_words_lose_their_capitals(names, in_prose):
    ax = ep.plot_roc(Y, dict(zip(names, SCORES.values(), strict=False)))
    assert f"curves for {in_prose}." in ep.caption(ax)


@pytest.mark.parametrize(
    ("label", "words"),
    [
        ("Acute kidney injury", ", including {} with acute kidney injury."),
        ("AKI", ", including {} with AKI."),
        ("Parkinson's disease", ", including {} with Parkinson's disease."),
        ("Fraud", ", including {} cases of fraud."),
        ("Frail", "; {} were frail."),
        ("Death", "; {} died."),
        ("In-hospital death", ", including {} in-hospital deaths."),
        ("Free of disease", ", including {} labelled “Free of disease”."),
        ("No recurrence", ", including {} labelled “No recurrence”."),
        ("Spam", ", including {} labelled “Spam”."),
    ],
)
def test_the_outcome_is_worded_by_its_kind(label, words):
    ax = ep.plot_roc(Y, SCORES["Forest"], classes=["Other", label])
    events = f"{Y.sum()} ({Y.mean():.0%})"
    assert f"in 300 patients{words.format(events)}" in ep.caption(ax, subjects="patients")


def test_cohorts_are_the_subjects_of_their_sentences():
    cohort = np.repeat(["Development", "External validation"], [200, 100])
    legend = ep.caption(ep.plot_roc(Y, SCORES["Forest"], by=cohort), subjects="women")
    assert f"The development cohort comprised 200 women, including {Y[:200].sum()} " in legend
    assert "The external validation cohort comprised 100 women" in legend


def test_a_count_of_subjects_is_used_only_where_the_figure_has_none():
    ax = ep.plot_cv_scores({"A": [0.9, 0.8, 0.85], "B": [0.7, 0.8, 0.75]}, cv=3)
    assert " in 569 tumours." in ep.caption(ax, subjects="569 tumours")
    assert "3D scans" not in ep.caption(ax, subjects="3D scans")
    roc = ep.plot_roc(Y, SCORES["Forest"])
    assert " in 300 tumours, " in ep.caption(roc, subjects="569 tumours")
    assert "共 569 例患者。" in ep.caption(ax, subjects="569 例患者", lang="zh")


def test_two_causes_in_two_panels_count_their_cases_once():
    status = np.repeat(["relapse", "death", "second cancer", "censored"], [30, 20, 10, 40])
    time = np.random.default_rng(0).exponential(size=100)
    figure, axes = plt.subplots(1, 2)
    for ax, cause in zip(axes, ["relapse", "death"], strict=True):
        ep.plot_survival(ep.Censored(time, status, cause=cause), ax=ax)
    legend = ep.caption(figure, subjects="patients")
    assert legend.count("100 patients") == 1
    events = "were relapse (n = 30), death (n = 20) and other events (n = 10)"
    assert f"{events}; 40 patients were censored" in legend


def test_a_title_must_hold_a_models_whole_name_to_stand_for_it():
    ax = ep.plot_roc(Y, {"Age": SCORES["Forest"], "B": SCORES["Bayes"]})
    assert "for age and B" in ep.caption(ax, title="Stage of diabetes")
    assert "for age and B" not in ep.caption(ax, title="Age against B")


def test_cut_offs_name_the_cohort_that_they_come_from():
    outcome, risks = samples.survival(["Cox"])
    figure, (left, right) = plt.subplots(1, 2)
    ep.plot_survival(outcome, risks["Cox"], bins=3, title="Training", ax=left)
    cut_offs = ep.results(left)[0].cut_offs
    ep.plot_survival(outcome, risks["Cox"] + 0.1, bins=cut_offs, title="Validation", ax=right)
    ep.label_panels(figure)
    legend = ep.caption(figure)
    assert "for the training set (a) and the validation cohort (b)" in legend
    assert legend.count("the tertiles of the risk score in the training set") == 1
    printed = re.search(r"cut-offs of (\S+) and (\S+)\.", legend.replace("−", "-")).groups()
    assert tuple(map(float, printed)) == tuple(cut_offs)
    assert "applied unchanged to the validation cohort." in ep.methods(figure)


@pytest.mark.parametrize(
    "draw",
    [
        ep.plot_odds_ratio,
        lambda fit, **names: ep.plot_effect_curve(fit, "prio", data=load_rossi(), **names),
        lambda fit, **names: ep.plot_nomogram(fit, data=load_rossi(), horizons=[26], **names),
    ],
)
def test_a_fits_outcome_takes_its_name_from_names(draw):
    fit = CoxPHFitter().fit(load_rossi(), "week", "arrest", formula="np.log(age) + prio")
    assert " relapse" in ep.caption(draw(fit, names={"arrest": "Relapse"}))


def test_a_transformed_variable_goes_by_the_users_name():
    fit = CoxPHFitter().fit(
        load_rossi(), "week", "arrest", formula="np.log(prio + 1) + np.log(age)"
    )
    names = {"prio": "Prior convictions", "age": "Age at release"}
    text = ep.methods(ep.plot_nomogram(fit, data=load_rossi(), horizons=[26], names=names))
    assert "Age at release entered the model as its natural logarithm." in text
    assert "as log(prior convictions + 1)" in text


def test_titles_that_head_several_panels_are_said_once():
    figure, axes = plt.subplots(2, 2)
    for row, title, rows in zip(
        axes, ["Development", "Validation"], np.split(np.arange(300), [200]), strict=True
    ):
        ep.plot_roc(Y[rows], SCORES["Forest"][rows], title=title, ax=row[0])
        ep.plot_decision_curve(Y[rows], SCORES["Forest"][rows], title=title, ax=row[1])
    legend = ep.caption(figure, subjects="women")
    assert "The development cohort (a, b) comprised 200 women" in legend
    assert legend.count("validation cohort") == 1
    assert "(b, d) Decision curves; " in legend


def test_no_space_parts_two_chinese_words():
    fit = CoxPHFitter().fit(load_rossi(), "week", "arrest", formula="age + prio")
    ax = ep.plot_odds_ratio(fit, names={"age": "年龄", "prio": "前科", "arrest": "复发"}, lang="zh")
    outcome, risks = samples.survival(["Cox"])
    outcome = ep.Censored(outcome.time, outcome.event, horizon=2, unit="年")
    curves = ep.plot_survival(outcome, risks["Cox"], bins=2, lang="zh")
    text = ep.caption(ax) + ep.caption(curves) + ep.methods(ax, curves)
    assert not re.search("[\u4e00-\u9fff] [\u4e00-\u9fff]", text)


def test_a_markers_unit_follows_its_cut_off():
    markers = {"CRP (mg/L)": 100 * SCORES["Forest"], "Model (v2)": SCORES["Bayes"]}
    ax = ep.plot_roc(Y, markers, threshold={"CRP (mg/L)": 40, "Model (v2)": 0.3})
    assert "≥ 40 mg/L for CRP and ≥ 0.3 for " in ep.caption(ax)
    plt.figure()
    alone = ep.plot_roc(Y, {"CRP (mg/L)": markers["CRP (mg/L)"]}, threshold=40)
    assert "CRP values of at least 40 mg/L were" in ep.caption(alone)
    assert "以 CRP ≥ 40 mg/L 判为阳性" in ep.caption(alone, lang="zh")


@pytest.mark.parametrize(
    ("event", "label"),
    [
        ("recurrence", "Freedom from recurrence"),
        ("stroke", "Event-free probability"),
        ("recurrence or death", "Recurrence-free survival"),
        ("Death or disease progression", "Progression-free survival"),
        ("death", "Overall survival"),
        ("OS", "Survival probability"),
    ],
)
def test_freedom_from_a_condition_is_not_called_survival(event, label):
    outcome, _ = samples.survival(["Cox"])
    ax = ep.plot_survival(ep.Censored(outcome.time, outcome.event, event_name=event))
    assert ax.get_ylabel() == label
    at_horizon = ep.Censored(outcome.time, outcome.event, horizon=2, event_name=event)
    headers = ep.table(ep.plot_survival(at_horizon)).columns
    assert any(header.startswith(label.split()[0]) for header in headers)


@pytest.mark.parametrize(
    ("name", "in_prose"),
    [
        ("Postcode deprivation", "postcode deprivation"),
        ("Padua score", "Padua score"),
        ("Hb", "Hb"),
        ("Lp(a)", "Lp(a)"),
        ("Risk score", "risk score"),
        ("Injury Severity Score", "Injury Severity Score"),
        ("Hispanic origin", "Hispanic origin"),
        ("Meniere's disease", "Meniere's disease"),
        ("eGFR category", "eGFR category"),
    ],
)
def test_a_variable_keeps_its_capital_only_if_it_seems_a_proper_name(name, in_prose):
    halves = np.arange(len(Y)) % 2
    ax = ep.plot_subgroups(Y, SCORES["Forest"], by={"Sex": halves, name: halves[::-1]})
    assert f"defined by sex and {in_prose}." in ep.caption(ax)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("Death", "3 died and"),
        ("Graft thrombosis", "3 developed graft thrombosis and"),
        ("Cancer diagnosis", "3 experienced cancer diagnosis and"),
        ("Dementia", "3 developed dementia and"),
        ("Graft failure", "3 experienced graft failure and"),
        ("Loss of vision", "3 experienced loss of vision and"),
        ("Overall survival", "3 had an event (overall survival) and"),
        ("Status", "3 had an event (status) and"),
        ("PFS", "3 had an event (PFS) and"),
        ("Discharged home", "3 had an event (discharged home) and"),
        ("Died in hospital", "3 had an event (died in hospital) and"),
    ],
)
def test_an_event_is_worded_by_its_kind(name, words):
    outcome = ep.Censored([1, 2, 3, 4, 5], [1, 0, 1, 1, 0], event_name=name)
    assert words in ep.caption(ep.plot_survival(outcome))


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("PIVKA-II (mAU/mL)", "PIVKA-II values of at least 0.5 mAU/mL"),
        ("eGFR (mL/min/1.73m²)", "eGFR values of at least 0.5 mL/min/1.73m²"),
        ("Stiffness (kPa)", "tiffness values of at least 0.5 kPa"),
        ("WBC (10⁹/L)", "WBC values of at least 0.5 × 10⁹/L"),
        ("Radiomics (PET/CT)", "scores of at least 0.5 were"),
    ],
)
def test_a_markers_unit_goes_with_its_cut_off(name, words):
    assert words in ep.caption(ep.plot_roc(Y, 3 * SCORES["Forest"], label=name, threshold=0.5))


def test_a_threshold_on_what_is_judged_as_a_probability_has_no_unit():
    figure, (left, right) = plt.subplots(1, 2)
    ep.plot_roc(Y, SCORES["Forest"], label="Glucose (mg/dL)", threshold=0.5, ax=left)
    ep.plot_calibration(Y, SCORES["Forest"], ax=right)
    assert "probabilities of at least 0.5 were" in ep.caption(figure)


def test_two_endpoints_share_a_sentence_of_the_methods():
    outcome, _ = samples.survival(["Cox"])
    figure, axes = plt.subplots(1, 2)
    for ax, event in zip(axes, ["death", "progression or death"], strict=True):
        ep.plot_survival(ep.Censored(outcome.time, outcome.event, event_name=event), ax=ax)
    assert "to estimate overall survival and progression-free survival, with" in ep.methods(figure)


def test_a_quantity_is_named_in_the_legend():
    observed = np.random.default_rng(0).normal(size=40)
    predicted = observed + np.random.default_rng(1).normal(size=40)
    ax = ep.plot_agreement(observed, predicted, quantity="Birth weight")
    assert ax.get_xlabel() == "Mean birth weight"
    assert ep.caption(ax).startswith("Bland–Altman plot of birth weight.")
    figure, (left, right) = plt.subplots(1, 2)
    ep.plot_regression(observed, predicted, quantity="birth weight", ax=left)
    ep.plot_residuals(observed, predicted, ax=right)
    assert ep.caption(figure).startswith("Performance of the model in predicting birth weight.")


def test_a_lone_panels_title_opens_its_legend():
    ax = ep.plot_roc(Y, SCORES["Forest"], title="Screening in primary care")
    assert ep.caption(ax).startswith("Screening in primary care. Receiver")
    assert ep.caption(ax, title="Mine").startswith("Mine. Receiver")


def test_two_endpoints_of_one_size_give_that_size_once():
    figure, axes = plt.subplots(1, 2)
    events = {"death": [1, 0, 0, 1, 0], "progression or death": [1, 1, 0, 1, 0]}
    for ax, (name, had_event) in zip(axes, events.items(), strict=True):
        ep.plot_survival(ep.Censored([1, 2, 3, 4, 5], had_event, event_name=name), ax=ax)
    assert (
        "Each panel is based on 5 patients, of whom 2 died (a) and 3 experienced progression or "
        "death (b)."
    ) in ep.caption(figure, subjects="patients")
    assert (
        "Each panel is based on 5 dogs. In (a), 2 died and 3 were censored. In (b), 3 "
        "experienced progression or death and 2 were censored."
    ) in ep.caption(figure, subjects="dogs")


def test_a_lesion_is_a_tumour_and_a_patient_has_one():
    ax = ep.plot_roc(["Melanoma", "Other"] * 3, [6, 1, 5, 2, 3, 4], pos_label="Melanoma")
    assert "6 lesions; 3 (50%) were melanoma." in ep.caption(ax, subjects="lesions")
    for people in ("patients", "patients with skin lesions"):
        assert "including 3 (50%) with melanoma." in ep.caption(ax, subjects=people)


@pytest.mark.parametrize(
    ("event", "lang", "words"),
    [("Relapse", "en", "the median time to relapse"), ("复发", "zh", "中位复发时间")],
)
def test_a_median_is_of_the_time_to_its_event(event, lang, words):
    ax = ep.plot_survival(ep.Censored([1, 2, 3, 4], [1, 1, 1, 0], event_name=event), lang=lang)
    assert words in ep.caption(ax)


def test_chinese_counts_months_with_their_measure_word():
    outcome = ep.Censored([5, 10, 15, 20], [1, 0, 1, 0], horizon=12, unit="月")
    ax = ep.plot_survival(outcome, lang="zh")
    assert "12 个月" in ep.caption(ax)
    assert ax.get_xlabel() == "时间（月）"


def test_survival_panels_are_headed_by_their_endpoint_and_their_groups():
    outcome = ep.Censored([1, 2, 3, 4, 5, 6], [1, 0, 1, 1, 0, 1], event_name="death")
    data = {"Sex": [*"FMFMFM"], "Stage": [*"AAABBB"]}
    figure, axes = plt.subplots(1, 2)
    for ax, name in zip(axes, data, strict=True):
        ep.plot_survival(outcome, by=pd.Series(data[name], name=name), ax=ax)
    assert ep.caption(figure).startswith(
        "Kaplan–Meier curves of overall survival according to sex (a) and stage (b)."
    )


def test_a_marker_names_the_axis_of_its_distribution():
    ax = ep.plot_score_distribution(Y, 100 * SCORES["Forest"], label="CRP (mg/L)", threshold=40)
    assert ax.get_xlabel() == "CRP (mg/L)"
    assert "CRP values of at least 40 mg/L were" in ep.caption(ax)
    assert "截断值" in ep.caption(ax, lang="zh")


def test_a_share_of_exactly_one_half_per_cent_is_rounded_up():
    ax = ep.plot_confusion_matrix([[500, 28], [12, 100]], classes=["Well", "Ill"], pos_label="Ill")
    assert "112 (18%)" in ep.caption(ax)


def test_a_tumour_can_be_malignant_but_a_person_cannot():
    ax = ep.plot_roc(Y, SCORES["Forest"], classes=["Benign", "Malignant"])
    assert "were malignant." in ep.caption(ax, subjects="tumours")
    assert "with malignant disease." in ep.caption(ax, subjects="older women")


def test_risk_groups_are_cut_from_the_score_that_the_user_named():
    outcome = ep.Censored([1, 2, 3, 4, 5, 6], [1, 0, 1, 1, 0, 1])
    ax = ep.plot_survival(outcome, [6, 5, 4, 3, 2, 1], bins=2, label="Radiomics score")
    assert "the median of the radiomics score" in ep.methods(ax)


def _competing(cause):
    rng = np.random.default_rng(3)
    status = rng.choice(["censored", "Relapse", "Death"], 200, p=[0.4, 0.4, 0.2])
    return ep.Censored(rng.exponential(20, 200), status, cause=cause, unit="months")


DONOR = pd.Series(["Sibling", "Unrelated"] * 100, name="Donor type")


def test_panels_of_two_causes_share_one_opening():
    figure, (left, right) = plt.subplots(1, 2)
    ep.plot_survival(_competing("Relapse"), by=DONOR, ax=left)
    ep.plot_survival(_competing("Death"), by=DONOR, ax=right)
    opening = "Cumulative incidence of relapse (a) and death (b) according to donor type."
    assert ep.caption(figure).startswith(opening)


def test_panels_that_differ_in_both_cause_and_grouping_open_apart():
    figure, (left, right) = plt.subplots(1, 2)
    ep.plot_survival(_competing("Relapse"), by=DONOR, ax=left)
    ep.plot_survival(_competing("Death"), by=DONOR.rename("Conditioning"), ax=right)
    assert "(b) Cumulative incidence of death according to conditioning" in ep.caption(figure)


def test_a_survival_legend_names_its_endpoint_unless_the_title_has():
    ax = ep.plot_survival(ep.Censored([1, 2, 3, 4], [1, 0, 1, 1], event_name="Death"))
    assert ep.caption(ax).startswith("Kaplan–Meier curve of overall survival.")
    assert ep.caption(ax, title="Overall survival").count("verall survival") == 1


def test_scores_are_called_probabilities_only_beside_a_plot_that_needs_them():
    score, other, *_ = SCORES.values()
    for calibrated, noun in ((score, "predicted probabilities"), (other, "scores")):
        figure, (left, right) = plt.subplots(1, 2)
        ep.plot_confusion_matrix(Y, score, threshold=0.3, ax=left)
        ep.plot_calibration(Y, calibrated, ax=right)
        assert f"{noun} of at least 0.3" in ep.caption(figure).lower()


def test_the_methods_say_where_the_highest_score_gave_the_class():
    rng = np.random.default_rng(0)
    truth, scores = rng.integers(0, 3, 90), rng.dirichlet([1, 1, 1], 90)
    rule = "lesions were assigned to the class with the highest predicted score."

    def has_rule(ax):
        return rule in ep.methods(ax, subjects="lesions").lower()

    assert has_rule(ep.plot_confusion_matrix(truth, scores))
    assert has_rule(ep.compare_models(truth, {"A": scores}, metrics=["accuracy"]))
    assert not has_rule(ep.plot_confusion_matrix(truth, scores.argmax(axis=1)))
    assert not has_rule(ep.compare_models(truth, {"A": scores}, metrics=["auc"]))


def test_a_legend_explains_the_subgroup_of_missing_values():
    site = pd.Series(np.resize(["North", "South", None], len(Y)), name="Site")
    score = next(iter(SCORES.values()))
    legend = ep.caption(ep.plot_subgroups(Y, score, by=site), subjects="patients")
    assert "Patients with no value for a variable form a separate subgroup." in legend
    assert "no value" not in ep.caption(ep.plot_subgroups(Y, score, by=site.fillna("East")))


def test_a_wrong_key_for_the_outcome_is_answered_with_the_right_one():
    fit = smf.phreg("week ~ age + prio", load_rossi(), status="arrest").fit()
    with pytest.raises(ValueError, match="use the key 'arrest'"):
        ep.plot_odds_ratio(fit, names={"status": "Rearrest"})


@pytest.mark.parametrize("key", ["arrest", "week"])
def test_either_column_of_a_cox_model_names_its_outcome(key):
    rows = load_rossi()
    rows.loc[[3, 7], "age"] = np.nan
    fit = smf.phreg("week ~ age + prio", rows, status="arrest").fit()
    assert "for rearrest" in ep.caption(ep.plot_odds_ratio(fit, names={key: "Rearrest"}))


def test_each_sentence_that_panels_put_in_the_plural_is_one_of_ours():
    for singular in _PLURAL_OPENINGS:
        assert any(phrase.startswith(singular) for phrase in translations()), singular


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("Vision transformer", "the vision transformer"),
        ("Optometrist", "the optometrist"),
        ("Atlas-based", "the atlas-based method"),
        ("CT-based", "the CT-based method"),
    ],
)
def test_a_model_or_a_reader_gets_its_article(name, words):
    ax = ep.plot_roc([0, 1, 0, 1], {name: [1, 3, 2, 4]})
    assert f"curve for {words}" in ep.caption(ax)
