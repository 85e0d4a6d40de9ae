"""A study's folder: results.csv and manifest.json. reports/README.md describes the format."""

import io
import json
import os
import platform
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock, Timeout

FORMAT_VERSION = 2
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
    "rank": "float64",
    "scatter": "float64",
}
_SINCE_FORMAT_2 = ("rank", "scatter")
_NAMES = ["dataset", "method"]
_PACKAGES = ("elsr", "numpy", "scipy", "scikit-learn", "pandas")


def inert(text: str) -> str:
    """Text that a spreadsheet will not take for a formula."""
    return re.sub(r"^(?=[=+\-@'\t\r])", "'", text)


def processor_name() -> str:
    """This machine's processor, which `platform` names only on Windows."""
    if sys.platform == "darwin":
        command = ["/usr/sbin/sysctl", "-n", "machdep.cpu.brand_string"]
        return subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip()
    described = Path("/proc/cpuinfo")
    model = described.exists() and re.search(r"model name\s*: (.+)", described.read_text())
    return model[1] if model else platform.processor() or platform.machine()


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
    if found not in range(1, FORMAT_VERSION + 1):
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
        # The header decides, not the manifest: a kill may fall between the two files' migrations.
        if missing := [name for name in COLUMNS if name not in (*results, *_SINCE_FORMAT_2)]:
            raise ValueError(f"it has no column {missing[0]}")
        results = as_results(results)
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
        # An earlier format changes on disk only with the first save.
        self.manifest = {"runs": []} | self.manifest | {"format_version": FORMAT_VERSION}
        self._opened = time.monotonic()
        self._run: dict[str, Any] = {}
        if self.manifest["seed"] != seed:
            raise ValueError(f"{folder} holds splits of seed {self.manifest['seed']}, not {seed}.")

    def begin_run(self, workers: int) -> None:
        """Enter this run and its package versions in the manifest, if they are not there yet."""
        if self._run:
            return
        self._run = {"seconds": 0.0, "workers": workers, "fits": 0, "processor": processor_name()}
        self.manifest["runs"].append(self._run)
        here = {"python": platform.python_version(), "machine": platform.machine()}
        here |= {package: version(package) for package in _PACKAGES}
        if here not in self.manifest["environments"]:
            self.manifest["environments"].append(here)
        self.save_manifest()

    def save_manifest(self) -> None:
        if self._run:
            self._run["seconds"] = round(time.monotonic() - self._opened, 2)
        text = json.dumps(self.manifest, indent=1, sort_keys=True)
        _replace(self.folder / "manifest.json", f"{text}\n".encode())

    def save_results(self, results: pd.DataFrame) -> None:
        self.results = results.sort_values(KEY, ignore_index=True)
        _replace(self.folder / "results.csv", _as_csv(self.results, header=True))

    def append(self, rows: list[dict[str, Any]]) -> None:
        _write(self.folder / "results.csv", "ab", _as_csv(as_results(rows), header=False))
        self._run["fits"] += len(rows)
        self.save_manifest()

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
