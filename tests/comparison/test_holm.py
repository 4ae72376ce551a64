"""Holm's adjustment, against statsmodels, where its running maximum decides."""

import numpy as np
import pytest
from statsmodels.stats.multitest import multipletests

import evalplots as ep
from evalplots.metrics._comparison.differences import holm


def assert_holm(p_values, adjusted):
    products = np.sort(p_values) * np.arange(len(p_values), 0, -1)
    assert (np.diff(products.clip(max=1)) < 0).any(), "the running maximum must have a part"
    assert adjusted == pytest.approx(multipletests(p_values, method="holm")[1])


@pytest.mark.parametrize("p_values", [[0.04, 0.03, 0.035], [0.02, 0.02, 0.9], [0.6, 0.7, 0.001]])
def test_an_adjusted_p_value_never_falls_below_a_smaller_ones(p_values):
    assert_holm(p_values, holm(np.array(p_values)))
    with_gap = holm(np.array([np.nan, *p_values]))
    assert np.isnan(with_gap[0])
    assert_holm(p_values, with_gap[1:])


def test_between_models():
    y, rows = np.arange(100) % 2, np.arange(100)
    models = {errors: np.where(rows < errors, 1 - y, y) for errors in (0, 6, 7)}
    models["same"] = models[6]
    table = ep.metrics.compare(y, models, metrics="accuracy", reference=0).to_frame()[1:]
    assert_holm(table.p_value.to_numpy(), table.p_adjusted.to_numpy())


def test_between_cross_validations():
    gains = np.array([0.02, 0.03, 0.01, 0.04, 0.02])
    scores = {"old": np.full(5, 0.7), "a": 0.7 + gains, "b": 0.701 + gains}
    table = ep.metrics.cv_scores(scores, cv=5, reference="old").to_frame()[1:]
    assert_holm(table.p_value.to_numpy(), table.p_adjusted.to_numpy())


def test_between_subgroups():
    y, rows = np.arange(300) % 2, np.arange(300)
    is_wrong = rows % 100 < np.repeat([10, 22, 23], 100)
    result = ep.metrics.subgroups(
        y, np.where(is_wrong, 1 - y, y), by=rows // 100, metrics="accuracy", reference_level=0
    )
    tests = [result.difference(level, 0, "accuracy") for level in (1, 2)]
    assert_holm([test.p_value for test in tests], [test.p_adjusted for test in tests])
