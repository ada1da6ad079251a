"""What is known of the sample and of the population."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from liftmart.stats.moments import Array


@dataclass(frozen=True)
class Sample:
    """Those who answered. The auxiliaries come first and the outcome last."""

    n: int
    mean: Array
    covariance: Array
    rows: Array  # all of them, or an even spread of a large sample

    @classmethod
    def of(cls, rows: Array) -> Self:
        return cls(len(rows), rows.mean(axis=0), np.cov(rows, rowvar=False), rows)

    def directions(self) -> tuple[Array, Array]:
        """Combinations of the auxiliaries: those that vary, scaled to unit variance, and the rest."""
        covariance = self.covariance[:-1, :-1]
        scale = np.sqrt(np.diag(covariance).clip(0))
        scale = np.where(scale > 1e-7 * np.abs(self.mean[:-1]), scale, 1)
        values, vectors = np.linalg.eigh(covariance / np.outer(scale, scale))
        varies, vectors = values > 1e-9, vectors / scale[:, None]
        return vectors[:, varies] / np.sqrt(values[varies]), vectors[:, ~varies]


@dataclass(frozen=True)
class Population:
    """Everyone, the sample included, on the auxiliaries alone."""

    mean: Array
    covariance: Array | None = None
    size: float = np.inf  # unknown is as good as infinite
    mean_covariance: Array | None = None  # the error of `mean`, if a probability sample gave it
    effective_size: float = np.inf  # of that sample

    def drawn_means(self, rng: np.random.Generator, draws: int) -> Array:
        if self.mean_covariance is None:
            return np.tile(self.mean, (draws, 1))
        return rng.multivariate_normal(self.mean, self.mean_covariance, draws, check_valid="ignore")


def multiplier(phi: Array | float, correlation: Array | float) -> Array:
    """How far the outcome is off for each standard deviation that the proxy is off."""
    return np.asarray((phi + (1 - phi) * correlation) / (phi * correlation + 1 - phi))


def quadratic(left: Array, matrix: Array, right: Array) -> Array:
    """left · matrix · right, for each row of the two."""
    return np.asarray(((left @ matrix) * right).sum(axis=-1))
