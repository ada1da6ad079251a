import numpy as np
import pytest
from scipy import stats

from benchmarks import designs, metrics
from benchmarks.samples import distribution
from liftmart.stats import quantiles

ARM = np.repeat([0, 1], [30_000, 20_000])


@pytest.mark.parametrize("share", [0.1, 0.5, 0.95])
def test_a_quantile_is_numpys_and_its_error_the_textbooks(share):
    values = np.random.default_rng(0).normal(0.3 * ARM)
    found = quantiles.compare(distribution(share, values, ARM))
    assert found.means == pytest.approx([np.quantile(values[arm == ARM], share) for arm in (0, 1)])
    error = np.sqrt(share * (1 - share) * (1 / 30_000 + 1 / 20_000)) / stats.norm.pdf(
        stats.norm.ppf(share)
    )
    assert found.se == pytest.approx(error, rel=0.15)


def test_one_step_among_tied_values_is_never_significant():
    values = np.where(np.arange(len(ARM)) % 1000 < 501 - 2 * ARM, 3, 4)
    found = quantiles.compare(distribution(0.5, values, ARM))
    assert (found.effect, found.effect / found.se < 1.96) == (1, True)


def test_a_thin_tail_gets_no_verdict():
    assert quantiles.shortfall(distribution(0.9999, np.arange(len(ARM)), ARM))


def test_strata_with_unequal_allocation_cover():
    assert 0.935 <= designs.coverage("95th percentile, strata", "skewed", draws=500)[1] <= 0.975


def test_copies_of_a_value_within_its_unit_add_no_precision():
    values, arm = np.random.default_rng(0).normal(size=4000), np.arange(4000) % 2
    once = quantiles.compare(distribution(0.9, values, arm))
    copied = quantiles.compare(
        distribution(0.9, values.repeat(9), arm, unit=np.arange(4000).repeat(9))
    )
    assert copied.se == pytest.approx(once.se, rel=0.03)


def test_an_arm_with_no_events_or_few_units_gets_no_verdict():
    values = np.random.default_rng(0).normal(size=9000)
    one_arm = distribution(0.5, values, np.arange(100) // 50, unit=np.arange(9000) % 50)
    assert quantiles.shortfall(one_arm) and np.isnan(quantiles.compare(one_arm).effect)
    few = distribution(0.5, values, np.arange(18) % 2, unit=np.arange(9000) % 18)
    assert "9 known units" in quantiles.shortfall(few)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("metric", "design"),
    [
        ("funnel", "clusters"),
        ("formula", "strata"),
        ("mean", "covariate"),
        ("time_to_first", "plain"),
        ("p95 of events", "clusters in strata"),
        ("median of profiles", "matched pairs of clusters"),
    ],
)
def test_each_kind_of_metric_covers(metric, design):
    judged, covered = metrics.coverage(metric, design, draws=800, seed=2, times=200)
    assert judged == 1 and 0.927 <= covered <= 0.973  # three standard errors of so many draws


def test_a_quantile_that_lies_between_two_prices_holds_its_level():
    rng, n_false = np.random.default_rng(0), 0
    values = np.repeat([10, 20, 30], [1000, 800, 200]) + rng.normal(0, 1.5, 2000)
    for _ in range(1000):
        found = quantiles.compare(distribution(0.9, values, rng.permutation(2000) % 2))
        n_false += abs(found.effect) > 1.96 * found.se
    assert 20 < n_false < 68
