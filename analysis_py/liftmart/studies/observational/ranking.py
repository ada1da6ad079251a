"""One outcome's ranking of units, and whether to act on it."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from liftmart.config.observational import Targeting
from liftmart.stats.moments import Array
from liftmart.stats.observational.boosting import default_learners
from liftmart.stats.observational.groups import chances, likeliest
from liftmart.stats.observational.sample import Indices, Mask
from liftmart.stats.observational.targeting import Evaluation, one_sided_p, ranks
from liftmart.stats.observational.uplift import Scores, Uplift
from liftmart.studies.observational.effects import OVERLAPPING, Effect
from liftmart.studies.observational.units import Fit, Units

MIN_UNITS = 50  # in each arm: a fold's own folds are left with half


@dataclass(frozen=True)
class Scored:
    """The study's own units, or a new population."""

    scores: Scores
    propensity: Array
    has_overlap: Mask
    rank: Indices
    top: Mask


@dataclass(frozen=True)
class Ranking:
    units: Units
    whole: Fit
    basis: Effect  # the average effect on the units that may be targeted
    model: Uplift
    settings: Targeting
    sign: int  # −1 where lower is better
    alpha: float

    @classmethod
    def learn(
        cls, units: Units, effects: dict[str, Effect], settings: Targeting, sign: int, alpha: float
    ) -> Self | None:
        """None if there is too little to learn from."""
        whole, basis = effects["ate"].fit, basis_of(effects)
        sample = basis.fit.sample
        if (
            not basis.fit.repeats
            or min(map(sample.count, (sample.treated, ~sample.treated))) < MIN_UNITS
        ):
            return None
        learners = default_learners(units.x, units.is_category, undersmooth=False)
        model = Uplift.fit(whole.sample, learners, units.seed)
        return cls(units, whole, basis, model, settings, sign, alpha)

    @cached_property
    def own(self) -> Scored:
        """A unit with no outcome taught no model, and is scored as a new one is."""
        known, held, others = self.whole.rows, self.model.held_out, self.units.x[~self.whole.rows]
        values, propensity = np.empty((3, len(known))), np.empty(len(known))
        values[:, known] = held.cate, held.untreated, held.treated
        if len(others):
            new = self.model.score(others)
            values[:, ~known] = new.cate, new.untreated, new.treated
        propensity[known] = self.whole.fitted.propensity
        propensity[~known] = self.model.propensity(others)
        return self._ranked(
            Scores(*values), propensity if self.units.design is None else self.units.design
        )

    def score(self, x: Array, is_familiar: Mask) -> Scored:
        return self._ranked(self.model.score(x), self.model.propensity(x), is_familiar)

    def _ranked(self, scores: Scores, propensity: Array, is_familiar: Mask | None = None) -> Scored:
        has_overlap = np.ones(len(propensity), bool) if is_familiar is None else is_familiar
        if self.basis.fit is not self.whole:
            judged = self.basis.fit.fitted.propensity
            has_overlap = has_overlap & (propensity >= judged.min()) & (propensity <= judged.max())
        rank = ranks(self.sign * scores.cate, self.units.seed, has_overlap)
        top = has_overlap & (rank <= self.settings.count(len(rank)))
        return Scored(scores, propensity, has_overlap, rank, top)

    @cached_property
    def evaluation(self) -> Evaluation:
        fit = self.basis.fit
        return Evaluation.of(fit.sample, fit.fitted, self.model.fold[fit.rows[self.whole.rows]])

    @cached_property
    def p_value(self) -> float:
        """Against effects that do not rise with the ranking."""
        return one_sided_p(self.evaluation.gradient(self.own.scores.cate[self.basis.fit.rows]))

    @cached_property
    def verdict(self) -> tuple[str, str]:
        if self.basis.distrust:
            return "untrusted", self.basis.distrust
        if self.basis.caveat:
            return "insufficient_data", self.basis.caveat
        if math.isnan(self.p_value) or self.p_value >= self.alpha:
            return "no_evidence", (
                "There is no evidence that effects differ between units, so the ranking is not "
                "recommended and no unit is targeted. Treat by the average effect."
            )
        return "recommended", "On held-out units, those ranked higher gain more."

    def chances(self, scores: Scores) -> tuple[Array, Array]:
        """Of the wanted outcome, without the treatment and with it."""
        without, given = chances(scores.untreated, scores.cate)
        return (without, given) if self.sign > 0 else (1 - without, 1 - given)

    def groups(self, scores: Scores) -> Indices | None:
        return likeliest(*self.chances(scores)) if self.whole.sample.is_binary else None


def basis_of(effects: dict[str, Effect]) -> Effect:
    """Where some units lack counterparts, only the rest are judged and targeted."""
    return (
        effects.get(OVERLAPPING, effects["ate"]) if effects["ate"].lacks_overlap else effects["ate"]
    )
