"""Detection files as their tools write them, and slips between the truth and the predictions."""

import json
import re

import numpy as np
import pytest
import reading
from coco_scenes import cocos, scenes, scenes_without_ties, twelve
from PIL import Image

import evalplots as ep
from evalplots.metrics import detection

WIDTH, HEIGHT = 640, 480
SIZE = {"image_sizes": (WIDTH, HEIGHT)}


def objects(images, classes=3, each=3, seed=0):
    """For each object, its image, its class and its box as x, y, width and height."""
    rng = np.random.default_rng(seed)
    rows = []
    for number in range(images * each):
        corner = rng.integers([0, 0], [WIDTH - 120, HEIGHT - 120])
        box = np.append(corner, rng.integers(30, 120, 2)).tolist()
        rows.append((number // each, number % classes, box))
    return rows


def corners(box):
    x, y, width, height = box
    return [x, y, x + width, y + height]


def normalised(box):
    x, y, width, height = box
    return [(x + width / 2) / WIDTH, (y + height / 2) / HEIGHT, width / WIDTH, height / HEIGHT]


def label_line(label, box):
    return [label, *normalised(box)]


def scored_line(label, box):
    return [label, *normalised(box), 0.9]


def folder_of(path, rows, line=label_line, name="img_{}".format):
    for image, label, box in rows:
        file = path / f"{name(image)}.txt"
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("a", encoding="utf-8") as text:
            print(*line(label, box), file=text)
    return path


def truth_of(rows, ids=(0, 1, 2), file="img_{}.jpg".format):
    images = sorted({image for image, _, _ in rows})
    return {
        "images": [
            {"id": image, "file_name": file(image), "width": WIDTH, "height": HEIGHT}
            for image in images
        ],
        "categories": [{"id": one, "name": f"class {one}"} for one in ids],
        "annotations": [
            {"id": number + 1, "image_id": image, "category_id": ids[label], "bbox": box}
            | {"area": box[2] * box[3], "iscrowd": 0}
            for number, (image, label, box) in enumerate(rows)
        ],
    }


def results_of(rows, ids=(0, 1, 2), image_id=int, fields=list):
    return [
        {"image_id": image_id(image), "category_id": ids[label], "bbox": fields(box), "score": 0.9}
        for image, label, box in rows
    ]


def dicts_of(rows, fields=corners, **more):
    images = sorted({image for image, _, _ in rows})
    by_image = [[row for row in rows if row[0] == image] for image in images]
    return [
        {"boxes": [fields(row[2]) for row in some], "labels": [row[1] for row in some]}
        | {key: [value] * len(some) for key, value in more.items()}
        for some in by_image
    ]


def advised(true, pred, expected, **options):
    """The result after a refusal whose message has the `expected` advice, which is followed."""
    with pytest.raises(ValueError, match=re.escape(f"Pass {expected}")):
        detection(true, pred, **options)
    return detection(true, pred, **options | eval(f"dict({expected})"))


def validator_results(rows, ids, *, with_file):
    """As Ultralytics' validator saves them, with each other class as a runner-up."""
    results = []
    for image, label, box in rows:
        for other, category in enumerate(ids):
            result = {"image_id": f"img_{image}", "category_id": category, "bbox": box}
            result["score"] = 0.9 if other == label else 0.002
            results.append(result | ({"file_name": f"img_{image}.jpg"} if with_file else {}))
    return results


# The numbering of classes


@pytest.mark.parametrize("images", [1, 20])
def test_ultralytics_results_count_classes_from_one(tmp_path, images):
    rows = objects(images)
    labels = folder_of(tmp_path, rows)
    signed = validator_results(rows, [1, 2, 3], with_file=True)
    assert detection(labels, signed, **SIZE).mean_ap == 1
    assert detection(labels, signed, classes=[*"abc"], **SIZE).per_class == dict.fromkeys("abc", 1)
    unsigned = validator_results(rows, [1, 2, 3], with_file=False)
    assert advised(labels, unsigned, "pred_classes='plus_one'", **SIZE).mean_ap == 1
    older = validator_results(rows, [0, 1, 2], with_file=False)
    assert detection(labels, older, **SIZE).mean_ap == 1


def test_ultralytics_results_on_coco_have_its_91_ids(tmp_path):
    rows = objects(4)
    in_80 = [(image, (0, 11, 79)[label], box) for image, label, box in rows]
    labels = folder_of(tmp_path, in_80)
    signed = validator_results(rows, [1, 13, 90], with_file=True)
    assert detection(labels, signed, **SIZE).mean_ap == 1
    unsigned = validator_results(rows, [1, 13, 90], with_file=False)
    assert advised(labels, unsigned, "pred_classes='coco91'", **SIZE).mean_ap == 1


def test_results_that_could_count_from_either_are_refused_with_no_evidence(tmp_path):
    labels = folder_of(tmp_path, objects(1, each=1))
    result = {"image_id": "img_0", "category_id": 1, "bbox": [600, 400, 9, 9], "score": 0.9}
    with pytest.raises(ValueError, match="pass pred_classes='plus_one'"):
        detection(labels, [result], **SIZE)
    assert detection(labels, [result], pred_classes="plus_one", **SIZE).per_class == {"0": 0}


def test_yolo_predictions_numbered_as_the_ids_less_one(tmp_path):
    rows = objects(3)
    truth = truth_of(rows, ids=(1, 3, 4, 5))
    less_one = [(image, (0, 2, 3)[label], box) for image, label, box in rows]
    pred = folder_of(tmp_path, less_one, scored_line)
    assert advised(truth, pred, "pred_classes='minus_one'").mean_ap == 1


def test_a_slip_in_the_rare_classes_alone_is_found(tmp_path):
    rows = [(image, label if image < 4 else 0, box) for image, label, box in objects(100)]
    less_one = [(image, (0, 2, 3)[label], box) for image, label, box in rows]
    pred = folder_of(tmp_path, less_one, scored_line)
    assert advised(truth_of(rows, (1, 3, 4, 5)), pred, "pred_classes='minus_one'").mean_ap == 1


def test_a_model_with_a_background_class_counts_from_one():
    rows = objects(2)
    from_one = dicts_of([(image, label + 1, box) for image, label, box in rows], scores=0.9)
    assert advised(dicts_of(rows), from_one, "pred_classes='plus_one'").mean_ap == 1
    assert detection(dicts_of(rows), from_one, pred_classes="same").mean_ap == 0


def test_classes_in_another_order():
    rows = objects(4)
    truth, results = truth_of(rows), results_of(rows, ids=(2, 0, 1))
    assert advised(truth, results, "pred_classes={0: 1, 1: 2, 2: 0}").mean_ap == 1
    names = ["class 1", "Class 2", "class 0"]
    assert detection(truth, results, pred_classes=names).mean_ap == 1
    dropped = detection(truth, results, pred_classes={0: None, 1: 2, 2: "class 0"})
    assert list(dropped.per_class.values()) == [1, 0, 1]
    with pytest.raises(ValueError, match="lacks the label 2"):
        detection(truth, results, pred_classes=names[:2])


def test_two_swapped_classes_among_many_are_found():
    rows, ids = objects(100, classes=20), list(range(20))
    with pytest.raises(ValueError, match=r"another order.*0: 1, 1: 0, 2: 2"):
        detection(truth_of(rows, ids), results_of(rows, [1, 0, *ids[2:]]))


def test_roboflows_heading_is_no_class_and_may_be_predicted():
    rows = objects(6)
    truth = truth_of(rows, ids=(1, 2, 3))
    truth["categories"] = [{"id": 0, "name": "class 1", "supercategory": "none"}] + [
        category | {"supercategory": "class 1"} for category in truth["categories"]
    ]
    results = results_of(rows, ids=(1, 2, 3))
    assert list(detection(truth, results).per_class) == ["class 1", "class 2", "class 3"]
    results[0]["category_id"] = 0
    np.testing.assert_allclose(twelve(truth, results), cocos(truth, results))
    assert advised(truth, results_of(rows), "pred_classes='minus_one'").mean_ap == 1


# The pairing of images


def test_results_with_their_own_ids_pair_with_labels_by_file_name(tmp_path):
    rows = objects(2)
    labels = folder_of(tmp_path, rows, name=lambda image: f"{image + 1:04}")
    images = [{"id": 2, "file_name": "0001.jpg"}, {"id": 1, "file_name": "0002.jpg"}]
    results = results_of(rows, image_id=lambda image: 2 - image)
    assert detection(labels, {"images": images, "annotations": results}, **SIZE).mean_ap == 1


def test_results_whose_ids_are_stems_of_files_numbered_in_text_order():
    stems = sorted(range(1, 41), key=str)
    rows = [(image + 1, label, box) for image, label, box in objects(40)]
    truth = truth_of(rows, file=lambda image: f"{stems[image - 1]}.jpg")
    by_stem = results_of(rows, image_id=lambda image: stems[image - 1])
    assert advised(truth, by_stem, "pair_by='name'").mean_ap == 1
    assert detection(truth, results_of(rows)).mean_ap == 1


@pytest.mark.parametrize(("images", "prefix"), [(100, "IMG_"), (2, "IMG_"), (20, "photo")])
def test_half_of_the_files_under_other_names(tmp_path, images, prefix):
    def name(image):
        return f"{prefix if image % 2 else 'img_'}{image}"

    rows = objects(images)
    labels = folder_of(tmp_path / "true", rows)
    pred = folder_of(tmp_path / "pred", rows, scored_line, name)
    with pytest.raises(ValueError, match=f"{prefix}1.*img_1.*pair_by="):
        detection(labels, pred)
    mapping = {name(image): f"img_{image}" for image in range(images)}
    assert detection(labels, pred, pair_by=mapping).mean_ap == 1


@pytest.mark.parametrize(
    ("reorder", "message"),
    [(lambda pred: pred[1:] + pred[:1], "true's next one"), (lambda p: p[::-1], "out of place")],
)
def test_dicts_in_another_order(reorder, message):
    rows = objects(6)
    true, pred = dicts_of(rows), reorder(dicts_of(rows, scores=0.9))
    with pytest.raises(ValueError, match=message):
        detection(true, pred)
    assert detection(true, pred, pair_by="position").mean_ap < 0.1


def test_predictions_of_more_splits_than_the_labels(tmp_path):
    rows = objects(30)
    labels = folder_of(tmp_path / "true", rows[:45])
    pred = folder_of(
        tmp_path / "all", rows, lambda *row: [*label_line(*row), row[1][0] / 999 + 0.4]
    )
    with pytest.raises(ValueError, match="have no label file"):
        detection(labels, pred)
    assert len(detection(labels, pred, pair_by="name").images) == 30


def test_labels_of_more_splits_than_the_predictions(tmp_path):
    rows = objects(4)
    folder_of(tmp_path / "labels/train", rows[:6])
    folder_of(tmp_path / "labels/val", rows[6:])
    pred = folder_of(tmp_path / "pred", rows[6:], scored_line)
    with pytest.raises(ValueError, match="subfolder 'train'"):
        detection(tmp_path / "labels", pred)


def test_ids_as_text_and_as_numbers_are_the_same():
    rows = objects(3)
    truth = truth_of(rows)
    assert detection(truth, results_of(rows, ids=("0", "1", "2"), image_id=str)).mean_ap == 1
    truth["annotations"] = [
        row | {"image_id": str(row["image_id"])} for row in truth["annotations"]
    ]
    assert detection(truth, results_of(rows)).mean_ap == 1
    true = [image | {"image_id": number} for number, image in enumerate(dicts_of(rows))]
    pred = [image | {"image_id": str(image["image_id"]), "scores": [1] * 3} for image in true]
    assert detection(true, pred[::-1]).mean_ap == 1


# The order of fields


@pytest.mark.parametrize("images", [1, 30])
@pytest.mark.parametrize(
    ("line", "advice"),
    [
        (lambda label, box: [label, 0.9, *normalised(box)], "score_first=True"),
        (lambda label, box: [label, *corners(box), 0.9], "box_format=('xywh', 'xyxy')"),
        (lambda label, box: [label, 0.9, *box], "score_first=True, box_format=('xywh', 'xywh')"),
    ],
)
def test_lines_with_their_fields_in_another_order(tmp_path, images, line, advice):
    rows = objects(images)
    assert advised(truth_of(rows), folder_of(tmp_path, rows, line), advice).mean_ap == 1


def test_text_files_of_names_and_pixels_on_both_sides(tmp_path):
    rows = objects(3)
    true = folder_of(tmp_path / "true", rows, lambda label, box: ["abc"[label], *corners(box)])
    pred = folder_of(tmp_path / "pred", rows, lambda label, box: ["abc"[label], 1, *corners(box)])
    with pytest.raises(ValueError, match=r"has pixels.*each side's format"):
        detection(true, pred)
    found = advised(true, pred, "score_first=True", box_format=("xyxy", "xyxy"))
    assert found.per_class == dict.fromkeys("abc", 1)


@pytest.mark.parametrize("each", [1, 3])
def test_a_record_for_each_box_follows_box_format(each):
    rows = objects(4, each=each)
    true = [image | {"image_id": number} for number, image in enumerate(dicts_of(rows))]
    records = results_of(rows, fields=corners)
    for truth in (true, truth_of(rows)):
        assert detection(truth, records, box_format="xyxy").mean_ap == 1
        assert detection(truth, results_of(rows)).mean_ap == 1
        with pytest.raises(ValueError, match="pred's are xyxy"):
            detection(truth, records)
    unscored = [{key: row[key] for key in row if key != "score"} for row in records]
    assert detection(unscored, records).mean_ap == 1


def test_a_box_format_that_is_wrong_or_of_no_effect_is_refused(tmp_path):
    rows = objects(2)
    (tmp_path / "results.json").write_text(json.dumps(results_of(rows)))
    for results in (results_of(rows), tmp_path / "results.json"):
        with pytest.raises(ValueError, match="box_format, if no pair, must be"):
            detection(truth_of(rows), results, box_format="junk")
    with pytest.raises(ValueError, match=r"box_format=\('xywh', 'xyxy'\)"):
        detection(truth_of(rows), tmp_path / "results.json", box_format="xyxy")


def test_corners_with_y_first_and_a_truth_of_corners():
    rows = objects(2)
    y_first = dicts_of(rows, lambda box: np.take(corners(box), [1, 0, 3, 2]), scores=0.9)
    assert advised(dicts_of(rows), y_first, "box_format=('xyxy', 'yxyx')").mean_ap == 1
    truth = truth_of([(image, label, corners(box)) for image, label, box in rows])
    assert advised(truth, results_of(rows), "box_format=('xyxy', 'xywh')").mean_ap == 1


def test_sizes_with_the_height_first(tmp_path):
    rows = objects(3)
    results = results_of(rows, image_id="img_{}".format)
    with pytest.raises(ValueError, match="has the height first"):
        detection(folder_of(tmp_path, rows), results, image_sizes=(HEIGHT, WIDTH))


def test_pixels_against_proportions_are_refused():
    rows = objects(2)
    with pytest.raises(ValueError, match="between 0 and 1"):
        detection(dicts_of(rows), dicts_of(rows, lambda b: np.divide(corners(b), 640), scores=1))


@pytest.mark.parametrize("images", [3, 12, 200])
@pytest.mark.parametrize("seed", range(4))
def test_a_weak_detector_is_scored(images, seed):
    rng, rows = np.random.default_rng(seed), objects(images, seed=seed)
    guesses = [
        (image, rng.choice([label, 0, 1, 2]), np.abs(box + rng.normal(0, 14, 4)).tolist())
        for image, label, box in rows
    ]
    truth = truth_of(rows)
    results = [row | {"score": rng.random()} for row in results_of(guesses)]
    expected = cocos(truth, results)
    assert expected[1] < 0.4
    np.testing.assert_allclose(twelve(truth, results), expected)


def test_a_detector_that_always_mistakes_one_class_for_another_is_scored():
    rows = objects(60)
    found = detection(truth_of(rows), results_of(rows, ids=(0, 0, 2)))
    assert found.per_class["class 1"] == 0


def test_next_to_no_hit_gives_a_warning():
    rows = objects(20)
    with pytest.warns(ep.EvalplotsWarning, match="Only 0 of 60"):
        detection(dicts_of(rows), dicts_of(rows, lambda box: [0, 0, 5, 5], scores=0.9))


# Ultralytics' rules for text files


def test_a_track_id_is_no_confidence(tmp_path):
    rows = objects(2)
    labels = folder_of(tmp_path / "true", rows)
    sixth = folder_of(tmp_path / "sixth", rows, lambda *row: [*label_line(*row), row[0] + 1])
    with pytest.raises(ValueError, match="line 2, has 2 where its confidence should be"):
        detection(labels, sixth)
    seventh = folder_of(tmp_path / "seventh", rows, lambda *row: [*scored_line(*row), row[0] + 1])
    found = detection(labels, seventh)
    assert (found.mean_ap, found.at("f1").threshold) == (1, 0.9)


def test_labels_in_subfolders_and_repeated_lines(tmp_path):
    rows = objects(4)
    labels = folder_of(tmp_path / "true", rows + rows[:4], name=lambda i: f"{'a/' * (i % 2)}{i}")
    folder_of(labels / ".ipynb_checkpoints", rows)
    assert detection(labels, folder_of(tmp_path / "pred", rows, scored_line, str)).mean_ap == 1


def test_subfolders_that_repeat_a_stem(tmp_path):
    def name(image):
        return f"{'ab'[image % 2]}/{image // 2}"

    rows = objects(4)
    labels = folder_of(tmp_path / "true", rows, name=name)
    found = detection(labels, folder_of(tmp_path / "pred", rows, scored_line, name))
    assert (found.mean_ap, found.images) == (1, ["a/0", "a/1", "b/0", "b/1"])
    with pytest.raises(ValueError, match="share the name"):
        detection(labels, folder_of(tmp_path / "flat", rows[:3], scored_line, str))


def test_predictions_saved_twice_are_refused(tmp_path):
    rows = objects(2)
    twice = folder_of(tmp_path / "pred", rows + rows, scored_line)
    with pytest.raises(ValueError, match="saved twice"):
        detection(folder_of(tmp_path / "true", rows), twice)


def polygon_line(label, box):
    """Class 0 stays a box, and the others have five and six points."""
    if label == 0:
        return label_line(label, box)
    left, top, right, bottom = np.divide(corners(box), [WIDTH, HEIGHT] * 2)
    x, y = (left + right) / 2, (top + bottom) / 2
    return [label, left, y, x, top, right, y, x, bottom, *[x, y] * label]


def test_a_polygon_is_its_bounding_box(tmp_path):
    rows = objects(2)
    polygons = folder_of(tmp_path / "true", rows, polygon_line)
    assert twelve(polygons, folder_of(tmp_path / "boxes", rows, scored_line))[0] == 1
    tracked = folder_of(tmp_path / "pred", rows, lambda *row: [*polygon_line(*row), 0.9, 7])
    assert twelve(polygons, tracked, iou_type="box")[0] == 1
    assert "box AP" in repr(detection(polygons, tracked, iou_type="box"))


def test_keypoints_are_not_taken_for_a_polygon(tmp_path):
    rows, points = objects(2), [0.1, 0.2, 0.3, 0.4, 0.5, 0.6]
    labels = folder_of(tmp_path / "true", rows, lambda *row: [*label_line(*row), *points])
    pred = folder_of(tmp_path / "pred", rows, lambda *row: [*label_line(*row), *points, 0.9])
    with pytest.raises(ValueError, match="keypoints, or a polygon"):
        detection(labels, pred)
    assert twelve(labels, pred, box_format=("cxcywh", "cxcywh"))[0] == 1


def test_a_blank_line_among_the_names_is_refused(tmp_path):
    rows = objects(1)
    labels = folder_of(tmp_path / "true", rows)
    pred = folder_of(tmp_path / "pred", rows, scored_line)
    (labels / "classes.txt").write_text("a\nb\nc\n\n\n")
    assert list(detection(labels, pred).per_class) == ["a", "b", "c"]
    (labels / "classes.txt").write_text("a\n\nb\nc\n")
    with pytest.raises(ValueError, match=r"classes\.txt, line 2, is blank"):
        detection(labels, pred)


def test_sizes_come_from_the_pictures_as_they_stand_upright(tmp_path):
    rows = objects(3)
    labels = folder_of(tmp_path / "labels/val", rows)
    results = results_of(rows, image_id="img_{}".format)
    with pytest.raises(ValueError, match="Pass image_sizes="):
        detection(labels, results)
    (pictures := tmp_path / "images/val").mkdir(parents=True)
    turned = Image.Exif()
    turned[274] = 6
    Image.new("L", (HEIGHT, WIDTH)).save(pictures / "img_0.JPG", exif=turned)
    for name in ("img_1.png", "img_2.jpg", "empty.jpg"):
        Image.new("L", (WIDTH, HEIGHT)).save(pictures / name)
    found = detection(labels, results, iou_threshold="coco")
    assert (found.mean_ap, len(found.images), found.file_names["img_1"]) == (1, 4, "img_1.png")
    with pytest.raises(ValueError, match="the image 'other', which true"):
        detection(labels, [*results, results[0] | {"image_id": "other"}])


# COCO's relatives


def test_null_lists_and_sizes_of_zero(tmp_path):
    rows = objects(2)
    truth = truth_of(rows)
    assert detection(truth | {"categories": None}, results_of(rows)).mean_ap == 1
    assert detection(truth, {"annotations": results_of(rows), "images": None}).mean_ap == 1
    truth["images"] = [image | {"width": 0, "height": 0} for image in truth["images"]]
    pred = folder_of(tmp_path, rows, scored_line)
    with pytest.raises(ValueError, match="Pass image_sizes="):
        detection(truth, pred)
    assert detection(truth, pred, **SIZE).mean_ap == 1


def test_lvis_gives_the_numbers_of_its_own_evaluator():
    truth, results = scenes(4, 30, ties=False)
    truth["annotations"] = [row | {"iscrowd": 0} for row in truth["annotations"]]
    with_cats = {row["image_id"] for row in truth["annotations"] if row["category_id"] == 2}
    for image in truth["images"]:
        is_verified = image["id"] % 2 and image["id"] not in with_cats
        image["neg_category_ids"] = [2] if is_verified else []
        image["not_exhaustive_category_ids"] = [] if image["id"] % 3 else [5]
    past_the_cap = [{"score": 0.6 + i / 1000, "bbox": [400, 200, 5, 5]} for i in range(299)]
    results += [results[0] | change for change in past_the_cap]
    found = detection(truth, results, iou_threshold="coco")
    # From lvis 0.5.3.
    expected = {"AP": 0.11392298, "AP50": 0.20025175, "AP75": 0.09363101, "AP_small": 0.05941779}
    expected |= {"AP_medium": 0.16565848, "AP_large": 0.08415842, "AR300": 0.28924731}
    assert {name: found.summary[name] for name in expected} == pytest.approx(expected)
    assert "classes verified in an image" in reading.text(ep.plot_class_ap(found))
    false_alarms = sum(found.image(image, 0).fp for image in found.images)
    assert false_alarms == sum(found.errors(0).counts.values()) - found.errors(0).counts["missed"]


def test_results_that_are_listed_twice_warn_and_keep_cocos_numbers(tmp_path):
    truth, results = scenes_without_ties(0)
    first = results[0]
    other_class = 2 if first["category_id"] != 2 else 5
    results += [first | {"category_id": other_class}, first | {"image_id": 0}]
    twelve(truth, results)  # these are no copies, so any warning fails the test
    repeated = [*results, results[7], results[3], results[7]]
    path = tmp_path / "results.json"
    path.write_text(json.dumps(repeated))
    message = rf"results.json, result {len(results)} .* 3 of the {len(repeated)} .*false alarms"
    with pytest.warns(ep.EvalplotsWarning, match=message):
        numbers = twelve(truth, path)
    np.testing.assert_allclose(numbers, cocos(truth, repeated), atol=1e-12)
