"""Competing risks and survival curves, against R and other libraries.

The values from R are of cmprsk, survival and riskRegression, on the rows that `cohort` makes.
"""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import reading
from lifelines import CoxPHFitter, KaplanMeierFitter
from lifelines.datasets import load_gbsg2
from lifelines.statistics import multivariate_logrank_test
from lifelines.utils import median_survival_times
from matplotlib.colors import to_rgb
from matplotlib.text import Text

import evalplots as ep


def cohort():
    """150 cases with many tied times, in which status 1 and status 2 compete."""
    row = np.arange(150)
    score = (row * 37 % 101) / 101
    time = 1 + np.floor((row * 53 % 47) * (1.3 - score) / 3)
    status = np.where(row * 29 % 17 < 3 + 9 * score, 1, np.where(row % 3 == 0, 0, 2))
    columns = {"time": time, "status": status, "arm": row * 7 % 11 % 3}
    return pd.DataFrame(columns | {"risk": 0.1 + 0.5 * score, "other": 0.2 + (row % 10) / 40})


ROWS = cohort()
OUTCOME = ep.Censored(ROWS.time, ROWS.status, horizon=7.5, cause=1)
TRIAL = load_gbsg2()
RECURRENCE = ep.Censored(TRIAL.time, TRIAL.cens, unit="days")


def test_grays_test_and_the_incidences_equal_rs():
    result = ep.metrics.survival(OUTCOME, by=ROWS.arm)
    assert (result.test, result.df) == ("Gray", 2)
    assert result.statistic == pytest.approx(0.6251714125, abs=1e-8)
    at_horizon = [(risk, risk.low, risk.high) for risk in result.at(7.5).values()]
    expected = [
        (0.3410828004, 0.2173095409, 0.4686198558),
        (0.3098224362, 0.1899956319, 0.4374731162),
        (0.4313979699, 0.2696366725, 0.5831707327),
    ]
    assert np.array(at_horizon) == pytest.approx(np.array(expected), abs=1e-8)


def test_the_auc_and_the_brier_score_equal_riskregressions():
    result = ep.metrics.compare(OUTCOME, {"A": ROWS.risk, "B": ROWS.other})
    assert result.scores["A"]["auc"] == pytest.approx(0.7628266606, abs=1e-8)
    assert result.scores["A"]["brier"] == pytest.approx(0.1890320628, abs=1e-8)
    gap = result.difference("A", "B", "auc")
    assert (gap.high - gap.low) / 2 / 1.959964 == pytest.approx(0.0625891206, rel=0.02)


def test_observed_risks_are_cumulative_incidences():
    incidence = 0.3535673409
    ratio = ep.metrics.calibration(OUTCOME, ROWS.risk).observed_expected
    assert ratio == pytest.approx(incidence / ROWS.risk.mean())
    assert ep.metrics.calibration(OUTCOME, ROWS.risk, bins=1).observed == pytest.approx([incidence])
    treating_all = ep.metrics.decision_curve(OUTCOME, ROWS.risk, thresholds=[0.05, 0.08])
    assert treating_all.net_benefit[0] == pytest.approx(incidence - (1 - incidence) * 0.05 / 0.95)


def test_those_with_a_competing_event_stay_at_risk_in_harrells_c():
    time = np.where(ROWS.status == 2, np.inf, ROWS.time)
    risk, is_event = ROWS.risk.to_numpy(), (ROWS.status == 1).to_numpy()
    is_later = (time[None] > time[:, None]) | ((time[None] == time[:, None]) & ~is_event[None])
    pairs = is_event[:, None] & is_later
    concordant = (np.sign(risk[:, None] - risk[None]) + 1) / 2
    result = ep.metrics.compare(OUTCOME, {"A": risk}, metrics=["c_index"])
    assert result.scores["A"]["c_index"] == pytest.approx(concordant[pairs].mean())


def test_causes_may_have_names_and_the_legend_counts_them_apart():
    named = ROWS.status.map({0: "Censored", 1: "relapse", 2: "death"})
    ax = ep.plot_roc(ep.Censored(ROWS.time, named, horizon=7.5, cause="relapse"), ROWS.risk)
    assert ep.results(ax)[0].auc == pytest.approx(0.7628266606, abs=1e-8)
    censored, events, competing = ROWS.status[ROWS.time < 7.5].value_counts().sort_index()
    counts = f"{events} experienced relapse, {competing} had a competing event (death) and "
    assert f"{counts}{censored} were censored" in ep.caption(ax)


@pytest.mark.parametrize(
    ("status", "options", "message"),
    [
        (ROWS.status, {}, "as cause="),
        (ROWS.status + 1, {"cause": 2}, "as censor_value="),
        (ROWS.status, {"cause": 3}, "not in event"),
        (ROWS.status, {"cause": 0}, "code of a censoring"),
        (
            ROWS.status.map({0: "alive", 1: "died", 2: "lost"}),
            {"cause": "died", "censor_value": "alive"},
            "would count as a competing",
        ),
    ],
)
def test_codes_that_could_mean_two_things_are_refused(status, options, message):
    with pytest.raises(ValueError, match=message):
        ep.plot_roc(ep.Censored(ROWS.time, status, horizon=7.5, **options), ROWS.risk)


def test_a_model_of_one_cause_gives_no_risks():
    rows = ROWS.assign(relapse=ROWS.status == 1)
    cox = CoxPHFitter().fit(rows, "time", "relapse", formula="risk")
    with pytest.raises(ValueError, match=r"model of one cause.*cumulative incidence"):
        ep.plot_calibration(OUTCOME, cox, X=rows)


def test_curves_medians_and_the_log_rank_test_equal_lifelines():
    result = ep.metrics.survival(RECURRENCE, by=TRIAL.tgrade)
    test = multivariate_logrank_test(TRIAL.time, TRIAL.tgrade, TRIAL.cens)
    assert result.p_value == pytest.approx(test.p_value)
    for grade, rows in TRIAL.groupby("tgrade"):
        fit = KaplanMeierFitter().fit(rows.time, rows.cens)
        value, median = result.at(1500)[grade], result.median[grade]
        assert value == pytest.approx(fit.predict(1500))
        assert [value.low, value.high] == pytest.approx(list(fit.confidence_interval_.asof(1500)))
        assert median == fit.median_survival_time_
        limits = median_survival_times(fit.confidence_interval_).iloc[0]
        assert [median.low, median.high] == list(limits)


def test_counts_stand_for_repeated_rows():
    table = ROWS.groupby(["time", "status", "arm"], as_index=False).size()
    outcome = ep.Censored("time", "status", cause=1)
    counted = ep.metrics.survival(outcome, by="arm", counts="size", data=table)
    assert counted.statistic == pytest.approx(0.6251714125, abs=1e-8)


@pytest.mark.parametrize("bins", [2, 3, 4])
def test_risk_groups_are_those_of_qcut_and_their_cut_offs_make_them_again(bins):
    result = ep.metrics.survival(RECURRENCE, TRIAL.tsize, bins=bins)
    sizes = pd.qcut(TRIAL.tsize, bins).value_counts(sort=False).tolist()
    assert list(result.at_risk(0).values()) == sizes
    again = ep.metrics.survival(RECURRENCE, TRIAL.tsize, bins=result.cut_offs)
    assert again.statistic == result.statistic


def test_a_protective_marker_needs_its_direction():
    with pytest.raises(ValueError, match="wrong way"):
        ep.plot_survival(RECURRENCE, TRIAL.progrec)
    assert plt.get_fignums() == []
    result = ep.metrics.survival(RECURRENCE, TRIAL.progrec, bins=[20], direction="low")
    assert result.at_risk(0)["High risk"] == (TRIAL.progrec <= 20).sum()


def test_there_is_no_estimate_past_the_follow_up_and_an_interval_before_any_event():
    curve = ep.metrics.survival(ep.Censored([2, 3, 4, 5], [0, 1, 0, 0])).curves["All"]
    assert np.isnan(curve.at(6))
    assert (curve.at(1), curve.at(1).low) == pytest.approx((1, 0.5101), abs=1e-4)  # Wilson's, 4/4


def test_the_numbers_at_risk_follow_the_ticks():
    ax = ep.plot_survival(RECURRENCE)
    ax.figure.draw_without_rendering()
    ax.set_xticks([0, 730, 1825])
    ax.figure.draw_without_rendering()
    numbers = [text for text in reading.artists(ax, "table") if text.get_text().isdigit()]
    shown = {text.xy[0]: text for text in numbers if text.get_visible()}
    assert sorted(shown) == [0, 730, 1825]
    for time, text in shown.items():
        assert int(text.get_text()) == (TRIAL.time >= time).sum()
        centre = text.get_window_extent().intervalx.mean()
        assert centre == pytest.approx(ax.transData.transform((time, 0))[0], abs=1)


def test_a_cumulative_curve_and_its_table_give_one_less_the_survival():
    outcome = ep.Censored(TRIAL.time, TRIAL.cens, horizon=1500, unit="days")
    ax = ep.plot_survival(outcome, cumulative=True)
    fit = KaplanMeierFitter().fit(TRIAL.time, TRIAL.cens)
    (line,) = reading.artists(ax, "curve")
    assert line.get_ydata() == pytest.approx(1 - fit.predict(line.get_xdata()).to_numpy())
    cell = ep.table(ax)["Cumulative incidence at 1500 days (95% CI)"].iloc[0]
    assert cell.startswith(f"{1 - fit.predict(1500):.3f}")


def test_a_curve_that_falls_to_zero_in_one_step_has_a_median():
    ax = ep.plot_survival(ep.Censored([4, 4], [1, 1]))
    assert ep.table(ax)["Median (95% CI)"].tolist() == ["4.0"]


def test_float32_scores_get_the_groups_of_float64_ones():
    outcome = ep.Censored([1, 2, 3, 4], [1, 1, 1, 0])
    result = ep.metrics.survival(outcome, np.float32([0.7004, 0.1, 0.7, 0.9]), bins=2)
    assert list(result.at_risk(0).values()) == [2, 2]


def test_a_model_that_took_rs_censored_code_for_an_event_is_refused():
    rows = TRIAL.assign(status=TRIAL.cens + 1)
    cox = CoxPHFitter().fit(rows, "time", "status", formula="pnodes")
    with pytest.raises(ValueError, match="an event in every row"):
        ep.plot_calibration(ep.Censored(rows.time, rows.cens, horizon=1000), cox, X=rows)
    with pytest.raises(ValueError, match="an event in every row"):
        ep.plot_nomogram(cox, data=rows, horizons=1000)


@pytest.mark.parametrize("size", [38, 41, 300])
@pytest.mark.parametrize("bins", [2, 3, 4])
def test_cut_offs_are_the_quantiles_to_three_digits(size, bins):
    rng = np.random.default_rng(size)
    score = rng.normal(size=size)
    outcome = ep.Censored(rng.exponential(np.exp(-score)), np.ones(size))
    result = ep.metrics.survival(outcome, score, bins=bins)
    assert result.cut_offs == pytest.approx(np.quantile(score, np.arange(1, bins) / bins), rel=0.01)
    assert list(result.at_risk(0).values()) == pd.qcut(score, bins).value_counts().tolist()


def test_a_lone_label_heads_the_key_until_a_second_call_needs_it_in_the_rows():
    ax = ep.plot_survival(RECURRENCE, TRIAL.tsize, bins=2, label="Size")
    ax.figure.canvas.draw()
    assert {"Size", "Low risk", "High risk"} <= _shown_texts(ax)
    ep.plot_survival(RECURRENCE, TRIAL.pnodes, bins=2, label="Nodes", ax=ax)
    ax.figure.canvas.draw()
    assert {"Size, Low risk", "Nodes, High risk"} <= _shown_texts(ax)
    assert "Size" not in _shown_texts(ax)


def test_bare_levels_have_their_variable_above_the_numbers_at_risk():
    ax = ep.plot_survival(RECURRENCE, by=TRIAL.tgrade.rename("Grade"))
    ax.figure.canvas.draw()
    assert {"At risk (Grade)", "Median, days (95% CI)"} <= _shown_texts(ax)


def test_panels_of_two_causes_share_their_range():
    _, (left, right) = plt.subplots(1, 2)
    for cause, ax in ((1, left), (2, right)):
        ep.plot_survival(ep.Censored(ROWS.time, ROWS.status, cause=cause), ax=ax)
    _, alone = plt.subplots()
    ep.plot_survival(ep.Censored(ROWS.time, ROWS.status, cause=2), ax=alone)
    assert left.get_ylim() == right.get_ylim() != alone.get_ylim()


def _shown_texts(ax):
    return {text.get_text() for text in ax.findobj(Text) if text.get_visible()}


@pytest.mark.parametrize("colors_taken", range(6))
def test_a_higher_risk_is_redder_whatever_colours_other_panels_have_taken(colors_taken):
    rng = np.random.default_rng(0)
    score = rng.normal(size=150)
    outcome = ep.Censored(rng.exponential(np.exp(-score)), rng.random(150) < 0.7)
    _, (left, right) = plt.subplots(1, 2)
    for number in range(colors_taken):
        ep.plot_roc(score > 0, score + rng.normal(size=150), label=f"M{number}", ax=left)
    ep.plot_survival(outcome, score, bins=3, ax=right)
    curves = [line for line in right.lines if line.get_gid() == "evalplots:curve"]
    red, green, blue = np.transpose([to_rgb(line.get_color()) for line in curves])
    low, medium, high = 2 * red - green - blue
    assert low < medium < high
