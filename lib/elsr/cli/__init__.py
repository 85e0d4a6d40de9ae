"""The ``elsr`` command, one file per subcommand. Each imports late, so that --help is quick."""

from importlib.metadata import version
from typing import Annotated

import typer

from elsr.cli import lab, options, report, study, tables

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"elsr {version('elsr')}")
        raise typer.Exit


@app.callback()
def main(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
    debug: Annotated[
        bool, typer.Option("--debug", help="On an error, show the full traceback.")
    ] = False,
) -> None:
    """Linear image classifiers, from logistic regression to LRSR-eLSR."""
    options.debugging.set(debug)


app.command(cls=report.TakesPairs)(report.report)
app.command()(study.study)
app.command()(tables.tables)
app.command()(lab.lab)
