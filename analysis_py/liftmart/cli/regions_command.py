"""plan-regions."""

import json
from dataclasses import asdict
from itertools import groupby
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

import liftmart
from liftmart.cli.shell import (
    DEFAULT_CONFIG,
    AsJson,
    AsOf,
    ConfigFile,
    Target,
    plain_errors,
    progress,
)

if TYPE_CHECKING:
    from liftmart.planning.regions import RegionChoice, RegionPlan

app = typer.Typer()


@app.command()
def plan_regions(
    study: Annotated[
        str | None, Option(help="An entry of impacts. Default: the config's only one.")
    ] = None,
    count: Annotated[
        list[int] | None, Option(help="How many regions to treat. Repeat it. Default: a tenth.")
    ] = None,
    periods: Annotated[
        list[int] | None, Option(help="How long to run. Repeat it. Default: three usual lengths.")
    ] = None,
    include: Annotated[
        list[str] | None, Option(help="A region that must be treated. Repeat it.")
    ] = None,
    exclude: Annotated[
        list[str] | None, Option(help="A region that must stay a control. Repeat it.")
    ] = None,
    lift: Annotated[
        float | None, Option(help="Recommend the smallest test that finds this lift, such as 0.05.")
    ] = None,
    power: Annotated[float, Option(help="The chance of detecting the effect.")] = 0.8,
    top: Annotated[int, Option(help="How many sets of each size to show.")] = 3,
    as_json: AsJson = False,
    config: ConfigFile = DEFAULT_CONFIG,
    as_of: AsOf = None,
    target: Target = None,
) -> None:
    """Choose the regions and the length of a geo test, and give the smallest effect it could find."""
    with plain_errors():
        plan = liftmart.plan_regions(
            config,
            study=study,
            count=count or (),
            periods=periods or (),
            include=include or (),
            exclude=exclude or (),
            lift=lift,
            power=power,
            top=top,
            as_of=as_of,
            target=target,
            progress=progress(),
        )
    if as_json:
        typer.echo(json.dumps(asdict(plan)))
    else:
        _show_choices(plan)
        _show_advice(plan)


def _show_choices(plan: "RegionPlan") -> None:
    typer.echo(
        f"{plan.study}: {len(plan.regions)} regions over {plan.n_periods:,} {plan.unit}s, from "
        f"{plan.first_period} to {plan.last_period}."
    )
    for region, reason in plan.left_out.items():
        typer.echo(f"{region} is left out, since {reason}.")
    typer.echo(f"The smallest effects that {plan.method} would find {plan.power:.0%} of the time:")
    for _, same in groupby(plan.choices, lambda choice: choice.regions):
        choices = list(same)
        first = choices[0]
        share = "" if first.share is None else f" ({first.share:.1%} of the total)"
        typer.echo(f"\n{first.rank}. {', '.join(first.regions)}{share}")
        for choice in choices:
            typer.echo(f"{choice.n_periods:>7,} {plan.unit}s  {_finding(choice, plan.unit)}")


def _finding(choice: "RegionChoice", unit: str) -> str:
    if choice.detectable_effect is None:
        return "none: the method could not judge every rehearsal"
    effect = f"{choice.detectable_effect:,.4g} for each region and {unit}"
    if choice.detectable_lift is not None:
        effect = f"{choice.detectable_lift:5.1%}, or {effect}"
    return f"{effect}; {choice.n_false_verdicts} of {choice.n_rehearsals} rehearsals gave a false verdict"


def _show_advice(plan: "RegionPlan") -> None:
    typer.echo()
    if best := plan.recommended:
        typer.echo(
            f"To find a lift of {plan.lift:.1%}, run for {best.n_periods:,} {plan.unit}s with:\n"
            f"  method: {plan.method}\n  response: {json.dumps(best.regions, ensure_ascii=False)}"
        )
    elif plan.lift:
        typer.echo(
            f"No set of rank 1 finds a lift of {plan.lift:.1%}. Try another --count or --periods."
        )
    else:
        typer.echo(
            "Take the first set that suits you: the smallest figure is partly luck. "
            f"Give it as the study's response, with method: {plan.method}."
        )
