"""From a comparison to a row: intervals, lift and p-values under both stopping rules."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from liftmart.stats import inference, sequential
from liftmart.stats.comparison import Comparison
from liftmart.stats.moments import Moments
from liftmart.stats.quantiles import Distribution

Stopping = Literal["fixed", "anytime"]
_FLAT = "The outcome leaves no variation to measure an error from."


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
    return describe_all(method, comparison, pair, analysis, [caveat])[0]


def describe_all(
    method: str,
    comparison: Comparison,
    pair: Moments | Distribution,
    analysis: Analysis,
    caveats: Sequence[str | None],
) -> list[Estimate]:
    """One for each record of a batch."""
    effect, se, n = comparison.effect, comparison.se, pair.n[..., :2]
    df = np.where(np.isnan(se), np.nan, comparison.df)
    # Unequal strata hold as much as so many units in one stratum would.
    sizes = 1 / (pair.shares[..., None] ** 2 / n).sum(axis=-2)
    information = sequential.information(sizes[..., 0], sizes[..., 1], analysis.planned_profiles)
    fixed = inference.critical_value(df, analysis.alpha)
    anytime = sequential.anytime_critical_value(df, information, analysis.alpha)
    n_profiles = pair.n_profiles.sum(axis=-2)
    counts = [n_profiles[..., 0], n_profiles[..., 1], n.sum(axis=(-2, -1))]
    numbers = [
        *(comparison.means[..., 0], comparison.means[..., 1], effect, se, df),
        *(effect - fixed * se, effect + fixed * se),
        *(inference.lift(comparison), *inference.lift_interval(comparison, fixed)),
        inference.p_value(effect / se, df),
        *(
            effect - anytime * se,
            effect + anytime * se,
            *inference.lift_interval(comparison, anytime),
        ),
        sequential.anytime_p_value(effect / se, df, information),
        inference.detectable_effect(se, df, fixed if analysis.stopping == "fixed" else anytime),
    ]
    rows = (np.array(columns).reshape(len(columns), -1).T.tolist() for columns in (counts, numbers))
    return [
        Estimate(
            method,
            round(a),
            round(b),
            round(units),
            caveat or (_FLAT if math.isnan(own[3]) else None),
            *own,
        )
        for (a, b, units), own, caveat in zip(*rows, caveats, strict=True)
    ]
