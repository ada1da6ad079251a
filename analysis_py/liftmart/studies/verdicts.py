"""From headline estimates to verdicts, under the experiment's stopping rule."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from liftmart.config import Metric
from liftmart.stats.inference import holm
from liftmart.studies.estimates import Analysis, Estimate


@dataclass(frozen=True)
class Finding:
    """One headline, and each reason, if it has one, why it cannot be taken at face value."""

    metric: Metric
    role: str
    estimate: Estimate
    distrust: str | None = None
    shortfall: str | None = None
    awaiting: str | None = None


@dataclass(frozen=True)
class Verdict:
    verdict: str
    reason: str
    p_adjusted: float


def judge(findings: Sequence[Finding], analysis: Analysis) -> list[Verdict]:
    """Each role is one family for Holm's correction, across its metrics and variants."""
    adjusted: dict[int, float] = {}
    for role in {finding.role for finding in findings}:
        family = [index for index, finding in enumerate(findings) if finding.role == role]
        p_values = [_evidence(findings[index], analysis)[0] for index in family]
        adjusted |= dict(zip(family, holm(p_values), strict=True))
    return [
        Verdict(*_decide(finding, adjusted[index], analysis), adjusted[index])
        for index, finding in enumerate(findings)
    ]


def _evidence(finding: Finding, analysis: Analysis) -> tuple[float, float, float]:
    """The p-value and interval that the stopping rule allows."""
    e = finding.estimate
    if analysis.stopping == "anytime" or (finding.awaiting and finding.role == "guardrail"):
        return e.anytime_p_value, e.anytime_ci_low, e.anytime_ci_high
    return e.p_value, e.ci_low, e.ci_high


def _decide(finding: Finding, p_adjusted: float, analysis: Analysis) -> tuple[str, str]:
    if finding.distrust:
        return "untrusted", finding.distrust
    shortfall = finding.shortfall
    if not shortfall and math.isnan(finding.estimate.se):
        shortfall = "The outcome leaves no variation to measure an error from."
    sign = 1 if finding.metric.better == "higher" else -1
    is_gain = sign * finding.estimate.effect > 0
    is_clear = not shortfall and p_adjusted < analysis.alpha
    _, *bounds = _evidence(finding, analysis)
    worst, best = sorted(sign * bound for bound in bounds)
    margin = finding.metric.margin
    is_tolerable = not shortfall and margin is not None and worst > -margin

    is_harmed = is_clear and not is_gain and not is_tolerable
    if finding.awaiting and not (is_harmed and finding.role == "guardrail"):
        return "pending", finding.awaiting
    if shortfall:
        return "insufficient_data", shortfall
    if is_harmed or (is_clear and is_gain):
        reason = f"The adjusted p-value is below {analysis.alpha:g}."
        return ("better" if is_gain else "worse"), reason
    if is_tolerable and margin and best < margin:
        return "equivalent", f"The whole interval lies within the margin of {margin:g}."
    if is_tolerable:
        return "non_inferior", f"The interval rules out a loss as large as {margin:g}."
    return "inconclusive", "No difference is shown, and none is ruled out beyond the interval."
