"""Every variant against every other, and which of the winners to ship."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from liftmart.checks import Check
from liftmart.config import Metric
from liftmart.report.wording import metric_name
from liftmart.studies.experiment.data import ExperimentData
from liftmart.studies.experiment.estimates import Estimate
from liftmart.studies.experiment.findings import Contrast, findings_of
from liftmart.studies.experiment.headline import as_batch, headlines
from liftmart.studies.experiment.verdicts import Finding, judge
from liftmart.warehouse import Row

_OPPOSITE = {"better": "worse", "worse": "better"}


def comparison_rows(
    data: ExperimentData, with_control: Mapping[Contrast, Finding], concerns: Sequence[Check]
) -> Iterator[Row]:
    """All the pairs of a role are one family. A margin is a loss against the control, so none counts here."""
    variants, roles = data.layout.variants, data.experiment.roles
    estimates: dict[Contrast, Estimate] = {}
    for first, second in itertools.combinations(range(1, len(variants)), 2):
        batches = [as_batch(data.headline_record("outcome", metric).whole) for metric in roles]
        found = headlines(batches, second, data.plain_method, data.analysis, first)
        estimates |= {(metric, first, second): e for metric, [e] in zip(roles, found, strict=True)}
    findings = {**with_control, **findings_of(data, estimates, concerns)}
    plain = [
        replace(f, metric=f.metric.model_copy(update={"margin": None})) if f.metric.margin else f
        for f in findings.values()
    ]
    for (metric, *arms), finding, judged in zip(
        findings, plain, judge(plain, data.analysis), strict=True
    ):
        baseline, variant = (variants[arm] for arm in arms)
        effect, (low, high, *_), verdict = finding.estimate.effect, judged.interval, judged.verdict
        if finding.awaiting and data.analysis.stopping == "fixed" and verdict == "worse":
            verdict = (
                "pending"  # the other way round, a guardrail's early loss would be an early win
            )
        if variant < baseline:
            baseline, variant, effect, low, high = variant, baseline, -effect, -high, -low
            verdict = _OPPOSITE.get(verdict, verdict)
        yield {
            **{"metric": metric, "role": finding.role, "variant": variant, "baseline": baseline},
            **{"effect": effect, "ci_low": low, "ci_high": high},
            **{"p_adjusted": judged.p_adjusted, "verdict": verdict},
        }


def with_one_ship(
    advice: Sequence[Row],
    results: Sequence[Row],
    comparisons: Sequence[Row],
    metrics: Mapping[str, Metric],
) -> list[Row]:
    """Of the variants that could ship, the leader on the first primary that any of them improves."""
    rivals = [row["variant"] for row in advice if row["recommendation"] == "ship"]
    if len(rivals) < 2:
        return list(advice)
    primaries = [row for row in results if row["role"] == "primary" and row["variant"] in rivals]
    metric = next((row for row in primaries if row["verdict"] == "better"), primaries[0])["metric"]
    own = [row for row in primaries if row["metric"] == metric]
    leader = max(own, key=lambda row: metrics[metric].gain(row["effect"]))["variant"]
    names = {row["metric"]: metric_name(row) for row in primaries}

    def wins(one: str, other: str) -> str:
        verdicts = {(one, other): "better", (other, one): "worse"}
        return ", ".join(
            names[row["metric"]]
            for row in comparisons
            if row["role"] == "primary"
            and verdicts.get((row["variant"], row["baseline"])) == row["verdict"]
        )

    reasons = {row["variant"]: row["reason"] for row in advice}
    changes: dict[str, Row] = {}
    standing = [f"Of the variants, {leader} leads on {names[metric]}."]
    for rival in (rival for rival in rivals if rival != leader):
        behind, ahead = wins(leader, rival), wins(rival, leader)
        if ahead:
            why = f"It is better than {leader} on {ahead}, and trails it on {names[metric]}, so choose between them."
            standing.append(f"But {rival} is better than it on {ahead}.")
        elif behind:
            why = f"{leader} is better than it on {behind}."
            standing.append(f"It is better than {rival} too.")
        else:
            why = f"It can't be told apart from {leader}, which leads on {names[metric]}, so either would do."
            standing.append(f"It can't be told apart from {rival} as the best.")
        is_beaten = behind and not ahead
        # Its win over the control would be a puzzling start to the reason for passing it over.
        changes[rival] = {
            "recommendation": "do_not_ship" if is_beaten else "undecided",
            "reason": f"{why} {reasons[rival]}",
        }
    changes[leader] = {"reason": " ".join([reasons[leader], *standing])}
    return [row | changes.get(row["variant"], {}) for row in advice]
