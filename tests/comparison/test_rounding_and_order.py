"""Neither the rounding of weights nor the order of the rows may change a result in silence."""

import numpy as np
import pytest
from statsmodels.stats.proportion import proportion_confint

import evalplots as ep


@pytest.mark.parametrize("seed", range(20))
def test_a_weighted_specificity_of_one_has_wilsons_limit_at_kishs_size(seed):
    y = np.arange(30) % 3
    predicted = np.where(np.arange(30) == 0, 1, y)  # so class 2 is never predicted wrongly
    weights = np.random.default_rng(seed).uniform(0.2, 3, 30)
    result = ep.metrics.confusion(y, predicted, sample_weight=weights)
    others = weights[y != 2]
    kish = others.sum() ** 2 / (others**2).sum()
    low, _ = proportion_confint(kish, kish, method="wilson")
    assert result.per_class("specificity")["2"].low == pytest.approx(low)


def test_a_function_of_the_rows_places_is_refused():
    y = np.arange(100) % 2
    predicted = np.where(np.arange(100) < 10, 1 - y, y)

    def loss(true, predicted):
        return np.arange(len(true))[true != predicted].sum()

    with pytest.raises(ValueError, match="order of the rows"):
        ep.metrics.compare(y, {"A": predicted}, metrics=[loss])
