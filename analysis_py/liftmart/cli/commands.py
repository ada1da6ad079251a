"""Each command's options. Heavy imports wait until a command needs them."""

import gc
import json
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

import liftmart

app = typer.Typer(
    help="Experiment analysis that lives in the warehouse.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

ConfigFile = Annotated[Path, Option("--config", help="The config file.")]
Target = Annotated[str | None, Option(help="A target of the dbt profile.")]


@app.callback()
def _start() -> None:
    # dbt and Great Expectations make millions of lasting objects, which sweeps would only revisit.
    gc.set_threshold(200_000)


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except liftmart.LiftmartError as error:
        typer.echo(typer.style("Error: ", fg="red", bold=True) + str(error), err=True)
        raise typer.Exit(error.exit_code) from None


def _progress() -> Callable[[str], None]:
    started = time.monotonic()
    return lambda step: typer.secho(
        f"{time.monotonic() - started:5.1f}s  {step}", dim=True, err=True
    )


@app.command()
def run(
    config: ConfigFile = Path("liftmart.yml"),
    as_of: Annotated[
        str | None, Option(help="Hide what was assigned, occurred or arrived later. Default: now.")
    ] = None,
    target: Target = None,
    full_refresh: Annotated[
        bool, Option("--full-refresh", help="Also rebuild incremental models behind a ref.")
    ] = False,
) -> None:
    """Guard the data, build the marts, estimate effects and publish."""
    from liftmart.cli.display import show_run

    with _plain_errors():
        progress = _progress()
        show_run(
            liftmart.run(
                config, as_of=as_of, target=target, full_refresh=full_refresh, progress=progress
            )
        )


@app.command()
def validate(config: ConfigFile = Path("liftmart.yml"), target: Target = None) -> None:
    """Check the config and its sources' columns, and build nothing."""
    with _plain_errors():
        liftmart.validate(config, target=target)
    typer.echo(f"{config} is valid, and its sources have the columns that it names.")


@app.command()
def demo(
    folder: Annotated[Path, Argument(help="Where to write it.")] = Path("liftmart-demo"),
) -> None:
    """Write a made-up streaming service with known true effects, and run it."""
    from liftmart.cli.display import show_run, show_truth

    with _plain_errors():
        made = liftmart.demo(folder, progress=_progress())
    show_run(made.run)
    show_truth(made.truth)
    typer.echo(f"Edit {made.config}, then: liftmart run --config {made.config}")


@app.command()
def power(
    baseline: Annotated[float, Option(help="The control's rate or, with --sd, its mean.")],
    mde: Annotated[float | None, Option(help="The absolute effect to detect.")] = None,
    profiles: Annotated[int | None, Option(help="Profiles in all arms together.")] = None,
    sd: Annotated[float | None, Option(help="The standard deviation, for a mean.")] = None,
    power: Annotated[float, Option(help="The chance of detecting the effect.")] = 0.8,
    alpha: Annotated[float, Option(help="The two-sided level.")] = 0.05,
    ratio: Annotated[float, Option(help="Each treatment's size over the control's.")] = 1.0,
    treatments: Annotated[int, Option(help="Variants besides the control.")] = 1,
    metrics: Annotated[int, Option(help="Primary metrics.")] = 1,
    cluster_size: Annotated[float, Option(help="Profiles in each randomised cluster.")] = 1.0,
    icc: Annotated[float, Option(help="The correlation within clusters.")] = 0.0,
    missing: Annotated[float, Option(help="The share of outcomes that will be unknown.")] = 0.0,
    correlation: Annotated[float, Option(help="Of the metric with its past, for CUPED.")] = 0.0,
    stopping: Annotated[
        Literal["fixed", "anytime"], Option(help="One look after `ends`, or daily looks.")
    ] = "fixed",
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
) -> None:
    """Give the sample size for --mde, the effect for --profiles, or the power for both."""
    with _plain_errors():
        plan = liftmart.power(
            baseline,
            mde=mde,
            profiles=profiles,
            sd=sd,
            power=power,
            alpha=alpha,
            ratio=ratio,
            treatments=treatments,
            metrics=metrics,
            cluster_size=cluster_size,
            icc=icc,
            missing=missing,
            correlation=correlation,
            stopping=stopping,
        )
    if as_json:
        typer.echo(json.dumps(asdict(plan)))
        return
    effect = f"{plan.mde:+.4g}" if sd else f"{100 * plan.mde:+.3g} percentage points"
    lift = f" ({plan.mde / abs(baseline):+.1%} lift)" if baseline else ""
    typer.echo(f"Control    {plan.n_control:,} profiles")
    typer.echo(f"Treatment  {plan.n_treatment:,} profiles" + " each" * (treatments > 1))
    typer.echo(f"Total      {plan.n_total:,} profiles")
    typer.echo(f"Effect     {effect}{lift}")
    typer.echo(f"Power      {plan.power:.1%}")
    if stopping == "fixed":
        typer.echo("This is for one look, so set `ends`. For daily looks, add --stopping anytime.")
