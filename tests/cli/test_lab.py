"""Which folder `elsr lab` opens. The server itself is started in test_packaging.py."""

import os
import shutil

import jupytext
from nbformat.v4 import new_code_cell
from typer.testing import CliRunner

from elsr import paths
from elsr.cli import app
from elsr.cli.lab import prepare


def test_a_checkout_opens_its_own_notebooks():
    assert prepare(None) == paths.NOTEBOOKS


def test_saving_in_a_checkouts_lab_updates_the_script_too(tmp_path):
    folder = shutil.copytree(paths.NOTEBOOKS, tmp_path / "notebooks")
    os.utime(folder / "01_data.py", (1e9, 1e9))  # git keeps no dates, so either may be the older
    lab = jupytext.TextFileContentsManager(root_dir=str(folder))
    opened = lab.get("01_data.ipynb")
    opened["content"].cells.append(new_code_cell("my_edit = 1"))
    lab.save(opened, "01_data.ipynb")
    assert "my_edit = 1" in (folder / "01_data.py").read_text(encoding="utf-8")


def test_copies_fill_the_gaps_and_overwrite_nothing(tmp_path):
    mine, *others = sorted(paths.NOTEBOOKS.glob("*.ipynb"))
    (tmp_path / mine.name).write_text("my work")
    assert prepare(tmp_path) == tmp_path
    assert (tmp_path / mine.name).read_text() == "my work"
    assert others and all((tmp_path / n.name).read_bytes() == n.read_bytes() for n in others)


def test_a_file_is_refused_in_one_line(tmp_path):
    (tmp_path / "notes.txt").touch()
    result = CliRunner().invoke(app, ["lab", str(tmp_path / "notes.txt")])
    assert result.exit_code == 1
    [line] = result.stderr.splitlines()
    assert "notes.txt is a file" in line
