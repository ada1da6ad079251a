"""power, aa, assign and lock."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option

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

app = typer.Typer()

ExperimentName = Annotated[
    str | None, Option("--experiment", help="Default: the config's only one.")
]
Days = Annotated[int, Option(help="How many days of a log make the cohort.")]


def _by_hand(text: str) -> Any:
    return Option(help=text, rich_help_panel="By hand")


@app.command()
def power(
    mde: Annotated[float | None, Option(help="The absolute effect to detect.")] = None,
    profiles: Annotated[int | None, Option(help="Profiles in all arms together.")] = None,
    power: Annotated[float, Option(help="The chance of detecting the effect.")] = 0.8,
    stopping: Annotated[
        Literal["fixed", "sequential", "anytime"] | None,
        Option(help="One look after `ends`, daily looks until it, or daily looks with no end."),
    ] = None,
    as_json: AsJson = False,
    metric: Annotated[str | None, Option(help="Measure this metric in the warehouse.")] = None,
    experiment: ExperimentName = None,
    cohort: Annotated[
        str | None, Option(help="ledger, or a log. Default: the metric's log.")
    ] = None,
    days: Days = 28,
    period: Annotated[
        list[str] | None, Option(help="For a switchback, a length of period to try. Repeat it.")
    ] = None,
    config: ConfigFile = DEFAULT_CONFIG,
    as_of: AsOf = None,
    target: Target = None,
    baseline: Annotated[
        float | None, _by_hand("The control's rate or, with --sd, its mean.")
    ] = None,
    sd: Annotated[float | None, _by_hand("The standard deviation, for a mean.")] = None,
    alpha: Annotated[float | None, _by_hand("The two-sided level. Default 0.05.")] = None,
    ratio: Annotated[float | None, _by_hand("Each treatment's size over the control's.")] = None,
    treatments: Annotated[int | None, _by_hand("Variants besides the control.")] = None,
    metrics: Annotated[int | None, _by_hand("Primary metrics.")] = None,
    cluster_size: Annotated[float | None, _by_hand("Profiles in each randomised cluster.")] = None,
    icc: Annotated[float | None, _by_hand("The correlation within clusters.")] = None,
    missing: Annotated[
        float | None, _by_hand("The share of outcomes that will be unknown.")
    ] = None,
    correlation: Annotated[
        float | None, _by_hand("Of the metric with its past, for CUPED.")
    ] = None,
) -> None:
    """Give the sample size for --mde, the effect for --profiles, or the power for both."""
    by_hand: dict[str, Any] = {
        "baseline": baseline,
        "sd": sd,
        "alpha": alpha,
        "ratio": ratio,
        "treatments": treatments,
        "metrics": metrics,
        "cluster_size": cluster_size,
        "icc": icc,
        "missing": missing,
        "correlation": correlation,
    }
    by_hand = {option: value for option, value in by_hand.items() if value is not None}
    with plain_errors():
        if metric and by_hand:
            option = min(by_hand).replace("_", "-")
            raise liftmart.InputError(
                f"With --metric, --{option} comes from the config and the data."
            )
        if not metric and baseline is None:
            raise liftmart.InputError(
                "Give --baseline, or --metric to measure it in the warehouse."
            )
        if period and not metric:
            raise liftmart.InputError("--period needs --metric, to measure it in the warehouse.")
        if metric and (period or _is_switchback(config, experiment)):
            if profiles or cohort:
                raise liftmart.InputError(
                    "A switchback's size is set by --days, on its metric's log."
                )
            periods = liftmart.compare_periods(
                metric,
                config,
                periods=period or (),
                mde=mde,
                target_power=power,
                stopping=stopping,
                experiment=experiment,
                days=days,
                as_of=as_of,
                target=target,
                progress=progress(),
            )
            _show_periods(periods.to_dicts(), as_json)
            return
        plan = (
            liftmart.power_from_warehouse(
                metric,
                config,
                mde=mde,
                profiles=profiles,
                target_power=power,
                stopping=stopping,
                experiment=experiment,
                cohort=cohort,
                days=days,
                as_of=as_of,
                target=target,
                progress=progress(),
            )
            if metric
            else liftmart.power(
                mde=mde, profiles=profiles, power=power, stopping=stopping or "fixed", **by_hand
            )
        )
    if as_json:
        typer.echo(json.dumps(asdict(plan)))
    else:
        _show_plan(by_hand | asdict(plan), plan.stopping)


def _is_switchback(config: Path, experiment: str | None) -> bool:
    from liftmart.config import read_config

    settings = read_config(config)
    return bool(settings.experiments[settings.pick_experiment(experiment)].switchback)


def _show_periods(rows: list[dict[str, Any]], as_json: bool) -> None:
    if as_json:
        typer.echo(json.dumps({"periods": rows}))
        return
    typer.echo(
        f"{'period':<8}{'periods':>9}{'measured':>10}{'days':>6}{'smallest lift':>15}{'days needed':>13}"
    )
    for row in rows:
        lift = "" if row["lift"] is None else f"{row['lift']:.2%}"
        typer.echo(
            f"{row['period']:<8}{row['n_periods']:>9,}{row['measured_share']:>10.0%}"
            f"{row['days']:>6.0f}{lift:>15}{row['days_needed'] or '':>13}"
        )
    typer.echo(
        f"This is for a washout of {rows[0]['washout']}. Past data can't show how long an effect carries over, "
        "so among lengths that do about as well, take the longest."
    )


def _show_plan(plan: dict[str, Any], stopping: str) -> None:
    effect = (
        f"{plan['mde']:+.4g}" if plan.get("sd") else f"{100 * plan['mde']:+.3g} percentage points"
    )
    lift = f" ({plan['mde'] / abs(plan['baseline']):+.1%} lift)" if plan["baseline"] else ""
    lines = {
        "Control": f"{plan['n_control']:,} profiles",
        "Treatment": f"{plan['n_treatment']:,} profiles in each",
        "Total": f"{plan['n_total']:,} profiles",
        "Effect": effect + lift,
        "Power": f"{plan['power']:.1%}",
    }
    if stopping == "sequential":
        lines["Expected"] = (
            f"{plan['expected_total']:,} profiles until it is decided, if the effect is that"
        )
    if "days_to_run" in plan:
        kind = f" ({plan['percentile']})" if plan["percentile"] else ""
        lines["Baseline"] = (
            f"{plan['baseline']:.4g}{kind}, with a standard deviation of {plan['sd']:.4g}"
        )
        lines["Adjustment"] = f"removes {plan['correlation'] ** 2:.0%} of the variance"
        if plan["cluster_size"] > 1:
            lines["Clusters"] = (
                f"{plan['cluster_size']:.1f} profiles each, with an ICC of {plan['icc']:.3f}"
            )
        if plan["days_to_run"]:
            lines["Traffic"] = (
                f"{plan['profiles_per_day']:,.0f} new profiles a day in the cohort's last week"
            )
            lines["Days"] = (
                f"{plan['days_to_enrol']:,} to enrol, and {plan['days_to_run']:,} until the verdict"
            )
    for label, text in lines.items():
        typer.echo(f"{label:<12}{text}")
    if stopping == "fixed":
        typer.echo(
            "This is for one look, so set `ends`. To decide sooner, add --stopping sequential."
        )
    elif stopping == "sequential":
        typer.echo("Set `stopping: sequential`, and `ends` to when that total will have enrolled.")


@app.command()
def aa(
    experiment: ExperimentName = None,
    cohort: Annotated[
        str, Option(help="ledger, or a log whose recent profiles are used.")
    ] = "ledger",
    days: Days = 28,
    draws: Annotated[int, Option(help="How many times to re-randomise.")] = 1000,
    seed: Annotated[int, Option(help="The same seed gives the same draws.")] = 0,
    as_json: AsJson = False,
    config: ConfigFile = DEFAULT_CONFIG,
    as_of: AsOf = None,
    target: Target = None,
) -> None:
    """Re-randomise your own profiles, and give each metric's real false-positive rate."""
    from liftmart.cli.display import show_calibration

    with plain_errors():
        found = liftmart.aa(
            config,
            experiment=experiment,
            cohort=cohort,
            days=days,
            draws=draws,
            seed=seed,
            as_of=as_of,
            target=target,
            progress=progress(),
        )
    if as_json:
        typer.echo(json.dumps({"metrics": found.to_dicts()}))
    else:
        show_calibration(found)


@app.command()
def assign(
    profiles: Annotated[
        Path, Argument(help="A file of the profiles to enrol, or of a switchback's places.")
    ],
    experiment: ExperimentName = None,
    salt: Annotated[str, Option(help="Mixed into the hash with the experiment's name.")] = "",
    at: Annotated[str | None, Option(help="The time of assignment. Default: now.")] = None,
    out: Annotated[Path | None, Option(help="The CSV file to add to. Default: the ledger.")] = None,
    config: ConfigFile = DEFAULT_CONFIG,
) -> None:
    """Draw variants for new profiles, and add them to the ledger."""
    with plain_errors():
        rows = liftmart.assign(profiles, config, experiment=experiment, salt=salt, at=at, out=out)
    counts = sorted(rows.to_series(2).value_counts().rows())
    with plain_errors():
        units = "periods" if _is_switchback(config, experiment) else "profiles"
    typer.echo(
        f"Assigned {rows.height:,} new {units}"
        + "".join(f", {n:,} to {v}" for v, n in counts)
        + "."
    )


@app.command()
def lock(
    experiment: Annotated[str | None, Option(help="Default: every experiment.")] = None,
    amend: Annotated[str | None, Option(help="Why a locked plan has changed.")] = None,
    config: ConfigFile = DEFAULT_CONFIG,
    target: Target = None,
) -> None:
    """Record the population, metrics, windows and tests before the results."""
    with plain_errors():
        added = liftmart.lock(config, experiment=experiment, amend=amend, target=target)
    for name, new in added.items():
        typer.echo(
            f"Locked {name}" + ", after its results were published" * new.after_results + "."
        )
    typer.echo(f"{config.with_suffix('.lock')} is up to date. Keep it in version control.")
