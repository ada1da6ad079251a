"""Average effects, each with an error from its influence function."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from liftmart.stats.inference import critical_value, p_value
from liftmart.stats.moments import Array
from liftmart.stats.observational.nuisances import Nuisances, bounded, widening
from liftmart.stats.observational.sample import Mask, Sample

Estimand = Literal["ate", "att"]
METHODS = "naive", "regression", "ipw", "doubly_robust"
_MIN_DF = 8


@dataclass(frozen=True)
class Estimate:
    effect: float = math.nan
    se: float = math.nan
    df: float = math.nan
    split_sd: float = math.nan

    @classmethod
    def of(cls, effect: float, influence: Array, sample: Sample) -> Self:
        """`influence` is each row's part in the error.

        The degrees of freedom are Satterthwaite's, so they fall when a few rows hold the variance.
        """
        squares = sample.totals(influence) ** 2
        n, total = len(squares), squares.sum()
        if n < 2 or not total > 0:
            return cls(float(effect))
        df = 2 / max(((squares / total) ** 2).sum() - 1 / n, 1e-12)
        return cls(float(effect), math.sqrt(total * n / (n - 1)), min(max(df, _MIN_DF), n - 1))

    @classmethod
    def pooled(cls, repeats: Sequence[Self]) -> Self:
        """The mean over splits, whose variation joins the error (Chernozhukov et al., 2018)."""
        effects, errors, dfs = np.array([[r.effect, r.se, r.df] for r in repeats]).T
        between = effects.var(ddof=1) if len(repeats) > 1 else 0
        se = math.sqrt((errors**2).mean() + between)
        return cls(float(effects.mean()), se, float(dfs.mean()), math.sqrt(between))

    def times(self, factor: float) -> Self:
        return type(self)(self.effect * factor, self.se * factor, self.df)

    def interval(self, alpha: float) -> tuple[float, float]:
        reach = critical_value(self.df, alpha) * self.se
        return self.effect - reach, self.effect + reach

    @property
    def p_value(self) -> float:
        return float(p_value(self.effect / self.se, self.df))


def target(sample: Sample, estimand: Estimand) -> Mask:
    """The rows that the effect is averaged over."""
    return sample.treated if estimand == "att" else np.ones(sample.n, bool)


def weights(sample: Sample, propensity: Array, estimand: Estimand) -> Array:
    """Inverse propensity weights. They sum to 1 among the treated, and to −1 among the rest."""
    e = bounded(sample, propensity)
    raw: Array = (e if estimand == "att" else 1) / np.where(sample.treated, e, 1 - e)
    totals = raw[sample.treated].sum(), -raw[~sample.treated].sum()
    return np.asarray(raw / np.where(sample.treated, *totals))


def weighted_difference(sample: Sample, values: Array, signed: Array) -> tuple[float, Array]:
    """Hájek's estimate and its influence, with the weights taken as known."""
    means = [
        np.average(values[arm], weights=signed[arm]) for arm in (~sample.treated, sample.treated)
    ]
    return float(means[1] - means[0]), signed * (values - np.where(sample.treated, *means[::-1]))


def naive(sample: Sample) -> Estimate:
    even = np.where(sample.treated, 1 / sample.treated.sum(), -1 / (~sample.treated).sum())
    return Estimate.of(*weighted_difference(sample, sample.y, even), sample)


def doubly_robust(sample: Sample, fitted: Nuisances, estimand: Estimand) -> tuple[float, Estimate]:
    """The regression estimate, and then the same corrected by weighted residuals (AIPW).

    It is consistent if either the propensity or the outcome model is right.
    """
    rows = target(sample, estimand)
    gaps = fitted.treated - fitted.untreated
    regression = float(gaps[rows].mean())
    signed = weights(sample, fitted.propensity, estimand)
    correction, influence = weighted_difference(sample, fitted.residuals(sample), signed)
    influence += rows * (gaps - regression) / rows.sum()
    return regression, Estimate.of(regression + correction, influence * widening(sample), sample)


def average_effects(
    sample: Sample, repeats: Sequence[Nuisances], estimand: Estimand
) -> dict[str, Estimate]:
    """Every method's estimate.

    Regression and weighting inherit their learner's bias, which no usual error allows for. Their
    distance from the doubly robust estimate measures it, so that distance joins their error.
    """
    regressions, robust = zip(*(doubly_robust(sample, r, estimand) for r in repeats), strict=True)
    headline = Estimate.pooled(robust)
    weighted = Estimate.pooled(
        [
            Estimate.of(*weighted_difference(sample, sample.y, signed), sample)
            for signed in (weights(sample, r.propensity, estimand) for r in repeats)
        ]
    )

    def with_bias(effect: float, least: float = 0) -> Estimate:
        se = max(math.hypot(headline.se, effect - headline.effect), least)
        return Estimate(effect, se, headline.df)

    return {
        "naive": naive(sample),
        "regression": with_bias(float(np.mean(regressions))),
        "ipw": with_bias(weighted.effect, weighted.se),
        "doubly_robust": headline,
    }


def arm_scores(sample: Sample, fitted: Nuisances) -> tuple[Array, Array]:
    """Each row's doubly robust stand-in for its outcome untreated, and treated."""
    corrected = sample.n * weights(sample, fitted.propensity, "ate") * fitted.residuals(sample)
    return (
        fitted.untreated - corrected * ~sample.treated,
        fitted.treated + corrected * sample.treated,
    )
