"""The label files of a single image, as the dicts that `match_boxes` takes."""

from pathlib import Path
from typing import Any

import numpy as np

from evalplots._validation import is_path
from evalplots.metrics._detection.reading.numbering import names_by_id
from evalplots.metrics._detection.reading.sides import check_boxes
from evalplots.metrics._detection.reading.voc_files import from_voc
from evalplots.metrics._detection.reading.yolo_files import from_yolo, text_lines


def stated_size(true: Any) -> tuple[float, float] | None:
    """Return the picture's width and height, if the truth is an XML file that gives them."""
    if not (is_path(true) and Path(true).suffix.lower() == ".xml"):
        return None
    (image,) = from_voc([Path(true).expanduser()]).images
    if image.width and image.height:
        return image.width, image.height
    return None


def read_label_files(
    true: Any, pred: Any, size: tuple[int, int] | None, classes: Any
) -> tuple[Any, Any, Any]:
    """Replace each side that is a file by its boxes, as corners in pixels.

    `size` is the picture's width and height, if there is one. The third value is what is left to
    do for `classes=`: nothing, if the numbers had to be named here to meet the truth's names.
    """
    if not (is_path(true) or is_path(pred)):
        return true, pred, classes
    if is_path(pred):
        pred = _read_file(Path(pred).expanduser(), size, is_truth=False)
    if is_path(true):
        true = _read_file(Path(true).expanduser(), size, is_truth=True)
    if {type(label) for side in (true, pred) for label in _labels_of(side)} != {str, int}:
        return true, pred, classes
    names = {} if classes is None else names_by_id(classes)
    return _with_names(true, names), _with_names(pred, names), None


def _labels_of(side: Any) -> list[Any]:
    """Return the labels of one side's boxes; none unless it is a dict that has some."""
    return list(np.asarray(side.get("labels", [])).tolist()) if isinstance(side, dict) else []


def _with_names(side: Any, names: dict[Any, str]) -> Any:
    """Return a side with names in place of the numbers of its classes."""
    labels = _labels_of(side)
    if all(isinstance(label, str) for label in labels):
        return side
    if not names.keys() >= set(labels):
        raise ValueError(
            "One side names its classes, and the other numbers them. Pass all the names, in the "
            "model's order, as classes=."
        )
    return side | {"labels": [names[label] for label in labels]}


def _read_file(path: Path, size: tuple[int, int] | None, *, is_truth: bool) -> dict[str, Any]:
    """Read YOLO's text file or VOC's XML."""
    has_scores = False
    if path.suffix.lower() == ".xml":
        source = from_voc([path])
        _check_same_size(path, size)
        scale = (1, 1)
    elif path.suffix.lower() != ".txt":
        raise ValueError(
            f"{path} is neither YOLO's .txt nor VOC's .xml. Pass a picture as image=, and the "
            "files of a data set to ep.metrics.detection."
        )
    elif size is None:
        raise ValueError(f"The boxes in {path} are proportions of a picture. Pass it as image=.")
    else:
        # Unless it is asked to, Ultralytics saves predictions without their confidence.
        counts = [len(line.split()) for line in text_lines(path)]
        # A class and pairs of coordinates make an odd count; 7 is a confidence and a track id.
        lacks_scores = any(counts) and all(count % 2 and count != 7 for count in counts if count)
        has_scores = not (is_truth or lacks_scores)
        source = from_yolo(path.parent, None, is_truth=not has_scores, listed={path: None})
        scale = size

    check_boxes(source, source.layout, is_format_given=False)
    boxes = source.boxes(source.layout)
    labels = [source.label_values[code] for code in boxes.labels]
    entries = {"boxes": boxes.corners * np.tile(scale, 2), "labels": labels}
    if has_scores:
        entries["scores"] = boxes.scores
    if is_truth:
        entries["ignore"] = boxes.ignored
    return entries


def _check_same_size(path: Path, size: tuple[int, int] | None) -> None:
    """Refuse a picture of another size than the one that was annotated."""
    stated = stated_size(path)
    if size and stated and stated != size:
        raise ValueError(
            f"{path} is of a picture of {stated[0]:g} × {stated[1]:g} pixels, but image is "
            f"{size[0]} × {size[1]}."
        )
