"""The ``elsr`` command. Each subcommand imports its machinery late, so that --help is quick."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from elsr.lab import launch, prepare
from elsr.options import Features, Labels, MaxGb, Resize, one_line_errors
from elsr.study.command import study, tables

app = typer.Typer(
    help="Linear image classifiers, from logistic regression to LRSR-eLSR.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

_MAX_GB = 4.0


class _TakesPairs(TyperCommand):
    """Joins ``-p NAME VALUE`` into one word, since typer cannot repeat an option of two."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        words, joined = iter(args), []
        for word in words:
            joined.append(word)
            if word == "-p":
                name, value = next(words, ""), next(words, None)
                if value is None or "=" in name:
                    ctx.fail("-p takes a name and a value, as in: -p lam 0.1")
                joined.append(f"{name}={value}")
        return super().parse_args(ctx, joined)


@app.command(cls=_TakesPairs)
def report(
    data: Annotated[
        str | None,
        typer.Option(
            metavar="NAME_OR_PATH", help="Run on this data set, file or folder, and lead with it."
        ),
    ] = None,
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="An earlier report here is replaced.")
    ] = Path("reports/local"),
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="NOTEBOOK", help="Run this one alone, by number or name. Repeatable."),
    ] = None,
    parameters: Annotated[
        list[str] | None,
        typer.Option(
            "-p", metavar="NAME VALUE", help="Set it in every notebook that has it. Repeatable."
        ),
    ] = None,
    features: Features = None,
    labels: Labels = None,
    resize: Resize = None,
    max_gb: MaxGb = _MAX_GB,
) -> None:
    """Run the notebooks, and write DIR/index.html and DIR/metrics.json."""
    from elsr.report.build import build_report

    flags = {"data": data, "features": features, "labels": labels, "resize": resize}
    settings = [(name, text) for name, text in flags.items() if text is not None]
    if max_gb != _MAX_GB:
        settings.append(("max_gb", str(max_gb)))
    for pair in parameters or []:
        name, _, text = pair.partition("=")
        settings.append((name, text))
    with one_line_errors():
        index = build_report(out, only or [], settings)
    typer.echo(f"Wrote {index}\nOpen {index.resolve().as_uri()}")


app.command()(study)
app.command()(tables)


@app.command()
def lab(
    folder: Annotated[
        Path | None,
        typer.Argument(
            metavar="DIR",
            help="Copy the notebooks here, overwriting nothing. Without it, a checkout opens its "
            "own notebooks, and an installed elsr uses ./elsr-notebooks.",
        ),
    ] = None,
) -> None:
    """Open the notebooks in JupyterLab."""
    with one_line_errors():
        folder = prepare(folder)
    raise typer.Exit(launch(folder))
