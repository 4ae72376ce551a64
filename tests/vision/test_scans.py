"""SimpleITK and nibabel images, as those libraries make, write and read them."""

import nibabel
import numpy as np
import pytest
import reading
import SimpleITK
from medpy.metric import binary

import evalplots as ep
from evalplots.metrics import mask_iou, segmentation

SPACING = (0.7, 0.9, 5.0)  # x, y and z
TRUE = np.zeros((12, 14, 8), np.uint8)
TRUE[2:7, 3:9, 2] = 1
ONE_SLICE_ON = np.roll(TRUE, 1, axis=2)
PRED = np.roll(TRUE | ONE_SLICE_ON, (2, 1), axis=(0, 1))
ASSD = binary.assd(TRUE, PRED, SPACING)


def itk(pixels, spacing=SPACING):
    image = SimpleITK.GetImageFromArray(pixels.T)
    image.SetSpacing(spacing)
    return image


def nifti(pixels, spacing=SPACING, unit="mm"):
    image = nibabel.Nifti1Image(pixels, nibabel.affines.from_matvec(np.diag(spacing), [9, -4, 30]))
    image.header.set_xyzt_units(unit)
    return image


@pytest.mark.parametrize("image", [itk, nifti])
@pytest.mark.parametrize(
    "cases", [lambda a: a, lambda a: [a], lambda a: {"x": a}, lambda a: iter([a])]
)
def test_an_images_spacing_is_read(image, cases):
    assert segmentation(cases(image(TRUE)), cases(image(ONE_SLICE_ON))).hd95.item() == 5
    assert segmentation(cases(image(TRUE)), cases(image(PRED))).assd.item() == pytest.approx(ASSD)


def test_each_image_has_its_own_spacing():
    true, pred = ([itk(side), itk(side, (1, 1, 2))] for side in (TRUE, ONE_SLICE_ON))
    assert list(segmentation(true, pred).values("hd95")) == [5, 2]
    with pytest.raises(ValueError, match="differ in unit"):
        segmentation([true[0], TRUE * 2], [pred[0], PRED * 2])


def test_an_array_beside_an_image_lies_on_its_grid():
    for true, pred in [(itk(TRUE), PRED.T), (TRUE, nifti(PRED))]:
        assert segmentation(true, pred).assd.item() == pytest.approx(ASSD)
        assert mask_iou(true, pred).mean_iou == pytest.approx(binary.jc(TRUE, PRED))
    with pytest.raises(ValueError, match="opposite orders"):
        segmentation(itk(TRUE), PRED)


def test_one_grid_is_recognised_in_any_library_and_orientation(tmp_path):
    tilt = nibabel.affines.from_matvec(nibabel.eulerangles.euler2mat(0.2, 0.1))
    true, pred = (nibabel.Nifti1Image(side, tilt @ nifti(side).affine) for side in (TRUE, PRED))
    nibabel.save(pred, path := tmp_path / "pred.nii.gz")
    read = SimpleITK.ReadImage(path)
    turned = pred.as_reoriented([[1, -1], [2, 1], [0, -1]])
    for other in (nibabel.load(path), read, SimpleITK.DICOMOrient(read, "SLA"), turned):
        assert segmentation(true, other).assd.item() == pytest.approx(ASSD)
        assert segmentation(other, true).assd.item() == pytest.approx(ASSD)


@pytest.mark.parametrize("score", [segmentation, mask_iou])
@pytest.mark.parametrize(
    ("setter", "value"),
    [
        ("SetSpacing", (1, 1, 1)),
        ("SetOrigin", (0, 0, 5)),
        ("SetDirection", (-1, 0, 0, 0, 1, 0, 0, 0, 1)),
        ("SetDirection", (0.8, -0.6, 0, 0.6, 0.8, 0, 0, 0, 1)),
    ],
)
def test_images_on_different_grids_are_refused(score, setter, value):
    true, pred = itk(TRUE), itk(PRED)
    getattr(pred, setter)(value)
    with pytest.raises(ValueError, match="different grids"):
        score(true, pred)


def test_a_spacing_must_agree_with_the_header():
    true, pred = itk(TRUE), itk(PRED)
    for spacing in (true.GetSpacing(), SPACING[::-1]):
        assert segmentation(true, pred, spacing=spacing).assd.item() == pytest.approx(ASSD)
    for spacing in (1, (2.5, 0.9, 0.7)):
        with pytest.raises(ValueError, match=r"header has \(5, 0.9, 0.7\)"):
            segmentation(true, pred, spacing=spacing)


def test_the_headers_unit_is_read():
    true, pred = (nifti(side, np.divide(SPACING, 1000), "meter") for side in (TRUE, ONE_SLICE_ON))
    result = segmentation(true, pred)
    assert result.hd95.item() == pytest.approx(5)
    assert ep.plot_case_scores(result, metric="hd95").get_xlabel() == "HD95 (mm)"
    with pytest.raises(ValueError, match="only change the label"):
        ep.plot_case_scores(result, metric="hd95", unit="cm")


def test_labels_that_nibabel_scaled_on_saving_are_read(tmp_path):
    labels = TRUE + 2.0 * ONE_SLICE_ON
    nibabel.save(nifti(labels), path := tmp_path / "labels.nii", dtype=np.uint8)
    saved = nibabel.load(path)
    assert (saved.get_fdata() != labels).any()
    assert segmentation(saved, labels).dice.tolist() == [[1, 1]]


def test_an_image_of_one_slice_is_a_picture():
    true, pred = TRUE[..., 2:3], PRED[..., 2:3]
    expected = binary.assd(true[..., 0], pred[..., 0], SPACING[:2])
    for image in (nifti, itk, lambda pixels: itk(pixels[..., 0], SPACING[:2])):
        assert segmentation(image(true), image(pred)).assd.item() == pytest.approx(expected)
        ax = ep.draw_mask_iou(image(true), image(pred), image=image(true * 200))
        assert reading.legend(ax)[0] == f"Overlap: {(true & pred).sum()}"


def test_an_image_with_channels_is_refused_but_thin_slices_are_not():
    channels = np.stack([TRUE, PRED], axis=-1)
    for image in (nifti(channels), SimpleITK.Compose(itk(TRUE), itk(PRED))):
        with pytest.raises(ValueError, match="several channels"):
            segmentation(image, image)
    true, pred = (nifti(side[..., 1:4, None]) for side in (TRUE, ONE_SLICE_ON))
    assert segmentation(true, pred).hd95.item() == 5
