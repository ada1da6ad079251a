"""Fisher's randomisation test, for samples too small or too rare for a t-test.

It assumes only that units were randomised within strata. For a 0/1 outcome in one stratum it is
Fisher's exact test. The p-value is twice the tail on the side of the observed effect.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from liftmart.stats.moments import Array

MAX_ENUMERATED = 200_000
DRAWS = 20_000
_LEVELS = 256


@dataclass(frozen=True)
class Stratum:
    """Distinct outcomes, and how many control and treated units have each."""

    values: Array
    control: Array
    treated: Array
    share: float

    @property
    def scores(self) -> Array:
        """What each treated unit adds to the stratum's part of the difference in means."""
        sizes = self.control + self.treated
        weight = self.share * (1 / self.control.sum() + 1 / self.treated.sum())
        return np.asarray(weight * (self.values - np.average(self.values, weights=sizes)))


def randomisation_p_value(strata: Sequence[Stratum], direction: float, seed: int = 0) -> float:
    """By enumeration where the outcomes allow it, and otherwise by seeded draws."""
    sign = math.copysign(1, direction)
    unit = max(np.abs(stratum.scores).max() for stratum in strata) or 1
    sums: Array = np.zeros(1)
    chances: np.ndarray = np.ones(1)
    for stratum in strata:
        own = _enumerated(stratum, sign / unit * stratum.scores)
        if own is None or len(own[0]) * len(sums) > 10 * MAX_ENUMERATED:
            return _sampled(strata, sign, np.random.default_rng(seed))
        every = np.add.outer(sums, own[0]).ravel()
        _, first, same = np.unique(every.round(10), return_index=True, return_inverse=True)
        sums, chances = every[first], np.bincount(same, np.outer(chances, own[1]).ravel())
    observed = sum(sign / unit * stratum.scores @ stratum.treated for stratum in strata)
    return min(1.0, 2 * float(chances[sums >= observed - 1e-9].sum()))


def _enumerated(stratum: Stratum, scores: Array) -> tuple[Array, Array] | None:
    """Every sum that the treated could have had, and its chance."""
    sizes, n_treated = stratum.control + stratum.treated, stratum.treated.sum()
    *rarer, commonest = np.argsort(sizes)
    taken, sums, log_ways = np.zeros(1), np.zeros(1), np.zeros(1)
    for value in rarer:
        options = np.arange(min(sizes[value], n_treated) + 1)
        if len(taken) * len(options) > MAX_ENUMERATED:
            return None
        is_possible = np.add.outer(taken, options) <= n_treated
        sums = np.add.outer(sums, options * scores[value])[is_possible]
        log_ways = np.add.outer(log_ways, _log_choose(sizes[value], options))[is_possible]
        taken = np.add.outer(taken, options)[is_possible]
    # The commonest value fills the places that are left.
    rest = n_treated - taken
    fits = rest <= sizes[commonest]
    log_ways = log_ways[fits] + _log_choose(sizes[commonest], rest[fits])
    return (sums + rest * scores[commonest])[fits], special.softmax(log_ways)


def _sampled(strata: Sequence[Stratum], sign: float, rng: np.random.Generator) -> float:
    """Scores are rounded to a few levels for speed. A test on rounded scores is still exact."""
    observed, sums = 0.0, np.zeros(DRAWS)
    for stratum in strata:
        scores, sizes = sign * stratum.scores, stratum.control + stratum.treated
        step = np.ptp(scores) / _LEVELS or 1
        _, level = np.unique(np.round(scores / step), return_inverse=True)
        counts = np.bincount(level, sizes)
        rounded = np.bincount(level, sizes * scores) / counts
        observed += float(rounded[level] @ stratum.treated)
        drawn = rng.multivariate_hypergeometric(
            counts.astype(int), int(stratum.treated.sum()), DRAWS
        )
        sums += drawn @ rounded
    as_extreme = int((sums >= observed - 1e-9 * np.abs(sums).max()).sum())
    return min(1.0, 2 * (as_extreme + 1) / (DRAWS + 1))


def _log_choose(n: float, k: Array) -> Array:
    return np.asarray(special.gammaln(n + 1) - special.gammaln(k + 1) - special.gammaln(n - k + 1))
