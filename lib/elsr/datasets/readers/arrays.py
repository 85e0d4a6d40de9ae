"""From arrays of features and labels, laid out in any of the usual ways, to a data set."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np
from numpy import ndarray
from scipy.sparse import issparse

from elsr.datasets.dataset import DataError, Dataset
from elsr.datasets.readers import pixels
from elsr.datasets.readers.options import Options
from elsr.datasets.wording import FEATURES, LABELS, dimensions, listed


@dataclass(frozen=True)
class Part:
    """Samples along the first or the last axis of ``values``, and their labels."""

    name: str
    values: Any
    y: ndarray
    is_test: bool = False
    rows_likelier: bool = True  # Decides for a square matrix that does not hold images.
    first_axis: bool = False  # The format itself says that the first axis counts the samples.


def assemble(parts: Sequence[Part], options: Options, column_major: bool = False) -> Dataset:
    """Join the parts; ``column_major`` says how the format flattens an image, as a rule."""
    options.allow_values(sum(prod(part.values.shape) for part in parts))
    notes: list[str] = []
    ends = [_ends_that_fit(part) for part in parts]
    shared = set.intersection(*ends)
    blocks = [
        _samples_first(part, shared or fit, notes) for part, fit in zip(parts, ends, strict=True)
    ]
    if len({block.shape[1:] for block in blocks}) > 1:
        shapes = listed(f"{part.name} ({dimensions(part.values.shape)})" for part in parts)
        raise DataError(f"the samples of {shapes} differ in size; choose one with {FEATURES}.")
    if len({part.y.dtype.kind == "U" for part in parts}) > 1:
        raise DataError("one part's labels are text, and another's are numbers.")
    samples = np.concatenate(blocks) if len(blocks) > 1 else blocks[0]
    is_test = np.repeat([part.is_test for part in parts], [len(part.y) for part in parts])
    y = np.concatenate([part.y for part in parts])
    return from_samples(samples, y, is_test, notes, column_major)


def from_samples(
    samples: ndarray, y: ndarray, is_test: ndarray, notes: list[str], column_major: bool = False
) -> Dataset:
    """The data set of finite samples, each a vector or an image, along the first axis."""
    samples = _as_images(samples, notes, column_major)
    X = np.ascontiguousarray(samples.reshape(len(y), -1))
    test_part = is_test if 0 < is_test.sum() < len(y) else None
    if samples.ndim != 3:
        return Dataset(X.astype(float, copy=False), y, None, test_part, notes=tuple(notes))
    X, scaling = pixels.to_unit_range(X)
    shape = samples.shape[1], samples.shape[2]
    return Dataset(X, y, shape, test_part, notes=(*dict.fromkeys(notes), *scaling))


def _ends_that_fit(part: Part) -> set[int]:
    shape = part.values.shape
    if 0 in shape or not shape:
        raise DataError(f"{part.name} holds no samples.")
    if part.values.dtype.kind not in "biuf":
        raise DataError(f"{part.name} does not hold real numbers; choose with {FEATURES}.")
    ends = {end for end in (0, -1)[: len(shape)] if shape[end] == len(part.y)}
    if not ends:
        raise DataError(
            f"{part.name} is {dimensions(shape)}, but there are {len(part.y)} labels; each sample "
            f"needs one. To read other variables, use {FEATURES} and {LABELS}."
        )
    return {0} if part.first_axis else ends


def _samples_first(part: Part, ends: set[int], notes: list[str]) -> ndarray:
    values = part.values.toarray() if issparse(part.values) else part.values
    end = min(ends) if len(ends) == 1 else _likelier_end(part, values, notes)
    samples = np.moveaxis(values, end, 0)
    if samples.dtype.kind == "f":
        finite = np.isfinite(samples).all(axis=tuple(range(1, samples.ndim)))
        if not finite.all():
            raise DataError(
                f"{part.name} holds NaN or infinity, first in sample {np.argmin(finite) + 1}; "
                "remove or fill in those values."
            )
    sides = [side for side in samples.shape[1:] if side > 1] or [1]
    return samples.reshape(len(samples), *sides)


def _likelier_end(part: Part, values: ndarray, notes: list[str]) -> int:
    """The samples' axis, where the first and the last both have the labels' length."""
    known = np.nan_to_num(values, posinf=0, neginf=0)
    if values.ndim > 2:  # Neighbouring samples differ more than neighbouring pixels.
        end = max((0, -1), key=lambda end: np.abs(np.diff(known.astype(float), axis=end)).mean())
    else:
        images = [end for end, X in ((0, known), (-1, known.T)) if pixels.stored_shape(X)]
        if len(images) != 1 and not part.rows_likelier:
            raise DataError(
                f"{part.name} is square, so its samples may be its rows or its columns; "
                "save it with a sample a row, and the labels as a column."
            )
        end = images[0] if len(images) == 1 else 0
    axis = "first" if end == 0 else "last"
    notes.append(f"{part.name} is {dimensions(values.shape)}; its {axis} axis counts the samples.")
    return end


def _as_images(samples: ndarray, notes: list[str], column_major: bool) -> ndarray:
    """An upright grey image a sample where they are images, and otherwise a vector a sample."""
    if samples.ndim == 4 and {3, 4} & {samples.shape[1], samples.shape[3]}:
        colour = samples if samples.shape[3] in (3, 4) else np.moveaxis(samples, 1, 3)
        colour, scaling = pixels.to_unit_range(colour)
        notes += ["Colour images were turned to grey.", *scaling]
        grey = colour[..., :3] @ pixels.LUMA
        return (
            grey
            if colour.shape[3] == 3
            else pixels.without_alpha(np.stack([grey, colour[..., 3]], 3))[..., 0]
        )
    if samples.ndim == 3 and max(samples.shape[1:]) <= 8 * min(samples.shape[1:]):
        return samples
    if samples.ndim > 2:
        notes.append(f"Each {dimensions(samples.shape[1:])} sample was flattened to one row.")
        return samples.reshape(len(samples), -1)
    shape = pixels.stored_shape(samples)
    if shape is None:
        return samples
    images = samples.reshape(-1, *shape)
    if column_major and not pixels.lies_on_its_side(images.swapaxes(1, 2)):
        images, order = images.swapaxes(1, 2), "column by column"
    else:
        order = "row by row"
    notes.append(f"The samples look like {dimensions(images.shape[1:])} images, stored {order}.")
    return images
