"""Whether the sampler recovers parameters drawn from its own prior.

If it does, the truth's rank among the draws is uniform (Cook, Gelman and Rubin, 2006).

python -m benchmarks.impact_recovery [RUNS]
"""

import sys
from itertools import islice

import numpy as np
from scipy import stats

from liftmart.stats.impact.regression import SpikeAndSlab
from liftmart.stats.impact.sampler import Sampler
from liftmart.stats.impact.state_space import Component, StateSpace
from liftmart.stats.moments import Array

PERIODS = 80
NAMES = "noise", "level", "season", "control", "holiday", "last level"
SDS, WEIGHTS = np.array([0.2, 0.1, 0.1]), np.array([6.0, 5, 5])
SLAB = np.array([[0.2, 0.05], [0.05, 0.2]])


def recover(rng: np.random.Generator, draws: int) -> tuple[Array, Array]:
    """The truth, and draws of it, for a series with a tenth of its periods missing."""
    variances = WEIGHTS * SDS**2 / rng.chisquare(WEIGHTS)
    coefficients, kept = np.append(np.zeros(2), rng.normal()), np.flatnonzero(rng.random(2) < 0.5)
    root = np.linalg.cholesky(variances[0] * np.linalg.inv(SLAB[np.ix_(kept, kept)]))
    coefficients[kept] = root @ rng.normal(size=len(kept))
    terms = np.vstack([rng.normal(size=(2, PERIODS)), np.arange(PERIODS) % 15 == 0])

    shocks = rng.normal(size=(3, PERIODS)) * np.sqrt(variances)[:, None]
    level, season = rng.normal() + shocks[1].cumsum() - shocks[1, 0], list(rng.normal(size=3))
    for shock in shocks[2, 3:]:
        season.append(shock - sum(season[-3:]))
    series = level + season + coefficients @ terms + shocks[0]

    is_known = rng.random(PERIODS) > 0.1
    components = [Component(lags, np.ones(PERIODS)) for lags in ((1, -1), (1, 1, 1, 1))]
    sampler = Sampler(
        StateSpace(components, is_known),
        SpikeAndSlab(SLAB, 0.5, np.ones(1)),
        np.vstack([terms, series]) * is_known,
        SDS,
        WEIGHTS,
    )
    chain = islice(sampler.chain(SDS**2, 2, rng), 30, 30 + draws)
    found = [[*np.log(d.variances), *d.coefficients[1:], d.states[-1, 0]] for d in chain]
    return np.array([*np.log(variances), *coefficients[1:], level[-1]]), np.array(found)


def ranks_of_truth(runs: int, draws: int) -> dict[str, tuple[Array, float]]:
    """For each parameter, its ranks from 0 to 1, and how its estimates correlate with the truth."""
    rng = np.random.default_rng(1)
    truths, found = map(np.array, zip(*(recover(rng, draws) for _ in range(runs)), strict=True))
    below, tied = (found < truths[:, None]).sum(axis=1), (found == truths[:, None]).sum(axis=1)
    ranks = (below + rng.random(below.shape) * (tied + 1)) / (draws + 1)
    return {
        name: (ranks[:, i], np.corrcoef(truths[:, i], found[:, :, i].mean(axis=1))[0, 1])
        for i, name in enumerate(NAMES)
    }


if __name__ == "__main__":
    runs = int(sys.argv[1]) if len(sys.argv) > 1 else 200
    for name, (ranks, correlation) in ranks_of_truth(runs, 300).items():
        print(
            f"{name}: the 90% interval covers {np.mean(abs(ranks - 0.5) < 0.45):.1%}; "
            f"uniform ranks p = {stats.kstest(ranks, 'uniform').pvalue:.2f}; r = {correlation:.2f}"
        )
