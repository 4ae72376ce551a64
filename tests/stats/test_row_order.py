"""No interval or test depends on the order of the rows, even among tied scores."""

import numpy as np
import pytest
from sklearn.metrics import average_precision_score

from evalplots import metrics

RNG, ROWS = np.random.default_rng(0), 150
LABELS = RNG.integers(3, size=ROWS)
Y = LABELS == 1
LEVELS = np.digitize(np.eye(3)[LABELS] + RNG.normal(size=(2, ROWS, 3)), [-1, 0, 1, 2]) + 1
PROBABILITIES = LEVELS / LEVELS.sum(axis=-1, keepdims=True)
A, B = LEVELS[..., 1] / 6
WEIGHTS, GROUPS = RNG.lognormal(size=ROWS), RNG.permutation(ROWS) % 120


def average_precision(rows, options):
    return metrics.precision_recall(Y[rows], A[rows], **options).average_precision


def macro_average(rows, options):
    curves = metrics.precision_recall(
        LABELS[rows], PROBABILITIES[0, rows], average="macro", **options
    )
    return curves.averages["macro"]


def paired_test(rows, options):
    models = {"a": A[rows], "b": B[rows]}
    result = metrics.compare(Y[rows], models, metrics="average_precision", **options)
    return result.difference("a", "b", "average_precision")


def subgroup_test(rows, options):
    result = metrics.subgroups(
        Y[rows], A[rows], by=rows % 2, reference_level=0, metrics="average_precision", **options
    )
    return result.difference(0, 1, "average_precision")


def partial_auc(rows, options):
    return metrics.roc(Y[rows], A[rows], max_fpr=0.2, n_boot=100, **options).partial_auc


@pytest.mark.parametrize(
    "number", [average_precision, macro_average, paired_test, subgroup_test, partial_auc]
)
@pytest.mark.parametrize("design", [{}, {"counts": 1 + GROUPS % 3}, {"groups": GROUPS}])
def test_weighted_rows_on_five_levels_may_come_in_any_order(number, design):
    def in_order(rows):
        columns = {"sample_weight": WEIGHTS, **design}
        return number(rows, {name: column[rows] for name, column in columns.items()})

    rising, falling = in_order(np.argsort(WEIGHTS)), in_order(np.argsort(-WEIGHTS))
    assert rising.has_interval
    assert rising.to_dict() == pytest.approx(falling.to_dict())


def test_weighted_ap_on_five_levels_has_the_jackknifes_error():
    def without(row):
        kept = np.arange(ROWS) != row
        return average_precision_score(Y[kept], A[kept], sample_weight=weights[kept])

    weights = WEIGHTS**0.5
    error = np.std([without(row) for row in range(ROWS)]) * np.sqrt(ROWS - 1)
    ap = metrics.precision_recall(Y, A, sample_weight=weights, ci_method="logit").average_precision
    low, high = (np.log(limit / (1 - limit)) for limit in (ap.low, ap.high))
    assert (high - low) / 3.92 * ap.value * (1 - ap.value) == pytest.approx(error, rel=0.15)
