"""MUBP: the bias of a sample's proportion, through a normal variable behind the 0/1 outcome."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import optimize, special

from liftmart.stats.moments import Array
from liftmart.stats.selection.sides import Population, Sample, multiplier, quadratic

# A prior of five standard deviations on each slope keeps it finite where a category is all 0 or 1.
_PRIOR_PRECISION = 1 / 25


@dataclass(frozen=True)
class ProportionBias:
    """Works on auxiliaries that are made uncorrelated. The population must have a covariance."""

    sample: Sample
    population: Population
    method = "mubp"

    @cached_property
    def _basis(self) -> Array:
        return self.sample.directions()[0]

    @cached_property
    def _terms(self) -> Array:
        centred = (self.sample.rows[:, :-1] - self.sample.mean[:-1]) @ self._basis
        return np.column_stack([np.ones(len(centred)), centred])

    @cached_property
    def _fit(self) -> tuple[Array, Array]:
        coefficients, information = probit(self._terms, self.sample.rows[:, -1])
        return coefficients[1:], np.linalg.inv(information)[1:, 1:].astype(float)

    @cached_property
    def correlation(self) -> float:
        return self.proxy_correlation(self._terms[:, 1:] @ self._fit[0], self.sample.rows[:, -1])

    def bias(self, phi: Array | float) -> Array:
        others = self._others_rate(phi, self._fit[0], self.correlation, self.population.mean)
        return np.asarray((1 - self._fraction) * (self.sample.mean[-1] - others))

    def drawn_bias(self, phi: Array, rng: np.random.Generator) -> Array:
        """A draw for each φ from the posterior, in its normal approximation."""
        draws, n, rate = len(phi), self.sample.n, self.sample.mean[-1]
        fitted, covariance = self._fit
        slopes, truths = rng.multivariate_normal(fitted, covariance, (2, draws))

        def latent_correlation(proxy: Array, truth: Array) -> Array:
            spreads = (proxy**2).sum(axis=-1) * (1 + (truth**2).sum(axis=-1))
            return np.asarray((proxy * truth).sum(axis=-1) / np.sqrt(spreads))

        change = latent_correlation(slopes, truths) / latent_correlation(fitted, fitted)
        correlation = (self.correlation * change).clip(1e-6, 1)

        # The sample's own proxy mean and rate are off by chance, and together.
        observed = np.corrcoef(self._terms[:, 1:] @ fitted, self.sample.rows[:, -1])[0, 1]
        errors = rng.multivariate_normal([0, 0], [[1, observed], [observed, 1]], draws).T
        # The others are finite in number too.
        errors /= np.sqrt(n * max(1 - self._fraction, 1e-12))
        own_rate = (rate + errors[1] * np.sqrt(rate * (1 - rate))).clip(1e-9, 1 - 1e-9)
        spread = np.exp(rng.normal(0, np.sqrt(2 / n + 2 / self.population.effective_size), draws))
        means = self.population.drawn_means(rng, draws)
        others = self._others_rate(phi, slopes, correlation, means, own_rate, errors[0], spread)
        return np.asarray((1 - self._fraction) * (rate - others))

    @property
    def _fraction(self) -> float:
        return self.sample.n / self.population.size

    def _others_rate(
        self,
        phi: Array | float,
        slopes: Array,
        correlation: Array | float,
        population_mean: Array,
        own_rate: Array | None = None,
        own_shift: Array | float = 0,
        spread_error: Array | float = 1,
    ) -> Array:
        """The rate among the non-selected, whose moments are the population's less the sample's."""
        assert self.population.covariance is not None
        n, fraction = self.sample.n, min(self._fraction, 1 - 1e-12)
        variance = (slopes**2).sum(axis=-1) * (n - 1) / n
        offset = ((population_mean - self.sample.mean[:-1]) @ self._basis * slopes).sum(axis=-1)
        shift = offset / np.sqrt(variance) / (1 - fraction)
        overall = quadratic(
            slopes, self._basis.T @ self.population.covariance @ self._basis, slopes
        )
        spread = (overall / variance - fraction) / (1 - fraction) - fraction * shift**2

        g = multiplier(phi, correlation)
        latent_mean = special.ndtri(self.sample.mean[-1] if own_rate is None else own_rate)
        latent_variance = np.maximum(1 + g**2 * (spread * spread_error - 1), 1e-12)
        return np.asarray(
            special.ndtr((latent_mean + g * (shift - own_shift)) / np.sqrt(latent_variance))
        )

    @staticmethod
    def fit_proxy(terms: Array, outcome: Array) -> Array:
        return probit(terms, outcome)[0]

    @staticmethod
    def proxy_correlation(proxy: Array, outcome: Array) -> float:
        """The biserial correlation in two steps: the cut from the rate, and then the likelihood."""
        standard = (proxy - proxy.mean()) / (proxy.std() or 1)
        cut, sign = special.ndtri(outcome.mean()), 2 * outcome - 1

        def loss(rho: float) -> float:
            return float(
                -special.log_ndtr(sign * (cut + rho * standard) / np.sqrt(1 - rho**2)).sum()
            )

        return float(optimize.minimize_scalar(loss, bounds=(-0.99, 0.99)).x)


def probit(terms: Array, outcome: Array) -> tuple[Array, Array]:
    """The coefficients and their information, by Newton's method."""
    signed, coefficients = terms * (2 * outcome - 1)[:, None], np.zeros(terms.shape[1])
    for _ in range(100):
        index = signed @ coefficients
        hazard = np.exp(-(index**2) / 2 - special.log_ndtr(index)) / np.sqrt(2 * np.pi)
        information = (signed.T * (hazard * (hazard + index))) @ signed
        information += _PRIOR_PRECISION * np.eye(len(coefficients))
        step = np.linalg.solve(information, hazard @ signed - _PRIOR_PRECISION * coefficients)
        coefficients += step
        if np.abs(step).max() < 1e-8:
            break
    return coefficients, information
