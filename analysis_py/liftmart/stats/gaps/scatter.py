"""How likely a near-empty stretch is by chance, when there are few days to judge by."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import special

from liftmart.stats.gaps.pattern import Mask, usual_hour_shares
from liftmart.stats.moments import Array

# A few imagined steps of the usual size keep a tiny log from looking calm by luck.
_IMAGINED_STEPS = 4
_USUAL_WANDER = 0.1
_STEEPEST = 0.25
# What the true variance may be, as multiples of the measured one.
_VARIANCE_RATIOS = np.geomspace(0.03, 1e4, 150)


@dataclass(frozen=True)
class Scatter:
    """Bursts explain as much of the variance as they can, and a wandering rate the rest."""

    variance: float  # of a day's count, as a share of its square
    degrees_of_freedom: float
    level: float
    most_burstiness: float

    @classmethod
    def measure(
        cls, totals: Array, is_judged: Mask, is_weekend: Mask, most_burstiness: float
    ) -> Self:
        """From the steps between like days, which a lasting change barely touches."""
        kinds = [np.flatnonzero(is_judged & kind) for kind in (is_weekend, ~is_weekend)]
        earlier = np.concatenate([days[:-1] for days in kinds])
        later = np.concatenate([days[1:] for days in kinds])
        means, apart = (totals[later] + totals[earlier]) / 2, later - earlier
        steps = np.nan_to_num((totals[later] - totals[earlier]) / means, nan=2)
        growth = np.clip(steps @ apart / max(apart @ apart, 1), -_STEEPEST, _STEEPEST)
        squares = ((steps - growth * apart) ** 2).sum() / 2
        level = max(totals[is_judged].sum() / max(is_judged.sum(), 1), 1)
        imagined = _IMAGINED_STEPS * (_USUAL_WANDER**2 + 1 / level)
        # Neighbouring steps share a day, so each is worth two thirds of a free one.
        degrees_of_freedom = 2 / 3 * max(len(steps) - 1, 0) + _IMAGINED_STEPS
        variance = (2 / 3 * squares + imagined) / degrees_of_freedom
        return cls(variance, degrees_of_freedom, level, most_burstiness)

    def chance_of(self, observed: float, expected: float, n_days: float) -> float:
        """A bound on the chance of so few events, averaged over what the variance may be."""
        ratios = _VARIANCE_RATIOS
        likelihood = np.exp(-self.degrees_of_freedom / 2 * (np.log(ratios) + 1 / ratios - 1))
        burstiness = np.clip(self.variance * ratios * self.level, 1, self.most_burstiness)
        wander = np.maximum(self.variance * ratios - burstiness / self.level, 1e-6)
        # A lull can last, so days count as less than independent.
        k = np.sqrt(max(n_days, 1)) / wander
        got, due = observed / burstiness, expected / burstiness
        deviance = special.xlogy(got, got / due) - (got + k) * np.log((got + k) / (due + k))
        return float(likelihood @ np.exp(-deviance) / likelihood.sum())


def burstiness_within_days(counts: Array) -> float | None:
    """Variance over mean of six-hour blocks, given each day's total. None if hours cannot tell."""
    if counts.shape[1] == 1 or len(counts) < 2:
        return None
    shares = usual_hour_shares(counts) * ~np.isnan(counts)
    due = shares * (np.nansum(counts, axis=1) / shares.sum(axis=1))[:, None]
    seen, due = (np.nansum(v.reshape(len(counts), 4, -1), axis=2) for v in (counts, due))
    # Knowing its day's total leaves each block only this much of its Poisson variance.
    free = np.nansum(due * (1 - due / due.sum(axis=1, keepdims=True)))
    if free <= 0.3 * due.sum():
        return None
    measured = ((seen - due) ** 2).sum() / free * len(counts) / (len(counts) - 1)
    return float(max(measured * (1 + 2 / np.sqrt(len(counts))), 1))
