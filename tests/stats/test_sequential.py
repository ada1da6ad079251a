import math

import numpy as np
import pytest
from scipy import stats

from liftmart.stats import sequential


@pytest.mark.parametrize(("t", "df", "information"), [(3, 8, 2), (4.5, 500, 40), (2.9, 60, 9)])
def test_the_p_value_is_one_over_the_ratio_of_two_t_densities(t, df, information):
    ratio = stats.t.pdf(t, df, scale=math.sqrt(1 + information)) / stats.t.pdf(t, df)
    assert sequential.anytime_p_value(t, df, information) == pytest.approx(1 / ratio)
    critical = sequential.anytime_critical_value(df, information, 0.05)
    assert sequential.anytime_p_value(critical, df, information) == pytest.approx(0.05)


def test_the_boundary_is_tightest_at_the_planned_size():
    widths = {
        n: sequential.anytime_critical_value(1e9, sequential.information(n / 2, n / 2, 5000), 0.05)
        for n in (4000, 5000, 6000)
    }
    assert min(widths, key=widths.get) == 5000


def test_a_tiny_sample_has_no_boundary():
    assert math.isnan(
        sequential.anytime_critical_value(4, sequential.information(3, 3, 5000), 0.05)
    )


def test_the_multinomial_test_agrees_with_scipys_distributions():
    counts, shares = [530, 280, 190], np.array([0.5, 0.25, 0.25])
    mixture = np.mean(
        [stats.dirichlet_multinomial.pmf(counts, 10**k * shares, 1000) for k in range(1, 6)]
    )
    wanted = stats.multinomial.pmf(counts, 1000, shares) / mixture
    assert sequential.anytime_multinomial(counts, shares) == pytest.approx(wanted)


def test_a_check_holds_its_level_under_repeated_looks():
    sizes = np.arange(1, 101) * 50
    z = np.random.default_rng(0).normal(size=(500, 100)).cumsum(axis=1) / np.sqrt(sizes / 50)
    plain = 2 * stats.norm.sf(np.abs(z))
    alarms = [
        any(
            sequential.allow_for_looks(p, n) < 0.05
            for p, n in zip(path, sizes, strict=True)
            if p < 0.05
        )
        for path in plain
    ]
    assert np.mean(alarms) <= 0.05 < 0.3 < np.mean(plain.min(axis=1) < 0.05)
    assert sequential.allow_for_looks(0.0, 100) == 0
