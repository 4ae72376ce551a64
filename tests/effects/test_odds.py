"""Ratios of 2×2 tables."""

import numpy as np
import pandas as pd
import pytest
import r_values
import reading
from samples import PREDICTED, TRUTH
from statsmodels.stats.contingency_tables import Table2x2

import evalplots as ep
from evalplots.metrics import odds_ratio

# Of 8 exposed, 6 have the event; of 12 unexposed, 3.
GROUP = pd.Series(["exposed"] * 8 + ["unexposed"] * 12, name="group")
EVENT = pd.Series([1] * 6 + [0] * 2 + [1] * 3 + [0] * 9, name="event")


def numbers(estimate):
    return [estimate.value, estimate.low, estimate.high]


@pytest.mark.parametrize(("cells", "woolf", "fisher", "p_value"), r_values.TWO_BY_TWO)
def test_values_equal_rs(cells, woolf, fisher, p_value):
    cells = dict(zip(("tp", "fn", "fp", "tn"), cells, strict=True))
    exact = odds_ratio(**cells, ci_method="exact")
    assert numbers(exact.ratio) == pytest.approx(fisher, rel=0.01)
    assert exact.p_value == pytest.approx(p_value, rel=1e-8)
    assert woolf is None or numbers(odds_ratio(**cells).ratio) == pytest.approx(woolf, abs=1e-8)


@pytest.mark.parametrize("data", [(TRUTH, PREDICTED), ([[70, 10], [5, 15]],)])
def test_the_screening_example(data):
    ax = ep.plot_odds_ratio(*data)
    assert [bar.get_height() for bar in ax.patches] == pytest.approx([3, 1 / 7])
    wanted = {"15/5 = 3.00", "10/70 = 0.14", "TP/FN", "Odds ratio 21.00 (95% CI 6.26–70.40)"}
    assert wanted <= set(reading.strings(ax))
    forest = ep.plot_odds_ratio(*data, kind="forest")
    assert forest.get_xscale() == "log"
    assert "21.00 (6.26–70.40)" in reading.strings(forest)


def test_risks_show_their_counts():
    table = pd.DataFrame([[15, 5], [10, 70]], index=["Smokers", "Others"], columns=["ill", "well"])
    ax = ep.plot_odds_ratio(table, exposed="Smokers", pos_label="ill", measure="risk")
    assert {"15/20 = 0.75", "10/80 = 0.12"} <= set(reading.strings(ax))


def test_corrected_odds_show_the_observed_counts():
    ax = ep.plot_odds_ratio([[4, 0], [2, 6]])
    assert {"2.60 (6/2)", "0.11 (0/4)"} <= set(reading.strings(ax))


@pytest.mark.parametrize("kind", ["bars", "forest"])
def test_a_zero_cell_is_corrected_and_that_is_said(kind):
    drawn = reading.text(ep.plot_odds_ratio([[4, 0], [2, 6]], kind=kind))
    assert "23.40" in drawn
    assert "0.5 added to each cell" in drawn


@pytest.mark.parametrize("kind", ["bars", "forest"])
def test_an_empty_column_has_no_ratio(kind):
    ax = ep.plot_odds_ratio([[4, 0], [2, 0]], kind=kind)
    assert np.isnan(ep.results(ax)[0].ratio.value)
    assert "not estimable" in reading.text(ax)


def test_a_crosstab_is_read_by_its_labels():
    table = pd.crosstab(GROUP, EVENT)
    for layout in (table, table.T, table.iloc[::-1], table.iloc[:, ::-1]):
        assert odds_ratio(layout).ratio.value == pytest.approx(9)
    vague = table.rename(index={"exposed": "drug", "unexposed": "placebo"})
    with pytest.raises(ValueError, match="exposed="):
        odds_ratio(vague)
    assert {"drug", "Odds of event = 1 (events/non-events)"} <= set(
        reading.strings(ep.plot_odds_ratio(vague, exposed="drug"))
    )


def test_a_risk_ratio_needs_its_direction():
    peer = Table2x2([[6, 2], [3, 9]])
    for data in ((pd.crosstab(GROUP, EVENT),), (EVENT, GROUP)):
        ratio = odds_ratio(*data, measure="risk", exposed="exposed", pos_label=1).ratio
        assert numbers(ratio) == pytest.approx([3, *peer.riskratio_confint()])
    with pytest.raises(ValueError, match="depends on the table's direction"):
        odds_ratio([[9, 3], [2, 6]], measure="risk")


def test_subgroups_under_headings():
    tables = {
        "Sex": {"Women": [[70, 10], [5, 15]], "Men": [[9, 3], [2, 6]]},
        "All": [[8, 4], [4, 8]],
    }
    ax = ep.plot_odds_ratio(tables, ci_method="exact")
    rows = [(row.group, row.name) for row in ep.results(ax)[0].rows]
    assert rows == [("Sex", "Women"), ("Sex", "Men"), (None, "All")]
    assert "Sex" in reading.strings(ax)
    assert "19.98 (5.50–" in reading.text(ax)
