"""Effect curves, against each model's own predictions and contrasts."""

import numpy as np
import pandas as pd
import pytest
import reading
import samples
import statsmodels.api as sm
import statsmodels.formula
import statsmodels.formula.api as smf
from lifelines import CoxPHFitter

import evalplots as ep

ROWS = samples.patients()


def glm(formula, rows=ROWS):
    return smf.glm(formula, rows, family=sm.families.Binomial()).fit()


def at(x, **others):
    return ROWS.iloc[[0] * len(x)].assign(age=x, **others).reset_index(drop=True)


@pytest.mark.parametrize("engine", ["patsy", "formulaic"])
@pytest.mark.parametrize(
    "terms", ["bs(age, df=4)", "np.log(age) + I(age > 50)", "(age + I(age**2)) * race"]
)
def test_the_curve_is_the_models_prediction(engine, terms, monkeypatch):
    monkeypatch.setattr(statsmodels.formula.options, "formula_engine", engine)
    fit, others = glm(f"y ~ {terms} + bmi"), {"race": "b"} if "race" in terms else {}
    curve = ep.metrics.effect_curve(fit, "age", at=others)
    assert curve.reference == ROWS.age.median()
    logs = fit.predict(at([*curve.x, curve.reference], **others), which="linear").to_numpy()
    assert np.log(curve.ratio) == pytest.approx(logs[:-1] - logs[-1], abs=1e-9)


def test_limits_and_tests_are_the_models_own():
    fit = glm("y ~ age + I(age**2) + I(age**3) + bmi")
    curve = ep.metrics.effect_curve(fit, "age", reference=50)
    x = curve.x[-1]
    theirs = fit.t_test([0, x - 50, x**2 - 50**2, x**3 - 50**3, 0]).conf_int()[0]
    assert np.log([curve.low[-1], curve.high[-1]]) == pytest.approx(theirs)
    tests = [fit.wald_test(np.eye(5)[first:4], scalar=True).pvalue for first in (1, 2)]
    # A cubic B-spline with no inner knot is the same model.
    spline = ep.metrics.effect_curve(glm("y ~ bs(age, df=3) + bmi"), "age")
    for own in (curve, spline):
        assert [own.p_overall, own.p_nonlinear] == pytest.approx(tests, rel=1e-5)
    assert np.isnan(ep.metrics.effect_curve(glm("y ~ np.log(age)"), "age").p_nonlinear)


@pytest.mark.filterwarnings("ignore:The design matrix is rank-deficient")
def test_a_basis_that_holds_the_intercept_gives_the_same_curve():
    free, centred = (
        ep.metrics.effect_curve(glm(f"y ~ cr(age, {size})"), "age")
        for size in ("df=4", "df=3, constraints='center'")
    )
    assert free.high == pytest.approx(centred.high, rel=1e-3)
    assert free.p_nonlinear == pytest.approx(centred.p_nonlinear, rel=1e-3)


@pytest.mark.parametrize("data", [None, ROWS])
def test_lifelines(data):
    fit = CoxPHFitter().fit(ROWS, "time", "died", formula="bs(age, df=4) + race")
    ax = ep.plot_effect_curve(fit, "age", reference=50, data=data)
    (curve,) = ep.results(ax)
    hazards = fit.predict_partial_hazard(at([*curve.x, 50])).to_numpy()
    assert curve.ratio == pytest.approx(hazards[:-1] / hazards[-1])
    assert f"{curve.p_nonlinear:.3f}" in reading.strings(ax)
    assert ep.table(ax).loc["  50", "HR (95% CI)"] == "Reference"


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("y ~ age * race", {}, "interacts with 'race'"),
        ("y ~ age * race", {"at": {"race": "z"}}, "must be one of"),
        ("y ~ age + bmi", {"at": {"bmi": 3}}, "changes no ratio"),
        ("y ~ age", {"reference": 500}, "outside the data"),
        ("y ~ bmi", {}, "variable must be"),
        ("y ~ I((age - age.mean())**2)", {}, "anew"),
        ("y ~ age * I(bmi > bmi.median())", {"at": {"bmi": 30}}, "anew"),
    ],
)
def test_refusals(formula, options, message):
    with pytest.raises(ValueError, match=message):
        ep.plot_effect_curve(glm(formula), "age", **options)


def test_a_frame_that_changed_after_the_fit_is_refused():
    fit = glm("y ~ age + I(age**2)", rows := ROWS.copy())
    rows["age"] /= 10
    with pytest.raises(ValueError, match="changed since the fit"):
        ep.plot_effect_curve(fit, "age")


@pytest.mark.parametrize("step", [1, 0.1, 0.01])
def test_evenly_spread_rounded_values_give_a_level_histogram(step):
    rows = {"x": np.tile(np.arange(130), 10) * step}
    rows["y"] = np.random.default_rng(0).integers(2, size=1300)
    fit = smf.logit("y ~ x", pd.DataFrame(rows)).fit(disp=0)
    counts = ep.results(ep.plot_effect_curve(fit, "x"))[0]._histogram.counts
    assert len(set(counts[:-1])) == 1  # the last bin may reach past the values
