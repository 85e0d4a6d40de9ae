"""What every loader returns, and what it raises."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy import ndarray


class DataError(ValueError):
    """The data cannot be used. The message is one line, which names the file and the cause."""


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Samples and their labels.

    ``X`` has a sample a row, and ``row.reshape(image_shape)`` is upright; ``image_shape`` is None
    for data that are not images. ``is_test`` marks the source's own test part, if it has one.
    ``notes`` say, in plain sentences, what the loader chose or left out.
    """

    X: ndarray
    y: ndarray
    image_shape: tuple[int, int] | None = None
    is_test: ndarray | None = None
    name: str = ""
    notes: tuple[str, ...] = ()

    @cached_property
    def digest(self) -> str:
        """SHA-256 of X, y and is_test. Stored studies keep it, so its recipe must not change."""
        X = np.ascontiguousarray(self.X, self.X.dtype.newbyteorder("<"))
        test_rows = None if self.is_test is None else np.flatnonzero(self.is_test).tolist()
        header = [X.dtype.str, X.shape, [str(label) for label in self.y.tolist()], test_rows]
        digest = hashlib.sha256(json.dumps(header).encode())
        digest.update(X.data)
        return digest.hexdigest()

    def __repr__(self) -> str:
        (n, d), classes = self.X.shape, len(np.unique(self.y))
        return (
            f"Dataset({self.name!r}, samples={n}, features={d}, classes={classes}, "
            f"image_shape={self.image_shape})"
        )
