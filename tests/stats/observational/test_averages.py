from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import special, stats

from benchmarks.confounding import Design, robustness
from liftmart.stats.observational.averages import Estimate, average_effects, naive
from liftmart.stats.observational.boosting import default_learners
from liftmart.stats.observational.nuisances import Nuisances, fit_nuisances
from liftmart.stats.observational.sample import Sample
from liftmart.stats.observational.sensitivity import covariate_strengths


def with_true_models(rng, n=4000):
    x = rng.normal(size=(n, 2))
    e = special.expit(0.7 * x[:, 0] - 0.3)
    treated = rng.random(n) < e
    without = x[:, 0] + x[:, 1]
    given = without + 0.5 + 0.3 * x[:, 0]
    y = np.where(treated, given, without) + rng.normal(size=n)
    return Sample(x, np.zeros(2, bool), treated, y), Nuisances(e, without, given)


def test_the_naive_and_weighted_differences_match_scipy_and_statsmodels():
    sample, fitted = with_true_models(np.random.default_rng(0))
    found, e = average_effects(sample, [fitted], "ate"), fitted.propensity
    welch = stats.ttest_ind(sample.y[sample.treated], sample.y[~sample.treated], equal_var=False)
    assert found["naive"].effect / found["naive"].se == pytest.approx(welch.statistic, rel=1e-3)
    design = sm.add_constant(sample.treated * 1.0)
    weighted = sm.WLS(sample.y, design, np.where(sample.treated, 1 / e, 1 / (1 - e))).fit(
        cov_type="HC0"
    )
    assert found["ipw"].effect == pytest.approx(weighted.params[1])
    assert weighted.bse[1] <= found["ipw"].se < 1.05 * weighted.bse[1]


def test_clustered_errors_match_statsmodels():
    sample, _ = with_true_models(np.random.default_rng(0))
    cluster = np.argsort(np.argsort(sample.y)) // 20
    fit = sm.OLS(sample.y, sm.add_constant(sample.treated * 1.0)).fit(
        cov_type="cluster", cov_kwds={"groups": cluster}
    )
    assert naive(replace(sample, cluster=cluster)).se == pytest.approx(fit.bse[1], rel=1e-3)


@pytest.mark.parametrize("estimand", ["ate", "att"])
def test_every_adjusted_interval_covers_even_when_the_outcome_model_is_biased(estimand):
    rng, held = np.random.default_rng(1), []
    everyone, truth = with_true_models(rng, 500_000)
    effect = (truth.treated - truth.untreated)[everyone.treated | (estimand == "ate")].mean()
    for _ in range(500):
        sample, fitted = with_true_models(rng, 500)
        found = average_effects(sample, [replace(fitted, treated=fitted.treated + 0.15)], estimand)
        held.append(
            [low <= effect <= high for low, high in (e.interval(0.05) for e in found.values())]
        )
    naive_coverage, *adjusted = np.mean(held, axis=0)
    assert naive_coverage < 0.1
    assert min(adjusted) >= 0.93


@pytest.mark.parametrize(("wrong", "misled"), [("propensity", "ipw"), ("outcome", "regression")])
def test_one_wrong_model_biases_its_own_method_but_not_the_doubly_robust_one(wrong, misled):
    biases = robustness(wrong, "right", runs=15, n=4000)
    assert biases[misled][0] > 0.3
    assert abs(biases["doubly_robust"][0]) < 0.03


def test_past_the_models_limit_the_error_allows_for_their_bias(monkeypatch):
    sample, fitted = with_true_models(np.random.default_rng(4))
    within = average_effects(sample, [fitted], "ate")["doubly_robust"].se
    monkeypatch.setattr("liftmart.stats.observational.nuisances.FIT_ROWS", 400)
    for known, factor in (None, np.sqrt(2)), (fitted.propensity, 1):
        found = average_effects(replace(sample, propensity=known), [fitted], "ate")["doubly_robust"]
        assert found.se == pytest.approx(factor * within, rel=1e-3)


def test_variation_between_splits_widens_the_error():
    pooled = Estimate.pooled([Estimate(effect, 3, 100) for effect in (6, 10, 14)])
    assert (pooled.effect, pooled.se, pooled.split_sd) == (10, 5, 4)


def test_a_seed_fixes_the_answer_and_units_do_not_change_it():
    sample, _ = Design(300).draw(np.random.default_rng(2))

    def effect(sample, seed):
        fitted = fit_nuisances(
            sample, default_learners(sample.x, sample.is_category), seed, repeats=1
        )
        return average_effects(sample, fitted, "ate")["doubly_robust"].effect

    first = effect(sample, 0)
    assert first == effect(sample, 0) != effect(sample, 1)
    rescaled = replace(sample, x=sample.x * 1e6, y=1e12 + 1000 * sample.y)
    assert effect(rescaled, 0) == pytest.approx(1000 * first, rel=1e-3)


def test_a_covariates_strength_is_the_mean_of_its_partial_correlations():
    sample, _ = with_true_models(np.random.default_rng(3))
    fits = (
        sm.OLS(sample.treated * 1.0, sm.add_constant(sample.x)).fit(),
        sm.OLS(sample.y, sm.add_constant(np.column_stack([sample.x, sample.treated]))).fit(),
    )
    partial = [fit.tvalues[1] ** 2 / (fit.tvalues[1] ** 2 + fit.df_resid) for fit in fits]
    confounder, bystander = covariate_strengths(sample)
    assert confounder == pytest.approx(np.sqrt(np.prod(partial)), rel=0.01)
    assert bystander < 0.02
