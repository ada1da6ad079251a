"""When a result is likely to be decided, and whether a win is still in reach. It changes no verdict."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import special

from liftmart.stats import sequential, spending
from liftmart.stats.moments import Array
from liftmart.studies.experiment.data import ExperimentData
from liftmart.studies.experiment.estimates import Estimate
from liftmart.studies.experiment.findings import awaited_by
from liftmart.studies.experiment.verdicts import Finding
from liftmart.warehouse import Row

FUTILE_BELOW = 0.01
_MIN_SHARE_FOR_FUTILITY = 0.25
_UNDECIDED = "pending", "inconclusive", "insufficient_data"


@dataclass(frozen=True)
class Outlook:
    days_left: int | None
    until: str = ""  # the same in a sentence
    is_futile: bool = False


def outlook_of(data: ExperimentData, metric: str, finding: Finding, verdict: str) -> Outlook:
    timeline, stopping, awaited = data.timeline, data.analysis.stopping, awaited_by(data, metric)
    slow = [name for name in awaited if name in data.maturing]
    if verdict not in _UNDECIDED or not (data.is_open or data.is_triggering or slow):
        return Outlook(None if verdict == "untrusted" else 0)
    if data.enrolment.is_empty():
        return Outlook(None, "Nobody is enrolled yet, so there is no pace to give a date from.")
    for name in slow:
        if span := timeline.stalled_log(name):
            return Outlook(None, _stalled(data, name, span))

    def at(days: int, sentence: str, is_futile: bool = False) -> Outlook:
        days = max(days, 1)
        return Outlook(days, sentence.format(timeline.day_after(metric, days)), is_futile)

    waits = [timeline.days_until_complete(name) for name in awaited]
    last = None if None in waits else max(filter(None, waits), default=0)
    if last is not None and (stopping == "fixed" or metric in data.cut):
        return at(last, "It can be decided on about {}.")
    known = timeline.known_by_day(metric)[: None if last is None else max(last, 1) + 1]
    n_tests = len(data.treatments) * sum(
        role == finding.role for role in data.experiment.roles.values()
    )
    z, level = _distance(finding), data.analysis.alpha / n_tests
    is_known = bool(known[0]) and not math.isnan(z) and not finding.estimate.caveat
    growth = known / known[0] if is_known else known
    if is_known and (
        days := _first(
            abs(z) * np.sqrt(growth) >= _bars(data, metric, finding.estimate, growth, level)
        )
    ):
        soon = "If the effect is as it seems, it is decided on about {}."
        return at(days, soon, stopping == "sequential" and is_futile(z, 1 / growth[-1], level))
    if stopping == "sequential":
        futile = is_known and is_futile(z, 1 / growth[-1], level)
        return at(last or 0, "It is decided by the last look, on about {}.", futile)
    if not is_known and (days := _first(known > max(2 * known[0], 1))):
        return at(days, "There should be more to go on by about {}.")
    if last is not None:
        return at(last, "No decision is in sight before its data end, on about {}.")
    if not timeline.pace:
        if days := _first(known >= known[-1]) if slow else 0:
            return at(days, "Its last windows mature on about {}.")
        return Outlook(
            None, f"Nobody has been assigned since {timeline.last_day}. If it is over, set stopped."
        )
    return Outlook(
        None, "At this pace, an effect as small as it seems would take over a year to show."
    )


def is_futile(z: float, share: float, level: float) -> bool:
    """By the predictive chance of a win at the last look, from the `share` of the sample that is in."""
    if not _MIN_SHARE_FOR_FUTILITY <= share < 1:
        return False
    last_boundary = spending.boundaries(spending.Looks.even(), level)[-1]
    return bool(
        special.ndtr((z - last_boundary * math.sqrt(share)) / math.sqrt(1 - share)) < FUTILE_BELOW
    )


def _distance(finding: Finding) -> float:
    """Standard errors on the good side of no effect or, with a margin, of the loss that it allows."""
    metric, estimate = finding.metric, finding.estimate
    scale = abs(estimate.control_mean) if metric.is_margin_relative else 1
    return (metric.gain(estimate.effect) + scale * metric.allowed_loss) / estimate.se


def _bars(
    data: ExperimentData, metric: str, estimate: Estimate, growth: Array, level: float
) -> Array:
    """The z that would decide on each day ahead."""
    if data.analysis.stopping == "sequential":
        looks = spending.Looks.even(are_refitted=data.analysis.is_refitted)
        return np.asarray(
            np.interp(growth / growth[-1], looks.elapsed, spending.boundaries(looks, level))
        )
    if metric in data.cut:
        shares = sequential.share_of_day(data.timeline.day_number + np.arange(len(growth)))
        return np.asarray(-special.ndtri(level * shares / 2))
    return np.asarray(
        sequential.anytime_critical_value(
            estimate.df * growth, estimate.information * growth, level
        )
    )


def _first(holds: NDArray[np.bool]) -> int:
    """The first day after today on which it does, or 0."""
    return int(holds[1:].argmax()) + 1 if holds[1:].any() else 0


def _stalled(data: ExperimentData, metric: str, span: Row) -> str:
    log, day_of = f"logs.{span['log_name']}", data.timeline.day_of
    end = data.timeline.end_of(span)
    return (
        f"{log} is complete only until {day_of(span['complete_until'])}, so the later windows of "
        f"{data.metric_name(metric)} "
        f"can't mature. If this export is all there is, set complete_until: {end} on it and "
        f"stopped: {end} on the experiment. To count everyone up to then, give {metric} window: experiment."
    )
