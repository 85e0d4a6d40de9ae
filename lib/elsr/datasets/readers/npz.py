"""NumPy's .npz files. Nothing is ever unpickled."""

from pathlib import Path
from typing import Any

import numpy as np

from elsr.datasets.dataset import Dataset
from elsr.datasets.readers.options import Options
from elsr.datasets.readers.tree import File, files_in
from elsr.datasets.readers.variables import Unreadable, from_variables

_PICKLED = Unreadable(
    "an array of Python objects, which only unpickling could read; "
    "save it with .astype(str) or .astype(float)"
)


def read_npz(path: Path, options: Options) -> Dataset:
    with files_in(path, options) as files:
        variables = {file.path.stem: _array(file) for file in files if file.path.suffix == ".npy"}
    return from_variables(variables, options)


def _array(file: File) -> Any:
    with file.open_raw() as stream:
        try:
            return np.lib.format.read_array(stream, allow_pickle=False)
        except ValueError as error:
            if "allow_pickle" in str(error):
                return _PICKLED
            raise
