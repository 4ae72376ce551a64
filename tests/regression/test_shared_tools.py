"""Comparisons, subgroups and cross-validation of models that predict a number."""

import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics as sk
from sklearn.datasets import load_diabetes
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import KFold, cross_val_predict, cross_validate

import evalplots as ep

X, WHOLE = load_diabetes(return_X_y=True)
Y = WHOLE + 0.5
FITS = {"Linear": LinearRegression().fit(X, Y), "Ridge": Ridge().fit(X, Y)}
MODELS = {name: fit.predict(X) for name, fit in FITS.items()}
SEX = np.where(X[:, 1] > 0, "Male", "Female")


def concordance(y, predicted):
    covariance = np.cov(y, predicted, bias=True)
    return 2 * covariance[0, 1] / (np.trace(covariance) + (y.mean() - predicted.mean()) ** 2)


FORMULAS = {
    "rmse": lambda y, predicted: np.sqrt(np.mean((y - predicted) ** 2)),
    "mae": lambda y, predicted: np.abs(y - predicted).mean(),
    "r2": lambda y, predicted: 1 - np.mean((y - predicted) ** 2) / y.var(),
    "bias": lambda y, predicted: np.mean(predicted - y),
    "slope": lambda y, predicted: np.polyfit(predicted, y, 1)[0],
    "ccc": concordance,
}


def jackknife_p(value, left_out):
    """The P value of a t test on the jackknife's variance, with Pan and Wall's freedom."""
    count = len(left_out)
    squares = (left_out - np.mean(left_out)) ** 2
    df = min(2 * count * squares.mean() ** 2 / squares.var(), count - 1)
    return 2 * stats.t.sf(abs(value) / np.sqrt((count - 1) * squares.mean()), df)


def test_default_metrics_equal_scikit_learns_with_estimators_and_weights():
    weight = 1.0 + np.arange(len(Y)) % 3
    scores = ep.metrics.compare(Y, FITS, X=X, sample_weight=weight).scores["Ridge"]
    arguments = {"y_true": Y, "y_pred": MODELS["Ridge"], "sample_weight": weight}
    assert list(scores) == ["rmse", "mae", "r2"]
    assert scores["rmse"].value == pytest.approx(np.sqrt(sk.mean_squared_error(**arguments)))
    assert scores["mae"].value == pytest.approx(sk.mean_absolute_error(**arguments))
    assert scores["r2"].value == pytest.approx(sk.r2_score(**arguments))


@pytest.mark.parametrize("name", FORMULAS)
@pytest.mark.parametrize("size", [1, 3])
def test_paired_test_equals_a_jackknife_that_recomputes(name, size):
    y, a, b = (column[:60] for column in (Y, *MODELS.values()))
    unit = np.arange(60) // size

    def gap(rows):
        return FORMULAS[name](y[rows], a[rows]) - FORMULAS[name](y[rows], b[rows])

    result = ep.metrics.compare(y, {"A": a, "B": b}, groups=unit if size > 1 else None)
    test = result.difference("A", "B", name)
    left_out = np.array([gap(unit != each) for each in np.unique(unit)])
    assert test.value == pytest.approx(gap(unit >= 0))
    assert test.p_value == pytest.approx(jackknife_p(test.value, left_out), rel=1e-4)


def test_subgroups_of_the_same_subjects_leave_out_whole_subjects():
    y, predicted = Y[:59], MODELS["Ridge"][:59]
    subject = np.random.default_rng(0).permutation(30)[np.arange(59) // 2]
    is_left = np.arange(59) % 2 == 0

    def gap(rows):
        left, right = rows & is_left, rows & ~is_left
        return FORMULAS["r2"](y[left], predicted[left]) - FORMULAS["r2"](y[right], predicted[right])

    test = ep.metrics.subgroups(y, predicted, by=is_left, groups=subject).difference(
        True, False, "r2"
    )
    left_out = np.array([gap(subject != each) for each in range(30)])
    assert test.value == pytest.approx(gap(subject >= 0))
    assert test.p_value == pytest.approx(jackknife_p(test.value, left_out), rel=1e-4)


def test_p_values_do_not_depend_on_the_unit():
    def p_value(unit):
        models = {name: unit * values for name, values in MODELS.items()}
        return ep.metrics.compare(unit * Y, models).difference("Linear", "Ridge", "rmse").p_value

    assert p_value(1e-14) == pytest.approx(p_value(1))


def test_columns_of_a_frame_with_a_gap():
    frame = pd.DataFrame({"y": WHOLE, "sex": SEX, **MODELS})
    frame.loc[0, "Linear"] = np.nan
    result = ep.metrics.subgroups(
        ep.Continuous("y"), list(MODELS), by="sex", data=frame, nan_policy="omit"
    )
    men = frame.dropna().query("sex == 'Male'")
    assert result.dropped == 1
    assert result.scores["Male"]["Ridge"]["r2"].value == pytest.approx(
        sk.r2_score(men.y, men.Ridge)
    )


def test_folds_agree_with_cross_validate():
    splitter = KFold(5)
    fold = np.empty(len(Y))
    for number, (_, rows) in enumerate(splitter.split(X)):
        fold[rows] = number
    predicted = cross_val_predict(Ridge(), X, Y, cv=splitter)
    scoring = ["neg_root_mean_squared_error", "neg_mean_absolute_error", "r2"]
    validated = cross_validate(Ridge(), X, Y, cv=splitter, scoring=scoring)
    of_rows = ep.table(ep.metrics.compare(Y, {"Ridge": predicted}, folds=fold))
    of_scores = ep.table(ep.plot_cv_scores({"Ridge": validated}, cv=5))
    for name in ("RMSE", "MAE", "R²"):
        header = f"{name}, mean of the folds (95% CI)"
        assert of_rows[header].item() == of_scores[header].item()


def test_scorers_and_functions():
    def mean_error(y_true, y_pred):
        return np.mean(y_pred - y_true)

    metrics = {"mse": "neg_mean_squared_error", "median": sk.median_absolute_error, "e": mean_error}
    result = ep.metrics.compare(Y, MODELS, metrics=metrics, n_boot=20)
    assert result.lower_is_better == ("mse", "median")
    assert result.scores["Ridge"]["mse"].value == pytest.approx(
        sk.mean_squared_error(Y, MODELS["Ridge"])
    )
    assert result.difference("Linear", "Ridge", "mse").high < 0


@pytest.mark.parametrize(("scale", "text"), [(1e-4, "0.00535"), (1, "53.5"), (1e3, "53,476")])
def test_amounts_of_any_size(scale, text):
    outcome = ep.Continuous(scale * Y, unit="g")
    models = {name: scale * values for name, values in MODELS.items()}
    ax = ep.compare_models(outcome, models, metrics="rmse", reference="Ridge")
    value, limits = ep.table(ax)["RMSE (g) (95% CI)"].iloc[0].split()
    assert value == text
    assert [len(limit) for limit in limits.strip("()").split("–")] == [len(text)] * 2


def test_manuscript_in_each_language(tmp_path):
    ax = ep.plot_subgroups(
        ep.Continuous(WHOLE, unit="mmHg"),
        MODELS["Ridge"],
        by=SEX,
        metrics=list(FORMULAS),
        reference_level="Male",
    )
    for lang in ("en", "zh", "zh-TW", "ja", "ko"):
        methods = ep.methods(ax, lang=lang)
        assert "R²" in ep.caption(ax, lang=lang)
        assert "Lin" in methods
        assert ("observed" in methods) == (lang == "en")
    ep.export(tmp_path / "figure.html", [ax.figure, ep.table(ax)])
    assert "(mmHg)" in (tmp_path / "figure.html").read_text("utf-8")


@pytest.mark.parametrize(
    "call",
    [
        lambda: ep.compare_models(WHOLE, MODELS),
        lambda: ep.compare_models(WHOLE, FITS, X=X),
        lambda: ep.plot_subgroups(WHOLE // 50, MODELS["Ridge"] / 50, by=SEX),
        lambda: ep.plot_roc(WHOLE, MODELS["Ridge"]),
        lambda: ep.plot_confusion_matrix(WHOLE, MODELS["Ridge"]),
    ],
)
def test_whole_numbers_are_sent_to_continuous(call):
    with pytest.raises(ValueError, match=r"ep\.Continuous"):
        call()


@pytest.mark.parametrize("plot", [ep.plot_roc, ep.plot_calibration, ep.plot_confusion_matrix])
@pytest.mark.parametrize("truth", [Y, ep.Continuous(WHOLE)])
def test_plots_for_classes_name_those_for_numbers(plot, truth):
    with pytest.raises((TypeError, ValueError), match="plot_regression"):
        plot(truth, MODELS["Ridge"])


@pytest.mark.parametrize(
    "option",
    [{"threshold": 0.5}, {"pos_label": 1}, {"direction": "low"}, {"metrics": "f1"}, {"kind": "pr"}],
)
def test_options_for_classes_are_refused(option):
    with pytest.raises(ValueError, match="is for classes"):
        ep.compare_models(Y, MODELS, **option)


def test_swapped_scores_are_not_an_outcome():
    with pytest.raises(ValueError, match="true labels come first"):
        ep.plot_subgroups(MODELS["Ridge"] / 400, Y > 140, by=SEX)


def test_numbered_classes_stay_classes():
    grades = {"A": [1, 2, 3, 3]}
    assert ep.metrics.compare([1, 2, 2, 3], grades).scores["A"]["accuracy"] == 0.75
    assert ep.metrics.compare([1, 2, 2, 3], grades, metrics="r2", ci=None).scores["A"]["r2"] == 0.5


def test_a_scorer_is_named_in_words():
    result = ep.metrics.compare(Y, MODELS, metrics="neg_median_absolute_error", ci=None)
    assert "Median absolute error" in ep.table(result).columns


def numbers_of(test):
    return [test.value, test.low, test.high, test.p_value]


@pytest.mark.parametrize("rows_per_group", [None, 4, 9])  # with 9, too few groups have weight
def test_rows_of_weight_zero_change_no_test(rows_per_group):
    rows = np.arange(60)
    weight = np.where((rows < 36) & (rows % 7 > 0), 1.0 + rows % 3, 0)
    half = rows % 2
    metrics = ["rmse", "mae", "r2", "bias", "slope", "ccc"]

    def tests(kept):
        options = {"metrics": metrics, "sample_weight": weight[kept]}
        if rows_per_group:
            options["groups"] = kept // rows_per_group
        models = {name: values[kept] for name, values in MODELS.items()}
        with warnings.catch_warnings(action="ignore", category=ep.EvalplotsWarning):
            of_models = ep.metrics.compare(Y[kept], models, **options)
            of_halves = ep.metrics.subgroups(Y[kept], models["Ridge"], by=half[kept], **options)
        every_test = [of_models.difference("Linear", "Ridge", metric) for metric in metrics]
        every_test += [of_halves.difference(0, 1, metric) for metric in metrics]
        return [numbers_of(test) for test in every_test]

    np.testing.assert_allclose(tests(rows), tests(rows[weight > 0]), rtol=1e-9)
