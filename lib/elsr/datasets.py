"""Load a data set by its name or from a user's file."""

import gzip
import os
import zipfile
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from scipy.io import loadmat

from elsr.dataset import DataError, Dataset
from elsr.digits import load_digits, load_ex3

__all__ = ["NAMES", "DataError", "Dataset", "load_dataset", "load_for_comparison"]

NAMES = ("digits", "ex3", "yaleb", "coil20", "lfw", "mnist")


def load_dataset(
    source: str | os.PathLike[str],
    *,
    features: str | None = None,
    labels: str | None = None,
    resize: int | str | None = None,
    max_gb: float = 4.0,
) -> Dataset:
    """Load one of NAMES, or a file or folder."""
    if source in ("digits", "ex3"):
        return load_digits() if source == "digits" else load_ex3()
    folder = Path(os.environ.get("ELSR_DATA", "."))
    if source == "lfw":
        with zipfile.ZipFile(folder / "lfwcrop_color.zip") as archive:
            files = sorted((Path(f).name, f) for f in archive.namelist() if f.endswith(".ppm"))
            counts = Counter(name[:-9] for name, _ in files)
            files = [(name, f) for name, f in files if 11 <= counts[name[:-9]] <= 20]
            faces = [Image.open(archive.open(f)).convert("L") for _, f in files]
        X = np.array([face.resize((32, 32), Image.Resampling.BICUBIC) for face in faces])
        y = np.array([name[:-9] for name, _ in files])
        return Dataset(X.reshape(-1, 1024) / 255, y, (32, 32), name="lfw")
    if source == "mnist":

        def read(kind: str, header: int) -> np.ndarray:
            paths = [folder / f"mnist/{part}-{kind}-ubyte.gz" for part in ("train", "t10k")]
            parts = [gzip.decompress(path.read_bytes())[header:] for path in paths]
            return np.frombuffer(b"".join(parts), np.uint8)

        X = np.divide(read("images-idx3", 16).reshape(-1, 784), 255, dtype=np.float32)
        y = read("labels-idx1", 8).astype(np.int64)
        return Dataset(X, y, (28, 28), np.arange(70000) >= 60000, "mnist")
    files_of = {"yaleb": folder / "YaleB_32x32.mat", "coil20": folder / "COIL20.mat"}
    path = files_of.get(str(source), Path(source))
    if not path.is_file():
        raise DataError(f"{path}: no such file.")
    file = loadmat(path)
    X = file["fea"].reshape(-1, 32, 32).transpose(0, 2, 1).reshape(-1, 1024)
    X = np.ascontiguousarray(X / (255 if X.max() > 1 else 1))
    return Dataset(X, file["gnd"].ravel().astype(np.int64), (32, 32), name=str(source))


def load_for_comparison(source: str | os.PathLike[str], **options: Any) -> Dataset:
    """As `load_dataset`, but refuse data too small to train, validate and test on."""
    dataset = load_dataset(source, **options)
    sizes = np.unique(dataset.y, return_counts=True)[1]
    if len(sizes) < 2 or sizes.min() < 3:
        raise DataError(f"{source}: two classes of three samples each are needed.")
    return dataset
