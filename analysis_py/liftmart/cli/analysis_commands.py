"""run, report, data-docs, validate and demo."""

import json
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

import liftmart
from liftmart.cli.shell import DEFAULT_CONFIG, AsOf, ConfigFile, Target, plain_errors, progress

app = typer.Typer()


UNTRUSTED_EXIT, HARM_EXIT = 3, 4
_FILES = {"json": "results.json", "csv": "results.csv", "markdown": "results.md"}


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
    fail_on_harm: Annotated[
        bool,
        Option(
            "--fail-on-harm",
            help="Exit 4 if a variant does harm, and its experiment is not stopped.",
        ),
    ] = False,
    preview: Annotated[
        bool, Option("--preview", help="Show the results, and publish and send nothing.")
    ] = False,
    target: Target = None,
    full_refresh: Annotated[
        bool,
        Option(
            "--full-refresh",
            help="Rebuild everything, changed or not, and your incremental models.",
        ),
    ] = False,
    skip_upstream: Annotated[
        bool, Option("--skip-upstream", help="Read your dbt models as they are, and build no ref.")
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
            preview=preview,
            skip_upstream=skip_upstream,
            progress=progress(),
        )
    except liftmart.LiftmartError as error:
        done, failure = error.run, error
    exit_code = 0
    if failure:
        exit_code = failure.exit_code
    elif fail_on_harm and _shows_harm(done):
        exit_code = HARM_EXIT
    elif fail_on_untrusted and _made_untrusted(done):
        exit_code = UNTRUSTED_EXIT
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


def _made_untrusted(done: "liftmart.Run") -> bool:
    judged = (mart for mart in done.marts.values() if "verdict" in mart)
    return any(mart.filter(run_id=done.run_id, verdict="untrusted").height for mart in judged)


def _shows_harm(done: "liftmart.Run") -> bool:
    """An alarm, or a primary or a guardrail that is worse. Setting `stopped` says that it was dealt with."""
    stopped = set(done.marts["experiments"].filter(state="stopped")["experiment_id"])
    rows = (
        done.so_far.filter("is_harm").to_dicts() + done.results.filter(verdict="worse").to_dicts()
    )
    return any(
        row["run_id"] == done.run_id
        and row["role"] != "secondary"
        and row["experiment_id"] not in stopped
        for row in rows
    )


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
def data_docs(
    config: ConfigFile = DEFAULT_CONFIG,
    runs: Annotated[int, Option(help="How many of each suite's latest validations to show.")] = 10,
    target: Target = None,
) -> None:
    """Write Great Expectations' Data Docs from the validation results that runs have kept."""
    with plain_errors():
        typer.echo(liftmart.data_docs(config, runs=runs, target=target))


@app.command()
def validate(config: ConfigFile = DEFAULT_CONFIG, target: Target = None) -> None:
    """Check the config and its sources' columns, and build nothing."""
    from liftmart.config import read_config

    with plain_errors():
        liftmart.validate(config, target=target)
        remarks = list(read_config(config).unmet())
    typer.echo(f"{config} is valid, and its sources have the columns that it names.")
    for remark in remarks:
        typer.echo(f"- {remark}")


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
    typer.echo(
        f"Edit {made.config}, then: liftmart run --config {made.config} --as-of {made.run.as_of:%F}"
    )
