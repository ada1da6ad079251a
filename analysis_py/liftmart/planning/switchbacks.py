"""Tries a switchback on past days of its log: which length of period finds the smallest effect?"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl
from pydantic import ValidationError

from liftmart.config import read_config
from liftmart.config.metrics import DAY
from liftmart.config.switchbacks import Switchback
from liftmart.config.values import spell_duration
from liftmart.errors import InputError, suggest
from liftmart.planning.rehearsal import rehearse_periods
from liftmart.planning.shuffling import block
from liftmart.runs.build import Progress, silent
from liftmart.stats import adequacy, inference, schedules, switchback
from liftmart.stats.planning import Stopping, power
from liftmart.stats.spending import needed_drift
from liftmart.studies.experiment.data import ExperimentData
from liftmart.studies.experiment.estimates import Estimate, describe
from liftmart.studies.experiment.periods import PeriodSample
from liftmart.warehouse import Row

_DRAWS = 40
_MAX_LENGTHS = 10
_TICKS = DAY, timedelta(hours=1), timedelta(minutes=1), timedelta(seconds=1)


def compare_periods(
    metric: str,
    config: str | Path = "liftmart.yml",
    *,
    periods: Sequence[str] = (),
    mde: float | None = None,
    target_power: float = 0.8,
    stopping: Stopping | None = None,
    experiment: str | None = None,
    days: int = 28,
    as_of: str | datetime | None = None,
    target: str | None = None,
    progress: Progress = silent,
) -> pl.DataFrame:
    """A row for each length of period. `mde` is absolute, in a period of the config's length."""
    settings = read_config(Path(config))
    name = settings.pick_experiment(experiment)
    stated = settings.experiments[name]
    if not stated.switchback:
        raise InputError(f"experiments.{name} is no switchback, so it has no periods to compare.")
    if metric not in stated.roles:
        hint = suggest(metric, stated.roles)
        raise InputError(f"{name} does not list the metric {metric!r}. {hint}")
    logs = [str(own.log) for own in settings.log_metrics_in([metric])]
    if not logs or settings.metrics[metric].quantile_share:
        raise InputError(
            f"Periods are compared on a log, by a metric that is no quantile, and {metric} is not one."
        )
    designs = _designs(stated.switchback, periods, days)
    with rehearse_periods(
        Path(config), settings, name, designs, logs[0], days, as_of, target, progress
    ) as rehearsals:
        progress("Drawing schedules")
        found = [
            _plan(
                data,
                metric,
                stated.planned_weights,
                target_power,
                stopping or stated.stopping or "fixed",
            )
            for data in rehearsals
        ]
    rows = pl.DataFrame([row for row in found if row])
    own = next(
        (row for row in found if row and row["period"] == spell_duration(stated.switchback.period)),
        None,
    )
    if not own:
        raise InputError(
            f"Too few periods of the last {days} days have a known {metric} that varies. Try more --days."
        )
    wanted = abs(mde / own["baseline"]) if mde and own["baseline"] else None
    # An error falls with the square root of the time.
    needed = (pl.col("days") * (pl.col("lift") / pl.lit(wanted, pl.Float64)) ** 2).ceil()
    return rows.with_columns(days_needed=needed.cast(pl.Int64))


def null_estimates(
    data: ExperimentData, metric: str, weights: list[float], draws: int, rng: np.random.Generator
) -> Iterator[Estimate]:
    """Of the first variant, under schedules that are drawn as `assign` draws them."""
    sample, design = data.headline_record("outcome", metric).whole, data.experiment.switchback
    if not (isinstance(sample, PeriodSample) and design):
        return
    tickets = np.array(sorted(map(int, block({str(arm): w for arm, w in enumerate(weights)}))))
    (n_places, n_periods), moments = data.periods.schedule.shape, sample.moments.unstratified()
    for _ in range(draws):
        drawn = [schedules.draw(tickets, n_periods, design.cycles, rng) for _ in range(n_places)]
        periods = sample.periods.scheduled(np.array(drawn))
        fit = switchback.compare(periods, 0, 1, moments.centre, data.experiment.adjust)
        sizes = [int((periods.arm == arm).sum()) for arm in (0, 1)]
        is_few = min(sizes) < adequacy.MIN_UNITS
        found = describe(
            "switchback",
            fit.comparison,
            moments.pair(0, 0),
            data.analysis,
            "Too few periods." if is_few else None,
        )
        yield replace(found, n_control=sizes[0], n_treatment=sizes[1], n_units=len(periods.arm))


def _designs(stated: Switchback, periods: Sequence[str], days: int) -> list[Switchback]:
    """The config's own, and those asked for. By default, half of it, and two and four times it."""
    if len(periods) > _MAX_LENGTHS:
        raise InputError(f"Give at most {_MAX_LENGTHS} values of --period.")
    washout, lengths = spell_duration(stated.washout), {stated.period}
    for period in periods:
        try:
            lengths.add(Switchback.model_validate({"period": period, "washout": washout}).period)
        except ValidationError as error:
            raise InputError(
                f"--period {period}: {error.errors()[0]['msg'].removeprefix('Value error, ')}."
            ) from None
    if not periods:
        # A log that has only dates or hours may be why the stated lengths are whole ones.
        tick = next(own for own in _TICKS if not (stated.period % own or stated.washout % own))
        if (half := stated.period / 2) > stated.washout and not half % max(tick, _TICKS[-2]):
            lengths.add(half)
        lengths |= {
            times * stated.period for times in (2, 4) if 4 * times * stated.period <= days * DAY
        }
    return [stated.model_copy(update={"period": length}) for length in sorted(lengths)]


def _plan(
    data: ExperimentData, metric: str, weights: list[float], target_power: float, stopping: Stopping
) -> Row | None:
    design, roles = data.experiment.switchback, data.experiment.roles
    assert design
    drawn = null_estimates(data, metric, weights, _DRAWS, np.random.default_rng(0))
    if len(estimates := [estimate for estimate in drawn if not estimate.caveat]) < _DRAWS / 2:
        return None
    variance, df, baseline, n_control, n_treatment = np.mean(
        [(e.se**2, e.df, e.control_mean, e.n_control, e.n_treatment) for e in estimates], axis=0
    )
    n_tests = (len(weights) - 1) * sum(role == roles[metric] for role in roles.values())
    # `power` counts a degree of freedom for each unit, where this test has one for each stretch of time.
    few, many = (
        inference.detectable_effect(
            1, own, inference.critical_value(own, data.config.alpha / n_tests)
        )
        for own in (df, n_control + n_treatment - 2)
    )
    level, penalty = data.config.alpha / n_tests, float(few / many)
    if stopping == "sequential":
        penalty *= needed_drift(level, target_power, True) / needed_drift(level, target_power)
    plan = power(
        baseline=float(baseline),
        sd=math.sqrt(variance / (1 / n_control + 1 / n_treatment)) * penalty,
        profiles=round(n_control + n_treatment),
        power=target_power,
        alpha=level,
        ratio=float(n_treatment / n_control),
        stopping=stopping,
    )
    n_places, n_periods = data.periods.schedule.shape
    return {
        "period": spell_duration(design.period),
        "washout": spell_duration(design.washout),
        "measured_share": 1 - design.washout / design.period,
        "n_places": n_places,
        "n_periods": estimates[0].n_units,
        "days": n_periods * design.period / DAY,
        "baseline": float(baseline),
        "mde": plan.mde,
        "lift": plan.mde / abs(baseline) if baseline else None,
    }
