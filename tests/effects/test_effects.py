"""Forest plots of really fitted models."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import reading
import statsmodels.api as sm
import statsmodels.formula.api as smf
from fitted import BINOMIAL, COLUMNS, LINKS, PEOPLE, expected, row_names, table, unpenalised
from lifelines import CoxPHFitter
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression, PoissonRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import evalplots as ep
from evalplots.metrics import effects

# Of 8 exposed, 6 have the event; of 12 unexposed, 3.
T = pd.DataFrame({"x": [1] * 8 + [0] * 12, "y": [1] * 6 + [0] * 2 + [1] * 3 + [0] * 9})
SEPARATED = pd.DataFrame({"x": [1] * 4 + [0] * 8, "y": [1] * 6 + [0] * 6, "z": [1, 2, 3] * 4})
CLUSTERS = {"cov_type": "cluster", "cov_kwds": {"groups": PEOPLE.clinic}}
RIGHT = "age + smoker + C(race)"

FITS = {
    "logit": ("odds", lambda: smf.logit(f"y ~ {RIGHT}", PEOPLE).fit(disp=0)),
    "arrays": (
        "odds",
        lambda: sm.Logit(PEOPLE.y.values, sm.add_constant(COLUMNS.values)).fit(disp=0),
    ),
    "clustered": (
        "odds",
        lambda: smf.logit(f"y ~ {RIGHT}", PEOPLE).fit(disp=0, use_t=True, **CLUSTERS),
    ),
    "glm": (
        "odds",
        lambda: smf.glm("y ~ age * smoker", PEOPLE, family=BINOMIAL()).fit(cov_type="HC1"),
    ),
    "gee": ("odds", lambda: smf.gee(f"y ~ {RIGHT}", "clinic", PEOPLE, family=BINOMIAL()).fit()),
    "conditional": (
        "odds",
        lambda: smf.conditional_logit("y ~ 0 + age + smoker", groups="clinic", data=PEOPLE).fit(),
    ),
    "log-binomial": (
        "risk",
        lambda: smf.glm("y ~ smoker", PEOPLE, family=BINOMIAL(LINKS.Log())).fit(),
    ),
    "poisson": ("rate", lambda: smf.poisson(f"visits ~ {RIGHT}", PEOPLE).fit(disp=0)),
    "negative binomial": (
        "rate",
        lambda: smf.negativebinomial(f"visits ~ {RIGHT}", PEOPLE).fit(disp=0),
    ),
    "phreg": ("hazard", lambda: smf.phreg(f"time ~ {RIGHT}", PEOPLE, status=PEOPLE.died).fit()),
}


@pytest.mark.parametrize("name", FITS)
@pytest.mark.filterwarnings("ignore:Dropped .* groups", "ignore:The Log link")
def test_statsmodels(name):
    measure, fit = FITS[name][0], FITS[name][1]()
    ax = ep.plot_odds_ratio(fit, ci=0.9)
    (result,) = ep.results(ax)
    assert result.measure == ax.get_xlabel().lower() == f"{measure} ratio"
    np.testing.assert_allclose(table(result), expected(fit, 0.1))


@pytest.mark.parametrize("outcome", [PEOPLE.stage, PEOPLE.stage.map({0: "I", 1: "II", 2: "III"})])
def test_multinomial(outcome):
    fit = sm.MNLogit(outcome, sm.add_constant(COLUMNS)).fit(disp=0)
    limits = np.exp(fit.conf_int().drop("const", level=1))
    names = list(map(str, sorted(set(outcome))))
    for result in (
        effects(fit),
        effects(unpenalised("newton-cg").fit(COLUMNS, outcome), X=COLUMNS, y=outcome),
    ):
        np.testing.assert_allclose(table(result)[:, 1:3], limits, rtol=1e-5)
        assert [(row.section, row.name) for row in result.rows] == list(limits.index)
    assert f"{names[2]} vs {names[0]}" in reading.strings(ep.plot_odds_ratio(fit))


@pytest.mark.parametrize("options", [{}, {"robust": True}, {"formula": "age + race"}])
def test_lifelines(options):
    frame = PEOPLE[["time", "died", "age", "race" if "formula" in options else "smoker"]]
    fitter = CoxPHFitter().fit(frame, "time", "died", **options)
    columns = ["exp(coef)", "exp(coef) lower 95%", "exp(coef) upper 95%", "p"]
    for result in (effects(fitter), effects(fitter.summary)):
        assert result.measure == "hazard ratio"
        np.testing.assert_allclose(table(result), fitter.summary[columns], rtol=1e-6)
    assert effects(fitter).rows[-1].reference == ("a" if "formula" in options else None)


@pytest.mark.parametrize(
    ("outcome", "event"),
    [
        (T.y == 1, "y = True"),
        (T.y.map({1: "yes", 0: "no"}), "y = yes"),
        (T.y.astype("category"), "y = 1"),
        (T.y.map({1: "case", 0: "control"}), "y = case"),
        (T.y.map({1: "died", 0: "survived"}), "y = died"),
    ],
)
def test_a_formulas_outcome_faces_the_right_way(outcome, event):
    ax = ep.plot_odds_ratio(smf.glm("y ~ x", T.assign(y=outcome), family=BINOMIAL()).fit())
    assert ep.results(ax)[0].rows[0].ratio.value == pytest.approx(9)
    assert ax.get_xlabel().endswith(f"(outcome: {event})")


def test_pos_label_turns_a_model_round():
    fit = smf.glm("y ~ x", T.assign(y=T.y.map({1: "dead", 0: "alive"})), family=BINOMIAL()).fit()
    assert (effects(fit).event, table(effects(fit))[0, 0]) == ("y = alive", pytest.approx(1 / 9))
    reference = expected(smf.logit("y ~ x", T).fit(disp=0))
    np.testing.assert_allclose(table(effects(fit, pos_label="dead")), reference, rtol=1e-5)


@pytest.mark.filterwarnings("ignore:Perfect separation", "ignore:divide by zero")
def test_grouped_counts():
    counts = pd.DataFrame({"x": [1, 0], "events": [6, 3], "nonevents": [2, 9]})
    result = effects(smf.glm("events + nonevents ~ x", counts, family=BINOMIAL()).fit())
    assert (result.event, result.rows[0].ratio.value) == ("events", pytest.approx(9))


def test_the_link_decides():
    result = effects(smf.poisson("y ~ x", T).fit(disp=0))
    assert (result.measure, result.rows[0].ratio.value) == ("rate ratio", pytest.approx(3))
    for model in (smf.probit("y ~ x", T), smf.glm("y ~ x", T, family=BINOMIAL(LINKS.Probit()))):
        with pytest.raises(ValueError, match="not log ratios"):
            effects(model.fit(disp=0))
    with pytest.raises(ValueError, match="with an intercept"):
        effects(smf.logit("y ~ 0 + race", PEOPLE).fit(disp=0))


def test_a_penalised_model_is_marked_and_has_no_interval():
    ax = ep.plot_odds_ratio(LogisticRegression().fit(T[["x"]], T.y), X=T[["x"]], y=T.y)
    assert {"3.03†", "† Penalised estimate, no interval"} <= set(reading.strings(ax))
    lasso = smf.logit("y ~ x", T).fit_regularized(alpha=0.5, disp=0)
    ridge = CoxPHFitter(penalizer=0.1).fit(PEOPLE[["time", "age"]], "time")
    for model in (lasso, ridge):
        (row,) = effects(model).rows
        assert (row.penalized, row.ratio.has_interval) == (True, False)


def test_scikit_learns_intervals_equal_statsmodels():
    design = sm.add_constant(COLUMNS)
    poisson = PoissonRegressor(alpha=0, solver="newton-cholesky", tol=1e-10)
    for model, y, peer in (
        (unpenalised(), PEOPLE.y, sm.Logit),
        (poisson, PEOPLE.visits, sm.Poisson),
    ):
        result = effects(model.fit(COLUMNS, y), X=COLUMNS, y=y)
        np.testing.assert_allclose(table(result), expected(peer(y, design).fit(disp=0)), rtol=1e-5)


@pytest.mark.parametrize("rows", [slice(300, None), slice(None), slice(290)])
def test_rows_that_the_model_was_not_fitted_on_are_refused(rows):
    model = unpenalised().fit(COLUMNS[:300], PEOPLE.y[:300])
    with pytest.raises(ValueError, match="score equations do not hold"):
        effects(model, X=COLUMNS[rows], y=PEOPLE.y[rows])


@pytest.mark.parametrize("drop", ["first", None])
def test_a_pipeline_names_its_rows_and_their_units(drop):
    steps = make_column_transformer(
        (StandardScaler(), ["age"]),
        (OneHotEncoder(drop=drop), ["race"]),
        ("passthrough", ["smoker"]),
    )
    X = PEOPLE[["race", "smoker", "age"]]
    ax = ep.plot_odds_ratio(
        make_pipeline(steps, unpenalised("newton-cg")).fit(X, PEOPLE.y), X=X, y=PEOPLE.y
    )
    peer = smf.logit("y ~ standardize(age) + race + smoker", PEOPLE).fit(disp=0)
    np.testing.assert_allclose(table(ep.results(ax)[0]), expected(peer)[[2, 0, 1, 3]], rtol=1e-5)
    assert row_names(ax) == ["age, per SD", "race", "a", "b", "c", "smoker"]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "read",
    [
        lambda: effects(smf.glm("y ~ x + z", SEPARATED, family=BINOMIAL()).fit()),
        lambda: effects(smf.glm("y ~ x + z", SEPARATED, family=BINOMIAL()).fit(cov_type="HC0")),
        lambda: effects(smf.logit("y ~ x + z", SEPARATED).fit(disp=0)),
        lambda: effects(
            unpenalised("lbfgs").set_params(tol=1e-4).fit(SEPARATED[["x", "z"]], SEPARATED.y),
            X=SEPARATED[["x", "z"]],
            y=SEPARATED.y,
        ),
        lambda: effects(
            CoxPHFitter().fit(
                PEOPLE.assign(died=PEOPLE.died * (1 - PEOPLE.smoker))[
                    ["time", "died", "smoker", "age"]
                ],
                "time",
                "died",
            )
        ),
    ],
)
def test_separation_is_not_estimable(read):
    result = read()
    assert np.isnan(table(result)[:, 0]).tolist() == [True, False]
    assert "not estimable" in reading.strings(ep.plot_odds_ratio(result))


def test_levels_stand_under_their_variable_with_a_reference_row():
    fit = smf.logit("y ~ C(race, Treatment('b')) * smoker", PEOPLE).fit(disp=0)
    ax = ep.plot_odds_ratio(fit, names={"race": "Group", "b": "Bee"})
    interactions = ["Group: a × smoker", "Group: c × smoker"]
    assert row_names(ax) == ["Group", "Bee", "a", "c", "smoker", *interactions]
    assert "Reference" in reading.strings(ax)


def test_rows_are_chosen_grouped_sorted_and_rescaled():
    fit = smf.logit("y ~ age + bmi + smoker + race", PEOPLE).fit(disp=0)
    assert row_names(ep.plot_odds_ratio(fit, terms=["smoker", "race"]))[:2] == ["smoker", "race"]
    ax = ep.plot_odds_ratio(fit, terms=["age", "bmi", "smoker"], sections={"Body": ["bmi", "age"]})
    assert row_names(ax) == ["smoker", "Body", "bmi", "age"]
    ax = ep.plot_odds_ratio(
        fit, terms=["bmi", "age", "smoker"], per={"age": (10, "years")}, sort=True
    )
    assert row_names(ax) == ["smoker", "age, per 10 years", "bmi"]
    decades = smf.logit("y ~ I(age / 10) + bmi + smoker + race", PEOPLE).fit(disp=0)
    np.testing.assert_allclose(table(ep.results(ax)[0])[1], expected(decades)[2])
    with pytest.raises(ValueError, match="'weight', which is none of the terms"):
        effects(fit, terms=["weight"])


def test_models_are_joined_by_name():
    fits = {
        n: smf.logit(f"y ~ {x}", PEOPLE).fit(disp=0)
        for n, x in (("A", "age + bmi"), ("B", "bmi + age + smoker"))
    }
    ax = ep.plot_odds_ratio(fits)
    rows = ep.results(ax)[0].rows
    assert [row.name + row.model for row in rows] == ["ageA", "ageB", "bmiA", "bmiB", "smokerB"]
    assert rows[1].ratio.value == pytest.approx(np.exp(fits["B"].params["age"]))
    assert row_names(ax) == ["A", "B", "age", "bmi", "smoker"]  # the key, and then the rows
    assert {"A OR (95% CI)", "B OR (95% CI)"} <= set(ep.table(ax))


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_frame_of_estimates(frame):
    numbers = {"HR": [1.5, 4, 1], "Lower": [1.1, 0, None], "Upper": [2, np.inf, None]}
    given = frame(
        {"Variable": ["Yes", "No", "Yes"], "n": [1200, 7, 30], **numbers},
        **({"strict": False} if frame is pl.DataFrame else {}),
    )
    ax = ep.plot_odds_ratio(given, columns=["n"])
    assert (ax.get_xlabel(), row_names(ax)) == ("Hazard ratio", ["Yes", "No", "Yes"])
    assert {"1.50 (1.10–2.00)", "4.00 (0.00 to ∞)", "Reference", "1,200"} <= set(
        reading.strings(ax)
    )
    assert [list(line.get_ydata()) for line in reading.artists(ax, "arrows")[:2]] == [[1], [1]]


def test_arrows_follow_the_users_limits():
    ax = ep.plot_odds_ratio(pd.DataFrame({"ratio": [2], "low": [0.5], "high": [8]}, index=["a"]))
    ax.set_xlim(0.4, 5)
    assert reading.tick_names(ax.xaxis) == ["0.5", "1", "2", "5"]
    assert [list(line.get_xdata()) for line in reading.artists(ax, "arrows")[:2]] == [[], [5]]


def test_the_users_columns_follow_their_rows():
    frame = pd.DataFrame({"name": ["a", "b"], "or": [1.0, 2], "low": [0.5, 1], "high": [2.0, 4]})
    ax = ep.plot_odds_ratio(
        frame, sort=True, columns={"n/N": ["1/9", "2/9"], "Site": {"a": "北京"}}
    )
    rows = {text.get_text(): text.xy[1] for text in reading.artists(ax, "table")}
    assert rows["a"] == rows["1/9"] == rows["北京"] == 1


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ((-0.2, -0.6, 0.2), "log ratios"),
        ((3, 1, 2), "outside its own"),
        ((2, 1, None), "one limit"),
    ],
)
def test_impossible_estimates_are_refused(row, message):
    with pytest.raises(ValueError, match=message):
        effects(pd.DataFrame([row], ["a"], ["estimate", "low", "high"]))


def test_a_frames_headers_give_the_level():
    summary = CoxPHFitter(alpha=0.1).fit(PEOPLE[["time", "age"]], "time").summary
    assert "HR (90% CI)" in reading.strings(ep.plot_odds_ratio(summary))
    with pytest.raises(ValueError, match="headers give its level"):
        effects(summary, ci=0.99)


def test_a_step_reaches_the_interactions_too():
    fit, decades = (
        smf.logit(f"y ~ {age} * smoker", PEOPLE).fit(disp=0) for age in ("age", "I(age / 10)")
    )
    result = effects(fit, per={"age": 10})
    np.testing.assert_allclose(table(result), expected(decades))
    assert [row.per for row in result.rows] == ["10", None, "10"]


def test_a_ratio_near_one_gets_the_digits_to_show_it():
    frame = pd.DataFrame({"ratio": [1.0004], "low": [1.0002], "high": [1.0006]}, ["income"])
    assert "1.0004 (1.0002–1.0006)" in reading.strings(ep.plot_odds_ratio(frame))
