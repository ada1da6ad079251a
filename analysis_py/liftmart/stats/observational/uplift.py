"""Each unit's own effect, by the DR-learner (Kennedy, 2023)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from liftmart.stats.moments import Array
from liftmart.stats.observational.averages import arm_scores
from liftmart.stats.observational.learners import Learner
from liftmart.stats.observational.nuisances import (
    Nuisances,
    bounded,
    count_folds,
    fit_assignment,
    fit_outcomes,
)
from liftmart.stats.observational.sample import Indices, Sample
from liftmart.stats.observational.stacking import FIT_ROWS, Stack, blend, cross_fit

INNER_FOLDS = 3


@dataclass(frozen=True)
class Scores:
    cate: Array
    untreated: Array  # the outcome expected without the treatment
    treated: Array


@dataclass(frozen=True)
class EffectModel:
    effect: Stack
    untreated: Stack
    treated: Stack
    propensity: Stack | None
    gap_weight: float  # of the two outcome models' difference, beside `effect`

    @classmethod
    def fit(cls, sample: Sample, learners: Sequence[Learner], rng: np.random.Generator) -> Self:
        """Regresses the doubly robust scores on the covariates.

        A score's variance grows as 1 / (e (1 − e)), so it is weighted by the inverse. The outcome
        models' own difference is blended in as far as it predicts held-out scores better.
        """
        split, assignment = sample.split(INNER_FOLDS, rng), None
        if (propensity := sample.propensity) is None:
            assignment = fit_assignment(sample, learners, split)
            propensity = assignment.held_out
        untreated, treated = fit_outcomes(sample, learners, split)
        without, given = arm_scores(
            sample, Nuisances(propensity, untreated.held_out, treated.held_out)
        )
        scores, e = given - without, bounded(sample, propensity)
        effect = cross_fit(learners, sample.x, scores, split, is_binary=False, weight=e * (1 - e))
        errors = np.array([effect.held_out, treated.held_out - untreated.held_out]) - scores
        # A difference of two logistic models has no additive SHAP values.
        gap_weight = 0 if sample.is_binary else blend((errors * np.sqrt(e * (1 - e))).T)[1]
        return cls(effect, untreated, treated, assignment, float(gap_weight))

    def score(self, x: Array) -> Array:
        """The three rows of `Scores`."""
        untreated, treated = self.untreated.predict(x), self.treated.predict(x)
        cate = (1 - self.gap_weight) * self.effect.predict(x) + self.gap_weight * (
            treated - untreated
        )
        return np.array([cate.clip(-1, 1) if self.treated.is_binary else cate, untreated, treated])

    def contributions(self, x: Array) -> Array:
        values = (1 - self.gap_weight) * self.effect.contributions(x)
        if self.gap_weight:
            values += self.gap_weight * (
                self.treated.contributions(x) - self.untreated.contributions(x)
            )
        return values


@dataclass(frozen=True)
class Uplift:
    """A model for each fold, learned wholly without it: no unit's outcome reaches its own score."""

    models: Sequence[EffectModel]
    fold: Indices
    held_out: Scores

    @classmethod
    def fit(cls, sample: Sample, learners: Sequence[Learner], seed: int = 0) -> Self:
        rng = np.random.default_rng([seed, 1])
        split = sample.split(count_folds(sample.n), rng)
        models, scores = [], np.empty((3, sample.n))
        for fold in range(split.n_folds):
            rows = split.outside(fold)[: FIT_ROWS * INNER_FOLDS // (INNER_FOLDS - 1)]
            models.append(EffectModel.fit(sample.take(rows), learners, rng))
            is_held = split.fold == fold
            scores[:, is_held] = models[-1].score(sample.x[is_held])
        return cls(models, split.fold, Scores(*scores))

    def score(self, x: Array) -> Scores:
        """For a new population: the mean of the folds' models."""
        return Scores(*np.mean([model.score(x) for model in self.models], axis=0))

    def propensity(self, x: Array) -> Array:
        """For a new population. NaN where the design fixed it."""
        fitted = [model.propensity.predict(x) for model in self.models if model.propensity]
        return np.mean(fitted, axis=0) if fitted else np.full(len(x), np.nan)

    def contributions(self, x: Array, fold: Indices) -> Array:
        """SHAP values of held-out scores: LightGBM's own for trees, and exact ones for lines."""
        values = np.zeros(x.shape)
        for k in np.unique(fold):
            values[fold == k] = self.models[k].contributions(x[fold == k])
        return values

    def gains(self, n_covariates: int) -> Array:
        return np.asarray(sum(model.effect.gains(n_covariates) for model in self.models))
