"""``elsr lab``: open the notebooks in JupyterLab."""

import os
import subprocess
import sys
from pathlib import Path
from typing import Annotated

import typer

from elsr import paths
from elsr.cli.options import one_line_errors


def prepare(folder: Path | None) -> Path:
    """The folder to open: a checkout's own notebooks, or else copies. No file is overwritten."""
    if folder is None:
        is_checkout = (paths.NOTEBOOKS.parent / "pyproject.toml").is_file()
        folder = paths.NOTEBOOKS if is_checkout else Path("elsr-notebooks")
    if folder.is_file():
        raise ValueError(f"{folder} is a file; name a folder for the notebooks.")
    folder.mkdir(parents=True, exist_ok=True)
    for notebook in paths.NOTEBOOKS.glob("*.ipynb"):
        if not os.path.lexists(folder / notebook.name):
            (folder / notebook.name).write_bytes(notebook.read_bytes())
    return folder


def launch(folder: Path) -> int:
    """Run JupyterLab there until the user stops it, and return its exit code."""
    # In a container the user is often root, and has no way to pass this flag through elsr.
    command = [sys.executable, "-m", "jupyterlab", "--allow-root", str(folder.resolve())]
    # A kernel that the user has installed as python3 must not win over the one that has elsr.
    environment = os.environ | {"JUPYTER_PREFER_ENV_PATH": "1"}
    if os.name == "posix":
        # JupyterLab takes this process's place, so that Ctrl-C and kill reach it alone.
        os.execve(sys.executable, command, environment)
    return subprocess.call(command, env=environment)


def lab(
    folder: Annotated[
        Path | None,
        typer.Argument(
            metavar="DIR",
            help="Copy the notebooks here, overwriting nothing. Without it, a checkout opens its "
            "own notebooks, and an installed elsr uses ./elsr-notebooks.",
        ),
    ] = None,
) -> None:
    """Open the notebooks in JupyterLab."""
    with one_line_errors():
        folder = prepare(folder)
    raise typer.Exit(launch(folder))
