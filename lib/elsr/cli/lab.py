"""``elsr lab``: open copies of the notebooks in JupyterLab."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Annotated

import typer

from elsr import paths
from elsr.cli.options import one_line_errors

START = "00_start_here.ipynb"
_PAIRING = "jupytext.toml"


def prepare(folder: Path | None) -> Path:
    """Fill a folder with a start page and copies of the notebooks. No file is overwritten."""
    folder = folder or Path("elsr-notebooks")
    if folder.is_file():
        raise ValueError(f"{folder} is a file; name a folder for the notebooks.")
    if folder.resolve() == paths.NOTEBOOKS.resolve():
        raise ValueError(f"{folder} holds the originals; name another folder for your copies.")
    folder.mkdir(parents=True, exist_ok=True)
    originals = sorted(paths.NOTEBOOKS.glob("[0-9]*.ipynb"))

    def free(name: str) -> bool:
        return not os.path.lexists(folder / name)

    # Pairing applies to a whole folder, so it is not forced on notebooks of the user's own.
    ours = {START, *(notebook.name for notebook in originals)}
    if free(_PAIRING) and all(path.name in ours for path in folder.rglob("*.ipynb") if _own(path)):
        shutil.copyfile(paths.NOTEBOOKS / _PAIRING, folder / _PAIRING)
    for notebook in originals:
        script = notebook.with_suffix(".py")
        if free(notebook.name):
            shutil.copyfile(notebook, folder / notebook.name)
            # Only beside a fresh notebook: the script's cells would replace the user's work.
            if free(script.name) and not free(_PAIRING):
                shutil.copyfile(script, folder / script.name)
    if free(START):
        from elsr.report.pages import start_page

        (folder / START).write_text(start_page(originals), encoding="utf-8")
    return folder


def _own(path: Path) -> bool:
    return ".ipynb_checkpoints" not in path.parts


def launch(folder: Path, port: int | None = None) -> int:
    """Run JupyterLab there until the user stops it, and return its exit code."""
    # In a container the user is often root, and has no way to pass this flag through elsr.
    command = [sys.executable, "-m", "jupyterlab", "--allow-root"]
    command += [
        f"--ServerApp.root_dir={folder.resolve()}",
        f"--LabApp.default_url=/lab/tree/{START}",
    ]
    if port is not None:
        command += [f"--port={port}", "--ServerApp.port_retries=0"]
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
            help="Keep your copies here, in place of ./elsr-notebooks. Nothing is overwritten.",
        ),
    ] = None,
    port: Annotated[
        int | None,
        typer.Option(
            metavar="N", min=1, max=65535, help="Use this port, not the first free one from 8888."
        ),
    ] = None,
) -> None:
    """Open your own copies of the notebooks in JupyterLab."""
    with one_line_errors():
        folder = prepare(folder)
    typer.echo(f"Your notebooks are in {folder.resolve()}. Relative paths in them start there.")
    raise typer.Exit(launch(folder, port))
