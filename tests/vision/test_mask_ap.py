"""Average precision for instance masks, against pycocotools."""

import copy
import json
import pickle
import sys

import numpy as np
import pytest
import reading
from coco_scenes import cocos, scenes, twelve
from pycocotools import mask as coco_mask

import evalplots as ep
from evalplots.metrics import detection

WIDTH, HEIGHT = 512, 256

# pycocotools' own decoding warns under NumPy 2.
pytestmark = pytest.mark.filterwarnings("ignore:__array__ implementation:DeprecationWarning")


def encoded(polygons):
    mask = coco_mask.merge(coco_mask.frPyObjects(polygons, HEIGHT, WIDTH))
    return mask | {"counts": mask["counts"].decode()}


def pixels(mask):
    return coco_mask.decode(encoded(mask) if isinstance(mask, list) else mask)


def outlined_scenes(seed, is_plain=False):
    """Pentagons in the boxes. Unless plain, some have two parts, and crowds are lists of runs."""
    rng = np.random.default_rng(seed)
    truth, results = scenes(seed, 8, ties=not is_plain)
    shape = np.array([[0, 0.3], [0.6, 0], [1, 0.4], [0.8, 1], [0.2, 0.9]])
    for row in [*truth["annotations"], *results]:
        points = row["bbox"][:2] + (shape + rng.uniform(0, 0.1, (5, 2))) * row["bbox"][2:]
        row["segmentation"] = [points.ravel().tolist()]
        if not is_plain and rng.random() < 0.2:
            row["segmentation"].append((points[:3] + 9).ravel().tolist())
    for row in truth["annotations"]:
        if is_plain:
            row |= {"iscrowd": 0, "area": int(pixels(row["segmentation"]).sum())}
        elif row["iscrowd"]:
            flat = pixels(row["segmentation"]).ravel("F")
            runs = np.diff([0, *np.flatnonzero(np.diff(flat, prepend=0)), flat.size])
            row["segmentation"] = {"size": [HEIGHT, WIDTH], "counts": runs.tolist()}
    return truth, results


def as_run_lengths(results, without=()):
    rows = [row | {"segmentation": encoded(row["segmentation"])} for row in results]
    return [{key: row[key] for key in row if key not in without} for row in rows]


def close_to(expected):
    return pytest.approx(expected, abs=1e-9, nan_ok=True)


@pytest.mark.parametrize("seed", [0, 1, 3])
@pytest.mark.parametrize("form", ["polygons", "run lengths", "no boxes"])
def test_the_twelve_numbers_are_pycocotools(seed, form, tmp_path):
    truth, results = outlined_scenes(seed)
    assert any(row["iscrowd"] for row in truth["annotations"])
    if form != "polygons":
        results = as_run_lengths(results, ["bbox"] if form == "no boxes" else [])
    path = tmp_path / "results.json"
    path.write_text(json.dumps(results))
    expected = cocos(truth, results, "segm")
    assert twelve(truth, path, iou_type="mask") == close_to(expected)
    assert twelve(truth, results, iou_type="segm") == close_to(expected)
    assert twelve(truth, results, iou_type="box") == close_to(cocos(truth, results))
    assert twelve(truth, results, iou_type="box") != close_to(expected)


def as_dicts(rows, mask_of):
    for image in range(8):
        objects = [row for row in rows if row["image_id"] == image]
        masks = np.array([pixels(row["segmentation"]) for row in objects])
        yield {
            "masks": mask_of(masks.reshape(-1, HEIGHT, WIDTH)),
            "labels": [row["category_id"] for row in objects],
            "scores": [row.get("score", 0) for row in objects],
        }


@pytest.mark.parametrize(
    "mask_of",
    [
        lambda masks: masks > 0,
        lambda masks: list(255 * masks),
        lambda masks: np.float32(0.5) + np.float32(0.1) * masks[:, None],
    ],
)
def test_arrays_of_pixels(mask_of):
    truth, results = outlined_scenes(1, is_plain=True)
    expected = cocos(truth, as_run_lengths(results, ["bbox"]), "segm")
    true, pred = as_dicts(truth["annotations"], np.asarray), as_dicts(results, mask_of)
    assert twelve(true, pred, iou_type="mask") == close_to(expected)


def test_polygons_as_rows_of_points():
    square = np.array([[0, 0], [9, 0], [9, 9], [0, 9]], np.float32)
    true = {"labels": [1], "masks": np.ones((1, 9, 9))}
    pred = {"labels": [1], "scores": [1], "masks": [square * [1, 2 / 3]]}
    assert detection(true, pred, iou_type="mask").image(0).ious == pytest.approx([2 / 3])
    with pytest.raises(ValueError, match="between 0 and 1"):
        detection(true, pred | {"masks": [square / 9]}, iou_type="mask")


def yolo_folder(folder, rows):
    folder.mkdir()
    for image in range(8):
        lines = []
        for row in rows:
            if row["image_id"] == image:
                points = np.divide(row["segmentation"][0], [WIDTH, HEIGHT] * 5).tolist()
                score = [row["score"]] if "score" in row else []
                lines.append(" ".join(map(str, [row["category_id"], *points, *score])))
        (folder / f"{image}.txt").write_text("\n".join(lines))
    return folder


def test_yolos_polygons(tmp_path):
    truth, results = outlined_scenes(1, is_plain=True)
    run_lengths = as_run_lengths(results, ["bbox"])
    expected = cocos(truth, run_lengths, "segm")
    true = yolo_folder(tmp_path / "true", truth["annotations"])
    pred = yolo_folder(tmp_path / "pred", results)
    with pytest.raises(ValueError, match="Pass image_sizes="):
        detection(true, pred, iou_type="mask")
    assert twelve(true, pred, iou_type="mask", image_sizes=(WIDTH, HEIGHT)) == close_to(expected)
    # Run lengths give the sizes.
    assert twelve(true, run_lengths, iou_type="mask", pred_classes="same") == close_to(expected)
    (true / "0.txt").write_text("2 0.5 0.5 0.1 0.1")
    with pytest.raises(ValueError, match=r"0\.txt, line 1, has no mask"):
        detection(true, run_lengths, iou_type="mask")


def test_only_masks_among_the_predictions_are_ambiguous():
    truth, results = outlined_scenes(0)
    boxes = scenes(0, 8)[1]
    with pytest.raises(ValueError, match="iou_type='mask' or iou_type='box'"):
        detection(truth, [boxes[0], *results])
    assert detection(truth, boxes).iou_type == "box"
    with pytest.raises(ValueError, match="pred has boxes and no masks"):
        detection(truth, boxes, iou_type="mask")
    outlines = [row | {"segmentation": [[0, 0, 0, 9, 9, 9, 9, 0]]} for row in boxes]
    with pytest.raises(ValueError, match="only the outlines of its boxes"):
        detection(truth, outlines, iou_type="mask")
    assert detection(truth, [], iou_type="mask").mean_ap == 0


def with_counts(change):
    return lambda polygons: encoded(polygons) | {"counts": change(encoded(polygons)["counts"])}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (with_counts(lambda text: text[:-4]), "do not add up"),
        (with_counts(lambda text: str(text.encode())), "do not add up"),
        (with_counts(lambda text: [5, 5]), "do not add up"),
        (with_counts(lambda text: ""), "do not add up"),
        (lambda mask: encoded(mask) | {"size": [WIDTH, HEIGHT]}, "256 wide and 512 high"),
        (lambda mask: coco_mask.frPyObjects(mask, 99, 99)[0], "Resize the masks"),
        (lambda mask: [np.divide(mask[0], WIDTH).tolist()], "between 0 and 1"),
        (lambda mask: [np.add(mask[0], 200).tolist()], "outside its own box"),
        (lambda mask: [[*mask[0], 1e12, 0]], "far outside"),
        (lambda mask: [mask[0][:-1]], "neither run lengths nor polygons"),
        (lambda mask: [], "has no mask"),
    ],
)
def test_broken_masks_are_refused(change, message):
    truth, results = outlined_scenes(0)
    results = [row | {"segmentation": change(row["segmentation"])} for row in results]
    with pytest.raises(ValueError, match=rf"pred, result \d+ .*{message}"):
        detection(truth, results, iou_type="mask")


@pytest.mark.parametrize(
    ("masks", "message"),
    [
        (np.full((1, 9, 9), -3.0), "for logits"),
        (np.ones((9, 9)), "a mask for each object"),
        (np.ones((9, 9, 1)), "has 9 for 1"),
        (np.ones((1, 28, 28)), "Resize the masks"),
    ],
)
def test_arrays_that_are_no_masks_of_the_image_are_refused(masks, message):
    true = {"boxes": [[0, 0, 9, 9]], "labels": [1], "masks": np.ones((1, 9, 9))}
    with pytest.raises(ValueError, match=message):
        detection(true, true | {"scores": [1], "masks": masks}, iou_type="mask")


def test_errors_matrices_and_images_rest_on_the_masks():
    lower = np.tri(20, dtype=bool)  # 210 pixels, of which 20 are on the diagonal
    true = {"labels": ["leaf"], "masks": lower[None]}
    pred = {"labels": ["leaf"], "masks": (lower.T | np.eye(20, k=-1, dtype=bool))[None]}
    pred["scores"] = [0.9]
    assert detection(true, pred, iou_type="box").mean_ap == 1
    found = pickle.loads(pickle.dumps(detection(true, pred, iou_type="mask", iou_threshold=0.3)))
    assert found.errors().counts["background"] == 1  # an IoU of 39/400
    assert found.image(0).outcomes == ["background"]
    assert np.trace(found.confusion().counts) == 0
    loose = detection(true, pred, iou_type="mask", iou_threshold=0.05)
    assert loose.image(0).ious == pytest.approx([39 / 400])


def test_everything_says_that_masks_are_scored():
    truth, results = outlined_scenes(0)
    untouched = copy.deepcopy((truth, results))
    found = detection(truth, results, iou_type="mask", iou_threshold="coco", ci=0.95, n_boot=100)
    assert (truth, results) == untouched
    assert found.estimate().low < found.mean_ap < found.estimate().high
    assert "mask AP" in repr(found)
    assert found.to_frame().iou_type[0] == "mask"
    assert ep.table(found).columns[0].startswith("Mask AP")
    for plot in (ep.plot_class_ap, ep.plot_detection_errors, ep.plot_pr_curve):
        ax = plot(found)
        for text in (reading.text(ax), ep.caption(ax), ep.table(ax).attrs["note"]):
            assert "Masks are scored, and not boxes" in text
        assert "Instance masks were matched" in ep.methods(ax)
    assert "their boxes are drawn" in ep.caption(ep.draw_iou(found.image(1)))
    with pytest.raises(ValueError, match="differ in iou_type="):
        found.difference(detection(truth, results, iou_type="box", iou_threshold="coco"))


def test_the_extra_is_named_if_it_is_missing(monkeypatch):
    monkeypatch.setitem(sys.modules, "pycocotools", None)
    truth, results = outlined_scenes(0)
    assert detection(truth, results, iou_type="box").mean_ap > 0
    with pytest.raises(ImportError, match=r"evalplots\[masks\]"):
        detection(truth, results, iou_type="mask")


@pytest.mark.parametrize("form", [list, encoded])
def test_a_result_is_a_copy_only_if_its_mask_is_the_same(form):
    truth, results = outlined_scenes(0, is_plain=True)
    first = results[0] | {"segmentation": form([[0, 0, 30, 5, 10, 30]])}
    other = first | {"segmentation": form([[0, 0, 40, 5, 10, 30]])}
    detection(truth, [first, other, *results[1:]], iou_type="mask")  # any warning fails the test
    with pytest.warns(ep.EvalplotsWarning, match="Such copies make up 1 of"):
        detection(truth, [first, first, *results[1:]], iou_type="mask")
