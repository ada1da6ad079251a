"""A study's rows as arrays, and the models that are fitted to each outcome."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from liftmart.stats.moments import Array
from liftmart.stats.observational.adequacy import unfit
from liftmart.stats.observational.boosting import default_learners
from liftmart.stats.observational.learners import Learner
from liftmart.stats.observational.nuisances import Nuisances, fit_nuisances
from liftmart.stats.observational.sample import Indices, Mask, Sample


@dataclass(frozen=True)
class Covariate:
    name: str
    levels: Sequence[str] | None = None  # of a category, in the order of their codes
    is_time: bool = False  # then its values are seconds since 1970

    def spell(self, value: float) -> str | None:
        if np.isnan(value):
            return None
        return f"{value:.12g}" if self.levels is None else self.levels[int(value)]


@dataclass(frozen=True)
class Fit:
    """One outcome, on the units whose outcome and treatment are known."""

    rows: Mask
    sample: Sample
    repeats: Sequence[Nuisances]  # none, if there is too little to learn from
    shortfall: str | None = None

    @cached_property
    def fitted(self) -> Nuisances:
        return Nuisances.mean(self.repeats)

    def among(self, kept: Mask) -> "Fit":
        rows, sample = self.rows.copy(), self.sample.take(kept)
        rows[rows] = kept
        shortfall = unfit(sample)
        return Fit(
            rows, sample, [] if shortfall else [r.take(kept) for r in self.repeats], shortfall
        )


@dataclass(frozen=True)
class Units:
    """NaN is unknown."""

    covariates: Sequence[Covariate]
    x: Array
    treatment: Array
    outcomes: dict[str, Array]
    seed: int = 0
    cluster: Indices | None = None
    design: Array | None = None  # each unit's chance of treatment, if it was randomised
    _propensities: dict[bytes, list[Array]] = field(default_factory=dict)

    @property
    def is_category(self) -> Mask:
        return np.array([covariate.levels is not None for covariate in self.covariates])

    @cached_property
    def learners(self) -> Sequence[Learner]:
        return default_learners(self.x, self.is_category)

    def fit(self, y: Array) -> Fit:
        rows = ~np.isnan(y) & ~np.isnan(self.treatment)
        sample = Sample(self.x, self.is_category, self.treatment == 1, y, self.cluster, self.design)
        sample = sample if rows.all() else sample.take(rows)
        if shortfall := unfit(sample):
            return Fit(rows, sample, [], shortfall)
        # Outcomes that are known for the same units share their propensities.
        key = np.packbits(rows).tobytes()
        shared = self._propensities.get(key, [])
        repeats = fit_nuisances(sample, self.learners, self.seed, propensities=shared)
        self._propensities[key] = [repeat.propensity for repeat in repeats]
        return Fit(rows, sample, repeats)
