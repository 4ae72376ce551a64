"""A folder of YOLO text files: one for each image, with a line for each box."""

from pathlib import Path

import numpy as np

from evalplots.metrics._detection.sources import Boxes, Source

_CLASS_LIST = "classes.txt"  # as labelImg and Label Studio write it
_FURTHEST = 1.5  # a normalised box may stick out of its picture, but not this far


def from_yolo(folder: Path, *, is_truth: bool) -> Source:
    """The boxes stay normalised."""
    files = [
        path
        for path in sorted(folder.iterdir())
        if path.suffix.lower() == ".txt" and path.name != _CLASS_LIST and path.name[0] != "."
    ]
    if not files and (is_truth or any(folder.iterdir())):
        raise ValueError(f"{folder} holds no YOLO .txt file. Pass the folder that they lie in.")
    rows, places = [], []
    for image, path in enumerate(files):
        for number, line in enumerate(_lines(path), 1):
            if line.strip():
                rows.append(_read_line(line, is_truth, path, number))
                places.append((image, number))

    def place(box: int) -> str:
        return f"{files[places[box][0]]}, line {places[box][1]},"

    table = np.array(rows).reshape(-1, 5 if is_truth else 6)
    labels, centres, sides = table[:, 0], table[:, 1:3], table[:, 3:5]
    for is_broken, fault in (
        (~np.isfinite(table).all(axis=1), "a number that is not finite"),
        ((labels < 0) | (labels != np.floor(labels)), "a class that is not 0, 1, 2, …"),
        ((sides < 0).any(axis=1), "a negative width or height"),
        ((np.abs(table[:, 1:5]) > _FURTHEST).any(axis=1), "pixels, where YOLO has 0 to 1"),
    ):
        if is_broken.any():
            raise ValueError(f"{place(int(is_broken.argmax()))} has {fault}.")
    size, unflagged = sides.prod(axis=1), np.zeros(len(table), bool)
    boxes = Boxes(
        np.array([image for image, _ in places], np.intp),
        np.hstack([centres - sides / 2, centres + sides / 2]),
        size,
        size,
        labels.astype(int),
        np.zeros(len(table)) if is_truth else table[:, 5],
        unflagged,
        unflagged,
    )
    names = None
    if (listed := folder / _CLASS_LIST).exists():
        names = dict(enumerate(filter(None, map(str.strip, _lines(listed)))))
    return Source("YOLO", boxes, [path.stem for path in files], place, names)


def _lines(path: Path) -> list[str]:
    try:
        return path.read_text("utf-8-sig").splitlines()
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not text in UTF-8. Save it in that encoding.") from None


def _read_line(line: str, is_truth: bool, path: Path, number: int) -> list[float]:
    try:
        values = list(map(float, line.split()))
    except ValueError:
        values = []
    if len(values) == (5 if is_truth else 6):
        return values
    hint = {
        5: " Save predictions with their confidence (save_conf=True), and pass the truth first.",
        6: " Pass the truth first.",
    }.get(len(values), " Polygons and rotated boxes are not read." * (len(values) > 6))
    form = "class x y width height" + " confidence" * (not is_truth)
    raise ValueError(f"{path}, line {number}, is {line.strip()[:60]!r}, and not {form!r}.{hint}")
