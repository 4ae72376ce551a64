"""What is computed for many horizons, thresholds or pairs at once, against plain loops."""

import matplotlib.pyplot as plt
import numpy as np
import pytest

import evalplots as ep

ROWS = 120
RNG = np.random.default_rng(0)
HAZARD = np.exp(RNG.normal(size=ROWS))
EVENT_TIME = np.ceil(RNG.exponential(5 / HAZARD))
END = 2 + np.ceil(RNG.exponential(8, ROWS))  # so nobody is lost before the first horizon
TIME, EVENT = np.minimum(EVENT_TIME, END), EVENT_TIME <= END
RISKS = {
    name: np.round(1 - np.exp(-HAZARD * RNG.lognormal(0, 0.5, ROWS)), decimals)
    for name, decimals in {"a": 1, "b": 6, "c": 2}.items()
}
WEIGHT = RNG.uniform(0.5, 2, ROWS) * (RNG.random(ROWS) > 0.1)
DESIGNS = {
    "plain": {},
    "weights and counts": {"sample_weight": WEIGHT, "counts": RNG.integers(3, size=ROWS)},
    "groups": {"sample_weight": WEIGHT, "groups": RNG.integers(12, size=ROWS)},
}


@pytest.mark.parametrize("design", DESIGNS.values(), ids=DESIGNS)
def test_each_model_at_each_horizon_has_the_auc_of_its_own_roc_curve(design):
    ax = ep.plot_time_auc(ep.Censored(TIME, EVENT), RISKS, horizons=[7, 2, 4], **design)
    plt.close(ax.figure)
    for curve, risk in zip(ep.results(ax), RISKS.values(), strict=True):
        for horizon, auc in curve.auc.items():
            alone = ep.metrics.roc(ep.Censored(TIME, EVENT, horizon=horizon), risk, **design).auc
            assert auc.to_dict() == pytest.approx(alone.to_dict(), abs=1e-10)


def test_a_perfect_order_has_an_auc_of_exactly_one():
    curve = ep.metrics.time_auc(ep.Censored(TIME, EVENT), EVENT - 2 * TIME, sample_weight=WEIGHT)
    assert {auc.value for auc in curve.auc.values()} == {1}


def test_net_benefit_is_that_of_a_life_table_at_each_threshold():
    risk = RISKS["a"] * 0.9  # which leaves nobody flagged at the highest thresholds
    outcome = ep.Censored(TIME, EVENT, horizon=5)
    curve = ep.metrics.decision_curve(outcome, risk, sample_weight=WEIGHT)
    for threshold, benefit in zip(curve.thresholds, curve.net_benefit, strict=True):
        weight = WEIGHT * (risk >= threshold)
        survival = 1
        for time in range(1, 6):
            if at_risk := weight[time <= TIME].sum():
                survival *= 1 - weight[(time == TIME) & EVENT].sum() / at_risk
        share = weight.sum() / WEIGHT.sum()
        assert benefit == pytest.approx(share * (1 - survival - threshold) / (1 - threshold))


@pytest.mark.parametrize("design", DESIGNS.values(), ids=DESIGNS)
def test_a_pairs_test_does_not_depend_on_the_other_pairs(design):
    options = {"metrics": ["auc", "average_precision", "slope"], "adjust": None, **design}
    together = ep.metrics.compare(EVENT, RISKS, **options)
    for a, b in together.pairs:
        for metric in together.metrics:
            pair = {a: RISKS[a], b: RISKS[b]}
            alone = ep.metrics.compare(EVENT, pair, **options | {"metrics": metric})
            expected = alone.difference(a, b, metric).to_dict()
            assert together.difference(a, b, metric).to_dict() == pytest.approx(expected)
