"""From a request to a finished report."""

import json
import platform
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode

from elsr import paths
from elsr.report import folder, pages
from elsr.report.execution import run_all
from elsr.report.parameters import Job, plan
from elsr.report.results import read_claims, read_metrics, strict

_YOUR_DATA = "09_your_data"
_PACKAGES = ("elsr", "numpy", "scipy", "scikit-learn", "pandas", "matplotlib", "papermill")


def build_report(out: Path, only: Sequence[str], settings: Iterable[tuple[str, str]]) -> Path:
    """Run the chosen notebooks, write the report into ``out``, and return its index."""
    jobs = plan(paths.NOTEBOOKS, only, settings)
    names = [job.name + suffix for job in jobs for suffix in (".html", ".ipynb")]
    folder.check_free(out, ["index.html", "metrics.json", *names])

    notebooks = run_all(jobs)

    summary = summarise(jobs, notebooks)
    leads = "data" in summary["overrides"] and _YOUR_DATA in notebooks
    files = {f"{name}.ipynb": nbformat.writes(notebook) for name, notebook in notebooks.items()}
    files["metrics.json"] = json.dumps(summary, indent=1, allow_nan=False) + "\n"
    files |= pages.render(notebooks, summary, _YOUR_DATA if leads else None)
    folder.publish(out, {name: text.encode(errors="replace") for name, text in files.items()})
    return out / "index.html"


def summarise(jobs: Sequence[Job], notebooks: dict[str, NotebookNode]) -> dict[str, Any]:
    """The content of metrics.json, which the index shows too."""
    summary = {
        "overrides": {name: value for job in jobs for name, value in job.overrides.items()},
        "metrics": {name: read_metrics(notebook) for name, notebook in notebooks.items()},
        "claims": read_claims(notebooks.values()),
        "parameters": {job.name: job.parameters for job in jobs},
        "versions": {"python": platform.python_version()} | {p: version(p) for p in _PACKAGES},
    }
    return strict(summary)
