"""From headline estimates to verdicts, under the experiment's stopping rule."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from liftmart.config import Metric
from liftmart.stats.inference import holm
from liftmart.studies.experiment.estimates import Analysis, Estimate, Interval


@dataclass(frozen=True)
class Evidence:
    """What a stopping rule allows to be said."""

    effect: float
    p_value: float
    interval: Interval
    bounds: Interval  # that a margin is held against
    remark: str = ""

    @classmethod
    def at_level(cls, estimate: Estimate, p_value: float, level: float, remark: str = "") -> Self:
        interval = estimate.interval(level)
        return cls(estimate.effect, p_value, interval, interval, remark)


@dataclass(frozen=True)
class Finding:
    """One headline, and each reason, if it has one, why it cannot be taken at face value."""

    metric: Metric
    role: str
    estimate: Estimate
    distrust: str | None = None
    awaiting: str | None = None
    exact_p_value: float = math.nan  # it stands in for the t-test's, where that has a caveat
    evidence: Evidence | None = None  # where the estimate's own intervals do not fit the rule


@dataclass(frozen=True)
class Verdict:
    verdict: str
    reason: str
    p_adjusted: float
    interval: Interval
    remark: str  # on the interval, wherever that is quoted


def judge(findings: Sequence[Finding], analysis: Analysis) -> list[Verdict]:
    """Each role is one family for Holm's correction, across its metrics and variants."""
    evidence = [finding.evidence or _evidence(finding, analysis) for finding in findings]
    adjusted: dict[int, float] = {}
    for role in {finding.role for finding in findings}:
        family = [index for index, finding in enumerate(findings) if finding.role == role]
        adjusted |= zip(family, holm([evidence[index].p_value for index in family]), strict=True)
    return [
        Verdict(
            *_decide(finding, own, adjusted[index], analysis),
            adjusted[index],
            own.interval,
            own.remark,
        )
        for index, (finding, own) in enumerate(zip(findings, evidence, strict=True))
    ]


def gains_against_margin(metric: Metric, bounds: Interval) -> list[float]:
    """The least and the most, in the margin's terms. A lift's bounds allow for the error of the control's value."""
    return sorted(map(metric.gain, bounds[2:] if metric.is_margin_relative else bounds[:2]))


def _evidence(finding: Finding, analysis: Analysis) -> Evidence:
    e = finding.estimate
    any_looks = Interval(
        e.anytime_ci_low, e.anytime_ci_high, e.anytime_lift_ci_low, e.anytime_lift_ci_high
    )
    if analysis.stopping == "anytime" or (finding.awaiting and finding.role == "guardrail"):
        return Evidence(e.effect, e.anytime_p_value, any_looks, any_looks)
    p = e.p_value if math.isnan(finding.exact_p_value) else finding.exact_p_value
    if finding.awaiting:
        # Whoever reads it now is peeking. A slow secondary can't help the rest of its family.
        return Evidence(e.effect, 1 if finding.role == "secondary" else p, any_looks, any_looks)
    # These are the one-sided bounds of Schuirmann's two one-sided tests.
    bounds = e.interval(2 * analysis.alpha, e.is_corrected) if finding.metric.margin else any_looks
    return Evidence(
        e.effect, p, Interval(e.ci_low, e.ci_high, e.lift_ci_low, e.lift_ci_high), bounds
    )


def _decide(
    finding: Finding, evidence: Evidence, p_adjusted: float, analysis: Analysis
) -> tuple[str, str]:
    if finding.distrust:
        return "untrusted", finding.distrust
    caveat, is_exact = finding.estimate.caveat, not math.isnan(finding.exact_p_value)
    metric = finding.metric
    gain, margin = metric.gain(evidence.effect), metric.allowed_loss or math.nan
    least, most = gains_against_margin(metric, evidence.bounds)
    is_clear = (is_exact or not caveat) and p_adjusted < analysis.alpha
    is_tolerable = not caveat and least > -margin

    is_harmed = is_clear and gain < 0 and not is_tolerable
    has_crossed = analysis.stopping == "sequential" and (is_clear or is_tolerable)
    is_decided = has_crossed or (is_harmed and finding.role == "guardrail")
    if finding.awaiting and not is_decided:
        is_puzzling = analysis.stopping == "sequential" and _excludes_0(evidence.interval)
        return "pending", _held_back_by_holm(
            evidence, p_adjusted
        ) if is_puzzling else finding.awaiting
    if is_harmed or (is_clear and gain > 0):
        test = "randomisation test's " * is_exact
        return (
            "worse" if is_harmed else "better",
            f"The {test}adjusted p-value is below {analysis.alpha:g}.{evidence.remark}",
        )
    if caveat:
        return "insufficient_data", caveat + " A randomisation test shows no difference." * is_exact
    stated = metric.margin if metric.is_margin_relative else f"{margin:g}"
    if is_tolerable and most < margin:
        return "equivalent", f"Any difference is shown to be within the margin of {stated}."
    if is_tolerable:
        return "non_inferior", f"A loss as large as {stated} is ruled out."
    return "inconclusive", _why_inconclusive(finding.estimate, evidence, p_adjusted)


def _why_inconclusive(estimate: Estimate, evidence: Evidence, p_adjusted: float) -> str:
    if _excludes_0(evidence.interval):
        return _held_back_by_holm(evidence, p_adjusted)
    if estimate.ci_low * estimate.ci_high > 0:
        return (
            "No difference is shown. The interval for a single look excludes 0, but this "
            "experiment may be read on many days, and the interval that allows for that does not."
        )
    return "No difference is shown, and any effect inside the interval is possible."


def _held_back_by_holm(evidence: Evidence, p_adjusted: float) -> str:
    return (
        "The interval excludes 0, but it is for one comparison. Allowing for the other metrics and "
        f"variants of this role, p is {p_adjusted:.2g}, so no difference is shown.{evidence.remark}"
    )


def _excludes_0(interval: Interval) -> bool:
    return bool(interval.low * interval.high > 0)
