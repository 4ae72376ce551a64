"""The truth and the predictions of a data set, brought to one list of images and of classes."""

import zlib
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from evalplots._inputs.labels import key_of, sort_keys
from evalplots._typing import Array
from evalplots.metrics._detection.boxes import Boxes
from evalplots.metrics._detection.reading.agreement import Settled, check_agreement
from evalplots.metrics._detection.reading.iou_types import IouType, as_scored
from evalplots.metrics._detection.reading.lvis import judged_predictions
from evalplots.metrics._detection.reading.mask_grids import with_masks
from evalplots.metrics._detection.reading.numbering import (
    NoClass,
    Numbering,
    TrueClasses,
    check_known,
    given_numbering,
    possible_numberings,
    read_classes,
    usual_rules,
)
from evalplots.metrics._detection.reading.pairing import (
    check_pairing,
    given_pairing,
    keys_of,
    possible_pairings,
    stem_of,
    usual_pairing,
)
from evalplots.metrics._detection.reading.readings import Reading
from evalplots.metrics._detection.reading.repeats import warn_of_repeats
from evalplots.metrics._detection.reading.sides import check_boxes, read_sides
from evalplots.metrics._detection.reading.sources import Image, Source, label_array
from evalplots.metrics._detection.reading.stray_images import check_no_strays
from evalplots.metrics._detection.reading.units import NORMALISED, ImageSizes, check_same_unit
from evalplots.metrics._detection.reading.voc_files import with_class_numbers
from evalplots.metrics._vision.annotations import encode_labels


@dataclass(frozen=True)
class DataSet:
    """The true and predicted boxes, in order of image, with labels that are codes into `names`."""

    true: Boxes
    pred: Boxes
    ids: list[Any]
    names: tuple[str, ...]
    files: dict[Any, str]
    pictures: dict[Any, Path]  # those that were found
    sizes: dict[Any, tuple[float, float]]  # the widths and heights that the truth states
    has_masks: bool  # whether the predictions came with masks, scored or not
    is_lvis: bool

    @property
    def truth(self) -> list[Array]:
        """What two detectors must share to be compared."""
        true = self.true
        shapes = true.corners if true.masks is None else true.masks
        return [true.image, shapes, true.ignored, np.array(self.names)[true.labels]]

    @cached_property
    def checksum(self) -> int:
        """What tells one detector's predictions from another's, for a caption."""
        pred = self.pred
        columns = (pred.image, pred.corners, pred.area, pred.labels, pred.scores)
        return hash(tuple(zlib.crc32(np.ascontiguousarray(column).data) for column in columns))

    @property
    def iou_type(self) -> IouType:
        """What is scored."""
        return "box" if self.true.masks is None else "mask"

    @property
    def in_pixels(self) -> bool:
        """Whether the coordinates are pixels, and not proportions of the image."""
        return bool(self.true.corners.max(initial=0) > NORMALISED)


@dataclass(frozen=True, kw_only=True)
class ReadingOptions:
    """The arguments of `detection` that say how to read its two sides."""

    iou_type: IouType | None
    box_format: Any
    score_first: bool | None
    classes: Any
    pred_classes: Any
    pair_by: Any
    image_sizes: Any
    split: str | None

    @property
    def settled(self) -> Settled:
        """Which parts of the reading the user has fixed with an option."""
        return Settled(
            box_formats=isinstance(self.box_format, tuple | list),
            score_first=self.score_first is not None,
            pairing=self.pair_by is not None,
            numbering=self.pred_classes is not None,
        )


def read_data_set(true: Any, pred: Any, options: ReadingOptions, least_iou: float) -> DataSet:
    """Read both sides, check that they agree, and join them.

    `least_iou` is the lowest IoU threshold at which they will be scored.
    """
    true_side, pred_side = read_sides(
        true, pred, options.box_format, options.split, keeps_masks=options.iou_type == "mask"
    )
    true_side, pred_side = as_scored(true_side, pred_side, options.iou_type)
    if true_side.kind == "YOLO":  # no fit can show the format of labels in pixels
        check_boxes(true_side, true_side.layout, is_format_given=options.settled.box_formats)
    if true_side.kind == "VOC":
        true_side = with_class_numbers(true_side, pred_side, options.classes, options.pred_classes)
    known, pred_side = read_classes(true_side, pred_side, options.classes)
    reading = _first_reading(true_side, pred_side, options, least_iou)
    meanings = _read_numbering(reading, known, options.pred_classes)

    # Another reading explains a failure best, so it is looked for before any other check.
    try:
        check_agreement(reading, known, meanings, options.settled)
        _check_reading(reading, known, meanings, options.settled)
    except ValueError as error:
        if true_side.pictures and (reading.pairing.partners < 0).all():
            error.add_note("If the predictions are of another split of a project, pass split=.")
        raise
    data = _joined(_with_unlabelled_images(reading), known, meanings, options.classes)
    if not options.settled.numbering:
        _check_numbering_is_shown(reading, known)
    if pred_side.kind == "COCO":
        warn_of_repeats(pred_side)
    return data


def _first_reading(
    true: Source, pred: Source, options: ReadingOptions, least_iou: float
) -> Reading:
    """Read the two sides as the options say, and otherwise as their writers usually mean."""
    if options.score_first is not None and pred.kind != "YOLO":
        raise ValueError("score_first= applies only to predictions in text files.")
    pairings = possible_pairings(true, pred)
    if options.pair_by is None:
        paired = usual_pairing(true, pred, pairings)
    else:
        paired = given_pairing(true, pred, pairings, options.pair_by)
    sizes = ImageSizes(true, pred, paired, options.image_sizes)
    sizes.check_wanted()
    pred_layout = pred.layout._replace(score_first=bool(options.score_first))
    return Reading(
        true, pred, true.layout, pred_layout, paired, pairings, sizes, min(least_iou, 0.5)
    )


def _read_numbering(reading: Reading, known: TrueClasses, pred_classes: Any) -> Numbering:
    """Return each predicted label's true class: as given, or by the best of the usual rules."""
    if pred_classes is not None:
        return given_numbering(known, reading.pred, pred_classes)
    possible = possible_numberings(known, reading.pred)
    rules = usual_rules(reading.true, reading.pred, known, list(possible))
    candidates = [possible[rule] for rule in rules]
    return max(candidates, key=lambda meanings: reading.found_with_class(meanings, known).sum())


def _check_reading(
    reading: Reading, known: TrueClasses, meanings: Numbering, settled: Settled
) -> None:
    """Refuse impossible boxes, images that pair wrongly, and labels of no known class."""
    check_boxes(reading.true, reading.true_layout, is_format_given=settled.box_formats)
    check_boxes(reading.pred, reading.pred_layout, is_format_given=settled.box_formats)
    check_pairing(reading.true, reading.pred, reading.pairing)
    if not settled.pairing:
        check_no_strays(reading)
    check_known(reading.true, list(map(known.find, known.labels)), known, advice="")
    advice = " To say what each label stands for, pass a mapping as pred_classes=."
    check_known(reading.pred, meanings, known, advice)


def _check_numbering_is_shown(reading: Reading, known: TrueClasses) -> None:
    """Refuse COCO results for YOLO labels if their classes could count from either 0 or 1.

    Ultralytics' results have counted from 0 in some releases and from 1 in others.
    """
    pred = reading.pred
    is_counted_from_zero = reading.true.kind == "YOLO" or (
        reading.true.kind == "VOC" and 0 in known.ids
    )
    if not is_counted_from_zero or pred.kind != "COCO" or pred.is_from_ultralytics:
        return
    possible = possible_numberings(known, pred)
    if "names" in possible or NoClass.UNKNOWN in possible.get("plus_one", [NoClass.UNKNOWN]):
        return
    hits_from_zero = reading.found_with_class(possible["same"], known).sum()
    hits_from_one = reading.found_with_class(possible["plus_one"], known).sum()
    if len(pred) and hits_from_zero <= 2 * hits_from_one:
        raise ValueError(
            "The truth counts classes from 0, and these results have no class 0. If they count "
            "from 1, as those of Ultralytics do, pass pred_classes='plus_one'. If they count from "
            "0, pass pred_classes='same'."
        )


def _with_unlabelled_images(reading: Reading) -> Reading:
    """Add to the truth each predicted image that has no label file, and so no objects."""
    unpaired = reading.pairing.unpaired
    if not len(unpaired):
        return reading
    added = [reading.pred.images[place] for place in unpaired]
    images = [
        *reading.true.images,
        *(Image(_name_as_in_yolo(reading.pred, image)) for image in added),
    ]
    true = replace(reading.true, images=images)
    partners = reading.pairing.partners.copy()
    partners[unpaired] = np.arange(len(reading.true.images), len(images))
    paired = reading.pairing._replace(partners=partners)
    sizes = replace(reading.sizes, true=true, pairing=paired)
    return replace(reading, true=true, pairing=paired, sizes=sizes)


def _name_as_in_yolo(source: Source, image: Image) -> str:
    """Return the id that an image would have among YOLO's label files."""
    return str(image.id) if source.kind == "YOLO" else stem_of(image)


def _joined(reading: Reading, known: TrueClasses, meanings: Numbering, classes: Any) -> DataSet:
    """Bring both sides to the same images, class codes and unit, as one data set."""
    true_codes, pred_codes, names = _class_codes(known, meanings, classes)
    true = replace(reading.true_boxes, labels=true_codes[reading.true.labels])
    pred = reading.pred.boxes(reading.pred_layout)
    pred = replace(pred, image=reading.pairing.partners[pred.image], labels=pred_codes[pred.labels])
    if reading.true.masks is not None:
        true, pred = with_masks(reading, true, pred)
    if NoClass.DROPPED in meanings:
        pred = pred.take(pred.labels >= 0)

    true, pred = reading.sizes.in_one_unit(true, pred)
    reading.sizes.check_known(true)
    reading.sizes.check_known(pred)
    check_same_unit(true, pred)
    if reading.true.lvis_checks is not None:
        code_of = {class_id: code for code, class_id in enumerate(known.ids)}
        pred = judged_predictions(true, pred, reading.true.lvis_checks, code_of)

    keys = _image_keys(reading)
    ids = keys if _keeps_its_order(reading) else sort_keys(keys)
    position = {key: place for place, key in enumerate(ids)}
    places = np.array([position[key] for key in keys], np.intp)
    return DataSet(
        true=_in_order(true, places),
        pred=_in_order(pred, places),
        ids=ids,
        names=names,
        files=_file_names(reading.true, keys),
        pictures=_pictures(reading.true, keys),
        sizes=_stated_sizes(reading, keys),
        has_masks=reading.pred.has_masks,
        is_lvis=reading.true.lvis_checks is not None,
    )


def _class_codes(
    known: TrueClasses, meanings: Numbering, classes: Any
) -> tuple[Array, Array, tuple[str, ...]]:
    """The class of each of the two sides' label values, −1 if it is dropped; and their names."""
    if known.names is not None:
        classes = {class_id: known.names[class_id] for class_id in known.ids}
        # A parent category is a class only if it is predicted. It must not take a class's name.
        for class_id, name in known.parent_category.items():
            if class_id in meanings:
                classes[class_id] = f"{name} ({class_id})" if name in classes.values() else name
    is_kept = np.array([meaning is not NoClass.DROPPED for meaning in meanings], bool)
    true_labels = label_array([known.find(label) for label in known.labels])
    pred_labels = label_array([meaning for meaning in meanings if meaning is not NoClass.DROPPED])
    (true_codes, kept_codes), names = encode_labels(true_labels, pred_labels, classes)
    if not names:
        raise ValueError("No image has a true or a predicted box.")
    pred_codes = np.full(len(meanings), -1)
    pred_codes[is_kept] = kept_codes
    return true_codes, pred_codes, names


def _image_keys(reading: Reading) -> list[Any]:
    """What the result calls each of the truth's images."""
    true = reading.true
    if None in true.ids and reading.pred.kind != "dicts" and reading.pairing.way == "name":
        true = replace(true, images=[Image(stem_of(image)) for image in true.images])
    return [key_of(key) for key in keys_of(true)]


def _keeps_its_order(reading: Reading) -> bool:
    """Whether the images stay in the order given, as dicts do unless they pair by id.

    Otherwise they are sorted by id, as in COCO. It matters, since equal scores are ranked by image.
    """
    return reading.true.kind == reading.pred.kind == "dicts" and reading.pairing.way != "id"


def _in_order(boxes: Boxes, places: Array) -> Boxes:
    """Move each image to its new position in `places`, and sort the boxes by image."""
    boxes = replace(boxes, image=places[boxes.image])
    return boxes.take(np.argsort(boxes.image, kind="stable"))


def _pictures(true: Source, keys: list[Any]) -> dict[Any, Path]:
    """Return the path of each image's picture by its key, where one was found."""
    pictures = zip(keys, true.pictures or [], strict=False)
    return {key: picture.absolute() for key, picture in pictures if picture}


def _stated_sizes(reading: Reading, keys: list[Any]) -> dict[Any, tuple[float, float]]:
    """Return each image's size by its key, where the truth, its masks or the user give it."""
    true = reading.true
    sizes: Any = [(image.width or 0, image.height or 0) for image in true.images]
    if reading.sizes.given is not None or true.masks is not None:
        sizes = np.nan_to_num(reading.sizes.values)
    pairs = zip(keys, sizes, strict=False)  # images that have no labels may have no size
    return {
        key: (float(width), float(height)) for key, (width, height) in pairs if width and height
    }


def _file_names(true: Source, keys: list[Any]) -> dict[Any, str]:
    """Return the name of each image's picture file by its key, where one is known."""
    files = [image.file for image in true.images]
    if true.kind == "YOLO":  # whose own files are the labels
        files = [picture.name if picture else None for picture in true.pictures or []]
    return {key: file for key, file in zip(keys, files, strict=False) if file}
