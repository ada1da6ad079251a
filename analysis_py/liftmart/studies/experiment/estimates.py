"""From a comparison to a row: intervals, lift and p-values for one look and for any number."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from liftmart.stats import adequacy, inference, sequential, skew, spending
from liftmart.stats.comparison import Comparison
from liftmart.stats.moments import Moments, Numbers
from liftmart.stats.planning import Stopping
from liftmart.stats.quantiles import Distribution
from liftmart.stats.skew import Shape

_FLAT = "The outcome leaves no variation to measure an error from."


@dataclass(frozen=True)
class Analysis:
    """What was settled before any outcome was seen."""

    alpha: float
    stopping: Stopping
    planned_profiles: int
    adjust: bool = True
    design_effect: float = 1  # how many units share each draw, for an estimator that can't tell
    is_refitted: bool = False  # whether each day's estimate chooses and fits many terms anew

    def allowed(self, pair: Moments) -> Moments:
        """Without the covariates, if the experiment says not to adjust."""
        return pair if self.adjust else pair.with_covariates([])


class Interval(NamedTuple):
    low: Numbers = math.nan
    high: Numbers = math.nan
    lift_low: Numbers = math.nan
    lift_high: Numbers = math.nan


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
    # No mart has the rest. They let an interval be drawn at another level.
    size: float = 0  # so many profiles, in two equal arms, would be as precise
    information: float = math.nan  # as the always-valid test counts it
    inflation: float = 1
    skew: float = 0
    control_variance: float = math.nan
    covariance: float = math.nan

    @property
    def is_corrected(self) -> bool:
        return abs(self.skew) > adequacy.MAX_SKEW and not self.caveat

    @property
    def guarded_p_value(self) -> float:
        """Corrected for any skew, however slight, as a boundary far out in a tail needs."""
        t = skew.guarded(self.effect / self.se, Shape(self.inflation, self.skew))
        return math.nan if self.caveat else float(inference.p_value(t, self.df))

    def bounds(self, level: float) -> tuple[float, float]:
        """Of the effects that a single look would not reject at this level."""
        below, above = self._reaches(level)
        return float(self.effect - below * self.se), float(self.effect + above * self.se)

    def interval(self, level: float, is_guarded: bool = True) -> Interval:
        of_treatment = self.se**2 - self.control_variance + 2 * self.covariance
        covariance = [[self.control_variance, self.covariance], [self.covariance, of_treatment]]
        means = np.array([self.control_mean, self.treatment_mean])
        comparison = Comparison(means, np.array(covariance), self.df)
        return _interval(comparison, *self._reaches(level, is_guarded))

    def _reaches(self, level: float, is_guarded: bool = True) -> tuple[Numbers, Numbers]:
        critical = inference.critical_value(self.df, level)
        if not is_guarded:
            return critical, critical
        return skew.reaches(self.effect / self.se, Shape(self.inflation, self.skew), critical)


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
    shape: Shape | None = None,
) -> list[Estimate]:
    """One for each record of a batch. With `shape`, those too skewed for a t-test are corrected."""
    effect, se, n = comparison.effect, comparison.se, pair.n[..., :2]
    df = np.where(np.isnan(se), np.nan, comparison.df)
    # Unequal strata hold as much as so many units in one stratum would.
    sizes = 1 / (pair.shares[..., None] ** 2 / n).sum(axis=-2)
    information = sequential.information(sizes[..., 0], sizes[..., 1], analysis.planned_profiles)
    fixed = inference.critical_value(df, analysis.alpha)
    anytime = sequential.anytime_critical_value(df, information, analysis.alpha)
    t, reaches = effect / se, [(fixed, fixed), (anytime, anytime)]
    shape = shape or Shape(np.ones_like(effect), np.zeros_like(effect))
    is_corrected = (np.abs(shape.skew) > adequacy.MAX_SKEW) & [not caveat for caveat in caveats]
    if is_corrected.any():
        correction = shape.only(is_corrected)
        reaches = [skew.reaches(t, correction, critical) for critical in (fixed, anytime)]
        t = skew.guarded(t, correction)
    if analysis.stopping == "sequential":
        mde = spending.needed_drift(analysis.alpha, are_refitted=analysis.is_refitted) * se
    else:
        mde = inference.detectable_effect(
            se, df, fixed if analysis.stopping == "fixed" else anytime
        )
    one_look, any_looks = (_interval(comparison, *own) for own in reaches)
    n_profiles = pair.n_profiles.sum(axis=-2)
    counts = [n_profiles[..., 0], n_profiles[..., 1], n.sum(axis=(-2, -1))]
    numbers = [
        *(comparison.means[..., 0], comparison.means[..., 1], effect, se, df),
        *(one_look.low, one_look.high, inference.lift(comparison), *one_look[2:]),
        inference.p_value(t, df),
        *any_looks,
        sequential.anytime_p_value(t, df, information),
        mde,
        4 / (pair.shares[..., None] ** 2 / pair.n_profiles[..., :2]).sum(axis=(-2, -1)),
        *(information, shape.inflation, shape.skew),
        *(comparison.covariance[..., 0, 0], comparison.covariance[..., 0, 1]),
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


def _interval(comparison: Comparison, below: Numbers, above: Numbers) -> Interval:
    """It reaches so many standard errors to either side."""
    effect, se = comparison.effect, comparison.se
    low, high = inference.lift_interval(comparison, below)
    high = high if above is below else inference.lift_interval(comparison, above)[1]
    is_bounded = ~np.isnan(low + high)
    lifts = (np.where(is_bounded, end, np.nan)[()] for end in (low, high))
    return Interval(effect - below * se, effect + above * se, *lifts)
