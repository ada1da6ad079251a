"""Mistakes in the config that only the data can show."""

from datetime import timedelta

import polars as pl

from liftmart.config import Config, Experiment
from liftmart.config.experiments import MAX_VARIANTS
from liftmart.errors import InputError, suggest
from liftmart.guard.timeline import naive
from liftmart.warehouse import Warehouse


def misfits(config: Config, ledger: pl.DataFrame) -> dict[str, str]:
    """What is wrong with the ledger, for each experiment that it does not fit."""
    found = {name: _ledger_problem(name, own, ledger) for name, own in config.experiments.items()}
    return {name: problem for name, problem in found.items() if problem}


def check_fit(config: Config, warehouse: Warehouse) -> None:
    origin = config.sources["ledger"].origin
    problems = {
        f"experiments.{name}": f"the ledger ({origin}) {problem}"
        for name, problem in misfits(config, warehouse.read("int_liftmart__ledger_quality")).items()
    }
    date_only = warehouse.read("int_liftmart__log_spans", "is_date_only")["log_name"].to_list()
    day = timedelta(days=1)
    for name, metric in config.metrics.items():
        for log in (
            metric.logs.intersection(date_only) if metric.past % day or metric.delay % day else ()
        ):
            problems[f"metrics.{name}"] = (
                f"the log {log} has dates only, so window and delay must be whole days."
            )
    if problems:
        raise InputError(
            "\n".join(f"{k}: {problem}" for k, problem in problems.items()), list(problems)
        )


def _ledger_problem(name: str, experiment: Experiment, ledger: pl.DataFrame) -> str | None:
    own = ledger.filter(experiment_id=name).drop_nulls("variant")
    variants = sorted(own["variant"])
    if not variants:
        latest = ledger.select(pl.max("last_assigned_at")).item()
        if latest and experiment.opens and naive(experiment.opens) > latest:
            return None  # it has yet to begin
        if name in ledger["experiment_id"]:
            return "has no variant on any of its rows."
        if ledger["experiment_id"].is_null().all():
            return "has no experiment_id on any row. Fill it in, or point columns: {experiment_id: ...} at it."
        hint = suggest(name, sorted(ledger["experiment_id"].drop_nulls().unique()))
        return f"has no rows with that experiment_id. {hint} If it is yet to begin, set starts."
    if (~own["is_stray"]).sum() > MAX_VARIANTS:
        return (
            f"has {len(variants):,} variants, such as {variants[0]!r}, and the limit is "
            f"{MAX_VARIANTS}. Point columns: {{variant: ...}} at the column of arms."
        )
    # With one arm seen, the control's first profile may simply be yet to come.
    strangers = [variant for variant in variants if variant not in experiment.declared_variants]
    if experiment.control not in variants and len(strangers) > (not experiment.declared_variants):
        return f"has no variant {experiment.control!r} for control. {suggest(experiment.control, variants)}"
    return None
