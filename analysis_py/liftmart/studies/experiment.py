"""One experiment's checks, estimates and verdicts, from its rows of the marts."""

import math
from dataclasses import asdict, dataclass
from datetime import datetime

import polars as pl

from liftmart.checks import Check
from liftmart.config import Config, Experiment
from liftmart.stats.adequacy import shortfall
from liftmart.studies import design_checks
from liftmart.studies.estimates import Analysis, Stopping, estimate_all
from liftmart.studies.records import Record, read_records
from liftmart.studies.verdicts import Finding, judge
from liftmart.warehouse import Row


@dataclass(frozen=True)
class Marts:
    enrolment: pl.DataFrame
    coverage: pl.DataFrame
    moments: pl.DataFrame


@dataclass(frozen=True)
class Outcome:
    checks: list[Check]
    estimates: list[Row]
    results: list[Row]


def analyse(config: Config, name: str, marts: Marts, as_of: datetime, has_times: bool) -> Outcome:
    experiment = config.experiments[name]
    enrolment = marts.enrolment.filter(experiment_id=name)
    coverage = marts.coverage.filter(experiment_id=name).sort("variant")
    records = read_records(marts.moments.filter(experiment_id=name))
    analysis = Analysis(config.alpha, _stopping(experiment, has_times), experiment.planned_profiles)

    closes = min(filter(None, (experiment.ends, experiment.stopped)), default=None)
    is_open = as_of < closes if closes else has_times
    checks = [
        *design_checks.enrolment_checks(experiment, enrolment, is_open),
        *design_checks.balance_checks(records.get(None), experiment.control, is_open),
    ]
    distrust = next((check.message for check in checks if check.status == "fail"), None)
    awaiting = _awaiting(experiment, coverage, is_open) if analysis.stopping == "fixed" else None
    variants = sorted({*coverage["variant"], *(experiment.allocation or {})} - {experiment.control})

    estimates, headlines, findings = [], [], []
    for metric_name, role in experiment.roles.items():
        metric, record = config.metrics[metric_name], records.get(metric_name)
        own_coverage = coverage.filter(metric=metric_name)
        is_waiting = own_coverage["n_waiting"].sum() > 0
        unknown = design_checks.unknown_outcome_check(
            metric_name, own_coverage, is_open or is_waiting
        )
        checks.append(unknown)
        for variant in variants:
            key = {"metric": metric_name, "variant": variant, "role": role}
            found = estimate_all(
                metric_name, record, experiment.control, variant, metric.theta, analysis
            )
            estimates += [key | asdict(estimate) for estimate in found]
            headlines.append(estimates[-1] | _observed(record, experiment.control, variant))
            findings.append(
                Finding(
                    metric,
                    role,
                    found[-1],
                    distrust=distrust or (unknown.message if unknown.status == "fail" else None),
                    shortfall=_shortfall(record, experiment.control, variant),
                    awaiting=awaiting,
                )
            )
    results = [
        headline | asdict(verdict) | {"stopping": analysis.stopping}
        for headline, verdict in zip(headlines, judge(findings, analysis), strict=True)
    ]
    return Outcome(checks, estimates, results)


def _stopping(experiment: Experiment, has_times: bool) -> Stopping:
    if (
        has_times
        and experiment.ends
        and experiment.stopped
        and experiment.stopped < experiment.ends
    ):
        return "anytime"  # the planned look never came, and the data may have prompted the stop
    return "fixed" if experiment.ends or not has_times else "anytime"


def _awaiting(experiment: Experiment, coverage: pl.DataFrame, is_open: bool) -> str | None:
    """The single look is one look for every metric, so it waits for the last of their windows."""
    if is_open:
        return "Enrolment is still open, and the planned look comes after it."
    waiting = coverage.filter(
        pl.col("metric").is_in(list(experiment.roles)), pl.col("n_waiting") > 0
    )
    if waiting.height:
        return f"Windows of {waiting['metric'].min()!s} have yet to mature."
    return None


def _observed(record: Record | None, control: str, variant: str) -> Row:
    means = {name: float(arm.mean[0]) for name, arm in record.arms.items()} if record else {}
    return {
        "observed_control_mean": means.get(control, math.nan),
        "observed_treatment_mean": means.get(variant, math.nan),
        "is_rate": bool(record and record.is_rate),
    }


def _shortfall(record: Record | None, control: str, variant: str) -> str | None:
    if not record or control not in record.arms or variant not in record.arms:
        return "An arm has no known outcomes."
    return shortfall(record.arms[control], record.arms[variant])
