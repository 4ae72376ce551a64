"""A detector on a whole data set, against pycocotools."""

import json
import re

import numpy as np
import pytest
import reading
from coco_scenes import NAMES, cocos, scenes, scenes_without_ties, twelve

import evalplots as ep
from evalplots.metrics import detection
from evalplots.metrics._detection import half_samples


def as_yolo(folder, rows, newline="\n", start=""):
    folder.mkdir()
    lines = {}
    for row in rows:
        x, y, w, h = row["bbox"]
        numbers = [(x + w / 2) / 512, (y + h / 2) / 256, w / 512, h / 256]
        numbers = [list(NAMES).index(row["category_id"]), *numbers, row.get("score", "")]
        lines.setdefault(row["image_id"] + 100, []).append(" ".join(map(str, numbers)))
    for stem, own in lines.items():
        (folder / f"{stem:04}.txt").write_bytes((start + newline.join([*own, ""])).encode())
    return folder


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.filterwarnings("ignore:.*Such copies")
def test_the_twelve_numbers_equal_cocos(seed):
    truth, results = scenes(seed)
    results += [results[0] | {"score": 0.99, "bbox": [0, 0, 5, 5]}] * 99 * (seed < 2)  # the cap
    np.testing.assert_allclose(twelve(truth, results), cocos(truth, results), atol=1e-12)


def test_files_objects_and_dicts_give_the_same(tmp_path):
    truth, results = scenes(1)
    expected = cocos(truth, results)
    for name, content in (("true", truth), ("pred", results)):
        (tmp_path / name).write_text(json.dumps(content, ensure_ascii=False), "utf-8-sig")
    np.testing.assert_allclose(twelve(tmp_path / "true", str(tmp_path / "pred")), expected)

    def dicts(rows, keys):
        return [
            {"image_id": i} | {key: [r[key] for r in rows if r["image_id"] == i] for key in keys}
            for i in range(15)
        ]

    true = dicts(truth["annotations"], ["bbox", "category_id", "area", "iscrowd"])
    pred = dicts(results, ["bbox", "category_id", "score"])
    for sides in ((true, pred), (truth, pred[::-1])):
        np.testing.assert_allclose(twelve(*sides, box_format="xywh"), expected)
    assert list(detection(truth, results).per_class) == list(NAMES.values())
    assert twelve(truth, [])[0] == 0


def test_yolo_folders_give_cocos_numbers(tmp_path):
    truth, results = scenes(2)
    for row in truth["annotations"]:
        row |= {"iscrowd": 0, "area": row["bbox"][2] * row["bbox"][3]}
    results.append(results[0] | {"image_id": 0})  # an image with no label file
    expected = cocos(truth, results)
    true = as_yolo(tmp_path / "true", truth["annotations"], "\r\n\r\n", "\ufeff")
    pred = as_yolo(tmp_path / "pred", results)
    np.testing.assert_allclose(twelve(true, pred, image_sizes=(512, 256)), expected)
    np.testing.assert_allclose(twelve(truth, pred), expected)
    expected[[3, 4, 5, 9, 10, 11]] = np.nan
    np.testing.assert_allclose(twelve(true, pred), expected)
    (true / "classes.txt").write_text("\n".join(NAMES.values()), "utf-8")
    assert list(detection(true, pred).per_class) == list(NAMES.values())


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("0 0.5 0.5 0.1", "a.txt, line 3, is '0 0.5 0.5 0.1'"),
        ("0 0,5 0,5 0,1 0,1", "a.txt, line 3"),
        ("0 50 50 10 10", "line 3, has pixels"),
        ("0 0.5 0.5 nan 0.1", "line 3, has a number that is not finite"),
        ("0 0.5 0.5 0.1 0.1 0.9", "Pass the truth first"),
        ("2 0.5 0.5 0.1 0.1", "line 3, has the class 2"),
    ],
)
def test_a_broken_line_is_refused_with_its_place(tmp_path, line, message):
    (tmp_path / "a.txt").write_text(f"0 0.5 0.5 0.1 0.1\n\n{line}\n")
    (tmp_path / "pred").mkdir()
    with pytest.raises(ValueError, match=message):
        detection(tmp_path, tmp_path / "pred", classes=["cat", "dog"])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"image_id": 77}, "result 3 .* has the image 77"),
        ({"category_id": 0}, "result 3 .* has the class 0"),
        ({"score": None}, "result 3 .* has no 'score'"),
        ({"bbox": [1, 2, 3]}, "result 3 .* not four finite numbers"),
        ({"bbox": [1, 2, -3, 4]}, "result 3 .* negative width"),
    ],
)
def test_a_broken_result_is_refused_with_its_place(change, message):
    truth, results = scenes(0)
    results[3] |= change
    with pytest.raises(ValueError, match=message):
        detection(truth, results)


def test_an_ignored_box_need_not_be_found():
    truth, results = scenes(0)
    extra = {"image_id": 0, "category_id": 2, "bbox": [0, 0, 50, 50], "ignore": 1}
    flagged = truth | {"annotations": [*truth["annotations"], extra]}
    np.testing.assert_allclose(twelve(flagged, results), cocos(truth, results))


def plain_ap(boxes, true_count):
    """The AP of a class's boxes that count, given whether each is a hit, by falling score."""
    hits = np.cumsum(boxes)
    precision = hits / np.arange(1, len(hits) + 1)
    recalls = np.linspace(0, 1, 101)
    return np.mean([precision[hits / true_count >= recall].max(initial=0) for recall in recalls])


@pytest.mark.parametrize("batch_bytes", [1 << 27, 20_000])
def test_every_half_has_the_ap_of_a_plain_loop(batch_bytes, monkeypatch):
    monkeypatch.setattr(half_samples, "_BATCH_BYTES", batch_bytes)
    rng = np.random.default_rng(0)
    # By falling score, with more false alarms in a row than a byte can count.
    kinds = rng.choice(["hit", "false", "crowd"], 1200, p=[0.5, 0.4, 0.1])
    kinds[100:800] = "false"
    images = rng.integers(12, size=len(kinds))
    true, pred = [], []
    for image in range(12):
        rows = np.flatnonzero(images == image)
        boxes = np.column_stack([10 * rows, 0 * rows, 10 * rows + 5, 0 * rows + 5])
        labels = np.zeros(len(rows), int)
        is_real = kinds[rows] != "false"
        crowd = kinds[rows][is_real] == "crowd"
        true.append({"boxes": boxes[is_real], "labels": labels[is_real], "iscrowd": crowd})
        pred.append({"boxes": boxes, "labels": labels, "scores": 1 - rows / len(kinds)})
    groups = np.arange(12) // 2
    found = detection(true, pred, groups=groups, ci=0.95, n_boot=100)

    draws = np.random.default_rng(found._confidence.seed)
    for ap in found._evaluation.resampled[:, 0, 0]:
        is_drawn = draws.permutation(6)[groups[images]] % 2 == 1
        is_hit = kinds[is_drawn & (kinds != "crowd")] == "hit"
        assert ap == pytest.approx(plain_ap(is_hit, is_hit.sum()), abs=1e-12)


@pytest.mark.parametrize(
    "change",
    [
        {},
        {"score": "0.5"},
        {"score": np.nan},
        {"image_id": 1.0},
        {"bbox": [0, 0, 5]},
        {"category_id": None},
        {"file_name": None},
        {"file_name": "1.jpg"},
        {"segmentation": {"size": [9, 9], "counts": "a"}},
        {"keypoints": [np.inf]},
    ],
    ids=str,
)
def test_a_file_of_results_reads_as_the_list_that_it_holds(change, tmp_path):
    truth, results = scenes(1)
    results[0] |= change
    path = tmp_path / "results.json"
    path.write_text(json.dumps(results))

    def outcome(pred):
        try:
            return repr(detection(truth, pred))
        except ValueError as error:
            return str(error).replace(str(path), "pred")

    assert outcome(path) == outcome({"annotations": results})


def test_resamples_are_cocos_numbers_on_the_drawn_images():
    truth, results = scenes(3, ties=False)
    found = detection(truth, results, iou_threshold="coco", ci=0.95, n_boot=100)
    drawn = np.flatnonzero(np.random.default_rng(found._confidence.seed).permutation(15) % 2)

    def again(rows):
        pairs = [
            (new, row) for new, old in enumerate(drawn) for row in rows if row["image_id"] == old
        ]
        return [row | {"image_id": new, "id": i + 1} for i, (new, row) in enumerate(pairs)]

    expected = cocos(truth | {"annotations": again(truth["annotations"])}, again(results))
    np.testing.assert_allclose(found._evaluation.resampled[0, :, -1], expected[:3])
    assert found.estimate().low < found.mean_ap < found.estimate().high
    assert type(found.mean_ap) is type(found.summary["AP50"]) is float


def test_differences_pair_on_the_same_images():
    truth, results = scenes(3, 40)
    a, b = (detection(truth, own, n_boot=200) for own in (results, results[::3]))
    test = a.difference(b)
    assert test.value == pytest.approx(cocos(truth, results)[1] - cocos(truth, results[::3])[1])
    assert test.low < test.value < test.high
    assert a.difference(a, of="cat").p_value == 1
    with pytest.raises(ValueError, match="different images"):
        a.difference(detection(*scenes(4, 40)))


def test_errors_are_those_of_each_image():
    found = detection(*scenes(5, ties=False))
    for threshold in (None, 0):
        matches = [found.image(image, threshold) for image in found.images]
        outcomes = [outcome for match in matches for outcome in match.outcomes]
        counts = found.errors(threshold).counts
        for reason in ("duplicate", "wrong class", "poor localisation", "both", "background"):
            assert counts[reason] == outcomes.count(reason) > 0
        errors = sorted((match.fp + match.fn for match in matches), reverse=True)
        worst = found.worst_images(3, threshold).values()
        assert [match.fp + match.fn for match in worst] == errors[:3]


# What tidecv 1.0.1 gives for these scenes: the gains in percent, and the counts less the boxes on
# crowds.
TIDE = {
    (0, 0.5): (
        [0.666642, 2.876181, 31.16897, 1.587712, 2.733699, 3.388402],
        [51, 17, 137, 35, 37, 18],
    ),
    (1, 0.75): (
        [0.118409, 1.575499, 39.097442, 0.651899, 0.840343, 2.235083],
        [9, 6, 168, 31, 38, 23],
    ),
    (2, 0.5): (
        [0.582363, 0.185492, 23.952862, 0.406934, 2.575847, 2.156841],
        [28, 15, 93, 68, 96, 11],
    ),
}


@pytest.mark.parametrize(("seed", "iou_threshold"), TIDE)
def test_errors_equal_tidecvs(seed, iou_threshold):
    truth, results = scenes_without_ties(seed)
    found = detection(truth, results, iou_threshold=iou_threshold)
    gains, counts = TIDE[seed, iou_threshold]
    np.testing.assert_allclose(100 * np.array([*found.errors().gains.values()]), gains, atol=1e-5)
    assert list(found.errors(0).counts.values()) == counts
    assert found.errors().mean_ap == pytest.approx(found.mean_ap)


def test_mending_turns_a_box_into_a_hit_or_drops_a_missed_object():
    boxes = [[20 * i, 0, 20 * i + 10, 10] for i in range(5)]
    true = {"boxes": boxes, "labels": [*"aaaab"]}
    pred = {"boxes": [boxes[0], boxes[1], [46, 0, 56, 10], boxes[4]], "labels": [*"abab"]}
    errors = detection(true, pred | {"scores": [0.9, 0.8, 0.7, 0.95]}).errors(threshold=0)
    assert list(errors.counts.values()) == [0, 1, 1, 0, 0, 1]
    # Class a has precision 1 up to a recall of 1/4, which mending moves to 2/4, or to 1/3.
    expected = np.array([0, 51 - 26, 51 - 26, 0, 0, 34 - 26]) / 101 / 2
    np.testing.assert_allclose(list(errors.gains.values()), expected, atol=1e-12)


@pytest.fixture
def saved_down_to_nothing():
    """Image 0 is perfect but for 40 boxes at 0.001. Image 1 has a real false alarm and a miss."""
    boxes = [[20 * i, 0, 20 * i + 10, 10] for i in range(4)]
    true = [{"boxes": boxes, "labels": [0] * 4}] * 2
    noise = [[5 * i, 50, 5 * i + 9, 60] for i in range(40)]
    pred = [
        {"boxes": boxes + noise, "labels": [0] * 44, "scores": [0.75] * 4 + [0.001] * 40},
        {"boxes": boxes[:3] + noise[:1], "labels": [0] * 4, "scores": [0.9] * 4},
    ]
    return detection(true, pred)


def test_errors_are_counted_at_the_best_f1_by_default(saved_down_to_nothing):
    found = saved_down_to_nothing
    assert list(found.worst_images()) == [1]
    assert list(found.worst_images(threshold=0)) == [0, 1]
    assert found.image(0).fp == 0
    assert (found.errors().counts["background"], found.errors().threshold) == (1, 0.75)
    assert found.errors(0).counts["background"] == 41
    assert found.errors().gains == found.errors(0).gains
    assert found.confusion().counts.tolist() == [[7, 1], [1, 0]]


def test_every_output_states_the_default_cut(saved_down_to_nothing):
    found = saved_down_to_nothing
    picture = ep.draw_iou(found.worst_images()[1])
    assert "score ≥ 0.75" in reading.text(picture)
    assert "under 0.75" in ep.caption(picture)
    for plot in (ep.plot_confusion_matrix, ep.plot_detection_errors):
        ax = plot(found)
        assert "0.75 (best F1)" in reading.text(ax)
        assert re.search(r"0\.75, which maximised F1|F1 in these data \(0\.75\)", ep.caption(ax))
    assert "confidence threshold is 0.75" in ep.table(found.errors()).attrs["note"]
    assert "0.75" in repr(found.errors())


def test_a_detector_with_no_hit_has_errors_and_no_cut():
    true = {"boxes": [[0, 0, 9, 9]], "labels": [0]}
    found = detection(true, {"boxes": [[50, 50, 60, 60]], "labels": [0], "scores": [0.1]})
    assert (found.errors().threshold, found.errors().counts["background"]) == (None, 1)
    assert found.worst_images()[0].fp == 1


@pytest.mark.parametrize(
    "mask", [{"size": [9, 9], "counts": "0"}, [[0, 0, 4, 0, 5, 2, 4, 4, 0, 4]]]
)
def test_results_with_masks_say_everywhere_that_boxes_are_scored(mask):
    truth, results = scenes(7)
    plain = detection(truth, results, iou_threshold="coco")
    results = [row | {"segmentation": mask} for row in results]
    found = detection(truth, results, iou_threshold="coco", iou_type="box")
    assert found.summary == plain.summary
    assert "box AP" in repr(found)
    assert "box AP" not in repr(plain)
    assert found.to_dict()["iou_type"] == found.to_frame().iou_type[0] == "box"
    assert ep.table(found).columns[0] == "Box AP"
    for plot in (ep.plot_class_ap, ep.plot_detection_errors, ep.plot_pr_curve):
        ax = plot(found)
        for text in (reading.text(ax), ep.caption(ax), ep.table(ax).attrs["note"]):
            assert "Boxes are scored, and not masks" in text


def test_dicts_with_masks_say_that_boxes_are_scored():
    true = {"boxes": [[0, 0, 9, 9]], "labels": [1]}
    pred = true | {"scores": [1], "masks": np.ones((1, 9, 9))}
    assert "box AP" in repr(detection(true, pred, iou_type="bbox"))


def test_copies_of_an_image_in_one_group_do_not_narrow_the_interval():
    truth, results = scenes(3, 30, ties=False)
    truth["images"] = [{"id": number} for number in range(30)]

    def frames(rows, key):
        return [row | {key: 4 * row[key] + frame} for row in rows for frame in range(4)]

    video = truth | {
        "images": frames(truth["images"], "id"),
        "annotations": frames(truth["annotations"], "image_id"),
    }
    options = {"ci": 0.95, "n_boot": 100}
    once = detection(truth, results, **options).estimate()
    as_independent = detection(video, frames(results, "image_id"), **options).estimate()
    for groups in (np.arange(120) // 4, {image: image // 4 for image in range(120)}):
        grouped = detection(video, frames(results, "image_id"), groups=groups, **options).estimate()
        assert (grouped.low, grouped.high) == pytest.approx((once.low, once.high), abs=0.005)
        assert grouped.method.endswith("by group")
    assert as_independent.high - as_independent.low < 0.7 * (once.high - once.low)
    with pytest.raises(ValueError, match="groups lacks the image 1"):
        detection(truth, results, groups={0: "a"})


def test_rules_choose_among_scores_by_each_images_counts():
    found = detection(*scenes(6))

    def rates(cut):
        each = [found.image(image, cut) for image in found.images]
        tp, fp, fn = np.sum([(own.tp, own.fp, own.fn) for own in each], axis=0)
        return tp / (tp + fp), tp / (tp + fn), 2 * tp / (2 * tp + fp + fn)

    by_cut = {cut: rates(cut) for cut in np.arange(1, 8) / 8}
    point = found.at("f1")
    assert point.threshold == max(by_cut, key=lambda cut: by_cut[cut][2])
    ours = point.precision.value, point.recall.value, point.f1.value
    assert ours == pytest.approx(by_cut[point.threshold])
    assert found.at(ep.AtLeast(recall=0.2)).threshold == max(
        c for c in by_cut if by_cut[c][1] >= 0.2
    )
    with pytest.raises(ValueError, match="no true negatives"):
        ep.plot_pr_tradeoff(found, threshold="youden")


def test_a_result_becomes_a_report_a_table_and_a_caption():
    truth, results = scenes(7)
    found = detection(truth, results, iou_threshold="coco")
    assert list(ep.table(found).iloc[0]) == [f"{x:.3f}" for x in cocos(truth, results)]
    figure = ep.report(found)
    assert "Data are from 15 images, containing 39 annotated objects" in ep.caption(figure)
    assert len(ep.results(figure.axes[0])) == 1
    with pytest.raises(ValueError, match="classes= has no effect"):
        ep.report(found, classes=["a"])


def test_the_models_own_classes_and_ids_are_matched_by_name():
    truth, results = scenes(1, ties=False)
    expected, names = cocos(truth, results), {0: "Bird", 1: "cat", 2: "狗"}
    own = [
        row
        | {"category_id": {9: 0, 2: 1, 5: 2}[row["category_id"]], "image_id": 14 - row["image_id"]}
        | {"file_name": f"{row['image_id'] + 100:04}.png"}
        for row in results
    ]
    np.testing.assert_allclose(twelve(truth, own, classes=names), expected)
    assert list(detection(truth, results, classes={2: "猫"}).per_class) == ["猫", "狗", "bird"]


def test_p_values_do_not_depend_on_the_rows_that_are_shown():
    truth, results = scenes(3, 40)
    found = {
        n: detection(truth, own, n_boot=100) for n, own in (("a", results), ("b", results[::9]))
    }
    whole, few = (ep.table(ep.plot_class_ap(found, reference="a", top=top)) for top in (3, 1))
    assert few.equals(whole.loc[few.index])
