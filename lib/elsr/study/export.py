"""A study's tables as CSV, Markdown and LaTeX. Names stay text in all three."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

from elsr.study import comparison, sensitivity
from elsr.study.filenames import stems_of
from elsr.study.methods import PAPERS, WITHOUT_E
from elsr.study.store import inert, read_manifest, read_results
from elsr.study.tables import best_on_test, validated
from elsr.study.trials import is_papers

_LATEX = str.maketrans(
    {symbol: f"\\{symbol}" for symbol in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}"}
    | {"±": r"$\pm$", "†": r"\dag{}", "λ": r"$\lambda$", "₁": "$_1$", "₂": "$_2$", "₃": "$_3$"}
)


def _cells(table: pd.DataFrame) -> list[list[str]]:
    return [[str(cell) for cell in row] for row in [table.columns, *table.to_numpy()]]


def _markdown_text(text: str) -> str:
    # Brackets are harmless unless they open a link.
    return re.sub(r"([\\`*_|$<>&~]|(?<=\])\()", r"\\\1", text)


def as_markdown(table: pd.DataFrame) -> str:
    lines = [" | ".join(map(_markdown_text, row)) for row in _cells(table)]
    lines.insert(1, " | ".join(["---"] * table.shape[1]))
    return "".join(f"| {line} |\n" for line in lines)


def as_latex(table: pd.DataFrame) -> str:
    head, *body = (
        " & ".join(cell.translate(_LATEX) for cell in row) + r" \\" for row in _cells(table)
    )
    start = rf"\begin{{tabular}}{{{'l' * table.shape[1]}}}"
    return "\n".join([start, r"\hline", head, r"\hline", *body, r"\hline", r"\end{tabular}", ""])


def as_csv(table: pd.DataFrame) -> str:
    return table.astype(str).map(inert).to_csv(index=False, lineterminator="\n")


def tables_of(
    results: pd.DataFrame, manifest: dict[str, Any], reference: str | None = None
) -> dict[str, tuple[pd.DataFrame, str]]:
    """Every table that these rows allow, by file name, with its caption."""
    tables = {}
    if reference is not None and reference not in set(results.method):
        known = ", ".join(results.method.unique())
        raise ValueError(f"The reference must be one of {known}; got {reference!r}.")
    reference = reference or PAPERS
    stems = stems_of(results.dataset)
    for dataset, all_rows in results.groupby("dataset"):
        rows, stem = comparison.benchmark_of(all_rows, dataset), stems[dataset]
        is_lfw = dataset == "lfw" and is_papers(dataset, manifest["datasets"][dataset]["digest"])
        notes = f" {comparison.LFW_NOTE}" * is_lfw
        notes += f" {comparison.MARKS_NOTE}" * any(
            "†" in comparison.label(m) for m in set(rows.method)
        )
        for choose in (validated, best_on_test) if len(rows) else ():
            how = f"on {dataset}, {choose.__name__.replace('_', ' ')}"
            tables[f"accuracy_{stem}_{choose.__name__}"] = (
                comparison.accuracy_table(rows, manifest, choose),
                f"Test accuracy (%) {how}: mean ± standard deviation.{notes}",
            )
            if reference in set(rows.method):
                tables[f"paired_{stem}_{choose.__name__}"] = (
                    comparison.paired_table(rows, manifest, reference, choose),
                    f"Points above {reference} {how}, with 95% intervals.{notes}",
                )
        if {PAPERS, WITHOUT_E} <= set(all_rows.method[all_rows.experiment == "corruption"]):
            table = sensitivity.corruption_table(all_rows, dataset)
            tables[f"corruption_{stem}"] = (
                table,
                f"Validated test accuracy (%) on spoilt {dataset}.",
            )
    if "benchmark" in set(results.experiment):
        tables["grids"] = comparison.grid_table(results, manifest), "The settings tried."
    if "ablation" in set(results.experiment):
        caption = "Test accuracy (%), and the points gained by leaving out a term."
        tables["ablation"] = sensitivity.ablation_table(results), caption
    return tables


def export_tables(folder: str | Path, reference: str | None = None) -> int:
    """Write the tables to ``folder/tables``, and return how many there are."""
    folder = Path(folder)
    tables = tables_of(read_results(folder), read_manifest(folder), reference)
    (folder / "tables").mkdir(exist_ok=True)
    for name, (table, caption) in tables.items():
        files = {
            "csv": as_csv(table),
            "md": f"{_markdown_text(caption)}\n\n{as_markdown(table)}",
            "tex": f"{caption.translate(_LATEX)}\n\n{as_latex(table)}",
        }
        for suffix, text in files.items():
            # The byte order mark is how Excel knows that ± is UTF-8.
            encoding = "utf-8-sig" if suffix == "csv" else "utf-8"
            (folder / "tables" / f"{name}.{suffix}").write_text(text, encoding)
    return len(tables)
