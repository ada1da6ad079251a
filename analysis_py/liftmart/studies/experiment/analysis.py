"""One experiment's rows for each of the marts that Python writes."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from liftmart.checks import Check
from liftmart.studies.experiment import days, links, outcome_checks, slices
from liftmart.studies.experiment.attrition import attrition_rows
from liftmart.studies.experiment.comparisons import comparison_rows, with_one_ship
from liftmart.studies.experiment.covariate_checks import covariate_checks, late_attribute_checks
from liftmart.studies.experiment.data import ExperimentData
from liftmart.studies.experiment.early import rows_so_far
from liftmart.studies.experiment.enrolment_checks import enrolment_checks
from liftmart.studies.experiment.estimates import Estimate
from liftmart.studies.experiment.expired_days import with_published_days
from liftmart.studies.experiment.findings import Contrast, distrust, findings_of
from liftmart.studies.experiment.headline import as_batch, headlines
from liftmart.studies.experiment.methods import other_methods
from liftmart.studies.experiment.outlook import outlook_of
from liftmart.studies.experiment.recommendations import recommend
from liftmart.studies.experiment.switchback_checks import switchback_checks
from liftmart.studies.experiment.verdicts import Finding, judge
from liftmart.studies.programme.shrinking import BY_THE_PRIOR
from liftmart.warehouse import Row

_NOTED = (
    "masked_outage",
    "dominance",
    "strata",
    "covariates",
    "cut_windows",
    "novelty",
    "carry_over",
)
_DECISION = "decision_ci_low", "decision_ci_high", "decision_lift_low", "decision_lift_high"


def experiment_rows(data: ExperimentData) -> dict[str, list[Row]]:
    roles, courses = data.experiment.roles, days.courses_of(data)
    by_day, novelty = with_published_days(
        data, list(days.day_rows(data, courses)), list(days.novelty_checks(data, courses))
    )
    mains, estimates = _estimates(data)
    checks = [
        *_checks(data, mains),
        *novelty,
        *data.built.checks[data.name],
    ]
    concerns = [check for check in checks if check.status != "pass"]
    findings = findings_of(data, mains, concerns)
    results = list(_results(data, findings, concerns, estimates))
    so_far = list(rows_so_far(data, findings))
    comparisons = list(comparison_rows(data, findings, concerns))
    advice = list(_advice(data, results, so_far, concerns))

    keys = {
        metric: {"metric": metric, "role": role, "is_trusted": not distrust(concerns, metric)}
        | {"percentile": data.config.metrics[metric].percentile}
        for metric, role in roles.items()
    }
    return {
        "experiment_results": results,
        "experiment_estimates": [
            keys[metric] | {"variant": data.layout.variants[arm]} | vars(estimate)
            for metric, _, arm in mains
            for estimate in estimates[metric, arm].values()
        ],
        "experiment_checks": [vars(check) for check in checks],
        "experiment_recommendations": with_one_ship(
            advice, results, comparisons, data.config.metrics
        ),
        "segment_results": [keys[m] | row for m in roles for row in slices.segment_rows(data, m)],
        "results_over_time": [keys[row["metric"]] | row for row in slices.daily_rows(data)],
        "results_so_far": so_far,
        "variant_comparisons": [keys[row["metric"]] | row for row in comparisons],
        "effect_by_day": [row | keys[row["metric"]] for row in by_day],
        "experiment_links": links.link_rows(data),
        "result_attrition": list(attrition_rows(data, results)),
    }


def _estimates(
    data: ExperimentData,
) -> tuple[dict[Contrast, Estimate], dict[tuple[str, int], dict[str, Estimate]]]:
    """For each metric and arm: the headline, and every method's estimate."""
    roles, mains = data.experiment.roles, {}
    by_method = defaultdict[tuple[str, int], dict[str, Estimate]](dict)
    batches = [as_batch(data.headline_record("outcome", metric).whole) for metric in roles]
    for arm, _ in data.treatments:
        for metric, estimate in other_methods(data, arm):
            by_method[metric, arm][estimate.method] = estimate
        for metric, [main] in zip(
            roles, headlines(batches, arm, data.plain_method, data.analysis), strict=True
        ):
            mains[metric, arm] = main
            # Where both are `cuped`, the other method has any stated theta.
            by_method[metric, arm].setdefault(main.method, main)
    return {(m, 0, arm): mains[m, arm] for m in roles for arm, _ in data.treatments}, by_method


def _checks(data: ExperimentData, mains: Mapping[Contrast, Estimate]) -> Iterator[Check]:
    yield from enrolment_checks(data)
    yield from links.link_checks(data)
    yield from outcome_checks.likeness_checks(data)
    for metric in data.experiment.roles:
        whole = data.record("outcome", metric).whole
        yield from outcome_checks.metric_checks(data, metric, whole)
        if not data.experiment.switchback:
            methods = {arm: mains[metric, 0, arm].method for arm, _ in data.treatments}
            yield from covariate_checks(data, metric, whole, methods)
    if design := data.experiment.switchback:
        yield from switchback_checks(data, design)
    yield from late_attribute_checks(data)
    yield from slices.overlap_checks(data)


def _results(
    data: ExperimentData,
    findings: Mapping[Contrast, Finding],
    concerns: Sequence[Check],
    estimates: Mapping[tuple[str, int], Mapping[str, Estimate]],
) -> Iterator[Row]:
    verdicts = judge(list(findings.values()), data.analysis)
    unadjusted = "welch" if data.experiment.switchback else data.plain_method
    for ((metric, _, arm), finding), verdict in zip(findings.items(), verdicts, strict=True):
        main = finding.estimate
        notes = [
            check.message
            for check in concerns
            if check.status == "warn"
            and (
                check.check_name in ("plan", "link_rate")
                or (check.check_name in _NOTED and check.subject == metric)
            )
        ]
        notes += [
            f"The interval of {data.metric_name(metric)} is widened for skew."
        ] * main.is_corrected
        yield {
            **{"metric": metric, "role": finding.role, "variant": data.layout.variants[arm]},
            **vars(main),
            **vars(verdict),
            **dict(zip(_DECISION, map(float, verdict.interval), strict=True)),
            **vars(outlook_of(data, metric, finding, verdict.verdict)),
            **data.by_profile(metric).observed_means(arm),
            "percentile": finding.metric.percentile,
            "stopping": data.analysis.stopping,
            "exact_p_value": finding.exact_p_value,
            **dict.fromkeys(BY_THE_PRIOR),
            "is_rate": data.record("outcome", metric).is_binary and not finding.metric.is_ratio,
            "note": " ".join(notes) or None,
            "variance_removed": _variance_removed(main, estimates[metric, arm].get(unadjusted)),
        }


def _variance_removed(main: Estimate, plain: Estimate | None) -> float:
    """By the covariates, from the design's own estimate."""
    if main.method not in ("regression", "cuped", "switchback") or not (plain and plain.se):
        return math.nan
    return 1 - (main.se / plain.se) ** 2


def _advice(
    data: ExperimentData, results: Sequence[Row], so_far: Sequence[Row], concerns: Sequence[Check]
) -> Iterator[Row]:
    is_maturing = any(metric in data.maturing for metric in data.experiment.deciding)
    may_grow = data.is_open or data.is_triggering or is_maturing
    for _, variant in data.treatments:
        own = [row for row in results if row["variant"] == variant]
        alarms = [row for row in so_far if row["variant"] == variant and row["is_harm"]]
        advice, reason = recommend(
            own, data.config.metrics, concerns, may_grow, data.config.alpha, alarms
        )
        yield {"variant": variant, "recommendation": advice, "reason": reason}
