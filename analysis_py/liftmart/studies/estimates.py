"""From a comparison to a row: intervals, lift and p-values under both stopping rules."""

import math
from dataclasses import dataclass
from typing import Literal

from liftmart.stats import inference, sequential
from liftmart.stats.comparison import Comparison
from liftmart.stats.moments import Moments
from liftmart.stats.quantiles import Distribution

Stopping = Literal["fixed", "anytime"]


@dataclass(frozen=True)
class Analysis:
    """What was settled before any outcome was seen."""

    alpha: float
    stopping: Stopping
    planned_profiles: int
    adjust: bool = True

    def allowed(self, pair: Moments) -> Moments:
        """Without the covariates, if the experiment says not to adjust."""
        return pair if self.adjust else pair.with_covariates([])


@dataclass(frozen=True)
class Estimate:
    """NaN stands for undefined. `caveat` says why the intervals may not hold their level."""

    method: str
    n_control: int
    n_treatment: int
    n_units: int = 0
    caveat: str | None = None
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


def describe(
    method: str,
    comparison: Comparison,
    pair: Moments | Distribution,
    analysis: Analysis,
    caveat: str | None = None,
) -> Estimate:
    effect, se = comparison.effect, comparison.se
    if math.isnan(se):
        caveat = caveat or "The outcome leaves no variation to measure an error from."
    df = math.nan if math.isnan(se) else comparison.df
    # Unequal strata hold as much as so many units in one stratum would.
    n_control, n_treatment = 1 / (pair.shares**2 @ (1 / pair.n[:, :2]))
    information = sequential.information(n_control, n_treatment, analysis.planned_profiles)
    fixed = inference.critical_value(df, analysis.alpha)
    anytime = sequential.anytime_critical_value(df, information, analysis.alpha)
    lift_low, lift_high = inference.lift_interval(comparison, fixed)
    anytime_lift_low, anytime_lift_high = inference.lift_interval(comparison, anytime)
    return Estimate(
        method=method,
        n_control=round(pair.n_profiles[:, 0].sum()),
        n_treatment=round(pair.n_profiles[:, 1].sum()),
        n_units=round(pair.n[:, :2].sum()),
        caveat=caveat,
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
