"""Scores for each case, against MedPy and SciPy."""

import numpy as np
import pytest
import samples
from medpy.metric import binary
from scipy import ndimage, stats

import evalplots as ep
from evalplots.metrics import segmentation


def blobs(shape, seed):
    rng = np.random.default_rng(seed)
    fields = ndimage.gaussian_filter(rng.normal(size=(2, 4, *shape)), [0, 0, *[2] * len(shape)])
    return fields[0].argmax(axis=0), (fields[0] + 0.5 * fields[1]).argmax(axis=0)


@pytest.mark.parametrize(
    ("shape", "spacing"),
    [
        ((40, 50), None),
        ((40, 50), (0.5, 2)),
        ((9, 30, 20), (5, 0.7, 0.8)),
        ((30, 30, 3), (1, 1, 4)),
    ],
)
def test_scores_equal_medpys(shape, spacing):
    cases = [blobs(shape, seed) for seed in range(2)]
    frame = segmentation(*zip(*cases, strict=True), spacing=spacing).to_frame()
    assert list(frame) == ["case", "class", "dice", "iou", "hd95", "assd"]
    assert list(frame["class"]) == [1, 2, 3] * 2
    for case, value, *ours in frame.itertuples(index=False):
        a, b = (side == value for side in cases[case])
        theirs = (
            binary.dc(a, b),
            binary.jc(a, b),
            binary.hd95(a, b, spacing),
            binary.assd(a, b, spacing),
        )
        assert ours == pytest.approx(theirs)


def test_each_case_has_its_own_spacing_and_mappings_pair_by_name():
    (a, b), (c, d) = blobs((20, 20), 0), blobs((30, 20), 1)
    expected = [binary.hd95(a == 1, b == 1, (1, 2)), binary.hd95(c == 1, d == 1, (3, 1))]
    named = segmentation({"x": a, "y": c}, {"y": d, "x": b}, spacing={"y": (3, 1), "x": (1, 2)})
    for result in (named, segmentation(iter([a, c]), [b, d], spacing=[(1, 2), (3, 1)])):
        assert result.values("hd95", of=1) == pytest.approx(expected)
    assert named.cases == ["x", "y"]


def test_missed_invented_and_absent_structures():
    true, pred = [[[1, 2, 0, 0]], [[1, 0, 0, 0]]], [[[1, 0, 0, 0]], [[1, 0, 0, 3]]]
    result = segmentation(true, pred, classes=["Background", "a", "b", "c"])
    np.testing.assert_equal(result.dice, [[1, 0, np.nan], [1, np.nan, 0]])
    np.testing.assert_equal(result.hd95, [[0, np.inf, np.nan], [0, np.nan, np.inf]])
    table = ep.table(ep.plot_case_scores(result, metric="hd95"))
    assert list(table["Missed or invented"]) == ["0", "1", "1"]
    assert list(table.iloc[1:, -1]) == ["∞", "∞"]


def test_masks_of_any_kind_and_ignored_pixels():
    a, b = (side == 1 for side in blobs((30, 30), 0))
    assert segmentation(a * np.uint8(255), b).hd95.item() == pytest.approx(binary.hd95(a, b))
    marked = a.astype(int)
    marked[:9], a[:9] = 7, False
    ours = segmentation(marked, b, ignore_index=7)
    b[:9] = False
    assert [ours.dice.item(), ours.assd.item()] == pytest.approx(
        [binary.dc(a, b), binary.assd(a, b)]
    )


@pytest.mark.parametrize(
    ("shape", "spacing", "message"),
    [
        ((6, 6, 6), None, "one volume or a stack"),
        ((6, 6), (1, 1, 1), "a number for each"),
        ((6, 6), (1, 0), "above zero"),
        ((2, 6, 6), [(1, 1)] * 3, "3 rows for 2 cases"),
    ],
)
def test_what_is_ambiguous_is_refused(shape, spacing, message):
    with pytest.raises(ValueError, match=message):
        segmentation(np.ones(shape), np.ones(shape), spacing=spacing)


def test_intervals_and_tests_equal_scipys():
    a, b = (segmentation(*samples.organs(2, noise=noise)) for noise in (1, 1.4))
    theirs = stats.ttest_rel(a.dice[:, 0], b.dice[:, 0])
    test = a.difference(b, of=1)
    assert [test.low, test.high, test.p_value] == pytest.approx(
        [*theirs.confidence_interval(), theirs.pvalue]
    )
    median = a.estimate("assd", of=1)
    assert [median.low, median.high] == pytest.approx(
        stats.quantile_test(a.assd[:, 0]).confidence_interval()
    )
    worse = int((a.assd[:, 0] > b.assd[:, 0]).sum())
    p_value = stats.binomtest(worse, len(a.cases)).pvalue
    assert a.difference(b, "assd", of=1).p_value == pytest.approx(p_value)
    with pytest.raises(ValueError, match="do not pair"):
        a.difference(segmentation(*samples.organs(2), spacing=2))


def test_a_mask_result_draws_dice_and_a_matrix_of_pixels():
    from sklearn.metrics import confusion_matrix, f1_score

    true, pred = samples.label_maps(4)
    result = ep.metrics.mask_iou(true, pred)
    (matrix,) = ep.results(ep.plot_confusion_matrix(result))
    np.testing.assert_equal(matrix.counts, confusion_matrix(true.ravel(), pred.ravel()))
    assert not matrix.accuracy.has_interval
    widths = [bar.get_width() for bar in ep.plot_class_iou(result, metric="dice").patches]
    assert widths == pytest.approx(f1_score(true.ravel(), pred.ravel(), average=None))


def test_an_invented_structure_counts_against_its_model():
    lesion, healthy = [[0, 1, 1, 0]], [[0, 0, 0, 0]]
    true = [lesion, healthy] * 5
    a, b = segmentation(true, true), segmentation(true, [lesion, [[2, 1, 0, 0]]] * 5)
    assert b.difference(a, of=1).value == -0.5
    assert list(ep.table(ep.plot_case_scores({"a": a, "b": b})).index[:2]) == ["a, 1", "a, 2"]


def test_a_case_of_one_grey_level_keeps_its_value():
    true = [[[0, 255, 255]], [[128, 255, 0]]]
    assert list(segmentation(true, [[[0, 255, 0]], true[1]]).values(of=255)) == [2 / 3, 1]


def test_names_and_maps_that_would_mislead_are_refused():
    true, pred = blobs((8, 20, 20), 0)
    with pytest.raises(ValueError, match="Count from 1"):
        segmentation([true], [pred], classes=["liver", "kidney", "spleen", "tumour"])
    with pytest.raises(ValueError, match="mask > 0"):
        segmentation([(true == 1) * 255], [pred == 1], classes={1: "liver"})
    with pytest.raises(ValueError, match="one-hot"):
        segmentation(*(np.stack([m == v for v in range(4)]) for m in (true, pred)), spacing=[1] * 3)
    assert segmentation([true], [pred], classes={"background": 0, "liver": 1}).classes == ["liver"]
