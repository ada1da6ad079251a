import numpy as np
import pytest
from scipy import stats

from benchmarks import designs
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
    assert 0.935 <= designs.coverage("95th percentile, strata", "skewed", draws=500)[1] <= 0.985
