"""An experiment's moments and counts by value, as its estimators take them."""

import itertools
import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from liftmart.stats.moments import Array, Moments
from liftmart.stats.quantiles import Distribution
from liftmart.studies.experiment.layout import Layout

Reduced = Moments | Distribution  # what an estimator takes in place of rows
Label = tuple[str, str]  # what a record is sliced by, and the slice
_NUMBERS_AT_ONCE = 200_000


@dataclass(frozen=True)
class Term:
    name: str
    covariate: str | None = None  # None for the outcome, its denominator and the exposure
    level: str | None = None  # of a category, or empty where the covariate is unknown
    role: str = "covariate"


@dataclass(frozen=True)
class Record:
    """One kind of record for one metric, which may come in slices, such as days or segments."""

    layout: Layout
    terms: list[Term] = field(default_factory=list)
    labels: list[Label] = field(default_factory=list)
    cells: dict[str, Any] = field(default_factory=dict)  # each an array by row, in order of `slice`
    pasts: Collection[str] = ()  # the covariates that are the metric's own past

    @property
    def is_binary(self) -> bool:
        return "is_binary" in self.cells and bool(self.cells["is_binary"].all())

    @cached_property
    def whole(self) -> Reduced | None:
        """All its slices together."""
        last = None
        for _, batch in self.slices(running=True):
            last = batch.at(-1) if isinstance(batch, Moments) else batch[-1]
        return last

    def observed_means(self, arm: int) -> dict[str, float]:
        """The plain averages of the control and that arm, or their ratios of sums."""
        return {
            f"observed_{name}_mean": self._plain_means[own]
            for name, own in (("control", 0), ("treatment", arm))
        }

    @cached_property
    def _plain_means(self) -> list[float]:
        n_arms = len(self.layout.variants)
        if "mean" not in self.cells:
            return [math.nan] * n_arms
        arms, sums = self.cells["arm"], self.cells["n"][:, None] * self.cells["mean"][:, :2]
        has_denominator = any(term.role == "denominator" for term in self.terms)
        sizes = np.bincount(arms, sums[:, 1] if has_denominator else self.cells["n"], n_arms)
        means = np.bincount(arms, sums[:, 0], n_arms) / np.where(sizes, sizes, np.nan)
        return list((self.cells["centre"][0] + means).tolist())

    def without(self, covariates: Collection[str]) -> Self:
        kept = [i for i, term in enumerate(self.terms) if term.covariate not in covariates]
        if len(kept) == len(self.terms):
            return self
        mean, covariance = self.cells["mean"][:, kept], self.cells["covariance"][:, kept][..., kept]
        cells = self.cells | {"mean": mean, "covariance": covariance}
        return replace(self, terms=[self.terms[i] for i in kept], cells=cells)

    def slices(
        self, running: bool = False, weights: Array | None = None
    ) -> Iterator[tuple[list[Label], Moments | list[Distribution]]]:
        """In batches. If `running`, each holds those before it too. `weights` replace the slices' own."""
        shape = self.layout.strata.height, len(self.layout.variants)
        step = max(_NUMBERS_AT_ONCE // max(shape[0] * shape[1] * len(self.terms) ** 2, 1), 1)
        last = None
        for first in range(0, len(self.labels), step):
            labels = self.labels[first : first + step]
            batch = self._moments(first, (len(labels), *shape))
            if running and len(self.labels) > 1:
                batch = batch.running_totals(last)
                last = batch.at(-1)
            own = (
                self.layout.unit_weights(batch.n)
                if weights is None
                else weights * batch.unit_weights
            )
            yield labels, replace(batch, unit_weights=own)

    def _moments(self, first: int, shape: tuple[int, int, int]) -> Moments:
        cells, roles = self.cells, [term.role for term in self.terms]
        rows = slice(*np.searchsorted(cells["slice"], [first, first + shape[0]]))
        index = cells["slice"][rows] - first, cells["place"][rows], cells["arm"][rows]

        def spread(values: Array) -> Array:
            grid = np.zeros((*shape, *values.shape[1:]))
            grid[index] = values[rows]
            return grid

        names = "n", "n_profiles", "df", "mean", "covariance", "powers", "n_usual"
        grids: dict[str, Any] = {name: spread(cells[name]) for name in names}
        return Moments(
            **grids,
            unit_weights=np.ones(shape[:2]),
            centre=float(cells["centre"][0]),
            has_denominator="denominator" in roles,
            has_exposure="exposure" in roles,
            past=tuple(i for i, term in enumerate(self.terms) if term.name in self.pasts),
        )


@dataclass(frozen=True)
class QuantileRecord(Record):
    quantile: float = 0.5

    @cached_property
    def whole(self) -> Distribution:
        return self._distribution(slice(None), None)

    @cached_property
    def _plain_means(self) -> list[float]:
        plain = self.whole.unstratified()
        return [
            plain.pair(arm, arm).arms[0].value if plain.n[0, arm] else math.nan
            for arm in range(plain.n_arms)
        ]

    def slices(
        self, running: bool = False, weights: Array | None = None
    ) -> Iterator[tuple[list[Label], Moments | list[Distribution]]]:
        bounds = np.searchsorted(self.cells["slice"], range(len(self.labels) + 1))
        for label, (start, stop) in zip(self.labels, itertools.pairwise(bounds), strict=True):
            yield [label], [self._distribution(slice(0 if running else start, stop), weights)]

    def _distribution(self, rows: slice, weights: Array | None) -> Distribution:
        columns = {name: values[rows] for name, values in self.cells.items() if name != "slice"}
        ones, n_arms = np.ones(self.layout.strata.height), len(self.layout.variants)
        found = Distribution(self.quantile, **columns, unit_weights=ones, n_arms=n_arms)
        own = self.layout.unit_weights(found.n) if weights is None else weights
        return replace(found, unit_weights=own)
