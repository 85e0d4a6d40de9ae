"""Unit lengths and the nearest-neighbour rule. Samples are rows here."""

import numpy as np
from numpy import ndarray

from elsr.core.prox import row_norms

_DISTANCES_AT_ONCE = 2**18


def unit_rows(X: ndarray) -> ndarray:
    """A float copy of X with every row at length 1. A zero row stays zero."""
    X = np.array(X, dtype=float, order="C")
    lengths = row_norms(X)
    X /= np.where(lengths > 0, lengths, 1)[:, None]
    return X


def nearest(queries: ndarray, references: ndarray) -> ndarray:
    """The index of each query's nearest reference, a block of queries at a time."""
    # ‖q − r‖² is least where q·r − ½‖r‖² is greatest; an extra column makes that one product.
    queries = np.column_stack([queries, np.ones(len(queries), references.dtype)])
    references = np.vstack([references.T, -0.5 * row_norms(references) ** 2])
    step = max(16, _DISTANCES_AT_ONCE // references.shape[1])
    blocks = (queries[start : start + step] for start in range(0, len(queries), step))
    return np.concatenate([(block @ references).argmax(axis=1) for block in blocks])
