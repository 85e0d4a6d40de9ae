"""One image file, as an upright grey array."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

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
        return bool(stored_size(file))
    except DataError:
        return False


def stored_size(file: File) -> tuple[int, int]:
    """Height and width, from the header alone."""
    with _opened(file) as image:
        return image.height, image.width


def read_image(file: File, shape: tuple[int, int] | None) -> tuple[ndarray, set[str]]:
    """The pixels, from 0 to 1 if their type has a white, and notes on what was done to them."""
    with _opened(file) as stored:
        notes = set()
        if getattr(stored, "n_frames", 1) > 1 and stored.format != "MPO":
            notes.add("Only the first frame of an image with several was read.")
        if Image.getmodebase(stored.mode) != "L" and stored.mode != "P":
            notes.add("Colour images were turned to grey.")
        if shape:  # JPEG can skip detail that resizing would lose.
            stored.draft(None, (4 * max(shape), 4 * max(shape)))
        grey = _grey(ImageOps.exif_transpose(stored))
    if not np.isfinite(grey).all():
        raise DataError(f"{file.path} holds NaN or infinity.")
    return pixels.resized(grey, shape) if shape else grey, notes


def _grey(image: Image.Image) -> ndarray:
    if image.mode == "F":
        return np.asarray(image, dtype=float)
    if image.mode.startswith("I"):  # Pillow's conversion to L would clip these at 255.
        return np.asarray(image) / 65535
    if image.mode == "LAB":
        return np.asarray(image.getchannel("L")) / 255
    if image.has_transparency_data:
        grey, alpha = (
            np.asarray(band) / 255 for band in image.convert("RGBA").convert("LA").split()
        )
        return pixels.flattened_alpha(grey, alpha)
    return np.asarray(image.convert("L")) / 255
