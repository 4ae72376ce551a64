"""The optimism bootstrap agrees with rms, and refuses what it cannot correct."""

import itertools

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from lifelines import CoxPHFitter
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sksurv.linear_model import CoxPHSurvivalAnalysis

import evalplots as ep
from evalplots.metrics import optimism


def cohort(n=200):
    random = np.random.RandomState(0)
    predictors = random.normal(size=(n, 12))
    linear = predictors[:, :3] @ [0.9, -0.6, 0.4]
    frame = pd.DataFrame(predictors, columns=[f"x{i}" for i in range(12)])
    frame["ill"] = (random.uniform(size=n) < 1 / (1 + np.exp(0.5 - linear))).astype(int)
    time, end = random.exponential(8 * np.exp(-0.7 * linear)), random.uniform(1, 15, n)
    return frame.assign(time=np.minimum(time, end), event=(time <= end).astype(int))


FRAME = cohort()
X, Y = FRAME.iloc[:, :12], FRAME.ill
OUTCOME = ep.Censored("time", "event", horizon=5, unit="years")


def logit(X, y):
    return sm.Logit(y, sm.add_constant(X)).fit(disp=False)


@pytest.fixture(scope="module")
def logistic():
    return optimism(Y, logit, X=X, n_boot=50)


@pytest.fixture(scope="module")
def cox():
    return optimism(OUTCOME, CoxPHSurvivalAnalysis(), X=list(X), data=FRAME, n_boot=30)


def test_a_logistic_model_agrees_with_rms(logistic):
    # validate(lrm(...), B = 1000), with AUC = (Dxy + 1) / 2. The margins are about 3 SE.
    rms = {"auc": (0.781962, 0.7274, 0.014), "slope": (1, 0.7427, 0.05)}
    rms["brier"] = (0.187514, 0.2154, 0.006)
    for metric, (apparent, corrected, margin) in rms.items():
        assert logistic.apparent[metric] == pytest.approx(apparent, abs=1e-6)
        assert logistic.corrected[metric] == pytest.approx(corrected, abs=margin)


def test_the_curve_is_corrected_about_as_by_rms(logistic):
    # calibrate(lrm(...), B = 400), corrected less apparent. Its smoother is lowess.
    change = logistic.corrected_curve - logistic.apparent_curve
    ours = np.interp([0.1, 0.2, 0.4, 0.6, 0.8], logistic.predicted, change)
    assert ours == pytest.approx([0.061, 0.052, 0.009, -0.040, -0.053], abs=0.04)


def test_a_cox_model_agrees_with_rms(cox):
    # validate(cph(...), B = 1000)
    assert cox.apparent["c_index"] == pytest.approx(0.733730, abs=1e-6)
    assert cox.apparent["cox_slope"] == pytest.approx(1, abs=1e-4)
    assert cox.corrected["c_index"] == pytest.approx(0.7040, abs=0.014)
    assert cox.corrected["cox_slope"] == pytest.approx(0.8007, abs=0.06)


def test_a_function_of_the_frame_fits_lifelines_without_the_rows_with_gaps():
    def fit(rows):
        return CoxPHFitter().fit(rows[["time", "event", "x0"]].dropna(), "time", "event")

    frame = FRAME.assign(x0=FRAME.x0.mask(FRAME.index < 5), unused=np.nan)
    result = optimism(OUTCOME, fit, data=frame, n_boot=20, nan_policy="omit")
    assert (result.dropped, result.failed) == (5, 0)
    assert result.apparent["c_index"] == pytest.approx(fit(frame).concordance_index_)


def test_whole_groups_are_resampled_and_failures_are_counted():
    calls = itertools.count()
    sizes = []

    def fit(rows):
        sizes.append(rows.groupby("subject").size())
        if next(calls) in (3, 4, 5):
            raise np.linalg.LinAlgError("Singular matrix")
        return LogisticRegression().fit(rows[["x0", "x1"]], rows.ill)

    frame = FRAME.assign(subject=FRAME.index // 4)
    with pytest.warns(ep.EvalplotsWarning, match="3 of 20 refits failed.*Singular matrix"):
        result = optimism("ill", fit, data=frame, groups="subject", n_boot=20)
    assert all((size % 4 == 0).all() and len(size) < 50 for size in sizes[1:])
    ax = ep.plot_calibration(result)
    assert "the refit failed (3 of 20)" in ep.caption(ax)
    assert "whole clusters" in ep.methods(ax)


def test_selection_among_noise_is_corrected_and_not_refused():
    noise = np.random.RandomState(1).normal(size=(100, 40))
    model = make_pipeline(SelectKBest(k=15), LinearDiscriminantAnalysis())
    result = optimism(Y[:100], model, X=noise, n_boot=20)
    assert result.optimism["auc"] > 0.12
    assert result.corrected["slope"] < 0.5


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (RandomForestClassifier(5), "memorises.*cross-validation"),
        (lambda X, y: KNeighborsClassifier(5).fit(X, y), "memorises"),
        (lambda rows, outcome: logit(X, Y), "not fitted anew"),
        (lambda rows: logit(rows, Y), "outcome from its arguments"),
    ],
)
def test_what_the_bootstrap_cannot_correct_is_refused(model, message):
    with pytest.raises(ValueError, match=message):
        optimism(Y, model, X=X)


def test_mistaken_arguments_are_refused(logistic):
    with pytest.raises(TypeError, match="fitted anew"):
        optimism(Y, logit(X, Y), X=X)
    with pytest.raises(ValueError, match="predictors as X="):
        optimism("ill", LogisticRegression(), data=FRAME)
    with pytest.raises(ValueError, match="two classes"):
        optimism(Y + FRAME.event, LogisticRegression(), X=X)
    with pytest.raises(ValueError, match="bins= has no effect"):
        ep.plot_calibration(logistic, bins=5)


def test_the_figure_and_the_table_show_apparent_beside_corrected(logistic):
    ax = ep.plot_calibration(logistic)
    dashed, solid = (line for line in ax.lines if line.get_gid() == "evalplots:curve")
    assert (dashed.is_dashed(), solid.is_dashed()) == (True, False)
    assert np.array_equal(solid.get_ydata(), logistic.corrected_curve)
    assert "dashed line is the apparent curve" in ep.caption(ax)
    table = ep.table(ax)
    assert list(table.index) == ["Apparent", "Optimism", "Optimism-corrected"]
    assert table.loc["Apparent", "AUC"] == "0.782"
    assert table.loc["Optimism-corrected", "AUC"] == f"{logistic.corrected['auc']:.3f}"
    assert any("361–387" in reference for reference in ep.references(ax))


@pytest.mark.parametrize("lang", ["zh", "zh-TW", "ja", "ko"])
def test_the_texts_are_in_each_language(cox, lang):
    ax = ep.plot_calibration(cox, metrics=list(cox.apparent), lang=lang)
    for text in (ep.caption(ax), ep.methods(ax), ep.table(ax).attrs["note"]):
        assert "30" in text
        assert " the " not in text


def test_a_function_that_changes_its_rows_is_refused():
    def fit(X, y):
        X /= 10
        return LogisticRegression().fit(X, y)

    X = np.random.default_rng(0).normal(size=(80, 3))
    with pytest.raises(ValueError, match="changes the rows"):
        ep.metrics.optimism(np.arange(80) % 2, fit, X=X, n_boot=20)


def test_a_regression_on_features_that_memorise_is_refused():
    from sklearn.ensemble import RandomTreesEmbedding

    X = np.random.default_rng(0).normal(size=(200, 5))
    model = make_pipeline(RandomTreesEmbedding(30), LogisticRegression())
    with pytest.raises(ValueError, match="memorises"):
        ep.metrics.optimism(np.arange(200) % 2, model, X=X, n_boot=20)
