"""From headline estimates to verdicts, under the experiment's stopping rule."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from liftmart.config import Metric
from liftmart.stats.inference import critical_value, holm
from liftmart.studies.experiment.estimates import Analysis, Estimate


@dataclass(frozen=True)
class Finding:
    """One headline, and each reason, if it has one, why it cannot be taken at face value."""

    metric: Metric
    role: str
    estimate: Estimate
    distrust: str | None = None
    awaiting: str | None = None
    exact_p_value: float = math.nan  # it stands in for the t-test's, where that has a caveat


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


def _evidence(finding: Finding, analysis: Analysis) -> tuple[float, float]:
    """The p-value that the stopping rule allows, and how far the effect may be from its estimate.

    For one look, that reach is the one-sided bound of Schuirmann's two one-sided tests.
    """
    e = finding.estimate
    if analysis.stopping == "anytime" or (finding.awaiting and finding.role == "guardrail"):
        return e.anytime_p_value, e.anytime_ci_high - e.effect
    if finding.awaiting and finding.role == "secondary":
        return 1, math.nan  # its look is yet to come, so it can't help the rest of its family
    p = e.p_value if math.isnan(finding.exact_p_value) else finding.exact_p_value
    return p, critical_value(e.df, 2 * analysis.alpha) * e.se


def _decide(finding: Finding, p_adjusted: float, analysis: Analysis) -> tuple[str, str]:
    if finding.distrust:
        return "untrusted", finding.distrust
    caveat, is_exact = finding.estimate.caveat, not math.isnan(finding.exact_p_value)
    gain = finding.estimate.effect * (1 if finding.metric.better == "higher" else -1)
    is_clear = (is_exact or not caveat) and p_adjusted < analysis.alpha
    _, reach = _evidence(finding, analysis)
    margin = finding.metric.margin or math.nan
    is_tolerable = not caveat and gain - reach > -margin

    is_harmed = is_clear and gain < 0 and not is_tolerable
    if finding.awaiting and not (is_harmed and finding.role == "guardrail"):
        return "pending", finding.awaiting
    if is_harmed or (is_clear and gain > 0):
        test = "randomisation test's " * is_exact
        return (
            "worse" if is_harmed else "better",
            f"The {test}adjusted p-value is below {analysis.alpha:g}.",
        )
    if caveat:
        return "insufficient_data", caveat + " A randomisation test shows no difference." * is_exact
    if is_tolerable and gain + reach < margin:
        return "equivalent", f"Any difference is shown to be within the margin of {margin:g}."
    if is_tolerable:
        return "non_inferior", f"A loss as large as {margin:g} is ruled out."
    return "inconclusive", "No difference is shown, and any effect inside the interval is possible."
