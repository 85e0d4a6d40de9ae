"""Load a data set by its name, or from a user's file."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from elsr.datasets import digits, paper_sets
from elsr.datasets.dataset import DataError, Dataset
from elsr.datasets.readers import read_path
from elsr.datasets.readers.options import RESIZE, Options, checked_options, dimensions, listed
from elsr.datasets.readers.pixels import resized
from elsr.paths import DEFAULT_MAX_GB

_LOADERS = {
    "digits": digits.load_digits,
    "ex3": digits.load_ex3,
    "yaleb": paper_sets.load_yaleb,
    "coil20": paper_sets.load_coil20,
    "lfw": paper_sets.load_lfw,
    "mnist": paper_sets.load_mnist,
}
NAMES = tuple(_LOADERS)


def load_dataset(
    source: str | os.PathLike[str],
    *,
    features: str | None = None,
    labels: str | None = None,
    resize: int | str | None = None,
    max_gb: float = DEFAULT_MAX_GB,
) -> Dataset:
    """Load one of `NAMES`, or a .mat, .npz, .csv or .tsv file, or a folder or zip.

    ``features`` and ``labels`` name a file's variables or columns, where it has several that
    could serve. ``resize`` gives images a new side, such as 32, or size, such as "48x32" (height
    first). Data that would take more than ``max_gb`` gigabytes are refused before they are
    expanded. Data that cannot be used raise `DataError`; see the result's ``notes`` for what was
    chosen or left out.
    """
    with _naming(source):
        options = checked_options(features, labels, resize, max_gb)
        if isinstance(source, str) and source in _LOADERS:
            return _with_size(_LOADERS[source](), options)
        path = Path(os.path.expanduser(source))
        if not str(source) or not os.path.exists(path):
            raise DataError(f"there is no such file or folder. The named sets: {listed(NAMES)}.")
        dataset = _with_size(read_path(path, options), options)
        return replace(dataset, name=Path(os.path.abspath(path)).name)


def load_for_comparison(source: str | os.PathLike[str], **options: Any) -> Dataset:
    """As `load_dataset`, but refuse data too few to train, validate and test on."""
    dataset = load_dataset(source, **options)
    classes, codes, sizes = np.unique(dataset.y, return_inverse=True, return_counts=True)
    with _naming(source):
        if len(classes) < 2:
            raise DataError(f"it has only one class, '{classes[0]}'; at least two are needed.")
        _require(classes, sizes, 3, "samples")
        if dataset.is_test is not None:
            trained = np.bincount(codes[~dataset.is_test], minlength=len(classes))
            _require(classes, trained, 2, "samples in the training part")
    return dataset


def _require(classes: np.ndarray, sizes: np.ndarray, least: int, what: str) -> None:
    if small := [f"'{classes[i]}' has {sizes[i]}" for i in np.flatnonzero(sizes < least)]:
        raise DataError(f"too few {what}: each class needs {least}, but {listed(small, 5)}.")


@contextmanager
def _naming(source: str | os.PathLike[str]) -> Iterator[None]:
    """Make each error one printable line that begins with the source."""
    try:
        yield
    except DataError as error:
        message = f"{os.fspath(source)}: {error}"
        error.args = ("".join(c if c.isprintable() else ascii(c)[1:-1] for c in message),)
        raise


def _with_size(dataset: Dataset, options: Options) -> Dataset:
    shape = options.resize
    if shape is None or shape == dataset.image_shape:
        return dataset
    if dataset.image_shape is None:
        note = f"The samples are not images, so {RESIZE} had no effect."
        return replace(dataset, notes=(*dataset.notes, note))
    options.allow_values(len(dataset.y) * prod(shape))
    X = np.empty((len(dataset.y), prod(shape)), dataset.X.dtype)
    for row, image in zip(X, dataset.X.reshape(-1, *dataset.image_shape), strict=True):
        row[:] = resized(image, shape).ravel()
    note = f"Images were resized to {dimensions(shape)}."
    return replace(dataset, X=X, image_shape=shape, notes=(*dataset.notes, note))
