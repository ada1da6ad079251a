"""SMUB: the bias of a sample's mean, with a least-squares proxy."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from liftmart.stats.moments import Array
from liftmart.stats.selection.sides import Population, Sample, multiplier


@dataclass(frozen=True)
class MeanBias:
    """Works on auxiliaries that are made uncorrelated, so that slopes are covariances."""

    sample: Sample
    population: Population
    method = "smub"

    @cached_property
    def _basis(self) -> Array:
        return self.sample.directions()[0]

    @cached_property
    def _slopes(self) -> Array:
        return np.asarray(self.sample.covariance[-1, :-1] @ self._basis)

    @property
    def _variance(self) -> float:
        return float(self.sample.covariance[-1, -1])

    @property
    def correlation(self) -> float:
        return min(float(np.sqrt(self._slopes @ self._slopes / self._variance)), 1)

    def bias(self, phi: Array | float) -> Array:
        """MUB, which is SMUB in the outcome's own units."""
        shift = (self.sample.mean[:-1] - self.population.mean) @ self._basis @ self._slopes
        # The proxy's standard deviation is r times the outcome's.
        return np.asarray(multiplier(phi, self.correlation) * shift / self.correlation)

    def drawn_bias(self, phi: Array, rng: np.random.Generator) -> Array:
        """A posterior draw for each φ, under flat priors: first the proxy, then all that follows."""
        draws, n, rank = len(phi), self.sample.n, len(self._slopes)
        unexplained = self._variance * (1 - self.correlation**2)
        noise = np.sqrt(unexplained / rng.chisquare(n - 1 - rank, draws))
        slopes = self._slopes + noise[:, None] * rng.normal(size=(draws, rank))

        # The bivariate normal of proxy and outcome, as the proxy's law and a regression on it.
        seen = (slopes**2).sum(axis=1)
        fit = slopes @ self._slopes / seen
        proxy_variance = seen * (n - 1) / rng.chisquare(n - 2, draws)
        residual = (self._variance - fit**2 * seen).clip(0) * (n - 1) / rng.chisquare(n - 1, draws)
        fit = fit + np.sqrt(residual / (seen * (n - 1))) * rng.normal(size=draws)
        variance = fit**2 * proxy_variance + residual
        scale = np.sqrt(variance / proxy_variance)
        slope = multiplier(phi, (np.abs(fit) / scale).clip(1e-6)) * scale * np.sign(fit)

        offsets = self.sample.mean[:-1] - self.population.drawn_means(rng, draws)
        shift = (offsets @ self._basis * slopes).sum(axis=1)
        # What the proxy does not carry over differs by chance between the sample and the rest.
        left_over = (slope - fit) ** 2 * proxy_variance + residual
        chance = np.sqrt(left_over * (1 / n - 1 / self.population.size))
        return np.asarray(slope * shift + chance * rng.normal(size=draws))

    @staticmethod
    def fit_proxy(terms: Array, outcome: Array) -> Array:
        return np.asarray(np.linalg.lstsq(terms, outcome)[0])

    @staticmethod
    def proxy_correlation(proxy: Array, outcome: Array) -> float:
        return float(np.corrcoef(proxy, outcome)[0, 1])
