"""Estimators of a difference in means. Each takes the arms, control first and treatment second.

Further arms only help to place the covariates' mean, at which all arms are compared.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from liftmart.stats.moments import Array, Moments, grand_mean, invert, within_covariance

UNITS_PER_COEFFICIENT = 10


@dataclass(frozen=True)
class Comparison:
    """The estimated means of control and treatment, and the covariance of those estimates."""

    means: Array
    covariance: Array
    df: float

    @property
    def effect(self) -> float:
        return float(self.means[1] - self.means[0])

    @property
    def se(self) -> float:
        """NaN where the data show no variation to measure an error from."""
        own = self.covariance[0, 0] + self.covariance[1, 1]
        variance = own - 2 * self.covariance[0, 1]
        return math.sqrt(variance) if self.df > 0 and variance > 1e-10 * own else math.nan


def welch(arms: Sequence[Moments]) -> Comparison:
    """Welch (1947): each arm has its own variance."""
    pair = [arm.keep([0]) for arm in arms[:2]]
    return _adjusted(pair, [_Fit(np.zeros(0))] * 2)


def student(arms: Sequence[Moments]) -> Comparison:
    """Student's test: assumes that both arms have the same variance."""
    control, treatment = arms[:2]
    variance = within_covariance([control, treatment])[0, 0]
    return Comparison(
        means=np.array([control.mean[0], treatment.mean[0]]),
        covariance=np.diag([variance / control.n, variance / treatment.n]),
        df=control.n + treatment.n - 2,
    )


def cuped(arms: Sequence[Moments], theta: float | None = None) -> Comparison:
    """Deng, Xu, Kohavi and Walker (2013): one slope for all arms, pooled within them or stated."""
    if theta is not None:
        return _adjusted(arms, [_Fit(np.array([theta]))] * 2)
    pooled = within_covariance(arms)
    inverse, _ = invert(pooled[1:, 1:], _scale(arms))
    return _adjusted(arms, [_Fit(inverse @ pooled[1:, 0])] * 2)


def regression(arms: Sequence[Moments]) -> Comparison:
    """Lin (2013): least squares in each arm, read off at the covariates' overall mean."""
    centre, scale = grand_mean(arms)[1:], _scale(arms)
    fits = []
    for arm in arms[:2]:
        inverse, rank = invert(arm.covariance[1:, 1:], scale)
        slopes = inverse @ arm.covariance[1:, 0]
        residual = max(arm.variance - float(slopes @ arm.covariance[1:, 0]), 0)
        unbiased = residual * (arm.n - 1) / (arm.n - 1 - rank)
        offset = arm.mean[1:] - centre
        # Fitted slopes shrink the residuals, and carry their own error across the offset.
        cost = (unbiased - residual) / arm.n + unbiased * (offset @ inverse @ offset) / (arm.n - 1)
        fits.append(_Fit(slopes, rank, float(cost)))
    return _adjusted(arms, fits)


def can_adjust(arms: Sequence[Moments]) -> bool:
    """Whether some covariate varies, and both arms have enough units to fit them all."""
    _, rank = invert(within_covariance(arms)[1:, 1:], _scale(arms))
    return rank > 0 and min(arm.n for arm in arms[:2]) >= UNITS_PER_COEFFICIENT * (rank + 1)


@dataclass(frozen=True)
class _Fit:
    slopes: Array
    rank: int = 0
    added_variance: float = 0.0


def _scale(arms: Sequence[Moments]) -> Array:
    return np.sqrt(np.diag(within_covariance(arms))[1:])


def _adjusted(arms: Sequence[Moments], fits: Sequence[_Fit]) -> Comparison:
    """Each mean is ȳ − slopes·(x̄ − overall x̄), which is linear in every arm's means.

    The overall x̄ is itself an estimate. Its error cancels in a CUPED effect but not in the
    control mean, so a lift interval that left it out would be too narrow.
    """
    total = sum(arm.n for arm in arms)
    centre = grand_mean(arms)[1:]
    means = np.array(
        [
            arm.mean[0] - fit.slopes @ (arm.mean[1:] - centre)
            for arm, fit in zip(arms, fits, strict=False)
        ]
    )
    covariance = np.zeros((2, 2))
    effect_variances, dfs = [], []
    for index, arm in enumerate(arms):
        gradient = np.array([[0, *(arm.n / total * fit.slopes)] for fit in fits])
        part, df = np.zeros((2, 2)), arm.n - 1
        if index < 2:
            gradient[index] += [1, *-fits[index].slopes]
            part[index, index] = fits[index].added_variance
            df -= fits[index].rank
        part += gradient @ arm.covariance @ gradient.T / arm.n
        covariance += part
        effect_variances.append(part[0, 0] + part[1, 1] - 2 * part[0, 1])
        dfs.append(df)
    if min(dfs[:2]) < 1:
        return Comparison(means, covariance, df=0)
    return Comparison(means, covariance, _satterthwaite(effect_variances, dfs))


def _satterthwaite(variances: Sequence[float], dfs: Sequence[int]) -> float:
    total = sum(variances)
    if total <= 0:
        return 0
    return 1 / sum((v / total) ** 2 / df for v, df in zip(variances, dfs, strict=True) if df > 0)
