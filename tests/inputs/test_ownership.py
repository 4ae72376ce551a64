"""A result does not change when the arrays that it was made from do."""

import numpy as np
import pytest
import samples

from evalplots import metrics


def numbers(result):
    """What a result works out only when it is asked."""
    if isinstance(result, metrics.Comparison):
        tests = [result.difference("a", "b", name) for name in result.metrics]
        return repr([tests, result.confusion("b").counts, result.roc("a").to_dict()])
    if isinstance(result, metrics.Roc | metrics.PrecisionRecall | metrics.DecisionCurve):
        return repr([result.to_dict(), result.band()])
    return repr(result.to_dict())


def compared(y, score, **rows):
    models = {"a": score, "b": score[::-1] if score.ndim == 1 else y[::-1]}
    return metrics.compare(y, models, metrics=["accuracy", "auc", "neg_log_loss"], **rows)


@pytest.mark.parametrize("rows", [None, "sample_weight", "groups", "counts"])
@pytest.mark.parametrize(
    ("compute", "data"),
    [
        (lambda *data, **rows: metrics.roc(*data, average="micro", **rows), samples.multiclass),
        (lambda y, p, **rows: metrics.roc(p > 0.2, p, average="micro", **rows), samples.multiclass),
        (metrics.precision_recall, samples.multiclass),
        (compared, samples.multiclass),
        (compared, samples.binary),
        (metrics.roc, samples.binary),
        (metrics.precision_recall, samples.binary),
        (metrics.decision_curve, samples.binary),
        (metrics.confusion, samples.labels),
    ],
)
def test_rows_may_be_overwritten(compute, data, rows):
    def made():
        arrays = data()
        amounts = np.arange(len(arrays[0])) % 7 + (0 if rows == "groups" else 1.0)
        return compute(*arrays, n_boot=20, **({rows: amounts} if rows else {})), [*arrays, amounts]

    result, arrays = made()
    for array in arrays:
        np.random.default_rng(0).shuffle(array)
    assert numbers(result) == numbers(made()[0])


def test_boxes_and_names_may_be_overwritten():
    true, pred = samples.scene()
    result = metrics.detection(true, pred)
    before = result.confusion(0.6).counts.tolist()
    pred["scores"][:] = 0
    assert result.confusion(0.6).counts.tolist() == before
    names = ["road", "car"]
    batch = metrics.mask_iou([[0, 1]], [[0, 1]], classes=names)
    names.reverse()
    assert list((batch + batch).per_class) == ["road", "car"]


def test_a_results_own_arrays_are_read_only():
    y, score = samples.binary()
    for array in (
        metrics.confusion(y, score > 0.5).counts,
        metrics.precision_recall(y, score).thresholds,
        metrics.decision_curve(y, score).thresholds,
    ):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 0
