"""The record that SQL hands to every estimator."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

_BY_CELL = "n", "n_profiles", "df", "mean", "covariance", "powers", "n_usual"


@dataclass(frozen=True)
class Moments:
    """Randomised units, reduced. Each array's first two axes are the stratum and the arm.

    The terms are the outcome, any denominator, any exposure, and then the covariates. The
    outcome is held as y − centre × denominator, so that large values keep their variance.
    """

    n: Array
    n_profiles: Array
    df: Array
    mean: Array
    covariance: Array  # unbiased; 0 in a cell of under two units
    powers: Array  # the outcome's mean square and mean cube
    n_usual: Array  # units at zero, at the lowest outcome, and at the highest
    unit_weights: Array  # by stratum. All 1, unless the strata stand for a stated population
    centre: float = 0.0
    has_denominator: bool = False
    has_exposure: bool = False
    past: tuple[int, ...] = ()  # the terms that are the metric's own past

    @property
    def n_outcomes(self) -> int:
        return 1 + self.has_denominator + self.has_exposure

    @property
    def shares(self) -> Array:
        """Each stratum's weight in an effect."""
        sizes = self.unit_weights * self.n.sum(axis=1)
        return np.asarray(sizes / sizes.sum())

    def pair(self, control: int, treatment: int) -> Self:
        """These two arms first, in the strata that have both."""
        arms = [control, treatment, *sorted(set(range(self.n.shape[1])) - {control, treatment})]
        kept = self.n[:, arms[:2]].min(axis=1) > 0
        cells = {name: getattr(self, name)[kept][:, arms] for name in _BY_CELL}
        return replace(self, **cells, unit_weights=self.unit_weights[kept])

    def with_covariates(self, terms: Sequence[int]) -> Self:
        kept = [*range(self.n_outcomes), *terms]
        covariance = self.covariance[..., kept, :][..., kept]
        past = tuple(kept.index(term) for term in self.past if term in kept)
        return replace(self, mean=self.mean[..., kept], covariance=covariance, past=past)

    def merge(self, other: Self) -> Self:
        """The record of both sets of units, which must be distinct profiles."""
        cells = {name: np.stack([getattr(self, name), getattr(other, name)]) for name in _BY_CELL}
        return replace(self, **_pooled(cells))

    def unstratified(self) -> Self:
        cells = {name: getattr(self, name)[:, None] for name in _BY_CELL}
        return replace(self, **_pooled(cells), unit_weights=np.ones(1))


def _pooled(cells: dict[str, Array]) -> dict[str, Any]:
    """Pools along the first axis: the scatter within the parts, plus that between them."""
    sizes, means = cells["n"], cells["mean"]
    n = sizes.sum(axis=0)
    shares = (sizes / np.maximum(n, 1))[..., None]
    # Measured from the largest part, equal means stay exactly equal.
    anchor = np.take_along_axis(means, sizes.argmax(axis=0)[None, ..., None], axis=0)[0]
    mean = anchor + (shares * (means - anchor)).sum(axis=0)
    scatter = np.einsum("psa,psaij->saij", np.maximum(sizes - 1, 0), cells["covariance"])
    scatter += np.einsum("psa,psai,psaj->saij", sizes, means - mean, means - mean)
    return {
        "n": n,
        "n_profiles": cells["n_profiles"].sum(axis=0),
        "df": np.maximum(n - 1, 0),
        "mean": mean,
        "covariance": scatter / np.maximum(n - 1, 1)[..., None, None],
        "powers": (shares * cells["powers"]).sum(axis=0),
        "n_usual": cells["n_usual"].sum(axis=0),
    }


def rates(hits: Array, n: Array) -> Moments:
    """The record of a 0/1 outcome, from its counts by stratum and arm."""
    mean = hits / np.maximum(n, 1)
    variance = mean * (1 - mean) * n / np.maximum(n - 1, 1)
    return Moments(
        n=n,
        n_profiles=n,
        df=np.maximum(n - 1, 0),
        mean=mean[..., None],
        covariance=variance[..., None, None],
        powers=np.stack([mean, mean], axis=-1),
        n_usual=np.stack([n - hits, n - hits, hits], axis=-1),
        unit_weights=np.ones(len(n)),
    )
