"""The record that SQL hands to every estimator."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Numbers = Any  # a float, or an array with an entry for each record of a batch
T = TypeVar("T")

_BY_CELL = "n", "n_profiles", "df", "mean", "covariance", "powers", "n_usual"


@dataclass(frozen=True)
class Moments:
    """Randomised units, reduced. Each array has an axis for the stratum, and then one for the arm.

    The terms are the outcome, any denominator, any exposure, and then the covariates. The
    outcome is held as y − centre × denominator, so that large values keep their variance.
    A batch of records, such as one for each day, has one more axis in front.
    """

    n: Array
    n_profiles: Array
    df: Array
    mean: Array
    covariance: Array  # unbiased; 0 in a cell of under two units
    powers: Array  # the outcome's mean square and mean cube
    n_usual: Array  # units at zero, at the lowest outcome, and at the highest
    unit_weights: Array  # by stratum. All 1, unless the strata stand for a stated population
    centre: Numbers = 0.0
    has_denominator: bool = False
    has_exposure: bool = False
    past: tuple[int, ...] = ()  # the terms that are the metric's own past

    @property
    def n_outcomes(self) -> int:
        return 1 + self.has_denominator + self.has_exposure

    @property
    def shares(self) -> Array:
        """Each stratum's weight in an effect."""
        sizes = self.unit_weights * self.n.sum(axis=-1)
        return np.asarray(sizes / sizes.sum(axis=-1, keepdims=True))

    def at(self, index: Any) -> Self:
        """Some records of a batch. With None, a record becomes a batch of one."""
        cells = {name: getattr(self, name)[index] for name in (*_BY_CELL, "unit_weights")}
        is_shared = not isinstance(self.centre, np.ndarray)
        return replace(self, **cells, centre=self.centre if is_shared else self.centre[index])

    def pair(self, control: int, treatment: int) -> Self:
        """These two arms first, in the strata that have both in every record."""
        *batch, n_strata, n_arms = self.n.shape
        arms = [control, treatment, *sorted(set(range(n_arms)) - {control, treatment})]
        kept = (self.n[..., arms[:2]].min(axis=-1) > 0).reshape(-1, n_strata).all(axis=0)
        if kept.all() and arms == list(range(n_arms)):
            return self
        cells = {
            name: getattr(self, name).compress(kept, len(batch)).take(arms, len(batch) + 1)
            for name in _BY_CELL
        }
        return replace(self, **cells, unit_weights=self.unit_weights[..., kept])

    def with_covariates(self, terms: Sequence[int]) -> Self:
        kept = [*range(self.n_outcomes), *terms]
        covariance = self.covariance[..., kept, :][..., kept]
        past = tuple(kept.index(term) for term in self.past if term in kept)
        return replace(self, mean=self.mean[..., kept], covariance=covariance, past=past)

    def running_totals(self, start: Self | None = None) -> Self:
        """Of a batch of distinct profiles, each record pooled with `start` and all before it."""
        cells = {name: getattr(self, name) for name in _BY_CELL}
        if start:
            cells = {k: np.concatenate([getattr(start, k)[None], v]) for k, v in cells.items()}
        totals = {name: rows[bool(start) :] for name, rows in _accumulated(cells).items()}
        return replace(self, **totals)

    def merge(self, other: Self) -> Self:
        """The record of both sets of units, which must be distinct profiles."""
        return other.at(None).running_totals(self).at(0)

    def unstratified(self) -> Self:
        if len(self.n) == 1 and (self.n == self.n_profiles).all():
            return self
        cells = {name: getattr(self, name) for name in _BY_CELL}
        totals: dict[str, Any] = {name: rows[-1:] for name, rows in _accumulated(cells).items()}
        return replace(self, **totals, unit_weights=np.ones(1))


def together(
    work: Callable[[Moments], Sequence[T]], batches: Sequence[Moments]
) -> list[Sequence[T]]:
    """What `work` finds for each record of each batch. Batches of one shape are joined, which is far quicker."""
    alike: dict[object, list[int]] = {}
    for position, batch in enumerate(batches):
        shape = batch.mean.shape[1:], batch.has_denominator, batch.has_exposure, batch.past
        alike.setdefault(shape, []).append(position)
    found: dict[int, Sequence[T]] = {}
    for positions in alike.values():
        own = [batches[position] for position in positions]
        names, sizes = (*_BY_CELL, "unit_weights"), [len(batch.n) for batch in own]
        cells: dict[str, Any] = {
            k: np.concatenate([getattr(batch, k) for batch in own]) for k in names
        }
        answers = work(replace(own[0], **cells, centre=np.repeat([b.centre for b in own], sizes)))
        for position, size, end in zip(positions, sizes, np.cumsum(sizes), strict=True):
            found[position] = answers[end - size : end]
    return [found[position] for position in range(len(batches))]


def _accumulated(cells: dict[str, Array]) -> dict[str, Any]:
    """Pools along the first axis: the scatter within the parts so far, plus that between them."""
    sizes, means = cells["n"][..., None], cells["mean"]
    n = sizes.cumsum(axis=0)
    divisor = np.maximum(n, 1)
    # Measured from the first part that has units, equal means stay exactly equal.
    anchor = np.take_along_axis(means, (sizes > 0).argmax(axis=0)[None], axis=0)
    apart = means - anchor
    shift = (sizes * apart).cumsum(axis=0) / divisor
    scatter = np.maximum(sizes - 1, 0)[..., None] * cells["covariance"] + _outer(
        sizes * apart, apart
    )
    scatter = scatter.cumsum(axis=0) - _outer(n * shift, shift)
    return {
        "n": n[..., 0],
        "n_profiles": cells["n_profiles"].cumsum(axis=0),
        "df": np.maximum(n[..., 0] - 1, 0),
        "mean": (anchor + shift) * (n > 0),
        "covariance": scatter / np.maximum(n - 1, 1)[..., None],
        "powers": (sizes * cells["powers"]).cumsum(axis=0) / divisor,
        "n_usual": cells["n_usual"].cumsum(axis=0),
    }


def _outer(rows: Array, columns: Array) -> Array:
    return rows[..., :, None] * columns[..., None, :]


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
