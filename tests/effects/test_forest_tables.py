"""Crude beside adjusted, subgroups and pooling, against R, statsmodels and plain counting."""

import io

import fitted
import numpy as np
import pandas as pd
import pytest
import r_values
import reading
import samples
import statsmodels.api as sm
import statsmodels.formula.api as smf
from lifelines import CoxPHFitter
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from statsmodels.miscmodels.ordinal_model import OrderedModel
from statsmodels.stats.contingency_tables import StratifiedTable

import evalplots as ep

ROWS = samples.patients().assign(w=np.arange(400) % 3 + 1)
BCG = {f"Trial {i}": [[d, c], [b, a]] for i, (a, b, c, d) in enumerate(r_values.BCG)}


def logit(formula, rows=ROWS):
    return smf.logit(formula, rows).fit(disp=False)


def limits(estimate):
    return estimate.value, estimate.low, estimate.high


def test_pooled_values_equal_metafors():
    estimates = ep.metrics.effects(BCG).to_frame()[["name", "odds ratio", "low", "high"]]
    for source, pool in ((estimates, "common"), (BCG, "common"), (BCG, "random")):
        result = ep.metrics.effects(source, pool=pool)
        assert limits(result.pooled) == pytest.approx(
            r_values.POOLED[result.pooled.method], abs=1e-5
        )
        assert (result.tau2, result.i2) == pytest.approx((r_values.TAU2, r_values.I2), abs=1e-5)
    assert result.rows[0].weight == pytest.approx(r_values.FIRST_WEIGHT, abs=1e-5)


def test_zero_cells_enter_mantel_haenszel_as_they_are():
    tables = {"A": [[20, 0], [17, 3]], "B": [[30, 4], [25, 9]], "None": [[9, 0], [8, 0]]}
    theirs = StratifiedTable([np.array(tables[name]) for name in "AB"])
    ax = ep.plot_odds_ratio(tables, pool="common")
    (result,) = ep.results(ax)
    assert limits(result.pooled) == pytest.approx(
        (theirs.oddsratio_pooled, *theirs.oddsratio_pooled_confint())
    )
    (squares,), (diamond,) = (reading.artists(ax, role) for role in ("squares", "diamond"))
    assert squares.get_sizes() / squares.get_sizes().sum() == pytest.approx(
        [r.weight for r in result.rows]
    )
    assert diamond.get_paths()[0].vertices[[1, 0, 2], 0] == pytest.approx(limits(result.pooled))
    assert "The 2 studies were pooled" in ep.caption(ax)
    assert "no correction" in ep.methods(ax)
    assert "evaluated models" not in ep.methods(ax)


def test_a_pooled_risk_ratio():
    labels = {"index": ["control", "vaccine"], "columns": ["well", "ill"]}
    tables = {name: pd.DataFrame(cells, **labels) for name, cells in BCG.items()}
    result = ep.metrics.effects(
        tables, pool="common", measure="risk", exposed="vaccine", pos_label="ill"
    )
    # Viechtbauer (2010), Journal of Statistical Software 36(3): rma.mh on the same trials.
    assert limits(result.pooled) == pytest.approx((0.6353, 0.5881, 0.6862), abs=1e-4)
    tables["All ill"] = pd.DataFrame([[0, 100], [0, 120]], **labels)
    result = ep.metrics.effects(
        tables, pool="common", measure="risk", exposed="vaccine", pos_label="ill"
    )
    theirs = StratifiedTable([table.to_numpy()[::-1, ::-1] for table in tables.values()])
    assert result.pooled.value == pytest.approx(theirs.riskratio_pooled)


def test_the_p_for_interaction_is_the_saturated_models():
    theirs = logit("y ~ smoker * race").wald_test_terms(scalar=True).table.pvalue["smoker:race"]
    tables = {race: pd.crosstab(rows.smoker, rows.y) for race, rows in ROWS.groupby("race")}
    fits = {race: logit("y ~ smoker", rows) for race, rows in ROWS.groupby("race")}
    for levels in (tables, fits):
        ax = ep.plot_odds_ratio({"race": levels}, names={"race": "Race"})
        assert ep.results(ax)[0].interactions == {"Race": pytest.approx(theirs)}
        table, own = ep.table(ax), ROWS.query("race == 'b' and smoker == 1")
        assert table.loc["Race", "P for interaction"] == f"{theirs:.3f}"
        assert table.loc["  b", "smoker = 1 (Events/N)"] == f"{own.y.sum()}/{len(own)}"


@pytest.mark.parametrize(
    ("fit", "outcome", "weight"),
    [
        (
            lambda: smf.glm(
                "y ~ race + age", ROWS, family=sm.families.Binomial(), freq_weights=ROWS.w
            ).fit(),
            "y",
            "w",
        ),
        (lambda: smf.phreg("time ~ race + age", ROWS, status=ROWS.died).fit(), "died", None),
        (
            lambda: CoxPHFitter().fit(ROWS, "time", "died", formula="race + age", weights_col="w"),
            "died",
            "w",
        ),
        (
            lambda: CoxPHFitter().fit(ROWS, "time", "died", formula="race + age", strata="smoker"),
            "died",
            None,
        ),
    ],
)
def test_events_come_from_the_models_rows(fit, outcome, weight):
    fit, sizes = fit(), ROWS[weight] if weight else pd.Series(1, ROWS.index)
    result = ep.metrics.effects(fit, data=ROWS if isinstance(fit, CoxPHFitter) else None)
    events, n = ((column.groupby(ROWS.race).sum()) for column in (sizes * ROWS[outcome], sizes))
    b, c, age = result.rows
    assert (b.reference_events, b.events, c.events, age.events) == (*events, events.sum())
    assert (b.reference_n, b.n, c.n, age.n) == (*n, n.sum())


def test_other_rows_are_refused_for_lifelines():
    fit = CoxPHFitter().fit(ROWS, "time", "died", formula="race")
    with pytest.raises(ValueError, match="does not hold the rows"):
        ep.plot_odds_ratio(fit, data=ROWS.assign(race=ROWS.race.replace("b", "c")))


def test_crude_and_adjusted_share_a_line():
    crude, adjusted = [logit("y ~ race"), logit("y ~ age")], logit("y ~ race + age")
    show = {"events": "Ill/N", "ratio": None, ("Adjusted", "p_overall"): "P"}
    ax = ep.plot_odds_ratio({"Crude": crude, "Adjusted": adjusted}, show=show)
    table = ep.table(ax)
    assert list(table) == ["Ill/N", "Crude OR (95% CI)", "Adjusted OR (95% CI)", "P"]
    assert list(table.index) == ["race", "  a", "  b", "  c", "age"]
    assert table.iloc[2, 1].startswith(f"{np.exp(crude[0].params['race[T.b]']):.2f} (")
    assert table.iloc[0, 3] == f"{adjusted.wald_test_terms(scalar=True).table.pvalue['race']:.3f}"
    assert set(table.to_numpy().flat) - {""} <= set(reading.strings(ax))
    assert "Crude estimates are from a separate model for each variable" in ep.caption(ax)


def test_models_of_different_rows_have_their_own_counts():
    table = ep.table(
        ep.plot_odds_ratio({"All": logit("y ~ age"), "Some": logit("y ~ age", ROWS[:300])})
    )
    assert table.loc["age", "Some Events/N"] == f"{ROWS.y[:300].sum()}/300"


def test_the_users_numbers_are_formatted():
    columns = {"Mean": [10.18592167, 9.5], "Year": [1998, 2004], "Dose": [2.5, 10]}
    table = ep.table(ep.plot_odds_ratio(samples.estimates(["a", "b"]), columns=columns))
    assert table[list(columns)].to_numpy().tolist() == [
        ["10.19", "1998", "2.5"],
        ["9.50", "2004", "10.0"],
    ]


@pytest.mark.parametrize(
    "result",
    [
        lambda: ep.metrics.effects(BCG, pool="random"),
        lambda: ep.metrics.effects({"Half": dict(list(BCG.items())[:3])}),
        lambda: ep.metrics.effects({"A": logit("y ~ race"), "B": logit("y ~ race + age")}),
    ],
)
def test_a_frame_draws_as_its_result_does(result):
    frame = pd.read_csv(io.StringIO((result := result()).to_frame().to_csv(index=False)))
    assert ep.table(ep.metrics.effects(frame)).equals(ep.table(result))


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (lambda: logit("y ~ age + bmi"), {"pool": "common"}, "independent studies"),
        (lambda: {"Sex": BCG}, {"pool": "common"}, "count twice"),
        (lambda: [logit("y ~ age"), logit("y ~ age + bmi")], {}, "in several"),
        (lambda: {"Sex": {"F": logit("y ~ age + bmi")}}, {}, "terms="),
        (lambda: {"Sex": {"F": logit("y ~ smoker * age")}}, {"terms": "smoker"}, "interaction"),
        (lambda: [logit("y ~ age"), logit("died ~ bmi")], {}, "outcomes"),
        (lambda: ep.metrics.effects(BCG, pool="random").to_frame()[8:], {}, "other studies"),
        (lambda: BCG, {"show": ["weight"]}, "columns are"),
    ],
)
def test_refusals(source, options, message):
    with pytest.raises(ValueError, match=message):
        ep.plot_odds_ratio(source(), **options)


def test_an_ordered_model_and_a_search_in_a_pipeline():
    fit = OrderedModel.from_formula("stage ~ race + age", ROWS, distr="logit").fit(
        method="bfgs", disp=False
    )
    age = ep.metrics.effects(fit).rows[-1].ratio
    assert limits(age) == pytest.approx(np.exp([fit.params["age"], *fit.conf_int().loc["age"]]))
    search = GridSearchCV(fitted.unpenalised("lbfgs"), {"tol": [1e-8]}, cv=2)
    pipeline = make_pipeline(OneHotEncoder(), search).fit(ROWS[["race"]], ROWS.y)
    b, _ = ep.metrics.effects(pipeline, X=ROWS[["race"]], y=ROWS.y).rows
    assert b.ratio.value == pytest.approx(np.exp(logit("y ~ race").params["race[T.b]"]), rel=1e-4)
    assert b.reference_n == sum(ROWS.race == "a")
