"""Spike-and-slab regression (George and McCulloch, 1997; Scott and Varian, 2014)."""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack

from liftmart.stats.moments import Array

Flags = NDArray[np.bool_]


class SpikeAndSlab:
    """The controls come first and may be left out. The terms after them are always in.

    The controls' slab is normal, with precision `slab` over the noise's variance. The other terms
    are independent normals, with `fixed_sds`.
    """

    def __init__(self, slab: Array, inclusion: float, fixed_sds: Array) -> None:
        self.slab, self.n_controls = slab, len(slab)
        self.size = len(slab) + len(fixed_sds)
        self._selects = inclusion < 1
        self._prior_odds = np.log(inclusion / (1 - inclusion)) if self._selects else np.inf
        self._padded_slab = np.pad(slab, (0, len(fixed_sds)))
        self._fixed = np.diag(np.concatenate([np.zeros(len(slab)), fixed_sds**-2.0]))
        self._slab_pivots: dict[bytes, Array] = {}

    def draw(
        self, products: Array, noise: float, included: Flags, rng: np.random.Generator
    ) -> Array:
        """Updates `included` in place, and draws the coefficients.

        `products` is [X y]ᵀ Σ⁻¹ [X y], where Σ is the covariance that the states and noise give y.
        """
        precision = products[:-1, :-1] + self._padded_slab / noise + self._fixed
        score = products[:-1, -1]
        if self._selects:
            self._select(precision, score, noise, included, rng)
        factor = _cholesky(precision, included)
        whitened = lapack.dtrtrs(factor, score, lower=1)[0] + rng.standard_normal(self.size)
        return np.asarray(lapack.dtrtrs(factor, whitened, lower=1, trans=1)[0] * included)

    def log_odds(self, precision: Array, score: Array, noise: float, included: Flags) -> Array:
        """Of each control being in, given the others, with every coefficient integrated out."""
        count = self.n_controls
        pivots, inverse = _pivots(precision, included)
        mean = inverse @ score
        unexplained = np.where(included, mean * pivots, score - precision @ mean)
        if (key := included.tobytes()) not in self._slab_pivots:
            self._slab_pivots[key] = _pivots(self.slab, included[:count])[0]
        shrinkage = np.log(self._slab_pivots[key] / (noise * pivots[:count]))
        return np.asarray(self._prior_odds + (shrinkage + (unexplained**2 / pivots)[:count]) / 2)

    def _select(
        self,
        precision: Array,
        score: Array,
        noise: float,
        included: Flags,
        rng: np.random.Generator,
    ) -> None:
        """One Gibbs scan. The odds change only when a control does, so it skips to each change."""
        thresholds, first = rng.logistic(size=self.n_controls), 0
        while first < self.n_controls:
            wanted = self.log_odds(precision, score, noise, included) > thresholds
            changes = np.flatnonzero(wanted[first:] != included[first : self.n_controls])
            if not len(changes):
                return
            included[first + changes[0]] ^= True
            first += int(changes[0]) + 1


def _cholesky(matrix: Array, included: Flags) -> Array:
    """Of the included rows and columns, with the identity in place of the rest."""
    kept = matrix * (included[:, None] & included)
    kept.flat[:: len(kept) + 1] += ~included
    factor, failure = lapack.dpotrf(kept, lower=1)
    if failure:
        raise np.linalg.LinAlgError("the coefficients' precision is not positive definite")
    return np.asarray(factor)


def _pivots(matrix: Array, included: Flags) -> tuple[Array, Array]:
    """Each term's Schur complement on the other included terms, and those terms' inverse."""
    root = lapack.dtrtri(_cholesky(matrix, included), lower=1)[0]
    inverse = root.T @ root
    inside = 1 / inverse.diagonal()
    inverse *= included
    outside = matrix.diagonal() - ((matrix @ inverse) * matrix).sum(axis=1)
    return np.where(included, inside, outside), inverse
