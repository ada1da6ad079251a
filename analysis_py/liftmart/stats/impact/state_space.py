"""A linear Gaussian state-space model, held as the banded precision of all its states at once.

After Chan and Jeliazkov (2009): one banded Cholesky factor gives the likelihood, the smoothed
states and a draw of them, which is the simulation smoother. LAPACK does every pass over time.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack

from liftmart.stats.moments import Array


@dataclass(frozen=True)
class Component:
    """A path x with Σ lags[i] × x[t − i] = noise, which adds loading[t] × x[t] to the series."""

    lags: tuple[float, ...]
    loading: Array  # over the fitted periods, and then the forecast's

    @property
    def order(self) -> int:
        return len(self.lags) - 1

    def extend(self, last: Array, shocks: Array) -> Array:
        """Continues paths, one a row, from their last `order` values."""
        band = np.tile(np.array(self.lags, dtype=float), (self.order + shocks.shape[1], 1))
        for column in range(self.order):  # the known values depend on nothing
            band[column, 1 : self.order - column] = 0
        paths = lapack.dtbtrs(band.T, np.hstack([last, shocks]).T, uplo="L")[0]
        return np.asarray(paths[self.order :].T)


class StateSpace:
    """Each component's first `order` values are independent, with mean 0 and `initial_variance`."""

    def __init__(
        self,
        components: Sequence[Component],
        is_known: NDArray[np.bool_],
        initial_variance: float = 1,
    ) -> None:
        periods, count = len(is_known), len(components)
        orders = np.array([component.order for component in components])
        self.components, self.n_known = components, int(is_known.sum())
        self.loadings = np.column_stack([c.loading[:periods] for c in components])
        self.known_loadings = self.loadings * is_known[:, None]
        # How many shocks inform each variance: the noise's first, then each component's.
        self.n_shocks = np.array([self.n_known, *(periods - orders)], dtype=float)
        self._constant = self.n_known * np.log(2 * np.pi) + orders.sum() * np.log(initial_variance)

        # States are ordered by period and then component. The last axis is the band's diagonal.
        shape = periods, count, count * orders.max() + 1
        self._dynamics, self._data = np.zeros(shape), np.zeros(shape)
        self._initial = np.zeros((periods, count))
        for i, component in enumerate(components):
            order, lags = component.order, component.lags
            self._initial[:order, i] = 1 / initial_variance
            for far in range(order + 1):
                for near in range(far + 1):
                    rows = slice(order - far, periods - far)
                    self._dynamics[rows, i, count * (far - near)] += lags[far] * lags[near]
            self._data[:, i, : count - i] = self.known_loadings[:, [i]] * self.loadings[:, i:]

    def given(self, variances: Array) -> "Smoother":
        """`variances` has the noise's, and then each component's."""
        band = self._dynamics / variances[1:, None]
        band += self._data / variances[0]
        band[:, :, 0] += self._initial
        factor, failure = lapack.dpbtrf(band.reshape(-1, band.shape[2]).T, lower=1, overwrite_ab=1)
        if failure:
            raise np.linalg.LinAlgError("the states' precision is not positive definite")
        log_scale = self._constant + self.n_shocks @ np.log(variances) + 2 * np.log(factor[0]).sum()
        return Smoother(self, variances, factor, float(log_scale))

    def spread(self, series: Array) -> Array:
        """Zᵀy: hands each period's value to that period's states. Series are rows."""
        spread = series[..., None] * self.known_loadings
        return spread.reshape(*series.shape[:-1], -1)

    def squared_shocks(self, states: Array) -> list[float]:
        shocks = (np.convolve(states[:, i], c.lags, "valid") for i, c in enumerate(self.components))
        return [float(shock @ shock) for shock in shocks]


@dataclass(frozen=True)
class Smoother:
    """The model at fixed variances. Series must hold 0 in periods that are not known."""

    space: StateSpace
    variances: Array
    factor: Array
    log_scale: float

    def whiten(self, spread: Array) -> Array:
        """The smoother's forward pass, over the result of `StateSpace.spread`."""
        solved = lapack.dtbtrs(self.factor, spread.T / self.variances[0], uplo="L", overwrite_b=1)
        return np.asarray(solved[0].T)

    def log_likelihood(self, series: Array) -> float:
        whitened = self.whiten(self.space.spread(series))
        squares = series @ series / self.variances[0] - whitened @ whitened
        return float(-(self.log_scale + squares) / 2)

    def states(self, whitened: Array) -> Array:
        """The backward pass: the smoothed states or, with standard normals added, a draw."""
        solved = lapack.dtbtrs(self.factor, whitened, uplo="L", trans="T")[0]
        return np.asarray(solved.reshape(self.space.loadings.shape))
