"""The Gibbs sampler of a structural time-series model.

Drawing coefficients given states, or variances given states alone, barely moves: each all but
fixes the other. So the coefficients are drawn with the states integrated out, and the variances
get a Metropolis step on that same likelihood as well as their conjugate draw.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from liftmart.stats.impact.regression import SpikeAndSlab
from liftmart.stats.impact.state_space import Smoother, StateSpace
from liftmart.stats.moments import Array

# No variance may pass the standardised response's own by much, which keeps vague priors proper.
MAX_VARIANCE = 1.2**2
MIN_VARIANCE = 1e-10  # below it, the banded factor loses its digits


@dataclass(frozen=True)
class Draw:
    variances: Array
    coefficients: Array  # exactly 0 for a control that is left out
    states: Array


@dataclass(frozen=True)
class Sampler:
    space: StateSpace
    regression: SpikeAndSlab
    columns: Array  # a row for each term, then the response; 0 in unknown periods
    prior_sds: Array  # the noise's, then each component's
    prior_weights: Array

    def chain(self, variances: Array, leaps: int, rng: np.random.Generator) -> Iterator[Draw]:
        """Up to `leaps` components take a Metropolis step between draws."""
        space, regression = self.space, self.regression
        terms, response = self.columns[:-1], self.columns[-1]
        spread, products = space.spread(self.columns), self.columns @ self.columns.T
        included = np.ones(regression.size, dtype=bool)
        coefficients, smoother = np.zeros(regression.size), space.given(variances)
        while True:
            noise, whitened = smoother.variances[0], smoother.whiten(spread)
            if regression.size:
                marginal = products / noise - whitened @ whitened.T
                coefficients = regression.draw(marginal, noise, included, rng)
            centre = whitened[-1] - coefficients @ whitened[:-1]
            states = smoother.states(centre + rng.standard_normal(len(centre)))
            yield Draw(smoother.variances, coefficients, states)

            rest = response - coefficients @ terms
            errors = rest - np.einsum("tc,tc->t", states, space.known_loadings)
            squares = np.array([errors @ errors, *space.squared_shocks(states)])
            squares += self.prior_weights * self.prior_sds**2
            shocks = space.n_shocks + self.prior_weights
            # The slab's scale is the noise's, so the controls' coefficients inform it too.
            slopes = coefficients[: regression.n_controls]
            squares[0] += slopes @ regression.slab @ slopes
            shocks[0] += np.count_nonzero(slopes)
            variances = squares / rng.chisquare(shocks)
            is_allowed = (variances > MIN_VARIANCE) & (variances < MAX_VARIANCE)
            variances = np.where(is_allowed, variances, smoother.variances)
            smoother = self._leap(space.given(variances), rest, leaps, rng)

    def _leap(
        self, current: Smoother, rest: Array, leaps: int, rng: np.random.Generator
    ) -> Smoother:
        """Random-walk steps of mixed length, each on the log variance of one component."""
        likelihood = current.log_likelihood(rest)
        for i in 1 + rng.permutation(len(self.prior_sds) - 1)[:leaps]:
            weight = self.prior_weights[i]
            old = current.variances[i]
            variances = current.variances.copy()
            step = rng.standard_normal() * math.exp(rng.uniform(0, 1)) * math.sqrt(8 / (weight + 4))
            variances[i] = new = old * math.exp(step)
            if not MIN_VARIANCE < new < MAX_VARIANCE:
                continue
            prior_gain = -weight * (step + self.prior_sds[i] ** 2 * (1 / new - 1 / old)) / 2
            proposed = self.space.given(variances)
            proposed_likelihood = proposed.log_likelihood(rest)
            if proposed_likelihood - likelihood + prior_gain > -rng.exponential():
                current, likelihood = proposed, proposed_likelihood
        return current
