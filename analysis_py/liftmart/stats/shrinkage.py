"""Shrinks lifts by a prior that is learnt from other experiments, and allows for not knowing it.

The model is hierarchical. An estimate is normal about its true lift. A share of the true lifts
lie near 0, and the rest follow a normal or a t distribution. The share, the centre, the spread
and the tail are averaged over a grid, each candidate by its posterior weight. A candidate is
held as a histogram, so a lift's posterior is a mixture of truncated normals, with no sampling.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple, Self

import numpy as np
from scipy import special

from liftmart.stats.moments import Array

# These are in units of the experiments' median standard error.
_EDGES = 0.05 * np.sinh(np.arange(-140, 141) / 8)
_SPREADS = 2 ** np.concatenate([np.arange(-2.5, 3, 0.5), np.arange(3, 10)])
_USUAL_SPREAD = 0.7
_NEAR_ZERO_SPREAD = 0.3
_SURPRISE_SPREAD = 5

_CENTRES = np.arange(-3, 3.1, 0.5)  # in spreads
# For each share of lifts near 0: its weight, and the standard deviation of the centre of the rest.
_SHARES_NEAR_ZERO = {0: (0.4, 2.5), **dict.fromkeys([0.4, 0.65, 0.8, 0.92], (0.15, 0.7))}
_T_WEIGHT, _T_DF = 0.2, 3
_SURPRISE_SHARE = 0.005  # of lifts are Cauchy under every candidate, so none is ever ruled out
_NEGLIGIBLE = 16  # a candidate whose log weight is so far below the best is dropped


class Posterior(NamedTuple):
    """An array of each, by estimate."""

    mean: Array
    low: Array
    high: Array
    above_zero: Array
    shared: Array  # the share of the variance that comes of not knowing the prior


@dataclass(frozen=True)
class Prior:
    unit: float
    densities: Array  # by candidate and bin
    log_weights: Array  # of the candidates, given every experiment
    evidence: dict[str, Array]  # each experiment's part in those

    @classmethod
    def fitted(cls, lifts: Array, errors: Array, experiments: Sequence[str]) -> Self:
        """Variants that share a control are not independent, so each experiment counts once."""
        unit, (densities, log_weights) = float(np.median(errors)), _candidates()
        logs = np.log(_Bins(lifts / unit, errors / unit).masses @ densities.T)
        names = np.array(experiments)
        evidence = {name: logs[names == name].mean(axis=0) for name in dict.fromkeys(experiments)}
        log_weights = log_weights + sum(evidence.values())
        kept = log_weights > log_weights.max() - _NEGLIGIBLE
        evidence = {name: own[kept] for name, own in evidence.items()}
        return cls(unit, densities[kept], log_weights[kept], evidence)

    def mirrored(self) -> Self:
        """The same sizes of lift, with neither sign favoured."""
        return replace(self, densities=(self.densities + self.densities[:, ::-1]) / 2)

    def quantiles(self, shares: Sequence[float]) -> Array:
        """Of the true lift of an experiment that has yet to run."""
        masses = special.softmax(self.log_weights) @ self.densities * np.diff(_EDGES)
        return np.asarray(self.unit * np.interp(shares, np.cumsum([0, *masses]), _EDGES))

    def posterior(
        self, lifts: Array, errors: Array, experiments: Sequence[str], alpha: float
    ) -> Posterior:
        """An estimate's own experiment is taken out of its prior, so that it does not count twice."""
        bins = _Bins(lifts / self.unit, errors / self.unit)
        others = [self.log_weights - self.evidence.get(name, 0) for name in experiments]
        weights = special.softmax(others, axis=1)
        likelihoods, firsts = bins.masses @ self.densities.T, bins.first @ self.densities.T
        weights /= (weights * likelihoods).sum(axis=1, keepdims=True)
        density = weights @ self.densities

        shift, square = ((density * moment).sum(axis=1) for moment in (bins.first, bins.second))
        between = (weights * firsts**2 / likelihoods).sum(axis=1)
        low, high = (bins.quantile(density, share) for share in (alpha / 2, 1 - alpha / 2))
        return Posterior(
            mean=lifts + errors * shift,
            low=lifts + errors * low,
            high=lifts + errors * high,
            above_zero=np.minimum((density * bins.masses)[:, _EDGES[:-1] >= 0].sum(axis=1), 1),
            shared=np.clip((between - shift**2) / (square - shift**2), 0, 1),
        )


class _Bins:
    """The moments of a standard normal error, within each bin that the true lift may lie in."""

    def __init__(self, lifts: Array, errors: Array) -> None:
        lifts = np.clip(lifts, _EDGES[1], _EDGES[-2])
        z = (_EDGES - lifts[:, None]) / errors[:, None]
        self._below, height = special.ndtr(z), np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)
        self.masses, self.first = np.diff(self._below), -np.diff(height)
        self.second = self.masses - np.diff(z * height)

    def quantile(self, density: Array, share: float) -> Array:
        """Of the error, under a prior `density` that is scaled to give the posterior a total of 1."""
        reached = np.cumsum(density * self.masses, axis=1)
        rows, bins = np.arange(len(reached)), (reached < share).sum(axis=1)
        excess = (reached[rows, bins] - share) / density[rows, bins]
        return np.asarray(special.ndtri(self._below[rows, bins + 1] - excess))


@cache
def _candidates() -> tuple[Array, Array]:
    """Their densities by bin, and their log weights before any experiment is seen."""
    z = _EDGES / _SPREADS[:, None, None] - _CENTRES[:, None]
    tails = (special.ndtr(z), 1 - _T_WEIGHT), (special.stdtr(_T_DF, z), _T_WEIGHT)
    near_zero, below, weights = special.ndtr(_EDGES / _NEAR_ZERO_SPREAD), [], []
    for share, (share_weight, centre_sd) in _SHARES_NEAR_ZERO.items():
        # The spread is half-Cauchy (Gelman, 2006). The fewer lifts are real, the larger they are.
        scale = _USUAL_SPREAD / (1 - share) ** 1.5
        spreads = np.gradient(_SPREADS) / (1 + (_SPREADS / scale) ** 2)
        grid = np.outer(spreads, np.exp(-((_CENTRES / centre_sd) ** 2) / 2))
        for rest, tail_weight in tails:
            below.append(share * near_zero + (1 - share) * rest)
            weights.append(share_weight * tail_weight * grid / grid.sum())
    masses = np.diff(below).reshape(-1, len(_EDGES) - 1)
    surprises = np.diff(np.arctan(_EDGES / _SURPRISE_SPREAD)) / np.pi
    masses = (1 - _SURPRISE_SHARE) * masses + _SURPRISE_SHARE * surprises
    return masses / np.diff(_EDGES), np.log(weights).ravel()
