"""Tables print what their figures print, in the format that is set."""

import re

import catalogue
import matplotlib.pyplot as plt
import numpy as np
import pytest
import reading
import samples
import statsmodels.formula.api as smf
from lifelines import CoxPHFitter
from lifelines.datasets import load_rossi
from sklearn.metrics import class_likelihood_ratios, roc_auc_score
from statsmodels.stats.proportion import proportion_confint

import evalplots as ep
from evalplots._plots._shared.numbers import NumberPrinter

JAMA = ep.NumberFormat(decimals=1, percent=True, separator="-", p_digits=2, p_leading_zero=False)
LANCET = ep.NumberFormat(decimals=2, decimal_mark="·", p_digits=2, p_significant=True, p_floor=1e-4)
MATRIX = [[70, 10], [5, 15]]
# The columns of each plot's table that its figure prints in full.
PRINTED = {
    "classification_report": "Support|Precision|Recall|F1|Accuracy",
    "classification_report_intervals": "Support|Precision|Recall|F1|Accuracy",
    "confusion_binary": "TP|FP|FN|TN|Sensitivity|Specificity|PPV|NPV",
    "confusion_margins": "Support|Accuracy",
    "roc": "AUC",
    "roc_partial": "AUC|Partial|Standardised",
    "roc_folds": "AUC",
    "roc_classes": "AUC",
    "pr_curve": "AP",
    "detection_curves": "AP",
    "tradeoff_cost": "Precision|Recall|Cost",
    "compare_metrics": "Accuracy|Precision|Recall|F1|AUC",
    "compare_difference": "Difference in AUC|Difference in accuracy|Difference in F1|P",
    "compare_roc": "AUC|P",
    "subgroups": "AUC|Sensitivity|Specificity",
    "subgroups_reference": "AUC|Difference|P",
    "cv_scores": "AUC|P",
    "forest": "OR|P|n/N",
    "odds_subgroups": "OR|P",
    "forest_pooled": "OR|Weight|Unexposed",
    "calibration": "Slope|Intercept|O/E|Brier",
    "score_distribution": "Sensitivity|Specificity",
    "decision_curve": "Net",
    "gain": "Found",
    "lift": "Lift",
    "det": "EER",
    "class_iou": "IoU",
}


@pytest.mark.parametrize("name", PRINTED)
@pytest.mark.parametrize("style", [JAMA, LANCET], ids=["jama", "lancet"])
def test_each_number_of_a_table_is_the_figures(name, style):
    with ep.config_context(number_format=style):
        ax = catalogue.draw(name)
    shown = {re.sub(r"\s", " ", text.get_text()) for text in ax.findobj(plt.Text)}
    shown |= {line for text in ax.texts for line in text.get_text().splitlines()}
    table = ep.table(ax).filter(regex=rf"^({PRINTED[name]})\b")
    assert len(table.columns) > PRINTED[name].count("|")
    cells = {re.sub(r"\s", " ", cell) for cell in table.to_numpy().flat} - {""}
    assert cells
    if name == "calibration":  # whose intervals have a column of their own
        numbers = re.compile(r"−?[\d.·]+")
        rows = [numbers.findall(row.replace("95%", "")) for row in reading.legend(ax)]
        assert [numbers.findall(cell) for cell in table.iloc[0]] == rows
        return
    # One number alone stands in a line with its name.
    assert all(
        cell in shown or any(cell in text for text in shown if ": " in text) for cell in cells
    )
    if style is LANCET:
        assert not re.search(
            r"\d\.\d", " ".join([*shown, *reading.tick_names(ax.xaxis), ep.caption(ax)])
        )


def test_a_two_by_two_has_its_likelihood_ratios():
    (row,) = ep.table(ep.metrics.confusion(MATRIX)).to_dict("records")
    low, high = proportion_confint(15, 20, method="wilson")
    positive, negative = class_likelihood_ratios(
        *np.repeat([[0, 0, 1, 1], [0, 1, 0, 1]], [70, 10, 5, 15], 1)
    )
    assert (row["n"], row["Events"], row["TP"], row["FN"]) == ("100", "20", "15", "5")
    assert row["Sensitivity (95% CI)"] == f"0.750 ({low:.3f}–{high:.3f})"
    assert row["LR+ (95% CI)"].startswith(f"{positive:.2f} (")
    assert row["LR− (95% CI)"].startswith(f"{negative:.2f} (")
    ax = ep.plot_confusion_matrix(MATRIX, summary=["lr_positive", "ppv"])
    assert reading.legend(ax) == [f"LR+: {row['LR+ (95% CI)']}", f"PPV: {row['PPV (95% CI)']}"]
    with pytest.raises(ValueError, match="Each of summary"):
        ep.plot_confusion_matrix(MATRIX, summary=["auc"])


def test_a_model_has_one_row_and_two_models_never_share_one():
    y, scores = samples.models()
    figure, axes = plt.subplots(2, 2, figsize=(10, 9))
    ep.plot_roc(y, scores["Forest"], label="$1 forest", ax=axes[0, 0])
    ep.plot_confusion_matrix(y, scores["Forest"], threshold=0.5, ax=axes[0, 1])
    ep.plot_pr_curve(y, scores["Bayes"], ax=axes[1, 0])
    ep.plot_calibration(y, scores["Logistic"], ax=axes[1, 1])
    table = ep.table(figure)
    assert list(table.index) == ["$1 forest", "(c)", "(d)"]
    assert table.iloc[0]["AUC (95% CI)"].startswith(f"{roc_auc_score(y, scores['Forest']):.3f}")
    assert table.iloc[0]["TP"] == str(np.sum((scores["Forest"] >= 0.5) & (y == 1)))
    assert table.equals(ep.table(axes))
    with pytest.raises(TypeError, match="got int"):
        ep.table([3])


@pytest.mark.parametrize("change", ["outcome", "weights", "one score", "classes", "decimals"])
def test_only_the_same_scores_of_the_same_cases_join(change):
    y, score = samples.multiclass(3) if change == "classes" else samples.binary(3000)
    second = {
        "outcome": {"y_true": y[::-1]},
        "weights": {"sample_weight": 1 + y},
        "one score": {
            "y_score": np.where(np.arange(score.size).reshape(score.shape) == 1, 0.5, score)
        },
        "classes": {"y_score": score**2 / np.sum(score**2, -1, keepdims=True)},
        "decimals": {"decimals": 2},
    }[change]
    figure, (left, right) = plt.subplots(1, 2, figsize=(10, 5))
    ep.plot_roc(y, score, label="A", title="Training", ax=left)
    ep.plot_pr_curve(**{"y_true": y, "y_score": score} | second, label="A", title="Test", ax=right)
    table = ep.table(figure)
    both = (table["AUC (95% CI)"] != "") & (table["AP (95% CI)"] != "")
    assert both.any() == (change == "decimals")
    assert table.index.is_unique
    assert table.index[0].startswith("A" if change == "decimals" else "Training: A")


def test_p_values_against_two_references_keep_their_own_rows():
    figure, axes = plt.subplots(1, 2, figsize=(10, 5))
    for ax, reference in zip(axes, ("Logistic", "Bayes"), strict=True):
        ep.compare_models(*samples.models(), kind="roc", reference=reference, ax=ax)
    p_values = ep.table(figure)["P (Holm), AUC"]
    assert p_values[["(a): Logistic", "(b): Logistic"]].tolist() == ["Ref.", "<0.001"]


def test_a_multiclass_report_has_a_row_for_each_class_and_a_note():
    table = ep.table(ep.report(*samples.multiclass(3)))
    assert table.index[:4].tolist() == ["0", "1", "2", "Macro average"]
    assert table.index.is_unique
    assert "Precision" not in table
    assert table.loc["0", ["AUC (95% CI)", "AP (95% CI)", "F1 (95% CI)"]].all()
    table = ep.table(ep.plot_roc(*samples.binary(), threshold="youden", ax=plt.figure().subplots()))
    assert "CIs at the threshold are widened" in table.attrs["note"]
    assert "CIs for sensitivity and specificity were made simultaneous" in ep.methods(table)


def test_a_forest_counts_its_models_cases_and_events():
    rows = load_rossi()
    cox = CoxPHFitter().fit(rows, "week", "arrest", formula="age + fin")
    logit = smf.logit("arrest ~ age + fin", rows).fit(disp=0)
    for model, label, events in ((cox, None, 114), (logit, None, 114), (logit, 0, 432 - 114)):
        table = ep.table(ep.metrics.effects(model, pos_label=label))
        assert table.loc["age", "Events/N"] == f"{events}/432"


@pytest.mark.parametrize(
    ("style", "expected"),
    [
        (ep.NumberFormat(), "0.312 0.031 0.0496 0.004 <0.001 <0.001 >0.999"),
        (JAMA, ".31 .03 .049 .004 <.001 <.001 >.99"),
        (LANCET, "0·31 0·031 0·0496 0·0043 0·0003 <0·0001 >0·99"),
    ],
)
def test_p_values_in_house_styles(style, expected):
    values = 0.312, 0.031, 0.04967, 0.0043, 0.00031, 1e-9, 1.0
    assert [NumberPrinter(style).p_value(p) for p in values] == expected.split()


def test_percentages_reach_ticks_and_leave_the_auc_alone():
    y, score = [1] * 20 + [0] * 80, [0.9] * 15 + [0.4] * 5 + [0.6] * 10 + [0.1] * 70
    with ep.config_context(number_format=JAMA):
        ax = ep.plot_roc(y, score, threshold=0.5)
    assert reading.tick_names(ax.xaxis)[-2:] == ["80%", "100%"]
    (row,) = ep.table(ax).to_dict("records")
    assert row["Sensitivity (95% CI)"] == "75.0% (53.1-88.8)"
    assert row["AUC (95% CI)"].startswith(f"{roc_auc_score(y, score):.3f} (")
    with ep.config_context(number_format=ep.NumberFormat(leading_zero=False, separator=" to ")):
        ax = ep.plot_confusion_matrix(MATRIX, summary=["sensitivity", "lr_negative"], decimals=2)
    assert reading.legend(ax)[0] == "Sensitivity: .75 (.53 to .89)"
    assert reading.legend(ax)[1].startswith("LR−: 0.29 (")


@pytest.mark.parametrize(
    "options", [{"decimals": 1.5}, {"decimal_mark": ";"}, {"percent": "yes"}, {"separator": "."}]
)
def test_a_bad_format_is_refused_by_name(options):
    with pytest.raises((TypeError, ValueError), match=next(iter(options))):
        ep.NumberFormat(**options)


@pytest.mark.parametrize("kind", ["roc", "pr"])
@pytest.mark.parametrize(
    ("second_call", "expected"),
    [
        ({"C": 2, "D": 3}, ["A", "B", "C", "D"]),
        ({"A": 0, "D": 3}, ["A", "B", "D"]),  # one model, drawn twice
        ({"A": 2, "D": 3}, ["A (1)", "B", "A (2)", "D"]),
    ],
)
def test_two_comparisons_on_one_axes_keep_their_models_names(kind, second_call, expected):
    y = np.arange(40) % 2
    scores = y + np.random.default_rng(0).normal(size=(4, 40))
    ax = plt.figure().gca()
    for call in ({"A": 0, "B": 1}, second_call):
        models = {name: scores[row] for name, row in call.items()}
        ep.compare_models(y, models, kind=kind, ci=None, ax=ax)
    assert list(ep.table(ax).index) == expected
    assert list(ep.table(ax, rows="metrics").columns) == expected


def test_a_classifier_and_a_regressor_of_one_name_keep_their_own_rows():
    figure, (left, right) = plt.subplots(1, 2)
    ep.plot_cv_scores({"Forest": {"test_roc_auc": [0.8, 0.9, 0.85]}}, cv=3, ax=left)
    ep.plot_cv_scores({"Forest": {"test_r2": [0.5, 0.4, 0.45]}}, cv=3, ax=right)
    assert len(ep.table(figure)) == 2
