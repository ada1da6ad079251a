"""Whether a switchback's schedule was random, its washout long enough, and its places in the log."""

import math
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta

import polars as pl

from liftmart.checks import Check
from liftmart.config.metrics import DAY, WEEK
from liftmart.config.switchbacks import Switchback
from liftmart.config.values import spell_duration
from liftmart.report import wording
from liftmart.stats import inference, schedules, switchback
from liftmart.stats.sequential import allow_for_looks
from liftmart.studies.experiment.data import ExperimentData
from liftmart.studies.experiment.periods import PeriodSample
from liftmart.studies.experiment.testing import tested

# Of the effect. Carry-over that is smaller is worth knowing of, and changes no decision.
NEGLIGIBLE_CARRY_OVER = 0.1
WARN_OF_CARRY_OVER = 0.01  # its test is weak, and a miss hides part of the effect
_SHORT_LAGS = 12


def switchback_checks(data: ExperimentData, design: Switchback) -> Iterator[Check]:
    if not data.periods.schedule.size:
        return
    yield _schedule(data, design)
    yield from _spacing(data, design)
    yield from _silent_places(data)
    for metric in data.experiment.roles:
        if isinstance(whole := data.headline_record("outcome", metric).whole, PeriodSample):
            yield from _adjustment(data, metric, whole)
            yield from _carry_over(data, design, metric, whole)


def _schedule(data: ExperimentData, design: Switchback) -> Check:
    day, week = (round(length / design.period) for length in (DAY, WEEK))
    lags = sorted({*range(1, _SHORT_LAGS + 1), day, week} - {0})
    found = schedules.strongest_pattern(data.periods.schedule, lags, {day, week} - {1})
    shared = (
        " The places switch together, which the errors allow for." if data.design_effect > 1 else ""
    )
    if not found:
        return Check("schedule", "ledger", "pass", "It is too short to show a pattern.")
    earlier = (
        "just before" if found.lag == 1 else f"{spell_duration(found.lag * design.period)} before"
    )
    seen = f"{found.agreement:.0%} of periods have the variant of the one {earlier}, where chance gives {found.chance:.0%}"
    if found.lag == 1 and found.agreement > found.chance:
        remedy = "If each draw lasted for several periods, give that length as period."
    else:
        remedy = "Whatever has the same rhythm would pass for an effect. Draw the schedule with `liftmart assign`."
    kind = (
        "The variants alternate, so the schedule is"
        if found.lag == 1 and found.agreement < found.chance
        else "The schedule is"
    )
    return tested(
        "schedule",
        "ledger",
        found.p_value,
        f"{kind} not random: {seen}. {remedy}",
        f"The schedule shows no pattern that a random draw would not give.{shared}",
        found.agreement,
        one_look=found.coin_p_value,
    )


def _spacing(data: ExperimentData, design: Switchback) -> Iterator[Check]:
    is_on = data.periods.schedule >= 0
    n_later, n_adjacent = is_on.sum() - len(is_on), (is_on[:, 1:] & is_on[:, :-1]).sum()
    if n_adjacent < n_later / 2:
        message = (
            f"Only {n_adjacent / n_later:.0%} of periods begin as another ends, so much of the time is not "
            f"measured. Check that period is {spell_duration(design.period)}, and that each period has a ledger row."
        )
        yield Check("period_gaps", "ledger", "warn", message, n_adjacent / n_later)


def _silent_places(data: ExperimentData) -> Iterator[Check]:
    """A place that the log spells another way reads as one where nothing happens."""
    on_logs = [name for name in data.experiment.roles if data.config.log_metrics_in([name])]
    rows = data.periods.rows.filter(pl.col("metric").is_in(on_logs), "is_known")
    places = rows.group_by("place").agg(active=(pl.col("outcome_value") != 0).mean())
    silent, others = places.filter(active=0), places.filter(pl.col("active") > 0)
    if silent.height and others.select(pl.median("active") > 0.5).item():
        message = (
            f"{silent.height:,} of {places.height:,} places have no events in any period, which shrinks each "
            "effect, though not its lift. Check that the ledger and the log spell them alike, or leave them out with where."
        )
        yield Check("silent_places", "ledger", "warn", message, silent.height)


def _adjustment(data: ExperimentData, metric: str, whole: PeriodSample) -> Iterator[Check]:
    for arm, _ in data.treatments[:1]:
        fit = switchback.compare(whole.periods, 0, arm, adjust=data.experiment.adjust)
        message = f"{data.metric_name(metric)} is adjusted for {fit.adjusted_for}."
        is_lost = (
            whole.periods.covariates.size and data.experiment.adjust and not fit.has_covariates
        )
        if is_lost and math.isfinite(fit.comparison.effect):
            yield Check(
                "covariates",
                metric,
                "warn",
                f"{message} Its covariates would not make it more precise.",
            )
        else:
            yield Check("covariates", metric, "pass", message)


def _carry_over(
    data: ExperimentData, design: Switchback, metric: str, whole: PeriodSample
) -> Iterator[Check]:
    centre, found = whole.moments.centre, []
    for arm, variant in data.treatments:
        carried = switchback.carry_over(whole.periods, 0, arm, centre)
        if math.isfinite(p := float(inference.p_value(carried.effect / carried.se, carried.df))):
            found.append((min(p * len(data.treatments), 1), variant, arm, carried))
    if not found:
        return
    p, variant, arm, carried = min(found, key=lambda own: own[:2])
    is_rate = data.record("outcome", metric).is_binary and not whole.moments.has_denominator
    reach = inference.critical_value(carried.df, data.config.alpha) * carried.se
    bounds = wording.effect_range(carried.effect - reach, carried.effect + reach, is_rate)
    seen = (
        f"after a period of {variant}, {data.metric_name(metric)} differs by "
        f"{wording.effect(carried.effect, is_rate)} ({wording.interval_name(data.config.alpha)} {bounds})"
    )
    washout = (
        f"the washout of {spell_duration(design.washout)}"
        if design.washout > timedelta(0)
        else "the switch"
    )
    complaint = (
        f"Carry-over outlasts {washout}: {seen}. A launch would have both that and the effect within a "
        "period, so the result misstates it. Lengthen washout, or run longer periods."
    )
    effect = switchback.compare(whole.periods, 0, arm, centre).comparison.effect
    check = tested(
        "carry_over",
        metric,
        allow_for_looks(p, whole.n.sum()) if data.is_open else p,
        complaint,
        f"No carry-over is shown: {seen}.",
        float(carried.effect),
        "warn" if abs(carried.effect) < NEGLIGIBLE_CARRY_OVER * abs(effect) else "fail",
        one_look=p,
    )
    is_doubtful = check.status == "pass" and p < WARN_OF_CARRY_OVER
    yield replace(check, status="warn", message=complaint, p_value=p) if is_doubtful else check
