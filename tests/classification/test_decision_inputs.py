"""Decision curves between their thresholds, yes/no tests, and costs that are missing."""

import numpy as np
import pandas as pd
import pytest
import reading
import samples
from dcurves import dca
from lifelines.datasets import load_rossi

import evalplots as ep

Y, SCORE = samples.binary()
TEST = SCORE > 0.4


def dcurves_benefit(outcome, score, thresholds, time=None):
    frame = pd.DataFrame({"y": outcome, "score": np.asarray(score, float), "time": time})
    survival = {} if time is None else {"time": 40, "time_to_outcome_col": "time"}
    table = dca(frame, "y", ["score"], thresholds=list(thresholds), **survival)
    return table[table.model == "score"].net_benefit.to_numpy()


def drawn_at(ax, x):
    return np.interp(x, *reading.artists(ax, "curve")[0].get_data())


@pytest.mark.parametrize(
    ("score", "thresholds"),
    [(SCORE, (0, 0.5)), (SCORE, None), (SCORE.round(1), [0.05, 0.3, 0.6])],
)
def test_a_drawn_curve_is_true_between_its_thresholds(score, thresholds):
    ax = ep.plot_decision_curve(Y, score, thresholds=thresholds, band=True)
    x = [0.0731, 0.2, 0.2004, 0.3337, 0.4999]
    assert drawn_at(ax, x) == pytest.approx(dcurves_benefit(Y, score, x), abs=2e-5)
    outline = reading.artists(ax, "band")[0].get_paths()[0]
    assert outline.contains_points([(at, drawn_at(ax, at)) for at in x]).all()


def test_the_legend_of_a_range_has_thresholds_within_it():
    table = ep.table(ep.plot_decision_curve(Y, SCORE, thresholds=(0, 0.5)))
    printed = [float(table[f"Net benefit at {at}"].iloc[0]) for at in (0.05, 0.15, 0.25)]
    assert printed == pytest.approx(dcurves_benefit(Y, SCORE, [0.05, 0.15, 0.25]), abs=5e-4)


def test_a_censored_test_is_true_between_its_thresholds():
    rows = load_rossi()
    test, x = (rows.prio > 3).astype(int), [0.002, 0.13, 0.37]
    outcome = ep.Censored(rows.week, rows.arrest, horizon=40)
    ax = ep.plot_decision_curve(outcome, test, thresholds=(0, 0.5))
    expected = dcurves_benefit(rows.arrest, test, x, rows.week)
    assert drawn_at(ax, x) == pytest.approx(expected, abs=2e-5)


@pytest.mark.filterwarnings("error::evalplots.EvalplotsWarning")
@pytest.mark.parametrize(
    ("truth", "test", "options"),
    [
        (Y, TEST.astype(int), {}),
        (Y, {"Test": TEST, "Model": SCORE}, {}),
        (1 - Y, ~TEST, {"pos_label": 0}),
        (np.where(Y, "ill", "well"), np.where(TEST, "ill", "well"), {"pos_label": "ill"}),
        (np.where(Y, "ill", "well"), {"Test": np.where(TEST, "ill", "well")}, {"pos_label": "ill"}),
        (np.where(Y, "ill", "well"), TEST, {"pos_label": "ill", "by": ["all"] * len(Y)}),
    ],
)
def test_a_yes_or_no_test_has_a_curve_and_no_warning(truth, test, options):
    ax = ep.plot_decision_curve(truth, test, **options)
    assert drawn_at(ax, [0.1, 0.3]) == pytest.approx(dcurves_benefit(Y, TEST, [0.1, 0.3]))


LOANS = pd.DataFrame({"y": Y, "score": SCORE, "loss": 1.0 + np.arange(len(Y)) % 9})
LOANS.loc[LOANS.index % 10 == 0, "loss"] = np.nan
LOANS.loc[3, "score"] = np.nan
# A negative case cannot be missed, so its loss is never read.
COMPLETE = LOANS[LOANS.score.notna() & (LOANS.loss.notna() | (Y == 0))]
COST = ep.Cost(fn="loss")


def cost_at(threshold):
    flagged = COMPLETE.score >= threshold
    return np.where(COMPLETE.y, COMPLETE.loss * ~flagged, flagged).mean()


@pytest.mark.parametrize(
    "plot", [ep.plot_roc, ep.plot_confusion_matrix, ep.plot_score_distribution, ep.report]
)
def test_a_row_with_a_missing_cost_is_dropped(plot):
    drawn = plot("y", "score", threshold=COST, data=LOANS, nan_policy="omit")
    results = [ep.results(ax)[0] for ax in drawn.figure.axes]
    assert results[0].point.cost == pytest.approx(min(map(cost_at, COMPLETE.score)))
    for result in results:
        assert (result._sample.cases, result.dropped) == (len(COMPLETE), len(Y) - len(COMPLETE))


def test_a_missing_cost_drops_the_row_from_every_model():
    models, options = {"A": "score", "B": "score"}, {"data": LOANS, "nan_policy": "omit"}
    comparison = ep.metrics.compare("y", models, metrics=[COST], **options)
    assert comparison.scores["B"]["cost"].value == pytest.approx(cost_at(0.5))
    halves = ep.metrics.subgroups("y", models, metrics=[COST], by=LOANS.index % 2, **options)
    assert halves.n == COMPLETE.groupby(COMPLETE.index % 2).size().to_dict()
    curves = ep.results(ep.plot_roc("y", models, threshold={"A": COST}, **options))
    assert [curve._sample.cases for curve in curves] == [len(COMPLETE)] * 2
