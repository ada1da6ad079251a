"""check-warehouse."""

from typing import Annotated

import typer
from typer import Option

import liftmart
from liftmart.cli.shell import DEFAULT_CONFIG, ConfigFile, Target, plain_errors, progress

app = typer.Typer()


@app.command()
def check_warehouse(
    config: ConfigFile = DEFAULT_CONFIG,
    target: Target = None,
    schema: Annotated[
        str | None, Option(help="An empty schema to work in. Default: a new one.")
    ] = None,
    keep: Annotated[bool, Option("--keep", help="Leave the tables there, to look at.")] = False,
) -> None:
    """Run made-up projects in a scratch schema, and compare the marts with DuckDB's."""
    with plain_errors():
        check = liftmart.check_warehouse(
            config, target=target, schema=schema, keep=keep, progress=progress()
        )
        for (step,), marts in check.marts.group_by("step", maintain_order=True):
            unlike = marts.filter(marts["n_differences"] > 0)
            n_alike, n_rows = marts.height - unlike.height, marts["n_rows"].sum()
            typer.echo(f"With {step}, {n_alike} of {marts.height} marts agree ({n_rows:,} rows).")
            for mart, n, example in unlike.select("mart", "n_differences", "example").rows():
                typer.echo(f"  {mart} ({n:,} differences) {example}")
        if not check.passed:
            raise liftmart.WarehouseError(
                f"{check.warehouse} does not give DuckDB's results. Don't rely on liftmart there."
            )
    typer.echo(f"{check.warehouse} gives the same results as DuckDB.")
