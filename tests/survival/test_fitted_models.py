"""Fitted survival models give their own risk at the horizon, or are refused."""

import lifelines
import numpy as np
import pandas as pd
import pytest
import sklearn
import sksurv
from lifelines.datasets import load_gbsg2
from packaging.version import Version
from sklearn.pipeline import make_pipeline
from sksurv.ensemble import RandomSurvivalForest
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.metrics import as_concordance_index_ipcw_scorer
from sksurv.util import Surv

import evalplots as ep

TRIAL = load_gbsg2().eval("years = time / 365.25")[["years", "cens", "pnodes", "progrec", "horTh"]]
X = TRIAL[["pnodes", "progrec"]]
NUMERIC = TRIAL.drop(columns="horTh")
TWO_YEARS = NUMERIC.assign(years=TRIAL.years.clip(upper=2), cens=TRIAL.cens * (TRIAL.years <= 2))


def at(horizon, rows=TRIAL):
    return ep.Censored(rows.years, rows.cens, horizon=horizon)


def assert_risks(model, risks, horizon, rows=TRIAL):
    ours, theirs = (
        ep.metrics.compare(at(horizon, rows), {"m": scores}, X=data, metrics="brier", ci=None)
        for scores, data in ((model, rows), (np.asarray(risks), None))
    )
    assert ours.scores["m"]["brier"].value == pytest.approx(theirs.scores["m"]["brier"].value)


def test_aalens_model_is_read_at_each_horizon():
    fit = lifelines.AalenAdditiveFitter().fit(NUMERIC, "years", "cens")
    curves = fit.predict_survival_function(X)
    result = ep.metrics.time_auc(at([3, 1]), fit, X=X)
    for horizon in (1, 3):
        risks = 1 - curves.loc[:horizon].iloc[-1].to_numpy()
        assert risks.min() < 0
        assert repr(result.auc[horizon]) == repr(ep.metrics.roc(at(horizon), risks.clip(0)).auc)
        assert_risks(fit, risks.clip(0), horizon)
    nodes = lifelines.AalenAdditiveFitter().fit(NUMERIC, "years", "cens", formula="pnodes")
    assert ep.metrics.roc(at(3), nodes, X=X).auc.value == pytest.approx(0.697, abs=5e-4)


def test_aalens_model_ends_where_its_fit_stopped():
    deaths = NUMERIC[NUMERIC.cens == 1][:40]
    fit = lifelines.AalenAdditiveFitter().fit(deaths, "years", "cens")
    stop = fit.cumulative_hazards_.index[-1]
    assert stop < deaths.years.max()
    with pytest.raises(ValueError, match=f"follow-up to {stop:g}"):
        ep.metrics.roc(at(deaths.years.max()), fit, X=X)


def survival_forest(**options):
    is_ahead = Version(sklearn.__version__).release >= (1, 10)
    if is_ahead and Version(sksurv.__version__).release < (0, 29):
        pytest.skip("This scikit-survival cannot grow its trees with this scikit-learn.")
    return RandomSurvivalForest(n_estimators=2, **options)


def fitted_on_two_years(kind):
    if kind in ("Cox", "Aalen"):
        fitter = lifelines.CoxPHFitter() if kind == "Cox" else lifelines.AalenAdditiveFitter()
        return fitter.fit(TWO_YEARS, "years", "cens")
    if kind == "forest":
        model = survival_forest(max_depth=2, random_state=0)
    else:
        model = as_concordance_index_ipcw_scorer(make_pipeline(CoxPHSurvivalAnalysis()))
    return model.fit(X, Surv.from_arrays(TWO_YEARS.cens, TWO_YEARS.years))


@pytest.mark.parametrize("kind", ["Cox", "Aalen", "forest", "wrapped"])
def test_a_step_function_ends_with_its_follow_up(kind):
    model = fitted_on_two_years(kind)
    with pytest.raises(ValueError, match="follow-up to 2, so it has no risk at horizon=5"):
        ep.metrics.calibration(at(5), model, X=X)
    assert ep.metrics.time_auc(at(None), model, X=X, ci=None).horizons[-1] == 2


@pytest.mark.parametrize("strata", ["horTh", ["horTh", "has_nodes"]])
def test_a_stratum_ends_with_its_own_follow_up(strata):
    rows = TRIAL.assign(has_nodes=TRIAL.pnodes > 3)
    is_short = rows.horTh == "yes"
    rows.loc[is_short, ["years", "cens"]] = TWO_YEARS.loc[is_short, ["years", "cens"]]
    fit = lifelines.CoxPHFitter().fit(rows, "years", "cens", formula="progrec", strata=strata)
    with pytest.raises(ValueError, match=r"follow-up to 2 in the stratum \(?'yes'"):
        ep.metrics.roc(at(5), fit, X=rows)
    others = rows[~is_short]
    risks = 1 - fit.predict_survival_function(others).loc[:5].iloc[-1][others.index]
    assert_risks(fit, risks, 5, others)


class OwnWeibull(lifelines.WeibullAFTFitter):
    """A user's subclass."""


@pytest.mark.parametrize(
    "fitter",
    [
        OwnWeibull(),
        lifelines.CoxPHFitter(baseline_estimation_method="piecewise", breakpoints=[1]),
    ],
    ids=["subclass", "piecewise Cox"],
)
def test_a_parametric_model_has_a_risk_at_any_time(fitter):
    fit = fitter.fit(TWO_YEARS[::3].drop(columns="progrec"), "years", "cens")
    assert_risks(fit, 1 - fit.predict_survival_function(TRIAL, times=[5]).iloc[0], 5)


@pytest.mark.filterwarnings("ignore:.*look like hard labels")  # every risk is 0 at first
@pytest.mark.parametrize("horizon", [2, 4, 7, 8])
@pytest.mark.parametrize("options", [{}, {"timeline": [0, 3, 6, 9]}])
def test_a_cox_model_is_a_step_function(horizon, options):
    """lifelines would interpolate between 4 and 8, and give the risk at 4 for any time before."""
    rng = np.random.default_rng(0)
    train = pd.DataFrame({"x": rng.normal(size=60), "years": np.repeat([4.0, 8.0], [15, 45])})
    train["cens"] = np.arange(60) < 45
    fit = lifelines.CoxPHFitter().fit(train, "years", "cens", **options)
    test = train.assign(years=rng.uniform(0, 10, 60))
    curves = fit.predict_survival_function(test, times=[4, 8])
    risks = np.full(60, 1e-12) if horizon < 4 else 1 - curves.loc[:horizon].iloc[-1]
    assert_risks(fit, risks, horizon, test)


@pytest.mark.parametrize(
    "fitter",
    [lifelines.WeibullAFTFitter(), lifelines.CoxPHFitter(strata="horTh")],
    ids=["AFT", "Cox"],
)
def test_a_gap_in_a_covariate_drops_its_row_and_no_other(fitter):
    fit = fitter.fit(TRIAL[::3], "years", "cens", formula="pnodes")
    rows = TRIAL.assign(pnodes=TRIAL.pnodes.mask(TRIAL.index == 1), progrec=np.nan)
    with pytest.raises(ValueError, match="1 missing value, the first at position 1"):
        ep.metrics.roc(at(3), fit, X=rows)
    others = TRIAL.drop(1)
    ours = ep.metrics.roc(at(3), fit, X=rows, nan_policy="omit")
    assert repr(ours.auc) == repr(ep.metrics.roc(at(3, others), fit, X=others).auc)


def test_late_entry_is_refused_where_the_model_shows_it():
    rows = NUMERIC[:90].assign(entry=lambda rows: rows.years / 2 * (rows.index % 2))
    fit = lifelines.CoxPHFitter().fit(rows, "years", "cens", entry_col="entry")
    with pytest.raises(ValueError, match="late entry"):
        ep.metrics.calibration(at(3, rows), fit, X=rows)
    from_start = rows[rows.entry == 0]
    risks = 1 - fit.predict_survival_function(from_start).loc[:3].iloc[-1]
    assert_risks(fit, risks, 3, from_start)


def test_times_in_another_unit_than_the_models_are_refused():
    in_days = NUMERIC.assign(years=TRIAL.years * 365.25)
    for model in (lifelines.CoxPHFitter(), lifelines.WeibullAFTFitter()):
        with pytest.raises(ValueError, match="units seem to differ"):
            ep.metrics.roc(at(3), model.fit(in_days, "years", "cens"), X=TRIAL)
    weibull = lifelines.WeibullAFTFitter().fit(NUMERIC, "years", "cens")
    with pytest.raises(ValueError, match="units seem to differ"):
        ep.metrics.roc(at(1000, in_days), weibull, X=TRIAL)


def test_a_cohort_with_short_follow_up_is_not_taken_for_another_unit():
    cox = lifelines.CoxPHFitter().fit(NUMERIC, "years", "cens")
    short = NUMERIC.assign(years=TRIAL.years.clip(upper=1), cens=TRIAL.cens * (TRIAL.years <= 1))
    ours = ep.metrics.roc(at(0.9, short), cox, X=short).auc.value
    assert ours == pytest.approx(ep.metrics.roc(at(0.9), cox, X=TRIAL).auc.value)


def test_each_stratum_has_its_own_end():
    rossi = lifelines.datasets.load_rossi()
    strata = ["race", "paro", "mar", "wexp"]
    cox = lifelines.CoxPHFitter().fit(rossi, "week", "arrest", strata=strata)
    end = rossi.groupby(strata).week.max().min()
    outcome = ep.Censored(rossi.week, rossi.arrest, horizon=50)
    with pytest.raises(ValueError, match=f"follow-up to {end} in the stratum.*leave out"):
        ep.metrics.roc(outcome, cox, X=rossi)


def test_risks_that_are_sorted_by_stratum_are_refused():
    cox = lifelines.CoxPHFitter().fit(TRIAL, "years", "cens", strata=["horTh"])
    risks = 1 - cox.predict_survival_function(TRIAL, times=[3.0]).T
    outcome = ep.Censored(TRIAL.years.to_numpy(), TRIAL.cens.to_numpy(), horizon=3)
    with pytest.raises(ValueError, match="sorted by stratum"):
        ep.metrics.roc(outcome, risks)
    assert ep.metrics.roc(outcome, risks.loc[TRIAL.index]).auc.value == pytest.approx(
        ep.metrics.roc(outcome, cox, X=TRIAL).auc.value, abs=1e-3
    )


def test_a_model_with_no_curves_says_what_to_pass():
    outcome = Surv.from_arrays(TRIAL.cens == 1, TRIAL.years)
    forest = survival_forest(low_memory=True).fit(X, outcome)
    with pytest.raises(ValueError, match=r"pass model.predict\(X\)"):
        ep.metrics.roc(at(3), forest, X=X)


def test_weeks_are_told_from_months_and_from_days():
    rossi = lifelines.datasets.load_rossi()
    weibull = lifelines.WeibullAFTFitter().fit(rossi, "week", "arrest")
    for weeks in (4.345, 1 / 7):
        outcome = ep.Censored(rossi.week / weeks, rossi.arrest, horizon=26 / weeks)
        with pytest.raises(ValueError, match="units seem to differ"):
            ep.metrics.calibration(outcome, weibull, X=rossi)


def test_days_are_not_called_years():
    outcome = ep.Censored(TRIAL.years * 365.25, TRIAL.cens, horizon=300, unit="years")
    with pytest.raises(ValueError, match="can hardly be years"):
        ep.metrics.roc(outcome, TRIAL.pnodes)


def test_months_are_not_taken_for_a_long_follow_up_in_years():
    weibull = lifelines.WeibullAFTFitter().fit(NUMERIC, "years", "cens")
    outcome = ep.Censored(TRIAL.years * 12, TRIAL.cens, horizon=12)
    with pytest.raises(ValueError, match="units seem to differ"):
        ep.metrics.calibration(outcome, weibull, X=TRIAL)
