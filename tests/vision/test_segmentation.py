"""Scores for each case, against MedPy and SciPy."""

import dataclasses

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
    assert list(table["Cases"]) == ["2", "1", "0"]
    assert list(table["Missed"]) == ["0", "1", "0"]
    assert list(table["Invented"]) == ["0", "0", "1"]
    assert list(table.iloc[1:, -1]) == ["∞", "–"]
    assert result.failures() == 2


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
    a, b = (segmentation(*samples.organs(2, noise=noise), ci_method="t") for noise in (1, 1.4))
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
    each = f1_score(true.ravel(), pred.ravel(), average=None)
    assert widths == pytest.approx([*each, each.mean()])


def lesions_and_healthy_cases(**options):
    """Ten lesions, which B outlines better, and four healthy cases, in all of which B invents."""

    def bar(length):
        return (np.arange(20) < length).astype(int)[None]

    true = [bar(10)] * 10 + [bar(0)] * 4
    a = [bar(length) for length in [4, 5] * 5] + [bar(0)] * 4
    b = [bar(length) for length in [8, 9] * 5] + [bar(3)] * 4
    dice = [[binary.dc(*pair) for pair in zip(true[:10], pred, strict=False)] for pred in (a, b)]
    return segmentation(true, a, **options), segmentation(true, b, **options), np.sum(dice, axis=1)


def test_means_and_their_difference_rest_on_the_cases_that_have_the_structure():
    a, b, sums = lesions_and_healthy_cases()
    mean_a, mean_b = sums / 10
    assert [a.estimate().value, b.estimate().value] == pytest.approx([mean_a, mean_b])
    assert b.difference(a).value == pytest.approx(mean_b - mean_a)
    ax = ep.plot_case_scores({"A": a, "B": b}, reference="A")
    table = ep.table(ax)
    assert (list(table["Cases"]), list(table["Invented"])) == (["10", "10"], ["0", "4"])
    assert "only in the cases that truly have it" in ep.caption(ax)
    assert "Gaffke, 2005" in ep.methods(ax)


def test_healthy_cases_count_for_both_models_on_request():
    a, b, sums = lesions_and_healthy_cases(score_absent=True)
    mean_a, mean_b = (sums + np.array([4, 0])) / 14
    assert [a.estimate().value, b.estimate().value] == pytest.approx([mean_a, mean_b])
    assert b.difference(a).value == pytest.approx(mean_b - mean_a)
    assert "a perfect score" in ep.caption(ep.plot_case_scores(a))
    with pytest.raises(ValueError, match="score_absent="):
        b.difference(lesions_and_healthy_cases()[0])


def test_distances_rest_on_the_same_cases_too():
    a, b, _ = lesions_and_healthy_cases()
    for result in (a, b):
        assert result.estimate("assd").value == np.median(result.assd[:10])
    assert b.difference(a, "assd").value == np.median(b.assd[:10] - a.assd[:10])


@pytest.mark.parametrize(("score_absent", "gap"), [(False, 0), (True, -0.5)])
def test_a_class_that_only_one_model_invents_changes_no_denominator(score_absent, gap):
    lesion, healthy = [[0, 1, 1, 0]], [[0, 0, 0, 0]]
    true = [lesion, healthy] * 5
    a = segmentation(true, true, score_absent=score_absent)
    b = segmentation(true, [[[2, 1, 1, 0]], [[2, 1, 0, 0]]] * 5, score_absent=score_absent)
    assert b.difference(a).value == b.estimate().value - a.estimate().value == gap
    table = ep.table(ep.plot_case_scores({"a": a, "b": b}, reference="a"))
    assert list(table.loc[["a, 2", "b, 1", "b, 2"], "Invented"]) == ["0", "5", "10"]


def test_models_scored_on_other_classes_do_not_pair():
    maps = samples.organs(2, cases=5)
    with pytest.raises(ValueError, match="classes="):
        segmentation(*maps).difference(segmentation(*maps, classes=[1]))


@pytest.mark.parametrize("metric", ["dice", "iou"])
def test_perfect_or_missed_cases_have_the_exact_binomial_interval(metric):
    lesion, nothing = [[0, 1]], [[0, 0]]
    for hits in (9, 10):
        result = segmentation([lesion] * 10, [lesion] * hits + [nothing] * (10 - hits))
        mean = result.estimate(metric)
        assert [mean.low, mean.high] == pytest.approx(stats.binomtest(hits, 10).proportion_ci())


def test_the_axis_shows_the_whole_interval():
    result = segmentation(*(side[1:] for side in samples.organs(1, cases=9)))
    assert ep.plot_case_scores(result).get_xlim()[0] < result.estimate().low < result.dice.min()


def nested_regions(shape):
    """A channel for each of three nested balls, and a prediction that misses the third."""
    distance = np.sqrt(sum((axis - 10) ** 2 for axis in np.indices(shape)))
    true = np.array([distance < radius for radius in (9, 6, 3)])
    return true, true & np.array([True, True, False]).reshape(3, *[1] * len(shape))


@pytest.mark.parametrize("score", [segmentation, ep.metrics.mask_iou])
@pytest.mark.parametrize(
    "layout",
    [
        lambda channels: np.stack([channels] * 6),
        lambda channels: [channels * np.uint8(255)] * 6,
        lambda channels: np.stack([channels[1:] * 1.0] * 6),
        lambda channels: [np.moveaxis(channels[[0, 0, 1, 1, 2]], 0, -1)],
    ],
)
@pytest.mark.parametrize("shape", [(20, 20), (20, 20, 20)])
def test_a_channel_for_each_region_is_not_taken_for_a_volume(score, layout, shape):
    true, pred = nested_regions(shape)
    with pytest.raises(ValueError, match="each channel on its own"):
        score(layout(true), layout(pred))


def test_the_advice_for_channels_gives_each_regions_dice():
    true, pred = (np.stack([side] * 6) for side in nested_regions((20, 20)))
    results = [segmentation(true[:, k], pred[:, k], spacing=(1, 1)) for k in range(3)]
    assert [result.estimate().value for result in results] == [1, 1, 0]
    volumes = segmentation(true, pred, spacing=(1, 1, 1))
    assert volumes.estimate().value == pytest.approx(binary.dc(true, pred))


def test_one_cases_regions_are_not_taken_for_cases():
    true, pred = nested_regions((20, 20, 20))
    with pytest.raises(ValueError, match="inside one another"):
        segmentation(true, pred, spacing=(1, 1, 1))
    with pytest.raises(ValueError, match="inside one another"):
        ep.metrics.mask_iou(true[:, 10], pred[:, 10])
    assert list(segmentation(list(true), list(pred)).values()) == [1, 1, 0]


def test_many_organs_channels_are_told_from_as_many_slices():
    organs = np.array([np.indices((30, 30))[0] == row for row in range(13)])
    with pytest.raises(ValueError, match="each channel on its own"):
        segmentation([organs], [organs])
    true, pred = (side == 1 for side in blobs((13, 30, 30), 0))
    assert segmentation([true], [pred]).dice.item() == pytest.approx(binary.dc(true, pred))


def test_a_spacing_in_the_wrong_order_is_refused():
    true, pred = blobs((8, 20, 20), 0)
    with pytest.raises(ValueError, match=r"reversed.*Pass \(5, 0.7, 0.7\)"):
        segmentation(true, pred, spacing=(0.7, 0.7, 5))
    with pytest.raises(ValueError, match=r"reversed.*Pass \(0.7, 0.7, 5\)"):
        segmentation(true.T, pred.T, spacing=(5, 0.7, 0.7))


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


def test_distances_that_differ_by_rounding_are_ties_of_the_sign_test():
    first = segmentation(*samples.organs(1, cases=10))
    distances = np.full_like(first.hd95, 0.1 + 0.2)
    distances[:6] = 1
    worse = dataclasses.replace(first, hd95=distances)
    better = dataclasses.replace(first, hd95=np.full_like(distances, 0.3))
    p_value = worse.difference(better, "hd95", of=1).p_value
    assert p_value == pytest.approx(stats.binomtest(6, 6).pvalue)
