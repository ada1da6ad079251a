"""Differences in a quantile, from counts by value."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from liftmart.stats.comparison import Comparison
from liftmart.stats.moments import Array
from liftmart.stats.units import Labels

MIN_UNITS_IN_TAIL = 20
_BY_ROW = "stratum", "arm", "bin", "lowest", "highest", "count"


@dataclass(frozen=True)
class Distribution:
    """A row for each stratum, arm and bin of values. Bins are in the order of their values."""

    share: float  # which quantile
    stratum: Labels
    arm: Labels
    bin: Labels
    lowest: Array
    highest: Array
    count: Array
    unit_weights: Array
    n_arms: int

    @property
    def n(self) -> Array:
        cells = len(self.unit_weights) * self.n_arms
        counts = np.bincount(self.stratum * self.n_arms + self.arm, self.count, cells)
        return counts.reshape(-1, self.n_arms).astype(float)

    @property
    def n_profiles(self) -> Array:
        return self.n

    @property
    def shares(self) -> Array:
        sizes = self.unit_weights * self.n.sum(axis=1)
        return np.asarray(sizes / sizes.sum())

    def pair(self, control: int, treatment: int) -> Self:
        """These two arms first, in the strata that have both."""
        order = [control, treatment, *sorted(set(range(self.n_arms)) - {control, treatment})]
        kept = self.n[:, order[:2]].min(axis=1) > 0
        rows = {name: getattr(self, name)[kept[self.stratum]] for name in _BY_ROW}
        rows["arm"] = np.argsort(order)[rows["arm"]]
        rows["stratum"] = (np.cumsum(kept) - 1)[rows["stratum"]]
        return replace(self, **rows, unit_weights=self.unit_weights[kept])

    def merge(self, other: Self) -> Self:
        rows: dict[str, Any] = {
            name: np.append(getattr(self, name), getattr(other, name)) for name in _BY_ROW
        }
        return replace(self, **rows)


def compare(pair: Distribution) -> Comparison:
    """Woodruff (1952): the error of the share below the quantile, read back through the values."""
    values, variances = zip(*(_arm_quantile(pair, arm) for arm in (0, 1)), strict=True)
    return Comparison(
        np.array(values), np.diag(variances), float(pair.n[:, :2].sum(axis=0).min() - 1)
    )


def shortfall(pair: Distribution) -> str | None:
    effective = 1 / (pair.shares[:, None] ** 2 / pair.n[:, :2]).sum(axis=0).max()
    if effective * min(pair.share, 1 - pair.share) < MIN_UNITS_IN_TAIL:
        return f"A quantile needs {MIN_UNITS_IN_TAIL} outcomes on each side of it, in each arm."
    return None


def _arm_quantile(pair: Distribution, arm: int) -> tuple[float, float]:
    rows = np.flatnonzero((pair.arm == arm) & (pair.count > 0))
    stratum, count, n, shares = pair.stratum[rows], pair.count[rows], pair.n[:, arm], pair.shares
    bins, place = np.unique(pair.bin[rows], return_inverse=True)
    mass = np.bincount(place, count * (shares / n)[stratum])
    lowest, highest = np.full(len(bins), np.inf), np.full(len(bins), -np.inf)
    np.minimum.at(lowest, place, pair.lowest[rows])
    np.maximum.at(highest, place, pair.highest[rows])

    # Each bin's first and last unit sit at the middle of their own weight. With equal weights,
    # that is linear interpolation between order statistics.
    half_unit, above = mass / np.bincount(place, count) / 2, np.cumsum(mass)
    positions = np.column_stack([above - mass + half_unit, above - half_unit]).ravel()
    positions = (positions - positions[0]) / max(positions[-1] - positions[0], 1e-300)
    values = np.column_stack([lowest, highest]).ravel()
    value = float(np.interp(pair.share, positions, values))

    below = np.bincount(stratum, count * (pair.highest[rows] <= value), len(n)) / n
    spread = max(
        (shares**2 * below * (1 - below) / n).sum(),
        pair.share * (1 - pair.share) * (shares**2 / n).sum(),
    )
    low, high = np.interp(pair.share + 2 * np.sqrt(spread) * np.array([-1, 1]), positions, values)
    # Among tied values a quantile moves in steps, and one step is no evidence.
    after = min(int(np.searchsorted(highest, value)), len(bins) - 1)
    step = (lowest[1:] - highest[:-1])[max(after - 1, 0) : after + 1].max(initial=0)
    return value, float(((high - low) / 4) ** 2 + (step / 2) ** 2)
