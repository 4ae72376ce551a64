"""Masks and label maps."""

import io
import weakref

import numpy as np
import pytest
import reading
import samples
from matplotlib.colors import same_color
from PIL import Image
from sklearn.metrics import f1_score, jaccard_score

import evalplots as ep
from evalplots.metrics import mask_iou

TRUE, PRED = np.array([[0, 1, 1], [0, 1, 1]]), np.array([[1, 1, 0], [1, 1, 0]])


def maps(kind=np.uint8, values=(0, 1, 2, 5)):
    rng = np.random.default_rng(0)
    return [
        [rng.choice(values, size).astype(kind) for size in [(9, 7), (30, 8), (5, 5)]] for _ in "tp"
    ]


def flat(images):
    return np.concatenate([image.ravel() for image in images])


@pytest.mark.parametrize(
    ("kind", "values"), [(np.uint8, (0, 1, 2, 5)), (np.int8, (-3, 0, 127)), (float, (1, 2, 26_000))]
)
def test_pixels_are_added_up_before_dividing(kind, values):
    true, pred = maps(kind, values)
    for result in (mask_iou(true, iter(pred)), sum(map(mask_iou, true, pred))):
        assert list(result.per_class) == list(values)
        assert result.mean_iou == pytest.approx(
            jaccard_score(flat(true), flat(pred), average="macro")
        )
        assert result.mean_dice == pytest.approx(f1_score(flat(true), flat(pred), average="macro"))


def test_a_stack_equals_its_maps():
    true, pred = np.random.default_rng(0).integers(3, size=(2, 4, 6, 7))
    expected = jaccard_score(true.ravel(), pred.ravel(), average="macro")
    for layout in (lambda stack: stack, list, lambda stack: stack[:, None]):
        assert mask_iou(layout(true), layout(pred)).mean_iou == pytest.approx(expected)


def test_a_stream_is_held_a_map_at_a_time():
    alive = []

    def stream():
        for _ in range(10):
            alive.append(weakref.ref(image := np.eye(9, dtype=np.uint8)))
            assert sum(reference() is not None for reference in alive) <= 6  # of twenty
            yield image

    assert mask_iou(stream(), stream()).images == 10


def test_ignored_pixels_do_not_count():
    true, pred = maps()
    true[1][:4] = 255
    kept = flat(true) != 255
    expected = jaccard_score(flat(true)[kept], flat(pred)[kept], average="macro")
    assert mask_iou(true, pred, ignore_index=255).mean_iou == pytest.approx(expected)
    with pytest.raises(ValueError, match="ignore_index=255"):
        mask_iou(true, pred)


def test_masks_score_their_foreground_however_they_are_saved():
    saved = Image.fromarray(np.uint8(TRUE * 255))
    for true in (TRUE, TRUE == 1, TRUE * 1.0, TRUE.tolist(), saved):
        assert mask_iou(true, PRED).per_class == {1: pytest.approx(1 / 3)}


def test_what_is_in_neither_map_is_undefined():
    assert np.isnan(mask_iou(np.zeros((4, 4), bool), np.zeros((4, 4), bool)).mean_iou)
    result = mask_iou(TRUE, PRED, classes=["road", "car", "sky"])
    assert np.isnan(result.per_class["sky"])
    assert result.mean_iou == pytest.approx((0 + 1 / 3) / 2)


@pytest.mark.parametrize(
    ("true", "pred", "message"),
    [
        (TRUE, PRED.T, "has shape"),
        (TRUE, PRED * 0.7, "no class number"),
        ([TRUE, TRUE], [PRED], "pred ends after 1 maps"),
        (samples.photo(), samples.photo(), "picture in colour"),
    ],
)
def test_bad_maps_are_refused(true, pred, message):
    with pytest.raises(ValueError, match=message):
        mask_iou(true, pred)


def test_the_overlay_shows_overlap_missed_and_extra():
    ax = ep.draw_mask_iou(TRUE, PRED)
    assert reading.legend(ax)[:3] == ["Overlap: 2", "Missed: 2", "Extra: 2"]
    assert "IoU 0.333, Dice 0.500" in " ".join(reading.text(ax).split())
    swatches = [
        np.round(np.array(h.get_facecolor()[:3]) * 255) for h in ax.get_legend().legend_handles[:3]
    ]
    np.testing.assert_array_equal(ax.images[0].get_array()[0, [1, 2, 0], :3], swatches)


def test_the_key_has_the_colours_that_the_picture_shows():
    true, pred = (np.kron(side, np.ones((20, 20), int)) for side in (TRUE, PRED))
    ax = ep.draw_mask_iou(true, pred, image=np.full((40, 60, 3), 30, np.uint8))
    ax.figure.canvas.draw()
    drawn = np.asarray(ax.figure.canvas.buffer_rgba())[::-1] / 255
    *fills, dashed, solid = ax.get_legend().legend_handles
    for fill, x in zip(fills, (30, 50, 10), strict=True):
        column, row = ax.transData.transform((x, 20)).astype(int)
        np.testing.assert_allclose(drawn[row, column], fill.get_facecolor(), atol=0.02)
    for line, outline in zip((dashed, solid), reading.artists(ax, "outline"), strict=True):
        assert same_color(line.get_color(), outline.get_edgecolor()[0])
    assert "Pixels" in reading.strings(ax)


def test_long_outlines_are_thin():
    few, many = (
        ep.draw_mask_iou(TRUE, PRED),
        ep.draw_mask_iou(*samples.label_maps(5), classes=list("abcde")),
    )
    wide, thin = (reading.artists(ax, "outline")[0].get_linewidth()[0] for ax in (few, many))
    assert thin < 0.7 * wide


def test_each_classes_iou_stands_under_its_name():
    ax = ep.draw_mask_iou(*samples.label_maps(3), classes=["road", "car", "sky"])
    assert reading.faults(ax) == []
    boxes = {text.get_text(): text.get_window_extent() for text in reading.artists(ax, "note")}
    for name, iou in ep.results(ax)[0].per_class.items():
        number = boxes[f"{iou:.3f}"]
        assert number.x1 == pytest.approx(boxes[name].x1, abs=1)
        assert number.y1 < boxes[name].y0


def test_one_class_or_all():
    true, pred = samples.label_maps(3)
    each = jaccard_score(true.ravel(), pred.ravel(), average=None)
    options = {"classes": ["road", "car", "sky"]}
    assert f"car: IoU {each[1]:.3f}" in reading.text(
        ep.draw_mask_iou(true, pred, pos_label="car", **options)
    )
    ax = ep.draw_mask_iou(true, pred, **options)
    assert f"mIoU {each.mean():.3f}" in reading.text(ax)
    assert f"Wrong class: {(true != pred).sum():,}" in reading.legend(ax)


def test_bars_of_each_class():
    true, pred = samples.label_maps(5)
    each = jaccard_score(true.ravel(), pred.ravel(), average=None)
    ax = ep.plot_class_iou(true, pred, order="iou")
    assert [bar.get_width() for bar in ax.patches] == pytest.approx([*sorted(each), each.mean()])
    assert reading.strings(ax).count("IoU") == 2  # over the numbers, and under the axis
    assert min(ax.patches[0].get_facecolor()) > 0.7
    assert {"mIoU", f"{each.mean():.3f}"} <= set(reading.strings(ax))


ORGANS = np.repeat([0, 0, 0, 0, 1, 1, 2, 2], 8).reshape(8, 8)
NAMES = ["background", "liver", "tumour"]


@pytest.mark.parametrize("classes", [None, NAMES])
@pytest.mark.parametrize(
    "layout",
    [
        lambda maps: maps.transpose(2, 0, 1)[None],
        lambda maps: maps.transpose(2, 0, 1),
        lambda maps: np.stack([maps.transpose(2, 0, 1)] * 2),
        lambda maps: [maps.transpose(2, 0, 1)],
        lambda maps: maps,
        lambda maps: np.stack([maps] * 2),
    ],
)
def test_one_hot_maps_are_not_scored_as_masks(layout, classes):
    true, pred = np.eye(3)[ORGANS], np.eye(3)[np.minimum(ORGANS, 1)]
    with pytest.raises(ValueError, match="argmax"):
        mask_iou(layout(true), layout(pred), classes=classes)
    named = mask_iou(true.argmax(-1), pred.argmax(-1), classes=NAMES)
    assert list(named.per_class.values()) == [1, 0.5, 0]


def test_a_blurred_mask_is_refused():
    image = Image.fromarray(np.uint8(samples.discs((64, 96))[0] * 255))
    image.save(file := io.BytesIO(), "jpeg")
    resized = image.resize((48, 32), Image.Resampling.BILINEAR).resize(
        image.size, Image.Resampling.BILINEAR
    )
    for blurred in (Image.open(file), resized):
        for options in ({}, {"classes": {0: "ground", 255: "figure"}}):
            with pytest.raises(ValueError, match=r"JPEG.*> 127"):
                mask_iou(image, blurred, **options)
    assert mask_iou(image, np.asarray(Image.open(file)) > 127).mean_iou > 0.99
    every = np.arange(256).reshape(16, 16)
    assert len(mask_iou(every, every).per_class) == 256


def test_every_named_class_is_drawn():
    street = np.repeat([0, 1, 2], 12).reshape(6, 6)
    for options, pixels in [
        ({"classes": ["sky", "road", "car"]}, 36),
        ({"classes": {1: "road", 2: "car"}}, 24),
        ({"classes": ["sky", "road", "car"], "ignore_index": 2}, 24),
    ]:
        key = reading.legend(ep.draw_mask_iou(street, street, **options))
        assert key[0].removesuffix(" px") == f"Overlap: {pixels}"


@pytest.mark.parametrize(
    ("classes", "background"),
    [
        (NAMES, 0),
        (["__background__", "liver", "tumour"], 0),
        ({"BG": 0, "liver": 1, "tumour": 2}, 0),
        (["背景", "肝", "肿瘤"], 0),
        ([0, 1, 2], 0),
        (["liver", "tumour", "Background"], 2),
    ],
)
def test_the_background_is_left_clear(classes, background):
    overlay = ep.draw_mask_iou(ORGANS, ORGANS, classes=classes).images[0].get_array()
    np.testing.assert_array_equal(overlay[..., 3] == 0, background == ORGANS)


def test_a_structure_against_a_named_background_is_missed_or_extra():
    ax = ep.draw_mask_iou(TRUE, PRED, classes=NAMES[:2])
    assert reading.legend(ax)[:3] == ["Overlap: 2", "Missed: 2", "Extra: 2"]
    ax = ep.draw_mask_iou(ORGANS, ORGANS, classes=NAMES, pos_label="background")
    assert reading.legend(ax)[0] == "Overlap: 32"


@pytest.mark.parametrize("mode", ["LA", "RGBA", "RGB", "1", "CMYK"])
@pytest.mark.parametrize("size", [1, 4])
def test_a_masks_mode_changes_nothing(mode, size):
    true, pred = (np.kron(side, np.ones((size, size), np.uint8)) for side in (TRUE, PRED))
    images = [Image.fromarray(np.uint8(side * 255)).convert(mode) for side in (true, pred)]
    assert mask_iou(*images).per_class == {1: pytest.approx(1 / 3)}


def test_a_mask_in_the_alpha_channel_is_pointed_at():
    image = Image.new("RGBA", (3, 2))
    image.putalpha(Image.fromarray(np.uint8(TRUE * 255)))
    with pytest.raises(ValueError, match="getchannel"):
        mask_iou(image, PRED)


def test_channels_with_no_background_are_not_taken_for_images():
    channels = np.eye(3)[ORGANS].transpose(2, 0, 1)[None, 1:]
    with pytest.raises(ValueError, match="one-hot"):
        mask_iou(channels, channels, classes=NAMES[1:])


def test_a_dim_mask_saved_as_jpeg_is_refused():
    mask = np.uint8(samples.discs((96, 96))[0] * 128)
    Image.fromarray(mask).save(file := io.BytesIO(), "jpeg")
    with pytest.raises(ValueError, match="JPEG"):
        mask_iou(mask, Image.open(file))
