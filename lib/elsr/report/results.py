"""What executed notebooks found, read from the metadata that `tutorial.display` leaves."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

Notebook = Mapping[str, Any]


def _kept(notebook: Notebook, key: str) -> list[Any]:
    outputs = [output for cell in notebook["cells"] for output in cell.get("outputs", [])]
    notes = [output.get("metadata", {}).get("elsr", {}) for output in outputs]
    return [note[key] for note in notes if key in note]


def read_metrics(notebook: Notebook) -> dict[str, Any]:
    """The main figures of an executed notebook, as papermill returns it or nbformat reads it."""
    return {name: value for group in _kept(notebook, "metrics") for name, value in group.items()}


def read_findings(notebook: Notebook) -> list[str]:
    """The notebook's findings, each a sentence in Markdown."""
    return _kept(notebook, "finding")


def read_claims(notebooks: Iterable[Notebook]) -> list[dict[str, str]]:
    """One row a claim, B1 to B3 and then P1 to P11. The last verdict on a claim stands."""
    tables = [rows for notebook in notebooks for rows in _kept(notebook, "claims")]
    claims = {row["name"]: dict(row) for rows in tables for row in rows}
    return [claims[name] for name in sorted(claims, key=lambda name: (name[0], len(name), name))]


def strict(value: Any) -> Any:
    """The value as strict JSON can hold it: NaN and infinity become "nan" and "inf"."""
    if isinstance(value, dict):
        return {key: strict(item) for key, item in value.items()}
    if isinstance(value, list):
        return [strict(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    return value
