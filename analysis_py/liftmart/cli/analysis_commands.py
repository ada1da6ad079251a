"""init, run, report, validate and demo."""

import json
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

import liftmart
from liftmart.cli.shell import DEFAULT_CONFIG, AsOf, ConfigFile, Target, plain_errors, progress

app = typer.Typer()


UNTRUSTED_EXIT = 3
_FILES = {"json": "results.json", "csv": "results.csv", "markdown": "results.md"}


@app.command()
def init(
    files: Annotated[list[str], Argument(help="A ledger, and any logs or profiles. Quote a glob.")],
    encoding: Annotated[str, Option(help="Of the text files, such as shift_jis.")] = "utf-8",
    config: ConfigFile = DEFAULT_CONFIG,
) -> None:
    """Write a commented config from the files' own columns."""
    with plain_errors():
        guesses = liftmart.init(files, config, encoding=encoding)
    typer.echo(f"Wrote {config}. Check these guesses, then call `liftmart run`:")
    for guess in guesses:
        typer.echo(f"- {guess}")


@app.command()
def run(
    config: ConfigFile = DEFAULT_CONFIG,
    as_of: AsOf = None,
    only: Annotated[
        str | None, Option(help="Run one experiment or study, and keep the others' results.")
    ] = None,
    as_json: Annotated[
        bool, Option("--json", help="Print a JSON summary in place of tables.")
    ] = False,
    fail_on_untrusted: Annotated[
        bool, Option("--fail-on-untrusted", help="Exit 3 if this run made an untrusted result.")
    ] = False,
    target: Target = None,
    full_refresh: Annotated[
        bool,
        Option(
            "--full-refresh",
            help="Rebuild everything, changed or not, and your incremental models.",
        ),
    ] = False,
    reopen: Annotated[
        list[str] | None,
        Option(help="Work this experiment or study out from what its sources still hold."),
    ] = None,
    take_over: Annotated[
        bool, Option("--take-over", help="Replace marts that another config published here.")
    ] = False,
) -> None:
    """Guard the data, build the marts, estimate effects, publish, and write the report."""
    from liftmart.cli.display import show_run

    failure = None
    try:
        done = liftmart.run(
            config,
            as_of=as_of,
            only=only,
            target=target,
            full_refresh=full_refresh,
            reopen=reopen or (),
            take_over=take_over,
            progress=progress(),
        )
    except liftmart.LiftmartError as error:
        done, failure = error.run, error
    is_untrusted = (
        done
        and fail_on_untrusted
        and any(
            mart.filter(run_id=done.run_id, verdict="untrusted").height
            for mart in done.marts.values()
            if "verdict" in mart
        )
    )
    exit_code = failure.exit_code if failure else UNTRUSTED_EXIT if is_untrusted else 0
    if as_json:
        summary = json.loads(done.report.with_name(_FILES["json"]).read_bytes()) if done else {}
        typer.echo(
            json.dumps({"exit_code": exit_code, "error": failure and str(failure)} | summary)
        )
    elif done:
        show_run(done)
    with plain_errors():
        if failure:
            raise failure
    raise typer.Exit(exit_code)


@app.command()
def report(
    config: ConfigFile = DEFAULT_CONFIG,
    output: Annotated[
        Literal["json", "csv", "markdown"] | None, Option("--format", help="Also print this form.")
    ] = None,
    target: Target = None,
) -> None:
    """Write the report again from the published marts."""
    with plain_errors():
        page = liftmart.rebuild_report(config, target=target)
    typer.echo(page.with_name(_FILES[output]).read_text("utf-8-sig").rstrip() if output else page)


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
    for sentence in made.planted:
        typer.echo(sentence)
    typer.echo(f"Edit {made.config}, then: liftmart run --config {made.config}")
