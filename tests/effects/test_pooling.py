"""Random effects and what counts as a study, against metafor 3.8.1."""

import io

import numpy as np
import pandas as pd
import pytest
import reading
import statsmodels.formula.api as smf
from fitted import PEOPLE
from statsmodels.stats.contingency_tables import StratifiedTable

import evalplots as ep
from evalplots.metrics import effects

AS_RISKS = {"measure": "risk", "exposed": "treated", "pos_label": "ill"}


def trials(*counts):
    """Tables from the events and the size of the treated arm, then those of the controls."""
    labels = {"index": ["control", "treated"], "columns": ["well", "ill"]}
    return {
        f"Trial {i}": pd.DataFrame([[n0 - c, c], [n1 - a, a]], **labels)
        for i, (a, n1, c, n0) in enumerate(counts)
    }


def pool(tables, model="random", **options):
    return effects(tables, pool=model, **{"exposed": "treated", "pos_label": "ill"} | options)


def estimates(*rows):
    return pd.DataFrame(rows, columns=["name", "OR", "low", "high"])


def numbers(result):
    return result.pooled.value, result.pooled.low, result.pooled.high, result._pooling.p_value


# Infections with treated and with plain catheters (Niel-Weise and others, 2007).
CATHETERS = trials(
    (0, 116, 3, 117), (1, 44, 3, 35), (2, 208, 9, 195), (0, 130, 7, 136), (5, 151, 6, 157),
    (1, 98, 4, 139), (1, 174, 3, 177), (1, 74, 2, 39), (1, 97, 19, 103), (1, 113, 2, 122),
    (0, 66, 7, 64), (0, 70, 1, 58), (3, 188, 5, 175), (6, 187, 11, 180), (0, 118, 0, 105),
    (0, 252, 1, 262), (1, 345, 3, 362), (4, 64, 1, 69),
)  # fmt: skip
TWO = trials((16, 100, 20, 100), (17, 100, 21, 100))
THREE = trials((4, 123, 11, 139), (6, 306, 29, 303), (3, 231, 11, 220))
ALIKE = [("A", 0.8, 0.6, 1.07), ("B", 0.82, 0.56, 1.2), ("C", 0.79, 0.6, 1.04)]
ALIKE += [("D", 0.81, 0.58, 1.13)]


@pytest.mark.parametrize(
    ("result", "adhoc"),
    [
        (lambda: pool(TWO), (0.766288, 0.028590287, 20.538349, 0.49104276)),
        (lambda: pool(TWO, **AS_RISKS), (0.80490903, 0.054861138, 11.809426, 0.49162064)),
        (lambda: pool(THREE), (0.24770392, 0.063155015, 0.97153376, 0.048097328)),
        (
            lambda: effects(estimates(*ALIKE), pool="random"),
            (0.80225293, 0.62266176, 1.0336427, 0.069748019),
        ),
    ],
)
def test_studies_that_agree_are_no_more_precise_than_they_say(result, adhoc):
    """The values are those of rma(test="adhoc")."""
    assert numbers(result()) == pytest.approx(adhoc, rel=1e-6)


@pytest.mark.parametrize(
    ("options", "glmm", "tau2"),
    [
        ({}, (0.2584228, 0.12277651, 0.54393422, 0.0014022473), 0.69345927),
        (AS_RISKS, (0.27181383, 0.13258844, 0.55723377, 0.0014250046), 0.60066323),
    ],
)
def test_sparse_tables_get_the_one_stage_model(options, glmm, tau2):
    """The values are those of rma.glmm(model="CM.EL", test="t"), for "OR" and for "IRR"."""
    result = pool(CATHETERS, **options)
    assert numbers(result) == pytest.approx(glmm, rel=1e-3)
    assert result.tau2 == pytest.approx(tau2, rel=1e-3)


def test_the_one_stage_i2_is_metafors():
    assert pool(CATHETERS).i2 == pytest.approx(0.41133079, rel=1e-3)


def test_rare_non_events_are_sparse_too():
    result = pool(CATHETERS, pos_label="well")
    assert numbers(result)[:3] == pytest.approx(
        1 / np.array([0.2584228, 0.54393422, 0.12277651]), rel=1e-3
    )


def test_with_no_heterogeneity_it_is_conditional_logistic_regression():
    counts = [(0, 20, 3, 20), (1, 10, 4, 30), (1, 25, 2, 25), (1, 15, 3, 15)]
    rows = pd.DataFrame(
        [
            (study, x, int(i < events))
            for study, (a, n1, c, n0) in enumerate(counts)
            for x, events, n in ((1, a, n1), (0, c, n0))
            for i in range(n)
        ],
        columns=["study", "x", "y"],
    )
    fit = smf.conditional_logit("y ~ 0 + x", groups="study", data=rows).fit(method="newton")
    result, half = pool(trials(*counts)), 3.182446 * fit.bse["x"]  # t on 3 degrees of freedom
    assert result.tau2 == 0
    expected = fit.params["x"] + np.array([0, -half, half])
    assert np.log(numbers(result)[:3]) == pytest.approx(expected, rel=1e-3)


def test_the_methods_name_the_one_stage_model_also_after_a_file():
    result = pool(CATHETERS)
    saved = pd.read_csv(io.StringIO(result.to_frame().to_csv(index=False)))
    for source in (result, saved):
        ax = ep.plot_odds_ratio(source)
        assert "17 studies" in ep.caption(ax)
        for words in ("hypergeometric-normal", "by maximum likelihood", "no correction"):
            assert words in ep.methods(ax)


def test_the_frame_of_some_tables_pools_as_they_do():
    frame = effects(CATHETERS, exposed="treated", pos_label="ill").to_frame()
    theirs = StratifiedTable([table.to_numpy() for table in CATHETERS.values()])
    assert effects(frame, pool="common").pooled.value == pytest.approx(theirs.oddsratio_pooled)
    assert effects(frame, pool="random").pooled.value == pytest.approx(0.2584228, rel=1e-3)


@pytest.mark.parametrize("model", ["common", "random"])
def test_sparse_estimates_are_refused(model):
    frame = effects(CATHETERS, exposed="treated", pos_label="ill").to_frame()
    with pytest.raises(ValueError, match=r"so few events.*2×2 table"):
        effects(frame[["name", "odds ratio", "low", "high"]], pool=model)
    wards = PEOPLE.groupby(PEOPLE.index // 40)
    fits = {f"Ward {i}": smf.logit("y ~ smoker", rows).fit(disp=0) for i, rows in wards}
    with pytest.raises(ValueError, match=r"so few events.*fit one model"):
        effects(fits, pool=model)


def test_a_zero_in_every_study_points_to_the_common_effect():
    tables = trials((0, 50, 2, 50), (1, 50, 0, 50), (0, 50, 3, 50))
    with pytest.raises(ValueError, match=r'Every study has a zero cell.*pool="common"'):
        pool(tables)
    assert pool(tables, "common").pooled.value == pytest.approx(1 * 50 / (2 * 50 + 3 * 50))


def test_one_study_that_outweighs_many_points_to_the_common_effect():
    small = [(16, 100, 20, 100), (17, 100, 21, 100), (15, 100, 20, 100)]
    with pytest.raises(ValueError, match=r"'Trial 0' has 97% of the weight.*\"common\""):
        pool(trials((1600, 10_000, 2000, 10_000), *small))
    # Heterogeneity that can be seen evens the weights out.
    assert pool(trials((4000, 10_000, 2000, 10_000), *small)).rows[0].weight < 0.5


@pytest.mark.parametrize(
    "name",
    [
        "Overall",
        "Total (95% CI)",
        "RE Model",
        "Random effects model",
        "Overall, DL (I² = 0%)",
        "合计",
        "Pooled odds ratio",
        "RE Model for All Studies",
        "Overall I2=78%",
    ],
)
@pytest.mark.parametrize("model", ["common", "random"])
def test_a_frames_own_summary_is_not_pooled_again(name, model):
    with pytest.raises(ValueError, match="looks like a summary"):
        effects(estimates(*ALIKE, (name, 0.8, 0.62, 1.03)), pool=model)


def test_a_summary_under_any_name_shows_in_its_numbers():
    frame = estimates(*ALIKE, ("Gesamt", 0.8, 0.69, 0.94))
    with pytest.raises(ValueError, match="'Gesamt' are those of the other rows pooled"):
        effects(frame, pool="common")
    assert effects(frame, pool="common", terms=list(frame.name)).rows[-1].weight > 0.5
    with pytest.raises(ValueError, match="'Both' are the sums"):
        pool(TWO | {"Both": sum(TWO.values())})


@pytest.mark.parametrize("name", ["TOTAL 2015", "ALLHAT", "Allen", "RE-LY", "Fe", "COMBINE AF"])
def test_studies_with_such_words_in_their_names_are_pooled(name):
    assert effects(estimates(*ALIKE, (name, 0.7, 0.4, 1.2)), pool="common").rows[-1].weight > 0


def test_a_row_of_all_patients_is_no_subgroup():
    tables = {race: pd.crosstab(rows.smoker, rows.y) for race, rows in PEOPLE.groupby("race")}
    result = effects({"Race": {"Any": pd.crosstab(PEOPLE.smoker, PEOPLE.y), **tables}})
    tests = smf.logit("y ~ smoker * race", PEOPLE).fit(disp=0).wald_test_terms(scalar=True)
    assert result.interactions["Race"] == pytest.approx(tests.table.pvalue["smoker:race"])


def test_the_frame_of_a_models_terms_is_not_pooled():
    exported = effects(smf.logit("y ~ age + bmi", PEOPLE).fit(disp=0)).to_frame()
    for frame in (exported, estimates(("(Intercept)", 0.1, 0.05, 0.2), *ALIKE)):
        with pytest.raises(ValueError, match="not a model's terms"):
            effects(frame, pool="common")


def arrows(ax):
    """The size of each arrow that is drawn, by its place."""
    ax.figure.draw_without_rendering()
    return {
        (x, y): tips.get_markersize()
        for tips in reading.artists(ax, "arrows")
        for x, y in tips.get_xydata()
    }


@pytest.mark.parametrize("options", [{"pool": "common"}, {"pool": "random"}, {"markersize": 1}])
def test_cut_intervals_have_arrows_of_the_usual_size(options):
    plain, other = (ep.plot_odds_ratio(estimates(*ALIKE), **more) for more in ({}, options))
    for ax in (plain, other):
        ax.set_xlim(0.5, 1.1)
    assert set(arrows(other)) == {(1.1, 1), (1.1, 3)}
    assert arrows(other) == pytest.approx(arrows(plain), rel=0.1)


def test_a_cut_diamond_has_arrows():
    ax = ep.plot_odds_ratio(TWO, pool="random", exposed="treated", pos_label="ill")
    ax.set_xlim(0.2, 5)
    assert set(arrows(ax)) == {(0.2, 2), (5, 2)}


def test_a_random_effects_summary_shows_in_its_numbers():
    from statsmodels.stats.meta_analysis import combine_effects

    logs, errors = np.log([0.5, 1.1, 0.7, 0.9]), np.array([0.15, 0.12, 0.2, 0.18])
    theirs = combine_effects(logs, errors**2, method_re="dl")
    logs = np.append(logs, theirs.mean_effect_re)
    errors = np.append(errors, theirs.sd_eff_w_re)
    rows = zip("ABCDZ", *np.exp([logs, logs - 1.96 * errors, logs + 1.96 * errors]), strict=True)
    with pytest.raises(ValueError, match="'Z' are those of the other rows pooled"):
        effects(estimates(*rows), pool="random")
