from itertools import islice, product

import numpy as np
import pytest
from scipy import signal, stats

from benchmarks.impact_recovery import ranks_of_truth
from liftmart.stats.impact.convergence import effective_size, r_hat
from liftmart.stats.impact.regression import SpikeAndSlab
from liftmart.stats.impact.sampler import MAX_VARIANCE, Sampler
from liftmart.stats.impact.state_space import Component, StateSpace


def test_controls_are_included_as_often_as_enumerating_every_model_says():
    rng, noise, inclusion = np.random.default_rng(0), 0.7, 0.4
    terms = rng.normal(size=(25, 4)) + rng.normal(size=(25, 1))
    series = terms @ [0.5, 0.25, 0, 1] + rng.normal(size=25)
    slab = np.array([[2, 0.5, 0.3], [0.5, 1, 0.2], [0.3, 0.2, 3]])
    models, weights = np.array(list(product([False, True], repeat=3))), []
    for kept in models:
        used = terms[:, :3][:, kept]
        covariance = noise * (np.eye(25) + used @ np.linalg.inv(slab[np.ix_(kept, kept)]) @ used.T)
        covariance += 2**2 * np.outer(terms[:, 3], terms[:, 3])
        prior = np.where(kept, inclusion, 1 - inclusion).prod()
        weights.append(prior * stats.multivariate_normal(cov=covariance).pdf(series))

    regression, included = SpikeAndSlab(slab, inclusion, np.array([2.0])), np.ones(4, dtype=bool)
    columns = np.column_stack([terms, series])
    draws = [
        regression.draw(columns.T @ columns / noise, noise, included, rng) for _ in range(4000)
    ]
    wanted = np.average(models, axis=0, weights=weights)
    assert ((wanted > 0.1) & (wanted < 0.9)).sum() >= 2
    assert (np.array(draws) != 0).mean(axis=0) == pytest.approx([*wanted, 1], abs=0.03)


def test_the_variances_follow_the_posterior_that_a_grid_gives():
    rng, periods = np.random.default_rng(1), 30
    series = 0.2 * rng.normal(size=periods).cumsum() + 0.4 * rng.normal(size=periods)
    sds, weights = np.array([0.5, 0.05]), np.array([3, 0.5])
    grid = np.array(list(product(np.linspace(-10, np.log(MAX_VARIANCE), 50), repeat=2)))
    walk = np.minimum.outer(np.arange(periods), np.arange(periods))
    density = stats.invgamma(weights / 2, scale=weights * sds**2 / 2).logpdf(np.exp(grid)) + grid
    density = density.sum(axis=1)
    for i, (noise, level) in enumerate(np.exp(grid)):
        covariance = 1 + level * walk + noise * np.eye(periods)
        density[i] -= (
            np.linalg.slogdet(covariance)[1] + series @ np.linalg.solve(covariance, series)
        ) / 2
    mass = np.exp(density - density.max())
    mean = np.average(grid, axis=0, weights=mass)

    space = StateSpace([Component((1, -1), np.ones(periods))], np.ones(periods, dtype=bool))
    regression = SpikeAndSlab(np.empty((0, 0)), 1, np.empty(0))
    chain = Sampler(space, regression, series[None], sds, weights).chain(sds**2, 1, rng)
    draws = np.log([draw.variances for draw in islice(chain, 100, 3500)])
    assert draws.mean(axis=0) == pytest.approx(mean, abs=0.1)
    spread = np.sqrt(np.average((grid - mean) ** 2, axis=0, weights=mass))
    assert draws.std(axis=0) == pytest.approx(spread, rel=0.1)


def test_parameters_drawn_from_the_prior_are_recovered():
    for name, (ranks, correlation) in ranks_of_truth(runs=35, draws=50).items():
        assert stats.kstest(ranks, "uniform").pvalue > 0.002, name
        assert correlation > 0.5, name


@pytest.mark.parametrize("memory", [0, 0.8])
def test_the_effective_size_of_an_autoregression_is_its_known_value(memory):
    chains = signal.lfilter([1], [1, -memory], np.random.default_rng(0).normal(size=(4, 10_000)))
    assert effective_size(chains) == pytest.approx(40_000 * (1 - memory) / (1 + memory), rel=0.15)
    assert r_hat(chains) < 1.005


def test_r_hat_sees_a_chain_that_is_shifted_or_wider_and_chains_that_all_drift():
    chains = np.random.default_rng(0).normal(size=(4, 500))
    odd_one = np.array([[0], [0], [0], [1]])
    assert r_hat(chains + 2 * odd_one) > 1.2
    assert r_hat(chains * (1 + 4 * odd_one)) > 1.1
    assert r_hat(chains + np.linspace(0, 4, 500)) > 1.2
