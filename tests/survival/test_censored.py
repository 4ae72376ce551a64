"""Censored outcomes, against R, lifelines, scikit-survival and dcurves."""

import numpy as np
import pandas as pd
import pytest
import r_values
import reading
import samples
from dcurves import dca
from lifelines import CoxPHFitter, KaplanMeierFitter
from lifelines.datasets import load_gbsg2
from lifelines.utils import concordance_index
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.metrics import concordance_index_censored, cumulative_dynamic_auc
from sksurv.util import Surv

import evalplots as ep

TRIAL = load_gbsg2()
TRIAL["a"] = 1 - np.exp(-0.35 * TRIAL.pnodes**0.5)
TRIAL["b"] = 1 - np.exp(-0.6 * TRIAL.pnodes**0.5 * (1 + TRIAL.progrec) ** -0.15)
OUTCOME = ep.Censored(TRIAL.time, TRIAL.cens, horizon=1825, unit="days")


def test_estimates_and_errors_equal_rs():
    result = ep.metrics.compare(ep.Censored("time", "cens", horizon=1825), ["a", "b"], data=TRIAL)
    ours = {
        f"{metric} {model}": e for model, own in result.scores.items() for metric, e in own.items()
    }
    ours["auc b − a"] = test = result.difference("b", "a", "auc")
    for name, (value, error) in r_values.SURVIVAL.items():
        assert ours[name].value == pytest.approx(value, abs=1e-8)
        assert (ours[name].high - ours[name].low) / 2 / 1.96 == pytest.approx(error, rel=0.02)
    assert test.p_value == pytest.approx(0.01780613844, rel=0.05)
    assert repr(ep.metrics.roc(OUTCOME, TRIAL.a).auc) == repr(ours["auc a"])


def test_calibration_and_net_benefit_use_kaplan_meier():
    whole = ep.metrics.calibration(OUTCOME, TRIAL.a, bins=1)
    assert 1 - np.ravel([whole.observed, whole.high, whole.low]) == pytest.approx(
        r_values.KAPLAN_MEIER, abs=1e-8
    )
    assert whole.observed_expected.value == pytest.approx(whole.observed[0] / TRIAL.a.mean())
    upper = TRIAL[TRIAL.a > 0.5]
    theirs = KaplanMeierFitter().fit(upper.time, upper.cens).predict(1825)
    assert ep.metrics.calibration(OUTCOME, TRIAL.a, bins=[0, 0.5, 1]).observed[1] == pytest.approx(
        1 - theirs
    )
    curve = ep.metrics.decision_curve(OUTCOME, TRIAL.a, thresholds=list(r_values.NET_BENEFIT))
    assert curve.net_benefit == pytest.approx(list(r_values.NET_BENEFIT.values()), abs=1e-8)
    theirs = dca(TRIAL, "cens", ["b"], thresholds=[0.4], time=1825, time_to_outcome_col="time")
    result = ep.metrics.compare(OUTCOME, {"b": TRIAL.b}, metrics="net_benefit", threshold=0.4)
    assert result.scores["b"]["net_benefit"].value == pytest.approx(theirs.net_benefit[0])


@pytest.mark.parametrize("metric", ["auc", "brier", "c_index", "precision", "net_benefit"])
def test_a_paired_interval_is_the_jackknifes_of_the_whole_procedure(metric):
    rows, options = TRIAL[::4], {"metrics": metric, "threshold": 0.45}

    def test(rows, **more):
        return ep.metrics.compare(
            ep.Censored("time", "cens", horizon=1500), ["a", "b"], data=rows, **options, **more
        )

    left = [test(rows.drop(i), ci=None).scores for i in rows.index]
    error = (
        np.std([own["a"][metric].value - own["b"][metric].value for own in left]) * len(rows) ** 0.5
    )
    found = test(rows).difference("a", "b", metric)
    assert (found.high - found.low) / 2 / 1.98 == pytest.approx(error, rel=0.08)


@pytest.mark.parametrize("n", [2, 33, 500])
def test_harrells_c_with_ties_and_counts(n):
    rng = np.random.default_rng(n)
    time, event, score = rng.integers(1, 9, n), rng.random(n) < 0.6, rng.integers(2, 8, n) / 10
    time[0], event[0], counts = 0, True, rng.integers(1, 4, n)
    result = ep.metrics.compare(ep.Censored(time, event), {"m": score}, counts=counts)
    time, event, score = (np.repeat(column, counts) for column in (time, event, score))
    assert result.scores["m"]["c_index"].value == pytest.approx(
        concordance_index(time, -score, event)
    )
    assert result.scores["m"]["c_index"].value == pytest.approx(
        concordance_index_censored(event, time, score)[0]
    )


def test_with_no_censoring_it_is_the_binary_result():
    y, score = samples.binary()
    outcome = ep.Censored(np.where(y, 2, 5), y, horizon=5)  # a study of fixed length
    for compute in (ep.metrics.roc, ep.metrics.calibration, ep.metrics.decision_curve):
        np.testing.assert_equal(compute(outcome, score).to_dict(), compute(y, score).to_dict())


def test_horizons_equal_scikit_survivals():
    rows, horizons = samples.patients(), [0.5, 1.5, 3]
    X, y = rows[["age", "smoker"]], Surv.from_arrays(rows.died, rows.time)
    model = CoxPHSurvivalAnalysis().fit(X, y)
    theirs, _ = cumulative_dynamic_auc(y, y, model.predict(X), horizons)
    outcome = ep.Censored(rows.time, rows.died, horizon=horizons, unit="years")
    (curve,) = ep.results(ep.plot_time_auc(outcome, model, X=X))
    assert [auc.value for auc in curve.auc.values()] == pytest.approx(theirs)
    ax = ep.plot_roc(outcome, model.predict(X))
    assert [row.partition(" (")[0] for row in reading.legend(ax)] == [
        f"{h} years: {auc:.3f}" for h, auc in zip(horizons, theirs, strict=True)
    ]
    risks = [1 - own(1.5) for own in model.predict_survival_function(X)]
    middle = ep.results(ep.plot_calibration(outcome, model, X=X))[1]
    assert (
        middle.brier
        == ep.metrics.calibration(ep.Censored(rows.time, rows.died, horizon=1.5), risks).brier
    )


def test_a_stratified_model_keeps_its_rows_in_order():
    fit = CoxPHFitter().fit(TRIAL, "time", "cens", formula="pnodes", strata="tgrade")
    risks = 1 - fit.predict_survival_function(TRIAL, times=[1825]).iloc[0][TRIAL.index]
    of_risks = repr(ep.metrics.roc(OUTCOME, risks).auc)
    assert repr(ep.metrics.roc(OUTCOME, fit, X=TRIAL).auc) == of_risks


def test_each_subgroup_has_its_own_censoring_weights():
    by = np.where(TRIAL.time < 300, "short", TRIAL.menostat)
    result = ep.metrics.subgroups(OUTCOME, TRIAL.a, by=by, metrics=["auc", "brier", "c_index"])
    own = TRIAL[by == "Pre"]
    alone = ep.metrics.compare(ep.Censored(own.time, own.cens, horizon=1825), {"model": own.a})
    assert result.scores["Pre"]["model"] == {
        m: alone.scores["model"][m] for m in ("auc", "brier", "c_index")
    }
    assert np.isnan(result.scores["short"]["model"]["brier"].value)


def test_the_figure_and_the_caption_name_the_horizon():
    figure = ep.report(OUTCOME, {"A": TRIAL.a, "B": TRIAL.b}, threshold="youden")
    assert {"Observed risk at 1825 days", "Net benefit at 1825 days"} <= {
        ax.get_ylabel() for ax in figure.axes
    }
    early = TRIAL[TRIAL.time < 1825]
    events, lost = early.cens.sum(), sum(early.cens == 0)
    counts = f"n = 686; by 1825 days, {events} had an event and {lost} were censored"
    assert counts in ep.caption(figure.axes[0])
    assert f"{TRIAL.cens.sum()} had an event ({events} by 1825 days)" in ep.caption(figure)
    assert "Cases are weighted" not in reading.text(figure)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"time": -TRIAL.time}, "not negative"),
        ({"horizon": 5}, "no event by"),
        ({"horizon": 9999}, "Nobody is followed"),
        ({"horizon": None}, "pass horizon="),
        ({"event": TRIAL.cens + 1}, "event == 2"),
        ({"event": TRIAL.cens * (1 + TRIAL.index % 2)}, "competing risks"),
        ({"horizon": [365, 730]}, "risks for each"),
    ],
)
def test_refusals(change, message):
    with pytest.raises(ValueError, match=message):
        ep.plot_calibration(
            ep.Censored(**{"time": TRIAL.time, "event": TRIAL.cens, "horizon": 1825} | change),
            TRIAL.a,
        )


@pytest.mark.parametrize("plot", [ep.plot_calibration, ep.plot_decision_curve])
def test_survival_probabilities_are_refused(plot):
    with pytest.raises(ValueError, match=r"1 − S\(t\)"):
        plot(OUTCOME, 1 - TRIAL.a)


@pytest.mark.parametrize(
    "plot",
    [
        ep.plot_pr_curve,
        ep.plot_pr_tradeoff,
        ep.plot_det,
        ep.plot_gain,
        ep.plot_confusion_matrix,
        ep.plot_classification_report,
        ep.plot_score_distribution,
        ep.plot_odds_ratio,
    ],
)
def test_other_plots_refuse_it(plot):
    with pytest.raises(TypeError, match="cannot take a Censored"):
        plot(OUTCOME, pd.Series(TRIAL.a))


def test_the_top_and_the_flagged_count_every_case():
    point = ep.metrics.choose_threshold(OUTCOME, TRIAL.b, ep.Top(k=50))
    flagged = (TRIAL.b >= point.threshold).sum()
    assert 45 < flagged <= 50
    assert point.flagged.value == pytest.approx(flagged / len(TRIAL))


def test_the_methods_say_where_the_weights_are_taken_as_known():
    of_auc = ep.methods(ep.plot_roc(OUTCOME, TRIAL.b, threshold=0.5))
    assert "known" not in of_auc
    assert "DeLong" not in of_auc
    ax = ep.compare_models(OUTCOME, {"b": TRIAL.b}, metrics=["mcc"], threshold=0.5)
    assert "For the MCC, the censoring weights were taken as known." in ep.methods(ax)
    for banded in (ep.plot_roc(OUTCOME, TRIAL.b, band=True), ep.plot_calibration(OUTCOME, TRIAL.b)):
        assert "taking any censoring weights as known" in ep.methods(banded)


def test_bins_with_no_follow_up_are_noted_and_leave_no_ece():
    late = ep.Censored(TRIAL.time, TRIAL.cens, horizon=2500)
    ax = ep.plot_calibration(late, TRIAL.b, strategy="quantile")
    assert "no point where censoring leaves its risk undefined" in ep.caption(ax)
    assert np.isnan(float(ep.results(ax)[0].ece))


def test_columns_headed_by_times_are_matched_to_the_horizons():
    risks = pd.DataFrame({365: TRIAL.a, 1825: TRIAL.age})
    both = ep.Censored(TRIAL.time, TRIAL.cens, horizon=[1825, 365])
    expected = ep.metrics.roc(OUTCOME, TRIAL.age).auc.value
    assert ep.metrics.time_auc(both, risks).auc[1825].value == pytest.approx(expected)
    with pytest.raises(ValueError, match="headed 365"):
        ep.metrics.calibration(OUTCOME, risks[[365]])
    with pytest.raises(ValueError, match="look like horizons"):
        ep.plot_roc(OUTCOME, dict(risks))


def test_ready_results_name_their_horizons_and_frames_their_subgroups():
    early = ep.Censored(TRIAL.time, TRIAL.cens, horizon=365, unit="days")
    ax = ep.plot_roc({"a": ep.metrics.roc(early, TRIAL.a), "b": ep.metrics.roc(OUTCOME, TRIAL.a)})
    assert list(ep.table(ax).index) == ["a (365 days)", "b (1825 days)"]
    frame = ep.metrics.subgroups(early, TRIAL.b, by=TRIAL.tgrade, metrics=["auc"]).to_frame()
    assert list(frame.subgroup) == ["I", "II", "III"]


def test_the_usual_horizons_are_round_and_within_a_models_reach():
    short = TRIAL[TRIAL.time < 1200]
    model = CoxPHSurvivalAnalysis().fit(short[["pnodes"]], Surv.from_arrays(short.cens, short.time))
    outcome = ep.Censored(TRIAL.time, TRIAL.cens, unit="days")
    table = ep.table(ep.metrics.time_auc(outcome, model, X=TRIAL[["pnodes"]], ci=None))
    assert list(table.columns[2:]) == [f"AUC at {t} days" for t in (200, 400, 600, 800, 1000)]
    with pytest.raises(ValueError, match="no risk at horizon=1825"):
        ep.metrics.roc(OUTCOME, model, X=TRIAL[["pnodes"]])


def test_a_gap_between_the_two_ends_of_a_range_of_thresholds_is_explained():
    time = [1, 2, 3, 4, 6, 7, 8, 9]
    outcome = ep.Censored(time, [1, 1, 0, 1, 0, 1, 0, 0], horizon=5)
    risk = [0.9, 0.6, 0.5, 0.35, 0.3, 0.3, 0.2, 0.1]  # from 0.35 to 0.5, the last is censored
    legend = ep.caption(ep.plot_decision_curve(outcome, risk, thresholds=[0.1, 0.8]))
    assert "Net benefit is not drawn at thresholds where" in legend
