import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.power import TTestIndPower

from liftmart import InputError, power


@pytest.mark.parametrize(("mde", "ratio"), [(0.5, 1), (0.2, 3), (-0.3, 0.25)])
def test_means_agree_with_statsmodels(mde, ratio):
    wanted = TTestIndPower().solve_power(abs(mde) / 5, power=0.8, alpha=0.05, ratio=ratio)
    plan = power(10, sd=5, mde=mde, ratio=ratio)
    assert (plan.n_control, plan.n_treatment) == pytest.approx((wanted, wanted * ratio), rel=0.002)


def test_a_planned_test_of_rates_has_its_power():
    plan = power(0.2, mde=0.03, ratio=2, power=0.9)
    rng = np.random.default_rng(0)
    sizes = np.array([[plan.n_control], [plan.n_treatment]])
    rates = rng.binomial(sizes, [[0.2], [0.23]], (2, 20_000)) / sizes
    z = (rates[1] - rates[0]) / np.sqrt((rates * (1 - rates) / sizes).sum(axis=0))
    assert np.mean(z > 1.96) == pytest.approx(0.9, abs=0.01)


def test_a_planned_cluster_trial_has_its_power():
    plan = power(0, sd=1, mde=0.4, cluster_size=20, icc=0.1)
    rng = np.random.default_rng(0)
    means = rng.normal(0, np.sqrt(0.1 + 0.9 / 20), (2, plan.n_control // 20, 20_000))
    p_values = stats.ttest_ind(means[0], means[1] + 0.4, equal_var=False).pvalue
    assert np.mean(p_values < 0.05) == pytest.approx(plan.power, abs=0.01)


@pytest.mark.parametrize(
    ("option", "factor"),
    [
        ({"missing": 0.2}, 1 / 0.8),
        ({"correlation": 0.6}, 0.64),
        ({"cluster_size": 5, "icc": 0.1}, 1.4),
        ({"treatments": 2, "metrics": 2}, ((2.4977 + 0.8416) / 2.8016) ** 2),
    ],
)
def test_each_option_scales_the_sample_as_the_textbook_says(option, factor):
    plain = power(0.2, mde=0.01).n_control
    assert power(0.2, mde=0.01, **option).n_control == pytest.approx(plain * factor, rel=0.001)


@pytest.mark.parametrize("stopping", ["fixed", "anytime"])
@pytest.mark.parametrize(
    ("baseline", "sd", "mde"), [(0.2, None, 0.02), (1e-4, None, 2e-5), (1e6, 3e5, 4e4)]
)
def test_the_three_questions_agree(stopping, baseline, sd, mde):
    total = power(baseline, sd=sd, mde=mde, stopping=stopping).n_total
    assert power(baseline, sd=sd, profiles=total, stopping=stopping).mde == pytest.approx(
        mde, rel=1e-3
    )
    assert power(
        baseline, sd=sd, profiles=total, mde=mde, stopping=stopping
    ).power == pytest.approx(0.8, abs=1e-3)


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"baseline": 0.2}, "mde, profiles"),
        ({"baseline": 20, "mde": 2}, "sd"),
        ({"baseline": 0.9, "mde": 0.2}, "between 0 and 1"),
        ({"baseline": 0.2, "profiles": 1}, "profiles"),
        ({"baseline": 0.2, "mde": 1e-12}, "No experiment"),
        ({"baseline": 0.2, "mde": 0.1, "icc": 0.1}, "cluster size"),
    ],
)
def test_an_impossible_plan_is_refused(options, named):
    with pytest.raises(InputError, match=named):
        power(**options)
