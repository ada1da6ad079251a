"""What every command shares: options, progress, and errors without a traceback."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from liftmart.errors import LiftmartError

DEFAULT_CONFIG = Path("liftmart.yml")

ConfigFile = Annotated[Path, Option("--config", help="The config file.")]
Target = Annotated[str | None, Option(help="A target of the dbt profile.")]
AsOf = Annotated[
    str | None, Option(help="Hide what was assigned, occurred or arrived later. Default: now.")
]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]


@contextmanager
def plain_errors() -> Iterator[None]:
    try:
        yield
    except LiftmartError as error:
        typer.echo(typer.style("Error: ", fg="red", bold=True) + str(error), err=True)
        raise typer.Exit(error.exit_code) from None


def progress() -> Callable[[str], None]:
    started = time.monotonic()
    return lambda step: typer.secho(
        f"{time.monotonic() - started:5.1f}s  {step}", dim=True, err=True
    )
