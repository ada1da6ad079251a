"""The command that writes a first config."""

from typing import Annotated

import typer
from typer import Argument, Option

import liftmart
from liftmart.cli.shell import DEFAULT_CONFIG, ConfigFile, plain_errors
from liftmart.errors import InputError

app = typer.Typer()
Text = str | None


@app.command()
def init(
    files: Annotated[
        list[str],
        Argument(
            help="A raw export of events, or a ledger and any logs or profiles. Quote a glob."
        ),
    ],
    variant: Annotated[Text, Option(help="The column of variants.")] = None,
    ids: Annotated[
        list[str] | None,
        Option("--id", help="The column of randomised ids. Repeat it if the files' names differ."),
    ] = None,
    times: Annotated[
        list[str] | None,
        Option("--time", help="The column of times. Repeat it if the files' names differ."),
    ] = None,
    event: Annotated[Text, Option(help="The column of event names.")] = None,
    experiment: Annotated[
        Text, Option(help="The column of experiments, or the one experiment to keep.")
    ] = None,
    exposure: Annotated[Text, Option(help="The event that assigns a variant.")] = None,
    control: Annotated[Text, Option(help="The variant that is the control.")] = None,
    primary: Annotated[Text, Option(help="The event, column or metric to decide by.")] = None,
    allocation: Annotated[Text, Option(help="The planned split, such as old=9,new=1.")] = None,
    encoding: Annotated[str, Option(help="Of the text files, such as shift_jis.")] = "utf-8",
    sheet: Annotated[Text, Option(help="The sheet to read from a workbook.")] = None,
    config: ConfigFile = DEFAULT_CONFIG,
) -> None:
    """Write a commented config from the files' own columns."""
    with plain_errors():
        guesses = liftmart.init(
            files,
            config,
            encoding=encoding,
            sheet=sheet,
            variant=variant,
            id=ids or (),
            time=times or (),
            event=event,
            experiment=experiment,
            exposure=exposure,
            control=control,
            primary=primary,
            allocation=_weights(allocation) if allocation else None,
        )
    typer.echo(f"Wrote {config}. Check these guesses, then call `liftmart run`:")
    for guess in guesses:
        typer.echo(f"- {guess}")


def _weights(text: str) -> dict[str, float]:
    pairs = [part.rpartition("=") for part in text.split(",")]
    try:
        return {variant.strip(): float(weight) for variant, _, weight in pairs}
    except ValueError:
        raise InputError(f"--allocation: write {text!r} like old=9,new=1.") from None
