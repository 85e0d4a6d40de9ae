"""Compute each image's features once, where several fits or questions need them."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import numpy as np
from numpy import ndarray

_known: ContextVar[dict[Hashable, Any] | None] = ContextVar("known features", default=None)


@contextmanager
def features_remembered() -> Iterator[None]:
    """Within this, equal transformers keep the filters of the first fit, and describe each image
    once. The filters use no labels, so the folds of one data set may share them.
    """
    token = _known.set({})
    try:
        yield
    finally:
        _known.reset(token)


def remembered(key: Hashable, compute: Callable[[], Any]) -> Any:
    if (known := _known.get()) is None:
        return compute()
    if key not in known:
        known[key] = compute()
    return known[key]


def row_by_row(key: Hashable, describe: Callable[[ndarray], ndarray], X: ndarray) -> ndarray:
    """``describe(X)``, which is computed only for the rows that it has not yet been given."""
    if _known.get() is None:
        return describe(X)
    known, digests = remembered(key, dict), [hash(row.tobytes()) for row in X]
    if new := [row for row, digest in enumerate(digests) if digest not in known]:
        known.update(zip((digests[row] for row in new), describe(X[new]), strict=True))
    return np.array([known[digest] for digest in digests])
