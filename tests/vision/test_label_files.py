"""Label maps from files and folders, regions, and the surface Dice."""

import json
import sys
import tracemalloc

import nibabel
import numpy as np
import pytest
from medpy.metric import binary
from PIL import Image

import evalplots as ep
from evalplots.metrics import mask_iou, segmentation

SPACING = (0.5, 0.75, 2.0)
REGIONS = {"Whole": [1, 2, 3], "Core": [2, 3], "Enhancing": [3]}


def tumour(shift=0):
    """Three nested balls, of the labels 1, 2 and 3."""
    x, y, z = np.indices((20, 18, 12))
    squares = (x - 9 - shift) ** 2 + (y - 8) ** 2 + 2 * (z - 6) ** 2
    return np.sum([squares < limit for limit in (50, 22, 7)], axis=0).astype(np.uint8)


def save(path, labels, spacing=SPACING):
    path.parent.mkdir(parents=True, exist_ok=True)
    image = nibabel.Nifti1Image(labels, np.diag([*spacing, 1]))
    image.header.set_xyzt_units("mm")
    nibabel.save(image, path)
    return path


@pytest.fixture
def folders(tmp_path):
    for case in (1, 2):
        save(tmp_path / "true" / f"case{case}.nii.gz", tumour())
        save(tmp_path / "pred" / f"case{case}.nii", tumour(case))
    for stray in ("plans.json", "case1.npz", "case1.pkl", "._case1.nii.gz"):
        (tmp_path / "pred" / stray).write_text("{}")
    return tmp_path / "true", tmp_path / "pred"


def test_files_are_paired_by_name_and_measured_by_their_headers(folders):
    true, pred = folders
    expected = [binary.hd95(tumour(case) == 1, tumour() == 1, SPACING) for case in (1, 2)]
    backwards = sorted(pred.glob("case*.nii"), reverse=True)
    for sides in [(str(true), pred), (true, backwards), (sorted(true.iterdir()), iter(backwards))]:
        result = segmentation(*sides)
        assert result.cases == ["case1", "case2"]
        assert result.hd95[:, 0] == pytest.approx(expected)
    overlap = binary.jc(np.stack([tumour(1), tumour(2)]) == 3, np.stack([tumour()] * 2) == 3)
    assert ep.results(ep.plot_class_iou(true, pred))[0].per_class[3] == pytest.approx(overlap)


def test_a_bad_case_is_refused_by_name(folders, monkeypatch):
    path = save(folders[1] / "case2.nii", tumour(), spacing=(1, 1, 1))
    with pytest.raises(ValueError, match=r"case2\.nii lie on different grids"):
        segmentation(*folders)
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(ValueError, match=r"case2\.nii is damaged"):
        mask_iou(*folders)
    monkeypatch.setitem(sys.modules, "nibabel", None)
    with pytest.raises(ModuleNotFoundError, match=r"case1\.nii\.gz needs nibabel"):
        segmentation(*folders)
    path.unlink()
    with pytest.raises(ValueError, match="pred lacks 'case2'"):
        segmentation(*folders)


def test_a_scan_is_not_taken_for_labels(tmp_path):
    scan = save(tmp_path / "ct.nii", np.arange(-60, 60, dtype=np.int16).reshape(4, 5, 6))
    with pytest.raises(ValueError, match="intensities"):
        mask_iou(scan, scan)


def test_pngs_give_their_class_numbers_or_are_refused(tmp_path):
    labels = tumour()[..., 6]
    path = tmp_path / "labels.png"
    Image.fromarray(labels * np.uint16(300)).save(path)
    assert mask_iou(path, labels * np.uint16(300)).per_class == {0: 1, 300: 1, 600: 1, 900: 1}
    picture = Image.fromarray(labels)
    picture.putpalette([0, 0, 0, 128, 0, 0, 0, 128, 0, 128, 128, 0])
    picture.save(path)
    assert mask_iou(path, labels).per_class == {0: 1, 1: 1, 2: 1, 3: 1}
    picture.convert("RGB").save(path)
    with pytest.raises(ValueError, match=r"labels\.png is in colour"):
        mask_iou(path, labels)
    picture.convert("L").save(path, format="JPEG")
    with pytest.raises(ValueError, match=r"labels\.png is a JPEG"):
        mask_iou(path, labels)
    picture.putpalette(np.repeat([0, 1, 2, 4], 3).tolist())
    picture.save(path)
    with pytest.raises(ValueError, match="palette of greys"):
        mask_iou(path, labels)


def test_cases_are_not_kept_in_memory(tmp_path):
    path = save(tmp_path / "case.nii", np.pad(tumour(), 30))

    def peak(count):
        files = dict.fromkeys(range(count), path)
        tracemalloc.start()
        segmentation(files, files)
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    segmentation(path, path)  # so that imports do not count
    assert peak(30) < 1.2 * peak(3)


def test_regions_as_labels_or_channels_equal_medpy(tmp_path):
    true, pred = ([np.isin(tumour(n), labels) for labels in REGIONS.values()] for n in (0, 2))
    description = tmp_path / "dataset.json"
    description.write_text(json.dumps({"labels": {"background": 0, **REGIONS, "ignore": 4}}))
    last = [np.stack(masks, axis=-1).astype(np.uint8) for masks in (true, pred)]
    for sides, regions in [
        ((tumour(), tumour(2)), REGIONS),
        ((tumour(), tumour(2)), description),
        ((np.stack(true), np.stack(pred)), list(REGIONS)),
        ((last[0][None], last[1][None]), list(REGIONS)),
        ((save(tmp_path / "a.nii", last[0]), save(tmp_path / "b.nii", last[1])), list(REGIONS)),
    ]:
        result = segmentation(*sides, regions=regions, spacing=SPACING)
        assert result.classes == list(REGIONS)
        assert result.dice[0] == pytest.approx(list(map(binary.dc, pred, true)))
        assert result.hd95[0, 1] == pytest.approx(binary.hd95(pred[1], true[1], SPACING))


def test_regions_leave_out_ignored_cells_and_notice_another_numbering():
    result = segmentation([[1, 2, 4, 0]], [[2, 1, 1, 0]], regions={"All": [1, 2], "ignore": 4})
    assert result.dice.tolist() == [[1]]
    with pytest.warns(UserWarning, match="lists 3, which true never holds, and not 4"):
        segmentation([[1, 2, 4]], [[1, 2, 3]], regions=REGIONS)
    with pytest.raises(ValueError, match="is no mask"):
        segmentation(tumour()[8:10], tumour()[8:10], regions=["Cup", "Disc"])


# From google-deepmind/surface-distance. Noise has blocks of every kind.
@pytest.mark.parametrize(
    ("shape", "spacing", "expected"),
    [((16, 16, 16), (0.7, 1.3, 3.1), 0.8637281369433), ((30, 30), (0.7, 1.3), 0.9309369824720)],
)
def test_surface_dice_equals_its_reference(shape, spacing, expected):
    true, pred = np.random.default_rng(0).random((2, *shape)) < 0.5
    pred[:6] = False
    result = segmentation([true], [pred], spacing=spacing, tolerance=1.4)
    assert result.to_frame()["surface_dice"][0] == pytest.approx(expected, abs=1e-12)


def test_each_class_may_have_its_own_tolerance():
    def score(tolerance, **options):
        return segmentation(tumour(), tumour(3), spacing=SPACING, tolerance=tolerance, **options)

    classes = {1: "Oedema", 3: "Core"}
    for tolerance in ([0.5, 1], {"Core": 1, "Oedema": 0.5}, {1: 0.5, 3: 1}):
        assert score(tolerance, classes=classes).surface_dice[0] == pytest.approx(
            [0.6625272728081, 0.8329071296960]
        )
    with pytest.raises(ValueError, match="an entry for each"):
        score({"Core": 1}, classes=classes)
    with pytest.raises(ValueError, match="differ in tolerance"):
        score(1).difference(score(2), "surface_dice")
    with pytest.raises(ValueError, match="needs a tolerance"):
        ep.plot_case_scores(score(None), metric="surface_dice")


def test_a_report_defines_its_regions_and_its_surface_dice(folders):
    figure = ep.report({"A": segmentation(*folders, regions=REGIONS, tolerance=1.5)})
    for text in (ep.caption(figure), ep.methods(figure)):
        assert "Nikolov" in text
        assert "The tolerance was 1.5 mm." in text
    assert "core (labels 2 and 3)" in ep.methods(figure)
    assert "容差取 1.5 mm" in ep.caption(figure, lang="zh")


def test_maps_at_two_levels_and_rows_of_spacing_are_refused(tmp_path):
    from PIL import Image

    square = Image.fromarray(np.pad(np.ones((3, 3), np.uint8), 2))
    for name in ("c2.png", "c10.png"):
        square.save(tmp_path / name)
    with pytest.raises(ValueError, match="no order"):
        ep.metrics.segmentation(tmp_path, tmp_path, spacing=[[1, 1], [2, 2]])
    (tmp_path / "site").mkdir()
    square.save(tmp_path / "site" / "c3.png")
    with pytest.raises(ValueError, match="both in itself and in subfolders"):
        ep.metrics.segmentation(tmp_path, tmp_path)


def test_void_and_renumbered_labels_do_not_pass_in_silence():
    true = np.zeros((30, 30), np.uint8)
    true[2:12], true[15:25] = 1, 4
    with pytest.warns(UserWarning, match="numbered alike"):
        ep.metrics.segmentation([true], [np.minimum(true, 3)])
    with pytest.warns(UserWarning, match="numbered alike"):
        ep.metrics.segmentation([true], [np.where(true > 0, 5 - true, 0)])
    bordered = np.where(np.eye(30), 255, true)
    with pytest.raises(ValueError, match="ignore_index=255"):
        ep.metrics.segmentation([bordered], [true], classes={1: "a", 4: "b"})
    with pytest.raises(ValueError, match="nothing but 0"):
        ep.metrics.segmentation([255 * (true > 0)], [true > 0], ignore_index=255)
