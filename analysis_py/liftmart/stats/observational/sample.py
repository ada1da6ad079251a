"""The rows of one study, and the seeded splits of them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from liftmart.stats.moments import Array

Mask = NDArray[np.bool_]
Indices = NDArray[np.intp]


@dataclass(frozen=True)
class Sample:
    """NaN is an unknown covariate. A category is coded 0, 1, 2…, the commonest first."""

    x: Array
    is_category: Mask
    treated: Mask
    y: Array
    cluster: Indices | None = None  # rows that are not independent share a code
    propensity: Array | None = None  # where the design fixed it

    @property
    def n(self) -> int:
        return len(self.treated)

    @property
    def is_binary(self) -> bool:
        return bool(((self.y == 0) | (self.y == 1)).all())

    def take(self, rows: Mask | Indices) -> Self:
        return replace(
            self,
            x=self.x[rows],
            treated=self.treated[rows],
            y=self.y[rows],
            cluster=None if self.cluster is None else self.cluster[rows],
            propensity=None if self.propensity is None else self.propensity[rows],
        )

    def totals(self, values: Array) -> Array:
        """Sums over each independent unit: the row itself, or its cluster."""
        if self.cluster is None:
            return values
        return np.asarray(np.bincount(self.cluster, values)[np.bincount(self.cluster) > 0])

    def count(self, rows: Mask) -> int:
        """How many independent units have any of these rows."""
        return int(np.count_nonzero(self.totals(rows.astype(float))))

    def split(self, n_folds: int, rng: np.random.Generator) -> "Split":
        """Each fold gets its share of each arm, and whole clusters."""
        unit = np.arange(self.n)
        if self.cluster is not None:
            unit = np.unique(self.cluster, return_inverse=True)[1]
        place = rng.permutation(int(unit.max()) + 1)
        dealt = np.lexsort([place, np.bincount(unit, self.treated) > 0])
        fold = np.empty_like(place)
        fold[dealt] = np.arange(len(dealt)) % n_folds
        return Split(fold[unit], np.argsort(place[unit], kind="stable"), n_folds)


@dataclass(frozen=True)
class Split:
    fold: Indices
    order: Indices  # the rows, shuffled with each cluster kept together
    n_folds: int

    def outside(self, fold: int, among: Mask | None = None) -> Indices:
        """The rows to learn from. Any first part of them is a random sample."""
        is_usable = self.fold != fold if among is None else (self.fold != fold) & among
        return np.compress(is_usable[self.order], self.order)
