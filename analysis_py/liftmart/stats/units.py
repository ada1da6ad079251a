"""Rows of units in memory, for work that re-randomises them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from liftmart.stats.moments import Array, Moments

Labels = NDArray[np.int64]


@dataclass(frozen=True)
class Units:
    """A row for each unit, with the terms of `Moments`."""

    terms: Array
    stratum: Labels
    n_profiles: Array
    is_usual: Array  # at zero, at the lowest outcome, at the highest
    unit_weights: Array
    centre: float = 0.0
    has_denominator: bool = False
    has_exposure: bool = False
    is_summed: bool = False  # clusters of unequal weight, which need the CR2 correction

    def moments(self, arms: Labels, n_arms: int) -> Iterator[Moments]:
        """The record that SQL would give under each assignment, which is a row of `arms`."""
        size = self.terms.shape[1]
        rows, columns = np.tril_indices(size)
        y = self.terms[:, :1]
        linear = np.hstack([np.ones_like(y), self.terms])
        extras = np.hstack([self.n_profiles[:, None], y**2, y**3, self.is_usual])
        products = np.hstack([linear, self.terms[:, rows] * self.terms[:, columns]])

        shape = len(arms), len(self.unit_weights), n_arms
        sums = np.zeros((*shape, size + 1 + extras.shape[1]))
        weighted, df = np.zeros((*shape, products.shape[1])), np.zeros(shape)
        for stratum in range(shape[1]):
            inside = np.flatnonzero(self.stratum == stratum)
            plain, squared = np.hstack([linear, extras])[inside], products[inside]
            for arm in range(n_arms):
                members = (arms[:, inside] == arm).astype(float)
                sums[:, stratum, arm] = members @ plain
                weights, df[:, stratum, arm] = self._corrections(members, self.n_profiles[inside])
                weighted[:, stratum, arm] = weights @ squared

        n = sums[..., 0]
        averages = sums / np.maximum(n, 1)[..., None]
        mean, firsts = averages[..., 1 : size + 1], weighted[..., 1 : size + 1]
        lower = (
            weighted[..., size + 1 :]
            - mean[..., rows] * firsts[..., columns]
            - firsts[..., rows] * mean[..., columns]
            + weighted[..., :1] * mean[..., rows] * mean[..., columns]
        )
        divisor = n if self.is_summed else n - 1
        covariance = np.zeros((*shape, size, size))
        covariance[..., rows, columns] = lower * ((n > 1) / np.maximum(divisor, 1))[..., None]
        covariance[..., columns, rows] = covariance[..., rows, columns]
        for draw in range(len(arms)):
            yield Moments(
                n=n[draw],
                n_profiles=sums[draw, ..., size + 1],
                df=df[draw],
                mean=mean[draw],
                covariance=covariance[draw],
                powers=averages[draw, ..., size + 2 : size + 4],
                n_usual=sums[draw, ..., size + 4 :],
                unit_weights=self.unit_weights,
                centre=self.centre,
                has_denominator=self.has_denominator,
                has_exposure=self.has_exposure,
            )

    def _corrections(self, members: Array, sizes: Array) -> tuple[Array, Array]:
        """Each unit's weight in the covariance, and the cell's degrees of freedom."""
        if not self.is_summed:
            return members, np.maximum(members.sum(axis=1) - 1, 0)
        h = members * sizes / np.maximum(members @ sizes, 1)[:, None]
        weights = members / np.where(h < 1, 1 - h, np.inf)
        q = h**2 * weights
        spread = (h**2).sum(axis=1) + q.sum(axis=1) ** 2 - (q**2).sum(axis=1)
        return weights, (members.sum(axis=1) > 1) / np.maximum(spread, 1e-300)
