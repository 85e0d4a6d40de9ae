"""The one way in which elsr writes a file: whole or not at all, and never over someone's work.

A hidden record in the folder holds the digest of each file that was written. A file that no longer
matches it, or that elsr never wrote, is kept under another name before it is replaced.
"""

import hashlib
import os
import re
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock, Timeout


def write_file(path: str | os.PathLike[str], content: bytes | str) -> list[Path]:
    """Write one file. Return the copy that was kept of what it displaced, if one was needed."""
    path = Path(path).resolve()
    return write_files(path.parent, {path.name: content})


def write_files(
    folder: str | os.PathLike[str],
    files: Mapping[str, bytes | str],
    whole: str | None = None,
    updates: bool = False,
) -> list[Path]:
    """Write files into a folder, and return the copies that were kept of displaced ones.

    Nothing is replaced until every new file is on the disk. Text is written as UTF-8.

    ``whole`` names what the files make up together, such as ``"report"``. The files of the earlier
    report are then removed, unless they have been edited.

    ``updates`` says that the caller has read the files that are there, and that the new ones carry
    any edits over. No copy and no record are then needed.
    """
    folder = Path(folder)
    contents = {name: it.encode() if isinstance(it, str) else it for name, it in files.items()}
    check_room(folder, list(contents))
    record = f".elsr-{whole or 'written'}"
    ours = {} if updates else _unchanged(folder, record)
    stale = ours.keys() - contents.keys() if whole else set()
    written = {name: _entry(name, content) for name, content in contents.items()}
    entries = written if whole else ours | written
    staged = contents if updates else contents | {record: "".join(entries.values()).encode()}
    with TemporaryDirectory(dir=folder, prefix=".new-") as staging:
        for name, content in staged.items():
            Path(staging, name).parent.mkdir(parents=True, exist_ok=True)
            with Path(staging, name).open("wb") as file:
                file.write(content)
                if not whole:  # a full disk may show only now; a book has too many files for this
                    file.flush()
                    os.fsync(file.fileno())
        displaced = [
            folder / name
            for name in (() if updates else contents.keys() - ours.keys())
            if (folder / name).is_file() and (folder / name).read_bytes() != contents[name]
        ]
        kept = [_keep_copy(path, Path(staging)) for path in sorted(displaced)]
        for name in staged:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            if (folder / name).is_file():
                shutil.copymode(folder / name, Path(staging, name))
            Path(staging, name).replace(folder / name)
    for name in stale:
        (folder / name).unlink()
        for parent in Path(name).parents[:-1]:
            with suppress(OSError):  # it still holds something
                (folder / parent).rmdir()
    return kept


def about_kept(copies: list[Path]) -> str:
    """A sentence for each copy that a write returned, to show to the user."""
    return "\n".join(f"The file that was there is kept as {copy}." for copy in copies)


def check_room(folder: Path, names: list[str]) -> None:
    """Make the folder, or refuse it now, before the work that would fill it."""
    if folder.exists() and not folder.is_dir():
        raise ValueError(f"{folder} is a file, but a folder is needed there.")
    for name in names:
        if (folder / name).is_dir():
            raise ValueError(f"{folder / name} is a folder, but a file is to be written there.")
        for parent in Path(name).parents[:-1]:
            if (folder / parent).is_symlink() or (folder / parent).is_file():
                raise ValueError(f"A folder is needed at {folder / parent}. Move what is there.")
    folder.mkdir(parents=True, exist_ok=True)
    if not os.access(folder, os.W_OK):
        raise ValueError(f"{folder} cannot be written to; choose another folder.")


def check_replaceable(path: Path, is_ours: Callable[[Path], bool], what: str) -> None:
    """Refuse a path that cannot be written, or whose file is not an earlier ``what``."""
    if not path.parent.is_dir():
        raise ValueError(f"Cannot write {path}: there is no folder {path.parent}.")
    if path.exists() and not (path.is_file() and (not path.stat().st_size or is_ours(path))):
        raise ValueError(f"{path} exists and is not {what}. Choose another name, or remove it.")


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other runs out of a folder. The operating system frees it if this process is killed."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / ".lock").acquire(timeout=0)
    except Timeout:
        raise ValueError(f"{folder} is in use by another run, which must end first.") from None
    with lock:
        yield


def inert(text: str) -> str:
    """Text for a CSV file that a spreadsheet will not take for a formula."""
    return re.sub(r"^(?=[=+\-@'\t\r])", "'", text)


def _keep_copy(path: Path, staging: Path) -> Path:
    names = (path.with_name(f"{path.stem}.kept-{number}{path.suffix}") for number in count(1))
    free = next(name for name in names if not os.path.lexists(name))
    return Path(shutil.copy2(path, staging / ".kept")).replace(free)


def _entry(name: str, content: bytes) -> str:
    return f"{hashlib.sha256(content).hexdigest()}  {name}\n"


def _unchanged(folder: Path, record: str) -> dict[str, str]:
    """The record's line for each file that is still as it was written."""
    if not (folder / record).is_file():
        return {}
    root, unchanged = folder.resolve(), {}
    for entry in (folder / record).read_text("utf-8", errors="replace").splitlines(keepends=True):
        name = entry.partition("  ")[2].rstrip("\n")
        path = root / name
        # A path that leaves the folder, or goes through a link, is never ours.
        is_inside = root in path.parents and path.resolve() == path
        if is_inside and path.is_file() and _entry(name, path.read_bytes()) == entry:
            unchanged[name] = entry
    return unchanged
