"""Users' files, with a module a format. data/README.md is the reference.

A reader raises DataError with the cause alone, and `load_dataset` puts the file's name before it.
"""

import io
import re
import zipfile
import zlib
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
import pandas as pd

from elsr.datasets.dataset import DataError, Dataset
from elsr.datasets.readers import table
from elsr.datasets.readers.idx import is_idx, read_idx
from elsr.datasets.readers.image_file import is_image
from elsr.datasets.readers.image_folder import read_image_folder
from elsr.datasets.readers.matlab import read_matlab
from elsr.datasets.readers.npz import read_npz
from elsr.datasets.readers.options import Options
from elsr.datasets.readers.tree import File, files_in
from elsr.datasets.readers.variables import from_variables
from elsr.datasets.wording import listed

_ADVICE = {
    (".xlsx", ".xls", ".ods"): "save the sheet as 'CSV UTF-8'",
    (".npy",): "save the samples and their labels together, with numpy.savez(file, X=X, y=y)",
    (".pkl", ".pickle", ".pt", ".joblib"): "nothing is ever unpickled; use numpy.savez",
    (".tar", ".tgz", ".7z", ".rar"): "unpack it, and give the folder",
}
_FORMATS = "give a .mat, .npz, .csv or .tsv file, or a folder or zip of images or IDX files"


def read_path(path: Path, options: Options) -> Dataset:
    try:
        return _read_tree(path, options) if path.is_dir() else _read_file(path, options)
    except DataError:
        raise
    except PermissionError as error:
        raise DataError(f"permission to read {error.filename} was denied.") from error
    except MemoryError as error:
        raise DataError("it does not fit in this machine's memory.") from error
    except (EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise DataError(f"the file is cut off or damaged ({error}).") from error
    except Exception as error:  # Each format's library fails in ways of its own.
        cause = f"{type(error).__name__}: {error}"
        raise DataError(
            f"it could not be read, and may be cut off or damaged ({cause})."
        ) from error


def read_memory(source: Any, options: Options) -> Dataset:
    if isinstance(source, pd.DataFrame):
        text = source.to_csv(index=False).encode()
        return table.read_table(File(PurePosixPath(), lambda: io.BytesIO(text)), options)
    if not isinstance(source, tuple) or len(source) != 2:
        raise DataError("give a name, a path, a DataFrame, or a tuple (X, y).")
    X, y = np.asarray(source[0]), np.asarray(source[1])
    return from_variables({"X": X, "y": y.astype(str) if y.dtype == object else y}, options)


def _read_file(path: Path, options: Options) -> Dataset:
    file = File.at(path)
    with file.open() as stream:
        start = stream.read(1024)
    if not start.strip():
        raise DataError("the file is empty.")
    if re.match(rb"\W*<(!doctype|html|head|body|\?xml|!--)", start, re.IGNORECASE):
        raise DataError("this is a web page, and not data; download the raw file itself.")
    if start.startswith(b"version https://git-lfs"):
        raise DataError("this is a Git LFS pointer, and not the data; run git lfs pull.")
    if file.suffix in table.SUFFIXES:
        return table.read_table(file, options)
    readers = {".mat": read_matlab, ".npz": read_npz, ".zip": _read_tree}
    if path.suffix.lower() in readers:
        return readers[path.suffix.lower()](path, options)
    if is_idx(file):
        raise DataError("this is one IDX file; give the folder that holds the images and labels.")
    advice = next((_ADVICE[endings] for endings in _ADVICE if file.suffix in endings), _FORMATS)
    raise DataError(f"this kind of file is not read; {advice}.")


def _read_tree(path: Path, options: Options) -> Dataset:
    with files_in(path, options) as files:
        visible = [file for file in files if not file.hidden]
        if any(map(is_idx, visible)):
            return read_idx(visible, options)
        images = [file for file in visible if is_image(file)]
        if images:
            return read_image_folder(images, files, options)
        tables = [file for file in visible if file.suffix in (".csv", ".tsv")]
        if len(tables) == 1 and not path.is_dir():  # As Kaggle packs them.
            return table.read_table(tables[0], options)
        if not visible:
            raise DataError("it is empty.")
        raise DataError(
            f"it holds no images or IDX files, but {listed((file.path for file in visible), 5)}; "
            "give a subfolder of images for each class, or one data file by itself."
        )
