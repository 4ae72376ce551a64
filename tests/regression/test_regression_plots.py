"""The plots of predictions, residuals and agreement."""

import io

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import reading
import samples
from sklearn.linear_model import LinearRegression
from sklearn.metrics import mean_absolute_error
from statsmodels.nonparametric.smoothers_lowess import lowess

import evalplots as ep

Y, PREDICTED = samples.amounts(200)
PLOTS = [ep.plot_regression, ep.plot_residuals, ep.plot_agreement]


def points(ax, role):
    (line,) = reading.artists(ax, role)
    return line.get_xydata().T


@pytest.mark.parametrize(("n", "tolerance"), [(200, 1e-8), (20_000, 0.02)])
def test_the_curve_is_statsmodels_lowess(n, tolerance):
    y, predicted = samples.amounts(n)
    x, heights = points(ep.plot_regression(y, predicted, ci=None), "curve")
    assert heights == pytest.approx(lowess(y, predicted, it=0, xvals=x.copy()), abs=tolerance)


def test_on_log_axes_the_curve_is_fitted_to_logarithms():
    x, heights = np.log(points(ep.plot_regression(Y, PREDICTED, log=True), "curve"))
    assert heights == pytest.approx(lowess(np.log(Y), np.log(PREDICTED), it=0, xvals=x.copy()))


def test_the_curve_follows_the_weights():
    is_shifted = np.arange(len(Y)) % 2
    ax = ep.plot_residuals(PREDICTED + 10 * is_shifted, PREDICTED, sample_weight=is_shifted)
    assert points(ax, "curve")[1] == pytest.approx(10)


def test_residuals_keep_the_rows_of_the_users_column():
    frame = pd.DataFrame({"y": Y, "p": PREDICTED, "Age": np.arange(200.0)})
    frame.loc[3, "Age"] = np.nan
    ax = ep.plot_residuals("y", "p", against="Age", data=frame, nan_policy="omit")
    kept = frame.dropna()
    np.testing.assert_allclose(points(ax, "dots"), [kept.Age, kept.y - kept.p])
    assert ax.get_xlabel() == "Age"


def test_a_ready_result_takes_a_column_of_all_the_given_rows():
    y = np.append(np.nan, Y[1:])
    result = ep.metrics.regression(ep.Continuous(y, unit="g"), PREDICTED, nan_policy="omit")
    ax = ep.plot_residuals(result, against=np.arange(200))
    assert points(ax, "dots")[0].tolist() == list(range(1, 200))
    assert ax.get_ylabel() == "Observed − predicted (g)"


def test_agreement_is_of_the_second_less_the_first():
    ax = ep.plot_agreement(Y, PREDICTED, names=("Lab", "Meter"))
    differences = PREDICTED - Y
    np.testing.assert_allclose(points(ax, "dots"), [(Y + PREDICTED) / 2, differences])
    limits = [line.get_ydata()[0] for line in reading.artists(ax, "limits")]
    half = 1.96 * differences.std(ddof=1)
    assert limits == pytest.approx([differences.mean() + half, differences.mean() - half])
    assert ax.get_ylabel() == "Meter − Lab"
    assert "predicted" not in ep.methods(ax) + ep.table(ax).attrs["note"]


def test_models_and_subgroups_share_their_rows():
    site = np.array(["A", "B"] * 100)
    models = {"Full": PREDICTED, "Gappy": np.append(np.nan, PREDICTED[1:])}
    results = ep.results(ep.plot_regression(Y, models, by=site, nan_policy="omit"))
    assert results.names == ["Full (A)", "Full (B)", "Gappy (A)", "Gappy (B)"]
    assert results[0].mae.value == pytest.approx(mean_absolute_error(Y[2::2], PREDICTED[2::2]))


def test_folds_give_their_mean_and_spread():
    errors = [mean_absolute_error(Y[fold::4], PREDICTED[fold::4]) for fold in range(4)]
    ax = ep.plot_regression(Y, PREDICTED, folds=np.arange(200) % 4, metrics="mae")
    cell = ep.table(ax)["MAE (mean ± SD, 4 folds)"].item()
    assert cell == f"{np.mean(errors):.2f} ± {np.std(errors, ddof=1):.2f}"


def test_a_large_cloud_keeps_its_outlier_and_a_small_file():
    y, predicted = samples.amounts(100_000)
    y[0], predicted[0] = 150, 20
    ax = ep.plot_regression(y, predicted)
    assert [20, 150] in points(ax, "dots").T.tolist()
    file = io.BytesIO()
    ax.figure.savefig(file, format="svg")
    assert file.tell() < 400_000
    inside = [
        shade.get_paths()[0].contains_points(np.column_stack([predicted, y])[:5000]).mean()
        for shade in reading.artists(ax, "density")
    ]
    assert inside == pytest.approx([0.99, 0.9, 0.75, 0.5, 0.25], abs=0.04)
    assert "25%, 50%, 75%, 90% and 99%" in ep.caption(ax)


def test_the_commonest_grades_get_the_darkest_shade():
    y, predicted = (values // 15 for values in samples.amounts(8000))
    *_, darkest = reading.artists(ep.plot_regression(y, predicted), "density")
    (outline,) = darkest.get_paths()
    assert outline.contains_points([(2, 2), (2.05, 2), (4, 4)]).tolist() == [True, True, False]


def test_constant_truth_has_a_dash_with_its_reason():
    ax = ep.plot_regression(np.full(200, 2.5), PREDICTED)
    assert "are too few or do not vary: R²" in " ".join(reading.strings(ax))


@pytest.mark.parametrize("plot", PLOTS)
@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ((Y - 40, PREDICTED - 40), {"log": True}, "above zero"),
        ((ep.Continuous(Y, unit="g"), PREDICTED), {"unit": "kg"}, "cannot have the units"),
        ((Y,), {}, "y_pred is missing"),
        ((Y, PREDICTED), {"metrics": ["auc"]}, "Each of metrics"),
        ((ep.metrics.regression(Y, PREDICTED),), {"groups": Y}, "groups= has no effect"),
    ],
)
def test_refusals_leave_nothing_drawn(plot, data, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        plot(*data, **options)
    assert plt.get_fignums() == []


def test_a_report_asks_each_regressor_once():
    calls = []

    class Counted(LinearRegression):
        def predict(self, X):
            calls.append(len(X))
            return super().predict(X)

    X = PREDICTED[:, None]
    figure = ep.report(Y, {"Fitted": Counted().fit(X, Y), "Given": PREDICTED}, X=X)
    assert calls == [200]
    assert len(figure.axes) == 4
    with pytest.raises(ValueError, match="threshold= applies only to classes"):
        ep.report(Y, PREDICTED, threshold=0.5)


def compare_one(y, predicted, **options):
    return ep.compare_models(y, {"A": predicted}, **options)


@pytest.mark.parametrize("plot", [*PLOTS, compare_one])
@pytest.mark.parametrize(("scale", "power"), [(1e-7, "⁻⁷"), (1e10, "¹⁰"), (1e-19, "⁻¹⁹")])
def test_extreme_amounts_have_a_power_of_ten(plot, scale, power):
    assert 1 < mean_absolute_error(Y, PREDICTED) < 10
    ordinary = ep.table(plot(Y, PREDICTED, metrics=["mae"], ax=plt.figure().gca()))
    ax = plot(scale * Y, scale * PREDICTED, metrics=["mae"], ax=plt.figure().gca())
    expected = f"{ordinary['MAE (95% CI)'].item()} × 10{power}"
    assert ep.table(ax)["MAE (95% CI)"].item() == expected
    assert expected in reading.text(ax.figure)
    assert all(name == "0" or "×10" in name for name in reading.tick_names(ax.xaxis))


def test_a_power_of_ten_covers_the_spread_and_yields_to_whole_numbers():
    folds = np.arange(200) % 4
    errors = [mean_absolute_error(Y[folds == k], PREDICTED[folds == k]) for k in range(4)]
    ax = ep.plot_regression(1e6 * Y, 1e6 * PREDICTED, folds=folds)
    assert f"({np.mean(errors):.2f} ± {np.std(errors, ddof=1):.2f}) × 10⁶" in reading.text(
        ax.figure
    )
    ax = ep.plot_regression(1e6 * Y, 1e6 * PREDICTED, decimals=0, ax=plt.figure().gca())
    assert f"{1e6 * mean_absolute_error(Y, PREDICTED):,.0f} (" in reading.text(ax.figure)


def test_the_deviation_of_equal_scores_is_zero_and_not_rounding_error():
    scores = np.full(3, 0.1)
    assert scores.std() > 0
    ax = ep.plot_cv_scores({"A": {"rmse": scores}}, cv="seeds")
    assert "× 10" not in reading.text(ax.figure)


@pytest.mark.parametrize("plot", PLOTS)
@pytest.mark.parametrize(("low", "high"), [(2.6, 6.4), (11, 45), (13, 120), (3, 400)])
def test_a_log_axis_has_enough_ticks_to_read_values_off(plot, low, high):
    observed = np.geomspace(low, high, 20)
    ax = plot(observed, observed * np.tile([0.99, 1.01], 10), log=True)
    reading.text(ax.figure)
    assert 5 <= len(reading.tick_names(ax.xaxis)) <= 11


@pytest.mark.parametrize(("boundary", "powers"), [(1e6, ["⁵", "⁶"]), (1e-4, ["⁻⁵", "⁻⁴"])])
def test_a_metric_has_powers_of_ten_in_all_rows_or_in_none(boundary, powers):
    y = boundary * Y
    models = {"A": y + 0.9 * boundary, "B": y + 1.2 * boundary}
    expected = [f"9.00 × 10{powers[0]}", f"1.20 × 10{powers[1]}"]
    options = {"metrics": ["mae"], "ci": None}
    for plot in (ep.compare_models, ep.plot_regression):
        ax = plot(y, models, ax=plt.figure().gca(), **options)
        assert set(expected) <= set(reading.strings(ax))
        assert list(ep.table(ax)["MAE"]) == expected
    assert list(ep.table(ep.metrics.compare(y, models, **options))["MAE"]) == expected
    results = {name: ep.metrics.regression(y, values, ci=None) for name, values in models.items()}
    assert list(ep.table(results)["MAE"]) == expected


def test_a_mean_near_zero_takes_the_form_of_its_spread():
    errors = np.array([1, -1, 1, -1 + 4e-6])[np.arange(200) % 4]
    result = ep.metrics.compare(Y, {"A": Y + errors}, folds=np.arange(200) % 4, metrics="bias")
    assert ep.table(result, sd=True).iloc[0, -1] == f"0.000 ± {np.std(errors[:4], ddof=1):.3f}"


def test_a_log_axis_with_powers_of_ten_writes_one_as_it_is():
    y = np.geomspace(1e-12, 1e12, 20)
    ax = ep.plot_regression(y, 2 * y, log=True, ci=None, smooth=False)
    assert {"1", "10⁶"} <= set(reading.tick_names(ax.xaxis))
