"""A folder or zip of images, with a subfolder a class."""

import unicodedata
from collections import Counter
from collections.abc import Mapping
from math import prod

import numpy as np

from elsr.datasets.dataset import DataError, Dataset
from elsr.datasets.readers import labels, pixels
from elsr.datasets.readers.image_file import decode, stored_shape
from elsr.datasets.readers.options import Options
from elsr.datasets.readers.parts import split_name, tested_part
from elsr.datasets.readers.tree import File
from elsr.datasets.wording import RESIZE, counted, dimensions, listed

Folders = dict[File, tuple[str, ...]]  # The folders above each image, outermost first.


def read_image_folder(images: list[File], files: list[File], options: Options) -> Dataset:
    """The data set of ``images``, which are among ``files``; the other files are counted."""
    classes, is_test = _classes({file: file.path.parts[:-1] for file in images})
    if not classes:
        raise DataError("its images are not in subfolders; put each class in a folder of its own.")
    shapes = {file: stored_shape(file) for file in classes}
    sizes = {file: shape[:2] for file, shape in shapes.items()}
    in_colour = any(len(shape) == 3 for shape in shapes.values())
    bands = (3,) if in_colour and options.color else ()
    # EXIF may yet swap a height and a width, so those are compared once more when decoded.
    if not options.resize and len({frozenset(size) for size in sizes.values()}) > 1:
        raise _mixed_sizes(sizes)
    largest = max(sizes, key=lambda file: prod(sizes[file]))
    options.allow_bytes(8 * prod(sizes[largest]), f"decoded, {largest.path}")
    d = prod((options.resize or sizes[largest]) + bands)
    options.allow_values(len(classes) * d, f", or shrink the images with {RESIZE}")

    X, notes = np.empty((len(classes), d)), set()
    for row, file in zip(X, classes, strict=True):
        image = decode(file, options.resize, bool(bands), notes)
        row[:], sizes[file] = image.ravel(), (image.shape[0], image.shape[1])
    if len(set(sizes.values())) > 1:
        raise _mixed_sizes(sizes)
    if X.min() < 0 or X.max() > 1:  # Images of floats or of 32-bit integers.
        X, scaling = pixels.to_unit_range(X)
        notes.update(scaling)
    if options.resize:
        notes.add(f"Images were resized to {dimensions(options.resize)}.")
    y = labels.from_text([_class_name(folder) for folder in classes.values()])
    test_part = np.array(is_test) if any(is_test) else None
    return Dataset(
        X,
        y,
        sizes[largest] + bands,
        test_part,
        files=tuple(str(f.path) for f in classes),
        notes=(*_skipped(files, classes), *sorted(notes)),
    )


def _classes(folders: Folders) -> tuple[dict[File, str], list[bool]]:
    """Each image's class, training images first, and whether it is in the test part."""
    folders = _unwrapped(folders)
    parts: dict[str, Folders] = {"train": {}, "validation": {}, "test": {}}
    for file, above in folders.items():
        # A folder named "train" with images directly in it is a class, of vehicles.
        if len(above) > 1 and (part := split_name(above[0], ("data", "set", "images"))[1]):
            parts[part][file] = above[1:]
    found = {part: _unwrapped(inside) for part, inside in parts.items() if inside}
    nested = sum(len(above) > 1 for above in folders.values())
    if "train" not in found or (len(found) == 1 and nested > len(parts["train"])):
        found = {"train": folders}
        names = {split_name(above[0]) for above in folders.values()}
        if len(names) > 1 and all(part and not rest for rest, part in names):
            raise DataError("its training and test folders need a subfolder for each class.")
    classes = {file: above[0] for inside in found.values() for file, above in inside.items()}
    return classes, [part == tested_part(found) for part, inside in found.items() for _ in inside]


def _unwrapped(folders: Folders) -> Folders:
    """Without the folders that wrap all the classes, or the images that lie beside the classes."""
    while True:
        folders = {file: above for file, above in folders.items() if above}
        deeper = sum(len(above) > 1 for above in folders.values())
        if len({above[0] for above in folders.values()}) != 1 or 2 * deeper <= len(folders):
            return folders
        folders = {file: above[1:] for file, above in folders.items()}


def _class_name(folder: str) -> str:
    if any(unicodedata.category(letter) == "Cs" for letter in folder):
        raise DataError(f"the name of the folder {folder!a} is not UTF-8; rename it.")
    return folder


def _mixed_sizes(sizes: Mapping[File, tuple[int, int]]) -> DataError:
    usual, count = Counter(sizes.values()).most_common(1)[0]
    odd = (f"{file.path} ({dimensions(size)})" for file, size in sizes.items() if size != usual)
    example = next(file for file, size in sizes.items() if size == usual)
    return DataError(
        f"the images differ in size: {count} of {len(sizes)} are {dimensions(usual)} (height × "
        f"width), as {example.path} is, but not {listed(odd, 5)}. Remove those, or give all "
        f"one size with {RESIZE}."
    )


def _skipped(files: list[File], used: Mapping[File, str]) -> list[str]:
    strays = [file for file in files if file not in used]
    if not strays:
        return []
    names = listed((file.path for file in sorted(strays, key=lambda file: file.hidden)), 3)
    notes = [f"Skipped {counted(len(strays), 'stray file')}: {names}."]
    holding = {folder for file in used for folder in file.path.parents}
    if barren := sorted({file.path.parent for file in strays if not file.hidden} - holding):
        notes.append(f"No image was taken from {listed(barren)}.")
    return notes
