"""Counts, curves and convergence come from the rows that a model was really fitted on."""

import itertools

import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from fitted import BINOMIAL, PEOPLE, table, unpenalised
from lifelines import CoxPHFitter, CoxTimeVaryingFitter

import evalplots as ep
from evalplots.metrics import effect_curve, effects

WEIGHTS = np.arange(400) % 4 + 1
AGE = PEOPLE.age
ROWS = PEOPLE.assign(
    age2=AGE**2,
    cubed=(AGE / 10) ** 3,
    centred=((AGE - 50) ** 2).round(3),
    log_age=np.log(AGE),
    hinge=np.maximum(AGE - 55, 0),
    band=pd.cut(AGE, [0, 35, 45, 50, 55, 65, 100]).astype(str),
    product=AGE * PEOPLE.smoker,
    dose=PEOPLE.clinic % 4,
    dose2=(PEOPLE.clinic % 4) ** 2,
)
SPLINE = {"baseline_estimation_method": "spline", "n_baseline_knots": 2}
PIECEWISE = {"baseline_estimation_method": "piecewise", "breakpoints": [1.5]}


def glm(formula, rows=ROWS):
    return smf.glm(formula, rows, family=BINOMIAL()).fit()


def assert_same_curve(curve, other):
    for name in ("x", "ratio", "low", "high", "p_overall", "p_nonlinear"):
        assert getattr(curve, name) == pytest.approx(getattr(other, name), rel=1e-3, nan_ok=True)


@pytest.mark.filterwarnings("ignore:unknown kwargs")
@pytest.mark.parametrize(
    ("model", "outcome"),
    [
        (lambda: smf.logit("y ~ age", ROWS, freq_weights=WEIGHTS), "y"),
        (lambda: smf.logit("y ~ age", ROWS, weights=WEIGHTS, groups=ROWS.clinic), "y"),
        (lambda: smf.phreg("time ~ age", ROWS, status="died", weights=WEIGHTS), "died"),
        (lambda: smf.poisson("visits ~ age", ROWS, freq_weights=WEIGHTS), "visits"),
        (lambda: smf.gee("y ~ age", "clinic", ROWS, family=BINOMIAL(), freq_weights=WEIGHTS), "y"),
    ],
)
def test_weights_that_statsmodels_ignores_are_not_counted(model, outcome):
    result = effects((model := model()).fit())
    assert (result.rows[0].events, result.rows[0].n) == (ROWS[outcome].sum(), 400)
    assert not result._weighted
    assert result._designs[None].sample.groups == (50 if isinstance(model, sm.GEE) else None)


def test_the_weights_of_a_gee_are_counted():
    fit = smf.gee("y ~ age", "clinic", ROWS, family=BINOMIAL(), weights=WEIGHTS).fit()
    (row,) = effects(fit).rows
    assert (row.events, row.n) == (WEIGHTS @ ROWS.y, WEIGHTS.sum())


def test_an_event_between_two_visits_is_an_event():
    rows = ROWS.assign(low=ROWS.time, high=np.where(ROWS.died, ROWS.time + 1, np.inf))
    fit = CoxPHFitter(**SPLINE).fit_interval_censoring(rows, "low", "high", formula="race")
    assert effects(fit)._designs[None].sample.events == ROWS.died.sum()
    b, _ = effects(fit, data=rows[::-1]).rows
    assert (b.events, b.n) == (ROWS.died[ROWS.race == "b"].sum(), (ROWS.race == "b").sum())
    assert effects(fit)._designs[None].outcome == "high"


def test_an_event_before_the_first_visit_is_an_event():
    fit = CoxPHFitter(**SPLINE).fit_left_censoring(ROWS, "time", "died", formula="smoker")
    assert effects(fit).rows[0].events == 400


@pytest.mark.parametrize(("baseline", "strata"), [(SPLINE, None), (SPLINE, "y"), (PIECEWISE, None)])
def test_a_parametric_baseline_takes_data(baseline, strata):
    fit = CoxPHFitter(**baseline).fit(ROWS, "time", "died", formula="race + bmi", strata=strata)
    b, _, bmi = effects(fit, data=ROWS).rows
    assert (bmi.events, bmi.n) == (ROWS.died.sum(), 400)
    assert b.events == ROWS.died[ROWS.race == "b"].sum()
    curve = effect_curve(fit, "bmi", data=ROWS, reference=25)
    assert np.log(curve.ratio) == pytest.approx(fit.params_["beta_", "bmi"] * (curve.x - 25))
    with pytest.raises(ValueError, match="does not hold the rows"):
        effects(fit, data=ROWS.assign(bmi=ROWS.bmi * 2))


# Many ties, some of them between one row's entry and another's exit.
TIED = ROWS.assign(time=np.ceil(ROWS.time), entry=np.ceil(ROWS.time) // 3, w=WEIGHTS)


@pytest.mark.filterwarnings("ignore:Newton-Raphson failed")
@pytest.mark.parametrize(
    "options", [{}, {"strata": ["race"], "weights_col": "w"}, {"entry_col": "entry"}]
)
def test_a_cox_fit_that_stopped_early_is_refused(options, monkeypatch):
    def fit(**steps):
        formula = "age + smoker"
        return CoxPHFitter().fit(
            TIED, "time", "died", formula=formula, fit_options=steps, **options
        )

    unstarted, early, finished = fit(max_steps=1), fit(max_steps=3, step_size=0.2), fit()
    for stopped, data in itertools.product((unstarted, early), (None, TIED[::-1])):
        with pytest.raises(ValueError, match="has not converged"):
            effects(stopped, data=data)
    # At lifelines' maximum, our score is zero to far more digits than the check needs.
    monkeypatch.setattr("evalplots.metrics._effects.fit.CONVERGED", 1e-3)
    monkeypatch.setattr("evalplots.metrics._effects.adapters.lifelines.CONVERGED", 1e-3)
    for data in (None, TIED[::-1]):
        ratios = table(effects(finished, data=data))[:, 0]
        assert ratios == pytest.approx(finished.hazard_ratios_.to_numpy())


def test_a_cox_fit_on_joined_frames_is_not_taken_for_unconverged():
    rows = TIED[["time", "died", "age"]].set_axis([*range(200)] * 2)
    fit = CoxPHFitter().fit(rows, "time", "died")
    for data in (None, rows):
        assert table(effects(fit, data=data))[0, 3] == pytest.approx(fit.summary.p["age"])


@pytest.mark.filterwarnings("ignore:Newton-Rap")
def test_a_time_varying_fit_is_checked_on_its_data():
    rows = TIED[["entry", "time", "died", "age", "smoker"]]
    early, finished = (
        CoxTimeVaryingFitter().fit(rows, "died", "entry", "time", fit_options=steps)
        for steps in ({"max_steps": 2, "step_size": 0.2}, {})
    )
    with pytest.raises(ValueError, match="has not converged"):
        effects(early, data=rows)
    assert table(effects(finished, data=rows))[:, 3] == pytest.approx(finished.summary.p.to_numpy())


@pytest.mark.parametrize(
    ("beforehand", "in_formula", "at"),
    [
        ("age + age2", "age + I(age**2)", {}),
        ("cubed + centred + age + bmi", "age + I(age**2) + I(age**3) + bmi", {}),
        ("(age + age2) * race", "(age + I(age**2)) * race", {"race": "b"}),
        ("dose + dose2", "dose + I(dose**2)", {}),
    ],
)
def test_a_power_made_beforehand_moves_with_its_variable(beforehand, in_formula, at):
    variable = "dose" if "dose" in beforehand else "age"
    fits = glm(f"y ~ {beforehand}"), glm(f"y ~ {in_formula}")
    assert_same_curve(*(effect_curve(fit, variable, at=at) for fit in fits))
    names, written = ([(row.name, row.nonlinear) for row in effects(fit).rows] for fit in fits)
    assert names == written


@pytest.mark.parametrize("column", ["log_age", "hinge", "band", "product"])
def test_other_columns_made_from_the_variable_are_refused(column):
    with pytest.raises(ValueError, match=f"'{column}' was computed from 'age'.*in the formula"):
        effect_curve(glm(f"y ~ age + {column} + smoker"), "age")


def test_a_square_made_beforehand_is_one_nonlinear_row_in_any_library():
    X = ROWS[["age2", "age", "smoker"]]
    cox = CoxPHFitter().fit(X.join(ROWS[["time", "died"]]), "time", "died")
    for result in (
        effects(sm.Logit(ROWS.y, sm.add_constant(X)).fit(disp=0)),
        effects(unpenalised().fit(X, ROWS.y), X=X, y=ROWS.y),
        effects(glm("y ~ age + log_age + smoker")),
        effects(cox),
        effects(cox, data=ROWS),
    ):
        rows = [(row.name, row.nonlinear) for row in result.rows]
        assert rows == [("age", True), ("smoker", False)]
    curve = effect_curve(cox, "age", data=ROWS, reference=50)
    ages = np.append(curve.x, 50)
    hazards = cox.predict_partial_hazard(pd.DataFrame({"age": ages, "age2": ages**2, "smoker": 0}))
    assert curve.ratio == pytest.approx(hazards.to_numpy()[:-1] / hazards.iloc[-1])


def test_measurements_that_rise_together_stay_apart():
    rows = ROWS.assign(age_of_spouse=AGE + ROWS.bmi / 10, rank=AGE.rank())
    result = effects(glm("y ~ age + age_of_spouse + rank", rows))
    assert [row.nonlinear for row in result.rows] == [False] * 3
    fit = glm("y ~ age + age_of_spouse", rows)
    curve = effect_curve(fit, "age", reference=50)
    assert np.log(curve.ratio) == pytest.approx(fit.params["age"] * (curve.x - 50))


GAPS = PEOPLE.assign(bmi=PEOPLE.bmi.mask(PEOPLE.index % 50 == 3), time=np.nan)


@pytest.mark.parametrize(
    "rows", [GAPS, GAPS.set_axis(GAPS.clinic.to_numpy()), pl.from_pandas(GAPS)], ids=range(3)
)
@pytest.mark.parametrize("clusters", [["clinic"], []])
def test_a_curve_of_a_frame_with_gaps(rows, clusters):
    model, formula = smf.gee if clusters else smf.glm, "y ~ age + I(age**2) + bmi + race"
    fit, complete = (
        model(formula, *clusters, frame, family=BINOMIAL()).fit()
        for frame in (rows, GAPS.dropna(subset="bmi"))
    )
    curve = effect_curve(fit, "age", reference=50)
    slopes = complete.params[["age", "I(age ** 2)"]]
    assert np.log(curve.ratio) == pytest.approx(
        slopes @ np.array([curve.x - 50, curve.x**2 - 2500])
    )
    assert_same_curve(curve, effect_curve(complete, "age", reference=50))
    assert curve._design.dropped == 8


@pytest.mark.parametrize(
    ("row", "ratio", "p"),
    [
        ((1, 1, 1, 0.002), "1.00 (1.00–1.00)", "0.002"),
        ((1, 1, 1, "<0.001"), "1.00 (1.00–1.00)", "<0.001"),
        ((1, 1, 1, 0.6), "1.00 (1.00–1.00)", "0.600"),
        ((1, 1, 1, None), "Reference", ""),
        ((1, None, None, 0.03), "Reference", "0.030"),
    ],
)
def test_a_ratio_of_one_keeps_its_p_value(row, ratio, p):
    frame = pd.DataFrame([row, (2, 1.1, 4, 0.04)], ["income", "sex"], ["OR", "low", "high", "p"])
    assert ep.table(ep.plot_odds_ratio(frame)).loc["income"].tolist() == [ratio, p]
    without_p = effects(frame.drop(columns="p"))
    assert without_p.rows[0]._is_baseline == (row[1] is None)
