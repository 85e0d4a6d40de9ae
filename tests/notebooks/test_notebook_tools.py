"""The notebooks as others run them: under nbval, and in the README's sweep."""

import re
import subprocess
import sys
from pathlib import Path

import nbformat
import pandas as pd
from nbformat.v4 import new_markdown_cell
from typer.testing import CliRunner

from elsr import paths
from elsr.cli import app
from elsr.report.results import read_findings

ROOT = Path(__file__).parents[2]


def test_nbval_fails_an_altered_accuracy_and_a_wrong_solution_and_nothing_else(tmp_path):
    notebook = nbformat.read(paths.NOTEBOOKS / "01_data.ipynb", 4)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    number = next(n for n, cell in enumerate(cells) if read_findings({"cells": [cell]}))
    shown = cells[number].outputs[-1].data
    for kind, text in shown.items():
        shown[kind], count = re.subn(r"\d%", lambda last: f"{9 - int(last[0][0])}%", text, count=1)
        assert count == 1
    solution = new_markdown_cell("<details>\n```python\nassert 0\n```\n</details>")
    notebook.cells = [*cells[: number + 1], solution]
    nbformat.write(notebook, tmp_path / "altered.ipynb")

    # The project's own settings, and no flag that could make nbval stricter than they do.
    options = ["-c", ROOT / "pyproject.toml", "--rootdir", tmp_path, "-rf"]
    command = [sys.executable, "-m", "pytest", *options, "altered.ipynb"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    failed = re.findall(r"FAILED altered.ipynb::(\w+ \d+)", done.stdout)
    assert (done.returncode, failed) == (1, [f"Cell {number}", "Solution 1"]), done.stdout
    assert "Cell outputs differ" in done.stdout


def test_the_readmes_sweep_gathers_results_that_follow_the_parameter(tmp_path):
    [sweep] = re.findall(r"```yaml\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.S)
    (tmp_path / "sweep.yaml").write_text(sweep, "utf-8")
    done = CliRunner().invoke(app, ["sweep", str(tmp_path / "sweep.yaml"), "--out", str(tmp_path)])
    assert done.exit_code == 0, done.output
    accuracies = pd.read_csv(tmp_path / "metrics.csv")["admm_test_accuracy"]
    assert accuracies.between(0.5, 1).all()
    assert accuracies.nunique() == len(accuracies) > 1
