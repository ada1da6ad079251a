"""The `liftmart` command. Heavy imports wait until a command needs them."""

import atexit
import gc
import io
import sys

import typer

from liftmart.cli import (
    analysis_commands,
    check_command,
    init_command,
    planning_commands,
    regions_command,
)

main = typer.Typer(
    help="Experiment analysis that lives in the warehouse.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
main.add_typer(init_command.app)
main.add_typer(analysis_commands.app)
main.add_typer(planning_commands.app)
main.add_typer(regions_command.app)
main.add_typer(check_command.app)


@main.callback()
def _start() -> None:
    # dbt and Great Expectations make millions of lasting objects, which sweeps would only revisit.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(
            encoding="utf-8"
        )  # Windows gives a pipe a code page with few letters
