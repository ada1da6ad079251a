"""The record that SQL hands to every estimator."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


@dataclass(frozen=True)
class Moments:
    """One arm's units, reduced. Term 0 is the outcome and the rest are covariates."""

    n: int
    mean: Array
    covariance: Array  # divided by n - 1
    third_moment: float  # of the outcome, about its mean
    n_zero: int
    n_at_floor: int  # units at the experiment's lowest outcome
    n_at_ceiling: int

    @property
    def variance(self) -> float:
        return float(self.covariance[0, 0])

    def keep(self, terms: Sequence[int]) -> Self:
        return replace(
            self, mean=self.mean[list(terms)], covariance=self.covariance[np.ix_(terms, terms)]
        )


def grand_mean(arms: Sequence[Moments]) -> Array:
    return np.asarray(np.average([arm.mean for arm in arms], 0, [arm.n for arm in arms]))


def within_covariance(arms: Sequence[Moments]) -> Array:
    """The covariance about each arm's own mean, pooled."""
    scatter = sum((arm.n - 1) * arm.covariance for arm in arms)
    return np.asarray(scatter / max(sum(arm.n - 1 for arm in arms), 1))


def invert(covariance: Array, scale: Array) -> tuple[Array, int]:
    """A generalised inverse and the rank: constant and collinear terms get no weight.

    `scale` is each term's spread over all arms, so that the cut-off does not depend on units.
    """
    weights = np.divide(1, scale, out=np.zeros_like(scale), where=scale > 0)
    values, vectors = np.linalg.eigh(covariance * np.outer(weights, weights))
    kept = values > 1e-9
    basis = vectors[:, kept] * weights[:, None]
    return (basis / values[kept]) @ basis.T, int(kept.sum())
