"""A ratio is drawn only where it is known what it is a ratio of, and per what."""

import io

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pytest
import reading
import samples
import statsmodels.api as sm
import statsmodels.formula.api as smf
from fitted import BINOMIAL, COLUMNS, PEOPLE, expected, row_names, table, unpenalised
from lifelines import CoxPHFitter, WeibullAFTFitter
from sklearn import preprocessing as prep
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.kernel_approximation import RBFSampler
from sklearn.linear_model import LogisticRegression, PoissonRegressor
from sklearn.pipeline import Pipeline, make_pipeline

import evalplots as ep
from evalplots.metrics import effects

BANDED = PEOPLE.assign(band=pd.cut(PEOPLE.age, [0, 40, 60, 100]))
TIDY = {"term": ["a", "b"], "estimate": [0.4, 0.9], "conf.low": [0.1, 0.5], "conf.high": [0.7, 1.3]}


def frame(rows, headers=("name", "OR", "low", "high")):
    return pd.DataFrame(rows, columns=headers)


@pytest.mark.parametrize("header", ["estimate", "Value"])
def test_estimates_may_be_logarithms(header):
    tidy = pd.DataFrame(TIDY).rename(columns={"estimate": header})
    with pytest.raises(ValueError, match=r"log odds.*measure="):
        ep.plot_odds_ratio(tidy)
    assert table(effects(tidy, measure="hazard"))[:, 0].tolist() == [0.4, 0.9]


def test_a_header_and_a_measure_must_agree():
    with pytest.raises(ValueError, match="holds hazard ratios"):
        effects(frame([["a", 2, 1, 4]], ["name", "HR", "low", "high"]), measure="odds")


def test_an_intercept_is_no_ratio():
    given = frame([["(Intercept)", 0.1, 0.05, 0.2], ["age", 2, 1, 4]])
    ax = ep.plot_odds_ratio(given, columns={"n": [7, 8]})
    assert (row_names(ax), "8" in reading.strings(ax)) == (["age"], True)


def test_time_ratios_are_not_called_hazard_ratios():
    summary = WeibullAFTFitter().fit(PEOPLE[["time", "age"]], "time").summary
    for form in (summary, summary.reset_index(), summary.loc["lambda_"]):
        with pytest.raises(ValueError, match="time ratios"):
            effects(form)


def test_the_summary_of_rs_coxph_says_that_it_is_one():
    headers = ["name", "exp(coef)", "exp(-coef)", "lower .95", "upper .95"]
    result = effects(frame([["sex", 0.588, 1.7, 0.4237, 0.816]], headers))
    assert (result.measure, result.rows[0].ratio.value) == ("hazard ratio", 0.588)


@pytest.mark.parametrize(
    "curve",
    [
        "bs(age, df=4)",
        "age + I(age**2)",
        "age + np.log(age)",
        "cr(Q('age'), df=3, constraints='center')",
    ],
)
def test_a_curve_is_one_row_with_a_joint_p(curve):
    fit = smf.logit(f"y ~ {curve} + smoker", PEOPLE).fit(disp=0)
    ax = ep.plot_odds_ratio(fit)
    (age, smoker) = ep.results(ax)[0].rows
    test = fit.wald_test(np.eye(len(fit.params))[1:-1], scalar=True)
    assert (age.nonlinear, age.p_value) == (True, pytest.approx(test.pvalue))
    assert smoker.ratio.value == pytest.approx(np.exp(fit.params["smoker"]))
    assert (row_names(ax), "nonlinear" in reading.strings(ax)) == (["age", "smoker"], True)
    with pytest.raises(ValueError, match="'age' is nonlinear"):
        effects(fit, per={"age": 10})


def test_curves_in_other_models():
    cox = CoxPHFitter().fit(PEOPLE, "time", "died", formula="bs(age, df=3) + smoker")
    peer = smf.phreg("time ~ bs(age, df=3) + smoker", PEOPLE, status=PEOPLE.died).fit()
    wald = peer.wald_test(np.eye(4)[:3], scalar=True).pvalue
    assert [effects(fit).rows[0].p_value for fit in (cox, peer)] == pytest.approx(
        [wald] * 2, rel=0.01
    )
    crossed = effects(smf.logit("y ~ bs(age, df=3) * race", PEOPLE).fit(disp=0))
    assert [row.name for row in crossed.rows if row.nonlinear] == ["age", "age × race"]
    X = (PEOPLE[["age"]] - 50) / 10
    squares = make_pipeline(prep.PolynomialFeatures(include_bias=False), unpenalised())
    (row,) = effects(squares.fit(X, PEOPLE.y), X=X, y=PEOPLE.y).rows
    joint = (
        smf.logit("y ~ age + I(age**2)", PEOPLE).fit(disp=0).wald_test(np.eye(3)[1:], scalar=True)
    )
    assert (row.name, row.p_value) == ("age", pytest.approx(joint.pvalue, rel=1e-4))
    splines = make_pipeline(prep.SplineTransformer(), LogisticRegression()).fit(X, PEOPLE.y)
    assert [row.nonlinear for row in effects(splines).rows] == [True]


def test_units_in_brackets_are_no_formula():
    X = sm.add_constant(COLUMNS.set_axis(["Na(mmol)", "K(mmol)", "smoker"], axis=1))
    fit = sm.Logit(PEOPLE.y, X).fit(disp=0)
    np.testing.assert_allclose(table(effects(fit)), expected(fit))


def test_bins_are_named_and_have_a_reference():
    cox = CoxPHFitter().fit(BANDED, "time", "died", formula="band")
    for fit in (smf.logit("y ~ band", BANDED).fit(disp=0), cox):
        assert row_names(ep.plot_odds_ratio(fit)) == ["band", "(0, 40]", "(40, 60]", "(60, 100]"]


def test_odds_are_not_drawn_as_ratios():
    dummies = pd.get_dummies(PEOPLE.race, dtype=float)
    for model in (
        smf.logit("y ~ 0 + band", BANDED),
        sm.Logit(PEOPLE.y, dummies),
        sm.Logit(PEOPLE.y, COLUMNS),
    ):
        with pytest.raises(ValueError, match="with an intercept"):
            effects(model.fit(disp=0))
    model = unpenalised().set_params(fit_intercept=False).fit(dummies, PEOPLE.y)
    with pytest.raises(ValueError, match="with an intercept"):
        effects(model, X=dummies, y=PEOPLE.y)


def test_a_fit_that_stopped_early_is_refused():
    x = np.repeat([0.0, 0, 1, 1], [194_800, 5000, 189, 11])[:, None]
    y = np.repeat([0, 1, 0, 1], [194_800, 5000, 189, 11])
    with pytest.raises(ValueError, match=r"not converged.*standard errors"):
        effects(unpenalised("lbfgs").set_params(tol=1e-4).fit(x, y), X=x, y=y)
    (row,) = effects(unpenalised().fit(x, y), X=x, y=y).rows
    assert row.ratio.value == pytest.approx(11 / 189 * 194_800 / 5000)


@pytest.mark.filterwarnings("ignore")
def test_fits_that_ran_out_of_steps_are_refused():
    for fit in (
        LogisticRegression(max_iter=2).fit(COLUMNS, PEOPLE.y),
        smf.logit("y ~ age + smoker", PEOPLE).fit(method="bfgs", maxiter=2, disp=0),
        smf.glm("visits ~ age + smoker", PEOPLE, family=sm.families.Poisson()).fit(maxiter=1),
    ):
        with pytest.raises(ValueError, match="not converged"):
            effects(fit)


@pytest.mark.parametrize(
    "steps",
    [
        [prep.FunctionTransformer(np.log, feature_names_out="one-to-one")],
        [prep.KBinsDiscretizer(encode="ordinal", strategy="uniform")],
        [prep.Normalizer()],
        [prep.PowerTransformer()],
        [prep.FunctionTransformer(np.log, feature_names_out="one-to-one"), prep.StandardScaler()],
    ],
)
def test_a_transformed_variable_is_marked(steps):
    model = make_pipeline(*steps, LogisticRegression()).fit(PEOPLE[["age", "bmi"]], PEOPLE.y)
    assert row_names(ep.plot_odds_ratio(model))[0].replace("\n", " ") == "age, per transformed unit"
    with pytest.raises(ValueError, match="already per transformed unit"):
        effects(model, per={"age": 10})


@pytest.mark.parametrize("drop", [None, "first"])
def test_levels_that_a_selection_leaves_out_are_the_reference(drop):
    steps = prep.OneHotEncoder(drop=drop), SelectKBest(k=1), unpenalised()
    X = PEOPLE[["race"]]
    (row,) = effects(make_pipeline(*steps).fit(X, PEOPLE.y), X=X, y=PEOPLE.y).rows
    peer = smf.logit(f"y ~ I(race == '{row.name}')", PEOPLE).fit(disp=0)
    assert (row.name, row.reference) == ("c", "a or b")
    assert row.ratio.value == pytest.approx(np.exp(peer.params.iloc[1]))


@pytest.mark.parametrize("drop", [None, "first"])
@pytest.mark.parametrize("options", [{"min_frequency": 25}, {"max_categories": 3}])
def test_rare_levels_share_a_row(drop, options):
    sex = np.where(PEOPLE.smoker, "M", "F").astype(object)
    sex[:20], sex[20:40] = "U", "X"
    X = pd.DataFrame({"sex": sex})
    model = make_pipeline(prep.OneHotEncoder(drop=drop, **options), unpenalised("newton-cg"))
    result = effects(model.fit(X, PEOPLE.y), X=X, y=PEOPLE.y)
    peer = smf.logit("y ~ sex", X.replace("X", "U").assign(y=PEOPLE.y)).fit(disp=0)
    assert [(row.name, row.reference) for row in result.rows] == [("M", "F"), ("U or X", "F")]
    np.testing.assert_allclose(table(result), expected(peer), rtol=1e-4)


@pytest.mark.skipif("multi_class" not in LogisticRegression().get_params(), reason="gone in 1.8")
@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_two_classes_fitted_as_a_softmax():
    model = unpenalised("newton-cg").set_params(multi_class="multinomial").fit(COLUMNS, PEOPLE.y)
    peer = sm.Logit(PEOPLE.y, sm.add_constant(COLUMNS)).fit(disp=0)
    np.testing.assert_allclose(
        table(effects(model, X=COLUMNS, y=PEOPLE.y)), expected(peer), rtol=1e-4
    )


@pytest.mark.filterwarnings("ignore")
def test_finite_estimates_are_never_called_not_estimable():
    rates, poisson = PEOPLE.assign(rate=PEOPLE.visits * 1e-5), sm.families.Poisson()
    for fit in (
        smf.glm("y ~ age + bmi + smoker", PEOPLE, family=BINOMIAL()).fit_constrained("age = bmi"),
        smf.glm("rate ~ age + smoker", rates, family=poisson).fit(cov_type="HC0", tol=1e-14),
        smf.glm("y ~ smoker", PEOPLE, family=BINOMIAL(), var_weights=np.full(400, 1e-5)).fit(
            cov_type="HC0"
        ),
    ):
        np.testing.assert_allclose(table(effects(fit)), expected(fit))
    cox = CoxPHFitter().fit(
        PEOPLE[["time", "died"]].assign(x=np.sin(PEOPLE.clinic + 1) / 700), "time", "died"
    )
    assert table(effects(cox))[0, 3] == pytest.approx(cox.summary.p.iloc[0])


@pytest.mark.filterwarnings("ignore")
def test_less_usual_fits_are_drawn():
    gaps = sm.add_constant(COLUMNS.assign(age=PEOPLE.age.mask(PEOPLE.index < 5)))
    fit = sm.MNLogit(PEOPLE.stage.map({0: "I", 1: "II", 2: "III"}), gaps, missing="drop").fit(
        disp=0
    )
    np.testing.assert_allclose(table(effects(fit))[:, 0], np.exp(fit.params[1:].T).values.ravel())
    assert effects(fit).baseline == "I"
    counts = pd.crosstab(PEOPLE.smoker, PEOPLE.y)
    grouped = sm.GLM(counts, sm.add_constant(counts.index.to_frame()), family=BINOMIAL()).fit()
    peer = smf.logit("y ~ smoker", PEOPLE).fit(disp=0)
    np.testing.assert_allclose(table(effects(grouped)), expected(peer), rtol=1e-5)
    gee = smf.gee("y ~ smoker", "clinic", PEOPLE, family=BINOMIAL()).fit_regularized(0.001)
    (row,) = effects(gee).rows
    assert (row.penalized, row.ratio.value) == (True, pytest.approx(np.exp(gee.params["smoker"])))


@pytest.mark.parametrize(
    "build",
    [
        make_pipeline,
        lambda model: Pipeline([("first", "passthrough"), ("last", model)]),
        lambda model: make_pipeline(SimpleImputer(), make_pipeline(model)),
        lambda model: make_pipeline(
            make_column_transformer(("passthrough", slice("age", "bmi")), remainder="passthrough"),
            model,
        ),
    ],
)
@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_pipelines_that_change_nothing(build):
    pipeline = build(model := unpenalised()).fit(COLUMNS, PEOPLE.y)
    model.sparsify()
    result = effects(pipeline, X=COLUMNS, y=PEOPLE.y)
    peer = sm.Logit(PEOPLE.y, sm.add_constant(COLUMNS)).fit(disp=0)
    assert [row.name for row in result.rows] == list(COLUMNS)
    np.testing.assert_allclose(table(result), expected(peer), rtol=1e-5)


def test_what_cannot_be_checked_is_refused_by_name():
    emptied = smf.logit("y ~ age", PEOPLE).fit(disp=0)
    emptied.remove_data()
    for model, name in [
        (emptied, "remove_data"),
        (
            make_pipeline(CountVectorizer(), LogisticRegression()).fit(PEOPLE.race * 2, PEOPLE.y),
            "CountVectorizer",
        ),
        (make_pipeline(RBFSampler(), PoissonRegressor()).fit(COLUMNS, PEOPLE.visits), "RBFSampler"),
    ]:
        with pytest.raises(ValueError, match=name):
            ep.plot_odds_ratio(model)
    with pytest.raises(ValueError, match="X= and y= apply only"):
        effects(smf.logit("y ~ age", PEOPLE).fit(disp=0), X=COLUMNS, y=PEOPLE.y)


def logit(formula):
    return smf.logit(formula, PEOPLE).fit(disp=0)


@pytest.mark.parametrize(
    "result",
    [
        lambda: effects(logit("y ~ age + race"), per={"age": 100}, ci=0.9, pos_label=0),
        lambda: effects(
            {"A": logit("y ~ bs(age, df=3) + race"), "B": logit("y ~ race")},
            sections={"Who": ["race"]},
        ),
        lambda: effects(smf.mnlogit("stage ~ age + race", PEOPLE).fit(disp=0)),
        lambda: effects(
            make_pipeline(prep.StandardScaler(), LogisticRegression()).fit(COLUMNS, PEOPLE.y)
        ),
        lambda: effects({"Sex": {"Women": [[70, 0], [5, 15]], "Men": [[50, 20], [12, 18]]}}),
        lambda: effects(
            frame(
                [["a", 2, 0, 4, "<0.001"], ["b", 1, None, None, None]],
                ["name", "HR", "low", "high", "P"],
            )
        ),
    ],
)
def test_a_results_frame_draws_the_same_figure(result):
    result = result()
    saved = pd.read_csv(io.StringIO(result.to_frame().to_csv(index=False)))
    first, *others = (
        reading.pixels(ep.plot_odds_ratio(form, ax=plt.subplots(dpi=50)[1]).figure)
        for form in (result, result.to_frame(), saved)
    )
    for other in others:
        np.testing.assert_array_equal(other, first)


def test_zeros_stay_in_a_results_frame():
    given = frame([["a", 2, 0, 4, 0.0]], ["name", "OR", "low", "high", "p"])
    assert effects(given).to_frame().loc[0, ["low", "p_value"]].tolist() == [0, 0]


def cells(ax):
    return {text.get_text(): text.xy[1] for text in reading.artists(ax, "table")}


def test_a_column_goes_to_the_row_that_it_names():
    pair = {"no": [[70, 10], [5, 15]], "yes": [[50, 20], [12, 18]]}
    tables = {"Smoker": pair, "Diabetes": pair}
    with pytest.raises(ValueError, match=r"several rows.*\('Smoker', 'no'\)"):
        ep.plot_odds_ratio(tables, columns={"N": {"no": 506}})
    ax = ep.plot_odds_ratio(tables, columns={"N": {("Diabetes", "no"): 506}})
    assert (cells(ax)["506"], reading.strings(ax).count("506")) == (cells(ax)["Diabetes"] + 1, 1)
    for keyed in ({2021: 77}, pd.Series({"2021": 77, "2020": 66})):
        rows = cells(
            ep.plot_odds_ratio({2020: pair["no"], 2021: pair["yes"]}, columns={"N": keyed})
        )
        assert rows["77"] == rows["2021"]


@pytest.mark.parametrize("indent", ["  ", "\t", "\u3000"])
@pytest.mark.parametrize("wrap", [lambda given: given, pl.from_pandas])
def test_a_blank_row_heads_the_rows_indented_under_it(indent, wrap):
    rows = [["Smoker", None, None, None, 0.31], [indent + "No", 0.7, 0.5, 1, None]]
    rows += [[indent + "Yes", 0.9, 0.6, 1.4, None], ["Rare", None, None, None, None]]
    ax = ep.plot_odds_ratio(wrap(frame(rows, ["name", "OR", "low", "high", "p"])))
    assert [row.group for row in ep.results(ax)[0].rows] == ["Smoker", "Smoker", None]
    assert row_names(ax) == ["Smoker", "No", "Yes", "Rare"]
    assert (cells(ax)["0.310"], cells(ax)["not estimable"]) == (0, 3)


def test_p_values_as_tables_print_them():
    given = samples.estimates(list("abcd")).assign(p=["<0.001", "0.03", "> .99", ""])
    assert {"<0.001", "0.030", ">.99"} <= set(reading.strings(ep.plot_odds_ratio(given)))
    with pytest.raises(ValueError, match="'0,03' is neither"):
        effects(given.assign(p="0,03"))


@pytest.mark.parametrize(
    ("low", "high", "level"),
    [
        ("lower 2.5%", "upper 97.5%", 0.95),
        ("lower", "upper 97.5%", 0.95),
        ("[0.025", "0.975]", 0.95),
        ("lower 5%", "upper 95%", 0.9),
        ("lower .90", "upper .90", 0.9),
        ("lower 97.5%", "upper 97.5%", 0.975),
    ],
)
def test_limits_headers_give_the_level(low, high, level):
    assert effects(frame([["a", 2, 1, 4]], ["name", "OR", low, high])).rows[0].ratio.level == level


def test_frames_that_cannot_be_read_say_why():
    unknown = frame([["a", 2.5, 1.1, 4.2]], ["变量", "效应", "下界", "上界"])
    for read in (effects, ep.plot_odds_ratio):
        with pytest.raises(ValueError, match="'变量', '效应', '下界', '上界'"):
            read(unknown)
    with pytest.raises(ValueError, match="limits but a blank ratio"):
        effects(frame([["a", None, 1, 4]]))


def test_a_table_as_it_is_typed():
    typed = """Variable,Level,OR,Lower 95% CI,Upper 95% CI,P
Constant,,0.1,0.05,0.2,<0.001
Sex,F,Ref,,,
,M,1.5,0.9,2.5,NS
CoNS,,2,1,4,0.05
,,,,,
"""
    ax = ep.plot_odds_ratio(pd.read_csv(io.StringIO(typed)))
    assert row_names(ax) == ["Sex", "F", "M", "CoNS"]
    assert {"Reference", "1.50 (0.90–2.50)", "NS"} <= set(reading.strings(ax))
    with pytest.raises(ValueError, match="'p' more than once"):
        effects(frame([["a", 2, 1, 4, 0.1, 0.2]], ["name", "OR", "low", "high", "p", "p"]))
