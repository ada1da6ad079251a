"""Differences in a quantile, from sums by bin of values. Errors are by the randomised unit.

A unit may hold one value or many: a cluster's profiles, or a profile's events. With c for its mass up
to some bin and m for all its mass, an arm's share below that bin is Σc / Σm. That is a ratio of sums
over units, so the delta method gives its error, which Woodruff (1952) reads back through the values.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from liftmart.stats.adequacy import MIN_UNITS
from liftmart.stats.comparison import Comparison
from liftmart.stats.moments import Array, Numbers
from liftmart.stats.units import Labels

MIN_VALUES_IN_TAIL = 20
_BEYOND_DOUBT = 5  # standard errors
SUMS = "n_values", "mass", "squares", "products", "n_units", "profiles"
_BY_ROW = "stratum", "arm", "bin", "lowest", "highest", *SUMS


@dataclass(frozen=True)
class Distribution:
    """A row for each stratum, arm and bin. Bins are in the order of their values, and rows of distinct units add up."""

    share: float  # which quantile
    stratum: Labels
    arm: Labels
    bin: Labels
    lowest: Array
    highest: Array
    n_values: Array
    mass: Array  # what the bin adds to Σc
    squares: Array  # to Σc²
    products: Array  # to Σcm
    n_units: Array  # each unit is counted in one bin, and so are its profiles
    profiles: Array
    unit_weights: Array
    n_arms: int

    @cached_property
    def n(self) -> Array:
        return self._by_cell(self.n_units)

    @cached_property
    def n_profiles(self) -> Array:
        return self._by_cell(self.profiles)

    @property
    def shares(self) -> Array:
        sizes = self.unit_weights * self.n.sum(axis=1)
        return np.asarray(sizes / sizes.sum())

    def pair(self, control: int, treatment: int) -> Self:
        """These two arms first, in the strata that have both."""
        order = [control, treatment, *sorted(set(range(self.n_arms)) - {control, treatment})]
        kept = self.n[:, order[:2]].min(axis=1) > 0
        own = [np.flatnonzero((self.arm == arm) & kept[self.stratum]) for arm in order]
        rows: dict[str, Any] = {name: getattr(self, name)[np.concatenate(own)] for name in _BY_ROW}
        rows["arm"] = np.repeat(np.arange(len(order)), list(map(len, own)))
        rows["stratum"] = (np.cumsum(kept) - 1)[rows["stratum"]]
        return replace(self, **rows, unit_weights=self.unit_weights[kept], n_arms=len(order))

    def unstratified(self) -> Self:
        return replace(self, stratum=np.zeros_like(self.stratum), unit_weights=np.ones(1))

    @cached_property
    def arms(self) -> list["_Arm"]:
        """Of a pair."""
        return [_of_arm(self, arm) for arm in (0, 1)]

    def _by_cell(self, values: Array) -> Array:
        cells = len(self.unit_weights) * self.n_arms
        sums = np.bincount(self.stratum * self.n_arms + self.arm, values, cells)
        return sums.reshape(-1, self.n_arms).astype(float)


class _Arm(NamedTuple):
    value: float = np.nan
    variance: float = np.nan
    df: float = 0
    size: float = 0  # so many independent values would be as precise
    apart: Numbers = 0.0  # what each stratum that has too few units adds to the value's error
    spread: float = np.nan  # the variance of the share below the value
    curve: tuple[Numbers, Numbers] = ([], [])  # values, and the share below each


def compare(pair: Distribution) -> Comparison:
    control, treated = pair.arms
    between = np.sum(control.apart * treated.apart)
    covariance = np.array([[control.variance, between], [between, treated.variance]])
    found = Comparison(
        np.array([control.value, treated.value]), covariance, min(control.df, treated.df)
    )
    return replace(found, covariance=covariance * _widening(pair, found))


def _widening(pair: Distribution, found: Comparison) -> float:
    """Prices come in lumps, so a quantile can jump a gap that its error does not show.

    The arms' shares below their common quantile have no such fault, which is Mood's test. So the
    difference in values is given no more certainty than the difference in those shares has.
    """
    if not abs(found.effect) > found.se:
        return 1
    one, other = pair.arms
    values = np.union1d(one.curve[0], other.curve[0])
    shares = np.array([np.interp(values, *arm.curve) for arm in pair.arms])
    pooled = np.average(shares, axis=0, weights=[1 / arm.spread for arm in pair.arms])
    apart = abs(np.interp(pair.share, pooled, shares[0] - shares[1]))
    correlation = found.covariance[0, 1] / np.sqrt(one.variance * other.variance or np.inf)
    z = apart / np.sqrt(
        one.spread + other.spread - 2 * correlation * np.sqrt(one.spread * other.spread)
    )
    # Shares can differ only so much, so far beyond any test's boundary they say nothing of the size.
    return (
        float(np.clip(abs(found.effect) / found.se / max(z, 1), 1, None) ** 2)
        if z < _BEYOND_DOUBT
        else 1
    )


def shortfall(pair: Distribution) -> str | None:
    if (smallest := pair.n[:, :2].sum(axis=0).min()) < MIN_UNITS:
        return f"An arm has {smallest:.0f} known units, and a quantile needs {MIN_UNITS}."
    if min(arm.size for arm in pair.arms) * min(pair.share, 1 - pair.share) < MIN_VALUES_IN_TAIL:
        return f"A quantile needs {MIN_VALUES_IN_TAIL} independent outcomes on each side of it, in each arm."
    return None


def _of_arm(pair: Distribution, arm: int) -> _Arm:
    rows = np.flatnonzero((pair.arm == arm) & (pair.n_values > 0))
    if not rows.size:
        return _Arm()
    stratum, n = pair.stratum[rows], pair.n[:, arm]
    weights = pair.shares / n
    weights /= weights[stratum] @ pair.mass[rows]
    bins, place = np.unique(pair.bin[rows], return_inverse=True)
    mass = np.bincount(place, pair.mass[rows] * weights[stratum])
    lowest, highest = np.full(len(bins), np.inf), np.full(len(bins), -np.inf)
    np.minimum.at(lowest, place, pair.lowest[rows])
    np.maximum.at(highest, place, pair.highest[rows])

    # Each bin's first and last value sit at the middle of their own weight. With equal weights,
    # that is linear interpolation between order statistics.
    half_value, above = mass / np.bincount(place, pair.n_values[rows]) / 2, np.cumsum(mass)
    positions = np.column_stack([above - mass + half_value, above - half_value]).ravel()
    positions = (positions - positions[0]) / max(positions[-1] - positions[0], 1e-300)
    values = np.column_stack([lowest, highest]).ravel()
    value = float(np.interp(pair.share, positions, values))

    # The dependence within units is measured at the edge between bins that is nearest the quantile.
    edge = int(np.abs(above[:-1] - pair.share).argmin()) if len(bins) > 1 else 0
    sums = [getattr(pair, name)[rows] for name in ("mass", "squares", "products")]
    below = np.array([np.bincount(stratum, own * (place <= edge), len(n)) for own in sums])
    total = np.array([np.bincount(stratum, own, len(n)) for own in sums])
    is_thin = pair.n[:, :2].min(axis=1) < 2
    variance, df, apart = _variance_of_share(above[edge], below, total, n, weights, is_thin)
    n_independent = 1 / np.sum((pair.mass[rows] * weights[stratum]) ** 2 / pair.n_values[rows])
    varies = variance * n_independent > 1e-12
    size = above[edge] * (1 - above[edge]) / variance if varies else n_independent

    tied = mass[highest <= value].sum()
    spread = max(tied * (1 - tied), pair.share * (1 - pair.share)) / size
    low, high = np.interp(pair.share + 2 * np.sqrt(spread) * np.array([-1, 1]), positions, values)
    # Among tied values a quantile moves in steps, and one step is no evidence.
    after = min(int(np.searchsorted(highest, value)), len(bins) - 1)
    step = (lowest[1:] - highest[:-1])[max(after - 1, 0) : after + 1].max(initial=0)
    error = (high - low) / 4
    apart = apart * error / np.sqrt(variance) if varies else 0 * apart
    return _Arm(
        value,
        error**2 + (step / 2) ** 2,
        df,
        min(size, n_independent),
        apart,
        spread,
        (values, positions),
    )


def _variance_of_share(
    share: float, below: Array, total: Array, n: Array, weights: Array, is_thin: NDArray[np.bool]
) -> tuple[float, float, Array]:
    """With its degrees of freedom, and the residuals of the strata that are thin.

    `below` has each stratum's Σc, Σc² and Σcm, and `total` the same for c = m. A cell of one unit shows
    no variance, so such strata, as in matched pairs, are measured by how far they fall from the whole.
    """
    (c, cc, cm), (m, mm, _) = below, total
    residual, squares = c - share * m, cc - 2 * share * cm + share**2 * mm
    # A large unit pulls the share towards itself, so there are in effect only so many units (Kish, 1965).
    n_effective = np.maximum(m**2 / np.where(mm > 0, mm, 1), 2)
    within = (squares - residual**2 / n) * n_effective / (n_effective - 1)
    n_units = (weights @ m) ** 2 / (weights**2 @ mm)
    apart = is_thin * weights * residual * np.sqrt(n_units / max(n_units - 1, 1))
    variance = (~is_thin * weights**2) @ within + apart @ apart
    return float(variance), float(max(n_units - max((~is_thin).sum(), 1), n_units / 2 - 0.5)), apart
