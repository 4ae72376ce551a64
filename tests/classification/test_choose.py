"""`Choose`, a point's further metrics, and the test of an AUC against chance."""

import pickle

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import optimize, stats
from sklearn.metrics import roc_curve
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.proportion import proportion_confint

import evalplots as ep

WIDENED = "simultaneous over thresholds"
COHORTS = ["Development", "External", "Temporal"]
METRICS = [
    *("accuracy", "balanced_accuracy", "precision", "recall", "specificity", "npv"),
    *("f1", "mcc", "kappa", "lr_positive", "lr_negative"),
]
ON_DEVELOPMENT = ep.Choose("youden", on="Development")

rng = np.random.default_rng(0)
FRAME = pd.DataFrame({"ill": rng.random(450) < 0.4, "cohort": rng.choice(COHORTS, 450)})
FRAME["new"] = 1.4 * FRAME.ill + rng.normal(size=450) + (FRAME.cohort != "Development")
FRAME["old"] = 0.8 * FRAME.ill + rng.normal(size=450)
FRAME["sex"] = rng.choice(["f", "m"], 450)
FRAME["weight"] = rng.uniform(0.5, 3, 450)
FRAME["patient"] = rng.integers(40, size=450)
FRAME["time"] = rng.exponential(np.exp(-FRAME.new / 2))
FRAME["event"] = rng.random(450) < 0.7
DEVELOPMENT = FRAME[FRAME.cohort == "Development"]


def youden_cut(rows):
    fpr, tpr, thresholds = roc_curve(rows.ill, rows.new)
    return thresholds[np.argmax(tpr - fpr)]


def wilson(point):
    return pytest.approx(proportion_confint(point.tp, point.tp + point.fn, method="wilson"))


def limits(estimate):
    return estimate.low, estimate.high


def points_by_cohort(threshold, **options):
    ax = Figure().subplots()
    ep.plot_roc("ill", "new", by="cohort", threshold=threshold, data=FRAME, ax=ax, **options)
    return [curve.point for curve in ep.results(ax)]


def by_cohort(threshold, by="cohort", **options):
    return ep.metrics.subgroups("ill", "new", by=by, threshold=threshold, data=FRAME, **options)


def ready_point(rule="youden", **options):
    return ep.metrics.choose_threshold("ill", "new", rule, data=DEVELOPMENT, **options)


@pytest.mark.parametrize("rule", [ON_DEVELOPMENT, ready_point(), {"new": ON_DEVELOPMENT}])
def test_only_the_level_that_chose_is_widened(rule):
    ax = ep.plot_roc("ill", {"new": "new"}, by="cohort", threshold=rule, data=FRAME)
    development, *others = points = [curve.point for curve in ep.results(ax)]
    assert youden_cut(DEVELOPMENT) != youden_cut(FRAME)
    assert {point.threshold for point in points} == {youden_cut(DEVELOPMENT)}
    assert {(point.chosen_on, point._first_rule) for point in points} == {("Development", "youden")}
    assert [point.chosen for point in points] == [True, False, False]
    assert limits(development.recall) == limits(ready_point().recall) != wilson(development)
    assert WIDENED in development.recall.method
    for point in others:
        assert (limits(point.recall), point.recall.method) == (wilson(point), "Wilson")


@pytest.mark.parametrize("rule", [ON_DEVELOPMENT, ready_point(), [ON_DEVELOPMENT]])
def test_subgroups_allow_for_the_choice_only_with_the_rows_that_made_it(rule):
    result = by_cohort(rule)
    point = result.points["new"]
    assert (point.threshold, point.chosen_on) == (youden_cut(DEVELOPMENT), "Development")
    methods = [result.scores[cohort]["new"]["sensitivity"].method for cohort in COHORTS]
    assert methods == [f"Wilson, {WIDENED}", "Wilson", "Wilson"]
    assert WIDENED in result.overall["new"]["sensitivity"].method

    fixed = by_cohort(point.threshold)
    for pair, metric in [(COHORTS[1:], "sensitivity"), (COHORTS[:2], "auc")]:
        test, plain = (each.difference(*pair, metric) for each in (result, fixed))
        assert (limits(test), test.p_value) == (limits(plain), plain.p_value)
        assert WIDENED not in test.method
    test, plain = (each.difference(*COHORTS[:2], "specificity") for each in (result, fixed))
    assert (test.method, test.level) == (f"{plain.method}, {WIDENED}", 0.95)
    assert test.low < plain.low < plain.high < test.high
    assert test.p_value > plain.p_value


def test_a_widened_difference_is_the_score_interval_of_a_stricter_level():
    development, external, _ = points_by_cohort(ON_DEVELOPMENT)
    hits = np.array([development.tn, external.tn])
    sizes = hits + np.array([development.fp, external.fp])
    test = by_cohort(ON_DEVELOPMENT).difference(*COHORTS[:2], "specificity")

    # Miettinen and Nurminen's statistic at the lower limit, from a numerical fit.
    fit = optimize.minimize_scalar(
        lambda p: -stats.binom.logpmf(hits, sizes, [p + test.low, p]).sum(),
        bounds=(0, 1 - test.low),
    )
    fitted = np.array([fit.x + test.low, fit.x])
    variance = (fitted * (1 - fitted) / sizes).sum() * sizes.sum() / (sizes.sum() - 1)
    expected = stats.norm.isf(development._search.pointwise(0.05) / 2)
    assert (test.value - test.low) / variance**0.5 == pytest.approx(expected, rel=1e-4)


def test_the_missing_level_can_choose():
    by = FRAME.cohort.where(FRAME.cohort != "Development")
    point = by_cohort(ep.Choose("youden", on="missing"), by=by).points["new"]
    assert (point.threshold, point.chosen_on) == (youden_cut(DEVELOPMENT), "Missing")


def test_levels_of_another_variable_share_the_rows_that_chose():
    result = by_cohort(ep.Choose("youden", on={"cohort": "Development"}), by=["cohort", "sex"])
    assert WIDENED in result.scores["sex", "f"]["new"]["sensitivity"].method
    assert WIDENED not in result.scores["cohort", "External"]["new"]["sensitivity"].method
    assert WIDENED not in result.difference("f", "m", "sensitivity").method


def test_a_choice_on_all_rows_names_no_level():
    for rule in ("youden", ep.metrics.choose_threshold("ill", "new", "youden", data=FRAME)):
        assert {(p.chosen, p.chosen_on) for p in points_by_cohort(rule)} == {(True, None)}


def test_a_point_is_recognised_under_weights_and_after_it_was_applied_elsewhere():
    external = FRAME[FRAME.cohort == "External"]
    applied = ep.metrics.choose_threshold(
        "ill", "new", ready_point(sample_weight="weight"), data=external, sample_weight="weight"
    )
    points = points_by_cohort(applied, sample_weight="weight")
    assert [point.chosen for point in (applied, *points)] == [False, True, False, False]


def test_cohorts_with_the_same_counts_are_told_apart_by_their_scores():
    y, score = [0, 0, 1, 1] * 2, [0.1, 0.2, 0.8, 0.9, 0.15, 0.3, 0.7, 0.95]
    point = ep.metrics.choose_threshold(y[4:], score[4:], "youden")
    ax = ep.plot_roc(y, score, by=list("aaaabbbb"), threshold=point)
    assert [curve.point.chosen for curve in ep.results(ax)] == [False, True]


def test_top_and_costs_for_each_row_choose_on_a_level():
    for rule in (ep.Choose(ep.Top(k=20), on="Development"), ready_point(ep.Top(k=20))):
        point, *_ = points_by_cohort(rule)
        assert (point.tp + point.fp, point.chosen_on) == (20, "Development")
        assert point.recall.method == "Wilson"

    def total_cost(cut):
        is_flagged = DEVELOPMENT.new >= cut
        missed = DEVELOPMENT.weight[DEVELOPMENT.ill & ~is_flagged]
        return missed.sum() + (is_flagged & ~DEVELOPMENT.ill).sum()

    rule = ep.Choose(ep.Cost(fn=FRAME.weight), on="Development")
    cheapest = min(DEVELOPMENT.new, key=total_cost)
    point, *_ = points_by_cohort(rule)
    assert point.threshold == by_cohort(rule).points["new"].threshold == cheapest
    assert point.cost == pytest.approx(total_cost(cheapest) / len(DEVELOPMENT))


def test_a_wrapped_cost_may_name_a_column_and_give_the_metric_its_amounts():
    cost = ep.Cost(fn="weight")
    result = by_cohort(ep.Choose(cost, on="Development"), metrics="cost")
    assert result.scores["Development"]["new"]["cost"] == pytest.approx(ready_point(cost).cost)


def test_plain_intervals_and_tests_can_be_repeated_from_the_counts():
    rule = ep.Choose("youden", widen=False)
    result = ep.metrics.compare("ill", ["new", "old"], threshold=rule, data=FRAME)
    point = result.points["new"]
    again = ep.metrics.confusion("ill", "new", threshold=point, data=FRAME)
    assert point.chosen
    assert again.point.chosen
    for recall in (point.recall, again.recall, result.scores["new"]["recall"]):
        assert (limits(recall), recall.method) == (wilson(point), "Wilson")

    is_right = [(FRAME[name] >= cut.threshold) == FRAME.ill for name, cut in result.points.items()]
    test = result.difference("new", "old", "accuracy")
    assert test.method == "exact McNemar"
    assert test.p_value == pytest.approx(mcnemar(pd.crosstab(*is_right), exact=True).pvalue)


def test_a_level_can_choose_with_plain_intervals():
    plain = ep.Choose("youden", widen=False)
    for rule in (ep.Choose("youden", on="Development", widen=False), ready_point(plain)):
        point, *_ = points_by_cohort(rule)
        assert (point.chosen, limits(point.recall)) == (True, wilson(point))
        assert WIDENED not in by_cohort(rule).difference(*COHORTS[:2], "specificity").method


def test_a_detector_takes_a_wrapped_rule():
    true = [{"boxes": [[0, 0, 10, 10]], "labels": [1]}]
    pred = [{"boxes": [[0, 0, 10, 9], [20, 20, 30, 30]], "labels": [1, 1], "scores": [0.8, 0.3]}]
    detector = ep.metrics.detection(true, pred)
    point = detector.at(ep.Choose("f1", widen=False))
    assert (point.threshold, point.chosen, point._estimate("recall")) == (0.8, True, 1)
    assert np.isnan([point.npv, point.youden, point._estimate("accuracy")]).all()
    with pytest.raises(ValueError, match="has no by="):
        detector.at(ep.Choose("f1", on="a"))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ep.Choose(0.5), "a rule that chooses"),
        (lambda: ep.Choose("yuoden"), "got 'yuoden'"),
        (lambda: ep.Choose("f1", widen="no"), "True or False"),
        (lambda: ready_point(ON_DEVELOPMENT), "has no by="),
        (
            lambda: ep.metrics.compare(
                "ill", "new", metrics="auc", threshold=ON_DEVELOPMENT, data=FRAME
            ),
            "has no by=",
        ),
        (lambda: points_by_cohort(ep.Choose("f1", on="Dev")), "'Dev' is not a level"),
        (lambda: by_cohort(ep.Choose("f1", on="Dev"), metrics="auc"), "'Dev' is not a level"),
        (lambda: by_cohort(ep.Choose("f1", on=COHORTS)), "takes one level"),
        (lambda: by_cohort(ep.Choose("f1", on=True), by="ill"), "has only one class"),
    ],
)
def test_bad_choices_are_refused(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"sample_weight": "weight"},
        {"groups": "patient"},
        {"pos_label": False, "direction": "low"},
    ],
)
def test_a_point_has_the_intervals_of_its_matrix(options):
    options = {"data": FRAME, **options}
    point = ep.metrics.roc("ill", "new", **options).at(ep.Choose("f1"))
    point = pickle.loads(pickle.dumps(point))
    matrix = ep.metrics.confusion("ill", "new", threshold="f1", **options)
    compared = ep.metrics.compare("ill", "new", metrics="youden", threshold="f1", **options)
    pairs = [(point._estimate(metric), getattr(matrix, metric)) for metric in METRICS]
    pairs += [(matrix.point._estimate("mcc"), matrix.mcc)]
    pairs += [(point.npv, matrix.npv), (point.youden, compared.scores["new"]["youden"])]
    for ours, expected in pairs:
        assert ours.to_dict() == pytest.approx(expected.to_dict())


def test_a_censored_point_has_the_intervals_of_a_comparison():
    outcome = ep.Censored(FRAME.time, FRAME.event, horizon=0.5)
    point = ep.metrics.choose_threshold(outcome, FRAME.new, "youden")
    compared = ep.metrics.compare(outcome, {"A": FRAME.new}, metrics=METRICS, threshold="youden")
    for metric, expected in compared.scores["A"].items():
        assert point._estimate(metric).to_dict() == pytest.approx(expected.to_dict())


def test_the_point_of_a_sum_of_matrices_counts_both():
    first, second = (
        ep.metrics.confusion(rows.ill, rows.new, threshold=1.0) for rows in (FRAME[:99], FRAME[99:])
    )
    assert (first + second).point.npv == pytest.approx(1 - FRAME.ill[FRAME.new < 1].mean())


@pytest.mark.parametrize("score", [FRAME.new, FRAME.old.round(), -FRAME.weight.round(1)])
def test_the_p_value_of_an_auc_is_mann_and_whitneys(score):
    counts = FRAME.patient % 3
    for options, repeats in [({}, 1), ({"counts": counts}, counts)]:
        ill, scores = (np.repeat(column.to_numpy(), repeats) for column in (FRAME.ill, score))
        expected = stats.mannwhitneyu(
            scores[ill], scores[~ill], use_continuity=False, method="asymptotic"
        )
        curve = ep.metrics.roc(FRAME.ill, score, **options)
        assert curve.p_value == pytest.approx(expected.pvalue, rel=1e-9, abs=0)
        assert curve._p_method == "Mann–Whitney"


@pytest.mark.parametrize(
    ("y_true", "options"),
    [
        (FRAME.ill, {"sample_weight": FRAME.weight}),
        (FRAME.ill, {"groups": FRAME.patient}),
        (ep.Censored(FRAME.time, FRAME.event, horizon=0.5), {}),
    ],
)
def test_walds_p_value_is_where_the_interval_reaches_chance(y_true, options):
    score = FRAME.weight
    curve = ep.metrics.roc(y_true, score, ci=None, **options)
    auc = ep.metrics.roc(y_true, score, ci=1 - curve.p_value, ci_method="logit", **options).auc
    assert curve._p_method == "Wald"
    assert min(abs(auc.low - 0.5), abs(auc.high - 0.5)) < 1e-9


def test_an_auc_with_no_measured_spread_has_no_p_value():
    separated = ep.metrics.roc([0, 0, 1, 1], [0.1, 0.2, 0.3, 0.4], sample_weight=[1, 2, 1, 2])
    few_groups = ep.metrics.roc(FRAME.ill, FRAME.new, groups=FRAME.cohort, ci=None)
    assert np.isnan([separated.p_value, few_groups.p_value]).all()
