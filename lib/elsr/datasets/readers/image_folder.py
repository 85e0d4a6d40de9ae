"""A folder or zip of images, as a data set."""

from collections import Counter
from collections.abc import Mapping
from math import prod

import numpy as np
from tqdm import tqdm

from elsr.datasets.dataset import DataError, Dataset
from elsr.datasets.readers import pixels
from elsr.datasets.readers.image_file import decode, stored_shape
from elsr.datasets.readers.image_labels import label_images
from elsr.datasets.readers.options import Options
from elsr.datasets.readers.tree import File
from elsr.datasets.wording import COLOR, RESIZE, counted, dimensions, listed


def read_image_folder(images: list[File], files: list[File], options: Options) -> Dataset:
    """The data set of ``images``, which are among ``files``; the other files are counted."""
    found = label_images(images, files, options)
    shapes = {file: stored_shape(file) for file in found.images}
    sizes = {file: shape[:2] for file, shape in shapes.items()}
    # The loader transposes afterwards.
    size = options.resize and options.resize[:: -1 if options.transpose else 1]
    if options.longest_side and not size:
        usual = np.median(list(sizes.values()), axis=0).round().astype(int).tolist()
        size = pixels.within(usual, options.longest_side)
    is_resized = bool(options.resize or (size and set(sizes.values()) != {size}))
    # EXIF may yet swap a height and a width, so those are compared once more when decoded.
    if not size and len(set(map(frozenset, sizes.values()))) > 1:
        raise _mixed_sizes(sizes)
    largest = max(sizes, key=lambda file: prod(sizes[file]))
    in_colour = any(len(shape) == 3 for shape in shapes.values())
    bands = (3,) if in_colour and options.color else ()
    options.allow_bytes(8 * prod(sizes[largest] + bands), f"decoded, {largest.path}")
    d = prod((size or sizes[largest]) + bands)
    options.allow_values(len(sizes) * d, f", or shrink the images with {RESIZE}")

    X, notes, scale = np.empty((len(sizes), d)), set[str](), None
    shown = tqdm(found.images, "reading", unit="file", disable=not options.progress, leave=False)
    for row, file in zip(X, shown, strict=True):
        image = decode(file, size, bool(bands), notes)
        row[:], sizes[file] = image.ravel(), image.shape[:2]
    if len(set(sizes.values())) > 1:
        raise _mixed_sizes(sizes)
    if X.min() < 0 or X.max() > 1:  # Images of floats or of 32-bit integers.
        X, scale, scaling = pixels.to_unit_range(X)
        notes.update(scaling)
    if in_colour and not bands:
        notes.add(f"Colour images were turned to grey; {COLOR} keeps their colour.")
    if is_resized:
        notes.add(f"Images were resized to {dimensions(options.resize or sizes[largest])}.")
    said = *_skipped(files, {*sizes, *found.tables}), *found.notes, *sorted(notes)
    paths = tuple(str(file.path) for file in sizes)
    is_test = found.is_test if found.is_test.any() else None
    return Dataset(X, found.y, sizes[largest] + bands, is_test, "", said, (), paths, None, scale)


def _mixed_sizes(sizes: Mapping[File, tuple[int, ...]]) -> DataError:
    usual, count = Counter(sizes.values()).most_common(1)[0]
    odd = (f"{file.path} ({dimensions(size)})" for file, size in sizes.items() if size != usual)
    example = next(file for file, size in sizes.items() if size == usual)
    return DataError(
        f"the images differ in size: {count} of {len(sizes)} are {dimensions(usual)} (height × "
        f"width), as {example.path} is, but not {listed(odd, 5)}. Remove those, or give all "
        f"one size with {RESIZE}."
    )


def _skipped(files: list[File], used: set[File]) -> list[str]:
    strays = sorted((file for file in files if file not in used), key=lambda file: file.hidden)
    names = listed((file.path for file in strays), 3)
    notes = [f"Skipped {counted(len(strays), 'stray file')}: {names}."] if strays else []
    holding = {folder for file in used for folder in file.path.parents}
    if barren := sorted({file.path.parent for file in strays if not file.hidden} - holding):
        notes.append(f"No image was taken from {listed(barren)}.")
    return notes
