"""Cases that have a mask for each region, as channels."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from evalplots._inputs.arrays import to_array
from evalplots._typing import Array
from evalplots._validation import is_path
from evalplots.metrics._vision.label_files import read_label_file
from evalplots.metrics._vision.label_maps import is_stream
from evalplots.metrics._vision.scans import is_scan


def cases_of_channels(value: Any, name: str, channels: int, axes: int | None) -> Iterable[Any]:
    """Return one side as an iterable of cases. `axes` counts a case's axes of space, if known."""
    if is_scan(value):
        return [value]
    if is_stream(value):
        return value  # type: ignore[no-any-return]
    shape = tuple(np.shape(value))
    if len(shape) == 4 and axes is None:
        channel_axes = [axis for axis in (0, 1, 3) if shape[axis] == channels]
        if channel_axes not in ([0], [1]):
            raise ValueError(
                f"{name} has shape {shape}, which may be one volume or a stack of pictures. Pass "
                "spacing= with three numbers for a volume, or with two for pictures."
            )
        axes = 3 - channel_axes[0]
    is_one_case = len(shape) <= (axes or 2) + 1
    return [value] if is_one_case else value


def split_channels(value: Any, name: str, channels: int) -> list[Any]:
    """Return each channel of one case, from its first or last axis, or from a list of masks."""
    if is_path(value):
        name, value = str(value), read_label_file(value)
    if isinstance(value, list | tuple) and len(value) == channels:
        return list(value)
    if is_scan(value) and tuple(getattr(value, "shape", ()))[3:] == (channels,):
        return [value.slicer[..., channel] for channel in range(channels)]
    if is_scan(value):
        raise ValueError(f"{name} must be a NIfTI image with {channels} channels on a fourth axis.")

    masks = to_array(value, name)
    channel_axes = [axis for axis in (0, -1) if masks.ndim > 2 and masks.shape[axis] == channels]
    if len(channel_axes) != 1:
        raise ValueError(
            f"regions= names {channels} channels, so either the first or the last axis of a case "
            f"must have that length, but {name} has shape {masks.shape}. Pass each case as a list "
            'of its masks; or, for label maps, regions={"Whole": [1, 2, 3]}.'
        )
    return list(np.moveaxis(masks, channel_axes[0], 0))


def check_is_mask(channel: Array, name: str, ignored: int | None) -> None:
    """Refuse a channel that holds anything but 0, `ignored`, and either 1 or 255."""
    is_marked = channel != 0
    if ignored is not None:
        is_marked &= channel != ignored
    marks = channel[is_marked]
    if not ((marks == 1).all() or (marks == 255).all()):
        raise ValueError(
            f"regions= names channels, but {name} holds values from {marks.min()} to "
            f'{marks.max()}, and is no mask. For label maps, pass regions={{"Whole": [1, 2, 3]}}.'
        )
