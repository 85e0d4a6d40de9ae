"""Rows of a table or an array for a model to label."""

import zipfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from math import inf
from pathlib import Path
from typing import Any

import numpy as np

from elsr.datasets.dataset import DataError
from elsr.datasets.preparation import Preparation, Sample
from elsr.datasets.readers.image_file import is_image
from elsr.datasets.readers.new_rows import read_new_rows
from elsr.datasets.readers.options import Options
from elsr.datasets.readers.spelling import spelt_as
from elsr.datasets.readers.tree import File, files_in


def is_table(path: Path) -> bool:
    """Whether this is for `table_samples`: a file, or a folder or zip of arrays or of one table."""
    if path.is_dir() or (path.suffix.lower() == ".zip" and zipfile.is_zipfile(path)):
        with suppress(DataError), files_in(path, Options(max_gb=inf)) as files:
            visible = [file for file in files if not file.hidden]
            kinds = {file.suffix for file in visible}
            return kinds == {".npy"} or (len(visible) == 1 and kinds <= {".csv", ".tsv", ".arff"})
        return False
    return path.suffix.lower() != ".zip" and path.exists() and not is_image(File.at(path))


def table_samples(
    path: Path, how: Preparation, classes: Iterable[object], options: Options
) -> Iterator[Sample]:
    """Each row of a table or an array."""
    stored = replace(how.stored, label=options.labels or how.stored.label)
    rows = read_new_rows(path, stored, how.row_length, options)
    if options.labels and rows.y is None:
        raise DataError(f"it has no column {options.labels!r} of labels.")
    # Only a table's model is sure to fill gaps, and none can label a row that is all gaps.
    gaps, fills = np.isnan(rows.X), stored.roles and not how.image_shape
    void = np.flatnonzero(gaps.all(axis=1) if fills else gaps.any(axis=1))
    faults = {int(row): DataError("its values are missing.") for row in void} | rows.faults
    nothing: list[Any] = [None] * len(rows.X)
    given = spelt_as(list(map(str, classes)), rows.y) if rows.y else nothing
    for index, (label, its_id) in enumerate(zip(given, rows.ids or nothing, strict=True)):
        row = faults.get(index) or how.from_rows(rows.X[index : index + 1])[0]
        yield Sample(str(index + 1), row, label or None, its_id)
