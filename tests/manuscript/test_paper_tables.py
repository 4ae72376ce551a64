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
        ({"columns": ["p"]}, "pass reference= to the plot"),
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
