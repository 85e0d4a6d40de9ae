"""What `elsr lab` opens. The server itself is started in test_packaging.py."""

import os

import jupytext
import nbformat
import pytest
from nbformat.v4 import new_code_cell
from typer.testing import CliRunner

from elsr import paths
from elsr.cli import app
from elsr.cli.lab import START, prepare

ORIGINALS = sorted(paths.NOTEBOOKS.glob("*.ipynb"))


@pytest.fixture(scope="module")
def copies(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("student"))
        return prepare(None).resolve()


def open_and_save(folder, name, *new_cells):
    """As JupyterLab does, which also writes its own account of the kernel."""
    lab = jupytext.TextFileContentsManager(root_dir=str(folder))
    lab.notary = nbformat.sign.NotebookNotary(db_file=":memory:", secret=b"test")
    opened = lab.get(name, require_hash=True)
    # JupyterLab shows "File Changed" if this differs from what it was told on opening.
    assert lab.get(name, content=False, require_hash=True)["hash"] == opened["hash"]
    opened["content"].metadata.kernelspec.display_name = "Python 3 (ipykernel)"
    opened["content"].metadata.language_info = {"name": "python", "version": "3.99"}
    opened["content"].cells += new_cells
    lab.save(opened, name)


def test_the_start_page_links_to_every_chapter(copies):
    assert copies.name == "elsr-notebooks"
    start = nbformat.read(copies / START, 4).cells[0].source
    assert all(f"]({notebook.name})" in start for notebook in ORIGINALS)


@pytest.mark.parametrize("original", ORIGINALS, ids=lambda path: path.stem)
def test_a_pair_opens_with_the_notebook_newer_and_saving_changes_no_line(copies, original):
    """If this fails, run: make notebooks"""
    script = copies / f"{original.stem}.py"
    os.utime(script, (1e9, 1e9))  # git keeps no dates, so either may be the older
    open_and_save(copies, original.name)
    assert script.read_text("utf-8") == original.with_suffix(".py").read_text("utf-8")


def test_an_edit_reaches_the_copys_script_and_survives_the_next_start(tmp_path):
    open_and_save(prepare(tmp_path), "01_data.ipynb", new_code_cell("my_edit = 1"))
    prepare(tmp_path)
    assert "my_edit = 1" in (tmp_path / "01_data.py").read_text("utf-8")
    assert "my_edit = 1" not in (paths.NOTEBOOKS / "01_data.py").read_text("utf-8")


def test_copies_fill_the_gaps_and_overwrite_nothing(tmp_path):
    mine, *others = ORIGINALS
    (tmp_path / mine.name).write_text("my work")
    assert prepare(tmp_path) == tmp_path
    assert (tmp_path / mine.name).read_text() == "my work"
    # JupyterLab would take the cells from the script, and so hide that work.
    assert not (tmp_path / f"{mine.stem}.py").exists()
    assert others and all((tmp_path / n.name).read_bytes() == n.read_bytes() for n in others)


def test_the_users_other_notebooks_are_not_paired(tmp_path):
    (tmp_path / "analysis.ipynb").touch()
    assert {path.suffix for path in prepare(tmp_path).iterdir()} == {".ipynb"}


@pytest.mark.parametrize(
    ("folder", "message"),
    [(paths.NOTEBOOKS / "jupytext.toml", "is a file"), (paths.NOTEBOOKS, "holds the originals")],
)
def test_a_wrong_folder_is_refused_in_one_line(folder, message):
    result = CliRunner().invoke(app, ["lab", str(folder)])
    assert result.exit_code == 1
    [line] = result.stderr.splitlines()
    assert message in line
