"""Every method's estimate of one variant's effect on one metric."""

import math
from dataclasses import dataclass
from typing import Literal

from liftmart.stats import effects, inference, sequential
from liftmart.stats.effects import Comparison
from liftmart.stats.moments import Moments
from liftmart.studies.records import Record

Stopping = Literal["fixed", "anytime"]


@dataclass(frozen=True)
class Analysis:
    """What was settled before any outcome was seen."""

    alpha: float
    stopping: Stopping
    planned_profiles: int


@dataclass(frozen=True)
class Estimate:
    """NaN stands for undefined."""

    method: str
    n_control: int
    n_treatment: int
    control_mean: float = math.nan
    treatment_mean: float = math.nan
    effect: float = math.nan
    se: float = math.nan
    df: float = math.nan
    ci_low: float = math.nan
    ci_high: float = math.nan
    lift: float = math.nan
    lift_ci_low: float = math.nan
    lift_ci_high: float = math.nan
    p_value: float = math.nan
    anytime_ci_low: float = math.nan
    anytime_ci_high: float = math.nan
    anytime_lift_ci_low: float = math.nan
    anytime_lift_ci_high: float = math.nan
    anytime_p_value: float = math.nan
    mde: float = math.nan


def estimate_all(
    metric: str,
    record: Record | None,
    control: str,
    variant: str,
    theta: float | None,
    analysis: Analysis,
) -> list[Estimate]:
    """The last is the headline: regression wherever it can be fitted, and otherwise Welch."""
    known = record.arms if record else {}
    if not record or control not in known or variant not in known:
        pair = [known.get(control), known.get(variant)]
        sizes = [arm.n if arm else 0 for arm in pair]
        means = [float(arm.mean[0]) if arm else math.nan for arm in pair]
        return [Estimate("welch", sizes[0], sizes[1], means[0], means[1])]

    arms = record.ordered(control, variant)
    comparisons = {"student": effects.student(arms), "welch": effects.welch(arms)}
    # CUPED uses the metric's own past. A metric that has none takes the listed covariates.
    own = f"pre_{metric}"
    pasts = (
        [arm.keep([0, record.terms.index(own)]) for arm in arms] if own in record.terms else arms
    )
    if theta is not None or effects.can_adjust(pasts):
        comparisons = {"cuped": effects.cuped(pasts, theta)} | comparisons
    if effects.can_adjust(arms):
        comparisons["regression"] = effects.regression(arms)
    return [describe(method, c, arms[0], arms[1], analysis) for method, c in comparisons.items()]


def describe(
    method: str, comparison: Comparison, control: Moments, treatment: Moments, analysis: Analysis
) -> Estimate:
    effect, se = comparison.effect, comparison.se
    df = math.nan if math.isnan(se) else comparison.df
    information = sequential.information(control.n, treatment.n, analysis.planned_profiles)
    fixed = inference.critical_value(df, analysis.alpha)
    anytime = sequential.anytime_critical_value(df, information, analysis.alpha)
    lift_low, lift_high = inference.lift_interval(comparison, fixed)
    anytime_lift_low, anytime_lift_high = inference.lift_interval(comparison, anytime)
    return Estimate(
        method=method,
        n_control=control.n,
        n_treatment=treatment.n,
        control_mean=float(comparison.means[0]),
        treatment_mean=float(comparison.means[1]),
        effect=effect,
        se=se,
        df=df,
        ci_low=effect - fixed * se,
        ci_high=effect + fixed * se,
        lift=inference.lift(comparison),
        lift_ci_low=lift_low,
        lift_ci_high=lift_high,
        p_value=inference.p_value(effect / se, df),
        anytime_ci_low=effect - anytime * se,
        anytime_ci_high=effect + anytime * se,
        anytime_lift_ci_low=anytime_lift_low,
        anytime_lift_ci_high=anytime_lift_high,
        anytime_p_value=sequential.anytime_p_value(effect / se, df, information),
        mde=inference.detectable_effect(se, df, fixed if analysis.stopping == "fixed" else anytime),
    )
