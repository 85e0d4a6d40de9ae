"""One image file, as an upright array."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import numpy as np
from numpy import ndarray
from PIL import Image, ImageOps

from elsr.datasets.dataset import DataError
from elsr.datasets.readers import pixels
from elsr.datasets.readers.tree import File

# Pillow knows these by name, but decodes them only through another program, or not at all.
_NOT_DECODED = {"BUFR", "EPS", "GRIB", "HDF5", "MPEG", "WMF"}


@cache
def _formats() -> tuple[list[str], set[str]]:
    """The formats that Pillow decodes, and their endings."""
    Image.init()
    formats = [name for name in Image.ID if name not in _NOT_DECODED]
    endings = Image.registered_extensions()
    return formats, {ending for ending in endings if endings[ending] in (*formats, "MPO")}


@contextmanager
def _opened(file: File) -> Iterator[Image.Image]:
    try:
        with file.open() as stream, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # About size, which max_gb limits, and odd metadata.
            yield Image.open(stream, formats=_formats()[0])
    except Image.DecompressionBombError as error:
        raise DataError(f"{file.path} has more pixels than Pillow opens; shrink it.") from error
    except Exception as error:  # Each of Pillow's decoders fails in a way of its own.
        cause = f"{file.path} is cut off, empty or not an image; replace or remove it."
        raise DataError(cause) from error


def is_image(file: File) -> bool:
    """By its ending, or else by its content. A name like a.png.bak marks a file as set aside."""
    endings = _formats()[1]
    if file.suffix in endings:
        return True
    if endings.intersection(ending.lower() for ending in file.path.suffixes):
        return False
    try:
        return bool(stored_shape(file))
    except DataError:
        return False


def stored_shape(file: File) -> tuple[int, ...]:
    """Height and width, and 3 if it is in colour, from the header alone."""
    with _opened(file) as image:
        in_colour = Image.getmodebase(image.mode) != "L"
        if image.mode == "P":  # GIF keeps even grey images as a palette.
            in_colour = np.ptp(np.reshape(image.getpalette() or [0] * 3, (-1, 3)), axis=1).any()
        return (image.height, image.width, 3) if in_colour else (image.height, image.width)


def read_image(path: str | os.PathLike[str] | File, image_shape: tuple[int, ...] | None) -> ndarray:
    """One image file, prepared as `load_dataset` prepares each image of a folder.

    The result has ``image_shape``: ``(height, width)`` for grey, or ``(height, width, 3)`` for
    colour. None gives grey at the file's own size. Pixels run from 0 to 1, unless the file holds
    floats or 32-bit integers. A file that cannot be read raises `DataError`.
    """
    file = path if isinstance(path, File) else File.at(Path(path))
    return decode(file, image_shape, color=len(image_shape or ()) == 3, notes=set())


def decode(file: File, size: tuple[int, ...] | None, color: bool, notes: set[str]) -> ndarray:
    with _opened(file) as stored:
        if getattr(stored, "n_frames", 1) > 1 and stored.format != "MPO":
            notes.add("Only the first frame of an image with several was read.")
        if size:  # JPEG can skip detail that resizing would lose.
            stored.draft(None, (4 * max(size[:2]), 4 * max(size[:2])))
        image = (_colour if color else _grey)(ImageOps.exif_transpose(stored))
    if not np.isfinite(image).all():
        raise DataError(f"{file.path} holds NaN or infinity.")
    return pixels.resized(image, size) if size else image


def _colour(image: Image.Image) -> ndarray:
    if Image.getmodebase(image.mode) == "L":
        return np.dstack([_grey(image)] * 3)
    if image.has_transparency_data:
        return pixels.without_alpha(np.asarray(image.convert("RGBA")) / 255)
    return np.asarray(image.convert("RGB")) / 255


def _grey(image: Image.Image) -> ndarray:
    if image.mode == "F":
        return np.asarray(image, dtype=float)
    if image.mode.startswith("I"):  # Pillow's conversion to L would clip these at 255.
        return np.asarray(image) / 65535
    if image.mode == "LAB":
        return np.asarray(image.getchannel("L")) / 255
    if image.has_transparency_data:
        return pixels.without_alpha(np.asarray(image.convert("RGBA").convert("LA")) / 255)[..., 0]
    return np.asarray(image.convert("L")) / 255
