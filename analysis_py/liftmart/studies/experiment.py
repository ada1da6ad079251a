"""One experiment's rows for each of the marts that Python writes."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict

from liftmart.checks import Check
from liftmart.stats.moments import Moments
from liftmart.studies import outcome_checks, slices
from liftmart.studies.covariate_checks import covariate_checks, late_attribute_checks
from liftmart.studies.enrolment_checks import enrolment_checks
from liftmart.studies.estimates import Estimate
from liftmart.studies.exact_tests import exact_p_value
from liftmart.studies.headline import headline
from liftmart.studies.methods import other_methods
from liftmart.studies.recommendations import recommend
from liftmart.studies.records import Sample
from liftmart.studies.study import Study
from liftmart.studies.verdicts import Finding, judge
from liftmart.warehouse import Row

MARTS = (
    "experiment_results",
    "experiment_estimates",
    "experiment_checks",
    "experiment_recommendations",
    "segment_results",
    "results_over_time",
)
_NOTED = "masked_outage", "dominance", "strata", "covariates"


def analyse(study: Study, earlier_checks: Sequence[Check]) -> dict[str, list[Row]]:
    roles = study.experiment.roles
    wholes = {metric: study.record("outcome", metric).whole() for metric in roles}
    checks = [*enrolment_checks(study), *outcome_checks.likeness_checks(study)]
    for metric, whole in wholes.items():
        checks += outcome_checks.metric_checks(study, metric, whole)
        checks += covariate_checks(study, metric, whole)
    checks += late_attribute_checks(study)
    checks += [*slices.overlap_checks(study, wholes), *earlier_checks]

    rows: dict[str, list[Row]] = defaultdict(list)
    findings = []
    for metric, whole in wholes.items():
        key = {"metric": metric, "role": roles[metric]}
        distrust, awaiting = _distrust(checks, metric), _awaiting(study, metric)
        for arm, variant in study.treatments:
            main = headline(whole, arm, study.plain_method, study.analysis)
            others = other_methods(study, metric, whole, arm) if isinstance(whole, Moments) else []
            by_method = {estimate.method: estimate for estimate in others}
            # Where both are `cuped`, the other method has any stated theta.
            by_method.setdefault(main.method, main)
            rows["experiment_estimates"] += [
                key | {"variant": variant} | asdict(e) for e in by_method.values()
            ]
            exact = math.nan if awaiting or distrust else _exact(study, metric, whole, arm, main)
            findings.append(
                Finding(
                    study.config.metrics[metric], roles[metric], main, distrust, awaiting, exact
                )
            )
            context = _context(study, metric, whole, arm, checks)
            rows["experiment_results"].append(
                key | {"variant": variant, "exact_p_value": exact} | asdict(main) | context
            )
        if whole is not None and not study.is_reused:
            key["is_trusted"] = not distrust  # type: ignore[assignment]
            rows["segment_results"] += [
                key | row for row in slices.segment_rows(study, metric, whole)
            ]
            rows["results_over_time"] += [key | row for row in slices.daily_rows(study, metric)]

    # These are most of the work, and depend on nothing but the rows and the definition.
    for mart in ("segment_results", "results_over_time") if study.is_reused else ():
        rows[mart] = study.read(mart).sort("row_order").to_dicts()

    for row, verdict in zip(
        rows["experiment_results"], judge(findings, study.analysis), strict=True
    ):
        row |= asdict(verdict)
    may_grow = study.is_open or study.is_triggering or bool(_holding_up(study))
    for _, variant in study.treatments:
        own = [row for row in rows["experiment_results"] if row["variant"] == variant]
        advice, reason = recommend(own, study.config.metrics, checks, may_grow, study.config.alpha)
        rows["experiment_recommendations"].append(
            {"variant": variant, "recommendation": advice, "reason": reason}
        )
    rows["experiment_checks"] = [asdict(check) for check in checks]
    return rows


def _distrust(checks: Sequence[Check], metric: str) -> str | None:
    failures = (check for check in checks if check.status == "fail")
    return next(
        (c.message for c in failures if c.check_name != "unknown_outcomes" or c.subject == metric),
        None,
    )


def _holding_up(study: Study) -> list[str]:
    """The primaries and guardrails whose windows have yet to mature."""
    return [metric for metric in study.maturing if metric in study.experiment.deciding]


def _awaiting(study: Study, metric: str) -> str | None:
    """The metrics that decide share one look. A slower secondary has its own, later."""
    if study.analysis.stopping == "anytime":
        return None
    if study.is_open:
        return "Enrolment is still open, and the planned look comes after it."
    if study.is_triggering:
        return "Profiles may still reach the trigger."
    slow = _holding_up(study) or [name for name in study.maturing if name == metric]
    return f"Windows of {slow[0]} have yet to mature." if slow else None


def _exact(study: Study, metric: str, whole: Sample | None, arm: int, main: Estimate) -> float:
    """A randomisation test holds its level for one look only."""
    if (
        not (main.caveat and main.n_units and isinstance(whole, Moments))
        or study.analysis.stopping != "fixed"
    ):
        return math.nan
    if study.is_reused:
        earlier = study.read("experiment_results").filter(
            metric=metric, variant=study.layout.variants[arm]
        )
        return float(earlier["exact_p_value"].fill_null(math.nan).item())
    p = exact_p_value(study, metric, whole, arm, main.effect)
    # It tests for any change at all. Only for a rate is that the same as a change in the mean.
    is_rate = study.record("outcome", metric).is_binary and not whole.has_denominator
    return p if is_rate or not main.p_value > p else main.p_value


def _context(
    study: Study, metric: str, whole: Sample | None, arm: int, checks: Sequence[Check]
) -> Row:
    means = [math.nan, math.nan]
    by_profile = study.by_profile(metric, whole)
    if isinstance(by_profile, Moments):
        plain = by_profile.unstratified()
        for position, index in enumerate((0, arm)):
            size = plain.mean[0, index, 1] if plain.has_denominator else min(plain.n[0, index], 1)
            if size:
                means[position] = float(plain.centre + plain.mean[0, index, 0] / size)
    stated = study.config.metrics[metric]
    notes = [
        check.message
        for check in checks
        if check.status == "warn"
        and (check.check_name == "plan" or (check.check_name in _NOTED and check.subject == metric))
    ]
    return {
        "stopping": study.analysis.stopping,
        "observed_control_mean": means[0],
        "observed_treatment_mean": means[1],
        "is_rate": study.record("outcome", metric).is_binary and not stated.parts,
        "note": " ".join(notes) or None,
    }
