"""Shrunk lifts against statsmodels and against known truths. benchmarks/programme.py has the large runs."""

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.meta_analysis import combine_effects

from benchmarks.programme import SHAPES, early_stopping, simulate
from liftmart.stats.lifts import Amount, compounded, differ, standard_error, total
from liftmart.stats.shrinkage import Prior


def fitted(lifts, errors):
    names = [str(number) for number in range(len(lifts))]
    return Prior.fitted(np.array(lifts), errors * np.ones(len(lifts)), names), names


def of_a_new_one(prior, lift, error):
    return prior.posterior(np.array([lift]), np.array([error]), ["new"], 0.05)


def test_many_normal_lifts_are_shrunk_as_by_a_random_effects_meta_analysis():
    rng = np.random.default_rng(1)
    errors = rng.uniform(0.01, 0.03, 400)
    lifts = rng.normal(0.02, 0.02, 400) + errors * rng.normal(size=400)
    meta = combine_effects(lifts, errors**2, method_re="iterated")
    kept = meta.tau2 / (meta.tau2 + errors**2)
    means, sds = meta.mean_effect_re + kept * (lifts - meta.mean_effect_re), errors * kept**0.5

    prior, names = fitted(lifts, errors)
    found = prior.posterior(lifts, errors, names, 0.05)
    assert np.abs(found.mean - means).mean() < 0.1 * np.abs(lifts - means).mean()
    assert np.median((found.high - found.low) / (2 * 1.96 * sds)) == pytest.approx(1, abs=0.05)
    assert np.abs(found.above_zero - stats.norm.cdf(means / sds)).mean() < 0.02
    deciles = stats.norm(meta.mean_effect_re, meta.tau2**0.5).ppf([0.1, 0.5, 0.9])
    assert prior.quantiles([0.1, 0.5, 0.9]) == pytest.approx(deciles, abs=0.003)


def test_a_posterior_is_the_prior_times_the_likelihood():
    prior, _ = fitted(np.linspace(-0.02, 0.06, 12), 0.02)
    draws = prior.quantiles((np.arange(200_000) + 0.5) / 200_000)
    weights = stats.norm.pdf(0.05, draws, 0.02)
    weights /= weights.sum()
    ends = np.interp([0.025, 0.975], weights.cumsum(), draws)
    found = np.ravel(of_a_new_one(prior, 0.05, 0.02)[:4])
    assert found == pytest.approx([weights @ draws, *ends, weights @ (draws > 0)], rel=0.01)


@pytest.mark.parametrize("shape", ["normal", "t with 3 df", "80% null", "uniform above 0"])
def test_the_winners_shrunk_lifts_add_up_to_their_true_ones(shape):
    found = simulate(SHAPES[shape], 1.5, 40, 80, seed=3)
    assert found.raw > 1.2
    assert found.shrunk == pytest.approx(1, abs=0.1)
    assert min(found.coverage, found.winners_coverage) > 0.9
    chance, wins = found.chances[(found.chances[:, 0] > 0.8) & (found.chances[:, 1] != 0.5)].mean(
        axis=0
    )
    assert chance == pytest.approx(wins, abs=0.05)


def test_they_do_when_experiments_stop_early():
    found = simulate(SHAPES["Laplace"], 1.5, 40, 80, early_stopping, seed=3)
    assert found.raw > 1.7
    assert found.shrunk == pytest.approx(1, abs=0.1)


def test_lifts_that_are_all_alike_give_no_certainty():
    prior, _ = fitted([0.03] * 40, 0.02)
    found = of_a_new_one(prior, 0.0, 0.02)
    assert found.high - found.low > 0.02
    assert found.above_zero < 0.995


@pytest.mark.parametrize(("lift", "error"), [(0.3, 0.02), (-0.15, 0.02), (40, 0.001)])
def test_a_large_well_measured_lift_stands_among_many_null_ones(lift, error):
    prior, _ = fitted(np.random.default_rng(2).normal(0, 0.01, 200), 0.01)
    found = of_a_new_one(prior, lift, error)
    assert found.mean == pytest.approx(lift, rel=0.05)
    assert found.low < lift < found.high


def test_variants_of_one_experiment_count_as_one():
    lifts, errors = np.linspace(-0.02, 0.06, 10), np.full(10, 0.02)
    once, names = fitted(lifts, errors)
    thrice = Prior.fitted(np.tile(lifts, 3), np.tile(errors, 3), names * 3)
    assert thrice.quantiles([0.1, 0.9]) == pytest.approx(once.quantiles([0.1, 0.9]))


def test_totals_and_differences_follow_the_normal_rules():
    three, four = Amount(0.1, 0.07, 0.13), Amount(0.2, 0.16, 0.24)
    assert total([three, four])[:3] == pytest.approx((0.3, 0.25, 0.35))
    assert total([three._replace(shared=1), four._replace(shared=1)]).high == pytest.approx(0.37)
    reach = np.hypot(0.03 * 1.2, 0.04 * 1.1)
    assert compounded([three, four])[:3] == pytest.approx((0.32, 0.32 - reach, 0.32 + reach))
    assert differ(three, Amount(0.151, 0.111, 0.191))
    assert not differ(three, Amount(0.149, 0.109, 0.189))
    assert standard_error(Amount(-0.1, -0.11, -0.0804), 0.05) == pytest.approx(0.01, rel=1e-3)
