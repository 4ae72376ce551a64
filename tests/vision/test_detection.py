"""A detector on a whole data set, against pycocotools."""

import copy
import json

import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import evalplots as ep
from evalplots.metrics import detection

NAMES = {2: "cat", 5: "狗", 9: "bird"}


def scenes(seed, images=15, ties=True):
    """Boxes on a grid and rounded scores, with crowds and areas on the limits between sizes."""
    rng = np.random.default_rng(seed)
    truth = {
        "images": [
            {"id": i, "file_name": f"val/{i + 100:04}.jpg", "width": 512, "height": 256}
            for i in rng.permutation(images).tolist()
        ],
        "categories": [{"id": code, "name": name} for code, name in NAMES.items()],
        "annotations": [],
    }
    results = []
    for image in range(1, images):
        for _ in range(rng.integers(7)):
            box = np.append(rng.integers(0, 6, 2) * 16, rng.choice([16, 32, 64, 96, 128], 2))
            row = {
                "image_id": image,
                "category_id": int(rng.choice([*NAMES])),
                "bbox": box.tolist(),
            }
            own = {"area": float(box[2] * box[3] * rng.choice([0.7, 1])), "iscrowd": 0}
            own |= {"id": len(truth["annotations"]) + 1, "iscrowd": int(rng.random() < 0.1)}
            truth["annotations"].append(row | own)
            for _ in range(rng.integers(6)):
                moved = box + rng.choice([0, 0, 4, 8, 40], 4)
                score = rng.integers(1, 8) / 8 if ties else rng.random()
                results.append(row | {"bbox": moved.tolist(), "score": float(score)})
                if rng.random() < 0.2:
                    results[-1]["category_id"] = int(rng.choice([*NAMES]))
    return truth, [results[i] for i in rng.permutation(len(results))]


def cocos(truth, results):
    known = COCO()
    known.dataset = copy.deepcopy(truth) | {"info": {}}
    known.createIndex()
    evaluation = COCOeval(known, known.loadRes(copy.deepcopy(results)), "bbox")
    evaluation.evaluate()
    evaluation.accumulate()
    evaluation.summarize()
    return np.where(evaluation.stats < 0, np.nan, evaluation.stats)


def twelve(*data, **options):
    return list(detection(*data, iou_threshold="coco", **options).summary.values())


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


def test_resamples_are_cocos_numbers_on_the_drawn_images():
    truth, results = scenes(3, ties=False)
    found = detection(truth, results, iou_threshold="coco", ci=0.95, n_boot=100)
    drawn = np.flatnonzero(np.random.default_rng(found.confidence.seed).permutation(15) % 2)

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


def test_errors_are_those_of_each_image_and_gains_those_of_mended_files():
    truth, results = scenes(5, ties=False)
    found = detection(truth, results)
    errors, reasons = found.errors(), {}
    for image in found.images:
        rows = [i for i, row in enumerate(results) if row["image_id"] == image]
        reasons |= zip(rows, found.image(image).outcomes, strict=True)
    for reason in ("duplicate", "wrong class", "poor localisation", "background"):
        assert errors.counts[reason] == list(reasons.values()).count(reason) > 0
    for reason in ("duplicate", "background"):
        mended = [row for i, row in enumerate(results) if reasons[i] != reason]
        gain = cocos(truth, mended)[1] - cocos(truth, results)[1]
        assert errors.gains[reason] == pytest.approx(gain)
    wrong = sorted((own.fp + own.fn for own in map(found.image, found.images)), reverse=True)
    assert [own.fp + own.fn for own in found.worst_images(3).values()] == wrong[:3]


def test_mending_turns_a_box_into_a_hit_or_drops_a_missed_object():
    boxes = [[20 * i, 0, 20 * i + 10, 10] for i in range(5)]
    true = {"boxes": boxes, "labels": [*"aaaab"]}
    pred = {"boxes": [boxes[0], boxes[1], [46, 0, 56, 10], boxes[4]], "labels": [*"abab"]}
    errors = detection(true, pred | {"scores": [0.9, 0.8, 0.7, 0.95]}).errors()
    assert list(errors.counts.values()) == [0, 1, 1, 0, 1]
    # Class a has precision 1 up to a recall of 1/4, which mending moves to 2/4, or to 1/3.
    expected = np.array([0, 51 - 26, 51 - 26, 0, 34 - 26]) / 101 / 2
    np.testing.assert_allclose(list(errors.gains.values()), expected, atol=1e-12)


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
    assert "in 15 images" in ep.caption(figure)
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


def test_sides_that_cannot_meet_are_not_scored_in_silence():
    true = [{"boxes": [[40, 40, 90, 90]], "labels": [i % 3]} for i in range(40)]
    pred = [image | {"scores": [0.9]} for image in true]
    with pytest.raises(ValueError, match="count from 0 on one side"):
        detection(true, [image | {"labels": [image["labels"][0] + 1]} for image in pred])
    with pytest.raises(ValueError, match="between 0 and 1"):
        detection(true, [image | {"boxes": [[0.4, 0.4, 0.9, 0.9]]} for image in pred])
    with pytest.warns(ep.EvalplotsWarning, match="Only 0 of 40"):
        detection(true, [image | {"boxes": [[40, 40, 50, 50]]} for image in pred])


def test_p_values_do_not_depend_on_the_rows_that_are_shown():
    truth, results = scenes(3, 40)
    found = {
        n: detection(truth, own, n_boot=100) for n, own in (("a", results), ("b", results[::9]))
    }
    whole, few = (ep.table(ep.plot_class_ap(found, reference="a", top=top)) for top in (3, 1))
    assert few.equals(whole.loc[few.index])
