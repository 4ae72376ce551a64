"""Boxes: overlap, matching and average precision, against pycocotools."""

import numpy as np
import pandas as pd
import pytest
import reading
import samples
from PIL import Image
from pycocotools import mask as coco_mask
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import evalplots as ep
from evalplots.metrics import box_iou, detection, match_boxes


def random_images(seed, count=12):
    """Boxes on a coarse grid and rounded scores, so that both have ties."""
    rng = np.random.default_rng(seed)

    def side(n):
        boxes = np.hstack([rng.integers(0, 4, (n, 2)), rng.integers(2, 6, (n, 2))]) * 10.0
        return {"boxes": boxes, "labels": rng.integers(1, 4, n)}

    sizes = rng.integers(0, [7, 14], (count, 2))
    sizes[:3] = [[0, 5], [4, 0], [0, 0]]
    true = [side(n) | {"iscrowd": rng.random(n) < 0.15} for n in sizes[:, 0]]
    return true, [side(n) | {"scores": rng.integers(1, 8, n) / 8} for n in sizes[:, 1]]


def coco(true, pred, iou_threshold, most=100):
    def data_set(images):
        rows = [
            (number, image, i)
            for number, image in enumerate(images)
            for i in range(len(image["boxes"]))
        ]
        annotations = [
            {
                "id": 1000 * number + i + 1,
                "image_id": number,
                "bbox": image["boxes"][i].tolist(),
                "area": 100,
                "category_id": int(image["labels"][i]),
                "iscrowd": int(image["iscrowd"][i]) if "iscrowd" in image else 0,
                "score": image["scores"][i] if "scores" in image else 1,
            }
            for number, image, i in rows
        ]
        result = COCO()
        result.dataset = {
            "images": [{"id": number} for number in range(len(images))],
            "categories": [{"id": label} for label in (1, 2, 3)],
            "annotations": annotations,
        }
        result.createIndex()
        return result

    evaluation = COCOeval(data_set(true), data_set(pred), "bbox")
    evaluation.params.iouThrs, evaluation.params.maxDets = np.array([iou_threshold]), [most]
    evaluation.params.areaRng, evaluation.params.areaRngLbl = [[0, 1e10]], ["all"]
    evaluation.evaluate()
    evaluation.accumulate()
    return evaluation


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(("iou_threshold", "most"), [(0.5, 100), (0.25, 2)])
def test_average_precision_equals_cocos(seed, iou_threshold, most):
    true, pred = random_images(seed)
    theirs = coco(true, pred, iou_threshold, most).eval["precision"][0, :, :, 0, 0]
    ours = detection(
        true, pred, box_format="xywh", iou_threshold=iou_threshold, max_detections=most
    )
    np.testing.assert_allclose(list(ours.precision.values()), theirs.T, atol=1e-12)
    assert ours.mean_ap == pytest.approx(theirs.mean())


@pytest.mark.parametrize("seed", range(6))
def test_matches_equal_cocos(seed):
    true, pred = random_images(seed)
    theirs = {
        number: int(match) % 1000 - 1 if match else -1
        for image in filter(None, coco(true, pred, 0.4).evalImgs)
        for number, match in zip(image["dtIds"], image["dtMatches"][0], strict=True)
    }
    ours = {}
    for number, pair in enumerate(zip(true, pred, strict=True)):
        result = match_boxes(*pair, box_format="xywh", iou_threshold=0.4)
        for i, (match, outcome) in enumerate(zip(result.matches, result.outcomes, strict=True)):
            ours[1000 * number + i + 1] = match if outcome in ("hit", "crowd") else -1
    assert ours == theirs


def test_iou_equals_cocos_in_every_format():
    a, b = np.random.default_rng(0).uniform(1, 50, (2, 300, 4))
    expected = coco_mask.iou(a, b, [0] * len(b))
    for box_format, convert in {
        "xywh": lambda v: v,
        "xyxy": lambda v: np.hstack([v[:, :2], v[:, :2] + v[:, 2:]]),
        "cxcywh": lambda v: np.hstack([v[:, :2] + v[:, 2:] / 2, v[:, 2:]]),
    }.items():
        np.testing.assert_allclose(
            box_iou(convert(a), convert(b), box_format=box_format), expected, atol=1e-12
        )


def test_known_overlaps():
    assert box_iou([10, 10, 20, 20], [20, 20, 30, 30]).item() == 0
    assert box_iou([0, 0, 2, 2], [1, 1, 3, 3]).item() == pytest.approx(1 / 7)
    # From the definitions: the hull is 3 × 4, the centres are √3.25 apart and the diagonal is 5.
    iou, shape = 1 / 9, 4 / np.pi**2 * (np.arctan(1) - np.arctan(2 / 3)) ** 2
    diou = iou - 3.25 / 25
    expected = {"giou": iou - 3 / 12, "diou": diou, "ciou": diou - shape**2 / (1 - iou + shape)}
    for measure, value in expected.items():
        assert box_iou([0, 0, 2, 2], [1, 1, 3, 4], measure=measure).item() == pytest.approx(value)


def test_an_inverted_box_is_refused_by_its_index():
    with pytest.raises(ValueError, match=r"Box 1 of pred.*box_format"):
        ep.draw_iou([0, 0, 5, 5], [[0, 0, 5, 5], [8, 8, 2, 2]])


@pytest.mark.parametrize("image", [None, np.full((300, 300, 3), 255, np.uint8)])
def test_two_bare_boxes(image):
    ax = ep.draw_iou((50, 50, 200, 200), (100, 100, 250, 250), image=image)
    assert ep.results(ax)[0].mean_iou == pytest.approx(2 / 7)
    assert "IoU 0.29" in reading.strings(ax)
    assert reading.artists(ax, "shared")[0].get_paths()[0].get_extents().bounds == (
        100,
        100,
        100,
        100,
    )
    assert reading.legend(ax) == ["Ground truth", "Prediction", "Intersection"]
    assert ax.yaxis_inverted()


def test_the_highest_score_wins_and_without_scores_the_best_overlap():
    true, pred = [[0, 0, 10, 10]], [[0, 0, 10, 6], [0, 0, 10, 9]]
    assert match_boxes(true, pred, scores=[0.95, 0.55]).outcomes == ["hit", "duplicate"]
    assert match_boxes(true, pred).outcomes == ["duplicate", "hit"]
    assert match_boxes(true, pred, scores=[0.3, 0.55], threshold=0.5).outcomes == [
        "low score",
        "hit",
    ]


def test_each_false_alarm_has_its_reason_in_three_colours_and_two_line_styles():
    true = {"boxes": [[0, 0, 10, 10], [20, 0, 30, 10], [40, 0, 50, 10]], "labels": ["a", "b", "a"]}
    boxes = [[0, 0, 10, 9], [0, 0, 10, 8], [20, 0, 30, 10], [46, 0, 56, 10], [0, 30, 9, 39]]
    ax = ep.draw_iou(
        true, {"boxes": boxes, "labels": ["a"] * 5, "scores": [0.9, 0.8, 0.7, 0.6, 0.5]}
    )
    (result,) = ep.results(ax)
    assert result.outcomes == ["hit", "duplicate", "wrong class", "poor localisation", "background"]
    assert (result.tp, result.fp, result.fn, result.mean_iou) == (1, 4, 2, 0.9)
    assert reading.legend(ax) == ["Hit: 1", "False alarm: 4", "Missed: 2"]
    reasons = {line.partition(", ")[2] for line in reading.strings(ax)}
    assert {"IoU 0.90", "duplicate", "wrong class", "background"} <= reasons
    boxes = [reading.artists(ax, kind)[0] for kind in ("hit", "false alarm", "missed", "found")]
    assert len({str(kind.get_edgecolor()) for kind in boxes}) == 3
    assert [kind.get_linestyle()[0][1] is None for kind in boxes] == [True, True, False, False]
    assert ax.get_legend().get_window_extent().y1 < ax.bbox.y0


def test_paired_rows():
    ax = ep.draw_iou([[0, 0, 2, 2], [5, 5, 7, 7]], [[1, 1, 3, 3], [5, 5, 7, 7]], paired=True)
    assert "Mean IoU 0.57" in reading.strings(ax)


@pytest.mark.parametrize(
    ("true", "pred", "counts"),
    [([], [], (0, 0)), ([[0, 0, 5, 5]], [], (0, 1)), ([], [[0, 0, 5, 5]], (1, 0))],
)
def test_no_boxes_is_ordinary(true, pred, counts):
    ax = ep.draw_iou(true, pred)
    assert (ep.results(ax)[0].fp, ep.results(ax)[0].fn) == counts
    assert reading.faults(ax) == []


def test_images_in_any_layout_draw_alike():
    photo = samples.photo()[::20, ::20]
    for image in (
        photo / 255,
        photo.astype(np.int64),
        photo.transpose(2, 0, 1),
        Image.fromarray(photo),
    ):
        ax = ep.draw_iou([1, 1, 9, 9], [2, 2, 9, 9], image=image)
        np.testing.assert_array_equal(ax.images[-1].get_array()[..., :3], photo)
    grey = ep.draw_iou([1, 1, 9, 9], [2, 2, 9, 9], image=photo[..., 0]).images[-1].get_array()
    assert (grey == photo[..., :1]).all()


def test_normalised_boxes_are_scaled_to_the_image():
    boxes, image = ([0, 0, 0.5, 0.5], [0.25, 0.25, 0.75, 1]), np.zeros((40, 200))
    ax = ep.draw_iou(*boxes, image=image, normalized=True, measure="diou")
    expected = box_iou([0, 0, 100, 20], [50, 10, 150, 40], measure="diou").item()
    assert ep.results(ax)[0].mean_iou == pytest.approx(expected)
    with pytest.warns(ep.EvalplotsWarning, match="normalized=True"):
        ep.draw_iou(*boxes, image=image)


def test_thirty_boxes_on_a_photograph_are_all_labelled():
    ax = ep.draw_iou(*samples.scene(15), image=samples.photo(), classes=["cat", "dog", "bird"])
    assert reading.faults(ax) == []
    labels = [text for text in reading.artists(ax, "callout") if text.get_visible()]
    assert len(labels) == 16 + ep.results(ax)[0].fn
    assert all(
        ax.bbox.padded(1).count_contains(text.get_window_extent().corners()) == 4 for text in labels
    )


def test_labels_hide_no_edge_and_hits_lie_on_top():
    true = {"boxes": [[55, 35, 325, 150], [470, 290, 630, 420]], "labels": ["roof", "tree"]}
    boxes = [[65, 45, 320, 160], [45, 60, 300, 145], [480, 300, 635, 415]]
    pred = {"boxes": boxes, "labels": ["roof"] * 3, "scores": [0.9, 0.5, 0.6]}
    ax = ep.draw_iou(true, pred, image=samples.photo())
    assert "wrong class" in reading.text(ax)
    labels = [
        text.get_bbox_patch() for text in reading.artists(ax, "callout") if text.get_visible()
    ]
    assert len(labels) == 4
    for outlines in ax.collections:
        for path in outlines.get_paths():
            edges = ax.transData.transform_path(path)
            for label in labels:
                assert not edges.intersects_bbox(label.get_window_extent(), filled=False)
    assert sorted(ax.collections, key=lambda boxes: boxes.zorder)[-1].get_gid() == "evalplots:hit"


def test_a_pairs_label_leaves_the_pictured_object_in_view():
    ax = ep.draw_iou([168, 85, 448, 385], [215, 50, 490, 330], image=samples.photo())
    assert reading.faults(ax) == []
    (label,) = reading.artists(ax, "callout")
    (shared,) = reading.artists(ax, "shared")
    intersection = ax.transData.transform_path(shared.get_paths()[0]).get_extents()
    assert not label.get_window_extent().overlaps(intersection)


def test_a_detectors_confusion_matrix_has_a_background():
    true = [
        {"boxes": [[0, 0, 10, 10], [20, 0, 30, 10], [40, 0, 50, 10]], "labels": ["a", "b", "b"]}
    ]
    boxes = [[0, 0, 10, 9], [20, 0, 30, 10], [0, 30, 9, 39], [40, 0, 50, 10]]
    result = detection(
        true, [{"boxes": boxes, "labels": list("aaab"), "scores": [0.9, 0.8, 0.7, 0.1]}]
    )
    ax = ep.plot_confusion_matrix(result, threshold=0.5)
    assert reading.cells(ax) == ["1", "0", "0", "1", "0", "1", "1", "0", "–"]
    assert reading.tick_names(ax.xaxis) == ["a", "b", "Background"]
    assert reading.legend(ep.plot_pr_curve(result)) == ["Mean: 0.752", "a: 1.000", "b: 0.505"]


def test_a_frame_of_boxes_is_read_by_its_headers():
    frame = pd.DataFrame({"xmin": [0], "xmax": [10], "ymin": [20], "ymax": [40]})
    assert box_iou(frame, [0, 20, 10, 40]).item() == 1
    with pytest.raises(ValueError, match="not box_format='xyxy'"):
        box_iou(frame.set_axis(["x", "y", "width", "height"], axis=1), [0, 20, 10, 40])


def perfect(image_id, left):
    true = {"image_id": image_id, "boxes": [[left, 0, left + 9, 9]], "labels": [1]}
    return true, true | {"scores": [0.9]}


@pytest.mark.parametrize("form", [int, str, lambda number: np.array([number])])
def test_images_pair_by_their_ids(form):
    true, pred = zip(perfect(form(7), 0), perfect(form(3), 50), strict=True)
    assert detection(true, pred[::-1]).mean_ap == 1
    assert detection(true, pred[:1]).mean_ap == pytest.approx(51 / 101)
    for sides, message in [
        ((true[:1], pred), r"which true \(.*\) lacks"),
        ((true, pred[:1] * 2), "more than once"),
    ]:
        with pytest.raises(ValueError, match=message):
            detection(*sides)
    with pytest.raises(ValueError, match="different images"):
        ep.draw_iou(true[0], pred[1])


@pytest.mark.parametrize("flag", ["ignore", "difficult", "is_crowd", "ignore_flag"])
def test_a_flagged_box_need_not_be_found(flag):
    true = {"boxes": [[0, 0, 9, 9], [20, 0, 29, 9]], "labels": [1, 1], flag: [0, 1]}
    for found in (1, 2):
        pred = {"boxes": true["boxes"][:found], "labels": [1] * found, "scores": [0.5, 0.9][:found]}
        result = match_boxes(true, pred)
        assert (detection(true, pred).mean_ap, result.tp, result.fp, result.fn) == (1, 1, 0, 0)


def test_an_ignored_box_is_no_crowd():
    true = {"boxes": [[0, 0, 50, 50]], "ignore": [True]}
    assert match_boxes(true, [[0, 0, 5, 5]]).outcomes == ["background"]
    assert "Ignored" in reading.legend(ep.draw_iou(true, [[0, 0, 50, 49]]))


def test_keys_that_would_change_a_number_are_read_or_refused():
    true, pred = {"bbox": [[0, 0, 9, 9]], "category_id": [1]}, {"boxes": [[0, 0, 9, 9]], "cls": [2]}
    assert match_boxes(true, pred | {"conf": [0.9]}).outcomes == ["wrong class"]
    with pytest.raises(ValueError, match="'bboxes_ignore'"):
        match_boxes(true | {"bboxes_ignore": []}, pred)
    with pytest.raises(ValueError, match="Pass the true boxes first"):
        match_boxes(pred | {"scores": [0.9]}, true)
    frame = pd.DataFrame(
        [[0, 10, 20, 40]], columns=["box_xmin", "box_xmax", "box_ymin", "box_ymax"]
    )
    assert box_iou(frame, [0, 20, 10, 40]).item() == 1


def test_a_cap_is_asked_for_and_is_stated_where_it_bites():
    true = {"boxes": np.arange(150)[:, None] * 10 + [0, 0, 9, 9], "labels": [1] * 150}
    pred = true | {"scores": np.linspace(0.5, 1, 150)}
    assert detection(true, pred).mean_ap == 1
    assert detection(true, pred, max_detections=150).max_detections is None
    capped = detection(true, pred, max_detections=100)
    assert (capped.mean_ap, "max_detections=100" in repr(capped)) == (pytest.approx(67 / 101), True)
    for plot in (ep.plot_pr_curve, ep.plot_confusion_matrix):
        assert "At most 100 boxes" in reading.text(plot(capped))


def test_pictures_of_any_depth_keep_their_shades():
    ramp = np.tile(np.linspace(0, 1, 32), (16, 1))
    wide = (ramp * 65535).astype(">u2")
    for image in (
        Image.frombytes("I;16B", (32, 16), wide.tobytes()),
        wide,
        ramp * 1.02,
        ramp * 3,
        ramp * 1.02 - 0.01,
    ):
        drawn = ep.draw_iou([1, 1, 9, 9], [2, 2, 9, 9], image=image).images[-1].get_array()
        np.testing.assert_allclose(drawn[..., 0], ramp * 255, atol=6)


def test_images_pair_by_their_file_names():
    sides = zip(perfect("a.jpg", 0), perfect("b.jpg", 50), strict=True)
    true, pred = (
        [{k.replace("image_id", "file_name"): v for k, v in image.items()} for image in side]
        for side in sides
    )
    assert detection(true, pred[::-1]).mean_ap == 1
