"""The tables that papers print, against numbers from other libraries."""

import numpy as np
import pandas as pd
import pytest
import reading
import samples
import statsmodels.formula.api as smf
from lifelines.datasets import load_rossi
from scipy import stats
from sklearn import metrics as sk

import evalplots as ep

Y, SCORES = samples.models()


def test_diagnostic_accuracy():
    weak = np.random.default_rng(0).normal(0.5 * Y)
    columns = ["auc", "p_auc", "threshold", "sensitivity", "specificity", "youden", "ppv", "npv"]
    ax = ep.plot_roc(Y, {"Weak": weak}, threshold=0.5)
    row = ep.table(ax, columns=columns, fractions=True).loc["Weak"]

    tn, fp, fn, tp = sk.confusion_matrix(Y, weak >= 0.5).ravel()
    p_value = stats.mannwhitneyu(weak[Y == 1], weak[Y == 0]).pvalue
    assert len(row) == len(columns)
    assert row.iloc[0].startswith(f"{sk.roc_auc_score(Y, weak):.3f} (")
    assert float(row["P (AUC = 0.5)"]) == pytest.approx(p_value, abs=6e-4)
    assert row["Threshold"] == "0.5"
    youden = tp / (tp + fn) - fp / (fp + tn)
    assert row.filter(like="Youden").item().startswith(f"{youden:.3f} (")
    fractions = {"Sensitivity": (tp, fn), "Specificity": (tn, fp), "PPV": (tp, fp), "NPV": (tn, fn)}
    for name, (hits, misses) in fractions.items():
        total = hits + misses
        low, high = stats.binomtest(hits, total).proportion_ci(method="wilson")
        expected = f"{hits / total:.3f} ({low:.3f}–{high:.3f}) [{hits}/{total}]"
        assert row[f"{name} (95% CI)"] == expected


def test_columns_are_chosen_ordered_and_renamed():
    ax = ep.compare_models(Y, SCORES, metrics=["auc", "f1"])
    table = ep.table(ax, columns={"f1": "F score", "n": None, "brier": "Error"})
    assert list(table) == ["F score", "n", "Error"]
    brier = sk.brier_score_loss(Y, SCORES["Forest"])
    assert table.loc["Forest", "Error"].startswith(f"{brier:.3f}")
    assert "AUC" not in table.attrs["note"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": ["sensitivity"]}, "pass threshold= to the plot"),
        ({"columns": ["p"]}, "pass reference= to compare_models"),
        ({"columns": ["aucc"]}, "no row has.*AUC"),
        ({"columns": []}, "must name some"),
        ({"columns": {"auc": "A", "n": "A"}}, "one header twice"),
        ({"fractions": True}, "needs a sensitivity"),
        ({"sd": True}, "means over folds"),
        ({"intercept": True}, "fitted model"),
        ({"rows": "classes"}, "rows"),
    ],
)
def test_an_option_that_cannot_be_met_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        ep.table(ep.plot_roc(Y, SCORES), **options)


def test_validation_has_metrics_under_each_cohort():
    cohorts = {"Development": slice(200), "Validation": slice(200, None)}
    results = {
        cohort: ep.metrics.compare(
            Y[rows], {name: score[rows] for name, score in SCORES.items()}, metrics=["auc", "brier"]
        )
        for cohort, rows in cohorts.items()
    }
    table = ep.table(results, rows="metrics", columns=["n", "auc"])
    assert list(table) == list(SCORES)
    assert list(table.index) == [
        *("Development", "  n", "  AUC (95% CI)"),
        *("Validation", "  n", "  AUC (95% CI)"),
    ]
    auc = sk.roc_auc_score(Y[200:], SCORES["Forest"][200:])
    assert table["Forest"].iloc[-1].startswith(f"{auc:.3f} (")


def test_validation_has_metrics_under_each_horizon():
    rows = load_rossi()  # nobody is censored before the last week
    models = {"Priors": rows.prio, "Youth": -rows.age}
    outcome = ep.Censored(rows.week, rows.arrest, horizon=[20, 40], unit="weeks")
    ax = ep.compare_models(outcome, models, metrics="auc")
    table = ep.table(ax, rows="metrics", columns=["horizon", "events", "auc"])
    assert list(table.index[::3]) == ["20 weeks", "40 weeks"]
    for place, week in ((0, 20), (3, 40)):
        arrested = rows.arrest * (rows.week <= week)
        auc = f"{sk.roc_auc_score(arrested, rows.prio):.3f} ("
        assert table["Priors"].iloc[place + 1] == str(arrested.sum())
        assert table["Priors"].iloc[place + 2].startswith(auc)
        assert auc in reading.text(ax)
        assert f"{week} weeks" in reading.text(ax)


def test_a_regression_model():
    fit = smf.logit("arrest ~ age + C(fin)", load_rossi()).fit(disp=0)
    ax = ep.plot_odds_ratio(fit)
    table = ep.table(ax, columns=["beta", "se", "ratio", "p"], intercept=True)
    assert list(table) == ["β", "SE", "OR (95% CI)", "P"]
    for name in ("age", "Intercept"):
        beta, error = (float(text.replace("−", "-")) for text in table.loc[name, ["β", "SE"]])
        assert (beta, error) == pytest.approx((fit.params[name], fit.bse[name]), abs=6e-4)
    assert "Intercept" not in ep.table(ax).index


def test_machine_learning_has_means_with_sds_and_the_best_in_bold():
    folds = {
        "A": {"test_accuracy": [0.80, 0.82, 0.87], "test_neg_log_loss": [-0.30, -0.32, -0.37]},
        "B": {"test_accuracy": [0.90, 0.91, 0.95], "test_neg_log_loss": [-0.40, -0.42, -0.49]},
    }
    table = ep.table(ep.metrics.cv_scores(folds, cv=3), sd=True, best=True)
    accuracy = pd.Series(folds["B"]["test_accuracy"])
    assert table.loc["B", "Accuracy (mean ± SD)"] == f"{accuracy.mean():.3f} ± {accuracy.std():.3f}"
    bold = {(row, header.partition(" (")[0]) for row, header, _ in table.attrs["bold"]}
    assert bold == {("B", "Accuracy"), ("A", "Log loss")}


@pytest.mark.parametrize("arguments", [samples.binary, samples.models, samples.risks_at_a_horizon])
def test_a_report_has_a_column_for_each_model_and_each_metric_once(arguments):
    truth, scores = arguments()
    figure = ep.report(truth, scores)
    table = ep.table(figure)
    models = list(scores) if isinstance(scores, dict) else ["Model"]
    assert list(table) == models
    assert table.index.is_unique
    assert sum(name.strip().startswith("AUC") for name in table.index) == 1
    assert list(ep.table(figure, rows="models").index) == models


FOLDS = np.arange(300) % 5


def test_chosen_columns_keep_the_folds_mean():
    aucs = [sk.roc_auc_score(Y[k == FOLDS], SCORES["Forest"][k == FOLDS]) for k in range(5)]
    table = ep.table(ep.plot_roc(Y, SCORES, folds=FOLDS), columns=["auc"], best=True)
    assert table.loc["Forest"].item() == f"{np.mean(aucs):.3f} ± {np.std(aucs, ddof=1):.3f}"
    assert [row for row, *_ in table.attrs["bold"]] == ["Logistic"]
    assert "each of 5 cross-validation folds" in ep.methods(table)

    labels = SCORES["Forest"] >= 0.5
    f1s = [sk.f1_score(Y[k == FOLDS], labels[k == FOLDS]) for k in range(5)]
    result = ep.metrics.compare(Y, SCORES, folds=FOLDS, metrics="accuracy")
    assert ep.table(result, columns="f1").loc["Forest"].item().startswith(f"{np.mean(f1s):.3f} (")


def test_tests_are_of_the_chosen_metrics_alone():
    result = ep.metrics.compare(Y, SCORES, metrics="auc", threshold=0.5, reference="Bayes")
    table = ep.table(result, columns=["accuracy", "difference", "p"])
    assert list(table) == [
        "Accuracy (95% CI)",
        "Difference in accuracy (95% CI)",
        "P (Holm), Accuracy",
    ]
    gap = np.subtract(*(sk.accuracy_score(Y, SCORES[name] >= 0.5) for name in ("Forest", "Bayes")))
    assert table.loc["Forest"].iloc[1].startswith(f"{gap:.3f} (")
    assert (
        "Predicted probabilities of at least 0.5 were classified as positive."
        in table.attrs["note"]
    )


def test_scores_are_not_cut_unasked():
    with pytest.raises(ValueError, match="pass threshold="):
        ep.table(ep.metrics.compare(Y, SCORES, metrics="auc"), columns=["tp"])


def test_subgroups_take_further_metrics_and_fractions():
    site = np.asarray(samples.sites(["North", "South"]))
    result = ep.metrics.subgroups(Y, SCORES["Forest"], by=site, threshold=0.4)
    tn, _, fn, _ = sk.confusion_matrix(
        Y[site == "South"], SCORES["Forest"][site == "South"] >= 0.4
    ).ravel()
    cell = ep.table(result, columns="npv", fractions=True).loc["South"].item()
    assert cell.startswith(f"{tn / (tn + fn):.3f} (")
    assert cell.endswith(f"[{tn}/{tn + fn}]")


def at_two_horizons():
    rows = load_rossi()
    risk = rows.prio.to_numpy() / 40 + 0.1
    outcome = ep.Censored(rows.week, rows.arrest, horizon=[20, 40], unit="weeks")
    return outcome, np.column_stack([risk / 2, risk])


def test_chosen_columns_never_lose_the_horizon():
    outcome, risks = at_two_horizons()
    result = ep.metrics.compare(outcome, {"A": risks, "B": risks / 2})
    assert list(ep.table(result, columns="auc")["Horizon"]) == 2 * ["20 weeks"] + 2 * ["40 weeks"]
    by_metric = ep.table(result, columns=["auc", "c_index"], rows="metrics")
    assert list(by_metric.index[::2]) == ["20 weeks", "40 weeks", "All follow-up"]
    assert (
        "The time horizon is 20 weeks."
        in ep.table(result.by_horizon[20], columns="auc").attrs["note"]
    )
    differences = ep.table(ep.compare_models(result, kind="difference"))
    assert list(differences["Horizon"]) == ["20 weeks", "40 weeks"]


def test_one_score_for_several_horizons_gets_no_brier_score():
    outcome, risks = at_two_horizons()
    with pytest.raises(ValueError, match="no row has"):
        ep.table(ep.metrics.compare(outcome, {"A": risks[:, 0]}), columns="brier")


def test_a_report_of_one_unnamed_model_at_two_horizons_has_one_column():
    table = ep.table(ep.report(*at_two_horizons()))
    assert list(table) == ["Model"]
    assert sum(name.strip().startswith("AUC") for name in table.index) == 2


def test_a_report_of_several_models_of_classes_has_each_ones_accuracy():
    y, scores = samples.multiclass()
    models = {"A": scores, "B": np.roll(scores, 1, axis=1) / 2 + scores / 2}
    accuracies = ep.table(ep.report(y, models)).loc["Accuracy (95% CI)"]
    for name, model in models.items():
        assert accuracies[name].startswith(f"{sk.accuracy_score(y, model.argmax(axis=1)):.3f} (")


def test_an_intercept_leaves_crude_and_adjusted_rows_joined():
    def fit(terms):
        return smf.logit(f"arrest ~ {terms}", load_rossi()).fit(disp=0)

    result = ep.metrics.effects({"Crude": [fit("age"), fit("prio")], "Adjusted": fit("age + prio")})
    table = ep.table(result, columns={"beta": "B"}, intercept=True)
    assert list(table) == ["B, Crude", "B, Adjusted"]
    assert list(table.index[-3:]) == ["age", "prio", "Intercept"]
    assert "Confidence intervals" not in ep.methods(table)


def test_only_the_widened_model_is_said_to_be():
    rules = {"Forest": "youden", "Bayes": ep.Choose("youden", widen=False)}
    ax = ep.plot_roc(Y, {name: SCORES[name] for name in rules}, threshold=rules)
    assert "For Forest, CIs at the threshold are widened" in ep.table(ax).attrs["note"]


def test_best_needs_rivals():
    with pytest.raises(ValueError, match="two models"):
        ep.table(ep.plot_roc(Y, SCORES["Forest"]), best=True)


@pytest.mark.parametrize("change", [lambda table: table.T, lambda table: table.rename(str.upper)])
def test_the_best_stays_bold_in_a_changed_frame(change, tmp_path):
    table = ep.table(ep.plot_roc(Y, SCORES), columns="auc", best=True)
    ep.export(tmp_path / "paper.md", change(table))
    assert f"**{table.loc['Logistic'].item()}**" in (tmp_path / "paper.md").read_text("utf-8")


def test_chosen_columns_never_lose_a_subgroups_model():
    result = ep.metrics.subgroups(Y, SCORES, by=samples.sites(["North", "South"]))
    assert list(ep.table(result, columns="auc")["Model"]) == 3 * list(SCORES)


def test_the_proportion_flagged_is_that_of_each_horizons_risks():
    outcome, risks = at_two_horizons()
    scores = ep.metrics.compare(outcome, {"A": risks}, metrics="flagged", threshold=0.16).scores[
        "A"
    ]
    assert [scores["flagged at 20"], scores["flagged at 40"]] == pytest.approx(
        (risks >= 0.16).mean(axis=0)
    )


def test_a_note_on_one_model_names_it():
    models = {"Exact": SCORES["Forest"], "Rounded": SCORES["Forest"].round(1)}
    assert (
        "For Rounded, predictions of exactly 0 or 1"
        in ep.table(ep.plot_calibration(Y, models)).attrs["note"]
    )
