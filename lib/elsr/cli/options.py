"""What the commands share: the options that read users' files, and how they fail."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Annotated

import typer

debugging = ContextVar("debugging", default=False)

_PANEL = "Reading your own files"

Features = Annotated[
    str | None,
    typer.Option(
        metavar="NAME", help="The variable that holds the samples.", rich_help_panel=_PANEL
    ),
]
Labels = Annotated[
    str | None,
    typer.Option(
        metavar="NAME", help="The variable or column that holds the labels.", rich_help_panel=_PANEL
    ),
]
Resize = Annotated[
    str | None,
    typer.Option(
        metavar="SIZE", help="Resize images: 32, or 28x23 (height first).", rich_help_panel=_PANEL
    ),
]
MaxGb = Annotated[
    float,
    typer.Option(metavar="GB", help="Refuse data that would be larger.", rich_help_panel=_PANEL),
]


@contextmanager
def one_line_errors() -> Iterator[None]:
    """Turn bad input into one line on stderr and exit code 1, unless --debug was given."""
    try:
        yield
    except (ValueError, OSError) as error:
        if debugging.get():
            raise
        typer.echo("Error: " + " ".join(str(error).splitlines()), err=True)
        raise typer.Exit(1) from None
