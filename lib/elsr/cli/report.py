"""``elsr report``"""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from elsr.cli.options import Features, Labels, MaxGb, Resize, one_line_errors
from elsr.paths import DEFAULT_MAX_GB


class TakesPairs(TyperCommand):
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
    max_gb: MaxGb = DEFAULT_MAX_GB,
) -> None:
    """Run the notebooks, and write DIR/index.html and DIR/metrics.json."""
    from elsr.report.build import build_report

    flags = {"data": data, "features": features, "labels": labels, "resize": resize}
    settings = [(name, text) for name, text in flags.items() if text is not None]
    if max_gb != DEFAULT_MAX_GB:
        settings.append(("max_gb", str(max_gb)))
    for pair in parameters or []:
        name, _, text = pair.partition("=")
        settings.append((name, text))
    with one_line_errors():
        index = build_report(out, only or [], settings)
    typer.echo(f"Wrote {index}\nOpen {index.resolve().as_uri()}")
