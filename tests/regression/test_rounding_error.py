"""Rounding error is not a result, and an outcome's unit does not decide what is one."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
import reading
import samples
import statsmodels.api as sm
from scipy import stats
from sklearn.linear_model import LinearRegression
from sklearn.metrics import root_mean_squared_error

import evalplots as ep

Y, PREDICTED = samples.amounts(200)
X = np.column_stack([PREDICTED, np.sqrt(np.arange(200))])
ROUNDED = (Y * 0.1) * 10
FOLDS = np.arange(200) % 4


@pytest.mark.parametrize("plot", [ep.plot_regression, ep.plot_residuals, ep.plot_agreement])
def test_predictions_that_miss_only_by_rounding_are_drawn_as_perfect(plot):
    assert (ROUNDED != Y).any()
    rounded, exact = (plot(Y, predicted, ax=plt.figure().gca()) for predicted in (ROUNDED, Y))
    assert reading.text(rounded) == reading.text(exact)


def test_rounding_is_no_error_for_a_scorer_or_in_a_subgroup():
    assert ep.metrics.regression(Y, ROUNDED).rmse == 0
    result = ep.metrics.compare(Y, {"A": ROUNDED}, metrics="neg_mean_squared_error", ci=None)
    assert result.scores["A"]["mean_squared_error"] == 0
    site = np.where(FOLDS == 0, "Exact", "Other")
    ax = ep.plot_regression(Y, np.where(FOLDS == 0, ROUNDED, PREDICTED), by=site, metrics=["rmse"])
    assert "× 10" not in reading.text(ax)


@pytest.mark.parametrize(
    "options", [{}, {"ci": None}, {"folds": FOLDS}, {"groups": np.arange(200) // 5}]
)
@pytest.mark.parametrize("noise", [1, 1e-6])
def test_one_fit_from_two_libraries_does_not_differ(options, noise):
    y = PREDICTED + noise * (Y - PREDICTED)
    models = {
        "A": LinearRegression().fit(X, y).predict(X),
        "B": sm.OLS(y, sm.add_constant(X)).fit().fittedvalues,
    }
    assert (models["A"] != models["B"]).any()
    metrics = ["rmse", "bias", "neg_mean_squared_error"]
    result = ep.metrics.compare(y, models, metrics=metrics, n_boot=20, **options)
    assert [result.difference("A", "B", key).value for key in result.metrics] == [0, 0, 0]


def test_a_least_squares_fit_has_no_bias_at_a_large_offset():
    y = Y + 1e9
    fitted = LinearRegression().fit(X, y).predict(X)
    assert np.mean(fitted - y) != 0
    assert ep.metrics.regression(y, fitted).bias == 0


def test_a_constant_prediction_explains_no_variance():
    models = {str(value): np.full(200, value) for value in np.arange(1, 20) / 0.07}
    result = ep.metrics.compare(Y, models, metrics="explained_variance", ci=None)
    assert set(ep.table(result).iloc[:, -1]) == {"0.000"}


@pytest.mark.parametrize("cv", [3, "seeds"])
def test_scores_that_differ_by_rounding_have_no_difference_or_spread(cv):
    scores = {"A": {"rmse": [0.1 + 0.2, 0.3, 0.1 + 0.2]}, "B": {"rmse": [0.3, 0.3, 0.3]}}
    result = ep.metrics.cv_scores(scores, cv=cv)
    assert result.difference("A", "B", "rmse") == 0
    assert result.sd["A"]["rmse"] == 0


@pytest.mark.parametrize(("scale", "offset"), [(1e-20, 0), (1, 1e14)])
def test_small_errors_that_are_real_are_kept(scale, offset):
    y, predicted = scale * Y + offset, scale * PREDICTED + offset
    expected = pytest.approx(root_mean_squared_error(y, predicted), abs=0, rel=1e-9)
    assert ep.metrics.regression(y, predicted).rmse.value == expected
    result = ep.metrics.compare(y, {"A": predicted, "B": y}, metrics="rmse")
    assert result.difference("A", "B", "rmse").value == expected


@pytest.mark.parametrize("options", [{"n_boot": 20}, {"folds": FOLDS}])
def test_the_unit_changes_no_test_of_a_scorer(options):
    def p_value(scale):
        models = {"A": scale * PREDICTED, "B": scale * (PREDICTED + 1)}
        result = ep.metrics.compare(scale * Y, models, metrics="neg_mean_squared_error", **options)
        assert result.scores["A"]["mean_squared_error"].has_interval
        return result.difference("A", "B", "mean_squared_error").p_value

    assert p_value(1e-10) == pytest.approx(p_value(1))


def test_runs_with_tiny_scores_are_tested():
    first, second = np.array([[1, 2, 4], [3, 5, 6]]) * 1e-20
    result = ep.metrics.cv_scores({"A": {"rmse": first}, "B": {"rmse": second}}, cv="seeds")
    expected = stats.ttest_ind(first, second, equal_var=False).pvalue
    assert result.difference("A", "B", "rmse").p_value == pytest.approx(expected)
    assert result.scores["A"]["rmse"].has_interval
