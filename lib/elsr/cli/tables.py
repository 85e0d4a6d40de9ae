"""``elsr tables``"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

from elsr.cli.options import one_line_errors


def tables(
    folder: Annotated[Path, Argument(help="A study's folder.", show_default=False)],
    reference: Annotated[
        str | None,
        Option(metavar="METHOD", help="Take paired differences from this method, not LRSReLSR."),
    ] = None,
) -> None:
    """Write a study's tables to FOLDER/tables, as CSV, Markdown and LaTeX."""
    from elsr.study.export import export_tables

    with one_line_errors():
        count = export_tables(folder, reference)
    echo(f"Wrote {count} tables to {folder / 'tables'}, each as .csv, .md and .tex.")
