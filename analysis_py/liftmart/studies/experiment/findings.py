"""Puts each headline beside what its experiment's checks and stopping rule make of it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import timedelta

from liftmart.checks import Check
from liftmart.stats.moments import Moments
from liftmart.studies.experiment import looks
from liftmart.studies.experiment.data import ExperimentData
from liftmart.studies.experiment.estimates import Estimate
from liftmart.studies.experiment.exact_tests import exact_p_value, value_counts
from liftmart.studies.experiment.slices import daily_estimates
from liftmart.studies.experiment.verdicts import Evidence, Finding

_OF_ONE_METRIC = "unknown_outcomes", "carry_over"
Contrast = tuple[str, int, int]  # a metric, the arm that it is measured against, and the other arm


def findings_of(
    data: ExperimentData, estimates: Mapping[Contrast, Estimate], concerns: Sequence[Check]
) -> dict[Contrast, Finding]:
    roles, found = data.experiment.roles, {}
    for (metric, baseline, arm), estimate in estimates.items():
        awaiting, stated = _awaiting(data, metric), data.config.metrics[metric]
        evidence = _evidence(data, (metric, baseline, arm), estimate, is_done=not awaiting)
        found[metric, baseline, arm] = Finding(
            stated, roles[metric], estimate, distrust(concerns, metric), awaiting, evidence=evidence
        )
    # Periods are not exchangeable, as a randomisation test of single units needs.
    return found if data.experiment.switchback else _with_exact_tests(data, found)


def distrust(checks: Sequence[Check], metric: str) -> str | None:
    failures = (check for check in checks if check.status == "fail")
    own = (c for c in failures if c.check_name not in _OF_ONE_METRIC or c.subject == metric)
    return next((check.message for check in own), None)


def awaited_by(data: ExperimentData, metric: str) -> list[str]:
    """The metrics whose windows must mature before its last look.

    Under one planned look, those that decide share it. A slower secondary has its own, later.
    """
    shared = data.experiment.deciding if data.analysis.stopping == "fixed" else []
    return list(dict.fromkeys([*shared, metric]))


def _awaiting(data: ExperimentData, metric: str) -> str | None:
    if data.analysis.stopping == "anytime":
        return None
    is_sequential = data.analysis.stopping == "sequential"
    if data.is_open:
        if is_sequential:
            return "No boundary has been crossed, and enrolment is still open."
        return "Enrolment is still open, and the planned look comes after it."
    if data.is_triggering:
        return "Profiles may still reach the trigger."
    slow = next((name for name in awaited_by(data, metric) if name in data.maturing), None)
    return slow and f"Windows of {data.metric_name(slow)} have yet to mature."


def _evidence(
    data: ExperimentData, contrast: Contrast, estimate: Estimate, is_done: bool
) -> Evidence | None:
    """None where the one look, or the always-valid test, is the rule."""
    metric, stopping, alpha = contrast[0], data.analysis.stopping, data.analysis.alpha
    if metric in data.cut and (stopping == "anytime" or data.was_stopped_early):
        return looks.while_growing(estimate, data.timeline.day_number, alpha)
    if stopping != "sequential":
        return None
    if metric in data.cut:
        return None if is_done else looks.NO_LOOK
    days, (through, planned_end) = daily_estimates(data, *contrast), data.timeline.look_days(metric)
    if data.was_stopped_early and (stopped := data.experiment.stopped):
        last_day = data.timeline.day_of(stopped - timedelta.resolution)
        through = max([last_day, *days]) if is_done else min(through, last_day)
    return looks.by_spending(
        days,
        through,
        planned_end,
        is_done and not data.was_stopped_early,
        alpha,
        data.analysis.is_refitted,
    )


def _with_exact_tests(
    data: ExperimentData, findings: dict[Contrast, Finding]
) -> dict[Contrast, Finding]:
    """Where a t-test has a caveat. A randomisation test holds its level for one look only."""
    doubtful = {
        key: found
        for key, found in findings.items()
        if found.estimate.caveat and found.estimate.n_units and data.analysis.stopping == "fixed"
        if not (found.awaiting or found.distrust or found.evidence or found.metric.quantile_share)
    }
    counts = value_counts(data, {metric for metric, *_ in doubtful}) if doubtful else None
    for (metric, baseline, arm), found in doubtful.items():
        record, main = data.record("outcome", metric), found.estimate
        assert counts is not None and isinstance(record.whole, Moments)
        p = exact_p_value(counts.filter(metric=metric), record.whole, (baseline, arm), main.effect)
        # It tests for any change at all. Only for a rate is that the same as a change in the mean.
        is_rate = record.is_binary and not record.whole.has_denominator
        p = p if is_rate or not main.p_value > p else main.p_value
        findings[metric, baseline, arm] = replace(found, exact_p_value=p)
    return findings
