import math

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.oneway import anova_oneway

from benchmarks.samples import moments_of
from liftmart.stats import effects, inference


@pytest.mark.parametrize("seed", range(10))
def test_holm_agrees_with_statsmodels(seed):
    p_values = np.random.default_rng(seed).random(1 + seed) ** 3
    assert inference.holm(p_values) == pytest.approx(multipletests(p_values, method="holm")[1])


def test_an_undefined_test_still_counts_in_the_family():
    assert inference.holm([math.nan, 0.02]) == pytest.approx([math.nan, 0.04], nan_ok=True)


@pytest.mark.parametrize("level", [10, -10])
def test_fiellers_bounds_are_the_lifts_that_a_test_just_rejects(level):
    rng = np.random.default_rng(0)
    control, treatment = rng.normal(level, 8, 60), rng.normal(level + 5, 3, 40)
    comparison = effects.compare(moments_of(control, treatment))
    low, high = inference.lift_interval(comparison, critical=2)
    assert 0 < low < inference.lift(comparison) < high
    for bound, t in (low, 2), (high, -2):
        scaled = control * (1 + bound * np.sign(level))
        assert stats.ttest_ind(treatment, scaled, equal_var=False).statistic == pytest.approx(t)


def test_lift_is_undefined_at_a_control_mean_of_zero_and_unbounded_near_it():
    treatment = np.arange(30.0)
    at_zero = effects.compare(moments_of(np.tile([0.1, 0.2, -0.3], 10), treatment))
    near_zero = effects.compare(moments_of(np.tile([1, 2, -2.9], 10), treatment))
    assert math.isnan(inference.lift(at_zero))
    assert inference.lift(near_zero) > 0
    assert np.isnan(inference.lift_interval(near_zero, 2)).all()


def test_heterogeneity_is_welchs_analysis_of_variance():
    rng = np.random.default_rng(0)
    groups = [rng.normal(0.2 * k, 1 + k, 15 + 10 * k) for k in range(4)]
    found = inference.heterogeneity(
        [g.mean() for g in groups], [stats.sem(g) for g in groups], [len(g) - 1 for g in groups]
    )
    assert found == pytest.approx(anova_oneway(groups).pvalue)
