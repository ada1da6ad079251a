"""The three models behind every estimate: the propensity, and the outcome in each arm."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from liftmart.stats.moments import Array
from liftmart.stats.observational.learners import Learner
from liftmart.stats.observational.sample import Mask, Sample, Split
from liftmart.stats.observational.stacking import FIT_ROWS, Stack, cross_fit

THIN = 1 / 20  # an arm is scarce where its chance is below this part of its overall share


@dataclass(frozen=True)
class Nuisances:
    """Out-of-fold predictions for each row."""

    propensity: Array
    untreated: Array
    treated: Array

    @classmethod
    def mean(cls, repeats: Sequence[Self]) -> Self:
        return cls(*np.mean([[r.propensity, r.untreated, r.treated] for r in repeats], axis=0))

    def take(self, rows: Mask) -> Self:
        return type(self)(self.propensity[rows], self.untreated[rows], self.treated[rows])

    def residuals(self, sample: Sample) -> Array:
        return sample.y - np.where(sample.treated, self.treated, self.untreated)


def count_folds(n: int) -> int:
    """Once half of the rows fill a model, more folds would teach it nothing."""
    return 2 if n > 2 * FIT_ROWS else 3 if n > FIT_ROWS // 2 else 5


def splits(sample: Sample, seed: int, repeats: int | None = None) -> Iterator[Split]:
    rng, repeats = np.random.default_rng(seed), repeats or (2 if sample.n > 2 * FIT_ROWS else 3)
    return (sample.split(count_folds(sample.n), rng) for _ in range(repeats))


def fit_assignment(sample: Sample, learners: Sequence[Learner], split: Split) -> Stack:
    return cross_fit(learners, sample.x, sample.treated.astype(float), split, is_binary=True)


def fit_propensity(sample: Sample, learners: Sequence[Learner], split: Split) -> Array:
    if sample.propensity is not None:
        return sample.propensity
    return fit_assignment(sample, learners, split).held_out


def fit_outcomes(sample: Sample, learners: Sequence[Learner], split: Split) -> list[Stack]:
    """A T-learner: one model for the untreated, then one for the treated."""
    return [
        cross_fit(learners, sample.x, sample.y, split, is_binary=sample.is_binary, among=arm)
        for arm in (~sample.treated, sample.treated)
    ]


def fit_nuisances(
    sample: Sample,
    learners: Sequence[Learner],
    seed: int = 0,
    *,
    repeats: int | None = None,
    propensities: Sequence[Array] = (),
) -> list[Nuisances]:
    """One set for each split. `propensities` reuses those of another outcome of the same rows."""
    return [
        Nuisances(
            propensities[i] if propensities else fit_propensity(sample, learners, split),
            *(stack.held_out for stack in fit_outcomes(sample, learners, split)),
        )
        for i, split in enumerate(splits(sample, seed, repeats))
    ]


def bounded(sample: Sample, propensity: Array) -> Array:
    """Keeps one stray prediction from deciding the answer. No row is dropped.

    The bound is that of Gruber et al. (2022), scaled to each arm's share. It vanishes as the
    sample grows, and touches only rows that the overlap check already counts as scarce.
    """
    if sample.propensity is not None:
        return propensity
    share, part = sample.treated.mean(), min(10 / np.sqrt(sample.n) / np.log(sample.n), THIN)
    return np.asarray(propensity.clip(part * share, 1 - part * (1 - share)))


def widening(sample: Sample) -> float:
    """A factor for errors. Models stop improving at their limit of rows, and so their bias stays.

    It is allowed half of the error that a sample of that size has. A known propensity leaves none.
    """
    excess = max(sample.n / (2 * FIT_ROWS) - 1, 0) * (sample.propensity is None)
    return float(np.sqrt(1 + excess / 4))
