"""From a sweep's YAML file to its runs. All that can be refused is refused here."""

import ast
import hashlib
import json
import re
from collections.abc import Callable, Iterator
from contextlib import chdir, suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.metadata import distributions
from itertools import product
from math import prod
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import nbformat
import yaml
from IPython.core.inputtransformer2 import TransformerManager

from elsr import paths
from elsr.datasets import Dataset, load_for_comparison
from elsr.models.fingerprint import imports_in, local_sources
from elsr.report.parameters import KERNEL, NotebookJob, declared_parameters, find_notebook, hint
from elsr.report.values import check_together, parse

MOST_RUNS = 1000
_EXAMPLE = "notebook: 5, and below it parameters: {lambda1: [0.01, 1], seed: [0, 1]}"


@dataclass(frozen=True)
class Run:
    """The file names the ``values``. ``key`` changes with anything that may alter the results."""

    job: NotebookJob
    values: dict[str, Any]
    key: str


class _AsTyped(yaml.BaseLoader):
    """Every value stays text, to be read as on the command line: 1e-3 is then a number."""

    def construct_mapping(self, node: Any, deep: bool = False) -> dict[Any, Any]:
        names = [key.value for key, _ in node.value]
        if twice := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"{twice[0]} is given twice.")
        return super().construct_mapping(node, deep)

    def compose_node(self, parent: Any, index: Any) -> Any:
        if self.check_event(yaml.AliasEvent):  # A few lines of these can stand for gigabytes.
            raise ValueError("write each value out; YAML's aliases (*name) are not read.")
        return super().compose_node(parent, index)


def _with_numbers(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _with_numbers(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_with_numbers(item) for item in value]
    for convert in (int, float, json.loads):
        with suppress(ValueError):
            return convert(value)
    return value


def _value(name: str, typed: Any, defaults: dict[str, Any]) -> Any:
    """A list within a list is one value with commas, and a mapping is JSON, as a grid is."""
    if isinstance(typed, dict):
        typed = json.dumps(_with_numbers(typed))
    elif isinstance(typed, list):
        typed = ",".join(map(str, typed))
    if typed in ("", "~", "null", "None") and defaults[name] is None:
        return None
    return parse(name, {".inf": "inf"}.get(typed, typed), defaults)


def _notebook(text: str) -> tuple[str, nbformat.NotebookNode, Path | None]:
    """A user's own .ipynb file if there is one, with its folder; or else a chapter."""
    path = Path(text).expanduser()
    if not (is_own := path.suffix == ".ipynb" and path.is_file()):
        names = sorted(path.stem for path in paths.NOTEBOOKS.glob("[0-9]*.ipynb"))
        if len(path.parts) > 1:
            raise ValueError(f"there is no notebook at {text}.")
        path = paths.NOTEBOOKS / f"{find_notebook(text, names)}.ipynb"
    notebook = nbformat.read(path, 4)
    notebook.metadata.update(KERNEL)  # Every run uses this Python, whatever the notebook names.
    return path.stem, notebook, path.resolve().parent if is_own else None


def _imported_by(cells: list[str]) -> Iterator[str]:
    for source in map(TransformerManager().transform_cell, cells):
        with suppress(SyntaxError):  # The run will say so.
            yield from imports_in(ast.parse(source))


def _runs(content: Any, on_reading: Callable[[Dataset], object]) -> list[Run]:
    if not isinstance(content, dict) or not isinstance(content.get("notebook"), str):
        raise ValueError(f"it must name one notebook, as in {_EXAMPLE}.")
    if unknown := set(content) - {"notebook", "parameters"}:
        raise ValueError(f"{min(unknown)!r} is not known. Write {_EXAMPLE}.")
    if not isinstance(given := content.get("parameters") or {}, dict):
        raise ValueError(f"parameters must map names to values, as in {_EXAMPLE}.")
    title, notebook, folder = _notebook(content["notebook"])
    defaults, axes = declared_parameters(notebook), {}
    for name, typed in given.items():
        if name not in defaults:
            raise ValueError(f"{title} has no parameter {name!r}. {hint(name, list(defaults))}")
        values = [
            _value(name, it, defaults) for it in (typed if isinstance(typed, list) else [typed])
        ]
        if not values:
            raise ValueError(f"{name} has no values.")
        axes[name] = list(dict.fromkeys(values))
    if (count := prod(map(len, axes.values()))) > MOST_RUNS:
        raise ValueError(f"it asks for {count:,} runs; the limit is {MOST_RUNS:,}.")

    digests, shown = WeakKeyDictionary[Dataset, str](), set()

    @lru_cache(maxsize=8)
    def load(source: str, **reading: Any) -> Dataset:
        dataset = load_for_comparison(source, **reading)
        digests[dataset] = dataset.digest
        if digests[dataset] not in shown:
            shown.add(digests[dataset])
            on_reading(dataset)
        return dataset

    cells = [cell.source for cell in notebook.cells if cell.cell_type == "code"]

    @cache
    def code_behind(*modules: str) -> list[Any]:
        """The cells, and the user's own modules that they import or that a parameter names."""
        return [cells, local_sources([*modules, *_imported_by(cells)], [folder or Path.cwd()])]

    runs, packages = [], sorted({f"{it.name} {it.version}" for it in distributions()})
    for combination in product(*axes.values()):
        named = dict(zip(axes, combination, strict=True))
        overrides = {name: value for name, value in named.items() if value is not None}
        job = NotebookJob(title, notebook, defaults, overrides, folder=folder)
        with chdir(folder or "."):  # where the notebook will look for its data
            dataset = check_together(job.parameters, overrides, load)
        code = code_behind(*re.findall(r"([\w.]+):\w", " ".join(map(str, overrides.values()))))
        identity = json.dumps(
            [code, packages, job.parameters, dataset and digests[dataset]],
            sort_keys=True,
        )
        runs.append(Run(job, named, hashlib.sha256(identity.encode()).hexdigest()[:12]))
    return runs


def read_sweep(path: Path, on_reading: Callable[[Dataset], object] = lambda _: None) -> list[Run]:
    """One run for each combination. ``on_reading`` is given each data set that the file names."""
    try:
        return _runs(yaml.load(path.read_bytes(), _AsTyped), on_reading)
    except (yaml.YAMLError, ValueError) as error:
        raise ValueError(f"{path}: {' '.join(str(error).split())}") from error
