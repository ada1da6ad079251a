"""One experiment's rows for each of the marts that Python writes."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from liftmart.checks import Check
from liftmart.stats.moments import Moments
from liftmart.studies.experiment import outcome_checks, slices
from liftmart.studies.experiment.covariate_checks import covariate_checks, late_attribute_checks
from liftmart.studies.experiment.data import ExperimentData
from liftmart.studies.experiment.enrolment_checks import enrolment_checks
from liftmart.studies.experiment.estimates import Estimate
from liftmart.studies.experiment.exact_tests import exact_p_value, value_counts
from liftmart.studies.experiment.headline import headlines
from liftmart.studies.experiment.methods import other_methods
from liftmart.studies.experiment.recommendations import recommend
from liftmart.studies.experiment.records import Reduced
from liftmart.studies.experiment.verdicts import Finding, judge
from liftmart.warehouse import Row

_NOTED = "masked_outage", "dominance", "strata", "covariates"


def experiment_rows(data: ExperimentData) -> dict[str, list[Row]]:
    roles = data.experiment.roles
    wholes = {metric: data.record("outcome", metric).whole for metric in roles}
    mains, estimates = _estimates(data, wholes)
    checks = [*enrolment_checks(data), *outcome_checks.likeness_checks(data)]
    for metric, whole in wholes.items():
        checks += outcome_checks.metric_checks(data, metric, whole)
        methods = {arm: mains[metric, arm].method for arm, _ in data.treatments}
        checks += covariate_checks(data, metric, whole, methods)
    checks += [
        *late_attribute_checks(data),
        *slices.overlap_checks(data),
        *data.built.checks[data.name],
    ]
    concerns = [check for check in checks if check.status != "pass"]

    rows: dict[str, list[Row]] = defaultdict(list)
    findings, keys = {}, dict[str, Row]()
    for metric, whole in wholes.items():
        key: Row = {"metric": metric, "role": roles[metric]}
        distrust, awaiting = _distrust(concerns, metric), _awaiting(data, metric)
        for arm, variant in data.treatments:
            main = mains[metric, arm]
            rows["experiment_estimates"] += [
                key | {"variant": variant} | vars(e) for e in estimates[metric, arm].values()
            ]
            findings[metric, arm] = Finding(
                data.config.metrics[metric], roles[metric], main, distrust, awaiting
            )
            context = _context(data, metric, arm, concerns)
            rows["experiment_results"].append(key | {"variant": variant} | vars(main) | context)
        keys[metric] = key | {"is_trusted": not distrust}
        if whole is not None:
            segments = slices.segment_rows(data, metric, whole)
            rows["segment_results"] += [keys[metric] | row for row in segments]
    rows["results_over_time"] = [keys[row["metric"]] | row for row in slices.daily_rows(data)]

    judged = _with_exact_tests(data, findings)
    for row, finding, verdict in zip(
        rows["experiment_results"], judged, judge(judged, data.analysis), strict=True
    ):
        row |= vars(verdict) | {"exact_p_value": finding.exact_p_value}
    may_grow = data.is_open or data.is_triggering or bool(_holding_up(data))
    for _, variant in data.treatments:
        own = [row for row in rows["experiment_results"] if row["variant"] == variant]
        advice, reason = recommend(own, data.config.metrics, concerns, may_grow, data.config.alpha)
        rows["experiment_recommendations"].append(
            {"variant": variant, "recommendation": advice, "reason": reason}
        )
    rows["experiment_checks"] = [vars(check) for check in checks]
    return rows


def _estimates(
    data: ExperimentData, wholes: dict[str, Reduced | None]
) -> tuple[dict[tuple[str, int], Estimate], dict[tuple[str, int], dict[str, Estimate]]]:
    """For each metric and arm: the headline, and every method's estimate."""
    mains, by_method = {}, defaultdict[tuple[str, int], dict[str, Estimate]](dict)
    batches = [
        whole.at(None) if isinstance(whole, Moments) else [whole] for whole in wholes.values()
    ]
    for arm, _ in data.treatments:
        for metric, estimate in other_methods(data, arm):
            by_method[metric, arm][estimate.method] = estimate
        for metric, [main] in zip(
            wholes, headlines(batches, arm, data.plain_method, data.analysis), strict=True
        ):
            mains[metric, arm] = main
            # Where both are `cuped`, the other method has any stated theta.
            by_method[metric, arm].setdefault(main.method, main)
    return mains, by_method


def _distrust(checks: Sequence[Check], metric: str) -> str | None:
    failures = (check for check in checks if check.status == "fail")
    return next(
        (c.message for c in failures if c.check_name != "unknown_outcomes" or c.subject == metric),
        None,
    )


def _holding_up(data: ExperimentData) -> list[str]:
    """The primaries and guardrails whose windows have yet to mature."""
    return [metric for metric in data.maturing if metric in data.experiment.deciding]


def _awaiting(data: ExperimentData, metric: str) -> str | None:
    """The metrics that decide share one look. A slower secondary has its own, later."""
    if data.analysis.stopping == "anytime":
        return None
    if data.is_open:
        return "Enrolment is still open, and the planned look comes after it."
    if data.is_triggering:
        return "Profiles may still reach the trigger."
    slow = _holding_up(data) or [name for name in data.maturing if name == metric]
    return f"Windows of {slow[0]} have yet to mature." if slow else None


def _with_exact_tests(
    data: ExperimentData, findings: dict[tuple[str, int], Finding]
) -> list[Finding]:
    """Where a t-test has a caveat. A randomisation test holds its level for one look only."""
    doubtful = [
        key
        for key, found in findings.items()
        if found.estimate.caveat and found.estimate.n_units and data.analysis.stopping == "fixed"
        if not (found.awaiting or found.distrust or found.metric.quantile)
    ]
    counts = value_counts(data, {metric for metric, _ in doubtful}) if doubtful else None
    for metric, arm in doubtful:
        record, main = data.record("outcome", metric), findings[metric, arm].estimate
        assert counts is not None and isinstance(record.whole, Moments)
        p = exact_p_value(counts.filter(metric=metric), record.whole, arm, main.effect)
        # It tests for any change at all. Only for a rate is that the same as a change in the mean.
        is_rate = record.is_binary and not record.whole.has_denominator
        p = p if is_rate or not main.p_value > p else main.p_value
        findings[metric, arm] = replace(findings[metric, arm], exact_p_value=p)
    return list(findings.values())


def _context(data: ExperimentData, metric: str, arm: int, checks: Sequence[Check]) -> Row:
    means = [math.nan, math.nan]
    by_profile = data.by_profile(metric)
    if isinstance(by_profile, Moments):
        plain = by_profile.unstratified()
        for position, index in enumerate((0, arm)):
            size = plain.mean[0, index, 1] if plain.has_denominator else min(plain.n[0, index], 1)
            if size:
                means[position] = float(plain.centre + plain.mean[0, index, 0] / size)
    stated = data.config.metrics[metric]
    notes = [
        check.message
        for check in checks
        if check.status == "warn"
        and (check.check_name == "plan" or (check.check_name in _NOTED and check.subject == metric))
    ]
    return {
        "stopping": data.analysis.stopping,
        "observed_control_mean": means[0],
        "observed_treatment_mean": means[1],
        "is_rate": data.record("outcome", metric).is_binary and not stated.parts,
        "note": " ".join(notes) or None,
    }
