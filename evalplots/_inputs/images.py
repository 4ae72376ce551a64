"""Pictures in any layout, as arrays that `imshow` draws as they are meant."""

from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from evalplots._inputs.arrays import to_array, to_numbers
from evalplots._typing import Array
from evalplots._validation import is_path

_CHANNELS = (1, 3, 4)  # grey, RGB and RGBA
_DARKEST_BYTES = 32  # an image whose brightest pixel is lower would be nearly black as bytes


def read_image(value: Any, size: tuple[float, float] | None = None) -> Array:
    """Read an image as bytes, of shape (height, width, 3) or, with alpha, (height, width, 4).

    `size` is for a path, as in `read_picture_file`.
    """
    if is_path(value):
        return read_picture_file(Path(value).expanduser(), size)
    if isinstance(value, Image.Image) and not value.mode.startswith(("I", "F")):
        value = value.convert("RGBA")  # palettes and CMYK would be misread as arrays
    pixels = to_numbers(to_array(value, "image"), "image")
    if pixels.ndim == 4 and len(pixels) == 1:
        pixels = pixels[0]
    if pixels.ndim == 2:
        pixels = pixels[..., None]
    elif pixels.ndim == 3 and pixels.shape[2] not in _CHANNELS and len(pixels) in _CHANNELS:
        pixels = np.moveaxis(pixels, 0, -1)
    if pixels.ndim != 3 or pixels.shape[2] not in _CHANNELS or not pixels.size:
        raise ValueError(
            f"image must be grey, RGB or RGBA, with channels last or first; got {pixels.shape}."
        )
    if not np.isfinite(pixels).all():
        raise ValueError("image has missing or infinite pixels.")
    pixels = _to_bytes(pixels)
    return np.repeat(pixels, 3, axis=2) if pixels.shape[2] == 1 else pixels


def read_picture_file(path: Path, size: tuple[float, float] | None = None) -> Array:
    """Read a picture, turned upright as its camera recorded, which is how OpenCV reads it.

    `size` is the width and height that its annotations were made for. If only the picture as it
    is stored has that size, the annotating tool did not turn it, and neither is it turned here.
    """
    try:
        with Image.open(path) as stored:
            picture = ImageOps.exif_transpose(stored) or stored
            if size == stored.size != picture.size:
                picture = stored
            pixels = read_image(picture)
    except FileNotFoundError:
        raise FileNotFoundError(f"The picture {path} does not exist.") from None
    except (OSError, SyntaxError) as error:  # Pillow raises both for a broken file
        raise ValueError(f"{path} cannot be read as a picture ({error}).") from None
    if size is not None and size != picture.size:
        raise ValueError(
            f"{path} has {picture.width} × {picture.height} pixels, but its annotations are for "
            f"{size[0]:g} × {size[1]:g}."
        )
    return pixels


def _to_bytes(pixels: Array) -> Array:
    """Scale pixels to bytes, from the range 0 to 1, 0 to 255, or else their own."""
    if pixels.dtype == np.uint8:
        return pixels
    low, high = float(pixels.min()), float(pixels.max())
    if low >= 0 and high <= 1:
        low, high = 0, 1
    elif low >= 0 and _DARKEST_BYTES <= high <= 255:
        low, high = 0, 255
    elif low >= -0.1 and high <= 1.1:  # resampling overshoots a little
        pixels = pixels.clip(0, 1)
        low, high = 0, 1
    # Any other range, such as a standardised tensor or a CT scan, is stretched to fit.
    span = high - low if high > low else 1
    return np.asarray(np.round((pixels.astype(float) - low) * 255 / span), np.uint8)
