"""The Methods say each method once, and the references are the works that they cite."""

import pickle

import lifelines
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import reading
import samples
import statsmodels.api as sm
import statsmodels.formula.api as smf
from lifelines import CoxPHFitter
from lifelines.datasets import load_rossi
from sklearn.metrics import roc_curve
from sklearn.model_selection import RepeatedKFold, RepeatedStratifiedKFold, ShuffleSplit

import evalplots as ep
from evalplots._plots._shared.citations import bibliography
from evalplots._plots._shared.method_names import METHODS

Y, SCORES = samples.models()


def roc(**options):
    return ep.plot_roc(Y, SCORES["Forest"], ax=plt.figure().subplots(), **options)


def test_each_source_of_a_method_is_in_the_bibliography():
    sources = {source for method in METHODS.values() for source in method.sources}
    assert sources <= bibliography().keys()


def test_a_method_that_several_figures_share_is_said_once():
    one, other = roc(), roc(label="Again")
    assert ep.methods(one, other.figure, ep.table(one)) == ep.methods(one)
    assert ep.methods({"First": one, "Rest": [other]}) == ep.methods(one)
    assert ep.methods(one).count("DeLong et al., 1988") == 1


def test_where_methods_differ_it_names_the_cohort():
    clustered = roc(title="Validation", groups=np.arange(300) % 30, n_boot=50)
    text = ep.methods(roc(title="Development"), clustered)
    assert "For the validation cohort, to account for clustering, standard errors were" in text


def test_a_development_and_a_validation_panel_share_their_sentences():
    figure, (left, right) = plt.subplots(1, 2, figsize=(10, 5))
    score = SCORES["Forest"]
    ep.plot_confusion_matrix(Y[:200], score[:200], threshold="youden", summary=True, ax=left)
    point = ep.results(left)[0].point
    ep.plot_confusion_matrix(Y[200:], score[200:], threshold=point, summary=True, ax=right)
    sentences = ep.methods(figure).split(". ")
    assert len(set(sentences)) == len(sentences)
    assert sum("applied unchanged to the other data" in sentence for sentence in sentences) == 1


def test_metrics_keep_the_names_that_the_user_gave():
    ax = ep.compare_models(Y, SCORES, metrics=["sensitivity", "ppv"])
    for text in (ep.methods(ax), ep.methods(ep.table(ax))):
        assert "sensitivity and positive predictive value (PPV)" in text
        assert "recall" not in text
        assert "precision" not in text


def test_two_names_of_one_metric_are_listed_as_one():
    sensitivity = ep.compare_models(Y, SCORES, metrics="sensitivity")
    recall = ep.compare_models(Y, SCORES, metrics="recall", ax=plt.figure().subplots())
    assert "summarised by sensitivity (recall), with" in ep.methods(sensitivity, recall)


def test_only_what_a_table_shows_has_its_method():
    ax = roc(threshold=0.5)
    assert [work[:6] for work in ep.references(ep.table(ax, columns="npv"))] == ["Wilson"]


def test_references_are_whole():
    delong = next(work for work in ep.references(roc()) if work.startswith("DeLong"))
    for part in ("Clarke-Pearson", "(1988)", "Comparing the areas under", "Biometrics", "837"):
        assert part in delong


def test_chinese_cites_in_its_own_form():
    assert "（DeLong 等，1988）" in ep.methods(roc(lang="zh"))


@pytest.mark.parametrize("write", [ep.methods, ep.references])
def test_what_is_no_figure_or_table_is_refused(write):
    with pytest.raises(ValueError, match="at least one figure"):
        write()
    with pytest.raises(TypeError, match=r"pass ep\.table\(result\)"):
        write(ep.metrics.roc(Y, SCORES["Forest"]))
    with pytest.raises(TypeError, match="must be a figure"):
        write(pickle.loads(pickle.dumps(ep.table(roc()))))


@pytest.mark.parametrize(
    ("plot", "options", "words"),
    [
        (ep.plot_det, {}, "equal error rate"),
        (ep.plot_gain, {}, "Cumulative gain was the proportion of all positives"),
        (ep.plot_gain, {"kind": "lift"}, "Lift is"),
        (ep.plot_gain, {"kind": "ks"}, "Kolmogorov–Smirnov statistic is"),
    ],
)
def test_a_printed_number_with_no_interval_is_defined(plot, options, words):
    assert words in ep.methods(plot(Y, SCORES["Forest"], **options))


def test_a_class_with_no_object_is_mentioned_only_where_there_is_one():
    true = [{"boxes": [[0, 0, 9, 9], [20, 0, 29, 9]], "labels": ["cat", "dog"]}]
    mentions = []
    for label in ("dog", "fox"):
        pred = [
            {
                "boxes": [[0, 0, 9, 9], [40, 0, 49, 9]],
                "labels": ["cat", label],
                "scores": [0.9, 0.8],
            }
        ]
        result = ep.metrics.detection(true, pred, classes=["cat", "dog", "fox"])
        mentions.append("no true objects" in ep.methods(ep.plot_detection_errors(result)))
    assert mentions == [False, True]


def test_a_mean_iou_says_whether_it_has_the_background():
    true, pred = [[0, 1, 2, 2]], [[0, 1, 1, 2]]
    every = ep.plot_class_iou(true, pred, classes=["Background", "Liver", "Tumour"])
    assert "Mean scores include the background." in ep.caption(every)
    some = ep.plot_class_iou(true, pred, classes={1: "Liver", 2: "Tumour"})
    assert "Mean scores are over the classes Liver and Tumour." in ep.caption(some)


def test_a_censored_event_is_named_on_request():
    time, event = [1, 2, 3, 6, 7, 8], [1, 0, 1, 0, 1, 0]
    outcome = ep.Censored(time, event, horizon=5, unit="years", event_name="relapse")
    legend = ep.caption(ep.plot_roc(outcome, [0.9, 0.5, 0.8, 0.3, 0.4, 0.1]))
    assert "by 5 years, 2 experienced relapse and 1 was censored" in legend


def test_a_trade_off_keeps_the_clinical_names_that_it_is_given():
    names = ["sensitivity", "ppv"]
    ax = ep.plot_pr_tradeoff(Y, SCORES["Forest"], threshold=0.5, metrics=names, band=True)
    texts = " ".join([ep.caption(ax), *ep.table(ax).columns])
    assert "Sensitivity and PPV by threshold" in texts
    assert "recall" not in texts.lower()


def test_half_cases_are_mentioned_only_where_they_were_added():
    labels = SCORES["Forest"] > 0.5
    nearly = labels.copy()
    nearly[:2] = ~nearly[:2]
    mentions = []
    for other in (SCORES["Bayes"] > 0.3, nearly):
        ax = ep.compare_models(Y, {"A": labels, "B": other}, metrics="ppv", reference="A")
        mentions.append("half a case" in ep.methods(ax))
    assert mentions == [False, True]


def test_a_threshold_that_was_given_is_not_said_to_be_chosen():
    assert "The threshold was chosen" in ep.methods(roc(threshold="youden"))
    assert "Where indicated, the threshold" in ep.methods(
        roc(threshold="youden"), roc(threshold=0.2)
    )


def test_an_effect_curve_takes_names_for_its_variables():
    votes = sm.datasets.anes96.load_pandas().data
    fit = sm.Logit.from_formula("vote ~ age + educ", votes).fit(disp=False)
    ax = ep.plot_effect_curve(fit, "age", names={"age": "Age, years", "educ": "education"})
    assert ax.get_xlabel() == "Age, years"
    assert "age was modelled as linear. Estimates are adjusted for education." in ep.caption(ax)


@pytest.mark.parametrize(("clusters", "is_approximated"), [(50, False), (150, True)])
def test_the_jackknife_is_said_to_be_approximated_only_where_it_is(clusters, is_approximated):
    methods = ep.methods(roc(groups=np.arange(len(Y)) % clusters))
    assert ("linear approximation" in methods) is is_approximated


def test_bars_of_odds_have_no_test_but_their_table_has():
    ax = ep.plot_odds_ratio(tp=15, fn=5, fp=10, tn=70)
    assert "Wald test" not in ep.methods(ax)
    assert "Wald test" in ep.methods(ep.table(ax))
    assert "TP, true positives" in ep.caption(ax)


def test_names_that_hold_an_and_stay_apart_and_each_has_its_own_threshold():
    markers = dict(zip(["Age and BMI", "Glucose", "Pressure"], SCORES.values(), strict=True))
    cuts = {"Age and BMI": 0.5, "Glucose": 0.5, "Pressure": 0.3}
    legend = ep.caption(ep.plot_roc(Y, markers, threshold=cuts))
    assert "for “Age and BMI”, “Glucose” and “Pressure”" in legend
    assert "≥ 0.5 for “Age and BMI”, ≥ 0.5 for “Glucose” and ≥ 0.3 for “Pressure”" in legend


def test_a_multilabel_comparison_names_its_metrics():
    rng = np.random.default_rng(0)
    truth = (rng.random((200, 3)) < 0.3).astype(int)
    models = {name: 0.3 * truth + 0.7 * rng.random((200, 3)) for name in "AB"}
    methods = ep.methods(ep.compare_models(truth, models, reference="A"))
    assert "was summarised by micro F1, macro F1 and subset accuracy" in methods


def test_each_topic_has_its_metrics_and_their_intervals_together():
    text = ep.methods(ep.report(Y, SCORES["Forest"]))
    in_order = ["Discrimination", "DeLong", "Classification", "Wilson", "Calibration", "HC3"]
    in_order += ["Overall performance", "gamma", "Clinical net benefit"]
    assert sorted(in_order, key=text.index) == in_order
    assert text.count("confidence intervals (CIs)") == 1
    assert text.index("(CIs)") < text.index(" CIs")
    assert len(text.split()) < 270


def test_an_interval_never_ends_the_sentence_of_another_analysis():
    fit = sm.Logit(Y, sm.add_constant(SCORES["Forest"])).fit(disp=0)
    regression = ep.plot_odds_ratio(fit)
    text = ep.methods(regression, ep.plot_odds_ratio(tp=15, fn=5, fp=10, tn=70))
    assert "by logistic regression. " in text
    assert "from 2 × 2 tables. " in text
    assert "Wald's method" in text
    assert "Woolf's method" in text


def test_clusters_go_by_the_users_names():
    ax = ep.plot_roc(Y, SCORES["Forest"], groups=np.arange(len(Y)) // 2)
    assert "clustering of eyes within patients" in ep.methods(ax, subjects=("eyes", "patients"))


def test_each_threshold_of_overlap_is_named():
    scenes = [samples.scene(8, 3, seed=seed) for seed in range(4)]
    true, pred = zip(*scenes, strict=True)
    axes = [
        ep.plot_class_ap(ep.metrics.detection(true, pred, iou_threshold=threshold))
        for threshold in (0.3, "coco")
    ]
    text = ep.methods(axes)
    assert "at an IoU threshold of 0.3 or as the mean over IoU thresholds of 0.5–0.95" in text


def test_cross_validation_is_not_claimed_for_a_held_out_figure():
    folds = ep.compare_models(Y, SCORES, metrics=["auc"], folds=np.arange(len(Y)) % 5)
    assert "Where indicated" not in ep.methods(folds)
    text = ep.methods(ep.plot_roc(Y, SCORES), folds)
    assert "Where indicated, performance was estimated by" in text
    assert "over the folds, with 95% CIs based on the corrected resampled t method" in text


def test_two_confidence_levels_name_their_cohorts():
    first = ep.plot_roc(Y, SCORES["Forest"], ci=0.9, title="Development")
    second = ep.plot_roc(Y, SCORES["Bayes"], title="Validation")
    text = ep.methods(first, second)
    assert "For the development cohort, the 90% " in text
    assert "For the validation cohort, the 95% " in text


def test_a_scorer_of_numbers_is_not_called_classification():
    observed = np.random.default_rng(0).normal(size=50)
    models = {"A": 0.9 * observed, "B": 0.5 * observed}
    ax = ep.compare_models(observed, models, metrics=["neg_mean_squared_error"], n_boot=20)
    assert ep.methods(ax).startswith("Performance was measured by the mean squared error")


def test_subgroups_and_cohorts_are_named_in_the_methods():
    sex = pd.Series(np.tile(["F", "M"], len(Y) // 2), name="Sex")
    ax = ep.plot_subgroups(Y, SCORES["Forest"], by=sex, metrics=["recall"], threshold=0.4)
    assert "in subgroups defined by sex, with the same threshold" in ep.methods(ax)
    cohort = np.repeat(["Development", "Validation"], len(Y) // 2)
    text = ep.methods(ep.plot_roc(Y, SCORES["Forest"], by=cohort))
    assert "separately in the development cohort and the validation cohort." in text


def test_censoring_weights_are_claimed_only_for_the_metrics_that_use_them():
    outcome, risks = samples.survival(["Cox"])
    outcome = ep.Censored(outcome.time, outcome.event, horizon=2)
    risk = samples.sigmoid(risks["Cox"] - 3)
    text = ep.methods(ep.plot_calibration(outcome, risk), ep.plot_decision_curve(outcome, risk))
    assert "Estimates of the calibration slope and intercept used inverse" in text
    assert "measured by the censoring-weighted Brier score" in text
    assert "Observed risks for O/E were estimated by the Kaplan–Meier method" in text
    assert "using Kaplan–Meier estimates of risk" in text
    assert "Estimates of the AUC used inverse" in ep.methods(ep.plot_roc(outcome, risk))
    assert "from the same regression with the slope fixed at 1" in text
    assert "inverse probability" not in ep.methods(ep.plot_decision_curve(outcome, risk))


def test_a_t_test_says_what_limits_its_degrees_of_freedom():
    ax = ep.compare_models(Y, SCORES, metrics=["brier"], reference="Bayes")
    df = min(Y.sum(), len(Y) - Y.sum()) - 1
    assert f"the t test used {df} degrees of freedom (the number of observations" in ep.methods(ax)


def test_tests_over_folds_are_told_from_those_on_one_set():
    options = {"metrics": ["auc"], "reference": "Bayes"}
    folds = ep.compare_models(Y, SCORES, folds=np.arange(len(Y)) % 5, **options)
    text = ep.methods(folds, ep.compare_models(Y, SCORES, **options))
    assert "In cross-validation, paired comparisons of the AUC used the corrected" in text
    assert "Elsewhere, paired comparisons of the AUC used DeLong's test" in text


def test_a_widened_test_is_not_called_by_its_first_methods_name():
    site = np.tile(["North", "South"], 20)
    ax = ep.plot_subgroups(Y[:40], SCORES["Forest"][:40], by=site, reference_level="North")
    assert "DeLong" not in ep.caption(ax)
    assert "the larger P value and the wider limits were reported" in ep.methods(ax)


def test_limits_of_agreement_are_cited_even_if_no_legend_prints_them():
    observed = np.random.default_rng(0).normal(size=50)
    ax = ep.plot_agreement(observed, {"A": 0.9 * observed, "B": 0.5 * observed}, metrics=["ccc"])
    assert "95% limits of agreement (Bland & Altman, 1986)" in ep.methods(ax)


def test_it_says_why_an_interval_was_widened():
    nearly_perfect = Y + np.random.default_rng(0).normal(0, 0.3, len(Y))
    alone = ep.methods(ep.plot_roc(Y, nearly_perfect, ax=plt.figure().gca()))
    assert "Because the AUC was close to 1, its CI was widened" in alone
    both = {"New": nearly_perfect, "Old": SCORES["Bayes"]}
    together = ep.methods(ep.plot_roc(Y, both, ax=plt.figure().gca()))
    assert "close to 1 for its sample size, CIs for the AUC were widened" in together


def test_the_interval_of_a_difference_in_likelihood_ratios_is_not_that_of_its_test():
    ax = ep.compare_models(Y, SCORES, metrics=["lr_positive"], kind="difference", threshold=0.3)
    assert "these came from the method of variance estimates recovery" in ep.methods(ax)


def test_each_topic_has_its_own_horizons():
    rng = np.random.default_rng(0)
    risk = rng.uniform(0.1, 0.9, 300)
    times = rng.exponential(1 / risk)
    had_event = rng.random(300) < 0.8

    def outcome(horizon):
        return ep.Censored(times, had_event, horizon=horizon, unit="years")

    text = ep.methods(ep.plot_roc(outcome([2, 1]), risk), ep.plot_decision_curve(outcome(3), risk))
    assert "Discrimination at 1 and 2 years was" in text
    assert "Clinical net benefit at 3 years was" in text


def test_it_names_the_library_that_fitted_a_model_and_the_models_variables():
    fit = CoxPHFitter().fit(load_rossi(), "week", "arrest", formula="age + prio")
    text = ep.methods(ep.plot_odds_ratio(fit))
    assert "The multivariable model for arrest included age and prio." in text
    assert f"with lifelines {lifelines.__version__} and evalplots {ep.__version__}." in text


def test_a_threshold_that_one_titled_panel_chose_names_both_cohorts():
    figure, (left, right) = plt.subplots(1, 2)
    ep.plot_roc(*samples.binary(), threshold="youden", title="Training", ax=left)
    point = ep.results(left)[0].point
    ep.plot_roc(*samples.binary(seed=1), threshold=point, title="Validation", ax=right)
    ep.label_panels(figure)
    assert "chosen in the training set to maximise" in ep.caption(figure)
    text = ep.methods(figure)
    assert "chosen in the training set to maximise" in text
    assert "applied unchanged to the validation cohort." in text


def test_one_repeat_is_claimed_only_for_the_tests_that_count_one():
    noise = np.random.default_rng(0).normal(size=(3, 15))
    scores = {
        "A": 0.8 + 0.02 * noise[0],
        "B": 0.78 + 0.02 * noise[1],
        "C": np.minimum(0.97 + 0.03 * noise[2], 1),
    }
    folds = {
        name: {"test_roc_auc": values, "test_accuracy": values - 0.2}
        for name, values in scores.items()
    }
    cv = RepeatedKFold(n_splits=5, n_repeats=3, random_state=0)
    ax = ep.plot_cv_scores(folds, cv=cv, reference="A")
    methods = [ep.results(ax)[0].difference(name, "A", "auc").method for name in "BC"]
    assert ["one repeat" in method for method in methods] == [False, True]
    assert (
        "Because the means were imprecise, differences in the AUC of C "
        "were tested with the more conservative correction for a single 5-fold cross-validation "
        "(4 degrees of freedom). The other tests were based on the folds of all repeats"
    ) in ep.methods(ax)

    shuffles = ShuffleSplit(15, test_size=0.3, random_state=0)
    text = ep.methods(ep.plot_cv_scores(folds, cv=shuffles, reference="A"))
    assert "for a single pass through the data" in text
    assert "-fold" not in text


def survival_validation(horizon):
    outcome, risks = samples.survival(["Cox"])
    risk = samples.sigmoid(risks["Cox"] - 3)
    _, axes = plt.subplots(1, 3)
    at_two = ep.Censored(outcome.time, outcome.event, horizon=2, unit="years")
    other = ep.Censored(outcome.time, outcome.event, horizon=horizon, unit="years")
    ep.plot_roc(at_two, risk, ax=axes[0])
    ep.plot_calibration(at_two, risk, bins=5, ax=axes[1])
    return ep.methods(ep.plot_decision_curve(other, risk, ax=axes[2]).figure)


def test_a_survival_validation_says_its_horizon_and_its_estimators_once():
    text = survival_validation(horizon=2)
    assert text.startswith("Predictions were evaluated at 2 years. Discrimination was assessed")
    assert text.count("2 years") == 1
    assert text.index("inverse probability") < text.index("censoring-weighted")
    assert "Observed risks for O/E and the calibration groups were estimated by the Kap" in text


def test_horizons_that_differ_stay_with_their_metrics():
    text = survival_validation(horizon=3)
    assert "Predictions were evaluated" not in text
    assert "Calibration at 2 years" in text
    assert "Clinical net benefit at 3 years" in text


def test_clusters_are_explained_before_the_effective_sample_size():
    _, (left, right) = plt.subplots(1, 2)
    groups = np.arange(len(Y)) // 2
    ep.plot_roc(Y, SCORES["Bayes"], groups=groups, ax=left)
    ep.plot_confusion_matrix(Y, SCORES["Bayes"], groups=groups, summary=True, ax=right)
    text = ep.methods(left.figure)
    assert text.index("(AUC)") < text.index("clustering") < text.index("effective sample size")


def test_a_matrix_with_margins_names_them_and_their_metrics():
    ax = ep.plot_confusion_matrix([[8, 1, 1], [2, 6, 2], [0, 3, 7]], margins=True, values="both")
    assert (
        "Percentages in the cells are calculated within each true class (row). The margins give "
        "the totals, and each class's recall and precision."
    ) in ep.caption(ax)
    assert "summarised by accuracy, recall and precision." in ep.methods(ax)


def test_a_fixed_threshold_is_claimed_only_for_the_models_that_it_cuts():
    score = SCORES["Forest"]
    labels = (SCORES["Bayes"] > 0.5).astype(int)
    mixed = ep.compare_models(Y, {"A": score, "Reader": labels}, threshold=0.3)
    assert "For A, scores of at least 0.3 were" in ep.methods(mixed)
    cut = ep.plot_confusion_matrix(Y, score, threshold=0.3, summary=True, ax=plt.figure().gca())
    given = ep.plot_confusion_matrix(Y, labels, summary=True, ax=plt.figure().gca())
    assert "Scores of at least 0.3 were" in ep.methods(cut)
    assert "at least 0.3" not in ep.methods(cut, given)


def test_groups_that_ties_have_merged_are_not_called_quintiles():
    score = SCORES["Forest"]
    even = ep.plot_calibration(Y, score, bins=5, strategy="quantile", ax=plt.figure().gca())
    assert "in quintiles" in ep.methods(even)
    tied = np.maximum(score, np.quantile(score, 0.6))
    merged = ep.plot_calibration(Y, tied, bins=10, strategy="quantile", ax=plt.figure().gca())
    assert "in quantile groups" in ep.methods(merged)
    both = {"A": score, "B": tied}
    ax = ep.plot_calibration(Y, both, bins=5, strategy="quantile", ax=plt.figure().gca())
    assert ep.methods(ax).count("were plotted in") == 1


def test_the_competing_events_of_two_figures_stay_apart():
    def incidence(cause, other):
        codes = [cause, other, "censored", cause, other, cause]
        outcome = ep.Censored([1, 2, 3, 4, 5, 6], codes, cause=cause, event_name=cause)
        return ep.plot_survival(outcome, ax=plt.figure().gca())

    assert "treating death as a competing risk" in ep.methods(incidence("relapse", "death"))
    both = ep.methods(incidence("relapse", "death"), incidence("stroke", "bleeding"))
    assert "incidences of relapse and stroke were estimated" in both
    assert "in each case treating the other events as competing risks" in both


def test_clustered_calibration_does_not_claim_hc3():
    groups = np.arange(len(Y)) // 2
    assert "HC3" in ep.methods(ep.plot_calibration(Y, SCORES["Bayes"]))
    clustered = ep.methods(
        ep.plot_calibration(Y, SCORES["Bayes"], groups=groups, ax=plt.figure().gca())
    )
    assert "HC3" not in clustered
    assert "the linear approximation to a leave-one-cluster-out jackknife" in clustered


def test_each_segmentation_metric_has_its_summary_and_its_interval_in_one_sentence():
    models = ep.metrics.segmentation(*samples.organs(1))
    _, (top, bottom) = plt.subplots(2)
    ep.plot_case_scores(models, ax=top)
    text = ep.methods(ep.plot_case_scores(models, metric="hd95", ax=bottom).figure)
    assert "its mean for each structure, with 95% confidence intervals (CIs) based on Gaffk" in text
    assert "HD95 was summarised by its median for each structure, with 95% CIs based on" in text


def test_later_metrics_are_said_to_have_the_same_censoring_weights():
    outcome, risks = samples.survival(["Cox"])
    outcome = ep.Censored(outcome.time, outcome.event, horizon=2)
    models = {"Cox": samples.sigmoid(risks["Cox"] - 3)}
    ax = ep.compare_models(outcome, models, metrics=["auc", "sensitivity"], threshold=0.1)
    text = ep.methods(ax)
    assert text.index("Estimates of the AUC used inverse") < text.index("by sensitivity")
    assert text.index("by sensitivity") < text.index("weights were used for sensitivity.")


def test_degrees_of_freedom_name_the_outcome_that_they_count():
    groups = np.arange(len(Y)) // 2
    truth = np.where(Y, "Glaucoma", "Healthy")
    rows = {"pos_label": "Glaucoma", "groups": groups, "reference": "Bayes"}
    _, (left, right) = plt.subplots(1, 2)
    models = {name: SCORES[name] for name in ("Bayes", "Forest")}
    ep.compare_models(truth, models, kind="roc", ax=left, **rows)
    ep.compare_models(truth, models, metrics=["sensitivity", "specificity"], ax=right, **rows)
    subjects = ("eyes", "patients")
    df = len(set(groups[Y == 1])) - 1
    assert (
        f"{df} degrees of freedom (the number of patients with glaucoma in at least one of their"
    ) in ep.methods(left.figure, subjects=subjects)
    assert ep.caption(left.figure, subjects=subjects).count("with Bayes") == 1


def test_a_clinical_key_gives_the_rates_at_each_cut_off_and_the_methods_their_optimism():
    ax = ep.plot_roc(Y, SCORES, threshold="youden", wording="sensitivity")
    for score in SCORES.values():
        fpr, tpr, _ = roc_curve(Y, score)
        best = np.argmax(tpr - fpr)
        assert {f"{tpr[best]:.3f}", f"{1 - fpr[best]:.3f}"} <= set(reading.strings(ax))
    assert "at a chosen threshold were not corrected for optimism." in ep.methods(ax)


def test_one_axes_under_two_names_is_refused(tmp_path):
    plots = {"Derivation": ep.plot_roc(Y, SCORES["Bayes"]), "Validation": ep.plot_roc(Y, Y * 0.5)}
    with pytest.raises(ValueError, match="'Derivation' and 'Validation' are the same Axes"):
        ep.table(plots)
    with pytest.raises(ValueError, match="are the same figure"):
        ep.export(tmp_path / "paper.html", plots)


def test_a_model_s_interaction_and_strata_are_named():
    fit = CoxPHFitter().fit(load_rossi(), "week", "arrest", formula="fin * prio", strata="wexp")
    names = {"fin": "Treatment", "prio": "Age", "wexp": "Hospital"}
    ax = ep.plot_odds_ratio(fit, names=names)
    assert "The model includes the interaction treatment × age." in ep.caption(ax)
    assert "holds where the other's terms are zero" in ep.caption(ax)
    assert "with the interaction treatment × age and stratification by hospital." in ep.methods(ax)


def test_a_table_of_risk_groups_adds_no_second_sentence_on_them():
    outcome, risks = samples.survival(["Cox"])
    outcome = ep.Censored(outcome.time, outcome.event)
    figure, (left, right) = plt.subplots(1, 2)
    ep.plot_survival(outcome, risks["Cox"], bins=2, title="Training", ax=left)
    cut_offs = ep.results(left)[0].cut_offs
    ep.plot_survival(outcome, risks["Cox"] + 0.1, bins=cut_offs, title="Validation", ax=right)
    text = ep.methods(figure, ep.table(figure))
    assert text.count("Risk groups were defined") == 1
    assert "the cut-off derived in the training set and applied unchanged to the validation" in text


def test_a_table_of_many_classes_has_one_column_for_each_rate_that_is_asked_for():
    ax = ep.plot_confusion_matrix([[8, 1, 1], [2, 6, 2], [0, 3, 7]], ci=None)
    table = ep.table(ax, columns=["sensitivity", "specificity"])
    assert list(table.columns) == ["Sensitivity", "Specificity"]
    assert table.iloc[0].tolist() == [f"{8 / 10:.3f}", f"{18 / 20:.3f}"]
    assert "Overall" not in table.index


def test_a_table_defines_a_median_that_is_not_reached():
    outcome = ep.Censored([1, 2, 3, 4, 5, 6], [1, 1, 1, 0, 0, 0])
    table = ep.table(ep.plot_survival(outcome, by=list("AAABBB")))
    assert "NR, not reached" in table.attrs["note"]


def test_cut_offs_of_several_markers_are_said_to_come_from_their_cohort():
    is_early = np.arange(len(Y)) < 150
    early, late = ({k: v[rows] for k, v in SCORES.items()} for rows in (is_early, ~is_early))
    points = {k: ep.metrics.choose_threshold(Y[is_early], v, "youden") for k, v in early.items()}
    figure, (left, right) = plt.subplots(1, 2)
    ep.plot_roc(Y[is_early], early, threshold="youden", title="Development", ax=left)
    ep.plot_roc(Y[~is_early], late, threshold=points, title="Validation", ax=right)
    assert "each chosen in the development cohort to maximise" in ep.caption(figure)
    assert "chosen in the development cohort" in ep.methods(figure, ep.table(figure))


def test_two_models_of_one_outcome_are_told_apart():
    formulas = ("arrest ~ fin + bs(age, df=4)", "arrest ~ fin * prio")
    fits = [smf.logit(formula, load_rossi()).fit(disp=0) for formula in formulas]
    axes = [
        ep.plot_odds_ratio(fit, names={"arrest": "Death"}, ax=plt.figure().gca()) for fit in fits
    ]
    assert (
        "Separate multivariable models for death included (fin and age, with nonlinear terms for "
        "age), and (fin and prio, with the interaction fin × prio)."
    ) in ep.methods(axes)


def test_an_effect_curve_names_its_interaction():
    fit = smf.logit("arrest ~ age * fin", load_rossi()).fit(disp=0)
    ax = ep.plot_effect_curve(fit, "age", at={"fin": 1}, names={"arrest": "Death"})
    assert "The association between age and death was adjusted for fin." in ep.methods(ax)
    assert "The model includes the interaction age × fin." in ep.caption(ax)
    assert "was fitted with the interaction age × fin." in ep.methods(ax)


def note_of_two_cohorts(later_threshold):
    is_early = np.arange(len(Y)) < 150
    early, late = ({k: v[rows] for k, v in SCORES.items()} for rows in (is_early, ~is_early))
    points = {k: ep.metrics.choose_threshold(Y[is_early], v, "youden") for k, v in early.items()}
    thresholds = {"carried": points, "typed": 0.3, "own": "youden"}
    figure, (left, right) = plt.subplots(1, 2)
    ep.plot_roc(Y[is_early], early, threshold="youden", title="Training", ax=left)
    ep.plot_roc(Y[~is_early], late, threshold=thresholds[later_threshold], title="Test", ax=right)
    return ep.table(figure, columns=["threshold", "sensitivity"]).attrs["note"]


def test_a_note_claims_a_choice_and_wider_intervals_only_for_the_cohort_that_has_them():
    assert "CIs at the threshold are widened in the training set" in note_of_two_cohorts("carried")
    typed = note_of_two_cohorts("typed")
    assert "For the training set, the threshold was chosen in the same data" in typed
    assert "CIs at the threshold are widened in the data from which it was chosen" in typed
    assert "chosen separately in each data set" in note_of_two_cohorts("own")


@pytest.mark.parametrize(
    ("splitter", "is_named"), [(RepeatedStratifiedKFold, True), (RepeatedKFold, False)]
)
def test_class_proportions_are_mentioned_only_under_stratified_folds(splitter, is_named):
    noise = np.random.default_rng(0).normal(size=(2, 15))
    f1 = np.minimum(0.97 + 0.03 * noise, 1)
    cv = splitter(n_splits=5, n_repeats=3, random_state=0)
    scores = {"A": {"test_f1": f1[0]}, "B": {"test_f1": f1[1]}}
    text = ep.methods(ep.plot_cv_scores(scores, cv=cv, reference="A", ci=None))
    assert "a single 5-fold cross-validation" in text
    assert ("stratification can understate" in text) == is_named
    assert ("To be conservative, the tests" in text) != is_named


def test_separate_fits_and_cohorts_are_not_called_one_model():
    def fit(formula):
        return smf.logit(f"arrest ~ {formula}", load_rossi()).fit(disp=0)

    separate = ep.plot_odds_ratio([fit("fin * age"), fit("bs(prio, df=4)")])
    assert "the separate models had nonlinear terms for prio and the inter" in ep.methods(separate)
    cohorts = {"Development": fit("fin + age"), "Validation": fit("fin + age")}
    text = ep.methods(ep.plot_odds_ratio(cohorts, ax=plt.figure().gca()))
    assert "In the validation cohort, the model included fin and age." in text


def test_a_report_s_panels_are_not_called_separate_data_sets():
    note = ep.table(ep.report(Y, SCORES["Forest"], threshold="youden")).attrs["note"]
    assert "The threshold was chosen in these data" in note


def test_the_header_of_the_rows_names_can_be_changed():
    table = ep.table(ep.plot_roc(Y, SCORES), columns={"model": "Marker", "auc": None})
    assert (table.index.name, list(table.columns)) == ("Marker", ["AUC (95% CI)"])


def test_a_cohort_s_choice_is_claimed_only_for_the_model_that_has_it():
    cohort = np.where(np.arange(len(Y)) < 150, "Development", "Validation")
    models = {"A": SCORES["Forest"], "B": SCORES["Bayes"]}
    thresholds = {"A": ep.Choose("youden", on="Development"), "B": 0.3}
    table = ep.table(ep.plot_roc(Y, models, by=cohort, threshold=thresholds))
    assert "For A, in the development cohort, CIs at the threshold are" in table.attrs["note"]
    assert "For A, the threshold was chosen in the development cohort" in ep.methods(table)


def test_the_methods_say_that_each_cohort_chose_its_own_threshold():
    _, axes = plt.subplots(1, 2)
    for ax, title, rows in zip(
        axes, ("Training", "Test"), (slice(150), slice(150, None)), strict=True
    ):
        ep.plot_roc(Y[rows], SCORES["Bayes"][rows], threshold="youden", title=title, ax=ax)
    assert "chosen separately in each data set" in ep.methods(axes)
    assert "separately" not in ep.methods(axes[0])

    other = ep.plot_roc(Y, SCORES["Forest"], threshold="f1", label="B", ax=plt.figure().gca())
    assert "chosen in the evaluation data to maximise F1" in ep.methods(axes, other)


def test_one_data_set_is_not_said_to_choose_thresholds_separately():
    cohort = np.where(np.arange(len(Y)) < 150, "Development", "Validation")
    pooled = ep.plot_roc(Y, SCORES["Bayes"], by=cohort, threshold="youden")
    models = {"Internal": SCORES["Bayes"], "External": SCORES["Forest"]}
    named_like_cohorts = ep.plot_roc(Y, models, threshold="youden", ax=plt.figure().gca())
    outcome, risks = samples.survival(["Cox"])
    horizons, axes = plt.subplots(1, 2)
    for ax, time in zip(axes, (1, 2), strict=True):
        at_time = ep.Censored(outcome.time, outcome.event, horizon=time)
        ep.plot_roc(at_time, risks, threshold="youden", ax=ax)
    for plot in (pooled, named_like_cohorts, horizons):
        assert "chosen separately" not in ep.methods(plot) + ep.table(plot).attrs["note"]


def test_of_two_models_of_one_variable_the_nonlinear_one_is_named():
    formulas = {"A": "arrest ~ age", "B": "arrest ~ bs(age, df=4)"}
    fits = {name: smf.logit(each, load_rossi()).fit(disp=0) for name, each in formulas.items()}
    assert "For B, the model was fitted with nonlinear" in ep.methods(ep.plot_odds_ratio(fits))


def test_cut_offs_of_one_horizon_are_not_called_the_quantiles_of_another():
    rows = load_rossi()
    fit = CoxPHFitter().fit(rows, "week", "arrest")
    early, late = (ep.Censored(rows.week, rows.arrest, horizon=weeks) for weeks in (30, 40))
    figure, (left, right) = plt.subplots(1, 2)
    ep.plot_survival(early, fit, X=rows, title="Development", ax=left)
    cut_offs = ep.results(left)[0].cut_offs
    ep.plot_survival(late, fit, X=rows, bins=cut_offs, title="Validation", ax=right)
    assert "cutting predicted risk at t = 40" in ep.caption(figure)
    assert "applied unchanged" not in ep.methods(figure)


def test_the_reference_of_a_c_index_stands_beside_its_p_value():
    outcome, risks = samples.survival(["Cox", "Forest"])
    outcome = ep.Censored(outcome.time, outcome.event, horizon=2)
    result = ep.metrics.compare(outcome, risks, metrics=["auc", "c_index"], reference="Cox")
    table = ep.table(result, rows="metrics")
    p_rows = table[table.index.str.contains("P, C index")]
    assert len(p_rows) == 1
    assert p_rows["Cox"].item() == "Ref."
