"""Folders, lists of files and mappings of label maps, paired by the names of their cases."""

import os
import unicodedata
from collections.abc import Iterator, Mapping
from itertools import chain, islice
from pathlib import Path
from typing import Any

from evalplots._validation import is_path, listing
from evalplots.metrics._vision.label_files import NIFTI_SUFFIXES

_SUFFIXES = (*NIFTI_SUFFIXES, ".png")


def with_files_named(true: Any, pred: Any) -> tuple[Any, Any]:
    """Turn folders and files into mappings of each case's name to its path. No file is opened.

    Anything else is returned as it is, and so are files whose other side is unnamed arrays.
    """
    has_folder = is_folder(true) or is_folder(pred)
    true, pred = _as_files(true, "true"), _as_files(pred, "pred")
    if not all(_is_list_of_files(side) or isinstance(side, Mapping) for side in (true, pred)):
        if has_folder:
            raise TypeError(
                "A folder's cases are paired by name. For the other side, pass a folder, a list "
                "of files, or a mapping of the files' names, with no suffix, to maps."
            )
        return true, pred
    are_files = _is_list_of_files(true) and _is_list_of_files(pred)
    if are_files and not has_folder and len(true) == len(pred) == 1:  # whatever they are called
        name = _case_name(true[0].name)
        return {name: true[0]}, {name: pred[0]}
    return _by_name(true), _by_name(pred)


def pairs_by_name(true: Any, pred: Any) -> Iterator[tuple[Any, Any, Any]]:
    """Return each case's name and its two maps, in the order of the truth."""
    if not (isinstance(true, Mapping) and isinstance(pred, Mapping)):
        raise TypeError("Pass both true and pred as mappings of cases, or neither.")
    _check_same_cases(true, pred)
    return ((name, true[name], pred[name]) for name in true)


def _check_same_cases(true: Mapping[Any, Any], pred: Mapping[Any, Any]) -> None:
    """Refuse cases that are on one side only, since leaving them out would flatter a model."""
    not_predicted = [name for name in true if name not in pred]
    not_labelled = [name for name in pred if name not in true]
    gaps = [
        f"{side} lacks {listing(names)}"
        for side, names in (("pred", not_predicted), ("true", not_labelled))
        if names
    ]
    if not gaps:
        return
    advice = "To score only some of the cases, pass just those, as lists of files or as mappings."
    if len(not_predicted) == len(true):
        advice = "Files are paired by name. If their names differ, pass two dicts of {case: path}."
    raise ValueError(f"Some cases are in only one of true and pred: {'; '.join(gaps)}. {advice}")


def is_folder(value: Any) -> bool:
    """Whether this is the path of a folder."""
    return is_path(value) and Path(value).expanduser().is_dir()


def _is_list_of_files(value: Any) -> bool:
    """Whether this is a list that `_as_files` made."""
    return isinstance(value, list) and bool(value) and all(isinstance(p, Path) for p in value)


def _as_files(value: Any, name: str) -> Any:
    """Return a folder, a file or an iterable of files as a list of paths; else the same maps."""
    if is_path(value):
        path = Path(value).expanduser()
        if not path.exists():
            raise FileNotFoundError(f"{name} is {path}, but there is no such file or folder.")
        return _label_files_in(path) if path.is_dir() else [path]
    if isinstance(value, Iterator):  # such as Path.glob's, whose order means nothing
        first = list(islice(value, 1))
        value = chain(iter(first), value)  # an iterator lets go of the map once it is read
        if not any(map(is_path, first)):
            return value
        value = list(value)
    is_column = len(getattr(value, "shape", ())) == 1
    is_collection = is_column or isinstance(value, list | tuple | set)
    if is_collection and all(map(is_path, value)):
        return [Path(item) for item in value]
    return value


def _label_files_in(folder: Path) -> list[Path]:
    """Return the PNG and NIfTI files of a folder, or those of its subfolders; never of both."""
    files = []
    other_suffixes = set()
    for parent, subfolders, names in os.walk(folder, followlinks=True):
        subfolders[:] = [name for name in subfolders if not name.startswith(".")]
        visible = [Path(parent, name) for name in names if not name.startswith(".")]
        files += [path for path in visible if path.name.lower().endswith(_SUFFIXES)]
        other_suffixes |= {path.suffix.lower() for path in visible}
    nested = [path for path in files if path.parent != folder]
    if nested and len(nested) < len(files):
        raise ValueError(
            f"{folder} has maps both in itself and in subfolders, such as {nested[0]}. Pass a list "
            "of the files to score, as from Path.glob or Path.rglob."
        )
    if files:
        return sorted(files)
    message = f"The folder {folder} has no .png, .nii or .nii.gz file."
    if other_suffixes & {".jpg", ".jpeg"}:
        message += " Its JPEG files are not read, since their compression changes class numbers."
    elif other_suffixes:
        message += f" To score its {listing(sorted(other_suffixes))} files, pass their arrays."
    raise ValueError(message)


def _by_name(files: Any) -> Any:
    """Return files by their cases' names, which include their subfolders only if they must."""
    if isinstance(files, Mapping):
        return files
    by_name = {_case_name(path.name): path for path in files}
    if len(by_name) == len(files):
        return by_name
    root = os.path.commonpath([path.absolute().parent for path in files])
    by_name = {}
    for path in files:
        name = _case_name(path.absolute().relative_to(root).as_posix())
        if name in by_name:
            raise ValueError(f"{by_name[name]} and {path} are both the case {name!r}. Keep one.")
        by_name[name] = path
    return by_name


def _case_name(file_name: str) -> str:
    """Return a file's name with no suffix, spelt alike whether or not macOS wrote it."""
    name = unicodedata.normalize("NFC", file_name)
    for suffix in _SUFFIXES:
        if name.lower().endswith(suffix):
            return name[: -len(suffix)]
    return name
