"""A paper's legends, tables and Methods agree on its models, its cohorts and its thresholds."""

import catalogue
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import samples
import statsmodels.api as sm
import statsmodels.formula.api as smf
from lifelines import CoxPHFitter
from lifelines.datasets import load_rossi
from patsy import dmatrix
from sklearn.model_selection import RepeatedStratifiedKFold, cross_validate
from sklearn.naive_bayes import GaussianNB

import evalplots as ep

Y, SCORES = samples.models()
FULL, SIMPLE = list(SCORES.values())[:2]
IS_EARLY = np.arange(len(Y)) < 180
COHORT = np.where(IS_EARLY, "Development", "Validation")


def new_axes():
    return plt.figure().subplots()


def colours(ax):
    return [line.get_color() for line in ax.lines if line.get_gid() == "evalplots:curve"]


def named_and_unnamed():
    figure, (left, right) = plt.subplots(1, 2, figsize=(10, 5))
    ep.plot_roc(Y, {"Stage only": SIMPLE, "Full model": FULL}, by=COHORT, ax=left)
    ep.plot_calibration(Y, FULL, by=COHORT, ax=right)
    return figure


def test_scores_that_one_panel_names_are_one_model_in_each_cohort():
    figure = named_and_unnamed()
    frame = ep.table(figure, columns=["auc", "slope"], rows="metrics")
    assert list(frame.columns) == ["Stage only", "Full model"]
    assert (frame["Full model"] != "").sum() == 4
    assert len(ep.table(figure)) == 4


def test_scores_that_one_panel_names_keep_their_colours():
    left, right = named_and_unnamed().axes[:2]
    assert colours(right)[:2] == colours(left)[2:4]


def test_a_model_of_one_variable_is_called_a_model_beside_another():
    assert "the stage-only model and the full model" in ep.caption(named_and_unnamed())
    readers = ep.plot_roc(Y, {"CT only": SIMPLE, "CT with MRI": FULL}, ax=new_axes())
    assert "model" not in ep.caption(readers)


@pytest.mark.parametrize(
    ("options", "origin"),
    [
        ({"title": "Development"}, "the development cohort"),
        ({}, "the data of Figure 1"),
    ],
)
def test_an_exported_legend_names_the_figure_that_chose_its_threshold(tmp_path, options, origin):
    first = ep.plot_roc(Y[IS_EARLY], FULL[IS_EARLY], threshold="youden", ax=new_axes(), **options)
    point = ep.metrics.choose_threshold(Y[IS_EARLY], FULL[IS_EARLY], "youden")
    second = ep.plot_confusion_matrix(Y[~IS_EARLY], FULL[~IS_EARLY], threshold=point, ax=new_axes())
    assert "chosen in a separate analysis" in ep.caption(second)

    text = ep.export(tmp_path / "paper.md", [first, second, ep.table(second)]).read_text("utf-8")
    before, after = text.split("Confusion matrix", 1)
    assert "chosen in these data" in before
    assert after.count(f"chosen in {origin} to") >= 2  # in the legend, and in the note
    assert "separate analysis" not in text


def test_a_threshold_of_one_level_keeps_that_origin_where_it_is_applied():
    cut = ep.Choose("youden", on="Development")
    point = ep.results(ep.plot_roc(Y, FULL, by=COHORT, threshold=cut, ax=new_axes()))[0].point
    ax = ep.plot_confusion_matrix(Y[~IS_EARLY], FULL[~IS_EARLY], threshold=point, ax=new_axes())
    for text in (ep.caption(ax), ep.table(ax).attrs["note"], ep.methods(ax)):
        assert "chosen in the development cohort" in text


def test_equal_thresholds_of_different_choices_are_told_apart():
    y, score = np.tile([0, 0, 0, 1, 0, 1, 1, 1], 9), np.tile([1, 1, 2, 2, 3, 3, 4, 4], 9)
    elsewhere = ep.metrics.choose_threshold(y[:40], score[:40], "youden")
    figure, (left, right) = plt.subplots(1, 2)
    ep.plot_roc(y, score, threshold="youden", title="Development", ax=left)
    ep.plot_roc(y[40:], score[40:], threshold=elsewhere, title="Validation", ax=right)
    assert ep.results(left)[0].point.threshold == elsewhere.threshold
    assert "applied unchanged" not in ep.methods(figure)
    assert "chosen in a separate analysis" in ep.caption(figure)


def test_each_marker_with_its_own_rule_has_one_threshold():
    figure, (left, right) = plt.subplots(1, 2)
    ep.plot_roc(Y, FULL, label="CRP", threshold="youden", ax=left)
    ep.plot_roc(Y, SIMPLE, label="PCT", threshold="f1", ax=right)
    text = ep.methods(figure)
    assert "For CRP, the threshold was chosen" in text
    assert "For PCT, the threshold was chosen" in text


def test_a_table_prints_its_thresholds_as_the_key_does():
    markers = {"A": FULL, "B": SIMPLE}
    ax = ep.plot_roc(Y, markers, threshold={"A": 0.25, "B": 0.125}, ax=new_axes())
    frame = ep.table(ax)
    assert list(frame["Threshold"]) == ["0.250", "0.125"]
    assert "0.250" in ep.caption(ax)
    assert "0.25" not in frame.attrs["note"]


def test_the_methods_of_a_table_leave_out_a_measure_that_it_does_not_show():
    ax = ep.plot_calibration(Y, FULL, ax=new_axes())
    assert "intercept" in ep.methods(ep.table(ax))
    assert "intercept" not in ep.methods(ep.table(ax, columns=["slope"]))


def test_the_methods_name_cohorts_by_a_column_of_that_name():
    trial = pd.Series(np.where(IS_EARLY, "NWTS-3", "NWTS-4"), name="cohort")
    curves = ep.plot_roc(Y, FULL, by=trial, ax=new_axes())
    assert "separately in NWTS-3 and NWTS-4." in ep.methods(curves)
    assert "overall and in each cohort" in ep.methods(
        ep.table(ep.metrics.subgroups(Y, FULL, by=trial))
    )


def test_the_subgroups_of_several_figures_are_in_one_sentence():
    axes = [
        ep.plot_subgroups(Y, FULL, by={name: np.arange(len(Y)) % size}, ax=new_axes())
        for name, size in (("Sex", 2), ("Stage", 3))
    ]
    assert "overall and in subgroups defined by sex and stage." in ep.methods(axes)


@pytest.mark.parametrize("plot", [ep.plot_roc, ep.compare_models], ids=["curves", "comparison"])
def test_the_methods_name_a_marker_whose_low_values_are_positive(plot):
    options = {"kind": "roc"} if plot is ep.compare_models else {}
    markers = {"Albumin (g/L)": -FULL, "Bilirubin": SIMPLE}
    direction = {"Albumin (g/L)": "low", "Bilirubin": "high"}
    ax = plot(Y, markers, direction=direction, ax=new_axes(), **options)
    assert "Lower values of albumin were taken to indicate the outcome." in ep.methods(ax)


@pytest.mark.parametrize(
    "draw",
    [
        lambda: ep.plot_subgroups(Y, FULL, by={"View": np.where(IS_EARLY, "AP", "PA")}),
        lambda: ep.plot_roc(Y, FULL, classes=["Mild AP", "Severe AP"]),
        lambda: ep.plot_roc(Y, FULL, title="Severity of AP"),
        lambda: ep.plot_roc(Y, {"AP score": FULL, "BISAP": SIMPLE}),
    ],
    ids=["subgroup", "class", "title", "model"],
)
def test_a_users_abbreviation_does_not_get_our_meaning(draw):
    ax = draw()
    assert "average precision" not in ep.caption(ax, subjects="patients with AP")
    assert "average precision" not in ep.table(ax, rows="metrics").attrs["note"]
    assert "AUC, area under the" in ep.caption(ax)


def test_our_abbreviation_is_defined_though_a_title_has_it_too():
    assert "AP, average precision" in ep.caption(ep.plot_pr_curve(Y, FULL, title="AP"))


def test_an_auc_is_of_the_roc_curve_where_nothing_else_says_so():
    ax = ep.compare_models(Y, SCORES, metrics=["auc"], ax=new_axes())
    assert "AUC, area under the receiver operating characteristic curve" in ep.caption(ax)
    assert "AUC, area under the curve" in ep.caption(ep.plot_roc(Y, FULL, ax=new_axes()))


def test_titles_that_are_phrases_stand_after_their_letters():
    figure, axes = plt.subplots(1, 2)
    titles = ["Up to four positive nodes", "Beyond four positive nodes"]
    for ax, title, rows in zip(axes, titles, (IS_EARLY, ~IS_EARLY), strict=True):
        ep.plot_roc(Y[rows], FULL[rows], title=title, ax=ax)
    ep.label_panels(figure)
    assert "curves: (a) Up to four positive nodes; (b) Beyond four" in ep.caption(figure)


@pytest.mark.parametrize(
    ("options", "header"),
    [
        ({"y_score": {"PT (s)": FULL, "Combined": SIMPLE}}, "Marker"),
        ({"y_score": FULL, "by": COHORT}, "Cohort"),
        ({"y_score": SCORES, "by": COHORT}, "Model"),
        ({"y_score": FULL, "by": np.where(IS_EARLY, "Men", "Women")}, "Subgroup"),
    ],
)
def test_the_header_of_the_names_says_what_they_are(options, header):
    assert ep.table(ep.plot_roc(Y, **options)).index.name == header


def test_a_chinese_diagnostic_table_has_the_words_and_ranges_of_its_journals():
    ax = ep.plot_roc(Y, FULL, threshold=0.5, wording="sensitivity", lang="zh")
    frame = ep.table(ax, columns=["auc", "tp", "tn"])
    assert list(frame.columns[1:]) == ["真阳性", "真阴性"]
    assert "～" in frame.iloc[0, 0]


@pytest.mark.parametrize("name", ["ADC (min)", "Positive node(s)", "Sentiment score(s)"])
def test_a_bracket_that_only_looks_like_a_unit_stays_in_the_name(name):
    legend = ep.caption(ep.plot_roc(Y, FULL, label=name, threshold=0.5))
    assert "at least 0.5 were" in legend


@pytest.mark.parametrize(
    ("variable", "levels", "words"),
    [
        ("cohort", (1, 2), "each cohort"),
        ("fixation", ("Internal", "External"), "subgroups defined by fixation"),
        ("data_split", ("Train", "Test"), "the test set and the training set"),
    ],
)
def test_levels_are_cohorts_only_where_their_variable_allows_it(variable, levels, words):
    ax = ep.plot_roc(Y, FULL, by=pd.Series(np.where(IS_EARLY, *levels), name=variable))
    assert ep.methods(ax).startswith(f"Performance was evaluated separately in {words}.")


def test_a_note_says_that_plain_intervals_ignore_the_choice():
    plain = ep.plot_roc(Y, FULL, threshold=ep.Choose("youden", widen=False), ax=new_axes())
    assert "not corrected for the choice" in ep.table(plain).attrs["note"]
    given = ep.plot_roc(Y, FULL, threshold=0.5, ax=new_axes())
    assert "not corrected" not in ep.table(given).attrs["note"]


def test_a_name_with_and_stands_in_quotes_beside_a_plain_model():
    ax = ep.plot_roc(Y, {"Full model": FULL, "Size and nodes": SIMPLE})
    assert "the full model and the “Size and nodes” model" in ep.caption(ax)


def rossi_fits():
    rossi = load_rossi()
    crude = [smf.logit(f"arrest ~ {name}", rossi).fit(disp=0) for name in ("age", "prio")]
    return crude, smf.logit("arrest ~ age + prio", rossi).fit(disp=0)


@pytest.mark.parametrize(
    "names", [("单因素", "多因素"), ("单因素分析", "多因素分析"), ("甲", "乙")]
)
def test_a_chinese_forest_names_its_kinds_of_model_once(names):
    fits = dict(zip(names, rossi_fits(), strict=True))
    opening = ep.caption(ep.plot_odds_ratio(fits, names={"arrest": "再犯"}, lang="zh")).split("。")[
        0
    ]
    assert opening.count(names[0][:3]) == 1
    assert "的再犯影响因素" not in opening


def test_walds_statistic_is_that_of_statsmodels():
    _, fit = rossi_fits()
    frame = ep.table(ep.metrics.effects(fit), columns=["wald"])
    expected = fit.wald_test_terms(scalar=True).table["statistic"]
    for name in ("age", "prio"):
        assert float(frame.loc[name, "Wald χ²"]) == pytest.approx(expected[name], abs=5e-4)


def test_a_cox_models_events_have_no_percentage():
    rossi = load_rossi()[["week", "arrest", "age", "prio"]]
    fit = CoxPHFitter().fit(rossi, "week", "arrest")
    ax = ep.plot_odds_ratio(fit, names={"arrest": "再犯"}, lang="zh")
    assert "其中再犯 114 例。" in ep.caption(ax)


def test_a_calibration_plot_holds_every_error_bar():
    ax = ep.plot_calibration(Y[:60], FULL[:60] / 2, bins=5)
    assert np.nanmax(ep.results(ax)[0].high) <= ax.get_ylim()[1]


def test_the_distribution_of_one_marker_takes_a_mapping():
    ax = ep.plot_score_distribution(Y, {"PT (s)": 10 + FULL}, threshold=10.5)
    assert ax.get_xlabel() == "PT (s)"
    assert "at least 10.5 s" in ep.caption(ax)
    with pytest.raises(ValueError, match="shows the scores of one"):
        ep.plot_score_distribution(Y, SCORES)


def test_a_report_by_cohort_says_what_to_call():
    with pytest.raises(TypeError, match="once for each cohort"):
        ep.report(Y, FULL, by=COHORT)


def test_an_exported_legend_has_the_names_that_another_figure_gives(tmp_path):
    first = ep.plot_roc(Y, FULL, label="XGBoost", classes=["No sepsis", "Sepsis"], ax=new_axes())
    second = ep.plot_calibration(Y, FULL, ax=new_axes())
    text = ep.export(tmp_path / "paper.md", [first, second]).read_text("utf-8")
    assert "calibration curve for XGBoost" in text
    assert "without (down) sepsis" in text
    assert "the outcome" not in text


def test_subgroups_say_which_rows_allow_for_a_cohorts_choice():
    cut = ep.Choose("youden", on="Development")
    ax = ep.plot_subgroups(Y, FULL, by=COHORT, threshold=cut, metrics=["sensitivity"])
    assert "simultaneous" in ep.results(ax)[0].overall["model"]["sensitivity"].method
    assert "In rows that include data from the development cohort, CIs" in ep.caption(ax)
    assert "In analyses that included the data from which" in ep.methods(ax)


def test_only_the_p_values_of_the_choosing_cohort_are_called_corrected():
    models = {"A": FULL, "B": SIMPLE}

    def compared(rows, threshold):
        scores = {name: score[rows] for name, score in models.items()}
        return ep.metrics.compare(
            Y[rows], scores, metrics=["sensitivity"], threshold=threshold, reference="B"
        )

    first = compared(IS_EARLY, "youden")
    frame = ep.table({"Development": first, "Validation": compared(~IS_EARLY, first.points)})
    assert "from which a threshold was chosen, P values" in frame.attrs["note"]


def test_a_tables_note_counts_the_rows_that_were_dropped():
    markers = {"Copper": np.where(np.arange(len(Y)) < 7, np.nan, FULL), "Bilirubin": SIMPLE}
    note = ep.table(ep.plot_roc(Y, markers, nan_policy="omit")).attrs["note"]
    assert note.count("missing values (n = 7) were excluded") == 1


def rossi_at(horizon):
    rossi = load_rossi()
    outcome = ep.Censored(rossi.week, rossi.arrest, horizon=horizon, unit="weeks")
    return outcome, rossi.prio.to_numpy() / 40 + 0.1


def test_a_c_index_among_several_horizons_has_its_own_row_with_all_events():
    outcome, risk = rossi_at([20, 40])
    result = ep.metrics.compare(outcome, {"A": np.column_stack([risk / 2, risk])})
    frame = ep.table(result, columns=["horizon", "events", "c_index"])
    assert frame[["Horizon", "Events"]].to_numpy().tolist() == [["All follow-up", "114"]]


def test_a_note_on_events_does_not_contradict_itself():
    outcome, risk = rossi_at(20)
    figure, (left, right) = plt.subplots(1, 2, figsize=(10, 5))
    ep.plot_time_auc(outcome, risk, ax=left)
    ep.plot_roc(outcome, risk, ax=right)
    assert ep.table(figure).attrs["note"].count("Events are") == 1
    assert "Events are" not in ep.table(figure, columns=["n", "auc"]).attrs["note"]


def test_the_aucs_standard_error_is_delongs():
    positives, negatives = FULL[Y == 1], FULL[Y == 0]
    wins = (positives[:, None] > negatives) + 0.5 * (positives[:, None] == negatives)
    variance = wins.mean(1).var(ddof=1) / len(positives) + wins.mean(0).var(ddof=1) / len(negatives)
    frame = ep.table(ep.plot_roc(Y, FULL), columns=["auc", "se"])
    assert frame["SE of AUC"].item() == f"{np.sqrt(variance):.3f}"


def test_the_methods_describe_only_the_intervals_that_an_agreement_plot_shows():
    truth = 100 + 20 * FULL
    ax = ep.plot_agreement(truth, {"A": truth + SIMPLE, "B": truth - 2 * SIMPLE})
    text = ep.methods(ax)
    assert "variance estimates recovery" in text
    assert "Fisher's z" not in text


@pytest.mark.parametrize("ties", ["efron", "breslow"])
def test_the_methods_name_a_cox_models_method_for_ties(ties):
    rossi = load_rossi()
    fit = sm.PHReg.from_formula("week ~ age + prio", rossi, status=rossi.arrest, ties=ties).fit()
    assert f"handled by {ties.capitalize()}'s method." in ep.methods(ep.plot_odds_ratio(fit))


@pytest.mark.parametrize(
    ("term", "knots"),
    [
        (
            "bs(age, df=4, lower_bound=15, upper_bound=50)",
            "one interior knot at the median of the observed values between boundary knots at 15 "
            "and 50",
        ),
        ("bs(age, df=5, include_intercept=False)", "interior knots at the tertiles of the"),
        ("bs(age, 4, degree=2)", "interior knots at the tertiles of the"),
        ("bs(age, knots=[25, 30])", "interior knots at 25 and 30, and boundary knots at the extr"),
        ("cr(age, knots=[25], constraints='center')", "an interior knot at 25, and boundary"),
    ],
)
def test_a_spline_is_in_words_whatever_its_arguments(term, knots):
    rossi = load_rossi()
    ax = ep.plot_effect_curve(smf.logit(f"arrest ~ {term}", rossi).fit(disp=0), "age")
    columns = dmatrix(f"0 + {term}", rossi).shape[1]
    assert f"spline with {columns} degrees of freedom." in ep.caption(ax)
    assert f"for age, with {knots}" in ep.methods(ax)


def test_survival_panels_of_two_endpoints_have_one_opening_and_one_key():
    rossi = load_rossi()
    figure, axes = plt.subplots(1, 2, figsize=(10, 5))
    events = {"death": rossi.arrest * rossi.wexp, "recurrence": rossi.arrest}
    titles = ["Overall survival", "Time to recurrence"]
    for ax, title, (name, event) in zip(axes, titles, events.items(), strict=True):
        outcome = ep.Censored(rossi.week, event, horizon=40, unit="weeks", event_name=name)
        ep.plot_survival(outcome, by=rossi.fin.rename("Treatment"), title=title, ax=ax)
    ep.label_panels(figure)
    legend = ep.caption(figure, subjects="patients")
    assert legend.count("according to treatment") == 1
    assert legend.count("number of events") == 1


def test_a_cause_of_death_and_graded_classes_read_as_prose():
    rossi = load_rossi()
    outcome = ep.Censored(rossi.week, rossi.arrest, event_name="death from melanoma")
    assert "114 died of melanoma" in ep.caption(ep.plot_survival(outcome, ax=new_axes()))
    grades = ["No retinopathy", "Mild", "Severe"]
    ax = ep.plot_confusion_matrix(np.eye(3, dtype=int) * 5 + 1, grades, ax=new_axes())
    assert "no retinopathy (n = 8), mild (n = 8) and severe" in ep.caption(ax)


@pytest.mark.parametrize("direction", ["high", "low"])
def test_thresholds_line_up_by_their_own_digits_and_not_by_zeros(direction):
    y = [0, 0, 0, 1, 1, 1]
    scores = {
        "A": np.array([0.1, 0.2, 0.3, 0.58134071, 0.7, 0.8]),
        "B": np.array([0.1, 0.2, 0.6262, 0.62640613, 0.7, 0.8]),
    }
    if direction == "low":
        scores = {name: 1 - score for name, score in scores.items()}
    ax = ep.plot_roc(y, scores, threshold="youden", direction=direction, ci=None)
    expected = ["0.5813", "0.6264"] if direction == "high" else ["≤ 0.4187", "≤ 0.3736"]
    assert list(ep.table(ax)["Threshold"]) == expected


def test_a_long_cut_off_of_risk_groups_is_rounded_as_far_as_the_groups_stay():
    outcome, risk = rossi_at(40)
    legend = ep.caption(ep.plot_survival(outcome, risk, bins=[0.2123456789]))
    assert "at 0.212." in legend
    assert ((risk >= 0.212) == (risk >= 0.2123456789)).all()


def test_risk_groups_have_the_name_that_another_panel_gives_their_model():
    rossi = load_rossi()
    fit = CoxPHFitter().fit(rossi, "week", "arrest")
    outcome, _ = rossi_at(40)
    figure, (left, right) = plt.subplots(1, 2, figsize=(10, 5))
    ep.plot_roc(outcome, fit, X=rossi, label="Cox model", ax=left)
    ep.plot_survival(outcome, fit, X=rossi, ax=right)
    legend = ep.caption(figure)
    assert legend.startswith("Predictive performance of the Cox model.")
    assert legend.count("Cox model") == 1


def test_a_variable_keeps_the_transformation_in_its_name():
    fit = smf.logit("arrest ~ np.log(age) + prio", load_rossi()).fit(disp=0)
    ax = ep.plot_odds_ratio(fit, names={"np.log(age)": "Age (log)", "prio": "Convictions (n)"})
    assert "included age (log) and convictions." in ep.methods(ax)


def test_a_marker_with_a_unit_loses_its_capital():
    markers = {"Bilirubin (mg/dL)": FULL, "Prothrombin time (s)": SIMPLE}
    assert "bilirubin and prothrombin time" in ep.caption(ep.plot_roc(Y, markers))


def test_curves_whose_groups_ties_have_merged_share_a_sentence():
    ax = ep.plot_calibration(Y, {"A": FULL, "B": np.round(FULL, 0) * 0.5 + 0.2}, bins=5)
    assert ep.caption(ax).count("Points are") == 1
    assert "in up to 5 quantile groups" in ep.caption(ax)


def test_a_splitter_names_the_folds_of_results_that_have_their_indices():
    cv = RepeatedStratifiedKFold(n_splits=5, n_repeats=3, random_state=0)
    scores = cross_validate(GaussianNB(), FULL[:, None], Y, cv=cv, return_indices=True)
    text = ep.methods(ep.plot_cv_scores(scores, cv=cv))
    assert "stratified 5-fold cross-validation repeated 3 times" in text


def test_a_forest_names_the_variables_that_have_the_counts_of_all():
    rossi = load_rossi().assign(aid=lambda frame: frame.fin.map({0: "No", 1: "Yes"}))
    ax = ep.plot_odds_ratio(smf.logit("arrest ~ aid + age + wexp", rossi).fit(disp=0))
    assert "For wexp, Events/N counts the exposed and the unexposed together." in ep.caption(ax)
    assert "unexposed" not in ep.table(ax, columns=["ratio"]).attrs["note"]


def test_a_table_of_several_horizons_has_counts_only_at_those():
    outcome, risk = rossi_at([20, 40])
    result = ep.metrics.compare(outcome, {"A": np.column_stack([risk / 2, risk])}, threshold=0.1)
    frame = ep.table(result, columns=["c_index", "p_auc", "se", "tp"])
    assert [bool(text) for text in frame["TP"]] == [True, True, False]


@pytest.mark.parametrize(("early_times", "longest"), [((0.01, 0.05), 3), ((0.1, 0.7), 120)])
def test_a_short_median_keeps_its_digits(early_times, longest):
    time = np.append(np.linspace(*early_times, 40), longest)
    frame = ep.table(ep.metrics.survival(ep.Censored(time, np.ones(41, int))))
    assert frame.iloc[0, -1].startswith(f"{np.median(time):.2f}")


@pytest.mark.parametrize("term", ["cr(age, knots=25, constraints='center')", "bs(age / 10, df=4)"])
def test_an_unusual_spline_is_still_in_words(term):
    ax = ep.plot_effect_curve(smf.logit(f"arrest ~ {term}", load_rossi()).fit(disp=0), "age")
    assert "spline was used for age" in ep.methods(ax).replace(" with 4 degrees of freedom", "")


def test_a_cohort_under_two_names_is_named_once():
    trial = pd.Series(np.where(IS_EARLY, "NWTS-3", "NWTS-4"), name="cohort")
    ax = ep.plot_roc(Y, FULL, by=trial, threshold=ep.Choose("youden", on="NWTS-3"))
    point = ep.metrics.choose_threshold(Y[IS_EARLY], FULL[IS_EARLY], "youden")
    again = ep.plot_roc(
        Y[~IS_EARLY], FULL[~IS_EARLY], threshold=point, title="Validation", ax=new_axes()
    )
    assert "unchanged to NWTS-4." in ep.methods(ax, again)


def test_a_name_from_another_figure_does_not_make_two_models_of_one(tmp_path):
    figure, axes = plt.subplots(1, 2)
    for ax, rows in zip(axes, (IS_EARLY, ~IS_EARLY), strict=True):
        ep.plot_pr_curve(Y[rows], FULL[rows], ax=ax)
    named = ep.plot_roc(Y[IS_EARLY], FULL[IS_EARLY], label="XGBoost", ax=new_axes())
    text = ep.export(tmp_path / "paper.md", [figure, named]).read_text("utf-8")
    assert text.count("XGBoost") == 1


def test_each_models_columns_stay_together():
    fits = dict(zip(("Crude", "Adjusted"), rossi_fits(), strict=True))
    frame = ep.table(ep.metrics.effects(fits), columns={"beta": None, "p": "P value"})
    assert ["Crude" in header for header in frame.columns] == [True, True, False, False]


def test_a_forest_gives_each_models_size_where_fits_dropped_different_rows():
    rossi = load_rossi()
    rossi.loc[:19, "prio"] = np.nan
    crude = [smf.logit(f"arrest ~ {name}", rossi).fit(disp=0) for name in ("age", "prio")]
    fits = {"Crude": crude, "Adjusted": smf.logit("arrest ~ age + prio", rossi).fit(disp=0)}
    legend = ep.caption(ep.plot_odds_ratio(fits), subjects="men")
    assert "Crude estimates are based on 412–432 men." in legend
    assert "Adjusted estimates are based on 412 men." in legend
    assert "in 412 men" not in legend
    assert "Each model excluded men with a missing value" in legend


def test_only_a_binary_outcomes_events_have_a_percentage():
    rossi = load_rossi()
    counts = smf.poisson("prio ~ age", rossi).fit(disp=0)
    assert "%）" not in ep.caption(ep.plot_odds_ratio(counts, lang="zh", ax=new_axes()))
    binary = smf.logit("arrest ~ age", rossi).fit(disp=0)
    assert "114 例（26%）" in ep.caption(ep.plot_odds_ratio(binary, lang="zh", ax=new_axes()))


@pytest.mark.parametrize("term", ["bs(1 / age, df=4)", "bs(age / 10, knots=[2.5, 3])"])
def test_a_spline_of_a_transformed_variable_keeps_its_formula(term):
    ax = ep.plot_effect_curve(smf.logit(f"arrest ~ {term}", load_rossi()).fit(disp=0), "age")
    assert term in ep.caption(ax)


def test_a_times_minutes_are_a_unit():
    ax = ep.plot_roc(Y, 100 * FULL, label="Time to peak (min)", threshold=50)
    assert "at least 50 min" in ep.caption(ax)


def test_a_shared_column_keeps_its_side_of_the_models_columns():
    result = ep.metrics.effects(dict(zip(("Crude", "Adjusted"), rossi_fits(), strict=True)))
    assert ep.table(result, columns=["ratio", "events"]).columns[-1] == "Events/N"
    assert ep.table(result, columns=["events", "ratio"]).columns[0] == "Events/N"


def test_a_title_such_as_gbsg_cohort_names_a_cohort():
    figure, axes = plt.subplots(2, 2, figsize=(10, 10))
    cohorts = {"Rotterdam cohort": IS_EARLY, "GBSG cohort": ~IS_EARLY}
    for (left, right), (title, rows) in zip(axes, cohorts.items(), strict=True):
        ep.plot_roc(Y[rows], FULL[rows], title=title, ax=left)
        ep.plot_pr_curve(Y[rows], FULL[rows], title=title, ax=right)
    ep.label_panels(figure)
    legend = ep.caption(figure, subjects="women")
    assert "The Rotterdam cohort (a, b) comprised 180 women" in legend


def test_a_chinese_legend_has_one_name_for_a_models_probabilities():
    figure, (left, right) = plt.subplots(1, 2, figsize=(10, 5))
    options = {"label": "联合模型", "threshold": 0.3, "lang": "zh"}
    ep.plot_roc(Y, FULL, by=np.where(IS_EARLY, "训练集", "测试集"), ax=left, **options)
    ep.plot_confusion_matrix(Y[~IS_EARLY], FULL[~IS_EARLY], ax=right, **options)
    assert ep.caption(figure).count("判为阳性") == 1


def test_a_legend_says_that_intervals_allow_for_clusters_only_if_it_shows_some():
    patients = np.arange(len(Y)) // 2
    subjects = ("eyes", "patients")
    ax = ep.plot_roc(Y, FULL, groups=patients, ax=new_axes())
    assert "allow for clustering within patients." in ep.caption(ax, subjects=subjects)
    bare = ep.plot_roc(Y, FULL, groups=patients, ci=None, ax=new_axes())
    assert "allow for" not in ep.caption(bare, subjects=subjects)


def test_a_label_names_the_model_of_a_subgroup_plot():
    ax = ep.plot_subgroups(Y, FULL, by=COHORT, label="DenseNet-121")
    assert "DenseNet-121" in ep.caption(ax)
    with pytest.raises(ValueError, match="label"):
        ep.plot_subgroups(ep.results(ax)[0], label="DenseNet-121")


def test_a_binary_panel_beside_a_multiclass_one_has_its_own_count():
    grades = np.array(["Mild", "Moderate", "Severe"])[np.arange(len(Y)) % 3]
    figure, (left, right) = plt.subplots(1, 2, figsize=(10, 5))
    ep.plot_confusion_matrix(grades, np.roll(grades, 3), ax=left)
    ep.plot_roc(Y, FULL, classes=["No retinopathy", "Retinopathy"], ax=right)
    legend = ep.caption(figure, subjects="eyes")
    assert f"including {Y.sum()} (25%) with retinopathy" in legend
    assert "Multiclass" not in legend


def test_the_methods_name_the_cohorts_by_a_tables_keys():
    first = ep.metrics.choose_threshold(Y[IS_EARLY], FULL[IS_EARLY], "youden")
    second = ep.metrics.choose_threshold(Y[~IS_EARLY], FULL[~IS_EARLY], first)
    text = ep.methods(ep.table({"NWTS-3": first, "NWTS-4": second}))
    assert "chosen in NWTS-3 to" in text
    assert "unchanged to NWTS-4." in text
    other_model = ep.metrics.choose_threshold(Y[IS_EARLY], SIMPLE[IS_EARLY], first)
    assert "XGBoost" not in ep.methods(ep.table({"XGBoost": first, "Forest": other_model}))


def test_a_censored_brier_test_is_not_called_the_plain_paired_t_test():
    outcome, risks = samples.risks_at_a_horizon()
    result = ep.metrics.compare(outcome, risks, metrics=["brier"], reference="A")
    assert "a t test with the influence-function variance" in ep.methods(ep.table(result))


def test_a_tables_note_says_whose_quantiles_its_cut_offs_are():
    outcome, _ = rossi_at(40)
    risk = np.random.default_rng(0).uniform(0.1, 0.9, 432) + 0.05 * outcome.event.to_numpy()
    figure, (left, right) = plt.subplots(1, 2, figsize=(10, 5))
    ep.plot_survival(outcome, risk, bins=2, title="Development", ax=left)
    cut_offs = ep.results(left)[0].cut_offs
    ep.plot_survival(outcome, risk * 0.9, bins=cut_offs, title="Validation", ax=right)
    note = ep.table(figure).attrs["note"]
    assert f"in the development cohort, with a cut-off of {cut_offs[0]}." in note
    table = ep.table(right)
    right.remove()
    assert "Kaplan–Meier" in ep.methods(table)


def test_a_models_table_has_its_outcome_and_its_size():
    _, fit = rossi_fits()
    result = ep.metrics.effects(fit, names={"arrest": "Rearrest"})
    note = ep.table(result, columns=["ratio"]).attrs["note"]
    assert note.startswith("The outcome is rearrest. n = 432; events: 114.")


def test_a_column_whose_name_has_a_unit_names_its_distribution():
    ax = ep.plot_score_distribution(Y, pd.Series(100 * FULL, name="Tau (pg/mL)"))
    assert ax.get_xlabel() == "Tau (pg/mL)"


@pytest.mark.parametrize("entry", ["detection_ap", "detection_errors", "case_scores"])
def test_a_label_names_the_model_of_a_vision_plot(entry):
    plot, arguments, options = getattr(catalogue, entry)(["Liver", "Spleen"])
    assert "nnU-Net" in ep.caption(plot(*arguments, label="nnU-Net", **options))


def test_a_censored_proportions_interval_is_not_called_plain_wilson():
    outcome, risks = samples.risks_at_a_horizon()
    result = ep.metrics.compare(outcome, risks, metrics=["precision"], threshold=0.5)
    assert "Wilson's method at the effective sample size" in ep.methods(ep.table(result))


def test_a_markers_quantile_is_printed_in_full():
    outcome, _ = rossi_at(40)
    troponin = np.tile([0.010, 0.0124, 0.0126, 0.013], 108)
    assert "a cut-off of 0.0125" in ep.caption(ep.plot_survival(outcome, troponin, bins=2))


def test_a_threshold_from_weighted_rows_has_their_number():
    weights = np.arange(len(Y)) % 5 + 1
    point = ep.metrics.choose_threshold(Y, FULL, "youden", sample_weight=weights)
    legend = ep.caption(ep.plot_roc(Y[:99], FULL[:99], threshold=point), subjects="women")
    assert f"a separate analysis of {len(Y)} women" in legend


def test_a_models_quantiles_have_three_decimals_in_the_legend():
    rossi = load_rossi()
    fit = CoxPHFitter().fit(rossi, "week", "arrest")
    ax = ep.plot_survival(rossi_at(52)[0], fit, X=rossi, bins=3)
    low, high = ep.results(ax)[0].cut_offs
    assert f"cut-offs of {low:.3f} and {high:.3f}." in ep.caption(ax)


def test_chinese_methods_say_once_that_a_detectors_intervals_are_not_adjusted():
    _, (result,), _ = catalogue.detection_ap(["Car", "Bus"])
    ax = ep.plot_class_ap({"A": result, "B": result}, reference="A", lang="zh")
    assert ep.methods(ax).count("CI 未作多重比较校正") == 1


def test_a_named_cohort_is_one_under_a_variable_of_splits_and_not_under_sex():
    def methods_by(variable, *levels):
        by = pd.Series(np.where(IS_EARLY, *levels), name=variable)
        return ep.methods(ep.plot_roc(Y, FULL, by=by, ax=new_axes()))

    assert "and the GBSG cohort" in methods_by("split", "Development cohort", "GBSG cohort")
    assert "defined by sex" in methods_by("sex", "Male cohort", "Female cohort")
