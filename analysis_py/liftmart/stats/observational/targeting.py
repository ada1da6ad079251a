"""What a ranking is worth, judged by doubly robust scores on units that it never learned from."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import special, stats

from liftmart.stats.moments import Array
from liftmart.stats.observational.averages import Estimate, arm_scores
from liftmart.stats.observational.nuisances import Nuisances, bounded, widening
from liftmart.stats.observational.sample import Indices, Mask, Sample


@dataclass(frozen=True)
class Evaluation:
    """Each fold's noise teaches the others' models, and theirs teaches its own.

    A contrast between ranked units counts each such pair twice, which can double its variance.
    Every error here allows for that.
    """

    sample: Sample
    scores: Array  # unbiased for each unit's effect
    precision: Array
    fold: Indices

    @classmethod
    def of(cls, sample: Sample, fitted: Nuisances, fold: Indices) -> Self:
        without, given = arm_scores(sample, fitted)
        scores, e = given - without, bounded(sample, fitted.propensity)
        # A fold that is low by chance gets high predictions from the rest. Levelling undoes that.
        return cls(sample, _within(scores, fold) + scores.mean(), e * (1 - e), fold)

    def mean(self, rows: Mask) -> Estimate:
        """The average effect on units that a model picked."""
        effect = float(self.scores[rows].mean())
        own = Estimate.of(effect, rows * (self.scores - effect) / rows.sum(), self.sample)
        everyone = (self.scores - self.scores.mean()) / self.sample.n
        picking = Estimate.of(0, rows * (self.scores - effect) / rows.sum() - everyone, self.sample)
        return replace(
            own, se=widening(self.sample) * float(np.hypot(own.se, np.nan_to_num(picking.se)))
        )

    def advantage(self, rows: Mask, others: Mask) -> Estimate:
        """The average effect on one pick of units, less that on another."""
        means = [self.scores[pick].mean() for pick in (rows, others)]
        first, second = (
            pick * (self.scores - mean) / pick.sum()
            for pick, mean in zip((rows, others), means, strict=True)
        )
        return self._doubled(means[0] - means[1], first - second)

    def gradient(self, priority: Array) -> Estimate:
        """How much the effect rises from the lowest priority to the highest, along a straight line.

        It is 0 if effects do not differ. With even precision, it is 12 times the area between the
        Qini curve and its diagonal (Yadlowsky et al., 2021).
        """
        place = np.empty(self.sample.n)
        for fold in np.unique(self.fold):
            rows = self.fold == fold
            place[rows] = stats.rankdata(priority[rows]) / rows.sum()
        place, scores = (_within(v, self.fold, self.precision) for v in (place, self.scores))
        if (spread := self.precision @ place**2) < 1e-12:
            return Estimate()
        slope = float(self.precision * place @ scores / spread)
        return self._doubled(slope, self.precision * place * (scores - slope * place) / spread)

    def _doubled(self, effect: float, influence: Array) -> Estimate:
        return Estimate.of(effect, np.sqrt(2) * widening(self.sample) * influence, self.sample)


def one_sided_p(estimate: Estimate) -> float:
    """Against an effect of at most 0. Doubled, so that it agrees with the two-sided interval."""
    return float(min(2 * special.stdtr(estimate.df, -estimate.effect / estimate.se), 1))


def ranks(priority: Array, seed: int = 0, eligible: Mask | None = None) -> Indices:
    """From 1 for the highest. Ties fall at random, and the ineligible come last."""
    keys = [np.random.default_rng([seed, 2]).random(len(priority)), -priority]
    order = np.lexsort(keys if eligible is None else [*keys, np.where(eligible, 0.0, 1.0)])
    rank = np.empty_like(order)
    rank[order] = np.arange(1, len(order) + 1)
    return rank


def _within(values: Array, fold: Indices, weight: Array | None = None) -> Array:
    weight = np.ones(len(values)) if weight is None else weight
    means = np.bincount(fold, weight * values) / np.bincount(fold, weight).clip(1e-300)
    return np.asarray(values - means[fold])
