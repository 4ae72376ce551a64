"""The event column's name and codes, and the horizons that are chosen for an outcome."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from lifelines import CoxPHFitter
from lifelines.datasets import load_gbsg2
from sksurv.metrics import cumulative_dynamic_auc
from sksurv.util import Surv

import evalplots as ep

TRIAL = load_gbsg2()
TIME, EVENT, NODES = (TRIAL[name].to_numpy() for name in ("time", "cens", "pnodes"))


def auc(event, time=TIME, data=None, **options):
    outcome = ep.Censored(time, event, horizon=1825, **options)
    return ep.metrics.roc(outcome, NODES, data=data).auc.value


def scikit_survivals_auc(time, horizon):
    y = Surv.from_arrays(EVENT, time)
    return cumulative_dynamic_auc(y, y, NODES, [horizon])[1]


RIGHT = pytest.approx(scikit_survivals_auc(TIME, 1825), abs=2e-4)  # it orders tied times otherwise


@pytest.mark.parametrize(
    "name",
    [
        "CNSR",
        "censored",
        "isCensored",
        "os_censor",
        "alive",
        "删失",
        "OSCNSR",
        "iscensored",
        "event_free",
        "删失_0为未删失",
    ],
)
def test_a_column_named_for_censoring_must_say_which_way_it_runs(name):
    column = pd.Series(1 - EVENT, name=name)
    for event in (column, column.to_frame(), pl.Series(name, 1 - EVENT), name):
        with pytest.raises(ValueError, match=rf"named '{name}'.*censor_value=1.*censor_value=0"):
            auc(event)
    assert auc(column, censor_value=1) == RIGHT
    assert auc(1 - column, censor_value=0) == RIGHT
    assert auc(name, data=pa.table({name: EVENT == 0}), censor_value=True) == RIGHT


@pytest.mark.parametrize("name", ["cens", "uncensored", "not_censored", "sensor", "status"])
def test_other_names_are_read_as_events(name):
    assert auc(pd.Series(EVENT, name=name)) == RIGHT


def test_a_comparison_of_cnsr_is_plain_but_a_boolean_named_censored_is_not():
    assert auc(pd.Series(1 - EVENT, name="CNSR") == 0) == RIGHT
    with pytest.raises(ValueError, match="named 'censored'"):
        auc(pd.Series(EVENT == 0, name="censored"))


def test_censor_value_reads_any_two_codes():
    assert auc(EVENT + 1, censor_value=1) == RIGHT
    status = np.where(EVENT, "Dead", "Alive")
    assert auc(status, censor_value="Alive") == RIGHT
    with pytest.raises(ValueError, match="'alive' is not in event"):
        auc(status, censor_value="alive")


CAUSE = EVENT * (1 + np.arange(len(EVENT)) % 2)


@pytest.mark.parametrize(
    ("event", "options"),
    [
        (CAUSE.astype(float), {}),
        (CAUSE, {"censor_value": 0}),
        (np.array(["none", "relapse", "death"])[CAUSE], {}),
        (np.array(["none", "relapse", "death"])[CAUSE], {"censor_value": "none"}),
        (np.eye(2)[EVENT], {}),
    ],
)
def test_several_kinds_of_event_are_refused(event, options):
    with pytest.raises(ValueError, match="competing risks"):
        auc(event, **options)


def horizons(rows, score=NODES, **options):
    outcome = ep.Censored(TIME[rows], EVENT[rows])
    return list(ep.metrics.time_auc(outcome, score[rows], ci=None, **options).horizons)


EVERY, IS_MIDDLE = np.arange(len(TIME)), (TIME > 400) & (TIME < 1500)


def test_default_horizons_count_the_cases_and_not_the_rows():
    counts = np.where(IS_MIDDLE, 9, EVERY % 4 == 0)
    expanded = horizons(np.repeat(EVERY, counts))
    assert horizons(EVERY, counts=iter(counts)) == expanded != horizons(EVERY)


def test_default_horizons_leave_out_the_rows_that_are_dropped():
    kept, gap = horizons(IS_MIDDLE), np.where(IS_MIDDLE, 1, np.nan)
    assert horizons(EVERY, NODES * gap, nan_policy="omit") == kept
    assert horizons(EVERY, sample_weight=gap, nan_policy="omit") == kept
    assert horizons(EVERY, sample_weight=IS_MIDDLE) == kept

    fit = CoxPHFitter().fit(TRIAL[["time", "cens", "pnodes"]], "time", "cens")
    ax = ep.plot_time_auc(
        ep.Censored(TIME, EVENT),
        {"Age": TRIAL.age, "Cox": fit},
        X=pd.DataFrame({"pnodes": NODES * gap}),
        nan_policy="omit",
        ci=None,
    )
    assert [list(result.horizons) for result in ep.results(ax)] == [kept, kept]


def test_survival_probabilities_are_refused_on_few_cases():
    rows = TRIAL[80:160]
    outcome = ep.Censored(rows.time, rows.cens, horizon=730)
    risks = 0.2 + rows.tsize / 1000  # a weak model, whose AUC could be chance
    assert ep.metrics.roc(outcome, risks).auc.low < 0.5
    ep.metrics.calibration(outcome, risks)
    with pytest.raises(ValueError, match=r"1 − S\(t\)"):
        ep.metrics.calibration(outcome, 1 - risks)


@pytest.mark.parametrize(("horizon", "in_r"), [(36, 0.6969411853), (60, 0.6574044245)])
def test_a_horizon_just_later_gives_rs_value(horizon, in_r):
    """riskRegression 2022.11.28 leaves out those censored at the horizon. They are our controls."""
    months = np.ceil(TIME / 30.4375)
    exact, later = (
        ep.metrics.roc(ep.Censored(months, EVENT, horizon=time), NODES).auc.value
        for time in (horizon, horizon + 0.001)
    )
    assert later == pytest.approx(in_r, abs=1e-9)
    assert exact != pytest.approx(in_r, abs=1e-3)
