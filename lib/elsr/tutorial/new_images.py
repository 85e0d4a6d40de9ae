"""New image files, prepared for a model that was trained on a loaded data set."""

import os
from collections.abc import Iterable

import numpy as np
from numpy import ndarray

from elsr.datasets import Dataset
from elsr.datasets.readers.image_file import read_image


def read_like(
    dataset: Dataset, paths: Iterable[str | os.PathLike[str]], transpose: bool = False
) -> ndarray:
    """Read image files exactly as the loader read those of ``dataset``.

    Parameters
    ----------
    dataset : Dataset
        The images on which the model was trained.
    paths : list of str or path
        The new files.
    transpose : bool, default False
        The value that was given to `elsr.load_dataset`. It applies only if the data set came from
        image files too, since otherwise it describes how an array was stored.

    Returns
    -------
    ndarray of shape (n_files, n_features)
        One row per file.
    """
    if (shape := dataset.image_shape) is None:
        raise ValueError(f"The samples of {dataset.name} are not images; pass rows of numbers.")
    if isinstance(paths, str | os.PathLike):
        paths = [paths]
    if transpose and dataset.files:
        stored = (shape[1], shape[0], *shape[2:])
        images = [read_image(path, stored).swapaxes(0, 1) for path in paths]
    else:
        images = [read_image(path, shape) for path in paths]
    # Files of floats have no fixed scale, so the loader chose one.
    low, high = (dataset.files and dataset.pixel_range) or (0, 1)
    return (np.reshape(images, (-1, dataset.X.shape[1])) - low) / (high - low or 1)
