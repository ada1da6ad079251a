"""run, validate and demo."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import liftmart
from liftmart.cli.shell import DEFAULT_CONFIG, AsOf, ConfigFile, Target, plain_errors, progress

app = typer.Typer()


@app.command()
def run(
    config: ConfigFile = DEFAULT_CONFIG,
    as_of: AsOf = None,
    target: Target = None,
    full_refresh: Annotated[
        bool, Option("--full-refresh", help="Also rebuild incremental models behind a ref.")
    ] = False,
) -> None:
    """Guard the data, build the marts, estimate effects and publish."""
    from liftmart.cli.display import show_run

    with plain_errors():
        done = liftmart.run(
            config, as_of=as_of, target=target, full_refresh=full_refresh, progress=progress()
        )
    show_run(done)


@app.command()
def validate(config: ConfigFile = DEFAULT_CONFIG, target: Target = None) -> None:
    """Check the config and its sources' columns, and build nothing."""
    with plain_errors():
        liftmart.validate(config, target=target)
    typer.echo(f"{config} is valid, and its sources have the columns that it names.")


@app.command()
def demo(
    folder: Annotated[Path, Argument(help="Where to write it.")] = Path("liftmart-demo"),
) -> None:
    """Write a made-up streaming service with known true effects, and run it."""
    from liftmart.cli.display import show_run, show_truth

    with plain_errors():
        made = liftmart.demo(folder, progress=progress())
    show_run(made.run)
    show_truth(made.truth)
    typer.echo(f"The true mean satisfaction, of all profiles, is {made.true_satisfaction:.1f}.")
    typer.echo(f"Edit {made.config}, then: liftmart run --config {made.config}")
