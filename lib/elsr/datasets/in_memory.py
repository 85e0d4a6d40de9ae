"""Data that are already in memory: a DataFrame, or samples and their labels."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from elsr.datasets.dataset import DataError, Dataset
from elsr.datasets.readers import labels
from elsr.datasets.readers.arrays import Part, assemble
from elsr.datasets.readers.options import Options
from elsr.datasets.readers.table import read_frame, with_names


def read_memory(source: Any, options: Options) -> Dataset:
    if isinstance(source, pd.DataFrame):
        return read_frame(source, options, named=True)
    if not isinstance(source, tuple | list) or len(source) != 2:
        kind = type(source).__name__
        raise DataError(f"give a name, a path, a DataFrame or a pair (X, y); got a {kind}.")
    X, y = source
    try:
        values = X if issparse(X) else np.asarray(X)
        values = values.astype(float) if values.dtype == object else values
        # NumPy would turn a NaN among words into the word nan.
        y = y.toarray() if issparse(y) else np.asarray(y, None if hasattr(y, "dtype") else object)
        if y.dtype == object:
            y = np.array(np.where(pd.isna(y), "", y).tolist())
    except (TypeError, ValueError) as error:
        raise DataError(f"X needs rows of numbers, and y a label for each ({error}).") from error
    part = Part("X", values, labels.from_array(y, "y", first=0), first_axis=True)
    dataset = assemble([part], options)
    return (
        with_names(dataset, list(map(str, X.columns))) if isinstance(X, pd.DataFrame) else dataset
    )
