"""Write a report into a folder that may hold other things, and harm none of them."""

import hashlib
import os
import shutil
import subprocess
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

# A line for each file that the report wrote: its digest, then its path.
_RECORD = ".elsr-report"


def check_free(folder: Path, names: Collection[str]) -> None:
    """Refuse unless each name is unused, or an earlier report's file that nobody has claimed."""
    if folder.exists() and not folder.is_dir():
        raise ValueError(f"{folder} is a file; --out takes a folder.")
    ours = _ours(folder)
    for name in names:
        for parent in _parents(folder, name):
            if parent.is_symlink() or parent.is_file():
                raise ValueError(f"The report needs a folder of its own at {parent}. Move that.")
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
            Path(staging, name).parent.mkdir(parents=True, exist_ok=True)
            Path(staging, name).write_bytes(content)
        # Both reports are on record during the swap, so a run cut short never blocks the next.
        with (folder / _RECORD).open("a", encoding="utf-8") as earlier:
            earlier.write(record)
        for name in stale:
            (folder / name).unlink()
            for parent in _parents(folder, name):
                with suppress(OSError):  # it still holds something
                    parent.rmdir()
        for name in [*files, _RECORD]:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            Path(staging, name).replace(folder / name)


def _parents(folder: Path, name: str) -> list[Path]:
    """The folders between the report's own and one of its files, innermost first."""
    return [folder / parent for parent in Path(name).parents[:-1]]


def _entry(name: str, content: bytes) -> str:
    return f"{hashlib.sha256(content).hexdigest()}  {name}"


def _ours(folder: Path) -> set[str]:
    """The names of the files that are as a report wrote them, and that git does not track."""
    if not (folder / _RECORD).is_file():
        return set()
    entries = (folder / _RECORD).read_text(encoding="utf-8").splitlines()
    names = {entry.partition("  ")[2] for entry in entries}
    # A path that leaves the folder, or goes through a link, is never the report's.
    root = folder.resolve()
    inside = [name for name in names if root in (root / name).parents]
    present = [n for n in inside if (root / n).resolve() == root / n and (root / n).is_file()]
    whole = {name for name in present if _entry(name, (root / name).read_bytes()) in entries}
    return whole - _tracked(folder)


def _tracked(folder: Path) -> set[str]:
    if not shutil.which("git"):
        return set()
    listing = subprocess.run(["git", "ls-files", "-z"], cwd=folder, capture_output=True)
    return set(os.fsdecode(listing.stdout).split("\0"))
