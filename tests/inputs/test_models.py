"""Models that are neither scores nor scikit-learn's: statsmodels' fits, and readers' labels."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
import reading
import samples
import statsmodels.api as sm
import statsmodels.formula.api as smf
from lifelines.datasets import load_rossi
from sklearn.metrics import roc_auc_score
from statsmodels.stats.proportion import proportion_confint

import evalplots as ep

ROWS = load_rossi().assign(said=lambda rows: np.where(rows.arrest, "yes", "no"))
LOGIT = smf.logit("arrest ~ age + prio", ROWS).fit(disp=0)


def test_a_statsmodels_fit_predicts_the_positive_class():
    expected = pytest.approx(roc_auc_score(ROWS.arrest, LOGIT.predict(ROWS)))
    of_text = smf.glm("said ~ age + prio", ROWS, family=sm.families.Binomial()).fit()
    of_columns = sm.Logit(ROWS.arrest, sm.add_constant(ROWS[["prio", "age"]])).fit(disp=0)
    assert ep.metrics.roc(ROWS.said, of_text, X=ROWS, pos_label="yes").auc.value == expected
    scores = ep.metrics.compare(ROWS.arrest, {"A": LOGIT, "B": of_columns}, X=ROWS).scores
    assert [scores[name]["auc"].value for name in "AB"] == [expected] * 2
    brier = np.mean((ROWS.arrest - LOGIT.predict(ROWS)) ** 2)
    result = ep.metrics.calibration(ROWS.said, of_text, X=ROWS, pos_label="yes")
    assert result.brier.value == pytest.approx(brier)


def test_a_fit_that_cannot_be_read_is_refused():
    of_array = sm.Logit(ROWS.arrest, sm.add_constant(ROWS[["age"]].to_numpy())).fit(disp=0)
    with pytest.raises(ValueError, match="add_constant"):
        ep.plot_roc(ROWS.arrest, of_array, X=ROWS[["age"]].to_numpy())
    with pytest.raises(ValueError, match="is a OLS model"):
        ep.plot_roc(ROWS.arrest, smf.ols("arrest ~ age", ROWS).fit(), X=ROWS)
    with pytest.raises(ValueError, match="threshold="):
        ep.plot_confusion_matrix(ROWS.arrest, LOGIT, X=ROWS)


@pytest.mark.parametrize("options", [{}, {"kind": "roc"}])
def test_a_reader_is_a_point_with_error_bars(options):
    y = ["ill"] * 20 + ["well"] * 80
    reader = ["ill"] * 15 + ["well"] * 5 + ["ill"] * 10 + ["well"] * 70
    plot = ep.compare_models if options else ep.plot_roc
    ax = plot(y, {"Model": np.linspace(1, 0.01, 100), "Reader": reader}, pos_label="ill", **options)
    assert reading.artists(ax, "dots")[0].get_xydata().tolist() == [[0.125, 0.75]]
    across, up = reading.artists(ax, "intervals")[0].get_segments()
    assert sorted(across[:, 0]) == pytest.approx(proportion_confint(10, 80, method="wilson"))
    assert up[:, 1] == pytest.approx(proportion_confint(15, 20, method="wilson"))
    assert len(reading.artists(ax, "curve")) == 1
    assert ep.table(ax).loc["Reader", "Sensitivity (95% CI)"] == "0.750 (0.531–0.888)"


@pytest.mark.parametrize("threshold", [[0.3, 0.9], {"A": 0.3, "R": 0.9}, 0.3])
def test_a_threshold_leaves_a_reader_alone(threshold):
    y, score = samples.binary()
    ax = ep.plot_roc(y, {"A": score, "R": score > 0.6}, threshold=threshold)
    recalls = [result.point.recall.value for result in ep.results(ax)]
    assert recalls == pytest.approx([np.mean(score[y == 1] >= 0.3), np.mean(score[y == 1] > 0.6)])


def test_sensitivity_is_recall():
    y, score = samples.binary()
    point = ep.metrics.choose_threshold(y, score, ep.AtLeast(sensitivity=0.9))
    assert point.threshold == np.quantile(score[y == 1], 0.1, method="lower")


def test_a_report_passes_on_its_options():
    figure = ep.report(*samples.models(["A", "B"]), palette={"A": "red", "B": "navy"}, n_boot=50)
    colors = [line.get_color() for line in reading.artists(figure.axes[0], "curve")]
    assert plt.cm.colors.same_color(colors, ["red", "navy"])
    assert ep.results(figure.axes[0])[0]._confidence.n_boot == 50
    assert list(ep.table(figure).columns) == ["A", "B"]
