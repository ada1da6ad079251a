import numpy as np
import pytest
from scipy import stats

from benchmarks.samples import moments_of
from liftmart.stats import randomisation


def test_sample_ratio_is_pearsons_test_once_enrolment_closes():
    wanted = stats.chisquare([530, 280, 190], [500, 250, 250]).pvalue
    assert randomisation.sample_ratio([530, 280, 190], [2, 1, 1], is_open=False) == pytest.approx(
        wanted
    )
    assert randomisation.sample_ratio([530, 280, 190], [2, 1, 1], is_open=True) > wanted


def test_one_early_profile_in_a_tiny_arm_is_no_mismatch():
    assert randomisation.sample_ratio([4, 1], [99, 1], is_open=False) > 0.001


def test_daily_looks_at_a_fair_ledger_raise_no_alarm():
    rng = np.random.default_rng(0)
    for _ in range(60):
        days = rng.multinomial(200, [0.9, 0.1], size=30).astype(float)
        for day in range(2, 31):
            assert randomisation.sample_ratio(days[:day].sum(axis=0), [9, 1], True) > 0.001
            assert not randomisation.allocation_drift(days[:day], True) < 0.001


@pytest.mark.parametrize("shares", [[0.45] * 15 + [0.55] * 15, [0.5] * 20 + [0.8] + [0.5] * 9])
def test_drift_finds_a_step_or_one_bad_day(shares):
    treated = np.random.default_rng(0).binomial(300, shares)
    assert randomisation.allocation_drift(np.column_stack([300.0 - treated, treated]), True) < 0.001


def test_balance_is_a_z_test_and_one_outlier_cannot_fail_it():
    rng = np.random.default_rng(0)
    control, treatment = rng.normal(0, 1, 3000), rng.normal(0.05, 1, 3000)
    _, [p] = randomisation.balance(moments_of(control, treatment))
    assert p == pytest.approx(stats.ttest_ind(control, treatment).pvalue, rel=0.02)
    _, [p] = randomisation.balance(moments_of(control, np.append(treatment[:50], 1e6)))
    assert p > 0.1


def test_independence_adds_pearsons_test_over_strata():
    tables = np.array([[[30, 70], [45, 55]], [[200, 20], [90, 15]]])
    statistic = sum(stats.chi2_contingency(table, correction=False).statistic for table in tables)
    assert randomisation.independence(tables) == pytest.approx(stats.chi2.sf(statistic, 2))
