"""Coefficients, standard errors and intercepts are those of the libraries' own summaries."""

import fitted
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from lifelines import CoxPHFitter
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression, PoissonRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, PolynomialFeatures, RobustScaler, StandardScaler
from statsmodels.miscmodels.ordinal_model import OrderedModel

import evalplots as ep

RNG = np.random.default_rng(0)
ROWS = pd.DataFrame({"age": RNG.normal(5, 2, 300), "site": RNG.choice(list("abc"), 300)})
ROWS["ill"] = RNG.binomial(1, 1 / (1 + np.exp(2 - 0.3 * ROWS.age)))
ROWS["visits"] = RNG.poisson(np.exp(0.3 + 0.1 * ROWS.age))
ROWS["time"] = RNG.exponential(size=300)
ROWS["grade"] = RNG.integers(3, size=300)
WARD = np.arange(300) % 12


def logit(terms="age + site", rows=ROWS, **options):
    return smf.logit(f"ill ~ {terms}", rows).fit(disp=False, **options)


def assert_summary(result, fit, sign=1, rel=1e-6):
    """Check the intercept and each row against a statsmodels fit, whose intercept comes first."""
    rows = [result.intercepts[None], *result.rows]
    limits = np.sort(np.exp(sign * np.asarray(fit.conf_int())))
    expected = np.column_stack([sign * fit.params, fit.bse, limits, fit.pvalues])[: len(rows)]
    ours = [
        (row.coefficient, row.standard_error, row.ratio.low, row.ratio.high, row.p_value)
        for row in rows
    ]
    np.testing.assert_allclose(ours, expected, rtol=rel)
    assert rows[0].name == "Intercept"
    assert rows[0].ratio == pytest.approx(np.exp(expected[0, 0]), rel=rel)


@pytest.mark.parametrize(
    "fit",
    [
        logit,
        lambda: logit(cov_type="cluster", cov_kwds={"groups": WARD}, use_t=True),
        lambda: smf.poisson("visits ~ age", ROWS, exposure=ROWS.time + 1).fit(disp=False),
        lambda: smf.glm(
            "time ~ age", ROWS, family=sm.families.Gamma(sm.families.links.Log())
        ).fit(),
        lambda: smf.gee("ill ~ age", WARD, ROWS, family=sm.families.Binomial()).fit(),
    ],
)
def test_statsmodels(fit):
    fitted = fit()
    assert_summary(ep.metrics.effects(fitted), fitted)


def test_the_other_event_changes_the_signs():
    assert_summary(ep.metrics.effects(logit(), pos_label=0), logit(), sign=-1)


def test_a_step_scales_the_row_and_not_the_intercept():
    result = ep.metrics.effects(logit("age"), per={"age": 10})
    assert_summary(result, logit("I(age / 10)"))
    assert not {"coefficient", "standard_error"} & set(result.to_frame())


def test_each_named_fit_has_its_intercept_whatever_the_level():
    fits = {"Crude": [logit("age"), logit("site")], "Small": logit("age"), "Full": logit()}
    intercepts = ep.metrics.effects(fits, ci=None).intercepts
    assert list(intercepts) == ["Small", "Full"]
    for name, row in intercepts.items():
        assert (row.model, row.ratio.has_interval) == (name, False)
        assert row.standard_error == pytest.approx(fits[name].bse["Intercept"])


@pytest.mark.parametrize(
    ("step", "columns", "terms"),
    [
        ("passthrough", ["age"], "age"),
        (StandardScaler(), ["age"], "standardize(age, ddof=0)"),
        (PolynomialFeatures(1), ["age"], "age"),
        (
            make_pipeline(PolynomialFeatures(1), StandardScaler()),
            ["age"],
            "standardize(age, ddof=0)",
        ),
        (OneHotEncoder(drop="first"), ["site"], "site"),
        (
            make_column_transformer((OneHotEncoder(), ["site"]), ("passthrough", ["age"])),
            ["site", "age"],
            "site + age",
        ),
    ],
)
def test_scikit_learn(step, columns, terms):
    model = make_pipeline(step, fitted.unpenalised("lbfgs")).fit(ROWS[columns], ROWS.ill)
    expected = logit(terms)
    assert_summary(ep.metrics.effects(model, X=ROWS[columns], y=ROWS.ill), expected, rel=2e-3)
    bare = ep.metrics.effects(model, pos_label=0).intercepts[None]
    assert bare.coefficient == pytest.approx(-expected.params["Intercept"], rel=1e-3)
    assert np.isnan(bare.standard_error)


def test_scikit_learns_poisson_model():
    model = PoissonRegressor(alpha=0, tol=1e-10).fit(ROWS[["age"]], ROWS.visits)
    result = ep.metrics.effects(model, X=ROWS[["age"]], y=ROWS.visits)
    assert_summary(result, smf.poisson("visits ~ age", ROWS).fit(disp=False), rel=1e-3)


def test_cox_models_have_coefficients_and_say_whether_they_are_stratified():
    for strata in (None, "site"):
        fit = smf.phreg("time ~ age", ROWS, status="ill", strata=strata, ties="efron").fit()
        fitter = CoxPHFitter().fit(ROWS, "time", "ill", formula="age", strata=strata)
        for model in (fit, fitter):
            result = ep.metrics.effects(model)
            (row,) = result.rows
            expected = [*fit.params, *fit.bse]
            assert [row.coefficient, row.standard_error] == pytest.approx(expected, abs=1e-4)
            assert result.intercepts == {}
            assert result._designs[None].is_stratified is (strata is not None)


def centered(scaler):
    return make_pipeline(scaler, LogisticRegression()).fit(ROWS[["age"]], ROWS.ill)


@pytest.mark.parametrize(
    "source",
    [
        lambda: centered(StandardScaler(with_std=False)),
        lambda: centered(RobustScaler(with_scaling=False)),
        lambda: LogisticRegression(fit_intercept=False).fit(ROWS[["age"]], ROWS.ill),
        lambda: LogisticRegression().fit(ROWS[["age"]], ROWS.grade),
        lambda: smf.mnlogit("grade ~ age", ROWS).fit(disp=False),
        lambda: OrderedModel(ROWS.grade, ROWS[["age"]], distr="logit").fit(
            disp=False, method="bfgs"
        ),
        lambda: sm.Logit(ROWS.ill, ROWS[["age"]].assign(two=2)).fit(disp=False),
        lambda: {"Site": {name: logit("age", rows) for name, rows in ROWS.groupby("site")}},
    ],
)
def test_an_intercept_with_no_plain_meaning_is_left_out(source):
    assert ep.metrics.effects(source()).intercepts == {}


def test_penalised_and_nonlinear_rows_lack_numbers():
    model = LogisticRegression().fit(ROWS[["age"]], ROWS.ill)
    result = ep.metrics.effects(model)
    assert result.rows[0].coefficient == model.coef_[0, 0]
    assert result.intercepts[None].coefficient == model.intercept_[0]
    assert result.intercepts[None].penalized
    (curve,) = ep.metrics.effects(logit("age + I(age**2)")).rows
    assert np.isnan([result.rows[0].standard_error, curve.coefficient, curve.standard_error]).all()


def test_an_intercept_is_not_estimable_if_the_reference_level_has_no_events():
    rows = ROWS.assign(ill=ROWS.ill.where(ROWS.site != "a", 0))
    fit = smf.glm("ill ~ site", rows, family=sm.families.Binomial()).fit(cov_type="HC0")
    assert np.isnan(ep.metrics.effects(fit).intercepts[None].coefficient)
    model = make_pipeline(OneHotEncoder(), fitted.unpenalised("lbfgs")).fit(
        rows[["site"]], rows.ill
    )
    result = ep.metrics.effects(model, X=rows[["site"]], y=rows.ill)
    assert np.isnan(result.intercepts[None].coefficient)
    far_from_zero = logit("I(age + 2000)")
    assert far_from_zero.bse["Intercept"] > 100
    intercept = ep.metrics.effects(far_from_zero).intercepts[None]
    assert intercept.standard_error == pytest.approx(far_from_zero.bse["Intercept"])


def test_tables_and_frames():
    counts = [[70, 10], [5, 15]]
    table = sm.stats.Table2x2(counts)
    low, high = table.oddsratio_confint()
    frame = pd.DataFrame({"name": ["A"], "ratio": table.oddsratio, "low": low, "high": high})
    for source in ({"A": counts}, frame):
        (row,) = ep.metrics.effects(source).rows
        assert row.coefficient == pytest.approx(table.log_oddsratio)
        assert row.standard_error == pytest.approx(table.log_oddsratio_se)
    (open_ended,) = ep.metrics.effects(frame.assign(high=np.inf)).rows
    assert np.isnan(open_ended.standard_error)
