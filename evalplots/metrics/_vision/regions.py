"""Regions, which may overlap: each is made of several labels, or has a channel of its own."""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from evalplots._typing import Array
from evalplots._validation import is_path, listing, warn


@dataclass(frozen=True)
class Regions:
    """What `regions=` holds."""

    labels: dict[Any, list[int]]  # by region; empty for one that is a channel
    ignored: int | None  # the true value of cells that do not count

    @property
    def channels(self) -> int:
        """How many channels each case has; 0 if the cases are label maps."""
        return sum(not labels for labels in self.labels.values())

    @property
    def all_labels(self) -> set[int]:
        """The labels that are in any region."""
        return set().union(*self.labels.values())

    def masks(self, true: Array, pred: Array) -> Iterator[tuple[Array, Array]]:
        """Yield each region's true and predicted mask in one case, as 0 and 1."""
        for channel, labels in enumerate(self.labels.values()):
            if labels:
                truth = true
                masks = _holds_any(true, labels), _holds_any(pred, labels)
            else:
                truth = true[channel]
                masks = truth != 0, pred[channel] != 0
            if self.ignored is not None:
                for mask in masks:
                    mask &= truth != self.ignored
            yield masks[0].view(np.uint8), masks[1].view(np.uint8)

    def warn_of_other_numbering(self, values: Collection[int], side: str) -> None:
        """Warn if one side's maps lack a label of the regions, and hold another in its place.

        BraTS's enhancing tumour, for one, is 4 in some years' files and 3 in others'.
        """
        absent = sorted(self.all_labels - {0, *values})
        unlisted = sorted(set(values) - {0, self.ignored, *self.all_labels})
        if absent and unlisted:
            warn(
                f"regions= lists {listing(absent)}, which {side} never holds, and not "
                f"{listing(unlisted)}, which it does. Check that the labels are numbered alike."
            )


def _holds_any(pixels: Array, labels: list[int]) -> Array:
    """Mark the cells that hold one of a few labels, many times faster than `numpy.isin` does."""
    mask = pixels == labels[0]
    for label in labels[1:]:
        mask |= pixels == label
    return np.asarray(mask)


def read_regions(regions: Any, ignore_index: int | None) -> Regions:
    """Read a mapping of names to labels, nnU-Net's dataset.json, or the names of channels."""
    if is_path(regions):
        regions = _read_dataset_json(Path(regions).expanduser())
    if not isinstance(regions, Mapping):
        return Regions({name: [] for name in _channel_names(regions)}, ignore_index)
    if isinstance(regions.get("labels"), Mapping):  # the whole of a dataset.json
        regions = _labels_by_name(regions["labels"])

    labels = {name: _read_labels(name, value) for name, value in regions.items()}
    # As in nnU-Net's LabelManager, neither "ignore" nor the background is a region.
    ignored = _ignored_label(labels.pop("ignore", None), ignore_index)
    labels = {name: values for name, values in labels.items() if values != [0]}
    if not labels:
        raise ValueError("regions= has no region but the background.")
    for name, values in labels.items():
        if ignored in values:
            raise ValueError(f"The region {name!r} has the label {ignored}, which is ignored.")
    return Regions(labels, ignored)


def _read_dataset_json(path: Path) -> Any:
    """Return an nnU-Net data set's description, checked to have "labels"."""
    try:
        description = json.loads(path.read_bytes())
    except ValueError as error:
        raise ValueError(f"{path} is not valid JSON ({error}).") from error
    if not isinstance(description, dict) or not isinstance(description.get("labels"), dict):
        raise ValueError(f'{path} has no "labels", as the dataset.json of nnU-Net has.')
    return description


def _labels_by_name(labels: Mapping[Any, Any]) -> Mapping[Any, Any]:
    """Return the "labels" of a dataset.json, with the names as keys."""
    if not all(str(key).isdecimal() and isinstance(name, str) for key, name in labels.items()):
        return labels
    # nnU-Net's first version and the Medical Segmentation Decathlon list them the other way.
    by_name: dict[str, list[Any]] = {}
    for key, name in labels.items():
        by_name.setdefault(name, []).append(key)
    return by_name


def _channel_names(regions: Any) -> list[str]:
    """Return `regions` as a list of distinct names."""
    names = list(regions) if isinstance(regions, Iterable) and not isinstance(regions, set) else []
    if not names or not all(isinstance(name, str) for name in names):
        raise TypeError(
            'regions must map names to labels, as in {"Whole": [1, 2, 3]}, or list the names of '
            f"the channels in order; got {regions!r}."
        )
    if len(set(names)) < len(names):
        raise ValueError(f"regions= names a channel twice: {listing(names)}.")
    return names


def _read_labels(name: Any, value: Any) -> list[int]:
    """Return one region's labels, sorted. nnU-Net allows them to be written as text."""
    is_several = isinstance(value, Iterable) and not isinstance(value, str)
    labels = [str(label).removesuffix(".0") for label in (value if is_several else [value])]
    if not labels or not all(label.removeprefix("-").isdecimal() for label in labels):
        raise ValueError(
            f"The region {name!r} must be one or more whole numbers, as in "
            f'regions={{"Whole": [1, 2, 3]}}; got {value!r}.'
        )
    return sorted(set(map(int, labels)))


def _ignored_label(listed: list[int] | None, ignore_index: int | None) -> int | None:
    """Return the one label that does not count, from the entry "ignore" or from `ignore_index`."""
    if listed is None:
        return ignore_index
    labels = sorted({*listed, ignore_index} - {None}, key=str)
    if len(labels) > 1:
        raise ValueError(
            f'Only one label can be ignored, but "ignore" and ignore_index= give {listing(labels)}.'
        )
    return listed[0]
