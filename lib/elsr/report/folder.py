"""Write a report into a folder that may hold other things, and harm none of them."""

import hashlib
import os
import shutil
import subprocess
from collections.abc import Collection
from pathlib import Path
from tempfile import TemporaryDirectory

# A line for each file that the report wrote: its digest, then its name.
_RECORD = ".elsr-report"


def check_free(folder: Path, names: Collection[str]) -> None:
    """Refuse unless each name is unused, or an earlier report's file that nobody has claimed."""
    if folder.exists() and not folder.is_dir():
        raise ValueError(f"{folder} is a file; --out takes a folder.")
    ours = _ours(folder)
    for name in names:
        if os.path.lexists(folder / name) and name not in ours:
            raise ValueError(
                f"{folder / name} would be replaced, but the report did not write it, or it has "
                "been edited or added to git since. Move it, or choose another --out."
            )
    folder.mkdir(parents=True, exist_ok=True)
    if not os.access(folder, os.W_OK):
        raise ValueError(f"{folder} cannot be written to; choose another --out.")


def publish(folder: Path, files: dict[str, bytes]) -> None:
    """Put these files in place of the earlier report, which stays whole until all are on disk."""
    check_free(folder, files)
    stale = _ours(folder) - files.keys()
    record = "".join(_entry(name, content) + "\n" for name, content in files.items())
    with TemporaryDirectory(dir=folder, prefix=".new-") as staging:
        for name, content in (files | {_RECORD: record.encode()}).items():
            Path(staging, name).write_bytes(content)
        # Both reports are on record during the swap, so a run cut short never blocks the next.
        with (folder / _RECORD).open("a", encoding="utf-8") as earlier:
            earlier.write(record)
        for name in stale:
            (folder / name).unlink()
        for name in [*files, _RECORD]:
            Path(staging, name).replace(folder / name)


def _entry(name: str, content: bytes) -> str:
    return f"{hashlib.sha256(content).hexdigest()}  {name}"


def _ours(folder: Path) -> set[str]:
    """The names of the files that are as a report wrote them, and that git does not track."""
    if not (folder / _RECORD).is_file():
        return set()
    entries = (folder / _RECORD).read_text(encoding="utf-8").splitlines()
    names = {entry.partition("  ")[2] for entry in entries}
    present = [path for path in folder.iterdir() if path.name in names and path.is_file()]
    whole = {path.name for path in present if _entry(path.name, path.read_bytes()) in entries}
    return whole - _tracked(folder)


def _tracked(folder: Path) -> set[str]:
    if not shutil.which("git"):
        return set()
    listing = subprocess.run(["git", "ls-files", "-z"], cwd=folder, capture_output=True)
    return set(os.fsdecode(listing.stdout).split("\0"))
