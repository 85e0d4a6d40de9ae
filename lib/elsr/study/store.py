"""A study's folder: results.csv and manifest.json. reports/README.md describes the format."""

import io
import json
import os
import platform
import re
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock, Timeout

FORMAT_VERSION = 1
TRIAL = ["experiment", "dataset", "per_class", "repeat", "corruption", "level"]
KEY = [*TRIAL, "method", "setting"]
COLUMNS = {
    "experiment": "str",
    "dataset": "str",
    "per_class": "int64",
    "repeat": "int64",
    "corruption": "str",
    "level": "float64",
    "method": "str",
    "setting": "str",
    "validation_accuracy": "float64",
    "test_accuracy": "float64",
    "seconds": "float64",
    "status": "str",
    "e_is_zero": "boolean",
    "w_is_zero": "boolean",
    "message": "str",
}
_NAMES = ["dataset", "method"]
_PACKAGES = ("elsr", "numpy", "scipy", "scikit-learn", "pandas")


def inert(text: str) -> str:
    """Text that a spreadsheet will not take for a formula."""
    return re.sub(r"^(?=[=+\-@'\t\r])", "'", text)


def as_results(rows: Any) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=list(COLUMNS)).astype(COLUMNS)


def _as_csv(results: pd.DataFrame, header: bool) -> bytes:
    safe = results.assign(**{name: results[name].map(inert) for name in _NAMES})
    return safe.to_csv(index=False, header=header, lineterminator="\n").encode()


def _write(path: Path, mode: str, content: bytes) -> None:
    with path.open(mode) as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def _replace(path: Path, content: bytes) -> None:
    draft = path.with_name(f".{path.name}.draft")
    _write(draft, "wb", content)
    draft.replace(path)


def read_manifest(folder: str | Path) -> dict[str, Any]:
    path = Path(folder) / "manifest.json"
    try:
        manifest = json.loads(path.read_bytes())
        found = manifest["format_version"]
    except (FileNotFoundError, ValueError, KeyError, TypeError) as error:
        raise ValueError(f"{folder} is not a study: it has no readable manifest.json.") from error
    if found != FORMAT_VERSION:
        raise ValueError(f"{path} has format {found}, which needs a newer elsr than this one.")
    return manifest


def read_results(folder: str | Path) -> pd.DataFrame:
    """Every finished fit in a study's folder, even while the study runs."""
    read_manifest(folder)
    path = Path(folder) / "results.csv"
    if not path.exists():
        return as_results([])
    content = path.read_bytes()
    # A line without its end was cut off while it was being written.
    whole_lines = io.BytesIO(content[: content.rfind(b"\n") + 1])
    blanks = {name: [""] for name, kind in COLUMNS.items() if kind != "str"}
    try:
        results = pd.read_csv(whole_lines, dtype=COLUMNS, keep_default_na=False, na_values=blanks)
        if list(results.columns) != list(COLUMNS):
            raise ValueError(f"its columns are not {', '.join(COLUMNS)}")
    except ValueError as error:
        raise ValueError(f"{path} is not as elsr wrote it: {error}") from error
    return results.assign(**{name: results[name].str.removeprefix("'") for name in _NAMES})


class Store:
    """A study's folder, open for writing. Each change leaves it whole, wherever a kill falls."""

    def __init__(self, folder: Path, seed: int) -> None:
        self.folder = folder
        if (folder / "manifest.json").exists() or (folder / "results.csv").exists():
            self.manifest, self.results = read_manifest(folder), read_results(folder)
        else:
            self.manifest = {"format_version": FORMAT_VERSION, "seed": seed}
            self.manifest |= {"datasets": {}, "methods": {}, "environments": []}
            self.results = as_results([])
        if self.manifest["seed"] != seed:
            raise ValueError(f"{folder} holds splits of seed {self.manifest['seed']}, not {seed}.")

    def note_environment(self) -> None:
        here = {"python": platform.python_version(), "machine": platform.machine()}
        here |= {package: version(package) for package in _PACKAGES}
        if here not in self.manifest["environments"]:
            self.manifest["environments"].append(here)

    def save_manifest(self) -> None:
        text = json.dumps(self.manifest, indent=1, sort_keys=True)
        _replace(self.folder / "manifest.json", f"{text}\n".encode())

    def save_results(self, results: pd.DataFrame) -> None:
        self.results = results.sort_values(KEY, ignore_index=True)
        _replace(self.folder / "results.csv", _as_csv(self.results, header=True))

    def append(self, rows: list[dict[str, Any]]) -> None:
        _write(self.folder / "results.csv", "ab", _as_csv(as_results(rows), header=False))

    def tidy(self) -> None:
        """Take in the appended rows, in an order that does not depend on the workers."""
        self.save_results(read_results(self.folder))


@contextmanager
def open_store(folder: Path, seed: int) -> Iterator[Store]:
    """The operating system holds the lock, so it ends with this process."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / ".lock").acquire(timeout=0)
    except Timeout:
        raise ValueError(f"{folder} is in use by another study, which must end first.") from None
    with lock:
        yield Store(folder, seed)
