"""Regions of several labels or of channels, the surface Dice, and a segmentation's report."""

import json

import nibabel
import numpy as np
import pytest
import reading
from medpy.metric import binary
from scipy.ndimage import gaussian_filter

import evalplots as ep
from evalplots.metrics import segmentation

REGIONS = {"Whole": [1, 2, 3], "Core": [2, 3], "Enhancing": 3}
SPACING = (2.0, 0.7, 0.9)


def tumour(centre):
    """Return three nested balls, with the label 3 innermost."""
    distances = np.linalg.norm(np.moveaxis(np.indices((14, 16, 18)), 0, -1) - centre, axis=-1)
    return np.digitize(distances, [6, 4, 2]).astype(np.uint8)


def channels(labels):
    return np.stack([labels >= 1, labels >= 2, labels == 3])


def as_nifti(masks):
    return nibabel.Nifti1Image(np.stack(masks, -1).astype(np.uint8), np.diag([*SPACING, 1]))


def blobs(shape):
    """Return two ragged masks that touch the map's edges."""
    rng = np.random.RandomState(0)  # whose stream never changes
    true = rng.normal(size=shape)
    pred = true + rng.normal(size=shape)
    return gaussian_filter(true, 2) > 0.02, gaussian_filter(pred, 2) > 0.02


TRUE, PRED = tumour((7, 8, 8)), tumour((6, 8, 10))
MASK_PAIRS = list(zip(channels(TRUE), channels(PRED), strict=True))
DICE = [binary.dc(*pair) for pair in MASK_PAIRS]
HD95 = [binary.hd95(*pair, SPACING) for pair in MASK_PAIRS]


def scored(true=TRUE, pred=PRED, regions=REGIONS, **options):
    return segmentation(true, pred, spacing=SPACING, regions=regions, **options)


def six_cases(tolerance):
    pred = [tumour((7, 8, 8.3 + 0.4 * case)) for case in range(6)]
    return scored([TRUE] * 6, pred, tolerance=tolerance)


def test_regions_are_scored_as_medpy_scores_their_masks():
    result = scored()
    assert result.classes == list(REGIONS)
    assert result.dice[0] == pytest.approx(DICE)
    assert result.hd95[0] == pytest.approx(HD95)


@pytest.mark.parametrize(
    "given",
    [
        lambda masks: masks,
        lambda masks: masks[np.newaxis] * np.uint8(255),
        lambda masks: np.moveaxis(masks, 0, -1),
        lambda masks: {"a": list(masks)},
        as_nifti,
    ],
)
def test_channels_are_scored_as_medpy_scores_them(given):
    result = scored(given(channels(TRUE)), given(channels(PRED)), list(REGIONS))
    assert result.dice[0] == pytest.approx(DICE)
    assert result.hd95[0] == pytest.approx(HD95)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_dataset_json_gives_the_regions_and_the_ignored_label(tmp_path, encoding):
    path = tmp_path / "dataset.json"
    path.write_text(json.dumps({"labels": {"background": 0, **REGIONS, "ignore": 4}}), encoding)
    true = TRUE.copy()
    true[:6] = 4
    result = scored(true, regions=path)
    assert result.classes == list(REGIONS)
    assert result.dice[0] == pytest.approx([binary.dc(a[6:], b[6:]) for a, b in MASK_PAIRS])


@pytest.mark.parametrize("is_loaded", [False, True])
def test_a_decathlon_dataset_json_lists_its_labels_the_other_way(tmp_path, is_loaded):
    description = {"labels": {"0": "background", "3": "Enhancing"}}
    path = tmp_path / "dataset.json"
    path.write_text(json.dumps(description))
    result = scored(regions=description if is_loaded else path)
    assert result.classes == ["Enhancing"]
    assert result.dice.item() == pytest.approx(DICE[2])


def test_labels_may_be_the_floats_of_a_nifti_image():
    assert scored(regions={"Core": np.array([2.0, 3.0])}).dice.item() == pytest.approx(DICE[1])


def test_labels_that_are_numbered_otherwise_are_warned_of():
    with pytest.warns(UserWarning, match="lists 3, which true never holds, and not 4"):
        scored(np.where(TRUE == 3, 4, TRUE))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"classes": [1, 2]}, "classes= or regions=, not both"),
        ({"regions": {"Core": [1.5]}}, "'Core' must be one or more whole numbers"),
        ({"regions": {"background": 0}}, "no region but the background"),
        ({"regions": ["Core", "Core"]}, "names a channel twice"),
        ({"ignore_index": 3}, "'Whole' has the label 3, which is ignored"),
        ({"tolerance": -1}, "a distance of 0 or more"),
        ({"tolerance": [1, 2]}, "2 numbers, but 3 classes"),
        ({"tolerance": {"Whole": 1}}, "an entry for each of"),
    ],
)
def test_unclear_options_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        scored(**options)


def test_label_maps_are_not_taken_for_channels():
    stack = np.stack([TRUE] * 3)
    with pytest.raises(ValueError, match="is no mask"):
        scored(stack, stack, list(REGIONS))


# From compute_surface_dice_at_tolerance in github.com/google-deepmind/surface-distance.
@pytest.mark.parametrize(
    ("shape", "spacing", "tolerance", "expected"),
    [
        ((40, 50), (0.7, 1.9), 0, 0.38775363730894874),
        ((40, 50), (0.7, 1.9), 1, 0.5885682349646554),
        ((40, 50), (0.7, 1.9), 2.5, 0.881557153499044),
        ((16, 20, 24), (2.5, 0.7, 0.9), 0, 0.6058196646723569),
        ((16, 20, 24), (2.5, 0.7, 0.9), 1, 0.8410787153918687),
        ((16, 20, 24), (2.5, 0.7, 0.9), 2.5, 0.9546142132646959),
    ],
)
@pytest.mark.parametrize("layout", [np.ascontiguousarray, np.asfortranarray])
def test_the_surface_dice_equals_the_references(shape, spacing, tolerance, expected, layout):
    true, pred = map(layout, blobs(shape))
    result = segmentation(true, pred, spacing=spacing, tolerance=tolerance)
    assert result.surface_dice.item() == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("tolerance", [[0, 1], {"b": 1, "a": 0}])
def test_each_region_has_its_own_tolerance(tolerance):
    true, pred = blobs((40, 50))
    regions = {"a": 1, "b": 1}
    result = segmentation(true, pred, spacing=(0.7, 1.9), regions=regions, tolerance=tolerance)
    assert result.surface_dice[0] == pytest.approx([0.387753637, 0.588568235])


def test_a_missed_region_scores_0_and_an_absent_one_has_no_score():
    result = scored(TRUE.clip(max=2), PRED.clip(max=1), tolerance=50)
    np.testing.assert_allclose(result.surface_dice[0], [1, 0, np.nan])


def test_the_surface_dice_needs_one_tolerance_for_all_models():
    with pytest.raises(ValueError, match="needs a tolerance"):
        ep.plot_case_scores(scored(), metric="surface_dice")
    models = {"a": scored(tolerance=1), "b": scored(tolerance=2)}
    with pytest.raises(ValueError, match="differ in tolerance="):
        ep.plot_case_scores(models, metric="surface_dice")


def test_the_report_defines_its_regions_and_its_surface_dice():
    figure = ep.report(six_cases(1.5))
    assert "Surface Dice at a tolerance of 1.5" in reading.text(figure)
    legend = ep.caption(figure)
    assert ep.methods(figure).count("core (labels 2 and 3); enhancing (label 3).") == 1
    assert "The tolerance was 1.5." in legend
    assert "Nikolov et al., 2021" in ep.methods(figure)
    assert "Mean surface Dice at a tolerance of 1.5" in reading.table_text(figure)


def test_a_report_with_no_tolerance_shows_the_iou():
    text = reading.text(ep.report({"a": scored(), "b": scored(pred=TRUE)}))
    assert "IoU" in text
    assert "Surface Dice" not in text


def test_the_chinese_legend_gives_each_tolerance():
    ax = ep.plot_case_scores(six_cases([2, 1, 1]), metric="surface_dice", unit="mm", lang="zh")
    assert "各类别的容差为：2 mm（Whole）；1 mm（Core 和 Enhancing）。" in ep.caption(ax)
    assert "平均表面 Dice 系数" in reading.table_text(ax)


def test_the_table_of_a_result_gives_its_tolerance_in_pixels():
    result = segmentation(*blobs((40, 50)), tolerance=2)
    assert "The tolerance was 2 pixels." in reading.table_text(result)
