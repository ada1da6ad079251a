"""Least squares with many fixed effects, on sparse columns."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from liftmart.stats.moments import Array

Codes = NDArray[np.int64]


class Projection:
    """What least squares leaves of a column, given a mean for each group and some other columns."""

    def __init__(self, groups: Codes, columns: sparse.csr_array) -> None:
        self._groups, self._columns = indicators(groups), columns
        self._mean = sparse.diags_array(1 / np.bincount(groups)) @ self._groups.T
        gram = self._within(columns, columns)
        # On a common scale, a column that the groups or the others explain is seen to be nothing.
        size = np.sqrt(np.maximum((columns * columns).sum(axis=0), 1e-300))
        values, vectors = np.linalg.eigh(gram / size / size[:, None])
        kept = values > 1e-9
        self._basis = vectors[:, kept] / size[:, None] / np.sqrt(values[kept])
        self.n_slopes = int(kept.sum())
        self.rank = self._groups.shape[1] + self.n_slopes

    def residual(self, values: Array) -> Array:
        centred = self._centred(values)
        slopes = self._basis @ (self._basis.T @ (self._columns.T @ centred))
        return centred - self._centred(self._columns @ slopes)

    def parts(self, values: sparse.csr_array) -> tuple[sparse.csr_array, Array]:
        """Two factors of what it explains of these columns. Their product would be too large to hold."""
        slopes = self._basis @ (self._basis.T @ self._within(self._columns, values))
        means = (self._mean @ values).toarray() - (self._mean @ self._columns) @ slopes
        return sparse.hstack([self._groups, self._columns]), np.vstack([means, slopes])

    def _centred(self, values: Array) -> Array:
        return np.asarray(values - self._groups @ (self._mean @ values))

    def _within(self, one: sparse.csr_array, other: sparse.csr_array) -> Array:
        between = (self._groups.T @ one).T @ (self._mean @ other)
        return np.asarray((one.T @ other - between).toarray())


def group_means(groups: Codes, values: Array) -> Array:
    """For each row, its group's."""
    return np.bincount(groups, values)[groups] / np.bincount(groups)[groups]


def codes(values: Codes) -> Codes:
    """Numbered from 0, with no gaps."""
    return np.unique(values, return_inverse=True)[1]


def indicators(groups: Codes, values: Array | None = None) -> sparse.csr_array:
    """A column for each group, which holds 1 or the row's value."""
    entries = np.ones(len(groups)) if values is None else values
    return sparse.csr_array((entries, groups, np.arange(len(groups) + 1)))
