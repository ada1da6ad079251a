"""Power, with the baseline, variance, gains and traffic measured on a past cohort."""

import math
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl

from liftmart.config import read_config
from liftmart.errors import InputError, suggest
from liftmart.planning.rehearsal import rehearse
from liftmart.runs.build import Progress, silent
from liftmart.stats import effects, quantiles
from liftmart.stats.comparison import Comparison
from liftmart.stats.moments import Moments
from liftmart.stats.planning import Plan, Stopping, power
from liftmart.studies.experiment.data import ExperimentData


@dataclass(frozen=True)
class Measured:
    """What the cohort showed, under the names that `power` takes."""

    baseline: float
    sd: float
    correlation: float  # its square is the share of variance that covariates and strata remove
    cluster_size: float
    icc: float
    missing: float


@dataclass(frozen=True)
class MeasuredPlan(Plan, Measured):
    profiles_per_day: float | None
    days_to_enrol: int | None
    days_to_run: int | None  # until the last window is complete
    percentile: str | None  # what the baseline is, where it is a quantile


def power_from_warehouse(
    metric: str,
    config: str | Path = "liftmart.yml",
    *,
    mde: float | None = None,
    profiles: int | None = None,
    target_power: float = 0.8,
    stopping: Stopping | None = None,
    experiment: str | None = None,
    cohort: str | None = None,
    days: int = 28,
    as_of: str | datetime | None = None,
    target: str | None = None,
    progress: Progress = silent,
) -> MeasuredPlan:
    """As `power`, for an experiment in the config. The cohort is by default the metric's log."""
    settings = read_config(Path(config))
    name = settings.pick_experiment(experiment)
    design = settings.experiments[name]
    if design.switchback:
        raise InputError(f"{name} is a switchback, so its power comes from compare_periods.")
    if metric not in design.roles:
        raise InputError(
            f"{name} does not list the metric {metric!r}. {suggest(metric, design.roles)}"
        )
    if mde is None and profiles is None:
        raise InputError("Give mde, profiles or both.")
    cohort = cohort or next((m.log for m in settings.log_metrics_in([metric])), None) or "ledger"
    with rehearse(
        Path(config), settings, name, cohort, [metric], days, as_of, target, progress
    ) as data:
        measured, daily = _measure(data, metric), _daily_traffic(data)
        wait = _wait(data, [metric, *design.deciding])
        is_rate = data.record("outcome", metric).is_binary and not settings.metrics[metric].is_ratio

    control, *treatments = design.planned_weights
    family = [listed for listed, role in design.roles.items() if role == design.roles[metric]]
    # A rate's variance moves with the effect, which `power` allows for when it is given no sd.
    moves = is_rate and measured.cluster_size == 1
    plan = power(
        **asdict(measured) | ({"sd": None} if moves else {}),
        mde=mde,
        profiles=profiles,
        power=target_power,
        alpha=settings.alpha,
        ratio=min(treatments) / control,
        treatments=len(treatments),
        metrics=len(family),
        stopping=stopping or design.stopping or "fixed",
    )
    to_enrol = _days_to_enrol(daily, plan.n_control * sum(design.planned_weights) / control)
    return MeasuredPlan(
        **asdict(plan),
        **asdict(measured),
        profiles_per_day=float(daily[-7:].mean()) if len(daily) else None,
        days_to_enrol=to_enrol,
        days_to_run=to_enrol and to_enrol + math.ceil(wait / timedelta(days=1)),
        percentile=settings.metrics[metric].percentile,
    )


def _measure(data: ExperimentData, metric: str) -> Measured:
    """Compares the control with a copy of itself, and reads each variance off the error."""
    whole = data.record("outcome", metric).whole
    if whole is None or whole.n[:, 0].sum() < 20:
        raise InputError(
            f"Under 20 units of the cohort have a known {metric}. Try another --cohort or --days."
        )
    n_profiles, n_units = whole.n_profiles[:, 0].sum(), whole.n[:, 0].sum()

    def variance(comparison: Comparison) -> float:
        return float(comparison.se**2 * n_profiles / 2)

    by_profile = data.by_profile(metric).whole
    assert by_profile
    twins, plain_twins = whole.pair(0, 0), by_profile.unstratified().pair(0, 0)
    if isinstance(twins, Moments) and isinstance(plain_twins, Moments):
        headline = effects.adjusted(data.analysis.allowed(twins))
        plain, designed = effects.compare(plain_twins), effects.compare(twins)
    else:
        assert not isinstance(twins, Moments) and not isinstance(plain_twins, Moments)
        plain = quantiles.compare(plain_twins)
        headline = designed = quantiles.compare(twins)
    clustered = designed if data.experiment.cluster else plain
    if not variance(headline) > 0:
        raise InputError(f"{metric} does not vary in the cohort, so there is nothing to plan for.")

    size = float(n_profiles / n_units)
    icc = (
        float(np.clip((variance(clustered) / variance(plain) - 1) / (size - 1), 0, 1))
        if size > 1
        else 0.0
    )
    n_missing, n_complete = (data.covered(metric, count) for count in ("n_missing", "n_complete"))
    return Measured(
        baseline=float(clustered.means[0]),
        sd=math.sqrt(variance(clustered) / (1 + (size - 1) * icc)),
        correlation=math.sqrt(max(1 - variance(headline) / variance(clustered), 0)),
        cluster_size=size,
        icc=icc,
        missing=n_missing / (n_missing + n_complete),
    )


def _daily_traffic(data: ExperimentData) -> np.ndarray:
    dated = data.enrolment.filter(status="analysed").drop_nulls("assigned_on")
    if not data.built.has_times or dated.is_empty():
        return np.zeros(0)
    day = (pl.col("assigned_on") - pl.min("assigned_on")).dt.total_days()
    return np.bincount(dated.select(day).to_series(), dated["n_profiles"])


def _days_to_enrol(daily: np.ndarray, needed: float) -> int | None:
    """Along the cohort's own curve, which slows as regulars enrol, then at its last week's pace."""
    if not len(daily):
        return None
    if daily.sum() >= needed:
        return int(np.searchsorted(np.cumsum(daily), needed)) + 1
    return len(daily) + math.ceil(float((needed - daily.sum()) / daily[-7:].mean()))


def _wait(data: ExperimentData, awaited: list[str]) -> timedelta:
    lateness = {log: span["lateness_seconds"] for log, span in data.built.spans.items()}
    logged = data.config.log_metrics_in(awaited)
    waits = [m.closes + timedelta(seconds=lateness[str(m.log)]) for m in logged]
    return max(waits, default=timedelta(0))
